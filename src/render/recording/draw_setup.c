/* Works out how a draw's primitives are rasterized and tested. */
#include "kernels/channel.h"
#include "render/recording/record.h"

const int8_t sample_patterns[RENDER_MAX_SAMPLES + 1][RENDER_MAX_SAMPLES][2] = {
    [2] = {{4, 4}, {-4, -4}},
    [4] = {{-2, -6}, {6, -2}, {-6, 2}, {2, 6}},
    [8] = {{1, -3}, {-1, 3}, {5, 1}, {-3, -5}, {-5, 5}, {-7, -1}, {3, 7}, {7, -7}}};

/* Stored depths and stencils are below 2^31, so their difference has the sign of the comparison. */
static RangeComparison find_comparison(RenderCompare compare) {
    static const RangeComparison comparisons[] = {
        [0] = {0, UINT32_MAX},
        [RENDER_NEVER] = {0x80000000u, 0},
        [RENDER_LESS] = {0x80000000u, INT32_MAX},
        [RENDER_EQUAL] = {0, 0},
        [RENDER_LESS_EQUAL] = {0x80000001u, INT32_MAX},
        [RENDER_GREATER] = {1, INT32_MAX - 1},
        [RENDER_NOT_EQUAL] = {1, UINT32_MAX - 1},
        [RENDER_GREATER_EQUAL] = {0, INT32_MAX},
        [RENDER_ALWAYS] = {0, UINT32_MAX},
    };
    return comparisons[compare < COUNT_OF(comparisons) ? compare : RENDER_ALWAYS];
}

static StencilOp find_stencil_op(RenderStencilOp op, const RenderRasterState *raster) {
    static const StencilOp ops[] = {
        [RENDER_SET_ZERO] = {0, 0, 0, 0, 255, true},
        [RENDER_REPLACE] = {0, 0, 0, 0, 255, true},
        [RENDER_INCREMENT_SATURATE] = {255, 0, 1, 0, 255, true},
        [RENDER_DECREMENT_SATURATE] = {255, 0, -1, 0, 255, true},
        [RENDER_INVERT] = {255, 255, 0, 0, 255, true},
        [RENDER_INCREMENT] = {255, 0, 1, 0, 256, true},
        [RENDER_DECREMENT] = {255, 0, -1, -1, 255, true},
    };
    StencilOp result = ops[op < COUNT_OF(ops) && raster->stencil_write_mask ? op : RENDER_KEEP];
    if (op == RENDER_REPLACE) result.flip = raster->stencil_reference;
    return result;
}

/* Returns a bit for each outcome that changes the stencil. */
static uint32_t find_stencil_faces(StencilFace faces[2], const RenderRasterState *raster) {
    uint32_t changing = 0;
    for (uint32_t side = 0; side < 2; side++) {
        const RenderStencilFace *face = &raster->stencil[raster->stencil[side].compare ? side : 0];
        faces[side] = (StencilFace){find_comparison(face->compare),
                                    {find_stencil_op(face->compare == RENDER_ALWAYS ? RENDER_KEEP : face->fail, raster),
                                     find_stencil_op(face->depth_fail, raster), find_stencil_op(face->pass, raster)}};
        for (uint32_t outcome = 0; outcome < STENCIL_OUTCOMES; outcome++)
            changing |= (uint32_t)faces[side].ops[outcome].changes << outcome;
    }
    return changing;
}

