/* The clipper, which cuts a polygon by one plane after another (Sutherland-Hodgman). Only what crosses the near or far
 * plane, a user clip plane or the guard band gets here, so it works on one primitive at a time, in doubles. An edge is
 * always cut starting from its inner end, so that two triangles that share it get the same new vertex. */
#include "kernels/simd/geometry/clip.h"
#include "kernels/simd/geometry/bounds.h"
#include "kernels/simd/geometry/viewport.h"
#include <float.h>

typedef struct {
    double position[4];
    double barycentrics[3];             /* The barycentric coordinates within the unclipped primitive. */
    double distances[CLIP_PLANE_COUNT]; /* From each clip plane; negative outside it. */
    const ScreenPosition *projected;    /* The vertex stage's screen position, or null if there is none. */
} ClipVertex;

typedef struct {
    const DrawSetup *setup;
    const uint8_t *sources[3]; /* The unclipped primitive's shaded vertices. */
    double corner_w[3];        /* The w of each of `sources`, or 1/w if they are pretransformed. */
    uint32_t planes;           /* The clip codes of the planes that the primitive crosses. */
} Clipper;

static const ScreenPosition *position_of(const uint8_t *vertex) { return (const ScreenPosition *)vertex; }

static uint32_t codes_of(const uint8_t *vertex) {
    return position_of(vertex)->x == NEEDS_CLIPPING ? (uint32_t)position_of(vertex)->y : 0;
}

static void read_position(const PieceGeometry *geometry, const DrawSetup *setup, uint32_t offset, double position[4]) {
    for (uint32_t i = 0; i < 4; i++) position[i] = geometry->clip_position[i][offset / setup->layout.stride];
    if (setup->pretransformed) position[3] = 1;
}

/* Returns the determinant of three corners' w and two of their other coordinates. */
static double determinant(double corners[3][4], uint32_t first, uint32_t second) {
    double sum = 0;
    for (uint32_t i = 0; i < 3; i++) {
        const double *a = corners[(i + 1) % 3], *b = corners[(i + 2) % 3];
        sum += corners[i][3] * (a[first] * b[second] - b[first] * a[second]);
    }
    return sum;
}

/* Returns how much the depth rises over a pixel, from the determinants of the triangle. It is kept finite, so that
 * biased depths can still be subtracted from each other. */
static VFloat depth_slope(double rise, double area) {
    return rise == 0 ? v_float(0) : v_min(v_abs(v_float((float)(rise / area))), v_float(0x1p40f));
}

OutlinedTriangle PER_ISA(examine_triangle)(const PieceGeometry *geometry, const DrawSetup *setup,
                                           const uint32_t corners[3]) {
    uint32_t any_codes = 0, shared_codes = UINT32_MAX;
    bool is_projected = true;
    for (uint32_t i = 0; i < 3; i++) {
        any_codes |= codes_of(geometry->vertices + corners[i]);
        shared_codes &= codes_of(geometry->vertices + corners[i]);
        is_projected &= position_of(geometry->vertices + corners[i])->x != NEEDS_CLIPPING;
    }

    /* Snapped positions decide, as for a solid triangle. Without them clip space serves, even behind the eye. */
    double points[3][4];
    VFloat depths[3];
    for (uint32_t i = 0; i < 3; i++) {
        const ScreenPosition *snapped = position_of(geometry->vertices + corners[i]);
        if (is_projected) {
            memcpy(points[i], (double[]){(double)snapped->x / SUBPIXELS, (double)snapped->y / SUBPIXELS, snapped->z, 1},
                   sizeof points[i]);
        } else {
            read_position(geometry, setup, corners[i], points[i]);
            for (uint32_t axis = 0; axis < 3; axis++) points[i][axis] *= setup->scale[axis];
        }
        depths[i] = v_float(is_projected ? snapped->z : setup->max_depth);
    }

    /* A triangle without area is a back face. */
    double area = determinant(points, 0, 1);
    OutlinedTriangle triangle = {.is_rejected = shared_codes || (any_codes & CLIP_NOT_FINITE),
                                 .is_back = setup->front_is_counterclockwise ? area >= 0 : area <= 0};
    if (setup->biases_outlines)
        triangle.depth_bias = find_depth_bias(&setup->outline_bias, depth_slope(determinant(points, 2, 1), area),
                                              depth_slope(determinant(points, 0, 2), area), depths)[0];
    return triangle;
}

/* The guard band's left side is the first of its four planes among the clip codes. */
enum { FIRST_GUARD_PLANE = 2 };

