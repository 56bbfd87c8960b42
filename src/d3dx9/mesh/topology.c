/* Finds how a mesh is connected: which vertices share a point, which faces are neighbours, and the fans of faces
 * around each point. */
#include "d3dx9/mesh/mesh.h"

/* A spatial hash of the point representatives found so far, with linear probing. A slot holds a vertex's index plus
 * one. */
typedef struct {
    const Float4 *positions;
    DWORD *slots;
    size_t mask;
    float epsilon;
    double cells_per_unit;
} PointGrid;

static size_t slot_of_cell(const PointGrid *grid, uint64_t x, uint64_t y, uint64_t z) {
    return (x * 0x9e3779b97f4a7c15u + y * 0xc2b2ae3d27d4eb4fu + z * 0x165667b19e3779f9u) >> 32 & grid->mask;
}

static bool is_same_position(Float4 a, Float4 b) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; }

/* Returns the point representative at exactly the vertex's position. If there is none, adds the vertex to the grid as
 * one, and returns it. */
static DWORD find_equal(const PointGrid *grid, DWORD vertex) {
    Float4 position = grid->positions[vertex] + 0.0f; /* This turns -0 into 0. */
    size_t at = slot_of_cell(grid, bits_of_float(position[0]), bits_of_float(position[1]), bits_of_float(position[2]));
    for (; grid->slots[at]; at = (at + 1) & grid->mask)
        if (is_same_position(grid->positions[grid->slots[at] - 1], position)) return grid->slots[at] - 1;
    grid->slots[at] = vertex + 1;
    return vertex;
}

/* A PointGrid's cells are much wider than its epsilon, so most points are far from a cell's walls and need only their
 * own cell searched. The offset of 0.37 in cell_at keeps round coordinates away from the walls. */
enum { EPSILONS_PER_CELL = 32 };
static uint64_t cell_at(double cells) {
    return fabs(cells) < 0x1p62 ? (uint64_t)(int64_t)(cells + 0.37) : bits_of_float((float)cells);
}

/* Returns the lowest-numbered point representative that is nearer to the vertex than the epsilon. If there is none,
 * adds the vertex to the grid as one, and returns it. */
static DWORD find_near(const PointGrid *grid, DWORD vertex) {
    Float4 position = grid->positions[vertex];
    uint64_t cells[3][2];
    uint32_t near_walls = 0;
    for (int c = 0; c < 3; c++) {
        double at = position[c] * grid->cells_per_unit;
        uint64_t below = cell_at(at - 1.0 / EPSILONS_PER_CELL), above = cell_at(at + 1.0 / EPSILONS_PER_CELL);
        cells[c][0] = below == above ? below : cell_at(at);
        cells[c][1] = cells[c][0] == below ? above : below;
        near_walls |= (below != above) << c;
    }

    /* Each combination of the cell walls that the vertex is near leads to one cell to search. The vertex's own cell
     * comes last. */
    DWORD found = vertex;
    size_t at;
    for (uint32_t walls = near_walls;; walls = (walls - 1) & near_walls) {
        at = slot_of_cell(grid, cells[0][walls & 1], cells[1][walls >> 1 & 1], cells[2][walls >> 2]);
        for (; grid->slots[at]; at = (at + 1) & grid->mask) {
            Float4 gap = grid->positions[grid->slots[at] - 1] - position;
            if (dot(gap, gap) < grid->epsilon * grid->epsilon) found = MIN(found, grid->slots[at] - 1);
        }
        if (!walls) break;
    }
    if (found == vertex) grid->slots[at] = vertex + 1;
    return found;
}

/* Gives two vertices of one face different point representatives even if they coincide, as Windows does, so that a face
 * of no area still joins its neighbours. */
static void separate_vertices_of_one_face(const Geometry *geometry, DWORD *representatives) {
    for (const DWORD *face = geometry->indices; face < geometry->indices + geometry_corners(geometry); face += 3) {
        DWORD a = representatives[face[0]], b = representatives[face[1]], c = representatives[face[2]];
        if (LIKELY(a != b && b != c && c != a)) continue;
        for (int i = 0; i < 3; i++) {
            DWORD low = MIN(face[i], face[(i + 1) % 3]), high = MAX(face[i], face[(i + 1) % 3]);
            if (low != high && representatives[low] == representatives[high]) representatives[high] = high;
        }
    }
}

DWORD *geometry_representatives_by_position(const Geometry *geometry, Arena *arena, float epsilon) {
    DWORD *representatives = mesh_identity(arena, geometry->vertex_count);
    const Float4 *positions = epsilon >= 0 ? geometry_floats(geometry, arena, D3DDECLUSAGE_POSITION, 0) : NULL;
    if (!positions) return representatives;

    size_t size = 16;
    while (size < geometry->vertex_count * (size_t)3) size *= 2;
    bool exact = epsilon * epsilon == 0;
    PointGrid grid = {positions, ARENA_NEW(arena, DWORD, size), size - 1, epsilon,
                      exact ? 0 : 1 / ((double)epsilon * EPSILONS_PER_CELL)};
    for (DWORD v = 0; v < geometry->vertex_count; v++) {
        /* Zero times infinity or NaN is NaN. */
        bool is_finite = dot(positions[v], (Float4){0}) == 0;
        if (is_finite) representatives[v] = exact ? find_equal(&grid, v) : find_near(&grid, v);
    }
    separate_vertices_of_one_face(geometry, representatives);
    return representatives;
}

