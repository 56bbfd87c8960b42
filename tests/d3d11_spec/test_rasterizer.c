/* Rasterization, multisampling and the rasterizer stage. The number in each test's name is that of the section of the
 * Direct3D 11.3 functional specification that it checks. */
#include "scene.h"

#define RED_AT(x, y) scene_pixels[y][x][0][0]
#define RASTERIZER(...) scene_rasterizer((D3D11_RASTERIZER_DESC1){.DepthClipEnable = TRUE, __VA_ARGS__})
#define WIREFRAME .FillMode = D3D11_FILL_WIREFRAME

static const int8_t patterns[17][16][2] = {
    [2] = {{4, 4}, {-4, -4}},
    [4] = {{-2, -6}, {6, -2}, {-6, 2}, {2, 6}},
    [8] = {{1, -3}, {-1, 3}, {5, 1}, {-3, -5}, {-5, 5}, {-7, -1}, {3, 7}, {7, -7}},
    [16] = {{1, 1},
            {-1, -3},
            {-3, 2},
            {4, -1},
            {-5, -2},
            {2, 5},
            {5, 3},
            {3, -5},
            {-2, 6},
            {0, -7},
            {-4, -6},
            {-6, 4},
            {-8, 0},
            {7, -4},
            {6, 7},
            {-7, -8}}};

/* Makes a clockwise triangle with its corners at sixteenths of a pixel, so that its edges often meet samples. */
static void make_triangle(SceneVertex corners[3], uint32_t *seed) {
    for (int i = 0; i < 3; i++) {
        *seed = *seed * 1664525 + 1013904223;
        corners[i] = (SceneVertex){(float)(*seed >> 8 & 511) / 16 - 8, (float)(*seed >> 20 & 511) / 16 - 8, 0.5f};
    }
    corners[1].y = *seed >> 30 ? corners[1].y : corners[0].y;
    SceneVertex a = corners[0], b = corners[1], c = corners[2];
    if ((b.x - a.x) * (c.y - a.y) >= (c.x - a.x) * (b.y - a.y)) return;
    corners[1] = c;
    corners[2] = b;
}

/* Returns the samples of a pixel that a clockwise triangle covers by the top-left rule. */
static uint32_t covered_samples(const SceneVertex corners[3], UINT samples, int x, int y) {
    uint32_t mask = (1u << samples) - 1;
    for (UINT i = 0; i < 3 * samples; i++) {
        SceneVertex from = corners[i % 3], to = corners[(i + 1) % 3];
        const int8_t *position = patterns[samples][i / 3];
        double a = from.y - to.y, b = to.x - from.x;
        double side = a * (x + 0.5 + position[0] / 16.0 - from.x) + b * (y + 0.5 + position[1] / 16.0 - from.y);
        if (side < 0 || (side == 0 && !(a > 0 || (a == 0 && b > 0)))) mask &= ~(1u << i / 3);
    }
    return mask;
}

static void s3_4_1_corners_snap_to_the_nearest_256th(IGNORED void **state) {
    for (int i = 0; i < 2; i++) {
        float left = 2.5f + (i ? 0.6f : 0.4f) / 256;
        scene_clear();
        DRAW(TRIANGLELIST, {left, 0}, {40, 0}, {left, 40});
        scene_read();
        assert_near(RED_AT(2, 2), !i);
    }
}

