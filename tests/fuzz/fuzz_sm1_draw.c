/* The token reader, through CreateVertexShader and CreatePixelShader. What a device accepts is drawn with. */
#include "bytecode/sm1/sm1.h"
#include "base/log.h"
#include "support/d3d9.h"
#include <stdlib.h>

/* Three loops inside each other can run for as long as the renderer allows, which is too slow for fuzzing. */
enum { MOST_LOOPS = 2, TARGET_SIZE = 4 };

static void ignore_message(void *context, LogLevel level, const char *message) {
    (void)context, (void)level, (void)message;
}

static void set_up(void) {
    log_listen(ignore_message, NULL);
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    parameters.BackBufferWidth = parameters.BackBufferHeight = TARGET_SIZE;
    device = fixture_create_device(D3DCREATE_SOFTWARE_VERTEXPROCESSING, parameters);
    IDirect3DBaseTexture9 *textures[3];
    OK(device, CreateTexture, 8, 8, 0, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, (IDirect3DTexture9 **)&textures[0], NULL);
    OK(device, CreateCubeTexture, 4, 0, 0, D3DFMT_DXT1, D3DPOOL_MANAGED, (IDirect3DCubeTexture9 **)&textures[1], NULL);
    OK(device, CreateVolumeTexture, 3, 5, 2, 0, 0, D3DFMT_G16R16F, D3DPOOL_MANAGED,
       (IDirect3DVolumeTexture9 **)&textures[2], NULL);
    for (DWORD i = 0; i < 6; i++) {
        DWORD sampler = i < 3 ? i : D3DVERTEXTEXTURESAMPLER0 + i - 3;
        OK(device, SetTexture, sampler, textures[i % 3]);
        OK(device, SetSamplerState, sampler, D3DSAMP_MINFILTER, D3DTEXF_ANISOTROPIC);
        OK(device, SetSamplerState, sampler, D3DSAMP_MAXANISOTROPY, 4);
        OK(device, SetSamplerState, sampler, D3DSAMP_MIPFILTER, D3DTEXF_LINEAR);
    }
    static const float floats[][4] = {
        {1, -2, 0.5f, 0}, {1e30f, -1e30f, 1e-30f, 300}, {__builtin_inff(), __builtin_nanf(""), -9000, 3}};
    static const int integers[][4] = {{3, 1, 2, 0}, {9, 250, -128, 0}};
    OK(device, SetVertexShaderConstantF, 0, *floats, COUNT_OF(floats));
    OK(device, SetPixelShaderConstantF, 0, *floats, COUNT_OF(floats));
    OK(device, SetVertexShaderConstantI, 0, *integers, COUNT_OF(integers));
    OK(device, SetPixelShaderConstantI, 0, *integers, COUNT_OF(integers));
    OK(device, SetVertexShaderConstantB, 0, (BOOL[]){TRUE}, 1);
    OK(device, SetPixelShaderConstantB, 0, (BOOL[]){TRUE}, 1);
    OK(device, SetRenderState, D3DRS_CULLMODE, D3DCULL_NONE);
    OK(device, SetRenderState, D3DRS_FOGENABLE, TRUE);
}

static void draw_with(const DWORD *tokens, bool pixel) {
    IDirect3DVertexShader9 *vertex_shader = NULL;
    IDirect3DPixelShader9 *pixel_shader = NULL;
    if (FAILED(pixel ? CALL(device, CreatePixelShader, tokens, &pixel_shader)
                     : CALL(device, CreateVertexShader, tokens, &vertex_shader)))
        return;
    OK(device, SetVertexShader, vertex_shader);
    OK(device, SetPixelShader, pixel_shader);
    static const float triangle[3][5] = {{-1, -1, 0, 0, 0}, {-1, 3, 0.5f, 2, 1}, {3, -1, 1, -1, 3}};
    OK(device, SetFVF, D3DFVF_XYZ | D3DFVF_TEX1);
    CALL(device, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
    fixture_pixel(0, 0);
    if (vertex_shader) RELEASE(vertex_shader);
    if (pixel_shader) RELEASE(pixel_shader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setenv("RHW_SHADER_TIMEOUT", "100", 0);
    if (!device) set_up();
    uint32_t *tokens = malloc(size + 1);
    memcpy(tokens, data, size);
    Sm1Shader shader;
    Text text = {0};
    sm1_find_comment(tokens, size / 4, MAKEFOURCC('C', 'T', 'A', 'B'), &(size_t){0});
    /* The device is not told the size, so it gets only what has an end. */
    if (status_is_ok(sm1_read(tokens, size / 4, &shader, &text))) {
        uint32_t loops = 0;
        for (size_t i = 0; i < shader.code.count; i++)
            loops += shader.code.items[i].opcode == D3DSIO_LOOP || shader.code.items[i].opcode == D3DSIO_REP;
        sm1_list(&shader, &text);
        if (loops <= MOST_LOOPS) draw_with((const DWORD *)tokens, shader.profile.pixel);
    }
    sm1_free(&shader);
    text_free(&text);
    free(tokens);
    return 0;
}
