/* What reaches a target: blends against a reference in doubles, and pixels of each size on their way through tiles. */
#include "canvas.h"
#include <math.h>

static double factor(RenderBlendFactor kind, const float *source, const float *target, int channel) {
    switch (kind) {
    case RENDER_ZERO: return 0;
    case RENDER_ONE: return 1;
    case RENDER_SOURCE_COLOR: return source[channel];
    case RENDER_SOURCE_ALPHA: return source[3];
    case RENDER_TARGET_ALPHA: return target[3];
    case RENDER_TARGET_COLOR: return target[channel];
    case RENDER_SOURCE_ALPHA_SATURATE: return channel == 3 ? 1 : fminf(source[3], 1 - target[3]);
    default: return 1 - factor(kind - 1, source, target, channel);
    }
}

/* A product, because the kernel that stores bytes takes over a shader's last multiplication. */
static void use_squaring_shader(void) {
    IrBuilder builder;
    canvas_begin_shader(&builder);
    for (uint32_t i = 0; i < 4; i++)
        ir_output(&builder, 0, i, IR(&builder, MUL, ir_input(&builder, 0, i), ir_input(&builder, 0, i)));
    canvas_use_shader(&builder);
}

static void check_blend(RenderBlend blend) {
    float roots[2][4], source[4], target[4];
    for (int i = 0; i < 8; i++) roots[i / 4][i % 4] = canvas_uniform(0, 1.2f);
    canvas.state.pipeline.blend[0] = (RenderBlend){.write_mask = 15};
    canvas_fill(0, roots[0], roots[0]);
    memcpy(target, (*canvas_read())[9][70], sizeof target);
    canvas.state.pipeline.blend[0] = blend;
    canvas_fill(0, roots[1], roots[1]);
    for (int i = 0; i < 4; i++) source[i] = fminf(roots[1][i] * roots[1][i], 1);
    const float *result = (*canvas_read())[9][70];
    for (int i = 0; i < 4; i++) {
        RenderEquation equation = i < 3 ? blend.color : blend.alpha;
        double wanted = fmin(source[i] * factor(equation.source, source, target, i) +
                                 target[i] * factor(equation.target, source, target, i),
                             1);
        if (!(blend.write_mask >> i & 1) ||
            !format_stores(&format_info(render_image_desc(canvas.color)->format)->channels[i]))
            wanted = target[i];
        if (!(fabs(result[i] - wanted) * 255 < 0.51))
            fail_msg("factors %d and %d make channel %d %.2f, not %.2f", equation.source, equation.target, i,
                     result[i] * 255., wanted * 255);
    }
}

static void blends_round_to_the_nearest_byte(void **state) {
    enum { FACTORS = RENDER_SOURCE_ALPHA_SATURATE };
    (void)state;
    use_squaring_shader();
    for (uint32_t kind = 0; kind < 3; kind++) {
        canvas_use_target(kind == 1 ? FORMAT_R8G8B8X8_UNORM : FORMAT_B8G8R8A8_UNORM, kind == 2 ? 4 : 1);
        for (uint32_t pair = 0; pair < FACTORS * FACTORS; pair++) {
            RenderEquation color = {(uint8_t)(1 + pair % FACTORS), (uint8_t)(1 + pair / FACTORS), RENDER_ADD},
                           alpha = color;
            if (!canvas_random(4)) alpha.source = (uint8_t)(1 + canvas_random(FACTORS));
            if (!canvas_random(4)) alpha.target = (uint8_t)(1 + canvas_random(FACTORS));
            check_blend(
                (RenderBlend){color, alpha, (uint8_t)(canvas_random(3) ? 15 : canvas_random(16)), .srgb = false});
        }
    }
}

/* Below 2.0 as a float or a half, so that no pixel is a NaN. */
static uint32_t pattern(size_t index) { return (uint32_t)(index + 1) * 2654435761u & 0x3fff3fff; }

/* Clears a strip that crosses every tile of its rows, which has those tiles loaded and stored. */
static void check_round_trip(RenderImageDesc desc) {
    RenderSurface surface = {render_image_create(canvas.renderer, &desc), 0, 0};
    size_t words = desc.width * format_info(desc.format)->bytes / 4;
    RenderPixels pixels = render_image_map(surface, RENDER_MAP_WRITE);
    for (size_t y = 0; y < desc.height; y++)
        for (size_t i = 0; i < words; i++)
            ((uint32_t *)(pixels.bytes + y * pixels.row_pitch))[i] = pattern(y * words + i);
    render_image_unmap(surface);
    const int32_t rows[] = {5, (int32_t)desc.height - 2};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_true(render_clear(canvas.renderer, &(RenderTargets){.colors = {surface}},
                                 &(RenderClear){{0, rows[i], (int32_t)desc.width, rows[i] + 1}, .color_mask = 1}));
    pixels = render_image_map(surface, RENDER_MAP_READ);
    for (size_t y = 0; y < desc.height; y++) {
        bool is_cleared = (int32_t)y == rows[0] || (int32_t)y == rows[1];
        for (size_t i = 0; i < words; i++)
            if (((const uint32_t *)(pixels.bytes + y * pixels.row_pitch))[i] !=
                (is_cleared ? 0 : pattern(y * words + i)))
                fail_msg("%s: word %zu of row %zu is wrong", format_info(desc.format)->name, i, y);
    }
    render_image_unmap(surface);
    render_image_release(surface.image);
}

static const Format wide_formats[] = {FORMAT_B8G8R8A8_UNORM, FORMAT_R16G16B16A16_FLOAT, FORMAT_R32G32B32A32_FLOAT};

static void pixels_of_each_size_pass_through_tiles_whole(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(wide_formats); i++)
        check_round_trip((RenderImageDesc){wide_formats[i], .width = 141, .height = 71});
}

/* Over 40 MiB, tiles that were not loaded are stored past the caches. */
static void a_huge_target_gets_the_same_picture(void **state) {
    enum { ROW_BYTES = 20 << 10, ROWS = 2051 };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(wide_formats); i++) {
        uint32_t bytes = format_info(wide_formats[i])->bytes;
        canvas_use_target(wide_formats[i], 1);
        RenderSurface surfaces[2] = {
            {canvas.color, 0, 0},
            {render_image_create(canvas.renderer,
                                 &(RenderImageDesc){wide_formats[i], ROW_BYTES / bytes, .height = ROWS}),
             0, 0}};
        RenderPixels pixels[2];
        for (size_t j = 0; j < 2; j++) {
            canvas.state.targets = (RenderTargets){.colors = {surfaces[j]}};
            assert_true(render_clear(canvas.renderer, &canvas.state.targets,
                                     &(RenderClear){{0, 0, ROW_BYTES, ROWS}, .color_mask = 1}));
            canvas_fill(0, (float[]){0, 0, 0.3f, 0.6f}, (float[]){1, 1, 0, 0});
            pixels[j] = render_image_map(surfaces[j], RENDER_MAP_READ);
        }
        for (size_t y = 0; y < CANVAS_HEIGHT; y++)
            assert_memory_equal(pixels[0].bytes + y * pixels[0].row_pitch, pixels[1].bytes + y * pixels[1].row_pitch,
                                CANVAS_WIDTH * bytes);
        for (size_t j = 0; j < 2; j++) render_image_unmap(surfaces[j]);
        render_image_release(surfaces[1].image);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(blends_round_to_the_nearest_byte),
        CANVAS_TEST(pixels_of_each_size_pass_through_tiles_whole),
        CANVAS_TEST(a_huge_target_gets_the_same_picture),
    };
    return canvas_run_tests(tests, COUNT_OF(tests));
}
