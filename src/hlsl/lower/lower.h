/* Lowering turns the syntax tree into scalar IR. It walks the tree as an interpreter would, but computes IR values
 * instead of numbers: it inlines every call, and unrolls loops while their conditions are constant. The IR builder
 * folds constants as it goes, so the same code also evaluates constant expressions.
 *
 * An expression lowers to an Rvalue, which is a list of IR values, or to an Lvalue, which is a part of some storage.
 *
 * Some facts come to light too late: that a loop must be unrolled, or that an array is indexed at run time. Lowering
 * then notes the fact in the tree and sets `needs_retry`, and the whole shader is lowered again. Each run is an
 * "attempt". */
#pragma once
#include "hlsl/ast.h"
#include "ir/doubles.h"

typedef enum {
    STORED_IN_VALUES,    /* A list of IR values, for a temporary or a variable that is never assigned to. */
    STORED_IN_VARIABLES, /* Consecutive IR variables, for a variable that is assigned to. */
    STORED_IN_ARRAY,     /* An IR array, for a local array that is indexed at run time. */
    STORED_IN_UNIFORM,   /* A constant buffer. */
    STORED_IN_MEMORY,    /* Groupshared memory, or an element of a structured buffer. */
    STORED_IN_TEXEL,     /* A texel of a texture, or an element of a typed or raw buffer. */
    STORED_IN_VERTICES,  /* The input vertices of a primitive or a patch. */
} HlslStorageKind;

/* Where one component of an input or output is: the index of its signature element, and its component there. */
typedef struct {
    uint32_t element, component;
} SignatureSlot;

/* Where the components of a whole variable, temporary or resource element are stored. `kind` says which members
 * apply. */
typedef struct {
    HlslStorageKind kind;
    const HlslType *type;
    Variable *variable;    /* The local or static variable that is stored here, or null. */
    IrValue *values;       /* For STORED_IN_VALUES, the value of each component. */
    uint32_t id;           /* The number of the first IR variable, the IR array, the constant buffer or the resource. */
    uint32_t start;        /* The offset in words that `words` count from. */
    const uint32_t *words; /* The offset in words of each component. */
    uint32_t *objects;     /* For each component of a uniform that is an object, its resource id. */
    bool in_table; /* The values are constants, and have been copied to the shader's table of constant arrays. */

    IrSpace space;
    IrDimension dimension;
    IrValue resource_index; /* What is added to `id` at run time, as lower_object_index gives it. */
    /* For the members of whichever class instance is bound to an interface slot: the four values of `this`. */
    const IrValue *this_register;
    IrValue address[3], level; /* The address in the resource, and the mip level or sample index. */
    uint32_t element_words;    /* For an array that is groupshared or of buffers, the stride in words. Otherwise 0. */

    const SignatureSlot *slots; /* For STORED_IN_VERTICES, the slot of each component of one vertex. */
    bool is_own_point;          /* The vertices are the hull shader's own output control points. */

    /* Values that were computed inside an IF or a LOOP can be used only until it ends. `scope_start` is that IF or
     * LOOP, or 0 if there is none, and `depth` is its nesting depth. */
    IrValue scope_start;
    uint32_t depth;
} HlslStorage;

/* A subscript whose value is not known at compile time. */
typedef struct DynamicIndex {
    const struct DynamicIndex *outer; /* The subscript to the left of this one, or null. */
    IrValue index;
    const HlslType *whole;   /* The type that is indexed. */
    uint32_t offset, stride; /* The first component of element 0, and the components in each element. */
    uint32_t count;          /* The number of elements that it can reach. */
    uint32_t highest;        /* Below shader model 4, its bound. As in fxc, that may lie past the last element. */
} DynamicIndex;

/* A part of some storage, which can be loaded and perhaps stored to. */
typedef struct Lvalue {
    HlslStorage *storage;
    const HlslType *type;
    uint32_t offset;    /* The index of its first component in the storage. */
    const uint8_t *map; /* For a swizzle, the index of each component relative to `offset`. Otherwise null. */
    const DynamicIndex *subscripts; /* The dynamic subscripts that lead to the part, last first. */
    const HlslType *stored;         /* The type in storage, if a cast has made `type` differ from it. Otherwise null. */
} Lvalue;

