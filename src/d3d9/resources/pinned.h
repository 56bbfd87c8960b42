/* Buffers that are not in video memory. On Windows these never move or lose their contents, and draws copy from them,
 * so programs keep the address and write whenever they like.
 *
 * Copying is slow for a mesh that seldom changes, so draws refer to such a buffer until a lock has to wait for them.
 * From then on they copy what they use, for as long as the buffer keeps being locked. */
#pragma once
#include "d3d9/device.h"

void pinned_start(D3d9Buffer *buffer);
void pinned_stop(D3d9Buffer *buffer);
/* Makes it safe to write to. */
void pinned_will_change(D3d9Buffer *buffer);
/* As render_draw, for a draw from the device's bound buffers while `copied_buffers` is not 0. */
bool pinned_draw(D3d9Device *device, RenderState *render, RenderDraw call);
