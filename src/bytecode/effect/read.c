/* Reads a compiled effect, whose bytes layout.h describes. Offsets in the file may point at the same bytes any number
 * of times, so a small file could describe a huge tree. The reader therefore counts the parts that it makes, and stops
 * at FX_MAX_PARTS. An error jumps with longjmp back to try_read. */
#include "bytecode/effect/layout.h"
#include "bytecode/effect/operations.h"

typedef struct {
    const uint8_t *at;
} EffectCursor;

typedef struct {
    const uint8_t *heap, *end;
    Arena *arena;
    FxObject **objects; /* By the number that the file gives each object. */
    uint32_t object_count;
    size_t parts;
    /* The most rows or columns that a type may have. It is raised for states, whose lists of numbers are one long
     * row. */
    uint32_t widest;
    const char *problem;
    jmp_buf escape;
} EffectReader;

static _Noreturn void fail(EffectReader *reader, const char *problem) {
    reader->problem = problem;
    longjmp(reader->escape, 1);
}

static const uint8_t *take_bytes(EffectReader *reader, EffectCursor *cursor, uint64_t size) {
    if (size > (size_t)(reader->end - cursor->at)) fail(reader, "it is cut short");
    cursor->at += size;
    return cursor->at - size;
}

static uint32_t read_word(EffectReader *reader, EffectCursor *cursor) {
    uint32_t word;
    memcpy(&word, take_bytes(reader, cursor, 4), 4);
    return word;
}

/* Reads an offset, and returns a cursor at that offset in the heap. */
static EffectCursor follow_offset(EffectReader *reader, EffectCursor *cursor) {
    EffectCursor target = {reader->heap};
    take_bytes(reader, &target, read_word(reader, cursor));
    return target;
}

static void count_parts(EffectReader *reader, uint64_t parts) {
    if (parts > FX_MAX_PARTS || (reader->parts += parts) > FX_MAX_PARTS) fail(reader, "it has too many parts");
}

static uint32_t read_count(EffectReader *reader, EffectCursor *cursor) {
    uint32_t count = read_word(reader, cursor);
    if (count > (size_t)(reader->end - reader->heap) / 4) fail(reader, "a count is larger than the file");
    count_parts(reader, count);
    return count;
}

static FxObject read_block(EffectReader *reader, EffectCursor *cursor) {
    uint32_t size = read_word(reader, cursor);
    const uint8_t *data = take_bytes(reader, cursor, ALIGN_UP((uint64_t)size, 4));
    return (FxObject){.data = size ? data : NULL, .size = size};
}

static const char *string_in(EffectReader *reader, FxObject block) {
    const char *text = block.data;
    if (text && text[block.size - 1] && !memchr(text, 0, block.size)) fail(reader, "a name has no end");
    return text;
}

static const char *read_name(EffectReader *reader, EffectCursor *cursor) {
    EffectCursor block = follow_offset(reader, cursor);
    return string_in(reader, read_block(reader, &block));
}

/* How many words and objects a value of some type holds, and how many parts it counts as. */
typedef struct {
    uint64_t words, objects, parts;
} ValueExtent;

static void read_shape(EffectReader *reader, EffectCursor *cursor, FxType *type) {
    uint32_t first = read_word(reader, cursor), second = read_word(reader, cursor);
    type->rows = type->type_class == D3DXPC_VECTOR ? second : first;
    type->columns = type->type_class == D3DXPC_VECTOR ? first : second;
    if (!fx_is_number(type->type) || first - 1 >= reader->widest || second - 1 >= reader->widest)
        fail(reader, "a number has an unknown type");
}

static ValueExtent read_type(EffectReader *reader, EffectCursor *cursor, FxType *type, uint32_t depth) {
    if (depth > FX_MAX_NESTING) fail(reader, "its types nest too deeply");
    type->type = read_word(reader, cursor);
    type->type_class = read_word(reader, cursor);
    type->name = read_name(reader, cursor);
    type->semantic = read_name(reader, cursor);
    type->elements = read_word(reader, cursor);

    ValueExtent extent = {.parts = 1};
    if (type->type_class == D3DXPC_STRUCT) {
        type->type = D3DXPT_VOID;
        type->member_count = read_count(reader, cursor);
        type->members = ARENA_NEW(reader->arena, FxType, type->member_count);
        for (uint32_t i = 0; i < type->member_count; i++) {
            ValueExtent member = read_type(reader, cursor, &type->members[i], depth + 1);
            extent = (ValueExtent){extent.words + member.words, extent.objects + member.objects,
                                   extent.parts + member.parts};
        }
    } else if (type->type_class == D3DXPC_OBJECT) {
        if (type->type < D3DXPT_STRING || type->type > D3DXPT_VERTEXSHADER)
            fail(reader, "an object has an unknown type");
        extent.objects = 1;
    } else {
        if ((uint32_t)type->type_class > D3DXPC_STRUCT) fail(reader, "a type has an unknown class");
        read_shape(reader, cursor, type);
        extent.words = type->rows * type->columns;
        extent.parts += extent.words / 32;
    }

    uint64_t repeats = MAX(type->elements, 1);
    if (MAX(repeats, extent.parts) > FX_MAX_PARTS || repeats * extent.parts > FX_MAX_PARTS)
        fail(reader, "an array is too long");
    return (ValueExtent){extent.words * repeats, extent.objects * repeats, extent.parts * repeats};
}

