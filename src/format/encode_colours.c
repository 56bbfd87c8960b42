/* Encodes the colours of BC1, BC2 and BC3 blocks: two R5G6B5 endpoints, and an index for each pixel. The endpoints
 * start as a diagonal of the colours' bounding box, and Newton's method then moves them to lessen the squared error. */
#include "format/encode.h"
#include <float.h>

/* An error counts by its channel's share of luminance, so colours are scaled by these weights during the search. */
static const float weights[3] = {0.2125f / 0.7154f, 1, 0.0721f / 0.7154f};
static const float inverse_weights[3] = {0.7154f / 0.2125f, 1, 0.7154f / 0.0721f};
static const float largest[3] = {31, 63, 31};

/* Endpoints whose squared distance is below this are not refined. */
static const float TOO_CLOSE = 1.f / 4096;

typedef struct {
    F32x4 red, green, blue;
} ColourLanes;

ALWAYS_INLINE ColourLanes add(ColourLanes a, ColourLanes b) {
    return (ColourLanes){a.red + b.red, a.green + b.green, a.blue + b.blue};
}
ALWAYS_INLINE ColourLanes subtract(ColourLanes a, ColourLanes b) {
    return (ColourLanes){a.red - b.red, a.green - b.green, a.blue - b.blue};
}
ALWAYS_INLINE ColourLanes multiply(ColourLanes a, ColourLanes b) {
    return (ColourLanes){a.red * b.red, a.green * b.green, a.blue * b.blue};
}
ALWAYS_INLINE ColourLanes scale(ColourLanes a, F32x4 by) {
    return (ColourLanes){a.red * by, a.green * by, a.blue * by};
}
ALWAYS_INLINE F32x4 dot(ColourLanes a, ColourLanes b) { return a.red * b.red + a.green * b.green + a.blue * b.blue; }
ALWAYS_INLINE ColourLanes colour_of(const float rgb[3]) {
    return (ColourLanes){splat(rgb[0]), splat(rgb[1]), splat(rgb[2])};
}

ALWAYS_INLINE ColourLanes select_colour(I32x4 mask, ColourLanes yes, ColourLanes no) {
    return (ColourLanes){select_floats(mask, yes.red, no.red), select_floats(mask, yes.green, no.green),
                         select_floats(mask, yes.blue, no.blue)};
}

ALWAYS_INLINE ColourLanes colour_at(const F32x4 channels[3][16], uint32_t pixel) {
    return (ColourLanes){channels[RED][pixel], channels[GREEN][pixel], channels[BLUE][pixel]};
}

typedef struct {
    ColourLanes first, second;
} Endpoints;

static Endpoints bounding_box(const ColourLanes points[16]) {
    Endpoints box = {colour_of(weights), {{0}, {0}, {0}}};
    for (const ColourLanes *point = points; point < points + 16; point++) {
        box.first = (ColourLanes){min_lanes(point->red, box.first.red), min_lanes(point->green, box.first.green),
                                  min_lanes(point->blue, box.first.blue)};
        box.second = (ColourLanes){max_lanes(point->red, box.second.red), max_lanes(point->green, box.second.green),
                                   max_lanes(point->blue, box.second.blue)};
    }
    return box;
}

