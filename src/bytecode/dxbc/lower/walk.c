/* Walks a DXBC program and lowers its declarations, phases and control flow. The other files of this folder lower the
 * single instructions.
 *
 * The IR has only ifs and loops, so the rest of DXBC's control flow is built from those:
 * - A call is inlined, and so is a call through an interface, since the bound classes are known.
 * - A switch whose cases each end in their only break becomes an IF for each case.
 * - Any other switch becomes a loop that runs once, so that its `break` is a BREAK. Each case is an IF on whether it or
 * an earlier case has matched, which makes cases fall through.
 * - A routine that returns early also becomes a loop that runs once.
 * - A `continue` or `ret` that must leave several IR loops sets a flag and breaks. After each loop's end the flag is
 *   tested, and the jump goes on. */
#include "bytecode/dxbc/lower/lowering.h"

enum { DEEPEST_CALL = 32 };

typedef enum { JUMP_CONTINUE, JUMP_RETURN, JUMP_KINDS } JumpKind;
/* The variables of a LoweredLoop: a flag for each kind of jump, and then whether a switch has met its case. */
enum { HAS_MATCHED = JUMP_KINDS, LOOP_VARIABLES };

/* An IR loop that is open, and the DXBC construct that it stands for. */
typedef struct {
    const DxbcInstruction *opener; /* A loop or a switch, or null for a routine. */
    IrValue selector;              /* The value that a switch tests. */
    IrVariable variables;
    bool passes_on[JUMP_KINDS]; /* A jump of this kind leaves the loop on its way to an outer one. */
} LoweredLoop;

typedef struct {
    DxbcLowering lowering;
    IrBuilder *builder;
    const DxbcInstruction *first, *end;
    const DxbcInstruction *phase, *phase_end;
    LoweredLoop loops[IR_MAX_NESTING + 1];
    const DxbcInstruction *called[DEEPEST_CALL]; /* The labels of the subroutines that are being inlined. */
    uint32_t depth, calls;
    uint32_t steps; /* The work done so far. It is limited, since inlining can make a short shader a long job. */
    uint32_t array_numbers[DXBC_MAX_TEMPS];
    const DxbcInstruction *labels[DXBC_MAX_LABELS];
} DxbcWalk;

static IrValue constant_true(DxbcWalk *walk) { return ir_bits(walk->builder, UINT32_MAX); }

static void observe_instruction(DxbcWalk *walk, const DxbcInstruction *instruction) {
    IR_OBSERVE(walk->builder, instruction, (uint32_t)(instruction - walk->first), walk->lowering.temps);
}

/* Reads what a switch or a conditional instruction tests. */
static IrValue read_tested(DxbcWalk *walk, const DxbcInstruction *instruction) {
    IrValue tested = dxbc_read_lane(&walk->lowering, instruction, DXBC_TESTED, 0);
    IR_OBSERVE(walk->builder, flush);
    return tested;
}

/* The condition under which an instruction acts. For an unconditional instruction that is the constant true. */
static IrValue condition_of(DxbcWalk *walk, const DxbcInstruction *instruction) {
    if (!strchr(dxbc_ops[instruction->opcode].operands, 't')) {
        IR_OBSERVE(walk->builder, flush);
        return constant_true(walk);
    }
    IrValue sides[2] = {read_tested(walk, instruction), ir_bits(walk->builder, 0)};
    return ir_emit(walk->builder, instruction->control & DXBC_IF_NOT_ZERO ? IR_INE : IR_IEQ, sides, 2, NULL);
}

static void open_loop(DxbcWalk *walk, const DxbcInstruction *opener, IrValue selector) {
    if (walk->depth == IR_MAX_NESTING) ir_fail(walk->builder, "loops and calls are nested too deeply");
    if (ir_failed(walk->builder)) return;

    LoweredLoop *loop = &walk->loops[++walk->depth];
    /* Loops of the same depth reuse their variables. Variable 0 is an output, so 0 can mean that there are none yet. */
    IrVariable variables = loop->variables ? loop->variables : ir_variables(walk->builder, LOOP_VARIABLES);
    *loop = (LoweredLoop){.opener = opener, .selector = selector, .variables = variables};
    for (uint32_t i = 0; i < LOOP_VARIABLES; i++)
        ir_store(walk->builder, loop->variables + i, ir_bits(walk->builder, 0));
    ir_loop(walk->builder);
}

