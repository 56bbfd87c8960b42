/* Reads JPEG files through stb. By itself it does not mind a file that is cut short, so its reads are watched. */
#include "base/stb/image.h"
#include "image/file/file.h"

typedef struct {
    ImageFile rest;
    bool overrun;
} Stream;

static int read_bytes(void *context, char *to, int wanted) {
    Stream *stream = context;
    size_t size = MIN((size_t)wanted, stream->rest.size);
    bool fills_buffer = wanted == stb_buffer_size;
    stream->overrun |= size < (fills_buffer ? 1 : (size_t)wanted);
    if (to) memcpy(to, stream->rest.bytes, size);
    stream->rest.bytes += size;
    stream->rest.size -= size;
    return (int)size;
}

static void skip_bytes(void *context, int count) { read_bytes(context, NULL, count); }
static int is_at_end(void *context) { return !((Stream *)context)->rest.size; }

static HRESULT failure(bool overrun) {
    if (stb_take_ran_out()) return E_OUTOFMEMORY;
    return INVALID_DATA("the image cannot be decoded: %s", overrun                 ? "it is cut short"
                                                           : stbi_failure_reason() ? stbi_failure_reason()
                                                                                   : "it is damaged");
}

static uint32_t byte_at(ImageFile file, size_t at) { return at < file.size ? file.bytes[at] : 0; }

/* Before version 2.28, stb writes past its arrays for a JPEG Huffman table of more than 256 codes. */
static bool has_small_tables(ImageFile file) {
    enum { HUFFMAN_TABLES = 0xc4, FIRST_RESTART = 0xd0, START = 0xd8, END = 0xd9 };
    for (size_t at = 2; at + 1 < file.size; at++) {
        uint32_t marker = file.bytes[at] == 0xff ? file.bytes[at + 1] : 0;
        if (marker == END) break;
        if (!marker || marker == 0xff || (marker >= FIRST_RESTART && marker <= START)) continue;
        size_t end = at + 2 + (byte_at(file, at + 2) << 8 | byte_at(file, at + 3));
        for (size_t table = at + 4, codes; marker == HUFFMAN_TABLES && table < end; table += 17 + codes) {
            codes = 0;
            for (size_t length = 1; length <= 16; length++) codes += byte_at(file, table + length);
            if (codes > 256) return false;
        }
        at = end - 1;
    }
    return true;
}

static HRESULT decode(Image *image, ImageFile file, PixelFormat format) {
    static const stbi_io_callbacks calls = {read_bytes, skip_bytes, is_at_end};
    TRY(image_check_density(image, file));

    Stream stream = {file, false};
    int width, height, channels;
    image->owned = stbi_load_from_callbacks(&calls, &stream, &width, &height, &channels, pixels_info(format)->bytes);
    if (!image->owned || stream.overrun) return failure(stream.overrun);

    image->first = pixels_packed(format, image->owned, width, height, 1);
    return S_OK;
}

HRESULT jpeg_read(Image *image, ImageFile file) {
    if (!has_small_tables(file)) return INVALID_DATA("a Huffman table of the JPEG file has too many codes");

    int width, height, channels;
    stb_take_ran_out();
    if (!stbi_info_from_memory(file.bytes, (int)file.size, &width, &height, &channels)) return failure(false);
    TRY(image_set_shape(image, IMAGE_JPG, channels == 1 ? FORMAT_L8_UNORM : FORMAT_B8G8R8X8_UNORM, width, height));
    return file.with_pixels ? decode(image, file, channels == 1 ? FORMAT_L8_UNORM : FORMAT_R8G8B8A8_UNORM) : S_OK;
}
