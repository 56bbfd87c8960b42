/* Parses expressions, with precedence climbing for the binary operators. Each node is built and typed by check.c. */
#include "hlsl/parse/parser.h"

static Expression *parse_unary(HlslParser *p);

static Expression *parse_number(HlslParser *p) {
    static const BaseType bases[] = {BASE_INT, BASE_UINT, BASE_HALF, BASE_FLOAT, BASE_DOUBLE};
    const Token *token = p->at++;
    NumericLiteral number = hlsl_number_value(p->c, token);
    /* As in fxc, a hexadecimal or octal literal is a uint. A decimal one is an int, and wraps around if it is large. */
    const char *text = hlsl_spelling(p->c, token);
    bool is_unsigned = number.kind == NUMBER_INT && *text == '0' && (number.integer || (text[1] | 32) == 'x');
    BaseType base = is_unsigned ? BASE_UINT : bases[number.kind];

    Expression *literal = check_literal(
        p, token->location, base, is_floating(base) ? bits_of_float((float)number.real) : (uint32_t)number.integer);
    literal->is_unsuffixed = base == BASE_INT || (!number.suffixed && !is_unsigned);
    literal->real = number.real;
    return literal;
}

/* Grammar: strings = string+ */
static Expression *parse_strings(HlslParser *p) {
    Expression *string =
        check_new_node(p, EXPRESSION_STRING, p->at->location, hlsl_object_named(p->c, "string"), NULL, 0);
    while (p->at->kind == T_STRING) text_add(&p->c->scratch, hlsl_string_value(p->c, p->at++));
    string->string = hlsl_take_scratch(p->c);
    return string;
}

/* Calls `parse` for an expression inside brackets, where a > is an operator again even within angle brackets. */
static Expression *parse_bracketed(HlslParser *p, Expression *(*parse)(HlslParser *)) {
    bool outer = p->in_angles;
    p->in_angles = false;
    Expression *value = parse(p);
    p->in_angles = outer;
    return value;
}

/* Grammar: arguments = "(" (assignment ("," assignment)*)? ")" */
Expressions parse_arguments(HlslParser *p) {
    Expressions arguments = {0};
    parser_expect(p, '(');
    for (bool more = p->at->kind != ')'; more; more = parser_accept(p, ',')) {
        Expression *argument = parse_bracketed(p, parse_assignment);
        ARENA_PUSH(&p->c->arena, arguments, argument);
    }
    parser_expect(p, ')');
    return arguments;
}

/* Returns `this` inside a method, and null elsewhere. */
static Expression *this_object(HlslParser *p, SourceLocation location) {
    return p->function && p->function->is_method ? check_variable(p, location, p->function->parameters.items[0]) : NULL;
}

/* Grammar: name or call = name arguments? */
static Expression *parse_name_or_call(HlslParser *p) {
    const Token *first = p->at;
    Name *name = parse_name(p, false);
    Expression *self = this_object(p, first->location);
    if (p->at->kind == '(') {
        /* Functions have a lookup of their own, so the name is read again. */
        p->at = first;
        name = parse_name(p, true);
        if (self && first->name && check_find_method(p, self->type, first->name) && p->at == first + 1)
            return check_method(p, self, first, parse_arguments(p));
        return check_call(p, first->location, name, parse_arguments(p));
    }

    bool is_local = name->symbol && name->symbol->depth;
    if (self && !is_local && check_find_field(self->type, first->name)) return check_member(p, self, first);
    if (!name->symbol || !name->symbol->variable)
        hlsl_fatal(p->c, first->location, 3004, "undeclared identifier '%s'", name->text);
    return check_variable(p, first->location, name->symbol->variable);
}

/* Grammar: constructor = specifier arguments */
static Expression *parse_constructor(HlslParser *p) {
    Specifier specifier = parse_specifier(p);
    if (p->at->kind != '(') parser_fatal_unexpected(p);
    if (!is_numeric(specifier.type))
        hlsl_fatal(p->c, specifier.location, 3037, "constructors only defined for numeric base types");
    return check_construct(p, specifier.location, specifier.type, parse_arguments(p));
}

