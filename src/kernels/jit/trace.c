#include "kernels/jit/trace.h"

/* How far back a constant is looked for among those that the program has. */
enum { SEARCHED_CONSTANTS = 256 };

static bool has_mask_registers(const JitCode *code) { return code->target->register_counts[JIT_MASK]; }
static JitValueInfo *info_of(Word word) { return jit_value(word.code, word.value); }
static bool is_mask(Word word) { return word.code && info_of(word)->kind == JIT_MASK; }
static bool is_constant(Word word, uint32_t bits) { return !word.code && word.value == bits; }

static void add_constant(JitCode *code, const uint32_t *lanes) {
    for (uint32_t lane = 0; lane < code->target->lanes; lane++)
        ARENA_PUSH(code->constants_arena, *code->constants, lanes[lane]);
}

static const uint32_t *fill_lanes(uint32_t lanes[MAX_LANES], uint32_t first, uint32_t increment) {
    for (uint32_t lane = 0; lane < MAX_LANES; lane++) lanes[lane] = first + lane * increment;
    return lanes;
}

void jit_begin(JitCode *code, const JitTarget *target, Arena *arena, Arena *constants_arena, JitWords *constants) {
    *code = (JitCode){.target = target, .arena = arena, .constants_arena = constants_arena, .constants = constants};
    ARENA_PUSH(arena, code->values, (JitValueInfo){.is_shared = true});
    if (constants->count) return;
    uint32_t lanes[MAX_LANES];
    add_constant(code, fill_lanes(lanes, 0, 1));
    add_constant(code, fill_lanes(lanes, UINT32_MAX, 0));
}

void jit_do(JitCode *code, JitInstruction instruction) {
    instruction.is_cold = code->is_cold;
    ARENA_PUSH(code->arena, code->instructions, instruction);
}

Word jit_make(JitCode *code, JitKind kind, JitInstruction instruction) {
    JitValueInfo info = {.kind = kind, .is_shared = true, .definition = (uint32_t)code->instructions.count};
    for (uint32_t i = 0; i < COUNT_OF(instruction.arguments); i++)
        info.is_shared &= jit_value(code, instruction.arguments[i])->is_shared;
    info.is_shared &= instruction.op != JIT_REGISTER_AT && instruction.place.space != JIT_IN_REGISTERS &&
                      instruction.place.space != JIT_IN_LANE_SET;
    info.is_shared |= instruction.op == JIT_ANY || instruction.op == JIT_ANY_NAN;

    instruction.result = (JitValue)code->values.count;
    ARENA_PUSH(code->arena, code->values, info);
    jit_do(code, instruction);
    return (Word){code, instruction.result};
}

Word jit_load(JitCode *code, JitSpace space, uint32_t offset) {
    Word word =
        JIT_MAKE(code, space == JIT_IN_LANE_SET ? jit_mask_kind(code) : JIT_VECTOR, LOAD, .place = {space, offset});
    if (space != JIT_IN_LANE_SET || has_mask_registers(code)) info_of(word)->home = (JitPlace){space, offset};
    return word;
}

static Word load_constant(JitCode *code, size_t number) {
    return jit_load(code, JIT_IN_CONSTANTS, (uint32_t)(number * code->target->lanes * sizeof(uint32_t)));
}

static Word find_constant(JitCode *code, const uint32_t *lanes) {
    size_t length = code->target->lanes, count = code->constants->count / length;
    for (size_t i = count; i-- && i + SEARCHED_CONSTANTS > count;)
        if (!memcmp(&code->constants->items[i * length], lanes, length * sizeof *lanes)) return load_constant(code, i);
    add_constant(code, lanes);
    return load_constant(code, count);
}

Word jit_constant(JitCode *code, const uint32_t *lanes) {
    bool is_even = !memcmp(lanes, lanes + 1, (code->target->lanes - 1) * sizeof *lanes);
    return is_even ? w_bits(lanes[0]) : find_constant(code, lanes);
}

