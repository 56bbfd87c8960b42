/* The disassembler for shader models 1 to 3. It writes in the form of fxc's listings, which the assembler can read
 * back. */
#include "bytecode/sm1/tables.h"
#include <stdio.h>

static const char component_names[] = "xyzw";

static void list_swizzle(uint32_t swizzle, Text *text) {
    if (swizzle == SM1_NO_SWIZZLE) return;
    text_add(text, ".");
    for (uint32_t i = 0; i < (swizzle == SM1_REPLICATE(swizzle & 3) ? 1u : 4u); i++)
        text_add_bytes(text, &component_names[swizzle >> 2 * i & 3], 1);
}

void sm1_list_register(Sm1Profile profile, Sm1Register reg, const char *suffix, Text *text) {
    const Sm1RegisterFile *file = sm1_register_file(profile, reg.type, reg.index);
    text_add(text, file ? file->name : "?");
    if (!file || file->only_index < 0) text_print(text, "%u", reg.index);
    text_add(text, suffix);
    if (!reg.relative) return;

    text_add(text, reg.address_type == D3DSPR_LOOP ? "[aL" : "[a0");
    if (reg.address_type != D3DSPR_LOOP) list_swizzle(reg.address_swizzle, text);
    text_add(text, "]");
}

static void list_source(Sm1Profile profile, Sm1Source source, Text *text) {
    const Sm1ModifierInfo *modifier = &sm1_source_modifiers[source.modifier];
    text_add(text, modifier->prefix);
    sm1_list_register(profile, source.reg, modifier->suffix, text);
    list_swizzle(source.swizzle, text);
}

static void list_destination(Sm1Profile profile, Sm1Destination to, Text *text) {
    sm1_list_register(profile, to.reg, "", text);
    if (to.mask == SM1_ALL_COMPONENTS) return;
    text_add(text, ".");
    FOR_EACH_BIT (component, to.mask) text_add_bytes(text, &component_names[component], 1);
}

void sm1_list_float(uint32_t bits, Text *text) {
    if ((bits & 0x7f800000) == 0x7f800000) {
        text_print(text, "%s1.#%s", bits >> 31 ? "-" : "", bits & 0x7fffff ? "QNAN" : "INF");
        return;
    }

    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", (double)float_of_bits(bits));
    char *comma = strchr(digits, ','); /* The program's locale may write the decimal point as a comma. */
    if (comma) *comma = '.';

    /* fxc writes an exponent with three digits. */
    const char *exponent = strchr(digits, 'e');
    if (exponent && strlen(exponent) == 4)
        text_print(text, "%.*s0%s", (int)(exponent + 2 - digits), digits, exponent + 2);
    else
        text_add(text, digits);
}

static void list_literals(const Sm1Instruction *instruction, Text *text) {
    for (uint32_t i = 0; i < sm1_literal_count(instruction->opcode); i++) {
        uint32_t literal = instruction->literal[i];
        text_add(text, ", ");
        if (instruction->opcode == D3DSIO_DEF)
            sm1_list_float(literal, text);
        else if (instruction->opcode == D3DSIO_DEFI)
            text_print(text, "%d", (int)literal);
        else
            text_add(text, literal ? "true" : "false");
    }
}

static void list_suffix(const char *suffix, Text *text) {
    if (suffix) text_print(text, "_%s", suffix);
}

static void list_mnemonic(Sm1Profile profile, const Sm1Op *op, const Sm1Instruction *instruction, Text *text) {
    text_add(text, op->opcode == D3DSIO_TEX && instruction->control ? sm1_load_names[instruction->control] : op->name);
    if (op->traits & SM1_COMPARES) list_suffix(sm1_comparison_names[instruction->control], text);
    if (!(op->traits & SM1_HAS_DESTINATION)) return;

    if (op->opcode == D3DSIO_DCL && instruction->destination.reg.type == D3DSPR_SAMPLER) {
        list_suffix(sm1_texture_type_names[instruction->texture_type], text);
    } else if (op->opcode == D3DSIO_DCL && sm1_declares_usage(profile, instruction)) {
        list_suffix(sm1_usage_names[instruction->usage], text);
        if (instruction->usage_index) text_print(text, "%u", instruction->usage_index);
    }

    list_suffix(sm1_shift_names[instruction->destination.shift + SM1_MAX_SHIFT], text);
    FOR_EACH_BIT (bit, instruction->destination.modifiers) list_suffix(sm1_result_modifier_names[bit], text);
}

void sm1_list_instruction(Sm1Profile profile, const Sm1Instruction *instruction, Text *text) {
    const Sm1Op *op = sm1_op(profile, instruction->opcode);
    if (!op) {
        text_print(text, "// opcode %u is not in this profile", instruction->opcode);
        return;
    }

    if (instruction->coissued) text_add(text, "+ ");
    if (instruction->predicated) {
        text_add(text, "(");
        list_source(profile, instruction->predicate, text);
        text_add(text, ") ");
    }

    list_mnemonic(profile, op, instruction, text);
    bool has_destination = op->traits & SM1_HAS_DESTINATION;
    if (has_destination) {
        text_add(text, " ");
        list_destination(profile, instruction->destination, text);
    }

    for (uint32_t i = 0; i < op->source_count; i++) {
        text_add(text, i || has_destination ? ", " : " ");
        list_source(profile, instruction->sources[i], text);
    }
    list_literals(instruction, text);
}

void sm1_list(const Sm1Shader *shader, Text *text) {
    text_print(text, "    %s\n", sm1_profile_name(shader->profile).characters);
    uint32_t depth = 0, slots = 0, texture_slots = 0;
    for (size_t i = 0; i < shader->code.count; i++) {
        const Sm1Instruction *instruction = &shader->code.items[i];
        if (sm1_closes_bracket(instruction->opcode) && depth) depth--;
        text_print(text, "%*s", (int)(2 * MIN(depth, (uint32_t)SM1_MAX_NESTING) + (instruction->coissued ? 2 : 4)), "");
        sm1_list_instruction(shader->profile, instruction, text);
        text_add(text, "\n");
        if (sm1_opens_bracket(instruction->opcode)) depth++;

        const Sm1Op *op = sm1_op(shader->profile, instruction->opcode);
        if (!op || instruction->coissued) continue;
        slots += op->slots;
        if (op->traits & SM1_TEXTURE_OP && op->opcode != D3DSIO_TEXKILL) texture_slots += op->slots;
    }

    text_print(text, "\n// approximately %u instruction slot%s used", slots, slots == 1 ? "" : "s");
    if (texture_slots) text_print(text, " (%u texture, %u arithmetic)", texture_slots, slots - texture_slots);
    text_add(text, "\n");
}
