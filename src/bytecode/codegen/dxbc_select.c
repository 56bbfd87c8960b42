/* Selection for shader models 4 and 5. */
#include "bytecode/codegen/dxbc_target.h"
#include "bytecode/codegen/select.h"

typedef struct {
    DxbcTarget *target;
    bool is_patch_program;
    uint8_t opcodes[IR_SHADER_OP_COUNT]; /* One more than the opcode that does the same, or 0. */
    Operand texel;                       /* The last register that was fetched from a texture buffer. */
    uint32_t texel_key[4];
} Context;

static const Profile *profile_of(const Selector *selector) { return selector->machine->job->profile; }

/* Checks the opcode against the profile. */
static Operand add(Selector *selector, Step *step, uint32_t mask) {
    const Profile *profile = profile_of(selector);
    uint32_t opcode = step->opcode, version = profile->major * 10u + profile->minor;
    bool is_compute_buffer = (opcode >= DXBC_LD_RAW && opcode <= DXBC_STORE_STRUCTURED) || opcode == DXBC_SYNC;
    if (version < (opcode >= DXBC_FIRST_OF_5_0 && !is_compute_buffer   ? 50
                   : opcode >= DXBC_FIRST_OF_4_1 && !is_compute_buffer ? 41
                                                                       : 40))
        select_refuse(selector, dxbc_ops[opcode].name);
    return select_step(selector, step, mask);
}

static Operand plain_argument(Selector *selector, IrValue value) {
    return select_plain(selector, selector->values[value]);
}

/* Each argument as the opcode's letter for it wants: only floats can have the modifiers of floats. */
static Operand lanewise(Selector *selector, DxbcOpcode opcode, const IrValue *arguments, uint32_t count,
                        uint32_t which_result) {
    const IrInstruction *instruction = select_at(selector, selector->current);
    const char *letters = dxbc_ops[opcode].operands;
    bool saturates = letters[0] == 'F' && opcode != DXBC_MOVC, commutes = ir_has_trait(instruction, IR_COMMUTATIVE);
    Step step = {.opcode = opcode,
                 .traits = STEP_LANEWISE | (saturates ? STEP_SATURATES : 0) | (commutes ? STEP_COMMUTES : 0),
                 .source_count = (uint8_t)count,
                 .imm = {[IMM_WHICH_RESULT] = which_result}};
    letters += strlen(letters) - count;
    for (uint32_t i = 0; i < count; i++)
        step.sources[i] = letters[i] == 'f' ? selector->values[arguments[i]] : plain_argument(selector, arguments[i]);
    return add(selector, &step, 1);
}

/* Strips what a test for zero can do itself. */
static IrValue tested_value(const Selector *selector, IrValue value, bool *if_not_zero) {
    uint32_t bits;
    for (*if_not_zero = true; select_at(selector, value)->op == IR_NOT; *if_not_zero ^= true)
        value = select_at(selector, value)->arguments[0];
    const IrInstruction *test = select_at(selector, value);
    if ((test->op != IR_IEQ && test->op != IR_INE) || !ir_is_constant(selector->program, test->arguments[1], &bits) ||
        bits)
        return value;
    *if_not_zero ^= test->op == IR_IEQ;
    return test->arguments[0];
}

static void conditional(Selector *selector, DxbcOpcode opcode, unsigned traits, IrValue condition) {
    bool if_not_zero;
    Operand tested = plain_argument(selector, tested_value(selector, condition, &if_not_zero));
    Step step = {.opcode = opcode,
                 .traits = (uint16_t)traits,
                 .source_count = 1,
                 .sources = {tested},
                 .imm = {[IMM_CONTROL] = if_not_zero ? DXBC_IF_NOT_ZERO : 0}};
    if (tested.file == FILE_LITERAL && (opcode == DXBC_BREAKC || opcode == DXBC_CONTINUEC))
        step = (Step){.opcode = opcode - 1, .traits = STEP_FLOW};
    add(selector, &step, 0);
}

