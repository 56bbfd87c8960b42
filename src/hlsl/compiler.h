/* What every phase shares: memory, names, source places and messages. The first error ends the compilation by a jump,
 * so no phase checks for failure, and all memory but the IR's is in one arena. */
#pragma once
#include "base/arena.h"
#include "hlsl/hlsl.h"

#define NEW(compiler, Type, count) ARENA_NEW(&(compiler)->arena, Type, count)

/* A byte's offset in all the source files laid end to end. 0 is nowhere. */
typedef uint32_t Place;

/* There is one Name for each spelling, and it knows what it means at present. */
typedef struct Name {
    struct Name *next;
    struct Macro *macro;
    struct Symbol *symbol;
    struct Function *functions;
    const struct Type *built_in_type;
    const struct Intrinsic *intrinsic;
    uint32_t length, hash;
    uint32_t modifier;
    uint16_t keyword;
    bool looked_up; /* Among the built-in types and intrinsics. */
    char text[];
} Name;

/* From `start` on, a #line directive has renamed the file and moved its lines. */
typedef struct {
    Place start;
    const char *name;
    int64_t shift;
} LineMark;

typedef struct {
    const char *name, *text;
    uint32_t size;
    Place start;
    bool from_includer;
    uint32_t counted, line, line_start; /* How far lines have been counted. */
    ARRAY_OF(LineMark) marks;
} SourceFile;

typedef enum { PACKING_UNSET, PACKING_ROWS, PACKING_COLUMNS } Packing;

typedef struct {
    const char *file;
    uint32_t line, column;
} Location;

enum { NUMERIC_TYPE_SLOTS = 256 };

typedef struct {
    Arena arena;
    jmp_buf escape;
    const HlslSource *source;
    uint32_t flags;
    Text *messages;
    Text scratch;                  /* For a moment's use. */
    Text piece;                    /* Bytecode on its way into an effect. */
    void (*clean_up)(void *owned); /* Frees what else is outside the arena. */
    void *owned;
    bool refused;
    uint32_t nesting, warning_count;
    Name **names;
    uint32_t name_count, name_capacity;
    ARRAY_OF(SourceFile *) files;
    const struct Type *numeric_types[NUMERIC_TYPE_SLOTS];
    ARRAY_OF(Place) warned;
    ARRAY_OF(uint32_t) silenced; /* By #pragma warning. */
} Compiler;

/* Runs `phases`, and frees the compiler after them. */
StatusCode hlsl_run(const HlslSource *source, uint32_t flags, Text *messages, void (*phases)(Compiler *, void *),
                    void *context);

Name *hlsl_name(Compiler *c, const char *text, size_t length);
static inline Name *hlsl_name_of(Compiler *c, const char *text) { return hlsl_name(c, text, strlen(text)); }
char *hlsl_format(Compiler *c, const char *format, ...) PRINTF_LIKE(2, 3);
/* Moves the scratch text to the arena. */
char *hlsl_take_scratch(Compiler *c);

SourceFile *hlsl_add_file(Compiler *c, const char *name, const char *text, size_t size);
Location hlsl_locate(Compiler *c, Place place);

/* The codes are fxc's. */
_Noreturn void hlsl_error(Compiler *c, Place place, unsigned code, const char *format, ...) PRINTF_LIKE(4, 5);
void hlsl_warning(Compiler *c, Place place, unsigned code, const char *format, ...) PRINTF_LIKE(4, 5);
/* With a message that is already in that form. */
_Noreturn void hlsl_refuse(Compiler *c, const char *message);
_Noreturn void hlsl_out_of_memory(Compiler *c);

/* These bracket each recursion. */
void hlsl_enter(Compiler *c, Place place);
static inline void hlsl_leave(Compiler *c) { c->nesting--; }
