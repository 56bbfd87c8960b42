/* Compiles the states of passes and samplers. */
#include "hlsl/effect/effect.h"

static const FxOperation *find_operation(Parser *p, const Token *name, bool in_sampler) {
    for (const FxOperation *operation = fx_operations; operation < fx_operations + FX_OPERATION_COUNT; operation++) {
        if (!parser_is_word(name, operation->name)) continue;
        if (!in_sampler || operation->action == FX_SET_TEXTURE || operation->action == FX_SET_SAMPLER_STATE)
            return operation;
    }
    hlsl_error(p->c, name->place, 3000, "'%s' is not a state of a %s", name->name->text,
               in_sampler ? "sampler" : "pass");
}

/* Makes a name such as LINEAR a constant, until the scope closes. */
static void declare_word(Parser *p, Token *token, const FxWord *words) {
    for (const FxWord *word = words; word && word->name; word++) {
        if (!parser_is_word(token, word->name)) continue;
        token->kind = T_NAME;
        if (token->name->symbol && token->name->symbol->depth == p->depth) return;
        Variable *constant = NEW(p->c, Variable, 1);
        *constant = (Variable){.name = token->name,
                               .modifiers = MODIFIER_CONST,
                               .type = hlsl_scalar(p->c, BASE_INT),
                               .initializer = check_literal(p, token->place, BASE_INT, word->value)};
        parser_declare(p, token->name, token->place)->variable = constant;
    }
}

/* value = "<" expression ">" | list | expression. Only in brackets does a parameter's name come before a word's. */
static Expressions parse_value(Parser *p, const State *state, const FxOperation *operation) {
    static const FxWord truths[] = {{"TRUE", 1}, {"FALSE", 0}, {"NULL", 0}, {0}};
    bool is_number = fx_is_number(operation->type), bracketed = state->value->kind == '(' || state->value->kind == '<';
    Expressions parts = {0};
    parser_open_scope(p);
    for (Token *token = (Token *)state->value; is_number && token->kind != ';' && token->kind != T_END; token++) {
        if (!token->name || (bracketed && token->name->symbol)) continue;
        declare_word(p, token, operation->words);
        declare_word(p, token, truths);
    }
    p->at = state->value;
    if (!is_number && parser_is_word(p->at, "null")) ((Token *)p->at)->kind = T_NULL;
    if (p->at->kind == '{') {
        parse_list(p, &parts);
    } else {
        p->in_angles = parser_accept(p, '<');
        Expression *value = parse_expression(p);
        if (p->in_angles) parser_expect(p, '>');
        p->in_angles = false;
        ARENA_PUSH(&p->c->arena, parts, value);
    }
    if (p->at->kind != ';') parser_unexpected(p);
    parser_close_scope(p);
    return parts;
}

/* A name like "lights[2].colour", or null if the expression is no such part of a parameter. */
static const char *path_of(Parser *p, const Expression *part) {
    if (part->kind == EXPRESSION_VARIABLE)
        return part->variable->storage == STORAGE_UNIFORM ? part->variable->name->text : NULL;
    if (part->kind != EXPRESSION_MEMBER && part->kind != EXPRESSION_INDEX) return NULL;
    const Type *whole = part->operands[0]->type;
    const char *path = path_of(p, part->operands[0]);
    for (const Field *field = whole->fields; path && whole->field_count && field < whole->fields + whole->field_count;
         field++)
        if (field->offset == part->offset) return hlsl_format(p->c, "%s.%s", path, field->name->text);
    uint32_t index;
    if (!path || whole->kind != TYPE_ARRAY || !hlsl_evaluate(p->unit, part->operands[1], false, &index)) return NULL;
    if (index >= whole->length) hlsl_error(p->c, part->place, 3504, "array index out of bounds");
    return hlsl_format(p->c, "%s[%u]", path, index);
}

