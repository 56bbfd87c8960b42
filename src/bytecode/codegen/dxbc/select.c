/* Instruction selection for shader models 4 and 5. */
#include "bytecode/codegen/dxbc/selector.h"

static const Profile *profile_of(const Selector *selector) { return selector->mir->codegen->profile; }

/* Gives an operation the slot indices that the INDEXEDs around a value hold, and returns the value inside them. */
static IrValue take_slot_indices(Selector *selector, IrValue value, MirOperation *operation) {
    for (const IrInstruction *tag; (tag = select_at(selector, value))->op == IR_INDEXED; value = *tag->arguments) {
        operation->slot_indices[tag->imm.array.id] = select_index_cell(selector, tag->arguments[1]);
        operation->imm[IMM_CONTROL] |= tag->imm.array.component << (NONUNIFORM_SHIFT + tag->imm.array.id);
    }
    return value;
}

MirOperand dxbc_add_operation(Selector *selector, MirOperation *operation, uint32_t mask) {
    const Profile *profile = profile_of(selector);
    const IrInstruction *instruction = select_at(selector, selector->current);
    if (profile->major * 10u + profile->minor < dxbc_first_model(operation->opcode))
        select_refuse(selector, dxbc_ops[operation->opcode].name);
    if (instruction->argument_count && !ir_has_trait(instruction, IR_ARITHMETIC) &&
        strpbrk(dxbc_ops[operation->opcode].operands, "rR"))
        take_slot_indices(selector, *instruction->arguments, operation);
    return select_operation(selector, operation, mask);
}

static MirOperand plain_argument(Selector *selector, IrValue value) {
    return select_plain(selector, selector->values[value]);
}

/* Selects an instruction that works on each component alike. Only its float sources may keep their negation and
 * absolute value as modifiers; the others get a move first. */
static MirOperand lanewise(Selector *selector, DxbcOpcode opcode, const IrValue *arguments, uint32_t count,
                           uint32_t which_result) {
    const IrInstruction *instruction = select_at(selector, selector->current);
    const char *letters = dxbc_ops[opcode].operands;
    bool saturates = letters[DXBC_RESULT] == 'F' && opcode != DXBC_MOVC,
         commutes = ir_has_trait(instruction, IR_COMMUTATIVE);
    MirOperation operation = {.opcode = opcode,
                              .traits = MIR_LANEWISE | (saturates ? MIR_SATURATES : 0) | (commutes ? MIR_COMMUTES : 0),
                              .source_count = (uint8_t)count,
                              .imm = {[IMM_WHICH_RESULT] = which_result}};
    letters += strlen(letters) - count;

    for (uint32_t i = 0; i < count; i++)
        operation.sources[i] =
            letters[i] == 'f' ? selector->values[arguments[i]] : plain_argument(selector, arguments[i]);
    return dxbc_add_operation(selector, &operation, 1);
}

/* Strips from a condition the NOTs and the comparison with 0, which the _z and _nz forms of an instruction do
 * themselves. */
static IrValue tested_value(const Selector *selector, IrValue value, bool *if_not_zero) {
    uint32_t bits;
    *if_not_zero = true;
    while (select_at(selector, value)->op == IR_NOT) {
        value = ir_operand(select_at(selector, value));
        *if_not_zero ^= true;
    }

    const IrInstruction *test = select_at(selector, value);
    if ((test->op != IR_IEQ && test->op != IR_INE) || !ir_is_constant(selector->program, ir_right(test), &bits) || bits)
        return value;
    *if_not_zero ^= test->op == IR_IEQ;
    return ir_left(test);
}

static void select_conditional(Selector *selector, DxbcOpcode opcode, unsigned traits, IrValue condition) {
    bool if_not_zero;
    MirOperand tested = plain_argument(selector, tested_value(selector, condition, &if_not_zero));
    MirOperation operation = {.opcode = opcode,
                              .traits = (uint16_t)traits,
                              .source_count = 1,
                              .sources = {tested},
                              .imm = {[IMM_CONTROL] = if_not_zero ? DXBC_IF_NOT_ZERO : 0}};

    /* A constant condition is true here, since the builder drops jumps that are never taken. The opcodes break and
     * continue are one less than breakc and continuec. */
    if (tested.file == FILE_LITERAL && (opcode == DXBC_BREAKC || opcode == DXBC_CONTINUEC))
        operation = (MirOperation){.opcode = opcode - 1, .traits = MIR_FLOW};
    dxbc_add_operation(selector, &operation, 0);
}

