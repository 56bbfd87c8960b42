/* Lists the instructions and declarations of a DXBC shader, spelled as fxc spells them. A `letter` is an operand's
 * letter in opcodes.h, or x to have literals in hexadecimal. */
#include "bytecode/dxbc/list/list.h"
#include <d3dcompiler.h>
#include <math.h>

const char *dxbc_return_type_name(uint32_t type) {
    static const char *const names[] = {"NA",    "unorm", "snorm",  "sint",     "uint",
                                        "float", "mixed", "double", "continued"};
    return NAME_IN_LIST(names, type);
}

static void list_float(double value, Text *text) {
    size_t start = text->length;
    text_print(text, "%f", value);
    /* The program's locale may write the decimal point as a comma. */
    char *comma = text->failed ? NULL : strchr(text->characters + start, ',');
    if (comma) *comma = '.';
}

/* Lists one word of a literal. Where the operand has no type, bits that would be a denormal or a NaN are taken to be an
 * integer. */
static void list_number(uint32_t bits, char letter, Text *text) {
    float value = float_of_bits(bits);
    bool is_small = (int32_t)bits >= -10000 && (int32_t)bits <= 10000, is_integer = strchr("iut", letter);
    bool is_zero = !(bits & INT32_MAX);
    if (letter == 'x')
        text_print(text, "0x%08x", bits);
    else if (letter == 'f' ? isnormal(value) || is_zero : !is_integer && isnormal(value))
        list_float((double)value, text);
    else if (is_small && (letter != 'f' || (int32_t)bits >= 0))
        text_print(text, "%d", (int32_t)bits);
    else
        text_print(text, "0x%08x", bits);
}

static void list_doubles(const DxbcOperand *operand, Text *text) {
    double values[2];
    memcpy(values, operand->literal, sizeof values);

    for (uint32_t i = 0; i < (operand->components == 4 ? 2u : 1u); i++) {
        text_add(text, i ? "l, " : "(");
        list_float(values[i], text);
    }
    text_add(text, "l)");
}

static void list_literal(const DxbcOperand *operand, char letter, Text *text) {
    for (uint32_t i = 0; i < MAX(operand->components, 1u); i++) {
        const char *separator = letter == 'b' ? "," : ", ";
        text_add(text, i ? separator : "(");
        list_number(operand->literal[i], letter, text);
    }
    text_add(text, ")");
}

static void list_components(const DxbcOperand *operand, Text *text) {
    if (operand->components != 4 || !operand->mask) return;
    text_add(text, ".");
    FOR_EACH_BIT (lane, operand->selection == DXBC_BY_ONE ? 1 : operand->mask)
        text_add_bytes(text, &"xyzw"[dxbc_component(operand, lane)], 1);
}

static void list_operand(const DxbcOperand *operand, char letter, Text *text);

/* Lists an operand's indices. A first index that is just the register's number has no square brackets, as in cb0[5]. */
static void list_indices(const DxbcOperand *operand, Text *text) {
    bool starts_with_vertex = operand->index_count == 2 && !dxbc_is_bound(operand->type) &&
                              operand->type != DXBC_INDEXABLE_TEMP && operand->type != DXBC_INTERFACE;
    for (uint32_t i = 0; i < operand->index_count; i++) {
        bool is_bare = !i && !operand->relative[0] && !starts_with_vertex && operand->type != DXBC_ICB &&
                       operand->type != DXBC_THIS;
        if (!is_bare) text_add(text, "[");
        if (operand->relative[i]) {
            list_operand(operand->relative[i], 'i', text);
            text_add(text, " + ");
        }
        text_print(text, is_bare ? "%d" : "%d]", (int32_t)operand->index[i]);
    }
}

/* Whether the operand names a range of resources, as in shader model 5.1. Those are listed in capitals. */
static bool is_ranged(const DxbcOperand *operand) {
    return dxbc_is_bound(operand->type) && operand->index_count > dxbc_registers[operand->type].least_indices;
}

