/* Compresses and decompresses a capture's records. Chunks don't depend on each other, so threads share them out. */
#include "capture/chunks.h"
#include "base/settings.h"
#include "base/stb/image.h"
#include "base/stb/write.h"
#include "base/system/thread.h"

_Static_assert(sizeof(CaptureHeader) == 24, "the header has no padding");

enum { CHUNKS_AT_ONCE = 8, CHECKSUM_BYTES = 4, GREATEST_RATIO = 1032 /* That of the deflate format. */ };

typedef struct {
    uint8_t *plain;
    const uint8_t *packed;
    uint32_t plain_size, packed_size;
    Text result;
    bool succeeded;
} Chunk;

typedef struct {
    bool (*work)(Chunk *chunk);
    Chunk *chunks;
    size_t count;
    _Atomic size_t next;
} ChunkJob;

static void take_chunks(void *argument) {
    ChunkJob *job = argument;
    for (size_t i; (i = job->next++) < job->count;) job->chunks[i].succeeded = job->work(&job->chunks[i]);
}

/* Returns whether the work succeeded on every chunk. */
static bool run_job(ChunkJob *job, bool may_start_threads) {
    Thread threads[CHUNKS_AT_ONCE];
    size_t wanted = may_start_threads ? MIN(MIN(settings()->threads, job->count), COUNT_OF(threads)) : 0, started = 0;
    while (started + 1 < wanted && thread_start(&threads[started], take_chunks, job)) started++;
    take_chunks(job);
    while (started) thread_join(&threads[--started]);

    bool succeeded = true;
    for (size_t i = 0; i < job->count; i++) succeeded &= job->chunks[i].succeeded;
    return succeeded;
}

static bool compress(Chunk *chunk) { return stb_write_zlib(&chunk->result, chunk->plain, (int)chunk->plain_size); }

static void compress_pending(ChunkWriter *writer, bool may_start_threads) {
    Chunk chunks[CHUNKS_AT_ONCE];
    ChunkJob job = {compress, chunks, .count = 0};
    for (size_t at = 0; at < writer->pending.length; at += CHUNK_BYTES)
        chunks[job.count++] = (Chunk){(uint8_t *)writer->pending.characters + at,
                                      .plain_size = (uint32_t)MIN(writer->pending.length - at, CHUNK_BYTES)};
    writer->file.failed |= writer->pending.failed || !run_job(&job, may_start_threads);

    if (!writer->file.length) text_add_bytes(&writer->file, &(CaptureHeader){0}, sizeof(CaptureHeader));
    for (Chunk *chunk = chunks; chunk < chunks + job.count; chunk++) {
        text_add_bytes(&writer->file, &(uint32_t){(uint32_t)chunk->result.length}, sizeof(uint32_t));
        text_add_bytes(&writer->file, text_string(&chunk->result), chunk->result.length);
        text_free(&chunk->result);
    }
    writer->pending.length = 0;
}

void chunks_add(ChunkWriter *writer, const void *bytes, size_t size) {
    const size_t batch = (size_t)CHUNKS_AT_ONCE * CHUNK_BYTES;
    writer->size += size;
    for (const char *next = bytes; size && !writer->file.failed && !writer->pending.failed;) {
        size_t part = MIN(size, batch - writer->pending.length);
        text_add_bytes(&writer->pending, next, part);
        if (writer->pending.length == batch) compress_pending(writer, true);
        next += part;
        size -= part;
    }
}

/* This may run while the process exits, when Windows starts no threads. */
bool chunks_finish(ChunkWriter *writer, uint32_t version) {
    compress_pending(writer, false);
    CaptureHeader header = {
        .format = CAPTURE_FORMAT, .version = (uint8_t)version, .word_size = 8 * sizeof(void *), .size = writer->size};
    memcpy(header.magic, CAPTURE_MAGIC, sizeof header.magic);
    if (!writer->file.failed) memcpy(writer->file.characters, &header, sizeof header);
    return !writer->file.failed;
}

void chunks_free(ChunkWriter *writer) {
    text_free(&writer->file);
    text_free(&writer->pending);
}

/* The checksum that ends a zlib stream, which stb does not check. */
static uint32_t adler32(const uint8_t *bytes, size_t size) {
    enum { MODULUS = 65521 };
    uint64_t sum = 1, sum_of_sums = 0;
    assert(size <= CHUNK_BYTES);
    for (size_t i = 0; i < size; i++) sum_of_sums += sum += bytes[i];
    return (uint32_t)(sum_of_sums % MODULUS << 16 | sum % MODULUS);
}

static bool decompress(Chunk *chunk) {
    uint32_t checksum;
    memcpy(&checksum, chunk->packed + chunk->packed_size - CHECKSUM_BYTES, sizeof checksum);
    int size = stbi_zlib_decode_buffer((char *)chunk->plain, (int)chunk->plain_size, (const char *)chunk->packed,
                                       (int)chunk->packed_size);
    return size == (int)chunk->plain_size && adler32(chunk->plain, chunk->plain_size) == __builtin_bswap32(checksum);
}

static Status read_header(const uint8_t *file, size_t size, uint64_t limit, CaptureHeader *header) {
    if (size < sizeof *header || memcmp(file, CAPTURE_MAGIC, sizeof header->magic) != 0)
        return status_refused("it is not a capture");
    memcpy(header, file, sizeof *header);
    if (header->format > CAPTURE_FORMAT) return status_refused("a newer rhw made it, in a format that this one lacks");

    bool has_program =
        header->version >= 8 && header->version <= 11 && (header->word_size == 32 || header->word_size == 64);
    if (!header->format || !has_program) return status_refused("it is damaged: its header is wrong");
    if (header->size / GREATEST_RATIO > size) return status_refused("it is cut short");
    return header->size > MIN(limit, PTRDIFF_MAX) ? status_refused("it needs more memory than the limit") : status_ok();
}

Status chunks_read(const uint8_t *file, size_t size, uint64_t limit, Arena *arena, CaptureHeader *header,
                   const uint8_t **records) {
    Status status = read_header(file, size, limit, header);
    if (status_failed(status)) return status;

    ChunkJob job = {decompress, .count = (size_t)DIVIDE_UP(header->size, CHUNK_BYTES)};
    job.chunks = ARENA_NEW(arena, Chunk, job.count);
    size_t at = sizeof *header;
    for (Chunk *chunk = job.chunks; chunk < job.chunks + job.count; chunk++) {
        if (size - at < sizeof chunk->packed_size) return status_refused("it is cut short");
        memcpy(&chunk->packed_size, file + at, sizeof chunk->packed_size);
        at += sizeof chunk->packed_size;
        if (chunk->packed_size <= CHECKSUM_BYTES || chunk->packed_size > 2 * CHUNK_BYTES)
            return status_refused("it is damaged: a chunk has an impossible size");
        if (chunk->packed_size > size - at) return status_refused("it is cut short");
        chunk->packed = file + at;
        at += chunk->packed_size;
    }
    if (at != size) return status_refused("it is damaged: something follows its last chunk");

    uint8_t *plain = arena_allocate_raw(arena, (size_t)header->size, BLOB_ALIGNMENT);
    for (size_t i = 0; i < job.count; i++) {
        job.chunks[i].plain = plain + i * CHUNK_BYTES;
        job.chunks[i].plain_size = (uint32_t)MIN(header->size - i * CHUNK_BYTES, CHUNK_BYTES);
    }
    *records = plain;
    return run_job(&job, true) ? status_ok() : status_refused("it is damaged: a chunk does not match its checksum");
}
