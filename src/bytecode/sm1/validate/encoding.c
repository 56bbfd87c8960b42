/* Checks that one instruction can be written down at all: that the profile has its opcode, registers and modifiers. The
 * reader and the assembler ask this even when validation is skipped, and the lister relies on it. */
#include "bytecode/sm1/tables.h"

static const char *check_register(Sm1Profile profile, Sm1Register reg) {
    const Sm1RegisterFile *file = sm1_register_file(profile, reg.type, reg.index);
    if (!file || (!reg.relative && reg.index >= file->accepted)) return "the profile has no such register";
    if (!reg.relative) return NULL;
    if (!(file->access & SM1_INDEXED)) return "this register cannot be addressed relatively";
    if (reg.index >= (reg.type == D3DSPR_CONST ? file->accepted : D3DSP_REGNUM_MASK + 1))
        return "the offset is too large";
    if (reg.address_type == D3DSPR_LOOP && sm1_register_count(profile, D3DSPR_LOOP)) return NULL;
    if (reg.address_type != D3DSPR_ADDR || profile.pixel) return "the profile has no such address register";
    return profile.version < SM1_2_0 && reg.address_swizzle ? "only a0.x can be an address in this profile" : NULL;
}

static const char *check_source(Sm1Profile profile, Sm1Source source) {
    if (source.modifier >= SM1_SOURCE_MODIFIERS ||
        !sm1_in_versions(profile, sm1_source_modifiers[source.modifier].versions))
        return "the profile has no such source modifier";
    return check_register(profile, source.reg);
}

static const char *check_destination(Sm1Profile profile, const Sm1Op *op, Sm1Destination to) {
    bool old_pixel = profile.pixel && profile.version < SM1_2_0;
    uint32_t allowed = op->traits & SM1_DECLARES ? 0 : SM1_SATURATE;
    if (profile.pixel && !old_pixel) allowed |= SM1_PARTIAL_PRECISION | SM1_CENTROID;
    if (to.modifiers & ~allowed) return "this instruction modifier is not allowed here";
    if (to.shift && (!old_pixel || to.shift < -SM1_MAX_SHIFT || to.shift > SM1_MAX_SHIFT))
        return "this scale is not allowed here";
    if (!to.mask) return "the write mask is empty";
    return check_register(profile, to.reg);
}

static const char *check_declaration(Sm1Profile profile, const Sm1Instruction *instruction) {
    Sm1Register reg = instruction->destination.reg;
    if (reg.relative) return "a declaration cannot be addressed relatively";

    switch (instruction->opcode) {
    case D3DSIO_DEF: return reg.type == D3DSPR_CONST ? NULL : "def needs a c register";
    case D3DSIO_DEFI: return reg.type == D3DSPR_CONSTINT ? NULL : "defi needs an i register";
    case D3DSIO_DEFB: return reg.type == D3DSPR_CONSTBOOL ? NULL : "defb needs a b register";
    }

    if (reg.type == D3DSPR_SAMPLER)
        return instruction->texture_type > SM1_TEXTURE_VOLUME ? "there is no such texture type" : NULL;
    if (instruction->usage >= SM1_USAGES) return "there is no such usage";

    bool declarable = profile.pixel ? reg.type == D3DSPR_TEXTURE || reg.type == D3DSPR_MISCTYPE
                                    : reg.type == D3DSPR_OUTPUT && profile.version >= SM1_3_0;
    return declarable || reg.type == D3DSPR_INPUT ? NULL : "this register cannot be declared";
}

const char *sm1_check(Sm1Profile profile, const Sm1Instruction *instruction) {
    const Sm1Op *op = sm1_op(profile, instruction->opcode);
    if (!op) return "the profile has no such instruction";
    if (instruction->coissued && (!profile.pixel || profile.version >= SM1_2_0)) return "only ps_1_x can co-issue";
    if (op->traits & SM1_COMPARES && (instruction->control < SM1_GT || instruction->control > SM1_LE))
        return "there is no such comparison";
    if (op->opcode == D3DSIO_TEX && instruction->control > (profile.version >= SM1_2_0 ? SM1_LOD_BIAS : 0))
        return "there is no such kind of texld";

    const char *failure = NULL;
    if (instruction->predicated) {
        Sm1Source predicate = instruction->predicate;
        if ((op->traits & (SM1_HAS_DESTINATION | SM1_DECLARES)) != SM1_HAS_DESTINATION)
            return "this instruction cannot be predicated";
        if (predicate.reg.type != D3DSPR_PREDICATE || (predicate.modifier && predicate.modifier != SM1_NOT))
            return "the predicate must be p0 or !p0";
        failure = check_source(profile, predicate);
    }

    if (!failure && op->traits & SM1_HAS_DESTINATION)
        failure = check_destination(profile, op, instruction->destination);
    if (!failure && op->traits & SM1_DECLARES) failure = check_declaration(profile, instruction);
    for (uint32_t i = 0; !failure && i < op->source_count; i++)
        failure = check_source(profile, instruction->sources[i]);
    return failure;
}
