/* Reads PNG files. stb would turn indices into colours, but programs ask for the file's own format and palette. Each
 * row is stored as its difference from a prediction, and all rows together as one zlib stream. */
#include "image/file/file.h"

enum { GREY = 0, COLOUR = 2, INDEXED = 3, GREY_ALPHA = 4, COLOUR_ALPHA = 6 };
enum { SIGNATURE_SIZE = 8, CHUNK_OVERHEAD = 12, HEADER_SIZE = 13 };

typedef struct {
    uint32_t bits, type, channels;
    bool is_interlaced;
    const uint8_t *key; /* The colour that is transparent, as 16 bits for each channel, or null. */
    ImageFile chunks;   /* From the first one with pixels. */
} Png;

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} Chunk;

static bool is_named(Chunk chunk, const char *name) { return !memcmp(chunk.bytes - 4, name, 4); }

static bool take_chunk(ImageFile *file, Chunk *chunk) {
    if (file->size < CHUNK_OVERHEAD) return false;
    *chunk = (Chunk){file->bytes + 8, big_endian_32(file->bytes)};
    if (chunk->size > file->size - CHUNK_OVERHEAD) return false;

    file->bytes += CHUNK_OVERHEAD + chunk->size;
    file->size -= CHUNK_OVERHEAD + chunk->size;
    return true;
}

static HRESULT read_header(Png *png, Chunk header) {
    static const uint8_t channels[] = {[GREY] = 1, [COLOUR] = 3, [INDEXED] = 1, [GREY_ALPHA] = 2, [COLOUR_ALPHA] = 4};
    png->bits = header.bytes[8];
    png->type = header.bytes[9];
    png->channels = png->type < sizeof channels ? channels[png->type] : 0;
    png->is_interlaced = header.bytes[12];

    uint32_t fewest_bits = png->channels == 1 ? 1 : 8, most_bits = png->type == INDEXED ? 8 : 16;
    if (!png->channels || __builtin_popcount(png->bits) != 1 || png->bits < fewest_bits || png->bits > most_bits ||
        header.bytes[10] || header.bytes[11] || header.bytes[12] > 1)
        return INVALID_DATA("the PNG file has an unknown format: type %u, %u bits", png->type, png->bits);
    return S_OK;
}

/* Reads the chunks between the header and the pixels. */
static HRESULT read_colours(Png *png, ImageFile file, PALETTEENTRY *palette) {
    bool has_palette = false;
    for (Chunk chunk; file.size < 8 || memcmp(file.bytes + 4, "IDAT", 4) != 0;) {
        if (!take_chunk(&file, &chunk)) return INVALID_DATA("the PNG file is cut short");
        if (is_named(chunk, "PLTE") && png->type == INDEXED) {
            has_palette = true;
            for (size_t i = 0; i < MIN(chunk.size / 3, 256); i++) memcpy(&palette[i], chunk.bytes + 3 * i, 3);
        } else if (is_named(chunk, "tRNS") && png->type == INDEXED) {
            for (size_t i = 0; i < MIN(chunk.size, 256); i++) palette[i].peFlags = chunk.bytes[i];
        } else if (is_named(chunk, "tRNS") && png->type < INDEXED && chunk.size == 2 * png->channels) {
            png->key = chunk.bytes;
        }
    }
    png->chunks = file;
    return png->type != INDEXED || has_palette ? S_OK : INVALID_DATA("the PNG file lacks its palette");
}

static PixelFormat decoded_format(const Png *png) {
    bool is_grey = png->type == GREY && !png->key;
    if (png->type == INDEXED) return PIXELS_INDEXED;
    if (png->bits == 16) return is_grey ? FORMAT_L16_UNORM : FORMAT_R16G16B16A16_UNORM;
    return is_grey ? FORMAT_L8_UNORM : png->channels <= 2 ? FORMAT_L8A8_UNORM : FORMAT_R8G8B8A8_UNORM;
}

/* What Windows says that the file holds. */
static PixelFormat reported_format(const Png *png) {
    if (png->type == GREY_ALPHA) return FORMAT_L8A8_UNORM;
    if (decoded_format(png) != FORMAT_R8G8B8A8_UNORM) return decoded_format(png);
    return png->type == COLOUR && !png->key ? FORMAT_B8G8R8X8_UNORM : FORMAT_B8G8R8A8_UNORM;
}

/* The channels of one pixel. */
typedef uint8_t Bytes __attribute__((vector_size(8)));
typedef int16_t Shorts __attribute__((vector_size(16)));

/* This reads up to seven bytes past the pixel, so each buffer of rows has that much to spare. */
ALWAYS_INLINE Shorts load_pixel(const uint8_t *from) {
    Bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, Shorts);
}