static const char *register_name(const DxbcOperand *operand) {
    static const char *const ranges[] = {
        [DXBC_CBUFFER] = "CB", [DXBC_SAMPLER] = "S", [DXBC_SRV] = "T", [DXBC_UAV] = "U"};
    return is_ranged(operand) ? ranges[operand->type] : dxbc_registers[operand->type].name;
}

void dxbc_list_register(const DxbcOperand *operand, Text *text) {
    text_add(text, register_name(operand));
    list_indices(operand, text);
}

static void list_operand(const DxbcOperand *operand, char letter, Text *text) {
    const char *bar = operand->modifiers & DXBC_ABSOLUTE ? "|" : "";
    text_print(text, "%s%s", operand->modifiers & DXBC_NEGATE ? "-" : "", bar);
    dxbc_list_register(operand, text);
    if (operand->type == DXBC_DOUBLE_LITERAL)
        list_doubles(operand, text);
    else if (operand->type == DXBC_LITERAL)
        list_literal(operand, letter, text);
    else
        list_components(operand, text);
    text_add(text, bar);
    if (operand->is_nonuniform) text_add(text, " {nonuniform}");
}

static void list_return_types(uint32_t types, Text *text) {
    for (uint32_t i = 0; i < 4; i++)
        text_print(text, "%c%s", i ? ',' : '(', dxbc_return_type_name(types >> 4 * i & 15));
    text_add(text, ")");
}

static const char *dimension_name(uint32_t value) {
    IrDimension dimension = dxbc_dimension_of(value);
    return dimension == IR_DIMENSION_COUNT ? "unknown" : dxbc_dimensions[dimension].name;
}

static void list_flags(uint32_t flags, const char *const *names, uint32_t count, const char *joint, Text *text) {
    const char *before = "";
    FOR_EACH_BIT (bit, flags & low_bits(count)) {
        text_print(text, "%s%s", before, names[bit]);
        before = joint;
    }
}

static void list_suffixes(const DxbcInstruction *instruction, Text *text) {
    const char *letters = dxbc_ops[instruction->opcode].operands;
    const int8_t *offsets = instruction->offsets;
    uint32_t control = instruction->control;
    bool has_offsets = offsets[0] || offsets[1] || offsets[2];

    if (strchr(letters, 't')) text_add(text, control & DXBC_IF_NOT_ZERO ? "_nz" : "_z");
    if (has_offsets) text_add(text, "_aoffimmi");
    if (instruction->dimension) text_add(text, "_indexable");
    if (has_offsets) text_print(text, "(%d,%d,%d)", offsets[0], offsets[1], offsets[2]);

    if (instruction->dimension) {
        text_print(text, "(%s", dimension_name(instruction->dimension));
        text_print(text, instruction->stride ? ", stride=%u)" : ")", instruction->stride);
        list_return_types(instruction->return_types, text);
    }

    if (instruction->opcode == DXBC_RESINFO && control & 3)
        text_add(text, control & DXBC_SIZE_INTEGER ? "_uint" : "_rcpFloat");
    if (instruction->opcode == DXBC_SAMPLEINFO && control & DXBC_COUNT_INTEGER) text_add(text, "_uint");
    if (instruction->opcode == DXBC_SYNC) {
        static const char *const names[] = {"_t", "_g", "_ugroup", "_uglobal"};
        for (uint32_t bit = COUNT_OF(names); bit--;)
            if (control >> bit & 1) text_add(text, names[bit]);
    } else if (letters[DXBC_RESULT] == 'F' && control & DXBC_SATURATE) {
        text_add(text, "_sat");
    }

    uint32_t precise = control >> DXBC_PRECISE_SHIFT & 0xf;
    if (!precise) return;
    text_add(text, precise == 0xf ? " [precise" : " [precise(");
    if (precise != 0xf) list_flags(precise, (const char *const[]){"x", "y", "z", "w"}, 4, "", text);
    text_add(text, precise == 0xf ? "]" : ")]");
}

static void list_table(const DxbcInstruction *instruction, Text *text) {
    text_add(text, "dcl_immediateConstantBuffer { ");
    for (uint32_t i = 0; i < instruction->word_count; i++) {
        const char *row_start = i ? "},\n                              { " : "{ ";
        text_add(text, i % 4 ? ", " : row_start);
        list_number(instruction->words[i], 'b', text);
    }
    text_add(text, "} }");
}

