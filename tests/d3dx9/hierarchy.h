/* An ID3DXAllocateHierarchy that keeps all that a loader gives it, for tests and fuzz targets. */
#pragma once
#include "support/d3d9.h"
#include <d3dx9.h>
#include <stdlib.h>

static inline HRESULT WINAPI keep_frame(ID3DXAllocateHierarchy *self, const char *name, D3DXFRAME **frame) {
    (void)self;
    *frame = calloc(1, sizeof **frame);
    (*frame)->Name = name ? strdup(name) : NULL;
    return D3D_OK;
}

/* Of the materials it keeps the colours, and of the effects nothing. */
static inline HRESULT WINAPI keep_container(ID3DXAllocateHierarchy *self, const char *name, const D3DXMESHDATA *data,
                                            const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects,
                                            DWORD count, const DWORD *adjacency, ID3DXSkinInfo *skin,
                                            D3DXMESHCONTAINER **result) {
    (void)self, (void)effects;
    size_t adjacency_size = CALL(data->pMesh, GetNumFaces) * 3 * sizeof(DWORD);
    D3DXMESHCONTAINER *container = *result = malloc(sizeof *container);
    *container = (D3DXMESHCONTAINER){.Name = strdup(name),
                                     .MeshData = *data,
                                     .pMaterials = calloc(count + 1, sizeof *materials),
                                     .NumMaterials = count,
                                     .pAdjacency = memcpy(malloc(adjacency_size), adjacency, adjacency_size),
                                     .pSkinInfo = skin};
    for (DWORD i = 0; i < count; i++) container->pMaterials[i].MatD3D = materials[i].MatD3D;
    CALL(data->pMesh, AddRef);
    if (skin) CALL(skin, AddRef);
    return D3D_OK;
}

static inline HRESULT WINAPI free_frame(ID3DXAllocateHierarchy *self, D3DXFRAME *frame) {
    (void)self;
    free(frame->Name);
    free(frame);
    return D3D_OK;
}

static inline HRESULT WINAPI free_container(ID3DXAllocateHierarchy *self, D3DXMESHCONTAINER *container) {
    (void)self;
    RELEASE(container->MeshData.pMesh);
    if (container->pSkinInfo) RELEASE(container->pSkinInfo);
    free(container->Name);
    free(container->pMaterials);
    free(container->pAdjacency);
    free(container);
    return D3D_OK;
}

static inline ID3DXAllocateHierarchy *keeping_allocator(void) {
    static ID3DXAllocateHierarchyVtbl methods = {keep_frame, keep_container, free_frame, free_container};
    static ID3DXAllocateHierarchy allocator = {&methods};
    return &allocator;
}

typedef struct {
    D3DXFRAME *root;
    ID3DXAnimationController *controller;
} Hierarchy;

static inline HRESULT hierarchy_load(Hierarchy *hierarchy, const void *bytes, size_t size) {
    return D3DXLoadMeshHierarchyFromXInMemory(bytes, size, D3DXMESH_SYSTEMMEM, device, keeping_allocator(), NULL,
                                              &hierarchy->root, &hierarchy->controller);
}

static inline void hierarchy_free(Hierarchy *hierarchy) {
    if (hierarchy->controller) RELEASE(hierarchy->controller);
    D3DXFrameDestroy(hierarchy->root, keeping_allocator());
}
