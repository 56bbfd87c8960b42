/* Encodes a BC6H block. The format mixes the bits of halves as if they were integers, so errors are measured in those
 * too, which makes them relative to brightness. Lines are fitted to the whole block and to the likeliest two subsets,
 * and then every mode is tried on them. */
#include "format/encode.h"
#include "format/partitioned.h"
#include <math.h>

typedef struct {
    uint32_t mode, partition;
    uint32_t fields[FIELDS];
    uint8_t indices[16];
    float error;
} Candidate;

/* Undoes a decoder's last step, which scales 16 bits down to the range of finite halves. */
static float widen(float value, bool is_signed) {
    enum { LARGEST_HALF = 0x7bff };
    if (isnan(value) || (value < 0 && !is_signed)) return 0;
    uint32_t magnitude = MIN(format_half_from_float(fabsf(value)), LARGEST_HALF);
    float wide = magnitude ? ((float)magnitude + 0.5f) * (is_signed ? 32.f / 31 : 64.f / 31) : 0;
    return value < 0 ? -wide : wide;
}

static int32_t round_end(float end, uint32_t precision, bool is_signed) {
    float magnitude = is_signed ? fabsf(end) : MAX(end, 0);
    int32_t stored = (int32_t)MIN(magnitude, is_signed ? INT16_MAX : UINT16_MAX) >> (16 - precision);
    return end < 0 ? -stored : stored;
}

/* A mode with deltas stores the other ends as short offsets from the first. Those that don't fit are cut to size. */
static void try_mode(Candidate *best, Candidate candidate, const Floats pixels[16], const Floats ends[4],
                     bool is_signed) {
    const Bc6Mode *mode = &bc6_modes[candidate.mode];
    Floats shown[4] = {0};
    for (uint32_t c = RED; c <= BLUE; c++) {
        int32_t base = round_end(ends[0][c], mode->precision, is_signed), reach = 1 << (mode->other_bits[c] - 1);
        for (uint32_t e = 0; e < 2u * mode->subsets; e++) {
            int32_t stored = round_end(ends[e][c], mode->precision, is_signed);
            bool is_delta = e > 0 && mode->has_deltas;
            if (is_delta) stored = CLAMP(stored, base - reach, base + reach - 1);
            candidate.fields[3 * e + c] = (uint32_t)(is_delta ? stored - base : stored);
            shown[e][c] = (float)bc6_widen_end((uint32_t)stored, mode->precision, is_signed);
        }
    }

    for (uint32_t number = 0; number < mode->subsets; number++)
        candidate.error += line_pick_indices(pixels, subset_at(mode->subsets, candidate.partition, number),
                                             5 - mode->subsets, shown + 2 * number, candidate.indices);
    if (candidate.error < best->error) *best = candidate;
}

static void try_modes(Candidate *best, const Floats pixels[16], uint32_t subsets, uint32_t partition, bool is_signed) {
    Floats ends[4];
    for (uint32_t number = 0; number < subsets; number++)
        line_fit(pixels, subset_at(subsets, partition, number), 5 - subsets, ends + 2 * number);

    for (uint32_t mode = 0; mode < COUNT_OF(bc6_modes); mode++)
        if (bc6_modes[mode].subsets == subsets)
            try_mode(best, (Candidate){.mode = mode, .partition = partition}, pixels, ends, is_signed);
}

static void store_block(uint8_t *to, const Candidate *candidate) {
    const Bc6Mode *mode = &bc6_modes[candidate->mode];
    BlockWriter writer = {0};
    put_bits(&writer, candidate->mode, candidate->mode & 2 ? 5 : 2);

    for (const Run *run = mode->runs; run->field || run->last; run++) {
        uint32_t field = candidate->fields[run->field];
        if (run->first <= run->last)
            put_bits(&writer, field >> run->first, run->last - run->first + 1u);
        else
            for (uint32_t bit = run->first; bit >= run->last; bit--) put_bits(&writer, field >> bit, 1);
    }

    put_bits(&writer, candidate->partition, mode->subsets == 2 ? 5 : 0);
    put_indices(&writer, candidate->indices, 5 - mode->subsets, mode->subsets, candidate->partition);
    memcpy(to, writer.words, sizeof writer.words);
}

void encode_bc6(uint8_t *to, const Floats floats[16], bool is_signed) {
    enum { GOOD_ENOUGH = 16 * 3 * 8 * 8 }; /* About a third of a per cent in each channel. */
    Floats pixels[16] = {0};
    for (uint32_t i = 0; i < 16; i++)
        for (uint32_t c = RED; c <= BLUE; c++) pixels[i][c] = widen(floats[i][c], is_signed);

    Candidate best = {.error = INFINITY};
    try_modes(&best, pixels, 1, 0, is_signed);
    if (best.error > GOOD_ENOUGH) try_modes(&best, pixels, 2, line_choose_partition(pixels, 32), is_signed);
    store_block(to, &best);
}
