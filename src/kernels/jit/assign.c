/* Deals out the registers that are not pinned, and writes the actions. The registers are a cache of the values' homes.
 * When none is free, the copy that is read again last gives way, as in Belady's rule. A copy that would be the first to
 * go is not loaded at all, since instructions can take an operand from memory.
 *
 * The cache is empty where hot paths join. A cold stretch leaves it undisturbed: the way in saves the registers, and
 * the way out loads those that the hot code has at that point. */
#include "kernels/jit/allocator.h"

enum { MOST_REGISTERS = 32, NEVER = INT32_MAX };

/* What a register holds. Times count the copies of instructions. */
typedef struct {
    JitValue value; /* 0 if the register is free. */
    uint8_t copy;
    bool is_dirty; /* The value's home is out of date. */
    uint32_t next_read;
} Cached;

typedef union {
    Cached registers[JIT_POINTER][MOST_REGISTERS];
    Cached all[JIT_POINTER * MOST_REGISTERS];
} RegisterCache;

typedef struct {
    JitCode *code;
    Lifetime *lifetimes;
    const JitLabel *labels;
    uint32_t *const *pinned;
    RegisterCache cache;
    RegisterCache **at_labels;              /* For each label to which cold code returns. */
    uint8_t (*registers)[JIT_MOST_COPIES];  /* For each value, where its copies are now. */
    uint32_t (*next_readers)[JIT_MENTIONS]; /* For each instruction, the next that reads each value it mentions. */
    JitActions *actions, cold_entries;
    uint32_t position, time;
    bool is_cold;
} Assigner;

static Lifetime *lifetime_of(const Assigner *assigner, JitValue value) { return &assigner->lifetimes[value]; }

static uint32_t last_position(const Assigner *assigner, JitValue value) {
    return assigner->is_cold ? lifetime_of(assigner, value)->last : lifetime_of(assigner, value)->last_hot;
}

#define FOR_EACH_CACHED(cached, cache) \
    for (Cached *cached = (cache).all; cached < (cache).all + COUNT_OF((cache).all); cached++) \
        if (cached->value)

static void add_move(Assigner *assigner, JitActions *actions, const Cached *cached, uint32_t reg, bool is_store) {
    lifetime_of(assigner, cached->value)->needs_home = true;
    ARENA_PUSH(assigner->code->arena, *actions,
               (JitAction){.moved = cached->value, .copy = cached->copy, .is_store = is_store, .result = (uint8_t)reg});
}

static void add_plain(const Assigner *assigner, JitActions *actions, JitInstruction instruction) {
    Arena *arena = assigner->code->arena;
    ARENA_PUSH(arena, *actions, (JitAction){.instruction = arena_duplicate(arena, &instruction, sizeof instruction)});
}

static void write_back(Assigner *assigner, Cached *cached) {
    if (cached->is_dirty)
        add_move(assigner, assigner->actions, cached, assigner->registers[cached->value][cached->copy], true);
    cached->is_dirty = false;
}

static void drop(Assigner *assigner, Cached *cached) {
    assigner->registers[cached->value][cached->copy] = 0;
    *cached = (Cached){0};
}

static void evict(Assigner *assigner, Cached *cached) {
    if (!cached->value) return;
    if (last_position(assigner, cached->value) >= assigner->position) write_back(assigner, cached);
    drop(assigner, cached);
}

/* Says how little would be lost by giving up a register. Giving up a dirty one costs a store too. */
static uint64_t idleness(const Assigner *assigner, const Cached *cached) {
    if (!cached->value || last_position(assigner, cached->value) < assigner->position) return UINT64_MAX;
    return (uint64_t)(cached->next_read - MIN(cached->next_read, assigner->time)) * (cached->is_dirty ? 1 : 3);
}

/* Puts a copy in the idlest register that is not `barred`, and returns that. Returns 0 if none is idler than the copy.
 */
