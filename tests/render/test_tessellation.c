/* The tessellator alone, and with its two shaders. */
#include "render/geometry/tessellator.h"
#include "stages.h"
#include <math.h>

enum { MOST_POINTS = 65 * 65 };

static struct {
    float u[MOST_POINTS], v[MOST_POINTS];
    uint32_t indices[6 * MOST_POINTS], point_count, index_count;
} made;

static void make(IrLayout layout, const float factors[TESSELLATION_FACTORS]) {
    PatchTessellation tessellation;
    tessellation_prepare(&tessellation, &layout, factors);
    made.point_count = tessellation.point_count;
    made.index_count = tessellate(&tessellation, &layout, (TessellationPattern){made.u, made.v, made.indices, 0});
}

/* Signed areas sum to the domain's only if no cell is missing, doubled or turned over. */
static void patterns_tile_their_domain(void **state) {
    (void)state;
    for (uint32_t round = 0; round < 400; round++) {
        IrLayout layout = {.domain = IR_DOMAIN_TRIANGLE + round % 2,
                           .partitioning = 1 + round / 2 % 4,
                           .output_primitive = IR_GIVES_CLOCKWISE + round / 8 % 2};
        float factors[TESSELLATION_FACTORS];
        for (size_t i = 0; i < TESSELLATION_FACTORS; i++)
            factors[i] = canvas_uniform(0.01f, round < 100 ? 2 : round < 350 ? 9 : 70);
        make(layout, factors);
        double area = 0;
        uint32_t highest = 0;
        for (const uint32_t *at = made.indices; at < made.indices + made.index_count; at += 3) {
            area += ((double)made.u[at[1]] - made.u[at[0]]) * (made.v[at[2]] - made.v[at[0]]) -
                    ((double)made.u[at[2]] - made.u[at[0]]) * (made.v[at[1]] - made.v[at[0]]);
            for (uint32_t i = 0; i < 3; i++) highest = MAX(highest, at[i]);
        }
        assert_true(area == (layout.domain - 1) * (layout.output_primitive == IR_GIVES_CLOCKWISE ? 1 : -1));
        assert_int_equal(highest + 1, made.point_count);
        assert_true(made.index_count <= 6 * made.point_count);
    }
}

static void fractions_grow_two_short_segments(void **state) {
    (void)state;
    IrLayout layout = {.domain = IR_DOMAIN_LINES, .partitioning = IR_SPLIT_EVEN, .output_primitive = IR_GIVES_LINES};
    make(layout, (const float[TESSELLATION_FACTORS]){1.5f, 3});
    assert_int_equal(made.index_count, 2 * 4 * 2);
    assert_memory_equal(made.u, ((const float[]){0, 0.375f, 0.5f, 0.625f, 1}), 5 * sizeof(float));
    assert_true(made.v[4] == 0 && made.v[5] == 0.5f);
    layout.max_factor = 2;
    make(layout, (const float[TESSELLATION_FACTORS]){1, INFINITY});
    assert_int_equal(made.point_count, 3);
    make(layout, (const float[TESSELLATION_FACTORS]){1, NAN});
    assert_int_equal(made.point_count + made.index_count, 0);
}

#define PATCH \
    "struct Patch { float edges[4] : SV_TessFactor; float inside[2] : SV_InsideTessFactor; float height : HEIGHT; };"

