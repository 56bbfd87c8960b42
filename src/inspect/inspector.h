/* What the debugger's parts share. */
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

/* A mistake that counts unless it is excused by the end of the frame. */
typedef struct {
    uint32_t draw;
    const void *object;
    Text seen; /* Empty if there is no suspicion. */
} Suspicion;

struct Inspector {
    Renderer *renderer;
    InspectFrontEnd front_end;
    RenderQuery *query;
    RenderState state;    /* A copy of the draw's, for probes to change. */
    uint32_t frame, draw; /* The draw that is being made, counted from 0 in each frame. */
    bool has_work;        /* In this frame. */

    Text explanation; /* Of this frame, so far. */
    uint32_t explained_events;

    Table depth_buffers; /* Those that have been seen, each with whether it has been cleared. */
    Suspicion suspicions[MISTAKE_COUNT];
    uint32_t excused_mistakes; /* A bit for each that is excused for the whole program. */
    Table excused_objects;

    uint64_t frame_start, frame_total, slowest_frame;
    uint32_t timed_frames;
    DrawCost costliest[COSTLIEST];

    Text report_steps, report_listings;
    Table listing_numbers;
    uint32_t report_pictures;
};

/* A draw, with its primitives numbered. Those of a draw that has more stages, adjacency or cuts cannot be told apart.
 */
struct Subject {
    Inspector *inspector;
    const RenderState *state;
    RenderDraw call;
    bool is_plain;
    uint32_t sides, primitive_count;
    uint32_t asked_count;   /* The call's count, before it was cut to the index buffer. */
    const uint8_t *indices; /* From the draw's first. */
};

Subject subject_open(Inspector *inspector, const RenderState *state, const RenderDraw *call);
/* A primitive's vertices, as indices would give them. */
void subject_corners(const Subject *subject, uint32_t primitive, uint32_t corners[3]);
/* Runs the vertex shader of the inspector's copy of the state on one vertex. */
bool subject_shade(const Subject *subject, uint32_t instance, uint32_t index, uint32_t semantic, float output[4]);
/* The same for the position. */
bool subject_shade_position(const Subject *subject, uint32_t instance, uint32_t index, float position[4]);
/* From a shader's position to pixels, depth and 1/w. */
void subject_project(const Subject *subject, const float position[4], float screen[4]);
/* As in "12 triangles, 3 instances". */
void subject_summarize(const Inspector *inspector, const RenderState *state, const RenderDraw *call, Text *text);
/* Makes the inspector's state a copy of the subject's, with nothing in it that has side effects. */
RenderState *subject_copy_state(const Subject *subject);

/* Where some of a draw's primitives land. */
typedef struct {
    bool has_clockwise, has_counterclockwise; /* In view or not. */
    bool has_perspective;                     /* Some primitive's corners differ in w. */
    float least_depth, greatest_depth;
    /* Whether a primitive has a corner in view and, if it is a triangle, an area. The rest is about those that do. */
    bool is_shown;
    bool has_zero_rhw;
    float stray_depth; /* Of a vertex whose depth lies outside 0 to 1, or else 0. */
} Survey;

/* Runs the vertex shader of the inspector's copy of the state. */
Survey survey_take(const Subject *subject);

/* The states behind each test, by the API's own names. */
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
} Topic;
/* Adds nothing if the state has no effect. */
void names_describe(const Inspector *inspector, const RenderState *state, Topic topic, Text *text);
void names_semantic(const Inspector *inspector, uint32_t semantic, Text *text);

void explain_draw(const Subject *subject);
/* After the clear has been recorded. */
void explain_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);
void explain_end_frame(Inspector *inspector);

void check_state(const Subject *subject);
void check_constants(const Subject *subject);
/* These two are for plain draws. The second runs the inspector's copy of the state. */
void check_counts(const Subject *subject);
void check_matrices(const Subject *subject);
void check_geometry(const Subject *subject);
void check_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);

bool inspect_is_excused(const Inspector *inspector, Mistake mistake, const void *object);
void suspicions_end_frame(Inspector *inspector);

/* Findings belong to the process, not to a device. */
void findings_listen(void);
/* Prints the finding, unless one of its kind has been named. */
void findings_add(Mistake mistake, uint32_t frame, uint32_t draw, const char *seen);
bool findings_have(Mistake mistake);
void findings_copy(Text *text);

void stats_add_draw(Inspector *inspector, const RenderState *state, const RenderDraw *call, uint64_t nanoseconds);
void stats_end_frame(Inspector *inspector, bool is_last);

/* After the draw or the clear has been recorded. */
void report_draw(Inspector *inspector, const RenderState *state, const RenderDraw *call);
void report_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear);
void report_write(Inspector *inspector);

/* An image's format as a target takes it. The depth buffer is attachment RENDER_MAX_TARGETS. */
Format inspect_target_format(const RenderTargets *targets, uint32_t attachment);
/* As in "colour (0, 0, 0, 1), depth 1". */
void inspect_summarize_clear(const RenderClear *clear, Text *text);
/* Adds a PNG file of a small copy of a target, as base 64. Depths are spread from black to white. */
void picture_add_thumbnail(Text *text, RenderSurface surface, Format format);

static inline bool inspect_is_chosen_frame(const Inspector *inspector) {
    return inspector->frame == settings()->inspect.frame;
}
