/* Puts faces and vertices in a better order for drawing, and drops the vertices that no face uses. */
#include "d3dx9/mesh/mesh.h"

static void pick_faces(Geometry *geometry, Arena *arena, const DWORD *order) {
    size_t count = geometry->face_count;
    DWORD *indices = MESH_ARRAY(arena, DWORD, count * 3), *attributes = MESH_ARRAY(arena, DWORD, count);
    for (size_t i = 0; i < count; i++) {
        memcpy(indices + 3 * i, geometry->indices + 3 * (size_t)order[i], 3 * sizeof *indices);
        attributes[i] = geometry->attributes[order[i]];
    }
    geometry->indices = indices;
    geometry->attributes = attributes;
}

void geometry_sort_by_attribute(Geometry *geometry, Arena *arena) {
    uint32_t subset_count;
    const DWORD *subsets = geometry_subsets(geometry, arena, &subset_count);
    if (subset_count > 1)
        pick_faces(geometry, arena, mesh_order_by_key(arena, subsets, geometry->face_count, subset_count));
}

/* Gives the original of each vertex, and does not copy the vertices yet. */
static DWORD *split_between_subsets(Geometry *geometry, Arena *arena) {
    DWORD *labels = MESH_ARRAY(arena, DWORD, geometry_corners(geometry));
    for (size_t face = 0; face < geometry->face_count; face++)
        for (size_t i = 0; i < 3; i++) labels[face * 3 + i] = geometry->attributes[face];
    return geometry_split_indices(geometry, arena, labels);
}

/* The vertices that faces use, in some order. The rest of the list is UNUSED32. */
typedef struct {
    DWORD *vertices;
    uint32_t count;
} VertexOrder;

static VertexOrder order_by_first_use(const Geometry *geometry, Arena *arena) {
    VertexOrder order = {mesh_unused_numbers(arena, geometry->vertex_count + (size_t)1), 0};
    bool *is_listed = ARENA_NEW(arena, bool, geometry->vertex_count);

    /* Every vertex is written, and only a new one is kept, since a branch here would be guessed wrongly too often. */
    for (size_t i = 0; i < geometry_corners(geometry); i++) {
        DWORD vertex = order.vertices[order.count] = geometry->indices[i];
        order.count += !is_listed[vertex];
        is_listed[vertex] = true;
    }
    order.vertices[order.count] = UNUSED32;
    return order;
}

/* A vertex goes with the subset of the first face that uses it. Without subsets, the vertices keep their order. */
static VertexOrder order_by_subset(const Geometry *geometry, Arena *arena, const DWORD *subsets,
                                   uint32_t subset_count) {
    uint32_t total = geometry->vertex_count, unused_key = subset_count;
    DWORD *keys = MESH_ARRAY(arena, DWORD, total);
    for (size_t v = 0; v < total; v++) keys[v] = unused_key;
    for (size_t face = geometry->face_count; face--;)
        for (size_t i = 0; i < 3; i++) keys[geometry->indices[face * 3 + i]] = subsets ? subsets[face] : 0;

    VertexOrder order = {mesh_order_by_key(arena, keys, total, subset_count + 1), total};
    while (order.count && keys[order.vertices[order.count - 1]] == unused_key) order.vertices[--order.count] = UNUSED32;
    return order;
}

static void renumber_vertices(Geometry *geometry, Arena *arena, VertexOrder order, const DWORD *originals) {
    DWORD *numbers = MESH_ARRAY(arena, DWORD, geometry->vertex_count), *indices = geometry->indices;
    for (DWORD v = 0; v < order.count; v++) numbers[order.vertices[v]] = v;
    for (size_t i = 0, corners = geometry_corners(geometry); i < corners; i++) indices[i] = numbers[indices[i]];

    for (size_t v = 0; originals && v < order.count; v++) order.vertices[v] = originals[order.vertices[v]];
    geometry_pick_vertices(geometry, arena, order.vertices, order.count);
}

/* The two arrays of adjacency may be one and the same. */
static void renumber_adjacency(Arena *arena, const DWORD *order, size_t count, const DWORD *old, DWORD *adjacency) {
    DWORD *numbers = MESH_ARRAY(arena, DWORD, count);
    for (size_t i = 0; i < count; i++) numbers[order[i]] = i;
    if (old == adjacency) old = arena_duplicate(arena, old, count * 3 * sizeof *old);
    for (size_t face = 0; face < count; face++)
        for (size_t i = 0; i < 3; i++) {
            DWORD neighbour = old[order[face] * (size_t)3 + i];
            adjacency[face * 3 + i] = neighbour < count ? numbers[neighbour] : UNUSED32;
        }
}

