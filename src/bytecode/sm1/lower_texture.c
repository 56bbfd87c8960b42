/* Lowers the texture instructions of shader models 1 to 3. Before ps_2_0, the number of the destination register is
 * also the number of the texture stage. */
#include "bytecode/sm1/lowering.h"

static IrValue bump_value(IrBuilder *builder, uint32_t stage, size_t offset) {
    return ir_uniform(builder, SM1_BUMP_BUFFER, (uint32_t)(stage * sizeof(Sm1Bump) + offset) / 4);
}

void sm1_bump(IrBuilder *builder, uint32_t stage, const IrValue texel[2], IrValue coordinate[2]) {
    for (uint32_t row = 0; row < 2; row++)
        for (uint32_t column = 0; column < 2; column++)
            coordinate[column] = IR(builder, MAD, texel[row],
                                    bump_value(builder, stage, (2 * row + column) * sizeof(float)), coordinate[column]);
}

void sm1_bump_luminance(IrBuilder *builder, uint32_t stage, IrValue luminance, IrValue color[4]) {
    IrValue scale = bump_value(builder, stage, offsetof(Sm1Bump, luminance_scale));
    IrValue factor =
        IR(builder, SAT,
           IR(builder, MAD, luminance, scale, bump_value(builder, stage, offsetof(Sm1Bump, luminance_offset))));
    for (uint32_t i = 0; i < 4; i++) color[i] = IR(builder, MUL, color[i], factor);
}

void sm1_project(IrBuilder *builder, IrValue coordinate[3], IrValue divisor) {
    IrValue scale = IR(builder, RCP, divisor);
    for (uint32_t i = 0; i < 3; i++) coordinate[i] = IR(builder, MUL, coordinate[i], scale);
}

static Sm1Vector take_sample(Sm1Lowering *lowering, uint32_t sampler, IrSample sample, Sm1Vector coordinates) {
    const Sm1Environment *environment = lowering->environment;
    Sm1Vector texel;
    sample.texture = sample.sampler = sampler;
    sample.dimension = lowering->dimensions[sampler];
    memcpy(sample.coordinate, coordinates.value, 3 * sizeof(IrValue));

    if (environment->sample) {
        environment->sample(environment->context, lowering->builder, &sample, texel.value);
        return texel;
    }

    if (sample.dimension == IR_TEXTURE_2D) sample.coordinate[2] = sample.ddx[2] = sample.ddy[2] = 0;
    ir_sample(lowering->builder, &sample, texel.value);
    return texel;
}

static Sm1Vector sample_stage(Sm1Lowering *lowering, uint32_t stage, Sm1Vector coordinates) {
    return take_sample(lowering, stage, (IrSample){.mode = IR_SAMPLE_AUTO}, coordinates);
}

/* Lowers texld, texldp, texldb, texldl or texldd, from shader model 2 on. The w of the coordinates is the divisor, the
 * bias or the LOD. */
static Sm1Vector lower_load(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    const Sm1Source *sources = instruction->sources;
    Sm1Vector coordinates = sm1_read_vector(lowering, &sources[SM1_TEX_COORDINATES], 4), result;
    IrSample sample = {.mode = IR_SAMPLE_AUTO};
    if (instruction->opcode == D3DSIO_TEXLDD) {
        sample.mode = IR_SAMPLE_GRADIENT;
        for (uint32_t i = 0; i < 3; i++) {
            sample.ddx[i] = sm1_read_source(lowering, &sources[SM1_TEX_DDX], i);
            sample.ddy[i] = sm1_read_source(lowering, &sources[SM1_TEX_DDY], i);
        }
    } else if (instruction->opcode == D3DSIO_TEXLDL || instruction->control == SM1_LOD_BIAS) {
        sample.mode = instruction->opcode == D3DSIO_TEXLDL ? IR_SAMPLE_LEVEL : IR_SAMPLE_BIAS;
        sample.lod = coordinates.value[3];
    } else if (instruction->control == SM1_PROJECT) {
        sm1_project(lowering->builder, coordinates.value, coordinates.value[3]);
    }

    Sm1Vector texel = take_sample(lowering, sources[SM1_TEX_SAMPLER].reg.index, sample, coordinates);
    for (uint32_t i = 0; i < 4; i++) result.value[i] = texel.value[sources[SM1_TEX_SAMPLER].swizzle >> 2 * i & 3];
    return result;
}