static void plain_flow(Selector *selector, DxbcOpcode opcode, unsigned traits, uint32_t control, uint32_t stream) {
    add(selector,
        &(Step){.opcode = opcode,
                .traits = (uint16_t)(STEP_FLOW | traits),
                .imm = {[IMM_RESOURCE] = stream, [IMM_CONTROL] = control}},
        0);
}

static bool select_flow(Selector *selector, const IrInstruction *instruction) {
    bool has_streams = profile_of(selector)->major >= 5;
    switch (instruction->op) {
    case IR_IF: conditional(selector, DXBC_IF, STEP_FLOW, ir_condition(instruction)); break;
    case IR_BREAK: conditional(selector, DXBC_BREAKC, STEP_FLOW, ir_condition(instruction)); break;
    case IR_CONTINUE: conditional(selector, DXBC_CONTINUEC, STEP_FLOW, ir_condition(instruction)); break;
    case IR_DISCARD:
        if (profile_of(selector)->stage != IR_PIXEL) select_refuse(selector, "discard");
        conditional(selector, DXBC_DISCARD, STEP_EFFECT, ir_condition(instruction));
        break;
    case IR_ELSE: plain_flow(selector, DXBC_ELSE, 0, 0, 0); break;
    case IR_END_IF: plain_flow(selector, DXBC_ENDIF, 0, 0, 0); break;
    case IR_LOOP: plain_flow(selector, DXBC_LOOP, STEP_OPENS_LOOP, 0, 0); break;
    case IR_END_LOOP: plain_flow(selector, DXBC_ENDLOOP, STEP_CLOSES_LOOP, 0, 0); break;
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

static const Port *find_port(Selector *selector, DxbcSignatureKind kind, uint32_t slot) {
    const Context *context = selector->context;
    if (slot >= shader_elements(selector->machine->job->shader, kind)->count)
        select_refuse(selector, "such input or output");
    return &context->target->ports[kind][slot];
}

static Operand input(Selector *selector, const IrInstruction *instruction) {
    bool is_per_vertex = instruction->op == IR_VERTEX_INPUT, is_own = is_per_vertex && instruction->imm.io.is_own_point;
    bool is_patch_constant = profile_of(selector)->stage == IR_DOMAIN && !is_per_vertex;
    const Port *port = find_port(selector,
                                 is_own              ? DXBC_OUTPUTS
                                 : is_patch_constant ? DXBC_PATCH_CONSTANTS
                                                     : DXBC_INPUTS,
                                 instruction->imm.io.slot);
    if (is_per_vertex && port->type != DXBC_INPUT && !is_own) is_per_vertex = false;
    DxbcRegisterType type = is_own ? DXBC_OUTPUT_POINT : is_per_vertex ? DXBC_INPUT_POINT : port->type;
    Operand operand = operand_of_register(type, port->index, 0, (port->first + instruction->imm.io.component) & 3);
    if (is_per_vertex) select_index(selector, &operand, ir_index(instruction));
    if (dxbc_registers[type].components == 4) return operand;
    /* Not every implementation can spread a register of one component, so it is moved once, and that move stays as it
     * is. */
    Operand copy = SELECT(selector, DXBC_MOV, STEP_BROADCAST, operand);
    cell_info(selector->machine, copy.lanes[0])->is_variable = true;
    return copy;
}

static Operand interpolated_input(Selector *selector, const IrInstruction *instruction) {
    static const uint8_t opcodes[] = {[IR_AT_CENTROID] = DXBC_EVAL_CENTROID,
                                      [IR_AT_SAMPLE] = DXBC_EVAL_SAMPLE_INDEX,
                                      [IR_AT_OFFSET] = DXBC_EVAL_SNAPPED};
    IrInterpolateAt spot = instruction->imm.io.interpolate_at;
    Step step = {.opcode = opcodes[spot],
                 .traits = spot == IR_AT_CENTROID ? STEP_LANEWISE : STEP_BROADCAST,
                 .source_count = 1,
                 .sources = {input(selector, instruction)}};
    if (spot != IR_AT_CENTROID)
        step.sources[step.source_count++] =
            select_gather_values(selector, instruction->arguments, spot == IR_AT_OFFSET ? 2 : 1, 0);
    return add(selector, &step, 1);
}

static Operand fetch_from_texture_buffer(Selector *selector, const Operand *constant) {
    Context *context = selector->context;
    uint32_t key[4] = {constant->index, constant->offset, constant->relative, selector->block + 1};
    if (memcmp(key, context->texel_key, sizeof key) != 0) {
        Operand address = operand_of_bits(constant->offset);
        if (constant->relative)
            address = SELECT(selector, DXBC_IADD, STEP_LANEWISE, operand_of_cell(constant->relative), address);
        Step step = {.opcode = DXBC_LD,
                     .traits = STEP_TUPLE,
                     .source_count = 1,
                     .imm = {constant->index},
                     .sources = {select_gather(selector, (const Operand[]){address, address}, 2, 0)}};
        context->texel = add(selector, &step, 0xf);
        memcpy(context->texel_key, key, sizeof key);
    }
    return operand_lane(&context->texel, constant->lanes[0]);
}

static Operand uniform(Selector *selector, const IrInstruction *instruction) {
    Job *job = selector->machine->job;
    uint32_t id = instruction->imm.uniform.buffer, word = instruction->imm.uniform.word;
    bool is_table = id == SHADER_TABLE, is_indexed = instruction->op == IR_UNIFORM_AT;
    if (is_table && !is_indexed) return operand_of_bits(word < job->shader->table_words ? job->shader->table[word] : 0);
    if (!is_table && word >= job_resource(job, id)->size / 4) return operand_of_bits(0);
    ShaderVariable *variable = is_table ? NULL : job_variable(job, id, word);
    if (variable) variable->used = true;
    Operand operand = operand_of_register(is_table ? DXBC_TABLE : DXBC_BUFFER, id, word / 4, word % 4);
    if (is_indexed) select_index(selector, &operand, ir_index(instruction));
    return !is_table && job_resource(job, id)->kind == D3D_SIT_TBUFFER ? fetch_from_texture_buffer(selector, &operand)
                                                                       : operand;
}

static Operand access_array(Selector *selector, const IrInstruction *instruction) {
    Operand element = operand_of_register(DXBC_ARRAY, instruction->imm.array.id, 0, instruction->imm.array.component);
    select_index(selector, &element, ir_index(instruction));
    if (!element.relative && element.offset >= selector->program->array_lengths.items[element.index])
        return operand_of_bits(0);
    if (instruction->op == IR_ARRAY_LOAD) return SELECT(selector, DXBC_MOV, STEP_LANEWISE | STEP_READS, element);
    select_prefer_variables(selector, &element);
    return add(selector,
               &(Step){.opcode = DXBC_MOV,
                       .traits = STEP_LANEWISE | STEP_EFFECT,
                       .source_count = 1,
                       .result = element,
                       .sources = {select_argument(selector, 1)}},
               0);
}

/* The arguments from `first` on, up to the first that is missing. A vector is given at least `least` lanes. */
static Operand vector(Selector *selector, uint32_t first, uint32_t most, uint32_t least, unsigned how) {
    const IrInstruction *instruction = select_at(selector, selector->current);
    Operand scalars[4] = {operand_of_bits(0)};
    uint32_t count = 0;
    for (; count < most && first + count < instruction->argument_count && instruction->arguments[first + count];
         count++)
        scalars[count] = select_argument(selector, first + count);
    for (count = MAX(count, 1); count < least; count++) scalars[count] = scalars[0];
    return select_gather(selector, scalars, count, how);
}

static void add_source(Step *step, Operand source) { step->sources[step->source_count++] = source; }

/* False if one is not a constant that the instruction's token can hold. */
static bool fold_offsets(const Selector *selector, const IrValue *offsets, Step *step) {
    uint32_t packed = 0, bits = 0;
    for (uint32_t i = 0; i < 3 && offsets[i]; i++) {
        if (!ir_is_constant(selector->program, offsets[i], &bits) || bits + 8 > 15) return false;
        packed |= (bits & 0xff) << 8 * i;
    }
    step->imm[IMM_OFFSETS] |= packed;
    return true;
}

static Operand sample(Selector *selector, const IrInstruction *instruction) {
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
    Step step = {.opcode = opcodes[mode],
                 .traits = STEP_TUPLE,
                 .imm = {instruction->imm.sample.texture, instruction->imm.sample.sampler}};
    add_source(&step, vector(selector, IR_SAMPLE_COORDINATE, 4, 2, 0));
    bool has_fixed_offsets = fold_offsets(selector, &instruction->arguments[IR_SAMPLE_OFFSET], &step);
    if (!has_fixed_offsets && !gathers) select_refuse(selector, "texel offsets other than constants from -8 to 7");
    if (gathers) {
        if (mode != IR_SAMPLE_GATHER && profile_of(selector)->major < 5)
            select_refuse(selector, "gathering of other components than red");
        step.opcode = has_fixed_offsets ? compares ? DXBC_GATHER4_C : DXBC_GATHER4
                      : compares        ? DXBC_GATHER4_PO_C
                                        : DXBC_GATHER4_PO;
        step.imm[IMM_OFFSETS] |= (uint32_t)(mode - IR_SAMPLE_GATHER) << 24;
        if (!has_fixed_offsets) add_source(&step, vector(selector, IR_SAMPLE_OFFSET, 2, 2, 0));
    } else if (compares) {
        step.opcode = mode == IR_SAMPLE_AUTO ? DXBC_SAMPLE_C : DXBC_SAMPLE_C_LZ;
        step.traits = STEP_BROADCAST;
    } else if (mode == IR_SAMPLE_GRADIENT) {
        add_source(&step, vector(selector, IR_SAMPLE_DDX, 3, 2, 0));
        add_source(&step, vector(selector, IR_SAMPLE_DDY, 3, 2, 0));
    } else if (mode == IR_SAMPLE_BIAS || mode == IR_SAMPLE_LEVEL) {
        add_source(&step, vector(selector, IR_SAMPLE_LOD, 1, 1, 0));
    }
    if (compares) add_source(&step, vector(selector, IR_SAMPLE_REFERENCE, 1, 1, 0));
    return add(selector, &step, step.traits & STEP_TUPLE ? selector->uses[selector->current] : 1);
}

static bool is_multisampled(IrDimension dimension) {
    return dimension == IR_TEXTURE_MULTISAMPLED || dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
}

static void add_untyped_address(Selector *selector, Step *step, IrDimension dimension) {
    add_source(step, vector(selector, IR_MEMORY_ADDRESS, 1, 1, 0));
    if (dimension == IR_STRUCTURED_BUFFER) add_source(step, vector(selector, IR_MEMORY_ADDRESS + 1, 1, 1, 0));
}

static Operand texel_address(Selector *selector, const IrInstruction *instruction) {
    bool has_level = instruction->argument_count > IR_MEMORY_LEVEL && instruction->arguments[IR_MEMORY_LEVEL];
    Operand level = has_level ? select_argument(selector, IR_MEMORY_LEVEL) : operand_of_bits(0),
            scalars[4] = {level, level, level, level};
    for (uint32_t i = 0;
         i < dxbc_dimensions[instruction->imm.resource.dimension].coordinates && i < 3 && instruction->arguments[i];
         i++)
        scalars[i] = select_argument(selector, i);
    return select_gather(selector, scalars, 4, 0);
}

static Operand load(Selector *selector, const IrInstruction *instruction) {
    IrDimension dimension = instruction->imm.resource.dimension;
    bool is_view = instruction->imm.resource.space != IR_SRV;
    Step step = {.opcode = is_view                      ? DXBC_LD_UAV_TYPED
                           : is_multisampled(dimension) ? DXBC_LDMS
                                                        : DXBC_LD,
                 .traits = STEP_TUPLE | (is_view ? STEP_READS : 0),
                 .imm = {instruction->imm.resource.id}};
    if (dimension >= IR_RAW_BUFFER) {
        step.opcode = dimension == IR_RAW_BUFFER ? DXBC_LD_RAW : DXBC_LD_STRUCTURED;
        add_untyped_address(selector, &step, dimension);
    } else {
        bool has_level = step.opcode == DXBC_LD && dimension != IR_TYPED_BUFFER;
        add_source(&step,
                   has_level ? texel_address(selector, instruction) : vector(selector, IR_MEMORY_ADDRESS, 3, 2, 0));
    }
    if (step.opcode == DXBC_LDMS) add_source(&step, vector(selector, IR_MEMORY_LEVEL, 1, 1, 0));
    return add(selector, &step, selector->uses[selector->current]);
}

static void store(Selector *selector, const IrInstruction *instruction) {
    IrDimension dimension = instruction->imm.resource.dimension;
    Step step = {.opcode = dimension == IR_RAW_BUFFER          ? DXBC_STORE_RAW
                           : dimension == IR_STRUCTURED_BUFFER ? DXBC_STORE_STRUCTURED
                                                               : DXBC_STORE_UAV_TYPED,
                 .traits = STEP_EFFECT,
                 .imm = {instruction->imm.resource.id}};
    if (dimension >= IR_RAW_BUFFER)
        add_untyped_address(selector, &step, dimension);
    else
        add_source(&step, vector(selector, IR_MEMORY_ADDRESS, 3, 2, 0));
    add_source(&step, vector(selector, IR_MEMORY_VALUE, 4, dimension >= IR_RAW_BUFFER ? 1 : 4, 0));
    add(selector, &step, 0);
}

static Operand atomic(Selector *selector, const IrInstruction *instruction) {
    IrAtomic kind = instruction->imm.resource.atomic;
    Step step = {.opcode = dxbc_atomics[kind][!selector->uses[selector->current]],
                 .traits = STEP_EFFECT | STEP_TUPLE | STEP_TEMPORARY,
                 .imm = {instruction->imm.resource.id}};
    add_source(&step, vector(selector, IR_MEMORY_ADDRESS, 3, 1, 0));
    if (kind == IR_ATOMIC_COMPARE_EXCHANGE) add_source(&step, vector(selector, IR_MEMORY_VALUE + 1, 1, 1, 0));
    add_source(&step, vector(selector, IR_MEMORY_VALUE, 1, 1, 0));
    Operand before = add(selector, &step, step.opcode == dxbc_atomics[kind][0]);
    return operand_lane(&before, 0);
}

static Operand size(Selector *selector, const IrInstruction *instruction) {
    IrDimension dimension = instruction->imm.resource.dimension;
    bool is_target = instruction->imm.resource.space == IR_RASTERIZER;
    uint32_t id = is_target ? RASTERIZER_ID : instruction->imm.resource.id, mask = selector->uses[selector->current];
    if (!is_target && dimension >= IR_TYPED_BUFFER)
        return add(selector, &(Step){.opcode = DXBC_BUFINFO, .traits = STEP_BROADCAST, .imm = {id}}, 1);
    uint32_t samples_mask = is_target || is_multisampled(dimension) ? mask & 8 : 0;
    Operand sizes = {.file = FILE_CELLS, .count = 4};
    if (mask & ~samples_mask) {
        if (is_target) select_refuse(selector, "size of the render target");
        Step step = {.opcode = DXBC_RESINFO,
                     .traits = STEP_TUPLE,
                     .source_count = 1,
                     .sources = {vector(selector, 0, 1, 1, 0)},
                     .imm = {id, [IMM_CONTROL] = DXBC_SIZE_INTEGER}};
        sizes = add(selector, &step, mask & ~samples_mask);
    }
    Step count = {.opcode = DXBC_SAMPLEINFO, .traits = STEP_BROADCAST, .imm = {id, [IMM_CONTROL] = DXBC_COUNT_INTEGER}};
    if (samples_mask) sizes.lanes[3] = add(selector, &count, 1).lanes[0];
    return sizes;
}

static Operand integer_sum(Selector *selector, const IrInstruction *instruction) {
    const IrValue *arguments = instruction->arguments;
    for (uint32_t i = 0; i < 2 && instruction->op == IR_IADD; i++) {
        const IrInstruction *product = select_sole(selector, arguments[i], IR_IMUL);
        if (product)
            return lanewise(selector, DXBC_IMAD,
                            (const IrValue[]){product->arguments[0], product->arguments[1], arguments[1 - i]}, 3, 0);
    }
    Operand a = plain_argument(selector, arguments[0]), b = plain_argument(selector, arguments[1]);
    if (instruction->op == IR_ISUB && b.file == FILE_LITERAL)
        b.lanes[0] = -b.lanes[0];
    else if (instruction->op == IR_ISUB)
        b.modifiers = MODIFIER_NEGATE;
    return SELECT(selector, DXBC_IADD, STEP_LANEWISE | STEP_COMMUTES, a, b);
}

static Operand choice(Selector *selector, const IrInstruction *instruction) {
    bool if_not_zero;
    IrValue tested = tested_value(selector, ir_condition(instruction), &if_not_zero);
    return SELECT(selector, DXBC_MOVC, STEP_LANEWISE, plain_argument(selector, tested),
                  select_argument(selector, if_not_zero ? 1 : 2), select_argument(selector, if_not_zero ? 2 : 1));
}

/* A double has to lie in xy or in zw. */
static Operand double_source(Selector *selector, const IrValue *words) {
    Operand low = selector->values[words[0]], high = selector->values[words[1]];
    bool is_in_place = low.file == FILE_LITERAL ||
                       (low.file >= FILE_OF_TARGET && !(low.lanes[0] % 2) && high.lanes[0] == low.lanes[0] + 1);
    return select_gather_values(selector, words, 2,
                                is_in_place && operands_agree(&low, &high) && !low.modifiers ? 0 : GATHER_IN_ORDER);
}

static Operand double_operation(Selector *selector, const IrInstruction *instruction) {
    const Context *context = selector->context;
    IrDoubleOp op = instruction->imm.double_op;
    Step step = {.opcode = dxbc_double_opcodes[op],
                 .traits = STEP_TEMPORARY |
                           (ir_double_gives_word(op) ? STEP_BROADCAST : STEP_TUPLE | STEP_UNSWIZZLED | STEP_UNMASKED)};
    for (uint32_t i = 0; i < instruction->argument_count; i += 2)
        add_source(&step, ir_double_takes_word(op) ? plain_argument(selector, instruction->arguments[i])
                                                   : double_source(selector, &instruction->arguments[i]));
    context->target->double_flags |= DXBC_DOUBLES | (step.opcode >= DXBC_DDIV ? DXBC_DOUBLE_EXTENSIONS : 0);
    return add(selector, &step, 1);
}

static Operand derivative(Selector *selector, const IrInstruction *instruction) {
    bool is_vertical = instruction->op == IR_DDY, is_fine = instruction->imm.is_fine;
    if (profile_of(selector)->stage != IR_PIXEL) select_refuse(selector, "derivatives");
    bool has_kinds = profile_of(selector)->major >= 5 || is_fine;
    return lanewise(selector,
                    has_kinds ? DXBC_DERIV_RTX_COARSE + 2 * is_vertical + is_fine : DXBC_DERIV_RTX + is_vertical,
                    instruction->arguments, 1, 0);
}

static bool select_arithmetic(Selector *selector, const IrInstruction *instruction, Operand *result) {
    /* The instructions with two results, of which one is wanted. */
    static const struct {
        uint8_t opcode, which_result;
    } halves[IR_SHADER_OP_COUNT] = {
        [IR_SIN] = {DXBC_SINCOS, 0}, [IR_COS] = {DXBC_SINCOS, 1},  [IR_IMULHI] = {DXBC_IMUL, 0},
        [IR_IMUL] = {DXBC_IMUL, 1},  [IR_UMULHI] = {DXBC_UMUL, 0}, [IR_UDIV] = {DXBC_UDIV, 0},
        [IR_UMOD] = {DXBC_UDIV, 1}};
    const Context *context = selector->context;
    IrOp op = instruction->op;
    if (op == IR_ADD || op == IR_MUL || op == IR_MAD || (op >= IR_DOT2 && op <= IR_DOT4)) return false;
    if (op == IR_IADD || op == IR_ISUB)
        *result = integer_sum(selector, instruction);
    else if (op == IR_SELECT)
        *result = choice(selector, instruction);
    else if (op == IR_RCP) /* The rcp instruction is only an estimate. */
        *result = SELECT(selector, DXBC_DIV, STEP_ARITHMETIC, operand_of_float(1), select_argument(selector, 0));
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
    const Context *context = selector->context;
    Operand *result = &selector->values[value];
    switch (instruction->op) {
    case IR_UNIFORM:
    case IR_UNIFORM_AT: *result = uniform(selector, instruction); break;
    case IR_INPUT:
    case IR_VERTEX_INPUT: *result = input(selector, instruction); break;
    case IR_INTERPOLATE: *result = interpolated_input(selector, instruction); break;
    case IR_OUTPUT: {
        const Port *port = find_port(selector, context->is_patch_program ? DXBC_PATCH_CONSTANTS : DXBC_OUTPUTS,
                                     instruction->imm.io.slot);
        Cell cell = machine_output(selector->machine, FILE_OF_TARGET + port->type, port->index,
                                   (port->first + instruction->imm.io.component) & 3);
        select_output(selector, cell, select_argument(selector, 0));
        break;
    }
    case IR_DDX:
    case IR_DDY: *result = derivative(selector, instruction); break;
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE: *result = access_array(selector, instruction); break;
    case IR_DOUBLE: *result = double_operation(selector, instruction); break;
    case IR_SAMPLE: *result = sample(selector, instruction); break;
    case IR_READ:
    case IR_MEMORY_LOAD: *result = load(selector, instruction); break;
    case IR_MEMORY_STORE: store(selector, instruction); break;
    case IR_ATOMIC: *result = atomic(selector, instruction); break;
    case IR_SIZE: *result = size(selector, instruction); break;
    case IR_COUNTER: {
        Step step = {.opcode =
                         instruction->imm.resource.increment == 1 ? DXBC_IMM_ATOMIC_ALLOC : DXBC_IMM_ATOMIC_CONSUME,
                     .traits = STEP_EFFECT | STEP_BROADCAST | STEP_TEMPORARY,
                     .imm = {instruction->imm.resource.id}};
        *result = add(selector, &step, 1);
        break;
    }
    case IR_SAMPLE_POSITION: {
        Step step = {
            .opcode = DXBC_SAMPLEPOS,
            .traits = STEP_TUPLE,
            .source_count = 1,
            .sources = {vector(selector, 0, 1, 1, 0)},
            .imm = {instruction->imm.resource.space == IR_RASTERIZER ? RASTERIZER_ID : instruction->imm.resource.id}};
        *result = add(selector, &step, selector->uses[value]);
        break;
    }
    default:
        return ir_has_trait(instruction, IR_ARITHMETIC) ? select_arithmetic(selector, instruction, result)
                                                        : select_flow(selector, instruction);
    }
    return true;
}

void dxbc_select(DxbcTarget *target, const IrProgram *program, Machine *machine) {
    static const Target description = {
        DXBC_MOV, DXBC_ADD, DXBC_MUL, DXBC_MAD, {DXBC_DP2, DXBC_DP3, DXBC_DP4}, .literal_file = FILE_NONE};
    Context context = {.target = target, .is_patch_program = program == &target->job->shader->patch_program};
    for (uint32_t opcode = 0; opcode < DXBC_OPCODE_COUNT; opcode++)
        context.opcodes[dxbc_ops[opcode].ir] = (uint8_t)(opcode + 1);
    machine_begin(machine, target->job, &description);
    select_program(machine, program, select_instruction, &context);
}
