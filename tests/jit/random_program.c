#include "random_program.h"
#include "format/format.h"
#include "ir/renderer_ops.h"
#include <stdlib.h>

enum { ARRAY_LENGTH = 5, DEEPEST = 4 };

static uint64_t state;

typedef struct {
    IrBuilder builder;
    IrValue lane, row;
    IrVariable counter; /* The innermost loop's, or a variable that stays 0. */
    uint32_t statements_left;
    bool has_kernel_steps; /* The program may use what the JIT leaves to the kernels. */
} Generator;

static uint32_t below(uint32_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 32) * limit >> 32);
}

#define ONE_OF(...) ((const uint32_t[]){__VA_ARGS__})[below(sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))]

void program_seed(uint32_t seed) { state = seed; }

uint32_t program_random_word(void) {
    if (below(3)) return below(2) ? below(40) : bits_of_float((float)below(4000) / 250 - 8);
    return ONE_OF(0, 0x80000000, 0x7f800000, 0xff800000, 0x7f7fffff, 0x4f000000, 0x4f800000, 0xcf000001, 0x3f800000,
                  0x00800000, 0x3f000000, 0x40200000);
}

static IrValue apply(Generator *generator, IrOp op, const IrValue *arguments) {
    generator->builder.flags = below(2) ? IR_ZERO_WINS : 0;
    IrValue value = ir_emit(&generator->builder, op, arguments, ir_ops[op].argument_count, NULL);
    generator->builder.flags = 0;
    return value;
}

/* Returns a small index, which may be a constant, follow a loop's counter, or differ between lanes. */
static IrValue random_index(Generator *generator) {
    IrBuilder *builder = &generator->builder;
    IrValue base = ONE_OF(ir_load(builder, generator->counter), ir_load(builder, generator->counter),
                          IR(builder, AND, ir_uniform(builder, 0, below(PROGRAM_CONSTANT_WORDS)), ir_bits(builder, 7)));
    if (generator->has_kernel_steps && !below(3)) base = IR(builder, AND, generator->row, ir_bits(builder, 7));
    return IR(builder, IADD, base, ir_bits(builder, below(5) - 1));
}

static IrValue random_load(Generator *generator) {
    IrBuilder *builder = &generator->builder;
    IrValue index = random_index(generator), arguments[IR_MEMORY_ARGUMENTS] = {0};
    switch (below(4)) {
    case 0: return ir_uniform_at(builder, 0, below(PROGRAM_CONSTANT_WORDS), index);
    case 1: {
        bool is_raw = below(2);
        arguments[IR_MEMORY_ADDRESS] = is_raw ? IR(builder, IMUL, index, ir_bits(builder, 22)) : index;
        arguments[IR_MEMORY_BYTE_OFFSET] = is_raw || below(2) ? 0 : ir_bits(builder, below(28));
        IrImmediates imm = {.resource = {.space = IR_SRV, .dimension = is_raw ? IR_RAW_BUFFER : IR_STRUCTURED_BUFFER}};
        return ir_extract(builder, ir_emit(builder, IR_READ, arguments, IR_MEMORY_ARGUMENTS, &imm), below(4));
    }
    default:
        /* Consecutive, permuted, equal and scattered indices, some of them at or past the memory's end. */
        index = ONE_OF(index, generator->lane, IR(builder, XOR, generator->lane, index),
                       IR(builder, USHR, generator->lane, ir_bits(builder, 4)), generator->row);
        const IrImmediates *imm = IR_RENDERER_IMM(.shared = {.first_word = ONE_OF(0, 3, 40, PROGRAM_SHARED_WORDS - 100),
                                                             .word_stride = ONE_OF(1, 7)});
        return ir_extract(builder, ir_emit(builder, IR_SHARED_LOAD, &index, 1, imm), below(2) ? 0 : below(4));
    }
}

static IrValue random_value(Generator *generator, bool is_float, uint32_t height);

static IrValue random_condition(Generator *generator, uint32_t height) {
    IrBuilder *builder = &generator->builder;
    if (height && !below(4)) {
        IrValue parts[] = {random_condition(generator, height - 1), random_condition(generator, height - 1)};
        return apply(generator, ONE_OF(IR_AND, IR_OR, IR_XOR, IR_NOT), parts);
    }
    if (!below(4)) return IR(builder, ILT, random_index(generator), ir_bits(builder, 3));

    bool is_float = below(2);
    IrValue sides[] = {random_value(generator, is_float, height), random_value(generator, is_float, height)};
    return apply(generator,
                 is_float ? ONE_OF(IR_EQ, IR_NE, IR_LT, IR_GE) : ONE_OF(IR_IEQ, IR_INE, IR_ILT, IR_IGE, IR_ULT, IR_UGE),
                 sides);
}

