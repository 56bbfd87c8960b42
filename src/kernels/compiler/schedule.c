/* Writes a stage for each instruction, in order, and hands out registers. The register freed last is used first, which
 * keeps a program's working set small. */
#include "kernels/compiler/compiler.h"

typedef struct {
    uint32_t first_step;
    uint32_t
        skippers; /* The last stage that skips to this bracket's end; each one's CONTROL_SKIP names the one before. */
    bool is_loop;
} Bracket;

typedef struct {
    KernelCompiler *compiler;
    const KernelVariant *variants[KERNEL_OP_COUNT]; /* The first of each operation's, which stand together. */
    KernelStep *steps;
    uint32_t step_count;
    KernelStep *fused_run; /* Its first link, if the last stage is one. */
    IrValue held;          /* What that last link gave. */
    uint32_t *free_offsets, free_count;
    uint32_t *first_to_free; /* By value: a cell whose last use that is. */
    IrValue *next_store;     /* By LOAD. */
    uint32_t *variable_offsets, *array_offsets;
    Bracket brackets[IR_MAX_NESTING + 1];
    uint32_t depth;
    UnitUse *units;
    BatchUniformOp *next_batch_op;
    KernelStep *batch_step; /* The stage that takes the latest, if more may join it. */
} Scheduler;

static void index_variants(Scheduler *scheduler, const KernelVariant *const *variant_lists) {
    for (; *variant_lists; variant_lists++)
        for (const KernelVariant *variant = *variant_lists; variant->run; variant++)
            if (!scheduler->variants[variant->op]) scheduler->variants[variant->op] = variant;
}

/* A value that a loop reads, but does not make, must last until the loop's end. */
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
        loops -= instruction->op == IR_END_LOOP;
        for (uint32_t i = 0; i < instruction->argument_count && instruction->op != IR_EXTRACT; i++) {
            ValueCell *cell = compiler_cell(compiler, instruction->arguments[i]);
            uint32_t loop = 0;
            while (loop < loops && starts[loop] < (size_t)(cell - compiler->cells) / 4) loop++;
            cell->last_use = MAX(cell->last_use, loop < loops ? ends[loop] : value);
        }
    }
}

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

/* A value that nothing uses is freed at once. */
static uint32_t define(Scheduler *scheduler, IrValue value, uint32_t component) {
    ValueCell *cell = &scheduler->compiler->cells[4 * value + component];
    IrVariable overwritten = scheduler->compiler->overwrites[value];
    if (overwritten) return cell->offset = scheduler->variable_offsets[overwritten - 1];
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
    step->run = variant->run;
    scheduler->held = 0;
    scheduler->fused_run = !variant->held_operands ? NULL : scheduler->fused_run ? scheduler->fused_run : step;
    if (!scheduler->fused_run) return step;
    scheduler->fused_run->imm[FUSED_COUNT]++;
    step->imm[FUSED_ENTRY] = 2 * variant->link;
    if (step != scheduler->fused_run) step[-1].imm[FUSED_NEXT] = step->imm[FUSED_ENTRY];
    return step;
}

static uint32_t add_cleared_registers(Scheduler *scheduler, uint64_t count) {
    KernelStep *step = add_step(scheduler, scheduler->variants[KERNEL_CLEAR]);
    step->imm[0] = (uint32_t)count;
    return step->result = new_registers(scheduler, count);
}

/* Each component of an array that is used has registers of its own. */
static uint32_t *array_offset(const Scheduler *scheduler, const IrInstruction *access) {
    return &scheduler->array_offsets[4 * access->imm.array.id + access->imm.array.component % 4];
}

/* Variables and arrays keep their registers throughout. They are cleared unless a store comes first for all lanes. */
static void allocate_variables(Scheduler *scheduler) {
    KernelCompiler *compiler = scheduler->compiler;
    const IrProgram *source = compiler->source;
    scheduler->variable_offsets = ARENA_NEW(&compiler->scratch, uint32_t, source->variable_count);
    scheduler->array_offsets = ARENA_NEW(&compiler->scratch, uint32_t, 4 * source->array_lengths.count);
    for (IrValue value = 1, depth = 0; value < source->code.count; value++) {
        IrOp op = ir_at(source, value)->op;
        const IrImmediates *imm = &ir_at(source, value)->imm;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        if ((op == IR_LOAD || op == IR_STORE) && !compiler->is_uniform[value] &&
            !scheduler->variable_offsets[imm->variable])
            scheduler->variable_offsets[imm->variable] =
                op == IR_STORE && !depth ? new_registers(scheduler, 1) : add_cleared_registers(scheduler, 1);
        if ((op == IR_ARRAY_LOAD || op == IR_ARRAY_STORE) && !*array_offset(scheduler, ir_at(source, value)))
            *array_offset(scheduler, ir_at(source, value)) =
                add_cleared_registers(scheduler, MAX(source->array_lengths.items[imm->array.id], 1));
    }
    IrValue *stores = ARENA_NEW(&compiler->scratch, IrValue, source->variable_count);
    for (IrValue value = (IrValue)source->code.count; --value;) {
        const IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_STORE) stores[instruction->imm.variable] = value;
        if (compiler->overwrites[value]) stores[compiler->overwrites[value] - 1] = value;
        if (instruction->op == IR_LOAD) scheduler->next_store[value] = stores[instruction->imm.variable];
    }
}

