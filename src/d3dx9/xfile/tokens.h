/* The tokens of a .x file. Commas and semicolons are dropped: templates say what comes next, and exporters disagree
 * about them. */
#pragma once
#include "d3dx9/xfile/xfile.h"

/* The kinds of token. The kind of a brace, a bracket or other punctuation is its own character. */
typedef enum { TOKEN_END, TOKEN_NAME, TOKEN_STRING, TOKEN_NUMBER, TOKEN_GUID } XTokenKind;

/* The tokens of the binary form. Each is 16 bits, and some have data after them. */
enum {
    BINARY_NAME = 1,
    BINARY_STRING,
    BINARY_INTEGER,
    BINARY_GUID = 5,
    BINARY_INTEGERS,
    BINARY_REALS,
    BINARY_FIRST_MARK = 10, /* The characters of BINARY_MARKS follow in order. */
    BINARY_COMMA = 19,
    BINARY_SEMICOLON,
    BINARY_TEMPLATE = 31,
    BINARY_WORD = 40,
    BINARY_DWORD,
    BINARY_FLOAT,
    BINARY_DOUBLE,
    BINARY_CHAR,
    BINARY_UCHAR,
    BINARY_SWORD,
    BINARY_SDWORD,
    BINARY_VOID,
    BINARY_LPSTR,
    BINARY_UNICODE,
    BINARY_CSTRING,
    BINARY_ARRAY,
};
#define BINARY_MARKS "{}()[]<>.,;"

/* Returns how the text form spells a binary token, or null if the token is no keyword. */
const char *xtokens_keyword(uint32_t code);

/* What the parser's setjmp returns. An arena that runs out of memory jumps with 1. */
enum { JUMP_OUT_OF_MEMORY = 1, JUMP_BAD_FILE };

typedef struct {
    const uint8_t *start, *at, *end;
    bool binary;
    uint32_t real_size;
    uint32_t list_left, list_item_size; /* The state of the binary list of numbers that is being read. */
    bool list_is_real;
    jmp_buf *escape; /* xtokens_fail jumps here with JUMP_BAD_FILE. */

    /* The current token. */
    int kind;
    bool separated;   /* A semicolon came between the previous token and this one. */
    const char *text; /* A name or a string, without a null. */
    size_t length;
    double number;
    GUID id;
} XTokens;

/* Checks a file's header, and prepares to read its tokens. A compressed file is expanded into `expanded`. */
HRESULT xtokens_open(XTokens *tokens, const uint8_t *bytes, size_t size, Text *expanded);
void xtokens_next(XTokens *tokens);
/* The next two functions read `count` numbers into `to`, starting with the current token. */
void xtokens_read_floats(XTokens *tokens, uint8_t *to, size_t count);
void xtokens_read_dwords(XTokens *tokens, uint8_t *to, size_t count);
/* Logs the problem with its line or offset, and jumps to `escape`. `name`, which may be null, ends the message. */
_Noreturn void xtokens_fail(const XTokens *tokens, const char *problem, const char *name);

/* The current number as an integer. A negative one wraps around, and one that doesn't fit is 0. */
static inline uint32_t xtokens_integer(const XTokens *tokens) {
    return tokens->number >= INT32_MIN && tokens->number <= UINT32_MAX ? (uint32_t)(int64_t)tokens->number : 0;
}
