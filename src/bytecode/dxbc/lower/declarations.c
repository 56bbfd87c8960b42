/* Lowers the declarations of a DXBC shader's inputs, outputs and stage to the IR's slots, roles and layout. */
#include "bytecode/dxbc/lower/lowering.h"

/* The D3D_NAME of the system value that a declaration states, if it states one. */
static uint32_t declared_name(const DxbcInstruction *instruction) {
    return strchr(dxbc_ops[instruction->opcode].operands, 'n') ? dxbc_declared_value(instruction) : D3D_NAME_UNDEFINED;
}

/* Whether the IR reads this input with SYSTEM, since no earlier stage supplies it. */
static bool is_system_input(IrStage stage, uint32_t name) {
    if (stage != IR_PIXEL) return name == D3D_NAME_VERTEX_ID || name == D3D_NAME_INSTANCE_ID;
    return name == D3D_NAME_POSITION || name == D3D_NAME_PRIMITIVE_ID || name == D3D_NAME_IS_FRONT_FACE ||
           name == D3D_NAME_SAMPLE_INDEX;
}

void dxbc_declare_input(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    const DxbcOperand *operand = dxbc_declared_register(instruction);
    if (!operand->index_count) return;

    IrStage stage = lowering->shader->code.stage;
    uint32_t index = operand->index[operand->index_count - 1], name = declared_name(instruction);
    if (operand->type == DXBC_PATCH_CONSTANT)
        lowering->patch_constants |= 1u << index;
    else
        lowering->inputs |= 1u << index;

    const DxbcInterpolation *mode = &dxbc_interpolations[stage == IR_PIXEL ? instruction->control & 7 : 0];
    lowering->layout->per_sample |= mode->per_sample || (stage == IR_PIXEL && name == D3D_NAME_SAMPLE_INDEX);
    if (operand->type == DXBC_INPUT && is_system_input(stage, name)) {
        FOR_EACH_BIT (component, operand->mask) lowering->input_names[index][component] = (uint8_t)name;
        if (name != D3D_NAME_POSITION) return;
    }

    lowering->layout->per_sample_inputs |= (uint32_t)mode->per_sample << index;
    lowering->builder->program.inputs[index] = (IrSlot){
        .semantic = stage == IR_PIXEL && name == D3D_NAME_POSITION ? IR_SEMANTIC(IR_POSITION, 0) : DXBC_SEMANTIC(index),
        .interpolation = mode->interpolation,
        .centroid = mode->centroid};
}

static IrRole role_of(uint32_t name) {
    enum { EDGE = IR_ROLE_EDGE_FACTOR, INSIDE = IR_ROLE_INSIDE_FACTOR, FIRST_FACTOR = 11 };
    /* Declarations have a name for each tessellation factor: six for a quad, four for a triangle, and then a line's
     * detail and density. */
    static const uint8_t roles[] = {[D3D_NAME_POSITION] = IR_ROLE_POSITION,
                                    [D3D_NAME_CLIP_DISTANCE] = IR_ROLE_CLIP_DISTANCE,
                                    [D3D_NAME_CULL_DISTANCE] = IR_ROLE_CULL_DISTANCE,
                                    [D3D_NAME_RENDER_TARGET_ARRAY_INDEX] = IR_ROLE_LAYER,
                                    [D3D_NAME_VIEWPORT_ARRAY_INDEX] = IR_ROLE_VIEWPORT,
                                    [D3D_NAME_PRIMITIVE_ID] = IR_ROLE_PRIMITIVE_ID,
                                    [FIRST_FACTOR] = EDGE,
                                    EDGE + 1,
                                    EDGE + 2,
                                    EDGE + 3,
                                    INSIDE,
                                    INSIDE + 1,
                                    EDGE,
                                    EDGE + 1,
                                    EDGE + 2,
                                    INSIDE,
                                    EDGE + 1,
                                    EDGE};
    return name < COUNT_OF(roles) ? roles[name] : IR_NO_ROLE;
}

