/* What the tests of the draw path share. */
#pragma once
#include "support/d3d9.h"

#define STATE(name, value) OK(device, SetRenderState, D3DRS_##name, value)
#define FLOAT_STATE(name, value) STATE(name, bits_of_float(value))
#define STAGE(stage, name, value) OK(device, SetTextureStageState, stage, D3DTSS_##name, value)
#define SAMPLER(sampler, name, value) OK(device, SetSamplerState, sampler, D3DSAMP_##name, value)

/* Binds a square render target with four floats a pixel. */
void use_float_target(UINT size);
/* Reads a pixel of the float target. */
void read_floats(uint32_t x, uint32_t y, float pixel[4]);
/* Fails with `what` unless each component is within the tolerance, which grows with values above 1. */
void assert_floats(const char *what, const float actual[4], const float expected[4], float tolerance);
#define ASSERT_PIXEL(x, y, ...) \
    do { \
        float found[4]; \
        read_floats(x, y, found); \
        assert_floats(#__VA_ARGS__, found, (const float[4]){__VA_ARGS__}, 1e-4f); \
    } while (0)

/* The caller frees the tokens with memory_free. */
DWORD *assemble(const char *source);
/* Sets a vertex or a pixel shader, as the source says. */
void use_shader(const char *source);
void use_declaration(const D3DVERTEXELEMENT9 *elements);
void use_transform(D3DTRANSFORMSTATETYPE which, D3DMATRIX matrix);
D3DMATRIX scaling_then_translation(float scale, float x, float y, float z);
/* Binds a texture that only the device keeps alive. */
void use_texture(DWORD sampler, void *texture);

void clear(void);
/* How many pixels of the back buffer are not 0. */
uint32_t count_lit(void);

/* Random numbers, from a fixed seed. */
uint32_t random_below(uint32_t limit);
float random_between(float low, float high);

/* Defines a test that runs on the fixture's device. */
#define TEST(name) static void name(__attribute__((unused)) void **state)
