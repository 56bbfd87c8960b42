/* A transfer moves a box of pixels from one storage to another without drawing. It can convert their format or average
 * their samples, but it cannot scale. */
#pragma once
#include "render/renderer.h"

/* The source or the destination of a transfer. */
typedef struct {
    ResourceStorage *storage;
    Format format;
    uint8_t *bytes; /* The box's first pixel or compressed block. */
    uint32_t row_pitch, slice_pitch;
} TransferSide;

typedef struct {
    TransferSide to, from;
    uint32_t width, height, slices; /* In pixels, even if the format is compressed. */
    bool absent_is_one;             /* Colour channels that the source lacks are converted to 1, not 0. */
    uint32_t averaged_slices;       /* For a resolve, 2 or 4: each byte becomes the mean of so many source slices. */
} Transfer;

/* Describes the box that starts at x, y and z of `pixels`. x and y must be on the corner of a block. */
TransferSide transfer_side(ResourceStorage *storage, Format format, RenderPixels pixels, uint32_t x, uint32_t y,
                           uint32_t z);
/* Does a transfer on the spot or submits it as a job, in order with all other recorded work. This may end the current
 * pass. */
void transfer_record(Renderer *renderer, const Transfer *transfer);