/* A constant buffer, texture, sampler, UAV or groupshared variable. The value of an object in an expression is an IR
 * constant that holds its resource id. The id 0 means an object that was never initialized. */
typedef struct {
    ShaderResource shader;
    const HlslType *type; /* The type of one object. It is null for a constant buffer and for groupshared memory. */
    SourceLocation location;
    /* If samplers.c synthesized the resource, the ids of the texture and the sampler that it stands for. Otherwise 0.
     */
    uint32_t for_texture, for_sampler;
    bool in_struct;
    ShaderRegister texture_slot; /* For a sampler, the t register of the texture that tex2D would imply. */
} HlslResource;

/* A loop or a switch that is being lowered. */
typedef struct Breakable {
    struct Breakable *outer;
    Statement *statement;
    bool is_rolled;              /* The loop is an IR loop, and is not being unrolled. */
    IrVariable broke, continued; /* The flags that a break and a continue set. */
} Breakable;

/* A call that is being inlined. */
typedef struct {
    const Function *function;
    Breakable *outside; /* The caller's innermost loop or switch. */
    /* If the function has early exits: the flag that a return sets, and the returned value. */
    IrVariable returned, result;
    Rvalue value; /* The returned value, if the only return is the last statement. */
} InlineFrame;

/* One argument of a call, evaluated but not yet bound to its parameter. */
typedef struct {
    Lvalue lvalue;
    Rvalue value;
    bool is_aliased; /* The parameter refers to the argument's own storage, and is not a copy. */
} CallArgument;

/* What a value of an interface refers to: a known object, or else whatever is bound to an interface slot. */
typedef struct {
    Lvalue object;  /* Its storage is null for a slot. */
    uint32_t owner; /* The slot's variable, as an index into the shader's interfaces. */
    uint32_t slot;
} InterfaceReference;

/* A LOAD that is known to give an earlier value, which the IR may not use there because its bracket has closed. */
typedef struct {
    IrValue load, value;
} KnownLoad;

/* That a value is at most `limit` less `gap`, which its own instruction does not show. */
typedef struct {
    IrValue value, limit;
    float gap;
} KnownCeiling;

typedef ARRAY_OF(ShaderElement) ElementList;

/* The state of one lowering attempt. */
struct HlslLowering {
    HlslCompiler *c;
    TranslationUnit *unit;
    IrBuilder builder, *ir;
    Shader shader;
    IrProgram preshader;            /* What an effect has moved out of the shader. */
    const Profile *profile;         /* Null for constant expressions and preshaders. */
    uint32_t attempt, depth;        /* `attempt` is unique in the unit. `depth` is the depth of recursion. */
    bool has_integers, has_doubles; /* From shader model 4 and 5 on. Without them, both types are held as floats. */
    bool needs_retry;               /* This attempt's IR will be thrown away, and the shader lowered again. */

    /* Constant expressions: see hlsl_evaluate. */
    bool is_constant_evaluator;
    bool with_defaults;          /* Uniforms and static variables count as their initial values. */
    bool met_non_constant;       /* The expression has used something that is not constant. */
    Variables temporarily_bound; /* The variables whose values hold only for the current expression. */

    /* Control flow: statement.c explains pending exits and guards. */
    InlineFrame *frame;
    Breakable *breakable;
    bool reachable;
    unsigned pending;         /* The ExitKind bits of the exits that may have been taken, and have no guard yet. */
    ARRAY_OF(uint8_t) guards; /* For each open guard, the ExitKind bits that it guards against. */
    /* Running counts of derivatives, implicit ones included, of subscripts that are not literals, and of emitted
     * vertices. */
    uint32_t gradients, subscripts, emits;
    /* If a constant subscript was out of bounds, the least depth of IR brackets at which one was, plus one. Otherwise
     * 0. */
    uint32_t ran_off_array;
    ARRAY_OF(KnownLoad) known_loads; /* By rising `load`. */
    ARRAY_OF(KnownCeiling) ceilings; /* By rising `value`. */
    Statements rolled;               /* The loops without an attribute that became IR loops. */

