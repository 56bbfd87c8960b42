/* The debugger. It stands between a front end and the renderer, and exists only when a setting asks for it. */
#pragma once
#include "render/render.h"

typedef struct Inspector Inspector;

typedef enum { INSPECT_D3D9, INSPECT_D3D11 } InspectApi;

/* What only the front end can say about the draw that is being made. */
typedef struct {
    InspectApi api;
    void *device;
    /* Adds nothing where fixed function does the work. */
    void (*list_shader)(void *device, IrStage stage, Text *listing);
    /* These three may be null. The first adds the states of an alpha test, if there is one. */
    void (*describe_alpha_test)(void *device, Text *states);
    void (*check)(void *device, Inspector *inspector);
    bool (*is_fixed_function)(void *device);
} InspectFrontEnd;

/* Null if no setting asks for it, or when memory runs out. */
Inspector *inspect_create(Renderer *renderer, const InspectFrontEnd *front_end);
/* Before the renderer goes. Ends the frame that is under way. */
void inspect_destroy(Inspector *inspector);
/* Before the frame is presented, which may end the process. */
void inspect_end_frame(Inspector *inspector);

bool inspect_watch_draw(Inspector *inspector, RenderState *state, const RenderDraw *draw);
bool inspect_watch_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);

/* Front ends call these in place of the renderer's own. */

static inline bool inspect_draw(Inspector *inspector, Renderer *renderer, RenderState *state, const RenderDraw *draw) {
    return UNLIKELY(inspector) ? inspect_watch_draw(inspector, state, draw) : render_draw(renderer, state, draw);
}

static inline bool inspect_clear(Inspector *inspector, Renderer *renderer, const RenderTargets *targets,
                                 const RenderClear *clear) {
    return inspector ? inspect_watch_clear(inspector, targets, clear) : render_clear(renderer, targets, clear);
}

typedef enum {
    MISTAKE_TRANSPOSED_MATRIX,
    MISTAKE_RHW_WITH_NORMAL,
    MISTAKE_RHW_WITH_XYZ,
    MISTAKE_RHW_WITH_SHADER,
    MISTAKE_Z_OUT_OF_RANGE,
    MISTAKE_ZERO_RHW,
    MISTAKE_NO_DEPTH_BUFFER,
    MISTAKE_DEPTH_NOT_CLEARED,
    MISTAKE_VERTEX_LEFT_OVER,
    MISTAKE_PAST_THE_BUFFER,
    MISTAKE_SHORT_STRIDE,
    MISTAKE_NO_NORMALS,
    MISTAKE_NO_LIGHTS,
    MISTAKE_ALL_CULLED,
    MISTAKE_EMPTY_VIEWPORT,
    MISTAKE_EMPTY_DEPTH_RANGE,
    MISTAKE_HALF_PIXEL,
    MISTAKE_SMALL_CONSTANT_BUFFER,
    MISTAKE_FAILED_CALL,
    MISTAKE_COUNT
} Mistake;

/* Names a mistake of the draw that is being made, unless one of its kind has been named. The text says what was seen.
 */
void inspect_found(Inspector *inspector, Mistake mistake, const char *format, ...) PRINTF_LIKE(3, 4);
