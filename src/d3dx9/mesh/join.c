/* Makes one mesh of several, for the .x loader and for D3DXConcatenateMeshes. */
#include "d3dx9/mesh/mesh.h"

typedef enum { AS_POINT, AS_DIRECTION, AS_UNIT_DIRECTION } Transform;

static void transform_element(const Geometry *part, const D3DVERTEXELEMENT9 *element, const D3DXMATRIX *matrix,
                              Transform transform) {
    Rows rows = load_rows(matrix);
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

static void move_vertices(const Geometry *part, const D3DXMATRIX *matrix) {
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

/* Elements go in the order that an FVF has, where there is one. */
static Layout layout_of_all(const Geometry *parts, uint32_t count) {
    static const uint8_t order[] = {D3DDECLUSAGE_POSITION, D3DDECLUSAGE_BLENDWEIGHT, D3DDECLUSAGE_BLENDINDICES,
                                    D3DDECLUSAGE_NORMAL,   D3DDECLUSAGE_PSIZE,       D3DDECLUSAGE_COLOR,
                                    D3DDECLUSAGE_TEXCOORD};
    Layout layout = EMPTY_LAYOUT;
    for (size_t rank = 0; rank <= COUNT_OF(order); rank++)
        for (uint32_t i = 0; i < count; i++) {
            FOR_EACH_ELEMENT(element, parts[i].layout.elements) {
                if (rank == COUNT_OF(order) || element->Usage == order[rank])
                    layout_add(&layout, element->Type, element->Usage, element->UsageIndex);
            }
        }
    return layout;
}

HRESULT geometry_join(Geometry *joined, Arena *arena, const Geometry *parts, const D3DXMATRIX *matrices, uint32_t count,
                      const Layout *layout) {
    uint64_t vertices = 0, faces = 0;
    for (uint32_t i = 0; i < count; i++) {
        vertices += parts[i].vertex_count;
        faces += parts[i].face_count;
    }
    *joined = (Geometry){
        .layout = layout ? *layout : layout_of_all(parts, count), .vertex_count = vertices, .face_count = faces};
    if (vertices * joined->layout.stride > INT32_MAX || faces * 12 > INT32_MAX) return E_OUTOFMEMORY;
    geometry_allocate(joined, arena);

    vertices = faces = 0;
    for (uint32_t i = 0; i < count; i++) {
        Geometry placed = {.layout = joined->layout,
                           .vertex_count = parts[i].vertex_count,
                           .vertices = geometry_vertex(joined, vertices)};
        layout_convert(&placed.layout, placed.vertices, &parts[i].layout, parts[i].vertices, placed.vertex_count);
        if (matrices && !D3DXMatrixIsIdentity((D3DXMATRIX *)&matrices[i])) move_vertices(&placed, &matrices[i]);
        for (size_t k = 0; k < geometry_corners(&parts[i]); k++)
            joined->indices[faces * 3 + k] = parts[i].indices[k] + vertices;
        memcpy(joined->attributes + faces, parts[i].attributes, parts[i].face_count * sizeof(DWORD));
        vertices += parts[i].vertex_count;
        faces += parts[i].face_count;
    }
    return D3D_OK;
}

/* Elements go in the order in which they first appear. Where the parts' types differ, floats hold them all. */
static Layout widest_layout(const Geometry *parts, uint32_t count) {
    Layout all = EMPTY_LAYOUT, packed = EMPTY_LAYOUT;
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

/* Gives a part, which is in the joined layout by now, its texture transform and the elements that it lacked. */
static void finish_part(const Geometry *placed, const Layout *own_layout, const D3DXMATRIX *texture_matrix) {
    static const float absent[4] = {0, 0, 0, 1};
    FOR_EACH_ELEMENT(element, placed->layout.elements) {
        if (!layout_find(own_layout, element->Usage, element->UsageIndex))
            element_convert(element->Type, placed->vertices + element->Offset, placed->layout.stride,
                            D3DDECLTYPE_FLOAT4, absent, 0, placed->vertex_count);
        else if (texture_matrix && element->Usage == D3DDECLUSAGE_TEXCOORD)
            transform_element(placed, element, texture_matrix, AS_POINT);
    }
}

static HRESULT concatenate(Arena *arena, ID3DXMesh **meshes, UINT count, DWORD options, const D3DXMATRIX *matrices,
                           const D3DXMATRIX *texture_matrices, const D3DVERTEXELEMENT9 *elements,
                           IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    REQUIRE(meshes && count);

    /* The subsets of all parts are numbered in one run. */
    Geometry *parts = ARENA_NEW(arena, Geometry, count), joined;
    for (uint32_t i = 0, first = 0, subset_count; i < count; i++, first += subset_count) {
        TRY(geometry_read(&parts[i], arena, meshes[i]));
        const DWORD *subsets = geometry_subsets(&parts[i], arena, &subset_count);
        for (size_t face = 0; face < parts[i].face_count; face++) parts[i].attributes[face] = first + subsets[face];
    }

    Layout layout = widest_layout(parts, count);
    if (elements) TRY(layout_from_elements(&layout, elements));
    TRY(geometry_join(&joined, arena, parts, matrices, count, &layout));
    Geometry placed = joined;
    for (uint32_t i = 0; i < count; i++) {
        placed.vertex_count = parts[i].vertex_count;
        finish_part(&placed, &parts[i].layout, texture_matrices ? &texture_matrices[i] : NULL);
        placed.vertices = geometry_vertex(&placed, placed.vertex_count);
    }

    bool sorted = true;
    for (size_t face = 1; face < joined.face_count; face++)
        sorted &= joined.attributes[face - 1] <= joined.attributes[face];
    return geometry_create_mesh(&joined, options, sorted, device, mesh);
}

HRESULT WINAPI D3DXConcatenateMeshes(ID3DXMesh **meshes, UINT count, DWORD options, const D3DXMATRIX *matrices,
                                     const D3DXMATRIX *texture_matrices, const D3DVERTEXELEMENT9 *elements,
                                     IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    WITH_ARENA(arena, concatenate(arena, meshes, count, options, matrices, texture_matrices, elements, device, mesh));
}
