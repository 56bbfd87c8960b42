/* Lowers the reads and writes of DXBC's registers: temporaries, constants, inputs, system values and outputs. */
#include "bytecode/dxbc/lower/lowering.h"

static IrValue read_component(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t component);

IrValue dxbc_index(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t which) {
    const DxbcOperand *relative = operand->relative[which];
    IrValue base = ir_bits(lowering->builder, operand->index[which]);
    return relative ? IR(lowering->builder, IADD, read_component(lowering, relative, dxbc_component(relative, 0)), base)
                    : base;
}

static IrValue read_constant(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t buffer, uint32_t component) {
    uint32_t last = operand->index_count - 1u, base = operand->index[last];
    const DxbcOperand *relative = operand->relative[last];

    /* A constant index past the largest buffer is either a negative number, which the relative index makes up for, or
     * out of range. */
    if (base >= DXBC_MAX_BUFFER_SIZE)
        return ir_uniform_at(lowering->builder, buffer, component, dxbc_index(lowering, operand, last));
    if (!relative) return ir_uniform(lowering->builder, buffer, 4 * base + component);
    return ir_uniform_at(lowering->builder, buffer, 4 * base + component,
                         read_component(lowering, relative, dxbc_component(relative, 0)));
}

static IrValue read_plain_input(DxbcLowering *lowering, uint32_t index, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    switch (lowering->input_names[index][component]) {
    case D3D_NAME_POSITION:
        /* SV_Position has w where the IR has 1/w. */
        return component < 3 ? ir_system(builder, IR_PIXEL_POSITION, component)
                             : IR(builder, RCP, ir_system(builder, IR_PIXEL_POSITION, 3));
    case D3D_NAME_VERTEX_ID: return ir_system(builder, IR_VERTEX_ID, 0);
    case D3D_NAME_INSTANCE_ID: return ir_system(builder, IR_INSTANCE_ID, 0);
    case D3D_NAME_PRIMITIVE_ID: return ir_system(builder, IR_PRIMITIVE_ID, 0);
    case D3D_NAME_IS_FRONT_FACE: return ir_system(builder, IR_FRONT_FACING, 0);
    case D3D_NAME_SAMPLE_INDEX: return ir_system(builder, IR_SAMPLE_INDEX, 0);
    default: return ir_input(builder, index, component);
    }
}

/* A read of an input, apart from the register's number, which may be known only at run time. */
typedef struct {
    const DxbcOperand *operand;
    uint32_t component;
    IrValue arguments[2]; /* The vertex's index, or the arguments of an INTERPOLATE. */
    uint32_t argument_count;
    const IrInterpolateAt *interpolate_at; /* Null unless an eval instruction reads the input. */
} InputRead;

static IrValue read_numbered(DxbcLowering *lowering, const InputRead *read, uint32_t index) {
    IrBuilder *builder = lowering->builder;
    uint32_t type = read->operand->type, component = read->component;
    if (read->interpolate_at)
        return ir_emit(builder, IR_INTERPOLATE, read->arguments, read->argument_count,
                       IR_IMM(.io = {.slot = index, .component = component, .interpolate_at = *read->interpolate_at}));

    if (read->argument_count)
        return ir_emit(
            builder, IR_VERTEX_INPUT, read->arguments, 1,
            IR_IMM(.io = {.slot = index, .component = component, .is_own_point = type == DXBC_OUTPUT_POINT}));
    if (type == DXBC_INPUT) return read_plain_input(lowering, index, component);

    /* What is left is a patch constant. A hull shader's join phase reads those that its fork phases have written. */
    bool is_own = lowering->shader->code.stage == IR_HULL;
    return is_own ? ir_load(builder, lowering->outputs + 4 * index + component) : ir_input(builder, index, component);
}

/* Reads one component of an input. The IR cannot index inputs, so a relative index becomes a series of selects among
 * the declared registers. */
static IrValue read_input(DxbcLowering *lowering, const InputRead *read) {
    IrBuilder *builder = lowering->builder;
    IrValue index = dxbc_index(lowering, read->operand, read->operand->index_count - 1u), value = ir_bits(builder, 0);
    uint32_t known;
    if (ir_is_constant(&builder->program, index, &known))
        return known < DXBC_MAX_REGISTERS ? read_numbered(lowering, read, known) : value;

    FOR_EACH_BIT (candidate, read->operand->type == DXBC_PATCH_CONSTANT ? lowering->patch_constants : lowering->inputs)
        value = IR(builder, SELECT, IR(builder, IEQ, index, ir_bits(builder, candidate)),
                   read_numbered(lowering, read, candidate), value);
    return value;
}

