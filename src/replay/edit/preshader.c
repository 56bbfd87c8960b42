/* An effect's preshader computes some of a shader's constants from variables that the device never sees, so a capture
 * has its results but not its inputs. This file finds the results of an edit's preshader among the original's, or
 * computes them from those and from the named constants.
 *
 * Two values are the same if they are the same formula of the same variables. Hashing each formula finds them. */
#include "replay/edit/edit.h"

typedef struct {
    Preshader *preshader;
    FxExpression expression;
    ConstantTable parameters;
    uint32_t *banks[FX_BANKS]; /* By offset: the node that it holds, or 0. */
} GraphBuilder;

static uint64_t mix(uint64_t hash, uint64_t value) { return hash_bytes((const uint64_t[]){hash, value}, 16); }

static uint64_t hash_parameter(const Constant *constant, uint32_t word) {
    return mix(mix(hash_bytes(constant->name, strlen(constant->name)), constant->type->type_class), word);
}

static uint32_t add_node(GraphBuilder *builder, PreshaderNode node) {
    ARENA_PUSH(&builder->preshader->arena, builder->preshader->nodes, node);
    return (uint32_t)builder->preshader->nodes.count - 1;
}

static uint64_t hash_of(const GraphBuilder *builder, uint32_t node) {
    return builder->preshader->nodes.items[node].hash;
}

/* Node 0 is the 0 that a register holds at first. */
static uint32_t read_offset(GraphBuilder *builder, uint32_t bank, uint32_t offset) {
    if (offset >= builder->expression.sizes[bank]) return 0;
    if (bank == FX_LITERALS) {
        const double *literal = &builder->expression.literals[offset];
        return add_node(builder, (PreshaderNode){hash_bytes(literal, sizeof *literal), .value = *literal});
    }

    for (uint32_t i = 0; bank == FX_PARAMETERS && !builder->banks[bank][offset] && i < builder->parameters.count; i++) {
        const Constant *constant = &builder->parameters.constants[i];
        uint32_t word = offset - 4u * constant->first;
        if (word < 4u * constant->count)
            builder->banks[bank][offset] =
                add_node(builder, (PreshaderNode){hash_parameter(constant, word), .variable = constant->name});
    }
    return builder->banks[bank][offset];
}

/* An indexed read is never computed here. It can only be found among the original's results. */
static uint32_t read_operand(GraphBuilder *builder, FxOperand operand) {
    uint32_t base = read_offset(builder, operand.bank, operand.offset);
    if (!operand.index_bank) return base;

    const FxExpression *expression = &builder->expression;
    const char *variable = builder->preshader->nodes.items[base].variable;
    uint64_t hash =
        mix(hash_of(builder, base), hash_of(builder, read_offset(builder, operand.index_bank, operand.index_offset)));
    if (!variable)
        hash = mix(mix(hash, operand.offset),
                   hash_bytes(expression->literals, expression->sizes[FX_LITERALS] * sizeof(double)));
    return add_node(builder, (PreshaderNode){hash, .variable = variable ? variable : "an indexed array"});
}

static uint32_t add_operation(GraphBuilder *builder, const FxInstruction *instruction, uint32_t component) {
    PreshaderNode node = {.opcode = instruction->opcode, .operand_count = fx_value_count(instruction)};
    for (uint32_t i = 0; i < node.operand_count; i++)
        node.operands[i] = read_operand(builder, fx_value_operand(instruction, component, i));
    if (node.opcode == FX_MOV) return node.operands[0];

    /* The two factors of a product, or of each product of a dot product, may come in either order. */
    bool is_dot = node.opcode == FX_DOT || node.opcode == FX_DOT_SCALARS;
    bool commutes =
        is_dot || node.opcode == FX_ADD || node.opcode == FX_MUL || node.opcode == FX_MIN || node.opcode == FX_MAX;
    uint32_t half = commutes ? node.operand_count / 2 : 0;
    node.hash = is_dot ? FX_DOT : node.opcode;
    for (uint32_t i = 0; i < node.operand_count - half; i++) {
        uint64_t first = hash_of(builder, node.operands[i]), second = hash_of(builder, node.operands[i + half]);
        node.hash = mix(mix(node.hash, MIN(first, second)), MAX(first, second));
    }
    return add_node(builder, node);
}

