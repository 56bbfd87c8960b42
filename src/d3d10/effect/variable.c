/* ID3D10EffectVariable: what all kinds of variable have in common. */
#include "d3d10/effect/variable.h"

static const ID3D10EffectVariableVtbl plain_methods = {VARIABLE_METHODS(ID3D10EffectVariable)};

#define NULL_VARIABLE(unused, kind, Name, Interface) [kind] = {&effect_##Name##_methods, .type = &effect_null_type},
EffectVariable effect_null_variables[KIND_COUNT] = {[KIND_PLAIN] = {&plain_methods, .type = &effect_null_type},
                                                    EFFECT_KINDS(NULL_VARIABLE, )};

#define DEFINE_AS(unused, wanted, Name, Interface) \
    EffectVariable *WINAPI effect_variable_as_##Name(EffectVariable *self) { \
        return self->type->kind == (wanted) ? self : &effect_null_variables[wanted]; \
    }
EFFECT_KINDS(DEFINE_AS, )

/* A shader or a state object is invalid if the device has refused it. */
BOOL WINAPI effect_variable_is_valid(EffectVariable *self) {
    EffectKind kind = self->type->kind;
    for (uint32_t i = 0; kind >= KIND_SHADER && i < effect_element_count(self->type); i++)
        if (kind == KIND_SHADER ? !effect_shader_is_valid(&self->shaders[i]) : !effect_state_object(&self->states[i]))
            return FALSE;
    return effect_of(self) != NULL;
}

EffectType *WINAPI effect_variable_type(EffectVariable *self) { return self->type; }

HRESULT WINAPI effect_variable_desc(EffectVariable *self, D3D10_EFFECT_VARIABLE_DESC *desc) {
    const Effect *effect = effect_of(self);
    RETURN_IF_INVALID(effect, desc);
    *desc = (D3D10_EFFECT_VARIABLE_DESC){.Name = effect_name(effect, self->name),
                                         .Semantic = effect_name(effect, self->semantic),
                                         .Flags = self->flags,
                                         .Annotations = effect_is_optimized(effect) ? 0 : self->annotations.count,
                                         .BufferOffset = self->buffer ? self->offset : 0,
                                         .ExplicitBindPoint = self->bind_point};
    return S_OK;
}

EffectVariable *effect_annotation_at(const Effect *effect, const EffectAnnotations *annotations, UINT index) {
    return index < annotations->count && !effect_is_optimized(effect) ? &annotations->items[index]
                                                                      : effect_null_variables;
}

EffectVariable *effect_annotation_named(const Effect *effect, const EffectAnnotations *annotations, const char *name) {
    EffectVariable *annotation = effect_find(effect, annotations->items, BY_NAME, name);
    return annotation ? annotation : effect_null_variables;
}

EffectVariable *WINAPI effect_variable_annotation_at(EffectVariable *self, UINT index) {
    return effect_annotation_at(effect_of(self), &self->annotations, index);
}

EffectVariable *WINAPI effect_variable_annotation_named(EffectVariable *self, const char *name) {
    return effect_annotation_named(effect_of(self), &self->annotations, name);
}

/* Makes the variable for an array's element or a struct's member. */
static void make_part(const EffectVariable *whole, uint32_t index, EffectVariable *part) {
    const EffectType *type = whole->type;
    EffectMember member = type->desc.Elements
                              ? (EffectMember){whole->name, whole->semantic, index * type->desc.Stride, type->element}
                              : type->members[index];
    uint32_t skipped = effect_has_numbers(type) ? member.offset : index;
    *part = (EffectVariable){.vtable = effect_variable_methods(member.type->kind),
                             .type = member.type,
                             .room = whole->room - skipped,
                             .buffer = whole->buffer,
                             .name = member.name,
                             .semantic = member.semantic,
                             .flags = whole->flags & ~D3D10_EFFECT_VARIABLE_EXPLICIT_BIND_POINT,
                             .offset = whole->offset + member.offset};

    if (effect_has_numbers(type))
        part->numbers = whole->numbers + skipped;
    else if (effect_has_views(type))
        part->views = whole->views + skipped;
    else if (type->kind == KIND_STRING)
        part->strings = whole->strings + skipped;
    else if (type->kind == KIND_SHADER)
        part->shaders = whole->shaders + skipped;
    else
        part->states = whole->states + skipped;
}

/* Returns one of a variable's `count` elements or members. Threads that share a pool may get here at once, and then the
 * first one's parts count. */
static EffectVariable *part_at(EffectVariable *whole, uint32_t index, uint32_t count) {
    if (index >= count) return effect_null_variables;
    EffectVariable *items = whole->parts;
    if (items) return &items[index];

    EffectParts *parts = memory_zeroed(1, sizeof *parts + count * sizeof *parts->items);
    if (!parts) {
        out_of_memory("the parts of an effect's variable");
        return effect_null_variables;
    }
    for (uint32_t i = 0; i < count; i++) make_part(whole, i, &parts->items[i]);
    parts->next = atomic_exchange(&effect_of(whole)->parts, parts);
    return atomic_compare_exchange_strong(&whole->parts, &items, parts->items) ? &parts->items[index] : &items[index];
}

EffectVariable *WINAPI effect_variable_element(EffectVariable *self, UINT index) {
    return part_at(self, index, self->type->desc.Elements);
}

/* The members of an array of structs are those of its first element. */
EffectVariable *WINAPI effect_variable_member_at(EffectVariable *self, UINT index) {
    if (self->type->desc.Elements) self = effect_variable_element(self, 0);
    return part_at(self, index, self->type->desc.Members);
}

static EffectVariable *find_member(EffectVariable *self, EffectKey key, const char *name) {
    const EffectMember *members = self->type->members, *member = effect_find(effect_of(self), members, key, name);
    return member ? effect_variable_member_at(self, (UINT)(member - members)) : effect_null_variables;
}

EffectVariable *WINAPI effect_variable_member_named(EffectVariable *self, const char *name) {
    return find_member(self, BY_NAME, name);
}

EffectVariable *WINAPI effect_variable_member_with_semantic(EffectVariable *self, const char *semantic) {
    return find_member(self, BY_SEMANTIC, semantic);
}

EffectVariable *WINAPI effect_variable_buffer(EffectVariable *self) {
    return self->buffer && self->type->kind != KIND_BUFFER ? &self->buffer->variable
                                                           : &effect_null_variables[KIND_BUFFER];
}

static HRESULT check_bytes(const EffectVariable *self, const void *bytes, UINT offset, UINT size) {
    RETURN_IF_INVALID(effect_of(self), bytes);
    if (!effect_has_numbers(self->type))
        return LOG_FAILURE(LOG_WARNING, D3DERR_INVALIDCALL, "an object of an effect has no raw value");
    if (offset <= self->room && size <= self->room - offset) return S_OK;
    return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "%u bytes at offset %u of a variable reach past its buffer's end",
                       size, offset);
}

HRESULT WINAPI effect_variable_set_raw(EffectVariable *self, void *bytes, UINT offset, UINT size) {
    HRESULT result = check_bytes(self, bytes, offset, size);
    if (SUCCEEDED(result)) result = effect_begin_setting(self, bytes);
    if (SUCCEEDED(result)) memcpy(self->numbers + offset, bytes, size);
    return result;
}

HRESULT WINAPI effect_variable_get_raw(EffectVariable *self, void *bytes, UINT offset, UINT size) {
    HRESULT result = check_bytes(self, bytes, offset, size);
    if (SUCCEEDED(result)) memcpy(bytes, self->numbers + offset, size);
    return result;
}
