/* Deferred shading, batching and threads must not show: recorded work has the effect of running in order. */
#include "canvas.h"

static CanvasVertex random_vertex(float x, float y, float reach) {
    return (CanvasVertex){
        {x + canvas_uniform(-reach, reach), y + canvas_uniform(-reach, reach), canvas_uniform(0, 1), 1},
        {canvas_uniform(0, 1), canvas_uniform(0, 1), canvas_uniform(0, 1), canvas_uniform(0, 1)}};
}

static void use_random_shader(void) {
    IrBuilder builder;
    uint32_t kind = canvas_random(6);
    canvas_begin_shader(&builder);
    builder.program.inputs[0].centroid = canvas_random(2);
    for (uint32_t i = 0; i < 4; i++) ir_output(&builder, 0, i, ir_input(&builder, 0, i));
    if (kind < 2) IR(&builder, DISCARD, IR(&builder, LT, ir_input(&builder, 0, 0), ir_float(&builder, 0.45f)));
    builder.program.outputs[1].semantic = IR_SEMANTIC(IR_DEPTH, 0);
    if (kind == 2) ir_output(&builder, 1, 0, ir_input(&builder, 0, 1));
    canvas_use_shader(&builder);
}

static void use_random_state(void) {
    RenderRasterState *raster = &canvas.state.raster;
    RenderBlend *blend = &canvas.state.pipeline.blend[0];
    use_random_shader();
    *blend = (RenderBlend){.write_mask = (uint8_t)(canvas_random(4) ? 15 : canvas_random(16))};
    if (!canvas_random(3)) canvas_blend(RENDER_SOURCE_ALPHA, RENDER_INVERSE_SOURCE_ALPHA);
    raster->depth_compare = (uint8_t)(canvas_random(2) ? RENDER_LESS : canvas_random(9));
    raster->writes_depth = canvas_random(4);
    raster->point_size = canvas_uniform(1, 9);
    raster->multisample = true;
    for (int side = 0; side < 2; side++)
        raster->stencil[side] =
            (RenderStencilFace){(uint8_t)(canvas_random(3) ? 0 : 1 + canvas_random(8)), (uint8_t)(1 + canvas_random(8)),
                                (uint8_t)(1 + canvas_random(8)), (uint8_t)(1 + canvas_random(8))};
    raster->stencil_reference = (uint8_t)canvas_random(3);
    raster->stencil_read_mask = raster->stencil_write_mask = 255;
}

static void draw_random_primitives(const CanvasVertex *vertices, uint32_t count, uint32_t sides, uint32_t step) {
    static const RenderTopology lists[] = {0, RENDER_POINTS, RENDER_LINES, RENDER_TRIANGLES};
    for (uint32_t first = 0; first < count; first += step) {
        canvas_draw(lists[sides], vertices + first, step);
        if (step < count) render_finish(canvas.renderer);
    }
}

static void assert_same_pixels(RenderImage *first, RenderImage *second) {
    RenderPixels a = render_image_map((RenderSurface){first, 0, 0}, RENDER_MAP_READ);
    RenderPixels b = render_image_map((RenderSurface){second, 0, 0}, RENDER_MAP_READ);
    assert_true(!memcmp(a.bytes, b.bytes, (size_t)a.slice_pitch * a.depth));
    render_image_release(second);
}

static void check_order(uint32_t samples) {
    enum { DRAWS = 50, VERTICES = 18 };
    static struct {
        RenderState state;
        CanvasVertex vertices[VERTICES];
        uint32_t sides;
    } draws[DRAWS];
    canvas_use_target(FORMAT_B8G8R8A8_UNORM, samples);
    RenderQuery *query = render_query_create(canvas.renderer);
    render_query_begin(query);
    for (uint32_t i = 0; i < DRAWS; i++) {
        use_random_state();
        float x = canvas_uniform(40, 110), y = canvas_uniform(40, 90), reach = canvas_random(2) ? 9 : 120;
        for (uint32_t j = 0; j < VERTICES; j++) draws[i].vertices[j] = random_vertex(x, y, reach);
        draws[i].sides = canvas_random(2) ? 3 : 1 + canvas_random(3);
        draws[i].state = canvas.state;
        draw_random_primitives(draws[i].vertices, VERTICES, draws[i].sides, VERTICES);
        canvas.state.pipeline.shaders[IR_PIXEL] = NULL; /* Kept for the second time. */
    }
    render_query_end(query);
    uint64_t passed = render_query_result(query);

    RenderImage *color = canvas.color, *depth = canvas.depth;
    canvas.color = canvas.depth = NULL;
    canvas_use_target(FORMAT_B8G8R8A8_UNORM, samples);
    render_query_begin(query);
    for (uint32_t i = 0; i < DRAWS; i++) {
        render_shader_release(canvas.state.pipeline.shaders[IR_PIXEL]);
        canvas.state.pipeline = draws[i].state.pipeline;
        canvas.state.raster = draws[i].state.raster;
        draw_random_primitives(draws[i].vertices, VERTICES, draws[i].sides, draws[i].sides);
    }
    render_query_end(query);
    assert_true(passed > 10000);
    assert_int_equal(render_query_result(query), passed);
    render_query_release(query);
    assert_same_pixels(canvas.color, color);
    assert_same_pixels(canvas.depth, depth);
}

