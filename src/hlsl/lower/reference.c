/* Gives variables their homes, and finds the part of one that an expression names. */
#include "hlsl/lower/lower.h"

Reference *lower_new_home(Lowering *l, Home home) {
    lower_count_steps(l, sizeof home / sizeof(IrValue) / 4);
    Reference reference = {.home = arena_duplicate(&l->c->arena, &home, sizeof home), .type = home.type};
    return arena_duplicate(&l->c->arena, &reference, sizeof reference);
}

void lower_alias(Lowering *l, Variable *variable, Reference *reference) {
    variable->home = reference;
    variable->pass = l->pass;
}

void lower_bind(Lowering *l, Variable *variable, Value value, bool may_change) {
    enum { MOST_CLEARED = 64 };
    const Type *type = variable->type;
    Home home = {.kind = HOME_VALUES, .type = type, .variable = variable, .values = value.at};
    bool is_indexed = variable->is_indexed && l->has_integers && l->profile && !type->has_doubles;
    if (is_indexed && (may_change || !value.at || !lower_all_constant(l, value))) {
        home.kind = HOME_ARRAY;
        home.words = hlsl_words(l->c, type, LAYOUT_REGISTERS);
        home.id = ir_array(l->ir, DIVIDE_UP(hlsl_layout(l->c, type, LAYOUT_REGISTERS)->size, 4));
    } else if (may_change) {
        lower_count_steps(l, type->components);
        home.kind = HOME_VARIABLES;
        home.id = ir_variables(l->ir, lower_variable_count(type));
        /* In a loop, this keeps the last turn's value from seeming to be needed. */
        if (!value.at && l->region && type->components <= MOST_CLEARED) value = lower_zeros(l, type->components);
    } else if (!value.at) {
        home.values = lower_zeros(l, type->components).at;
    }
    lower_alias(l, variable, lower_new_home(l, home));
    if (home.kind != HOME_VALUES && value.at) lower_store(l, variable->home, value);
}

/* Outside a shader, a variable that is not constant has values that nothing can fold. */
static Reference *unknown(Lowering *l, Variable *variable) {
    l->met_variable = true;
    lower_count_steps(l, variable->type->components);
    return lower_new_home(l, (Home){.kind = HOME_VARIABLES,
                                    .type = variable->type,
                                    .id = ir_variables(l->ir, lower_variable_count(variable->type))});
}

/* A static variable that was first used inside a bracket is evaluated again after it. */
static bool is_visible(Lowering *l, const Variable *variable) {
    const Home *home = variable->home->home;
    if (variable->storage != STORAGE_STATIC || variable->is_assigned || !home->bracket) return true;
    return l->builder.depth >= home->depth && l->builder.scopes[home->depth - 1].start == home->bracket;
}

Reference *lower_home_of(Lowering *l, Variable *variable) {
    if (variable->pass == l->pass && is_visible(l, variable)) return variable->home;
    if (variable->storage >= STORAGE_UNIFORM && !l->only_constants) return variable->uniform;
    bool is_fixed = variable->modifiers & MODIFIER_CONST || (variable->storage != STORAGE_LOCAL && l->with_defaults);
    if (variable->storage == STORAGE_UNIFORM)
        is_fixed = l->with_defaults && variable->initializer &&
                   (variable->modifiers & MODIFIER_CONST || l->c->flags & HLSL_BACKWARDS_COMPATIBLE);
    if (l->only_constants && (!is_fixed || variable->is_parameter)) return unknown(l, variable);
    Value value = variable->initializer ? lower_expression(l, variable->initializer) : (Value){0};
    lower_bind(l, variable, value, false);
    if (l->builder.depth && !lower_all_constant(l, value)) {
        variable->home->home->depth = l->builder.depth;
        variable->home->home->bracket = l->builder.scopes[l->builder.depth - 1].start;
    }
    /* Only what is surely constant is remembered from one constant expression to the next. */
    if (l->only_constants && (l->met_variable || l->with_defaults)) ARENA_PUSH(&l->c->arena, l->borrowed, variable);
    return variable->home;
}

void lower_need_constant(Lowering *l, const char *what) {
    /* A loop that was kept only for its length is known to unroll, and so comes before those inside it. */
    Statement *loop = NULL;
    for (Region *region = l->region; region && (!loop || !loop->is_long); region = region->outer)
        if (region->is_kept && !region->statement->form_is_given && (!loop || region->statement->is_long))
            loop = region->statement;
    /* What made the next pass necessary may settle this too. */
    if (loop && (!l->again || loop->is_long)) loop->form = LOOP_UNROLLED;
    if (!loop && !l->again) hlsl_error(l->c, l->unit->place, 3512, "%s must be a literal expression", what);
    l->again = true;
}

static Reference of_value(Lowering *l, Value value, const Type *type) {
    return *lower_new_home(l, (Home){.kind = HOME_VALUES, .type = type, .values = value.at});
}

