/* Builds the programs of compute, geometry, hull and domain shaders. Every input and output of such a shader becomes a
 * load or a store in the worker's scratch (see kernels/scratch.h). So the program does not depend on the stages before
 * and after it, and one pipeline serves all draws. */
#include "render/link/linker.h"

typedef struct {
    Inliner inliner;
    const RenderShader *shader;
    IrStage stage;
    IrValue rows[SCRATCH_ROWS]; /* The lane's word in each Scratch row, or 0 if the stage lacks the row. */
    /* A geometry shader's count of emitted vertices, and MARK_CONTINUES while its strip is open. */
    IrVariable emitted, is_strip_open;
    bool has_barriers;
} StandaloneLinker;

static IrValue constant_bits(const StandaloneLinker *linker, uint32_t value) {
    return ir_bits(linker->inliner.builder, value);
}

/* Reads four words, from a byte offset within an element of one of the scratch's buffers. */
static IrValue read_words(const StandaloneLinker *linker, uint32_t buffer, IrValue element, IrValue offset) {
    const IrValue arguments[IR_MEMORY_ARGUMENTS] = {element, offset};
    return ir_emit(linker->inliner.builder, IR_READ, arguments, IR_MEMORY_ARGUMENTS,
                   IR_IMM(.resource = {.id = buffer, .space = IR_GROUP_SHARED, .dimension = IR_STRUCTURED_BUFFER}));
}

/* Reads the slot and the component that `imm` names, from a vertex or from a patch's constants. */
static IrValue read_slot(const StandaloneLinker *linker, uint32_t buffer, IrValue element, const IrImmediates *imm) {
    IrValue words = read_words(linker, buffer, element, constant_bits(linker, imm->io.slot * VERTEX_STEP));
    return ir_extract(linker->inliner.builder, words, imm->io.component);
}

static void write_words(const StandaloneLinker *linker, uint32_t buffer, IrValue element, uint32_t offset,
                        const IrValue values[4]) {
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {element, constant_bits(linker, offset)};
    memcpy(arguments + IR_MEMORY_VALUE, values, 4 * sizeof *values);
    ir_emit(linker->inliner.builder, IR_MEMORY_STORE, arguments, IR_MEMORY_ARGUMENTS,
            IR_IMM(.resource = {.id = buffer, .space = IR_GROUP_SHARED, .dimension = IR_STRUCTURED_BUFFER}));
}

static void write_outputs(const StandaloneLinker *linker, uint32_t buffer, IrValue element, uint32_t slot_count) {
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        IrValue values[4];
        for (uint32_t i = 0; i < 4; i++) values[i] = link_output(&linker->inliner, (int)slot, i);

        /* The renderer adds an SV_PrimitiveID output to a domain shader, whose own code does not write it. */
        if (linker->stage == IR_DOMAIN && linker->shader->layout.roles[0][slot][0] == IR_ROLE_PRIMITIVE_ID)
            values[0] = linker->rows[ROW_PRIMITIVE_ID];
        write_words(linker, buffer, element, slot * VERTEX_STEP, values);
    }
}

/* Replaces VERTEX_INPUT, which reads from one vertex of the lane's primitive or patch. */
static IrValue read_input_vertex(const StandaloneLinker *linker, const IrInstruction *instruction) {
    IrBuilder *builder = linker->inliner.builder;
    IrValue primitive = linker->rows[ROW_PRIMITIVE], point = ir_index(instruction);

    /* A hull shader's patch constant phase can read the control points that its other phase has written. */
    if (instruction->imm.io.is_own_point && linker->stage == IR_HULL && linker->shader->program.code.count) {
        IrValue first = IR(builder, IMUL, primitive, constant_bits(linker, linker->shader->layout.output_points));
        return read_slot(linker, SCRATCH_OUTPUTS, IR(builder, IADD, first, point), &instruction->imm);
    }

    IrValue corner = read_words(linker, SCRATCH_CORNERS, primitive, IR(builder, SHL, point, constant_bits(linker, 2)));
    return read_slot(linker, SCRATCH_INPUTS, ir_extract(builder, corner, 0), &instruction->imm);
}

