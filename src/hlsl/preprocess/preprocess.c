/* The preprocessor's directives, and the files that it reads. */
#include "hlsl/preprocess/preprocess.h"
#include "base/system/file.h"
#include <errno.h>

enum { MAX_INCLUDES = 1 << 16, MAX_SILENCED = 256 };

static Lexer *lexer_of(Preprocessor *p) { return &ARRAY_LAST(p->files).lexer; }
static bool is_named(const Token *token, const char *text) { return token->name && !strcmp(token->name->text, text); }

void hlsl_count_tokens(Preprocessor *p, uint32_t count, Place place) {
    p->token_count += count;
    if (p->token_count > HLSL_MAX_TOKENS)
        hlsl_error(p->c, place, 3079, "the source and its macros make more than %d tokens", HLSL_MAX_TOKENS);
}

static Token next_token(Preprocessor *p) {
    Token token = hlsl_lex(p->c, lexer_of(p));
    hlsl_count_tokens(p, 1, token.place);
    return token;
}

static Tokens rest_of_line(Preprocessor *p) {
    Tokens line = {0};
    while (hlsl_line_continues(p->c, lexer_of(p))) ARENA_PUSH(&p->c->arena, line, next_token(p));
    return line;
}

static const char *join(Compiler *c, const Token *tokens, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *spelling = hlsl_spelling(c, &tokens[i]);
        text_print(&c->scratch, "%s%s", i && tokens[i].spaced ? " " : "", spelling);
    }
    return hlsl_take_scratch(c);
}

static void open_file(Preprocessor *p, SourceFile *file) {
    ARENA_PUSH(&p->c->arena, p->files, (OpenFile){file, hlsl_lexer(p->c, file), p->conditions.count});
}

static bool is_absolute(const char *path) { return *path == '/' || *path == '\\' || (*path && path[1] == ':'); }

static const char *find_in(Compiler *c, const char *folder, size_t length, const char *name) {
    bool ends_in_slash = !length || folder[length - 1] == '/' || folder[length - 1] == '\\';
    const char *path = hlsl_format(c, "%.*s%s%s", (int)length, folder, ends_in_slash ? "" : "/", name);
    bool found = file_find(path, &c->scratch);
    if (!found && errno == ENOMEM) hlsl_out_of_memory(c);
    return found ? hlsl_take_scratch(c) : NULL;
}

static const char *find_beside(Compiler *c, const char *file, const char *name) {
    size_t length = strlen(file);
    while (length && file[length - 1] != '/' && file[length - 1] != '\\') length--;
    return find_in(c, file, length, name);
}

static const char *find_include(Preprocessor *p, const char *name) {
    const HlslSource *source = p->c->source;
    if (is_absolute(name)) return find_in(p->c, "", 0, name);
    const char *path = source->nearest_first ? NULL : find_beside(p->c, p->files.items->file->name, name);
    for (uint32_t i = p->files.count; i-- && !path;) path = find_beside(p->c, p->files.items[i].file->name, name);
    for (const char *const *folder = source->folders; !path && folder && *folder; folder++)
        path = find_in(p->c, *folder, strlen(*folder), name);
    return path ? path : find_in(p->c, "", 0, name);
}

/* One file may be reached by several paths, so #pragma once knows it by its contents. */
static bool has_contents_of_once_file(const Preprocessor *p, const SourceFile *file) {
    for (uint32_t i = 0; i < p->once_files.count; i++) {
        const SourceFile *other = p->once_files.items[i];
        if (other->size == file->size && !memcmp(other->text, file->text, file->size)) return true;
    }
    return false;
}

static SourceFile *read_include(Preprocessor *p, const char *name, Place place) {
    Compiler *c = p->c;
    const char *path = find_include(p, name);
    if (!path) hlsl_error(c, place, 1507, "failed to open source file: '%s'", name);
    if (!file_read(path, HLSL_MAX_FILE_SIZE, &c->scratch)) {
        if (errno == ENOMEM) hlsl_out_of_memory(c);
        hlsl_error(c, place, 1507, "failed to open source file: '%s': %s", path, strerror(errno));
    }
    if (c->source->included) text_add_bytes(c->source->included, path, strlen(path) + 1);
    size_t size = c->scratch.length;
    return hlsl_add_file(c, path, hlsl_take_scratch(c), size);
}

static SourceFile *ask_for_include(Preprocessor *p, const char *name, bool system, Place place) {
    const HlslIncluder *includer = &p->c->source->includer;
    const void *parent = p->files.count > 1 ? ARRAY_LAST(p->files).file->text : NULL, *data = NULL;
    /* The file is listed first, so that no failure can come between opening it and knowing to close it. */
    SourceFile *file = hlsl_add_file(p->c, name, "", 0);
    size_t size = 0;
    if (!includer->open(includer->context, system, name, parent, &data, &size))
        hlsl_error(p->c, place, 1507, "failed to open source file: '%s'", name);
    file->from_includer = true;
    file->text = data;
    return hlsl_add_file(p->c, name, data ? data : "", data ? size : 0);
}

