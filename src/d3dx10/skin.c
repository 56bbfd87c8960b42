/* ID3DX10SkinInfo. It keeps its influences in the Skin of d3dx9/animation/skin.h, but unlike that it can grow, and each
 * bone's influences are in the order of their vertices. */
#include "d3dx9/animation/skin.h"
#include "d3dx10/internal.h"

enum { MOST_BONES = 1 << 20 };

typedef struct {
    ID3DX10SkinInfo iface;
    atomic_uint references;
    Skin skin; /* It is only storage, and no COM object. */
    size_t bone_capacity;
} SkinInfo;

static void destroy(SkinInfo *info) {
    skin_free_bones(&info->skin);
    memory_free(info);
}

DEFINE_UNKNOWN(info, ID3DX10SkinInfo, SkinInfo, destroy, &IID_ID3DX10SkinInfo)

static Bone *find_bone(SkinInfo *info, UINT index) {
    if (index < info->skin.bone_count) return &info->skin.bones[index];
    log_warning("ID3DX10SkinInfo: the skin has no bone %u", index);
    return NULL;
}

/* Makes room for `count` influences. A bone's weights start where the room for its vertices ends. */
static bool reserve_influences(Bone *bone, uint64_t count) {
    if (bone->vertices && count <= (size_t)((DWORD *)bone->weights - bone->vertices)) return true;
    size_t room = (size_t)MAX(count, (uint64_t)bone->count * 2) + 1;
    DWORD *block = count <= MOST_INFLUENCES ? memory_zeroed(room, sizeof(DWORD) + sizeof(float)) : NULL;
    if (!block) return false;

    if (bone->vertices) {
        memcpy(block, bone->vertices, bone->count * sizeof *block);
        memcpy(block + room, bone->weights, bone->count * sizeof *block);
    }
    memory_free(bone->vertices);
    bone->vertices = block;
    bone->weights = (float *)(block + room);
    return true;
}

static bool append(Bone *bone, DWORD vertex, float weight) {
    if (!reserve_influences(bone, (uint64_t)bone->count + 1)) return false;
    bone->vertices[bone->count] = vertex;
    bone->weights[bone->count++] = weight;
    return true;
}

static UINT WINAPI get_vertex_count(SkinInfo *info) { return info->skin.vertex_count; }
static UINT WINAPI get_bone_count(SkinInfo *info) { return info->skin.bone_count; }

static UINT WINAPI get_most_influences(SkinInfo *info) {
    const InfluencesByVertex *sorted = skin_sorted_influences(&info->skin);
    UINT most = 0;
    for (DWORD v = 0; sorted && v < info->skin.vertex_count; v++)
        most = MAX(most, sorted->first[v + 1] - sorted->first[v]);
    return most;
}

static HRESULT WINAPI add_vertices(SkinInfo *info, UINT count) {
    if (count > MOST_VERTICES - info->skin.vertex_count) return out_of_memory("so many vertices in a skin");
    info->skin.vertex_count += count;
    skin_drop_sorted(&info->skin);
    return S_OK;
}

static HRESULT WINAPI add_bones(SkinInfo *info, UINT count) {
    Skin *skin = &info->skin;
    ARRAY_OF(Bone) bones = {.items = skin->bones, .count = skin->bone_count, .capacity = info->bone_capacity};
    if (count > MOST_BONES - skin->bone_count || !ARRAY_RESERVE(bones, bones.count + count))
        return out_of_memory("so many bones in a skin");

    skin->bones = bones.items;
    info->bone_capacity = bones.capacity;
    while (count--) skin->bones[skin->bone_count++] = (Bone){0};
    return S_OK;
}

static HRESULT WINAPI remove_bone(SkinInfo *info, UINT index) {
    Bone *bone = find_bone(info, index);
    if (!bone) return E_INVALIDARG;

    memory_free(bone->vertices);
    memmove(bone, bone + 1, (--info->skin.bone_count - index) * sizeof *bone);
    skin_drop_sorted(&info->skin);
    return S_OK;
}

/* Starts the skin that will replace another, so that a failure leaves the old one whole. */
static HRESULT begin_draft(SkinInfo *draft, UINT vertex_count, UINT bone_count) {
    *draft = (SkinInfo){.skin.least_weight = -INFINITY};
    HRESULT result = add_vertices(draft, vertex_count);
    return FAILED(result) ? result : add_bones(draft, bone_count);
}

