/* The pixel shader stage and the output merger. The number in each test's name is that of the section of the Direct3D
 * 11.3 functional specification that it checks. */
#include "scene.h"

#define PIXEL scene_pixels[2][4][0]
#define DEPTH_TEST(function) TRUE, D3D11_DEPTH_WRITE_MASK_ALL, D3D11_COMPARISON_##function

/* Binds a new target of another format than the scene's. */
static ID3D11Resource *bind_target(DXGI_FORMAT format, const float color[4]) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(format, D3D11_BIND_RENDER_TARGET);
    ID3D11Resource *texture;
    ID3D11RenderTargetView *view;
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(RenderTargetView, &view, texture, NULL);
    DO(ClearRenderTargetView, view, color);
    DO(OMSetRenderTargets, 1, &view, NULL);
    return texture;
}

/* Binds one word of zero as u1, beside the render target. */
static void *bind_counter(void) {
    void *buffer = rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, NULL, 4);
    ID3D11UnorderedAccessView *view;
    MAKE(UnorderedAccessView, &view, buffer, NULL);
    DO(OMSetRenderTargetsAndUnorderedAccessViews, D3D11_KEEP_RENDER_TARGETS_AND_DEPTH_STENCIL, NULL, NULL, 1, 1, &view,
       NULL);
    return buffer;
}

static uint32_t first_word(void *resource) {
    uint32_t word;
    rig_read(resource, 0, 0, &word, sizeof word);
    return word;
}

static void s16_3_and_16_4_inputs_follow_their_modes_through_the_clipper(IGNORED void **state) {
    scene_vertex_shader(", out float a : A, out noperspective float b : B, out nointerpolation uint c : C",
                        "a = b = value.x; c = asuint(value.y);");
    scene_pixel_shader(", float a : A, noperspective float b : B, nointerpolation uint c : C",
                       "return float4(a, b, c == 0x7f800001, at.w);");
    for (int clips = 0; clips < 2; clips++) {
        SceneVertex corners[] = {{0.5f, 0, 0.5f, 1}, {16.5f, 0, clips ? -0.5f : 0.5f, 3, {1}}, {0.5f, 400, 0.5f, 1}};
        memcpy(&corners[0].value[1], &(uint32_t){0x7f800001}, 4);
        scene_draw(TOPOLOGY(TRIANGLELIST), corners, 3);
        scene_read();
        const float expected[] = {0.1f, 0.25f, 1, 1.2f};
        for (int i = 0; i < 4; i++) assert_true(scene_is_near(PIXEL[i], expected[i], 1e-3f));
    }
}

static void s16_3_1_writing_the_input_depth_changes_nothing(IGNORED void **state) {
    const SceneVertex corners[] = {{-3, -1, 0.13f, 2}, {47, 1, 0.91f, 3}, {1, 43, 0.37f}};
    scene_depth(DXGI_FORMAT_D32_FLOAT, 1, 0);
    scene_draw(TOPOLOGY(TRIANGLELIST), corners, 3);
    scene_clear();
    scene_depth_state((D3D11_DEPTH_STENCIL_DESC){DEPTH_TEST(EQUAL)}, 0);
    scene_pixel_shader(", out float depth : SV_Depth", "depth = at.z; return 1;");
    scene_draw(TOPOLOGY(TRIANGLELIST), corners, 3);
    assert_near(scene_sum(), SIDE * SIDE);
}

static void s16_5_attributes_are_pulled_where_the_shader_asks(IGNORED void **state) {
    scene_target(8, 0);
    scene_vertex_shader(", out float2 p : P", "p = given.xy;");
    scene_pixel_shader(", centroid float2 p : P",
                       "return float4(EvaluateAttributeSnapped(p, int2(8, 23)), EvaluateAttributeAtSample(p, 6));");
    scene_cover(0);
    scene_read();
    const float expected[] = {4, 2.9375f, 4.6875f, 2.9375f};
    for (int i = 0; i < 4; i++) assert_near(PIXEL[i], expected[i]);
}