static void s3_5_4_and_16_3_2_each_pixel_is_shaded_once_with_its_coverage(IGNORED void **state) {
    uint32_t seed = 1;
    for (UINT samples = 1; samples <= 8; samples *= 2) {
        scene_target(samples, 0);
        for (int round = 0; round < 12; round++) {
            /* Half of the rounds shade each sample, which must not change what the shader sees. */
            if (round % 6 == 0)
                scene_pixel_shader(round ? ", uint mask : SV_Coverage, uint index : SV_SampleIndex"
                                         : ", uint mask : SV_Coverage",
                                   round ? "return float4(mask, index, 0, 0);" : "return mask;");
            SceneVertex corners[3];
            make_triangle(corners, &seed);
            uint32_t sample_mask = round % 3 ? 255 : 0xdb, pixels = 0, covered = 0;
            DO(OMSetBlendState, NULL, NULL, sample_mask);
            scene_clear();

            D3D11_QUERY_DATA_PIPELINE_STATISTICS statistics;
            ID3D11Asynchronous *query = scene_begin_query(D3D11_QUERY_PIPELINE_STATISTICS);
            scene_draw(TOPOLOGY(TRIANGLELIST), corners, 3);
            scene_end_query(query, &statistics);
            scene_read();
            for (int i = 0; i < SIDE * SIDE; i++) {
                uint32_t mask = covered_samples(corners, samples, i % SIDE, i / SIDE) & sample_mask;
                pixels += mask != 0;
                covered += (uint32_t)__builtin_popcount(mask);
                for (UINT j = 0; j < samples; j++)
                    assert_near(scene_pixels[i / SIDE][i % SIDE][j][0], mask >> j & 1 ? mask : 0);
            }
            assert_int_equal(statistics.PSInvocations, round < 6 ? pixels : covered);
        }
    }
}

static void s3_5_4_samples_blend_and_hide_on_their_own(IGNORED void **state) {
    uint32_t seed = 7;
    scene_vertex_shader(", out nointerpolation float v : V", "v = value.x;");
    scene_pixel_shader(", nointerpolation float v : V", "return v;");
    for (UINT round = 0; round < 4; round++) {
        UINT samples = round % 2 ? 8 : 4, adds = round / 2;
        scene_target(samples, 0);
        if (adds) scene_blend_by_adding();
        SceneVertex corners[15];
        for (size_t i = 0; i < 5; i++) {
            make_triangle(corners + 3 * i, &seed);
            corners[3 * i].value[0] = (float)(1 << i);
        }
        scene_draw(TOPOLOGY(TRIANGLELIST), corners, 15);
        scene_read();
        for (UINT i = 0; i < SIDE * SIDE * samples; i++) {
            int x = (int)(i % SIDE), y = (int)(i / SIDE % SIDE), sample = (int)(i / SIDE / SIDE), expected = 0;
            for (size_t j = 0; j < 5; j++)
                if (covered_samples(corners + 3 * j, samples, x, y) >> sample & 1)
                    expected = (adds ? expected : 0) + (1 << j);
            assert_near(scene_pixels[y][x][sample][0], expected);
        }
    }
}

static void s3_5_5_the_centroid_ignores_depth_but_not_the_sample_mask(IGNORED void **state) {
    scene_vertex_shader(", out float2 p : P", "p = given.xy;");
    scene_pixel_shader(", centroid float2 p : P, uint mask : SV_Coverage",
                       "return float4(p - at.xy, mask, ddx_fine(p.x));");
    for (UINT samples = 4; samples <= 8; samples *= 2) {
        /* The first triangle hides the left halves of column 4. */
        scene_target(samples, 0);
        scene_depth(DXGI_FORMAT_D32_FLOAT, 1, 0);
        DO(OMSetBlendState, NULL, NULL, UINT32_MAX);
        DRAW(TRIANGLELIST, {4.5f, -40, 0.25f}, {4.5f, 80, 0.25f}, {-40, 0, 0.25f});
        scene_cover(0.5f);
        scene_read();
        const float *last = scene_pixels[2][4][samples - 1];
        assert_near(last[0], 0);
        assert_near(last[2], (1 << samples) - 1);
        UINT first_left = samples == 4 ? 0 : 1;
        assert_near(scene_pixels[2][4][first_left][1], patterns[samples][first_left][1] / 16.0f);

        /* Column 5 is a helper, and takes the first sample of the mask, as column 4 does. */
        DO(OMSetBlendState, NULL, NULL, 12);
        DRAW(TRIANGLELIST, {5, -40, 0}, {5, 80, 0}, {-40, 0, 0});
        scene_read();
        assert_near(scene_pixels[2][4][3][0], patterns[samples][2][0] / 16.0f);
        assert_near(scene_pixels[2][4][3][3], 1);
    }
}

