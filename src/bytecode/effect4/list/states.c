/* Lists what an effect assigns to its states: constants, variables, expressions and shaders. */
#include "bytecode/dxbc/list/list.h"
#include "bytecode/effect4/list/lister.h"

static void list_assembly(Fx4Lister *lister, ChunkReader code, uint32_t level) {
    lister->assembly.length = 0;
    Status status = dxbc_list(code.bytes, code.size, lister->flags, &lister->assembly);
    if (status_failed(status)) fx4_fail(&lister->binary, status.message);
    if (lister->assembly.failed) fx4_fail(&lister->binary, NULL);

    lister_print(lister, "asm {\n");
    for (const char *line = text_string(&lister->assembly); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        lister_indent(lister, level + 1);
        lister_print(lister, "%.*s\n", length, line);
        line += length;
    }
    lister_indent(lister, level);
    lister_print(lister, "}");
}

void lister_shader(Fx4Lister *lister, const void *words, uint32_t count, uint32_t level) {
    Fx4Shader *shader = memcpy(&(Fx4Shader){0}, words, count * sizeof(uint32_t));
    ChunkReader code = lister_block(lister, shader->code);
    if (code.size)
        list_assembly(lister, code, level);
    else
        lister_print(lister, "NULL");

    /* The comments stand one level further out than the code. */
    int margin = 4 * (int)(level - 1);
    for (uint32_t i = 0; i < COUNT_OF(shader->streams); i++) {
        if (!shader->streams[i]) continue;
        lister_print(lister, "\n%*s/* Stream ", margin, "");
        if (count * sizeof(uint32_t) == sizeof *shader) lister_print(lister, "%u ", i);
        lister_print(lister, "out decl: \"%s\" */", lister_string(lister, shader->streams[i]));
    }
    if (shader->stream_count > 1)
        lister_print(lister, "\n%*s/* Stream %d to rasterizer */", margin, "", (int)shader->rasterized_stream);

    for (uint32_t i = 0; i < shader->instance_count; i++) {
        lister_print(lister, "\n%*s/* Interface parameter %u bound to: ", margin, "", i);
        lister_instance(lister, shader->instances + 8 * (uint64_t)i);
        lister_print(lister, " */");
    }
}

static void list_register(Fx4Lister *lister, const Fx4Expression *expression, uint32_t bank, uint32_t offset) {
    const ConstantTable *table = &expression->variables;
    for (uint32_t i = 0; bank == FX_PARAMETERS && i < table->count; i++) {
        const Constant *at = &table->constants[i];
        if (offset / 4 - at->first >= at->count) continue;
        lister_print(lister, "%s", at->name);
        if (at->count > 1) lister_print(lister, "[%u]", offset / 4 - at->first);
        return;
    }
    if (bank == FX_FLOATS)
        lister_print(lister, "expr");
    else
        lister_print(lister, "%c%u", bank == FX_TEMPORARIES ? 'r' : bank == FX_LITERALS ? 'l' : 'c', offset / 4);
}

static void list_operand(Fx4Lister *lister, const Fx4Expression *expression, uint32_t opcode, FxOperand operand,
                         uint32_t components) {
    if (operand.bank == FX_LITERALS && !operand.index_bank) {
        for (uint32_t i = 0; i < components; i++) {
            uint32_t bits = expression->banks[FX_LITERALS][operand.offset + i];
            /* A move has no type, but only an integer would be this tiny as a float. */
            bool is_integer = fx4_takes_integers(opcode) || (bits && bits < 1u << 23);
            lister_print(lister, i ? ", " : "(");
            lister_number(lister, is_integer ? FX4_INT : FX4_FLOAT, bits);
        }
        lister_print(lister, ")");
        return;
    }

    list_register(lister, expression, operand.bank, operand.offset);
    if (operand.index_bank) {
        lister_print(lister, "[");
        list_register(lister, expression, operand.index_bank, operand.index_offset);
        lister_print(lister, ".%c]", "xyzw"[operand.index_offset % 4]);
    }
    if (components < 4 || operand.offset % 4)
        lister_print(lister, ".%.*s", (int)components, &"xyzwxyz"[operand.offset % 4]);
}

