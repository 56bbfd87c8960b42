/* Compiles the assignments of an effect's state objects and passes. */
#include "hlsl/effect4/effect4.h"
#include <strings.h>

enum { MOST_INDICES = 8 };

typedef struct {
    const Fx4State *state;
    uint32_t index;
    Expression *value; /* Null if a later assignment sets the same state. */
} Assignment;

typedef struct {
    Effect4 *effect;
    D3D_SHADER_VARIABLE_TYPE block;
    ARRAY_OF(Assignment) assignments;
    size_t latest[FX4_STATE_COUNT][MOST_INDICES]; /* The assignment that sets each state, plus 1. */
} StateList;

/* The states that each of a pass's functions sets, by its arguments. */
static const struct {
    const char *name, *states[3];
} functions[] = {
    {"SetBlendState", {"BlendState", "AB_BlendFactor", "AB_SampleMask"}},
    {"SetDepthStencilState", {"DepthStencilState", "DS_StencilRef"}},
    {"SetRasterizerState", {"RasterizerState"}},
    {"SetVertexShader", {"VertexShader"}},
    {"SetHullShader", {"HullShader"}},
    {"SetDomainShader", {"DomainShader"}},
    {"SetGeometryShader", {"GeometryShader"}},
    {"SetPixelShader", {"PixelShader"}},
    {"SetComputeShader", {"ComputeShader"}},
};

static bool takes_number(const Fx4State *state) { return !fx4_object_kind(state->type); }

/* Returns null for a state that is to be ignored. */
static const Fx4State *find_state(const StateList *list, const char *name, SourceLocation location) {
    const Effect4 *effect = list->effect;
    for (const Fx4State *state = fx4_states; state < fx4_states + FX4_STATE_COUNT; state++) {
        if (strcasecmp(state->name, name) != 0) continue;
        if (state->block != list->block)
            hlsl_fatal(effect->c, location, 3000, "state '%s' belongs in another kind of block", name);
        if (state->is_new_in_5_0 && effect->header.version != FX_5_0)
            hlsl_fatal(effect->c, location, 3000, "state '%s' needs fx_5_0", name);
        return state;
    }

    for (const FxOperation *old = fx_operations; old < fx_operations + FX_OPERATION_COUNT; old++) {
        if (strcasecmp(old->name, name) != 0) continue;
        if (effect->c->flags & HLSL_BACKWARDS_COMPATIBLE) return NULL;
        hlsl_fatal(effect->c, location, 3000, "state '%s' is Direct3D 9's; use /Gec to ignore it", name);
    }
    hlsl_fatal(effect->c, location, 3000, "unrecognized state '%s'", name);
}

static void assign(StateList *list, const Fx4State *state, uint32_t index, Expression *value) {
    size_t *latest = &list->latest[state - fx4_states][index];
    if (*latest) list->assignments.items[*latest - 1].value = NULL;
    ARENA_PUSH(&list->effect->c->arena, list->assignments, (Assignment){state, index, value});
    *latest = list->assignments.count;
}

/* As in fxc, the first argument's state is set last. */
static void read_call(StateList *list, const Token *name) {
    HlslParser *p = list->effect->p;
    Expressions arguments = parse_arguments(p);
    bool sets_targets = !strcmp(name->name->text, "SetRenderTargets");
    size_t row = 0, count = 0;
    while (row < COUNT_OF(functions) && strcmp(functions[row].name, name->name->text) != 0) row++;
    if (row == COUNT_OF(functions) && !sets_targets)
        hlsl_fatal(p->c, name->location, 3000, "unrecognized FX function call (%s)", name->name->text);
    while (!sets_targets && count < COUNT_OF(functions->states) && functions[row].states[count]) count++;
    if (sets_targets ? arguments.count < 2 || arguments.count > MOST_INDICES + 1 : arguments.count != count)
        hlsl_fatal(p->c, name->location, 3000, "parameter count mismatch (%s)", name->name->text);

    for (size_t n = 1; n <= arguments.count; n++) {
        size_t i = n % arguments.count;
        bool is_target = sets_targets && i + 1 < arguments.count;
        const char *state = is_target      ? "RenderTargetView"
                            : sets_targets ? "DepthStencilView"
                                           : functions[row].states[i];
        assign(list, find_state(list, state, name->location), is_target ? (uint32_t)i : 0, arguments.items[i]);
    }
}