static void s16_9_2_and_17_10_an_output_depth_is_clamped_to_the_viewport(IGNORED void **state) {
    ID3D11Resource *depth = scene_depth(DXGI_FORMAT_D32_FLOAT, 1, 0);
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, SIDE, SIDE, 0.25f, 0.75f});
    scene_vertex_shader(", out nointerpolation float4 v : V", "v = value;");
    scene_pixel_shader(", nointerpolation float4 v : V, out float depth : SV_Depth",
                       "depth = v[(uint)at.x % 4]; return 1;");
    DRAW(TRIANGLELIST, {0, 0, 0, 1, {NAN, INFINITY, -INFINITY, 0.5f}}, {40, 0}, {0, 40});
    float stored[4];
    rig_read(depth, 0, 0, stored, sizeof stored);
    assert_memory_equal(stored, ((float[]){0.25f, 0.75f, 0.25f, 0.5f}), sizeof stored);
}

static void s16_9_4_and_17_18_coverage_comes_from_the_mask_or_from_alpha(IGNORED void **state) {
    ID3D11BlendState *blend;
    MAKE(BlendState, &blend,
         &(D3D11_BLEND_DESC){.AlphaToCoverageEnable = TRUE, .RenderTarget = {{.RenderTargetWriteMask = 15}}});
    DO(OMSetBlendState, blend, NULL, UINT32_MAX);
    scene_vertex_shader(", out nointerpolation float v : V", "v = value.x;");
    for (UINT samples = 1; samples <= 8; samples *= 2) {
        scene_target(samples, 0);
        scene_pixel_shader(", nointerpolation float v : V", "return float4(1, 0, 0, v);");
        const float alphas[] = {NAN, -1, 0, 0.5f, 1, 2}, kept[] = {0, 0, 0, samples > 1 ? 0.5f : 1, 1, 1};
        for (size_t i = 0; i < COUNT_OF(alphas); i++) {
            DRAW(TRIANGLELIST, {0, 0, 0, 1, {alphas[i]}}, {40, 0}, {0, 40});
            assert_near(scene_sum(), kept[i] * (float)samples * SIDE * SIDE);
        }

        scene_clear();
        scene_pixel_shader(", out uint mask : SV_Coverage", "mask = 0x86; return float4(1, 0, 0, 0);");
        scene_cover(0);
        assert_near(scene_sum(), __builtin_popcount(0x86 & ((1 << samples) - 1)) * SIDE * SIDE);
    }
}

#define COUNTING "RWStructuredBuffer<uint> count : register(u1);"

static void s16_11_and_17_17_the_sample_mask_applies_unless_there_are_only_uavs(IGNORED void **state) {
    DO(OMSetBlendState, NULL, NULL, ~1u);
    scene_cover(0);
    assert_near(scene_sum(), 0);

    DO(OMSetRenderTargets, 0, NULL, NULL);
    void *counter = bind_counter();
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, 100.75f, 3, 0, 1});
    DO(PSSetShader,
       rig_shader(COUNTING "void main(uint mask : SV_Coverage) { InterlockedAdd(count[0], countbits(mask)); }",
                  "ps_5_0"),
       NULL, 0);
    scene_cover(0);
    assert_int_equal(first_word(counter), 300);
    scene_rasterizer((D3D11_RASTERIZER_DESC1){.ForcedSampleCount = 8});
    scene_cover(0);
    assert_int_equal(first_word(counter), 300 + 8 * 300);
}

