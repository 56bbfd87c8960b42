/* What D3DX 10 adds to the code that it shares with D3DX 9 and 11. Each test gets a device with a target of 16 by 16
 * pixels, and fails if it leaves an object of that device alive. */
#include "support/d3dx.h"
#include "support/font_leaks.h"
#include <d3dx10.h>

#define DEVICE_TEST(name) cmocka_unit_test_setup_teardown(name, create_device, release_device)
#define RGBA DXGI_FORMAT_R8G8B8A8_UNORM
enum { SIDE = 16 };
static const uint32_t RED = 0xff0000ff, GREEN = 0xff00ff00, BLUE = 0xffff0000, WHITE = 0xffffffff;

static ID3D10Device *device;
static ID3D10Texture2D *target;
static ID3D10RenderTargetView *target_view;
static uint32_t picture[SIDE][SIDE];

static int create_device(void **state IGNORED) {
    warnings_listen();
    assert_ok(D3DX10CreateDevice(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, &device));
    D3D10_TEXTURE2D_DESC desc = {SIDE, SIDE, 1, 1, RGBA, {1, 0}, .BindFlags = D3D10_BIND_RENDER_TARGET};
    assert_ok(CALL(device, CreateTexture2D, &desc, NULL, &target));
    assert_ok(CALL(device, CreateRenderTargetView, (ID3D10Resource *)target, NULL, &target_view));
    CALL(device, OMSetRenderTargets, 1, &target_view, NULL);
    CALL(device, RSSetViewports, 1, &(D3D10_VIEWPORT){0, 0, SIDE, SIDE, 0, 1});
    return 0;
}

static int release_device(void **state IGNORED) {
    com_release(target_view);
    com_release(target);
    return (int)CALL(device, Release);
}

/* Reads a texture's last pixels from the end of the DDS file that it is saved as. */
static void read_last_bytes(void *texture, void *bytes, size_t size) {
    ID3D10Blob *file;
    assert_ok(D3DX10SaveTextureToMemory(texture, D3DX10_IFF_DDS, &file, 0));
    memcpy(bytes, (char *)BYTES_OF(file) + SIZE_OF(file) - size, size);
    com_release(file);
}

/* Copies the target to `picture`, and clears it. */
static void take_picture(void) {
    read_last_bytes(target, picture, sizeof picture);
    CALL(device, ClearRenderTargetView, target_view, (float[4]){0});
}

TEST(a_device_has_the_best_level_and_math_takes_its_viewport) {
    ID3D10Device1 *newer;
    assert_ok(D3DX10GetFeatureLevel1(device, &newer));
    assert_int_equal(CALL(newer, GetFeatureLevel), D3D10_FEATURE_LEVEL_10_1);
    com_release(newer);

    assert_ok(D3DX10CheckVersion(D3D10_SDK_VERSION, D3DX10_SDK_VERSION));
    assert_refused(D3DX10CheckVersion(D3D10_SDK_VERSION, 42), E_FAIL, "D3DX 10 version 42");

    ID3D10RenderTargetView *bound;
    assert_ok(D3DX10UnsetAllDeviceObjects(device));
    CALL(device, OMGetRenderTargets, 1, &bound, NULL);
    assert_null(bound);

    D3DXVECTOR3 point = {0};
    D3DXVec3Project(&point, &point, &(D3D10_VIEWPORT){-10, -20, 4, 4, 0, 1}, NULL, NULL, NULL);
    assert_true(point.x == -8 && point.y == -18);
}

