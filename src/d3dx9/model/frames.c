/* D3DXFrameFind and the other functions on a hierarchy of D3DXFRAME. The program owns the frames. */
#include "d3dx9/mesh/mesh.h"

HRESULT WINAPI D3DXFrameDestroy(D3DXFRAME *frame, ID3DXAllocateHierarchy *allocator) {
    if (!frame || !allocator) return INVALID_CALL("D3DXFrameDestroy: the frame or the allocator is null");

    HRESULT result = D3D_OK;
    for (D3DXFRAME *sibling; SUCCEEDED(result) && frame; frame = sibling) {
        sibling = frame->pFrameSibling;
        if (frame->pFrameFirstChild) result = D3DXFrameDestroy(frame->pFrameFirstChild, allocator);
        for (D3DXMESHCONTAINER *container = frame->pMeshContainer, *next; SUCCEEDED(result) && container;
             container = next) {
            next = container->pNextMeshContainer;
            result = CALL(allocator, DestroyMeshContainer, container);
        }
        if (SUCCEEDED(result)) result = CALL(allocator, DestroyFrame, frame);
    }
    return FAILED(result) ? result : D3D_OK;
}

/* Searches in Windows' order: siblings before children, and a later sibling's children before an earlier one's. */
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
    if (!parent || !child) return INVALID_CALL("D3DXFrameAppendChild: the parent or the child is null");

    D3DXFRAME **link = &parent->pFrameFirstChild;
    while (*link) link = &(*link)->pFrameSibling;
    *link = (D3DXFRAME *)child;
    return D3D_OK;
}

UINT WINAPI D3DXFrameNumNamedMatrices(const D3DXFRAME *frame) {
    UINT count = 0;
    for (; frame; frame = frame->pFrameSibling)
        count += (frame->Name != NULL) + D3DXFrameNumNamedMatrices(frame->pFrameFirstChild);
    return count;
}

static HRESULT register_matrices(D3DXFRAME *frame, ID3DXAnimationController *controller) {
    HRESULT result = D3D_OK;
    for (; SUCCEEDED(result) && frame; frame = frame->pFrameSibling) {
        if (frame->Name)
            result =
                CALL(controller, RegisterAnimationOutput, frame->Name, &frame->TransformationMatrix, NULL, NULL, NULL);
        if (SUCCEEDED(result)) result = register_matrices(frame->pFrameFirstChild, controller);
    }
    return result;
}

HRESULT WINAPI D3DXFrameRegisterNamedMatrices(D3DXFRAME *root, ID3DXAnimationController *controller) {
    if (!root || !controller)
        return INVALID_CALL("D3DXFrameRegisterNamedMatrices: the frame or the animation controller is null");
    return register_matrices(root, controller);
}

/* The running totals of D3DXFrameCalculateBoundingSphere, which goes through the frames once for the centre and again
 * for the radius. As on Windows, the centre is the mean of the meshes' centres, and a mesh's centre is the mean of its
 * vertices, leaving out any at its own origin. */
typedef struct {
    Float4 sum_of_centres, centre;
    UINT mesh_count;
    float farthest; /* The largest squared distance from the centre so far. */
} BoundingSphere;

static HRESULT enclose_mesh(BoundingSphere *sphere, Arena *arena, void *mesh, const D3DXMATRIX *world) {
    Geometry geometry;
    arena_reset(arena);
    HRESULT result = geometry_read(&geometry, arena, mesh);
    if (FAILED(result)) return result;
    const Float4 *positions = geometry_floats(&geometry, arena, D3DDECLUSAGE_POSITION, 0);
    if (!positions) return INVALID_CALL("a mesh's vertices have no position");

    Float4 sum = {0};
    UINT count = 0;
    for (const Float4 *position = positions; position < positions + geometry.vertex_count; position++) {
        if ((*position)[0] == 0 && (*position)[1] == 0 && (*position)[2] == 0) continue;
        D3DXVECTOR3 moved;
        D3DXVec3TransformCoord(&moved, (const D3DXVECTOR3 *)position, world);
        Float4 offset = LOAD(&moved) - sphere->centre;
        sphere->farthest = fmaxf(sphere->farthest, dot(offset, offset));
        sum += LOAD(&moved);
        count++;
    }
    if (count) sphere->sum_of_centres += sum / (float)count;
    sphere->mesh_count += count > 0;
    return D3D_OK;
}

/* Adds the meshes of a frame and of its descendants to the sphere. A container that the program left empty has the type
 * 0, and is skipped. */
static HRESULT enclose_frame(BoundingSphere *sphere, Arena *arena, const D3DXFRAME *frame, const D3DXMATRIX *above) {
    D3DXMATRIX world = frame->TransformationMatrix;
    if (above) D3DXMatrixMultiply(&world, &world, above);
    for (const D3DXMESHCONTAINER *container = frame->pMeshContainer; container;
         container = container->pNextMeshContainer) {
        D3DXMESHDATATYPE type = container->MeshData.Type;
        if (type != D3DXMESHTYPE_MESH && type != D3DXMESHTYPE_PMESH) continue;
        HRESULT result = enclose_mesh(sphere, arena, container->MeshData.pMesh, &world);
        if (FAILED(result)) return result;
    }

    for (const D3DXFRAME *child = frame->pFrameFirstChild; child; child = child->pFrameSibling) {
        HRESULT result = enclose_frame(sphere, arena, child, &world);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

static HRESULT find_sphere(Arena *arena, const D3DXFRAME *root, D3DXVECTOR3 *centre, float *radius) {
    if (!root || !centre || !radius) return INVALID_CALL("the frame, the centre or the radius is null");

    BoundingSphere sphere = {0};
    HRESULT result = enclose_frame(&sphere, arena, root, NULL);
    if (FAILED(result)) return result;

    sphere = (BoundingSphere){.centre = sphere.sum_of_centres / (float)MAX(sphere.mesh_count, 1)};
    result = enclose_frame(&sphere, arena, root, NULL);
    if (FAILED(result)) return result;

    STORE(centre, sphere.centre);
    *radius = sqrtf(sphere.farthest);
    return D3D_OK;
}

HRESULT WINAPI D3DXFrameCalculateBoundingSphere(const D3DXFRAME *root, D3DXVECTOR3 *centre, float *radius) {
    NAME_CALL("D3DXFrameCalculateBoundingSphere");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, find_sphere(&scratch->arena, root, centre, radius));
}
