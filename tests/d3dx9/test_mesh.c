/* Meshes and shapes. */
#include "roof.h"

static ID3DXMesh *shape(int kind, ID3DXBuffer **adjacency) {
    ID3DXMesh *mesh;
    assert_ok(kind == 0   ? D3DXCreateBox(device, 2, 2, 2, &mesh, adjacency)
              : kind == 1 ? D3DXCreateSphere(device, 1, 24, 16, &mesh, adjacency)
              : kind == 2 ? D3DXCreateCylinder(device, 1, 0.5f, 2, 24, 3, &mesh, adjacency)
              : kind == 3 ? D3DXCreateTorus(device, 0.5f, 1, 24, 24, &mesh, adjacency)
                          : D3DXCreateTeapot(device, &mesh, adjacency));
    return mesh;
}

TEST(shapes_are_closed_and_face_the_way_of_their_normals) {
    for (int kind = 0; kind < 5; kind++) {
        ID3DXBuffer *adjacency;
        ID3DXMesh *mesh = shape(kind, &adjacency), *computed;
        const DWORD *neighbours = BYTES_OF(adjacency);
        for (size_t i = 0; kind < 4 && i < SIZE_OF(adjacency) / 4; i++) assert_int_not_equal(neighbours[i], UNUSED32);
        if (kind < 4) assert_ok(D3DXValidMesh(mesh, neighbours, NULL));
        OK(mesh, CloneMesh, D3DXMESH_SYSTEMMEM | D3DXMESH_32BIT, NULL, device, &computed);
        assert_ok(D3DXComputeNormals((ID3DXBaseMesh *)computed, NULL));
        for (DWORD v = 0; v < CALL(mesh, GetNumVertices); v++) {
            D3DXVECTOR3 given = vertex_of(mesh, v).normal, found = vertex_of(computed, v).normal;
            assert_true(D3DXVec3Dot(&given, &found) > (kind < 4 ? 0.99f : -0.01f));
        }
        RELEASE(computed), RELEASE(mesh), RELEASE(adjacency);
    }
}

static float distance_along_z(ID3DXMesh *mesh) {
    BOOL hit;
    DWORD count;
    float distance;
    assert_ok(D3DXIntersect((ID3DXBaseMesh *)mesh, &(D3DXVECTOR3){0.2f, 0.3f, -5}, &(D3DXVECTOR3){0, 0, 1}, &hit, NULL,
                            NULL, NULL, &distance, NULL, &count));
    assert_true(hit && count == 2);
    return distance;
}

TEST(welding_and_optimising_keep_the_surface) {
    ID3DXBuffer *adjacency;
    ID3DXMesh *box = shape(0, &adjacency), *bare;
    DWORD *neighbours = BYTES_OF(adjacency);
    OK(box, CloneMeshFVF, D3DXMESH_MANAGED, D3DFVF_XYZ, device, &bare);
    assert_ok(D3DXWeldVertices(box, 0, NULL, NULL, NULL, NULL, NULL));
    assert_ok(D3DXWeldVertices(bare, 0, NULL, neighbours, NULL, NULL, NULL));
    assert_true(CALL(box, GetNumVertices) == 24 && CALL(bare, GetNumVertices) == 8);
    OK(bare, OptimizeInplace, D3DXMESHOPT_VERTEXCACHE, neighbours, neighbours, NULL, NULL);
    assert_ok(D3DXValidMesh(bare, neighbours, NULL));
    assert_true(distance_along_z(bare) == 4);
    RELEASE(bare), RELEASE(box), RELEASE(adjacency);
}

TEST(tangents_follow_the_texture) {
    D3DVERTEXELEMENT9 elements[] = {{0, 0, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
                                    {0, 12, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_TANGENT, 0},
                                    {0, 24, D3DDECLTYPE_FLOAT16_2, 0, D3DDECLUSAGE_TEXCOORD, 0},
                                    D3DDECL_END()};
    ID3DXMesh *mesh, *wider;
    assert_ok(load(model, sizeof model, &mesh));
    OK(mesh, CloneMesh, D3DXMESH_MANAGED, elements, device, &wider);
    assert_ok(D3DXComputeTangentFrameEx(wider, D3DDECLUSAGE_TEXCOORD, 0, D3DDECLUSAGE_TANGENT, 0, D3DX_DEFAULT, 0,
                                        D3DX_DEFAULT, 0, D3DXTANGENT_GENERATE_IN_PLACE, NULL, -2, -1, -2, NULL, NULL));
    D3DXVECTOR3 tangent = vertex_of(wider, 2).normal;
    assert_near(tangent, (D3DXVECTOR3){1, 0, 0});
    RELEASE(wider), RELEASE(mesh);
}

TEST(fvf_codes_come_back_from_declarations) {
    const DWORD codes[] = {D3DFVF_XYZRHW | D3DFVF_SPECULAR,
                           D3DFVF_XYZB3 | D3DFVF_LASTBETA_UBYTE4 | D3DFVF_TEX2 | D3DFVF_TEXCOORDSIZE3(1)};
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        DWORD found;
        assert_ok(D3DXDeclaratorFromFVF(codes[i], elements) | D3DXFVFFromDeclarator(elements, &found));
        assert_int_equal(found, codes[i]);
        assert_int_equal(D3DXGetFVFVertexSize(found), i ? 44 : 20);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(shapes_are_closed_and_face_the_way_of_their_normals),
        DEVICE_TEST(welding_and_optimising_keep_the_surface),
        DEVICE_TEST(tangents_follow_the_texture),
        DEVICE_TEST(fvf_codes_come_back_from_declarations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
