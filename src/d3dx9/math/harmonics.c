/* Spherical harmonics. Coefficient m of band l, for m from -l to l, stands at l * (l + 1) + m.
 *
 * Products and rotations sum into `out` term by term, in Windows' order. So a program that passes one array as both
 * input and output, which the documentation forbids, still gets the numbers that it gets there. */
#include "base/system/thread.h"
#include "d3dx9/math/lanes.h"
#include "image/computed.h"
#include <stdlib.h>

enum { BANDS = D3DXSH_MAXORDER, COEFFICIENTS = BANDS * BANDS };
static const double PI = 3.14159265358979323846;

static bool is_order(UINT order) { return order >= D3DXSH_MINORDER && order <= D3DXSH_MAXORDER; }

float *WINAPI D3DXSHEvalDirection(float *out, UINT order, const D3DXVECTOR3 *direction) {
    if (!is_order(order)) return out;
    double basis[COEFFICIENTS];
    harmonics_evaluate(basis, (int)order, direction->x, direction->y, direction->z);
    for (UINT i = 0; i < order * order; i++) out[i] = (float)basis[i];
    return out;
}

float *WINAPI D3DXSHAdd(float *out, UINT order, const float *a, const float *b) {
    for (UINT i = 0; i < order * order; i++) out[i] = a[i] + b[i];
    return out;
}

float *WINAPI D3DXSHScale(float *out, UINT order, const float *in, const float scale) {
    for (UINT i = 0; i < order * order; i++) out[i] = in[i] * scale;
    return out;
}

float WINAPI D3DXSHDot(UINT order, const float *a, const float *b) {
    float sum = a[0] * b[0];
    for (UINT i = 1; i < order * order; i++) sum += a[i] * b[i];
    return sum;
}

/* Computes the spherical harmonic coefficients of a light that is symmetric about a direction. Such a light has just
 * one weight for each band. */
static void zonal_light(float *out, UINT order, const D3DXVECTOR3 *direction, const double *weights, float intensity) {
    double basis[COEFFICIENTS];
    if (!out || !is_order(order)) return;
    harmonics_evaluate(basis, (int)order, direction->x, direction->y, direction->z);
    for (UINT l = 0; l < order; l++)
        for (UINT i = l * l; i < (l + 1) * (l + 1); i++) out[i] = (float)(basis[i] * weights[l] * intensity);
}

static HRESULT coloured_light(UINT order, const D3DXVECTOR3 *direction, const double *weights, Float4 colour,
                              float *const out[3]) {
    for (int c = 0; c < 3; c++) zonal_light(out[c], order, direction, weights, colour[c]);
    return D3D_OK;
}

/* The weights of a uniform light over a spherical cap: the integral of each band's Legendre polynomial over the cap. */
static void cap_weights(double weights[BANDS], double angle, double scale) {
    double legendre[BANDS + 1] = {1, cos(angle)};
    for (int l = 1; l < BANDS; l++)
        legendre[l + 1] = ((2 * l + 1) * legendre[1] * legendre[l] - l * legendre[l - 1]) / (l + 1);
    for (int l = 0; l < BANDS; l++)
        weights[l] = scale * 2 * PI * (legendre[l ? l - 1 : 0] - legendre[l + 1]) / (2 * l + 1);
}

HRESULT WINAPI D3DXSHEvalDirectionalLight(UINT order, const D3DXVECTOR3 *direction, float r, float g, float b,
                                          float *red, float *green, float *blue) {
    /* The light is scaled so that a white surface that faces it gives back its intensity. */
    double w = PI / (0.75 + (order > 2) * 5.0 / 16 - (order > 4) * 3.0 / 32);
    return coloured_light(order, direction, (double[]){w, w, w, w, w, w}, (Float4){r, g, b},
                          (float *[]){red, green, blue});
}

