/* The code generator for shader models 1 to 3: the state that its files share, and their functions in the order in
 * which generate.c calls them. */
#pragma once
#include "bytecode/codegen/common/select.h"
#include "bytecode/constant_table.h"
#include "bytecode/sm1/sm1.h"

/* A variable of the constant buffer or, if `variable` is null, the shader's table of constant arrays. It may have
 * registers in more than one ConstantSet: a bool that is both branched on and multiplied has a b and a c register. */
typedef struct {
    ShaderVariable *variable;
    uint32_t first[CONSTANT_SAMPLERS], count[CONSTANT_SAMPLERS];
    uint32_t reach; /* How many of its c registers its relative reads can reach. */
} Sm1Uniform;

typedef struct {
    uint32_t slot, used_count;
} Sm1SamplerUse;

/* The register of an input or output. Inputs that are declared by usage are numbered only once it is known which are
 * read. Until then their index is that of the element. */
typedef struct {
    bool is_valid;
    uint8_t type, usage, usage_index;
    uint32_t index;
} Sm1IoRegister;

/* The contents of a `def`: up to four literals, a mask of the components in use, and its constant register. */
typedef struct {
    uint32_t bits[4];
    uint8_t filled;
    uint32_t index;
} Sm1Literals;

typedef struct {
    Codegen *codegen;
    Sm1Profile profile;
    MirProgram mir;
    Sm1IoRegister *inputs, *outputs;
    Sm1Uniform *uniforms; /* The last is the table of constant arrays. */
    uint32_t uniform_count;
    Sm1SamplerUse *samplers; /* By resource. */
    /* By ConstantSet and register. A register that an annotation names but nothing reads is both `taken` and `spared`:
     * it is given to something else only when no other is left. */
    bool *taken[CONSTANT_SETS], *spared[CONSTANT_SETS];
    ARRAY_OF(Sm1Literals) literals;
    Sm1Shader shader; /* In the codegen's arena. */
} Sm1Target;

/* The index of a constant operand is normally that of its Sm1Uniform. SM1_LITERAL_COUNT there marks a literal loop
 * count instead, which is the operand's offset. */
#define SM1_LITERAL_COUNT UINT32_MAX
/* The immediates of an operation. SM1_IMM_PHASE only keeps the packer from merging operations that differ in it. */
enum { SM1_IMM_CONTROL, SM1_IMM_SAMPLER, SM1_IMM_TEXTURE_TYPE, SM1_IMM_PHASE };

static inline bool sm1_has(const Sm1Target *target, ProfileFeature feature) {
    return target->codegen->profile->features & feature;
}
static inline bool sm1_is_file(const MirOperand *operand, uint32_t type) {
    return operand->file == FILE_OF_TARGET + type;
}

/* Rewrites in the IR what these models lack: arrays, continue, division, rounding and more. */
void sm1_prepare(Sm1Target *target);
void sm1_remove_breaks(Sm1Target *target);
/* Flattens the branches that are cheap, and those that the profile does not allow. */
void sm1_remove_branches(Sm1Target *target);
/* Whether an instruction takes a gradient of a temporary, which cannot be done under dynamic flow control. */
bool sm1_is_computed_gradient(const Sm1Target *target, const IrProgram *program, const IrInstruction *instruction);

/* Rewrites expressions to shorter ones. */
void sm1_combine(Sm1Target *target);
/* If a value is a sum of squares, lists what is squared and returns the count. Otherwise returns 0. */
uint32_t sm1_squared_terms(const IrProgram *program, IrValue value, IrValue terms[4]);

void sm1_assign_io_registers(Sm1Target *target);
/* The register that an INPUT reads. Fails if the profile has none for its semantic. */
const Sm1IoRegister *sm1_input_register(const Sm1Target *target, const IrInstruction *input);
void sm1_declare_io(Sm1Target *target);

void sm1_list_uniforms(Sm1Target *target);
/* The operand that reads a word of a constant buffer from one of the register sets. */
MirOperand sm1_uniform_operand(Sm1Target *target, uint32_t id, uint32_t word, ConstantSet set);
/* Notes how far a UNIFORM_AT can reach from its operand. */
void sm1_note_reach(Sm1Target *target, const MirOperand *operand, uint32_t span);
/* Whether an instruction reads a bool uniform that may lie in a b register, or an int that may lie in an i register. */
bool sm1_is_uniform_of(Codegen *codegen, const IrInstruction *instruction, D3D_SHADER_VARIABLE_TYPE base);
bool sm1_is_bool_uniform(Codegen *codegen, const IrInstruction *instruction);
/* The read of the bool uniform that a condition tests, or null if it is any other condition. */
const IrInstruction *sm1_static_condition(Codegen *codegen, const IrProgram *program, IrValue condition,
                                          bool *inverted);
/* These two give a hint to each branch on a bool uniform, which decides between a b and a c register as fxc would. The
 * first must see the IR before dead stores are removed. */