    ARRAY_OF(HlslResource) resources;
    uint32_t next_id; /* The highest resource id so far. */
    /* The value of an interface is a constant that is one more than an index into these. */
    ARRAY_OF(InterfaceReference) references;
    const HlslStorage **class_members; /* By class: its members when it is bound to a slot, without `this_register`. */
    bool has_nonuniform_index;         /* NonUniformResourceIndex has been called. */
    bool has_fractional_integers;      /* D3DCOLORtoUBYTE4 has been called below shader model 4. */
    bool samples_unset_texture;
    bool has_mixed_samplers; /* A sampler is used with two different dimensions. */
    /* The words of the table of constant arrays, and the offset at which each array starts. */
    ARRAY_OF(uint32_t) table, tables;
    ElementList inputs, outputs, patch_constants;
    const SignatureSlot *streams[4]; /* For each output stream of a geometry shader, the slots of its vertex. */
    uint32_t stream_count;
};

/* Whether this is the constant evaluator, and has found that its expression is not constant. The values that it goes on
 * to compute mean nothing, so they must raise no error. */
static inline bool lower_has_given_up(const HlslLowering *l) { return l->is_constant_evaluator && l->met_non_constant; }

/* shader.c */
/* Compiles one entry point, and appends its bytecode. In an effect, `arguments` are the values of the function's
 * uniform parameters. Elsewhere it is null. */
void hlsl_generate(TranslationUnit *unit, Function *entry, const Profile *profile, const Expressions *arguments,
                   Text *bytecode);
/* Makes lowering attempts until one needs no retry. The result is valid until the unit's next lowering. */
Shader *lower_shader(TranslationUnit *unit, Function *entry, const Profile *profile, const Expressions *arguments);
/* Frees the unit's previous attempt, and starts a new one with an empty IR program. */
HlslLowering *lower_begin(TranslationUnit *unit, const Profile *profile);
/* Initializes the static variables, and makes writable copies of uniforms that are assigned to. */
void lower_statics(HlslLowering *l);
void lower_finish(HlslLowering *l, IrProgram *program);

/* rvalue.c */
/* Charges work against HLSL_MAX_STEPS. This is also where a failure of the IR builder ends the compilation. */
void lower_count_steps(HlslLowering *l, uint32_t count);
/* Every recursion over the tree goes between lower_enter and lower_leave, which limit its depth and set the current
 * location. */
void lower_enter(HlslLowering *l, SourceLocation location);
static inline void lower_leave(HlslLowering *l) { l->depth--; }
/* Allocates an Rvalue whose components the caller fills in. */
Rvalue lower_new_rvalue(HlslLowering *l, uint32_t count);
Rvalue lower_scalar(HlslLowering *l, IrValue value);
Rvalue lower_zeros(HlslLowering *l, uint32_t count);
static inline Rvalue lower_slice(Rvalue value, uint32_t start, uint32_t count) {
    return (Rvalue){value.at + start, count};
}
bool lower_is_constant(const HlslLowering *l, IrValue value, uint32_t *bits);
bool lower_all_constant(const HlslLowering *l, Rvalue value);
IrValue lower_select(HlslLowering *l, IrValue test, IrValue a, IrValue b);
/* Applies an operation to each component. An operand with one component is replicated. */
Rvalue lower_each(HlslLowering *l, IrOp op, const Rvalue *operands);
/* Shorthands for formulas, which need the lowering in a variable named `l`. EACH(ADD, a, b) adds two Rvalues. REAL and
 * BITS make a scalar constant from a float and from a bit pattern. */
