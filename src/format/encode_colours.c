/* The colours of BC1, BC2 and BC3 blocks: two ends in R5G6B5, and for each pixel one of the steps between them. The
 * ends start as a diagonal of the colours' bounding box, and Newton's method then moves them to lessen the squared
 * error. */
#include "format/encode.h"
#include <float.h>

/* Errors count by how bright each channel looks, so colours are scaled by these while the ends are sought. */
static const float weights[3] = {0.2125f / 0.7154f, 1, 0.0721f / 0.7154f};
static const float inverse_weights[3] = {0.7154f / 0.2125f, 1, 0.7154f / 0.0721f};
static const float largest[3] = {31, 63, 31};

/* Ends whose squared distance is below this are left where they are. */
static const float TOO_CLOSE = 1.f / 4096;

typedef struct {
    Floats red, green, blue;
} Colour;

ALWAYS_INLINE Colour add(Colour a, Colour b) { return (Colour){a.red + b.red, a.green + b.green, a.blue + b.blue}; }
ALWAYS_INLINE Colour subtract(Colour a, Colour b) {
    return (Colour){a.red - b.red, a.green - b.green, a.blue - b.blue};
}
ALWAYS_INLINE Colour multiply(Colour a, Colour b) {
    return (Colour){a.red * b.red, a.green * b.green, a.blue * b.blue};
}
ALWAYS_INLINE Colour scale(Colour a, Floats by) { return (Colour){a.red * by, a.green * by, a.blue * by}; }
ALWAYS_INLINE Floats dot(Colour a, Colour b) { return a.red * b.red + a.green * b.green + a.blue * b.blue; }
ALWAYS_INLINE Colour colour_of(const float rgb[3]) { return (Colour){splat(rgb[0]), splat(rgb[1]), splat(rgb[2])}; }

ALWAYS_INLINE Colour choose_colour(Integers mask, Colour yes, Colour no) {
    return (Colour){choose(mask, yes.red, no.red), choose(mask, yes.green, no.green), choose(mask, yes.blue, no.blue)};
}

ALWAYS_INLINE Colour colour_at(const Floats channels[3][16], uint32_t pixel) {
    return (Colour){channels[RED][pixel], channels[GREEN][pixel], channels[BLUE][pixel]};
}

typedef struct {
    Colour first, second;
} Ends;

static Ends bounding_box(const Colour points[16]) {
    Ends box = {colour_of(weights), {{0}, {0}, {0}}};
    for (const Colour *point = points; point < points + 16; point++) {
        box.first = (Colour){lesser(point->red, box.first.red), lesser(point->green, box.first.green),
                             lesser(point->blue, box.first.blue)};
        box.second = (Colour){greater(point->red, box.second.red), greater(point->green, box.second.green),
                              greater(point->blue, box.second.blue)};
    }
    return box;
}

/* Of the box's four diagonals, the one along which the points spread most. */
static Ends widest_diagonal(const Colour points[16], Ends box) {
    Colour size = subtract(box.second, box.first), middle = scale(add(box.first, box.second), splat(0.5f));
    Colour axes = scale(size, 1 / greater(dot(size, size), splat(FLT_MIN)));

    Floats spreads[4] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        Colour point = multiply(subtract(points[i], middle), axes);
        Floats sum = point.red + point.green, difference = point.red - point.green;
        Floats along[4] = {sum + point.blue, sum - point.blue, difference + point.blue, difference - point.blue};
        for (uint32_t d = 0; d < 4; d++) spreads[d] += along[d] * along[d];
    }

    Integers best = {0};
    for (int32_t d = 1; d < 4; d++) {
        best = choose_integers(spreads[d] > spreads[0], (Integers){0} + d, best);
        spreads[0] = greater(spreads[d], spreads[0]);
    }
    Integers flips_green = (best & 2) != 0, flips_blue = (best & 1) != 0;
    return (Ends){{box.first.red, choose(flips_green, box.second.green, box.first.green),
                   choose(flips_blue, box.second.blue, box.first.blue)},
                  {box.second.red, choose(flips_green, box.first.green, box.second.green),
                   choose(flips_blue, box.first.blue, box.second.blue)}};
}

ALWAYS_INLINE Integers is_level(Colour gradient) {
    const float limit = (0.25f / 64) * (0.25f / 64);
    Colour squares = multiply(gradient, gradient);
    return (squares.red < limit) & (squares.green < limit) & (squares.blue < limit);
}

