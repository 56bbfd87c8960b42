/* Encodes the alpha of BC2 and BC3, and the channels of BC4 and BC5. BC2 stores four bits for each pixel. The others
 * store a ramp: two 8-bit endpoints, and for each pixel an index to one of eight values. A long ramp spreads all eight
 * between its endpoints. A short ramp has six there, and the two limits of the range; it is chosen for a block that
 * reaches a limit. */
#include "format/encode.h"

void encode_explicit_alpha(uint64_t to[GROUP_SIZE], const F32x4 values[16], bool dithers) {
    F32x4 rounded[16];
    quantise(rounded, values, 15, dithers);

    memset(to, 0, GROUP_SIZE * sizeof *to);
    for (uint32_t i = 0; i < 16; i++) {
        I32x4 steps = round_half_up(clamp(rounded[i], 0, 1) * 15);
        for (uint32_t lane = 0; lane < GROUP_SIZE; lane++) to[lane] |= (uint64_t)steps[lane] << 4 * i;
    }
}

typedef struct {
    F32x4 low, high;
    I32x4 is_short;
    F32x4 last; /* The steps from one endpoint to the other: 5 or 7. */
} RampFit;

/* Returns a first guess at each block's endpoints: its least and greatest values. Values at the limits of the range are
 * left out, since such a block gets the mode that has indices for those limits. */
static RampFit span_values(const F32x4 values[16], float lowest) {
    I32x4 is_short = {0};
    for (uint32_t i = 0; i < 16; i++) is_short |= (values[i] == lowest) | (values[i] == 1);

    RampFit ramp = {splat(1), splat(lowest), is_short, select_floats(is_short, splat(5), splat(7))};
    for (uint32_t i = 0; i < 16; i++) {
        ramp.low = select_floats(values[i] > lowest, min_lanes(values[i], ramp.low), ramp.low);
        ramp.high = select_floats(values[i] < 1, max_lanes(values[i], ramp.high), ramp.high);
    }
    ramp.high = select_floats(is_short & (ramp.low == ramp.high), splat(1), ramp.high);
    return ramp;
}

/* Finds each block's endpoints by Newton's method. The error deliberately has the wrong sign, as in Microsoft's D3DX:
 * with the right sign, the endpoints and so the pictures would differ from Windows' by a few values. */
static RampFit fit_ramp(const F32x4 values[16], float lowest) {
    enum { MOST_ROUNDS = 8 };
    RampFit ramp = span_values(values, lowest);
    I32x4 is_moving = ~(I32x4){0};

    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        is_moving &= ramp.high - ramp.low >= 1.f / 256;
        if (!any_lane(is_moving)) break;

        F32x4 scale = ramp.last / (ramp.high - ramp.low);
        F32x4 low_gradient = {0}, high_gradient = {0}, low_curvature = {0}, high_curvature = {0};
        for (uint32_t i = 0; i < 16; i++) {
            F32x4 position = (values[i] - ramp.low) * scale;
            F32x4 step = floats_of(round_half_up(min_lanes(max_lanes(position, splat(0)), ramp.last)));
            I32x4 takes_limit = ramp.is_short & (((position <= 0) & (values[i] <= ramp.low * 0.5f)) |
                                                 ((position >= ramp.last) & (values[i] >= (ramp.high + 1) * 0.5f)));
            F32x4 low_share = select_floats(takes_limit, splat(0), (ramp.last - step) / ramp.last);
            F32x4 high_share = select_floats(takes_limit, splat(0), step / ramp.last);
            F32x4 error = values[i] - (low_share * ramp.low + high_share * ramp.high);

            low_gradient += low_share * error;
            high_gradient += high_share * error;
            low_curvature += low_share * low_share;
            high_curvature += high_share * high_share;
        }

        F32x4 low = select_floats(low_curvature > 0, ramp.low - low_gradient / low_curvature, ramp.low);
        F32x4 high = select_floats(high_curvature > 0, ramp.high - high_gradient / high_curvature, ramp.high);
        ramp.low = select_floats(is_moving, min_lanes(low, high), ramp.low);
        ramp.high = select_floats(is_moving, max_lanes(low, high), ramp.high);
        is_moving &= (low_gradient * low_gradient >= 1.f / 64) | (high_gradient * high_gradient >= 1.f / 64);
    }
    ramp.low = clamp(ramp.low, lowest, 1);
    ramp.high = clamp(ramp.high, lowest, 1);
    return ramp;
}

/* Packs four blocks from their endpoints and indices. Each element of `indices` has three bits for each of eight
 * pixels. */
