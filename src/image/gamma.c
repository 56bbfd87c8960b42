/* What D3DX calls sRGB is a plain power of 2.2. Like D3DX, this interpolates in tables of it. To filter from sRGB to
 * sRGB, D3DX makes do with a power of 2. */
#include "base/system/thread.h"
#include "image/rows.h"
#include <math.h>

enum { STEPS = 254 };
static const double GAMMA = 2.2;

/* The second table is indexed by the square root, because the curve itself is too steep near black. */
static float linear_table[STEPS + 2], gamma_table[STEPS + 2];
static Once tables_made;

static void make_tables(void) {
    for (uint32_t i = 0; i < STEPS + 2; i++) {
        linear_table[i] = (float)pow((double)i / STEPS, GAMMA);
        gamma_table[i] = (float)pow((double)i / STEPS, 2 / GAMMA);
    }
}

static float interpolate(const float *table, float value) {
    float place = value * STEPS;
    int32_t index = (int32_t)place;
    return table[index] + (table[index + 1] - table[index]) * (place - (float)index);
}

static float outside_table(float value, double power) { return value > 1 ? powf(value, (float)power) : 0; }

static bool goes_both_ways(uint32_t filter) { return (filter & FILTER_SRGB) == FILTER_SRGB; }

void gamma_to_linear(Float4 *row, uint32_t count, uint32_t filter) {
    if (goes_both_ways(filter)) {
        for (uint32_t x = 0; x < count; x++) row[x] *= (Float4){row[x][0], row[x][1], row[x][2], 1};
        return;
    }

    thread_once(&tables_made, make_tables);
    for (float *pixel = (float *)row; count; count--, pixel += 4)
        for (uint32_t c = 0; c < 3; c++) {
            float value = pixel[c];
            pixel[c] = value >= 0 && value <= 1 ? interpolate(linear_table, value) : outside_table(value, GAMMA);
        }
}

void gamma_from_linear(Float4 *row, uint32_t count, uint32_t filter) {
    if (goes_both_ways(filter)) {
        for (uint32_t x = 0; x < count; x++) {
            Float4 roots;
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
