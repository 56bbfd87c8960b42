/* Reads an effect's buffers, objects and annotations, and checks a child's shared ones against its pool. */
#include "d3d10/effect/reader.h"

/* Reads a name and a type. */
static void begin_variable(EffectReader *reader, EffectVariable *variable) {
    variable->name = reader_name(reader, fx4_next(&reader->binary));
    variable->type = reader_type(reader, fx4_next(&reader->binary));
    variable->vtable = effect_variable_methods(variable->type->kind);
    variable->flags = reader->effect->is_pool ? D3D10_EFFECT_VARIABLE_POOLED : 0;
}

static void set_bind_point(EffectVariable *variable, uint32_t bind_point) {
    if (bind_point == FX4_NO_INDEX) return;
    variable->flags |= D3D10_EFFECT_VARIABLE_EXPLICIT_BIND_POINT;
    variable->bind_point = bind_point;
}

/* Strings are copied, since they outlive Optimize. */
static void read_strings(EffectReader *reader, EffectVariable *variable) {
    variable->room = reader_count(reader, effect_element_count(variable->type));
    variable->strings = READER_NEW(reader, const char *, variable->room);
    for (uint32_t i = 0; i < variable->room; i++) {
        const char *string = reader_string(reader, fx4_next(&reader->binary));
        variable->strings[i] = arena_string(&reader->effect->arena, string, strlen(string));
    }
}

static void allocate_numbers(EffectReader *reader, EffectVariable *variable) {
    variable->room = variable->type->desc.UnpackedSize;
    variable->numbers = READER_NEW(reader, uint8_t, variable->room);
}

EffectAnnotations reader_read_annotations(EffectReader *reader) {
    EffectAnnotations annotations = {.count = reader_count(reader, fx4_next(&reader->binary))};
    if (annotations.count) annotations.items = READER_NEW(reader, EffectVariable, annotations.count);
    for (uint32_t i = 0; i < annotations.count; i++) {
        EffectVariable *annotation = &annotations.items[i];
        begin_variable(reader, annotation);
        annotation->flags |= D3D10_EFFECT_VARIABLE_ANNOTATION;
        reader_add_name(reader, annotations.items, BY_NAME, annotation->name, annotation);
        if (annotation->type->kind == KIND_STRING) {
            read_strings(reader, annotation);
        } else if (effect_has_numbers(annotation->type)) {
            allocate_numbers(reader, annotation);
            reader_unpack(reader, annotation->type, fx4_next(&reader->binary), annotation->numbers);
        } else {
            reader_fail(reader, "an annotation holds neither numbers nor strings");
        }
    }
    return annotations;
}

/* Reads a global variable's annotations, which end it, and lists the variable. */
static void end_variable(EffectReader *reader, EffectVariable *variable) {
    Effect *effect = reader->effect;
    variable->annotations = reader_read_annotations(reader);
    READER_PUSH(reader, effect->variables, variable);
    reader_add_name(reader, &effect->variables, BY_NAME, variable->name, variable);
    reader_add_name(reader, &effect->variables, BY_SEMANTIC, variable->semantic, variable);
}

static void read_number(EffectReader *reader, EffectBuffer *buffer, EffectVariable *variable) {
    begin_variable(reader, variable);
    variable->semantic = reader_name(reader, fx4_next(&reader->binary));
    variable->offset = fx4_next(&reader->binary);
    reader_add_member(reader, buffer->variable.type,
                      (EffectMember){variable->name, variable->semantic, variable->offset, variable->type});

    variable->buffer = buffer;
    variable->numbers = buffer->variable.numbers + variable->offset;
    variable->room = buffer->variable.room - variable->offset;
    reader_unpack(reader, variable->type, fx4_next(&reader->binary), variable->numbers);
    if (fx4_next(&reader->binary) & FX4_EXPLICIT_OFFSET) set_bind_point(variable, variable->offset);
    end_variable(reader, variable);
}

/* A buffer is a variable too, whose members are its global variables. */
static void read_buffer(EffectReader *reader) {
    Effect *effect = reader->effect;
    EffectBuffer *buffer = READER_NEW(reader, EffectBuffer, 1);
    EffectVariable *whole = &buffer->variable;
    whole->vtable = effect_variable_methods(KIND_BUFFER);
    whole->buffer = buffer;
    whole->flags = effect->is_pool ? D3D10_EFFECT_VARIABLE_POOLED : 0;
    whole->name = reader_name(reader, fx4_next(&reader->binary));

    uint32_t size = fx4_next(&reader->binary);
    bool is_texture = fx4_next(&reader->binary) & FX4_TEXTURE_BUFFER;
    uint32_t count = reader_count(reader, fx4_next(&reader->binary));
    if (size > INT32_MAX) reader_fail(reader, "a buffer is too large");
    whole->type =
        reader_object_type(reader, is_texture ? "tbuffer" : "cbuffer", is_texture ? D3D_SVT_TBUFFER : D3D_SVT_CBUFFER);
    whole->type->desc.UnpackedSize = whole->type->desc.Stride = ALIGN_UP(size, 16);
    whole->type->members = READER_NEW(reader, EffectMember, MAX(count, 1));
    allocate_numbers(reader, whole);
    set_bind_point(whole, fx4_next(&reader->binary));
    whole->annotations = reader_read_annotations(reader);

    EffectVariable *variables = READER_NEW(reader, EffectVariable, count);
    for (uint32_t i = 0; i < count; i++) read_number(reader, buffer, &variables[i]);
    whole->parts = variables;
    READER_PUSH(reader, effect->buffers, buffer);
    reader_add_name(reader, &effect->buffers, BY_NAME, whole->name, buffer);
}

