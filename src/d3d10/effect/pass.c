/* ID3D10EffectPass and ID3D10EffectTechnique. */
#include "d3d10/effect/effect.h"

static const uint8_t shader_states[STAGE_COUNT] = {FX4_VERTEX_SHADER, FX4_GEOMETRY_SHADER, FX4_PIXEL_SHADER};

static bool sets(const EffectPass *pass, uint32_t state) { return pass->sets >> state & 1; }

/* Returns the shader that a pass chooses now, or null if it leaves the stage alone. */
static const EffectShader *shader_of(const EffectPass *pass, EffectStage stage) {
    const EffectSource *source = &pass->objects[shader_states[stage]];
    return source->variable ? &source->variable->shaders[effect_source_index(source)] : NULL;
}

static void *state_object_of(const EffectPass *pass, uint32_t state) {
    const EffectSource *source = &pass->objects[state];
    return source->variable ? effect_state_object(&source->variable->states[effect_source_index(source)]) : NULL;
}

/* Calls the method of one stage, such as PSSetShader for SetShader. */
#define CALL_STAGE(device, stage, method, ...) \
    ((stage) == STAGE_VERTEX     ? CALL(device, VS##method, __VA_ARGS__) \
     : (stage) == STAGE_GEOMETRY ? CALL(device, GS##method, __VA_ARGS__) \
                                 : CALL(device, PS##method, __VA_ARGS__))

static void bind_slots(ID3D10Device *device, EffectStage stage, const EffectSlots *slots) {
    void *objects[D3D10_COMMONSHADER_INPUT_RESOURCE_SLOT_COUNT];
    for (uint32_t i = 0; i < slots->count; i++) objects[i] = *slots->sources[i];
    if (slots->kind == SLOTS_SAMPLERS)
        CALL_STAGE(device, stage, SetSamplers, slots->first, slots->count, (void *)objects);
    else if (slots->kind == SLOTS_RESOURCES)
        CALL_STAGE(device, stage, SetShaderResources, slots->first, slots->count, (void *)objects);
    else
        CALL_STAGE(device, stage, SetConstantBuffers, slots->first, slots->count, (void *)objects);
}

/* Sends the buffers that have changed, and binds a shader with all that it reads. The device itself ignores a binding
 * that it already has. */
static void apply_shader(ID3D10Device *device, const EffectShader *shader) {
    for (size_t i = 0; i < shader->buffers.count; i++) {
        EffectBuffer *buffer = shader->buffers.items[i];
        if (!buffer->is_dirty) continue;
        CALL(device, UpdateSubresource, (ID3D10Resource *)buffer->own, 0, NULL, buffer->variable.numbers, 0, 0);
        buffer->is_dirty = false;
    }
    for (size_t i = 0; i < shader->samplers.count; i++) {
        EffectState *sampler = shader->samplers.items[i];
        effect_state_object(sampler);
        sampler->texture = effect_source_view(&sampler->texture_source);
    }

    for (size_t i = 0; i < shader->slots.count; i++) bind_slots(device, shader->stage, &shader->slots.items[i]);
    CALL_STAGE(device, shader->stage, SetShader, shader->object);
}

static bool sets_targets(const EffectPass *pass) {
    return sets(pass, FX4_RENDER_TARGET_VIEW) || sets(pass, FX4_DEPTH_STENCIL_VIEW);
}

static void apply_targets(ID3D10Device *device, const EffectPass *pass) {
    ID3D10RenderTargetView *views[D3D10_SIMULTANEOUS_RENDER_TARGET_COUNT];
    for (uint32_t i = 0; i < pass->target_count; i++) views[i] = effect_source_view(&pass->targets[i]);
    CALL(device, OMSetRenderTargets, pass->target_count, views,
         effect_source_view(&pass->objects[FX4_DEPTH_STENCIL_VIEW]));
}

/* The targets come before the shaders, since the device refuses a resource that is still bound as a target. */
static HRESULT WINAPI apply(EffectPass *self, IGNORED UINT flags) {
    if (!self->effect) return LOG_FAILURE(LOG_WARNING, E_FAIL, "Apply: the effect has no such technique or pass");
    ID3D10Device *device = self->effect->device;
    const Fx4PassNumbers *numbers = &self->numbers;
    if (self->assignments.count) effect_run_assignments(&self->assignments);

    if (sets(self, FX4_BLEND_STATE))
        CALL(device, OMSetBlendState, state_object_of(self, FX4_BLEND_STATE), numbers->AB_BlendFactor,
             numbers->AB_SampleMask);
    if (sets(self, FX4_DEPTH_STENCIL_STATE))
        CALL(device, OMSetDepthStencilState, state_object_of(self, FX4_DEPTH_STENCIL_STATE), numbers->DS_StencilRef);
    if (sets(self, FX4_RASTERIZER_STATE)) CALL(device, RSSetState, state_object_of(self, FX4_RASTERIZER_STATE));
    if (sets_targets(self)) apply_targets(device, self);

    for (EffectStage stage = 0; stage < STAGE_COUNT; stage++) {
        const EffectShader *shader = shader_of(self, stage);
        if (shader) apply_shader(device, shader);
    }
    return S_OK;
}

/* A pass is invalid if the device has refused a shader or a state object that it needs. */
static BOOL WINAPI pass_is_valid(EffectPass *self) {
    for (uint32_t state = FX4_RASTERIZER_STATE; state <= FX4_BLEND_STATE; state++)
        if (self->objects[state].variable && !state_object_of(self, state)) return FALSE;
    for (EffectStage stage = 0; stage < STAGE_COUNT; stage++) {
        const EffectShader *shader = shader_of(self, stage);
        if (shader && !effect_shader_is_valid(shader)) return FALSE;
    }
    return self->effect != NULL;
}

static HRESULT WINAPI get_pass_desc(EffectPass *self, D3D10_PASS_DESC *desc) {
    RETURN_IF_INVALID(self->effect, desc);
    effect_run_assignments(&self->assignments);
    *desc = (D3D10_PASS_DESC){.Name = effect_name(self->effect, self->name),
                              .Annotations = effect_is_optimized(self->effect) ? 0 : self->annotations.count,
                              .StencilRef = self->numbers.DS_StencilRef,
                              .SampleMask = self->numbers.AB_SampleMask};
    memcpy(desc->BlendFactor, self->numbers.AB_BlendFactor, sizeof desc->BlendFactor);

    const EffectShader *first = shader_of(self, STAGE_VERTEX);
    if (!first || !first->input_signature) first = shader_of(self, STAGE_GEOMETRY);
    if (first && first->input_signature) {
        desc->pIAInputSignature = CALL(first->input_signature, GetBufferPointer);
        desc->IAInputSignatureSize = CALL(first->input_signature, GetBufferSize);
    }
    return S_OK;
}

static HRESULT get_shader_desc(const EffectPass *self, uint32_t state, D3D10_PASS_SHADER_DESC *desc) {
    RETURN_IF_INVALID(self->effect, desc);
    const EffectSource *source = &self->objects[state];
    desc->pShaderVariable = (void *)(source->variable ? source->variable : &effect_null_variables[KIND_SHADER]);
    desc->ShaderIndex = effect_source_index(source);
    return S_OK;
}

static HRESULT WINAPI get_vertex_shader(EffectPass *self, D3D10_PASS_SHADER_DESC *desc) {
    return get_shader_desc(self, FX4_VERTEX_SHADER, desc);
}
static HRESULT WINAPI get_geometry_shader(EffectPass *self, D3D10_PASS_SHADER_DESC *desc) {
    return get_shader_desc(self, FX4_GEOMETRY_SHADER, desc);
}
static HRESULT WINAPI get_pixel_shader(EffectPass *self, D3D10_PASS_SHADER_DESC *desc) {
    return get_shader_desc(self, FX4_PIXEL_SHADER, desc);
}

static EffectVariable *WINAPI pass_annotation_at(EffectPass *self, UINT index) {
    return effect_annotation_at(self->effect, &self->annotations, index);
}
static EffectVariable *WINAPI pass_annotation_named(EffectPass *self, const char *name) {
    return effect_annotation_named(self->effect, &self->annotations, name);
}

static void add_shader_to_mask(const EffectShader *shader, D3D10_STATE_BLOCK_MASK *mask) {
    uint32_t first = D3D10_DST_VS + shader->stage * (D3D10_DST_GS - D3D10_DST_VS);
    D3D10StateBlockMaskEnableCapture(mask, first, 0, 1);
    for (size_t i = 0; i < shader->slots.count; i++) {
        const EffectSlots *slots = &shader->slots.items[i];
        D3D10StateBlockMaskEnableCapture(mask, first + 1 + slots->kind, slots->first, slots->count);
    }
}

/* Adds to the mask whatever Apply may change, whichever shader of an array the variables choose. */
static HRESULT WINAPI add_pass_to_mask(EffectPass *self, D3D10_STATE_BLOCK_MASK *mask) {
    RETURN_IF_INVALID(self->effect, mask);
    mask->RSRasterizerState |= sets(self, FX4_RASTERIZER_STATE);
    mask->OMDepthStencilState |= sets(self, FX4_DEPTH_STENCIL_STATE);
    mask->OMBlendState |= sets(self, FX4_BLEND_STATE);
    mask->OMRenderTargets |= sets_targets(self);

    for (EffectStage stage = 0; stage < STAGE_COUNT; stage++) {
        const EffectSource *source = &self->objects[shader_states[stage]];
        if (!source->variable) continue;
        uint32_t count =
            source->index_variable || source->expression ? effect_element_count(source->variable->type) : 1;
        for (uint32_t i = 0; i < count; i++) add_shader_to_mask(&source->variable->shaders[source->index + i], mask);
    }
    return S_OK;
}

const ID3D10EffectPassVtbl effect_pass_methods = {
    METHOD(ID3D10EffectPass, IsValid, pass_is_valid),
    METHOD(ID3D10EffectPass, GetDesc, get_pass_desc),
    METHOD(ID3D10EffectPass, GetVertexShaderDesc, get_vertex_shader),
    METHOD(ID3D10EffectPass, GetGeometryShaderDesc, get_geometry_shader),
    METHOD(ID3D10EffectPass, GetPixelShaderDesc, get_pixel_shader),
    METHOD(ID3D10EffectPass, GetAnnotationByIndex, pass_annotation_at),
    METHOD(ID3D10EffectPass, GetAnnotationByName, pass_annotation_named),
    METHOD(ID3D10EffectPass, Apply, apply),
    METHOD(ID3D10EffectPass, ComputeStateBlockMask, add_pass_to_mask),
};

static EffectPass null_pass = {.iface = {&effect_pass_methods}};

static BOOL WINAPI technique_is_valid(EffectTechnique *self) {
    for (uint32_t i = 0; i < self->pass_count; i++)
        if (!pass_is_valid(&self->passes[i])) return FALSE;
    return self->effect != NULL;
}

static HRESULT WINAPI get_technique_desc(EffectTechnique *self, D3D10_TECHNIQUE_DESC *desc) {
    RETURN_IF_INVALID(self->effect, desc);
    *desc = (D3D10_TECHNIQUE_DESC){effect_name(self->effect, self->name), self->pass_count,
                                   effect_is_optimized(self->effect) ? 0 : self->annotations.count};
    return S_OK;
}

static EffectVariable *WINAPI technique_annotation_at(EffectTechnique *self, UINT index) {
    return effect_annotation_at(self->effect, &self->annotations, index);
}
static EffectVariable *WINAPI technique_annotation_named(EffectTechnique *self, const char *name) {
    return effect_annotation_named(self->effect, &self->annotations, name);
}

static EffectPass *WINAPI pass_at(EffectTechnique *self, UINT index) {
    return index < self->pass_count ? &self->passes[index] : &null_pass;
}

static EffectPass *WINAPI pass_named(EffectTechnique *self, const char *name) {
    EffectPass *pass = effect_find(self->effect, &self->passes, BY_NAME, name);
    return pass ? pass : &null_pass;
}

static HRESULT WINAPI add_technique_to_mask(EffectTechnique *self, D3D10_STATE_BLOCK_MASK *mask) {
    RETURN_IF_INVALID(self->effect, mask);
    for (uint32_t i = 0; i < self->pass_count; i++) add_pass_to_mask(&self->passes[i], mask);
    return S_OK;
}

const ID3D10EffectTechniqueVtbl effect_technique_methods = {
    METHOD(ID3D10EffectTechnique, IsValid, technique_is_valid),
    METHOD(ID3D10EffectTechnique, GetDesc, get_technique_desc),
    METHOD(ID3D10EffectTechnique, GetAnnotationByIndex, technique_annotation_at),
    METHOD(ID3D10EffectTechnique, GetAnnotationByName, technique_annotation_named),
    METHOD(ID3D10EffectTechnique, GetPassByIndex, pass_at),
    METHOD(ID3D10EffectTechnique, GetPassByName, pass_named),
    METHOD(ID3D10EffectTechnique, ComputeStateBlockMask, add_technique_to_mask),
};

EffectTechnique effect_null_technique = {.iface = {&effect_technique_methods}};
