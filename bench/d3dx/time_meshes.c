/* Times the calls that work on meshes. The mesh is a bumpy torus with seams in its texture and four subsets. */
#include "measure.h"
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    D3DXVECTOR3 position, normal;
    D3DXVECTOR2 coordinates;
    D3DXVECTOR3 tangent, binormal;
} Vertex;

static const D3DVERTEXELEMENT9 elements[] = {
    {0, offsetof(Vertex, position), D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
    {0, offsetof(Vertex, normal), D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_NORMAL, 0},
    {0, offsetof(Vertex, coordinates), D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_TEXCOORD, 0},
    {0, offsetof(Vertex, tangent), D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_TANGENT, 0},
    {0, offsetof(Vertex, binormal), D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_BINORMAL, 0},
    D3DDECL_END()};

enum { OPTIONS = D3DXMESH_SYSTEMMEM | D3DXMESH_32BIT, SUBSETS = 4 };

static ID3DXMesh *mesh, *in_strips;
static ID3DXPMesh *progressive;
static DWORD face_count, *adjacency, *new_adjacency;

static Vertex torus_vertex(UINT i, UINT k, UINT side) {
    float around = 2 * D3DX_PI * (float)(i % side) / (float)side,
          across = 2 * D3DX_PI * (float)(k % side) / (float)side;
    float thickness = 0.4f + 0.05f * sinf(7 * around) * cosf(3 * across), radius = 1 + thickness * cosf(across);
    return (Vertex){.position = {radius * cosf(around), radius * sinf(around), thickness * sinf(across)},
                    .coordinates = {(float)i / (float)side, (float)k / (float)side}};
}

static void make_torus(UINT side) {
    Vertex *vertices;
    DWORD *indices, *attributes;
    face_count = 2 * side * side;
    check(D3DXCreateMesh(face_count, (side + 1) * (side + 1), OPTIONS, elements, device, &mesh), "create");
    CALL(mesh, LockVertexBuffer, 0, (void **)&vertices);
    CALL(mesh, LockIndexBuffer, 0, (void **)&indices);
    CALL(mesh, LockAttributeBuffer, 0, &attributes);
    for (UINT i = 0; i <= side; i++)
        for (UINT k = 0; k <= side; k++) {
            DWORD own = i * (side + 1) + k, next = own + side + 1;
            vertices[own] = torus_vertex(i, k, side);
            if (i == side || k == side) continue;

            /* The diagonals are random, so that vertices have between four and eight neighbours, as in a model. */
            const DWORD ways[2][6] = {{own, next, own + 1, own + 1, next, next + 1},
                                      {own, next, next + 1, own, next + 1, own + 1}};
            memcpy(indices + 6 * (i * side + k), ways[random_bits() % 2], sizeof ways[0]);
            attributes[2 * (i * side + k)] = attributes[2 * (i * side + k) + 1] = k * SUBSETS / side;
        }
    CALL(mesh, UnlockAttributeBuffer);
    CALL(mesh, UnlockIndexBuffer);
    CALL(mesh, UnlockVertexBuffer);
}

static void generate_adjacency(void) { CALL(mesh, GenerateAdjacency, 1e-6f, adjacency); }

static void weld(void) {
    ID3DXMesh *copy;
    CALL(mesh, CloneMesh, OPTIONS, elements, device, &copy);
    D3DXWELDEPSILONS epsilons = {1e-4f, 0, 0.01f, 0, 0, 0, {2}, 2, 2, 0}; /* The texture's seams close. */
    check(D3DXWeldVertices(copy, D3DXWELDEPSILONS_WELDPARTIALMATCHES, &epsilons, adjacency, new_adjacency, NULL, NULL),
          "weld");
    RELEASE(copy);
}

static void optimize(DWORD flags) {
    ID3DXMesh *result;
    CALL(mesh, Optimize, flags | D3DXMESHOPT_COMPACT, adjacency, new_adjacency, NULL, NULL, &result);
    RELEASE(result);
}
static void optimize_for_cache(void) { optimize(D3DXMESHOPT_VERTEXCACHE); }
static void optimize_for_strips(void) { optimize(D3DXMESHOPT_STRIPREORDER); }

static void clean(void) {
    ID3DXMesh *result;
    check(D3DXCleanMesh(D3DXCLEAN_SIMPLIFICATION, mesh, adjacency, &result, new_adjacency, NULL), "clean");
    RELEASE(result);
}

static void compute_normals(void) { check(D3DXComputeNormals((ID3DXBaseMesh *)mesh, adjacency), "normals"); }

static void compute_tangents(void) {
    ID3DXMesh *result;
    check(D3DXComputeTangentFrameEx(mesh, D3DDECLUSAGE_TEXCOORD, 0, D3DDECLUSAGE_TANGENT, 0, D3DDECLUSAGE_BINORMAL, 0,
                                    D3DDECLUSAGE_NORMAL, 0, 0, adjacency, 0.01f, 0.25f, 0.01f, &result, NULL),
          "tangents");
    RELEASE(result);
}

static void make_strips(void) {
    for (DWORD subset = 0; subset < SUBSETS; subset++) {
        IDirect3DIndexBuffer9 *strip;
        DWORD count;
        check(D3DXConvertMeshSubsetToSingleStrip((ID3DXBaseMesh *)in_strips, subset, D3DXMESH_IB_SYSTEMMEM, &strip,
                                                 &count),
              "strips");
        RELEASE(strip);
    }
}

static void simplify(void) {
    ID3DXMesh *result;
    check(D3DXSimplifyMesh(mesh, adjacency, NULL, NULL, face_count / 4, D3DXMESHSIMP_FACE, &result), "simplify");
    RELEASE(result);
}

static void change_level(void) {
    CALL(progressive, SetNumVertices, UINT_MAX);
    CALL(progressive, SetNumVertices, 0);
}

static void tessellate(void) {
    ID3DXMesh *result;
    check(D3DXTessellateNPatches(mesh, adjacency, 3, FALSE, &result, NULL), "tessellate");
    RELEASE(result);
}

static void intersect(void) {
    BOOL hit;
    DWORD face;
    float u, v, distance;
    D3DXVECTOR3 origin = {uniform(-1, 1), uniform(-1, 1), -5}, direction = {uniform(-0.1f, 0.1f), 0.05f, 1};
    check(D3DXIntersect((ID3DXBaseMesh *)mesh, &origin, &direction, &hit, &face, &u, &v, &distance, NULL, NULL),
          "intersect");
}

static void time_mesh(UINT side) {
    make_torus(side);
    adjacency = allocate(face_count, 3 * sizeof *adjacency);
    new_adjacency = allocate(face_count, 3 * sizeof *adjacency);
    measure("GenerateAdjacency, faces", face_count, generate_adjacency);
    measure("ComputeNormals, faces", face_count, compute_normals);
    measure("ComputeTangentFrameEx, faces", face_count, compute_tangents);
    measure("clone and weld, faces", face_count, weld);
    measure("CleanMesh, faces", face_count, clean);
    measure("optimise for the cache, faces", face_count, optimize_for_cache);
    measure("optimise for strips, faces", face_count, optimize_for_strips);
    measure("TessellateNPatches, faces", face_count, tessellate);
    measure("Intersect, faces", face_count, intersect);
    measure("simplify to a quarter, faces", face_count, simplify);

    CALL(mesh, Optimize, D3DXMESHOPT_STRIPREORDER, adjacency, NULL, NULL, NULL, &in_strips);
    measure("convert to strips, faces", face_count, make_strips);
    RELEASE(in_strips);

    check(D3DXGeneratePMesh(mesh, adjacency, NULL, NULL, face_count / 20, D3DXMESHSIMP_FACE, &progressive), "generate");
    measure("SetNumVertices up and down, faces", face_count, change_level);
    RELEASE(progressive);

    RELEASE(mesh);
    free(adjacency);
    free(new_adjacency);
}

int main(void) {
    open_device(64, 64);
    time_mesh(50);
    time_mesh(158);
    close_device();
    return 0;
}
