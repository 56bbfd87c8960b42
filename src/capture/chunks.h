/* The container of a capture's records: a header, and chunks of CHUNK_BYTES that are each a zlib stream after its size.
 */
#pragma once
#include "capture/codec.h"

/* A file that is being made in memory. It starts zeroed. */
typedef struct {
    Text file;     /* Room for the header, and the chunks that are compressed. */
    Text pending;  /* The records that follow those. */
    uint64_t size; /* Of all records so far. */
} ChunkWriter;

void chunks_add(ChunkWriter *writer, const void *bytes, size_t size);
/* Completes `file`. Returns false if memory has run out at any time. */
bool chunks_finish(ChunkWriter *writer, uint32_t version);
void chunks_free(ChunkWriter *writer);

/* Checks a file, and decompresses its records into the arena. They may take `limit` bytes. */
Status chunks_read(const uint8_t *file, size_t size, uint64_t limit, Arena *arena, CaptureHeader *header,
                   const uint8_t **records);
