/* HLSL's noise(): the gradient noise of Perlin and Hoffert, "Hypertexture" (1989). It repeats every 256 units.
 *
 * Its gradients and their order are drawn from the random numbers of Microsoft's C library, which gives the values of
 * Microsoft's D3DX, and so the same wood and marble. */
#include "base/system/thread.h"
#include "bytecode/effect/expression.h"
#include <math.h>

enum { PERIOD = 256 };

/* The tables repeat for a second period, so that a sum of two indices needs no wrapping. */
static uint8_t order[2 * PERIOD + 1];
static float gradients[2 * PERIOD + 1][3];

static uint32_t next_random(uint32_t *state) {
    *state = *state * 214013 + 2531011;
    return *state >> 16 & 0x7fff;
}

static void draw_direction(uint32_t *state, float direction[3]) {
    float square;
    do {
        square = 0;
        for (int i = 0; i < 3; i++) {
            direction[i] = (float)(next_random(state) % (2 * PERIOD)) / PERIOD - 1;
            square += direction[i] * direction[i];
        }
    } while (square > 1);
    for (int i = 0; i < 3; i++) direction[i] /= sqrtf(square);
}

static void make_tables(void) {
    uint32_t state = 1;
    for (int i = 0; i < PERIOD; i++) {
        draw_direction(&state, gradients[i]);
        order[i] = (uint8_t)i;
    }

    /* The shuffle starts one past the end, as the paper's does. */
    for (int i = PERIOD; i > 0; i -= 2) {
        uint32_t other = next_random(&state) % PERIOD;
        uint8_t swapped = order[i];
        order[i] = order[other];
        order[other] = swapped;
    }

    for (int i = PERIOD; i <= 2 * PERIOD; i++) {
        order[i] = order[i - PERIOD];
        memcpy(gradients[i], gradients[i - PERIOD], sizeof *gradients);
    }
}

/* Where a coordinate lies between two lattice points. */
typedef struct {
    uint32_t cell;
    float offset, weight;
} NoiseAxis;

ALWAYS_INLINE NoiseAxis axis_of(float coordinate) {
    /* The 10,000 makes usual coordinates positive. It also rounds them to 1/1024, as on Windows. */
    float shifted = fabsf(coordinate) < 1e9f ? coordinate + 10000 : 0;
    int32_t whole = (int32_t)shifted;
    float offset = shifted - (float)whole;
    return (NoiseAxis){(uint32_t)whole % PERIOD, offset, offset * offset * (3 - 2 * offset)};
}

ALWAYS_INLINE float mix(float from, float to, float weight) { return from + weight * (to - from); }

/* Interpolates the noise across one of a lattice cell's two faces of constant z. `columns` are the cell's four edges
 * along z. */
ALWAYS_INLINE float in_plane(const uint32_t columns[4], uint32_t plane, NoiseAxis x, NoiseAxis y, float z_offset) {
    float corners[4];
    for (int i = 0; i < 4; i++) {
        const float *gradient = gradients[columns[i] + plane];
        float x_offset = i % 2 ? x.offset - 1 : x.offset, y_offset = i / 2 ? y.offset - 1 : y.offset;
        corners[i] = gradient[0] * x_offset + gradient[1] * y_offset + gradient[2] * z_offset;
    }
    return mix(mix(corners[0], corners[1], x.weight), mix(corners[2], corners[3], x.weight), y.weight);
}

void fx_noise(double *results, const double *xs, const double *ys, const double *zs, size_t count) {
    static Once once;
    thread_once(&once, make_tables);
    for (size_t i = 0; i < count; i++) {
        NoiseAxis x = axis_of((float)xs[i]), y = axis_of((float)ys[i]), z = axis_of((float)zs[i]);
        uint32_t left = order[x.cell] + y.cell, right = order[x.cell + 1] + y.cell;
        uint32_t columns[] = {order[left], order[right], order[left + 1], order[right + 1]};

        float value = in_plane(columns, z.cell, x, y, z.offset);
        if (z.weight != 0) value = mix(value, in_plane(columns, z.cell + 1, x, y, z.offset - 1), z.weight);
        results[i] = 1.5f * value;
    }
}
