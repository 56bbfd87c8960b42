/* The debugger's internal types and functions, grouped by the file that implements them. */
#pragma once
#include "base/settings.h"
#include "base/table.h"
#include "capture/writer.h"
#include "inspect/inspect.h"
#include <stdatomic.h>

typedef struct {
    uint64_t nanoseconds;
    char summary[200];
} CommandCost;

enum { COSTLIEST = 10 };
/* Debug names and markers are cut to this many bytes. */
enum { LONGEST_LABEL = 1024 };

typedef struct Explanation Explanation;
typedef struct Report Report;

/* A possible mistake. It is reported at the end of the frame, unless some draw rules it out through inspect_excuse. */
typedef struct {
    uint32_t draw;
    const void *object;
    Text seen; /* What was seen, for the report. Empty if there is no suspicion. */
} Suspicion;

struct Inspector {
    Renderer *renderer;
    InspectFrontEnd front_end;
    RenderQuery *query;
    RenderState state;     /* A copy of the current draw's state, which checks and probes may change. */
    uint32_t frame, draw;  /* The current frame and draw. Draws count from 0 in each frame. */
    bool has_work;         /* Whether this frame has had a draw, a dispatch or a clear. */
    uint32_t chosen_frame; /* The frame that is explained, timed or reported. */
    bool checks;           /* Mistakes are looked for, to be printed or captured. */
    atomic_bool is_in_use; /* A thread is inside the debugger, or the process is exiting. */

    CaptureWriter *capture; /* Null outside the captured frames. */
    bool is_capturing_frame, has_captured;
    uint32_t captured_frames;
    uint32_t captured_mistakes; /* A bit for each Mistake that the captured frame has shown. */

    Explanation *explanation;
    Report *report;

    Table depth_buffers; /* Maps each depth buffer's image to whether it has ever been cleared. */
    Suspicion suspicions[MISTAKE_COUNT];
    uint32_t excused_mistakes; /* A bit for each Mistake that inspect_excuse has ruled out for the whole program. */
    Table excused_objects;

    uint64_t frame_start, frame_total, slowest_frame;
    uint32_t timed_frames;
    CommandCost costliest[COSTLIEST];
    uint32_t timed_dispatches, timed_copies;
};

/* A draw that is being inspected. A plain draw is one whose primitives the debugger can number and probe one by one.
 * That rules out geometry shaders, tessellation, adjacency and primitive restart. */
struct InspectedDraw {
    Inspector *inspector;
    const RenderState *state;
    RenderDraw call;
    bool is_plain;
    uint32_t vertices_per_primitive, primitive_count; /* primitive_count is 0 unless is_plain is set. */
    uint32_t asked_count;   /* The program's count, before call.count was cut to the index buffer's size. */
    const uint8_t *indices; /* The draw's first index, or null if it is not indexed. */
};

InspectedDraw subject_open(Inspector *inspector, const RenderState *state, const RenderDraw *call);

/* Gets the indices of a primitive's vertices. In a draw without an index buffer, they count from its first vertex. */
void subject_primitive_indices(const InspectedDraw *subject, uint32_t primitive, uint32_t indices[3]);

/* Runs the vertex shader on one vertex, with the inspector's copy of the state, and gets the output with this
 * semantic. */
bool subject_shade(const InspectedDraw *subject, uint32_t instance, uint32_t index, uint32_t semantic, float output[4]);

/* Runs the vertex shader on one vertex, with the inspector's copy of the state, and gets its output position. */
bool subject_shade_position(const InspectedDraw *subject, uint32_t instance, uint32_t index, float position[4]);

/* Converts a vertex shader's position to screen space: x and y in pixels, depth, and 1/w. */
void subject_project(const InspectedDraw *subject, const float position[4], float screen[4]);

/* Returns the draw's index at a position, or that position if the draw is not indexed. */
uint32_t subject_index_at(const InspectedDraw *subject, uint32_t position);
/* These two take a topology up to RENDER_TRIANGLE_FAN. The name is "point", "line" or "triangle". */
uint32_t subject_count_primitives(const RenderDraw *call);
const char *subject_name_primitive(RenderTopology topology);

/* Copies the draw's state to the inspector's `state`, without UAVs and stream output, so that probes have no side
 * effects. */
RenderState *subject_copy_state(const InspectedDraw *subject);

/* A summary of where a sample of a draw's primitives land on the screen. */
typedef struct {
    bool has_clockwise, has_counterclockwise; /* Whether any triangle has that winding, in view or not. */
    bool has_perspective;                     /* Some primitive's vertices differ in w. */
    float least_depth, greatest_depth;
    /* Whether some primitive is visible: it has a vertex in view and, if it is a triangle, an area. The two fields
     * below consider only visible primitives. */
    bool is_visible;
    bool has_zero_rhw;
    float stray_depth; /* The depth of some vertex that lies outside 0 to 1, or 0 if none does. */
} DrawSurvey;

/* Shades a sample of the draw's primitives, with the inspector's copy of the state. */
DrawSurvey survey_take(const InspectedDraw *subject);

/* The groups of state that the debugger describes. Those before TOPIC_BLEND are tests that can reject a primitive or a
 * fragment, in pipeline order. */
typedef enum {
    TOPIC_DEPTH_CLIP,
    TOPIC_CLIP_PLANES,
    TOPIC_CULL,
    TOPIC_SCISSOR,
    TOPIC_DISCARD,
    TOPIC_STENCIL,
    TOPIC_DEPTH,
    TOPIC_BLEND,
    TOPIC_VIEWPORT,
    TOPIC_COUNT
} StateTopic;

