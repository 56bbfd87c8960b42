/* Encodes a BC6H block. The format interpolates the bits of halves as if they were integers. Errors are measured in
 * those integers too, which makes them relative to brightness. A line is fitted to the whole block, and two lines to
 * the likeliest partition. Every mode is then tried with those endpoints. */
#include "format/encode.h"
#include "format/partitioned_lanes.h"
#include <assert.h>
#include <math.h>

typedef struct {
    uint32_t mode, partition;
    uint32_t fields[FIELDS];
    uint8_t indices[16];
    float error;
} Bc6Candidate;

/* Converts a float to the 16-bit scale of endpoints. This undoes the decoder's last step, which multiplies by 31/64, or
 * by 31/32 if there is a sign. */
static float to_endpoint_scale(float value, bool is_signed) {
    enum { LARGEST_HALF = 0x7bff };
    if (isnan(value) || (value < 0 && !is_signed)) return 0;
    uint32_t magnitude = MIN(format_half_from_float(fabsf(value)), LARGEST_HALF);
    float wide = magnitude ? ((float)magnitude + 0.5f) * (is_signed ? 32.f / 31 : 64.f / 31) : 0;
    return value < 0 ? -wide : wide;
}

static int32_t quantise_endpoint(float endpoint, uint32_t precision, bool is_signed) {
    float magnitude = is_signed ? fabsf(endpoint) : MAX(endpoint, 0);
    int32_t stored = (int32_t)MIN(magnitude, is_signed ? INT16_MAX : UINT16_MAX) >> (16 - precision);
    return endpoint < 0 ? -stored : stored;
}

/* Quantises the endpoints for the candidate's mode, and replaces `*best` if the error is less. A mode with deltas
 * stores the other endpoints as short offsets from the first, and an offset that does not fit is clamped. */
static void try_mode(Bc6Candidate *best, Bc6Candidate candidate, const F32x4 pixels[16], const F32x4 endpoints[4],
                     bool is_signed) {
    const Bc6Mode *mode = &bc6_modes[candidate.mode];
    F32x4 decoded[4] = {0};
    for (uint32_t c = RED; c <= BLUE; c++) {
        int32_t base = quantise_endpoint(endpoints[0][c], mode->precision, is_signed),
                reach = 1 << (mode->other_bits[c] - 1);
        for (uint32_t e = 0; e < 2u * mode->subsets; e++) {
            int32_t stored = quantise_endpoint(endpoints[e][c], mode->precision, is_signed);
            bool is_delta = e > 0 && mode->has_deltas;
            if (is_delta) stored = CLAMP(stored, base - reach, base + reach - 1);
            candidate.fields[3 * e + c] = (uint32_t)(is_delta ? stored - base : stored);
            decoded[e][c] = (float)bc6_unquantise(v_uint((uint32_t)stored), v_uint(mode->precision), is_signed)[0];
        }
    }

    for (uint32_t number = 0; number < mode->subsets; number++)
        candidate.error += line_choose_indices(pixels, subset_at(mode->subsets, candidate.partition, number),
                                               5 - mode->subsets, decoded + 2 * number, candidate.indices);
    if (candidate.error < best->error) *best = candidate;
}

static void try_modes(Bc6Candidate *best, const F32x4 pixels[16], uint32_t subsets, uint32_t partition,
                      bool is_signed) {
    F32x4 endpoints[4];
    for (uint32_t number = 0; number < subsets; number++)
        line_fit(pixels, subset_at(subsets, partition, number), 5 - subsets, endpoints + 2 * number);

    for (uint32_t mode = 0; mode < COUNT_OF(bc6_modes); mode++)
        if (bc6_modes[mode].subsets == subsets)
            try_mode(best, (Bc6Candidate){.mode = mode, .partition = partition}, pixels, endpoints, is_signed);
}

static void store_block(uint8_t *to, const Bc6Candidate *candidate) {
    const Bc6Mode *mode = &bc6_modes[candidate->mode];
    BlockWriter writer = {0};
    put_bits(&writer, candidate->mode, candidate->mode & 2 ? 5 : 2);

    for (const Bc6BitRun *run = mode->runs; run->field || run->last; run++) {
        uint32_t field = candidate->fields[run->field];
        if (run->first <= run->last)
            put_bits(&writer, field >> run->first, run->last - run->first + 1u);
        else
            for (uint32_t bit = run->first; bit >= run->last; bit--) put_bits(&writer, field >> bit, 1);
    }

    put_bits(&writer, candidate->partition, mode->subsets == 2 ? 5 : 0);
    put_indices(&writer, candidate->indices, 5 - mode->subsets, mode->subsets, candidate->partition);
    assert(writer.used == 128);
    memcpy(to, writer.words, sizeof writer.words);
}

void encode_bc6(uint8_t *to, const F32x4 floats[16], bool is_signed) {
    enum { GOOD_ENOUGH = 16 * 3 * 8 * 8 }; /* An error of about 0.3% in each channel of each pixel. */
    F32x4 pixels[16] = {0};
    for (uint32_t i = 0; i < 16; i++)
        for (uint32_t c = RED; c <= BLUE; c++) pixels[i][c] = to_endpoint_scale(floats[i][c], is_signed);

    Bc6Candidate best = {.error = INFINITY};
    try_modes(&best, pixels, 1, 0, is_signed);
    if (best.error > GOOD_ENOUGH) try_modes(&best, pixels, 2, line_choose_partition(pixels, 32), is_signed);
    store_block(to, &best);
}
