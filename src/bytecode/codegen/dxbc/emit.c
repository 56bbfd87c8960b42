/* Encodes MIR operations as DXBC instructions, once their cells have registers. The letters in dxbc/opcodes.h say
 * which operand of an opcode is what. */
#include "bytecode/codegen/dxbc/target.h"
#include "bytecode/debug_info.h"
#include <d3dcompiler.h>

typedef struct {
    DxbcTarget *target;
    const MirProgram *mir;
    bool is_patch_program;
    DxbcMessage message; /* The one whose values are being collected. */
    /* A function body is emitted where it is called, and moved here at its end. The bodies follow the main code. */
    ARRAY_OF(DxbcInstruction) bodies;
    ARRAY_OF(size_t) body_starts;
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

/* The operand that names an operation's resource or sampler, with any index that is added to its slot. */
static DxbcOperand slot_of(const DxbcEmitter *emitter, const MirOperation *operation, uint32_t id,
                           ShaderIndexed which) {
    DxbcOperand encoded = dxbc_resource_operand(emitter->target, id);
    if (encoded.index_count)
        encoded.relative[encoded.index_count - 1] = index_operand(emitter, operation->slot_indices[which]);
    encoded.is_nonuniform = operation->imm[IMM_CONTROL] >> (NONUNIFORM_SHIFT + which) & 1;
    return encoded;
}

static DxbcOperand constant_of(const DxbcEmitter *emitter, const MirOperation *operation, const MirOperand *operand) {
    DxbcOperand encoded = slot_of(emitter, operation, operand->index, SHADER_INDEXED_RESOURCE);
    encoded.components = 4;
    encoded.modifiers = operand->modifiers;
    encoded.index[encoded.index_count] = operand->offset;
    encoded.relative[encoded.index_count++] = index_operand(emitter, operand->relative);
    return encoded;
}

static DxbcOperand interface_of(const DxbcEmitter *emitter, const MirOperand *operand) {
    uint32_t slot = emitter->target->interfaces[operand->index].slot;
    const DxbcOperand *relative = index_operand(emitter, operand->relative);
    if (operand->file == FILE_OF_TARGET + DXBC_THIS)
        return (DxbcOperand){.type = DXBC_THIS,
                             .components = 4,
                             .index_count = 1,
                             .index = {slot + operand->offset},
                             .relative = {relative}};
    return (DxbcOperand){
        .type = DXBC_INTERFACE, .index_count = 2, .index = {slot, operand->offset}, .relative = {NULL, relative}};
}

static DxbcOperand register_of(const DxbcEmitter *emitter, const MirOperation *operation, const MirOperand *operand) {
    if (operand->file == FILE_OF_TARGET + DXBC_CBUFFER) return constant_of(emitter, operation, operand);
    if (operand->file == FILE_OF_TARGET + DXBC_THIS || operand->file == FILE_OF_TARGET + DXBC_INTERFACE)
        return interface_of(emitter, operand);

    const MirBundle *bundle = operand->file == FILE_CELLS ? cell_bundle(emitter->mir, operand->lanes[0]) : NULL;
    uint32_t file = bundle ? bundle->file : operand->file, index = bundle ? bundle->index : operand->index;
    DxbcRegisterType type = file == FILE_CELLS ? DXBC_TEMP : file - FILE_OF_TARGET;
    DxbcOperand encoded = {.type = dxbc_written_type(emitter->target, type, emitter->is_patch_program),
                           .components = dxbc_registers[type].components,
                           .modifiers = operand->modifiers,
                           .index_count = dxbc_registers[type].least_indices,
                           .index = {index, index}};
    if (encoded.index_count < 2 && type != DXBC_ICB) return encoded;

    uint32_t varying = type == DXBC_INDEXABLE_TEMP;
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

    DxbcOperand encoded = register_of(emitter, operation, source);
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
 * component of its result's cell. In shader model 5.0 the instruction also repeats the resource's declaration. */
static DxbcOperand read_resource(const DxbcEmitter *emitter, const MirOperation *operation,
                                 DxbcInstruction *instruction) {
    uint32_t id = operation->imm[IMM_RESOURCE], lanes[4] = {0, 1, 2, 3};
    bool is_untyped = operation->opcode == DXBC_LD_RAW || operation->opcode == DXBC_LD_STRUCTURED;
    for (uint32_t i = 0; i < 4 && (is_untyped || operation->traits & MIR_BROADCAST); i++)
        lanes[i] = operation->picks[0];
    for (uint32_t i = 0; i < operation->result.count; i++)
        lanes[operand_component(emitter->mir, &operation->result, i)] = operation->picks[i];

    DxbcOperand encoded = slot_of(emitter, operation, id, SHADER_INDEXED_RESOURCE);
    encoded.components = 4;
    encoded.selection = DXBC_BY_SWIZZLE;
    encoded.swizzle = swizzle_of(lanes);
    bool repeats_declaration =
        emitter->target->code.major == 5 && !emitter->target->code.minor &&
        (encoded.type == DXBC_SRV || encoded.type == DXBC_UAV) &&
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
    DxbcOperand encoded = slot_of(emitter, operation, operation->imm[IMM_RESOURCE], SHADER_INDEXED_RESOURCE);
    if (dxbc_ops[operation->opcode].class != DXBC_CLASS_STORE) return encoded;
    encoded.components = 4;
    encoded.mask = (uint8_t)low_bits(operation->sources[operation->source_count - 1].count);
    return encoded;
}

static DxbcOperand sampler_of(const DxbcEmitter *emitter, const MirOperation *operation) {
    DxbcOperand encoded = slot_of(emitter, operation, operation->imm[IMM_SAMPLER], SHADER_INDEXED_SAMPLER);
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
                                   .operands = operands,
                                   .words = &operation->imm[IMM_NUMBER],
                                   .word_count = operation->opcode == DXBC_FCALL,
                                   .location = operation->location};
    const MirOperand *source = operation->sources;

    for (uint32_t i = 0; letters[i]; i++) {
        switch (letters[i]) {
        case 'F':
        case 'I':
        case 'U':
            operands[i] = register_of(emitter, operation, &operation->result);
            operands[i].mask = (uint8_t)mask;
            if (strspn(letters, "FIU") == 2 && i != operation->imm[IMM_WHICH_RESULT])
                operands[i] = (DxbcOperand){.type = DXBC_NULL};
            break;
        case 'd': operands[i] = double_of(emitter, operation, source++); break;
        case 'r': operands[i] = read_resource(emitter, operation, &instruction); break;
        case 'R': operands[i] = written_resource(emitter, operation); break;
        case 's': operands[i] = sampler_of(emitter, operation); break;
        case 'l':
            operands[i] =
                (DxbcOperand){.type = DXBC_FUNCTION_BODY, .index_count = 1, .index = {operation->imm[IMM_NUMBER]}};
            break;
        case 'm':
            operands[i] = (DxbcOperand){.type = DXBC_STREAM, .index_count = 1, .index = {operation->imm[IMM_RESOURCE]}};
            break;
        default: operands[i] = source_of(emitter, operation, source++);
        }
    }
    dxbc_emit(emitter->target, &instruction);
}

static void emit_message(DxbcEmitter *emitter, const MirOperation *operation) {
    Codegen *codegen = emitter->target->codegen;
    DxbcMessage *message = &emitter->message;
    message->is_error = operation->imm[IMM_MESSAGE_KIND] == SHADER_ERRORF;
    message->format = codegen->shader->messages.items[operation->imm[IMM_NUMBER]].text;

    /* The words go straight to the arena, whose failure would otherwise jump past the freeing of the text. */
    enum { MOST_VALUE_BYTES = 64 };
    size_t room = sizeof(uint32_t[8]) + strlen(message->format) + MOST_VALUE_BYTES * message->value_count;
    Text words = {.characters = (char *)CODEGEN_NEW(codegen, uint32_t, room / 4), .capacity = room};
    dxbc_write_message(message, &words);
    message->value_count = 0;
    dxbc_emit(emitter->target, &(DxbcInstruction){.opcode = DXBC_CUSTOMDATA,
                                                  .control = DXBC_MESSAGE_DATA,
                                                  .words = (const uint32_t *)words.characters,
                                                  .word_count = (uint32_t)words.length / 4,
                                                  .location = operation->location});
}

static void end_body(DxbcEmitter *emitter) {
    DxbcCode *code = &emitter->target->code;
    size_t start = emitter->body_starts.items[--emitter->body_starts.count];
    for (size_t i = start; i < code->instructions.count; i++)
        ARENA_PUSH(&emitter->target->codegen->arena, emitter->bodies, code->instructions.items[i]);
    code->instructions.count = start;
}

static void emit_any(DxbcEmitter *emitter, const MirOperation *operation) {
    DxbcTarget *target = emitter->target;
    DxbcOperand value;
    switch (operation->opcode) {
    case MESSAGE_VALUE:
        emitter->message.values[emitter->message.value_count++] = source_of(emitter, operation, operation->sources);
        break;
    case MESSAGE_END: emit_message(emitter, operation); break;
    case ASSIGNMENT_NOTE:
        value = source_of(emitter, operation, operation->sources);
        dxbc_emit(target, &(DxbcInstruction){.opcode = ASSIGNMENT_NOTE,
                                             .operands = &value,
                                             .operand_count = 1,
                                             .words = &operation->imm[IMM_NUMBER],
                                             .word_count = 1});
        break;
    default:
        if (operation->opcode == DXBC_LABEL)
            ARENA_PUSH(&target->codegen->arena, emitter->body_starts, target->code.instructions.count);
        emit_operation(emitter, operation);
        if (operation->opcode == DXBC_RET) end_body(emitter);
    }
}

void dxbc_emit_operations(DxbcTarget *target, const MirProgram *mir, bool is_patch_program) {
    DxbcEmitter emitter = {.target = target, .mir = mir, .is_patch_program = is_patch_program};
    for (size_t i = 0; i < mir->operations.count; i++) emit_any(&emitter, mir->operations.items[i]);
    dxbc_emit(target, &(DxbcInstruction){.opcode = DXBC_RET});
    for (size_t i = 0; i < emitter.bodies.count; i++) dxbc_emit(target, &emitter.bodies.items[i]);
}

void dxbc_take_debug_info(DxbcTarget *target) {
    Shader *shader = target->codegen->shader;
    DxbcCode *code = &target->code;
    if (!shader->has_debug_info) return;

    uint32_t kept = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        const DxbcInstruction *instruction = &code->instructions.items[i];
        if (instruction->opcode != ASSIGNMENT_NOTE) {
            PUT_WORDS(&shader->locations, instruction->location);
            code->instructions.items[kept++] = *instruction;
            continue;
        }

        const DxbcOperand *value = instruction->operands;
        bool is_constant = value->type == DXBC_LITERAL;
        ShaderAssignment assignment = {kept, *instruction->words, is_constant ? DEBUG_CONSTANT : value->type,
                                       is_constant ? *value->literal : *value->index, dxbc_component(value, 0)};
        put_bytes(&shader->assignments, &assignment, sizeof assignment);
    }
    code->instructions.count = kept;
}