static void s16_12_and_16_13_early_tests_decide_who_runs_and_who_counts(IGNORED void **state) {
#define BODY \
    "float4 main(float4 at : SV_Position) : SV_Target { InterlockedAdd(count[0], 1); clip(at.x - 4); " \
    "InterlockedAdd(count[0], 1000); return 1; }"
    void *shaders[] = {rig_shader(COUNTING BODY, "ps_5_0"), rig_shader(COUNTING "[earlydepthstencil]" BODY, "ps_5_0")};
    for (UINT i = 0; i < 4; i++) {
        UINT is_early = i % 2, samples = i / 2 ? 8 : 1;
        scene_target(samples, 0);
        scene_depth(DXGI_FORMAT_D24_UNORM_S8_UINT, 0.5f, 0);
        void *counter = bind_counter();
        DO(PSSetShader, shaders[is_early], NULL, 0);

        /* The upper half passes the depth test, and the left quarter is discarded. */
        ID3D11Asynchronous *query = scene_begin_query(D3D11_QUERY_OCCLUSION);
        DRAW(TRIANGLELIST, {0, 0, 0.4f}, {40, 0, 0.4f}, {0, 40, 0.9f});
        assert_int_equal(scene_end_occlusion(query), samples * 8 * (is_early ? 16 : 12));
        assert_int_equal(first_word(counter), (is_early ? 8 : 16) * (16 + 12 * 1000));
    }
}

static float blend_factor(D3D11_BLEND factor, int channel, const float colors[4][4]) {
    enum { SOURCE, TARGET, CONSTANT, SECOND };
    static const struct {
        uint8_t color, is_alpha;
    } meanings[] = {[D3D11_BLEND_SRC_COLOR] = {SOURCE},      [D3D11_BLEND_SRC_ALPHA] = {SOURCE, 1},
                    [D3D11_BLEND_DEST_ALPHA] = {TARGET, 1},  [D3D11_BLEND_DEST_COLOR] = {TARGET},
                    [D3D11_BLEND_BLEND_FACTOR] = {CONSTANT}, [D3D11_BLEND_SRC1_COLOR] = {SECOND},
                    [D3D11_BLEND_SRC1_ALPHA] = {SECOND, 1}};
    if (factor <= D3D11_BLEND_ONE) return factor == D3D11_BLEND_ONE;
    if (factor == D3D11_BLEND_SRC_ALPHA_SAT) return channel == 3 ? 1 : fminf(colors[SOURCE][3], 1 - colors[TARGET][3]);
    if (factor % 2 == (factor > D3D11_BLEND_SRC_ALPHA_SAT)) return 1 - blend_factor(factor - 1, channel, colors);
    return colors[meanings[factor].color][meanings[factor].is_alpha ? 3 : channel];
}

static void s17_1_5_and_6_every_factor_blends_clamped_inputs(IGNORED void **state) {
    static const D3D11_BLEND factors[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 14, 15, 16, 17, 18, 19};
    static const float given[4][4] = {
        {1.5f, -0.5f, 0.25f, 0.75f}, {0.2f, 0.4f, 0.6f, 0.8f}, {0.5f, 2, -2, 0.25f}, {0.1f, 0.9f, 3, 0.3f}};
    DO(PSSetShader,
       rig_shader("void main(out float4 a : SV_Target0, out float4 b : SV_Target1) {"
                  "    a = float4(1.5, -0.5, 0.25, 0.75); b = float4(0.1, 0.9, 3, 0.3); }",
                  "ps_5_0"),
       NULL, 0);
    for (size_t i = 0; i < 3 * COUNT_OF(factors); i++) {
        const DXGI_FORMAT formats[] = {DXGI_FORMAT_R8G8B8A8_UNORM, DXGI_FORMAT_R8G8B8A8_SNORM,
                                       DXGI_FORMAT_R32G32B32A32_FLOAT};
        float low = (float[]){0, -1, -99}[i % 3], high = i % 3 == 2 ? 99 : 1, colors[4][4];
        for (int j = 0; j < 16; j++) colors[j / 4][j % 4] = fminf(fmaxf(given[j / 4][j % 4], low), high);

        D3D11_BLEND source = factors[i / 3], target = factors[(i * 7 + 3) % COUNT_OF(factors)];
        D3D11_BLEND_OP op = D3D11_BLEND_OP_ADD + i % 5;
        ID3D11Resource *texture = bind_target(formats[i % 3], given[1]);
        scene_blend((D3D11_RENDER_TARGET_BLEND_DESC1){TRUE, FALSE, source, target, op, 2, 1, 1, 0, 7}, given[2]);
        scene_cover(0);

        union {
            uint8_t unorm[4];
            int8_t snorm[4];
            float floats[4];
        } stored;
        rig_read(texture, 0, 0, &stored, sizeof stored);
        for (int c = 0; c < 4; c++) {
            float s = colors[0][c] * blend_factor(source, c, colors),
                  t = colors[1][c] * blend_factor(target, c, colors);
            float results[] = {s + t, s - t, t - s, fminf(colors[0][c], colors[1][c]),
                               fmaxf(colors[0][c], colors[1][c])};
            float value = (float[]){stored.unorm[c] / 255.0f, stored.snorm[c] / 127.0f, stored.floats[c]}[i % 3];
            assert_true(scene_is_near(value, c == 3 ? 0.8f : fminf(fmaxf(results[i % 5], low), high), 0.012f));
        }
    }
}