static void plain_flow(Selector *selector, DxbcOpcode opcode, unsigned traits, uint32_t control, uint32_t stream) {
    dxbc_add_operation(selector,
                       &(MirOperation){.opcode = opcode,
                                       .traits = (uint16_t)(MIR_FLOW | traits),
                                       .imm = {[IMM_RESOURCE] = stream, [IMM_CONTROL] = control}},
                       0);
}

static void select_message(Selector *selector, const IrInstruction *instruction) {
    ShaderMessageKind kind = instruction->imm.array.component;
    MirOperation operation = {.traits = MIR_FLOW,
                              .source_count = 1,
                              .imm = {[IMM_NUMBER] = instruction->imm.array.id, [IMM_MESSAGE_KIND] = kind}};
    MirOperand values[IR_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < instruction->argument_count; i++) {
        values[i] = plain_argument(selector, instruction->arguments[i]);
        if (kind == SHADER_ASSIGNMENT && values[i].file >= FILE_OF_TARGET)
            values[i] = SELECT(selector, DXBC_MOV, MIR_ARITHMETIC, values[i]);
    }

    operation.opcode = kind == SHADER_ASSIGNMENT ? ASSIGNMENT_NOTE : MESSAGE_VALUE;
    for (uint32_t i = 0; i < instruction->argument_count; i++) {
        operation.sources[MIR_OPERAND] = values[i];
        dxbc_add_operation(selector, &operation, 0);
    }
    operation.opcode = kind == SHADER_ABORT ? DXBC_ABORT : MESSAGE_END;
    operation.source_count = 0;
    if (kind != SHADER_ASSIGNMENT) dxbc_add_operation(selector, &operation, 0);
}

static bool select_flow(Selector *selector, const IrInstruction *instruction) {
    bool has_streams = profile_of(selector)->major >= 5;
    switch (instruction->op) {
    case IR_IF:
        if (!dxbc_select_case(selector, instruction))
            select_conditional(selector, DXBC_IF, MIR_FLOW, ir_condition(instruction));
        break;
    case IR_MESSAGE: select_message(selector, instruction); break;
    case IR_BREAK: select_conditional(selector, DXBC_BREAKC, MIR_FLOW, ir_condition(instruction)); break;
    case IR_CONTINUE: select_conditional(selector, DXBC_CONTINUEC, MIR_FLOW, ir_condition(instruction)); break;
    case IR_DISCARD:
        if (profile_of(selector)->stage != IR_PIXEL) select_refuse(selector, "discard");
        select_conditional(selector, DXBC_DISCARD, MIR_EFFECT, ir_condition(instruction));
        break;
    case IR_ELSE: plain_flow(selector, DXBC_ELSE, 0, 0, 0); break;
    case IR_END_IF:
        if (!dxbc_select_case(selector, instruction)) plain_flow(selector, DXBC_ENDIF, 0, 0, 0);
        break;
    case IR_LOOP: plain_flow(selector, DXBC_LOOP, MIR_OPENS_LOOP, 0, 0); break;
    case IR_END_LOOP: plain_flow(selector, DXBC_ENDLOOP, MIR_CLOSES_LOOP, 0, 0); break;
    case IR_EMIT:
        plain_flow(selector, has_streams ? DXBC_EMIT_STREAM : DXBC_EMIT, 0, 0, instruction->imm.stream);
        break;
    case IR_CUT: plain_flow(selector, has_streams ? DXBC_CUT_STREAM : DXBC_CUT, 0, 0, instruction->imm.stream); break;
    case IR_BARRIER:
        if (profile_of(selector)->stage != IR_COMPUTE && instruction->imm.barrier != IR_ORDER_UAVS)
            select_refuse(selector, "thread groups");
        plain_flow(selector, DXBC_SYNC, 0, instruction->imm.barrier, 0);
        break;
    default: return false;
    }

    if (selector->depth > DXBC_MAX_NESTING) select_refuse(selector, "nesting deeper than 64");
    return true;
}

static const DxbcIoRegister *find_io_register(Selector *selector, DxbcSignatureKind kind, uint32_t slot) {
    const DxbcSelectContext *context = selector->context;
    if (slot >= shader_elements(selector->mir->codegen->shader, kind)->count)
        select_refuse(selector, "such input or output");
    return &context->target->io_registers[kind][slot];
}

