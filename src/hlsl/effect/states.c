/* Compiles the state assignments of an effect's passes and samplers. A state's value becomes a constant, a reference to
 * a parameter, or a preshader. */
#include "hlsl/effect/effect.h"

static const FxOperation *find_operation(HlslParser *p, const Token *name, bool in_sampler) {
    for (const FxOperation *operation = fx_operations; operation < fx_operations + FX_OPERATION_COUNT; operation++) {
        if (!parser_is_word(name, operation->name)) continue;
        if (!in_sampler || operation->action == FX_SET_TEXTURE || operation->action == FX_SET_SAMPLER_STATE)
            return operation;
    }
    hlsl_fatal(p->c, name->location, 3000, "'%s' is not a state of a %s", name->name->text,
               in_sampler ? "sampler" : "pass");
}

/* Returns the path by which D3DX finds a part of a parameter, such as "lights[2].colour", or null if the expression is
 * no such part. */
static const char *path_of(HlslParser *p, const Expression *part) {
    if (part->kind == EXPRESSION_VARIABLE)
        return part->variable->storage_class == STORAGE_UNIFORM ? part->variable->name->text : NULL;
    if (part->kind != EXPRESSION_MEMBER && part->kind != EXPRESSION_INDEX) return NULL;
    const HlslType *whole = expression_whole(part)->type;

    const char *path = path_of(p, expression_whole(part));
    for (const StructField *field = whole->fields;
         path && whole->field_count && field < whole->fields + whole->field_count; field++)
        if (field->offset == part->offset) return hlsl_format(p->c, "%s.%s", path, field->name->text);

    uint32_t index;
    if (!path || whole->kind != TYPE_ARRAY || !hlsl_evaluate(p->unit, expression_subscript(part), false, &index))
        return NULL;
    if (index >= whole->length) hlsl_fatal(p->c, part->location, 3504, "array index out of bounds");
    return hlsl_format(p->c, "%s[%u]", path, index);
}

static void set_code(HlslParser *p, FxState *state, FxSource source, const Expression *value, const uint32_t *offsets) {
    FxObject code = effect_preshader(p->unit, value, offsets);
    state->source = source;
    state->code = code.data;
    state->code_size = code.size;
}

static void set_object(HlslParser *p, FxState *state, const FxOperation *operation, Expression *value) {
    static const char *const types[] = {[D3DXPT_TEXTURE] = "texture",
                                        [D3DXPT_SAMPLER] = "sampler",
                                        [D3DXPT_PIXELSHADER] = "PixelShader",
                                        [D3DXPT_VERTEXSHADER] = "VertexShader"};
    bool is_zero = value->kind == EXPRESSION_LITERAL && !value->bits;
    if (!is_zero) check_conversion(p, value->location, value->type, hlsl_object_named(p->c, types[operation->type]));

    state->value.type.type_class = D3DXPC_OBJECT;
    state->value.objects = NEW(p->c, FxObject, 1);
    if ((state->name = path_of(p, value)))
        state->source = FX_PARAMETER;
    else if (value->kind == EXPRESSION_INDEX && (state->name = path_of(p, expression_whole(value))))
        set_code(p, state, FX_ELEMENT, expression_subscript(value), NULL);
    else if (value->kind == EXPRESSION_INDEX || value->kind == EXPRESSION_CONDITIONAL || value->kind == EXPRESSION_CALL)
        hlsl_fatal(p->c, value->location, 3000,
                   "this state takes an object, a parameter, or an element of a parameter");
    else
        *state->value.objects = effect_object(p, value, operation->type);
}

/* Packs red, green, blue and perhaps alpha into a D3DCOLOR. */
static uint32_t pack_colour(const uint32_t *floats, uint32_t count) {
    static const uint8_t shifts[] = {16, 8, 0, 24};
    uint32_t colour = 0;
    for (uint32_t i = 0; i < count; i++) {
        float channel = float_of_bits(floats[i]);
        colour |= (uint32_t)((channel > 0 ? MIN(channel, 1) : 0) * 255 + 0.5f) << shifts[i];
    }
    return colour;
}

/* Joins the components of all the parts into one array of `base`. */
static Expression *flatten(HlslParser *p, SourceLocation location, Expressions parts, BaseType base) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < parts.count; i++) count += parts.items[i]->type->components;
    if (!count || count > HLSL_MAX_ARRAY)
        hlsl_fatal(p->c, location, 3017, "a state takes from 1 to %d numbers", HLSL_MAX_ARRAY);
    return check_construct(p, location, hlsl_array_type(p->c, hlsl_scalar_type(p->c, base), (uint32_t)count, location),
                           parts);
}

static bool sets_registers(const FxOperation *operation) {
    return operation->action == FX_SET_VERTEX_CONSTANT || operation->action == FX_SET_PIXEL_CONSTANT;
}

/* Returns the offset of each number in the state's value. In shader constants and in transforms, each vector, array
 * element and matrix column starts at a multiple of four. A list in braces is not padded. */
