/* Builds the quadrics of a mesh's vertices, and merges them. */
#include "d3dx9/progressive/quadric.h"

/* At a weight of 1, an error of 1 in a normal, a colour or a texture coordinate costs as much as a surface that is off
 * by this distance. The mesh is scaled to a size of 1, so that its units don't matter. */
static const float CHANNEL_SCALE = 0.01f;
/* The small cost of moving a vertex within a flat surface. It makes short edges go first, so faces stay well shaped. */
static const float SLIDING_COST = 1e-6f;

static float weight_of_element(const D3DXATTRIBUTEWEIGHTS *weights, const D3DVERTEXELEMENT9 *element) {
    BYTE index = element->UsageIndex;
    switch (element->Usage) {
    case D3DDECLUSAGE_NORMAL: return index == 0 ? weights->Normal : 0;
    case D3DDECLUSAGE_TANGENT: return index == 0 ? weights->Tangent : 0;
    case D3DDECLUSAGE_BINORMAL: return index == 0 ? weights->Binormal : 0;
    case D3DDECLUSAGE_COLOR: return index == 0 ? weights->Diffuse : index == 1 ? weights->Specular : 0;
    case D3DDECLUSAGE_TEXCOORD: return index < COUNT_OF(weights->Texcoord) ? weights->Texcoord[index] : 0;
    default: return 0;
    }
}

static size_t count_channels(const MeshLayout *layout, const D3DXATTRIBUTEWEIGHTS *weights) {
    size_t count = 0;
    FOR_EACH_ELEMENT(element, layout->elements) {
        if (weight_of_element(weights, element) > 0) count += element_components(element->Type);
    }
    return count;
}

static void set_values(const Quadrics *quadrics, const Geometry *geometry, const D3DXATTRIBUTEWEIGHTS *weights) {
    size_t first = 0;
    FOR_EACH_ELEMENT(element, geometry->layout.elements) {
        float scale = weight_of_element(weights, element) * CHANNEL_SCALE;
        if (!(weight_of_element(weights, element) > 0)) continue;

        size_t count = element_components(element->Type);
        for (size_t v = 0; v < geometry->vertex_count; v++) {
            Float4 value = element_read(element->Type, geometry_vertex(geometry, v) + element->Offset) * scale;
            store_floats(quadric_at(quadrics, v)->values + first, value, count);
        }
        first += count;
    }
}

static void set_positions(const Quadrics *quadrics, const Geometry *geometry, Arena *arena) {
    const Float4 *positions = geometry_floats(geometry, arena, D3DDECLUSAGE_POSITION, 0);
    Float4 low = positions[geometry->indices[0]], high = low;
    for (size_t corner = 0; corner < geometry_corners(geometry); corner++) {
        Float4 position = positions[geometry->indices[corner]];
        low = lanes_select(position < low, position, low);
        high = lanes_select(position > high, position, high);
    }

    float size = sqrtf(dot(high - low, high - low)), scale = size > 0 && size < INFINITY ? 1 / size : 1;
    for (size_t v = 0; v < geometry->vertex_count; v++)
        quadric_at(quadrics, v)->position = (positions[v] - low) * scale;
}

/* Adds to a quadric's matrix the weighted square of the distance along a direction. */
ALWAYS_INLINE void add_square(MatrixRows *matrix, Float4 direction, float weight) {
    for (int i = 0; i < 3; i++) matrix->row[i] += direction * (direction[i] * weight);
}