static MirOperand input(Selector *selector, const IrInstruction *instruction) {
    bool is_per_vertex = instruction->op == IR_VERTEX_INPUT, is_own = is_per_vertex && instruction->imm.io.is_own_point;
    bool is_patch_constant = profile_of(selector)->stage == IR_DOMAIN && !is_per_vertex;
    DxbcSignatureKind kind = is_patch_constant ? DXBC_PATCH_CONSTANTS : DXBC_INPUTS;
    const DxbcIoRegister *io = find_io_register(selector, is_own ? DXBC_OUTPUTS : kind, instruction->imm.io.slot);

    if (is_per_vertex && io->type != DXBC_INPUT && !is_own) is_per_vertex = false;
    DxbcRegisterType type = io->type;
    if (is_per_vertex) type = is_own ? DXBC_OUTPUT_POINT : DXBC_INPUT_POINT;
    MirOperand operand = operand_of_register(type, io->index, 0, (io->first + instruction->imm.io.component) & 3);
    if (is_per_vertex) select_index(selector, &operand, ir_index(instruction));
    if (dxbc_registers[type].components == 4) return operand;

    /* Not every driver can swizzle a register that has only one component, so it is moved to a temporary once.
     * Marking the cell as a variable keeps that move from being coalesced. */
    MirOperand copy = SELECT(selector, DXBC_MOV, MIR_BROADCAST, operand);
    cell_info(selector->mir, copy.lanes[0])->is_variable = true;
    return copy;
}

static MirOperand interpolated_input(Selector *selector, const IrInstruction *instruction) {
    static const uint8_t opcodes[] = {[IR_AT_CENTROID] = DXBC_EVAL_CENTROID,
                                      [IR_AT_SAMPLE] = DXBC_EVAL_SAMPLE_INDEX,
                                      [IR_AT_OFFSET] = DXBC_EVAL_SNAPPED};
    IrInterpolateAt at = instruction->imm.io.interpolate_at;
    MirOperation operation = {.opcode = opcodes[at],
                              .traits = at == IR_AT_CENTROID ? MIR_LANEWISE : MIR_BROADCAST,
                              .source_count = 1,
                              .sources = {input(selector, instruction)}};

    if (at != IR_AT_CENTROID)
        operation.sources[operation.source_count++] =
            select_gather_values(selector, instruction->arguments, at == IR_AT_OFFSET ? 2 : 1, 0);
    return dxbc_add_operation(selector, &operation, 1);
}

/* Reads a word of a tbuffer, with ld. The last register that was fetched is remembered, since its four components are
 * usually read in a row. */
static MirOperand fetch_from_texture_buffer(Selector *selector, const MirOperand *constant) {
    DxbcSelectContext *context = selector->context;
    uint32_t key[4] = {constant->index, constant->offset, constant->relative, selector->block + 1};
    if (memcmp(key, context->texel_key, sizeof key) != 0) {
        MirOperand address = operand_of_bits(constant->offset);
        if (constant->relative)
            address = SELECT(selector, DXBC_IADD, MIR_LANEWISE, operand_of_cell(constant->relative), address);
        MirOperation operation = {.opcode = DXBC_LD,
                                  .traits = MIR_TUPLE,
                                  .source_count = 1,
                                  .imm = {[IMM_RESOURCE] = constant->index},
                                  .sources = {select_gather(selector, (const MirOperand[]){address, address}, 2, 0)}};
        context->texel = dxbc_add_operation(selector, &operation, 0xf);
        memcpy(context->texel_key, key, sizeof key);
    }
    return operand_lane(&context->texel, constant->lanes[0]);
}

static MirOperand uniform(Selector *selector, const IrInstruction *instruction) {
    Codegen *codegen = selector->mir->codegen;
    uint32_t id = instruction->imm.uniform.buffer, word = instruction->imm.uniform.word;
    bool is_table = id == SHADER_TABLE, is_indexed = instruction->op == IR_UNIFORM_AT;
    if (id == SHADER_THIS || id == SHADER_CLASSES) return dxbc_select_slot(selector, instruction);
    if (is_table && !is_indexed)
        return operand_of_bits(word < codegen->shader->table_words ? codegen->shader->table[word] : 0);
    bool is_declared = !is_table && id != SHADER_MEMBERS;
    if (is_declared && word >= codegen_resource(codegen, id)->size / 4) return operand_of_bits(0);

    ShaderVariable *variable = is_declared ? codegen_variable(codegen, id, word) : NULL;
    if (variable) variable->used = true;
    MirOperand operand = operand_of_register(is_table ? DXBC_ICB : DXBC_CBUFFER, id, word / 4, word % 4);
    MirOperation move = {.opcode = DXBC_MOV, .traits = MIR_ARITHMETIC, .source_count = 1};
    if (is_indexed) select_index(selector, &operand, take_slot_indices(selector, ir_index(instruction), &move));

    /* An operation has one slot index for all its sources, so a constant from a chosen buffer gets a move of its own.
     */
    move.sources[MIR_OPERAND] = operand;
    if (*move.slot_indices) return dxbc_add_operation(selector, &move, 1);
    return is_declared && codegen_resource(codegen, id)->kind == D3D_SIT_TBUFFER
               ? fetch_from_texture_buffer(selector, &operand)
               : operand;
}

