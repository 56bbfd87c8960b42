/* A pixel's history: what each primitive and each other command did to it. --explain and the viewer both tell it. */
#pragma once
#include "inspect/pixel_probe.h"

typedef struct {
    RenderSurface surface;
    int32_t x, y;
} PixelPlace;

typedef struct {
    PixelPlace place;
    PixelPlace source; /* For a copy: where the pixel comes from. Otherwise its image is null. */
    uint32_t number;   /* The caller's number for the command. */

    bool is_primitive; /* It is one primitive of a draw, which `range` names. */
    PrimitiveRange range;
    const char *verdict; /* Such as "culled" or "blended". */
    Text reason;         /* What follows the verdict in a sentence, with its punctuation. */
    bool passed;         /* It got through every test. */
    bool changes;        /* It also writes to the surface. */
    bool replaces;       /* What it writes does not depend on what was there. */
    bool decides;        /* See history_find_deciders. */
    PixelValues after;
    bool has_output;
    float output[4]; /* The pixel shader's colour. */
} HistoryEntry;

typedef ARRAY_OF(HistoryEntry) History;

enum { MOST_PRIMITIVES_IN_HISTORY = 32 };

/* Adds an entry for each of a draw's primitives that covers the probe's pixel, or would but for a test. Returns false
 * if some were left out, because there are more than MOST_PRIMITIVES_IN_HISTORY or memory ran out. */
bool history_add_draw(History *history, PixelProbe *probe, uint32_t number);
/* Adds an entry if a clear, a copy or the like writes to the pixel. Call it after the renderer has had the command. */
void history_add_command(History *history, const Command *command, PixelPlace place, uint32_t number);
/* Adds an entry for a write that replaces the pixel, and that the caller knows of. */
void history_add_write(History *history, const char *verdict, PixelPlace place, uint32_t number);

/* Marks the entries that the pixel's last value comes from: the last that replaced it, and those blended over that. It
 * follows copies to their sources. */
void history_find_deciders(History *history, PixelPlace place);
void history_free(History *history);