void sm1_keep_wide_branches(Codegen *codegen, IrProgram *program);
void sm1_choose_static_branches(Codegen *codegen, IrProgram *program);
/* These two note that something is read. sm1_assign_constants does that itself for the MIR's operations, and then gives
 * registers to all that is read. */
void sm1_note_constant(Sm1Target *target, const MirOperand *source);
void sm1_note_sampler(Sm1Target *target, uint32_t id);
void sm1_assign_constants(Sm1Target *target);
uint32_t sm1_take_constant(Sm1Target *target, ConstantSet set, uint32_t count);
uint32_t sm1_sampler_slot(Sm1Target *target, uint32_t id);
void sm1_describe_constants(Sm1Target *target, ConstantTable *table);

/* Takes the place of all the passes from here on, for ps_1_1 to ps_1_4. */
void sm1_generate_ps_1_x(Sm1Target *target);

/* A boolean in the form that cmp takes. It is true where `test` is at least 0 or, if `inverted`, where it is below
 * 0. */
typedef struct {
    MirOperand test;
    bool inverted;
} Sm1Condition;

/* What selection remembers of an open IF or LOOP. */
typedef struct {
    /* `if b#` cannot be negated, so a negated test becomes an empty if with an else. `inverted_test` holds the b
     * register, for a later ELSE to test again. */
    MirOperand inverted_test;
    IrValue counted_break; /* The BREAK that the `rep` count stands for, and that so needs no code. */
    /* Of a loop: its source location, and whether it holds a break and a gradient, which it cannot have together. */
    uint32_t location;
    bool is_loop, breaks, has_gradient;
} Sm1Bracket;

/* A sincos that has been selected, whose other result may be used later in the same block. */
typedef struct {
    IrValue angle;
    uint32_t block;
    MirOperand cosine_and_sine;
} Sm1Sincos;

/* The selector's context. */
typedef struct {
    Sm1Target *target;
    /* By boolean value, where known: `conditions` has its form as a sign, for a pixel shader, and `opposites` has its
     * negation, for a vertex shader. */
    Sm1Condition *conditions;
    MirOperand *opposites;
    uint32_t *opposite_blocks; /* One more than the block outside which the negation is not known, or 0. */
    bool *is_output;           /* By value. */
    Sm1Bracket brackets[IR_MAX_NESTING + 1];
    uint32_t loop_depth;
    uint32_t *loads;     /* By variable: how many LOADs the program has of it. */
    MirOperand kills[4]; /* Signs that wait to be tested by one texkill. */
    uint32_t kill_count;
    MirOperand colors[4][4]; /* By render target and component: what the single move to oC# is to write. */
    IrValue last_outputs[4]; /* By render target: the OUTPUT at which that move is made. */
    Sm1Sincos sincoses[4];   /* The last few, since a vector's sines may all come before its cosines. */
    uint32_t sincos_count;
} Sm1Selection;

void sm1_select(Sm1Target *target);
Sm1Condition sm1_condition(Selector *selector, IrValue value);
void sm1_note_gradient(Selector *selector);
bool sm1_select_flow(Selector *selector, const IrInstruction *instruction);

/* Refuses a shader whose dependent reads go too deep, and keeps packing from making them deeper. */
void sm1_separate_phases(Sm1Target *target);
/* Orders the legal operations so that reusing registers makes no dependent read deeper than ps_2_0 allows. */
void sm1_schedule_phases(Sm1Target *target);

void sm1_use_nrm(MirProgram *mir);
/* Estimates the most components of temporaries that are in use at once. */
uint32_t sm1_peak_pressure(const MirProgram *mir);
/* Reorders the operations of a shader that may run out of registers. */
void sm1_relieve_pressure(Sm1Target *target);
/* Rewrites the packed operations so that they keep Direct3D 9's rules on read ports, swizzles and addressing. */
void sm1_legalize(Sm1Target *target);

/* For profiles with few swizzles: pins the cells of each bundle to the components that leave the fewest sources
 * without one. */
void sm1_choose_components(Sm1Target *target);
/* A swizzle that has the components `wanted` in the positions of the mask, or -1 if the profile has none. */
int sm1_find_swizzle(const Sm1Target *target, const uint32_t wanted[4], uint32_t mask);
int sm1_source_swizzle(const Sm1Target *target, const MirOperation *operation, const MirOperand *source);
/* Whether an operation's sources and literals all have swizzles. The context is the target. */
bool sm1_allows_swizzles(const void *context, const MirOperation *operation);
/* Adds an operation's literals to those of one `def`, and gives the swizzle of each literal source. It gives false
 * if they do not fit. */
bool sm1_fit_literals(const Sm1Target *target, const MirOperation *operation, Sm1Literals *literals,
                      uint8_t swizzles[MIR_MAX_SOURCES]);
