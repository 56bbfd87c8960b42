// D3DX 10: meshes and skins. The build makes D3DX 10's other headers from those of D3DX 9 and 11.
#include <d3dx10.h> // NOLINT(misc-header-include-cycle): as in the SDK, a program may include either header first.

#ifndef __D3DX10MESH_H__
#define __D3DX10MESH_H__

// With CONST_VTABLE, mingw-w64's DECLARE_INTERFACE draws a warning anywhere but in a system header.
#ifdef __GNUC__
#pragma GCC system_header
#endif

enum _D3DX10_MESH { D3DX10_MESH_32_BIT = 1, D3DX10_MESH_GS_ADJACENCY = 4 };

enum _D3DX10_MESHOPT {
    D3DX10_MESHOPT_DEVICE_INDEPENDENT = 0x400000,
    D3DX10_MESHOPT_COMPACT = 0x1000000,
    D3DX10_MESHOPT_ATTR_SORT = 0x2000000,
    D3DX10_MESHOPT_VERTEX_CACHE = 0x4000000,
    D3DX10_MESHOPT_STRIP_REORDER = 0x8000000,
    D3DX10_MESHOPT_IGNORE_VERTS = 0x10000000,
    D3DX10_MESHOPT_DO_NOT_SPLIT = 0x20000000
};

typedef enum _D3DX10_MESH_DISCARD_FLAGS {
    D3DX10_MESH_DISCARD_ATTRIBUTE_BUFFER = 1,
    D3DX10_MESH_DISCARD_ATTRIBUTE_TABLE = 2,
    D3DX10_MESH_DISCARD_POINTREPS = 4,
    D3DX10_MESH_DISCARD_ADJACENCY = 8,
    D3DX10_MESH_DISCARD_DEVICE_BUFFERS = 16
} D3DX10_MESH_DISCARD_FLAGS;

#define D3DX10_SKININFO_NO_SCALING 0
#define D3DX10_SKININFO_SCALE_TO_1 1
#define D3DX10_SKININFO_SCALE_TO_TOTAL 2

typedef struct _D3DX10_ATTRIBUTE_RANGE {
    UINT AttribId, FaceStart, FaceCount, VertexStart, VertexCount;
} D3DX10_ATTRIBUTE_RANGE, *LPD3DX10_ATTRIBUTE_RANGE;

typedef struct _D3DX10_INTERSECT_INFO {
    UINT FaceIndex;
    FLOAT U, V, Dist;
} D3DX10_INTERSECT_INFO, *LPD3DX10_INTERSECT_INFO;

typedef struct _D3DX10_SKINNING_CHANNEL {
    UINT SrcOffset, DestOffset;
    BOOL IsNormal;
} D3DX10_SKINNING_CHANNEL;

// No function takes these two.
typedef struct _D3DX10_WELD_EPSILONS {
    FLOAT Position, BlendWeights, Normal, PSize, Specular, Diffuse, Texcoord[8], Tangent, Binormal, TessFactor;
} D3DX10_WELD_EPSILONS, *LPD3DX10_WELD_EPSILONS;

typedef struct _D3DX10_ATTRIBUTE_WEIGHTS {
    FLOAT Position, Boundary, Normal, Diffuse, Specular, Texcoord[8], Tangent, Binormal;
} D3DX10_ATTRIBUTE_WEIGHTS, *LPD3DX10_ATTRIBUTE_WEIGHTS;

typedef struct ID3DX10SkinInfo *LPD3DX10SKININFO;

DEFINE_GUID(IID_ID3DX10MeshBuffer, 0x04b0d117, 0x1041, 0x46b1, 0xaa, 0x8a, 0x39, 0x52, 0x84, 0x8b, 0xa2, 0x2e);
DEFINE_GUID(IID_ID3DX10Mesh, 0x4020e5c2, 0x1403, 0x4929, 0x88, 0x3f, 0xe2, 0xe8, 0x49, 0xfa, 0xc1, 0x95);
DEFINE_GUID(IID_ID3DX10SkinInfo, 0x420bd604, 0x1c76, 0x4a34, 0xa4, 0x66, 0xe4, 0x5d, 0x06, 0x58, 0xa3, 0x2c);

// clang-format off
#undef INTERFACE
#define INTERFACE ID3DX10MeshBuffer
DECLARE_INTERFACE_(ID3DX10MeshBuffer, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;

    STDMETHOD(Map)(THIS_ void **data, SIZE_T *size) PURE;
    STDMETHOD(Unmap)(THIS) PURE;
    STDMETHOD_(SIZE_T, GetSize)(THIS) PURE;
};
#undef INTERFACE