static const char *build_graph(GraphBuilder *builder, const uint32_t *tokens, size_t count) {
    Preshader *preshader = builder->preshader;
    FxExpression *expression = &builder->expression;
    size_t size;
    const void *table = fx_find_section(tokens, count, CONSTANT_TABLE_TAG, &size);
    const char *problem =
        table ? constant_table_read(table, size, &preshader->arena, &builder->parameters).message : NULL;
    if (!problem) problem = fx_expression_read(tokens, count, &preshader->arena, expression);
    if (problem) return problem;

    for (uint32_t bank = 0; bank < FX_BANKS; bank++)
        builder->banks[bank] = ARENA_NEW(&preshader->arena, uint32_t, expression->sizes[bank] + 1);
    add_node(builder, (PreshaderNode){0});
    for (const FxInstruction *at = expression->code; at < expression->code + expression->count; at++) {
        uint32_t nodes[4], components = fx_result_components(at);
        for (uint32_t i = 0; i < components; i++) nodes[i] = add_operation(builder, at, i);
        memcpy(builder->banks[at->destination.bank] + at->destination.offset, nodes, components * sizeof *nodes);
    }
    preshader->results = builder->banks[FX_FLOATS];
    preshader->result_count = expression->sizes[FX_FLOATS];
    return NULL;
}

static Status read_preshader(const ReflectedShader *shader, Preshader *preshader) {
    const ShaderOrigin *origin = &shader->code.origin;
    size_t size;
    const uint32_t *tokens =
        shader->code.is_dxbc ? NULL : fx_find_section(origin->bytecode, origin->size / 4, FX_PRESHADER_TAG, &size);
    if (!tokens) return status_ok();

    jmp_buf escape;
    preshader->arena.escape = &escape;
    if (setjmp(escape)) return status_out_of_memory();
    return status_of_check(build_graph(&(GraphBuilder){.preshader = preshader}, tokens, size / 4));
}

static bool add_captured(Table *captured, uint64_t hash, uint32_t word) {
    return table_set(captured, &hash, sizeof hash, (void *)(uintptr_t)(word + 1)); // NOLINT(performance-no-int-to-ptr)
}

/* Maps the hash of each value that the original has in a c register to one more than its word. */
static Status list_captured(const ReflectedShader *original, Table *captured) {
    Preshader preshader = {0};
    Status status = read_preshader(original, &preshader);
    bool has_memory = true;
    for (uint32_t word = 0; status_is_ok(status) && word < preshader.result_count; word++)
        if (preshader.results[word])
            has_memory &= add_captured(captured, preshader.nodes.items[preshader.results[word]].hash, word);
    preshader_free(&preshader);

    uint32_t budget = 4 * STATE_SOFTWARE_FLOATS;
    for (uint32_t i = 0; i < original->table.count; i++) {
        const Constant *constant = &original->table.constants[i];
        for (uint32_t word = 0; constant->set == CONSTANT_FLOATS && word < 4u * constant->count && budget;
             word++, budget--)
            has_memory &= add_captured(captured, hash_parameter(constant, word), 4u * constant->first + word);
    }
    return has_memory ? status : status_out_of_memory();
}

void preshader_link(Asking *asking, ShaderEdit *edit) {
    Preshader *preshader = &edit->preshader;
    Table captured = {0};
    if (status_is_ok(asking->status)) asking->status = read_preshader(&edit->reflected, preshader);
    if (status_is_ok(asking->status) && preshader->result_count)
        asking->status = list_captured(&edit->original, &captured);

    for (uint32_t word = 0; word < preshader->result_count; word++)
        preshader->nodes.items[preshader->results[word]].is_needed = true;
    for (size_t i = preshader->nodes.count; i-- && status_is_ok(asking->status);) {
        PreshaderNode *node = &preshader->nodes.items[i];
        uintptr_t found = (uintptr_t)table_find(&captured, &node->hash, sizeof node->hash);
        node->is_captured = found;
        node->word = (uint32_t)found - 1;
        if (!node->is_needed || found) continue;

        for (uint32_t n = 0; n < node->operand_count; n++) preshader->nodes.items[node->operands[n]].is_needed = true;
        if (node->variable)
            asking_refuse(asking,
                          "the capture lacks a value for '%s', which the original shader uses only in its preshader, "
                          "or not at all",
                          node->variable);
    }
    table_free(&captured, NULL);
}

void preshader_run(ShaderEdit *edit, const RenderBindings *bindings) {
    Preshader *preshader = &edit->preshader;
    for (size_t i = 0; i < preshader->nodes.count; i++) {
        PreshaderNode *node = &preshader->nodes.items[i];
        double values[FX_MAX_SOURCES] = {0};
        for (uint32_t n = 0; n < node->operand_count; n++) values[n] = preshader->nodes.items[node->operands[n]].value;
        if (node->is_captured)
            node->value = float_of_bits(reflection_read_word(&edit->original, bindings, SM1_FLOAT_BUFFER, node->word));
        else if (node->is_needed && node->opcode)
            node->value = fx_compute(node->opcode, values, node->operand_count);
    }

    for (uint32_t word = 0; word < preshader->result_count; word++)
        if (preshader->results[word])
            edit->buffers[SM1_FLOAT_BUFFER].items[word] =
                bits_of_float((float)preshader->nodes.items[preshader->results[word]].value);
}

void preshader_free(Preshader *preshader) { arena_free(&preshader->arena); }
