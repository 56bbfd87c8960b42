/* The tessellator. A triangle or quad domain is a set of concentric rings of points. Ring 0 is the patch's own edge,
 * which the edge factors divide, and the inside factors divide all the others. The band between two rings is stitched
 * with triangles, one side at a time, by walking along both rings together. */
#include "render/geometry/tessellator.h"
#include <assert.h>

enum {
    FRACTION_BITS = 16,
    ONE = 1 << FRACTION_BITS,
    HALF = ONE / 2,
    MOST_SEGMENTS = 64,
    MOST_HALF_SEGMENTS = MOST_SEGMENTS / 2,
    INSIDE = TESSELLATION_EDGES, /* The index of the first inside factor. */
};

static uint32_t to_fixed(float factor) {
    /* Adding 2^23 rounds to the nearest whole number, and leaves that in the mantissa. */
    return bits_of_float(factor * ONE + 0x1p23f) & low_bits(23);
}

/* Clamps a factor, and rounds it up unless the partitioning is fractional. NaN becomes the lowest factor. */
static EdgeDivision round_factor(float factor, IrPartitioning partitioning, float most) {
    float lowest = partitioning == IR_SPLIT_EVEN ? 2 : 1;
    float highest = partitioning == IR_SPLIT_ODD ? MOST_SEGMENTS - 1 : MOST_SEGMENTS;
    factor = MAX(factor > most ? most : factor, lowest);
    factor = MIN(factor, highest);

    if (partitioning == IR_SPLIT_ODD || partitioning == IR_SPLIT_EVEN)
        return (EdgeDivision){.factor = to_fixed(factor), .is_odd = partitioning == IR_SPLIT_ODD};

    uint32_t whole = (uint32_t)factor + ((float)(uint32_t)factor < factor);
    return (EdgeDivision){.factor = whole * ONE, .is_odd = whole % 2};
}

/* Returns the number of segments from one end of an edge to its middle, in fixed point. If the edge has an odd number,
 * the middle segment counts whole. */
static uint32_t half_segments(const EdgeDivision *division) {
    return (division->factor + 1) / 2 + (division->is_odd ? HALF : 0);
}

/* Returns the number of points that are not on the patch's edge. */
static uint32_t count_interior(const PatchTessellation *tessellation, IrDomain domain) {
    uint32_t across = tessellation->divisions[INSIDE].segments;
    if (domain == IR_DOMAIN_QUAD) return (across - 1) * (tessellation->divisions[INSIDE + 1].segments - 1u);

    /* Each ring of a triangle has two segments fewer on a side than the ring around it. An even division ends in one
     * point at the centre. */
    uint32_t count = across % 2 == 0;
    for (; across > 2; across -= 2) count += 3 * (across - 2);
    return count;
}

static void count_points(PatchTessellation *tessellation, IrDomain domain) {
    EdgeDivision *divisions = tessellation->divisions;
    for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++) {
        divisions[i].segments = (uint16_t)(2 * DIVIDE_UP(half_segments(&divisions[i]), ONE) - divisions[i].is_odd);
        if (i < INSIDE) tessellation->point_count += divisions[i].segments;
    }

    if (domain == IR_DOMAIN_LINES)
        tessellation->point_count = divisions[0].segments * (divisions[1].segments + 1u);
    else if (!tessellation->is_undivided)
        tessellation->point_count += count_interior(tessellation, domain);
}

