/* What all profiles of effects share: reading the values of states and objects, and compiling their shaders. */
#include "hlsl/effect/effect.h"

const Expression *effect_without_conversions(const Expression *value) {
    while (value->kind == EXPRESSION_CONVERT) value = expression_operand(value);
    return value;
}

const Expression *effect_initial_object(const Expression *value) {
    value = effect_without_conversions(value);
    while (value->kind == EXPRESSION_VARIABLE && value->variable->initializer)
        value = effect_without_conversions(value->variable->initializer);
    return value;
}

bool effect_is_null(const Expression *value) {
    return value->kind == EXPRESSION_NULL || (value->kind == EXPRESSION_LITERAL && !value->bits);
}

void effect_list_objects(const Expression *value, const Expression **objects) {
    if (value->type->kind == TYPE_OBJECT && value->kind != EXPRESSION_CONSTRUCT) *objects = value;
    for (uint32_t i = 0; value->kind == EXPRESSION_CONSTRUCT && i < value->count; i++) {
        effect_list_objects(value->operands[i], objects);
        objects += value->operands[i]->type->components;
    }
}

void effect_compile_entry(HlslParser *p, const Profile *profile) {
    SourceLocation location = p->at->location;
    Expressions arguments;
    p->unit->call = p->at;
    p->unit->call_profile = profile;
    Function *function = parse_entry_call(p, &arguments);
    p->unit->call_end = p->at;
    if (!function->body) hlsl_fatal(p->c, location, 3501, "'%s' has no body", function->name->text);

    for (uint32_t i = 0, count = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        if (!is_effect_argument(parameter)) continue;
        if (count == arguments.count) ARENA_PUSH(&p->c->arena, arguments, parameter->initializer);
        arguments.items[count] = check_convert(p, arguments.items[count], parameter->type);
        count++;
    }
    hlsl_generate(p->unit, function, profile, &arguments, &p->c->object_code);
}

/* If the token is one of the state's named values, such as LINEAR, declares it as a constant in the current scope. */
static void declare_enumerant(HlslParser *p, Token *token, const FxWord *words) {
    for (const FxWord *word = words; word && word->name; word++) {
        if (!parser_is_word(token, word->name)) continue;
        token->kind = T_NAME;
        if (token->name->symbol && token->name->symbol->depth == p->depth) return;
        Variable *constant = NEW(p->c, Variable, 1);
        *constant = (Variable){.name = token->name,
                               .modifiers = MODIFIER_CONST,
                               .type = hlsl_scalar_type(p->c, BASE_INT),
                               .initializer = check_literal(p, token->location, BASE_INT, word->value)};
        parser_declare(p, token->name, token->location)->variable = constant;
    }
}

/* A named value such as LINEAR hides a parameter of the same name, except inside ( ) or < >.
 * Grammar: value = "<" expression ">" | list | expression */
Expressions effect_parse_value(HlslParser *p, const StateAssignment *state, bool is_number, const FxWord *words) {
    static const FxWord truths[] = {{"TRUE", 1}, {"FALSE", 0}, {"NULL", 0}, {0}};
    bool bracketed = state->value->kind == '(' || state->value->kind == '<';
    Expressions parts = {0};

    parser_open_scope(p);
    for (Token *token = (Token *)state->value; is_number && token->kind != ';' && token->kind != T_END; token++) {
        if (!token->name || (bracketed && token->name->symbol)) continue;
        declare_enumerant(p, token, words);
        declare_enumerant(p, token, truths);
    }

    p->at = state->value;
    if (!is_number && parser_is_word(p->at, "null")) ((Token *)p->at)->kind = T_NULL;
    if (p->at->kind == '{') {
        parse_initializer_list(p, &parts);
    } else {
        p->in_angles = parser_accept(p, '<');
        Expression *value = parse_expression(p);
        if (p->in_angles) parser_expect(p, '>');
        p->in_angles = false;
        ARENA_PUSH(&p->c->arena, parts, value);
    }

    if (p->at->kind != ';') parser_fatal_unexpected(p);
    parser_close_scope(p);
    return parts;
}
