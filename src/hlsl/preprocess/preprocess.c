/* The preprocessor's directives: #include and the search for its file, conditional compilation, #line and #pragma.
 * Macros are in macro.c. */
#include "hlsl/preprocess/preprocess.h"
#include "base/system/file.h"
#include <errno.h>

enum { MAX_INCLUDES = 1 << 16, MAX_SILENCED = 256 };

static Lexer *lexer_of(Preprocessor *p) { return &ARRAY_LAST(p->files).lexer; }
static bool is_named(const Token *token, const char *text) { return token->name && !strcmp(token->name->text, text); }

void hlsl_count_tokens(Preprocessor *p, uint32_t count, SourceLocation location) {
    p->token_count += count;
    if (p->token_count > HLSL_MAX_TOKENS)
        hlsl_fatal(p->c, location, 3079, "the source and its macros make more than %d tokens", HLSL_MAX_TOKENS);
}

static Token next_token(Preprocessor *p) {
    Token token = hlsl_lex(p->c, lexer_of(p));
    hlsl_count_tokens(p, 1, token.location);
    return token;
}

static Tokens rest_of_line(Preprocessor *p) {
    Tokens line = {0};
    while (hlsl_line_continues(p->c, lexer_of(p))) ARENA_PUSH(&p->c->arena, line, next_token(p));
    return line;
}

static const char *join_spellings(HlslCompiler *c, const Token *tokens, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *spelling = hlsl_spelling(c, &tokens[i]);
        text_print(&c->scratch, "%s%s", i && tokens[i].follows_space ? " " : "", spelling);
    }
    return hlsl_take_scratch(c);
}

static void open_file(Preprocessor *p, SourceFile *file) {
    ARENA_PUSH(&p->c->arena, p->files, (FileBeingRead){file, hlsl_new_lexer(p->c, file), p->conditions.count});
}

static bool is_absolute(const char *path) { return *path == '/' || *path == '\\' || (*path && path[1] == ':'); }

/* Returns the path of the file in the folder, as the file system spells it, or null if there is no such file. */
static const char *find_in(HlslCompiler *c, const char *folder, size_t length, const char *name) {
    bool ends_in_slash = !length || folder[length - 1] == '/' || folder[length - 1] == '\\';
    const char *path = hlsl_format(c, "%.*s%s%s", (int)length, folder, ends_in_slash ? "" : "/", name);
    bool found = file_find(path, &c->scratch);
    if (!found && errno == ENOMEM) hlsl_fatal_out_of_memory(c);
    return found ? hlsl_take_scratch(c) : NULL;
}

static const char *find_beside(HlslCompiler *c, const char *file, const char *name) {
    size_t length = strlen(file);
    while (length && file[length - 1] != '/' && file[length - 1] != '\\') length--;
    return find_in(c, file, length, name);
}

/* Returns the path of an included file, or null if there is none. The order of the search is described at HlslSource's
 * `include_files`. */
static const char *find_include(Preprocessor *p, const char *name) {
    const HlslSource *source = p->c->source;
    if (is_absolute(name)) return find_in(p->c, "", 0, name);
    const char *path = source->nearest_first ? NULL : find_beside(p->c, p->files.items->file->name, name);
    for (uint32_t i = p->files.count; i-- && !path;) path = find_beside(p->c, p->files.items[i].file->name, name);
    for (const char *const *folder = source->folders; !path && folder && *folder; folder++)
        path = find_in(p->c, *folder, strlen(*folder), name);
    return path ? path : find_in(p->c, "", 0, name);
}

/* Tells whether a file has the contents of one that has said #pragma once. Paths are not compared, since one file can
 * be reached by several. */
static bool has_contents_of_once_file(const Preprocessor *p, const SourceFile *file) {
    for (uint32_t i = 0; i < p->once_files.count; i++) {
        const SourceFile *other = p->once_files.items[i];
        if (other->size == file->size && !memcmp(other->text, file->text, file->size)) return true;
    }
    return false;
}

static SourceFile *read_include(Preprocessor *p, const char *name, SourceLocation location) {
    HlslCompiler *c = p->c;
    const char *path = find_include(p, name);
    if (!path) hlsl_fatal(c, location, 1507, "failed to open source file: '%s'", name);

    if (!file_read(path, HLSL_MAX_FILE_SIZE, &c->scratch)) {
        if (errno == ENOMEM) hlsl_fatal_out_of_memory(c);
        hlsl_fatal(c, location, 1507, "failed to open source file: '%s': %s", path, strerror(errno));
    }

    if (c->source->included) text_add_bytes(c->source->included, path, strlen(path) + 1);
    size_t size = c->scratch.length;
    return hlsl_add_file(c, path, hlsl_take_scratch(c), size);
}

