/* The Set and Get methods of the six shader stages: the shader, constant buffers, samplers and SRVs. */
#include "d3d11/context/context.h"

#define STAGES(X) X(VS, IR_VERTEX) X(PS, IR_PIXEL) X(GS, IR_GEOMETRY) X(HS, IR_HULL) X(DS, IR_DOMAIN) X(CS, IR_COMPUTE)

/* The two letters that each stage's methods start with, for log messages. */
#define PREFIX(S, stage) [stage] = #S,
static const char *const prefixes[] = {STAGES(PREFIX)};

static bool are_valid_ranges(UINT count, const UINT *firsts, const UINT *counts) {
    if (!firsts || !counts) return !firsts && !counts;
    for (UINT i = 0; i < count; i++)
        if (firsts[i] % 16 || counts[i] % 16 || counts[i] > MAX_CONSTANTS) return false;
    return true;
}

static void set_constants(D3d11Context *context, IrStage stage, UINT first, UINT count, D3d11Resource *const *buffers,
                          const UINT *firsts, const UINT *counts) {
    GUARD(context);
    if (!d3d11_range_fits(first, count, CONSTANT_SLOTS)) {
        log_warning("%sSetConstantBuffers: a stage has 14 slots", prefixes[stage]);
        return;
    }
    if (!are_valid_ranges(count, firsts, counts)) {
        log_warning(
            "%sSetConstantBuffers1 needs both the offsets and the sizes, in multiples of 16 constants and up to 4096",
            prefixes[stage]);
        return;
    }

    StageBindings *state = &context->state.stages[stage];
    for (UINT i = 0, slot = first; i < count; i++, slot++) {
        D3d11Resource *buffer = d3d11_bindable(buffers ? buffers[i] : NULL, D3D11_BIND_CONSTANT_BUFFER);
        UINT start = firsts ? firsts[i] : 0, size = counts ? counts[i] : MAX_CONSTANTS;
        if (d3d11_bind(&state->constants.buffers[slot], buffer) || state->constants.first[slot] != start ||
            state->constants.count[slot] != size)
            context->changed |= GROUP_BIT(GROUP_CONSTANTS + stage);
        state->constants.first[slot] = start;
        state->constants.count[slot] = size;
    }
}

static void get_constants(D3d11Context *context, IrStage stage, UINT first, UINT count, void **buffers, UINT *firsts,
                          UINT *counts) {
    GUARD(context);
    const StageBindings *state = &context->state.stages[stage];
    d3d11_get_objects(state->constants.buffers, CONSTANT_SLOTS, first, count, buffers);
    d3d11_get_numbers(state->constants.first, CONSTANT_SLOTS, first, count, firsts);
    d3d11_get_numbers(state->constants.count, CONSTANT_SLOTS, first, count, counts);
}

static void set_shader(D3d11Context *context, IrStage stage, D3d11Shader *shader, void *const *instances, UINT count) {
    GUARD(context);
    if (shader && shader->stage != stage) {
        log_warning("%sSetShader: the shader is for another stage", prefixes[stage]);
        return;
    }

    D3d11Shader *linked = NULL;
    if (shader && UNLIKELY(shader->interfaces) && !(linked = d3d11_link(shader, instances, count))) return;
    StageBindings *state = &context->state.stages[stage];
    d3d11_set_object(context, GROUP_SHADER + stage, &state->shader, linked ? linked : shader);
    d3d11_set_object(context, GROUP_SHADER + stage, &state->unlinked, linked ? shader : NULL);
    d3d11_drop(linked);
}

static void get_shader(D3d11Context *context, IrStage stage, void **shader, void **instances, UINT *instance_count) {
    GUARD(context);
    const StageBindings *state = &context->state.stages[stage];
    if (shader) *shader = com_retain(state->unlinked ? state->unlinked : state->shader);
    if (instance_count && state->unlinked)
        d3d11_get_instances(state->shader, instances, instance_count);
    else if (instance_count)
        *instance_count = 0;
}

static void set_samplers(D3d11Context *context, IrStage stage, UINT first, UINT count,
                         D3d11StateObject *const *samplers) {
    GUARD(context);
    if (!d3d11_range_fits(first, count, RENDER_MAX_SAMPLERS)) {
        log_warning("%sSetSamplers: a stage has 16 slots", prefixes[stage]);
        return;
    }
    D3d11StateObject **slots = context->state.stages[stage].samplers + first;
    for (UINT i = 0; i < count; i++)
        d3d11_set_object(context, GROUP_SAMPLERS + stage, &slots[i], samplers ? samplers[i] : NULL);
}

