/* The rules on branches, loops and subroutines: how they nest, how deep, and what may stand inside them. A subroutine
 * follows all calls to it, so the walk knows its surroundings by the time that it gets there. */
#include "bytecode/sm1/validate/validator.h"

static const char badly_nested[] = "flow control is not properly nested";

static bool is_loop(uint32_t opcode) { return opcode == D3DSIO_REP || opcode == D3DSIO_LOOP; }
static bool is_break(uint32_t opcode) {
    return opcode == D3DSIO_BREAK || opcode == D3DSIO_BREAKC || opcode == D3DSIO_BREAKP;
}

static const char *check_depths(const Sm1Validator *validator, Sm1Surroundings around) {
    enum { DEEPEST_IF = 24 };
    uint32_t deepest = validator->profile.version == SM1_2_0 ? 1 : 4;
    bool is_too_deep = around.static_ifs > DEEPEST_IF || around.dynamic_ifs > DEEPEST_IF || around.loops > deepest ||
                       around.calls > deepest;
    return is_too_deep ? "flow control is nested too deeply" : NULL;
}

/* Counts an instruction that tests a constant, of which a vertex shader of model 2 can have only a few. */
static const char *count_static(Sm1Validator *validator) {
    bool is_limited = !validator->profile.pixel && validator->profile.version <= SM1_2_X;
    return ++validator->flow.static_count > SM1_MAX_STATIC_FLOW && is_limited
               ? "the profile allows only 16 instructions of static flow control"
               : NULL;
}

static bool loop_breaks(const Sm1Validator *validator) {
    const Sm1Instruction *end = validator->shader->code.items + validator->shader->code.count;
    uint32_t depth = 1;
    for (const Sm1Instruction *at = validator->instruction + 1; at < end && depth; at++) {
        if (depth == 1 && is_break(at->opcode)) return true;
        depth += is_loop(at->opcode) - (at->opcode == D3DSIO_ENDREP || at->opcode == D3DSIO_ENDLOOP);
    }
    return false;
}

static const char *open_bracket(Sm1Validator *validator) {
    Sm1FlowState *flow = &validator->flow;
    Sm1Surroundings *around = &flow->surroundings;
    uint16_t opcode = validator->instruction->opcode;
    bool is_static = is_loop(opcode) || validator->instruction->sources[SM1_CONDITION].reg.type == D3DSPR_CONSTBOOL;
    flow->brackets[flow->depth++] = (Sm1OpenBracket){opcode, *around};

    around->loops += is_loop(opcode);
    around->static_ifs += is_static && !is_loop(opcode);
    around->dynamic_ifs += !is_static;
    around->is_dynamic |= !is_static;
    if (is_loop(opcode)) around->loop_breaks = loop_breaks(validator);
    around->lacks_counter &= opcode != D3DSIO_LOOP;
    const char *failure = is_static ? count_static(validator) : NULL;
    return failure ? failure : check_depths(validator, *around);
}

static const char *close_bracket(Sm1Validator *validator) {
    Sm1FlowState *flow = &validator->flow;
    if (!flow->depth) return badly_nested;
    Sm1OpenBracket *bracket = &flow->brackets[flow->depth - 1];
    uint32_t opcode = validator->instruction->opcode;
    bool is_if = bracket->opcode == D3DSIO_IF || bracket->opcode == D3DSIO_IFC;

    if (opcode == D3DSIO_ELSE) {
        if (!is_if) return badly_nested;
        bracket->opcode = D3DSIO_ELSE;
        return flow->surroundings.static_ifs > bracket->outside.static_ifs ? count_static(validator) : NULL;
    }

    flow->surroundings = bracket->outside;
    flow->depth--;
    uint32_t closer = bracket->opcode == D3DSIO_REP    ? D3DSIO_ENDREP
                      : bracket->opcode == D3DSIO_LOOP ? D3DSIO_ENDLOOP
                                                       : D3DSIO_ENDIF;
    return opcode == closer ? NULL : badly_nested;
}

