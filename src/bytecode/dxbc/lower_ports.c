/* What a DXBC shader declares of its inputs, its outputs and its stage, as the IR states it. */
#include "bytecode/dxbc/lowering.h"

static uint32_t declared_name(const DxbcInstruction *instruction) {
    return strchr(dxbc_ops[instruction->opcode].operands, 'n') ? instruction->words[0] : D3D_NAME_UNDEFINED;
}

static bool is_from_system(IrStage stage, uint32_t name) {
    if (stage != IR_PIXEL) return name == D3D_NAME_VERTEX_ID || name == D3D_NAME_INSTANCE_ID;
    return name == D3D_NAME_POSITION || name == D3D_NAME_PRIMITIVE_ID || name == D3D_NAME_IS_FRONT_FACE ||
           name == D3D_NAME_SAMPLE_INDEX;
}

void dxbc_declare_input(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    const DxbcOperand *operand = &instruction->operands[0];
    if (!operand->index_count) return;
    IrStage stage = lowering->shader->code.stage;
    uint32_t index = operand->index[operand->index_count - 1], name = declared_name(instruction);
    *(operand->type == DXBC_PATCH_CONSTANT ? &lowering->patch_constants : &lowering->inputs) |= 1u << index;
    const DxbcInterpolation *mode = &dxbc_interpolations[stage == IR_PIXEL ? instruction->control & 7 : 0];
    lowering->layout->per_sample |= mode->per_sample || (stage == IR_PIXEL && name == D3D_NAME_SAMPLE_INDEX);
    if (operand->type == DXBC_INPUT && is_from_system(stage, name)) {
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
    /* The factors are a quad's, a triangle's, and then a line's detail and density. */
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

void dxbc_declare_output(DxbcLowering *lowering, const DxbcInstruction *instruction, uint32_t stream) {
    const DxbcOperand *operand = &instruction->operands[0];
    IrStage stage = lowering->shader->code.stage;
    bool is_numbered = operand->type == DXBC_OUTPUT, is_coverage = operand->type == DXBC_OUTPUT_COVERAGE;
    if (!is_numbered && stage != IR_PIXEL) return;
    uint32_t slot = is_numbered   ? operand->index[0]
                    : is_coverage ? DXBC_COVERAGE_SLOT
                                  : DXBC_DEPTH_SLOT,
             mask = is_numbered ? operand->mask : 1;
    lowering->builder->program.outputs[slot].semantic = stage != IR_PIXEL ? DXBC_SEMANTIC(slot)
                                                        : is_numbered
                                                            ? IR_SEMANTIC(IR_TARGET, slot)
                                                            : IR_SEMANTIC(is_coverage ? IR_COVERAGE : IR_DEPTH, 0);
    lowering->output_masks[stream][slot] |= mask;
    lowering->written |= (uint32_t)is_numbered << slot;
    IrRole role = role_of(declared_name(instruction));
    FOR_EACH_BIT (component, (role >= IR_ROLE_EDGE_FACTOR) == (stage == IR_HULL) ? mask : 0)
        lowering->layout->roles[stream][slot][component] = role;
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
    if (shader->code.stage != IR_GEOMETRY) return;
    D3D_PRIMITIVE_TOPOLOGY topology = declared->output_topologies[0];
    layout->input_points = dxbc_primitive_vertices(declared->input_primitive);
    layout->output_points = declared->max_vertices;
    layout->instances = MAX(declared->instances, 1);
    layout->output_primitive = topology == D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP ? IR_GIVES_CLOCKWISE
                               : topology == D3D_PRIMITIVE_TOPOLOGY_LINESTRIP   ? IR_GIVES_LINES
                                                                                : IR_GIVES_POINTS;
}