static uint32_t take_register(Assigner *assigner, Cached wanted, uint32_t barred) {
    const JitKind kind = jit_value(assigner->code, wanted.value)->kind;
    Cached *registers = assigner->cache.registers[kind];
    uint64_t most = idleness(assigner, &wanted);
    uint32_t best = 0;
    barred |= low_bits(JIT_SCRATCH_REGISTERS) | assigner->pinned[kind][assigner->time];
    FOR_EACH_BIT (reg, low_bits(assigner->code->target->register_counts[kind]) & ~barred) {
        uint64_t idle = idleness(assigner, &registers[reg]);
        if (idle <= most) continue;
        most = idle;
        best = reg;
        if (idle == UINT64_MAX) break;
    }
    if (!best) return 0;

    evict(assigner, &registers[best]);
    registers[best] = wanted;
    assigner->registers[wanted.value][wanted.copy] = (uint8_t)best;
    return best;
}

static Cached *cached_of(Assigner *assigner, JitValue value, uint32_t copy) {
    uint32_t reg = assigner->registers[value][copy];
    return reg ? &assigner->cache.registers[jit_value(assigner->code, value)->kind][reg] : NULL;
}

static bool can_cache(const Assigner *assigner, JitValue value, uint32_t copy) {
    const JitValueInfo *info = jit_value(assigner->code, value);
    return value && info->kind != JIT_POINTER && !info->stays_in_memory && !lifetime_of(assigner, value)->pinned[copy];
}

static uint8_t register_of(const Assigner *assigner, JitValue value, uint32_t copy) {
    uint8_t reg = assigner->registers[value][copy] | lifetime_of(assigner, value)->pinned[copy];
    lifetime_of(assigner, value)->needs_home |= !reg;
    return reg;
}

static uint32_t next_read(const Assigner *assigner, uint32_t mention, uint32_t copy) {
    uint32_t reader = assigner->next_readers[assigner->position][mention];
    return reader == NEVER ? NEVER : reader * assigner->code->copies + copy;
}

/* Loads those arguments of an action that are worth a register, and notes where all of them are. */
static void place_arguments(Assigner *assigner, JitAction *action, uint32_t runs) {
    JitCode *code = assigner->code;
    const JitValue *arguments = action->instruction->arguments;
    uint32_t barred[JIT_KINDS] = {0}, copies[JIT_ARGUMENTS], reads[JIT_ARGUMENTS];
    for (uint32_t kind = 0; kind < JIT_POINTER && assigner->time; kind++)
        barred[kind] = assigner->pinned[kind][assigner->time - 1];
    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) {
        const JitValueInfo *info = jit_value(code, arguments[i]);
        copies[i] = info->is_shared ? 0 : action->copy;
        reads[i] = info->is_shared && action->copy + 1u < runs ? assigner->time + 1 : next_read(assigner, i, copies[i]);
        barred[info->kind] |= 1u << assigner->registers[arguments[i]][copies[i]];
    }

    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) {
        if (!can_cache(assigner, arguments[i], copies[i]) || assigner->registers[arguments[i]][copies[i]]) continue;
        const JitValueInfo *info = jit_value(code, arguments[i]);
        bool is_needed = (info->home.space == JIT_IN_UNIFORMS && !code->target->reads_uniforms) ||
                         (i + 1 < JIT_ARGUMENTS && arguments[i + 1] == arguments[i]);
        if (!is_needed && reads[i] == NEVER) continue;

        Cached wanted = {arguments[i], (uint8_t)copies[i], .next_read = is_needed ? 0 : reads[i]};
        uint32_t reg = take_register(assigner, wanted, barred[info->kind]);
        if (reg) add_move(assigner, assigner->actions, &wanted, reg, false);
        barred[info->kind] |= 1u << reg;
    }

    /* An instruction that runs once for the group reads all copies. */
    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) {
        const uint32_t end = runs == 1 ? jit_copies_of(code, arguments[i]) : copies[i] + 1;
        for (uint32_t copy = copies[i]; arguments[i] && copy < end; copy++) {
            action->arguments[i][copy] = register_of(assigner, arguments[i], copy);
            Cached *cached = cached_of(assigner, arguments[i], copy);
            if (cached) cached->next_read = reads[i] + (reads[i] == NEVER ? 0 : copy - copies[i]);
        }
    }
}