static const char *check_call(Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1FlowState *flow = &validator->flow;
    Sm1Subroutine *called = &flow->subroutines[instruction->sources[SM1_LABEL].reg.index];
    if (called->is_defined) return "a call needs a label that comes after it";

    bool is_dynamic =
        instruction->opcode == D3DSIO_CALLNZ && instruction->sources[SM1_CALL_CONDITION].reg.type == D3DSPR_PREDICATE;
    Sm1Surroundings around = flow->surroundings, *known = &called->surroundings;

    *known = (Sm1Surroundings){MAX(known->static_ifs, around.static_ifs),
                               MAX(known->dynamic_ifs, around.dynamic_ifs + is_dynamic),
                               MAX(known->loops, around.loops),
                               MAX(known->calls, around.calls + 1),
                               known->lacks_counter || around.lacks_counter,
                               known->is_dynamic || around.is_dynamic || is_dynamic,
                               known->loop_breaks || around.loop_breaks};
    called->copies = MIN(called->copies + flow->copies, SM1_MAX_INSTRUCTIONS + 1u);
    const char *failure = is_dynamic ? NULL : count_static(validator);
    return failure ? failure : check_depths(validator, *known);
}

static const char *begin_subroutine(Sm1Validator *validator) {
    Sm1FlowState *flow = &validator->flow;
    Sm1Subroutine *subroutine = &flow->subroutines[validator->instruction->sources[SM1_LABEL].reg.index];
    if (subroutine->is_defined) return "the label is defined twice";
    if (!subroutine->copies) return "nothing before the label calls it";

    subroutine->is_defined = flow->in_subroutine = true;
    flow->surroundings = subroutine->surroundings;
    flow->copies = subroutine->copies;
    return NULL;
}

/* A gradient needs its operand in all four pixels of a quad. An input is always there, but a temporary may not be. */
static const char *check_gradient(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Surroundings around = validator->flow.surroundings;
    bool is_gradient =
        instruction->opcode == D3DSIO_TEX || instruction->opcode == D3DSIO_DSX || instruction->opcode == D3DSIO_DSY;
    if (!is_gradient || instruction->sources[SM1_OPERAND].reg.type != D3DSPR_TEMP) return NULL;
    return around.is_dynamic || around.loop_breaks || instruction->predicated
               ? "a gradient of an r register cannot be taken under dynamic flow control"
               : NULL;
}

static const char *check_break(const Sm1Validator *validator) {
    const Sm1FlowState *flow = &validator->flow;
    if (!flow->depth || flow->surroundings.loops == flow->brackets[0].outside.loops) return "break is outside any loop";

    Sm1Surroundings around = flow->surroundings;
    around.dynamic_ifs += validator->instruction->opcode == D3DSIO_BREAKC;
    return check_depths(validator, around);
}

static bool uses_counter(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    bool uses = instruction->destination.reg.address_type == D3DSPR_LOOP;
    for (uint32_t i = 0; i < validator->op->source_count; i++)
        uses |= instruction->sources[i].reg.address_type == D3DSPR_LOOP;
    return uses;
}

static bool follows_ret(const Sm1Validator *validator) {
    return validator->previous && validator->previous->opcode == D3DSIO_RET;
}

const char *sm1_check_control_flow(Sm1Validator *validator) {
    Sm1FlowState *flow = &validator->flow;
    uint32_t opcode = validator->instruction->opcode;
    if (opcode == D3DSIO_LABEL)
        return follows_ret(validator) ? begin_subroutine(validator) : "a label must follow a ret";
    if (follows_ret(validator) || (opcode == D3DSIO_RET && flow->depth)) return "ret must end a function";
    if ((flow->inlined_size += flow->copies) > SM1_MAX_INSTRUCTIONS)
        return "the shader is too long, with its subroutines put in place";
    if (flow->surroundings.lacks_counter && uses_counter(validator)) return "aL is used outside any loop";

    if (sm1_closes_bracket(opcode)) return close_bracket(validator);
    if (sm1_opens_bracket(opcode)) return open_bracket(validator);
    if (is_break(opcode)) return check_break(validator);
    return opcode == D3DSIO_CALL || opcode == D3DSIO_CALLNZ ? check_call(validator) : check_gradient(validator);
}

const char *sm1_check_control_flow_end(const Sm1Validator *validator) {
    const Sm1FlowState *flow = &validator->flow;
    if (flow->depth) return badly_nested;
    if (flow->in_subroutine && !follows_ret(validator)) return "a subroutine must end with ret";
    for (uint32_t i = 0; i < SM1_LABELS; i++)
        if (flow->subroutines[i].copies && !flow->subroutines[i].is_defined)
            return "a call needs a label that comes after it";
    return NULL;
}
