/* Decompresses TIFF's LZW. Each code stands for an earlier string of bytes with one more byte after it. That longer
 * string is always in the output already, so the table of codes holds only its offset and length. */
#include "image/file/file.h"

enum { CLEAR = 256, END, FIRST_STRING, FEWEST_BITS = 9, MOST_BITS = 12 };

typedef struct {
    ImageFile rest;
    uint32_t bits, bit_count; /* Bits that have been read from the file but not yet taken. */
} LzwReader;

static bool take_code(LzwReader *reader, uint32_t width, uint32_t *code) {
    for (; reader->bit_count < width; reader->bit_count += 8, reader->rest.size--) {
        if (!reader->rest.size) return false;
        reader->bits = reader->bits << 8 | *reader->rest.bytes++;
    }

    reader->bit_count -= width;
    *code = reader->bits >> reader->bit_count & low_bits(width);
    return true;
}

bool lzw_expand(uint8_t *to, size_t size, ImageFile codes) {
    uint32_t starts[1 << MOST_BITS];
    uint16_t lengths[1 << MOST_BITS];
    LzwReader reader = {.rest = codes};
    uint32_t next = FIRST_STRING, width = FEWEST_BITS, code;

    for (size_t done = 0; done < size;) {
        if (!take_code(&reader, width, &code) || code == END || code >= next) return false;
        if (code == CLEAR) {
            next = FIRST_STRING;
            width = FEWEST_BITS;
            continue;
        }

        /* The copy goes byte by byte, since the newest code's string ends with the first byte that this loop writes. */
        size_t length = code < CLEAR ? 1 : MIN(lengths[code], size - done);
        for (size_t i = 0; i < length; i++) to[done + i] = code < CLEAR ? code : to[starts[code] + i];

        if (next < 1u << MOST_BITS) {
            starts[next] = (uint32_t)done;
            lengths[next++] = length + 1;
        }
        done += length;
        if (next == 1u << width && width < MOST_BITS) width++;
    }
    return true;
}