static void set_code(Parser *p, FxState *state, FxSource source, const Expression *value, const uint32_t *places) {
    FxObject code = effect_preshader(p->unit, value, places);
    state->source = source;
    state->code = code.data;
    state->code_size = code.size;
}

static void set_object(Parser *p, FxState *state, const FxOperation *operation, Expression *value) {
    static const char *const types[] = {[D3DXPT_TEXTURE] = "texture",
                                        [D3DXPT_SAMPLER] = "sampler",
                                        [D3DXPT_PIXELSHADER] = "PixelShader",
                                        [D3DXPT_VERTEXSHADER] = "VertexShader"};
    bool is_zero = value->kind == EXPRESSION_LITERAL && !value->bits;
    if (!is_zero) check_conversion(p, value->place, value->type, hlsl_object_named(p->c, types[operation->type]));
    state->value.type.type_class = D3DXPC_OBJECT;
    state->value.objects = NEW(p->c, FxObject, 1);
    if ((state->name = path_of(p, value)))
        state->source = FX_PARAMETER;
    else if (value->kind == EXPRESSION_INDEX && (state->name = path_of(p, value->operands[0])))
        set_code(p, state, FX_ELEMENT, value->operands[1], NULL);
    else if (value->kind == EXPRESSION_INDEX || value->kind == EXPRESSION_CONDITIONAL || value->kind == EXPRESSION_CALL)
        hlsl_error(p->c, value->place, 3000, "this state takes an object, a parameter, or an element of a parameter");
    else
        *state->value.objects = effect_object(p, value, operation->type);
}

static uint32_t pack_colour(const uint32_t *floats, uint32_t count) {
    static const uint8_t shifts[] = {16, 8, 0, 24};
    uint32_t colour = 0;
    for (uint32_t i = 0; i < count; i++) {
        float channel = float_of_bits(floats[i]);
        colour |= (uint32_t)((channel > 0 ? MIN(channel, 1) : 0) * 255 + 0.5f) << shifts[i];
    }
    return colour;
}

/* All the numbers given, as one array of `base`. */
static Expression *flatten(Parser *p, Place place, Expressions parts, Base base) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < parts.count; i++) count += parts.items[i]->type->components;
    if (!count || count > HLSL_MAX_ARRAY)
        hlsl_error(p->c, place, 3017, "a state takes from 1 to %d numbers", HLSL_MAX_ARRAY);
    return check_construct(p, place, hlsl_array(p->c, hlsl_scalar(p->c, base), (uint32_t)count, place), parts);
}

static bool sets_registers(const FxOperation *operation) {
    return operation->action == FX_SET_VERTEX_CONSTANT || operation->action == FX_SET_PIXEL_CONSTANT;
}

/* Where each of the numbers goes. In registers and in transforms, each vector, each element of an array and each column
 * of a matrix starts at a multiple of four. A list in braces is taken as it stands. */
static uint32_t *place_numbers(Compiler *c, const FxOperation *operation, Expressions parts, uint32_t count) {
    const Type *type = hlsl_innermost(parts.items[0]->type);
    bool by_columns = type->kind == TYPE_MATRIX;
    bool is_spread = parts.count == 1 && is_numeric(type) && operation->columns == 4 &&
                     (sets_registers(operation) || (by_columns && operation->action == FX_SET_TRANSFORM));

    uint32_t *places = NEW(c, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        places[i] = i;
        if (!is_spread) continue;
        uint32_t element = i / type->components, row = i % type->components / type->columns, column = i % type->columns;
        places[i] = by_columns ? 4 * (element * type->columns + column) + row : 4 * element + column;
    }
    return places;
}

