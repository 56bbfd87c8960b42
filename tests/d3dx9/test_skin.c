/* ID3DXSkinInfo: skinning on the CPU, and converting a mesh for the device to skin. */
#include "common.h"

enum { VERTICES = 300, FACES = VERTICES - 2, BONES = 90 };

typedef struct {
    D3DXVECTOR3 position, normal;
    float index;
} Vertex;
#define VERTEX_FVF (D3DFVF_XYZ | D3DFVF_NORMAL | D3DFVF_TEX1 | D3DFVF_TEXCOORDSIZE1(0))

/* A strip with three materials, and the weight of each bone on each of its vertices. */
static struct {
    ID3DXMesh *mesh;
    ID3DXSkinInfo *skin;
    Vertex vertices[VERTICES];
    DWORD adjacency[FACES * 3];
    float weights[VERTICES][BONES];
} strip;

static DWORD attribute_of(DWORD face) { return face / 7 % 3 * 5; }

static void make_mesh(void) {
    assert_ok(D3DXCreateMeshFVF(FACES, VERTICES, D3DXMESH_SYSTEMMEM, VERTEX_FVF, device, &strip.mesh));
    for (int v = 0; v < VERTICES; v++)
        strip.vertices[v] =
            (Vertex){{random_float(), random_float(), random_float()}, {random_float(), 1, 0}, (float)v};
    void *vertices;
    OK(strip.mesh, LockVertexBuffer, 0, &vertices);
    memcpy(vertices, strip.vertices, sizeof strip.vertices);
    OK(strip.mesh, UnlockVertexBuffer);

    WORD *indices;
    DWORD *attributes;
    OK(strip.mesh, LockIndexBuffer, 0, (void **)&indices);
    OK(strip.mesh, LockAttributeBuffer, 0, &attributes);
    for (int face = 0; face < FACES; face++) {
        memcpy(indices + 3 * face, (WORD[]){face, face + 1 + face % 2, face + 2 - face % 2}, 3 * sizeof(WORD));
        attributes[face] = attribute_of(face);
    }
    OK(strip.mesh, UnlockIndexBuffer);
    OK(strip.mesh, UnlockAttributeBuffer);
    OK(strip.mesh, GenerateAdjacency, 0, strip.adjacency);
}

/* Each vertex gets up to `most` bones, from the `spread` that are nearest to it, or from those 64 further on. */
static void make_strip(int most, int spread) {
    srand48(most * 100 + spread);
    make_mesh();
    memset(strip.weights, 0, sizeof strip.weights);
    for (int v = 0; v < VERTICES; v++) {
        int count = 1 + (int)(lrand48() % most);
        for (int i = 0; i < count; i++)
            strip.weights[v][v / 20 + lrand48() % spread + (spread > 3 && lrand48() % 4 == 0 ? 64 : 0)] +=
                1.f / (float)count;
    }

    assert_ok(D3DXCreateSkinInfoFVF(VERTICES, VERTEX_FVF, BONES, &strip.skin));
    for (int bone = 0; bone < BONES; bone++) {
        DWORD vertices[VERTICES], count = 0;
        float weights[VERTICES];
        for (int v = VERTICES - 1; v >= 0; v--) {
            vertices[count] = v;
            weights[count] = strip.weights[v][bone];
            count += weights[count] != 0;
        }
        OK(strip.skin, SetBoneInfluence, bone, count, vertices, weights);
    }
}

static void free_strip(void) {
    RELEASE(strip.mesh);
    RELEASE(strip.skin);
}

static Vertex skin_slowly(int v, const D3DXMATRIX *bones, const D3DXMATRIX *normal_bones, float least_weight) {
    Vertex sum = {.index = (float)v};
    for (int bone = 0; bone < BONES; bone++) {
        float weight = strip.weights[v][bone] < least_weight ? 0 : strip.weights[v][bone];
        D3DXVECTOR3 position, normal;
        D3DXVec3TransformCoord(&position, &strip.vertices[v].position, &bones[bone]);
        D3DXVec3TransformNormal(&normal, &strip.vertices[v].normal, &normal_bones[bone]);
        D3DXVec3Add(&sum.position, &sum.position, D3DXVec3Scale(&position, &position, weight));
        D3DXVec3Add(&sum.normal, &sum.normal, D3DXVec3Scale(&normal, &normal, weight));
    }
    return sum;
}