/* Returns the MARK_SIDES of the position that a geometry shader is emitting. */
static IrValue find_sides(const StandaloneLinker *linker) {
    IrBuilder *builder = linker->inliner.builder;
    int slot = shader_find_role(linker->shader, 0, IR_ROLE_POSITION) / 4;
    IrValue w = link_output(&linker->inliner, slot, 3), sides = constant_bits(linker, 0);
    IrValue high = IR(builder, MUL, w, ir_float(builder, 1 + VIEW_MARGIN));
    IrValue low = IR(builder, MUL, w, ir_float(builder, -1 - VIEW_MARGIN));
    for (uint32_t side = 0; side < 4; side++) {
        IrValue at = link_output(&linker->inliner, slot, side / 2);
        IrValue is_beyond = side % 2 ? IR(builder, LT, high, at) : IR(builder, LT, at, low);
        sides = IR(builder, OR, sides, IR(builder, AND, is_beyond, constant_bits(linker, MARK_FIRST_SIDE << side)));
    }
    return sides;
}

/* Replaces EMIT. Each lane has its own range of vertices, as long as the most that the shader may emit. */
static void emit_vertex(const StandaloneLinker *linker, uint32_t stream) {
    IrBuilder *builder = linker->inliner.builder;
    IrValue most = constant_bits(linker, linker->shader->layout.output_points),
            emitted = ir_load(builder, linker->emitted);
    IrValue vertex = IR(builder, IADD, IR(builder, IMUL, linker->rows[ROW_LANE], most), emitted);

    /* A vertex beyond the shader's maxvertexcount gets an index of all ones, so its stores do nothing. */
    vertex = IR(builder, OR, vertex, IR(builder, UGE, emitted, most));
    write_outputs(linker, SCRATCH_OUTPUTS, vertex, linker->shader->slot_count);
    IrValue mark =
        IR(builder, OR, ir_load(builder, linker->is_strip_open), constant_bits(linker, MARK_EMITTED | stream));
    if (shader_marks_sides(linker->shader)) mark = IR(builder, OR, mark, find_sides(linker));
    write_words(linker, SCRATCH_MARKS, vertex, 0, (const IrValue[4]){mark});

    ir_store(builder, linker->emitted, IR(builder, IADD, emitted, constant_bits(linker, 1)));
    ir_store(builder, linker->is_strip_open, constant_bits(linker, MARK_CONTINUES));
}

static IrValue find_system_value(const StandaloneLinker *linker, IrSystemValue which, uint32_t component) {
    IrBuilder *builder = linker->inliner.builder;
    const IrValue *rows = linker->rows, *point = rows + ROW_DOMAIN_POINT;
    IrValue value = 0;
    if (which == IR_PRIMITIVE_ID) value = rows[ROW_PRIMITIVE_ID];
    if (which == IR_INVOCATION) value = rows[ROW_INVOCATION];
    if (which == IR_GROUP_ID && component < 3) value = rows[ROW_GROUP + component];
    if (which == IR_THREAD_IN_GROUP && component < 3) value = rows[ROW_THREAD + component];
    if (which == IR_DOMAIN_POINT && component < 2) value = point[component];

    /* A triangle's third barycentric is not stored. */
    if (which == IR_DOMAIN_POINT && component >= 2 && point[0])
        value = linker->shader->layout.domain == IR_DOMAIN_TRIANGLE
                    ? IR(builder, SUB, IR(builder, SUB, ir_float(builder, 1), point[0]), point[1])
                    : constant_bits(linker, 0);
    return value ? value : ir_fail(builder, "the stage has no such system value");
}

/* If `*value` is `op` applied to some x and a constant, sets `*value` to x, gives the constant and returns true. */
static bool strip_constant(const IrProgram *program, IrValue *value, IrOp op, uint32_t *constant) {
    const IrInstruction *instruction = ir_at(program, *value);
    for (uint32_t i = 0; instruction->op == op && i < (ir_has_trait(instruction, IR_COMMUTATIVE) ? 2u : 1u); i++) {
        if (!ir_is_constant(program, instruction->arguments[1 - i], constant)) continue;
        *value = instruction->arguments[i];
        return true;
    }
    return false;
}

/* Strips all added constants from `*value`, and returns their sum. */
static uint32_t strip_addends(const IrProgram *program, IrValue *value) {
    uint32_t sum = 0;
    for (uint32_t term; strip_constant(program, value, IR_IADD, &term);) sum += term;
    return sum;
}

