/* Creates an ID3DX10Mesh, and sets and gets its data. */
#include "d3dx10/mesh.h"
#include "format/dxgi.h"
#include <strings.h>

static void destroy(Mesh *mesh) {
    mesh_release_device_buffers(mesh);
    mesh_data_release(&mesh->data);
    ARRAY_FREE(mesh->table);
    arena_free(&mesh->names);
    RELEASE(mesh->device);
    memory_free(mesh);
}

DEFINE_UNKNOWN(mesh, ID3DX10Mesh, Mesh, destroy, &IID_ID3DX10Mesh)

static UINT WINAPI get_face_count(Mesh *mesh) { return mesh->data.face_count; }
static UINT WINAPI get_vertex_count(Mesh *mesh) { return mesh->data.vertex_count; }
static UINT WINAPI get_slot_count(Mesh *mesh) { return mesh->slot_count; }
static UINT WINAPI get_flags(Mesh *mesh) { return mesh->data.flags; }

static HRESULT WINAPI get_elements(Mesh *mesh, const D3D10_INPUT_ELEMENT_DESC **elements, UINT *count) {
    if (elements) *elements = mesh->elements;
    if (count) *count = mesh->element_count;
    return S_OK;
}

/* Copies the program's items into a buffer, which stays the same object unless its size changes. */
static HRESULT fill(MeshBuffer **buffer, const void *items, size_t count, size_t item_size) {
    if (!items) return WRONG_ARGUMENT("the data is null");
    if (!*buffer || (*buffer)->size != (uint64_t)count * item_size)
        return mesh_buffer_replace(buffer, items, count, item_size);
    memmove((*buffer)->bytes, items, (*buffer)->size);
    return S_OK;
}

static HRESULT WINAPI set_vertices(Mesh *mesh, UINT slot, const void *vertices) {
    NAME_CALL("ID3DX10Mesh::SetVertexData");
    if (slot >= mesh->slot_count) return WRONG_ARGUMENT("the mesh has no vertex buffer %u", slot);
    return fill(&mesh->data.vertices[slot], vertices, mesh->data.vertex_count, mesh->strides[slot]);
}

/* Gives the mesh new faces, all in subset 0. If `indices` is null they are zeros. */
static HRESULT set_faces(Mesh *mesh, const void *indices, UINT face_count) {
    MeshData *data = &mesh->data;
    MeshBuffer *attributes = NULL;
    size_t face_size = mesh_indices_per_face(data) * mesh_index_size(data);
    HRESULT result = ARRAY_RESERVE(mesh->table, 1) ? mesh_buffer_replace(&attributes, NULL, face_count, sizeof(DWORD))
                                                   : E_OUTOFMEMORY;
    if (SUCCEEDED(result))
        result = (indices ? fill : mesh_buffer_replace)(&data->indices, indices, face_count, face_size);
    com_release(SUCCEEDED(result) ? data->attributes : attributes);
    if (FAILED(result)) return result;

    data->attributes = attributes;
    data->face_count = face_count;
    RELEASE(data->adjacency);
    RELEASE(data->representatives);
    mesh->table.items[0] = (D3DXATTRIBUTERANGE){.FaceCount = face_count, .VertexCount = data->vertex_count};
    mesh->table.count = 1;
    return S_OK;
}

static HRESULT WINAPI set_indices(Mesh *mesh, const void *indices, UINT count) {
    NAME_CALL("ID3DX10Mesh::SetIndexData");
    if (!indices || !count || count % 3) return WRONG_ARGUMENT("the indices are null, or are not those of whole faces");
    if (mesh->data.flags & D3DX10_MESH_GS_ADJACENCY) return FAILURE("the mesh has GS adjacency");
    return set_faces(mesh, indices, count / 3);
}

static HRESULT WINAPI set_attributes(Mesh *mesh, const UINT *attributes) {
    NAME_CALL("ID3DX10Mesh::SetAttributeData");
    return fill(&mesh->data.attributes, attributes, mesh->data.face_count, sizeof *attributes);
}