static void list_primitive(uint32_t primitive, Text *text) {
    static const char *const names[] = {[1] = "point", "line", "triangle", [6] = "lineadj", "triangleadj"};
    if (primitive >= D3D_PRIMITIVE_1_CONTROL_POINT_PATCH)
        text_print(text, "patch%u", primitive - D3D_PRIMITIVE_1_CONTROL_POINT_PATCH + 1);
    else
        text_add(text, NAME_IN_LIST(names, primitive));
}

static void list_numbers(const DxbcInstruction *instruction, uint32_t first, const char *prefix, Text *text) {
    text_add(text, " = {");
    for (uint32_t i = first; i < instruction->word_count; i++)
        text_print(text, "%s%s%u", i > first ? ", " : "", prefix, instruction->words[i]);
    text_add(text, "}");
}

/* Lists the value of a declaration that has no register, such as dcl_temps. */
static void list_setting(const DxbcInstruction *instruction, Text *text) {
    static const char *const topologies[] = {NULL,        "pointlist",    "linelist",
                                             "linestrip", "trianglelist", "trianglestrip"};
    static const char *const domains[] = {NULL, "isoline", "tri", "quad"};
    static const char *const partitionings[] = {NULL, "integer", "pow2", "fractional_odd", "fractional_even"};
    static const char *const primitives[] = {NULL, "point", "line", "triangle_cw", "triangle_ccw"};
    static const char *const flags[] = {"refactoringAllowed",         "enableDoublePrecisionFloatOps",
                                        "forceEarlyDepthStencil",     "enableRawAndStructuredBuffers",
                                        "skipOptimization",           "enableMinimumPrecision",
                                        "enable11_1DoubleExtensions", "enable11_1ShaderExtensions",
                                        "allResourcesBound"};
    const uint32_t *words = instruction->words;
    uint32_t value = instruction->control & 0x3f;
    text_add(text, instruction->opcode == DXBC_DCL_INTERFACE && value & DXBC_DYNAMIC_INDEX ? "_dynamicindexed " : " ");

    switch (instruction->opcode) {
    case DXBC_DCL_GLOBAL_FLAGS: list_flags(instruction->control, flags, COUNT_OF(flags), " | ", text); break;
    case DXBC_DCL_OUTPUTTOPOLOGY: text_print(text, "%s ", NAME_IN_LIST(topologies, value)); break;
    case DXBC_DCL_INPUTPRIMITIVE: list_primitive(value, text); break;
    case DXBC_DCL_INDEXABLE_TEMP:
        text_print(text, "x%u[%u], %u", words[DXBC_INDEXABLE_NUMBER], words[DXBC_INDEXABLE_LENGTH],
                   words[DXBC_INDEXABLE_COMPONENTS]);
        break;
    case DXBC_DCL_FUNCTION_BODY: text_print(text, "fb%u", *words); break;
    case DXBC_DCL_FUNCTION_TABLE:
        text_print(text, "ft%u", words[DXBC_TABLE_NUMBER]);
        list_numbers(instruction, DXBC_TABLE_BODIES, "fb", text);
        break;
    case DXBC_DCL_INTERFACE:
        text_print(text, "fp%u[%u][%u]", words[DXBC_INTERFACE_SLOT], words[DXBC_INTERFACE_COUNTS] >> 16,
                   words[DXBC_INTERFACE_CALL_SITES]);
        list_numbers(instruction, DXBC_INTERFACE_TABLES, "ft", text);
        break;
    case DXBC_DCL_INPUT_CONTROL_POINT_COUNT:
    case DXBC_DCL_OUTPUT_CONTROL_POINT_COUNT: text_print(text, "%u", value); break;
    case DXBC_DCL_TESSELLATOR_DOMAIN: text_print(text, "domain_%s", NAME_IN_LIST(domains, value)); break;
    case DXBC_DCL_TESSELLATOR_PARTITIONING:
        text_print(text, "partitioning_%s", NAME_IN_LIST(partitionings, value));
        break;
    case DXBC_DCL_TESSELLATOR_OUTPUT_PRIMITIVE: text_print(text, "output_%s", NAME_IN_LIST(primitives, value)); break;
    case DXBC_DCL_HS_MAX_TESSFACTOR:
        text_add(text, "l");
        list_literal(
            &(DxbcOperand){.type = DXBC_LITERAL, .components = 1, .literal = {dxbc_declared_value(instruction)}}, 'f',
            text);
        break;
    default:
        for (uint32_t i = 0; i < instruction->word_count; i++) text_print(text, i ? ", %u" : "%u", words[i]);
    }
}

