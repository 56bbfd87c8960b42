/* Takes a draw apart for the debugger: numbers its primitives, finds their vertices, and shades single vertices. */
#include "inspect/inspector.h"
#include <assert.h>

static uint32_t count_primitive_vertices(RenderTopology topology) {
    return topology == RENDER_POINTS ? 1 : topology <= RENDER_LINE_STRIP ? 2 : 3;
}
static bool is_list(RenderTopology topology) {
    return topology == RENDER_POINTS || topology == RENDER_LINES || topology == RENDER_TRIANGLES;
}

const char *subject_name_primitive(RenderTopology topology) {
    static const char *const kinds[] = {"point", "line", "triangle"};
    return kinds[count_primitive_vertices(topology) - 1];
}

uint32_t subject_count_primitives(const RenderDraw *call) {
    uint32_t vertices_per_primitive = count_primitive_vertices(call->topology);
    return is_list(call->topology) ? call->count / vertices_per_primitive
                                   : call->count - MIN(call->count, vertices_per_primitive - 1);
}

uint32_t subject_index_at(const InspectedDraw *subject, uint32_t position) {
    uint32_t index = subject->call.index_size ? 0 : position, size = subject->call.index_size;
    if (subject->indices) memcpy(&index, subject->indices + (size_t)position * size, size);
    return index;
}

/* Returns the address of the draw's first index, and cuts the draw's count to the indices that the buffer has. */
static const uint8_t *find_indices(RenderDraw *call) {
    size_t start = (size_t)call->first * call->index_size;
    if (!call->indices) return (const uint8_t *)call->index_memory + start;

    size_t size = render_buffer_size(call->indices);
    start = MIN(start + call->index_offset, size);
    call->count = (uint32_t)MIN(call->count, (size - start) / call->index_size);

    const uint8_t *bytes = render_buffer_map(call->indices, RENDER_MAP_READ);
    render_buffer_unmap(call->indices);
    return bytes + start;
}

InspectedDraw subject_open(Inspector *inspector, const RenderState *state, const RenderDraw *call) {
    const RenderStages *stages = &state->stages;
    InspectedDraw subject = {inspector, state, *call,
                             .vertices_per_primitive = count_primitive_vertices(call->topology),
                             .asked_count = call->count};
    subject.is_plain = call->topology <= RENDER_TRIANGLE_FAN && !stages->hull && !stages->geometry;

    /* Direct3D 11 takes every index as 0 if there is no index buffer. */
    if (call->indices || call->index_memory)
        subject.indices = call->index_size ? find_indices(&subject.call) : NULL;
    else if (call->index_size)
        subject.is_plain = false;

    for (uint32_t i = 0; subject.indices && call->restarts && !is_list(call->topology) && i < subject.call.count; i++)
        subject.is_plain &= subject_index_at(&subject, i) != low_bits(8 * call->index_size);

    subject.primitive_count = subject.is_plain ? subject_count_primitives(&subject.call) : 0;
    return subject;
}

void subject_primitive_indices(const InspectedDraw *subject, uint32_t primitive, uint32_t indices[3]) {
    assert(primitive < subject->primitive_count);
    RenderTopology topology = subject->call.topology;
    uint32_t first = is_list(topology) ? primitive * subject->vertices_per_primitive : primitive;
    uint32_t swap = topology == RENDER_TRIANGLE_STRIP && primitive % 2,
             positions[3] = {first, first + 1 + swap, first + 2 - swap};
    if (topology == RENDER_TRIANGLE_FAN) {
        positions[0] = first + 1;
        positions[1] = first + 2;
        positions[2] = 0;
    }
    for (uint32_t i = 0; i < subject->vertices_per_primitive; i++) indices[i] = subject_index_at(subject, positions[i]);
}

RenderState *subject_copy_state(const InspectedDraw *subject) {
    RenderState *copy = &subject->inspector->state;
    *copy = *subject->state;
    copy->dirty = RENDER_DIRTY_ALL;
    for (IrStage stage = 0; stage < IR_COMPUTE; stage++)
        memset(copy->bindings[stage].uavs, 0, sizeof copy->bindings[stage].uavs);
    memset(copy->stages.output_buffers, 0, sizeof copy->stages.output_buffers);
    if (subject->is_plain) copy->stages.stream_output = NULL;
    return copy;
}

bool subject_shade(const InspectedDraw *subject, uint32_t instance, uint32_t index, uint32_t semantic,
                   float output[4]) {
    memcpy(output, (float[4]){0, 0, 0, 1}, 4 * sizeof *output);
    return render_process_draw(subject->inspector->renderer, &subject->inspector->state, &subject->call, instance,
                               index, 1, &semantic, 1, (float(*)[4])output);
}

bool subject_shade_position(const InspectedDraw *subject, uint32_t instance, uint32_t index, float position[4]) {
    uint32_t semantic = render_shader_position(subject->state->pipeline.shaders[IR_VERTEX]);
    return subject_shade(subject, instance, index, semantic, position);
}

uint32_t inspect_read_components(const InspectedDraw *subject, IrStage stage, uint32_t semantic) {
    const RenderShader *shader = subject->state->pipeline.shaders[stage];
    const IrProgram *program = shader ? render_shader_program(shader) : NULL;
    uint32_t components = 0;
    for (IrValue value = 1; program && value < program->code.count; value++) {
        const IrInstruction *read = ir_at(program, value);
        if (read->op == IR_INPUT && program->inputs[read->imm.io.slot].semantic == semantic)
            components |= 1u << read->imm.io.component;
    }
    return components;
}

void subject_project(const InspectedDraw *subject, const float position[4], float screen[4]) {
    const RenderViewport *viewport = &subject->state->raster.viewport;
    memcpy(screen, position, 4 * sizeof *screen);
    if (subject->state->pipeline.pretransformed) return;
    screen[0] = viewport->x + (1 + position[0] / position[3]) * viewport->width / 2;
    screen[1] = viewport->y + (1 - position[1] / position[3]) * viewport->height / 2;
    screen[2] = viewport->min_depth + position[2] / position[3] * (viewport->max_depth - viewport->min_depth);
    screen[3] = 1 / position[3];
}
