/* Tells from a matrix's numbers alone whether it has been transposed by mistake.
 *
 * Where an object lands is no evidence, since correct programs draw plenty that is out of view. But the transforms that
 * programs use have one of two shapes, and their transposes have neither:
 * - An affine transform (world, view, bone, orthographic projection) leaves w at 1.
 * - A perspective projection, with or without affine transforms before it, derives both z and w from the distance along
 *   one direction. So its z and w columns are parallel. */
#pragma once

/* A matrix for a vector on its left, as D3DX builds them. It is indexed as at[input][output]. */
typedef struct {
    float at[4][4];
} InspectMatrix;

typedef enum {
    MATRIX_PLAUSIBLE, /* At least as plausible as its transpose. */
    MATRIX_TRANSPOSED_AFFINE,
    MATRIX_TRANSPOSED_PERSPECTIVE,
} MatrixShape;

InspectMatrix matrix_transposed(const InspectMatrix *matrix);
MatrixShape matrix_shape(const InspectMatrix *matrix);

/* Says what is wrong with a transposed matrix of this shape, as a clause for a finding's message. */
const char *matrix_describe_shape(MatrixShape shape);
