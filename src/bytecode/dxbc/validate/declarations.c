/* Checks declarations: each by itself, against the earlier ones and the signatures, and all together against the limits
 * of the stage. */
#include "bytecode/dxbc/validate/validator.h"

/* The register type that a declaration of a resource is for, or DXBC_TEMP if the opcode declares none. */
static DxbcRegisterType resource_type_of(uint32_t opcode) {
    if (opcode == DXBC_DCL_CONSTANTBUFFER) return DXBC_CBUFFER;
    if (opcode == DXBC_DCL_SAMPLER) return DXBC_SAMPLER;
    if (opcode == DXBC_DCL_RESOURCE || opcode == DXBC_DCL_RESOURCE_RAW || opcode == DXBC_DCL_RESOURCE_STRUCTURED)
        return DXBC_SRV;
    if (opcode >= DXBC_DCL_UAV_TYPED && opcode <= DXBC_DCL_UAV_STRUCTURED) return DXBC_UAV;
    return opcode == DXBC_DCL_TGSM_RAW || opcode == DXBC_DCL_TGSM_STRUCTURED ? DXBC_GROUP_SHARED : DXBC_TEMP;
}

static uint32_t space_of(const DxbcInstruction *declaration) { return declaration->words[declaration->word_count - 1]; }

/* Checks a range of shader model 5.1 against the ranges of its kind that have lower numbers. */
static const char *check_range(const DxbcShader *shader, const DxbcInstruction *declaration) {
    DxbcOperand other = *dxbc_declared_register(declaration);
    uint32_t first = other.index[DXBC_RANGE_FIRST], last = other.index[DXBC_RANGE_LAST];
    size_t words = strlen(dxbc_ops[declaration->opcode].operands) + (other.type == DXBC_CBUFFER);
    if (declaration->word_count != words || first > last) return "a range of registers is malformed";

    while (other.index[DXBC_RANGE_NUMBER]--) {
        const DxbcInstruction *earlier = dxbc_find_resource(shader, &other)->declaration;
        if (!earlier || !earlier->word_count || space_of(earlier) != space_of(declaration)) continue;
        const uint32_t *range = dxbc_declared_register(earlier)->index;
        if (first <= range[DXBC_RANGE_LAST] && range[DXBC_RANGE_FIRST] <= last)
            return "two ranges of registers overlap";
    }
    return NULL;
}

static const char *check_resource(const DxbcValidator *validator, const DxbcInstruction *declaration) {
    enum { LONGEST_STRIDE = 2048 };
    const DxbcShader *shader = validator->shader;
    const DxbcOperand *operand = dxbc_declared_register(declaration);
    if (operand->type != resource_type_of(declaration->opcode)) return "an operand has the wrong kind of register";

    const DxbcResource *resource = dxbc_find_resource(shader, operand);
    IrDimension dimension = resource->dimension;
    if (resource->declaration != declaration) return "a resource is declared twice";
    if (dimension == IR_DIMENSION_COUNT) return "a resource has no known dimension";
    if ((declaration->opcode == DXBC_DCL_RESOURCE || declaration->opcode == DXBC_DCL_UAV_TYPED) &&
        dimension > IR_TYPED_BUFFER)
        return "a typed resource is raw or structured";
    if (dimension == IR_TEXTURE_CUBE_ARRAY && validator->model < 41) return "an array of cubes needs shader model 4.1";
    if (operand->type == DXBC_CBUFFER && resource->size > 16 * DXBC_MAX_BUFFER_SIZE)
        return "a constant buffer is too large";
    if (resource->size % 4 || (dimension == IR_STRUCTURED_BUFFER && (!resource->stride || resource->stride % 4)))
        return "a size or a stride is not a whole number of words";
    if (operand->type != DXBC_GROUP_SHARED && resource->stride > LONGEST_STRIDE)
        return "a structure is larger than 2048 bytes";

    if (operand->type == DXBC_UAV && validator->model < 50 && (operand->index[0] || dimension < IR_RAW_BUFFER))
        return "below shader model 5, the only UAV is a raw or structured buffer in u0";
    return validator->model > 50 && dxbc_is_bound(operand->type) ? check_range(shader, declaration) : NULL;
}

