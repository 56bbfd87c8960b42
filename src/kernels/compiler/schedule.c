/* The last pass: instruction selection and register allocation. It goes through the instructions in order, picks a
 * kernel variant for each, and writes its step. A register is freed at its value's last use. The one freed last is
 * reused first, which keeps a program's working set small enough for the first-level cache. */
#include "kernels/compiler/compiler.h"

typedef struct {
    uint32_t first_step;
    /* The head of a list of the steps that skip to the bracket's end, which is not known yet. A link is a step's index
     * plus 1, each step's `skip` links to the step before, and 0 ends the list. */
    uint32_t skippers;
    bool is_loop;
} OpenBracket;

typedef struct {
    KernelCompiler *compiler;
    const KernelVariant *variants[KERNEL_OP_COUNT]; /* Each operation's first variant. The others follow it. */

    KernelStep *steps;
    uint32_t step_count;
    KernelStep *fused_run; /* If the latest step is fused, the first step of its run. */
    IrValue held;          /* The value that the latest step leaves in the processor's registers, or 0. */

    uint32_t *free_offsets, free_count; /* A stack of the free registers. */
    uint32_t *first_to_free;            /* For each instruction, the first cell in the list of those that die there. */
    IrValue *next_store;                /* For a LOAD, the next instruction that writes to its variable. */
    uint32_t *variable_offsets, *array_offsets;

    OpenBracket brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
    UnitUse *units;
    BatchUniformOp *next_batch_op;
    KernelStep *batch_step; /* The latest KERNEL_BATCH_OPS step, as long as more operations may join it. */
} Scheduler;

static void index_variants(Scheduler *scheduler, const KernelVariant *const *variant_lists) {
    for (; *variant_lists; variant_lists++)
        for (const KernelVariant *variant = *variant_lists; variant->run; variant++)
            if (!scheduler->variants[variant->op]) scheduler->variants[variant->op] = variant;
}

/* Finds each value's last use. A value that a loop reads but that was computed before it must live until the loop's
 * end, for the next round. */
static void find_last_uses(const Scheduler *scheduler) {
    KernelCompiler *compiler = scheduler->compiler;
    const IrProgram *source = compiler->source;
    IrValue starts[IR_MAX_NESTING], ends[IR_MAX_NESTING];
    uint32_t loops = 0;
    for (IrValue value = 1; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_LOOP) {
            starts[loops] = value;
            ends[loops++] = ir_bracket_end(source, value);
        }
        if (instruction->op == IR_END_LOOP) loops--;

        for (uint32_t i = 0; i < instruction->argument_count && instruction->op != IR_EXTRACT; i++) {
            ValueCell *cell = compiler_cell(compiler, instruction->arguments[i]);

            /* Find the outermost open loop that started after the value was defined. */
            size_t definition = (size_t)(cell - compiler->cells) / 4;
            uint32_t loop = 0;
            while (loop < loops && starts[loop] < definition) loop++;
            cell->last_use = MAX(cell->last_use, loop < loops ? ends[loop] : value);
        }
    }
}

/* Adds `count` registers in a row to the program, and returns the byte offset of the first. */
static uint32_t new_registers(const Scheduler *scheduler, uint64_t count) {
    KernelProgram *program = scheduler->compiler->program;
    if (count > MAX_REGISTERS - program->register_count)
        compiler_fail(scheduler->compiler, "the shader needs more than 65536 values at once");
    program->register_count += (uint32_t)count;
    return (program->register_count - (uint32_t)count) * REGISTER_STRIDE;
}

static uint32_t take_register(Scheduler *scheduler) {
    return scheduler->free_count ? scheduler->free_offsets[--scheduler->free_count] : new_registers(scheduler, 1);
}

static void give_back(Scheduler *scheduler, uint32_t offset) {
    scheduler->free_offsets[scheduler->free_count++] = offset;
}

/* Gives one component of a value its register. If nothing uses the value, the register is freed after this
 * instruction. */
static uint32_t define(Scheduler *scheduler, IrValue value, uint32_t component) {
    ValueCell *cell = &scheduler->compiler->cells[4 * value + component];
    IrVariable overwritten = scheduler->compiler->overwrites[value];
    if (overwritten) {
        cell->offset = scheduler->variable_offsets[overwritten - 1];
        return cell->offset;
    }

    IrValue last_use = MAX(cell->last_use, value);
    cell->offset = take_register(scheduler);
    cell->next_to_free = scheduler->first_to_free[last_use];
    scheduler->first_to_free[last_use] = 4 * value + component;
    return cell->offset;
}

