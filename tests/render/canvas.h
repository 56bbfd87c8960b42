/* A renderer with one target and a depth buffer, and short ways to draw on it and to read it. */
#pragma once
#include "ir/builder.h"
#include "render/render.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Three tiles and a part across, two and a part down. */
enum { CANVAS_WIDTH = 200, CANVAS_HEIGHT = 135, CANVAS_VALUE = IR_SEMANTIC(IR_FIRST_USAGE, 0) };

/* The vertex shader passes the position and the value on. The value's w is also the first clip distance. */
typedef struct {
    float position[4], value[4];
} CanvasVertex;

typedef struct {
    Renderer *renderer;
    RenderState state;
    RenderImage *color, *depth;
} Canvas;

/* It starts with a target of four floats that is all 0, depth 1 but no test, pixel centres at whole numbers,
 * pretransformed vertices, and a pixel shader that writes the value. */
extern Canvas canvas;

/* Runs the tests with each instruction set that this processor has. */
int canvas_run_tests(const struct CMUnitTest *tests, size_t count);
int canvas_set_up(void **state);
int canvas_tear_down(void **state);
#define CANVAS_TEST(test) cmocka_unit_test_setup_teardown(test, canvas_set_up, canvas_tear_down)

void canvas_use_target(Format format, uint32_t samples);
void canvas_clear(void);
/* Begins a pixel shader whose input 0 is the value and whose output 0 is the first target. */
void canvas_begin_shader(IrBuilder *builder);
void canvas_use_shader(IrBuilder *builder);
/* Sets the first target's colour and alpha equations. */
void canvas_blend(RenderBlendFactor source, RenderBlendFactor target);

/* Draws with the whole state marked as dirty. */
void canvas_draw(RenderTopology topology, const CanvasVertex *vertices, uint32_t count);
/* Covers the target. The value goes from `low` at the top left pixel to `high` a target's size further, in x and y. */
void canvas_fill(float depth, const float low[4], const float high[4]);
/* The first sample of each pixel, as floats, until the next call. */
typedef float CanvasPicture[CANVAS_HEIGHT][CANVAS_WIDTH][4];
CanvasPicture *canvas_read(void);

#define FOR_EACH_PIXEL(x, y) \
    for (int y = 0; y < CANVAS_HEIGHT; y++) \
        for (int x = 0; x < CANVAS_WIDTH; x++)

/* Seeded anew for each test. */
uint32_t canvas_random(uint32_t limit);
float canvas_uniform(float low, float high);
