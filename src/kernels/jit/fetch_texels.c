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

static Word load_pieces(const LookupWork *work, JitInstruction instruction) {
    instruction.arguments[0] = work->source->texels;
    instruction.arguments[1] = work->offset.value;
    instruction.arguments[2] = work->source->pitch.value;
    return jit_make(work->code, JIT_VECTOR, instruction);
}

/* Returns the number of each lane's texel, counted along the rows, if the texels lie just as the pixels do. */
static Word places_of_pixels(JitCode *code) {
    uint32_t places[MAX_LANES];
    for (uint32_t lane = 0; lane < MAX_LANES; lane++)
        places[lane] = lane_position(IN_QUADS, 0, lane) + 4 * lane_position(IN_QUADS, 1, lane);
    return jit_constant(code, places);
}

/* Reads the texel that lies `column` and `row` on from each lane's own. */
static void fetch_texel(const LookupWork *work, Word places, uint32_t column, uint32_t row, Word words[4]) {
    const uint32_t bytes = work->plan->unit.texel_bytes, count = bytes / 4;
    LaneOrder order = work->plan->order;
    Word vectors[4];
    for (uint32_t i = 0; i < count; i++) {
        JitInstruction load = {.op = JIT_PIECES_AT};
        for (uint32_t quad = 0; quad < work->code->target->lanes / 4; quad++) {
            uint32_t lane = 4 * quad + i * (4 / count);
            bool is_row = order == IN_QUADS && count == 1;
            uint32_t x = is_row ? 0 : lane_position(order, 0, lane), y = is_row ? quad : lane_position(order, 1, lane);
            load.pieces[quad] = (JitPiece){.row = (uint8_t)(y + row), .byte = (uint16_t)((x + column) * bytes)};
        }
        vectors[i] = load_pieces(work, load);
    }

    if (count == 1) words[0] = order == IN_QUADS ? jit_permute(work->code, places, vectors[0]) : vectors[0];
    for (uint32_t i = 0; count == 2 && i < 2; i++) words[i] = shuffle(vectors[0], vectors[1], i, i + 2);
    if (count == 4) transpose(vectors, words);
}

static void gather_texel(const LookupWork *work, Word words[4]) {
    JitCode *code = work->code;
    const JitValue texels = work->source->texels, offsets = work->offset.value;
    if (work->plan->unit.texel_bytes == 4) {
        words[0] = JIT_MAKE(code, JIT_VECTOR, GATHER, .arguments = {texels, offsets});
        return;
    }
    Word low = JIT_MAKE(code, JIT_VECTOR, GATHER_PAIRS, .arguments = {texels, offsets}, .number = 0);
    Word high = JIT_MAKE(code, JIT_VECTOR, GATHER_PAIRS, .arguments = {texels, offsets}, .number = 2);
    for (uint32_t i = 0; i < 2; i++) words[i] = shuffle(low, high, i, i + 2);
}

void jit_fetch_footprint(const LookupWork *work, Word places, FootprintWords texels) {
    const LookupPlan *plan = work->plan;
    if (plan->method == LOOKUP_SCATTERED) {
        gather_texel(work, texels[0]);
        return;
    }
    if (plan->method == LOOKUP_ALIGNED) places = places_of_pixels(work->code);
    for (uint32_t row = 0; row <= plan->has_weight[1]; row++)
        for (uint32_t column = 0; column <= plan->has_weight[0]; column++)
            fetch_texel(work, places, column, row, texels[2 * row + column]);
}
