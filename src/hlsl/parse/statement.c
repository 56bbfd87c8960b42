/* Parses statements, and notes how control can leave each. */
#include "hlsl/parse/parser.h"

enum { LONGEST_CHAIN = 12 };

static Statement *parse_statement(Parser *p);

Statement *parser_statement(Parser *p, StatementKind kind, Place place) {
    Statement *statement = NEW(p->c, Statement, 1);
    statement->kind = kind;
    statement->place = place;
    return statement;
}

/* attributes = ("[" identifier arguments? "]")* */
Attributes parse_attributes(Parser *p) {
    enum { MOST_ATTRIBUTES = 64 };
    Attributes attributes = {0};
    while (parser_accept(p, '[')) {
        Attribute attribute = {.name = parser_expect(p, T_NAME)};
        bool is_repeated = false;
        for (uint32_t i = 0; i < attributes.count; i++)
            is_repeated |= attributes.items[i].name->name == attribute.name->name;
        if (is_repeated || attributes.count == MOST_ATTRIBUTES)
            hlsl_error(p->c, attribute.name->place, 3554, "attribute '%s' is given twice, or is one too many",
                       attribute.name->name->text);
        if (p->at->kind == '(') attribute.arguments = parse_arguments(p);
        parser_expect(p, ']');
        ARENA_PUSH(&p->c->arena, attributes, attribute);
    }
    return attributes;
}

const Attribute *hlsl_find_attribute(const Attributes *attributes, const char *name) {
    for (uint32_t i = 0; i < attributes->count; i++)
        if (parser_is_word(attributes->items[i].name, name)) return &attributes->items[i];
    return NULL;
}

/* The exits that get out of a statement. */
static unsigned escaping(const Statement *statement) {
    if (statement->kind == STATEMENT_LOOP) return statement->exits & EXIT_RETURN;
    return statement->kind == STATEMENT_SWITCH ? statement->exits & ~EXIT_BREAK : statement->exits;
}

static void append(Parser *p, Statement *block, Statement *statement) {
    ARENA_PUSH(&p->c->arena, block->list, statement);
    block->always_exits |= statement->always_exits;
    block->may_end_function |= statement->may_end_function;
    block->exits |= escaping(statement);
}

/* block = "{" statement* "}" */
Statement *parse_block(Parser *p, bool has_scope) {
    Statement *block = parser_statement(p, STATEMENT_BLOCK, parser_expect(p, '{')->place);
    if (has_scope) parser_open_scope(p);
    while (!parser_accept(p, '}')) append(p, block, parse_statement(p));
    if (has_scope) parser_close_scope(p);
    return block;
}

static Statement *parse_scoped(Parser *p) {
    parser_open_scope(p);
    Statement *statement = parse_statement(p);
    parser_close_scope(p);
    return statement;
}

/* test = "(" expression ")" */
static Expression *parse_test(Parser *p) {
    parser_expect(p, '(');
    Expression *test = parse_expression(p);
    parser_expect(p, ')');
    return test;
}

static IrBranchHint hint_of(Parser *p, const Attributes *attributes) {
    const Attribute *branch = hlsl_find_attribute(attributes, "branch"),
                    *flatten = hlsl_find_attribute(attributes, "flatten");
    if (branch && flatten)
        hlsl_error(p->c, flatten->name->place, 3524, "can't use branch and flatten attributes together");
    return branch ? IR_PREFER_BRANCH : flatten ? IR_PREFER_FLATTEN : IR_NO_HINT;
}

static Statement *set_flag(Parser *p, Variable *flag, bool truth) {
    Statement *statement = parser_statement(p, STATEMENT_EXPRESSION, flag->place);
    Expression *value = check_literal(p, flag->place, BASE_BOOL, truth ? UINT32_MAX : 0);
    statement->value = check_assign(p, flag->place, '=', check_variable(p, flag->place, flag), value);
    return statement;
}

