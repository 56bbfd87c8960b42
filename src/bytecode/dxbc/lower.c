/* The walk over a DXBC program: declarations, phases and control flow. The IR has only ifs and loops, so a switch and a
 * routine that returns early each become a loop that runs once, and a jump out of several loops passes through a flag.
 */
#include "bytecode/dxbc/lowering.h"

enum { DEEPEST_CALL = 32 };

typedef enum { JUMP_CONTINUE, JUMP_RETURN, JUMP_KINDS } Jump;
/* Each frame's variables: the flags of the two jumps, then whether a switch has met its case. */
enum { HAS_MATCHED = JUMP_KINDS, FRAME_VARIABLES };

/* A loop of the IR. */
typedef struct {
    const DxbcInstruction *opener; /* A loop or a switch, or null for a routine. */
    IrValue selector;
    IrVariable variables;
    bool passes_on[JUMP_KINDS];
} Frame;

typedef struct {
    DxbcLowering lowering;
    IrBuilder *builder;
    const DxbcInstruction *first, *end;
    Frame frames[IR_MAX_NESTING + 1];
    uint32_t depth, calls, steps;
    uint32_t array_numbers[DXBC_MAX_TEMPS];
    const DxbcInstruction *labels[DXBC_MAX_LABELS];
} Walk;

static IrValue truth(Walk *walk) { return ir_bits(walk->builder, UINT32_MAX); }

/* True for an instruction that tests nothing. */
static IrValue condition_of(Walk *walk, const DxbcInstruction *instruction) {
    if (dxbc_ops[instruction->opcode].operands[0] != 't') return truth(walk);
    IrValue sides[2] = {dxbc_read_lane(&walk->lowering, instruction, 0, 0), ir_bits(walk->builder, 0)};
    return ir_emit(walk->builder, instruction->control & DXBC_IF_NOT_ZERO ? IR_INE : IR_IEQ, sides, 2, NULL);
}

static void open_frame(Walk *walk, const DxbcInstruction *opener, IrValue selector) {
    if (walk->depth == IR_MAX_NESTING) ir_fail(walk->builder, "loops and calls are nested too deeply");
    if (ir_failed(walk->builder)) return;
    Frame *frame = &walk->frames[++walk->depth];
    /* No frame's variables are the first, which are the outputs. */
    *frame = (Frame){
        opener, selector, frame->variables ? frame->variables : ir_variables(walk->builder, FRAME_VARIABLES), {false}};
    for (uint32_t i = 0; i < FRAME_VARIABLES; i++)
        ir_store(walk->builder, frame->variables + i, ir_bits(walk->builder, 0));
    ir_loop(walk->builder);
}

static void jump(Walk *walk, Jump kind, IrValue condition) {
    Frame *frame = &walk->frames[walk->depth];
    bool is_loop = frame->opener && frame->opener->opcode == DXBC_LOOP;
    if (kind == JUMP_CONTINUE ? !is_loop : frame->opener != NULL) {
        frame->passes_on[kind] = true;
        ir_store(walk->builder, frame->variables + kind, condition);
    }
    ir_emit(walk->builder, kind == JUMP_CONTINUE && is_loop ? IR_CONTINUE : IR_BREAK, &condition, 1, NULL);
}

static void close_frame(Walk *walk, bool repeats) {
    if (ir_failed(walk->builder)) return;
    const Frame *frame = &walk->frames[walk->depth--];
    if (!repeats) IR(walk->builder, BREAK, truth(walk));
    ir_end_loop(walk->builder);
    for (Jump kind = 0; kind < JUMP_KINDS; kind++)
        if (frame->passes_on[kind]) jump(walk, kind, ir_load(walk->builder, frame->variables + kind));
}

static IrValue matches_any_case(Walk *walk, const Frame *frame) {
    IrValue any = ir_bits(walk->builder, 0);
    const DxbcInstruction *instruction = frame->opener + 1;
    for (uint32_t depth = 1; depth; instruction++, walk->steps++) {
        depth += (instruction->opcode == DXBC_SWITCH) - (instruction->opcode == DXBC_ENDSWITCH);
        if (depth == 1 && instruction->opcode == DXBC_CASE)
            any = IR(
                walk->builder, OR, any,
                IR(walk->builder, IEQ, frame->selector, ir_bits(walk->builder, instruction->operands[0].literal[0])));
    }
    return any;
}