/* A bit for each argument that is the value. */
static uint32_t argument_mask(const IrInstruction *instruction, IrValue value) {
    uint32_t places = 0;
    for (uint32_t i = 0; value && i < instruction->argument_count; i++)
        places |= (uint32_t)(instruction->arguments[i] == value) << i;
    return places;
}

/* Prefers a form that takes uniforms as they are, and then one that continues the chain. */
static const KernelVariant *choose_variant(const Scheduler *scheduler, const IrInstruction *instruction) {
    const bool *is_uniform = scheduler->compiler->is_uniform;
    IrValue *arguments = instruction->arguments;
    if (ir_has_trait(instruction, IR_COMMUTATIVE) && (is_uniform[arguments[0]] || arguments[1] == scheduler->held)) {
        IrValue first = arguments[0];
        arguments[0] = arguments[1];
        arguments[1] = first;
    }
    uint32_t uniforms = 0, held = argument_mask(instruction, scheduler->held);
    for (uint32_t i = 0; i < instruction->argument_count; i++) uniforms |= (uint32_t)is_uniform[arguments[i]] << i;
    const KernelVariant *best = NULL, *variant = scheduler->variants[instruction->op];
    for (int best_score = -1; variant && variant->run && variant->op == instruction->op; variant++) {
        uint32_t taken = variant->held_operands;
        if ((variant->uniform_operands & ~uniforms) ||
            variant->zero_wins != (bool)(instruction->flags & IR_ZERO_WINS) ||
            (taken && (taken & ~argument_mask(instruction, arguments[__builtin_ctz(taken)]))))
            continue;
        int score =
            8 * __builtin_popcount(variant->uniform_operands) + (taken & held ? 4 : 0) + __builtin_popcount(taken);
        if (score > best_score) best = variant, best_score = score;
    }
    return best;
}

/* Tells a link where its held operand is. The link before need not store a result that is used only so. */
static void hold_operand(const Scheduler *scheduler, IrValue value, const KernelVariant *variant, KernelStep *step,
                         IrValue held) {
    const KernelCompiler *compiler = scheduler->compiler;
    uint32_t places = argument_mask(ir_at(compiler->source, value), held);
    if (!(places & variant->held_operands)) {
        step->imm[FUSED_HELD] = step->operands[__builtin_ctz(variant->held_operands)];
        step->imm[FUSED_ENTRY]++;
        if (step != scheduler->fused_run) step[-1].imm[FUSED_NEXT]++;
    }
    if (places == variant->held_operands && compiler_cell(compiler, held)->last_use == value &&
        !compiler->overwrites[held])
        step[-1].result = 0;
}

static bool is_constant_zero(const KernelCompiler *compiler, IrValue value) {
    return ir_at(compiler->source, value)->op == IR_CONSTANT && !ir_at(compiler->source, value)->imm.bits;
}

/* A uniform that the form cannot take is spread over a register first. Returns a bit for each such operand. */
static uint32_t find_operands(Scheduler *scheduler, const IrInstruction *instruction, const KernelVariant *variant,
                              uint32_t *operands) {
    const KernelCompiler *compiler = scheduler->compiler;
    uint32_t spread = 0;
    for (uint32_t i = 0; variant && i < instruction->argument_count; i++) {
        IrValue argument = instruction->arguments[i];
        operands[i] = argument ? compiler_cell(compiler, argument)->offset : 0;
        if (!compiler->is_uniform[argument] || (variant->uniform_operands >> i & 1)) continue;
        /* In a variadic operation, register 0 would mean that the operand is absent. */
        if (is_constant_zero(compiler, argument) && ir_ops[instruction->op].argument_count != IR_VARIADIC) {
            operands[i] = 0;
            continue;
        }
        KernelStep *splat = add_step(scheduler, scheduler->variants[KERNEL_SPLAT]);
        splat->operands[0] = operands[i];
        splat->result = operands[i] = take_register(scheduler);
        spread |= 1u << i;
    }
    return spread;
}

