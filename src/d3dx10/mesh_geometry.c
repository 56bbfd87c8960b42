/* The methods of ID3DX10Mesh that work on its faces and vertices: adjacency, optimizing, cloning and rays. */
#include "d3dx10/mesh.h"
#include "format/dxgi.h"
#include <d3dcompiler.h>

/* Ends a method by evaluating `work`, which may allocate from `arena`. */
#define RETURN_WITH_SCRATCH(work) \
    ScratchArena *scratch = scratch_begin(); \
    if (!scratch) return E_OUTOFMEMORY; \
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY); \
    Arena *arena = &scratch->arena; \
    return scratch_end(scratch, work)

/* Converts one element of every vertex. */
static void convert_element(Format format, void *to, size_t stride, const Mesh *mesh, int index) {
    const D3D10_INPUT_ELEMENT_DESC *element = &mesh->elements[index];
    const uint8_t *from = mesh->data.vertices[element->InputSlot]->bytes + mesh->offsets[index];
    format_convert(format, to, stride, format_from_dxgi(element->Format)->format, from,
                   mesh->strides[element->InputSlot], 1, mesh->data.vertex_count, 0);
}

static DWORD index_at(const MeshData *data, size_t at) {
    const void *indices = data->indices->bytes;
    return data->flags & D3DX10_MESH_32_BIT ? ((const DWORD *)indices)[at] : ((const WORD *)indices)[at];
}

static HRESULT store_indices(MeshData *data, const DWORD *indices) {
    size_t count = (size_t)data->face_count * mesh_indices_per_face(data);
    HRESULT result = mesh_buffer_replace(&data->indices, NULL, count, mesh_index_size(data));
    if (SUCCEEDED(result)) mesh_store_indices(data->indices->bytes, data->flags & D3DX10_MESH_32_BIT, indices, count);
    return result;
}

void mesh_attributes_from_table(const Mesh *mesh, DWORD *attributes) {
    for (size_t i = 0; i < mesh->table.count; i++) {
        D3DXATTRIBUTERANGE range = mesh->table.items[i];
        size_t end = (size_t)MIN((uint64_t)range.FaceStart + range.FaceCount, mesh->data.face_count);
        for (size_t face = range.FaceStart; face < end; face++) attributes[face] = range.AttribId;
    }
}

/* Copies the faces and the positions, which are all that the work on a Geometry looks at. */
static HRESULT read_geometry(Geometry *geometry, Arena *arena, const Mesh *mesh) {
    const MeshData *data = &mesh->data;
    if (data->flags & D3DX10_MESH_GS_ADJACENCY) return FAILURE("the mesh has GS adjacency");

    *geometry = (Geometry){EMPTY_LAYOUT, .vertex_count = data->vertex_count, .face_count = data->face_count};
    layout_add(&geometry->layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, 0);
    geometry_allocate(geometry, arena);
    if (mesh->position >= 0)
        convert_element(FORMAT_R32G32B32_FLOAT, geometry->vertices, geometry->layout.stride, mesh, mesh->position);

    for (size_t corner = 0; corner < geometry_corners(geometry); corner++) {
        geometry->indices[corner] = index_at(data, corner);
        if (geometry->indices[corner] >= data->vertex_count)
            return LOG_FAILURE(LOG_WARNING, D3DX10_ERR_INVALID_MESH, "face %u has an index beyond the mesh's vertices",
                               (unsigned)(corner / 3));
    }

    if (data->attributes)
        memcpy(geometry->attributes, data->attributes->bytes, data->attributes->size);
    else
        mesh_attributes_from_table(mesh, geometry->attributes);
    return S_OK;
}

static HRESULT generate_adjacency(Arena *arena, Mesh *mesh, float epsilon) {
    if (mesh->position < 0) return FAILURE("the mesh's vertices have no position");
    Geometry geometry;
    HRESULT result = read_geometry(&geometry, arena, mesh);
    if (FAILED(result)) return result;

    const DWORD *representatives = geometry_representatives_by_position(&geometry, arena, epsilon);
    DWORD *adjacency = MESH_ARRAY(arena, DWORD, geometry_corners(&geometry));
    geometry_adjacency(&geometry, arena, representatives, adjacency);
    result = mesh_buffer_replace(&mesh->data.representatives, representatives, geometry.vertex_count, sizeof(DWORD));
    if (FAILED(result)) return result;
    return mesh_buffer_replace(&mesh->data.adjacency, adjacency, geometry_corners(&geometry), sizeof(DWORD));
}

