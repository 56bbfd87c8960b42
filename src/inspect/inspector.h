/* The debugger's internal types and functions, grouped by the file that implements them. */
#pragma once
#include "base/settings.h"
#include "base/table.h"
#include "inspect/inspect.h"
#include "render/probe.h"

typedef struct {
    uint64_t nanoseconds;
    uint32_t draw;
    char summary[128];
} DrawCost;

enum { COSTLIEST = 10 };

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
    RenderState state;    /* A copy of the current draw's state, which checks and probes may change. */
    uint32_t frame, draw; /* The current frame and draw. Draws count from 0 in each frame. */
    bool has_work;        /* Whether this frame has had a draw or a clear. */

    Text explanation; /* The text of --explain so far. */
    uint32_t explained_events;

    Table depth_buffers; /* Maps each depth buffer's image to whether it has ever been cleared. */
    Suspicion suspicions[MISTAKE_COUNT];
    uint32_t excused_mistakes; /* A bit for each Mistake that inspect_excuse has ruled out for the whole program. */
    Table excused_objects;

    uint64_t frame_start, frame_total, slowest_frame;
    uint32_t timed_frames;
    DrawCost costliest[COSTLIEST];

    Text report_steps, report_listings;
    Table listing_numbers;
    uint32_t report_pictures;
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

/* Appends a one-line summary of a draw, such as "12 triangles, 3 instances to 640x480 D3DFMT_X8R8G8B8". */
void subject_summarize(const Inspector *inspector, const RenderState *state, const RenderDraw *call, Text *text);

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

void explain_draw(const InspectedDraw *subject);

/* Describes a clear for --explain, if it touches the pixel. Call this after passing the clear to the renderer. */
void explain_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);
void explain_end_frame(Inspector *inspector);

void check_state(const InspectedDraw *subject);
void check_constants(const InspectedDraw *subject);

/* check_counts and check_matrices need a draw whose is_plain is set. check_matrices also needs subject_copy_state to
 * have run. */
void check_counts(const InspectedDraw *subject);
void check_matrices(const InspectedDraw *subject);
void check_geometry(const InspectedDraw *subject);
void check_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);

bool inspect_is_excused(const Inspector *inspector, Mistake mistake, const void *object);
void suspicions_end_frame(Inspector *inspector);

/* Starts reporting failed API calls as findings. Findings are shared by all devices in the process. */
void findings_listen(void);

/* Prints a finding, unless one of the same kind has already been printed. */
void findings_add(Mistake mistake, uint32_t frame, uint32_t draw, const char *seen);
bool findings_have(Mistake mistake);
void findings_copy(Text *text);

void stats_add_draw(Inspector *inspector, const RenderState *state, const RenderDraw *call, uint64_t nanoseconds);
void stats_end_frame(Inspector *inspector, bool is_last);

/* report_draw and report_clear add a section to the HTML report. Call them after the draw or clear has been passed to
 * the renderer. */
void report_draw(Inspector *inspector, const RenderState *state, const RenderDraw *call);
void report_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);
void report_write(Inspector *inspector);

/* The format in which a target is rendered to, which may differ from its image's. The depth buffer is attachment
 * RENDER_MAX_TARGETS. */
Format inspect_target_format(const RenderTargets *targets, uint32_t attachment);

/* Appends the values that a clear writes, such as " colour (0, 0, 0, 1) depth 1". */
void inspect_summarize_clear(const RenderClear *clear, Text *text);

/* Appends a thumbnail of a target, as a PNG file in base 64. A depth buffer's range is stretched from black to
 * white. */
void picture_add_thumbnail(Text *text, RenderSurface surface, Format format);

static inline bool inspect_is_chosen_frame(const Inspector *inspector) {
    return inspector->frame == settings()->inspect.frame;
}
