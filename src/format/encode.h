/* What the encoders of compressed blocks share. BC1 to BC5 are encoded a group of blocks at a time, with one block in
 * each lane of a vector. They choose their ends as D3DX does, so that a texture looks as it does on Windows. */
#pragma once
#include "format/internal.h"

enum { RED, GREEN, BLUE, ALPHA };
enum { GROUP = sizeof(Floats) / sizeof(float) };

/* By channel and pixel. The values are within the format's range. */
typedef struct {
    Floats channels[4][16];
} BlockGroup;

/* Each of these gives 64 bits for each block. Only BC1 has holes: its pixels of less than half alpha. */
void encode_colours(uint64_t to[GROUP], const BlockGroup *group, bool has_holes, bool dithers);
void encode_explicit_alpha(uint64_t to[GROUP], const Floats values[16], bool dithers);
void encode_alpha_ramp(uint64_t to[GROUP], const Floats values[16], bool dithers);
void encode_channel_ramp(uint64_t to[GROUP], const Floats values[16], bool is_signed);

/* One block each. */
void encode_bc6(uint8_t *to, const Floats pixels[16], bool is_signed);
void encode_bc7(uint8_t *to, const Floats pixels[16]);

ALWAYS_INLINE Floats splat(float value) { return (Floats){value, value, value, value}; }
ALWAYS_INLINE Integers choose_integers(Integers mask, Integers yes, Integers no) { return (mask & yes) | (~mask & no); }

ALWAYS_INLINE Floats choose(Integers mask, Floats yes, Floats no) {
    return (Floats)choose_integers(mask, (Integers)yes, (Integers)no);
}

ALWAYS_INLINE bool any_lane(Integers mask) { return mask[0] | mask[1] | mask[2] | mask[3]; }

/* These give `b` if `a` is NaN. */
ALWAYS_INLINE Floats lesser(Floats a, Floats b) { return choose(a < b, a, b); }
ALWAYS_INLINE Floats greater(Floats a, Floats b) { return choose(a > b, a, b); }
ALWAYS_INLINE Floats clamp(Floats value, float low, float high) {
    return lesser(greater(value, splat(low)), splat(high));
}

/* To the nearest whole number, and upwards on a tie. For values that are not negative. */
ALWAYS_INLINE Integers round_up(Floats value) { return __builtin_convertvector(value + 0.5f, Integers); }
ALWAYS_INLINE Floats floats_of(Integers value) { return __builtin_convertvector(value, Floats); }

/* Floyd and Steinberg's dithering: a pixel's error goes to those of its neighbours in the block that come later. */
ALWAYS_INLINE void diffuse(Floats errors[16], uint32_t pixel, Floats error) {
    bool has_left = pixel % 4 > 0, has_right = pixel % 4 < 3, has_below = pixel < 12;
    if (has_right) errors[pixel + 1] += error * (7.f / 16);
    if (has_below && has_left) errors[pixel + 3] += error * (3.f / 16);
    if (has_below) errors[pixel + 4] += error * (5.f / 16);
    if (has_below && has_right) errors[pixel + 5] += error * (1.f / 16);
}

/* Rounds a block's values to so many steps between 0 and 1. */
ALWAYS_INLINE void quantise(Floats to[16], const Floats from[16], float steps, bool dithers) {
    if (!dithers) {
        for (uint32_t i = 0; i < 16; i++) to[i] = floats_of(round_up(from[i] * steps)) * (1 / steps);
        return;
    }

    Floats errors[16] = {0};
    for (uint32_t i = 0; i < 16; i++) {
        Floats wanted = from[i] + errors[i];
        to[i] = floats_of(round_up(wanted * steps)) * (1 / steps);
        diffuse(errors, i, wanted - to[i]);
    }
}
