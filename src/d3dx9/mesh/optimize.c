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

/* Gives each subset its own number for a vertex that several subsets share. Only the indices change, and no vertex is
 * copied yet. Returns the original of each vertex. */
static DWORD *split_between_subsets(Geometry *geometry, Arena *arena) {
    DWORD *labels = MESH_ARRAY(arena, DWORD, geometry_corners(geometry));
    for (size_t face = 0; face < geometry->face_count; face++)
        for (size_t i = 0; i < 3; i++) labels[face * 3 + i] = geometry->attributes[face];
    return geometry_split_indices(geometry, arena, labels);
}

/* A new order for a mesh's vertices. The first `count` entries are the vertices that faces use, and the rest are
 * UNUSED32. */
typedef struct {
    DWORD *vertices;
    uint32_t count;
} VertexOrder;

static VertexOrder order_by_first_use(const Geometry *geometry, Arena *arena) {
    VertexOrder order = {mesh_unused_numbers(arena, geometry->vertex_count + (size_t)1), 0};
    bool *is_listed = ARENA_NEW(arena, bool, geometry->vertex_count);

    /* Every vertex is written, but the count advances only for a new one. A branch here would often be mispredicted. */
    for (size_t i = 0; i < geometry_corners(geometry); i++) {
        DWORD vertex = order.vertices[order.count] = geometry->indices[i];
        order.count += !is_listed[vertex];
        is_listed[vertex] = true;
    }
    order.vertices[order.count] = UNUSED32;
    return order;
}

/* Orders the vertices by the subset of the first face that uses each. If `subsets` is null, they keep their order. */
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

void mesh_renumber_adjacency(Arena *arena, const DWORD *order, size_t count, const DWORD *old, DWORD *adjacency) {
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
    if ((flags & MESH_REORDERING) == MESH_REORDERING)
        return INVALID_CALL("D3DXMESHOPT_VERTEXCACHE and D3DXMESHOPT_STRIPREORDER exclude each other");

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
        if (!twins) return mesh_refuse_adjacency();
        geometry_order_faces(geometry, arena, twins, flags & D3DXMESHOPT_STRIPREORDER, face_order);
    }
    if (remaps.face_remap) memcpy(remaps.face_remap, face_order, count * sizeof *face_order);
    if (remaps.new_adjacency) mesh_renumber_adjacency(arena, face_order, count, remaps.adjacency, remaps.new_adjacency);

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
    HRESULT result = geometry_optimize(geometry, arena, flags, remaps);
    if (FAILED(result)) return result;

    /* The flags below D3DXMESHOPT_DEVICEINDEPENDENT are D3DXMESH options for the copy. */
    const MeshStorage *storage = mesh_storage(mesh);
    DWORD options = flags & (D3DXMESHOPT_DEVICEINDEPENDENT - 1);
    options = ((options ? options : storage->options) & ~D3DXMESH_VB_SHARE) | (storage->options & D3DXMESH_32BIT);
    result = copy ? geometry_create_mesh(geometry, options, flags & MESH_SORTING, storage->device, copy)
                  : geometry_replace_mesh(geometry, flags & MESH_SORTING, mesh);
    if (FAILED(result) && remaps.vertex_remap) RELEASE(*remaps.vertex_remap);
    return result;
}

/* Does the work of D3DXOptimizeFaces if `face_remap` is given, and otherwise of D3DXOptimizeVertices. Only the counts
 * in `geometry` need be set. */
static HRESULT order_indices(Arena *arena, const void *indices, Geometry geometry, BOOL wide, DWORD *face_remap,
                             DWORD *vertex_remap) {
    if (!indices || !geometry.face_count || !geometry.vertex_count)
        return INVALID_CALL("there are no faces or no vertices");
    if (!face_remap && !vertex_remap) return INVALID_CALL("the array for the remap is null");
    if (geometry.face_count >= (wide ? INT32_MAX / 12 : UNUSED16))
        return INVALID_CALL("%u faces are too many for indices of this size", geometry.face_count);

    geometry.layout = EMPTY_LAYOUT;
    geometry_allocate(&geometry, arena);
    for (size_t i = 0; i < geometry_corners(&geometry); i++) {
        geometry.indices[i] = wide ? ((const DWORD *)indices)[i] : ((const WORD *)indices)[i];
        if (geometry.indices[i] >= geometry.vertex_count)
            return INVALID_CALL("an index is beyond the %u vertices", geometry.vertex_count);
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
    NAME_CALL("D3DXOptimizeFaces");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, order_indices(&scratch->arena, indices,
                                              (Geometry){.vertex_count = vertex_count, .face_count = face_count}, wide,
                                              remap, NULL));
}

HRESULT WINAPI D3DXOptimizeVertices(const void *indices, UINT face_count, UINT vertex_count, BOOL wide, DWORD *remap) {
    NAME_CALL("D3DXOptimizeVertices");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, order_indices(&scratch->arena, indices,
                                              (Geometry){.vertex_count = vertex_count, .face_count = face_count}, wide,
                                              NULL, remap));
}