static MirOperand access_array(Selector *selector, const IrInstruction *instruction) {
    MirOperand element =
        operand_of_register(DXBC_INDEXABLE_TEMP, instruction->imm.array.id, 0, instruction->imm.array.component);
    select_index(selector, &element, ir_index(instruction));
    if (!element.relative && element.offset >= selector->program->array_lengths.items[element.index])
        return operand_of_bits(0);
    if (instruction->op == IR_ARRAY_LOAD) return SELECT(selector, DXBC_MOV, MIR_LANEWISE | MIR_READS, element);

    select_prefer_variables(selector, &element);
    return dxbc_add_operation(selector,
                              &(MirOperation){.opcode = DXBC_MOV,
                                              .traits = MIR_LANEWISE | MIR_EFFECT,
                                              .source_count = 1,
                                              .result = element,
                                              .sources = {selector->values[ir_stored_value(instruction)]}},
                              0);
}

/* Gathers up to `most` of the current instruction's arguments, from `first` to the first that is missing. The result
 * has at least `least` lanes. */
static MirOperand gather_arguments(Selector *selector, uint32_t first, uint32_t most, uint32_t least, unsigned how) {
    const IrInstruction *instruction = select_at(selector, selector->current);
    MirOperand scalars[4] = {operand_of_bits(0)};
    uint32_t count = 0;

    for (; count < most && first + count < instruction->argument_count && instruction->arguments[first + count];
         count++)
        scalars[count] = select_argument(selector, first + count);
    for (count = MAX(count, 1); count < least; count++) scalars[count] = scalars[0];
    return select_gather(selector, scalars, count, how);
}

static void add_source(MirOperation *operation, MirOperand source) {
    assert(operation->source_count < MIR_MAX_SOURCES);
    operation->sources[operation->source_count++] = source;
}

/* Puts a sample's texel offsets in the instruction's token. It gives false if one is not a constant from -8 to 7. */
static bool fold_offsets(const Selector *selector, const IrValue *offsets, MirOperation *operation) {
    uint32_t packed = 0, bits = 0;
    for (uint32_t i = 0; i < 3 && offsets[i]; i++) {
        if (!ir_is_constant(selector->program, offsets[i], &bits) || bits + 8 > 15) return false;
        packed |= (bits & 0xff) << 8 * i;
    }

    operation->imm[IMM_OFFSETS] |= packed;
    return true;
}

