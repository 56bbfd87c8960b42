/* Packing, operand order and a transposed upload, in all eight combinations and in both APIs. Each of the three undoes
 * HLSL's default, so an odd number of them gives v * M, and an even number gives v * transpose(M). */
#include "expect.h"
#include "kit11.h"

#include <math.h>

enum { SIDE = 64, ROW_MAJOR = 1, SWAPPED = 2, TRANSPOSED = 4 };

/* As it is meant, it moves a small square right and up. Transposed, it shears the square and leaves it in the middle.
 */
static const D3DXMATRIX movement = {.m = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {.5f, .25f, 0, 1}}};
static const float square[6][4] = {{-.125f, -.125f, .5f, 1}, {-.125f, .125f, .5f, 1}, {.125f, .125f, .5f, 1},
                                   {-.125f, -.125f, .5f, 1}, {.125f, .125f, .5f, 1},  {.125f, -.125f, .5f, 1}};
static DWORD pixels[SIDE * SIDE];

static const char *source_for(int choices) {
    static char source[256];
    snprintf(source, sizeof source,
             "%s float4x4 m;\nfloat4 vs(float4 v : POSITION) : SV_Position { return %s; }\n"
             "float4 ps() : SV_Target { return 1; }",
             choices & ROW_MAJOR ? "row_major" : "", choices & SWAPPED ? "mul(m, v)" : "mul(v, m)");
    return source;
}

static D3DXMATRIX uploaded(int choices) {
    D3DXMATRIX transposed;
    return choices & TRANSPOSED ? *D3DXMatrixTranspose(&transposed, &movement) : movement;
}

/* Undoes the predicted transform at each pixel's centre. Those too near the square's edge are left out. */
static void expect_picture(int choices, float center) {
    BOOL is_right = __builtin_popcount(choices) % 2;
    int wrong = 0, covered = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        int column = i % SIDE, row = i / SIDE;
        float x = (column + center) * 2 / SIDE - 1, y = 1 - (row + center) * 2 / SIDE;
        float w = 1 / (1 - .5f * x - .25f * y);
        float reach = is_right ? fmaxf(fabsf(x - .5f), fabsf(y - .25f)) : w * fmaxf(fabsf(x), fabsf(y));
        if (fabsf(reach - .125f) > .001f) wrong += (reach < .125f) != (pixels[i] != 0);
        covered += pixels[i] != 0;
    }
    printf("    choices %d: %d pixels, %s\n", choices, covered, is_right ? "moved" : "sheared");
    expect("pixels that are not as predicted", wrong, 0);
}

/* With a column in each register the code is four dp4, and otherwise a mul and three mad. */
static void expect_code(int choices, const char *profile) {
    ID3DBlob *code = compile_hlsl(source_for(choices), "vs", profile), *listing;
    check(D3DDisassemble(code->lpVtbl->GetBufferPointer(code), code->lpVtbl->GetBufferSize(code), 0, NULL, &listing),
          "D3DDisassemble");
    const char *text = listing->lpVtbl->GetBufferPointer(listing);
    BOOL has_dots = !(choices & ROW_MAJOR) == !(choices & SWAPPED);
    int count = 0;
    for (const char *at = text; (at = strstr(at + 1, has_dots ? "dp4 " : "mad "));) count++;
    expect(has_dots ? "dp4" : "mad", count, has_dots ? 4 : 3);
    RELEASE(listing);
    RELEASE(code);
}

static void direct3d9(void) {
    for (int choices = 0; choices < 8; choices++) {
        open_device(SIDE, SIDE);
        ID3DBlob *vs = compile_hlsl(source_for(choices), "vs", "vs_2_0"),
                 *ps = compile_hlsl(source_for(choices), "ps", "ps_2_0");
        Shaders shaders;
        DEV(CreateVertexShader, vs->lpVtbl->GetBufferPointer(vs), &shaders.vertex);
        DEV(CreatePixelShader, ps->lpVtbl->GetBufferPointer(ps), &shaders.pixel);
        set_shaders(shaders);
        D3DXMATRIX matrix = uploaded(choices);
        DEV(SetVertexShaderConstantF, 0, &matrix._11, 4);
        DEV(SetFVF, D3DFVF_XYZW);
        DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0, 1, 0);
        DEV(BeginScene);
        DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 2, square, sizeof *square);
        DEV(EndScene);
        read_target(pixels);
        expect_picture(choices, 0);
        expect_code(choices, "vs_2_0");
        RELEASE(vs), RELEASE(ps), RELEASE(shaders.vertex), RELEASE(shaders.pixel);
        close_device();
    }
}

static void direct3d11(void) {
    static const D3D11_INPUT_ELEMENT_DESC position = {.SemanticName = "POSITION",
                                                      .Format = DXGI_FORMAT_R32G32B32A32_FLOAT};
    for (int choices = 0; choices < 8; choices++) {
        open_device11(SIDE, SIDE);
        Program program = make_program(source_for(choices), &position, 1);
        ID3D11Buffer *vertices = make_buffer(D3D11_BIND_VERTEX_BUFFER, square, sizeof square);
        D3DXMATRIX matrix = uploaded(choices);
        fill_buffer(make_constants(0, sizeof matrix), &matrix, sizeof matrix);
        set_program(&program);
        set_targets(1, &screen, NULL);
        DO(IASetVertexBuffers, 0, 1, &vertices, &(UINT){sizeof *square}, &(UINT){0});
        DO(ClearRenderTargetView, screen.target, (float[4]){0});
        DO(Draw, 6, 0);
        read_screen(pixels);
        expect_picture(choices, .5f);
        expect_code(choices, "vs_4_0");
        close_device11();
    }
}

static void nothing(void) {}

int main(void) {
    static const Case cases[] = {CASE(direct3d9), CASE(direct3d11)};
    return run_cases(cases, ARRAYSIZE(cases), nothing, nothing);
}
