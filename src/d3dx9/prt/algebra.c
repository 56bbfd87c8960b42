/* Matrix products, and the eigenvectors of a symmetric matrix. Householder reflections make that matrix tridiagonal,
 * and QR steps with Wilkinson's shift make it diagonal: see Golub and Van Loan, Matrix Computations, section 8.3. */
#include "d3dx9/prt/algebra.h"
#include "d3dx9/math/lanes.h"
#include <float.h>

/* Computes four rows by eight columns of the product, which is as many sums as SSE2 can keep in registers. */
static void multiply_tile(float *product, StridedMatrix left, const float *right, size_t depth, size_t columns) {
    Float4 sums[4][2] = {0};
    for (size_t k = 0; k < depth; k++) {
        Float4 factors[2];
        memcpy(factors, right + k * columns, sizeof factors);
#pragma GCC unroll 4
        for (size_t row = 0; row < 4; row++) {
            float value = left.at[row * left.row_step + k * left.column_step];
            sums[row][0] += factors[0] * value;
            sums[row][1] += factors[1] * value;
        }
    }
    for (size_t row = 0; row < 4; row++) memcpy(product + row * columns, sums[row], sizeof sums[row]);
}

void algebra_multiply(float *product, StridedMatrix left, const float *right, size_t rows, size_t depth,
                      size_t columns) {
    for (size_t row = 0; row < rows; row += 4, left.at += 4 * left.row_step)
        for (size_t column = 0; column < columns; column += ALGEBRA_TILE)
            multiply_tile(product + row * columns + column, left, right + column, depth, columns);
}

Eigensystem eigensystem_allocate(Arena *arena, size_t size) {
    return (Eigensystem){.size = size,
                         .matrix = ARENA_NEW(arena, double, size *size),
                         .values = ARENA_NEW(arena, double, size),
                         .vectors = ARENA_NEW(arena, double *, size),
                         .storage = ARENA_NEW(arena, double, size *size),
                         .off_diagonal = ARENA_NEW(arena, double, size),
                         .scratch = ARENA_NEW(arena, double, size)};
}

/* Returns the dot product. It keeps four separate sums, so that the compiler may use vectors and no addition waits for
 * the one before. */
static double dot_product(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++) sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++) sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Replaces a vector by the normal of the Householder reflection that maps it onto the first axis, and returns the
 * vector's coordinate on that axis. The normal has length √2, or is zero if the vector was. */
static double make_reflection(double *vector, size_t count) {
    double length = sqrt(dot_product(vector, vector, count));
    if (length < 1e-100) {
        memset(vector, 0, count * sizeof *vector);
        return 0;
    }

    double image = -copysign(length, vector[0]);
    double scale = 1 / sqrt(length * (length + fabs(vector[0])));
    vector[0] -= image;
    for (size_t i = 0; i < count; i++) vector[i] *= scale;
    return image;
}

/* Multiplies the matrix's lower right `count` x `count` corner by a reflection, on the left and on the right. */
static void reflect_corner(const Eigensystem *system, double *corner, const double *normal, size_t count) {
    double *change = system->scratch;
    for (size_t row = 0; row < count; row++) change[row] = dot_product(corner + row * system->size, normal, count);
    double along = dot_product(change, normal, count) / 2;
    for (size_t i = 0; i < count; i++) change[i] -= along * normal[i];

    for (size_t row = 0; row < count; row++) {
        double *restrict values = corner + row * system->size;
        double own_normal = normal[row], own_change = change[row];
        for (size_t i = 0; i < count; i++) values[i] -= own_normal * change[i] + own_change * normal[i];
    }
}

/* Makes the matrix tridiagonal by Householder reflections, with the result in `values` and `off_diagonal`. Leaves each
 * reflection's normal in the matrix, in the part of its row that is right of the diagonal. */