static void find_guard_distances(ClipVertex *vertex, const DrawSetup *setup) {
    double w = vertex->position[3], *distances = vertex->distances + FIRST_GUARD_PLANE;
    for (uint32_t axis = 0; axis < 2; axis++) {
        double pixels = vertex->position[axis] * setup->scale[axis] + w * setup->offset[axis];
        distances[2 * axis] = pixels - GUARD_BAND_LOW * w;
        distances[2 * axis + 1] = GUARD_BAND_HIGH * w - pixels;
    }
}

/* Makes a ClipVertex of one of the primitive's own corners. */
static void read_corner(ClipVertex *vertex, const Clipper *clipper, const PieceGeometry *geometry, uint32_t offset) {
    const DrawSetup *setup = clipper->setup;
    const uint8_t *source = geometry->vertices + offset;
    *vertex = (ClipVertex){.projected = position_of(source)->x == NEEDS_CLIPPING ? NULL : position_of(source)};
    read_position(geometry, setup, offset, vertex->position);

    /* The distances are in the order of the clip codes: near, far, and then the guard band's four sides. */
    double w = vertex->position[3], *distances = vertex->distances;
    distances[0] = vertex->position[2];
    distances[1] = w - vertex->position[2];
    find_guard_distances(vertex, setup);
    FOR_EACH_BIT (plane, clipper->planes) {
        if (plane >= CLIP_FIRST_DISTANCE)
            distances[plane] =
                MIN(geometry->clip_distances[plane - CLIP_FIRST_DISTANCE][offset / setup->layout.stride], FLT_MAX);
        /* A vertex that the vertex stage found to be inside stays inside, though doubles may round otherwise. If not, a
         * neighbour that is not clipped might no longer meet this primitive. */
        if (!(codes_of(source) >> plane & 1)) distances[plane] = MAX(distances[plane], 0);
    }
}

static void mix(double *to, const double *from, const double *towards, uint32_t count, double t) {
    for (uint32_t i = 0; i < count; i++) to[i] = from[i] + t * (towards[i] - from[i]);
}

static ClipVertex cut_edge(const DrawSetup *setup, const ClipVertex *inner, const ClipVertex *outer, uint32_t plane) {
    double t = inner->distances[plane] / (inner->distances[plane] - outer->distances[plane]);
    if (t == 0) return *inner;
    ClipVertex vertex = {.projected = NULL};
    mix(vertex.position, inner->position, outer->position, 4, t);
    mix(vertex.barycentrics, inner->barycentrics, outer->barycentrics, 3, t);
    mix(vertex.distances, inner->distances, outer->distances, CLIP_PLANE_COUNT, t);

    /* Between ends that are far enough apart, even doubles miss the guard band. So the vertex is put exactly on it. */
    uint32_t side = plane - FIRST_GUARD_PLANE, axis = side / 2;
    if (side < 4 && setup->scale[axis] != 0) {
        double pixels = side % 2 ? GUARD_BAND_HIGH : GUARD_BAND_LOW;
        vertex.position[axis] = (pixels - setup->offset[axis]) * vertex.position[3] / setup->scale[axis];
        find_guard_distances(&vertex, setup);
    }
    return vertex;
}

/* Copies the part of a polygon that is inside one plane, and returns its number of vertices. A line is not closed: it
 * has no edge from its last vertex back to its first. */
static uint32_t cut_to_plane(const DrawSetup *setup, ClipVertex *to, const ClipVertex *from, uint32_t count,
                             uint32_t plane, bool is_closed) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count && kept < CLIPPED_VERTICES; i++) {
        const ClipVertex *here = &from[i], *next = &from[(i + 1) % count];
        bool is_inside = here->distances[plane] >= 0;
        if (is_inside) to[kept++] = *here;
        if (is_inside != (next->distances[plane] >= 0) && (is_closed || i + 1 < count) && kept < CLIPPED_VERTICES)
            to[kept++] = is_inside ? cut_edge(setup, here, next, plane) : cut_edge(setup, next, here, plane);
    }
    return kept;
}

/* Interpolates the varyings between the byte offsets `first` and `end`. A varying with cylindrical wrapping goes the
 * shorter way round from the first corner. */
static void write_varyings(uint8_t *to, const Clipper *clipper, uint32_t first, uint32_t end,
                           const double *barycentrics) {
    const bool *is_wrapped = clipper->setup->layout.is_wrapped;
    for (uint32_t offset = first; offset < end; offset += sizeof(float)) {
        double base = float_of_bits(word_load(clipper->sources[0] + offset)), value = base;
        for (uint32_t corner = 1; corner < 3; corner++) {
            double difference = float_of_bits(word_load(clipper->sources[corner] + offset)) - base;
            if (is_wrapped && is_wrapped[offset / sizeof(float)]) difference -= v_round(v_float((float)difference))[0];
            value += barycentrics[corner] * difference;
        }
        memcpy(to + offset, &(float){(float)value}, sizeof(float));
    }
}