static void s17_4_srgb_blends_in_linear_light(IGNORED void **state) {
    ID3D11Resource *texture = bind_target(DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, (float[]){0.25f, 0, 0, 0.25f});
    scene_blend_by_adding();
    scene_pixel_shader("", "return float4(0.25, 0, 0, 0.25);");
    scene_cover(0);
    assert_int_equal(first_word(texture), 0x800000bc);
}

static void s17_5_nan_survives_a_factor_of_zero_only_in_a_float_target(IGNORED void **state) {
    scene_vertex_shader(", out nointerpolation float4 v : V", "v = value;");
    scene_pixel_shader(", nointerpolation float4 v : V", "return v;");
    const SceneVertex corners[] = {{0, 0, 0, 1, {NAN, INFINITY, -0.0f, 1}}, {40, 0}, {0, 40}};
    scene_draw(TOPOLOGY(TRIANGLELIST), corners, 3);
    scene_blend((D3D11_RENDER_TARGET_BLEND_DESC1){TRUE, FALSE, D3D11_BLEND_ONE, D3D11_BLEND_ZERO, 1, 2, 1, 1}, NULL);
    DRAW(TRIANGLELIST, {0, 0, 0, 1, {1, 1, -0.0f, -0.0f}}, {40, 0}, {0, 40});
    scene_read();
    assert_true(isnan(PIXEL[0]) && isnan(PIXEL[1]) && signbit(PIXEL[2]) && !signbit(PIXEL[3]));

    ID3D11Resource *texture = bind_target(DXGI_FORMAT_R8G8B8A8_SNORM, (float[4]){0});
    scene_draw(TOPOLOGY(TRIANGLELIST), corners, 3);
    assert_int_equal(first_word(texture), 0x7f007f00);
}

static void s17_7_logic_operations_combine_bits(IGNORED void **state) {
    static const uint8_t truths[] = {0, 15, 12, 3, 10, 5, 8, 7, 14, 1, 6, 9, 4, 2, 13, 11};
    DO(PSSetShader, rig_shader("uint4 main() : SV_Target { return uint4(0xcc, 0xcc, 0xcc, 0xcc); }", "ps_5_0"), NULL,
       0);
    for (D3D11_LOGIC_OP op = 0; op < COUNT_OF(truths); op++) {
        ID3D11Resource *texture = bind_target(DXGI_FORMAT_R8G8B8A8_UINT, (float[]){0xaa, 0xaa, 0xaa, 0xaa});
        scene_blend(
            (D3D11_RENDER_TARGET_BLEND_DESC1){.LogicOpEnable = TRUE, .LogicOp = op, .RenderTargetWriteMask = 13}, NULL);
        scene_cover(0);
        assert_int_equal(first_word(texture), truths[op] * 0x11110011u | 0xaa00);
    }
    GIVES(E_INVALIDARG, gpu, CreateBlendState1, &(D3D11_BLEND_DESC1){FALSE, TRUE, {{.LogicOpEnable = TRUE}}}, NULL);
}

