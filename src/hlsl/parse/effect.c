/* Parses the syntax that only effects use: annotations, state blocks, `compile` and `asm`, techniques and passes. A
 * shader that is compiled out of an .fx file ignores all of it, so state values and shaders are only checked here, and
 * src/hlsl/effect parses them again when an effect is wanted. */
#include "hlsl/parse/parser.h"

/* Skips from an opening bracket of any kind to just after the bracket that closes it. */
void parser_skip_brackets(HlslParser *p) {
    if (p->at->kind != '(' && p->at->kind != '{' && p->at->kind != '[') parser_fatal_unexpected(p);

    uint32_t depth = 0;
    do {
        unsigned kind = p->at->kind;
        if (kind == T_END) parser_fatal_unexpected(p);
        depth += (kind == '(' || kind == '{' || kind == '[') - (kind == ')' || kind == '}' || kind == ']');
        p->at++;
    } while (depth);
}

/* Grammar: annotations = "<" (specifier declarator "=" initializer ("," declarator "=" initializer)* ";")* ">" */
Variables parse_annotations(HlslParser *p) {
    enum { MAX_ANNOTATIONS = 1024 };
    Variables annotations = {0};
    if (!parser_accept(p, '<')) return annotations;

    while (!parser_accept(p, '>')) {
        if (parser_accept(p, ';')) continue;
        if (p->at->kind == T_STRUCT && p->at[1].kind == T_NAME && p->at[2].kind == '{') parser_fatal_unexpected(p);
        Specifier specifier = parse_specifier(p);
        parser_allow_modifiers(p, &specifier, MODIFIERS_TYPE, "an annotation");
        do {
            Variable *annotation = parse_declarator(p, &specifier);
            parser_expect(p, '=');
            parse_initializer(p, annotation);
            for (uint32_t i = 0; i < annotations.count; i++)
                if (annotations.items[i]->name == annotation->name || i == MAX_ANNOTATIONS)
                    hlsl_fatal(p->c, annotation->location, 3003, "annotation '%s' is given twice, or is one too many",
                               annotation->name->text);
            ARENA_PUSH(&p->c->arena, annotations, annotation);
        } while (parser_accept(p, ','));
        parser_expect(p, ';');
    }
    return annotations;
}

static void skip_state_value(HlslParser *p) {
    do {
        unsigned kind = p->at->kind;
        if (kind == T_END || kind == ';' || kind == '}' || kind == ')' || kind == '=') parser_fatal_unexpected(p);
        if (kind == '(' || kind == '{' || kind == '[')
            parser_skip_brackets(p);
        else
            p->at++;
    } while (p->at->kind != ';');
}

/* Grammar: state = identifier (("[" number "]")? "=" value | arguments) ";" */
static StateAssignment parse_state(HlslParser *p) {
    StateAssignment state = {.name = parser_expect(p, T_NAME)};
    if (parser_accept(p, '[')) {
        if (p->at->kind != T_NUMBER || p->at[1].kind != ']') parser_fatal_unexpected(p);
        state.index = parse_constant(p, "a state's index");
        parser_expect(p, ']');
    }

    bool is_call = p->at->kind == '(', outer = p->in_state;
    if (!is_call) parser_expect(p, '=');
    state.value = p->at;

    /* An effect's compiler knows each state's words, and makes better checks. D3DX takes older forms too. */
    p->in_state = true;
    hlsl_enter_nesting(p->c, state.value->location);
    if (p->unit->is_effect || p->c->source->is_for_d3dx)
        skip_state_value(p);
    else if (is_call)
        parse_state_call(p, state.name);
    else
        parse_state_value(p);
    hlsl_leave_nesting(p->c);
    p->in_state = outer;
    parser_expect(p, ';');
    return state;
}

/* Grammar: states = "{" state* "}" */
static StateAssignments parse_state_list(HlslParser *p) {
    StateAssignments states = {0};
    parser_expect(p, '{');
    while (!parser_accept(p, '}')) {
        if (parser_accept(p, ';')) continue;
        StateAssignment state = parse_state(p);
        ARENA_PUSH(&p->c->arena, states, state);
    }
    return states;
}

void parser_require_global(HlslParser *p) {
    if (p->function) hlsl_fatal(p->c, p->at->location, 3064, "object literals are not allowed inside functions");
}

Expression *parse_states(HlslParser *p, const HlslType *type) {
    Expression *object = check_new_node(p, EXPRESSION_STATES, p->at->location, type, NULL, 0);
    StateAssignments states = parse_state_list(p);
    object->states = arena_duplicate(&p->c->arena, &states, sizeof states);
    return object;
}

/* Grammar: shader = "compile" identifier name arguments | "asm" "{" token* "}" | ("CompileShader" |
 * "ConstructGSWithSO" | "BindInterfaces") arguments */
Expression *parse_shader(HlslParser *p) {
    Expression *shader =
        check_new_node(p, EXPRESSION_SHADER, p->at->location, hlsl_object_named(p->c, "<shader>"), NULL, 0);
    parser_require_global(p);
    shader->shader = p->at;

    if (p->at++->kind == T_ASM)
        parser_skip_brackets(p);
    else
        parse_shader_arguments(p, shader->shader);
    return shader;
}

static const Token *parse_optional_name(HlslParser *p) { return p->at->kind == T_NAME ? p->at++ : NULL; }

/* Grammar: pass = "pass" identifier? annotations? states */
static PassDeclaration parse_pass(HlslParser *p) {
    if (!parser_is_word(p->at, "pass")) parser_fatal_unexpected(p);
    p->at++;
    PassDeclaration pass = {.name = parse_optional_name(p)};
    pass.annotations = parse_annotations(p);
    pass.states = parse_state_list(p);
    return pass;
}

/* Grammar: technique = ("technique" | "technique10" | "technique11") identifier? annotations? "{" pass* "}" */
static bool parse_one_technique(HlslParser *p, const GroupDeclaration *group) {
    const char *word = p->at->name ? p->at->name->text : "";
    if (!parser_is_word(p->at, "technique") && strcmp(word, "technique10") != 0 && strcmp(word, "technique11") != 0)
        return false;

    TechniqueDeclaration technique = {.keyword = p->at++, .group = group};
    technique.name = parse_optional_name(p);
    technique.annotations = parse_annotations(p);

    parser_expect(p, '{');
    while (!parser_accept(p, '}')) {
        if (parser_accept(p, ';')) continue;
        PassDeclaration pass = parse_pass(p);
        ARENA_PUSH(&p->c->arena, technique.passes, pass);
    }

    ARENA_PUSH(&p->c->arena, p->unit->techniques, technique);
    return true;
}

/* Grammar: group = "fxgroup" identifier annotations? "{" technique+ "}" */
bool parse_technique(HlslParser *p) {
    if (!parser_accept(p, T_FXGROUP)) return parse_one_technique(p, NULL);

    GroupDeclaration *group = NEW(p->c, GroupDeclaration, 1);
    group->name = parser_expect(p, T_NAME);
    group->annotations = parse_annotations(p);
    parser_expect(p, '{');
    do {
        if (parser_is_word(p->at, "technique") || !parse_one_technique(p, group)) parser_expect(p, ';');
    } while (!parser_accept(p, '}'));
    return true;
}