static void s3_5_5_and_3_5_7_varyings_are_extrapolated(IGNORED void **state) {
    scene_vertex_shader(", out float v : V", "v = saturate(value.x);");
    scene_pixel_shader(", float v : V", "return ddx_fine(v);");
    DRAW(TRIANGLELIST, {5, -40, 0, 1, {1}}, {5, 80, 0, 1, {1}}, {1, 0});
    scene_read();
    assert_near(RED_AT(4, 2), 0.25f);

    scene_target(4, 0);
    scene_pixel_shader(", float v : V", "return v;");
    DRAW(TRIANGLELIST, {4.25f, -40, 0, 1, {1}}, {4.25f, 80, 0, 1, {1}}, {0.25f, 0});
    scene_read();
    assert_near(scene_pixels[2][4][2][0], 1.0625f);
}

static void s3_5_6_a_forced_sample_count_needs_no_such_target(IGNORED void **state) {
    uint32_t seed = 3;
    scene_pixel_shader(", uint mask : SV_Coverage",
                       "return float4(mask, GetRenderTargetSamplePosition(GetRenderTargetSampleCount() - 1) * 16, 0);");
    for (UINT round = 0; round < 9; round++) {
        UINT samples = 4u << round % 3, covered = 0;
        RASTERIZER(.ForcedSampleCount = samples);
        SceneVertex corners[3];
        make_triangle(corners, &seed);
        scene_clear();
        ID3D11Asynchronous *query = scene_begin_query(D3D11_QUERY_OCCLUSION);
        scene_draw(TOPOLOGY(TRIANGLELIST), corners, 3);
        scene_read();
        for (int i = 0; i < SIDE * SIDE; i++) {
            uint32_t mask = covered_samples(corners, samples, i % SIDE, i / SIDE);
            covered += (UINT)__builtin_popcount(mask);
            assert_near(RED_AT(i % SIDE, i / SIDE), mask);
            assert_near(scene_pixels[i / SIDE][i % SIDE][0][2], mask ? patterns[samples][samples - 1][1] : 0);
        }
        assert_int_equal(scene_end_occlusion(query), covered);
    }

    scene_target(4, 0);
    RASTERIZER(.ForcedSampleCount = 1);
    DRAW(TRIANGLELIST, {4.6f, -400}, {4.6f, 400}, {-400, 0});
    assert_near(scene_sum(), 5 * SIDE * 4);
    GIVES(E_INVALIDARG, gpu, CreateRasterizerState1,
          &(D3D11_RASTERIZER_DESC1){D3D11_FILL_SOLID, D3D11_CULL_NONE, .ForcedSampleCount = 3}, NULL);
}

static void s19_2_4_the_center_pattern_covers_whole_pixels(IGNORED void **state) {
    scene_target(4, D3D11_CENTER_MULTISAMPLE_PATTERN);
    scene_pixel_shader("", "return 1 + GetRenderTargetSamplePosition(0).x;");
    DRAW(TRIANGLELIST, {4.6f, -400}, {4.6f, 400}, {-400, 0});
    assert_near(scene_sum(), 5 * SIDE * 4);
}

static void s3_4_3_an_aliased_line_leaves_out_its_last_pixel_and_takes_all_samples(IGNORED void **state) {
    scene_target(4, 0);
    scene_blend_by_adding();
    DRAW(LINESTRIP, {1.5f, 1.5f}, {9.5f, 1.5f}, {9.5f, 6.5f});
    assert_near(scene_sum(), 4 * (8 + 5));
    assert_near(RED_AT(9, 1), 1);
    assert_near(RED_AT(9, 6), 0);
}

static void s3_4_4_an_antialiased_line_adds_up_to_its_area(IGNORED void **state) {
    RASTERIZER(.AntialiasedLineEnable = TRUE);
    scene_blend((D3D11_RENDER_TARGET_BLEND_DESC1){TRUE, FALSE, D3D11_BLEND_SRC_ALPHA, D3D11_BLEND_ONE,
                                                  D3D11_BLEND_OP_ADD, D3D11_BLEND_ONE, D3D11_BLEND_ONE,
                                                  D3D11_BLEND_OP_ADD},
                NULL);
    for (int step = 0; step < 12; step++) {
        float x = 6 * cosf((float)step * 0.55f), y = 6 * sinf((float)step * 0.55f);
        scene_clear();
        DRAW(LINELIST, {8.2f - x, 7.9f - y}, {8.2f + x, 7.9f + y});
        assert_true(scene_is_near(scene_sum(), 12, 0.1f));
    }

    /* Nothing shows where two segments meet, and all of a pixel's samples get the same. */
    scene_target(4, 0);
    scene_vertex_shader(", out float v : V", "v = given.x;");
    scene_pixel_shader(", float v : V", "return float4(1, v, 0, 1);");
    DRAW(LINESTRIP, {1, 4.75f}, {7.3f, 4.75f}, {15, 4.75f});
    scene_read();
    for (int x = 1; x < 15; x++) {
        assert_near(scene_pixels[4][x][x % 4][0], 0.75f);
        assert_near(scene_pixels[5][x][x % 4][0], 0.25f);
    }
    assert_true(scene_is_near(scene_pixels[4][2][0][1], 2.5f * 0.75f, 0.01f));
}

