/* Encodes MIR operations as DXBC instructions, once their cells have registers. The letters in dxbc/opcodes.h say
 * which operand of an opcode is what. */
#include "bytecode/codegen/dxbc/target.h"

typedef struct {
    DxbcTarget *target;
    const MirProgram *mir;
    bool is_patch_program;
} DxbcEmitter;

/* The temporary that a relative address is read from, or null if there is no cell. */
static const DxbcOperand *index_operand(const DxbcEmitter *emitter, MirCell cell) {
    if (!cell) return NULL;

    DxbcOperand *operand = CODEGEN_NEW(emitter->target->codegen, DxbcOperand, 0);
    *operand = (DxbcOperand){.type = DXBC_TEMP,
                             .components = 4,
                             .selection = DXBC_BY_ONE,
                             .swizzle = cell_info(emitter->mir, cell)->component,
                             .index_count = 1,
                             .index = {cell_bundle(emitter->mir, cell)->index}};
    return operand;
}

static DxbcOperand register_of(const DxbcEmitter *emitter, const MirOperand *operand) {
    const MirBundle *bundle = operand->file == FILE_CELLS ? cell_bundle(emitter->mir, operand->lanes[0]) : NULL;
    uint32_t file = bundle ? bundle->file : operand->file, index = bundle ? bundle->index : operand->index;
    DxbcRegisterType type = file == FILE_CELLS ? DXBC_TEMP : file - FILE_OF_TARGET;
    DxbcOperand encoded = {.type = dxbc_written_type(emitter->target, type, emitter->is_patch_program),
                           .components = dxbc_registers[type].components,
                           .modifiers = operand->modifiers,
                           .index_count = dxbc_registers[type].least_indices,
                           .index = {index, index}};
    if (type == DXBC_CBUFFER) encoded.index[0] = dxbc_resource_operand(emitter->target, index).index[0];
    if (encoded.index_count < 2 && type != DXBC_ICB) return encoded;

    uint32_t varying = type == DXBC_CBUFFER || type == DXBC_INDEXABLE_TEMP;
    encoded.index[varying] = operand->offset;
    encoded.relative[varying] = index_operand(emitter, operand->relative);
    return encoded;
}

static uint8_t swizzle_of(const uint32_t components[4]) {
    return (uint8_t)(components[0] | components[1] << 2 | components[2] << 4 | components[3] << 6);
}

static DxbcOperand source_of(const DxbcEmitter *emitter, const MirOperation *operation, const MirOperand *source) {
    const MirProgram *mir = emitter->mir;
    bool is_literal = source->file == FILE_LITERAL;
    uint32_t filler = is_literal && source->count > 1 ? 0 : operand_component(mir, source, 0),
             lanes[4] = {filler, filler, filler, filler};
    for (uint32_t i = 0; i < source->count; i++)
        lanes[mir_swizzle_position(mir, operation, i)] = operand_component(mir, source, i);

    if (is_literal)
        return (DxbcOperand){.type = DXBC_LITERAL,
                             .components = source->count == 1 ? 1 : 4,
                             .literal = {lanes[0], lanes[1], lanes[2], lanes[3]}};

    DxbcOperand encoded = register_of(emitter, source);
    encoded.selection = source->count == 1 ? DXBC_BY_ONE : DXBC_BY_SWIZZLE;
    encoded.swizzle = swizzle_of(lanes);
    return encoded;
}

/* Encodes a source that is a double, with the double repeated in xy and zw. */
static DxbcOperand double_of(const DxbcEmitter *emitter, const MirOperation *operation, const MirOperand *source) {
    DxbcOperand encoded = source_of(emitter, operation, source);
    encoded.swizzle = (encoded.swizzle & 0xf) * 0x11;
    memcpy(&encoded.literal[2], encoded.literal, sizeof encoded.literal / 2);
    if (encoded.type == DXBC_LITERAL) encoded.type = DXBC_DOUBLE_LITERAL;
    return encoded;
}

/* Encodes the operand of a resource that is read. The swizzle takes each value that the operation's `picks` name to the
 * component of its result's cell. In shader model 5 the instruction also repeats the resource's declaration. */
