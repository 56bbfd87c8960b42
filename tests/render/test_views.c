/* Views of images and buffers: their ranges and formats, and what happens outside them. */
#include "stages.h"
#include <math.h>
#include <stdio.h>

static RenderView *texture(uint32_t slot) { return &canvas.state.bindings[IR_COMPUTE].textures[slot]; }
static RenderView *uav(uint32_t slot) { return &canvas.state.bindings[IR_COMPUTE].uavs[slot]; }

/* Runs the body for each `i` below 64, and gives the four words that each puts in `result`. */
static const uint32_t *compute(const char *declarations, const char *body) {
    char source[2000];
    snprintf(source, sizeof source,
             "%s RWStructuredBuffer<uint4> results : register(u7); [numthreads(64, 1, 1)]"
             "void main(uint i : SV_GroupIndex) { uint4 result = 0; %s results[i] = result; }",
             declarations, body);
    stages_use(IR_COMPUTE, source);
    RenderBuffer *results = stages_bind_results(IR_COMPUTE, 7, 64, 16);
    stages_dispatch(1, 1, 1);
    return stages_words(results);
}

#define assert_words(words, ...) \
    assert_memory_equal(words, ((const uint32_t[]){__VA_ARGS__}), sizeof((uint32_t[]){__VA_ARGS__}))

/* Each texel's bytes are x, y, its level and its layer. */
static RenderImage *make_labelled_array(void) {
    RenderImage *image = stages_image((RenderImageDesc){FORMAT_R8G8B8A8_UNORM, 12, 8, .layers = 4, .levels = 4});
    for (uint32_t i = 0; i < 16; i++) {
        RenderPixels pixels = stages_pixels((RenderSurface){image, i % 4, i / 4}, RENDER_MAP_WRITE);
        for (uint32_t n = 0; n < pixels.width * pixels.height; n++)
            ((uint32_t *)pixels.bytes)[n] = n % pixels.width | n / pixels.width << 8 | i % 4 << 16 | i / 4 << 24;
    }
    return image;
}

/* The lanes read rectangles of each shape that has a shortcut. Then the rectangles move partly outside the texture. */
static void neighbouring_lanes_load_their_own_texels(void **state) {
    static const Format formats[] = {FORMAT_B8G8R8A8_UNORM, FORMAT_R32_FLOAT, FORMAT_R16G16B16A16_FLOAT};
    static const char *const positions[] = {"(i & 1) + (i >> 1 & 2) + i / 16 * 4, (i >> 1 & 1) + (i >> 2 & 2)",
                                            "i % 8, i / 8", "i % 16, i / 16"};
    float texels[9][18][4];
    (void)state;
    for (size_t i = 0; i < sizeof texels / sizeof(float); i++) ((float *)texels)[i] = (float)canvas_random(256) / 255;
    for (size_t round = 0; round < COUNT_OF(formats) * COUNT_OF(positions); round++) {
        Format format = formats[round / COUNT_OF(positions)];
        RenderImage *image = stages_image((RenderImageDesc){format, 18, 9, .levels = 1});
        RenderPixels pixels = stages_pixels((RenderSurface){image, 0, 0}, RENDER_MAP_WRITE);
        format_convert(format, pixels.bytes, pixels.row_pitch, FORMAT_R32G32B32A32_FLOAT, texels, sizeof *texels, 18, 9,
                       0);
        *texture(0) = (RenderView){.image = image};

        /* A load whose mip level is computed never takes the shortcut. */
        char body[400];
        snprintf(body, sizeof body,
                 "int2 at = int2(%s); [unroll] for (int k = -1; k < 3; k += 2) {"
                 "TEXEL texel = t[at + k]; result.x += any(texel != t.Load(int3(at + k, i >> 8))); result.y += "
                 "any(texel); }",
                 positions[round % COUNT_OF(positions)]);
        const uint32_t *words = compute(format == FORMAT_R32_FLOAT ? "typedef float TEXEL; Texture2D<float> t;"
                                                                   : "typedef float4 TEXEL; Texture2D t;",
                                        body);
        uint32_t found = 0;
        for (uint32_t i = 0; i < 64; i++) {
            assert_int_equal(words[4 * i], 0);
            found += words[4 * i + 1];
        }
        assert_in_range(found, 64, 127);
    }
}

static void loads_stay_inside_the_view(void **state) {
    (void)state;
    *texture(127) =
        (RenderView){make_labelled_array(), 1, 1, .format = FORMAT_R8G8B8A8_UINT, .level_count = 2, .layer_count = 2};
    const char *declaration = "Texture2DArray<uint4> t : register(t127);";
    const uint32_t *words = compute(declaration, "result = t.Load(int4(i % 7, i % 5, i % 3, i / 16));");
    for (uint32_t i = 0; i < 64; i++, words += 4) {
        uint32_t level = i / 16, is_inside = level < 2 && i % 3 < 2 && i % 7 < 6u >> level && i % 5 < 4u >> level;
        assert_words(words, is_inside * (i % 7), is_inside * (i % 5), is_inside * (1 + level), is_inside * (1 + i % 3));
    }
    words = compute(declaration, "t.GetDimensions(i, result.x, result.y, result.z, result.w);");
    assert_words(words, 6, 4, 2, 2, 3, 2, 2, 2, 0, 0, 0, 2);
    *texture(127) = (RenderView){0};
    assert_words(compute(declaration,
                         "t.GetDimensions(0, result.x, result.y, result.z, result.w); result += t[uint3(0, 0, 0)];"),
                 0, 0, 0, 0);
}

