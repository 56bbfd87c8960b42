/* Clear, ColorFill, StretchRect, UpdateSurface, multisampling and Present. */
#include "d3d9/objects.h"
#include "format/d3d9.h"
#include <stdlib.h>

static uint32_t count_color(IDirect3DSurface9 *surface, D3DCOLOR color) {
    D3DSURFACE_DESC desc;
    OK(surface, GetDesc, &desc);
    D3DCOLOR *pixels = fixture_read_surface(surface);
    uint32_t count = 0;
    for (uint32_t i = 0; i < desc.Width * desc.Height; i++) count += pixels[i] == color;
    free(pixels);
    return count;
}

TEST(clear_is_cut_by_viewport_scissor_and_rectangles) {
    const D3DRECT rects[] = {{INT32_MIN, INT32_MIN, 20, 20}, {30, 30, INT32_MAX, INT32_MAX}, {40, 40, 10, 10}};
    OK(device, SetViewport, &(D3DVIEWPORT9){10, 10, UINT32_MAX, UINT32_MAX, 0, 1});
    OK(device, SetScissorRect, &(RECT){0, 0, 35, 40});
    OK(device, SetRenderState, D3DRS_SCISSORTESTENABLE, TRUE);
    OK(device, Clear, COUNT_OF(rects), rects, D3DCLEAR_TARGET, RED, 0, 0);
    assert_int_equal(count_color(back_buffer(0), RED), 10 * 10 + 5 * 10);
}

TEST(clear_reaches_every_target_but_fails_whole_without_depth) {
    IDirect3DSurface9 *second = make_target(FIXTURE_SIZE, D3DFMT_A16B16G16R16F, 0);
    OK(device, SetRenderTarget, 2, second);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, GREEN, 0, 0);
    OK(device, SetDepthStencilSurface, NULL);
    REFUSED(device, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, RED, 0, 0);
    assert_color(fixture_pixel(3, 3), GREEN, 0);
    assert_color(fixture_surface_pixel(second, 3, 3), GREEN, 0);
    RELEASE(second);
}

TEST(color_fill_fills_plain_surfaces_of_any_format) {
    static const D3DFORMAT formats[] = {D3DFMT_A8R8G8B8, D3DFMT_R5G6B5, D3DFMT_R8G8B8, D3DFMT_A32B32G32R32F,
                                        D3DFMT_DXT1};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        IDirect3DSurface9 *surface = make_plain(16, formats[i], D3DPOOL_DEFAULT);
        OK(device, ColorFill, surface, NULL, BLUE);
        OK(device, ColorFill, surface, &(RECT){4, 8, 12, 12}, RED);
        REFUSED(device, ColorFill, surface, &(RECT){4, 8, 20, 12}, RED);
        assert_int_equal(count_color(surface, RED), 32);
        assert_int_equal(count_color(surface, BLUE), 256 - 32);
        RELEASE(surface);
    }
}

TEST(stretch_rect_scales_filters_and_converts) {
    IDirect3DSurface9 *from = make_target(2, D3DFMT_R5G6B5, 0), *plain = make_plain(2, D3DFMT_R5G6B5, D3DPOOL_DEFAULT);
    OK(device, ColorFill, from, NULL, RED);
    OK(device, ColorFill, from, &(RECT){1, 0, 2, 2}, BLUE);
    OK(device, StretchRect, from, NULL, back_buffer(0), &(RECT){8, 8, 24, 12}, D3DTEXF_POINT);
    assert_int_equal(count_color(back_buffer(0), BLUE), 8 * 4);
    OK(device, StretchRect, from, NULL, back_buffer(0), &(RECT){0, 0, 1, 1}, D3DTEXF_LINEAR);
    assert_color(fixture_pixel(0, 0), 0xff800080, 1);
    REFUSED(device, StretchRect, from, NULL, plain, NULL, D3DTEXF_NONE);
    REFUSED(device, StretchRect, from, &(RECT){2, 0, 0, 2}, back_buffer(0), NULL, D3DTEXF_NONE);
    REFUSED(device, StretchRect, from, NULL, back_buffer(0), NULL, D3DTEXF_ANISOTROPIC);
    RELEASE(from);
    RELEASE(plain);
}

