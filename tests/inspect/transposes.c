/* Scenes with matrices, in both APIs and both packings. `transposes right` draws them all as they should be, in view
 * and out of it. `transposes NUMBER` draws one with a matrix transposed, and prints that matrix's place. With no
 * argument, it prints how many such numbers there are. */
#include "kit11.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, MATRICES = 3, VARIANTS = 4, NEVER_WRONG = -1 };

typedef D3DXMATRIX Maker(void);

/* The shader has the vertex `p`, and the matrices m[0] to m[2]. */
typedef struct {
    const char *position;
    Maker *makers[MATRICES];
    int wrong; /* The matrix that the mistake transposes. */
} Scene;

/* Where the object is. The right scenes are drawn with it all round the camera. */
static D3DXVECTOR3 place = {1, -2, 3};

static D3DXMATRIX times(D3DXMATRIX left, D3DXMATRIX right) { return *D3DXMatrixMultiply(&left, &left, &right); }
static D3DXMATRIX inverse(D3DXMATRIX matrix) { return *D3DXMatrixInverse(&matrix, NULL, &matrix); }
static D3DXMATRIX transposed(D3DXMATRIX matrix) { return *D3DXMatrixTranspose(&matrix, &matrix); }

static D3DXMATRIX look(D3DXVECTOR3 eye, D3DXVECTOR3 at) {
    return *D3DXMatrixLookAtLH(&(D3DXMATRIX){0}, &eye, &at, &(D3DXVECTOR3){0, 1, 0});
}

static D3DXMATRIX perspective(float near_z, float far_z) {
    return *D3DXMatrixPerspectiveFovLH(&(D3DXMATRIX){0}, D3DX_PI / 2, 1, near_z, far_z);
}

static D3DXMATRIX world(void) { return *D3DXMatrixTranslation(&(D3DXMATRIX){0}, place.x, place.y, place.z); }
static D3DXMATRIX turned(void) { return times(*D3DXMatrixRotationY(&(D3DXMATRIX){0}, .7f), world()); }
static D3DXMATRIX normals(void) { return transposed(inverse(turned())); }
static D3DXMATRIX view(void) { return look((D3DXVECTOR3){3, 4, -12}, (D3DXVECTOR3){0, 0, 0}); }
static D3DXMATRIX front_view(void) { return look((D3DXVECTOR3){0, 0, -15}, (D3DXVECTOR3){0, 0, 0}); }
static D3DXMATRIX projection(void) { return perspective(.1f, 100); }
static D3DXMATRIX reversed(void) { return perspective(100, .1f); }
static D3DXMATRIX right_handed(void) { return *D3DXMatrixPerspectiveFovRH(&(D3DXMATRIX){0}, 1, 1, .5f, 100); }
static D3DXMATRIX camera(void) { return times(view(), projection()); }
static D3DXMATRIX front_camera(void) { return times(front_view(), projection()); }
static D3DXMATRIX all_in_one(void) { return times(turned(), camera()); }
static D3DXMATRIX pixels(void) { return *D3DXMatrixOrthoOffCenterLH(&(D3DXMATRIX){0}, 0, 8, 8, 0, 0, 1); }
static D3DXMATRIX sun(void) { return times(view(), *D3DXMatrixOrthoLH(&(D3DXMATRIX){0}, 9, 9, 5, 20)); }
static D3DXMATRIX tight_spot(void) { return times(times(world(), front_view()), perspective(14, 16)); }
static D3DXMATRIX unprojection(void) { return inverse(perspective(1, 9)); }

static D3DXMATRIX cube_face(void) {
    return times(times(world(), look((D3DXVECTOR3){0, 0, 0}, (D3DXVECTOR3){-1, 0, 0})), projection());
}

static D3DXMATRIX shadow(void) {
    return times(world(), *D3DXMatrixShadow(&(D3DXMATRIX){0}, &(D3DXVECTOR4){2, 1, 3, 1}, &(D3DXPLANE){0, 1, 0, 0}));
}

/* Its near plane is a mirror's. */
static D3DXMATRIX oblique(void) {
    D3DXMATRIX matrix = projection();
    matrix._23 = .8f;
    matrix._33 = .6f;
    matrix._43 = -.5f;
    return matrix;
}

#define CHAIN "mul(mul(mul(p, m[0]), m[1]), m[2])"
#define PAIR "mul(mul(p, m[0]), m[1])"

