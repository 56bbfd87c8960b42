/* The outermost declarations, and the scopes that names live in. */
#include "hlsl/parse/parser.h"
#include <strings.h>

const Token *parser_expect(Parser *p, unsigned kind) {
    if (p->at->kind != kind) parser_unexpected(p);
    return p->at++;
}

void parser_unexpected(Parser *p) {
    if (p->at->kind == T_END) hlsl_error(p->c, p->at->place, 3000, "syntax error: unexpected end of file");
    if (p->at->kind == T_STRAY)
        hlsl_error(p->c, p->at->place, 3000, "illegal character: outside comments and strings, HLSL is ASCII");
    if (p->at->kind == '"') hlsl_error(p->c, p->at->place, 1005, "string continues past end of line");
    hlsl_error(p->c, p->at->place, 3000, "syntax error: unexpected token '%s'", hlsl_spelling(p->c, p->at));
}

bool parser_is_word(const Token *token, const char *word) {
    return token->name && (*token->name->text | 32) == (*word | 32) && !strcasecmp(token->name->text, word);
}

void parser_open_scope(Parser *p) { p->depth++; }

void parser_close_scope(Parser *p) {
    for (; p->symbols && p->symbols->depth == p->depth; p->symbols = p->symbols->previous)
        p->symbols->name->symbol = p->symbols->shadowed;
    p->depth--;
}

