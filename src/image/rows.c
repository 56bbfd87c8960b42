/* Decodes a row of pixels to floats, and encodes floats to a row. format_convert does the plain conversion, and this
 * file adds D3DX's own rules: palettes, luminance, signed ranges, premultiplied alpha, dithering and the colour key. */
#include "image/rows.h"
#include <math.h>

enum { RED, GREEN, BLUE, ALPHA };

static float squared_length(F32x4 vector) {
    F32x4 squares = vector * vector;
    return squares[0] + squares[1] + squares[2] + squares[3];
}

static bool is_premultiplied(PixelFormat format) {
    return format == PIXELS_BC2_PREMULTIPLIED || format == PIXELS_BC3_PREMULTIPLIED;
}
static bool is_bump_luminance(PixelFormat format) { return format == FORMAT_U5V5L6 || format == FORMAT_U8V8L8X8; }

/* Describes channel `c` as D3DX treats it: a bump map's luminance counts as alpha, and DXT colours have 5 or 6 bits. */
static FormatChannel channel_of(PixelFormat format, uint32_t c) {
    Format layout = pixels_layout(format);
    if (is_indexed(format)) return (FormatChannel){CHANNEL_UNORM, 0, 8};
    if (c >= BLUE && is_bump_luminance(format)) c = BLUE + ALPHA - c;
    if (c == BLUE && format == PIXELS_UNIT_NORMAL) c = RED;
    FormatChannel channel = format_info(layout)->channels[c];
    if (format_has_blocks(layout)) channel.bits = layout > FORMAT_BC3 || c == ALPHA ? 8 : c == GREEN ? 6 : 5;
    return channel;
}

static bool has_halves(PixelFormat format) {
    return channel_of(format, RED).type == CHANNEL_FLOAT && channel_of(format, RED).bits == 16;
}

static bool is_plain(PixelFormat format) {
    return !is_indexed(format) && !is_premultiplied(format) && channel_of(format, RED).type <= CHANNEL_UNORM;
}

bool rows_are_plain(PixelFormat to, PixelFormat from) {
    bool greys = format_is_luminance(pixels_layout(to)) && !format_is_luminance(pixels_layout(from));
    return is_plain(to) && is_plain(from) && !greys && !format_has_blocks(pixels_layout(to));
}

/* Between signed and unsigned channels, D3DX maps the range -1 to 1 onto 0 to 1, or back, except for signed BC4 and
 * BC5. */
void rows_match_ranges(RowCodec *from, PixelFormat to) {
    for (uint32_t c = RED; c <= ALPHA; c++) {
        uint32_t source = channel_of(from->pixels->format, c).type, target = channel_of(to, c).type;
        bool narrows = source == CHANNEL_SNORM && target == CHANNEL_UNORM &&
                       !format_has_blocks(pixels_layout(from->pixels->format));
        bool widens = source == CHANNEL_UNORM && target == CHANNEL_SNORM && !format_has_blocks(pixels_layout(to));
        from->scale[c] = narrows ? 0.5f : widens ? 2 : 1;
        from->bias[c] = narrows ? 0.5f : widens ? -1 : -0.f;
    }
}

static F32x4 colour_of_bytes(uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha) {
    return (F32x4){red, green, blue, alpha} * (1.f / 255);
}

static F32x4 palette_colour(const PALETTEENTRY *palette, uint32_t index) {
    PALETTEENTRY entry = palette ? palette[index] : (PALETTEENTRY){255, 255, 255, 255};
    return colour_of_bytes(entry.peRed, entry.peGreen, entry.peBlue, entry.peFlags);
}

/* Makes the pixels that match the colour key transparent black. A pixel matches if the key is within half a step of it
 * in each channel that its format stores. */