// A mesh lives in the program's memory. It draws what it held at the last CommitToDevice.
#define INTERFACE ID3DX10Mesh
DECLARE_INTERFACE_(ID3DX10Mesh, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;

    STDMETHOD_(UINT, GetFaceCount)(THIS) PURE;
    STDMETHOD_(UINT, GetVertexCount)(THIS) PURE;
    STDMETHOD_(UINT, GetVertexBufferCount)(THIS) PURE;
    STDMETHOD_(UINT, GetFlags)(THIS) PURE;
    STDMETHOD(GetVertexDescription)(THIS_ const D3D10_INPUT_ELEMENT_DESC **elements, UINT *count) PURE;
    STDMETHOD(SetVertexData)(THIS_ UINT slot, const void *vertices) PURE;
    STDMETHOD(GetVertexBuffer)(THIS_ UINT slot, ID3DX10MeshBuffer **buffer) PURE;
    STDMETHOD(SetIndexData)(THIS_ const void *indices, UINT count) PURE;
    STDMETHOD(GetIndexBuffer)(THIS_ ID3DX10MeshBuffer **buffer) PURE;
    STDMETHOD(SetAttributeData)(THIS_ const UINT *attributes) PURE;
    STDMETHOD(GetAttributeBuffer)(THIS_ ID3DX10MeshBuffer **buffer) PURE;
    STDMETHOD(SetAttributeTable)(THIS_ const D3DX10_ATTRIBUTE_RANGE *table, UINT count) PURE;
    STDMETHOD(GetAttributeTable)(THIS_ D3DX10_ATTRIBUTE_RANGE *table, UINT *count) PURE;
    STDMETHOD(GenerateAdjacencyAndPointReps)(THIS_ FLOAT epsilon) PURE;
    STDMETHOD(GenerateGSAdjacency)(THIS) PURE;
    STDMETHOD(SetAdjacencyData)(THIS_ const UINT *adjacency) PURE;
    STDMETHOD(GetAdjacencyBuffer)(THIS_ ID3DX10MeshBuffer **buffer) PURE;
    STDMETHOD(SetPointRepData)(THIS_ const UINT *representatives) PURE;
    STDMETHOD(GetPointRepBuffer)(THIS_ ID3DX10MeshBuffer **buffer) PURE;
    STDMETHOD(Discard)(THIS_ D3DX10_MESH_DISCARD_FLAGS parts) PURE;
    STDMETHOD(CloneMesh)(THIS_ UINT flags, LPCSTR position_semantic, const D3D10_INPUT_ELEMENT_DESC *elements,
                         UINT count, ID3DX10Mesh **clone) PURE;
    STDMETHOD(Optimize)(THIS_ UINT flags, UINT *face_remap, ID3D10Blob **vertex_remap) PURE;
    STDMETHOD(GenerateAttributeBufferFromTable)(THIS) PURE;
    STDMETHOD(Intersect)(THIS_ D3DXVECTOR3 *origin, D3DXVECTOR3 *direction, UINT *hit_count, UINT *face, float *u,
                         float *v, float *distance, ID3D10Blob **hits) PURE;
    STDMETHOD(IntersectSubset)(THIS_ UINT attribute, D3DXVECTOR3 *origin, D3DXVECTOR3 *direction, UINT *hit_count,
                               UINT *face, float *u, float *v, float *distance, ID3D10Blob **hits) PURE;
    STDMETHOD(CommitToDevice)(THIS) PURE;
    STDMETHOD(DrawSubset)(THIS_ UINT subset) PURE;
    STDMETHOD(DrawSubsetInstanced)(THIS_ UINT subset, UINT instance_count, UINT first_instance) PURE;
    STDMETHOD(GetDeviceVertexBuffer)(THIS_ UINT slot, ID3D10Buffer **buffer) PURE;
    STDMETHOD(GetDeviceIndexBuffer)(THIS_ ID3D10Buffer **buffer) PURE;
};
#undef INTERFACE

#define INTERFACE ID3DX10SkinInfo
DECLARE_INTERFACE_(ID3DX10SkinInfo, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;

    STDMETHOD_(UINT, GetNumVertices)(THIS) PURE;
    STDMETHOD_(UINT, GetNumBones)(THIS) PURE;
    STDMETHOD_(UINT, GetMaxBoneInfluences)(THIS) PURE;
    STDMETHOD(AddVertices)(THIS_ UINT count) PURE;
    STDMETHOD(RemapVertices)(THIS_ UINT new_count, UINT *remap) PURE;
    STDMETHOD(AddBones)(THIS_ UINT count) PURE;
    STDMETHOD(RemoveBone)(THIS_ UINT bone) PURE;
    STDMETHOD(RemapBones)(THIS_ UINT new_count, UINT *remap) PURE;
    STDMETHOD(AddBoneInfluences)(THIS_ UINT bone, UINT count, UINT *vertices, float *weights) PURE;
    STDMETHOD(ClearBoneInfluences)(THIS_ UINT bone) PURE;
    STDMETHOD_(UINT, GetBoneInfluenceCount)(THIS_ UINT bone) PURE;
    STDMETHOD(GetBoneInfluences)(THIS_ UINT bone, UINT first, UINT count, UINT *vertices, float *weights) PURE;
    STDMETHOD(FindBoneInfluenceIndex)(THIS_ UINT bone, UINT vertex, UINT *influence) PURE;
    STDMETHOD(SetBoneInfluence)(THIS_ UINT bone, UINT influence, float weight) PURE;
    STDMETHOD(GetBoneInfluence)(THIS_ UINT bone, UINT influence, float *weight) PURE;
    STDMETHOD(Compact)(THIS_ UINT most_per_vertex, UINT scaling, float least_weight) PURE;
    STDMETHOD(DoSoftwareSkinning)(THIS_ UINT first, UINT count, void *source, UINT source_stride, void *target,
                                  UINT target_stride, D3DXMATRIX *bones, D3DXMATRIX *normal_bones,
                                  D3DX10_SKINNING_CHANNEL *channels, UINT channel_count) PURE;
};
#undef INTERFACE
// clang-format on

#ifdef __cplusplus
extern "C" {
#endif

HRESULT WINAPI D3DX10CreateMesh(ID3D10Device *device, const D3D10_INPUT_ELEMENT_DESC *elements, UINT element_count,
                                LPCSTR position_semantic, UINT vertex_count, UINT face_count, UINT flags,
                                ID3DX10Mesh **mesh);
HRESULT WINAPI D3DX10CreateSkinInfo(ID3DX10SkinInfo **skin);

#ifdef __cplusplus
}
#endif

#endif
