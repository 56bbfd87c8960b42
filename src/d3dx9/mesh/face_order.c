/* Orders faces so that they form long strips, or so that they reuse vertices that are in the post-transform cache.
 *
 * Both orders start each run at a face with the fewest neighbours left, which keeps the rest of the mesh in one
 * piece. The order for the cache is the greedy strip growing of Hoppe's "Optimization of mesh locality for
 * transparent vertex caching" (1999). Ties are broken as on Windows, since the order shows wherever faces are
 * blended.
 *
 * A face is "free" until it has been emitted to the new order. */
#include "d3dx9/mesh/mesh.h"

/* When faces are ordered for the vertex cache, a strip is cut short as its first vertices are about to leave the cache,
 * so that the next strip can reuse them. */
enum { CACHE_SIZE = 12, MISSES_BEFORE_RESTART = 5 };

typedef struct {
    const DWORD *indices;
    DWORD *links;        /* Each edge's twin, if both faces have the same subset and vertices. */
    int8_t *free_counts; /* For each face, how many free neighbours it has, or EMITTED. */
    DWORD *stacks[4];    /* Faces by their free count. An entry is stale if the count has changed since. */
    size_t stack_sizes[4];
    DWORD *order;
    size_t emitted;
    DWORD *cached_at, miss_count; /* A FIFO cache: each vertex has the miss count at which it entered. */
} FaceOrderer;

enum { EMITTED = -1 };

/* Returns the neighbouring face's copy of an edge, or UNUSED32 if there is none or that face has been emitted. */
ALWAYS_INLINE DWORD free_twin(const FaceOrderer *orderer, DWORD edge) {
    DWORD twin = orderer->links[edge];
    return twin != UNUSED32 && orderer->free_counts[twin / 3] != EMITTED ? twin : UNUSED32;
}

ALWAYS_INLINE void stack_face(FaceOrderer *orderer, DWORD face) {
    uint8_t count = (uint8_t)orderer->free_counts[face];
    assert(count <= 3);
    orderer->stacks[count][orderer->stack_sizes[count]++] = face;
}

ALWAYS_INLINE void emit_face(FaceOrderer *orderer, DWORD face) {
    orderer->order[orderer->emitted++] = face;
    orderer->free_counts[face] = EMITTED;
    for (DWORD i = 0; i < 3; i++) {
        DWORD twin = free_twin(orderer, face * 3 + i);
        if (twin == UNUSED32) continue;
        orderer->free_counts[twin / 3]--;
        stack_face(orderer, twin / 3);
    }
}

/* Returns the unemitted face that has the fewest unemitted neighbours. At least one such face must be left. */
static DWORD face_with_fewest_neighbours(FaceOrderer *orderer) {
    for (int count = 0;; count++)
        while (orderer->stack_sizes[count]) {
            DWORD face = orderer->stacks[count][--orderer->stack_sizes[count]];
            if (orderer->free_counts[face] == count) return face;
        }
}

/* Returns the face's unemitted neighbour that has the fewest unemitted neighbours itself, or UNUSED32. Ties are broken
 * by looking one face further. */
static DWORD next_in_strip(const FaceOrderer *orderer, DWORD face) {
    DWORD best = UNUSED32;
    int best_rank = INT32_MAX;
    for (DWORD i = 0; i < 3; i++) {
        DWORD twin = free_twin(orderer, face * 3 + i), neighbour = twin / 3;
        if (twin == UNUSED32) continue;

        int fewest = 3;
        for (DWORD k = 0; k < 3; k++) {
            DWORD beyond = free_twin(orderer, neighbour * 3 + k);
            if (beyond != UNUSED32) fewest = MIN(fewest, orderer->free_counts[beyond / 3]);
        }
        int rank = orderer->free_counts[neighbour] * 4 + fewest;
        if (rank >= best_rank) continue;
        best = neighbour;
        best_rank = rank;
    }
    return best;
}

static void emit_strip(FaceOrderer *orderer, DWORD face) {
    for (; face != UNUSED32; face = next_in_strip(orderer, face)) emit_face(orderer, face);
}

