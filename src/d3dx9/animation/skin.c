/* ID3DXSkinInfo: its bones and their influences. */
#include "d3dx9/animation/skin.h"

void skin_free_bones(Skin *skin) {
    for (DWORD i = 0; i < skin->bone_count; i++) {
        memory_free(skin->bones[i].name);
        memory_free(skin->bones[i].vertices);
    }
    skin_drop_sorted(skin);
    memory_free(skin->bones);
}

static void destroy(Skin *skin) {
    skin_free_bones(skin);
    memory_free(skin);
}

DEFINE_UNKNOWN(skin, ID3DXSkinInfo, Skin, destroy, &IID_ID3DXSkinInfo)

static Bone *find_bone(ID3DXSkinInfo *self, DWORD index) {
    return index < SKIN->bone_count ? &SKIN->bones[index] : NULL;
}

/* Gives the bone new lists for this many influences, without freeing any that it had. */
static bool allocate_influences(Bone *bone, DWORD count) {
    bone->count = count;
    bone->vertices = count <= MOST_INFLUENCES ? memory_allocate((count + 1) * (sizeof(DWORD) + sizeof(float))) : NULL;
    if (bone->vertices) bone->weights = (float *)(bone->vertices + count);
    return bone->vertices;
}

static HRESULT WINAPI set_influences(ID3DXSkinInfo *self, DWORD index, DWORD count, const DWORD *vertices,
                                     const float *weights) {
    Bone *bone = find_bone(self, index);
    if (!bone) return INVALID_CALL("SetBoneInfluence: the skin has no bone %u", (unsigned)index);
    if (!vertices || !weights) return INVALID_CALL("SetBoneInfluence: the vertices or the weights are null");

    Bone changed = *bone;
    if (!allocate_influences(&changed, count)) return E_OUTOFMEMORY;
    memcpy(changed.vertices, vertices, count * sizeof *vertices);
    memcpy(changed.weights, weights, count * sizeof *weights);

    memory_free(bone->vertices);
    *bone = changed;
    skin_drop_sorted(SKIN);
    return D3D_OK;
}

static HRESULT WINAPI get_influences(ID3DXSkinInfo *self, DWORD index, DWORD *vertices, float *weights) {
    const Bone *bone = find_bone(self, index);
    if (!bone) return INVALID_CALL("GetBoneInfluence: the skin has no bone %u", (unsigned)index);
    if (!vertices) return INVALID_CALL("GetBoneInfluence: the array for the vertices is null");

    if (bone->count) memcpy(vertices, bone->vertices, bone->count * sizeof *vertices);
    if (bone->count && weights) memcpy(weights, bone->weights, bone->count * sizeof *weights);
    return D3D_OK;
}

static DWORD WINAPI count_influences(ID3DXSkinInfo *self, DWORD index) {
    const Bone *bone = find_bone(self, index);
    return bone ? bone->count : 0;
}

static HRESULT WINAPI set_weight(ID3DXSkinInfo *self, DWORD index, DWORD influence, float weight) {
    Bone *bone = find_bone(self, index);
    if (!bone || influence >= bone->count)
        return INVALID_CALL("SetBoneVertexInfluence: the skin has no such bone, or the bone has no such influence");

    bone->weights[influence] = weight;
    skin_drop_sorted(SKIN);
    return D3D_OK;
}

static HRESULT WINAPI get_influence(ID3DXSkinInfo *self, DWORD index, DWORD influence, float *weight, DWORD *vertex) {
    const Bone *bone = find_bone(self, index);
    if (!bone || influence >= bone->count)
        return INVALID_CALL("GetBoneVertexInfluence: the skin has no such bone, or the bone has no such influence");
    if (!weight || !vertex)
        return INVALID_CALL("GetBoneVertexInfluence: the pointer for the weight or for the vertex is null");

    *weight = bone->weights[influence];
    *vertex = bone->vertices[influence];
    return D3D_OK;
}

static HRESULT WINAPI find_influence(ID3DXSkinInfo *self, DWORD index, DWORD vertex, DWORD *influence) {
    const Bone *bone = find_bone(self, index);
    if (!bone) return INVALID_CALL("FindBoneVertexInfluenceIndex: the skin has no bone %u", (unsigned)index);
    if (!influence) return INVALID_CALL("FindBoneVertexInfluenceIndex: the pointer for the index is null");

    for (DWORD i = 0; i < bone->count; i++) {
        if (bone->vertices[i] != vertex) continue;
        *influence = i;
        return D3D_OK;
    }
    return S_FALSE;
}

