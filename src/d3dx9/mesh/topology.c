/* Which vertices stand at one place, and which faces meet. */
#include "d3dx9/mesh/mesh.h"

Float4 *geometry_floats(const Geometry *geometry, Arena *arena, DWORD usage, DWORD index) {
    const D3DVERTEXELEMENT9 *element = layout_find(&geometry->layout, usage, index);
    if (!element) return NULL;
    Float4 *floats = arena_allocate_raw(arena, geometry->vertex_count * sizeof *floats, sizeof *floats);
    memset(floats, 0, geometry->vertex_count * sizeof *floats);
    element_convert(D3DDECLTYPE_FLOAT3, floats, sizeof *floats, element->Type, geometry->vertices + element->Offset,
                    geometry->layout.stride, geometry->vertex_count);
    return floats;
}

static DWORD *identity(Arena *arena, size_t count) {
    DWORD *numbers = ARENA_NEW(arena, DWORD, count);
    for (size_t i = 0; i < count; i++) numbers[i] = i;
    return numbers;
}

/* An open hash table of numbers, each stored plus one. */
typedef struct {
    DWORD *slots;
    size_t mask;
} Slots;

static Slots slots_for(Arena *arena, size_t count) {
    size_t size = 16;
    while (size < count * 2) size *= 2;
    return (Slots){ARENA_NEW(arena, DWORD, size), size - 1};
}

static size_t first_slot(Slots slots, uint64_t key) {
    return (size_t)((key ^ key >> 31) * 0x9e3779b97f4a7c15u >> 32) & slots.mask;
}

static bool within(Float4 a, Float4 b, float epsilon) {
    return fabsf(a[0] - b[0]) <= epsilon && fabsf(a[1] - b[1]) <= epsilon && fabsf(a[2] - b[2]) <= epsilon;
}

/* A cell is wide enough that most points are near none of its walls. */
static uint64_t cell_of(float value, float epsilon) {
    double cell = epsilon > 0 ? floor(value / (16.0 * epsilon) + 0.37) : value + 0.0;
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return bits ^ bits >> 32;
}

static size_t slot_of_cell(Slots slots, uint64_t x, uint64_t y, uint64_t z) {
    return first_slot(slots, (x * 0x100000001b3u + y) * 0x100000001b3u + z);
}

DWORD *geometry_representatives_by_position(const Geometry *geometry, Arena *arena, float epsilon) {
    DWORD *representatives = identity(arena, geometry->vertex_count);
    const Float4 *places = epsilon >= 0 ? geometry_floats(geometry, arena, D3DDECLUSAGE_POSITION, 0) : NULL;
    Slots slots = slots_for(arena, places ? geometry->vertex_count : 0);
    for (DWORD v = 0; places && v < geometry->vertex_count; v++) {
        if (!within(places[v], places[v], 0)) continue;
        uint64_t cells[3][2];
        uint32_t alike = 0;
        for (int c = 0; c < 3; c++) {
            cells[c][0] = cell_of(places[v][c] - epsilon, epsilon),
            cells[c][1] = cell_of(places[v][c] + epsilon, epsilon);
            alike |= (cells[c][0] == cells[c][1]) << c;
        }
        for (uint32_t corner = 0; corner < 8; corner++) {
            if (corner & alike) continue;
            for (size_t at =
                     slot_of_cell(slots, cells[0][corner & 1], cells[1][corner >> 1 & 1], cells[2][corner >> 2]);
                 slots.slots[at]; at = (at + 1) & slots.mask)
                if (within(places[slots.slots[at] - 1], places[v], epsilon))
                    representatives[v] = MIN(representatives[v], slots.slots[at] - 1);
        }
        if (representatives[v] != v) continue;
        size_t at = slot_of_cell(slots, cell_of(places[v][0], epsilon), cell_of(places[v][1], epsilon),
                                 cell_of(places[v][2], epsilon));
        while (slots.slots[at]) at = (at + 1) & slots.mask;
        slots.slots[at] = v + 1;
    }
    return representatives;
}

