/* Parses expressions. */
#include "hlsl/parse/parser.h"

static Expression *parse_unary(Parser *p);

static Expression *parse_number(Parser *p) {
    static const Base bases[] = {BASE_INT, BASE_UINT, BASE_HALF, BASE_FLOAT, BASE_DOUBLE};
    const Token *token = p->at++;
    Number number = hlsl_number(p->c, token);
    /* A decimal without its u wraps around. */
    bool is_unsigned = number.kind == NUMBER_INT && number.integer > INT32_MAX && *hlsl_spelling(p->c, token) == '0';
    Base base = is_unsigned ? BASE_UINT : bases[number.kind];
    Expression *literal = check_literal(p, token->place, base,
                                        is_real(base) ? bits_of_float((float)number.real) : (uint32_t)number.integer);
    literal->is_literal = !number.suffixed;
    literal->real = number.real;
    return literal;
}

/* strings = string+ */
static Expression *parse_strings(Parser *p) {
    Expression *string = check_node(p, EXPRESSION_STRING, p->at->place, hlsl_object_named(p->c, "string"), NULL, 0);
    while (p->at->kind == T_STRING) text_add(&p->c->scratch, hlsl_string(p->c, p->at++));
    string->string = hlsl_take_scratch(p->c);
    return string;
}

/* Inside brackets, a > is an operator again. */
static Expression *parse_inside(Parser *p, Expression *(*parse)(Parser *)) {
    bool outer = p->in_angles;
    p->in_angles = false;
    Expression *value = parse(p);
    p->in_angles = outer;
    return value;
}

/* arguments = "(" (assignment ("," assignment)*)? ")" */
Expressions parse_arguments(Parser *p) {
    Expressions arguments = {0};
    parser_expect(p, '(');
    for (bool more = p->at->kind != ')'; more; more = parser_accept(p, ',')) {
        Expression *argument = parse_inside(p, parse_assignment);
        ARENA_PUSH(&p->c->arena, arguments, argument);
    }
    parser_expect(p, ')');
    return arguments;
}

static Expression *own_object(Parser *p, Place place) {
    return p->function && p->function->is_method ? check_variable(p, place, p->function->parameters.items[0]) : NULL;
}

/* use = name arguments? */
static Expression *parse_use(Parser *p) {
    const Token *first = p->at;
    Name *name = parse_name(p, false);
    Expression *self = own_object(p, first->place);
    if (p->at->kind == '(') {
        p->at = first;
        name = parse_name(p, true);
        if (self && first->name && check_find_method(p, self->type, first->name) && p->at == first + 1)
            return check_method(p, self, first, parse_arguments(p));
        return check_call(p, first->place, name, parse_arguments(p));
    }
    bool is_local = name->symbol && name->symbol->depth;
    if (self && !is_local && check_find_field(self->type, first->name)) return check_member(p, self, first);
    if (!name->symbol || !name->symbol->variable)
        hlsl_error(p->c, first->place, 3004, "undeclared identifier '%s'", name->text);
    return check_variable(p, first->place, name->symbol->variable);
}

/* constructor = specifier arguments */
static Expression *parse_constructor(Parser *p) {
    Specifier specifier = parse_specifier(p);
    if (p->at->kind != '(') parser_unexpected(p);
    if (!is_numeric(specifier.type))
        hlsl_error(p->c, specifier.place, 3037, "constructors only defined for numeric base types");
    return check_construct(p, specifier.place, specifier.type, parse_arguments(p));
}

/* primary = number | "true" | "false" | "NULL" | strings | "(" expression ")" | "sampler_state" states | shader
 *         | constructor | use */
static Expression *parse_primary(Parser *p) {
    const Token *token = p->at;
    switch (token->kind) {
    case T_NUMBER:
    case T_CHARACTER: return parse_number(p);
    case T_TRUE:
    case T_FALSE: return check_literal(p, p->at++->place, BASE_BOOL, token->kind == T_TRUE ? UINT32_MAX : 0);
    case T_NULL: return check_node(p, EXPRESSION_NULL, p->at++->place, hlsl_object_named(p->c, "<null>"), NULL, 0);
    case T_STRING: return parse_strings(p);
    case T_SAMPLER_STATE:
        parser_require_global(p);
        p->at++;
        return parse_states(p, hlsl_object_named(p->c, "sampler"));
    case T_COMPILE:
    case T_ASM: return parse_shader(p);
    case '(': {
        p->at++;
        Expression *inner = parse_inside(p, parse_expression);
        parser_expect(p, ')');
        return inner;
    }
    default:
        if (parser_at_type(p)) return parse_constructor(p);
        if (token->kind != T_NAME && token->kind != T_SCOPE) parser_unexpected(p);
        if (parser_is_word(token, "CompileShader") || parser_is_word(token, "ConstructGSWithSO"))
            return parse_shader(p);
        return parse_use(p);
    }
}

static Expression *increment(Parser *p, const Token *op, Expression *target) {
    Expression *one = check_literal(p, op->place, BASE_INT, 1);
    one->is_literal = true;
    return check_assign(p, op->place, op->kind == T_INCREMENT ? '+' : '-', target, one);
}

