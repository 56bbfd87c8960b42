/* Adjacency, cleaning, optimising, strips, splitting, joining and rays. */
#include "meshes.h"

static Plain given, result;

static void make_scattered_vertices(void) {
    given.vertex_count = 8;
    given.face_count = 0;
    for (int i = 0; i < 8; i++) given.vertices[i] = (Vertex){.position = {i, i * i % 7, i * i * i % 5}};
}

TEST(adjacency_needs_a_distance_below_the_epsilon) {
    for (int round = 0; round < 200; round++) {
        make_grid(&given, 1);
        D3DXVECTOR3 shift = {random_float() * 9, random_float() * 9, 0}, gap = {random_float(), random_float(), 0.1f};
        D3DXVec3Scale(&gap, D3DXVec3Normalize(&gap, &gap), 0.01f);
        for (int v = 0; v < 4; v++) D3DXVec3Add(&given.vertices[v].position, &given.vertices[v].position, &shift);
        D3DXVec3Add(&given.vertices[given.vertex_count++].position, &given.vertices[1].position, &gap);
        given.faces[1][0] = 4;

        ID3DXMesh *mesh = mesh_of(&given, WIDE);
        OK(mesh, GenerateAdjacency, 0.0099f, given.adjacency);
        assert_int_equal(count_open_edges(&given), 6);
        OK(mesh, GenerateAdjacency, 0.0101f, given.adjacency);
        assert_int_equal(count_open_edges(&given), 4);
        RELEASE(mesh);
    }
}

TEST(the_flattest_faces_on_an_edge_are_neighbours) {
    make_grid(&given, 1);
    given.vertices[given.vertex_count++].position = (D3DXVECTOR3){0.5f, 0.5f, 1};
    given.face_count = 1;
    add_face(&given, 2, 1, 4, 0);
    add_face(&given, 2, 1, 3, 0);
    ID3DXMesh *mesh = mesh_of(&given, WIDE);
    assert_memory_equal(given.adjacency, ((DWORD[]){-1, 2, -1, -1, -1, -1, 0, -1, -1}), 9 * sizeof(DWORD));
    RELEASE(mesh);
}

TEST(cleaning_mends_bowties_and_faces_that_stand_back_to_back) {
    make_scattered_vertices();
    add_face(&given, 0, 1, 2, 0);
    add_face(&given, 2, 1, 0, 0);
    add_face(&given, 1, 3, 4, 0);
    ID3DXMesh *mesh = mesh_of(&given, D3DXMESH_MANAGED), *cleaned, *again;
    ID3DXBuffer *errors;
    assert_fails(D3DXValidMesh(mesh, given.adjacency, &errors), D3DXERR_INVALIDMESH);
    assert_non_null(strstr(BYTES_OF(errors), "bowtie"));
    RELEASE(errors);

    DWORD adjacency[] = {1, 1, 1, 0, 0, 0, -1, -1, -1};
    assert_fails(D3DXCleanMesh(D3DXCLEAN_BOWTIES, mesh, adjacency, &cleaned, NULL, NULL), D3DXERR_INVALIDMESH);
    assert_ok(D3DXCleanMesh(D3DXCLEAN_SIMPLIFICATION, mesh, adjacency, &cleaned, adjacency, NULL));
    assert_ok(D3DXValidMesh(cleaned, adjacency, NULL));
    read_mesh(&result, cleaned);
    assert_memory_equal(result.faces, ((DWORD[]){0, 1, 2, 8, 9, 10, 11, 3, 4}), 9 * sizeof(DWORD));
    assert_int_equal(hash_of_faces(&result), hash_of_faces(&given));

    assert_ok(D3DXCleanMesh(D3DXCLEAN_SIMPLIFICATION, cleaned, adjacency, &again, adjacency, NULL));
    assert_ptr_equal(again, cleaned);
    RELEASE(again), RELEASE(cleaned), RELEASE(mesh);
}

static float misses_per_face(const Plain *plain) {
    DWORD cached_at[ROOM] = {0}, misses = 0;
    for (DWORD corner = 0; corner < plain->face_count * 3; corner++) {
        DWORD vertex = plain->faces[corner / 3][corner % 3];
        if (!cached_at[vertex] || misses - cached_at[vertex] >= 12) cached_at[vertex] = ++misses;
    }
    return (float)misses / plain->face_count;
}