/* The neighbour's edge that leads back to the face, or UNUSED32 if it has none or several. */
ALWAYS_INLINE DWORD edge_back_to(const DWORD *adjacency, DWORD neighbour, DWORD face) {
    const DWORD *back = adjacency + neighbour * 3;
    DWORD first = back[0] == face, second = back[1] == face, third = back[2] == face;
    return first + second + third == 1 ? neighbour * 3 + second + 2 * third : UNUSED32;
}

DWORD *geometry_twins(const Geometry *geometry, Arena *arena, const DWORD *adjacency) {
    DWORD *twins = mesh_unused_numbers(arena, geometry_corners(geometry)), face_count = geometry->face_count;
    if (!adjacency) {
        DWORD *own = MESH_ARRAY(arena, DWORD, geometry_corners(geometry));
        geometry_adjacency(geometry, arena, NULL, own);
        adjacency = own;
    }

    /* Each pair of twin edges is found from the face with the lower number. */
    for (DWORD face = 0; face < face_count; face++) {
        const DWORD *neighbours = adjacency + face * 3;
        for (DWORD i = 0; i < 3; i++) {
            DWORD neighbour = neighbours[i];
            if (neighbour <= face || neighbour == UNUSED32) continue;
            if (neighbour >= face_count) return NULL;
            DWORD twin = edge_back_to(adjacency, neighbour, face);
            if (twin == UNUSED32 || neighbour == neighbours[(i + 1) % 3] || neighbour == neighbours[(i + 2) % 3])
                continue;
            twins[face * 3 + i] = twin;
            twins[twin] = face * 3 + i;
        }
    }
    return twins;
}

HRESULT mesh_refuse_adjacency(void) { return INVALID_CALL("the adjacency names a face that the mesh does not have"); }

