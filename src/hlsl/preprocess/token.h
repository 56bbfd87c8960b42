/* Tokens, and the two steps that produce them: the lexer (lexer.c), which reads characters, and the preprocessor, which
 * carries out directives and expands macros. */
#pragma once
#include "hlsl/compiler.h"

/* clang-format off */
#define HLSL_LONG_OPERATORS(X) /* The lexer takes the first match, so longer operators come first. */ \
    X(SHL_ASSIGN, "<<=") X(SHR_ASSIGN, ">>=") X(ELLIPSIS, "...") X(SHL, "<<") X(SHR, ">>") X(LE, "<=") X(GE, ">=") \
    X(EQ, "==") X(NE, "!=") X(AND, "&&") X(OR, "||") X(INCREMENT, "++") X(DECREMENT, "--") X(ADD_ASSIGN, "+=") \
    X(SUB_ASSIGN, "-=") X(MUL_ASSIGN, "*=") X(DIV_ASSIGN, "/=") X(MOD_ASSIGN, "%=") X(AND_ASSIGN, "&=") \
    X(OR_ASSIGN, "|=") X(XOR_ASSIGN, "^=") X(SCOPE, "::") X(PASTE, "##")

/* Token kinds. The kind of a one-character operator is that character. T_STRAY is a run of non-ASCII bytes, T_PRAGMA a
 * whole #pragma line, and T_PARAMETER a parameter in a macro's body. The parser adds the keywords. */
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
    Name *name; /* The spelling. It is null for operators and for T_END. */
    SourceLocation location;
    uint16_t kind;
    uint8_t parameter; /* For T_PARAMETER, the index of the macro's parameter. */
    bool starts_line : 1;
    bool follows_space : 1; /* White space comes before the token. */
    bool has_scope : 1;     /* It is a name such as a::b, which is one token until preprocessing ends. */
    bool at_macro_edge : 1; /* Macro expansion put the token next to one that was not its neighbour in the source. */
    uint8_t packing : 2;    /* The MatrixPacking that #pragma pack_matrix has set at this token. */
} Token;

typedef ARRAY_OF(Token) Tokens;

typedef struct {
    const char *start, *at, *end;
    SourceLocation base; /* The source location of `start`. */
    bool starts_line;
} Lexer;

typedef struct {
    enum { NUMBER_INT, NUMBER_UINT, NUMBER_HALF, NUMBER_FLOAT, NUMBER_DOUBLE } kind;
    bool suffixed;
    uint64_t integer;
    double real;
} NumericLiteral;

Lexer hlsl_new_lexer(HlslCompiler *c, const SourceFile *file);
/* Returns the next token, or T_END at the end of the file. */
Token hlsl_lex(HlslCompiler *c, Lexer *lexer);
/* Tells whether another token follows on the same line. The lexer does not move. */
bool hlsl_line_continues(HlslCompiler *c, Lexer *lexer);
const char *hlsl_spelling(HlslCompiler *c, const Token *token);
const char *hlsl_kind_spelling(HlslCompiler *c, unsigned kind);
/* Returns the value of a T_NUMBER or T_CHARACTER token. */
NumericLiteral hlsl_number_value(HlslCompiler *c, const Token *token);
/* Returns the contents of a T_STRING token, with its escape sequences decoded. */
const char *hlsl_string_value(HlslCompiler *c, const Token *token);
/* Returns a binary operator's precedence, from 1 for || to 10 for *, or 0 if the token is no binary operator. */
unsigned hlsl_precedence(unsigned kind);

/* Preprocesses the whole source into a list that ends with T_END. With `keep_pragmas`, a #pragma line is passed on as
 * one T_PRAGMA token. */
Tokens hlsl_preprocess_source(HlslCompiler *c, bool keep_pragmas);
/* Prints tokens as source text, with #line directives that keep their original line numbers. */
void hlsl_print_tokens(HlslCompiler *c, const Token *tokens, size_t count, Text *text);