/* Returns a float from one of the operations that the linker adds around a shader. */
static IrValue random_conversion(Generator *generator, uint32_t height) {
    IrBuilder *builder = &generator->builder;
    const IrOp op = ONE_OF(IR_FROM_SRGB, IR_TO_SRGB, IR_UNPACK, IR_UNPACK_BYTES);
    if (op == IR_FROM_SRGB || op == IR_TO_SRGB) {
        IrValue color = IR(builder, SAT, random_value(generator, true, height));
        return ir_emit(builder, op, &color, 1, NULL);
    }

    const IrValue word = IR(builder, IMUL, random_value(generator, false, height), ir_bits(builder, 0x9e3779b1));
    if (op == IR_UNPACK_BYTES) return ir_extract(builder, ir_emit(builder, op, &word, 1, NULL), below(4));
    const ChannelType type = ONE_OF(CHANNEL_UNORM, CHANNEL_SNORM, CHANNEL_SSCALED, CHANNEL_FLOAT);
    const uint32_t bits = type == CHANNEL_FLOAT ? ONE_OF(11, 16) : ONE_OF(8, 10, 16);
    return ir_emit(builder, op, &word, 1,
                   IR_RENDERER_IMM(.channel = {.type = type, .shift = bits * below(2), .bits = bits}));
}

/* Returns a long calculation on two rounded numbers, which only some neighbouring groups of lanes share. */
static IrValue random_cell(Generator *generator) {
    IrBuilder *builder = &generator->builder;
    IrValue values[2];
    for (uint32_t i = 0; i < 2; i++) {
        IrValue position = below(4) ? IR(builder, UTOF, generator->lane) : random_value(generator, true, 0);
        values[i] = IR(builder, FLOOR, IR(builder, DIV, position, ir_float(builder, (float)(30 + below(70)))));
    }
    for (uint32_t i = 0; i < 3; i++) {
        IrValue sum = IR(builder, ADD, values[0], IR(builder, MUL, values[1], ir_uniform(builder, 0, i)));
        values[i % 2] = apply(generator, ONE_OF(IR_SIN, IR_EXP2, IR_FRACT), &sum);
    }
    return IR(builder, SELECT, IR(builder, LT, values[0], values[1]), random_value(generator, true, 0), values[0]);
}

static IrValue random_value(Generator *generator, bool is_float, uint32_t height) {
    IrBuilder *builder = &generator->builder;
    if (height && is_float && !below(60)) return random_cell(generator);
    if (height && is_float && !below(20)) return random_conversion(generator, height - 1);
    if (!height || !below(5)) {
        uint32_t choice = below(10);
        if (choice == 0) return ir_bits(builder, program_random_word());
        if (choice == 1) return ir_uniform(builder, 0, below(PROGRAM_CONSTANT_WORDS));
        if (choice == 2) return random_load(generator);
        if (choice == 3 && !is_float) return ir_array_load(builder, 0, random_index(generator), 0);
        return ir_load(builder, 2 * below(PROGRAM_VARIABLES / 2) + is_float);
    }

    IrOp op = is_float
                  ? ONE_OF(IR_ADD, IR_SUB, IR_MUL, IR_MUL, IR_MAD, IR_MAD, IR_LERP, IR_DOT3, IR_DIV, IR_MIN, IR_MAX,
                           IR_NEG, IR_ABS, IR_SAT, IR_RCP, IR_RSQ, IR_SQRT, IR_EXP2, IR_LOG2, IR_SIN, IR_COS, IR_FLOOR,
                           IR_CEIL, IR_TRUNC, IR_FRACT, IR_ROUND, IR_ITOF, IR_UTOF, IR_F16TOF32, IR_SELECT)
                  : ONE_OF(IR_IADD, IR_ISUB, IR_IMUL, IR_INEG, IR_IMIN, IR_IMAX, IR_UMIN, IR_UMAX, IR_NOT, IR_AND,
                           IR_OR, IR_XOR, IR_SHL, IR_ISHR, IR_USHR, IR_COUNTBITS, IR_REVERSEBITS, IR_LEADINGZEROS,
                           IR_TRAILINGZEROS, IR_FTOI, IR_FTOU, IR_SELECT, IR_UMOD, IR_UDIV, IR_UMULHI, IR_IEQ);
    if (op == IR_UMULHI && !generator->has_kernel_steps) op = IR_XOR;
    if (op == IR_IEQ) return random_condition(generator, height - 1);

    bool converts = op == IR_ITOF || op == IR_UTOF || op == IR_F16TOF32 || op == IR_FTOI || op == IR_FTOU;
    IrValue arguments[IR_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < ir_ops[op].argument_count; i++)
        arguments[i] = op == IR_SELECT && !i ? random_condition(generator, height - 1)
                                             : random_value(generator, is_float != converts, height - 1);
    return apply(generator, op, arguments);
}

