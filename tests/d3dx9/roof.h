/* A small text .x file, and helpers to load it and to read the vertices of a mesh. */
#pragma once
#include "common.h"

typedef struct {
    D3DXVECTOR3 position, normal;
} Vertex;

static const char model[] =
    "xof 0303txt 0032\n// \xb2\xe2\xca\xd4\n"
    "Material Stone { 1;0.5;0;1;; 8; 0;0;0;; 0;0;0;; TextureFilename { \"art\\\\stone.png\"; } }\n"
    "Frame Outer { FrameTransformMatrix { 2,0,0,0, 0,2,0,0, 0,0,2,0, 10,0,0,1;; } Unknown { 1; { Stone } }\n"
    "  Frame Inner { Mesh Roof { 4; 0;0;0;, 0;1;0;, 1;1;0;, 1.0e0;-0;0;; 2; 4;0,1,2,3;, 3;0,2,1;;\n"
    "    MeshNormals { 2; 0;0;-1;, 0;0;1;; 2; 4;0,0,0,0;, 3;1,1,1;; }\n"
    "    MeshTextureCoords { 4; 0;0;, 0;1;, 1;1;, 1;0;; }\n"
    "    MeshMaterialList { 2; 2; 1, 0;; { Stone } Material { 0;0;1;1;; 0; 0;0;0;; 0;0;0;; } } } } }\n";

static inline HRESULT load(const void *bytes, size_t size, ID3DXMesh **mesh) {
    return D3DXLoadMeshFromXInMemory(bytes, size, D3DXMESH_MANAGED, device, NULL, NULL, NULL, NULL, mesh);
}

static inline Vertex vertex_of(ID3DXMesh *mesh, DWORD index) {
    char *bytes;
    Vertex vertex;
    OK(mesh, LockVertexBuffer, D3DLOCK_READONLY, (void **)&bytes);
    memcpy(&vertex, bytes + index * CALL(mesh, GetNumBytesPerVertex), sizeof vertex);
    OK(mesh, UnlockVertexBuffer);
    return vertex;
}