static void begin_case(Walk *walk, const DxbcInstruction *instruction) {
    IrBuilder *builder = walk->builder;
    const Frame *frame = &walk->frames[walk->depth];
    ir_end_if(builder);
    IrValue matches = instruction->opcode == DXBC_CASE
                          ? IR(builder, IEQ, frame->selector, ir_bits(builder, instruction->operands[0].literal[0]))
                          : IR(builder, NOT, matches_any_case(walk, frame));
    IrValue runs = IR(builder, OR, ir_load(builder, frame->variables + HAS_MATCHED), matches);
    ir_store(builder, frame->variables + HAS_MATCHED, runs);
    ir_if(builder, runs);
}

static void emit_or_cut(Walk *walk, const DxbcInstruction *instruction) {
    uint32_t opcode = instruction->opcode, stream = instruction->operand_count ? instruction->operands[0].index[0] : 0;
    if (dxbc_ops[opcode].class == DXBC_CLASS_EMIT) {
        dxbc_send_outputs(&walk->lowering, stream);
        ir_emit(walk->builder, IR_EMIT, NULL, 0, IR_IMM(.stream = stream));
    }
    if (opcode != DXBC_EMIT && opcode != DXBC_EMIT_STREAM)
        ir_emit(walk->builder, IR_CUT, NULL, 0, IR_IMM(.stream = stream));
}

static void lower_routine(Walk *walk, const DxbcInstruction *start);

static void call(Walk *walk, const DxbcInstruction *instruction) {
    bool is_conditional = instruction->opcode == DXBC_CALLC;
    const DxbcInstruction *label = walk->labels[instruction->operands[is_conditional].index[0]];
    if (!label || ++walk->calls > DEEPEST_CALL) {
        ir_fail(walk->builder, "subroutines are nested too deeply, or belong to another phase");
        return;
    }
    if (is_conditional) ir_if(walk->builder, condition_of(walk, instruction));
    lower_routine(walk, label + 1);
    if (is_conditional) ir_end_if(walk->builder);
    walk->calls--;
}