static FxState *read_states(EffectReader *reader, EffectCursor *cursor, uint32_t count, bool in_sampler);

/* Reads the data of a type into `rest`, and moves the pointers of `rest` past what it has filled in. */
static void read_data(EffectReader *reader, EffectCursor *cursor, const FxType *type, FxValue *rest, bool in_sampler) {
    for (uint32_t element = 0; element < MAX(type->elements, 1); element++) {
        for (uint32_t i = 0; i < type->member_count; i++)
            read_data(reader, cursor, &type->members[i], rest, in_sampler);
        if (fx_is_number(type->type)) {
            size_t count = type->rows * type->columns;
            memcpy(rest->words, take_bytes(reader, cursor, count * 4), count * 4);
            rest->words += count;
        } else if (fx_is_sampler(type->type)) {
            if (in_sampler) fail(reader, "a sampler holds a sampler");
            FxObject *sampler = rest->objects++;
            sampler->state_count = read_count(reader, cursor);
            sampler->states = read_states(reader, cursor, sampler->state_count, true);
        } else if (type->type_class == D3DXPC_OBJECT) {
            uint32_t number = read_word(reader, cursor);
            if (number >= reader->object_count) fail(reader, "an object's number is out of range");
            reader->objects[number] = rest->objects++;
        }
    }
}

static void read_value(EffectReader *reader, EffectCursor *cursor, FxValue *value, bool in_sampler) {
    EffectCursor type = follow_offset(reader, cursor), data = follow_offset(reader, cursor), end = data;
    ValueExtent extent = read_type(reader, &type, &value->type, 0);
    count_parts(reader, extent.parts);
    take_bytes(reader, &end, (extent.words + extent.objects) * 4);
    value->words = ARENA_NEW(reader->arena, uint32_t, extent.words);
    value->objects = ARENA_NEW(reader->arena, FxObject, extent.objects);

    FxValue rest = *value;
    read_data(reader, &data, &value->type, &rest, in_sampler);
}

static FxState *read_states(EffectReader *reader, EffectCursor *cursor, uint32_t count, bool in_sampler) {
    FxState *states = ARENA_NEW(reader->arena, FxState, count);
    for (FxState *state = states; count; count--, state++) {
        state->operation = read_word(reader, cursor);
        state->index = read_word(reader, cursor);
        if (state->operation >= FX_OPERATION_COUNT) fail(reader, "it sets an unknown state");
        reader->widest = 1 << 15;
        read_value(reader, cursor, &state->value, in_sampler);
        reader->widest = 4;
    }
    return states;
}

static void read_annotations(EffectReader *reader, EffectCursor *cursor, FxAnnotations *annotations) {
    annotations->items = ARENA_NEW(reader->arena, FxValue, annotations->count);
    for (uint32_t i = 0; i < annotations->count; i++) read_value(reader, cursor, &annotations->items[i], false);
}

static void read_technique(EffectReader *reader, EffectCursor *cursor, FxTechnique *technique) {
    technique->name = read_name(reader, cursor);
    technique->annotations.count = read_count(reader, cursor);
    technique->pass_count = read_count(reader, cursor);
    read_annotations(reader, cursor, &technique->annotations);
    technique->passes = ARENA_NEW(reader->arena, FxPass, technique->pass_count);

    for (uint32_t i = 0; i < technique->pass_count; i++) {
        FxPass *pass = &technique->passes[i];
        pass->name = read_name(reader, cursor);
        pass->annotations.count = read_count(reader, cursor);
        pass->state_count = read_count(reader, cursor);
        read_annotations(reader, cursor, &pass->annotations);
        pass->states = read_states(reader, cursor, pass->state_count, false);
    }
}

