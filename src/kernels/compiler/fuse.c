/* Prepares the arithmetic for fused runs. Storing a batch's result and loading it again costs more than most operations
 * do. So each value that has only one user moves to just before that user, where it can stay in the processor's
 * registers. On the way, some pairs of instructions that one kernel can do are merged, such as a product and a sum into
 * MAD. */
#include "kernels/compiler/compiler.h"

/* The height of the tallest expression tree that is reordered. It bounds the recursion in emit. */
enum { TALLEST_TREE = 64 };

typedef struct {
    KernelCompiler *compiler;

    /* The next four arrays have an element for each instruction, in the original order. */
    uint32_t *uses;      /* How many arguments name the value. */
    IrValue *users;      /* The value's only user, if it can move there. Otherwise 0. */
    uint8_t *heights;    /* The height of the value's expression tree if it is put off until its user, or 0. */
    IrValue *new_values; /* The value's number in the new order. */

    IrInstruction *code; /* The instructions in their new order. */
    IrValue count;
} Reordering;

/* Nothing moves past control flow, a side effect or a lookup. Otherwise a sum over many samples would keep all of them
 * until the last. */
static void find_only_users(const Reordering *order) {
    const IrProgram *source = order->compiler->source;

    for (IrValue value = 1, last_fence = 0; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        for (uint32_t i = 0; i < instruction->argument_count; i++) {
            IrValue argument = instruction->arguments[i];
            bool can_move = argument > last_fence && ir_has_trait(ir_at(source, argument), IR_ARITHMETIC) &&
                            !order->compiler->is_uniform[argument];
            order->users[argument] =
                can_move && (!order->uses[argument] || order->users[argument] == value) ? value : 0;
            order->uses[argument]++;
        }
        if (ir_has_trait(instruction, IR_CONTROL | IR_EFFECT | IR_TUPLE) && !order->compiler->is_uniform[value])
            last_fence = value;
    }
}

/* Merges a sum with a product that nothing else uses. It tries the second argument first, which turns a sum of products
 * into one unbroken run of MADs. */
static void join_product(const Reordering *order, IrValue value) {
    IrInstruction *sum = ir_at(order->compiler->source, value);
    if (sum->op != IR_ADD || sum->arguments[OPERAND_A] == sum->arguments[OPERAND_B]) return;

    for (int side = OPERAND_B; side >= OPERAND_A; side--) {
        IrInstruction *product = ir_at(order->compiler->source, sum->arguments[side]);
        if (product->op != IR_MUL || !order->users[sum->arguments[side]]) continue;

        IrValue addend = sum->arguments[side == OPERAND_A ? OPERAND_B : OPERAND_A];
        const IrValue arguments[] = {product->arguments[OPERAND_A], product->arguments[OPERAND_B], addend};
        *sum = (IrInstruction){.op = IR_MAD,
                               .flags = product->flags,
                               .argument_count = COUNT_OF(arguments),
                               .arguments = arena_duplicate(&order->compiler->scratch, arguments, sizeof arguments)};
        *product = (IrInstruction){.op = IR_NOP};
        return;
    }
}

/* Merges TARGET_LOAD with the UNPACK_BYTES after it, if nothing else uses the loaded word. */
static void join_target_load(const Reordering *order, IrValue value) {
    IrInstruction *outer = ir_at(order->compiler->source, value), *inner = outer - 1;
    if (outer->op != IR_UNPACK_BYTES || inner->op != IR_TARGET_LOAD || outer->arguments[OPERAND_A] != value - 1 ||
        order->uses[value - 1] != 1)
        return;
    *outer = (IrInstruction){.op = IR_TARGET_LOAD_BYTES,
                             .imm = *IR_RENDERER_IMM(.target = {.plane = ir_renderer_imm(inner).target.plane})};
    *inner = (IrInstruction){.op = IR_NOP};
}

/* Merges a colour's last multiplication into TARGET_STORE_BYTES, which can do it itself. The store may ignore
 * IR_ZERO_WINS, because the NaN that comes instead of 0 is stored as 0 too. */