static MirOperand sample(Selector *selector, const IrInstruction *instruction) {
    static const uint8_t opcodes[] = {[IR_SAMPLE_AUTO] = DXBC_SAMPLE,
                                      [IR_SAMPLE_BIAS] = DXBC_SAMPLE_B,
                                      [IR_SAMPLE_LEVEL] = DXBC_SAMPLE_L,
                                      [IR_SAMPLE_GRADIENT] = DXBC_SAMPLE_D,
                                      [IR_SAMPLE_QUERY_LOD] = DXBC_LOD};
    IrSampleMode mode = instruction->imm.sample.mode;
    bool compares = instruction->arguments[IR_SAMPLE_REFERENCE],
         gathers = mode >= IR_SAMPLE_GATHER && mode <= IR_SAMPLE_GATHER_ALPHA;
    if (profile_of(selector)->stage != IR_PIXEL && (mode <= IR_SAMPLE_BIAS || mode == IR_SAMPLE_QUERY_LOD))
        select_refuse(selector, "derivatives to choose a level by");

    MirOperation operation = {
        .opcode = opcodes[mode],
        .traits = MIR_TUPLE,
        .imm = {[IMM_RESOURCE] = instruction->imm.sample.texture, [IMM_SAMPLER] = instruction->imm.sample.sampler}};
    add_source(&operation, gather_arguments(selector, IR_SAMPLE_COORDINATE, 4, 2, 0));

    bool has_fixed_offsets = fold_offsets(selector, &instruction->arguments[IR_SAMPLE_OFFSET], &operation);
    if (!has_fixed_offsets && !gathers) select_refuse(selector, "texel offsets other than constants from -8 to 7");
    if (gathers) {
        if (mode != IR_SAMPLE_GATHER && profile_of(selector)->major < 5)
            select_refuse(selector, "gathering of other components than red");
        if (has_fixed_offsets)
            operation.opcode = compares ? DXBC_GATHER4_C : DXBC_GATHER4;
        else
            operation.opcode = compares ? DXBC_GATHER4_PO_C : DXBC_GATHER4_PO;
        operation.imm[IMM_OFFSETS] |= (uint32_t)(mode - IR_SAMPLE_GATHER) << 24;
        if (!has_fixed_offsets) add_source(&operation, gather_arguments(selector, IR_SAMPLE_OFFSET, 2, 2, 0));
    } else if (compares) {
        operation.opcode = mode == IR_SAMPLE_AUTO ? DXBC_SAMPLE_C : DXBC_SAMPLE_C_LZ;
        operation.traits = MIR_BROADCAST;
    } else if (mode == IR_SAMPLE_GRADIENT) {
        add_source(&operation, gather_arguments(selector, IR_SAMPLE_DDX, 3, 2, 0));
        add_source(&operation, gather_arguments(selector, IR_SAMPLE_DDY, 3, 2, 0));
    } else if (mode == IR_SAMPLE_BIAS || mode == IR_SAMPLE_LEVEL) {
        add_source(&operation, gather_arguments(selector, IR_SAMPLE_LOD, 1, 1, 0));
    }

    if (compares) add_source(&operation, gather_arguments(selector, IR_SAMPLE_REFERENCE, 1, 1, 0));
    return dxbc_add_operation(selector, &operation,
                              operation.traits & MIR_TUPLE ? selector->uses[selector->current] : 1);
}

static bool is_multisampled(IrDimension dimension) {
    return dimension == IR_TEXTURE_MULTISAMPLED || dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
}

static void add_untyped_address(Selector *selector, MirOperation *operation, IrDimension dimension) {
    add_source(operation, gather_arguments(selector, IR_MEMORY_ADDRESS, 1, 1, 0));
    if (dimension == IR_STRUCTURED_BUFFER)
        add_source(operation, gather_arguments(selector, IR_MEMORY_BYTE_OFFSET, 1, 1, 0));
}

/* The address of ld, which has the mip level in w. */
static MirOperand texel_address(Selector *selector, const IrInstruction *instruction) {
    bool has_level = instruction->argument_count > IR_MEMORY_LEVEL && instruction->arguments[IR_MEMORY_LEVEL];
    MirOperand level = has_level ? select_argument(selector, IR_MEMORY_LEVEL) : operand_of_bits(0),
               scalars[4] = {level, level, level, level};

    for (uint32_t i = 0; i < dxbc_dimensions[instruction->imm.resource.dimension].coordinates && i < 3 &&
                         instruction->arguments[IR_MEMORY_ADDRESS + i];
         i++)
        scalars[i] = select_argument(selector, IR_MEMORY_ADDRESS + i);
    return select_gather(selector, scalars, 4, 0);
}

static MirOperand select_load(Selector *selector, const IrInstruction *instruction) {
    IrDimension dimension = instruction->imm.resource.dimension;
    bool is_uav = instruction->imm.resource.space != IR_SRV;
    DxbcOpcode srv_opcode = is_multisampled(dimension) ? DXBC_LDMS : DXBC_LD;
    MirOperation operation = {.opcode = is_uav ? DXBC_LD_UAV_TYPED : srv_opcode,
                              .traits = MIR_TUPLE | (is_uav ? MIR_READS : 0),
                              .imm = {[IMM_RESOURCE] = instruction->imm.resource.id}};

    if (dimension >= IR_RAW_BUFFER) {
        operation.opcode = dimension == IR_RAW_BUFFER ? DXBC_LD_RAW : DXBC_LD_STRUCTURED;
        add_untyped_address(selector, &operation, dimension);
    } else {
        bool has_level = operation.opcode == DXBC_LD && dimension != IR_TYPED_BUFFER;
        add_source(&operation, has_level ? texel_address(selector, instruction)
                                         : gather_arguments(selector, IR_MEMORY_ADDRESS, 3, 2, 0));
    }

    if (operation.opcode == DXBC_LDMS) add_source(&operation, gather_arguments(selector, IR_MEMORY_LEVEL, 1, 1, 0));
    return dxbc_add_operation(selector, &operation, selector->uses[selector->current]);
}

