/* Orders faces so that they form long strips, or so that they use vertices again while those are in the cache.
 *
 * Both start each run at a face with the fewest neighbours left, which keeps the rest of the mesh in one piece. The
 * order for the cache is the greedy strip growing of Hoppe's "Optimization of mesh locality for transparent vertex
 * caching" (1999). Ties are broken as on Windows, since the order shows wherever faces are blended. */
#include "d3dx9/mesh/mesh.h"

/* A strip is cut short once its start is about to leave the cache, so that the next can run beside it. */
enum { CACHE_SIZE = 12, MISSES_BEFORE_RESTART = 5 };

typedef struct {
    const DWORD *indices;
    DWORD *links;        /* Each edge's twin, if both faces have the same subset and vertices. */
    int8_t *free_counts; /* Of each face: how many of its neighbours are not placed, or PLACED. */
    DWORD *stacks[4];    /* Faces by that count. An entry is stale if the count has changed since. */
    size_t stack_sizes[4];
    DWORD *order;
    size_t placed;
    DWORD *cached_at, miss_count; /* A vertex's entry is the count of misses just after its own last miss. */
} Walk;

enum { PLACED = -1 };

/* The twin of an edge, if its face is still to be placed. */
ALWAYS_INLINE DWORD free_twin(const Walk *walk, DWORD edge) {
    DWORD twin = walk->links[edge];
    return twin != UNUSED32 && walk->free_counts[twin / 3] != PLACED ? twin : UNUSED32;
}

ALWAYS_INLINE void stack_face(Walk *walk, DWORD face) {
    int count = walk->free_counts[face];
    walk->stacks[count][walk->stack_sizes[count]++] = face;
}

ALWAYS_INLINE void place_face(Walk *walk, DWORD face) {
    walk->order[walk->placed++] = face;
    walk->free_counts[face] = PLACED;
    for (DWORD i = 0; i < 3; i++) {
        DWORD twin = free_twin(walk, face * 3 + i);
        if (twin == UNUSED32) continue;
        walk->free_counts[twin / 3]--;
        stack_face(walk, twin / 3);
    }
}

/* There must be a face left. */
static DWORD loneliest_face(Walk *walk) {
    for (int count = 0;; count++)
        while (walk->stack_sizes[count]) {
            DWORD face = walk->stacks[count][--walk->stack_sizes[count]];
            if (walk->free_counts[face] == count) return face;
        }
}

/* The free neighbour with the fewest free neighbours. Among equals, it is the one beside the loneliest face. */
static DWORD next_in_strip(const Walk *walk, DWORD face) {
    DWORD best = UNUSED32;
    int best_rank = INT32_MAX;
    for (DWORD i = 0; i < 3; i++) {
        DWORD twin = free_twin(walk, face * 3 + i), neighbour = twin / 3;
        if (twin == UNUSED32) continue;

        int fewest = 3;
        for (DWORD k = 0; k < 3; k++) {
            DWORD beyond = free_twin(walk, neighbour * 3 + k);
            if (beyond != UNUSED32) fewest = MIN(fewest, walk->free_counts[beyond / 3]);
        }
        int rank = walk->free_counts[neighbour] * 4 + fewest;
        if (rank >= best_rank) continue;
        best = neighbour;
        best_rank = rank;
    }
    return best;
}

static void place_strip(Walk *walk, DWORD face) {
    for (; face != UNUSED32; face = next_in_strip(walk, face)) place_face(walk, face);
}

/* The next free corner around the same vertex. */
ALWAYS_INLINE DWORD turn(const Walk *walk, DWORD corner) { return free_twin(walk, previous_corner(corner)); }

ALWAYS_INLINE void cache_vertices(Walk *walk, DWORD face) {
    for (DWORD i = 0; i < 3; i++) {
        DWORD *cached_at = &walk->cached_at[walk->indices[face * 3 + i]];
        bool misses = walk->miss_count - *cached_at >= CACHE_SIZE;
        walk->miss_count += misses;
        *cached_at = misses ? walk->miss_count : *cached_at;
    }
}

/* Whether placing the rest of the fan around a corner would take the strip past its length. */
static bool fan_is_too_long(const Walk *walk, DWORD corner, DWORD misses) {
    while (misses <= MISSES_BEFORE_RESTART && (corner = turn(walk, corner)) != UNUSED32) misses++;
    return misses > MISSES_BEFORE_RESTART;
}

/* Places fan after fan along a strip. The first face that it passes by is where the next strip starts. */
static void place_for_cache(Walk *walk, DWORD face) {
    DWORD corner = face * 3, restart = UNUSED32, misses_at_restart = 0;
    if (free_twin(walk, face * 3) != UNUSED32)
        corner += 1;
    else if (free_twin(walk, face * 3 + 1) != UNUSED32)
        corner += 2;

    for (;;) {
        place_face(walk, corner / 3);
        cache_vertices(walk, corner / 3);
        DWORD inner = turn(walk, corner), outer = turn(walk, previous_corner(corner));

        if (inner != UNUSED32) {
            if (outer != UNUSED32 && restart == UNUSED32) {
                restart = outer;
                misses_at_restart = walk->miss_count;
            }
            corner = inner;
            continue;
        }

        bool goes_on = outer != UNUSED32 &&
                       (restart == UNUSED32 || !fan_is_too_long(walk, outer, walk->miss_count - misses_at_restart));
        corner = outer;
        if (goes_on) continue;
        if (restart != UNUSED32 && walk->free_counts[restart / 3] != PLACED) corner = restart;
        restart = UNUSED32;
        if (corner == UNUSED32) return;
    }
}

void geometry_order_faces(const Geometry *geometry, Arena *arena, const DWORD *twins, bool for_strips, DWORD *order) {
    size_t count = geometry->face_count;
    const DWORD *attributes = geometry->attributes;
    Walk walk = {.indices = geometry->indices,
                 .links = mesh_unused_numbers(arena, count * 3),
                 .free_counts = ARENA_NEW(arena, int8_t, count),
                 .order = order,
                 .cached_at = ARENA_NEW(arena, DWORD, geometry->vertex_count),
                 .miss_count = CACHE_SIZE};
    for (int i = 0; i < 4; i++) walk.stacks[i] = MESH_ARRAY(arena, DWORD, count);

    for (DWORD face = 0; face < count; face++)
        for (DWORD edge = face * 3; edge < face * 3 + 3; edge++) {
            DWORD twin = twins[edge];
            if (twin >= edge || attributes[face] != attributes[twin / 3]) continue;
            if (!edge_is_seamless(walk.indices, edge, twin)) continue;
            walk.links[edge] = twin;
            walk.links[twin] = edge;
            walk.free_counts[face]++;
            walk.free_counts[twin / 3]++;
        }

    /* A subset's faces all go on the stacks before any of them is written back over the list. */
    for (size_t end = 0; end < count;) {
        memset(walk.stack_sizes, 0, sizeof walk.stack_sizes);
        for (DWORD attribute = attributes[order[end]]; end < count && attributes[order[end]] == attribute; end++)
            stack_face(&walk, order[end]);
        while (walk.placed < end) (for_strips ? place_strip : place_for_cache)(&walk, loneliest_face(&walk));
    }
}
