/* The tracer's observer, which adds to a shader the code that writes the log. */
#include "replay/trace/trace.h"

static Tracer *tracer_of(IrObserver *observer) { return CONTAINER_OF(observer, Tracer, observer); }

const char *tracer_take_scratch(Tracer *tracer) {
    const char *string = arena_string(&tracer->arena, text_string(&tracer->scratch), tracer->scratch.length);
    tracer->lacks_memory |= !string || tracer->scratch.failed;
    tracer->scratch.length = 0;
    return string ? string : "";
}

static IrValue access_log(const Tracer *tracer, IrBuilder *builder, IrOp op, IrValue address, const IrValue *values,
                          size_t count) {
    IrValue arguments[IR_MEMORY_ARGUMENTS] = {[IR_MEMORY_ADDRESS] = address};
    for (size_t i = 0; i < count; i++) arguments[IR_MEMORY_VALUE + i] = values[i];
    return ir_emit(builder, op, arguments, IR_MEMORY_ARGUMENTS,
                   IR_IMM(.resource = {.id = tracer->log_slot, .space = IR_UAV, .dimension = IR_RAW_BUFFER}));
}

static IrValue equals(IrBuilder *builder, IrValue value, uint32_t bits) {
    return IR(builder, IEQ, value, ir_bits(builder, bits));
}

static IrValue choose_thread(const Tracer *tracer, IrBuilder *builder) {
    const uint32_t *size = tracer->shader->code.dxbc.layout.threads, *at = tracer->target.at;
    IrValue is_chosen = ir_bits(builder, UINT32_MAX);
    for (uint32_t i = 0; i < 3; i++) {
        is_chosen = IR(builder, AND, is_chosen, equals(builder, ir_system(builder, IR_GROUP_ID, i), at[i] / size[i]));
        is_chosen =
            IR(builder, AND, is_chosen, equals(builder, ir_system(builder, IR_THREAD_IN_GROUP, i), at[i] % size[i]));
    }
    return is_chosen;
}

/* The fragments of one pixel run one after another, so they need no atomic operation for their tickets. One would
 * change the order of the shader's own. */
static IrValue choose_fragment(Tracer *tracer, IrBuilder *builder) {
    const TraceTarget *target = &tracer->target;
    IrValue is_chosen = ir_bits(builder, UINT32_MAX);
    for (uint32_t i = 0; i < 2; i++) {
        IrValue position = IR(builder, FTOU, ir_system(builder, IR_PIXEL_POSITION, i));
        is_chosen = IR(builder, AND, is_chosen, equals(builder, position, target->at[i]));
    }
    if (target->primitive != ANY_PRIMITIVE)
        is_chosen =
            IR(builder, AND, is_chosen, equals(builder, ir_system(builder, IR_PRIMITIVE_ID, 0), target->primitive));

    IrValue header = access_log(tracer, builder, IR_MEMORY_LOAD, ir_bits(builder, 0), NULL, 0);
    tracer->ticket = ir_extract(builder, header, LOG_NEXT_TICKET);
    IrValue is_wanted = IR(builder, IEQ, tracer->ticket, ir_extract(builder, header, LOG_WANTED_TICKET));
    IrValue next = IR(builder, IADD, tracer->ticket, ir_bits(builder, 1));
    ir_if(builder, is_chosen);
    access_log(tracer, builder, IR_MEMORY_STORE, ir_bits(builder, 4 * LOG_NEXT_TICKET), &next, 1);
    ir_end_if(builder);
    return IR(builder, AND, is_chosen, is_wanted);
}

/* Only one vertex is shaded, but its batch may fill its spare lanes with copies. */
static IrValue choose_vertex(const Tracer *tracer, IrBuilder *builder) {
    IrValue one = ir_bits(builder, 1);
    return equals(builder, access_log(tracer, builder, IR_ATOMIC, ir_bits(builder, 4 * LOG_NEXT_TICKET), &one, 1), 0);
}

static void begin(IrObserver *observer, IrBuilder *builder) {
    Tracer *tracer = tracer_of(observer);
    IrStage stage = tracer->target.stage;
    tracer->is_traced = stage == IR_PIXEL    ? choose_fragment(tracer, builder)
                        : stage == IR_VERTEX ? choose_vertex(tracer, builder)
                                             : choose_thread(tracer, builder);
    tracer->cursor = ir_variables(builder, 1);
    ir_store(builder, tracer->cursor, ir_bits(builder, 4 * LOG_FIRST_RECORD));
}