/* Frees the registers of the arguments that an action reads for the last time. Its result may then take one. */
static void release_arguments(Assigner *assigner, const JitAction *action, uint32_t runs) {
    for (uint32_t i = 0; i < JIT_ARGUMENTS; i++) {
        JitValue value = action->instruction->arguments[i];
        if (last_position(assigner, value) > assigner->position) continue;
        if (jit_value(assigner->code, value)->is_shared && action->copy + 1u < runs) continue;
        for (uint32_t copy = 0; copy < JIT_MOST_COPIES; copy++)
            if (action->arguments[i][copy] && cached_of(assigner, value, copy))
                drop(assigner, cached_of(assigner, value, copy));
    }
}

static void place_result(Assigner *assigner, JitAction *action) {
    const JitValue value = action->instruction->result;
    const uint32_t copy = action->copy;
    const JitKind kind = jit_value(assigner->code, value)->kind;
    if (lifetime_of(assigner, value)->pinned[copy])
        evict(assigner, &assigner->cache.registers[kind][lifetime_of(assigner, value)->pinned[copy]]);

    Cached wanted = {value, (uint8_t)copy, true, next_read(assigner, JIT_ARGUMENTS, copy)};
    if (cached_of(assigner, value, copy)) {
        *cached_of(assigner, value, copy) = wanted;
    } else if (can_cache(assigner, value, copy) && wanted.next_read != NEVER) {
        /* A move costs nothing if its result takes over the register of its argument. */
        uint32_t freed = action->instruction->op == JIT_MOVE ? action->arguments[0][copy] : 0;
        if (!freed || assigner->cache.registers[kind][freed].value || !take_register(assigner, wanted, ~(1u << freed)))
            take_register(assigner, wanted, 0);
    }
    action->result = register_of(assigner, value, copy);
}

/* Saves what is needed from a position on. */
static void save_for(Assigner *assigner, uint32_t position) {
    FOR_EACH_CACHED (cached, assigner->cache)
        if (last_position(assigner, cached->value) >= position) write_back(assigner, cached);
}

static void drop_all(Assigner *assigner) {
    FOR_EACH_CACHED (cached, assigner->cache) drop(assigner, cached);
}

/* Turns a jump to cold code into one to a few instructions that save the registers, and then go on there. */
static const JitInstruction *enter_cold(Assigner *assigner, const JitInstruction *jump) {
    JitInstruction *changed = arena_duplicate(assigner->code->arena, jump, sizeof *jump);
    changed->label = assigner->code->label_count++;
    add_plain(assigner, &assigner->cold_entries, (JitInstruction){JIT_LABEL, .label = changed->label});
    FOR_EACH_CACHED (cached, assigner->cache)
        if (cached->is_dirty && last_position(assigner, cached->value) >= assigner->position)
            add_move(assigner, &assigner->cold_entries, cached, assigner->registers[cached->value][cached->copy], true);
    add_plain(assigner, &assigner->cold_entries, (JitInstruction){JIT_JUMP, .label = jump->label});
    return changed;
}

static void leave_cold(Assigner *assigner, uint32_t label) {
    RegisterCache *hot = assigner->at_labels[label];
    if (!hot) return;
    FOR_EACH_CACHED (cached, *hot)
        add_move(assigner, assigner->actions, cached, (uint32_t)(cached - hot->all) % MOST_REGISTERS, false);
}

/* Makes the cache fit where a label or a jump leads. Returns the instruction to emit. */
static const JitInstruction *follow_flow(Assigner *assigner, const JitInstruction *instruction) {
    const JitLabel *label = &assigner->labels[instruction->label];
    const bool is_label = instruction->op == JIT_LABEL || instruction->op == JIT_LOOP;
    if (!assigner->is_cold && label->is_cold) return enter_cold(assigner, instruction);

    if (is_label && !label->joins_hot_paths && !assigner->is_cold) {
        FOR_EACH_CACHED (cached, assigner->cache)
            if (last_position(assigner, cached->value) < assigner->position) drop(assigner, cached);
        assigner->at_labels[instruction->label] =
            arena_duplicate(assigner->code->arena, &assigner->cache, sizeof assigner->cache);
        return instruction;
    }

    save_for(assigner, MAX(label->position, assigner->position));
    if (instruction->op != JIT_JUMP_IF_ANY && instruction->op != JIT_JUMP_IF_NONE) drop_all(assigner);
    if (assigner->is_cold && instruction->op == JIT_JUMP) leave_cold(assigner, instruction->label);
    return instruction;
}

