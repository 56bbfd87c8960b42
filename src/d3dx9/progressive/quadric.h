/* The error of moving a vertex: the quadric of Hoppe's "New quadric metric for simplifying meshes with appearance
 * attributes" (1999). It is a sum over the vertex's faces, and over those of the vertices merged into it, weighted
 * by area. Each face adds the squared distance from its plane, and the squared difference of each channel from the
 * value that the face has there. A channel is one number of a vertex other than its position, such as a normal's x.
 *
 * A quadric takes offsets from its own vertex, so floats are exact enough however fine the mesh is. */
#pragma once
#include "d3dx9/mesh/mesh.h"

typedef struct {
    Float4 position;   /* Its fourth lane is 0. */
    MatrixRows matrix; /* Symmetric. It acts on an offset whose fourth lane is 1. */
    float area;
    float values[]; /* Each channel's value. After these, aligned to 16 bytes, comes each channel's summed plane. */
} Quadric;

static inline size_t quadric_planes_offset(size_t channels) {
    return ALIGN_UP(offsetof(Quadric, values) + channels * sizeof(float), sizeof(Float4));
}
static inline size_t quadric_size(size_t channels) {
    return quadric_planes_offset(channels) + channels * sizeof(Float4);
}
static inline Float4 *quadric_planes(const Quadric *quadric, size_t channels) {
    return (Float4 *)((const char *)quadric + quadric_planes_offset(channels));
}

/* The error of `from`'s faces if its vertex took the position and the channel values of `to`. */
ALWAYS_INLINE float quadric_error(const Quadric *from, const Quadric *to, size_t channels) {
    const Float4 *planes = quadric_planes(from, channels);
    Float4 offset = to->position - from->position + (Float4){0, 0, 0, 1}, sum = times_matrix(offset, &from->matrix);
    float squares = 0;
    for (size_t i = 0; i < channels; i++) {
        float change = to->values[i] - from->values[i];
        sum -= planes[i] * (2 * change);
        squares += change * change;
    }
    return dot(sum, offset) + from->area * squares;
}

typedef struct {
    uint8_t *bytes;
    size_t channels, stride;
} Quadrics;

static inline Quadric *quadric_at(const Quadrics *quadrics, size_t vertex) {
    return (Quadric *)(quadrics->bytes + vertex * quadrics->stride);
}

/* Computes a quadric for each vertex. The vertices must have positions. `vertex_weights` may be null. */
Quadrics quadrics_of(const Geometry *geometry, Arena *arena, const DWORD *twins, const D3DXATTRIBUTEWEIGHTS *weights,
                     const float *vertex_weights);
/* Adds `from` to `to`, which from then on measures the error for the faces of both. */
void quadric_merge(Quadric *to, const Quadric *from, size_t channels);
