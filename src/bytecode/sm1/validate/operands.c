/* The rules on an instruction's operands: which registers, swizzles, write masks and modifiers each may have, and how
 * many registers of one type the hardware can read at once. ps_1_x.c has the further rules of those profiles. */
#include "bytecode/sm1/validate/validator.h"

/* What an opcode demands. A set of sources has a bit for each source, and a set of masks has one for each mask. */
typedef struct {
    uint8_t scalars;    /* The sources that need a replicating swizzle. */
    uint8_t unswizzled; /* The sources that take no swizzle. */
    uint8_t unmodified; /* The sources that take no modifier. */
    uint8_t apart;      /* The sources that cannot be the destination, since a macro writes before it has read them. */
    uint16_t masks;     /* The write masks that it takes, or 0 for any. */
    bool needs_temporary; /* In a vertex shader, its destination is an r register. */
    bool lacks_saturate;
} OperandRules;

enum { FIRST = 1, SECOND = 2, THIRD = 4 };
#define MASK(mask) (1u << (mask))
#define MATRIX(mask) {.unswizzled = SECOND, .unmodified = SECOND, .apart = FIRST | SECOND, .masks = MASK(mask)}

static const OperandRules opcode_rules[D3DSIO_BREAKP + 1] = {
    [D3DSIO_RCP] = {.scalars = FIRST},
    [D3DSIO_RSQ] = {.scalars = FIRST},
    [D3DSIO_EXP] = {.scalars = FIRST},
    [D3DSIO_LOG] = {.scalars = FIRST},
    [D3DSIO_EXPP] = {.scalars = FIRST},
    [D3DSIO_LOGP] = {.scalars = FIRST},
    [D3DSIO_POW] = {.scalars = FIRST | SECOND, .apart = SECOND, .needs_temporary = true},
    [D3DSIO_DP2ADD] = {.scalars = THIRD},
    [D3DSIO_FRC] = {.lacks_saturate = true},
    [D3DSIO_MOVA] = {.lacks_saturate = true},
    [D3DSIO_SETP] = {.lacks_saturate = true},
    [D3DSIO_LRP] = {.apart = FIRST | THIRD, .needs_temporary = true},
    [D3DSIO_NRM] = {.apart = FIRST, .masks = MASK(SM1_XYZ) | MASK(SM1_XYZW), .needs_temporary = true},
    [D3DSIO_CRS] = {.unswizzled = FIRST | SECOND, .apart = FIRST | SECOND, .masks = 0xff, .needs_temporary = true},
    [D3DSIO_SGN] = {.unswizzled = SECOND | THIRD, .unmodified = SECOND | THIRD},
    [D3DSIO_SINCOS] = {.scalars = FIRST,
                       .unswizzled = SECOND | THIRD,
                       .unmodified = SECOND | THIRD,
                       .apart = FIRST,
                       .masks = MASK(SM1_X) | MASK(SM1_Y) | MASK(SM1_XY),
                       .needs_temporary = true,
                       .lacks_saturate = true},
    [D3DSIO_M4x4] = MATRIX(SM1_XYZW),
    [D3DSIO_M3x4] = MATRIX(SM1_XYZW),
    [D3DSIO_M4x3] = MATRIX(SM1_XYZ),
    [D3DSIO_M3x3] = MATRIX(SM1_XYZ),
    [D3DSIO_M3x2] = MATRIX(SM1_XY),
    [D3DSIO_DSX] = {.unmodified = FIRST},
    [D3DSIO_DSY] = {.unmodified = FIRST},
    [D3DSIO_TEX] = {.unmodified = FIRST | SECOND, .lacks_saturate = true},
    [D3DSIO_TEXLDL] = {.unmodified = FIRST | SECOND, .lacks_saturate = true},
    [D3DSIO_TEXLDD] = {.unmodified = 0xf, .lacks_saturate = true},
    [D3DSIO_TEXKILL] = {.lacks_saturate = true},
    [D3DSIO_IFC] = {.scalars = FIRST | SECOND},
    [D3DSIO_BREAKC] = {.scalars = FIRST | SECOND},
    [D3DSIO_REP] = {.unswizzled = FIRST, .unmodified = FIRST},
    [D3DSIO_LOOP] = {.unswizzled = FIRST | SECOND, .unmodified = FIRST | SECOND},
};