static void assign_instruction(Assigner *assigner, const JitInstruction *instruction) {
    JitCode *code = assigner->code;
    const uint32_t runs = jit_runs_of(code, instruction);
    for (uint32_t copy = 0; copy < runs; copy++) {
        /* A value is loaded from its home only when it is read. */
        if (instruction->op == JIT_LOAD && jit_moves_home(code, instruction) &&
            !lifetime_of(assigner, instruction->result)->pinned[copy])
            continue;

        JitAction action = {instruction, .copy = (uint8_t)copy};
        assigner->time = assigner->position * code->copies + copy;
        place_arguments(assigner, &action, runs);
        if (jit_has_label(instruction)) action.instruction = follow_flow(assigner, instruction);
        release_arguments(assigner, &action, runs);
        if (instruction->result) place_result(assigner, &action);

        Cached *stored = instruction->op == JIT_STORE ? cached_of(assigner, instruction->arguments[0], copy) : NULL;
        if (stored && jit_moves_home(code, instruction)) stored->is_dirty = false;
        ARENA_PUSH(code->arena, *assigner->actions, action);
    }
}

/* Finds the next readers, among the hot or the cold instructions, as far as the cache lasts. */
static void find_next_readers(Assigner *assigner) {
    const JitCode *code = assigner->code;
    uint32_t *readers = ARENA_NEW(code->arena, uint32_t, code->values.count), limit = NEVER;
    for (uint32_t i = (uint32_t)code->instructions.count; i--;) {
        const JitInstruction *instruction = &code->instructions.items[i];
        if (instruction->is_cold != assigner->is_cold) continue;
        if ((instruction->op == JIT_LABEL || instruction->op == JIT_LOOP) &&
            (assigner->is_cold || assigner->labels[instruction->label].joins_hot_paths))
            limit = i;

        for (uint32_t j = JIT_MENTIONS; j--;) {
            uint32_t *reader = &readers[jit_mention(instruction, j)];
            assigner->next_readers[i][j] = *reader && *reader < limit ? *reader : NEVER;
            if (j == JIT_ARGUMENTS) *reader = 0;
        }
        for (uint32_t j = 0; j < JIT_ARGUMENTS; j++) readers[instruction->arguments[j]] = i;
    }
}

static void assign_all(Assigner *assigner, JitActions *actions, bool is_cold) {
    assigner->actions = actions;
    assigner->is_cold = is_cold;
    actions->count = 0;
    find_next_readers(assigner);
    for (assigner->position = 0; assigner->position < assigner->code->instructions.count; assigner->position++) {
        const JitInstruction *instruction = &assigner->code->instructions.items[assigner->position];
        if (instruction->is_cold == is_cold) assign_instruction(assigner, instruction);
    }
    drop_all(assigner);
}

void jit_assign_registers(JitCode *code, Lifetime *lifetimes, const JitLabel *labels, uint32_t *const *pinned) {
    Assigner assigner = {code, lifetimes, labels, pinned,
                         .at_labels = ARENA_NEW(code->arena, RegisterCache *, code->label_count)};
    assigner.registers = (void *)ARENA_NEW(code->arena, uint8_t, code->values.count *JIT_MOST_COPIES);
    assigner.next_readers = (void *)ARENA_NEW(code->arena, uint32_t, code->instructions.count *JIT_MENTIONS);
    assign_all(&assigner, &code->hot, false);
    assign_all(&assigner, &code->cold, true);
    for (size_t i = 0; i < assigner.cold_entries.count; i++)
        ARENA_PUSH(code->arena, code->cold, assigner.cold_entries.items[i]);
}
