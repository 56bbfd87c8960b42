/* Translates control flow. Each bracket has an execution mask of its own, so closing one only returns to the mask
 * around it. Jumps go by the vectors of one group, not by the whole batch, so a slow lane holds up fewer others. */
#include "kernels/jit/translator.h"

/* A branch of up to this size (see jit_size_of) always runs, since a mispredicted jump would cost more. */
enum { LONGEST_UNSKIPPED = 24 };

static Word condition_of(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    Word condition = step->imm.control.is_uniform ? jit_read_operand(translator, step, OPERAND_A) : translator->tested;
    return condition.code ? (Word){code, jit_mask(code, condition)} : condition;
}

/* Returns the lanes of a mask in which a condition holds. */
static Word lanes_where(JitCode *code, Word mask, Word condition) {
    return w_and(mask, condition.code || condition.value ? condition : (Word){code, jit_mask(code, condition)});
}

static Word lanes_unless(JitCode *code, Word mask, Word condition) {
    return w_unless((Word){code, jit_mask(code, condition)}, mask);
}

/* Jumps over a branch that no lane takes, if it is long. */
static void skip_if_empty(Translator *translator, const KernelStep *step) {
    TranslatedBracket *bracket = &translator->brackets[translator->depth];
    const uint32_t first = (uint32_t)(step - translator->program->steps);
    if (jit_size_of(translator, first, first + step->imm.control.skip) > LONGEST_UNSKIPPED)
        jit_jump(translator->code, JIT_JUMP_IF_NONE, bracket->active, bracket->end_label);
}

static void begin_if(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    Word outer = translator->brackets[translator->depth].active, condition = condition_of(translator, step);
    TranslatedBracket *bracket = &translator->brackets[++translator->depth];
    *bracket = (TranslatedBracket){
        .active = outer, .end_label = jit_new_label(code), .is_uniform = step->imm.control.is_uniform};
    if (bracket->is_uniform) {
        jit_jump(code, JIT_JUMP_IF_NONE, condition, bracket->end_label);
        return;
    }

    bracket->other = lanes_unless(code, outer, condition);
    bracket->active = jit_variable(code, lanes_where(code, outer, condition), false);
    skip_if_empty(translator, step);
}

static void begin_else(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    TranslatedBracket *bracket = &translator->brackets[translator->depth];
    uint32_t start = bracket->end_label;
    bracket->end_label = jit_new_label(code);
    if (bracket->is_uniform) JIT_DO(code, JUMP, .label = bracket->end_label);
    JIT_DO(code, LABEL, .label = start);
    if (bracket->is_uniform) return;

    bracket->active = jit_variable(code, bracket->other, false);
    skip_if_empty(translator, step);
}

static void begin_loop(Translator *translator, const KernelStep *step) {
    /* Find out whether the lanes can part in this loop. */
    bool continues = false, parts = false;
    uint32_t depth = 0;
    for (const KernelStep *inner = step + 1; inner < step + step->imm.control.skip; inner++) {
        depth += (uint32_t)(step_opens_bracket(inner) - step_closes_bracket(inner));
        if ((inner->op != IR_BREAK && inner->op != IR_CONTINUE) || inner->imm.control.depth != step->imm.control.depth)
            continue;
        continues |= inner->op == IR_CONTINUE;
        parts |= continues || depth || !inner->imm.control.is_uniform;
    }

    JitCode *code = translator->code;
    Word outer = translator->brackets[translator->depth].active;
    TranslatedBracket *loop = &translator->brackets[++translator->depth];
    *loop = (TranslatedBracket){.start_label = jit_new_label(code),
                                .end_label = jit_new_label(code),
                                .is_loop = true,
                                .is_uniform = !continues};
    /* A loop that no lane enters might never end. */
    if (translator->depth > 1) jit_jump(code, JIT_JUMP_IF_NONE, outer, loop->end_label);
    loop->other = parts ? jit_variable(code, outer, false) : outer;
    JIT_DO(code, LOOP, .label = loop->start_label);
    loop->active = continues ? jit_variable(code, loop->other, false) : loop->other;
}

/* BREAK and CONTINUE take lanes out of every mask up to the loop's. */
static void leave(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    TranslatedBracket *innermost = &translator->brackets[translator->depth], *loop = innermost;
    while (!loop->is_loop) loop--;
    Word condition = condition_of(translator, step);
    if (step->op == IR_BREAK && loop == innermost && loop->is_uniform && step->imm.control.is_uniform) {
        jit_jump(code, JIT_JUMP_IF_ANY, condition, loop->end_label);
        return;
    }

    /* The leaving lanes may be the innermost mask itself, so that changes last. */
    bool has_one_mask = innermost->active.value == loop->other.value;
    Word leaving = has_one_mask ? condition : lanes_where(code, innermost->active, condition);
    if (step->op == IR_BREAK && !loop->is_uniform)
        jit_assign(loop->other, lanes_unless(code, loop->other, leaving), true);
    for (const TranslatedBracket *bracket = loop; bracket <= innermost; bracket++)
        if (bracket == loop || !bracket->is_uniform)
            jit_assign(bracket->active, lanes_unless(code, bracket->active, leaving), true);

    if (step->op == IR_CONTINUE) return;
    if (loop == innermost)
        jit_jump(code, JIT_JUMP_IF_NONE, loop->other, loop->end_label);
    else
        loop->may_empty = true;
}

static void end_bracket(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    const TranslatedBracket *bracket = &translator->brackets[translator->depth--];
    if (bracket->may_empty) jit_jump(code, JIT_JUMP_IF_NONE, bracket->other, bracket->end_label);
    if (bracket->is_loop)
        JIT_DO(code, END_LOOP, .label = bracket->start_label, .number = step->imm.control.loop_length);
    JIT_DO(code, LABEL, .label = bracket->end_label);
}

void jit_translate_flow(Translator *translator, const KernelStep *step) {
    switch (step->op) {
    case IR_IF: begin_if(translator, step); break;
    case IR_ELSE: begin_else(translator, step); break;
    case IR_LOOP: begin_loop(translator, step); break;
    case IR_BREAK:
    case IR_CONTINUE: leave(translator, step); break;
    default: end_bracket(translator, step);
    }
}