void parser_initialize_on_arrival(Parser *p, Variable *variable, Statement *block) {
    if (variable->modifiers & MODIFIER_CONST) {
        variable->storage = STORAGE_LOCAL;
        return;
    }
    Place place = variable->place;
    Variable *is_new = NEW(p->c, Variable, 1);
    *is_new = (Variable){.place = place,
                         .type = hlsl_scalar(p->c, BASE_BOOL),
                         .storage = STORAGE_STATIC,
                         .initializer = check_literal(p, place, BASE_BOOL, UINT32_MAX)};
    ARENA_PUSH(&p->c->arena, p->unit->globals, is_new);
    Statement *first = parser_statement(p, STATEMENT_IF, place),
              *store = parser_statement(p, STATEMENT_EXPRESSION, place);
    first->value = check_variable(p, place, is_new);
    first->body = store;
    store->value = check_assign(p, place, '=', check_variable(p, place, variable), variable->initializer);
    variable->initializer = NULL;
    append(p, block, first);
    append(p, block, set_flag(p, is_new, false));
}

static bool is_always_true(Parser *p, const Expression *test) {
    uint32_t truth;
    return test->of_literals && hlsl_evaluate(p->unit, test, false, &truth) && truth;
}

/* Makes each link the `else` of the one before it, and `last` that of the last. */
static Statement *join_links(Parser *p, Statement *const *links, uint32_t count, Statement *last) {
    for (; count--; last = links[count]) {
        Statement *link = links[count];
        link->otherwise = last;
        link->exits = escaping(link->body) | (last ? escaping(last) : 0);
        link->always_exits =
            link->body->always_exits && ((last && last->always_exits) || is_always_true(p, link->value));
        link->may_end_function = last && last->may_end_function && link->body->may_end_function;
    }
    return last;
}

/* Hardware limits how deep branches nest, so a long chain is cut into pieces. Each sets a flag if the next is to run.
 */
static Statement *cut_chain(Parser *p, Statements links, Statement *last) {
    Statement *whole = parser_statement(p, STATEMENT_BLOCK, links.items[0]->place);
    Statement *declaration = parser_statement(p, STATEMENT_DECLARE, whole->place);
    Variable *more = declaration->variable = NEW(p->c, Variable, 1);
    *more = (Variable){.place = whole->place, .type = hlsl_scalar(p->c, BASE_BOOL)};
    append(p, whole, declaration);
    append(p, whole, set_flag(p, more, true));
    for (uint32_t first = 0; first < links.count; first += LONGEST_CHAIN) {
        uint32_t count = MIN(LONGEST_CHAIN, links.count - first);
        Statement *piece = parser_statement(p, STATEMENT_IF, links.items[first]->place);
        piece->value = check_variable(p, piece->place, more);
        piece->body = parser_statement(p, STATEMENT_BLOCK, piece->place);
        append(p, piece->body, set_flag(p, more, false));
        append(p, piece->body,
               join_links(p, links.items + first, count, first + count < links.count ? set_flag(p, more, true) : last));
        append(p, whole, join_links(p, &piece, 1, NULL));
    }
    whole->always_exits = last && last->always_exits;
    whole->may_end_function = last && last->may_end_function;
    for (uint32_t i = 0; i < links.count; i++) {
        whole->always_exits &= links.items[i]->body->always_exits;
        whole->may_end_function &= links.items[i]->body->may_end_function;
    }
    return whole;
}

/* if = "if" test statement ("else" "if" test statement)* ("else" statement)? */
static Statement *parse_if(Parser *p, const Attributes *attributes) {
    Statements links = {0};
    bool has_else;
    do {
        Statement *link = parser_statement(p, STATEMENT_IF, p->at++->place);
        link->hint = links.count ? IR_NO_HINT : hint_of(p, attributes);
        link->value = check_condition(p, parse_test(p));
        link->body = parse_scoped(p);
        ARENA_PUSH(&p->c->arena, links, link);
    } while ((has_else = parser_accept(p, T_ELSE)) && p->at->kind == T_IF);
    Statement *last = has_else ? parse_scoped(p) : NULL;
    return links.count > LONGEST_CHAIN ? cut_chain(p, links, last) : join_links(p, links.items, links.count, last);
}

static void read_loop_attributes(Parser *p, Statement *loop, const Attributes *attributes) {
    const Attribute *unroll = hlsl_find_attribute(attributes, "unroll");
    bool kept = hlsl_find_attribute(attributes, "loop") || hlsl_find_attribute(attributes, "fastopt");
    if (unroll && kept) hlsl_error(p->c, loop->place, 3524, "can't use loop and unroll attributes together");
    loop->form = unroll ? LOOP_UNROLLED : kept ? LOOP_KEPT : LOOP_EITHER;
    loop->form_is_given = unroll || kept;
    if (!loop->form_is_given) ARENA_PUSH(&p->c->arena, p->unit->loops, loop);
    if (unroll && unroll->arguments.count)
        loop->most_turns = parser_constant(p, unroll->arguments.items[0], BASE_UINT, "the count of an unroll");
}