static void s17_11_depths_are_compared_in_the_format_of_the_buffer(IGNORED void **state) {
    static const DXGI_FORMAT formats[] = {DXGI_FORMAT_D16_UNORM, DXGI_FORMAT_D24_UNORM_S8_UINT, DXGI_FORMAT_D32_FLOAT};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        scene_depth(formats[i], 0.4f, 0);
        for (D3D11_COMPARISON_FUNC function = D3D11_COMPARISON_NEVER; function <= D3D11_COMPARISON_ALWAYS; function++) {
            scene_depth_state((D3D11_DEPTH_STENCIL_DESC){TRUE, D3D11_DEPTH_WRITE_MASK_ZERO, function}, 0);
            const float depths[] = {0.39f, i ? 0.4f : 0.400001f, 0.41f};
            for (int relation = 0; relation < 3; relation++) {
                scene_clear();
                scene_cover(depths[relation]);
                assert_near(scene_sum(), ((function - 1) >> relation & 1) * SIDE * SIDE);
            }
        }
    }
}

static void s17_9_and_17_12_stencil_operations_follow_face_and_outcome(IGNORED void **state) {
    static const UINT8 results[][2] = {{0, 255}, {0, 0},   {0x5a, 0x5a}, {1, 255},
                                       {0, 254}, {255, 0}, {1, 0},       {255, 254}};
    for (UINT i = 0; i < 48; i++) {
        UINT op = i % 8, outcome = i / 8 % 3, is_back = i / 24, was_full = (i + outcome + is_back) % 2;
        ID3D11Resource *depth = scene_depth(DXGI_FORMAT_D24_UNORM_S8_UINT, 0, was_full ? 255 : 0);
        D3D11_STENCIL_OP ops[3] = {D3D11_STENCIL_OP_KEEP, D3D11_STENCIL_OP_KEEP, D3D11_STENCIL_OP_KEEP};
        ops[outcome] += op;

        /* Through the read mask, the reference is 0x50, and the buffer has 0 or 0xf0. */
        D3D11_DEPTH_STENCILOP_DESC face = {
            ops[0], ops[1], ops[2], (outcome == 0) == was_full ? D3D11_COMPARISON_GREATER : D3D11_COMPARISON_LESS};
        D3D11_DEPTH_STENCILOP_DESC other = {2, 2, 2, D3D11_COMPARISON_NEVER};
        scene_depth_state((D3D11_DEPTH_STENCIL_DESC){outcome == 1, 1, D3D11_COMPARISON_LESS, TRUE, 0xf0, 0xef,
                                                     is_back ? other : face, is_back ? face : other},
                          0x15a);
        scene_rasterizer((D3D11_RASTERIZER_DESC1){.FrontCounterClockwise = (BOOL)is_back});
        scene_cover(0.5f);
        assert_int_equal(first_word(depth), (uint32_t)((results[op][was_full] & 0xef) | (was_full ? 0x10 : 0)) << 24);
    }
}

static void a_shader_can_give_the_stencil_reference(IGNORED void **state) {
    ID3D11Resource *depth = scene_depth(DXGI_FORMAT_D24_UNORM_S8_UINT, 1, 2);
    D3D11_DEPTH_STENCILOP_DESC face = {1, 1, D3D11_STENCIL_OP_REPLACE, D3D11_COMPARISON_GREATER};
    scene_depth_state((D3D11_DEPTH_STENCIL_DESC){FALSE, 0, 0, TRUE, 255, 255, face, face}, 77);
    scene_pixel_shader(", out uint reference : SV_StencilRef", "reference = 256 + (uint)at.x; return 1;");
    scene_cover(0);
    assert_near(scene_sum(), 13 * SIDE);
    for (UINT x = 0; x < SIDE; x++) assert_int_equal(rig_pixel(depth, x, 1) >> 24, MAX(x, 2));
}

