/* Texture lookups in machine code give the kernels' bits, whether they find what was planned or not. LOOKUP_CASES in
 * the environment sets how many random cases are tried. */
#include "base/settings.h"
#include "kernels/jit/jit.h"
#include "render/renderer.h"
#include "stages.h"
#include <stdlib.h>

enum { WIDTH = 224, HEIGHT = 144, PASSES = 3 };

#define ONE_OF(type, ...) \
    ((type const[]){__VA_ARGS__})[canvas_random(sizeof((type const[]){__VA_ARGS__}) / sizeof(type))]

/* What one draw binds. A pixel at p reads the texels at p * scale + shift. */
typedef struct {
    RenderView view;
    RenderSampler sampler;
    struct {
        float scale[2], shift[2];
    } constants;
} Inputs;

typedef enum { FLAT, ARRAY, VOLUME, MULTISAMPLED } TextureKind;
enum { SLICES = 4 };

static RenderImage *make_texture(TextureKind kind, Format format) {
    RenderImageDesc desc = {format, WIDTH, HEIGHT,
                            .levels = canvas_random(2) || kind == MULTISAMPLED ? 1 : 2 + canvas_random(7)};
    if (!canvas_random(8)) desc = (RenderImageDesc){format, 1 + canvas_random(3), 1 + canvas_random(2), .levels = 1};
    if (kind == ARRAY) desc.layers = SLICES;
    if (kind == VOLUME) desc.depth = canvas_random(5) ? SLICES : 1;
    if (kind == MULTISAMPLED) desc.samples = SLICES;
    RenderImage *image = render_image_create(canvas.renderer, &desc);
    assert_non_null(image);

    /* Few of the floats are infinite or NaN, since each of those is a miss. */
    for (uint32_t j = 0; j < MAX(desc.layers, 1) * desc.levels; j++) {
        RenderPixels pixels = stages_pixels((RenderSurface){image, j % desc.levels, j / desc.levels}, RENDER_MAP_WRITE);
        for (uint32_t i = 0; i < pixels.slice_pitch * pixels.depth / 4; i++)
            ((uint32_t *)pixels.bytes)[i] = canvas_random(UINT32_MAX) & (i % 61 ? 0xbfdfbbff : UINT32_MAX);
    }
    return image;
}

static void choose_coordinates(Inputs *inputs) {
    const bool is_enlarged = !canvas_random(8);
    for (uint32_t axis = 0; axis < 2; axis++) {
        inputs->constants.scale[axis] = canvas_random(3) ? 1 : ONE_OF(float, 0.5f, 0.7f, 0.99f, 1.02f, -1, 1.7f);
        if (is_enlarged) inputs->constants.scale[axis] = 1.0f / 256;
        inputs->constants.shift[axis] = ONE_OF(float, 0, 3, 3, 2.3f, 20.75f, -WIDTH);
    }
}

static Inputs make_inputs(TextureKind kind) {
    Format format = ONE_OF(Format, FORMAT_R8G8B8A8_UNORM, FORMAT_B8G8R8X8_UNORM, FORMAT_R16G16B16A16_FLOAT,
                           FORMAT_R32_FLOAT, FORMAT_D24_UNORM_X8, FORMAT_R11G11B10_FLOAT, FORMAT_R32G32B32A32_FLOAT,
                           FORMAT_R8_UNORM, FORMAT_R8G8_UNORM, FORMAT_R16_FLOAT, FORMAT_D16_UNORM,
                           1 + canvas_random(FORMAT_D32_FLOAT), 1 + canvas_random(FORMAT_D32_FLOAT));
    bool is_linear = canvas_random(3);
    Inputs inputs = {
        .view = {.image = make_texture(kind, format), .srgb = !canvas_random(10), .absent_is_one = canvas_random(2)},
        .sampler = {.linear_minify = canvas_random(10) ? is_linear : !is_linear,
                    .linear_magnify = is_linear,
                    .mip_filter = (uint8_t)canvas_random(3),
                    .compare = (uint8_t)(1 + canvas_random(8)),
                    .lod_bias = canvas_random(10) ? 0 : 0.5f}};
    if (!canvas_random(4)) inputs.view.first_level = render_image_desc(inputs.view.image)->levels / 2;
    for (uint32_t axis = 0; axis < 3; axis++)
        inputs.sampler.address[axis] = (uint8_t)ONE_OF(uint32_t, ADDRESS_WRAP, ADDRESS_CLAMP, 1 + canvas_random(5));
    choose_coordinates(&inputs);
    return inputs;
}

