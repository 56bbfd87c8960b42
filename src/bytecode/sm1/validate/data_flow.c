/* The rules that follow values through registers: nothing undeclared is used, the oldest profiles read nothing that is
 * unwritten and write all that they must, and ps_2_0 has a limit on dependent reads. */
#include "bytecode/sm1/validate/validator.h"

static uint32_t coordinate_positions(const Sm1Validator *validator, uint32_t source) {
    const Sm1Instruction *instruction = validator->instruction;
    if (validator->profile.version < SM1_2_0) return SM1_XYZ;

    uint32_t positions =
        validator->texture_types[instruction->sources[SM1_TEX_SAMPLER].reg.index] == SM1_TEXTURE_2D ? SM1_XY : SM1_XYZ;
    bool has_fourth =
        instruction->opcode == D3DSIO_TEXLDL || (instruction->opcode == D3DSIO_TEX && instruction->control);
    return has_fourth && source == SM1_TEX_COORDINATES ? positions | SM1_W : positions;
}

/* The positions of a source's swizzle that an instruction reads. */
static uint32_t positions_read(const Sm1Validator *validator, uint32_t source) {
    uint32_t opcode = validator->instruction->opcode, mask = validator->instruction->destination.mask;
    switch (opcode) {
    case D3DSIO_NRM: /* It scales w too, but Windows doesn't count that as a read. */
    case D3DSIO_DP3: return SM1_XYZ;
    case D3DSIO_DP4: return SM1_XYZW;
    case D3DSIO_DP2ADD:
    case D3DSIO_BEM:
    case D3DSIO_TEXBEM:
    case D3DSIO_TEXBEML: return SM1_XY;
    case D3DSIO_LIT: return mask & SM1_Z ? SM1_XY | SM1_W : SM1_X;
    case D3DSIO_DST: return SM1_Y | (source ? SM1_W : SM1_Z);
    case D3DSIO_CRS: return mask & (mask - 1) ? SM1_XYZ : SM1_XYZ & ~mask;
    case D3DSIO_SGN: return source ? 0 : mask;
    }

    if (sm1_matrix_shape(opcode).rows) return low_bits(sm1_matrix_shape(opcode).length);
    if (validator->op->traits & SM1_TEXTURE_OP) return coordinate_positions(validator, source);
    return validator->op->traits & SM1_HAS_DESTINATION ? mask : SM1_X;
}

static uint32_t swizzled(uint32_t positions, uint32_t swizzle) {
    uint32_t components = 0;
    FOR_EACH_BIT (position, positions) components |= 1u << (swizzle >> 2 * position & 3);
    return components;
}

uint32_t sm1_components_read(const Sm1Validator *validator, uint32_t source) {
    return swizzled(positions_read(validator, source), validator->instruction->sources[source].swizzle);
}

/* Whether the profile refuses to read a component that has not been written. */
static bool follows_writes(const Sm1Validator *validator) {
    return !validator->is_lenient && validator->profile.version < (validator->profile.pixel ? SM1_2_X : SM1_2_0);
}

static const char *check_read(const Sm1Validator *validator, Sm1Register reg, uint32_t components) {
    Sm1Profile profile = validator->profile;
    if (reg.relative)
        return follows_writes(validator) && !validator->written[D3DSPR_ADDR][0] ? "a0 is read before it is written"
                                                                                : NULL;
    if (reg.index >= SM1_TRACKED_REGISTERS) return NULL;

    bool is_input = reg.type == D3DSPR_INPUT || reg.type == D3DSPR_TEXTURE || reg.type == D3DSPR_MISCTYPE ||
                    reg.type == D3DSPR_SAMPLER;
    if (is_input && !sm1_is_old_pixel(profile))
        return components & ~validator->declared[reg.type][reg.index] ? "a register is used but not declared" : NULL;

    bool must_be_written =
        reg.type == D3DSPR_PREDICATE
            ? validator->instruction->predicated && !profile.pixel && profile.version < SM1_3_0
            : follows_writes(validator) &&
                  (reg.type == D3DSPR_TEMP || (reg.type == D3DSPR_TEXTURE && profile.version < SM1_1_4));
    return must_be_written && components & ~validator->written[reg.type][reg.index]
               ? "a component is read before it is written"
               : NULL;
}

