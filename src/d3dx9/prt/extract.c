/* Copies coefficients or weights to where a shader can read them, four to a texel or to a vertex element. */
#include "d3dx9/mesh/mesh.h"
#include "d3dx9/prt/prt.h"

static HRESULT fill_texels(PrtColumns columns, const FloatTexels *texels) {
    const PrtShape *shape = columns.shape;
    if (!shape->is_texture || texels->width != shape->width || texels->height != shape->height ||
        shape->samples < (uint64_t)shape->width * shape->height)
        return INVALID_CALL("the PRT buffer is not that of a texture of %u x %u", texels->width, texels->height);

    for (size_t i = 0; i < (size_t)shape->width * shape->height; i++)
        memcpy(&texels->colours[i], columns.first + i * columns.stride, columns.count * sizeof(float));
    return D3D_OK;
}

HRESULT prt_extract_to_texture(PrtColumns columns, IDirect3DTexture9 *texture) {
    if (columns.count > 4) return INVALID_CALL("a texel holds four values, not %u", columns.count);

    FloatTexels texels;
    HRESULT result = texels_allocate(&texels, texture);
    if (SUCCEEDED(result)) result = fill_texels(columns, &texels);
    if (SUCCEEDED(result)) result = texels_write(&texels, texture);
    memory_free(texels.colours);
    return result;
}

HRESULT prt_extract_to_mesh(PrtColumns columns, D3DDECLUSAGE usage, UINT first_index, ID3DXMesh *mesh) {
    if (!mesh) return INVALID_CALL("the mesh is null");
    if (columns.shape->is_texture || CALL(mesh, GetNumVertices) != columns.shape->samples)
        return INVALID_CALL("the buffer must have one sample for each vertex of the mesh");

    MeshLayout layout = {.stride = CALL(mesh, GetNumBytesPerVertex)};
    HRESULT result = CALL(mesh, GetDeclaration, layout.elements);
    if (FAILED(result)) return result;
    for (uint32_t done = 0; done < columns.count; done += 4)
        if (!layout_find(&layout, usage, first_index + done / 4))
            return INVALID_CALL("the mesh has no element of usage %d with index %u", usage, first_index + done / 4);

    uint8_t *vertices;
    result = CALL(mesh, LockVertexBuffer, 0, (void **)&vertices);
    if (FAILED(result)) return result;

    for (uint32_t done = 0; done < columns.count; done += 4) {
        const D3DVERTEXELEMENT9 *element = layout_find(&layout, usage, first_index + done / 4);
        D3DDECLTYPE floats = D3DDECLTYPE_FLOAT1 + MIN(columns.count - done, 4) - 1;
        element_convert(element->Type, vertices + element->Offset, layout.stride, floats, columns.first + done,
                        columns.stride * sizeof(float), columns.shape->samples);
    }
    return CALL(mesh, UnlockVertexBuffer);
}
