/* Names and types the registers that a traced shader's instructions read and write. */
#include "bytecode/dxbc/list/list.h"
#include "bytecode/sm1/tables.h"
#include "replay/trace/trace.h"

static const DxbcInstruction *dxbc_instruction(const Tracer *tracer) {
    return &tracer->shader->code.dxbc.code.instructions.items[tracer->instruction];
}

static const Sm1Instruction *sm1_instruction(const Tracer *tracer) {
    return &tracer->shader->code.sm1.code.items[tracer->instruction];
}

bool trace_list_instruction(Tracer *tracer) {
    const ShaderCode *code = &tracer->shader->code;
    Text *text = &tracer->scratch;
    if (code->is_dxbc) {
        if (dxbc_declares(dxbc_instruction(tracer)->opcode)) return false;
        dxbc_list_instruction(dxbc_instruction(tracer), 0, text);
        text->length -= text->length && text->characters[text->length - 1] == ' ';
        return true;
    }

    /* A co-issued pair is one step. */
    const Sm1Instruction *instruction = sm1_instruction(tracer);
    if (sm1_op(code->sm1.profile, instruction->opcode)->traits & SM1_DECLARES) return false;
    sm1_list_instruction(code->sm1.profile, instruction, text);
    if (tracer->instruction + 1 == code->sm1.code.count || !instruction[1].coissued) return true;
    text_add(text, " ");
    sm1_list_instruction(code->sm1.profile, &instruction[1], text);
    return true;
}

/* Returns the constant that has a word of a buffer, or null. */
static const NamedConstant *find_constant(Tracer *tracer, uint32_t buffer, uint64_t word) {
    enum { WORDS = 4 * STATE_SOFTWARE_FLOATS };
    const ReflectedShader *shader = tracer->shader;
    if (buffer >= RENDER_MAX_CONSTANT_BUFFERS || word >= WORDS) return NULL;
    const NamedConstant **by_word = tracer->constants_by_word[buffer];
    if (by_word) return by_word[word];

    by_word = tracer->constants_by_word[buffer] = ARENA_NEW(&tracer->arena, const NamedConstant *, WORDS);
    tracer->lacks_memory |= !by_word;
    for (size_t i = 0; by_word && i < shader->constants.count; i++) {
        const NamedConstant *constant = &shader->constants.items[i];
        uint32_t columns = constant->type->columns;
        for (uint32_t n = 0; constant->buffer == buffer && n < constant->type->rows * columns; n++) {
            uint32_t first = constant_word(constant, n / columns, n % columns);
            for (uint32_t at = first; at <= first + (constant->number == NUMBER_DOUBLE); at++)
                if (at < MIN(constant->end, WORDS)) by_word[at] = constant;
        }
    }
    return by_word ? by_word[word] : NULL;
}

static void describe_constant(Tracer *tracer, uint32_t buffer, uint64_t word, bool is_indexed, TraceScalar *scalar) {
    const NamedConstant *constant = find_constant(tracer, buffer, word);
    scalar->source = FROM_CONSTANT;
    if (!constant) return;

    /* Which element an index reaches is not known yet, so only the array is named. */
    text_add_bytes(&tracer->scratch, constant->name, strcspn(constant->name, is_indexed ? "[" : ""));
    scalar->meaning = tracer_take_scratch(tracer);
    if (!scalar->type) scalar->type = constant->number;
}

static void describe_element(Tracer *tracer, DxbcSignatureKind kind, uint32_t index, TraceScalar *scalar) {
    const DxbcElement *element = reflection_find_element(tracer->shader, kind, index, scalar->component);
    if (!element) return;
    text_print(&tracer->scratch, "%s%u", element->semantic, element->semantic_index);
    scalar->meaning = tracer_take_scratch(tracer);
    if (!scalar->type) scalar->type = number_type_of_component(element->type);
}