static void samplers_keep_to_levels_and_layers(void **state) {
    (void)state;
    *texture(40) = (RenderView){make_labelled_array(), 0, 2, .layer_count = 1, .min_lod = 1};
    canvas.state.bindings[IR_COMPUTE].samplers[15] =
        (RenderSampler){.mip_filter = RENDER_MIP_POINT, .has_max_lod = true, .max_lod = 2};
    const uint32_t *words = compute("Texture2DArray t : register(t40); SamplerState s : register(s15);",
                                    "result = round(255 * t.SampleLevel(s, float3(0, 0, i), i));");
    assert_words(words, 0, 0, 1, 2, 0, 0, 1, 2, 0, 0, 2, 2, 0, 0, 2, 2);
}

static void buffers_end_where_their_views_do(void **state) {
    (void)state;
    uint32_t numbers[40];
    for (uint32_t i = 0; i < COUNT_OF(numbers); i++) numbers[i] = 0xffff0000 | i;
    RenderBuffer *buffer = stages_buffer(sizeof numbers, numbers);
    *texture(0) = (RenderView){.buffer = buffer, .first_element = 4, .element_count = 5};
    assert_words(compute("ByteAddressBuffer b;", "result = b.Load4(8 * i) & 0xff;"), 4, 5, 6, 7, 6, 7, 8, 0, 8, 0, 0, 0,
                 0, 0, 0, 0);
    *texture(0) = (RenderView){.buffer = buffer, .first_element = 11, .element_count = 9, .stride = 12};
    assert_words(compute("StructuredBuffer<uint3> b;",
                         "uint stride; b.GetDimensions(result.w, stride); result.xyz = b[i] & 0xff;"),
                 33, 34, 35, 2, 36, 37, 38, 2, 0, 0, 0, 2);
    *texture(0) = (RenderView){.buffer = buffer, .first_element = 6, .element_count = 2, .format = FORMAT_R16_SINT};
    assert_words(compute("Buffer<int4> b;", "result = b[i];"), 3, 0, 0, 1, UINT32_MAX, 0, 0, 1, 0, 0, 0, 1);

    RenderBuffer *written = stages_buffer(32, NULL);
    *uav(0) = (RenderView){.buffer = written, .first_element = 1, .element_count = 6};
    compute("RWByteAddressBuffer b : register(u0);", "b.Store4(16 * i, 4 * i + uint4(1, 2, 3, 4));");
    assert_words(stages_words(written), 0, 1, 2, 3, 4, 5, 6, 0);
    *uav(0) = (RenderView){.buffer = written, .first_element = 1, .element_count = 2, .format = FORMAT_R8_UNORM};
    compute("RWBuffer<float> b : register(u0);", "b[i] = i + 0.2;");
    assert_words(stages_words(written), 0xff3300, 1);
}

static void a_volume_is_written_and_cleared_by_slices(void **state) {
    (void)state;
    RenderImage *volume = stages_image((RenderImageDesc){FORMAT_R32_FLOAT, 4, 2, 8, .levels = 2});
    *uav(0) = (RenderView){volume, 1, 1, .format = FORMAT_R16G16_UINT, .layer_count = 2};
    assert_true(render_clear_uav(canvas.renderer, uav(0), (const uint32_t[4]){7, 9}, false));
    compute("RWTexture3D<uint2> v : register(u0);", "v[uint3(1, 0, i)] = uint2(i, 100000);");
    assert_words(stages_pixels((RenderSurface){volume, 1, 0}, RENDER_MAP_READ).bytes, 0, 0, 0x90007, 0xffff0000,
                 0x90007, 0xffff0001, 0, 0);
}

static void large_buffers_are_filled_and_copied_whole(void **state) {
    (void)state;
    enum { COUNT = 100003 };
    RenderBuffer *from = stages_buffer((size_t)4 * COUNT, NULL), *to = stages_buffer((size_t)4 * COUNT, NULL);
    RenderView range = {
        .buffer = from, .first_element = 1, .element_count = COUNT - 2, .format = FORMAT_R8G8B8A8_UNORM};
    const uint32_t color[4] = {bits_of_float(1), 0, bits_of_float(0.2f), bits_of_float(5)};
    assert_true(render_clear_uav(canvas.renderer, &range, color, true));
    render_copy_buffer(canvas.renderer, to, 8, from, 0, UINT32_MAX);
    render_copy_buffer(canvas.renderer, to, 4, to, 0, 4 * COUNT);
    const uint32_t *words = stages_words(to);
    for (uint32_t i = 0; i < COUNT; i++) assert_int_equal(words[i], i < 4 ? 0 : 0xff3300ff);
    assert_int_equal(stages_words(from)[COUNT - 1], 0);
}

