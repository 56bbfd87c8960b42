/* Small meshes as plain arrays, for the tests of the calls that work on meshes. */
#pragma once
#include "common.h"

typedef struct {
    D3DXVECTOR3 position, normal;
    D3DXVECTOR2 uv;
    D3DXVECTOR3 tangent, binormal;
} Vertex;

static const D3DVERTEXELEMENT9 vertex_elements[] = {
    {0, 0, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},  {0, 12, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_NORMAL, 0},
    {0, 24, D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_TEXCOORD, 0}, {0, 32, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_TANGENT, 0},
    {0, 44, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_BINORMAL, 0}, D3DDECL_END()};

enum { ROOM = 4096, WIDE = D3DXMESH_SYSTEMMEM | D3DXMESH_32BIT };

typedef struct {
    DWORD vertex_count, face_count;
    Vertex vertices[ROOM];
    DWORD faces[ROOM][3], attributes[ROOM];
    DWORD adjacency[ROOM * 3];
} Plain;

#define BASE(mesh) ((ID3DXBaseMesh *)(mesh))

static inline void add_face(Plain *plain, DWORD a, DWORD b, DWORD c, DWORD attribute) {
    memcpy(plain->faces[plain->face_count], (DWORD[]){a, b, c}, sizeof plain->faces[0]);
    plain->attributes[plain->face_count++] = attribute;
}

/* Also fills in the adjacency. */
static inline ID3DXMesh *mesh_of(Plain *plain, DWORD options) {
    ID3DXMesh *wide, *mesh;
    void *data;
    assert_ok(D3DXCreateMesh(plain->face_count, plain->vertex_count, WIDE, vertex_elements, device, &wide));
    OK(wide, LockVertexBuffer, 0, &data);
    memcpy(data, plain->vertices, plain->vertex_count * sizeof(Vertex));
    OK(wide, UnlockVertexBuffer);
    OK(wide, LockIndexBuffer, 0, &data);
    memcpy(data, plain->faces, plain->face_count * sizeof plain->faces[0]);
    OK(wide, UnlockIndexBuffer);
    OK(wide, LockAttributeBuffer, 0, (DWORD **)&data);
    memcpy(data, plain->attributes, plain->face_count * sizeof(DWORD));
    OK(wide, UnlockAttributeBuffer);

    OK(wide, GenerateAdjacency, 0, plain->adjacency);
    OK(wide, CloneMesh, options, NULL, device, &mesh);
    RELEASE(wide);
    return mesh;
}

/* The mesh may be of any kind, and have any layout. */
static inline void read_mesh(Plain *plain, void *any) {
    ID3DXMesh *mesh;
    void *data;
    OK(BASE(any), CloneMesh, WIDE, vertex_elements, device, &mesh);
    plain->vertex_count = CALL(mesh, GetNumVertices);
    plain->face_count = CALL(mesh, GetNumFaces);
    assert_true(plain->vertex_count <= ROOM && plain->face_count <= ROOM);

    OK(mesh, LockVertexBuffer, D3DLOCK_READONLY, &data);
    memcpy(plain->vertices, data, plain->vertex_count * sizeof(Vertex));
    OK(mesh, UnlockVertexBuffer);
    OK(mesh, LockIndexBuffer, D3DLOCK_READONLY, &data);
    memcpy(plain->faces, data, plain->face_count * sizeof plain->faces[0]);
    OK(mesh, UnlockIndexBuffer);
    OK(mesh, LockAttributeBuffer, D3DLOCK_READONLY, (DWORD **)&data);
    memcpy(plain->attributes, data, plain->face_count * sizeof(DWORD));
    OK(mesh, UnlockAttributeBuffer);
    OK(mesh, GenerateAdjacency, 0, plain->adjacency);
    RELEASE(mesh);
}

/* A square of unit cells in the plane z = 0, which faces +z. */
static inline void make_grid(Plain *plain, DWORD side) {
    plain->vertex_count = plain->face_count = 0;
    for (DWORD y = 0; y <= side; y++)
        for (DWORD x = 0; x <= side; x++) {
            DWORD own = plain->vertex_count++, above = own + side + 1;
            plain->vertices[own] = (Vertex){.position = {x, y, 0}, .normal = {0, 0, 1}, .uv = {x, y}};
            if (x == side || y == side) continue;
            add_face(plain, own, own + 1, above, 0);
            add_face(plain, own + 1, above + 1, above, 0);
        }
}

/* A grid bent into a closed torus, with two seams in its texture. Its faces are shuffled, and form three subsets. */
static inline void make_torus(Plain *plain, DWORD side) {
    make_grid(plain, side);
    for (DWORD v = 0; v < plain->vertex_count; v++) {
        float around = 2 * D3DX_PI * (v % (side + 1) % side) / side,
              across = 2 * D3DX_PI * (v / (side + 1) % side) / side;
        D3DXVECTOR3 normal = {cosf(around) * cosf(across), sinf(around) * cosf(across), sinf(across)};
        plain->vertices[v].normal = normal;
        plain->vertices[v].position =
            (D3DXVECTOR3){cosf(around) + 0.4f * normal.x, sinf(around) + 0.4f * normal.y, 0.4f * normal.z};
    }
    for (DWORD face = plain->face_count; face--;) {
        DWORD other = lrand48() % (face + 1), corners[3];
        memcpy(corners, plain->faces[other], sizeof corners);
        memmove(plain->faces[other], plain->faces[face], sizeof corners);
        memcpy(plain->faces[face], corners, sizeof corners);
        plain->attributes[face] = 7 - corners[0] * 3 / plain->vertex_count * 2;
    }
}

static inline uint64_t mix(uint64_t hash, uint64_t value) {
    return ((hash ^ hash >> 29) + value) * 0x9e3779b97f4a7c15u;
}

/* The same for any numbering of the vertices and any first corner, but not for the other winding. */
static inline uint64_t hash_of_face(const Plain *plain, const DWORD corners[3], DWORD attribute) {
    uint64_t hashes[3] = {0}, sum = 0;
    for (int i = 0; i < 3; i++)
        for (size_t k = 0; k < sizeof(Vertex) / sizeof(float); k++)
            hashes[i] = mix(hashes[i], bits_of_float(((const float *)&plain->vertices[corners[i]])[k]));
    for (int i = 0; i < 3; i++) sum += mix(mix(mix(attribute, hashes[i]), hashes[(i + 1) % 3]), 0);
    return sum;
}

/* The same for two meshes that have the same triangles, in any order. */
static inline uint64_t hash_of_faces(const Plain *plain) {
    uint64_t sum = 0;
    for (DWORD face = 0; face < plain->face_count; face++)
        sum += hash_of_face(plain, plain->faces[face], plain->attributes[face]);
    return sum;
}

static inline DWORD count_open_edges(const Plain *plain) {
    DWORD count = 0;
    for (DWORD edge = 0; edge < plain->face_count * 3; edge++) count += plain->adjacency[edge] == UNUSED32;
    return count;
}

/* How far a point is from the surface that make_torus follows. */
static inline float distance_from_torus(D3DXVECTOR3 point) {
    return fabsf(hypotf(hypotf(point.x, point.y) - 1, point.z) - 0.4f);
}
