/* Lists a preshader or a texture shader, in the form of fxc's listings. */
#include "bytecode/constant_table.h"
#include "bytecode/effect/expression.h"
#include "bytecode/sm1/sm1.h"

const char *fx_opcode_name(FxOpcode opcode) {
    static const char *const one_source[] = {"mov", "neg", "",    "rcp",  "frc",  "exp", "log",
                                             "rsq", "sin", "cos", "asin", "acos", "atan"};
    static const char *const two_sources[] = {"min", "max", "lt", "ge", "add", "mul", "atan2", "", "div"};

    switch (opcode) {
    case FX_CMP: return "cmp";
    case FX_MOVC: return "movc";
    case FX_DOT: return "dot";
    case FX_NOISE: return "noise";
    case FX_DOT_SCALARS: return "d3ds_dotswiz";
    case FX_NOISE_SCALARS: return "d3ds_noiseswiz";
    default: return opcode < FX_MIN ? one_source[opcode - FX_MOV] : two_sources[opcode - FX_MIN];
    }
}

typedef struct {
    const FxExpression *expression;
    bool is_texture_shader;
    Text *text;
} ExpressionLister;

static void list_register(const ExpressionLister *lister, uint32_t bank, uint32_t offset) {
    static const char *const prefixes[FX_BANKS] = {"", "l", "c", "v", "c", "b", "i", "r"};
    if (bank == FX_INPUTS && offset < FX_INPUT_COMPONENTS)
        text_add(lister->text, offset < FX_INPUT_SIZE ? "vPos" : "vPSize");
    else
        text_print(lister->text, "%s%u", bank == FX_FLOATS && lister->is_texture_shader ? "oC" : prefixes[bank],
                   bank == FX_BOOLS ? offset : offset / 4);
}

static void list_components(uint32_t bank, uint32_t offset, uint32_t count, Text *text) {
    if (bank == FX_BOOLS || (count == 4 && offset % 4 == 0)) return;
    text_add(text, ".");
    for (uint32_t i = 0; i < count; i++) text_add_bytes(text, &"xyzw"[(offset + i) % 4], 1);
}

static void list_operand(const ExpressionLister *lister, FxOperand operand, uint32_t components) {
    Text *text = lister->text;
    if (operand.bank == FX_LITERALS && !operand.index_bank) {
        for (uint32_t i = 0; i < components; i++) {
            text_add(text, i ? ", " : "(");
            sm1_list_float(bits_of_float((float)lister->expression->literals[operand.offset + i]), text);
        }
        text_add(text, ")");
        return;
    }

    list_register(lister, operand.bank, operand.offset);
    if (operand.index_bank) {
        text_add(text, "[");
        list_register(lister, operand.index_bank, operand.index_offset);
        list_components(operand.index_bank, operand.index_offset, 1, text);
        text_add(text, "]");
    }
    list_components(operand.bank, operand.offset, components, text);
}

static void list_code(const FxExpression *expression, bool is_texture_shader, Text *listing) {
    ExpressionLister lister = {expression, is_texture_shader, listing};
    text_add(listing, is_texture_shader ? "    tx_1_0\n" : "    preshader\n");

    for (const FxInstruction *instruction = expression->code; instruction < expression->code + expression->count;
         instruction++) {
        text_print(listing, "    %s ", fx_opcode_name(instruction->opcode));
        list_operand(&lister, instruction->destination, fx_result_components(instruction));
        for (uint32_t i = 0; i < instruction->source_count; i++) {
            text_add(listing, ", ");
            list_operand(&lister, instruction->sources[i], instruction->scalar && !i ? 1 : instruction->components);
        }
        text_add(listing, "\n");
    }

    text_print(listing, "\n// approximately %u instruction%s used\n", expression->count,
               expression->count == 1 ? "" : "s");
}

/* Reads an expression and lists it. If the arena runs out of memory, it jumps back to the setjmp here. */
static const char *read_and_list(const uint32_t *tokens, size_t count, Arena *arena, Text *listing) {
    if (setjmp(*arena->escape)) {
        listing->failed = true;
        return NULL;
    }
    FxExpression expression;
    const char *problem = fx_expression_read(tokens, count, arena, &expression);
    if (problem) return problem;

    size_t size;
    const void *section = fx_find_section(tokens, count, CONSTANT_TABLE_TAG, &size);
    ConstantTable table;
    if (section && status_is_ok(constant_table_read(section, size, arena, &table)))
        constant_table_list(&table, listing);
    list_code(&expression, *tokens == FX_TEXTURE_SHADER_TOKEN, listing);
    return NULL;
}

const char *fx_expression_list(const uint32_t *tokens, size_t count, Text *listing) {
    jmp_buf escape;
    Arena arena = {.escape = &escape};
    const char *problem = read_and_list(tokens, count, &arena, listing);
    arena_free(&arena);
    return problem;
}
