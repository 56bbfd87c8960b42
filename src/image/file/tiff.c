/* Reads and writes TIFF files, which D3DX 11 takes and stb does not. Only a file's first image is read. It may be grey,
 * indexed, RGB or CMYK, in strips or tiles, with integer samples of up to 16 bits. A directory of tagged fields
 * describes it. */
#include "base/stb/image.h"
#include "image/file/file.h"

/* The tags of the fields that matter here. */
enum {
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_BITS = 258,
    TAG_COMPRESSION = 259,
    TAG_COLOUR_MODEL = 262,
    TAG_STRIP_OFFSETS = 273,
    TAG_SAMPLES = 277,
    TAG_ROWS_PER_STRIP = 278,
    TAG_STRIP_SIZES = 279,
    TAG_PLANES = 284,
    TAG_PREDICTOR = 317,
    TAG_PALETTE = 320,
    TAG_TILE_WIDTH = 322,
    TAG_TILE_HEIGHT = 323,
    TAG_TILE_OFFSETS = 324,
    TAG_TILE_SIZES = 325,
    TAG_EXTRA_SAMPLES = 338,
    TAG_SAMPLE_FORMAT = 339,
};
enum { TYPE_BYTE = 1, TYPE_SHORT = 3, TYPE_LONG = 4 };
enum { UNCOMPRESSED = 1, LZW = 5, DEFLATE = 8, PACK_BITS = 32773, OLD_DEFLATE = 32946 };
enum { WHITE_IS_ZERO, BLACK_IS_ZERO, RGB_COLOURS, INDEXED, CMYK_COLOURS = 5 };
enum { PREMULTIPLIED_ALPHA = 1, STRAIGHT_ALPHA = 2, SEPARATE_PLANES = 2, DIFFERENCES = 2 };
enum { HEADER_SIZE = 8, ENTRY_SIZE = 12, MOST_SAMPLES = 8 };

/* A field's list of numbers. The list is empty if the file lacks the field, or if the field is damaged. */
typedef struct {
    const uint8_t *values;
    uint32_t count, value_size;
} TiffField;

typedef struct {
    ImageFile file;
    bool is_big_endian;
    const uint8_t *entries;
    uint32_t entry_count;

    uint32_t bits, samples, colours, model, compression, alpha_kind;
    bool has_differences;             /* Each sample is stored as its difference from the one to its left. */
    uint32_t planes;                  /* 1, or one for each sample if the channels are stored separately. */
    uint32_t tile_width, tile_height; /* A strip is a tile of the image's width. */
    TiffField offsets, sizes;
} Tiff;

static uint32_t number_at(const Tiff *tiff, const uint8_t *bytes, uint32_t size) {
    uint32_t value = 0;
    for (uint32_t i = 0; i < size; i++) value = value << 8 | bytes[tiff->is_big_endian ? i : size - 1 - i];
    return value;
}

static TiffField find_field(const Tiff *tiff, uint32_t tag) {
    for (const uint8_t *entry = tiff->entries; entry < tiff->entries + tiff->entry_count * ENTRY_SIZE;
         entry += ENTRY_SIZE) {
        if (number_at(tiff, entry, 2) != tag) continue;

        uint32_t type = number_at(tiff, entry + 2, 2), count = number_at(tiff, entry + 4, 4);
        uint32_t value_size = type == TYPE_BYTE ? 1 : type == TYPE_SHORT ? 2 : type == TYPE_LONG ? 4 : 0;
        uint64_t size = (uint64_t)count * value_size, offset = number_at(tiff, entry + 8, 4);
        if (value_size && size <= 4) return (TiffField){entry + 8, count, value_size};
        if (value_size && offset + size <= tiff->file.size)
            return (TiffField){tiff->file.bytes + offset, count, value_size};
    }
    return (TiffField){0};
}

static uint32_t value_of(const Tiff *tiff, TiffField field, size_t index) {
    return number_at(tiff, field.values + index * field.value_size, field.value_size);
}

static uint32_t first_value(const Tiff *tiff, uint32_t tag, uint32_t otherwise) {
    TiffField field = find_field(tiff, tag);
    return field.count ? value_of(tiff, field, 0) : otherwise;
}