/* Returns the components of a register that a signature lists. */
static uint32_t listed_components(const DxbcSignature *signature, uint32_t number, uint32_t stream) {
    uint32_t mask = 0;
    for (uint32_t i = 0; i < signature->count; i++)
        if (signature->items[i].register_index == number && signature->items[i].stream == stream)
            mask |= signature->items[i].mask;
    return mask;
}

static DxbcSignatureKind signature_of(const DxbcValidator *validator, uint32_t type) {
    bool writes_constants = validator->phase == DXBC_HS_FORK_PHASE || validator->phase == DXBC_HS_JOIN_PHASE;
    if (type == DXBC_PATCH_CONSTANT || (type == DXBC_OUTPUT && writes_constants)) return DXBC_PATCH_CONSTANTS;
    return type == DXBC_OUTPUT || type == DXBC_OUTPUT_POINT ? DXBC_OUTPUTS : DXBC_INPUTS;
}

static const char *check_interpolation(DxbcValidator *validator, const DxbcInstruction *declaration, uint32_t number) {
    uint8_t *earlier = &validator->scope.interpolations[number], mode = declaration->control & 0xf;
    if (validator->shader->code.stage != IR_PIXEL) return "an instruction is not for this stage";
    /* A value that the pipeline generates is not interpolated, so it may share any register. */
    if (declaration->opcode == DXBC_DCL_INPUT_PS_SGV) return NULL;
    if (!mode || mode >= COUNT_OF(dxbc_interpolations)) return "an input has no known interpolation";
    if (dxbc_interpolations[mode].per_sample && validator->model < 41)
        return "sample interpolation needs shader model 4.1";
    if (*earlier && *earlier != mode) return "one register has two kinds of interpolation";
    *earlier = mode;
    return NULL;
}

static const char *check_input_or_output(DxbcValidator *validator, const DxbcInstruction *declaration) {
    const DxbcShader *shader = validator->shader;
    const DxbcOperand *operand = dxbc_declared_register(declaration);
    uint32_t type = dxbc_declared_type(validator, operand->type), number = dxbc_register_number(operand);
    bool is_output = declaration->opcode >= DXBC_DCL_OUTPUT;
    if (is_output != (OUTPUTS >> type & 1) || dxbc_is_bound(type) || type == DXBC_GROUP_SHARED || type == DXBC_STREAM)
        return "an operand has the wrong kind of register";
    if ((type == DXBC_OUTPUT_COVERAGE && validator->model < 41) ||
        ((type == DXBC_INPUT_COVERAGE || type >= DXBC_GS_INSTANCE) && validator->model < 50))
        return "a register needs a later shader model";

    uint8_t *declared = type == DXBC_OUTPUT ? &validator->stream_masks[validator->stream][number]
                                            : &validator->scope.masks[type][number];
    if (operand->index_count && *declared & operand->mask) return "a component is declared twice";
    *declared |= MAX(operand->mask, 1);
    validator->scope.masks[type][number] |= *declared;
    if (!operand->index_count) return NULL;

    if (operand->index_count == 2 && operand->index[0] != dxbc_count_vertices(shader, type))
        return "an input is declared with the wrong count of vertices";
    const DxbcSignature *signature = &shader->signatures[signature_of(validator, type)];
    if (operand->mask & ~listed_components(signature, number, is_output ? validator->stream : 0))
        return "a declared component is not in the signature";

    bool is_interpolated = declaration->opcode >= DXBC_DCL_INPUT_PS && !is_output;
    return is_interpolated ? check_interpolation(validator, declaration, number) : NULL;
}

static const char *check_index_range(DxbcValidator *validator, const DxbcInstruction *declaration) {
    const DxbcOperand *operand = dxbc_declared_register(declaration);
    uint32_t first = dxbc_register_number(operand), count = dxbc_declared_value(declaration);
    if (first >= DXBC_MAX_REGISTERS || !count || count > DXBC_MAX_REGISTERS - first)
        return "an index range has the wrong length";
    validator->scope.indexable[dxbc_declared_type(validator, operand->type)] |= low_bits(count) << first;
    return NULL;
}

