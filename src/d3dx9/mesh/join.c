/* Makes one mesh of several, for the .x loader and for D3DXConcatenateMeshes. */
#include "d3dx9/mesh/mesh.h"

typedef enum { AS_POINT, AS_DIRECTION, AS_UNIT_DIRECTION } TransformKind;

static void transform_element(const Geometry *part, const D3DVERTEXELEMENT9 *element, const D3DXMATRIX *matrix,
                              TransformKind transform) {
    MatrixRows rows = load_rows(matrix);
    for (size_t v = 0; v < part->vertex_count; v++) {
        uint8_t *bytes = geometry_vertex(part, v) + element->Offset;
        Float4 value = element_read(element->Type, bytes);
        float w = value[3];

        /* A direction's fourth component often holds a sign, which stays. */
        if (transform != AS_POINT) value[3] = 0;
        value = times_matrix(value, &rows);
        if (transform == AS_UNIT_DIRECTION) value = normalise(value * (Float4){1, 1, 1, 0});
        if (transform != AS_POINT) value[3] = w;
        element_write(element->Type, bytes, value);
    }
}

static void transform_vertices(const Geometry *part, const D3DXMATRIX *matrix) {
    D3DXMATRIX for_normals = *matrix;
    for_normals._14 = for_normals._24 = for_normals._34 = 0;
    for_normals._44 = 1;
    if (D3DXMatrixInverse(&for_normals, NULL, &for_normals)) D3DXMatrixTranspose(&for_normals, &for_normals);

    FOR_EACH_ELEMENT(element, part->layout.elements) {
        switch (element->Usage) {
        case D3DDECLUSAGE_POSITION: transform_element(part, element, matrix, AS_POINT); break;
        case D3DDECLUSAGE_NORMAL: transform_element(part, element, &for_normals, AS_UNIT_DIRECTION); break;
        case D3DDECLUSAGE_TANGENT:
        case D3DDECLUSAGE_BINORMAL: transform_element(part, element, matrix, AS_DIRECTION); break;
        }
    }
}

HRESULT geometry_join(Geometry *joined, Arena *arena, const Geometry *parts, const D3DXMATRIX *matrices, uint32_t count,
                      const MeshLayout *layout) {
    uint64_t vertices = 0, faces = 0;
    for (uint32_t i = 0; i < count; i++) {
        vertices += parts[i].vertex_count;
        faces += parts[i].face_count;
    }
    *joined = (Geometry){.layout = *layout, .vertex_count = vertices, .face_count = faces};
    if (vertices * joined->layout.stride > INT32_MAX || faces * 12 > INT32_MAX) return E_OUTOFMEMORY;
    geometry_allocate(joined, arena);

    vertices = faces = 0;
    for (uint32_t i = 0; i < count; i++) {
        Geometry joined_part = {.layout = joined->layout,
                                .vertex_count = parts[i].vertex_count,
                                .vertices = geometry_vertex(joined, vertices)};
        layout_convert(&joined_part.layout, joined_part.vertices, &parts[i].layout, parts[i].vertices,
                       joined_part.vertex_count);
        if (matrices && !D3DXMatrixIsIdentity((D3DXMATRIX *)&matrices[i]))
            transform_vertices(&joined_part, &matrices[i]);
        for (size_t k = 0; k < geometry_corners(&parts[i]); k++)
            joined->indices[faces * 3 + k] = parts[i].indices[k] + vertices;
        memcpy(joined->attributes + faces, parts[i].attributes, parts[i].face_count * sizeof(DWORD));
        vertices += parts[i].vertex_count;
        faces += parts[i].face_count;
    }
    return D3D_OK;
}

/* Returns a layout with every element that any of the parts has, in the order of first appearance. An element whose
 * type differs between parts becomes floats. */
