/* Simplified and progressive meshes. */
#include "meshes.h"
#include "support/memory_stream.h"
#include <stdio.h>

static Plain given, result, other;

static void simplify(DWORD faces, const D3DXATTRIBUTEWEIGHTS *weights, const float *vertex_weights) {
    ID3DXMesh *mesh = mesh_of(&given, D3DXMESH_MANAGED), *simplified;
    assert_ok(D3DXSimplifyMesh(mesh, given.adjacency, weights, vertex_weights, faces, D3DXMESHSIMP_FACE, &simplified));
    read_mesh(&result, simplified);
    assert_ok(D3DXValidMesh(simplified, result.adjacency, NULL));
    RELEASE(simplified), RELEASE(mesh);
}

static ID3DXPMesh *generate(DWORD options) {
    ID3DXMesh *mesh = mesh_of(&given, options);
    ID3DXPMesh *progressive;
    assert_ok(D3DXGeneratePMesh(mesh, given.adjacency, NULL, NULL, 0, D3DXMESHSIMP_VERTEX, &progressive));
    RELEASE(mesh);
    return progressive;
}

static D3DXVECTOR3 doubled_area(const Plain *plain, DWORD face) {
    const DWORD *corners = plain->faces[face];
    D3DXVECTOR3 a, b;
    D3DXVec3Subtract(&a, &plain->vertices[corners[1]].position, &plain->vertices[corners[0]].position);
    D3DXVec3Subtract(&b, &plain->vertices[corners[2]].position, &plain->vertices[corners[0]].position);
    return *D3DXVec3Cross(&a, &a, &b);
}

static bool has_vertex_at(const Plain *plain, D3DXVECTOR3 position) {
    for (DWORD v = 0; v < plain->vertex_count; v++)
        if (!memcmp(&plain->vertices[v].position, &position, sizeof position)) return true;
    return false;
}

TEST(a_closed_mesh_stays_closed_and_near_its_surface) {
    make_torus(&given, 40);
    simplify(400, NULL, NULL);
    assert_int_equal(result.face_count, 400);
    assert_int_equal(count_open_edges(&result), 0);
    for (DWORD face = 0; face < result.face_count; face++) {
        const Vertex *a = &result.vertices[result.faces[face][0]], *b = &result.vertices[result.faces[face][1]];
        D3DXVECTOR3 area = doubled_area(&result, face), outward = {0}, middle;
        for (int i = 0; i < 3; i++) D3DXVec3Add(&outward, &outward, &result.vertices[result.faces[face][i]].normal);
        assert_true(D3DXVec3Dot(&area, &outward) > 0);
        assert_true(distance_from_torus(*D3DXVec3Lerp(&middle, &a->position, &b->position, 0.5f)) < 0.08f);
    }
}

TEST(a_flat_mesh_keeps_its_outline_and_the_borders_of_its_subsets) {
    make_grid(&given, 12);
    for (DWORD face = 0; face < given.face_count; face++) given.attributes[face] = face / 2 % 12 >= 4;
    simplify(4, NULL, NULL);
    assert_int_equal(result.face_count, 4);
    for (DWORD face = 0; face < 4; face++)
        assert_true(doubled_area(&result, face).z == (result.attributes[face] ? 96 : 48));
}

TEST(weights_keep_what_they_favour) {
    static float vertex_weights[ROOM];
    make_grid(&given, 10);
    given.vertices[36].uv.x += 5;
    D3DXVECTOR3 odd = given.vertices[36].position;
    simplify(14, NULL, NULL);
    assert_false(has_vertex_at(&result, odd));
    simplify(40, &(D3DXATTRIBUTEWEIGHTS){.Position = 1, .Boundary = 1, .Texcoord = {1}}, NULL);
    assert_true(has_vertex_at(&result, odd));

    for (DWORD v = 0; v < given.vertex_count; v++) vertex_weights[v] = v == 36 ? 1e4f : 1;
    simplify(14, NULL, vertex_weights);
    assert_true(has_vertex_at(&result, odd));
}

/* A bumpy grid with holes, random subsets, and seams that may end anywhere. */
static void make_patchwork(void) {
    make_grid(&other, 7);
    given = other;
    given.face_count = 0;
    for (DWORD v = 0; v < other.vertex_count; v++) {
        given.vertices[v].position.z = random_float();
        given.vertices[given.vertex_count] = given.vertices[v];
        given.vertices[given.vertex_count++].uv.x += 100;
    }
    float slope = random_float() * 3, cut = random_float() * 5;
    for (DWORD face = 0; face < other.face_count; face++) {
        if (lrand48() % 25 == 0) continue;
        DWORD corners[3];
        for (int i = 0; i < 3; i++) {
            bool is_copy = (face / 14 > 3 && other.faces[face][i] % 8 < 6) != (lrand48() % 40 == 0);
            corners[i] = other.faces[face][i] + is_copy * other.vertex_count;
        }
        D3DXVECTOR3 at = given.vertices[corners[0]].position;
        add_face(&given, corners[0], corners[1], corners[2],
                 (at.x - 3 > slope * (at.y - 3) + cut) + 2 * (lrand48() % 50 == 0));
    }
}