static const char *check_temporaries(DxbcScope *scope, const DxbcInstruction *declaration) {
    const uint32_t *words = declaration->words;
    bool is_array = declaration->opcode == DXBC_DCL_INDEXABLE_TEMP;
    uint32_t count = is_array ? words[DXBC_INDEXABLE_LENGTH] : *words, number = words[DXBC_INDEXABLE_NUMBER];
    if (count > DXBC_MAX_TEMPS - scope->temps - scope->array_registers) return "there are too many temporaries";
    if (is_array && (number >= DXBC_MAX_TEMPS || !count || words[DXBC_INDEXABLE_COMPONENTS] - 1 >= 4))
        return "an indexed temporary is malformed";
    if (is_array ? scope->array_lengths[number] : scope->temps) return "temporaries are declared twice";

    if (is_array) scope->array_lengths[number] = (uint16_t)count;
    *(is_array ? &scope->array_registers : &scope->temps) += count;
    return NULL;
}

static const char *check_function_table(const DxbcInterfaces *interfaces, const DxbcInstruction *declaration) {
    const uint32_t *words = declaration->words;
    if (words[DXBC_TABLE_NUMBER] >= interfaces->table_count ||
        interfaces->tables[words[DXBC_TABLE_NUMBER]] != declaration ||
        words[DXBC_TABLE_LENGTH] != declaration->word_count - DXBC_TABLE_BODIES)
        return "a function table is malformed";
    for (uint32_t i = DXBC_TABLE_BODIES; i < declaration->word_count; i++)
        if (words[i] >= interfaces->body_count || !interfaces->bodies[words[i]])
            return "a function body does not exist";
    return NULL;
}

static const char *check_interface(const DxbcInterfaces *interfaces, const DxbcInstruction *declaration) {
    const uint32_t *words = declaration->words;
    uint32_t first = words[DXBC_INTERFACE_SLOT], slots = words[DXBC_INTERFACE_COUNTS] >> 16;
    if (first >= DXBC_MAX_INTERFACE_SLOTS || !slots || slots > DXBC_MAX_INTERFACE_SLOTS - first ||
        (words[DXBC_INTERFACE_COUNTS] & 0xffff) != declaration->word_count - DXBC_INTERFACE_TABLES)
        return "an interface is malformed";
    for (uint32_t slot = first; slot < first + slots; slot++)
        if (interfaces->slots[slot] != declaration) return "an interface slot is declared twice";

    for (uint32_t i = DXBC_INTERFACE_TABLES; i < declaration->word_count; i++) {
        const DxbcInstruction *table = words[i] < interfaces->table_count ? interfaces->tables[words[i]] : NULL;
        if (!table || table->words[DXBC_TABLE_LENGTH] != words[DXBC_INTERFACE_CALL_SITES])
            return "a function table does not suit its interface";
    }
    return NULL;
}

const char *dxbc_check_declaration(DxbcValidator *validator, const DxbcInstruction *instruction) {
    enum { MOST_INSTANCES = 128 };
    uint32_t opcode = instruction->opcode;
    if (validator->scope.has_code && opcode != DXBC_CUSTOMDATA) return "a declaration comes after code";
    if (resource_type_of(opcode) != DXBC_TEMP) return check_resource(validator, instruction);
    if (dxbc_ops[opcode].class == DXBC_CLASS_SIGNATURE) return check_input_or_output(validator, instruction);

    switch (opcode) {
    case DXBC_DCL_GLOBAL_FLAGS: validator->flags |= instruction->control; return NULL;
    case DXBC_DCL_TEMPS:
    case DXBC_DCL_INDEXABLE_TEMP: return check_temporaries(&validator->scope, instruction);
    case DXBC_DCL_INDEXRANGE: return check_index_range(validator, instruction);
    case DXBC_DCL_FUNCTION_TABLE: return check_function_table(&validator->shader->interfaces, instruction);
    case DXBC_DCL_INTERFACE: return check_interface(&validator->shader->interfaces, instruction);
    case DXBC_DCL_STREAM:
        if (dxbc_declared_register(instruction)->type != DXBC_STREAM)
            return "an operand has the wrong kind of register";
        validator->stream = dxbc_stream(instruction);
        if (validator->streams >> validator->stream & 1) return "a stream is declared twice";
        validator->streams |= 1u << validator->stream;
        return NULL;
    case DXBC_DCL_HS_FORK_PHASE_INSTANCE_COUNT:
    case DXBC_DCL_HS_JOIN_PHASE_INSTANCE_COUNT:
        return dxbc_declared_value(instruction) > MOST_INSTANCES ? "a phase has too many instances" : NULL;
    default: return NULL;
    }
}

