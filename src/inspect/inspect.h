/* The debugger behind `rhw run --check`, `--explain`, `--report`, `--stats` and `--capture`. It sees each command on
 * its way from a front end to the renderer. It is created only when a setting asks for it. */
#pragma once
#include "capture/capture.h"
#include "format/api_names.h"
#include "render/probe.h"

typedef struct Inspector Inspector;

/* The draw that is being inspected. */
typedef struct InspectedDraw InspectedDraw;

typedef enum { INSPECT_D3D9, INSPECT_D3D11 } InspectApi;

/* Callbacks through which the debugger asks a front end about the current draw, in the terms of the program's API. */
typedef struct {
    InspectApi api;
    bool is_older_api; /* The program uses the version before `api`, such as Direct3D 8, through a layer. */
    bool is_replay;    /* The commands come from a capture, so they are neither checked nor captured again. */
    void *device;
    /* Returns the D3DFORMAT or DXGI_FORMAT of a render target. The depth buffer is attachment RENDER_MAX_TARGETS. */
    uint32_t (*find_target_format)(void *device, uint32_t attachment);
    /* The remaining callbacks may be null. describe_alpha_test appends the alpha test's states, if the test is on. */
    void (*describe_alpha_test)(void *device, Text *states);
    void (*check)(void *device, Inspector *inspector, const InspectedDraw *subject);
    /* Appends the `lines` of an ApiState. */
    void (*describe_state)(void *device, Text *lines);
    /* Converts the index of a renderer's stream to the program's input slot, for an API where the two differ. */
    uint32_t (*find_input_slot)(void *device, uint32_t stream);
} InspectFrontEnd;

/* Creates the debugger for a device. Returns null if no setting asks for it, or when memory runs out. */
Inspector *inspect_create(Renderer *renderer, const InspectFrontEnd *front_end);

/* Ends the current frame and frees the debugger. Call it before the renderer is destroyed. */
void inspect_destroy(Inspector *inspector);

/* Ends the debugger's frame, and prints what is due. Call this before the frame is shown, since showing the last frame
 * ends the process. */
void inspect_end_frame(Inspector *inspector, const Command *present);

/* The next three accept a null debugger, and then do nothing. */

/* Sets is_older_api, for a device that learns of it after its creation. */
void inspect_use_older_api(Inspector *inspector);
/* Keeps a copy of what a new shader was made from. */
void inspect_keep_origin(const Inspector *inspector, const RenderShader *shader, const ShaderOrigin *origin);
/* Keeps an object's debug name, which need not be null-terminated. A null name removes it. */
void inspect_keep_name(const Inspector *inspector, RenderNotes *notes, const void *name, size_t size);

/* Whether the current frame is being captured. */
bool inspect_wants_markers(void);
/* Adds a COMMAND_BEGIN_EVENT, a COMMAND_END_EVENT or a COMMAND_MARKER to the capture, before the next command of any
 * device. `label` may be null. */
void inspect_add_marker(CommandKind kind, const wchar_t *label);

bool inspect_watch(Inspector *inspector, RenderState *state, const Command *command);

/* Does what command_run does, through the debugger if there is one. Every command of a front end comes this way. */
static inline bool inspect_run(Inspector *inspector, Renderer *renderer, RenderState *state, const Command *command) {
    return UNLIKELY(inspector) ? inspect_watch(inspector, state, command) : command_run(renderer, state, command);
}

/* The same for a direct draw. Without a debugger, this makes no Command. */
static inline bool inspect_draw(Inspector *inspector, Renderer *renderer, RenderState *state, const RenderDraw *draw) {
    return UNLIKELY(inspector) ? inspect_watch(inspector, state, &(Command){COMMAND_DRAW, .draw = *draw})
                               : render_draw(renderer, state, draw);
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
