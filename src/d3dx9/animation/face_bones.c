/* The first step in converting a skinned mesh: chooses the bones that each vertex keeps, finds the bones that each
 * face therefore needs, and has those sets of bones made into palettes. */
#include "d3dx9/animation/conversion.h"

/* Scales a vertex's weights so that they add up to `sum` again, after some were dropped. */
static void restore_sum(VertexBones *vertex, float sum) {
    float left = 0;
    for (DWORD i = 0; i < vertex->count; i++) left += vertex->influences[i].weight;
    for (DWORD i = 0; left != 0 && i < vertex->count; i++) vertex->influences[i].weight *= sum / left;
}

static VertexBones strongest_bones(const Influence *influence, const Influence *end, bool keeps_zeros) {
    VertexBones vertex = {0};
    float sum = 0;
    DWORD seen = 0;
    while (influence < end) {
        Influence merged = *influence++;
        for (; influence < end && influence->bone == merged.bone; influence++) merged.weight += influence->weight;
        if (merged.weight == 0 && !keeps_zeros) continue;
        sum += merged.weight;
        seen++;

        DWORD slot = vertex.count;
        for (; slot && vertex.influences[slot - 1].weight < merged.weight; slot--)
            if (slot < MOST_VERTEX_BONES) vertex.influences[slot] = vertex.influences[slot - 1];
        if (slot < MOST_VERTEX_BONES) vertex.influences[slot] = merged;
        vertex.count = MIN(vertex.count + 1, MOST_VERTEX_BONES);
    }
    if (seen > vertex.count) restore_sum(&vertex, sum);
    return vertex;
}

HRESULT conversion_find_vertex_bones(SkinConversion *job, const Skin *skin) {
    job->vertices = ARENA_NEW(job->arena, VertexBones, job->from.vertex_count);
    InfluencesByVertex *sorted = skin_sort_by_vertex(skin, -INFINITY);
    if (!sorted) return E_OUTOFMEMORY;

    for (DWORD v = 0; v < MIN(job->from.vertex_count, skin->vertex_count); v++)
        job->vertices[v] = strongest_bones(sorted->influences + sorted->first[v],
                                           sorted->influences + sorted->first[v + 1], job->indexed);
    memory_free(sorted);
    return D3D_OK;
}

/* Returns a face's attribute and the bones of its vertices. The bones are in ascending order, so equal FaceNeeds have
 * equal bytes. */
static FaceNeeds needs_of_face(const SkinConversion *job, size_t face) {
    FaceNeeds needs = {.attribute = job->from.attributes[face]};
    for (size_t corner = face * 3; corner < face * 3 + 3; corner++) {
        const VertexBones *vertex = &job->vertices[job->from.indices[corner]];
        for (DWORD i = 0; i < vertex->count; i++) {
            DWORD bone = vertex->influences[i].bone, slot = 0;
            while (slot < needs.bone_count && needs.bones[slot] < bone) slot++;
            if (slot < needs.bone_count && needs.bones[slot] == bone) continue;
            for (needs.bone_count++; slot < needs.bone_count; slot++) {
                DWORD displaced = needs.bones[slot];
                needs.bones[slot] = bone;
                bone = displaced;
            }
        }
    }
    return needs;
}

static void drop_bone(VertexBones *vertex, DWORD bone) {
    float sum = 0;
    DWORD kept = 0;
    for (DWORD i = 0; i < vertex->count; i++) {
        sum += vertex->influences[i].weight;
        if (vertex->influences[i].bone != bone) vertex->influences[kept++] = vertex->influences[i];
    }
    vertex->count = kept;
    restore_sum(vertex, sum);
}

/* A bone's weight summed over a face, or infinity if it is the strongest bone of one of its vertices. */
static float importance_in_face(const SkinConversion *job, size_t face, DWORD bone) {
    float sum = 0;
    for (size_t corner = face * 3; corner < face * 3 + 3; corner++) {
        const VertexBones *vertex = &job->vertices[job->from.indices[corner]];
        if (vertex->count && vertex->influences[0].bone == bone) return INFINITY;
        for (DWORD i = 1; i < vertex->count; i++)
            if (vertex->influences[i].bone == bone) sum += vertex->influences[i].weight;
    }
    return isfinite(sum) ? sum : 0;
}

/* Drops a face's weakest bones until it has four, which is all that a mesh without blend indices allows. A bone is
 * dropped from the vertices themselves, not just for this face, so that no crack opens between the face and its
 * neighbours. */
static void limit_face_bones(SkinConversion *job, size_t face) {
    for (FaceNeeds needs; (needs = needs_of_face(job, face)).bone_count > MOST_VERTEX_BONES;) {
        DWORD weakest = needs.bones[0];
        for (DWORD i = 1; i < needs.bone_count; i++)
            if (importance_in_face(job, face, needs.bones[i]) < importance_in_face(job, face, weakest))
                weakest = needs.bones[i];
        for (size_t corner = face * 3; corner < face * 3 + 3; corner++)
            drop_bone(&job->vertices[job->from.indices[corner]], weakest);
    }
}

static DWORD most_bones_of_a_vertex(const SkinConversion *job) {
    DWORD most = 1;
    for (DWORD v = 0; v < job->from.vertex_count; v++) most = MAX(most, job->vertices[v].count);
    return most;
}

void conversion_free_needs(NeedSet *set) {
    ARRAY_FREE(set->list);
    table_free(&set->indices, NULL);
    set->most_bones = 0;
}

