/* Writes a compiled effect, whose bytes layout.h describes. The heap, the body, the blobs and the resources grow side
 * by side, and are joined at the end. */
#include "bytecode/chunk.h"
#include "bytecode/effect/effect.h"
#include "bytecode/effect/layout.h"

typedef struct {
    Text heap, body, blobs, resources;
    uint32_t objects, blob_count, resource_count;
    /* The count of shaders, samplers and passes. Microsoft's D3DX allocates room for exactly this many. */
    uint32_t blocks;
} EffectWriter;

/* How a resource names the state that it belongs to. For a sampler's state, the technique is FX_NO_INDEX and the index
 * is that of the parameter. Otherwise the index is that of the pass. */
typedef struct {
    uint32_t technique, index, element, state;
} StateAddress;

static void add_block(Text *text, const void *data, size_t size) {
    PUT_WORDS(text, size);
    if (size) text_add_bytes(text, data, size);
    text_add_bytes(text, "\0\0\0", -size % 4);
}

/* Appends `part` to `text` and frees it. Returns the offset that it has in `text`. */
static uint32_t append(Text *text, Text *part) {
    uint32_t offset = text->length;
    text_add_bytes(text, text_string(part), part->length);
    text->failed |= part->failed;
    text_free(part);
    return offset;
}

static uint32_t add_name(EffectWriter *writer, const char *name) {
    if (!name) return 0; /* The heap starts with an empty block. */
    uint32_t offset = writer->heap.length;
    add_block(&writer->heap, name, strlen(name) + 1);
    return offset;
}

static void write_type(EffectWriter *writer, Text *to, const FxType *type) {
    uint32_t name = add_name(writer, type->name), semantic = add_name(writer, type->semantic);
    PUT_WORDS(to, type->type, type->type_class, name, semantic, type->elements);
    if (type->type_class == D3DXPC_STRUCT)
        PUT_WORDS(to, type->member_count);
    else if (type->type_class == D3DXPC_VECTOR)
        PUT_WORDS(to, type->columns, type->rows);
    else if (type->type_class != D3DXPC_OBJECT)
        PUT_WORDS(to, type->rows, type->columns);
    for (uint32_t i = 0; i < type->member_count; i++) write_type(writer, to, &type->members[i]);
}

static void write_states(EffectWriter *writer, Text *to, const FxState *states, uint32_t count, StateAddress address);

/* Writes the data of a type from `rest`, and moves the pointers of `rest` past what it has written. The contents of a
 * state's object are left to write_resource. */
static void write_data(EffectWriter *writer, Text *to, const FxType *type, FxValue *rest, StateAddress address,
                       bool of_state) {
    for (address.element = 0; address.element < MAX(type->elements, 1); address.element++) {
        for (uint32_t i = 0; i < type->member_count; i++)
            write_data(writer, to, &type->members[i], rest, address, of_state);
        if (fx_is_number(type->type)) {
            text_add_bytes(to, rest->words, type->rows * type->columns * 4);
            rest->words += type->rows * type->columns;
        } else if (fx_is_sampler(type->type)) {
            const FxObject *sampler = rest->objects++;
            writer->blocks++;
            PUT_WORDS(to, sampler->state_count);
            write_states(writer, to, sampler->states, sampler->state_count, address);
        } else if (type->type_class == D3DXPC_OBJECT) {
            const FxObject *object = rest->objects++;
            writer->objects++;
            PUT_WORDS(to, writer->objects);
            writer->blocks += fx_is_shader(type->type);
            if (of_state) continue;
            PUT_WORDS(&writer->blobs, writer->objects);
            add_block(&writer->blobs, object->data, object->size);
            writer->blob_count++;
        }
    }
}

static void write_value(EffectWriter *writer, Text *to, const FxValue *value, StateAddress address, bool of_state) {
    Text type = {0}, data = {0};
    FxValue rest = *value;
    write_type(writer, &type, &value->type);
    write_data(writer, &data, &value->type, &rest, address, of_state);
    uint32_t type_offset = append(&writer->heap, &type), data_offset = append(&writer->heap, &data);
    PUT_WORDS(to, type_offset, data_offset);
}

