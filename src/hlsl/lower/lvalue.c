/* Chooses each variable's storage, and lowers an expression to an Lvalue: the part of that storage which it names.
 * access.c loads from and stores to lvalues. */
#include "hlsl/lower/lower.h"

Lvalue *lower_new_storage(HlslLowering *l, HlslStorage storage) {
    lower_count_steps(l, sizeof storage / sizeof(IrValue) / 4);
    Lvalue lvalue = {.storage = arena_duplicate(&l->c->arena, &storage, sizeof storage), .type = storage.type};
    return arena_duplicate(&l->c->arena, &lvalue, sizeof lvalue);
}

void lower_alias(HlslLowering *l, Variable *variable, Lvalue *lvalue) {
    variable->lvalue = lvalue;
    variable->attempt = l->attempt;
}

void lower_bind(HlslLowering *l, Variable *variable, Rvalue value, bool may_change) {
    enum { MAX_CLEARED = 64 };
    const HlslType *type = variable->type;
    HlslStorage storage = {.kind = STORED_IN_VALUES, .type = type, .variable = variable, .values = value.at};
    bool is_indexed = variable->is_indexed && l->has_integers && l->profile && !type->has_doubles;

    if (is_indexed && (may_change || !value.at || !lower_all_constant(l, value))) {
        storage.kind = STORED_IN_ARRAY;
        storage.words = hlsl_word_offsets(l->c, type, LAYOUT_REGISTERS);
        storage.id = ir_array(l->ir, DIVIDE_UP(hlsl_layout(l->c, type, LAYOUT_REGISTERS)->size, 4));
    } else if (may_change) {
        lower_count_steps(l, type->components);
        storage.kind = STORED_IN_VARIABLES;
        storage.id = ir_variables(l->ir, lower_variable_count(type));
        /* Clearing an uninitialized variable in a loop keeps its value from seeming to be live from one iteration to
         * the next. */
        if (!value.at && l->breakable && type->components <= MAX_CLEARED) value = lower_zeros(l, type->components);
    } else if (!value.at) {
        storage.values = lower_zeros(l, type->components).at;
    }

    lower_alias(l, variable, lower_new_storage(l, storage));
    if (storage.kind != STORED_IN_VALUES && value.at) lower_store(l, variable->lvalue, value);
    for (uint32_t i = 0; storage.kind == STORED_IN_VALUES && l->c->flags & HLSL_DEBUG && i < value.count; i++)
        lower_note_assignment(l, variable, i, value.at[i]);
}

/* Returns storage for a variable that is not constant, but is met in a constant expression. Its IR variables are never
 * stored to, so they may read as 0. */
static Lvalue *opaque_lvalue(HlslLowering *l, Variable *variable) {
    l->met_non_constant = true;
    lower_count_steps(l, variable->type->components);
    return lower_new_storage(l, (HlslStorage){.kind = STORED_IN_VARIABLES,
                                              .type = variable->type,
                                              .id = ir_variables(l->ir, lower_variable_count(variable->type))});
}

/* Tells whether a variable's values can be used here. A static variable's initializer is lowered at its first use. If
 * that was inside an IF or a LOOP that has ended since, the values cannot be used, and the initializer must be lowered
 * again. */
static bool is_visible(HlslLowering *l, const Variable *variable) {
    const HlslStorage *storage = variable->lvalue->storage;
    if (variable->storage_class != STORAGE_STATIC || variable->is_assigned || !storage->scope_start) return true;
    return l->builder.depth >= storage->depth && l->builder.scopes[storage->depth - 1].start == storage->scope_start;
}