/* The lookups may use the texel p, the coordinates uv, a third coordinate z and the offset O. */
static const char *choose_lookup(TextureKind kind, IrStage stage) {
    if (kind == MULTISAMPLED) return "t.Load(p, z * 4)";
    if (kind == VOLUME)
        return ONE_OF(const char *, "t.Load(int4(p, z * 4, 0))", "t.SampleLevel(s, float3(uv, z), 0)",
                      "t.SampleLevel(s, float3(uv, z), 0, int3(O, -1))");
    if (kind == ARRAY)
        return ONE_OF(const char *, "t.Load(int4(p, z * 4, 0))", "t.SampleLevel(s, float3(uv, z * 4), 0, O)",
                      "t.Gather(s, float3(uv, z * 4))", "t.SampleLevel(s, float3(uv, z * 4), 2).y",
                      "t.SampleCmpLevelZero(c, float3(uv, z * 4), uv.y)");
    return ONE_OF(const char *, "t.Load(int3(p, 0), O)", "t.Load(int3(p, p.y > 90))", "t.SampleLevel(s, uv, 0)",
                  "t.SampleLevel(s, uv, 0, O)", "t.SampleLevel(s, uv, p.y > 90)",
                  "t.SampleLevel(s, uv, floor(p.x / 20 - 2), O).x", "t.SampleLevel(s, uv, uv.y * 9 - 2)",
                  "t.Load(int3(p / 8, p.x / 30))", "t.SampleLevel(s, uv, 0).y", "t.GatherGreen(s, uv, O)",
                  "t.Gather(s, uv)", "t.GatherCmp(c, uv, uv.x)", "t.SampleCmpLevelZero(c, uv, uv.y, O)",
                  stage == IR_PIXEL ? "t.Sample(s, uv)" : "t.SampleLevel(s, uv, 0).wzwz");
}

/* Writes a shader with a few taps, in a row or in a loop or a branch. */
static void write_shader(Text *source, TextureKind kind, IrStage stage) {
    static const char *const types[] = {"2D", "2DArray", "3D", "2DMS"};
    text_print(source,
               "Texture%s<float4> t; SamplerState s : register(s0); SamplerComparisonState c : register(s1);\n"
               "float2 scale, shift; RWTexture2D<float4> result : register(u0);\n"
               "#define O int2(%d, 1)\n"
               "float4 tap(float2 p) { float2 uv = p / float2(%d, %d); float z = %s; return %s; }\n"
               "float4 shade(float2 at) { float2 p = at * scale + shift; float4 sum = tap(p); %s\n"
               "    return isnan(sum) ? 7 : sum; }\n",
               types[kind], (int)canvas_random(5) - 2, WIDTH, HEIGHT,
               ONE_OF(const char *, "0.375", "scale.x * 0.4", "uv.x * 1.3 - 0.1"), choose_lookup(kind, stage),
               ONE_OF(const char *, "", "sum = max(min(tap(p + 1), sum), tap(p - 1)) + log2(sum);",
                      "sum += tap(p + float2(1, 0)) * 2 + tap(p + float2(0, 1)) + tap(p + 1);",
                      "[loop] for (float i = 0; i < scale.x + 1; i++) sum += tap(p += float2(2, i));",
                      "[branch] if (at.x > at.y) sum = tap(p + float2(sum.x > 0.9, 0));"));
    if (stage == IR_PIXEL)
        text_print(source,
                   "float4 main(Vertex v) : SV_Target { float4 c = shade(v.position.xy), s = saturate(c); return %s; }",
                   canvas_random(4) ? "c" : "float4(ddx(s.x), ddy(s.x), ddx_fine(s.x), ddy_fine(s.x))");
    else
        text_print(source,
                   "[numthreads(%u, 8, 1)] void main(uint2 id : SV_DispatchThreadID) { result[id] = shade(id + 0.5); }",
                   8u << canvas_random(2));
}

