/* Defines and expands macros. A replacement is pushed on a stack of token lists, from which it is read again to expand
 * the macros inside it. The rules are fxc's, which differ from C's:
 * - An argument is expanded before it is substituted, even beside # or ##.
 * - Only a macro with parameters pastes, and it also carries out any ## that came in an argument.
 * - A macro that leads to one that names itself is not expanded at all.
 * - A call's parenthesis must be on the line of its name, and brackets of every kind protect commas. */
#include "hlsl/preprocess/preprocess.h"

enum { MAX_PARAMETERS = 255, MAX_PASTED_LENGTH = 1 << 16 };

/* Reads a macro's parameter list into `names`, and returns its length in tokens.
 * Grammar: parameters = "(" ((name ",")* (name | "..."))? ")" */
static uint32_t read_parameters(HlslCompiler *c, const Token *tokens, uint32_t count, Macro *macro, Name **names) {
    if (count > 1 && tokens[1].kind == ')') return 2;
    for (uint32_t i = 1; i + 1 < count && macro->parameter_count < MAX_PARAMETERS; i += 2) {
        macro->variadic = tokens[i].kind == T_ELLIPSIS;
        if (tokens[i].kind != T_NAME && !macro->variadic) break;
        names[macro->parameter_count++] = macro->variadic ? hlsl_intern_string(c, "__VA_ARGS__") : tokens[i].name;
        if (tokens[i + 1].kind == ')') return i + 2;
        if (tokens[i + 1].kind != ',' || macro->variadic) break;
    }
    hlsl_fatal(c, tokens->location, 1500, "syntax error in the macro's parameters");
}

static bool same_macro(const Macro *a, const Macro *b) {
    if (a->kind != b->kind || a->parameter_count != b->parameter_count || a->body.count != b->body.count) return false;
    for (uint32_t i = 0; i < a->body.count; i++)
        if (a->body.items[i].kind != b->body.items[i].kind || a->body.items[i].name != b->body.items[i].name)
            return false;
    return true;
}

void hlsl_define_macro(Preprocessor *p, Tokens line, SourceLocation location) {
    if (!line.count || line.items->kind != T_NAME)
        hlsl_fatal(p->c, location, 1500, "syntax error: #define needs a name");

    Macro *macro = NEW(p->c, Macro, 1);
    Name *name = line.items->name, *parameters[MAX_PARAMETERS];
    uint32_t start = 1;
    /* A macro is function-like only if no space comes between its name and the parenthesis. */
    if (line.count > 1 && line.items[1].kind == '(' && !line.items[1].follows_space) {
        macro->kind = MACRO_FUNCTION;
        start += read_parameters(p->c, line.items + 1, line.count - 1, macro, parameters);
    }

    macro->body = (Tokens){line.items + start, line.count - start, 0};
    for (Token *token = macro->body.items; token < line.items + line.count; token++) {
        for (uint32_t i = 0; token->kind == T_NAME && i < macro->parameter_count; i++) {
            if (token->name != parameters[i]) continue;
            token->kind = T_PARAMETER;
            token->parameter = (uint8_t)i;
        }
    }

    if (name->macro && !same_macro(name->macro, macro))
        hlsl_warning(p->c, line.items->location, 1519, "'%s': macro redefinition", name->text);
    name->macro = macro;
    p->definition_count++;
}

/* Returns the lookahead token, or else the next token of the innermost unfinished expansion, or else of the file. */
static Token next_unexpanded_token(Preprocessor *p) {
    Token token = p->ahead;
    p->ahead.kind = T_END;
    if (token.kind != T_END) return token;

    while (p->expansions.count) {
        MacroExpansion *expansion = &ARRAY_LAST(p->expansions);
        if (expansion->next < expansion->end) return *expansion->next++;
        if (expansion->is_isolated) return (Token){0};
        p->expansions.count--;
        p->replaced.at_macro_edge = true;
    }
    return hlsl_next_file_token(p);
}

static bool opens_bracket(const Token *token) { return token->kind == '(' || token->kind == '[' || token->kind == '{'; }
static bool closes_bracket(const Token *token) {
    return token->kind == ')' || token->kind == ']' || token->kind == '}';
}

/* Reads a macro call's arguments, from just after its opening parenthesis up to and including the closing one. Returns
 * null if they do not fit the macro. */