HRESULT WINAPI mesh_generate_adjacency(Mesh *mesh, FLOAT epsilon) {
    NAME_CALL("ID3DX10Mesh::GenerateAdjacencyAndPointReps");
    RETURN_WITH_SCRATCH(generate_adjacency(arena, mesh, epsilon));
}

/* Returns the indices of a triangle list with adjacency, or null if the adjacency is out of range. */
static DWORD *gs_indices(const Geometry *geometry, Arena *arena, const DWORD *adjacency) {
    const DWORD *twins = geometry_twins(geometry, arena, adjacency);
    if (!twins) return NULL;

    /* An edge without a neighbour takes its own face's third vertex. */
    DWORD *indices = MESH_ARRAY(arena, DWORD, geometry_corners(geometry) * 2);
    for (size_t edge = 0; edge < geometry_corners(geometry); edge++) {
        indices[edge * 2] = geometry->indices[edge];
        indices[edge * 2 + 1] = geometry->indices[previous_corner(twins[edge] == UNUSED32 ? (DWORD)edge : twins[edge])];
    }
    return indices;
}

static HRESULT generate_gs_adjacency(Arena *arena, Mesh *mesh) {
    MeshData *data = &mesh->data;
    Geometry geometry;
    HRESULT result = read_geometry(&geometry, arena, mesh);
    if (SUCCEEDED(result) && !data->adjacency) result = generate_adjacency(arena, mesh, 0);
    if (FAILED(result)) return result;

    const DWORD *indices = gs_indices(&geometry, arena, mesh_numbers(data->adjacency));
    if (!indices) return mesh_refuse_adjacency();

    data->flags |= D3DX10_MESH_GS_ADJACENCY;
    result = store_indices(data, indices);
    if (FAILED(result)) data->flags &= ~(UINT)D3DX10_MESH_GS_ADJACENCY;
    return result;
}

HRESULT WINAPI mesh_generate_gs_adjacency(Mesh *mesh) {
    NAME_CALL("ID3DX10Mesh::GenerateGSAdjacency");
    RETURN_WITH_SCRATCH(generate_gs_adjacency(arena, mesh));
}

static HRESULT create_blob(const void *bytes, size_t size, ID3D10Blob **blob) {
    HRESULT result = blob ? D3DCreateBlob(size, blob) : S_OK;
    if (blob && SUCCEEDED(result)) memcpy(CALL(*blob, GetBufferPointer), bytes, size);
    return result;
}

/* A mesh's new contents, in a scratch arena. */
typedef struct {
    Geometry geometry;
    DWORD *adjacency, *representatives;
    DWORD *old_vertices; /* The old number of each vertex, and then UNUSED32 for each that was dropped. */
    size_t old_vertices_size;
} Reordered;

static HRESULT store_reordered(MeshData *to, const Mesh *mesh, const Reordered *from) {
    HRESULT result = store_indices(to, from->geometry.indices);
    for (UINT slot = 0; SUCCEEDED(result) && slot < mesh->slot_count; slot++) {
        size_t stride = mesh->strides[slot];
        result = mesh_buffer_replace(&to->vertices[slot], NULL, to->vertex_count, stride);
        for (size_t v = 0; SUCCEEDED(result) && v < to->vertex_count; v++)
            memcpy(to->vertices[slot]->bytes + v * stride,
                   mesh->data.vertices[slot]->bytes + from->old_vertices[v] * stride, stride);
    }

    if (SUCCEEDED(result))
        result = mesh_buffer_replace(&to->attributes, from->geometry.attributes, to->face_count, sizeof(DWORD));
    if (SUCCEEDED(result))
        result = mesh_buffer_replace(&to->adjacency, from->adjacency, to->face_count, 3 * sizeof(DWORD));
    if (SUCCEEDED(result))
        result = mesh_buffer_replace(&to->representatives, from->representatives, to->vertex_count, sizeof(DWORD));
    return result;
}

