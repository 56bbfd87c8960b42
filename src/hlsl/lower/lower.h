/* Turns the tree into IR by running it: calls are inlined, and loops unrolled as far as their tests are constant. The
 * builder folds as it goes, so the same code evaluates constant expressions.
 *
 * Some choices show only afterwards: that a loop must be unrolled, or that an array is indexed at run time. They are
 * noted in the tree, and the shader is lowered again. */
#pragma once
#include "hlsl/tree.h"
#include "ir/doubles.h"

typedef enum {
    HOME_VALUES, /* Never changes. */
    HOME_VARIABLES,
    HOME_ARRAY,
    HOME_UNIFORM,
    HOME_MEMORY, /* Shared memory, or an element of a structured buffer. */
    HOME_TEXEL,
    HOME_VERTICES, /* The inputs of a primitive or a patch. */
} HomeKind;

/* Where a component is in a signature. */
typedef struct {
    uint32_t element, component;
} Slot;

/* Where the components of a whole variable are. */
typedef struct {
    HomeKind kind;
    const Type *type;
    Variable *variable; /* If it is one's. */
    IrValue *values;
    uint32_t id;           /* Of the first IR variable, the IR array, the buffer or the resource. */
    uint32_t start;        /* The word that `words` count from. */
    const uint32_t *words; /* By component. */
    uint32_t *objects;     /* By component, the ids of a uniform's objects. */
    bool in_table;         /* The values are constants, and are also in the shader's table. */
    IrSpace space;
    IrDimension dimension;
    IrValue address[3], level;
    uint32_t element_words; /* In shared memory that is structured. */
    const Slot *slots;      /* Of one vertex. */
    bool own_points;
    IrValue bracket; /* If not 0, the values are visible only while this is open, at this depth. */
    uint32_t depth;
} Home;

/* One that is not constant. */
typedef struct Subscript {
    const struct Subscript *outer;
    IrValue index;
    const Type *whole;
    uint32_t offset, stride, count; /* In components: where the first choice is, and how far apart they are. */
} Subscript;

/* A part of a home. */
typedef struct Reference {
    Home *home;
    const Type *type;
    uint32_t offset;
    const uint8_t *map; /* If its components do not follow one another from `offset` on. */
    const Subscript *subscripts;
    const Type *stored; /* If it is not `type`. */
} Reference;

/* As a value, an object is the constant that is its id. 0 is no object. */
typedef struct {
    ShaderResource shader;
    const Type *type; /* Of one object. Null for a buffer of constants and for shared memory. */
    Place place;
    uint32_t parts[2]; /* The ids that it was made to stand for, if the source does not declare it. */

} Resource;

/* A loop or a switch that is being lowered. */
typedef struct Region {
    struct Region *outer;
    Statement *statement;
    bool is_kept; /* It is an IR loop. */
    IrVariable broke, continued;
} Region;

/* A call that is being inlined. */
typedef struct {
    const Function *function;
    Region *outside; /* The caller's innermost. */
    IrVariable returned, result;
    Value value; /* The result, if the only return is the last statement. */
} Frame;

typedef ARRAY_OF(ShaderElement) Elements;

struct Lowering {
    Compiler *c;
    Unit *unit;
    IrBuilder builder, *ir;
    Shader shader;
    const Profile *profile; /* Null for constant expressions and preshaders. */
    uint32_t pass, depth;
    bool has_integers, has_doubles;
    bool only_constants, with_defaults, met_variable;
    Variables borrowed; /* Those whose homes hold for one constant expression only. */
    bool again;

    /* Control flow: see statement.c. */
    Frame *frame;
    Region *region;
    bool reachable;
    unsigned pending;
    ARRAY_OF(uint8_t) guards;
    uint32_t gradients, subscripts; /* Counts of samples that need neighbouring pixels, and of computed subscripts. */
    bool ran_off_array;
    Statements kept; /* The loops without an attribute that became IR loops. */

    ARRAY_OF(Resource) resources;
    uint32_t next_id;
    bool has_mixed_samplers;
    ARRAY_OF(uint32_t) table, tables; /* Its words, and where each array starts. */
    Elements inputs, outputs, patch_constants;
    const Slot *streams[4];
    uint32_t stream_count;
};

