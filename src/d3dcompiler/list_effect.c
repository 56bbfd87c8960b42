/* Disassembles a compiled fx_2_0 effect into text that resembles its source: the parameters, and then the techniques
 * with their passes, states and shaders. */
#include "d3dcompiler/d3dcompiler.h"
#include "bytecode/effect/operations.h"

enum { PASS_INDENT = 8 };

static const char *or_empty(const char *name) { return name ? name : ""; }

static void list_shader(const FxObject *shader, Text *listing) {
    text_add(listing, shader->size ? "asm {\n" : "NULL");
    if (!shader->size) return;

    const char *problem = bytecode_list_tokens(shader->data, shader->size, listing);
    text_print(listing, "%s%s}", problem ? "// " : "", or_empty(problem));
}

/* Lists a value's numbers. `words`, if not null, are the names of a state's values, such as LINEAR, and a number that
 * has such a name is listed by that name. */
static void list_numbers(const FxValue *value, const FxWord *words, Text *listing) {
    uint32_t count = value->type.rows * value->type.columns * MAX(value->type.elements, 1);
    text_add(listing, count > 1 ? "{" : "");
    for (uint32_t i = 0; i < count; i++) {
        const FxWord *word = words;
        while (word && word->name && word->value != value->words[i]) word++;

        text_add(listing, i ? ", " : "");
        if (word && word->name)
            text_add(listing, word->name);
        else if (value->type.type == D3DXPT_FLOAT)
            text_print(listing, "%.9g", (double)float_of_bits(value->words[i]));
        else
            text_print(listing, "%d", (int)value->words[i]);
    }
    text_add(listing, count > 1 ? "}" : "");
}

static void list_states(const FxState *states, uint32_t count, int indent, Text *listing);

static void list_value(const FxValue *value, const FxWord *words, int indent, Text *listing) {
    if (fx_is_number(value->type.type)) {
        list_numbers(value, words, listing);
        return;
    }

    text_add(listing, value->type.elements ? "{" : "");
    for (uint32_t i = 0; i < MAX(value->type.elements, 1); i++) {
        text_add(listing, i ? ", " : "");
        if (fx_is_shader(value->type.type)) {
            list_shader(&value->objects[i], listing);
        } else if (fx_is_sampler(value->type.type)) {
            text_add(listing, "sampler_state {\n");
            list_states(value->objects[i].states, value->objects[i].state_count, indent + 4, listing);
            text_print(listing, "%*s}", indent, "");
        } else {
            text_add(listing, "NULL");
        }
    }
    text_add(listing, value->type.elements ? "}" : "");
}

static void list_states(const FxState *states, uint32_t count, int indent, Text *listing) {
    for (uint32_t i = 0; i < count; i++) {
        const FxState *state = &states[i];
        const FxOperation *operation = &fx_operations[state->operation];
        text_print(listing, "%*s%s", indent, "", operation->name);
        /* Only a pass's states show their index. In a sampler's states, fxc writes an index that means nothing. */
        if (state->index && indent == PASS_INDENT) text_print(listing, "[%u]", state->index);
        text_add(listing, " = ");

        if (state->source == FX_CONSTANT)
            list_value(&state->value, operation->words, indent, listing);
        else if (state->source == FX_EXPRESSION)
            text_add(listing, "(preshader)");
        else
            text_print(listing, "<%s%s>", or_empty(state->name), state->source == FX_ELEMENT ? "[preshader]" : "");
        text_add(listing, ";\n");
    }
}

static void list_parameter(const FxValue *value, Text *listing) {
    /* The names of the types, indexed by D3DXPARAMETER_TYPE. */
    static const char *const names[] = {"struct",      "bool",        "int",       "float",     "string",
                                        "texture",     "texture1D",   "texture2D", "texture3D", "textureCUBE",
                                        "sampler",     "sampler1D",   "sampler2D", "sampler3D", "samplerCUBE",
                                        "PixelShader", "VertexShader"};
    const FxType *type = &value->type;

    text_add(listing, (size_t)type->type < COUNT_OF(names) ? names[type->type] : "void");
    if (type->type_class == D3DXPC_MATRIX_ROWS || type->type_class == D3DXPC_MATRIX_COLUMNS)
        text_print(listing, "%ux", type->rows);
    if (fx_is_number(type->type) && type->type_class != D3DXPC_SCALAR) text_print(listing, "%u", type->columns);

    text_print(listing, " %s", or_empty(type->name));
    if (type->elements) text_print(listing, "[%u]", type->elements);
    if (*or_empty(type->semantic)) text_print(listing, " : %s", type->semantic);

    if (fx_is_shader(type->type) || fx_is_sampler(type->type)) {
        text_add(listing, " = ");
        list_value(value, NULL, 0, listing);
    }
    text_add(listing, ";\n");
}

static void list_technique(const FxTechnique *technique, Text *listing) {
    text_print(listing, "\ntechnique %s {\n", or_empty(technique->name));
    for (uint32_t i = 0; i < technique->pass_count; i++) {
        text_print(listing, "    pass %s {\n", or_empty(technique->passes[i].name));
        list_states(technique->passes[i].states, technique->passes[i].state_count, PASS_INDENT, listing);
        text_add(listing, "    }\n");
    }
    text_add(listing, "}\n");
}

/* Reads an effect and lists it. When memory runs out, the arena calls longjmp, which returns to the setjmp here. The
 * arena belongs to the caller, since a local variable that changes after setjmp is indeterminate after the jump. */
static const char *read_and_list(const void *bytes, size_t size, Arena *arena, Text *listing) {
    if (setjmp(*arena->escape)) {
        listing->failed = true;
        return NULL;
    }

    FxEffect effect;
    const char *problem = fx_read(arena_duplicate(arena, bytes, size), size, arena, &effect);

    for (uint32_t i = 0; !problem && i < effect.parameter_count; i++)
        list_parameter(&effect.parameters[i].value, listing);
    for (uint32_t i = 0; !problem && i < effect.technique_count; i++) list_technique(&effect.techniques[i], listing);
    return problem;
}

const char *bytecode_list_effect(const void *bytes, size_t size, Text *listing) {
    jmp_buf escape;
    Arena arena = {.escape = &escape};
    const char *problem = read_and_list(bytes, size, &arena, listing);
    arena_free(&arena);
    return problem;
}