void tessellation_prepare(PatchTessellation *tessellation, const IrLayout *layout,
                          const float factors[TESSELLATION_FACTORS]) {
    /* Isolines have 2 edge factors and no inside factor, triangles 3 and 1, and quads 4 and 2. */
    uint32_t edges = layout->domain + 1u, insides = layout->domain - 1u;
    float most = layout->max_factor >= 1 ? layout->max_factor : MOST_SEGMENTS;
    *tessellation = (PatchTessellation){.is_undivided = true};

    /* An edge factor of 0 or less, or NaN, culls the patch. */
    for (uint32_t i = 0; i < edges; i++)
        if (!(factors[i] > 0)) return;

    FOR_EACH_BIT (i, low_bits(edges) | low_bits(insides) << INSIDE) {
        bool is_density = layout->domain == IR_DOMAIN_LINES && i == 0;
        tessellation->divisions[i] =
            round_factor(factors[i], is_density ? IR_SPLIT_INTEGER : layout->partitioning, most);
        bool counts = i < INSIDE || layout->domain == IR_DOMAIN_QUAD || layout->partitioning != IR_SPLIT_ODD;
        tessellation->is_undivided &= tessellation->divisions[i].factor == ONE || (!counts && !(factors[i] > 1));
    }

    /* If any edge is divided, there must be an inner ring to stitch it to. So an inside factor of 1 is raised by the
     * least that the partitioning allows. */
    for (uint32_t i = INSIDE; i < INSIDE + insides && !tessellation->is_undivided; i++)
        if (tessellation->divisions[i].factor == ONE)
            tessellation->divisions[i] = layout->partitioning == IR_SPLIT_ODD ? (EdgeDivision){ONE + 1, 0, true}
                                                                              : (EdgeDivision){2 * ONE, 0, false};
    count_points(tessellation, layout->domain);
}

/* The positions of the points along an edge, from 0 to ONE. */
typedef uint32_t PointPositions[MOST_SEGMENTS + 1];

static uint32_t without_top_bit(uint32_t value) { return value ? value & ~(0x80000000u >> __builtin_clz(value)) : 0; }
static uint32_t segment_length(uint32_t segments) { return (ONE + segments / 2) / MAX(segments, 1); }

/* Computes the positions of the points along an edge. A fractional factor interpolates between two uniform divisions, a
 * coarse and a fine one. The fine division has one more point in each half of the edge, which splits off from the
 * coarse division's point `parent`. The second half is the mirror image of the first. */
static void find_positions(PointPositions positions, const EdgeDivision *division) {
    uint32_t half = half_segments(division), coarse = half / ONE, fine = DIVIDE_UP(half, ONE), fraction = half % ONE;
    uint32_t coarse_step = segment_length(2 * coarse - division->is_odd),
             fine_step = segment_length(division->segments);
    uint32_t parent = division->is_odd && coarse == 1 ? 0 : 2 * without_top_bit(coarse - division->is_odd) + 1;

    positions[division->segments / 2] = HALF;
    for (uint32_t i = 0; i < fine; i++) {
        uint32_t old = i - (fraction && i > parent);
        positions[i] = (old * coarse_step * (ONE - fraction) + i * fine_step * fraction + HALF) >> FRACTION_BITS;
        positions[division->segments - i] = ONE - positions[i];
    }
}

/* The indices of the points along one side of a ring, with both ends. */
typedef struct {
    uint32_t segments;
    uint16_t points[MOST_SEGMENTS + 1];
} RingSide;

typedef struct {
    const EdgeDivision *divisions;
    TessellationPattern pattern;
    uint32_t point_count, index_count;
    bool has_triangles, is_reversed;
    PointPositions positions[TESSELLATION_FACTORS];
} PatternBuilder;

static uint16_t add_point(PatternBuilder *builder, uint32_t u, uint32_t v) {
    builder->pattern.u[builder->point_count] = (float)(int32_t)u / ONE;
    builder->pattern.v[builder->point_count] = (float)(int32_t)v / ONE;
    return (uint16_t)builder->point_count++;
}

static void add_index(PatternBuilder *builder, uint32_t point) {
    builder->pattern.indices[builder->index_count++] = builder->pattern.first_vertex + point;
}

/* Adds a triangle's indices in the winding that the hull shader declares. The corners must be given clockwise. */
ALWAYS_INLINE void add_triangle(PatternBuilder *builder, uint32_t first, uint32_t second, uint32_t third) {
    if (!builder->has_triangles) return;
    add_index(builder, first);
    add_index(builder, builder->is_reversed ? third : second);
    add_index(builder, builder->is_reversed ? second : third);
}

