/* Stores and loads of whole batches cost more than the arithmetic between them. So each value that has one use moves to
 * just before that use, where it need not be stored, and a product that only a sum uses joins it as MAD. */
#include "kernels/compiler/compiler.h"

enum { TALLEST_TREE = 64 };

typedef struct {
    KernelCompiler *compiler;
    uint32_t *uses;   /* By value. */
    IrValue *users;   /* By value: its only user, if that stands before the next bracket; or else 0. */
    uint8_t *heights; /* By value: of the tree that waits with it for its user; 0 if it does not wait. */
    IrValue *places;  /* By value: its new number. */
    IrInstruction *code;
    IrValue count;
} Order;

static void find_only_users(const Order *order) {
    const IrProgram *source = order->compiler->source;

    for (IrValue value = 1, edge = 0; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        for (uint32_t i = 0; i < instruction->argument_count; i++) {
            IrValue argument = instruction->arguments[i];
            bool can_move = argument > edge && ir_has_trait(ir_at(source, argument), IR_ARITHMETIC) &&
                            !order->compiler->is_uniform[argument];
            order->users[argument] =
                can_move && (!order->uses[argument] || order->users[argument] == value) ? value : 0;
            order->uses[argument]++;
        }
        if (ir_has_trait(instruction, IR_CONTROL)) edge = value;
    }
}

/* The later product first, which turns a sum of products into a chain. */
static void join_product(const Order *order, IrValue value) {
    IrInstruction *sum = ir_at(order->compiler->source, value);
    for (uint32_t side = 2; sum->op == IR_ADD && sum->arguments[0] != sum->arguments[1] && side--;) {
        IrInstruction *product = ir_at(order->compiler->source, sum->arguments[side]);
        if (product->op != IR_MUL || !order->users[sum->arguments[side]]) continue;
        const IrValue arguments[] = {product->arguments[0], product->arguments[1], sum->arguments[1 - side]};
        *sum = (IrInstruction){.op = IR_MAD,
                               .flags = product->flags,
                               .argument_count = COUNT_OF(arguments),
                               .arguments = arena_duplicate(&order->compiler->scratch, arguments, sizeof arguments)};
        *product = (IrInstruction){.op = IR_NOP};
    }
}

/* Reading a target takes in the conversion of its bytes, if nothing else wants the word. */
static void join_target_load(const Order *order, IrValue value) {
    IrInstruction *outer = ir_at(order->compiler->source, value), *inner = outer - 1;
    if (outer->op != IR_UNPACK_BYTES || inner->op != IR_TARGET_LOAD || outer->arguments[0] != value - 1 ||
        order->uses[value - 1] != 1)
        return;
    *outer = (IrInstruction){.op = IR_TARGET_LOAD_BYTES,
                             .imm = *IR_RENDERER_IMM(.target = {.plane = ir_renderer_imm(inner).target.plane})};
    *inner = (IrInstruction){.op = IR_NOP};
}

/* Most colours end in a product. Where zero would win, the NaN that comes instead is stored as zero too. */
static void join_gains(const Order *order, IrValue value) {
    const KernelCompiler *compiler = order->compiler;
    IrInstruction *store = ir_at(compiler->source, value);
    for (uint32_t i = 0; store->op == IR_TARGET_STORE_BYTES && i < 4; i++) {
        IrValue color = store->arguments[IR_BYTES_VALUE + i];
        IrInstruction *product = ir_at(compiler->source, color);
        if (product->op != IR_MUL || !order->users[color] || order->uses[color] != 1 ||
            compiler->is_uniform[product->arguments[0]] || compiler->is_uniform[product->arguments[1]])
            continue;
        store->arguments[IR_BYTES_VALUE + i] = product->arguments[0];
        store->arguments[IR_BYTES_GAIN + i] = product->arguments[1];
        *product = (IrInstruction){.op = IR_NOP};
    }
}

/* The tallest tree goes last, since only the last is held. */
static void place(Order *order, IrValue value) {
    IrInstruction instruction = *ir_at(order->compiler->source, value);
    IrValue tallest = 0;
    for (uint32_t i = 0; i < instruction.argument_count; i++)
        if (order->heights[instruction.arguments[i]] > order->heights[tallest]) tallest = instruction.arguments[i];
    for (uint32_t i = 0; i < instruction.argument_count; i++)
        if (order->heights[instruction.arguments[i]] && instruction.arguments[i] != tallest)
            place(order, instruction.arguments[i]);
    if (tallest) place(order, tallest);
    for (uint32_t i = 0; i < instruction.argument_count; i++)
        instruction.arguments[i] = order->places[instruction.arguments[i]];
    order->heights[value] = 0;
    order->code[order->places[value] = order->count++] = instruction;
}

void compiler_fuse_arithmetic(KernelCompiler *compiler) {
    IrProgram *source = compiler->source;
    size_t count = source->code.count;
    Order order = {compiler,
                   ARENA_NEW(&compiler->scratch, uint32_t, count),
                   ARENA_NEW(&compiler->scratch, IrValue, count),
                   ARENA_NEW(&compiler->scratch, uint8_t, count),
                   ARENA_NEW(&compiler->scratch, IrValue, count),
                   ARENA_NEW(&compiler->scratch, IrInstruction, count),
                   1};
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
        /* Other stages read what is stored, so nothing is gained by waiting for them. */
        IrValue user = order.users[value];
        bool waits = user && height < TALLEST_TREE &&
                     (ir_at(source, user)->op == IR_NOP || ir_has_trait(ir_at(source, user), IR_ARITHMETIC) ||
                      compiler_is_conditional(ir_at(source, user)));
        if (waits)
            order.heights[value] = height;
        else
            place(&order, value);
    }
    memcpy(source->code.items, order.code, order.count * sizeof *order.code);
    source->code.count = order.count;
    compiler_find_uniforms(compiler);
}
