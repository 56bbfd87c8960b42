/* Lets the parser go on after an error, so that one run reports several. A statement or a global declaration that has
 * an error is skipped. The names that it might have declared become doubtful, and later errors near those names are
 * left out, since they probably follow from the first. A syntax error ends the compilation, because after one there is
 * no telling where the next statement starts. */
#include "hlsl/parse/parser.h"

static bool opens(unsigned kind) { return kind == '(' || kind == '[' || kind == '{'; }
static bool closes(unsigned kind) { return kind == ')' || kind == ']' || kind == '}'; }

/* Returns the token after the statement or declaration that starts at `first`. */
static const Token *end_of_construct(const Token *first) {
    /* Braces end the construct, unless they are a struct's or an initializer's, which declarators may follow. */
    bool needs_semicolon = false;
    uint32_t depth = 0;
    const Token *at = first;
    for (; at->kind != T_END && (depth || !closes(at->kind) || at == first); at++) {
        unsigned kind = at->kind;
        needs_semicolon |= !depth && (kind == '=' || kind == T_STRUCT || kind == T_CLASS || kind == T_DO);
        depth += opens(kind) - (depth && closes(kind));
        if (depth || (kind != ';' && (kind != '}' || needs_semicolon))) continue;
        if (at[1].kind != T_ELSE) return at + 1;
        needs_semicolon = false;
    }
    return at;
}

static bool is_known(HlslParser *p, Name *name) {
    parser_look_up_built_in(p, name);
    return name->symbol || name->functions || name->built_in_type || hlsl_find_intrinsic(name->text);
}

/* Skips the construct that has just had an error. `failed_at` is the token that the parser had reached. */
static void skip_construct(HlslParser *p, const Token *failed_at) {
    const Token *first = p->at, *end = end_of_construct(first);
    bool is_consequence = false;
    for (const Token *at = first; at < end && at <= failed_at; at++)
        is_consequence |= at->kind == T_NAME && at->name->is_doubtful && !is_known(p, at->name);

    Text *messages = p->c->messages;
    if (is_consequence && !messages->failed) messages->characters[messages->length = p->c->last_error] = '\0';
    for (const Token *at = first; at < end; at++)
        if (at->kind == T_NAME && (at == first || at[-1].kind != '.') && !is_known(p, at->name))
            at->name->is_doubtful = true;
    p->at = end;
}

bool parse_or_skip(HlslParser *p, void (*parse)(HlslParser *p, void *context), void *context) {
    HlslCompiler *c = p->c;
    const HlslParser before = *p;
    const uint32_t nesting = c->nesting;
    jmp_buf here, *const outer = c->recovery;

    c->recovery = &here;
    if (!setjmp(here)) {
        parse(p, context);
        c->recovery = outer;
        return true;
    }

    const Token *failed_at = p->at;
    while (p->depth > before.depth) parser_close_scope(p);
    Symbol *symbols = p->symbols;
    *p = before;
    p->symbols = symbols;
    c->recovery = outer;
    c->nesting = nesting;
    c->scratch.length = 0;
    skip_construct(p, failed_at);
    return false;
}
