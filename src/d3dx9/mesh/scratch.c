/* Hands out scratch arenas. Touching fresh pages costs more than most work on a mesh does, and programs work on many
 * meshes in a row. So one arena is kept for the next call, unless it has grown large or memory is short. */
#include "d3dx9/mesh/scratch.h"

enum { MOST_BYTES_KEPT = 16 << 20 };
static _Atomic(ScratchArena *) kept_scratch;

ScratchArena *scratch_begin(void) {
    ScratchArena *scratch = atomic_exchange(&kept_scratch, NULL);
    if (!scratch) scratch = memory_zeroed_aligned(sizeof *scratch);
    if (scratch) scratch->arena.escape = &scratch->out_of_memory;
    return scratch;
}

static void destroy(ScratchArena *scratch) {
    if (!scratch) return;
    arena_free(&scratch->arena);
    memory_free_aligned(scratch);
}

HRESULT scratch_end(ScratchArena *scratch, HRESULT result) {
    if (scratch->arena.size > MOST_BYTES_KEPT || result == E_OUTOFMEMORY) {
        destroy(scratch);
        return result;
    }

    arena_reset(&scratch->arena);
    scratch->arena.limit = 0;
    destroy(atomic_exchange(&kept_scratch, scratch));
    return result;
}

/* Frees the arena that was kept for the next call, when the library is unloaded. */
__attribute__((destructor)) static void free_kept_scratch(void) { destroy(atomic_exchange(&kept_scratch, NULL)); }