HRESULT WINAPI D3DXSHEvalConeLight(UINT order, const D3DXVECTOR3 *direction, float radius, float r, float g, float b,
                                   float *red, float *green, float *blue) {
    if (radius <= 0) return D3DXSHEvalDirectionalLight(order, direction, r, g, b, red, green, blue);
    double weights[BANDS], sine = sin(MIN(radius, PI / 2));
    cap_weights(weights, radius, 1 / (sine * sine));
    return coloured_light(order, direction, weights, (Float4){r, g, b}, (float *[]){red, green, blue});
}

HRESULT WINAPI D3DXSHEvalSphericalLight(UINT order, const D3DXVECTOR3 *position, float radius, float r, float g,
                                        float b, float *red, float *green, float *blue) {
    double weights[BANDS], sine = fabsf(radius) / D3DXVec3Length(position);
    D3DXVECTOR3 direction;
    cap_weights(weights, sine < 1 ? asin(sine) : PI / 2, 1);
    return coloured_light(order, D3DXVec3Normalize(&direction, position), weights, (Float4){r, g, b},
                          (float *[]){red, green, blue});
}

HRESULT WINAPI D3DXSHEvalHemisphereLight(UINT order, const D3DXVECTOR3 *direction, D3DXCOLOR top, D3DXCOLOR bottom,
                                         float *red, float *green, float *blue) {
    float *const out[] = {red, green, blue};
    Float4 sum = LOAD(&top) + LOAD(&bottom), difference = LOAD(&top) - LOAD(&bottom);
    for (int c = 0; c < 3; c++) {
        if (!out[c]) continue;
        zonal_light(out[c], 2, direction, (double[]){3 * PI * sum[c], PI * difference[c]}, 1);
        for (UINT i = 4; i < order * order; i++) out[c][i] = 0;
    }
    return D3D_OK;
}

/* The integral over the sphere of the product of basis functions i, j and k. Multiplying two functions takes a few
 * terms for each such integral that is not zero. Consecutive ones with the same i and j share most of that work. */
typedef struct {
    uint8_t i, j, k;
    float integral;
} TripleProduct;

typedef struct {
    TripleProduct triples[549]; /* Six bands have this many. */
    size_t count;
} ProductPlan;

/* The ProductPlan for each order. Entry 0 holds the integrals of all bands, from which the other entries are picked. */
static ProductPlan products[BANDS + 1];

/* Computes every TripleProduct that is not zero, once for each set of three indices. If two of the indices are equal,
 * they are i and j. */
static void integrate_triples(ProductPlan *all) {
    /* Gauss-Legendre quadrature in z, with even steps around the z axis, is exact for polynomials up to degree 15. */
    static const double heights[] = {0.1834346424956498, 0.5255324099163290, 0.7966664774136267, 0.9602898564975363};
    static const double shares[] = {0.3626837833783620, 0.3137066458778873, 0.2223810344533745, 0.1012285362903763};
    enum { STEPS = 16, POINTS = 8 * STEPS };
    static double basis[POINTS][COEFFICIENTS];
    for (int p = 0; p < POINTS; p++) {
        int step = p / 8;
        double z = p & 4 ? -heights[p % 4] : heights[p % 4], radius = sqrt(1 - z * z), angle = 2 * PI * step / STEPS;
        harmonics_evaluate(basis[p], BANDS, radius * cos(angle), radius * sin(angle), z);
    }

    for (int i = 0; i < COEFFICIENTS; i++)
        for (int j = i; j < COEFFICIENTS; j++)
            for (int k = i == j ? 0 : j + 1; k < COEFFICIENTS; k++) {
                double sum = 0;
                for (int p = 0; p < POINTS; p++) sum += shares[p % 4] * basis[p][i] * basis[p][j] * basis[p][k];
                if (fabs(sum) > 1e-9)
                    all->triples[all->count++] = (TripleProduct){i, j, k, (float)(sum * 2 * PI / STEPS)};
            }
}

static bool has_index(const TripleProduct *t, int index) { return t->i == index || t->j == index || t->k == index; }

/* Rearranges TripleProducts so that many have the same i and j. It keeps picking the pair of indices that the most
 * remaining triples share, and makes that pair their i and j. */
