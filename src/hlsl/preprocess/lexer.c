/* The lexer: cuts characters into tokens, evaluates literals, and prints tokens back as text. Non-ASCII bytes, in any
 * encoding, are allowed in comments and strings.
 *
 * A function named after_* returns the address just after the construct that starts at `at`. The expression `c | 32`
 * turns an ASCII letter into lower case. */
#include "hlsl/preprocess/token.h"
#include <math.h>

static const char long_operators[][4] = {
#define X(name, spelling) spelling,
    HLSL_LONG_OPERATORS(X)
#undef X
};

static bool is_digit(int c) { return c >= '0' && c <= '9'; }
static bool is_letter(int c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$'; }
static bool is_word(int c) { return is_letter(c) || is_digit(c); }
static bool is_newline(int c) { return c == '\n' || c == '\r'; }
static int peek(const Lexer *lexer, const char *at) { return at < lexer->end ? (uint8_t)*at : 0; }
static SourceLocation location_of(const Lexer *lexer, const char *at) {
    return lexer->base + (SourceLocation)(at - lexer->start);
}

static bool starts_with(const Lexer *lexer, const char *at, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(lexer->end - at) >= length && !memcmp(at, prefix, length);
}

Lexer hlsl_new_lexer(HlslCompiler *c, const SourceFile *file) {
    Lexer lexer = {file->text, file->text, file->text + file->size, file->start, true};
    /* UTF-16 shows itself by a byte-order mark, or by a zero in every second byte. */
    if (starts_with(&lexer, lexer.at, "\xff\xfe") || starts_with(&lexer, lexer.at, "\xfe\xff") ||
        (file->size > 4 && file->text[0] && !file->text[1] && file->text[2] && !file->text[3]))
        hlsl_fatal(c, 0, 3000, "'%s' is UTF-16 or not text: save it as UTF-8", file->name);

    /* The text ends at its first null, because programs often pass the size of a buffer that holds a shorter string. */
    lexer.end = lexer.start + strnlen(file->text, file->size);
    return lexer;
}

/* Returns the start of the next line, which the backslash at `at` splices onto this one, or null if the backslash is
 * not the last thing on its line. */
static const char *after_splice(const Lexer *lexer, const char *at) {
    at++;
    return starts_with(lexer, at, "\r\n") ? at + 2 : is_newline(peek(lexer, at)) ? at + 1 : NULL;
}

static const char *after_line_comment(const Lexer *lexer, const char *at) {
    while (at < lexer->end && !is_newline(*at)) {
        /* In Shift-JIS and GBK, the second byte of a character can equal a backslash, and must not splice lines. */
        const char *next = *at == '\\' && (uint8_t)at[-1] < 0x80 ? after_splice(lexer, at) : NULL;
        at = next ? next : at + 1;
    }
    return at;
}

static const char *after_block_comment(HlslCompiler *c, const Lexer *lexer, const char *start) {
    for (const char *at = start + 2; at + 1 < lexer->end; at++)
        if (at[0] == '*' && at[1] == '/') return at + 2;
    hlsl_preprocessor_error(c, location_of(lexer, start), 1001, "comment continues past end of file");
    return lexer->end;
}

/* Skips a comment, a line splice, a byte-order mark, or an ideographic or no-break space, which come with pasted text.
 * Returns null if none of these starts at `at`. */
static const char *after_unusual_space(HlslCompiler *c, const Lexer *lexer, const char *at) {
    if (*at == '\\') return after_splice(lexer, at);
    if (*at == '/' && peek(lexer, at + 1) == '/') return after_line_comment(lexer, at);
    if (*at == '/') return peek(lexer, at + 1) == '*' ? after_block_comment(c, lexer, at) : NULL;
    if (starts_with(lexer, at, "\xef\xbb\xbf") || starts_with(lexer, at, "\xe3\x80\x80")) return at + 3;
    return starts_with(lexer, at, "\xc2\xa0") ? at + 2 : NULL;
}

static void skip_space(HlslCompiler *c, Lexer *lexer) {
    const char *at = lexer->at, *next;
    while (at < lexer->end) {
        uint8_t first = (uint8_t)*at;
        if (first <= ' ') {
            lexer->starts_line |= is_newline(*at++);
        } else if ((first == '/' || first == '\\' || first >= 0x80) && (next = after_unusual_space(c, lexer, at))) {
            at = next;
        } else {
            break;
        }
    }
    lexer->at = at;
}

bool hlsl_line_continues(HlslCompiler *c, Lexer *lexer) {
    Lexer ahead = *lexer;
    skip_space(c, &ahead);
    return !ahead.starts_line && ahead.at < ahead.end;
}

static const char *after_digits(const Lexer *lexer, const char *at) {
    while (is_digit(peek(lexer, at))) at++;
    return at;
}

static const char *after_word(const Lexer *lexer, const char *at) {
    while (is_word(peek(lexer, at))) at++;
    return at;
}

static bool at_scope(const Lexer *lexer, const char *at) {
    return peek(lexer, at) == ':' && peek(lexer, at + 1) == ':' && is_word(peek(lexer, at + 2));
}

static const char *after_number(const Lexer *lexer, const char *at) {
    at = after_digits(lexer, at);
    /* In 1.xxx and 1.rrr the dot starts a swizzle, and is not a decimal point. */
    if (peek(lexer, at) == '.' && peek(lexer, at + 1) != 'x' && peek(lexer, at + 1) != 'r')
        at = after_digits(lexer, at + 1);
    /* 1.#INF is how Microsoft's C library prints infinity. */
    if (starts_with(lexer, at, "#INF")) at++;
    bool sign = peek(lexer, at + 1) == '+' || peek(lexer, at + 1) == '-';
    if ((peek(lexer, at) | 32) == 'e' && sign && is_digit(peek(lexer, at + 2))) at += 2;
    return after_word(lexer, at);
}

/* Returns the address after a string or a character literal, or null if the quote is not closed on its line. That is no
 * error yet, since a comment in an asm block may hold a lone quote. */
static const char *after_quoted(const Lexer *lexer, const char *start) {
    for (const char *at = start + 1; at < lexer->end && !is_newline(*at); at++) {
        if (*at == *start) return at + 1;
        if (*start == '\'' && at - start > 4) break;
        const char *next = *at == '\\' ? after_splice(lexer, at) : NULL;
        at = next ? next - 1 : at + (*at == '\\' && at + 1 < lexer->end);
    }
    return NULL;
}

static uint16_t read_operator(Lexer *lexer) {
    const char *at = lexer->at;
    int second = peek(lexer, at + 1);
    /* In every long operator, the second character is '=' or repeats the first. */
    for (size_t i = 0; (second == '=' || second == *at) && i < COUNT_OF(long_operators); i++) {
        if (long_operators[i][0] != *at || !starts_with(lexer, at, long_operators[i])) continue;
        lexer->at += strlen(long_operators[i]);
        return (uint16_t)(T_SHL_ASSIGN + i);
    }
    return (uint8_t)*lexer->at++;
}

Token hlsl_lex(HlslCompiler *c, Lexer *lexer) {
    const char *before = lexer->at;
    skip_space(c, lexer);
    const char *start = lexer->at, *end;
    Token token = {
        .location = location_of(lexer, start), .starts_line = lexer->starts_line, .follows_space = start != before};
    if (start == lexer->end) return token;

    lexer->starts_line = false;
    int first = (uint8_t)*start;
    if (is_letter(first) || at_scope(lexer, start)) {
        token.kind = T_NAME;
        for (end = after_word(lexer, start); at_scope(lexer, end); end = after_word(lexer, end + 2))
            token.has_scope = true;
    } else if (is_digit(first) || (first == '.' && is_digit(peek(lexer, start + 1)))) {
        token.kind = T_NUMBER;
        end = after_number(lexer, start);
    } else if ((first == '"' || first == '\'') && (end = after_quoted(lexer, start))) {
        token.kind = first == '"' ? T_STRING : T_CHARACTER;
    } else if (first >= 0x7f) {
        token.kind = T_STRAY;
        for (end = start + 1; peek(lexer, end) >= 0x7f;) end++;
    } else {
        token.kind = read_operator(lexer);
        return token;
    }

    token.name = hlsl_intern(c, start, (size_t)(end - start));
    lexer->at = end;
    return token;
}

const char *hlsl_kind_spelling(HlslCompiler *c, unsigned kind) {
    if (kind >= T_SHL_ASSIGN) return long_operators[kind - T_SHL_ASSIGN];
    return hlsl_intern(c, &(char){(char)kind}, kind != T_END)->text;
}

const char *hlsl_spelling(HlslCompiler *c, const Token *token) {
    return token->name ? token->name->text : hlsl_kind_spelling(c, token->kind);
}

unsigned hlsl_precedence(unsigned kind) {
    static const uint8_t levels[T_FIRST_KEYWORD] = {
        [T_OR] = 1, [T_AND] = 2, ['|'] = 3,   ['^'] = 4,   ['&'] = 5, [T_EQ] = 6, [T_NE] = 6, ['<'] = 7,  ['>'] = 7,
        [T_LE] = 7, [T_GE] = 7,  [T_SHL] = 8, [T_SHR] = 8, ['+'] = 9, ['-'] = 9,  ['*'] = 10, ['/'] = 10, ['%'] = 10};
    return kind < T_FIRST_KEYWORD ? levels[kind] : 0;
}

static unsigned digit_value(int c) {
    return is_digit(c) ? (unsigned)(c - '0') : is_letter(c) ? (unsigned)((c | 32) - 'a' + 10) : UINT8_MAX;
}

/* Reads up to `most` digits into `value`, and returns where they end. */
static const char *read_digits(const char *at, unsigned radix, size_t most, uint64_t *value) {
    for (*value = 0; most && digit_value(*at) < radix; most--) *value = *value * radix + digit_value(*at++);
    return at;
}

/* Reads a floating-point literal, and returns where it ends. strtod would take its decimal point from the locale of the
 * calling program. */
static const char *read_floating(const char *at, double *value) {
    uint64_t digits = 0;
    int64_t exponent = 0;
    /* Gathers the leading digits that fit in 64 bits. The exponent makes up for the digits dropped and for the decimal
     * point. */
    for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
        bool is_significant = *at != '.' && digits < UINT64_MAX / 10 - 1;
        if (is_significant) digits = digits * 10 + digit_value(*at);
        if (*at != '.' && !is_significant) exponent++;
        if (*at != '.' && fraction) exponent--;
        fraction |= *at == '.';
    }

    if ((*at | 32) == 'e' && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        bool negative = *++at == '-';
        int64_t written = 0;
        for (at += !is_digit(*at); is_digit(*at); at++) written = MIN(written * 10 + digit_value(*at), INT32_MAX);
        exponent += negative ? -written : written;
    }

    double scale = 1;
    for (int64_t i = MIN(MAX(exponent, -exponent), 300); i; i--) scale *= 10;
    *value = exponent < 0 ? (double)digits / scale : (double)digits * scale;

    if (strncmp(at, "#INF", 4) != 0) return at;
    *value = INFINITY;
    return at + 4;
}