/* shader.c */
/* `arguments`, if given, are the values of the function's uniform parameters. */
void hlsl_generate(Unit *unit, Function *entry, const Profile *profile, const Expressions *arguments, Text *bytecode);
/* Lowers until nothing more is learned. The shader belongs to the unit's `lowering`. */
Shader *lower_shader(Unit *unit, Function *entry, const Profile *profile, const Expressions *arguments);
/* Starts a pass of the unit's `lowering`, with a program begun. */
Lowering *lower_begin(Unit *unit, const Profile *profile);
void lower_statics(Lowering *l);
void lower_finish(Lowering *l, IrProgram *program);

/* value.c */
void lower_count_steps(Lowering *l, uint32_t count);
void lower_enter(Lowering *l, Place place);
static inline void lower_leave(Lowering *l) { l->depth--; }
Value lower_new(Lowering *l, uint32_t count);
Value lower_one(Lowering *l, IrValue value);
Value lower_zeros(Lowering *l, uint32_t count);
static inline Value lower_part(Value value, uint32_t start, uint32_t count) { return (Value){value.at + start, count}; }
bool lower_is_constant(const Lowering *l, IrValue value, uint32_t *bits);
bool lower_all_constant(const Lowering *l, Value value);
IrValue lower_select(Lowering *l, IrValue test, IrValue a, IrValue b);
/* An operation on each component. An operand of one component serves for all. */
Value lower_each(Lowering *l, IrOp op, const Value *operands);
#define EACH(op, ...) lower_each(l, IR_##op, (const Value[]){__VA_ARGS__})
#define REAL(number) lower_one(l, ir_float(l->ir, number))
#define BITS(number) lower_one(l, ir_bits(l->ir, number))
static inline bool lower_is_float(const Lowering *l, Base base) {
    return is_real(base) || (!l->has_integers && base != BASE_BOOL && base != BASE_OBJECT);
}
IrValue lower_integer(Lowering *l, Base base, int32_t number);
IrValue lower_change_base(Lowering *l, IrValue value, Base from, Base to);
Value lower_convert(Lowering *l, Value value, const Type *from, const Type *to);
/* The component that a conversion takes one from. */
uint32_t lower_source_of(const Type *from, const Type *to, uint32_t component);
/* Unless the profile has them. Direct3D 9 took doubles as floats, and constant expressions still do. */
void lower_refuse_double(Lowering *l, Place place);
/* Between a value and its word in a buffer or a signature. */
IrValue lower_from_word(Lowering *l, IrValue word, Base base);
IrValue lower_to_word(Lowering *l, IrValue value, Base base);
Value lower_negate(Lowering *l, Base base, Value value);
/* `op` is a token kind. */
Value lower_operator(Lowering *l, unsigned op, Base base, Value a, Value b);
void lower_require_model(Lowering *l, unsigned model, const char *what);

/* doubles.c */
static inline bool lower_is_double(const Lowering *l, Base base) { return base == BASE_DOUBLE && l->has_doubles; }
IrValue lower_join(Lowering *l, IrDouble words);
bool lower_is_joined(const Lowering *l, IrValue value);
IrDouble lower_split(Lowering *l, IrValue value);
Value lower_double_unary(Lowering *l, IrDouble (*operation)(IrBuilder *, IrDouble), Value x);
Value lower_double_binary(Lowering *l, IrDoubleOp op, Value a, Value b);
Value lower_double_operator(Lowering *l, unsigned op, Value a, Value b);
IrValue lower_from_double(Lowering *l, IrValue value, Base to);
IrValue lower_to_double(Lowering *l, IrValue value, Base from);
/* A value lies in IR variables from `first` on, with the high words of any doubles after all the others. */
uint32_t lower_variable_count(const Type *type);
IrValue lower_load_variable(Lowering *l, IrVariable first, const Type *type, uint32_t component);
void lower_store_variable(Lowering *l, IrVariable first, const Type *type, uint32_t component, IrValue value);

/* expression.c */
Value lower_expression(Lowering *l, const Expression *expression);
/* Runs a function whose parameters have their homes. */
Value lower_inline(Lowering *l, Function *function, Place place);

/* reference.c */
Reference lower_reference(Lowering *l, const Expression *expression);
Reference *lower_new_home(Lowering *l, Home home);
Reference *lower_home_of(Lowering *l, Variable *variable);
/* Gives a variable its home, holding `value` if that is not empty. */
void lower_bind(Lowering *l, Variable *variable, Value value, bool may_change);
void lower_alias(Lowering *l, Variable *variable, Reference *reference);
/* Has an enclosing IR loop unrolled in the next pass, so that something may become constant. Without one it refuses.
 */
void lower_need_constant(Lowering *l, const char *what);