static void store_blocks(uint64_t to[GROUP_SIZE], I32x4 first, I32x4 second, const I32x4 indices[2]) {
    for (uint32_t lane = 0; lane < GROUP_SIZE; lane++)
        to[lane] = (uint64_t)indices[1][lane] << 40 | (uint64_t)indices[0][lane] << 16 |
                   (uint32_t)(second[lane] & 255) << 8 | (uint32_t)(first[lane] & 255);
}

void encode_alpha_ramp(uint64_t to[GROUP_SIZE], const F32x4 values[16], bool dithers) {
    F32x4 rounded[16], errors[16] = {0};
    quantise(rounded, values, 255, dithers);
    I32x4 is_opaque = ~(I32x4){0};
    for (uint32_t i = 0; i < 16; i++) is_opaque &= rounded[i] >= 1;
    if (!any_lane(~is_opaque)) {
        for (uint32_t lane = 0; lane < GROUP_SIZE; lane++) to[lane] = 0xffff;
        return;
    }

    /* The order of the endpoints tells a decoder whether the block has eight interpolated values, or six with 0 and 1.
     */
    RampFit ramp = fit_ramp(rounded, 0);
    I32x4 first = round_half_up(select_floats(ramp.is_short, ramp.low, ramp.high) * 255) | (is_opaque & 255);
    I32x4 second = round_half_up(select_floats(ramp.is_short, ramp.high, ramp.low) * 255) | (is_opaque & 255);
    F32x4 start = floats_of(first) * (1.f / 255), end = floats_of(second) * (1.f / 255);
    F32x4 scale = select_floats(first != second, ramp.last / (end - start), splat(0));

    I32x4 indices[2] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        F32x4 value = values[i] + errors[i], position = (value - start) * scale;
        I32x4 step = round_half_up(min_lanes(max_lanes(position, splat(0)), ramp.last));
        I32x4 takes_zero = ramp.is_short & (position <= 0) & (value <= start * 0.5f);
        I32x4 takes_one = ramp.is_short & (position >= ramp.last) & (value >= (end + 1) * 0.5f);
        I32x4 code = select_integers(floats_of(step) == ramp.last, (I32x4){0} + 1, step - (step > 0));
        indices[i / 8] |= ((code | (takes_zero & 6) | (takes_one & 7)) & ~is_opaque) << 3 * (i % 8);
        if (!dithers) continue;

        F32x4 decoded = (start * (ramp.last - floats_of(step)) + end * floats_of(step)) * (1 / ramp.last);
        diffuse(errors, i, value - select_floats(takes_zero, splat(0), select_floats(takes_one, splat(1), decoded)));
    }
    store_blocks(to, first, second, indices);
}

/* Converts endpoints to bytes as D3DX does: it rounds signed ones, but truncates unsigned ones. */
static I32x4 byte_of_endpoint(F32x4 endpoint, bool is_signed) {
    return __builtin_convertvector(
        is_signed ? endpoint * 127 + select_floats(endpoint >= 0, splat(0.5f), splat(-0.5f)) : endpoint * 255, I32x4);
}

void encode_channel_ramp(uint64_t to[GROUP_SIZE], const F32x4 values[16], bool is_signed) {
    float lowest = is_signed ? -1 : 0, largest = is_signed ? 127 : 255;
    RampFit ramp = fit_ramp(values, lowest);
    I32x4 first = byte_of_endpoint(select_floats(ramp.is_short, ramp.low, ramp.high), is_signed);
    I32x4 second = byte_of_endpoint(select_floats(ramp.is_short, ramp.high, ramp.low), is_signed);

    I32x4 is_long = first > second;
    F32x4 last = select_floats(is_long, splat(7), splat(5)),
          decoded[8] = {floats_of(first) / largest, floats_of(second) / largest};
    for (uint32_t step = 1; step < 7; step++)
        decoded[step + 1] = (decoded[0] * (last - (float)step) + decoded[1] * (float)step) / last;
    decoded[6] = select_floats(is_long, decoded[6], splat(lowest));
    decoded[7] = select_floats(is_long, decoded[7], splat(1));

    I32x4 indices[2] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        I32x4 best = {0};
        F32x4 least = splat(4);
        for (int32_t code = 0; code < 8; code++) {
            F32x4 distance = (F32x4)((I32x4)(decoded[code] - values[i]) & INT32_MAX);
            best = select_integers(distance < least, (I32x4){0} + code, best);
            least = min_lanes(distance, least);
        }
        indices[i / 8] |= best << 3 * (i % 8);
    }
    store_blocks(to, first, second, indices);
}