static Tokens *read_arguments(Preprocessor *p, const Macro *macro, const Token *call) {
    Tokens *arguments = NEW(p->c, Tokens, macro->parameter_count + 1);
    uint32_t last = 0, depth = 0;
    for (Token token; (token = next_unexpanded_token(p)).kind != ')' || depth;) {
        if (token.kind == T_END) {
            hlsl_preprocessor_error(p->c, call->location, 1515, "unexpected end of file in macro expansion");
            return NULL;
        }
        hlsl_count_tokens(p, 1, call->location);
        depth += opens_bracket(&token) - (depth && closes_bracket(&token));

        token.follows_space |= token.starts_line;
        token.starts_line = false;
        if (token.kind == ',' && !depth && !(macro->variadic && last + 1 == macro->parameter_count))
            last = MIN(last + 1, macro->parameter_count);
        else
            ARENA_PUSH(&p->c->arena, arguments[last], token);
    }

    bool has_too_many = last == macro->parameter_count && (last || arguments->count);
    if (!has_too_many && last + 1 + macro->variadic >= macro->parameter_count) return arguments;
    hlsl_preprocessor_error(p->c, call->location, 1516, "%s arguments for macro '%s'",
                            has_too_many ? "too many" : "not enough", call->name->text);
    return NULL;
}

static void add_escaped(Text *text, const char *string) {
    for (; *string; string++) {
        if (*string == '"' || *string == '\\') text_add(text, "\\");
        text_add_bytes(text, string, 1);
    }
}

/* Lexes the scratch text, and empties it. Returns T_END unless the text is exactly one token. */
static Token lex_scratch(Preprocessor *p, SourceLocation location) {
    size_t length = p->c->scratch.length;
    if (length > MAX_PASTED_LENGTH)
        hlsl_fatal(p->c, location, 3079, "a macro makes a token of more than %d characters", MAX_PASTED_LENGTH);

    const char *text = hlsl_take_scratch(p->c);
    Lexer lexer = {text, text, text + length, location, false};
    /* Pasting can produce // or the start of a block comment, and a comment is not a token. */
    Token token = *text == '/' && text[1] != '=' ? (Token){0} : hlsl_lex(p->c, &lexer);
    token.location = location;
    return lexer.at == lexer.end ? token : (Token){0};
}

static Token stringize(Preprocessor *p, Tokens argument, SourceLocation location) {
    Text *text = &p->c->scratch;
    text_add(text, "\"");
    for (uint32_t i = 0; i < argument.count && text->length <= MAX_PASTED_LENGTH; i++) {
        if (i && argument.items[i].follows_space) text_add(text, " ");
        add_escaped(text, hlsl_spelling(p->c, &argument.items[i]));
    }
    text_add(text, "\"");
    return lex_scratch(p, location);
}

/* Pastes `right` onto `left`. As in fxc, if they do not form one token, both stay as they are and this returns
 * false. */
static bool paste(Preprocessor *p, Token *left, const Token *right) {
    const char *first = hlsl_spelling(p->c, left), *second = hlsl_spelling(p->c, right);
    text_print(&p->c->scratch, "%s%s", first, second);
    Token token = lex_scratch(p, left->location);
    token.follows_space = left->follows_space;
    if (token.kind != T_END) *left = token;
    return token.kind != T_END;
}

/* The replacement of a macro call, while it is being built. */
typedef struct {
    Tokens tokens;
    bool pastes;     /* A ## waits for its right operand. */
    bool lacks_left; /* Nothing, or an empty argument, comes before that. */
} Replacement;

static void add_token(Preprocessor *p, Replacement *replacement, Token token) {
    if (token.kind == T_PASTE) {
        replacement->pastes = true;
        return;
    }

    token.follows_space &= !replacement->pastes;
    if (!replacement->pastes || replacement->lacks_left || !paste(p, &ARRAY_LAST(replacement->tokens), &token))
        ARENA_PUSH(&p->c->arena, replacement->tokens, token);
    replacement->pastes = replacement->lacks_left = false;
}

/* Returns the macro's body with the arguments in place of the parameters, and with # and ## carried out. */
static Tokens substitute(Preprocessor *p, const Macro *macro, Tokens *arguments, SourceLocation location) {
    for (uint32_t i = 0; i < macro->parameter_count; i++) arguments[i] = hlsl_expand_macros(p, arguments[i]);

    Replacement replacement = {.lacks_left = true};
    bool after_parameter = false;
    for (const Token *at = macro->body.items, *end = at + macro->body.count; at < end; at++) {
        Token body_token = *at;
        body_token.location = location;
        Tokens part = at->kind == T_PARAMETER ? arguments[at->parameter] : (Tokens){&body_token, 1, 0};
        bool follows_space = at->follows_space;
        if (at->kind == '#' && at + 1 < end && at[1].kind == T_PARAMETER)
            body_token = stringize(p, arguments[(++at)->parameter], location);
        hlsl_count_tokens(p, part.count + 1, location);

        for (uint32_t i = 0; i < part.count; i++) {
            Token token = part.items[i];
            if (!i) token.follows_space = follows_space;
            if (!i) token.at_macro_edge = after_parameter || at->kind == T_PARAMETER;
            if (macro->kind == MACRO_FUNCTION)
                add_token(p, &replacement, token);
            else
                ARENA_PUSH(&p->c->arena, replacement.tokens, token);
        }

        if (!part.count) replacement.lacks_left |= !replacement.pastes;
        if (!part.count) replacement.pastes = false;
        after_parameter = at->kind == T_PARAMETER;
    }
    return replacement.tokens;
}