/* Other built-in type names may be hidden, and under Direct3D 9's rules these too. */
static bool is_reserved(const Name *name) {
    static const char *const words[] = {"vector",      "matrix",    "string",      "VertexShader",
                                        "PixelShader", "technique", "technique10", "technique11"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (*name->text == *words[i] && !strcmp(name->text, words[i])) return true;
    return false;
}

Symbol *parser_declare(Parser *p, Name *name, Place place) {
    if (!(p->c->flags & HLSL_BACKWARDS_COMPATIBLE) && is_reserved(name))
        hlsl_error(p->c, place, 3000, "syntax error: '%s' is a reserved word", name->text);
    const Symbol *old = name->symbol;
    if ((old && old->depth == p->depth && !old->from_loop && !p->in_loop_start) || (!p->depth && name->functions))
        hlsl_error(p->c, place, 3003, "redefinition of '%s'", name->text);
    Symbol *symbol = NEW(p->c, Symbol, 1);
    *symbol = (Symbol){name, name->symbol, p->symbols, p->depth, .from_loop = p->in_loop_start};
    return p->symbols = name->symbol = symbol;
}

static Name *join_names(Parser *p, const char *space, size_t length, const Name *name) {
    enum { LONGEST = 1024 };
    if (length > LONGEST) hlsl_error(p->c, p->at->place, 3079, "a qualified name may have %d characters", LONGEST);
    return hlsl_name_of(p->c, hlsl_format(p->c, "%.*s::%s", (int)length, space, name->text));
}

Name *parser_member_name(Parser *p, const Name *space, const Name *name) {
    return join_names(p, space->text, space->length, name);
}

Name *parser_qualify(Parser *p, Name *name) {
    return p->space && !p->depth ? parser_member_name(p, p->space, name) : name;
}

Name *parse_name(Parser *p, bool function) {
    bool outermost = parser_accept(p, T_SCOPE);
    Name *name = parser_expect(p, T_NAME)->name;
    for (; p->at->kind == T_SCOPE && p->at[1].kind == T_NAME; p->at += 2)
        name = parser_member_name(p, name, p->at[1].name);
    if (outermost || !p->space || (!function && name->symbol && name->symbol->depth)) return name;
    for (size_t length = p->space->length; length; length--) {
        if (length != p->space->length && strncmp(p->space->text + length, "::", 2) != 0) continue;
        Name *inner = join_names(p, p->space->text, length, name);
        if (function ? inner->functions != NULL : inner->symbol != NULL) return inner;
    }
    return name;
}

void parser_look_up_built_in(Parser *p, Name *name) {
    if (name->looked_up) return;
    name->looked_up = true;
    name->built_in_type = hlsl_built_in_type(p->c, name->text);
}

static void parse_global(Parser *p, Buffer *buffer);

static void parse_globals_in_braces(Parser *p, Buffer *buffer) {
    hlsl_enter(p->c, parser_expect(p, '{')->place);
    while (!parser_accept(p, '}')) parse_global(p, buffer);
    hlsl_leave(p->c);
}

/* buffer = ("cbuffer" | "tbuffer") identifier? bindings annotations? "{" global* "}" */
static void parse_buffer(Parser *p) {
    Buffer *buffer = NEW(p->c, Buffer, 1);
    buffer->is_texture_buffer = p->at++->kind == T_TBUFFER;
    buffer->place = p->at->place;
    buffer->name = parser_expect(p, T_NAME)->name;
    Variable bindings = {.name = buffer->name};
    parse_bindings(p, &bindings);
    if (bindings.semantic || bindings.is_packed)
        hlsl_error(p->c, buffer->place, 3530, "'%s': a buffer takes only a register", buffer->name->text);
    buffer->reservations = bindings.reservations;
    parse_annotations(p);
    ARENA_PUSH(&p->c->arena, p->unit->buffers, buffer);
    parse_globals_in_braces(p, buffer);
}

/* namespace = "namespace" identifier "{" global* "}" */
static void parse_namespace(Parser *p) {
    const Name *outer = p->space;
    p->space = parser_qualify(p, parser_expect(p, T_NAME)->name);
    parse_globals_in_braces(p, NULL);
    p->space = outer;
}

/* global = ";" | typedef | buffer | namespace | technique | attributes specifier (function | variables | static member)
 */
static void parse_global(Parser *p, Buffer *buffer) {
    if (parser_accept(p, ';') || parse_technique(p)) return;
    if (parser_is_word(p->at, "single") && !parser_at_type(p) && p->at[1].kind == T_CBUFFER) p->at++;
    if (p->at->kind == T_MODIFIER && (p->at[1].kind == T_CBUFFER || p->at[1].kind == T_TBUFFER)) p->at++;
    if (p->at->kind == T_CBUFFER || p->at->kind == T_TBUFFER) {
        parse_buffer(p);
    } else if (parser_accept(p, T_NAMESPACE)) {
        parse_namespace(p);
    } else if (p->at->kind == T_TYPEDEF) {
        parse_typedef(p);
    } else {
        Attributes attributes = parse_attributes(p);
        Specifier specifier = parse_specifier(p);
        if (!parser_at_function(p)) {
            if (attributes.count) hlsl_error(p->c, specifier.place, 3000, "a variable cannot have attributes");
            if (p->at->kind == T_NAME && p->at[1].kind == T_SCOPE)
                parse_static_member(p, &specifier);
            else
                parse_variables(p, &specifier, buffer, NULL);
            return;
        }
        Function *function = parse_function_head(p, &specifier, attributes, NULL);
        if (!parser_accept(p, ';')) parse_function_body(p, function);
    }
}

static void add_keywords(Compiler *c) {
    static const char *const keywords[] = {
#define X(name, spelling) spelling,
        HLSL_KEYWORDS(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++) hlsl_name_of(c, keywords[i])->keyword = (uint16_t)(T_ASM + i);
    parser_add_modifiers(c);
}

void hlsl_parse(Parser *p, Unit *unit) {
    Tokens tokens = hlsl_tokens(unit->c, false);
    add_keywords(unit->c);
    for (Token *token = tokens.items; token->kind != T_END; token++)
        if (token->kind == T_NAME && token->name->keyword) token->kind = token->name->keyword;
    *p = (Parser){.c = unit->c, .unit = unit, .at = tokens.items};
    while (p->at->kind != T_END) parse_global(p, NULL);
}