static uint32_t find_unit(const Scheduler *scheduler, uint32_t texture, uint32_t sampler) {
    KernelProgram *program = scheduler->compiler->program;
    for (uint32_t unit = 0; unit < program->unit_count; unit++)
        if (scheduler->units[unit].texture == texture && scheduler->units[unit].sampler == sampler) return unit;
    if (program->unit_count == MAX_TEXTURE_UNITS || texture > UINT8_MAX || sampler > UINT8_MAX)
        compiler_fail(scheduler->compiler, "the shader uses too many textures");
    scheduler->units[program->unit_count] = (UnitUse){(uint8_t)texture, (uint8_t)sampler};
    return program->unit_count++;
}

static void link_control(Scheduler *scheduler, IrOp op, KernelStep *step) {
    uint32_t index = (uint32_t)(step - scheduler->steps);
    Bracket *bracket = &scheduler->brackets[scheduler->depth];
    if (op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP) {
        while (bracket->skippers) {
            uint32_t skipper = bracket->skippers - 1, *skip = &scheduler->steps[skipper].imm[CONTROL_SKIP];
            bracket->skippers = *skip;
            *skip = index - skipper;
        }
        step->imm[CONTROL_BACK] = index - bracket->first_step;
        scheduler->depth--;
    }
    uint32_t target = scheduler->depth;
    if (op == IR_BREAK || op == IR_CONTINUE) {
        while (!scheduler->brackets[target--].is_loop) {
        }
    } else if (op == IR_IF || op == IR_ELSE || op == IR_LOOP) {
        scheduler->brackets[++scheduler->depth] = (Bracket){.first_step = index, .is_loop = op == IR_LOOP};
    }
    bracket = &scheduler->brackets[scheduler->depth];
    step->imm[CONTROL_DEPTH] = target;
    step->imm[CONTROL_SKIP] = scheduler->depth ? bracket->skippers : 1;
    if (scheduler->depth) bracket->skippers = index + 1;
}

