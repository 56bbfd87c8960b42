/* Lowers what a class's methods reach through the `this` register: constants, textures and samplers whose slots have
 * relative indices. The IR cannot index slots. But the bound classes are known, so such an index is mostly a constant,
 * and otherwise one of a few values, which are each tested for. */
#include "bytecode/dxbc/lower/lowering.h"

static IrValue equals(DxbcLowering *lowering, IrValue value, uint32_t bits) {
    return IR(lowering->builder, IEQ, value, ir_bits(lowering->builder, bits));
}

static bool is_constant(const DxbcLowering *lowering, IrValue value, uint32_t *bits) {
    return ir_is_constant(&lowering->builder->program, value, bits);
}

IrValue dxbc_read_this(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    IrValue index = dxbc_index(lowering, operand, 0), value = ir_bits(builder, 0);
    uint32_t slot, count = lowering->shader->interfaces.slot_count;
    if (is_constant(lowering, index, &slot))
        return slot < count ? ir_bits(builder, lowering->classes[slot].members[component]) : value;

    for (slot = 0; slot < count; slot++)
        value = IR(builder, SELECT, equals(lowering, index, slot),
                   ir_bits(builder, lowering->classes[slot].members[component]), value);
    return value;
}

IrValue dxbc_read_member(DxbcLowering *lowering, const DxbcOperand *operand, uint32_t component) {
    IrBuilder *builder = lowering->builder;
    IrValue index = dxbc_index(lowering, operand, 0), offset = dxbc_index(lowering, operand, 1),
            value = ir_bits(builder, 0);
    uint32_t known, buffers = 0;
    if (is_constant(lowering, index, &known))
        return known < DXBC_MAX_BUFFERS ? ir_uniform_at(builder, known, component, offset) : value;

    for (uint32_t slot = 0; slot < lowering->shader->interfaces.slot_count; slot++) {
        uint32_t buffer = lowering->classes[slot].members[DXBC_THIS_BUFFER];
        if (buffer < DXBC_MAX_BUFFERS) buffers |= 1u << buffer;
    }
    FOR_EACH_BIT (buffer, buffers)
        value = IR(builder, SELECT, equals(lowering, index, buffer), ir_uniform_at(builder, buffer, component, offset),
                   value);
    return value;
}

/* The texture or the sampler of an access. */
typedef struct {
    DxbcOperand *operand; /* In a copy of the instruction, in which its slot is made constant. */
    uint32_t member;      /* Which component of `this` it counts from. */
    uint32_t limit, base;
    IrValue index;
} MemberObject;

bool dxbc_lower_member_access(DxbcLowering *lowering, const DxbcInstruction *instruction) {
    IrBuilder *builder = lowering->builder;
    DxbcOperand operands[DXBC_MAX_OPERANDS];
    DxbcInstruction copy = *instruction;
    MemberObject objects[2];
    uint32_t count = 0;
    copy.operands = memcpy(operands, instruction->operands, instruction->operand_count * sizeof *operands);

    for (DxbcOperand *operand = operands; operand < operands + copy.operand_count; operand++) {
        if (!operand->relative[0] || (operand->type != DXBC_SRV && operand->type != DXBC_SAMPLER)) continue;
        bool is_texture = operand->type == DXBC_SRV;
        objects[count++] = (MemberObject){operand, is_texture ? DXBC_THIS_TEXTURE : DXBC_THIS_SAMPLER,
                                          is_texture ? DXBC_MAX_SRVS : DXBC_MAX_SAMPLERS, operand->index[0],
                                          dxbc_index(lowering, operand, 0)};
        operand->relative[0] = NULL;
    }
    if (!count) return false;

    /* Each pair of slots is tested for once, since the access may overwrite a register that it reads. */
    bool is_done[DXBC_MAX_SRVS][DXBC_MAX_SAMPLERS] = {{false}};
    IrDimension dimension = dxbc_accessed_dimension(lowering->shader, instruction, dxbc_operand(instruction, 'r'));
    for (uint32_t slot = 0; slot < lowering->shader->interfaces.slot_count; slot++) {
        IrValue matches = ir_bits(builder, UINT32_MAX);
        uint32_t chosen[4] = {0};
        bool exists = true;
        for (const MemberObject *object = objects; object < objects + count; object++) {
            uint32_t *number = &chosen[object->member];
            if (!is_constant(lowering, object->index, number))
                *number = object->base + lowering->classes[slot].members[object->member];
            exists &= *number < object->limit;
            matches = IR(builder, AND, matches, equals(lowering, object->index, *number));
            object->operand->index[0] = *number;
        }
        if (!exists || is_done[chosen[DXBC_THIS_TEXTURE]][chosen[DXBC_THIS_SAMPLER]]) continue;

        is_done[chosen[DXBC_THIS_TEXTURE]][chosen[DXBC_THIS_SAMPLER]] = true;
        IR_OBSERVE(builder, flush);
        ir_if(builder, matches);
        dxbc_lower_access_as(lowering, &copy, dimension);
        IR_OBSERVE(builder, flush);
        ir_end_if(builder);
    }
    return true;
}