/* Lowers texkill, which discards the pixel if any tested component is negative. Before ps_2_0 those are x, y and z. */
static void lower_kill(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    IrBuilder *builder = lowering->builder;
    Sm1Destination tested = instruction->destination;
    Sm1Vector values = lowering->profile.version < SM1_1_4
                           ? sm1_read_coordinates(lowering, tested.reg.index)
                           : sm1_read_vector(lowering, &(Sm1Source){.reg = tested.reg, .swizzle = SM1_NO_SWIZZLE}, 4);
    IrValue zero = ir_bits(builder, 0), killed = zero;

    FOR_EACH_BIT (component, lowering->profile.version < SM1_2_0 ? 7 : tested.mask) {
        IrValue negative = IR(builder, LT, values.value[component], zero);
        if (instruction->predicated)
            negative = IR(builder, AND, negative, sm1_read_source(lowering, &instruction->predicate, component));
        killed = IR(builder, OR, killed, negative);
    }
    IR_OBSERVE(builder, flush);
    if (killed != zero) IR(builder, DISCARD, killed);
}

/* Sets the pixel's depth to saturate(z / w), or to 1 where w is 0. */
static void write_depth(Sm1Lowering *lowering, IrValue z, IrValue w) {
    IrBuilder *builder = lowering->builder;
    IrValue quotient = IR(builder, SAT, IR(builder, DIV, z, w)), is_zero = IR(builder, EQ, w, ir_float(builder, 0));
    lowering->depth = IR(builder, SELECT, is_zero, ir_float(builder, 1), quotient);
    IR_OBSERVE(builder, writes, "depth", &lowering->depth, 1);
}

static Sm1Vector projected_coordinates(Sm1Lowering *lowering, uint32_t stage) {
    Sm1Vector coordinates = sm1_read_coordinates(lowering, stage);
    uint32_t divisor = lowering->environment->projections[stage];
    if (divisor) sm1_project(lowering->builder, coordinates.value, coordinates.value[divisor]);
    return coordinates;
}

static Sm1Vector lower_bump(Sm1Lowering *lowering, const Sm1Instruction *instruction, uint32_t stage) {
    Sm1Vector bump = sm1_read_vector(lowering, &instruction->sources[SM1_EARLIER_TEXEL], 3),
              coordinates = projected_coordinates(lowering, stage);
    sm1_bump(lowering->builder, stage, bump.value, coordinates.value);
    Sm1Vector texel = sample_stage(lowering, stage, coordinates);
    if (instruction->opcode == D3DSIO_TEXBEML) sm1_bump_luminance(lowering->builder, stage, bump.value[2], texel.value);
    return texel;
}

/* Reflects the eye vector about the normal. Neither vector needs to have length 1. */
static Sm1Vector reflect(IrBuilder *builder, Sm1Vector normal, Sm1Vector eye) {
    IrValue along = ir_dot(builder, normal.value, eye.value, 3);
    IrValue ratio = IR(builder, DIV, along, ir_dot(builder, normal.value, normal.value, 3)),
            scale = IR(builder, ADD, ratio, ratio);
    for (uint32_t i = 0; i < 3; i++)
        eye.value[i] = IR(builder, SUB, IR(builder, MUL, normal.value[i], scale), eye.value[i]);
    return eye;
}

/* Lowers the texdp3 and texm3x instructions. Each starts with the dot product of its stage's coordinates and an earlier
 * stage's texel. The pad instructions only remember that product, for the instruction that finishes the matrix. */