static bool find_directory(Tiff *tiff) {
    ImageFile file = tiff->file;
    if (file.size < HEADER_SIZE) return false;
    uint64_t offset = number_at(tiff, file.bytes + 4, 4);
    if (offset + 2 > file.size) return false;

    tiff->entry_count = number_at(tiff, file.bytes + offset, 2);
    tiff->entries = file.bytes + offset + 2;
    return offset + 2 + tiff->entry_count * ENTRY_SIZE <= file.size;
}

static HRESULT read_sample_layout(Tiff *tiff) {
    tiff->bits = first_value(tiff, TAG_BITS, 1);
    tiff->samples = first_value(tiff, TAG_SAMPLES, 1);
    tiff->model = first_value(tiff, TAG_COLOUR_MODEL, BLACK_IS_ZERO);
    tiff->colours = tiff->model == RGB_COLOURS ? 3 : tiff->model == CMYK_COLOURS ? 4 : 1;
    tiff->planes = first_value(tiff, TAG_PLANES, 1) == SEPARATE_PLANES ? tiff->samples : 1;
    tiff->has_differences = first_value(tiff, TAG_PREDICTOR, 1) == DIFFERENCES;
    if (tiff->samples > tiff->colours) tiff->alpha_kind = first_value(tiff, TAG_EXTRA_SAMPLES, STRAIGHT_ALPHA);

    if (tiff->model > INDEXED && tiff->model != CMYK_COLOURS)
        return INVALID_DATA("the TIFF file has colour model %u, which rhw cannot read", tiff->model);
    if (first_value(tiff, TAG_SAMPLE_FORMAT, 1) != 1 || tiff->bits > 16 || __builtin_popcount(tiff->bits) != 1)
        return INVALID_DATA("the TIFF file's samples are not unsigned numbers of 1, 2, 4, 8 or 16 bits");
    if (tiff->samples < tiff->colours || tiff->samples > MOST_SAMPLES || (tiff->model == INDEXED && tiff->bits > 8))
        return INVALID_DATA("the TIFF file's samples do not fit its colour model");
    return S_OK;
}

static HRESULT read_tile_layout(Tiff *tiff, const ImageShape *shape) {
    bool has_tiles = find_field(tiff, TAG_TILE_OFFSETS).count;
    tiff->compression = first_value(tiff, TAG_COMPRESSION, UNCOMPRESSED);
    tiff->offsets = find_field(tiff, has_tiles ? TAG_TILE_OFFSETS : TAG_STRIP_OFFSETS);
    tiff->sizes = find_field(tiff, has_tiles ? TAG_TILE_SIZES : TAG_STRIP_SIZES);
    tiff->tile_width = has_tiles ? first_value(tiff, TAG_TILE_WIDTH, 0) : shape->width;
    tiff->tile_height = first_value(tiff, has_tiles ? TAG_TILE_HEIGHT : TAG_ROWS_PER_STRIP, shape->height);
    if (!has_tiles) tiff->tile_height = MIN(tiff->tile_height, shape->height);

    enum { MOST_PADDING = 1024 }; /* How much larger than the image a tile may be. */
    if (!tiff->tile_width || !tiff->tile_height || tiff->tile_width > shape->width + MOST_PADDING ||
        tiff->tile_height > shape->height + MOST_PADDING)
        return INVALID_DATA("the TIFF file's tiles or strips have a wrong size");

    uint64_t count = (uint64_t)DIVIDE_UP(shape->width, tiff->tile_width) * DIVIDE_UP(shape->height, tiff->tile_height);
    if (MIN(tiff->offsets.count, tiff->sizes.count) < count * tiff->planes)
        return INVALID_DATA("the TIFF file's list of tiles or strips is cut short");

    /* The tiles must fit in the file together, since overlapping ones could make decoding take quadratic time. */
    uint64_t stored = 0;
    for (size_t i = 0; i < count * tiff->planes; i++) stored += value_of(tiff, tiff->sizes, i);
    return stored <= tiff->file.size ? S_OK : INVALID_DATA("the TIFF file is cut short");
}

static bool expand_pack_bits(uint8_t *to, size_t size, ImageFile from) {
    for (size_t at = 0; size;) {
        if (at == from.size) return false;
        int8_t code = (int8_t)from.bytes[at++];
        if (code == INT8_MIN) continue;

        size_t count = MIN((size_t)(code < 0 ? 1 - code : 1 + code), size), stored = code < 0 ? 1 : count;
        if (stored > from.size - at) return false;
        if (code < 0)
            memset(to, from.bytes[at], count);
        else
            memcpy(to, from.bytes + at, count);
        at += stored;
        to += count;
        size -= count;
    }
    return true;
}

