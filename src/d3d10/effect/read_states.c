/* Reads the assignments of state objects and passes. */
#include "d3d10/effect/reader.h"

/* An assignment in the binary. */
typedef struct {
    const Fx4State *state;
    uint32_t index;
    Fx4Source source;
    uint32_t offset;
} StoredAssignment;

static StoredAssignment read_stored(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE block) {
    uint32_t number = fx4_next(&reader->binary);
    const Fx4State *state = &fx4_states[MIN(number, FX4_STATE_COUNT - 1)];
    if (number >= FX4_STATE_COUNT || !*state->name || state->is_new_in_5_0 || state->block != block)
        reader_fail(reader, "state %u is unknown, or stands in the wrong kind of block", number);

    StoredAssignment stored = {.state = state, .index = fx4_next(&reader->binary)};
    stored.source = fx4_next(&reader->binary);
    stored.offset = fx4_next(&reader->binary);
    if (stored.index >= MAX(state->indices, 1u)) reader_fail(reader, "%s has no index %u", state->name, stored.index);
    return stored;
}

static EffectExpression *read_expression(EffectReader *reader, uint32_t offset) {
    uint32_t size;
    const uint8_t *bytes = reader_block(reader, offset, &size);
    EffectExpression *expression = READER_NEW(reader, EffectExpression, 1);
    const char *problem = fx4_expression_read(bytes, size, &reader->effect->arena, &expression->expression);
    if (problem) reader_fail(reader, "%s", problem);

    const ConstantTable *table = &expression->expression.variables;
    expression->variables = READER_NEW(reader, const EffectVariable *, table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        expression->variables[i] = reader_variable(reader, table->constants[i].name);
        if (!expression->variables[i]->buffer) reader_fail(reader, "an expression reads an object");
    }
    return expression;
}

/* Reads a source that is a variable, an element of one, or an expression. */
static EffectSource read_source(EffectReader *reader, StoredAssignment stored) {
    if (stored.source == FX4_EXPRESSION) return (EffectSource){.expression = read_expression(reader, stored.offset)};
    if (stored.source == FX4_VARIABLE)
        return (EffectSource){.variable = reader_variable(reader, reader_name(reader, stored.offset))};
    if (stored.source < FX4_CONSTANT_INDEX || stored.source > FX4_EXPRESSION_INDEX)
        reader_fail(reader, "%s has an unknown kind of value", stored.state->name);

    EffectSource source = {.variable =
                               reader_variable(reader, reader_name(reader, fx4_word(&reader->binary, stored.offset)))};
    uint32_t index = fx4_word(&reader->binary, (uint64_t)stored.offset + sizeof index);
    uint32_t words_per_element = source.variable->type->desc.Stride / sizeof(uint32_t);
    if (stored.source == FX4_CONSTANT_INDEX) source.index = index / MAX(words_per_element, 1);
    if (stored.source == FX4_EXPRESSION_INDEX) source.expression = read_expression(reader, index);
    if (stored.source == FX4_VARIABLE_INDEX)
        source.index_variable = reader_variable(reader, reader_name(reader, index));

    if (source.index >= effect_element_count(source.variable->type) ||
        (source.index_variable && !source.index_variable->type->desc.Columns))
        reader_fail(reader, "%s has a bad index", stored.state->name);
    return source;
}

/* Writes a constant into `description`, or adds to `assignments` a number that depends on variables. */
static void read_number(EffectReader *reader, StoredAssignment stored, void *description,
                        EffectAssignments *assignments) {
    const Fx4State *state = stored.state;
    uint32_t count = MAX(state->columns, 1);
    uint8_t *destination = (uint8_t *)description + effect_state_offset(state, stored.index);
    if (stored.source != FX4_CONSTANT) {
        EffectSource source = read_source(reader, stored);
        const EffectType *type = source.variable ? source.variable->type : NULL;
        if (type && (type->desc.Rows != 1 || type->kind == KIND_MATRIX || type->desc.Columns < count))
            reader_fail(reader, "%s is given a variable of another type", state->name);
        READER_PUSH(reader, *assignments, (EffectAssignment){state, destination, source});
        return;
    }

    if (fx4_word(&reader->binary, stored.offset) != count)
        reader_fail(reader, "%s takes %u numbers", state->name, count);
    for (uint64_t i = 0, at = (uint64_t)stored.offset + sizeof count; i < count; i++, at += 2 * sizeof count)
        effect_write_number(state, destination + i * sizeof count, fx4_word(&reader->binary, at + sizeof count),
                            reader_scalar_type(reader, fx4_word(&reader->binary, at)));
}

/* The only constant that an object can be is NULL. */
static EffectSource read_object(EffectReader *reader, StoredAssignment stored) {
    D3D_SHADER_VARIABLE_TYPE wanted = stored.state->type;
    bool is_shader = stored.state >= &fx4_states[FX4_VERTEX_SHADER] && stored.state <= &fx4_states[FX4_GEOMETRY_SHADER];
    if (stored.source == FX4_CONSTANT)
        return (EffectSource){.variable = is_shader ? reader_null_shader(reader, wanted) : NULL};
    if (stored.source == FX4_INLINE_SHADER && is_shader)
        return (EffectSource){.variable = reader_inline_shader(reader, wanted, stored.offset)};

    EffectSource source = read_source(reader, stored);
    const EffectType *type = source.variable ? source.variable->type : &effect_null_type;
    if (wanted == D3D_SVT_TEXTURE ? type->kind != KIND_RESOURCE : type->desc.Type != wanted)
        reader_fail(reader, "%s is given a value of another type", stored.state->name);
    return source;
}

void reader_read_state(EffectReader *reader, EffectState *state, D3D_SHADER_VARIABLE_TYPE type) {
    for (uint32_t count = fx4_next(&reader->binary); count; count--) {
        StoredAssignment stored = read_stored(reader, type);
        if (stored.state->type == D3D_SVT_TEXTURE)
            state->texture_source = read_object(reader, stored);
        else
            read_number(reader, stored, &state->desc, &state->assignments);
    }
}

void reader_read_pass(EffectReader *reader, EffectPass *pass) {
    uint32_t count = fx4_next(&reader->binary);
    pass->annotations = reader_read_annotations(reader);
    for (; count; count--) {
        StoredAssignment stored = read_stored(reader, D3D_SVT_VOID);
        size_t number = (size_t)(stored.state - fx4_states);
        if (number >= FX4_PASS_OBJECTS) {
            read_number(reader, stored, &pass->numbers, &pass->assignments);
            continue;
        }

        EffectSource *source = &pass->objects[number];
        if (number == FX4_RENDER_TARGET_VIEW) {
            if (!pass->targets) pass->targets = READER_NEW(reader, EffectSource, stored.state->indices);
            pass->target_count = MAX(pass->target_count, stored.index + 1);
            source = &pass->targets[stored.index];
        }
        *source = read_object(reader, stored);
        pass->sets |= 1u << number;
    }
}