#define EACH(op, ...) lower_each(l, IR_##op, (const Rvalue[]){__VA_ARGS__})
#define REAL(number) lower_scalar(l, ir_float(l->ir, number))
#define BITS(number) lower_scalar(l, ir_bits(l->ir, number))
/* Tells whether a base type is held as a float, as integers are below shader model 4. */
static inline bool lower_is_float(const HlslLowering *l, BaseType base) {
    return is_floating(base) || (!l->has_integers && base != BASE_BOOL && base != BASE_OBJECT);
}
/* A level_9 shader has integers, but its companion holds them as floats. */
static inline bool lower_has_bitwise_operations(const HlslLowering *l) {
    return l->has_integers && !(l->profile && l->profile->companion);
}
/* Makes a constant of an integer type, which below shader model 4 is a float. */
IrValue lower_integer(HlslLowering *l, BaseType base, int32_t number);
IrValue lower_change_base(HlslLowering *l, IrValue value, BaseType from, BaseType to);
Rvalue lower_convert(HlslLowering *l, Rvalue value, const HlslType *from, const HlslType *to);
/* Returns which component of the source a conversion takes `component` of its result from. */
uint32_t lower_source_component(const HlslType *from, const HlslType *to, uint32_t component);
/* Reports an error if the profile has no doubles. Direct3D 9's rules and constant expressions treat them as floats
 * instead. */
void lower_check_double_support(HlslLowering *l, SourceLocation location);
/* lower_from_word and lower_to_word convert between a component's value and the word that holds it in a buffer or a
 * signature. Only bools differ. */
IrValue lower_from_word(HlslLowering *l, IrValue word, BaseType base);
IrValue lower_to_word(HlslLowering *l, IrValue value, BaseType base);
Rvalue lower_negate(HlslLowering *l, BaseType base, Rvalue value);
/* Applies a binary operator, given by its token kind, to operands of one base type. */
Rvalue lower_operator(HlslLowering *l, unsigned op, BaseType base, Rvalue a, Rvalue b);
/* Reports an error if the target is older than `model`, such as 41 for shader model 4.1. */
void lower_require_model(HlslLowering *l, unsigned model, const char *what);

/* doubles.c */
static inline bool lower_is_double(const HlslLowering *l, BaseType base) {
    return base == BASE_DOUBLE && l->has_doubles;
}
IrValue lower_join_double(HlslLowering *l, IrDouble words);
bool lower_is_joined_double(const HlslLowering *l, IrValue value);
IrDouble lower_split_double(HlslLowering *l, IrValue value);
Rvalue lower_double_unary(HlslLowering *l, IrDouble (*operation)(IrBuilder *, IrDouble), Rvalue x);
Rvalue lower_double_binary(HlslLowering *l, IrDoubleOp op, Rvalue a, Rvalue b);
Rvalue lower_double_operator(HlslLowering *l, unsigned op, Rvalue a, Rvalue b);
IrValue lower_from_double(HlslLowering *l, IrValue value, BaseType to);
IrValue lower_to_double(HlslLowering *l, IrValue value, BaseType from);
/* Returns how many consecutive IR variables hold a value of this type, which is one for each component. If the type has
 * doubles, as many variables again follow for their high words. */
uint32_t lower_variable_count(const HlslType *type);
IrValue lower_load_variable(HlslLowering *l, IrVariable first, const HlslType *type, uint32_t component);
void lower_store_variable(HlslLowering *l, IrVariable first, const HlslType *type, uint32_t component, IrValue value);

/* expression.c */
Rvalue lower_expression(HlslLowering *l, const Expression *expression);
/* Prepares an lvalue as the argument for a parameter. */
CallArgument lower_pass_lvalue(HlslLowering *l, Lvalue lvalue, const Variable *parameter);
/* Binds a function's parameters, inlines it, and copies its outputs back. */
Rvalue lower_call_with(HlslLowering *l, Function *function, CallArgument *arguments, SourceLocation location);
/* Inlines a function whose parameters are already bound. */
Rvalue lower_inline(HlslLowering *l, Function *function, SourceLocation location);

/* lvalue.c */
Lvalue lower_lvalue(HlslLowering *l, const Expression *expression);
Lvalue *lower_new_storage(HlslLowering *l, HlslStorage storage);
Lvalue *lower_variable_lvalue(HlslLowering *l, Variable *variable);
/* Gives a variable its storage, and initializes it unless `value` is empty. */
void lower_bind(HlslLowering *l, Variable *variable, Rvalue value, bool may_change);
/* Makes a variable another name for existing storage. */
void lower_alias(HlslLowering *l, Variable *variable, Lvalue *lvalue);
/* Called for a value that must be constant and is not. Unrolling may make it constant, so this marks an enclosing
 * rolled loop to be unrolled in the next attempt. If there is no such loop, it reports an error about `what`. */
