/* Writes an effect. Its four parts grow side by side, and are joined at the end. */
#include "bytecode/effect/effect.h"
#include "bytecode/effect/layout.h"

typedef struct {
    Text heap, body, blobs, resources;
    uint32_t objects, blob_count, resource_count;
    uint32_t blocks; /* Shaders, samplers and passes. Microsoft's D3DX sets aside room for just this many. */
} Writer;

/* Where a state is, as a resource tells it. */
typedef struct {
    uint32_t technique, index, element, state;
} Address;

#define ADD_WORDS(text, ...) text_add_bytes(text, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static void add_block(Text *text, const void *data, size_t size) {
    ADD_WORDS(text, size);
    if (size) text_add_bytes(text, data, size);
    text_add_bytes(text, "\0\0\0", -size % 4);
}

/* Empties `part` into `text`, and gives the offset that it has there. */
static uint32_t append(Text *text, Text *part) {
    uint32_t offset = text->length;
    text_add_bytes(text, text_string(part), part->length);
    text->failed |= part->failed;
    text_free(part);
    return offset;
}

static uint32_t add_name(Writer *writer, const char *name) {
    if (!name) return 0; /* The heap starts with an empty block. */
    uint32_t offset = writer->heap.length;
    add_block(&writer->heap, name, strlen(name) + 1);
    return offset;
}

static void write_type(Writer *writer, Text *to, const FxType *type) {
    uint32_t name = add_name(writer, type->name), semantic = add_name(writer, type->semantic);
    ADD_WORDS(to, type->type, type->type_class, name, semantic, type->elements);
    if (type->type_class == D3DXPC_STRUCT)
        ADD_WORDS(to, type->member_count);
    else if (type->type_class == D3DXPC_VECTOR)
        ADD_WORDS(to, type->columns, type->rows);
    else if (type->type_class != D3DXPC_OBJECT)
        ADD_WORDS(to, type->rows, type->columns);
    for (uint32_t i = 0; i < type->member_count; i++) write_type(writer, to, &type->members[i]);
}

static void write_states(Writer *writer, Text *to, const FxState *states, uint32_t count, Address address);

/* Moves the value's pointers past what it writes. A state's object is left to its resource. */
static void write_data(Writer *writer, Text *to, const FxType *type, FxValue *rest, Address address, bool of_state) {
    for (address.element = 0; address.element < MAX(type->elements, 1); address.element++) {
        for (uint32_t i = 0; i < type->member_count; i++)
            write_data(writer, to, &type->members[i], rest, address, of_state);
        if (fx_is_number(type->type)) {
            text_add_bytes(to, rest->words, type->rows * type->columns * 4);
            rest->words += type->rows * type->columns;
        } else if (fx_is_sampler(type->type)) {
            const FxObject *sampler = rest->objects++;
            writer->blocks++;
            ADD_WORDS(to, sampler->state_count);
            write_states(writer, to, sampler->states, sampler->state_count, address);
        } else if (type->type_class == D3DXPC_OBJECT) {
            const FxObject *object = rest->objects++;
            writer->objects++;
            ADD_WORDS(to, writer->objects);
            writer->blocks += fx_is_shader(type->type);
            if (of_state) continue;
            ADD_WORDS(&writer->blobs, writer->objects);
            add_block(&writer->blobs, object->data, object->size);
            writer->blob_count++;
        }
    }
}

static void write_value(Writer *writer, Text *to, const FxValue *value, Address address, bool of_state) {
    Text type = {0}, data = {0};
    FxValue rest = *value;
    write_type(writer, &type, &value->type);
    write_data(writer, &data, &value->type, &rest, address, of_state);
    uint32_t type_offset = append(&writer->heap, &type), data_offset = append(&writer->heap, &data);
    ADD_WORDS(to, type_offset, data_offset);
}

static void write_resource(Writer *writer, const FxState *state, Address address) {
    if (state->source == FX_CONSTANT && !fx_is_shader(state->value.type.type)) return;
    Text block = {0};
    FxUsage usage = state->source == FX_PARAMETER ? FX_USAGE_NAME
                    : state->source == FX_ELEMENT ? FX_USAGE_ELEMENT
                                                  : FX_USAGE_CODE;
    if (usage != FX_USAGE_CODE) {
        size_t size = strlen(state->name) + 1;
        if (usage == FX_USAGE_ELEMENT) ADD_WORDS(&block, ALIGN_UP(size, 4));
        text_add_bytes(&block, state->name, size);
        if (usage == FX_USAGE_ELEMENT) text_add_bytes(&block, "\0\0\0", -size % 4);
    }
    FxObject code = state->source == FX_CONSTANT ? state->value.objects[0]
                                                 : (FxObject){.data = state->code, .size = state->code_size};
    if (code.size) text_add_bytes(&block, code.data, code.size);
    ADD_WORDS(&writer->resources, address.technique, address.index,
              address.technique == FX_NO_INDEX ? address.element : FX_NO_INDEX, address.state, usage);
    add_block(&writer->resources, block.characters, block.length);
    writer->resources.failed |= block.failed;
    writer->resource_count++;
    text_free(&block);
}

static void write_states(Writer *writer, Text *to, const FxState *states, uint32_t count, Address address) {
    for (address.state = 0; address.state < count; address.state++) {
        const FxState *state = &states[address.state];
        ADD_WORDS(to, state->operation, state->index);
        write_value(writer, to, &state->value, address, true);
        write_resource(writer, state, address);
    }
}

static void write_annotations(Writer *writer, FxAnnotations annotations) {
    for (uint32_t i = 0; i < annotations.count; i++)
        write_value(writer, &writer->body, &annotations.items[i], (Address){0}, false);
}

static void write_technique(Writer *writer, const FxTechnique *technique, uint32_t index) {
    uint32_t name = add_name(writer, technique->name);
    ADD_WORDS(&writer->body, name, technique->annotations.count, technique->pass_count);
    write_annotations(writer, technique->annotations);
    for (uint32_t i = 0; i < technique->pass_count; i++) {
        const FxPass *pass = &technique->passes[i];
        name = add_name(writer, pass->name);
        ADD_WORDS(&writer->body, name, pass->annotations.count, pass->state_count);
        write_annotations(writer, pass->annotations);
        write_states(writer, &writer->body, pass->states, pass->state_count, (Address){.technique = index, .index = i});
    }
}

void fx_write(const FxEffect *effect, Text *bytes) {
    Writer writer = {0};
    ADD_WORDS(&writer.heap, 0);
    for (uint32_t i = 0; i < effect->parameter_count; i++) {
        const FxParameter *parameter = &effect->parameters[i];
        write_value(&writer, &writer.body, &parameter->value, (Address){.technique = FX_NO_INDEX, .index = i}, false);
        ADD_WORDS(&writer.body, parameter->flags, parameter->annotations.count);
        write_annotations(&writer, parameter->annotations);
    }
    for (uint32_t i = 0; i < effect->technique_count; i++) {
        write_technique(&writer, &effect->techniques[i], i);
        writer.blocks += effect->techniques[i].pass_count;
    }
    ADD_WORDS(bytes, FX_VERSION_TOKEN, writer.heap.length);
    append(bytes, &writer.heap);
    ADD_WORDS(bytes, effect->parameter_count, effect->technique_count, writer.blocks, writer.objects + 1);
    append(bytes, &writer.body);
    ADD_WORDS(bytes, writer.blob_count, writer.resource_count);
    append(bytes, &writer.blobs);
    append(bytes, &writer.resources);
}
