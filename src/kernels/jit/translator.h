/* Turns a program's steps into JitCode, region by region. */
#pragma once
#include "kernels/jit/speculation.h"
#include "kernels/jit/trace.h"

typedef struct {
    uint32_t first, end;
    bool is_in_bracket; /* An IF or LOOP around it is left to the kernels, so some lanes may be inactive. */
    uint32_t most_copies;
} Region;

/* What one of the program's registers or batch uniforms holds, in the region that `region_end` names. */
typedef struct {
    Word word;
    uint32_t region_end;
    bool is_written; /* It is a variable whose register is out of date. */
} Binding;

/* An IF or LOOP that is being translated. */
typedef struct {
    Word active; /* The execution mask. A bracket whose lanes never part shares it with the one around it. */
    Word other;  /* In an IF, the lanes for the ELSE. In a LOOP, all that are still in it, even after a CONTINUE. */
    uint32_t start_label, end_label;
    bool is_loop, is_uniform;
    bool may_empty; /* A LOOP's last lane may leave where the code does not test for that. */
} TranslatedBracket;

/* Where a batch uniform is read from: a constant buffer, a shader resource or the group-shared memory. */
typedef struct {
    JitValue bytes;
    Word count, stride;
} MemorySource;

/* Lanes mostly read group-shared memory within one vector's length of each other. A window is such a stretch, for the
 * steps before `end` that take their index from one register. */
typedef struct {
    uint32_t index_register, end;
    const LookupPlan *plan; /* That of its first load, if the lanes read a run. */
    MemorySource memory;
    JitValue address, lanes; /* Where the window starts, and each lane's word in it. */
    Word misses;             /* A shared mask, which is set if some lane lies outside. */
} SharedWindow;

/* A texture unit's FirstLevel, as the region that `region_end` names has loaded it. */
typedef struct {
    uint32_t region_end;
    bool is_prefetched;
    JitValue units, texels;
    Word size[TEXEL_AXES], pitch[TEXEL_AXES];
    Word scale[TEXEL_AXES]; /* What turns a normalized coordinate into fixed-point texels. */
} LevelSource;

/* All that decides which texels a lookup reads along one axis. */
typedef struct {
    uint32_t unit;
    TexelAxis axis;
    Word coordinate, offset, level;
    LookupMethod method;
    LaneOrder order;
    bool has_offset, is_linear, has_weight, gathers;
} AxisRequest;

typedef struct {
    Word fixed;  /* Its low byte is the second texel's weight. */
    Word offset; /* In bytes: of the rectangle, or with LOOKUP_SCATTERED of each lane's texel. */
    Word next;   /* That of the second row or slice, where the lookup has weights and no rectangle. */
    Word place;  /* With LOOKUP_NEAR, what the axis adds to the number of each lane's texel within the rectangle. */
    Word wrong;  /* A shared word, which has some bit set if the lookup misses. */
} AxisTexels;

typedef struct {
    AxisRequest request;
    AxisTexels texels;
} KnownAxis;
enum { KNOWN_AXES = 16 };

typedef struct {
    const KernelProgram *program;
    const Speculation *speculation;
    const JitTarget *target;
    const LookupPlan *const *plans;   /* For each step, or null. */
    uint32_t size;                    /* jit_size_of the whole program. */
    LevelSource *levels;              /* For each texture unit. */
    KnownAxis known_axes[KNOWN_AXES]; /* The latest that were found since the last control step. */
    uint32_t known_axis_count;
    size_t block_start;     /* The first instruction after that step. */
    uint32_t *last_readers; /* For each step's four results, the last step that reads it. */
    Binding *registers, *batch_words;
    uint32_t *bounds;      /* For each register that is no variable, the bound of its latest value. */
    MemorySource *sources; /* For each BatchUniformOp. */
    const BatchUniformOp *batch_ops;

    JitCode *code;
    Region region;
    Word held, tested; /* As in the kernels: the last fused step's result, and the last KERNEL_TEST's. */
    TranslatedBracket brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
    SharedWindow windows[4];
} Translator;