/* Sets the semantic of a pixel shader's output, and returns its slot. */
static uint32_t declare_pixel_output(IrProgram *program, const DxbcOperand *operand) {
    uint32_t slot = DXBC_DEPTH_SLOT, semantic = IR_SEMANTIC(IR_DEPTH, 0);
    if (operand->type == DXBC_OUTPUT) {
        slot = operand->index[0];
        semantic = IR_SEMANTIC(IR_TARGET, slot);
    } else if (operand->type == DXBC_OUTPUT_COVERAGE) {
        slot = DXBC_COVERAGE_SLOT;
        semantic = IR_SEMANTIC(IR_COVERAGE, 0);
    } else if (operand->type == DXBC_STENCIL_REFERENCE) {
        slot = DXBC_STENCIL_SLOT;
        semantic = IR_STENCIL_REFERENCE;
    }

    program->outputs[slot].semantic = semantic;
    return slot;
}

void dxbc_declare_output(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t stream) {
    const DxbcOperand *operand = dxbc_declared_register(instruction);
    IrProgram *program = &lowering->builder->program;
    IrStage stage = lowering->shader->code.stage;
    bool is_numbered = operand->type == DXBC_OUTPUT;
    if (!is_numbered && stage != IR_PIXEL) return;

    uint32_t slot = operand->index[0], mask = is_numbered ? operand->mask : 1;
    if (stage == IR_PIXEL)
        slot = declare_pixel_output(program, operand);
    else
        program->outputs[slot].semantic = DXBC_SEMANTIC(slot);
    lowering->output_masks[stream][slot] |= mask;
    lowering->declared_outputs |= (uint32_t)is_numbered << slot;

    /* Tessellation factors have their roles only in the hull stage, and all other system values only outside it. */
    IrRole role = role_of(declared_name(instruction));
    if ((role >= IR_ROLE_EDGE_FACTOR) != (stage == IR_HULL)) return;
    FOR_EACH_BIT (component, mask) lowering->layout->roles[stream][slot][component] = role;
}

void dxbc_send_outputs(DxbcLowering *lowering, uint32_t stream) {
    for (uint32_t slot = 0; slot < DXBC_MAX_REGISTERS; slot++)
        FOR_EACH_BIT (component, lowering->output_masks[stream][slot])
            ir_output(lowering->builder, slot, component,
                      ir_load(lowering->builder, lowering->outputs + 4 * slot + component));
}

void dxbc_lower_layout(const DxbcShader *shader, IrLayout *layout) {
    const ShaderLayout *declared = &shader->layout;
    *layout = (IrLayout){.tests_early = declared->early_depth_stencil,
                         .input_points = declared->input_points,
                         .output_points = declared->output_points,
                         .output_primitive = declared->output_primitive,
                         .domain = declared->domain,
                         .partitioning = declared->partitioning,
                         .max_factor = declared->max_tessellation,
                         .threads = {declared->threads[0], declared->threads[1], declared->threads[2]},
                         .shared_bytes = (uint32_t)shader->shared_bytes};
    for (uint32_t i = 0; i < DXBC_MAX_UAVS; i++) layout->coherent_uavs |= (uint64_t)shader->uavs[i].is_coherent << i;
    if (shader->code.stage != IR_GEOMETRY) return;

    D3D_PRIMITIVE_TOPOLOGY topology = declared->output_topologies[0];
    layout->input_points = dxbc_primitive_vertices(declared->input_primitive);
    layout->output_points = declared->max_vertices;
    layout->instances = MAX(declared->instances, 1);
    layout->output_primitive = IR_GIVES_POINTS;
    if (topology == D3D_PRIMITIVE_TOPOLOGY_LINESTRIP) layout->output_primitive = IR_GIVES_LINES;
    if (topology == D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP) layout->output_primitive = IR_GIVES_CLOCKWISE;
}