static void list_expression(Fx4Lister *lister, uint32_t offset, uint32_t level) {
    ChunkReader block = lister_block(lister, offset);
    Fx4Expression expression;
    arena_reset(&lister->arena);
    const char *problem = fx4_expression_read(block.bytes, block.size, &lister->arena, &expression);
    if (problem) fx4_fail(&lister->binary, problem);

    lister_print(lister, "eval(");
    for (uint32_t at = 0; at < expression.code.count; at++) {
        const FxInstruction *instruction = &expression.code.code[at];
        fx4_spend(&lister->binary, expression.variables.count); /* Each operand's name is searched for. */
        if (at) lister_print(lister, "\n%*s", 4 * (int)level + 16, "");
        lister_print(lister, "%s ", fx4_opcode_name(instruction->opcode));
        list_operand(lister, &expression, FX_MOV, instruction->destination, fx_result_components(instruction));
        for (uint32_t i = 0; i < instruction->source_count; i++) {
            lister_print(lister, ", ");
            list_operand(lister, &expression, instruction->opcode, instruction->sources[i],
                         instruction->scalar && !i ? 1 : instruction->components);
        }
    }
    lister_print(lister, ")");
}

static void list_state_number(Fx4Lister *lister, const Fx4State *state, Fx4Scalar scalar, uint32_t bits) {
    const FxWord *word = state->words;
    while (word && word->name && word->value != bits) word++;
    const char *name = word ? word->name : NULL;
    if (state->type == D3D_SVT_BOOL) name = bits ? "TRUE" : "FALSE";

    if (name) lister_print(lister, "%s /* ", name);
    if (state->type == D3D_SVT_UINT8 && scalar != FX4_FLOAT)
        lister_print(lister, "0x%02x", bits & UINT8_MAX);
    else
        lister_number(lister, scalar, bits);
    if (name) lister_print(lister, " */");
}

static void list_constant(Fx4Lister *lister, const Fx4State *state, uint64_t offset) {
    if (fx4_object_kind(state->type)) {
        lister_print(lister, "NULL");
        return;
    }

    uint32_t count = lister_word(lister, offset);
    lister_print(lister, "%s",
                 state->type == D3D_SVT_FLOAT   ? "float"
                 : state->type == D3D_SVT_BOOL  ? "bool"
                 : state->type == D3D_SVT_UINT8 ? "byte"
                                                : "uint");
    lister_print(lister, count > 1 ? "%u(" : "(", count);
    for (uint64_t i = 0; i < count; i++) {
        if (i) lister_print(lister, ", ");
        Fx4Scalar scalar = lister_word(lister, offset + 4 + 8 * i);
        list_state_number(lister, state, scalar, lister_word(lister, offset + 8 + 8 * i));
    }
    lister_print(lister, ")");
}

static void list_element(Fx4Lister *lister, Fx4Source source, uint32_t offset, uint32_t level) {
    uint32_t index = lister_word(lister, (uint64_t)offset + 4);
    lister_print(lister, "%s[", lister_string(lister, lister_word(lister, offset)));
    if (source == FX4_CONSTANT_INDEX) lister_print(lister, "%u", index);
    if (source == FX4_VARIABLE_INDEX) lister_print(lister, "%s", lister_string(lister, index));
    if (source == FX4_EXPRESSION_INDEX) list_expression(lister, index, level);
    lister_print(lister, "]");
}

static void list_inline_shader(Fx4Lister *lister, uint32_t kind, uint32_t offset, uint32_t level) {
    uint32_t count = fx4_shader_words(kind);
    lister_shader(lister, lister_bytes(lister, offset, count * sizeof(uint32_t)), count, level);
}

void lister_states(Fx4Lister *lister, uint32_t count, uint32_t level) {
    for (; count; count--) {
        uint32_t number = fx4_next(&lister->binary), index = fx4_next(&lister->binary);
        uint32_t source = fx4_next(&lister->binary), offset = fx4_next(&lister->binary);
        if (number >= FX4_STATE_COUNT) fx4_fail(&lister->binary, "it sets an unknown state");
        const Fx4State *state = &fx4_states[number];
        lister_indent(lister, level);
        lister_print(lister, state->indices ? "%s[%u] = " : "%-8s = ", state->name, index);

        switch (source) {
        case FX4_CONSTANT: list_constant(lister, state, offset); break;
        case FX4_VARIABLE: lister_print(lister, "%s", lister_string(lister, offset)); break;
        case FX4_CONSTANT_INDEX:
        case FX4_VARIABLE_INDEX:
        case FX4_EXPRESSION_INDEX: list_element(lister, source, offset, level); break;
        case FX4_EXPRESSION: list_expression(lister, offset, level); break;
        case FX4_INLINE_SHADER: list_inline_shader(lister, FX4_GEOMETRY_SHADER_WITH_OUTPUT, offset, level); break;
        case FX4_INLINE_SHADER_5: list_inline_shader(lister, FX4_GEOMETRY_SHADER_5, offset, level); break;
        default: fx4_fail(&lister->binary, "a state has an unknown kind of value");
        }
        lister_print(lister, ";\n");
    }
}
