/* Evaluates the integer expression of #if and #elif, by recursive descent and with C's 64-bit arithmetic. */
#include "hlsl/preprocess/preprocess.h"

typedef struct {
    HlslCompiler *c;
    const Token *at;
    SourceLocation location;
} ConditionParser;

typedef struct {
    uint64_t bits;
    bool is_unsigned;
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
        value = (ConditionValue){number.integer, number.kind == NUMBER_UINT, false};
    } else {
        /* A name that is left after macro expansion counts as 0. */
        expect(parser, T_NAME);
    }
    hlsl_leave_nesting(parser->c);
    return value;
}

static bool is_less(uint64_t a, uint64_t b, bool is_unsigned) { return is_unsigned ? a < b : (int64_t)a < (int64_t)b; }

/* Divides without ever trapping: a division by zero gives 0, and the most negative number divided by -1 wraps around.
 */
static uint64_t divide(uint64_t a, uint64_t b, bool is_unsigned) {
    if (!b) return 0;
    if (is_unsigned) return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t apply_operator(unsigned kind, uint64_t a, uint64_t b, bool is_unsigned) {
    switch (kind) {
    case T_OR: return a || b;
    case T_AND: return a && b;
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case T_EQ: return a == b;
    case T_NE: return a != b;
    case '<': return is_less(a, b, is_unsigned);
    case '>': return is_less(b, a, is_unsigned);
    case T_LE: return !is_less(b, a, is_unsigned);
    case T_GE: return !is_less(a, b, is_unsigned);
    case T_SHL: return a << (b & 63);
    case T_SHR: return is_unsigned ? a >> (b & 63) : (uint64_t)((int64_t)a >> (b & 63));
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return divide(a, b, is_unsigned);
    default: return a - divide(a, b, is_unsigned) * b;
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
        left.is_unsigned |= right.is_unsigned;
        left.bits = apply_operator(kind, left.bits, right.bits, left.is_unsigned);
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