static NumberType type_of_letter(char letter) {
    switch (letter) {
    case 'f':
    case 'F': return NUMBER_FLOAT;
    case 'i':
    case 'I': return NUMBER_INT;
    case 'u':
    case 'U': return NUMBER_UINT;
    case 'd': return NUMBER_DOUBLE;
    default: return NUMBER_UNTYPED;
    }
}

/* The type of what an instruction reads from a texture or a typed buffer. */
static NumberType type_of_texel(const Tracer *tracer, const DxbcInstruction *instruction) {
    const DxbcResource *resource = dxbc_find_resource(&tracer->shader->code.dxbc, dxbc_operand(instruction, 'r'));
    uint32_t types = resource && resource->is_declared && resource->declaration->word_count
                         ? dxbc_declared_value(resource->declaration)
                         : instruction->return_types;
    return (types & 15) == D3D_RETURN_TYPE_SINT   ? NUMBER_INT
           : (types & 15) == D3D_RETURN_TYPE_UINT ? NUMBER_UINT
                                                  : NUMBER_FLOAT;
}

static NumberType type_of_result(const Tracer *tracer, const DxbcInstruction *instruction, char letter) {
    const DxbcOp *op = &dxbc_ops[instruction->opcode];
    switch (instruction->opcode) {
    case DXBC_LD_RAW:
    case DXBC_LD_STRUCTURED: return NUMBER_UNTYPED;
    case DXBC_RESINFO: return instruction->control & DXBC_SIZE_INTEGER ? NUMBER_UINT : NUMBER_FLOAT;
    case DXBC_SAMPLEINFO: return instruction->control & DXBC_COUNT_INTEGER ? NUMBER_UINT : NUMBER_FLOAT;
    case DXBC_DTOF: return NUMBER_FLOAT;
    default: break;
    }

    if (op->class == DXBC_CLASS_LOAD || op->class == DXBC_CLASS_GATHER) return type_of_texel(tracer, instruction);
    if (letter == 'F' && dxbc_is_on_doubles(instruction->opcode)) return NUMBER_DOUBLE;
    bool compares = (op->ir >= IR_EQ && op->ir <= IR_GE) || (op->ir >= IR_IEQ && op->ir <= IR_UGE) ||
                    (instruction->opcode >= DXBC_DEQ && instruction->opcode <= DXBC_DNE);
    return compares ? NUMBER_BOOL : type_of_letter(letter);
}

/* The type that an instruction gives an operand. Moves and logic take bits of any type. */
static NumberType type_of_operand(const Tracer *tracer, const IrAccess *access) {
    const DxbcInstruction *instruction = dxbc_instruction(tracer);
    const DxbcOp *op = &dxbc_ops[instruction->opcode];
    const DxbcOperand *operand = access->operand;
    uint32_t position = 0;
    while (position < instruction->operand_count && operand != &instruction->operands[position]) position++;

    /* An operand that is not the instruction's own is a relative index, or a copy for a class's method. */
    if (position == instruction->operand_count) return tracer->shader->code.classes ? NUMBER_UNTYPED : NUMBER_INT;

    char letter = op->operands[position];
    bool moves =
        (op->class == DXBC_CLASS_MOV || op->class == DXBC_CLASS_MOVC) && !dxbc_is_on_doubles(instruction->opcode);
    if (letter == 'b' && operand->modifiers) return NUMBER_FLOAT;
    if (moves && access->is_written) {
        bool has_modifiers = instruction->control & DXBC_SATURATE;
        for (uint32_t i = 0; i < instruction->operand_count; i++) has_modifiers |= instruction->operands[i].modifiers;
        return has_modifiers ? NUMBER_FLOAT : NUMBER_UNTYPED;
    }
    if (moves || (op->ir >= IR_NOT && op->ir <= IR_XOR)) return NUMBER_UNTYPED;
    return access->is_written ? type_of_result(tracer, instruction, letter) : type_of_letter(letter);
}

