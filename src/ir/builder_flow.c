/* The builder's control flow and variables.
 *
 * The builder tracks the value that each variable holds, so most loads need no instruction. Every change inside a
 * bracket goes on an undo log. An ELSE undoes the changes of the first side. The end of an IF or a loop forgets the
 * value of each variable in the log, since that now depends on the path taken. */
#include "ir/builder.h"

static void set_known(IrBuilder *builder, IrVariable variable, IrValue value) {
    IrValue *known = &builder->known.items[variable];
    if (builder->depth && !ARRAY_PUSH(builder->changes, (IrKnownValue){variable, *known})) ir_out_of_memory(builder);
    *known = value;
}

IrVariable ir_variables(IrBuilder *builder, uint32_t count) {
    IrVariable first = builder->program.variable_count;
    if (count > IR_MAX_INSTRUCTIONS - first) return ir_fail(builder, "the program has too many variables");

    IrValue zero = ir_bits(builder, 0);
    if (ir_failed(builder) || !ARRAY_RESERVE(builder->known, first + count)) return ir_out_of_memory(builder);
    for (uint32_t i = 0; i < count; i++) builder->known.items[builder->known.count++] = zero;
    builder->program.variable_count += count;
    return first;
}

static bool is_usable(IrBuilder *builder, IrVariable variable) {
    if (variable >= builder->known.count) ir_fail(builder, "a variable does not exist");
    return !ir_failed(builder);
}

IrValue ir_load(IrBuilder *builder, IrVariable variable) {
    if (!is_usable(builder, variable)) return 0;
    if (!builder->known.items[variable])
        set_known(builder, variable, ir_emit(builder, IR_LOAD, NULL, 0, IR_IMM(.variable = variable)));
    return builder->known.items[variable];
}

void ir_store(IrBuilder *builder, IrVariable variable, IrValue value) {
    if (!is_usable(builder, variable)) return;

    /* A store of the value that the variable already holds is dropped, unless that is a constant. Back ends skip a
     * variable's initial 0 where they can, so a store of 0 may be needed even though the builder knows the value. */
    uint32_t bits;
    if (value && builder->known.items[variable] == value && !ir_is_constant(&builder->program, value, &bits)) return;
    ir_emit(builder, IR_STORE, &value, 1, IR_IMM(.variable = variable));
    set_known(builder, variable, value);
}

uint32_t ir_array(IrBuilder *builder, uint32_t length) {
    if (!ARRAY_PUSH(builder->program.array_lengths, length)) return ir_out_of_memory(builder);
    return (uint32_t)builder->program.array_lengths.count - 1;
}

IrValue ir_array_load(IrBuilder *builder, uint32_t array, IrValue element, uint32_t component) {
    return ir_emit(builder, IR_ARRAY_LOAD, &element, 1, IR_IMM(.array = {.id = array, .component = component}));
}

void ir_array_store(IrBuilder *builder, uint32_t array, IrValue element, uint32_t component, IrValue value) {
    ir_emit(builder, IR_ARRAY_STORE, (const IrValue[]){element, value}, 2,
            IR_IMM(.array = {.id = array, .component = component}));
}

static void open_scope(IrBuilder *builder, IrValue start) {
    if (builder->depth == IR_MAX_NESTING) ir_fail(builder, "ifs and loops are nested too deeply");
    if (!ir_failed(builder)) builder->scopes[builder->depth++] = (IrScope){start, builder->changes.count};
}

/* Checks that the innermost bracket was opened by `opener` or `other_opener`, and bars its values from further reuse.
 * Returns the bracket, or null after a failure. */
static IrScope *leave_scope(IrBuilder *builder, IrOp opener, IrOp other_opener) {
    IrScope *scope = builder->depth && !ir_failed(builder) ? &builder->scopes[builder->depth - 1] : NULL;
    IrOp op = scope ? ir_at(&builder->program, scope->start)->op : IR_NOP;
    if (op != opener && op != other_opener) {
        ir_fail(builder, "ifs and loops do not nest");
        return NULL;
    }

    while (builder->scoped.count && builder->scoped.items[builder->scoped.count - 1] > scope->start)
        builder->hidden.items[builder->scoped.items[--builder->scoped.count]] = true;
    return scope;
}

static void close_scope(IrBuilder *builder, const IrScope *scope, IrOp closer) {
    if (!scope) return;
    for (size_t i = scope->changes; i < builder->changes.count; i++)
        builder->known.items[builder->changes.items[i].variable] = 0;
    if (!--builder->depth) builder->changes.count = 0;
    ir_emit(builder, closer, NULL, 0, NULL);
}

void ir_if_with_hint(IrBuilder *builder, IrValue condition, IrBranchHint hint) {
    open_scope(builder, ir_emit(builder, IR_IF, &condition, 1, IR_IMM(.hint = hint)));
}

void ir_if(IrBuilder *builder, IrValue condition) { ir_if_with_hint(builder, condition, IR_NO_HINT); }

void ir_else(IrBuilder *builder) {
    IrScope *scope = leave_scope(builder, IR_IF, IR_IF);
    if (!scope) return;
    for (size_t i = builder->changes.count; i-- > scope->changes;)
        builder->known.items[builder->changes.items[i].variable] = builder->changes.items[i].value;
    scope->start = ir_emit(builder, IR_ELSE, NULL, 0, NULL);
}

void ir_end_if(IrBuilder *builder) { close_scope(builder, leave_scope(builder, IR_IF, IR_ELSE), IR_END_IF); }

void ir_loop_storing(IrBuilder *builder, const IrVariable *variables, size_t count) {
    open_scope(builder, ir_emit(builder, IR_LOOP, NULL, 0, NULL));
    for (size_t i = 0; i < count && is_usable(builder, variables[i]); i++)
        if (builder->known.items[variables[i]]) set_known(builder, variables[i], 0);
}

void ir_loop(IrBuilder *builder) {
    ir_loop_storing(builder, NULL, 0);
    for (IrVariable variable = 0; variable < builder->known.count; variable++)
        if (builder->known.items[variable]) set_known(builder, variable, 0);
}

void ir_end_loop(IrBuilder *builder) { close_scope(builder, leave_scope(builder, IR_LOOP, IR_LOOP), IR_END_LOOP); }
