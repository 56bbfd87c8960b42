/* What the parts of the generator for shader models 1 to 3 share. */
#pragma once
#include "bytecode/codegen/select.h"
#include "bytecode/constant_table.h"
#include "bytecode/sm1/sm1.h"

/* A variable of the constant buffer, or the shader's table. It may have registers in more than one set. */
typedef struct {
    ShaderVariable *variable;
    uint32_t first[CONSTANT_SAMPLERS], count[CONSTANT_SAMPLERS];
} Uniform;

typedef struct {
    uint32_t slot, used_count;
} SamplerBinding;

/* The register of an input or output. Where registers are numbered by use, the index is first that of the element. */
typedef struct {
    bool is_valid;
    uint8_t type, usage, usage_index;
    uint32_t index;
} Sm1Port;

/* The contents of a `def`. */
typedef struct {
    uint32_t bits[4];
    uint8_t filled;
    uint32_t index;
} Literals;

typedef struct {
    Job *job;
    Sm1Profile profile;
    Machine machine;
    Sm1Port *inputs, *outputs;
    Uniform *uniforms; /* The table is the last. */
    uint32_t uniform_count;
    SamplerBinding *samplers; /* By resource. */
    /* By register. One that `register` names but nothing reads is taken too, and is spared until no other is left. */
    bool *taken[CONSTANT_SETS], *spared[CONSTANT_SETS];
    ARRAY_OF(Literals) literals;
    Sm1Shader shader; /* In the job's arena. */
} Sm1Target;

/* A constant operand's index is that of its Uniform, or this for a loop count that is the operand's offset. */
#define SM1_LITERAL_COUNT UINT32_MAX
/* The immediates of a step. */
enum { SM1_IMM_CONTROL, SM1_IMM_SAMPLER, SM1_IMM_TEXTURE_TYPE };

static inline bool sm1_has(const Sm1Target *target, ProfileFeature feature) {
    return target->job->profile->features & feature;
}
static inline bool sm1_is_file(const Operand *operand, uint32_t type) { return operand->file == FILE_OF_TARGET + type; }

/* Rewrites in the IR what these models lack: arrays, continue, division, rounding and more. */
void sm1_prepare(Sm1Target *target);

void sm1_place_elements(Sm1Target *target);
void sm1_declare_ports(Sm1Target *target);

void sm1_list_uniforms(Sm1Target *target);
/* The operand for a word of a buffer, in one of the sets. */
Operand sm1_uniform_operand(Sm1Target *target, uint32_t id, uint32_t word, ConstantSet set);
/* Whether a value is a scalar uniform of this type, or an element of an array of them. */
bool sm1_is_uniform_of(Job *job, const IrInstruction *instruction, D3D_SHADER_VARIABLE_TYPE base);
/* The bool uniform that a condition tests, or null. */
const IrInstruction *sm1_static_condition(Job *job, const IrProgram *program, IrValue condition, bool *inverted);
void sm1_assign_constants(Sm1Target *target);
uint32_t sm1_take_constant(Sm1Target *target, ConstantSet set, uint32_t count);
uint32_t sm1_sampler_slot(Sm1Target *target, uint32_t id);
void sm1_describe_constants(Sm1Target *target, ConstantTable *table);

/* A truth as a sign: it holds where `test` is at least 0, or where it is not. */
typedef struct {
    Operand test;
    bool inverted;
} Sm1Condition;

typedef struct {
    Operand inverted_test; /* Of a static branch whose halves are swapped. */
    IrValue counted_break; /* The break that a loop's count stands for. */
} Sm1Bracket;

typedef struct {
    IrValue angle;
    uint32_t block;
    Operand cosine_and_sine;
} Sm1Wave;

/* The selector's context. */
typedef struct {
    Sm1Target *target;
    /* By truth, where they are known: for a pixel shader its sign, and for a vertex shader its opposite. */
    Sm1Condition *conditions;
    Operand *opposites;
    Sm1Bracket brackets[IR_MAX_NESTING + 1];
    uint32_t loop_depth;
    Operand kills[4];
    uint32_t kill_count;
    Operand colors[4][4];
    IrValue last_outputs[4];
    Sm1Wave waves[4]; /* The last few, since a vector's sines may all come before its cosines. */
    uint32_t wave_count;
} Sm1Selection;

void sm1_select(Sm1Target *target);
Sm1Condition sm1_condition(Selector *selector, IrValue value);
bool sm1_select_flow(Selector *selector, const IrInstruction *instruction);

/* Makes the packed steps keep the rules on read ports, swizzles and addressing. */
void sm1_legalize(Sm1Target *target);
/* Where swizzles are limited: pins the cells of each vector to the components that need the fewest. */
void sm1_choose_components(Sm1Target *target);
/* A swizzle that has `wanted` in the positions of the mask, or -1 if the profile has none. */
int sm1_find_swizzle(const Sm1Target *target, const uint32_t wanted[4], uint32_t mask);
int sm1_source_swizzle(const Sm1Target *target, const Step *step, const Operand *source);
/* Whether a step's sources and literals all have swizzles. The context is the target. */
bool sm1_allows_swizzles(const void *context, const Step *step);
/* Adds a step's literals to one register's, and gives the swizzle of each source. False if they don't fit. */
bool sm1_fit_literals(const Sm1Target *target, const Step *step, Literals *literals, uint8_t swizzles[STEP_SOURCES]);
