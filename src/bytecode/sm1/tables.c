/* The tables of the instructions, registers and modifiers of shader models 1 to 3, with the versions that have each. */
#include "bytecode/sm1/tables.h"
#include <stdio.h>
#include <strings.h>

/* clang-format off */
/* Ranges of versions. Each row has one range for vertex shaders and one for pixel shaders. */
#define NEVER {1, 0}
#define FROM(first) {SM1_##first, SM1_3_SW}
#define RANGE(first, last) {SM1_##first, SM1_##last}
#define ALWAYS FROM(1_0)
#define OLD_PIXEL(first) {NEVER, RANGE(first, 1_3)}

enum {
    MATH = SM1_HAS_DESTINATION,
    TEXTURE = SM1_HAS_DESTINATION | SM1_TEXTURE_OP,
    DECLARATION = SM1_HAS_DESTINATION | SM1_DECLARES,
    FLOW = SM1_FLOW,
};

/* The columns are the opcode, the name, the traits, the count of sources, the instruction slots and the versions. */
static const Sm1Op ops[] = {
    {D3DSIO_MOV, "mov", MATH, 1, 1, {ALWAYS, ALWAYS}},
    {D3DSIO_ADD, "add", MATH, 2, 1, {ALWAYS, ALWAYS}},
    {D3DSIO_MAD, "mad", MATH, 3, 1, {ALWAYS, ALWAYS}},
    {D3DSIO_MUL, "mul", MATH, 2, 1, {ALWAYS, ALWAYS}},
    {D3DSIO_DP3, "dp3", MATH, 2, 1, {ALWAYS, ALWAYS}},
    {D3DSIO_DP4, "dp4", MATH, 2, 1, {ALWAYS, FROM(1_4)}},
    {D3DSIO_DP4, "dp4", MATH, 2, 2, OLD_PIXEL(1_2)},
    {D3DSIO_DCL, "dcl", DECLARATION, 0, 0, {ALWAYS, FROM(2_0)}},
    {D3DSIO_DEF, "def", DECLARATION, 0, 0, {ALWAYS, ALWAYS}},
    {D3DSIO_DEFI, "defi", DECLARATION, 0, 0, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_DEFB, "defb", DECLARATION, 0, 0, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_NOP, "nop", 0, 0, 1, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_NOP, "nop", 0, 0, 0, {ALWAYS, ALWAYS}},
    {D3DSIO_SUB, "sub", MATH, 2, 1, {ALWAYS, ALWAYS}},
    {D3DSIO_RCP, "rcp", MATH, 1, 1, {ALWAYS, FROM(2_0)}},
    {D3DSIO_RSQ, "rsq", MATH, 1, 1, {ALWAYS, FROM(2_0)}},
    {D3DSIO_MIN, "min", MATH, 2, 1, {ALWAYS, FROM(2_0)}},
    {D3DSIO_MAX, "max", MATH, 2, 1, {ALWAYS, FROM(2_0)}},
    {D3DSIO_SLT, "slt", MATH, 2, 1, {ALWAYS, NEVER}},
    {D3DSIO_SGE, "sge", MATH, 2, 1, {ALWAYS, NEVER}},
    {D3DSIO_EXP, "exp", MATH, 1, 10, {RANGE(1_0, 1_1), NEVER}},
    {D3DSIO_EXP, "exp", MATH, 1, 1, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_LOG, "log", MATH, 1, 10, {RANGE(1_0, 1_1), NEVER}},
    {D3DSIO_LOG, "log", MATH, 1, 1, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_EXPP, "expp", MATH, 1, 1, {ALWAYS, NEVER}},
    {D3DSIO_LOGP, "logp", MATH, 1, 1, {ALWAYS, NEVER}},
    {D3DSIO_LIT, "lit", MATH, 1, 1, {RANGE(1_0, 1_1), NEVER}},
    {D3DSIO_LIT, "lit", MATH, 1, 3, {FROM(2_0), NEVER}},
    {D3DSIO_DST, "dst", MATH, 2, 1, {ALWAYS, NEVER}},
    {D3DSIO_LRP, "lrp", MATH, 3, 1, {NEVER, RANGE(1_0, 1_4)}},
    {D3DSIO_LRP, "lrp", MATH, 3, 2, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_FRC, "frc", MATH, 1, 3, {RANGE(1_0, 1_1), NEVER}},
    {D3DSIO_FRC, "frc", MATH, 1, 1, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_M4x4, "m4x4", MATH, 2, 4, {ALWAYS, FROM(2_0)}},
    {D3DSIO_M4x3, "m4x3", MATH, 2, 3, {ALWAYS, FROM(2_0)}},
    {D3DSIO_M3x4, "m3x4", MATH, 2, 4, {ALWAYS, FROM(2_0)}},
    {D3DSIO_M3x3, "m3x3", MATH, 2, 3, {ALWAYS, FROM(2_0)}},
    {D3DSIO_M3x2, "m3x2", MATH, 2, 2, {ALWAYS, FROM(2_0)}},
    {D3DSIO_POW, "pow", MATH, 2, 3, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_CRS, "crs", MATH, 2, 2, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_SGN, "sgn", MATH, 3, 3, {FROM(2_0), NEVER}},
    {D3DSIO_ABS, "abs", MATH, 1, 1, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_NRM, "nrm", MATH, 1, 3, {FROM(2_0), FROM(2_0)}},
    {D3DSIO_SINCOS, "sincos", MATH, 3, 8, {RANGE(2_0, 2_SW), RANGE(2_0, 2_SW)}},
    {D3DSIO_SINCOS, "sincos", MATH, 1, 8, {FROM(3_0), FROM(3_0)}},
    {D3DSIO_MOVA, "mova", MATH, 1, 1, {FROM(2_0), NEVER}},
    {D3DSIO_CND, "cnd", MATH, 3, 1, {NEVER, RANGE(1_0, 1_4)}},
    {D3DSIO_CMP, "cmp", MATH, 3, 1, {NEVER, FROM(1_4)}},
    {D3DSIO_CMP, "cmp", MATH, 3, 2, OLD_PIXEL(1_2)},
    {D3DSIO_BEM, "bem", MATH, 2, 2, {NEVER, RANGE(1_4, 1_4)}},
    {D3DSIO_DP2ADD, "dp2add", MATH, 3, 2, {NEVER, FROM(2_0)}},
    {D3DSIO_DSX, "dsx", MATH, 1, 2, {NEVER, FROM(2_X)}},
    {D3DSIO_DSY, "dsy", MATH, 1, 2, {NEVER, FROM(2_X)}},
    {D3DSIO_SETP, "setp", MATH | SM1_COMPARES, 2, 1, {FROM(2_X), FROM(2_X)}},

    {D3DSIO_TEX, "tex", TEXTURE, 0, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEX, "texld", TEXTURE, 1, 1, {NEVER, RANGE(1_4, 1_4)}},
    {D3DSIO_TEX, "texld", TEXTURE, 2, 1, {NEVER, FROM(2_0)}},
    {D3DSIO_TEXLDD, "texldd", TEXTURE, 4, 3, {NEVER, FROM(2_X)}},
    {D3DSIO_TEXLDL, "texldl", TEXTURE, 2, 2, {FROM(3_0), FROM(3_0)}},
    {D3DSIO_TEXCOORD, "texcoord", TEXTURE, 0, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXCOORD, "texcrd", TEXTURE, 1, 1, {NEVER, RANGE(1_4, 1_4)}},
    {D3DSIO_TEXKILL, "texkill", TEXTURE, 0, 1, {NEVER, ALWAYS}},
    {D3DSIO_TEXBEM, "texbem", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXBEML, "texbeml", TEXTURE, 1, 2, OLD_PIXEL(1_0)},
    {D3DSIO_TEXREG2AR, "texreg2ar", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXREG2GB, "texreg2gb", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXREG2RGB, "texreg2rgb", TEXTURE, 1, 1, OLD_PIXEL(1_2)},
    {D3DSIO_TEXM3x2PAD, "texm3x2pad", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXM3x2TEX, "texm3x2tex", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXM3x2DEPTH, "texm3x2depth", TEXTURE, 1, 1, OLD_PIXEL(1_3)},
    {D3DSIO_TEXM3x3PAD, "texm3x3pad", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXM3x3TEX, "texm3x3tex", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXM3x3SPEC, "texm3x3spec", TEXTURE, 2, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXM3x3VSPEC, "texm3x3vspec", TEXTURE, 1, 1, OLD_PIXEL(1_0)},
    {D3DSIO_TEXM3x3, "texm3x3", TEXTURE, 1, 1, OLD_PIXEL(1_2)},
    {D3DSIO_TEXDP3TEX, "texdp3tex", TEXTURE, 1, 1, OLD_PIXEL(1_2)},
    {D3DSIO_TEXDP3, "texdp3", TEXTURE, 1, 1, OLD_PIXEL(1_2)},
    {D3DSIO_TEXDEPTH, "texdepth", TEXTURE, 0, 1, {NEVER, RANGE(1_4, 1_4)}},
    {D3DSIO_PHASE, "phase", 0, 0, 0, {NEVER, RANGE(1_4, 1_4)}},

    {D3DSIO_IF, "if", FLOW, 1, 3, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_IFC, "if", FLOW | SM1_COMPARES, 2, 3, {FROM(2_X), FROM(2_X)}},
    {D3DSIO_ELSE, "else", FLOW, 0, 1, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_ENDIF, "endif", FLOW, 0, 1, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_REP, "rep", FLOW, 1, 3, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_ENDREP, "endrep", FLOW, 0, 2, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_LOOP, "loop", FLOW, 2, 3, {FROM(2_0), FROM(3_0)}},
    {D3DSIO_ENDLOOP, "endloop", FLOW, 0, 2, {FROM(2_0), FROM(3_0)}},
    {D3DSIO_BREAK, "break", FLOW, 0, 1, {FROM(2_X), FROM(2_X)}},
    {D3DSIO_BREAKC, "break", FLOW | SM1_COMPARES, 2, 3, {FROM(2_X), FROM(2_X)}},
    {D3DSIO_BREAKP, "breakp", FLOW, 1, 3, {FROM(2_X), FROM(2_X)}},
    {D3DSIO_CALL, "call", FLOW, 1, 2, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_CALLNZ, "callnz", FLOW, 2, 3, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_LABEL, "label", FLOW, 1, 0, {FROM(2_0), FROM(2_X)}},
    {D3DSIO_RET, "ret", FLOW, 0, 1, {FROM(2_0), FROM(2_X)}},
};

