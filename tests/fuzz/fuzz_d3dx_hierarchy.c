/* The loader of frames, skins and animations, and what programs go on to do with those. */
#include "d3dx9/hierarchy.h"
#include "quiet_device.h"

static void use_skin(const D3DXMESHCONTAINER *container) {
    ID3DXSkinInfo *skin = container->pSkinInfo, *recovered;
    ID3DXMesh *mesh = container->MeshData.pMesh, *blended;
    DWORD bone_count = CALL(skin, GetNumBones), influences, count;
    D3DXMATRIX *bones = calloc(bone_count, sizeof *bones);
    for (DWORD i = 0; i < bone_count; i++) bones[i] = *CALL(skin, GetBoneOffsetMatrix, i);
    void *vertices;
    OK(mesh, LockVertexBuffer, 0, &vertices);
    CALL(skin, UpdateSkinnedMesh, bones, NULL, vertices, vertices);
    OK(mesh, UnlockVertexBuffer);
    free(bones);

    for (int indexed = 0; indexed < 2; indexed++) {
        ID3DXBuffer *table;
        HRESULT result = indexed ? CALL(skin, ConvertToIndexedBlendedMesh, mesh, D3DXMESHOPT_VERTEXCACHE, 4,
                                        container->pAdjacency, NULL, NULL, NULL, &influences, &count, &table, &blended)
                                 : CALL(skin, ConvertToBlendedMesh, mesh, 0, container->pAdjacency, NULL, NULL, NULL,
                                        &influences, &count, &table, &blended);
        if (FAILED(result)) continue;
        if (SUCCEEDED(D3DXCreateSkinInfoFromBlendedMesh((ID3DXBaseMesh *)blended, bone_count,
                                                        CALL(table, GetBufferPointer), &recovered)))
            RELEASE(recovered);
        RELEASE(table);
        RELEASE(blended);
    }
}

static void use_frames(const D3DXFRAME *frame) {
    for (; frame; frame = frame->pFrameSibling) {
        if (frame->pMeshContainer && frame->pMeshContainer->pSkinInfo) use_skin(frame->pMeshContainer);
        use_frames(frame->pFrameFirstChild);
    }
}

static void use_animations(ID3DXAnimationController *controller) {
    OK(controller, SetTrackDesc, 1, &(D3DXTRACK_DESC){.Weight = 0.5f, .Speed = -1, .Enable = TRUE});
    for (UINT i = 0; i < CALL(controller, GetNumAnimationSets); i++) {
        ID3DXAnimationSet *set;
        OK(controller, GetAnimationSet, i, &set);
        OK(controller, SetTrackAnimationSet, i % 2, set);
        double period = CALL(set, GetPeriod);
        for (int step = 0; step < 3; step++) CALL(controller, AdvanceTime, period * 0.37, NULL);

        ID3DXKeyframedAnimationSet *keyframed;
        if (SUCCEEDED(CALL(set, QueryInterface, &IID_ID3DXKeyframedAnimationSet, (void **)&keyframed))) {
            ID3DXBuffer *data;
            OK(keyframed, Compress, 0, 0.5f, NULL, &data);
            RELEASE(data);
            RELEASE(keyframed);
        }
        RELEASE(set);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    open_quiet_device();
    Hierarchy hierarchy;
    if (FAILED(hierarchy_load(&hierarchy, bytes, size))) return 0;
    use_frames(hierarchy.root);
    if (hierarchy.controller) use_animations(hierarchy.controller);
    hierarchy_free(&hierarchy);
    return 0;
}