static OperandRules rules_of(const Sm1Validator *validator) {
    uint32_t opcode = validator->instruction->opcode;
    Sm1Profile profile = validator->profile;
    if (sm1_is_old_pixel(profile)) return (OperandRules){0};

    OperandRules rules = opcode_rules[opcode];
    if (opcode == D3DSIO_FRC && profile.version < SM1_2_0) rules.masks = MASK(SM1_Y) | MASK(SM1_XY);
    if (validator->op->traits & SM1_TEXTURE_OP && profile.version < SM1_3_0) {
        rules.unswizzled = 0xf;
        rules.masks = MASK(SM1_XYZW);
    }
    if ((opcode == D3DSIO_DSX || opcode == D3DSIO_DSY) && profile.version < SM1_3_0) rules.unmodified = 0;
    return rules;
}

/* The register types that a source may have, as a mask. It is 0 for an ordinary source, which holds numbers. */
static uint32_t special_types(const Sm1Validator *validator, uint32_t source) {
    uint32_t booleans = 1u << D3DSPR_CONSTBOOL | 1u << D3DSPR_PREDICATE;
    switch (validator->instruction->opcode) {
    case D3DSIO_IF: return booleans;
    case D3DSIO_BREAKP: return 1u << D3DSPR_PREDICATE;
    case D3DSIO_REP: return 1u << D3DSPR_CONSTINT;
    case D3DSIO_LOOP: return 1u << (source == SM1_LOOP_CONTROL ? D3DSPR_CONSTINT : D3DSPR_LOOP);
    case D3DSIO_CALL:
    case D3DSIO_CALLNZ:
    case D3DSIO_LABEL: return source == SM1_CALL_CONDITION ? booleans : 1u << D3DSPR_LABEL;
    case D3DSIO_SINCOS: return source ? 1u << D3DSPR_CONST : 0;
    case D3DSIO_SGN: return source ? 1u << D3DSPR_TEMP : 0;
    case D3DSIO_TEXM3x3SPEC: return 0;
    }
    return validator->op->traits & SM1_TEXTURE_OP && source == SM1_TEX_SAMPLER ? 1u << D3DSPR_SAMPLER : 0;
}

static bool allows_access(Sm1Profile profile, Sm1Register reg, uint32_t access) {
    return sm1_register_file(profile, reg.type, reg.index)->access & access;
}

static const char *check_source_register(const Sm1Validator *validator, uint32_t index) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Register reg = instruction->sources[index].reg;
    uint32_t types = special_types(validator, index), opcode = instruction->opcode;
    if (types) return types >> reg.type & 1 ? NULL : "an operand has the wrong type of register";
    if (!allows_access(validator->profile, reg, SM1_READ)) return "this register cannot be read here";

    const Sm1RegisterFile *file = sm1_register_file(validator->profile, reg.type, reg.index);
    if (!reg.relative && reg.index + sm1_source_rows(instruction, index) > file->accepted)
        return "the matrix reaches past the last register";
    if (reg.relative && reg.type == D3DSPR_INPUT && reg.address_type != D3DSPR_LOOP)
        return "only aL can index an input";
    if (reg.relative && reg.address_type == D3DSPR_ADDR && !sm1_is_replicated(reg.address_swizzle))
        return "an address is one component of a0";

    if (validator->op->traits & SM1_TEXTURE_OP && validator->profile.version >= SM1_2_0) {
        bool is_restricted = validator->profile.version < SM1_3_0 && index == SM1_TEX_COORDINATES;
        if (is_restricted ? reg.type != D3DSPR_TEMP && reg.type != D3DSPR_TEXTURE : reg.type == D3DSPR_MISCTYPE)
            return "this register cannot hold texture coordinates";
    }

    if (reg.type != D3DSPR_MISCTYPE || reg.index != D3DSMO_FACE) return NULL;
    if (instruction->sources[index].modifier >= SM1_ABS) return "vFace cannot take _abs";
    return validator->op->traits & SM1_COMPARES || (opcode == D3DSIO_CMP && !index) ? NULL
                                                                                    : "vFace can only be compared";
}

static const char *check_source(const Sm1Validator *validator, const OperandRules *rules, uint32_t index) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Source source = instruction->sources[index];

    bool is_predicate = source.reg.type == D3DSPR_PREDICATE,
         is_face = sm1_is_scalar_register(validator->profile, source.reg);
    if (is_predicate || source.reg.type == D3DSPR_CONSTBOOL) {
        if (source.modifier && source.modifier != SM1_NOT) return "a condition takes no modifier but !";

    } else if (source.modifier == SM1_NOT) {
        return "! applies only to b and p registers";
    }

    if ((rules->scalars >> index & 1 || is_predicate) && !is_face && !sm1_is_replicated(source.swizzle))
        return "a scalar source needs a swizzle that picks one component";
    if ((rules->unswizzled >> index & 1 || is_face) && source.swizzle != SM1_NO_SWIZZLE)
        return "this source takes no swizzle";
    if (validator->is_basic && !sm1_is_basic_swizzle(source.swizzle)) return "the profile has no such swizzle";
    if (rules->unmodified >> index & 1 && source.modifier) return "this source takes no modifier";

    Sm1Register to = instruction->destination.reg;
    uint32_t rows = sm1_source_rows(instruction, index), row = (uint32_t)(to.index - source.reg.index);
    /* A matrix's first row has been read by the time that anything is written. */
    bool overlaps = to.type == source.reg.type && row < rows && (row || rows == 1);
    if (sm1_matrix_shape(instruction->opcode).rows && index == SM1_MATRIX_VECTOR)
        overlaps &= (sm1_components_read(validator, index) & instruction->destination.mask) != 0;
    return rules->apart >> index & 1 && overlaps ? "a macro's destination cannot be this source" : NULL;
}