/* One number fills a whole register or vector. */
static void set_constant_numbers(Compiler *c, FxValue *value, const FxOperation *operation, const uint32_t *numbers,
                                 const uint32_t *places, uint32_t count) {
    FxType *type = &value->type;
    type->rows = operation->action == FX_SET_TRANSFORM ? 4 : 1;
    type->columns = operation->columns;
    type->type_class = type->rows > 1 ? D3DXPC_MATRIX_ROWS : type->columns > 1 ? D3DXPC_VECTOR : D3DXPC_SCALAR;
    uint32_t registers = operation->rows ? operation->rows : places[count - 1] / type->columns + 1;
    if (sets_registers(operation) && registers > 1) type->elements = registers;

    uint32_t size = registers * type->columns;
    value->words = NEW(c, uint32_t, size);
    for (uint32_t i = 0; i < (count == 1 ? size : count); i++) {
        uint32_t number = numbers[count == 1 ? 0 : i], place = count == 1 ? i : places[i];
        if (place < size) value->words[place] = type->type == D3DXPT_BOOL ? number != 0 : number;
    }
}

/* As fxc does, this describes any result as a matrix with a column for each register. */
static void set_computed_numbers(Parser *p, FxState *state, const FxOperation *operation, const Expression *value,
                                 uint32_t *places) {
    uint32_t count = value->type->components;
    bool is_bools = sets_registers(operation) && operation->columns == 1;
    for (uint32_t i = 0; is_bools && i < count; i++) places[i] = 4 * i;

    FxType *type = &state->value.type;
    type->type = value->type->element->base == BASE_FLOAT ? D3DXPT_FLOAT
                 : value->type->element->base == BASE_INT ? D3DXPT_INT
                                                          : D3DXPT_BOOL;
    type->type_class = sets_registers(operation) ? D3DXPC_MATRIX_COLUMNS : D3DXPC_MATRIX_ROWS;
    type->columns = places[count - 1] / 4 + 1;
    type->rows = is_bools ? 1 : type->columns > 1 ? 4 : count;
    if (type->columns > 4) {
        type->elements = type->columns;
        type->columns = 1;
    }
    state->value.words = NEW(p->c, uint32_t, type->rows * type->columns * MAX(type->elements, 1));
    set_code(p, state, FX_EXPRESSION, value, places);
}

static void set_numbers(Parser *p, FxState *state, const FxOperation *operation, Place place, Expressions parts) {
    Base base = operation->type == D3DXPT_FLOAT ? BASE_FLOAT : operation->type == D3DXPT_INT ? BASE_INT : BASE_BOOL;
    Expression *value = flatten(p, place, parts, base);
    uint32_t count = value->type->components;
    bool is_vector_colour = operation->is_colour && (count == 3 || count == 4);
    if (is_vector_colour) value = flatten(p, place, parts, BASE_FLOAT);

    uint32_t *places = place_numbers(p->c, operation, parts, count), *numbers = NEW(p->c, uint32_t, count);
    if (hlsl_evaluate(p->unit, value, false, numbers)) {
        if (is_vector_colour) *numbers = pack_colour(numbers, count);
        set_constant_numbers(p->c, &state->value, operation, numbers, places, is_vector_colour ? 1 : count);
        return;
    }

    const Type *given = parts.items[0]->type;
    if (fx_takes_packed_colour(operation) && count == 1 && is_numeric(given) && !is_real(given->base))
        value = flatten(p, place, parts, BASE_INT);
    set_computed_numbers(p, state, operation, value, places);
}

FxState *effect_states(Parser *p, const States *states, bool in_sampler) {
    FxState *compiled = NEW(p->c, FxState, states->count);
    for (uint32_t i = 0; i < states->count; i++) {
        const State *state = &states->items[i];
        const FxOperation *operation = find_operation(p, state->name, in_sampler);
        Expressions parts = parse_value(p, state, operation);
        compiled[i] =
            (FxState){(uint32_t)(operation - fx_operations), state->index, .value.type.type = operation->type};
        if (fx_is_number(operation->type))
            set_numbers(p, &compiled[i], operation, state->value->place, parts);
        else if (parts.count == 1)
            set_object(p, &compiled[i], operation, parts.items[0]);
        else
            hlsl_error(p->c, state->value->place, 3017, "this state takes one object");
    }
    return compiled;
}