static void select_store(Selector *selector, const IrInstruction *instruction) {
    IrDimension dimension = instruction->imm.resource.dimension;
    DxbcOpcode untyped_opcode = dimension == IR_RAW_BUFFER ? DXBC_STORE_RAW : DXBC_STORE_STRUCTURED;
    MirOperation operation = {.opcode = dimension >= IR_RAW_BUFFER ? untyped_opcode : DXBC_STORE_UAV_TYPED,
                              .traits = MIR_EFFECT,
                              .imm = {[IMM_RESOURCE] = instruction->imm.resource.id}};

    if (dimension >= IR_RAW_BUFFER)
        add_untyped_address(selector, &operation, dimension);
    else
        add_source(&operation, gather_arguments(selector, IR_MEMORY_ADDRESS, 3, 2, 0));
    add_source(&operation, gather_arguments(selector, IR_MEMORY_VALUE, 4, dimension >= IR_RAW_BUFFER ? 1 : 4, 0));
    dxbc_add_operation(selector, &operation, 0);
}

static MirOperand select_atomic(Selector *selector, const IrInstruction *instruction) {
    IrAtomic kind = instruction->imm.resource.atomic;
    MirOperation operation = {
        .opcode = dxbc_atomics[kind][selector->uses[selector->current] ? DXBC_WITH_RESULT : DXBC_WITHOUT_RESULT],
        .traits = MIR_EFFECT | MIR_TUPLE | MIR_TEMPORARY,
        .imm = {[IMM_RESOURCE] = instruction->imm.resource.id}};
    add_source(&operation, gather_arguments(selector, IR_MEMORY_ADDRESS, 3, 1, 0));
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE)
        add_source(&operation, gather_arguments(selector, IR_MEMORY_EXPECTED, 1, 1, 0));
    add_source(&operation, gather_arguments(selector, IR_MEMORY_VALUE, 1, 1, 0));

    MirOperand before =
        dxbc_add_operation(selector, &operation, operation.opcode == dxbc_atomics[kind][DXBC_WITH_RESULT]);
    return operand_lane(&before, 0);
}

/* Selects a SIZE. The sample count comes from sampleinfo, and everything else from resinfo or bufinfo. */
static MirOperand select_size(Selector *selector, const IrInstruction *instruction) {
    IrDimension dimension = instruction->imm.resource.dimension;
    bool is_target = instruction->imm.resource.space == IR_RASTERIZER;
    uint32_t id = is_target ? RASTERIZER_ID : instruction->imm.resource.id, mask = selector->uses[selector->current];
    if (!is_target && dimension >= IR_TYPED_BUFFER)
        return dxbc_add_operation(
            selector, &(MirOperation){.opcode = DXBC_BUFINFO, .traits = MIR_BROADCAST, .imm = {[IMM_RESOURCE] = id}},
            1);

    uint32_t samples_mask = is_target || is_multisampled(dimension) ? mask & 8 : 0;
    MirOperand sizes = {.file = FILE_CELLS, .count = 4};
    if (mask & ~samples_mask) {
        if (is_target) select_refuse(selector, "size of the render target");
        MirOperation operation = {.opcode = DXBC_RESINFO,
                                  .traits = MIR_TUPLE,
                                  .source_count = 1,
                                  .sources = {gather_arguments(selector, IR_SIZE_LEVEL, 1, 1, 0)},
                                  .imm = {[IMM_RESOURCE] = id, [IMM_CONTROL] = DXBC_SIZE_INTEGER}};
        sizes = dxbc_add_operation(selector, &operation, mask & ~samples_mask);
    }

    MirOperation count = {.opcode = DXBC_SAMPLEINFO,
                          .traits = MIR_BROADCAST,
                          .imm = {[IMM_RESOURCE] = id, [IMM_CONTROL] = DXBC_COUNT_INTEGER}};
    if (samples_mask) sizes.lanes[3] = dxbc_add_operation(selector, &count, 1).lanes[0];
    return sizes;
}