static void s17_13_a_read_only_view_is_not_written(IGNORED void **state) {
    ID3D11Resource *depth = scene_depth(DXGI_FORMAT_D24_UNORM_S8_UINT, 1, 0);
    D3D11_DEPTH_STENCILOP_DESC face = {1, 1, D3D11_STENCIL_OP_INCR, D3D11_COMPARISON_ALWAYS};
    scene_depth_state((D3D11_DEPTH_STENCIL_DESC){DEPTH_TEST(LESS), TRUE, 255, 255, face, face}, 0);
    for (UINT flags = D3D11_DSV_READ_ONLY_DEPTH; flags <= D3D11_DSV_READ_ONLY_STENCIL; flags++) {
        ID3D11DepthStencilView *view;
        MAKE(DepthStencilView, &view, depth,
             &(D3D11_DEPTH_STENCIL_VIEW_DESC){DXGI_FORMAT_D24_UNORM_S8_UINT, D3D11_DSV_DIMENSION_TEXTURE2D, flags});
        DO(OMSetRenderTargets, 0, NULL, view);
        scene_cover(0);
        assert_int_equal(first_word(depth), flags == D3D11_DSV_READ_ONLY_DEPTH ? 0x01ffffff : 0x01000000);
    }
}

static void s16_9_1_and_17_14_each_target_has_its_own_format_blend_and_mask(IGNORED void **state) {
    ID3D11Resource *textures[8] = {0};
    ID3D11RenderTargetView *views[8] = {0};
    for (int slot = 1; slot < 8; slot += 3) {
        textures[slot] =
            bind_target(slot == 7 ? DXGI_FORMAT_R16G16_UNORM : DXGI_FORMAT_R8G8B8A8_UNORM, (float[]){1, 1, 1, 1});
        MAKE(RenderTargetView, &views[slot], textures[slot], NULL);
    }
    ID3D11BlendState *blend;
    MAKE(BlendState, &blend,
         &(D3D11_BLEND_DESC){
             FALSE,
             TRUE,
             {[1] = {.RenderTargetWriteMask = 5},
              [4] = {.RenderTargetWriteMask = 15},
              [7] = {TRUE, D3D11_BLEND_DEST_ALPHA, D3D11_BLEND_ONE, D3D11_BLEND_OP_REV_SUBTRACT, 1, 1, 1, 15}}});
    DO(OMSetBlendState, blend, NULL, UINT32_MAX);
    DO(OMSetRenderTargets, 8, views, NULL);
    DO(PSSetShader,
       rig_shader("void main(out float4 a : SV_Target1, out float4 b : SV_Target7) { a = 0; b = 0.2; }", "ps_5_0"),
       NULL, 0);
    scene_cover(0);
    assert_int_equal(first_word(textures[1]), 0xff00ff00);
    assert_int_equal(first_word(textures[4]), 0xffffffff);
    assert_int_equal(first_word(textures[7]), 0xcccccccc);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(s16_3_and_16_4_inputs_follow_their_modes_through_the_clipper),
        SCENE_TEST(s16_3_1_writing_the_input_depth_changes_nothing),
        SCENE_TEST(s16_5_attributes_are_pulled_where_the_shader_asks),
        SCENE_TEST(s16_9_2_and_17_10_an_output_depth_is_clamped_to_the_viewport),
        SCENE_TEST(s16_9_4_and_17_18_coverage_comes_from_the_mask_or_from_alpha),
        SCENE_TEST(s16_11_and_17_17_the_sample_mask_applies_unless_there_are_only_uavs),
        SCENE_TEST(s16_12_and_16_13_early_tests_decide_who_runs_and_who_counts),
        SCENE_TEST(s17_1_5_and_6_every_factor_blends_clamped_inputs),
        SCENE_TEST(s17_4_srgb_blends_in_linear_light),
        SCENE_TEST(s17_5_nan_survives_a_factor_of_zero_only_in_a_float_target),
        SCENE_TEST(s17_7_logic_operations_combine_bits),
        SCENE_TEST(s17_11_depths_are_compared_in_the_format_of_the_buffer),
        SCENE_TEST(s17_9_and_17_12_stencil_operations_follow_face_and_outcome),
        SCENE_TEST(a_shader_can_give_the_stencil_reference),
        SCENE_TEST(s17_13_a_read_only_view_is_not_written),
        SCENE_TEST(s16_9_1_and_17_14_each_target_has_its_own_format_blend_and_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