/* A position on an outer and an inner ring, while the band between them is stitched. */
typedef struct {
    PatternBuilder *builder;
    const uint16_t *outer, *inner;
} StitchWalk;

/* Which ring holds the first corner, and so the provoking vertex, of a triangle between two rings. */
typedef enum { OUTER_FIRST, INNER_FIRST } ProvokingCorner;

/* Advances by one point on the inner or the outer ring. Adds the triangle between the new point and the two points at
 * which the walk stood. */
ALWAYS_INLINE void step(StitchWalk *walk, bool is_inner, ProvokingCorner provoking) {
    const uint32_t corners[] = {*walk->outer, is_inner ? walk->inner[1] : walk->outer[1], *walk->inner};
    uint32_t first = provoking == OUTER_FIRST ? 0 : 2;
    add_triangle(walk->builder, corners[first], corners[(first + 1) % 3], corners[(first + 2) % 3]);

    walk->inner += is_inner;
    walk->outer += !is_inner;
}

/* cross_inner_first and cross_outer_first advance one point on both rings, and add the two triangles of the cell that
 * they pass. They split the cell along different diagonals. */
ALWAYS_INLINE void cross_inner_first(StitchWalk *walk) {
    step(walk, true, OUTER_FIRST);
    step(walk, false, OUTER_FIRST);
}

ALWAYS_INLINE void cross_outer_first(StitchWalk *walk, ProvokingCorner provoking) {
    step(walk, false, provoking);
    step(walk, true, INNER_FIRST);
}

/* Returns how early a point appears as a factor grows. `position` is the point's number along the edge at the greatest
 * factor. The points of half an edge appear like a ruler's marks: first the middle, then the quarters, and so on. */
static uint32_t split_order(uint32_t position) {
    if (position == 1) return MOST_HALF_SEGMENTS;
    uint32_t mark = position - 1 + MOST_HALF_SEGMENTS;
    return mark >> (__builtin_ctz(mark) + 1);
}

/* Stitches the patch's edge to the first inner ring. Their factors are unrelated, so it goes through all the points
 * that the greatest factor would have, and steps on each ring where that ring has the point. */
static void stitch_edge(StitchWalk walk, const EdgeDivision *edge, const EdgeDivision *inside) {
    uint32_t outer_half = edge->segments / 2, inner_half = inside->segments / 2;
    if (outer_half) step(&walk, false, OUTER_FIRST);
    for (uint32_t position = 1; position <= MOST_HALF_SEGMENTS; position++) {
        if (split_order(position) < inner_half) step(&walk, true, INNER_FIRST);
        if (split_order(position) < outer_half) step(&walk, false, OUTER_FIRST);
    }

    /* Stitch the middle of the side, and then the second half as the mirror image of the first. */
    if (inside->is_odd) step(&walk, true, INNER_FIRST);
    if (edge->is_odd) step(&walk, false, INNER_FIRST);
    for (uint32_t position = MOST_HALF_SEGMENTS; position; position--) {
        if (split_order(position) < outer_half) step(&walk, false, OUTER_FIRST);
        if (split_order(position) < inner_half) step(&walk, true, INNER_FIRST);
    }
    if (outer_half) step(&walk, false, OUTER_FIRST);
}

/* Stitches two inner rings. The diagonals are mirrored about the middle of the side. */
static void stitch_ring(StitchWalk walk, uint32_t inner_segments) {
    step(&walk, false, OUTER_FIRST);
    for (uint32_t i = 0; i < inner_segments; i++) {
        if (2 * i < inner_segments)
            cross_inner_first(&walk);
        else
            cross_outer_first(&walk, INNER_FIRST);
    }
    step(&walk, false, OUTER_FIRST);
}

