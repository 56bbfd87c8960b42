/* stb's image writer. Each function appends a file or a stream to `to`, and returns false if memory ran out. */
#pragma once
#include "base/text.h"

/* Appends a PNG file to `to`. The pixels have three or four 8-bit channels, in rows without padding. */
bool stb_write_png(Text *to, const void *pixels, int width, int height, int channels);
bool stb_write_jpeg(Text *to, const void *rgb, int width, int height, int quality);
bool stb_write_zlib(Text *to, const void *bytes, int size);