static void s3_4_5_a_quadrilateral_line_is_1_4_wide_with_any_samples(IGNORED void **state) {
    RASTERIZER(.MultisampleEnable = TRUE, .AntialiasedLineEnable = TRUE, .CullMode = D3D11_CULL_FRONT);
    DRAW(LINELIST, {2, 4}, {12, 4}, {14.5f, 9}, {14.5f, 1});
    assert_near(scene_sum(), 2 * 10 + 8);

    /* It reaches into the target from outside. */
    scene_clear();
    DRAW(LINELIST, {2, -0.1f}, {12, -0.1f});
    assert_near(scene_sum(), 10);

    scene_target(4, 0);
    DRAW(LINELIST, {2, 4}, {12, 4});
    assert_near(scene_sum(), 6 * 10);
}

static void s3_4_6_a_point_is_a_square_of_one_pixel(IGNORED void **state) {
    RASTERIZER(.CullMode = D3D11_CULL_FRONT);
    DRAW(POINTLIST, {4, 4});
    assert_near(scene_sum(), 1);
    assert_near(RED_AT(3, 3), 1);

    scene_target(8, 0);
    DRAW(POINTLIST, {4.1f, 4.3f}, {0, 8.5f});
    assert_near(scene_sum(), 8 + 4);
}

static void s15_4_depth_is_clipped_or_clamped_and_nan_discards(IGNORED void **state) {
    scene_pixel_shader("", "return float4(1, at.z, 0, 0);");
    for (BOOL clips = 0; clips < 2; clips++) {
        scene_rasterizer((D3D11_RASTERIZER_DESC1){.DepthClipEnable = clips});
        scene_clear();
        DRAW(TRIANGLELIST, {0, 0, NAN}, {40, 0}, {0, 40}, {NAN, 0}, {40, 0}, {0, 40}, {0, 0, 0, NAN}, {40, 0}, {0, 40});
        DRAW(TRIANGLELIST, {0, 0, 0.5f, -1}, {40, 0, 0.5f, -1}, {0, 40, 0.5f, -1});
        assert_near(scene_sum(), 0);

        DRAW(TRIANGLELIST, {0, 0, -0.5f}, {32, 0, 3.5f}, {0, 400, -0.5f});
        assert_near(scene_sum(), SIDE * (clips ? 8 : 16));
        assert_near(scene_pixels[0][15][0][1], clips ? 0 : 1.4375f); /* 16.3.1: the shader's depth is not clamped. */
    }
}

static void s15_16_1_huge_coordinates_are_clipped(IGNORED void **state) {
    for (int power = 5; power < 34; power += 4) {
        float far = powf(10, (float)power);
        scene_clear();
        DRAW(TRIANGLELIST, {-far, -far}, {3 * far, -far}, {-far, 3 * far});
        assert_near(scene_sum(), SIDE * SIDE);
        scene_clear();
        DRAW(TRIANGLELIST, {-far, 4}, {far, 4}, {8, far});
        assert_near(scene_sum(), SIDE * 12);
    }
}

