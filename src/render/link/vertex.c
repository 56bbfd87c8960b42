/* Builds a pipeline's vertex program: vertex fetch, the vertex shader, and the stores of its position and of the
 * varyings that the pixel program reads. */
#include "render/link/linker.h"

enum { FETCH_BYTES = 16 };

typedef struct {
    Inliner inliner;
    IrValue inputs[IR_MAX_SLOTS][4], vertex_id, instance_id;
} VertexLinker;

/* Returns how many bytes after `start` the vertex element ends that holds the byte `offset` of a stream's vertices. */
static uint8_t find_element_end(const RenderPipelineState *state, uint32_t stream, uint32_t start, uint32_t offset) {
    uint32_t least = start + UINT8_MAX;
    for (const RenderElement *element = state->elements; element < state->elements + state->element_count; element++) {
        uint32_t end = (uint32_t)element->offset + format_info(element->format)->bytes;
        if (element->stream == stream && element->offset <= offset && offset < end) least = MIN(least, end);
    }
    return (uint8_t)(least - start);
}

static IrValue fetch_channel(IrBuilder *builder, const RenderPipelineState *state, const RenderElement *element,
                             FormatChannel channel) {
    /* A fetch starts at a multiple of FETCH_BYTES if it can, so that neighbouring elements share one. */
    uint32_t offset = element->offset + channel.offset / 32 * 4u;
    uint32_t start = element->offset % 4 ? element->offset : offset / FETCH_BYTES * FETCH_BYTES;
    IrRendererImmediates imm = {.fetch = {.stream = element->stream, .offset = start}};
    for (uint32_t i = 0; i < 4; i++) imm.fetch.ends[i] = find_element_end(state, element->stream, start, start + 4 * i);

    IrValue words = ir_emit(builder, IR_FETCH, NULL, 0, &imm.common);
    return link_unpack(builder, ir_extract(builder, words, (offset - start) / 4), channel);
}

static const RenderElement *find_element(const RenderPipelineState *state, uint32_t semantic) {
    for (const RenderElement *element = state->elements; element < state->elements + state->element_count; element++)
        if (element->semantic == semantic && element->format && element->stream < RENDER_MAX_STREAMS) return element;
    return NULL;
}

/* Emits the fetch of one component of an input, and notes how much of its stream that needs. */
static IrValue fetch_input(const PipelineLinker *linker, IrBuilder *builder, uint32_t slot, uint32_t component) {
    const IrProgram *shader = &linker->key->state.shaders[IR_VERTEX]->program;
    const RenderElement *element = find_element(&linker->key->state, shader->inputs[slot].semantic);
    if (!element) return ir_float(builder, shader->inputs[slot].fallback[component]);
    if (linker->key->state.unbound_streams >> element->stream & 1) return ir_bits(builder, 0);

    const FormatInfo *format = format_info(element->format);
    uint32_t *extent = &linker->pipeline->stream_extents[element->stream];
    *extent = MAX(*extent, (uint32_t)element->offset + format->bytes);
    linker->pipeline->streams |= 1u << element->stream;
    if (format_stores(&format->channels[component]))
        return fetch_channel(builder, &linker->key->state, element, format->channels[component]);

    /* The components that a format lacks read as (0, 0, 0, 1). */
    if (component < 3) return ir_bits(builder, 0);
    bool is_integer = format->channels[0].type == CHANNEL_UINT || format->channels[0].type == CHANNEL_SINT;
    return is_integer ? ir_bits(builder, 1) : ir_float(builder, 1);
}

