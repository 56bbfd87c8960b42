/* Reads a whole DXBC shader from its bytes, and collects the declarations of its resources. */
#include "bytecode/dxbc/dxbc.h"

/* How many slots, or in shader model 5.1 how many ranges, a shader can have of one kind of resource. */
static uint32_t count_slots(const DxbcCode *code, DxbcRegisterType type) {
    static const uint16_t limits[] = {[DXBC_CBUFFER] = DXBC_MAX_BUFFERS,
                                      [DXBC_SAMPLER] = DXBC_MAX_SAMPLERS,
                                      [DXBC_SRV] = DXBC_MAX_SRVS,
                                      [DXBC_UAV] = DXBC_MAX_UAVS,
                                      [DXBC_GROUP_SHARED] = DXBC_MAX_SHARED};
    return dxbc_has_ranges(code) && dxbc_is_bound(type) ? (uint32_t)MIN(code->instructions.count, DXBC_MAX_RANGES) + 1
                                                        : limits[type];
}

const DxbcResource *dxbc_find_resource(const DxbcShader *shader, const DxbcOperand *operand) {
    const DxbcResource *resources;
    switch (operand->type) {
    case DXBC_CBUFFER: resources = shader->buffers; break;
    case DXBC_SAMPLER: resources = shader->samplers; break;
    case DXBC_SRV: resources = shader->srvs; break;
    case DXBC_UAV: resources = shader->uavs; break;
    case DXBC_GROUP_SHARED: resources = shader->shared; break;
    default: return NULL;
    }
    uint32_t index = operand->index[0];
    return index < count_slots(&shader->code, operand->type) && !operand->relative[0] ? &resources[index] : NULL;
}

IrDimension dxbc_accessed_dimension(const DxbcShader *shader, const DxbcInstruction *instruction,
                                    const DxbcOperand *operand) {
    const DxbcResource *declared = dxbc_find_resource(shader, operand);
    if (declared) return declared->dimension;
    if (instruction->dimension) return dxbc_dimension_of(instruction->dimension);
    return instruction->opcode == DXBC_LOD ? IR_TEXTURE_2D : IR_TEXTURE_MULTISAMPLED;
}

static DxbcResource declared_by(const DxbcInstruction *declaration) {
    DxbcResource resource = {
        .is_declared = true, .declaration = declaration, .has_counter = declaration->control & DXBC_HAS_COUNTER};
    switch (declaration->opcode) {

    /* The buffer's size in registers is the declaration's second index, or in shader model 5.1 its first word. */
    case DXBC_DCL_CONSTANTBUFFER:
        resource.size = declaration->word_count ? *declaration->words : dxbc_declared_register(declaration)->index[1];
        resource.size = 16 * MIN(resource.size, UINT32_MAX / 16);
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
        if (!resource || resource->is_declared) continue;
        *resource = declared_by(instruction);
        resource->is_coherent = declared->type == DXBC_UAV && instruction->control & DXBC_COHERENT;
        if (declared->type != DXBC_GROUP_SHARED) continue;
        resource->start = (uint32_t)shader->shared_bytes;
        shader->shared_bytes += ALIGN_UP((uint64_t)resource->size, 4);
    }
}

static bool make_room_for_resources(DxbcShader *shader) {
    DxbcCode *code = &shader->code;
    return (shader->buffers = ARENA_NEW(&code->arena, DxbcResource, count_slots(code, DXBC_CBUFFER))) &&
           (shader->samplers = ARENA_NEW(&code->arena, DxbcResource, count_slots(code, DXBC_SAMPLER))) &&
           (shader->srvs = ARENA_NEW(&code->arena, DxbcResource, count_slots(code, DXBC_SRV))) &&
           (shader->uavs = ARENA_NEW(&code->arena, DxbcResource, count_slots(code, DXBC_UAV))) &&
           (shader->shared = ARENA_NEW(&code->arena, DxbcResource, count_slots(code, DXBC_GROUP_SHARED)));
}

static void note_interface(DxbcInterfaces *interfaces, const DxbcInstruction *declaration) {
    uint32_t first = declaration->words[DXBC_INTERFACE_SLOT], count = declaration->words[DXBC_INTERFACE_COUNTS] >> 16;
    for (uint32_t slot = first; slot - first < count && slot < DXBC_MAX_INTERFACE_SLOTS; slot++) {
        if (!interfaces->slots[slot]) interfaces->slots[slot] = declaration;
        interfaces->slot_count = MAX(interfaces->slot_count, slot + 1);
    }
}

/* Collects the declarations of class linkage. Tables and bodies are numbered from 0 without gaps, and the validator
 * refuses any other number. Returns false if memory runs out. */
static bool find_interfaces(DxbcCode *code, DxbcInterfaces *interfaces) {
    const DxbcInstruction *first = code->instructions.items;
    bool has_any = false;
    for (size_t i = 0; i < code->instructions.count; i++) {
        interfaces->table_count += first[i].opcode == DXBC_DCL_FUNCTION_TABLE;
        interfaces->body_count += first[i].opcode == DXBC_DCL_FUNCTION_BODY;
        has_any |= first[i].opcode >= DXBC_DCL_FUNCTION_BODY && first[i].opcode <= DXBC_DCL_INTERFACE;
    }
    if (!has_any) return true;

    size_t total = DXBC_MAX_INTERFACE_SLOTS + (size_t)interfaces->table_count + interfaces->body_count;
    if (!(interfaces->slots = ARENA_NEW(&code->arena, const DxbcInstruction *, total))) return false;
    interfaces->tables = interfaces->slots + DXBC_MAX_INTERFACE_SLOTS;
    interfaces->bodies = interfaces->tables + interfaces->table_count;

    for (const DxbcInstruction *at = first; at < first + code->instructions.count; at++) {
        if (at->opcode == DXBC_DCL_INTERFACE) note_interface(interfaces, at);
        if (at->opcode == DXBC_DCL_FUNCTION_TABLE && at->words[DXBC_TABLE_NUMBER] < interfaces->table_count)
            interfaces->tables[at->words[DXBC_TABLE_NUMBER]] = at;
        if (at->opcode == DXBC_LABEL && at->operands->type == DXBC_FUNCTION_BODY &&
            dxbc_label(at) < interfaces->body_count)
            interfaces->bodies[dxbc_label(at)] = at;
    }
    return true;
}

Status dxbc_read(const void *bytes, size_t size, DxbcShader *shader) {
    *shader = (DxbcShader){.bytes = bytes};
    Status status = status_of_check(dxbc_read_container(bytes, size, &shader->container));
    if (status_is_ok(status)) status = dxbc_read_code(&shader->container, &shader->code);
    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS && status_is_ok(status); kind++)
        status = dxbc_read_signature(&shader->container, kind, &shader->code.arena, &shader->signatures[kind]);
    if (status_failed(status)) return status;

    if (!make_room_for_resources(shader) || !find_interfaces(&shader->code, &shader->interfaces))
        return status_out_of_memory();
    dxbc_find_layout(&shader->code, &shader->layout);
    find_resources(shader);
    return status_ok();
}

void dxbc_free(DxbcShader *shader) { dxbc_free_code(&shader->code); }
