/* Bridges the two ways to sample. In Direct3D 9 a sampler stands for its texture too, and from Direct3D 10 on the two
 * are separate objects. Source written for either compiles for the other, through resources that are synthesized
 * here. */
#include "hlsl/lower/lower.h"

/* Returns the id of the resource already synthesized for this texture and sampler, or 0. Synthesized resources are at
 * the end of the list. */
static uint32_t find_synthesized(const HlslLowering *l, uint32_t texture, uint32_t sampler) {
    for (uint32_t i = l->resources.count; i && l->resources.items[i - 1].for_sampler; i--) {
        const HlslResource *made = &l->resources.items[i - 1];
        if (made->for_texture == texture && made->for_sampler == sampler) return made->shader.id;
    }
    return 0;
}

static uint32_t synthesize(HlslLowering *l, ShaderResource shader, uint32_t texture, uint32_t sampler) {
    const HlslResource *model = lower_resource(l, sampler);
    HlslResource *made = lower_add_resource(l, shader, model->type, model->location);
    made->for_texture = texture;
    made->for_sampler = sampler;
    return made->shader.id;
}

/* Returns the id of the sampler that texture.Sample(sampler) uses below shader model 4. It is synthesized at its first
 * use, with the name "sampler+texture". */
static uint32_t combined_sampler(HlslLowering *l, uint32_t texture, uint32_t sampler) {
    ShaderResource image = lower_resource(l, texture)->shader;
    uint32_t id = find_synthesized(l, image.id, sampler);
    if (!id) {
        ShaderType *type = arena_duplicate(&l->c->arena, image.type, sizeof *type);
        type->columns = image.components;
        const char *name = hlsl_format(l->c, "%s+%s", lower_resource(l, sampler)->shader.name, image.name);
        id = synthesize(l,
                        (ShaderResource){.name = name,
                                         .kind = D3D_SIT_SAMPLER,
                                         .count = image.count,
                                         .dimension = image.dimension,
                                         .type = type},
                        image.id, sampler);
    }
    return id + texture - image.id;
}

/* Returns the id of the texture that tex2D(sampler) reads from shader model 4 on. It is synthesized at its first use,
 * with the sampler's name. */
static uint32_t implied_texture(HlslLowering *l, uint32_t sampler, IrDimension dimension) {
    ShaderResource model = lower_resource(l, sampler)->shader;
    ShaderRegister slot = lower_resource(l, sampler)->texture_slot;
    bool in_struct = lower_resource(l, sampler)->in_struct;
    uint32_t id = find_synthesized(l, 0, model.id);
    if (!id)
        id = synthesize(l,
                        (ShaderResource){.name = model.name,
                                         .kind = D3D_SIT_TEXTURE,
                                         .count = model.count,
                                         .is_unbounded = model.is_unbounded,
                                         .slot = slot,
                                         .owner = in_struct ? NULL : model.owner,
                                         .slot_in_owner = in_struct ? 0 : model.slot_in_owner,
                                         .dimension = dimension,
                                         .return_type = D3D_RETURN_TYPE_FLOAT,
                                         .components = 4},
                        0, model.id);
    return id + sampler - model.id;
}

static void set_dimension(HlslLowering *l, ShaderResource *shader, IrDimension dimension) {
    static const char *const types[] = {[IR_TEXTURE_1D] = "sampler1D",
                                        [IR_TEXTURE_2D] = "sampler2D",
                                        [IR_TEXTURE_3D] = "sampler3D",
                                        [IR_TEXTURE_CUBE] = "samplerCUBE"};
    shader->dimension = dimension;
    if (!shader->type) return;
    ShaderType *type = arena_duplicate(&l->c->arena, shader->type, sizeof *type);
    type->base = hlsl_object_named(l->c, types[dimension])->object->reflected;
    shader->type = type;
}

void lower_resolve_sampler_dimensions(HlslLowering *l) {
    IrProgram *program = &l->shader.program;
    if (!ir_optimize(program)) hlsl_fatal_out_of_memory(l->c);

    /* For each resource id, its dimension plus one, or 0 if it is unused so far. */
    uint8_t *dimensions = NEW(l->c, uint8_t, l->next_id + 1);
    for (const IrInstruction *at = program->code.items; at < program->code.items + program->code.count; at++) {
        HlslResource *resource = at->op == IR_SAMPLE ? lower_resource(l, at->imm.sample.texture) : NULL;
        if (!resource || !is_object(resource->type, OBJECT_SAMPLER) || resource->for_texture) continue;
        /* Only Direct3D 9 lets the samplers of one array have different dimensions. */
        uint8_t *dimension = &dimensions[l->has_integers ? resource->shader.id : at->imm.sample.texture];
        if (*dimension && *dimension != at->imm.sample.dimension + 1)
            hlsl_fatal(l->c, at->location, 4539, "inconsistent usage of sampler '%s'", resource->shader.name);
        *dimension = (uint8_t)(at->imm.sample.dimension + 1);
        set_dimension(l, &resource->shader, at->imm.sample.dimension);
    }
}

/* No resource has the id 0, so a read of that buffer marks what a texture that was never set has given. */
Rvalue lower_sample_unset_texture(HlslLowering *l) {
    l->samples_unset_texture = true;
    return EACH(ADD, lower_zeros(l, 4), lower_scalar(l, ir_uniform(l->ir, 0, 0)));
}

void lower_refuse_unset_textures(HlslLowering *l, IrProgram *program) {
    if (!ir_optimize(program)) hlsl_fatal_out_of_memory(l->c);
    for (const IrInstruction *at = program->code.items; at < program->code.items + program->code.count; at++)
        if (at->op == IR_UNIFORM && !at->imm.uniform.buffer) lower_fatal_unset_object(l, at->location);
}

void lower_bind_sample(HlslLowering *l, IrSample *sample, uint32_t texture, uint32_t sampler) {
    /* A plain `sampler` gets its dimension from its first use. */
    ShaderResource *declared = &lower_resource(l, sampler)->shader;
    if (!texture && declared->dimension == ANY_DIMENSION) set_dimension(l, declared, sample->dimension);
    l->has_mixed_samplers |= !texture && declared->dimension != sample->dimension;
    if (!l->has_integers && texture) sampler = combined_sampler(l, texture, sampler);

    /* As in fxc's code, a 1D texture in Direct3D 9's style is sampled as a 2D texture. */
    if (sample->dimension == IR_TEXTURE_1D && (!l->has_integers || !texture)) {
        sample->dimension = IR_TEXTURE_2D;
        sample->coordinate[1] = l->has_integers ? ir_float(l->ir, 0.5f) : sample->coordinate[0];
        sample->ddx[1] = sample->ddx[0];
        sample->ddy[1] = sample->ddy[0];
    }

    /* As in fxc, a literal bias is clamped to the range that Direct3D 10 defines. */
    uint32_t bias;
    if (l->has_integers && sample->mode == IR_SAMPLE_BIAS && lower_is_constant(l, sample->lod, &bias))
        sample->lod = ir_float(l->ir, CLAMP(float_of_bits(bias), -16, 15.99f));

    sample->sampler = sampler;
    sample->texture = !l->has_integers ? sampler : texture ? texture : implied_texture(l, sampler, sample->dimension);
}
