/* Checks an instruction's operands: their kinds of register, their indices, components and modifiers, and that a
 * resource suits what is done with it. A `letter` is an operand's letter in opcodes.h. */
#include "bytecode/dxbc/validate/validator.h"

#define MEMORIES (BIT(UAV) | BIT(GROUP_SHARED))
#define FUNCTIONS (BIT(LABEL_NAME) | BIT(FUNCTION_BODY) | BIT(INTERFACE))
#define EVERYWHERE \
    (BIT(TEMP) | BIT(INDEXABLE_TEMP) | BIT(LITERAL) | BIT(DOUBLE_LITERAL) | BIT(SAMPLER) | BIT(SRV) | BIT(CBUFFER) | \
     BIT(ICB) | FUNCTIONS | BIT(THIS) | BIT(NULL) | BIT(UAV))
#define NOT_VALUES \
    (OUTPUTS | MEMORIES | FUNCTIONS | BIT(SAMPLER) | BIT(SRV) | BIT(NULL) | BIT(RASTERIZER) | BIT(STREAM))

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

/* The register types that an operand may have, by its letter in opcodes.h. */
static uint64_t types_for(char letter) {
    switch (letter) {
    case 'F':
    case 'I':
    case 'U': return BIT(TEMP) | BIT(INDEXABLE_TEMP) | BIT(NULL) | OUTPUTS;
    case 'r': return BIT(SRV) | BIT(RASTERIZER) | MEMORIES;
    case 'R': return MEMORIES;
    case 's': return BIT(SAMPLER);
    case 'l': return BIT(LABEL_NAME) | BIT(FUNCTION_BODY);
    case 'p': return BIT(INTERFACE);
    case 'm': return BIT(STREAM);
    case 'D':
        return ~(BIT(TEMP) | BIT(INDEXABLE_TEMP) | BIT(LITERAL) | BIT(DOUBLE_LITERAL) | FUNCTIONS | BIT(THIS) |
                 BIT(NULL) | BIT(ICB));
    case 'd': return ~NOT_VALUES;
    default: return ~(NOT_VALUES | BIT(DOUBLE_LITERAL));
    }
}

static bool is_result(char letter) { return letter == 'F' || letter == 'I' || letter == 'U'; }

static uint32_t count_indices(const DxbcCode *code, uint32_t type, char letter) {
    if (dxbc_has_ranges(code) && dxbc_is_bound(type))
        return letter == 'D' ? DXBC_RANGE_INDICES : dxbc_registers[type].least_indices + 1u;
    /* In the geometry and hull stages an input has one more index, for the vertex. */
    return dxbc_registers[type].least_indices +
           (type == DXBC_INPUT && (code->stage == IR_GEOMETRY || code->stage == IR_HULL));
}

static bool may_be_relative(const DxbcShader *shader, const DxbcOperand *operand, uint32_t index) {
    uint32_t type = operand->type;
    if (dxbc_has_ranges(&shader->code) && dxbc_is_bound(type)) return index != DXBC_RANGE_NUMBER;
    if (type == DXBC_INDEXABLE_TEMP || type == DXBC_INTERFACE) return index == 1;
    /* A class's methods find its members through a relative slot. */
    if (dxbc_is_bound(type)) return index == 1 || (type != DXBC_UAV && shader->interfaces.slot_count);

    uint64_t indexable = BIT(INPUT) | BIT(ICB) | BIT(INPUT_POINT) | BIT(OUTPUT_POINT) | BIT(PATCH_CONSTANT) | BIT(THIS);
    return indexable >> type & 1 || (type == DXBC_OUTPUT && shader->code.stage != IR_PIXEL);
}

uint32_t dxbc_count_vertices(const DxbcShader *shader, uint32_t type) {
    if (shader->code.stage == IR_GEOMETRY) return dxbc_primitive_vertices(shader->layout.input_primitive);
    return type == DXBC_OUTPUT_POINT ? shader->layout.output_points : shader->layout.input_points;
}

static const char *const undeclared = "a register is not declared, or is past the last";

