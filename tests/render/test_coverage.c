/* Which pixels points, lines and triangles cover, against exact references. */
#include "canvas.h"
#include <math.h>
#include <stdlib.h>

enum { ONE = 256, HALF = ONE / 2 };

typedef struct {
    int64_t x, y; /* In subpixels. */
} Point;

static int expected[CANVAS_HEIGHT][CANVAS_WIDTH];

/* Coarse grids make the ties that the rules are about. */
static Point random_point(Point near, uint32_t reach, uint32_t grid) {
    uint32_t steps = reach * ONE / grid;
    return (Point){near.x + ((int64_t)canvas_random(2 * steps + 1) - steps) * grid,
                   near.y + ((int64_t)canvas_random(2 * steps + 1) - steps) * grid};
}

static Point random_pixel(void) {
    return (Point){ONE * canvas_random(CANVAS_WIDTH), ONE * canvas_random(CANVAS_HEIGHT)};
}

static CanvasVertex vertex_at(Point point) {
    return (CanvasVertex){{(float)point.x / ONE, (float)point.y / ONE, 0.5f, 1}, {1, 0, 0, 1}};
}

static void check_counts(void) {
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y)
        if ((*picture)[y][x][0] != (float)expected[y][x])
            fail_msg("pixel %d,%d is drawn %g times, not %d", x, y, (*picture)[y][x][0], expected[y][x]);
    memset(expected, 0, sizeof expected);
    canvas_clear();
}

static int64_t cross(Point from, Point to, Point p) {
    return (to.x - from.x) * (p.y - from.y) - (to.y - from.y) * (p.x - from.x);
}

/* A sample on an edge counts if a tiny step right, or failing that down, takes it inside. */
static bool triangle_covers(const Point corners[3], Point p) {
    int64_t area = cross(corners[0], corners[1], corners[2]), sign = area > 0 ? 1 : -1;
    for (int i = 0; i < 3; i++) {
        Point from = corners[i], to = corners[(i + 1) % 3];
        int64_t side = cross(from, to, p);
        if (!side) side = cross(from, to, (Point){p.x + 1, p.y});
        if (!side) side = cross(from, to, (Point){p.x, p.y + 1});
        if (side * sign <= 0) return false;
    }
    return area;
}

static void check_triangles(Point sample) {
    static const uint32_t reaches[] = {2, 6, 30, 200, 7000}, grids[] = {1, HALF, ONE};
    canvas_blend(RENDER_ONE, RENDER_ONE);
    for (uint32_t round = 0; round < 15; round++) {
        CanvasVertex vertices[3 * 24];
        for (size_t first = 0; first < COUNT_OF(vertices); first += 3) {
            Point center = random_pixel(), corners[3];
            for (size_t i = 0; i < 3; i++)
                vertices[first + i] = vertex_at(
                    corners[i] = random_point(center, reaches[canvas_random(round % 5 + 1)], grids[round % 3]));
            FOR_EACH_PIXEL (x, y)
                expected[y][x] += triangle_covers(corners, (Point){x * ONE + sample.x, y * ONE + sample.y});
        }
        canvas_draw(RENDER_TRIANGLES, vertices, COUNT_OF(vertices));
        check_counts();
    }
}

static void triangles_fill_their_top_and_left_edges(void **state) {
    (void)state;
    check_triangles((Point){0, 0});
}

static void centres_can_lie_at_halves(void **state) {
    (void)state;
    canvas.state.pipeline.whole_centers = false;
    check_triangles((Point){HALF, HALF});
}

static void the_first_of_four_samples_lies_up_and_left(void **state) {
    (void)state;
    canvas_use_target(FORMAT_R32_FLOAT, 4);
    canvas.state.raster.multisample = true;
    check_triangles((Point){-2 * ONE / 16, -6 * ONE / 16});
}

typedef struct {
    int64_t above, below; /* A fraction, with `below` positive. */
    bool is_open;
} Limit;

static int64_t compare(Limit a, Limit b) { return a.above * b.below - b.above * a.below; }

/* Narrows a range of t to where -HALF < start + t * change <= HALF. */
static bool narrow(Limit range[2], int64_t start, int64_t change) {
    if (!change) return start > -HALF && start <= HALF;
    int64_t sign = change > 0 ? 1 : -1;
    Limit open = {(-HALF - start) * sign, change * sign, true}, closed = {(HALF - start) * sign, change * sign, false};
    Limit low = change > 0 ? open : closed, high = change > 0 ? closed : open;
    if (compare(low, range[0]) > 0 || (!compare(low, range[0]) && low.is_open)) range[0] = low;
    if (compare(high, range[1]) < 0 || (!compare(high, range[1]) && high.is_open)) range[1] = high;
    return compare(range[0], range[1]) < 0 || (!compare(range[0], range[1]) && !range[0].is_open && !range[1].is_open);
}