TEST(skinning_sums_what_each_bone_does) {
    make_strip(6, 8);
    static D3DXMATRIX bones[2][BONES];
    for (int i = 0; i < 2 * BONES; i++) {
        D3DXMATRIX *bone = D3DXMatrixRotationYawPitchRoll(&bones[i % 2][i / 2], random_float(), random_float(), 1);
        bone->_41 = random_float();
    }

    enum { PLAIN, OWN_NORMAL_MATRICES, PROJECTING, LEAST_WEIGHT, VARIANTS };
    for (int variant = PLAIN; variant < VARIANTS; variant++) {
        if (variant == PROJECTING) bones[0][3]._44 = 2;
        if (variant == LEAST_WEIGHT) OK(strip.skin, SetMinBoneInfluence, 0.3f);
        bool has_own = variant == OWN_NORMAL_MATRICES;
        Vertex skinned[VERTICES];
        OK(strip.skin, UpdateSkinnedMesh, bones[0], has_own ? bones[1] : NULL, strip.vertices, skinned);
        for (int v = 0; v < VERTICES; v++) {
            Vertex expected = skin_slowly(v, bones[0], bones[has_own], CALL(strip.skin, GetMinBoneInfluence));
            assert_near(skinned[v], expected);
        }
    }
    OK(strip.skin, SetFVF, D3DFVF_NORMAL);
    REFUSED(strip.skin, UpdateSkinnedMesh, bones[0], NULL, strip.vertices, strip.vertices);
    free_strip();
}

static float weight_in(ID3DXSkinInfo *skin, DWORD bone, DWORD vertex) {
    DWORD influence;
    float weight = 0;
    if (CALL(skin, FindBoneVertexInfluenceIndex, bone, vertex, &influence) == D3D_OK)
        OK(skin, GetBoneVertexInfluence, bone, influence, &weight, &vertex);
    return weight;
}

TEST(a_remapped_clone_follows_its_vertices) {
    make_strip(3, 3);
    ID3DXSkinInfo *clone;
    DWORD old_vertices[] = {299, 5, 5, UNUSED32, 0};
    OK(strip.skin, SetBoneName, 2, "knee");
    OK(strip.skin, Clone, &clone);
    OK(clone, Remap, COUNT_OF(old_vertices), old_vertices);
    assert_string_equal(CALL(clone, GetBoneName, 2), "knee");
    for (DWORD v = 0; v < COUNT_OF(old_vertices); v++)
        for (DWORD bone = 0; bone < BONES; bone++)
            assert_true(weight_in(clone, bone, v) == (v == 3 ? 0 : strip.weights[old_vertices[v]][bone]));
    RELEASE(clone);
    free_strip();
}

typedef struct {
    ID3DXMesh *mesh;
    ID3DXBuffer *table, *old_vertices;
    DWORD influences, count, old_faces[FACES], adjacency[FACES * 3];
} Converted;

/* Without a palette size, the mesh gets no indices. */
static HRESULT convert(Converted *out, DWORD palette_size, DWORD options) {
    if (!palette_size)
        return CALL(strip.skin, ConvertToBlendedMesh, strip.mesh, options, strip.adjacency, out->adjacency,
                    out->old_faces, &out->old_vertices, &out->influences, &out->count, &out->table, &out->mesh);
    return CALL(strip.skin, ConvertToIndexedBlendedMesh, strip.mesh, options, palette_size, strip.adjacency,
                out->adjacency, out->old_faces, &out->old_vertices, &out->influences, &out->count, &out->table,
                &out->mesh);
}

