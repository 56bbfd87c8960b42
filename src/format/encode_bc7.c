/* Encodes a BC7 block. It first tries mode 6, which is one line through all four channels. If the error is large, it
 * also tries mode 5, which gives one channel separate indices, and the two-subset modes on the likeliest partition. */
#include "format/encode.h"
#include "format/partitioned.h"
#include <assert.h>
#include <math.h>

typedef struct {
    uint32_t mode, partition, rotation;
    I32x4 endpoints[4]; /* Quantised, and without their P-bits, the extra lowest bits. */
    uint32_t p_bits[4]; /* Each endpoint's P-bit, even where two endpoints share one. */
    uint8_t indices[16], second_indices[16];
    float error;
} Bc7Candidate;

/* Quantises an endpoint to the mode's precision, given its P-bit. Returns the colour that a decoder will make of it. */
static F32x4 quantise_endpoint(const Bc7Mode *mode, F32x4 endpoint, uint32_t p_bit, I32x4 *stored) {
    uint32_t extra = mode->endpoints_per_p_bit > 0;
    F32x4 decoded = {0, 0, 0, 255};
    *stored = (I32x4){0};

    for (uint32_t c = 0; c < (mode->alpha_bits ? 4 : 3); c++) {
        uint32_t bits = c == ALPHA ? mode->alpha_bits : mode->colour_bits, size = bits + extra;
        float steps = (endpoint[c] * (float)low_bits(size) / 255 - (float)p_bit) / (float)(1 + extra);
        (*stored)[c] = (int32_t)(CLAMP(steps, 0, (float)low_bits(bits)) + 0.5f);

        uint32_t value = ((uint32_t)(*stored)[c] << extra | p_bit) << (8 - size);
        decoded[c] = (float)(value | value >> size);
    }
    return decoded;
}

/* Fits the endpoints and indices of the candidate's subset `number`, and returns the squared error. It tries each
 * choice of the endpoints' P-bits, their extra lowest bits, but sets both for an opaque block in a mode with alpha,
 * which must stay opaque. */
static float fit_subset(Bc7Candidate *candidate, const F32x4 pixels[16], uint32_t number, bool is_opaque) {
    const Bc7Mode *mode = &bc7_modes[candidate->mode];
    BcSubset subset = subset_at(mode->subsets, candidate->partition, number);
    F32x4 endpoints[2];
    line_fit(pixels, subset, mode->index_bits, endpoints);

    float least = INFINITY;
    for (uint32_t bits = is_opaque && mode->alpha_bits ? 3 : 0; bits < 4;
         bits += mode->endpoints_per_p_bit == 2 ? 3 : 1) {
        I32x4 stored[2];
        F32x4 decoded[2] = {quantise_endpoint(mode, endpoints[0], bits & 1, &stored[0]),
                            quantise_endpoint(mode, endpoints[1], bits >> 1, &stored[1])};
        uint8_t indices[16];
        memcpy(indices, candidate->indices, sizeof indices);
        float error = line_choose_indices(pixels, subset, mode->index_bits, decoded, indices);
        if (error >= least) continue;

        least = error;
        memcpy(candidate->indices, indices, sizeof indices);
        for (uint32_t e = 0; e < 2; e++) {
            candidate->endpoints[2 * number + e] = stored[e];
            candidate->p_bits[2 * number + e] = bits >> e & 1;
        }
    }
    return least;
}

static void try_mode(Bc7Candidate *best, const F32x4 pixels[16], uint32_t mode, uint32_t partition, bool is_opaque) {
    Bc7Candidate candidate = {.mode = mode, .partition = partition};
    for (uint32_t number = 0; number < bc7_modes[mode].subsets; number++)
        candidate.error += fit_subset(&candidate, pixels, number, is_opaque);
    if (candidate.error < best->error) *best = candidate;
}

/* Encodes the block in mode 5, which gives alpha its own indices, and replaces `*best` if the error is less. A rotation
 * from 1 to 3 first swaps alpha with red, green or blue. */
static void try_separate_channel(Bc7Candidate *best, const F32x4 pixels[16], uint32_t rotation) {
    static const F32x4 parts[2] = {{1, 1, 1, 0}, {0, 0, 0, 1}};
    Bc7Candidate candidate = {.mode = 5, .rotation = rotation};
    const Bc7Mode *mode = &bc7_modes[candidate.mode];
    uint32_t swapped = rotation ? rotation - 1 : ALPHA;

    for (uint32_t part = 0; part < 2; part++) {
        F32x4 values[16], endpoints[2];
        for (uint32_t i = 0; i < 16; i++) {
            values[i] = pixels[i];
            values[i][swapped] = pixels[i][ALPHA];
            values[i][ALPHA] = pixels[i][swapped];
            values[i] *= parts[part];
        }
        line_fit(values, subset_at(1, 0, 0), mode->index_bits, endpoints);
        for (uint32_t e = 0; e < 2; e++) {
            I32x4 stored;
            endpoints[e] = quantise_endpoint(mode, endpoints[e], 0, &stored);
            candidate.endpoints[e] |= stored;
        }
        candidate.error += line_choose_indices(values, subset_at(1, 0, 0), mode->index_bits, endpoints,
                                               part ? candidate.second_indices : candidate.indices);
    }
    if (candidate.error < best->error) *best = candidate;
}

static void store_block(uint8_t *to, const Bc7Candidate *candidate) {
    const Bc7Mode *mode = &bc7_modes[candidate->mode];
    BlockWriter writer = {0};
    put_bits(&writer, 1u << candidate->mode, candidate->mode + 1);
    put_bits(&writer, candidate->partition, mode->partition_bits);
    put_bits(&writer, candidate->rotation, mode->rotation_bits);

    for (uint32_t c = 0; c < 4; c++)
        for (uint32_t e = 0; e < 2u * mode->subsets; e++)
            put_bits(&writer, candidate->endpoints[e][c], c == ALPHA ? mode->alpha_bits : mode->colour_bits);
    for (uint32_t e = 0; mode->endpoints_per_p_bit && e < 2u * mode->subsets; e += mode->endpoints_per_p_bit)
        put_bits(&writer, candidate->p_bits[e], 1);

    put_indices(&writer, candidate->indices, mode->index_bits, mode->subsets, candidate->partition);
    if (mode->second_index_bits) put_indices(&writer, candidate->second_indices, mode->second_index_bits, 1, 0);
    assert(writer.used == 128);
    memcpy(to, writer.words, sizeof writer.words);
}

void encode_bc7(uint8_t *to, const F32x4 floats[16]) {
    enum { GOOD_ENOUGH = 16 }; /* A squared error of 1 for each pixel. */
    F32x4 pixels[16];
    bool is_opaque = true;
    for (uint32_t i = 0; i < 16; i++) {
        pixels[i] = floats_of(round_half_up(clamp(floats[i], 0, 1) * 255));
        is_opaque &= pixels[i][ALPHA] == 255;
    }

    Bc7Candidate best = {.error = INFINITY};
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