static void free_dead_cells(Scheduler *scheduler, IrValue value) {
    const ValueCell *cells = scheduler->compiler->cells;
    for (uint32_t index = scheduler->first_to_free[value]; index; index = cells[index].next_to_free)
        give_back(scheduler, cells[index].offset);
    scheduler->first_to_free[value] = 0;
}

static KernelStep *add_step(Scheduler *scheduler, const KernelVariant *variant) {
    if (!variant) compiler_fail(scheduler->compiler, "the shader uses an operation that the renderer lacks");
    KernelStep *step = &scheduler->steps[scheduler->step_count++];
    *step = (KernelStep){.run = variant->run,
                         .op = variant->op,
                         .uniform_operands = variant->uniform_operands,
                         .held_operands = variant->held_operands,
                         .zero_wins = variant->zero_wins};
    scheduler->held = 0;
    if (!variant->held_operands) {
        scheduler->fused_run = NULL;
        return step;
    }

    /* The step starts a fused run, or joins the one before it. */
    step->imm.fused.entry = 2 * variant->fused_kind;
    if (scheduler->fused_run)
        step[-1].imm.fused.next_entry = step->imm.fused.entry;
    else
        scheduler->fused_run = step;
    scheduler->fused_run->imm.fused.length++;
    return step;
}

static uint32_t add_cleared_registers(Scheduler *scheduler, uint64_t count) {
    KernelStep *step = add_step(scheduler, scheduler->variants[KERNEL_CLEAR]);
    step->imm.count = (uint32_t)count;
    step->result = new_registers(scheduler, count);
    return step->result;
}

/* Returns where the offset of an array component's first register is kept. Each used component has consecutive
 * registers of its own, one for each element. */
static uint32_t *array_offset(const Scheduler *scheduler, const IrInstruction *access) {
    return &scheduler->array_offsets[4 * access->imm.array.id + access->imm.array.component % 4];
}

/* Gives variables and arrays registers, which they keep for the whole program. They start as 0, except for a variable
 * whose first access is a store outside all control flow. */
static void allocate_variables(Scheduler *scheduler) {
    KernelCompiler *compiler = scheduler->compiler;
    const IrProgram *source = compiler->source;
    scheduler->variable_offsets = ARENA_NEW(&compiler->scratch, uint32_t, source->variable_count);
    scheduler->array_offsets = ARENA_NEW(&compiler->scratch, uint32_t, 4 * source->array_lengths.count);
    for (IrValue value = 1, depth = 0; value < source->code.count; value++) {
        IrOp op = ir_at(source, value)->op;
        const IrImmediates *imm = &ir_at(source, value)->imm;
        if (op == IR_IF || op == IR_LOOP) depth++;
        if (op == IR_END_IF || op == IR_END_LOOP) depth--;

        if ((op == IR_LOAD || op == IR_STORE) && !compiler->is_uniform[value] &&
            !scheduler->variable_offsets[imm->variable])
            scheduler->variable_offsets[imm->variable] =
                op == IR_STORE && !depth ? new_registers(scheduler, 1) : add_cleared_registers(scheduler, 1);
        if ((op == IR_ARRAY_LOAD || op == IR_ARRAY_STORE) && !*array_offset(scheduler, ir_at(source, value)))
            *array_offset(scheduler, ir_at(source, value)) =
                add_cleared_registers(scheduler, MAX(source->array_lengths.items[imm->array.id], 1));
    }
}

static void find_next_stores(const Scheduler *scheduler) {
    KernelCompiler *compiler = scheduler->compiler;
    const IrProgram *source = compiler->source;
    IrValue *stores = ARENA_NEW(&compiler->scratch, IrValue, source->variable_count);
    for (IrValue value = (IrValue)source->code.count; --value;) {
        const IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_STORE) stores[instruction->imm.variable] = value;
        if (compiler->overwrites[value]) stores[compiler->overwrites[value] - 1] = value;
        if (instruction->op == IR_LOAD) scheduler->next_store[value] = stores[instruction->imm.variable];
    }
}