Lvalue *lower_variable_lvalue(HlslLowering *l, Variable *variable) {
    if (variable->attempt == l->attempt && is_visible(l, variable)) return variable->lvalue;
    if (variable->storage_class >= STORAGE_UNIFORM && !l->is_constant_evaluator) return variable->resource_lvalue;

    /* The variable is not bound yet, so its initializer is lowered now. */
    bool is_constant =
        variable->modifiers & MODIFIER_CONST || (variable->storage_class != STORAGE_LOCAL && l->with_defaults);
    if (variable->storage_class == STORAGE_UNIFORM)
        is_constant = l->with_defaults && variable->initializer &&
                      (variable->modifiers & MODIFIER_CONST || l->c->flags & HLSL_BACKWARDS_COMPATIBLE);
    if (l->is_constant_evaluator && (!is_constant || variable->is_parameter)) return opaque_lvalue(l, variable);

    Rvalue value = variable->initializer ? lower_expression(l, variable->initializer) : (Rvalue){0};
    lower_bind(l, variable, value, false);
    if (l->builder.depth && !lower_all_constant(l, value)) {
        variable->lvalue->storage->depth = l->builder.depth;
        variable->lvalue->storage->scope_start = l->builder.scopes[l->builder.depth - 1].start;
    }

    /* A binding is kept for later constant expressions only if it is constant regardless of `with_defaults`. */
    if (l->is_constant_evaluator && (l->met_non_constant || l->with_defaults))
        ARENA_PUSH(&l->c->arena, l->temporarily_bound, variable);
    return variable->lvalue;
}

void lower_require_constant(HlslLowering *l, const char *what) {
    /* Picks the innermost rolled loop, unless one was rolled only for its length. Such a loop is known to unroll, so it
     * is preferred to the loops inside it. */
    Statement *loop = NULL;
    for (Breakable *breakable = l->breakable; breakable && (!loop || !loop->was_too_long); breakable = breakable->outer)
        if (breakable->is_rolled && !breakable->statement->has_attribute &&
            (!loop || breakable->statement->was_too_long))
            loop = breakable->statement;

    /* If a retry is already due, its cause may make this value constant too, so no more loops are unrolled on a
     * guess. */
    if (loop && (!l->needs_retry || loop->was_too_long)) loop->form = LOOP_UNROLLED;
    if (!loop && !l->needs_retry) hlsl_fatal(l->c, l->unit->location, 3512, "%s must be a literal expression", what);
    l->needs_retry = true;
}

static Lvalue temporary_lvalue(HlslLowering *l, Rvalue value, const HlslType *type) {
    return *lower_new_storage(l, (HlslStorage){.kind = STORED_IN_VALUES, .type = type, .values = value.at});
}

/* Returns the part of an lvalue that has the given type, and starts at its component `first`. */
static Lvalue narrow(Lvalue whole, const HlslType *type, uint32_t first) {
    if (whole.map)
        whole.map += first;
    else
        whole.offset += first;
    whole.type = type;
    return whole;
}

/* Lowers a swizzle, or a cast that only drops components. */
static Lvalue swizzle_lvalue(HlslLowering *l, const Expression *part) {
    Lvalue whole = lower_lvalue(l, expression_whole(part));
    if (!is_numeric(whole.type)) return narrow(whole, part->type, 0);

    uint8_t *map = arena_allocate_raw(&l->c->arena, part->type->components, 1);
    for (uint32_t i = 0; i < part->type->components; i++) {
        uint32_t source =
            part->kind == EXPRESSION_SWIZZLE ? part->swizzle[i] : lower_source_component(whole.type, part->type, i);
        map[i] = whole.map ? whole.map[source] : (uint8_t)source;
    }
    whole.map = map;
    whole.type = part->type;
    return whole;
}

static bool only_truncates(HlslCompiler *c, const HlslType *from, const HlslType *to) {
    return !hlsl_implements(from, to) && to->components <= from->components && (is_numeric(to) || !is_numeric(from)) &&
           !memcmp(hlsl_base_types(c, from), hlsl_base_types(c, to), to->components);
}

/* Returns the element that a constant index names. Below shader model 4 the index's bits are those of a float. */
static uint32_t constant_subscript(HlslLowering *l, uint32_t bits, uint32_t count) {
    if (!l->has_integers)
        bits = float_of_bits(bits) >= 0 && float_of_bits(bits) < (float)count ? (uint32_t)float_of_bits(bits) : count;
    if (bits < count) return bits;

    /* Inside a branch or a loop, an index that is out of bounds may never be used, so there it is no error. */
    if (!l->ran_off_array || l->builder.depth < l->ran_off_array) l->ran_off_array = l->builder.depth + 1;
    if (!l->breakable && !l->builder.depth && !l->needs_retry && !lower_has_given_up(l))
        hlsl_fatal(l->c, l->unit->location, 3504, "array index out of bounds");
    return 0;
}

