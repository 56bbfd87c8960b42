/* Topologies, geometry shaders, stream output, and the choice of layers and viewports. */
#include "stages.h"

/* The value is the vertex's number, the instance's, and 0. */
static void use_numbered_vertices(void) {
    stages_use(IR_VERTEX, "Vertex main(uint id : SV_VertexID, uint instance : SV_InstanceID) {"
                          "    Vertex v = {float4(0, 0, 0, 1), float4(id, instance, 0, 0)}; return v; }");
}

static void check_order(RenderDraw draw, const char *expected) {
    RenderBuffer *buffer = stages_capture(1, 64);
    stages_draw(draw);
    char order[65] = {0};
    for (size_t i = 0; i < render_buffer_filled(buffer) / 16; i++)
        order[i] = "0123456789"[(int)float_of_bits(stages_words(buffer)[4 * i])];
    assert_string_equal(order, expected);
}

static void topologies_unfold_to_lists(void **state) {
    (void)state;
    use_numbered_vertices();
    check_order((RenderDraw){RENDER_LINE_STRIP, .count = 4}, "011223");
    check_order((RenderDraw){RENDER_TRIANGLE_STRIP, .count = 5}, "012132234");
    check_order((RenderDraw){RENDER_LINES_ADJACENT, .count = 9}, "1256");
    check_order((RenderDraw){RENDER_LINE_STRIP_ADJACENT, .count = 5}, "1223");
    check_order((RenderDraw){RENDER_TRIANGLES_ADJACENT, .count = 7}, "024");
    check_order((RenderDraw){RENDER_TRIANGLE_STRIP_ADJACENT, .count = 10}, "024264468");
    const uint16_t indices[] = {9, 0, 1, 2, 3, 0xffff, 4, 5, 0xffff, 0xffff, 6, 7, 8};
    check_order((RenderDraw){RENDER_TRIANGLE_STRIP, 0, 99, 1, 2, stages_buffer(sizeof indices, indices),
                             .index_offset = 2, .restarts = true},
                "012132678");
    stages_use(IR_GEOMETRY, "[maxvertexcount(6)] void main(triangleadj Vertex v[6], inout PointStream<Vertex> s) {"
                            "    [loop] for (uint i = 0; i < 7; i++) s.Append(v[i]); }");
    check_order((RenderDraw){RENDER_TRIANGLE_STRIP_ADJACENT, .count = 10}, "012643256840426987");
    stages_use(IR_GEOMETRY, "[maxvertexcount(10)] void main(point Vertex v[1], inout TriangleStream<Vertex> s) {"
                            "    for (uint i = 0; i < 10; i++) { Vertex o = v[0]; o.value.x = i; s.Append(o); if (i == "
                            "4 || i == 6) s.RestartStrip(); } }");
    check_order((RenderDraw){RENDER_POINTS, .count = 1}, "012132234789");
}

static void far_apart_indices_keep_their_own_vertices(void **state) {
    (void)state;
    enum { COUNT = 900 };
    uint32_t indices[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) indices[i] = canvas_random(40) * 37 + (canvas_random(3) << 16);
    use_numbered_vertices();
    RenderBuffer *buffer = stages_capture(1, COUNT);
    stages_draw((RenderDraw){RENDER_TRIANGLES, 0, COUNT, 1, 4, .indices = stages_buffer(sizeof indices, indices)});
    const float *values = (const float *)stages_words(buffer);
    for (uint32_t i = 0; i < COUNT; i++) assert_int_equal(values[4 * i], indices[i]);
}

/* Enough to fill the geometry stage's memory more than once. */
static void amplified_output_stays_in_order(void **state) {
    (void)state;
    enum { POINTS = 3000, INSTANCES = 2, EACH = 3 * 2, ROOM = POINTS * INSTANCES * EACH - 1000 };
    use_numbered_vertices();
    stages_use(
        IR_GEOMETRY,
        "[instance(3)] [maxvertexcount(40)]"
        "void main(point Vertex v[1], uint id : SV_PrimitiveID, uint n : SV_GSInstanceID, inout PointStream<Vertex> s) "
        "{"
        "    for (uint i = 0; i < 2; i++) { Vertex o = v[0]; o.value.zw = float2(id, 2 * n + i); s.Append(o); } }");
    RenderBuffer *buffer = stages_capture(1, ROOM);
    RenderQuery *query = stages_begin_query();
    stages_draw((RenderDraw){RENDER_POINTS, .count = POINTS, .instances = INSTANCES});
    RenderStatistics statistics = stages_end_query(query);
    assert_int_equal(statistics.geometry_invocations, POINTS * INSTANCES * 3);
    assert_int_equal(statistics.geometry_primitives, POINTS * INSTANCES * EACH);
    assert_int_equal(statistics.needed[0], POINTS * INSTANCES * EACH);
    assert_int_equal(statistics.written[0], ROOM);
    assert_int_equal(statistics.clipper_inputs, 0);
    const float *values = (const float *)stages_words(buffer);
    for (uint32_t i = 0; i < 4 * ROOM; i++) {
        uint32_t point = i / 4 / EACH, expected[] = {point % POINTS, point / POINTS, point % POINTS, i / 4 % EACH};
        assert_int_equal((uint32_t)values[i], expected[i % 4]);
    }
}

