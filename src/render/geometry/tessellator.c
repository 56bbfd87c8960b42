/* A triangle or a quad is a set of rings, numbered from the outside in. Each side of a ring is a run of points, and the
 * band between two runs is filled by walking along both. */
#include "render/geometry/tessellator.h"

enum {
    FRACTION_BITS = 16,
    ONE = 1 << FRACTION_BITS,
    HALF = ONE / 2,
    MOST_SEGMENTS = 64,
    MOST_HALF_SEGMENTS = MOST_SEGMENTS / 2,
    INSIDE = TESSELLATION_EDGES,
};

static uint32_t to_fixed(float factor) {
    /* Adding this leaves the nearest whole number in the low bits. */
    return bits_of_float(factor * ONE + 0x1p23f) & low_bits(23);
}

/* The lowest factor stands in for NaN. */
static Division divide(float factor, IrPartitioning partitioning, float most) {
    float lowest = partitioning == IR_SPLIT_EVEN ? 2 : 1;
    float highest = partitioning == IR_SPLIT_ODD ? MOST_SEGMENTS - 1 : MOST_SEGMENTS;
    factor = MAX(factor > most ? most : factor, lowest);
    factor = MIN(factor, highest);
    if (partitioning == IR_SPLIT_ODD || partitioning == IR_SPLIT_EVEN)
        return (Division){.factor = to_fixed(factor), .is_odd = partitioning == IR_SPLIT_ODD};
    uint32_t whole = (uint32_t)factor + ((float)(uint32_t)factor < factor);
    return (Division){.factor = whole * ONE, .is_odd = whole % 2};
}

/* How many segments lie between an end and the middle. An odd division's middle segment counts as a whole one. */
static uint32_t half_of(const Division *division) { return (division->factor + 1) / 2 + (division->is_odd ? HALF : 0); }

static uint32_t count_interior(const PatchTessellation *tessellation, IrDomain domain) {
    uint32_t across = tessellation->divisions[INSIDE].segments, count = across % 2 == 0;
    if (domain == IR_DOMAIN_QUAD) return (across - 1) * (tessellation->divisions[INSIDE + 1].segments - 1u);
    while (across > 2) count += 3 * (across -= 2);
    return count;
}

static void count_points(PatchTessellation *tessellation, IrDomain domain) {
    Division *divisions = tessellation->divisions;
    for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++) {
        divisions[i].segments = (uint16_t)(2 * DIVIDE_UP(half_of(&divisions[i]), ONE) - divisions[i].is_odd);
        if (i < INSIDE) tessellation->point_count += divisions[i].segments;
    }
    if (domain == IR_DOMAIN_LINES)
        tessellation->point_count = divisions[0].segments * (divisions[1].segments + 1u);
    else if (!tessellation->is_undivided)
        tessellation->point_count += count_interior(tessellation, domain);
}

void tessellation_prepare(PatchTessellation *tessellation, const IrLayout *layout,
                          const float factors[TESSELLATION_FACTORS]) {
    uint32_t edges = layout->domain + 1u, insides = layout->domain - 1u;
    float most = layout->max_factor >= 1 ? layout->max_factor : MOST_SEGMENTS;
    *tessellation = (PatchTessellation){.is_undivided = true};
    for (uint32_t i = 0; i < edges; i++)
        if (!(factors[i] > 0)) return;
    FOR_EACH_BIT (i, low_bits(edges) | low_bits(insides) << INSIDE) {
        bool is_density = layout->domain == IR_DOMAIN_LINES && i == 0;
        tessellation->divisions[i] = divide(factors[i], is_density ? IR_SPLIT_INTEGER : layout->partitioning, most);
        bool counts = i < INSIDE || layout->domain == IR_DOMAIN_QUAD || layout->partitioning != IR_SPLIT_ODD;
        tessellation->is_undivided &= tessellation->divisions[i].factor == ONE || (!counts && !(factors[i] > 1));
    }
    /* If anything is divided there must be an inner ring, even one that lies on the edge. */
    for (uint32_t i = INSIDE; i < INSIDE + insides && !tessellation->is_undivided; i++)
        if (tessellation->divisions[i].factor == ONE)
            tessellation->divisions[i] =
                layout->partitioning == IR_SPLIT_ODD ? (Division){ONE + 1, 0, true} : (Division){2 * ONE, 0, false};
    count_points(tessellation, layout->domain);
}

typedef uint32_t Places[MOST_SEGMENTS + 1];

