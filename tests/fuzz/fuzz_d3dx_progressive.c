/* The reader of progressive meshes, and what programs go on to do with one, which ends in simplifying it again. */
#include "quiet_device.h"
#include "support/memory_stream.h"

static void simplify_again(ID3DXPMesh *progressive) {
    ID3DXMesh *mesh;
    ID3DXPMesh *again;
    DWORD *adjacency = malloc(CALL(progressive, GetMaxFaces) * 3 * sizeof *adjacency);
    if (SUCCEEDED(CALL(progressive, Optimize, D3DXMESHOPT_VERTEXCACHE, adjacency, NULL, NULL, &mesh))) {
        /* Our own collapses must always replay, however odd the mesh is. */
        HRESULT result = D3DXGeneratePMesh(mesh, adjacency, NULL, NULL, 0, D3DXMESHSIMP_FACE, &again);
        if (result == D3DXERR_INVALIDDATA) abort();
        if (SUCCEEDED(result)) RELEASE(again);
        RELEASE(mesh);
    }
    free(adjacency);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    open_quiet_device();
    MemoryStream input = memory_stream_over(bytes, size), output = memory_stream_over(NULL, 0);
    ID3DXPMesh *mesh;
    if (FAILED(D3DXCreatePMeshFromStream(&input.iface, D3DXMESH_SYSTEMMEM, device, NULL, NULL, NULL, &mesh))) return 0;

    DWORD faces = CALL(mesh, GetMaxFaces);
    OK(mesh, SetNumFaces, faces);
    simplify_again(mesh);
    CALL(mesh, TrimByFaces, faces / 3, faces - faces / 3, NULL, NULL);
    CALL(mesh, OptimizeBaseLOD, D3DXMESHOPT_STRIPREORDER, NULL);
    OK(mesh, SetNumVertices, 0);
    CALL(mesh, Save, &output.iface, NULL, NULL, 0);
    free(output.bytes);
    RELEASE(mesh);
    return 0;
}