static HRESULT end_draft(SkinInfo *info, SkinInfo *draft, HRESULT result) {
    skin_free_bones(SUCCEEDED(result) ? &info->skin : &draft->skin);
    if (FAILED(result)) return result;

    info->skin.vertex_count = draft->skin.vertex_count;
    info->skin.bone_count = draft->skin.bone_count;
    info->skin.bones = draft->skin.bones;
    info->bone_capacity = draft->bone_capacity;
    return S_OK;
}

static bool are_below(const UINT *numbers, UINT count, DWORD limit) {
    for (UINT i = 0; numbers && i < count; i++)
        if (numbers[i] >= limit) return false;
    return numbers;
}

/* `remap` has the old number of each new vertex. */
static HRESULT WINAPI remap_vertices(SkinInfo *info, UINT count, UINT *remap) {
    if (!are_below(remap, count, info->skin.vertex_count))
        return WRONG_ARGUMENT("ID3DX10SkinInfo::RemapVertices: the remap is null or out of range");
    const InfluencesByVertex *sorted = skin_sorted_influences(&info->skin);
    if (!sorted) return E_OUTOFMEMORY;

    SkinInfo draft;
    HRESULT result = begin_draft(&draft, count, info->skin.bone_count);
    for (UINT v = 0; SUCCEEDED(result) && v < count; v++) {
        for (DWORD i = sorted->first[remap[v]]; i < sorted->first[remap[v] + 1]; i++)
            if (!append(&draft.skin.bones[sorted->influences[i].bone], v, sorted->influences[i].weight))
                result = E_OUTOFMEMORY;
    }
    return end_draft(info, &draft, result);
}

/* `remap` has the old number of each new bone. */
static HRESULT WINAPI remap_bones(SkinInfo *info, UINT count, UINT *remap) {
    if (!are_below(remap, count, info->skin.bone_count))
        return WRONG_ARGUMENT("ID3DX10SkinInfo::RemapBones: the remap is null or out of range");

    SkinInfo draft;
    HRESULT result = begin_draft(&draft, info->skin.vertex_count, count);
    for (UINT b = 0; SUCCEEDED(result) && b < count; b++) {
        const Bone *old = &info->skin.bones[remap[b]];
        for (DWORD i = 0; i < old->count; i++)
            if (!append(&draft.skin.bones[b], old->vertices[i], old->weights[i])) result = E_OUTOFMEMORY;
    }
    return end_draft(info, &draft, result);
}

typedef struct {
    DWORD vertex, order;
} NewInfluence;

static int compare_new_influences(const void *left, const void *right) {
    const NewInfluence *a = left, *b = right;
    return a->vertex != b->vertex ? (a->vertex < b->vertex ? -1 : 1) : (a->order > b->order) - (a->order < b->order);
}

/* Returns the index of the bone's influence on a vertex, or UNUSED32. */
static DWORD influence_on(const Bone *bone, DWORD vertex) {
    DWORD low = 0, high = bone->count;
    while (low < high) {
        DWORD middle = (low + high) / 2;
        if (bone->vertices[middle] < vertex)
            low = middle + 1;
        else
            high = middle;
    }
    return low < bone->count && bone->vertices[low] == vertex ? low : UNUSED32;
}

/* Merges sorted influences into a bone that has room for them. A vertex's latest weight replaces any earlier one. */
static void merge_influences(Bone *bone, NewInfluence *added, size_t count, const float *weights) {
    size_t fresh = 0;
    for (size_t i = 0; i < count; i++) {
        DWORD known = influence_on(bone, added[i].vertex);
        if (known != UNUSED32)
            bone->weights[known] = weights[added[i].order];
        else if (i + 1 == count || added[i + 1].vertex != added[i].vertex)
            added[fresh++] = added[i];
    }

    size_t old = bone->count;
    bone->count += (DWORD)fresh;
    while (fresh) {
        size_t to = old + fresh - 1;
        bool moves_old = old && bone->vertices[old - 1] > added[fresh - 1].vertex;
        bone->weights[to] = moves_old ? bone->weights[old - 1] : weights[added[fresh - 1].order];
        bone->vertices[to] = moves_old ? bone->vertices[--old] : added[--fresh].vertex;
    }
}