static bool set_up_tests(DrawSetup *setup, Renderer *renderer, const RenderRasterState *raster) {
    const Pipeline *pipeline = renderer->recorded.pipeline;
    const Attachment *buffer = &renderer->recorded.framebuffer.attachments[DEPTH_ATTACHMENT];
    const FormatChannel *channels = format_info(buffer->format)->channels, *stencil = &channels[FORMAT_STENCIL_CHANNEL];
    bool is_usable = buffer->bytes && buffer->samples == setup->samples;
    DepthStencil test = {.tests_depth = is_usable && raster->depth_compare &&
                                        (raster->depth_compare != RENDER_ALWAYS || raster->writes_depth),
                         .tests_stencil = is_usable && raster->stencil[0].compare && format_stores(stencil),
                         .depth_bits = low_bits(channels[FORMAT_DEPTH_CHANNEL].bits) & INT32_MAX};
    test.comparison = find_comparison(test.tests_depth ? raster->depth_compare : RENDER_ALWAYS);
    test.written_depth_bits = test.tests_depth && raster->writes_depth ? test.depth_bits : 0;
    uint32_t changing = 0;
    if (test.tests_stencil) {
        StencilFace *faces = ARENA_NEW(&renderer->pass->arena, StencilFace, 2);
        if (!faces) return false;
        changing = find_stencil_faces(faces, raster);
        test.faces = faces;
        test.stencil_word = stencil->offset / 32;
        test.stencil_shift = stencil->offset % 32;
        test.reference = raster->stencil_reference;
        test.read_mask = raster->stencil_read_mask;
        test.write_mask = raster->stencil_write_mask;
    }
    setup->depth_scale = channel_depth_scale(&channels[FORMAT_DEPTH_CHANNEL]);
    setup->depth_plane = buffer->first_plane;
    setup->depth_words = buffer->words;
    setup->uses_depth_buffer = test.tests_depth || test.tests_stencil;
    setup->writes_depth_buffer = test.written_depth_bits || changing;
    /* What such a shader sees of its coverage must not depend on a query, or on how much has been shaded so far. */
    setup->reads_coverage = pipeline->reads_coverage && setup->samples > 1;
    setup->tests_late =
        !pipeline->tests_early &&
        ((pipeline->gives_depth && test.tests_depth) || (pipeline->has_side_effects && setup->uses_depth_buffer) ||
         (pipeline->may_discard && (setup->writes_depth_buffer || renderer->open_queries || setup->reads_coverage)));
    setup->early = test;
    if (!setup->tests_late) return true;

    /* What fails the depth test now would fail it later too, if writes only make that test harder and a failure leaves
     * no trace in the stencil. */
    setup->late = test;
    setup->early.tests_stencil = false;
    setup->early.written_depth_bits = 0;
    setup->early.tests_depth &= !pipeline->gives_depth && !pipeline->has_side_effects && !setup->reads_coverage &&
                                raster->depth_compare != RENDER_NOT_EQUAL && !(changing & ~(1u << STENCIL_PASS));
    return true;
}

static int32_t whole_pixels(float coordinate) { return (int32_t)v_clamp(v_float(coordinate), 0, RENDER_MAX_SIZE)[0]; }

Rect record_viewport_area(const RenderViewport *viewport) {
    return (Rect){whole_pixels(viewport->x), whole_pixels(viewport->y), whole_pixels(viewport->x + viewport->width),
                  whole_pixels(viewport->y + viewport->height)};
}

static Rect find_bounds(const DrawSetup *setup, const Framebuffer *framebuffer, const RenderState *state) {
    Rect bounds = record_viewport_area(&state->raster.viewport);
    if (state->raster.has_scissor) bounds = rect_intersection(bounds, state->raster.scissor);
    bounds = rect_intersection(bounds, (Rect){0, 0, (int32_t)framebuffer->width, (int32_t)framebuffer->height});
    for (uint32_t i = 0; i < (setup->uses_depth_buffer ? ATTACHMENTS : MAX_TARGETS); i++) {
        const Attachment *attachment = &framebuffer->attachments[i];
        if (attachment->bytes)
            bounds = rect_intersection(bounds, (Rect){0, 0, (int32_t)attachment->width, (int32_t)attachment->height});
    }
    return bounds;
}

static void set_up_viewport(DrawSetup *setup, const RenderState *state) {
    const RenderViewport *viewport = &state->raster.viewport;
    float center = state->pipeline.whole_centers ? 0 : 0.5f, first = 0, second = 1;
    setup->pretransformed = state->pipeline.pretransformed;
    setup->scale[0] = setup->scale[1] = 1;
    setup->offset[0] = setup->offset[1] = -center;
    if (!setup->pretransformed) {
        setup->scale[0] = viewport->width / 2;
        setup->scale[1] = -viewport->height / 2;
        setup->offset[0] += viewport->x + viewport->width / 2;
        setup->offset[1] += viewport->y + viewport->height / 2;
        first = viewport->min_depth;
        second = viewport->max_depth;
    }
    setup->scale[2] = second - first;
    setup->offset[2] = first;
    setup->min_depth = v_clamp(v_float(MIN(first, second)), 0, 1)[0];
    setup->max_depth = v_clamp(v_float(MAX(first, second)), 0, 1)[0];
    setup->depth_planes = state->raster.clips_depth ? CLIP_NEAR | CLIP_FAR : 0;
}

