/* Walks a shader for the validator, and checks each instruction against the shader model, the stage and the control
 * flow around it. */
#include "bytecode/dxbc/validate/validator.h"

static void set_bit(uint8_t *bits, uint32_t index) { bits[index / 8] |= 1u << index % 8; }

static bool is_inside(const DxbcValidator *validator, uint32_t opener) {
    for (uint32_t i = 0; i < validator->depth; i++)
        if (validator->brackets[i] == opener) return true;
    return false;
}

/* Updates the stack of open ifs, loops and switches. Returns false if the instruction cannot stand here. */
static bool follow_nesting(DxbcValidator *validator, uint32_t opcode) {
    uint16_t *top = validator->depth ? &validator->brackets[validator->depth - 1] : &(uint16_t){DXBC_NOP};
    switch (opcode) {
    case DXBC_IF:
    case DXBC_LOOP:
    case DXBC_SWITCH:
        if (validator->depth == DXBC_MAX_NESTING) return false;
        validator->brackets[validator->depth++] = (uint16_t)opcode;
        return true;
    case DXBC_ELSE:
        if (*top != DXBC_IF) return false;
        *top = DXBC_ELSE;
        return true;
    case DXBC_DEFAULT:
        if (*top != DXBC_SWITCH) return false;
        *top = DXBC_DEFAULT;
        return true;
    case DXBC_ENDIF: return (*top == DXBC_IF || *top == DXBC_ELSE) && validator->depth--;
    case DXBC_ENDLOOP: return *top == DXBC_LOOP && validator->depth--;
    case DXBC_ENDSWITCH: return (*top == DXBC_SWITCH || *top == DXBC_DEFAULT) && validator->depth--;
    case DXBC_CASE: return *top == DXBC_SWITCH || *top == DXBC_DEFAULT;
    case DXBC_BREAK:
    case DXBC_BREAKC:
        return is_inside(validator, DXBC_LOOP) || is_inside(validator, DXBC_SWITCH) ||
               is_inside(validator, DXBC_DEFAULT);
    case DXBC_CONTINUE:
    case DXBC_CONTINUEC: return is_inside(validator, DXBC_LOOP);
    default: return !validator->depth || (opcode != DXBC_LABEL && !dxbc_starts_phase(opcode));
    }
}

static bool is_in_stage(IrStage stage, const DxbcInstruction *instruction) {
    uint32_t opcode = instruction->opcode;
    const DxbcOp *op = &dxbc_ops[opcode];
    if (opcode == DXBC_DISCARD || op->ir == IR_DDX || op->ir == IR_DDY || opcode == DXBC_SAMPLE ||
        opcode == DXBC_SAMPLE_B || opcode == DXBC_SAMPLE_C || opcode == DXBC_LOD ||
        (opcode >= DXBC_EVAL_SNAPPED && opcode <= DXBC_EVAL_CENTROID))
        return stage == IR_PIXEL;
    if (op->class == DXBC_CLASS_EMIT || op->class == DXBC_CLASS_CUT || opcode == DXBC_DCL_GSINSTANCES ||
        (opcode >= DXBC_DCL_OUTPUTTOPOLOGY && opcode <= DXBC_DCL_MAXOUT))
        return stage == IR_GEOMETRY;
    if (opcode == DXBC_DCL_THREAD_GROUP ||
        (opcode == DXBC_SYNC && instruction->control & (IR_WAIT_FOR_GROUP | IR_ORDER_SHARED)))
        return stage == IR_COMPUTE;
    if (opcode == DXBC_DCL_INPUT_CONTROL_POINT_COUNT || opcode == DXBC_DCL_TESSELLATOR_DOMAIN)
        return stage == IR_HULL || stage == IR_DOMAIN;
    return stage == IR_HULL || !(dxbc_starts_phase(opcode) || (opcode >= DXBC_DCL_OUTPUT_CONTROL_POINT_COUNT &&
                                                               opcode <= DXBC_DCL_HS_JOIN_PHASE_INSTANCE_COUNT));
}

/* Checks that a switch has no case twice. Each is compared with the earlier ones, so their number is limited. */
static const char *check_cases(const DxbcInstruction *end) {
    enum { MOST_CASES = 4096 };
    uint32_t values[MOST_CASES], count = 0, depth = 0;
    for (const DxbcInstruction *at = end - 1; depth || at->opcode != DXBC_SWITCH; at--) {
        depth += (at->opcode == DXBC_ENDSWITCH) - (at->opcode == DXBC_SWITCH);
        if (depth || at->opcode != DXBC_CASE) continue;
        if (count == MOST_CASES) return "a switch has more than 4096 cases";

        values[count] = dxbc_case_value(at)->literal[0];
        for (uint32_t i = 0; i < count; i++)
            if (values[i] == values[count]) return "a switch has a case twice";
        count++;
    }
    return NULL;
}

