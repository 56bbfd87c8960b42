/* Breaks text into lines, and finds where each line's glyphs stand along it. */
#pragma once
#include "d3dx9/font/run_cache.h"

typedef struct {
    Glyph *glyph;
    int64_t x; /* The pen's position, from the start of the line. */
    int32_t y;
} PlacedGlyph;

typedef struct {
    size_t first, end; /* The line's glyphs, as indices into the layout's `placed`. */
    int64_t width;     /* In pixels, without any white space at the line's end. */
} TextLine;

typedef struct {
    Atlas *atlas;
    RunCache runs;
    int32_t tab_width; /* The pixels between tab stops. This must be set for DT_EXPANDTABS. */

    Characters characters;
    ARRAY_OF(TextLine) lines;
    ARRAY_OF(PlacedGlyph) placed;
} TextLayout;

/* Breaks the layout's `characters` into `lines` of `placed` glyphs, and stops once there are `most_lines` lines.
 * `format` has DrawText's DT_ flags. */
HRESULT text_layout_break_lines(TextLayout *layout, DWORD format, int64_t wrap_width, size_t most_lines);
void text_layout_free(TextLayout *layout);
