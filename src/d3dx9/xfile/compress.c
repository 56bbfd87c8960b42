/* The compressed form of a .x file, MSZIP: the size of the whole file when expanded, and then blocks of 32 KiB. Each
 * has its two sizes, "CK", and one block of Deflate (RFC 1951).
 *
 * stb's deflater won't do here: it stores data that doesn't shrink, and Microsoft's D3DX misreads a stored block. This
 * one takes the first match that it finds, and always uses Huffman codes of the block's own. */
#include "d3dx9/xfile/write.h"
#include <stdlib.h>

enum { BLOCK_SIZE = 32768, FILE_HEADER_SIZE = 16, HASH_BITS = 13, SHORTEST_MATCH = 4, LONGEST_MATCH = 258 };

/* Deflate's alphabet of literals has the 256 bytes, the end of the block, and the lengths of matches. */
enum { END_OF_BLOCK = 256, FIRST_LENGTH = 257, LITERAL_SYMBOLS = 286, DISTANCE_SYMBOLS = 30, LONGEST_CODE = 15 };

typedef struct {
    uint32_t counts[LITERAL_SYMBOLS];
    uint8_t lengths[LITERAL_SYMBOLS];
    uint16_t codes[LITERAL_SYMBOLS];
} Alphabet;

/* How Deflate codes a match's length or distance: a symbol for a range of values, and extra bits for the offset in
 * it. */
typedef struct {
    uint16_t symbol, extra;
    uint8_t extra_bits;
} RangeCode;

/* Some literal bytes, followed by a match. */
typedef struct {
    uint16_t literal_count, match_size;
    RangeCode length, distance;
} MatchSequence;

typedef struct {
    uint16_t last_seen[1 << HASH_BITS]; /* Where each hash of four bytes last occurred in the block. */
    MatchSequence sequences[BLOCK_SIZE / SHORTEST_MATCH];
    size_t sequence_count;
    Alphabet literals, distances;
    uint8_t output[2 * BLOCK_SIZE + 1024];
} Deflater;

typedef struct {
    uint8_t *at;
    uint64_t bits;
    uint32_t count;
} BitWriter;

ALWAYS_INLINE void put_bits(BitWriter *writer, uint32_t bits, uint32_t count) {
    writer->bits |= (uint64_t)bits << writer->count;
    writer->count += count;
    memcpy(writer->at, &writer->bits, sizeof writer->bits);
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7u;
    writer->count %= 8;
}

ALWAYS_INLINE void put_symbol(BitWriter *writer, const Alphabet *alphabet, uint32_t symbol) {
    put_bits(writer, alphabet->codes[symbol], alphabet->lengths[symbol]);
}

/* Returns the RangeCode for a match's length or distance. The ranges double in width after every 2 to the power of
 * `step_bits` symbols. */
ALWAYS_INLINE RangeCode range_of(uint32_t value, uint32_t step_bits) {
    if (value < 2u << step_bits) return (RangeCode){value, 0, 0};
    uint32_t extra_bits = 31 - __builtin_clz(value) - step_bits;
    return (RangeCode){(extra_bits << step_bits) + (value >> extra_bits), value & low_bits(extra_bits), extra_bits};
}

static void add_match(Deflater *deflater, size_t literal_count, uint32_t length, uint32_t distance) {
    MatchSequence sequence = {literal_count, length, range_of(length - 3, 2), range_of(distance - 1, 1)};
    sequence.length.symbol += FIRST_LENGTH;
    if (length == LONGEST_MATCH) sequence.length = (RangeCode){LITERAL_SYMBOLS - 1, 0, 0};
    deflater->literals.counts[sequence.length.symbol]++;
    deflater->distances.counts[sequence.distance.symbol]++;
    deflater->sequences[deflater->sequence_count++] = sequence;
}

static void find_matches(Deflater *deflater, const uint8_t *bytes, size_t size) {
    size_t at = 0, literals_start = 0;
    while (at + SHORTEST_MATCH <= size) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        uint16_t *seen = &deflater->last_seen[word * 0x9e3779b1u >> (32 - HASH_BITS)];
        size_t earlier = *seen;
        *seen = at;
        if (earlier >= at || memcmp(bytes + earlier, &word, sizeof word) != 0) {
            deflater->literals.counts[bytes[at++]]++;
            continue;
        }

        size_t length = SHORTEST_MATCH, longest = MIN(size - at, LONGEST_MATCH);
        while (length < longest && bytes[earlier + length] == bytes[at + length]) length++;
        add_match(deflater, at - literals_start, length, at - earlier);
        at += length;
        literals_start = at;
    }
    for (; at < size; at++) deflater->literals.counts[bytes[at]]++;
    deflater->literals.counts[END_OF_BLOCK]++;
}

static int compare_words(const void *a, const void *b) { return *(const uint32_t *)a < *(const uint32_t *)b ? -1 : 1; }

/* Sets each symbol's code length by Huffman's algorithm, with every count raised to `least_count` first. Returns the
 * length of the longest code. */