/* Returns a bit for each of an instruction's arguments that is the given value. */
static uint32_t argument_mask(const IrInstruction *instruction, IrValue value) {
    uint32_t mask = 0;
    for (uint32_t i = 0; value && i < instruction->argument_count; i++)
        mask |= (uint32_t)(instruction->arguments[i] == value) << i;
    return mask;
}

/* Picks the best KernelVariant that fits the instruction. Reading uniforms directly counts most, and taking the value
 * that is still in the processor's registers comes next. It may swap a commutative instruction's arguments. Returns
 * null if there is no variant. */
static const KernelVariant *choose_variant(const Scheduler *scheduler, const IrInstruction *instruction) {
    const bool *is_uniform = scheduler->compiler->is_uniform;
    IrValue *arguments = instruction->arguments;
    if (ir_has_trait(instruction, IR_COMMUTATIVE) &&
        (is_uniform[arguments[OPERAND_A]] || arguments[OPERAND_B] == scheduler->held)) {
        IrValue first = arguments[OPERAND_A];
        arguments[OPERAND_A] = arguments[OPERAND_B];
        arguments[OPERAND_B] = first;
    }

    uint32_t uniforms = 0, held = argument_mask(instruction, scheduler->held);
    for (uint32_t i = 0; i < instruction->argument_count; i++) uniforms |= (uint32_t)is_uniform[arguments[i]] << i;

    const KernelVariant *best = NULL, *variant = scheduler->variants[instruction->op];
    for (int best_score = -1; variant && variant->run && variant->op == instruction->op; variant++) {
        if (variant->uniform_operands & ~uniforms) continue;
        if (variant->zero_wins != (bool)(instruction->flags & IR_ZERO_WINS)) continue;
        /* Only one value stays in the processor's registers, so all the `held_operands` must be that value. */
        uint32_t taken = variant->held_operands;
        if (taken && (taken & ~argument_mask(instruction, arguments[__builtin_ctz(taken)]))) continue;

        int score =
            8 * __builtin_popcount(variant->uniform_operands) + (taken & held ? 4 : 0) + __builtin_popcount(taken);
        if (score > best_score) {
            best = variant;
            best_score = score;
        }
    }
    return best;
}

/* Settles where a fused step gets its held operand. `held` is what the step before leaves in the processor's registers.
 * If this step needs another value, it loads that. If it is the last user of `held` and takes it only from there, the
 * step before need not store its result. */
static void hold_operand(const Scheduler *scheduler, IrValue value, const KernelVariant *variant, KernelStep *step,
                         IrValue held) {
    const KernelCompiler *compiler = scheduler->compiler;
    uint32_t mask = argument_mask(ir_at(compiler->source, value), held);
    if (!(mask & variant->held_operands)) {
        step->imm.fused.held_offset = step->operands[__builtin_ctz(variant->held_operands)];
        step->imm.fused.entry++;
        if (step != scheduler->fused_run) step[-1].imm.fused.next_entry++;
    }

    if (mask == variant->held_operands && compiler_cell(compiler, held)->last_use == value &&
        !compiler->overwrites[held])
        step[-1].result = 0;
}

static bool is_constant_zero(const KernelCompiler *compiler, IrValue value) {
    return ir_at(compiler->source, value)->op == IR_CONSTANT && !ir_at(compiler->source, value)->imm.bits;
}

/* Finds the offset of each operand. A uniform that the variant cannot read directly is first splatted to a temporary
 * register. Returns a bit for each such operand. */
static uint32_t find_operands(Scheduler *scheduler, const IrInstruction *instruction, const KernelVariant *variant,
                              uint32_t *operands) {
    const KernelCompiler *compiler = scheduler->compiler;
    uint32_t splatted = 0;
    for (uint32_t i = 0; variant && i < instruction->argument_count; i++) {
        IrValue argument = instruction->arguments[i];
        operands[i] = argument ? compiler_cell(compiler, argument)->offset : 0;
        if (!compiler->is_uniform[argument] || (variant->uniform_operands >> i & 1)) continue;
        /* Register 0 holds zeros. A variadic operation cannot use it, because there it means that the operand is
         * absent. */
        if (is_constant_zero(compiler, argument) && ir_ops[instruction->op].argument_count != IR_VARIADIC) {
            operands[i] = 0;
            continue;
        }

        KernelStep *splat = add_step(scheduler, scheduler->variants[KERNEL_SPLAT]);
        splat->operands[OPERAND_A] = operands[i];
        splat->result = take_register(scheduler);
        operands[i] = splat->result;
        splatted |= 1u << i;
    }
    return splatted;
}

