/* What the tests of the fixed stages share: a target of floats, and vertices that are given in pixels. */
#pragma once
#include "d3d11/rig.h"
#include <math.h>

/* Vertices leave out their last members, which are then 0. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define TOPOLOGY(name) D3D11_PRIMITIVE_TOPOLOGY_##name
#define assert_near(value, expected) assert_true(scene_is_near(value, expected, 1e-4f))

typedef struct {
    float x, y, z, w; /* x and y are in pixels, and z is the depth. A w of 0 means 1. */
    float value[4];   /* The vertex shader's `value`. */
} SceneVertex;

/* Binds a new target of four floats that is full of zeros, and no depth buffer. */
void scene_target(UINT samples, UINT quality);
/* Binds a new depth buffer beside that target, cleared to these values. */
ID3D11Resource *scene_depth(DXGI_FORMAT format, float depth, UINT8 stencil);
void scene_clear(void);
/* Reads the target. scene_pixels[y][x][sample] is valid until the next call. */
void scene_read(void);
extern float scene_pixels[SIDE][SIDE][8][4];
/* Reads the target, and returns the sum of red over all its samples. */
float scene_sum(void);

/* Binds a vertex shader that outputs the position, and then `outputs`, which `body` sets from `value`. */
void scene_vertex_shader(const char *outputs, const char *body);
/* Binds a pixel shader that has the position `at`, and then `inputs`. It returns a float4. */
void scene_pixel_shader(const char *inputs, const char *body);
/* A FillMode or CullMode of 0 means solid and none. */
void scene_rasterizer(D3D11_RASTERIZER_DESC1 desc);
void scene_blend(D3D11_RENDER_TARGET_BLEND_DESC1 desc, const float *factor);
void scene_blend_by_adding(void);
void scene_depth_state(D3D11_DEPTH_STENCIL_DESC desc, UINT reference);

void scene_draw(D3D11_PRIMITIVE_TOPOLOGY topology, const SceneVertex *vertices, UINT count);
#define DRAW(topology, ...) \
    scene_draw(TOPOLOGY(topology), (SceneVertex[]){__VA_ARGS__}, \
               sizeof(SceneVertex[]){__VA_ARGS__} / sizeof(SceneVertex))
/* Draws a clockwise triangle over the whole target. */
void scene_cover(float depth);

ID3D11Asynchronous *scene_begin_query(D3D11_QUERY type);
void scene_end_query(ID3D11Asynchronous *query, void *result);
UINT64 scene_end_occlusion(ID3D11Asynchronous *query);
bool scene_is_near(float value, float expected, float tolerance);

/* A SCENE_TEST starts with such a target of one sample, no culling, and shaders that draw white. */
int scene_set_up(void **state);
#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, scene_set_up, rig_tear_down)
