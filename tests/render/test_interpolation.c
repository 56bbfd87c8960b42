/* Varyings against references in doubles. */
#include "canvas.h"
#include <math.h>

static double determinant(const double a[3], const double b[3], const double c[3]) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* Where the ray through a point on the screen meets the triangle's plane. This needs no clipping. */
static double value_at(const CanvasVertex triangle[3], double x, double y, bool is_screen_linear) {
    double corners[3][3], ray[3] = {x, y, 1}, sum = 0, total = 0;
    for (int i = 0; i < 3; i++) {
        const float *p = triangle[i].position;
        double w = canvas.state.pipeline.pretransformed ? 1 / (double)p[3] : p[3];
        corners[i][0] = canvas.state.pipeline.pretransformed ? p[0] * w : (p[0] + w) * CANVAS_WIDTH / 2;
        corners[i][1] = canvas.state.pipeline.pretransformed ? p[1] * w : (w - p[1]) * CANVAS_HEIGHT / 2;
        corners[i][2] = w;
    }
    for (int i = 0; i < 3; i++) {
        double weight =
            determinant(ray, corners[(i + 1) % 3], corners[(i + 2) % 3]) * (is_screen_linear ? corners[i][2] : 1);
        sum += weight * triangle[i].value[0];
        total += weight;
    }
    return sum / total;
}

/* Snapping moves a corner by up to 1/512 of a pixel each way, so a value may be that of a point so far off. */
static uint32_t check_triangle(const CanvasVertex triangle[3], bool is_screen_linear) {
    uint32_t checked = 0;
    canvas_clear();
    canvas_draw(RENDER_TRIANGLES, triangle, 3);
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) {
        if ((*picture)[y][x][1] == 0) continue;
        double exact = value_at(triangle, x, y, is_screen_linear);
        double slack = fabs(value_at(triangle, x + 1.0 / 256, y, is_screen_linear) - exact) +
                       fabs(value_at(triangle, x, y + 1.0 / 256, is_screen_linear) - exact) + 2e-5 * (1 + fabs(exact));
        if (!(fabs((*picture)[y][x][0] - exact) <= slack))
            fail_msg("pixel %d,%d is %.7f, not %.7f", x, y, (*picture)[y][x][0], exact);
        assert_true((*picture)[y][x][1] == 0.3f);
        checked++;
    }
    return checked;
}

static void check_random_triangles(bool is_screen_linear) {
    uint32_t checked = 0;
    canvas.state.raster.clips_depth = true;
    for (uint32_t round = 0; round < 40; round++) {
        CanvasVertex triangle[3];
        canvas.state.pipeline.pretransformed = round % 2;
        for (int i = 0; i < 3; i++) {
            float w = canvas_uniform(round % 4 ? 0.3f : -2, 6);
            triangle[i] = (CanvasVertex){{canvas_uniform(-3, 3), canvas_uniform(-3, 3), 1.2f * w - 0.9f, w},
                                         {canvas_uniform(0, 1), 0.3f}};
            if (round % 2)
                memcpy(triangle[i].position,
                       (float[]){canvas_uniform(-50, 250), canvas_uniform(-50, 180), canvas_uniform(-0.4f, 1.4f), w},
                       16);
        }
        checked += check_triangle(triangle, is_screen_linear);
    }
    assert_true(checked > 30000);
}

static void triangles_are_perspective_correct_before_and_after_clipping(void **state) {
    (void)state;
    check_random_triangles(false);
}

static void varyings_can_be_linear_on_the_screen(void **state) {
    IrBuilder builder;
    (void)state;
    canvas_begin_shader(&builder);
    builder.program.inputs[0].interpolation = IR_SCREEN_LINEAR;
    for (uint32_t i = 0; i < 4; i++) ir_output(&builder, 0, i, ir_input(&builder, 0, i));
    canvas_use_shader(&builder);
    check_random_triangles(true);
}

static void lines_are_weighted_along_their_major_axis(void **state) {
    (void)state;
    for (uint32_t round = 0; round < 30; round++) {
        CanvasVertex ends[2];
        for (int i = 0; i < 2; i++)
            ends[i] = (CanvasVertex){
                {(float)canvas_random(CANVAS_WIDTH), (float)canvas_random(CANVAS_HEIGHT), 0, canvas_uniform(0.2f, 4)},
                {(float)i, 1}};
        canvas_clear();
        canvas_draw(RENDER_LINES, ends, 2);
        const float *from = ends[0].position, *to = ends[1].position;
        int axis = fabsf(to[1] - from[1]) > fabsf(to[0] - from[0]), checked = 0;
        CanvasPicture *picture = canvas_read();
        FOR_EACH_PIXEL (x, y) {
            if ((*picture)[y][x][1] == 0) continue;
            double t = ((axis ? y : x) - (double)from[axis]) / (to[axis] - from[axis]);
            assert_true(fabs((*picture)[y][x][0] - t * to[3] / (t * to[3] + (1 - t) * from[3])) < 1e-4);
            checked++;
        }
        assert_int_equal(checked, fabsf(to[axis] - from[axis]));
    }
}

static void flat_inputs_come_from_the_first_vertex_even_if_that_is_clipped(void **state) {
    const CanvasVertex triangle[] = {{{0, 0, -1, 1}, {7}}, {{300, 0, 1, 1}, {8}}, {{0, 300, 1, 1}, {9}}};
    (void)state;
    canvas.state.raster.clips_depth = true;
    canvas.state.pipeline.flat_inputs = 1;
    canvas_draw(RENDER_TRIANGLES, triangle, 3);
    CanvasPicture *picture = canvas_read();
    assert_true((*picture)[10][10][0] == 0 && (*picture)[100][100][0] == 7);
}

static void wrapped_components_go_the_short_way(void **state) {
    (void)state;
    canvas.state.pipeline.wrapped_components[0] = 1;
    canvas_fill(0, (float[]){0.9f, 0.9f, 0, 0}, (float[]){0.1f, 0.1f, 0, 0});
    const float *pixel = (*canvas_read())[27][50];
    assert_float_equal(pixel[0], 0.95f, 1e-5f);
    assert_float_equal(pixel[1], 0.74f, 1e-5f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(triangles_are_perspective_correct_before_and_after_clipping),
        CANVAS_TEST(varyings_can_be_linear_on_the_screen),
        CANVAS_TEST(lines_are_weighted_along_their_major_axis),
        CANVAS_TEST(flat_inputs_come_from_the_first_vertex_even_if_that_is_clipped),
        CANVAS_TEST(wrapped_components_go_the_short_way),
    };
    return canvas_run_tests(tests, COUNT_OF(tests));
}
