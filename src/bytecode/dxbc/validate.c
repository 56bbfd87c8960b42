/* Checks a DXBC shader that has been read. The lowering to the IR relies on these checks, and makes none of its own on
 * registers or nesting. */
#include "bytecode/dxbc/dxbc.h"

/* Sets of register types, as masks. */
#define BIT(type) ((uint64_t)1 << DXBC_##type)
#define OUTPUTS (BIT(OUTPUT) | BIT(DEPTH) | BIT(DEPTH_AT_LEAST) | BIT(DEPTH_AT_MOST) | BIT(OUTPUT_COVERAGE))
#define MEMORIES (BIT(UAV) | BIT(GROUP_SHARED))
#define EVERYWHERE \
    (BIT(TEMP) | BIT(INDEXABLE_TEMP) | BIT(LITERAL) | BIT(DOUBLE_LITERAL) | BIT(SAMPLER) | BIT(SRV) | BIT(CBUFFER) | \
     BIT(ICB) | BIT(LABEL_NAME) | BIT(NULL) | BIT(UAV))
#define NOT_VALUES \
    (OUTPUTS | MEMORIES | BIT(SAMPLER) | BIT(SRV) | BIT(LABEL_NAME) | BIT(NULL) | BIT(RASTERIZER) | BIT(STREAM))

static const uint64_t registers_by_stage[] = {
    [IR_VERTEX] = EVERYWHERE | BIT(INPUT) | BIT(OUTPUT),
    [IR_PIXEL] = EVERYWHERE | BIT(INPUT) | OUTPUTS | BIT(INPUT_COVERAGE) | BIT(RASTERIZER),
    [IR_GEOMETRY] = EVERYWHERE | BIT(INPUT) | BIT(OUTPUT) | BIT(PRIMITIVE_ID) | BIT(GS_INSTANCE) | BIT(STREAM),
    [IR_HULL] = EVERYWHERE | BIT(INPUT) | BIT(OUTPUT) | BIT(PRIMITIVE_ID) | BIT(POINT_ID) | BIT(FORK_INSTANCE) |
                BIT(JOIN_INSTANCE) | BIT(INPUT_POINT) | BIT(OUTPUT_POINT) | BIT(PATCH_CONSTANT),
    [IR_DOMAIN] =
        EVERYWHERE | BIT(OUTPUT) | BIT(PRIMITIVE_ID) | BIT(INPUT_POINT) | BIT(PATCH_CONSTANT) | BIT(DOMAIN_POINT),
    [IR_COMPUTE] =
        EVERYWHERE | BIT(GROUP_SHARED) | BIT(THREAD_ID) | BIT(GROUP_ID) | BIT(THREAD_IN_GROUP) | BIT(THREAD_INDEX),
};

typedef struct {
    const DxbcShader *shader;
    uint32_t temps, array_registers;
    uint8_t has_array[DXBC_MAX_TEMPS / 8], has_label[DXBC_MAX_LABELS / 8], is_called[DXBC_MAX_LABELS / 8];
    /* For each open if, loop or switch: its opcode, or DXBC_ELSE or DXBC_DEFAULT once that has been seen. */
    uint16_t brackets[DXBC_MAX_NESTING];
    uint32_t depth;
    bool has_code; /* An instruction other than a declaration has been seen in this phase. */
} DxbcValidator;

static bool is_bit_set(const uint8_t *bits, uint32_t index) { return bits[index / 8] >> index % 8 & 1; }
static void set_bit(uint8_t *bits, uint32_t index) { bits[index / 8] |= 1u << index % 8; }

/* The register types that an operand may have, by its letter in opcodes.h. */
static uint64_t types_for(char letter) {
    switch (letter) {
    case 'F':
    case 'I':
    case 'U': return BIT(TEMP) | BIT(INDEXABLE_TEMP) | BIT(NULL) | OUTPUTS;
    case 'r': return BIT(SRV) | BIT(RASTERIZER) | MEMORIES;
    case 'R': return MEMORIES;
    case 's': return BIT(SAMPLER);
    case 'l': return BIT(LABEL_NAME);
    case 'm': return BIT(STREAM);
    case 'D':
        return ~(BIT(TEMP) | BIT(INDEXABLE_TEMP) | BIT(LITERAL) | BIT(DOUBLE_LITERAL) | BIT(LABEL_NAME) | BIT(NULL) |
                 BIT(ICB));
    case 'd': return ~NOT_VALUES;
    default: return ~(NOT_VALUES | BIT(DOUBLE_LITERAL));
    }
}

