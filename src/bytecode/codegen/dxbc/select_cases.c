/* Finds the IFs that are the cases of one switch, or the bodies of one call through an interface, and selects them as
 * such. The IR has neither, and the optimiser may have removed or flattened some of the IFs. So nothing is taken on
 * trust: IFs make a switch only if they follow one another and compare one value with different constants. */
#include "bytecode/codegen/dxbc/selector.h"

enum { MOST_LABELS = 4096 };

typedef ARRAY_OF(uint32_t) Labels;

typedef struct {
    IrValue start, end; /* Its IF and its END_IF. */
    Labels labels;
    bool is_default; /* It runs when the value is none of its labels. */
} CaseArm;

typedef struct CaseGroup {
    IrValue tested;
    bool is_call;
    ARRAY_OF(CaseArm) arms;
    Labels labels;                                 /* Those of all arms but the default. */
    uint32_t next;                                 /* The arm that is selected next. */
    uint32_t first_body, class_count, bodies_done; /* Of a call. */
} CaseGroup;

static Arena *arena_of(const Selector *selector) { return &selector->mir->codegen->arena; }

static bool has_label(const Labels *labels, uint32_t label) {
    for (size_t i = 0; i < labels->count; i++)
        if (labels->items[i] == label) return true;
    return false;
}

/* Reads a condition as "the value is one of these labels", or as the opposite. Returns the value, or 0 if the condition
 * has another form. */
static IrValue read_labels(const Selector *selector, IrValue condition, CaseArm *arm) {
    ARRAY_OF(IrValue) terms = {0};
    const IrInstruction *whole = select_at(selector, condition);
    IrValue tested = 0;
    arm->is_default = whole->op == IR_NOT || whole->op == IR_INE;
    ARENA_PUSH(arena_of(selector), terms, whole->op == IR_NOT ? ir_operand(whole) : condition);

    for (size_t i = 0; i < terms.count; i++) {
        const IrInstruction *term = select_at(selector, terms.items[i]);
        uint32_t label;
        if (term->op == IR_OR && terms.count < 2 * MOST_LABELS) {
            ARENA_PUSH(arena_of(selector), terms, ir_left(term));
            ARENA_PUSH(arena_of(selector), terms, ir_right(term));
            continue;
        }
        if ((term->op != IR_IEQ && (term != whole || term->op != IR_INE)) ||
            !ir_is_constant(selector->program, ir_right(term), &label) || (tested && tested != ir_left(term)))
            return 0;
        tested = ir_left(term);
        if (!has_label(&arm->labels, label)) ARENA_PUSH(arena_of(selector), arm->labels, label);
    }
    return tested;
}

/* Finds an arm's END_IF. Returns false if it has an ELSE, or a BREAK that in a switch would leave only the switch. */
static bool find_end(const Selector *selector, CaseArm *arm) {
    uint32_t loops = 0;
    arm->end = ir_bracket_end(selector->program, arm->start);
    for (IrValue value = arm->start; value < arm->end; value++) {
        IrOp op = select_at(selector, value)->op;
        loops += (op == IR_LOOP) - (op == IR_END_LOOP);
        if (op == IR_BREAK && !loops) return false;
    }
    return select_at(selector, arm->end)->op == IR_END_IF;
}

static bool reads_class(const IrInstruction *read) {
    return (read->op == IR_UNIFORM || read->op == IR_UNIFORM_AT) && read->imm.uniform.buffer == SHADER_CLASSES;
}

static const CaseArm *default_of(const CaseGroup *group) {
    for (size_t i = 0; i < group->arms.count; i++)
        if (group->arms.items[i].is_default) return &group->arms.items[i];
    return NULL;
}

/* Whether no value runs both this arm and one that the group has. The bodies of a call must also be in order. */
static bool is_exclusive(const CaseGroup *group, const CaseArm *arm) {
    const CaseArm *otherwise = default_of(group);
    if (group->is_call && group->arms.count) return *arm->labels.items > ARRAY_LAST(group->labels);
    if (group->labels.count + arm->labels.count > 2 * MOST_LABELS || (otherwise && arm->is_default)) return false;

    for (size_t i = 0; arm->is_default && i < group->labels.count; i++)
        if (!has_label(&arm->labels, group->labels.items[i])) return false;
    for (size_t i = 0; !arm->is_default && i < arm->labels.count; i++)
        if (has_label(&group->labels, arm->labels.items[i]) ||
            (otherwise && !has_label(&otherwise->labels, arm->labels.items[i])))
            return false;
    return true;
}

/* Adds the IF at `start` to the group, or returns false if it does not belong there. */
static bool add_arm(const Selector *selector, CaseGroup *group, IrValue start) {
    const IrInstruction *branch = select_at(selector, start);
    CaseArm arm = {.start = start};
    if (branch->op != IR_IF || (branch->imm.hint != IR_PREFER_CASE && branch->imm.hint != IR_PREFER_BRANCH))
        return false;
    IrValue tested = read_labels(selector, ir_condition(branch), &arm);
    if (!tested || (group->tested && tested != group->tested)) return false;

    group->tested = tested;
    group->is_call = reads_class(select_at(selector, tested));
    if ((!group->is_call && branch->imm.hint != IR_PREFER_CASE) || !is_exclusive(group, &arm) ||
        !find_end(selector, &arm))
        return false;

    ARENA_PUSH(arena_of(selector), group->arms, arm);
    for (size_t i = 0; !arm.is_default && i < arm.labels.count; i++)
        ARENA_PUSH(arena_of(selector), group->labels, arm.labels.items[i]);
    return true;
}

