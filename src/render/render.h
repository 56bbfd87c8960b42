/* The renderer, which knows neither API. Calls are recorded and carried out later on all cores, with the effect of
 * running in order. One thread at a time may use a renderer and what it made, all of which is released before it. */
#pragma once
#include "render/state.h"

typedef struct RenderQuery RenderQuery;

Renderer *render_create(void);
void render_destroy(Renderer *renderer);
/* Starts what is recorded. */
void render_flush(Renderer *renderer);
/* Waits for all of it. */
void render_finish(Renderer *renderer);
/* True after a shader ran without end. Nothing is drawn until render_recover. */
bool render_is_lost(const Renderer *renderer);
void render_recover(Renderer *renderer);

/* Takes over the program, even on failure, which is logged and gives null. */
RenderShader *render_shader_create(Renderer *renderer, IrProgram *program);
void render_shader_release(RenderShader *shader);

/* In Direct3D 9's order. */
typedef enum {
    RENDER_POINTS = 1,
    RENDER_LINES,
    RENDER_LINE_STRIP,
    RENDER_TRIANGLES,
    RENDER_TRIANGLE_STRIP,
    RENDER_TRIANGLE_FAN, /* A triangle's second vertex counts as its first for flat inputs. */
} RenderTopology;

typedef struct {
    RenderTopology topology;
    uint32_t first, count; /* In indices if there are any, or else in vertices. */
    uint32_t instances;    /* 0 means 1. */
    uint32_t index_size;   /* 0, 2 or 4. Primitives whose indices lie past the end are left out. */
    RenderBuffer *indices;
    const void *index_memory; /* Instead of a buffer; the draw copies it. */
    int32_t base_vertex;      /* Added to each index. */
} RenderDraw;

/* Each call below that gives a bool gives false, with a logged reason, when memory runs out. */
bool render_draw(Renderer *renderer, RenderState *state, const RenderDraw *draw);

/* Runs the vertex shader alone, at once. Each vertex gives `semantic_count` outputs of four floats, untouched where the
 * shader writes nothing. Positions are not divided by w. */
bool render_process_vertices(Renderer *renderer, RenderState *state, uint32_t first, uint32_t count,
                             const uint32_t *semantics, uint32_t semantic_count, float (*outputs)[4]);

typedef struct {
    RenderRect rect;    /* Cut to each surface. */
    uint8_t color_mask; /* Which of the targets. */
    bool clears_depth, clears_stencil, srgb;
    float color[4], depth;
    uint8_t stencil;
} RenderClear;

/* Pass all the targets that the following draws will use, so that they share one pass over the tiles. */
bool render_clear(Renderer *renderer, const RenderTargets *targets, const RenderClear *clear);

typedef struct {
    uint32_t x, y, z, width, height, depth;
} RenderBox;

/* Copies raw blocks between formats with blocks of one size, and images with as many samples. Cut to both. */
bool render_copy(Renderer *renderer, RenderSurface to, uint32_t x, uint32_t y, uint32_t z, RenderSurface from,
                 RenderBox box);

typedef struct {
    RenderSurface to, from;        /* The source may have blocks. Both or neither are depth, which is never scaled. */
    RenderRect to_rect, from_rect; /* Inside their surfaces. */
    bool linear;
    bool absent_is_one;
} RenderBlit;

/* Scales, converts, and averages or spreads samples. */
bool render_blit(Renderer *renderer, const RenderBlit *blit);
/* Makes each level after the first from the one before, in every layer. Not for formats with blocks. */
bool render_generate_mips(Renderer *renderer, RenderImage *image, bool linear);

/* A query counts the samples that pass between its begin and end. With only an end, it marks a place in the work. */
RenderQuery *render_query_create(Renderer *renderer);
void render_query_release(RenderQuery *query);
bool render_query_begin(RenderQuery *query);
bool render_query_end(RenderQuery *query);
/* Finishes the work before the query's end, which costs the program less than polling for it. */
uint64_t render_query_result(RenderQuery *query);
