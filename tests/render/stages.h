/* The canvas with Direct3D 11's conventions, shaders from HLSL, and resources that go away after each test. */
#pragma once
#include "canvas.h"

/* It starts with no shaders. Vertices are CanvasVertex, in registers 0 and 1. */
int stages_set_up(void **state);
int stages_tear_down(void **state);
#define STAGES_TEST(test) cmocka_unit_test_setup_teardown(test, stages_set_up, stages_tear_down)

/* Binds the source's `main` to the stage, or nothing for null. It may use the struct Vertex { position, value }. */
void stages_use(IrStage stage, const char *source);
/* A vertex shader that passes the position and the value on, and a pixel shader that writes the value. */
void stages_use_plain_shaders(void);
/* Covers the viewport with one triangle, at depth 0.5. The value is (x, y, 0, 1), from -1 to 1 across it. */
void stages_cover(void);
void stages_draw(RenderDraw draw);
void stages_dispatch(uint32_t x, uint32_t y, uint32_t z);

/* `bytes` may be null. */
RenderBuffer *stages_buffer(size_t size, const void *bytes);
RenderImage *stages_image(RenderImageDesc desc);
/* These wait for the contents, which last until the next call that writes them. */
uint32_t *stages_words(RenderBuffer *buffer);
RenderPixels stages_pixels(RenderSurface surface, RenderMapMode mode);
/* Binds a structured buffer of zeros as a UAV. */
RenderBuffer *stages_bind_results(IrStage stage, uint32_t slot, uint32_t count, uint32_t stride);
/* Sends one register of stream 0 to a new buffer of so many vertices, and draws nothing. */
RenderBuffer *stages_capture(uint32_t slot, uint32_t vertices);

RenderQuery *stages_begin_query(void);
/* Ends the query, releases it, and returns its statistics. */
RenderStatistics stages_end_query(RenderQuery *query);
