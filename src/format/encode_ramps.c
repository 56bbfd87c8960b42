/* The single channels of BC2 to BC5 blocks. All but BC2's are ramps: two ends of a byte each, and for each pixel one of
 * eight values. A long ramp has them all between its ends. A short one has six there, and then both limits of the
 * range; it is chosen for a block that reaches a limit. */
#include "format/encode.h"

void encode_explicit_alpha(uint64_t to[GROUP], const Floats values[16], bool dithers) {
    Floats rounded[16];
    quantise(rounded, values, 15, dithers);

    memset(to, 0, GROUP * sizeof *to);
    for (uint32_t i = 0; i < 16; i++) {
        Integers steps = round_up(clamp(rounded[i], 0, 1) * 15);
        for (uint32_t lane = 0; lane < GROUP; lane++) to[lane] |= (uint64_t)steps[lane] << 4 * i;
    }
}

typedef struct {
    Floats low, high;
    Integers is_short;
    Floats last; /* The number of the last step between the ends. */
} Ramp;

/* A short ramp need not reach the values that lie at the limits. */
static Ramp span_values(const Floats values[16], float lowest) {
    Integers is_short = {0};
    for (uint32_t i = 0; i < 16; i++) is_short |= (values[i] == lowest) | (values[i] == 1);

    Ramp ramp = {splat(1), splat(lowest), is_short, choose(is_short, splat(5), splat(7))};
    for (uint32_t i = 0; i < 16; i++) {
        ramp.low = choose(values[i] > lowest, lesser(values[i], ramp.low), ramp.low);
        ramp.high = choose(values[i] < 1, greater(values[i], ramp.high), ramp.high);
    }
    ramp.high = choose(is_short & (ramp.low == ramp.high), splat(1), ramp.high);
    return ramp;
}

/* The ends move by Newton's method, until a lane has settled. D3DX takes the error with the opposite sign to the one
 * that would lessen it, and so does this: the ends then differ by a few values, and pictures would too. */
static Ramp fit_ramp(const Floats values[16], float lowest) {
    enum { MOST_ROUNDS = 8 };
    Ramp ramp = span_values(values, lowest);
    Integers is_moving = ~(Integers){0};

    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        is_moving &= ramp.high - ramp.low >= 1.f / 256;
        if (!any_lane(is_moving)) break;

        Floats scale = ramp.last / (ramp.high - ramp.low);
        Floats low_gradient = {0}, high_gradient = {0}, low_curvature = {0}, high_curvature = {0};
        for (uint32_t i = 0; i < 16; i++) {
            Floats place = (values[i] - ramp.low) * scale;
            Floats step = floats_of(round_up(lesser(greater(place, splat(0)), ramp.last)));
            Integers takes_limit = ramp.is_short & (((place <= 0) & (values[i] <= ramp.low * 0.5f)) |
                                                    ((place >= ramp.last) & (values[i] >= (ramp.high + 1) * 0.5f)));
            Floats low_share = choose(takes_limit, splat(0), (ramp.last - step) / ramp.last);
            Floats high_share = choose(takes_limit, splat(0), step / ramp.last);
            Floats error = values[i] - (low_share * ramp.low + high_share * ramp.high);

            low_gradient += low_share * error;
            high_gradient += high_share * error;
            low_curvature += low_share * low_share;
            high_curvature += high_share * high_share;
        }

        Floats low = choose(low_curvature > 0, ramp.low - low_gradient / low_curvature, ramp.low);
        Floats high = choose(high_curvature > 0, ramp.high - high_gradient / high_curvature, ramp.high);
        ramp.low = choose(is_moving, lesser(low, high), ramp.low);
        ramp.high = choose(is_moving, greater(low, high), ramp.high);
        is_moving &= (low_gradient * low_gradient >= 1.f / 64) | (high_gradient * high_gradient >= 1.f / 64);
    }
    ramp.low = clamp(ramp.low, lowest, 1);
    ramp.high = clamp(ramp.high, lowest, 1);
    return ramp;
}