static HRESULT WINAPI set_adjacency(Mesh *mesh, const UINT *adjacency) {
    NAME_CALL("ID3DX10Mesh::SetAdjacencyData");
    return fill(&mesh->data.adjacency, adjacency, mesh->data.face_count, 3 * sizeof *adjacency);
}

static HRESULT WINAPI set_representatives(Mesh *mesh, const UINT *representatives) {
    NAME_CALL("ID3DX10Mesh::SetPointRepData");
    return fill(&mesh->data.representatives, representatives, mesh->data.vertex_count, sizeof *representatives);
}

/* Gives the program a reference to a buffer, which is null if the mesh lacks it. */
static HRESULT give(const char *method, void *buffer, void **result) {
    if (!result) return WRONG_ARGUMENT("ID3DX10Mesh::%s: the pointer for the buffer is null", method);
    *result = com_retain(buffer);
    return S_OK;
}

static HRESULT give_committed(const char *method, void *buffer, void **result) {
    return buffer ? give(method, buffer, result)
                  : FAILURE("ID3DX10Mesh::%s: CommitToDevice has made no such buffer", method);
}

static HRESULT WINAPI get_vertices(Mesh *mesh, UINT slot, void **result) {
    if (slot >= mesh->slot_count)
        return WRONG_ARGUMENT("ID3DX10Mesh::GetVertexBuffer: the mesh has no buffer %u", slot);
    return give("GetVertexBuffer", mesh->data.vertices[slot], result);
}

static HRESULT WINAPI get_device_vertices(Mesh *mesh, UINT slot, void **result) {
    return give_committed("GetDeviceVertexBuffer", slot < mesh->slot_count ? mesh->device_vertices[slot] : NULL,
                          result);
}

static HRESULT WINAPI get_indices(Mesh *mesh, void **result) {
    return give("GetIndexBuffer", mesh->data.indices, result);
}
static HRESULT WINAPI get_device_indices(Mesh *mesh, void **result) {
    return give_committed("GetDeviceIndexBuffer", mesh->device_indices, result);
}
static HRESULT WINAPI get_attributes(Mesh *mesh, void **result) {
    return give("GetAttributeBuffer", mesh->data.attributes, result);
}
static HRESULT WINAPI get_adjacency(Mesh *mesh, void **result) {
    return give("GetAdjacencyBuffer", mesh->data.adjacency, result);
}
static HRESULT WINAPI get_representatives(Mesh *mesh, void **result) {
    return give("GetPointRepBuffer", mesh->data.representatives, result);
}

static HRESULT WINAPI set_table(Mesh *mesh, const D3DX10_ATTRIBUTE_RANGE *table, UINT count) {
    if (!table) return WRONG_ARGUMENT("ID3DX10Mesh::SetAttributeTable: the table is null");
    if (!ARRAY_RESERVE(mesh->table, count)) return E_OUTOFMEMORY;
    if (count) memcpy(mesh->table.items, table, count * sizeof *table);
    mesh->table.count = count;
    if (mesh->data.attributes) mesh_attributes_from_table(mesh, mesh_numbers(mesh->data.attributes));
    return S_OK;
}

static HRESULT WINAPI get_table(Mesh *mesh, D3DX10_ATTRIBUTE_RANGE *table, UINT *count) {
    if (!count) return WRONG_ARGUMENT("ID3DX10Mesh::GetAttributeTable: the pointer to the count is null");
    *count = (UINT)(table ? MIN(*count, mesh->table.count) : mesh->table.count);
    if (table && *count) memcpy(table, mesh->table.items, *count * sizeof *table);
    return S_OK;
}

