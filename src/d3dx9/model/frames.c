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

/* As on Windows, a sphere's centre is the mean of the meshes' centres, and a mesh's centre is the mean of its vertices,
 * leaving out any at its own origin. The tree is gone through twice: for the centre, and then for the radius. */
typedef struct {
    Float4 sum_of_centres, centre;
    UINT mesh_count;
    float farthest; /* The square of a distance from the centre. */
} Sphere;

static HRESULT enclose_mesh(Sphere *sphere, Arena *arena, void *mesh, const D3DXMATRIX *world) {
    Geometry geometry;
    arena_reset(arena);
    TRY(geometry_read(&geometry, arena, mesh));
    const Float4 *places = geometry_floats(&geometry, arena, D3DDECLUSAGE_POSITION, 0);
    REQUIRE(places);

    Float4 sum = {0};
    UINT count = 0;
    for (const Float4 *place = places; place < places + geometry.vertex_count; place++) {
        if ((*place)[0] == 0 && (*place)[1] == 0 && (*place)[2] == 0) continue;
        D3DXVECTOR3 moved;
        D3DXVec3TransformCoord(&moved, (const D3DXVECTOR3 *)place, world);
        Float4 offset = LOAD(&moved) - sphere->centre;
        sphere->farthest = fmaxf(sphere->farthest, dot(offset, offset));
        sum += LOAD(&moved);
        count++;
    }
    if (count) sphere->sum_of_centres += sum / (float)count;
    sphere->mesh_count += count > 0;
    return D3D_OK;
}

/* A program may leave a container empty, and then its type is 0. */
static HRESULT enclose_frame(Sphere *sphere, Arena *arena, const D3DXFRAME *frame, const D3DXMATRIX *above) {
    D3DXMATRIX world = frame->TransformationMatrix;
    if (above) D3DXMatrixMultiply(&world, &world, above);
    for (const D3DXMESHCONTAINER *container = frame->pMeshContainer; container;
         container = container->pNextMeshContainer) {
        D3DXMESHDATATYPE type = container->MeshData.Type;
        if (type == D3DXMESHTYPE_MESH || type == D3DXMESHTYPE_PMESH)
            TRY(enclose_mesh(sphere, arena, container->MeshData.pMesh, &world));
    }

    for (const D3DXFRAME *child = frame->pFrameFirstChild; child; child = child->pFrameSibling)
        TRY(enclose_frame(sphere, arena, child, &world));
    return D3D_OK;
}

static HRESULT find_sphere(Arena *arena, const D3DXFRAME *root, D3DXVECTOR3 *centre, float *radius) {
    REQUIRE(root && centre && radius);
    Sphere sphere = {0};
    TRY(enclose_frame(&sphere, arena, root, NULL));
    sphere = (Sphere){.centre = sphere.sum_of_centres / (float)MAX(sphere.mesh_count, 1)};
    TRY(enclose_frame(&sphere, arena, root, NULL));

    STORE(centre, sphere.centre);
    *radius = sqrtf(sphere.farthest);
    return D3D_OK;
}

HRESULT WINAPI D3DXFrameCalculateBoundingSphere(const D3DXFRAME *root, D3DXVECTOR3 *centre, float *radius) {
    WITH_ARENA(arena, find_sphere(arena, root, centre, radius));
}
