/* A resource's bytes as a capture stores them. A buffer is one span. An image has a span for each level of each layer,
 * which holds all of its slices or samples, with rows padded to 4 bytes. */
#pragma once
#include "capture/capture.h"

/* One of these two is null. */
typedef struct {
    RenderBuffer *buffer;
    RenderImage *image;
} Resource;

/* An image that lies inside a buffer has no spans of its own. */
uint32_t contents_span_count(Resource resource);
/* Returns a patch, without bytes, that covers a span. */
Patch contents_span(Resource resource, uint32_t index);
/* Returns how many bytes all of an image's spans have. */
uint64_t contents_image_bytes(const RenderImageDesc *desc);

/* Waits for the work that writes a span, and returns its bytes, or null when memory runs out. They are valid until the
 * next call to the renderer. If they had to be repacked, they are in `room`. */
const uint8_t *contents_read(Resource resource, const Patch *span, Text *room);