NumericLiteral hlsl_number_value(HlslCompiler *c, const Token *token) {
    if (token->kind == T_CHARACTER) return (NumericLiteral){.integer = (uint8_t)*hlsl_string_value(c, token)};

    const char *text = token->name->text, *suffix = text + strspn(text, "0123456789");
    NumericLiteral number = {0};
    if (*suffix && strchr(".eEfFhH", *suffix)) {
        suffix = read_floating(text, &number.real);
        number.suffixed = *suffix;
        number.kind = (*suffix | 32) == 'h' ? NUMBER_HALF : (*suffix | 32) == 'l' ? NUMBER_DOUBLE : NUMBER_FLOAT;
        suffix += *suffix && strchr("fFhHlL", *suffix);
    } else {
        bool hexadecimal = text[0] == '0' && (text[1] | 32) == 'x' && digit_value(text[2]) < 16;
        unsigned radix = hexadecimal ? 16 : *text == '0' ? 8 : 10;
        suffix = read_digits(hexadecimal ? text + 2 : text, radix, SIZE_MAX, &number.integer);
        number.suffixed = *suffix;
        number.kind = strpbrk(suffix, "uU") ? NUMBER_UINT : NUMBER_INT;
        suffix += MIN(strspn(suffix, "uUlL"), 3);
    }

    if (*suffix) hlsl_fatal(c, token->location, 3000, "syntax error: '%s' is not a number", text);
    return number;
}

