/* Translates a draw's raster state into a DrawSetup: the viewport transform, culling, the depth bias, and the depth and
 * stencil tests. It also decides whether those tests run before or after the pixel shader. */
#include "kernels/channel.h"
#include "render/recording/record.h"
#include <float.h>

/* Returns the range in which the difference of two values must lie for `compare` to pass. Stored depths and stencil
 * values are below 2^31, so their difference has the sign of the comparison. */
static RangeComparison translate_comparison(RenderCompare compare) {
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

static StencilOp translate_stencil_op(RenderStencilOp op, const RenderRasterState *raster) {
    static const StencilOp ops[] = {
        [RENDER_SET_ZERO] = {.high = 255, .changes = true},
        [RENDER_REPLACE] = {.high = 255, .changes = true, .replaces = true},
        [RENDER_INCREMENT_SATURATE] = {.keep = 255, .step = 1, .high = 255, .changes = true},
        [RENDER_DECREMENT_SATURATE] = {.keep = 255, .step = -1, .high = 255, .changes = true},
        [RENDER_INVERT] = {.keep = 255, .flip = 255, .high = 255, .changes = true},
        [RENDER_INCREMENT] = {.keep = 255, .step = 1, .high = 256, .changes = true},
        [RENDER_DECREMENT] = {.keep = 255, .step = -1, .low = -1, .high = 255, .changes = true},
    };
    StencilOp result = ops[op < COUNT_OF(ops) && raster->stencil_write_mask ? op : RENDER_KEEP];
    if (op == RENDER_INCREMENT_SATURATE) result.high &= ~raster->absent_stencil_bits;
    if (op == RENDER_REPLACE) result.flip = raster->stencil_reference;
    return result;
}

/* Fills in the stencil comparison and operations of both faces. Returns a bit for each outcome, such as STENCIL_FAIL,
 * that can change the stencil buffer. */
static uint32_t translate_stencil_faces(StencilFace faces[2], const RenderRasterState *raster) {
    uint32_t changing = 0;
    for (uint32_t side = 0; side < 2; side++) {
        /* Back faces without a comparison of their own are treated as front faces. */
        const RenderStencilFace *face = &raster->stencil[raster->stencil[side].compare ? side : 0];
        StencilOp *ops = faces[side].ops;
        faces[side].comparison = translate_comparison(face->compare);
        ops[STENCIL_FAIL] = translate_stencil_op(face->compare == RENDER_ALWAYS ? RENDER_KEEP : face->fail, raster);
        ops[STENCIL_DEPTH_FAIL] = translate_stencil_op(face->depth_fail, raster);
        ops[STENCIL_PASS] = translate_stencil_op(face->pass, raster);

        for (uint32_t outcome = 0; outcome < STENCIL_OUTCOMES; outcome++)
            changing |= (uint32_t)ops[outcome].changes << outcome;
    }
    return changing;
}

/* Whether the depth and stencil tests must wait for the pixel shader. */
static bool needs_late_tests(const DrawSetup *setup, const Pipeline *pipeline) {
    if (pipeline->tests_early || setup->merges_samples) return false;
    if (pipeline->writes_stencil && setup->early.tests_stencil) return true;
    if (pipeline->writes_depth && setup->early.tests_depth) return true;
    if (pipeline->has_side_effects && setup->uses_depth_buffer) return true;

    /* A discarded sample must not be written or counted. */
    return pipeline->may_discard && (setup->writes_depth_buffer || setup->counts_samples);
}

/* Moves the depth and stencil tests after the pixel shader, and leaves an early depth test that only rejects, if that
 * is safe. A fragment that fails now would fail later too, provided that depth writes only make the test harder and
 * that a failure does not change the stencil buffer. How much it rejects depends on when earlier fragments were
 * shaded, so it is left out while pixels are counted. */
static void move_tests_late(DrawSetup *setup, const Pipeline *pipeline, RenderCompare compare, uint32_t changing) {
    setup->tests_late = true;
    setup->late = setup->early;
    setup->early.tests_stencil = false;
    setup->early.written_depth_bits = 0;
    setup->early.tests_depth &= !pipeline->writes_depth && !pipeline->has_side_effects && !setup->counts_pixels &&
                                compare != RENDER_NOT_EQUAL && !(changing & ~(1u << STENCIL_PASS));
}

static bool set_up_tests(DrawSetup *setup, Renderer *renderer, const RenderRasterState *raster) {
    const Pipeline *pipeline = renderer->cache.pipeline;
    const Attachment *buffer = &renderer->cache.framebuffer.attachments[DEPTH_ATTACHMENT];
    const FormatChannel *depth = &format_info(buffer->format)->channels[FORMAT_DEPTH_CHANNEL];
    const FormatChannel *stencil = &format_info(buffer->format)->channels[FORMAT_STENCIL_CHANNEL];
    bool is_usable = buffer->bytes && buffer->samples == setup->samples && !setup->merges_samples;

    DepthStencil *test = &setup->early;
    test->tests_depth =
        is_usable && raster->depth_compare && (raster->depth_compare != RENDER_ALWAYS || raster->writes_depth);
    test->comparison = translate_comparison(test->tests_depth ? raster->depth_compare : RENDER_ALWAYS);
    test->depth_bits = low_bits(depth->bits) & INT32_MAX;
    test->written_depth_bits = test->tests_depth && raster->writes_depth ? test->depth_bits : 0;

    uint32_t changing = 0;
    test->tests_stencil = is_usable && raster->stencil[0].compare && format_stores(stencil);
    if (test->tests_stencil) {
        StencilFace *faces = ARENA_NEW(&renderer->pass->arena, StencilFace, 2);
        if (!faces) return false;
        changing = translate_stencil_faces(faces, raster);
        test->faces = faces;
        test->stencil_word = stencil->offset / 32;
        test->stencil_shift = stencil->offset % 32;
        test->reference = raster->stencil_reference;
        test->read_mask = raster->stencil_read_mask;
        test->write_mask = raster->stencil_write_mask;
    }

    setup->depth_scale = channel_depth_scale(depth);
    setup->depth_plane = buffer->first_plane;
    setup->depth_words = buffer->words;
    setup->uses_depth_buffer = test->tests_depth || test->tests_stencil;
    setup->writes_depth_buffer = test->written_depth_bits || changing;
    if (needs_late_tests(setup, pipeline)) move_tests_late(setup, pipeline, raster->depth_compare, changing);
    return true;
}

/* Clamps a coordinate to the largest image, and rounds it down. The vector clamp gives 0 for NaN on every processor. */
static int32_t whole_pixels(float coordinate) { return (int32_t)v_clamp(v_float(coordinate), 0, RENDER_MAX_SIZE)[0]; }

Rect viewport_pixels(const RenderViewport *viewport) {
    return (Rect){whole_pixels(viewport->x), whole_pixels(viewport->y), whole_pixels(viewport->x + viewport->width),
                  whole_pixels(viewport->y + viewport->height)};
}

/* Returns the pixels that lie inside the viewport, the scissor and every attachment that the draw uses. */
static Rect find_drawn_area(const DrawSetup *setup, const Framebuffer *framebuffer, const RenderState *state) {
    Rect bounds = viewport_pixels(&state->raster.viewport);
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
    /* The rasterizer has its pixel centres at whole numbers. Pretransformed positions need only be moved to those. */
    float center = state->pipeline.whole_centers ? 0 : 0.5f, near_depth = 0, far_depth = 1;
    setup->pretransformed = state->pipeline.pretransformed;
    setup->scale[0] = setup->scale[1] = 1;
    setup->offset[0] = setup->offset[1] = -center;

    if (!setup->pretransformed) {
        const RenderViewport *viewport = &state->raster.viewport;
        setup->scale[0] = viewport->width / 2;
        setup->scale[1] = -viewport->height / 2;
        setup->offset[0] += viewport->x + viewport->width / 2;
        setup->offset[1] += viewport->y + viewport->height / 2;
        near_depth = viewport->min_depth;
        far_depth = viewport->max_depth;
    }

    setup->scale[2] = far_depth - near_depth;
    setup->offset[2] = near_depth;
    setup->min_depth = v_clamp(v_float(MIN(near_depth, far_depth)), 0, 1)[0];
    setup->max_depth = v_clamp(v_float(MAX(near_depth, far_depth)), 0, 1)[0];
    setup->min_input_depth = state->raster.unclamped_input_depth ? -FLT_MAX : setup->min_depth;
    setup->max_input_depth = state->raster.unclamped_input_depth ? FLT_MAX : setup->max_depth;
    setup->depth_planes =
        (state->raster.clips_depth ? CLIP_NEAR | CLIP_FAR : 0) | (setup->pretransformed ? 0 : CLIP_NOT_FINITE);
}

static float point_size_or(float size, float otherwise) { return size > 0 ? MIN(size, MAX_POINT_SIZE) : otherwise; }

static void set_up_rasterizer(DrawSetup *setup, const RenderRasterState *raster) {
    bool is_reversed = raster->front_is_counterclockwise;
    setup->front_is_counterclockwise = is_reversed;
    setup->culls_clockwise = raster->cull == (is_reversed ? RENDER_CULL_BACK : RENDER_CULL_FRONT);
    setup->culls_counterclockwise = raster->cull == (is_reversed ? RENDER_CULL_FRONT : RENDER_CULL_BACK);

    setup->last_pixel = raster->last_pixel;
    setup->point_size = point_size_or(raster->point_size, 1);
    setup->min_point_size = point_size_or(raster->min_point_size, 0);
    setup->max_point_size = point_size_or(raster->max_point_size, MAX_POINT_SIZE);
}

static void set_up_samples(DrawSetup *setup, const RenderState *state) {
    const RenderPipelineState *pipeline = &state->pipeline;
    setup->pattern_samples = pipeline_pattern_samples(pipeline, setup->samples);
    setup->merges_samples = setup->pattern_samples > setup->samples;
    memcpy(setup->sample_positions, sample_pattern(setup->pattern_samples), sizeof setup->sample_positions);
    setup->covers_by_sample = setup->pattern_samples > 1 && state->raster.multisample && !pipeline->centers_samples &&
                              setup->kind == PRIMITIVE_TRIANGLE;

    bool ignores_mask = setup->samples == 1 && !state->raster.masks_single_sample;
    setup->sample_mask = ignores_mask ? 1 : low_bits(setup->samples) & ~(uint32_t)state->raster.masked_samples;
    setup->pattern_mask = pipeline->forced_samples ? low_bits(setup->pattern_samples) : setup->sample_mask;
    if (pipeline->shaded_sample) setup->sample_mask &= 1u << (pipeline->shaded_sample - 1);
}

static void set_up_counting(DrawSetup *setup, const Renderer *renderer, const RenderPipelineState *pipeline) {
    setup->counts_samples = renderer->open_queries;
    bool gathers_statistics = renderer->open_queries && renderer->open_statistics;
    setup->counts_pixels = gathers_statistics && pipeline->shaders[IR_PIXEL];
    setup->counts_clipping = gathers_statistics && pipeline->shaded_sample <= 1;
}

/* Fills in the depth bias. The smallest step of a float depth buffer is 2^-23 of the depth's power of two, so a bias in
 * steps has to be scaled for each primitive. An integer depth buffer has the same step everywhere. */
static void set_up_depth_bias(DrawSetup *setup, const RenderRasterState *raster, bool has_triangles) {
    float steps = (float)raster->depth_bias_steps;
    bool is_float = setup->depth_scale == 0;
    DepthBias bias = {.constant = raster->depth_bias + (is_float ? 0 : steps / setup->depth_scale),
                      .slope = raster->slope_bias,
                      .clamp = raster->depth_bias_clamp,
                      .relative = is_float ? steps * 0x1p-23f : 0};

    setup->biases_outlines = has_triangles && setup->kind == PRIMITIVE_LINE && (bias.slope != 0 || bias.relative != 0);
    if (setup->biases_outlines)
        setup->outline_bias = bias;
    else if (has_triangles || !raster->biases_only_triangles)
        setup->bias = bias;
}

/* Changes the setup to draw lines or points as triangles, if they cover an area rather than whole pixels. A copy of the
 * original setup stays in `thin`. Returns false when memory runs out. */
static bool widen_if_asked(DrawSetup *setup, Arena *arena, const RenderState *state) {
    bool has_pattern = setup->pattern_samples > 1 && !state->pipeline.centers_samples;
    bool is_asked = setup->kind == PRIMITIVE_LINE
                        ? state->raster.wide_lines || setup->layout.has_line_segment
                        : setup->kind == PRIMITIVE_POINT && state->raster.points_by_sample && has_pattern;
    if (!is_asked) return true;

    DrawSetup *thin = arena_duplicate(arena, setup, sizeof *setup);
    if (!thin) return false;
    thin->wide = setup;
    setup->thin = thin;

    setup->kind = PRIMITIVE_TRIANGLE;
    setup->covers_by_sample = has_pattern && !setup->layout.has_line_segment;
    setup->culls_clockwise = setup->culls_counterclockwise = setup->front_is_counterclockwise = false;
    return true;
}

const DrawSetup *record_setup(Renderer *renderer, const RenderState *state, bool *has_effect) {
    const RecordingCache *cache = &renderer->cache;
    const Pipeline *pipeline = cache->pipeline;
    DrawSetup *setup = ARENA_NEW(&renderer->pass->arena, DrawSetup, 1);
    if (!setup) return NULL;

    setup->layout = pipeline->layout;
    setup->kind = cache->kind;
    setup->samples = cache->framebuffer.samples;
    set_up_samples(setup, state);
    set_up_counting(setup, renderer, &state->pipeline);
    if (!set_up_tests(setup, renderer, &state->raster)) return NULL;

    uint32_t mode = cpu_enter_float_mode();
    set_up_viewport(setup, state);
    set_up_rasterizer(setup, &state->raster);
    set_up_depth_bias(setup, &state->raster, cache->has_triangles);
    setup->bounds = find_drawn_area(setup, &cache->framebuffer, state);
    cpu_restore_float_mode(mode);

    setup->written_targets = pipeline->written_targets;
    setup->has_side_effects = pipeline->has_side_effects;
    setup->strands = pipeline->has_side_effects ? (uint8_t)pipeline->shaders[IR_PIXEL]->order.strands : 0;
    renderer->pass->is_ordered |= setup->strands != 0;
    setup->needs_shading = setup->written_targets || setup->tests_late || pipeline->has_side_effects;
    setup->occludes = setup->written_targets && pipeline->replaces_color && !pipeline->may_discard &&
                      !setup->tests_late && !pipeline->has_side_effects;
    *has_effect =
        pipeline->has_position && !rasterizer_is_off(state) && !rect_is_empty(setup->bounds) && setup->sample_mask &&
        (setup->written_targets || pipeline->has_side_effects || setup->writes_depth_buffer || renderer->open_queries);
    return widen_if_asked(setup, &renderer->pass->arena, state) ? setup : NULL;
}