/* access.c */
Value lower_load(Lowering *l, const Reference *reference);
void lower_store(Lowering *l, const Reference *reference, Value value);
void lower_assign(Lowering *l, const Expression *target, Value value, const Type *type);
/* The home of one word of a buffer or shared memory, or of a texel, with its whole address. */
Home lower_address_of(Lowering *l, const Reference *reference);
/* READ, MEMORY_LOAD, MEMORY_STORE or ATOMIC at a home's address. */
IrValue lower_access(Lowering *l, IrOp op, const Home *home, Value operands, uint32_t detail);
Value lower_extract(Lowering *l, IrValue tuple, uint32_t count);
Value lower_read(Lowering *l, const Home *home, uint32_t count);

/* statement.c, loop.c */
void lower_statement(Lowering *l, Statement *statement);
void lower_loop(Lowering *l, Statement *loop);
Value lower_body(Lowering *l, const Function *function);
IrValue lower_test(Lowering *l, const Expression *test);
/* Opens a bracket that those who have taken a pending exit do not enter. False if nobody goes on. */
bool lower_guard(Lowering *l);
void lower_close_guards(Lowering *l, uint32_t remaining);
/* Those who took the exit go on from here. */
void lower_rejoin(Lowering *l, Exit exit);
IrVariable lower_flag(Lowering *l);
Region *lower_kept_loop(const Lowering *l);

/* resources.c */
/* Lays out the globals, and the uniform ones among `parameters`. */
void lower_declare_resources(Lowering *l, const Variables *parameters);
void lower_list_resources(Lowering *l);
Resource *lower_add_resource(Lowering *l, ShaderResource shader, const Type *type, Place place);
Resource *lower_resource(Lowering *l, uint32_t id);
/* Whether two words of a buffer belong to one variable. */
bool lower_is_one_uniform(Lowering *l, uint32_t buffer, uint32_t first, uint32_t last);
/* The id that a value of an object type holds, or 0 if the pass is to be repeated. */
uint32_t lower_object(Lowering *l, Value value);
/* The home of what an object holds, at an address that is still to be filled in. */
Home lower_contents(Lowering *l, Value object, const Type *type);

/* samplers.c */
/* Sets the ids that the profile's SAMPLE takes. `texture` is 0 for tex2D and its kind. */
void lower_pair(Lowering *l, IrSample *sample, uint32_t texture, uint32_t sampler);
/* Where one sampler is used with two dimensions, finds which use is not dead code. */
void lower_settle_samplers(Lowering *l);

/* first_pixel_model.c */
void lower_as_first_pixel_model(Lowering *l);

/* entry.c, stage.c */
bool lower_is_uniform_parameter(const Variable *parameter);
void lower_entry(Lowering *l, Function *function, const Expressions *arguments, bool is_patch_function);
void lower_write_outputs(Lowering *l, const Slot *slots, const Type *type, Value value);
/* Fills in the shader's layout from the attributes. For the hull stage it gives the patch constant function. */
Function *lower_attributes(Lowering *l, const Function *entry);
/* Once its parameters are known. */
void lower_check_geometry(Lowering *l, const Function *entry);

/* intrinsics.c */
/* A texture shader has instructions for noise and for the inverse trigonometric functions, and the IR has none. There
 * they are a SAMPLE of this texture, with the FxOpcode for a sampler and the arguments for coordinates. */
enum { LOWER_FUNCTION_TEXTURE = 0 };
Value lower_intrinsic(Lowering *l, const Expression *call);
/* The letter of a call's signature for one of its operands. */
char lower_letter(const Expression *call, uint32_t operand);
Value lower_atomic(Lowering *l, const Expression *call, Value *x);
const Intrinsic *hlsl_find_row(const Intrinsic *table, const char *name);
extern const Intrinsic hlsl_texture_functions[];

/* Both functions and methods: X(name after "Interlocked", parameters after the place, IrAtomic). */
#define HLSL_ATOMICS(X) \
    X("Add", "n|O", ADD) \
    X("And", "n|O", AND) \
    X("Or", "n|O", OR) \
    X("Xor", "n|O", XOR) \
    X("Min", "n|O", IMIN) \
    X("Max", "n|O", IMAX) \
    X("Exchange", "nO", EXCHANGE) \
    X("CompareStore", "nn", COMPARE_EXCHANGE) X("CompareExchange", "nnO", COMPARE_EXCHANGE)

/* What a row of an intrinsic's table points to. */
#define LOWERS(name) \
    Value name(Lowering *l, __attribute__((unused)) const Expression *call, __attribute__((unused)) Value *x)
