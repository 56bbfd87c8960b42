/* The parser's top level: global declarations, scopes and name lookup, and the keywords. */
#include "hlsl/parse/parser.h"
#include <strings.h>

const Token *parser_expect(HlslParser *p, unsigned kind) {
    if (p->at->kind != kind) parser_fatal_unexpected(p);
    return p->at++;
}

_Noreturn void parser_fatal_unexpected(HlslParser *p) {
    p->c->recovery = NULL;
    if (p->at->kind == T_END) hlsl_fatal(p->c, p->at->location, 3000, "syntax error: unexpected end of file");
    if (p->at->kind == T_STRAY)
        hlsl_fatal(p->c, p->at->location, 3000, "illegal character: outside comments and strings, HLSL is ASCII");
    if (p->at->kind == '"') hlsl_fatal(p->c, p->at->location, 1005, "string continues past end of line");
    hlsl_fatal(p->c, p->at->location, 3000, "syntax error: unexpected token '%s'", hlsl_spelling(p->c, p->at));
}

bool parser_is_word(const Token *token, const char *word) {
    return token->name && (*token->name->text | 32) == (*word | 32) && !strcasecmp(token->name->text, word);
}

void parser_open_scope(HlslParser *p) { p->depth++; }

void parser_close_scope(HlslParser *p) {
    assert(p->depth);
    for (; p->symbols && p->symbols->depth == p->depth; p->symbols = p->symbols->previous)
        p->symbols->name->symbol = p->symbols->shadowed;
    p->depth--;
}

