/* Finds mistakes that show in a draw's state: its depth buffer and its viewport. */
#include "inspect/inspector.h"

/* The addresses of `cleared` and `uncleared` serve as the values in the inspector's `depth_buffers` table. */
static char cleared, uncleared;

static void note_depth_buffer(Inspector *inspector, const RenderImage *image, bool is_cleared) {
    /* Only an image that was never written counts as uncleared. One that was written some other way gets the benefit of
     * the doubt. */
    bool is_new = render_image_is_untouched(image);
    if (is_new || is_cleared)
        table_set(&inspector->depth_buffers, &image, sizeof image, is_cleared ? &cleared : &uncleared);
}

void check_command(Inspector *inspector, const Command *command) {
    if (command->kind == COMMAND_CLEAR && command->clear.targets->depth.image)
        note_depth_buffer(inspector, command->clear.targets->depth.image, command->clear.values.clears_depth);

    if (command->kind != COMMAND_COPY && command->kind != COMMAND_BLIT) return;
    const RenderImage *image = command->kind == COMMAND_COPY ? command->copy.to.image : command->blit.to.image;
    table_remove(&inspector->depth_buffers, &image, sizeof image);
}

/* Whether the draw lies wholly at the nearest depth, as text and full-screen passes do. It then passes the depth test
 * whatever the buffer holds. */
static bool passes_any_depth(const InspectedDraw *subject) {
    uint8_t compare = subject->state->raster.depth_compare;
    if (!subject->primitive_count || (compare != RENDER_LESS_EQUAL && compare != RENDER_GREATER_EQUAL)) return false;

    subject_copy_state(subject);
    DrawSurvey survey = survey_take(subject);
    return compare == RENDER_LESS_EQUAL ? survey.greatest_depth <= 0 : survey.least_depth >= 1;
}

static void check_depth(const InspectedDraw *subject) {
    Inspector *inspector = subject->inspector;
    const RenderRasterState *raster = &subject->state->raster;
    const RenderImage *image = subject->state->targets.depth.image;
    if (!image) return;

    note_depth_buffer(inspector, image, raster->depth_compare == RENDER_ALWAYS && raster->writes_depth);
    if (!raster->depth_compare || raster->depth_compare == RENDER_ALWAYS) return;
    bool is_uncleared = table_find(&inspector->depth_buffers, &image, sizeof image) == &uncleared;
    if (is_uncleared && !findings_have(inspector, MISTAKE_DEPTH_NOT_CLEARED) && !passes_any_depth(subject))
        inspect_found(inspector, MISTAKE_DEPTH_NOT_CLEARED,
                      "depth is tested against a buffer that has never been cleared");

    /* Direct3D 9 widens an empty depth range to 0.001. Programs use an empty range on purpose to draw in front of a
     * scene, so it is a mistake only if no draw has a real range. */
    if (raster->viewport.max_depth > 0.001f)
        inspect_excuse(inspector, MISTAKE_EMPTY_DEPTH_RANGE, NULL);
    else if (raster->writes_depth && !subject->state->pipeline.pretransformed)
        inspect_suspect(inspector, MISTAKE_EMPTY_DEPTH_RANGE, NULL,
                        "the viewport's %s is 0, so everything is equally near",
                        inspector->front_end.api == INSPECT_D3D9 ? "MaxZ" : "MaxDepth");
}

/* Checks for an empty viewport. One of 0 by 0 was never set. One with just one side of 0 may be a collapsed panel, so
 * it is reported only if no draw has a usable viewport. */
static void check_viewport(const InspectedDraw *subject) {
    Inspector *inspector = subject->inspector;
    const RenderViewport *viewport = &subject->state->raster.viewport;
    if (subject->state->stages.stream_output) return;

    if (viewport->width > 0 && viewport->height > 0)
        inspect_excuse(inspector, MISTAKE_EMPTY_VIEWPORT, NULL);
    else if (viewport->width > 0 || viewport->height > 0)
        inspect_suspect(inspector, MISTAKE_EMPTY_VIEWPORT, NULL, "the viewport is %g by %g", viewport->width,
                        viewport->height);
    else
        inspect_found(inspector, MISTAKE_EMPTY_VIEWPORT, "the viewport is 0 by 0");
}

void check_state(const InspectedDraw *subject) {
    const InspectFrontEnd *front_end = &subject->inspector->front_end;
    if (front_end->check) front_end->check(front_end->device, subject->inspector, subject);
    check_viewport(subject);
    check_depth(subject);
    if (front_end->api == INSPECT_D3D11) check_constants(subject);
}