/* Expands __LINE__ or __FILE__. */
static Token expand_built_in(Preprocessor *p, const Macro *macro, SourceLocation location) {
    SourcePosition position = hlsl_locate(p->c, location);
    if (macro->kind == MACRO_LINE) {
        text_print(&p->c->scratch, "%u", position.line);
    } else {
        text_add(&p->c->scratch, "\"");
        add_escaped(&p->c->scratch, position.file);
        text_add(&p->c->scratch, "\"");
    }
    return lex_scratch(p, location);
}

/* Grammar: defined = "defined" (name | "(" name ")") */
static Token read_defined(Preprocessor *p, SourceLocation location) {
    Token token = next_unexpanded_token(p);
    bool bracketed = token.kind == '(';
    if (bracketed) token = next_unexpanded_token(p);
    if (token.kind != T_NAME || (bracketed && next_unexpanded_token(p).kind != ')'))
        hlsl_fatal(p->c, location, 1500, "syntax error: 'defined' needs a name");
    return (Token){
        .name = hlsl_intern_string(p->c, token.name->macro ? "1" : "0"), .location = location, .kind = T_NUMBER};
}

/* Searches depth first through the macros that a body names. Those on the path are taken as recursive until their
 * bodies have been searched, so meeting one of them again leaves the whole path recursive. */
static bool is_recursive(Preprocessor *p, Macro *macro, SourceLocation location) {
    p->path.count = 0;
    for (Macro *found = macro;;) {
        if (found && found->checked != p->definition_count) {
            hlsl_count_tokens(p, found->body.count, location);
            found->checked = p->definition_count;
            found->is_recursive = true;
            ARENA_PUSH(&p->c->arena, p->path, (MacroVisit){found, 0});
        } else if (found && found->is_recursive) {
            return true;
        }

        for (; p->path.count && ARRAY_LAST(p->path).next == ARRAY_LAST(p->path).macro->body.count; p->path.count--)
            ARRAY_LAST(p->path).macro->is_recursive = false;
        if (!p->path.count) return false;
        const Token *token = &ARRAY_LAST(p->path).macro->body.items[ARRAY_LAST(p->path).next++];
        found = token->name ? token->name->macro : NULL;
    }
}

/* Pushes the replacement of a macro call. Returns false if the name is to stay as it is. */
static bool start_expansion(Preprocessor *p, Macro *macro, const Token *call) {
    Tokens *arguments = NULL, tokens = {0};
    if (is_recursive(p, macro, call->location)) return false;
    if (macro->kind == MACRO_FUNCTION) {
        p->ahead = next_unexpanded_token(p);
        if (p->ahead.kind != '(' || p->ahead.starts_line) return false;
        p->ahead.kind = T_END;
        if (!(arguments = read_arguments(p, macro, call))) return false;
    }

    p->replaced = (Token){0};
    if (macro->kind >= MACRO_LINE)
        ARENA_PUSH(&p->c->arena, tokens, expand_built_in(p, macro, call->location));
    else
        tokens = substitute(p, macro, arguments, call->location);

    if (tokens.count) {
        tokens.items->follows_space = false;
        ARENA_PUSH(&p->c->arena, p->expansions, (MacroExpansion){tokens.items, tokens.items + tokens.count, false});
    }

    p->replaced = *call;
    p->replaced.at_macro_edge = true;
    return true;
}

Token hlsl_next_expanded_token(Preprocessor *p) {
    for (;;) {
        Token token = next_unexpanded_token(p);
        if (p->replaced.at_macro_edge) {
            token.starts_line |= p->replaced.starts_line;
            token.follows_space |= p->replaced.follows_space;
            token.at_macro_edge = true;
            p->replaced = (Token){0};
        }

        if (token.kind != T_NAME) return token;
        if (p->in_condition && !strcmp(token.name->text, "defined")) return read_defined(p, token.location);
        if (!token.name->macro || !start_expansion(p, token.name->macro, &token)) return token;
    }
}

Tokens hlsl_expand_macros(Preprocessor *p, Tokens tokens) {
    Tokens result = {0};
    if (!tokens.count) return result;

    Token replaced = p->replaced;
    hlsl_enter_nesting(p->c, tokens.items->location);
    ARENA_PUSH(&p->c->arena, p->expansions, (MacroExpansion){tokens.items, tokens.items + tokens.count, true});
    for (Token token; (token = hlsl_next_expanded_token(p)).kind != T_END;) ARENA_PUSH(&p->c->arena, result, token);

    p->expansions.count--;
    hlsl_leave_nesting(p->c);
    p->replaced = replaced;
    return result;
}