static void lower_jump(DxbcWalk *walk, JumpKind kind, IrValue condition) {
    LoweredLoop *loop = &walk->loops[walk->depth];
    bool is_loop = loop->opener && loop->opener->opcode == DXBC_LOOP;
    bool is_destination = kind == JUMP_CONTINUE ? is_loop : !loop->opener;
    if (!is_destination) {
        loop->passes_on[kind] = true;
        ir_store(walk->builder, loop->variables + kind, condition);
    }
    ir_emit(walk->builder, kind == JUMP_CONTINUE && is_loop ? IR_CONTINUE : IR_BREAK, &condition, 1, NULL);
}

static void close_loop(DxbcWalk *walk, bool repeats) {
    if (ir_failed(walk->builder)) return;
    assert(walk->depth);

    const LoweredLoop *loop = &walk->loops[walk->depth--];
    if (!repeats) IR(walk->builder, BREAK, constant_true(walk));
    ir_end_loop(walk->builder);
    for (JumpKind kind = 0; kind < JUMP_KINDS; kind++)
        if (loop->passes_on[kind]) lower_jump(walk, kind, ir_load(walk->builder, loop->variables + kind));
}

static IrValue matches_case(DxbcWalk *walk, const LoweredLoop *loop, const DxbcInstruction *label) {
    return IR(walk->builder, IEQ, loop->selector, ir_bits(walk->builder, dxbc_case_value(label)->literal[0]));
}

/* Returns whether a switch's selector matches any of its cases, which decides whether `default` runs. Cases may follow
 * `default`, so the whole switch is searched. */
static IrValue matches_any_case(DxbcWalk *walk, const LoweredLoop *loop) {
    IrValue any = ir_bits(walk->builder, 0);
    const DxbcInstruction *instruction = loop->opener + 1;
    for (uint32_t depth = 1; depth; instruction++, walk->steps++) {
        depth += (instruction->opcode == DXBC_SWITCH) - (instruction->opcode == DXBC_ENDSWITCH);
        if (depth == 1 && instruction->opcode == DXBC_CASE)
            any = IR(walk->builder, OR, any, matches_case(walk, loop, instruction));
    }
    return any;
}

static void begin_case(DxbcWalk *walk, const DxbcInstruction *instruction) {
    IrBuilder *builder = walk->builder;
    const LoweredLoop *loop = &walk->loops[walk->depth];
    ir_end_if(builder);

    IrValue matches = instruction->opcode == DXBC_CASE ? matches_case(walk, loop, instruction)
                                                       : IR(builder, NOT, matches_any_case(walk, loop));
    IrValue runs = IR(builder, OR, ir_load(builder, loop->variables + HAS_MATCHED), matches);
    ir_store(builder, loop->variables + HAS_MATCHED, runs);
    ir_if(builder, runs);
}

static void emit_or_cut(DxbcWalk *walk, const DxbcInstruction *instruction) {
    uint32_t opcode = instruction->opcode, stream = dxbc_stream(instruction);
    if (dxbc_ops[opcode].class == DXBC_CLASS_EMIT) {
        dxbc_send_outputs(&walk->lowering, stream);
        ir_emit(walk->builder, IR_EMIT, NULL, 0, IR_IMM(.stream = stream));
    }

    if (opcode != DXBC_EMIT && opcode != DXBC_EMIT_STREAM)
        ir_emit(walk->builder, IR_CUT, NULL, 0, IR_IMM(.stream = stream));
}

static void lower_routine(DxbcWalk *walk, const DxbcInstruction *start);

