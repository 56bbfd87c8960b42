/* Steps as DXBC instructions, once their cells have registers. The opcode's letters say which operand is what. */
#include "bytecode/codegen/dxbc_target.h"

void dxbc_emit(DxbcTarget *target, const DxbcInstruction *instruction) {
    Arena *arena = &target->job->arena;
    DxbcInstruction copy = *instruction;
    if (copy.operand_count)
        copy.operands = arena_duplicate(arena, copy.operands, copy.operand_count * sizeof *copy.operands);
    if (copy.word_count) copy.words = arena_duplicate(arena, copy.words, copy.word_count * sizeof *copy.words);
    JOB_PUSH(target->job, target->code.instructions, copy);
}

void dxbc_declare(DxbcTarget *target, DxbcOpcode opcode, uint32_t control, const DxbcOperand *operand, uint32_t first,
                  uint32_t second, uint32_t third) {
    dxbc_emit(target, &(DxbcInstruction){.opcode = opcode,
                                         .control = (uint16_t)control,
                                         .operand_count = operand != NULL,
                                         .operands = operand,
                                         .word_count = (uint32_t)strlen(dxbc_ops[opcode].operands) - (operand != NULL),
                                         .words = (const uint32_t[]){first, second, third}});
}

typedef struct {
    DxbcTarget *target;
    const Machine *machine;
    bool is_patch_program;
} Emitter;

static const DxbcOperand *index_operand(const Emitter *emitter, Cell cell) {
    if (!cell) return NULL;
    DxbcOperand *operand = JOB_NEW(emitter->target->job, DxbcOperand, 0);
    *operand = (DxbcOperand){.type = DXBC_TEMP,
                             .components = 4,
                             .selection = DXBC_BY_ONE,
                             .swizzle = cell_info(emitter->machine, cell)->component,
                             .index_count = 1,
                             .index = {cell_bundle(emitter->machine, cell)->index}};
    return operand;
}

static DxbcOperand register_of(const Emitter *emitter, const Operand *operand) {
    const Bundle *bundle = operand->file == FILE_CELLS ? cell_bundle(emitter->machine, operand->lanes[0]) : NULL;
    uint32_t file = bundle ? bundle->file : operand->file, index = bundle ? bundle->index : operand->index;
    DxbcRegisterType type = file == FILE_CELLS ? DXBC_TEMP : file - FILE_OF_TARGET;
    DxbcOperand encoded = {.type = dxbc_written_type(emitter->target, type, emitter->is_patch_program),
                           .components = dxbc_registers[type].components,
                           .modifiers = operand->modifiers,
                           .index_count = dxbc_registers[type].least_indices,
                           .index = {index, index}};
    if (type == DXBC_BUFFER) encoded.index[0] = dxbc_resource_operand(emitter->target, index).index[0];
    if (encoded.index_count < 2 && type != DXBC_TABLE) return encoded;
    uint32_t varying = type == DXBC_BUFFER || type == DXBC_ARRAY;
    encoded.index[varying] = operand->offset;
    encoded.relative[varying] = index_operand(emitter, operand->relative);
    return encoded;
}

static uint8_t swizzle_of(const uint32_t components[4]) {
    return (uint8_t)(components[0] | components[1] << 2 | components[2] << 4 | components[3] << 6);
}

static DxbcOperand source_of(const Emitter *emitter, const Step *step, const Operand *source) {
    const Machine *machine = emitter->machine;
    bool is_literal = source->file == FILE_LITERAL;
    uint32_t filler = is_literal && source->count > 1 ? 0 : operand_component(machine, source, 0),
             lanes[4] = {filler, filler, filler, filler};
    for (uint32_t i = 0; i < source->count; i++)
        lanes[step_position(machine, step, i)] = operand_component(machine, source, i);
    if (is_literal)
        return (DxbcOperand){.type = DXBC_LITERAL,
                             .components = source->count == 1 ? 1 : 4,
                             .literal = {lanes[0], lanes[1], lanes[2], lanes[3]}};
    DxbcOperand encoded = register_of(emitter, source);
    encoded.selection = source->count == 1 ? DXBC_BY_ONE : DXBC_BY_SWIZZLE;
    encoded.swizzle = swizzle_of(lanes);
    return encoded;
}

/* The one double stands in both halves. */
static DxbcOperand double_of(const Emitter *emitter, const Step *step, const Operand *source) {
    DxbcOperand encoded = source_of(emitter, step, source);
    encoded.swizzle = (encoded.swizzle & 0xf) * 0x11;
    memcpy(&encoded.literal[2], encoded.literal, sizeof encoded.literal / 2);
    if (encoded.type == DXBC_LITERAL) encoded.type = DXBC_DOUBLE_LITERAL;
    return encoded;
}

