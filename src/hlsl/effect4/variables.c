/* Writes an effect's constant buffers, objects and interfaces. */
#include "hlsl/effect4/effect4.h"

static bool is_interface(const Variable *variable) {
    return is_object(hlsl_innermost(variable->type), OBJECT_INTERFACE);
}

static bool is_own_object(const Variable *variable) {
    return hlsl_innermost(variable->type)->object && !is_interface(variable);
}

/* Adds a variable's name, type and semantic. */
static void add_heading(Effect4 *effect, const Variable *variable, uint32_t object_kind) {
    EFFECT4_ADD(effect, effect4_store_name(effect, variable->name));
    EFFECT4_ADD(effect, effect4_store_type(effect, variable, object_kind));
    EFFECT4_ADD(effect, effect4_store_name(effect, variable->semantic));
}

/* A variable's place in its buffer, as the shaders have it. */
typedef struct {
    const Variable *variable;
    uint32_t offset, flags;
} PlacedVariable;

static void add_buffer(Effect4 *effect, const BufferDeclaration *buffer, Fx4VariableCounts *counts) {
    HlslCompiler *c = effect->c;
    HlslLowering *l = effect->p->unit->lowering;
    ARRAY_OF(PlacedVariable) numbers = {0};
    uint32_t size = 0;
    for (size_t i = 0; i < buffer->variables.count; i++) {
        const Variable *variable = buffer->variables.items[i];
        if (hlsl_innermost(variable->type)->object && variable->buffer)
            hlsl_fatal(c, variable->location, 3506, "'%s': an effect's buffers hold only numbers",
                       variable->name->text);
        if (variable->modifiers & MODIFIER_SHARED)
            hlsl_fatal(c, variable->location, 3506, "'%s': share the buffer that holds it instead",
                       variable->name->text);

        bool is_explicit = variable->has_packoffset ||
                           (!variable->buffer && lower_bound_register(l, &variable->register_bindings, 'c').given);
        uint32_t offset = variable->type->has_numbers ? 4 * variable->resource_lvalue->storage->start : 0;
        ARENA_PUSH(&c->arena, numbers, (PlacedVariable){variable, offset, is_explicit ? FX4_EXPLICIT_OFFSET : 0});
        size = MAX(size, offset + 4 * hlsl_layout(c, variable->type, LAYOUT_CONSTANT_BUFFER)->size);
    }
    bool is_in_pool = counts == &effect->header.shared;
    if (!numbers.count && (is_in_pool || !(c->source->effect_flags & HLSL_EFFECT_EMPTY_BUFFERS))) return;

    ShaderRegister slot = lower_bound_register(l, &buffer->register_bindings, buffer->is_texture_buffer ? 't' : 'b');
    counts->buffers++;
    counts->numbers += (uint32_t)numbers.count;
    EFFECT4_ADD(effect, effect4_store_name(effect, buffer->name), ALIGN_UP(size, 16),
                (buffer->is_texture_buffer ? FX4_TEXTURE_BUFFER : 0) | (buffer->is_single ? FX4_SINGLE_BUFFER : 0),
                (uint32_t)numbers.count, slot.given ? slot.index : FX4_NO_INDEX);
    if (!is_in_pool) effect4_add_annotations(effect, &buffer->annotations);

    for (size_t i = 0; i < numbers.count; i++) {
        const PlacedVariable *number = &numbers.items[i];
        const Variable *variable = number->variable;
        const HlslType *inner = hlsl_innermost(variable->type), *base = inner;
        add_heading(effect, variable, 0);
        EFFECT4_ADD(effect, number->offset, is_in_pool ? 0 : effect4_store_initial_value(effect, variable),
                    number->flags);
        if (!is_in_pool) effect4_add_annotations(effect, &variable->annotations);

        while (base && !base->interface_count) base = base->parent;
        if (base) effect->header.class_instances += MAX(effect4_element_count(variable->type), 1);
    }
}

static void add_shaders(Effect4 *effect, const Variable *variable) {
    D3D_SHADER_VARIABLE_TYPE type = hlsl_innermost(variable->type)->object->reflected;
    const Expression **values = effect4_list_objects(effect, variable);
    uint32_t count = variable->type->components, kind = fx4_object_kind(type);
    Fx4Shader *shaders = NEW(effect->c, Fx4Shader, count);

    /* All elements are stored in the form that the most demanding one needs. */
    for (uint32_t i = 0; i < count; i++) {
        shaders[i] = effect4_shader(effect, values[i], type);
        if (kind < FX4_PIXEL_SHADER_5 && effect4_is_shader_5(&shaders[i]))
            kind = type == D3D_SVT_PIXELSHADER    ? FX4_PIXEL_SHADER_5
                   : type == D3D_SVT_VERTEXSHADER ? FX4_VERTEX_SHADER_5
                                                  : FX4_GEOMETRY_SHADER_5;
        if (kind < FX4_PIXEL_SHADER_5 && shaders[i].stream_count) kind = FX4_GEOMETRY_SHADER_WITH_OUTPUT;
    }

    add_heading(effect, variable, kind);
    EFFECT4_ADD(effect, FX4_NO_INDEX);
    for (uint32_t i = 0; i < count; i++) effect4_add(effect, (const uint32_t *)&shaders[i], fx4_shader_words(kind));
}

