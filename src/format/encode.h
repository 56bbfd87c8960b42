/* What the encoders of compressed blocks share. BC1 to BC5 are encoded a group of four blocks at a time, with one block
 * in each lane of a vector. Those encoders choose endpoints as D3DX does, so that a texture looks as it does on
 * Windows. */
#pragma once
#include "format/internal.h"

enum { RED, GREEN, BLUE, ALPHA };
enum { GROUP_SIZE = sizeof(F32x4) / sizeof(float) };

/* The pixels of four blocks, indexed by channel and pixel, with one block in each lane. The values are within the
 * format's range. */
typedef struct {
    F32x4 channels[4][16];
} BlockGroup;

/* These encode 64 bits of each of four blocks: the colours of BC1 to BC3, BC2's alpha, BC3's alpha, and one channel of
 * BC4 or BC5. With `may_be_transparent`, for BC1, a pixel whose alpha is below a half is transparent. */
void encode_colours(uint64_t to[GROUP_SIZE], const BlockGroup *group, bool may_be_transparent, bool dithers);
void encode_explicit_alpha(uint64_t to[GROUP_SIZE], const F32x4 values[16], bool dithers);
void encode_alpha_ramp(uint64_t to[GROUP_SIZE], const F32x4 values[16], bool dithers);
void encode_channel_ramp(uint64_t to[GROUP_SIZE], const F32x4 values[16], bool is_signed);

/* These two encode 4 x 4 pixels as one BC6H or BC7 block. */
void encode_bc6(uint8_t *to, const F32x4 pixels[16], bool is_signed);
void encode_bc7(uint8_t *to, const F32x4 pixels[16]);

ALWAYS_INLINE F32x4 splat(float value) { return (F32x4){value, value, value, value}; }

ALWAYS_INLINE F32x4 select_floats(I32x4 mask, F32x4 yes, F32x4 no) {
    return (F32x4)select_integers(mask, (I32x4)yes, (I32x4)no);
}

ALWAYS_INLINE bool any_lane(I32x4 mask) { return mask[0] | mask[1] | mask[2] | mask[3]; }

/* These two return the lesser or the greater value in each lane, and `b` where `a` is NaN. */
ALWAYS_INLINE F32x4 min_lanes(F32x4 a, F32x4 b) { return select_floats(a < b, a, b); }
ALWAYS_INLINE F32x4 max_lanes(F32x4 a, F32x4 b) { return select_floats(a > b, a, b); }
ALWAYS_INLINE F32x4 clamp(F32x4 value, float low, float high) {
    return min_lanes(max_lanes(value, splat(low)), splat(high));
}

/* Rounds values that are not negative to the nearest integer. */
ALWAYS_INLINE I32x4 round_half_up(F32x4 value) { return __builtin_convertvector(value + 0.5f, I32x4); }
ALWAYS_INLINE F32x4 floats_of(I32x4 value) { return __builtin_convertvector(value, F32x4); }

/* Floyd-Steinberg dithering: spreads a pixel's error over its later neighbours in the block. */
ALWAYS_INLINE void diffuse(F32x4 errors[16], uint32_t pixel, F32x4 error) {
    bool has_left = pixel % 4 > 0, has_right = pixel % 4 < 3, has_below = pixel < 12;
    if (has_right) errors[pixel + 1] += error * (7.f / 16);
    if (has_below && has_left) errors[pixel + 3] += error * (3.f / 16);
    if (has_below) errors[pixel + 4] += error * (5.f / 16);
    if (has_below && has_right) errors[pixel + 5] += error * (1.f / 16);
}

/* Rounds a block's values to multiples of 1 / steps. */
ALWAYS_INLINE void quantise(F32x4 to[16], const F32x4 from[16], float steps, bool dithers) {
    if (!dithers) {
        for (uint32_t i = 0; i < 16; i++) to[i] = floats_of(round_half_up(from[i] * steps)) * (1 / steps);
        return;
    }

    F32x4 errors[16] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        F32x4 wanted = from[i] + errors[i];
        to[i] = floats_of(round_half_up(wanted * steps)) * (1 / steps);
        diffuse(errors, i, wanted - to[i]);
    }
}