static FxState *read_state_address(EffectReader *reader, EffectCursor *cursor, const FxEffect *effect) {
    uint32_t technique = read_word(reader, cursor), index = read_word(reader, cursor);
    uint32_t element = read_word(reader, cursor), state = read_word(reader, cursor);
    if (technique == FX_NO_INDEX && index < effect->parameter_count) {
        const FxValue *value = &effect->parameters[index].value;
        if (element == FX_NO_INDEX || !value->type.elements) element = 0;
        if (fx_is_sampler(value->type.type) && element < MAX(value->type.elements, 1) &&
            state < value->objects[element].state_count)
            return &value->objects[element].states[state];
    } else if (technique < effect->technique_count && index < effect->techniques[technique].pass_count) {
        const FxPass *pass = &effect->techniques[technique].passes[index];
        if (state < pass->state_count) return &pass->states[state];
    }
    fail(reader, "a resource belongs to no state");
}

/* Reads a resource, which is the record that gives a state its shader, its expression or the name of its parameter. */
static void read_resource(EffectReader *reader, EffectCursor *cursor, const FxEffect *effect) {
    FxState *state = read_state_address(reader, cursor, effect);
    uint32_t usage = read_word(reader, cursor);
    FxObject block = read_block(reader, cursor);
    if (usage == FX_USAGE_CODE && fx_is_shader(state->value.type.type)) {
        state->value.objects[0] = block;
        return;
    }
    if (!block.size || usage > FX_USAGE_ELEMENT) fail(reader, "a resource is of an unknown kind");

    EffectCursor inside = {block.data};
    static const FxSource sources[] = {
        [FX_USAGE_CODE] = FX_EXPRESSION, [FX_USAGE_NAME] = FX_PARAMETER, [FX_USAGE_ELEMENT] = FX_ELEMENT};
    state->source = sources[usage];
    if (usage != FX_USAGE_CODE)
        state->name = string_in(reader, usage == FX_USAGE_NAME ? block : read_block(reader, &inside));

    size_t used = (size_t)(inside.at - (const uint8_t *)block.data);
    if (used > block.size || (usage != FX_USAGE_CODE && !state->name)) fail(reader, "a resource has no name");
    if (usage == FX_USAGE_NAME) return;
    state->code = inside.at;
    state->code_size = block.size - used;
}

static void read_effect(EffectReader *reader, EffectCursor *cursor, FxEffect *effect) {
    if (read_word(reader, cursor) != FX_VERSION_TOKEN) fail(reader, "it is not of version fx_2_0");

    uint32_t heap_size = read_word(reader, cursor);
    if (heap_size % 4) fail(reader, "it is not made of whole words");

    reader->heap = take_bytes(reader, cursor, heap_size);
    effect->parameter_count = read_count(reader, cursor);
    effect->technique_count = read_count(reader, cursor);
    read_word(reader, cursor); /* The count of blocks of states, which this reader does not need. */
    reader->object_count = read_count(reader, cursor);
    reader->objects = ARENA_NEW(reader->arena, FxObject *, reader->object_count);

    effect->parameters = ARENA_NEW(reader->arena, FxParameter, effect->parameter_count);
    for (uint32_t i = 0; i < effect->parameter_count; i++) {
        FxParameter *parameter = &effect->parameters[i];
        read_value(reader, cursor, &parameter->value, false);
        parameter->flags = read_word(reader, cursor);
        parameter->annotations.count = read_count(reader, cursor);
        read_annotations(reader, cursor, &parameter->annotations);
    }

    effect->techniques = ARENA_NEW(reader->arena, FxTechnique, effect->technique_count);
    for (uint32_t i = 0; i < effect->technique_count; i++) read_technique(reader, cursor, &effect->techniques[i]);

    uint32_t blobs = read_count(reader, cursor), resources = read_count(reader, cursor);
    for (; blobs; blobs--) {
        uint32_t number = read_word(reader, cursor);
        FxObject block = read_block(reader, cursor);
        if (number >= reader->object_count) fail(reader, "an object's number is out of range");
        if (reader->objects[number]) *reader->objects[number] = block;
    }
    for (; resources; resources--) read_resource(reader, cursor, effect);
}

static void try_read(EffectReader *reader, FxEffect *effect) {
    if (!setjmp(reader->escape)) read_effect(reader, &(EffectCursor){reader->heap}, effect);
}

const char *fx_read(const void *bytes, size_t size, Arena *arena, FxEffect *effect) {
    EffectReader reader = {.heap = bytes, .end = (const uint8_t *)bytes + size, .arena = arena, .widest = 4};
    try_read(&reader, effect);
    return reader.problem;
}
