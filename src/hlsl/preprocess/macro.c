/* Defines and expands macros, by C's rules. */
#include "hlsl/preprocess/preprocess.h"

enum { MAX_PARAMETERS = 255, MAX_PASTED_LENGTH = 1 << 16 };

/* parameters = "(" ((name ",")* (name | "..."))? ")". Returns how many tokens that is. */
static uint32_t read_parameters(Compiler *c, const Token *tokens, uint32_t count, Macro *macro, Name **names) {
    if (count > 1 && tokens[1].kind == ')') return 2;
    for (uint32_t i = 1; i + 1 < count && macro->parameter_count < MAX_PARAMETERS; i += 2) {
        macro->variadic = tokens[i].kind == T_ELLIPSIS;
        if (tokens[i].kind != T_NAME && !macro->variadic) break;
        names[macro->parameter_count++] = macro->variadic ? hlsl_name_of(c, "__VA_ARGS__") : tokens[i].name;
        if (tokens[i + 1].kind == ')') return i + 2;
        if (tokens[i + 1].kind != ',' || macro->variadic) break;
    }
    hlsl_error(c, tokens->place, 1500, "syntax error in the macro's parameters");
}

static bool same_macro(const Macro *a, const Macro *b) {
    if (a->kind != b->kind || a->parameter_count != b->parameter_count || a->body.count != b->body.count) return false;
    for (uint32_t i = 0; i < a->body.count; i++)
        if (a->body.items[i].kind != b->body.items[i].kind || a->body.items[i].name != b->body.items[i].name)
            return false;
    return true;
}