TEST(textures_come_back_as_direct3d_10_objects) {
    ID3DX10ThreadPump *pump;
    ID3D10ShaderResourceView *view = NULL;
    HRESULT result = E_ABORT;
    assert_ok(D3DX10CreateThreadPump(1, 1, &pump));
    assert_ok(
        D3DX10CreateShaderResourceViewFromMemory(device, small_bmp, sizeof small_bmp, NULL, pump, &view, &result));
    assert_ok(CALL(pump, WaitForAllItems));
    assert_ok(result);

    ID3D10Resource *texture;
    uint32_t pixels[3];
    CALL(view, GetResource, &texture);
    assert_ok(D3DX10FilterTexture(texture, 0, D3DX10_FILTER_POINT));
    read_last_bytes(texture, pixels, sizeof pixels);
    assert_memory_equal(pixels, ((uint32_t[]){RED, BLUE, RED}), sizeof pixels);

    assert_ok(D3DX10LoadTextureFromTexture(texture, NULL, (ID3D10Resource *)target));
    take_picture();
    assert_true(picture[9][3] != picture[9][12] && picture[9][3] == picture[0][3]);
    D3DX10_TEXTURE_LOAD_INFO inside_out = {&(D3D10_BOX){.left = 1}, .Filter = D3DX10_FILTER_POINT};
    assert_refused(D3DX10LoadTextureFromTexture(texture, &inside_out, (ID3D10Resource *)target), D3DERR_INVALIDCALL,
                   "ends before it starts");
    com_release(texture);
    com_release(view);
    com_release(pump);
    assert_refused(D3DX10CreateThreadPump(1024, 0, &pump), E_FAIL, "1,024 threads");

    assert_refused(D3DX10CreateTextureFromFileA(device, "absent.dds", NULL, NULL, &texture, NULL),
                   D3D10_ERROR_FILE_NOT_FOUND, "D3DX10CreateTextureFromFileA: cannot read absent.dds");
    assert_refused(D3DX10FilterTexture(NULL, 0, D3DX10_DEFAULT), D3DERR_INVALIDCALL, "D3DX10FilterTexture");
}

static const char effect_text[] = "shared cbuffer Common { float4 colour = COLOUR; }\n"
                                  "#ifndef POOL\n"
                                  "float4 place(float3 at : POSITION) : SV_Position { return float4(at, 1); }\n"
                                  "float4 paint() : SV_Target { return colour; }\n"
                                  "technique10 plain { pass { SetVertexShader(CompileShader(vs_4_0, place()));\n"
                                  "    SetPixelShader(CompileShader(ps_4_0, paint())); } }\n"
                                  "#endif\n";
static const D3D10_SHADER_MACRO pool_macros[] = {{"POOL", ""}, {"COLOUR", "float4(0, 1, 0, 1)"}, {0}},
                                *macros = pool_macros + 1;

TEST(effects_come_from_text_or_code_and_share_a_pool) {
    ID3D10EffectPool *pool;
    ID3D10Effect *effect;
    ID3D10Blob *code, *messages;
    assert_ok(D3DX10CreateEffectPoolFromMemory(effect_text, sizeof effect_text - 1, NULL, pool_macros, NULL, "fx_4_0",
                                               0, 0, device, NULL, &pool, NULL, NULL));
    assert_ok(D3DX10CompileFromMemory(effect_text, sizeof effect_text - 1, NULL, macros, NULL, NULL, "fx_4_0", 0,
                                      D3D10_EFFECT_COMPILE_CHILD_EFFECT, NULL, &code, NULL, NULL));
    assert_ok(D3DX10CreateEffectFromMemory(BYTES_OF(code), SIZE_OF(code), NULL, NULL, NULL, NULL, 0,
                                           D3D10_EFFECT_COMPILE_CHILD_EFFECT, device, pool, NULL, &effect, NULL, NULL));

    ID3D10Effect *shared = CALL(pool, AsEffect);
    ID3D10EffectVariable *colour = CALL(effect, GetVariableByName, "colour");
    assert_true(CALL(colour, IsValid));
    assert_ptr_equal(colour, CALL(shared, GetVariableByName, "colour"));
    com_release(effect);
    com_release(pool);
    com_release(code);

    assert_int_equal(D3DX10CreateEffectFromMemory(effect_text, sizeof effect_text - 1, "lit.fx", NULL, NULL, "fx_4_0",
                                                  0, 0, device, NULL, NULL, &effect, &messages, NULL),
                     E_FAIL);
    assert_non_null(strstr(BYTES_OF(messages), "lit.fx(1"));
    com_release(messages);
    assert_refused(D3DX10CreateEffectFromMemory(effect_text, sizeof effect_text - 1, NULL, macros, NULL, NULL, 0, 0,
                                                device, NULL, NULL, &effect, NULL, NULL),
                   D3DERR_INVALIDCALL, "needs a profile");
}

