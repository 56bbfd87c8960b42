/* Constant buffer layout: gives each uniform its offset in a cbuffer, a tbuffer, $Globals or $Params, and builds the
 * buffer's description for reflection. A variable goes where its packoffset or register(c#) says, or else at the next
 * offset that the packing rules in hlsl/layout.c allow.
 *
 * Below shader model 4 all uniforms are in one buffer, each vector in a register of its own. The code generator then
 * assigns constant registers to those that are used. */
#include "hlsl/lower/lower.h"
#include <stdlib.h>

enum { MAX_BUFFER_WORDS = 1 << 24 };

/* Returns the variable's initial value as it would lie in the buffer, or null if it has none. */
static const void *initial_words(HlslLowering *l, const Variable *variable, const uint32_t *words, uint32_t size) {
    /* Microsoft's D3DX may refuse an effect whose constant tables have an array without an initial value, so there
     * anything larger than a register gets zeros. */
    if (!variable->initial)
        return l->unit->is_effect && !l->has_integers && size > 4 ? NEW(l->c, uint32_t, ALIGN_UP(size, 4)) : NULL;

    const uint8_t *bases = hlsl_base_types(l->c, variable->type);
    uint32_t *initial = NEW(l->c, uint32_t, ALIGN_UP(size, 4));
    for (uint32_t i = 0; i < variable->type->components; i++) {
        uint32_t bits = variable->initial[i];
        if (bases[i] == BASE_OBJECT) continue;
        if (!l->has_integers && !is_floating(bases[i]))
            bits = bits_of_float(bases[i] == BASE_BOOL   ? (float)(bits != 0)
                                 : is_unsigned(bases[i]) ? (float)bits
                                                         : (float)(int32_t)bits);
        initial[words[i]] = bits;
        if (lower_is_double(l, bases[i]))
            memcpy(&initial[words[i]], &(double){(double)float_of_bits(bits)}, sizeof(double));
    }
    return initial;
}

/* Puts the variable at the offset `word` in the buffer with the id `buffer`, and describes it for reflection. */
static ShaderVariable lay_out_variable(HlslLowering *l, Variable *variable, uint32_t buffer, uint32_t word,
                                       LayoutRule rule) {
    uint32_t size = hlsl_layout(l->c, variable->type, rule)->size;
    HlslStorage *storage = variable->resource_lvalue->storage;
    lower_count_steps(l, variable->type->components);
    if (word > MAX_BUFFER_WORDS)
        hlsl_fatal(l->c, variable->location, 3079, "a buffer may have %d MB", MAX_BUFFER_WORDS >> 18);

    storage->id = buffer;
    storage->start = word;
    storage->words = hlsl_word_offsets(l->c, variable->type, rule);
    const RegisterBindings *register_bindings = &variable->register_bindings;
    return (ShaderVariable){.name = lower_reflected_name(l, variable),
                            .type = hlsl_reflect(l->c, variable->type, rule),
                            .offset = 4 * word,
                            .size = 4 * size,
                            .initial = initial_words(l, variable, storage->words, size),
                            .float_register = lower_bound_register(l, register_bindings, 'c'),
                            .int_register = lower_bound_register(l, register_bindings, 'i'),
                            .bool_register = lower_bound_register(l, register_bindings, 'b')};
}

/* Returns the offset in words that the source gives a variable, if it gives one: by packoffset inside a cbuffer, or by
 * register(c#) outside. */
static ShaderRegister explicit_offset(HlslLowering *l, const Variable *variable) {
    if (!l->has_integers || variable->is_parameter) return (ShaderRegister){0};
    if (!variable->buffer) {
        ShaderRegister given = lower_bound_register(l, &variable->register_bindings, 'c');
        return (ShaderRegister){.given = given.given, .index = 4 * given.index};
    }

    uint32_t word = variable->packoffset_word;
    if (hlsl_align(l->c, NULL, variable->type, LAYOUT_CONSTANT_BUFFER, word) != word ||
        (word % 4 && variable->type->kind == TYPE_MATRIX))
        hlsl_fatal(l->c, variable->location, 3530, "'%s': this packoffset is not aligned for the type",
                   variable->name->text);
    return (ShaderRegister){.given = variable->has_packoffset, .index = word};
}

static int by_offset(const void *a, const void *b) {
    uint32_t first = ((const ShaderVariable *)a)->offset, second = ((const ShaderVariable *)b)->offset;
    return (first > second) - (first < second);
}

static void check_overlaps(HlslLowering *l, const ShaderResource *buffer, SourceLocation location) {
    for (const ShaderVariable *at = buffer->variables; at + 1 < buffer->variables + buffer->variable_count; at++)
        if (at->offset + at->size > at[1].offset)
            hlsl_fatal(l->c, location, 4019, "'%s' and '%s' overlap in '%s'", at->name, at[1].name, buffer->name);
}