/* The "find" of a union-find structure, with path halving. */
static DWORD root_of(DWORD *parents, DWORD vertex) {
    while (parents[vertex] != vertex) vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

DWORD *geometry_representatives(const Geometry *geometry, Arena *arena, const DWORD *adjacency) {
    DWORD *parents = mesh_identity(arena, geometry->vertex_count);
    if (!adjacency) return parents;

    /* An edge starts at the point where its twin ends, so those two vertices are united. */
    const DWORD *indices = geometry->indices;
    for (DWORD face = 0; face < geometry->face_count; face++)
        for (DWORD edge = face * 3; edge < face * 3 + 3; edge++) {
            if (adjacency[edge] == UNUSED32) continue;
            if (adjacency[edge] >= geometry->face_count) return NULL;
            DWORD twin = edge_back_to(adjacency, adjacency[edge], face);
            if (twin == UNUSED32 || indices[edge] == indices[next_corner(twin)]) continue;
            DWORD a = root_of(parents, indices[edge]), b = root_of(parents, indices[next_corner(twin)]);
            parents[MAX(a, b)] = MIN(a, b);
        }
    for (DWORD v = 0; v < geometry->vertex_count; v++) parents[v] = parents[parents[v]];
    return parents;
}

/* Returns for each edge the next higher-numbered edge between the same two points, in either direction, or UNUSED32. */
static DWORD *link_parallel_edges(const Geometry *geometry, Arena *arena, const DWORD *points) {
    size_t corners = geometry_corners(geometry);
    DWORD *heads = mesh_unused_numbers(arena, geometry->vertex_count), *next = MESH_ARRAY(arena, DWORD, corners),
          *far_ends = MESH_ARRAY(arena, DWORD, corners);

    /* Each point gets a list, highest first, of the edges whose lower end it is. A face of no area is left out. */
    for (DWORD first = 0; first < corners; first += 3) {
        const DWORD ends[4] = {points[first], points[first + 1], points[first + 2], points[first]};
        if (ends[0] == ends[1] || ends[1] == ends[2] || ends[2] == ends[0]) {
            next[first] = next[first + 1] = next[first + 2] = UNUSED32;
            continue;
        }
        for (DWORD i = 0; i < 3; i++) {
            DWORD low = MIN(ends[i], ends[i + 1]);
            far_ends[first + i] = MAX(ends[i], ends[i + 1]);
            next[first + i] = heads[low];
            heads[low] = first + i;
        }
    }

    /* Two edges in one point's list join the same points if their far ends are equal. Each entry of `next` is replaced
     * by the result once it has been followed. */
    typedef struct {
        DWORD point, edge;
    } Latest;
    Latest *latest = (Latest *)mesh_unused_numbers(arena, geometry->vertex_count * (size_t)2);
    for (DWORD point = 0; point < geometry->vertex_count; point++)
        for (DWORD edge = heads[point], following; edge != UNUSED32; edge = following) {
            Latest *seen = &latest[far_ends[edge]];
            following = next[edge];
            next[edge] = seen->point == point ? seen->edge : UNUSED32;
            *seen = (Latest){point, edge};
        }
    return next;
}

static Float4 face_normal(const Geometry *geometry, DWORD face) {
    const D3DVERTEXELEMENT9 *position = layout_find(&geometry->layout, D3DDECLUSAGE_POSITION, 0);
    Float4 corners[3] = {0};
    for (int i = 0; position && i < 3; i++)
        corners[i] =
            element_read(position->Type, geometry_vertex(geometry, geometry->indices[face * 3 + i]) + position->Offset);
    return normalise(cross(corners[1] - corners[0], corners[2] - corners[0]));
}

/* Chooses the twin of an edge that more than two faces share: the unpaired opposite edge whose face's normal agrees
 * best. Returns UNUSED32 if there is none. */
static DWORD choose_twin(const Geometry *geometry, const DWORD *points, const DWORD *parallel, const DWORD *adjacency,
                         DWORD edge) {
    enum { MOST_CANDIDATES = 32 };
    Float4 normal = face_normal(geometry, edge / 3);
    DWORD best = UNUSED32, other = parallel[edge];
    float best_cosine = 0;
    for (int tries = 0; other != UNUSED32 && tries < MOST_CANDIDATES; tries++, other = parallel[other]) {
        if (points[other] == points[edge] || adjacency[other] != UNUSED32) continue;
        float cosine = dot(normal, face_normal(geometry, other / 3));
        if (best != UNUSED32 && cosine < best_cosine) continue;
        best = other;
        best_cosine = cosine;
    }
    return best;
}

void geometry_adjacency(const Geometry *geometry, Arena *arena, const DWORD *representatives, DWORD *adjacency) {
    size_t corners = geometry_corners(geometry);
    DWORD *points = representatives ? MESH_ARRAY(arena, DWORD, corners) : geometry->indices;
    for (size_t i = 0; representatives && i < corners; i++) points[i] = representatives[geometry->indices[i]];
    const DWORD *parallel = link_parallel_edges(geometry, arena, points);

    memset(adjacency, 0xff, corners * sizeof *adjacency);
    for (DWORD face = 0; face < geometry->face_count; face++)
        for (DWORD edge = face * 3; edge < face * 3 + 3; edge++) {
            DWORD twin = parallel[edge];
            if (twin == UNUSED32 || adjacency[edge] != UNUSED32) continue;
            if (UNLIKELY(parallel[twin] != UNUSED32)) twin = choose_twin(geometry, points, parallel, adjacency, edge);
            if (twin == UNUSED32 || points[twin] == points[edge] || adjacency[twin] != UNUSED32) continue;

            /* Two faces that are back to back share three edges, but become neighbours across only one. */
            const DWORD *known = adjacency + face * 3, neighbour = twin / 3;
            if (known[0] == neighbour || known[1] == neighbour || known[2] == neighbour) continue;
            adjacency[edge] = neighbour;
            adjacency[twin] = face;
        }
}

HRESULT geometry_adjacency_buffer(const Geometry *geometry, Arena *arena, ID3DXBuffer **buffer) {
    if (!buffer) return D3D_OK;
    DWORD *adjacency = MESH_ARRAY(arena, DWORD, geometry_corners(geometry));
    geometry_adjacency(geometry, arena, geometry_representatives_by_position(geometry, arena, 0), adjacency);
    return d3dx_buffer_of(adjacency, geometry_corners(geometry) * sizeof *adjacency, buffer);
}

DWORD *mesh_fans(Arena *arena, const DWORD *links, size_t corner_count) {
    /* An edge's twin starts where the edge ends, so the twin's number is also that of the next corner around that end.
     */
    DWORD *next = MESH_ARRAY(arena, DWORD, corner_count), *fans = mesh_unused_numbers(arena, corner_count);
    bool *is_continued = ARENA_NEW(arena, bool, corner_count);
    for (size_t first = 0; first < corner_count; first += 3)
        for (size_t i = 0; i < 3; i++) {
            DWORD link = next[first + (i + 1) % 3] = links[first + i];
            if (link != UNUSED32) is_continued[link] = true;
        }

    /* Open fans are walked from their starts. Then only closed ones are left, which may be entered anywhere. */
    for (int closed = 0; closed < 2; closed++)
        for (DWORD start = 0; start < corner_count; start++) {
            if (closed ? fans[start] != UNUSED32 : is_continued[start]) continue;
            DWORD corner = start;
            do {
                fans[corner] = start;
                corner = next[corner];
            } while (corner != UNUSED32 && corner != start);
        }
    return fans;
}