static DWORD count_vertices_of_each_subset(void) {
    DWORD subsets[ROOM] = {0}, count = 0;
    for (DWORD corner = 0; corner < given.face_count * 3; corner++)
        subsets[given.faces[corner / 3][corner % 3]] |= 1 << given.attributes[corner / 3];
    for (DWORD v = 0; v < given.vertex_count; v++) count += __builtin_popcount(subsets[v]);
    return count;
}

TEST(optimising_keeps_the_triangles_and_parts_the_subsets) {
    const DWORD ways[] = {D3DXMESHOPT_ATTRSORT, D3DXMESHOPT_VERTEXCACHE, D3DXMESHOPT_STRIPREORDER};
    static DWORD adjacency[ROOM * 3], faces[ROOM];
    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
        make_torus(&given, 24);
        ID3DXMesh *mesh = mesh_of(&given, D3DXMESH_MANAGED);
        ID3DXBuffer *vertices;
        bool splits = i % 2;
        OK(mesh, OptimizeInplace, ways[i / 2] | (splits ? 0 : D3DXMESHOPT_DONOTSPLIT), given.adjacency, adjacency,
           faces, &vertices);
        read_mesh(&result, mesh);
        assert_int_equal(result.vertex_count, splits ? count_vertices_of_each_subset() : given.vertex_count);
        assert_memory_equal(adjacency, result.adjacency, result.face_count * 3 * sizeof(DWORD));
        for (DWORD corner = 0; corner < result.face_count * 3; corner++)
            assert_int_equal(((DWORD *)BYTES_OF(vertices))[result.faces[corner / 3][corner % 3]],
                             given.faces[faces[corner / 3]][corner % 3]);
        assert_int_equal(hash_of_faces(&result), hash_of_faces(&given));
        if (ways[i / 2] == D3DXMESHOPT_VERTEXCACHE) assert_true(misses_per_face(&result) < 0.75f);

        D3DXATTRIBUTERANGE table[3];
        OK(mesh, GetAttributeTable, table, NULL);
        assert_true(table[0].AttribId == 3 && table[1].AttribId == 5 && table[2].AttribId == 7);
        if (splits) assert_int_equal(table[1].VertexStart, table[0].VertexCount);
        RELEASE(vertices), RELEASE(mesh);
    }
}

/* Sums the hashes of a strip's triangles that have three different vertices. */
static uint64_t hash_of_strip(const WORD *strip, DWORD triangles, DWORD attribute) {
    uint64_t sum = 0;
    for (DWORD i = 0; i < triangles; i++) {
        const DWORD corners[3] = {strip[i], strip[i + 1 + i % 2], strip[i + 2 - i % 2]};
        if (corners[0] != corners[1] && corners[1] != corners[2] && corners[2] != corners[0])
            sum += hash_of_face(&result, corners, attribute);
    }
    return sum;
}

TEST(strips_have_the_same_triangles_and_winding) {
    for (int ordered = 0; ordered < 2; ordered++) {
        make_torus(&given, 20);
        ID3DXMesh *mesh = mesh_of(&given, D3DXMESH_MANAGED);
        if (ordered) OK(mesh, OptimizeInplace, D3DXMESHOPT_STRIPREORDER, given.adjacency, NULL, NULL, NULL);
        read_mesh(&result, mesh);

        uint64_t of_single = 0, of_many = 0;
        DWORD total = 0, count, strip_count;
        for (DWORD attribute = 3; attribute <= 7; attribute += 2) {
            IDirect3DIndexBuffer9 *buffer;
            ID3DXBuffer *lengths;
            WORD *strip;
            assert_ok(D3DXConvertMeshSubsetToSingleStrip(BASE(mesh), attribute, D3DXMESH_IB_MANAGED, &buffer, &count));
            OK(buffer, Lock, 0, 0, (void **)&strip, 0);
            of_single += hash_of_strip(strip, count - 2, attribute);
            total += count;
            RELEASE(buffer);

            assert_ok(D3DXConvertMeshSubsetToStrips(BASE(mesh), attribute, D3DXMESH_IB_MANAGED, &buffer, NULL, &lengths,
                                                    &strip_count));
            OK(buffer, Lock, 0, 0, (void **)&strip, 0);
            for (DWORD i = 0, *length = BYTES_OF(lengths); i < strip_count; strip += length[i++] + 2)
                of_many += hash_of_strip(strip, length[i], attribute);
            RELEASE(lengths), RELEASE(buffer);
        }
        assert_int_equal(of_single, hash_of_faces(&given));
        assert_int_equal(of_many, of_single);
        if (ordered) assert_true(total < 1.5f * given.face_count);
        RELEASE(mesh);
    }
}

