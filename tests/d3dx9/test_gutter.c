/* The texture gutter helper. The expected maps and values are those that Microsoft's D3DX gives. */
#include "common.h"

enum { SIDE = 12, TEXELS = SIDE * SIDE };
static ID3DXMesh *mesh;

/* Two faces. The second set of texture coordinates is the first with u and v swapped. */
static void make_mesh(float last_u) {
    const float uv[4][2] = {{0.27f, 0.3f}, {0.72f, 0.24f}, {0.33f, 0.7f}, {last_u, 0.74f}};
    assert_ok(D3DXCreateMeshFVF(2, 4, D3DXMESH_MANAGED, D3DFVF_XYZ | D3DFVF_TEX2, device, &mesh));
    float(*vertices)[7];
    OK(mesh, LockVertexBuffer, 0, (void **)&vertices);
    for (int i = 0; i < 4; i++)
        memcpy(vertices[i], (float[]){0, 0, 0, uv[i][0], uv[i][1], uv[i][1], uv[i][0]}, sizeof *vertices);
    OK(mesh, UnlockVertexBuffer);

    void *indices;
    OK(mesh, LockIndexBuffer, 0, &indices);
    memcpy(indices, (WORD[]){0, 1, 2, 2, 1, 3}, 6 * sizeof(WORD));
    OK(mesh, UnlockIndexBuffer);
}

static ID3DXTextureGutterHelper *make_helper(float gutter_size) {
    ID3DXTextureGutterHelper *helper;
    make_mesh(0.76f);
    assert_ok(D3DXCreateTextureGutterHelper(SIDE, SIDE, mesh, gutter_size, &helper));
    return helper;
}

static void assert_at(const D3DXVECTOR2 *map, int x, int y, float first, float second) {
    assert_float_equal(map[y * SIDE + x].x, first, 0.006f);
    assert_float_equal(map[y * SIDE + x].y, second, 0.006f);
}

static void fill_with_positions(D3DXVECTOR2 *values) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) values[y * SIDE + x] = (D3DXVECTOR2){(float)x, (float)y};
}

TEST(texels_map_to_the_nearest_face) {
    static const char expected[SIDE][SIDE + 1] = {"000000000000", "000000002000", "002222222200", "002211111200",
                                                  "002111111200", "002111111200", "002211111200", "002211111200",
                                                  "000221111220", "000222222200", "000000000000", "000000000000"};
    ID3DXTextureGutterHelper *helper = make_helper(1);
    BYTE classes[TEXELS];
    OK(helper, GetGutterMap, classes);
    for (int i = 0; i < TEXELS; i++) assert_int_equal(classes[i], expected[i / SIDE][i % SIDE] - '0');

    UINT faces[TEXELS];
    D3DXVECTOR2 map[TEXELS];
    OK(helper, GetFaceMap, faces);
    assert_true(faces[2 * SIDE + 9] == 0 && faces[3 * SIDE + 9] == 1);
    OK(helper, GetBaryMap, map);
    assert_at(map, 4, 4, 0.58f, 0.2f);
    assert_at(map, 9, 5, 0, 0.55f);
    OK(helper, GetTexelMap, map);
    assert_at(map, 9, 5, 8.35f, 5.05f);
    RELEASE(helper);
    RELEASE(mesh);
}

TEST(gutters_take_the_values_inside) {
    ID3DXTextureGutterHelper *helper = make_helper(2);
    ID3DXPRTBuffer *buffer;
    D3DXVECTOR2 *values;
    assert_ok(D3DXCreatePRTBufferTex(SIDE, SIDE, 2, 1, &buffer));
    OK(buffer, LockBuffer, 0, TEXELS, (float **)&values);
    fill_with_positions(values);
    REFUSED(buffer, EvalGH);
    OK(buffer, AttachGH, helper);
    OK(buffer, EvalGH);
    assert_at(values, 3, 2, 3.78f, 3.26f);
    assert_at(values, 10, 6, 8, 6.12f);
    assert_at(values, 11, 11, 11, 11);
    REFUSED(helper, ApplyGuttersFloat, (float *)values, 2, SIDE - 1, SIDE);

    /* A program's own map may point anywhere. */
    D3DXVECTOR2 positions[TEXELS];
    for (int i = 0; i < TEXELS; i++) positions[i] = (D3DXVECTOR2){i % 2 ? NAN : 1e30f, -5};
    OK(helper, SetTexelMap, positions);
    OK(buffer, EvalGH);
    assert_at(values, 10, 6, 8, 6.12f);
    OK(buffer, UnlockBuffer);
    RELEASE(buffer);
    RELEASE(helper);
    RELEASE(mesh);
}

static IDirect3DTexture9 *texture_of_positions(D3DXVECTOR2 **values) {
    IDirect3DTexture9 *texture;
    D3DLOCKED_RECT locked;
    OK(device, CreateTexture, SIDE, SIDE, 1, 0, D3DFMT_G32R32F, D3DPOOL_SYSTEMMEM, &texture, NULL);
    OK(texture, LockRect, 0, &locked, NULL, 0);
    assert_int_equal(locked.Pitch, SIDE * sizeof **values);
    fill_with_positions(*values = locked.pBits);
    OK(texture, UnlockRect, 0);
    return texture;
}

TEST(textures_are_resampled_and_given_gutters) {
    ID3DXTextureGutterHelper *helper = make_helper(2);
    D3DXVECTOR2 *old_values, *new_values;
    IDirect3DTexture9 *source = texture_of_positions(&old_values), *target = texture_of_positions(&new_values);
    REFUSED(helper, ResampleTex, source, mesh, D3DDECLUSAGE_TEXCOORD, 2, target);
    OK(helper, ResampleTex, source, mesh, D3DDECLUSAGE_TEXCOORD, 1, target);
    assert_at(new_values, 7, 4, 4, 7);
    assert_at(new_values, 5, 0, 2.75f, 5.37f);
    assert_at(new_values, 11, 11, 0, 0);

    OK(helper, ApplyGuttersTex, source);
    assert_at(old_values, 3, 2, 3.78f, 3.26f);
    RELEASE(source);
    RELEASE(target);
    RELEASE(helper);
    RELEASE(mesh);
}

static HRESULT create_and_release(void) {
    ID3DXTextureGutterHelper *helper;
    HRESULT result = D3DXCreateTextureGutterHelper(SIDE, SIDE, mesh, 1, &helper);
    if (SUCCEEDED(result)) RELEASE(helper);
    return result;
}

TEST(bad_meshes_and_failed_allocations_are_survived) {
    make_mesh(1.5f);
    assert_fails(create_and_release(), D3DERR_INVALIDCALL);
    assert_logged("from 0 to 1");
    RELEASE(mesh);

    make_mesh(1);
    survive_failed_allocations(create_and_release);
    RELEASE(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(texels_map_to_the_nearest_face),
        DEVICE_TEST(gutters_take_the_values_inside),
        DEVICE_TEST(textures_are_resampled_and_given_gutters),
        DEVICE_TEST(bad_meshes_and_failed_allocations_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