/* sincos takes two constants in model 2, and sgn takes two registers to work in. */
static const char *check_extra_sources(const Sm1Validator *validator) {
    const Sm1Source *sources = validator->instruction->sources;
    uint32_t opcode = validator->instruction->opcode;
    if ((opcode != D3DSIO_SINCOS && opcode != D3DSIO_SGN) || validator->op->source_count < 3) return NULL;
    if (sm1_same_register(sources[1].reg, sources[2].reg)) return "the second and third sources must differ";

    bool is_overwritten =
        sm1_same_register(sources[0].reg, sources[1].reg) || sm1_same_register(sources[0].reg, sources[2].reg);
    return opcode == D3DSIO_SGN && is_overwritten ? "sgn cannot work in the register that it reads" : NULL;
}

/* Checks an instruction that writes oFog, oPts or oDepth, each of which has one component. */
static const char *check_scalar_output(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    if (instruction->destination.mask != SM1_XYZW) return "a scalar output is written without a mask";
    if (instruction->predicated && !sm1_is_replicated(instruction->predicate.swizzle))
        return "a scalar output's predicate needs a swizzle that picks one component";

    uint32_t opcode = instruction->opcode;
    if (opcode == D3DSIO_DP3 || opcode == D3DSIO_DP4 || opcode == D3DSIO_DP2ADD) return NULL;
    if (opcode == D3DSIO_DST || opcode == D3DSIO_LIT || opcode == D3DSIO_NRM || opcode == D3DSIO_CRS ||
        sm1_matrix_shape(opcode).rows || validator->op->traits & SM1_TEXTURE_OP ||
        (opcode == D3DSIO_RSQ && validator->profile.pixel))
        return "this instruction cannot write a scalar output";
    for (uint32_t i = 0; i < validator->op->source_count; i++)
        if (!sm1_is_replicated(instruction->sources[i].swizzle) &&
            !sm1_is_scalar_register(validator->profile, instruction->sources[i].reg))
            return "a scalar output's sources need swizzles that pick one component";
    return NULL;
}

static const char *check_ps_2_x_output(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Source source = instruction->sources[SM1_OPERAND];
    Sm1Destination to = instruction->destination;
    if (instruction->opcode != D3DSIO_MOV) return "only mov can write an output in this profile";
    if (source.modifier || to.modifiers & SM1_SATURATE) return "a move to an output takes no modifier in this profile";
    if (to.reg.type == D3DSPR_DEPTHOUT) return NULL;
    return source.swizzle != SM1_NO_SWIZZLE || to.mask != SM1_XYZW
               ? "a colour is written whole, without a swizzle, in this profile"
               : NULL;
}

static const char *check_destination_register(const Sm1Validator *validator) {
    Sm1Profile profile = validator->profile;
    uint32_t opcode = validator->instruction->opcode;
    Sm1Destination to = validator->instruction->destination;
    if (validator->op->traits & SM1_TEXTURE_OP && profile.version < SM1_1_4)
        return to.reg.type == D3DSPR_TEXTURE ? NULL : "the destination must be a t register";
    if (opcode == D3DSIO_TEXKILL) {
        bool is_readable =
            to.reg.type == D3DSPR_TEMP || to.reg.type == (profile.version < SM1_3_0 ? D3DSPR_TEXTURE : D3DSPR_INPUT);
        return is_readable && !to.reg.relative ? NULL : "texkill cannot test this register";
    }

    if (opcode == D3DSIO_SETP) return to.reg.type == D3DSPR_PREDICATE ? NULL : "setp must write p0";
    if (!allows_access(profile, to.reg, SM1_WRITTEN)) return "this register cannot be written";
    if (to.reg.relative && to.reg.address_type != D3DSPR_LOOP) return "only aL can index an output";

    if (profile.pixel) return NULL;

    bool is_old = profile.version < SM1_2_0, is_address = to.reg.type == D3DSPR_ADDR;
    if (is_address ? opcode != (is_old ? D3DSIO_MOV : D3DSIO_MOVA) : opcode == D3DSIO_MOVA)
        return "a0 is written by mova, or by mov in vs_1_1";
    return is_address && is_old && to.mask != SM1_X ? "a0 has only x in this profile" : NULL;
}

