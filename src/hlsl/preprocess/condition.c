/* Evaluates the integer expression of #if and #elif, by recursive descent. As in fxc, all numbers are
 * unsigned and have 32 bits, so -1 < 0 is false. */
#include "hlsl/preprocess/preprocess.h"

typedef struct {
    HlslCompiler *c;
    const Token *at;
    SourceLocation location;
} ConditionParser;

typedef struct {
    uint32_t bits;
    bool undefined; /* The value comes from a division by zero, which is an error only if the result depends on it. */
} ConditionValue;

static ConditionValue evaluate_conditional(ConditionParser *parser);

static void expect(ConditionParser *parser, unsigned kind) {
    if (parser->at->kind != kind)
        hlsl_fatal(parser->c, parser->location, 1500, "syntax error in the preprocessor expression");
    parser->at++;
}

/* Grammar: unary = ("+" | "-" | "!" | "~") unary | "(" conditional ")" | number | name */
static ConditionValue evaluate_unary(ConditionParser *parser) {
    const Token *token = parser->at;
    ConditionValue value = {0};
    hlsl_enter_nesting(parser->c, parser->location);
    if (token->kind == '+' || token->kind == '-' || token->kind == '!' || token->kind == '~') {
        parser->at++;
        value = evaluate_unary(parser);
        if (token->kind != '+')
            value.bits = token->kind == '-' ? -value.bits : token->kind == '~' ? ~value.bits : !value.bits;
    } else if (token->kind == '(') {
        parser->at++;
        value = evaluate_conditional(parser);
        expect(parser, ')');
    } else if (token->kind == T_NUMBER || token->kind == T_CHARACTER) {
        NumericLiteral number = hlsl_number_value(parser->c, parser->at++);
        if (number.kind > NUMBER_UINT) hlsl_fatal(parser->c, token->location, 1500, "#if takes only integers");
        value = (ConditionValue){(uint32_t)number.integer, false};
    } else {
        /* A name that is left after macro expansion counts as 0. */
        expect(parser, T_NAME);
    }
    hlsl_leave_nesting(parser->c);
    return value;
}

static uint32_t apply_operator(unsigned kind, uint32_t a, uint32_t b) {
    switch (kind) {
    case T_OR: return a || b;
    case T_AND: return a && b;
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case T_EQ: return a == b;
    case T_NE: return a != b;
    case '<': return a < b;
    case '>': return a > b;
    case T_LE: return a <= b;
    case T_GE: return a >= b;
    case T_SHL: return a << (b & 31);
    case T_SHR: return a >> (b & 31);
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return b ? a / b : 0;
    default: return b ? a % b : 0;
    }
}

/* Grammar: binary = unary (operator unary)*, by precedence */
static ConditionValue evaluate_binary(ConditionParser *parser, unsigned lowest) {
    ConditionValue left = evaluate_unary(parser);
    while (hlsl_precedence(parser->at->kind) >= lowest) {
        unsigned kind = parser->at++->kind;
        ConditionValue right = evaluate_binary(parser, hlsl_precedence(kind) + 1);

        /* The right operand of || and && does not matter once the left has decided the result. */
        bool decided = kind == T_OR ? left.bits : kind == T_AND && !left.bits;
        left.undefined |= !decided && (right.undefined || ((kind == '/' || kind == '%') && !right.bits));
        left.bits = apply_operator(kind, left.bits, right.bits);
    }
    return left;
}

/* Grammar: conditional = binary ("?" conditional ":" conditional)? */
static ConditionValue evaluate_conditional(ConditionParser *parser) {
    ConditionValue test = evaluate_binary(parser, 1);
    if (parser->at->kind != '?') return test;

    parser->at++;
    hlsl_enter_nesting(parser->c, parser->location);
    ConditionValue yes = evaluate_conditional(parser);
    expect(parser, ':');
    ConditionValue no = evaluate_conditional(parser);
    hlsl_leave_nesting(parser->c);
    return test.undefined ? test : test.bits ? yes : no;
}

bool hlsl_evaluate_condition(Preprocessor *p, Tokens line, SourceLocation location) {
    p->in_condition = true;
    line = hlsl_expand_macros(p, line);
    p->in_condition = false;
    ARENA_PUSH(&p->c->arena, line, (Token){0});

    ConditionParser parser = {p->c, line.items, location};
    ConditionValue value = evaluate_conditional(&parser);
    /* fxc accepts stray tokens after a complete expression, so they get only a warning. */
    if (parser.at->kind != T_END)
        hlsl_warning(p->c, location, 1501, "unexpected tokens after the preprocessor expression");
    if (value.undefined) hlsl_fatal(p->c, location, 1503, "division by zero in preprocessor expression");
    return value.bits;
}