static void run(IrStage stage, const Inputs *inputs) {
    RenderBindings *bindings = &canvas.state.bindings[stage];
    bindings->textures[0] = inputs->view;
    bindings->samplers[0] = bindings->samplers[1] = inputs->sampler;
    bindings->constants[0] = (RenderConstants){&inputs->constants, sizeof inputs->constants / 4};
    if (stage == IR_PIXEL) {
        stages_cover();
        return;
    }
    bindings->uavs[0] = (RenderView){.image = canvas.color};
    stages_dispatch(CANVAS_WIDTH / 8, DIVIDE_UP(CANVAS_HEIGHT, 8), 1);
}

static void use_shader(IrStage stage, const char *source, const char *jit_setting) {
    render_finish(canvas.renderer);
    setenv("RHW_JIT", jit_setting, 1);
    settings_reload();
    stages_use(stage, source);
}

/* Returns whether machine code has tried a lookup since the last call. */
static bool took_tries(void) {
    render_finish(canvas.renderer);
    bool has_tried = false;
    for (uint32_t i = 0; i < canvas.renderer->worker_count; i++) {
        Worker *worker = canvas.renderer->workers[i];
        for (uint32_t j = 0; worker && j < LOOKUP_TALLIES; j++) {
            has_tried |= worker->lookup_tallies[j].tries != 0;
            worker->lookup_tallies[j] = (LookupTally){0};
        }
    }
    return has_tried;
}

static void skip_without_jit(void) {
    if (settings()->isa != ISA_AVX2 && settings()->isa != ISA_AVX512) skip();
}

static void random_lookups_give_the_same_bits_in_both_tiers(void **state) {
    (void)state;
    skip_without_jit();
    static CanvasPicture expected[PASSES];
    const char *wanted = getenv("LOOKUP_CASES");
    uint32_t cases = wanted ? (uint32_t)strtoul(wanted, NULL, 10) : 120, compiled = 0;
    stages_use_plain_shaders();
    for (uint32_t i = 0; i < cases; i++) {
        IrStage stage = i % 3 ? IR_PIXEL : IR_COMPUTE;
        Text source = {0};
        TextureKind kind = ONE_OF(TextureKind, FLAT, FLAT, FLAT, ARRAY, VOLUME, MULTISAMPLED);
        write_shader(&source, kind, stage);

        /* The code is planned for the first inputs. Then the coordinates change, and then everything. */
        Inputs inputs[PASSES];
        inputs[0] = inputs[1] = make_inputs(kind);
        inputs[2] = make_inputs(kind);
        choose_coordinates(&inputs[1]);
        for (uint32_t has_code = 0; has_code < 2; has_code++) {
            use_shader(stage, text_string(&source), has_code ? "1" : "0");
            for (uint32_t pass = 0; pass < PASSES; pass++) {
                run(stage, &inputs[pass]);
                compiled += took_tries() && !pass;
                if (!has_code) memcpy(expected[pass], canvas_read(), sizeof *expected);
                if (has_code &&
                    memcmp((const void *)expected[pass], (const void *)canvas_read(), sizeof *expected) != 0)
                    fail_msg("case %u, pass %u:\n%s", i, pass, text_string(&source));
            }
        }
        render_image_release(inputs[0].view.image);
        render_image_release(inputs[2].view.image);
        text_free(&source);
    }
    assert_true(compiled >= cases / 5);
}

