/* An observer watches a shader being lowered, and may add code of its own. The frame debugger traces shaders with one.
 *
 * A lowering reports steps, which are instructions or fixed-function stages, and then the values that each reads and
 * writes. The observer may hold those back until the next step. So a lowering must call `flush` before it opens or
 * closes a bracket, jumps or discards, unless the step belongs after that, as an `else` does. */
#pragma once
#include "ir/builder.h"

/* One component of a register that an instruction reads or writes. */
typedef struct {
    const void *operand; /* A DxbcOperand or an Sm1Register. */
    bool is_written;
    uint32_t component;
    uint32_t lane; /* For a read of an Sm1Register: the position in the swizzle that selects the component. */
    IrValue value; /* Before a source's modifiers, and after a result's. */
} IrAccess;

struct IrObserver {
    /* These two come before and after all of the program's code. */
    void (*begin)(IrObserver *observer, IrBuilder *builder);
    void (*end)(IrObserver *observer, IrBuilder *builder);
    /* Starts the step of an instruction. `temps` is the first variable of the temporary registers. */
    void (*instruction)(IrObserver *observer, IrBuilder *builder, uint32_t number, IrVariable temps);
    void (*access)(IrObserver *observer, IrBuilder *builder, IrAccess access);
    /* Starts the step of a fixed-function stage, and shows a vector of floats in it. Absent values are left out. */
    void (*stage)(IrObserver *observer, IrBuilder *builder, const char *format, ...) PRINTF_LIKE(3, 4);
    void (*reads)(IrObserver *observer, IrBuilder *builder, const char *name, const IrValue *values, uint32_t count);
    void (*writes)(IrObserver *observer, IrBuilder *builder, const char *name, const IrValue *values, uint32_t count);
    void (*flush)(IrObserver *observer, IrBuilder *builder);
};

/* Calls a function of the builder's observer. Without an observer, the arguments are not even evaluated. */
#define IR_OBSERVE(builder, function, ...) \
    (UNLIKELY((builder)->observer) ? (builder)->observer->function((builder)->observer, builder, ##__VA_ARGS__) \
                                   : (void)0)

/* Shows the components of a result before they are saturated, which would turn a NaN into 0. */
static inline void ir_observe_unsaturated(IrBuilder *builder, const IrValue result[4], uint32_t mask) {
    if (LIKELY(!builder->observer)) return;
    IrValue shown[4] = {0};
    FOR_EACH_BIT (component, mask) shown[component] = result[component];
    IR_OBSERVE(builder, writes, "the unsaturated result", shown, 4);
}
