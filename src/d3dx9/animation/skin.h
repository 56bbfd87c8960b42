/* ID3DXSkinInfo. A skin says which bones move which vertices of a mesh, and by what weight: each such triple is an
 * influence. The API lists influences by bone, and both skinning and conversion want them by vertex. */
#pragma once
#include "d3dx9/mesh/mesh.h"

typedef struct {
    char *name;
    D3DXMATRIX offset;
    DWORD count;
    DWORD *vertices;
    float *weights; /* A skin keeps these in the same block of memory as the vertices. */
} Bone;

typedef struct {
    DWORD bone;
    float weight;
} Influence;

/* The influences of vertex v run from first[v] up to first[v + 1], in the order of their bones. */
typedef struct {
    Influence *influences;
    DWORD first[];
} InfluencesByVertex;

typedef struct {
    ID3DXSkinInfo iface;
    atomic_uint references;
    DWORD vertex_count, bone_count;
    Bone *bones;
    MeshLayout layout;
    float least_weight;
    _Atomic(InfluencesByVertex *) for_skinning; /* Made on first use, and dropped when an influence changes. */
} Skin;

#define SKIN ((Skin *)self)

/* skin.c */
/* Creates a skin with copies of these bones. */
HRESULT skin_create(DWORD vertex_count, const MeshLayout *layout, const Bone *bones, DWORD bone_count,
                    ID3DXSkinInfo **result);
/* Returns the skin's influences sorted by vertex, as one block for memory_free, or null if memory ran out. Leaves out
 * weights under `least_weight`, and vertices that the skin doesn't have. */
InfluencesByVertex *skin_sort_by_vertex(const Skin *skin, float least_weight);

/* skinning.c */
HRESULT WINAPI skin_update_vertices(ID3DXSkinInfo *self, const D3DXMATRIX *bones, const D3DXMATRIX *normal_bones,
                                    const void *source, void *target);

/* blended_mesh.c */
HRESULT WINAPI skin_to_blended_mesh(ID3DXSkinInfo *self, ID3DXMesh *mesh, DWORD options, const DWORD *adjacency,
                                    DWORD *new_adjacency, DWORD *face_remap, ID3DXBuffer **vertex_remap,
                                    DWORD *most_influences, DWORD *combination_count, ID3DXBuffer **combinations,
                                    ID3DXMesh **result);
HRESULT WINAPI skin_to_indexed_mesh(ID3DXSkinInfo *self, ID3DXMesh *mesh, DWORD options, DWORD palette_size,
                                    const DWORD *adjacency, DWORD *new_adjacency, DWORD *face_remap,
                                    ID3DXBuffer **vertex_remap, DWORD *most_influences, DWORD *combination_count,
                                    ID3DXBuffer **combinations, ID3DXMesh **result);