static uint32_t *lay_out_numbers(HlslCompiler *c, const FxOperation *operation, Expressions parts, uint32_t count) {
    const HlslType *type = hlsl_innermost(parts.items[0]->type);
    bool by_columns = type->kind == TYPE_MATRIX;
    bool is_spread = parts.count == 1 && is_numeric(type) && operation->columns == 4 &&
                     (sets_registers(operation) || (by_columns && operation->action == FX_SET_TRANSFORM));

    uint32_t *offsets = NEW(c, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = i;
        if (!is_spread) continue;
        uint32_t element = i / type->components, row = i % type->components / type->columns, column = i % type->columns;
        offsets[i] = by_columns ? 4 * (element * type->columns + column) + row : 4 * element + column;
    }
    return offsets;
}

/* Sets a state's constant value. A single number is replicated to the whole value. */
static void set_constant_numbers(HlslCompiler *c, FxValue *value, const FxOperation *operation, const uint32_t *numbers,
                                 const uint32_t *offsets, uint32_t count) {
    FxType *type = &value->type;
    type->rows = operation->action == FX_SET_TRANSFORM ? 4 : 1;
    type->columns = operation->columns;
    type->type_class = type->rows > 1 ? D3DXPC_MATRIX_ROWS : type->columns > 1 ? D3DXPC_VECTOR : D3DXPC_SCALAR;
    uint32_t registers = operation->rows ? operation->rows : offsets[count - 1] / type->columns + 1;
    if (sets_registers(operation) && registers > 1) type->elements = registers;

    uint32_t size = registers * type->columns;
    value->words = NEW(c, uint32_t, size);
    for (uint32_t i = 0; i < (count == 1 ? size : count); i++) {
        uint32_t number = numbers[count == 1 ? 0 : i], offset = count == 1 ? i : offsets[i];
        if (offset < size) value->words[offset] = type->type == D3DXPT_BOOL ? number != 0 : number;
    }
}

/* Sets a state's value to a preshader. Like fxc, this describes any result as a matrix with a column for each
 * register. */
static void set_computed_numbers(HlslParser *p, FxState *state, const FxOperation *operation, const Expression *value,
                                 uint32_t *offsets) {
    uint32_t count = value->type->components;
    bool is_bools = sets_registers(operation) && operation->columns == 1;
    for (uint32_t i = 0; is_bools && i < count; i++) offsets[i] = 4 * i;

    FxType *type = &state->value.type;
    type->type = value->type->element->base == BASE_FLOAT ? D3DXPT_FLOAT
                 : value->type->element->base == BASE_INT ? D3DXPT_INT
                                                          : D3DXPT_BOOL;
    type->type_class = sets_registers(operation) ? D3DXPC_MATRIX_COLUMNS : D3DXPC_MATRIX_ROWS;
    type->columns = offsets[count - 1] / 4 + 1;
    type->rows = is_bools ? 1 : type->columns > 1 ? 4 : count;
    if (type->columns > 4) {
        type->elements = type->columns;
        type->columns = 1;
    }
    state->value.words = NEW(p->c, uint32_t, type->rows * type->columns * MAX(type->elements, 1));
    set_code(p, state, FX_EXPRESSION, value, offsets);
}

static void set_numbers(HlslParser *p, FxState *state, const FxOperation *operation, SourceLocation location,
                        Expressions parts) {
    BaseType base = operation->type == D3DXPT_FLOAT ? BASE_FLOAT : operation->type == D3DXPT_INT ? BASE_INT : BASE_BOOL;
    Expression *value = flatten(p, location, parts, base);
    uint32_t count = value->type->components;
    bool is_vector_colour = operation->is_colour && (count == 3 || count == 4);
    if (is_vector_colour) value = flatten(p, location, parts, BASE_FLOAT);

    uint32_t *offsets = lay_out_numbers(p->c, operation, parts, count), *numbers = NEW(p->c, uint32_t, count);
    if (hlsl_evaluate(p->unit, value, false, numbers)) {
        if (is_vector_colour) *numbers = pack_colour(numbers, count);
        set_constant_numbers(p->c, &state->value, operation, numbers, offsets, is_vector_colour ? 1 : count);
        return;
    }

    const HlslType *given = parts.items[0]->type;
    if (fx_takes_packed_colour(operation) && count == 1 && is_numeric(given) && !is_floating(given->base))
        value = flatten(p, location, parts, BASE_INT);
    set_computed_numbers(p, state, operation, value, offsets);
}

FxState *effect_states(HlslParser *p, const StateAssignments *states, bool in_sampler) {
    FxState *compiled = NEW(p->c, FxState, states->count);
    for (uint32_t i = 0; i < states->count; i++) {
        const StateAssignment *state = &states->items[i];
        const FxOperation *operation = find_operation(p, state->name, in_sampler);
        Expressions parts = effect_parse_value(p, state, fx_is_number(operation->type), operation->words);
        compiled[i] =
            (FxState){(uint32_t)(operation - fx_operations), state->index, .value.type.type = operation->type};
        if (fx_is_number(operation->type))
            set_numbers(p, &compiled[i], operation, state->value->location, parts);
        else if (parts.count == 1)
            set_object(p, &compiled[i], operation, parts.items[0]);
        else
            hlsl_fatal(p->c, state->value->location, 3017, "this state takes one object");
    }
    return compiled;
}
