/* Overlays, which show on a picture of a target where draws land. */
#pragma once
#include "replay/replay.h"

typedef enum {
    OVERLAY_NONE,
    OVERLAY_DRAW,
    OVERLAY_WIREFRAME,
    OVERLAY_OVERDRAW,
    OVERLAY_SPECIAL,
    OVERLAY_COUNT
} Overlay;

/* Draws what an overlay needs into an image of the surface's size, with four bytes for a pixel. Returns null for
 * OVERLAY_NONE and OVERLAY_SPECIAL, which need none, and when memory runs out. The caller releases the image. */
RenderImage *overlay_draw(Replay *replay, Overlay overlay, uint32_t event, RenderSurface surface);
/* Changes a picture's pixel, given the texel that it shows and the bytes of the overlay's image there. */
void overlay_tint(Overlay overlay, uint8_t pixel[4], const float texel[4], const uint8_t marks[4]);