static HRESULT WINAPI add_influences(SkinInfo *info, UINT index, UINT count, UINT *vertices, float *weights) {
    Bone *bone = find_bone(info, index);
    if (!bone) return E_INVALIDARG;
    if (!weights || !are_below(vertices, count, info->skin.vertex_count))
        return WRONG_ARGUMENT("ID3DX10SkinInfo::AddBoneInfluences: an array is null, or a vertex is out of range");

    if (!reserve_influences(bone, (uint64_t)bone->count + count)) return E_OUTOFMEMORY;
    skin_drop_sorted(&info->skin);

    /* Programs mostly add influences in the order of their vertices, and those need no sorting. */
    UINT first = 0;
    for (; first < count && (!bone->count || vertices[first] > bone->vertices[bone->count - 1]); first++)
        append(bone, vertices[first], weights[first]);
    if (first == count) return S_OK;

    NewInfluence *added = memory_zeroed(count - first, sizeof *added);
    if (!added) return E_OUTOFMEMORY;
    for (UINT i = first; i < count; i++) added[i - first] = (NewInfluence){vertices[i], i};
    qsort(added, count - first, sizeof *added, compare_new_influences);
    merge_influences(bone, added, count - first, weights);
    memory_free(added);
    return S_OK;
}

static HRESULT WINAPI clear_influences(SkinInfo *info, UINT index) {
    Bone *bone = find_bone(info, index);
    if (!bone) return E_INVALIDARG;
    bone->count = 0;
    skin_drop_sorted(&info->skin);
    return S_OK;
}

static UINT WINAPI count_influences(SkinInfo *info, UINT index) {
    const Bone *bone = find_bone(info, index);
    return bone ? bone->count : 0;
}

/* Returns the bone if it has `count` influences from `first` on. */
static Bone *find_influences(SkinInfo *info, UINT index, UINT first, UINT count) {
    Bone *bone = find_bone(info, index);
    if (!bone || (uint64_t)first + count <= bone->count) return bone;
    log_warning("ID3DX10SkinInfo: bone %u has only %u influences", index, (unsigned)bone->count);
    return NULL;
}

static HRESULT WINAPI get_influences(SkinInfo *info, UINT index, UINT first, UINT count, UINT *vertices,
                                     float *weights) {
    const Bone *bone = find_influences(info, index, first, count);
    if (!bone) return E_INVALIDARG;
    if (count && vertices) memcpy(vertices, bone->vertices + first, count * sizeof *vertices);
    if (count && weights) memcpy(weights, bone->weights + first, count * sizeof *weights);
    return S_OK;
}

static HRESULT WINAPI get_weight(SkinInfo *info, UINT index, UINT influence, float *weight) {
    return get_influences(info, index, influence, 1, NULL, weight);
}

static HRESULT WINAPI set_weight(SkinInfo *info, UINT index, UINT influence, float weight) {
    Bone *bone = find_influences(info, index, influence, 1);
    if (!bone) return E_INVALIDARG;
    bone->weights[influence] = weight;
    skin_drop_sorted(&info->skin);
    return S_OK;
}

static HRESULT WINAPI find_influence(SkinInfo *info, UINT index, UINT vertex, UINT *influence) {
    const Bone *bone = find_bone(info, index);
    if (!bone || !influence) return E_INVALIDARG;
    *influence = influence_on(bone, vertex);
    return *influence == UNUSED32 ? E_INVALIDARG : S_OK;
}

static int compare_heaviest_first(const void *left, const void *right) {
    const Influence *a = left, *b = right;
    return a->weight > b->weight ? -1 : a->weight < b->weight ? 1 : (a->bone > b->bone) - (a->bone < b->bone);
}

static HRESULT WINAPI compact(SkinInfo *info, UINT most, UINT scaling, float least_weight) {
    if (!most || scaling > D3DX10_SKININFO_SCALE_TO_TOTAL)
        return WRONG_ARGUMENT("ID3DX10SkinInfo::Compact: no influences are allowed, or the way of scaling is unknown");
    InfluencesByVertex *sorted = skin_sort_by_vertex(&info->skin, -INFINITY);
    if (!sorted) return E_OUTOFMEMORY;

    SkinInfo draft;
    HRESULT result = begin_draft(&draft, info->skin.vertex_count, info->skin.bone_count);
    for (DWORD v = 0; SUCCEEDED(result) && v < info->skin.vertex_count; v++) {
        Influence *influences = sorted->influences + sorted->first[v];
        DWORD count = sorted->first[v + 1] - sorted->first[v], kept = 0;
        qsort(influences, count, sizeof *influences, compare_heaviest_first);

        float total = 0, kept_total = 0;
        for (DWORD i = 0; i < count; i++) total += influences[i].weight;
        while (kept < MIN(count, most) && influences[kept].weight >= least_weight)
            kept_total += influences[kept++].weight;

        float scale = scaling && kept_total != 0 ? (scaling == D3DX10_SKININFO_SCALE_TO_1 ? 1 : total) / kept_total : 1;
        for (DWORD i = 0; i < kept; i++)
            if (!append(&draft.skin.bones[influences[i].bone], v, influences[i].weight * scale)) result = E_OUTOFMEMORY;
    }
    memory_free(sorted);
    return end_draft(info, &draft, result);
}

