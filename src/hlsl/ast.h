/* The abstract syntax tree of a parsed source. The parser has already checked it: every expression has its type, and
 * each implicit conversion is a node of its own. Some members are marked as lowering's, which keeps notes in the
 * tree. */
#pragma once
#include "hlsl/preprocess/token.h"
#include "hlsl/type.h"
#include <assert.h>

typedef struct Expression Expression;
typedef struct Statement Statement;
typedef struct Variable Variable;
typedef struct Function Function;
typedef struct Intrinsic Intrinsic;
typedef struct HlslLowering HlslLowering;
typedef ARRAY_OF(Expression *) Expressions;
typedef ARRAY_OF(Statement *) Statements;
typedef ARRAY_OF(Variable *) Variables;

/* `name[index] = value;` in an effect's pass or in a sampler_state block. Only effect/states.c knows what words such as
 * LINEAR mean in the value, so the value stays unparsed: `value` is its first token, and a semicolon ends it. */
typedef struct {
    const Token *name, *value;
    uint32_t index;
} StateAssignment;
typedef ARRAY_OF(StateAssignment) StateAssignments;

/* An expression's operands are in source order: an array before its index, and an assignment's target before its value.
 * A member and a swizzle have the struct or the vector as their only operand. */
typedef enum {
    EXPRESSION_LITERAL,
    EXPRESSION_VARIABLE,
    EXPRESSION_MEMBER,
    EXPRESSION_SWIZZLE,
    EXPRESSION_INDEX,
    EXPRESSION_CONVERT,
    EXPRESSION_RETYPE,    /* An lvalue that is read and written through a cast to another base type. */
    EXPRESSION_CONSTRUCT, /* A constructor or an initializer list: its operands' components in order. */
    EXPRESSION_UNARY,
    EXPRESSION_BINARY,
    EXPRESSION_ASSIGN,
    EXPRESSION_CONDITIONAL,
    EXPRESSION_COMMA,
    EXPRESSION_CALL,
    EXPRESSION_INTRINSIC, /* A call of a built-in function or method. A method's object is the first operand. */
    /* The remaining kinds are objects that have a value only in an effect. */
    EXPRESSION_STRING,
    EXPRESSION_STATES,
    EXPRESSION_SHADER,
    EXPRESSION_NULL,
} ExpressionKind;

struct Expression {
    ExpressionKind kind;
    SourceLocation location;
    const HlslType *type;
    Expression **operands;
    uint32_t count;     /* The number of operands. */
    uint16_t op;        /* The operator's token kind. A plain assignment has '=', and `a += b` has '+'. */
    bool is_unsuffixed; /* It is made of literals without a suffix, so it adopts the other operand's precision. */
    bool is_literal_arithmetic; /* It is made only of literals, operators and casts. */
    bool is_postfix;            /* The assignment is x++ or x--, and yields the old value. */
    bool is_method;
    bool is_scaling; /* The intrinsic is mul, and one of its arguments is a scalar. */
    union {
        struct {
            uint32_t bits;
            double real; /* A literal's full precision, in case it is converted to double. */
        };
        Variable *variable;
        uint32_t offset; /* The index of a member's first component in its struct. */
        uint8_t swizzle[4];
        Function *function;
        const Intrinsic *intrinsic;
        const char *string;
        const StateAssignments *states;
        const Token *shader; /* The `compile` or `asm` keyword that starts the shader. */
    };
};

/* The struct, vector or array that a member, a swizzle or an index selects from. A cast counts as such a part too,
 * since it can be assigned through. */
static inline Expression *expression_whole(const Expression *part) {
    assert(part->kind == EXPRESSION_MEMBER || part->kind == EXPRESSION_SWIZZLE || part->kind == EXPRESSION_INDEX ||
           part->kind == EXPRESSION_CONVERT || part->kind == EXPRESSION_RETYPE);
    return part->operands[0];
}

static inline void expression_set_whole(Expression *part, Expression *whole) {
    assert(expression_whole(part));
    part->operands[0] = whole;
}

static inline Expression *expression_subscript(const Expression *index) {
    assert(index->kind == EXPRESSION_INDEX);
    return index->operands[1];
}

/* The only operand of a conversion or a unary operator. */
static inline Expression *expression_operand(const Expression *expression) {
    assert(expression->kind == EXPRESSION_CONVERT || expression->kind == EXPRESSION_UNARY);
    return expression->operands[0];
}

static inline Expression *expression_left(const Expression *binary) {
    assert(binary->kind == EXPRESSION_BINARY);
    return binary->operands[0];
}

static inline Expression *expression_right(const Expression *binary) {
    assert(binary->kind == EXPRESSION_BINARY);
    return binary->operands[1];
}

static inline Expression *expression_target(const Expression *assignment) {
    assert(assignment->kind == EXPRESSION_ASSIGN);
    return assignment->operands[0];
}