TEST(the_pieces_of_a_split_mesh_add_up_to_it) {
    make_torus(&given, 16);
    ID3DXMesh *mesh = mesh_of(&given, WIDE);
    ID3DXBuffer *pieces, *adjacencies, *faces, *vertices;
    DWORD count, face_total = 0;
    assert_ok(
        D3DXSplitMesh(mesh, given.adjacency, 100, D3DXMESH_MANAGED, &count, &pieces, &adjacencies, &faces, &vertices));
    for (DWORD i = 0; i < count; i++) {
        ID3DXMesh *piece = ((ID3DXMesh **)BYTES_OF(pieces))[i];
        const DWORD *own_faces = ((DWORD **)BYTES_OF(faces))[i], *own_vertices = ((DWORD **)BYTES_OF(vertices))[i];
        read_mesh(&result, piece);
        assert_in_range(result.vertex_count, i + 1 < count ? 98 : 3, 100);
        assert_memory_equal(((DWORD **)BYTES_OF(adjacencies))[i], result.adjacency,
                            result.face_count * 3 * sizeof(DWORD));
        for (DWORD face = 0; face < result.face_count; face++) {
            assert_int_equal(own_vertices[result.faces[face][0]], given.faces[own_faces[face]][0]);
            assert_int_equal(hash_of_face(&result, result.faces[face], result.attributes[face]),
                             hash_of_face(&given, given.faces[own_faces[face]], given.attributes[own_faces[face]]));
        }
        face_total += result.face_count;
        RELEASE(piece);
    }
    assert_int_equal(face_total, given.face_count);
    RELEASE(pieces), RELEASE(adjacencies), RELEASE(faces), RELEASE(vertices), RELEASE(mesh);
}

TEST(concatenating_moves_positions_and_texture_coordinates) {
    make_grid(&given, 1);
    given.attributes[1] = 4;
    ID3DXMesh *part = mesh_of(&given, WIDE), *joined;
    D3DXMATRIX places[2], textures[2];
    D3DXMatrixIdentity(&places[0]);
    D3DXMatrixRotationX(&places[1], D3DX_PI / 2);
    D3DXMatrixScaling(&textures[0], 2, 3, 1);
    D3DXMatrixTranslation(&textures[1], 10, 20, 0);
    assert_ok(D3DXConcatenateMeshes((ID3DXMesh *[]){part, part}, 2, WIDE, places, textures, NULL, device, &joined));
    read_mesh(&result, joined);
    assert_near(result.vertices[3], (Vertex){.position = {1, 1, 0}, .normal = {0, 0, 1}, .uv = {2, 3}});
    assert_near(result.vertices[7], (Vertex){.position = {1, 0, 1}, .normal = {0, -1, 0}, .uv = {11, 21}});
    assert_memory_equal(result.attributes, ((DWORD[]){0, 1, 2, 3}), 4 * sizeof(DWORD));
    RELEASE(joined), RELEASE(part);
}