static MirOperand integer_sum(Selector *selector, const IrInstruction *instruction) {
    const IrValue *arguments = instruction->arguments;
    for (uint32_t i = 0; i < 2 && instruction->op == IR_IADD; i++) {
        const IrInstruction *product = select_sole(selector, arguments[i], IR_IMUL);
        if (product)
            return lanewise(selector, DXBC_IMAD,
                            (const IrValue[]){ir_left(product), ir_right(product), arguments[1 - i]}, 3, 0);
    }

    MirOperand a = plain_argument(selector, arguments[IR_LEFT]), b = plain_argument(selector, arguments[IR_RIGHT]);
    if (instruction->op == IR_ISUB && b.file == FILE_LITERAL)
        b.lanes[0] = -b.lanes[0];
    else if (instruction->op == IR_ISUB)
        b.modifiers = MODIFIER_NEGATE;
    return SELECT(selector, DXBC_IADD, MIR_LANEWISE | MIR_COMMUTES, a, b);
}

static MirOperand select_movc(Selector *selector, const IrInstruction *instruction) {
    bool if_not_zero;
    IrValue tested = tested_value(selector, ir_condition(instruction), &if_not_zero);
    return SELECT(selector, DXBC_MOVC, MIR_LANEWISE, plain_argument(selector, tested),
                  select_argument(selector, if_not_zero ? IR_SELECT_IF_TRUE : IR_SELECT_IF_FALSE),
                  select_argument(selector, if_not_zero ? IR_SELECT_IF_FALSE : IR_SELECT_IF_TRUE));
}

/* Gathers the two words of a double, which must lie in a register's xy or zw. */
static MirOperand double_source(Selector *selector, const IrValue *words) {
    MirOperand low = selector->values[words[0]], high = selector->values[words[1]];
    bool is_aligned = low.file == FILE_LITERAL ||
                      (low.file >= FILE_OF_TARGET && !(low.lanes[0] % 2) && high.lanes[0] == low.lanes[0] + 1);
    return select_gather_values(selector, words, 2,
                                is_aligned && operands_agree(&low, &high) && !low.modifiers ? 0 : GATHER_IN_ORDER);
}

static MirOperand double_operation(Selector *selector, const IrInstruction *instruction) {
    const DxbcSelectContext *context = selector->context;
    IrDoubleOp op = instruction->imm.double_op;
    MirOperation operation = {
        .opcode = dxbc_double_opcodes[op],
        .traits =
            MIR_TEMPORARY | (ir_double_gives_word(op) ? MIR_BROADCAST : MIR_TUPLE | MIR_UNSWIZZLED | MIR_UNMASKED)};

    for (uint32_t i = 0; i < instruction->argument_count; i += 2)
        add_source(&operation, ir_double_takes_word(op) ? plain_argument(selector, instruction->arguments[i])
                                                        : double_source(selector, &instruction->arguments[i]));
    context->target->double_flags |= DXBC_DOUBLES | (operation.opcode >= DXBC_DDIV ? DXBC_DOUBLE_EXTENSIONS : 0);
    return dxbc_add_operation(selector, &operation, 1);
}

static MirOperand derivative(Selector *selector, const IrInstruction *instruction) {
    bool is_vertical = instruction->op == IR_DDY, is_fine = instruction->imm.is_fine;
    if (profile_of(selector)->stage != IR_PIXEL) select_refuse(selector, "derivatives");
    bool has_kinds = profile_of(selector)->major >= 5 || is_fine;
    return lanewise(selector,
                    has_kinds ? DXBC_DERIV_RTX_COARSE + 2 * is_vertical + is_fine : DXBC_DERIV_RTX + is_vertical,
                    instruction->arguments, 1, 0);
}

static bool select_arithmetic(Selector *selector, const IrInstruction *instruction, MirOperand *result) {
    /* The instructions with two results, of which one is wanted. */
    static const struct {
        uint8_t opcode, which_result;
    } halves[IR_SHADER_OP_COUNT] = {
        [IR_SIN] = {DXBC_SINCOS, 0}, [IR_COS] = {DXBC_SINCOS, 1},  [IR_IMULHI] = {DXBC_IMUL, 0},
        [IR_IMUL] = {DXBC_IMUL, 1},  [IR_UMULHI] = {DXBC_UMUL, 0}, [IR_UDIV] = {DXBC_UDIV, 0},
        [IR_UMOD] = {DXBC_UDIV, 1}};
    const DxbcSelectContext *context = selector->context;
    IrOp op = instruction->op;
    if (op == IR_ADD || op == IR_MUL || op == IR_MAD || (op >= IR_DOT2 && op <= IR_DOT4)) return false;

    if (op == IR_IADD || op == IR_ISUB)
        *result = integer_sum(selector, instruction);
    else if (op == IR_SELECT)
        *result = select_movc(selector, instruction);
    else if (op == IR_RCP) /* The rcp instruction is only an estimate. */
        *result =
            SELECT(selector, DXBC_DIV, MIR_ARITHMETIC, operand_of_float(1), select_argument(selector, IR_OPERAND));
    else if (halves[op].opcode)
        *result = lanewise(selector, halves[op].opcode, instruction->arguments, instruction->argument_count,
                           halves[op].which_result);
    else if (context->opcodes[op])
        *result = lanewise(selector, context->opcodes[op] - 1, instruction->arguments, instruction->argument_count, 0);
    else
        return false;
    return true;
}

