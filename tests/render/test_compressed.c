/* Textures with blocks or narrow texels are sampled where they lie, and must give the bits that a decoded copy gives.
 */
#include "canvas.h"
#include "render/renderer.h"
#include <math.h>

enum { SIDE = 48 }; /* The part of the canvas that is drawn. */

typedef struct {
    RenderImage *stored, *decoded;
} Twins;

static void fill_at_random(Twins twins) {
    const RenderImageDesc *desc = render_image_desc(twins.stored);
    for (uint32_t i = 0; i < desc->levels * desc->layers; i++) {
        RenderSurface stored = {twins.stored, i % desc->levels, i / desc->levels}, decoded = stored;
        decoded.image = twins.decoded;
        RenderPixels from = render_image_map(stored, RENDER_MAP_WRITE),
                     to = render_image_map(decoded, RENDER_MAP_WRITE);
        for (size_t byte = 0; byte < (size_t)from.slice_pitch * from.depth; byte++)
            from.bytes[byte] = (uint8_t)canvas_random(256);
        for (size_t z = 0; z < from.depth; z++)
            format_convert(render_image_desc(twins.decoded)->format, to.bytes + z * to.slice_pitch, to.row_pitch,
                           desc->format, from.bytes + z * from.slice_pitch, from.row_pitch, from.width, from.height, 0);
        render_image_unmap(stored);
        render_image_unmap(decoded);
    }
}

static Twins make_twins(RenderImageDesc desc) {
    Twins twins = {.stored = render_image_create(canvas.renderer, &desc)};
    desc.format = format_decoded(desc.format);
    twins.decoded = render_image_create(canvas.renderer, &desc);
    fill_at_random(twins);
    return twins;
}

static void release_twins(Twins twins) {
    render_image_release(twins.stored);
    render_image_release(twins.decoded);
}

static void use_lookup(IrDimension dimension, IrSampleMode mode) {
    IrBuilder builder;
    canvas_begin_shader(&builder);
    IrSample lookup = {.dimension = dimension, .mode = mode};
    for (uint32_t i = 0; i < 3; i++) lookup.coordinate[i] = ir_input(&builder, 0, i);

    IrValue color[4];
    ir_sample(&builder, &lookup, color);
    for (uint32_t i = 0; i < 4; i++) ir_output(&builder, 0, i, color[i]);
    canvas_use_shader(&builder);
}

/* Draws with each twin in turn. The coordinates cover `span` times the texture. */
static void expect_same_pictures(Twins twins, RenderView view, float span) {
    static float first[SIDE][SIDE][4];
    float low[4] = {canvas_uniform(-0.5f, 0.5f), canvas_uniform(-0.5f, 0.5f), canvas_uniform(-1, 2)};
    float high[4] = {low[0] + span * CANVAS_WIDTH / SIDE, low[1] + span * CANVAS_HEIGHT / SIDE, low[2]};
    canvas.state.raster.viewport = (RenderViewport){0, 0, SIDE, SIDE, 0, 1};
    for (int twin = 0; twin < 2; twin++) {
        view.image = twin ? twins.decoded : twins.stored;
        canvas.state.bindings[IR_PIXEL].textures[0] = view;
        canvas_fill(0, low, high);
        RenderPixels pixels = render_image_map((RenderSurface){canvas.color, 0, 0}, RENDER_MAP_READ);
        for (size_t y = 0; y < SIDE; y++) {
            const uint8_t *row = pixels.bytes + y * pixels.row_pitch;
            if (!twin) memcpy(first[y], row, sizeof *first);
            if (memcmp(first[y], row, sizeof *first) != 0)
                fail_msg("%s differs in row %zu at a span of %g",
                         format_info(render_image_desc(twins.stored)->format)->name, y, span);
        }
        render_image_unmap((RenderSurface){canvas.color, 0, 0});
    }
}

/* Goes from magnified, where windows are read, to so minified that every lane reads a page of its own. */
static void expect_same_at_all_scales(Twins twins, RenderView view) {
    for (uint32_t round = 0; round < 8; round++) {
        uint8_t address = (uint8_t)(RENDER_WRAP + canvas_random(3));
        canvas.state.bindings[IR_PIXEL].samplers[0] = (RenderSampler){.linear_minify = canvas_random(4),
                                                                      .linear_magnify = canvas_random(4),
                                                                      .mip_filter = (uint8_t)canvas_random(3),
                                                                      .anisotropy = (uint8_t)canvas_random(3),
                                                                      .address = {address, address, address},
                                                                      .seamless = true};
        expect_same_pictures(twins, view, 0.05f * exp2f((float)round));
    }
}