/* Emits the code of the site that has been gathered. Stores past the log's end do nothing, and the cursor stays there.
 */
static void flush(IrObserver *observer, IrBuilder *builder) {
    Tracer *tracer = tracer_of(observer);
    TraceSite site = tracer->site;
    site.scalar_count = (uint32_t)tracer->values.count;
    if (!site.text && !site.scalar_count) return;

    ir_if(builder, tracer->is_traced);
    IrValue cursor = ir_load(builder, tracer->cursor), number = ir_bits(builder, (uint32_t)tracer->sites.count);
    uint32_t words = 1 + site.scalar_count;
    for (uint32_t first = 0; first < words; first += 4) {
        IrValue stored[4];
        uint32_t count = MIN(words - first, 4);
        for (uint32_t i = 0; i < count; i++) stored[i] = first + i ? tracer->values.items[first + i - 1] : number;
        access_log(tracer, builder, IR_MEMORY_STORE, IR(builder, IADD, cursor, ir_bits(builder, 4 * first)), stored,
                   count);
    }
    cursor = IR(builder, IADD, cursor, ir_bits(builder, 4 * words));
    cursor = IR(builder, UMIN, cursor, ir_bits(builder, 4 * TRACE_LOG_WORDS));
    access_log(tracer, builder, IR_MEMORY_STORE, ir_bits(builder, 4 * LOG_END), &cursor, 1);
    ir_store(builder, tracer->cursor, cursor);
    ir_end_if(builder);

    tracer->lacks_memory |= !ARRAY_PUSH(tracer->sites, site);
    if (tracer->lacks_memory) ir_out_of_memory(builder);
    tracer->site = (TraceSite){.first_scalar = (uint32_t)tracer->scalars.count};
    tracer->values.count = 0;
}

static void add_scalar(Tracer *tracer, TraceScalar scalar, IrValue value) {
    for (size_t i = 0; i < tracer->values.count && !tracer->lacks_memory; i++) {
        const TraceScalar *other = &tracer->scalars.items[tracer->site.first_scalar + i];
        if (tracer->values.items[i] == value && other->role == scalar.role && other->component == scalar.component &&
            !strcmp(other->name, scalar.name))
            return;
    }
    if (value) tracer->lacks_memory |= !ARRAY_PUSH(tracer->scalars, scalar) || !ARRAY_PUSH(tracer->values, value);
}

static void add_variable(Tracer *tracer, IrBuilder *builder, const DebugValue *assigned, IrVariable temps) {
    TraceScalar scalar = {.role = TRACE_VARIABLE, .type = number_type_of_variable(assigned->type)};
    size_t length = strlen(assigned->name);
    const char *component =
        length > 2 && assigned->name[length - 2] == '.' ? strchr("xyzw", assigned->name[length - 1]) : NULL;
    scalar.names_components = component;
    scalar.component = component ? (uint8_t)((*component - 'x') & 3) : 0;
    text_add_bytes(&tracer->scratch, assigned->name, component ? length - 2 : length);
    scalar.name = tracer_take_scratch(tracer);

    if (assigned->register_type == DEBUG_CONSTANT)
        add_scalar(tracer, scalar, ir_bits(builder, assigned->index));
    else if (temps + 4 * (uint64_t)assigned->index + 4 <= builder->program.variable_count)
        add_scalar(tracer, scalar, ir_load(builder, temps + 4 * assigned->index + assigned->component));
}

/* Adds the variables that take new values when control reaches an instruction. They belong to the step before it. */
static void add_variables(Tracer *tracer, IrBuilder *builder, uint32_t number, IrVariable temps) {
    const DebugInfo *debug = &tracer->shader->debug;
    uint32_t low = 0;
    for (uint32_t high = debug->value_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (debug->values[middle].instruction < number)
            low = middle + 1;
        else
            high = middle;
    }

    enum { MOST_IN_A_SITE = 64 };
    for (; low < debug->value_count && debug->values[low].instruction == number && !ir_failed(builder); low++) {
        if (tracer->values.count >= MOST_IN_A_SITE) flush(&tracer->observer, builder);
        add_variable(tracer, builder, &debug->values[low], temps);
    }
}

static void start_step(Tracer *tracer) {
    tracer->site.text = tracer_take_scratch(tracer);
    tracer->site.instruction = tracer->instruction;
}

