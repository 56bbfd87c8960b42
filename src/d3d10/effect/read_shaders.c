/* Reads an effect's shaders, and finds for each of their slots the buffer or the variable of the same name. */
#include "d3d10/effect/reader.h"
#include "bytecode/dxbc/definitions.h"
#include <stdlib.h>

enum { MOST_SLOTS = D3D10_COMMONSHADER_INPUT_RESOURCE_SLOT_COUNT };

/* For each of a shader's slots, the place where the effect keeps its object, or null. */
typedef void **SlotSources[SLOT_KINDS][MOST_SLOTS];

static EffectStage stage_of(D3D_SHADER_VARIABLE_TYPE type) {
    return type == D3D_SVT_VERTEXSHADER ? STAGE_VERTEX : type == D3D_SVT_PIXELSHADER ? STAGE_PIXEL : STAGE_GEOMETRY;
}

EffectShader *reader_add_shader(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE type, uint32_t code,
                                uint32_t stream_output) {
    Effect *effect = reader->effect;
    if (effect->shaders.count == effect->shaders.capacity)
        reader_fail(reader, "it has more objects than its header says");

    EffectShader *shader = &effect->shaders.items[effect->shaders.count++];
    const uint8_t *bytes = reader_block(reader, code, &shader->code_size);
    const char *declaration = stream_output ? reader_string(reader, stream_output) : "";
    shader->stage = stage_of(type);
    shader->code = shader->code_size ? bytes : NULL;
    shader->stream_declaration = *declaration ? declaration : NULL;
    return shader;
}

static EffectVariable *anonymous_variable(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE type, EffectShader *shader) {
    static const char *const type_names[STAGE_COUNT] = {"vertexshader", "geometryshader", "pixelshader"};
    EffectVariable *variable = READER_NEW(reader, EffectVariable, 1);
    *variable = (EffectVariable){.vtable = effect_variable_methods(KIND_SHADER),
                                 .type = reader_object_type(reader, type_names[stage_of(type)], type),
                                 .shaders = shader,
                                 .room = 1,
                                 .name = "$Anonymous"};
    shader->is_inline = true;
    return variable;
}

EffectVariable *reader_inline_shader(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE type, uint32_t offset) {
    uint32_t code = fx4_word(&reader->binary, offset),
             stream_output = fx4_word(&reader->binary, (uint64_t)offset + sizeof code);
    return anonymous_variable(reader, type, reader_add_shader(reader, type, code, stream_output));
}

EffectVariable *reader_null_shader(EffectReader *reader, D3D_SHADER_VARIABLE_TYPE type) {
    EffectVariable **variable = &reader->null_shaders[stage_of(type)];
    if (*variable) return *variable;

    EffectShader *shader = READER_NEW(reader, EffectShader, 1);
    shader->stage = stage_of(type);
    return *variable = anonymous_variable(reader, type, shader);
}

static void **buffer_source(EffectReader *reader, EffectShader *shader, const DxbcBinding *binding) {
    EffectBuffer *buffer = effect_find_buffer(reader->effect, binding->name);
    D3D_SHADER_VARIABLE_TYPE type = binding->kind == D3D_SIT_CBUFFER ? D3D_SVT_CBUFFER : D3D_SVT_TBUFFER;
    if (!buffer || buffer->variable.type->desc.Type != type || !buffer->variable.room)
        reader_fail(reader, "neither it nor its pool has the buffer '%.200s'", binding->name);
    READER_PUSH(reader, shader->buffers, buffer);
    return &buffer->bound;
}

/* Returns the variable that a binding names. Some compilers give each element of an array a binding of its own, such as
 * "textures[2]", whose index goes to `first`. */
static EffectVariable *bound_variable(EffectReader *reader, const char *name, uint64_t *first) {
    size_t length = strcspn(name, "[");
    *first = name[length] ? (uint32_t)strtoul(name + length + 1, NULL, 10) : 0;
    const char *whole = arena_string(&reader->scratch, name, length);
    if (!whole) longjmp(reader->binary.escape, 1);
    return reader_variable(reader, whole);
}

