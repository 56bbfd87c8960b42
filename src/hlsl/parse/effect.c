/* Parses what only effects use: annotations, state blocks, shaders and techniques. */
#include "hlsl/parse/parser.h"

void parser_skip_brackets(Parser *p) {
    if (p->at->kind != '(' && p->at->kind != '{' && p->at->kind != '[') parser_unexpected(p);
    uint32_t depth = 0;
    do {
        unsigned kind = p->at->kind;
        if (kind == T_END) parser_unexpected(p);
        depth += (kind == '(' || kind == '{' || kind == '[') - (kind == ')' || kind == '}' || kind == ']');
        p->at++;
    } while (depth);
}

/* annotations = "<" (specifier declarator "=" initializer ("," declarator "=" initializer)* ";")* ">" */
Variables parse_annotations(Parser *p) {
    enum { MOST_ANNOTATIONS = 1024 };
    Variables annotations = {0};
    if (!parser_accept(p, '<')) return annotations;
    while (!parser_accept(p, '>')) {
        if (parser_accept(p, ';')) continue;
        Specifier specifier = parse_specifier(p);
        parser_allow_modifiers(p, &specifier, MODIFIERS_TYPE, "an annotation");
        do {
            Variable *annotation = parse_declarator(p, &specifier);
            parser_expect(p, '=');
            parse_initializer(p, annotation);
            for (uint32_t i = 0; i < annotations.count; i++)
                if (annotations.items[i]->name == annotation->name || i == MOST_ANNOTATIONS)
                    hlsl_error(p->c, annotation->place, 3003, "annotation '%s' is given twice, or is one too many",
                               annotation->name->text);
            ARENA_PUSH(&p->c->arena, annotations, annotation);
        } while (parser_accept(p, ','));
        parser_expect(p, ';');
    }
    return annotations;
}

static void skip_state_value(Parser *p) {
    do {
        unsigned kind = p->at->kind;
        if (kind == T_END || kind == ';' || kind == '}' || kind == ')' || kind == '=') parser_unexpected(p);
        if (kind == '(' || kind == '{' || kind == '[')
            parser_skip_brackets(p);
        else
            p->at++;
    } while (p->at->kind != ';');
}

/* state = identifier (("[" constant "]")? "=" value | arguments) ";" */
static State parse_state(Parser *p) {
    State state = {.name = parser_expect(p, T_NAME)};
    if (parser_accept(p, '[')) {
        state.index = parse_constant(p, "a state's index");
        parser_expect(p, ']');
    }
    if (p->at->kind != '(') parser_expect(p, '=');
    state.value = p->at;
    skip_state_value(p);
    p->at++;
    return state;
}

/* states = "{" state* "}" */
static States parse_state_list(Parser *p) {
    States states = {0};
    parser_expect(p, '{');
    while (!parser_accept(p, '}')) {
        if (parser_accept(p, ';')) continue;
        State state = parse_state(p);
        ARENA_PUSH(&p->c->arena, states, state);
    }
    return states;
}

void parser_require_global(Parser *p) {
    if (p->function) hlsl_error(p->c, p->at->place, 3064, "object literals are not allowed inside functions");
}

Expression *parse_states(Parser *p, const Type *type) {
    Expression *object = check_node(p, EXPRESSION_STATES, p->at->place, type, NULL, 0);
    States states = parse_state_list(p);
    object->states = arena_duplicate(&p->c->arena, &states, sizeof states);
    return object;
}

/* shader = "compile" identifier name arguments | "asm" "{" token* "}" | ("CompileShader" | "ConstructGSWithSO")
 * arguments */
Expression *parse_shader(Parser *p) {
    Expression *shader = check_node(p, EXPRESSION_SHADER, p->at->place, hlsl_object_named(p->c, "<shader>"), NULL, 0);
    parser_require_global(p);
    shader->shader = p->at;
    if (p->at++->kind == T_COMPILE) {
        parser_expect(p, T_NAME);
        const Name *name = parse_name(p, true);
        if (!name->functions) hlsl_error(p->c, p->at[-1].place, 3004, "undeclared identifier '%s'", name->text);
    }
    parser_skip_brackets(p);
    return shader;
}

static const Token *parse_optional_name(Parser *p) { return p->at->kind == T_NAME ? p->at++ : NULL; }

/* pass = "pass" identifier? annotations? states */
static Pass parse_pass(Parser *p) {
    if (!parser_is_word(p->at, "pass")) parser_unexpected(p);
    p->at++;
    Pass pass = {.name = parse_optional_name(p)};
    pass.annotations = parse_annotations(p);
    pass.states = parse_state_list(p);
    return pass;
}

/* technique = ("technique" | "technique10" | "technique11") identifier? annotations? "{" pass* "}" */
static bool parse_one_technique(Parser *p) {
    if (!parser_is_word(p->at, "technique") && !parser_is_word(p->at, "technique10") &&
        !parser_is_word(p->at, "technique11"))
        return false;
    Technique technique = {.keyword = p->at++};
    technique.name = parse_optional_name(p);
    technique.annotations = parse_annotations(p);
    parser_expect(p, '{');
    while (!parser_accept(p, '}')) {
        if (parser_accept(p, ';')) continue;
        Pass pass = parse_pass(p);
        ARENA_PUSH(&p->c->arena, technique.passes, pass);
    }
    ARENA_PUSH(&p->c->arena, p->unit->techniques, technique);
    return true;
}

/* group = "fxgroup" identifier annotations? "{" technique* "}" */
bool parse_technique(Parser *p) {
    if (!parser_accept(p, T_FXGROUP)) return parse_one_technique(p);
    parser_expect(p, T_NAME);
    parse_annotations(p);
    parser_expect(p, '{');
    while (!parser_accept(p, '}'))
        if (!parse_one_technique(p)) parser_expect(p, ';');
    return true;
}