/* Writes a shaded vertex for one vertex of the clipped polygon. Returns false if it lies at the eye or its position is
 * NaN. */
static bool write_vertex(uint8_t *to, const Clipper *clipper, const ClipVertex *vertex) {
    const DrawSetup *setup = clipper->setup;
    const ShadedVertexLayout *layout = &setup->layout;
    const double *position = vertex->position;

    /* The vertex's barycentrics are linear in clip space, or on the screen if it is pretransformed. Perspective-correct
     * varyings need the first kind and screen-linear ones the second, so `other` is the kind that it lacks. */
    double other[3], w = 0;
    for (uint32_t i = 0; i < 3; i++) w += vertex->barycentrics[i] * clipper->corner_w[i];
    for (uint32_t i = 0; i < 3; i++) other[i] = vertex->barycentrics[i] * clipper->corner_w[i] / w;

    write_varyings(to, clipper, sizeof(ScreenPosition) + (layout->has_line_segment ? sizeof(LineSegment) : 0),
                   layout->linear_offset, setup->pretransformed ? other : vertex->barycentrics);
    write_varyings(to, clipper, layout->linear_offset, layout->flat_offset,
                   setup->pretransformed ? vertex->barycentrics : other);
    memcpy(to + layout->flat_offset, clipper->sources[0] + layout->flat_offset, layout->stride - layout->flat_offset);
    if (vertex->projected) {
        memcpy(to, vertex->projected, sizeof(ScreenPosition));
        return true;
    }

    ProjectedPosition screen =
        project(setup, v_float((float)position[0]), v_float((float)position[1]), v_float((float)position[2]),
                v_float((float)(setup->pretransformed ? w : position[3])));
    *(ScreenPosition *)to =
        (ScreenPosition){snap(v_clamp(screen.x, GUARD_BAND_LOW, GUARD_BAND_HIGH))[0],
                         snap(v_clamp(screen.y, GUARD_BAND_LOW, GUARD_BAND_HIGH))[0], screen.z[0], screen.inverse_w[0]};
    return position[3] > 0 && !v_any(v_is_nan(screen.x + screen.y));
}

void PER_ISA(clip)(ClippedPrimitives *clipped, const PieceGeometry *geometry, const DrawSetup *setup,
                   PrimitiveKind kind, Binner *binner, const uint32_t corners[3]) {
    Clipper clipper = {.setup = setup};
    for (uint32_t i = 0; i < 3; i++) {
        clipper.sources[i] = geometry->vertices + corners[i];
        clipper.corner_w[i] = setup->pretransformed ? position_of(clipper.sources[i])->inverse_w
                                                    : geometry->clip_position[3][corners[i] / setup->layout.stride];
    }

    /* Find the planes to clip against. A line's ends are its second and third corner. */
    bool is_triangle = kind == PRIMITIVE_TRIANGLE;
    uint32_t first = is_triangle ? 0 : 1, count = 3 - first;
    for (uint32_t i = first; i < 3; i++) clipper.planes |= codes_of(clipper.sources[i]);
    *clipped = (ClippedPrimitives){0};
    if (clipper.planes & CLIP_NOT_FINITE) return;
    clipper.planes &= low_bits(CLIP_PLANE_COUNT);

    ClipVertex polygons[2][CLIPPED_VERTICES], *polygon = polygons[0];
    for (uint32_t i = 0; i < count; i++) {
        read_corner(&polygon[i], &clipper, geometry, corners[first + i]);
        polygon[i].barycentrics[first + i] = 1;
    }

    FOR_EACH_BIT (plane, clipper.planes) {
        ClipVertex *cut = polygons[polygon == polygons[0]];
        count = cut_to_plane(setup, cut, polygon, count, plane, is_triangle);
        polygon = cut;
    }
    if (count < 3 - first) return;

    uint32_t stride = setup->layout.stride;
    uint8_t *vertices = arena_allocate_raw(binner->arena, (size_t)count * stride, VERTEX_STEP);
    binner->failed |= !vertices;
    for (uint32_t i = 0; i < count; i++)
        if (!vertices || !write_vertex(vertices + i * stride, &clipper, &polygon[i])) return;

    /* The polygon becomes a fan of triangles around its first vertex. */
    clipped->vertices = vertices;
    clipped->vertex_count = count;
    clipped->primitive_count = is_triangle ? count - 2 : 1;
    for (uint32_t i = 0; i < clipped->primitive_count; i++) {
        clipped->corners[3 * i + 1] = (i + 1 - first) * stride;
        clipped->corners[3 * i + 2] = (i + 2 - first) * stride;
    }
}
