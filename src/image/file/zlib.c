/* Decompresses the zlib streams of PNG and TIFF files (RFC 1950 and 1951). It takes most of the time of loading a PNG,
 * so it refills 64 bits at once, and finds most codes with one look in a table. */
#include "image/file/file.h"

enum { LONGEST_CODE = 15, TABLE_BITS = 11, END_OF_BLOCK = 256, MOST_SYMBOLS = 288, MOST_DISTANCES = 32 };
enum { LAST_LENGTH_SYMBOL = 285, LAST_DISTANCE_SYMBOL = 29, NO_SYMBOL = 0xfff };

typedef struct {
    const uint8_t *bytes;
    size_t size, next; /* `next` passes `size` when zeros have been read beyond the end. */
    uint64_t bits;
    uint32_t count;
} BitReader;

/* Leaves at least 56 bits, which is enough for a length and its distance. */
ALWAYS_INLINE void refill(BitReader *reader) {
    uint64_t word = 0;
    if (LIKELY(reader->next + sizeof word <= reader->size))
        memcpy(&word, reader->bytes + reader->next, sizeof word);
    else
        for (size_t i = reader->next; i < reader->size; i++)
            word |= (uint64_t)reader->bytes[i] << 8 * (i - reader->next);

    reader->bits |= word << reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

ALWAYS_INLINE uint32_t take(BitReader *reader, uint32_t count) {
    uint32_t value = (uint32_t)reader->bits & ((1u << count) - 1);
    reader->bits >>= count;
    reader->count -= count;
    return value;
}

ALWAYS_INLINE bool has_overrun(const BitReader *reader) { return reader->next - reader->count / 8 > reader->size; }

/* A canonical Huffman code. */
typedef struct {
    uint32_t table_mask;
    uint16_t table[1 << TABLE_BITS];   /* By the next bits: 16 * symbol + length, or 0 if the code is longer. */
    uint16_t counts[LONGEST_CODE + 1]; /* By length. */
    uint16_t symbols[MOST_SYMBOLS];    /* In the order of their codes. */
} Code;

/* Codes are stored with their top bit first, so the table's index counts from the other end. */
static uint32_t next_reversed(uint32_t code, uint32_t length) {
    uint32_t bit = 1u << (length - 1);
    for (; code & bit; bit >>= 1) code ^= bit;
    return code | bit;
}

static bool make_code(Code *code, const uint8_t *lengths, uint32_t count) {
    memset(code->counts, 0, sizeof code->counts);
    for (uint32_t i = 0; i < count; i++) code->counts[lengths[i]]++;

    uint32_t starts[LONGEST_CODE + 2] = {0}, longest = 1;
    int32_t unused = 1;
    for (uint32_t length = 1; length <= LONGEST_CODE; length++) {
        unused = unused * 2 - code->counts[length];
        if (unused < 0) return false;
        starts[length + 1] = starts[length] + code->counts[length];
        if (code->counts[length]) longest = length;
    }
    for (uint32_t i = 0; i < count; i++)
        if (lengths[i]) code->symbols[starts[lengths[i]]++] = i;

    /* The table doubles for each length, and the shorter codes are in both of its halves. */
    const uint16_t *symbol = code->symbols;
    code->table[0] = 0;
    for (uint32_t length = 1, reversed = 0; length <= MIN(longest, TABLE_BITS); length++) {
        memcpy(code->table + (1u << (length - 1)), code->table, sizeof *code->table << (length - 1));
        for (uint32_t i = 0; i < code->counts[length]; i++, reversed = next_reversed(reversed, length))
            code->table[reversed] = *symbol++ << 4 | length;
        code->table_mask = low_bits(length);
    }
    return true;
}

/* Gives what the table would hold if it were large enough. */
static uint32_t find_long_code(const Code *code, uint32_t bits) {
    for (uint32_t length = 1, index = 0, rank = 0; length <= LONGEST_CODE; length++, bits >>= 1) {
        rank = rank * 2 + (bits & 1);
        if (rank < code->counts[length]) return (uint32_t)code->symbols[index + rank] << 4 | length;
        rank -= code->counts[length];
        index += code->counts[length];
    }
    return NO_SYMBOL << 4;
}

ALWAYS_INLINE uint32_t take_symbol(BitReader *reader, const Code *code) {
    uint32_t entry = code->table[reader->bits & code->table_mask];
    if (UNLIKELY(!entry)) entry = find_long_code(code, (uint32_t)reader->bits);
    take(reader, entry & 15);
    return entry >> 4;
}

typedef struct {
    BitReader reader;
    uint8_t *start, *next, *end;
    Code symbols, distances;
} Inflater;

static bool make_fixed_codes(Inflater *inflater) {
    uint8_t lengths[MOST_SYMBOLS + MOST_DISTANCES];
    for (uint32_t i = 0; i < sizeof lengths; i++)
        lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < MOST_SYMBOLS ? 8 : 5;
    return make_code(&inflater->symbols, lengths, MOST_SYMBOLS) &&
           make_code(&inflater->distances, lengths + MOST_SYMBOLS, MOST_DISTANCES);
}

/* The lengths of a block's two codes are themselves in a code, with three symbols for runs. */
static bool read_codes(Inflater *inflater) {
    static const uint8_t order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS };
    BitReader *reader = &inflater->reader;
    uint32_t symbols = take(reader, 5) + 257, distances = take(reader, 5) + 1, listed = take(reader, 4) + 4;

    uint8_t lengths[MOST_SYMBOLS + MOST_DISTANCES] = {0};
    for (uint32_t i = 0; i < listed; i++) {
        refill(reader);
        lengths[order[i]] = take(reader, 3);
    }
    if (!make_code(&inflater->symbols, lengths, sizeof order)) return false;

    for (uint32_t i = 0; i < symbols + distances;) {
        refill(reader);
        uint32_t symbol = take_symbol(reader, &inflater->symbols);
        if (symbol > MANY_ZEROS || (symbol == REPEAT && !i)) return false;
        uint32_t count = symbol < REPEAT       ? 1
                         : symbol == REPEAT    ? take(reader, 2) + 3
                         : symbol == FEW_ZEROS ? take(reader, 3) + 3
                                               : take(reader, 7) + 11;
        if (count > symbols + distances - i) return false;
        memset(lengths + i, symbol < REPEAT ? (int)symbol : symbol == REPEAT ? lengths[i - 1] : 0, count);
        i += count;
    }
    return make_code(&inflater->symbols, lengths, symbols) &&
           make_code(&inflater->distances, lengths + symbols, distances);
}

