/* A parsed source. Every expression has its type, with each implicit conversion spelled out. */
#pragma once
#include "hlsl/preprocess/token.h"
#include "hlsl/type.h"

typedef struct Expression Expression;
typedef struct Statement Statement;
typedef struct Variable Variable;
typedef struct Function Function;
typedef struct Intrinsic Intrinsic;
typedef struct Lowering Lowering;
typedef ARRAY_OF(Expression *) Expressions;
typedef ARRAY_OF(Statement *) Statements;
typedef ARRAY_OF(Variable *) Variables;

/* `name[index] = value;` in a pass or a sampler. Only the effect compiler knows what the value's names mean, so it is
 * kept as tokens, up to the semicolon. */
typedef struct {
    const Token *name, *value;
    uint32_t index;
} State;
typedef ARRAY_OF(State) States;

typedef enum {
    EXPRESSION_LITERAL,
    EXPRESSION_VARIABLE,
    EXPRESSION_MEMBER,
    EXPRESSION_SWIZZLE,
    EXPRESSION_INDEX,
    EXPRESSION_CONVERT,
    EXPRESSION_RETYPE,    /* A target that is read and written as another base than it has. */
    EXPRESSION_CONSTRUCT, /* From all its operands' components. */
    EXPRESSION_UNARY,
    EXPRESSION_BINARY,
    EXPRESSION_ASSIGN,
    EXPRESSION_CONDITIONAL,
    EXPRESSION_COMMA,
    EXPRESSION_CALL,
    EXPRESSION_INTRINSIC, /* A method's object is its first operand. */
    /* Objects that only an effect gives a meaning. */
    EXPRESSION_STRING,
    EXPRESSION_STATES,
    EXPRESSION_SHADER,
    EXPRESSION_NULL,
} ExpressionKind;

struct Expression {
    ExpressionKind kind;
    Place place;
    const Type *type;
    Expression **operands;
    uint32_t count;
    uint16_t op;      /* An operator's token kind; for an assignment '=', or that of the binary operator. */
    bool is_literal;  /* Of numbers without a suffix, whose type yields to the other operand's. */
    bool of_literals; /* It is made of numbers, operators and casts alone. */
    bool gives_old;   /* x++ and x-- */
    bool is_method;
    bool is_scaling; /* A mul with a scalar. */
    union {
        struct {
            uint32_t bits;
            double real; /* As it is written, in case it is to be a double. */
        };
        Variable *variable;
        uint32_t offset; /* A member's first component. */
        uint8_t swizzle[4];
        Function *function;
        const Intrinsic *intrinsic;
        const char *string;
        const States *states;
        const Token *shader; /* Its `compile` or `asm`. */
    };
};

typedef struct {
    const Token *name;
    Expressions arguments;
} Attribute;
typedef ARRAY_OF(Attribute) Attributes;

typedef enum {
    STATEMENT_BLOCK,
    STATEMENT_EXPRESSION,
    STATEMENT_DECLARE,
    STATEMENT_IF,
    STATEMENT_LOOP,
    STATEMENT_SWITCH, /* Its list holds the cases. */
    STATEMENT_CASE,
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
    STATEMENT_DISCARD,
} StatementKind;

typedef enum { EXIT_RETURN = 1, EXIT_BREAK = 2, EXIT_CONTINUE = 4 } Exit;
typedef enum { LOOP_EITHER, LOOP_UNROLLED, LOOP_KEPT } LoopForm;

struct Statement {
    StatementKind kind;
    Place place;
    Expression *value; /* Also a condition. */
    Variable *variable;
    Statement *body, *otherwise;
    Statements list;
    bool always_exits;
    bool may_end_function; /* No path is known to get past it without a return. */
    uint8_t exits;         /* Exit: those that stand in it and leave it; for a loop or a switch, those in its body. */
    IrBranchHint hint;

    /* A loop's. */
    Expression *step;
    bool tests_last, test_has_effects, calls;
    uint32_t first_store, end_store; /* Its part of the unit's `stores`. */
    LoopForm form;                   /* By its attribute, or by what lowering has learned. */
    bool form_is_given;
    bool is_long;        /* It was kept though its test was still constant. */
    uint32_t most_turns; /* [unroll(n)] */