ALWAYS_INLINE Shorts choose(Shorts mask, Shorts yes, Shorts no) { return (mask & yes) | (~mask & no); }
ALWAYS_INLINE Shorts magnitude(Shorts value) { return choose(value > -value, value, -value); }

/* The neighbour that is nearest to left + above - corner. */
ALWAYS_INLINE Shorts paeth(Shorts left, Shorts above, Shorts corner) {
    Shorts to_left = magnitude(above - corner), to_above = magnitude(left - corner);
    Shorts to_corner = magnitude(left + above - corner - corner);
    return choose((to_left > to_above) | (to_left > to_corner), choose(to_above > to_corner, corner, above), left);
}

enum { PREDICT_ZERO, PREDICT_LEFT, PREDICT_ABOVE, PREDICT_MEAN, PREDICT_PAETH };

ALWAYS_INLINE void add_predictions(uint8_t *row, const uint8_t *row_above, size_t size, uint32_t predictor,
                                   size_t step) {
    Shorts left = {0}, corner = {0};
    for (size_t i = 0; i < size; i += step) {
        Shorts above = load_pixel(row_above + i);
        Shorts predicted = predictor == PREDICT_LEFT   ? left
                           : predictor == PREDICT_MEAN ? (left + above) >> 1
                                                       : paeth(left, above, corner);
        left = (load_pixel(row + i) + predicted) & 255;
        corner = above;

        Bytes bytes = __builtin_convertvector(left, Bytes);
        memcpy(row + i, &bytes, step);
    }
}

ALWAYS_INLINE void undo_predictor_of_step(uint8_t *row, const uint8_t *above, size_t size, uint32_t predictor,
                                          size_t step) {
    if (predictor == PREDICT_LEFT) add_predictions(row, above, size, PREDICT_LEFT, step);
    if (predictor == PREDICT_MEAN) add_predictions(row, above, size, PREDICT_MEAN, step);
    if (predictor == PREDICT_PAETH) add_predictions(row, above, size, PREDICT_PAETH, step);
}

/* `step` is the bytes in a pixel. Each size gets loops of its own. */
static void undo_predictor(uint8_t *row, const uint8_t *above, size_t size, uint32_t predictor, size_t step) {
    if (predictor == PREDICT_ABOVE)
        for (size_t i = 0; i < size; i++) row[i] += above[i];

    switch (step) {
    case 1: undo_predictor_of_step(row, above, size, predictor, 1); break;
    case 2: undo_predictor_of_step(row, above, size, predictor, 2); break;
    case 3: undo_predictor_of_step(row, above, size, predictor, 3); break;
    case 4: undo_predictor_of_step(row, above, size, predictor, 4); break;
    case 6: undo_predictor_of_step(row, above, size, predictor, 6); break;
    default: undo_predictor_of_step(row, above, size, predictor, 8);
    }
}

/* Gives the pixel as RGBA, with each channel in the whole range of a byte or of 16 bits. An index stays as it is. */
static void read_pixel(const Png *png, const uint8_t *row, size_t x, uint16_t colour[4]) {
    uint32_t full = png->bits == 16 ? UINT16_MAX : UINT8_MAX, samples[4] = {0};
    uint32_t scale = png->type == INDEXED ? 1 : full / low_bits(png->bits);
    bool is_keyed = png->key;
    for (uint32_t c = 0; c < png->channels; c++) {
        size_t index = x * png->channels + c;
        samples[c] = png->bits == 16 ? big_endian_16(row + 2 * index) : packed_sample(row, index, png->bits);
        is_keyed = is_keyed && samples[c] == big_endian_16(png->key + 2 * c);
    }

    for (uint32_t c = 0; c < 3; c++) colour[c] = samples[png->channels < 3 ? 0 : c] * scale;
    colour[3] = png->type >= GREY_ALPHA ? samples[png->channels - 1] : is_keyed ? 0 : full;
}

/* Writes the row's pixels to every `step`th pixel from `to` on. */
static void store_row(const Png *png, uint8_t *to, size_t step, const uint8_t *row, size_t count) {
    PixelFormat format = decoded_format(png);
    size_t size = pixels_info(format)->bytes;
    if (png->bits == 8 && !png->key && png->type == COLOUR) {
        for (size_t x = 0; x < count; x++, to += 4 * step) {
            memcpy(to, row + 3 * x, 4);
            to[3] = UINT8_MAX;
        }
    } else if (png->bits == 8 && !png->key && step == 1) {
        memcpy(to, row, count * size);
    } else {
        for (size_t x = 0; x < count; x++, to += size * step) {
            uint16_t colour[4];
            read_pixel(png, row, x, colour);
            if (format == FORMAT_L8A8_UNORM) colour[1] = colour[3];
            if (png->bits == 16)
                memcpy(to, colour, size);
            else
                for (size_t c = 0; c < size; c++) to[c] = colour[c];
        }
    }
}