HRESULT geometry_optimize(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps) {
    REQUIRE((flags & MESH_REORDERING) != MESH_REORDERING);
    size_t count = geometry->face_count;
    if (!remaps.adjacency && remaps.new_adjacency) {
        geometry_adjacency(geometry, arena, NULL, remaps.new_adjacency);
        remaps.adjacency = remaps.new_adjacency;
    }

    /* Order the faces. */
    uint32_t subset_count = 1;
    const DWORD *subsets = flags & MESH_SORTING ? geometry_subsets(geometry, arena, &subset_count) : NULL;
    DWORD *face_order = mesh_order_by_key(arena, subsets, count, subset_count);
    if (flags & MESH_REORDERING) {
        const DWORD *twins = geometry_twins(geometry, arena, remaps.adjacency);
        if (!twins) return INVALID_CALL("the adjacency names a face that the mesh does not have");
        geometry_order_faces(geometry, arena, twins, flags & D3DXMESHOPT_STRIPREORDER, face_order);
    }
    if (remaps.face_remap) memcpy(remaps.face_remap, face_order, count * sizeof *face_order);
    if (remaps.new_adjacency) renumber_adjacency(arena, face_order, count, remaps.adjacency, remaps.new_adjacency);

    /* Split and order the vertices. Only the order by first use depends on where the faces go. */
    bool keeps_vertices = flags & D3DXMESHOPT_IGNOREVERTS, by_first_use = flags & MESH_REORDERING;
    bool splits = subset_count > 1 && !keeps_vertices && !(flags & D3DXMESHOPT_DONOTSPLIT);
    const DWORD *originals = splits ? split_between_subsets(geometry, arena) : NULL;
    uint32_t total = geometry->vertex_count;
    VertexOrder order = {0};
    if (keeps_vertices)
        order.vertices = mesh_identity(arena, total);
    else if (!by_first_use)
        order = order_by_subset(geometry, arena, subsets, subset_count);
    if (by_first_use || subset_count > 1) pick_faces(geometry, arena, face_order);
    if (!order.vertices) order = order_by_first_use(geometry, arena);
    if (!keeps_vertices) renumber_vertices(geometry, arena, order, originals);
    return d3dx_buffer_of(order.vertices, total * sizeof(DWORD), remaps.vertex_remap);
}

HRESULT geometry_optimize_into(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps, ID3DXMesh *mesh,
                               ID3DXMesh **copy) {
    TRY(geometry_optimize(geometry, arena, flags, remaps));

    /* The lower flags are options for the copy. */
    const MeshStorage *storage = mesh_storage(mesh);
    DWORD options = flags & (D3DXMESHOPT_DEVICEINDEPENDENT - 1);
    options = ((options ? options : storage->options) & ~D3DXMESH_VB_SHARE) | (storage->options & D3DXMESH_32BIT);
    HRESULT result = copy ? geometry_create_mesh(geometry, options, flags & MESH_SORTING, storage->device, copy)
                          : geometry_replace_mesh(geometry, flags & MESH_SORTING, mesh);
    if (FAILED(result) && remaps.vertex_remap) RELEASE(*remaps.vertex_remap);
    return result;
}

static HRESULT order_indices(Arena *arena, const void *indices, Geometry geometry, BOOL wide, DWORD *face_remap,
                             DWORD *vertex_remap) {
    REQUIRE(indices && geometry.face_count && geometry.vertex_count && (face_remap || vertex_remap) &&
            geometry.face_count < (wide ? INT32_MAX / 12 : UNUSED16));
    geometry.layout = EMPTY_LAYOUT;
    geometry_allocate(&geometry, arena);
    for (size_t i = 0; i < geometry_corners(&geometry); i++) {
        geometry.indices[i] = wide ? ((const DWORD *)indices)[i] : ((const WORD *)indices)[i];
        REQUIRE(geometry.indices[i] < geometry.vertex_count);
    }

    if (face_remap) {
        for (DWORD face = 0; face < geometry.face_count; face++) face_remap[face] = face;
        geometry_order_faces(&geometry, arena, geometry_twins(&geometry, arena, NULL), false, face_remap);
    } else {
        memcpy(vertex_remap, order_by_first_use(&geometry, arena).vertices, geometry.vertex_count * sizeof(DWORD));
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXOptimizeFaces(const void *indices, UINT face_count, UINT vertex_count, BOOL wide, DWORD *remap) {
    WITH_ARENA(arena, order_indices(arena, indices, (Geometry){.vertex_count = vertex_count, .face_count = face_count},
                                    wide, remap, NULL));
}

HRESULT WINAPI D3DXOptimizeVertices(const void *indices, UINT face_count, UINT vertex_count, BOOL wide, DWORD *remap) {
    WITH_ARENA(arena, order_indices(arena, indices, (Geometry){.vertex_count = vertex_count, .face_count = face_count},
                                    wide, NULL, remap));
}
