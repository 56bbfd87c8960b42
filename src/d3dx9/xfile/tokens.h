/* The tokens of a .x file. Commas and semicolons are dropped: templates say what comes next, and exporters disagree
 * about them. */
#pragma once
#include "d3dx9/xfile/xfile.h"

/* Punctuation is its own character. */
typedef enum { TOKEN_END, TOKEN_NAME, TOKEN_STRING, TOKEN_NUMBER, TOKEN_GUID } XTokenKind;

typedef struct {
    const uint8_t *start, *at, *end;
    bool binary;
    uint32_t real_size;
    uint32_t list_left, list_item_size; /* Of the binary list of numbers that is being read. */
    bool list_is_real;
    jmp_buf *escape; /* Gets 2 for a fault in the file. */

    int kind;
    bool separated;   /* From the token before, by a semicolon. */
    const char *text; /* A name or a string, without a null. */
    size_t length;
    double number;
    GUID id;
} XTokens;

/* Checks the header. A compressed file is expanded into `expanded`. */
HRESULT xtokens_open(XTokens *tokens, const uint8_t *bytes, size_t size, Text *expanded);
void xtokens_next(XTokens *tokens);
/* Takes the current number and those after it. */
void xtokens_read_floats(XTokens *tokens, uint8_t *to, size_t count);
_Noreturn void xtokens_fail(const XTokens *tokens, const char *problem, const char *name);