static void a_lookup_that_keeps_missing_goes_back_to_its_kernel(void **state) {
    (void)state;
    skip_without_jit();
    stages_use_plain_shaders();
    use_shader(IR_PIXEL,
               "Texture2D t; SamplerState s; float2 scale;\n"
               "float4 main(Vertex v) : SV_Target { return t.Sample(s, v.position.xy * scale / 256); }",
               "1");
    Inputs inputs = {.view.image = stages_image((RenderImageDesc){FORMAT_R32G32B32A32_FLOAT, 256, 256, .levels = 1}),
                     .sampler.address = {ADDRESS_MIRROR, ADDRESS_MIRROR},
                     .constants.scale = {1, 1}};
    run(IR_PIXEL, &inputs);
    assert_true(took_tries());

    inputs.constants.scale[0] = -1;
    for (uint32_t i = 0; i < 80 * canvas.renderer->worker_count; i++) {
        run(IR_PIXEL, &inputs);
        render_finish(canvas.renderer);
    }
    took_tries();
    inputs.constants.scale[0] = 1;
    run(IR_PIXEL, &inputs);
    assert_false(took_tries());
}

static void each_drawn_source_gets_code_of_its_own(void **state) {
    (void)state;
    skip_without_jit();
    stages_use_plain_shaders();
    Inputs inputs[2] = {{.constants.scale = {3.1f, 3.1f}, .sampler = {.linear_minify = true, .linear_magnify = true}},
                        {.constants.scale = {1, 1}}};
    for (uint32_t i = 0; i < 2; i++) {
        inputs[i].view.image = stages_image((RenderImageDesc){FORMAT_R32G32B32A32_FLOAT, 256, 256, .levels = 1});
        canvas.state.targets.colors[0].image = inputs[i].view.image;
        stages_cover();
    }
    canvas.state.targets.colors[0].image = canvas.color;
    use_shader(IR_PIXEL,
               "Texture2D t; SamplerState s; float2 scale;\n"
               "float4 main(Vertex v) : SV_Target { return t.Sample(s, v.position.xy * scale / 256); }",
               "1");

    /* The first source is filtered, which with such large texels is left to the kernels. */
    for (uint32_t i = 0; i < 4; i++) {
        run(IR_PIXEL, &inputs[i % 2]);
        assert_int_equal(took_tries(), i % 2);
    }
}

static void a_lookup_that_is_first_reached_late_gets_code(void **state) {
    (void)state;
    skip_without_jit();
    stages_use_plain_shaders();
    use_shader(IR_PIXEL,
               "Texture2D t; float2 scale;\n"
               "float4 main(Vertex v) : SV_Target { float4 c = sqrt(v.position);\n"
               "    [branch] if (scale.x) c += t[v.position.xy]; return c; }",
               "1");
    Inputs inputs = {.view.image = stages_image((RenderImageDesc){FORMAT_R16_FLOAT, 256, 256, .levels = 1})};
    for (uint32_t i = 0; i < 4; i++) run(IR_PIXEL, &inputs);
    assert_false(took_tries());

    inputs.constants.scale[0] = 1;
    for (uint32_t i = 0; i < 10 * canvas.renderer->worker_count; i++) {
        run(IR_PIXEL, &inputs);
        render_finish(canvas.renderer);
    }
    assert_true(took_tries());
}

static void loops_after_a_barrier_make_a_program_hot(void **state) {
    (void)state;
    skip_without_jit();
    use_shader(IR_COMPUTE,
               "RWTexture2D<float4> result : register(u0); groupshared float seeds[256];\n"
               "[numthreads(256, 1, 1)] void main(uint id : SV_GroupIndex) {\n"
               "    seeds[id] = id; GroupMemoryBarrierWithGroupSync(); float x = seeds[255 - id];\n"
               "    [loop] for (int i = 0; i < 5000; i++) x = sqrt(x + i);\n"
               "    result[uint2(id % 16, id / 16)] = x; }",
               "");
    canvas.state.bindings[IR_COMPUTE].uavs[0] = (RenderView){.image = canvas.color};
    const size_t before = jit_bytes_in_use();
    for (uint32_t i = 0; i < 100; i++) stages_dispatch(1, 1, 1);
    render_finish(canvas.renderer);
    assert_true(jit_bytes_in_use() > before);
}

