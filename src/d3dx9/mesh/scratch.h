/* Temporary memory for the duration of one D3DX call.
 *
 * Work on a mesh allocates dozens of arrays, and checking each allocation would bury the algorithms. So an allocation
 * from a scratch arena never returns null: when memory runs out, it jumps back to the function that began the work,
 * which must have called setjmp on `out_of_memory`. Code that allocates from the arena therefore must not hold a lock,
 * a reference or other memory that only it could release. */
#pragma once
#include "base/arena.h"
#include "d3dx9/d3dx.h"

typedef struct {
    Arena arena;
    jmp_buf out_of_memory;
} ScratchArena;

/* Returns an empty scratch arena, or null if memory has run out. */
ScratchArena *scratch_begin(void);
/* Frees everything that was allocated from the arena, and returns `result`. */
HRESULT scratch_end(ScratchArena *scratch, HRESULT result);