static bool describe_dxbc(Tracer *tracer, const IrAccess *access, TraceScalar *scalar) {
    const DxbcOperand *operand = access->operand;
    scalar->type = type_of_operand(tracer, access);
    scalar->names_components = operand->components == 4;
    dxbc_list_register(operand, &tracer->scratch);
    scalar->name = tracer_take_scratch(tracer);
    if (access->is_written && strchr(dxbc_ops[dxbc_instruction(tracer)->opcode].operands, 'r'))
        scalar->source = FROM_RESOURCE;

    switch (operand->type) {
    case DXBC_LITERAL:
    case DXBC_DOUBLE_LITERAL: scalar->role = TRACE_LITERAL; return !scalar->type;
    case DXBC_TEMP: scalar->temp = 1 + 4 * operand->index[0] + access->component; break;
    case DXBC_ICB: scalar->source = FROM_CONSTANT; break;
    case DXBC_CBUFFER:
        describe_constant(tracer, operand->relative[0] ? UINT32_MAX : operand->index[0],
                          4 * (uint64_t)operand->index[1] + access->component, operand->relative[1], scalar);
        break;
    case DXBC_INPUT:
        scalar->source = FROM_INPUT;
        if (!operand->relative[0]) describe_element(tracer, DXBC_INPUTS, operand->index[0], scalar);
        break;
    case DXBC_OUTPUT:
        if (!operand->relative[0]) describe_element(tracer, DXBC_OUTPUTS, operand->index[0], scalar);
        break;
    default: break;
    }
    return true;
}

/* How many coordinates the texture in a sampler takes. Without a texture, the answer is the usual one. */
static uint32_t count_coordinates(const ShaderCode *code, uint32_t sampler) {
    uint32_t kind = shader_code_samplers(code)[sampler];
    return kind & SAMPLER_SHADOW || (kind & SAMPLER_SHAPE) > SAMPLER_2D ? 3 : 2;
}

/* The lanes of a source that bear on the result. The lowering reads whole vectors for these instructions. */
static uint32_t find_used_lanes(const Tracer *tracer, Sm1Register reg) {
    const ShaderCode *code = &tracer->shader->code;
    const Sm1Instruction *instruction = sm1_instruction(tracer);
    uint32_t version = code->sm1.profile.version, stage = instruction->destination.reg.index;
    if (reg.type == D3DSPR_PREDICATE && instruction->predicated) return instruction->destination.mask;

    switch (instruction->opcode) {
    case D3DSIO_NRM: return 7u | instruction->destination.mask;
    case D3DSIO_CRS: return 7;
    case D3DSIO_LIT: return 11;
    case D3DSIO_BEM: return 3;
    case D3DSIO_TEXKILL: return version < SM1_2_0 ? 7 : instruction->destination.mask;
    case D3DSIO_TEXCOORD: return version < SM1_1_4 ? 7 : instruction->destination.mask;
    case D3DSIO_TEXLDD:
    case D3DSIO_TEXLDL:
    case D3DSIO_TEX: {
        uint32_t sampler = version < SM1_2_0 ? stage : instruction->sources[SM1_TEX_SAMPLER].reg.index;
        uint32_t divisor = version < SM1_1_4 ? code->key.pixel.projections[stage] : 0;
        if (instruction->opcode == D3DSIO_TEXLDL || instruction->control) divisor = 3;
        return low_bits(count_coordinates(code, sampler)) | 1u << divisor;
    }
    default: return SM1_ALL_COMPONENTS;
    }
}

/* Names an input or an output by its dcl. */
static void describe_declared(Tracer *tracer, Sm1Register reg, TraceScalar *scalar) {
    const Sm1Shader *shader = &tracer->shader->code.sm1;
    for (size_t i = 0; i < shader->code.count && !reg.relative; i++) {
        const Sm1Instruction *declaration = &shader->code.items[i];
        Sm1Destination to = declaration->destination;
        if (declaration->opcode != D3DSIO_DCL || to.reg.type != reg.type || to.reg.index != reg.index ||
            !(to.mask >> scalar->component & 1) || !sm1_declares_usage(shader->profile, declaration))
            continue;
        reflection_name_semantic(tracer->shader, DXBC_INPUTS,
                                 SM1_SEMANTIC(declaration->usage, declaration->usage_index), &tracer->scratch);
        scalar->meaning = tracer_take_scratch(tracer);
        return;
    }
}