static void add_face(const Quadrics *quadrics, const DWORD *corners, float position_weight) {
    Quadric *own[3] = {quadric_at(quadrics, corners[0]), quadric_at(quadrics, corners[1]),
                       quadric_at(quadrics, corners[2])};
    Float4 a = own[1]->position - own[0]->position, b = own[2]->position - own[0]->position, normal = cross(a, b);
    float square = dot(normal, normal), area = sqrtf(square);
    if (!(square > 1e-30f)) return;

    float sliding = SLIDING_COST * area;
    MatrixRows matrix = {{{sliding, 0, 0, 0}, {0, sliding, 0, 0}, {0, 0, sliding, 0}}};
    add_square(&matrix, normal, position_weight / area);

    /* These are the gradients of the barycentric coordinates of the second and third corners. */
    Float4 towards_a = cross(b, normal) / square, towards_b = cross(normal, a) / square;
    for (size_t c = 0; c < quadrics->channels; c++) {
        Float4 gradient =
            towards_a * (own[1]->values[c] - own[0]->values[c]) + towards_b * (own[2]->values[c] - own[0]->values[c]);
        add_square(&matrix, gradient, area);
        for (int i = 0; i < 3; i++) quadric_planes(own[i], quadrics->channels)[c] += gradient * area;
    }
    for (int i = 0; i < 3; i++) {
        for (int row = 0; row < 3; row++) own[i]->matrix.row[row] += matrix.row[row];
        own[i]->area += area;
    }
}

/* Adds a plane through an edge, perpendicular to its face, which makes it costly to move a boundary or a seam. */
static void add_boundary_plane(const Quadrics *quadrics, const DWORD *indices, DWORD edge, float weight) {
    Quadric *from = quadric_at(quadrics, indices[edge]), *to = quadric_at(quadrics, indices[next_corner(edge)]);
    Float4 along = to->position - from->position,
           across = quadric_at(quadrics, indices[previous_corner(edge)])->position - from->position;
    Float4 outward = cross(along, normalise(cross(along, across)));
    add_square(&from->matrix, outward, weight);
    add_square(&to->matrix, outward, weight);
}

static void scale_quadric(Quadric *quadric, size_t channels, float weight) {
    for (int row = 0; row < 3; row++) quadric->matrix.row[row] *= weight;
    for (size_t c = 0; c < channels; c++) quadric_planes(quadric, channels)[c] *= weight;
    quadric->area *= weight;
}

Quadrics quadrics_of(const Geometry *geometry, Arena *arena, const DWORD *twins, const D3DXATTRIBUTEWEIGHTS *weights,
                     const float *vertex_weights) {
    size_t channels = count_channels(&geometry->layout, weights);
    Quadrics quadrics = {arena_zeroed(arena, geometry->vertex_count, quadric_size(channels)), channels,
                         quadric_size(channels)};
    set_positions(&quadrics, geometry, arena);
    set_values(&quadrics, geometry, weights);

    for (size_t face = 0; face < geometry->face_count; face++)
        add_face(&quadrics, geometry->indices + face * 3, weights->Position * weights->Position);
    for (DWORD edge = 0; edge < geometry_corners(geometry); edge++)
        if (twins[edge] == UNUSED32 || !edge_is_seamless(geometry->indices, edge, twins[edge]))
            add_boundary_plane(&quadrics, geometry->indices, edge, fmaxf(weights->Boundary, 0));
    for (size_t v = 0; vertex_weights && v < geometry->vertex_count; v++)
        scale_quadric(quadric_at(&quadrics, v), channels, fmaxf(vertex_weights[v], 0));
    return quadrics;
}

void quadric_merge(Quadric *to, const Quadric *from, size_t channels) {
    /* Only the linear and constant terms change when offsets are taken from another vertex. */
    Float4 offset = to->position - from->position + (Float4){0, 0, 0, 1}, linear = times_matrix(offset, &from->matrix);
    for (size_t c = 0; c < channels; c++) {
        Float4 plane = quadric_planes(from, channels)[c];
        float change = to->values[c] - from->values[c];
        linear -= plane * change;
        plane[3] = dot(plane, offset) - from->area * change;
        quadric_planes(to, channels)[c] += plane;
    }
    linear[3] = quadric_error(from, to, channels);

    for (int i = 0; i < 3; i++) {
        Float4 row = from->matrix.row[i];
        row[3] = linear[i];
        to->matrix.row[i] += row;
    }
    to->matrix.row[3] += linear;
    to->area += from->area;
}