/* Decompresses tile or strip `index` to `to`, which has room for a whole tile of `capacity` bytes. Only the first
 * `size` bytes lie within the image. */
static HRESULT expand_tile(const Tiff *tiff, size_t index, uint8_t *to, size_t size, size_t capacity) {
    uint64_t offset = value_of(tiff, tiff->offsets, index), stored = value_of(tiff, tiff->sizes, index);
    if (offset + stored > tiff->file.size) return INVALID_DATA("the TIFF file is cut short");

    ImageFile from = {tiff->file.bytes + offset, stored, true};
    bool is_whole;
    switch (tiff->compression) {
    case UNCOMPRESSED:
        is_whole = stored >= size;
        if (is_whole) memcpy(to, from.bytes, size);
        break;
    case LZW: is_whole = lzw_expand(to, size, from); break;
    case DEFLATE:
    case OLD_DEFLATE:
        is_whole =
            stbi_zlib_decode_buffer((char *)to, (int)capacity, (const char *)from.bytes, (int)stored) >= (int)size;
        break;
    case PACK_BITS: is_whole = expand_pack_bits(to, size, from); break;
    default: return INVALID_DATA("the TIFF file has compression %u, which rhw cannot read", tiff->compression);
    }
    return is_whole ? S_OK : INVALID_DATA("the TIFF file's pixels are cut short or damaged");
}

/* Stores a tile's row as samples of 16 bits each. They keep the order and the range that the file gives them. */
static void store_row(const Tiff *tiff, uint16_t *to, const uint8_t *from, size_t width) {
    uint32_t per_pixel = tiff->samples / tiff->planes, largest = low_bits(tiff->bits);
    for (size_t x = 0, i = 0; x < width; x++, to += tiff->samples)
        for (uint32_t s = 0; s < per_pixel; s++, i++) {
            uint32_t value = tiff->bits == 16 ? number_at(tiff, from + 2 * i, 2) : packed_sample(from, i, tiff->bits);
            if (tiff->has_differences && x > 0) value += (to - tiff->samples)[s];
            to[s] = value & largest;
        }
}

static HRESULT gather_samples(const Tiff *tiff, const ImageShape *shape, uint16_t *samples) {
    size_t pitch = DIVIDE_UP((size_t)tiff->tile_width * (tiff->samples / tiff->planes) * tiff->bits, 8), index = 0;
    uint64_t capacity = (uint64_t)tiff->tile_height * pitch;
    uint8_t *tile = capacity <= INT32_MAX ? memory_zeroed(1, capacity) : NULL;
    HRESULT result = tile ? S_OK : E_OUTOFMEMORY;

    for (uint32_t plane = 0; plane < tiff->planes; plane++)
        for (size_t top = 0; top < shape->height; top += tiff->tile_height)
            for (size_t left = 0; SUCCEEDED(result) && left < shape->width; left += tiff->tile_width) {
                size_t rows = MIN(tiff->tile_height, shape->height - top);
                result = expand_tile(tiff, index++, tile, rows * pitch, capacity);
                for (size_t y = 0; SUCCEEDED(result) && y < rows; y++)
                    store_row(tiff, samples + ((top + y) * shape->width + left) * tiff->samples + plane,
                              tile + y * pitch, MIN(tiff->tile_width, shape->width - left));
            }
    memory_free(tile);
    return result;
}

/* Converts one pixel's samples to 16-bit RGBA that is not premultiplied. */
static void colour_of(const Tiff *tiff, TiffField palette, const uint16_t *samples, uint16_t colour[4]) {
    uint32_t scale = UINT16_MAX / low_bits(tiff->bits);
    uint32_t alpha = tiff->alpha_kind ? samples[tiff->colours] * scale : UINT16_MAX;
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t value = samples[tiff->colours > 1 ? c : 0] * scale;
        if (tiff->model == INDEXED) value = (value_of(tiff, palette, (c << tiff->bits) + samples[0]) >> 8 & 255) * 257;
        if (tiff->model == WHITE_IS_ZERO) value = UINT16_MAX - value;
        if (tiff->model == CMYK_COLOURS) value = (UINT16_MAX - value) * (UINT16_MAX - samples[3] * scale) / UINT16_MAX;
        if (tiff->alpha_kind == PREMULTIPLIED_ALPHA && alpha) value = value * UINT16_MAX / alpha;
        colour[c] = MIN(value, UINT16_MAX);
    }

    colour[3] = alpha;
}

