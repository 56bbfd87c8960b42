/* What the tests of the draw path share. */
#include "scene.h"
#include "bytecode/sm1/sm1.h"
#include <math.h>
#include <stdlib.h>

void use_float_target(UINT size) {
    IDirect3DSurface9 *target;
    OK(device, CreateRenderTarget, size, size, D3DFMT_A32B32G32R32F, D3DMULTISAMPLE_NONE, 0, TRUE, &target, NULL);
    OK(device, SetRenderTarget, 0, target);
    RELEASE(target);
}

void read_floats(uint32_t x, uint32_t y, float pixel[4]) {
    IDirect3DSurface9 *target;
    D3DLOCKED_RECT locked;
    OK(device, GetRenderTarget, 0, &target);
    OK(target, LockRect, &locked, NULL, D3DLOCK_READONLY);
    memcpy(pixel, (const char *)locked.pBits + y * locked.Pitch + 16 * x, 16);
    OK(target, UnlockRect);
    RELEASE(target);
}

void assert_floats(const char *what, const float actual[4], const float expected[4], float tolerance) {
    for (int i = 0; i < 4; i++)
        if (!(fabsf(actual[i] - expected[i]) <= tolerance * fmaxf(1, fabsf(expected[i]))))
            fail_msg("%s: got %g %g %g %g, not %g %g %g %g", what, actual[0], actual[1], actual[2], actual[3],
                     expected[0], expected[1], expected[2], expected[3]);
}

DWORD *assemble(const char *source) {
    Sm1Shader shader;
    Text error = {0}, bytes = {0};
    if (status_failed(sm1_assemble(source, strlen(source), "test", &shader, &error)))
        fail_msg("%s", text_string(&error));
    sm1_write(&shader, NULL, 0, &bytes);
    sm1_free(&shader);
    return (DWORD *)bytes.characters;
}

void use_shader(const char *source) {
    DWORD *tokens = assemble(source);
    IDirect3DVertexShader9 *vertex = NULL;
    IDirect3DPixelShader9 *pixel = NULL;
    HRESULT result = *source == 'v' ? CALL(device, CreateVertexShader, tokens, &vertex)
                                    : CALL(device, CreatePixelShader, tokens, &pixel);
    memory_free(tokens);
    if (FAILED(result)) fail_msg("%s", fixture_last_message());
    if (vertex) {
        OK(device, SetVertexShader, vertex);
        RELEASE(vertex);
    } else if (pixel) {
        OK(device, SetPixelShader, pixel);
        RELEASE(pixel);
    }
}

void use_declaration(const D3DVERTEXELEMENT9 *elements) {
    IDirect3DVertexDeclaration9 *declaration;
    OK(device, CreateVertexDeclaration, elements, &declaration);
    OK(device, SetVertexDeclaration, declaration);
    RELEASE(declaration);
}

void use_transform(D3DTRANSFORMSTATETYPE which, D3DMATRIX matrix) { OK(device, SetTransform, which, &matrix); }

D3DMATRIX scaling_then_translation(float scale, float x, float y, float z) {
    return (D3DMATRIX){.m = {{scale, 0, 0, 0}, {0, scale, 0, 0}, {0, 0, scale, 0}, {x, y, z, 1}}};
}

void use_texture(DWORD sampler, void *texture) {
    IDirect3DBaseTexture9 *base = texture;
    OK(device, SetTexture, sampler, base);
    RELEASE(base);
}

void clear(void) { OK(device, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER | D3DCLEAR_STENCIL, 0, 1, 0); }

uint32_t count_lit(void) {
    IDirect3DSurface9 *target;
    OK(device, GetRenderTarget, 0, &target);
    D3DCOLOR *pixels = fixture_read_surface(target);
    uint32_t count = 0;
    for (uint32_t i = 0; i < FIXTURE_SIZE * FIXTURE_SIZE; i++) count += pixels[i] != 0;
    free(pixels);
    RELEASE(target);
    return count;
}

uint32_t random_below(uint32_t limit) {
    static uint64_t seed = 9;
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((seed >> 32) * limit >> 32);
}

float random_between(float low, float high) { return low + (high - low) * (float)random_below(1 << 20) / (1 << 20); }
