/* The rules of ps_1_1 to ps_1_4, which mirror their hardware. A phase is some texture instructions, one for each
 * texture stage, and then up to eight arithmetic ones. Only ps_1_4 has a second phase. Colour and alpha are computed by
 * separate pipes, so an instruction for each can be issued together. */
#include "bytecode/sm1/validate/validator.h"

static const char bad_register[] = "an operand has the wrong type of register",
                  bad_modifier[] = "this source cannot take this modifier",
                  bad_swizzle[] = "this source cannot take this swizzle",
                  bad_mask[] = "this instruction cannot have this write mask";

static bool is_1_4(const Sm1Validator *validator) { return validator->profile.version == SM1_1_4; }
static bool is_before_phase(const Sm1Validator *validator) {
    return validator->stages.has_phase && !validator->stages.in_second_phase;
}

/* How many rows of a texm3x2 or texm3x3 matrix the instructions up to `last` have begun and not finished. */
static uint32_t open_rows(const Sm1Validator *validator, const Sm1Instruction *last) {
    if (!last || (last->opcode != D3DSIO_TEXM3x2PAD && last->opcode != D3DSIO_TEXM3x3PAD)) return 0;
    return last > validator->shader->code.items && last[-1].opcode == D3DSIO_TEXM3x3PAD ? 2 : 1;
}

static const char *check_matrix_rows(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction, *previous = validator->previous;
    uint32_t rows = open_rows(validator, previous);
    bool is_in_place;
    switch (instruction->opcode) {
    case D3DSIO_TEXM3x2TEX:
    case D3DSIO_TEXM3x2DEPTH: is_in_place = rows && previous->opcode == D3DSIO_TEXM3x2PAD; break;
    case D3DSIO_TEXM3x3PAD: is_in_place = !rows || (rows == 1 && previous->opcode == D3DSIO_TEXM3x3PAD); break;
    case D3DSIO_TEXM3x3:
    case D3DSIO_TEXM3x3TEX:
    case D3DSIO_TEXM3x3SPEC:
    case D3DSIO_TEXM3x3VSPEC: is_in_place = rows == 2; break;
    default: is_in_place = !rows;
    }
    if (is_in_place && (!rows || instruction->destination.reg.index == previous->destination.reg.index + 1))
        return NULL;
    return "the rows of a texm matrix must be complete, and in consecutive stages";
}

/* Checks the source of texbem, texm3x2pad and the others that compute an address from an earlier stage's result. */
static const char *check_earlier_texel(Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1StageState *stages = &validator->stages;
    Sm1Source source = instruction->sources[SM1_EARLIER_TEXEL];
    uint32_t opcode = instruction->opcode;
    bool is_bump = opcode == D3DSIO_TEXBEM || opcode == D3DSIO_TEXBEML;
    bool takes_sign = !is_bump && opcode != D3DSIO_TEXREG2AR && opcode != D3DSIO_TEXREG2GB;
    if (source.reg.type != D3DSPR_TEXTURE) return bad_register;
    if (source.swizzle != SM1_NO_SWIZZLE) return bad_swizzle;
    if (source.modifier && (source.modifier != SM1_SIGN || !takes_sign)) return bad_modifier;
    if (stages->dependent >> source.reg.index & 1) return "the result of a dependent read cannot be an address in turn";

    if (opcode != D3DSIO_TEXDP3 && opcode != D3DSIO_TEXM3x3 && !(stages->coordinates >> source.reg.index & 1))
        stages->dependent |= 1u << instruction->destination.reg.index;
    if (is_bump) stages->bump_sources |= 1u << source.reg.index;
    if (opcode != D3DSIO_TEXM3x3SPEC) return NULL;

    Sm1Source eye = instruction->sources[SM1_EYE_VECTOR];
    return eye.reg.type != D3DSPR_CONST    ? bad_register
           : eye.modifier                  ? bad_modifier
           : eye.swizzle != SM1_NO_SWIZZLE ? bad_swizzle
                                           : NULL;
}

