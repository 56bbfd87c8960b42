/* Normals, tangent frames and N-patches. Numbers that look arbitrary are those that Windows gives. */
#include "meshes.h"

static Plain given, result;

static HRESULT compute_frames(DWORD flags, float partial, float singular, float normal) {
    ID3DXMesh *mesh = mesh_of(&given, D3DXMESH_MANAGED), *copy = NULL;
    ID3DXBuffer *map;
    HRESULT status = D3DXComputeTangentFrameEx(mesh, D3DDECLUSAGE_TEXCOORD, 0, D3DDECLUSAGE_TANGENT, 0,
                                               D3DDECLUSAGE_BINORMAL, 0, D3DDECLUSAGE_NORMAL, 0, flags, given.adjacency,
                                               partial, singular, normal, &copy, &map);
    read_mesh(&result, copy ? copy : mesh);
    for (DWORD corner = 0; SUCCEEDED(status) && corner < given.face_count * 3; corner++)
        assert_int_equal(((DWORD *)BYTES_OF(map))[result.faces[corner / 3][corner % 3]],
                         given.faces[corner / 3][corner % 3]);
    if (SUCCEEDED(status)) RELEASE(map);
    if (copy) RELEASE(copy);
    RELEASE(mesh);
    return status;
}

TEST(each_way_of_making_a_frame_orthogonal_gives_windows_values) {
    static const struct {
        DWORD flags;
        D3DXVECTOR3 tangent, binormal;
    } cases[] = {
        {0, {0.9522f, -0.2443f, 0.1832f}, {0.3053f, 0.7618f, -0.5713f}},
        {D3DXTANGENT_DONT_NORMALIZE_PARTIALS, {1.8786f, -0.4819f, 0.3614f}, {1.4657f, 3.6566f, -2.7425f}},
        {D3DXTANGENT_DONT_ORTHOGONALIZE, {0.9912f, 0.1057f, -0.0793f}, {0.6839f, 0.5836f, -0.4377f}},
        {D3DXTANGENT_ORTHOGONALIZE_FROM_V, {0.7295f, -0.5472f, 0.4104f}, {0.6839f, 0.5836f, -0.4377f}},
        {D3DXTANGENT_ORTHOGONALIZE_FROM_U, {0.9912f, 0.1057f, -0.0793f}, {-0.1322f, 0.7930f, -0.5947f}},
        {D3DXTANGENT_CALCULATE_NORMALS | D3DXTANGENT_WIND_CW, {0.9715f, -0.2369f, 0}, {0.2369f, 0.9715f, 0}},
    };
    make_grid(&given, 1);
    given.face_count = 1;
    given.vertices[0].normal = (D3DXVECTOR3){0, 0.6f, 0.8f};
    given.vertices[1] = (Vertex){.position = {2, 0, 0}, .normal = {0, 0, 1}, .uv = {1, 0.25f}};
    given.vertices[2] = (Vertex){.position = {0, 3, 0}, .normal = {0, 0, 1}, .uv = {0.25f, 0.5f}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(compute_frames(cases[i].flags, -2, -1, -2));
        assert_near(result.vertices[0].tangent, cases[i].tangent);
        assert_near(result.vertices[0].binormal, cases[i].binormal);
    }
}

TEST(the_old_call_puts_the_partial_by_u_in_the_binormal) {
    make_grid(&given, 2);
    ID3DXMesh *mesh = mesh_of(&given, WIDE);
    assert_ok(D3DXComputeTangent(mesh, 0, 0, 0, FALSE, NULL));
    read_mesh(&result, mesh);
    assert_near(result.vertices[4].binormal, (D3DXVECTOR3){1, 0, 0});
    assert_near(result.vertices[4].tangent, (D3DXVECTOR3){0, 1, 0});
    RELEASE(mesh);
}

TEST(vertices_split_where_a_texture_is_mirrored) {
    make_grid(&given, 2);
    for (int row = 0; row < 3; row++) given.vertices[row * 3 + 2].uv.x = 0;
    assert_fails(compute_frames(D3DXTANGENT_GENERATE_IN_PLACE, 0.01f, -1, -2), D3DXERR_INVALIDDATA);
    assert_int_equal(hash_of_faces(&result), hash_of_faces(&given));

    assert_ok(compute_frames(0, 0.01f, -1, -2));
    assert_int_equal(result.vertex_count, 12);
    for (DWORD corner = 0; corner < 24; corner++) {
        const Vertex *vertex = &result.vertices[result.faces[corner / 3][corner % 3]];
        assert_near(vertex->tangent, (D3DXVECTOR3){corner / 6 % 2 ? -1 : 1, 0, 0});
        assert_near(vertex->binormal, (D3DXVECTOR3){0, 1, 0});
    }
}

