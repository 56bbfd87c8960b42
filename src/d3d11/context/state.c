/* The layout of the groups of bindings in a D3d11State, their default values, and helpers for the Get methods. */
#include "d3d11/context/context.h"

#define GROUP_LAYOUT_OF(group, first_object) \
    {offsetof(D3d11State, group), offsetof(D3d11State, first_object), \
     offsetof(D3d11State, group) + sizeof((D3d11State *)NULL)->group}
#define OBJECTS(group) GROUP_LAYOUT_OF(group, group)
#define STAGE(stage) \
    [GROUP_CONSTANTS + stage] = GROUP_LAYOUT_OF(stages[stage].constants, stages[stage].constants.buffers), \
                       [GROUP_SHADER + stage] = {offsetof(D3d11State, stages[stage].shader), \
                                                 offsetof(D3d11State, stages[stage].shader), \
                                                 offsetof(D3d11State, stages[stage].samplers)}, \
                       [GROUP_SAMPLERS + stage] = OBJECTS(stages[stage].samplers), \
                       [GROUP_RESOURCES + stage] = OBJECTS(stages[stage].resources)

const GroupLayout d3d11_groups[GROUP_COUNT] = {
    STAGE(IR_VERTEX),
    STAGE(IR_PIXEL),
    STAGE(IR_GEOMETRY),
    STAGE(IR_HULL),
    STAGE(IR_DOMAIN),
    STAGE(IR_COMPUTE),
    [GROUP_LAYOUT] = OBJECTS(layout),
    [GROUP_VERTICES] = GROUP_LAYOUT_OF(vertices, vertices.buffers),
    [GROUP_INDICES] = GROUP_LAYOUT_OF(indices, indices.buffer),
    [GROUP_STREAM_OUTPUTS] = OBJECTS(stream_outputs),
    [GROUP_RASTERIZER] = OBJECTS(rasterizer),
    [GROUP_VIEWPORTS] = GROUP_LAYOUT_OF(area, area.scissors[RENDER_MAX_VIEWPORTS]),
    [GROUP_BLEND] = GROUP_LAYOUT_OF(blend, blend.object),
    [GROUP_DEPTH] = GROUP_LAYOUT_OF(depth, depth.object),
    [GROUP_OUTPUTS] = OBJECTS(outputs),
    [GROUP_COMPUTE_UAVS] = OBJECTS(compute_uavs),
    [GROUP_PREDICATE] = GROUP_LAYOUT_OF(predicate, predicate.query),
};

void d3d11_clear_state(D3d11State *state) {
    for (StateGroup group = 0; group < GROUP_COUNT; group++)
        for (uint32_t at = d3d11_groups[group].objects; at < d3d11_groups[group].end; at += sizeof(void *))
            d3d11_bind((char *)state + at, NULL);
    memset(state, 0, sizeof *state);

    for (IrStage stage = 0; stage <= IR_COMPUTE; stage++)
        for (uint32_t slot = 0; slot < CONSTANT_SLOTS; slot++)
            state->stages[stage].constants.count[slot] = MAX_CONSTANTS;

    for (uint32_t i = 0; i < 4; i++) state->blend.factor[i] = 1;
    state->blend.sample_mask = D3D11_DEFAULT_SAMPLE_MASK;
}

void d3d11_get_objects(const void *slots, UINT limit, UINT first, UINT count, void **results) {
    for (UINT i = 0; results && i < count; i++)
        results[i] = d3d11_range_fits(first, i + 1, limit) ? com_retain(((void *const *)slots)[first + i]) : NULL;
}

void d3d11_get_numbers(const UINT *slots, UINT limit, UINT first, UINT count, UINT *results) {
    for (UINT i = 0; results && i < count; i++)
        results[i] = d3d11_range_fits(first, i + 1, limit) ? slots[first + i] : 0;
}
