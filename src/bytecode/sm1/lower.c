/* Walks a shader of model 1 to 3, and lowers its control flow. Subroutines are inlined, and of a branch whose condition
 * is constant only the side that runs is lowered. */
#include "bytecode/sm1/lowering.h"

enum { MAX_ITERATIONS = 255 };

static void lower_block(Sm1Lowering *lowering, uint32_t position, uint32_t end);

static const Sm1Instruction *instruction_at(const Sm1Lowering *lowering, uint32_t position) {
    return &lowering->shader->code.items[position];
}

static void observe_instruction(const Sm1Lowering *lowering, uint32_t position) {
    IR_OBSERVE(lowering->builder, instruction, position, lowering->temporaries);
}

static void find_closers_and_definitions(Sm1Lowering *lowering) {
    uint32_t open[SM1_MAX_NESTING] = {0}, depth = 0;
    for (uint32_t position = 0; position < lowering->shader->code.count; position++) {
        const Sm1Instruction *instruction = instruction_at(lowering, position);
        if (sm1_closes_bracket(instruction->opcode)) lowering->closers[open[--depth]] = position;
        if (sm1_opens_bracket(instruction->opcode)) open[depth++] = position;
        if (sm1_literal_count(instruction->opcode))
            lowering->definitions[sm1_definition_index(instruction->destination.reg)] = position;
        if (instruction->opcode == D3DSIO_LABEL)
            lowering->definitions[sm1_definition_index(instruction->sources[SM1_LABEL].reg)] = position;
    }
}

static IrValue condition_of(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    switch (instruction->opcode) {
    case D3DSIO_IFC:
    case D3DSIO_BREAKC: return sm1_compare(lowering, instruction, 0);
    case D3DSIO_IF:
    case D3DSIO_BREAKP: return sm1_read_source(lowering, &instruction->sources[SM1_CONDITION], 0);
    case D3DSIO_CALLNZ: return sm1_read_source(lowering, &instruction->sources[SM1_CALL_CONDITION], 0);
    default: return ir_bits(lowering->builder, UINT32_MAX);
    }
}

/* Lowers a branch. The instructions from `start` to `middle` run if the condition is true, and those from `middle` to
 * `end` if it is false. */
static void lower_branch(Sm1Lowering *lowering, IrValue condition, uint32_t start, uint32_t middle, uint32_t end) {
    IrBuilder *builder = lowering->builder;
    uint32_t known;
    IR_OBSERVE(builder, flush);
    if (ir_is_constant(&builder->program, condition, &known)) {
        lower_block(lowering, known ? start : middle, known ? middle : end);
        return;
    }

    ir_if(builder, condition);
    lower_block(lowering, start, middle);
    if (middle != end) {
        ir_else(builder);
        lower_block(lowering, middle, end);
    }
    ir_end_if(builder);
}

/* Lowers `rep i#` or `loop aL, i#`. The integer register holds the count, and for `loop` also the start and the step of
 * aL. If the count is a constant, ir_unroll_loops can later unroll the loop. */
static void lower_loop(Sm1Lowering *lowering, uint32_t position) {
    enum { COUNT, START, STEP, CONTROL_COMPONENTS };
    IrBuilder *builder = lowering->builder;
    const Sm1Instruction *instruction = instruction_at(lowering, position);
    bool has_index = instruction->opcode == D3DSIO_LOOP;

    Sm1Register reg = instruction->sources[has_index ? SM1_LOOP_CONTROL : SM1_REP_COUNT].reg;
    Sm1Vector control =
        sm1_read_vector(lowering, &(Sm1Source){.reg = reg, .swizzle = SM1_NO_SWIZZLE}, CONTROL_COMPONENTS);
    IrValue zero = ir_bits(builder, 0);
    IrValue count = IR(builder, IMIN, IR(builder, IMAX, control.value[COUNT], zero), ir_bits(builder, MAX_ITERATIONS));
    if (count == zero) return;

    IrVariable counter = ir_variables(builder, 1);
    ir_store(builder, counter, zero);
    IR_OBSERVE(builder, flush);
    ir_loop(builder);
    IrValue done = ir_load(builder, counter);
    IR(builder, BREAK, IR(builder, IGE, done, count));

    IrValue outer_index = lowering->loop_index;
    if (has_index)
        lowering->loop_index = IR(builder, IADD, IR(builder, IMUL, done, control.value[STEP]), control.value[START]);
    lower_block(lowering, position + 1, lowering->closers[position]);
    lowering->loop_index = outer_index;
    observe_instruction(lowering, lowering->closers[position]);
    IR_OBSERVE(builder, flush);

    ir_store(builder, counter, IR(builder, IADD, done, ir_bits(builder, 1)));
    ir_end_loop(builder);
}

