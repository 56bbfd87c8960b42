/* Pinned buffers: those that are managed, in system memory or for software processing. On Windows these never move or
 * lose their contents, and each draw copies its data from them. So programs keep the address, and write whenever they
 * like.
 *
 * Copying is slow for a mesh that seldom changes. So at first draws read a pinned buffer directly, and a lock waits for
 * them. Once a lock has had to wait, draws switch to copying what they use, for as long as the buffer keeps being
 * locked. */
#pragma once
#include "d3d9/device.h"

void pinned_start(D3d9Buffer *buffer);
void pinned_stop(D3d9Buffer *buffer);

/* Waits for any draws that read the pinned buffer in place, and if there were some, makes later draws copy from it.
 * Call this before the program writes to the buffer. */
void pinned_will_change(D3d9Buffer *buffer);

/* Submits a draw, copying the vertices and indices that it uses from any buffer whose copy_allowance is not 0. It is
 * used while the device's `copied_buffers` is not 0. Returns false when memory runs out. */
bool pinned_draw(D3d9Device *device, RenderState *render, RenderDraw call);