static const char *check_destination(const Sm1Validator *validator, const OperandRules *rules) {
    const Sm1Instruction *instruction = validator->instruction;
    Sm1Profile profile = validator->profile;
    Sm1Destination to = instruction->destination;
    const char *failure = NULL;

    if (to.reg.type != D3DSPR_TEMP && rules->needs_temporary &&
        (!profile.pixel || instruction->opcode == D3DSIO_SINCOS))
        return "this macro must write an r register";
    if (rules->masks && !(rules->masks >> to.mask & 1)) return "this instruction cannot have this write mask";
    bool lacks_saturate = rules->lacks_saturate || (!profile.pixel && profile.version < SM1_3_0);
    if (to.modifiers & SM1_SATURATE && lacks_saturate) return "this instruction cannot take _sat";

    if (profile.pixel && profile.version < SM1_3_0 &&
        (to.reg.type == D3DSPR_COLOROUT || to.reg.type == D3DSPR_DEPTHOUT))
        failure = check_ps_2_x_output(validator);
    bool is_point_size =
        to.reg.type == D3DSPR_OUTPUT && !to.reg.relative && validator->point_size_outputs >> to.reg.index & 1;
    return !failure && (sm1_is_scalar_register(profile, to.reg) || is_point_size) ? check_scalar_output(validator)
                                                                                  : failure;
}

static const char *check_predicate(const Sm1Instruction *instruction) {
    uint8_t swizzle = instruction->predicate.swizzle;
    if (instruction->opcode == D3DSIO_SETP) return "setp cannot be predicated";
    return swizzle == SM1_NO_SWIZZLE || sm1_is_replicated(swizzle) ? NULL
                                                                   : "a predicate is one component of p0, or all";
}

/* The read port that a register is read through. v and t registers share one, and temporaries have enough. */
static uint32_t read_port(const Sm1Validator *validator, Sm1Register reg) {
    if (validator->profile.pixel && reg.type == D3DSPR_TEXTURE) return D3DSPR_INPUT;
    return reg.type == D3DSPR_INPUT || reg.type == D3DSPR_CONST ? reg.type : 0;
}

static const char *check_read_ports(const Sm1Validator *validator) {
    const Sm1Instruction *instruction = validator->instruction;
    uint32_t count = instruction->opcode == D3DSIO_SINCOS ? 1 : validator->op->source_count, constants = 0;
    for (uint32_t i = 0; i < count; i++) {
        Sm1Source a = instruction->sources[i];
        uint32_t port = read_port(validator, a.reg);
        constants += port == D3DSPR_CONST;

        for (uint32_t j = 0; j < i && port; j++) {
            Sm1Source b = instruction->sources[j];
            if (read_port(validator, b.reg) != port) continue;
            if (!sm1_same_register(a.reg, b.reg) || a.reg.relative != b.reg.relative ||
                a.reg.address_type != b.reg.address_type || a.reg.address_swizzle != b.reg.address_swizzle ||
                sm1_source_rows(instruction, i) > 1)
                return port == D3DSPR_CONST ? "an instruction can read only one constant register"
                                            : "an instruction can read only one input register";
            if (port == D3DSPR_CONST && (a.modifier >= SM1_ABS) != (b.modifier >= SM1_ABS))
                return "_abs must be on all of an instruction's constants, or on none";
        }
    }
    return constants > 2 && validator->profile.version >> 8 == 2 ? "an instruction can read a constant only twice"
                                                                 : NULL;
}

const char *sm1_check_registers(const Sm1Validator *validator) {
    const char *failure = validator->op->traits & SM1_HAS_DESTINATION ? check_destination_register(validator) : NULL;
    for (uint32_t i = 0; !failure && i < validator->op->source_count; i++)
        failure = check_source_register(validator, i);
    return failure;
}

const char *sm1_check_operands(const Sm1Validator *validator) {
    OperandRules rules = rules_of(validator);
    const char *failure = validator->instruction->predicated ? check_predicate(validator->instruction) : NULL;
    if (!failure && validator->op->traits & SM1_HAS_DESTINATION) failure = check_destination(validator, &rules);
    for (uint32_t i = 0; !failure && i < validator->op->source_count; i++) failure = check_source(validator, &rules, i);
    if (!failure) failure = check_extra_sources(validator);
    return failure || validator->is_software || sm1_is_old_pixel(validator->profile) ? failure
                                                                                     : check_read_ports(validator);
}