Word jit_permute(JitCode *code, Word lanes, Word word) {
    JitValue first = jit_vector(code, lanes), second = jit_vector(code, word);
    return JIT_MAKE(code, JIT_VECTOR, PERMUTE, .arguments = {first, second});
}

Word jit_first_lane(Word word) {
    return word.code ? JIT_MAKE(word.code, JIT_VECTOR, FIRST_LANE, .arguments = {jit_vector(word.code, word)}) : word;
}

Word jit_any_bits(Word word) {
    return word.code ? JIT_MAKE(word.code, JIT_VECTOR, ANY, .arguments = {jit_vector(word.code, word)}) : word;
}

JitValue jit_address(JitCode *code, JitValue pointer, Word offset) {
    return JIT_MAKE(code, JIT_POINTER, ADDRESS, .arguments = {pointer, jit_vector(code, offset)}).value;
}

JitValue jit_pointer_at(JitCode *code, JitValue pointer, size_t offset) {
    return JIT_MAKE(code, JIT_POINTER, POINTER_AT, .arguments = {pointer}, .number = (uint32_t)offset).value;
}

Word jit_word_at(JitCode *code, JitValue pointer, size_t offset) {
    return JIT_MAKE(code, JIT_VECTOR, WORD_AT, .arguments = {pointer}, .number = (uint32_t)offset);
}

Word jit_lane_numbers(JitCode *code) { return load_constant(code, JIT_LANE_NUMBERS); }

Word jit_load_lanes(JitCode *code, uint32_t offset) {
    Word bits = jit_load(code, JIT_IN_LANE_SET, offset);
    return has_mask_registers(code) ? bits : w_shl(bits, w_isub(w_bits(31), jit_lane_numbers(code)));
}

JitValue jit_vector(JitCode *code, Word word) {
    if (is_mask(word)) return JIT_MAKE(code, JIT_VECTOR, TO_VECTOR, .arguments = {word.value}).value;
    if (word.code) return word.value;
    uint32_t lanes[MAX_LANES];
    return find_constant(code, fill_lanes(lanes, word.value, 0)).value;
}

JitValue jit_mask(JitCode *code, Word word) {
    if (is_mask(word)) return word.value;
    JitValue vector = jit_vector(code, word);
    return has_mask_registers(code) ? JIT_MAKE(code, JIT_MASK, TO_MASK, .arguments = {vector}).value : vector;
}

/* Whether a word may have other bits later on. */
static bool may_change(Word word) {
    return word.code && (info_of(word)->is_variable || info_of(word)->home.space == JIT_IN_REGISTERS);
}

/* If a word is the NOT of another that is still at hand, replaces it with that other and returns true. */
static bool remove_not(Word *word) {
    if (!word->code || info_of(*word)->is_variable) return false;
    const JitInstruction *definition = &word->code->instructions.items[info_of(*word)->definition];
    Word inverse = {word->code, definition->arguments[0]};
    if (definition->op != JIT_NOT || may_change(inverse)) return false;
    *word = inverse;
    return true;
}

static Word trace_select(JitCode *code, Word mask, Word if_true, Word if_false) {
    if (!mask.code) return mask.value ? if_true : if_false;
    if (remove_not(&mask)) return trace_select(code, mask, if_false, if_true);
    if (is_constant(if_false, 0) && !has_mask_registers(code)) return w_and(mask, if_true);

    JitValue x = jit_mask(code, mask), y = jit_vector(code, if_true);
    JitValue z = is_constant(if_false, 0) ? 0 : jit_vector(code, if_false);
    return JIT_MAKE(code, JIT_VECTOR, SELECT, .arguments = {x, y, z});
}