/* `last` is the number of the last step: 3, or 2 in a block with holes. A lane stops moving once it has settled. */
static Ends refine(const Colour points[16], Ends ends, Floats last) {
    enum { MOST_ROUNDS = 8 };
    Floats step_share = 1 / last;
    Integers is_moving = ~(Integers){0};

    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        Colour direction = subtract(ends.second, ends.first);
        Floats squared_length = dot(direction, direction);
        is_moving &= squared_length >= TOO_CLOSE;
        if (!any_lane(is_moving)) break;
        direction = scale(direction, last / greater(squared_length, splat(TOO_CLOSE)));

        Ends gradient = {0};
        Floats first_curvature = {0}, second_curvature = {0};
        for (uint32_t i = 0; i < 16; i++) {
            Floats place = dot(subtract(points[i], ends.first), direction);
            Floats step = floats_of(round_up(lesser(greater(place, splat(0)), last)));
            Floats second_share = step * step_share, first_share = (last - step) * step_share;
            Colour error = subtract(add(scale(ends.first, first_share), scale(ends.second, second_share)), points[i]);

            first_curvature += first_share * first_share;
            second_curvature += second_share * second_share;
            gradient.first = add(gradient.first, scale(error, first_share));
            gradient.second = add(gradient.second, scale(error, second_share));
        }

        ends.first = choose_colour(is_moving & (first_curvature > 0),
                                   subtract(ends.first, scale(gradient.first, 1 / first_curvature)), ends.first);
        ends.second = choose_colour(is_moving & (second_curvature > 0),
                                    subtract(ends.second, scale(gradient.second, 1 / second_curvature)), ends.second);
        is_moving &=
            ~(is_level(scale(gradient.first, splat(0.125f))) & is_level(scale(gradient.second, splat(0.125f))));
    }
    return ends;
}

static Integers pack(Colour weighted) {
    Colour colour = multiply(weighted, colour_of(inverse_weights));
    return round_up(clamp(colour.red, 0, 1) * 31) << 11 | round_up(clamp(colour.green, 0, 1) * 63) << 5 |
           round_up(clamp(colour.blue, 0, 1) * 31);
}

static Colour unpack(Integers packed) {
    Colour colour = {floats_of(packed >> 11) * (1.f / 31), floats_of(packed >> 5 & 63) * (1.f / 63),
                     floats_of(packed & 31) * (1.f / 31)};
    return multiply(colour, colour_of(weights));
}

/* Two bits for each pixel. The ends are 0 and 1, and the steps between them follow. */
ALWAYS_INLINE Words pick_steps(const BlockGroup *group, Ends ends, Floats last, const Integers holes[16],
                               bool dithers) {
    Colour span = subtract(ends.second, ends.first);
    Floats squared_length = dot(span, span), errors[3][16];
    Colour direction = scale(span, choose(squared_length > 0, last / squared_length, splat(0)));
    if (dithers) memset(errors, 0, sizeof errors);

    Words picks = {0};
    for (uint32_t i = 0; i < 16; i++) {
        Colour colour = multiply(colour_at(group->channels, i), colour_of(weights));
        if (dithers) colour = add(colour, colour_at(errors, i));
        Integers step = round_up(lesser(greater(dot(subtract(colour, ends.first), direction), splat(0)), last));
        Integers is_last = floats_of(step) == last,
                 code = choose_integers(is_last, (Integers){0} + 1, step - (step > 0));
        picks |= (Words)(code | (holes[i] & 3)) << 2 * i;
        if (!dithers) continue;

        Colour shown = choose_colour(is_last, ends.second, add(ends.first, scale(span, floats_of(step) * (1 / last))));
        Colour error = subtract(colour, choose_colour(holes[i], colour, shown));
        diffuse(errors[RED], i, error.red);
        diffuse(errors[GREEN], i, error.green);
        diffuse(errors[BLUE], i, error.blue);
    }
    return picks;
}

static void find_holes(Integers holes[16], const Floats alphas[16], bool dithers) {
    Floats rounded[16];
    quantise(rounded, alphas, 1, dithers);
    for (uint32_t i = 0; i < 16; i++) holes[i] = rounded[i] < 0.5f;
}

void encode_colours(uint64_t to[GROUP], const BlockGroup *group, bool has_holes, bool dithers) {
    Integers holes[16] = {0}, has_a_hole = {0}, is_all_holes = ~(Integers){0};
    if (has_holes) find_holes(holes, group->channels[ALPHA], dithers);
    for (uint32_t i = 0; i < 16; i++) {
        has_a_hole |= holes[i];
        is_all_holes &= holes[i];
    }

    /* The ends are fitted to colours that are already rounded, so that a flat block gets the nearest colour. */
    Floats rounded[3][16];
    Colour points[16];
    for (uint32_t c = RED; c <= BLUE; c++) quantise(rounded[c], group->channels[c], largest[c], dithers);
    for (uint32_t i = 0; i < 16; i++) points[i] = multiply(colour_at(rounded, i), colour_of(weights));
    Floats last = choose(has_a_hole, splat(2), splat(3));
    Ends ends = refine(points, widest_diagonal(points, bounding_box(points)), last);

    /* The order of the ends tells a decoder whether the block has holes. */
    Integers a = pack(ends.first), b = pack(ends.second), keeps_order = has_a_hole == (a <= b);
    Integers first = choose_integers(keeps_order, a, b) & ~is_all_holes;
    Integers second = choose_integers(keeps_order, b, a) | (is_all_holes & 0xffff);

    ends = (Ends){unpack(first), unpack(second)};
    Words picks = dithers ? pick_steps(group, ends, last, holes, true) : pick_steps(group, ends, last, holes, false);
    for (uint32_t lane = 0; lane < GROUP; lane++)
        to[lane] = (uint64_t)picks[lane] << 32 | (uint32_t)second[lane] << 16 | (uint32_t)first[lane];
}