void hlsl_define(Preprocessor *p, Tokens line, Place place) {
    if (!line.count || line.items->kind != T_NAME) hlsl_error(p->c, place, 1500, "syntax error: #define needs a name");
    Macro *macro = NEW(p->c, Macro, 1);
    Name *name = line.items->name, *parameters[MAX_PARAMETERS];
    uint32_t start = 1;
    if (line.count > 1 && line.items[1].kind == '(' && !line.items[1].spaced) {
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
        hlsl_warning(p->c, line.items->place, 1519, "'%s': macro redefinition", name->text);
    name->macro = macro;
}

static Token unexpanded_token(Preprocessor *p) {
    Token token = p->ahead;
    p->ahead.kind = T_END;
    if (token.kind != T_END) return token;
    while (p->expansions.count) {
        Expansion *expansion = &ARRAY_LAST(p->expansions);
        if (expansion->next < expansion->end) {
            token = *expansion->next++;
            token.painted |= token.kind == T_NAME && token.name->macro && token.name->macro->expanding;
            return token;
        }
        if (!expansion->macro) return (Token){0};
        expansion->macro->expanding = false;
        p->expansions.count--;
        p->replaced.at_seam = true;
    }
    return hlsl_file_token(p);
}

/* Reads from after the opening bracket to the closing one. */
static Tokens *read_arguments(Preprocessor *p, const Macro *macro, const Token *call) {
    Tokens *arguments = NEW(p->c, Tokens, macro->parameter_count + 1);
    uint32_t last = 0, depth = 0;
    for (Token token; (token = unexpanded_token(p)).kind != ')' || depth;) {
        if (token.kind == T_END) hlsl_error(p->c, call->place, 1515, "unexpected end of file in macro expansion");
        hlsl_count_tokens(p, 1, call->place);
        depth += (token.kind == '(') - (token.kind == ')');
        token.spaced |= token.starts_line;
        token.starts_line = false;
        if (token.kind == ',' && !depth && !(macro->variadic && last + 1 == macro->parameter_count))
            last++;
        else
            ARENA_PUSH(&p->c->arena, arguments[last], token);
        if (last >= macro->parameter_count)
            hlsl_error(p->c, call->place, 1516, "too many arguments for macro '%s'", call->name->text);
    }
    if (last + 1 + macro->variadic < macro->parameter_count)
        hlsl_error(p->c, call->place, 1516, "not enough arguments for macro '%s'", call->name->text);
    return arguments;
}

static void add_escaped(Text *text, const char *string) {
    for (; *string; string++) {
        if (*string == '"' || *string == '\\') text_add(text, "\\");
        text_add_bytes(text, string, 1);
    }
}

static Token token_of_scratch(Preprocessor *p, Place place) {
    size_t length = p->c->scratch.length;
    if (length > MAX_PASTED_LENGTH)
        hlsl_error(p->c, place, 3079, "a macro makes a token of more than %d characters", MAX_PASTED_LENGTH);
    const char *text = hlsl_take_scratch(p->c);
    Lexer lexer = {text, text, text + length, place, false};
    /* Pasting may make the start of a comment, which is no token. */
    Token token = *text == '/' && text[1] != '=' ? (Token){0} : hlsl_lex(p->c, &lexer);
    token.place = place;
    return lexer.at == lexer.end ? token : (Token){0};
}

static Token stringize(Preprocessor *p, Tokens argument, Place place) {
    Text *text = &p->c->scratch;
    text_add(text, "\"");
    for (uint32_t i = 0; i < argument.count && text->length <= MAX_PASTED_LENGTH; i++) {
        if (i && argument.items[i].spaced) text_add(text, " ");
        add_escaped(text, hlsl_spelling(p->c, &argument.items[i]));
    }
    text_add(text, "\"");
    return token_of_scratch(p, place);
}

/* As in fxc, two tokens that do not make one stay as they are. */
static bool paste(Preprocessor *p, Token *left, const Token *right) {
    const char *first = hlsl_spelling(p->c, left), *second = hlsl_spelling(p->c, right);
    text_print(&p->c->scratch, "%s%s", first, second);
    Token token = token_of_scratch(p, left->place);
    token.spaced = left->spaced;
    if (token.kind != T_END) *left = token;
    return token.kind != T_END;
}

static Tokens substitute(Preprocessor *p, const Macro *macro, const Tokens *arguments, Place place) {
    Tokens result = {0}, *expanded = NEW(p->c, Tokens, macro->parameter_count);
    bool pasting = false, left_empty = true, after_parameter = false;
    for (const Token *at = macro->body.items, *end = at + macro->body.count; at < end; at++) {
        if (at->kind == T_PASTE) {
            pasting = true;
            continue;
        }
        Token own = *at;
        own.place = place;
        Tokens part = {&own, 1, 0};
        bool spaced = at->spaced;
        if (at->kind == '#' && at + 1 < end && at[1].kind == T_PARAMETER) {
            own = stringize(p, arguments[(++at)->parameter], place);
        } else if (at->kind == T_PARAMETER && (pasting || (at + 1 < end && at[1].kind == T_PASTE))) {
            part = arguments[at->parameter];
        } else if (at->kind == T_PARAMETER) {
            if (!expanded[at->parameter].count) expanded[at->parameter] = hlsl_expand(p, arguments[at->parameter]);
            part = expanded[at->parameter];
        }
        hlsl_count_tokens(p, part.count + 1, place);
        for (uint32_t i = part.count && pasting && !left_empty && paste(p, &ARRAY_LAST(result), part.items);
             i < part.count; i++) {
            ARENA_PUSH(&p->c->arena, result, part.items[i]);
            if (i) continue;
            ARRAY_LAST(result).spaced = spaced && !pasting;
            ARRAY_LAST(result).at_seam = after_parameter || at->kind == T_PARAMETER;
        }
        left_empty = !part.count && (left_empty || !pasting);
        after_parameter = at->kind == T_PARAMETER;
        pasting = false;
    }
    return result;
}

static Token built_in(Preprocessor *p, const Macro *macro, Place place) {
    Location location = hlsl_locate(p->c, place);
    if (macro->kind == MACRO_LINE) {
        text_print(&p->c->scratch, "%u", location.line);
    } else {
        text_add(&p->c->scratch, "\"");
        add_escaped(&p->c->scratch, location.file);
        text_add(&p->c->scratch, "\"");
    }
    return token_of_scratch(p, place);
}

/* defined = "defined" (name | "(" name ")") */
static Token read_defined(Preprocessor *p, Place place) {
    Token token = unexpanded_token(p);
    bool bracketed = token.kind == '(';
    if (bracketed) token = unexpanded_token(p);
    if (token.kind != T_NAME || (bracketed && unexpanded_token(p).kind != ')'))
        hlsl_error(p->c, place, 1500, "syntax error: 'defined' needs a name");
    return (Token){.name = hlsl_name_of(p->c, token.name->macro ? "1" : "0"), .place = place, .kind = T_NUMBER};
}

/* False if the name is of a function-like macro, and no arguments follow. */
static bool start_expansion(Preprocessor *p, Macro *macro, const Token *call) {
    Tokens *arguments = NULL, tokens = {0};
    if (macro->kind == MACRO_FUNCTION) {
        p->ahead = unexpanded_token(p);
        if (p->ahead.kind != '(') return false;
        p->ahead.kind = T_END;
        arguments = read_arguments(p, macro, call);
    }
    p->replaced = (Token){0};
    if (macro->kind >= MACRO_LINE)
        ARENA_PUSH(&p->c->arena, tokens, built_in(p, macro, call->place));
    else
        tokens = substitute(p, macro, arguments, call->place);
    if (tokens.count) {
        tokens.items->spaced = false;
        ARENA_PUSH(&p->c->arena, p->expansions, (Expansion){tokens.items, tokens.items + tokens.count, macro});
        macro->expanding = true;
    }
    p->replaced = *call;
    p->replaced.at_seam = true;
    return true;
}

Token hlsl_expanded_token(Preprocessor *p) {
    for (;;) {
        Token token = unexpanded_token(p);
        if (p->replaced.at_seam) {
            token.starts_line |= p->replaced.starts_line;
            token.spaced |= p->replaced.spaced;
            token.at_seam = true;
            p->replaced = (Token){0};
        }
        if (token.kind != T_NAME) return token;
        if (p->in_condition && !strcmp(token.name->text, "defined")) return read_defined(p, token.place);
        if (!token.name->macro || token.painted || !start_expansion(p, token.name->macro, &token)) return token;
    }
}

Tokens hlsl_expand(Preprocessor *p, Tokens tokens) {
    Tokens result = {0};
    if (!tokens.count) return result;
    Token replaced = p->replaced;
    hlsl_enter(p->c, tokens.items->place);
    ARENA_PUSH(&p->c->arena, p->expansions, (Expansion){tokens.items, tokens.items + tokens.count, NULL});
    for (Token token; (token = hlsl_expanded_token(p)).kind != T_END;) ARENA_PUSH(&p->c->arena, result, token);
    p->expansions.count--;
    hlsl_leave(p->c);
    p->replaced = replaced;
    return result;
}
