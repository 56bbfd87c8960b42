/* Runs the cases in shaders/. A case is its name, then shaders, values and expectations in any order:
 *
 *     test NAME
 *     vs_2_0 ...          A shader runs to the next version, value or expectation.
 *     c3 = 1 2 3 4        For both stages. Also i#, b#, and t# for a texture coordinate.
 *     expect 1 2 3 4      Draws, and looks at pixel (1, 2). `expect killed` wants it untouched.
 *
 * With no pixel shader, the first texture coordinate is shown. Samplers 0 to 2 and the first vertex sampler give
 * (u, v, level, 1), and sampler 3 is a volume that gives (u, v, w, 1). The depth buffer holds 0.75. */
#include "scene.h"
#include "base/system/file.h"
#include <stdlib.h>

enum { RAMP_SIZE = 16, RAMP_LEVELS = 3, COORDINATES = 4 };

static float coordinates[COORDINATES][4];

static void fill_ramp(D3DLOCKED_BOX box, uint32_t size, uint32_t depth, uint32_t level) {
    for (uint32_t i = 0; i < size * size * depth; i++) {
        uint32_t x = i % size, y = i / size % size, z = i / size / size;
        float texel[4] = {(x + 0.5f) / size, (y + 0.5f) / size, depth > 1 ? (z + 0.5f) / size : (float)level, 1};
        memcpy((char *)box.pBits + z * box.SlicePitch + y * box.RowPitch + x * sizeof texel, texel, sizeof texel);
    }
}

static void bind_ramps(void) {
    IDirect3DTexture9 *flat;
    IDirect3DVolumeTexture9 *volume;
    D3DLOCKED_RECT rect;
    D3DLOCKED_BOX box;
    OK(device, CreateTexture, RAMP_SIZE, RAMP_SIZE, RAMP_LEVELS, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED, &flat, NULL);
    for (uint32_t level = 0; level < RAMP_LEVELS; level++) {
        OK(flat, LockRect, level, &rect, NULL, 0);
        fill_ramp((D3DLOCKED_BOX){rect.Pitch, 0, rect.pBits}, RAMP_SIZE >> level, 1, level);
        OK(flat, UnlockRect, level);
    }
    OK(device, CreateVolumeTexture, RAMP_SIZE, RAMP_SIZE, RAMP_SIZE, 1, 0, D3DFMT_A32B32G32R32F, D3DPOOL_MANAGED,
       &volume, NULL);
    OK(volume, LockBox, 0, &box, NULL, 0);
    fill_ramp(box, RAMP_SIZE, RAMP_SIZE, 0);
    OK(volume, UnlockBox, 0);
    static const DWORD samplers[] = {0, 1, 2, 3, D3DVERTEXTEXTURESAMPLER0};
    for (size_t i = 0; i < COUNT_OF(samplers); i++) {
        OK(device, SetTexture, samplers[i], i == 3 ? (IDirect3DBaseTexture9 *)volume : (IDirect3DBaseTexture9 *)flat);
        SAMPLER(samplers[i], MINFILTER, D3DTEXF_LINEAR);
        SAMPLER(samplers[i], MAGFILTER, D3DTEXF_LINEAR);
        SAMPLER(samplers[i], MIPFILTER, D3DTEXF_POINT);
        SAMPLER(samplers[i], ADDRESSU, D3DTADDRESS_CLAMP);
        SAMPLER(samplers[i], ADDRESSV, D3DTADDRESS_CLAMP);
    }
    RELEASE(flat);
    RELEASE(volume);
}

static void set_bump_map(void) {
    STAGE(1, BUMPENVMAT00, bits_of_float(0.25f));
    STAGE(1, BUMPENVMAT01, bits_of_float(0.5f));
    STAGE(1, BUMPENVMAT10, bits_of_float(0.5f));
    STAGE(1, BUMPENVMAT11, bits_of_float(-0.5f));
    STAGE(1, BUMPENVLSCALE, bits_of_float(0.5f));
    STAGE(1, BUMPENVLOFFSET, bits_of_float(0.25f));
}