TEST(update_surface_places_a_rectangle) {
    IDirect3DTexture9 *from = make_texture(8, 1, 0, D3DPOOL_SYSTEMMEM);
    fixture_fill_level(from, 0, &(RECT){2, 2, 4, 5}, 0, GREEN);
    OK(device, UpdateSurface, level_of(from, 0), &(RECT){2, 2, 4, 5}, back_buffer(0), &(POINT){62, 61});
    REFUSED(device, UpdateSurface, level_of(from, 0), &(RECT){2, 2, 4, 5}, back_buffer(0), &(POINT){63, 61});
    REFUSED(device, UpdateSurface, level_of(from, 0), NULL, back_buffer(0), &(POINT){-1, 0});
    assert_int_equal(count_color(back_buffer(0), GREEN), 6);
    assert_color(fixture_pixel(63, 63), GREEN, 0);
    RELEASE(from);
}

TEST(multisampled_edges_resolve_to_their_coverage) {
    /* Its right edge runs through the centres of column 8. */
    static const float half[][4] = {{8, -100, 0, 1}, {8, 100, 0, 1}, {-100, 0, 0, 1}};
    OK(device, SetDepthStencilSurface, NULL);
    OK(device, SetFVF, D3DFVF_XYZRHW);
    for (D3DMULTISAMPLE_TYPE samples = 2; samples <= 4; samples += 2) {
        IDirect3DSurface9 *target = make_target(16, D3DFMT_A8R8G8B8, samples);
        IDirect3DSurface9 *copy = make_plain(16, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM);
        OK(device, SetRenderTarget, 0, target);
        OK(device, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, half, sizeof *half);
        assert_color(fixture_pixel(7, 4), WHITE, 0);
        assert_color(fixture_pixel(8, 4), 0x80808080, 1);
        REFUSED(device, GetRenderTargetData, target, copy);
        RELEASE(target);
        RELEASE(copy);
    }
}

TEST(depth_is_copied_whole_and_resolved_to_a_texture) {
    IDirect3DSurface9 *first, *second;
    IDirect3DTexture9 *texture;
    OK(device, GetDepthStencilSurface, &first);
    OK(device, CreateDepthStencilSurface, FIXTURE_SIZE, FIXTURE_SIZE, D3DFMT_D24S8, 0, 0, FALSE, &second, NULL);
    OK(device, CreateTexture, FIXTURE_SIZE, FIXTURE_SIZE, 1, D3DUSAGE_DEPTHSTENCIL, D3DFMT_INTZ, D3DPOOL_DEFAULT,
       &texture, NULL);
    fixture_draw_quad(RED, 0.25f);
    REFUSED(device, StretchRect, first, &(RECT){0, 0, 8, 8}, second, &(RECT){0, 0, 8, 8}, D3DTEXF_NONE);
    OK(device, StretchRect, first, NULL, second, NULL, D3DTEXF_NONE);
    OK(device, SetDepthStencilSurface, second);
    OK(device, SetTexture, 0, BASE(texture));
    OK(device, SetRenderState, D3DRS_POINTSIZE, 0x7fa05000);
    show_level(texture, 0);
    assert_in_range(fixture_pixel(9, 9) >> 16 & 0xff, 63, 64);
    RELEASE(first);
    RELEASE(second);
    RELEASE(texture);
}

TEST(the_null_format_draws_depth_alone) {
    IDirect3DSurface9 *nothing = make_target(FIXTURE_SIZE, MAKEFOURCC('N', 'U', 'L', 'L'), 0);
    OK(device, SetRenderTarget, 0, nothing);
    fixture_draw_quad(RED, 0.25f);
    OK(device, SetRenderTarget, 0, back_buffer(0));
    fixture_draw_quad(GREEN, 0.5f);
    assert_color(fixture_pixel(9, 9), 0, 0);
    RELEASE(nothing);
}

