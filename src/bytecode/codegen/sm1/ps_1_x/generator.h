/* The code generator for ps_1_1 to ps_1_4.
 *
 * These profiles have eight arithmetic slots in a phase and next to no swizzles, so a shader fits only if it makes good
 * use of their modifiers and of co-issue. The shared packer, which works upwards from scalars, cannot do that. This one
 * works downwards from the colour that is returned, a vector at a time.
 *
 * Where there are several ways, an attempt asks ps_choose. The first attempt always takes the likeliest, and later ones
 * stray from it in a seeded order. The validator judges each attempt, and the shortest valid one wins. */
#pragma once
#include "bytecode/codegen/sm1/target.h"

enum {
    PS_RGB = 7,
    PS_ALPHA = 8,
    PS_RGBA = 15,
    PS_W = 3,
    PS_MAX_INSTRUCTIONS = 48,
    PS_MAX_REGISTERS = 64,
    PS_STAGES = 6
};

/* One component of a vector, which is value * scale + bias. A literal has no value. */
typedef struct {
    IrValue value;
    float scale, bias;
    bool is_free; /* Nothing depends on what it is. */
} PsLane;

/* The lanes outside the mask have no meaning. */
typedef struct {
    PsLane lanes[4];
    uint8_t mask;
} PsVector;

/* A virtual register. Each component is written once. */
typedef struct {
    uint8_t type;
    int8_t index;    /* -1 for a temporary that may have any register. */
    bool is_literal; /* It is a def. */
    uint32_t origin; /* For an input, a uniform or a texel: its ps_origin. Otherwise 0. */
    PsVector contents;
} PsRegister;

typedef struct {
    uint8_t reg, swizzle, modifier;
} PsSource;

typedef struct {
    uint16_t opcode;
    uint8_t reg, mask, source_count;
    int shift;
    bool saturate, is_texture, in_second_phase, coissued;
    PsSource sources[3];
} PsInstruction;

/* What one attempt builds. */
typedef struct {
    PsRegister registers[PS_MAX_REGISTERS];
    PsInstruction code[PS_MAX_INSTRUCTIONS];
    uint32_t register_count, count, steps, random;
    uint32_t stage_samplers[PS_STAGES]; /* One more than the id of the sampler that each stage reads. */
    uint8_t busy_stages;
    bool in_second_phase;
    uint8_t result;
    /* The dependent reads of ps_1_4, with the coordinates that the first phase has computed for them. */
    struct {
        IrValue sample;
        PsSource coordinates;
    } dependent[PS_STAGES];
    uint32_t dependent_count;
} PsAttempt;

typedef struct {
    Sm1Target *target;
    const IrProgram *program;
    bool is_1_4;
    /* By value: what it is as a lane, how long the longest chain of operations behind it is, and a hash that is equal
     * in values that one vector instruction could compute. */
    PsLane *lanes;
    uint32_t *heights, *shapes;
    uint8_t coordinate_stages; /* The texture coordinates that the program reads. */
    PsAttempt attempt;
    jmp_buf escape;
    bool came_close; /* An attempt has selected the whole shader, so that more of them may find one that fits. */
    const char *failure;
    uint32_t failure_location;
} PsGenerator;

static inline const IrInstruction *ps_at(const PsGenerator *generator, IrValue value) {
    return ir_at(generator->program, value);
}
static inline bool ps_is_plain(PsLane lane) { return lane.value && lane.scale == 1 && lane.bias == 0; }
static inline PsLane ps_plain(IrValue value) { return (PsLane){.value = value, .scale = 1}; }

/* Ends the attempt. `culprit` is the value that could not be computed, or 0. */
_Noreturn void ps_give_up(PsGenerator *generator, IrValue culprit, const char *reason);
/* Returns a number below `count`, which is most often 0. */
uint32_t ps_choose(PsGenerator *generator, uint32_t count);
uint8_t ps_add_register(PsGenerator *generator, PsRegister reg);
uint8_t ps_add_temporary(PsGenerator *generator, int index);
void ps_add(PsGenerator *generator, PsInstruction instruction);

/* Rewrites the IR in the few operations that these profiles have, and fills in the generator's tables. */
void ps_prepare(PsGenerator *generator);
/* A number that is equal in the components of one input, uniform register or texel, and 0 for any other value. */
uint32_t ps_origin(const PsGenerator *generator, IrValue value);
uint32_t ps_component(const PsGenerator *generator, IrValue value);

/* The sets of source modifiers that ps_source may use, with a bit for each Sm1SourceModifier. */
enum { PS_NO_MODIFIER = 1 << SM1_PLAIN, PS_ANY_MODIFIER = (1 << SM1_DIVIDE_BY_Z) - 1 };
/* Returns the modifier in the set that makes each lane from its plain value, or -1 if there is none. */
int ps_find_modifier(const PsGenerator *generator, const PsVector *vector, unsigned modifiers);
/* Whether a source for a vector takes no arithmetic. */
bool ps_is_at_hand(const PsGenerator *generator, const PsVector *vector);
/* Returns a source that reads a vector, after adding whatever computes it. */
PsSource ps_source(PsGenerator *generator, PsVector vector, unsigned modifiers);
/* The same, but the source is a temporary, without a swizzle or a modifier. */
PsSource ps_temporary_source(PsGenerator *generator, PsVector vector);
/* Adds the instructions that write a vector to a register. */
void ps_compute(PsGenerator *generator, uint8_t reg, PsVector vector);
/* The value of all lanes that have one, or 0 if they differ. */
IrValue ps_only_value(const PsVector *vector);

/* Adds the register that holds an input or a texel, with the texture instruction that fills it. */
void ps_load(PsGenerator *generator, IrValue value);
/* Adds what must come before the colour is computed: the first phase of ps_1_4, and texkill. */
void ps_begin_textures(PsGenerator *generator);

/* Orders the attempt's instructions, pairs them for co-issue, gives out registers, and adds the result to `shader`. */
void ps_finish(PsGenerator *generator, Sm1Shader *shader);
