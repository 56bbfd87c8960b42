/* D3DXCreateSkinInfoFromBlendedMesh: gets a skin back from the weights in a converted mesh. */
#include "d3dx9/animation/conversion.h"

/* Reads the bones and weights of one vertex of a blended mesh. `palette` is the list of bones of the vertex's subset.
 */
static VertexBones read_vertex_bones(const Geometry *geometry, DWORD index, const DWORD *palette) {
    const D3DVERTEXELEMENT9 *weights_element = layout_find(&geometry->layout, D3DDECLUSAGE_BLENDWEIGHT, 0),
                            *indices_element = layout_find(&geometry->layout, D3DDECLUSAGE_BLENDINDICES, 0);
    const uint8_t *vertex = geometry_vertex(geometry, index);
    uint8_t slots[MOST_VERTEX_BONES] = {0, 1, 2, 3};
    if (indices_element) memcpy(slots, vertex + indices_element->Offset, sizeof slots);

    DWORD stored = weights_element ? weights_element->Type - D3DDECLTYPE_FLOAT1 + 1 : 0;
    float weights[MOST_VERTEX_BONES] = {0};
    if (stored) memcpy(weights, vertex + weights_element->Offset, stored * sizeof(float));
    weights[stored] = 1 - (weights[0] + weights[1] + weights[2]);

    /* The last weight is 1 minus the others, so a tiny one is only a rounding error. */
    VertexBones bones = {0};
    for (DWORD k = 0; k <= stored; k++)
        if (fabsf(weights[k]) > (k == stored ? 1e-6f : 0))
            bones.influences[bones.count++] = (Influence){palette[slots[k]], weights[k]};
    return bones;
}

static HRESULT recover_skin(Arena *arena, ID3DXBaseMesh *mesh, DWORD bone_count, const D3DXBONECOMBINATION *table,
                            ID3DXSkinInfo **result) {
    if (!mesh || !table || !result)
        return INVALID_CALL("the mesh, the bone combinations or the pointer for the skin is null");

    Geometry geometry;
    HRESULT status = geometry_read(&geometry, arena, mesh);
    if (FAILED(status)) return status;

    const D3DVERTEXELEMENT9 *weights_element = layout_find(&geometry.layout, D3DDECLUSAGE_BLENDWEIGHT, 0);
    if (weights_element && weights_element->Type > D3DDECLTYPE_FLOAT3)
        return INVALID_CALL("the mesh's blend weights must be 1, 2 or 3 floats");

    /* Each vertex belongs to one subset, whose bone combination is its palette. */
    const DWORD **palettes = ARENA_NEW(arena, const DWORD *, geometry.vertex_count);
    for (size_t corner = 0; corner < geometry_corners(&geometry); corner++)
        palettes[geometry.indices[corner]] = table[geometry.attributes[corner / 3]].BoneId;

    /* Count each bone's influences. */
    VertexBones *vertices = ARENA_NEW(arena, VertexBones, geometry.vertex_count);
    Bone *bones = ARENA_NEW(arena, Bone, bone_count);
    for (DWORD v = 0; v < geometry.vertex_count; v++) {
        if (palettes[v]) vertices[v] = read_vertex_bones(&geometry, v, palettes[v]);
        for (DWORD k = 0; k < vertices[v].count; k++) {
            DWORD bone = vertices[v].influences[k].bone;
            if (bone >= bone_count && bone != UNUSED32)
                return INVALID_CALL("a bone combination has bone %u, which the skin would not have", (unsigned)bone);
            if (bone != UNUSED32) bones[bone].count++;
        }
    }

    /* Allocate each bone's lists of vertices and weights, and fill them. */
    for (Bone *bone = bones; bone < bones + bone_count; bone++)
        *bone =
            (Bone){.vertices = ARENA_NEW(arena, DWORD, bone->count), .weights = ARENA_NEW(arena, float, bone->count)};
    for (DWORD v = 0; v < geometry.vertex_count; v++) {
        for (DWORD k = 0; k < vertices[v].count; k++) {
            if (vertices[v].influences[k].bone == UNUSED32) continue;
            Bone *bone = &bones[vertices[v].influences[k].bone];
            bone->vertices[bone->count] = v;
            bone->weights[bone->count++] = vertices[v].influences[k].weight;
        }
    }

    MeshLayout layout = EMPTY_LAYOUT;
    add_plain_elements(&layout, &geometry.layout);
    return skin_create(geometry.vertex_count, &layout, bones, bone_count, result);
}

HRESULT WINAPI D3DXCreateSkinInfoFromBlendedMesh(ID3DXBaseMesh *mesh, DWORD bone_count,
                                                 const D3DXBONECOMBINATION *table, ID3DXSkinInfo **result) {
    NAME_CALL("D3DXCreateSkinInfoFromBlendedMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, recover_skin(&scratch->arena, mesh, bone_count, table, result));
}
