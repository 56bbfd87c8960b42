/* The preprocessor's state, shared by its three parts: directives (preprocess.c), macro expansion (macro.c) and the
 * expressions of #if (condition.c). */
#pragma once
#include "hlsl/preprocess/token.h"

typedef struct Macro {
    /* The last two kinds are __LINE__ and __FILE__. */
    enum { MACRO_OBJECT, MACRO_FUNCTION, MACRO_LINE, MACRO_FILE } kind;
    uint32_t parameter_count;
    bool variadic;
    bool is_recursive; /* Its body leads to a macro that names itself. This holds while `checked` is current. */
    uint32_t checked;  /* The preprocessor's `definition_count` when `is_recursive` was set. */
    Tokens body;
} Macro;

/* Tokens that are read before any more of the file. */
typedef struct {
    const Token *next, *end;
    /* The tokens are not a macro's replacement, but an argument or a directive's line. Reading past them gives T_END.
     */
    bool is_isolated;
} MacroExpansion;

/* A macro in the search for recursion, and the index of the next token of its body to look at. */
typedef struct {
    Macro *macro;
    uint32_t next;
} MacroVisit;

typedef struct {
    SourceFile *file;
    Lexer lexer;
    uint32_t outer_conditions; /* How many conditionals were open when the file was included. */
} FileBeingRead;

/* An #if, #ifdef or #ifndef whose #endif has not been read yet. */
typedef struct {
    SourceLocation location;
    bool taken, in_else; /* `taken` is true once one of its groups has been chosen. */
    bool is_skipping;    /* Its current group is not that one. */
} OpenConditional;

typedef struct {
    HlslCompiler *c;
    ARRAY_OF(FileBeingRead) files; /* The stack of includes, with the main source first. */
    ARRAY_OF(OpenConditional) conditions;
    ARRAY_OF(MacroExpansion) expansions;
    ARRAY_OF(MacroVisit) path;
    ARRAY_OF(const SourceFile *) once_files; /* The files that have said #pragma once. */
    Token ahead;    /* One token of lookahead, read while looking for a macro's "(". T_END means there is none. */
    Token replaced; /* The macro name that was just replaced. The next token inherits the spacing before it. */
    uint32_t token_count, include_count;
    uint32_t definition_count; /* How often a macro has been defined or undefined. */
    MatrixPacking packing;
    bool keep_pragmas, in_condition;
    Tokens output;
} Preprocessor;

/* Returns the next token from the files, after carrying out any directives before it. Macros are not expanded. */
Token hlsl_next_file_token(Preprocessor *p);
/* Counts tokens towards HLSL_MAX_TOKENS. */
void hlsl_count_tokens(Preprocessor *p, uint32_t count, SourceLocation location);

/* Defines a macro. `line` holds the tokens after #define. */
void hlsl_define_macro(Preprocessor *p, Tokens line, SourceLocation location);
/* Returns the next token after macro expansion. */
Token hlsl_next_expanded_token(Preprocessor *p);
/* Expands the macros in a list of tokens, without reading past its end. */
Tokens hlsl_expand_macros(Preprocessor *p, Tokens tokens);

/* Evaluates a directive's condition. `line` holds the tokens after #if or #elif. */
bool hlsl_evaluate_condition(Preprocessor *p, Tokens line, SourceLocation location);
