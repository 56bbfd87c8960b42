/* The gamma curve of D3DX_FILTER_SRGB_IN and D3DX_FILTER_SRGB_OUT. To match Microsoft's D3DX, it is not the sRGB curve,
 * but a plain power of 2.2, interpolated in a table. When both flags are set, the power is 2. */
#include "base/system/thread.h"
#include "image/rows.h"
#include <math.h>

enum { STEPS = 254 };
static const double GAMMA = 2.2;

/* gamma_table is indexed by the square root of the value, because the curve itself is too steep near black. */
static float linear_table[STEPS + 2], gamma_table[STEPS + 2];
static Once tables_made;

static void make_tables(void) {
    for (uint32_t i = 0; i < STEPS + 2; i++) {
        linear_table[i] = (float)pow((double)i / STEPS, GAMMA);
        gamma_table[i] = (float)pow((double)i / STEPS, 2 / GAMMA);
    }
}

static float interpolate(const float *table, float value) {
    float position = value * STEPS;
    int32_t index = (int32_t)position;
    return table[index] + (table[index + 1] - table[index]) * (position - (float)index);
}

static float outside_table(float value, double power) { return value > 1 ? powf(value, (float)power) : 0; }

static bool goes_both_ways(uint32_t filter) { return (filter & FILTER_SRGB) == FILTER_SRGB; }

void gamma_to_linear(F32x4 *row, uint32_t count, uint32_t filter) {
    if (goes_both_ways(filter)) {
        for (uint32_t x = 0; x < count; x++) row[x] *= (F32x4){row[x][0], row[x][1], row[x][2], 1};
        return;
    }

    thread_once(&tables_made, make_tables);
    for (float *pixel = (float *)row; count; count--, pixel += 4)
        for (uint32_t c = 0; c < 3; c++) {
            float value = pixel[c];
            pixel[c] = value >= 0 && value <= 1 ? interpolate(linear_table, value) : outside_table(value, GAMMA);
        }
}

void gamma_from_linear(F32x4 *row, uint32_t count, uint32_t filter) {
    if (goes_both_ways(filter)) {
        for (uint32_t x = 0; x < count; x++) {
            F32x4 roots;
            for (uint32_t c = 0; c < 4; c++) roots[c] = sqrtf(fabsf(row[x][c]));
            row[x] = __builtin_shufflevector(roots, row[x], 0, 1, 2, 7);
        }
        return;
    }

    thread_once(&tables_made, make_tables);
    for (float *pixel = (float *)row; count; count--, pixel += 4)
        for (uint32_t c = 0; c < 3; c++) {
            float value = pixel[c];
            pixel[c] =
                value >= 0 && value <= 1 ? interpolate(gamma_table, sqrtf(value)) : outside_table(value, 1 / GAMMA);
        }
}
