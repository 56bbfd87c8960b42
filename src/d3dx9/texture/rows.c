/* What D3DX adds to a plain conversion: palettes, luminance, signed ranges, premultiplied alpha, gamma and the key. */
#include "d3dx9/texture/pixels.h"

typedef int32_t Int4 __attribute__((vector_size(16)));
enum { RED, GREEN, BLUE, ALPHA };
static const float GAMMA = 2.2f;

static bool is_premultiplied(D3DFORMAT format) { return format == D3DFMT_DXT2 || format == D3DFMT_DXT4; }
static bool is_bump_luminance(D3DFORMAT format) { return format == D3DFMT_L6V5U5 || format == D3DFMT_X8L8V8U8; }

/* The channel as D3DX sees it: it keeps a bump map's luminance in alpha, and a block's colours have 5 or 6 bits. */
static FormatChannel channel_of(D3DFORMAT format, uint32_t c) {
    Format layout = pixels_layout(format);
    if (is_indexed(format)) return (FormatChannel){CHANNEL_UNORM, 0, 8};
    if (c >= BLUE && is_bump_luminance(format)) c = BLUE + ALPHA - c;
    if (c == BLUE && format == D3DFMT_CxV8U8) c = RED;
    FormatChannel channel = format_info(layout)->channels[c];
    if (format_has_blocks(layout)) channel.bits = layout > FORMAT_BC3 || c == ALPHA ? 8 : c == GREEN ? 6 : 5;
    return channel;
}

static bool is_plain(D3DFORMAT format) {
    return !is_indexed(format) && !is_premultiplied(format) && channel_of(format, RED).type <= CHANNEL_UNORM;
}

bool rows_are_plain(D3DFORMAT to, D3DFORMAT from) {
    bool greys = format_is_luminance(pixels_layout(to)) && !format_is_luminance(pixels_layout(from));
    return is_plain(to) && is_plain(from) && !greys;
}

void rows_match_ranges(RowCodec *from, D3DFORMAT to) {
    for (uint32_t c = RED; c <= ALPHA; c++) {
        uint32_t source = channel_of(from->meaning, c).type, target = channel_of(to, c).type;
        bool narrows = source == CHANNEL_SNORM && target == CHANNEL_UNORM;
        bool widens = source == CHANNEL_UNORM && target == CHANNEL_SNORM;
        from->scale[c] = narrows ? 0.5f : widens ? 2 : 1;
        from->bias[c] = narrows ? 0.5f : widens ? -1 : -0.f;
    }
}

static Float4 colour_of_bytes(uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha) {
    return (Float4){red, green, blue, alpha} * (1.f / 255);
}

static Float4 palette_colour(const PALETTEENTRY *palette, uint32_t index) {
    PALETTEENTRY entry = palette ? palette[index] : (PALETTEENTRY){255, 255, 255, 255};
    return colour_of_bytes(entry.peRed, entry.peGreen, entry.peBlue, entry.peFlags);
}

/* A pixel matches if the key would round to it in each channel that it has. */
static void apply_key(const RowCodec *codec, Float4 *row, uint32_t count) {
    Float4 key = colour_of_bytes(codec->key >> 16, codec->key >> 8, codec->key, codec->key >> 24), reach = {0};
    for (uint32_t c = RED; c <= ALPHA; c++) {
        FormatChannel channel = channel_of(codec->meaning, c);
        if (channel.type == CHANNEL_SNORM) key[c] = key[c] * 2 - 1, channel.bits--;
        reach[c] = format_stores(&channel) ? 0.5f / (float)low_bits(channel.type == CHANNEL_FLOAT ? 8 : channel.bits)
                                           : INFINITY;
    }
    for (uint32_t x = 0; x < count; x++) {
        Int4 close = (row[x] >= key - reach) & (row[x] <= key + reach);
        if (close[0] & close[1] & close[2] & close[3]) row[x] = (Float4){0};
    }
}

static void raise_colours(Float4 *row, uint32_t count, float power) {
    for (uint32_t x = 0; x < count; x++)
        for (uint32_t c = RED; c <= BLUE; c++) row[x][c] = row[x][c] > 0 ? powf(row[x][c], power) : 0;
}

