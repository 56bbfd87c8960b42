/* Builds the whole vertex program: reading and unpacking the elements, the shader, and storing what pixels need. */
#include "render/link/pipeline.h"

enum { FETCH_BYTES = 16 };

typedef struct {
    Inliner inliner;
    IrValue inputs[IR_MAX_SLOTS][4], ids[2];
} VertexLinker;

static IrValue read_channel(IrBuilder *builder, const RenderElement *element, FormatChannel channel) {
    /* Aligned elements share fetches with their neighbours. */
    uint32_t offset = element->offset + channel.offset / 32 * 4u;
    uint32_t start = element->offset % 4 ? element->offset : offset / FETCH_BYTES * FETCH_BYTES;
    IrValue word = ir_extract(
        builder,
        ir_emit(builder, IR_FETCH, NULL, 0, IR_RENDERER_IMM(.fetch = {.stream = element->stream, .offset = start})),
        (offset - start) / 4);
    return link_unpack(builder, word, channel);
}

static const RenderElement *find_element(const RenderPipelineState *state, uint32_t semantic) {
    for (const RenderElement *element = state->elements; element < state->elements + state->element_count; element++)
        if (element->semantic == semantic && element->format && element->stream < RENDER_MAX_STREAMS) return element;
    return NULL;
}

/* Fetches stand at the top, outside all brackets. */
static void read_inputs(PipelineLinker *linker, VertexLinker *vertex) {
    IrBuilder *builder = vertex->inliner.builder;
    const IrProgram *shader = &linker->key->state.shaders[IR_VERTEX]->program;
    Pipeline *pipeline = linker->pipeline;
    for (IrValue value = 1; value < shader->code.count; value++) {
        const IrInstruction *input = ir_at(shader, value);
        uint32_t slot = input->imm.io.slot, component = input->imm.io.component;
        IrSystemValue which = input->imm.system.value;
        if (input->op == IR_SYSTEM && (which == IR_VERTEX_ID || which == IR_INSTANCE_ID)) {
            vertex->ids[which == IR_INSTANCE_ID] = ir_system(builder, which, 0);
            pipeline->reads_vertex_id |= which == IR_VERTEX_ID;
        }
        if (input->op != IR_INPUT) continue;
        const RenderElement *element = find_element(&linker->key->state, shader->inputs[slot].semantic);
        IrValue *result = &vertex->inputs[slot][component];
        if (!element) {
            *result = ir_float(builder, shader->inputs[slot].fallback[component]);
            continue;
        }
        const FormatInfo *format = format_info(element->format);
        bool is_integer = format->channels[0].type == CHANNEL_UINT || format->channels[0].type == CHANNEL_SINT;
        if (format_stores(&format->channels[component]))
            *result = read_channel(builder, element, format->channels[component]);
        else
            *result = ir_bits(builder, component < 3 ? 0 : is_integer ? 1 : bits_of_float(1));
        pipeline->streams |= 1u << element->stream;
        uint32_t *extent = &pipeline->stream_extents[element->stream];
        *extent = MAX(*extent, (uint32_t)element->offset + format->bytes);
    }
}

static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    const VertexLinker *vertex = context;
    const IrImmediates *imm = &instruction->imm;
    switch (instruction->op) {
    case IR_INPUT: *value = vertex->inputs[imm->io.slot][imm->io.component]; return true;
    case IR_SYSTEM:
        *value = imm->system.value == IR_VERTEX_ID || imm->system.value == IR_INSTANCE_ID
                     ? vertex->ids[imm->system.value == IR_INSTANCE_ID]
                     : ir_fail(vertex->inliner.builder, "a vertex has no such system value");
        return true;
    case IR_DISCARD: *value = ir_fail(vertex->inliner.builder, "a vertex cannot be discarded"); return true;
    default: return link_replace(&vertex->inliner, instruction, value);
    }
}