static void add_block(Generator *generator, uint32_t depth, bool is_in_loop);

static void add_loop(Generator *generator, uint32_t depth) {
    IrBuilder *builder = &generator->builder;
    IrVariable outer = generator->counter, counter = ir_variables(builder, 1);
    IrValue limit =
        IR(builder, AND, below(2) ? random_index(generator) : random_value(generator, false, 0), ir_bits(builder, 3));
    ir_store(builder, counter, ir_bits(builder, 0));
    ir_loop(builder);
    IR(builder, BREAK, IR(builder, UGE, ir_load(builder, counter), limit));
    ir_store(builder, counter, IR(builder, IADD, ir_load(builder, counter), ir_bits(builder, 1)));
    generator->counter = counter;
    add_block(generator, depth + 1, true);
    generator->counter = outer;
    ir_end_loop(builder);
}

static void add_block(Generator *generator, uint32_t depth, bool is_in_loop) {
    IrBuilder *builder = &generator->builder;
    for (uint32_t count = depth ? below(5) : 8; count-- && generator->statements_left; generator->statements_left--) {
        uint32_t choice = below(12), variable = below(PROGRAM_VARIABLES);
        if (choice < 2 && depth < DEEPEST) {
            add_loop(generator, depth);
        } else if (choice < 4 && depth < DEEPEST) {
            ir_if(builder, random_condition(generator, 1));
            add_block(generator, depth + 1, is_in_loop);
            if (is_in_loop && !below(4)) IR(builder, BREAK, ir_bits(builder, UINT32_MAX));
            ir_else(builder);
            add_block(generator, depth + 1, is_in_loop);
            ir_end_if(builder);
        } else if (choice == 4 && is_in_loop) {
            IrValue condition = random_condition(generator, 1);
            apply(generator, ONE_OF(IR_BREAK, IR_BREAK, IR_CONTINUE), &condition);
        } else if (choice == 5) {
            IrValue element = random_index(generator);
            ir_array_store(builder, 0, element, 0, random_value(generator, false, 1));
        } else {
            ir_store(builder, variable, random_value(generator, program_holds_float(variable), 1 + below(3)));
        }
        if (!generator->statements_left) return;
    }
}

void program_build(IrProgram *program) {
    Generator generator = {.statements_left = 24, .has_kernel_steps = !below(3)};
    IrBuilder *builder = &generator.builder;
    ir_begin(builder, IR_COMPUTE);
    generator.counter = ir_variables(builder, PROGRAM_VARIABLES + 1) + PROGRAM_VARIABLES;
    ir_store(builder, generator.counter, ir_bits(builder, 0));
    ir_array(builder, ARRAY_LENGTH);
    generator.lane = ir_emit(builder, IR_ROW, NULL, 0, IR_RENDERER_IMM(.row = ROW_LANE));
    generator.row = ir_emit(builder, IR_ROW, NULL, 0, IR_RENDERER_IMM(.row = ROW_PRIMITIVE_ID));

    for (uint32_t i = 0; i < PROGRAM_VARIABLES; i++) {
        const IrImmediates *imm = IR_RENDERER_IMM(.shared = {.first_word = 7 * i, .word_stride = 1});
        ir_store(builder, i, ir_extract(builder, ir_emit(builder, IR_SHARED_LOAD, &generator.lane, 1, imm), 0));
    }
    add_block(&generator, 0, false);

    /* Another batch may load what is stored here, so no NaN may be. */
    for (uint32_t i = 0; i < PROGRAM_VARIABLES; i++) {
        IrValue value = ir_load(builder, i);
        if (program_holds_float(i))
            value = IR(builder, SELECT, IR(builder, EQ, value, value), value, ir_bits(builder, 77));
        IrValue arguments[IR_SHARED_ARGUMENTS] = {[IR_SHARED_INDEX] = generator.lane, [IR_SHARED_VALUE] = value};
        ir_emit(builder, IR_SHARED_STORE, arguments, IR_SHARED_ARGUMENTS,
                IR_RENDERER_IMM(.shared = {.first_word = PROGRAM_INPUT_WORDS + i * PROGRAM_LANES, .word_stride = 1}));
    }
    if (status_failed(ir_finish(builder, program)) || !ir_remove_dead_code(program)) abort();
}
