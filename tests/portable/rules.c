/* The rules for pre-transformed vertices, points and lines that docs/pretransformed.md states. */
#include "expect.h"

enum { WIDTH = 512, HEIGHT = 320 };

typedef struct {
    float x, y, z, rhw;
    DWORD color;
} Vertex;

static DWORD pixels[WIDTH * HEIGHT];

static void draw(D3DPRIMITIVETYPE type, UINT count, const Vertex *vertices) {
    DEV(DrawPrimitiveUP, type, count, vertices, sizeof *vertices);
}

static void expect_pixel(int x, int y, DWORD wanted) {
    read_target(pixels);
    expect_color(x, y, pixels[y * WIDTH + x], wanted);
}

static void expect_lit(int wanted) {
    int lit = 0;
    read_target(pixels);
    for (int i = 0; i < WIDTH * HEIGHT; i++) lit += (pixels[i] & 0xffffff) != 0;
    expect("pixels drawn", lit, wanted);
}

static const Vertex zigzag[] = {{50, 250, .5f, 1, 0xff00ffff},
                                {150, 50, .5f, 1, 0xffff0000},
                                {250, 250, .5f, 1, 0xff00ff00},
                                {350, 50, .5f, 1, 0xff0000ff},
                                {450, 250, .5f, 1, 0xffff00ff}};

static void each_point_is_one_pixel(void) {
    draw(D3DPT_POINTLIST, 5, zigzag);
    expect_lit(5);
    for (int i = 0; i < 5; i++) expect_pixel(zigzag[i].x, zigzag[i].y, zigzag[i].color & 0xffffff);
}

static void odd_vertex_is_not_drawn(void) {
    STATE(LASTPIXEL, FALSE);
    draw(D3DPT_LINELIST, 5 / 2, zigzag);
    expect_lit(400);
    expect_pixel(100, 150, 0x808080);
    expect_pixel(450, 250, 0);
}

static void last_pixel_is_drawn_by_default(void) {
    draw(D3DPT_LINELIST, 1, zigzag);
    expect_lit(201);
    expect_pixel(50, 250, 0x00ffff);
    expect_pixel(150, 50, 0xff0000);
}

static void transforms_are_ignored(void) {
    D3DXMATRIX scale;
    DEV(SetTransform, D3DTS_WORLD, D3DXMatrixScaling(&scale, 0, 0, 0));
    draw(D3DPT_POINTLIST, 1, zigzag);
    expect_pixel(50, 250, 0x00ffff);
}

static const Vertex across_the_z_range[] = {
    {10, 9, -.1f, 1, ~0u}, {20, 9, 0, 1, ~0u}, {30, 9, 1, 1, ~0u}, {40, 9, 1.1f, 1, ~0u}};

static void points_outside_the_z_range_are_clipped(void) {
    draw(D3DPT_POINTLIST, 4, across_the_z_range);
    expect_lit(2);
    expect_pixel(20, 9, 0xffffff);
    expect_pixel(30, 9, 0xffffff);
}

static void lines_are_cut_at_the_z_range(void) {
    STATE(ZFUNC, D3DCMP_ALWAYS);
    draw(D3DPT_LINELIST, 1, (Vertex[]){{0, 9, -1, 1, ~0u}, {300, 9, 2, 1, ~0u}});
    expect_pixel(97, 9, 0);
    expect_pixel(103, 9, 0xffffff);
    expect_pixel(197, 9, 0xffffff);
    expect_pixel(203, 9, 0);
}

static const Vertex near_then_far[] = {{9, 9, .2f, 1, 0xffff0000}, {9, 9, .8f, 1, 0xff00ff00}};

static void nearer_point_wins(void) {
    draw(D3DPT_POINTLIST, 2, near_then_far);
    expect_pixel(9, 9, 0xff0000);
}

