/* Texture shaders: the tx_1_0 profile, ID3DXTextureShader, and filling textures. */
#include "common.h"
#include "bytecode/effect/batch.h"

#define MAIN(body) "float4 main(float3 p : POSITION, float3 size : PSIZE) : COLOR {" body "}"
enum { SIDE = 8 };

static HRESULT try_shader(const char *source, ID3DXTextureShader **shader) {
    ID3DXBuffer *code;
    HRESULT result = D3DXCompileShader(source, strlen(source), NULL, NULL, "main", "tx_1_0", 0, &code, NULL, NULL);
    if (FAILED(result)) return result;
    result = D3DXCreateTextureShader(BYTES_OF(code), shader);
    RELEASE(code);
    return result;
}

static ID3DXTextureShader *shader_of(const char *source) {
    ID3DXTextureShader *shader;
    assert_ok(try_shader(source, &shader));
    return shader;
}

static D3DXVECTOR4 texel_at(const void *bits, INT pitch, size_t x, size_t y) {
    return ((const D3DXVECTOR4 *)((const char *)bits + y * pitch))[x];
}

/* Of the texel at (0.3125, 0.6875). */
static void expect_colour(ID3DXTextureShader *shader, D3DXVECTOR4 expected) {
    IDirect3DTexture9 *texture;
    D3DLOCKED_RECT locked;
    OK(device, CreateTexture, SIDE, SIDE, 1, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED, &texture, NULL);
    assert_ok(D3DXFillTextureTX(texture, shader));
    OK(texture, LockRect, 0, &locked, NULL, 0);
    D3DXVECTOR4 found = texel_at(locked.pBits, locked.Pitch, 2, 5);
    assert_near(found, expected);
    OK(texture, UnlockRect, 0);
    RELEASE(texture);
}

static void expect_source(const char *source, D3DXVECTOR4 expected) {
    ID3DXTextureShader *shader = shader_of(source);
    expect_colour(shader, expected);
    RELEASE(shader);
}

TEST(the_language_runs) {
    expect_source(MAIN("return float4(atan2(p.x, -p.y), asin(p.y), pow(p.x, p.y), cos(90 * p.x));"),
                  (D3DXVECTOR4){atan2f(0.3125f, -0.6875f), asinf(0.6875f), powf(0.3125f, 0.6875f), cosf(28.125f)});
    expect_source("static const float2 table[3] = {1, 2, 3, 4, 5, 6};" MAIN(
                      "float sum = 0; for (int i = 0; i < 4; i++) { if (i > p.y * 4) break; sum += size.x; }"
                      "return float4(table[p.y * 3], sum, (int)(p.y * 16) % 4);"),
                  (D3DXVECTOR4){5, 6, 0.375f, 3});
}

/* The expected values are those that Microsoft's D3DX gives. */
TEST(noise_is_microsofts) {
    expect_source(MAIN("float half_unit = size.x * 4; return float4(noise(half_unit), noise(float2(half_unit, 1.25)),"
                       "noise(float3(half_unit, 0, 0.75)), noise(float4(-half_unit, 256, 0, 9)));"),
                  (D3DXVECTOR4){-0.221025f, 0.21513f, -0.393044f, 0.46971f});
}

TEST(constants_have_defaults_and_can_be_set) {
    ID3DXTextureShader *shader =
        shader_of("float4 tints[2] = {1, 2, 3, 4, 5, 6, 7, 8}; int count = 2; float2x2 turn; float unused;" MAIN(
            "return tints[p.y * 2] * count + mul(float2(1, 0), turn).xyxy;"));
    expect_colour(shader, (D3DXVECTOR4){10, 12, 14, 16});

    D3DXMATRIX turn = {.m = {{100, 200}, {300, 400}}};
    OK(shader, SetMatrix, "turn", &turn);
    OK(shader, SetFloat, "count", 1.75f);
    OK(shader, SetVector, CALL(shader, GetConstantElement, "tints", 1), &(D3DXVECTOR4){4, 3, 2, 1});
    REFUSED(shader, SetFloat, "unused", 1);
    expect_colour(shader, (D3DXVECTOR4){104, 203, 102, 201});

    D3DXCONSTANT_DESC desc;
    ID3DXBuffer *registers;
    OK(shader, GetConstantDesc, "count", &desc, NULL);
    OK(shader, GetConstantBuffer, &registers);
    OK(shader, SetDefaults);
    assert_true(((D3DXVECTOR4 *)BYTES_OF(registers))[desc.RegisterIndex].x == 2);
    RELEASE(shader);
    RELEASE(registers);
}