static HRESULT reorder(Reordered *out, Arena *arena, const Mesh *mesh, UINT flags, DWORD *face_remap) {
    const MeshData *data = &mesh->data;
    Geometry *geometry = &out->geometry;
    HRESULT result = read_geometry(geometry, arena, mesh);
    if (FAILED(result)) return result;

    /* No allocation from the arena may come while `remap` is held. Each corner adds one vertex at most. */
    ID3DXBuffer *remap = NULL;
    out->adjacency = MESH_ARRAY(arena, DWORD, geometry_corners(geometry));
    out->old_vertices = MESH_ARRAY(arena, DWORD, geometry_corners(geometry) + data->vertex_count);
    result = geometry_optimize(geometry, arena, flags,
                               (Remaps){mesh_numbers(data->adjacency), out->adjacency, face_remap, &remap});
    if (FAILED(result)) return result;
    out->old_vertices_size = CALL(remap, GetBufferSize);
    memcpy(out->old_vertices, CALL(remap, GetBufferPointer), out->old_vertices_size);
    RELEASE(remap);

    if (!(data->flags & D3DX10_MESH_32_BIT) && geometry->vertex_count > MAX(data->vertex_count, UINT16_MAX))
        return LOG_FAILURE(LOG_WARNING, D3DX10_ERR_CANNOT_ATTR_SORT,
                           "the subsets need more vertices than 16-bit indices can name");
    out->representatives = geometry_representatives(geometry, arena, out->adjacency);
    return out->representatives ? S_OK : mesh_refuse_adjacency();
}

static HRESULT optimize(Arena *arena, Mesh *mesh, UINT flags, UINT *face_remap, ID3D10Blob **vertex_remap) {
    if (!flags) return FAILURE("the flags ask for nothing");
    if (!mesh->data.adjacency) return FAILURE("the mesh has no adjacency: call GenerateAdjacencyAndPointReps first");
    if (flags & (D3DX10_MESHOPT_DEVICE_INDEPENDENT - 1))
        return INVALID_CALL("%#x is no set of D3DX10_MESHOPT flags", flags);

    Reordered reordered = {0};
    const Geometry *geometry = &reordered.geometry;
    HRESULT result = reorder(&reordered, arena, mesh, flags, (DWORD *)face_remap);
    if (FAILED(result)) return result;

    /* The mesh changes only once nothing more can fail. */
    size_t ranges = flags & MESH_SORTING ? geometry_count_ranges(geometry) : 0;
    MeshData data = {
        .vertex_count = geometry->vertex_count, .face_count = geometry->face_count, .flags = mesh->data.flags};
    result = ARRAY_RESERVE(mesh->table, ranges) ? store_reordered(&data, mesh, &reordered) : E_OUTOFMEMORY;
    if (SUCCEEDED(result)) result = create_blob(reordered.old_vertices, reordered.old_vertices_size, vertex_remap);
    mesh_data_release(SUCCEEDED(result) ? &mesh->data : &data);
    if (FAILED(result)) return result;

    mesh->data = data;
    if (ranges) {
        mesh->table.count = ranges;
        geometry_fill_table(geometry, mesh->table.items);
    }
    return S_OK;
}

HRESULT WINAPI mesh_optimize(Mesh *mesh, UINT flags, UINT *face_remap, ID3D10Blob **vertex_remap) {
    NAME_CALL("ID3DX10Mesh::Optimize");
    RETURN_WITH_SCRATCH(optimize(arena, mesh, flags, face_remap, vertex_remap));
}

static HRESULT copy_buffer(MeshBuffer **to, const MeshBuffer *from) {
    return from ? mesh_buffer_replace(to, from->bytes, from->size, 1) : S_OK;
}

static HRESULT copy_into(Mesh *clone, const Mesh *mesh) {
    const MeshData *from = &mesh->data;
    MeshData *to = &clone->data;
    for (UINT i = 0; i < clone->element_count; i++) {
        const D3D10_INPUT_ELEMENT_DESC *element = &clone->elements[i];
        int source = mesh_find_element(mesh, element->SemanticName, element->SemanticIndex);
        if (source >= 0)
            convert_element(format_from_dxgi(element->Format)->format,
                            to->vertices[element->InputSlot]->bytes + clone->offsets[i],
                            clone->strides[element->InputSlot], mesh, source);
    }

    size_t index_size = mesh_index_size(to);
    if (index_size == mesh_index_size(from))
        memcpy(to->indices->bytes, from->indices->bytes, to->indices->size);
    else
        for (size_t i = 0; i < to->indices->size / index_size; i++)
            mesh_store_indices(to->indices->bytes + i * index_size, index_size == 4, &(DWORD){index_at(from, i)}, 1);

    clone->table.count = 0;
    RELEASE(to->attributes);
    HRESULT result = mesh->table.count ? CALL(&clone->iface, SetAttributeTable, (const void *)mesh->table.items,
                                              (UINT)mesh->table.count)
                                       : S_OK;
    if (SUCCEEDED(result)) result = copy_buffer(&to->attributes, from->attributes);
    if (SUCCEEDED(result)) result = copy_buffer(&to->adjacency, from->adjacency);
    if (SUCCEEDED(result)) result = copy_buffer(&to->representatives, from->representatives);
    return result;
}