static void instruction(IrObserver *observer, IrBuilder *builder, uint32_t number, IrVariable temps) {
    Tracer *tracer = tracer_of(observer);
    add_variables(tracer, builder, number, temps);
    flush(observer, builder);
    tracer->instruction = number;
    if (trace_list_instruction(tracer)) start_step(tracer);
}

static void observe_access(IrObserver *observer, IrBuilder *builder, IrAccess access) {
    Tracer *tracer = tracer_of(observer);
    TraceScalar scalar = {.role = access.is_written ? TRACE_WRITE : TRACE_READ, .component = (uint8_t)access.component};
    if (!ir_failed(builder) && trace_describe_access(tracer, &access, &scalar))
        add_scalar(tracer, scalar, access.value);
}

PRINTF_LIKE(3, 4) static void stage(IrObserver *observer, IrBuilder *builder, const char *format, ...) {
    Tracer *tracer = tracer_of(observer);
    flush(observer, builder);
    va_list arguments;
    va_start(arguments, format);
    text_print_list(&tracer->scratch, format, arguments);
    va_end(arguments);
    tracer->instruction = NO_INSTRUCTION_NUMBER;
    start_step(tracer);
}

static void add_floats(Tracer *tracer, TraceRole role, const char *name, const IrValue *values, uint32_t count) {
    text_add(&tracer->scratch, name);
    TraceScalar scalar = {.name = tracer_take_scratch(tracer), .role = role, .type = NUMBER_FLOAT};
    for (uint32_t i = 0; i < count; i++, scalar.component++) add_scalar(tracer, scalar, values[i]);
}

static void reads(IrObserver *observer, IrBuilder *builder, const char *name, const IrValue *values, uint32_t count) {
    if (!ir_failed(builder)) add_floats(tracer_of(observer), TRACE_READ, name, values, count);
}

static void writes(IrObserver *observer, IrBuilder *builder, const char *name, const IrValue *values, uint32_t count) {
    if (!ir_failed(builder)) add_floats(tracer_of(observer), TRACE_WRITE, name, values, count);
}

/* Makes the fragment's ticket, plus one, its red. A draw to a scratch target then tells which fragment wins the pixel.
 */
static void output_ticket(const Tracer *tracer, IrBuilder *builder) {
    IrSlot *outputs = builder->program.outputs;
    uint32_t slot = 0;
    while (slot < IR_MAX_SLOTS - 1 && outputs[slot].semantic != IR_SEMANTIC(IR_TARGET, 0)) slot++;
    outputs[slot].semantic = IR_SEMANTIC(IR_TARGET, 0);
    ir_output(builder, slot, 0, IR(builder, UTOF, IR(builder, IADD, tracer->ticket, ir_bits(builder, 1))));
}

/* Adds a last step, which shows the outputs. Both lowerings emit those at the end, outside all brackets. */
static void end(IrObserver *observer, IrBuilder *builder) {
    Tracer *tracer = tracer_of(observer);
    stage(observer, builder, tracer->target.stage == IR_COMPUTE ? "End" : "Outputs");
    tracer->site.is_last = true;

    const IrProgram *program = &builder->program;
    for (IrValue value = 1; value < program->code.count; value++) {
        const IrInstruction *output = ir_at(program, value);
        if (output->op != IR_OUTPUT) continue;
        uint32_t semantic = program->outputs[output->imm.io.slot].semantic, component = output->imm.io.component;
        if (semantic != FOG_SEMANTIC || tracer->shader->code.is_dxbc || !component)
            add_scalar(tracer, trace_describe_output(tracer, semantic, component), ir_stored_value(output));
    }
    flush(observer, builder);
    if (tracer->target.stage == IR_PIXEL) output_ticket(tracer, builder);
}

Status tracer_begin(Tracer *tracer, const ReflectedShader *shader, TraceTarget target) {
    *tracer = (Tracer){.observer = {begin, end, instruction, observe_access, stage, reads, writes, flush},
                       .shader = shader,
                       .target = target};
    while (reflection_has_slot(shader, SLOT_UAV, tracer->log_slot)) tracer->log_slot++;
    return status_of_check(tracer->log_slot < RENDER_MAX_UAVS ? NULL
                                                              : "a shader that has all 64 UAVs cannot be traced");
}

void tracer_free(Tracer *tracer) {
    render_buffer_release(tracer->log);
    ARRAY_FREE(tracer->sites);
    ARRAY_FREE(tracer->scalars);
    ARRAY_FREE(tracer->values);
    text_free(&tracer->scratch);
    arena_free(&tracer->arena);
}
