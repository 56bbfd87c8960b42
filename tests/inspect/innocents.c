/* Correct programs that look like one of the mistakes in mistakes.c. `innocents NAME` runs one, and `rhw run --check`
 * must find nothing. With no argument, it lists the names. */
#include "cases.h"

/* Clockwise, with a fourth float that is a weight or padding. */
static const float corners[][4] = {{-1, -1, 0, 1}, {-1, 1, .5f, 1}, {1, -1, 0, 1}};

static void draw_corners(DWORD fvf) {
    DEV(SetFVF, fvf);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, corners, sizeof *corners);
}

static void normals_for_a_pixel_shader(void) {
    use_shaders(NULL, "ps_3_0\ndcl_normal v0\nmov oC0, v0\n");
    draw_on_screen(D3DFVF_XYZRHW | D3DFVF_NORMAL);
}

static void mesh_that_follows_one_bone(void) { draw_corners(D3DFVF_XYZB1); }

static void shader_that_is_still_set(void) {
    use_shaders("vs_1_1\ndcl_position v0\nmov oPos, v0\n", NULL);
    draw_on_screen(SCREEN_FVF);
    draw_corners(D3DFVF_XYZ);
    draw_on_screen(SCREEN_FVF);
}

/* The program does its own perspective, and leaves clipping and culling to the device. */
static void software_transform(void) {
    screen_triangle[1].rhw = .1f;
    screen_triangle[1].z = 1.5f;
    draw_on_screen(SCREEN_FVF);
    screen_triangle[1].x = -20;
    draw_on_screen(SCREEN_FVF);
}

static void unused_vertices_of_zeros(void) {
    memset(screen_triangle, 0, sizeof screen_triangle);
    draw_on_screen(SCREEN_FVF);
}

static void screen_pass_without_depth(void) {
    DEV(SetDepthStencilSurface, NULL);
    draw_on_screen(SCREEN_FVF);
    DEV(SetDepthStencilSurface, depth);
    draw_corners(D3DFVF_XYZ);
}

static void text_at_the_nearest_depth(void) {
    use_fresh_depth_buffer();
    for (int i = 0; i < 3; i++) screen_triangle[i].z = 0;
    draw_on_screen(SCREEN_FVF);
}

static void depth_that_was_copied(void) {
    IDirect3DSurface9 *fresh;
    use_fresh_depth_buffer();
    DEV(GetDepthStencilSurface, &fresh);
    DEV(EndScene);
    DEV(StretchRect, depth, NULL, fresh, NULL, D3DTEXF_NONE);
    DEV(BeginScene);
    draw_corners(D3DFVF_XYZ);
    RELEASE(fresh);
}

static void lines_and_a_point_in_one_buffer(void) {
    IDirect3DVertexBuffer9 *buffer;
    DEV(CreateVertexBuffer, 5 * sizeof *corners, 0, 0, D3DPOOL_MANAGED, &buffer, NULL);
    DEV(SetStreamSource, 0, buffer, 0, sizeof *corners);
    DEV(SetFVF, D3DFVF_XYZ);
    DEV(DrawPrimitive, D3DPT_LINELIST, 0, 2);
    DEV(DrawPrimitive, D3DPT_POINTLIST, 4, 1);
    RELEASE(buffer);
}

static void draw_lit(BOOL has_light, D3DMATERIAL9 material) {
    STATE(LIGHTING, TRUE);
    DEV(LightEnable, 0, has_light);
    DEV(SetMaterial, &material);
    draw_corners(D3DFVF_XYZ);
}

static void lighting_under_a_texture(void) {
    use_texture();
    STAGE(0, COLOROP, D3DTOP_SELECTARG1);
    draw_lit(FALSE, (D3DMATERIAL9){0});
}

static void glowing_lines(void) { draw_lit(TRUE, (D3DMATERIAL9){.Emissive = {1, 0, 0, 1}}); }
static void black_shadow(void) { draw_lit(FALSE, (D3DMATERIAL9){.Diffuse.a = .5f}); }

static void lights_in_a_later_pass(void) {
    draw_lit(FALSE, (D3DMATERIAL9){0});
    glowing_lines();
}

static void card_that_turns_away(void) {
    draw_corners(D3DFVF_XYZ);
    DEV(Present, NULL, NULL, NULL, NULL);
    STATE(CULLMODE, D3DCULL_CW);
    draw_corners(D3DFVF_XYZ);
}

/* The floor fills the view, though none of its corners is in it. */
static void back_face_over_a_floor(void) {
    static const float floor[][3] = {{-9, -9, .5f}, {0, 9, .5f}, {9, -9, .5f}};
    DEV(SetFVF, D3DFVF_XYZ);
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, floor, sizeof *floor);
    STATE(CULLMODE, D3DCULL_CW);
    draw_corners(D3DFVF_XYZ);
}

static void two_sided_mesh(void) {
    WORD indices[96][3];
    for (int i = 0; i < 96; i++) memcpy(indices[i], i % 2 ? (WORD[]){0, 1, 2} : (WORD[]){0, 2, 1}, sizeof *indices);
    DEV(SetFVF, D3DFVF_XYZ);
    DEV(DrawIndexedPrimitiveUP, D3DPT_TRIANGLELIST, 0, 3, 96, indices, D3DFMT_INDEX16, corners, sizeof *corners);
}