/* Reads a component of SV_GroupIndex, SV_GroupID, SV_GroupThreadID or SV_DispatchThreadID. */
static IrValue read_thread_number(DxbcLowering *lowering, uint32_t type, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    const uint32_t *threads = lowering->shader->layout.threads;
    IrValue number = ir_bits(builder, 0);
    if (type == DXBC_THREAD_INDEX) {
        for (uint32_t i = 3; i--;)
            number = IR(builder, IADD, IR(builder, IMUL, number, ir_bits(builder, threads[i])),
                        ir_system(builder, IR_THREAD_IN_GROUP, i));
        return number;
    }

    if (component == 3) return number;
    if (type != DXBC_THREAD_ID)
        return ir_system(builder, type == DXBC_GROUP_ID ? IR_GROUP_ID : IR_THREAD_IN_GROUP, component);

    IrValue first = IR(builder, IMUL, ir_system(builder, IR_GROUP_ID, component), ir_bits(builder, threads[component]));
    return IR(builder, IADD, first, ir_system(builder, IR_THREAD_IN_GROUP, component));
}

static IrValue read_register(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    switch (operand->type) {
    case DXBC_TEMP: return ir_load(builder, lowering->temps + 4 * operand->index[0] + component);
    case DXBC_DOUBLE_LITERAL:
    case DXBC_LITERAL: return ir_bits(builder, operand->literal[component]);
    case DXBC_INDEXABLE_TEMP:
        return ir_array_load(builder, lowering->arrays[operand->index[0]], dxbc_index(lowering, operand, 1), component);
    case DXBC_CBUFFER:
        return operand->relative[0] ? dxbc_read_member(lowering, operand, component)
                                    : read_constant(lowering, operand, operand->index[0], component);
    case DXBC_THIS: return dxbc_read_this(lowering, operand, component);
    case DXBC_ICB: return read_constant(lowering, operand, DXBC_TABLE_BUFFER, component);
    case DXBC_PRIMITIVE_ID: return ir_system(builder, IR_PRIMITIVE_ID, 0);
    case DXBC_POINT_ID:
    case DXBC_GS_INSTANCE: return ir_system(builder, IR_INVOCATION, 0);
    case DXBC_FORK_INSTANCE:
    case DXBC_JOIN_INSTANCE: return ir_bits(builder, lowering->instance);
    case DXBC_DOMAIN_POINT: return component < 3 ? ir_system(builder, IR_DOMAIN_POINT, component) : ir_bits(builder, 0);
    case DXBC_INPUT_COVERAGE: return ir_system(builder, IR_INPUT_COVERAGE, 0);
    case DXBC_THREAD_ID:
    case DXBC_GROUP_ID:
    case DXBC_THREAD_IN_GROUP:
    case DXBC_THREAD_INDEX: return read_thread_number(lowering, operand->type, component);
    default: {
        bool has_vertex = operand->index_count == 2;
        return read_input(
            lowering,
            &(InputRead){operand, component, {has_vertex ? dxbc_index(lowering, operand, 0) : 0}, has_vertex, NULL});
    }
    }
}

static IrValue read_component(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t component) {
    IrValue value = read_register(lowering, operand, component);
    IR_OBSERVE(lowering->builder, access, (IrAccess){.operand = operand, .component = component, .value = value});
    return value;
}

static IrValue apply_modifiers(IrBuilder *builder, IrValue value, uint32_t modifiers, char letter) {
    if (letter == 'd') return value;
    bool is_float = letter == 'f' || letter == 'b';
    if (modifiers & DXBC_ABSOLUTE)
        value = is_float ? IR(builder, ABS, value) : IR(builder, IMAX, value, IR(builder, INEG, value));
    return modifiers & DXBC_NEGATE ? ir_emit(builder, is_float ? IR_NEG : IR_INEG, &value, 1, NULL) : value;
}

IrValue dxbc_read_lane(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t operand, uint32_t lane) {
    const DxbcOperand *source = &instruction->operands[operand];
    IrValue value = read_component(lowering, source, dxbc_component(source, lane));
    return apply_modifiers(lowering->builder, value, source->modifiers,
                           dxbc_ops[instruction->opcode].operands[operand]);
}

