/* ID3DX10Mesh. A mesh keeps all its data in MeshBuffers, in plain memory, and CommitToDevice copies them to the device.
 * For adjacency, optimizing and rays, it is read into the Geometry of d3dx9/mesh/mesh.h, which explains the terms. */
#pragma once
#include "d3dx9/mesh/mesh.h"
#include "d3dx10/internal.h"

enum {
    MESH_SLOTS = D3D10_1_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT,
    MESH_ELEMENTS = D3D10_1_IA_VERTEX_INPUT_STRUCTURE_ELEMENT_COUNT,
};

typedef struct {
    ID3DX10MeshBuffer iface;
    atomic_uint references, maps;
    size_t size;
    _Alignas(8) uint8_t bytes[];
} MeshBuffer;

/* All that changes when faces or vertices are reordered. Each of the last three buffers may be null. */
typedef struct {
    UINT vertex_count, face_count, flags;
    MeshBuffer *vertices[MESH_SLOTS], *indices, *attributes, *adjacency, *representatives;
} MeshData;

typedef struct {
    ID3DX10Mesh iface;
    atomic_uint references;
    ID3D10Device *device;

    D3D10_INPUT_ELEMENT_DESC elements[MESH_ELEMENTS];
    UINT element_count, slot_count, offsets[MESH_ELEMENTS], strides[MESH_SLOTS];
    int position; /* The index of the element that holds positions, or -1. */
    Arena names;

    MeshData data;
    ARRAY_OF(D3DXATTRIBUTERANGE) table;
    ID3D10Buffer *device_vertices[MESH_SLOTS], *device_indices;
} Mesh;

static inline size_t mesh_index_size(const MeshData *data) { return data->flags & D3DX10_MESH_32_BIT ? 4 : 2; }
/* With GS adjacency, each corner's index is followed by that of the vertex beyond the edge that starts there. */
static inline UINT mesh_indices_per_face(const MeshData *data) {
    return data->flags & D3DX10_MESH_GS_ADJACENCY ? 6 : 3;
}
static inline DWORD *mesh_numbers(MeshBuffer *buffer) { return buffer ? (DWORD *)buffer->bytes : NULL; }

/* mesh.c. Returns the index of the element with a semantic, or -1. */
int mesh_find_element(const Mesh *mesh, const char *semantic, UINT index);

/* mesh_buffer.c */
/* Puts a new buffer in place of `*buffer`, with a copy of `items`, or with zeros if that is null. */
HRESULT mesh_buffer_replace(MeshBuffer **buffer, const void *items, size_t count, size_t item_size);
void mesh_data_release(MeshData *data);

/* mesh_draw.c */
void mesh_release_device_buffers(Mesh *mesh);
HRESULT WINAPI mesh_commit(Mesh *mesh);
HRESULT WINAPI mesh_draw(Mesh *mesh, UINT subset);
HRESULT WINAPI mesh_draw_instanced(Mesh *mesh, UINT subset, UINT instance_count, UINT first_instance);

/* mesh_geometry.c */
/* Sets the attribute of each face that the table covers. */
void mesh_attributes_from_table(const Mesh *mesh, DWORD *attributes);
HRESULT WINAPI mesh_generate_adjacency(Mesh *mesh, FLOAT epsilon);
HRESULT WINAPI mesh_generate_gs_adjacency(Mesh *mesh);
HRESULT WINAPI mesh_optimize(Mesh *mesh, UINT flags, UINT *face_remap, ID3D10Blob **vertex_remap);
HRESULT WINAPI mesh_clone(Mesh *mesh, UINT flags, LPCSTR position_semantic, const D3D10_INPUT_ELEMENT_DESC *elements,
                          UINT count, ID3DX10Mesh **result);

#define MESH_RAY \
    D3DXVECTOR3 *origin, D3DXVECTOR3 *direction, UINT *count, UINT *face, float *u, float *v, float *distance, \
        ID3D10Blob **all
HRESULT WINAPI mesh_intersect(Mesh *mesh, MESH_RAY);
HRESULT WINAPI mesh_intersect_subset(Mesh *mesh, UINT attribute, MESH_RAY);