static bool describe_sm1(Tracer *tracer, const IrAccess *access, TraceScalar *scalar) {
    Sm1Profile profile = tracer->shader->code.sm1.profile;
    Sm1Register reg = *(const Sm1Register *)access->operand;
    if (!access->is_written && !(find_used_lanes(tracer, reg) >> access->lane & 1)) return false;

    bool is_coordinates = profile.pixel && reg.type == SM1_STAGE_COORDINATES;
    if (is_coordinates)
        text_print(&tracer->scratch, "TEXCOORD%u", reg.index);
    else
        sm1_list_register(profile, reg, "", &tracer->scratch);
    scalar->name = tracer_take_scratch(tracer);
    scalar->names_components = is_coordinates || (reg.type != D3DSPR_LOOP && !sm1_is_scalar_register(profile, reg));
    scalar->type = NUMBER_FLOAT;
    if (access->is_written && sm1_op(profile, sm1_instruction(tracer)->opcode)->traits & SM1_TEXTURE_OP)
        scalar->source = FROM_RESOURCE;

    uint32_t word = 4u * reg.index + access->component;
    switch (reg.type) {
    case D3DSPR_CONST: describe_constant(tracer, SM1_FLOAT_BUFFER, word, reg.relative, scalar); break;
    case D3DSPR_CONSTINT:
        scalar->type = NUMBER_INT;
        describe_constant(tracer, SM1_INTEGER_BUFFER, word, false, scalar);
        break;
    case D3DSPR_CONSTBOOL:
        scalar->type = NUMBER_BOOL;
        describe_constant(tracer, SM1_BOOLEAN_BUFFER, reg.index, false, scalar);
        break;
    case D3DSPR_PREDICATE: scalar->type = NUMBER_BOOL; break;
    case D3DSPR_LOOP: scalar->type = NUMBER_INT; break;
    case D3DSPR_ADDR: /* In a pixel shader, this is the type of the t registers. */
        if (!profile.pixel) scalar->type = NUMBER_INT;
        if (profile.pixel && profile.version >= SM1_1_4) scalar->source = FROM_INPUT;
        break;
    case D3DSPR_INPUT:
    case D3DSPR_OUTPUT:
        if (!access->is_written) scalar->source = FROM_INPUT;
        describe_declared(tracer, reg, scalar);
        break;
    default: break;
    }
    return true;
}

bool trace_describe_access(Tracer *tracer, const IrAccess *access, TraceScalar *scalar) {
    return (tracer->shader->code.is_dxbc ? describe_dxbc : describe_sm1)(tracer, access, scalar);
}

TraceScalar trace_describe_output(Tracer *tracer, uint32_t semantic, uint32_t component) {
    TraceScalar scalar = {.role = TRACE_WRITE, .component = (uint8_t)component};
    bool is_numbered = semantic >> 8 == IR_TARGET || semantic >> 8 >= IR_FIRST_USAGE;
    if (is_numbered) describe_element(tracer, DXBC_OUTPUTS, semantic & 0xff, &scalar);
    if (!scalar.meaning) {
        reflection_name_semantic(tracer->shader, DXBC_OUTPUTS, semantic, &tracer->scratch);
        scalar.meaning = tracer_take_scratch(tracer);
        scalar.type = semantic == IR_STENCIL_REFERENCE || semantic >> 8 == IR_COVERAGE ? NUMBER_UINT : NUMBER_FLOAT;
    }
    scalar.name = scalar.meaning;
    scalar.meaning = NULL;
    return scalar;
}
