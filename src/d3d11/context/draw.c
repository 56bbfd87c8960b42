/* The Draw and Dispatch methods. Each becomes a command, which translates any changed bindings and calls the renderer.
 * An indirect command has its argument buffer in objects[0]. */
#include "d3d11/context/context.h"

typedef struct {
    D3d11Command command;
    uint32_t count, first, instances, first_instance, argument_offset;
    int32_t base_vertex;
    bool is_indexed, is_automatic;
} DrawCommand;

/* The number of vertices in one primitive of a topology, or 0 if the value is not a valid topology. */
static uint32_t vertices_per_primitive(uint32_t topology) {
    static const uint8_t points[] = {0, 1, 2, 2, 3, 3, [RENDER_LINES_ADJACENT] = 4, 4, 6, 6};
    if (topology < COUNT_OF(points)) return points[topology];
    return topology - RENDER_PATCHES <= IR_MAX_PATCH_POINTS ? topology - RENDER_PATCHES : 0;
}

/* Returns null if the bound shaders and topology can be drawn with, or else the reason why not. */
static const char *check_pipeline(const D3d11Device *device) {
    const D3d11State *state = device->state;
    const RenderStages *stages = &device->render.stages;
    uint32_t topology = state->indices.topology, points = vertices_per_primitive(topology);
    if (!device->render.pipeline.shaders[IR_VERTEX]) return "there is no vertex shader";
    if (!points) return "IASetPrimitiveTopology has set no topology";
    if (!stages->hull != !stages->domain) return "a hull shader and a domain shader come together";

    if (stages->hull)
        return topology == RENDER_PATCHES + state->stages[IR_HULL].shader->input_points
                   ? NULL
                   : "the topology is not the hull shader's patches";

    /* A geometry shader need not take the adjacent vertices that the topology has. */
    uint32_t taken = stages->geometry ? state->stages[IR_GEOMETRY].shader->input_points : points;
    if (taken != points && !(topology >= RENDER_LINES_ADJACENT && topology < RENDER_PATCHES && taken == points / 2))
        return "the topology is not the geometry shader's input";
    return topology > RENDER_PATCHES && !stages->geometry && !stages->stream_output ? "nothing takes the patches"
                                                                                    : NULL;
}

/* The vertex count for DrawAuto: how many vertices stream output has written to the buffer in input slot 0. */
static uint32_t streamed_vertices(const D3d11Device *device) {
    const D3d11State *state = device->state;
    const D3d11Resource *buffer = d3d11_unless_foreign(device, state->vertices.buffers[0]);
    uint32_t filled = buffer ? render_buffer_filled(buffer->buffer) : 0, offset = state->vertices.offsets[0];
    return filled > offset && state->vertices.strides[0] ? (filled - offset) / state->vertices.strides[0] : 0;
}

/* Names the method for a warning. A command does not store the name, so DrawInstanced with one instance reads as
 * Draw. */
static const char *method_of(const DrawCommand *call) {
    if (call->is_automatic) return "DrawAuto";
    if (call->command.objects[0]) return call->is_indexed ? "DrawIndexedInstancedIndirect" : "DrawInstancedIndirect";
    if (call->instances != 1) return call->is_indexed ? "DrawIndexedInstanced" : "DrawInstanced";
    return call->is_indexed ? "DrawIndexed" : "Draw";
}

static void run_draw(D3d11Device *device, const void *command) {
    const DrawCommand *call = command;
    const D3d11State *state = device->state;
    if (device->changed) d3d11_translate_state(device);

    const char *error = check_pipeline(device);
    const D3d11Resource *indices = d3d11_unless_foreign(device, state->indices.buffer),
                        *arguments = call->command.objects[0];
    if (call->is_indexed && !indices)
        log_warning("%s: there is no index buffer, so all indices are 0", method_of(call));
    if (error) {
        log_warning("%s is dropped: %s", method_of(call), error);
        return;
    }

    RenderDraw draw = {.topology = (RenderTopology)state->indices.topology,
                       .first = call->first,
                       .count = call->is_automatic ? streamed_vertices(device) : call->count,
                       .instances = call->instances,
                       .first_instance = call->first_instance,
                       .reads_zeros = true};
    if (call->is_indexed) {
        draw.index_size = state->indices.format == DXGI_FORMAT_R16_UINT ? 2 : 4;
        draw.indices = indices ? indices->buffer : NULL;
        draw.index_offset = state->indices.offset;
        draw.base_vertex = call->base_vertex;
        draw.restarts = true;
    }

    if (arguments)
        d3d11_render(device, &(Command){COMMAND_DRAW, {arguments->buffer, call->argument_offset}, .draw = draw});
    else if (draw.count && draw.instances)
        inspect_draw(device->inspector, device->renderer, &device->render, &draw);
}

#define SUBMIT_DRAW(context, buffer, ...) \
    d3d11_submit(context, &(DrawCommand){COMMAND(run_draw, DrawCommand, .is_predicated = true, .objects = {buffer}), \
                                         __VA_ARGS__} \
                               .command)

