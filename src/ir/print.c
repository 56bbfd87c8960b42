/* Prints the IR as text, for tests and for debugging. Constants are printed where they are used: as floats if their
 * bits are a normal float, and otherwise in hexadecimal. Immediates follow the operation's name, in square brackets. */
#include "ir/builder.h"

static void print_argument(const IrProgram *program, IrValue value, Text *text) {
    uint32_t bits;
    if (!value)
        text_add(text, " -");
    else if (!ir_is_constant(program, value, &bits))
        text_print(text, " %%%u", value);
    else if (!(bits & 0x7f800000) || !(~bits & 0x7f800000))
        text_print(text, bits ? " 0x%x" : " %u", bits);
    else
        text_print(text, " %.9g", (double)float_of_bits(bits));
}

static void print_instruction(const IrProgram *program, IrValue value, Text *text) {
    const IrInstruction *instruction = ir_at(program, value);
    if (!ir_has_trait(instruction, IR_NO_VALUE)) text_print(text, "%%%u = ", value);
    text_add(text, ir_ops[instruction->op].name);
    if (instruction->flags & IR_ZERO_WINS) text_add(text, ".zero");
    if (instruction->flags & IR_PRECISE) text_add(text, ".precise");

    uint32_t count = IR_IMMEDIATES;
    while (count && !instruction->imm.words[count - 1]) count--;
    for (uint32_t i = 0; i < count; i++)
        text_print(text, "%s%u%s", i ? "," : "[", instruction->imm.words[i], i + 1 < count ? "" : "]");

    count = instruction->argument_count;
    while (count && !instruction->arguments[count - 1]) count--;
    for (uint32_t i = 0; i < count; i++) print_argument(program, instruction->arguments[i], text);
    text_add(text, "\n");
}

void ir_print(const IrProgram *program, Text *text) {
    int depth = 0;
    for (IrValue value = 1; value < program->code.count; value++) {
        IrOp op = ir_at(program, value)->op;
        if (op == IR_NOP || op == IR_CONSTANT) continue;
        depth -= op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP;
        text_print(text, "%*s", 2 * depth, "");
        print_instruction(program, value, text);
        depth += op == IR_IF || op == IR_ELSE || op == IR_LOOP;
    }
}