/* Inlines the subroutine that starts at a label, under a condition unless that is 0. */
static void inline_call(DxbcWalk *walk, const DxbcInstruction *label, IrValue condition) {
    if (!label || label < walk->phase || label >= walk->phase_end)
        ir_fail(walk->builder, "a subroutine belongs to another phase");
    for (uint32_t i = 0; i < walk->calls; i++)
        if (walk->called[i] == label) ir_fail(walk->builder, "a subroutine calls itself");
    /* Direct3D skips a call when its stack of return addresses is full. */
    if (ir_failed(walk->builder) || walk->calls == DEEPEST_CALL) return;

    walk->called[walk->calls++] = label;
    IR_OBSERVE(walk->builder, flush);
    if (condition) ir_if(walk->builder, condition);
    lower_routine(walk, label + 1);
    if (condition) ir_end_if(walk->builder);
    walk->calls--;
}

/* Lowers fcall. If the element of an array of interfaces is known only at run time, each element gets an IF. */
static void inline_method(DxbcWalk *walk, const DxbcInstruction *call) {
    const DxbcInterfaces *interfaces = &walk->lowering.shader->interfaces;
    const DxbcOperand *pointer = dxbc_operand(call, 'p');
    uint32_t first = pointer->index[0], count = interfaces->slots[first]->words[DXBC_INTERFACE_COUNTS] >> 16, known;
    IrValue element = dxbc_index(&walk->lowering, pointer, 1);
    bool is_known = ir_is_constant(&walk->builder->program, element, &known);

    for (uint32_t i = 0; i < count && !ir_failed(walk->builder); i++, walk->steps++) {
        if (is_known && i != known) continue;
        const DxbcInstruction *table = interfaces->tables[walk->lowering.classes[first + i].table];
        inline_call(walk, interfaces->bodies[table->words[DXBC_TABLE_BODIES + *call->words]],
                    is_known ? 0 : IR(walk->builder, IEQ, element, ir_bits(walk->builder, i)));
    }
}

static bool is_case(const DxbcInstruction *instruction) {
    return instruction->opcode == DXBC_CASE || instruction->opcode == DXBC_DEFAULT;
}

/* Whether each case of a switch ends in a break, and has no other that leaves the switch. */
static bool is_simple_switch(DxbcWalk *walk, const DxbcInstruction *at) {
    uint32_t depth = 0, inner_depth = 0; /* `inner_depth` is that of the outermost loop or switch inside, or 0. */
    for (at++; depth || at->opcode != DXBC_ENDSWITCH; at++, walk->steps++) {
        bool is_last = !depth && (is_case(at + 1) || at[1].opcode == DXBC_ENDSWITCH);
        bool breaks = !inner_depth && (at->opcode == DXBC_BREAK || at->opcode == DXBC_BREAKC);
        if (breaks && (!is_last || at->opcode == DXBC_BREAKC)) return false;

        if (dxbc_closes(at->opcode) && depth-- == inner_depth) inner_depth = 0;
        depth += dxbc_opens(at->opcode);
        if (!inner_depth && (at->opcode == DXBC_LOOP || at->opcode == DXBC_SWITCH)) inner_depth = depth;
        if (!depth && is_case(at + 1) && !breaks && !is_case(at)) return false;
    }
    return true;
}

static const DxbcInstruction *lower_next(DxbcWalk *walk, const DxbcInstruction *instruction);

/* Lowers a switch that is_simple_switch accepts, and returns its endswitch. */
static const DxbcInstruction *lower_simple_switch(DxbcWalk *walk, const DxbcInstruction *at) {
    IrBuilder *builder = walk->builder;
    LoweredLoop selection = {.opener = at, .selector = read_tested(walk, at)};
    for (at++; at->opcode != DXBC_ENDSWITCH && !ir_failed(builder);) {
        IrValue runs = ir_bits(builder, 0);
        for (; is_case(at); at++)
            runs = IR(builder, OR, runs,
                      at->opcode == DXBC_CASE ? matches_case(walk, &selection, at)
                                              : IR(builder, NOT, matches_any_case(walk, &selection)));

        ir_if(builder, runs);
        for (uint32_t depth = 0;
             !ir_failed(builder) && (depth || (at->opcode != DXBC_BREAK && at->opcode != DXBC_ENDSWITCH));) {
            const DxbcInstruction *next = lower_next(walk, at);
            if (next == at + 1) depth += dxbc_opens(at->opcode) - dxbc_closes(at->opcode);
            at = next;
        }
        if (at->opcode == DXBC_BREAK) observe_instruction(walk, at);
        IR_OBSERVE(builder, flush);
        ir_end_if(builder);
        at += at->opcode == DXBC_BREAK;
    }
    return at;
}

