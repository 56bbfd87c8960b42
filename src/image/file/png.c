/* PNG files. stb decodes the pixels, but does not tell a file's own format or its palette, which programs ask D3DX for.
 * So those are read here, from the file's chunks. */
#include "base/stb/write.h"
#include "image/file/file.h"

enum { GREY = 0, COLOUR = 2, INDEXED = 3, GREY_ALPHA = 4, COLOUR_ALPHA = 6 };

/* A chunk is its size, its name, its data and a checksum. The first chunk is the header. */
enum { SIGNATURE_SIZE = 8, NAME_AT = 4, DATA_AT = 8, CHUNK_OVERHEAD = 12 };
enum { HEADER_AT = SIGNATURE_SIZE + DATA_AT, HEADER_SIZE = 13 };
enum { WIDTH_AT = HEADER_AT, HEIGHT_AT = HEADER_AT + 4, BITS_AT = HEADER_AT + 8, COLOUR_TYPE_AT = HEADER_AT + 9 };

typedef struct {
    uint32_t bits, colour_type;
    size_t palette_at, transparency_at; /* The offsets of the PLTE and tRNS chunks, or 0. */
} PngHeader;

static bool is_named(const uint8_t *chunk, const char *name) { return !memcmp(chunk + NAME_AT, name, 4); }

/* Reads the PNG header, and finds the PLTE and tRNS chunks. It checks that every chunk lies within the file, or only
 * those before the first IDAT if the pixels are not wanted. */
static HRESULT read_header(PngHeader *header, ImageFile file) {
    if (file.size < HEADER_AT + HEADER_SIZE || !is_named(file.bytes + SIGNATURE_SIZE, "IHDR"))
        return INVALID_DATA("the PNG file's header is cut short or wrong");

    uint32_t bits = file.bytes[BITS_AT], type = file.bytes[COLOUR_TYPE_AT];
    bool is_whole_bytes = (bits == 8 || bits == 16) && (type == COLOUR || type == GREY_ALPHA || type == COLOUR_ALPHA);
    bool is_one_channel =
        __builtin_popcount(bits) == 1 && ((type == GREY && bits <= 16) || (type == INDEXED && bits <= 8));
    if (!is_whole_bytes && !is_one_channel)
        return INVALID_DATA("the PNG file has an unknown format: type %u, %u bits", type, bits);
    *header = (PngHeader){.bits = bits, .colour_type = type};

    for (size_t at = SIGNATURE_SIZE; file.size - at >= CHUNK_OVERHEAD;) {
        const uint8_t *chunk = file.bytes + at;
        if (is_named(chunk, file.with_pixels ? "IEND" : "IDAT")) return S_OK;
        if (big_endian_32(chunk) > file.size - at - CHUNK_OVERHEAD) break;

        if (is_named(chunk, "PLTE")) header->palette_at = at;
        if (is_named(chunk, "tRNS")) header->transparency_at = at;
        at += CHUNK_OVERHEAD + big_endian_32(chunk);
    }
    return INVALID_DATA("the PNG file is cut short");
}

static PixelFormat decoded_format(const PngHeader *header) {
    bool is_opaque_grey = header->colour_type == GREY && !header->transparency_at;
    if (header->colour_type == INDEXED) return PIXELS_INDEXED;
    if (is_opaque_grey) return header->bits == 16 ? FORMAT_L16_UNORM : FORMAT_L8_UNORM;
    if (header->bits == 16) return FORMAT_R16G16B16A16_UNORM;
    return header->colour_type & COLOUR ? FORMAT_R8G8B8A8_UNORM : FORMAT_L8A8_UNORM;
}

/* The format that Windows reports for the file. */
static PixelFormat reported_format(const PngHeader *header) {
    if (header->colour_type == GREY_ALPHA) return FORMAT_L8A8_UNORM;
    if (decoded_format(header) != FORMAT_R8G8B8A8_UNORM) return decoded_format(header);
    return header->colour_type == COLOUR && !header->transparency_at ? FORMAT_B8G8R8X8_UNORM : FORMAT_B8G8R8A8_UNORM;
}