static HRESULT read_pixels(Image *image, const Tiff *tiff) {
    TiffField palette = find_field(tiff, TAG_PALETTE);
    if (tiff->model == INDEXED && palette.count < 3u << tiff->bits)
        return INVALID_DATA("the TIFF file's palette is cut short");
    HRESULT result = image_check_density(image, tiff->file);
    if (FAILED(result)) return result;

    image->first = pixels_packed(FORMAT_R16G16B16A16_UNORM, NULL, image->shape.width, image->shape.height, 1);
    result = image_allocate(image);
    if (FAILED(result)) return result;

    size_t count = (size_t)image->shape.width * image->shape.height;
    uint16_t *samples = memory_zeroed(count, tiff->samples * sizeof *samples);
    result = samples ? gather_samples(tiff, &image->shape, samples) : E_OUTOFMEMORY;
    for (size_t i = 0; SUCCEEDED(result) && i < count; i++)
        colour_of(tiff, palette, samples + i * tiff->samples, (uint16_t *)image->owned + i * 4);
    memory_free(samples);
    return result;
}

HRESULT tiff_read(Image *image, ImageFile file) {
    Tiff tiff = {.file = file, .is_big_endian = file.bytes[0] == 'M'};
    if (!find_directory(&tiff)) return INVALID_DATA("the TIFF file's directory is cut short");
    HRESULT result = read_sample_layout(&tiff);
    if (FAILED(result)) return result;

    result = image_set_shape(image, IMAGE_TIFF, FORMAT_R16G16B16A16_UNORM, first_value(&tiff, TAG_WIDTH, 0),
                             first_value(&tiff, TAG_HEIGHT, 0));
    if (FAILED(result)) return result;

    if (tiff.bits <= 8) image->shape.format = FORMAT_R8G8B8A8_UNORM;
    result = read_tile_layout(&tiff, &image->shape);
    if (FAILED(result)) return result;
    return file.with_pixels ? read_pixels(image, &tiff) : S_OK;
}

/* Writes a TIFF file of uncompressed RGBA, in one strip. */
HRESULT tiff_write(Text *file, const Pixels *pixels) {
    uint16_t bits = pixels_info(pixels->format)->channels[0].bits > 8 ? 16 : 8;
    uint32_t width = box_width(pixels->box), height = box_height(pixels->box);
    const uint16_t sample_bits[4] = {bits, bits, bits, bits};
    enum {
        ENTRIES = 10,
        BITS_AT = HEADER_SIZE + 2 + ENTRIES * ENTRY_SIZE + 4,
        PIXELS_AT = BITS_AT + sizeof sample_bits
    };
    const struct {
        uint16_t tag, type;
        uint32_t count, value;
    } entries[ENTRIES] = {
        {TAG_WIDTH, TYPE_LONG, 1, width},
        {TAG_HEIGHT, TYPE_LONG, 1, height},
        {TAG_BITS, TYPE_SHORT, 4, BITS_AT},
        {TAG_COMPRESSION, TYPE_SHORT, 1, UNCOMPRESSED},
        {TAG_COLOUR_MODEL, TYPE_SHORT, 1, RGB_COLOURS},
        {TAG_STRIP_OFFSETS, TYPE_LONG, 1, PIXELS_AT},
        {TAG_SAMPLES, TYPE_SHORT, 1, 4},
        {TAG_ROWS_PER_STRIP, TYPE_LONG, 1, height},
        {TAG_STRIP_SIZES, TYPE_LONG, 1, width * height * (bits / 2)},
        {TAG_EXTRA_SAMPLES, TYPE_SHORT, 1, STRAIGHT_ALPHA},
    };
    const uint32_t directory_at = HEADER_SIZE, next_directory_at = 0;

    text_add_bytes(file, "II*\0", 4);
    text_add_bytes(file, &directory_at, 4);
    text_add_bytes(file, &(uint16_t){ENTRIES}, 2);
    text_add_bytes(file, entries, sizeof entries);
    text_add_bytes(file, &next_directory_at, 4);
    text_add_bytes(file, sample_bits, sizeof sample_bits);
    return image_add_pixels(file, bits == 16 ? FORMAT_R16G16B16A16_UNORM : FORMAT_R8G8B8A8_UNORM, pixels);
}
