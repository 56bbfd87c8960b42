/* Loop unrolling, for the shaders of every front end.
 *
 * There is no analysis of induction variables. The pass copies a loop's body again and again, and the builder's
 * constant folding runs the counter. If every BREAK and CONTINUE then has a constant condition, the copy simply follows
 * them. If one does not, or the copy grows too long, the pass notes that this loop must stay and starts over. */
#include "ir/copy.h"

/* MOST_ITERATIONS is the highest count that a loop of shader models 2 and 3 can have. The limits on instructions count
 * those that unrolling adds. Each loop that turns out not to unroll costs another copy of the program, which
 * MOST_ATTEMPTS limits. */
enum { MOST_ITERATIONS = 255, MOST_INSTRUCTIONS_PER_LOOP = 4096, MOST_INSTRUCTIONS = 32768, MOST_ATTEMPTS = 8 };

/* A loop of the source that the copy is inside. */
typedef struct {
    IrValue start;
    bool is_unrolled;
    uint32_t iterations;
    /* The builder's depth, the copy's count of open IFs and the length of the copy, at the loop's start. */
    uint32_t builder_depth, if_depth;
    size_t length_before;
} UnrollerLoop;

typedef struct {
    bool *must_stay; /* By the value of a LOOP: true if the loop cannot be unrolled. */
    UnrollerLoop loops[IR_MAX_NESTING + 1];
    uint32_t depth;
} Unroller;

/* Notes that a loop cannot be unrolled, and ends the current copy of the program by making the builder fail. */
static void keep_loop(Unroller *unroller, IrBuilder *builder, const UnrollerLoop *loop) {
    unroller->must_stay[loop->start] = true;
    ir_fail(builder, "a loop cannot be unrolled");
}

static IrValue begin_loop(Unroller *unroller, const IrCopy *copy, IrValue at) {
    UnrollerLoop *loop = &unroller->loops[unroller->depth++];
    *loop = (UnrollerLoop){.start = at,
                           .is_unrolled = !unroller->must_stay[at],
                           .builder_depth = copy->builder->depth,
                           .if_depth = copy->if_depth,
                           .length_before = copy->builder->program.code.count};
    return loop->is_unrolled ? at + 1 : 0;
}

static IrValue begin_next_iteration(Unroller *unroller, const IrCopy *copy, UnrollerLoop *loop) {
    size_t length = copy->builder->program.code.count;
    bool is_too_long = length > loop->length_before + MOST_INSTRUCTIONS_PER_LOOP ||
                       length > copy->source->code.count + MOST_INSTRUCTIONS;

    loop->iterations++;
    if (loop->iterations > MOST_ITERATIONS || is_too_long) keep_loop(unroller, copy->builder, loop);
    return loop->start + 1;
}

/* Follows a BREAK or CONTINUE of a loop that is being unrolled, and returns the instruction at which the copy goes on.
 * All invocations must agree on the jump. So the loop is kept if the condition is not constant, or if the jump is taken
 * inside an IF that remains in the copy. */
static IrValue follow_jump(Unroller *unroller, IrCopy *copy, const UnrollerLoop *loop, IrValue at,
                           const IrInstruction *jump) {
    uint32_t is_taken = 0;
    bool is_constant = ir_is_constant(&copy->builder->program, ir_condition(jump), &is_taken);
    if (!is_constant || (is_taken && copy->builder->depth != loop->builder_depth))
        keep_loop(unroller, copy->builder, loop);
    if (!is_taken) return at + 1;

    IrValue end = ir_bracket_end(copy->source, loop->start);
    copy->if_depth = loop->if_depth;
    if (jump->op == IR_CONTINUE) return end;
    unroller->depth--;
    return end + 1;
}

static IrValue steer_through_loops(void *context, IrCopy *copy, IrValue at, const IrInstruction *instruction) {
    Unroller *unroller = context;
    IrOp op = instruction->op;
    if (op == IR_LOOP) return begin_loop(unroller, copy, at);
    /* The renderer gains nothing from unrolling around a barrier, and its machine code would grow. */
    for (uint32_t i = 0; op == IR_BARRIER && i < unroller->depth; i++)
        if (unroller->loops[i].is_unrolled) keep_loop(unroller, copy->builder, &unroller->loops[i]);
    if (op != IR_END_LOOP && op != IR_BREAK && op != IR_CONTINUE) return 0;

    assert(unroller->depth);
    UnrollerLoop *loop = &unroller->loops[unroller->depth - 1];
    if (!loop->is_unrolled) {
        if (op == IR_END_LOOP) unroller->depth--;
        return 0;
    }

    if (op == IR_END_LOOP) return begin_next_iteration(unroller, copy, loop);
    return follow_jump(unroller, copy, loop, at, instruction);
}

bool ir_unroll_loops(IrProgram *program) {
    uint32_t loops = 0;
    for (IrValue value = 1; value < program->code.count; value++) loops += ir_at(program, value)->op == IR_LOOP;
    if (!loops) return true;

    Unroller unroller = {.must_stay = memory_zeroed(program->code.count, sizeof(bool))};
    if (!unroller.must_stay) return false;

    /* Each attempt that fails rules out one loop. */
    bool has_memory = true, is_unrolled = false;
    for (uint32_t attempt = 0; attempt < MIN(loops, MOST_ATTEMPTS) && has_memory && !is_unrolled; attempt++) {
        IrBuilder builder;
        ir_begin(&builder, program->stage);
        unroller.depth = 0;
        ir_copy(&builder, program, NULL, steer_through_loops, &unroller);
        has_memory = builder.status.code != STATUS_OUT_OF_MEMORY;
        is_unrolled = ir_take_code(program, &builder);
    }

    memory_free(unroller.must_stay);
    return has_memory && (!is_unrolled || ir_optimize(program));
}