static bool select_instruction(Selector *selector, IrValue value, const IrInstruction *instruction) {
    const DxbcSelectContext *context = selector->context;
    MirOperand *result = &selector->values[value];
    switch (instruction->op) {
    case IR_UNIFORM:
    case IR_UNIFORM_AT: *result = uniform(selector, instruction); break;
    case IR_INDEXED: *result = select_argument(selector, IR_OPERAND); break;
    case IR_INPUT:
    case IR_VERTEX_INPUT: *result = input(selector, instruction); break;
    case IR_INTERPOLATE: *result = interpolated_input(selector, instruction); break;
    case IR_OUTPUT: {
        const DxbcIoRegister *io = find_io_register(
            selector, context->is_patch_program ? DXBC_PATCH_CONSTANTS : DXBC_OUTPUTS, instruction->imm.io.slot);
        MirCell cell = mir_output(selector->mir, FILE_OF_TARGET + io->type, io->index,
                                  (io->first + instruction->imm.io.component) & 3);
        select_output(selector, cell, selector->values[ir_stored_value(instruction)]);
        break;
    }
    case IR_DDX:
    case IR_DDY: *result = derivative(selector, instruction); break;
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE: *result = access_array(selector, instruction); break;
    case IR_DOUBLE: *result = double_operation(selector, instruction); break;
    case IR_SAMPLE: *result = sample(selector, instruction); break;
    case IR_READ:
    case IR_MEMORY_LOAD: *result = select_load(selector, instruction); break;
    case IR_MEMORY_STORE: select_store(selector, instruction); break;
    case IR_ATOMIC: *result = select_atomic(selector, instruction); break;
    case IR_SIZE: *result = select_size(selector, instruction); break;
    case IR_COUNTER: {
        MirOperation operation = {.opcode = instruction->imm.resource.increment == 1 ? DXBC_IMM_ATOMIC_ALLOC
                                                                                     : DXBC_IMM_ATOMIC_CONSUME,
                                  .traits = MIR_EFFECT | MIR_BROADCAST | MIR_TEMPORARY,
                                  .imm = {[IMM_RESOURCE] = instruction->imm.resource.id}};
        *result = dxbc_add_operation(selector, &operation, 1);
        break;
    }
    case IR_SAMPLE_POSITION: {
        MirOperation operation = {
            .opcode = DXBC_SAMPLEPOS,
            .traits = MIR_TUPLE,
            .source_count = 1,
            .sources = {select_gather_values(selector, (const IrValue[]){ir_index(instruction)}, 1, 0)},
            .imm = {[IMM_RESOURCE] = instruction->imm.resource.space == IR_RASTERIZER ? RASTERIZER_ID
                                                                                      : instruction->imm.resource.id}};
        *result = dxbc_add_operation(selector, &operation, selector->uses[value]);
        break;
    }
    default:
        return ir_has_trait(instruction, IR_ARITHMETIC) ? select_arithmetic(selector, instruction, result)
                                                        : select_flow(selector, instruction);
    }
    return true;
}

void dxbc_select(DxbcTarget *target, const IrProgram *program, MirProgram *mir) {
    static const MirTarget description = {
        DXBC_MOV, DXBC_ADD, DXBC_MUL, DXBC_MAD, {DXBC_DP2, DXBC_DP3, DXBC_DP4}, .literal_file = FILE_NONE};
    DxbcSelectContext context = {.target = target,
                                 .is_patch_program = program == &target->codegen->shader->patch_program};

    for (uint32_t opcode = 0; opcode < DXBC_OPCODE_COUNT; opcode++)
        context.opcodes[dxbc_ops[opcode].ir] = (uint8_t)(opcode + 1);
    mir_begin(mir, target->codegen, &description);
    select_program(mir, program, select_instruction, &context);
    mir_pack(mir);
}