static D3DCOLOR front_pixel(void) {
    IDirect3DSurface9 *copy = make_plain(FIXTURE_SIZE, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM);
    OK(device, GetFrontBufferData, 0, copy);
    D3DCOLOR pixel = fixture_surface_pixel(copy, 9, 9);
    RELEASE(copy);
    return pixel;
}

static void present_color(D3DCOLOR color) {
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, color, 1, 0);
    OK(device, Present, NULL, NULL, NULL, NULL);
}

TEST(the_front_buffer_stays_while_the_next_frame_is_drawn) {
    present_color(RED);
    assert_color(front_pixel(), RED, 0);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, GREEN, 0, 0);
    assert_color(front_pixel(), RED, 0);
    OK(device, Present, NULL, NULL, NULL, NULL);
    OK(device, SetViewport, &(D3DVIEWPORT9){0, 0, 16, 16, 0, 1});
    fixture_draw_quad(BLUE, 0);
    assert_color(front_pixel(), GREEN, 0);
    assert_color(fixture_pixel(9, 9), BLUE, 0);
    assert_color(fixture_pixel(30, 30), GREEN, 0);
}

TEST(several_back_buffers_take_turns) {
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    parameters.BackBufferCount = 2;
    parameters.BackBufferFormat = D3DFMT_R5G6B5;
    parameters.MultiSampleType = D3DMULTISAMPLE_4_SAMPLES;
    OK(device, Reset, &parameters);
    OK(device, ColorFill, back_buffer(1), NULL, BLUE);
    present_color(RED);
    assert_color(fixture_pixel(9, 9), BLUE, 0);
    present_color(GREEN);
    assert_color(front_pixel(), GREEN, 0);
    assert_color(fixture_surface_pixel(back_buffer(1), 9, 9), RED, 0);
}

TEST(gamma_and_the_cursor_are_kept) {
    D3DGAMMARAMP ramp, read;
    CALL(device, GetGammaRamp, 0, &ramp);
    assert_int_equal(ramp.green[255], 0xffff);
    ramp.blue[3] = 77;
    CALL(device, SetGammaRamp, 0, 0, &ramp);
    CALL(device, GetGammaRamp, 0, &read);
    assert_memory_equal(&read, &ramp, sizeof ramp);

    IDirect3DSurface9 *good = make_plain(32, D3DFMT_A8R8G8B8, D3DPOOL_SCRATCH),
                      *odd = make_plain(24, D3DFMT_A8R8G8B8, D3DPOOL_SCRATCH);
    REFUSED(device, SetCursorProperties, 0, 0, odd);
    OK(device, SetCursorProperties, 0, 0, good);
    assert_false(CALL(device, ShowCursor, TRUE));
    assert_true(CALL(device, ShowCursor, FALSE));
    RELEASE(good);
    RELEASE(odd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(clear_is_cut_by_viewport_scissor_and_rectangles),
        DEVICE_TEST(clear_reaches_every_target_but_fails_whole_without_depth),
        DEVICE_TEST(color_fill_fills_plain_surfaces_of_any_format),
        DEVICE_TEST(stretch_rect_scales_filters_and_converts),
        DEVICE_TEST(update_surface_places_a_rectangle),
        DEVICE_TEST(multisampled_edges_resolve_to_their_coverage),
        DEVICE_TEST(depth_is_copied_whole_and_resolved_to_a_texture),
        DEVICE_TEST(the_null_format_draws_depth_alone),
        DEVICE_TEST(the_front_buffer_stays_while_the_next_frame_is_drawn),
        DEVICE_TEST(several_back_buffers_take_turns),
        DEVICE_TEST(gamma_and_the_cursor_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