/* Returns the group that the current IF starts, or null. */
static CaseGroup *find_group(Selector *selector) {
    DxbcSelectContext *context = selector->context;
    Codegen *codegen = selector->mir->codegen;
    CaseGroup group = {0};
    for (IrValue at = selector->current; at < selector->program->code.count && add_arm(selector, &group, at);) {
        at = ARRAY_LAST(group.arms).end + 1;
        while (at < selector->program->code.count &&
               (select_at(selector, at)->op == IR_NOP || ir_is_leaf(select_at(selector, at))))
            at++;
    }
    if (group.arms.count < (group.is_call ? 1 : 2)) return NULL;

    CaseGroup *kept = arena_duplicate(&codegen->arena, &group, sizeof group);
    if (!context->groups) context->groups = CODEGEN_NEW(codegen, CaseGroup *, selector->program->code.count);
    for (size_t i = 0; i < group.arms.count; i++)
        context->groups[group.arms.items[i].start] = context->groups[group.arms.items[i].end] = kept;
    return kept;
}

static void add_flow(Selector *selector, DxbcOpcode opcode, const MirOperand *source, uint32_t number) {
    MirOperation operation = {
        .opcode = opcode, .traits = MIR_FLOW, .source_count = source != NULL, .imm = {[IMM_NUMBER] = number}};
    if (source) operation.sources[MIR_OPERAND] = *source;
    dxbc_add_operation(selector, &operation, 0);
}

static void add_case(Selector *selector, uint32_t label) {
    MirOperand literal = operand_of_bits(label);
    add_flow(selector, DXBC_CASE, &literal, 0);
}

MirOperand dxbc_select_slot(Selector *selector, const IrInstruction *read) {
    const Shader *shader = selector->mir->codegen->shader;
    uint32_t slot = read->imm.uniform.word / 4, owner = 0;
    while (owner + 1 < shader->interfaces.count && shader->interfaces.items[owner + 1].first_slot <= slot) owner++;

    MirOperand operand =
        operand_of_register(reads_class(read) ? DXBC_INTERFACE : DXBC_THIS, owner,
                            slot - shader->interfaces.items[owner].first_slot, read->imm.uniform.word % 4);
    if (read->op == IR_UNIFORM_AT) operand.relative = select_index_cell(selector, ir_index(read));
    return operand;
}

static void begin_call(Selector *selector, CaseGroup *group) {
    DxbcTarget *target = ((DxbcSelectContext *)selector->context)->target;
    const MirOperand *slot = &selector->values[group->tested];
    DxbcInterfaceUse *use = &target->interfaces[slot->index];
    add_flow(selector, DXBC_FCALL, slot, (uint32_t)use->first_bodies.count);

    group->first_body = target->body_count;
    group->class_count = target->codegen->shader->interfaces.items[slot->index].class_count;
    target->body_count += group->class_count;
    use->is_indexed |= slot->relative != 0;
    ARENA_PUSH(arena_of(selector), use->first_bodies, group->first_body);
}

/* Adds an empty body for each class before `end` that has had none. */
static void add_empty_bodies(Selector *selector, CaseGroup *group, uint32_t end) {
    for (; group->bodies_done < end; group->bodies_done++) {
        add_flow(selector, DXBC_LABEL, NULL, group->first_body + group->bodies_done);
        add_flow(selector, DXBC_RET, NULL, 0);
    }
}

static void begin_switch(Selector *selector, const CaseGroup *group) {
    MirOperand tested = select_plain(selector, selector->values[group->tested]);
    add_flow(selector, DXBC_SWITCH, &tested, 0);

    /* A case whose code has all been removed must still keep its values from the default. */
    const CaseArm *otherwise = default_of(group);
    if (!otherwise || otherwise->labels.count == group->labels.count) return;
    for (size_t i = 0; i < otherwise->labels.count; i++)
        if (!has_label(&group->labels, otherwise->labels.items[i])) add_case(selector, otherwise->labels.items[i]);
    add_flow(selector, DXBC_BREAK, NULL, 0);
}

static void begin_arm(Selector *selector, CaseGroup *group) {
    const CaseArm *arm = &group->arms.items[group->next];
    if (!group->next) {
        select_begin_variables(selector, arm->start, ARRAY_LAST(group->arms).end);
        if (group->is_call)
            begin_call(selector, group);
        else
            begin_switch(selector, group);
    }

    if (group->is_call) {
        add_empty_bodies(selector, group, *arm->labels.items);
        add_flow(selector, DXBC_LABEL, NULL, group->first_body + group->bodies_done++);
    } else if (arm->is_default) {
        add_flow(selector, DXBC_DEFAULT, NULL, 0);
    } else {
        for (size_t i = 0; i < arm->labels.count; i++) add_case(selector, arm->labels.items[i]);
    }
}

static void end_arm(Selector *selector, CaseGroup *group) {
    add_flow(selector, group->is_call ? DXBC_RET : DXBC_BREAK, NULL, 0);
    if (++group->next < group->arms.count) return;
    if (group->is_call)
        add_empty_bodies(selector, group, group->class_count);
    else
        add_flow(selector, DXBC_ENDSWITCH, NULL, 0);
}

bool dxbc_select_case(Selector *selector, const IrInstruction *instruction) {
    const DxbcSelectContext *context = selector->context;
    CaseGroup *group = context->groups ? context->groups[selector->current] : NULL;
    if (!group && instruction->op == IR_IF) group = find_group(selector);
    if (group && instruction->op == IR_IF) begin_arm(selector, group);
    if (group && instruction->op == IR_END_IF) end_arm(selector, group);
    return group;
}
