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
/* The same for a shader with declarations. It takes over both programs. */
RenderShader *render_shader_create_with_layout(Renderer *renderer, IrShader *source);
void render_shader_release(RenderShader *shader);

/* In Direct3D 9's order, and then with Direct3D 11's values. */
typedef enum {
    RENDER_POINTS = 1,
    RENDER_LINES,
    RENDER_LINE_STRIP,
    RENDER_TRIANGLES,
    RENDER_TRIANGLE_STRIP,
    RENDER_TRIANGLE_FAN, /* A triangle's second vertex counts as its first for flat inputs. */
    RENDER_LINES_ADJACENT = 10,
    RENDER_LINE_STRIP_ADJACENT,
    RENDER_TRIANGLES_ADJACENT,
    RENDER_TRIANGLE_STRIP_ADJACENT,
    RENDER_PATCHES = 32, /* Plus the number of their points, from 1 to 32. */
} RenderTopology;

typedef struct {
    RenderTopology topology;
    uint32_t first, count; /* In indices if there are any, or else in vertices. */
    uint32_t instances;    /* 0 means 1. */
    uint32_t index_size;   /* 0, 2 or 4. Primitives whose indices lie past the end are left out. */
    RenderBuffer *indices;
    const void *index_memory; /* Instead of a buffer; the draw copies it. */
    int32_t base_vertex;      /* Added to each index. */
    uint32_t index_offset;    /* In bytes: where index 0 lies in the buffer. */
    uint32_t first_instance;  /* So many elements are skipped in each stream that moves with instances. */
    bool restarts;            /* An index of all ones ends a strip. */
} RenderDraw;

/* Each call below that gives a bool gives false, with a logged reason, when memory runs out. */
bool render_draw(Renderer *renderer, RenderState *state, const RenderDraw *draw);
/* The counts, the firsts and the base vertex are Direct3D's four or five words at `offset`. If those lie outside the
 * buffer, or a count is 0, nothing is drawn. */
bool render_draw_indirect(Renderer *renderer, RenderState *state, const RenderDraw *draw, RenderBuffer *arguments,
                          uint32_t offset);

/* Runs so many groups of the compute shader. More than 65535 along an axis is none. */
bool render_dispatch(Renderer *renderer, RenderState *state, const uint32_t groups[3]);
bool render_dispatch_indirect(Renderer *renderer, RenderState *state, RenderBuffer *arguments, uint32_t offset);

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

/* Pass all the targets that the following draws will use, so that they share one pass over the tiles. It clears
 * all of their layers. */
bool render_clear(Renderer *renderer, const RenderTargets *targets, const RenderClear *clear);
/* Fills a view that shaders write. Floats are converted to its format; of integers, each channel takes the low bits.
 * A raw or structured buffer takes the first word as it is. */
bool render_clear_uav(Renderer *renderer, const RenderView *view, const uint32_t words[4], bool are_floats);

/* Cut to both buffers, which may be the same. */
bool render_copy_buffer(Renderer *renderer, RenderBuffer *to, uint32_t to_offset, RenderBuffer *from,
                        uint32_t from_offset, uint32_t size);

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
/* Averages the samples of a whole surface, with both images' texels taken for this format. */
bool render_resolve(Renderer *renderer, RenderSurface to, RenderSurface from, Format format, bool srgb);
/* Makes each level after the first from the one before, in every layer. Not for formats with blocks. */
bool render_generate_mips(Renderer *renderer, RenderImage *image, bool linear);
/* The same within a view, in its format. */
bool render_generate_view_mips(Renderer *renderer, const RenderView *view, bool linear);

/* A query counts the samples that pass between its begin and end. With only an end, it marks a place in the work. */
RenderQuery *render_query_create(Renderer *renderer);
void render_query_release(RenderQuery *query);
bool render_query_begin(RenderQuery *query);
bool render_query_end(RenderQuery *query);
/* Finishes the work before the query's end, which costs the program less than polling for it. */
uint64_t render_query_result(RenderQuery *query);

/* The first eleven are in the order of Direct3D 11's pipeline statistics. */
typedef struct {
    uint64_t vertices, primitives, vertex_invocations, geometry_invocations, geometry_primitives;
    uint64_t clipper_inputs, clipper_outputs, pixel_invocations;
    uint64_t hull_invocations, domain_invocations, compute_invocations;
    uint64_t written[IR_MAX_STREAMS], needed[IR_MAX_STREAMS]; /* Primitives of stream output. */
} RenderStatistics;

/* What else happened between the query's begin and end. It waits likewise. */
RenderStatistics render_query_statistics(RenderQuery *query);