static void write_resource(EffectWriter *writer, const FxState *state, StateAddress address) {
    if (state->source == FX_CONSTANT && !fx_is_shader(state->value.type.type)) return;

    Text block = {0};
    FxUsage usage = FX_USAGE_CODE;
    if (state->source == FX_PARAMETER) usage = FX_USAGE_NAME;
    if (state->source == FX_ELEMENT) usage = FX_USAGE_ELEMENT;

    if (usage != FX_USAGE_CODE) {
        size_t size = strlen(state->name) + 1;
        if (usage == FX_USAGE_ELEMENT) PUT_WORDS(&block, ALIGN_UP(size, 4));
        text_add_bytes(&block, state->name, size);
        if (usage == FX_USAGE_ELEMENT) text_add_bytes(&block, "\0\0\0", -size % 4);
    }

    FxObject code = state->source == FX_CONSTANT ? state->value.objects[0]
                                                 : (FxObject){.data = state->code, .size = state->code_size};
    if (code.size) text_add_bytes(&block, code.data, code.size);
    PUT_WORDS(&writer->resources, address.technique, address.index,
              address.technique == FX_NO_INDEX ? address.element : FX_NO_INDEX, address.state, usage);
    add_block(&writer->resources, block.characters, block.length);
    writer->resources.failed |= block.failed;
    writer->resource_count++;
    text_free(&block);
}

static void write_states(EffectWriter *writer, Text *to, const FxState *states, uint32_t count, StateAddress address) {
    for (address.state = 0; address.state < count; address.state++) {
        const FxState *state = &states[address.state];
        PUT_WORDS(to, state->operation, state->index);
        write_value(writer, to, &state->value, address, true);
        write_resource(writer, state, address);
    }
}

static void write_annotations(EffectWriter *writer, FxAnnotations annotations) {
    for (uint32_t i = 0; i < annotations.count; i++)
        write_value(writer, &writer->body, &annotations.items[i], (StateAddress){0}, false);
}

static void write_technique(EffectWriter *writer, const FxTechnique *technique, uint32_t index) {
    uint32_t name = add_name(writer, technique->name);
    PUT_WORDS(&writer->body, name, technique->annotations.count, technique->pass_count);
    write_annotations(writer, technique->annotations);

    for (uint32_t i = 0; i < technique->pass_count; i++) {
        const FxPass *pass = &technique->passes[i];
        name = add_name(writer, pass->name);
        PUT_WORDS(&writer->body, name, pass->annotations.count, pass->state_count);
        write_annotations(writer, pass->annotations);
        write_states(writer, &writer->body, pass->states, pass->state_count,
                     (StateAddress){.technique = index, .index = i});
    }
}

void fx_write(const FxEffect *effect, Text *bytes) {
    EffectWriter writer = {0};
    PUT_WORDS(&writer.heap, 0);

    for (uint32_t i = 0; i < effect->parameter_count; i++) {
        const FxParameter *parameter = &effect->parameters[i];
        write_value(&writer, &writer.body, &parameter->value, (StateAddress){.technique = FX_NO_INDEX, .index = i},
                    false);
        PUT_WORDS(&writer.body, parameter->flags, parameter->annotations.count);
        write_annotations(&writer, parameter->annotations);
    }

    for (uint32_t i = 0; i < effect->technique_count; i++) {
        write_technique(&writer, &effect->techniques[i], i);
        writer.blocks += effect->techniques[i].pass_count;
    }

    PUT_WORDS(bytes, FX_VERSION_TOKEN, writer.heap.length);
    append(bytes, &writer.heap);
    PUT_WORDS(bytes, effect->parameter_count, effect->technique_count, writer.blocks, writer.objects + 1);
    append(bytes, &writer.body);
    PUT_WORDS(bytes, writer.blob_count, writer.resource_count);
    append(bytes, &writer.blobs);
    append(bytes, &writer.resources);
}