static void set_resources(D3d11Context *context, IrStage stage, UINT first, UINT count, D3d11View *const *views) {
    GUARD(context);
    if (!d3d11_range_fits(first, count, RENDER_MAX_TEXTURES)) {
        log_warning("%sSetShaderResources: a stage has 128 slots", prefixes[stage]);
        return;
    }

    D3d11State *state = &context->state;
    for (UINT i = 0, slot = first; i < count; i++, slot++) {
        D3d11View *view = views ? views[i] : NULL;
        if (view == state->stages[stage].resources[slot]) continue;
        if (view && view->resource->desc.bind & OUTPUT_BINDS && d3d11_is_written(state, view->resource, view)) {
            log_warning("%sSetShaderResources: slot %u gets null, since its resource is still bound as an output",
                        prefixes[stage], slot);
            view = NULL;
        }

        d3d11_set_object(context, GROUP_RESOURCES + stage, &state->stages[stage].resources[slot], view);
        if (view) state->resource_ends[stage] = MAX(state->resource_ends[stage], slot + 1);
    }
}

static void get_slots(D3d11Context *context, const void *slots, UINT limit, UINT first, UINT count, void **results) {
    GUARD(context);
    d3d11_get_objects(slots, limit, first, count, results);
}

#define DEFINE_METHODS(S, stage) \
    static void WINAPI set_constants_##S(D3d11Context *context, UINT first, UINT count, \
                                         D3d11Resource *const *buffers) { \
        set_constants(context, stage, first, count, buffers, NULL, NULL); \
    } \
    static void WINAPI set_ranges_##S(D3d11Context *context, UINT first, UINT count, D3d11Resource *const *buffers, \
                                      const UINT *firsts, const UINT *counts) { \
        set_constants(context, stage, first, count, buffers, firsts, counts); \
    } \
    static void WINAPI get_constants_##S(D3d11Context *context, UINT first, UINT count, void **buffers) { \
        get_constants(context, stage, first, count, buffers, NULL, NULL); \
    } \
    static void WINAPI get_ranges_##S(D3d11Context *context, UINT first, UINT count, void **buffers, UINT *firsts, \
                                      UINT *counts) { \
        get_constants(context, stage, first, count, buffers, firsts, counts); \
    } \
    static void WINAPI set_shader_##S(D3d11Context *context, D3d11Shader *shader, void *const *instances, \
                                      UINT count) { \
        set_shader(context, stage, shader, instances, count); \
    } \
    static void WINAPI get_shader_##S(D3d11Context *context, void **shader, void **instances, UINT *count) { \
        get_shader(context, stage, shader, instances, count); \
    } \
    static void WINAPI set_samplers_##S(D3d11Context *context, UINT first, UINT count, \
                                        D3d11StateObject *const *samplers) { \
        set_samplers(context, stage, first, count, samplers); \
    } \
    static void WINAPI get_samplers_##S(D3d11Context *context, UINT first, UINT count, void **samplers) { \
        get_slots(context, context->state.stages[stage].samplers, RENDER_MAX_SAMPLERS, first, count, samplers); \
    } \
    static void WINAPI set_resources_##S(D3d11Context *context, UINT first, UINT count, D3d11View *const *views) { \
        set_resources(context, stage, first, count, views); \
    } \
    static void WINAPI get_resources_##S(D3d11Context *context, UINT first, UINT count, void **views) { \
        get_slots(context, context->state.stages[stage].resources, RENDER_MAX_TEXTURES, first, count, views); \
    }
STAGES(DEFINE_METHODS)

#define ADD_METHODS(S, stage) \
    SET_METHOD(methods, S##SetConstantBuffers, set_constants_##S); \
    SET_METHOD(methods, S##SetConstantBuffers1, set_ranges_##S); \
    SET_METHOD(methods, S##GetConstantBuffers, get_constants_##S); \
    SET_METHOD(methods, S##GetConstantBuffers1, get_ranges_##S); \
    SET_METHOD(methods, S##SetShader, set_shader_##S); \
    SET_METHOD(methods, S##GetShader, get_shader_##S); \
    SET_METHOD(methods, S##SetSamplers, set_samplers_##S); \
    SET_METHOD(methods, S##GetSamplers, get_samplers_##S); \
    SET_METHOD(methods, S##SetShaderResources, set_resources_##S); \
    SET_METHOD(methods, S##GetShaderResources, get_resources_##S);

void d3d11_add_stage_methods(D3d11ContextMethods *methods) { STAGES(ADD_METHODS) }
