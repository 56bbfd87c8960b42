/* The renderer's interface, which knows neither Direct3D 9 nor Direct3D 11. Calls are recorded and carried out later on
 * all cores, with the same effect as if they ran in order. Only one thread at a time may use a renderer and its
 * objects, and the objects must be released before the renderer is destroyed.
 *
 * Front ends include only the headers at the top of render/. The folders hold the rest:
 *
 *   resources/   buffers and images, the memory behind them, and copies between them
 *   link/        joins shaders to each other and to fixed-function state, and compiles the result
 *   recording/   turns a call and the current state into a record that the workers can read later
 *   scheduling/  render passes, the thread pool and each worker's memory
 *   geometry/    runs vertex shading and binning; also tessellation, geometry shaders and stream output
 *   raster/      draws the tiles of a pass
 *   compute/     dispatches
 *
 * The inner loops of all these stages are in kernels/. */
#pragma once
#include "render/state.h"

typedef struct RenderQuery RenderQuery;

Renderer *render_create(void);
void render_destroy(Renderer *renderer);
/* Hands all recorded work to the workers, and returns at once. */
void render_flush(Renderer *renderer);
/* Flushes, and waits until no more than a few frames are unfinished. */
void render_end_frame(Renderer *renderer);
/* Waits until all recorded work is done. */
void render_finish(Renderer *renderer);
/* Whether a shader has run without end, or work has been left out with no caller to tell. A lost renderer draws nothing
 * until render_recover is called. */
bool render_is_lost(const Renderer *renderer);
/* Whether it was for the second of those reasons. */
bool render_has_left_work_out(const Renderer *renderer);
void render_recover(Renderer *renderer);
/* From now on, a call that fails to record its work also loses the renderer. This is for an API whose draws and copies
 * return nothing. */
void render_lose_on_failure(Renderer *renderer);

/* Creates a shader from IR. Takes ownership of the program, even on failure. A failure is logged and returns null. */
RenderShader *render_shader_create(Renderer *renderer, IrProgram *program);
/* Creates a shader from a Direct3D 11 shader's code and declarations. Takes ownership of both of `source`'s programs,
 * even on failure. A failure is logged and returns null. */
RenderShader *render_shader_create_with_layout(Renderer *renderer, IrShader *source);
void render_shader_release(RenderShader *shader);
/* Returns about how much memory the shader takes. */
size_t render_shader_bytes(const RenderShader *shader);

/* Primitive topologies. The first six have Direct3D 9's values, and the others Direct3D 11's. */
typedef enum {
    RENDER_POINTS = 1,
    RENDER_LINES,
    RENDER_LINE_STRIP,
    RENDER_TRIANGLES,
    RENDER_TRIANGLE_STRIP,
    RENDER_TRIANGLE_FAN, /* Each triangle's provoking vertex is the one after the fan's centre. */
    RENDER_LINES_ADJACENT = 10,
    RENDER_LINE_STRIP_ADJACENT,
    RENDER_TRIANGLES_ADJACENT,
    RENDER_TRIANGLE_STRIP_ADJACENT,
    RENDER_PATCHES = 32, /* Add the number of control points, from 1 to 32. */
} RenderTopology;

enum { RENDER_MAX_REPEATS = 1 << 20 };

/* The arguments of a draw call. */
typedef struct {
    RenderTopology topology;
    uint32_t first, count; /* In indices for an indexed draw, and otherwise in vertices. */
    uint32_t instances;    /* 0 means 1. */
    uint32_t index_size;   /* 0, 2 or 4. */
    RenderBuffer *indices;
    const void *index_memory; /* Indices in the caller's memory, instead of a buffer. The draw copies them. */
    int32_t base_vertex;      /* Added to each index. */
    uint32_t index_offset;    /* The byte offset of index 0 in the buffer. */
    uint32_t first_instance;  /* How many elements to skip in each per-instance vertex stream. */
    bool restarts;            /* Primitive restart: an index of all ones ends a strip, or a list's primitive. */
    /* Indices past the buffer's end read as 0. Otherwise their primitives are left out. Only RENDER_MAX_REPEATS indices
     * or points past the end of their buffers are drawn. */
    bool reads_zeros;
    /* Front ends leave this null. Otherwise a job will write the number of primitives here, before they are binned. */
    const uint32_t *final_primitives;
} RenderDraw;

/* The functions below that return a bool return false, and log the reason, when a shader cannot be compiled, or when
 * memory runs out even after the caches have been freed. */

bool render_draw(Renderer *renderer, RenderState *state, const RenderDraw *draw);
/* Draws with the counts and the starting positions from `arguments`, in Direct3D 11's layout. Nothing is drawn if they
 * lie outside that buffer, or if a count is 0. */
bool render_draw_indirect(Renderer *renderer, RenderState *state, const RenderDraw *draw, RenderBuffer *arguments,
                          uint32_t offset);

