/* What Direct3D 11 adds to the rasterizer and the pixel stage. */
#include "stages.h"
#include <math.h>

enum { PIXELS = CANVAS_WIDTH * CANVAS_HEIGHT };

/* Of four samples, in sixteenths of a pixel. */
static const float offsets[4][2] = {{-2, -6}, {6, -2}, {-6, 2}, {2, 6}};

static const float *sample_at(int x, int y, uint32_t sample) {
    RenderPixels pixels = stages_pixels((RenderSurface){canvas.color, 0, 0}, RENDER_MAP_READ);
    return (const float *)(pixels.bytes + (size_t)sample * pixels.slice_pitch + (size_t)y * pixels.row_pitch) +
           (size_t)4 * x;
}

/* The vertex's value is its position in pixels. */
static CanvasVertex vertex_at(float x, float y) {
    return (CanvasVertex){{x / CANVAS_WIDTH * 2 - 1, 1 - y / CANVAS_HEIGHT * 2, 0.5f, 1}, {x, y, 0, 1}};
}

#define COUNTING "RWStructuredBuffer<uint> count : register(u1);"

static void hidden_pixels_have_side_effects(void **state) {
    (void)state;
    stages_use_plain_shaders();
    stages_use(IR_PIXEL, COUNTING "float4 main(Vertex v) : SV_Target { InterlockedAdd(count[0], 1);"
                                  "    if (v.position.x < 100) discard; InterlockedAdd(count[1], 1); return 1; }");
    RenderBuffer *counts = stages_bind_results(IR_PIXEL, 1, 3, 4);
    canvas.state.raster.depth_compare = RENDER_LESS;
    canvas.state.raster.writes_depth = true;
    stages_cover();
    stages_cover();
    stages_use(IR_PIXEL,
               COUNTING "[earlydepthstencil] float4 main() : SV_Target { InterlockedAdd(count[2], 1); return 1; }");
    stages_cover();
    stages_use_plain_shaders();
    canvas.state.raster.depth_compare = 0;
    stages_cover();
    assert_memory_equal(stages_words(counts), ((const uint32_t[]){2 * PIXELS, PIXELS, PIXELS / 2}), 12);

    stages_use(IR_PIXEL, COUNTING "void main() { InterlockedAdd(count[0], 1); }");
    canvas.state.targets = (RenderTargets){.width = 70, .height = 3};
    stages_cover();
    assert_int_equal(*stages_words(counts), 2 * PIXELS + 210);
}

static void inputs_are_read_at_their_spots(void **state) {
    (void)state;
    canvas_use_target(FORMAT_R32G32B32A32_FLOAT, 4);
    stages_use_plain_shaders();
    const CanvasVertex corners[] = {vertex_at(10.5f, 0), vertex_at(100, 0), vertex_at(10.5f, 100)};
    stages_use(
        IR_PIXEL,
        "float4 main(float4 at : SV_Position, sample float4 value : VALUE, uint i : SV_SampleIndex) : SV_Target {"
        "    return float4(value.xy, i, GetRenderTargetSamplePosition(i).x * GetRenderTargetSampleCount()); }");
    canvas.state.raster.masked_samples = 4;
    canvas_draw(RENDER_TRIANGLES, corners, 3);
    assert_true(sample_at(20, 30, 2)[0] == 0);
    FOR_EACH_BIT (i, 11) {
        const float expected[] = {20.5f + offsets[i][0] / 16, 30.5f + offsets[i][1] / 16, (float)i, offsets[i][0] / 4};
        for (size_t j = 0; j < 4; j++) assert_float_equal(sample_at(20, 30, i)[j], expected[j], 0.001);
    }
    canvas.state.raster.masked_samples = 0;
    stages_use(
        IR_PIXEL,
        "float4 main(float4 at : SV_Position, centroid float4 value : VALUE, uint mask : SV_Coverage) : SV_Target {"
        "    return float4(value.x, mask, EvaluateAttributeSnapped(value.x, int2(-8, 0)), "
        "EvaluateAttributeAtSample(value.y, 3)); }");
    canvas_draw(RENDER_TRIANGLES, corners, 3);
    const float expected[2][4] = {{10.875f, 10, 10, 30.875f}, {11.5f, 15, 11, 30.875f}};
    for (int i = 0; i < 8; i++) assert_float_equal(sample_at(10 + i / 4, 30, 1)[i % 4], expected[i / 4][i % 4], 0.001);
    /* Shading by sample does not move the centroid. */
    stages_use(IR_PIXEL, "float4 main(float4 at : SV_Position, centroid float4 value : VALUE, uint i : SV_SampleIndex) "
                         ": SV_Target { return float4(value.x, i, 0, 0); }");
    canvas_draw(RENDER_TRIANGLES, corners, 3);
    for (int i = 0; i < 2; i++) assert_float_equal(sample_at(10 + i, 30, 3)[0], expected[i][0], 0.001);
}