enum { BOTH = SM1_READ | SM1_WRITTEN, INPUTS = SM1_READ | SM1_NEEDS_DCL };

/* The columns are the fields of Sm1RegisterFile. The first row that fits a profile applies. */
static const Sm1RegisterFile files[] = {
    {D3DSPR_TEMP, "r", -1, BOTH, 32, 32, {FROM(2_X), FROM(2_X)}},
    {D3DSPR_TEMP, "r", -1, BOTH, 12, 32, {ALWAYS, FROM(2_0)}},
    {D3DSPR_TEMP, "r", -1, BOTH, 6, 6, {NEVER, FROM(1_4)}},
    {D3DSPR_TEMP, "r", -1, BOTH, 2, 2, {NEVER, ALWAYS}},
    {D3DSPR_CONST, "c", -1, SM1_READ | SM1_INDEXED, 8192, 8192, {RANGE(2_SW, 2_SW), RANGE(2_SW, 2_SW)}},
    {D3DSPR_CONST, "c", -1, SM1_READ | SM1_INDEXED, 8192, 8192, {FROM(3_SW), FROM(3_SW)}},
    {D3DSPR_CONST, "c", -1, SM1_READ | SM1_INDEXED, 256, 8192, {ALWAYS, NEVER}},
    {D3DSPR_CONST, "c", -1, SM1_READ, 224, 224, {NEVER, FROM(3_0)}},
    {D3DSPR_CONST, "c", -1, SM1_READ, 32, 32, {NEVER, FROM(2_0)}},
    {D3DSPR_CONST, "c", -1, SM1_READ, 8, 8, {NEVER, ALWAYS}},
    {D3DSPR_INPUT, "v", -1, INPUTS | SM1_INDEXED, 16, 16, {FROM(3_0), NEVER}},
    {D3DSPR_INPUT, "v", -1, INPUTS, 16, 16, {ALWAYS, NEVER}},
    {D3DSPR_INPUT, "v", -1, INPUTS | SM1_INDEXED, 10, 10, {NEVER, FROM(3_0)}},
    {D3DSPR_INPUT, "v", -1, SM1_READ, 2, 2, {NEVER, ALWAYS}},
    {D3DSPR_ADDR, "a", -1, SM1_WRITTEN, 1, 1, {ALWAYS, NEVER}},
    {D3DSPR_TEXTURE, "t", -1, BOTH, 4, 4, OLD_PIXEL(1_0)},
    {D3DSPR_TEXTURE, "t", -1, SM1_READ, 6, 6, {NEVER, RANGE(1_4, 1_4)}},
    {D3DSPR_TEXTURE, "t", -1, SM1_READ, 8, 8, {NEVER, RANGE(2_0, 2_SW)}},
    {D3DSPR_RASTOUT, "oPos", D3DSRO_POSITION, SM1_WRITTEN, 3, 3, {RANGE(1_0, 2_SW), NEVER}},
    {D3DSPR_RASTOUT, "oFog", D3DSRO_FOG, SM1_WRITTEN, 3, 3, {RANGE(1_0, 2_SW), NEVER}},
    {D3DSPR_RASTOUT, "oPts", D3DSRO_POINT_SIZE, SM1_WRITTEN, 3, 3, {RANGE(1_0, 2_SW), NEVER}},
    {D3DSPR_ATTROUT, "oD", -1, SM1_WRITTEN, 2, 2, {RANGE(1_0, 2_SW), NEVER}},
    {D3DSPR_TEXCRDOUT, "oT", -1, SM1_WRITTEN, 8, 8, {RANGE(1_0, 2_SW), NEVER}},
    {D3DSPR_OUTPUT, "o", -1, SM1_WRITTEN | SM1_INDEXED | SM1_NEEDS_DCL, 16, 16, {FROM(3_SW), NEVER}},
    {D3DSPR_OUTPUT, "o", -1, SM1_WRITTEN | SM1_INDEXED | SM1_NEEDS_DCL, 12, 12, {FROM(3_0), NEVER}},
    {D3DSPR_COLOROUT, "oC", -1, SM1_WRITTEN, 4, 4, {NEVER, FROM(2_0)}},
    {D3DSPR_DEPTHOUT, "oDepth", 0, SM1_WRITTEN, 1, 1, {NEVER, FROM(2_0)}},
    {D3DSPR_SAMPLER, "s", -1, SM1_NEEDS_DCL, 4, 4, {FROM(3_0), NEVER}},
    {D3DSPR_SAMPLER, "s", -1, SM1_NEEDS_DCL, 16, 16, {NEVER, FROM(2_0)}},
    {D3DSPR_CONSTINT, "i", -1, 0, 2048, 2048, {RANGE(2_SW, 2_SW), RANGE(2_SW, 2_SW)}},
    {D3DSPR_CONSTINT, "i", -1, 0, 2048, 2048, {FROM(3_SW), FROM(3_SW)}},
    {D3DSPR_CONSTINT, "i", -1, 0, 16, 16, {FROM(2_0), FROM(2_0)}},
    {D3DSPR_CONSTBOOL, "b", -1, 0, 2048, 2048, {RANGE(2_SW, 2_SW), RANGE(2_SW, 2_SW)}},
    {D3DSPR_CONSTBOOL, "b", -1, 0, 2048, 2048, {FROM(3_SW), FROM(3_SW)}},
    {D3DSPR_CONSTBOOL, "b", -1, 0, 16, 16, {FROM(2_0), FROM(2_0)}},
    {D3DSPR_LOOP, "aL", 0, 0, 1, 1, {FROM(2_0), FROM(3_0)}},
    {D3DSPR_MISCTYPE, "vPos", D3DSMO_POSITION, SM1_READ, 2, 2, {NEVER, FROM(3_0)}},
    {D3DSPR_MISCTYPE, "vFace", D3DSMO_FACE, SM1_READ, 2, 2, {NEVER, FROM(3_0)}},
    {D3DSPR_LABEL, "l", -1, 0, 2048, 2048, {FROM(3_0), FROM(3_0)}},
    {D3DSPR_LABEL, "l", -1, 0, 16, 2048, {FROM(2_0), FROM(2_X)}},
    {D3DSPR_PREDICATE, "p", -1, 0, 1, 1, {FROM(2_X), FROM(2_X)}},
};