TEST(vertices_split_along_a_hard_edge) {
    make_grid(&given, 2);
    for (int row = 0; row < 3; row++) given.vertices[row * 3 + 2].position = (D3DXVECTOR3){1, row, -1};
    assert_ok(compute_frames(D3DXTANGENT_CALCULATE_NORMALS, -2, -1, -0.1f));
    assert_int_equal(result.vertex_count, 9);
    assert_near(result.vertices[4].normal, (D3DXVECTOR3){0.7071f, 0, 0.7071f});

    assert_ok(compute_frames(D3DXTANGENT_CALCULATE_NORMALS, -2, -1, 0.1f));
    assert_int_equal(result.vertex_count, 12);
    for (DWORD corner = 0; corner < 24; corner++) {
        D3DXVECTOR3 normal = result.vertices[result.faces[corner / 3][corner % 3]].normal;
        assert_near(normal, (D3DXVECTOR3){corner / 6 % 2, 0, !(corner / 6 % 2)});
    }
}

TEST(a_pole_gets_a_vertex_for_each_face) {
    enum { SIDES = 8 };
    given.vertex_count = given.face_count = 0;
    given.vertices[given.vertex_count++] = (Vertex){.normal = {0, 0, 1}};
    for (DWORD i = 0; i < SIDES; i++) {
        float x = cosf(2 * D3DX_PI * i / SIDES), y = sinf(2 * D3DX_PI * i / SIDES);
        given.vertices[given.vertex_count++] = (Vertex){.position = {x, y, 0}, .normal = {0, 0, 1}, .uv = {x, 1}};
        add_face(&given, 0, 1 + i, 1 + (i + 1) % SIDES, 0);
    }
    assert_ok(compute_frames(D3DXTANGENT_DONT_ORTHOGONALIZE, -2, 0.25f, -2));
    assert_int_equal(result.vertex_count, 2 * SIDES);
    for (DWORD i = 0; i < SIDES; i++) {
        float middle = 2 * D3DX_PI * (i + 0.5f) / SIDES;
        assert_near(result.vertices[result.faces[i][0]].binormal, (D3DXVECTOR3){cosf(middle), sinf(middle), 0});
    }
}

static void tessellate(float segments, BOOL quadratic) {
    ID3DXMesh *mesh = mesh_of(&given, D3DXMESH_MANAGED), *tessellated;
    assert_ok(D3DXTessellateNPatches(mesh, given.adjacency, segments, quadratic, &tessellated, NULL));
    read_mesh(&result, tessellated);
    RELEASE(tessellated), RELEASE(mesh);
}

TEST(n_patches_have_windows_vertices_and_faces) {
    make_grid(&given, 1);
    given.vertices[0].normal = (D3DXVECTOR3){-0.6f, 0, 0.8f};
    given.vertices[1].normal = (D3DXVECTOR3){0.6f, 0, 0.8f};
    given.vertices[2].normal = (D3DXVECTOR3){0, 0.6f, 0.8f};
    for (BOOL quadratic = 0; quadratic < 2; quadratic++) {
        tessellate(2.5f, quadratic);
        assert_true(result.vertex_count == 16 && result.face_count == 18);
        assert_memory_equal(result.faces[6], ((DWORD[]){7, 9, 10, 7, 10, 8, 8, 10, 2, 1, 11, 9}), 12 * sizeof(DWORD));
        assert_near(result.vertices[7], (Vertex){.position = {0.3533f, 0.3733f, 0.1333f},
                                                 .normal = {0, quadratic ? 0.0667f : 0.2f, 0.8f},
                                                 .uv = {0.3333f, 0.3333f}});
    }
}

static float farthest_centre(const Plain *plain) {
    float farthest = 0;
    for (DWORD face = 0; face < plain->face_count; face++) {
        const DWORD *corners = plain->faces[face];
        D3DXVECTOR3 centre;
        D3DXVec3BaryCentric(&centre, &plain->vertices[corners[0]].position, &plain->vertices[corners[1]].position,
                            &plain->vertices[corners[2]].position, 1 / 3.0f, 1 / 3.0f);
        farthest = fmaxf(farthest, distance_from_torus(centre));
    }
    return farthest;
}

static void assert_closed(ID3DXMesh *mesh) {
    /* Welding and dropping the faces of no area leaves the plain surface. */
    read_mesh(&result, mesh);
    for (DWORD v = 0; v < result.vertex_count; v++)
        for (DWORD other = 0; other < v; other++) {
            D3DXVECTOR3 gap;
            D3DXVec3Subtract(&gap, &result.vertices[v].position, &result.vertices[other].position);
            if (D3DXVec3LengthSq(&gap) > 1e-9f) continue;
            for (DWORD corner = 0; corner < result.face_count * 3; corner++)
                if (result.faces[corner / 3][corner % 3] == v) result.faces[corner / 3][corner % 3] = other;
            break;
        }
    DWORD all = result.face_count;
    result.face_count = 0;
    for (DWORD face = 0; face < all; face++) {
        DWORD a = result.faces[face][0], b = result.faces[face][1], c = result.faces[face][2];
        if (a != b && b != c && c != a) add_face(&result, a, b, c, 0);
    }
    ID3DXMesh *welded = mesh_of(&result, WIDE);
    RELEASE(welded);
    assert_int_equal(count_open_edges(&result), 0);
}

