/* The memory that a render pass draws to. An attachment is one of the render targets, or the depth buffer. */
#pragma once
#include "kernels/executor.h"
#include "render/render.h"

enum { DEPTH_ATTACHMENT = MAX_TARGETS, ATTACHMENTS };

typedef struct {
    uint8_t *bytes; /* Null if nothing is attached. */
    uint32_t width, height, row_pitch, sample_pitch, layer_pitch;
    uint32_t format, samples;
    /* In a tile, each sample has a plane for each of a pixel's 32-bit `words`. Sample 0's planes come first. */
    uint32_t first_plane, words;
    uint32_t unused; /* It takes the place of padding, whose bytes could differ between equal attachments. */
} Attachment;

/* All attachments of a render pass. Draws can share a pass if their framebuffers are equal as bytes. */
typedef struct {
    Attachment attachments[ATTACHMENTS];
    uint32_t width, height; /* Enough for the largest attachment. */
    uint32_t samples, layers, plane_count;
    /* Shaders sample a read-only depth buffer without a copy, so whatever writes depth must get another pass. */
    uint32_t depth_is_fixed;
} Framebuffer;

void framebuffer_describe(Framebuffer *framebuffer, const RenderTargets *targets);

/* Returns the number of tiles in one layer. */
static inline uint32_t framebuffer_tiles(const Framebuffer *framebuffer) {
    return DIVIDE_UP(framebuffer->width, TILE_SIZE) * DIVIDE_UP(framebuffer->height, TILE_SIZE);
}

static inline RenderSurface attachment_surface(const RenderTargets *targets, uint32_t attachment) {
    return attachment == DEPTH_ATTACHMENT ? targets->depth : targets->colors[attachment];
}
