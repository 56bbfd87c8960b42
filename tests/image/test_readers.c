/* Every image reader, on the ordinary variants of its type of file. Each file is built here, together with the pixels
 * that it should give. It is read where it ends at an unreadable page, and so is every shorter piece of it. */
#include "base/stb/write.h"
#include "image/image.h"
#include "support/warnings.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define FOR_EACH_PIXEL(x, y) \
    for (uint32_t y = 0; y < HEIGHT; y++) \
        for (uint32_t x = 0; x < WIDTH; x++)
#define ADD(...) text_add_bytes(&file, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))
#define LE16(value) (uint8_t)(value), (uint8_t)((value) >> 8)
#define LE32(value) LE16(value), LE16((uint32_t)(value) >> 16)
#define BE32(value) (uint8_t)((value) >> 24), (uint8_t)((value) >> 16), (uint8_t)((value) >> 8), (uint8_t)(value)

enum { WIDTH = 9, HEIGHT = 5, ROOM = 1 << 16 };

static Text file;
static uint8_t expected[HEIGHT][WIDTH][4];

/* A channel of the test picture, in so many bits. Neighbours come in pairs, which gives run-length coding some runs. */
static uint32_t sample_at(uint32_t x, uint32_t y, uint32_t channel, uint32_t bits) {
    return (x / 2 * 3 + y * 5 + channel * 7 + 1) * 0x2d35u & low_bits(bits);
}

static uint8_t widen(uint32_t value, uint32_t bits) { return (value * 510 / low_bits(bits) + 1) / 2; }
static uint8_t palette_at(uint32_t index, uint32_t channel) { return index * 37 + channel * 80; }

/* The picture has one channel for grey, two for grey and alpha, three for RGB and four for RGBA. */
static void expect_samples(uint32_t channels, uint32_t bits) {
    FOR_EACH_PIXEL (x, y) {
        for (uint32_t c = 0; c < 3; c++) expected[y][x][c] = widen(sample_at(x, y, channels < 3 ? 0 : c, bits), bits);
        expected[y][x][3] = channels % 2 ? 255 : widen(sample_at(x, y, channels - 1, bits), bits);
    }
}

static void expect_palette(uint32_t bits, bool has_alpha) {
    FOR_EACH_PIXEL (x, y)
        for (uint32_t c = 0; c < 4; c++)
            expected[y][x][c] = c < 3 || has_alpha ? palette_at(sample_at(x, y, 0, bits), c) : 255;
}

/* Appends the samples of every `step`th pixel of a row, the first in the top bits, and pads them to a byte. */
static void add_row(Text *to, uint32_t y, uint32_t left, uint32_t right, uint32_t step, uint32_t channels,
                    uint32_t bits) {
    uint32_t pending = 0, count = 0;
    for (uint32_t x = left; x < right; x += step)
        for (uint32_t c = 0; c < channels; c++) {
            pending = pending << bits | sample_at(x, y, c, bits);
            for (count += bits; count >= 8; count -= 8) text_add_bytes(to, &(uint8_t){pending >> (count - 8)}, 1);
        }
    if (count) text_add_bytes(to, &(uint8_t){pending << (8 - count)}, 1);
}