static void join_gains(const Reordering *order, IrValue value) {
    const KernelCompiler *compiler = order->compiler;
    IrInstruction *store = ir_at(compiler->source, value);
    for (uint32_t i = 0; store->op == IR_TARGET_STORE_BYTES && i < 4; i++) {
        IrValue color = store->arguments[IR_BYTES_VALUE + i];
        IrInstruction *product = ir_at(compiler->source, color);
        if (product->op != IR_MUL || !order->users[color] || order->uses[color] != 1 ||
            compiler->is_uniform[product->arguments[OPERAND_A]] || compiler->is_uniform[product->arguments[OPERAND_B]])
            continue;
        store->arguments[IR_BYTES_VALUE + i] = product->arguments[OPERAND_A];
        store->arguments[IR_BYTES_GAIN + i] = product->arguments[OPERAND_B];
        *product = (IrInstruction){.op = IR_NOP};
    }
}

/* Appends an instruction to the new order, after those of its arguments that were put off until now. Only the last of
 * them can stay in the processor's registers, so the one with the tallest expression tree goes last. */
static void emit(Reordering *order, IrValue value) {
    IrInstruction instruction = *ir_at(order->compiler->source, value);
    IrValue tallest = 0;
    for (uint32_t i = 0; i < instruction.argument_count; i++)
        if (order->heights[instruction.arguments[i]] > order->heights[tallest]) tallest = instruction.arguments[i];
    for (uint32_t i = 0; i < instruction.argument_count; i++)
        if (order->heights[instruction.arguments[i]] && instruction.arguments[i] != tallest)
            emit(order, instruction.arguments[i]);
    if (tallest) emit(order, tallest);

    for (uint32_t i = 0; i < instruction.argument_count; i++)
        instruction.arguments[i] = order->new_values[instruction.arguments[i]];
    order->heights[value] = 0;
    order->new_values[value] = order->count;
    order->code[order->count++] = instruction;
}

static void renumber_flags(const Reordering *order, bool **flags) {
    bool *renumbered = ARENA_NEW(&order->compiler->scratch, bool, order->count);
    for (IrValue value = 1; value < order->compiler->source->code.count; value++)
        if (order->new_values[value]) renumbered[order->new_values[value]] = (*flags)[value];
    *flags = renumbered;
}

static void renumber_values(const Reordering *order, IrValue **values) {
    IrValue *renumbered = ARENA_NEW(&order->compiler->scratch, IrValue, order->count);
    for (IrValue value = 1; value < order->compiler->source->code.count; value++)
        if (order->new_values[value]) renumbered[order->new_values[value]] = order->new_values[(*values)[value]];
    *values = renumbered;
}

/* Replaces the program's code with the new order. Nothing uniform was merged, and nothing moved to another bracket, so
 * all that the earlier passes found still holds under the new numbers. */
static void adopt_order(const Reordering *order) {
    KernelCompiler *compiler = order->compiler;
    renumber_flags(order, &compiler->is_uniform);
    renumber_flags(order, &compiler->is_batch_uniform);
    renumber_values(order, &compiler->brackets);
    renumber_values(order, &compiler->plain_loop_ends);
    renumber_values(order, &compiler->counters);

    memcpy(compiler->source->code.items, order->code, order->count * sizeof *order->code);
    compiler->source->code.count = order->count;
}

void compiler_fuse_arithmetic(KernelCompiler *compiler) {
    IrProgram *source = compiler->source;
    size_t count = source->code.count;
    Reordering order = {.compiler = compiler,
                        .uses = ARENA_NEW(&compiler->scratch, uint32_t, count),
                        .users = ARENA_NEW(&compiler->scratch, IrValue, count),
                        .heights = ARENA_NEW(&compiler->scratch, uint8_t, count),
                        .new_values = ARENA_NEW(&compiler->scratch, IrValue, count),
                        .code = ARENA_NEW(&compiler->scratch, IrInstruction, count),
                        .count = 1};

    find_only_users(&order);
    for (IrValue value = 1; value < count; value++) {
        join_product(&order, value);
        join_target_load(&order, value);
        join_gains(&order, value);
    }

    for (IrValue value = 1; value < count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_NOP) continue;
        uint8_t height = 1;
        for (uint32_t i = 0; i < instruction->argument_count; i++)
            height = MAX(height, order.heights[instruction->arguments[i]] + 1);

        /* Only arithmetic and conditions can take an operand from the processor's registers, so putting a value off for
         * any other user gains nothing. A user that is a NOP was a product, and has been merged into a later
         * instruction. */
        IrValue user = order.users[value];
        bool waits = user && height < TALLEST_TREE &&
                     (ir_at(source, user)->op == IR_NOP || ir_has_trait(ir_at(source, user), IR_ARITHMETIC) ||
                      compiler_is_conditional(ir_at(source, user)));
        if (waits)
            order.heights[value] = height;
        else
            emit(&order, value);
    }
    adopt_order(&order);
}
