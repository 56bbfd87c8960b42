/* The preprocessor's state, shared by its directives (preprocess.c), macros (macro.c) and #if (condition.c). */
#pragma once
#include "hlsl/preprocess/token.h"

typedef struct Macro {
    enum { MACRO_OBJECT, MACRO_FUNCTION, MACRO_LINE, MACRO_FILE } kind;
    uint32_t parameter_count;
    bool variadic, expanding;
    Tokens body;
} Macro;

/* Tokens that are read before the file's. One without a macro is an argument or a line, and gives T_END at its end. */
typedef struct {
    const Token *next, *end;
    Macro *macro;
} Expansion;

typedef struct {
    SourceFile *file;
    Lexer lexer;
    uint32_t outer_conditions;
} OpenFile;

typedef struct {
    Place place;
    bool taken, in_else;
} Condition;

typedef struct {
    Compiler *c;
    ARRAY_OF(OpenFile) files;
    ARRAY_OF(Condition) conditions;
    ARRAY_OF(Expansion) expansions;
    ARRAY_OF(const SourceFile *) once_files;
    Token ahead;    /* Read in the search for a macro's arguments, unless it is T_END. */
    Token replaced; /* The last macro name, whose spacing the next token takes. */
    uint32_t token_count, include_count;
    Packing packing;
    bool keep_pragmas, in_condition;
    Tokens output;
} Preprocessor;

/* The next token that the directives leave. */
Token hlsl_file_token(Preprocessor *p);
void hlsl_count_tokens(Preprocessor *p, uint32_t count, Place place);

/* From the tokens after #define. */
void hlsl_define(Preprocessor *p, Tokens line, Place place);
Token hlsl_expanded_token(Preprocessor *p);
Tokens hlsl_expand(Preprocessor *p, Tokens tokens);

/* From the tokens after #if. */
bool hlsl_condition(Preprocessor *p, Tokens line, Place place);