static void stitch(PatternBuilder *builder, const RingSide *outer, const RingSide *inner, uint32_t ring, uint32_t side,
                   uint32_t inside) {
    StitchWalk walk = {builder, outer->points, inner->points};
    if (ring == 1)
        stitch_edge(walk, &builder->divisions[side], &builder->divisions[inside]);
    else
        stitch_ring(walk, inner->segments);
}

/* Gives each side of a ring its last point, which is the first of the next side. */
static void close_ring(RingSide *sides, uint32_t count) {
    for (uint32_t side = 0; side < count; side++)
        sides[side].points[sides[side].segments] = sides[(side + 1) % count].points[0];
}

/* Adds the points of one ring of a triangle. Its sides are those where u, v and w are least, in that order. */
static void add_triangle_ring(PatternBuilder *builder, RingSide sides[3], uint32_t ring) {
    /* The innermost ring may be a single point. */
    if (ring && builder->divisions[INSIDE].segments == 2 * ring) {
        uint16_t center = add_point(builder, ONE / 3, ONE / 3);
        for (uint32_t side = 0; side < 3; side++) {
            sides[side].segments = 0;
            sides[side].points[0] = center;
        }
        return;
    }

    uint32_t inset = ring ? (builder->positions[INSIDE][ring] * (2 * ONE / 3) + HALF) >> FRACTION_BITS : 0;
    for (uint32_t side = 0; side < 3; side++) {
        uint32_t which = ring ? INSIDE : side, count = builder->divisions[which].segments - 2 * ring;
        sides[side].segments = count;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t along = builder->positions[which][ring + (side == 1 ? i : count - i)] - (inset + 1) / 2;
            uint32_t u = side == 0 ? inset : along, v = side == 0 ? along : inset;
            if (side == 2) v = ONE - along - inset;
            sides[side].points[i] = add_point(builder, u, v);
        }
    }
    close_ring(sides, 3);
}

static void tessellate_triangle(PatternBuilder *builder, bool is_undivided) {
    RingSide rings[2][3];
    uint32_t last = is_undivided ? 0 : builder->divisions[INSIDE].segments / 2;
    for (uint32_t ring = 0; ring <= last; ring++) {
        add_triangle_ring(builder, rings[ring % 2], ring);
        for (uint32_t side = 0; ring && side < 3; side++)
            stitch(builder, &rings[(ring + 1) % 2][side], &rings[ring % 2][side], ring, side, INSIDE);
    }

    /* An odd division leaves one triangle in the middle. */
    const RingSide *middle = rings[last % 2];
    if (middle->segments) add_triangle(builder, middle[0].points[0], middle[1].points[0], middle[2].points[0]);
}

/* Returns the index of the inside factor that divides a side of a quad's inner rings. The sides are u = 0, v = 0, u = 1
 * and v = 1, so the even ones run along v. */
static uint32_t inside_along(uint32_t side) { return INSIDE + (side + 1) % 2; }

static void add_quad_side(PatternBuilder *builder, RingSide *ring_side, uint32_t ring, uint32_t side, uint32_t count) {
    const uint32_t *positions = builder->positions[ring ? inside_along(side) : side] + ring;
    uint32_t inset = ring ? builder->positions[inside_along(side + 1)][ring] : 0,
             across = side < 2 ? inset : ONE - inset;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t along = positions[side == 1 || side == 2 ? i : ring_side->segments - i];
        ring_side->points[i] = side % 2 ? add_point(builder, along, across) : add_point(builder, across, along);
    }
}

static void reverse_side(RingSide *to, const RingSide *from) {
    to->segments = from->segments;
    for (uint32_t i = 0; i <= from->segments; i++) to->points[i] = from->points[from->segments - i];
}

