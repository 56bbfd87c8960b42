/* Reads and writes the chunks that bytecode is made of: runs of 32-bit words and strings that refer to each other by
 * byte offset. DXBC's chunks and the constant table of shader models 1 to 3 both have this form. */
#pragma once
#include "base/text.h"

/* A chunk that is being read. A read outside the chunk returns 0 or "" and sets `failed`, so a parser can check for
 * failure once, at its end. */
typedef struct {
    const uint8_t *bytes;
    uint32_t size;
    bool failed;
} ChunkReader;

/* Whether `count` records of `size` bytes at `offset` lie inside the chunk, and nothing has failed before. */
static inline bool chunk_holds(ChunkReader *reader, uint64_t offset, uint64_t count, uint32_t size) {
    if (offset + count * size > reader->size) reader->failed = true;
    return !reader->failed;
}

static inline uint32_t chunk_word(ChunkReader *reader, uint64_t offset) {
    uint32_t word = 0;
    if (chunk_holds(reader, offset, 1, sizeof word)) memcpy(&word, reader->bytes + offset, sizeof word);
    return word;
}

/* The string that the word at `offset` points to. */
static inline const char *chunk_string(ChunkReader *reader, uint64_t offset) {
    enum { LONGEST = 4096 };
    uint32_t start = chunk_word(reader, offset);
    if (!chunk_holds(reader, start, 1, 1)) return "";

    const char *string = (const char *)reader->bytes + start;
    if (memchr(string, 0, MIN(reader->size - start, LONGEST))) return string;
    reader->failed = true;
    return "";
}

/* The put functions append to a chunk, and return the offset of what they appended. */
static inline uint32_t put_bytes(Text *out, const void *bytes, size_t size) {
    uint32_t offset = (uint32_t)out->length;
    text_add_bytes(out, bytes, size);
    return offset;
}

#define PUT_WORDS(out, ...) put_bytes(out, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

/* Reserves room for words that set_bytes or SET_WORDS fills in later. */
static inline uint32_t put_zeros(Text *out, size_t words) {
    uint32_t offset = (uint32_t)out->length;
    while (words--) PUT_WORDS(out, 0);
    return offset;
}

/* Appends a string with its null, and pads it to a whole word with the byte that fxc uses. */
static inline uint32_t put_string(Text *out, const char *string) {
    uint32_t offset = put_bytes(out, string, strlen(string) + 1);
    put_bytes(out, "\xab\xab\xab", -out->length & 3);
    return offset;
}

static inline void set_bytes(Text *out, size_t offset, const void *bytes, size_t size) {
    if (!out->failed) memcpy(out->characters + offset, bytes, size);
}

#define SET_WORDS(out, offset, ...) \
    set_bytes(out, offset, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))