static void a_texture_of_one_texel_gives_it_or_the_border(void **state) {
    (void)state;
    stages_use_plain_shaders();
    use_shader(IR_PIXEL,
               "Texture2D t; SamplerState s; float4 main(Vertex v) : SV_Target { return t.Sample(s, v.value.xy * 4); }",
               "0");
    Inputs inputs = {.view.image = stages_image((RenderImageDesc){FORMAT_R32_FLOAT, 1, 1, .levels = 1}),
                     .sampler = {.linear_minify = true, .linear_magnify = true, .border = {5}}};
    *(float *)stages_pixels((RenderSurface){.image = inputs.view.image}, RENDER_MAP_WRITE).bytes = 3;
    for (AddressMode mode = ADDRESS_WRAP; mode <= ADDRESS_MIRROR_ONCE; mode++) {
        inputs.sampler.address[1] = (uint8_t)mode;
        run(IR_PIXEL, &inputs);
        const float *reds = (const float *)canvas_read();
        uint32_t texels = 0;
        for (uint32_t i = 0; i < CANVAS_WIDTH * CANVAS_HEIGHT; i++) texels += reds[4 * i] == 3;
        assert_int_equal(texels == CANVAS_WIDTH * CANVAS_HEIGHT, mode != ADDRESS_BORDER);
    }
}

/* Hashes what a march through two textures gives. `gradient` is added to the gradients in the loop. */
static uint64_t hash_of_march(const char *gradient) {
    Text source = {0};
    text_print(&source,
               "Texture2D a, b; SamplerState s; float zero;\n"
               "float4 main(Vertex v) : SV_Target {\n"
               "    float2 g = v.value.xy * v.value.x / 9; float4 sum = 0;\n"
               "    [loop] for (int i = 0; i < 6 && sum.x < 1.5; i++) { float2 d = g + %s, p = v.value.xy + i * 0.1;\n"
               "        [branch] if (v.value.y * 3 + 3 < i) sum += b.SampleGrad(s, p, d, d.yx).wzyx;\n"
               "        sum += a.SampleGrad(s, p, d, d.yx) / 2 + a.SampleGrad(s, -p, d, d.yx) / 8;\n"
               "        [branch] if (i == 3) sum += a.SampleGrad(s, p, d * 3, d.yx) + a.SampleGrad(s, p, d * i, d); }\n"
               "    return sum; }",
               gradient);
    use_shader(IR_PIXEL, text_string(&source), "1");
    text_free(&source);
    stages_cover();
    return hash_bytes(canvas_read(), sizeof(CanvasPicture));
}

static void lookups_that_share_gradients_give_what_others_do(void **state) {
    (void)state;
    stages_use_plain_shaders();
    RenderBindings *bindings = &canvas.state.bindings[IR_PIXEL];
    for (uint32_t i = 0; i < 2; i++) {
        RenderImage *image = stages_image((RenderImageDesc){FORMAT_R8G8B8A8_UNORM, 64 << i, 64, .levels = 6});
        for (uint32_t level = 0; level < 6; level++) {
            RenderPixels pixels = stages_pixels((RenderSurface){image, level, 0}, RENDER_MAP_WRITE);
            for (uint32_t j = 0; j < pixels.slice_pitch; j++) pixels.bytes[j] = (uint8_t)canvas_random(256);
        }
        bindings->textures[i].image = image;
    }
    for (uint8_t anisotropy = 1; anisotropy <= 4; anisotropy *= 4) {
        bindings->samplers[0] =
            (RenderSampler){.linear_minify = true, .mip_filter = MIP_LINEAR, .anisotropy = anisotropy};
        assert_int_equal(hash_of_march("0"), hash_of_march("zero * i"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {STAGES_TEST(random_lookups_give_the_same_bits_in_both_tiers),
                                       STAGES_TEST(a_lookup_that_keeps_missing_goes_back_to_its_kernel),
                                       STAGES_TEST(each_drawn_source_gets_code_of_its_own),
                                       STAGES_TEST(a_lookup_that_is_first_reached_late_gets_code),
                                       STAGES_TEST(loops_after_a_barrier_make_a_program_hot),
                                       STAGES_TEST(a_texture_of_one_texel_gives_it_or_the_border),
                                       STAGES_TEST(lookups_that_share_gradients_give_what_others_do)};
    return canvas_run_tests(tests, COUNT_OF(tests));
}
