/* The tracer follows one pixel, vertex or compute thread through its shader.
 *
 * It has no interpreter. It lowers the shader again with an observer (ir/observer.h), which adds code that writes each
 * step's values to a log in a UAV. The renderer runs that shader in the real draw, so the values are its own.
 *
 * A site is a place in the code that writes a record to the log. The record is the site's number, and then one word for
 * each of the site's scalars. A step is the records from one site that starts a step up to the next.
 *
 *   observer.c   adds the code, and lists the sites
 *   operands.c   names and types the registers that instructions access
 *   run.c        draws or dispatches with the observed shader
 *   steps.c      reads the log, and finds the first NaN and infinity
 *   answer.c     writes the steps as JSON or as text */
#pragma once
#include "ir/observer.h"
#include "replay/reflection.h"

enum {
    TRACE_LOG_WORDS = 1 << 22,
    /* The words at the start of the log. Fragments take tickets in their order, and the one whose ticket is
     * LOG_WANTED_TICKET is traced. LOG_END gets the byte offset of the end of the last record. */
    LOG_NEXT_TICKET = 0,
    LOG_WANTED_TICKET,
    LOG_END,
    LOG_FIRST_RECORD,
};
#define ANY_PRIMITIVE UINT32_MAX
#define NO_INSTRUCTION_NUMBER UINT32_MAX

/* Which invocation of a shader is traced. */
typedef struct {
    IrStage stage;
    uint32_t at[3]; /* A pixel's x, y and layer, a vertex's index, or a thread's ID. */
    uint32_t instance, primitive;
} TraceTarget;

/* A literal is not shown, since the instruction's text has it. It only helps to find the result's type. */
typedef enum { TRACE_READ, TRACE_WRITE, TRACE_VARIABLE, TRACE_LITERAL } TraceRole;
/* Where a value comes from that enters the shader at this step. */
typedef enum { FROM_ELSEWHERE, FROM_CONSTANT, FROM_INPUT, FROM_RESOURCE } TraceSource;

typedef struct {
    const char *name;
    const char *meaning;        /* Null, or the name that the source has for a register. */
    uint8_t role, source, type; /* A TraceRole, a TraceSource and a NumberType. */
    uint8_t component;
    bool names_components;
    uint32_t temp; /* For a temporary register of DXBC: 1 + 4 * its number + the component. Otherwise 0. */
} TraceScalar;

typedef struct {
    const char *text;     /* Null unless the site starts a step. */
    uint32_t instruction; /* NO_INSTRUCTION_NUMBER in a fixed-function stage. */
    uint32_t first_scalar, scalar_count;
    bool is_last; /* It comes after the whole shader. */
} TraceSite;

typedef struct {
    IrObserver observer;
    const ReflectedShader *shader;
    TraceTarget target;
    uint32_t log_slot;
    ARRAY_OF(TraceSite) sites;
    ARRAY_OF(TraceScalar) scalars;
    Arena arena;
    Text scratch;
    bool lacks_memory;

    /* The state while the shader is lowered. */
    TraceSite site;           /* The site whose code has not been emitted yet. */
    ARRAY_OF(IrValue) values; /* Those of its scalars. */
    uint32_t instruction;     /* The current step's. */
    IrValue ticket, is_traced;
    IrVariable cursor; /* The byte offset of the next record. */
    const NamedConstant **constants_by_word[RENDER_MAX_CONSTANT_BUFFERS];

    RenderBuffer *log;
    bool was_stopped; /* The shader has run for longer than RHW_SHADER_TIMEOUT. */
} Tracer;

/* Starts a tracer, which the caller frees even after a failure. */
Status tracer_begin(Tracer *tracer, const ReflectedShader *shader, TraceTarget target);
void tracer_free(Tracer *tracer);
/* Moves the scratch text to the arena. */
const char *tracer_take_scratch(Tracer *tracer);

/* Adds the current instruction's text to the scratch text. Returns false if it only declares something. */
bool trace_list_instruction(Tracer *tracer);
/* Describes an access of the current instruction. Returns false if the instruction has no use for the value. */
bool trace_describe_access(Tracer *tracer, const IrAccess *access, TraceScalar *scalar);
/* Describes a component of an output, once the shader has ended. */
TraceScalar trace_describe_output(Tracer *tracer, uint32_t semantic, uint32_t component);

/* Runs the event with the observed shader, and leaves the log in the tracer. */
void tracer_run(Asking *asking, uint32_t event, Tracer *tracer);

/* The components of one register or variable that a step reads or writes. */
typedef struct {
    const TraceScalar *scalar; /* Any of them. */
    uint8_t mask;
    Number numbers[4];          /* By component. A double is at its first. */
    const TraceSite *makers[4]; /* As in a TempHistory, or null. */
} TraceVector;

typedef struct {
    const TraceSite *site;
    uint32_t number; /* From 0. */
    ARRAY_OF(TraceVector) vectors;
} TraceStep;

typedef struct {
    uint32_t step;
    const TraceSite *site;
    const char *name; /* "NaN" or "infinity", or null if there has been none. */
    Text text;
} TraceSpecial;

/* What a component of a temporary register holds. */
typedef struct {
    uint8_t type;          /* NumberType */
    const TraceSite *site; /* The step that has made the value. Moves don't count. */
} TempHistory;

typedef struct {
    const Tracer *tracer;
    const uint32_t *next, *end;
    bool is_full; /* The log has no room for the rest. */
    TraceStep step;
    uint32_t step_count;
    TempHistory *temps;
    TraceSpecial first_special, first_nan;
    bool has_ended, ends_in_special, lacks_memory;
} TraceReader;

void trace_reader_open(TraceReader *reader, const Tracer *tracer, const uint32_t *log);
void trace_reader_close(TraceReader *reader);
/* Reads the next step into the reader's `step`. Returns false at the end. */
bool trace_read_step(TraceReader *reader);
/* The vector's mask, without the second words of doubles. */
uint32_t trace_shown_components(const TraceVector *vector);
/* Adds a vector's name, such as "cb0[2].xy (scale)". */
void trace_name_vector(const TraceVector *vector, Text *text);
/* Adds the step's vectors of one role, with their values. If there are any, `before` comes first. */
void trace_print_vectors(const TraceStep *step, TraceRole role, const char *before, const char *between, Text *text);
