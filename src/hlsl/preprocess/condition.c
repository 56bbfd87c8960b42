/* Evaluates the expression of #if and #elif. */
#include "hlsl/preprocess/preprocess.h"

typedef struct {
    Compiler *c;
    const Token *at;
    Place place;
} Reader;

typedef struct {
    uint64_t bits;
    bool is_unsigned;
    bool undefined; /* By a division by zero, which is an error only where the value matters. */
} Integer;

static Integer conditional(Reader *r);

static void expect(Reader *r, unsigned kind) {
    if (r->at->kind != kind) hlsl_error(r->c, r->place, 1500, "syntax error in the preprocessor expression");
    r->at++;
}

/* unary = ("+" | "-" | "!" | "~") unary | "(" conditional ")" | number | name */
static Integer unary(Reader *r) {
    const Token *token = r->at;
    Integer value = {0};
    hlsl_enter(r->c, r->place);
    if (token->kind == '+' || token->kind == '-' || token->kind == '!' || token->kind == '~') {
        r->at++;
        value = unary(r);
        if (token->kind != '+')
            value.bits = token->kind == '-' ? -value.bits : token->kind == '~' ? ~value.bits : !value.bits;
    } else if (token->kind == '(') {
        r->at++;
        value = conditional(r);
        expect(r, ')');
    } else if (token->kind == T_NUMBER || token->kind == T_CHARACTER) {
        Number number = hlsl_number(r->c, r->at++);
        if (number.kind > NUMBER_UINT) hlsl_error(r->c, token->place, 1500, "#if takes only integers");
        value = (Integer){number.integer, number.kind == NUMBER_UINT, false};
    } else {
        expect(r, T_NAME);
    }
    hlsl_leave(r->c);
    return value;
}

static bool is_less(uint64_t a, uint64_t b, bool is_unsigned) { return is_unsigned ? a < b : (int64_t)a < (int64_t)b; }

static uint64_t divide(uint64_t a, uint64_t b, bool is_unsigned) {
    return !b ? 0 : is_unsigned ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t apply(unsigned kind, uint64_t a, uint64_t b, bool is_unsigned) {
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

/* binary = unary (operator unary)*, by precedence */
static Integer binary(Reader *r, unsigned lowest) {
    Integer left = unary(r);
    while (hlsl_precedence(r->at->kind) >= lowest) {
        unsigned kind = r->at++->kind;
        Integer right = binary(r, hlsl_precedence(kind) + 1);
        bool decided = kind == T_OR ? left.bits : kind == T_AND && !left.bits;
        left.undefined |= !decided && (right.undefined || ((kind == '/' || kind == '%') && !right.bits));
        left.is_unsigned |= right.is_unsigned;
        left.bits = apply(kind, left.bits, right.bits, left.is_unsigned);
    }
    return left;
}

/* conditional = binary ("?" conditional ":" conditional)? */
static Integer conditional(Reader *r) {
    Integer test = binary(r, 1);
    if (r->at->kind != '?') return test;
    r->at++;
    hlsl_enter(r->c, r->place);
    Integer yes = conditional(r);
    expect(r, ':');
    Integer no = conditional(r);
    hlsl_leave(r->c);
    return test.undefined ? test : test.bits ? yes : no;
}

bool hlsl_condition(Preprocessor *p, Tokens line, Place place) {
    p->in_condition = true;
    line = hlsl_expand(p, line);
    p->in_condition = false;
    ARENA_PUSH(&p->c->arena, line, (Token){0});
    Reader reader = {p->c, line.items, place};
    Integer value = conditional(&reader);
    /* fxc lets stray text follow a whole expression. */
    if (reader.at->kind != T_END)
        hlsl_warning(p->c, place, 1501, "unexpected tokens after the preprocessor expression");
    if (value.undefined) hlsl_error(p->c, place, 1503, "division by zero in preprocessor expression");
    return value.bits;
}