static const char *check_old_texture(Sm1Validator *validator) {
    Sm1Destination to = validator->instruction->destination;
    Sm1StageState *stages = &validator->stages;
    uint32_t opcode = validator->instruction->opcode, stage = 1u << to.reg.index;

    if (to.mask != SM1_XYZW) return bad_mask;
    if (stages->stages >= stage) return "the texture stages must be used once each, in order";

    stages->stages |= stage;
    if (opcode == D3DSIO_TEXCOORD) stages->coordinates |= stage;
    if (opcode == D3DSIO_TEXM3x2DEPTH) stages->depth_targets |= stage;
    if (opcode == D3DSIO_TEXBEML) validator->arithmetic_slots++;
    return validator->op->source_count ? check_earlier_texel(validator) : NULL;
}

/* Checks the source of ps_1_4's texld or texcrd. */
static const char *check_coordinates(Sm1Validator *validator) {
    enum { XYZ = SM1_SWIZZLE(0, 1, 2, 2), XYW = SM1_SWIZZLE(0, 1, 3, 3) };
    Sm1StageState *stages = &validator->stages;
    Sm1Source source = validator->instruction->sources[SM1_TEX_COORDINATES];
    uint8_t swizzle = source.swizzle == SM1_NO_SWIZZLE ? XYZ : source.swizzle;

    if (source.reg.type == D3DSPR_TEXTURE) {
        uint8_t *earlier = &stages->coordinate_swizzles[source.reg.index];
        if (swizzle != XYZ && swizzle != XYW) return bad_swizzle;
        if (*earlier && *earlier != swizzle) return "a t register must be read as xyz throughout, or as xyw";
        *earlier = swizzle;
        return !source.modifier || (source.modifier == SM1_DIVIDE_BY_W && swizzle == XYW) ? NULL : bad_modifier;
    }

    if (source.reg.type != D3DSPR_TEMP || validator->instruction->opcode != D3DSIO_TEX) return bad_register;
    if (swizzle != XYZ) return bad_swizzle;
    if (!stages->in_second_phase || stages->stages >> source.reg.index & 1)
        return "a dependent read needs coordinates from the first phase";
    if (source.modifier && source.modifier != SM1_DIVIDE_BY_Z) return bad_modifier;
    return source.modifier && ++stages->divisions > 2 ? "_dz can be used only twice" : NULL;
}

static const char *check_1_4_texture(Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Destination to = instruction->destination;
    Sm1StageState *stages = &validator->stages;
    uint32_t opcode = instruction->opcode, mask = SM1_XYZW;
    if (opcode == D3DSIO_TEXCOORD) mask = instruction->sources[SM1_TEX_COORDINATES].modifier ? SM1_XY : SM1_XYZ;
    if (to.mask != mask) return bad_mask;
    if (++validator->texture_slots > 6) return "a phase has only six texture instruction slots";

    const char *failure = NULL;
    if (validator->op->source_count)
        failure = check_coordinates(validator);
    else if (is_before_phase(validator))
        failure = "this instruction must come after the phase marker";
    if (failure || to.reg.type != D3DSPR_TEMP) return failure;

    if (opcode == D3DSIO_TEXDEPTH && to.reg.index != 5) return "texdepth takes r5";
    if (stages->stages >> to.reg.index & 1) return "a phase can use each texture stage only once";
    stages->stages |= 1u << to.reg.index;
    if (opcode == D3DSIO_TEXDEPTH) stages->depth_targets |= 1u << to.reg.index;
    return NULL;
}

static const char *check_texture(Sm1Validator *validator) {
    Sm1Destination to = validator->instruction->destination;
    if (validator->stages.has_arithmetic) return "a phase's texture instructions must come before its arithmetic";
    if (to.modifiers || to.shift) return "a texture instruction takes no modifier";
    return is_1_4(validator) ? check_1_4_texture(validator) : check_old_texture(validator);
}

