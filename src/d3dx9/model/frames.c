/* Trees of D3DXFRAME, which the program owns. */
#include "d3dx9/mesh/mesh.h"

HRESULT WINAPI D3DXFrameDestroy(D3DXFRAME *frame, ID3DXAllocateHierarchy *allocator) {
    REQUIRE(frame && allocator);
    for (D3DXFRAME *sibling; frame; frame = sibling) {
        sibling = frame->pFrameSibling;
        if (frame->pFrameFirstChild) TRY(D3DXFrameDestroy(frame->pFrameFirstChild, allocator));
        for (D3DXMESHCONTAINER *container = frame->pMeshContainer, *next; container; container = next) {
            next = container->pNextMeshContainer;
            TRY(CALL(allocator, DestroyMeshContainer, container));
        }
        TRY(CALL(allocator, DestroyFrame, frame));
    }
    return D3D_OK;
}

/* As on Windows, siblings come before children, and a later sibling's children before an earlier one's. */
D3DXFRAME *WINAPI D3DXFrameFind(const D3DXFRAME *frame, const char *name) {
    for (const D3DXFRAME *own = frame; own; own = own->pFrameSibling)
        if (name && own->Name ? !strcmp(own->Name, name) : name == own->Name) return (D3DXFRAME *)own;

    D3DXFRAME *last_found = NULL;
    for (; frame; frame = frame->pFrameSibling) {
        D3DXFRAME *found = D3DXFrameFind(frame->pFrameFirstChild, name);
        if (found) last_found = found;
    }
    return last_found;
}

HRESULT WINAPI D3DXFrameAppendChild(D3DXFRAME *parent, const D3DXFRAME *child) {
    REQUIRE(parent && child);
    D3DXFRAME **place = &parent->pFrameFirstChild;
    while (*place) place = &(*place)->pFrameSibling;
    *place = (D3DXFRAME *)child;
    return D3D_OK;
}

UINT WINAPI D3DXFrameNumNamedMatrices(const D3DXFRAME *frame) {
    UINT count = 0;
    for (; frame; frame = frame->pFrameSibling)
        count += (frame->Name != NULL) + D3DXFrameNumNamedMatrices(frame->pFrameFirstChild);
    return count;
}

static HRESULT register_matrices(D3DXFRAME *frame, ID3DXAnimationController *controller) {
    for (; frame; frame = frame->pFrameSibling) {
        if (frame->Name)
            TRY(CALL(controller, RegisterAnimationOutput, frame->Name, &frame->TransformationMatrix, NULL, NULL, NULL));
        TRY(register_matrices(frame->pFrameFirstChild, controller));
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXFrameRegisterNamedMatrices(D3DXFRAME *root, ID3DXAnimationController *controller) {
    REQUIRE(root && controller);
    return register_matrices(root, controller);
}

/* It is gone through twice: for the mean of all vertices, and then for the farthest from it. */
typedef struct {
    D3DXVECTOR3 centre;
    double sum[3], count;
    float farthest;
} Sphere;

static HRESULT enclose(Sphere *sphere, Arena *arena, const D3DXFRAME *frame, const D3DXMATRIX *above) {
    for (; frame; frame = frame->pFrameSibling) {
        D3DXMATRIX world = frame->TransformationMatrix;
        if (above) D3DXMatrixMultiply(&world, &world, above);
        for (const D3DXMESHCONTAINER *container = frame->pMeshContainer; container;
             container = container->pNextMeshContainer) {
            Geometry geometry;
            arena_reset(arena);
            TRY(geometry_read(&geometry, arena, container->MeshData.pMesh));
            Float4 *places = geometry_floats(&geometry, arena, D3DDECLUSAGE_POSITION, 0);
            REQUIRE(places);
            D3DXVec3TransformCoordArray((D3DXVECTOR3 *)places, sizeof *places, (D3DXVECTOR3 *)places, sizeof *places,
                                        &world, geometry.vertex_count);
            for (DWORD v = 0; v < geometry.vertex_count; v++, sphere->count++) {
                Float4 offset = places[v] - LOAD(&sphere->centre);
                for (int c = 0; c < 3; c++) sphere->sum[c] += places[v][c];
                sphere->farthest = fmaxf(sphere->farthest, dot(offset, offset));
            }
        }
        TRY(enclose(sphere, arena, frame->pFrameFirstChild, &world));
    }
    return D3D_OK;
}

static HRESULT find_sphere(Arena *arena, const D3DXFRAME *root, D3DXVECTOR3 *centre, float *radius) {
    REQUIRE(root && centre && radius);
    Sphere sphere = {0};
    TRY(enclose(&sphere, arena, root, NULL));
    double count = MAX(sphere.count, 1);
    *centre =
        (D3DXVECTOR3){(float)(sphere.sum[0] / count), (float)(sphere.sum[1] / count), (float)(sphere.sum[2] / count)};
    sphere = (Sphere){.centre = *centre};
    TRY(enclose(&sphere, arena, root, NULL));
    *radius = sqrtf(sphere.farthest);
    return D3D_OK;
}

HRESULT WINAPI D3DXFrameCalculateBoundingSphere(const D3DXFRAME *root, D3DXVECTOR3 *centre, float *radius) {
    WITH_ARENA(arena, find_sphere(arena, root, centre, radius));
}