IrValue dxbc_interpolate(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t lane) {
    IrBuilder *builder = lowering->builder;
    const DxbcOperand *source = &instruction->operands[DXBC_INTERPOLATED];
    IrInterpolateAt interpolate_at = IR_AT_SAMPLE;
    if (instruction->opcode == DXBC_EVAL_CENTROID) interpolate_at = IR_AT_CENTROID;
    if (instruction->opcode == DXBC_EVAL_SNAPPED) interpolate_at = IR_AT_OFFSET;

    InputRead read = {source,
                      dxbc_component(source, lane),
                      {0},
                      interpolate_at == IR_AT_OFFSET ? 2 : interpolate_at == IR_AT_SAMPLE,
                      &interpolate_at};

    for (uint32_t i = 0; i < read.argument_count; i++) {
        /* Only the low four bits of an offset count, as a signed number. */
        IrValue value = dxbc_read_lane(lowering, instruction, DXBC_INTERPOLATED_AT, i),
                spare_bits = ir_bits(builder, 28);
        read.arguments[i] =
            interpolate_at == IR_AT_OFFSET ? IR(builder, ISHR, IR(builder, SHL, value, spare_bits), spare_bits) : value;
    }
    return apply_modifiers(builder, read_input(lowering, &read), source->modifiers, 'f');
}

/* Stores a value in one component of an output register. With a relative index, every declared output is written with a
 * select between the value and what it held before. */
static void write_output(DxbcLowering *lowering, IrValue index, uint32_t component, IrValue value) {
    IrBuilder *builder = lowering->builder;
    uint32_t known;
    if (ir_is_constant(&builder->program, index, &known)) {
        if (known < DXBC_MAX_REGISTERS) ir_store(builder, lowering->outputs + 4 * known + component, value);
        return;
    }

    FOR_EACH_BIT (candidate, lowering->declared_outputs) {
        IrVariable variable = lowering->outputs + 4 * candidate + component;
        ir_store(builder, variable,
                 IR(builder, SELECT, IR(builder, IEQ, index, ir_bits(builder, candidate)), value,
                    ir_load(builder, variable)));
    }
}

static void write_component(DxbcLowering *lowering, const DxbcOperand *operand, IrValue index, uint32_t component,
                            IrValue value) {
    IrBuilder *builder = lowering->builder;
    IR_OBSERVE(builder, access,
               (IrAccess){.operand = operand, .is_written = true, .component = component, .value = value});
    switch (operand->type) {
    case DXBC_TEMP: ir_store(builder, lowering->temps + 4 * operand->index[0] + component, value); break;
    case DXBC_INDEXABLE_TEMP:
        ir_array_store(builder, lowering->arrays[operand->index[0]], index, component, value);
        break;
    case DXBC_OUTPUT: write_output(lowering, index, component, value); break;
    case DXBC_OUTPUT_COVERAGE: ir_store(builder, lowering->outputs + 4 * DXBC_COVERAGE_SLOT, value); break;
    case DXBC_STENCIL_REFERENCE: ir_store(builder, lowering->outputs + 4 * DXBC_STENCIL_SLOT, value); break;
    default: ir_store(builder, lowering->outputs + 4 * DXBC_DEPTH_SLOT, value);
    }
}

void dxbc_write_results(DxbcLowering *lowering, const DxbcInstruction *instruction, const DxbcVector *results,
                        uint32_t count) {
    bool saturates = instruction->control & DXBC_SATURATE && dxbc_ops[instruction->opcode].operands[DXBC_RESULT] == 'F';
    IrValue indices[2];
    assert(count <= COUNT_OF(indices));

    for (uint32_t i = 0; i < count; i++) {
        const DxbcOperand *operand = &instruction->operands[i];
        indices[i] = operand->type == DXBC_INDEXABLE_TEMP || operand->type == DXBC_OUTPUT
                         ? dxbc_index(lowering, operand, operand->index_count - 1u)
                         : 0;
    }

    for (uint32_t i = 0; i < count; i++) {
        const DxbcOperand *operand = &instruction->operands[i];
        uint32_t mask = operand->type == DXBC_NULL ? 0 : operand->mask;
        if (saturates) ir_observe_unsaturated(lowering->builder, results[i].lanes, mask);
        FOR_EACH_BIT (lane, mask)
            write_component(lowering, operand, indices[i], lane,
                            saturates ? IR(lowering->builder, SAT, results[i].lanes[lane]) : results[i].lanes[lane]);
    }
}