/* Turned by 45 degrees the diamond is a square that has its two lower sides. For steep lines it has its right corner.
 */
static bool meets_diamond(Point from, Point to, Point center, bool is_steep) {
    Point corner = {center.x + HALF, center.y};
    if (is_steep && !cross(from, to, corner) && corner.y >= MIN(from.y, to.y) && corner.y <= MAX(from.y, to.y) &&
        corner.x >= MIN(from.x, to.x) && corner.x <= MAX(from.x, to.x))
        return true;
    int64_t x = from.x - center.x, y = from.y - center.y, dx = to.x - from.x, dy = to.y - from.y;
    Limit range[2] = {{0, 1, false}, {1, 1, false}};
    return narrow(range, y + x, dy + dx) && narrow(range, y - x, dy - dx);
}

static void expect_line(Point from, Point to, bool last_pixel) {
    bool is_steep = llabs(to.y - from.y) > llabs(to.x - from.x);
    for (int64_t y = MAX(MIN(from.y, to.y) / ONE - 1, 0); y < MIN(MAX(from.y, to.y) / ONE + 2, CANVAS_HEIGHT); y++)
        for (int64_t x = MAX(MIN(from.x, to.x) / ONE - 1, 0); x < MIN(MAX(from.x, to.x) / ONE + 2, CANVAS_WIDTH); x++) {
            Point center = {x * ONE, y * ONE};
            expected[y][x] +=
                meets_diamond(from, to, center, is_steep) && (last_pixel || !meets_diamond(to, to, center, is_steep));
        }
}

static void lines_take_the_diamonds_that_they_leave(void **state) {
    static const uint32_t reaches[] = {1, 3, 12, 90, 3000}, grids[] = {1, HALF / 2, HALF, ONE};
    (void)state;
    canvas_blend(RENDER_ONE, RENDER_ONE);
    for (uint32_t round = 0; round < 40; round++) {
        CanvasVertex vertices[2 * 200];
        uint32_t count = reaches[round % 5] > 20 ? 20 : COUNT_OF(vertices);
        canvas.state.raster.last_pixel = round >= 20;
        for (uint32_t i = 0; i < count; i += 2) {
            Point center = random_pixel(), from = random_point(center, reaches[round % 5], grids[round % 4]);
            Point to = random_point(center, reaches[round % 5], grids[round % 4]);
            vertices[i] = vertex_at(from);
            vertices[i + 1] = vertex_at(to);
            expect_line(from, to, canvas.state.raster.last_pixel);
        }
        canvas_draw(RENDER_LINES, vertices, count);
        check_counts();
    }
}

static void points_are_squares_with_their_top_and_left_edges(void **state) {
    (void)state;
    canvas_blend(RENDER_ONE, RENDER_ONE);
    for (int64_t size = ONE; size < 90 * ONE; size += size / ONE * HALF) {
        CanvasVertex vertices[20];
        for (size_t i = 0; i < COUNT_OF(vertices); i++) {
            Point p = random_point(random_pixel(), 20, HALF / 2);
            vertices[i] = vertex_at(p);
            FOR_EACH_PIXEL (x, y)
                expected[y][x] += 2 * (x * ONE - p.x) >= -size && 2 * (x * ONE - p.x) < size &&
                                  2 * (y * ONE - p.y) >= -size && 2 * (y * ONE - p.y) < size;
        }
        canvas.state.raster.point_size = (float)size / ONE;
        canvas_draw(RENDER_POINTS, vertices, COUNT_OF(vertices));
        check_counts();
    }
}

enum { RINGS = 9, SIDES = 14 };

/* A crumpled ball around the eye, so that every ray meets it once. Its radius is about 1. */
static void make_ball(CanvasVertex *triangles, float zoom, float near_plane) {
    CanvasVertex grid[RINGS + 1][SIDES];
    float tilt = canvas_uniform(0, 6.3f),
          plane[3] = {canvas_uniform(-1, 1), canvas_uniform(-1, 1), canvas_uniform(-0.1f, 0.1f)};
    for (int i = 0; i < (RINGS + 1) * SIDES; i++) {
        int ring = i / SIDES, side = i % SIDES;
        bool is_pole = ring == 0 || ring == RINGS;
        float down = 3.14159265f * ((float)ring + (is_pole ? 0 : canvas_uniform(-0.1f, 0.1f))) / RINGS;
        float around = 6.2831853f * ((float)side + canvas_uniform(-0.1f, 0.1f)) / SIDES,
              radius = canvas_uniform(0.7f, 1.4f);
        float x = radius * sinf(down) * cosf(around), up = radius * cosf(down),
              ahead = radius * sinf(down) * sinf(around);
        float y = up * cosf(tilt) - ahead * sinf(tilt), z = up * sinf(tilt) + ahead * cosf(tilt);
        CanvasVertex vertex = {{x * zoom, y * zoom, z - near_plane, z},
                               {1, 0, 0, x * plane[0] + y * plane[1] + z * plane[2] / zoom}};
        grid[ring][side] = is_pole && side ? grid[ring][0] : vertex;
    }
    for (int i = 0; i < 6 * RINGS * SIDES; i++)
        triangles[i] = grid[i / 6 / SIDES + "001011"[i % 6] - '0'][(i / 6 + "010110"[i % 6] - '0') % SIDES];
}