static const char *declared_system_value(uint32_t value) {
    static const char *const names[] = {NULL,
                                        "position",
                                        "clip_distance",
                                        "cull_distance",
                                        "rendertarget_array_index",
                                        "viewport_array_index",
                                        "vertex_id",
                                        "primitive_id",
                                        "instance_id",
                                        "is_front_face",
                                        "sampleIndex",
                                        "finalQuadUeq0EdgeTessFactor",
                                        "finalQuadVeq0EdgeTessFactor",
                                        "finalQuadUeq1EdgeTessFactor",
                                        "finalQuadVeq1EdgeTessFactor",
                                        "finalQuadUInsideTessFactor",
                                        "finalQuadVInsideTessFactor",
                                        "finalTriUeq0EdgeTessFactor",
                                        "finalTriVeq0EdgeTessFactor",
                                        "finalTriWeq0EdgeTessFactor",
                                        "finalTriInsideTessFactor",
                                        "finalLineDetailTessFactor",
                                        "finalLineDensityTessFactor"};
    return NAME_IN_LIST(names, value);
}

static void list_declaration(const DxbcInstruction *instruction, Text *text) {
    static const char *const sampler_modes[] = {"mode_default", "mode_comparison", "mode_mono"};
    DxbcOperand operand = *dxbc_declared_register(instruction);
    uint32_t opcode = instruction->opcode, control = instruction->control;
    bool is_typed = opcode == DXBC_DCL_RESOURCE || opcode == DXBC_DCL_UAV_TYPED;
    if (is_typed) text_print(text, "_%s", dimension_name(control & 0x1f));

    IrDimension dimension = dxbc_dimension_of(control & 0x1f);
    if (is_typed && (dimension == IR_TEXTURE_MULTISAMPLED || dimension == IR_TEXTURE_MULTISAMPLED_ARRAY))
        text_print(text, "(%u)", control >> DXBC_SAMPLES_SHIFT & 0x7f);
    if (operand.type == DXBC_UAV && control & DXBC_COHERENT) text_add(text, "_glc");
    if (operand.type == DXBC_UAV && control & DXBC_ORDERED) text_add(text, "_rov");
    if (operand.type == DXBC_UAV && control & DXBC_HAS_COUNTER) text_add(text, "_opc");
    text_add(text, " ");

    if (is_typed) {
        list_return_types(dxbc_declared_value(instruction), text);
        text_add(text, " ");
    }

    if (opcode >= DXBC_DCL_INPUT_PS && opcode <= DXBC_DCL_INPUT_PS_SIV && control & 7)
        text_print(text, "%s ", dxbc_interpolations[control & 7].name);

    bool has_space = is_ranged(&operand) && instruction->word_count, is_buffer = opcode == DXBC_DCL_CONSTANTBUFFER;
    uint32_t word_count = instruction->word_count - has_space;
    if (is_ranged(&operand)) {
        text_print(text, "%s%u[%u:", register_name(&operand), operand.index[0], operand.index[DXBC_RANGE_FIRST]);
        text_print(text, operand.index[DXBC_RANGE_LAST] == UINT32_MAX ? "*]" : "%u]", operand.index[DXBC_RANGE_LAST]);
    } else if (is_buffer) {
        text_print(text, "CB%u", operand.index[0]);
    } else {
        list_operand(&operand, 'D', text);
    }

    if (is_buffer)
        text_print(text, "[%u], %sIndexed", word_count ? *instruction->words : operand.index[1],
                   control & DXBC_DYNAMIC_INDEX ? "dynamic" : "immediate");
    if (opcode == DXBC_DCL_SAMPLER) text_print(text, ", %s", NAME_IN_LIST(sampler_modes, control & 0xf));
    for (uint32_t i = 0; i < word_count && !is_typed && !is_buffer; i++) {
        if (dxbc_ops[opcode].class == DXBC_CLASS_SIGNATURE)
            text_print(text, ", %s", declared_system_value(instruction->words[i]));
        else
            text_print(text, opcode == DXBC_DCL_INDEXRANGE ? " %u" : ", %u", instruction->words[i]);
    }
    if (has_space) text_print(text, ", space=%u", instruction->words[word_count]);
}