static void without_a_depth_buffer_the_later_point_wins(void) {
    DEV(SetDepthStencilSurface, NULL);
    STATE(ZENABLE, TRUE);
    draw(D3DPT_POINTLIST, 2, near_then_far);
    expect_pixel(9, 9, 0x00ff00);
}

static void red_to_blue(float red_rhw, float blue_rhw) {
    draw(D3DPT_LINELIST, 1, (Vertex[]){{0, 9, .5f, red_rhw, 0xffff0000}, {400, 9, .5f, blue_rhw, 0xff0000ff}});
}

static void equal_rhw_changes_nothing(void) {
    red_to_blue(7, 7);
    expect_pixel(100, 9, 0xbf0040);
}

static void colour_leans_to_the_higher_rhw(void) {
    red_to_blue(1, 3);
    expect_pixel(100, 9, 0x800080);
    expect_pixel(200, 9, 0x4000bf);
}

static void zero_rhw_takes_the_other_colour(void) {
    red_to_blue(0, 1);
    expect_pixel(20, 9, 0x0000ff);
    expect_pixel(200, 9, 0x0000ff);
}

static void all_zero_rhw_counts_as_equal(void) {
    red_to_blue(0, 0);
    expect_pixel(100, 9, 0xbf0040);
}

static void square(float rhw) {
    draw(D3DPT_TRIANGLESTRIP, 2,
         (Vertex[]){{10, 10, 0, rhw, ~0u}, {30, 10, 0, rhw, ~0u}, {10, 30, 0, rhw, ~0u}, {30, 30, 0, rhw, ~0u}});
}

static void top_left_edges_are_filled(void) {
    square(1);
    expect_lit(400);
    expect_pixel(10, 10, 0xffffff);
    expect_pixel(30, 30, 0);
}

static void huge_rhw_stays_visible(void) {
    square(1e13f);
    expect_lit(400);
}

static void clip_planes_do_not_apply(void) {
    DEV(SetClipPlane, 0, (float[]){0, 0, 0, -1});
    STATE(CLIPPLANEENABLE, 1);
    square(1);
    expect_lit(400);
}

static void the_clipping_state_does_not_matter(void) {
    D3DCAPS9 caps;
    DEV(GetDeviceCaps, &caps);
    expect("CLIPTLVERTS", !!(caps.PrimitiveMiscCaps & D3DPMISCCAPS_CLIPTLVERTS), 1);
    STATE(CLIPPING, FALSE);
    points_outside_the_z_range_are_clipped();
}

static void without_the_depth_test_z_clips_nothing(void) {
    STATE(ZENABLE, FALSE);
    draw(D3DPT_POINTLIST, 4, across_the_z_range);
    expect_lit(4);
}

static void without_a_depth_buffer_z_clips_nothing(void) {
    DEV(SetDepthStencilSurface, NULL);
    draw(D3DPT_POINTLIST, 4, across_the_z_range);
    expect_lit(4);
}

static void triangles_are_cut_at_the_z_range(void) {
    STATE(ZFUNC, D3DCMP_ALWAYS);
    draw(D3DPT_TRIANGLESTRIP, 2,
         (Vertex[]){{.5f, 0, -1, 1, ~0u}, {300.5f, 0, 2, 1, ~0u}, {.5f, 10, -1, 1, ~0u}, {300.5f, 10, 2, 1, ~0u}});
    expect_lit(1000);
    expect_pixel(101, 5, 0xffffff);
}

static void a_vertex_shader_does_not_apply(void) {
    Shaders shaders = make_shaders("vs_1_1\n def c0, 9, 9, 9, 1\n mov oPos, c0\n mov oD0, c0\n", NULL);
    set_shaders(shaders);
    RELEASE(shaders.vertex);
    each_point_is_one_pixel();
}

static void xyzrhw_with_xyz_is_a_position_and_a_weight(void) {
    DEV(SetFVF, D3DFVF_XYZRHW | D3DFVF_XYZ | D3DFVF_DIFFUSE);
    STATE(LIGHTING, FALSE);
    draw(D3DPT_POINTLIST, 1, (Vertex[]){{0, 0, .5f, 1, ~0u}});
    expect_lit(1);
    expect_pixel(WIDTH / 2, HEIGHT / 2, 0xffffff);
}