static inline Expression *expression_assigned_value(const Expression *assignment) {
    assert(assignment->kind == EXPRESSION_ASSIGN);
    return assignment->operands[1];
}

/* The texture, buffer or stream whose built-in method is called. */
static inline Expression *expression_object(const Expression *call) {
    assert(call->kind == EXPRESSION_INTRINSIC && call->is_method);
    return call->operands[0];
}

/* The leftmost operand of any kind of expression, such as an intrinsic's first argument. */
static inline Expression *expression_first_operand(const Expression *expression) {
    assert(expression->count);
    return expression->operands[0];
}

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
    STATEMENT_SWITCH, /* Its `list` holds the cases. */
    STATEMENT_CASE,
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
    STATEMENT_DISCARD,
} StatementKind;

/* The statements that leave a construct early, as bits. */
typedef enum { EXIT_RETURN = 1, EXIT_BREAK = 2, EXIT_CONTINUE = 4 } ExitKind;
/* Whether a loop is unrolled, or stays a loop in the IR ("rolled"). */
typedef enum { LOOP_UNDECIDED, LOOP_UNROLLED, LOOP_ROLLED } LoopForm;

struct Statement {
    StatementKind kind;
    SourceLocation location;
    Expression *value; /* The expression, the returned value, or the condition of an if, a loop or a switch. */
    Variable *variable;
    Statement *body, *otherwise; /* `otherwise` is the else branch. */
    Statements list;
    bool always_exits;      /* Every path through the statement ends in a return, a break or a continue. */
    bool may_always_return; /* No path is known to get through the statement without a return or a discard. */
    uint8_t exits; /* The ExitKind bits of the exits that leave it; for a loop or a switch, that leave its body. */
    IrBranchHint hint;

    /* The members in this group are for loops only. */
    Expression *step;
    /* `calls` is true if the loop calls a function, which may assign to globals. */
    bool tests_last, test_has_effects, calls;
    uint32_t first_store, end_store; /* The range of the unit's `stores` that lies inside the loop. */
    LoopForm form;                   /* Set by [unroll] or [loop], or else by an earlier lowering attempt. */
    bool has_attribute;
    bool was_too_long; /* Unrolling was given up for the loop's length, though its condition was still constant. */
    uint32_t max_iterations; /* The n of [unroll(n)], or 0. */

    /* The members in this group are for the cases of a switch only. */
    ARRAY_OF(uint32_t) labels;
    bool is_default;
};

typedef enum { STORAGE_LOCAL, STORAGE_STATIC, STORAGE_UNIFORM, STORAGE_GROUP_SHARED } StorageClass;

/* A register binding in the source, such as register(ps_3_0, s2). */
typedef struct {
    const char *profile; /* Null if the binding holds for every profile. */
    char set;            /* The register's letter: b, c, i, s, t or u. */
    uint32_t index, space;
    bool has_space;
    SourceLocation location;
} RegisterBinding;
typedef ARRAY_OF(RegisterBinding) RegisterBindings;

/* A cbuffer or tbuffer block. */
typedef struct {
    Name *name;
    SourceLocation location;
    bool is_texture_buffer;
    bool is_template;          /* It is a ConstantBuffer<T> or an array of them, and has that one variable. */
    bool is_shared, is_single; /* These and the annotations matter only to an effect. */
    RegisterBindings register_bindings;
    Variables variables, annotations;
} BufferDeclaration;

struct Variable {
    Name *name, *semantic;
    SourceLocation location;
    const HlslType *type;
    uint32_t modifiers;
    StorageClass storage_class;
    Expression *initializer; /* For a parameter, its default value. */
    const uint32_t *initial; /* A uniform's initializer after constant folding: one word for each component. */
    Variables annotations;
    RegisterBindings register_bindings;
    BufferDeclaration *buffer; /* The cbuffer or tbuffer that declares the variable, or null. */
    bool has_packoffset;
    uint32_t packoffset_word; /* The packoffset, in words from the start of the buffer. */
    bool is_parameter, is_used, is_assigned;
    bool has_pure_initializer; /* The initializer has no side effects, and reads nothing that can change. */

    /* The members in this group are notes that lowering keeps. */
    bool is_indexed;       /* The variable is an array that is indexed at run time. */
    uint32_t attempt;      /* The lowering attempt in which `lvalue` was set. In any other attempt it is stale. */
    uint32_t visit_stamp;  /* Equals the unit's stamp once the current search has visited the variable. */
    struct Lvalue *lvalue; /* Where the variable is stored. */
    struct Lvalue *resource_lvalue; /* For a uniform or groupshared variable, its part of a buffer or resource. */
};

/* Whether an entry point's parameter is a uniform, and not an input or an output. */
static inline bool is_uniform_parameter(const Variable *parameter) {
    const HlslType *type = parameter->type;
    return parameter->modifiers & MODIFIER_UNIFORM ||
           (type->has_objects && !type->has_numbers && !is_object(type, OBJECT_STREAM));
}