static void apply_key(const RowCodec *codec, F32x4 *row, uint32_t count) {
    F32x4 key = colour_of_bytes(codec->key >> 16, codec->key >> 8, codec->key, codec->key >> 24), tolerance = {0};
    for (uint32_t c = RED; c <= ALPHA; c++) {
        FormatChannel channel = channel_of(codec->pixels->format, c);
        if (channel.type == CHANNEL_SNORM) {
            key[c] = key[c] * 2 - 1;
            channel.bits--;
        }
        tolerance[c] = format_stores(&channel)
                           ? 0.5f / (float)low_bits(channel.type == CHANNEL_FLOAT ? 8 : channel.bits)
                           : INFINITY;
    }

    for (uint32_t x = 0; x < count; x++) {
        I32x4 is_close = (row[x] >= key - tolerance) & (row[x] <= key + tolerance);
        if (is_close[0] & is_close[1] & is_close[2] & is_close[3]) row[x] = (F32x4){0};
    }
}

static void swap_blue_and_alpha(F32x4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++) row[x] = __builtin_shufflevector(row[x], row[x], 0, 1, 3, 2);
}

static float saturate_nan_to_one(float value) {
    float capped = value < 1 ? value : 1;
    return MAX(capped, 0);
}

enum { RUN = 256 };

/* Decodes a row of 8-bit channels to floats. It multiplies by the reciprocal of 255, as Microsoft's D3DX does, so that
 * ties after filtering round alike. */
static void read_bytes(Format layout, const uint8_t *from, F32x4 *row, uint32_t count, float absent) {
    uint8_t run[RUN * 4];
    for (size_t x = 0; x < count; x += RUN) {
        size_t size = MIN(count - x, RUN);
        format_convert(FORMAT_R8G8B8A8_UNORM, run, 0, layout, from + x * format_info(layout)->bytes, 0, size, 1,
                       absent);
        float *floats = (float *)(row + x);
        for (size_t i = 0; i < size * 4; i++) floats[i] = format_float_from_byte_by_reciprocal(run[i]);
    }
}

static void write_bytes(Format layout, uint8_t *to, const F32x4 *row, uint32_t count, bool ties_to_even) {
    uint8_t run[RUN * 4];
    for (size_t x = 0; x < count; x += RUN) {
        size_t size = MIN(count - x, RUN);
        const float *floats = (const float *)(row + x);
        if (ties_to_even)
            for (size_t i = 0; i < size * 4; i++)
                run[i] = bits_of_float(saturate_nan_to_one(floats[i]) * 255 + ROUND_TO_EVEN);
        else
            for (size_t i = 0; i < size * 4; i++) run[i] = format_byte_from_fraction(saturate_nan_to_one(floats[i]));
        format_convert(layout, to + x * format_info(layout)->bytes, 0, FORMAT_R8G8B8A8_UNORM, run, 0, size, 1, 1);
    }
}

/* To D3DX 9, a half with the highest exponent is an ordinary number. This turns the infinities and NaNs that such
 * halves were decoded to back into those numbers. */
static void make_halves_finite(F32x4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++)
        row[x] = (F32x4)((I32x4)row[x] - ((((I32x4)row[x] & 0x7f800000) == 0x7f800000) & 112 << 23));
}

static void read_indices(const Pixels *pixels, const uint8_t *bytes, F32x4 *row, uint32_t count) {
    bool has_alpha_byte = pixels->format == PIXELS_INDEXED_ALPHA;
    for (uint32_t x = 0; x < count; x++, bytes += 1 + has_alpha_byte) {
        row[x] = palette_colour(pixels->palette, bytes[0]);
        if (has_alpha_byte) row[x][ALPHA] = format_float_from_byte(bytes[1]);
    }
}