void lower_require_constant(HlslLowering *l, const char *what);

/* access.c */
Rvalue lower_load(HlslLowering *l, const Lvalue *lvalue);
void lower_store(HlslLowering *l, const Lvalue *lvalue, Rvalue value);
/* Converts a value of `type`, and stores it to an lvalue expression. */
void lower_assign(HlslLowering *l, const Expression *target, Rvalue value, const HlslType *type);
/* Returns the storage of the word or texel that an atomic operation changes, with its address filled in. */
HlslStorage lower_address_of(HlslLowering *l, const Lvalue *lvalue);
/* Emits a READ, MEMORY_LOAD, MEMORY_STORE or ATOMIC at the storage's address. */
IrValue lower_memory_op(HlslLowering *l, IrOp op, const HlslStorage *storage, Rvalue operands, uint32_t detail);
/* Returns the first `count` results of an instruction that has several. */
Rvalue lower_extract(HlslLowering *l, IrValue tuple, uint32_t count);
/* Loads `count` words from a resource or from groupshared memory, at the storage's address. */
Rvalue lower_read(HlslLowering *l, const HlslStorage *storage, uint32_t count);

/* statement.c, loop.c */
void lower_statement(HlslLowering *l, Statement *statement);
void lower_loop(HlslLowering *l, Statement *loop);
/* Lowers a function's body in a new frame, and returns the function's result. */
Rvalue lower_body(HlslLowering *l, const Function *function);
IrValue lower_condition(HlslLowering *l, const Expression *test);
/* If an exit (a return, break or continue) may have been taken, opens a guard: an IF that is entered only when none
 * was. Returns false if the code that follows is unreachable. */
bool lower_open_guard(HlslLowering *l);
/* Closes the IFs of lower_open_guard until `remaining` are open. The exits that they tested go back into `pending`. */
void lower_close_guards(HlslLowering *l, uint32_t remaining);
/* Marks the point that a return, break or continue jumps to, and takes that exit out of `pending`. */
void lower_rejoin(HlslLowering *l, ExitKind exit);
/* Makes an IR variable that starts out false. */
IrVariable lower_new_flag(HlslLowering *l);
/* Returns the innermost IR loop of the function that is being inlined, or null. */
Breakable *lower_rolled_loop(const HlslLowering *l);

/* bounds.c */
/* Tells whether the ranges of the values that a condition compares show it to be false. */
bool lower_is_never_true(HlslLowering *l, IrValue condition);
/* The other functions of this file are for the floats of shader models 1 to 3. This one returns the most that an
 * index can be, or HLSL_MAX_ARRAY. */
uint32_t lower_highest_index(HlslLowering *l, IrValue index);
/* Tells whether the IR loop at `start`, which goes on while `test` holds, has a counter and a limit that lie close. */
bool lower_has_few_iterations(HlslLowering *l, IrValue start, IrValue test);
bool lower_may_be_negative(HlslLowering *l, IrValue value);
/* Notes a ceiling of a value that has just been computed. */
void lower_note_ceiling(HlslLowering *l, KnownCeiling ceiling);

/* register_kinds.c */
/* Below shader model 4, returns the read of the uniform that a condition compares with 0. Otherwise returns null. */
const IrInstruction *lower_tested_uniform(const HlslLowering *l, IrValue condition);
IrBranchHint lower_branch_hint(const HlslLowering *l, const Statement *branch, IrValue test);
/* Called after an IR loop, whose LOOP is `start`, whose condition is `test` or 0, and which changes so many scalars. */
void lower_choose_register_kinds(HlslLowering *l, const Statement *loop, IrValue start, IrValue test, uint32_t scalars);