TEST(every_level_is_what_the_simplifier_had) {
    for (int round = 0; round < 30; round++) {
        make_patchwork();
        DWORD options = round % 2 ? WIDE : D3DXMESH_MANAGED;
        ID3DXPMesh *progressive = generate(options);
        ID3DXMesh *mesh = mesh_of(&given, options), *step;
        ID3DXSPMesh *simplifier;
        assert_ok(D3DXCreateSPMesh(mesh, given.adjacency, NULL, NULL, &simplifier));
        OK(progressive, SetNumFaces, UINT32_MAX);
        read_mesh(&result, progressive);
        assert_int_equal(hash_of_faces(&result), hash_of_faces(&given));

        for (DWORD faces = given.face_count; faces >= CALL(progressive, GetMinFaces); faces--) {
            OK(simplifier, ReduceFaces, faces);
            OK(progressive, SetNumFaces, faces);
            assert_int_equal(CALL(progressive, GetNumVertices), CALL(simplifier, GetNumVertices));
            OK(simplifier, CloneMesh, options, NULL, device, given.adjacency, NULL, &step);
            assert_ok(D3DXValidMesh(step, given.adjacency, NULL));
            read_mesh(&other, step);
            read_mesh(&result, progressive);
            assert_int_equal(result.vertex_count, CALL(progressive, GetNumVertices));
            assert_int_equal(hash_of_faces(&result), hash_of_faces(&other));
            RELEASE(step);
        }
        RELEASE(simplifier), RELEASE(mesh), RELEASE(progressive);
    }
}

static void assert_same_levels(ID3DXPMesh *a, ID3DXPMesh *b) {
    for (DWORD count = CALL(b, GetMinVertices); count <= CALL(b, GetMaxVertices); count += 7) {
        OK(a, SetNumVertices, count);
        OK(b, SetNumVertices, count);
        read_mesh(&result, a);
        read_mesh(&other, b);
        assert_int_equal(hash_of_faces(&result), hash_of_faces(&other));
    }
}

TEST(cloning_trimming_and_optimising_keep_the_levels) {
    make_torus(&given, 14);
    ID3DXPMesh *whole = generate(D3DXMESH_MANAGED), *part;
    OK(whole, ClonePMesh, D3DXMESH_MANAGED | D3DXMESH_VB_SHARE, NULL, device, &part);
    OK(part, TrimByFaces, 150, 300, NULL, NULL);
    assert_true(CALL(part, GetMinFaces) == 150 && CALL(part, GetMaxFaces) == 300 && CALL(part, GetNumFaces) == 150);
    OK(part, OptimizeBaseLOD, D3DXMESHOPT_VERTEXCACHE, NULL);
    assert_same_levels(whole, part);

    ID3DXMesh *level;
    OK(part, Optimize, D3DXMESHOPT_VERTEXCACHE, given.adjacency, NULL, NULL, &level);
    read_mesh(&result, level);
    assert_int_equal(hash_of_faces(&result), hash_of_faces(&other));
    assert_memory_equal(given.adjacency, result.adjacency, result.face_count * 3 * sizeof(DWORD));
    RELEASE(level), RELEASE(part), RELEASE(whole);
}

TEST(a_saved_mesh_loads_with_its_levels_and_materials) {
    for (int round = 0; round < 10; round++) {
        make_patchwork();
        ID3DXPMesh *saved = generate(WIDE), *loaded;
        MemoryStream stream = memory_stream_over(NULL, 0);
        const D3DXMATERIAL materials[4] = {[3].pTextureFilename = "moss.png"};
        ID3DXBuffer *loaded_materials;
        DWORD count;
        OK(saved, Save, &stream.iface, materials, NULL, 4);
        assert_ok(D3DXCreatePMeshFromStream(&stream.iface, D3DXMESH_MANAGED, device, &loaded_materials, NULL, &count,
                                            &loaded));
        assert_int_equal(count, 4);
        assert_string_equal(((D3DXMATERIAL *)BYTES_OF(loaded_materials))[3].pTextureFilename, "moss.png");
        assert_same_levels(saved, loaded);
        RELEASE(loaded_materials), RELEASE(loaded), RELEASE(saved);
        free(stream.bytes);
    }
}

