/* Direct3D 9 has only samplers, and Direct3D 11 has textures apart from them. Source that is written for one compiles
 * for the other through resources that are made up here. */
#include "hlsl/lower/lower.h"

static uint32_t made_for(const Lowering *l, uint32_t texture, uint32_t sampler) {
    for (uint32_t i = l->resources.count; i && l->resources.items[i - 1].parts[1]; i--) {
        const Resource *made = &l->resources.items[i - 1];
        if (made->parts[0] == texture && made->parts[1] == sampler) return made->shader.id;
    }
    return 0;
}

static uint32_t make(Lowering *l, ShaderResource shader, uint32_t texture, uint32_t sampler) {
    const Resource *model = lower_resource(l, sampler);
    Resource *made = lower_add_resource(l, shader, model->type, model->place);
    made->parts[0] = texture;
    made->parts[1] = sampler;
    return made->shader.id;
}

/* Below shader model 4, texture.Sample(sampler) takes a sampler that is named after both. */
static uint32_t combined_sampler(Lowering *l, uint32_t texture, uint32_t sampler) {
    ShaderResource image = lower_resource(l, texture)->shader;
    uint32_t id = made_for(l, image.id, sampler);
    if (!id) {
        ShaderType *type = arena_duplicate(&l->c->arena, image.type, sizeof *type);
        type->columns = image.components;
        const char *name = hlsl_format(l->c, "%s+%s", lower_resource(l, sampler)->shader.name, image.name);
        id = make(l,
                  (ShaderResource){.name = name,
                                   .kind = D3D_SIT_SAMPLER,
                                   .count = image.count,
                                   .dimension = image.dimension,
                                   .type = type},
                  image.id, sampler);
    }
    return id + texture - image.id;
}

/* From shader model 4 on, tex2D(sampler) takes a texture that has the sampler's name and register. */
static uint32_t implied_texture(Lowering *l, uint32_t sampler, IrDimension dimension) {
    ShaderResource model = lower_resource(l, sampler)->shader;
    uint32_t id = made_for(l, 0, model.id);
    if (!id)
        id = make(l,
                  (ShaderResource){.name = model.name,
                                   .kind = D3D_SIT_TEXTURE,
                                   .count = model.count,
                                   .slot = model.slot,
                                   .dimension = dimension,
                                   .return_type = D3D_RETURN_TYPE_FLOAT,
                                   .components = 4},
                  0, model.id);
    return id + sampler - model.id;
}

static void set_dimension(Lowering *l, ShaderResource *shader, IrDimension dimension) {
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

void lower_settle_samplers(Lowering *l) {
    IrProgram *program = &l->shader.program;
    if (!ir_optimize(program)) hlsl_out_of_memory(l->c);
    uint8_t *dimensions = NEW(l->c, uint8_t, l->next_id + 1); /* By id, plus one. */
    for (const IrInstruction *at = program->code.items; at < program->code.items + program->code.count; at++) {
        Resource *resource = at->op == IR_SAMPLE ? lower_resource(l, at->imm.sample.texture) : NULL;
        if (!resource || !is_object(resource->type, OBJECT_SAMPLER) || resource->parts[0]) continue;
        /* Only Direct3D 9 lets the samplers of an array differ. */
        uint8_t *dimension = &dimensions[l->has_integers ? resource->shader.id : at->imm.sample.texture];
        if (*dimension && *dimension != at->imm.sample.dimension + 1)
            hlsl_error(l->c, at->location, 4539, "inconsistent usage of sampler '%s'", resource->shader.name);
        *dimension = (uint8_t)(at->imm.sample.dimension + 1);
        set_dimension(l, &resource->shader, at->imm.sample.dimension);
    }
}

void lower_pair(Lowering *l, IrSample *sample, uint32_t texture, uint32_t sampler) {
    /* A plain `sampler` gets its dimension from its first use. */
    ShaderResource *declared = &lower_resource(l, sampler)->shader;
    if (!texture && declared->dimension == ANY_DIMENSION) set_dimension(l, declared, sample->dimension);
    l->has_mixed_samplers |= !texture && declared->dimension != sample->dimension;
    if (!l->has_integers && texture) sampler = combined_sampler(l, texture, sampler);
    if (sample->dimension == IR_TEXTURE_1D && (!l->has_integers || !texture)) {
        sample->dimension = IR_TEXTURE_2D;
        sample->coordinate[1] = l->has_integers ? ir_float(l->ir, 0.5f) : sample->coordinate[0];
        sample->ddx[1] = sample->ddx[0];
        sample->ddy[1] = sample->ddy[0];
    }
    sample->sampler = sampler;
    sample->texture = !l->has_integers ? sampler : texture ? texture : implied_texture(l, sampler, sample->dimension);
}