static void share_pairs(TripleProduct *rest, TripleProduct *end) {
    while (rest < end) {
        uint8_t uses[COEFFICIENTS * COEFFICIENTS] = {0};
        for (TripleProduct *t = rest; t < end; t++) {
            uses[t->i * COEFFICIENTS + t->j]++;
            uses[t->i * COEFFICIENTS + t->k]++;
            uses[t->j * COEFFICIENTS + t->k]++;
        }

        int best = 0;
        for (int pair = 0; pair < COEFFICIENTS * COEFFICIENTS; pair++)
            if (uses[pair] > uses[best]) best = pair;

        int i = best / COEFFICIENTS, j = best % COEFFICIENTS;
        for (TripleProduct *t = rest; t < end; t++) {
            if (!has_index(t, i) || !has_index(t, j)) continue;
            TripleProduct shared = {i, j, t->i + t->j + t->k - i - j, t->integral};
            *t = *rest;
            *rest++ = shared;
        }
    }
}

static int compare_triples(const void *a, const void *b) { return memcmp(a, b, 3); }

/* Appends the integrals that an order needs: either those whose i and j are equal, or all the others. */
static void pick_triples(ProductPlan *plan, int order, bool with_equal_indices) {
    const ProductPlan *all = &products[0];
    for (const TripleProduct *t = all->triples; t < all->triples + all->count; t++)
        if (MAX(t->j, t->k) < order * order && (t->i == t->j) == with_equal_indices) plan->triples[plan->count++] = *t;
}

static void plan_products(void) {
    integrate_triples(&products[0]);
    for (int order = D3DXSH_MINORDER; order <= BANDS; order++) {
        ProductPlan *plan = &products[order];
        pick_triples(plan, order, true);
        size_t first_unequal = plan->count;
        pick_triples(plan, order, false);

        share_pairs(plan->triples + first_unequal, plan->triples + plan->count);
        qsort(plan->triples, plan->count, sizeof(TripleProduct), compare_triples);
    }
}

/* Adds a term to out[index], or stores it if it is the first. `started` has a bit for each coefficient that has had a
 * term, since `out` may be an input too and so cannot be cleared beforehand. */
ALWAYS_INLINE void add_term(float *out, uint64_t *started, int index, float term) {
    out[index] = (*started >> index & 1 ? out[index] : 0) + term;
    *started |= 1ull << index;
}

static float *multiply(float *out, const float *f, const float *g, int order) {
    static Once once;
    thread_once(&once, plan_products);

    uint64_t started = 0;
    for (const TripleProduct *t = products[order].triples, *last = t + products[order].count; t < last;) {
        /* The triples from `t` to `end` have the same i and j. */
        int i = t->i, j = t->j;
        float from_f = 0, from_g = 0;
        const TripleProduct *end = t;
        for (; end < last && end->i == i && end->j == j; end++) {
            if (end->k == i) continue;
            from_f += end->integral * f[end->k];
            from_g += end->integral * g[end->k];
        }

        if (i) add_term(out, &started, i, from_f * g[j] + from_g * f[j]);
        if (i != j) add_term(out, &started, j, from_f * g[i] + from_g * f[i]);
        float product = i == j ? f[i] * g[i] : f[i] * g[j] + f[j] * g[i];
        for (; t < end; t++) add_term(out, &started, t->k, t->integral * product);
    }
    return out;
}

#define DEFINE_MULTIPLY(order) \
    float *WINAPI D3DXSHMultiply##order(float *out, const float *f, const float *g) { \
        return multiply(out, f, g, order); \
    }
DEFINE_MULTIPLY(2)
DEFINE_MULTIPLY(3)
DEFINE_MULTIPLY(4)
DEFINE_MULTIPLY(5)
DEFINE_MULTIPLY(6)

/* The matrix that rotates one band's coefficients. CELL indexes it by m and n, which run from -l to l. */
typedef struct {
    double cells[2 * BANDS - 1][2 * BANDS - 1];
} BandRotation;
#define CELL(rotation, m, n) (rotation)->cells[BANDS - 1 + (m)][BANDS - 1 + (n)]