static void set_value(char kind, UINT index, const float values[4]) {
    const int integers[4] = {(int)values[0], (int)values[1], (int)values[2], (int)values[3]};
    if (kind == 't') memcpy(coordinates[index], values, sizeof *coordinates);
    if (kind == 'c') OK(device, SetVertexShaderConstantF, index, values, 1);
    if (kind == 'c' && index < 224) OK(device, SetPixelShaderConstantF, index, values, 1);
    if (kind == 'i') OK(device, SetVertexShaderConstantI, index, integers, 1);
    if (kind == 'i') OK(device, SetPixelShaderConstantI, index, integers, 1);
    if (kind == 'b') OK(device, SetVertexShaderConstantB, index, integers, 1);
    if (kind == 'b') OK(device, SetPixelShaderConstantB, index, integers, 1);
}

static void begin_case(void) {
    static const float zeros[4];
    for (UINT i = 0; i < 256; i++) set_value('c', i, zeros);
    for (UINT i = 0; i < 3 * COORDINATES; i++) set_value("ibt"[i % 3], i / 3, zeros);
    OK(device, SetVertexShader, NULL);
    use_shader("ps_2_0 dcl t0 mov oC0, t0");
}

static void parse_floats(const char *text, float values[4]) {
    char *end;
    for (int i = 0; i < 4; i++, text = end) values[i] = strtof(text, &end);
}

static void check(const char *name, const char *expectation) {
    struct {
        float position[3], coordinates[COORDINATES][4];
    } quad[] = {{.position = {-1, 1, 0.5f}},
                {.position = {1, 1, 0.5f}},
                {.position = {-1, -1, 0.5f}},
                {.position = {1, -1, 0.5f}}};
    DWORD fvf = D3DFVF_XYZ | D3DFVF_TEX4;
    for (int i = 0; i < COORDINATES; i++) fvf |= D3DFVF_TEXCOORDSIZE4(i);
    for (size_t i = 0; i < COUNT_OF(quad); i++) memcpy(quad[i].coordinates, coordinates, sizeof coordinates);
    OK(device, SetFVF, fvf);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0x33333333, 0.75f, 0);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 2, quad, sizeof *quad);
    float actual[4], expected[4] = {0.2f, 0.2f, 0.2f, 0.2f};
    if (strcmp(expectation, "killed") != 0) parse_floats(expectation, expected);
    read_floats(1, 2, actual);
    assert_floats(name, actual, expected, 3e-4f);
}

static void run_file(const char *path) {
    Text file = {0}, shader = {0};
    assert_true(file_read(path, 1 << 20, &file));
    use_float_target(4);
    bind_ramps();
    set_bump_map();
    const char *name = NULL;
    uint32_t checks = 0;
    for (char *line = strtok(file.characters, "\r\n"); line; line = strtok(NULL, "\r\n")) {
        const char *equals = strchr(line, '=');
        bool begins = !strncmp(line, "test ", 5), expects = !strncmp(line, "expect ", 7);
        if (shader.length && (equals || expects || !strncmp(line + 1, "s_", 2))) {
            use_shader(text_string(&shader));
            text_free(&shader);
        }
        if (begins) {
            name = line;
            begin_case();
        } else if (expects) {
            check(name, line + 7);
            checks++;
        } else if (equals) {
            float values[4];
            parse_floats(equals + 1, values);
            set_value(*line, strtoul(line + 1, NULL, 10), values);
        } else if (*line != '#') {
            text_print(&shader, "%s\n", line);
        }
    }
    assert_true(checks > 0 && !shader.length);
    text_free(&file);
}

TEST(arithmetic) { run_file(RHW_SOURCE_DIR "/tests/d3d9_draw/shaders/arithmetic.txt"); }
TEST(flow) { run_file(RHW_SOURCE_DIR "/tests/d3d9_draw/shaders/flow.txt"); }
TEST(textures) { run_file(RHW_SOURCE_DIR "/tests/d3d9_draw/shaders/textures.txt"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(arithmetic),
        DEVICE_TEST(flow),
        DEVICE_TEST(textures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