/* Returns the index of the texture unit for a resource and a sampler. A new unit is added to the program. */
static uint32_t find_unit(const Scheduler *scheduler, uint32_t texture, uint32_t sampler) {
    KernelProgram *program = scheduler->compiler->program;
    for (uint32_t unit = 0; unit < program->unit_count; unit++)
        if (scheduler->units[unit].texture == texture && scheduler->units[unit].sampler == sampler) return unit;
    if (program->unit_count == MAX_TEXTURE_UNITS || texture > UINT8_MAX || sampler > UINT8_MAX)
        compiler_fail(scheduler->compiler, "the shader uses too many textures");
    scheduler->units[program->unit_count] = (UnitUse){(uint8_t)texture, (uint8_t)sampler};
    return program->unit_count++;
}

/* Sets a control step's depth and jumps, and keeps track of the open brackets. */
static void link_control(Scheduler *scheduler, IrOp op, KernelStep *step) {
    uint32_t index = (uint32_t)(step - scheduler->steps);
    OpenBracket *bracket = &scheduler->brackets[scheduler->depth];

    /* Close a bracket, and point the steps that skip to its end at the current step. */
    if (op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP) {
        while (bracket->skippers) {
            uint32_t skipper = bracket->skippers - 1, *skip = &scheduler->steps[skipper].imm.control.skip;
            bracket->skippers = *skip;
            *skip = index - skipper;
        }
        step->imm.control.loop_length = index - bracket->first_step;
        scheduler->depth--;
    }
    /* The executor numbers its brackets from 0, while the scheduler's start at 1. */
    uint32_t target = scheduler->depth;
    if (op == IR_BREAK || op == IR_CONTINUE) {
        while (!scheduler->brackets[target].is_loop) target--;
        assert(target);
        target--;
    } else if (op == IR_IF || op == IR_ELSE || op == IR_LOOP) {
        scheduler->brackets[++scheduler->depth] = (OpenBracket){.first_step = index, .is_loop = op == IR_LOOP};
    }

    bracket = &scheduler->brackets[scheduler->depth];
    step->imm.control.depth = target;
    step->imm.control.skip = scheduler->depth ? bracket->skippers : 1;
    if (scheduler->depth) bracket->skippers = index + 1;
}

static StepImmediates resource_immediates(const Scheduler *scheduler, const IrInstruction *instruction) {
    const IrImmediates *imm = &instruction->imm;
    StepImmediates result = {
        .resource = {.unit = imm->resource.id, .space = imm->resource.space, .dimension = imm->resource.dimension}};
    if (imm->resource.space != IR_GROUP_SHARED)
        result.resource.unit =
            find_unit(scheduler, imm->resource.id, imm->resource.space == IR_SRV ? UNIT_UNSAMPLED : UNIT_UAV);
    if (instruction->op == IR_ATOMIC) result.resource.atomic = imm->resource.atomic;
    if (instruction->op == IR_COUNTER) result.resource.increment = imm->resource.increment;
    return result;
}

/* Translates an instruction's immediates for its kernel, and adds the resources that it uses to the program's lists. */
static StepImmediates step_immediates(const Scheduler *scheduler, const IrInstruction *instruction) {
    const KernelCompiler *compiler = scheduler->compiler;
    const IrImmediates *imm = &instruction->imm;
    if (instruction->op == IR_UNIFORM_ROW) compiler->program->indexed_buffers |= 1u << imm->uniform.buffer;

    switch (instruction->op) {
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE:
        return (StepImmediates){.array = {.first_offset = *array_offset(scheduler, instruction),
                                          .length = compiler->source->array_lengths.items[imm->array.id]}};
    case IR_SAMPLE:
        return (StepImmediates){.sample = {.unit = find_unit(scheduler, imm->sample.texture, imm->sample.sampler),
                                           .mode = imm->sample.mode,
                                           .dimension = imm->sample.dimension}};
    case IR_SIZE:
    case IR_READ:
    case IR_MEMORY_LOAD:
    case IR_MEMORY_STORE:
    case IR_ATOMIC:
    case IR_COUNTER: return resource_immediates(scheduler, instruction);
    default: return (StepImmediates){.ir = *imm};
    }
}