static const char *check_arithmetic_source(const Sm1Validator *validator, uint32_t index) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Source source = instruction->sources[index];
    uint32_t opcode = instruction->opcode, type = source.reg.type, modifier = source.modifier;
    if (type == D3DSPR_CONST && modifier) return "a constant takes no modifier in this profile";
    if (modifier == SM1_DIVIDE_BY_Z || modifier == SM1_DIVIDE_BY_W) return bad_modifier;

    if (is_1_4(validator)) {
        if (type == D3DSPR_TEXTURE || (opcode == D3DSIO_BEM && type != D3DSPR_TEMP && (index || type != D3DSPR_CONST)))
            return bad_register;
        if (type == D3DSPR_INPUT && is_before_phase(validator))
            return "a v register cannot be read before the phase marker";
        return source.swizzle == SM1_NO_SWIZZLE || sm1_is_replicated(source.swizzle) ? NULL : bad_swizzle;
    }

    if (modifier == SM1_TWICE || modifier == SM1_NEGATE_TWICE) return bad_modifier;
    if (opcode == D3DSIO_LRP && !index && modifier && modifier != SM1_COMPLEMENT) return bad_modifier;
    if (opcode == D3DSIO_CND && !index &&
        (type != D3DSPR_TEMP || source.reg.index || source.swizzle != SM1_REPLICATE(3) || modifier))
        return "cnd tests r0.a in this profile";
    if ((opcode == D3DSIO_CMP || opcode == D3DSIO_DP4) && sm1_same_register(source.reg, instruction->destination.reg))
        return "a macro's destination cannot be this source";

    bool negates = modifier == SM1_NEGATE || modifier == SM1_NEGATE_BIAS || modifier == SM1_NEGATE_SIGN;
    if (negates && validator->profile.version <= SM1_1_1 &&
        validator->saturated[type][source.reg.index] & sm1_components_read(validator, index))
        return "a saturated value cannot be negated in this profile";

    bool is_alpha_pipe = instruction->destination.mask == SM1_W && opcode != D3DSIO_DP3 && opcode != D3DSIO_DP4;
    return source.swizzle == SM1_NO_SWIZZLE || source.swizzle == SM1_REPLICATE(3) ||
                   (source.swizzle == SM1_REPLICATE(2) && is_alpha_pipe)
               ? NULL
               : bad_swizzle;
}

/* The registers of one type that an instruction reads, as a mask. */
static uint32_t registers_read(const Sm1Validator *validator, const Sm1Instruction *instruction, uint32_t type) {
    uint32_t registers = 0;
    for (uint32_t i = 0; i < sm1_op(validator->profile, instruction->opcode)->source_count; i++)
        if (instruction->sources[i].reg.type == type) registers |= 1u << instruction->sources[i].reg.index;
    return registers;
}

static const char *check_read_ports(const Sm1Validator *validator) {
    static const uint8_t types[] = {D3DSPR_CONST, D3DSPR_TEXTURE};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        uint32_t registers = registers_read(validator, validator->instruction, types[i]);
        int ports = types[i] == D3DSPR_TEXTURE && validator->profile.version > SM1_1_1 ? 3 : 2;
        if (__builtin_popcount(registers) > ports) return "the instruction reads too many registers of one type";
        if (validator->instruction->coissued && !is_1_4(validator) &&
            __builtin_popcount(registers | registers_read(validator, validator->previous, types[i])) > 3)
            return "a co-issued pair can read only three registers of one type";
    }
    return NULL;
}

static bool can_pair(const Sm1Validator *validator, const Sm1Instruction *instruction) {
    uint32_t opcode = instruction->opcode, mask = instruction->destination.mask;
    return (sm1_op(validator->profile, opcode)->traits & ~SM1_HAS_DESTINATION) == 0 && mask && opcode != D3DSIO_DP4 &&
           opcode != D3DSIO_BEM && (mask == SM1_W ? opcode != D3DSIO_DP3 : !(mask & SM1_W));
}