static void eight_samples_act_as_one_pixel(void **state) {
    (void)state;
    static const float eight[8][2] = {{1, -3}, {-1, 3}, {5, 1}, {-3, -5}, {-5, 5}, {-7, -1}, {3, 7}, {7, -7}};
    canvas_use_target(FORMAT_R32G32B32A32_FLOAT, 8);
    stages_use_plain_shaders();
    const CanvasVertex corners[] = {vertex_at(10.5f, 0), vertex_at(100, 0), vertex_at(10.5f, 100)};
    stages_use(IR_PIXEL, "float4 main(sample float4 at : SV_Position, uint i : SV_SampleIndex) : SV_Target {"
                         "    return float4(at.xy, i, GetRenderTargetSampleCount()); }");
    canvas.state.raster.masked_samples = 64;
    canvas_draw(RENDER_TRIANGLES, corners, 3);
    for (uint32_t i = 0; i < 8; i++) {
        float is_in = (float)(eight[i][0] > 0 && i != 6);
        const float expected[] = {is_in * (10.5f + eight[i][0] / 16), is_in * (30.5f + eight[i][1] / 16),
                                  is_in * (float)i, is_in * 8};
        assert_memory_equal(sample_at(10, 30, i), expected, sizeof expected);
    }
    canvas_clear();
    canvas.state.raster.masked_samples = 0;
    stages_use(IR_PIXEL, "float4 main(uint given : SV_Coverage, out uint kept : SV_Coverage) : SV_Target { kept = "
                         "given & 0xb9; return 8; }");
    canvas_draw(RENDER_TRIANGLES, corners, 3);
    RenderSurface resolved = {.image = stages_image((RenderImageDesc){FORMAT_R32_FLOAT, .width = 20, .height = 1})};
    assert_true(render_resolve(canvas.renderer, resolved, canvas.state.targets.colors[0], FORMAT_NONE, false));
    assert_memory_equal(stages_pixels(resolved, RENDER_MAP_READ).bytes + 36, ((const float[]){0, 2, 5}), 12);
}

static void float_targets_keep_packed_bits(void **state) {
    (void)state;
    static const uint32_t bits[] = {0xffc00000, 0x7f812345, 0xffffffff, 1};
    stages_use_plain_shaders();
    stages_use(IR_PIXEL, "float4 packed; float4 main() : SV_Target { return packed; }");
    canvas.state.bindings[IR_PIXEL].constants[0] = (RenderConstants){bits, 4};
    stages_cover();
    assert_memory_equal(sample_at(0, 0, 0), bits, sizeof bits);
}

static void every_sample_has_its_share_of_a_resolve(void **state) {
    (void)state;
    for (uint32_t count = 2; count <= RENDER_MAX_SAMPLES; count *= 2) {
        RenderSurface samples = {.image =
                                     stages_image((RenderImageDesc){FORMAT_R8G8B8A8_UNORM, 2, 2, .samples = count})};
        RenderSurface resolved = {.image =
                                      stages_image((RenderImageDesc){FORMAT_R8G8B8A8_UNORM, .width = 2, .height = 2})};
        memset(stages_pixels(samples, RENDER_MAP_WRITE).bytes + 16 * (count - 1), 240, 16);
        assert_true(render_resolve(canvas.renderer, resolved, samples, FORMAT_R8G8B8A8_UNORM, false));
        assert_int_equal(stages_pixels(resolved, RENDER_MAP_READ).bytes[13], 240 / count);
    }
}