static void mips_are_made_within_a_view(void **state) {
    (void)state;
    RenderImage *image = stages_image((RenderImageDesc){FORMAT_R8G8B8A8_UNORM, 4, 4, .layers = 2, .levels = 3});
    for (uint32_t layer = 0; layer < 2; layer++)
        memset(stages_pixels((RenderSurface){image, 0, layer}, RENDER_MAP_WRITE).bytes, 255, 16);
    assert_true(render_generate_view_mips(canvas.renderer, &(RenderView){image, 0, 1, true, .level_count = 2}, true));
    const uint8_t *texel = stages_pixels((RenderSurface){image, 1, 1}, RENDER_MAP_READ).bytes;
    assert_in_range(texel[0], 187, 188);
    assert_in_range(texel[3], 127, 128);
    assert_words(stages_pixels((RenderSurface){image, 1, 0}, RENDER_MAP_READ).bytes, 0);
    assert_words(stages_pixels((RenderSurface){image, 2, 1}, RENDER_MAP_READ).bytes, 0);
}

static void find_direction(float direction[3], uint32_t face, float u, float v) {
    const float directions[6][3] = {{1, -v, -u}, {-1, -v, u}, {u, 1, v}, {u, -1, -v}, {u, -v, 1}, {-u, -v, -1}};
    memcpy(direction, directions[face], sizeof *directions);
}

/* Each texel holds its own direction, so reading a wrong texel shows. */
static void a_seamless_cube_has_no_edges(void **state) {
    (void)state;
    enum { SIZE = 4 };
    RenderImage *cubes = stages_image((RenderImageDesc){FORMAT_R32G32B32A32_FLOAT, SIZE, SIZE, .layers = 12});
    for (uint32_t face = 0; face < 6; face++) {
        float(*texels)[4] = (float(*)[4])stages_pixels((RenderSurface){cubes, 0, 6 + face}, RENDER_MAP_WRITE).bytes;
        for (int y = 0; y < SIZE; y++)
            for (int x = 0; x < SIZE; x++)
                find_direction(texels[y * SIZE + x], face, (2.0f * (float)x + 1) / SIZE - 1,
                               (2.0f * (float)y + 1) / SIZE - 1);
    }
    float directions[64][3];
    for (uint32_t i = 0; i < 64; i++) {
        float edge = i & 1 ? 0.999f : -0.999f, along = canvas_uniform(-0.75f, 0.75f);
        find_direction(directions[i], i / 4 % 6, i & 2 ? edge : along, i & 2 ? along : edge);
    }
    *texture(0) = (RenderView){.image = cubes};
    *texture(1) =
        (RenderView){.buffer = stages_buffer(sizeof directions, directions), .element_count = 64, .stride = 12};
    canvas.state.bindings[IR_COMPUTE].samplers[0] = (RenderSampler){true, true, .seamless = true};
    const uint32_t *words = compute(
        "TextureCubeArray t : register(t0); StructuredBuffer<float3> directions : register(t1); SamplerState s;",
        "result = asuint(t.SampleLevel(s, float4(directions[i], 1), 0));");
    for (uint32_t i = 0; i < 3 * 64; i++) {
        float part = directions[i / 3][i % 3], expected = fabsf(part) > 0.99f ? copysignf(0.875f, part) : part;
        assert_float_equal(float_of_bits(words[i / 3 * 4 + i % 3]), expected, 0.01);
    }
}

static void a_buffer_can_be_a_target(void **state) {
    (void)state;
    RenderBuffer *buffer = stages_buffer(24, NULL);
    RenderImage *row = stages_image((RenderImageDesc){FORMAT_R32_FLOAT, 4, 1, .buffer = buffer, .buffer_offset = 4});
    canvas.state.targets = (RenderTargets){.colors[0].image = row, .formats[0] = FORMAT_R16G16_SINT};
    stages_use_plain_shaders();
    stages_use(IR_PIXEL, "int2 main(Vertex v) : SV_Target { return int2(v.position.x, -100000); }");
    canvas_blend(RENDER_ZERO, RENDER_ZERO); /* Integers are never blended. */
    stages_cover();
    assert_words(stages_words(buffer), 0, 0x80000000, 0x80000001, 0x80000002, 0x80000003, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {STAGES_TEST(neighbouring_lanes_load_their_own_texels),
                                       STAGES_TEST(loads_stay_inside_the_view),
                                       STAGES_TEST(samplers_keep_to_levels_and_layers),
                                       STAGES_TEST(buffers_end_where_their_views_do),
                                       STAGES_TEST(a_volume_is_written_and_cleared_by_slices),
                                       STAGES_TEST(large_buffers_are_filled_and_copied_whole),
                                       STAGES_TEST(mips_are_made_within_a_view),

                                       STAGES_TEST(a_buffer_can_be_a_target),
                                       STAGES_TEST(a_seamless_cube_has_no_edges)};
    return canvas_run_tests(tests, COUNT_OF(tests));
}