static void one_pass_equals_a_pass_for_each_primitive(void **state) {
    (void)state;
    for (uint32_t round = 0; round < 4; round++) check_order(round < 3 ? 1 : 4);
}

/* More points than a pass holds, so that the draw is cut into pieces and passes. */
static void a_huge_draw_keeps_its_order(void **state) {
    enum { POINTS = 26 * CANVAS_WIDTH * CANVAS_HEIGHT };
    static CanvasVertex points[POINTS];
    (void)state;
    for (uint32_t i = 0; i < POINTS; i++) {
        uint32_t row = i / CANVAS_WIDTH % CANVAS_HEIGHT, layer = i / (CANVAS_WIDTH * CANVAS_HEIGHT);
        points[i] =
            (CanvasVertex){{(float)(i % CANVAS_WIDTH), (float)row, 0, 1}, {(float)(layer % 3 == 0), 0, 0, 0.5f}};
    }
    canvas_blend(RENDER_ONE, RENDER_SOURCE_ALPHA);
    canvas_draw(RENDER_POINTS, points, POINTS);
    float wanted = 0;
    for (uint32_t layer = 0; layer < 26; layer++) wanted = wanted / 2 + (float)(layer % 3 == 0);
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) assert_true((*picture)[y][x][0] == wanted);
}

static void draw_point_from(RenderBuffer *buffer, RenderMapMode mode, float x) {
    *(CanvasVertex *)render_buffer_map(buffer, mode) = (CanvasVertex){{x, 0, 0, 1}, {x}};
    render_buffer_unmap(buffer);
    canvas.state.streams[0] = (RenderStream){.buffer = buffer, .stride = sizeof(CanvasVertex)};
    assert_true(render_draw(canvas.renderer, &canvas.state, &(RenderDraw){.topology = RENDER_POINTS, .count = 1}));
}

static void rewriting_or_releasing_a_buffer_leaves_earlier_draws_alone(void **state) {
    (void)state;
    for (uint32_t x = 0; x < CANVAS_WIDTH; x += 4) {
        RenderBuffer *buffer = render_buffer_create(canvas.renderer, x % 8 ? 64 : 1 << 20);
        for (uint32_t i = 0; i < 4; i++)
            draw_point_from(buffer, i % 2 ? RENDER_MAP_DISCARD : RENDER_MAP_WRITE, (float)(x + i));
        render_buffer_release(buffer);
    }
    CanvasPicture *picture = canvas_read();
    for (uint32_t x = 0; x < CANVAS_WIDTH; x++) assert_true((*picture)[0][x][0] == (float)x);
}

static void scattered_indices_and_instances_find_their_vertices(void **state) {
    enum { VERTICES = 30000, USED = CANVAS_WIDTH };
    static CanvasVertex vertices[VERTICES];
    uint32_t indices[3 * USED];
    (void)state;
    for (uint32_t i = 0; i < COUNT_OF(indices); i++) {
        indices[i] = i % USED * 7919 % VERTICES;
        vertices[indices[i]] = (CanvasVertex){{(float)(i % USED), 5, 0, 1}, {1}};
    }
    canvas_blend(RENDER_ONE, RENDER_ONE);
    canvas.state.streams[0] =
        (RenderStream){.memory = vertices, .memory_size = sizeof vertices, .stride = sizeof *vertices};
    RenderDraw draw = {.topology = RENDER_POINTS,
                       .count = COUNT_OF(indices),
                       .instances = 11,
                       .index_size = 4,
                       .index_memory = indices};
    assert_true(render_draw(canvas.renderer, &canvas.state, &draw));
    draw.base_vertex = VERTICES;
    assert_true(render_draw(canvas.renderer, &canvas.state, &draw));
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) assert_true((*picture)[y][x][0] == (y == 5 ? 33 : 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(one_pass_equals_a_pass_for_each_primitive),
        CANVAS_TEST(a_huge_draw_keeps_its_order),
        CANVAS_TEST(rewriting_or_releasing_a_buffer_leaves_earlier_draws_alone),
        CANVAS_TEST(scattered_indices_and_instances_find_their_vertices),
    };
    return canvas_run_tests(tests, COUNT_OF(tests));
}