/* The splits are those that Windows saves for a grid of 2 by 2 cells and two subsets. */
static HRESULT load_grid(const char *last_split, ID3DXPMesh **mesh) {
    char file[1000];
    int size = snprintf(file, sizeof file,
                        "xof 0303txt 0032 Mesh { 12; 2;0;0;, 2;1;0;, 0;1;0;, 0;0;0;, 1;1;0;, 1;0;0;,"
                        "  0;1;0;, 2;2;0;, 2;1;0;, 0;2;0;, 1;1;0;, 1;2;0;; 2; 3;2,0,1;, 3;6,8,7;;"
                        "  PMInfo { 2; 0;1;4;0;3;6;, 4;1;4;6;3;6;; 200; 4; 9;"
                        "    5; 4;0;418;, 0;0;416;, 0;4;386;, 6;0;417;, %s;; 0; } }",
                        last_split);
    MemoryStream stream = memory_stream_over(file, size);
    return D3DXCreatePMeshFromStream(&stream.iface, D3DXMESH_MANAGED, device, NULL, NULL, NULL, mesh);
}

TEST(windows_splits_give_windows_faces) {
    ID3DXPMesh *mesh;
    WORD *indices;
    DWORD history[12], adjacency[24];
    assert_ok(load_grid("1;0;417", &mesh));
    OK(mesh, SetNumVertices, 9);
    assert_true(CALL(mesh, GetNumVertices) == 8 && CALL(mesh, GetNumFaces) == 4);
    OK(mesh, SetNumFaces, 8);
    OK(mesh, LockIndexBuffer, D3DLOCK_READONLY, (void **)&indices);
    const WORD expected[] = {5, 0, 4, 2, 5, 4, 1, 4, 0, 3, 5, 2, 6, 10, 9, 11, 9, 10, 8, 11, 10, 7, 11, 8};
    assert_memory_equal(indices, expected, sizeof expected);
    OK(mesh, UnlockIndexBuffer);
    OK(mesh, GenerateVertexHistory, history);
    assert_memory_equal(history, ((DWORD[]){0, 1, 2, 2, 1, 3, 6, 7, 8, 7, 8, 7}), sizeof history);
    OK(mesh, GetAdjacency, adjacency);
    assert_memory_equal(adjacency, ((DWORD[]){-1, 2, 1, 3, 0, 4, 6, 0, -1}), 9 * sizeof(DWORD));
    RELEASE(mesh);

    const char *const impossible[] = {"3;0;417", "99;0;417", "1;9;417", "1;1;417", "1;0;2465", "1;0;16801"};
    for (size_t i = 0; i < COUNT_OF(impossible); i++)
        assert_fails(load_grid(impossible[i], &mesh), D3DXERR_INVALIDDATA);
}

static ID3DXMesh *source;

static HRESULT generate_save_and_load(void) {
    ID3DXSPMesh *simplifier = NULL;
    ID3DXPMesh *mesh = NULL, *loaded = NULL;
    MemoryStream stream = memory_stream_over(NULL, 0);
    HRESULT status = D3DXCreateSPMesh(source, given.adjacency, NULL, NULL, &simplifier);
    if (SUCCEEDED(status)) status = CALL(simplifier, ReduceVertices, 0);
    if (SUCCEEDED(status)) status = CALL(simplifier, ClonePMesh, WIDE, NULL, device, NULL, NULL, &mesh);
    if (SUCCEEDED(status)) {
        status = CALL(mesh, TrimByFaces, 0, 60, NULL, NULL);
        assert_int_equal(CALL(mesh, GetMaxFaces), SUCCEEDED(status) ? 60 : given.face_count);
    }
    if (SUCCEEDED(status)) status = CALL(mesh, Save, &stream.iface, NULL, NULL, 0);
    if (SUCCEEDED(status)) status = D3DXCreatePMeshFromStream(&stream.iface, WIDE, device, NULL, NULL, NULL, &loaded);
    if (loaded) RELEASE(loaded);
    if (mesh) RELEASE(mesh);
    if (simplifier) RELEASE(simplifier);
    free(stream.bytes);
    return status;
}

TEST(memory_may_run_out_anywhere) {
    make_torus(&given, 8);
    source = mesh_of(&given, WIDE);
    survive_failed_allocations(generate_save_and_load);
    RELEASE(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_closed_mesh_stays_closed_and_near_its_surface),
        DEVICE_TEST(a_flat_mesh_keeps_its_outline_and_the_borders_of_its_subsets),
        DEVICE_TEST(weights_keep_what_they_favour),
        DEVICE_TEST(every_level_is_what_the_simplifier_had),
        DEVICE_TEST(cloning_trimming_and_optimising_keep_the_levels),
        DEVICE_TEST(a_saved_mesh_loads_with_its_levels_and_materials),
        DEVICE_TEST(windows_splits_give_windows_faces),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