static bool may_be_relative(const DxbcOperand *operand, uint32_t index) {
    if (operand->type == DXBC_CBUFFER || operand->type == DXBC_INDEXABLE_TEMP) return index == 1;
    uint64_t indexable =
        BIT(INPUT) | BIT(OUTPUT) | BIT(ICB) | BIT(INPUT_POINT) | BIT(OUTPUT_POINT) | BIT(PATCH_CONSTANT);
    return indexable >> operand->type & 1;
}

static bool is_in_range(const DxbcValidator *validator, const DxbcOperand *operand) {
    uint32_t first = operand->index[0], last = operand->index_count ? operand->index_count - 1u : 0;
    const DxbcResource *resource = dxbc_find_resource(validator->shader, operand);
    switch (operand->type) {
    case DXBC_TEMP: return first < validator->temps;
    case DXBC_INDEXABLE_TEMP: return first < DXBC_MAX_TEMPS && is_bit_set(validator->has_array, first);
    case DXBC_LABEL_NAME: return first < DXBC_MAX_LABELS;
    case DXBC_STREAM: return first < COUNT_OF(validator->shader->layout.output_topologies);
    case DXBC_ICB: return true;
    case DXBC_OUTPUT:
        return operand->relative[0] ||
               first < (validator->shader->code.stage == IR_PIXEL ? DXBC_MAX_TARGETS : DXBC_MAX_REGISTERS);
    case DXBC_CBUFFER:
    case DXBC_SAMPLER:
    case DXBC_SRV:
    case DXBC_UAV:
    case DXBC_GROUP_SHARED: return resource && resource->is_declared;
    default: return operand->relative[last] || operand->index[last] < DXBC_MAX_REGISTERS;
    }
}

static const char *check_operand(const DxbcValidator *validator, const DxbcOperand *operand, char letter) {
    IrStage stage = validator->shader->code.stage;
    if (!((types_for(letter) & registers_by_stage[stage]) >> operand->type & 1))
        return "an operand has the wrong kind of register";

    /* In the geometry and hull stages an input has one more index, for the vertex. */
    uint32_t index_count = dxbc_registers[operand->type].least_indices +
                           (operand->type == DXBC_INPUT && (stage == IR_GEOMETRY || stage == IR_HULL));
    if (operand->index_count != index_count) return "a register has the wrong number of indices";

    for (uint32_t i = 0; i < index_count; i++) {
        if (!operand->relative[i]) continue;
        const char *error = letter != 'D' && may_be_relative(operand, i)
                                ? check_operand(validator, operand->relative[i], 'i')
                                : "a register cannot be indexed so";
        if (error) return error;
    }
    return is_in_range(validator, operand) ? NULL : "a register is not declared, or is past the last";
}

/* Whether an instruction may be used on a resource of this register type and dimension. */
static bool suits_resource(uint32_t opcode, uint32_t type, IrDimension dimension) {
    bool is_multisampled = dimension == IR_TEXTURE_MULTISAMPLED || dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
    bool is_cube = dimension == IR_TEXTURE_CUBE || dimension == IR_TEXTURE_CUBE_ARRAY;
    if (type == DXBC_RASTERIZER) return opcode == DXBC_SAMPLEPOS || opcode == DXBC_SAMPLEINFO;
    if (type == DXBC_GROUP_SHARED && dimension < IR_RAW_BUFFER) return false;
    if (opcode == DXBC_IMM_ATOMIC_ALLOC || opcode == DXBC_IMM_ATOMIC_CONSUME) return type == DXBC_UAV;
    if (dxbc_ops[opcode].class == DXBC_CLASS_ATOMIC) return !is_multisampled && !is_cube;

    switch (opcode) {
    case DXBC_LD_RAW:
    case DXBC_STORE_RAW: return dimension == IR_RAW_BUFFER;
    case DXBC_LD_STRUCTURED:
    case DXBC_STORE_STRUCTURED: return dimension == IR_STRUCTURED_BUFFER;
    case DXBC_LD_UAV_TYPED:
    case DXBC_STORE_UAV_TYPED: return type == DXBC_UAV && dimension <= IR_TYPED_BUFFER && !is_multisampled && !is_cube;
    case DXBC_BUFINFO: return type != DXBC_GROUP_SHARED && dimension >= IR_TYPED_BUFFER;
    case DXBC_RESINFO: return dimension < IR_TYPED_BUFFER;
    case DXBC_LD: return type == DXBC_SRV && dimension <= IR_TYPED_BUFFER && !is_cube;
    case DXBC_LDMS:
    case DXBC_SAMPLEPOS:
    case DXBC_SAMPLEINFO: return type == DXBC_SRV && dimension < IR_TYPED_BUFFER && !is_cube;
    default: return type == DXBC_SRV && dimension < IR_TEXTURE_MULTISAMPLED;
    }
}