/* resources.c */
/* Declares every global uniform, resource and groupshared variable, and the entry point's uniform `parameters`. */
void lower_declare_resources(HlslLowering *l, const Variables *parameters);
/* Gives a uniform its storage, and declares the resources that it holds. */
void lower_declare_uniform(HlslLowering *l, Variable *variable);
/* Fills in the shader's list of resources. */
void lower_list_resources(HlslLowering *l);
HlslResource *lower_add_resource(HlslLowering *l, ShaderResource shader, const HlslType *type, SourceLocation location);
HlslResource *lower_resource(HlslLowering *l, uint32_t id);
_Noreturn void lower_fatal_unset_object(HlslLowering *l, SourceLocation location);
/* Returns the resource id that an object's value holds, or 0 if this attempt cannot know it. */
uint32_t lower_object_id(HlslLowering *l, Rvalue value);
/* An object that is chosen at run time is an INDEXED of its array's first id. Returns what is added to that id, or 0.
 */
IrValue lower_object_index(const HlslLowering *l, Rvalue value);
/* Returns the INDEXED of a value, or the value itself if `index` is 0. */
IrValue lower_indexed(HlslLowering *l, IrValue value, IrValue index, ShaderIndexed which);
/* Returns storage for a texel or an element of the object. The caller fills in the address. */
HlslStorage lower_resource_storage(HlslLowering *l, Rvalue object, const HlslType *type);
const char *lower_reflected_name(HlslLowering *l, const Variable *variable);

/* Returns the register in `set`, such as 't', that the register bindings choose. A binding for the exact profile
 * (ps_3_0) wins over one for the stage (ps), which wins over one without a profile. */
static inline ShaderRegister lower_bound_register(const HlslLowering *l, const RegisterBindings *register_bindings,
                                                  char set) {
    ShaderRegister best = {0};
    size_t best_length = 0;
    bool has_other = false;
    for (uint32_t i = 0; i < register_bindings->count; i++) {
        const RegisterBinding *binding = &register_bindings->items[i];
        const char *profile = binding->profile ? binding->profile : "";
        size_t length = strlen(profile);
        if (length && (!l->profile || strncmp(l->profile->name, profile, length) != 0)) continue;
        has_other |= binding->set != set;
        if (binding->set != set || length < best_length) continue;
        if (binding->has_space && l->profile && !profile_has_ranges(l->profile))
            hlsl_fatal(l->c, binding->location, 3721, "register spaces need shader model 5.1");
        best = (ShaderRegister){.given = true, .index = binding->index, .space = binding->space};
        best_length = length;
    }

    /* An effect sets its registers by name, so there any will do. */
    best.is_missing = has_other && !best.given && !l->unit->is_effect;
    return best;
}

/* interfaces.c */
/* Gives slots to the uniform variables of interfaces, and lists the classes and instances that can be bound to them.
 * The uniforms must have been declared. */
void lower_declare_interfaces(HlslLowering *l, const Variables *parameters);
/* Converts an object of a class to an interface. */
Rvalue lower_refer_to(HlslLowering *l, const Expression *object);
Rvalue lower_interface_call(HlslLowering *l, const Expression *call, CallArgument *arguments);

/* debug.c */
/* Whether the shader gets debug information: under /Zi, and while frames are captured for the debugger. */
bool lower_wants_debug_info(const HlslLowering *l);
/* Under /Zi with /Od, tells a debugger that one component of a variable, which may be null, takes a value. */
void lower_note_assignment(HlslLowering *l, const Variable *variable, uint32_t component, IrValue value);
/* Adds debug information to the bytecode that has just been generated, which starts at the offset `start`. */
void lower_attach_debug_info(HlslLowering *l, const Function *entry, Text *bytecode, size_t start);
/* Lowers printf, errorf and abort. The intrinsic's `detail` is the ShaderMessageKind. */
Rvalue lower_message(HlslLowering *l, const Expression *call, Rvalue *args);

/* warnings.c: warnings that depend on values. */
void lower_warn_of_division(HlslLowering *l, const Expression *division, Rvalue dividend, Rvalue divisor);
void lower_warn_of_power(HlslLowering *l, Rvalue base, Rvalue exponent);
/* Reports an error if an expression, which has this value and is converted to a uint, may be negative below shader
 * model 4. */