TEST(integer_elements_are_rounded_as_on_windows) {
    static const struct {
        D3DDECLTYPE type;
        D3DXVECTOR2 before, after;
    } cases[] = {{D3DDECLTYPE_UBYTE4, {-3, 256.6f}, {0, 1}},
                 {D3DDECLTYPE_SHORT2, {-4.6f, 2.5f}, {-4, 3}},
                 {D3DDECLTYPE_D3DCOLOR, {0.7f, 9}, {179 / 255.0f, 1}},
                 {D3DDECLTYPE_DEC3N, {-1, 0.5f}, {-510 / 511.0f, 256 / 511.0f}},
                 {D3DDECLTYPE_FLOAT16_2, {70000, -1.5f}, {70016, -1.5f}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        make_grid(&given, 1);
        given.vertices[0].uv = cases[i].before;
        const D3DVERTEXELEMENT9 elements[] = {{0, 0, cases[i].type, 0, D3DDECLUSAGE_TEXCOORD, 0}, D3DDECL_END()};
        ID3DXMesh *mesh = mesh_of(&given, WIDE), *packed;
        OK(mesh, CloneMesh, WIDE, elements, device, &packed);
        read_mesh(&result, packed);
        assert_near(result.vertices[0].uv, cases[i].after);
        RELEASE(packed), RELEASE(mesh);
    }
}

TEST(a_ray_meets_every_face_that_it_meets_alone) {
    make_torus(&given, 16);
    ID3DXMesh *mesh = mesh_of(&given, D3DXMESH_MANAGED);
    for (int round = 0; round < 300; round++) {
        /* Every other ray is aimed right at a vertex. */
        D3DXVECTOR3 origin = {random_float() * 3, random_float() * 3, random_float() * 3},
                    direction = {random_float(), random_float(), random_float()};
        if (round % 2) D3DXVec3Subtract(&direction, &given.vertices[round % given.vertex_count].position, &origin);

        DWORD expected = 0, expected_in_subset = 0, count;
        for (DWORD face = 0; face < given.face_count; face++) {
            const DWORD *corners = given.faces[face];
            BOOL hit = D3DXIntersectTri(&given.vertices[corners[0]].position, &given.vertices[corners[1]].position,
                                        &given.vertices[corners[2]].position, &origin, &direction, NULL, NULL, NULL);
            expected += hit;
            expected_in_subset += hit && given.attributes[face] == 5;
        }
        assert_ok(D3DXIntersect(BASE(mesh), &origin, &direction, NULL, NULL, NULL, NULL, NULL, NULL, &count));
        assert_int_equal(count, expected);
        assert_ok(D3DXIntersectSubset(BASE(mesh), 5, &origin, &direction, NULL, NULL, NULL, NULL, NULL, NULL, &count));
        assert_int_equal(count, expected_in_subset);
        if (round == 150) OK(mesh, OptimizeInplace, D3DXMESHOPT_ATTRSORT, NULL, NULL, NULL, NULL);
    }
    RELEASE(mesh);
}

static ID3DXMesh *source;

static HRESULT split_and_release(ID3DXMesh *mesh) {
    ID3DXBuffer *pieces, *faces;
    DWORD count;
    HRESULT status = D3DXSplitMesh(mesh, NULL, 20, WIDE, &count, &pieces, NULL, &faces, NULL);
    if (FAILED(status)) return status;
    for (DWORD i = 0; i < count; i++) RELEASE(((ID3DXMesh **)BYTES_OF(pieces))[i]);
    RELEASE(pieces), RELEASE(faces);
    return status;
}

static HRESULT work_on_a_copy(void) {
    ID3DXMesh *mesh;
    ID3DXBuffer *vertices = NULL, *lengths = NULL;
    IDirect3DIndexBuffer9 *strips = NULL;
    HRESULT status = CALL(source, CloneMesh, WIDE, NULL, device, &mesh);
    if (FAILED(status)) return status;

    status = CALL(mesh, OptimizeInplace, D3DXMESHOPT_VERTEXCACHE, given.adjacency, NULL, NULL, &vertices);
    if (FAILED(status)) {
        read_mesh(&result, mesh);
        assert_memory_equal(result.faces, given.faces, given.face_count * sizeof given.faces[0]);
    }
    if (SUCCEEDED(status)) status = D3DXConvertMeshSubsetToStrips(BASE(mesh), 5, 0, &strips, NULL, &lengths, NULL);
    if (SUCCEEDED(status)) status = D3DXWeldVertices(mesh, D3DXWELDEPSILONS_WELDALL, NULL, NULL, NULL, NULL, NULL);
    if (SUCCEEDED(status)) status = split_and_release(mesh);
    if (vertices) RELEASE(vertices);
    if (strips) RELEASE(strips), RELEASE(lengths);
    RELEASE(mesh);
    return status;
}

TEST(memory_may_run_out_anywhere) {
    make_torus(&given, 6);
    source = mesh_of(&given, WIDE);
    survive_failed_allocations(work_on_a_copy);
    RELEASE(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(adjacency_needs_a_distance_below_the_epsilon),
        DEVICE_TEST(the_flattest_faces_on_an_edge_are_neighbours),
        DEVICE_TEST(cleaning_mends_bowties_and_faces_that_stand_back_to_back),
        DEVICE_TEST(optimising_keeps_the_triangles_and_parts_the_subsets),
        DEVICE_TEST(strips_have_the_same_triangles_and_winding),
        DEVICE_TEST(the_pieces_of_a_split_mesh_add_up_to_it),
        DEVICE_TEST(concatenating_moves_positions_and_texture_coordinates),
        DEVICE_TEST(integer_elements_are_rounded_as_on_windows),
        DEVICE_TEST(a_ray_meets_every_face_that_it_meets_alone),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
