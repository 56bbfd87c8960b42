/* Tells from a matrix's numbers alone whether it is a transform the wrong way round.
 *
 * Where an object lands says nothing, since right programs draw plenty that is out of view. But the transforms that
 * programs use have two shapes, and their transposes have neither:
 * - An affine transform (world, view, bone, orthographic projection) leaves w at 1.
 * - A perspective projection, with or without affine transforms before it, makes both z and w from the distance along
 *   one direction. So its z and w columns are parallel. */
#pragma once

/* For a vector on the left, as D3DX builds it: at[input][output]. */
typedef struct {
    float at[4][4];
} Matrix;

typedef enum {
    MATRIX_PLAUSIBLE, /* Or at least no less so than its transpose. */
    MATRIX_TRANSPOSED_AFFINE,
    MATRIX_TRANSPOSED_PERSPECTIVE,
} MatrixShape;

Matrix matrix_transposed(const Matrix *matrix);
MatrixShape matrix_shape(const Matrix *matrix);
/* What is wrong with a transposed shape, as a clause of a finding. */
const char *matrix_describe_shape(MatrixShape shape);