/* Returns the one of the box's four diagonals along which the points spread most. */
static Endpoints widest_diagonal(const ColourLanes points[16], Endpoints box) {
    ColourLanes size = subtract(box.second, box.first), middle = scale(add(box.first, box.second), splat(0.5f));
    ColourLanes axes = scale(size, 1 / max_lanes(dot(size, size), splat(FLT_MIN)));

    F32x4 spreads[4] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        ColourLanes point = multiply(subtract(points[i], middle), axes);
        F32x4 sum = point.red + point.green, difference = point.red - point.green;
        F32x4 along[4] = {sum + point.blue, sum - point.blue, difference + point.blue, difference - point.blue};
        for (uint32_t d = 0; d < 4; d++) spreads[d] += along[d] * along[d];
    }

    I32x4 best = {0};
    for (int32_t d = 1; d < 4; d++) {
        best = select_integers(spreads[d] > spreads[0], (I32x4){0} + d, best);
        spreads[0] = max_lanes(spreads[d], spreads[0]);
    }
    I32x4 flips_green = (best & 2) != 0, flips_blue = (best & 1) != 0;
    return (Endpoints){{box.first.red, select_floats(flips_green, box.second.green, box.first.green),
                        select_floats(flips_blue, box.second.blue, box.first.blue)},
                       {box.second.red, select_floats(flips_green, box.first.green, box.second.green),
                        select_floats(flips_blue, box.first.blue, box.second.blue)}};
}

ALWAYS_INLINE I32x4 is_flat(ColourLanes gradient) {
    const float limit = (0.25f / 64) * (0.25f / 64);
    ColourLanes squares = multiply(gradient, gradient);
    return (squares.red < limit) & (squares.green < limit) & (squares.blue < limit);
}

/* Moves the endpoints by Newton's method to lessen the error, until the gradient is nearly zero. The block's colours
 * are numbered along their line from 0 to `last`, which is 3, or 2 in a block with transparent pixels. */
static Endpoints refine(const ColourLanes points[16], Endpoints endpoints, F32x4 last) {
    enum { MOST_ROUNDS = 8 };
    F32x4 step_share = 1 / last;
    I32x4 is_moving = ~(I32x4){0};

    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        ColourLanes direction = subtract(endpoints.second, endpoints.first);
        F32x4 squared_length = dot(direction, direction);
        is_moving &= squared_length >= TOO_CLOSE;
        if (!any_lane(is_moving)) break;
        direction = scale(direction, last / max_lanes(squared_length, splat(TOO_CLOSE)));

        Endpoints gradient = {0};
        F32x4 first_curvature = {0}, second_curvature = {0};
        for (uint32_t i = 0; i < 16; i++) {
            F32x4 position = dot(subtract(points[i], endpoints.first), direction);
            F32x4 step = floats_of(round_half_up(min_lanes(max_lanes(position, splat(0)), last)));
            F32x4 second_share = step * step_share, first_share = (last - step) * step_share;
            ColourLanes error =
                subtract(add(scale(endpoints.first, first_share), scale(endpoints.second, second_share)), points[i]);

            first_curvature += first_share * first_share;
            second_curvature += second_share * second_share;
            gradient.first = add(gradient.first, scale(error, first_share));
            gradient.second = add(gradient.second, scale(error, second_share));
        }

        endpoints.first =
            select_colour(is_moving & (first_curvature > 0),
                          subtract(endpoints.first, scale(gradient.first, 1 / first_curvature)), endpoints.first);
        endpoints.second =
            select_colour(is_moving & (second_curvature > 0),
                          subtract(endpoints.second, scale(gradient.second, 1 / second_curvature)), endpoints.second);
        is_moving &= ~(is_flat(scale(gradient.first, splat(0.125f))) & is_flat(scale(gradient.second, splat(0.125f))));
    }
    return endpoints;
}

static I32x4 pack(ColourLanes weighted) {
    ColourLanes colour = multiply(weighted, colour_of(inverse_weights));
    return round_half_up(clamp(colour.red, 0, 1) * 31) << 11 | round_half_up(clamp(colour.green, 0, 1) * 63) << 5 |
           round_half_up(clamp(colour.blue, 0, 1) * 31);
}

static ColourLanes unpack(I32x4 packed) {
    ColourLanes colour = {floats_of(packed >> 11) * (1.f / 31), floats_of(packed >> 5 & 63) * (1.f / 63),
                          floats_of(packed & 31) * (1.f / 31)};
    return multiply(colour, colour_of(weights));
}

/* Returns each block's indices, two bits for each pixel. 0 and 1 are the endpoints, and 2 and 3 the colours between
 * them. In a block with transparent pixels, 3 is transparent. */