static SourceFile *open_with_includer(Preprocessor *p, const char *name, bool system, SourceLocation location) {
    const HlslIncluder *includer = &p->c->source->includer;
    const void *parent = p->files.count > 1 ? ARRAY_LAST(p->files).file->text : NULL, *data = NULL;
    /* The SourceFile, through which the include is closed at the end, is added before the file is opened. Adding it
     * afterwards could run out of memory, and leave the file open. */
    SourceFile *file = hlsl_add_file(p->c, name, "", 0);
    size_t size = 0;
    if (!includer->open(includer->context, system, name, parent, &data, &size))
        hlsl_fatal(p->c, location, 1507, "failed to open source file: '%s'", name);

    file->from_includer = true;
    file->text = data;
    return hlsl_add_file(p->c, name, data ? data : "", data ? size : 0);
}

/* Grammar: include = "#include" (string | "<" token* ">"). The operand may also come from a macro. */
static void handle_include(Preprocessor *p, Tokens line, SourceLocation location) {
    HlslCompiler *c = p->c;
    if (line.count && line.items->kind == T_NAME) line = hlsl_expand_macros(p, line);

    uint32_t end = 0;
    while (end < line.count && line.items[end].kind != '>') end++;
    bool system = end < line.count && line.items->kind == '<';
    if (!system && (!line.count || line.items->kind != T_STRING))
        hlsl_fatal(c, location, 1500, "syntax error: #include needs \"file\" or <file>");
    const char *name = system ? join_spellings(c, line.items + 1, end - 1)
                              : arena_string(&c->arena, line.items->name->text + 1, line.items->name->length - 2);

    if (p->files.count > HLSL_MAX_INCLUDE_DEPTH)
        hlsl_fatal(c, location, 1506, "includes nest more than %d deep: does '%s' include itself?",
                   HLSL_MAX_INCLUDE_DEPTH, name);
    if (++p->include_count > MAX_INCLUDES) hlsl_fatal(c, location, 1506, "more than %d includes", MAX_INCLUDES);
    if (!c->source->includer.open && !c->source->include_files)
        hlsl_fatal(c, location, 1505, "no include handler specified, can't perform a #include");

    SourceFile *file =
        c->source->includer.open ? open_with_includer(p, name, system, location) : read_include(p, name, location);
    const SourceFile *parent = ARRAY_LAST(p->files).file;
    file->directive = location;
    file->directive_end = parent->start + (SourceLocation)(lexer_of(p)->at - parent->text);
    file->is_repeated = has_contents_of_once_file(p, file);
    if (!file->is_repeated) open_file(p, file);
}

/* Grammar: line = "#line" number string? */
static void handle_line(Preprocessor *p, Tokens line, SourceLocation location) {
    line = hlsl_expand_macros(p, line);
    if (!line.count || line.items->kind != T_NUMBER)
        hlsl_fatal(p->c, location, 1500, "syntax error: #line needs a number");

    SourceFile *file = ARRAY_LAST(p->files).file;
    SourceLocation end = file->start + (SourceLocation)(lexer_of(p)->at - file->text);
    LineMark mark = {end, hlsl_locate(p->c, end).file, 0};
    mark.shift = (int64_t)(uint32_t)hlsl_number_value(p->c, line.items).integer - file->line - 1;
    if (line.count > 1 && line.items[1].kind == T_STRING) mark.name = hlsl_string_value(p->c, &line.items[1]);
    ARENA_PUSH(&p->c->arena, file->marks, mark);
}

/* Grammar: warning = "warning" "(" (name ":" number* ";"?)* ")" */
static void silence_warnings(HlslCompiler *c, Tokens line) {
    bool disabling = false;
    for (const Token *token = line.items; token < line.items + line.count; token++) {
        if (token->kind == T_NAME) disabling = is_named(token, "disable");
        if (token->kind == T_NUMBER && disabling && c->silenced.count < MAX_SILENCED)
            ARENA_PUSH(&c->arena, c->silenced, (uint32_t)hlsl_number_value(c, token).integer);
    }
}