TEST(a_patch_mesh_comes_nearer_to_the_surface_and_stays_closed) {
    make_torus(&given, 8);
    ID3DXMesh *mesh = mesh_of(&given, WIDE), *target;
    ID3DXPatchMesh *patches;
    DWORD faces, vertices;
    assert_ok(D3DXCreateNPatchMesh(mesh, &patches));
    assert_ok(D3DXValidPatchMesh(patches, &vertices, &faces, NULL));
    assert_true(vertices == 0 && faces == 0);
    OK(patches, GenerateAdjacency, 0);
    OK(patches, GetTessSize, 4, FALSE, &faces, &vertices);
    assert_true(faces == 128 * 16 && vertices == 128 * 15);
    assert_ok(D3DXCreateMeshFVF(faces, vertices, D3DXMESH_MANAGED, D3DFVF_XYZ, device, &target));

    OK(patches, TessellateAdaptive, (&(D3DXVECTOR4){1.5f, 0, 0, 2}), 4, 1, target);
    assert_in_range(CALL(target, GetNumFaces), 128 * 3, 128 * 10);
    assert_closed(target);
    OK(patches, Tessellate, 4, target);
    assert_closed(target);
    assert_int_equal(result.face_count, faces);
    assert_true(farthest_centre(&result) < farthest_centre(&given) / 3);
    RELEASE(target), RELEASE(patches), RELEASE(mesh);
}

TEST(an_output_declaration_is_packed_and_has_no_methods) {
    const D3DVERTEXELEMENT9 input[] = {{1, 16, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
                                       {0, 0, D3DDECLTYPE_UNUSED, D3DDECLMETHOD_UV, D3DDECLUSAGE_TEXCOORD, 1},
                                       D3DDECL_END()},
                            expected[] = {{0, 0, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
                                          {0, 12, D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_TEXCOORD, 1},
                                          D3DDECL_END()};
    D3DVERTEXELEMENT9 output[MAX_FVF_DECL_SIZE];
    assert_ok(D3DXGenerateOutputDecl(output, input));
    assert_memory_equal(output, expected, sizeof expected);
}

static ID3DXMesh *source;

static HRESULT make_patches_and_frames(void) {
    ID3DXMesh *tessellated = NULL, *framed = NULL;
    ID3DXBuffer *adjacency = NULL;
    ID3DXPatchMesh *patches = NULL;
    HRESULT status = D3DXTessellateNPatches(source, given.adjacency, 3, TRUE, &tessellated, &adjacency);
    if (SUCCEEDED(status)) status = D3DXCreateNPatchMesh(source, &patches);
    if (SUCCEEDED(status)) status = CALL(patches, GenerateAdjacency, 0);
    if (SUCCEEDED(status)) status = CALL(patches, Tessellate, 4, tessellated);
    if (SUCCEEDED(status))
        status = D3DXComputeTangentFrameEx(tessellated, D3DDECLUSAGE_TEXCOORD, 0, D3DDECLUSAGE_TANGENT, 0, D3DX_DEFAULT,
                                           0, D3DDECLUSAGE_NORMAL, 0, 0, NULL, 0.9f, 0.25f, 0.9f, &framed, NULL);
    if (tessellated) RELEASE(tessellated), RELEASE(adjacency);
    if (patches) RELEASE(patches);
    if (framed) RELEASE(framed);
    return status;
}

TEST(memory_may_run_out_anywhere) {
    make_torus(&given, 4);
    source = mesh_of(&given, WIDE);
    survive_failed_allocations(make_patches_and_frames);
    RELEASE(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(each_way_of_making_a_frame_orthogonal_gives_windows_values),
        DEVICE_TEST(the_old_call_puts_the_partial_by_u_in_the_binormal),
        DEVICE_TEST(vertices_split_where_a_texture_is_mirrored),
        DEVICE_TEST(vertices_split_along_a_hard_edge),
        DEVICE_TEST(a_pole_gets_a_vertex_for_each_face),
        DEVICE_TEST(n_patches_have_windows_vertices_and_faces),
        DEVICE_TEST(a_patch_mesh_comes_nearer_to_the_surface_and_stays_closed),
        DEVICE_TEST(an_output_declaration_is_packed_and_has_no_methods),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