/* Appends the states of one StateTopic and their values, by their names in the program's API. Appends nothing if they
 * have no effect. */
void names_describe(const Inspector *inspector, const RenderState *state, StateTopic topic, Text *text);
void names_semantic(const Inspector *inspector, uint32_t semantic, Text *text);

/* Call explain_draw before the renderer has the draw, and explain_command after it has any other command. */
void explain_draw(const InspectedDraw *subject);
void explain_command(Inspector *inspector, const RenderState *state, const Command *command);
/* Prints the explanation. `presented` is null if the frame ends without a Present. */
void explain_end_frame(Inspector *inspector, RenderImage *presented);
const char *explain_text(const Inspector *inspector);
void explain_free(Inspector *inspector);

/* Starts the capture, or its next frame, if the current frame is to be captured. */
void capturing_open(Inspector *inspector);
/* These two need an open capture. */
void capturing_add(Inspector *inspector, const RenderState *state, const Command *command);
void capturing_present(Inspector *inspector, const Command *present);
/* Saves the capture, if there is one. This doesn't call the renderer. */
void capturing_close(Inspector *inspector);

void check_state(const InspectedDraw *subject);
void check_constants(const InspectedDraw *subject);

/* check_counts and check_matrices need a draw whose is_plain is set. check_matrices also needs subject_copy_state to
 * have run. */
void check_counts(const InspectedDraw *subject);
void check_matrices(const InspectedDraw *subject);
void check_geometry(const InspectedDraw *subject);
/* Notes the clears of depth buffers, and the copies that count as such. */
void check_command(Inspector *inspector, const Command *command);

bool inspect_is_excused(const Inspector *inspector, Mistake mistake, const void *object);
void suspicions_end_frame(Inspector *inspector);

/* Starts reporting failed API calls as findings. Findings are shared by all devices in the process. */
void findings_listen(void);

/* Prints a finding, unless one of the same kind has been printed, and captures it, unless the frame has one. */
void findings_add(Inspector *inspector, Mistake mistake, uint32_t draw, const char *seen);
/* Whether findings_add would do neither, so that looking for the mistake is of no use. */
bool findings_have(const Inspector *inspector, Mistake mistake);
/* Prints a finding, and keeps it for the report. */
void findings_print(const CapturedFinding *finding);
void findings_copy(Text *text);

void stats_add(Inspector *inspector, const RenderState *state, const Command *command, uint64_t nanoseconds);
void stats_end_frame(Inspector *inspector, bool is_last);

/* Adds a section to the HTML report. Call it after the renderer has had the command. */
void report_add(Inspector *inspector, const RenderState *state, const Command *command);
/* `present` is null if the frame ends without one. */
void report_write(Inspector *inspector, const Command *present);
void report_free(Inspector *inspector);

/* These append a one-line summary, such as "draw 3: 12 triangles, 3 instances to 640x480 D3DFMT_X8R8G8B8". That of
 * summary_add_draw starts after the colon. `draw` is the number that a draw has in its frame. */
void summary_add_command(const Inspector *inspector, const RenderState *state, const Command *command, uint32_t draw,
                         Text *text);
void summary_add_draw(const Inspector *inspector, const RenderState *state, const RenderDraw *call, Text *text);
void summary_add_surface(const Inspector *inspector, RenderSurface surface, Text *text);
void summary_add_buffer(const RenderBuffer *buffer, Text *text);
/* Appends the API's name for an image's format. */
void summary_add_format(const Inspector *inspector, const RenderImage *image, Text *text);

/* The format in which a target is rendered to, which may differ from its image's. The depth buffer is attachment
 * RENDER_MAX_TARGETS, here and in inspect_target. */
Format inspect_target_format(const RenderTargets *targets, uint32_t attachment);

static inline RenderSurface inspect_target(const RenderTargets *targets, uint32_t attachment) {
    return attachment < RENDER_MAX_TARGETS ? targets->colors[attachment] : targets->depth;
}

static inline Rect inspect_surface_rect(RenderSurface surface) {
    const RenderImageDesc *desc = render_image_desc(surface.image);
    return (Rect){0, 0, (int32_t)MAX(desc->width >> surface.level, 1), (int32_t)MAX(desc->height >> surface.level, 1)};
}

/* Reads a texel of any format as floats. Of a depth format, they are the depth and the stencil. */
void picture_read_texel(RenderPixels pixels, Format format, uint32_t x, uint32_t y, float value[4]);
/* Appends a thumbnail of a target, as a PNG file in base 64. A depth buffer's range is stretched from black to
 * white. */
void picture_add_thumbnail(Text *text, RenderSurface surface, Format format);

static inline bool inspect_is_chosen_frame(const Inspector *inspector) {
    return inspector->frame == inspector->chosen_frame;
}

/* The version of Direct3D that the program uses, from 8 to 11. */
static inline uint32_t inspect_version(const Inspector *inspector) {
    return (inspector->front_end.api == INSPECT_D3D9 ? 9u : 11u) - inspector->front_end.is_older_api;
}

/* The program's number for one of the renderer's vertex streams. */
static inline uint32_t inspect_input_slot(const Inspector *inspector, uint32_t stream) {
    const InspectFrontEnd *front_end = &inspector->front_end;
    return front_end->find_input_slot ? front_end->find_input_slot(front_end->device, stream) : stream;
}

/* Whether the shader was made from fixed-function state. */
static inline bool inspect_is_fixed_function(const RenderShader *shader) {
    const ShaderOrigin *origin = render_shader_notes(shader)->origin;
    return origin && !origin->size;
}
