/* A buffer, as the renderer sees it. */
#pragma once
#include "render/probe.h"
#include "render/resources/storage.h"

struct RenderBuffer {
    Renderer *renderer;
    ResourceStorage *storage;
    uint32_t maps;   /* How many maps are open. */
    uint32_t filled; /* The byte offset at which stream output appends. */
    bool is_target;  /* A render target has been made inside the buffer, so its storage must never be renamed. */
    bool is_viewed;  /* The buffer has been an SRV or a UAV, so the RecordingCache may point into its storage. */
    RenderNotes notes;
};

/* The part of a view that lies inside its buffer: `count` elements of `stride` bytes. */
typedef struct {
    uint8_t *bytes;
    uint32_t count, stride;
} BufferRange;

BufferRange buffer_view_range(const RenderView *view);

/* Waits for recorded writes to the buffer, and copies bytes out. Returns false if they don't all lie inside it. */
bool buffer_read(RenderBuffer *buffer, uint32_t offset, void *to, size_t size);
/* Returns the address of a draw's first index, and reduces `*count` to the indices that its index buffer holds. */
const uint8_t *buffer_find_indices(const RenderDraw *call, uint32_t *count);