/* Lowers a control-flow instruction, with any body that it has. Returns the position of the last instruction that it
 * has dealt with. */
static uint32_t lower_flow(Sm1Lowering *lowering, uint32_t position) {
    const Sm1Instruction *instruction = instruction_at(lowering, position);
    uint32_t closer = lowering->closers[position], code_end = (uint32_t)lowering->shader->code.count;
    switch (instruction->opcode) {
    case D3DSIO_IF:
    case D3DSIO_IFC: {
        uint32_t end = instruction_at(lowering, closer)->opcode == D3DSIO_ELSE ? lowering->closers[closer] : closer;
        lower_branch(lowering, condition_of(lowering, instruction), position + 1, closer, end);
        return end;
    }
    case D3DSIO_REP:
    case D3DSIO_LOOP: lower_loop(lowering, position); return closer;
    case D3DSIO_CALL:
    case D3DSIO_CALLNZ: {
        uint32_t label = lowering->definitions[sm1_definition_index(instruction->sources[SM1_LABEL].reg)];
        lower_branch(lowering, condition_of(lowering, instruction), label + 1, code_end, code_end);
        return position;
    }
    case D3DSIO_BREAK:
    case D3DSIO_BREAKC:
    case D3DSIO_BREAKP: {
        IrValue condition = condition_of(lowering, instruction);
        IR_OBSERVE(lowering->builder, flush);
        IR(lowering->builder, BREAK, condition);
        return position;
    }
    case D3DSIO_RET:
    case D3DSIO_LABEL: return code_end;
    default: return position;
    }
}

/* Computes an instruction's result without writing it. */
static Sm1Vector lower_value(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    uint32_t traits = sm1_op(lowering->profile, instruction->opcode)->traits;
    if ((traits & (SM1_HAS_DESTINATION | SM1_DECLARES)) != SM1_HAS_DESTINATION) return (Sm1Vector){0};
    return traits & SM1_TEXTURE_OP ? sm1_lower_texture(lowering, instruction)
                                   : sm1_lower_arithmetic(lowering, instruction);
}

static void lower_block(Sm1Lowering *lowering, uint32_t position, uint32_t end) {
    for (; position < end && !ir_failed(lowering->builder); position++) {
        const Sm1Instruction *instruction = instruction_at(lowering, position);
        lowering->builder->location = instruction->location;
        observe_instruction(lowering, position);

        if (sm1_op(lowering->profile, instruction->opcode)->traits & SM1_FLOW) {
            position = lower_flow(lowering, position);
            continue;
        }
        /* A co-issued pair reads all its sources before either half writes. */
        bool is_pair = position + 1 < end && instruction[1].coissued;
        Sm1Vector result = lower_value(lowering, instruction);
        Sm1Vector second = is_pair ? lower_value(lowering, &instruction[1]) : (Sm1Vector){0};
        sm1_write_result(lowering, instruction, result);
        if (is_pair) sm1_write_result(lowering, instruction_at(lowering, ++position), second);
    }
    IR_OBSERVE(lowering->builder, flush);
}

void sm1_lower(IrBuilder *builder, const Sm1Shader *shader, const Sm1Environment *environment, Sm1Outputs *outputs) {
    size_t table_size = (SM1_DEFINITION_COUNT + shader->code.count) * sizeof(uint32_t);
    uint32_t *tables = memory_allocate(table_size);
    outputs->count = 0;
    if (!tables) {
        ir_out_of_memory(builder);
        return;
    }

    /* This makes every entry NO_INSTRUCTION. */
    memset(tables, 0xff, table_size);

    IrValue zero = ir_bits(builder, 0);
    Sm1Lowering lowering = {.builder = builder,
                            .shader = shader,
                            .profile = shader->profile,
                            .environment = environment,
                            .definitions = tables,
                            .closers = tables + SM1_DEFINITION_COUNT,
                            .matrix_products = {zero, zero},
                            .matrix_eye = {zero, zero}};
    uint8_t flags = builder->flags;

    builder->flags = IR_ZERO_WINS;
    find_closers_and_definitions(&lowering);
    sm1_begin_registers(&lowering);
    lower_block(&lowering, 0, (uint32_t)shader->code.count);
    sm1_collect_outputs(&lowering, outputs);
    builder->flags = flags;
    memory_free(tables);
}