static uint32_t without_top_bit(uint32_t value) { return value ? value & ~(0x80000000u >> __builtin_clz(value)) : 0; }
static uint32_t share_of(uint32_t segments) { return (ONE + segments / 2) / MAX(segments, 1); }

/* A fractional factor mixes the even spacings on either side of it. The finer of them has one more point in each half,
 * which grows out of an old one. */
static void find_places(Places places, const Division *division) {
    uint32_t half = half_of(division), coarse = half / ONE, fine = DIVIDE_UP(half, ONE), fraction = half % ONE;
    uint32_t coarse_step = share_of(2 * coarse - division->is_odd), fine_step = share_of(division->segments);
    uint32_t parent = division->is_odd && coarse == 1 ? 0 : 2 * without_top_bit(coarse - division->is_odd) + 1;
    places[division->segments / 2] = HALF;
    for (uint32_t i = 0; i < fine; i++) {
        uint32_t old = i - (fraction && i > parent);
        places[i] = (old * coarse_step * (ONE - fraction) + i * fine_step * fraction + HALF) >> FRACTION_BITS;
        places[division->segments - i] = ONE - places[i];
    }
}

/* The points along one side of a ring, both ends included. */
typedef struct {
    uint32_t segments;
    uint16_t points[MOST_SEGMENTS + 1];
} Run;

typedef struct {
    const Division *divisions;
    TessellationPattern pattern;
    uint32_t point_count, index_count;
    bool has_triangles, is_reversed;
    Places places[TESSELLATION_FACTORS];
} Tessellator;

static uint16_t add_point(Tessellator *tessellator, uint32_t u, uint32_t v) {
    tessellator->pattern.u[tessellator->point_count] = (float)(int32_t)u / ONE;
    tessellator->pattern.v[tessellator->point_count] = (float)(int32_t)v / ONE;
    return (uint16_t)tessellator->point_count++;
}

static void add_index(Tessellator *tessellator, uint32_t point) {
    tessellator->pattern.indices[tessellator->index_count++] = tessellator->pattern.first_vertex + point;
}

/* Given clockwise. */
ALWAYS_INLINE void add_triangle(Tessellator *tessellator, uint32_t first, uint32_t second, uint32_t third) {
    if (!tessellator->has_triangles) return;
    add_index(tessellator, first);
    add_index(tessellator, tessellator->is_reversed ? third : second);
    add_index(tessellator, tessellator->is_reversed ? second : third);
}

typedef struct {
    Tessellator *tessellator;
    const uint16_t *outer, *inner;
} Walk;

/* A step makes the triangle between the walk's two points and the next one on either run. `lead` says which comes
 * first, and so gives the flat inputs. */
typedef enum { LEAD_OUTER, LEAD_INNER, LEAD_NEXT } Lead;

ALWAYS_INLINE void step(Walk *walk, bool is_inner, Lead lead) {
    const uint32_t corners[] = {*walk->outer, is_inner ? walk->inner[1] : walk->outer[1], *walk->inner};
    uint32_t first = lead == LEAD_OUTER ? 0 : lead == LEAD_NEXT ? 1 : 2;
    add_triangle(walk->tessellator, corners[first], corners[(first + 1) % 3], corners[(first + 2) % 3]);
    walk->inner += is_inner;
    walk->outer += !is_inner;
}

ALWAYS_INLINE void cross_inner_first(Walk *walk) {
    step(walk, true, LEAD_OUTER);
    step(walk, false, LEAD_OUTER);
}

ALWAYS_INLINE void cross_outer_first(Walk *walk, Lead lead) {
    step(walk, false, lead);
    step(walk, true, LEAD_INNER);
}

/* As a factor grows, the points of half an edge are born in the order of a ruler's marks. This is the rank in that
 * order of the one that ends up at `place`. */
static uint32_t birth_rank(uint32_t place) {
    if (place == 1) return MOST_HALF_SEGMENTS;
    uint32_t mark = place - 1 + MOST_HALF_SEGMENTS;
    return mark >> (__builtin_ctz(mark) + 1);
}

