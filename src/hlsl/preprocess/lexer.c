/* Cuts characters into tokens, reads literals, and prints tokens back as text. Bytes past ASCII may stand in comments
 * and strings, in any encoding. */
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
static Place place_of(const Lexer *lexer, const char *at) { return lexer->base + (Place)(at - lexer->start); }

static bool starts_with(const Lexer *lexer, const char *at, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(lexer->end - at) >= length && !memcmp(at, prefix, length);
}

Lexer hlsl_lexer(Compiler *c, const SourceFile *file) {
    Lexer lexer = {file->text, file->text, file->text + file->size, file->start, true};
    if (starts_with(&lexer, lexer.at, "\xff\xfe") || starts_with(&lexer, lexer.at, "\xfe\xff") ||
        (file->size > 4 && file->text[0] && !file->text[1] && file->text[2] && !file->text[3]))
        hlsl_error(c, 0, 3000, "'%s' is UTF-16 or not text: save it as UTF-8", file->name);
    /* Programs pass the size of a buffer that holds a shorter string. */
    lexer.end = lexer.start + strnlen(file->text, file->size);
    return lexer;
}

/* Where a line goes on after the backslash at `at`, or null if the backslash does not end its line. */
static const char *after_splice(const Lexer *lexer, const char *at) {
    do at++;
    while (peek(lexer, at) == ' ' || peek(lexer, at) == '\t');
    return starts_with(lexer, at, "\r\n") ? at + 2 : is_newline(peek(lexer, at)) ? at + 1 : NULL;
}

static const char *after_line_comment(const Lexer *lexer, const char *at) {
    while (at < lexer->end && !is_newline(*at)) {
        /* In Shift-JIS and GBK, a character's second byte may be that of a backslash. */
        const char *next = *at == '\\' && (uint8_t)at[-1] < 0x80 ? after_splice(lexer, at) : NULL;
        at = next ? next : at + 1;
    }
    return at;
}

static const char *after_block_comment(Compiler *c, const Lexer *lexer, const char *start) {
    for (const char *at = start + 2; at + 1 < lexer->end; at++)
        if (at[0] == '*' && at[1] == '/') return at + 2;
    hlsl_error(c, place_of(lexer, start), 1001, "comment continues past end of file");
}

/* Null if no white space starts at `at`. Byte-order marks and the wide spaces of pasted text count as white. */
static const char *after_odd_space(Compiler *c, const Lexer *lexer, const char *at) {
    if (*at == '\\') return after_splice(lexer, at);
    if (*at == '/' && peek(lexer, at + 1) == '/') return after_line_comment(lexer, at);
    if (*at == '/') return peek(lexer, at + 1) == '*' ? after_block_comment(c, lexer, at) : NULL;
    if (starts_with(lexer, at, "\xef\xbb\xbf") || starts_with(lexer, at, "\xe3\x80\x80")) return at + 3;
    return starts_with(lexer, at, "\xc2\xa0") ? at + 2 : NULL;
}

static void skip_space(Compiler *c, Lexer *lexer) {
    const char *at = lexer->at, *next;
    while (at < lexer->end) {
        uint8_t first = (uint8_t)*at;
        if (first <= ' ') {
            lexer->starts_line |= is_newline(*at++);
        } else if ((first == '/' || first == '\\' || first >= 0x80) && (next = after_odd_space(c, lexer, at))) {
            at = next;
        } else {
            break;
        }
    }
    lexer->at = at;
}

bool hlsl_line_continues(Compiler *c, Lexer *lexer) {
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

static const char *after_number(const Lexer *lexer, const char *at) {
    at = after_digits(lexer, at);
    /* In 1.xxx the dot starts a swizzle. */
    if (peek(lexer, at) == '.' && peek(lexer, at + 1) != 'x' && peek(lexer, at + 1) != 'r')
        at = after_digits(lexer, at + 1);
    if (starts_with(lexer, at, "#INF")) at++;
    bool sign = peek(lexer, at + 1) == '+' || peek(lexer, at + 1) == '-';
    if ((peek(lexer, at) | 32) == 'e' && sign && is_digit(peek(lexer, at + 2))) at += 2;
    return after_word(lexer, at);
}

/* Null if the quote is not closed on its line, as in a comment of the assembly language. */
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
    for (size_t i = 0; (second == '=' || second == *at) && i < COUNT_OF(long_operators); i++) {
        if (long_operators[i][0] != *at || !starts_with(lexer, at, long_operators[i])) continue;
        lexer->at += strlen(long_operators[i]);
        return (uint16_t)(T_SHL_ASSIGN + i);
    }
    return (uint8_t)*lexer->at++;
}