/* Grammar: primary = number | "true" | "false" | "NULL" | strings | "(" expression ")" | "sampler_state" states |
 * shader | constructor | name or call */
static Expression *parse_primary(HlslParser *p) {
    const Token *token = p->at;
    switch (token->kind) {
    case T_NUMBER:
    case T_CHARACTER: return parse_number(p);
    case T_TRUE:
    case T_FALSE: return check_literal(p, p->at++->location, BASE_BOOL, token->kind == T_TRUE ? UINT32_MAX : 0);
    case T_NULL:
        return check_new_node(p, EXPRESSION_NULL, p->at++->location, hlsl_object_named(p->c, "<null>"), NULL, 0);
    case T_STRING: return parse_strings(p);
    case T_SAMPLER_STATE:
        parser_require_global(p);
        p->at++;
        return parse_states(p, hlsl_object_named(p->c, "sampler"));
    case T_COMPILE:
    case T_ASM: return parse_shader(p);
    case '(': {
        p->at++;
        Expression *inner = parse_bracketed(p, parse_expression);
        parser_expect(p, ')');
        if (inner->kind == EXPRESSION_COMMA && expression_first_operand(inner)->is_literal_arithmetic)
            hlsl_warning(p->c, token->location, 3081,
                         "comma expression used where a vector constructor may have been intended");
        return inner;
    }
    default:
        if (parser_at_state_word(p)) return check_literal(p, p->at++->location, BASE_INT, 0);
        if (parser_at_type(p)) return parse_constructor(p);
        if (token->kind != T_NAME && token->kind != T_SCOPE) parser_fatal_unexpected(p);
        if (parser_is_word(token, "CompileShader") || parser_is_word(token, "ConstructGSWithSO") ||
            (!p->function && parser_is_word(token, "BindInterfaces")))
            return parse_shader(p);
        return parse_name_or_call(p);
    }
}

static Expression *check_increment(HlslParser *p, const Token *op, Expression *target) {
    Expression *one = check_literal(p, op->location, BASE_INT, 1);
    one->is_unsuffixed = true;
    return check_assign(p, op->location, op->kind == T_INCREMENT ? '+' : '-', target, one);
}

/* Grammar: postfix = primary ("[" expression "]" | "." identifier arguments? | "++" | "--")* */
static Expression *parse_postfix(HlslParser *p) {
    Expression *value = parse_primary(p);
    /* Each postfix operator makes the tree one level deeper, so it counts towards the nesting limit until the last is
     * read. */
    for (uint32_t outer = p->c->nesting;; hlsl_enter_nesting(p->c, p->at->location)) {
        const Token *token = p->at;
        if (parser_accept(p, '[')) {
            value = check_index(p, token->location, value, parse_bracketed(p, parse_expression));
            parser_expect(p, ']');
        } else if (parser_accept(p, '.')) {
            token = parser_expect(p, T_NAME);
            value =
                p->at->kind == '(' ? check_method(p, value, token, parse_arguments(p)) : check_member(p, value, token);
        } else if (parser_accept(p, T_INCREMENT) || parser_accept(p, T_DECREMENT)) {
            value = check_increment(p, token, value);
            value->is_postfix = true;
        } else {
            p->c->nesting = outer;
            return value;
        }
    }
}

/* Tells whether the parenthesis here starts a cast. In `(vector<int, 2>(x))` it does not: a second parenthesis after
 * the type makes it a constructor. */
static bool at_cast(HlslParser *p) {
    p->at++;
    const Token *token = !parser_at_state_word(p) && parser_at_type(p) ? p->at : NULL;
    p->at--;

    for (uint32_t angles = 0; token && token->kind != T_END && token->kind != ';'; token++) {
        angles += (token->kind == '<') - (token->kind == '>');
        if (!angles && (token->kind == '(' || token->kind == ')' || token->kind == '[')) return token->kind != '(';
    }
    return false;
}

