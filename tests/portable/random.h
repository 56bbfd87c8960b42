/* Random Direct3D state. Every number is a whole count of 1/256ths, so making one rounds nothing, and a seed gives
 * the same scene in every floating-point mode. No call takes two random arguments, as C leaves their order open. */
#pragma once
#include "kit.h"

/* From `low` to `high`, both included. */
static inline int random_int(int low, int high) { return low + (int)(random_bits() % (DWORD)(high - low + 1)); }
static inline BOOL one_in(int count) { return random_int(1, count) == 1; }
static inline float random_float(int low, int high) { return random_int(256 * low, 256 * high) / 256.f; }
#define PICK(array) (array)[random_int(0, ARRAYSIZE(array) - 1)]

static inline void random_floats(void *floats, size_t size, int low, int high) {
    for (size_t i = 0; i < size / sizeof(float); i++) ((float *)floats)[i] = random_float(low, high);
}

enum { RANDOM_SAMPLERS = 3 };

/* With `flat`, all are 2D textures. */
void set_random_textures(BOOL flat);
void set_random_stages(void);
void set_random_transforms(void);
void set_random_lights(void);
void set_random_fog(void);
void set_random_rasterizer(void);
void set_random_output(void);
/* Sets constants too. `model` is 1, 2 or 3. */
void set_random_shaders(int model, BOOL with_vertex_shader);

/* Draws a whole scene on a Direct3D 11 device of its own. Gives the size of its pixels, of up to 16 bytes each. */
size_t draw_random_d3d11(int columns, int rows, void *pixels);