/* Each half of `picks` has three bits for each of eight pixels. */
static void store_blocks(uint64_t to[GROUP], Integers first, Integers second, const Integers picks[2]) {
    for (uint32_t lane = 0; lane < GROUP; lane++)
        to[lane] = (uint64_t)picks[1][lane] << 40 | (uint64_t)picks[0][lane] << 16 |
                   (uint32_t)(second[lane] & 255) << 8 | (uint32_t)(first[lane] & 255);
}

void encode_alpha_ramp(uint64_t to[GROUP], const Floats values[16], bool dithers) {
    Floats rounded[16], errors[16] = {0};
    quantise(rounded, values, 255, dithers);
    Integers is_opaque = ~(Integers){0};
    for (uint32_t i = 0; i < 16; i++) is_opaque &= rounded[i] >= 1;
    if (!any_lane(~is_opaque)) {
        for (uint32_t lane = 0; lane < GROUP; lane++) to[lane] = 0xffff;
        return;
    }

    /* The order of the ends tells a decoder which kind of ramp it is. */
    Ramp ramp = fit_ramp(rounded, 0);
    Integers first = round_up(choose(ramp.is_short, ramp.low, ramp.high) * 255) | (is_opaque & 255);
    Integers second = round_up(choose(ramp.is_short, ramp.high, ramp.low) * 255) | (is_opaque & 255);
    Floats start = floats_of(first) * (1.f / 255), end = floats_of(second) * (1.f / 255);
    Floats scale = choose(first != second, ramp.last / (end - start), splat(0));

    Integers picks[2] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        Floats value = values[i] + errors[i], place = (value - start) * scale;
        Integers step = round_up(lesser(greater(place, splat(0)), ramp.last));
        Integers takes_zero = ramp.is_short & (place <= 0) & (value <= start * 0.5f);
        Integers takes_one = ramp.is_short & (place >= ramp.last) & (value >= (end + 1) * 0.5f);
        Integers code = choose_integers(floats_of(step) == ramp.last, (Integers){0} + 1, step - (step > 0));
        picks[i / 8] |= ((code | (takes_zero & 6) | (takes_one & 7)) & ~is_opaque) << 3 * (i % 8);
        if (!dithers) continue;

        Floats shown = (start * (ramp.last - floats_of(step)) + end * floats_of(step)) * (1 / ramp.last);
        diffuse(errors, i, value - choose(takes_zero, splat(0), choose(takes_one, splat(1), shown)));
    }
    store_blocks(to, first, second, picks);
}

/* D3DX rounds a signed end, but cuts an unsigned one short. */
static Integers byte_of_end(Floats end, bool is_signed) {
    return __builtin_convertvector(is_signed ? end * 127 + choose(end >= 0, splat(0.5f), splat(-0.5f)) : end * 255,
                                   Integers);
}

void encode_channel_ramp(uint64_t to[GROUP], const Floats values[16], bool is_signed) {
    float lowest = is_signed ? -1 : 0, largest = is_signed ? 127 : 255;
    Ramp ramp = fit_ramp(values, lowest);
    Integers first = byte_of_end(choose(ramp.is_short, ramp.low, ramp.high), is_signed);
    Integers second = byte_of_end(choose(ramp.is_short, ramp.high, ramp.low), is_signed);

    Integers is_long = first > second;
    Floats last = choose(is_long, splat(7), splat(5)),
           shown[8] = {floats_of(first) / largest, floats_of(second) / largest};
    for (uint32_t step = 1; step < 7; step++)
        shown[step + 1] = (shown[0] * (last - (float)step) + shown[1] * (float)step) / last;
    shown[6] = choose(is_long, shown[6], splat(lowest));
    shown[7] = choose(is_long, shown[7], splat(1));

    Integers picks[2] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        Integers best = {0};
        Floats least = splat(4);
        for (int32_t code = 0; code < 8; code++) {
            Floats distance = (Floats)((Integers)(shown[code] - values[i]) & INT32_MAX);
            best = choose_integers(distance < least, (Integers){0} + code, best);
            least = lesser(distance, least);
        }
        picks[i / 8] |= best << 3 * (i % 8);
    }
    store_blocks(to, first, second, picks);
}
