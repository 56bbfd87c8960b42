/* The bindings that are written to: render targets, the depth-stencil view, UAVs and stream-output buffers.
 *
 * A subresource is never bound for reading and writing at once, or for writing twice. Binding it as an output removes
 * it from all other bindings, and while it is an output, binding it as an input binds null. */
#include "d3d11/context/context.h"

static bool ranges_meet(uint32_t first, uint32_t count, uint32_t other_first, uint32_t other_count) {
    return first < other_first + other_count && other_first < first + count;
}

/* Whether `view` covers any of `part`, which is a view of `resource`, or null to mean the whole resource. */
static bool overlaps(const D3d11View *view, const D3d11Resource *resource, const D3d11View *part) {
    if (!view || view->resource != resource) return false;
    if (!part) return true;
    const RenderView *a = &view->texture, *b = &part->texture;

    /* An SRV of a volume always covers all its slices, while a render target view or a UAV may pick a range of them. */
    bool sees_all_slices = resource->desc.depth > 1 && (view->kind == VIEW_SRV || part->kind == VIEW_SRV);
    return view->aspects & part->aspects &&
           ranges_meet(a->first_level, a->level_count, b->first_level, b->level_count) &&
           (sees_all_slices || ranges_meet(a->first_layer, a->layer_count, b->first_layer, b->layer_count));
}

static bool any_overlaps(D3d11View *const *views, uint32_t count, const D3d11Resource *resource,
                         const D3d11View *part) {
    for (uint32_t i = 0; i < count; i++)
        if (overlaps(views[i], resource, part)) return true;
    return false;
}

/* Returns how many of the output merger's slots can be in use. */
static uint32_t output_end(const D3d11State *state) { return DEPTH_SLOT + 1u + state->uav_end; }

bool d3d11_is_written(const D3d11State *state, const D3d11Resource *resource, const D3d11View *view) {
    for (uint32_t i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++)
        if (state->stream_outputs[i] == resource) return true;
    return any_overlaps(state->outputs.all, output_end(state), resource, view) ||
           any_overlaps(state->compute_uavs, state->uav_end, resource, view);
}

static void unbind_views(D3d11Context *context, StateGroup group, D3d11View **views, uint32_t count,
                         const D3d11Resource *resource, const D3d11View *part) {
    for (uint32_t i = 0; i < count; i++)
        if (overlaps(views[i], resource, part)) d3d11_set_object(context, group, &views[i], NULL);
}

static void unbind_buffers(D3d11Context *context, StateGroup group, D3d11Resource **buffers, uint32_t count,
                           const D3d11Resource *resource) {
    for (uint32_t i = 0; i < count; i++)
        if (buffers[i] == resource) d3d11_set_object(context, group, &buffers[i], NULL);
}

void d3d11_unbind(D3d11Context *context, const D3d11Resource *resource, const D3d11View *part) {
    D3d11State *state = &context->state;
    for (IrStage stage = 0; stage <= IR_COMPUTE; stage++)
        unbind_views(context, GROUP_RESOURCES + stage, state->stages[stage].resources, state->resource_ends[stage],
                     resource, part);
    unbind_views(context, GROUP_OUTPUTS, state->outputs.all, output_end(state), resource, part);
    unbind_views(context, GROUP_COMPUTE_UAVS, state->compute_uavs, state->uav_end, resource, part);

    if (!d3d11_is_buffer(resource)) return;
    unbind_buffers(context, GROUP_VERTICES, state->vertices.buffers, RENDER_MAX_STREAMS, resource);
    unbind_buffers(context, GROUP_INDICES, &state->indices.buffer, 1, resource);
    unbind_buffers(context, GROUP_STREAM_OUTPUTS, state->stream_outputs, RENDER_MAX_OUTPUT_BUFFERS, resource);
}

static void bind_output(D3d11Context *context, StateGroup group, D3d11View **slot, D3d11View *view) {
    if (*slot == view) return;

    /* Unbinding the view elsewhere could drop its last reference, so hold it meanwhile. */
    d3d11_hold(view);
    if (view) d3d11_unbind(context, view->resource, view);
    d3d11_set_object(context, group, slot, view);
    d3d11_drop(view);
}

static bool overlap_each_other(D3d11View *const *views, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        if (views[i] && any_overlaps(views, i, views[i]->resource, views[i])) return true;
    return false;
}