/* postfix = primary ("[" expression "]" | "." identifier arguments? | "++" | "--")* */
static Expression *parse_postfix(Parser *p) {
    Expression *value = parse_primary(p);
    for (uint32_t outer = p->c->nesting;; hlsl_enter(p->c, p->at->place)) {
        const Token *token = p->at;
        if (parser_accept(p, '[')) {
            value = check_index(p, token->place, value, parse_inside(p, parse_expression));
            parser_expect(p, ']');
        } else if (parser_accept(p, '.')) {
            token = parser_expect(p, T_NAME);
            value =
                p->at->kind == '(' ? check_method(p, value, token, parse_arguments(p)) : check_member(p, value, token);
        } else if (parser_accept(p, T_INCREMENT) || parser_accept(p, T_DECREMENT)) {
            value = increment(p, token, value);
            value->gives_old = true;
        } else {
            p->c->nesting = outer;
            return value;
        }
    }
}

/* Whether a type and a closing bracket follow. In `(vector<int, 2>(x))` a constructor does. */
static bool at_cast(Parser *p) {
    p->at++;
    const Token *token = parser_at_type(p) ? p->at : NULL;
    p->at--;
    for (uint32_t angles = 0; token && token->kind != T_END && token->kind != ';'; token++) {
        angles += (token->kind == '<') - (token->kind == '>');
        if (!angles && (token->kind == '(' || token->kind == ')' || token->kind == '[')) return token->kind != '(';
    }
    return false;
}

/* cast = "(" specifier dimensions ")" unary */
static Expression *parse_cast(Parser *p) {
    Place place = p->at++->place;
    const Type *type = parse_dimensions(p, parse_specifier(p).type);
    parser_expect(p, ')');
    return check_cast(p, place, parse_unary(p), type);
}

/* unary = ("+" | "-" | "!" | "~" | "++" | "--") unary | cast | postfix */
static Expression *parse_unary(Parser *p) {
    const Token *token = p->at;
    unsigned kind = token->kind;
    Expression *value;
    hlsl_enter(p->c, token->place);
    if (kind == '+' || kind == '-' || kind == '!' || kind == '~') {
        p->at++;
        value = check_unary(p, token, parse_unary(p));
    } else if (kind == T_INCREMENT || kind == T_DECREMENT) {
        p->at++;
        value = increment(p, token, parse_unary(p));
    } else {
        value = kind == '(' && at_cast(p) ? parse_cast(p) : parse_postfix(p);
    }
    hlsl_leave(p->c);
    return value;
}

/* binary = unary (operator unary)*, by precedence */
static Expression *parse_binary(Parser *p, unsigned lowest) {
    Expression *left = parse_unary(p);
    while (hlsl_precedence(p->at->kind) >= lowest && !(p->in_angles && (p->at->kind == '>' || p->at->kind == T_SHR))) {
        const Token *op = p->at++;
        left = check_binary(p, op->place, op->kind, left, parse_binary(p, hlsl_precedence(op->kind) + 1));
    }
    return left;
}

/* The operator that an assignment token applies, or 0. */
static unsigned assigned_operator(unsigned kind) {
    if (kind >= T_ADD_ASSIGN && kind <= T_XOR_ASSIGN) return (unsigned)"+-*/%&|^"[kind - T_ADD_ASSIGN];
    return kind == T_SHL_ASSIGN ? T_SHL : kind == T_SHR_ASSIGN ? T_SHR : kind == '=' ? '=' : 0;
}

/* assignment = binary ("?" expression ":" assignment | assignment operator assignment)? */
Expression *parse_assignment(Parser *p) {
    Expression *left = parse_binary(p, 1);
    const Token *op = p->at;
    if (op->kind != '?' && !assigned_operator(op->kind)) return left;
    hlsl_enter(p->c, p->at++->place);
    if (op->kind == '?') {
        Expression *yes = parse_inside(p, parse_expression);
        parser_expect(p, ':');
        left = check_conditional(p, op->place, left, yes, parse_assignment(p));
    } else {
        left = check_assign(p, op->place, assigned_operator(op->kind), left, parse_assignment(p));
    }
    hlsl_leave(p->c);
    return left;
}

/* expression = assignment ("," assignment)* */
Expression *parse_expression(Parser *p) {
    Expression *first = parse_assignment(p);
    if (p->at->kind != ',') return first;
    Expressions parts = {0};
    ARENA_PUSH(&p->c->arena, parts, first);
    while (parser_accept(p, ',')) {
        Expression *part = parse_assignment(p);
        ARENA_PUSH(&p->c->arena, parts, part);
    }
    return check_node(p, EXPRESSION_COMMA, first->place, ARRAY_LAST(parts)->type, parts.items, parts.count);
}

uint32_t parser_constant(Parser *p, Expression *expression, Base base, const char *what) {
    uint32_t bits;
    if (!is_single(expression->type) || !hlsl_evaluate(p->unit, check_convert(p, expression, hlsl_scalar(p->c, base)),
                                                       p->c->flags & HLSL_BACKWARDS_COMPATIBLE, &bits))
        hlsl_error(p->c, expression->place, 3058, "%s must be a literal scalar expression", what);
    return bits;
}

uint32_t parse_constant(Parser *p, const char *what) { return parser_constant(p, parse_assignment(p), BASE_INT, what); }