static HRESULT WINAPI attributes_from_table(Mesh *mesh) {
    NAME_CALL("ID3DX10Mesh::GenerateAttributeBufferFromTable");
    if (!mesh->table.count) return WRONG_ARGUMENT("the mesh has no attribute table");
    HRESULT result = mesh->data.attributes
                         ? S_OK
                         : mesh_buffer_replace(&mesh->data.attributes, NULL, mesh->data.face_count, sizeof(DWORD));
    if (SUCCEEDED(result)) mesh_attributes_from_table(mesh, mesh_numbers(mesh->data.attributes));
    return result;
}

static HRESULT WINAPI discard(Mesh *mesh, D3DX10_MESH_DISCARD_FLAGS parts) {
    if (parts & D3DX10_MESH_DISCARD_ATTRIBUTE_BUFFER) RELEASE(mesh->data.attributes);
    if (parts & D3DX10_MESH_DISCARD_ATTRIBUTE_TABLE) ARRAY_FREE(mesh->table);
    if (parts & D3DX10_MESH_DISCARD_POINTREPS) RELEASE(mesh->data.representatives);
    if (parts & D3DX10_MESH_DISCARD_ADJACENCY) RELEASE(mesh->data.adjacency);
    if (parts & D3DX10_MESH_DISCARD_DEVICE_BUFFERS) mesh_release_device_buffers(mesh);
    return S_OK;
}

static const ID3DX10MeshVtbl methods = {
    UNKNOWN_METHODS(mesh),
    METHOD(ID3DX10Mesh, GetFaceCount, get_face_count),
    METHOD(ID3DX10Mesh, GetVertexCount, get_vertex_count),
    METHOD(ID3DX10Mesh, GetVertexBufferCount, get_slot_count),
    METHOD(ID3DX10Mesh, GetFlags, get_flags),
    METHOD(ID3DX10Mesh, GetVertexDescription, get_elements),
    METHOD(ID3DX10Mesh, SetVertexData, set_vertices),
    METHOD(ID3DX10Mesh, GetVertexBuffer, get_vertices),
    METHOD(ID3DX10Mesh, SetIndexData, set_indices),
    METHOD(ID3DX10Mesh, GetIndexBuffer, get_indices),
    METHOD(ID3DX10Mesh, SetAttributeData, set_attributes),
    METHOD(ID3DX10Mesh, GetAttributeBuffer, get_attributes),
    METHOD(ID3DX10Mesh, SetAttributeTable, set_table),
    METHOD(ID3DX10Mesh, GetAttributeTable, get_table),
    METHOD(ID3DX10Mesh, GenerateAdjacencyAndPointReps, mesh_generate_adjacency),
    METHOD(ID3DX10Mesh, GenerateGSAdjacency, mesh_generate_gs_adjacency),
    METHOD(ID3DX10Mesh, SetAdjacencyData, set_adjacency),
    METHOD(ID3DX10Mesh, GetAdjacencyBuffer, get_adjacency),
    METHOD(ID3DX10Mesh, SetPointRepData, set_representatives),
    METHOD(ID3DX10Mesh, GetPointRepBuffer, get_representatives),
    METHOD(ID3DX10Mesh, Discard, discard),
    METHOD(ID3DX10Mesh, CloneMesh, mesh_clone),
    METHOD(ID3DX10Mesh, Optimize, mesh_optimize),
    METHOD(ID3DX10Mesh, GenerateAttributeBufferFromTable, attributes_from_table),
    METHOD(ID3DX10Mesh, Intersect, mesh_intersect),
    METHOD(ID3DX10Mesh, IntersectSubset, mesh_intersect_subset),
    METHOD(ID3DX10Mesh, CommitToDevice, mesh_commit),
    METHOD(ID3DX10Mesh, DrawSubset, mesh_draw),
    METHOD(ID3DX10Mesh, DrawSubsetInstanced, mesh_draw_instanced),
    METHOD(ID3DX10Mesh, GetDeviceVertexBuffer, get_device_vertices),
    METHOD(ID3DX10Mesh, GetDeviceIndexBuffer, get_device_indices),
};