static const Scene scenes[] = {
    {"mul(p, m[0])", {all_in_one}, 0},
    {"mul(p, m[0])", {cube_face}, 0},
    {"mul(float4(p.xy, 0, 1), m[0])", {pixels}, 0},
    {"mul(p, m[0]).xyww", {all_in_one}, 0},
    {CHAIN, {turned, view, projection}, 0},
    {CHAIN, {turned, view, projection}, 1},
    {CHAIN, {turned, view, projection}, 2},
    {CHAIN, {world, front_view, right_handed}, 1},
    {CHAIN, {world, front_view, right_handed}, 2},
    {CHAIN, {turned, view, reversed}, 2},
    {PAIR, {turned, sun}, 1},
    {"mul(p, mul(m[0], m[1]))", {turned, camera}, 0},
    {"mul(p, mul(m[0], m[1]))", {turned, camera}, 1},
    {"mul(float4(mul(p, m[0]).xyz, 1), m[1])", {world, front_camera}, 1},
    /* Skinning, with a palette that the vertex indexes. */
    {"mul(mul(p, m[p.x > 5]) * .75 + mul(p, m[p.x < 5]) * .25, m[2])", {turned, world, camera}, 1},
    /* Billboards: one is spread in view space, and one undoes the view's rotation with its transpose. */
    {"mul(mul(mul(float4(0, 0, 0, 1), m[0]), m[1]) + float4(p.xy, 0, 0), m[2])", {world, view, projection}, 2},
    {"mul(float4(m[0][3].xyz + mul(m[1], p).xyz, 1), m[2])", {world, view, camera}, 2},
    /* An outline, along a normal that has a w of 1. */
    {"mul(mul(p, m[0]) + float4(mul(p, m[1]).xyz, 0) / 9, m[2])", {turned, normals, camera}, 2},
    {PAIR, {shadow, camera}, 1},
    {CHAIN, {unprojection, turned, camera}, 2},
    {CHAIN, {turned, front_view, oblique}, NEVER_WRONG},
    {"mul(p, m[0])", {tight_spot}, NEVER_WRONG},
};

static const float corners[][3] = {{-1, -1, 0}, {-1, 1, .5f}, {1, -1, 0}, {-1, -1, 0}, {1, -1, 0}, {-1, 1, .5f}};

static void draw_in_direct3d9(const char *source, const D3DXMATRIX *matrices) {
    ID3DBlob *code = compile_hlsl(source, "vs", "vs_2_0");
    IDirect3DVertexShader9 *shader;
    DEV(CreateVertexShader, code->lpVtbl->GetBufferPointer(code), &shader);
    DEV(SetVertexShader, shader);
    DEV(SetFVF, D3DFVF_XYZ);
    DEV(SetVertexShaderConstantF, 0, (const float *)matrices, 4 * MATRICES);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 2, corners, sizeof *corners);
    RELEASE(shader);
    RELEASE(code);
}

static void draw_in_direct3d11(const char *source, const D3DXMATRIX *matrices) {
    Program program = make_program(
        source, &(D3D11_INPUT_ELEMENT_DESC){.SemanticName = "POSITION", .Format = DXGI_FORMAT_R32G32B32_FLOAT}, 1);
    ID3D11Buffer *vertices = make_buffer(D3D11_BIND_VERTEX_BUFFER, corners, sizeof corners);
    set_program(&program);
    fill_buffer(make_constants(0, MATRICES * sizeof *matrices), matrices, MATRICES * sizeof *matrices);
    DO(IASetVertexBuffers, 0, 1, &vertices, &(UINT){sizeof *corners}, &(UINT){0});
    DO(Draw, 6, 0);
}

static void draw(const Scene *scene, int variant, BOOL is_wrong) {
    BOOL is_row_major = variant % 2, is_direct3d11 = variant / 2;
    D3DXMATRIX matrices[MATRICES] = {0};
    for (int i = 0; i < MATRICES && scene->makers[i]; i++) {
        BOOL transposes = !is_row_major != (is_wrong && i == scene->wrong);
        matrices[i] = transposes ? transposed(scene->makers[i]()) : scene->makers[i]();
    }

    char source[512];
    snprintf(source, sizeof source, "%s float4x4 m[3]; float4 vs(float4 p : POSITION) : SV_Position { return %s; }",
             is_row_major ? "row_major" : "", scene->position);
    (is_direct3d11 ? draw_in_direct3d11 : draw_in_direct3d9)(source, matrices);

    if (is_wrong && is_direct3d11) printf("b0 at byte %d:\n", 64 * scene->wrong);
    if (is_wrong && !is_direct3d11) printf("c%d-c%d:\n", 4 * scene->wrong, 4 * scene->wrong + 3);
}

static void open_devices(void) {
    open_device(SIDE, SIDE);
    DEV(Clear, 0, NULL, D3DCLEAR_ZBUFFER, 0, 1, 0);
    open_device11(SIDE, SIDE);
    DO(ClearDepthStencilView, screen_depth.depth, D3D11_CLEAR_DEPTH, 1, 0);
}

static void close_devices(void) {
    close_device11();
    close_device();
}

static void draw_all_right(void) {
    static const D3DXVECTOR3 places[] = {{0, 0, 0}, {1, 0, 0}, {0, 0, 1}, {-15, 12, 0}, {0, 0, -40}, {0, 3, 500}};
    for (size_t i = 0; i < ARRAYSIZE(places) * ARRAYSIZE(scenes); i++) {
        place = places[i % ARRAYSIZE(places)];
        open_devices();
        for (int variant = 0; variant < VARIANTS; variant++) draw(&scenes[i / ARRAYSIZE(places)], variant, FALSE);
        close_devices();
    }
}

int main(int argc, char **argv) {
    int mistakes = 0;
    while (scenes[mistakes / VARIANTS].wrong != NEVER_WRONG) mistakes += VARIANTS;

    if (argc == 1) {
        printf("%d\n", mistakes);
    } else if (!strcmp(argv[1], "right")) {
        draw_all_right();
    } else {
        unsigned long number = strtoul(argv[1], NULL, 10) % (unsigned)mistakes;
        open_devices();
        draw(&scenes[number / VARIANTS], (int)(number % VARIANTS), TRUE);
        close_devices();
    }
    return 0;
}
