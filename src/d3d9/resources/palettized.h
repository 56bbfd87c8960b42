/* Palettized textures: P8 and A8P8. Their surfaces hold indices, but a filter must blend colours. So draws sample an
 * expansion of the texture: an A8R8G8B8 image that has the current palette applied. A texture keeps its last few
 * expansions, since games draw one texture with several palettes in each frame. */
#pragma once
#include "d3d9/device.h"

enum { PALETTE_SIZE = 256 };

/* Points the texture's `image` at its expansion with the current palette. Returns false when memory runs out. */
bool palettized_expand(D3d9Texture *texture);

/* Records that the texture's indices have changed. It does nothing for a texture that has no expansion. */
void palettized_invalidate(D3d9Texture *texture);
void palettized_release(D3d9Texture *texture);
