/* The sampler against a reference in doubles. */
#include "canvas.h"
#include "render/renderer.h"
#include <math.h>

enum { WIDTH = 21, HEIGHT = 16, LEVELS = 5 };

#define REFERENCE 0.5f

static float texels[LEVELS][HEIGHT][WIDTH][4];

static RenderImage *make_texture(Format format) {
    RenderImage *image =
        render_image_create(canvas.renderer, &(RenderImageDesc){format, WIDTH, HEIGHT, .levels = LEVELS});
    for (uint32_t level = 0; level < LEVELS; level++) {
        for (size_t i = 0; i < 4 * WIDTH * HEIGHT; i++)
            texels[level][i / 4 / WIDTH][i / 4 % WIDTH][i % 4] = canvas_uniform(0, 1);
        RenderPixels pixels = render_image_map((RenderSurface){image, level, 0}, RENDER_MAP_WRITE);
        format_convert(format, pixels.bytes, pixels.row_pitch, FORMAT_R32G32B32A32_FLOAT, texels[level],
                       sizeof **texels, pixels.width, pixels.height, 0);
        format_convert(FORMAT_R32G32B32A32_FLOAT, texels[level], sizeof **texels, format, pixels.bytes,
                       pixels.row_pitch, pixels.width, pixels.height, 0);
        render_image_unmap((RenderSurface){image, level, 0});
    }
    return image;
}

/* Returns -1 for a texel in the border. */
static int address(int texel, int size, RenderAddress mode) {
    int mirrored = texel < 0 ? -1 - texel : texel;
    switch (mode) {
    case RENDER_WRAP: return (texel % size + size) % size;
    case RENDER_MIRROR: return mirrored / size % 2 ? size - 1 - mirrored % size : mirrored % size;
    case RENDER_MIRROR_ONCE: return MIN(mirrored, size - 1);
    case RENDER_BORDER: return texel < 0 || texel >= size ? -1 : texel;
    default: return CLAMP(texel, 0, size - 1);
    }
}

static double reduce(const RenderSampler *sampler, double a, double b) {
    return sampler->reduction == RENDER_MINIMUM ? fmin(a, b) : fmax(a, b);
}

static double sample_level(const RenderSampler *sampler, int level, double u, double v, bool is_linear, int channel) {
    int width = WIDTH >> level, height = HEIGHT >> level;
    double x = u * width - (is_linear ? 0.5 : 0), y = v * height - (is_linear ? 0.5 : 0), sum = 0;
    for (int i = 0; i < (is_linear ? 4 : 1); i++) {
        int column = (int)floor(x) + i % 2, row = (int)floor(y) + i / 2;
        double weight = is_linear ? (1 - fabs(x - column)) * (1 - fabs(y - row)) : 1;
        column = address(column, width, sampler->address[0]);
        row = address(row, height, sampler->address[1]);
        Format format = render_image_desc(canvas.state.bindings[IR_PIXEL].textures[0].image)->format;
        bool is_border = (column < 0 || row < 0) && format_stores(&format_info(format)->channels[channel]);
        float texel = is_border ? sampler->border[channel] : texels[level][MAX(row, 0)][MAX(column, 0)][channel];
        int outcome = REFERENCE < texel ? 0 : REFERENCE == texel ? 1 : 2;
        if (sampler->reduction)
            sum = i ? reduce(sampler, sum, texel) : texel;
        else
            sum += weight * (sampler->compare ? (float)((sampler->compare - 1) >> outcome & 1) : texel);
    }
    return sum;
}

static double sample(const RenderSampler *sampler, double lod, double u, double v, int channel) {
    bool is_linear = lod > 0 ? sampler->linear_minify : sampler->linear_magnify;
    lod = sampler->mip_filter == RENDER_MIP_NONE ? 0 : CLAMP(lod, 0, LEVELS - 1);
    if (sampler->mip_filter == RENDER_MIP_POINT) lod = round(lod);
    double first = sample_level(sampler, (int)lod, u, v, is_linear, channel);
    double second = sample_level(sampler, (int)ceil(lod), u, v, is_linear, channel);
    return sampler->reduction ? reduce(sampler, first, second) : first + (lod - floor(lod)) * (second - first);
}