/* Whether an effect gives the parameter its value when it compiles the entry point. A plain interface is bound later.
 */
static inline bool is_effect_argument(const Variable *parameter) {
    return is_uniform_parameter(parameter) &&
           (parameter->modifiers & MODIFIER_UNIFORM || !is_object(hlsl_innermost(parameter->type), OBJECT_INTERFACE));
}

struct Function {
    Function *next; /* The overload that was declared before this one. */
    Name *name, *semantic;
    SourceLocation location;
    const Name *enclosing; /* The namespace or struct that the function is declared in, or null. */
    const HlslType *result;
    uint32_t modifiers;
    Variables parameters; /* A method's first parameter is `this`. */
    Attributes attributes;
    Statement *body;
    uint32_t exit_count; /* How many return, break and continue statements it has, not counting a final return. */
    bool is_method, is_being_inlined;
    bool is_abstract; /* A method of an interface. */
};

typedef struct {
    const Token *name; /* Null for a pass without a name. */
    Variables annotations;
    StateAssignments states;
} PassDeclaration;

typedef struct {
    const Token *name;
    Variables annotations;
} GroupDeclaration;

typedef struct {
    const Token *keyword, *name;
    const GroupDeclaration *group; /* The fxgroup around it, or null. */
    Variables annotations;
    ARRAY_OF(PassDeclaration) passes;
} TechniqueDeclaration;

typedef struct {
    HlslCompiler *c;
    Variables globals; /* The global variables, and the static variables of functions. */
    Variables stores;  /* The variable that each assignment writes, in source order. */
    Statements loops;  /* The loops that have neither [unroll] nor [loop]. */
    ARRAY_OF(BufferDeclaration *) buffers;
    ARRAY_OF(TechniqueDeclaration) techniques;
    ARRAY_OF(const HlslType *) classes; /* The structs that implement an interface. */
    ARRAY_OF(Function *) abstract_methods;
    bool has_precise;
    bool is_effect;
    const Profile *profile; /* The target, or null for an effect. */
    /* In an effect: the current shader's profile, and the tokens of its entry point and arguments. */
    const Profile *call_profile;
    const Token *call, *call_end;

    uint32_t attempts, visit_stamp; /* Counters that give each lowering attempt and each search a new number. */
    uint64_t steps;                 /* The work done so far, which HLSL_MAX_STEPS limits. */
    SourceLocation location;        /* The location of the construct that is being lowered, for error messages. */
    HlslLowering *constants;        /* The lowering that evaluates constant expressions. */
    HlslLowering *lowering;         /* The lowering of the current shader. hlsl_free_unit frees the IR of both. */
} TranslationUnit;

/* What an expression evaluates to: one scalar IR value for each component of its type. */
typedef struct {
    IrValue *at;
    uint32_t count;
} Rvalue;

/* One overload of a built-in function or method. The tables are in lower/intrinsics.c and lower/object_methods.c. */
struct Intrinsic {
    /* `parameters` has a one-character type code for each argument, and `result` is such a code too. The codes are
     * listed in parse/intrinsic_call.c. */
    const char *name, *parameters;
    char result;
    Rvalue (*lower)(HlslLowering *l, const Expression *call, Rvalue *arguments);
    uint8_t detail; /* Tells `lower` which variant to emit. It is often an IrOp. */
    uint8_t model;  /* The first shader model that has the intrinsic, such as 41 for 4.1, or 0 for all. */
    /* For a method, a bit for each IrDimension that has it, or 0 for all. For tex2D and the like, the IrDimension. */
    uint16_t where;
};

/* hlsl_find_intrinsic and hlsl_find_method return the first overload with this name, or null. The other overloads
 * follow it in the table, which ends with a null name. */
const Intrinsic *hlsl_find_intrinsic(const char *name);
const Intrinsic *hlsl_find_method(const HlslType *object, const char *name);
/* The `.Length` of a resource, which is checked and lowered as a method without arguments. */
extern const Intrinsic hlsl_length_property[];

/* Folds a constant expression into `components`, or returns false if it is not constant. With `defaults`, uniforms and
 * static variables count as their initial values. */
bool hlsl_evaluate(TranslationUnit *unit, const Expression *expression, bool defaults, uint32_t *components);
void hlsl_free_unit(void *unit);
/* Looks up a target such as "ps_3_0". `location` is where an effect's `compile` names it, or 0 outside effects. */
const Profile *hlsl_find_profile(HlslCompiler *c, const char *name, SourceLocation location);
/* Assembles preprocessed tokens as a shader of model 1 to 3. */
void hlsl_assemble_tokens(HlslCompiler *c, const Token *tokens, size_t count, Text *output);
/* Returns the method by which a class implements that of an interface, or null if it has none. */
Function *hlsl_find_implementation(HlslCompiler *c, const HlslType *type, const Function *abstract);
const Attribute *hlsl_find_attribute(const Attributes *attributes, const char *name);