/* Between the patch's edge and the first inner ring, whose factors are unrelated. */
static void stitch_edge(Walk walk, const Division *edge, const Division *inside) {
    uint32_t outer_half = edge->segments / 2, inner_half = inside->segments / 2;
    if (outer_half) step(&walk, false, LEAD_OUTER);
    for (uint32_t place = 1; place <= MOST_HALF_SEGMENTS; place++) {
        if (birth_rank(place) < inner_half) step(&walk, true, LEAD_INNER);
        if (birth_rank(place) < outer_half) step(&walk, false, LEAD_OUTER);
    }
    if (inside->is_odd) step(&walk, true, LEAD_INNER);
    if (edge->is_odd) step(&walk, false, LEAD_INNER);
    for (uint32_t place = MOST_HALF_SEGMENTS; place; place--) {
        if (birth_rank(place) < outer_half) step(&walk, false, LEAD_OUTER);
        if (birth_rank(place) < inner_half) step(&walk, true, LEAD_INNER);
    }
    if (outer_half) step(&walk, false, LEAD_OUTER);
}

/* Between two inner rings. The diagonals mirror about the side's middle. */
static void stitch_ring(Walk walk, uint32_t inner_segments) {
    step(&walk, false, LEAD_OUTER);
    for (uint32_t i = 0; i < inner_segments; i++) {
        if (2 * i < inner_segments)
            cross_inner_first(&walk);
        else
            cross_outer_first(&walk, LEAD_INNER);
    }
    step(&walk, false, LEAD_OUTER);
}

static void stitch(Tessellator *tessellator, const Run *outer, const Run *inner, uint32_t ring, uint32_t side,
                   uint32_t inside) {
    Walk walk = {tessellator, outer->points, inner->points};
    if (ring == 1)
        stitch_edge(walk, &tessellator->divisions[side], &tessellator->divisions[inside]);
    else
        stitch_ring(walk, inner->segments);
}

/* Each side ends where the next begins. */
static void close_ring(Run *runs, uint32_t sides) {
    for (uint32_t side = 0; side < sides; side++)
        runs[side].points[runs[side].segments] = runs[(side + 1) % sides].points[0];
}

/* The sides are those where u, v and w are least. */
static void place_triangle_ring(Tessellator *tessellator, Run runs[3], uint32_t ring) {
    if (ring && tessellator->divisions[INSIDE].segments == 2 * ring) {
        uint16_t center = add_point(tessellator, ONE / 3, ONE / 3);
        for (uint32_t side = 0; side < 3; side++) runs[side].segments = 0, runs[side].points[0] = center;
        return;
    }
    uint32_t inset = ring ? (tessellator->places[INSIDE][ring] * (2 * ONE / 3) + HALF) >> FRACTION_BITS : 0;
    for (uint32_t side = 0; side < 3; side++) {
        uint32_t which = ring ? INSIDE : side,
                 count = runs[side].segments = tessellator->divisions[which].segments - 2 * ring;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t along = tessellator->places[which][ring + (side == 1 ? i : count - i)] - (inset + 1) / 2;
            runs[side].points[i] = side == 0   ? add_point(tessellator, inset, along)
                                   : side == 1 ? add_point(tessellator, along, inset)
                                               : add_point(tessellator, along, ONE - along - inset);
        }
    }
    close_ring(runs, 3);
}

static void tessellate_triangle(Tessellator *tessellator, bool is_undivided) {
    Run rings[2][3];
    uint32_t last = is_undivided ? 0 : tessellator->divisions[INSIDE].segments / 2;
    for (uint32_t ring = 0; ring <= last; ring++) {
        place_triangle_ring(tessellator, rings[ring % 2], ring);
        for (uint32_t side = 0; ring && side < 3; side++)
            stitch(tessellator, &rings[(ring + 1) % 2][side], &rings[ring % 2][side], ring, side, INSIDE);
    }
    const Run *middle = rings[last % 2];
    if (middle->segments) add_triangle(tessellator, middle[0].points[0], middle[1].points[0], middle[2].points[0]);
}

/* The sides are u = 0, v = 0, u = 1 and v = 1, so the even ones run along v. */
static uint32_t inside_along(uint32_t side) { return INSIDE + (side + 1) % 2; }

static void place_quad_side(Tessellator *tessellator, Run *run, uint32_t ring, uint32_t side, uint32_t count) {
    const uint32_t *places = tessellator->places[ring ? inside_along(side) : side] + ring;
    uint32_t inset = ring ? tessellator->places[inside_along(side + 1)][ring] : 0,
             across = side < 2 ? inset : ONE - inset;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t along = places[side == 1 || side == 2 ? i : run->segments - i];
        run->points[i] = side % 2 ? add_point(tessellator, along, across) : add_point(tessellator, across, along);
    }
}

