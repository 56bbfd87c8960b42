/* The rules for dcl, def, defi and defb. */
#include "bytecode/sm1/validate/validator.h"

static const char *check_loop_constant(const Sm1Validator *validator) {
    const uint32_t *words = validator->instruction->literal;
    int32_t count = (int32_t)words[0], start = (int32_t)words[1], step = (int32_t)words[2];
    bool has_counter = !validator->profile.pixel || validator->profile.version >= SM1_3_0;
    if (words[3] || (!has_counter && (start || step))) return "the unused components of an i register must be 0";
    if (count < 0) return "a loop's count cannot be negative";
    if (validator->is_software) return NULL;

    if (count > 255 || start < 0 || start > 255) return "a loop's count and start must be from 0 to 255";
    return step < -128 || step > 127 ? "a loop's step must be from -128 to 127" : NULL;
}

static const char *check_definition(Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    uint32_t index = instruction->destination.reg.index;
    uint32_t set = instruction->opcode == D3DSIO_DEF ? 0 : instruction->opcode == D3DSIO_DEFI ? 1 : 2;
    if (set && validator->profile.pixel && validator->profile.version == SM1_2_0)
        return "ps_2_0 has no i or b registers";

    uint8_t *defined = &validator->defined[set][index / 8];
    if (*defined >> index % 8 & 1 && (set || validator->profile.pixel)) return "the constant is defined twice";
    *defined |= 1u << index % 8;
    return instruction->opcode == D3DSIO_DEFI ? check_loop_constant(validator) : NULL;
}

static const char *check_sampler(Sm1Validator *validator, Sm1Destination to) {
    if (validator->instruction->texture_type < SM1_TEXTURE_2D) return "a sampler must be 2d, cube or volume";
    if (to.mask != SM1_XYZW) return "a sampler is declared without a mask";
    if (to.modifiers) return "a sampler is declared without modifiers";
    validator->texture_types[to.reg.index] = validator->instruction->texture_type;
    return NULL;
}

static const char *check_usage(Sm1Validator *validator, Sm1Destination to) {
    uint32_t usage = validator->instruction->usage, index = validator->instruction->usage_index;
    bool is_output = to.reg.type == D3DSPR_OUTPUT, is_pixel = validator->profile.pixel;
    uint16_t *indices = &validator->usages[is_output][usage];
    if (*indices >> index & 1) return "the usage is declared twice";
    *indices |= 1u << index;

    if (usage == D3DDECLUSAGE_POSITIONT && !index) return "a shader cannot use positiont";
    if (usage == D3DDECLUSAGE_TESSFACTOR && (!is_output || index || to.mask != SM1_X))
        return "tessfactor is the x of a vertex shader's output";
    if (usage == D3DDECLUSAGE_SAMPLE && (is_output || is_pixel)) return "sample is only a vertex shader's input";
    if (is_pixel && usage == D3DDECLUSAGE_POSITION && !index) return "a pixel's position is in vPos";
    if (usage != D3DDECLUSAGE_PSIZE || index || (!is_output && !is_pixel)) return NULL;

    validator->point_size_outputs |= 1u << to.reg.index;
    return is_pixel || to.mask != SM1_XYZW ? "psize is a whole output register of a vertex shader" : NULL;
}

/* The hardware interpolates a whole register in one way, and a colour always at the centroid. */
static const char *check_centroid(Sm1Validator *validator, Sm1Destination to) {
    bool is_centroid = to.modifiers & SM1_CENTROID || validator->instruction->usage == D3DDECLUSAGE_COLOR;
    if (validator->declared[D3DSPR_INPUT][to.reg.index] &&
        is_centroid != (validator->centroid_inputs >> to.reg.index & 1))
        return "the usages of one register must be all centroid, as a colour is, or none";
    validator->centroid_inputs |= (uint32_t)is_centroid << to.reg.index;
    return NULL;
}

static const char *check_pixel_input(Sm1Validator *validator, Sm1Destination to) {
    if (to.reg.type == D3DSPR_MISCTYPE && to.reg.index == D3DSMO_POSITION)
        return to.mask & ~SM1_XY ? "vPos has only x and y" : NULL;
    if (to.reg.type == D3DSPR_MISCTYPE)
        return to.modifiers || to.mask != SM1_XYZW ? "vFace is declared without a mask or modifiers" : NULL;
    if (to.reg.type == D3DSPR_TEXTURE)
        return to.mask & (to.mask + 1) ? "a t register is declared as x, xy, xyz or xyzw" : NULL;
    if (validator->profile.version < SM1_3_0) return to.modifiers ? "a v register is declared without modifiers" : NULL;

    const char *failure = check_usage(validator, to);
    return failure ? failure : check_centroid(validator, to);
}

const char *sm1_check_declaration(Sm1Validator *validator) {
    if (validator->has_code && !validator->is_lenient)
        return "declarations and definitions must come before all other instructions";
    if (validator->instruction->opcode != D3DSIO_DCL) return check_definition(validator);

    Sm1Destination to = validator->instruction->destination;
    uint8_t *declared = &validator->declared[to.reg.type][to.reg.index];
    bool may_share =
        validator->profile.version >= SM1_3_0 && (to.reg.type == D3DSPR_INPUT || to.reg.type == D3DSPR_OUTPUT);
    if (*declared & (may_share ? to.mask : SM1_XYZW)) return "the register is declared twice";

    const char *failure;
    if (to.reg.type == D3DSPR_SAMPLER)
        failure = check_sampler(validator, to);
    else if (validator->profile.pixel)
        failure = check_pixel_input(validator, to);
    else if (validator->profile.version < SM1_3_0 && to.mask != SM1_XYZW)
        failure = "a vertex shader's input is declared without a mask in this profile";
    else
        failure = check_usage(validator, to);
    *declared |= to.mask;
    return failure;
}