/* include = "#include" (string | "<" token* ">"), which macros may give */
static void include(Preprocessor *p, Tokens line, Place place) {
    Compiler *c = p->c;
    if (line.count && line.items->kind == T_NAME) line = hlsl_expand(p, line);
    uint32_t end = 0;
    while (end < line.count && line.items[end].kind != '>') end++;
    bool system = end < line.count && line.items->kind == '<';
    if (!system && (!line.count || line.items->kind != T_STRING))
        hlsl_error(c, place, 1500, "syntax error: #include needs \"file\" or <file>");
    const char *name = system ? join(c, line.items + 1, end - 1)
                              : arena_string(&c->arena, line.items->name->text + 1, line.items->name->length - 2);
    if (p->files.count > HLSL_MAX_INCLUDE_DEPTH)
        hlsl_error(c, place, 1506, "includes nest more than %d deep: does '%s' include itself?", HLSL_MAX_INCLUDE_DEPTH,
                   name);
    if (++p->include_count > MAX_INCLUDES) hlsl_error(c, place, 1506, "more than %d includes", MAX_INCLUDES);
    if (!c->source->includer.open && !c->source->include_files)
        hlsl_error(c, place, 1505, "no include handler specified, can't perform a #include");
    SourceFile *file =
        c->source->includer.open ? ask_for_include(p, name, system, place) : read_include(p, name, place);
    if (!has_contents_of_once_file(p, file)) open_file(p, file);
}

/* line = "#line" number string? */
static void set_line(Preprocessor *p, Tokens line, Place place) {
    line = hlsl_expand(p, line);
    if (!line.count || line.items->kind != T_NUMBER)
        hlsl_error(p->c, place, 1500, "syntax error: #line needs a number");
    SourceFile *file = ARRAY_LAST(p->files).file;
    Place end = file->start + (Place)(lexer_of(p)->at - file->text);
    LineMark mark = {end, hlsl_locate(p->c, end).file, 0};
    mark.shift = (int64_t)(uint32_t)hlsl_number(p->c, line.items).integer - file->line - 1;
    if (line.count > 1 && line.items[1].kind == T_STRING) mark.name = hlsl_string(p->c, &line.items[1]);
    ARENA_PUSH(&p->c->arena, file->marks, mark);
}

/* warning = "warning" "(" (name ":" number* ";"?)* ")" */
static void silence_warnings(Compiler *c, Tokens line) {
    bool disabling = false;
    for (const Token *token = line.items; token < line.items + line.count; token++) {
        if (token->kind == T_NAME) disabling = is_named(token, "disable");
        if (token->kind == T_NUMBER && disabling && c->silenced.count < MAX_SILENCED)
            ARENA_PUSH(&c->arena, c->silenced, (uint32_t)hlsl_number(c, token).integer);
    }
}

static void pragma(Preprocessor *p, Tokens line, Place place) {
    if (!line.count) return;
    if (is_named(line.items, "once")) {
        ARENA_PUSH(&p->c->arena, p->once_files, ARRAY_LAST(p->files).file);
    } else if (p->keep_pragmas) {
        Name *text = hlsl_name_of(p->c, hlsl_format(p->c, "#pragma %s", join(p->c, line.items, line.count)));
        ARENA_PUSH(&p->c->arena, p->output,
                   (Token){.name = text, .place = place, .kind = T_PRAGMA, .starts_line = true});
    } else if (is_named(line.items, "warning")) {
        silence_warnings(p->c, line);
    } else if (is_named(line.items, "pack_matrix") && line.count > 2) {
        if (is_named(&line.items[2], "row_major")) p->packing = PACKING_ROWS;
        if (is_named(&line.items[2], "column_major")) p->packing = PACKING_COLUMNS;
    }
}

static bool opens_condition(const Token *name) {
    return is_named(name, "if") || is_named(name, "ifdef") || is_named(name, "ifndef");
}

static bool continues_condition(const Token *name) {
    return is_named(name, "elif") || is_named(name, "else") || is_named(name, "endif");
}

/* Returns the name of the directive that ends the group. */
static Token skip_group(Preprocessor *p) {
    for (uint32_t depth = 0;;) {
        Token token = next_token(p);
        if (token.kind == T_END) return token;
        if (token.kind != '#' || !token.starts_line || !hlsl_line_continues(p->c, lexer_of(p))) continue;
        token = next_token(p);
        if (!depth && continues_condition(&token)) return token;
        depth += opens_condition(&token) - is_named(&token, "endif");
    }
}

static Name *macro_name(Preprocessor *p, Tokens line, const Token *directive) {
    if (!line.count || line.items->kind != T_NAME)
        hlsl_error(p->c, directive->place, 1500, "syntax error: #%s needs a name", directive->name->text);
    return line.items->name;
}

