/* Defines and expands macros by C's rules, with stringizing (#), token pasting (##) and variadic macros. A replacement
 * is pushed on a stack of token lists, from which it is read again to expand the macros inside it. */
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
}

/* Returns the lookahead token, or else the next token of the innermost unfinished expansion, or else of the file. */
static Token next_unexpanded_token(Preprocessor *p) {
    Token token = p->ahead;
    p->ahead.kind = T_END;
    if (token.kind != T_END) return token;

    while (p->expansions.count) {
        MacroExpansion *expansion = &ARRAY_LAST(p->expansions);
        if (expansion->next < expansion->end) {
            token = *expansion->next++;
            token.no_expand |= token.kind == T_NAME && token.name->macro && token.name->macro->expanding;
            return token;
        }

        if (!expansion->macro) return (Token){0};
        expansion->macro->expanding = false;
        p->expansions.count--;
        p->replaced.at_macro_edge = true;
    }
    return hlsl_next_file_token(p);
}

/* Reads a macro call's arguments, from just after its opening parenthesis up to and including the closing one. */
static Tokens *read_arguments(Preprocessor *p, const Macro *macro, const Token *call) {
    Tokens *arguments = NEW(p->c, Tokens, macro->parameter_count + 1);
    uint32_t last = 0, depth = 0;
    for (Token token; (token = next_unexpanded_token(p)).kind != ')' || depth;) {
        if (token.kind == T_END) hlsl_fatal(p->c, call->location, 1515, "unexpected end of file in macro expansion");
        hlsl_count_tokens(p, 1, call->location);
        depth += (token.kind == '(') - (token.kind == ')');

        token.follows_space |= token.starts_line;
        token.starts_line = false;
        if (token.kind == ',' && !depth && !(macro->variadic && last + 1 == macro->parameter_count))
            last++;
        else
            ARENA_PUSH(&p->c->arena, arguments[last], token);
        if (last >= macro->parameter_count)
            hlsl_fatal(p->c, call->location, 1516, "too many arguments for macro '%s'", call->name->text);
    }

    if (last + 1 + macro->variadic < macro->parameter_count)
        hlsl_fatal(p->c, call->location, 1516, "not enough arguments for macro '%s'", call->name->text);
    return arguments;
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

/* Returns the macro's body with the arguments in place of the parameters, and with # and ## carried out. */
static Tokens substitute(Preprocessor *p, const Macro *macro, const Tokens *arguments, SourceLocation location) {
    Tokens result = {0}, *expanded = NEW(p->c, Tokens, macro->parameter_count);
    bool pasting = false, left_empty = true, after_parameter = false;
    for (const Token *at = macro->body.items, *end = at + macro->body.count; at < end; at++) {
        if (at->kind == T_PASTE) {
            pasting = true;
            continue;
        }

        /* The next part of the result is a token of the body, or an argument. An argument has its macros expanded
         * first, unless it is an operand of # or ##. */
        Token body_token = *at;
        body_token.location = location;
        Tokens part = {&body_token, 1, 0};
        bool follows_space = at->follows_space;
        if (at->kind == '#' && at + 1 < end && at[1].kind == T_PARAMETER) {
            body_token = stringize(p, arguments[(++at)->parameter], location);
        } else if (at->kind == T_PARAMETER && (pasting || (at + 1 < end && at[1].kind == T_PASTE))) {
            part = arguments[at->parameter];
        } else if (at->kind == T_PARAMETER) {
            if (!expanded[at->parameter].count)
                expanded[at->parameter] = hlsl_expand_macros(p, arguments[at->parameter]);
            part = expanded[at->parameter];
        }
        hlsl_count_tokens(p, part.count + 1, location);

        /* A successful paste uses up the part's first token. */
        bool pasted = part.count && pasting && !left_empty && paste(p, &ARRAY_LAST(result), part.items);
        for (uint32_t i = pasted ? 1 : 0; i < part.count; i++) {
            ARENA_PUSH(&p->c->arena, result, part.items[i]);
            if (i) continue;
            ARRAY_LAST(result).follows_space = follows_space && !pasting;
            ARRAY_LAST(result).at_macro_edge = after_parameter || at->kind == T_PARAMETER;
        }

        left_empty = !part.count && (left_empty || !pasting);
        after_parameter = at->kind == T_PARAMETER;
        pasting = false;
    }
    return result;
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

/* Pushes the replacement of a macro call. Returns false for the name of a function-like macro that no argument list
 * follows. */
static bool start_expansion(Preprocessor *p, Macro *macro, const Token *call) {
    Tokens *arguments = NULL, tokens = {0};
    if (macro->kind == MACRO_FUNCTION) {
        p->ahead = next_unexpanded_token(p);
        if (p->ahead.kind != '(') return false;
        p->ahead.kind = T_END;
        arguments = read_arguments(p, macro, call);
    }

    p->replaced = (Token){0};
    if (macro->kind >= MACRO_LINE)
        ARENA_PUSH(&p->c->arena, tokens, expand_built_in(p, macro, call->location));
    else
        tokens = substitute(p, macro, arguments, call->location);

    if (tokens.count) {
        tokens.items->follows_space = false;
        ARENA_PUSH(&p->c->arena, p->expansions, (MacroExpansion){tokens.items, tokens.items + tokens.count, macro});
        macro->expanding = true;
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
        if (!token.name->macro || token.no_expand || !start_expansion(p, token.name->macro, &token)) return token;
    }
}

Tokens hlsl_expand_macros(Preprocessor *p, Tokens tokens) {
    Tokens result = {0};
    if (!tokens.count) return result;

    Token replaced = p->replaced;
    hlsl_enter_nesting(p->c, tokens.items->location);
    ARENA_PUSH(&p->c->arena, p->expansions, (MacroExpansion){tokens.items, tokens.items + tokens.count, NULL});
    for (Token token; (token = hlsl_next_expanded_token(p)).kind != T_END;) ARENA_PUSH(&p->c->arena, result, token);

    p->expansions.count--;
    hlsl_leave_nesting(p->c);
    p->replaced = replaced;
    return result;
}
