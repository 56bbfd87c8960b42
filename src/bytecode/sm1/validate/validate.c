/* The validator's walk over a shader, and the limits on instruction slots. */
#include "bytecode/sm1/validate/validator.h"

static const char *count_slots(Sm1Validator *validator) {
    Sm1Profile profile = validator->profile;
    uint32_t slots = sm1_slots(profile, validator->instruction);
    bool is_ps_2_0 = profile.pixel && profile.version == SM1_2_0;
    if (validator->is_software || profile.version >= SM1_3_0) return NULL;

    if (is_ps_2_0 && validator->op->traits & SM1_TEXTURE_OP)
        return (validator->texture_slots += slots) > 32 && validator->limits_textures
                   ? "ps_2_0 has only 32 texture instruction slots"
                   : NULL;
    uint32_t limit = profile.pixel ? is_ps_2_0 ? 64 : 512 : profile.version < SM1_2_0 ? 128 : 256;
    return (validator->arithmetic_slots += slots) > limit ? "the profile has too few instruction slots" : NULL;
}

static const char *check_hardware_rules(Sm1Validator *validator) {
    const char *failure = sm1_check_operands(validator);
    if (failure) return failure;
    return sm1_is_old_pixel(validator->profile) ? sm1_check_ps_1_x(validator) : count_slots(validator);
}

static const char *check_instruction(Sm1Validator *validator) {
    const char *failure = sm1_check(validator->profile, validator->instruction);
    if (failure) return failure;
    validator->op = sm1_op(validator->profile, validator->instruction->opcode);
    if (validator->op->traits & SM1_DECLARES) {
        failure = sm1_check_declaration(validator);
        return validator->is_lenient ? NULL : failure;
    }

    validator->has_code = true;
    failure = sm1_check_registers(validator);
    if (!failure && !validator->is_lenient) failure = check_hardware_rules(validator);
    if (!failure) failure = sm1_check_control_flow(validator);
    return failure ? failure : sm1_check_data_flow(validator);
}

Sm1Fault sm1_find_fault(const Sm1Shader *shader, Sm1Rules rules) {
    Sm1Profile profile = shader->profile;
    Sm1Validator validator = {.shader = shader,
                              .profile = profile,
                              .is_software = (profile.version & 0xff) == 0xff,
                              .is_lenient = rules == SM1_DIRECT3D_8_RULES && profile.version < SM1_2_0,
                              .is_basic = profile.pixel && (profile.version == SM1_2_0 || rules == SM1_PS_2_B_RULES),
                              .limits_textures = rules < SM1_DEVICE_RULES,
                              .flow = {.surroundings.lacks_counter = true, .copies = 1}};
    for (size_t i = 0; i < shader->code.count; i++)
        validator.stages.has_phase |= shader->code.items[i].opcode == D3DSIO_PHASE;

    for (size_t i = 0; i < shader->code.count; i++) {
        validator.instruction = &shader->code.items[i];
        const char *failure = check_instruction(&validator);
        if (failure) return (Sm1Fault){failure, validator.instruction};
        validator.previous = validator.instruction;
    }

    const char *failure =
        sm1_is_old_pixel(profile) ? sm1_check_ps_1_x_end(&validator) : sm1_check_control_flow_end(&validator);
    return (Sm1Fault){failure ? failure : sm1_check_outputs(&validator), NULL};
}

void sm1_describe_fault(const Sm1Shader *shader, Sm1Fault fault, Text *error) {
    if (fault.instruction && sm1_check(shader->profile, fault.instruction))
        text_print(error, "instruction %u", (unsigned)(fault.instruction - shader->code.items));
    else if (fault.instruction)
        sm1_list_instruction(shader->profile, fault.instruction, error);
    text_print(error, "%s%s", fault.instruction ? ": " : "", fault.reason);
}

bool sm1_validate(const Sm1Shader *shader, Text *error) {
    Sm1Fault fault = sm1_find_fault(shader, SM1_DEVICE_RULES);
    if (fault.reason) sm1_describe_fault(shader, fault, error);
    return !fault.reason;
}
