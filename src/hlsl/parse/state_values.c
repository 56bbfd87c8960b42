/* Checks the values of effect states, and the arguments of `compile` and its kind. fxc does that even when it compiles
 * one entry point and ignores the effect. Which words a state knows is not checked here: any name that is not declared
 * counts as an int. */
#include "hlsl/parse/parser.h"

/* The functions that set states in Direct3D 10 and 11, and how many arguments each takes. */
static const struct {
    const char *name;
    uint32_t least, most;
} state_functions[] = {{"SetBlendState", 3, 3},     {"SetDepthStencilState", 2, 2}, {"SetRasterizerState", 1, 1},
                       {"SetVertexShader", 1, 1},   {"SetHullShader", 1, 1},        {"SetDomainShader", 1, 1},
                       {"SetGeometryShader", 1, 1}, {"SetPixelShader", 1, 1},       {"SetComputeShader", 1, 1},
                       {"OMSetRenderTargets", 2, 9}};

bool parser_at_state_word(HlslParser *p) {
    if (!p->in_state || p->at->kind != T_NAME || p->at[1].kind == '(' || p->at[1].kind == T_SCOPE) return false;
    Name *name = p->at->name;
    if (name->symbol) return false;

    /* A word such as Texture or VECTOR may be a state's value, although it also names a type. */
    parser_look_up_built_in(p, name);
    const HlslType *type = name->built_in_type;
    return !type || !is_numeric(type) || *name->text < 'a';
}

void parse_state_call(HlslParser *p, const Token *name) {
    size_t row = 0;
    while (row < COUNT_OF(state_functions) && strcmp(state_functions[row].name, name->name->text) != 0) row++;
    if (row == COUNT_OF(state_functions))
        hlsl_fatal(p->c, name->location, 3000, "unrecognized FX function call (%s)", name->name->text);

    size_t count = parse_arguments(p).count;
    if (count < state_functions[row].least || count > state_functions[row].most)
        hlsl_fatal(p->c, name->location, 3000, "parameter count mismatch (%s)", name->name->text);
}

/* Grammar: value = list | "<" expression ">" | expression */
void parse_state_value(HlslParser *p) {
    Expressions parts = {0};
    if (p->at->kind == '{') {
        parse_initializer_list(p, &parts);
        return;
    }

    p->in_angles = parser_accept(p, '<');
    parse_expression(p);
    if (p->in_angles) parser_expect(p, '>');
    p->in_angles = false;
}

static bool takes_uniform_arguments(HlslCompiler *c, const Function *function, const Expressions *arguments) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        bool is_linked =
            is_object(hlsl_innermost(parameter->type), OBJECT_INTERFACE) && !(parameter->modifiers & MODIFIER_UNIFORM);
        if (is_linked || !is_uniform_parameter(parameter)) continue;
        if (count < arguments->count ? !check_is_convertible(c, arguments->items[count]->type, parameter->type)
                                     : !parameter->initializer)
            return false;
        count++;
    }
    return count >= arguments->count;
}

/* Grammar: entry = name arguments */
Function *parse_entry_call(HlslParser *p, Expressions *arguments) {
    SourceLocation location = p->at->location;
    const Name *name = parse_name(p, true);
    if (!name->functions) hlsl_fatal(p->c, location, 3004, "undeclared identifier '%s'", name->text);

    *arguments = parse_arguments(p);
    for (Function *function = name->functions; function; function = function->next)
        if (takes_uniform_arguments(p->c, function, arguments)) return function;
    hlsl_fatal(p->c, location, 3013, "'%s': no function takes these uniform arguments", name->text);
}

/* Grammar: target = identifier */
static void parse_target(HlslParser *p) {
    const Token *target = parser_expect(p, T_NAME);
    const char *name = target->name->text;
    if (!p->c->source->is_for_d3dx && !profile_find(name) && strncmp(name, "ps_1_", 5) != 0 &&
        strcmp(name, "vs_1_0") != 0)
        hlsl_fatal(p->c, target->location, 3041, "unsupported compiler target '%s'", name);
}

/* Grammar: "compile" target entry | "CompileShader" "(" target "," entry ")" | ("ConstructGSWithSO" | "BindInterfaces")
 * arguments */
void parse_shader_arguments(HlslParser *p, const Token *keyword) {
    Expressions arguments;
    bool binds = parser_is_word(keyword, "BindInterfaces");
    if (binds || parser_is_word(keyword, "ConstructGSWithSO")) {
        size_t count = parse_arguments(p).count;
        if (binds ? !count : count != 2 && count != 6)
            hlsl_fatal(p->c, keyword->location, 3000, "parameter count mismatch (%s)", keyword->name->text);
        return;
    }

    bool is_call = keyword->kind != T_COMPILE;
    if (is_call) parser_expect(p, '(');
    parse_target(p);
    if (is_call) parser_expect(p, ',');
    parse_entry_call(p, &arguments);
    if (is_call) parser_expect(p, ')');
}
