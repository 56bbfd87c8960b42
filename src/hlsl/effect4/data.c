/* Writes the names, types, values and annotations of an effect. */
#include "hlsl/effect4/effect4.h"

void effect4_add(Effect4 *effect, const uint32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) ARENA_PUSH(&effect->c->arena, effect->parts, words[i]);
}

uint32_t effect4_store(Effect4 *effect, const void *bytes, size_t size) {
    size_t first = effect->data.count;
    for (size_t i = 0; i < size; i += sizeof(uint32_t)) ARENA_PUSH(&effect->c->arena, effect->data, 0);
    if (size) memcpy(effect->data.items + first, bytes, size);
    return (uint32_t)(first * sizeof(uint32_t));
}

uint32_t effect4_store_string(Effect4 *effect, const char *string) {
    return effect4_store(effect, string, strlen(string) + 1);
}

uint32_t effect4_store_name(Effect4 *effect, const Name *name) {
    return name ? effect4_store_string(effect, name->text) : 0;
}

uint32_t effect4_store_code(Effect4 *effect) {
    Text *code = &effect->c->object_code;
    if (code->failed) hlsl_fatal_out_of_memory(effect->c);
    uint32_t offset = EFFECT4_STORE(effect, (uint32_t)code->length);
    effect4_store(effect, code->characters, code->length);
    code->length = 0;
    return offset;
}

Fx4Scalar effect4_scalar(BaseType base) {
    return is_floating(base) ? FX4_FLOAT : base == BASE_BOOL ? FX4_BOOL : is_unsigned(base) ? FX4_UINT : FX4_INT;
}

static uint32_t size_in_buffer(HlslCompiler *c, const HlslType *type) {
    return 4 * hlsl_layout(c, type, LAYOUT_CONSTANT_BUFFER)->size;
}

uint32_t effect4_element_count(const HlslType *type) {
    return type->kind == TYPE_ARRAY ? type->length * MAX(effect4_element_count(type->element), 1) : 0;
}

static const char *type_name(HlslCompiler *c, const HlslType *type) {
    static const char *const scalars[] = {
        [FX4_FLOAT] = "float", [FX4_INT] = "int", [FX4_UINT] = "uint", [FX4_BOOL] = "bool"};
    const char *scalar = scalars[effect4_scalar(type->base)];
    if (type->kind == TYPE_SCALAR) return scalar;
    if (type->kind == TYPE_VECTOR) return hlsl_format(c, "%s%u", scalar, type->components);
    if (type->kind == TYPE_MATRIX) return hlsl_format(c, "%s%ux%u", scalar, type->rows, type->columns);
    if (type->kind == TYPE_STRUCT || is_object(type, OBJECT_INTERFACE))
        return type->name ? type->name->text : "<unnamed>";
    if (is_object(type, OBJECT_SAMPLER) && !is_comparison_sampler(type)) return "SamplerState";
    return is_object(type, OBJECT_STRING) ? "String" : type->object->name;
}

static uint32_t store_type(Effect4 *effect, const HlslType *whole, uint32_t object_kind);

/* Returns the words that describe a struct's members and, in fx_5_0, what it derives from. A base class is the member
 * $super. */
static HlslWords describe_struct(Effect4 *effect, const HlslType *type) {
    HlslCompiler *c = effect->c;
    uint32_t inherited = type->parent ? type->parent->field_count : 0, parent = 0;
    HlslWords words = {0};
    ARENA_PUSH(&c->arena, words, type->field_count - inherited + (type->parent != NULL));
    if (type->parent) {
        parent = store_type(effect, type->parent, 0);
        const uint32_t member[] = {effect4_store_string(effect, "$super"), 0, 0, parent};
        for (size_t i = 0; i < COUNT_OF(member); i++) ARENA_PUSH(&c->arena, words, member[i]);
    }

    for (uint32_t i = inherited; i < type->field_count; i++) {
        const StructField *field = &type->fields[i];
        uint32_t member[] = {effect4_store_name(effect, field->name), 0,
                             4 * hlsl_layout(c, type, LAYOUT_CONSTANT_BUFFER)->members[i], 0};
        member[1] = effect4_store_name(effect, field->semantic);
        member[3] = store_type(effect, field->type, 0);
        for (size_t j = 0; j < COUNT_OF(member); j++) ARENA_PUSH(&c->arena, words, member[j]);
    }
    if (effect->header.version != FX_5_0) return words;

    ARENA_PUSH(&c->arena, words, parent);
    ARENA_PUSH(&c->arena, words, type->interface_count);
    for (uint32_t i = 0; i < type->interface_count; i++) {
        /* Here an interface is a struct without members or bases. */
        uint32_t name = effect4_store_string(effect, type_name(c, type->interfaces[i]));
        uint32_t offset = EFFECT4_STORE(effect, name, FX4_STRUCT, 0, 0, 0, 0, 0, 0, 0);
        ARENA_PUSH(&c->arena, words, offset);
    }
    return words;
}