static void samples_are_loaded_and_resolved(void **state) {
    (void)state;
    RenderImage *samples = stages_image((RenderImageDesc){FORMAT_R8G8B8A8_UNORM, 2, 2, .samples = 4});
    RenderImage *resolved = stages_image((RenderImageDesc){FORMAT_R8G8B8A8_UNORM, .width = 2, .height = 2});
    memset(stages_pixels((RenderSurface){samples, 0, 0}, RENDER_MAP_WRITE).bytes + 16, 255, 32);
    assert_true(render_resolve(canvas.renderer, (RenderSurface){resolved, 0, 0}, (RenderSurface){samples, 0, 0},
                               FORMAT_NONE, true));
    assert_in_range(stages_pixels((RenderSurface){resolved, 0, 0}, RENDER_MAP_READ).bytes[12], 187, 188);
    stages_use_plain_shaders();
    stages_use(IR_PIXEL, "Texture2DMS<float4> t; float4 main(Vertex v) : SV_Target { uint i = v.position.x;"
                         "    return float4(t.Load(int2(1, 1), i).x, 16 * t.GetSamplePosition(i), 0); }");
    canvas.state.bindings[IR_PIXEL].textures[0].image = samples;
    stages_cover();
    for (int i = 0; i < 5; i++) {
        const float *pixel = sample_at(i, 0, 0);
        assert_true(pixel[0] == (i == 1 || i == 2) && pixel[1] == (i < 4 ? offsets[i][0] : 0) &&
                    pixel[2] == (i < 4 ? offsets[i][1] : 0));
    }
}

static void distances_clip_and_cull(void **state) {
    (void)state;
    stages_use_plain_shaders();
    stages_use(
        IR_VERTEX,
        "Vertex main(float4 at : POSITION, float4 value : VALUE, uint i : SV_InstanceID,"
        "            out float clip : SV_ClipDistance, out float2 cull : SV_CullDistance) {"
        "    clip = at.x; cull = float2(at.y, i == 1 ? -1 : -at.y); Vertex v = {at, (float4)(1 << i)}; return v; }");
    canvas_blend(RENDER_ONE, RENDER_ONE);
    stages_cover();
    stages_draw((RenderDraw){RENDER_TRIANGLES, .count = 3, .instances = 3});
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) assert_true((*picture)[y][x][0] == (x < CANVAS_WIDTH / 2 ? 0 : 6));
}

static uint32_t drawn_depth(Format format, RenderTopology topology) {
    RenderSurface depth = {.image = stages_image((RenderImageDesc){format, .width = 1, .height = 1})};
    canvas.state.targets = (RenderTargets){.depth = depth};
    canvas_draw(topology, (const CanvasVertex[]){vertex_at(0.5f, 0.5f), vertex_at(9, 0.5f), vertex_at(0.5f, 9)}, 3);
    return *(const uint32_t *)stages_pixels(depth, RENDER_MAP_READ).bytes;
}

static void bias_counts_in_the_formats_steps(void **state) {
    (void)state;
    RenderRasterState *raster = &canvas.state.raster;
    stages_use_plain_shaders();
    raster->depth_compare = RENDER_ALWAYS;
    raster->writes_depth = true;
    raster->depth_bias_steps = 100;
    assert_in_range(drawn_depth(FORMAT_D16_UNORM, RENDER_TRIANGLES), 32867, 32868);
    assert_int_equal(drawn_depth(FORMAT_D32_FLOAT_S8X24_UINT, RENDER_TRIANGLES), bits_of_float(0.5f) + 100);
    assert_int_equal(drawn_depth(FORMAT_D32_FLOAT, RENDER_POINTS), bits_of_float(0.5f));
    raster->depth_bias_steps = -(1 << 30);
    raster->depth_bias_clamp = -0.25f;
    assert_int_equal(drawn_depth(FORMAT_D32_FLOAT, RENDER_TRIANGLES), bits_of_float(0.25f));
}

static void float_depth_keeps_a_stencil(void **state) {
    (void)state;
    RenderImage *depth =
        stages_image((RenderImageDesc){FORMAT_D32_FLOAT_S8X24_UINT, .width = CANVAS_WIDTH, .height = CANVAS_HEIGHT});
    RenderRasterState *raster = &canvas.state.raster;
    canvas.state.targets.depth.image = depth;
    canvas_clear();
    stages_use_plain_shaders();
    raster->depth_compare = RENDER_LESS;
    raster->writes_depth = true;
    raster->stencil[0] = (RenderStencilFace){RENDER_ALWAYS, RENDER_KEEP, RENDER_INVERT, RENDER_INCREMENT};
    raster->stencil_write_mask = 15;
    stages_cover();
    stages_cover();
    stages_use(IR_PIXEL,
               "Texture2D<float> depth; Texture2D<uint2> stencil;"
               "float4 main(Vertex v) : SV_Target { return depth[v.position.xy] + stencil[v.position.xy].y; }");
    canvas.state.bindings[IR_PIXEL].textures[0] = (RenderView){depth, .format = FORMAT_D32_FLOAT_X32};
    canvas.state.bindings[IR_PIXEL].textures[1] = (RenderView){depth, .format = FORMAT_X32_G8X24_UINT};
    raster->depth_compare = RENDER_EQUAL;
    raster->stencil_write_mask = raster->writes_depth = false;
    RenderQuery *query = stages_begin_query();
    stages_cover();
    RenderStatistics statistics = stages_end_query(query);
    assert_true(statistics.vertices == 3 && statistics.clipper_outputs == 1 && statistics.pixel_invocations == PIXELS);
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) assert_true((*picture)[y][x][0] == 14.5f);
}