static void draw_with_scene(D3DVIEWPORT9 viewport) {
    draw_corners(D3DFVF_XYZ);
    DEV(SetViewport, &viewport);
    draw_corners(D3DFVF_XYZ);
}

static void folded_panel(void) { draw_with_scene((D3DVIEWPORT9){0, 0, 0, SIDE, 0, 1}); }
static void weapon_in_front(void) { draw_with_scene((D3DVIEWPORT9){0, 0, SIDE, SIDE, 0, 0}); }

static void moving_sprite(void) {
    use_texture();
    draw_on_screen(SCREEN_FVF);
    move_screen_triangle(.5f);
    draw_on_screen(SCREEN_FVF);
}

static void filter_between_texels(void) {
    use_texture();
    use_shaders(NULL, "ps_2_0\ndcl t0\ndcl_2d s0\ntexld r0, t0, s0\nadd r1, t0, c0\ntexld r1, r1, s0\n"
                      "add r0, r0, r1\nmov oC0, r0\n");
    move_screen_triangle(.5f);
    draw_on_screen(SCREEN_FVF);
}

static void readback_that_tries_a_stretch(void) {
    IDirect3DSurface9 *copy;
    DEV(CreateOffscreenPlainSurface, SIDE, SIDE, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &copy, NULL);
    if (FAILED(IDirect3DDevice9_StretchRect(device, target, NULL, copy, NULL, D3DTEXF_NONE)))
        DEV(GetRenderTargetData, target, copy);
    RELEASE(copy);
}

static void draw_in_direct3d11(const char *source, DXGI_FORMAT format) {
    static const float positions[][3] = {{-1, -1, 0}, {-1, 1, .5f}, {1, -1, 0}};
    Program program =
        make_program(source, &(D3D11_INPUT_ELEMENT_DESC){.SemanticName = "POSITION", .Format = format}, 1);
    ID3D11Buffer *buffer = make_buffer(D3D11_BIND_VERTEX_BUFFER, positions, sizeof positions);
    set_program(&program);
    DO(IASetVertexBuffers, 0, 1, &buffer, &(UINT){sizeof *positions}, &(UINT){0});
    DO(ClearDepthStencilView, screen_depth.depth, D3D11_CLEAR_DEPTH, 1, 0);
    DO(Draw, 3, 0);
}

static void three_floats_fetched_as_four_11(void) {
    draw_in_direct3d11("float4 vs(float3 p : POSITION) : SV_Position { return float4(p, 1); }",
                       DXGI_FORMAT_R32G32B32A32_FLOAT);
}

static void empty_slot_for_a_branch_11(void) {
    draw_in_direct3d11("cbuffer Wind : register(b1) { float4 wind; };\n"
                       "float4 vs(float4 p : POSITION) : SV_Position { [branch] if (p.x > 5) p += wind; return p; }",
                       DXGI_FORMAT_R32G32B32_FLOAT);
}

static void empty_slot_for_an_unread_output_11(void) {
    draw_in_direct3d11(
        "float4 size;\n"
        "void vs(float4 p : POSITION, out float4 q : SV_Position, out float4 c : COLOR, out float4 t : T) {\n"
        "    q = c = p;\n"
        "    t = p * size;\n"
        "}\n"
        "float4 ps(float4 q : SV_Position, float4 c : COLOR, float4 t : T) : SV_Target { return c; }",
        DXGI_FORMAT_R32G32B32_FLOAT);
}

/* The constants look like a transposed matrix, but the last four are the count of a loop and other settings. */
static void settings_that_look_like_a_matrix_11(void) {
    static const float settings[4][4] = {{1, 0, 0, 3}, {0, 1, 0, 4}, {0, 0, 1, 5}, {0, 0, 0, 1}};
    fill_buffer(make_constants(0, sizeof settings), settings, sizeof settings);
    draw_in_direct3d11("float4 waves[3]; uint count;\n"
                       "float4 vs(float4 p : POSITION) : SV_Position {\n"
                       "    [loop] for (uint i = 0; i < count; i++) p.x += sin(dot(p, waves[i % 3]));\n"
                       "    return p;\n"
                       "}",
                       DXGI_FORMAT_R32G32B32_FLOAT);
}

static const Case cases[] = {CASE(normals_for_a_pixel_shader),
                             CASE(mesh_that_follows_one_bone),
                             CASE(shader_that_is_still_set),
                             CASE(software_transform),
                             CASE(unused_vertices_of_zeros),
                             CASE(screen_pass_without_depth),
                             CASE(text_at_the_nearest_depth),
                             CASE(depth_that_was_copied),
                             CASE(lines_and_a_point_in_one_buffer),
                             CASE(lighting_under_a_texture),
                             CASE(glowing_lines),
                             CASE(black_shadow),
                             CASE(lights_in_a_later_pass),
                             CASE(card_that_turns_away),
                             CASE(back_face_over_a_floor),
                             CASE(two_sided_mesh),
                             CASE(folded_panel),
                             CASE(weapon_in_front),
                             CASE(moving_sprite),
                             CASE(filter_between_texels),
                             CASE(readback_that_tries_a_stretch),
                             CASE(three_floats_fetched_as_four_11),
                             CASE(empty_slot_for_a_branch_11),
                             CASE(empty_slot_for_an_unread_output_11),
                             CASE(settings_that_look_like_a_matrix_11)};

int main(int argc, char **argv) { return run_case(cases, ARRAYSIZE(cases), argc > 1 ? argv[1] : NULL); }