static const char *check_input_or_output(const DxbcValidator *validator, const DxbcOperand *operand, char letter) {
    const DxbcShader *shader = validator->shader;
    uint32_t type = dxbc_declared_type(validator, operand->type), number = dxbc_register_number(operand);
    uint32_t limit = type == DXBC_OUTPUT && shader->code.stage == IR_PIXEL ? DXBC_MAX_TARGETS : DXBC_MAX_REGISTERS;
    if (validator->model == 40 &&
        (shader->code.stage == IR_VERTEX || (shader->code.stage == IR_GEOMETRY && type == DXBC_INPUT)))
        limit = DXBC_MAX_REGISTERS / 2;
    if (number >= limit) return undeclared;
    if (letter == 'D') return NULL;

    if (operand->index_count == 2 && !operand->relative[0] && operand->index[0] >= dxbc_count_vertices(shader, type))
        return "a vertex is past the last of its primitive";
    if (operand->index_count && operand->relative[operand->index_count - 1])
        return validator->scope.indexable[type] ? NULL : "an input or output is indexed without a dcl_indexrange";

    uint32_t declared = validator->scope.masks[type][number];
    if (is_result(letter) && operand->mask & ~declared) return "a component of an output is not declared";
    if (operand->selection == DXBC_BY_ONE && operand->index_count && !(declared >> dxbc_component(operand, 0) & 1))
        return "a component of an input is not declared";
    return declared ? NULL : undeclared;
}

static const char *check_resource(const DxbcValidator *validator, const DxbcOperand *operand, char letter) {
    if (operand->relative[0]) return NULL;
    const DxbcResource *resource = dxbc_find_resource(validator->shader, operand);
    if (!resource || !resource->is_declared) return undeclared;
    if (letter == 'D' || operand->type == DXBC_GROUP_SHARED) return NULL;

    const uint32_t *range = dxbc_declared_register(resource->declaration)->index;
    if (validator->model > 50 && !operand->relative[1] &&
        (operand->index[1] < range[DXBC_RANGE_FIRST] || operand->index[1] > range[DXBC_RANGE_LAST]))
        return "a register is outside its range";
    if (operand->type != DXBC_CBUFFER) return NULL;

    /* A buffer that is declared with the size 0 may have any size. */
    uint32_t last = operand->index_count - 1u;
    if (operand->relative[last])
        return resource->declaration->control & DXBC_DYNAMIC_INDEX ? NULL
                                                                   : "an immediateIndexed buffer has a relative index";
    return operand->index[last] < (resource->size ? resource->size / 16 : DXBC_MAX_BUFFER_SIZE)
               ? NULL
               : "a constant is past the end of its buffer";
}

static bool is_declared_interface(const DxbcInterfaces *interfaces, const DxbcOperand *operand) {
    const DxbcInstruction *declaration =
        operand->index[0] < interfaces->slot_count ? interfaces->slots[operand->index[0]] : NULL;
    if (!declaration || declaration->words[DXBC_INTERFACE_SLOT] != operand->index[0]) return false;
    return operand->relative[1] ? declaration->control & DXBC_DYNAMIC_INDEX
                                : operand->index[1] < declaration->words[DXBC_INTERFACE_COUNTS] >> 16;
}

static const char *check_register(const DxbcValidator *validator, const DxbcOperand *operand, char letter) {
    const DxbcShader *shader = validator->shader;
    uint32_t first = operand->index[0];
    bool exists;
    switch (operand->type) {
    case DXBC_TEMP: exists = first < validator->scope.temps; break;
    case DXBC_INDEXABLE_TEMP:
        exists = first < DXBC_MAX_TEMPS &&
                 (operand->relative[1] ? 0 : operand->index[1]) < validator->scope.array_lengths[first];
        break;
    case DXBC_LABEL_NAME: exists = first < DXBC_MAX_LABELS; break;
    case DXBC_FUNCTION_BODY: exists = first < shader->interfaces.body_count; break;
    case DXBC_INTERFACE: exists = is_declared_interface(&shader->interfaces, operand); break;
    case DXBC_THIS: exists = first < shader->interfaces.slot_count; break;
    case DXBC_STREAM: exists = first < 4 && (letter == 'D' || (validator->streams | 1) >> first & 1); break;
    case DXBC_ICB: exists = shader->table && (operand->relative[0] || first < shader->table_words / 4); break;
    case DXBC_LITERAL:
    case DXBC_DOUBLE_LITERAL:
    case DXBC_NULL:
    case DXBC_RASTERIZER: return NULL;
    case DXBC_CBUFFER:
    case DXBC_SAMPLER:
    case DXBC_SRV:
    case DXBC_UAV:
    case DXBC_GROUP_SHARED: return check_resource(validator, operand, letter);
    default: return check_input_or_output(validator, operand, letter);
    }
    return exists ? NULL : undeclared;
}