static const char *check_geometry(const DxbcValidator *validator) {
    enum { MOST_SCALARS = 1024, MOST_INSTANCES = 32 };
    const ShaderLayout *layout = &validator->shader->layout;
    if (!dxbc_primitive_vertices(layout->input_primitive)) return "the input primitive is unknown";
    if (layout->max_vertices > MOST_SCALARS || layout->instances > MOST_INSTANCES)
        return "the geometry stage makes too much";

    for (uint32_t stream = 0; stream < 4; stream++) {
        uint32_t scalars = 0, topology = layout->output_topologies[stream];
        for (uint32_t i = 0; i < DXBC_MAX_REGISTERS; i++)
            scalars += (uint32_t)__builtin_popcount(validator->stream_masks[stream][i]);
        if (scalars * layout->max_vertices > MOST_SCALARS) return "the geometry stage writes more than 1024 scalars";
        if (topology > D3D_PRIMITIVE_TOPOLOGY_POINTLIST && __builtin_popcount(validator->streams) > 1)
            return "with several streams, all must be of points";
    }
    return NULL;
}

static const char *check_thread_group(const DxbcValidator *validator) {
    const uint32_t *sizes = validator->shader->layout.threads;
    bool is_5 = validator->model >= 50;
    uint32_t most = is_5 ? 1024 : 768, deepest = 64;
    uint64_t threads = 1;
    for (uint32_t i = 0; i < 3; i++) threads *= MIN(sizes[i], most + 1);
    if (!threads || threads > most || sizes[2] > deepest) return "the thread group has a wrong size";
    return validator->shader->shared_bytes > (is_5 ? DXBC_MAX_SHARED_BYTES : DXBC_MAX_SHARED_BYTES / 2)
               ? "the shared memory is too large"
               : NULL;
}

static const char *check_tessellation(const DxbcShader *shader) {
    enum { MOST_POINTS = 32, LARGEST_FACTOR = 64 };
    const ShaderLayout *layout = &shader->layout;
    if (layout->input_points > MOST_POINTS || layout->output_points > MOST_POINTS) return "a patch has too many points";
    if (layout->domain - 1u >= D3D_TESSELLATOR_DOMAIN_QUAD) return "the domain is unknown";
    if (shader->code.stage != IR_HULL) return NULL;

    if (layout->partitioning - 1u >= D3D_TESSELLATOR_PARTITIONING_FRACTIONAL_EVEN ||
        layout->output_primitive - 1u >= D3D_TESSELLATOR_OUTPUT_TRIANGLE_CCW)
        return "the partitioning or the output primitive is unknown";
    if (layout->output_primitive != D3D_TESSELLATOR_OUTPUT_POINT &&
        (layout->output_primitive == D3D_TESSELLATOR_OUTPUT_LINE) != (layout->domain == D3D_TESSELLATOR_DOMAIN_ISOLINE))
        return "the output primitive does not suit the domain";
    return layout->max_tessellation == 0 ||
                   (layout->max_tessellation >= 1 && layout->max_tessellation <= LARGEST_FACTOR)
               ? NULL
               : "the largest tessellation factor is not from 1 to 64";
}

const char *dxbc_check_layout(const DxbcValidator *validator) {
    const DxbcShader *shader = validator->shader;
    if (shader->table_words > 4 * DXBC_MAX_BUFFER_SIZE) return "the immediate constant buffer is too large";

    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS; kind++) {
        for (uint32_t i = 0; i < shader->signatures[kind].count; i++) {
            const DxbcElement *element = &shader->signatures[kind].items[i];
            if ((element->register_index >= DXBC_MAX_REGISTERS && element->register_index != DXBC_NO_REGISTER) ||
                element->mask > 0xf || element->stream >= COUNT_OF(shader->layout.output_topologies))
                return "a signature names a register that does not exist";
        }
    }

    switch (shader->code.stage) {
    case IR_GEOMETRY: return check_geometry(validator);
    case IR_COMPUTE: return check_thread_group(validator);
    case IR_HULL:
    case IR_DOMAIN: return check_tessellation(shader);
    default: return NULL;
    }
}