static void lower_instruction(DxbcWalk *walk, const DxbcInstruction *instruction) {
    IrBuilder *builder = walk->builder;
    const DxbcOp *op = &dxbc_ops[instruction->opcode];
    builder->flags = instruction->control >> DXBC_PRECISE_SHIFT & 0xf ? IR_PRECISE : 0;

    switch (instruction->opcode) {
    case DXBC_IF: ir_if(builder, condition_of(walk, instruction)); break;
    case DXBC_ELSE: ir_else(builder); break;
    case DXBC_ENDIF: ir_end_if(builder); break;
    case DXBC_LOOP: open_loop(walk, instruction, 0); break;
    case DXBC_ENDLOOP: close_loop(walk, true); break;
    case DXBC_BREAK:
    case DXBC_BREAKC: IR(builder, BREAK, condition_of(walk, instruction)); break;
    case DXBC_CONTINUE:
    case DXBC_CONTINUEC: lower_jump(walk, JUMP_CONTINUE, condition_of(walk, instruction)); break;
    case DXBC_RET:
    case DXBC_RETC: lower_jump(walk, JUMP_RETURN, condition_of(walk, instruction)); break;
    case DXBC_SWITCH:
        open_loop(walk, instruction, read_tested(walk, instruction));
        /* Each case closes the IF before it, so an empty IF is opened for the first case to close. */
        ir_if(builder, ir_bits(builder, 0));
        break;
    case DXBC_CASE:
    case DXBC_DEFAULT: begin_case(walk, instruction); break;
    case DXBC_ENDSWITCH:
        ir_end_if(builder);
        close_loop(walk, false);
        break;
    case DXBC_CALL: inline_call(walk, walk->labels[dxbc_label(instruction)], 0); break;
    case DXBC_CALLC: inline_call(walk, walk->labels[dxbc_label(instruction)], condition_of(walk, instruction)); break;
    case DXBC_FCALL: inline_method(walk, instruction); break;
    case DXBC_DISCARD: IR(builder, DISCARD, condition_of(walk, instruction)); break;
    case DXBC_SYNC: ir_emit(builder, IR_BARRIER, NULL, 0, IR_IMM(.barrier = instruction->control & 0xf)); break;
    default:
        if (op->class == DXBC_CLASS_EMIT || op->class == DXBC_CLASS_CUT)
            emit_or_cut(walk, instruction);
        else if (strpbrk(op->operands, "rR"))
            dxbc_lower_access(&walk->lowering, instruction);
        else if (dxbc_is_on_doubles(instruction->opcode))
            dxbc_lower_doubles(&walk->lowering, instruction);
        else if (strspn(op->operands, "FIU"))
            dxbc_lower_arithmetic(&walk->lowering, instruction);
    }
}

/* Lowers one instruction or one simple switch, and returns the instruction after it. */
static const DxbcInstruction *lower_next(DxbcWalk *walk, const DxbcInstruction *instruction) {
    walk->builder->location = (uint32_t)(instruction - walk->first);
    observe_instruction(walk, instruction);
    if (instruction->opcode == DXBC_SWITCH && is_simple_switch(walk, instruction))
        return lower_simple_switch(walk, instruction) + 1;
    lower_instruction(walk, instruction);
    return instruction + 1;
}

/* Returns the end of the main code or a subroutine: its first `ret` outside all control flow, or else the next label or
 * phase. Sets `returns_early` if there is a return before that. */