static void read_shaders(EffectReader *reader, EffectVariable *variable) {
    Effect *effect = reader->effect;
    variable->shaders = effect->shaders.items + effect->shaders.count;
    variable->room = (uint32_t)(effect->shaders.capacity - effect->shaders.count);
    for (uint32_t i = 0; i < effect_element_count(variable->type); i++) {
        uint32_t code = fx4_next(&reader->binary);
        reader_add_shader(reader, variable->type->desc.Type, code,
                          variable->type->has_stream_output ? fx4_next(&reader->binary) : 0);
    }
}

static void read_states(EffectReader *reader, EffectVariable *variable) {
    const EffectType *type = variable->type;
    __auto_type all = &reader->effect->states[type->kind - KIND_BLEND];
    variable->states = all->items + all->count;
    variable->room = (uint32_t)(all->capacity - all->count);
    if (effect_element_count(type) > variable->room) reader_fail(reader, "it has more objects than its header says");
    for (uint32_t i = 0; i < effect_element_count(type); i++) {
        effect_set_default_state(&all->items[all->count++], reader->effect, type->kind);
        reader_read_state(reader, &variable->states[i], type->desc.Type);
    }
}

static void read_object(EffectReader *reader) {
    EffectVariable *variable = READER_NEW(reader, EffectVariable, 1);
    begin_variable(reader, variable);
    variable->semantic = reader_name(reader, fx4_next(&reader->binary));
    set_bind_point(variable, fx4_next(&reader->binary));

    const EffectType *type = variable->type;
    if (effect_has_numbers(type)) reader_fail(reader, "a number lies outside the buffers");
    if (effect_has_views(type)) {
        variable->room = effect_element_count(type);
        variable->views = READER_NEW(reader, void *, variable->room);
    } else if (type->kind == KIND_STRING) {
        read_strings(reader, variable);
    } else if (type->kind == KIND_SHADER) {
        read_shaders(reader, variable);
    } else {
        read_states(reader, variable);
    }
    end_variable(reader, variable);
}

/* Reads a shared variable's name, type and semantic, and returns the pool's variable. */
static const EffectVariable *read_shared(EffectReader *reader) {
    EffectVariable wanted = {0};
    begin_variable(reader, &wanted);
    fx4_next(&reader->binary);

    const Effect *pool = reader->effect->pool;
    const EffectVariable *found = effect_find_variable(pool, BY_NAME, wanted.name);
    const char *name = wanted.name ? wanted.name : "";
    if (!found) reader_fail(reader, "its pool lacks the shared variable '%s'", name);

    const D3D10_EFFECT_TYPE_DESC *a = &found->type->desc, *b = &wanted.type->desc;
    if (a->Class != b->Class || a->Type != b->Type || a->Elements != b->Elements || a->Members != b->Members ||
        a->Rows != b->Rows || a->Columns != b->Columns || a->UnpackedSize != b->UnpackedSize)
        reader_fail(reader, "the shared variable '%s' has another type in the pool", name);
    return found;
}

static void read_shared_buffer(EffectReader *reader) {
    const char *name = reader_name(reader, fx4_next(&reader->binary));
    const EffectBuffer *buffer = effect_find_buffer(reader->effect->pool, name);
    if (!buffer) reader_fail(reader, "its pool lacks the shared buffer '%s'", name ? name : "");

    reader->binary.next += 2 * sizeof(uint32_t); /* Its size and flags. */
    uint32_t count = fx4_next(&reader->binary);
    reader->binary.next += sizeof(uint32_t); /* Its slot. */
    for (uint32_t i = 0; i < count; i++) {
        const EffectVariable *variable = read_shared(reader);
        if (variable->buffer != buffer || variable->offset != fx4_next(&reader->binary))
            reader_fail(reader, "the shared variable '%s' has another place in the pool", variable->name);
        reader->binary.next += 2 * sizeof(uint32_t); /* Its initial value and flags. */
    }
}

void reader_read_variables(EffectReader *reader) {
    const Fx4Header *header = &reader->header;
    if (!reader->effect->pool && (header->shared.buffers || header->shared.objects))
        reader_fail(reader, "it is a child effect, and needs a pool");
    for (uint32_t i = 0; i < header->own.buffers; i++) read_buffer(reader);
    for (uint32_t i = 0; i < header->own.objects; i++) read_object(reader);

    for (uint32_t i = 0; i < header->shared.buffers; i++) read_shared_buffer(reader);
    for (uint32_t i = 0; i < header->shared.objects; i++) {
        read_shared(reader);
        fx4_next(&reader->binary);
    }
}