/* An interlaced file holds seven smaller images, each of them every so many pixels of the whole. */
typedef struct {
    uint32_t left, top, x_step, y_step;
    size_t width, height, pitch; /* The pitch leaves out the byte that names a row's predictor. */
} Pass;

static uint32_t plan_passes(const Png *png, const ImageShape *shape, Pass passes[7]) {
    static const uint8_t grids[][4] = {{0, 0, 1, 1}, {0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8},
                                       {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    uint32_t count = 0;
    for (size_t i = png->is_interlaced ? 1 : 0; i < (png->is_interlaced ? COUNT_OF(grids) : 1); i++) {
        Pass pass = {.left = grids[i][0], .top = grids[i][1], .x_step = grids[i][2], .y_step = grids[i][3]};
        if (pass.left >= shape->width || pass.top >= shape->height) continue;

        pass.width = DIVIDE_UP(shape->width - pass.left, pass.x_step);
        pass.height = DIVIDE_UP(shape->height - pass.top, pass.y_step);
        pass.pitch = DIVIDE_UP(pass.width * png->channels * png->bits, 8);
        passes[count++] = pass;
    }
    return count;
}

static HRESULT expand_stream(const Png *png, uint8_t *rows, size_t size) {
    Text stream = {0};
    ImageFile rest = png->chunks;
    for (Chunk chunk; take_chunk(&rest, &chunk) && is_named(chunk, "IDAT");)
        text_add_bytes(&stream, chunk.bytes, chunk.size);

    HRESULT result = stream.failed ? E_OUTOFMEMORY : S_OK;
    if (SUCCEEDED(result) && !zlib_expand(rows, size, (ImageFile){(uint8_t *)stream.characters, stream.length, true}))
        result = INVALID_DATA("the PNG file's pixels are cut short or damaged");
    text_free(&stream);
    return result;
}

static HRESULT store_passes(const Pixels *to, const Png *png, const Pass *passes, uint32_t count, uint8_t *row,
                            const uint8_t *zeros) {
    for (const Pass *pass = passes; pass < passes + count; pass++)
        for (size_t y = 0; y < pass->height; y++, row += pass->pitch) {
            uint32_t predictor = *row++;
            if (predictor > PREDICT_PAETH) return INVALID_DATA("a row of the PNG file has an unknown filter");

            undo_predictor(row, y ? row - pass->pitch - 1 : zeros, pass->pitch, predictor,
                           DIVIDE_UP(png->channels * png->bits, 8));
            store_row(png, pixels_at(to, pass->left, pass->top + y * pass->y_step, 0), pass->x_step, row, pass->width);
        }
    return S_OK;
}

static HRESULT read_pixels(Image *image, const Png *png) {
    Pass passes[7];
    uint32_t count = plan_passes(png, &image->shape, passes);
    size_t size = 0, spare = (size_t)image->shape.width * sizeof(Bytes) + sizeof(Bytes);
    for (uint32_t i = 0; i < count; i++) size += passes[i].height * (passes[i].pitch + 1);

    image->first = pixels_packed(decoded_format(png), NULL, image->shape.width, image->shape.height, 1);
    TRY(pixels_allocate(&image->first));
    image->owned = image->first.bytes;
    uint8_t *rows = memory_allocate(size + spare);
    if (!rows) return E_OUTOFMEMORY;

    memset(rows + size, 0, spare); /* This stands for the row above a pass's first. */
    HRESULT result = expand_stream(png, rows, size);
    if (SUCCEEDED(result)) result = store_passes(&image->first, png, passes, count, rows, rows + size);
    memory_free(rows);
    return result;
}

HRESULT png_read(Image *image, ImageFile file) {
    if (file.size < SIGNATURE_SIZE) return INVALID_DATA("the PNG file is cut short");
    ImageFile rest = {file.bytes + SIGNATURE_SIZE, file.size - SIGNATURE_SIZE, file.with_pixels};
    Chunk header;
    if (!take_chunk(&rest, &header) || !is_named(header, "IHDR") || header.size != HEADER_SIZE)
        return INVALID_DATA("the PNG file's header is cut short or wrong");

    Png png = {0};
    TRY(read_header(&png, header));
    TRY(read_colours(&png, rest, image->palette));
    TRY(image_set_shape(image, IMAGE_PNG, decoded_format(&png), big_endian_32(header.bytes),
                        big_endian_32(header.bytes + 4)));
    image->shape.format = reported_format(&png);
    if (!file.with_pixels) return S_OK;

    TRY(image_check_density(image, file));
    return read_pixels(image, &png);
}