const Sm1ModifierInfo sm1_source_modifiers[SM1_SOURCE_MODIFIERS] = {
    [SM1_PLAIN] = {"", "", {ALWAYS, ALWAYS}},
    [SM1_NEGATE] = {"-", "", {ALWAYS, ALWAYS}},
    [SM1_BIAS] = {"", "_bias", {NEVER, RANGE(1_0, 1_4)}},
    [SM1_NEGATE_BIAS] = {"-", "_bias", {NEVER, RANGE(1_0, 1_4)}},
    [SM1_SIGN] = {"", "_bx2", {NEVER, RANGE(1_0, 1_4)}},
    [SM1_NEGATE_SIGN] = {"-", "_bx2", {NEVER, RANGE(1_0, 1_4)}},
    [SM1_COMPLEMENT] = {"1-", "", {NEVER, RANGE(1_0, 1_4)}},
    [SM1_TWICE] = {"", "_x2", {NEVER, RANGE(1_0, 1_4)}},
    [SM1_NEGATE_TWICE] = {"-", "_x2", {NEVER, RANGE(1_0, 1_4)}},
    [SM1_DIVIDE_BY_Z] = {"", "_dz", {NEVER, RANGE(1_4, 1_4)}},
    [SM1_DIVIDE_BY_W] = {"", "_dw", {NEVER, RANGE(1_4, 1_4)}},
    [SM1_ABS] = {"", "_abs", {FROM(3_0), FROM(3_0)}},
    [SM1_NEGATE_ABS] = {"-", "_abs", {FROM(3_0), FROM(3_0)}},
    [SM1_NOT] = {"!", "", {FROM(2_0), FROM(2_X)}},
};
/* clang-format on */