void lower_check_unsigned(HlslLowering *l, const Expression *expression, Rvalue value);

/* constant_buffers.c */
void lower_declare_constant_buffer(HlslLowering *l, const BufferDeclaration *buffer);
/* Tells whether two words of a constant buffer belong to the same variable. */
bool lower_is_one_uniform(HlslLowering *l, uint32_t buffer, uint32_t first, uint32_t last);

/* samplers.c */
/* Sets the texture and the sampler of a SAMPLE as the profile needs them. `texture` is 0 for tex2D and the like. */
void lower_bind_sample(HlslLowering *l, IrSample *sample, uint32_t texture, uint32_t sampler);
/* As in fxc, a texture that was never set may be sampled if nothing needs the result. The first function gives that
 * result, and the second removes dead code and reports any that remains. */
Rvalue lower_sample_unset_texture(HlslLowering *l);
void lower_refuse_unset_textures(HlslLowering *l, IrProgram *program);
/* For samplers that are used with two dimensions: removes dead code, and takes the dimension of the uses that
 * remain. */
void lower_resolve_sampler_dimensions(HlslLowering *l);

/* ps_1_x.c */
/* Returns ps_2_0, with the features that keep the rules of an older profile. */
const Profile *lower_ps_1_x_as_ps_2_0(HlslCompiler *c, const Profile *old);
void lower_apply_ps_1_x_rules(HlslLowering *l);

/* entry_point.c, stage_attributes.c */
/* Reads the inputs, inlines the entry point or the patch constant function, and writes the outputs. */
void lower_entry(HlslLowering *l, Function *function, const Expressions *arguments, bool is_patch_function);
void lower_write_outputs(HlslLowering *l, const SignatureSlot *slots, const HlslType *type, Rvalue value);
/* Fills in the shader's layout from the entry point's attributes. Returns a hull shader's patch constant function, and
 * null for other stages. */
Function *lower_attributes(HlslLowering *l, const Function *entry);
/* Checks a geometry shader's input primitive and output size, after its parameters have been declared. */
void lower_check_geometry(HlslLowering *l, const Function *entry);

/* intrinsics.c */
/* A texture shader (tx_1_0) has instructions for noise and the inverse trigonometric functions, which the IR lacks.
 * They are passed through the IR as a SAMPLE of this texture id, with the FxOpcode as the sampler and the arguments as
 * the coordinates. */
enum { LOWER_FUNCTION_TEXTURE = 0 };
/* The result of the IR's SIZE that is the number of mip levels, or of samples in a multisampled texture. */
enum { SIZE_LEVELS_OR_SAMPLES = 3 };
Rvalue lower_intrinsic(HlslLowering *l, const Expression *call);
/* Returns the type code (see parse/intrinsic_call.c) of one operand of an intrinsic call, or 0 for a method's
 * object. */
char lower_parameter_code(const Expression *call, uint32_t operand);
Rvalue lower_atomic(HlslLowering *l, const Expression *call, Rvalue *args);
const Intrinsic *hlsl_find_in_table(const Intrinsic *table, const char *name);
extern const Intrinsic hlsl_texture_functions[];

/* The atomic operations, which are both functions and methods: X(name after "Interlocked", parameters after the
 * destination, IrAtomic). */
#define HLSL_ATOMICS(X) \
    X("Add", "n|O", ADD) \
    X("And", "n|O", AND) \
    X("Or", "n|O", OR) \
    X("Xor", "n|O", XOR) \
    X("Min", "n|O", IMIN) \
    X("Max", "n|O", IMAX) \
    X("Exchange", "nO", EXCHANGE) \
    X("CompareStore", "nn", COMPARE_EXCHANGE) X("CompareExchange", "nnO", COMPARE_EXCHANGE)

/* The head of a function that lowers an intrinsic. `args` holds the values of the call's operands, except those that
 * are lvalues. */
#define INTRINSIC_LOWERING(name) \
    Rvalue name(HlslLowering *l, __attribute__((unused)) const Expression *call, __attribute__((unused)) Rvalue *args)