static size_t key_size_of(const FaceNeeds *needs) {
    return offsetof(FaceNeeds, bones) + needs->bone_count * sizeof(DWORD);
}

DWORD conversion_find_need(const NeedSet *set, const FaceNeeds *needs) {
    size_t number = (size_t)table_find(&set->indices, needs, key_size_of(needs));
    return number ? number - 1 : UNUSED32;
}

/* Adds a FaceNeeds to the set if it is new. Returns its index, or UNUSED32 if memory ran out. */
static DWORD index_of_needs(NeedSet *set, FaceNeeds needs) {
    DWORD index = conversion_find_need(set, &needs);
    if (index != UNUSED32) return index;

    if (!ARRAY_PUSH(set->list, needs) ||
        !table_set(&set->indices, &needs, key_size_of(&needs), (void *)set->list.count))
        return UNUSED32;
    set->most_bones = MAX(set->most_bones, needs.bone_count);
    return set->list.count - 1;
}

/* A set of bones, in which bone b is bit b % 64. The mask is unambiguous if `highest - lowest` is below 64. */
typedef struct {
    uint64_t mask;
    DWORD lowest, highest;
} BoneMask;

static BoneMask mask_of(const VertexBones *vertex) {
    BoneMask bones = {.lowest = UINT32_MAX};
    for (DWORD i = 0; i < vertex->count; i++) {
        DWORD bone = vertex->influences[i].bone;
        bones = (BoneMask){bones.mask | 1ull << bone % 64, MIN(bones.lowest, bone), MAX(bones.highest, bone)};
    }
    return bones;
}

/* Adds each face's FaceNeeds (its attribute and bones) to the set, and stores its index in `need_of_face`. Most faces
 * need the same as a recent face, so a small cache, keyed by the mask of bones, is tried first. */
static HRESULT classify_faces(const SkinConversion *job, NeedSet *set, BoneMask *masks, DWORD *need_of_face) {
    enum { CACHE_BITS = 8 };
    struct {
        uint64_t mask;
        DWORD lowest, attribute, need;
    } cache[1 << CACHE_BITS] = {0};
    for (DWORD v = 0; v < job->from.vertex_count; v++) masks[v] = mask_of(&job->vertices[v]);

    for (size_t face = 0; face < job->from.face_count; face++) {
        const DWORD *corners = job->from.indices + face * 3;
        BoneMask a = masks[corners[0]], b = masks[corners[1]], c = masks[corners[2]];
        uint64_t mask = a.mask | b.mask | c.mask;
        DWORD lowest = MIN(a.lowest, MIN(b.lowest, c.lowest)), highest = MAX(a.highest, MAX(b.highest, c.highest));
        DWORD attribute = job->from.attributes[face];
        bool is_exact = mask && highest - lowest < 64;

        typeof(*cache) *entry = &cache[(mask + attribute) * 0x9e3779b97f4a7c15u >> (64 - CACHE_BITS)];
        if (is_exact && entry->mask == mask && entry->lowest == lowest && entry->attribute == attribute) {
            need_of_face[face] = entry->need;
            continue;
        }
        need_of_face[face] = index_of_needs(set, needs_of_face(job, face));
        if (need_of_face[face] == UNUSED32) return E_OUTOFMEMORY;
        if (is_exact) *entry = (typeof(*cache)){mask, lowest, attribute, need_of_face[face]};
    }
    return D3D_OK;
}

static HRESULT find_needs(SkinConversion *job, DWORD *need_of_face) {
    BoneMask *masks = MESH_ARRAY(job->arena, BoneMask, job->from.vertex_count);
    HRESULT result = classify_faces(job, &job->needs, masks, need_of_face);
    if (FAILED(result)) return result;
    if (job->indexed || job->needs.most_bones <= MOST_VERTEX_BONES) return D3D_OK;

    for (size_t face = 0; face < job->from.face_count; face++)
        if (job->needs.list.items[need_of_face[face]].bone_count > MOST_VERTEX_BONES) limit_face_bones(job, face);
    conversion_free_needs(&job->needs);
    return classify_faces(job, &job->needs, masks, need_of_face);
}

HRESULT conversion_choose_palettes(SkinConversion *job, DWORD bone_count) {
    DWORD *need_of_face = MESH_ARRAY(job->arena, DWORD, job->from.face_count);
    HRESULT result = find_needs(job, need_of_face);
    if (FAILED(result)) return result;

    DWORD largest = MAX(job->needs.most_bones, 1);
    if (!job->indexed) job->palette_size = largest;
    job->weight_count = job->indexed ? most_bones_of_a_vertex(job) : largest;
    if (largest > job->palette_size) {
        log_warning("a face has %u bones, but the palette holds only %u", (unsigned)largest,
                    (unsigned)job->palette_size);
        return E_FAIL;
    }

    FaceNeeds *needs = job->needs.list.items;
    if (job->indexed)
        job->palette_count = palettes_choose_indexed(job->arena, needs, job->needs.list.count, bone_count,
                                                     MIN(job->palette_size, MOST_PALETTE_BONES), &job->palettes);
    else
        job->palette_count = palettes_choose_plain(job->arena, &job->needs, &job->palettes);

    for (size_t face = 0; face < job->from.face_count; face++)
        job->from.attributes[face] = needs[need_of_face[face]].palette;
    return D3D_OK;
}
