/* Works out the STAT chunk: the counts of instructions and registers that reflection reports. */
#include "bytecode/dxbc/code.h"

static bool touches_array(const DxbcInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].type == DXBC_INDEXABLE_TEMP) return true;
    return false;
}

static bool asks_for_samples(const DxbcInstruction *instruction) {
    if (instruction->opcode == DXBC_DCL_INPUT_PS_SGV) return dxbc_declared_value(instruction) == D3D_NAME_SAMPLE_INDEX;
    return (instruction->opcode == DXBC_DCL_INPUT_PS || instruction->opcode == DXBC_DCL_INPUT_PS_SIV) &&
           dxbc_interpolations[instruction->control & 7].per_sample;
}

void dxbc_count_statistics(const DxbcCode *code, uint32_t statistics[DXBC_STAT_WORDS]) {
    memset(statistics, 0, DXBC_STAT_WORDS * sizeof *statistics);
    for (size_t i = 0; i < code->instructions.count; i++) {
        const DxbcInstruction *instruction = &code->instructions.items[i];
        uint32_t opcode = instruction->opcode, class = dxbc_ops[opcode].class;
        if (touches_array(instruction))
            statistics[DXBC_STAT_ARRAY_INSTRUCTIONS]++;
        else if (class > DXBC_CLASS_DECLARATION)
            statistics[class]++;
        statistics[DXBC_STAT_INSTRUCTIONS] += !dxbc_declares(opcode);
        statistics[DXBC_STAT_PER_SAMPLE] |= asks_for_samples(instruction);
        if (opcode == DXBC_DCL_TEMPS)
            statistics[DXBC_STAT_TEMPS] = MAX(statistics[DXBC_STAT_TEMPS], dxbc_declared_value(instruction));
        if (opcode == DXBC_DCL_INDEXABLE_TEMP)
            statistics[DXBC_STAT_ARRAY_REGISTERS] += instruction->words[DXBC_INDEXABLE_LENGTH];
    }

    ShaderLayout layout;
    dxbc_find_layout(code, &layout);

    bool is_hull = code->stage == IR_HULL;
    statistics[DXBC_STAT_INPUT_PRIMITIVE] =
        is_hull ? D3D_PRIMITIVE_1_CONTROL_POINT_PATCH + layout.input_points - 1 : (uint32_t)layout.input_primitive;
    statistics[DXBC_STAT_OUTPUT_TOPOLOGY] = layout.output_topologies[0];
    statistics[DXBC_STAT_MAX_VERTICES] = layout.max_vertices;
    statistics[DXBC_STAT_INSTANCES] = layout.instances;
    statistics[DXBC_STAT_CONTROL_POINTS] = is_hull ? layout.output_points : layout.input_points;
    statistics[DXBC_STAT_OUTPUT_PRIMITIVE] = layout.output_primitive;
    statistics[DXBC_STAT_PARTITIONING] = layout.partitioning;
    statistics[DXBC_STAT_DOMAIN] = layout.domain;
}
