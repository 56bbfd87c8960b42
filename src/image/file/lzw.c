/* LZW, as GIF and TIFF use it. Each code stands for an earlier string and one more byte. That longer string always lies
 * in the output already, so the table only has to say where. */
#include "image/file/file.h"

enum { MOST_BITS = 12 };

typedef struct {
    ImageFile rest;
    bool top_bit_first;
    uint32_t bits, count;
} CodeReader;

static bool take_code(CodeReader *reader, uint32_t width, uint32_t *code) {
    for (; reader->count < width; reader->count += 8, reader->rest.size--) {
        if (!reader->rest.size) return false;
        uint32_t byte = *reader->rest.bytes++;
        reader->bits = reader->top_bit_first ? reader->bits << 8 | byte : reader->bits | byte << reader->count;
    }

    reader->count -= width;
    *code = (reader->top_bit_first ? reader->bits >> reader->count : reader->bits) & low_bits(width);
    if (!reader->top_bit_first) reader->bits >>= width;
    return true;
}

bool lzw_expand(uint8_t *to, size_t size, ImageFile codes, uint32_t symbol_bits, bool is_tiff) {
    uint32_t starts[1 << MOST_BITS];
    uint16_t lengths[1 << MOST_BITS];
    const uint32_t clear = 1u << symbol_bits, end = clear + 1;
    CodeReader reader = {.rest = codes, .top_bit_first = is_tiff};
    uint32_t next = end + 1, width = symbol_bits + 1, code;

    for (size_t done = 0; done < size;) {
        if (!take_code(&reader, width, &code) || code == end || code >= next) return false;
        if (code == clear) {
            next = end + 1;
            width = symbol_bits + 1;
            continue;
        }

        /* The newest string ends with the first byte that is written here, so the bytes go one by one. */
        size_t length = code < clear ? 1 : MIN(lengths[code], size - done);
        for (size_t i = 0; i < length; i++) to[done + i] = code < clear ? code : to[starts[code] + i];

        if (next < 1u << MOST_BITS) {
            starts[next] = (uint32_t)done;
            lengths[next++] = length + 1;
        }
        done += length;
        /* TIFF widens its codes one step sooner than it has to. */
        if (next + is_tiff > 1u << width && width < MOST_BITS) width++;
    }
    return true;
}