static void fixed_depth_is_read_between_its_writes(void **state) {
    (void)state;
    canvas_blend(RENDER_ONE, RENDER_ONE);
    stages_use_plain_shaders();
    stages_use(IR_PIXEL, "Texture2D<float> depth; float4 main(Vertex v) : SV_Target { return depth[float2(200, 135) - "
                         "v.position.xy]; }");
    canvas.state.bindings[IR_PIXEL].textures[0] = (RenderView){canvas.depth, .format = FORMAT_D24_UNORM_X8};
    canvas.state.targets.depth_is_fixed = true;
    for (int i = 1; i <= 3; i++) {
        RenderClear clear = {{0, 0, CANVAS_WIDTH, CANVAS_HEIGHT}, .clears_depth = true, .depth = 0.25f * (float)i};
        assert_true(render_clear(canvas.renderer, &canvas.state.targets, &clear));
        stages_cover();
    }
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) assert_float_equal((*picture)[y][x][0], 1.5, 0.0001);
}

/* Samples too near the rectangle's edge for the rounding of its corners are not judged. */
static void check_rectangle(const float center[2], const float along[2], float length, float width) {
    for (int i = 0; i < 4 * 40 * 40; i++) {
        int x = i / 4 % 40, y = i / 160;
        float dx = (float)x + 0.5f + offsets[i % 4][0] / 16 - center[0],
              dy = (float)y + 0.5f + offsets[i % 4][1] / 16 - center[1];
        float outside =
            fmaxf(fabsf(dx * along[0] + dy * along[1]) - length / 2, fabsf(dx * along[1] - dy * along[0]) - width / 2);
        if (fabsf(outside) > 0.01f) assert_true(sample_at(x, y, (uint32_t)i % 4)[3] == (outside < 0));
    }
    canvas_clear();
}

static void wide_lines_and_points_cover_samples(void **state) {
    (void)state;
    canvas_use_target(FORMAT_R32G32B32A32_FLOAT, 4);
    stages_use_plain_shaders();
    canvas_blend(RENDER_ONE, RENDER_ONE);
    canvas.state.raster.cull = RENDER_CULL_FRONT;
    canvas.state.raster.wide_lines = canvas.state.raster.points_by_sample = true;
    for (int i = 0; i < 8; i++) {
        float angle = canvas_uniform(0, 7), center[] = {canvas_uniform(5, 25), canvas_uniform(5, 25)},
              along[] = {cosf(angle), sinf(angle)};
        CanvasVertex ends[] = {vertex_at(center[0] - 9 * along[0], center[1] - 9 * along[1]),
                               vertex_at(center[0] + 27 * along[0], center[1] + 27 * along[1])};
        ends[1].position[2] = -0.5f;
        canvas_draw(RENDER_LINES, ends, 2);
        check_rectangle(center, along, 18, 1.4f);
        ends[0] = vertex_at(center[0], center[1]);
        canvas_draw(RENDER_POINTS, ends, 1);
        check_rectangle(center, (const float[]){1, 0}, 1, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {STAGES_TEST(hidden_pixels_have_side_effects),
                                       STAGES_TEST(inputs_are_read_at_their_spots),
                                       STAGES_TEST(eight_samples_act_as_one_pixel),
                                       STAGES_TEST(float_targets_keep_packed_bits),
                                       STAGES_TEST(every_sample_has_its_share_of_a_resolve),
                                       STAGES_TEST(samples_are_loaded_and_resolved),
                                       STAGES_TEST(distances_clip_and_cull),
                                       STAGES_TEST(bias_counts_in_the_formats_steps),
                                       STAGES_TEST(float_depth_keeps_a_stencil),
                                       STAGES_TEST(fixed_depth_is_read_between_its_writes),
                                       STAGES_TEST(wide_lines_and_points_cover_samples)};
    return canvas_run_tests(tests, COUNT_OF(tests));
}