TEST(every_level_face_and_slice_is_filled) {
    ID3DXTextureShader *shader = shader_of(MAIN("return float4(p, size.z);"));
    D3DLOCKED_RECT locked;
    IDirect3DTexture9 *texture; /* Its rows are no whole number of batches, and it has several bands. */
    OK(device, CreateTexture, 300, 150, 2, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED, &texture, NULL);
    assert_ok(D3DXFillTextureTX(texture, shader));
    for (UINT level = 0; level < 2; level++) {
        OK(texture, LockRect, level, &locked, NULL, 0);
        UINT width = 300 >> level, height = 150 >> level;
        for (UINT i = 0; i < width * height; i++) {
            UINT x = i % width, y = i / width;
            D3DXVECTOR4 found = texel_at(locked.pBits, locked.Pitch, x, y);
            assert_near(found, (D3DXVECTOR4){(x + 0.5f) / width, (y + 0.5f) / height, 0, 0});
        }
        OK(texture, UnlockRect, level);
    }
    RELEASE(texture);

    IDirect3DCubeTexture9 *cube;
    OK(device, CreateCubeTexture, 4, 1, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED, &cube, NULL);
    assert_ok(D3DXFillCubeTextureTX(cube, shader));
    OK(cube, LockRect, D3DCUBEMAP_FACE_NEGATIVE_X, 0, &locked, NULL, 0);
    D3DXVECTOR4 found = texel_at(locked.pBits, locked.Pitch, 0, 1);
    assert_near(found, (D3DXVECTOR4){-1, 0.25f, -0.75f, 0.5f});
    OK(cube, UnlockRect, D3DCUBEMAP_FACE_NEGATIVE_X, 0);
    RELEASE(cube);

    IDirect3DVolumeTexture9 *volume;
    D3DLOCKED_BOX box;
    OK(device, CreateVolumeTexture, 2, 2, 4, 0, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED, &volume, NULL);
    assert_ok(D3DXFillVolumeTextureTX(volume, shader));
    OK(volume, LockBox, 0, &box, NULL, 0);
    found = texel_at((char *)box.pBits + 3 * box.SlicePitch, box.RowPitch, 1, 0);
    assert_near(found, (D3DXVECTOR4){0.75f, 0.25f, 0.875f, 0.25f});
    OK(volume, UnlockBox, 0);
    RELEASE(volume);
    RELEASE(shader);
}

/* Each round has other magnitudes, and the last has values that no series takes. */
TEST(batches_compute_what_single_runs_do) {
    static const FxOpcode opcodes[] = {FX_NEG, FX_RCP,  FX_FRC,   FX_EXP,  FX_LOG, FX_RSQ, FX_SIN,
                                       FX_COS, FX_ASIN, FX_ACOS,  FX_ATAN, FX_MIN, FX_MAX, FX_LT,
                                       FX_GE,  FX_MUL,  FX_ATAN2, FX_CMP,  FX_MOVC};
    static const double scales[] = {1e-9, 1, 700, 9e5, 0}, specials[] = {0, -0.0, 1, -1, INFINITY, NAN, 1e300};
    FxOperand sources[] = {{.bank = FX_INPUTS}, {.bank = FX_INPUTS, .offset = 1}, {.bank = FX_INPUTS, .offset = 2}};
    FxInstruction step = {.components = 1, .destination = {.bank = FX_FLOATS}, .sources = sources};
    FxExpression expression = {&step, 1, .sizes = {[FX_INPUTS] = 4, [FX_FLOATS] = 4}};
    Arena arena = {0};
    FxBatch batch = fx_batch_create(&expression, NULL, 0, &arena);
    FxRow *inputs = batch.banks[FX_INPUTS];

    for (size_t round = 0; round < COUNT_OF(opcodes) * COUNT_OF(scales); round++) {
        step.opcode = opcodes[round / COUNT_OF(scales)];
        step.source_count = step.opcode >> 8;
        double scale = scales[round % COUNT_OF(scales)];
        for (size_t i = 0; i < 3 * FX_LANES; i++)
            inputs[i % 3][i / 3] = scale ? random_float() * scale : specials[lrand48() % COUNT_OF(specials)];
        fx_batch_run(&batch);

        for (size_t lane = 0; lane < FX_LANES; lane++) {
            double values[] = {inputs[0][lane], inputs[1][lane], inputs[2][lane]};
            double found = batch.banks[FX_FLOATS][0][lane], exact = fx_compute(step.opcode, values, step.source_count);
            if (found == exact || (isnan(found) && isnan(exact))) continue;
            assert_true(fabs(found - exact) <= 1e-12 * MAX(fabs(exact), 1));
        }
    }
    arena_free(&arena);
}