/* Turns the names in an instruction's immediates into what its stage needs. */
static void resolve_names(Scheduler *scheduler, const IrInstruction *instruction, KernelStep *step) {
    const KernelCompiler *compiler = scheduler->compiler;
    const IrImmediates *imm = &instruction->imm;
    switch (instruction->op) {
    case IR_LOAD: step->operands[0] = scheduler->variable_offsets[imm->variable]; break;
    case IR_STORE: step->result = scheduler->variable_offsets[imm->variable]; break;
    case IR_ARRAY_LOAD:
    case IR_ARRAY_STORE:
        step->imm[0] = *array_offset(scheduler, instruction);
        step->imm[1] = compiler->source->array_lengths.items[imm->array.id];
        break;
    case IR_UNIFORM_ROW: compiler->program->indexed_buffers |= 1u << imm->uniform.buffer; break;
    case IR_SAMPLE: step->imm[0] = find_unit(scheduler, imm->sample.texture, imm->sample.sampler); break;
    case IR_SIZE:
    case IR_READ:
    case IR_MEMORY_LOAD:
    case IR_MEMORY_STORE:
    case IR_ATOMIC:
    case IR_COUNTER:
        if (imm->resource.space == IR_GROUP_SHARED) break;
        step->imm[0] =
            find_unit(scheduler, imm->resource.id, imm->resource.space == IR_SRV ? UNIT_UNSAMPLED : UNIT_UAV);
        break;
    default:
        if (ir_has_trait(instruction, IR_CONTROL)) link_control(scheduler, instruction->op, step);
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
    uint32_t spread = find_operands(scheduler, instruction, variant, operands);
    IrValue held = scheduler->held;
    if (compiler_is_conditional(instruction) && !variant->uniform_operands) {
        KernelStep *test = add_step(scheduler, scheduler->variants[KERNEL_TEST]);
        test->operands[0] = operands[0];
        hold_operand(scheduler, value, scheduler->variants[KERNEL_TEST], test, held);
    }
    KernelStep *step = add_step(scheduler, variant);
    if (!variant->held_operands) memcpy(step->imm, &instruction->imm, sizeof step->imm);
    if (compiler_is_conditional(instruction)) step->imm[CONTROL_IS_UNIFORM] = variant->uniform_operands;
    if (ir_has_trait(instruction, IR_TUPLE) || ir_ops[instruction->op].argument_count == IR_VARIADIC) {
        add_wide_operands(scheduler, value, step, operands);
    } else {
        memcpy(step->operands, operands, instruction->argument_count * sizeof *operands);
        /* These read each vector before they write it, so the result may take an operand's register. */
        free_dead_cells(scheduler, value);
    }
    bool is_unwanted = instruction->op == IR_ATOMIC && !compiler_cell(compiler, value)->last_use;
    if (!ir_has_trait(instruction, IR_NO_VALUE | IR_TUPLE) && !is_unwanted) step->result = define(scheduler, value, 0);
    FOR_EACH_BIT (i, spread) give_back(scheduler, operands[i]);
    resolve_names(scheduler, instruction, step);
    if (!variant->held_operands) return;
    hold_operand(scheduler, value, variant, step, held);
    scheduler->held = value;
}

static uint32_t uniform_index(const KernelCompiler *compiler, IrValue value) {
    return value ? compiler_cell(compiler, value)->offset / (uint32_t)sizeof(uint32_t) : 0;
}

/* Steps move up to join those before them, so that they do not break chains. */
static void add_batch_op(Scheduler *scheduler, IrValue value) {
    const KernelCompiler *compiler = scheduler->compiler;
    const IrInstruction *instruction = ir_at(compiler->source, value);
    if (!scheduler->batch_step) {
        scheduler->batch_step = add_step(scheduler, scheduler->variants[KERNEL_BATCH_OPS]);
        scheduler->batch_step->batch_ops = scheduler->next_batch_op;
    }
    scheduler->batch_step->imm[0]++;
    KernelStep names = {.imm = {instruction->imm.words[0]}};
    resolve_names(scheduler, instruction, &names);
    BatchUniformOp *operation = scheduler->next_batch_op++;
    *operation =
        (BatchUniformOp){instruction->op,
                         instruction->flags,
                         uniform_index(compiler, instruction->op == IR_STORE ? compiler->counters[value] : value),
                         {uniform_index(compiler, compiler->counters[value])},
                         {names.imm[0], instruction->imm.words[1], instruction->imm.words[2]}};
    for (uint32_t i = 0; i < MIN(instruction->argument_count, COUNT_OF(operation->operands)); i++)
        operation->operands[i] = uniform_index(compiler, instruction->arguments[i]);
}

static void make_room_for_batch_ops(Scheduler *scheduler) {
    const KernelCompiler *compiler = scheduler->compiler;
    if (!compiler->batch_op_count) return;
    uint64_t size = ((uint64_t)compiler->program->uniform_count + compiler->batch_word_count) * sizeof(uint32_t);
    scheduler->next_batch_op = ARENA_NEW(&compiler->program->arena, BatchUniformOp, compiler->batch_op_count);
    add_step(scheduler, scheduler->variants[KERNEL_COPY_UNIFORMS])->result =
        new_registers(scheduler, DIVIDE_UP(size, REGISTER_STRIDE));
}

/* A load needs no copy if the variable stays as it is for as long as the value is used. */
static bool share_variable(const Scheduler *scheduler, IrValue value) {
    const IrInstruction *instruction = ir_at(scheduler->compiler->source, value);
    ValueCell *cell = compiler_cell(scheduler->compiler, value);
    IrValue store = scheduler->next_store[value];
    if (instruction->op != IR_LOAD || (store && store < cell->last_use)) return false;
    cell->offset = scheduler->variable_offsets[instruction->imm.variable];
    return true;
}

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
    program->register_count = 1;
    program->shades_pixels = compiler->source->stage == IR_PIXEL;
    index_variants(&scheduler, variant_lists);
    find_last_uses(&scheduler);
    make_room_for_batch_ops(&scheduler);
    allocate_variables(&scheduler);
    for (IrValue value = 1; value < count; value++) {
        IrOp op = ir_at(compiler->source, value)->op;
        if (ir_has_trait(ir_at(compiler->source, value), IR_CONTROL | IR_EFFECT)) scheduler.batch_step = NULL;
        if (op != IR_EXTRACT && compiler->is_by_batch[value]) add_batch_op(&scheduler, value);
        if (op != IR_NOP && op != IR_EXTRACT && !compiler->is_uniform[value] && !share_variable(&scheduler, value))
            add_instruction(&scheduler, value);
        free_dead_cells(&scheduler, value);
    }
    add_step(&scheduler, scheduler.variants[KERNEL_END]);
    size_t size = scheduler.step_count * sizeof(KernelStep);
    program->steps = memcpy(arena_allocate_raw(&program->arena, size, CACHE_LINE), scheduler.steps, size);
    program->step_count = scheduler.step_count;
}