ALWAYS_INLINE U32x4 choose_indices(const BlockGroup *group, Endpoints endpoints, F32x4 last,
                                   const I32x4 is_transparent[16], bool dithers) {
    ColourLanes span = subtract(endpoints.second, endpoints.first);
    F32x4 squared_length = dot(span, span), errors[3][16];
    ColourLanes direction = scale(span, select_floats(squared_length > 0, last / squared_length, splat(0)));
    if (dithers) memset(errors, 0, sizeof errors);

    U32x4 indices = {0};
    for (uint32_t i = 0; i < 16; i++) {
        ColourLanes colour = multiply(colour_at(group->channels, i), colour_of(weights));
        if (dithers) colour = add(colour, colour_at(errors, i));
        I32x4 step =
            round_half_up(min_lanes(max_lanes(dot(subtract(colour, endpoints.first), direction), splat(0)), last));
        I32x4 is_last = floats_of(step) == last, code = select_integers(is_last, (I32x4){0} + 1, step - (step > 0));
        indices |= (U32x4)(code | (is_transparent[i] & 3)) << 2 * i;
        if (!dithers) continue;

        ColourLanes decoded =
            select_colour(is_last, endpoints.second, add(endpoints.first, scale(span, floats_of(step) * (1 / last))));
        ColourLanes error = subtract(colour, select_colour(is_transparent[i], colour, decoded));
        diffuse(errors[RED], i, error.red);
        diffuse(errors[GREEN], i, error.green);
        diffuse(errors[BLUE], i, error.blue);
    }
    return indices;
}

static void find_transparent_pixels(I32x4 is_transparent[16], const F32x4 alphas[16], bool dithers) {
    F32x4 rounded[16];
    quantise(rounded, alphas, 1, dithers);
    for (uint32_t i = 0; i < 16; i++) is_transparent[i] = rounded[i] < 0.5f;
}

void encode_colours(uint64_t to[GROUP_SIZE], const BlockGroup *group, bool may_be_transparent, bool dithers) {
    I32x4 is_transparent[16] = {0}, any_is_transparent = {0}, all_are_transparent = ~(I32x4){0};
    if (may_be_transparent) find_transparent_pixels(is_transparent, group->channels[ALPHA], dithers);
    for (uint32_t i = 0; i < 16; i++) {
        any_is_transparent |= is_transparent[i];
        all_are_transparent &= is_transparent[i];
    }

    /* The endpoints are fitted to colours that are already quantised, so that a flat block gets the nearest colour. */
    F32x4 rounded[3][16];
    ColourLanes points[16];
    for (uint32_t c = RED; c <= BLUE; c++) quantise(rounded[c], group->channels[c], largest[c], dithers);
    for (uint32_t i = 0; i < 16; i++) points[i] = multiply(colour_at(rounded, i), colour_of(weights));
    F32x4 last = select_floats(any_is_transparent, splat(2), splat(3));
    Endpoints endpoints = refine(points, widest_diagonal(points, bounding_box(points)), last);

    /* The order of the endpoints tells a decoder whether the block has transparent pixels. */
    I32x4 a = pack(endpoints.first), b = pack(endpoints.second), keeps_order = any_is_transparent == (a <= b);
    I32x4 first = select_integers(keeps_order, a, b) & ~all_are_transparent;
    I32x4 second = select_integers(keeps_order, b, a) | (all_are_transparent & 0xffff);

    endpoints = (Endpoints){unpack(first), unpack(second)};
    U32x4 indices = dithers ? choose_indices(group, endpoints, last, is_transparent, true)
                            : choose_indices(group, endpoints, last, is_transparent, false);
    for (uint32_t lane = 0; lane < GROUP_SIZE; lane++)
        to[lane] = (uint64_t)indices[lane] << 32 | (uint32_t)second[lane] << 16 | (uint32_t)first[lane];
}
