/* Evaluates spherical harmonics, and projects the faces of a cube map onto them. Each pixel is weighted by its solid
 * angle. */
#include "base/system/thread.h"
#include "image/computed.h"
#include <math.h>

static const double SPHERE = 4 * 3.14159265358979323846;

/* The factors of the recurrence for Legendre's polynomials, by m and l, and its first value for each m. */
static double steps[HARMONICS_MAX_ORDER][HARMONICS_MAX_ORDER], diagonals[HARMONICS_MAX_ORDER + 1];
static Once factors_made;

static void make_factors(void) {
    diagonals[0] = sqrt(1 / SPHERE);
    for (int m = 0; m < HARMONICS_MAX_ORDER; m++) {
        diagonals[m + 1] = diagonals[m] * -sqrt((2 * m + 3.0) / (m ? 2 * m + 2 : 1));
        for (int l = m; l < HARMONICS_MAX_ORDER; l++)
            steps[m][l] = sqrt((4.0 * (l + 1) * (l + 1) - 1) / ((l + 1) * (l + 1) - m * m));
    }
}

/* The harmonic m of band l, for m from -l to l, is written to basis[l * (l + 1) + m]. */
void harmonics_evaluate(double *basis, int order, double x, double y, double z) {
    thread_once(&factors_made, make_factors);
    double cosine = 1, sine = 0;

    for (int m = 0; m < order; m++) {
        double earlier_term = 0, value = diagonals[m];
        for (int l = m; l < order; l++) {
            basis[l * (l + 1) - m] = value * sine;
            basis[l * (l + 1) + m] = value * cosine;
            double next = steps[m][l] * (z * value - earlier_term);
            earlier_term = value / steps[m][l];
            value = next;
        }

        double next_cosine = x * cosine - y * sine;
        sine = x * sine + y * cosine;
        cosine = next_cosine;
    }
}

F32x4 cube_direction(uint32_t face, float s, float t) {
    const F32x4 faces[] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}};
    return faces[face];
}

static void add_pixel(Harmonics *harmonics, F32x4 direction, const float *colour) {
    float length = sqrtf(direction[0] * direction[0] + direction[1] * direction[1] + direction[2] * direction[2]);
    double basis[COUNT_OF(harmonics->sums)];
    direction /= length;
    harmonics_evaluate(basis, (int)harmonics->order, direction[0], direction[1], direction[2]);

    double weight = 1 / (length * length * length);
    for (uint32_t i = 0; i < harmonics->order * harmonics->order; i++)
        for (uint32_t c = 0; c < 3; c++) harmonics->sums[i][c] += weight * basis[i] * colour[c];
    harmonics->total_weight += weight;
}

static float centre_of(uint32_t pixel, uint32_t size) { return ((float)pixel + 0.5f) / (float)size * 2 - 1; }

HRESULT harmonics_add_face(Harmonics *harmonics, uint32_t face, const Pixels *pixels, uint32_t filter_flags) {
    Pixels floats;
    HRESULT result = pixels_duplicate(&floats, FORMAT_R32G32B32A32_FLOAT, pixels, filter_flags);

    const float *colour = (const float *)floats.bytes;
    for (uint32_t y = 0; SUCCEEDED(result) && y < floats.height; y++)
        for (uint32_t x = 0; x < floats.width; x++, colour += 4)
            add_pixel(harmonics, cube_direction(face, centre_of(x, floats.width), centre_of(y, floats.height)), colour);
    memory_free(floats.bytes);
    return result;
}

void harmonics_finish(const Harmonics *harmonics, float *red, float *green, float *blue) {
    float *results[] = {red, green, blue};
    for (uint32_t c = 0; c < 3; c++)
        for (uint32_t i = 0; results[c] && i < harmonics->order * harmonics->order; i++)
            results[c][i] = (float)(harmonics->sums[i][c] * SPHERE / harmonics->total_weight);
}