/* Each patch is a column of the canvas. Neighbours agree about their edge, and every seventh is culled. */
static void patches_meet_without_gaps_or_overlaps(void **state) {
    (void)state;
    stages_use(IR_VERTEX, "float main(uint id : SV_VertexID) : LEFT { return id / 2 + id % 2; }");
    stages_use(
        IR_HULL, PATCH
        "struct In { float left : LEFT; }; struct Point { float2 at : AT; };"
        "Patch constants(InputPatch<In, 2> ends, OutputPatch<Point, 3> points, uint id : SV_PrimitiveID) {"
        "    Patch p = {1 + ends[0].left * 1.3, id % 7, 1 + ends[1].left * 1.3, 3, 64 - id, 1 + id, points[2].at.y}; "
        "return p; }"
        "[domain(\"quad\")] [partitioning(\"fractional_odd\")] [outputtopology(\"triangle_cw\")] "
        "[outputcontrolpoints(3)]"
        "[patchconstantfunc(\"constants\")] Point main(InputPatch<In, 2> ends, uint i : SV_OutputControlPointID) {"
        "    Point p = {ends[i % 2].left / 25 - 1, i}; return p; }");
    stages_use(IR_DOMAIN, PATCH
               "struct Point { float2 at : AT; }; [domain(\"quad\")]"
               "float4 main(Patch p, OutputPatch<Point, 3> points, float2 uv : SV_DomainLocation) : SV_Position {"
               "    return float4(points[0].at.x * (1 - uv.x) + points[1].at.x * uv.x, 1 - p.height * uv.y, 0, 1); }");
    stages_use(
        IR_PIXEL,
        "float4 main(float4 at : SV_Position, uint id : SV_PrimitiveID) : SV_Target { return float4(1, id, 0, 0); }");
    canvas.state.raster.cull = RENDER_CULL_BACK;
    canvas_blend(RENDER_ONE, RENDER_ONE);
    RenderQuery *query = stages_begin_query();
    stages_draw((RenderDraw){RENDER_PATCHES + 2, .count = 100, .instances = 2});
    RenderStatistics statistics = stages_end_query(query);
    assert_int_equal(statistics.hull_invocations, 100);
    assert_true(statistics.domain_invocations > 50000);
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) {
        int id = x / 4, times = id % 7 ? 2 : 0;
        assert_int_equal((int)(*picture)[y][x][0], times);
        assert_int_equal((int)(*picture)[y][x][1], times * id);
    }
}

static void a_geometry_shader_takes_the_pieces(void **state) {
    (void)state;
#define TRIANGLE "struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };"
    stages_use_plain_shaders();
    stages_use(
        IR_HULL, TRIANGLE
        "Patch constants() { Patch p = {1, 1, 1, 2}; return p; }"
        "[domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)]"
        "[patchconstantfunc(\"constants\")] Vertex main(InputPatch<Vertex, 3> v, uint i : SV_OutputControlPointID) { "
        "return v[i]; }");
    stages_use(
        IR_DOMAIN, TRIANGLE
        "[domain(\"tri\")] Vertex main(Patch p, OutputPatch<Vertex, 3> v, float3 at : SV_DomainLocation) {"
        "    Vertex o = {v[0].position, v[0].value * at.x + v[1].value * at.y + v[2].value * at.z}; return o; }");
    stages_use(IR_GEOMETRY, "[maxvertexcount(1)] void main(triangle Vertex v[3], inout PointStream<Vertex> s) {"
                            "    Vertex o = v[0]; o.value += v[1].value + v[2].value; s.Append(o); }");
    RenderBuffer *buffer = stages_capture(1, 10);
    const CanvasVertex corners[] = {{.value = {3}}, {.value = {30}}, {.value = {300}}};
    canvas_draw(RENDER_PATCHES + 3, corners, 3);
    canvas_draw(RENDER_TRIANGLES, corners, 3);
    assert_int_equal(render_buffer_filled(buffer), 3 * 16);
    const float sums[] = {441, 414, 144};
    for (size_t i = 0; i < 3; i++) assert_float_equal(float_of_bits(stages_words(buffer)[4 * i]), sums[i], 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGES_TEST(patterns_tile_their_domain), STAGES_TEST(fractions_grow_two_short_segments),
        STAGES_TEST(patches_meet_without_gaps_or_overlaps), STAGES_TEST(a_geometry_shader_takes_the_pieces)};
    return canvas_run_tests(tests, COUNT_OF(tests));
}