static void streams_have_buffers_of_their_own(void **state) {
    (void)state;
    use_numbered_vertices();
    stages_use(IR_GEOMETRY,
               "struct Extra { float2 pair : PAIR; }; [maxvertexcount(2)]"
               "void main(point Vertex v[1], inout PointStream<Extra> first, inout PointStream<Vertex> second) {"
               "    Extra e = {5, v[0].value.x}; if (v[0].value.x != 1) first.Append(e); second.Append(v[0]); }");
    stages_use(IR_PIXEL, "float4 main(Vertex v) : SV_Target { return v.value.x; }");
    const RenderOutputEntry entries[] = {{0, 0, 1, 1, 2, 4}, {1, 1, 0, 1, 0, 0}};
    RenderStreamOutput output = {entries, 2, {4, 0, 8}, {1, 0, 0}, 1};
    RenderStages *stages = &canvas.state.stages;
    stages->stream_output = &output;
    stages->output_buffers[0] = stages_buffer(16, NULL);
    stages->output_buffers[2] = stages_buffer(16, (const float[]){9, 9, 9, 9});
    render_buffer_set_filled(stages->output_buffers[0], 4);
    stages_draw((RenderDraw){RENDER_POINTS, .count = 3});
    assert_memory_equal(stages_words(stages->output_buffers[0]), ((const float[]){0, 0, 1, 2}), 16);
    assert_memory_equal(stages_words(stages->output_buffers[2]), ((const float[]){9, 0, 9, 2}), 16);
    assert_true((*canvas_read())[CANVAS_HEIGHT / 2][CANVAS_WIDTH / 2 - 1][0] == 2);
}

/* The blend halves what is there, so the result tells the order. */
static void primitives_choose_layers_and_viewports(void **state) {
    (void)state;
    RenderImage *layers = stages_image((RenderImageDesc){FORMAT_R32_FLOAT, 100, 1, .layers = 4});
    canvas.state.targets = (RenderTargets){.colors[0] = {layers, 0, 1}, .layers = 3};
    canvas.state.raster.blend_color[0] = 0.5f;
    canvas_blend(RENDER_ONE, RENDER_BLEND_COLOR);
    stages_use_plain_shaders();
    use_numbered_vertices();
    stages_use(
        IR_GEOMETRY,
        "struct Out { Vertex v; uint layer : SV_RenderTargetArrayIndex; uint port : SV_ViewportArrayIndex; };"
        "[maxvertexcount(3)] void main(point Vertex v[1], uint id : SV_PrimitiveID, inout TriangleStream<Out> s) {"
        "    for (uint i = 0; i < 3; i++) {"
        "        Out o = {float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1), v[0].value, id % 4, id % 3 * 8}; "
        "s.Append(o); } }");
    for (int overlap = 0; overlap <= 20; overlap += 20) {
        canvas.state.stages.viewports[0] = (RenderViewport){0, 0, 50 + (float)overlap, 1, 0, 1};
        canvas.state.stages.viewports[8] = (RenderViewport){50, 0, 50, 1, 0, 1};
        assert_true(
            render_clear(canvas.renderer, &canvas.state.targets, &(RenderClear){{0, 0, 100, 1}, 1, .color = {64}}));
        stages_draw((RenderDraw){RENDER_POINTS, .count = 20});
        for (uint32_t layer = 0; layer < 4; layer++) {
            const float *row = (const float *)stages_pixels((RenderSurface){layers, 0, layer}, RENDER_MAP_READ).bytes;
            for (int x = 0; x < 100; x++) {
                float expected = layer ? 64 : 0;
                for (uint32_t id = 0; id < 20; id++)
                    if (id % 4 % 3 + 1 == layer && (id % 3 == 1 ? x >= 50 : x < 50 + overlap))
                        expected = expected / 2 + (float)id;
                assert_true(row[x] == expected);
            }
        }
    }
}

static void check_numbered_pixels(uint32_t count, float scale) {
    CanvasPicture *picture = canvas_read();
    for (uint32_t i = 0; i < count; i++)
        assert_true((*picture)[i / CANVAS_WIDTH][i % CANVAS_WIDTH][0] == scale * (float)i);
    canvas_clear();
}

