/* Parses statements. For each statement it records which returns, breaks and continues can leave it, which lowering
 * needs in order to turn them into structured control flow. */
#include "hlsl/parse/parser.h"

enum { MAX_LADDER_ARMS = 12 };

static Statement *parse_statement(HlslParser *p);

Statement *parser_new_statement(HlslParser *p, StatementKind kind, SourceLocation location) {
    Statement *statement = NEW(p->c, Statement, 1);
    statement->kind = kind;
    statement->location = location;
    return statement;
}

/* Grammar: attributes = ("[" identifier arguments? "]")* */
Attributes parse_attributes(HlslParser *p) {
    enum { MAX_ATTRIBUTES = 64 };
    Attributes attributes = {0};
    while (parser_accept(p, '[')) {
        Attribute attribute = {.name = parser_expect(p, T_NAME)};

        bool is_repeated = false;
        for (uint32_t i = 0; i < attributes.count; i++)
            is_repeated |= attributes.items[i].name->name == attribute.name->name;
        if (is_repeated || attributes.count == MAX_ATTRIBUTES)
            hlsl_fatal(p->c, attribute.name->location, 3554, "attribute '%s' is given twice, or is one too many",
                       attribute.name->name->text);

        if (p->at->kind == '(' && p->at[1].kind == ')') parser_fatal_unexpected(p);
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

/* Returns the ExitKind bits that pass out of a statement. A loop absorbs breaks and continues, and a switch absorbs
 * breaks. */
static unsigned escaping_exits(const Statement *statement) {
    if (statement->kind == STATEMENT_LOOP) return statement->exits & EXIT_RETURN;
    return statement->kind == STATEMENT_SWITCH ? statement->exits & ~EXIT_BREAK : statement->exits;
}

static void append(HlslParser *p, Statement *block, Statement *statement) {
    ARENA_PUSH(&p->c->arena, block->list, statement);
    block->always_exits |= statement->always_exits;
    block->may_always_return |= statement->may_always_return;
    block->exits |= escaping_exits(statement);
}

static void append_next(HlslParser *p, void *block) { append(p, block, parse_statement(p)); }

/* Parses a statement of a block or a case. One that has an error counts as a return, so that no error about a missing
 * return or break follows from it. */
static void parse_into(HlslParser *p, Statement *block) {
    if (parse_or_skip(p, append_next, block)) return;
    block->always_exits = block->may_always_return = true;
    block->exits |= EXIT_RETURN;
}

/* Grammar: block = "{" statement* "}" */
Statement *parse_block(HlslParser *p, bool has_scope) {
    Statement *block = parser_new_statement(p, STATEMENT_BLOCK, parser_expect(p, '{')->location);
    if (has_scope) parser_open_scope(p);
    while (!parser_accept(p, '}')) parse_into(p, block);
    if (has_scope) parser_close_scope(p);
    return block;
}

static Statement *parse_scoped(HlslParser *p) {
    parser_open_scope(p);
    Statement *statement = parse_statement(p);
    parser_close_scope(p);
    return statement;
}

/* Grammar: test = "(" expression ")" */
static Expression *parse_test(HlslParser *p) {
    parser_expect(p, '(');
    Expression *test = parse_expression(p);
    parser_expect(p, ')');
    return test;
}

static IrBranchHint branch_hint_of(HlslParser *p, const Attributes *attributes) {
    const Attribute *branch = hlsl_find_attribute(attributes, "branch"),
                    *flatten = hlsl_find_attribute(attributes, "flatten");
    if (branch && flatten)
        hlsl_fatal(p->c, flatten->name->location, 3524, "can't use branch and flatten attributes together");
    return branch ? IR_PREFER_BRANCH : flatten ? IR_PREFER_FLATTEN : IR_NO_HINT;
}

static Statement *set_flag(HlslParser *p, Variable *flag, bool truth) {
    Statement *statement = parser_new_statement(p, STATEMENT_EXPRESSION, flag->location);
    Expression *value = check_literal(p, flag->location, BASE_BOOL, truth ? UINT32_MAX : 0);
    statement->value = check_assign(p, flag->location, '=', check_variable(p, flag->location, flag), value);
    return statement;
}

void parser_initialize_on_first_run(HlslParser *p, Variable *variable, Statement *block) {
    /* A constant cannot change between calls, so it can be an ordinary local variable. */
    if (variable->modifiers & MODIFIER_CONST) {
        variable->storage_class = STORAGE_LOCAL;
        return;
    }

    /* Any other variable becomes `if (is_new) variable = initializer; is_new = false;` with a hidden static flag. */
    SourceLocation location = variable->location;
    Variable *is_new = NEW(p->c, Variable, 1);
    *is_new = (Variable){.location = location,
                         .type = hlsl_scalar_type(p->c, BASE_BOOL),
                         .storage_class = STORAGE_STATIC,
                         .initializer = check_literal(p, location, BASE_BOOL, UINT32_MAX)};
    ARENA_PUSH(&p->c->arena, p->unit->globals, is_new);

    Statement *first = parser_new_statement(p, STATEMENT_IF, location),
              *store = parser_new_statement(p, STATEMENT_EXPRESSION, location);
    first->value = check_variable(p, location, is_new);
    first->body = store;
    store->value = check_assign(p, location, '=', check_variable(p, location, variable), variable->initializer);
    variable->initializer = NULL;

    append(p, block, first);
    append(p, block, set_flag(p, is_new, false));
}

static bool is_always_true(HlslParser *p, const Expression *test) {
    uint32_t truth;
    return test->is_literal_arithmetic && hlsl_evaluate(p->unit, test, false, &truth) && truth;
}

/* Nests the arms of an else-if ladder: each becomes the else branch of the arm before it, and `last` that of the final
 * arm. Returns the outermost statement. */
static Statement *nest_arms(HlslParser *p, Statement *const *arms, uint32_t count, Statement *last) {
    for (; count--; last = arms[count]) {
        Statement *arm = arms[count];
        arm->otherwise = last;
        arm->exits = escaping_exits(arm->body) | (last ? escaping_exits(last) : 0);
        arm->always_exits = arm->body->always_exits && ((last && last->always_exits) || is_always_true(p, arm->value));
        arm->may_always_return = last && last->may_always_return && arm->body->may_always_return;
    }
    return last;
}

/* Splits a long else-if ladder into groups that follow one another, since profiles limit how deeply branches nest. Each
 * group runs only if a flag is set, and sets that flag again if none of its conditions held. */
static Statement *split_ladder(HlslParser *p, Statements arms, Statement *last) {
    Statement *whole = parser_new_statement(p, STATEMENT_BLOCK, arms.items[0]->location);
    Statement *declaration = parser_new_statement(p, STATEMENT_DECLARE, whole->location);
    Variable *more = declaration->variable = NEW(p->c, Variable, 1);
    *more = (Variable){.location = whole->location, .type = hlsl_scalar_type(p->c, BASE_BOOL)};
    append(p, whole, declaration);
    append(p, whole, set_flag(p, more, true));

    for (uint32_t first = 0; first < arms.count; first += MAX_LADDER_ARMS) {
        uint32_t count = MIN(MAX_LADDER_ARMS, arms.count - first);
        Statement *piece = parser_new_statement(p, STATEMENT_IF, arms.items[first]->location);
        piece->value = check_variable(p, piece->location, more);
        piece->body = parser_new_statement(p, STATEMENT_BLOCK, piece->location);
        append(p, piece->body, set_flag(p, more, false));
        append(p, piece->body,
               nest_arms(p, arms.items + first, count, first + count < arms.count ? set_flag(p, more, true) : last));
        append(p, whole, nest_arms(p, &piece, 1, NULL));
    }

    whole->always_exits = last && last->always_exits;
    whole->may_always_return = last && last->may_always_return;
    for (uint32_t i = 0; i < arms.count; i++) {
        whole->always_exits &= arms.items[i]->body->always_exits;
        whole->may_always_return &= arms.items[i]->body->may_always_return;
    }
    return whole;
}

/* Grammar: if = "if" test statement ("else" "if" test statement)* ("else" statement)? */
static Statement *parse_if(HlslParser *p, const Attributes *attributes) {
    Statements arms = {0};
    bool has_else;
    do {
        Statement *arm = parser_new_statement(p, STATEMENT_IF, p->at++->location);
        arm->hint = arms.count ? IR_NO_HINT : branch_hint_of(p, attributes);
        arm->value = check_condition(p, parse_test(p));
        arm->body = parse_scoped(p);
        ARENA_PUSH(&p->c->arena, arms, arm);
    } while ((has_else = parser_accept(p, T_ELSE)) && p->at->kind == T_IF);

    Statement *last = has_else ? parse_scoped(p) : NULL;
    return arms.count > MAX_LADDER_ARMS ? split_ladder(p, arms, last) : nest_arms(p, arms.items, arms.count, last);
}

static void read_loop_attributes(HlslParser *p, Statement *loop, const Attributes *attributes) {
    const Attribute *unroll = hlsl_find_attribute(attributes, "unroll");
    bool rolled = hlsl_find_attribute(attributes, "loop") || hlsl_find_attribute(attributes, "fastopt");
    if (unroll && rolled) hlsl_fatal(p->c, loop->location, 3524, "can't use loop and unroll attributes together");

    loop->form = unroll ? LOOP_UNROLLED : rolled ? LOOP_ROLLED : LOOP_UNDECIDED;
    loop->has_attribute = unroll || rolled;
    if (!loop->has_attribute) ARENA_PUSH(&p->c->arena, p->unit->loops, loop);

    if (unroll && unroll->arguments.count)
        loop->max_iterations =
            parser_evaluate_constant(p, unroll->arguments.items[0], BASE_UINT, "the count of an unroll");
}

static void parse_loop_test(HlslParser *p, Statement *loop, bool bracketed) {
    uint32_t effects = p->unit->stores.count + p->calls;
    loop->value = check_condition(p, bracketed ? parse_test(p) : parse_expression(p));
    loop->test_has_effects = p->unit->stores.count + p->calls != effects;
}

static void parse_loop_body(HlslParser *p, Statement *loop) {
    p->loops++;
    p->breakables++;
    loop->body = parse_scoped(p);
    p->loops--;
    p->breakables--;
    loop->exits = escaping_exits(loop->body);
    loop->may_always_return = loop->exits & EXIT_RETURN;
}

static Statement *parse_simple(HlslParser *p);

/* Grammar: loop = "for" "(" simple expression? ";" expression? ")" statement | "while" test statement
 *      | "do" statement "while" test ";" */
/* Returns a block that holds the initializer of a `for`, and then the loop. */
static Statement *parse_loop(HlslParser *p, const Attributes *attributes) {
    const Token *keyword = p->at++;
    Statement *whole = parser_new_statement(p, STATEMENT_BLOCK, keyword->location);
    Statement *loop = parser_new_statement(p, STATEMENT_LOOP, keyword->location);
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

static bool at_label(const HlslParser *p) { return p->at->kind == T_CASE || p->at->kind == T_DEFAULT; }

typedef struct {
    ARRAY_OF(uint32_t) values;
    bool has_default;
} SwitchLabels;

/* Grammar: label = ("case" constant | "default") ":" */
static void parse_label(HlslParser *p, Statement *branch, SwitchLabels *seen) {
    enum { MAX_LABELS = 4096 };
    SourceLocation location = p->at->location;
    if (p->at++->kind == T_DEFAULT) {
        if (seen->has_default) hlsl_fatal(p->c, location, 3532, "duplicate default in switch statement");
        seen->has_default = branch->is_default = true;
    } else {
        uint32_t value = parse_constant(p, "a case label");
        if (seen->values.count == MAX_LABELS)
            hlsl_fatal(p->c, location, 3079, "a switch may have %d cases", MAX_LABELS);
        for (uint32_t i = 0; i < seen->values.count; i++)
            if (seen->values.items[i] == value) hlsl_fatal(p->c, location, 3532, "duplicate case %d", (int)value);
        ARENA_PUSH(&p->c->arena, seen->values, value);
        ARENA_PUSH(&p->c->arena, branch->labels, value);
    }
    parser_expect(p, ':');
}

/* Grammar: switch = "switch" test "{" (label+ statement*)* "}" */
static Statement *parse_switch(HlslParser *p, const Attributes *attributes) {
    Statement *selection = parser_new_statement(p, STATEMENT_SWITCH, p->at++->location);
    bool is_forced = hlsl_find_attribute(attributes, "forcecase") || hlsl_find_attribute(attributes, "call");
    selection->hint = is_forced ? IR_PREFER_CASE : branch_hint_of(p, attributes);
    Expression *value = parse_test(p);
    if (!is_one_number(value->type)) hlsl_fatal(p->c, value->location, 3019, "a switch takes a scalar");
    selection->value = check_convert(
        p, value,
        hlsl_scalar_type(p->c,
                         is_unsigned(value->type->base) || is_floating(value->type->base) ? BASE_UINT : BASE_INT));

    parser_expect(p, '{');
    p->breakables++;
    for (SwitchLabels seen = {0}; !parser_accept(p, '}');) {
        Statement *branch = parser_new_statement(p, STATEMENT_CASE, p->at->location);
        if (!at_label(p)) parser_fatal_unexpected(p);
        while (at_label(p)) parse_label(p, branch, &seen);

        parser_open_scope(p);
        while (!at_label(p) && p->at->kind != '}') parse_into(p, branch);
        parser_close_scope(p);

        if (!branch->always_exits)
            hlsl_fatal(p->c, branch->location, 3533, "non-empty case statements must have break or return");
        ARENA_PUSH(&p->c->arena, selection->list, branch);
        selection->exits |= branch->exits;
    }

    p->breakables--;
    selection->may_always_return = selection->exits & EXIT_RETURN;
    return selection;
}

static void parse_returned_value(HlslParser *p, Statement *statement) {
    const Function *function = p->function;
    Expression *value = p->at->kind == ';' ? NULL : parse_expression(p);
    if (!value && function->result->kind != TYPE_VOID)
        hlsl_fatal(p->c, statement->location, 3080, "'%s': function must return a value", function->name->text);
    if (value && function->result->kind == TYPE_VOID)
        hlsl_fatal(p->c, statement->location, 3079, "'%s': void functions cannot return a value", function->name->text);
    if (value) statement->value = check_convert(p, value, function->result);
}

/* Grammar: exit = ("break" | "continue" | "return" expression?) ";" */
static Statement *parse_exit(HlslParser *p, StatementKind kind, ExitKind exit) {
    const Token *keyword = p->at++;
    Statement *statement = parser_new_statement(p, kind, keyword->location);
    if (exit == EXIT_RETURN)
        parse_returned_value(p, statement);
    else if (!(exit == EXIT_BREAK ? p->breakables : p->loops))
        hlsl_fatal(p->c, keyword->location, 3518, "%s must be inside a loop", keyword->name->text);
    parser_expect(p, ';');

    statement->always_exits = true;
    statement->may_always_return = exit == EXIT_RETURN;
    statement->exits = exit;
    p->function->exit_count++;
    return statement;
}

/* Tells whether a declaration starts here. A type's name starts one unless a parenthesis follows, which makes it a
 * constructor. */
static bool at_declaration(HlslParser *p) { return parser_at_type(p) && p->at[1].kind != '('; }

/* Grammar: simple = specifier variables | expression? ";" */
static Statement *parse_simple(HlslParser *p) {
    Statement *statement = parser_new_statement(p, STATEMENT_BLOCK, p->at->location);
    if (at_declaration(p)) {
        Specifier specifier = parse_specifier(p);
        parse_variables(p, &specifier, NULL, statement);
    } else if (!parser_accept(p, ';')) {
        if (p->at->kind == T_NAME && p->at[1].kind == T_NAME && !p->at->name->symbol)
            hlsl_fatal(p->c, p->at->location, 3000, "unrecognized identifier '%s'", p->at->name->text);
        statement->kind = STATEMENT_EXPRESSION;
        statement->value = parse_expression(p);
        parser_expect(p, ';');
    }
    return statement;
}

/* Warns of each attribute that means nothing before the statement that starts here. */
static void check_attributes(HlslParser *p, const Attributes *attributes) {
    static const struct {
        unsigned keyword;
        const char *name;
    } known[] = {{T_IF, "branch"},        {T_IF, "flatten"},
                 {T_SWITCH, "branch"},    {T_SWITCH, "flatten"},
                 {T_SWITCH, "forcecase"}, {T_SWITCH, "call"},
                 {T_FOR, "loop"},         {T_FOR, "unroll"},
                 {T_FOR, "fastopt"},      {T_FOR, "allow_uav_condition"}};
    unsigned keyword = p->at->kind == T_WHILE || p->at->kind == T_DO ? T_FOR : p->at->kind;
    for (uint32_t i = 0; i < attributes->count; i++) {
        const Token *name = attributes->items[i].name;
        size_t row = 0;
        while (row < COUNT_OF(known) && (known[row].keyword != keyword || !parser_is_word(name, known[row].name)))
            row++;
        if (row == COUNT_OF(known))
            hlsl_warning(p->c, name->location, 3554, "unknown attribute %s, or attribute invalid for this statement",
                         name->name->text);
    }
}

static Statement *parse_attributed(HlslParser *p, const Attributes *attributes) {
    Statement *statement;
    check_attributes(p, attributes);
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
        statement = parser_new_statement(p, STATEMENT_DISCARD, p->at++->location);
        statement->may_always_return = true;
        parser_expect(p, ';');
        return statement;
    case T_TYPEDEF: parse_typedef(p); return parser_new_statement(p, STATEMENT_BLOCK, p->at->location);
    default: return parse_simple(p);
    }
}

/* Grammar: statement = attributes (block | if | loop | switch | exit | "discard" ";" | typedef | simple) */
static Statement *parse_statement(HlslParser *p) {
    hlsl_enter_nesting(p->c, p->at->location);
    Attributes attributes = parse_attributes(p);
    Statement *statement = parse_attributed(p, &attributes);
    hlsl_leave_nesting(p->c);
    return statement;
}