static float point_size_or(float size, float otherwise) { return size > 0 ? MIN(size, MAX_POINT_SIZE) : otherwise; }

static void set_up_primitives(DrawSetup *setup, const RenderRasterState *raster) {
    bool is_reversed = raster->front_is_counterclockwise;
    setup->front_is_counterclockwise = is_reversed;
    setup->culls_clockwise = raster->cull == (is_reversed ? RENDER_CULL_BACK : RENDER_CULL_FRONT);
    setup->culls_counterclockwise = raster->cull == (is_reversed ? RENDER_CULL_FRONT : RENDER_CULL_BACK);
    setup->last_pixel = raster->last_pixel;
    setup->point_size = point_size_or(raster->point_size, 1);
    setup->min_point_size = point_size_or(raster->min_point_size, 0);
    setup->max_point_size = point_size_or(raster->max_point_size, MAX_POINT_SIZE);
    setup->covers_by_sample = setup->samples > 1 && raster->multisample && setup->kind == PRIMITIVE_TRIANGLE;
    for (uint32_t sample = 0; sample < setup->samples; sample++)
        if ((setup->samples == 1 && !raster->masks_single_sample) || !(raster->masked_samples >> sample & 1))
            setup->sample_mask |= 1u << sample;
}

/* A float's least step is 2^-23 of its power of two. */
static void set_up_bias(DrawSetup *setup, const RenderRasterState *raster) {
    float steps = (float)raster->depth_bias_steps;
    setup->depth_bias = raster->depth_bias + (setup->depth_scale != 0 ? steps / setup->depth_scale : 0);
    setup->relative_bias = setup->depth_scale != 0 ? 0 : steps * 0x1p-23f;
    setup->slope_bias = raster->slope_bias;
    setup->bias_clamp = raster->depth_bias_clamp;
}

static bool widen_if_asked(DrawSetup *setup, Arena *arena, const RenderRasterState *raster) {
    bool is_asked =
        setup->kind == PRIMITIVE_LINE ? raster->wide_lines : setup->kind == PRIMITIVE_POINT && raster->points_by_sample;
    if (!is_asked || setup->samples == 1) return true;
    DrawSetup *thin = arena_duplicate(arena, setup, sizeof *setup);
    if (!(setup->thin = thin)) return false;
    thin->wide = setup;
    setup->kind = PRIMITIVE_TRIANGLE;
    setup->covers_by_sample = true;
    setup->culls_clockwise = setup->culls_counterclockwise = setup->front_is_counterclockwise = false;
    return true;
}

const DrawSetup *record_setup(Renderer *renderer, const RenderState *state, bool *has_effect) {
    const RecordingCache *recorded = &renderer->recorded;
    const Pipeline *pipeline = recorded->pipeline;
    DrawSetup *setup = ARENA_NEW(&renderer->pass->arena, DrawSetup, 1);
    if (!setup) return NULL;
    setup->layout = pipeline->layout;
    setup->kind = recorded->kind;
    setup->samples = recorded->framebuffer.samples;
    memcpy(setup->sample_positions,
           sample_patterns[(size_t)setup->samples * recorded->framebuffer.halves] + state->pipeline.first_sample,
           sizeof setup->sample_positions);
    if (!set_up_tests(setup, renderer, &state->raster)) return NULL;
    uint32_t mode = cpu_enter_float_mode();
    set_up_viewport(setup, state);
    set_up_primitives(setup, &state->raster);
    if (recorded->has_triangles || !state->raster.biases_only_triangles) set_up_bias(setup, &state->raster);
    setup->bounds = find_bounds(setup, &recorded->framebuffer, state);
    cpu_restore_float_mode(mode);
    setup->written_targets = pipeline->written_targets;
    setup->needs_shading = setup->written_targets || setup->tests_late || pipeline->has_side_effects;
    setup->occludes = setup->written_targets && pipeline->replaces_color && !pipeline->may_discard &&
                      !setup->tests_late && !pipeline->has_side_effects;
    *has_effect =
        pipeline->has_position && !rect_is_empty(setup->bounds) && setup->sample_mask &&
        (setup->written_targets || pipeline->has_side_effects || setup->writes_depth_buffer || renderer->open_queries);
    return widen_if_asked(setup, &renderer->pass->arena, &state->raster) ? setup : NULL;
}