static DxbcOperand read_resource(const DxbcEmitter *emitter, const MirOperation *operation,
                                 DxbcInstruction *instruction) {
    uint32_t id = operation->imm[IMM_RESOURCE], lanes[4] = {0, 1, 2, 3};
    bool is_untyped = operation->opcode == DXBC_LD_RAW || operation->opcode == DXBC_LD_STRUCTURED;
    for (uint32_t i = 0; i < 4 && (is_untyped || operation->traits & MIR_BROADCAST); i++)
        lanes[i] = operation->picks[0];
    for (uint32_t i = 0; i < operation->result.count; i++)
        lanes[operand_component(emitter->mir, &operation->result, i)] = operation->picks[i];

    DxbcOperand encoded = dxbc_resource_operand(emitter->target, id);
    encoded.components = 4;
    encoded.selection = DXBC_BY_SWIZZLE;
    encoded.swizzle = swizzle_of(lanes);
    bool repeats_declaration =
        emitter->target->code.major >= 5 && (encoded.type == DXBC_SRV || encoded.type == DXBC_UAV) &&
        (operation->opcode < DXBC_LOD || operation->opcode > DXBC_SAMPLEINFO || operation->opcode == DXBC_GATHER4);

    if (repeats_declaration) {
        const ShaderResource *resource = codegen_resource(emitter->target->codegen, id);
        instruction->dimension =
            dxbc_dimensions[resource->kind == D3D_SIT_TBUFFER ? IR_TYPED_BUFFER : resource->dimension].value;
        instruction->stride = (uint16_t)resource->stride;
        instruction->return_types = dxbc_return_types(resource);
    }
    return encoded;
}

static DxbcOperand written_resource(const DxbcEmitter *emitter, const MirOperation *operation) {
    DxbcOperand encoded = dxbc_resource_operand(emitter->target, operation->imm[IMM_RESOURCE]);
    if (dxbc_ops[operation->opcode].class != DXBC_CLASS_STORE) return encoded;
    encoded.components = 4;
    encoded.mask = (uint8_t)low_bits(operation->sources[operation->source_count - 1].count);
    return encoded;
}

static DxbcOperand sampler_of(const DxbcEmitter *emitter, const MirOperation *operation) {
    DxbcOperand encoded = dxbc_resource_operand(emitter->target, operation->imm[IMM_SAMPLER]);
    if (dxbc_ops[operation->opcode].class != DXBC_CLASS_GATHER) return encoded;
    encoded.components = 4;
    encoded.selection = DXBC_BY_ONE;
    encoded.swizzle = (uint8_t)(operation->imm[IMM_OFFSETS] >> 24);
    return encoded;
}

static void emit_operation(const DxbcEmitter *emitter, const MirOperation *operation) {
    const char *letters = dxbc_ops[operation->opcode].operands;
    uint32_t mask = operand_mask(emitter->mir, &operation->result), offsets = operation->imm[IMM_OFFSETS];
    DxbcOperand operands[DXBC_MAX_OPERANDS];
    DxbcInstruction instruction = {.opcode = operation->opcode,
                                   .control = (uint16_t)(operation->imm[IMM_CONTROL] |
                                                         (operation->saturate ? DXBC_SATURATE : 0) |
                                                         (operation->precise ? mask << DXBC_PRECISE_SHIFT : 0)),
                                   .offsets = {(int8_t)offsets, (int8_t)(offsets >> 8), (int8_t)(offsets >> 16)},
                                   .operand_count = (uint8_t)strlen(letters),
                                   .operands = operands};
    const MirOperand *source = operation->sources;

    for (uint32_t i = 0; letters[i]; i++) {
        switch (letters[i]) {
        case 'F':
        case 'I':
        case 'U':
            operands[i] = register_of(emitter, &operation->result);
            operands[i].mask = (uint8_t)mask;
            if (strspn(letters, "FIU") == 2 && i != operation->imm[IMM_WHICH_RESULT])
                operands[i] = (DxbcOperand){.type = DXBC_NULL};
            break;
        case 'd': operands[i] = double_of(emitter, operation, source++); break;
        case 'r': operands[i] = read_resource(emitter, operation, &instruction); break;
        case 'R': operands[i] = written_resource(emitter, operation); break;
        case 's': operands[i] = sampler_of(emitter, operation); break;
        case 'm':
            operands[i] = (DxbcOperand){.type = DXBC_STREAM, .index_count = 1, .index = {operation->imm[IMM_RESOURCE]}};
            break;
        default: operands[i] = source_of(emitter, operation, source++);
        }
    }
    dxbc_emit(emitter->target, &instruction);
}

void dxbc_emit_operations(DxbcTarget *target, const MirProgram *mir, bool is_patch_program) {
    DxbcEmitter emitter = {target, mir, is_patch_program};
    for (size_t i = 0; i < mir->operations.count; i++) emit_operation(&emitter, mir->operations.items[i]);
    dxbc_emit(target, &(DxbcInstruction){.opcode = DXBC_RET});
}