/* Runs the compute shader's thread groups. With more than 65535 groups along an axis, it runs none. */
bool render_dispatch(Renderer *renderer, RenderState *state, const uint32_t groups[3]);
bool render_dispatch_indirect(Renderer *renderer, RenderState *state, RenderBuffer *arguments, uint32_t offset);

/* Runs only the vertex shader, before it returns. Each vertex fills `semantic_count` outputs of four floats. Components
 * that the shader does not write are left as they are, and positions are not divided by w. */
bool render_process_vertices(Renderer *renderer, RenderState *state, uint32_t first, uint32_t count,
                             const uint32_t *semantics, uint32_t semantic_count, float (*outputs)[4]);

typedef struct {
    RenderRect rect;    /* The area to clear. It may reach beyond the surfaces. */
    uint8_t color_mask; /* A bit for each render target to clear. */
    bool clears_depth, clears_stencil, srgb;
    float color[4], depth;
    uint8_t stencil;
} RenderClear;

/* Clears all layers of the chosen targets. `targets` should name everything that the following draws will draw to,
 * since the clear can then share their render pass. */
bool render_clear(Renderer *renderer, const RenderTargets *targets, const RenderClear *clear);
/* Fills a UAV. Floats are converted to its format, and of integers each channel takes the low bits. A raw or structured
 * buffer is filled with the first word, unconverted. */
bool render_clear_uav(Renderer *renderer, const RenderView *view, const uint32_t words[4], bool are_floats);

/* Copies as much of the range as lies inside both buffers. They may be the same buffer. */
void render_copy_buffer(Renderer *renderer, RenderBuffer *to, uint32_t to_offset, RenderBuffer *from,
                        uint32_t from_offset, uint32_t size);

typedef struct {
    uint32_t x, y, z, width, height, depth;
} RenderBox;

/* Copies texels or compressed blocks without conversion, as far as they lie inside both surfaces. The formats must have
 * the same number of bytes in a block, and the images the same number of samples. */
void render_copy(Renderer *renderer, RenderSurface to, uint32_t x, uint32_t y, uint32_t z, RenderSurface from,
                 RenderBox box);

/* The arguments of render_blit. Only the source may be compressed. Depth can be blitted only to depth, and never
 * scaled. */
typedef struct {
    RenderSurface to, from;
    RenderRect to_rect, from_rect; /* Each must lie inside its surface. */
    bool linear;                   /* Scale with the bilinear filter, not the point filter. */
    bool absent_is_one;            /* Colour channels that the source lacks read as 1, not 0. */
} RenderBlit;

/* Copies a rectangle with scaling and format conversion. If the sample counts differ, it averages the source's samples
 * or repeats its one. */
bool render_blit(Renderer *renderer, const RenderBlit *blit);
/* Averages the samples of a whole multisampled surface. The texels of both images are interpreted as `format`. */
bool render_resolve(Renderer *renderer, RenderSurface to, RenderSurface from, Format format, bool srgb);
/* Generates each of a view's mip levels after the first from the level before, in each of its layers, and in its
 * format, which must not be compressed. */
bool render_generate_view_mips(Renderer *renderer, const RenderView *view, bool linear);

/* A query counts the samples that pass the depth and stencil tests between its begin and its end. A query that is only
 * ended serves as a fence. */
RenderQuery *render_query_create(Renderer *renderer);
void render_query_release(RenderQuery *query);
bool render_query_begin(RenderQuery *query);
bool render_query_end(RenderQuery *query);
/* Ends a query as a timestamp, which notes the clock when all work before it is done. */
void render_query_stamp(RenderQuery *query);
/* Returns whether the work before the query's end is done. `may_flush` lets it hand that work to the workers. A caller
 * that keeps polling does some of the work in each call. */
bool render_query_poll(RenderQuery *query, bool may_flush);
/* These two wait for that work, and return the timestamp in clock_nanoseconds or the number of samples that passed. */
uint64_t render_query_time(RenderQuery *query);
uint64_t render_query_result(RenderQuery *query);

/* Flushes, and has `notify` called on any thread once all recorded work is done. Calls come in the order of asking. */
typedef struct RenderNotice {
    void (*notify)(struct RenderNotice *notice);
} RenderNotice;
void render_notify_when_done(Renderer *renderer, RenderNotice *notice);

/* Pipeline and stream output statistics. The first eleven members are in Direct3D 11's order. */
typedef struct {
    uint64_t vertices, primitives, vertex_invocations, geometry_invocations, geometry_primitives;
    uint64_t clipper_inputs, clipper_outputs, pixel_invocations;
    uint64_t hull_invocations, domain_invocations, compute_invocations;
    uint64_t written[IR_MAX_STREAMS], needed[IR_MAX_STREAMS]; /* Stream output's primitives, by stream. */
} RenderStatistics;

/* Makes a query that has not begun yet gather pipeline statistics too, which slows down the draws that it spans. */
void render_query_gather_statistics(RenderQuery *query);
/* Waits for the work before the query's end, and returns the statistics between its begin and its end. */
RenderStatistics render_query_statistics(RenderQuery *query);