static void read_palette(PALETTEENTRY palette[256], const PngHeader *header, ImageFile file) {
    const uint8_t *colours = file.bytes + header->palette_at, *alphas = file.bytes + header->transparency_at;
    for (size_t i = 0; i < MIN(big_endian_32(colours) / 3, 256); i++) memcpy(&palette[i], colours + DATA_AT + 3 * i, 3);
    for (size_t i = 0; header->transparency_at && i < MIN(big_endian_32(alphas), 256); i++)
        palette[i].peFlags = alphas[DATA_AT + i];
}

/* Decodes an indexed PNG file to its indices. stb_image would replace each index by its colour, so it is given a copy
 * of the file that is marked as grey, with the tRNS chunk renamed. That works because stb_image verifies no checksums.
 */
static HRESULT decode_indices(Image *image, const PngHeader *header, ImageFile file) {
    uint8_t *copy = memory_duplicate(file.bytes, file.size);
    if (!copy) return E_OUTOFMEMORY;
    copy[COLOUR_TYPE_AT] = GREY;
    if (header->transparency_at) copy[header->transparency_at + NAME_AT] = 'x';

    HRESULT result = image_decode_with_stb(image, (ImageFile){copy, file.size, true}, PIXELS_INDEXED);
    memory_free(copy);
    if (FAILED(result) || header->bits == 8) return result;

    /* stb_image has widened each index to a byte by repeating its bits, so only the low bits are kept. */
    uint8_t *indices = image->owned, mask = low_bits(header->bits);
    for (size_t i = 0, count = pixels_size(&image->first); i < count; i++) indices[i] &= mask;
    return S_OK;
}

HRESULT png_read(Image *image, ImageFile file) {
    PngHeader header = {0};
    HRESULT result = read_header(&header, file);
    if (FAILED(result)) return result;

    PixelFormat format = decoded_format(&header);
    if (format == PIXELS_INDEXED && !header.palette_at) return INVALID_DATA("the PNG file lacks its palette");
    if (format == PIXELS_INDEXED) read_palette(image->palette, &header, file);

    result = image_set_shape(image, IMAGE_PNG, format, big_endian_32(file.bytes + WIDTH_AT),
                             big_endian_32(file.bytes + HEIGHT_AT));
    image->shape.format = reported_format(&header);
    if (FAILED(result) || !file.with_pixels) return result;

    result = image_check_density(image, file);
    if (FAILED(result)) return result;
    return format == PIXELS_INDEXED ? decode_indices(image, &header, file) : image_decode_with_stb(image, file, format);
}

static void add_chunk(Text *file, const char *name, const void *bytes, uint32_t size) {
    text_add_bytes(file, &(uint32_t){__builtin_bswap32(size)}, 4);
    size_t start = file->length;
    text_add(file, name);
    text_add_bytes(file, bytes, size);

    uint32_t crc = UINT32_MAX;
    for (size_t i = start; i < file->length; i++) {
        crc ^= (uint8_t)file->characters[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    text_add_bytes(file, &(uint32_t){__builtin_bswap32(~crc)}, 4);
}

bool png_write_16_bits(Text *file, uint16_t *rgba, uint32_t width, uint32_t height) {
    /* Each row starts with the number of its filter, and 0 is no filter. */
    Text rows = {0}, stream = {0};
    for (size_t y = 0; y < height; y++, rgba += (size_t)width * 4) {
        for (size_t i = 0; i < (size_t)width * 4; i++) rgba[i] = __builtin_bswap16(rgba[i]);
        text_add_bytes(&rows, "\0", 1);
        text_add_bytes(&rows, rgba, (size_t)width * 4 * sizeof *rgba);
    }
    bool is_compressed = !rows.failed && stb_write_zlib(&stream, rows.characters, (int)rows.length);
    text_free(&rows);

    if (is_compressed) {
        const uint32_t header[4] = {__builtin_bswap32(width), __builtin_bswap32(height), 16 | COLOUR_ALPHA << 8};
        text_add(file, "\x89PNG\r\n\x1a\n");
        add_chunk(file, "IHDR", header, HEADER_SIZE);
        add_chunk(file, "IDAT", stream.characters, (uint32_t)stream.length);
        add_chunk(file, "IEND", "", 0);
    }
    text_free(&stream);
    return is_compressed && !file->failed;
}