/* A resource's swizzle takes each pick to the component of its cell. */
static DxbcOperand read_resource(const Emitter *emitter, const Step *step, DxbcInstruction *instruction) {
    uint32_t id = step->imm[IMM_RESOURCE], lanes[4] = {0, 1, 2, 3};
    bool is_untyped = step->opcode == DXBC_LD_RAW || step->opcode == DXBC_LD_STRUCTURED;
    for (uint32_t i = 0; i < 4 && (is_untyped || step->traits & STEP_BROADCAST); i++) lanes[i] = step->picks[0];
    for (uint32_t i = 0; i < step->result.count; i++)
        lanes[operand_component(emitter->machine, &step->result, i)] = step->picks[i];
    DxbcOperand encoded = dxbc_resource_operand(emitter->target, id);
    encoded.components = 4;
    encoded.selection = DXBC_BY_SWIZZLE;
    encoded.swizzle = swizzle_of(lanes);
    bool repeats_declaration =
        emitter->target->code.major >= 5 && (encoded.type == DXBC_RESOURCE || encoded.type == DXBC_VIEW) &&
        (step->opcode < DXBC_LOD || step->opcode > DXBC_SAMPLEINFO || step->opcode == DXBC_GATHER4);
    if (repeats_declaration) {
        const ShaderResource *resource = job_resource(emitter->target->job, id);
        instruction->dimension =
            dxbc_dimensions[resource->kind == D3D_SIT_TBUFFER ? IR_TYPED_BUFFER : resource->dimension].value;
        instruction->stride = (uint16_t)resource->stride;
        instruction->return_types = dxbc_return_types(resource);
    }
    return encoded;
}

static DxbcOperand written_resource(const Emitter *emitter, const Step *step) {
    DxbcOperand encoded = dxbc_resource_operand(emitter->target, step->imm[IMM_RESOURCE]);
    if (dxbc_ops[step->opcode].class != DXBC_CLASS_STORE) return encoded;
    encoded.components = 4;
    encoded.mask = (uint8_t)low_bits(step->sources[step->source_count - 1].count);
    return encoded;
}

static DxbcOperand sampler_of(const Emitter *emitter, const Step *step) {
    DxbcOperand encoded = dxbc_resource_operand(emitter->target, step->imm[IMM_SAMPLER]);
    if (dxbc_ops[step->opcode].class != DXBC_CLASS_GATHER) return encoded;
    encoded.components = 4;
    encoded.selection = DXBC_BY_ONE;
    encoded.swizzle = (uint8_t)(step->imm[IMM_OFFSETS] >> 24);
    return encoded;
}

static void emit_step(const Emitter *emitter, const Step *step) {
    const char *letters = dxbc_ops[step->opcode].operands;
    uint32_t mask = operand_mask(emitter->machine, &step->result), offsets = step->imm[IMM_OFFSETS];
    DxbcOperand operands[DXBC_MAX_OPERANDS];
    DxbcInstruction instruction = {.opcode = step->opcode,
                                   .control = (uint16_t)(step->imm[IMM_CONTROL] | (step->saturate ? DXBC_SATURATE : 0) |
                                                         (step->precise ? mask << DXBC_PRECISE_SHIFT : 0)),
                                   .offsets = {(int8_t)offsets, (int8_t)(offsets >> 8), (int8_t)(offsets >> 16)},
                                   .operand_count = (uint8_t)strlen(letters),
                                   .operands = operands};
    const Operand *source = step->sources;
    for (uint32_t i = 0; letters[i]; i++) {
        switch (letters[i]) {
        case 'F':
        case 'I':
        case 'U':
            operands[i] = register_of(emitter, &step->result);
            operands[i].mask = (uint8_t)mask;
            if (strspn(letters, "FIU") == 2 && i != step->imm[IMM_WHICH_RESULT])
                operands[i] = (DxbcOperand){.type = DXBC_NULL};
            break;
        case 'd': operands[i] = double_of(emitter, step, source++); break;
        case 'r': operands[i] = read_resource(emitter, step, &instruction); break;
        case 'R': operands[i] = written_resource(emitter, step); break;
        case 's': operands[i] = sampler_of(emitter, step); break;
        case 'm':
            operands[i] = (DxbcOperand){.type = DXBC_STREAM, .index_count = 1, .index = {step->imm[IMM_RESOURCE]}};
            break;
        default: operands[i] = source_of(emitter, step, source++);
        }
    }
    dxbc_emit(emitter->target, &instruction);
}

void dxbc_emit_steps(DxbcTarget *target, const Machine *machine, bool is_patch_program) {
    Emitter emitter = {target, machine, is_patch_program};
    for (size_t i = 0; i < machine->steps.count; i++) emit_step(&emitter, machine->steps.items[i]);
    dxbc_emit(target, &(DxbcInstruction){.opcode = DXBC_RET});
}