/* Turns the byte offset `*address` into an index of words, and returns a constant number of words to add to that. An
 * address of the usual form (i + a) * 4 + b leaves just i, and so needs no arithmetic at all. */
static uint32_t split_address(IrBuilder *builder, IrValue *address) {
    const IrProgram *program = &builder->program;
    IrValue scaled = *address;
    uint32_t bytes = strip_addends(program, &scaled), factor;
    IrValue unscaled = scaled;
    bool is_of_words = strip_constant(program, &scaled, IR_IMUL, &factor)
                           ? factor == 4
                           : strip_constant(program, &scaled, IR_SHL, &factor) && factor == 2;
    if (!is_of_words) {
        /* Accesses that differ by whole words share one index. It may be negative where the sum is not. */
        uint32_t words = bytes % 4 ? 0 : (uint32_t)((int32_t)bytes >> 2);
        *address = IR(builder, ISHR, words ? unscaled : *address, ir_bits(builder, 2));
        return words;
    }

    *address = scaled;
    return (uint32_t)((int32_t)bytes >> 2) + strip_addends(program, address);
}

/* Replaces a load or a store of group-shared memory with the renderer's faster operations. Returns false for any other
 * access. The groups that share a batch have their memories one after another, so it adds the group's offset. */
static bool access_shared(const StandaloneLinker *linker, const IrInstruction *instruction, IrValue *value) {
    IrBuilder *builder = linker->inliner.builder;
    IrValue *address = &instruction->arguments[IR_MEMORY_ADDRESS], group = linker->rows[ROW_SHARED_OFFSET];
    if (instruction->imm.resource.space != IR_GROUP_SHARED || instruction->argument_count != IR_MEMORY_ARGUMENTS ||
        !*address)
        return false;

    /* An atomic operation stays what it is, and only its address changes. */
    bool is_alone = layout_groups_in_batch(&linker->shader->layout) == 1;
    if (instruction->op == IR_ATOMIC) {
        if (!is_alone) *address = IR(builder, IADD, *address, IR(builder, SHL, group, constant_bits(linker, 2)));
        return false;
    }

    IrValue arguments[IR_SHARED_ARGUMENTS] = {[IR_SHARED_INDEX] = *address};
    uint32_t start = split_address(builder, &arguments[IR_SHARED_INDEX]);
    if (!is_alone) arguments[IR_SHARED_INDEX] = IR(builder, IADD, arguments[IR_SHARED_INDEX], group);
    memcpy(arguments + IR_SHARED_VALUE, instruction->arguments + IR_MEMORY_VALUE, 4 * sizeof *arguments);

    uint32_t plane = CLAMP(instruction->imm.resource.word_stride, 1, IR_MAX_SHARED_BYTES);
    bool stores = instruction->op == IR_MEMORY_STORE;
    *value = ir_emit(builder, stores ? IR_SHARED_STORE : IR_SHARED_LOAD, arguments, stores ? IR_SHARED_ARGUMENTS : 1,
                     IR_RENDERER_IMM(.shared = {.first_word = start, .word_stride = plane}));
    return true;
}