static void tridiagonalize(const Eigensystem *system) {
    for (size_t k = 0, size = system->size; k < size; k++) {
        double *diagonal = system->matrix + k * size + k;
        system->values[k] = *diagonal;
        system->off_diagonal[k] = make_reflection(diagonal + 1, size - k - 1);
        if (k + 1 < size) reflect_corner(system, diagonal + size + 1, diagonal + 1, size - k - 1);
    }
}

/* Multiplies tridiagonalize's reflections together, so that `vectors` is the basis in which the matrix is tridiagonal.
 * The reflections are taken from last to first, since each then changes only a corner of the product. */
static void gather_reflections(const Eigensystem *system) {
    size_t size = system->size;
    memset(system->storage, 0, size * size * sizeof(double));
    for (size_t i = 0; i < size; i++) {
        system->vectors[i] = system->storage + i * size;
        system->vectors[i][i] = 1;
    }

    for (size_t first = size - 1; first > 0; first--) {
        const double *normal = system->matrix + (first - 1) * size + first;
        for (size_t row = first; row < size; row++) {
            double *restrict values = system->vectors[row] + first;
            double along = dot_product(values, normal, size - first);
            for (size_t i = 0; i < size - first; i++) values[i] -= along * normal[i];
        }
    }
}

static void rotate(double *restrict a, double *restrict b, double cosine, double sine, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double turned = cosine * a[i] + sine * b[i];
        b[i] = cosine * b[i] - sine * a[i];
        a[i] = turned;
    }
}

/* One implicit QR step on rows `first` to `last`. Each rotation pushes a bulge beside the band one row further down,
 * and out. */
static void qr_step(const Eigensystem *system, size_t first, size_t last) {
    double *diagonal = system->values, *beside = system->off_diagonal;
    double half_gap = (diagonal[last - 1] - diagonal[last]) / 2, square = beside[last - 1] * beside[last - 1];
    double shift = diagonal[last] - square / (half_gap + copysign(sqrt(half_gap * half_gap + square), half_gap));

    double kept = diagonal[first] - shift, bulge = beside[first];
    for (size_t k = first; k < last; k++) {
        double length = sqrt(kept * kept + bulge * bulge);
        double cosine = length > 0 ? kept / length : 1, sine = length > 0 ? bulge / length : 0;
        if (k > first) beside[k - 1] = length;

        double mixed = (diagonal[k + 1] - diagonal[k]) * sine + 2 * cosine * beside[k];
        diagonal[k] += sine * mixed;
        diagonal[k + 1] -= sine * mixed;
        beside[k] = cosine * mixed - beside[k];

        kept = beside[k];
        bulge = sine * beside[k + 1];
        beside[k + 1] *= cosine;
        rotate(system->vectors[k], system->vectors[k + 1], cosine, sine, system->size);
    }
}

static void diagonalize(const Eigensystem *system) {
    double *beside = system->off_diagonal, norm = 0;
    for (size_t i = 0; i < system->size; i++) norm = MAX(norm, fabs(system->values[i]) + fabs(beside[i]));

    /* The matrix was summed in floats, so anything much smaller than their rounding is noise. */
    double negligible = norm * FLT_EPSILON / 256;
    size_t steps_left = 30 * system->size; /* About two steps for each row are needed. */
    for (size_t last = system->size - 1; last > 0 && steps_left;) {
        size_t first = last;
        while (first > 0 && fabs(beside[first - 1]) > negligible) first--;
        if (first == last) {
            beside[--last] = 0;
            continue;
        }
        qr_step(system, first, last);
        steps_left--;
    }
}

static void sort_by_value(const Eigensystem *system) {
    for (size_t i = 1; i < system->size; i++) {
        double value = system->values[i], *vector = system->vectors[i];
        size_t slot = i;
        for (; slot > 0 && system->values[slot - 1] < value; slot--) {
            system->values[slot] = system->values[slot - 1];
            system->vectors[slot] = system->vectors[slot - 1];
        }
        system->values[slot] = value;
        system->vectors[slot] = vector;
    }
}

void eigensystem_solve(Eigensystem *system) {
    tridiagonalize(system);
    gather_reflections(system);
    diagonalize(system);
    sort_by_value(system);
}