static void free_converted(Converted *converted) {
    RELEASE(converted->mesh);
    RELEASE(converted->table);
    RELEASE(converted->old_vertices);
}

static void assert_same_faces(const Converted *converted) {
    const D3DXBONECOMBINATION *table = BYTES_OF(converted->table);
    const DWORD *old_vertices = BYTES_OF(converted->old_vertices);
    WORD *indices;
    OK(converted->mesh, LockIndexBuffer, D3DLOCK_READONLY, (void **)&indices);
    DWORD face = 0;
    for (const D3DXBONECOMBINATION *subset = table; subset < table + converted->count; subset++) {
        assert_int_equal(subset->FaceStart, face);
        for (; face < subset->FaceStart + subset->FaceCount; face++) {
            DWORD old = converted->old_faces[face];
            assert_int_equal(subset->AttribId, attribute_of(old));
            assert_int_equal(old_vertices[indices[3 * face]], old);
            for (int k = 0; k < 3; k++) {
                assert_in_range(indices[3 * face + k], subset->VertexStart,
                                subset->VertexStart + subset->VertexCount - 1);
                DWORD neighbour = converted->adjacency[3 * face + k];
                assert_int_equal(neighbour == UNUSED32 ? UNUSED32 : converted->old_faces[neighbour],
                                 strip.adjacency[3 * old + k]);
            }
        }
    }
    assert_int_equal(face, FACES);
    OK(converted->mesh, UnlockIndexBuffer);
}

/* If bones had to be dropped, the copies of a vertex must still agree, and keep only bones that it had. */
static void assert_same_weights(const Converted *converted, bool exactly) {
    ID3DXSkinInfo *recovered;
    assert_ok(D3DXCreateSkinInfoFromBlendedMesh((ID3DXBaseMesh *)converted->mesh, BONES, BYTES_OF(converted->table),
                                                &recovered));
    assert_int_equal(CALL(recovered, GetFVF), VERTEX_FVF);

    const DWORD *old_vertices = BYTES_OF(converted->old_vertices), stride = CALL(converted->mesh, GetNumBytesPerVertex);
    DWORD first_copies[VERTICES] = {0};
    char *bytes;
    OK(converted->mesh, LockVertexBuffer, D3DLOCK_READONLY, (void **)&bytes);
    for (DWORD v = 0; v < CALL(converted->mesh, GetNumVertices); v++) {
        DWORD old = old_vertices[v];
        assert_memory_equal(bytes + v * stride, &strip.vertices[old].position, 12);
        assert_memory_equal(bytes + (v + 1) * stride - 16, &strip.vertices[old].normal, 16);
        if (!first_copies[old]) first_copies[old] = v + 1;
        for (DWORD bone = 0; bone < BONES; bone++) {
            float weight = weight_in(recovered, bone, v), had = strip.weights[old][bone];
            assert_true(fabsf(weight -
                              (exactly || had == 0 ? had : weight_in(recovered, bone, first_copies[old] - 1))) < 1e-5f);
        }
    }
    OK(converted->mesh, UnlockVertexBuffer);
    RELEASE(recovered);
}