static Sm1Vector lower_product(Sm1Lowering *lowering, const Sm1Instruction *instruction, uint32_t stage) {
    IrBuilder *builder = lowering->builder;
    Sm1Vector row = sm1_read_coordinates(lowering, stage),
              source = sm1_read_vector(lowering, &instruction->sources[SM1_EARLIER_TEXEL], 3);
    IrValue product = ir_dot(builder, row.value, source.value, 3), zero = ir_float(builder, 0);
    IrValue *earlier = lowering->matrix_products, *eye = lowering->matrix_eye;
    Sm1Vector transformed = {{earlier[0], earlier[1], product, ir_float(builder, 1)}};

    switch (instruction->opcode) {
    case D3DSIO_TEXDP3: return sm1_replicate(product);
    case D3DSIO_TEXDP3TEX: return sample_stage(lowering, stage, (Sm1Vector){{product, zero, zero}});
    case D3DSIO_TEXM3x2TEX: return sample_stage(lowering, stage, (Sm1Vector){{earlier[1], product, zero}});
    case D3DSIO_TEXM3x2DEPTH: write_depth(lowering, earlier[1], product); return (Sm1Vector){0};
    case D3DSIO_TEXM3x3: return transformed;
    case D3DSIO_TEXM3x3TEX: return sample_stage(lowering, stage, transformed);
    case D3DSIO_TEXM3x3SPEC:
        return sample_stage(
            lowering, stage,
            reflect(builder, transformed, sm1_read_vector(lowering, &instruction->sources[SM1_EYE_VECTOR], 3)));
    case D3DSIO_TEXM3x3VSPEC:
        return sample_stage(lowering, stage,
                            reflect(builder, transformed, (Sm1Vector){{eye[0], eye[1], row.value[3]}}));
    default:
        IR_OBSERVE(builder, writes, "dot product", &product, 1);
        earlier[0] = earlier[1];
        earlier[1] = product;
        eye[0] = eye[1];
        eye[1] = row.value[3];
        return (Sm1Vector){0};
    }
}

/* Lowers the texreg2 instructions, and the texld of ps_1_4, which take their coordinates from a register. */
static Sm1Vector lower_dependent_load(Sm1Lowering *lowering, const Sm1Instruction *instruction, uint32_t stage) {
    Sm1Vector source = sm1_read_vector(lowering, &instruction->sources[SM1_TEX_COORDINATES], 4);
    IrValue zero = ir_float(lowering->builder, 0);
    if (instruction->opcode == D3DSIO_TEXREG2AR) source = (Sm1Vector){{source.value[3], source.value[0], zero}};
    if (instruction->opcode == D3DSIO_TEXREG2GB) source = (Sm1Vector){{source.value[1], source.value[2], zero}};
    return sample_stage(lowering, stage, source);
}

Sm1Vector sm1_lower_texture(Sm1Lowering *lowering, const Sm1Instruction *instruction) {
    IrBuilder *builder = lowering->builder;
    uint32_t stage = instruction->destination.reg.index, version = lowering->profile.version;
    if (instruction->opcode == D3DSIO_TEXKILL) {
        lower_kill(lowering, instruction);
        return (Sm1Vector){0};
    }
    if (version >= SM1_2_0) return lower_load(lowering, instruction);

    switch (instruction->opcode) {
    case D3DSIO_TEX:
        if (version == SM1_1_4) return lower_dependent_load(lowering, instruction, stage);
        return sample_stage(lowering, stage, projected_coordinates(lowering, stage));
    case D3DSIO_TEXCOORD: {
        if (version == SM1_1_4) return sm1_read_vector(lowering, &instruction->sources[SM1_TEX_COORDINATES], 4);
        const Sm1Vector raw = sm1_read_coordinates(lowering, stage);
        return (Sm1Vector){{IR(builder, SAT, raw.value[0]), IR(builder, SAT, raw.value[1]),
                            IR(builder, SAT, raw.value[2]), ir_float(builder, 1)}};
    }
    case D3DSIO_TEXDEPTH: {
        Sm1Vector held =
            sm1_read_vector(lowering, &(Sm1Source){.reg = instruction->destination.reg, .swizzle = SM1_NO_SWIZZLE}, 2);
        write_depth(lowering, held.value[0], IR(builder, MIN, held.value[1], ir_float(builder, 1)));
        return (Sm1Vector){0};
    }
    case D3DSIO_TEXBEM:
    case D3DSIO_TEXBEML: return lower_bump(lowering, instruction, stage);
    case D3DSIO_TEXREG2AR:
    case D3DSIO_TEXREG2GB:
    case D3DSIO_TEXREG2RGB: return lower_dependent_load(lowering, instruction, stage);
    default: return lower_product(lowering, instruction, stage);
    }
}