    /* A case's. */
    ARRAY_OF(uint32_t) labels;
    bool is_default;
};

typedef enum { STORAGE_LOCAL, STORAGE_STATIC, STORAGE_UNIFORM, STORAGE_SHARED } Storage;

/* register(profile, s2) */
typedef struct {
    const char *profile; /* Null if it holds for all. */
    char set;
    uint32_t index;
    Place place;
} Reservation;
typedef ARRAY_OF(Reservation) Reservations;

typedef struct {
    Name *name;
    Place place;
    bool is_texture_buffer;
    Reservations reservations;
    Variables variables;
} Buffer;

struct Variable {
    Name *name, *semantic;
    Place place;
    const Type *type;
    uint32_t modifiers;
    Storage storage;
    Expression *initializer; /* For a parameter, its default. */
    const uint32_t *initial; /* A uniform's initializer, by component, as shader model 4 holds it. */
    Variables annotations;
    Reservations reservations;
    Buffer *buffer;
    bool is_packed;
    uint32_t packed_word; /* packoffset */
    bool is_parameter, is_used, is_assigned;
    bool is_timeless; /* Its initializer gives the same value wherever it is evaluated. */

    /* Lowering's. */
    bool is_indexed; /* At run time. */
    uint32_t pass, visit;
    struct Reference *home, *uniform;
};

struct Function {
    Function *next; /* The overload declared before it. */
    Name *name, *semantic;
    Place place;
    const Name *space; /* The namespace or struct that it is in. */
    const Type *result;
    uint32_t modifiers;
    Variables parameters; /* A method's first is its object. */
    Attributes attributes;
    Statement *body;
    uint32_t exit_count; /* Statements that exit, without a return at its very end. */
    bool is_method, is_running;
};

typedef struct {
    const Token *name; /* May be null. */
    Variables annotations;
    States states;
} Pass;

typedef struct {
    const Token *keyword, *name;
    Variables annotations;
    ARRAY_OF(Pass) passes;
} Technique;

typedef struct {
    Compiler *c;
    Variables globals; /* With the static variables of functions. */
    Variables stores;  /* What each assignment is to, in source order. */
    Statements loops;  /* Those without an attribute. */
    ARRAY_OF(Buffer *) buffers;
    ARRAY_OF(Technique) techniques;
    bool has_precise;
    bool is_effect;
    uint32_t passes, visits;
    uint64_t steps;
    Place place;         /* What is being lowered. */
    Lowering *constants; /* Evaluates constant expressions. */
    Lowering *lowering;  /* The IR of both is outside the arena: hlsl_free_unit frees it. */
} Unit;

/* IR values, one for each component. */
typedef struct {
    IrValue *at;
    uint32_t count;
} Value;

/* A built-in function or method. parse/signature.c says what the letters of `parameters` and `result` mean. */
struct Intrinsic {
    const char *name, *parameters;
    char result;
    Value (*lower)(Lowering *l, const Expression *call, Value *arguments);
    uint8_t detail; /* For `lower`: mostly an IrOp. */
    uint8_t model;  /* The first that has it, as 41 for 4.1. */
    uint16_t where; /* For a method, the dimensions that have it, as bits. For tex2D and its kind, the dimension. */
};

/* The first row of that name, or null. Rows of one name stand together, and a table ends with a null name. */
const Intrinsic *hlsl_find_intrinsic(const char *name);
const Intrinsic *hlsl_find_method(const Type *object, const char *name);
extern const Intrinsic hlsl_length_property[];

/* False if the expression is not constant. With `defaults`, uniforms count as their initial values. */
bool hlsl_evaluate(Unit *unit, const Expression *expression, bool defaults, uint32_t *components);
void hlsl_free_unit(void *unit);
/* `place` is that of a `compile` in an effect, or 0. */
const Profile *hlsl_profile(Compiler *c, const char *name, Place place);
void hlsl_assemble_tokens(Compiler *c, const Token *tokens, size_t count, Text *output);
const Attribute *hlsl_find_attribute(const Attributes *attributes, const char *name);