const uint8_t sm1_basic_swizzles[8] = {SM1_REPLICATE(0),        SM1_REPLICATE(1),       SM1_REPLICATE(2),
                                       SM1_REPLICATE(3),        SM1_NO_SWIZZLE,         SM1_SWIZZLE(1, 2, 0, 3),
                                       SM1_SWIZZLE(2, 0, 1, 3), SM1_SWIZZLE(3, 2, 1, 0)};

const char *const sm1_usage_names[SM1_USAGES] = {"position", "blendweight", "blendindices", "normal",     "psize",
                                                 "texcoord", "tangent",     "binormal",     "tessfactor", "positiont",
                                                 "color",    "fog",         "depth",        "sample"};
const char *const sm1_comparison_names[SM1_LE + 1] = {NULL, "gt", "eq", "ge", "lt", "ne", "le"};
const char *const sm1_texture_type_names[SM1_TEXTURE_VOLUME + 1] = {NULL, "1d", "2d", "cube", "volume"};
const char *const sm1_load_names[SM1_LOD_BIAS + 1] = {"texld", "texldp", "texldb"};
const char *const sm1_shift_names[2 * SM1_MAX_SHIFT + 1] = {"d8", "d4", "d2", NULL, "x2", "x4", "x8"};
const char *const sm1_result_modifier_names[3] = {"sat", "pp", "centroid"};

