/* The DXBC container, which holds a shader of model 4 or 5: a header with a checksum, and a list of chunks. Each chunk
 * has a tag of four characters, such as SHEX for the code, ISGN for the input signature and RDEF for reflection. */
#pragma once
#include "bytecode/chunk.h"

#define DXBC_TAG(a, b, c, d) ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

#define DXBC_STATISTICS_TAG DXBC_TAG('S', 'T', 'A', 'T')
/* Flags for what a shader needs beyond its feature level. */
#define DXBC_FEATURES_TAG DXBC_TAG('S', 'F', 'I', '0')
/* The shader model 2 code of a level_9 profile. */
#define DXBC_COMPANION_TAG DXBC_TAG('A', 'o', 'n', '9')

enum { DXBC_MAX_CHUNKS = 32 };

typedef struct {
    uint32_t tag, size;
    const uint8_t *bytes; /* Not aligned. */
} DxbcChunk;

typedef struct {
    DxbcChunk chunks[DXBC_MAX_CHUNKS];
    uint32_t count;
} DxbcContainer;

/* A reader for a chunk. If the chunk is null, every read fails. */
static inline ChunkReader dxbc_chunk_reader(const DxbcChunk *chunk) {
    return chunk ? (ChunkReader){.bytes = chunk->bytes, .size = chunk->size} : (ChunkReader){0};
}

/* Whether the bytes start with "DXBC". */
bool dxbc_is_container(const void *bytes, size_t size);
/* Finds a container's chunks, which point into `bytes`. Returns null, or a message that says what is wrong. */
const char *dxbc_read_container(const void *bytes, size_t size, DxbcContainer *container);
/* dxbc_container_size and dxbc_checksum_matches need a container that dxbc_read_container has accepted. */
uint32_t dxbc_container_size(const void *bytes);
bool dxbc_checksum_matches(const void *bytes, size_t size);
/* Returns the chunk that has this tag, or null if there is none. */
const DxbcChunk *dxbc_find_chunk(const DxbcContainer *container, uint32_t tag);
void dxbc_write_container(const DxbcContainer *container, Text *out);

/* The flags in the first word of the SFI0 chunk. */
enum {
    DXBC_NEEDS_DOUBLES = 0x1,
    DXBC_NEEDS_RAW_BUFFERS_IN_4 = 0x2,
    DXBC_NEEDS_UAVS_IN_EVERY_STAGE = 0x4,
    DXBC_NEEDS_MORE_THAN_8_UAVS = 0x8,
    DXBC_NEEDS_MINIMUM_PRECISION = 0x10,
    DXBC_NEEDS_DOUBLE_EXTENSIONS = 0x20,
    DXBC_NEEDS_MSAD = 0x40,
    DXBC_NEEDS_COMPARISON_IN_9 = 0x80,
    DXBC_NEEDS_STENCIL_REFERENCE = 0x200,
    DXBC_NEEDS_TYPED_LOADS = 0x800,
    DXBC_NEEDS_ORDERED_UAVS = 0x1000,
    DXBC_NEEDS_LAYER_FROM_ANY_STAGE = 0x2000,
};
