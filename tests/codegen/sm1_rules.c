/* Checks generated tokens against each profile's documented rules on read ports, swizzles, write masks and reads of
 * registers that were never written. */
#include "sm1_rules.h"
#include "bytecode/sm1/sm1.h"

static bool is_any(uint32_t opcode, const uint32_t *opcodes) {
    while (*opcodes && *opcodes != opcode) opcodes++;
    return *opcodes;
}
#define IS_ANY(opcode, ...) is_any(opcode, (const uint32_t[]){__VA_ARGS__, 0})

static bool is_replicated(uint8_t swizzle) { return swizzle == SM1_REPLICATE(swizzle & 3); }
static bool reads_scalars(uint32_t opcode) {
    return IS_ANY(opcode, D3DSIO_RCP, D3DSIO_RSQ, D3DSIO_EXP, D3DSIO_EXPP, D3DSIO_LOG, D3DSIO_POW, D3DSIO_SINCOS,
                  D3DSIO_IFC, D3DSIO_BREAKC);
}

static uint32_t positions_read(const Sm1Instruction *instruction, uint32_t source) {
    uint32_t opcode = instruction->opcode;
    if (reads_scalars(opcode) || (opcode == D3DSIO_DP2ADD && source == 2)) return 1;
    if (opcode == D3DSIO_DP4 || opcode == D3DSIO_TEXLDL || (opcode == D3DSIO_TEX && instruction->control)) return 0xf;
    if (IS_ANY(opcode, D3DSIO_DP3, D3DSIO_NRM)) return 7;
    return IS_ANY(opcode, D3DSIO_DP2ADD, D3DSIO_TEX, D3DSIO_TEXLDD) ? 3 : instruction->destination.mask;
}

static const char *check_source(const Profile *profile, const Sm1Instruction *instruction, uint32_t index,
                                const uint8_t *written) {
    const Sm1Source *source = &instruction->sources[index];
    uint8_t swizzle = source->swizzle;
    for (const Sm1Source *other = instruction->sources; other < source; other++)
        if (source->reg.type != D3DSPR_TEMP && other->reg.type == source->reg.type &&
            (other->reg.index != source->reg.index || other->reg.relative != source->reg.relative ||
             other->reg.address_swizzle != source->reg.address_swizzle))
            return "two registers are read through one port";

    if (positions_read(instruction, index) == 1 && reads_scalars(instruction->opcode) && !is_replicated(swizzle))
        return "a scalar is not replicated";
    if (!(profile->features & PROFILE_ANY_SWIZZLE) && !is_replicated(swizzle) && swizzle != SM1_NO_SWIZZLE &&
        swizzle != SM1_SWIZZLE(1, 2, 0, 3) && swizzle != SM1_SWIZZLE(2, 0, 1, 3) && swizzle != SM1_SWIZZLE(3, 2, 1, 0))
        return "the profile has no such swizzle";

    bool is_old_pixel = profile->stage == IR_PIXEL && profile->major < 3;
    if (is_old_pixel && (instruction->opcode == D3DSIO_TEX || instruction->destination.reg.type == D3DSPR_COLOROUT) &&
        (swizzle != SM1_NO_SWIZZLE || source->modifier))
        return "a coordinate or a colour is swizzled or negated";
    if (source->reg.type != D3DSPR_TEMP) return NULL;
    if (IS_ANY(instruction->opcode, D3DSIO_LRP, D3DSIO_POW, D3DSIO_NRM, D3DSIO_SINCOS) &&
        source->reg.index == instruction->destination.reg.index)
        return "a macro's result overwrites its source";

    FOR_EACH_BIT (position, positions_read(instruction, index))
        if (!(written[source->reg.index] >> (swizzle >> 2 * position & 3) & 1))
            return "a temporary is read before it is written";
    return NULL;
}

static const char *check_result(const Profile *profile, const Sm1Instruction *instruction, uint8_t *written) {
    const Sm1Destination *result = &instruction->destination;
    bool is_temporary = result->reg.type == D3DSPR_TEMP;
    if (IS_ANY(instruction->opcode, D3DSIO_LRP, D3DSIO_POW, D3DSIO_NRM, D3DSIO_SINCOS, D3DSIO_TEXKILL) && !is_temporary)
        return "a macro writes an output";
    if (IS_ANY(instruction->opcode, D3DSIO_TEX, D3DSIO_TEXKILL) && (result->mask != 0xf || result->modifiers))
        return "a texture instruction has a mask";
    if (instruction->opcode == D3DSIO_TEXKILL && written[result->reg.index] != 0xf)
        return "texkill tests what is not written";
    if (profile->stage == IR_PIXEL && profile->major < 3 && !is_temporary &&
        (instruction->opcode != D3DSIO_MOV || result->mask != 0xf))
        return "an output is not written whole by a move";
    if (is_temporary && result->reg.index >= profile->temporaries) return "there are too many temporaries";

    if (is_temporary) written[result->reg.index] |= result->mask;
    return NULL;
}

const char *sm1_broken_rule(const Profile *profile, const void *bytes, size_t size) {
    Sm1Shader shader;
    Text error = {0};
    uint8_t written[32] = {0};
    const char *rule = status_is_ok(sm1_read(bytes, size / 4, &shader, &error)) ? NULL : "the tokens do not decode";

    for (size_t i = 0; i < shader.code.count && !rule; i++) {
        const Sm1Instruction *instruction = &shader.code.items[i];
        const Sm1Op *op = sm1_op(shader.profile, instruction->opcode);
        if (op->traits & SM1_DECLARES) continue;
        for (uint32_t j = 0; j < (instruction->opcode == D3DSIO_SINCOS ? 1 : op->source_count) && !rule; j++)
            rule = check_source(profile, instruction, j, written);
        if (!rule && op->traits & SM1_HAS_DESTINATION) rule = check_result(profile, instruction, written);
    }

    sm1_free(&shader);
    text_free(&error);
    return rule;
}