/* A view of 2 by 2 pixels in each layer. */
static ID3D10ShaderResourceView *create_view(const uint32_t *pixels, UINT layers) {
    D3D10_TEXTURE2D_DESC desc = {2, 2, 1, layers, RGBA, {1, 0}, .BindFlags = D3D10_BIND_SHADER_RESOURCE};
    D3D10_SUBRESOURCE_DATA data[] = {{pixels, 8, 0}, {pixels + 4, 8, 0}};
    ID3D10Texture2D *texture;
    ID3D10ShaderResourceView *view;
    assert_ok(CALL(device, CreateTexture2D, &desc, data, &texture));
    assert_ok(CALL(device, CreateShaderResourceView, (ID3D10Resource *)texture, NULL, &view));
    com_release(texture);
    return view;
}

/* A sprite that covers the 2 by 2 pixels in the target's top left corner. */
static D3DX10_SPRITE corner_sprite(ID3D10ShaderResourceView *texture, UINT layer, float depth) {
    return (D3DX10_SPRITE){{.m = {{0.25f}, {0, 0.25f}, {0, 0, 1}, {-0.875f, 0.875f, depth, 1}}},
                           {0, 0},
                           {1, 1},
                           {1, 1, 1, 1},
                           texture,
                           layer};
}

TEST(sprites_are_placed_sorted_and_leave_the_state_alone) {
    const uint32_t pixels[] = {RED, GREEN, BLUE, WHITE, GREEN, GREEN, GREEN, GREEN};
    ID3D10ShaderResourceView *single = create_view(pixels, 1), *array = create_view(pixels, 2);
    D3DX10_SPRITE sprites[] = {corner_sprite(single, 0, 0.5f), corner_sprite(array, 1, 0.2f),
                               corner_sprite(single, 0, 0.4f)};
    sprites[2].ColorModulate.r = 0;

    /* With room for two sprites, the vertex buffer must wrap round. */
    ID3DX10Sprite *sprite;
    assert_ok(D3DX10CreateSprite(device, 2, &sprite));
    assert_refused(CALL(sprite, DrawSpritesBuffered, sprites, 1), E_FAIL, "Begin has not been called");

    const uint32_t on_top[][2] = {{0, 0xff000000},
                                  {D3DX10_SPRITE_SORT_TEXTURE, GREEN},
                                  {D3DX10_SPRITE_SORT_DEPTH_BACK_TO_FRONT, GREEN},
                                  {D3DX10_SPRITE_SORT_DEPTH_FRONT_TO_BACK, RED}};
    for (size_t i = 0; i < COUNT_OF(on_top); i++) {
        assert_ok(CALL(sprite, Begin, on_top[i][0] | D3DX10_SPRITE_SAVE_STATE | D3DX10_SPRITE_ADDREF_TEXTURES));
        assert_ok(CALL(sprite, DrawSpritesBuffered, sprites, 3));
        assert_ok(CALL(sprite, End));
        take_picture();
        assert_int_equal(picture[0][0], on_top[i][1]);
    }
    assert_true(picture[0][1] == GREEN && picture[1][0] == BLUE && picture[1][1] == WHITE && !picture[2][2]);

    ID3D10PixelShader *shader;
    CALL(device, PSGetShader, &shader);
    assert_null(shader);

    D3DXMATRIX view;
    assert_ok(CALL(sprite, SetViewTransform, D3DXMatrixTranslation(&view, 1, -0.5f, 0)));
    assert_ok(CALL(sprite, Begin, 0));
    assert_ok(CALL(sprite, DrawSpritesImmediate, sprites, 2, 2 * sizeof *sprites, 0));
    assert_ok(CALL(sprite, End));
    take_picture();
    assert_int_equal(picture[5][9], 0xffffff00);
    com_release(sprite);
    com_release(single);
    com_release(array);
}