static void handle_pragma(Preprocessor *p, Tokens line, SourceLocation location) {
    if (!line.count) return;
    if (is_named(line.items, "once")) {
        ARENA_PUSH(&p->c->arena, p->once_files, ARRAY_LAST(p->files).file);
    } else if (p->keep_pragmas) {
        Name *text =
            hlsl_intern_string(p->c, hlsl_format(p->c, "#pragma %s", join_spellings(p->c, line.items, line.count)));
        ARENA_PUSH(&p->c->arena, p->output,
                   (Token){.name = text, .location = location, .kind = T_PRAGMA, .starts_line = true});
    } else if (is_named(line.items, "warning")) {
        silence_warnings(p->c, line);
    } else if (is_named(line.items, "pack_matrix") && line.count > 2) {
        if (is_named(&line.items[2], "row_major")) p->packing = PACKING_ROWS;
        if (is_named(&line.items[2], "column_major")) p->packing = PACKING_COLUMNS;
    } else if (!is_named(line.items, "def") && !is_named(line.items, "message") &&
               !is_named(line.items, "ruledisable")) {
        hlsl_warning(p->c, location, 3568, "'%s': unknown pragma ignored", hlsl_spelling(p->c, line.items));
    }
}

static bool opens_condition(const Token *name) {
    return is_named(name, "if") || is_named(name, "ifdef") || is_named(name, "ifndef");
}

static bool continues_condition(const Token *name) {
    return is_named(name, "elif") || is_named(name, "else") || is_named(name, "endif");
}

/* Skips a group of lines whose condition is false, with any conditionals nested in it. Returns the name of the #elif,
 * #else or #endif that ends the group. */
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
        hlsl_fatal(p->c, directive->location, 1500, "syntax error: #%s needs a name", directive->name->text);
    return line.items->name;
}

/* Handles a conditional directive, and tells whether the group of lines after it is compiled. */
static bool takes_group(Preprocessor *p, const Token *name, Tokens line) {
    if (opens_condition(name)) ARENA_PUSH(&p->c->arena, p->conditions, (OpenConditional){.location = name->location});
    if (p->conditions.count == ARRAY_LAST(p->files).outer_conditions) {
        hlsl_preprocessor_error(p->c, name->location, 1510, "unexpected #%s", name->name->text);
        return true;
    }
    if (is_named(name, "endif")) {
        p->conditions.count--;
        return true;
    }

    OpenConditional *condition = &ARRAY_LAST(p->conditions);
    if (condition->in_else) {
        hlsl_preprocessor_error(p->c, name->location, 1513, "#%s follows #else", name->name->text);
        return !condition->is_skipping;
    }
    condition->in_else = is_named(name, "else");
    condition->is_skipping = true;
    if (condition->taken) return false;

    if (is_named(name, "ifdef"))
        condition->taken = macro_name(p, line, name)->macro != NULL;
    else if (is_named(name, "ifndef"))
        condition->taken = macro_name(p, line, name)->macro == NULL;
    else
        condition->taken = condition->in_else || hlsl_evaluate_condition(p, line, name->location);
    condition->is_skipping = !condition->taken;
    return condition->taken;
}

static void handle_directive(Preprocessor *p, SourceLocation location) {
    if (!hlsl_line_continues(p->c, lexer_of(p))) return;

    Token name = next_token(p);
    Tokens line = rest_of_line(p);
    if (opens_condition(&name) || continues_condition(&name)) {
        while (!takes_group(p, &name, line) && (name = skip_group(p)).kind != T_END) line = rest_of_line(p);
    } else if (is_named(&name, "define")) {
        hlsl_define_macro(p, line, location);
    } else if (is_named(&name, "undef")) {
        macro_name(p, line, &name)->macro = NULL;
        p->definition_count++;
    } else if (is_named(&name, "include")) {
        handle_include(p, line, location);
    } else if (is_named(&name, "line")) {
        handle_line(p, line, location);
    } else if (is_named(&name, "pragma")) {
        handle_pragma(p, line, location);
    } else if (is_named(&name, "error")) {
        hlsl_fatal(p->c, location, 1000, "#error: %s", join_spellings(p->c, line.items, line.count));
    } else {
        hlsl_preprocessor_error(p->c, name.location, 1504, "invalid preprocessor command '%s'",
                                hlsl_spelling(p->c, &name));
    }
}

/* Tells whether the include that has just ended also ends the whole source, and if so skips the rest of every open
 * file. Under `is_for_d3dx`, which is D3DX's rule, an include with a null character does that. */