static void parse_loop_test(Parser *p, Statement *loop, bool bracketed) {
    uint32_t effects = p->unit->stores.count + p->calls;
    loop->value = check_condition(p, bracketed ? parse_test(p) : parse_expression(p));
    loop->test_has_effects = p->unit->stores.count + p->calls != effects;
}

static void parse_loop_body(Parser *p, Statement *loop) {
    p->loops++;
    p->breakables++;
    loop->body = parse_scoped(p);
    p->loops--;
    p->breakables--;
    loop->exits = escaping(loop->body);
    loop->may_end_function = loop->exits & EXIT_RETURN;
}

static Statement *parse_simple(Parser *p);

/* loop = "for" "(" simple expression? ";" expression? ")" statement | "while" test statement
 *      | "do" statement "while" test ";" */
static Statement *parse_loop(Parser *p, const Attributes *attributes) {
    const Token *keyword = p->at++;
    Statement *whole = parser_statement(p, STATEMENT_BLOCK, keyword->place);
    Statement *loop = parser_statement(p, STATEMENT_LOOP, keyword->place);
    read_loop_attributes(p, loop, attributes);
    if (keyword->kind == T_FOR) {
        parser_expect(p, '(');
        p->in_loop_start = true;
        append(p, whole, parse_simple(p));
        p->in_loop_start = false;
    }
    uint32_t calls = p->calls;
    loop->first_store = p->unit->stores.count;
    loop->tests_last = keyword->kind == T_DO;
    if (keyword->kind == T_FOR) {
        if (p->at->kind != ';') parse_loop_test(p, loop, false);
        parser_expect(p, ';');
        if (p->at->kind != ')') loop->step = parse_expression(p);
        parser_expect(p, ')');
    } else if (keyword->kind == T_WHILE) {
        parse_loop_test(p, loop, true);
    }
    parse_loop_body(p, loop);
    if (loop->tests_last) {
        parser_expect(p, T_WHILE);
        parse_loop_test(p, loop, true);
        parser_expect(p, ';');
    }
    loop->end_store = p->unit->stores.count;
    loop->calls = p->calls != calls;
    append(p, whole, loop);
    return whole;
}

static bool at_label(const Parser *p) { return p->at->kind == T_CASE || p->at->kind == T_DEFAULT; }

typedef struct {
    ARRAY_OF(uint32_t) values;
    bool has_default;
} Labels;

/* label = ("case" constant | "default") ":" */
static void parse_label(Parser *p, Statement *branch, Labels *seen) {
    enum { MOST_LABELS = 4096 };
    Place place = p->at->place;
    if (p->at++->kind == T_DEFAULT) {
        if (seen->has_default) hlsl_error(p->c, place, 3532, "duplicate default in switch statement");
        seen->has_default = branch->is_default = true;
    } else {
        uint32_t value = parse_constant(p, "a case label");
        if (seen->values.count == MOST_LABELS) hlsl_error(p->c, place, 3079, "a switch may have %d cases", MOST_LABELS);
        for (uint32_t i = 0; i < seen->values.count; i++)
            if (seen->values.items[i] == value) hlsl_error(p->c, place, 3532, "duplicate case %d", (int)value);
        ARENA_PUSH(&p->c->arena, seen->values, value);
        ARENA_PUSH(&p->c->arena, branch->labels, value);
    }
    parser_expect(p, ':');
}

/* switch = "switch" test "{" (label+ statement*)* "}" */
static Statement *parse_switch(Parser *p, const Attributes *attributes) {
    Statement *choice = parser_statement(p, STATEMENT_SWITCH, p->at++->place);
    choice->hint = hint_of(p, attributes);
    Expression *value = parse_test(p);
    if (!is_single(value->type)) hlsl_error(p->c, value->place, 3019, "a switch takes a scalar");
    choice->value = check_convert(p, value, hlsl_scalar(p->c, is_unsigned(value->type->base) ? BASE_UINT : BASE_INT));
    parser_expect(p, '{');
    p->breakables++;
    for (Labels seen = {0}; !parser_accept(p, '}');) {
        Statement *branch = parser_statement(p, STATEMENT_CASE, p->at->place);
        if (!at_label(p)) parser_unexpected(p);
        while (at_label(p)) parse_label(p, branch, &seen);
        parser_open_scope(p);
        while (!at_label(p) && p->at->kind != '}') append(p, branch, parse_statement(p));
        parser_close_scope(p);
        if (!branch->always_exits)
            hlsl_error(p->c, branch->place, 3533, "non-empty case statements must have break or return");
        ARENA_PUSH(&p->c->arena, choice->list, branch);
        choice->exits |= branch->exits;
    }
    p->breakables--;
    choice->may_end_function = choice->exits & EXIT_RETURN;
    return choice;
}