const char *hlsl_string_value(HlslCompiler *c, const Token *token) {
    static const char letters[] = "abfnrtv", codes[] = "\a\b\f\n\r\t\v";
    const char *at = token->name->text + 1, *end = token->name->text + token->name->length - 1;
    char *string = NEW(c, char, token->name->length), *out = string;
    while (at < end) {
        uint64_t value = (uint8_t)*at++;
        if (value == '\\' && is_newline(*at)) {
            at += strspn(at, "\r\n");
            continue;
        }

        if (value == '\\' && (*at == 'x' || digit_value(*at) < 8)) {
            at = *at == 'x' ? read_digits(at + 1, 16, 2, &value) : read_digits(at, 8, 3, &value);
        } else if (value == '\\') {
            const char *letter = *at ? strchr(letters, *at) : NULL;
            value = (uint8_t)(letter ? codes[letter - letters] : *at);
            at++;
        }
        *out++ = (char)value;
    }
    return string;
}

static void print_line_directive(Text *text, SourcePosition position) {
    text_print(text, "#line %u \"", position.line);
    for (const char *at = position.file; *at; at++) {
        if (*at == '\\' || *at == '"') text_add(text, "\\");
        text_add_bytes(text, is_newline(*at) ? " " : at, 1);
    }
    text_add(text, "\"\n");
}