Token hlsl_lex(Compiler *c, Lexer *lexer) {
    const char *before = lexer->at;
    skip_space(c, lexer);
    const char *start = lexer->at, *end;
    Token token = {.place = place_of(lexer, start), .starts_line = lexer->starts_line, .spaced = start != before};
    if (start == lexer->end) return token;
    lexer->starts_line = false;
    int first = (uint8_t)*start;
    if (is_letter(first)) {
        token.kind = T_NAME;
        end = after_word(lexer, start);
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
    token.name = hlsl_name(c, start, (size_t)(end - start));
    lexer->at = end;
    return token;
}

const char *hlsl_kind_spelling(Compiler *c, unsigned kind) {
    if (kind >= T_SHL_ASSIGN) return long_operators[kind - T_SHL_ASSIGN];
    return hlsl_name(c, &(char){(char)kind}, kind != T_END)->text;
}

const char *hlsl_spelling(Compiler *c, const Token *token) {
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

static const char *read_digits(const char *at, unsigned radix, size_t most, uint64_t *value) {
    for (*value = 0; most && digit_value(*at) < radix; most--) *value = *value * radix + digit_value(*at++);
    return at;
}

/* Not strtod, whose decimal point is the calling program's locale's. */
static const char *read_real(const char *at, double *value) {
    uint64_t digits = 0;
    int64_t exponent = 0;
    for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
        bool kept = *at != '.' && digits < UINT64_MAX / 10 - 1;
        if (kept) digits = digits * 10 + digit_value(*at);
        if (*at != '.') exponent += !kept - fraction;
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

Number hlsl_number(Compiler *c, const Token *token) {
    if (token->kind == T_CHARACTER) return (Number){.integer = (uint8_t)*hlsl_string(c, token)};
    const char *text = token->name->text, *suffix = text + strspn(text, "0123456789");
    Number number = {0};
    if (*suffix && strchr(".eEfFhH", *suffix)) {
        suffix = read_real(text, &number.real);
        number.suffixed = *suffix;
        number.kind = (*suffix | 32) == 'h' ? NUMBER_HALF : (*suffix | 32) == 'l' ? NUMBER_DOUBLE : NUMBER_FLOAT;
        suffix += *suffix && strchr("fFhHlL", *suffix);
    } else {
        bool hexadecimal = text[0] == '0' && (text[1] | 32) == 'x' && digit_value(text[2]) < 16;
        suffix = read_digits(text + 2 * hexadecimal,
                             hexadecimal    ? 16
                             : *text == '0' ? 8
                                            : 10,
                             SIZE_MAX, &number.integer);
        number.suffixed = *suffix;
        number.kind = strpbrk(suffix, "uU") ? NUMBER_UINT : NUMBER_INT;
        suffix += MIN(strspn(suffix, "uUlL"), 3);
    }
    if (*suffix) hlsl_error(c, token->place, 3000, "syntax error: '%s' is not a number", text);
    return number;
}

const char *hlsl_string(Compiler *c, const Token *token) {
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

static void print_line_mark(Text *text, Location location) {
    text_print(text, "#line %u \"", location.line);
    for (const char *at = location.file; *at; at++) {
        if (*at == '\\' || *at == '"') text_add(text, "\\");
        text_add_bytes(text, is_newline(*at) ? " " : at, 1);
    }
    text_add(text, "\"\n");
}

/* Whether two tokens that a macro brought together would read as one. */
static bool would_join(char last, char first) {
    return is_word(last) ? is_word(first) : strchr("+-*/%<>=!&|^:#.", last) && (first == last || first == '=');
}

void hlsl_print_tokens(Compiler *c, const Token *tokens, size_t count, Text *text) {
    enum { MOST_BLANK_LINES = 8, DEEPEST_INDENT = 64 };
    Location printed = {0};
    for (size_t i = 0; i < count && tokens[i].kind != T_END; i++) {
        const char *spelling = hlsl_spelling(c, &tokens[i]);
        if (tokens[i].starts_line || !i) {
            Location location = hlsl_locate(c, tokens[i].place);
            if (i) text_add(text, "\n");
            if (location.file != printed.file || location.line - ++printed.line > MOST_BLANK_LINES)
                print_line_mark(text, printed = location);
            for (; printed.line < location.line; printed.line++) text_add(text, "\n");
            text_print(text, "%*s", (int)MIN(location.column - 1, DEEPEST_INDENT), "");
        } else if (tokens[i].spaced ||
                   (tokens[i].at_seam && !text->failed && would_join(text->characters[text->length - 1], *spelling))) {
            text_add(text, " ");
        }
        text_add(text, spelling);
    }
    text_add(text, "\n");
    if (text->failed) hlsl_out_of_memory(c);
}
