/* D3DXValidMesh and D3DXCleanMesh. A bowtie is a vertex that two separate fans of faces share. */
#include "d3dx9/mesh/mesh.h"
#include "base/text.h"

static HRESULT report(ID3DXBuffer **errors, const char *problem, DWORD number) {
    Text text = {0};
    text_print(&text, "%s %u.\n", problem, (unsigned)number);
    if (!text.failed) d3dx_buffer_of(text.characters, text.length + 1, errors);
    text_free(&text);
    return D3DXERR_INVALIDMESH;
}

static bool has_repeat(const DWORD *three) {
    return (three[0] != UNUSED32 && (three[0] == three[1] || three[0] == three[2])) ||
           (three[1] != UNUSED32 && three[1] == three[2]);
}

HRESULT geometry_check_faces(const Geometry *geometry, const DWORD *adjacency, ID3DXBuffer **errors) {
    for (size_t face = 0; face < geometry->face_count; face++) {
        if (has_repeat(geometry->indices + face * 3)) return report(errors, "One vertex is used twice by face", face);
        if (!adjacency) continue;

        const DWORD *neighbours = adjacency + face * 3;
        for (int i = 0; i < 3; i++)
            if (neighbours[i] >= geometry->face_count && neighbours[i] != UNUSED32)
                return report(errors, "The adjacency is out of range at face", face);
        if (has_repeat(neighbours)) return report(errors, "Another face is back to back with face", face);
    }
    return D3D_OK;
}

/* Copies the mesh into `geometry`. If an index is out of range, puts a message that names its face in `errors`. */
static HRESULT read_mesh(Geometry *geometry, Arena *arena, ID3DXMesh *mesh, ID3DXBuffer **errors) {
    if (errors) *errors = NULL;
    HRESULT result = geometry_read(geometry, arena, mesh);
    if (result != D3DXERR_INVALIDMESH) return result;

    DWORD corner = 0;
    while (geometry->indices[corner] < geometry->vertex_count) corner++;
    return report(errors, "An index is out of range in face", corner / 3);
}

static const DWORD *fans_of(const Geometry *geometry, Arena *arena, const DWORD *twins) {
    return mesh_fans(arena, twins, geometry_corners(geometry));
}

static HRESULT validate(Arena *arena, ID3DXMesh *mesh, const DWORD *adjacency, ID3DXBuffer **errors) {
    Geometry geometry;
    HRESULT result = read_mesh(&geometry, arena, mesh, errors);
    if (SUCCEEDED(result)) result = geometry_check_faces(&geometry, adjacency, errors);
    if (FAILED(result)) return result;
    if (!adjacency) return D3D_OK;

    const DWORD *twins = geometry_twins(&geometry, arena, adjacency), *fans = fans_of(&geometry, arena, twins);
    DWORD *vertex_fans = mesh_unused_numbers(arena, geometry.vertex_count);
    for (DWORD corner = 0; corner < geometry_corners(&geometry); corner++) {
        DWORD vertex = geometry.indices[corner];
        if (twins[corner] == UNUSED32 && adjacency[corner] != UNUSED32)
            return report(errors, "The adjacency is not mutual at face", corner / 3);
        if (vertex_fans[vertex] != UNUSED32 && vertex_fans[vertex] != fans[corner])
            return report(errors, "There is a bowtie, which D3DXCleanMesh can mend, at vertex", vertex);
        vertex_fans[vertex] = fans[corner];
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXValidMesh(ID3DXMesh *mesh, const DWORD *adjacency, ID3DXBuffer **errors) {
    NAME_CALL("D3DXValidMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, validate(&scratch->arena, mesh, adjacency, errors));
}

/* Removes from the adjacency every link between two faces that are neighbours across more than one edge. */
static void separate_back_to_back_faces(DWORD *adjacency, size_t face_count) {
    for (size_t face = 0; face < face_count; face++) {
        DWORD *neighbours = adjacency + face * 3;
        if (LIKELY(!has_repeat(neighbours))) continue;

        DWORD other = neighbours[1] == neighbours[2] ? neighbours[1] : neighbours[0];
        for (size_t i = 0; i < 3; i++) {
            if (neighbours[i] == other) neighbours[i] = UNUSED32;
            if (other < face_count && adjacency[other * 3 + i] == face) adjacency[other * 3 + i] = UNUSED32;
        }
    }
}

static HRESULT clean(Arena *arena, D3DXCLEANTYPE type, ID3DXMesh *mesh, const DWORD *old_adjacency, ID3DXMesh **cleaned,
                     DWORD *new_adjacency, ID3DXBuffer **errors) {
    if (!old_adjacency || !cleaned) return INVALID_CALL("the adjacency or the pointer for the cleaned mesh is null");

    Geometry geometry;
    HRESULT result = read_mesh(&geometry, arena, mesh, errors);
    if (FAILED(result)) return result;

    size_t corners = geometry_corners(&geometry);
    DWORD *adjacency = arena_duplicate(arena, old_adjacency, corners * sizeof *adjacency);
    if (type & D3DXCLEAN_BACKFACING) separate_back_to_back_faces(adjacency, geometry.face_count);

    uint32_t old_vertex_count = geometry.vertex_count;
    if (type & D3DXCLEAN_BOWTIES) {
        result = geometry_check_faces(&geometry, adjacency, errors);
        if (FAILED(result)) return result;

        const DWORD *twins = geometry_twins(&geometry, arena, adjacency);
        for (size_t edge = 0; edge < corners; edge++) adjacency[edge] |= twins[edge] == UNUSED32 ? UNUSED32 : 0;
        geometry_split_vertices(&geometry, arena, fans_of(&geometry, arena, twins));
    }

    /* As on Windows, the mesh itself is returned if it needs no new vertex. */
    const MeshStorage *storage = mesh_storage(mesh);
    if (geometry.vertex_count == old_vertex_count) {
        RETAIN(mesh);
        *cleaned = mesh;
    } else {
        result = geometry_create_mesh(&geometry, storage->options, false, storage->device, cleaned);
        if (FAILED(result)) return result;
    }
    if (new_adjacency) memcpy(new_adjacency, adjacency, corners * sizeof *adjacency);
    return D3D_OK;
}

HRESULT WINAPI D3DXCleanMesh(D3DXCLEANTYPE type, ID3DXMesh *mesh, const DWORD *adjacency, ID3DXMesh **cleaned,
                             DWORD *new_adjacency, ID3DXBuffer **errors) {
    NAME_CALL("D3DXCleanMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, clean(&scratch->arena, type, mesh, adjacency, cleaned, new_adjacency, errors));
}