static void add_state_objects(Effect4 *effect, const Variable *variable, D3D_SHADER_VARIABLE_TYPE type) {
    const Expression **values = effect4_list_objects(effect, variable);
    for (uint32_t i = 0; i < variable->type->components; i++) {
        const Expression *value = values[i] ? effect_initial_object(values[i]) : NULL;
        effect4_add_states(effect, value && value->kind == EXPRESSION_STATES ? value->states : &(StateAssignments){0},
                           type, NULL);
    }
}

/* Returns the header's count of a type's objects. */
static uint32_t *count_of(Fx4Header *header, const ObjectClass *object) {
    switch (object->kind) {
    case OBJECT_SAMPLER: return &header->samplers;
    case OBJECT_SRV: return &header->shader_resources;
    case OBJECT_UAV: return &header->unordered_access_views;
    case OBJECT_STRING: return &header->strings;
    case OBJECT_SHADER: return &header->shaders;
    default: break;
    }
    switch (object->reflected) {
    case D3D_SVT_BLEND: return &header->blend_states;
    case D3D_SVT_DEPTHSTENCIL: return &header->depth_stencil_states;
    case D3D_SVT_RASTERIZER: return &header->rasterizer_states;
    case D3D_SVT_RENDERTARGETVIEW: return &header->render_target_views;
    default: return &header->depth_stencil_views;
    }
}

static void add_object(Effect4 *effect, const Variable *variable, Fx4VariableCounts *counts) {
    const ObjectClass *object = hlsl_innermost(variable->type)->object;
    bool is_in_pool = counts == &effect->header.shared;
    counts->objects++;
    if (object->kind == OBJECT_SHADER && !is_in_pool) {
        add_shaders(effect, variable);
    } else {
        add_heading(effect, variable, 0);
        EFFECT4_ADD(effect, FX4_NO_INDEX);
    }
    if (is_in_pool) return;

    D3D_SHADER_VARIABLE_TYPE type = object->kind == OBJECT_SAMPLER ? D3D_SVT_SAMPLER : object->reflected;
    if (type == D3D_SVT_SAMPLER || type == D3D_SVT_BLEND || type == D3D_SVT_DEPTHSTENCIL || type == D3D_SVT_RASTERIZER)
        add_state_objects(effect, variable, type);
    if (type == D3D_SVT_STRING) effect4_add_strings(effect, variable);
    *count_of(&effect->header, object) += variable->type->components;
    effect4_add_annotations(effect, &variable->annotations);
}

static void add_interface(Effect4 *effect, const Variable *variable) {
    uint32_t count = variable->type->components;
    effect->header.interfaces++;
    effect->header.interface_elements += count;
    EFFECT4_ADD(effect, effect4_store_name(effect, variable->name));
    EFFECT4_ADD(effect, effect4_store_type(effect, variable, 0));
    EFFECT4_ADD(
        effect,
        variable->initializer ? effect4_store_instances(effect, effect4_list_objects(effect, variable), count) : 0, 0);
    effect4_add_annotations(effect, &variable->annotations);
}

/* Adds the effect's own buffers and objects, or those of its pool. */
static void add_buffers_and_objects(Effect4 *effect, bool of_pool) {
    const TranslationUnit *unit = effect->p->unit;
    Fx4VariableCounts *counts = of_pool ? &effect->header.shared : &effect->header.own;
    BufferDeclaration globals = {.name = hlsl_intern_string(effect->c, "$Globals")};
    for (size_t i = 0; i < unit->globals.count && !of_pool; i++) {
        Variable *variable = unit->globals.items[i];
        if (variable->storage_class == STORAGE_UNIFORM && !variable->buffer && !hlsl_innermost(variable->type)->object)
            ARENA_PUSH(&effect->c->arena, globals.variables, variable);
    }

    effect4_begin_lowering(effect);
    add_buffer(effect, &globals, counts);
    for (size_t i = 0; i < unit->buffers.count; i++)
        if ((effect->is_child && unit->buffers.items[i]->is_shared) == of_pool)
            add_buffer(effect, unit->buffers.items[i], counts);

    for (size_t i = 0; i < unit->globals.count; i++) {
        const Variable *variable = unit->globals.items[i];
        if (variable->storage_class == STORAGE_UNIFORM && is_own_object(variable) &&
            (effect->is_child && variable->modifiers & MODIFIER_SHARED) == of_pool)
            add_object(effect, variable, counts);
    }
}

void effect4_add_variables(Effect4 *effect) {
    add_buffers_and_objects(effect, false);
    if (effect->is_child) add_buffers_and_objects(effect, true);

    const Variables *globals = &effect->p->unit->globals;
    for (size_t i = 0; i < globals->count; i++)
        if (globals->items[i]->storage_class == STORAGE_UNIFORM && is_interface(globals->items[i]))
            add_interface(effect, globals->items[i]);
}