TEST(text_lands_where_its_glyph_says) {
    ID3DX10Font *font;
    assert_ok(D3DX10CreateFontA(device, 12, 0, FW_BOLD, 1, FALSE, DEFAULT_CHARSET, 0, 0, 0, "Arial", &font));
    assert_int_equal(CALL(font, DrawTextW, NULL, L"L", -1, &(RECT){3, 2, 99, 99}, 0, (D3DXCOLOR){0, 1, 0, 1}), 12);
    take_picture();

    /* An L has its stem on the left, and its foot at the bottom. */
    RECT ink = {SIDE, SIDE, 0, 0};
    for (LONG y = 0; y < SIDE; y++)
        for (LONG x = 0; x < SIDE; x++)
            if (picture[y][x] >> 24 > 100) ink = (RECT){MIN(ink.left, x), MIN(ink.top, y), MAX(ink.right, x), y};
    assert_in_range(ink.left, 3, 5);
    assert_in_range(ink.top, 3, 6);
    assert_true(picture[ink.bottom][ink.right] >> 24 > 100 && picture[ink.top][ink.right] >> 24 < 50);
    assert_true(picture[ink.bottom][ink.right] & 0xff00 && !(picture[ink.bottom][ink.right] & 0xff00ff));
    com_release(font);
}

/* Two squares side by side that fill the target's top half. Each has its own vertices, and vertex 4 is unused. */
static const D3D10_INPUT_ELEMENT_DESC elements[] = {
    {"POSITION", 0, DXGI_FORMAT_R32G32_FLOAT, .InputSlot = 0},
    {"TEXCOORD", 0, DXGI_FORMAT_R32_FLOAT, 1, D3D10_APPEND_ALIGNED_ELEMENT, .InstanceDataStepRate = 0},
};
static const float positions[][2] = {{-1, 0}, {0, 0}, {-1, 1}, {0, 1}, {9, 9}, {0, 0}, {1, 0}, {0, 1}, {1, 1}};
static const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};

static HRESULT create_mesh(ID3DX10Mesh **mesh) {
    HRESULT result = D3DX10CreateMesh(device, elements, 2, "POSITION", 9, 4, 0, mesh);
    if (SUCCEEDED(result)) result = CALL(*mesh, SetVertexData, 0, positions);
    if (SUCCEEDED(result)) result = CALL(*mesh, SetVertexData, 1, numbers);
    if (SUCCEEDED(result)) result = CALL(*mesh, SetIndexData, (WORD[]){0, 2, 1, 5, 7, 6, 2, 3, 1, 7, 8, 6}, 12);
    if (SUCCEEDED(result)) result = CALL(*mesh, SetAttributeData, (UINT[]){1, 0, 1, 0});
    return result;
}

/* Checks all of a buffer that a method of a mesh gives. `getter` is the method, with any arguments before the last. */
#define assert_buffer(mesh, getter, Type, ...) \
    do { \
        const Type expected[] = {__VA_ARGS__}; \
        ID3DX10MeshBuffer *buffer; \
        assert_ok(CALL_UNPACKED(mesh, UNPACK getter, &buffer)); \
        check_buffer(buffer, expected, sizeof expected); \
    } while (0)
#define UNPACK(...) __VA_ARGS__
#define CALL_UNPACKED(...) CALL(__VA_ARGS__)