static bool is_effective(const Skin *skin, const Bone *bone, DWORD influence, float least_weight) {
    return bone->vertices[influence] < skin->vertex_count && !(bone->weights[influence] < least_weight);
}

InfluencesByVertex *skin_sort_by_vertex(const Skin *skin, float least_weight) {
    const Bone *bones = skin->bones;
    uint64_t total = 0;
    for (DWORD b = 0; b < skin->bone_count; b++) total += bones[b].count;
    if (total > MOST_INFLUENCES) return NULL;

    size_t first_count = skin->vertex_count + (size_t)2;
    InfluencesByVertex *sorted =
        memory_zeroed(1, sizeof *sorted + first_count * sizeof(DWORD) + total * sizeof(Influence));
    if (!sorted) return NULL;
    sorted->influences = (Influence *)(sorted->first + first_count);

    /* This is a counting sort. While it fills in the influences, first[v + 1] is where vertex v's next one goes. */
    for (DWORD b = 0; b < skin->bone_count; b++)
        for (DWORD i = 0; i < bones[b].count; i++)
            if (is_effective(skin, &bones[b], i, least_weight)) sorted->first[bones[b].vertices[i] + 2]++;
    for (size_t v = 2; v < first_count; v++) sorted->first[v] += sorted->first[v - 1];
    for (DWORD b = 0; b < skin->bone_count; b++)
        for (DWORD i = 0; i < bones[b].count; i++)
            if (is_effective(skin, &bones[b], i, least_weight))
                sorted->influences[sorted->first[bones[b].vertices[i] + 1]++] = (Influence){b, bones[b].weights[i]};
    return sorted;
}

static HRESULT WINAPI get_most_vertex_influences(ID3DXSkinInfo *self, DWORD *most) {
    if (!most) return INVALID_CALL("GetMaxVertexInfluences: the pointer for the count is null");
    InfluencesByVertex *sorted = skin_sort_by_vertex(SKIN, -INFINITY);
    if (!sorted) return E_OUTOFMEMORY;

    *most = 0;
    for (DWORD v = 0; v < SKIN->vertex_count; v++) *most = MAX(*most, sorted->first[v + 1] - sorted->first[v]);
    memory_free(sorted);
    return D3D_OK;
}

static HRESULT count_face_bones(const Skin *skin, const void *indices, bool wide, DWORD face_count, DWORD *most) {
    InfluencesByVertex *sorted = skin_sort_by_vertex(skin, -INFINITY);
    DWORD *last_face = memory_zeroed(skin->bone_count + (size_t)1,
                                     sizeof *last_face); /* For each bone, the last face that used it, plus one. */
    HRESULT result = sorted && last_face ? D3D_OK : E_OUTOFMEMORY;

    *most = 0;
    for (size_t face = 0; SUCCEEDED(result) && face < face_count; face++) {
        DWORD count = 0;
        for (size_t corner = face * 3; corner < face * 3 + 3; corner++) {
            DWORD vertex = wide ? ((const DWORD *)indices)[corner] : ((const WORD *)indices)[corner];
            if (vertex >= skin->vertex_count) continue;
            for (DWORD i = sorted->first[vertex]; i < sorted->first[vertex + 1]; i++) {
                count += last_face[sorted->influences[i].bone] != face + 1;
                last_face[sorted->influences[i].bone] = face + 1;
            }
        }
        *most = MAX(*most, count);
    }
    memory_free(sorted);
    memory_free(last_face);
    return result;
}

static HRESULT WINAPI get_most_face_influences(ID3DXSkinInfo *self, IDirect3DIndexBuffer9 *buffer, DWORD face_count,
                                               DWORD *most) {
    if (!buffer || !most)
        return INVALID_CALL("GetMaxFaceInfluences: the index buffer or the pointer for the count is null");

    D3DINDEXBUFFER_DESC desc;
    HRESULT result = CALL(buffer, GetDesc, &desc);
    if (FAILED(result)) return result;

    bool wide = desc.Format == D3DFMT_INDEX32;
    if (face_count > desc.Size / (wide ? 12 : 6))
        return INVALID_CALL("GetMaxFaceInfluences: the index buffer is too small for %u faces", (unsigned)face_count);

    void *indices;
    result = CALL(buffer, Lock, 0, 0, &indices, D3DLOCK_READONLY);
    if (FAILED(result)) return result;

    result = count_face_bones(SKIN, indices, wide, face_count, most);
    CALL(buffer, Unlock);
    return result;
}

static DWORD WINAPI count_bones(ID3DXSkinInfo *self) { return SKIN->bone_count; }
static float WINAPI get_least_weight(ID3DXSkinInfo *self) { return SKIN->least_weight; }

