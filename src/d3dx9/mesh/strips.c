/* Turns a subset into triangle strips. The faces keep their order, and a strip goes on for as long as each face shares
 * an edge with the one before it, so the strips are long if the mesh was optimised with D3DXMESHOPT_STRIPREORDER. */
#include "d3dx9/mesh/mesh.h"

typedef struct {
    DWORD *indices, *lengths; /* A length is a number of triangles, including degenerate ones. */
    size_t index_count, strip_count;
} Strips;

/* The corner of a face that lies opposite its edge from `from` to `to`, or -1 if it has no such edge. */
ALWAYS_INLINE int corner_opposite(const DWORD *face, DWORD from, DWORD to) {
    if (face[0] == from && face[1] == to) return 2;
    if (face[1] == from && face[2] == to) return 0;
    return face[2] == from && face[0] == to ? 1 : -1;
}

/* The corner that a strip must start with in order to go on into the next face. */
static int first_corner(const DWORD *face, const DWORD *end) {
    for (int i = 0; face + 3 < end && i < 3; i++)
        if (corner_opposite(face + 3, face[(i + 2) % 3], face[(i + 1) % 3]) >= 0) return i;
    return 2;
}

/* Adds the strip that starts at a face, and returns the first face after the strip. With `joins`, degenerate
 * triangles connect it to the previous strip. */
static const DWORD *add_strip(Strips *strips, const DWORD *face, const DWORD *end, bool joins) {
    DWORD *start = strips->indices + strips->index_count, *out = start;
    int first = first_corner(face, end);
    if (joins && strips->index_count) {
        out[0] = out[-1];
        out[1] = face[first];
        out += 2;
    }

    /* The strip ends in the vertices a and b. Every other triangle of a strip is wound the other way. */
    bool reversed = joins && (out - strips->indices) % 2;
    DWORD a = face[(first + 1 + reversed) % 3], b = face[(first + 2 - reversed) % 3];
    *out++ = face[first];
    *out++ = a;
    *out++ = b;

    for (face += 3; face < end; face += 3) {
        reversed = !reversed;
        int corner = reversed ? corner_opposite(face, b, a) : corner_opposite(face, a, b);
        if (corner < 0) break;

        /* If the next face lies beyond the edge from a to c, repeating a turns the strip that way with a degenerate
         * triangle. */
        DWORD c = face[corner];
        if (face + 3 < end && (reversed ? corner_opposite(face + 3, c, a) : corner_opposite(face + 3, a, c)) >= 0) {
            *out++ = a;
            reversed = !reversed;
        } else {
            a = b;
        }
        *out++ = b = c;
    }
    strips->lengths[strips->strip_count++] = out - start - 2;
    strips->index_count += out - start;
    return face;
}

static HRESULT fill_index_buffer(const Strips *strips, IDirect3DDevice9 *device, DWORD options,
                                 IDirect3DIndexBuffer9 **buffer) {
    HRESULT result = mesh_create_index_buffer(device, options, strips->index_count, buffer);
    if (FAILED(result)) return result;

    void *data;
    result = CALL(*buffer, Lock, 0, 0, &data, 0);
    if (FAILED(result)) {
        RELEASE(*buffer);
        return result;
    }
    mesh_store_indices(data, options & D3DXMESH_32BIT, strips->indices, strips->index_count);
    return CALL(*buffer, Unlock);
}

static HRESULT convert(Arena *arena, const MeshStorage *mesh, DWORD attribute, DWORD options, bool joins,
                       IDirect3DIndexBuffer9 **buffer, DWORD *index_count, ID3DXBuffer **lengths, DWORD *strip_count) {
    if (!mesh) return INVALID_CALL("the mesh is null, or was not created by D3DX");
    if (!buffer) return INVALID_CALL("the pointer for the index buffer is null");

    Geometry subset;
    HRESULT result = geometry_read_faces(&subset, arena, mesh, &attribute);
    if (FAILED(result)) return result;
    if (!subset.face_count) return INVALID_CALL("the mesh has no face with the attribute %u", (unsigned)attribute);

    /* A face takes at most its own three indices, and two to join it to the one before. */
    Strips strips = {.indices = mesh_allocate(arena, subset.face_count, 5 * sizeof(DWORD)),
                     .lengths = MESH_ARRAY(arena, DWORD, subset.face_count)};
    const DWORD *end = subset.indices + geometry_corners(&subset);
    for (const DWORD *face = subset.indices; face < end;) face = add_strip(&strips, face, end, joins);

    result = fill_index_buffer(&strips, mesh->device, options | (mesh->options & D3DXMESH_32BIT), buffer);
    if (FAILED(result)) return result;

    result = d3dx_buffer_of(strips.lengths, strips.strip_count * sizeof(DWORD), lengths);
    if (FAILED(result)) RELEASE(*buffer);
    if (index_count) *index_count = strips.index_count;
    if (strip_count) *strip_count = strips.strip_count;
    return result;
}

HRESULT WINAPI D3DXConvertMeshSubsetToSingleStrip(ID3DXBaseMesh *mesh, DWORD attribute, DWORD options,
                                                  IDirect3DIndexBuffer9 **buffer, DWORD *index_count) {
    NAME_CALL("D3DXConvertMeshSubsetToSingleStrip");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, convert(&scratch->arena, mesh_storage(mesh), attribute, options, true, buffer,
                                        index_count, NULL, NULL));
}

HRESULT WINAPI D3DXConvertMeshSubsetToStrips(ID3DXBaseMesh *mesh, DWORD attribute, DWORD options,
                                             IDirect3DIndexBuffer9 **buffer, DWORD *index_count, ID3DXBuffer **lengths,
                                             DWORD *strip_count) {
    NAME_CALL("D3DXConvertMeshSubsetToStrips");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, convert(&scratch->arena, mesh_storage(mesh), attribute, options, false, buffer,
                                        index_count, lengths, strip_count));
}
