/* Copies a mesh to the device, and draws it. The program sets the input layout. */
#include "d3dx10/mesh.h"

void mesh_release_device_buffers(Mesh *mesh) {
    for (size_t slot = 0; slot < MESH_SLOTS; slot++) RELEASE(mesh->device_vertices[slot]);
    RELEASE(mesh->device_indices);
}

static HRESULT copy_to_device(const Mesh *mesh, const MeshBuffer *from, UINT bind, ID3D10Buffer **to) {
    if (!from->size) return S_OK;
    D3D10_BUFFER_DESC desc = {(UINT)from->size, D3D10_USAGE_DEFAULT, .BindFlags = bind};
    return CALL(mesh->device, CreateBuffer, &desc, &(D3D10_SUBRESOURCE_DATA){.pSysMem = from->bytes}, to);
}

HRESULT WINAPI mesh_commit(Mesh *mesh) {
    NAME_CALL("ID3DX10Mesh::CommitToDevice");
    mesh_release_device_buffers(mesh);
    HRESULT result = copy_to_device(mesh, mesh->data.indices, D3D10_BIND_INDEX_BUFFER, &mesh->device_indices);
    for (UINT slot = 0; SUCCEEDED(result) && slot < mesh->slot_count; slot++)
        result =
            copy_to_device(mesh, mesh->data.vertices[slot], D3D10_BIND_VERTEX_BUFFER, &mesh->device_vertices[slot]);
    if (FAILED(result)) mesh_release_device_buffers(mesh);
    return result;
}

static void bind_buffers(const Mesh *mesh) {
    static const UINT offsets[MESH_SLOTS];
    UINT flags = mesh->data.flags;
    CALL(mesh->device, IASetVertexBuffers, 0, mesh->slot_count, mesh->device_vertices, mesh->strides, offsets);
    CALL(mesh->device, IASetIndexBuffer, mesh->device_indices,
         flags & D3DX10_MESH_32_BIT ? DXGI_FORMAT_R32_UINT : DXGI_FORMAT_R16_UINT, 0);
    CALL(mesh->device, IASetPrimitiveTopology,
         flags & D3DX10_MESH_GS_ADJACENCY ? D3D10_PRIMITIVE_TOPOLOGY_TRIANGLELIST_ADJ
                                          : D3D10_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
}

/* As on Windows, `subset` is an index into the attribute table, and no attribute. */
HRESULT WINAPI mesh_draw_instanced(Mesh *mesh, UINT subset, UINT instance_count, UINT first_instance) {
    if (subset >= mesh->table.count)
        return WRONG_ARGUMENT("ID3DX10Mesh::DrawSubset: the attribute table has no entry %u", subset);
    if (!mesh->device_indices) return FAILURE("ID3DX10Mesh::DrawSubset: CommitToDevice has not been called");

    D3DXATTRIBUTERANGE range = mesh->table.items[subset];
    UINT per_face = mesh_indices_per_face(&mesh->data);
    bind_buffers(mesh);
    CALL(mesh->device, DrawIndexedInstanced, range.FaceCount * per_face, instance_count, range.FaceStart * per_face, 0,
         first_instance);
    return S_OK;
}

HRESULT WINAPI mesh_draw(Mesh *mesh, UINT subset) { return mesh_draw_instanced(mesh, subset, 1, 0); }