static const char *check_operands(const DxbcValidator *validator, const DxbcInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const DxbcOperand *operand = &instruction->operands[i];
        char letter = dxbc_ops[instruction->opcode].operands[i];
        const char *error = check_operand(validator, operand, letter);
        if (error) return error;

        const DxbcResource *resource = dxbc_find_resource(validator->shader, operand);
        if (resource && resource->dimension == IR_DIMENSION_COUNT) return "a resource has no known dimension";
        if ((letter == 'r' || letter == 'R') &&
            !suits_resource(instruction->opcode, operand->type, resource ? resource->dimension : 0))
            return "an instruction does not suit its resource";
    }
    return NULL;
}

static bool is_inside(const DxbcValidator *validator, uint32_t opener) {
    for (uint32_t i = 0; i < validator->depth; i++)
        if (validator->brackets[i] == opener) return true;
    return false;
}

/* Updates the stack of open ifs, loops and switches. Returns false if the instruction cannot stand here. */
static bool follow_nesting(DxbcValidator *validator, uint32_t opcode) {
    uint16_t *top = validator->depth ? &validator->brackets[validator->depth - 1] : &(uint16_t){DXBC_NOP};
    switch (opcode) {
    case DXBC_IF:
    case DXBC_LOOP:
    case DXBC_SWITCH:
        if (validator->depth == DXBC_MAX_NESTING) return false;
        validator->brackets[validator->depth++] = (uint16_t)opcode;
        return true;
    case DXBC_ELSE:
        if (*top != DXBC_IF) return false;
        *top = DXBC_ELSE;
        return true;
    case DXBC_DEFAULT:
        if (*top != DXBC_SWITCH) return false;
        *top = DXBC_DEFAULT;
        return true;
    case DXBC_ENDIF: return (*top == DXBC_IF || *top == DXBC_ELSE) && validator->depth--;
    case DXBC_ENDLOOP: return *top == DXBC_LOOP && validator->depth--;
    case DXBC_ENDSWITCH: return (*top == DXBC_SWITCH || *top == DXBC_DEFAULT) && validator->depth--;
    case DXBC_CASE: return *top == DXBC_SWITCH || *top == DXBC_DEFAULT;
    case DXBC_BREAK:
    case DXBC_BREAKC:
        return is_inside(validator, DXBC_LOOP) || is_inside(validator, DXBC_SWITCH) ||
               is_inside(validator, DXBC_DEFAULT);
    case DXBC_CONTINUE:
    case DXBC_CONTINUEC: return is_inside(validator, DXBC_LOOP);
    default: return !validator->depth || (opcode != DXBC_LABEL && !dxbc_starts_phase(opcode));
    }
}

static bool is_in_stage(const DxbcCode *code, uint32_t opcode) {
    const DxbcOp *op = &dxbc_ops[opcode];
    if (opcode == DXBC_DISCARD || op->ir == IR_DDX || op->ir == IR_DDY || opcode == DXBC_SAMPLE ||
        opcode == DXBC_SAMPLE_B || opcode == DXBC_SAMPLE_C || opcode == DXBC_LOD ||
        (opcode >= DXBC_EVAL_SNAPPED && opcode <= DXBC_EVAL_CENTROID))
        return code->stage == IR_PIXEL;
    if (op->class == DXBC_CLASS_EMIT || op->class == DXBC_CLASS_CUT) return code->stage == IR_GEOMETRY;
    return code->stage == IR_HULL || !dxbc_starts_phase(opcode);
}

static const char *check_declaration(DxbcValidator *validator, const DxbcInstruction *instruction) {
    enum { MOST_INSTANCES = 128 };
    const uint32_t *words = instruction->words;
    if (dxbc_starts_phase(instruction->opcode)) {
        validator->temps = validator->array_registers = 0;
        validator->has_code = false;
        memset(validator->has_array, 0, sizeof validator->has_array);
    }
    if (validator->has_code && instruction->opcode != DXBC_CUSTOMDATA) return "a declaration comes after code";

    switch (instruction->opcode) {
    case DXBC_DCL_TEMPS:
        validator->temps = MAX(validator->temps, dxbc_declared_value(instruction));
        return dxbc_declared_value(instruction) > DXBC_MAX_TEMPS ? "there are too many temporaries" : NULL;
    case DXBC_DCL_INDEXABLE_TEMP:
        if (words[DXBC_INDEXABLE_NUMBER] >= DXBC_MAX_TEMPS ||
            words[DXBC_INDEXABLE_LENGTH] > DXBC_MAX_TEMPS - validator->array_registers)
            return "the indexed temporaries are too large";
        validator->array_registers += words[DXBC_INDEXABLE_LENGTH];
        set_bit(validator->has_array, words[DXBC_INDEXABLE_NUMBER]);
        return NULL;
    case DXBC_DCL_HS_FORK_PHASE_INSTANCE_COUNT:
    case DXBC_DCL_HS_JOIN_PHASE_INSTANCE_COUNT:
        return dxbc_declared_value(instruction) > MOST_INSTANCES ? "a phase has too many instances" : NULL;
    default: return NULL;
    }
}

