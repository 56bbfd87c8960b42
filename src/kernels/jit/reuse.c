/* Skips work that gives what it gave for the previous group. Procedural noise, cell patterns and tilings round a
 * position down, and then spend most of their time on that cell's corners, which are the same for many pixels in a row.
 *
 * A "cell" here is a connected set of instructions that depend on nothing but the results of FLOOR, its "keys", and on
 * what all groups share. If a cell is large, its code is put behind a test of whether any key has changed. The keys and
 * the results that other code reads are kept in the frame from one group to the next. */
#include "kernels/jit/trace.h"

enum {
    /* A cell must have this many instructions, and more for each value that it keeps, to repay its test. */
    FIXED_COST = 24,
    KEPT_COST = 3,
    MOST_KEPT = JIT_MOST_FRAME_SLOTS / 4,
};

/* What is known of one value. The members from `size` on count only in a cell's root. */
typedef struct {
    JitValue parent;   /* Leads to the root of the value's cell. It is 0 outside all cells. */
    JitValue previous; /* For a key, what it was when the cell last ran. */
    uint32_t stretch;
    bool varies, is_key, is_result;
    uint32_t size, kept;
    uint32_t last_key, first_reader; /* Instructions. */
    bool is_chosen;
} CellValue;

static CellValue *root_of(CellValue *values, JitValue value) {
    while (values[value].parent && values[value].parent != value)
        value = values[value].parent = values[values[value].parent].parent;
    return &values[value];
}

static bool is_member(const CellValue *value) { return value->parent && !value->is_key; }

/* Makes an instruction part of its arguments' cells, or else a key, if it can be either. */
static void classify(const JitCode *code, CellValue *values, const JitInstruction *instruction) {
    const JitValueInfo *info = jit_value(code, instruction->result);
    CellValue *result = &values[instruction->result];
    if (instruction->op > JIT_TO_VECTOR || info->is_variable || info->is_shared || info->stays_in_memory) return;

    bool belongs = true;
    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) {
        const CellValue *argument = &values[instruction->arguments[i]];
        belongs &= !argument->varies || (argument->parent && argument->stretch == result->stretch);
    }
    if (!belongs && instruction->op != JIT_FLOOR) return;

    result->parent = instruction->result;
    result->is_key = !belongs;
    for (uint32_t i = 0; belongs && i < JIT_ARGUMENTS; i++)
        if (values[instruction->arguments[i]].parent)
            root_of(values, instruction->arguments[i])->parent = instruction->result;
}

/* A cell lies within a stretch of code that has no label or jump. */
static void find_cells(const JitCode *code, CellValue *values) {
    for (uint32_t i = 0, stretch = 0; i < code->instructions.count; i++) {
        const JitInstruction *instruction = &code->instructions.items[i];
        stretch += jit_has_label(instruction);
        if (!instruction->result || !stretch) continue;
        values[instruction->result] = (CellValue){.stretch = stretch, .varies = true};
        if (!instruction->is_cold) classify(code, values, instruction);
    }
}

/* Returns whether any cell is worth a test. All its keys must come before the first reader of a result. */
static bool choose_cells(const JitCode *code, CellValue *values) {
    for (uint32_t i = (uint32_t)code->instructions.count; i--;) {
        const JitInstruction *instruction = &code->instructions.items[i];
        CellValue *value = &values[instruction->result], *root = root_of(values, instruction->result);
        for (uint32_t j = 0; j < JIT_ARGUMENTS && !is_member(value); j++) {
            if (!is_member(&values[instruction->arguments[j]])) continue;
            values[instruction->arguments[j]].is_result = true;
            root_of(values, instruction->arguments[j])->first_reader = i;
        }
        root->size += is_member(value);
        root->kept += value->is_key || value->is_result;
        if (value->is_key) root->last_key = MAX(root->last_key, i);
    }

    uint32_t kept = 0;
    for (CellValue *root = values; root < values + code->values.count; root++) {
        root->is_chosen = root->size >= FIXED_COST + KEPT_COST * root->kept && root->last_key < root->first_reader &&
                          kept + root->kept <= MOST_KEPT;
        if (root->is_chosen) kept += root->kept;
    }
    return kept;
}

/* Gives the chosen cells' keys and results places that last through all groups. They start as 0.5, which no FLOOR
 * gives, so the first group runs every cell. */
static void keep_values(JitCode *code, CellValue *values, size_t count) {
    const Word half = {code, jit_vector(code, w_float(0.5f))};
    for (JitValue value = 1; value < count; value++) {
        if (!root_of(values, value)->is_chosen || !(values[value].is_key || values[value].is_result)) continue;
        JitValue kept = value;
        if (values[value].is_key)
            kept = values[value].previous = jit_variable(code, half, false).value;
        else
            jit_assign((Word){code, value}, half, false);
        jit_value(code, kept)->stays_in_memory = true;
    }
}

/* Adds a cell's test and its instructions, which it takes from `old`. */
static void add_cell(JitCode *code, CellValue *values, const CellValue *root, const JitInstruction *old, size_t count) {
    Word changes = w_bits(0);
    for (const JitInstruction *key = old; key <= old + root->last_key; key++)
        if (values[key->result].is_key && root_of(values, key->result) == root)
            changes = w_or(changes, w_xor((Word){code, key->result}, (Word){code, values[key->result].previous}));
    const uint32_t label = jit_new_label(code);
    jit_jump(code, JIT_JUMP_IF_NONE, w_not(w_ieq(jit_any_bits(changes), w_bits(0))), label);

    for (const JitInstruction *instruction = old; instruction < old + count; instruction++) {
        const CellValue *value = &values[instruction->result];
        if (root_of(values, instruction->result) != root) continue;
        if (value->is_key)
            jit_assign((Word){code, value->previous}, (Word){code, instruction->result}, false);
        else
            jit_do(code, *instruction);
    }
    JIT_DO(code, LABEL, .label = label);
}

void jit_reuse_cells(JitCode *code) {
    CellValue *values = ARENA_NEW(code->arena, CellValue, code->values.count);
    find_cells(code, values);
    if (!choose_cells(code, values)) return;

    /* A small group is less often cut by the edge of a cell. */
    code->most_copies = JIT_MOST_COPIES / 2;
    const size_t count = code->instructions.count, value_count = code->values.count;
    const JitInstruction *old = arena_duplicate(code->arena, code->instructions.items, count * sizeof *old);
    code->instructions.count = 0;
    for (size_t i = 0; i < count; i++) {
        const CellValue *value = &values[old[i].result], *root = root_of(values, old[i].result);
        if (old[i].op == JIT_LOOP && !old[i].label) keep_values(code, values, value_count);
        if (!root->is_chosen || !is_member(value)) ARENA_PUSH(code->arena, code->instructions, old[i]);
        if (root->is_chosen && i == root->last_key) add_cell(code, values, root, old, count);
    }
}