TEST(a_converted_mesh_has_the_same_faces_and_weights) {
    static const struct {
        int most_bones, spread;
        DWORD palette_size, influences;
        bool is_exact;
    } cases[] = {
        {1, 1, 0, 2, true},   {1, 1, 2, 1, true},  {3, 3, 0, 4, true},  {3, 3, 6, 3, true},   {4, 8, 12, 4, true},
        {4, 8, 300, 4, true}, {4, 8, 0, 4, false}, {7, 8, 0, 4, false}, {7, 8, 26, 4, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        make_strip(cases[i].most_bones, cases[i].spread);
        Converted converted;
        assert_ok(convert(&converted, cases[i].palette_size, i % 2 ? D3DXMESHOPT_VERTEXCACHE : 0));
        assert_int_equal(converted.influences, cases[i].influences);
        if (cases[i].palette_size > BONES) assert_int_equal(converted.count, 3);
        assert_same_faces(&converted);
        assert_same_weights(&converted, cases[i].is_exact);
        free_converted(&converted);
        free_strip();
    }
}

TEST(without_indices_only_the_bones_of_one_face_share_a_combination) {
    /* Bone 0 moves the strip's start, and bone 1 the rest. Bones 2 and 3 each help with one vertex, and bone 4 has no
     * weight on its vertex. So faces need {0}, {0, 1}, {1}, {1, 2} or {1, 3}, and all of them would fit in one draw. */
    make_mesh();
    DWORD vertices[VERTICES];
    float ones[VERTICES];
    for (DWORD v = 0; v < VERTICES; v++) vertices[v] = v, ones[v] = 1;
    assert_ok(D3DXCreateSkinInfoFVF(VERTICES, VERTEX_FVF, BONES, &strip.skin));
    OK(strip.skin, SetBoneInfluence, 0, 4, vertices, ones);
    OK(strip.skin, SetBoneInfluence, 1, VERTICES - 4, vertices + 4, ones);
    OK(strip.skin, SetBoneInfluence, 2, 1, vertices + 25, ones);
    OK(strip.skin, SetBoneInfluence, 3, 1, vertices + 46, ones);
    OK(strip.skin, SetBoneInfluence, 4, 1, vertices + 67, &(float){0});

    Converted converted;
    assert_ok(convert(&converted, 0, 0));
    assert_same_faces(&converted);
    assert_int_equal(converted.count, 5);

    /* Faces that need only bone 1 join the earliest combination of their material that has it. */
    static const DWORD expected[][4] = {
        {0, 0, 1, 96}, {0, 1, 2, 3}, {0, 1, 3, 3}, {5, 1, UNUSED32, 98}, {10, 1, UNUSED32, 98}};
    const D3DXBONECOMBINATION *table = BYTES_OF(converted.table);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        DWORD found[] = {table[i].AttribId, table[i].BoneId[0], table[i].BoneId[1], table[i].FaceCount};
        assert_memory_equal(found, expected[i], sizeof found);
    }
    free_converted(&converted);
    free_strip();
}

TEST(a_palette_must_hold_the_bones_of_a_face) {
    make_strip(4, 8);
    DWORD most;
    IDirect3DIndexBuffer9 *indices;
    OK(strip.skin, GetMaxVertexInfluences, &most);
    assert_int_equal(most, 4);
    OK(strip.mesh, GetIndexBuffer, &indices);
    OK(strip.skin, GetMaxFaceInfluences, indices, FACES, &most);
    RELEASE(indices);

    Converted converted;
    assert_fails(convert(&converted, most - 1, 0), E_FAIL);
    assert_logged("the palette holds only");
    assert_ok(convert(&converted, most, 0));
    free_converted(&converted);
    free_strip();
}

static HRESULT clone_remap_and_convert(void) {
    ID3DXSkinInfo *clone;
    HRESULT result = CALL(strip.skin, Clone, &clone);
    if (FAILED(result)) return result;
    result = CALL(clone, Remap, 2, (DWORD[]){7, 7});
    RELEASE(clone);

    Converted converted;
    if (SUCCEEDED(result)) result = convert(&converted, 0, D3DXMESHOPT_VERTEXCACHE);
    if (SUCCEEDED(result)) free_converted(&converted);
    return result;
}

TEST(memory_may_run_out_anywhere) {
    make_strip(2, 2);
    survive_failed_allocations(clone_remap_and_convert);
    free_strip();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(skinning_sums_what_each_bone_does),
        DEVICE_TEST(a_remapped_clone_follows_its_vertices),
        DEVICE_TEST(a_converted_mesh_has_the_same_faces_and_weights),
        DEVICE_TEST(without_indices_only_the_bones_of_one_face_share_a_combination),
        DEVICE_TEST(a_palette_must_hold_the_bones_of_a_face),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