static const char *check_components(const DxbcOperand *operand, char letter) {
    if (is_result(letter) && operand->type != DXBC_NULL && (operand->selection != DXBC_BY_MASK || !operand->mask))
        return "a result has no write mask";
    if (operand->modifiers && (is_result(letter) || strchr("rRslmpD", letter)))
        return "a modifier is on an operand that is not a value";
    if (operand->modifiers & DXBC_ABSOLUTE && (letter == 'i' || letter == 'u'))
        return "an integer has the absolute value modifier";
    return NULL;
}

static const char *check_operand(const DxbcValidator *validator, const DxbcOperand *operand, char letter) {
    const DxbcShader *shader = validator->shader;
    if (!((types_for(letter) & registers_by_stage[shader->code.stage]) >> operand->type & 1))
        return "an operand has the wrong kind of register";
    if (operand->index_count != count_indices(&shader->code, operand->type, letter))
        return "a register has the wrong number of indices";

    for (uint32_t i = 0; i < operand->index_count; i++) {
        if (!operand->relative[i]) continue;
        const char *error = letter != 'D' && may_be_relative(shader, operand, i)
                                ? check_operand(validator, operand->relative[i], 'i')
                                : "a register cannot be indexed so";
        if (error) return error;
    }

    const char *error = check_components(operand, letter);
    return error ? error : check_register(validator, operand, letter);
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

/* The D3D_RESOURCE_RETURN_TYPE of a typed resource, or 0 for any other. */
static uint32_t return_type_of(const DxbcResource *resource) {
    return resource && resource->dimension <= IR_TYPED_BUFFER ? dxbc_declared_value(resource->declaration) & 0xf : 0;
}

static const char *check_access(const DxbcShader *shader, const DxbcInstruction *instruction,
                                const DxbcOperand *operand) {
    uint32_t opcode = instruction->opcode, class = dxbc_ops[opcode].class;
    IrDimension dimension = dxbc_accessed_dimension(shader, instruction, operand);
    if (dimension == IR_DIMENSION_COUNT) return "a resource has no known dimension";
    if (!suits_resource(opcode, operand->type, dimension)) return "an instruction does not suit its resource";

    uint32_t return_type = return_type_of(dxbc_find_resource(shader, operand));
    bool holds_integers = return_type == D3D_RETURN_TYPE_SINT || return_type == D3D_RETURN_TYPE_UINT;
    if (holds_integers && (class == DXBC_CLASS_SAMPLE || class == DXBC_CLASS_COMPARE || class == DXBC_CLASS_BIAS ||
                           class == DXBC_CLASS_GRADIENT))
        return "a texture of integers is filtered";
    if (class == DXBC_CLASS_ATOMIC && return_type && !holds_integers)
        return "an atomic's resource does not hold integers";
    if ((opcode == DXBC_STORE_RAW || opcode == DXBC_STORE_STRUCTURED) &&
        (!operand->mask || operand->mask & (operand->mask + 1)))
        return "a store's mask is not x, xy, xyz or xyzw";
    if (opcode == DXBC_STORE_UAV_TYPED && operand->mask != 0xf) return "a typed store's mask is not xyzw";

    bool has_offsets = instruction->offsets[0] || instruction->offsets[1] || instruction->offsets[2];
    return has_offsets && (dimension == IR_TEXTURE_CUBE || dimension == IR_TEXTURE_CUBE_ARRAY)
               ? "a cube is sampled with an offset"
               : NULL;
}

static const char *check_sampler(const DxbcShader *shader, uint32_t opcode, const DxbcOperand *operand) {
    const DxbcResource *sampler = dxbc_find_resource(shader, operand);
    bool compares =
        dxbc_ops[opcode].class == DXBC_CLASS_COMPARE || opcode == DXBC_GATHER4_C || opcode == DXBC_GATHER4_PO_C;
    return sampler && opcode != DXBC_LOD && sampler->compares != compares
               ? "an instruction does not suit its sampler's mode"
               : NULL;
}

const char *dxbc_check_operands(const DxbcValidator *validator, const DxbcInstruction *instruction) {
    const char *letters = dxbc_ops[instruction->opcode].operands, *error = NULL;
    for (uint32_t i = 0; i < instruction->operand_count && !error; i++) {
        const DxbcOperand *operand = &instruction->operands[i];
        error = check_operand(validator, operand, letters[i]);
        if (!error && (letters[i] == 'r' || letters[i] == 'R'))
            error = check_access(validator->shader, instruction, operand);
        if (!error && letters[i] == 's') error = check_sampler(validator->shader, instruction->opcode, operand);
    }
    return error;
}