static const char *check_reads(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    const char *failure = NULL;
    Sm1Destination to = instruction->destination;
    if (instruction->predicated)
        failure = check_read(validator, instruction->predicate.reg, swizzled(to.mask, instruction->predicate.swizzle));
    if (!failure && instruction->opcode == D3DSIO_TEXKILL && validator->profile.version >= SM1_1_4)
        failure = check_read(validator, to.reg, validator->profile.version == SM1_1_4 ? SM1_XYZ : to.mask);
    if (!failure && instruction->opcode == D3DSIO_TEXDEPTH) failure = check_read(validator, to.reg, SM1_XY);

    for (uint32_t i = 0; i < validator->op->source_count; i++) {
        Sm1Register reg = instruction->sources[i].reg;
        for (uint32_t row = 0; !failure && row < sm1_source_rows(instruction, i); row++, reg.index++)
            failure = check_read(validator, reg, sm1_components_read(validator, i));
    }
    return failure;
}

/* The highest order among some components of a temporary, plus `step`. It is 0 if none of them has been written. */
static uint32_t order_of(const Sm1Validator *validator, Sm1Register reg, uint32_t components, uint32_t step) {
    uint32_t order = 0;
    if (reg.type != D3DSPR_TEMP) return 0;
    FOR_EACH_BIT (component, components & validator->written[D3DSPR_TEMP][reg.index])
        order = MAX(order, validator->read_orders[reg.index][component] + step);
    return order;
}

/* The hardware runs a shader in up to four phases, each of which is some texture instructions and then arithmetic. A
 * texture instruction must wait for the phase after the last that has written its coordinates or its destination. */
static const char *check_dependent_read(Sm1Validator *validator) {
    enum { HIGHEST_ORDER = 3 };
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Destination to = instruction->destination;
    uint32_t step = validator->op->traits & SM1_TEXTURE_OP ? 1 : 0, order = order_of(validator, to.reg, to.mask, step);
    for (uint32_t i = 0; i < validator->op->source_count; i++)
        order = MAX(order, order_of(validator, instruction->sources[i].reg, sm1_components_read(validator, i), step));

    if (to.reg.type == D3DSPR_TEMP)
        FOR_EACH_BIT (component, to.mask) validator->read_orders[to.reg.index][component] = (uint8_t)order;
    return order > HIGHEST_ORDER ? "texture instructions depend on each other more than three deep" : NULL;
}

static const char *note_write(Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Destination to = instruction->destination;
    uint32_t opcode = instruction->opcode;
    if (to.reg.relative || opcode == D3DSIO_TEXKILL || opcode == D3DSIO_TEXM3x2PAD || opcode == D3DSIO_TEXM3x3PAD)
        return NULL;

    uint8_t *written = &validator->written[to.reg.type][to.reg.index],
            *saturated = &validator->saturated[to.reg.type][to.reg.index];
    if (to.reg.type == D3DSPR_OUTPUT && validator->profile.version >= SM1_3_0 &&
        to.mask & ~validator->declared[D3DSPR_OUTPUT][to.reg.index])
        return "a register is used but not declared";
    if (*written && follows_writes(validator) && (to.reg.type == D3DSPR_COLOROUT || to.reg.type == D3DSPR_DEPTHOUT))
        return "an output can be written only once in this profile";

    /* In model 2, sincos works in the x, y and z of its destination. */
    if (opcode == D3DSIO_SINCOS) *written &= ~SM1_XYZ;
    *written |= to.mask;
    *saturated = to.modifiers & SM1_SATURATE ? *saturated | to.mask : *saturated & ~to.mask;
    return NULL;
}

const char *sm1_check_data_flow(Sm1Validator *validator) {
    const char *failure = check_reads(validator);
    if (failure || !(validator->op->traits & SM1_HAS_DESTINATION)) return failure;
    if (validator->is_basic && validator->limits_textures) failure = check_dependent_read(validator);
    return failure ? failure : note_write(validator);
}

const char *sm1_check_outputs(const Sm1Validator *validator) {
    if (!follows_writes(validator)) return NULL;
    if (sm1_is_old_pixel(validator->profile))
        return validator->written[D3DSPR_TEMP][0] == SM1_XYZW ? NULL : "the shader must write all of r0";

    if (validator->profile.pixel) {
        const uint8_t *colours = validator->written[D3DSPR_COLOROUT];
        for (uint32_t i = 1; i < 4; i++)
            if (colours[i] && !colours[i - 1]) return "the colours that are written must start at oC0 and have no gap";
        return colours[0] ? NULL : "the shader must write oC0";
    }

    for (uint32_t i = 0; i < 8; i++) {
        uint32_t mask = validator->written[D3DSPR_TEXCRDOUT][i];
        if (mask & (mask + 1))
            return "the components of an oT register that are written must start at x and have no gap";
    }
    return validator->written[D3DSPR_RASTOUT][D3DSRO_POSITION] == SM1_XYZW ? NULL : "the shader must write all of oPos";
}