/* Adds an AND, OR, XOR or UNLESS. Masks stay masks, since they are mostly conditions in the end. */
static Word trace_logic(JitCode *code, JitOp op, Word x, Word y) {
    if (op != JIT_UNLESS && (!x.code || (is_mask(y) && !is_mask(x)))) return trace_logic(code, op, y, x);
    if (is_constant(y, op == JIT_AND ? UINT32_MAX : 0) && op != JIT_UNLESS) return x;
    if (op == JIT_AND && remove_not(&x)) return w_unless(x, y);
    if (op == JIT_AND && remove_not(&y)) return w_unless(y, x);

    if (is_mask(x) && is_mask(y))
        return jit_make(code, JIT_MASK, (JitInstruction){.op = op, .arguments = {x.value, y.value}});
    if (is_mask(x) && op == JIT_AND) return w_select(x, y, w_bits(0));
    if (is_mask(x) && op == JIT_UNLESS) return trace_select(code, x, w_bits(0), y);
    JitValue first = jit_vector(code, x), second = jit_vector(code, y);
    return jit_make(code, JIT_VECTOR, (JitInstruction){.op = op, .arguments = {first, second}});
}

Word jit_shuffle_bytes(JitCode *code, Word word, const uint32_t order[4]) {
    uint32_t lanes[MAX_LANES];
    for (uint32_t lane = 0; lane < MAX_LANES; lane++) lanes[lane] = order[lane % 4];
    JitValue first = jit_vector(code, word), second = find_constant(code, lanes).value;
    return JIT_MAKE(code, JIT_VECTOR, SHUFFLE_BYTES, .arguments = {first, second});
}

/* Takes the bytes of each word that those of `order` name. */
static Word shuffle_in_words(JitCode *code, Word word, uint32_t order) {
    const uint32_t next = 0x04040404;
    return jit_shuffle_bytes(code, word, (const uint32_t[]){order, order + next, order + 2 * next, order + 3 * next});
}

/* The instruction converts halves that lie side by side in memory. So all the low halves go to the first half of a
 * vector and the high ones to the second, once for both. The translator forgets these at each control step. */
static Word trace_widen_half(JitCode *code, Word word, uint32_t which) {
    JitValue *known = NULL;
    for (size_t i = 0; i < COUNT_OF(code->split_halves); i++)
        if (code->split_halves[i][0] == word.value && !info_of(word)->is_variable) known = code->split_halves[i];
    if (!known) {
        uint32_t lanes[MAX_LANES], half = code->target->lanes / 2;
        for (uint32_t lane = 0; lane < MAX_LANES; lane++)
            lanes[lane] = lane % half / 2 * 4 + lane / half * 2 + lane % 2;
        Word sorted = jit_shuffle_bytes(code, word, (const uint32_t[]){0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a});
        Word split = jit_permute(code, find_constant(code, lanes), sorted);
        info_of(split)->stays_in_memory = true;
        memmove(code->split_halves[1], code->split_halves[0], sizeof code->split_halves - sizeof *code->split_halves);
        known = code->split_halves[0];
        known[0] = word.value;
        known[1] = split.value;
    }
    return JIT_MAKE(code, JIT_VECTOR, WIDEN_HALF, .arguments = {known[1]}, .number = which);
}