static HRESULT WINAPI skin_vertices(SkinInfo *info, UINT first, UINT count, void *source, UINT source_stride,
                                    void *target, UINT target_stride, D3DXMATRIX *bones, D3DXMATRIX *normal_bones,
                                    D3DX10_SKINNING_CHANNEL *channels, UINT channel_count) {
    NAME_CALL("ID3DX10SkinInfo::DoSoftwareSkinning");
    if (!source || !target || !bones || !channels)
        return WRONG_ARGUMENT("the vertices, the matrices or the channels are null");
    if ((uint64_t)first + count > info->skin.vertex_count)
        return WRONG_ARGUMENT("the skin has only %u vertices", (unsigned)info->skin.vertex_count);
    const InfluencesByVertex *sorted = skin_sorted_influences(&info->skin);
    if (!sorted) return E_OUTOFMEMORY;

    /* `source` and `target` start at the vertex `first`. */
    bool projects = any_projects(bones, info->skin.bone_count);
    for (size_t i = 0; i < count; i++) {
        MatrixRows matrix = blend_bones(bones, sorted, first + i);
        MatrixRows for_normals = normal_bones ? blend_bones(normal_bones, sorted, first + i) : matrix;
        for (const D3DX10_SKINNING_CHANNEL *channel = channels; channel < channels + channel_count; channel++) {
            const uint8_t *from = (uint8_t *)source + i * source_stride + channel->SrcOffset;
            Float4 moved = channel->IsNormal ? rotate(from, &for_normals)
                           : projects        ? project_position(bones, sorted, first + i, from)
                                             : rotate(from, &matrix) + matrix.row[3];
            store_vector((uint8_t *)target + i * target_stride + channel->DestOffset, moved);
        }
    }
    return S_OK;
}

HRESULT WINAPI D3DX10CreateSkinInfo(ID3DX10SkinInfo **result) {
    static const ID3DX10SkinInfoVtbl methods = {
        UNKNOWN_METHODS(info),
        METHOD(ID3DX10SkinInfo, GetNumVertices, get_vertex_count),
        METHOD(ID3DX10SkinInfo, GetNumBones, get_bone_count),
        METHOD(ID3DX10SkinInfo, GetMaxBoneInfluences, get_most_influences),
        METHOD(ID3DX10SkinInfo, AddVertices, add_vertices),
        METHOD(ID3DX10SkinInfo, RemapVertices, remap_vertices),
        METHOD(ID3DX10SkinInfo, AddBones, add_bones),
        METHOD(ID3DX10SkinInfo, RemoveBone, remove_bone),
        METHOD(ID3DX10SkinInfo, RemapBones, remap_bones),
        METHOD(ID3DX10SkinInfo, AddBoneInfluences, add_influences),
        METHOD(ID3DX10SkinInfo, ClearBoneInfluences, clear_influences),
        METHOD(ID3DX10SkinInfo, GetBoneInfluenceCount, count_influences),
        METHOD(ID3DX10SkinInfo, GetBoneInfluences, get_influences),
        METHOD(ID3DX10SkinInfo, FindBoneInfluenceIndex, find_influence),
        METHOD(ID3DX10SkinInfo, SetBoneInfluence, set_weight),
        METHOD(ID3DX10SkinInfo, GetBoneInfluence, get_weight),
        METHOD(ID3DX10SkinInfo, Compact, compact),
        METHOD(ID3DX10SkinInfo, DoSoftwareSkinning, skin_vertices),
    };
    if (!result) return WRONG_ARGUMENT("D3DX10CreateSkinInfo: the pointer for the result is null");
    *result = memory_duplicate(&(SkinInfo){{&methods}, 1, .skin.least_weight = -INFINITY}, sizeof(SkinInfo));
    return *result ? S_OK : E_OUTOFMEMORY;
}