static void swap_blue_and_alpha(Float4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++) row[x] = __builtin_shufflevector(row[x], row[x], 0, 1, 3, 2);
}

bool d3dx_layout_has_bytes(Format layout) {
    for (uint32_t c = RED; c <= ALPHA; c++) {
        FormatChannel channel = format_info(layout)->channels[c];
        if (format_stores(&channel) && (channel.bits != 8 || channel.type != CHANNEL_UNORM)) return false;
    }
    return true;
}

enum { RUN = 256 };

/* Bytes are scaled in floats, as D3DX does it, so that a filter's ties fall the same way. */
static void read_bytes(Format layout, const uint8_t *from, Float4 *row, uint32_t count) {
    uint8_t run[RUN * 4];
    for (size_t x = 0; x < count; x += RUN) {
        size_t size = MIN(count - x, RUN);
        format_convert(FORMAT_R8G8B8A8_UNORM, run, 0, layout, from + x * format_info(layout)->bytes, 0, size, 1, 1);
        float *floats = (float *)(row + x);
        for (size_t i = 0; i < size * 4; i++) floats[i] = (float)run[i] * (1.f / 255);
    }
}

static void write_bytes(Format layout, uint8_t *to, const Float4 *row, uint32_t count) {
    uint8_t run[RUN * 4];
    for (size_t x = 0; x < count; x += RUN) {
        size_t size = MIN(count - x, RUN);
        const float *floats = (const float *)(row + x);
        for (size_t i = 0; i < size * 4; i++) {
            float raised = floats[i] * 255 + 0.5f;
            raised = MIN(raised, 255);
            run[i] = (int32_t)MAX(raised, 0);
        }
        format_convert(layout, to + x * format_info(layout)->bytes, 0, FORMAT_R8G8B8A8_UNORM, run, 0, size, 1, 1);
    }
}

static void read_floats(Format layout, const uint8_t *from, Float4 *row, uint32_t count) {
    format_convert(FORMAT_R32G32B32A32_FLOAT, row, 0, layout, from, 0, count, 1, 1);
    FormatChannel red = format_info(layout)->channels[RED];
    /* To D3DX, a half with the top exponent is an ordinary number. */
    for (uint32_t x = 0; red.type == CHANNEL_FLOAT && red.bits == 16 && x < count; x++)
        row[x] = (Float4)((Int4)row[x] - ((((Int4)row[x] & 0x7f800000) == 0x7f800000) & 112 << 23));
}

/* Dividing would magnify the rounding to bytes, so a block's own colours first get their 5 or 6 bits' exact values
 * back. */
static void divide_by_alpha(Float4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++)
        for (uint32_t c = RED; c <= BLUE; c++) {
            float steps = c == GREEN ? 63 : 31, value = row[x][c], exact = roundf(value * steps) / steps;
            if (fabsf(exact - value) < 0.5f / 255) value = exact;
            row[x][c] = row[x][ALPHA] > 0 ? fminf(value / row[x][ALPHA], 1) : 0;
        }
}

void rows_read(const RowCodec *codec, uint32_t y, uint32_t z, Float4 *row) {
    const Pixels *pixels = codec->pixels;
    const uint8_t *bytes = pixels_at(pixels, 0, y, z);
    uint32_t count = box_width(pixels->box), step = pixels->format == D3DFMT_A8P8 ? 2 : 1;
    Format layout = pixels_layout(pixels->format);
    if (!is_indexed(pixels->format))
        (d3dx_layout_has_bytes(layout) ? read_bytes : read_floats)(layout, bytes, row, count);
    for (size_t x = 0; is_indexed(pixels->format) && x < count; x++) {
        row[x] = palette_colour(pixels->palette, bytes[x * step]);
        if (step == 2) row[x][ALPHA] = (float)bytes[x * 2 + 1] / 255;
    }
    if (is_bump_luminance(codec->meaning)) swap_blue_and_alpha(row, count);
    for (uint32_t x = 0; codec->meaning == D3DFMT_CxV8U8 && x < count; x++)
        row[x][BLUE] = sqrtf(fmaxf(1 - row[x][RED] * row[x][RED] - row[x][GREEN] * row[x][GREEN], 0));
    if (is_premultiplied(codec->meaning)) divide_by_alpha(row, count);
    if (codec->key) apply_key(codec, row, count);
    if (dot(codec->bias, codec->bias) != 0)
        for (uint32_t x = 0; x < count; x++) row[x] = row[x] * codec->scale + codec->bias;
    if (codec->filter & D3DX_FILTER_SRGB_IN) raise_colours(row, count, GAMMA);
}