static void lines_are_textured_by_rhw_too(void) {
    IDirect3DTexture9 *texture;
    D3DLOCKED_RECT lock;
    DEV(CreateTexture, 2, 1, 1, 0, D3DFMT_X8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    CALL(texture, LockRect, 0, &lock, NULL, 0);
    memcpy(lock.pBits, (DWORD[]){0xff0000, 0x00ff00}, 2 * sizeof(DWORD));
    CALL(texture, UnlockRect, 0);
    DEV(SetTexture, 0, (IDirect3DBaseTexture9 *)texture);
    RELEASE(texture);
    DEV(SetFVF, SCREEN_FVF);
    DEV(DrawPrimitiveUP, D3DPT_LINELIST, 1, (ScreenVertex[]){{0, 9, .5f, 1, ~0u, 0, 0}, {400, 9, .5f, 3, ~0u, 1, 0}},
        sizeof(ScreenVertex));
    expect_pixel(97, 9, 0xff0000);
    expect_pixel(103, 9, 0x00ff00);
}

static void points_and_lines_are_lit(void) {
    DEV(SetMaterial, &(D3DMATERIAL9){.Ambient = {1, .5f, 0, 1}});
    DEV(SetFVF, D3DFVF_XYZ);
    STATE(AMBIENT, 0xffffff);
    DEV(DrawPrimitiveUP, D3DPT_POINTLIST, 1, (D3DXVECTOR3[]){{0, .5f, .5f}}, sizeof(D3DXVECTOR3));
    DEV(DrawPrimitiveUP, D3DPT_LINELIST, 1, (D3DXVECTOR3[]){{-.5f, 0, .5f}, {.5f, 0, .5f}}, sizeof(D3DXVECTOR3));
    expect_pixel(WIDTH / 2, HEIGHT / 4, 0xff8000);
    expect_pixel(WIDTH / 2, HEIGHT / 2, 0xff8000);
}

/* Lighting is on, as it is by default, and must leave pre-transformed vertices alone. */
static void begin_case(void) {
    open_device(WIDTH, HEIGHT);
    STATE(LIGHTING, TRUE);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0, 1, 0);
    DEV(SetFVF, D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    DEV(BeginScene);
}

static void end_case(void) {
    DEV(EndScene);
    close_device();
}

int main(void) {
    static const Case cases[] = {
        CASE(each_point_is_one_pixel),
        CASE(odd_vertex_is_not_drawn),
        CASE(last_pixel_is_drawn_by_default),
        CASE(transforms_are_ignored),
        CASE(points_outside_the_z_range_are_clipped),
        CASE(lines_are_cut_at_the_z_range),
        CASE(nearer_point_wins),
        CASE(without_a_depth_buffer_the_later_point_wins),
        CASE(equal_rhw_changes_nothing),
        CASE(colour_leans_to_the_higher_rhw),
        CASE(zero_rhw_takes_the_other_colour),
        CASE(all_zero_rhw_counts_as_equal),
        CASE(top_left_edges_are_filled),
        CASE(huge_rhw_stays_visible),
        CASE(clip_planes_do_not_apply),
        CASE(the_clipping_state_does_not_matter),
        CASE(without_the_depth_test_z_clips_nothing),
        CASE(without_a_depth_buffer_z_clips_nothing),
        CASE(triangles_are_cut_at_the_z_range),
        CASE(a_vertex_shader_does_not_apply),
        CASE(xyzrhw_with_xyz_is_a_position_and_a_weight),
        CASE(lines_are_textured_by_rhw_too),
        CASE(points_and_lines_are_lit),
    };
    return run_cases(cases, ARRAYSIZE(cases), begin_case, end_case);
}
