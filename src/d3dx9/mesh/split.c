/* D3DXSplitMesh: cuts the list of faces into pieces, each of which uses no more than a given number of vertices. */
#include "d3dx9/mesh/mesh.h"

/* The smaller meshes that D3DXSplitMesh cuts a mesh into. Each array holds the data of all pieces, one after another.
 * `first_faces` and `first_vertices` say where each piece starts, and have one more entry for the end. */
typedef struct {
    size_t count;
    DWORD *first_faces, *first_vertices;
    DWORD *vertices; /* The original of each vertex of each piece. */
    DWORD *indices;
} Pieces;

static Pieces find_pieces(const Geometry *geometry, Arena *arena, DWORD most_vertices) {
    Pieces pieces = {.first_faces = ARENA_NEW(arena, DWORD, geometry->face_count + 1),
                     .first_vertices = ARENA_NEW(arena, DWORD, geometry->face_count + 1),
                     .vertices = MESH_ARRAY(arena, DWORD, geometry_corners(geometry)),
                     .indices = MESH_ARRAY(arena, DWORD, geometry_corners(geometry))};

    /* `entry_ends` is one past each vertex's latest entry in pieces.vertices. The vertex is in the current piece if
     * that is beyond `start`. */
    DWORD *entry_ends = ARENA_NEW(arena, DWORD, geometry->vertex_count), listed = 0, start = 0;
    for (DWORD face = 0; face < geometry->face_count; face++) {
        const DWORD *corners = geometry->indices + face * 3;
        DWORD needed = 0;
        for (int i = 0; i < 3; i++) needed += entry_ends[corners[i]] <= start;
        if (listed - start + needed > most_vertices) {
            pieces.count++;
            pieces.first_faces[pieces.count] = face;
            pieces.first_vertices[pieces.count] = start = listed;
        }

        for (int i = 0; i < 3; i++) {
            if (entry_ends[corners[i]] <= start) {
                pieces.vertices[listed++] = corners[i];
                entry_ends[corners[i]] = listed;
            }
            pieces.indices[face * 3 + i] = entry_ends[corners[i]] - 1 - start;
        }
    }
    pieces.count++;
    pieces.first_faces[pieces.count] = geometry->face_count;
    pieces.first_vertices[pieces.count] = listed;
    return pieces;
}

static DWORD *adjacency_within_pieces(const Pieces *pieces, Arena *arena, const DWORD *adjacency) {
    DWORD *within = mesh_unused_numbers(arena, pieces->first_faces[pieces->count] * (size_t)3);
    for (size_t i = 0; adjacency && i < pieces->count; i++) {
        DWORD first = pieces->first_faces[i], end = pieces->first_faces[i + 1];
        for (DWORD edge = first * 3; edge < end * 3; edge++)
            if (adjacency[edge] >= first && adjacency[edge] < end) within[edge] = adjacency[edge] - first;
    }
    return within;
}

/* Creates a buffer of `count` pointers, followed by the lists of numbers that they point to. List i starts at item
 * first_items[i] of `numbers`, and an item is `width` numbers. */
static HRESULT list_buffer(const DWORD *numbers, const DWORD *first_items, size_t width, size_t count,
                           ID3DXBuffer **buffer) {
    if (!buffer) return D3D_OK;
    uint64_t size = (uint64_t)first_items[count] * width * sizeof *numbers;
    HRESULT result = D3DXCreateBuffer(MIN(count * (uint64_t)sizeof(DWORD *) + size, UINT32_MAX), buffer);
    if (FAILED(result)) return result;

    DWORD **pointers = CALL(*buffer, GetBufferPointer), *lists = memcpy(pointers + count, numbers, size);
    for (size_t i = 0; i < count; i++) pointers[i] = lists + first_items[i] * width;
    return D3D_OK;
}

/* Creates a mesh for each of the pieces, or on failure none. `all` has the vertices and indices of every piece. */
static HRESULT create_meshes(const Geometry *all, const Pieces *pieces, DWORD options, IDirect3DDevice9 *device,
                             ID3DXMesh **meshes) {
    Geometry piece = *all;
    for (size_t i = 0; i < pieces->count; i++) {
        piece.face_count = pieces->first_faces[i + 1] - pieces->first_faces[i];
        piece.vertex_count = pieces->first_vertices[i + 1] - pieces->first_vertices[i];
        piece.vertices = geometry_vertex(all, pieces->first_vertices[i]);
        piece.indices = all->indices + pieces->first_faces[i] * 3;
        piece.attributes = all->attributes + pieces->first_faces[i];

        HRESULT result = geometry_create_mesh(&piece, options, false, device, &meshes[i]);
        if (SUCCEEDED(result)) continue;
        while (i--) RELEASE(meshes[i]);
        return result;
    }
    return D3D_OK;
}

enum { MESHES, ADJACENCIES, FACE_REMAPS, VERTEX_REMAPS, RESULT_COUNT };

static HRESULT split(Arena *arena, ID3DXMesh *mesh, const DWORD *adjacency, DWORD most_vertices, DWORD options,
                     DWORD *count, ID3DXBuffer **const results[RESULT_COUNT]) {
    if (most_vertices < 3) return INVALID_CALL("a piece must be allowed at least 3 vertices");
    if (!count || !results[MESHES]) return INVALID_CALL("the pointer for the count or for the meshes is null");

    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, mesh);
    if (FAILED(result)) return result;

    Pieces pieces =
        find_pieces(&geometry, arena, options & D3DXMESH_32BIT ? most_vertices : MIN(most_vertices, UNUSED16));
    geometry_pick_vertices(&geometry, arena, pieces.vertices, pieces.first_vertices[pieces.count]);
    geometry.indices = pieces.indices;
    const DWORD *within = adjacency_within_pieces(&pieces, arena, adjacency),
                *faces = mesh_identity(arena, geometry.face_count);

    for (int i = 0; i < RESULT_COUNT; i++)
        if (results[i]) *results[i] = NULL;
    result = D3DXCreateBuffer(pieces.count * sizeof(ID3DXMesh *), results[MESHES]);
    if (SUCCEEDED(result)) result = list_buffer(within, pieces.first_faces, 3, pieces.count, results[ADJACENCIES]);
    if (SUCCEEDED(result)) result = list_buffer(faces, pieces.first_faces, 1, pieces.count, results[FACE_REMAPS]);
    if (SUCCEEDED(result))
        result = list_buffer(pieces.vertices, pieces.first_vertices, 1, pieces.count, results[VERTEX_REMAPS]);
    if (SUCCEEDED(result))
        result = create_meshes(&geometry, &pieces, options, mesh_storage(mesh)->device,
                               CALL(*results[MESHES], GetBufferPointer));

    for (int i = 0; FAILED(result) && i < RESULT_COUNT; i++)
        if (results[i]) RELEASE(*results[i]);
    *count = SUCCEEDED(result) ? pieces.count : 0;
    return result;
}

HRESULT WINAPI D3DXSplitMesh(ID3DXMesh *mesh, const DWORD *adjacency, DWORD most_vertices, DWORD options, DWORD *count,
                             ID3DXBuffer **meshes, ID3DXBuffer **adjacencies, ID3DXBuffer **face_remaps,
                             ID3DXBuffer **vertex_remaps) {
    NAME_CALL("D3DXSplitMesh");
    ID3DXBuffer **const results[RESULT_COUNT] = {meshes, adjacencies, face_remaps, vertex_remaps};
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, split(&scratch->arena, mesh, adjacency, most_vertices, options, count, results));
}