/* Tells whether two adjacent tokens would be read back as one token if no space were printed between them. */
static bool would_join(char last, char first) {
    return is_word(last) ? is_word(first) : strchr("+-*/%<>=!&|^:#.", last) && (first == last || first == '=');
}

void hlsl_print_tokens(HlslCompiler *c, const Token *tokens, size_t count, Text *text) {
    enum { MAX_BLANK_LINES = 8, MAX_INDENT = 64 };
    SourcePosition printed = {0};
    for (size_t i = 0; i < count && tokens[i].kind != T_END; i++) {
        const char *spelling = hlsl_spelling(c, &tokens[i]);
        if (tokens[i].starts_line || !i) {
            SourcePosition position = hlsl_locate(c, tokens[i].location);
            if (i) text_add(text, "\n");
            /* A short gap in the line numbers is filled with blank lines, and any other jump takes a #line
             * directive. */
            if (position.file != printed.file || position.line - ++printed.line > MAX_BLANK_LINES)
                print_line_directive(text, printed = position);
            for (; printed.line < position.line; printed.line++) text_add(text, "\n");
            text_print(text, "%*s", (int)MIN(position.column - 1, MAX_INDENT), "");
        } else if (tokens[i].follows_space || (tokens[i].at_macro_edge && !text->failed &&
                                               would_join(text->characters[text->length - 1], *spelling))) {
            text_add(text, " ");
        }
        text_add(text, spelling);
    }
    text_add(text, "\n");
    if (text->failed) hlsl_fatal_out_of_memory(c);
}