static HRESULT add_element(Mesh *mesh, D3D10_INPUT_ELEMENT_DESC element) {
    Format format = format_from_dxgi(element.Format)->format;
    UINT slot = element.InputSlot;
    if (!element.SemanticName || !format || format_has_blocks(format) || slot >= MESH_SLOTS)
        return WRONG_ARGUMENT("element %u has no semantic, or an impossible format or slot", mesh->element_count);

    UINT offset =
        element.AlignedByteOffset == D3D10_APPEND_ALIGNED_ELEMENT ? mesh->strides[slot] : element.AlignedByteOffset;
    if (offset >= D3D10_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES)
        return WRONG_ARGUMENT("element %u lies beyond the largest vertex", mesh->element_count);
    element.SemanticName = arena_string(&mesh->names, element.SemanticName, strlen(element.SemanticName));
    if (!element.SemanticName) return E_OUTOFMEMORY;

    mesh->strides[slot] = MAX(mesh->strides[slot], offset + format_info(format)->bytes);
    mesh->slot_count = MAX(mesh->slot_count, slot + 1);
    mesh->offsets[mesh->element_count] = offset;
    mesh->elements[mesh->element_count++] = element;
    return S_OK;
}

int mesh_find_element(const Mesh *mesh, const char *semantic, UINT index) {
    for (UINT i = 0; semantic && i < mesh->element_count; i++)
        if (!strcasecmp(mesh->elements[i].SemanticName, semantic) && mesh->elements[i].SemanticIndex == index)
            return (int)i;
    return -1;
}

static HRESULT set_up(Mesh *mesh, const D3D10_INPUT_ELEMENT_DESC *elements, UINT count, const char *position_semantic) {
    MeshData *data = &mesh->data;
    HRESULT result = S_OK;
    for (UINT i = 0; SUCCEEDED(result) && i < count; i++) result = add_element(mesh, elements[i]);
    mesh->position = mesh_find_element(mesh, position_semantic, 0);

    for (UINT slot = 0; SUCCEEDED(result) && slot < mesh->slot_count; slot++)
        result = mesh_buffer_replace(&data->vertices[slot], NULL, data->vertex_count, mesh->strides[slot]);
    return FAILED(result) ? result : set_faces(mesh, NULL, data->face_count);
}

HRESULT WINAPI D3DX10CreateMesh(ID3D10Device *device, const D3D10_INPUT_ELEMENT_DESC *elements, UINT element_count,
                                LPCSTR position_semantic, UINT vertex_count, UINT face_count, UINT flags,
                                ID3DX10Mesh **result) {
    NAME_CALL("D3DX10CreateMesh");
    if (!device || !elements || !result)
        return WRONG_ARGUMENT("the device, the elements or the result's pointer is null");
    *result = NULL;
    if (!element_count || element_count > MESH_ELEMENTS)
        return WRONG_ARGUMENT("a mesh has 1 to %d elements", MESH_ELEMENTS);
    if (!vertex_count || !face_count) return WRONG_ARGUMENT("a mesh needs vertices and faces");
    if (flags & ~(UINT)(D3DX10_MESH_32_BIT | D3DX10_MESH_GS_ADJACENCY))
        return WRONG_ARGUMENT("%#x is no set of D3DX10_MESH flags", flags);

    Mesh *mesh = memory_zeroed(1, sizeof *mesh);
    if (!mesh) return E_OUTOFMEMORY;
    mesh->iface.lpVtbl = &methods;
    mesh->references = 1;
    mesh->device = com_retain(device);
    mesh->data = (MeshData){.vertex_count = vertex_count, .face_count = face_count, .flags = flags};

    HRESULT status = set_up(mesh, elements, element_count, position_semantic);
    if (FAILED(status))
        destroy(mesh);
    else
        *result = &mesh->iface;
    return status;
}