/* A type is its name, class, element count, size, stride and size without padding, and then what its class needs. */
static uint32_t store_type(Effect4 *effect, const HlslType *whole, uint32_t object_kind) {
    enum { INTERFACE_SIZE = 16 };
    HlslCompiler *c = effect->c;
    const HlslType *type = hlsl_innermost(whole);
    uint32_t name = effect4_store_string(effect, type_name(c, type)), elements = effect4_element_count(whole);
    if (is_object(type, OBJECT_INTERFACE)) {
        uint32_t size = INTERFACE_SIZE * MAX(elements, 1);
        return EFFECT4_STORE(effect, name, FX4_INTERFACE, elements, size, INTERFACE_SIZE, size);
    }
    if (type->object)
        return EFFECT4_STORE(effect, name, FX4_OBJECT, elements, 0, 0, 0,
                             object_kind ? object_kind : fx4_object_kind(type->object->reflected));

    HlslWords details = {0};
    if (type->kind == TYPE_STRUCT) {
        details = describe_struct(effect, type);
    } else {
        bool is_column_major = type->kind == TYPE_MATRIX && !hlsl_is_row_major(c, type);
        ARENA_PUSH(
            &c->arena, details,
            fx4_numeric_type(1 + type->kind, effect4_scalar(type->base), type->rows, type->columns, is_column_major));
    }
    uint32_t offset =
        EFFECT4_STORE(effect, name, type->kind == TYPE_STRUCT ? FX4_STRUCT : FX4_NUMERIC, elements,
                      size_in_buffer(c, whole), ALIGN_UP(size_in_buffer(c, type), 16), 4 * whole->components);
    effect4_store(effect, details.items, details.count * sizeof *details.items);
    return offset;
}

uint32_t effect4_store_type(Effect4 *effect, const Variable *variable, uint32_t object_kind) {
    const HlslType *type = hlsl_innermost(variable->type);
    uint32_t kind = type->object ? fx4_object_kind(type->object->reflected) : 0;
    bool needs_5 = is_object(type, OBJECT_INTERFACE) || kind >= FX4_PIXEL_SHADER_5;
    const char *problem = NULL;
    if (type->kind == TYPE_STRUCT && type->has_objects)
        problem = "an effect cannot hold a struct with objects in it";
    else if (type->has_doubles)
        problem = "an effect cannot hold doubles";
    else if (needs_5 ? effect->header.version != FX_5_0 : type->object && !kind)
        problem = "this effect profile cannot hold the type";
    if (problem) hlsl_fatal(effect->c, variable->location, 3506, "'%s': %s", variable->name->text, problem);
    return store_type(effect, variable->type, object_kind);
}

uint32_t effect4_store_initial_value(Effect4 *effect, const Variable *variable) {
    if (!variable->initial) return 0;
    uint32_t count = variable->type->components, *words = NEW(effect->c, uint32_t, count);
    const uint8_t *bases = hlsl_base_types(effect->c, variable->type);
    for (uint32_t i = 0; i < count; i++)
        words[i] = bases[i] == BASE_BOOL ? variable->initial[i] != 0 : variable->initial[i];
    return effect4_store(effect, words, count * sizeof *words);
}

const Expression **effect4_list_objects(Effect4 *effect, const Variable *variable) {
    const Expression **objects = NEW(effect->c, const Expression *, variable->type->components);
    if (variable->initializer) effect_list_objects(variable->initializer, objects);
    return objects;
}

void effect4_add_strings(Effect4 *effect, const Variable *variable) {
    const Expression **values = effect4_list_objects(effect, variable);
    for (uint32_t i = 0; i < variable->type->components; i++) {
        const Expression *value = values[i] ? effect_initial_object(values[i]) : NULL;
        EFFECT4_ADD(effect,
                    effect4_store_string(effect, value && value->kind == EXPRESSION_STRING ? value->string : ""));
    }
}

void effect4_add_annotations(Effect4 *effect, const Variables *annotations) {
    EFFECT4_ADD(effect, (uint32_t)annotations->count);
    for (size_t i = 0; i < annotations->count; i++) {
        Variable *annotation = annotations->items[i];
        bool is_string = is_object(hlsl_innermost(annotation->type), OBJECT_STRING);
        if (annotation->type->has_objects && !is_string)
            hlsl_fatal(effect->c, annotation->location, 3506, "'%s': an annotation holds only numbers or strings",
                       annotation->name->text);

        EFFECT4_ADD(effect, effect4_store_name(effect, annotation->name));
        EFFECT4_ADD(effect, effect4_store_type(effect, annotation, 0));
        parser_evaluate_default(effect->p, annotation);
        if (is_string)
            effect4_add_strings(effect, annotation);
        else
            EFFECT4_ADD(effect, effect4_store_initial_value(effect, annotation));
    }
}