static void check_buffer(ID3DX10MeshBuffer *buffer, const void *expected, size_t expected_size) {
    void *bytes;
    SIZE_T size;
    assert_ok(CALL(buffer, Map, &bytes, &size));
    assert_int_equal(size, expected_size);
    assert_memory_equal(bytes, expected, size);
    assert_ok(CALL(buffer, Unmap));
    com_release(buffer);
}

TEST(a_mesh_finds_neighbours_and_sorts_all_its_buffers) {
    ID3DX10Mesh *mesh, *clone;
    assert_ok(create_mesh(&mesh));
    assert_ok(CALL(mesh, GenerateAdjacencyAndPointReps, 0));
    assert_buffer(mesh, (GetPointRepBuffer), int, 0, 1, 2, 3, 4, 1, 6, 3, 8);
    assert_buffer(mesh, (GetAdjacencyBuffer), int, -1, 2, -1, 2, 3, -1, -1, 1, 0, -1, -1, 1);

    UINT faces[4], count = 2;
    D3DX10_ATTRIBUTE_RANGE table[2];
    assert_ok(CALL(mesh, Optimize, D3DX10_MESHOPT_COMPACT | D3DX10_MESHOPT_ATTR_SORT, faces, NULL));
    assert_ok(CALL(mesh, GetAttributeTable, table, &count));
    assert_memory_equal(faces, ((UINT[]){1, 3, 0, 2}), sizeof faces);
    assert_memory_equal(table, ((UINT[]){0, 0, 2, 0, 4, 1, 2, 2, 4, 4}), sizeof table);
    assert_buffer(mesh, (GetVertexBuffer, 1), float, 5, 6, 7, 8, 0, 1, 2, 3);

    const D3D10_INPUT_ELEMENT_DESC halves[] = {elements[0], {"TEXCOORD", 0, DXGI_FORMAT_R16_FLOAT, .InputSlot = 1}};
    assert_ok(CALL(mesh, CloneMesh, D3DX10_MESH_32_BIT, "POSITION", halves, 2, &clone));
    assert_buffer(clone, (GetVertexBuffer, 1), WORD, 0x4500, 0x4600, 0x4700, 0x4800, 0, 0x3c00, 0x4000, 0x4200);
    assert_buffer(clone, (GetIndexBuffer), int, 0, 2, 1, 2, 3, 1, 4, 6, 5, 6, 7, 5);
    com_release(clone);

    /* Rays take three floats as they are, and convert other positions. */
    UINT face;
    float distance;
    D3DXVECTOR3 origin = {-0.75f, 0.25f, -4}, direction = {0, 0, 2};
    const D3D10_INPUT_ELEMENT_DESC solid[] = {{"POSITION", 0, DXGI_FORMAT_R32G32B32_FLOAT, .AlignedByteOffset = 4}};
    assert_ok(CALL(mesh, CloneMesh, 0, "POSITION", solid, 1, &clone));
    assert_ok(CALL(clone, IntersectSubset, 1, &origin, &direction, &count, &face, NULL, NULL, &distance, NULL));
    assert_true(count == 1 && face == 2 && distance == 2);
    com_release(clone);

    assert_ok(CALL(mesh, Intersect, &origin, &direction, &count, &face, NULL, NULL, &distance, NULL));
    assert_true(count == 1 && face == 2 && distance == 2);
    assert_ok(CALL(mesh, IntersectSubset, 0, &origin, &direction, &count, NULL, NULL, NULL, NULL, NULL));
    assert_int_equal(count, 0);

    assert_ok(CALL(mesh, GenerateGSAdjacency));
    assert_int_equal(CALL(mesh, GetFlags), D3DX10_MESH_GS_ADJACENCY);
    assert_buffer(mesh, (GetIndexBuffer), WORD, 0, 6, 2, 3, 1, 2, 2, 1, 3, 2, 1, 0, 4, 5, 6, 7, 5, 6, 6, 5, 7, 1, 5, 4);
    assert_refused(CALL(mesh, Optimize, D3DX10_MESHOPT_COMPACT, NULL, NULL), E_FAIL, "has GS adjacency");
    com_release(mesh);

    assert_ok(create_mesh(&mesh));
    assert_ok(CALL(mesh, SetIndexData, (WORD[12]){[7] = 9}, 12));
    assert_refused(CALL(mesh, GenerateAdjacencyAndPointReps, 0), D3DX10_ERR_INVALID_MESH, "face 2 has an index beyond");
    com_release(mesh);
}