static void write_indices(const Pixels *pixels, uint8_t *bytes, const Float4 *row, uint32_t count) {
    bool has_alpha = pixels->format == D3DFMT_A8P8;
    Float4 colours[256], weight = {1, 1, 1, !has_alpha};
    for (uint32_t i = 0; i < 256; i++) colours[i] = palette_colour(pixels->palette, i);
    for (uint32_t x = 0; x < count; x++, bytes += 1 + has_alpha) {
        float nearest = INFINITY;
        *bytes = 0;
        for (uint32_t i = 0; i < 256 && nearest > 0; i++) {
            Float4 difference = (colours[i] - row[x]) * weight;
            if (dot(difference, difference) < nearest) nearest = dot(difference, difference), *bytes = i;
        }
        if (has_alpha) format_convert(FORMAT_A8_UNORM, bytes + 1, 0, FORMAT_R32G32B32A32_FLOAT, row + x, 0, 1, 1, 1);
    }
}

/* D3DX adds a half and cuts towards zero, so its negative values come out one step higher than the nearest. */
static void round_signed(Float4 *row, uint32_t count, uint32_t c, float steps) {
    for (uint32_t x = 0; x < count; x++) row[x][c] = truncf(fmaxf(fminf(row[x][c], 1), -1) * steps + 0.5f) / steps;
}

static float saturate(float value) { return value < 1 ? MAX(value, 0) : 1; }

static void dither(Float4 *row, uint32_t count, uint32_t y, uint32_t z, Float4 step) {
    static const float order[4][4] = {{0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}};
    Float4 offsets[4];
    for (uint32_t x = 0; x < 4; x++) offsets[x] = step * ((7.5f - order[y % 4][(x + z) % 4]) / 16);
    for (uint32_t x = 0; x < count; x++) row[x] += offsets[x % 4];
}

void rows_write(const RowCodec *codec, uint32_t y, uint32_t z, Float4 *row) {
    const Pixels *pixels = codec->pixels;
    Format layout = pixels_layout(pixels->format);
    uint8_t *bytes = pixels_at(pixels, 0, y, z);
    uint32_t count = box_width(pixels->box);
    if (codec->filter & D3DX_FILTER_SRGB_OUT) raise_colours(row, count, 1 / GAMMA);
    if (is_indexed(pixels->format)) {
        write_indices(pixels, bytes, row, count);
        return;
    }
    for (uint32_t x = 0; is_premultiplied(codec->meaning) && x < count; x++)
        row[x] *= (Float4){row[x][ALPHA], row[x][ALPHA], row[x][ALPHA], 1};
    if (is_bump_luminance(codec->meaning)) swap_blue_and_alpha(row, count);
    if (format_is_luminance(layout))
        for (uint32_t x = 0; x < count; x++)
            row[x][RED] =
                d3dx_luminance((float[]){saturate(row[x][RED]), saturate(row[x][GREEN]), saturate(row[x][BLUE])});
    Float4 coarse = {0};
    for (uint32_t c = RED; c <= ALPHA; c++) {
        FormatChannel channel = format_info(layout)->channels[c];
        if (channel.type == CHANNEL_SNORM) round_signed(row, count, c, (float)low_bits(channel.bits - 1));
        if (channel.type == CHANNEL_UNORM && channel.bits <= 8) coarse[c] = 1 / (float)low_bits(channel.bits);
    }
    if (codec->filter & (D3DX_FILTER_DITHER | D3DX_FILTER_DITHER_DIFFUSION) && dot(coarse, coarse) > 0)
        dither(row, count, y, z, coarse);
    if (d3dx_layout_has_bytes(layout))
        write_bytes(layout, bytes, row, count);
    else
        format_convert(layout, bytes, 0, FORMAT_R32G32B32A32_FLOAT, row, 0, count, 1, 1);
}
