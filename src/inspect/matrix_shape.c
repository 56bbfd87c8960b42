/* Classifies a matrix as plausible or transposed. matrix_shape.h explains the shapes. */
#include "inspect/matrix_shape.h"
#include "base/macros.h"
#include <math.h>

enum { X, Y, Z, W };

/* The error that inverting or multiplying a few float matrices can add to a number near 1. */
#define ROUNDING 1e-5
/* The least rate at which z grows with w in a projection whose depth is not reversed. The rate is far / (far - near),
 * so at least 1, but with no far plane it is often just below 1. */
#define LEAST_FORWARD_SLOPE 0.999

InspectMatrix matrix_transposed(const InspectMatrix *matrix) {
    InspectMatrix result;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++) result.at[row][column] = matrix->at[column][row];
    return result;
}

/* The dot product of two columns, without their last row. */
static double dot(const InspectMatrix *matrix, int left, int right) {
    double sum = 0;
    for (int row = X; row <= Z; row++) sum += (double)matrix->at[row][left] * matrix->at[row][right];
    return sum;
}

static bool has_constant_w(const InspectMatrix *matrix) { return dot(matrix, W, W) <= ROUNDING * ROUNDING; }

static bool is_affine(const InspectMatrix *matrix) {
    return has_constant_w(matrix) && fabs(matrix->at[W][W] - 1.0) <= ROUNDING;
}

/* Returns how fast a matrix's z output grows with its w output. If the matrix is not a perspective projection the
 * result is NaN, which fails every comparison. */
static double slope_of(const InspectMatrix *matrix) {
    double zz = dot(matrix, Z, Z), zw = dot(matrix, Z, W), ww = dot(matrix, W, W);
    bool is_parallel = ww > 0 && zz * ww - zw * zw <= ROUNDING * ROUNDING * zz * ww;
    return is_parallel ? zw / ww : NAN;
}

/* Whether w is the true distance from a plane, as in any projection that was not combined with a scaling. */
static bool measures_distance(const InspectMatrix *matrix) { return fabs(dot(matrix, W, W) - 1) <= 2 * ROUNDING; }

/* Whether the matrix is singular in x, y and z, and so projects space onto a plane. */
static bool flattens(const InspectMatrix *matrix) {
    double determinant = 0;
    for (int column = X; column <= Z; column++) {
        int next = (column + 1) % 3, last = (column + 2) % 3;
        double minor =
            (double)matrix->at[Y][next] * matrix->at[Z][last] - (double)matrix->at[Y][last] * matrix->at[Z][next];
        determinant += matrix->at[X][column] * minor;
    }
    double box = dot(matrix, X, X) * dot(matrix, Y, Y) * dot(matrix, Z, Z);
    return determinant * determinant <= ROUNDING * ROUNDING * box;
}

/* Whether a matrix whose transpose is affine is a mistake. Two such kinds are correct: a projection whose origin is on
 * a near plane at distance 1, and a planar shadow on a plane through the origin, cast by a light at height 1. */
static bool is_transposed_affine(const InspectMatrix *matrix) {
    bool is_projection = fabs(slope_of(matrix)) >= LEAST_FORWARD_SLOPE;
    bool is_planar_shadow = measures_distance(matrix) && flattens(matrix);
    return !is_projection && !is_planar_shadow;
}

/* How much a matrix resembles a usual projection, from least to most. If the camera looks along the z axis, both a
 * projection and its transpose have parallel z and w columns, and the one that ranks higher is taken to be meant. */
typedef enum { NO_PROJECTION, REVERSED_DEPTH, FORWARD_DEPTH, UNSCALED } Likeness;

static Likeness likeness_of(const InspectMatrix *matrix) {
    if (measures_distance(matrix)) return UNSCALED;
    double slope = slope_of(matrix);
    return slope >= LEAST_FORWARD_SLOPE ? FORWARD_DEPTH : slope <= 0 ? REVERSED_DEPTH : NO_PROJECTION;
}

static bool is_transposed_perspective(const InspectMatrix *matrix, const InspectMatrix *transposed) {
    /* In a projection, the slope of z against w is 1 + near / (far - near), or -near / (far - near) if depth is
     * reversed. The far plane must be at least twice as distant as the near one, or five times in a scaled matrix,
     * which is weaker evidence. */
    double slope = slope_of(transposed), leeway = measures_distance(transposed) ? 1 : 0.25;
    bool is_usual = (slope >= LEAST_FORWARD_SLOPE && slope <= 1 + leeway) || (slope >= -leeway && slope <= 0);
    return is_usual && likeness_of(transposed) > likeness_of(matrix);
}

MatrixShape matrix_shape(const InspectMatrix *matrix) {
    /* A constant w is plausible even if it is not 1, as in the matrix of a planar shadow from a directional light. */
    if (has_constant_w(matrix)) return MATRIX_PLAUSIBLE;

    InspectMatrix transposed = matrix_transposed(matrix);
    if (is_affine(&transposed)) return is_transposed_affine(matrix) ? MATRIX_TRANSPOSED_AFFINE : MATRIX_PLAUSIBLE;
    return is_transposed_perspective(matrix, &transposed) ? MATRIX_TRANSPOSED_PERSPECTIVE : MATRIX_PLAUSIBLE;
}

const char *matrix_describe_shape(MatrixShape shape) {
    return shape == MATRIX_TRANSPOSED_AFFINE ? "its translation ends up in w"
                                             : "it is a perspective projection only the other way round";
}