/* Returns the next corner around the same vertex, or UNUSED32 if there is none or its face has been emitted. */
ALWAYS_INLINE DWORD next_around_vertex(const FaceOrderer *orderer, DWORD corner) {
    return free_twin(orderer, previous_corner(corner));
}

ALWAYS_INLINE void cache_vertices(FaceOrderer *orderer, DWORD face) {
    for (DWORD i = 0; i < 3; i++) {
        DWORD *cached_at = &orderer->cached_at[orderer->indices[face * 3 + i]];
        bool misses = orderer->miss_count - *cached_at >= CACHE_SIZE;
        orderer->miss_count += misses;
        *cached_at = misses ? orderer->miss_count : *cached_at;
    }
}

/* Whether emitting the remaining faces around a corner's vertex would raise `misses`, a count of vertex cache misses,
 * above MISSES_BEFORE_RESTART. */
static bool fan_is_too_long(const FaceOrderer *orderer, DWORD corner, DWORD misses) {
    while (misses <= MISSES_BEFORE_RESTART && (corner = next_around_vertex(orderer, corner)) != UNUSED32) misses++;
    return misses > MISSES_BEFORE_RESTART;
}

/* Emits faces from `face` onwards in an order that suits the vertex cache: a strip that is made of one fan after
 * another. The next strip starts at the first unemitted face that the current strip passes. */
static void emit_for_cache(FaceOrderer *orderer, DWORD face) {
    DWORD corner = face * 3, restart = UNUSED32, misses_at_restart = 0;
    if (free_twin(orderer, face * 3) != UNUSED32)
        corner += 1;
    else if (free_twin(orderer, face * 3 + 1) != UNUSED32)
        corner += 2;

    for (;;) {
        emit_face(orderer, corner / 3);
        cache_vertices(orderer, corner / 3);
        DWORD inner = next_around_vertex(orderer, corner), outer = next_around_vertex(orderer, previous_corner(corner));

        if (inner != UNUSED32) {
            if (outer != UNUSED32 && restart == UNUSED32) {
                restart = outer;
                misses_at_restart = orderer->miss_count;
            }
            corner = inner;
            continue;
        }

        bool goes_on = outer != UNUSED32 && (restart == UNUSED32 ||
                                             !fan_is_too_long(orderer, outer, orderer->miss_count - misses_at_restart));
        corner = outer;
        if (goes_on) continue;
        if (restart != UNUSED32 && orderer->free_counts[restart / 3] != EMITTED) corner = restart;
        restart = UNUSED32;
        if (corner == UNUSED32) return;
    }
}

void geometry_order_faces(const Geometry *geometry, Arena *arena, const DWORD *twins, bool for_strips, DWORD *order) {
    size_t count = geometry->face_count;
    const DWORD *attributes = geometry->attributes;
    FaceOrderer orderer = {.indices = geometry->indices,
                           .links = mesh_unused_numbers(arena, count * 3),
                           .free_counts = ARENA_NEW(arena, int8_t, count),
                           .order = order,
                           .cached_at = ARENA_NEW(arena, DWORD, geometry->vertex_count),
                           .miss_count = CACHE_SIZE};
    for (int i = 0; i < 4; i++) orderer.stacks[i] = MESH_ARRAY(arena, DWORD, count);

    for (DWORD face = 0; face < count; face++)
        for (DWORD edge = face * 3; edge < face * 3 + 3; edge++) {
            DWORD twin = twins[edge];
            if (twin >= edge || attributes[face] != attributes[twin / 3]) continue;
            if (!edge_is_seamless(orderer.indices, edge, twin)) continue;
            orderer.links[edge] = twin;
            orderer.links[twin] = edge;
            orderer.free_counts[face]++;
            orderer.free_counts[twin / 3]++;
        }

    /* `order` is rewritten in place, so all of a subset's faces go on the stacks before any is emitted. */
    for (size_t end = 0; end < count;) {
        memset(orderer.stack_sizes, 0, sizeof orderer.stack_sizes);
        for (DWORD attribute = attributes[order[end]]; end < count && attributes[order[end]] == attribute; end++)
            stack_face(&orderer, order[end]);
        while (orderer.emitted < end)
            (for_strips ? emit_strip : emit_for_cache)(&orderer, face_with_fewest_neighbours(&orderer));
    }
}