/* For Direct3D 9's functions such as tex2D, a shader has a texture with the name of the sampler. */
static void **object_source(EffectReader *reader, EffectShader *shader, const DxbcBinding *binding, uint32_t index) {
    uint64_t first;
    EffectVariable *variable = bound_variable(reader, binding->name, &first);
    EffectKind kind = variable->type->kind;
    bool wants_texture = binding->kind == D3D_SIT_TEXTURE;
    if (first + index >= effect_element_count(variable->type) ||
        (kind != KIND_SAMPLER && !(wants_texture && kind == KIND_RESOURCE)))
        reader_fail(reader, "a shader has another type for '%.200s' than the effect", binding->name);
    if (kind == KIND_RESOURCE) return &variable->views[first + index];

    EffectState *sampler = &variable->states[first + index];
    READER_PUSH(reader, shader->samplers, sampler);
    return wants_texture ? &sampler->texture : &sampler->object;
}

static void add_binding(EffectReader *reader, EffectShader *shader, const DxbcBinding *binding, SlotSources sources) {
    static const uint32_t slot_counts[SLOT_KINDS] = {D3D10_COMMONSHADER_SAMPLER_SLOT_COUNT, MOST_SLOTS,
                                                     D3D10_COMMONSHADER_CONSTANT_BUFFER_API_SLOT_COUNT};
    bool is_buffer = binding->kind == D3D_SIT_CBUFFER || binding->kind == D3D_SIT_TBUFFER;
    EffectSlotKind kind = binding->kind == D3D_SIT_SAMPLER   ? SLOTS_SAMPLERS
                          : binding->kind == D3D_SIT_CBUFFER ? SLOTS_CONSTANT_BUFFERS
                                                             : SLOTS_RESOURCES;
    if (binding->kind > D3D_SIT_SAMPLER || (uint64_t)binding->slot + binding->count > slot_counts[kind])
        reader_fail(reader, "Direct3D 10 has no slot for a shader's '%.200s'", binding->name);

    fx4_spend(&reader->binary, binding->count * (strlen(binding->name) + 1));
    for (uint32_t i = 0; i < binding->count; i++)
        sources[kind][binding->slot + i] =
            is_buffer ? buffer_source(reader, shader, binding) : object_source(reader, shader, binding, i);
}

/* Slots that a shader does not read keep what they have, so each gap ends a run. */
static void add_runs(EffectReader *reader, EffectShader *shader, EffectSlotKind kind, void **const *sources) {
    for (uint32_t first = 0, end = 0; first < MOST_SLOTS; first = ++end) {
        while (end < MOST_SLOTS && sources[end]) end++;
        if (end == first) continue;
        void *run = arena_duplicate(&reader->effect->arena, sources + first, (end - first) * sizeof *sources);
        READER_PUSH(reader, shader->slots, (EffectSlots){kind, first, end - first, run});
    }
}

void reader_bind_shader(EffectReader *reader, EffectShader *shader) {
    if (!shader->code_size) return;
    Arena *arena = &reader->effect->arena;
    DxbcContainer container;
    DxbcDefinitions definitions;
    Status status = status_of_check(dxbc_read_container(shader->code, shader->code_size, &container));
    if (status_is_ok(status)) status = dxbc_read_signature(&container, DXBC_INPUTS, arena, &shader->inputs);
    if (status_is_ok(status)) status = dxbc_read_signature(&container, DXBC_OUTPUTS, arena, &shader->outputs);
    if (status_is_ok(status)) status = dxbc_read_definitions(&container, &reader->scratch, &definitions);
    if (status.code == STATUS_OUT_OF_MEMORY) longjmp(reader->binary.escape, 1);
    if (status_failed(status)) reader_fail(reader, "a shader is damaged: %s", status.message);

    SlotSources sources = {0};
    for (uint32_t i = 0; i < definitions.binding_count; i++)
        add_binding(reader, shader, &definitions.bindings[i], sources);
    for (EffectSlotKind kind = 0; kind < SLOT_KINDS; kind++) add_runs(reader, shader, kind, sources[kind]);
    fx4_spend(&reader->binary, reader->scratch.size);
    arena_reset(&reader->scratch);
}
