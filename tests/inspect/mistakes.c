/* `mistakes NAME wrong` makes the mistake that `rhw run --check` calls NAME, and `mistakes NAME right` is its twin.
 * What follows "_in_" or is "_11" in a name only tells cases of one mistake apart. */
#include "cases.h"

static BOOL is_wrong;
/* A position, and a normal or padding. */
static const float corners[][6] = {
    {-1, -1, 0, 0, 0, -1}, {-1, 1, .5f, 0, 0, -1}, {1, -1, 0, 0, 0, -1}, {1, 1, 0, 0, 0, -1}};

static void draw_corners(DWORD fvf, UINT stride) {
    DEV(SetFVF, fvf);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, corners, stride);
}

static void draw_from_buffer(UINT vertices, UINT lines) {
    IDirect3DVertexBuffer9 *buffer;
    DEV(CreateVertexBuffer, vertices * sizeof *corners, 0, 0, D3DPOOL_MANAGED, &buffer, NULL);
    DEV(SetStreamSource, 0, buffer, 0, sizeof *corners);
    DEV(SetFVF, D3DFVF_XYZ);
    DEV(DrawPrimitive, D3DPT_LINELIST, 0, lines);
    RELEASE(buffer);
}

static void use_matrix_shader(void) { use_shaders("vs_1_1\ndcl_position v0\nm4x4 oPos, v0, c0\n", NULL); }

static D3DXMATRIX make_camera(BOOL transposes) {
    D3DXMATRIX view, projection, both;
    D3DXMatrixLookAtLH(&view, &(D3DXVECTOR3){1, 2, -5}, &(D3DXVECTOR3){0, 0, 0}, &(D3DXVECTOR3){0, 1, 0});
    D3DXMatrixMultiply(&both, &view, D3DXMatrixPerspectiveFovLH(&projection, .8f, 1, 1, 20));
    return transposes ? *D3DXMatrixTranspose(&both, &both) : both;
}

static void transposed_matrix(void) {
    D3DXMATRIX camera = make_camera(!is_wrong);
    use_matrix_shader();
    DEV(SetVertexShaderConstantF, 0, camera.m[0], 4);
    draw_corners(D3DFVF_XYZ, sizeof *corners);
}

static void transposed_matrix_in_set_transform(void) {
    D3DXMATRIX camera = make_camera(is_wrong);
    DEV(SetTransform, D3DTS_PROJECTION, (D3DMATRIX *)&camera);
    STATE(CULLMODE, D3DCULL_NONE);
    draw_corners(D3DFVF_XYZ, sizeof *corners);
}

static void xyzrhw_with_normal(void) { draw_on_screen(D3DFVF_XYZRHW | (is_wrong ? D3DFVF_NORMAL : 0)); }
static void xyzrhw_with_xyz(void) { draw_on_screen(D3DFVF_XYZRHW | (is_wrong ? D3DFVF_XYZ : 0)); }

static void xyzrhw_with_shader(void) {
    if (is_wrong) use_matrix_shader();
    draw_on_screen(SCREEN_FVF);
}

static void z_out_of_range(void) {
    screen_triangle[1].z = is_wrong ? 2 : 1;
    draw_on_screen(SCREEN_FVF);
}

static void zero_rhw(void) {
    screen_triangle[2].rhw = !is_wrong;
    draw_on_screen(SCREEN_FVF);
}

static void no_depth_buffer(void) {
    DEV(SetDepthStencilSurface, NULL);
    STATE(ZENABLE, is_wrong);
    draw_on_screen(SCREEN_FVF);
}

static void depth_not_cleared(void) {
    use_fresh_depth_buffer();
    if (!is_wrong) DEV(Clear, 0, NULL, D3DCLEAR_ZBUFFER, 0, 1, 0);
    draw_on_screen(SCREEN_FVF);
}

static void vertex_left_over(void) { draw_from_buffer(is_wrong ? 5 : 4, 2); }
static void past_the_buffer(void) { draw_from_buffer(4, is_wrong ? 4 : 2); }

static void short_stride(void) {
    STATE(CULLMODE, D3DCULL_NONE);
    draw_corners(D3DFVF_XYZ | D3DFVF_NORMAL, is_wrong ? 12 : sizeof *corners);
}

static void light(BOOL has_light, DWORD normal) {
    STATE(LIGHTING, TRUE);
    DEV(LightEnable, 0, has_light);
    draw_corners(D3DFVF_XYZ | normal, sizeof *corners);
}

static void lighting_without_normals(void) { light(TRUE, is_wrong ? 0 : D3DFVF_NORMAL); }
static void lighting_without_lights(void) { light(!is_wrong, D3DFVF_NORMAL); }

