/* Encodes a BC7 block. It tries mode 6, which is one line through all four channels. If that misses by much, it also
 * tries the modes with two subsets on the likeliest partition, and mode 5, which gives one channel a line of its own.
 */
#include "format/encode.h"
#include "format/partitioned.h"
#include <math.h>

typedef struct {
    uint32_t mode, partition, rotation;
    Integers ends[4];     /* As they are stored, without their low bits. */
    uint32_t low_bits[4]; /* One for each end, even where two share it. */
    uint8_t indices[16], second_indices[16];
    float error;
} Candidate;

/* Rounds an end to the mode's precision, given its low bit, and gives what a decoder will make of it. */
static Floats round_end(const Bc7Mode *mode, Floats end, uint32_t low_bit, Integers *stored) {
    uint32_t extra = mode->ends_per_low_bit > 0;
    Floats shown = {0, 0, 0, 255};
    *stored = (Integers){0};

    for (uint32_t c = 0; c < (mode->alpha_bits ? 4 : 3); c++) {
        uint32_t bits = c == ALPHA ? mode->alpha_bits : mode->colour_bits, size = bits + extra;
        float steps = (end[c] * (float)low_bits(size) / 255 - (float)low_bit) / (float)(1 + extra);
        (*stored)[c] = (int32_t)(CLAMP(steps, 0, (float)low_bits(bits)) + 0.5f);

        uint32_t value = ((uint32_t)(*stored)[c] << extra | low_bit) << (8 - size);
        shown[c] = (float)(value | value >> size);
    }
    return shown;
}

/* Tries each choice of the two ends' low bits. An opaque block must stay so, which only set bits allow. */
static float fit_subset(Candidate *candidate, const Floats pixels[16], uint32_t number, bool is_opaque) {
    const Bc7Mode *mode = &bc7_modes[candidate->mode];
    Subset subset = subset_at(mode->subsets, candidate->partition, number);
    Floats ends[2];
    line_fit(pixels, subset, mode->index_bits, ends);

    float least = INFINITY;
    for (uint32_t bits = is_opaque && mode->alpha_bits ? 3 : 0; bits < 4; bits += mode->ends_per_low_bit == 2 ? 3 : 1) {
        Integers stored[2];
        Floats shown[2] = {round_end(mode, ends[0], bits & 1, &stored[0]),
                           round_end(mode, ends[1], bits >> 1, &stored[1])};
        uint8_t indices[16];
        memcpy(indices, candidate->indices, sizeof indices);
        float error = line_pick_indices(pixels, subset, mode->index_bits, shown, indices);
        if (error >= least) continue;

        least = error;
        memcpy(candidate->indices, indices, sizeof indices);
        for (uint32_t e = 0; e < 2; e++) {
            candidate->ends[2 * number + e] = stored[e];
            candidate->low_bits[2 * number + e] = bits >> e & 1;
        }
    }
    return least;
}

static void try_mode(Candidate *best, const Floats pixels[16], uint32_t mode, uint32_t partition, bool is_opaque) {
    Candidate candidate = {.mode = mode, .partition = partition};
    for (uint32_t number = 0; number < bc7_modes[mode].subsets; number++)
        candidate.error += fit_subset(&candidate, pixels, number, is_opaque);
    if (candidate.error < best->error) *best = candidate;
}

/* A rotation from 1 to 3 swaps alpha with red, green or blue. */
static void try_separate_channel(Candidate *best, const Floats pixels[16], uint32_t rotation) {
    static const Floats parts[2] = {{1, 1, 1, 0}, {0, 0, 0, 1}};
    Candidate candidate = {.mode = 5, .rotation = rotation};
    const Bc7Mode *mode = &bc7_modes[candidate.mode];
    uint32_t swapped = rotation ? rotation - 1 : ALPHA;

    for (uint32_t part = 0; part < 2; part++) {
        Floats values[16], ends[2];
        for (uint32_t i = 0; i < 16; i++) {
            values[i] = pixels[i];
            values[i][swapped] = pixels[i][ALPHA];
            values[i][ALPHA] = pixels[i][swapped];
            values[i] *= parts[part];
        }
        line_fit(values, subset_at(1, 0, 0), mode->index_bits, ends);
        for (uint32_t e = 0; e < 2; e++) {
            Integers stored;
            ends[e] = round_end(mode, ends[e], 0, &stored);
            candidate.ends[e] |= stored;
        }
        candidate.error += line_pick_indices(values, subset_at(1, 0, 0), mode->index_bits, ends,
                                             part ? candidate.second_indices : candidate.indices);
    }
    if (candidate.error < best->error) *best = candidate;
}

static void store_block(uint8_t *to, const Candidate *candidate) {
    const Bc7Mode *mode = &bc7_modes[candidate->mode];
    BlockWriter writer = {0};
    put_bits(&writer, 1u << candidate->mode, candidate->mode + 1);
    put_bits(&writer, candidate->partition, mode->partition_bits);
    put_bits(&writer, candidate->rotation, mode->rotation_bits);

    for (uint32_t c = 0; c < 4; c++)
        for (uint32_t e = 0; e < 2u * mode->subsets; e++)
            put_bits(&writer, candidate->ends[e][c], c == ALPHA ? mode->alpha_bits : mode->colour_bits);
    for (uint32_t e = 0; mode->ends_per_low_bit && e < 2u * mode->subsets; e += mode->ends_per_low_bit)
        put_bits(&writer, candidate->low_bits[e], 1);

    put_indices(&writer, candidate->indices, mode->index_bits, mode->subsets, candidate->partition);
    if (mode->second_index_bits) put_indices(&writer, candidate->second_indices, mode->second_index_bits, 1, 0);
    memcpy(to, writer.words, sizeof writer.words);
}

void encode_bc7(uint8_t *to, const Floats floats[16]) {
    enum { GOOD_ENOUGH = 16 }; /* A squared error of 1 for each pixel. */
    Floats pixels[16];
    bool is_opaque = true;
    for (uint32_t i = 0; i < 16; i++) {
        pixels[i] = floats_of(round_up(clamp(floats[i], 0, 1) * 255));
        is_opaque &= pixels[i][ALPHA] == 255;
    }

    Candidate best = {.error = INFINITY};
    try_mode(&best, pixels, 6, 0, is_opaque);
    for (uint32_t rotation = 0; rotation < 4 && best.error > GOOD_ENOUGH; rotation++)
        try_separate_channel(&best, pixels, rotation);
    if (best.error > GOOD_ENOUGH) {
        uint32_t partition = line_choose_partition(pixels, 64);
        try_mode(&best, pixels, is_opaque ? 1 : 7, partition, is_opaque);
        if (is_opaque) try_mode(&best, pixels, 3, partition, is_opaque);
    }
    store_block(to, &best);
}