static void pixels_know_their_primitive(void **state) {
    (void)state;
    enum { COUNT = 5000 };
    stages_use(IR_VERTEX,
               "Vertex main(uint id : SV_VertexID) { float2 at = float2(id / 3 % 200, id / 600) + 1.5 * (id % 3 == "
               "uint2(1, 2));"
               "    Vertex v = {float4(at / float2(100, -67.5) + float2(-1, 1), 0, 1), (float4)0}; return v; }");
    stages_use(IR_PIXEL, "float4 main(Vertex v, uint id : SV_PrimitiveID) : SV_Target { return id; }");
    stages_draw((RenderDraw){RENDER_TRIANGLES, .count = 3 * COUNT});
    check_numbered_pixels(COUNT, 1);
    stages_draw((RenderDraw){RENDER_TRIANGLES, .count = 3 * 10, .instances = 3});
    check_numbered_pixels(10, 1);

    static uint32_t cut[4 * COUNT];
    for (uint32_t i = 0; i < 4 * COUNT; i++) cut[i] = i % 4 == 3 ? UINT32_MAX : i / 4 * 3 + i % 4;
    stages_draw((RenderDraw){RENDER_TRIANGLE_STRIP, 0, 4 * COUNT, 2, 4, .index_memory = cut, .restarts = true});
    check_numbered_pixels(COUNT, 1);

    stages_use(
        IR_GEOMETRY,
        "struct Out { Vertex v; uint id : SV_PrimitiveID; };"
        "[maxvertexcount(3)] void main(triangle Vertex v[3], uint id : SV_PrimitiveID, inout TriangleStream<Out> s) {"
        "    for (uint i = 0; i < 3; i++) { Out o = {v[i], 2 * id}; s.Append(o); } }");
    RenderBuffer *arguments = stages_buffer(20, (const uint32_t[]){0, 3 * COUNT, 1, 0, 0});
    canvas.state.dirty = RENDER_DIRTY_ALL;
    assert_true(render_draw_indirect(canvas.renderer, &canvas.state, &(RenderDraw){.topology = RENDER_TRIANGLES},
                                     arguments, 4));
    check_numbered_pixels(COUNT, 2);
}

static void the_first_instance_moves_streams_but_not_ids(void **state) {
    (void)state;
    const float numbers[] = {10, 11, 12, 13};
    canvas.state.pipeline.elements[0].format = FORMAT_R32_FLOAT;
    canvas.state.streams[0] = (RenderStream){stages_buffer(sizeof numbers, numbers), .stride = 4, .instance_step = 2};
    stages_use(IR_VERTEX,
               "float4 main(float number : NUMBER, uint id : SV_InstanceID) : VALUE { return number + 100 * id; }");
    RenderBuffer *buffer = stages_capture(0, 5);
    stages_draw((RenderDraw){RENDER_POINTS, .count = 1, .instances = 5, .first_instance = 2});
    const float expected[] = {12, 112, 213, 313, 400};
    for (size_t i = 0; i < 5; i++) assert_true(float_of_bits(stages_words(buffer)[4 * i]) == expected[i]);
}

static void a_failed_allocation_spoils_only_its_own_call(void **state) {
    (void)state;
    RenderImage *layers = stages_image((RenderImageDesc){FORMAT_R32_FLOAT, 1, 1, .layers = 2});
    canvas.state.targets = (RenderTargets){.colors[0].image = layers, .layers = 2};
    canvas.state.raster.viewport = (RenderViewport){0, 0, 1, 1, 0, 1};
    stages_use_plain_shaders();
    use_numbered_vertices();
    float *pixel = (float *)stages_pixels((RenderSurface){layers, 0, 1}, RENDER_MAP_WRITE).bytes;
    uint32_t failures = 0;
    for (size_t nth = 1, left = 0; !left; nth++) {
        stages_use(IR_GEOMETRY, "struct Out { Vertex v; uint layer : SV_RenderTargetArrayIndex; };"
                                "[maxvertexcount(1)] void main(point Vertex v[1], inout PointStream<Out> s) { Out o = "
                                "{v[0], 1}; s.Append(o); }");
        memory_fail_nth(nth);
        canvas.state.dirty = RENDER_DIRTY_ALL;
        assert_true(render_draw(canvas.renderer, &canvas.state, &(RenderDraw){RENDER_POINTS, .count = 1}));
        render_finish(canvas.renderer);
        left = memory_fail_nth(0);
        failures += !left;
        stages_draw((RenderDraw){RENDER_POINTS, .count = (uint32_t)nth + 1});
        render_finish(canvas.renderer);
        assert_true(*pixel == (float)nth);
    }
    assert_true(failures > 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {STAGES_TEST(topologies_unfold_to_lists),
                                       STAGES_TEST(far_apart_indices_keep_their_own_vertices),
                                       STAGES_TEST(amplified_output_stays_in_order),
                                       STAGES_TEST(streams_have_buffers_of_their_own),
                                       STAGES_TEST(primitives_choose_layers_and_viewports),
                                       STAGES_TEST(a_failed_allocation_spoils_only_its_own_call),
                                       STAGES_TEST(pixels_know_their_primitive),
                                       STAGES_TEST(the_first_instance_moves_streams_but_not_ids)};
    return canvas_run_tests(tests, COUNT_OF(tests));
}
