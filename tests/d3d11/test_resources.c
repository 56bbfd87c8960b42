/* The contents of resources: copies, clears, and every format in every use that the device offers for it. */
#include "format/dxgi.h"
#include "rig.h"

static void *make_texture(DXGI_FORMAT format, UINT bind) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(format, bind);
    void *texture;
    MAKE(Texture2D, &texture, &desc, NULL);
    return texture;
}

static void boxes_go_where_they_are_sent_or_nowhere(IGNORED void **state) {
    void *other = make_texture(DXGI_FORMAT_R8G8B8A8_UINT, 0);
    DO(UpdateSubresource, other, 0, &(D3D11_BOX){2, 3, 0, 4, 4, 1}, (uint32_t[]){RED, GREEN}, 8, 0);
    DO(CopySubresourceRegion, canvas, 0, 15, 0, 0, other, 0, &(D3D11_BOX){2, 3, 0, 4, 4, 1});
    assert_logged("inside both");
    assert_int_equal(rig_pixel(canvas, 15, 0), BLACK);
    DO(CopySubresourceRegion, canvas, 0, 14, 0, 0, other, 0, &(D3D11_BOX){2, 3, 0, 4, 4, 1});
    assert_int_equal(rig_pixel(canvas, 15, 0), GREEN);
    DO(CopyResource, canvas, make_texture(DXGI_FORMAT_R32_UINT, 0));
    assert_logged("families");
    DO(CopySubresourceRegion, make_texture(DXGI_FORMAT_D32_FLOAT, D3D11_BIND_DEPTH_STENCIL), 0, 0, 0, 0,
       make_texture(DXGI_FORMAT_R32_FLOAT, 0), 0, &(D3D11_BOX){0, 0, 0, 4, 4, 1});
    assert_logged("only whole");
}

static void a_default_texture_may_ask_for_access_in_vain(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R8_UNORM, D3D11_BIND_SHADER_RESOURCE);
    desc.CPUAccessFlags = D3D11_CPU_ACCESS_WRITE;
    void *texture;
    MAKE(Texture2D, &texture, &desc, NULL);
    GIVES(E_INVALIDARG, context, Map, texture, 0, D3D11_MAP_WRITE, 0, &(D3D11_MAPPED_SUBRESOURCE){0});
    assert_logged("D3D11_USAGE_DEFAULT");
}

static void blocks_are_copied_to_whole_numbers(IGNORED void **state) {
    void *packed = make_texture(DXGI_FORMAT_BC1_UNORM, 0), *words = make_texture(DXGI_FORMAT_R32G32_UINT, 0);
    DO(UpdateSubresource, packed, 0, &(D3D11_BOX){4, 8, 0, 8, 12, 1}, (uint32_t[]){11, 22}, 8, 0);
    DO(CopySubresourceRegion, words, 0, 1, 0, 0, packed, 0, NULL);
    assert_int_equal(rig_pixel(words, 5, 2), 22);
}

static void rectangles_and_buffers_are_cleared(IGNORED void **state) {
    DO(ClearView, (void *)canvas_view, (float[]){0, 1, 0, 1}, (D3D11_RECT[]){{-5, 0, 2, 1}, {15, 15, 99, 99}}, 2);
    assert_true(rig_pixel(canvas, 1, 0) == GREEN && rig_pixel(canvas, 2, 0) == BLACK &&
                rig_pixel(canvas, 15, 15) == GREEN);
    void *buffer = rig_buffer(D3D11_BIND_RENDER_TARGET, 0, 0, NULL, 16), *view;
    MAKE(
        RenderTargetView, &view, buffer,
        &(D3D11_RENDER_TARGET_VIEW_DESC){DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_RTV_DIMENSION_BUFFER, .Buffer = {{1}, {2}}});
    DO(ClearRenderTargetView, view, (float[]){1, 0, 0, 1});
    uint32_t words[4];
    rig_read(buffer, 0, 0, words, sizeof words);
    assert_memory_equal(words, ((uint32_t[]){0, RED, RED, 0}), sizeof words);
}

static void a_view_is_cleared_beyond_the_other_targets(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_D16_UNORM, D3D11_BIND_DEPTH_STENCIL);
    desc.Width = desc.Height = 4;
    void *texture, *view;
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(DepthStencilView, &view, texture, NULL);
    DO(OMSetRenderTargets, 1, &canvas_view, view);
    DO(ClearRenderTargetView, canvas_view, (float[]){1, 0, 0, 1});
    assert_int_equal(rig_pixel(canvas, 15, 15), RED);
}

