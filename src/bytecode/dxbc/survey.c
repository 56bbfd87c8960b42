/* What one pass over the instructions tells: the stage's declarations, and the counts of the STAT chunk. */
#include "bytecode/dxbc/code.h"

void dxbc_find_layout(const DxbcCode *code, ShaderLayout *layout) {
    *layout = (ShaderLayout){0};
    uint32_t stream = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const DxbcInstruction *instruction = &code->instructions.items[i];
        uint32_t value = instruction->control & 0x3f;
        switch (instruction->opcode) {
        case DXBC_DCL_GLOBAL_FLAGS: layout->early_depth_stencil = value & DXBC_EARLY_DEPTH_STENCIL; break;
        case DXBC_DCL_STREAM: stream = instruction->operands[0].index[0] % COUNT_OF(layout->output_topologies); break;
        case DXBC_DCL_INPUTPRIMITIVE: layout->input_primitive = value; break;
        case DXBC_DCL_OUTPUTTOPOLOGY: layout->output_topologies[stream] = value; break;
        case DXBC_DCL_MAXOUT: layout->max_vertices = instruction->words[0]; break;
        case DXBC_DCL_GSINSTANCES: layout->instances = instruction->words[0]; break;
        case DXBC_DCL_INPUT_CONTROL_POINT_COUNT: layout->input_points = value; break;
        case DXBC_DCL_OUTPUT_CONTROL_POINT_COUNT: layout->output_points = value; break;
        case DXBC_DCL_TESSELLATOR_DOMAIN: layout->domain = value; break;
        case DXBC_DCL_TESSELLATOR_PARTITIONING: layout->partitioning = value; break;
        case DXBC_DCL_TESSELLATOR_OUTPUT_PRIMITIVE: layout->output_primitive = value; break;
        case DXBC_DCL_HS_MAX_TESSFACTOR: layout->max_tessellation = float_of_bits(instruction->words[0]); break;
        case DXBC_DCL_THREAD_GROUP: memcpy(layout->threads, instruction->words, sizeof layout->threads); break;
        }
    }
}

static bool touches_array(const DxbcInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].type == DXBC_ARRAY) return true;
    return false;
}

static bool asks_for_samples(const DxbcInstruction *instruction) {
    if (instruction->opcode == DXBC_DCL_INPUT_PS_SGV) return instruction->words[0] == D3D_NAME_SAMPLE_INDEX;
    return (instruction->opcode == DXBC_DCL_INPUT_PS || instruction->opcode == DXBC_DCL_INPUT_PS_SIV) &&
           dxbc_interpolations[instruction->control & 7].per_sample;
}

void dxbc_count(const DxbcCode *code, uint32_t statistics[DXBC_STAT_WORDS]) {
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
            statistics[DXBC_STAT_TEMPS] = MAX(statistics[DXBC_STAT_TEMPS], instruction->words[0]);
        if (opcode == DXBC_DCL_INDEXABLE_TEMP) statistics[DXBC_STAT_ARRAY_REGISTERS] += instruction->words[1];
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