static void add_wide_operands(Scheduler *scheduler, IrValue value, KernelStep *step, const uint32_t *operands) {
    const KernelCompiler *compiler = scheduler->compiler;
    const IrInstruction *instruction = ir_at(compiler->source, value);
    WideOperands *wide = ARENA_NEW(&compiler->program->arena, WideOperands, 1);
    memcpy(wide->operands, operands, instruction->argument_count * sizeof *operands);
    for (uint32_t i = 0; i < 4 && ir_has_trait(instruction, IR_TUPLE); i++)
        if (compiler->cells[4 * value + i].last_use) wide->results[i] = define(scheduler, value, i);
    step->wide = wide;
}

static void add_instruction(Scheduler *scheduler, IrValue value) {
    const KernelCompiler *compiler = scheduler->compiler;
    const IrInstruction *instruction = ir_at(compiler->source, value);
    uint32_t operands[IR_MAX_ARGUMENTS];
    const KernelVariant *variant = choose_variant(scheduler, instruction);
    uint32_t splatted = find_operands(scheduler, instruction, variant, operands);
    IrValue held = scheduler->held;

    /* A condition in a register becomes bits in a step of its own, which can end the fused run that computes it. */
    if (compiler_is_conditional(instruction) && !variant->uniform_operands) {
        KernelStep *test = add_step(scheduler, scheduler->variants[KERNEL_TEST]);
        test->operands[OPERAND_A] = operands[OPERAND_A];
        hold_operand(scheduler, value, scheduler->variants[KERNEL_TEST], test, held);
    }

    KernelStep *step = add_step(scheduler, variant);
    if (!variant->held_operands) step->imm = step_immediates(scheduler, instruction);
    if (instruction->op == IR_SAMPLE) step->imm.sample.lod_number = compiler->lod_numbers[value];
    if (compiler_is_conditional(instruction)) step->imm.control.is_uniform = variant->uniform_operands;
    if (ir_has_trait(instruction, IR_TUPLE) || ir_ops[instruction->op].argument_count == IR_VARIADIC) {
        add_wide_operands(scheduler, value, step, operands);
    } else {
        memcpy(step->operands, operands, instruction->argument_count * sizeof *operands);
        /* A kernel without WideOperands reads each vector before it writes it, so the result may take a dead operand's
         * register. */
        free_dead_cells(scheduler, value);
    }

    /* An atomic operation is faster if it knows that nothing uses the old value. */
    bool is_unwanted = instruction->op == IR_ATOMIC && !compiler_cell(compiler, value)->last_use;
    if (!ir_has_trait(instruction, IR_NO_VALUE | IR_TUPLE) && !is_unwanted) step->result = define(scheduler, value, 0);
    FOR_EACH_BIT (i, splatted) give_back(scheduler, operands[i]);

    if (instruction->op == IR_LOAD) step->operands[OPERAND_A] = scheduler->variable_offsets[instruction->imm.variable];
    if (instruction->op == IR_STORE) step->result = scheduler->variable_offsets[instruction->imm.variable];
    if (ir_has_trait(instruction, IR_CONTROL)) link_control(scheduler, instruction->op, step);

    if (!variant->held_operands) return;
    hold_operand(scheduler, value, variant, step, held);
    scheduler->held = value;
}

/* Adds the BatchUniformOp that computes a value. It joins the latest KERNEL_BATCH_OPS step if no control flow or side
 * effect lies between. A new step for each would break up the fused runs. */
static void add_batch_op(Scheduler *scheduler, IrValue value) {
    const KernelCompiler *compiler = scheduler->compiler;
    const IrInstruction *instruction = ir_at(compiler->source, value);
    if (!scheduler->batch_step) {
        scheduler->batch_step = add_step(scheduler, scheduler->variants[KERNEL_BATCH_OPS]);
        scheduler->batch_step->batch_ops = scheduler->next_batch_op;
    }
    scheduler->batch_step->imm.count++;

    /* A counter's STORE writes to the counter's word, and its LOAD reads from there. */
    IrValue counter = compiler->counters[value];
    BatchUniformOp *operation = scheduler->next_batch_op++;
    *operation =
        (BatchUniformOp){.op = instruction->op,
                         .flags = instruction->flags,
                         .result = compiler_uniform_index(compiler, instruction->op == IR_STORE ? counter : value),
                         .operands = {[OPERAND_A] = compiler_uniform_index(compiler, counter)},
                         .imm = step_immediates(scheduler, instruction)};
    for (uint32_t i = 0; i < MIN(instruction->argument_count, COUNT_OF(operation->operands)); i++)
        operation->operands[i] = compiler_uniform_index(compiler, instruction->arguments[i]);
}