typedef struct {
    D3d11Command command;
    UINT value;
} ValueCommand;

static void run_set_counter(IGNORED D3d11Device *device, const void *command) {
    const ValueCommand *set = command;
    RenderBuffer *counter = ((D3d11View *)set->command.objects[0])->texture.counter;
    memcpy(render_buffer_map(counter, RENDER_MAP_DISCARD), &set->value, sizeof set->value);
    render_buffer_unmap(counter);
}

static void set_counters(D3d11Context *context, UINT count, D3d11View *const *views, const UINT *values) {
    for (UINT i = 0; views && values && i < count; i++) {
        if (!views[i] || !views[i]->texture.counter || values[i] == UINT32_MAX) continue;
        ValueCommand set = {COMMAND(run_set_counter, ValueCommand, .objects = {views[i]}), values[i]};
        d3d11_submit(context, &set.command);
    }
}

static bool have_same_samples(const OutputMergerBindings *outputs) {
    UINT samples = 0;
    for (uint32_t i = 0; i <= DEPTH_SLOT; i++)
        if (outputs->all[i]) samples |= outputs->all[i]->resource->desc.samples.Count;
    return !(samples & (samples - 1));
}

/* Returns whether the device has the UAV slots, and if so counts them as in use. */
static bool claim_uav_slots(D3d11Context *context, const char *method, UINT first, UINT count) {
    UINT slots = d3d11_uav_slots(context->object.device);
    if (!d3d11_range_fits(first, count, slots)) {
        log_warning("%s: the feature level has %u slots for UAVs", method, slots);
        return false;
    }
    context->state.uav_end = (uint8_t)MAX(context->state.uav_end, first + count);
    return true;
}

static void WINAPI set_outputs(D3d11Context *context, UINT color_count, D3d11View *const *colors, D3d11View *depth,
                               UINT first_uav, UINT uav_count, D3d11View *const *views, const UINT *counters) {
    GUARD(context);
    bool sets_targets = color_count != D3D11_KEEP_RENDER_TARGETS_AND_DEPTH_STENCIL;
    bool sets_uavs = uav_count != D3D11_KEEP_UNORDERED_ACCESS_VIEWS;
    if (!sets_targets) {
        color_count = 0;
        depth = NULL;
    }
    if (!sets_uavs) uav_count = 0;

    if (color_count > RENDER_MAX_TARGETS) {
        log_warning("OMSetRenderTargets: there are 8 slots");
        return;
    }

    if (uav_count && !claim_uav_slots(context, "OMSetRenderTargetsAndUnorderedAccessViews", first_uav, uav_count))
        return;

    uint32_t end = output_end(&context->state);
    OutputMergerBindings wanted = {.depth = depth};
    for (UINT i = 0; colors && i < color_count; i++) wanted.colors[i] = colors[i];
    for (UINT i = 0; views && i < uav_count; i++) wanted.uavs[first_uav + i] = views[i];
    for (uint32_t i = 0; i < RENDER_MAX_TARGETS; i++)
        if (wanted.uavs[i]) wanted.colors[i] = NULL;

    if (overlap_each_other(wanted.all, end)) {
        log_warning("OMSetRenderTargets: two views write one subresource");
        return;
    }
    if (!have_same_samples(&wanted)) {
        log_warning("OMSetRenderTargets: the targets differ in their counts of samples");
        return;
    }

    /* Render targets and UAVs share the first eight slots. A new binding displaces one that the call keeps, and where
     * the call gives both for one slot, the UAV wins. */
    OutputMergerBindings *bound = &context->state.outputs;
    for (uint32_t i = 0; i < end; i++) d3d11_hold(wanted.all[i]);
    for (uint32_t i = 0; i < RENDER_MAX_TARGETS; i++) {
        if (sets_targets || wanted.uavs[i]) bind_output(context, GROUP_OUTPUTS, &bound->colors[i], wanted.colors[i]);
        if (sets_uavs || wanted.colors[i]) bind_output(context, GROUP_OUTPUTS, &bound->uavs[i], wanted.uavs[i]);
    }
    for (uint32_t i = RENDER_MAX_TARGETS; sets_uavs && i < context->state.uav_end; i++)
        bind_output(context, GROUP_OUTPUTS, &bound->uavs[i], wanted.uavs[i]);
    if (sets_targets) bind_output(context, GROUP_OUTPUTS, &bound->depth, depth);
    for (uint32_t i = 0; i < end; i++) d3d11_drop(wanted.all[i]);

    set_counters(context, uav_count, views, counters);
}