static DWORD root_of(DWORD *parents, DWORD vertex) {
    while (parents[vertex] != vertex) vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

static void unite(DWORD *parents, DWORD a, DWORD b) {
    a = root_of(parents, a), b = root_of(parents, b);
    parents[MAX(a, b)] = MIN(a, b);
}

DWORD *geometry_representatives(const Geometry *geometry, Arena *arena, const DWORD *adjacency) {
    DWORD *parents = identity(arena, geometry->vertex_count);
    const DWORD *indices = geometry->indices;
    for (size_t edge = 0; adjacency && edge < geometry_corners(geometry); edge++) {
        if (adjacency[edge] == UNUSED32) continue;
        if (adjacency[edge] >= geometry->face_count) return NULL;
        size_t other = 0, matches = 0;
        for (size_t i = adjacency[edge] * (size_t)3, end = i + 3; i < end; i++)
            if (adjacency[i] == edge / 3) other = i, matches++;
        if (matches != 1) continue; /* Faces back to back meet along every edge, and which is which is not told. */
        unite(parents, indices[edge], indices[next_corner(other)]);
        unite(parents, indices[next_corner(edge)], indices[other]);
    }
    for (DWORD v = 0; v < geometry->vertex_count; v++) parents[v] = root_of(parents, v);
    return parents;
}

typedef struct {
    Slots slots;
    uint64_t *keys; /* Of each edge: its two ends. */
} Edges;

static DWORD *slot_of_edge(const Edges *edges, uint64_t key) {
    size_t at = first_slot(edges->slots, key);
    while (edges->slots.slots[at] && edges->keys[edges->slots.slots[at] - 1] != key) at = (at + 1) & edges->slots.mask;
    return &edges->slots.slots[at];
}

void geometry_adjacency(const Geometry *geometry, Arena *arena, const DWORD *representatives, DWORD *adjacency) {
    size_t count = geometry_corners(geometry);
    Edges edges = {slots_for(arena, count), ARENA_NEW(arena, uint64_t, count)};
    memset(adjacency, 0xff, count * sizeof *adjacency);
    for (size_t edge = 0; edge < count; edge++) {
        uint64_t from = representatives[geometry->indices[edge]],
                 to = representatives[geometry->indices[next_corner(edge)]];
        DWORD third = representatives[geometry->indices[next_corner(next_corner(edge))]];
        if (from == to || from == third || to == third) continue;
        DWORD opposite = *slot_of_edge(&edges, to << 32 | from);
        if (opposite && adjacency[opposite - 1] == UNUSED32) {
            adjacency[opposite - 1] = edge / 3, adjacency[edge] = (opposite - 1) / 3;
            continue;
        }
        edges.keys[edge] = from << 32 | to;
        DWORD *own = slot_of_edge(&edges, edges.keys[edge]);
        if (!*own || adjacency[*own - 1] != UNUSED32) *own = edge + 1;
    }
}

HRESULT geometry_adjacency_buffer(const Geometry *geometry, Arena *arena, ID3DXBuffer **buffer) {
    if (!buffer) return D3D_OK;
    DWORD *adjacency = ARENA_NEW(arena, DWORD, geometry_corners(geometry));
    geometry_adjacency(geometry, arena, geometry_representatives_by_position(geometry, arena, 0), adjacency);
    return d3dx_buffer_of(adjacency, geometry_corners(geometry) * sizeof *adjacency, buffer);
}

static HRESULT check_mesh(Arena *arena, ID3DXMesh *mesh, const DWORD *adjacency, ID3DXBuffer **errors) {
    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, mesh);
    const char *problem = result == D3DXERR_INVALIDMESH ? "An index is out of range.\n" : NULL;
    if (!problem) TRY(result);
    for (size_t edge = 0; !problem && edge < geometry_corners(&geometry); edge++) {
        if (geometry.indices[edge] == geometry.indices[next_corner(edge)]) problem = "A face uses one vertex twice.\n";
        if (!adjacency || adjacency[edge] == UNUSED32) continue;
        const DWORD *back = adjacency[edge] < geometry.face_count ? adjacency + adjacency[edge] * (size_t)3 : NULL;
        if (!back || (back[0] != edge / 3 && back[1] != edge / 3 && back[2] != edge / 3))
            problem = "A face's neighbour does not have it as a neighbour.\n";
        if (adjacency[edge] == adjacency[next_corner(edge)]) problem = "Two faces stand back to back.\n";
    }
    if (errors) *errors = NULL;
    if (problem) d3dx_buffer_of(problem, strlen(problem) + 1, errors);
    return problem ? D3DXERR_INVALIDMESH : D3D_OK;
}

HRESULT WINAPI D3DXValidMesh(ID3DXMesh *mesh, const DWORD *adjacency, ID3DXBuffer **errors) {
    WITH_ARENA(arena, check_mesh(arena, mesh, adjacency, errors));
}
