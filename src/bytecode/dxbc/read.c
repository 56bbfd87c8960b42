/* Reads a whole DXBC shader from its bytes, and collects the declarations of its resources. */
#include "bytecode/dxbc/dxbc.h"

const DxbcResource *dxbc_find_resource(const DxbcShader *shader, const DxbcOperand *operand) {
    uint32_t index = operand->index[0];
    switch (operand->type) {
    case DXBC_CBUFFER: return index < COUNT_OF(shader->buffers) ? &shader->buffers[index] : NULL;
    case DXBC_SAMPLER: return index < COUNT_OF(shader->samplers) ? &shader->samplers[index] : NULL;
    case DXBC_SRV: return index < COUNT_OF(shader->srvs) ? &shader->srvs[index] : NULL;
    case DXBC_UAV: return index < COUNT_OF(shader->uavs) ? &shader->uavs[index] : NULL;
    case DXBC_GROUP_SHARED: return index < COUNT_OF(shader->shared) ? &shader->shared[index] : NULL;
    default: return NULL;
    }
}

static DxbcResource declared_by(const DxbcInstruction *declaration) {
    DxbcResource resource = {.is_declared = true, .has_counter = declaration->control & DXBC_HAS_COUNTER};
    switch (declaration->opcode) {

    /* The declaration's second index is the buffer's size in registers. */
    case DXBC_DCL_CONSTANTBUFFER:
        resource.size = 16 * MIN(dxbc_declared_register(declaration)->index[1], UINT32_MAX / 16);
        break;
    case DXBC_DCL_SAMPLER: resource.compares = (declaration->control & 0xf) == 1; break;
    case DXBC_DCL_RESOURCE:
    case DXBC_DCL_UAV_TYPED: resource.dimension = dxbc_dimension_of(declaration->control & 0x1f); break;
    case DXBC_DCL_TGSM_RAW:
    case DXBC_DCL_RESOURCE_RAW:
    case DXBC_DCL_UAV_RAW: resource.dimension = IR_RAW_BUFFER; break;
    case DXBC_DCL_TGSM_STRUCTURED:
    case DXBC_DCL_RESOURCE_STRUCTURED:
    case DXBC_DCL_UAV_STRUCTURED:
        resource.dimension = IR_STRUCTURED_BUFFER;
        resource.stride = declaration->words[DXBC_STRUCTURED_STRIDE];
        break;
    default: resource.is_declared = false;
    }

    if (declaration->opcode == DXBC_DCL_TGSM_RAW) resource.size = dxbc_declared_value(declaration);
    if (declaration->opcode == DXBC_DCL_TGSM_STRUCTURED)
        resource.size =
            (uint32_t)MIN((uint64_t)resource.stride * declaration->words[DXBC_STRUCTURED_LENGTH], UINT32_MAX);
    return resource;
}

static void find_resources(DxbcShader *shader) {
    for (size_t i = 0; i < shader->code.instructions.count; i++) {
        const DxbcInstruction *instruction = &shader->code.instructions.items[i];
        if (instruction->opcode == DXBC_CUSTOMDATA && instruction->control == DXBC_ICB_DATA) {
            shader->table = instruction->words;
            shader->table_words = instruction->word_count;
        }
        if (!strchr(dxbc_ops[instruction->opcode].operands, 'D')) continue;

        const DxbcOperand *declared = dxbc_declared_register(instruction);
        DxbcResource *resource = (DxbcResource *)dxbc_find_resource(shader, declared);
        if (!resource) continue;
        *resource = declared_by(instruction);
        resource->is_coherent = declared->type == DXBC_UAV && instruction->control & DXBC_COHERENT;
        if (declared->type != DXBC_GROUP_SHARED) continue;
        resource->start = (uint32_t)shader->shared_bytes;
        shader->shared_bytes += ALIGN_UP((uint64_t)resource->size, 4);
    }
}

Status dxbc_read(const void *bytes, size_t size, DxbcShader *shader) {
    *shader = (DxbcShader){0};
    Status status = status_of_check(dxbc_read_container(bytes, size, &shader->container));
    if (status_is_ok(status)) status = dxbc_read_code(&shader->container, &shader->code);
    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS && status_is_ok(status); kind++)
        status = dxbc_read_signature(&shader->container, kind, &shader->code.arena, &shader->signatures[kind]);
    if (status_failed(status)) return status;

    dxbc_find_layout(&shader->code, &shader->layout);
    find_resources(shader);
    return status_ok();
}

void dxbc_free(DxbcShader *shader) { dxbc_free_code(&shader->code); }