static void WINAPI set_targets(D3d11Context *context, UINT count, D3d11View *const *colors, D3d11View *depth) {
    set_outputs(context, count, colors, depth, 0, 0, NULL, NULL);
}

static void WINAPI get_outputs(D3d11Context *context, UINT color_count, void **colors, void **depth, UINT first_uav,
                               UINT uav_count, void **views) {
    GUARD(context);
    const OutputMergerBindings *bound = &context->state.outputs;
    d3d11_get_objects(bound->colors, RENDER_MAX_TARGETS, 0, color_count, colors);
    if (depth) *depth = com_retain(bound->depth);
    d3d11_get_objects(bound->uavs, RENDER_MAX_UAVS, first_uav, uav_count, views);
}

static void WINAPI get_targets(D3d11Context *context, UINT count, void **colors, void **depth) {
    get_outputs(context, count, colors, depth, 0, 0, NULL);
}

static void WINAPI set_compute_uavs(D3d11Context *context, UINT first, UINT count, D3d11View *const *views,
                                    const UINT *counters) {
    GUARD(context);
    if (!claim_uav_slots(context, "CSSetUnorderedAccessViews", first, count)) return;
    if (views && overlap_each_other(views, count)) {
        log_warning("CSSetUnorderedAccessViews: two views write one subresource");
        return;
    }

    for (UINT i = 0; i < count; i++)
        bind_output(context, GROUP_COMPUTE_UAVS, &context->state.compute_uavs[first + i], views ? views[i] : NULL);
    set_counters(context, count, views, counters);
}

static void WINAPI get_compute_uavs(D3d11Context *context, UINT first, UINT count, void **views) {
    GUARD(context);
    d3d11_get_objects(context->state.compute_uavs, RENDER_MAX_UAVS, first, count, views);
}

static void run_set_filled(IGNORED D3d11Device *device, const void *command) {
    const ValueCommand *set = command;
    render_buffer_set_filled(((D3d11Resource *)set->command.objects[0])->buffer, set->value);
}

static void WINAPI set_stream_outputs(D3d11Context *context, UINT count, D3d11Resource *const *buffers,
                                      const UINT *offsets) {
    GUARD(context);
    if (count > RENDER_MAX_OUTPUT_BUFFERS) {
        log_warning("SOSetTargets: there are 4 slots");
        return;
    }

    for (UINT i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++) {
        D3d11Resource *buffer = d3d11_bindable(buffers && i < count ? buffers[i] : NULL, D3D11_BIND_STREAM_OUTPUT);
        d3d11_hold(buffer);
        if (buffer) d3d11_unbind(context, buffer, NULL);
        d3d11_set_object(context, GROUP_STREAM_OUTPUTS, &context->state.stream_outputs[i], buffer);
        d3d11_drop(buffer);

        ValueCommand set = {COMMAND(run_set_filled, ValueCommand, .objects = {buffer}),
                            buffer && offsets ? offsets[i] : 0};
        if (buffer && set.value != UINT32_MAX) d3d11_submit(context, &set.command);
    }
}

static void WINAPI get_stream_outputs(D3d11Context *context, UINT count, void **buffers) {
    GUARD(context);
    d3d11_get_objects(context->state.stream_outputs, RENDER_MAX_OUTPUT_BUFFERS, 0, count, buffers);
}

void d3d11_add_output_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, OMSetRenderTargets, set_targets);
    SET_METHOD(methods, OMGetRenderTargets, get_targets);
    SET_METHOD(methods, OMSetRenderTargetsAndUnorderedAccessViews, set_outputs);
    SET_METHOD(methods, OMGetRenderTargetsAndUnorderedAccessViews, get_outputs);
    SET_METHOD(methods, CSSetUnorderedAccessViews, set_compute_uavs);
    SET_METHOD(methods, CSGetUnorderedAccessViews, get_compute_uavs);
    SET_METHOD(methods, SOSetTargets, set_stream_outputs);
    SET_METHOD(methods, SOGetTargets, get_stream_outputs);
}