static Word trace_primitive(JitCode *code, JitOp op, uint32_t count, const Word arguments[JIT_ARGUMENTS]) {
    Word x = arguments[0], y = arguments[1], z = arguments[2];
    JitInstruction instruction = {.op = op};
    switch (op) {
    case JIT_SELECT: return trace_select(code, x, y, z);
    case JIT_AND:
    case JIT_OR:
    case JIT_XOR:
    case JIT_UNLESS: return trace_logic(code, op, x, y);
    case JIT_NOT: return remove_not(&x) ? x : JIT_MAKE(code, info_of(x)->kind, NOT, .arguments = {x.value});
    case JIT_IEQ:
        if (is_mask(x) && is_constant(y, 0)) return w_not(x);
        break;
    case JIT_IADD:
    case JIT_ISUB:
        if (is_constant(y, 0)) return x;
        break;
    case JIT_ODD_BYTES: return shuffle_in_words(code, x, 0x80038001);
    case JIT_TWICE: return shuffle_in_words(code, x, 0x80008000);
    case JIT_TWICE_HIGH: return shuffle_in_words(code, x, 0x00800080);
    case JIT_WIDEN_HALF: return trace_widen_half(code, x, y.value);
    case JIT_TRIPLE_BYTE:
        return JIT_MAKE(code, JIT_VECTOR, TRIPLE_BYTE,
                        .arguments = {jit_vector(code, x), jit_vector(code, w_bits(3u << 8 * y.value))});
    case JIT_SHL:
    case JIT_ISHR:
    case JIT_USHR:
        if (y.code) break;
        if (!y.value) return x;
        instruction.number = y.value;
        count = 1;
        break;
    default: break;
    }

    for (uint32_t i = 0; i < count; i++) instruction.arguments[i] = jit_vector(code, arguments[i]);
    return jit_make(code, op >= JIT_EQ && op <= JIT_IGT ? jit_mask_kind(code) : JIT_VECTOR, instruction);
}

Word jit_primitive(JitOp op, uint32_t count, const Word *arguments) {
    Word x = arguments[0], y = count > 1 ? arguments[1] : x, z = count > 2 ? arguments[2] : x;
    JitCode *code = x.code ? x.code : y.code ? y.code : z.code;
    if (!code) return w_bits(jit_fold(op, x.value, y.value, z.value));

    Word result = trace_primitive(code, op, count, (const Word[]){x, y, z});
    jit_set_bound(result, jit_bound_of_primitive(op, x, y, z));
    return result;
}

Word jit_snapshot(Word word) {
    if (!may_change(word)) return word;
    Word copy = JIT_MAKE(word.code, info_of(word)->kind, MOVE, .arguments = {word.value});
    jit_set_bound(copy, jit_bound_of(word));
    return copy;
}

Word jit_variable(JitCode *code, Word first, bool is_shared) {
    JitValue value = first.code ? first.value : jit_vector(code, first);
    Word variable = JIT_MAKE(code, jit_value(code, value)->kind, MOVE, .arguments = {value});
    info_of(variable)->is_variable = true;
    info_of(variable)->is_shared = is_shared;
    return variable;
}

void jit_assign(Word variable, Word word, bool is_spent) {
    JitCode *code = variable.code;
    JitValue value = is_mask(variable) ? jit_mask(code, word) : jit_vector(code, word);
    JitInstruction *latest = &ARRAY_LAST(code->instructions);
    const JitValueInfo *info = jit_value(code, value);
    info_of(variable)->is_variable = true;
    if (is_spent && latest->result == value && !info->is_variable && !info->home.space &&
        info->is_shared == info_of(variable)->is_shared)
        latest->result = variable.value;
    else
        JIT_DO(code, MOVE, .result = variable.value, .arguments = {value});
}

uint32_t jit_new_label(JitCode *code) { return code->label_count++; }

void jit_jump(JitCode *code, JitOp op, Word mask, uint32_t label) {
    if (!mask.code) {
        if ((op == JIT_JUMP_IF_ANY) == (mask.value != 0)) JIT_DO(code, JUMP, .label = label);
        return;
    }

    JitValue value = jit_mask(code, mask);
    if (!jit_value(code, value)->is_shared)
        value = JIT_MAKE(code, jit_mask_kind(code), ANY, .arguments = {value}).value;
    jit_do(code, (JitInstruction){.op = op, .arguments = {value}, .label = label});
}

uint32_t jit_begin_rare(JitCode *code, Word mask) {
    uint32_t start = jit_new_label(code);
    jit_jump(code, JIT_JUMP_IF_ANY, mask, start);
    code->is_cold = true;
    JIT_DO(code, LABEL, .label = start);
    return jit_new_label(code);
}

void jit_end_rare(JitCode *code, uint32_t label) {
    JIT_DO(code, JUMP, .label = label);
    code->is_cold = false;
    JIT_DO(code, LABEL, .label = label);
}