static void read_channels(RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row) {
    const Pixels *pixels = codec->pixels;
    const uint8_t *bytes = pixels_at(pixels, 0, y, z);
    uint32_t count = box_width(pixels->box);
    Format layout = pixels_layout(pixels->format);
    float absent = rows_absent_colour(codec->filter);

    if (codec->block_row)
        block_rows_read(codec, y, z, row);
    else if (is_indexed(pixels->format))
        read_indices(pixels, bytes, row, count);
    else if (layout_has_bytes(layout))
        read_bytes(layout, bytes, row, count, absent);
    else
        format_convert(FORMAT_R32G32B32A32_FLOAT, row, 0, layout, bytes, 0, count, 1, absent);

    if (has_halves(pixels->format) && !(codec->filter & FILTER_DXGI_RULES)) make_halves_finite(row, count);
}

static void divide_by_alpha(F32x4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++)
        for (uint32_t c = RED; c <= BLUE; c++) row[x][c] = row[x][ALPHA] > 0 ? fminf(row[x][c] / row[x][ALPHA], 1) : 0;
}

/* Computes z, in blue, for CxV8U8 pixels, which store only x and y of a unit vector. */
static void derive_blue(F32x4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++)
        row[x][BLUE] = sqrtf(fmaxf(1 - row[x][RED] * row[x][RED] - row[x][GREEN] * row[x][GREEN], 0));
}

void rows_read(RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row) {
    PixelFormat format = codec->pixels->format;
    uint32_t count = box_width(codec->pixels->box);
    read_channels(codec, y, z, row);

    if (is_bump_luminance(format)) swap_blue_and_alpha(row, count);
    if (format == PIXELS_UNIT_NORMAL) derive_blue(row, count);
    if (is_premultiplied(format)) divide_by_alpha(row, count);
    if (codec->key) apply_key(codec, row, count);
    if (squared_length(codec->bias) != 0)
        for (uint32_t x = 0; x < count; x++) row[x] = row[x] * codec->scale + codec->bias;
    if (codec->filter & FILTER_SRGB_IN) gamma_to_linear(row, count, codec->filter);
}

/* Writes the index of the palette's nearest colour for each pixel. */
static void write_indices(const Pixels *pixels, uint8_t *bytes, const F32x4 *row, uint32_t count) {
    bool has_alpha_byte = pixels->format == PIXELS_INDEXED_ALPHA;
    F32x4 colours[256], weight = {1, 1, 1, !has_alpha_byte};
    for (uint32_t i = 0; i < 256; i++) colours[i] = palette_colour(pixels->palette, i);

    for (uint32_t x = 0; x < count; x++, bytes += 1 + has_alpha_byte) {
        float nearest = INFINITY;
        *bytes = 0;
        for (uint32_t i = 0; i < 256 && nearest > 0; i++) {
            float distance = squared_length((colours[i] - row[x]) * weight);
            if (distance < nearest) {
                nearest = distance;
                *bytes = i;
            }
        }
        if (has_alpha_byte)
            format_convert(FORMAT_A8_UNORM, bytes + 1, 0, FORMAT_R32G32B32A32_FLOAT, row + x, 0, 1, 1, 1);
    }
}

/* Rounds signed channel `c` as D3DX 9 does, by adding 0.5 and truncating towards zero. So negative values come out one
 * step higher than the nearest. */
static void round_signed(F32x4 *row, uint32_t count, uint32_t c, float steps) {
    for (uint32_t x = 0; x < count; x++) row[x][c] = truncf(fmaxf(fminf(row[x][c], 1), -1) * steps + 0.5f) / steps;
}

/* Ordered dithering with a 4 x 4 Bayer matrix. Like D3DX, this indexes the matrix from the right in odd rows. */
static void dither(F32x4 *row, uint32_t count, uint32_t y, uint32_t z, F32x4 step) {
    static const float order[4][4] = {{0, 8, 2, 10}, {12, 4, 14, 6}, {3, 11, 1, 9}, {15, 7, 13, 5}};
    F32x4 offsets[4];
    for (uint32_t x = 0; x < 4; x++)
        offsets[x] = step * ((7.5f - order[y % 4][((y % 2 ? count - 1 - x : x) + z) % 4]) / 16);
    for (uint32_t x = 0; x < count; x++) row[x] += offsets[x % 4];
}