/* Binds a pixel shader that samples at its input. `offset` may be null, or else is in texels along u and v. */
static void use_sampling_shader(IrDimension dimension, const int *offset, bool compares) {
    IrBuilder builder;
    canvas_begin_shader(&builder);

    IrSample lookup = {.dimension = dimension, .reference = compares ? ir_float(&builder, REFERENCE) : 0};
    for (uint32_t i = 0; i < 3; i++) lookup.coordinate[i] = ir_input(&builder, 0, i);
    for (uint32_t i = 0; offset && i < 2; i++) lookup.offset[i] = ir_bits(&builder, (uint32_t)offset[i]);

    IrValue color[4];
    ir_sample(&builder, &lookup, color);
    for (uint32_t i = 0; i < 4; i++) ir_output(&builder, 0, i, color[i]);
    canvas_use_shader(&builder);
}

/* Coordinates are rounded to 1/256 of a texel, which decides the texel for a point filter near an edge. */
static bool is_near_edge(double coordinate, int size) {
    bool is_near = false;
    for (; size; size /= 2) is_near |= fabs(coordinate * size - round(coordinate * size)) < 0.01;
    return is_near;
}

/* Near a texel's centre, that rounding decides whether the next texel has a weight. */
static bool is_near_centre(double coordinate, int size) {
    bool is_near = false;
    for (; size; size /= 2) is_near |= fabs(coordinate * size - floor(coordinate * size) - 0.5) < 0.01;
    return is_near;
}

static void check_sampler(const RenderSampler *sampler) {
    float span = exp2f((float)canvas_random(7) - 2.3f) * CANVAS_WIDTH / WIDTH / 2;
    float low[4] = {canvas_uniform(-1.5f, 0), canvas_uniform(-1.5f, 0)}, high[4] = {low[0] + span, low[1] + span / 2};
    canvas.state.bindings[IR_PIXEL].samplers[0] = *sampler;
    canvas_fill(0, low, high);
    CanvasPicture *picture = canvas_read();
    double lod = log2((double)span * WIDTH / CANVAS_WIDTH);
    for (int i = 0; i < 1500; i++) {
        int x = (int)canvas_random(i % 2 ? CANVAS_WIDTH : 20), y = (int)canvas_random(i % 2 ? CANVAS_HEIGHT : 20),
            channel = i / 2 % 4;
        double u = low[0] + (double)span * x / CANVAS_WIDTH, v = low[1] + (double)span / 2 * y / CANVAS_HEIGHT;
        if (!(sampler->linear_minify && sampler->linear_magnify) && (is_near_edge(u, WIDTH) || is_near_edge(v, HEIGHT)))
            continue;
        if (sampler->reduction && (is_near_centre(u, WIDTH) || is_near_centre(v, HEIGHT))) continue;
        double wanted = sample(sampler, lod, u, v, channel);
        if (!(fabs((*picture)[y][x][channel] - wanted) < 0.012))
            fail_msg("channel %d of %d,%d is %.4f, not %.4f", channel, x, y, (*picture)[y][x][channel], wanted);
    }
}

static void every_filter_and_address_mode_matches(void **state) {
    static const Format formats[] = {FORMAT_B8G8R8A8_UNORM,     FORMAT_R8G8B8X8_UNORM,
                                     FORMAT_B5G6R5_UNORM,       FORMAT_L16_UNORM,
                                     FORMAT_R10G10B10A2_UNORM,  FORMAT_R16G16B16A16_FLOAT,
                                     FORMAT_R32G32B32A32_FLOAT, FORMAT_R8G8_SNORM,
                                     FORMAT_R8_UNORM,           FORMAT_A8_UNORM,
                                     FORMAT_B8G8R8_UNORM,       FORMAT_B4G4R4A4_UNORM,
                                     FORMAT_R32G32B32_FLOAT,    FORMAT_BC1,
                                     FORMAT_BC5_SNORM,          FORMAT_YUY2};
    (void)state;
    use_sampling_shader(IR_TEXTURE_2D, NULL, false);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        RenderImage *image = canvas.state.bindings[IR_PIXEL].textures[0].image = make_texture(formats[i]);
        for (uint32_t round = 0; round < (i ? 10 : 60); round++) {
            uint8_t across = (uint8_t)(RENDER_WRAP + round % 5),
                    down = round % 2 ? across : (uint8_t)(RENDER_WRAP + canvas_random(5));
            check_sampler(&(RenderSampler){.linear_minify = canvas_random(3),
                                           .linear_magnify = canvas_random(3),
                                           .mip_filter = (uint8_t)canvas_random(3),
                                           .address = {across, down},
                                           .border = {0.1f, 0.9f, 0.4f, 0.6f}});
        }
        render_image_release(image);
    }
}