static bool ends_whole_source(Preprocessor *p, SourceLocation location) {
    const SourceFile *file = ARRAY_LAST(p->files).file;
    if (!p->c->source->is_for_d3dx || !memchr(file->text, 0, file->size)) return false;

    hlsl_warning(p->c, location, 1508,
                 "'%s' holds a null character, which ends the whole source: leave it out of the size", file->name);
    p->files.count = 1;
    lexer_of(p)->at = lexer_of(p)->end;
    return true;
}

Token hlsl_next_file_token(Preprocessor *p) {
    for (;;) {
        Token token = next_token(p);
        if (token.kind == '#' && token.starts_line) {
            handle_directive(p, token.location);
            continue;
        }
        if (token.kind != T_END) return token;

        if (p->conditions.count > ARRAY_LAST(p->files).outer_conditions)
            hlsl_preprocessor_error(p->c, ARRAY_LAST(p->conditions).location, 1502,
                                    "unexpected end of file: this #if has no #endif");
        p->conditions.count = ARRAY_LAST(p->files).outer_conditions;
        if (p->files.count == 1 || ends_whole_source(p, token.location)) return token;
        p->files.count--;
    }
}

/* Defines a macro that the source does not. Its text is lexed as a small file of its own. */
static void predefine(Preprocessor *p, const HlslMacro *macro) {
    HlslCompiler *c = p->c;
    const char *text = hlsl_format(c, "%s %s", macro->name, macro->value ? macro->value : "");
    SourceFile *file = hlsl_add_file(c, "<command line>", text, strlen(text));
    Lexer lexer = hlsl_new_lexer(c, file);
    Tokens line = {0};
    for (Token token; (token = hlsl_lex(c, &lexer)).kind != T_END;) ARENA_PUSH(&c->arena, line, token);

    if (line.count && line.items->kind == T_NAME) line.items->name->macro = NULL;
    hlsl_define_macro(p, line, file->start);
}

static void define_initial_macros(Preprocessor *p) {
    static const Macro built_in[] = {{.kind = MACRO_LINE}, {.kind = MACRO_FILE}};
    static const HlslMacro of_fxc[] = {
        {"DIRECT3D", ""}, {"D3DX", ""}, {"D3DX_VERSION", "0xa2f"}, {"HLSL_VERSION", "0x2"}};
    HlslCompiler *c = p->c;
    hlsl_intern_string(c, "__LINE__")->macro = arena_duplicate(&c->arena, &built_in[0], sizeof(Macro));
    hlsl_intern_string(c, "__FILE__")->macro = arena_duplicate(&c->arena, &built_in[1], sizeof(Macro));

    for (size_t i = 0; i < COUNT_OF(of_fxc); i++) predefine(p, &of_fxc[i]);
    for (const HlslMacro *macro = c->source->macros; macro && macro->name; macro++) predefine(p, macro);
}

/* Adds a token to the output. A name such as a::b is cut into its parts there. */
static void add_to_output(Preprocessor *p, Token token) {
    for (const char *at = token.has_scope ? token.name->text : ""; *at;) {
        size_t length = *at == ':' ? 2 : strcspn(at, ":");
        token.kind = *at == ':' ? T_SCOPE : T_NAME;
        token.name = *at == ':' ? NULL : hlsl_intern(p->c, at, length);
        if (!*(at += length)) break;
        hlsl_count_tokens(p, 1, token.location);
        ARENA_PUSH(&p->c->arena, p->output, token);
        token.starts_line = token.follows_space = token.at_macro_edge = false;
    }
    ARENA_PUSH(&p->c->arena, p->output, token);
}

Tokens hlsl_preprocess_source(HlslCompiler *c, bool keep_pragmas) {
    const HlslSource *source = c->source;
    Preprocessor p = {.c = c, .keep_pragmas = keep_pragmas};
    define_initial_macros(&p);
    open_file(&p,
              hlsl_add_file(c, source->name ? source->name : "memory", source->size ? source->text : "", source->size));

    /* Few sources have more than one token for every three bytes, so a list of this size seldom has to grow. */
    p.output.capacity = (uint32_t)MIN(source->size / 3 + 1, HLSL_MAX_TOKENS);
    p.output.items = arena_allocate_raw(&c->arena, p.output.capacity * sizeof(Token), _Alignof(Token));

    Token token;
    do {
        token = hlsl_next_expanded_token(&p);
        token.packing = p.packing;
        add_to_output(&p, token);
    } while (token.kind != T_END);
    return p.output;
}
