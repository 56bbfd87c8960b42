/* Shaping, which turns characters into positioned glyphs, is slow, and programs draw the same words in every frame. So
 * each font caches the runs of text that it has shaped. A run is usually one word. */
#pragma once
#include "base/cache.h"
#include "d3dx9/font/atlas.h"

typedef struct {
    Glyph *glyph;
    int32_t advance, x_offset, y_offset;
} RunGlyph;

typedef struct {
    CacheEntry cached;
    int64_t width;
    size_t count;
    RunGlyph glyphs[]; /* The run's glyphs, from left to right. */
} ShapedRun;

/* A font's ShapedRuns. A zeroed RunCache is empty. */
typedef struct {
    Cache runs[2]; /* Map characters to a ShapedRun: [0] for left-to-right text, and [1] for right-to-left. */
    ShapedGlyphs shaped;
} RunCache;

/* Finds the glyphs for a string of characters, and calls typeface_shape if they are not cached. `*run` is valid only
 * until the next call. */
HRESULT run_cache_find(RunCache *cache, Atlas *atlas, const uint32_t *characters, size_t count, bool right_to_left,
                       const ShapedRun **run);
void run_cache_free(RunCache *cache);