static Lvalue indexed_lvalue(HlslLowering *l, const Expression *part) {
    /* As in fxc, the index is evaluated before the array. */
    IrValue index = *lower_expression(l, expression_subscript(part)).at;
    Lvalue whole = lower_lvalue(l, expression_whole(part));

    /* Counts the subscripts that unrolling would make cheaper: see trial_has_failed in loop.c. */
    bool has_addresses =
        l->has_integers && (whole.storage->kind == STORED_IN_MEMORY || whole.storage->kind == STORED_IN_VERTICES ||
                            (whole.storage->kind == STORED_IN_UNIFORM && whole.type->kind == TYPE_ARRAY));
    l->subscripts += !has_addresses && expression_subscript(part)->kind != EXPRESSION_LITERAL;

    uint32_t stride = part->type->components, bits;
    uint32_t count = whole.type->kind == TYPE_ARRAY ? whole.type->length : whole.type->components / stride;
    if (lower_is_constant(l, index, &bits) && (!whole.type->is_unbounded || !bits))
        return narrow(whole, part->type, constant_subscript(l, bits, count) * stride);
    uint32_t highest = l->profile && !l->has_integers ? lower_highest_index(l, index) : HLSL_MAX_ARRAY;
    count = MIN(count, highest + 1);
    if ((count == 1 && !whole.type->is_unbounded) || !stride) return narrow(whole, part->type, 0);

    if (whole.map) whole = temporary_lvalue(l, lower_load(l, &whole), whole.type);
    DynamicIndex subscript = {.outer = whole.subscripts,
                              .index = index,
                              .whole = whole.type,
                              .offset = whole.offset,
                              .stride = stride,
                              .count = count,
                              .highest = highest};
    whole.subscripts = arena_duplicate(&l->c->arena, &subscript, sizeof subscript);
    return narrow(whole, part->type, 0);
}

/* Lowers object[address] and object.mips[level][address]. */
static Lvalue element_lvalue(HlslLowering *l, const Expression *part) {
    const Expression *object = expression_whole(part), *level = NULL;
    if (is_object(object->type, OBJECT_MIPS)) {
        if (object->kind != EXPRESSION_INDEX || expression_whole(object)->kind != EXPRESSION_MEMBER)
            hlsl_fatal(l->c, part->location, 3121, "mips and sample take two subscripts");
        level = expression_subscript(object);
        object = expression_whole(expression_whole(object));
    }

    HlslStorage storage = lower_resource_storage(l, lower_expression(l, object), object->type);
    if (level) storage.level = *lower_expression(l, level).at;
    Rvalue address = lower_expression(l, expression_subscript(part));
    memcpy(storage.address, address.at, address.count * sizeof *address.at);
    return *lower_new_storage(l, storage);
}

static Lvalue lvalue_by_kind(HlslLowering *l, const Expression *part) {
    switch (part->kind) {
    case EXPRESSION_VARIABLE: return *lower_variable_lvalue(l, part->variable);
    case EXPRESSION_MEMBER: return narrow(lower_lvalue(l, expression_whole(part)), part->type, part->offset);
    case EXPRESSION_SWIZZLE: return swizzle_lvalue(l, part);
    case EXPRESSION_INDEX:
        return expression_whole(part)->type->kind == TYPE_OBJECT ? element_lvalue(l, part) : indexed_lvalue(l, part);
    case EXPRESSION_RETYPE: {
        Lvalue lvalue = lower_lvalue(l, expression_whole(part));
        lvalue.stored = lvalue.type;
        lvalue.type = part->type;
        return lvalue;
    }
    case EXPRESSION_CONVERT:
        if (only_truncates(l->c, expression_whole(part)->type, part->type)) return swizzle_lvalue(l, part);
        break;
    default: break;
    }
    return temporary_lvalue(l, lower_expression(l, part), part->type);
}

Lvalue lower_lvalue(HlslLowering *l, const Expression *expression) {
    lower_enter(l, expression->location);
    Lvalue lvalue = lvalue_by_kind(l, expression);
    lower_leave(l);
    return lvalue;
}