HRESULT WINAPI mesh_clone(Mesh *mesh, UINT flags, LPCSTR position_semantic, const D3D10_INPUT_ELEMENT_DESC *elements,
                          UINT count, ID3DX10Mesh **result) {
    NAME_CALL("ID3DX10Mesh::CloneMesh");
    const MeshData *data = &mesh->data;
    if (!elements) {
        elements = mesh->elements;
        count = mesh->element_count;
    }
    if (!position_semantic && mesh->position >= 0) position_semantic = mesh->elements[mesh->position].SemanticName;

    flags = (flags & ~(UINT)D3DX10_MESH_GS_ADJACENCY) | (data->flags & D3DX10_MESH_GS_ADJACENCY);
    HRESULT status = D3DX10CreateMesh(mesh->device, elements, count, position_semantic, data->vertex_count,
                                      data->face_count, flags, result);
    if (FAILED(status)) return status;

    status = copy_into((Mesh *)*result, mesh);
    if (FAILED(status)) RELEASE(*result);
    return status;
}

/* Describes the mesh as D3DX 9's search for hits wants it, and returns the first position. Positions of three or four
 * floats are searched where they lie, and any others are converted first. */
static const void *describe_for_rays(MeshStorage *storage, Arena *arena, const Mesh *mesh) {
    const MeshData *data = &mesh->data;
    *storage = (MeshStorage){.options = data->flags & D3DX10_MESH_32_BIT ? D3DXMESH_32BIT : 0,
                             .face_count = data->face_count,
                             .vertex_count = data->vertex_count,
                             .layout = EMPTY_LAYOUT,
                             .attributes = mesh->table.count ? NULL : mesh_numbers(data->attributes)};
    storage->table.items = mesh->table.items;
    storage->table.count = mesh->table.count;
    layout_add(&storage->layout, D3DDECLTYPE_FLOAT3, D3DDECLUSAGE_POSITION, 0);

    const D3D10_INPUT_ELEMENT_DESC *element = &mesh->elements[mesh->position];
    if (element->Format == DXGI_FORMAT_R32G32B32_FLOAT || element->Format == DXGI_FORMAT_R32G32B32A32_FLOAT) {
        storage->layout.stride = mesh->strides[element->InputSlot];
        return data->vertices[element->InputSlot]->bytes + mesh->offsets[mesh->position];
    }

    D3DXVECTOR3 *positions = MESH_ARRAY(arena, D3DXVECTOR3, data->vertex_count);
    convert_element(FORMAT_R32G32B32_FLOAT, positions, sizeof *positions, mesh, mesh->position);
    return positions;
}

static HRESULT intersect(Arena *arena, const Mesh *mesh, const DWORD *attribute, MESH_RAY) {
    if (!origin || !direction) return WRONG_ARGUMENT("the ray's position or direction is null");
    if (mesh->position < 0) return FAILURE("the mesh's vertices have no position");
    if (mesh->data.flags & D3DX10_MESH_GS_ADJACENCY) return FAILURE("the mesh has GS adjacency");

    MeshStorage storage;
    const void *positions = describe_for_rays(&storage, arena, mesh);
    RayHits hits = {0};
    HRESULT result =
        mesh_find_hits(&storage, positions, mesh->data.indices->bytes, attribute, origin, direction, &hits);
    if (FAILED(result)) hits.count = 0;

    if (count) *count = (UINT)hits.count;
    if (all) *all = NULL;
    mesh_report_nearest(&hits, (DWORD *)face, u, v, distance);
    if (hits.count) result = create_blob(hits.items, hits.count * sizeof *hits.items, all);
    ARRAY_FREE(hits);
    return result;
}

HRESULT WINAPI mesh_intersect(Mesh *mesh, MESH_RAY) {
    NAME_CALL("ID3DX10Mesh::Intersect");
    RETURN_WITH_SCRATCH(intersect(arena, mesh, NULL, origin, direction, count, face, u, v, distance, all));
}

HRESULT WINAPI mesh_intersect_subset(Mesh *mesh, UINT attribute, MESH_RAY) {
    NAME_CALL("ID3DX10Mesh::IntersectSubset");
    RETURN_WITH_SCRATCH(
        intersect(arena, mesh, &(DWORD){attribute}, origin, direction, count, face, u, v, distance, all));
}