static void read_assignment(StateList *list, const StateAssignment *source) {
    HlslParser *p = list->effect->p;
    const Token *name = source->name;
    p->at = source->value;
    if (p->at[-1].kind != '=') {
        read_call(list, name);
        if (p->at->kind != ';') parser_fatal_unexpected(p);
        return;
    }

    const Fx4State *state = find_state(list, name->name->text, name->location);
    if (!state) return;
    uint32_t count = state->is_single_in_4_0 && list->effect->header.version == FX_4_0 ? 1 : MAX(state->indices, 1);
    bool has_index = name[1].kind == '[';
    if (has_index && count == 1) hlsl_fatal(p->c, name->location, 3000, "state '%s' is not indexed", state->name);
    if (has_index ? source->index >= count : count > 1 && !state->is_single_in_4_0)
        hlsl_fatal(p->c, name->location, 3000, "state '%s' takes an index below %u", state->name, count);

    Expressions parts = effect_parse_value(p, source, takes_number(state), state->words);
    Expression *value = parts.count == 1 ? parts.items[0] : NULL;
    if (!value)
        value = check_construct(p, name->location, hlsl_vector_type(p->c, BASE_FLOAT, MAX(state->columns, 1)), parts);
    for (uint32_t i = source->index; i < (has_index ? source->index + 1 : count); i++) assign(list, state, i, value);
}

/* Returns the uniform variable that an expression names, or null. */
static const Variable *named_variable(const Expression *value) {
    return value->kind == EXPRESSION_VARIABLE && value->variable->storage_class == STORAGE_UNIFORM ? value->variable
                                                                                                   : NULL;
}

static bool is_uint_variable(const Expression *value) {
    return named_variable(value) && is_numeric(value->type) && value->type->kind != TYPE_MATRIX &&
           value->type->base == BASE_UINT;
}

static void add_element(Effect4 *effect, const Variable *array, Expression *subscript) {
    uint32_t name = effect4_store_name(effect, array->name), index;
    const Expression *plain = effect_without_conversions(subscript);
    subscript = check_convert(effect->p, subscript, hlsl_scalar_type(effect->c, BASE_UINT));
    if (hlsl_evaluate(effect->p->unit, subscript, false, &index)) {
        if (index >= array->type->length) hlsl_fatal(effect->c, subscript->location, 3504, "array index out of bounds");
        EFFECT4_ADD(effect, FX4_CONSTANT_INDEX,
                    EFFECT4_STORE(effect, name, array->type->has_numbers ? 4 * index : index));
    } else if (is_uint_variable(plain)) {
        index = effect4_store_name(effect, plain->variable->name);
        EFFECT4_ADD(effect, FX4_VARIABLE_INDEX, EFFECT4_STORE(effect, name, index));
    } else {
        index = effect4_store_expression(effect, subscript);
        EFFECT4_ADD(effect, FX4_EXPRESSION_INDEX, EFFECT4_STORE(effect, name, index));
    }
}