/* The ir_append callback. It turns the shader's inputs, outputs and emits into accesses to the Scratch. */
static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    StandaloneLinker *linker = context;
    IrBuilder *builder = linker->inliner.builder;
    IrStage stage = linker->stage;
    const IrImmediates *imm = &instruction->imm;
    bool is_allowed = true;
    *value = 0;
    switch (instruction->op) {
    case IR_SYSTEM: *value = find_system_value(linker, imm->system.value, imm->system.component); break;
    case IR_INPUT:
        /* Only a domain shader has plain inputs, which are the patch constants. */
        is_allowed = stage == IR_DOMAIN;
        if (is_allowed) *value = read_slot(linker, SCRATCH_CONSTANTS, linker->rows[ROW_PRIMITIVE], imm);
        break;
    case IR_VERTEX_INPUT:
        is_allowed = stage != IR_COMPUTE;
        if (is_allowed) *value = read_input_vertex(linker, instruction);
        break;
    case IR_EMIT:
        is_allowed = stage == IR_GEOMETRY;
        if (is_allowed) emit_vertex(linker, imm->stream);
        break;
    case IR_CUT: ir_store(builder, linker->is_strip_open, constant_bits(linker, 0)); break;
    case IR_LOOP:
        /* ir_append assumes that a loop changes only the variables that the source stores to, but EMIT now changes ours
         * too. A plain ir_loop assumes that any variable may change. */
        if (stage == IR_GEOMETRY) ir_loop(builder);
        return stage == IR_GEOMETRY;
    case IR_DISCARD: is_allowed = false; break;
    case IR_BARRIER:
        /* A barrier is needed only if the group has several batches. */
        if (stage != IR_COMPUTE || !(imm->barrier & IR_WAIT_FOR_GROUP) ||
            layout_threads(&linker->shader->layout) <= BATCH)
            break;
        linker->has_barriers = true;
        return false;
    case IR_READ:
    case IR_MEMORY_LOAD:
    case IR_MEMORY_STORE:
    case IR_ATOMIC:
        return access_shared(linker, instruction, value) || link_replace(&linker->inliner, instruction, value);
    default: return link_replace(&linker->inliner, instruction, value);
    }

    if (!is_allowed) ir_fail(builder, "the stage has no such operation");
    return true;
}

/* Emits the reads of the stage's Scratch rows, system values and patch constants at the start of the program. The
 * shader may use them anywhere, so they must lie outside all control flow. */
static void read_rows_and_inputs(StandaloneLinker *linker, const IrProgram *source) {
    enum { PRIMITIVE_ROWS = 1 << ROW_LANE | 1 << ROW_PRIMITIVE | 1 << ROW_PRIMITIVE_ID };
    static const uint32_t rows[RENDER_ALL_STAGES] = {[IR_GEOMETRY] = PRIMITIVE_ROWS | 1 << ROW_INVOCATION,
                                                     [IR_HULL] = PRIMITIVE_ROWS | 1 << ROW_INVOCATION,
                                                     [IR_DOMAIN] = PRIMITIVE_ROWS | 3 << ROW_DOMAIN_POINT,
                                                     [IR_COMPUTE] =
                                                         7 << ROW_GROUP | 7 << ROW_THREAD | 1 << ROW_SHARED_OFFSET};

    FOR_EACH_BIT (row, rows[linker->stage])
        linker->rows[row] = ir_emit(linker->inliner.builder, IR_ROW, NULL, 0, IR_RENDERER_IMM(.row = row));

    /* When the shader is inlined, the builder reuses the instructions emitted here instead of repeating them. */
    for (IrValue value = 1, unused; value < source->code.count; value++) {
        const IrInstruction *instruction = ir_at(source, value);
        if (instruction->op == IR_INPUT || instruction->op == IR_SYSTEM) replace(linker, instruction, &unused);
    }
}

Status link_standalone_program(PipelineLinker *linker, bool is_patch_program, IrProgram *program) {
    const RenderShader *shader = linker->key->state.shaders[MAIN_PROGRAM];
    const IrProgram *source = is_patch_program ? &shader->patch_program : &shader->program;
    IrBuilder builder;
    ir_begin(&builder, shader->program.stage);
    StandaloneLinker stage = {
        .inliner = link_begin_inlining(&builder, 1), .shader = shader, .stage = shader->program.stage};

    if (stage.stage == IR_COMPUTE) stage.inliner.order = &shader->order;
    stage.emitted = ir_variables(&builder, 2);
    stage.is_strip_open = stage.emitted + 1;
    ir_store(&builder, stage.emitted, constant_bits(&stage, 0));
    ir_store(&builder, stage.is_strip_open, constant_bits(&stage, 0));

    read_rows_and_inputs(&stage, source);
    if (source->code.count) ir_append(&builder, source, replace, &stage);

    /* A geometry shader has already stored its outputs at each EMIT, and a compute shader has none. */
    if (is_patch_program)
        write_outputs(&stage, SCRATCH_CONSTANTS, stage.rows[ROW_LANE], shader->patch_slot_count);
    else if (stage.stage == IR_HULL || stage.stage == IR_DOMAIN)
        write_outputs(&stage, SCRATCH_OUTPUTS, stage.rows[ROW_LANE], shader->slot_count);
    linker->pipeline->has_barriers |= stage.has_barriers;
    return ir_finish(&builder, program);
}