static void minimum_and_maximum_filters_ignore_texels_without_weight(void **state) {
    (void)state;
    use_sampling_shader(IR_TEXTURE_2D, NULL, false);
    RenderImage *image = canvas.state.bindings[IR_PIXEL].textures[0].image = make_texture(FORMAT_B8G8R8A8_UNORM);
    RenderSampler sampler = {true, true, RENDER_MIP_LINEAR, .address = {RENDER_WRAP, RENDER_CLAMP}};
    for (uint32_t round = 0; round < 8; round++) {
        sampler.reduction = round % 2 ? RENDER_MINIMUM : RENDER_MAXIMUM;
        check_sampler(&sampler);
    }

    const float between_two[4] = {3.0f / WIDTH, 2.5f / HEIGHT};
    canvas_fill(0, between_two, between_two);
    assert_true((*canvas_read())[0][0][0] == fminf(texels[0][2][2][0], texels[0][2][3][0]));
    render_image_release(image);
}

/* One texel to a pixel, as in a pass over the screen, where an axis with no fraction is left out of the filter. */
static void check_screen_pass(RenderSampler sampler, int fractions) {
    int across = (int)canvas_random(7) - 3, down = (int)canvas_random(7) - 3;
    float x = fractions & 1 ? 0.75f : 0.5f, y = fractions & 2 ? 0.25f : 0.5f;
    use_sampling_shader(IR_TEXTURE_2D, (const int[]){across, down}, sampler.compare);
    canvas.state.bindings[IR_PIXEL].samplers[0] = sampler;
    canvas_fill(0, (float[]){x / WIDTH, y / HEIGHT, 0, 0},
                (float[]){(x + CANVAS_WIDTH) / WIDTH, (y + CANVAS_HEIGHT) / HEIGHT, 0, 0});
    CanvasPicture *picture = canvas_read();
    RenderViewport area = canvas.state.raster.viewport;
    for (int i = 0, width = (int)area.width; i < 4 * width * MIN((int)area.height, HEIGHT); i++) {
        int column = (int)area.x + i / 4 % width, row = (int)area.y + i / 4 / width,
            channel = sampler.compare ? 0 : i % 4;
        double u = (x + (double)(column + across)) / WIDTH, v = (y + (double)(row + down)) / HEIGHT;
        assert_float_equal((*picture)[row][column][channel], sample_level(&sampler, 0, u, v, true, channel), 1e-4f);
    }
}

static void screen_passes_take_offsets_and_comparisons(void **state) {
    static const Format formats[] = {FORMAT_B8G8R8A8_UNORM, FORMAT_R16G16B16A16_FLOAT, FORMAT_R11G11B10_FLOAT,
                                     FORMAT_R32_FLOAT, FORMAT_R16_UNORM};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        RenderImage *image = canvas.state.bindings[IR_PIXEL].textures[0].image = make_texture(formats[i]);
        for (int round = 0; round < (i < 3 ? 8 : 8 + 4 * RENDER_ALWAYS); round++) {
            /* A viewport of whole blocks away from the texture's edges has every vector read from a window. */
            canvas.state.raster.viewport = round & 4 ? (RenderViewport){0, 0, CANVAS_WIDTH, CANVAS_HEIGHT, 0, 1}
                                                     : (RenderViewport){4, 4, 12, 8, 0, 1};
            check_screen_pass((RenderSampler){.linear_minify = true,
                                              .linear_magnify = true,
                                              .address = {RENDER_CLAMP, RENDER_CLAMP},
                                              .compare = (uint8_t)MAX(round / 4 - 1, 0)},
                              round % 4);
        }
        render_image_release(image);
    }
}

static double from_srgb(double x) { return x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4); }
static double to_srgb(double x) { return x <= 0.0031308 ? x * 12.92 : 1.055 * pow(x, 1 / 2.4) - 0.055; }