static void add_number(const StateList *list, const Fx4State *state, Expression *value) {
    Effect4 *effect = list->effect;
    uint32_t count = MAX(state->columns, 1), bits[4], words[1 + 2 * COUNT_OF(bits)] = {count};
    bool fits = is_numeric(value->type) && value->type->components <= COUNT_OF(bits);
    bool is_constant = fits && hlsl_evaluate(effect->p->unit, value, false, bits);
    /* As in fxc, only a value that depends on variables may be widened or truncated. */
    if (!fits || (is_constant && value->type->components != count))
        hlsl_fatal(effect->c, value->location, 3017, "state '%s' takes %s", state->name,
                   count > 1 ? "four numbers" : "one number");

    if (is_constant) {
        for (uint32_t i = 0; i < count; i++) {
            words[1 + 2 * i] = effect4_scalar(value->type->base);
            words[2 + 2 * i] = value->type->base == BASE_BOOL ? bits[i] != 0 : bits[i];
        }
        EFFECT4_ADD(effect, FX4_CONSTANT, effect4_store(effect, words, (1 + 2 * count) * sizeof *words));
        return;
    }

    if (list->block != D3D_SVT_VOID && !(effect->c->source->effect_flags & HLSL_EFFECT_SLOW_OPERATIONS))
        hlsl_fatal(effect->c, value->location, 3000,
                   "state '%s' must be a literal, unless slow operations are allowed (/Gdp)", state->name);
    BaseType base = state->type == D3D_SVT_FLOAT ? BASE_FLOAT : state->type == D3D_SVT_BOOL ? BASE_BOOL : BASE_UINT;
    /* The runtime copies a variable's bits, so it must be of the state's own type. */
    bool can_copy = (state->type == D3D_SVT_FLOAT || state->type == D3D_SVT_UINT) && value->type->kind != TYPE_MATRIX &&
                    value->type->base == base && value->type->components == count;
    const Variable *array = value->kind == EXPRESSION_INDEX ? named_variable(expression_whole(value)) : NULL;
    if (can_copy && named_variable(value))
        EFFECT4_ADD(effect, FX4_VARIABLE, effect4_store_name(effect, value->variable->name));
    else if (can_copy && array && array->type->kind == TYPE_ARRAY)
        add_element(effect, array, expression_subscript(value));
    else
        EFFECT4_ADD(effect, FX4_EXPRESSION,
                    effect4_store_expression(
                        effect, check_convert(effect->p, value, hlsl_vector_type(effect->c, base, count))));
}

static void add_inline_shader(Effect4 *effect, const Fx4State *state, const Expression *value) {
    Fx4Shader shader = effect4_shader(effect, value, state->type);
    effect->header.shaders++;
    effect->header.inline_shaders++;
    if (effect4_is_shader_5(&shader))
        EFFECT4_ADD(effect, FX4_INLINE_SHADER_5, effect4_store(effect, &shader, sizeof shader));
    else
        EFFECT4_ADD(effect, FX4_INLINE_SHADER, EFFECT4_STORE(effect, shader.code, shader.streams[0]));
}

static void add_object(Effect4 *effect, const Fx4State *state, const Expression *given) {
    const Expression *value = effect_without_conversions(given);
    if (effect_is_null(value)) {
        EFFECT4_ADD(effect, FX4_CONSTANT, EFFECT4_STORE(effect, 1, FX4_INT, 0));
        return;
    }
    if (value->kind == EXPRESSION_SHADER) {
        add_inline_shader(effect, state, value);
        return;
    }

    const ObjectClass *object = value->type->kind == TYPE_OBJECT ? value->type->object : NULL;
    const Variable *variable = named_variable(value->kind == EXPRESSION_INDEX ? expression_whole(value) : value);
    if (!variable || !object ||
        (state->type == D3D_SVT_TEXTURE ? object->kind != OBJECT_SRV : object->reflected != state->type))
        hlsl_fatal(effect->c, value->location, 3017,
                   "state '%s' takes a variable of its own type, or an element of one", state->name);
    if (value->kind == EXPRESSION_INDEX)
        add_element(effect, variable, expression_subscript(value));
    else
        EFFECT4_ADD(effect, FX4_VARIABLE, effect4_store_name(effect, variable->name));
}

void effect4_add_states(Effect4 *effect, const StateAssignments *states, D3D_SHADER_VARIABLE_TYPE block,
                        const Variables *annotations) {
    StateList list = {.effect = effect, .block = block};
    for (size_t i = 0; i < states->count; i++) read_assignment(&list, &states->items[i]);

    uint32_t count = 0;
    for (size_t i = 0; i < list.assignments.count; i++) count += list.assignments.items[i].value != NULL;
    EFFECT4_ADD(effect, count);
    if (annotations) effect4_add_annotations(effect, annotations);

    for (size_t i = 0; i < list.assignments.count; i++) {
        const Assignment *assignment = &list.assignments.items[i];
        if (!assignment->value) continue;
        EFFECT4_ADD(effect, (uint32_t)(assignment->state - fx4_states), assignment->index);
        if (takes_number(assignment->state))
            add_number(&list, assignment->state, assignment->value);
        else
            add_object(effect, assignment->state, assignment->value);
    }
}
