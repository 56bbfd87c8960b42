/* Shaping is slow, and programs draw the same words in every frame, so each font remembers the runs of text that it
 * has shaped. A run is a word, as a rule. */
#pragma once
#include "d3dx9/font/atlas.h"

typedef struct {
    Glyph *glyph;
    int32_t advance, x_offset, y_offset;
} RunGlyph;

typedef struct {
    int64_t width;
    size_t count;
    RunGlyph glyphs[]; /* From left to right. */
} ShapedRun;

/* A zeroed cache is empty. A cache is emptied again whenever it outgrows its budget. */
typedef struct {
    Table runs[2]; /* Keyed by their characters: first the left-to-right runs, then the right-to-left ones. */
    Arena arena;
    size_t bytes;
    ShapedGlyphs shaped;
} RunCache;

/* Finds a run, and shapes it if it is new. The run is valid only until the next call. */
HRESULT run_cache_find(RunCache *cache, Atlas *atlas, const uint32_t *characters, size_t count, bool right_to_left,
                       const ShapedRun **run);
void run_cache_free(RunCache *cache);