static void srgb_colours_are_decoded_and_then_filtered(void **state) {
    (void)state;
    use_sampling_shader(IR_TEXTURE_2D, NULL, false);
    RenderImage *image = make_texture(FORMAT_B8G8R8A8_UNORM);
    canvas.state.bindings[IR_PIXEL].textures[0] = (RenderView){.image = image, .srgb = true};
    for (size_t i = 0; i < LEVELS * HEIGHT * WIDTH; i++) {
        float *texel = texels[i / WIDTH / HEIGHT][i / WIDTH % HEIGHT][i % WIDTH];
        for (int channel = 0; channel < 3; channel++) texel[channel] = (float)from_srgb(texel[channel]);
    }
    for (uint32_t round = 0; round < 30; round++)
        check_sampler(&(RenderSampler){.linear_minify = round % 4,
                                       .linear_magnify = round % 4,
                                       .mip_filter = (uint8_t)(round % 3),
                                       .address = {(uint8_t)(RENDER_WRAP + round % 5), RENDER_WRAP},
                                       .border = {0.1f, 0.9f, 0.4f, 0.6f}});
    render_image_release(image);
}

/* Direct3D 11 allows half a step, measured after encoding again. */
static void every_srgb_byte_decodes_to_within_half_a_step(void **state) {
    RenderImage *image =
        render_image_create(canvas.renderer, &(RenderImageDesc){FORMAT_R8G8B8A8_UNORM, 16, 16, .levels = 1});
    (void)state;
    RenderPixels pixels = render_image_map((RenderSurface){image, 0, 0}, RENDER_MAP_WRITE);
    for (int byte = 0; byte < 256; byte++) memset(pixels.bytes + byte / 16 * pixels.row_pitch + byte % 16 * 4, byte, 4);
    render_image_unmap((RenderSurface){image, 0, 0});
    use_sampling_shader(IR_TEXTURE_2D, NULL, false);
    canvas.state.bindings[IR_PIXEL].textures[0] = (RenderView){.image = image, .srgb = true};
    canvas_fill(0, (float[]){0.5f / 16, 0.5f / 16, 0, 0},
                (float[]){(CANVAS_WIDTH + 0.5f) / 16, (CANVAS_HEIGHT + 0.5f) / 16, 0, 0});
    CanvasPicture *picture = canvas_read();
    for (int byte = 0; byte < 256; byte++) {
        const float *color = (*picture)[byte / 16][byte % 16];
        for (int i = 0; i < 4; i++)
            assert_float_equal(((i < 3 ? to_srgb(color[i]) : color[i]) * 255), byte, (i < 3 ? 0.45f : 0.001f));
        if (byte % 255 == 0) assert_true(color[0] == (float)byte / 255);
    }
    render_image_release(image);
}

static void each_direction_finds_its_face_and_its_corner(void **state) {
    /* For each face, a direction that meets it in its upper right quarter. */
    static const float directions[6][4] = {{2, 1, -1}, {-2, 1, 1}, {1, 2, -1}, {1, -2, 1}, {1, 1, 2}, {-1, 1, -2}};
    RenderImage *cube = render_image_create(canvas.renderer, &(RenderImageDesc){FORMAT_R32_FLOAT, 2, 2, .layers = 6});
    (void)state;
    for (uint32_t face = 0; face < 6; face++) {
        memcpy(render_image_map((RenderSurface){cube, 0, face}, RENDER_MAP_WRITE).bytes,
               (float[]){-1, (float)face, -2, -3}, 16);
        render_image_unmap((RenderSurface){cube, 0, face});
    }
    use_sampling_shader(IR_TEXTURE_CUBE, NULL, false);
    canvas.state.bindings[IR_PIXEL].textures[0].image = cube;
    for (uint32_t face = 0; face < 6; face++) {
        canvas_fill(0, directions[face], directions[face]);
        assert_true((*canvas_read())[3][3][0] == (float)face);
    }
    render_image_release(cube);
}