static const char *check_instruction(DxbcValidator *validator, const DxbcInstruction *instruction) {
    uint32_t opcode = instruction->opcode;
    if (opcode == DXBC_FCALL || (opcode >= DXBC_DCL_FUNCTION_BODY && opcode <= DXBC_DCL_INTERFACE))
        return "class linkage is not supported";
    if (!is_in_stage(&validator->shader->code, opcode)) return "an instruction is not for this stage";
    if (!follow_nesting(validator, opcode)) return "the control flow does not nest, or nests too deeply";

    const char *error = check_operands(validator, instruction);
    if (error) return error;
    if (dxbc_declares(opcode)) return check_declaration(validator, instruction);
    validator->has_code = true;
    if (opcode == DXBC_LABEL) set_bit(validator->has_label, dxbc_label(instruction));
    if (opcode == DXBC_CALL || opcode == DXBC_CALLC) set_bit(validator->is_called, dxbc_label(instruction));
    if (opcode == DXBC_CASE && dxbc_case_value(instruction)->type != DXBC_LITERAL) return "a case is not a constant";

    bool interpolates = opcode >= DXBC_EVAL_SNAPPED && opcode <= DXBC_EVAL_CENTROID;
    return interpolates && instruction->operands[DXBC_INTERPOLATED].type != DXBC_INPUT
               ? "only an input can be interpolated"
               : NULL;
}

static const char *check_layout(const DxbcShader *shader) {
    enum { MOST_THREADS = 1024, DEEPEST_GROUP = 64, MOST_POINTS = 32, MOST_VERTICES = 1024, MOST_INSTANCES = 32 };
    const ShaderLayout *layout = &shader->layout;
    IrStage stage = shader->code.stage;
    uint64_t threads = 1;
    for (uint32_t i = 0; i < 3; i++) threads *= MIN(layout->threads[i], MOST_THREADS + 1);

    if (stage == IR_COMPUTE && (!threads || threads > MOST_THREADS || layout->threads[2] > DEEPEST_GROUP))
        return "the thread group has a wrong size";
    if (shader->shared_bytes > DXBC_MAX_SHARED_BYTES) return "the shared memory is too large";
    if (layout->input_points > MOST_POINTS || layout->output_points > MOST_POINTS) return "a patch has too many points";
    if ((stage == IR_HULL || stage == IR_DOMAIN) && layout->domain - 1u >= D3D_TESSELLATOR_DOMAIN_QUAD)
        return "the domain is unknown";
    if (stage == IR_GEOMETRY && !dxbc_primitive_vertices(layout->input_primitive))
        return "the input primitive is unknown";
    if (stage == IR_HULL && (layout->partitioning - 1u >= D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_EVEN ||
                             layout->output_primitive - 1u >= D3D_TESSELLATOR_OUTPUT_TRIANGLE_CCW))
        return "the partitioning or the output primitive is unknown";
    if (layout->max_vertices > MOST_VERTICES || layout->instances > MOST_INSTANCES)
        return "the geometry stage makes too much";
    if (shader->table_words > 4 * DXBC_MAX_BUFFER_SIZE) return "the immediate constant buffer is too large";

    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS; kind++) {
        for (uint32_t i = 0; i < shader->signatures[kind].count; i++) {
            const DxbcElement *element = &shader->signatures[kind].items[i];
            if ((element->register_index >= DXBC_MAX_REGISTERS && element->register_index != DXBC_NO_REGISTER) ||
                element->mask > 0xf || element->stream >= COUNT_OF(layout->output_topologies))
                return "a signature names a register that does not exist";
        }
    }
    return NULL;
}

const char *dxbc_validate(const DxbcShader *shader) {
    const DxbcCode *code = &shader->code;
    if (code->major == 4 ? code->minor > 1 : code->major != 5 || code->minor)
        return "the shader model is not 4.0, 4.1 or 5.0";
    if (!code->instructions.count) return "the shader has no instructions";

    DxbcValidator validator = {.shader = shader};
    const char *error = check_layout(shader);
    for (size_t i = 0; i < code->instructions.count && !error; i++)
        error = check_instruction(&validator, &code->instructions.items[i]);
    for (size_t i = 0; i < sizeof validator.is_called && !error; i++)
        if (validator.is_called[i] & ~validator.has_label[i]) error = "a subroutine that is called does not exist";
    return !error && validator.depth ? "an if, a loop or a switch is never closed" : error;
}
