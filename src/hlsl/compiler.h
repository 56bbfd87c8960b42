/* The state that every phase of one compilation shares: memory, interned names, source locations and diagnostics.
 *
 * The functions named hlsl_fatal* report an error and then longjmp back to hlsl_run, or to the parser's last recovery
 * point, so they never return, and no phase checks for failure. Running out of memory always jumps to hlsl_run, so no
 * allocation returns null. Nothing leaks, because memory comes from one arena. The IR is the exception, and `clean_up`
 * frees it. */
#pragma once
#include "base/arena.h"
#include "hlsl/hlsl.h"
#include <assert.h>

/* Allocates a zeroed array in the compilation's arena. If memory runs out, the arena ends the compilation by
 * longjmp. */
#define NEW(compiler, Type, count) ARENA_NEW(&(compiler)->arena, Type, count)

/* A byte's offset in all the source files laid end to end, which hlsl_locate turns into a file, a line and a column. 0
 * means no location. IR instructions carry this number as their `location`. */
typedef uint32_t SourceLocation;

/* An interned identifier or literal. There is one Name for each spelling, so names are compared by address. A Name also
 * serves as the symbol table's entry: it points to whatever the identifier means at this point in the source. */
typedef struct Name {
    struct Name *next; /* The next name in the same bucket of the hash table. */
    struct Macro *macro;
    struct Symbol *symbol;      /* The variable or type of the innermost scope that declares the name. */
    struct Function *functions; /* The list of overloads, newest first. */
    const struct HlslType *built_in_type;
    const struct Intrinsic *intrinsic;
    uint32_t length, hash;
    uint32_t modifier; /* The MODIFIER_* bits, if the name is a word such as `static`. */
    uint16_t keyword;  /* The token kind, if the name is a keyword. */
    bool looked_up;    /* `built_in_type` has been looked up, which happens on first use. */
    bool is_doubtful;  /* A declaration that has an error may have been meant to declare it. */
    char text[];
} Name;

/* What a #line directive says: from `start` on, messages use this file name and add `shift` to line numbers. */
typedef struct {
    SourceLocation start;
    const char *name;
    int64_t shift;
} LineMark;

typedef struct {
    const char *name, *text;
    uint32_t size;
    SourceLocation start;
    /* For an included file: the range of the #include, without its "#". Both are 0 for any other. */
    SourceLocation directive, directive_end;
    bool is_repeated;   /* #pragma once has kept it from being read. */
    bool from_includer; /* The text came from the program's HlslIncluder, which must be told to close it. */
    /* Lines are counted only when a location is asked for. The count has reached the offset `counted`, which is in line
     * number `line`, and that line begins at the offset `line_start`. */
    uint32_t counted, line, line_start;
    ARRAY_OF(LineMark) marks;
} SourceFile;

/* The default matrix packing that #pragma pack_matrix has set. */
typedef enum { PACKING_UNSET, PACKING_ROWS, PACKING_COLUMNS } MatrixPacking;

/* A SourceLocation in the form that messages print. */
typedef struct {
    const char *file;
    uint32_t line, column;
} SourcePosition;

enum { NUMERIC_TYPE_SLOTS = 256 };

typedef struct {
    Arena arena;
    jmp_buf escape;    /* Where errors and failed allocations longjmp to. hlsl_run sets it. */
    jmp_buf *recovery; /* If set, errors jump here instead, and the parser goes on: see parse/recovery.c. */
    const HlslSource *source;
    uint32_t flags; /* The HLSL_* bits. */
    Text *messages;

    Text scratch;                  /* Builds temporary strings. hlsl_take_scratch empties it. */
    Text object_code;              /* The bytecode of the shader or preshader that is being compiled for an effect. */
    void (*clean_up)(void *owned); /* Called with `owned` at the end, to free what is outside the arena. */
    void *owned;

    bool refused; /* The longjmp was for an error in the source, and not for lack of memory. */
    uint32_t nesting, warning_count, error_count;
    size_t last_error; /* Where the newest error starts in `messages`. */

    Name **names; /* The buckets of the hash table of interned names. */
    uint32_t name_count, name_capacity;
    ARRAY_OF(SourceFile *) files;
    /* Each scalar, vector and matrix type is made once and cached here. */
    const struct HlslType *numeric_types[NUMERIC_TYPE_SLOTS];
    ARRAY_OF(SourceLocation) warned; /* The locations of the warnings so far. No location is warned about twice. */
    ARRAY_OF(uint32_t) silenced;     /* The warning numbers that #pragma warning has disabled. */
} HlslCompiler;

/* Creates a compiler, calls `phases` with it, and frees it. A fatal error inside `phases` makes this function return
 * the failure. */
StatusCode hlsl_run(const HlslSource *source, uint32_t flags, Text *messages, void (*phases)(HlslCompiler *, void *),
                    void *context);

/* Returns the one Name with this spelling, and creates it on first use. */
Name *hlsl_intern(HlslCompiler *c, const char *text, size_t length);
static inline Name *hlsl_intern_string(HlslCompiler *c, const char *text) { return hlsl_intern(c, text, strlen(text)); }
/* Formats as printf does, into a string in the arena. */
char *hlsl_format(HlslCompiler *c, const char *format, ...) PRINTF_LIKE(2, 3);
/* Returns a copy of the scratch text in the arena, and empties the scratch text. */
char *hlsl_take_scratch(HlslCompiler *c);

/* Gives a file its range of source locations. The text is not copied. */
SourceFile *hlsl_add_file(HlslCompiler *c, const char *name, const char *text, size_t size);
SourcePosition hlsl_locate(HlslCompiler *c, SourceLocation location);

/* Reports an error and ends the compilation by longjmp. `code` is fxc's number for the error, such as 3004 for
 * X3004. */
_Noreturn void hlsl_fatal(HlslCompiler *c, SourceLocation location, unsigned code, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Ends the compilation with a message that already has its location and error number. */
_Noreturn void hlsl_fatal_message(HlslCompiler *c, const char *message);
_Noreturn void hlsl_fatal_out_of_memory(HlslCompiler *c);
void hlsl_warning(HlslCompiler *c, SourceLocation location, unsigned code, const char *format, ...) PRINTF_LIKE(4, 5);
/* Reports an error that ends the compilation, unless the source `outlives_errors`. */
void hlsl_preprocessor_error(HlslCompiler *c, SourceLocation location, unsigned code, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Every recursion over the source goes between hlsl_enter_nesting and hlsl_leave_nesting, so that deep nesting is an
 * error and never overflows the stack. */
void hlsl_enter_nesting(HlslCompiler *c, SourceLocation location);
static inline void hlsl_leave_nesting(HlslCompiler *c) { c->nesting--; }