static const uint8_t *at_end_of_page(size_t size) {
    static uint8_t *pages;
    if (!pages) {
        pages = mmap(NULL, 2 * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_int_equal(mprotect(pages + ROOM, ROOM, PROT_NONE), 0);
    }
    assert_in_range(size, 0, ROOM);
    return memcpy(pages + ROOM - size, file.characters, size);
}

static void assert_pixels(const Image *image, int tolerance) {
    Pixels first = image_level(image, 0, 0), rgba;
    assert_int_equal(first.width, WIDTH);
    assert_int_equal(first.height, HEIGHT);
    assert_int_equal(pixels_duplicate(&rgba, FORMAT_R8G8B8A8_UNORM, &first, 0), S_OK);

    for (size_t i = 0; i < sizeof expected; i++)
        if (abs(rgba.bytes[i] - ((uint8_t *)expected)[i]) > tolerance)
            fail_msg("byte %zu is %d, not %d", i, rgba.bytes[i], ((uint8_t *)expected)[i]);
    memory_free(rgba.bytes);
}

/* A piece of the file must be refused with a message, unless it lacks nothing that the pixels need. Empties the file.
 */
static void check_file(ImageFileType type, PixelFormat reported, int tolerance) {
    for (size_t size = 0; size <= file.length; size++)
        for (int with_pixels = 0; with_pixels < 2; with_pixels++) {
            Image image;
            HRESULT result = image_open(&image, at_end_of_page(size), size, with_pixels);
            if (size == file.length) {
                assert_string_equal(warnings_take(), "");
                assert_int_equal(result, S_OK);
                assert_int_equal(image.file_type, type);
                assert_int_equal(image.shape.format, reported);
            }

            if (SUCCEEDED(result) && with_pixels) assert_pixels(&image, tolerance);
            if (FAILED(result)) assert_true(result == D3DX_INVALID_DATA && *warnings_take());
            image_close(&image);
        }
    text_free(&file);
}

static void check_refused(const char *words) {
    Image image;
    assert_int_equal(image_open(&image, at_end_of_page(file.length), file.length, true), D3DX_INVALID_DATA);
    assert_non_null(strstr(warnings_take(), words));
    image_close(&image);
    text_free(&file);
}

/* Neither D3DX's reader nor stb verifies a chunk's checksum. */
static void add_png_chunk(const char *name, const void *bytes, size_t size) {
    ADD(BE32(size));
    text_add(&file, name);
    text_add_bytes(&file, bytes, size);
    ADD(0, 0, 0, 0);
}

static void start_png(uint32_t width, uint32_t height, uint8_t bits, uint8_t colour_type, bool is_interlaced) {
    text_add(&file, "\x89PNG\r\n\x1a\n");
    add_png_chunk("IHDR", (uint8_t[]){BE32(width), BE32(height), bits, colour_type, 0, 0, is_interlaced}, 13);
    add_png_chunk("tEXt", "a\0b", 3);
}

static void finish_png(uint32_t channels, uint32_t bits, bool is_interlaced) {
    /* The left, top and steps of the whole image, and then of the seven passes of an interlaced one. */
    static const uint8_t passes[8][4] = {{0, 0, 1, 1}, {0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8},
                                         {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    Text rows = {0}, stream = {0};
    for (size_t pass = is_interlaced; pass < (is_interlaced ? 8 : 1); pass++)
        for (uint32_t y = passes[pass][1]; y < HEIGHT; y += passes[pass][3]) {
            text_add_bytes(&rows, "\0", 1);
            add_row(&rows, y, passes[pass][0], WIDTH, passes[pass][2], channels, bits);
        }

    assert_true(stb_write_zlib(&stream, rows.characters, (int)rows.length));
    add_png_chunk("IDAT", stream.characters, 5);
    add_png_chunk("IDAT", stream.characters + 5, stream.length - 5);
    add_png_chunk("IEND", "", 0);
    text_free(&rows);
    text_free(&stream);
}

TEST(png_of_every_colour_type_and_depth) {
    static const struct {
        uint8_t colour_type, channels, bits;
        PixelFormat reported;
    } variants[] = {
        {0, 1, 1, FORMAT_L8_UNORM},
        {0, 1, 2, FORMAT_L8_UNORM},
        {0, 1, 4, FORMAT_L8_UNORM},
        {0, 1, 8, FORMAT_L8_UNORM},
        {0, 1, 16, FORMAT_L16_UNORM},
        {4, 2, 8, FORMAT_L8A8_UNORM},
        {4, 2, 16, FORMAT_L8A8_UNORM},
        {2, 3, 8, FORMAT_B8G8R8X8_UNORM},
        {6, 4, 8, FORMAT_B8G8R8A8_UNORM},
        {2, 3, 16, FORMAT_R16G16B16A16_UNORM},
        {6, 4, 16, FORMAT_R16G16B16A16_UNORM},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        for (int is_interlaced = 0; is_interlaced < 2; is_interlaced++) {
            start_png(WIDTH, HEIGHT, variants[i].bits, variants[i].colour_type, is_interlaced);
            finish_png(variants[i].channels, variants[i].bits, is_interlaced);
            expect_samples(variants[i].channels, variants[i].bits);
            check_file(IMAGE_PNG, variants[i].reported, 0);
        }
}

TEST(png_keeps_its_indices_and_palette) {
    uint8_t colours[256 * 3], alphas[256];
    for (uint32_t i = 0; i < sizeof colours; i++) colours[i] = palette_at(i / 3, i % 3);
    for (uint32_t i = 0; i < sizeof alphas; i++) alphas[i] = palette_at(i, 3);

    for (uint32_t bits = 1; bits <= 8; bits *= 2)
        for (int has_alpha = 0; has_alpha < 2; has_alpha++) {
            start_png(WIDTH, HEIGHT, bits, 3, has_alpha);
            add_png_chunk("PLTE", colours, 3u << bits);
            if (has_alpha) add_png_chunk("tRNS", alphas, 1u << bits);
            finish_png(1, bits, has_alpha);
            expect_palette(bits, has_alpha);
            check_file(IMAGE_PNG, PIXELS_INDEXED, 0);
        }
}

TEST(png_with_a_transparent_colour) {
    for (uint32_t channels = 1; channels <= 3; channels += 2) {
        expect_samples(channels, 8);
        const uint8_t *key = expected[0][0];
        FOR_EACH_PIXEL (x, y)
            if (!memcmp(expected[y][x], key, 3)) expected[y][x][3] = 0;

        start_png(WIDTH, HEIGHT, 8, channels - 1, false);
        add_png_chunk("tRNS", (uint8_t[]){0, key[0], 0, key[1], 0, key[2]}, 2 * channels);
        finish_png(channels, 8, false);
        check_file(IMAGE_PNG, channels == 1 ? FORMAT_L8A8_UNORM : FORMAT_B8G8R8A8_UNORM, 0);
    }
}

TEST(jpeg) {
    uint8_t rgb[HEIGHT][WIDTH][3];
    expect_samples(3, 8);
    FOR_EACH_PIXEL (x, y) memcpy(rgb[y][x], expected[y][x], 3);
    assert_true(stb_write_jpeg(&file, rgb, WIDTH, HEIGHT, 100));
    check_file(IMAGE_JPG, FORMAT_B8G8R8X8_UNORM, 4);
}

/* With 128 colours a code is a byte, and so few pixels never make the codes wider. */
TEST(gif_plain_and_interlaced) {
    enum { BITS = 7, CLEAR = 1 << BITS };
    static const uint8_t rows[2][HEIGHT] = {{0, 1, 2, 3, 4}, {0, 4, 2, 1, 3}};
    for (int is_interlaced = 0; is_interlaced < 2; is_interlaced++) {
        uint8_t transparent = sample_at(0, 0, 0, BITS);
        ADD('G', 'I', 'F', '8', '9', 'a', LE16(WIDTH), LE16(HEIGHT), 0x80 | (BITS - 1), 0, 0);
        for (uint32_t i = 0; i < 3 << BITS; i++) ADD(palette_at(i / 3, i % 3));
        ADD(0x21, 0xf9, 4, 1, 0, 0, transparent, 0);
        ADD(0x2c, 0, 0, 0, 0, LE16(WIDTH), LE16(HEIGHT), is_interlaced << 6, BITS, WIDTH * HEIGHT + 2, CLEAR);
        FOR_EACH_PIXEL (x, y) ADD(sample_at(x, rows[is_interlaced][y], 0, BITS));
        ADD(CLEAR + 1, 0, 0x3b);

        expect_palette(BITS, false);
        FOR_EACH_PIXEL (x, y)
            if (sample_at(x, y, 0, BITS) == transparent) memset(expected[y][x], 0, 4);
        check_file(IMAGE_GIF, FORMAT_R8G8B8A8_UNORM, 0);
    }
}

/* An exponent of 128 makes a mantissa stand for so many 256ths. */
TEST(hdr_flat_and_in_runs) {
    expect_samples(3, 8);
    for (int has_runs = 0; has_runs < 2; has_runs++) {
        text_print(&file, "#?RADIANCE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n", HEIGHT, WIDTH);
        for (uint32_t y = 0; y < HEIGHT && has_runs; y++) {
            ADD(2, 2, 0, WIDTH);
            for (uint32_t c = 0; c < 3; c++) {
                ADD(WIDTH);
                for (uint32_t x = 0; x < WIDTH; x++) ADD(expected[y][x][c]);
            }
            ADD(128 + WIDTH, 128);
        }
        FOR_EACH_PIXEL (x, y)
            if (!has_runs) ADD(expected[y][x][0], expected[y][x][1], expected[y][x][2], 128);
        check_file(IMAGE_HDR, FORMAT_R32G32B32A32_FLOAT, 1);
    }
}

TEST(ppm_and_pgm_in_binary_with_any_greatest_value) {
    for (uint32_t channels = 1; channels <= 3; channels += 2)
        for (uint32_t bits = 4; bits <= 16; bits += 4) {
            text_print(&file, "P%d\n# a comment\n%d %d\n%u\n", channels == 1 ? 5 : 6, WIDTH, HEIGHT, low_bits(bits));
            FOR_EACH_PIXEL (x, y)
                for (uint32_t c = 0; c < channels; c++) {
                    if (bits > 8) ADD(sample_at(x, y, c, bits) >> 8);
                    ADD(sample_at(x, y, c, bits));
                }

            expect_samples(channels, bits);
            PixelFormat grey = bits > 8 ? FORMAT_L16_UNORM : FORMAT_L8_UNORM;
            PixelFormat colour = bits > 8 ? FORMAT_R16G16B16A16_UNORM : FORMAT_B8G8R8X8_UNORM;
            check_file(IMAGE_PPM, channels == 1 ? grey : colour, bits == 12);
        }
}

/* The samples have one digit each, because no reader can tell that a file's last number has lost some digits. */
TEST(ppm_and_pgm_as_text) {
    for (uint32_t channels = 1; channels <= 3; channels += 2) {
        text_print(&file, "P%d\r\n%d %d\r\n7\r\n", channels == 1 ? 2 : 3, WIDTH, HEIGHT);
        FOR_EACH_PIXEL (x, y)
            for (uint32_t c = 0; c < channels; c++) text_print(&file, "%u ", sample_at(x, y, c, 3));
        expect_samples(channels, 3);
        check_file(IMAGE_PPM, channels == 1 ? FORMAT_L8_UNORM : FORMAT_B8G8R8X8_UNORM, 0);
    }
}

TEST(pfm_in_both_byte_orders) {
    for (uint32_t channels = 1; channels <= 3; channels += 2)
        for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
            expect_samples(channels, 8);
            text_print(&file, "P%c\n%d %d\n%s1.0\n", channels == 1 ? 'f' : 'F', WIDTH, HEIGHT,
                       is_big_endian ? "" : "-");
            FOR_EACH_PIXEL (x, y)
                for (uint32_t c = 0; c < channels; c++) {
                    uint32_t bits = bits_of_float((float)expected[HEIGHT - 1 - y][x][c] / 255);
                    text_add_bytes(&file, &(uint32_t){is_big_endian ? __builtin_bswap32(bits) : bits}, 4);
                }
            check_file(IMAGE_PFM, FORMAT_R32G32B32A32_FLOAT, 0);
        }
}

/* Appends a pixel as BMP and TGA store it: an index or a grey, X1R5G5B5, BGR or BGRA. */
static void add_bgr(uint32_t x, uint32_t y, uint32_t bits) {
    const uint8_t *rgba = expected[y][x];
    if (bits == 8) ADD(sample_at(x, y, 0, 8));
    if (bits == 16) ADD(LE16(sample_at(x, y, 0, 5) << 10 | sample_at(x, y, 1, 5) << 5 | sample_at(x, y, 2, 5)));
    if (bits >= 24) ADD(rgba[2], rgba[1], rgba[0]);
    if (bits == 32) ADD(rgba[3]);
}

static void start_dib(int32_t height, uint32_t bits, uint32_t compression) {
    ADD(LE32(40), LE32(WIDTH), LE32(height), LE16(1), LE16(bits), LE32(compression), [39] = 0);
    for (uint32_t i = 0; bits <= 8 && i < 1u << bits; i++) ADD(palette_at(i, 2), palette_at(i, 1), palette_at(i, 0), 0);
    if (bits <= 8)
        expect_palette(bits, false);
    else
        expect_samples(bits == 32 ? 4 : 3, bits == 16 ? 5 : 8);
}

TEST(bmp_of_every_depth_in_both_directions) {
    static const PixelFormat formats[] = {
        [1] = PIXELS_INDEXED,         [4] = PIXELS_INDEXED,       [8] = PIXELS_INDEXED,
        [16] = FORMAT_B5G5R5X1_UNORM, [24] = FORMAT_B8G8R8_UNORM, [32] = FORMAT_B8G8R8A8_UNORM};
    for (uint32_t bits = 1; bits <= 32; bits++)
        for (int from_top = 0; formats[bits] && from_top < 2; from_top++) {
            uint32_t pixels_at = 54 + (bits <= 8 ? 4u << bits : 0);
            ADD('B', 'M', LE32(0), LE32(0), LE32(pixels_at));
            start_dib(from_top ? -HEIGHT : HEIGHT, bits, 0);

            for (uint32_t row = 0; row < HEIGHT; row++) {
                uint32_t y = from_top ? row : HEIGHT - 1 - row;
                if (bits < 8) add_row(&file, y, 0, WIDTH, 1, 1, bits);
                for (uint32_t x = 0; x < WIDTH; x++) add_bgr(x, y, bits);
                while ((file.length - pixels_at) % 4) ADD(0);
            }
            check_file(IMAGE_BMP, formats[bits], 0);
        }
}

/* With the longer header, the stated offset of the pixels is 12 too large, as some writers have it. */
TEST(bmp_with_masks_after_or_inside_its_header) {
    for (uint32_t header_size = 40; header_size <= 52; header_size += 12) {
        ADD('B', 'M', LE32(0), LE32(0), LE32(14 + header_size + 12));
        start_dib(-HEIGHT, 16, 3);
        file.characters[14] = (char)header_size;
        ADD(LE32(0x7c00), LE32(0x3e0), LE32(0x1f));
        FOR_EACH_PIXEL (x, y) {
            add_bgr(x, y, 16);
            if (x == WIDTH - 1) ADD(0, 0);
        }
        check_file(IMAGE_BMP, FORMAT_B5G5R5X1_UNORM, 0);
    }
}

TEST(dib_in_runs) {
    for (uint32_t bits = 4; bits <= 8; bits += 4) {
        start_dib(HEIGHT, bits, bits == 8 ? 1 : 2);
        for (uint32_t y = HEIGHT; y--;) {
            ADD(2, sample_at(0, y, 0, bits) * (bits == 4 ? 17 : 1), 0, WIDTH - 2);
            add_row(&file, y, 2, WIDTH, 1, 1, bits);
            if (file.length % 2) ADD(0);
            ADD(0, !y);
        }
        check_file(IMAGE_DIB, PIXELS_INDEXED, 0);
    }
}

/* The bits of `variant` choose runs, rows from the right, and rows from the top. */
static void add_tga(uint8_t image_type, uint8_t bits, uint32_t variant) {
    bool is_indexed = image_type == 1, has_runs = variant & 1, from_right = variant & 2, from_top = variant & 4;
    ADD(1, is_indexed, image_type | has_runs << 3, 0, 0, 0, is_indexed, is_indexed * 24, LE32(0), LE16(WIDTH),
        LE16(HEIGHT), bits, from_right << 4 | from_top << 5, 'x');
    for (uint32_t i = 0; is_indexed && i < 256; i++) ADD(palette_at(i, 2), palette_at(i, 1), palette_at(i, 0));

    /* With runs, each row is a run of two pixels and a list of the others, in the order that the row is stored. */
    FOR_EACH_PIXEL (column, row) {
        uint32_t x = from_right ? WIDTH - 1 - column : column, y = from_top ? row : HEIGHT - 1 - row;
        if (has_runs && x == (from_right ? WIDTH - 1 : 2)) ADD(WIDTH - 3);
        if (has_runs && x == 1) ADD(128 + 1);
        if (!has_runs || x > 0) add_bgr(x, y, bits);
    }
}

TEST(tga_of_every_depth_in_every_direction) {
    for (uint32_t variant = 0; variant < 8; variant++) {
        expect_palette(8, false);
        add_tga(1, 8, variant);
        check_file(IMAGE_TGA, PIXELS_INDEXED, 0);

        expect_samples(1, 8);
        add_tga(3, 8, variant);
        check_file(IMAGE_TGA, FORMAT_L8_UNORM, 0);

        for (uint32_t bits = 16; bits <= 32; bits += 8) {
            expect_samples(bits == 32 ? 4 : 3, bits == 16 ? 5 : 8);
            add_tga(2, bits, variant);
            check_file(IMAGE_TGA,
                       bits == 16   ? FORMAT_B5G5R5A1_UNORM
                       : bits == 24 ? FORMAT_B8G8R8_UNORM
                                    : FORMAT_B8G8R8A8_UNORM,
                       0);
        }
    }
}

TEST(dds_with_either_header) {
    expect_samples(4, 8);
    for (int is_dx10 = 0; is_dx10 < 2; is_dx10++) {
        ADD('D', 'D', 'S', ' ', LE32(124), LE32(0x1007), LE32(HEIGHT), LE32(WIDTH), [75] = 0);
        if (is_dx10)
            ADD(LE32(32), LE32(4), 'D', 'X', '1', '0', [52] = DXGI_FORMAT_B8G8R8A8_UNORM, [56] = 3, [64] = 1, [71] = 0);
        else
            ADD(LE32(32), LE32(0x41), LE32(0), LE32(32), LE32(0xff0000), LE32(0xff00), LE32(0xff),
                LE32(0xff000000), [51] = 0);
        FOR_EACH_PIXEL (x, y) add_bgr(x, y, 32);
        check_file(IMAGE_DDS, FORMAT_B8G8R8A8_UNORM, 0);
    }
}

enum { UNCOMPRESSED = 1, LZW = 5, DEFLATE = 8, PACK_BITS = 32773 };

/* The encoder that TIFF's specification describes, with a linear search, and with no room for more than 4,094 codes. */
static void add_lzw(Text *to, const uint8_t *bytes, size_t size) {
    uint32_t strings[4096], next = 258, width = 9, pending = 256, count = 9, prefix = bytes[0];
    for (size_t i = 1; i <= size; i++) {
        uint32_t code = 258;
        while (i < size && code < next && strings[code] != (prefix << 8 | bytes[i])) code++;
        if (i < size && code < next) {
            prefix = code;
            continue;
        }

        pending = pending << width | prefix;
        for (count += width; count >= 8; count -= 8) text_add_bytes(to, &(uint8_t){pending >> (count - 8)}, 1);
        if (i == size) break;
        strings[next++] = prefix << 8 | bytes[i];
        width += next == 1u << width;
        prefix = bytes[i];
    }
    if (count) text_add_bytes(to, &(uint8_t){pending << (8 - count)}, 1);
}

static void add_compressed(Text *to, const Text *raw, uint32_t compression) {
    if (compression == UNCOMPRESSED) text_add_bytes(to, raw->characters, raw->length);
    if (compression == LZW) add_lzw(to, (uint8_t *)raw->characters, raw->length);
    if (compression == DEFLATE) assert_true(stb_write_zlib(to, raw->characters, (int)raw->length));

    for (size_t at = 0, run; compression == PACK_BITS && at < raw->length; at += run) {
        run = 1 + (at + 1 < raw->length && raw->characters[at] == raw->characters[at + 1]);
        text_add_bytes(to, (char[]){(char)(1 - run), raw->characters[at]}, 2);
    }
}

/* A big-endian file. Its pixels are one tile of 16 x 16, or one strip. The colour model is 3 for indices. */
static void add_tiff(uint32_t model, uint32_t channels, uint32_t bits, uint32_t compression, bool is_tiled) {
    Text raw = {0}, stored = {0};
    for (uint32_t y = 0; y < (is_tiled ? 16 : HEIGHT); y++)
        add_row(&raw, y, 0, is_tiled ? 16 : WIDTH, 1, channels, bits);
    add_compressed(&stored, &raw, compression);

    enum { FIELDS = 11, PALETTE_AT = 14 + FIELDS * 12, SHORT_TYPE = 3, LONG_TYPE = 4 };
    uint32_t palette_size = model == 3 ? 3u << bits : 0;
    const uint32_t fields[FIELDS - 1][2] = {{256, WIDTH},
                                            {257, HEIGHT},
                                            {258, bits},
                                            {259, compression},
                                            {262, model},
                                            {277, channels},
                                            {is_tiled ? 322 : 278, 16},
                                            {is_tiled ? 323 : 284, is_tiled ? 16 : 1},
                                            {is_tiled ? 324 : 273, PALETTE_AT + 2 * palette_size},
                                            {is_tiled ? 325 : 279, stored.length}};
    ADD('M', 'M', 0, '*', BE32(8), 0, FIELDS);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        ADD(BE32(fields[i][0] << 16 | LONG_TYPE), BE32(1), BE32(fields[i][1]));
    ADD(BE32(320 << 16 | SHORT_TYPE), BE32(palette_size), BE32(PALETTE_AT), BE32(0));

    for (uint32_t i = 0; i < palette_size; i++) ADD(palette_at(i & low_bits(bits), i >> bits), 0);
    text_add_bytes(&file, stored.characters, stored.length);
    text_free(&raw);
    text_free(&stored);
}

TEST(tiff_of_every_compression_in_strips_and_tiles) {
    static const uint32_t compressions[] = {UNCOMPRESSED, LZW, DEFLATE, PACK_BITS};
    static const uint8_t variants[][3] = {{1, 1, 1}, {1, 1, 16}, {1, 2, 8}, {2, 3, 8}, {2, 4, 16}, {3, 1, 4}};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        for (size_t way = 0; way < 2 * COUNT_OF(compressions); way++) {
            uint32_t model = variants[i][0], channels = variants[i][1], bits = variants[i][2];
            if (model == 3)
                expect_palette(bits, false);
            else
                expect_samples(channels, bits);
            add_tiff(model, channels, bits, compressions[way / 2], way % 2);
            check_file(IMAGE_TIFF, bits == 16 ? FORMAT_R16G16B16A16_UNORM : FORMAT_R8G8B8A8_UNORM, 0);
        }
}

TEST(a_small_file_cannot_ask_for_much_memory) {
    start_png(16384, 16384, 8, 6, false);
    finish_png(4, 8, false);
    check_refused("cut short");

    start_png(1 << 17, 1, 8, 6, false);
    finish_png(4, 8, false);
    check_refused("too large");

    ADD('G', 'I', 'F', '8', '9', 'a', LE16(16384), LE16(16384), 0, 0, 0, 0x3b);
    check_refused("cut short");

    text_add(&file, "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4000 +X 4000\n\2\2");
    check_refused("cut short");
}

/* stb's own failure to allocate must not pass for a damaged file, nor may a failed save leave half a file. */
TEST(memory_may_run_out_while_a_png_is_saved_or_read) {
    expect_samples(4, 8);
    Pixels bytes = pixels_packed(FORMAT_R8G8B8A8_UNORM, expected, WIDTH, HEIGHT, 1), deep;
    assert_int_equal(pixels_duplicate(&deep, FORMAT_R16G16B16A16_UNORM, &bytes, 0), S_OK);

    for (size_t nth = 1, left = 0; !left; nth++) {
        Image image = {0};
        memory_fail_nth(nth);
        HRESULT result = image_write(&file, IMAGE_PNG, &deep);
        assert_true(SUCCEEDED(result) || file.failed || !file.length);
        if (SUCCEEDED(result)) result = image_open(&image, file.characters, file.length, true);
        left = memory_fail_nth(0);

        assert_int_equal(result, left ? S_OK : E_OUTOFMEMORY);
        if (left) assert_pixels(&image, 0);
        image_close(&image);
        text_free(&file);
    }
    memory_free(deep.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(png_of_every_colour_type_and_depth),
        cmocka_unit_test(png_keeps_its_indices_and_palette),
        cmocka_unit_test(png_with_a_transparent_colour),
        cmocka_unit_test(jpeg),
        cmocka_unit_test(gif_plain_and_interlaced),
        cmocka_unit_test(hdr_flat_and_in_runs),
        cmocka_unit_test(ppm_and_pgm_in_binary_with_any_greatest_value),
        cmocka_unit_test(ppm_and_pgm_as_text),
        cmocka_unit_test(pfm_in_both_byte_orders),
        cmocka_unit_test(bmp_of_every_depth_in_both_directions),
        cmocka_unit_test(bmp_with_masks_after_or_inside_its_header),
        cmocka_unit_test(dib_in_runs),
        cmocka_unit_test(tga_of_every_depth_in_every_direction),
        cmocka_unit_test(dds_with_either_header),
        cmocka_unit_test(tiff_of_every_compression_in_strips_and_tiles),
        cmocka_unit_test(a_small_file_cannot_ask_for_much_memory),
        cmocka_unit_test(memory_may_run_out_while_a_png_is_saved_or_read),

    };
    warnings_listen();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
