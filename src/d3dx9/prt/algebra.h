/* The dense linear algebra under PRT compression. */
#pragma once
#include "base/arena.h"

/* A product is computed in tiles of this many rows and columns, and its operands are padded to whole tiles. */
enum { ALGEBRA_TILE = 8 };

/* A view of a matrix whose element (row, column) is at[row * row_step + column * column_step]. Swapping the steps
 * transposes it. */
typedef struct {
    const float *at;
    size_t row_step, column_step;
} StridedMatrix;

/* product = left * right. `right` (depth x columns) and `product` (rows x columns) lie row after row. The rows and the
 * columns are multiples of ALGEBRA_TILE. */
void algebra_multiply(float *product, StridedMatrix left, const float *right, size_t rows, size_t depth,
                      size_t columns);

typedef struct {
    size_t size;
    double *matrix;   /* The caller fills it with a symmetric matrix, which solving spoils. */
    double *values;   /* The eigenvalues, largest first. */
    double **vectors; /* The unit eigenvector for each eigenvalue. */
    double *storage, *off_diagonal, *scratch;
} Eigensystem;

/* Allocates an Eigensystem for a `size` x `size` matrix. Nothing is checked for null, so the arena must have its
 * `escape` set. */
Eigensystem eigensystem_allocate(Arena *arena, size_t size);
void eigensystem_solve(Eigensystem *system);