/* Emits the inputs and system values at the start of the program, outside all control flow. */
static void read_inputs(const PipelineLinker *linker, VertexLinker *vertex) {
    IrBuilder *builder = vertex->inliner.builder;
    const IrProgram *shader = &linker->key->state.shaders[IR_VERTEX]->program;
    for (IrValue value = 1; value < shader->code.count; value++) {
        IrOp op = ir_at(shader, value)->op;
        const IrImmediates *imm = &ir_at(shader, value)->imm;
        if (op == IR_INPUT) {
            vertex->inputs[imm->io.slot][imm->io.component] =
                fetch_input(linker, builder, imm->io.slot, imm->io.component);
        } else if (op == IR_SYSTEM && imm->system.value == IR_VERTEX_ID) {
            vertex->vertex_id = ir_system(builder, IR_VERTEX_ID, 0);
            linker->pipeline->reads_vertex_id = true;
        } else if (op == IR_SYSTEM && imm->system.value == IR_INSTANCE_ID) {
            vertex->instance_id = ir_system(builder, IR_INSTANCE_ID, 0);
        }
    }
}

/* The ir_append callback. It replaces inputs and system values with those that read_inputs has emitted. */
static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    const VertexLinker *vertex = context;
    const IrImmediates *imm = &instruction->imm;
    switch (instruction->op) {
    case IR_INPUT: *value = vertex->inputs[imm->io.slot][imm->io.component]; return true;
    case IR_SYSTEM:
        if (imm->system.value == IR_VERTEX_ID)
            *value = vertex->vertex_id;
        else if (imm->system.value == IR_INSTANCE_ID)
            *value = vertex->instance_id;
        else
            *value = ir_fail(vertex->inliner.builder, "a vertex has no such system value");
        return true;
    case IR_DISCARD: *value = ir_fail(vertex->inliner.builder, "a vertex cannot be discarded"); return true;
    default: return link_replace(&vertex->inliner, instruction, value);
    }
}

/* Stores each SV_ClipDistance, and returns `codes` with the clip codes for those and for each SV_CullDistance added. A
 * cull distance only needs its code, since nothing is ever clipped against it. */
static IrValue store_declared_distances(const RenderShader *shader, const Inliner *inliner, IrValue codes) {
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
    linker->pipeline->has_position = position >= 0;
    if (position < 0) return;

    /* Direct3D 11 declares its distances in the shader. Direct3D 9's user clip planes are enabled by the state. */
    IrValue codes = store_declared_distances(shader, inliner, ir_bits(builder, 0));
    FOR_EACH_BIT (plane, linker->key->state.clip_distances) {
        int slot = shader_find_output(shader, IR_SEMANTIC(IR_CLIP_DISTANCE, plane / 4));
        if (slot < 0) continue;
        const IrValue distance[] = {link_output(inliner, slot, plane % 4), codes};
        codes =
            ir_emit(builder, IR_STORE_DISTANCE, distance, COUNT_OF(distance), IR_RENDERER_IMM(.clip_distance = plane));
    }

    IrValue arguments[IR_POSITION_ARGUMENTS] = {[IR_POSITION_CLIP_CODES] = codes};
    for (uint32_t i = 0; i < 4; i++) arguments[OPERAND_X + i] = link_output(inliner, position, i);
    ir_emit(builder, IR_STORE_POSITION, arguments, COUNT_OF(arguments), NULL);
}

/* Lays the shaded vertex out as just the outputs that the key captures, with four words for each. */
static void capture_outputs(PipelineLinker *linker) {
    const PipelineKey *key = linker->key;
    linker->pipeline->layout.stride = key->captured_count * VERTEX_STEP;
    for (uint32_t i = 0; i < 4 * key->captured_count; i++) {
        int slot = shader_find_output(key->state.shaders[IR_VERTEX], key->captured[i / 4]);
        linker->words[i] = (Varying){slot >= 0, (uint8_t)slot, i % 4};
    }
}

/* Stores the shaded vertex's varyings in groups of four words. A group fills from its first word on, so one whose first
 * word is unused is skipped. That includes the position's group, which store_position writes. */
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

    if (linker->key->captured_count)
        capture_outputs(linker);
    else
        store_position(linker, &vertex.inliner);
    store_varyings(linker, &vertex.inliner);
    return ir_finish(&builder, program);
}