/* Lists a printf or an errorf, or returns false if the instruction is neither. */
static bool list_message(const DxbcInstruction *instruction, Text *text) {
    Arena arena = {0};
    DxbcMessage message;
    bool is_message = dxbc_read_message(instruction, &arena, &message);
    if (is_message) {
        text_add(text, message.is_error ? "errorf \"" : "printf \"");
        for (const char *at = message.format; *at; at++) {
            const char *special = strchr("\n\r\t\"\\", *at);
            if (special) text_add(text, "\\");
            text_add_bytes(text, *at == '\n' ? "n" : *at == '\r' ? "r" : *at == '\t' ? "t" : at, 1);
        }
        text_add(text, "\"");
    }

    for (uint32_t i = 0; is_message && i < message.value_count; i++) {
        text_add(text, ", ");
        list_operand(&message.values[i], 'b', text);
    }
    arena_free(&arena);
    return is_message;
}

void dxbc_list_instruction(const DxbcInstruction *instruction, uint32_t flags, Text *text) {
    const DxbcOp *op = &dxbc_ops[instruction->opcode];
    if (instruction->opcode == DXBC_CUSTOMDATA && instruction->control == DXBC_ICB_DATA) {
        list_table(instruction, text);
        return;
    }

    if (instruction->opcode == DXBC_CUSTOMDATA && list_message(instruction, text)) return;
    text_add(text, op->name);
    if (dxbc_declares(instruction->opcode)) {
        if (instruction->operand_count)
            list_declaration(instruction, text);
        else
            list_setting(instruction, text);
        return;
    }

    list_suffixes(instruction, text);
    text_add(text, " ");
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (i) text_add(text, ", ");
        list_operand(&instruction->operands[i], (char)(flags & LIST_HEX_LITERALS ? 'x' : op->operands[i]), text);
    }
    if (instruction->opcode == DXBC_FCALL) text_print(text, "[%u]", *instruction->words);
}

void dxbc_list_code(const DxbcCode *code, const DebugInfo *debug, uint32_t flags, Text *text) {
    static const char *const stages[] = {[IR_VERTEX] = "vs", [IR_PIXEL] = "ps",  [IR_GEOMETRY] = "gs",
                                         [IR_HULL] = "hs",   [IR_DOMAIN] = "ds", [IR_COMPUTE] = "cs"};
    text_print(text, "%s_%u_%u\n", stages[code->stage], code->major, code->minor);
    uint32_t depth = 0, number = 0;
    const DebugPosition *line = NULL;

    for (size_t i = 0; i < code->instructions.count; i++) {
        const DxbcInstruction *instruction = &code->instructions.items[i];
        uint32_t opcode = instruction->opcode;
        if (opcode == DXBC_ELSE || dxbc_closes(opcode)) depth -= depth > 0;
        if (!(flags & D3D_DISASM_DISABLE_DEBUG_INFO)) debug_info_list_line(debug, i, &line, text);
        if (flags & D3D_DISASM_ENABLE_INSTRUCTION_NUMBERING && !dxbc_declares(opcode))
            text_print(text, "%4u: ", number++);
        if (flags & D3D_DISASM_ENABLE_INSTRUCTION_OFFSET) text_print(text, "0x%08x: ", instruction->offset);
        text_print(text, "%*s", 2 * (int)MIN(depth, DXBC_MAX_NESTING), "");
        dxbc_list_instruction(instruction, flags, text);
        text_add(text, "\n");
        depth += opcode == DXBC_ELSE || dxbc_opens(opcode);
    }
}