/* A match may overlap its own source, and then repeats it. */
ALWAYS_INLINE void copy_match(uint8_t *to, size_t distance, size_t length, size_t room) {
    enum { WORD = 8 };
    const uint8_t *from = to - distance;
    if (UNLIKELY(length + WORD > room)) {
        for (size_t i = 0; i < length; i++) to[i] = from[i];
        return;
    }

    /* Each word brings `distance` good bytes at least, and then the pattern behind it is twice as long. */
    for (const uint8_t *end = to + length; to < end;) {
        uint64_t word;
        memcpy(&word, from, WORD);
        memcpy(to, &word, WORD);
        size_t gap = (size_t)(to - from);
        to += MIN(gap, WORD);
        if (gap >= WORD) from += WORD;
    }
}

static bool expand_block(Inflater *inflater) {
    static const uint16_t first_lengths[] = {3,  4,  5,  6,  7,  8,  9,  10, 11,  13,  15,  17,  19,  23, 27,
                                             31, 35, 43, 51, 59, 67, 83, 99, 115, 131, 163, 195, 227, 258};
    static const uint8_t length_bits[] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2,
                                          2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 0};
    static const uint16_t first_distances[] = {1,    2,    3,    4,    5,    7,    9,    13,    17,    25,
                                               33,   49,   65,   97,   129,  193,  257,  385,   513,   769,
                                               1025, 1537, 2049, 3073, 4097, 6145, 8193, 12289, 16385, 24577};
    static const uint8_t distance_bits[] = {0, 0, 0, 0, 1, 1, 2, 2,  3,  3,  4,  4,  5,  5,  6,
                                            6, 7, 7, 8, 8, 9, 9, 10, 10, 11, 11, 12, 12, 13, 13};
    BitReader reader = inflater->reader; /* Copies can stay in registers. */
    uint8_t *to = inflater->next, *start = inflater->start, *end = inflater->end;

    while (to < end) {
        refill(&reader);
        uint32_t symbol = take_symbol(&reader, &inflater->symbols);
        if (symbol < END_OF_BLOCK) {
            *to++ = symbol;
            continue;
        }
        if (symbol == END_OF_BLOCK) break;
        if (symbol > LAST_LENGTH_SYMBOL) return false;

        symbol -= END_OF_BLOCK + 1;
        size_t length = first_lengths[symbol] + take(&reader, length_bits[symbol]), room = (size_t)(end - to);
        symbol = take_symbol(&reader, &inflater->distances);
        if (symbol > LAST_DISTANCE_SYMBOL) return false;
        size_t distance = first_distances[symbol] + take(&reader, distance_bits[symbol]);
        if (distance > (size_t)(to - start)) return false;

        length = MIN(length, room);
        copy_match(to, distance, length, room);
        to += length;
    }
    inflater->reader = reader;
    inflater->next = to;
    return true;
}

static bool copy_stored_block(Inflater *inflater) {
    BitReader *reader = &inflater->reader;
    size_t at = reader->next - reader->count / 8;
    if (at + 4 > reader->size) return false;

    size_t length = little_endian_16(reader->bytes + at);
    if (length + little_endian_16(reader->bytes + at + 2) != 0xffff || length > reader->size - at - 4) return false;
    size_t wanted = MIN(length, (size_t)(inflater->end - inflater->next));
    memcpy(inflater->next, reader->bytes + at + 4, wanted);
    inflater->next += wanted;
    *reader = (BitReader){reader->bytes, reader->size, .next = at + 4 + length};
    return true;
}

bool zlib_expand(uint8_t *to, size_t size, ImageFile stream) {
    enum { STORED, FIXED_CODES, OWN_CODES };
    enum { METHOD_DEFLATE = 8, HAS_DICTIONARY = 0x20 };
    if (stream.size < 2 || big_endian_16(stream.bytes) % 31 || (stream.bytes[0] & 15) != METHOD_DEFLATE ||
        stream.bytes[1] & HAS_DICTIONARY)
        return false;

    Inflater inflater;
    inflater.reader = (BitReader){stream.bytes, stream.size, .next = 2};
    inflater.start = inflater.next = to;
    inflater.end = to + size;

    for (bool is_last = false; !is_last && inflater.next < inflater.end;) {
        refill(&inflater.reader);
        is_last = take(&inflater.reader, 1);
        uint32_t kind = take(&inflater.reader, 2);
        bool is_good = kind == STORED        ? copy_stored_block(&inflater)
                       : kind == FIXED_CODES ? make_fixed_codes(&inflater) && expand_block(&inflater)
                                             : kind == OWN_CODES && read_codes(&inflater) && expand_block(&inflater);
        if (!is_good || has_overrun(&inflater.reader)) return false;
    }
    return inflater.next == inflater.end;
}