const Sm1Op *sm1_op(Sm1Profile profile, uint32_t opcode) {
    for (const Sm1Op *op = ops; op < ops + COUNT_OF(ops); op++)
        if (op->opcode == opcode && sm1_in_versions(profile, op->versions)) return op;
    return NULL;
}

const Sm1Op *sm1_op_named(Sm1Profile profile, const char *name, bool compares) {
    for (const Sm1Op *op = ops; op < ops + COUNT_OF(ops); op++)
        if (!strcmp(op->name, name) && !!(op->traits & SM1_COMPARES) == compares &&
            sm1_in_versions(profile, op->versions))
            return op;
    return NULL;
}

const Sm1RegisterFile *sm1_register_file(Sm1Profile profile, uint32_t type, uint32_t index) {
    for (const Sm1RegisterFile *file = files; file < files + COUNT_OF(files); file++)
        if (file->type == type && (file->only_index < 0 || (uint32_t)file->only_index == index) &&
            sm1_in_versions(profile, file->versions))
            return file;
    return NULL;
}

const Sm1RegisterFile *sm1_register_file_named(Sm1Profile profile, const char *name) {
    for (const Sm1RegisterFile *file = files; file < files + COUNT_OF(files); file++)
        if (!strcasecmp(file->name, name) && sm1_in_versions(profile, file->versions)) return file;
    return NULL;
}