static void expect_once_everywhere(void) {
    FOR_EACH_PIXEL (x, y) expected[y][x] = 1;
    check_counts();
}

/* Narrow views need the guard band, and very wide ones the near plane. */
static void meshes_have_no_cracks_and_no_overlaps(void **state) {
    static const float zooms[] = {0.02f, 0.3f, 1, 8, 500, 30000};
    CanvasVertex ball[6 * RINGS * SIDES];
    (void)state;
    canvas.state.pipeline.pretransformed = false;
    canvas_blend(RENDER_ONE, RENDER_ONE);
    for (uint32_t round = 0; round < 60; round++) {
        canvas.state.raster.clips_depth = round % 4;
        make_ball(ball, zooms[round % 6], 0.003f);
        canvas_draw(RENDER_TRIANGLES, ball, COUNT_OF(ball));
        expect_once_everywhere();
    }
}

static void the_two_sides_of_a_clip_plane_meet(void **state) {
    CanvasVertex ball[6 * RINGS * SIDES];
    (void)state;
    canvas.state.pipeline.pretransformed = false;
    canvas.state.pipeline.clip_distances = 1;
    canvas.state.raster.clips_depth = true;
    canvas_blend(RENDER_ONE, RENDER_ONE);
    for (uint32_t round = 0; round < 20; round++) {
        make_ball(ball, round % 2 ? 1 : 0.4f, 0.003f);
        canvas_draw(RENDER_TRIANGLES, ball, COUNT_OF(ball));
        uint32_t covered = 0;
        CanvasPicture *half = canvas_read();
        FOR_EACH_PIXEL (x, y) covered += (*half)[y][x][0] > 0;
        assert_in_range(covered, 1, CANVAS_WIDTH * CANVAS_HEIGHT - 1);
        for (size_t i = 0; i < COUNT_OF(ball); i++) ball[i].value[3] = -ball[i].value[3];
        canvas_draw(RENDER_TRIANGLES, ball, COUNT_OF(ball));
        expect_once_everywhere();
    }
}

static void wild_coordinates_spare_the_other_primitives(void **state) {
    static const float wild[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 1e-40f, 0, -1, 1e9f, 0.3f, 70};
    (void)state;
    for (uint32_t round = 0; round < 48; round++) {
        CanvasVertex vertices[60];
        for (size_t i = 0; i < 8 * COUNT_OF(vertices); i++)
            (i % 8 < 4 ? vertices[i / 8].position : vertices[i / 8].value)[i % 4] = wild[canvas_random(COUNT_OF(wild))];
        canvas.state.pipeline.pretransformed = round / 6 % 2;
        canvas.state.raster.clips_depth = round / 12 % 2;
        canvas.state.pipeline.clip_distances = round / 24 % 2;
        canvas.state.raster.fill = (uint8_t)(RENDER_FILL_POINTS + canvas_random(3));
        canvas_draw(RENDER_POINTS + round % 6, vertices, COUNT_OF(vertices));
    }
    canvas.state.raster.fill = RENDER_FILL_SOLID;
    canvas_fill(0.5f, (float[]){1, 0, 0, 1}, (float[]){1, 0, 0, 1});
    expect_once_everywhere();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(triangles_fill_their_top_and_left_edges),
        CANVAS_TEST(centres_can_lie_at_halves),
        CANVAS_TEST(the_first_of_four_samples_lies_up_and_left),
        CANVAS_TEST(lines_take_the_diamonds_that_they_leave),
        CANVAS_TEST(points_are_squares_with_their_top_and_left_edges),
        CANVAS_TEST(meshes_have_no_cracks_and_no_overlaps),
        CANVAS_TEST(the_two_sides_of_a_clip_plane_meet),
        CANVAS_TEST(wild_coordinates_spare_the_other_primitives),
    };
    return canvas_run_tests(tests, COUNT_OF(tests));
}
