/* Moves pixels without drawing: copies, and conversions at the same size. */
#pragma once
#include "render/renderer.h"

typedef struct {
    ResourceStorage *storage;
    Format format;
    uint8_t *bytes; /* Of the first block. */
    uint32_t row_pitch, slice_pitch;
} TransferSide;

typedef struct {
    TransferSide to, from;
    uint32_t width, height, slices; /* In pixels. */
    bool absent_is_one;
    uint32_t averaged_slices; /* If not 0, each byte is the mean of that in so many slices: 2 or 4. */
} Transfer;

/* x and y are on a block's corner. */
TransferSide transfer_side(ResourceStorage *storage, Format format, RenderPixels pixels, uint32_t x, uint32_t y,
                           uint32_t z);
bool transfer_record(Renderer *renderer, const Transfer *transfer);
