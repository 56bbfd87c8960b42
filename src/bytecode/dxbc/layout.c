/* Collects the declarations that describe a shader's stage, such as its thread group or its tessellator domain. */
#include "bytecode/dxbc/code.h"

void dxbc_find_layout(const DxbcCode *code, ShaderLayout *layout) {
    *layout = (ShaderLayout){0};
    uint32_t stream = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const DxbcInstruction *instruction = &code->instructions.items[i];
        uint32_t value = instruction->control & 0x3f;
        switch (instruction->opcode) {
        case DXBC_DCL_GLOBAL_FLAGS: layout->early_depth_stencil = value & DXBC_EARLY_DEPTH_STENCIL; break;
        case DXBC_DCL_STREAM: stream = dxbc_stream(instruction) % COUNT_OF(layout->output_topologies); break;
        case DXBC_DCL_INPUTPRIMITIVE: layout->input_primitive = value; break;
        case DXBC_DCL_OUTPUTTOPOLOGY: layout->output_topologies[stream] = value; break;
        case DXBC_DCL_MAXOUT: layout->max_vertices = dxbc_declared_value(instruction); break;
        case DXBC_DCL_GSINSTANCES: layout->instances = dxbc_declared_value(instruction); break;
        case DXBC_DCL_INPUT_CONTROL_POINT_COUNT: layout->input_points = value; break;
        case DXBC_DCL_OUTPUT_CONTROL_POINT_COUNT: layout->output_points = value; break;
        case DXBC_DCL_TESSELLATOR_DOMAIN: layout->domain = value; break;
        case DXBC_DCL_TESSELLATOR_PARTITIONING: layout->partitioning = value; break;
        case DXBC_DCL_TESSELLATOR_OUTPUT_PRIMITIVE: layout->output_primitive = value; break;
        case DXBC_DCL_HS_MAX_TESSFACTOR:
            layout->max_tessellation = float_of_bits(dxbc_declared_value(instruction));
            break;
        case DXBC_DCL_THREAD_GROUP: memcpy(layout->threads, instruction->words, sizeof layout->threads); break;
        }
    }
}