/* Grammar: cast = "(" specifier dimensions ")" unary */
static Expression *parse_cast(HlslParser *p) {
    SourceLocation location = p->at++->location;
    const HlslType *type = parse_dimensions(p, parse_specifier(p).type);
    parser_expect(p, ')');
    return check_cast(p, location, parse_unary(p), type);
}

/* Grammar: unary = ("+" | "-" | "!" | "~" | "++" | "--") unary | cast | postfix */
static Expression *parse_unary(HlslParser *p) {
    const Token *token = p->at;
    unsigned kind = token->kind;
    Expression *value;
    hlsl_enter_nesting(p->c, token->location);
    if (kind == '+' || kind == '-' || kind == '!' || kind == '~') {
        p->at++;
        value = check_unary(p, token, parse_unary(p));
    } else if (kind == T_INCREMENT || kind == T_DECREMENT) {
        p->at++;
        value = check_increment(p, token, parse_unary(p));
    } else {
        value = kind == '(' && at_cast(p) ? parse_cast(p) : parse_postfix(p);
    }
    hlsl_leave_nesting(p->c);
    return value;
}

/* Grammar: binary = unary (operator unary)*, by precedence */
static Expression *parse_binary(HlslParser *p, unsigned lowest) {
    Expression *left = parse_unary(p);
    while (hlsl_precedence(p->at->kind) >= lowest && !(p->in_angles && (p->at->kind == '>' || p->at->kind == T_SHR))) {
        const Token *op = p->at++;
        left = check_binary(p, op->location, op->kind, left, parse_binary(p, hlsl_precedence(op->kind) + 1));
    }
    return left;
}

/* Returns the binary operator of a compound assignment, '=' for a plain assignment, or 0 for any other token. */
static unsigned assigned_operator(unsigned kind) {
    if (kind >= T_ADD_ASSIGN && kind <= T_XOR_ASSIGN) return (unsigned)"+-*/%&|^"[kind - T_ADD_ASSIGN];
    return kind == T_SHL_ASSIGN ? T_SHL : kind == T_SHR_ASSIGN ? T_SHR : kind == '=' ? '=' : 0;
}

/* Grammar: assignment = binary ("?" expression ":" assignment | assignment operator assignment)? */
Expression *parse_assignment(HlslParser *p) {
    Expression *left = parse_binary(p, 1);
    const Token *op = p->at;
    if (op->kind != '?' && !assigned_operator(op->kind)) return left;

    hlsl_enter_nesting(p->c, p->at++->location);
    if (op->kind == '?') {
        Expression *yes = parse_bracketed(p, parse_expression);
        parser_expect(p, ':');
        left = check_conditional(p, op->location, left, yes, parse_assignment(p));
    } else {
        left = check_assign(p, op->location, assigned_operator(op->kind), left, parse_assignment(p));
    }
    hlsl_leave_nesting(p->c);
    return left;
}

/* Grammar: expression = assignment ("," assignment)* */
Expression *parse_expression(HlslParser *p) {
    Expression *first = parse_assignment(p);
    if (p->at->kind != ',') return first;

    Expressions parts = {0};
    ARENA_PUSH(&p->c->arena, parts, first);
    while (parser_accept(p, ',')) {
        Expression *part = parse_assignment(p);
        ARENA_PUSH(&p->c->arena, parts, part);
    }
    return check_new_node(p, EXPRESSION_COMMA, first->location, ARRAY_LAST(parts)->type, parts.items, parts.count);
}

uint32_t parser_evaluate_constant(HlslParser *p, Expression *expression, BaseType base, const char *what) {
    uint32_t bits;
    if (!is_one_number(expression->type) ||
        !hlsl_evaluate(p->unit, check_convert(p, expression, hlsl_scalar_type(p->c, base)),
                       p->c->flags & HLSL_BACKWARDS_COMPATIBLE, &bits))
        hlsl_fatal(p->c, expression->location, 3058, "%s must be a literal scalar expression", what);
    return bits;
}

uint32_t parse_constant(HlslParser *p, const char *what) {
    return parser_evaluate_constant(p, parse_assignment(p), BASE_INT, what);
}