static HRESULT WINAPI set_least_weight(ID3DXSkinInfo *self, float weight) {
    SKIN->least_weight = weight;
    skin_drop_sorted(SKIN);
    return D3D_OK;
}

static HRESULT WINAPI set_name(ID3DXSkinInfo *self, DWORD index, const char *name) {
    Bone *bone = find_bone(self, index);
    if (!bone) return INVALID_CALL("SetBoneName: the skin has no bone %u", (unsigned)index);
    if (!name) return INVALID_CALL("SetBoneName: the name is null");

    char *copy = memory_duplicate(name, strlen(name) + 1);
    if (!copy) return E_OUTOFMEMORY;
    memory_free(bone->name);
    bone->name = copy;
    return D3D_OK;
}

static const char *WINAPI get_name(ID3DXSkinInfo *self, DWORD index) {
    const Bone *bone = find_bone(self, index);
    return bone ? bone->name : NULL;
}

static HRESULT WINAPI set_offset(ID3DXSkinInfo *self, DWORD index, const D3DXMATRIX *matrix) {
    Bone *bone = find_bone(self, index);
    if (!bone) return INVALID_CALL("SetBoneOffsetMatrix: the skin has no bone %u", (unsigned)index);
    if (!matrix) return INVALID_CALL("SetBoneOffsetMatrix: the matrix is null");
    bone->offset = *matrix;
    return D3D_OK;
}

static D3DXMATRIX *WINAPI get_offset(ID3DXSkinInfo *self, DWORD index) {
    Bone *bone = find_bone(self, index);
    return bone ? &bone->offset : NULL;
}

static HRESULT copy_bone(ID3DXSkinInfo *to, DWORD index, const Bone *bone) {
    HRESULT result = set_offset(to, index, &bone->offset);
    if (SUCCEEDED(result) && bone->name) result = set_name(to, index, bone->name);
    if (SUCCEEDED(result) && bone->count)
        result = set_influences(to, index, bone->count, bone->vertices, bone->weights);
    return result;
}

HRESULT skin_create(DWORD vertex_count, const MeshLayout *layout, const Bone *bones, DWORD bone_count,
                    ID3DXSkinInfo **result) {
    ID3DXSkinInfo *skin;
    HRESULT status = D3DXCreateSkinInfo(vertex_count, layout->elements, bone_count, &skin);
    if (FAILED(status)) return status;

    for (DWORD i = 0; SUCCEEDED(status) && i < bone_count; i++) status = copy_bone(skin, i, &bones[i]);
    if (FAILED(status)) RELEASE(skin);
    *result = skin;
    return status;
}

static HRESULT WINAPI clone_skin(ID3DXSkinInfo *self, ID3DXSkinInfo **result) {
    NAME_CALL("Clone");
    if (!result) return INVALID_CALL("the pointer for the clone is null");

    HRESULT status = skin_create(SKIN->vertex_count, &SKIN->layout, SKIN->bones, SKIN->bone_count, result);
    if (FAILED(status)) return status;
    return set_least_weight(*result, SKIN->least_weight);
}

/* Fills `bones`, which start zeroed, with the influences that each new vertex inherits from its entry in
 * `old_vertices`. Returns false if there are too many, or memory runs out. */
static bool remap_influences(Bone *bones, const Skin *skin, const InfluencesByVertex *sorted, DWORD vertex_count,
                             const DWORD *old_vertices) {
    for (DWORD v = 0; v < vertex_count; v++) {
        if (old_vertices[v] >= skin->vertex_count) continue;
        for (DWORD i = sorted->first[old_vertices[v]]; i < sorted->first[old_vertices[v] + 1]; i++)
            if (++bones[sorted->influences[i].bone].count > MOST_INFLUENCES) return false;
    }
    for (DWORD b = 0; b < skin->bone_count; b++) {
        if (!allocate_influences(&bones[b], bones[b].count)) return false;
        bones[b].count = 0;
    }

    for (DWORD v = 0; v < vertex_count; v++) {
        if (old_vertices[v] >= skin->vertex_count) continue;
        for (DWORD i = sorted->first[old_vertices[v]]; i < sorted->first[old_vertices[v] + 1]; i++) {
            Bone *bone = &bones[sorted->influences[i].bone];
            bone->vertices[bone->count] = v;
            bone->weights[bone->count++] = sorted->influences[i].weight;
        }
    }
    return true;
}

