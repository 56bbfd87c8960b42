/* Reads and writes the DXBC container, and computes its checksum. */
#include "bytecode/dxbc/container.h"

enum { CHECKSUM_AT = 4, VERSION_AT = 20, SIZE_AT = 24, COUNT_AT = 28, HEADER_SIZE = 32, BLOCK = 64 };

static void md5_block(uint32_t state[4], const uint8_t *block) {
    /* clang-format off */
    static const uint32_t sines[64] = {
        0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
        0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
        0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
        0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
        0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
        0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
        0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
        0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
    };

    /* clang-format on */
    static const uint8_t rotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[4] = {0, 1, 5, 0}, word_step[4] = {1, 5, 3, 7};
    uint32_t words[16], a = state[0], b = state[1], c = state[2], d = state[3];
    memcpy(words, block, sizeof words);

    for (uint32_t i = 0; i < 64; i++) {
        uint32_t round = i / 16, rotation = rotations[round][i % 4];
        uint32_t mixed = round == 0   ? (b & c) | (~b & d)
                         : round == 1 ? (d & b) | (~d & c)
                         : round == 2 ? b ^ c ^ d
                                      : c ^ (b | ~d);
        uint32_t sum = a + mixed + sines[i] + words[(first_word[round] + word_step[round] * i) % 16];

        a = d;
        d = c;
        c = b;
        b += sum << rotation | sum >> (32 - rotation);
    }

    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

/* Computes a container's checksum, which is MD5 over all that follows the checksum in the header, with padding that
 * differs from the standard's. The length in bits comes first in the last block, and a word derived from that length
 * comes last. */
static void find_checksum(const uint8_t *container, uint32_t size, uint32_t state[4]) {
    const uint8_t *next = container + VERSION_AT;
    uint32_t left = size - VERSION_AT, bits = left * 8, closing = bits >> 2 | 1;
    memcpy(state, (const uint32_t[]){0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}, 16);
    for (; left >= BLOCK; left -= BLOCK, next += BLOCK) md5_block(state, next);

    uint8_t last[BLOCK] = {0};
    bool fits = left + 1 + sizeof bits + sizeof closing <= BLOCK;
    uint8_t *rest = fits ? last + sizeof bits : last;
    memcpy(rest, next, left);
    rest[left] = 0x80;

    if (!fits) {
        md5_block(state, last);
        memset(last, 0, sizeof last);
    }

    memcpy(last, &bits, sizeof bits);
    memcpy(last + BLOCK - sizeof closing, &closing, sizeof closing);
    md5_block(state, last);
}

bool dxbc_is_container(const void *bytes, size_t size) { return size >= 4 && !memcmp(bytes, "DXBC", 4); }

const char *dxbc_read_container(const void *bytes, size_t size, DxbcContainer *container) {
    container->count = 0;
    if (size < HEADER_SIZE || !dxbc_is_container(bytes, size)) return "it is not a DXBC container";

    ChunkReader reader = {.bytes = bytes, .size = HEADER_SIZE};
    uint32_t count = chunk_word(&reader, COUNT_AT);
    reader.size = chunk_word(&reader, SIZE_AT);
    if (reader.size > size || reader.size < HEADER_SIZE) return "the container is not of the size that it states";
    if (count > DXBC_MAX_CHUNKS) return "the container has too many chunks";

    for (uint32_t i = 0; i < count; i++) {
        uint64_t offset = chunk_word(&reader, HEADER_SIZE + 4 * i);
        uint32_t tag = chunk_word(&reader, offset), chunk_size = chunk_word(&reader, offset + 4);
        if (!chunk_holds(&reader, offset + 8, chunk_size, 1)) return "a chunk lies outside the container";
        container->chunks[container->count++] = (DxbcChunk){tag, chunk_size, reader.bytes + offset + 8};
    }
    return NULL;
}

uint32_t dxbc_container_size(const void *bytes) {
    return chunk_word(&(ChunkReader){.bytes = bytes, .size = HEADER_SIZE}, SIZE_AT);
}

bool dxbc_checksum_matches(const void *bytes, size_t size) {
    uint32_t checksum[4];
    find_checksum(bytes, (uint32_t)MIN(size, dxbc_container_size(bytes)), checksum);
    return !memcmp(checksum, (const uint8_t *)bytes + CHECKSUM_AT, sizeof checksum);
}

const DxbcChunk *dxbc_find_chunk(const DxbcContainer *container, uint32_t tag) {
    for (uint32_t i = 0; i < container->count; i++)
        if (container->chunks[i].tag == tag) return &container->chunks[i];
    return NULL;
}

void dxbc_write_container(const DxbcContainer *container, Text *out) {
    size_t start = out->length;
    PUT_WORDS(out, DXBC_TAG('D', 'X', 'B', 'C'), 0, 0, 0, 0, 1, 0, container->count);
    put_zeros(out, container->count);

    for (uint32_t i = 0; i < container->count; i++) {
        const DxbcChunk *chunk = &container->chunks[i];
        SET_WORDS(out, start + HEADER_SIZE + 4 * i, (uint32_t)(out->length - start));
        PUT_WORDS(out, chunk->tag, chunk->size);
        if (chunk->size) put_bytes(out, chunk->bytes, chunk->size);
    }
    if (out->failed) return;

    uint32_t size = (uint32_t)(out->length - start), checksum[4];
    SET_WORDS(out, start + SIZE_AT, size);
    find_checksum((const uint8_t *)out->characters + start, size, checksum);
    set_bytes(out, start + CHECKSUM_AT, checksum, sizeof checksum);
}