static inline bool step_opens_bracket(const KernelStep *step) { return step->op == IR_IF || step->op == IR_LOOP; }
static inline bool step_closes_bracket(const KernelStep *step) {
    return step->op == IR_END_IF || step->op == IR_END_LOOP;
}

static inline const LookupPlan *jit_plan_of(const Translator *translator, const KernelStep *step) {
    return translator->plans ? translator->plans[step - translator->program->steps] : NULL;
}
static inline const LookupPlan *jit_texture_plan_of(const Translator *translator, const KernelStep *step) {
    return lookup_reads_words(step) ? NULL : jit_plan_of(translator, step);
}
static inline bool jit_is_variable(const Translator *translator, uint32_t offset) {
    return offset && offset < translator->program->first_temporary;
}

/* regions.c */

/* Lists the byte offsets of the registers that a step reads or writes. Returns their number. A result is listed at the
 * index of its component, and unused ones are 0. */
uint32_t jit_step_inputs(const KernelStep *step, uint32_t offsets[IR_MAX_ARGUMENTS]);
uint32_t jit_step_results(const KernelStep *step, uint32_t offsets[4]);
/* Whether an operand is the previous step's result, which was never stored. */
bool jit_operand_is_held(const KernelStep *step, uint32_t operand);
/* Returns the step after the item that begins at `first`, or `first` if that cannot be compiled. An item is what a
 * region cannot be cut inside: a step, steps that pass on a held value, or a whole bracket with its test. */
uint32_t jit_item_end(const Translator *translator, uint32_t first);
/* Estimates how many instructions some steps take for each vector. */
uint32_t jit_size_of(const Translator *translator, uint32_t first, uint32_t end);
/* Moves `region` on to the next one, and returns false at the program's end. Start with a zeroed one, and a `depth` of
 * 0, in which the function counts brackets. */
bool jit_next_region(const Translator *translator, Region *region, uint32_t *depth);

/* translate.c */

void jit_start_translator(Translator *translator, const KernelProgram *program, const LookupPlan *const *plans,
                          const JitTarget *target, Arena *arena);
void jit_translate(Translator *translator, Region region, JitCode *code);
Word jit_read_register(Translator *translator, uint32_t offset);
Word jit_read_uniform(Translator *translator, uint32_t index);
Word jit_read_operand(Translator *translator, const KernelStep *step, uint32_t operand);
/* Gives one of a step's results its value. */
void jit_write_result(Translator *translator, const KernelStep *step, uint32_t component, Word word);

/* translate_data.c */

void jit_translate_data(Translator *translator, const KernelStep *step);

/* translate_flow.c */

void jit_translate_flow(Translator *translator, const KernelStep *step);

/* translate_memory.c */

/* Adds the code that finds the memory that a BatchUniformOp reads, if it reads any. */
MemorySource jit_find_source(JitCode *code, const BatchUniformOp *operation);
void jit_read_source(JitCode *code, const BatchUniformOp *operation, MemorySource source, const Word *operands,
                     Word results[4]);
/* Translates a UNIFORM_ROW, or a READ of a raw or structured buffer, that is no batch uniform. */
void jit_translate_buffer_read(Translator *translator, const KernelStep *step);
void jit_translate_shared_load(Translator *translator, const KernelStep *step);
void jit_translate_array_access(Translator *translator, const KernelStep *step);

/* fetch_texels.c */

/* Gathers one, two or four words for each lane, from `skipped` bytes past its offset. */
void jit_gather_words(JitValue memory, Word offsets, uint32_t skipped, uint32_t count, Word words[4]);

/* find_texels.c */

/* Adds the code that loads the FirstLevel of a lookup's unit, unless the region has that already. */
void jit_prepare_lookup(Translator *translator, const KernelStep *step);

/* translate_lookup.c */

void jit_translate_lookup(Translator *translator, const KernelStep *step, const LookupPlan *plan);
/* Adds the cold code that hands a lookup to its kernel, through the program's registers. Then gives the step's results
 * the `values` that the planned path has found, or the kernel's. `bounds` must hold for both. */
void jit_finish_lookup(Translator *translator, const KernelStep *step, uint32_t miss_label, const Word values[4],
                       const uint32_t bounds[4]);