/* The first stored channel of a texture, loaded by a shader, in 255ths or as the integer that it is. */
static uint32_t first_channel(DXGI_FORMAT format, ID3D11Resource *texture, void *const shaders[2]) {
    ID3D11ShaderResourceView *view;
    OK(gpu, CreateShaderResourceView, texture, NULL, &view);
    DO(OMSetRenderTargets, 1, &canvas_view, NULL);
    DO(PSSetShaderResources, 0, 1, &view);
    DO(PSSetShader, shaders[format_is_integer(format_from_dxgi(format)->format)], NULL, 0);
    DO(Draw, 3, 0);
    com_release(view);
    return rig_pixel(canvas, 0, 0) >> (format == DXGI_FORMAT_A8_UNORM ? 24 : 0) & 255;
}

static void every_target_format_holds_what_is_drawn(IGNORED void **state) {
    void *writers[] = {rig_shader("float4 main() : SV_Target { return 1; }", "ps_4_0"),
                       rig_shader("uint4 main() : SV_Target { return 3; }", "ps_4_0")};
    void *readers[] = {
        rig_shader("Texture2D t; float4 main() : SV_Target { return t.Load(0); }", "ps_4_0"),
        rig_shader("Texture2D<uint4> t; float4 main() : SV_Target { return t.Load(0) / 3.0; }", "ps_4_0")};
    int count = 0;
    for (DXGI_FORMAT format = 0; format < 200; format++) {
        UINT support;
        if (FAILED(CALL(gpu, CheckFormatSupport, format, &support)) || !(support & D3D11_FORMAT_SUPPORT_RENDER_TARGET))
            continue;
        void *texture = make_texture(format, D3D11_BIND_RENDER_TARGET | D3D11_BIND_SHADER_RESOURCE);
        ID3D11RenderTargetView *view;
        MAKE(RenderTargetView, &view, texture, NULL);
        DO(OMSetRenderTargets, 1, &view, NULL);
        DO(PSSetShader, writers[format_is_integer(format_from_dxgi(format)->format)], NULL, 0);
        DO(Draw, 3, 0);
        if (first_channel(format, texture, readers) != 255) fail_msg("format %u loses what is drawn", format);
        count++;
    }
    assert_int_equal(count, 48);
}

static void every_packed_format_is_read(IGNORED void **state) {
    static const struct {
        DXGI_FORMAT format;
        uint32_t block[4], red;
    } cases[] = {{DXGI_FORMAT_BC1_UNORM, {0xf800}, 255},
                 {DXGI_FORMAT_BC3_UNORM_SRGB, {0, 0, 0xb800}, 130},
                 {DXGI_FORMAT_BC4_SNORM, {64}, 129},
                 {DXGI_FORMAT_BC5_UNORM, {77}, 77},
                 {DXGI_FORMAT_BC6H_UF16, {3 | 462 << 5}, 128},
                 {DXGI_FORMAT_BC7_UNORM, {0x40 | 50 << 7}, 100},
                 {DXGI_FORMAT_R9G9B9E5_SHAREDEXP, {15u << 27 | 128}, 64},
                 {DXGI_FORMAT_R32G32B32_FLOAT, {0x3e800000}, 64}};
    void *reader =
        rig_shader("Texture2D t; SamplerState s; float4 main() : SV_Target { return t.Sample(s, 0); }", "ps_4_0");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const FormatInfo *info = format_info(format_from_dxgi(cases[i].format)->format);
        void *texture = make_texture(cases[i].format, D3D11_BIND_SHADER_RESOURCE);
        DO(UpdateSubresource, texture, 0, &(D3D11_BOX){0, 0, 0, info->block_width, info->block_height, 1},
           cases[i].block, 0, 0);
        assert_in_range(first_channel(cases[i].format, texture, (void *[]){reader, NULL}), cases[i].red - 1,
                        cases[i].red + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(boxes_go_where_they_are_sent_or_nowhere),
        RIG_TEST(a_default_texture_may_ask_for_access_in_vain),
        RIG_TEST(blocks_are_copied_to_whole_numbers),
        RIG_TEST(rectangles_and_buffers_are_cleared),
        RIG_TEST(a_view_is_cleared_beyond_the_other_targets),
        RIG_TEST(every_target_format_holds_what_is_drawn),
        RIG_TEST(every_packed_format_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