static MeshLayout widest_layout(const Geometry *parts, uint32_t count) {
    MeshLayout all = EMPTY_LAYOUT, packed = EMPTY_LAYOUT;
    for (uint32_t i = 0; i < count; i++) {
        FOR_EACH_ELEMENT(element, parts[i].layout.elements) {
            const D3DVERTEXELEMENT9 *known = layout_find(&all, element->Usage, element->UsageIndex);
            if (!known)
                layout_add(&all, element->Type, element->Usage, element->UsageIndex);
            else if (known->Type != element->Type)
                all.elements[known - all.elements].Type =
                    D3DDECLTYPE_FLOAT1 + MAX(element_components(known->Type), element_components(element->Type)) - 1;
        }
    }
    FOR_EACH_ELEMENT(element, all.elements) layout_add(&packed, element->Type, element->Usage, element->UsageIndex);
    return packed;
}

/* Finishes one source mesh's vertices within the joined mesh: transforms their texture coordinates, and sets the
 * elements that `own_layout` lacks to (0, 0, 0, 1). */
static void finish_part(const Geometry *joined_part, const MeshLayout *own_layout, const D3DXMATRIX *texture_matrix) {
    static const float absent[4] = {0, 0, 0, 1};
    FOR_EACH_ELEMENT(element, joined_part->layout.elements) {
        if (!layout_find(own_layout, element->Usage, element->UsageIndex))
            element_convert(element->Type, joined_part->vertices + element->Offset, joined_part->layout.stride,
                            D3DDECLTYPE_FLOAT4, absent, 0, joined_part->vertex_count);
        else if (texture_matrix && element->Usage == D3DDECLUSAGE_TEXCOORD)
            transform_element(joined_part, element, texture_matrix, AS_POINT);
    }
}

static HRESULT concatenate(Arena *arena, ID3DXMesh **meshes, UINT count, DWORD options, const D3DXMATRIX *matrices,
                           const D3DXMATRIX *texture_matrices, const D3DVERTEXELEMENT9 *elements,
                           IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    if (!meshes || !count) return INVALID_CALL("there are no meshes to concatenate");

    /* Each part's subsets are numbered after those of the parts before it. */
    Geometry *parts = ARENA_NEW(arena, Geometry, count), joined;
    for (uint32_t i = 0, first = 0, subset_count; i < count; i++, first += subset_count) {
        HRESULT result = geometry_read(&parts[i], arena, meshes[i]);
        if (FAILED(result)) return result;
        const DWORD *subsets = geometry_subsets(&parts[i], arena, &subset_count);
        for (size_t face = 0; face < parts[i].face_count; face++) parts[i].attributes[face] = first + subsets[face];
    }

    MeshLayout layout = widest_layout(parts, count);
    HRESULT result = elements ? layout_from_elements(&layout, elements) : D3D_OK;
    if (SUCCEEDED(result)) result = geometry_join(&joined, arena, parts, matrices, count, &layout);
    if (FAILED(result)) return result;

    Geometry joined_part = joined;
    for (uint32_t i = 0; i < count; i++) {
        joined_part.vertex_count = parts[i].vertex_count;
        finish_part(&joined_part, &parts[i].layout, texture_matrices ? &texture_matrices[i] : NULL);
        joined_part.vertices = geometry_vertex(&joined_part, joined_part.vertex_count);
    }

    bool sorted = true;
    for (size_t face = 1; face < joined.face_count; face++)
        sorted &= joined.attributes[face - 1] <= joined.attributes[face];
    return geometry_create_mesh(&joined, options, sorted, device, mesh);
}

HRESULT WINAPI D3DXConcatenateMeshes(ID3DXMesh **meshes, UINT count, DWORD options, const D3DXMATRIX *matrices,
                                     const D3DXMATRIX *texture_matrices, const D3DVERTEXELEMENT9 *elements,
                                     IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    NAME_CALL("D3DXConcatenateMeshes");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, concatenate(&scratch->arena, meshes, count, options, matrices, texture_matrices,
                                            elements, device, mesh));
}