static void add_quad_ring(PatternBuilder *builder, RingSide sides[4], uint32_t ring) {
    for (uint32_t side = 0; side < 4; side++)
        sides[side].segments = builder->divisions[ring ? inside_along(side) : side].segments - 2 * ring;
    if (sides[0].segments && sides[1].segments) {
        for (uint32_t side = 0; side < 4; side++)
            add_quad_side(builder, &sides[side], ring, side, sides[side].segments);
        close_ring(sides, 4);
        return;
    }

    /* The ring has shrunk to a line, which two of its sides share. */
    uint32_t side = sides[1].segments != 0;
    add_quad_side(builder, &sides[side], ring, side, sides[side].segments + 1);
    reverse_side(&sides[side + 2], &sides[side]);
    sides[side + 1].points[0] = sides[side + 2].points[0];
    sides[(side + 3) % 4].points[0] = sides[side].points[0];
}

/* Fills the row of cells that a quad's innermost ring encloses if the smaller inside segment count is odd. */
static void fill_middle_row(PatternBuilder *builder, const RingSide sides[4]) {
    uint32_t side = sides[1].segments > sides[0].segments, cells = sides[side].segments;
    RingSide opposite;
    reverse_side(&opposite, &sides[side + 2]);

    StitchWalk walk = {builder, sides[side].points, opposite.points};
    bool has_center = side == 0 && cells % 2;
    for (uint32_t i = 0; i < cells; i++) {
        if (has_center && i == cells / 2)
            cross_inner_first(&walk);
        else
            cross_outer_first(&walk, has_center ? OUTER_FIRST : INNER_FIRST);
    }
}

static void tessellate_quad(PatternBuilder *builder, bool is_undivided) {
    if (is_undivided) {
        for (uint32_t i = 0; i < 4; i++) add_point(builder, i == 1 || i == 2 ? ONE : 0, i / 2 * ONE);
        add_triangle(builder, 0, 1, 3);
        add_triangle(builder, 1, 2, 3);
        return;
    }

    RingSide rings[2][4];
    uint32_t fewest = MIN(builder->divisions[INSIDE].segments, builder->divisions[INSIDE + 1].segments);
    for (uint32_t ring = 0; ring <= fewest / 2; ring++) {
        add_quad_ring(builder, rings[ring % 2], ring);
        for (uint32_t side = 0; ring && side < 4; side++)
            stitch(builder, &rings[(ring + 1) % 2][side], &rings[ring % 2][side], ring, side, inside_along(side));
    }
    if (fewest % 2) fill_middle_row(builder, rings[fewest / 2 % 2]);
}

/* Tessellates an isoline patch. The first factor gives the number of isolines, and the second divides each. There is no
 * line at v = 1. */
static void tessellate_lines(PatternBuilder *builder, bool has_lines) {
    for (uint32_t line = 0; line < builder->divisions[0].segments; line++) {
        for (uint32_t i = 0; i <= builder->divisions[1].segments; i++) {
            uint32_t point = add_point(builder, builder->positions[1][i], builder->positions[0][line]);
            if (!i || !has_lines) continue;
            add_index(builder, point - 1);
            add_index(builder, point);
        }
    }
}

uint32_t tessellate(const PatchTessellation *tessellation, const IrLayout *layout, TessellationPattern pattern) {
    if (!tessellation->point_count) return 0;

    PatternBuilder builder = {.divisions = tessellation->divisions,
                              .pattern = pattern,
                              .has_triangles = layout->output_primitive >= IR_GIVES_CLOCKWISE,
                              .is_reversed = layout->output_primitive == IR_GIVES_COUNTERCLOCKWISE};
    for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++)
        if (tessellation->divisions[i].factor) find_positions(builder.positions[i], &tessellation->divisions[i]);

    if (layout->domain == IR_DOMAIN_LINES)
        tessellate_lines(&builder, layout->output_primitive == IR_GIVES_LINES);
    else if (layout->domain == IR_DOMAIN_TRIANGLE)
        tessellate_triangle(&builder, tessellation->is_undivided);
    else
        tessellate_quad(&builder, tessellation->is_undivided);
    assert(builder.point_count == tessellation->point_count);

    for (uint32_t i = 0; layout->output_primitive == IR_GIVES_POINTS && i < builder.point_count; i++)
        add_index(&builder, i);
    return builder.index_count;
}