/* Whether the group after one of the conditional directives is read. */
static bool takes_group(Preprocessor *p, const Token *name, Tokens line) {
    if (opens_condition(name)) ARENA_PUSH(&p->c->arena, p->conditions, (Condition){.place = name->place});
    if (p->conditions.count == ARRAY_LAST(p->files).outer_conditions)
        hlsl_error(p->c, name->place, 1508, "unexpected #%s", name->name->text);
    if (is_named(name, "endif")) {
        p->conditions.count--;
        return true;
    }
    Condition *condition = &ARRAY_LAST(p->conditions);
    if (condition->in_else) hlsl_error(p->c, name->place, 1513, "#%s follows #else", name->name->text);
    condition->in_else = is_named(name, "else");
    if (condition->taken) return false;
    if (is_named(name, "ifdef") || is_named(name, "ifndef"))
        return condition->taken = is_named(name, "ifndef") == !macro_name(p, line, name)->macro;
    return condition->taken = condition->in_else || hlsl_condition(p, line, name->place);
}

static void directive(Preprocessor *p, Place place) {
    if (!hlsl_line_continues(p->c, lexer_of(p))) return;
    Token name = next_token(p);
    Tokens line = rest_of_line(p);
    if (opens_condition(&name) || continues_condition(&name)) {
        while (!takes_group(p, &name, line) && (name = skip_group(p)).kind != T_END) line = rest_of_line(p);
    } else if (is_named(&name, "define")) {
        hlsl_define(p, line, place);
    } else if (is_named(&name, "undef")) {
        macro_name(p, line, &name)->macro = NULL;
    } else if (is_named(&name, "include")) {
        include(p, line, place);
    } else if (is_named(&name, "line")) {
        set_line(p, line, place);
    } else if (is_named(&name, "pragma")) {
        pragma(p, line, place);
    } else if (is_named(&name, "error")) {
        hlsl_error(p->c, place, 1000, "#error: %s", join(p->c, line.items, line.count));
    } else {
        hlsl_error(p->c, name.place, 1504, "invalid preprocessor command '%s'", hlsl_spelling(p->c, &name));
    }
}

/* At the end of an include. The files that included it are dropped if a null ended it early. */
static bool ends_whole_source(Preprocessor *p, Place place) {
    const SourceFile *file = ARRAY_LAST(p->files).file;
    if (!p->c->source->null_ends_source || !memchr(file->text, 0, file->size)) return false;
    hlsl_warning(p->c, place, 1508,
                 "'%s' holds a null character, which ends the whole source: leave it out of the size", file->name);
    p->files.count = 1;
    lexer_of(p)->at = lexer_of(p)->end;
    return true;
}

Token hlsl_file_token(Preprocessor *p) {
    for (;;) {
        Token token = next_token(p);
        if (token.kind == '#' && token.starts_line) {
            directive(p, token.place);
            continue;
        }
        if (token.kind != T_END) return token;
        if (p->conditions.count > ARRAY_LAST(p->files).outer_conditions)
            hlsl_error(p->c, ARRAY_LAST(p->conditions).place, 1502, "unexpected end of file: this #if has no #endif");
        if (p->files.count == 1 || ends_whole_source(p, token.place)) return token;
        p->files.count--;
    }
}

static void define_given_macros(Preprocessor *p) {
    static const Macro built_in[] = {{.kind = MACRO_LINE}, {.kind = MACRO_FILE}};
    Compiler *c = p->c;
    hlsl_name_of(c, "__LINE__")->macro = arena_duplicate(&c->arena, &built_in[0], sizeof(Macro));
    hlsl_name_of(c, "__FILE__")->macro = arena_duplicate(&c->arena, &built_in[1], sizeof(Macro));
    for (const HlslMacro *macro = c->source->macros; macro && macro->name; macro++) {
        const char *text = hlsl_format(c, "%s %s", macro->name, macro->value ? macro->value : "");
        SourceFile *file = hlsl_add_file(c, "<command line>", text, strlen(text));
        Lexer lexer = hlsl_lexer(c, file);
        Tokens line = {0};
        for (Token token; (token = hlsl_lex(c, &lexer)).kind != T_END;) ARENA_PUSH(&c->arena, line, token);
        if (line.count && line.items->kind == T_NAME) line.items->name->macro = NULL;
        hlsl_define(p, line, file->start);
    }
}

Tokens hlsl_tokens(Compiler *c, bool keep_pragmas) {
    const HlslSource *source = c->source;
    Preprocessor p = {.c = c, .keep_pragmas = keep_pragmas};
    define_given_macros(&p);
    open_file(&p,
              hlsl_add_file(c, source->name ? source->name : "memory", source->size ? source->text : "", source->size));
    /* About as many as most sources have, so that the list is seldom copied. */
    p.output.capacity = (uint32_t)MIN(source->size / 3 + 1, HLSL_MAX_TOKENS);
    p.output.items = arena_allocate_raw(&c->arena, p.output.capacity * sizeof(Token), _Alignof(Token));
    Token token;
    do {
        token = hlsl_expanded_token(&p);
        token.packing = p.packing;
        ARENA_PUSH(&c->arena, p.output, token);
    } while (token.kind != T_END);
    return p.output;
}