/* Tells whether a variable has a packoffset, or an s, t or u register binding. Either all of a cbuffer's members must
 * have one of those, or none. */
static bool has_explicit_binding(const HlslLowering *l, const Variable *variable) {
    const RegisterBindings *bindings = &variable->register_bindings;
    return variable->has_packoffset || lower_bound_register(l, bindings, 's').given ||
           lower_bound_register(l, bindings, 't').given || lower_bound_register(l, bindings, 'u').given;
}

static void check_packoffsets(HlslLowering *l, const BufferDeclaration *buffer) {
    uint32_t count = 0;
    for (uint32_t i = 0; l->has_integers && i < buffer->variables.count; i++)
        count += buffer->variables.items[i]->buffer && has_explicit_binding(l, buffer->variables.items[i]);
    if (count && count != buffer->variables.count)
        hlsl_fatal(l->c, buffer->location, 3530,
                   "cannot mix packoffset elements with nonpackoffset elements in a cbuffer");
}

/* Turns the buffer of a ConstantBuffer<T> whose variable is an array into an array of buffers, each with one element.
 */
static void split_into_elements(HlslLowering *l, const Variable *variable, ShaderResource *shader) {
    const HlslType *inner = hlsl_innermost(variable->type);
    shader->variables->type = hlsl_reflect(l->c, inner, LAYOUT_CONSTANT_BUFFER);
    shader->variables->size = 4 * hlsl_layout(l->c, inner, LAYOUT_CONSTANT_BUFFER)->size;
    shader->size = ALIGN_UP(shader->variables->size, 16);
    shader->count = variable->type->components / inner->components;
    shader->is_unbounded = variable->type->is_unbounded;
    variable->resource_lvalue->storage->element_words = shader->size / 4;
}

/* Lays out a buffer's variables, and adds the buffer to the shader's resources. */
void lower_declare_constant_buffer(HlslLowering *l, const BufferDeclaration *buffer) {
    ShaderResource shader = {
        .name = buffer->name->text,
        .kind = buffer->is_texture_buffer ? D3D_SIT_TBUFFER : D3D_SIT_CBUFFER,
        .slot = lower_bound_register(l, &buffer->register_bindings, buffer->is_texture_buffer ? 't' : 'b'),
        .variables = NEW(l->c, ShaderVariable, buffer->variables.count)};

    if (shader.slot.is_missing && !lower_bound_register(l, &buffer->register_bindings, 'c').given)
        hlsl_fatal(l->c, buffer->location, 3530, "invalid register specification, expected '%c' binding",
                   buffer->is_texture_buffer ? 't' : 'b');

    /* The first round lays out the variables that have an offset or a register. The second packs the others after them.
     */
    uint32_t id = l->next_id + 1, end = 0;
    bool is_used = false;
    const HlslType *previous = NULL;
    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0, order = 0; i < buffer->variables.count; i++) {
            Variable *variable = buffer->variables.items[i];
            ShaderRegister offset = explicit_offset(l, variable);
            order += variable->type->has_numbers;
            bool is_explicit = offset.given || (!variable->type->has_numbers && has_explicit_binding(l, variable));
            if (is_explicit != (round == 0)) continue;

            LayoutRule rule = !l->has_integers ? LAYOUT_REGISTERS
                              : offset.given   ? LAYOUT_PACKOFFSET
                                               : LAYOUT_CONSTANT_BUFFER;
            uint32_t word = offset.given ? offset.index : (end = hlsl_align(l->c, previous, variable->type, rule, end));
            if (!variable->type->has_numbers) continue;

            ShaderVariable *member = &shader.variables[shader.variable_count++];
            *member = lay_out_variable(l, variable, id, word, rule);
            member->order = variable->buffer ? order - 1 : shader.variable_count - 1;
            previous = variable->type;
            end = MAX(end, word + member->size / 4);
            is_used |= variable->is_used;
        }
    }

    qsort(shader.variables, shader.variable_count, sizeof *shader.variables, by_offset);
    if (is_used) check_overlaps(l, &shader, buffer->location);
    check_packoffsets(l, buffer);
    shader.size = 4 * ALIGN_UP(end, 4);
    if (buffer->is_template && shader.variable_count && buffer->variables.items[0]->type->kind == TYPE_ARRAY)
        split_into_elements(l, buffer->variables.items[0], &shader);
    if (shader.variable_count || shader.slot.given) lower_add_resource(l, shader, NULL, buffer->location);
}

bool lower_is_one_uniform(HlslLowering *l, uint32_t buffer, uint32_t first, uint32_t last) {
    const ShaderVariable *variable = shader_variable_at(&lower_resource(l, buffer)->shader, first);
    return variable && 4 * last < variable->offset + variable->size;
}
