/* Makes a shader that is written for ps_1_x, but has to be compiled as ps_2_0, draw what it drew before. Old programs
 * rely on three rules:
 *
 * - Constants are clamped to between -1 and 1, and the result to between 0 and 1.
 * - Before ps_1_4, the texture stage that reads a texture has the number of the texture coordinate that it uses.
 *   Programs bind their textures to those stages without asking the constant table.
 * - Before ps_1_4, a texture coordinate that is used as a colour is clamped to between 0 and 1. */
#include "hlsl/lower/lower.h"
#include <strings.h>

enum { STAGES = 4 };

/* The state of binding samplers to texture stages. Stages and texture coordinates share their numbers, and each mask
 * has a bit for each number. */
typedef struct {
    HlslLowering *l;
    uint32_t addresses; /* The texture coordinates that address a texture or discard a pixel. */
    uint32_t taken;     /* The stages that have a sampler. */
} TextureStages;

static uint32_t coordinate_bit(const HlslLowering *l, const IrInstruction *instruction) {
    if (instruction->op != IR_INPUT) return 0;
    const ShaderElement *element = &l->inputs.items[instruction->imm.io.slot];
    bool is_coordinate = !strcasecmp(element->semantic, "TEXCOORD") && element->semantic_index < STAGES;
    return is_coordinate ? 1u << element->semantic_index : 0;
}

/* Binds a sampler to a free stage, unless the source has given it a register. */
static void bind_sampler(TextureStages *stages, ShaderResource *sampler, uint32_t stage) {
    if (sampler->slot.given || sampler->count > 1 || stage >= STAGES || stages->taken >> stage & 1) return;
    sampler->slot = (ShaderRegister){.given = true, .index = stage};
    stages->taken |= 1u << stage;
}

/* Binds each sampler to the stage of the texture coordinate that it is sampled with. A sample whose address is computed
 * from several texture coordinates, as with texm3x2tex, belongs to the stage of the highest of them. */
static void bind_by_coordinates(TextureStages *stages) {
    HlslLowering *l = stages->l;
    const IrProgram *program = &l->shader.program;
    /* For each value, the mask of the texture coordinates that it is computed from. */
    uint8_t *coordinates = NEW(l->c, uint8_t, program->code.count);
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        uint32_t used = coordinate_bit(l, instruction);
        for (uint32_t i = 0; i < instruction->argument_count; i++) used |= coordinates[instruction->arguments[i]];

        if (instruction->op == IR_SAMPLE && used)
            bind_sampler(stages, &lower_resource(l, instruction->imm.sample.sampler)->shader, 31 - __builtin_clz(used));
        if (instruction->op == IR_SAMPLE || instruction->op == IR_DISCARD)
            stages->addresses |= used;
        else
            coordinates[value] = (uint8_t)used;
    }
}

/* Binds the samplers of dependent reads to stages. A dependent read, whose address comes only from another texel as
 * with texreg2ar, takes the first free stage after the stage of that texel. */
static void bind_dependent_reads(TextureStages *stages) {
    HlslLowering *l = stages->l;
    const IrProgram *program = &l->shader.program;
    /* For each value, the first stage after all the stages that it is computed from. */
    uint8_t *next_stages = NEW(l->c, uint8_t, program->code.count);
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        uint32_t stage = 0;
        for (uint32_t i = 0; i < instruction->argument_count; i++)
            stage = MAX(stage, next_stages[instruction->arguments[i]]);

        if (instruction->op == IR_SAMPLE) {
            ShaderResource *sampler = &lower_resource(l, instruction->imm.sample.sampler)->shader;
            while (stage < STAGES && (stages->taken | stages->addresses) >> stage & 1) stage++;
            bind_sampler(stages, sampler, stage);
            stage = MIN(sampler->slot.index, STAGES) + 1;
        }
        next_stages[value] = (uint8_t)stage;
    }
}

/* The callback of ir_rebuild: clamps constants, outputs and the texture coordinates that are used as colours. */
static bool add_clamps(void *context, const IrInstruction *instruction, IrValue *value) {
    const TextureStages *stages = context;
    IrBuilder *ir = stages->l->ir;
    if (instruction->op == IR_UNIFORM) {
        IrValue constant = ir_uniform(ir, instruction->imm.uniform.buffer, instruction->imm.uniform.word);
        *value = IR(ir, MIN, IR(ir, MAX, constant, ir_float(ir, -1)), ir_float(ir, 1));
        return true;
    }
    if (instruction->op == IR_OUTPUT) {
        ir_output(ir, instruction->imm.io.slot, instruction->imm.io.component,
                  IR(ir, SAT, ir_stored_value(instruction)));
        return true;
    }
    if (!(coordinate_bit(stages->l, instruction) & ~stages->addresses)) return false;
    *value = IR(ir, SAT, ir_input(ir, instruction->imm.io.slot, instruction->imm.io.component));
    return true;
}

const Profile *lower_ps_1_x_as_ps_2_0(HlslCompiler *c, const Profile *old) {
    Profile *profile = arena_duplicate(&c->arena, profile_find("ps_2_0"), sizeof *profile);
    profile->features |= PROFILE_CLAMPED_CONSTANTS | (old->minor < 4 ? PROFILE_TEXTURE_STAGES : 0);
    return profile;
}

void lower_apply_ps_1_x_rules(HlslLowering *l) {
    if (!ir_optimize(&l->shader.program)) hlsl_fatal_out_of_memory(l->c);

    TextureStages stages = {l, .addresses = low_bits(STAGES)};
    if (l->profile->features & PROFILE_TEXTURE_STAGES) {
        stages.addresses = 0;
        for (uint32_t i = 0; i < l->resources.count; i++) {
            const ShaderResource *sampler = &l->resources.items[i].shader;
            if (sampler->kind == D3D_SIT_SAMPLER && sampler->slot.given && sampler->slot.index < STAGES)
                stages.taken |= low_bits(sampler->count) << sampler->slot.index;
        }
        bind_by_coordinates(&stages);
        bind_dependent_reads(&stages);
    }

    if (!ir_rebuild(&l->shader.program, l->ir, add_clamps, &stages)) hlsl_fatal_out_of_memory(l->c);
}