static void every_format_reads_as_its_decoded_copy(void **state) {
    (void)state;
    use_lookup(IR_TEXTURE_2D, IR_SAMPLE_AUTO);
    for (Format format = FORMAT_NONE + 1; format < FORMAT_COUNT; format++) {
        bool is_narrow = format == FORMAT_B5G6R5_UNORM || format == FORMAT_B5G5R5A1_UNORM ||
                         format == FORMAT_L8_UNORM || format == FORMAT_L8A8_UNORM || format == FORMAT_L4A4_UNORM ||
                         format == FORMAT_R8G8_UNORM || format == FORMAT_A8_UNORM || format == FORMAT_B8G8R8_UNORM;
        if (!format_has_blocks(format) && !is_narrow) continue;
        Twins twins = make_twins((RenderImageDesc){format, 170, 94, .levels = 8});
        expect_same_at_all_scales(twins, (RenderView){.srgb = format == FORMAT_BC2 || format == FORMAT_L8A8_UNORM});
        release_twins(twins);
    }
}

static void arrays_cubes_volumes_and_gathers_read_as_their_decoded_copies(void **state) {
    static const struct {
        IrDimension dimension;
        IrSampleMode mode;
        RenderImageDesc desc;
        RenderView view;
    } cases[] = {
        {IR_TEXTURE_2D_ARRAY,
         IR_SAMPLE_AUTO,
         {FORMAT_BC3, 60, 44, .layers = 4, .levels = 3},
         {.first_layer = 1, .first_level = 1}},
        {IR_TEXTURE_CUBE, IR_SAMPLE_AUTO, {FORMAT_BC6H_UFLOAT, 32, 32, .layers = 6, .levels = 6}, {0}},
        {IR_TEXTURE_CUBE, IR_SAMPLE_AUTO, {FORMAT_BC1, 32, 32, .layers = 6, .levels = 6}, {0}},
        {IR_TEXTURE_3D, IR_SAMPLE_AUTO, {FORMAT_BC1, 40, 24, .depth = 5, .levels = 3}, {0}},
        {IR_TEXTURE_3D, IR_SAMPLE_AUTO, {FORMAT_R8_UNORM, 40, 24, .depth = 5, .levels = 3}, {0}},
        {IR_TEXTURE_2D, IR_SAMPLE_GATHER, {FORMAT_BC5_UNORM, 100, 60, .levels = 1}, {0}},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        use_lookup(cases[i].dimension, cases[i].mode);
        Twins twins = make_twins(cases[i].desc);
        expect_same_at_all_scales(twins, cases[i].view);
        release_twins(twins);
    }
}

/* Texels of eight bytes have the fewer slots, so this texture has four times as many pages as the cache can hold. */
static void a_texture_larger_than_the_cache_reads_right(void **state) {
    (void)state;
    use_lookup(IR_TEXTURE_2D, IR_SAMPLE_AUTO);
    Twins twins = make_twins((RenderImageDesc){FORMAT_BC5_SNORM, 1024, 336, .levels = 1});
    canvas.state.bindings[IR_PIXEL].samplers[0] = (RenderSampler){.linear_minify = true, .linear_magnify = true};
    for (int round = 0; round < 12; round++) expect_same_pictures(twins, (RenderView){0}, 0.1f * (float)(1 + round));
    release_twins(twins);
}

static void new_contents_are_seen_even_when_the_versions_run_out(void **state) {
    (void)state;
    use_lookup(IR_TEXTURE_2D, IR_SAMPLE_AUTO);
    Twins twins = make_twins((RenderImageDesc){FORMAT_BC1, 16, 16, .levels = 1});
    for (int round = 0; round < 4; round++) {
        expect_same_pictures(twins, (RenderView){0}, 1);
        fill_at_random(twins);
        if (round % 2 == 0) canvas.renderer->last_image_version |= UINT32_MAX - 1;
    }
    release_twins(twins);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(every_format_reads_as_its_decoded_copy),
        CANVAS_TEST(arrays_cubes_volumes_and_gathers_read_as_their_decoded_copies),
        CANVAS_TEST(a_texture_larger_than_the_cache_reads_right),
        CANVAS_TEST(new_contents_are_seen_even_when_the_versions_run_out),
    };
    return canvas_run_tests(tests, COUNT_OF(tests));
}