TEST(a_mesh_draws_its_subsets) {
    ID3D10Effect *effect;
    ID3D10InputLayout *layout;
    D3D10_PASS_DESC desc;
    assert_ok(D3DX10CreateEffectFromMemory(effect_text, sizeof effect_text - 1, NULL, macros, NULL, "fx_4_0", 0, 0,
                                           device, NULL, NULL, &effect, NULL, NULL));
    ID3D10EffectTechnique *technique = CALL(effect, GetTechniqueByIndex, 0);
    ID3D10EffectPass *pass = CALL(technique, GetPassByIndex, 0);
    assert_ok(CALL(pass, GetDesc, &desc));
    assert_ok(CALL(device, CreateInputLayout, elements, 2, desc.pIAInputSignature, desc.IAInputSignatureSize, &layout));
    assert_ok(CALL(pass, Apply, 0));
    CALL(device, IASetInputLayout, layout);

    ID3DX10Mesh *mesh;
    assert_ok(create_mesh(&mesh));
    assert_ok(CALL(mesh, GenerateAdjacencyAndPointReps, 0));
    assert_ok(CALL(mesh, Optimize, D3DX10_MESHOPT_VERTEX_CACHE, NULL, NULL));
    for (UINT subset = 0; subset < 2; subset++) {
        if (subset) assert_ok(CALL(mesh, GenerateGSAdjacency));
        assert_ok(CALL(mesh, CommitToDevice));
        assert_ok(CALL(mesh, DrawSubset, subset));
        take_picture();
        for (UINT y = 0; y < SIDE; y++)
            for (UINT x = 0; x < SIDE; x++)
                assert_int_equal(picture[y][x], y < SIDE / 2 && (x < SIDE / 2) == subset ? GREEN : 0);
    }
    com_release(mesh);
    com_release(layout);
    com_release(effect);
}

/* Vertex 0 follows three bones, and vertex 1 the second alone. */
static HRESULT create_skin(ID3DX10SkinInfo **skin) {
    HRESULT result = D3DX10CreateSkinInfo(skin);
    if (SUCCEEDED(result)) result = CALL(*skin, AddVertices, 2);
    if (SUCCEEDED(result)) result = CALL(*skin, AddBones, 3);
    for (UINT i = 0; SUCCEEDED(result) && i < 4; i++)
        result =
            CALL(*skin, AddBoneInfluences, i < 3 ? i : 1, 1, &(UINT){i / 3}, (float[]){0.375f, 0.5f, 0.125f, 1} + i);
    return result;
}

static void expect_skinned(ID3DX10SkinInfo *skin, float first_x, float second_x) {
    D3DXMATRIX bones[3];
    for (int i = 0; i < 3; i++) D3DXMatrixTranslation(&bones[i], (float)(8 << (3 * i)), 0, 0);
    D3DXVECTOR3 source[2][2] = {{{0, 0, 0}, {0, 1, 0}}, {{0, 0, 0}, {0, 1, 0}}}, moved[2][2];
    D3DX10_SKINNING_CHANNEL channels[] = {{0, 12, FALSE}, {12, 0, TRUE}};
    assert_ok(
        CALL(skin, DoSoftwareSkinning, 0, 2, source, sizeof *source, moved, sizeof *moved, bones, bones, channels, 2));
    assert_true(moved[0][1].x == first_x && moved[1][1].x == second_x);
    assert_true(moved[1][0].x == 0 && moved[1][0].y > 0);
}