/* Rows alternate, and are minified only along their length. */
static void anisotropy_keeps_the_detail_across_the_stretch(void **state) {
    RenderImage *image =
        render_image_create(canvas.renderer, &(RenderImageDesc){FORMAT_B8G8R8A8_UNORM, 16, 16, .levels = 5});
    RenderPixels pixels = render_image_map((RenderSurface){image, 0, 0}, RENDER_MAP_WRITE);
    (void)state;
    for (uint32_t row = 0; row < 16; row += 2) memset(pixels.bytes + row * pixels.row_pitch, 255, pixels.row_pitch);
    render_image_unmap((RenderSurface){image, 0, 0});
    assert_true(render_generate_view_mips(canvas.renderer, &(RenderView){.image = image}, true));
    use_sampling_shader(IR_TEXTURE_2D, NULL, false);
    canvas.state.bindings[IR_PIXEL].textures[0].image = image;
    for (uint8_t taps = 1; taps <= 8; taps += 7) {
        canvas.state.bindings[IR_PIXEL].samplers[0] =
            (RenderSampler){true, true, RENDER_MIP_LINEAR, .anisotropy = taps};
        canvas_fill(0, (float[]){0, 0.5f / 16, 0, 0},
                    (float[]){CANVAS_WIDTH * 7.0f / 16, (CANVAS_HEIGHT + 0.5f) / 16, 0, 0});
        CanvasPicture *picture = canvas_read();
        assert_float_equal((*picture)[10][10][0] - (*picture)[11][10][0], taps > 1, 0.01f);
    }
    render_image_release(image);
}

static void a_target_that_is_also_sampled_reads_as_it_was_before_the_draw(void **state) {
    (void)state;
    canvas_fill(0, (float[]){0, 0, 0, 0}, (float[]){CANVAS_WIDTH, 0, 0, 0});
    use_sampling_shader(IR_TEXTURE_2D, NULL, false);
    canvas.state.bindings[IR_PIXEL].textures[0].image = canvas.color;
    float shift = 70.5f / CANVAS_WIDTH;
    for (int i = 0; i < 2; i++) canvas_fill(0, (float[]){shift, 0, 0, 0}, (float[]){1 + shift, 1, 0, 0});
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) assert_float_equal((*picture)[y][x][0], (float)((x + 140) % CANVAS_WIDTH), 0.01f);
}

/* The texture changes through maps and through copies, several times between draws. */
static void a_change_to_part_of_a_texture_reaches_the_next_draw(void **state) {
    static CanvasPicture updated;
    (void)state;
    use_sampling_shader(IR_TEXTURE_2D, NULL, false);
    for (uint32_t round = 0; round < 2; round++) {
        Format format = round ? FORMAT_BC1 : FORMAT_L8_UNORM;
        const FormatInfo *info = format_info(format);
        RenderSurface texture = {make_texture(format), 0, 0}, other = {make_texture(format), 0, 0};
        for (uint32_t change = 0; change < 30; change++) {
            uint32_t column = canvas_random(DIVIDE_UP(WIDTH, info->block_width)),
                     row = canvas_random(HEIGHT / info->block_height);
            uint32_t x = column * info->block_width, y = row * info->block_height;
            if (canvas_random(2)) {
                render_copy(canvas.renderer, texture, x, y, 0, other, (RenderBox){4, 8, 0, 8, 4, 1});
            } else {
                RenderPixels pixels = render_image_map(texture, RENDER_MAP_WRITE);
                pixels.bytes[row * pixels.row_pitch + column * info->bytes] ^= 0xa5;
                render_image_unmap_part(texture, (Rect){(int32_t)x, (int32_t)y, (int32_t)x + 1, (int32_t)y + 1});
            }
            if (change % 3) continue;
            canvas.state.bindings[IR_PIXEL].textures[0].image = texture.image;
            canvas_fill(0, (float[]){0, 0, 0, 0}, (float[]){1, 1, 0, 0});
            memcpy(updated, canvas_read(), sizeof updated);
            image_renew_versions(canvas.renderer);
            canvas_fill(0, (float[]){0, 0, 0, 0}, (float[]){1, 1, 0, 0});
            assert_memory_equal(updated, canvas_read(), sizeof updated);
        }
        render_image_release(texture.image);
        render_image_release(other.image);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(every_filter_and_address_mode_matches),
        CANVAS_TEST(minimum_and_maximum_filters_ignore_texels_without_weight),
        CANVAS_TEST(srgb_colours_are_decoded_and_then_filtered),
        CANVAS_TEST(every_srgb_byte_decodes_to_within_half_a_step),
        CANVAS_TEST(screen_passes_take_offsets_and_comparisons),
        CANVAS_TEST(a_change_to_part_of_a_texture_reaches_the_next_draw),
        CANVAS_TEST(each_direction_finds_its_face_and_its_corner),
        CANVAS_TEST(anisotropy_keeps_the_detail_across_the_stretch),
        CANVAS_TEST(a_target_that_is_also_sampled_reads_as_it_was_before_the_draw),
    };
    return canvas_run_tests(tests, COUNT_OF(tests));
}
