/* Writes JitCode. Here the primitives add instructions where ir/arithmetic.h's compute, so running a formula of
 * ir/formulas.h leaves the code for it. */
#pragma once
#include "kernels/jit/code.h"

/* A value of some code or, if `code` is null, a constant with the bits `value`. A zeroed Word is the constant 0. */
typedef struct {
    JitCode *code;
    uint32_t value;
} Word;

static inline Word w_bits(uint32_t bits) { return (Word){NULL, bits}; }
#define W_IS_KNOWN(number) true
#define W_IS_BELOW(word, limit) (jit_bound_of(word) < (limit))

/* bounds.c */

uint32_t jit_bound_of(Word word);
void jit_set_bound(Word word, uint32_t bound);
uint32_t jit_bound_of_primitive(JitOp op, Word x, Word y, Word z);
/* Returns the bound of the result of a step that is not compiled. */
uint32_t jit_bound_of_kernel(const KernelStep *step);

/* trace.c */

/* Adds a primitive, after folding constants and converting between masks and vectors as it needs. */
Word jit_primitive(JitOp op, uint32_t count, const Word *arguments);

#define TRACE_UNARY(name, function, meaning) \
    static inline Word function(Word x) { return jit_primitive(JIT_##name, 1, &x); }
#define TRACE_BINARY(name, function, meaning) \
    static inline Word function(Word x, Word y) { return jit_primitive(JIT_##name, 2, (const Word[]){x, y}); }
#define TRACE_TERNARY(name, function, meaning) \
    static inline Word function(Word x, Word y, Word z) { \
        return jit_primitive(JIT_##name, 3, (const Word[]){x, y, z}); \
    }
PRIMITIVES(TRACE_UNARY, TRACE_BINARY, TRACE_TERNARY)

#include "ir/formulas.h"

/* Starts empty code. */
void jit_begin(JitCode *code, const JitTarget *target, Arena *arena, Arena *constants_arena, JitWords *constants);
/* Adds an instruction that has no result. */
void jit_do(JitCode *code, JitInstruction instruction);
/* Adds an instruction and returns its result, which is shared if all the arguments are. */
Word jit_make(JitCode *code, JitKind kind, JitInstruction instruction);
#define JIT_DO(code, name, ...) jit_do(code, (JitInstruction){.op = JIT_##name, __VA_ARGS__})
#define JIT_MAKE(code, kind, name, ...) jit_make(code, kind, (JitInstruction){.op = JIT_##name, __VA_ARGS__})

/* These two give a word as an argument for an instruction, and add a load or a conversion if that takes one. */
JitValue jit_vector(JitCode *code, Word word);
JitValue jit_mask(JitCode *code, Word word);

Word jit_load(JitCode *code, JitSpace space, uint32_t offset);
/* Returns a constant that may differ from lane to lane. */
Word jit_constant(JitCode *code, const uint32_t *lanes);
Word jit_lane_numbers(JitCode *code);
/* For each lane, takes the lane of `word` that `lanes` names. */
Word jit_permute(JitCode *code, Word lanes, Word word);
Word jit_first_lane(Word word);
/* Gives a shared word with all the bits that `word` has in any copy. */
Word jit_any_bits(Word word);
/* Takes the bytes of each quad that the words of `order` name. */
Word jit_shuffle_bytes(JitCode *code, Word word, const uint32_t order[4]);
/* Adds the first lane of `offset` to a pointer: see JIT_ADDRESS. */
JitValue jit_address(JitCode *code, JitValue pointer, Word offset);
/* These load from `offset` bytes past a pointer, or past the executor's start if `pointer` is 0. */
JitValue jit_pointer_at(JitCode *code, JitValue pointer, size_t offset);
Word jit_word_at(JitCode *code, JitValue pointer, size_t offset);
/* Loads a LaneSet of the executor as a mask. Without mask registers, only each lane's sign bit means anything. */
Word jit_load_lanes(JitCode *code, uint32_t offset);
/* Returns a copy of the word that no later store or assignment can change. */
Word jit_snapshot(Word word);
/* Returns a variable that starts as a copy of the word, and is of its kind. */
Word jit_variable(JitCode *code, Word first, bool is_shared);
/* Sets a variable. If `word` is the latest instruction's result and the caller has no more use for it, say `is_spent`,
 * which saves a move. */
void jit_assign(Word variable, Word word, bool is_spent);

/* Moves all that the roots need, of the instructions from `to` on, ahead of the others, and returns how many it moved.
 * It moves none if that would take one past an assignment. Whatever reaches the code's end must have passed `to`. */
size_t jit_hoist(JitCode *code, size_t to, const JitValue *roots, uint32_t root_count);

uint32_t jit_new_label(JitCode *code);
/* Adds a JIT_JUMP_IF_ANY or a JIT_JUMP_IF_NONE, on all copies of a mask. */
void jit_jump(JitCode *code, JitOp op, Word mask, uint32_t label);
/* The instructions between these two calls run only if the mask has a lane set. Pass on what the first returns. */
uint32_t jit_begin_rare(JitCode *code, Word mask);
void jit_end_rare(JitCode *code, uint32_t label);