static void s15_4_1_distances_clip_samples_and_cull_whole_primitives(IGNORED void **state) {
    static const struct {
        float clip[3], cull[3], samples;
    } cases[] = {{{-4.5f, 35.5f, -4.5f}, {0}, 11.5f * SIDE * 4},
                 {{1, NAN, 1}, {0}, 0},
                 {{INFINITY, 1, 1}, {0}, SIDE * SIDE * 4},
                 {{0}, {-1, -1, 0}, SIDE * SIDE * 4},
                 {{0}, {-1, NAN, -1}, 0}};
    scene_target(4, 0);
    scene_vertex_shader(", out float a : SV_ClipDistance, out float b : SV_CullDistance", "a = value.x; b = value.y;");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const float *clip = cases[i].clip, *cull = cases[i].cull;
        scene_clear();
        DRAW(TRIANGLELIST, {0, 0, 0, 1, {clip[0], cull[0]}}, {40, 0, 0, 1, {clip[1], cull[1]}},
             {0, 40, 0, 1, {clip[2], cull[2]}});
        assert_near(scene_sum(), cases[i].samples);
    }

    /* An edge between two culled corners stays, if its triangle does. The shader can read both distances. */
    RASTERIZER(WIREFRAME);
    scene_pixel_shader(", float a : SV_ClipDistance, float b : SV_CullDistance", "return a * b;");
    DRAW(TRIANGLELIST, {1.5f, 1.5f, 0, 1, {3, -1}}, {12.5f, 1.5f, 0, 1, {3, -1}}, {1.5f, 12.5f, 0, 1, {3, 1}});
    scene_read();
    assert_near(RED_AT(6, 1), -3);
}

static void s15_6_and_15_7_viewport_and_scissor_bound_the_drawing(IGNORED void **state) {
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){2.75f, 1, 5.5f, 4.75f, 0.25f, 0.75f});
    scene_pixel_shader("", "return float4(1, at.z, 0, 0);");
    DRAW(TRIANGLELIST, {-40, -40, 0.25f}, {200, -40, 0.25f}, {-40, 200, 0.25f});
    assert_near(scene_sum(), 6 * 4);
    assert_near(scene_pixels[2][4][0][1], 0.375f);

    scene_clear();
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){-32768, -32768, 65535, 65535, 0, 1});
    RASTERIZER(.ScissorEnable = TRUE);
    scene_cover(0);
    assert_near(scene_sum(), 0);
    DO(RSSetScissorRects, 1, &(D3D11_RECT){-5, 3, 7, INT32_MAX});
    scene_cover(0);
    assert_near(scene_sum(), 7 * 13);

    scene_clear();
    DO(RSSetViewports, 0, NULL);
    scene_cover(0);
    assert_near(scene_sum(), 0);
}

static void s15_10_the_bias_follows_the_depth_format(IGNORED void **state) {
    static const struct {
        DXGI_FORMAT format;
        INT steps;
        float slope, clamp, bias;
    } cases[] = {
        {DXGI_FORMAT_D16_UNORM, 6553, 0, 0, 0.1f},        {DXGI_FORMAT_D24_UNORM_S8_UINT, -(1 << 20), 0, 0, -0.0625f},
        {DXGI_FORMAT_D32_FLOAT, 1 << 20, 0, 0, 0.03125f}, {DXGI_FORMAT_D32_FLOAT, 0, 8, 0, 0.04f},
        {DXGI_FORMAT_D32_FLOAT, 0, 8, 0.01f, 0.01f},      {DXGI_FORMAT_D32_FLOAT, 0, -8, -0.01f, -0.01f}};
    scene_pixel_shader("", "return at.z;");
    for (size_t i = 0; i < 3 * COUNT_OF(cases); i++) {
        /* A wireframe takes its triangle's bias, and a plain line takes none. */
        size_t which = i / 3, kind = i % 3;
        scene_depth(cases[which].format, 1, 0);
        RASTERIZER(.FillMode = kind ? D3D11_FILL_WIREFRAME : D3D11_FILL_SOLID, .DepthBias = cases[which].steps,
                   .SlopeScaledDepthBias = cases[which].slope, .DepthBiasClamp = cases[which].clamp);
        scene_draw(kind < 2 ? TOPOLOGY(TRIANGLELIST) : TOPOLOGY(LINELIST),
                   (SceneVertex[]){{0, 2.5f, 0.2f}, {16, 2.5f, 0.2f}, {0, 42.5f, 0.4f}}, 3);
        scene_read();
        assert_near(RED_AT(8, 2), 0.2f + (kind < 2 ? cases[which].bias : 0));
    }
}