static void WINAPI draw_instanced(D3d11Context *context, UINT count, UINT instances, UINT first, UINT first_instance) {
    SUBMIT_DRAW(context, NULL, .count = count, .first = first, .instances = instances,
                .first_instance = first_instance);
}

static void WINAPI draw_indexed_instanced(D3d11Context *context, UINT count, UINT instances, UINT first,
                                          INT base_vertex, UINT first_instance) {
    SUBMIT_DRAW(context, NULL, .count = count, .first = first, .instances = instances, .first_instance = first_instance,
                .base_vertex = base_vertex, .is_indexed = true);
}

static void WINAPI draw(D3d11Context *context, UINT count, UINT first) { draw_instanced(context, count, 1, first, 0); }

static void WINAPI draw_indexed(D3d11Context *context, UINT count, UINT first, INT base_vertex) {
    draw_indexed_instanced(context, count, 1, first, base_vertex, 0);
}

static void WINAPI draw_auto(D3d11Context *context) {
    SUBMIT_DRAW(context, NULL, .instances = 1, .is_automatic = true);
}

static bool has_arguments(const D3d11Resource *buffer, UINT offset) {
    if (buffer && buffer->buffer && buffer->desc.misc & D3D11_RESOURCE_MISC_DRAWINDIRECT_ARGS && offset % 4 == 0)
        return true;
    log_warning("an indirect call needs a buffer with D3D11_RESOURCE_MISC_DRAWINDIRECT_ARGS, "
                "and an offset that is a multiple of 4");
    return false;
}

static void WINAPI draw_indirect(D3d11Context *context, D3d11Resource *buffer, UINT offset) {
    if (has_arguments(buffer, offset)) SUBMIT_DRAW(context, buffer, .argument_offset = offset);
}

static void WINAPI draw_indexed_indirect(D3d11Context *context, D3d11Resource *buffer, UINT offset) {
    if (has_arguments(buffer, offset)) SUBMIT_DRAW(context, buffer, .argument_offset = offset, .is_indexed = true);
}

typedef struct {
    D3d11Command command;
    uint32_t groups[3], argument_offset;
} DispatchCommand;

static void run_dispatch(D3d11Device *device, const void *command) {
    const DispatchCommand *call = command;
    const D3d11Resource *arguments = call->command.objects[0];
    if (device->changed) d3d11_translate_state(device);
    if (!device->render.stages.compute) {
        log_warning("Dispatch is dropped: there is no compute shader");
        return;
    }

    d3d11_render(device, &(Command){COMMAND_DISPATCH,
                                    {arguments ? arguments->buffer : NULL, call->argument_offset},
                                    .groups = {call->groups[0], call->groups[1], call->groups[2]}});
}

static void WINAPI dispatch(D3d11Context *context, UINT x, UINT y, UINT z) {
    if (MAX(MAX(x, y), z) > D3D11_CS_DISPATCH_MAX_THREAD_GROUPS_PER_DIMENSION) {
        log_warning("Dispatch: an axis has more than 65535 groups");
        return;
    }

    DispatchCommand call = {COMMAND(run_dispatch, DispatchCommand, .is_predicated = true), {x, y, z}, 0};
    d3d11_submit(context, &call.command);
}

static void WINAPI dispatch_indirect(D3d11Context *context, D3d11Resource *buffer, UINT offset) {
    DispatchCommand call = {
        COMMAND(run_dispatch, DispatchCommand, .is_predicated = true, .objects = {buffer}), {0}, offset};
    if (has_arguments(buffer, offset)) d3d11_submit(context, &call.command);
}

static void validate_draw(D3d11Device *device, IGNORED const void *command) {
    d3d11_translate_state(device);
    const char *error = check_pipeline(device);
    if (error) log_warning("ValidateContext: %s", error);
}

static void validate_dispatch(D3d11Device *device, IGNORED const void *command) {
    d3d11_translate_state(device);
    if (!device->render.stages.compute) log_warning("ValidateContextForDispatch: there is no compute shader");
}

void d3d11_validate_bindings(D3d11Context *context, bool for_dispatch) {
    d3d11_submit(context, &(D3d11Command){.run = for_dispatch ? validate_dispatch : validate_draw,
                                          .size = sizeof(D3d11Command)});
}

void d3d11_add_draw_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, Draw, draw);
    SET_METHOD(methods, DrawIndexed, draw_indexed);
    SET_METHOD(methods, DrawInstanced, draw_instanced);
    SET_METHOD(methods, DrawIndexedInstanced, draw_indexed_instanced);
    SET_METHOD(methods, DrawAuto, draw_auto);
    SET_METHOD(methods, DrawInstancedIndirect, draw_indirect);
    SET_METHOD(methods, DrawIndexedInstancedIndirect, draw_indexed_indirect);
    SET_METHOD(methods, Dispatch, dispatch);
    SET_METHOD(methods, DispatchIndirect, dispatch_indirect);
}
