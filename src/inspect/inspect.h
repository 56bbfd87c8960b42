/* The debugger behind `rhw run --check`, `--explain`, `--report` and `--stats`. It sees each draw and clear on its way
 * from a front end to the renderer. It is created only when a setting asks for it. */
#pragma once
#include "format/api_names.h"
#include "render/render.h"

typedef struct Inspector Inspector;

/* The draw that is being inspected. */
typedef struct InspectedDraw InspectedDraw;

typedef enum { INSPECT_D3D9, INSPECT_D3D11 } InspectApi;

/* Callbacks through which the debugger asks a front end about the current draw, in the terms of the program's API. */
typedef struct {
    InspectApi api;
    bool is_older_api; /* The program uses the version before `api`, such as Direct3D 8, through a layer. */
    void *device;
    /* Appends the disassembly of the stage's shader, or nothing if the stage uses fixed function. */
    void (*list_shader)(void *device, IrStage stage, Text *listing);
    /* These two callbacks return the API's name for the format of a render target, and of a pixel shader's texture. The
     * depth buffer is attachment RENDER_MAX_TARGETS. */
    ApiName (*name_target_format)(void *device, uint32_t attachment);
    ApiName (*name_texture_format)(void *device, uint32_t slot);
    /* The remaining callbacks may be null. describe_alpha_test appends the alpha test's states, if the test is on. */
    void (*describe_alpha_test)(void *device, Text *states);
    void (*check)(void *device, Inspector *inspector, const InspectedDraw *subject);
    bool (*is_fixed_function)(void *device);
    /* Converts the index of a renderer's stream to the program's input slot, for an API where the two differ. */
    uint32_t (*find_input_slot)(void *device, uint32_t stream);
} InspectFrontEnd;

/* Creates the debugger for a device. Returns null if no setting asks for it, or when memory runs out. */
Inspector *inspect_create(Renderer *renderer, const InspectFrontEnd *front_end);

/* Ends the current frame and frees the debugger. Call it before the renderer is destroyed. */
void inspect_destroy(Inspector *inspector);

/* Ends the debugger's frame, and prints what is due. Call this before the frame is shown, since showing the last frame
 * ends the process. */
void inspect_end_frame(Inspector *inspector);

bool inspect_watch_draw(Inspector *inspector, RenderState *state, const RenderDraw *draw);
bool inspect_watch_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);

/* Tells the debugger of a copy into the image, which for a depth buffer counts as a clear. `inspector` may be null. */
void inspect_note_copy(Inspector *inspector, const RenderImage *image);

/* inspect_draw and inspect_clear call render_draw and render_clear, through the debugger if there is one. Front ends
 * use them in place of those. */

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

/* Reports a mistake in the current draw, unless one of its kind has already been reported. The message says what was
 * seen. */
void inspect_found(Inspector *inspector, Mistake mistake, const char *format, ...) PRINTF_LIKE(3, 4);

/* Notes a possible mistake, to be reported at the end of the frame. It is dropped if any draw has called inspect_excuse
 * for this mistake and object by then. A null object stands for the whole program. */
void inspect_suspect(Inspector *inspector, Mistake mistake, const void *object, const char *format, ...)
    PRINTF_LIKE(4, 5);
void inspect_excuse(Inspector *inspector, Mistake mistake, const void *object);

/* A mask of the components that the stage's shader reads from the input with this semantic. */
uint32_t inspect_read_components(const InspectedDraw *subject, IrStage stage, uint32_t semantic);

/* Whether the first primitive's values of this vertex element look like screen positions: x and y in pixels, and a
 * depth. */
bool inspect_has_pixel_positions(const InspectedDraw *subject, uint32_t semantic);
