/* The DXBC container: a header with a checksum, and chunks that are named by four characters. */
#pragma once
#include "base/text.h"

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

/* Whether the bytes start as a container does. */
bool dxbc_is_container(const void *bytes, size_t size);
/* Null, or what is wrong. The chunks point into `bytes`. */
const char *dxbc_read_container(const void *bytes, size_t size, DxbcContainer *container);
/* These two are for a container that could be read. */
uint32_t dxbc_container_size(const void *bytes);
bool dxbc_checksum_matches(const void *bytes, size_t size);
/* Null if there is none. */
const DxbcChunk *dxbc_find_chunk(const DxbcContainer *container, uint32_t tag);
void dxbc_write_container(const DxbcContainer *container, Text *out);

/* In the first word of the features' chunk. */
enum {
    DXBC_NEEDS_DOUBLES = 0x1,
    DXBC_NEEDS_RAW_BUFFERS_IN_4 = 0x2,
    DXBC_NEEDS_VIEWS_IN_EVERY_STAGE = 0x4,
    DXBC_NEEDS_MORE_THAN_8_VIEWS = 0x8,
    DXBC_NEEDS_MINIMUM_PRECISION = 0x10,
    DXBC_NEEDS_DOUBLE_EXTENSIONS = 0x20,
    DXBC_NEEDS_COMPARISON_IN_9 = 0x80,
    DXBC_NEEDS_TYPED_LOADS = 0x800,
    DXBC_NEEDS_ORDERED_VIEWS = 0x1000,
    DXBC_NEEDS_LAYER_FROM_ANY_STAGE = 0x2000,
};