static const DxbcInstruction *find_routine_end(DxbcWalk *walk, const DxbcInstruction *instruction,
                                               bool *returns_early) {
    for (uint32_t depth = 0; instruction < walk->end; instruction++, walk->steps++) {
        uint32_t opcode = instruction->opcode;
        if (opcode == DXBC_LABEL || dxbc_starts_phase(opcode) || (opcode == DXBC_RET && !depth)) break;
        depth += dxbc_opens(opcode) - dxbc_closes(opcode);
        *returns_early |= opcode == DXBC_RET || opcode == DXBC_RETC;
    }
    return instruction;
}

static void lower_routine(DxbcWalk *walk, const DxbcInstruction *start) {
    bool returns_early = false;
    const DxbcInstruction *end = find_routine_end(walk, start, &returns_early);
    if (walk->steps > IR_MAX_INSTRUCTIONS) ir_fail(walk->builder, "the program has too many instructions");
    if (returns_early) open_loop(walk, NULL, 0);
    while (start < end && !ir_failed(walk->builder)) start = lower_next(walk, start);
    if (end < walk->end && end->opcode == DXBC_RET) observe_instruction(walk, end);
    IR_OBSERVE(walk->builder, flush);
    if (returns_early) close_loop(walk, false);
}

/* Lowers a phase's declarations and finds its labels. Returns how many instances the phase has. */
static uint32_t lower_declarations(DxbcWalk *walk, const DxbcInstruction *start) {
    DxbcLowering *lowering = &walk->lowering;
    uint32_t instances = 1, stream = 0, temps = 0;
    for (const DxbcInstruction *instruction = start; instruction < walk->end && !dxbc_starts_phase(instruction->opcode);
         instruction++) {
        uint32_t opcode = instruction->opcode;
        bool is_io = dxbc_ops[opcode].class == DXBC_CLASS_SIGNATURE &&
                     !dxbc_find_resource(lowering->shader, dxbc_declared_register(instruction));
        if (is_io && opcode >= DXBC_DCL_INPUT && opcode <= DXBC_DCL_INPUT_PS_SIV)
            dxbc_declare_input(lowering, instruction);
        if (is_io && opcode >= DXBC_DCL_OUTPUT && opcode <= DXBC_DCL_OUTPUT_SIV)
            dxbc_declare_output(lowering, instruction, stream);
        if (opcode == DXBC_DCL_STREAM) stream = dxbc_stream(instruction) % COUNT_OF(lowering->output_masks);
        if (opcode == DXBC_DCL_TEMPS) temps = MAX(temps, dxbc_declared_value(instruction));
        if (opcode == DXBC_DCL_INDEXABLE_TEMP)
            lowering->arrays[instruction->words[DXBC_INDEXABLE_NUMBER]] =
                ir_array(walk->builder, instruction->words[DXBC_INDEXABLE_LENGTH]);
        if (opcode == DXBC_DCL_HS_FORK_PHASE_INSTANCE_COUNT || opcode == DXBC_DCL_HS_JOIN_PHASE_INSTANCE_COUNT)
            instances = dxbc_declared_value(instruction);
        if (opcode == DXBC_LABEL && instruction->operands->type == DXBC_LABEL_NAME)
            walk->labels[dxbc_label(instruction)] = instruction;
        walk->phase_end = instruction + 1;
    }

    lowering->temps = ir_variables(walk->builder, 4 * temps);
    return instances;
}

/* Lowers a phase of a hull shader, once for each of its instances, or the whole of any other shader. */
static void lower_phase(DxbcWalk *walk, const DxbcInstruction *start) {
    memset((void *)walk->labels, 0, sizeof walk->labels);
    walk->steps += DXBC_MAX_LABELS;
    walk->phase = start;
    uint32_t instances = lower_declarations(walk, start);
    for (walk->lowering.instance = 0; walk->lowering.instance < instances; walk->lowering.instance++)
        lower_routine(walk, start);
}

static bool begins_phase_of(const DxbcInstruction *instruction, bool is_patch_program) {
    uint32_t opcode = instruction->opcode;
    return is_patch_program ? opcode == DXBC_HS_FORK_PHASE || opcode == DXBC_HS_JOIN_PHASE
                            : opcode == DXBC_HS_CONTROL_POINT_PHASE;
}