TEST(a_skin_is_edited_and_moves_vertices) {
    ID3DX10SkinInfo *skin;
    assert_ok(create_skin(&skin));
    expect_skinned(skin, 3 + 32 + 64, 64);
    assert_ok(CALL(skin, Compact, 2, D3DX10_SKININFO_NO_SCALING, 0));
    expect_skinned(skin, 3 + 32, 64);
    assert_ok(CALL(skin, Compact, 2, D3DX10_SKININFO_SCALE_TO_1, 0.4f));
    expect_skinned(skin, 64, 64);
    assert_ok(CALL(skin, RemapBones, 3, (UINT[]){1, 0, 2}));
    expect_skinned(skin, 8, 8);
    assert_ok(CALL(skin, SetBoneInfluence, 0, 0, 0.5f));
    assert_ok(CALL(skin, RemapVertices, 2, (UINT[]){1, 0}));
    expect_skinned(skin, 8, 4);

    /* A bone keeps its vertices in order, each with its latest weight. */
    UINT vertices[4];
    float weights[4];
    assert_ok(CALL(skin, AddVertices, 3));
    assert_ok(CALL(skin, AddBoneInfluences, 0, 1, (UINT[]){4}, (float[]){9}));
    assert_ok(CALL(skin, AddBoneInfluences, 0, 3, (UINT[]){2, 0, 2}, (float[]){5, 6, 7}));
    assert_int_equal(CALL(skin, GetBoneInfluenceCount, 0), 4);
    assert_ok(CALL(skin, GetBoneInfluences, 0, 0, 4, vertices, weights));
    assert_memory_equal(vertices, ((UINT[]){0, 1, 2, 4}), sizeof vertices);
    assert_memory_equal(weights, ((float[]){6, 0.5f, 7, 9}), sizeof weights);
    assert_refused(CALL(skin, RemoveBone, 3), E_INVALIDARG, "no bone 3");
    com_release(skin);
}

static HRESULT use_mesh_and_skin(void) {
    ID3DX10Mesh *mesh = NULL, *clone = NULL;
    ID3DX10SkinInfo *skin = NULL;
    HRESULT result = create_mesh(&mesh);
    if (SUCCEEDED(result)) result = CALL(mesh, GenerateAdjacencyAndPointReps, 0);
    if (SUCCEEDED(result)) result = CALL(mesh, Optimize, D3DX10_MESHOPT_VERTEX_CACHE, NULL, NULL);
    if (SUCCEEDED(result)) result = CALL(mesh, CloneMesh, 0, "POSITION", elements, 1, &clone);
    if (SUCCEEDED(result)) result = CALL(clone, GenerateGSAdjacency);
    if (SUCCEEDED(result)) result = create_skin(&skin);
    if (SUCCEEDED(result)) result = CALL(skin, Compact, 1, D3DX10_SKININFO_SCALE_TO_1, 0);
    com_release(mesh);
    com_release(clone);
    com_release(skin);
    return result;
}

TEST(memory_may_run_out) { survive_failed_allocations(use_mesh_and_skin); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_device_has_the_best_level_and_math_takes_its_viewport),
        DEVICE_TEST(textures_come_back_as_direct3d_10_objects),
        DEVICE_TEST(effects_come_from_text_or_code_and_share_a_pool),
        DEVICE_TEST(sprites_are_placed_sorted_and_leave_the_state_alone),
        DEVICE_TEST(text_lands_where_its_glyph_says),
        DEVICE_TEST(a_mesh_finds_neighbours_and_sorts_all_its_buffers),
        DEVICE_TEST(a_mesh_draws_its_subsets),
        DEVICE_TEST(a_skin_is_edited_and_moves_vertices),
        DEVICE_TEST(memory_may_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
