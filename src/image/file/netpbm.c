/* Reads the Netpbm family: PPM and PGM files of integers, in binary or as text, and PFM files of floats. A header is
 * two letters and three numbers, with white space and comments between them. stb reads neither text nor PFM, does not
 * scale samples by the file's greatest value, and overruns its buffer on 16-bit files. */
#include "image/file/file.h"

typedef struct {
    const uint8_t *at, *end;
} NetpbmCursor;

static bool is_space(uint8_t c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static bool is_digit(uint8_t c) { return c >= '0' && c <= '9'; }

static void skip_spaces_and_comments(NetpbmCursor *cursor) {
    for (bool in_comment = false; cursor->at < cursor->end; cursor->at++) {
        uint8_t c = *cursor->at;
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
        if (!in_comment && !is_space(c)) return;
    }
}

/* Reads a decimal number, and returns false if there is none. One that overflows comes out as UINT32_MAX. */
static bool read_number(NetpbmCursor *cursor, uint32_t *number) {
    skip_spaces_and_comments(cursor);
    const uint8_t *start = cursor->at;
    uint64_t value = 0;
    for (; cursor->at < cursor->end && is_digit(*cursor->at); cursor->at++)
        value = MIN(value * 10 + (*cursor->at - '0'), UINT32_MAX);
    *number = (uint32_t)value;
    return cursor->at > start;
}

/* Moves past the one white-space character that ends the header, and checks that `size` bytes follow. CRLF counts as
 * one character if the file is long enough for that. */
static HRESULT find_samples(NetpbmCursor *cursor, uint64_t size) {
    uint64_t left = (uint64_t)(cursor->end - cursor->at);
    if (left <= size) return INVALID_DATA("the PPM or PFM file is cut short");
    cursor->at += left > size + 1 && cursor->at[0] == '\r' && cursor->at[1] == '\n' ? 2 : 1;
    return S_OK;
}

typedef struct {
    NetpbmCursor cursor;
    bool is_text;
    uint32_t channels, largest;
} NetpbmSamples;

static bool read_sample(NetpbmSamples *samples, uint32_t *value) {
    if (samples->is_text) return read_number(&samples->cursor, value);

    bool is_16_bit = samples->largest > UINT8_MAX;
    *value = is_16_bit ? big_endian_16(samples->cursor.at) : *samples->cursor.at;
    samples->cursor.at += is_16_bit ? 2 : 1;
    return true;
}

/* Reads the pixels, and scales their samples to the whole range of 8 bits, or of 16 bits if the file's greatest value
 * is above 255. */
static HRESULT read_samples(Image *image, NetpbmSamples *samples) {
    bool is_16_bit = samples->largest > UINT8_MAX, is_grey = samples->channels == 1;
    PixelFormat format = is_16_bit ? (is_grey ? FORMAT_L16_UNORM : FORMAT_R16G16B16A16_UNORM)
                                   : (is_grey ? FORMAT_L8_UNORM : FORMAT_R8G8B8X8_UNORM);
    image->first = pixels_packed(format, NULL, image->shape.width, image->shape.height, 1);
    HRESULT result = image_allocate(image);
    if (FAILED(result)) return result;

    uint32_t full = is_16_bit ? UINT16_MAX : UINT8_MAX;
    size_t count = (size_t)image->shape.width * image->shape.height * (is_grey ? 1 : 4);
    for (size_t i = 0; i < count; i++) {
        uint32_t value = samples->largest;
        bool is_alpha = !is_grey && i % 4 == 3;
        if (!is_alpha && !read_sample(samples, &value)) return INVALID_DATA("the PPM file is cut short");
        value = MIN(value, samples->largest);
        if (samples->largest != full) value = (value * full + samples->largest / 2) / samples->largest;

        if (is_16_bit)
            ((uint16_t *)image->owned)[i] = value;
        else
            ((uint8_t *)image->owned)[i] = value;
    }
    return S_OK;
}

HRESULT ppm_read(Image *image, ImageFile file) {
    uint8_t variant = file.bytes[1];
    NetpbmSamples samples = {.cursor = {file.bytes + 2, file.bytes + file.size},
                             .is_text = variant == '2' || variant == '3',
                             .channels = variant == '3' || variant == '6' ? 3 : 1};
    uint32_t width, height;
    if (!read_number(&samples.cursor, &width) || !read_number(&samples.cursor, &height) ||
        !read_number(&samples.cursor, &samples.largest) || !samples.largest || samples.largest > UINT16_MAX)
        return INVALID_DATA("the PPM file's header is cut short or wrong");

    /* Windows reads 16-bit samples only from text, and reports an 8-bit format for such a file. */
    bool is_16_bit = samples.largest > UINT8_MAX && !samples.is_text;
    PixelFormat format = samples.channels == 1 ? (is_16_bit ? FORMAT_L16_UNORM : FORMAT_L8_UNORM)
                                               : (is_16_bit ? FORMAT_R16G16B16A16_UNORM : FORMAT_B8G8R8X8_UNORM);
    HRESULT result = image_set_shape(image, IMAGE_PPM, format, width, height);
    if (FAILED(result)) return result;

    result = find_samples(&samples.cursor, (uint64_t)width * height * samples.channels * (is_16_bit ? 2 : 1));
    if (FAILED(result)) return result;
    return file.with_pixels ? read_samples(image, &samples) : S_OK;
}

/* Reads a PFM file, whose rows run from the bottom up. The header's third number is a scale, of which only the sign
 * matters: it tells the byte order. */
HRESULT pfm_read(Image *image, ImageFile file) {
    NetpbmCursor cursor = {file.bytes + 2, file.bytes + file.size};
    uint32_t width, height, channels = file.bytes[1] == 'F' ? 3 : 1;
    if (!read_number(&cursor, &width) || !read_number(&cursor, &height))
        return INVALID_DATA("the PFM file's header is cut short or wrong");

    skip_spaces_and_comments(&cursor);
    bool is_big_endian = cursor.at < cursor.end && *cursor.at != '-';
    while (cursor.at < cursor.end && !is_space(*cursor.at)) cursor.at++;

    HRESULT result = image_set_shape(image, IMAGE_PFM, FORMAT_R32G32B32A32_FLOAT, width, height);
    if (FAILED(result)) return result;

    result = find_samples(&cursor, (uint64_t)width * height * channels * sizeof(float));
    if (FAILED(result)) return result;

    if (!file.with_pixels) return S_OK;

    result = image_allocate(image);
    if (FAILED(result)) return result;

    for (uint32_t y = height; y--;) {
        float *pixel = (float *)pixels_at(&image->first, 0, y, 0);
        for (uint32_t x = 0; x < width; x++, pixel += 4, cursor.at += channels * sizeof(float)) {
            for (uint32_t c = 0; c < 3; c++) {
                uint32_t bits = big_endian_32(cursor.at + (channels == 3 ? c * sizeof(float) : 0));
                pixel[c] = float_of_bits(is_big_endian ? bits : __builtin_bswap32(bits));
            }
            pixel[3] = 1;
        }
    }
    return S_OK;
}