/* Lowers the main program or a hull shader's patch program. If a hull shader has no control point phase, its main
 * program is left without code. */
static Status lower_program(DxbcWalk *walk, const DxbcShader *shader, const DxbcBoundClass *classes,
                            IrObserver *observer, IrShader *lowered, bool is_patch_program) {
    IrBuilder builder;
    IrStage stage = shader->code.stage;
    ir_begin(&builder, stage);
    builder.observer = observer;
    memset(walk, 0, sizeof *walk);
    walk->lowering = (DxbcLowering){.builder = &builder,
                                    .shader = shader,
                                    .classes = classes,
                                    .layout = &lowered->layout,
                                    .outputs = ir_variables(&builder, 4 * DXBC_MAX_REGISTERS),
                                    .arrays = walk->array_numbers};
    walk->builder = &builder;
    walk->first = shader->code.instructions.items;
    walk->end = walk->first + shader->code.instructions.count;
    for (const DxbcInstruction *instruction = walk->first; instruction < walk->end; instruction++)
        if (instruction->opcode == DXBC_DCL_GLOBAL_FLAGS)
            walk->lowering.may_refactor = instruction->control & DXBC_REFACTORING_ALLOWED;

    bool has_code = stage != IR_HULL || is_patch_program;
    IR_OBSERVE(&builder, begin);
    if (stage != IR_HULL) lower_phase(walk, walk->first);

    for (const DxbcInstruction *instruction = walk->first;
         stage == IR_HULL && instruction < walk->end && !ir_failed(&builder); instruction++) {
        if (!begins_phase_of(instruction, is_patch_program)) continue;
        lower_phase(walk, instruction + 1);
        has_code = true;
    }

    builder.flags = 0;
    if (stage != IR_GEOMETRY) dxbc_send_outputs(&walk->lowering, 0);
    IR_OBSERVE(&builder, end);
    if (has_code) return ir_finish(&builder, is_patch_program ? &lowered->patch_program : &lowered->program);
    ir_abandon(&builder);
    lowered->program.stage = stage;
    return status_ok();
}

/* Whether each slot has been given one of the function tables that its declaration lists. */
static bool classes_suit(const DxbcInterfaces *interfaces, const DxbcBoundClass *classes) {
    for (uint32_t slot = 0; slot < interfaces->slot_count; slot++) {
        const DxbcInstruction *declaration = interfaces->slots[slot];
        bool is_listed = classes && !declaration;
        for (uint32_t i = DXBC_INTERFACE_TABLES; classes && declaration && i < declaration->word_count; i++)
            is_listed |= declaration->words[i] == classes[slot].table;
        if (!is_listed) return false;
    }
    return true;
}

Status dxbc_lower(const DxbcShader *shader, IrShader *lowered) { return dxbc_lower_linked(shader, NULL, lowered); }

Status dxbc_lower_linked(const DxbcShader *shader, const DxbcBoundClass *classes, IrShader *lowered) {
    return dxbc_lower_observed(shader, classes, NULL, lowered);
}

Status dxbc_lower_observed(const DxbcShader *shader, const DxbcBoundClass *classes, IrObserver *observer,
                           IrShader *lowered) {
    *lowered = (IrShader){0};
    if (dxbc_has_ranges(&shader->code)) return status_refused("shader model 5.1 is for Direct3D 12");
    if (!classes_suit(&shader->interfaces, classes)) return status_refused("an interface has no class that suits it");

    DxbcWalk *walk = memory_allocate(sizeof *walk);
    if (!walk) return status_out_of_memory();
    dxbc_lower_layout(shader, &lowered->layout);
    Status status = lower_program(walk, shader, classes, observer, lowered, false);

    if (status_is_ok(status) && shader->code.stage == IR_HULL) {
        status = lower_program(walk, shader, classes, NULL, lowered, true);
        if (status_failed(status)) ir_free(&lowered->program);
    }
    memory_free(walk);
    return status;
}