static void rotate_band(float *out, const float *in, const BandRotation *rotation, int l) {
    for (int m = -l; m <= l; m++) {
        double sum = 0;
        for (int n = -l; n <= l; n++) sum += CELL(rotation, m, n) * in[l * (l + 1) + n];
        out[l * (l + 1) + m] = (float)sum;
    }
}

float *WINAPI D3DXSHRotateZ(float *out, UINT order, float angle, const float *in) {
    float cosines[BANDS] = {1}, sines[BANDS] = {0};
    out[0] = in[0];
    for (int l = 1; l < (int)CLAMP(order, D3DXSH_MINORDER, D3DXSH_MAXORDER); l++) {
        cosines[l] = cosf((float)l * angle);
        sines[l] = sinf((float)l * angle);

        for (int m = -l, middle = l * (l + 1); m <= l; m++) {
            int size = abs(m);
            /* Windows clears the coefficient first, which changes the result if `in` is `out`. */
            if (size < l) out[middle + m] = 0;
            out[middle + m] = (m < 0 ? cosines[size] : -sines[size]) * in[middle - size];
            out[middle + m] += (m < 0 ? sines[size] : cosines[size]) * in[middle + size];
        }
    }
    return out;
}

/* recurrence_term and recurrence are Ivanic and Ruedenberg's recurrence (1996), which gives the rotation of band l from
 * those of bands 1 and l - 1. The paper's basis lacks the factor (-1)^m that D3DX's has. */
static double recurrence_term(const BandRotation *first, const BandRotation *below, int l, int i, int m, int n) {
    if (abs(m) >= l) return 0;
    if (n == l) return CELL(first, i, 1) * CELL(below, m, l - 1) - CELL(first, i, -1) * CELL(below, m, 1 - l);
    if (n == -l) return CELL(first, i, 1) * CELL(below, m, 1 - l) + CELL(first, i, -1) * CELL(below, m, l - 1);
    return CELL(first, i, 0) * CELL(below, m, n);
}

static double recurrence(const BandRotation *first, const BandRotation *below, int l, int m, int n) {
#define TERM(i, row) recurrence_term(first, below, l, i, row, n)
    int size = abs(m), sign = m < 0 ? -1 : 1;
    double inward = m == 0      ? -sqrt(2) * (TERM(1, 1) + TERM(-1, -1))
                    : size == 1 ? sqrt(2) * TERM(m, 0)
                                : TERM(1, m - sign) - sign * TERM(-1, sign - m);
    double outward = m == 0 ? 0 : TERM(1, m + sign) + sign * TERM(-1, -m - sign);
    double sum = sqrt(l * l - m * m) * TERM(0, m) + sqrt((l + size - 1) * (l + size)) / 2 * inward -
                 sqrt((l - size - 1) * (l - size)) / 2 * outward;
    return sum / sqrt(abs(n) < l ? l * l - n * n : 2 * l * (2 * l - 1));
}

float *WINAPI D3DXSHRotate(float *out, UINT order, const D3DXMATRIX *matrix, const float *in) {
    out[0] = in[0];
    if (!is_order(order)) return out;
    float copy[COEFFICIENTS];
    if (order > 3) in = memcpy(copy, in, order * order * sizeof *in);

    /* D3DX's basis has a factor (-1)^m that the recurrence's lacks. That amounts to half a turn about z before and
     * after the rotation, so only band 1 needs it. */
    BandRotation bands[BANDS];
    for (int m = -1; m <= 1; m++)
        for (int n = -1; n <= 1; n++)
            CELL(&bands[1], m, n) = matrix->m[(n + 2) % 3][(m + 2) % 3] * ((m + n) % 2 ? -1.0 : 1.0);
    rotate_band(out, in, &bands[1], 1);

    for (int l = 2; l < (int)order; l++) {
        for (int m = -l; m <= l; m++)
            for (int n = -l; n <= l; n++) CELL(&bands[l], m, n) = recurrence(&bands[1], &bands[l - 1], l, m, n);
        rotate_band(out, in, &bands[l], l);
    }
    return out;
}
