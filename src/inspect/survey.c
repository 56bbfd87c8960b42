/* Summarizes where a draw's primitives land on the screen. Of a large draw, only an evenly spread sample is shaded. */
#include "inspect/inspector.h"
#include <math.h>

enum { MOST_SAMPLED = 48 };

/* A triangle counts as degenerate if twice its area, in pixels, is below this. */
#define LEAST_AREA 0x1p-8f

typedef struct {
    float position[3][4]; /* Each vertex's position, as the vertex shader writes it. */
    float screen[3][4];   /* x and y in pixels, depth and 1/w. */
} ShadedPrimitive;

static bool is_in_view(const InspectedDraw *subject, const float position[4], const float screen[4]) {
    const RenderViewport *viewport = &subject->state->raster.viewport;
    bool is_in_depth =
        subject->state->pipeline.pretransformed || (position[3] > 0 && position[2] >= 0 && position[2] <= position[3]);
    return is_in_depth && screen[0] >= viewport->x - 1 && screen[0] <= viewport->x + viewport->width + 1 &&
           screen[1] >= viewport->y - 1 && screen[1] <= viewport->y + viewport->height + 1;
}

/* Returns twice a triangle's signed area on the screen, positive if it is clockwise. Dividing by a negative w mirrors a
 * vertex, so the sign flips for each vertex behind the camera. */
static float find_area(const InspectedDraw *subject, const ShadedPrimitive *shaded) {
    const float(*screen)[4] = shaded->screen;
    float area = (screen[1][0] - screen[0][0]) * (screen[2][1] - screen[0][1]) -
                 (screen[2][0] - screen[0][0]) * (screen[1][1] - screen[0][1]);
    for (uint32_t i = 0; i < 3 && !subject->state->pipeline.pretransformed; i++)
        if (shaded->position[i][3] < 0) area = -area;
    return area;
}

static void add_primitive(DrawSurvey *survey, const InspectedDraw *subject, const ShadedPrimitive *shaded) {
    bool is_visible = false;
    for (uint32_t i = 0; i < subject->vertices_per_primitive; i++) {
        const float *screen = shaded->screen[i];
        is_visible |= is_in_view(subject, shaded->position[i], screen);
        survey->has_perspective |= screen[3] != shaded->screen[0][3];
        survey->least_depth = MIN(survey->least_depth, screen[2]);
        survey->greatest_depth = MAX(survey->greatest_depth, screen[2]);
    }

    if (subject->vertices_per_primitive == 3) {
        float area = find_area(subject, shaded);
        is_visible &= fabsf(area) > LEAST_AREA;
        survey->has_clockwise |= area > 0;
        survey->has_counterclockwise |= area < 0;
    }

    survey->is_visible |= is_visible;
    for (uint32_t i = 0; is_visible && i < subject->vertices_per_primitive; i++) {
        const float *screen = shaded->screen[i];
        survey->has_zero_rhw |= screen[3] == 0;
        if (screen[2] < 0 || screen[2] > 1) survey->stray_depth = screen[2];
    }
}

DrawSurvey survey_take(const InspectedDraw *subject) {
    DrawSurvey survey = {.least_depth = INFINITY, .greatest_depth = -INFINITY};
    uint32_t count = MIN(subject->primitive_count, MOST_SAMPLED);
    for (uint32_t i = 0; i < count; i++) {
        /* Vary the spacing, so that the sample does not fall in step with a mesh that alternates front and back
         * faces. */
        uint32_t drift = i % (subject->primitive_count / count);
        uint32_t primitive = (uint32_t)((uint64_t)i * subject->primitive_count / count) + drift;
        uint32_t instance = (uint32_t)((uint64_t)i * subject->call.instances / count);

        uint32_t indices[3];
        ShadedPrimitive shaded = {0};
        subject_primitive_indices(subject, primitive, indices);
        for (uint32_t corner = 0; corner < subject->vertices_per_primitive; corner++) {
            subject_shade_position(subject, instance, indices[corner], shaded.position[corner]);
            subject_project(subject, shaded.position[corner], shaded.screen[corner]);
        }
        add_primitive(&survey, subject, &shaded);
    }
    return survey;
}
