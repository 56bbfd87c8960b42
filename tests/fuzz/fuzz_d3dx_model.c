/* The .x reader, and what programs go on to do with a mesh. */
#include "quiet_device.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    open_quiet_device();
    ID3DXMesh *mesh;
    ID3DXBuffer *adjacency, *materials, *effects;
    if (FAILED(D3DXLoadMeshFromXInMemory(bytes, size, D3DXMESH_SYSTEMMEM, device, &adjacency, &materials, &effects,
                                         NULL, &mesh)))
        return 0;
    DWORD *neighbours = CALL(adjacency, GetBufferPointer);
    D3DXComputeNormals((ID3DXBaseMesh *)mesh, neighbours);
    D3DXWeldVertices(mesh, 0, NULL, NULL, neighbours, NULL, NULL);
    OK(mesh, OptimizeInplace, D3DXMESHOPT_VERTEXCACHE, neighbours, NULL, NULL, NULL);
    RELEASE(mesh), RELEASE(adjacency), RELEASE(materials), RELEASE(effects);
    return 0;
}
