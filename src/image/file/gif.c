/* GIF files. As on Windows, the image is the first frame, at that frame's own size. */
#include "image/file/file.h"

enum { EXTENSION = 0x21, FRAME = 0x2c, GRAPHIC_CONTROL = 0xf9 };
enum { HAS_PALETTE = 0x80, IS_INTERLACED = 0x40, PALETTE_SIZE = 7, HAS_TRANSPARENCY = 1 };
enum { FILE_HEADER_SIZE = 13, FRAME_HEADER_SIZE = 9 };
#define CUT_SHORT INVALID_DATA("the GIF file is cut short")

/* Gives the next bytes, or null if there are not so many. */
static const uint8_t *take(ImageFile *file, size_t count) {
    if (count > file->size) return NULL;
    file->bytes += count;
    file->size -= count;
    return file->bytes - count;
}

static bool take_palette(ImageFile *file, uint32_t flags, PALETTEENTRY *palette) {
    size_t count = flags & HAS_PALETTE ? 2u << (flags & PALETTE_SIZE) : 0;
    const uint8_t *colours = take(file, 3 * count);
    for (size_t i = 0; colours && i < count; i++)
        palette[i] = (PALETTEENTRY){colours[3 * i], colours[3 * i + 1], colours[3 * i + 2], 255};
    return colours;
}

/* Data comes in pieces that each start with their length, up to an empty one. */
static bool take_pieces(ImageFile *file, Text *joined) {
    for (;;) {
        const uint8_t *length = take(file, 1), *piece = length ? take(file, *length) : NULL;
        if (!piece || !*length) return piece;
        if (joined) text_add_bytes(joined, piece, *length);
    }
}

/* `transparent` gets the index that the extensions on the way make transparent, if they do. */
static HRESULT skip_to_frame(ImageFile *file, int *transparent) {
    for (;;) {
        const uint8_t *introducer = take(file, 1);
        if (!introducer) return CUT_SHORT;
        if (*introducer == FRAME) return S_OK;
        if (*introducer != EXTENSION) return INVALID_DATA("the GIF file has no frame");

        const uint8_t *label = take(file, 1);
        if (!label || !take_pieces(file, NULL)) return CUT_SHORT;
        if (label[0] == GRAPHIC_CONTROL && label[1] >= 4) *transparent = label[2] & HAS_TRANSPARENCY ? label[5] : -1;
    }
}

static HRESULT deinterlace(Image *image) {
    static const uint8_t firsts[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
    uint8_t *stored = image->owned;
    HRESULT result = image_allocate(image);

    const uint8_t *row = stored;
    for (size_t pass = 0; SUCCEEDED(result) && pass < COUNT_OF(steps); pass++)
        for (uint32_t y = firsts[pass]; y < image->shape.height; y += steps[pass], row += image->shape.width)
            memcpy(pixels_at(&image->first, 0, y, 0), row, image->shape.width);
    memory_free(stored);
    return result;
}

static HRESULT read_indices(Image *image, ImageFile file, Text *codes) {
    const uint8_t *symbol_bits = take(&file, 1);
    if (!symbol_bits || !take_pieces(&file, codes)) return CUT_SHORT;
    if (codes->failed) return E_OUTOFMEMORY;

    TRY(image_allocate(image));
    ImageFile joined = {(const uint8_t *)codes->characters, codes->length, true};
    if (*symbol_bits < 1 || *symbol_bits > 8 ||
        !lzw_expand(image->owned, pixels_size(&image->first), joined, *symbol_bits, false))
        return INVALID_DATA("the GIF file's pixels are cut short or damaged");
    return S_OK;
}

HRESULT gif_read(Image *image, ImageFile file) {
    const uint8_t *header = take(&file, FILE_HEADER_SIZE);
    if (!header || !take_palette(&file, header[10], image->palette)) return CUT_SHORT;
    int transparent = -1;
    TRY(skip_to_frame(&file, &transparent));

    const uint8_t *frame = take(&file, FRAME_HEADER_SIZE);
    if (!frame || !take_palette(&file, frame[8], image->palette)) return CUT_SHORT;
    if (transparent >= 0) image->palette[transparent].peFlags = 0;
    TRY(image_set_shape(image, IMAGE_GIF, PIXELS_INDEXED, little_endian_16(frame + 4), little_endian_16(frame + 6)));
    if (!file.with_pixels) return S_OK;

    TRY(image_check_density(image, file));
    Text codes = {0};
    HRESULT result = read_indices(image, file, &codes);
    text_free(&codes);
    return SUCCEEDED(result) && frame[8] & IS_INTERLACED ? deinterlace(image) : result;
}