static void s15_11_and_15_12_facing_follows_the_snapped_corners(IGNORED void **state) {
    scene_pixel_shader(", uint is_front : SV_IsFrontFace", "return is_front ? 1 : -1;");
    for (int i = 0; i < 24; i++) {
        BOOL is_reversed = i & 1, is_wire = i >> 1 & 1, is_clockwise = i >> 2 & 1,
             is_front = is_clockwise != is_reversed;
        D3D11_CULL_MODE cull = D3D11_CULL_NONE + i / 8;
        RASTERIZER(.FillMode = is_wire ? D3D11_FILL_WIREFRAME : D3D11_FILL_SOLID, .CullMode = cull,
                   .FrontCounterClockwise = is_reversed);
        SceneVertex right = {15.5f, 2.5f}, below = {0.5f, 12.5f};
        scene_clear();
        DRAW(TRIANGLELIST, {0.5f, 2.5f}, is_clockwise ? right : below, is_clockwise ? below : right);
        DRAW(TRIANGLELIST, {0.5f, 14.5f}, {15.5f, 14.5f}, {8.5f, is_clockwise ? 14.501f : 14.499f});
        DRAW(LINELIST, {0.5f, 0.5f}, {15.5f, 0.5f});
        scene_read();
        assert_near(RED_AT(6, 2), cull == (is_front ? D3D11_CULL_FRONT : D3D11_CULL_BACK) ? 0 : is_front ? 1 : -1);
        assert_near(RED_AT(6, 14), is_wire && cull != D3D11_CULL_BACK ? -1 : 0);
        assert_near(RED_AT(6, 0), 1);
    }
}

static void s15_13_a_wireframe_has_no_edges_from_the_clipper(IGNORED void **state) {
    RASTERIZER(WIREFRAME, .SlopeScaledDepthBias = 1);
    scene_vertex_shader(", out nointerpolation float v : V", "v = value.x;");
    scene_pixel_shader(", nointerpolation float v : V", "return float4(v, at.z, 0, 0);");
    DRAW(TRIANGLELIST, {2.5f, 2.5f, 0.5f, 1, {7}}, {14.5f, 2.5f, 0.5f}, {2.5f, 14.5f, -0.5f});
    scene_read();
    assert_near(RED_AT(12, 4), 7);
    assert_near(scene_pixels[2][6][0][1], 0.5f + 1.0f / 12);
    for (int y = 7; y < SIDE; y++) assert_near(RED_AT(5, y), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(s3_4_1_corners_snap_to_the_nearest_256th),
        SCENE_TEST(s3_5_4_and_16_3_2_each_pixel_is_shaded_once_with_its_coverage),
        SCENE_TEST(s3_5_4_samples_blend_and_hide_on_their_own),
        SCENE_TEST(s3_5_5_the_centroid_ignores_depth_but_not_the_sample_mask),
        SCENE_TEST(s3_5_5_and_3_5_7_varyings_are_extrapolated),
        SCENE_TEST(s3_5_6_a_forced_sample_count_needs_no_such_target),
        SCENE_TEST(s19_2_4_the_center_pattern_covers_whole_pixels),
        SCENE_TEST(s3_4_3_an_aliased_line_leaves_out_its_last_pixel_and_takes_all_samples),
        SCENE_TEST(s3_4_4_an_antialiased_line_adds_up_to_its_area),
        SCENE_TEST(s3_4_5_a_quadrilateral_line_is_1_4_wide_with_any_samples),
        SCENE_TEST(s3_4_6_a_point_is_a_square_of_one_pixel),
        SCENE_TEST(s15_4_depth_is_clipped_or_clamped_and_nan_discards),
        SCENE_TEST(s15_16_1_huge_coordinates_are_clipped),
        SCENE_TEST(s15_4_1_distances_clip_samples_and_cull_whole_primitives),
        SCENE_TEST(s15_6_and_15_7_viewport_and_scissor_bound_the_drawing),
        SCENE_TEST(s15_10_the_bias_follows_the_depth_format),
        SCENE_TEST(s15_11_and_15_12_facing_follows_the_snapped_corners),
        SCENE_TEST(s15_13_a_wireframe_has_no_edges_from_the_clipper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