static void lower_instruction(Walk *walk, const DxbcInstruction *instruction) {
    IrBuilder *builder = walk->builder;
    const DxbcOp *op = &dxbc_ops[instruction->opcode];
    builder->flags = instruction->control >> DXBC_PRECISE_SHIFT & 0xf ? IR_PRECISE : 0;
    builder->location = (uint32_t)(instruction - walk->first);
    switch (instruction->opcode) {
    case DXBC_IF: ir_if(builder, condition_of(walk, instruction)); break;
    case DXBC_ELSE: ir_else(builder); break;
    case DXBC_ENDIF: ir_end_if(builder); break;
    case DXBC_LOOP: open_frame(walk, instruction, 0); break;
    case DXBC_ENDLOOP: close_frame(walk, true); break;
    case DXBC_BREAK:
    case DXBC_BREAKC: IR(builder, BREAK, condition_of(walk, instruction)); break;
    case DXBC_CONTINUE:
    case DXBC_CONTINUEC: jump(walk, JUMP_CONTINUE, condition_of(walk, instruction)); break;
    case DXBC_RET:
    case DXBC_RETC: jump(walk, JUMP_RETURN, condition_of(walk, instruction)); break;
    case DXBC_SWITCH:
        open_frame(walk, instruction, dxbc_read_lane(&walk->lowering, instruction, 0, 0));
        ir_if(builder, ir_bits(builder, 0));
        break;
    case DXBC_CASE:
    case DXBC_DEFAULT: begin_case(walk, instruction); break;
    case DXBC_ENDSWITCH:
        ir_end_if(builder);
        close_frame(walk, false);
        break;
    case DXBC_CALL:
    case DXBC_CALLC: call(walk, instruction); break;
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

/* A routine ends at its first `ret` outside all brackets. */
static const DxbcInstruction *find_routine_end(Walk *walk, const DxbcInstruction *instruction, bool *returns_early) {
    for (uint32_t depth = 0; instruction < walk->end; instruction++, walk->steps++) {
        uint32_t opcode = instruction->opcode;
        if (opcode == DXBC_LABEL || dxbc_starts_phase(opcode) || (opcode == DXBC_RET && !depth)) break;
        depth += dxbc_opens(opcode) - dxbc_closes(opcode);
        *returns_early |= opcode == DXBC_RET || opcode == DXBC_RETC;
    }
    return instruction;
}

static void lower_routine(Walk *walk, const DxbcInstruction *start) {
    bool returns_early = false;
    const DxbcInstruction *end = find_routine_end(walk, start, &returns_early);
    if (walk->steps > IR_MAX_INSTRUCTIONS) ir_fail(walk->builder, "the program has too many instructions");
    if (returns_early) open_frame(walk, NULL, 0);
    for (; start < end && !ir_failed(walk->builder); start++) lower_instruction(walk, start);
    if (returns_early) close_frame(walk, false);
}

/* Reads a phase's declarations and finds its labels. Gives its count of instances. */
static uint32_t declare(Walk *walk, const DxbcInstruction *start) {
    DxbcLowering *lowering = &walk->lowering;
    uint32_t instances = 1, stream = 0, temps = 0;
    for (const DxbcInstruction *instruction = start; instruction < walk->end && !dxbc_starts_phase(instruction->opcode);
         instruction++) {
        uint32_t opcode = instruction->opcode;
        bool is_port = instruction->operand_count && !dxbc_find_resource(lowering->shader, &instruction->operands[0]);
        if (is_port && opcode >= DXBC_DCL_INPUT && opcode <= DXBC_DCL_INPUT_PS_SIV)
            dxbc_declare_input(lowering, instruction);
        if (is_port && opcode >= DXBC_DCL_OUTPUT && opcode <= DXBC_DCL_OUTPUT_SIV)
            dxbc_declare_output(lowering, instruction, stream);
        if (opcode == DXBC_DCL_STREAM) stream = instruction->operands[0].index[0] % COUNT_OF(lowering->output_masks);
        if (opcode == DXBC_DCL_TEMPS) temps = MAX(temps, instruction->words[0]);
        if (opcode == DXBC_DCL_INDEXABLE_TEMP)
            lowering->arrays[instruction->words[0]] = ir_array(walk->builder, instruction->words[1]);
        if (opcode == DXBC_DCL_HS_FORK_PHASE_INSTANCE_COUNT || opcode == DXBC_DCL_HS_JOIN_PHASE_INSTANCE_COUNT)
            instances = instruction->words[0];
        if (opcode == DXBC_LABEL) walk->labels[instruction->operands[0].index[0]] = instruction;
    }
    lowering->temps = ir_variables(walk->builder, 4 * temps);
    return instances;
}

static void lower_phase(Walk *walk, const DxbcInstruction *start) {
    memset((void *)walk->labels, 0, sizeof walk->labels);
    walk->steps += DXBC_MAX_LABELS;
    uint32_t instances = declare(walk, start);
    for (walk->lowering.instance = 0; walk->lowering.instance < instances; walk->lowering.instance++)
        lower_routine(walk, start);
}

static bool begins(const DxbcInstruction *instruction, bool is_patch_program) {
    uint32_t opcode = instruction->opcode;
    return is_patch_program ? opcode == DXBC_HS_FORK_PHASE || opcode == DXBC_HS_JOIN_PHASE
                            : opcode == DXBC_HS_CONTROL_POINT_PHASE;
}

/* A hull shader that has no phase for its points leaves that program without code. */
static Status lower_program(Walk *walk, const DxbcShader *shader, IrShader *lowered, bool is_patch_program) {
    IrBuilder builder;
    IrStage stage = shader->code.stage;
    ir_begin(&builder, stage);
    memset(walk, 0, sizeof *walk);
    walk->lowering = (DxbcLowering){.builder = &builder,
                                    .shader = shader,
                                    .layout = &lowered->layout,
                                    .outputs = ir_variables(&builder, 4 * DXBC_MAX_REGISTERS),
                                    .arrays = walk->array_numbers};
    walk->builder = &builder;
    walk->first = shader->code.instructions.items;
    walk->end = walk->first + shader->code.instructions.count;
    bool has_code = stage != IR_HULL || is_patch_program;
    if (stage != IR_HULL) lower_phase(walk, walk->first);
    for (const DxbcInstruction *instruction = walk->first;
         stage == IR_HULL && instruction < walk->end && !ir_failed(&builder); instruction++) {
        if (!begins(instruction, is_patch_program)) continue;
        lower_phase(walk, instruction + 1);
        has_code = true;
    }
    builder.flags = 0;
    if (stage != IR_GEOMETRY) dxbc_send_outputs(&walk->lowering, 0);
    if (has_code) return ir_finish(&builder, is_patch_program ? &lowered->patch_program : &lowered->program);
    ir_abandon(&builder);
    lowered->program.stage = stage;
    return status_ok();
}

Status dxbc_lower(const DxbcShader *shader, IrShader *lowered) {
    *lowered = (IrShader){0};
    Walk *walk = memory_allocate(sizeof *walk);
    if (!walk) return status_out_of_memory();
    dxbc_lower_layout(shader, &lowered->layout);
    Status status = lower_program(walk, shader, lowered, false);
    if (status_is_ok(status) && shader->code.stage == IR_HULL) {
        status = lower_program(walk, shader, lowered, true);
        if (status_failed(status)) ir_free(&lowered->program);
    }
    memory_free(walk);
    return status;
}