static void expect_refusal(const char *source, const char *words) {
    ID3DXTextureShader *shader;
    assert_fails(try_shader(source, &shader), E_FAIL);
    assert_logged(words);
}

TEST(what_a_texture_shader_lacks_is_refused) {
    expect_refusal("float4 main(float4 p : TEXCOORD) : COLOR { return p; }", "has POSITION and PSIZE");
    expect_refusal("float4 main(float4 p : POSITION) : COLOR1 { return p; }", "has only COLOR");
    expect_refusal("sampler image;" MAIN("return tex2Dlod(image, p.xyzz);"), "cannot read a texture");
    expect_refusal(MAIN("return ddx(p.x);"), "a texture shader cannot use");
    expect_refusal(MAIN("for (int i = 0; i < 999; i++) p = sin(p + p.yzx); return p.xyzz;"), "too long");

    ID3DXTextureShader untouched, *shader = &untouched;
    assert_fails(D3DXCreateTextureShader((DWORD[]){D3DPS_VERSION(2, 0), D3DSIO_END}, &shader), D3DXERR_INVALIDDATA);
    assert_fails(D3DXCreateTextureShader((DWORD[]){FX_TEXTURE_SHADER_TOKEN, D3DSIO_END}, &shader), D3DXERR_INVALIDDATA);
    assert_ptr_equal(shader, &untouched);
}

static HRESULT create_fill_and_list(void) {
    ID3DXTextureShader *shader;
    ID3DXBuffer *code, *listing;
    IDirect3DTexture9 *texture;
    HRESULT result = try_shader("float gain = 2;" MAIN("return noise(p * gain);"), &shader);
    if (FAILED(result)) return result;

    result = CALL(device, CreateTexture, 4, 4, 1, 0, D3DFMT_DXT1, D3DPOOL_MANAGED, &texture, NULL);
    if (SUCCEEDED(result)) {
        result = D3DXFillTextureTX(texture, shader);
        RELEASE(texture);
    }

    OK(shader, GetFunction, &code);
    if (SUCCEEDED(result)) result = D3DXDisassembleShader(BYTES_OF(code), FALSE, NULL, &listing);
    if (SUCCEEDED(result)) {
        assert_true(strstr(BYTES_OF(listing), "float gain;") && strstr(BYTES_OF(listing), "noise r"));
        RELEASE(listing);
    }
    RELEASE(code);
    RELEASE(shader);
    return result;
}

TEST(failed_allocations_are_survived) { survive_failed_allocations(create_fill_and_list); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(the_language_runs),
        DEVICE_TEST(noise_is_microsofts),
        DEVICE_TEST(constants_have_defaults_and_can_be_set),
        DEVICE_TEST(every_level_face_and_slice_is_filled),
        DEVICE_TEST(batches_compute_what_single_runs_do),
        DEVICE_TEST(what_a_texture_shader_lacks_is_refused),
        DEVICE_TEST(failed_allocations_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
