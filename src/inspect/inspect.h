/* The debugger. It stands between a front end and the renderer, and exists only when a setting asks for it. */
#pragma once
#include "format/api_names.h"
#include "render/render.h"

typedef struct Inspector Inspector;
/* The draw that is being checked. */
typedef struct Subject Subject;

typedef enum { INSPECT_D3D9, INSPECT_D3D11 } InspectApi;

/* What only the front end can say about the draw that is being made. */
typedef struct {
    InspectApi api;
    void *device;
    /* Adds nothing where fixed function does the work. */
    void (*list_shader)(void *device, IrStage stage, Text *listing);
    /* The depth buffer is attachment RENDER_MAX_TARGETS. The texture is the pixel stage's. */
    ApiName (*name_target_format)(void *device, uint32_t attachment);
    ApiName (*name_texture_format)(void *device, uint32_t slot);
    /* The rest may be null. The first adds the states of an alpha test, if there is one. */
    void (*describe_alpha_test)(void *device, Text *states);
    void (*check)(void *device, Inspector *inspector, const Subject *subject);
    bool (*is_fixed_function)(void *device);
    /* The program's number for one of the renderer's streams, where they differ. */
    uint32_t (*find_input_slot)(void *device, uint32_t stream);
} InspectFrontEnd;

/* Null if no setting asks for it, or when memory runs out. */
Inspector *inspect_create(Renderer *renderer, const InspectFrontEnd *front_end);
/* Before the renderer goes. Ends the frame that is under way. */
void inspect_destroy(Inspector *inspector);
/* Before the frame is presented, which may end the process. */
void inspect_end_frame(Inspector *inspector);

bool inspect_watch_draw(Inspector *inspector, RenderState *state, const RenderDraw *draw);
bool inspect_watch_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);

/* Something was copied into the image, which for a depth buffer is as good as a clear. The inspector may be null. */
void inspect_note_copy(Inspector *inspector, const RenderImage *image);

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
    MISTAKE_TRANSPOSED_TRANSFORM,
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
/* The same, but only when the frame ends, and only if no draw has called inspect_excuse for the same mistake and object
 * by then. A null object stands for the whole program. */
void inspect_suspect(Inspector *inspector, Mistake mistake, const void *object, const char *format, ...)
    PRINTF_LIKE(4, 5);
void inspect_excuse(Inspector *inspector, Mistake mistake, const void *object);

/* A bit for each component of this input that the stage's shader reads. */
uint32_t inspect_read_components(const Subject *subject, IrStage stage, uint32_t semantic);
/* Whether this element of the first primitive's vertices looks like x and y in pixels, and a depth. */
bool inspect_has_pixel_positions(const Subject *subject, uint32_t semantic);
