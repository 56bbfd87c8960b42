/* Writes the code that reads a lookup's texels. It loads 16 bytes at a time, and then sorts their words into lanes. */
#include "kernels/jit/lookup.h"

/* Takes two words from each quad of x, and then two from each of y. */
static Word shuffle(Word x, Word y, uint32_t first, uint32_t second) {
    return JIT_MAKE(x.code, JIT_VECTOR, SHUFFLE, .arguments = {x.value, y.value},
                    .number = (first | second << 2) * 0x11);
}

/* Gives word i of each quad's four lanes, from vectors of which the j-th has lane j's four words in that quad. What
 * nothing uses is later removed. */
static void transpose(const Word records[4], Word words[4]) {
    for (uint32_t i = 0; i < 4; i += 2) {
        Word left = shuffle(records[0], records[1], i, i + 1), right = shuffle(records[2], records[3], i, i + 1);
        words[i] = shuffle(left, right, 0, 2);
        words[i + 1] = shuffle(left, right, 1, 3);
    }
}

/* Sorts `count` vectors, in which each lane's `count` words lie side by side, into one vector for each word. */
static void sort_into_lanes(const Word vectors[4], uint32_t count, Word words[4]) {
    if (count == 1) words[0] = vectors[0];
    for (uint32_t i = 0; count == 2 && i < 2; i++) words[i] = shuffle(vectors[0], vectors[1], i, i + 2);
    if (count == 4) transpose(vectors, words);
}

/* Returns the number of each lane's texel, counted along the rows, if the texels lie just as the pixels do. */
static Word places_of_pixels(JitCode *code) {
    uint32_t places[MAX_LANES];
    for (uint32_t lane = 0; lane < MAX_LANES; lane++)
        places[lane] = lane_position(IN_QUADS, 0, lane) + 4 * lane_position(IN_QUADS, 1, lane);
    return jit_constant(code, places);
}

/* Gives each of a quad's four texels of one or two bytes a word, which also has the texel to its right. */
static Word spread_narrow(JitCode *code, Word texels, uint32_t bytes) {
    const uint32_t first = 0x03020100, next = bytes * 0x01010101;
    return jit_shuffle_bytes(code, texels, (const uint32_t[]){first, first + next, first + 2 * next, first + 3 * next});
}

/* Reads the texel of a rectangle that lies `column` and `row` on from each lane's own. */
static void fetch_texel(const LookupWork *work, uint32_t slice, uint32_t column, uint32_t row, Word words[4]) {
    JitCode *code = work->code;
    const uint32_t bytes = work->plan->unit.texel_bytes, count = DIVIDE_UP(bytes, 4);
    LaneOrder order = work->plan->order;
    Word vectors[4];
    for (uint32_t i = 0; i < count; i++) {
        JitInstruction load = {JIT_PIECES_AT, .arguments = {work->source.texels, work->offsets[slice][0].value,
                                                            work->source.pitch[AXIS_Y].value}};
        for (uint32_t quad = 0; quad < code->target->lanes / 4; quad++) {
            uint32_t lane = 4 * quad + i * (4 / count);
            bool is_row = order == IN_QUADS && count == 1;
            uint32_t x = is_row ? 0 : lane_position(order, 0, lane), y = is_row ? quad : lane_position(order, 1, lane);
            load.pieces[quad] = (JitPiece){.row = (uint8_t)(y + row), .byte = (uint16_t)((x + column) * bytes)};
        }
        vectors[i] = jit_make(code, JIT_VECTOR, load);
    }

    sort_into_lanes(vectors, count, words);
    if (bytes < 4) words[0] = spread_narrow(code, words[0], bytes);
    if (count == 1 && order == IN_QUADS) {
        const bool is_near = work->plan->method == LOOKUP_NEAR;
        words[0] = jit_permute(
            code, is_near ? w_iadd(work->axes[0].place, work->axes[1].place) : places_of_pixels(code), words[0]);
    }
}

void jit_gather_words(JitValue memory, Word offsets, uint32_t skipped, uint32_t count, Word words[4]) {
    JitCode *code = offsets.code;
    jit_value(code, offsets.value)->stays_in_memory = true;
    JitInstruction load = {count == 1   ? JIT_GATHER
                           : count == 2 ? JIT_GATHER_PAIRS
                                        : JIT_GATHER_QUADS,
                           .arguments = {memory, offsets.value}, .pieces[0].byte = (uint16_t)skipped};
    Word vectors[4];
    for (uint32_t i = 0; i < count; i++, load.number += 4 / count) vectors[i] = jit_make(code, JIT_VECTOR, load);
    sort_into_lanes(vectors, count, words);
}

/* Reads each lane's left texel, and its right one if the plan has weights along x. One load gets both if it can. */
static void gather_row(const LookupWork *work, Word offsets, Word left[4], Word right[4]) {
    const uint32_t bytes = work->plan->unit.texel_bytes, count = DIVIDE_UP(bytes, 4);
    const bool has_right = work->plan->has_weight[AXIS_X] && bytes >= 4;
    if (work->plan->method == LOOKUP_SAME) {
        const JitValue address = jit_address(work->code, work->source.texels, offsets);
        for (uint32_t i = 0; i < count << has_right; i++)
            (i < count ? left : right)[i % count] = jit_word_at(work->code, address, 4 * i);
        return;
    }
    jit_gather_words(work->source.texels, offsets, 0, MIN(count << has_right, 4), left);
    if (has_right && count == 4) jit_gather_words(work->source.texels, offsets, bytes, count, right);
    if (has_right && count < 4) memcpy(right, left + count, count * sizeof *right);
}

void jit_fetch_footprint(const LookupWork *work, uint32_t slice, FootprintWords texels) {
    const LookupPlan *plan = work->plan;
    for (uint32_t row = 0; row <= plan->has_weight[AXIS_Y]; row++) {
        Word *left = texels[2 * row], *right = texels[2 * row + 1];
        if (!lookup_has_rectangle(plan->method)) {
            gather_row(work, work->offsets[slice][row], left, right);
        } else {
            fetch_texel(work, slice, 0, row, left);
            if (plan->has_weight[AXIS_X] && !right_shift(plan)) fetch_texel(work, slice, 1, row, right);
        }
        if (right_shift(plan)) right[0] = left[0];
    }
}
