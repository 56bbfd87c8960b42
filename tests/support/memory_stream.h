/* An IStream on the stack, with only the two methods that D3DX calls. Writing adds to the end, and reading starts at
 * the beginning. The test frees `bytes`. */
#pragma once
#include "base/macros.h"
#include <objidl.h>
#include <stdlib.h>

typedef struct {
    IStream iface;
    char *bytes;
    size_t size, position;
} MemoryStream;

static inline HRESULT WINAPI memory_stream_read(IStream *self, void *bytes, ULONG size, ULONG *done) {
    MemoryStream *stream = (MemoryStream *)self;
    *done = MIN(size, stream->size - stream->position);
    if (*done) memcpy(bytes, stream->bytes + stream->position, *done);
    stream->position += *done;
    return S_OK;
}

static inline HRESULT WINAPI memory_stream_write(IStream *self, const void *bytes, ULONG size, ULONG *done) {
    MemoryStream *stream = (MemoryStream *)self;
    char *larger = realloc(stream->bytes, stream->size + size + 1);
    if (!larger) return E_OUTOFMEMORY;
    memcpy(larger + stream->size, bytes, size);
    stream->bytes = larger;
    stream->size += size;
    *done = size;
    return S_OK;
}

static inline MemoryStream memory_stream_over(const void *bytes, size_t size) {
    static IStreamVtbl methods = {.Read = memory_stream_read, .Write = memory_stream_write};
    return (MemoryStream){{&methods}, (char *)bytes, size, 0};
}