/* Reduces floats to half precision as D3DX 11 does: truncates the mantissa, and clamps a finite value to the largest
 * finite half. */
static void truncate_to_halves(F32x4 *row, uint32_t count) {
    enum { LARGEST_HALF = 0x477fe000, FLOAT_INFINITY = 0x7f800000, LOST_BITS = 0x1fff };
    for (uint32_t x = 0; x < count; x++) {
        I32x4 bits = (I32x4)row[x], magnitude = bits & INT32_MAX;
        I32x4 is_too_large = (magnitude > LARGEST_HALF) & (magnitude < FLOAT_INFINITY);
        row[x] = (F32x4)select_integers(is_too_large, (bits & INT32_MIN) | LARGEST_HALF, bits & ~LOST_BITS);
    }
}

/* Prepares a row for encoding: dithers it if the filter says so, and applies D3DX's rounding where that differs from
 * format_convert's. */
static void round_channels(const RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row) {
    uint32_t count = box_width(codec->pixels->box);
    F32x4 dither_step = {0};
    for (uint32_t c = RED; c <= ALPHA; c++) {
        FormatChannel channel = pixels_info(codec->pixels->format)->channels[c];
        if (channel.type == CHANNEL_SNORM && !(codec->filter & FILTER_DXGI_RULES))
            round_signed(row, count, c, (float)low_bits(channel.bits - 1));
        if ((channel.type == CHANNEL_UINT || channel.type == CHANNEL_SINT) && channel.bits == 32)
            for (uint32_t x = 0; x < count; x++) row[x][c] = roundf(row[x][c]);
        if (channel.type == CHANNEL_UNORM && channel.bits <= 8) dither_step[c] = 1 / (float)low_bits(channel.bits);
    }

    if (has_halves(codec->pixels->format) && codec->filter & FILTER_DXGI_RULES) truncate_to_halves(row, count);
    if (codec->filter & FILTER_DITHER && squared_length(dither_step) > 0) dither(row, count, y, z, dither_step);
}

static void multiply_by_alpha(F32x4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++) row[x] *= (F32x4){row[x][ALPHA], row[x][ALPHA], row[x][ALPHA], 1};
}

static void put_luminance_in_red(F32x4 *row, uint32_t count) {
    for (uint32_t x = 0; x < count; x++)
        row[x][RED] = d3dx_luminance((float[]){saturate_nan_to_one(row[x][RED]), saturate_nan_to_one(row[x][GREEN]),
                                               saturate_nan_to_one(row[x][BLUE])});
}

void rows_write(RowCodec *codec, uint32_t y, uint32_t z, F32x4 *row) {
    const Pixels *pixels = codec->pixels;
    Format layout = pixels_layout(pixels->format);
    uint8_t *bytes = pixels_at(pixels, 0, y, z);
    uint32_t count = box_width(pixels->box);

    if (codec->filter & FILTER_SRGB_OUT) gamma_from_linear(row, count, codec->filter);
    if (is_premultiplied(pixels->format)) multiply_by_alpha(row, count);
    if (is_bump_luminance(pixels->format)) swap_blue_and_alpha(row, count);
    if (format_is_luminance(layout)) put_luminance_in_red(row, count);

    if (codec->block_row) {
        block_rows_write(codec, y, z, row);
    } else if (is_indexed(pixels->format)) {
        write_indices(pixels, bytes, row, count);
    } else {
        round_channels(codec, y, z, row);
        if (layout_has_bytes(layout))
            write_bytes(layout, bytes, row, count, codec->filter & FILTER_DXGI_RULES);
        else
            format_convert(layout, bytes, 0, FORMAT_R32G32B32A32_FLOAT, row, 0, count, 1, 1);
    }
}