static void parse_returned_value(Parser *p, Statement *statement) {
    const Function *function = p->function;
    Expression *value = p->at->kind == ';' ? NULL : parse_expression(p);
    if (!value && function->result->kind != TYPE_VOID)
        hlsl_error(p->c, statement->place, 3080, "'%s': function must return a value", function->name->text);
    if (value && function->result->kind == TYPE_VOID && value->type->kind != TYPE_VOID)
        hlsl_error(p->c, statement->place, 3079, "'%s': void functions cannot return a value", function->name->text);
    if (value) statement->value = check_convert(p, value, function->result);
}

/* exit = ("break" | "continue" | "return" expression?) ";" */
static Statement *parse_exit(Parser *p, StatementKind kind, Exit exit) {
    const Token *keyword = p->at++;
    Statement *statement = parser_statement(p, kind, keyword->place);
    if (exit == EXIT_RETURN)
        parse_returned_value(p, statement);
    else if (!(exit == EXIT_BREAK ? p->breakables : p->loops))
        hlsl_error(p->c, keyword->place, 3518, "%s must be inside a loop", keyword->name->text);
    parser_expect(p, ';');
    statement->always_exits = true;
    statement->may_end_function = exit == EXIT_RETURN;
    statement->exits = exit;
    p->function->exit_count++;
    return statement;
}

/* A type's name also starts a constructor. */
static bool at_declaration(Parser *p) { return parser_at_type(p) && p->at[1].kind != '('; }

/* simple = specifier variables | expression? ";" */
static Statement *parse_simple(Parser *p) {
    Statement *statement = parser_statement(p, STATEMENT_BLOCK, p->at->place);
    if (at_declaration(p)) {
        Specifier specifier = parse_specifier(p);
        parse_variables(p, &specifier, NULL, statement);
    } else if (!parser_accept(p, ';')) {
        if (p->at->kind == T_NAME && p->at[1].kind == T_NAME && !p->at->name->symbol)
            hlsl_error(p->c, p->at->place, 3000, "unrecognized identifier '%s'", p->at->name->text);
        statement->kind = STATEMENT_EXPRESSION;
        statement->value = parse_expression(p);
        parser_expect(p, ';');
    }
    return statement;
}

static Statement *parse_attributed(Parser *p, const Attributes *attributes) {
    Statement *statement;
    switch (p->at->kind) {
    case '{': return parse_block(p, true);
    case T_IF: return parse_if(p, attributes);
    case T_FOR:
    case T_WHILE:
    case T_DO: return parse_loop(p, attributes);
    case T_SWITCH: return parse_switch(p, attributes);
    case T_BREAK: return parse_exit(p, STATEMENT_BREAK, EXIT_BREAK);
    case T_CONTINUE: return parse_exit(p, STATEMENT_CONTINUE, EXIT_CONTINUE);
    case T_RETURN: return parse_exit(p, STATEMENT_RETURN, EXIT_RETURN);
    case T_DISCARD:
        statement = parser_statement(p, STATEMENT_DISCARD, p->at++->place);
        statement->may_end_function = true;
        parser_expect(p, ';');
        return statement;
    case T_TYPEDEF: parse_typedef(p); return parser_statement(p, STATEMENT_BLOCK, p->at->place);
    default: return parse_simple(p);
    }
}

/* statement = attributes (block | if | loop | switch | exit | "discard" ";" | typedef | simple) */
static Statement *parse_statement(Parser *p) {
    hlsl_enter(p->c, p->at->place);
    Attributes attributes = parse_attributes(p);
    Statement *statement = parse_attributed(p, &attributes);
    hlsl_leave(p->c);
    return statement;
}