static uint32_t choose_lengths(Alphabet *alphabet, uint32_t symbol_count, uint32_t least_count) {
    /* The first two symbols always get a code, since a Huffman tree needs at least two leaves. */
    uint32_t leaves[LITERAL_SYMBOLS], leaf_count = 0;
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++)
        if (alphabet->counts[symbol] || symbol < 2)
            leaves[leaf_count++] = MAX(alphabet->counts[symbol], least_count) << 16 | symbol;
    qsort(leaves, leaf_count, sizeof *leaves, compare_words);

    /* Joined nodes are made in the order of their weights, so the lightest node is first among them or the leaves. */
    uint32_t weights[2 * LITERAL_SYMBOLS], parents[2 * LITERAL_SYMBOLS], root = 2 * leaf_count - 2;
    for (uint32_t i = 0; i < leaf_count; i++) weights[i] = leaves[i] >> 16;
    for (uint32_t node = leaf_count, leaf = 0, joined = leaf_count; node <= root; node++) {
        weights[node] = 0;
        for (int side = 0; side < 2; side++) {
            bool takes_leaf = leaf < leaf_count && (joined == node || weights[leaf] <= weights[joined]);
            uint32_t child = takes_leaf ? leaf++ : joined++;
            weights[node] += weights[child];
            parents[child] = node;
        }
    }

    uint32_t depths[2 * LITERAL_SYMBOLS], longest = 0;
    depths[root] = 0;
    for (uint32_t node = root; node--;) depths[node] = depths[parents[node]] + 1;
    for (uint32_t i = 0; i < leaf_count; i++) {
        alphabet->lengths[leaves[i] & 0xffff] = depths[i];
        longest = MAX(longest, depths[i]);
    }
    return longest;
}

static uint32_t reversed(uint32_t code, uint32_t length) {
    uint32_t result = 0;
    for (uint32_t i = 0; i < length; i++) result = result << 1 | (code >> i & 1);
    return result;
}

static void choose_codes(Alphabet *alphabet, uint32_t symbol_count) {
    for (uint32_t least_count = 1; choose_lengths(alphabet, symbol_count, least_count) > LONGEST_CODE;)
        least_count *= 4;

    uint32_t code = 0;
    for (uint32_t length = 1; length <= LONGEST_CODE; length++, code <<= 1)
        for (uint32_t symbol = 0; symbol < symbol_count; symbol++)
            if (alphabet->lengths[symbol] == length) alphabet->codes[symbol] = reversed(code++, length);
}

/* Writes a Deflate block's header, which lists each symbol's code length. Every length takes four bits here, and runs
 * are not used. */
static void put_block_header(BitWriter *writer, const Deflater *deflater) {
    enum { IS_LAST = 1, OWN_CODES = 2, RUN_SYMBOLS = 3, LENGTH_SYMBOLS = RUN_SYMBOLS + LONGEST_CODE + 1 };
    put_bits(writer, IS_LAST, 1);
    put_bits(writer, OWN_CODES, 2);
    put_bits(writer, LITERAL_SYMBOLS - FIRST_LENGTH, 5);
    put_bits(writer, DISTANCE_SYMBOLS - 1, 5);
    put_bits(writer, LENGTH_SYMBOLS - 4, 4);
    for (int i = 0; i < LENGTH_SYMBOLS; i++) put_bits(writer, i < RUN_SYMBOLS ? 0 : 4, 3);

    for (int i = 0; i < LITERAL_SYMBOLS; i++) put_bits(writer, reversed(deflater->literals.lengths[i], 4), 4);
    for (int i = 0; i < DISTANCE_SYMBOLS; i++) put_bits(writer, reversed(deflater->distances.lengths[i], 4), 4);
}

/* Compresses one block into deflater->output, and returns the compressed size. */
static size_t deflate_block(Deflater *deflater, const uint8_t *bytes, size_t size) {
    deflater->sequence_count = 0;
    deflater->literals = deflater->distances = (Alphabet){0};
    find_matches(deflater, bytes, size);
    choose_codes(&deflater->literals, LITERAL_SYMBOLS);
    choose_codes(&deflater->distances, DISTANCE_SYMBOLS);

    BitWriter writer = {.at = deflater->output};
    put_block_header(&writer, deflater);
    const uint8_t *at = bytes;
    for (size_t i = 0; i < deflater->sequence_count; i++) {
        MatchSequence sequence = deflater->sequences[i];
        for (uint32_t k = 0; k < sequence.literal_count; k++) put_symbol(&writer, &deflater->literals, *at++);
        put_symbol(&writer, &deflater->literals, sequence.length.symbol);
        put_bits(&writer, sequence.length.extra, sequence.length.extra_bits);
        put_symbol(&writer, &deflater->distances, sequence.distance.symbol);
        put_bits(&writer, sequence.distance.extra, sequence.distance.extra_bits);
        at += sequence.match_size;
    }
    while (at < bytes + size) put_symbol(&writer, &deflater->literals, *at++);
    put_symbol(&writer, &deflater->literals, END_OF_BLOCK);
    put_bits(&writer, 0, 7); /* This completes the last byte. */
    return writer.at - deflater->output;
}

void xfile_compress(Text *file, const void *bytes, size_t size) {
    Deflater *deflater = memory_zeroed(1, sizeof *deflater);
    file->failed |= !deflater;
    text_add_bytes(file, &(uint32_t){FILE_HEADER_SIZE + size}, sizeof(uint32_t));

    for (size_t at = 0; at < size && !file->failed; at += BLOCK_SIZE) {
        size_t part = MIN(size - at, BLOCK_SIZE);
        size_t deflated = deflate_block(deflater, (const uint8_t *)bytes + at, part);
        text_add_bytes(file, (uint16_t[]){part, strlen("CK") + deflated}, 2 * sizeof(uint16_t));
        text_add(file, "CK");
        text_add_bytes(file, deflater->output, deflated);
    }
    memory_free(deflater);
}