static void reverse_run(Run *to, const Run *from) {
    to->segments = from->segments;
    for (uint32_t i = 0; i <= from->segments; i++) to->points[i] = from->points[from->segments - i];
}

static void place_quad_ring(Tessellator *tessellator, Run runs[4], uint32_t ring) {
    for (uint32_t side = 0; side < 4; side++)
        runs[side].segments = tessellator->divisions[ring ? inside_along(side) : side].segments - 2 * ring;
    if (runs[0].segments && runs[1].segments) {
        for (uint32_t side = 0; side < 4; side++)
            place_quad_side(tessellator, &runs[side], ring, side, runs[side].segments);
        close_ring(runs, 4);
        return;
    }
    /* The ring has shrunk to a line, which two of its sides share. */
    uint32_t side = runs[1].segments != 0;
    place_quad_side(tessellator, &runs[side], ring, side, runs[side].segments + 1);
    reverse_run(&runs[side + 2], &runs[side]);
    runs[side + 1].points[0] = runs[side + 2].points[0];
    runs[(side + 3) % 4].points[0] = runs[side].points[0];
}

/* The last ring may enclose one row of cells. */
static void fill_middle_row(Tessellator *tessellator, const Run runs[4]) {
    uint32_t side = runs[1].segments > runs[0].segments, cells = runs[side].segments;
    Run opposite;
    reverse_run(&opposite, &runs[side + 2]);
    Walk walk = {tessellator, runs[side].points, opposite.points};
    bool has_center = side == 0 && cells % 2;
    for (uint32_t i = 0; i < cells; i++) {
        if (has_center && i == cells / 2)
            cross_inner_first(&walk);
        else
            cross_outer_first(&walk, has_center ? LEAD_OUTER : LEAD_INNER);
    }
}

static void tessellate_quad(Tessellator *tessellator, bool is_undivided) {
    if (is_undivided) {
        for (uint32_t i = 0; i < 4; i++) add_point(tessellator, i == 1 || i == 2 ? ONE : 0, i / 2 * ONE);
        add_triangle(tessellator, 0, 1, 3);
        add_triangle(tessellator, 1, 2, 3);
        return;
    }
    Run rings[2][4];
    uint32_t fewest = MIN(tessellator->divisions[INSIDE].segments, tessellator->divisions[INSIDE + 1].segments);
    for (uint32_t ring = 0; ring <= fewest / 2; ring++) {
        place_quad_ring(tessellator, rings[ring % 2], ring);
        for (uint32_t side = 0; ring && side < 4; side++)
            stitch(tessellator, &rings[(ring + 1) % 2][side], &rings[ring % 2][side], ring, side, inside_along(side));
    }
    if (fewest % 2) fill_middle_row(tessellator, rings[fewest / 2 % 2]);
}

/* There is no line at v = 1. */
static void tessellate_lines(Tessellator *tessellator, bool has_lines) {
    for (uint32_t line = 0; line < tessellator->divisions[0].segments; line++) {
        for (uint32_t i = 0; i <= tessellator->divisions[1].segments; i++) {
            uint32_t point = add_point(tessellator, tessellator->places[1][i], tessellator->places[0][line]);
            if (!i || !has_lines) continue;
            add_index(tessellator, point - 1);
            add_index(tessellator, point);
        }
    }
}

uint32_t tessellate(const PatchTessellation *tessellation, const IrLayout *layout, TessellationPattern pattern) {
    if (!tessellation->point_count) return 0;
    Tessellator tessellator = {.divisions = tessellation->divisions,
                               .pattern = pattern,
                               .has_triangles = layout->output_primitive >= IR_GIVES_CLOCKWISE,
                               .is_reversed = layout->output_primitive == IR_GIVES_COUNTERCLOCKWISE};
    for (uint32_t i = 0; i < TESSELLATION_FACTORS; i++)
        if (tessellation->divisions[i].factor) find_places(tessellator.places[i], &tessellation->divisions[i]);
    if (layout->domain == IR_DOMAIN_LINES)
        tessellate_lines(&tessellator, layout->output_primitive == IR_GIVES_LINES);
    else if (layout->domain == IR_DOMAIN_TRIANGLE)
        tessellate_triangle(&tessellator, tessellation->is_undivided);
    else
        tessellate_quad(&tessellator, tessellation->is_undivided);
    for (uint32_t i = 0; layout->output_primitive == IR_GIVES_POINTS && i < tessellator.point_count; i++)
        add_index(&tessellator, i);
    return tessellator.index_count;
}