/* A negative cull distance is a clip code for a plane that nothing is cut to. */
static IrValue add_distance_roles(const RenderShader *shader, const Inliner *inliner, IrValue codes) {
    IrBuilder *builder = inliner->builder;
    for (uint32_t word = 0, plane = 0; word < 4 * IR_MAX_SLOTS && plane < MAX_CLIP_DISTANCES; word++) {
        IrRole role = shader->layout.roles[0][word / 4][word % 4];
        if (role != IR_ROLE_CLIP_DISTANCE && role != IR_ROLE_CULL_DISTANCE) continue;
        IrValue distance = link_output(inliner, (int)word / 4, word % 4);
        if (role == IR_ROLE_CLIP_DISTANCE) {
            codes = ir_emit(builder, IR_STORE_DISTANCE, (const IrValue[]){distance, codes}, 2,
                            IR_RENDERER_IMM(.clip_distance = plane));
        } else {
            IrValue is_outside = IR(builder, NOT, IR(builder, GE, distance, ir_float(builder, 0)));
            codes = IR(builder, OR, codes,
                       IR(builder, AND, is_outside, ir_bits(builder, 1u << (CLIP_FIRST_CULL_DISTANCE + plane))));
        }
        plane++;
    }
    return codes;
}

static void store_position(const PipelineLinker *linker, const Inliner *inliner) {
    IrBuilder *builder = inliner->builder;
    const RenderShader *shader = linker->key->state.shaders[IR_VERTEX];
    int role = shader_find_role(shader, 0, IR_ROLE_POSITION);
    int position = role >= 0 ? role / 4 : shader_find_output(shader, IR_SEMANTIC(IR_POSITION, 0));
    if (!(linker->pipeline->has_position = position >= 0)) return;
    IrValue arguments[IR_POSITION_ARGUMENTS] = {[IR_POSITION_CLIP_CODES] =
                                                    add_distance_roles(shader, inliner, ir_bits(builder, 0))};
    FOR_EACH_BIT (plane, linker->key->state.clip_distances) {
        int slot = shader_find_output(shader, IR_SEMANTIC(IR_CLIP_DISTANCE, plane / 4));
        if (slot < 0) continue;
        const IrValue distance[] = {link_output(inliner, slot, plane % 4), arguments[IR_POSITION_CLIP_CODES]};
        arguments[IR_POSITION_CLIP_CODES] =
            ir_emit(builder, IR_STORE_DISTANCE, distance, COUNT_OF(distance), IR_RENDERER_IMM(.clip_distance = plane));
    }
    for (uint32_t i = 0; i < 4; i++) arguments[i] = link_output(inliner, position, i);
    ir_emit(builder, IR_STORE_POSITION, arguments, COUNT_OF(arguments), NULL);
}

static void list_outputs(PipelineLinker *linker) {
    const PipelineKey *key = linker->key;
    linker->pipeline->layout.stride = key->listed_count * VERTEX_STEP;
    for (uint32_t i = 0; i < 4 * key->listed_count; i++) {
        int slot = shader_find_output(key->state.shaders[IR_VERTEX], key->listed[i / 4]);
        linker->words[i] = (Varying){slot >= 0, (uint8_t)slot, i % 4};
    }
}

static void store_varyings(const PipelineLinker *linker, const Inliner *inliner) {
    for (uint32_t offset = 0; offset < linker->pipeline->layout.stride; offset += VERTEX_STEP) {
        const Varying *words = &linker->words[offset / 4];
        IrValue values[4];
        for (uint32_t i = 0; i < 4; i++)
            values[i] = words[i].is_used ? link_output(inliner, words[i].slot, words[i].component)
                                         : ir_bits(inliner->builder, 0);
        if (words[0].is_used)
            ir_emit(inliner->builder, IR_STORE_VARYINGS, values, 4, IR_RENDERER_IMM(.varyings = {.offset = offset}));
    }
}

Status link_vertex_program(PipelineLinker *linker, IrProgram *program) {
    IrBuilder builder;
    ir_begin(&builder, IR_VERTEX);
    VertexLinker vertex = {.inliner = link_begin_inlining(&builder, 1)};
    read_inputs(linker, &vertex);
    ir_append(&builder, &linker->key->state.shaders[IR_VERTEX]->program, replace, &vertex);
    if (linker->key->listed_count)
        list_outputs(linker);
    else
        store_position(linker, &vertex.inliner);
    store_varyings(linker, &vertex.inliner);
    return ir_finish(&builder, program);
}
