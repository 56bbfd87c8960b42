/* stb's image reader, which decodes PNG, JPEG, GIF and Radiance HDR files and zlib streams. The two functions here add
 * what stb lacks: they refuse a file that is cut short, and tell a damaged file from a lack of memory. */
#pragma once
#include "base/status.h"
#define STBI_NO_STDIO
#include <stb/stb_image.h>

/* Reads a file's header. `size` is at most INT32_MAX. */
Status stb_read_header(const uint8_t *bytes, size_t size, int *width, int *height, int *channels);

/* Decodes a file of a known size to packed rows of grey, grey and alpha, RGB or RGBA, as `channels` says. A channel has
 * 8 or 16 bits, or is a float if `bits` is 32. The caller gives `pixels` to memory_free, whatever the status is. */
Status stb_read_pixels(const uint8_t *bytes, size_t size, int width, int height, int channels, int bits, void **pixels);