/* If the program has batch uniforms, adds a first step that copies all uniforms into registers, where they may change.
 */
static void make_room_for_batch_ops(Scheduler *scheduler) {
    const KernelCompiler *compiler = scheduler->compiler;
    if (!compiler->batch_op_count) return;
    uint64_t size = ((uint64_t)compiler->program->uniform_count + compiler->batch_word_count) * sizeof(uint32_t);
    scheduler->next_batch_op = ARENA_NEW(&compiler->program->arena, BatchUniformOp, compiler->batch_op_count);
    add_step(scheduler, scheduler->variants[KERNEL_COPY_UNIFORMS])->result =
        new_registers(scheduler, DIVIDE_UP(size, REGISTER_STRIDE));
}

/* Lets a LOAD's value share its variable's register, if the variable does not change while the value is in use. Returns
 * true if so, and the LOAD then needs no step. */
static bool share_variable(const Scheduler *scheduler, IrValue value) {
    const IrInstruction *instruction = ir_at(scheduler->compiler->source, value);
    ValueCell *cell = compiler_cell(scheduler->compiler, value);
    IrValue store = scheduler->next_store[value];
    if (instruction->op != IR_LOAD || (store && store < cell->last_use)) return false;
    cell->offset = scheduler->variable_offsets[instruction->imm.variable];
    return true;
}

/* Returns an upper bound on the number of steps: each instruction's own, a test or a clear, and a splat for each
 * uniform argument. */
static size_t most_steps(const KernelCompiler *compiler) {
    size_t count = 2 + compiler->batch_op_count;
    for (IrValue value = 1; value < compiler->source->code.count; value++) {
        const IrInstruction *instruction = ir_at(compiler->source, value);
        count += instruction->op == IR_NOP ? 0 : 2;
        for (uint32_t i = 0; i < instruction->argument_count; i++)
            count += compiler->is_uniform[instruction->arguments[i]];
    }
    return count;
}

void compiler_schedule(KernelCompiler *compiler, const KernelVariant *const *variant_lists) {
    KernelProgram *program = compiler->program;
    size_t count = compiler->source->code.count;
    Scheduler scheduler = {.compiler = compiler,
                           .steps = ARENA_NEW(&compiler->scratch, KernelStep, most_steps(compiler)),
                           .free_offsets = ARENA_NEW(&compiler->scratch, uint32_t, 4 * count + IR_MAX_ARGUMENTS),
                           .first_to_free = ARENA_NEW(&compiler->scratch, uint32_t, count),
                           .next_store = ARENA_NEW(&compiler->scratch, IrValue, count),
                           .units = ARENA_NEW(&program->arena, UnitUse, MAX_TEXTURE_UNITS)};

    program->units = scheduler.units;
    program->register_count = 1; /* Register 0 holds zeros. */
    program->shades_pixels = compiler->source->stage == IR_PIXEL;

    index_variants(&scheduler, variant_lists);
    find_last_uses(&scheduler);
    make_room_for_batch_ops(&scheduler);
    allocate_variables(&scheduler);
    program->first_temporary = program->register_count * REGISTER_STRIDE;
    find_next_stores(&scheduler);

    for (IrValue value = 1; value < count; value++) {
        IrOp op = ir_at(compiler->source, value)->op;
        if (ir_has_trait(ir_at(compiler->source, value), IR_CONTROL | IR_EFFECT)) scheduler.batch_step = NULL;
        if (op != IR_EXTRACT && compiler->is_batch_uniform[value]) add_batch_op(&scheduler, value);
        if (op != IR_NOP && op != IR_EXTRACT && !compiler->is_uniform[value] && !share_variable(&scheduler, value))
            add_instruction(&scheduler, value);
        free_dead_cells(&scheduler, value);
    }
    add_step(&scheduler, scheduler.variants[KERNEL_END]);
    assert(!scheduler.depth && scheduler.step_count <= most_steps(compiler));

    size_t size = scheduler.step_count * sizeof(KernelStep);
    program->steps = memcpy(arena_allocate_raw(&program->arena, size, CACHE_LINE), scheduler.steps, size);
    program->step_count = scheduler.step_count;
}