static Reference narrow(Reference whole, const Type *type, uint32_t first) {
    if (whole.map)
        whole.map += first;
    else
        whole.offset += first;
    whole.type = type;
    return whole;
}

/* A swizzle, or a cast that only drops components. */
static Reference rearrange(Lowering *l, const Expression *part) {
    Reference whole = lower_reference(l, part->operands[0]);
    if (!is_numeric(whole.type)) return narrow(whole, part->type, 0);
    uint8_t *map = arena_allocate_raw(&l->c->arena, part->type->components, 1);
    for (uint32_t i = 0; i < part->type->components; i++) {
        uint32_t source =
            part->kind == EXPRESSION_SWIZZLE ? part->swizzle[i] : lower_source_of(whole.type, part->type, i);
        map[i] = whole.map ? whole.map[source] : (uint8_t)source;
    }
    whole.map = map;
    whole.type = part->type;
    return whole;
}

static bool only_drops(Compiler *c, const Type *from, const Type *to) {
    return to->components <= from->components && (is_numeric(to) || !is_numeric(from)) &&
           !memcmp(hlsl_bases(c, from), hlsl_bases(c, to), to->components);
}

static uint32_t constant_subscript(Lowering *l, uint32_t bits, uint32_t count) {
    if (!l->has_integers)
        bits = float_of_bits(bits) >= 0 && float_of_bits(bits) < (float)count ? (uint32_t)float_of_bits(bits) : count;
    if (bits < count) return bits;
    /* Under a test, such code may never run. */
    l->ran_off_array = true;
    if (!l->region && !l->builder.depth && !l->again)
        hlsl_error(l->c, l->unit->place, 3504, "array index out of bounds");
    return 0;
}

static Reference subscript(Lowering *l, const Expression *part) {
    /* As in fxc, the index is evaluated first. */
    IrValue index = *lower_expression(l, part->operands[1]).at;
    Reference whole = lower_reference(l, part->operands[0]);
    bool has_addresses = l->has_integers && (whole.home->kind == HOME_MEMORY ||
                                             (whole.home->kind == HOME_UNIFORM && whole.type->kind == TYPE_ARRAY));
    l->subscripts += !has_addresses && part->operands[1]->kind != EXPRESSION_LITERAL;
    uint32_t stride = part->type->components, bits;
    uint32_t count = whole.type->kind == TYPE_ARRAY ? whole.type->length : whole.type->components / stride;
    if (lower_is_constant(l, index, &bits))
        return narrow(whole, part->type, constant_subscript(l, bits, count) * stride);
    if (count == 1 || !stride) return narrow(whole, part->type, 0);
    if (whole.map) whole = of_value(l, lower_load(l, &whole), whole.type);
    Subscript choice = {whole.subscripts, index, whole.type, whole.offset, stride, count};
    whole.subscripts = arena_duplicate(&l->c->arena, &choice, sizeof choice);
    return narrow(whole, part->type, 0);
}

/* object[address], and object.mips[level][address] */
static Reference contents(Lowering *l, const Expression *part) {
    const Expression *object = part->operands[0], *level = NULL;
    if (is_object(object->type, OBJECT_MIPS)) {
        if (object->kind != EXPRESSION_INDEX || object->operands[0]->kind != EXPRESSION_MEMBER)
            hlsl_error(l->c, part->place, 3121, "mips and sample take two subscripts");
        level = object->operands[1];
        object = object->operands[0]->operands[0];
    }
    Home home = lower_contents(l, lower_expression(l, object), object->type);
    if (level) home.level = *lower_expression(l, level).at;
    Value address = lower_expression(l, part->operands[1]);
    memcpy(home.address, address.at, address.count * sizeof *address.at);
    return *lower_new_home(l, home);
}

static Reference find(Lowering *l, const Expression *part) {
    const Expression *whole = part->count ? part->operands[0] : NULL;
    switch (part->kind) {
    case EXPRESSION_VARIABLE: return *lower_home_of(l, part->variable);
    case EXPRESSION_MEMBER: return narrow(lower_reference(l, whole), part->type, part->offset);
    case EXPRESSION_SWIZZLE: return rearrange(l, part);
    case EXPRESSION_INDEX: return whole->type->kind == TYPE_OBJECT ? contents(l, part) : subscript(l, part);
    case EXPRESSION_RETYPE: {
        Reference reference = lower_reference(l, whole);
        reference.stored = reference.type;
        reference.type = part->type;
        return reference;
    }
    case EXPRESSION_CONVERT:
        if (only_drops(l->c, whole->type, part->type)) return rearrange(l, part);
        break;
    default: break;
    }
    return of_value(l, lower_expression(l, part), part->type);
}

Reference lower_reference(Lowering *l, const Expression *expression) {
    lower_enter(l, expression->place);
    Reference reference = find(l, expression);
    lower_leave(l);
    return reference;
}