static const char *check_pair(const Sm1Validator *validator) {
    const Sm1Instruction *first = validator->previous, *second = validator->instruction;
    if (!first || first->coissued || !can_pair(validator, first) || !can_pair(validator, second) ||
        (first->destination.mask == SM1_W) == (second->destination.mask == SM1_W))
        return "a co-issued pair is one arithmetic instruction for colour and one for alpha";
    return NULL;
}

static const char *check_arithmetic(Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Destination to = instruction->destination;
    Sm1StageState *stages = &validator->stages;
    stages->has_arithmetic = true;
    if (!is_1_4(validator)) {
        if (to.shift < -1 || to.shift > 2) return "this scale is not allowed here";
        if (to.mask != SM1_XYZW && to.mask != SM1_XYZ && (to.mask != SM1_W || instruction->opcode == D3DSIO_DP3))
            return bad_mask;
    }

    if (instruction->opcode == D3DSIO_BEM) {
        if (stages->has_bem || stages->in_second_phase) return "bem can be used once, before the phase marker";
        if (to.mask != SM1_XY) return bad_mask;
        stages->has_bem = true;
    }

    const char *failure = NULL;
    for (uint32_t i = 0; !failure && i < validator->op->source_count; i++)
        failure = check_arithmetic_source(validator, i);
    validator->arithmetic_slots += sm1_slots(validator->profile, instruction);
    return failure ? failure : check_read_ports(validator);
}

static const char *begin_second_phase(Sm1Validator *validator) {
    Sm1StageState *stages = &validator->stages;
    if (stages->in_second_phase) return "a shader can have only one phase marker";
    stages->in_second_phase = true;
    stages->has_arithmetic = false;
    stages->stages = 0;
    validator->arithmetic_slots = validator->texture_slots = 0;

    /* Alpha does not survive the change of phase. */
    for (uint32_t i = 0; i < 6; i++) validator->written[D3DSPR_TEMP][i] &= SM1_XYZ;
    return NULL;
}

/* Checks that an instruction stays clear of the registers that earlier texture instructions have used up. */
static const char *check_used_up(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    uint32_t type = is_1_4(validator) ? D3DSPR_TEMP : D3DSPR_TEXTURE,
             read = registers_read(validator, instruction, type);
    uint32_t written = instruction->destination.mask && instruction->destination.reg.type == type
                           ? 1u << instruction->destination.reg.index
                           : 0;
    if ((read | written) & validator->stages.depth_targets)
        return "the register that has given the depth cannot be used again";
    if (instruction->opcode == D3DSIO_TEXBEM || instruction->opcode == D3DSIO_TEXBEML) return NULL;
    return read & validator->stages.bump_sources ? "only texbem can read what texbem has read" : NULL;
}

const char *sm1_check_ps_1_x(Sm1Validator *validator) {
    uint32_t opcode = validator->instruction->opcode;
    const char *failure = validator->instruction->coissued ? check_pair(validator) : NULL;
    if (!failure) failure = check_used_up(validator);
    if (!failure) failure = check_matrix_rows(validator);
    if (failure || opcode == D3DSIO_NOP) return failure;
    if (opcode == D3DSIO_PHASE) return begin_second_phase(validator);

    failure = validator->op->traits & SM1_TEXTURE_OP ? check_texture(validator) : check_arithmetic(validator);
    return !failure && validator->arithmetic_slots > 8 ? "a phase has only eight arithmetic instruction slots"
                                                       : failure;
}

const char *sm1_check_ps_1_x_end(const Sm1Validator *validator) {
    return open_rows(validator, validator->previous) ? "the rows of a texm matrix must be complete" : NULL;
}