/* Tells whether a name is one of the built-in words that a declaration may hide only under Direct3D 9's rules. */
static bool is_reserved(const Name *name) {
    static const char *const words[] = {"vector",      "matrix",       "sampler",      "string",
                                        "String",      "VertexShader", "vertexshader", "PixelShader",
                                        "pixelshader", "technique10",  "technique11"};
    static const char *const in_any_case[] = {"technique", "pass"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (*name->text == *words[i] && !strcmp(name->text, words[i])) return true;
    for (size_t i = 0; i < COUNT_OF(in_any_case); i++)
        if (parser_is_word(&(Token){.name = (Name *)name}, in_any_case[i])) return true;
    return false;
}

/* Tells whether a name is that of a numeric type such as float3, which counts as declared at global scope. */
static bool names_numeric_type(HlslParser *p, Name *name) {
    parser_look_up_built_in(p, name);
    for (const char *at = name->text; *at; at++)
        if (*at >= 'A' && *at <= 'Z') return false;
    return name->built_in_type && is_numeric(name->built_in_type);
}

Symbol *parser_declare(HlslParser *p, Name *name, SourceLocation location) {
    bool is_strict = !(p->c->flags & HLSL_BACKWARDS_COMPATIBLE);
    if (is_strict && is_reserved(name))
        hlsl_fatal(p->c, location, 3000, "syntax error: '%s' is a reserved word", name->text);
    if (is_strict && !p->depth && names_numeric_type(p, name))
        hlsl_fatal(p->c, location, 3003, "redefinition of '%s'", name->text);

    const Symbol *old = name->symbol;
    if ((old && old->depth == p->depth && !old->from_loop && !p->in_loop_start) || (!p->depth && name->functions))
        hlsl_fatal(p->c, location, 3003, "redefinition of '%s'", name->text);

    if (old && old->depth == p->depth && p->in_loop_start)
        hlsl_warning(p->c, location, 3078,
                     "'%s': loop control variable conflicts with a previous declaration in the outer scope; most "
                     "recent declaration will be used",
                     name->text);

    Symbol *symbol = NEW(p->c, Symbol, 1);
    *symbol = (Symbol){name, name->symbol, p->symbols, p->depth, .from_loop = p->in_loop_start};
    return p->symbols = name->symbol = symbol;
}

static Name *join_names(HlslParser *p, const char *enclosing, size_t length, const Name *name) {
    enum { MAX_LENGTH = 1024 };
    if (length > MAX_LENGTH)
        hlsl_fatal(p->c, p->at->location, 3079, "a qualified name may have %d characters", MAX_LENGTH);
    return hlsl_intern_string(p->c, hlsl_format(p->c, "%.*s::%s", (int)length, enclosing, name->text));
}

Name *parser_member_name(HlslParser *p, const Name *enclosing, const Name *name) {
    return join_names(p, enclosing->text, enclosing->length, name);
}

Name *parser_qualify(HlslParser *p, Name *name) {
    return p->enclosing && !p->depth ? parser_member_name(p, p->enclosing, name) : name;
}

/* Grammar: name = "::"? identifier ("::" identifier)* */
Name *parse_name(HlslParser *p, bool function) {
    bool outermost = parser_accept(p, T_SCOPE);
    Name *name = parser_expect(p, T_NAME)->name;
    for (; p->at->kind == T_SCOPE && p->at[1].kind == T_NAME; p->at += 2)
        name = parser_member_name(p, name, p->at[1].name);
    if (outermost || !p->enclosing || (!function && name->symbol && name->symbol->depth)) return name;

    /* Inside A::B, tries A::B::name and then A::name. */
    for (size_t length = p->enclosing->length; length; length--) {
        if (length != p->enclosing->length && strncmp(p->enclosing->text + length, "::", 2) != 0) continue;
        Name *inner = join_names(p, p->enclosing->text, length, name);
        if (function ? inner->functions != NULL : inner->symbol != NULL) return inner;
    }
    return name;
}

void parser_look_up_built_in(HlslParser *p, Name *name) {
    if (name->looked_up) return;
    name->looked_up = true;
    name->built_in_type = hlsl_built_in_type(p->c, name->text);
}

static void parse_global(HlslParser *p, void *buffer);

static void parse_globals_in_braces(HlslParser *p, BufferDeclaration *buffer) {
    hlsl_enter_nesting(p->c, parser_expect(p, '{')->location);
    while (!parser_accept(p, '}')) parse_or_skip(p, parse_global, buffer);
    hlsl_leave_nesting(p->c);
}

/* Grammar: buffer = ("cbuffer" | "tbuffer") identifier? bindings annotations? "{" global* "}" */
static void parse_buffer(HlslParser *p, const Token *prefix) {
    BufferDeclaration *buffer = NEW(p->c, BufferDeclaration, 1);
    buffer->is_shared = parser_is_word(prefix, "shared");
    buffer->is_single = parser_is_word(prefix, "single");
    buffer->is_texture_buffer = p->at++->kind == T_TBUFFER;
    buffer->location = p->at->location;
    buffer->name = parser_expect(p, T_NAME)->name;

    Variable bindings = {.name = buffer->name};
    parse_bindings(p, &bindings);
    if (bindings.semantic || bindings.has_packoffset)
        hlsl_fatal(p->c, buffer->location, 3530, "'%s': a buffer takes only a register", buffer->name->text);
    buffer->register_bindings = bindings.register_bindings;
    buffer->annotations = parse_annotations(p);

    ARENA_PUSH(&p->c->arena, p->unit->buffers, buffer);
    parse_globals_in_braces(p, buffer);
}

/* Grammar: namespace = "namespace" identifier "{" global* "}" */
static void parse_namespace(HlslParser *p) {
    const Name *outer = p->enclosing;
    p->enclosing = parser_qualify(p, parser_expect(p, T_NAME)->name);
    parse_globals_in_braces(p, NULL);
    p->enclosing = outer;
}

/* Grammar: global = ";" | typedef | buffer | namespace | technique | attributes specifier (function | variables |
 * static member) */
static void parse_global(HlslParser *p, void *buffer) {
    if (parser_accept(p, ';') || parse_technique(p)) return;

    /* A buffer may have `single` or a modifier such as `shared` before it. Only Direct3D 10's effects use them. */
    const Token *first = p->at;
    if (parser_is_word(p->at, "single") && !parser_at_type(p) && p->at[1].kind == T_CBUFFER) p->at++;
    if (p->at->kind == T_MODIFIER && (p->at[1].kind == T_CBUFFER || p->at[1].kind == T_TBUFFER)) p->at++;
    if (p->at->kind == T_CBUFFER || p->at->kind == T_TBUFFER) {
        parse_buffer(p, first);
    } else if (parser_accept(p, T_NAMESPACE)) {
        parse_namespace(p);
    } else if (p->at->kind == T_TYPEDEF) {
        parse_typedef(p);
    } else {
        Attributes attributes = parse_attributes(p);
        Specifier specifier = parse_specifier(p);
        if (!parser_at_function(p)) {
            if (attributes.count) hlsl_fatal(p->c, specifier.location, 3000, "a variable cannot have attributes");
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

static void add_keywords(HlslCompiler *c) {
    static const char *const keywords[] = {
#define X(name, spelling) spelling,
        HLSL_KEYWORDS(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(keywords); i++) hlsl_intern_string(c, keywords[i])->keyword = (uint16_t)(T_ASM + i);
    parser_add_modifiers(c);
}

void hlsl_parse(HlslParser *p, TranslationUnit *unit) {
    Tokens tokens = hlsl_preprocess_source(unit->c, false);

    /* Keywords are recognised only now, since the preprocessor treats them as ordinary names. */
    add_keywords(unit->c);
    for (Token *token = tokens.items; token->kind != T_END; token++)
        if (token->kind == T_NAME && token->name->keyword) token->kind = token->name->keyword;

    *p = (HlslParser){.c = unit->c, .unit = unit, .at = tokens.items};
    while (p->at->kind != T_END) parse_or_skip(p, parse_global, NULL);
    if (p->c->error_count) hlsl_fatal_message(p->c, "");
}