static void all_culled(void) {
    STATE(CULLMODE, is_wrong ? D3DCULL_CW : D3DCULL_CCW);
    draw_corners(D3DFVF_XYZ, sizeof *corners);
}

static void draw_in_viewport(DWORD side, float max_depth) {
    DEV(SetViewport, &(D3DVIEWPORT9){0, 0, side, side, 0, max_depth});
    draw_corners(D3DFVF_XYZ, sizeof *corners);
}

static void empty_viewport(void) { draw_in_viewport(is_wrong ? 0 : SIDE, 1); }
static void empty_depth_range(void) { draw_in_viewport(SIDE, !is_wrong); }

static void half_pixel(void) {
    use_texture();
    if (is_wrong) move_screen_triangle(.5f);
    draw_on_screen(SCREEN_FVF);
}

static void failed_call(void) { IDirect3DDevice9_SetStreamSourceFreq(device, 0, is_wrong ? 0 : 1); }

static void failed_call_in_readback(void) {
    IDirect3DSurface9 *copy;
    DEV(CreateOffscreenPlainSurface, SIDE, SIDE, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &copy, NULL);
    if (is_wrong) IDirect3DDevice9_StretchRect(device, target, NULL, copy, NULL, D3DTEXF_NONE);
    RELEASE(copy);
}

static void draw_in_direct3d11(BOOL transposes, UINT constant_bytes, UINT vertices) {
    static const char source[] =
        "float4x4 camera; float4 color;\n"
        "float4 vs(float4 position : POSITION) : SV_Position { return mul(position, camera); }\n"
        "float4 ps() : SV_Target { return color; }\n";
    D3DXMATRIX constants[2] = {make_camera(transposes)};
    Program program = make_program(
        source, &(D3D11_INPUT_ELEMENT_DESC){.SemanticName = "POSITION", .Format = DXGI_FORMAT_R32G32B32_FLOAT}, 1);
    ID3D11Buffer *buffer = make_buffer(D3D11_BIND_VERTEX_BUFFER, corners, sizeof corners);
    set_program(&program);
    fill_buffer(make_constants(0, constant_bytes), constants, constant_bytes);
    DO(IASetVertexBuffers, 0, 1, &buffer, &(UINT){sizeof *corners}, &(UINT){0});
    DO(ClearDepthStencilView, screen_depth.depth, D3D11_CLEAR_DEPTH, 1, 0);
    DO(Draw, vertices, 0);
}

static void transposed_matrix_11(void) { draw_in_direct3d11(!is_wrong, 80, 3); }
static void small_constant_buffer_11(void) { draw_in_direct3d11(TRUE, is_wrong ? 64 : 80, 3); }
static void small_constant_buffer_in_an_output_11(void) {
    Program program = make_program("float4 color;\n"
                                   "void vs(out float4 p : SV_Position, out float4 c : COLOR) { p = 0; c = color; }\n"
                                   "float4 ps(float4 p : SV_Position, float4 c : COLOR) : SV_Target { return c; }",
                                   NULL, 0);
    set_program(&program);
    if (!is_wrong) make_constants(0, 16);
    DO(ClearDepthStencilView, screen_depth.depth, D3D11_CLEAR_DEPTH, 1, 0);
    DO(Draw, 3, 0);
}

static void vertex_left_over_11(void) { draw_in_direct3d11(TRUE, 80, is_wrong ? 4 : 3); }
static void past_the_buffer_11(void) { draw_in_direct3d11(TRUE, 80, is_wrong ? 6 : 3); }

static const Case cases[] = {CASE(transposed_matrix),
                             CASE(transposed_matrix_in_set_transform),
                             CASE(xyzrhw_with_normal),
                             CASE(xyzrhw_with_xyz),
                             CASE(xyzrhw_with_shader),
                             CASE(z_out_of_range),
                             CASE(zero_rhw),
                             CASE(no_depth_buffer),
                             CASE(depth_not_cleared),
                             CASE(vertex_left_over),
                             CASE(past_the_buffer),
                             CASE(short_stride),
                             CASE(lighting_without_normals),
                             CASE(lighting_without_lights),
                             CASE(all_culled),
                             CASE(empty_viewport),
                             CASE(empty_depth_range),
                             CASE(half_pixel),
                             CASE(failed_call),
                             CASE(failed_call_in_readback),
                             CASE(transposed_matrix_11),
                             CASE(small_constant_buffer_11),
                             CASE(small_constant_buffer_in_an_output_11),
                             CASE(vertex_left_over_11),
                             CASE(past_the_buffer_11)};

/* With no arguments, lists the names. */
int main(int argc, char **argv) {
    is_wrong = argc == 3 && !strcmp(argv[2], "wrong");
    return run_case(cases, ARRAYSIZE(cases), argc > 1 ? argv[1] : NULL);
}
