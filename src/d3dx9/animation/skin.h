/* ID3DXSkinInfo. A skin says which bones move which vertices of a mesh, and by what weight: each such triple is an
 * influence. The API lists influences by bone, and both skinning and conversion want them by vertex. */
#pragma once
#include "d3dx9/mesh/mesh.h"

/* Limits on a skin that keep every size in bytes within 32 bits. */
enum { MOST_VERTICES = 1 << 27, MOST_INFLUENCES = 1 << 27 };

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

static inline void skin_drop_sorted(Skin *skin) {
    if (skin->for_skinning) memory_free(atomic_exchange(&skin->for_skinning, NULL));
}

/* Returns the weighted sum of a vertex's bone matrices. A vertex without influences gets a matrix of zeros, and so ends
 * up at the origin, as on Windows. */
ALWAYS_INLINE MatrixRows blend_bones(const D3DXMATRIX *bones, const InfluencesByVertex *sorted, size_t vertex) {
    MatrixRows sum = {0};
    for (DWORD i = sorted->first[vertex]; i < sorted->first[vertex + 1]; i++) {
        Influence influence = sorted->influences[i];
        MatrixRows bone = load_rows(&bones[influence.bone]);
        for (int row = 0; row < 4; row++) sum.row[row] += bone.row[row] * influence.weight;
    }
    return sum;
}

/* Multiplies an element by the upper 3 x 3 of a matrix. The element may be unaligned. */
ALWAYS_INLINE Float4 rotate(const uint8_t *element, const MatrixRows *matrix) {
    float v[3];
    memcpy(v, element, sizeof v);
    return matrix->row[0] * v[0] + matrix->row[1] * v[1] + matrix->row[2] * v[2];
}

ALWAYS_INLINE void store_vector(uint8_t *element, Float4 value) { memcpy(element, &value, 3 * sizeof(float)); }

/* Skins a position one bone at a time, dividing each bone's result by its own w. Matrices that project cannot be
 * blended first. */
static inline Float4 project_position(const D3DXMATRIX *bones, const InfluencesByVertex *sorted, size_t vertex,
                                      const uint8_t *element) {
    Float4 sum = {0};
    for (DWORD i = sorted->first[vertex]; i < sorted->first[vertex + 1]; i++) {
        Influence influence = sorted->influences[i];
        MatrixRows bone = load_rows(&bones[influence.bone]);
        Float4 moved = rotate(element, &bone) + bone.row[3];
        sum += moved / moved[3] * influence.weight;
    }
    return sum;
}

/* Whether any bone matrix has a projection in its last column. Exporters leave rounding errors in _44, which are too
 * small to count. */
static inline bool any_projects(const D3DXMATRIX *bones, DWORD count) {
    for (const D3DXMATRIX *bone = bones; bone < bones + count; bone++)
        if (bone->_14 != 0 || bone->_24 != 0 || bone->_34 != 0 || fabsf(bone->_44 - 1) > 1e-6f) return true;
    return false;
}

/* skin.c */
void skin_free_bones(Skin *skin);
/* Creates a skin with copies of these bones. */
HRESULT skin_create(DWORD vertex_count, const MeshLayout *layout, const Bone *bones, DWORD bone_count,
                    ID3DXSkinInfo **result);
/* Returns the skin's influences sorted by vertex, as one block for memory_free, or null if memory ran out. Leaves out
 * weights under `least_weight`, and vertices that the skin doesn't have. */
InfluencesByVertex *skin_sort_by_vertex(const Skin *skin, float least_weight);

/* skinning.c */
/* Returns the skin's influences by vertex, which are sorted on first use, or null if memory ran out. */
const InfluencesByVertex *skin_sorted_influences(Skin *skin);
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