uint32_t sm1_register_count(Sm1Profile profile, uint32_t type) {
    const Sm1RegisterFile *file = sm1_register_file(profile, type, 0);
    return file ? file->count : 0;
}

bool sm1_profile_exists(Sm1Profile profile) {
    uint32_t version = profile.version;
    if (version >= SM1_1_0 && version <= (profile.pixel ? SM1_1_4 : SM1_1_1)) return true;
    return version == SM1_2_0 || version == SM1_2_X || version == SM1_2_SW || version == SM1_3_0 || version == SM1_3_SW;
}

Sm1ProfileName sm1_profile_name(Sm1Profile profile) {
    Sm1ProfileName name;
    char minor[4];
    if (profile.version == SM1_2_X || (profile.version & 0xff) == 0xff)
        snprintf(minor, sizeof minor, "%s", profile.version == SM1_2_X ? "x" : "sw");
    else
        snprintf(minor, sizeof minor, "%u", profile.version & 0xffu);

    snprintf(name.characters, sizeof name.characters, "%cs_%u_%s", profile.pixel ? 'p' : 'v', profile.version >> 8u,
             minor);
    return name;
}

uint32_t sm1_literal_count(uint32_t opcode) {
    return opcode == D3DSIO_DEF || opcode == D3DSIO_DEFI ? 4 : opcode == D3DSIO_DEFB;
}

bool sm1_declares_usage(Sm1Profile profile, const Sm1Instruction *instruction) {
    uint32_t type = instruction->destination.reg.type;
    return profile.pixel ? profile.version >= SM1_3_0 && type == D3DSPR_INPUT : type != D3DSPR_SAMPLER;
}

bool sm1_is_scalar_register(Sm1Profile profile, Sm1Register reg) {
    if (!profile.pixel) return reg.type == D3DSPR_RASTOUT && reg.index != D3DSRO_POSITION;
    return reg.type == D3DSPR_DEPTHOUT || (reg.type == D3DSPR_MISCTYPE && reg.index == D3DSMO_FACE);
}

uint32_t sm1_slots(Sm1Profile profile, const Sm1Instruction *instruction) {
    uint32_t slots = sm1_op(profile, instruction->opcode)->slots;
    if (instruction->coissued) return slots > 1 ? slots : 0;
    return slots + instruction->predicated;
}

void sm1_free(Sm1Shader *shader) { ARRAY_FREE(shader->code); }

Sm1MatrixShape sm1_matrix_shape(uint32_t opcode) {
    switch (opcode) {
    case D3DSIO_M4x4: return (Sm1MatrixShape){4, 4};
    case D3DSIO_M4x3: return (Sm1MatrixShape){4, 3};
    case D3DSIO_M3x4: return (Sm1MatrixShape){3, 4};
    case D3DSIO_M3x3: return (Sm1MatrixShape){3, 3};
    case D3DSIO_M3x2: return (Sm1MatrixShape){3, 2};
    default: return (Sm1MatrixShape){0, 0};
    }
}