static HRESULT WINAPI remap(ID3DXSkinInfo *self, DWORD vertex_count, DWORD *old_vertices) {
    Skin *skin = SKIN;
    if (!old_vertices) return INVALID_CALL("Remap: the vertex remap is null");
    if (vertex_count > MOST_VERTICES) return INVALID_CALL("Remap: a skin may have at most %d vertices", MOST_VERTICES);

    InfluencesByVertex *sorted = skin_sort_by_vertex(skin, -INFINITY);
    Bone *changed = memory_zeroed(skin->bone_count + (size_t)1, sizeof *changed);
    bool done = sorted && changed && remap_influences(changed, skin, sorted, vertex_count, old_vertices);

    for (DWORD b = 0; changed && b < skin->bone_count; b++) {
        Bone *bone = &skin->bones[b];
        memory_free(done ? bone->vertices : changed[b].vertices);
        if (done) *bone = (Bone){bone->name, bone->offset, changed[b].count, changed[b].vertices, changed[b].weights};
    }
    memory_free(changed);
    memory_free(sorted);
    if (!done) return E_OUTOFMEMORY;

    skin->vertex_count = vertex_count;
    skin_drop_sorted(skin);
    return D3D_OK;
}

static HRESULT WINAPI set_declaration(ID3DXSkinInfo *self, const D3DVERTEXELEMENT9 *elements) {
    NAME_CALL("SetDeclaration");
    MeshLayout layout;
    HRESULT result = layout_from_elements(&layout, elements);
    if (FAILED(result)) return result;
    SKIN->layout = layout;
    return D3D_OK;
}

static HRESULT WINAPI get_declaration(ID3DXSkinInfo *self, D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE]) {
    NAME_CALL("GetDeclaration");
    return layout_to_elements(&SKIN->layout, elements);
}

static HRESULT WINAPI set_fvf(ID3DXSkinInfo *self, DWORD fvf) {
    NAME_CALL("SetFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT result = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(result)) return result;
    return set_declaration(self, elements);
}

static DWORD WINAPI get_fvf(ID3DXSkinInfo *self) { return layout_to_fvf(&SKIN->layout); }

static const ID3DXSkinInfoVtbl methods = {
    UNKNOWN_METHODS(skin),
    .SetBoneInfluence = set_influences,
    .SetBoneVertexInfluence = set_weight,
    .GetNumBoneInfluences = count_influences,
    .GetBoneInfluence = get_influences,
    .GetBoneVertexInfluence = get_influence,
    .GetMaxVertexInfluences = get_most_vertex_influences,
    .GetNumBones = count_bones,
    .FindBoneVertexInfluenceIndex = find_influence,
    .GetMaxFaceInfluences = get_most_face_influences,
    .SetMinBoneInfluence = set_least_weight,
    .GetMinBoneInfluence = get_least_weight,
    .SetBoneName = set_name,
    .GetBoneName = get_name,
    .SetBoneOffsetMatrix = set_offset,
    .GetBoneOffsetMatrix = get_offset,
    .Clone = clone_skin,
    .Remap = remap,
    .SetFVF = set_fvf,
    .SetDeclaration = set_declaration,
    .GetFVF = get_fvf,
    .GetDeclaration = get_declaration,
    .UpdateSkinnedMesh = skin_update_vertices,
    .ConvertToBlendedMesh = skin_to_blended_mesh,
    .ConvertToIndexedBlendedMesh = skin_to_indexed_mesh,
};

HRESULT WINAPI D3DXCreateSkinInfo(DWORD vertex_count, const D3DVERTEXELEMENT9 *elements, DWORD bone_count,
                                  ID3DXSkinInfo **result) {
    NAME_CALL("D3DXCreateSkinInfo");
    if (!result) return INVALID_CALL("the pointer for the skin is null");
    if (vertex_count > MOST_VERTICES) return INVALID_CALL("a skin may have at most %d vertices", MOST_VERTICES);

    MeshLayout layout;
    HRESULT status = layout_from_elements(&layout, elements);
    if (FAILED(status)) return status;

    Skin *skin = memory_allocate(sizeof *skin);
    Bone *bones = memory_zeroed(MAX(bone_count, 1), sizeof *bones);
    if (!skin || !bones) {
        memory_free(skin);
        memory_free(bones);
        return E_OUTOFMEMORY;
    }
    *skin = (Skin){.iface = {&methods},
                   .references = 1,
                   .vertex_count = vertex_count,
                   .bone_count = bone_count,
                   .bones = bones,
                   .layout = layout};
    *result = &skin->iface;
    return D3D_OK;
}

HRESULT WINAPI D3DXCreateSkinInfoFVF(DWORD vertex_count, DWORD fvf, DWORD bone_count, ID3DXSkinInfo **result) {
    NAME_CALL("D3DXCreateSkinInfoFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT status = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(status)) return status;
    return D3DXCreateSkinInfo(vertex_count, elements, bone_count, result);
}
