/* Tokens: how the lexer makes them from characters, and the preprocessor from files. */
#pragma once
#include "hlsl/compiler.h"

/* clang-format off */
#define HLSL_LONG_OPERATORS(X) /* Longest first. */ \
    X(SHL_ASSIGN, "<<=") X(SHR_ASSIGN, ">>=") X(ELLIPSIS, "...") X(SHL, "<<") X(SHR, ">>") X(LE, "<=") X(GE, ">=") \
    X(EQ, "==") X(NE, "!=") X(AND, "&&") X(OR, "||") X(INCREMENT, "++") X(DECREMENT, "--") X(ADD_ASSIGN, "+=") \
    X(SUB_ASSIGN, "-=") X(MUL_ASSIGN, "*=") X(DIV_ASSIGN, "/=") X(MOD_ASSIGN, "%=") X(AND_ASSIGN, "&=") \
    X(OR_ASSIGN, "|=") X(XOR_ASSIGN, "^=") X(SCOPE, "::") X(PASTE, "##")

/* The kind of a one-character token is that character. */
enum {
    T_END,
    T_NAME = 128, T_NUMBER, T_STRING, T_CHARACTER, T_STRAY, T_PRAGMA, T_PARAMETER,
#define X(name, spelling) T_##name,
    HLSL_LONG_OPERATORS(X)
#undef X
    T_FIRST_KEYWORD
};
/* clang-format on */

typedef struct {
    Name *name; /* The spelling, for those between T_NAME and T_PRAGMA. */
    Place place;
    uint16_t kind;
    uint8_t parameter; /* For T_PARAMETER, which one of its macro's. */
    bool starts_line : 1;
    bool spaced : 1;     /* Follows white space. */
    bool painted : 1;    /* Stood inside its own macro's expansion, and is never expanded. */
    bool at_seam : 1;    /* Follows a token that was not beside it in the source. */
    uint8_t packing : 2; /* What #pragma pack_matrix says here. */
} Token;

typedef ARRAY_OF(Token) Tokens;

typedef struct {
    const char *start, *at, *end;
    Place base;
    bool starts_line;
} Lexer;

typedef struct {
    enum { NUMBER_INT, NUMBER_UINT, NUMBER_HALF, NUMBER_FLOAT, NUMBER_DOUBLE } kind;
    bool suffixed;
    uint64_t integer;
    double real;
} Number;

Lexer hlsl_lexer(Compiler *c, const SourceFile *file);
Token hlsl_lex(Compiler *c, Lexer *lexer);
/* Moves to the next token, and tells if it is on the same line. */
bool hlsl_line_continues(Compiler *c, Lexer *lexer);
const char *hlsl_spelling(Compiler *c, const Token *token);
const char *hlsl_kind_spelling(Compiler *c, unsigned kind);
/* The value of a T_NUMBER or T_CHARACTER. */
Number hlsl_number(Compiler *c, const Token *token);
/* The contents of a T_STRING. */
const char *hlsl_string(Compiler *c, const Token *token);
/* How tightly a binary operator binds, from 1 for ||. It is 0 for other tokens. */
unsigned hlsl_precedence(unsigned kind);

/* The whole preprocessed source, ended by T_END. With `keep_pragmas`, each #pragma line is one T_PRAGMA. */
Tokens hlsl_tokens(Compiler *c, bool keep_pragmas);
void hlsl_print_tokens(Compiler *c, const Token *tokens, size_t count, Text *text);