static const char *check_flow(DxbcValidator *validator, const DxbcInstruction *instruction) {
    const DxbcInterfaces *interfaces = &validator->shader->interfaces;
    const DxbcOperand *first = instruction->operands;
    switch (instruction->opcode) {
    case DXBC_LABEL:
        if (first->type == DXBC_LABEL_NAME) set_bit(validator->scope.has_label, dxbc_label(instruction));
        return NULL;
    case DXBC_CALL:
    case DXBC_CALLC:
        if (dxbc_operand(instruction, 'l')->type != DXBC_LABEL_NAME) return "a function body is called without fcall";
        set_bit(validator->scope.is_called, dxbc_label(instruction));
        return NULL;
    case DXBC_FCALL:
        return *instruction->words < interfaces->slots[first->index[0]]->words[DXBC_INTERFACE_CALL_SITES]
                   ? NULL
                   : "an interface has no such call site";
    case DXBC_CASE: return first->type == DXBC_LITERAL ? NULL : "a case is not a constant";
    case DXBC_ENDSWITCH: return check_cases(instruction);
    default: return NULL;
    }
}

static const char *check_code(DxbcValidator *validator, const DxbcInstruction *instruction) {
    uint32_t opcode = instruction->opcode;
    const char *letters = dxbc_ops[opcode].operands;
    bool follows_switch = validator->scope.has_code && instruction[-1].opcode == DXBC_SWITCH;
    validator->scope.has_code = true;

    if (follows_switch && opcode != DXBC_CASE && opcode != DXBC_DEFAULT && opcode != DXBC_ENDSWITCH)
        return "a switch has code before its first case";
    if (validator->phase == DXBC_HS_DECLS) return "a hull shader has code outside its phases";
    if (instruction->control & DXBC_SATURATE && (*letters == 'I' || *letters == 'U')) return "an integer is saturated";
    if (dxbc_is_on_doubles(opcode) && !(validator->flags & DXBC_DOUBLES)) return "doubles are used without their flag";
    if (opcode >= DXBC_EVAL_SNAPPED && opcode <= DXBC_EVAL_CENTROID &&
        instruction->operands[DXBC_INTERPOLATED].type != DXBC_INPUT)
        return "only an input can be interpolated";
    return check_flow(validator, instruction);
}

/* Checks what can be known only at the end of a shader, or of one phase of a hull shader. */
static const char *end_scope(const DxbcValidator *validator) {
    for (size_t i = 0; i < sizeof validator->scope.is_called; i++)
        if (validator->scope.is_called[i] & ~validator->scope.has_label[i])
            return "a subroutine that is called does not exist";
    return validator->depth ? "an if, a loop or a switch is never closed" : NULL;
}

static const char *begin_phase(DxbcValidator *validator, uint32_t opcode) {
    const char *error = end_scope(validator);
    if (opcode < validator->phase + (opcode < DXBC_HS_FORK_PHASE)) return "a hull shader's phases are out of order";
    validator->phase = opcode;
    memset(&validator->scope, 0, sizeof validator->scope);
    memset(validator->stream_masks, 0, sizeof validator->stream_masks);
    return error;
}

static const char *check_instruction(DxbcValidator *validator, const DxbcInstruction *instruction) {
    uint32_t opcode = instruction->opcode;
    if (validator->model < dxbc_first_model(opcode)) return "an instruction needs a later shader model";
    if (!is_in_stage(validator->shader->code.stage, instruction)) return "an instruction is not for this stage";
    if (!follow_nesting(validator, opcode)) return "the control flow does not nest, or nests too deeply";
    if (dxbc_starts_phase(opcode)) return begin_phase(validator, opcode);

    const char *error = dxbc_check_operands(validator, instruction);
    if (error) return error;
    return dxbc_declares(opcode) ? dxbc_check_declaration(validator, instruction) : check_code(validator, instruction);
}

const char *dxbc_find_fault(const DxbcShader *shader, size_t *position) {
    const DxbcCode *code = &shader->code;
    *position = code->instructions.count;
    if ((code->major != 4 && code->major != 5) || code->minor > 1)
        return "the shader model is not 4.0, 4.1, 5.0 or 5.1";
    if (!code->instructions.count) return "the shader has no instructions";

    DxbcValidator validator = {.shader = shader, .model = code->major * 10u + code->minor};
    for (*position = 0; *position < code->instructions.count; ++*position) {
        const char *error = check_instruction(&validator, &code->instructions.items[*position]);
        if (error) return error;
    }

    const char *error = end_scope(&validator);
    return error ? error : dxbc_check_layout(&validator);
}

const char *dxbc_validate(const DxbcShader *shader) { return dxbc_find_fault(shader, &(size_t){0}); }
