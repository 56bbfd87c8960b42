/* A plain interpreter of the IR, and the ways from each form of a shader to it. */
#include "base/system/cpu.h"
#include "bytecode/dxbc/classes.h"
#include "bytecode/sm1/lower.h"
#include "support/shader_world.h"
#include <math.h>
#include <stdlib.h>

/* Smooth in each argument, so that a rounding in one makes no leap. */
static void sample(const World *world, const IrInstruction *instruction, const uint32_t *arguments,
                   uint32_t results[4]) {
    uint32_t key = mix_keys(resource_key(world, 't', instruction->imm.sample.texture),
                            resource_key(world, 's', instruction->imm.sample.sampler) + instruction->imm.sample.mode);
    for (uint32_t component = 0; component < 4; component++) {
        float phase = float_of_bits(world_float(world, mix_keys(key, arguments[IR_SAMPLE_REFERENCE] ? 0 : component)));
        for (uint32_t i = 0; i < instruction->argument_count; i++) {
            float value = i < IR_SAMPLE_OFFSET ? float_of_bits(arguments[i]) : (float)(int32_t)arguments[i];
            phase += value * (float)(mix_keys(component, i) % 8 + 1) / 8;
        }
        results[component] = bits_of_float(0.5f + 0.5f * sinf(phase));
    }
}

static const RunOutput *find_output(const RunResult *result, uint32_t key) {
    for (uint32_t i = 0; i < result->output_count; i++)
        if (result->outputs[i].key == key) return &result->outputs[i];
    return NULL;
}

static void set_output(RunResult *result, uint32_t key, uint32_t bits) {
    uint32_t i = 0;
    while (i < result->output_count && result->outputs[i].key != key) i++;
    result->is_wild |= i == RUN_MAX_OUTPUTS;
    if (i == RUN_MAX_OUTPUTS) return;
    result->outputs[i] = (RunOutput){key, bits};
    result->output_count += i == result->output_count;
}

static uint32_t without_zero_sign(uint32_t bits) { return bits << 1 ? bits : 0; }

/* What may change is a function of all the effects so far. */
static void access(World *world, const IrInstruction *instruction, const uint32_t *arguments, uint32_t results[4]) {
    uint32_t key =
        mix_keys(resource_key(world, "tugr"[instruction->imm.resource.space], instruction -> imm.resource.id),
                 instruction->imm.resource.detail);
    for (uint32_t i = 0; i < IR_MEMORY_ARGUMENTS; i++) key = mix_keys(key, without_zero_sign(arguments[i]));
    if (!ir_has_trait(instruction, IR_REPEATABLE)) key = mix_keys(key, world->result->trace);
    if (ir_has_trait(instruction, IR_EFFECT)) world->result->trace = key;
    for (uint32_t i = 0; i < 4; i++) results[i] = world_float(world, mix_keys(key, i));
}

static void emit_vertex(RunResult *result) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < result->output_count; i++)
        sum += mix_keys(result->outputs[i].key, without_zero_sign(result->outputs[i].bits));
    result->trace = mix_keys(result->trace, sum);
    result->output_count = 0;
}

/* The key of one of the four words that an access names, which is the same however the accesses are grouped. */
static uint32_t word_key(const World *world, const IrInstruction *instruction, const uint32_t *arguments,
                         uint32_t word) {
    IrDimension dimension = instruction->imm.resource.dimension;
    uint32_t key = resource_key(world, "tugr"[instruction->imm.resource.space], instruction -> imm.resource.id);
    if (dimension == IR_RAW_BUFFER) return mix_keys(key, arguments[0] + 4 * word);
    if (dimension == IR_STRUCTURED_BUFFER) return mix_keys(mix_keys(key, arguments[0]), arguments[1] + 4 * word);
    for (uint32_t i = 0; i < IR_MEMORY_VALUE; i++) key = mix_keys(key, arguments[i]);
    return mix_keys(key, word);
}

static void access_loosely(World *world, const IrInstruction *instruction, const uint32_t *arguments,
                           uint32_t results[4]) {
    IrOp op = instruction->op;
    /* Compilers lay out group-shared memory as they like, so its addresses must not show. */
    bool is_shared = instruction->imm.resource.space == IR_GROUP_SHARED;
    RunResult *memory = is_shared || op == IR_COUNTER ? &world->hidden : world->result;
    for (uint32_t i = 0; i < (op == IR_ATOMIC || op == IR_COUNTER ? 1 : 4); i++) {
        uint32_t key = word_key(world, instruction, arguments, i), value = arguments[IR_MEMORY_VALUE + i];
        const RunOutput *stored = find_output(memory, key);
        results[i] = op == IR_SIZE      ? 1 + mix_keys(world->seed, key) % 8
                     : stored           ? stored->bits
                     : op == IR_COUNTER ? 100
                                        : world_float(world, is_shared ? 0 : key);
        if (op == IR_COUNTER) set_output(memory, key, results[i] + (uint32_t)instruction->imm.resource.increment);
        if (op == IR_ATOMIC)
            set_output(memory, key, results[i] + mix_keys(value, instruction->imm.resource.atomic) % 256);
        if (op == IR_MEMORY_STORE && IR_MEMORY_VALUE + i < instruction->argument_count &&
            instruction->arguments[IR_MEMORY_VALUE + i])
            set_output(memory, key, value);
    }
}

/* Carries out the instructions that run_loosely has its own way with, and returns false for the rest. */
static bool act_loosely(World *world, const IrInstruction *instruction, const uint32_t *arguments,
                        uint32_t results[4]) {
    const IrImmediates *imm = &instruction->imm;
    bool is_integer;
    switch (instruction->op) {
    case IR_OUTPUT: {
        DxbcSignatureKind kind = world->in_patch_program ? DXBC_PATCH_CONSTANTS : DXBC_OUTPUTS;
        set_output(world->program->stage == IR_GEOMETRY ? &world->vertex : world->result,
                   port_key(world, kind, imm->io.slot, imm->io.component, &is_integer) + world->in_patch_program,
                   arguments[0]);
        return true;
    }
    case IR_EMIT:
        world->vertex_count++;
        for (uint32_t i = 0; i < world->vertex.output_count; i++)
            set_output(world->result, mix_keys(world->vertex.outputs[i].key, world->vertex_count),
                       world->vertex.outputs[i].bits);
        return true;
    case IR_CUT: set_output(world->result, mix_keys(IR_CUT, world->vertex_count), imm->stream); return true;
    case IR_BARRIER: return true;
    case IR_INTERPOLATE:
        results[0] = world_float(world, mix_keys(mix_keys(imm->io.component, arguments[0]), arguments[1]));
        return true;
    case IR_SIZE ... IR_COUNTER: access_loosely(world, instruction, arguments, results); return true;
    default: return false;
    }
}

/* Moves a float by up to 64 units in the last place, unless its short mantissa suggests that it is exact. */
static uint32_t with_noise(World *world, uint32_t bits) {
    if (!world->noise || !(bits & 0x3f) || !isnormal(float_of_bits(bits))) return bits;
    world->noise = mix_keys(world->noise, bits) | 1;
    return bits + (world->noise >> 8) % 129 - 64;
}

static void consult_world(World *world, const IrInstruction *instruction, const uint32_t *arguments,
                          uint32_t results[4]) {
    if (world->is_loose && act_loosely(world, instruction, arguments, results)) return;

    const IrImmediates *imm = &instruction->imm;
    bool is_integer = false;
    uint32_t key;
    switch (instruction->op) {
    case IR_CONSTANT:
        results[0] = imm->bits;
        world->result->is_wild |= (imm->bits & 0x7fbfffff) == 0x7f800000; /* Folded to infinity or NaN. */
        break;
    case IR_UNIFORM:
    case IR_UNIFORM_AT:
        world->result->is_wild |= world->is_loose && (int32_t)arguments[0] < 0;
        results[0] = world_uniform(world, imm->uniform.buffer, imm->uniform.word + 4 * arguments[0]);
        break;
    case IR_INPUT:
    case IR_VERTEX_INPUT:
        key = port_key(world, DXBC_INPUTS, imm->io.slot, imm->io.component, &is_integer) + arguments[0];
        results[0] = world_value(world, key, is_integer ? D3D_SVT_UINT : D3D_SVT_FLOAT, false);
        break;
    case IR_SYSTEM:
        key = mix_keys(imm->system.value, imm->system.component);
        results[0] = imm->system.value == IR_PIXEL_POSITION ? world_float(world, key)
                     : imm->system.value == IR_FRONT_FACING ? -(mix_keys(world->seed, key) & 1)
                                                            : world_value(world, key, D3D_SVT_UINT, false);
        break;
    case IR_OUTPUT:
        set_output(world->result, port_key(world, DXBC_OUTPUTS, imm->io.slot, imm->io.component, &is_integer),
                   arguments[0]);
        break;
    case IR_DDX:
    case IR_DDY:
        results[0] = bits_of_float(float_of_bits(arguments[0]) * (instruction->op == IR_DDX ? 0.25f : 0.5f));
        break;
    case IR_DOUBLE: {
        uint32_t mode = cpu_enter_double_mode();
        uint64_t bits = ir_evaluate_double(imm->double_op, arguments);
        cpu_restore_float_mode(mode);
        memcpy(results, &bits, sizeof bits);
        break;
    }
    case IR_SAMPLE: sample(world, instruction, arguments, results); break;
    case IR_DISCARD: world->result->discarded |= arguments[0] != 0; break;
    case IR_EMIT: emit_vertex(world->result); break;
    case IR_CUT:
    case IR_BARRIER:
        world->result->trace =
            mix_keys(world->result->trace, instruction->op + (instruction->op == IR_CUT ? imm->stream : imm->barrier));
        break;
    case IR_NOP: break;
    default: access(world, instruction, arguments, results);
    }
}

/* Gives the instruction before the next to run. */
static IrValue follow_flow(const IrProgram *program, IrValue at, bool holds, IrValue *loops, uint32_t *depth) {
    switch (ir_at(program, at)->op) {
    case IR_IF: return holds ? at : ir_bracket_end(program, at);
    case IR_ELSE: return ir_bracket_end(program, at);
    case IR_LOOP: return loops[(*depth)++] = at;
    case IR_END_LOOP: return loops[*depth - 1];
    case IR_BREAK: return holds ? ir_bracket_end(program, loops[--*depth]) : at;
    case IR_CONTINUE: return holds ? loops[*depth - 1] : at;
    default: return at;
    }
}

static void interpret(World *world, const IrProgram *program) {
    enum { MOST_STEPS = 1 << 20, LONGEST_ARRAY = 256 };
    uint32_t(*values)[4] = calloc(program->code.count, sizeof *values),
    *variables = calloc(program->variable_count + 1, sizeof *variables);
    uint32_t(*arrays)[LONGEST_ARRAY][4] = calloc(program->array_lengths.count + 1, sizeof *arrays);
    uint32_t mode = cpu_enter_float_mode(), depth = 0, steps = 0;
    IrValue loops[IR_MAX_NESTING];
    world->program = program;
    for (IrValue at = 1; at < program->code.count; at++)
        if (ir_is_leaf(ir_at(program, at)))
            consult_world(world, ir_at(program, at), (const uint32_t[IR_MAX_ARGUMENTS]){0}, values[at]);
    for (IrValue at = 1; at < program->code.count && ++steps < MOST_STEPS; at++) {
        const IrInstruction *instruction = ir_at(program, at);
        uint32_t arguments[IR_MAX_ARGUMENTS] = {0}, *value = values[at], outside = 0;
        for (uint32_t i = 0; i < instruction->argument_count; i++) arguments[i] = values[instruction->arguments[i]][0];
        IrOp op = instruction->op;
        if (ir_has_trait(instruction, IR_ARITHMETIC)) {
            *value = ir_evaluate(op, instruction->flags, arguments);
            if (op >= IR_ADD && op <= IR_COS && op != IR_MIN && op != IR_MAX) *value = with_noise(world, *value);
            float size = fabsf(float_of_bits(*value));
            world->result->is_wild |= op <= IR_ROUND && size != 0 && !(size > 1e-30f && size < 1e6f);
        } else if (ir_has_trait(instruction, IR_CONTROL)) {
            at = follow_flow(program, at, arguments[0], loops, &depth);
        } else if (op == IR_ARRAY_LOAD || op == IR_ARRAY_STORE) {
            uint32_t *word = arguments[0] < MIN(program->array_lengths.items[instruction->imm.array.id], LONGEST_ARRAY)
                                 ? &arrays[instruction->imm.array.id][arguments[0]][instruction->imm.array.component]
                                 : &outside;
            *value = op == IR_ARRAY_LOAD ? *word : (*word = arguments[1]);
        } else if (op == IR_LOAD || op == IR_STORE) {
            *value = op == IR_LOAD ? variables[instruction->imm.variable]
                                   : (variables[instruction->imm.variable] = arguments[0]);
        } else if (op == IR_EXTRACT) {
            *value = values[ir_tuple(instruction)][instruction->imm.component];
        } else {
            consult_world(world, instruction, arguments, value);
        }
    }
    world->result->is_wild |= steps == MOST_STEPS;
    cpu_restore_float_mode(mode);
    free(values);
    free(variables);
    free(arrays);
}

void run_shader(const Shader *shader, uint32_t seed, RunResult *result) {
    *result = (RunResult){0};
    interpret(&(World){.shader = shader, .seed = seed, .result = result}, &shader->program);
}

static const char *run_tokens(World *world, const uint32_t *tokens, size_t count) {
    static Text reason;
    Sm1Shader shader;
    IrProgram program = {0};
    text_free(&reason);
    const char *error = status_is_ok(sm1_read(tokens, count, &shader, &reason)) && sm1_validate(&shader, &reason)
                            ? NULL
                            : text_string(&reason);
    if (!error) {
        IrBuilder builder;
        Sm1Outputs outputs;
        ir_begin(&builder, shader.profile.pixel ? IR_PIXEL : IR_VERTEX);
        sm1_lower(&builder, &shader, &(Sm1Environment){0}, &outputs);
        sm1_emit_outputs(&builder, &outputs);
        sm1_apply_definitions(&shader, world->literals, COUNT_OF(world->literals));
        error = ir_finish(&builder, &program).message;
    }
    if (!error) interpret(world, &program);
    ir_free(&program);
    sm1_free(&shader);
    return error;
}

/* Binds a class to each interface slot. The seed picks it by its name, so that two compilers' orders make no
 * difference. */
static Status lower_with_classes(World *world, Arena *arena, IrShader *lowered) {
    DxbcBoundClass bound[DXBC_MAX_INTERFACE_SLOTS] = {0};
    DxbcClasses classes;
    Status status = dxbc_read_classes(&world->dxbc->container, arena, &classes);
    if (status_failed(status)) return status;

    for (uint32_t i = 0, slot = 0; i < classes.range_count; i++) {
        const DxbcSlotRange *range = &classes.ranges[i];
        float best = -INFINITY;
        uint32_t table = 0;
        for (uint32_t j = 0; j < range->class_count * classes.type_count; j++) {
            const DxbcClassType *type = &classes.types[j % classes.type_count];
            float rank = run_input(world->seed, type->name, 0, 0);
            if (type->id != range->types[j / classes.type_count] || rank <= best) continue;
            best = rank;
            table = range->tables[j / classes.type_count];
        }
        for (uint32_t j = 0; j < range->slot_count && slot < COUNT_OF(bound); j++) bound[slot++].table = table;
    }
    return dxbc_lower_linked(world->dxbc, bound, lowered);
}

static const char *run_lowered(World *world, bool runs_companion) {
    const DxbcChunk *companion = dxbc_find_chunk(&world->dxbc->container, DXBC_COMPANION_TAG);
    if (runs_companion) {
        if (!companion) return "there is no companion";
        const uint32_t *words = (const uint32_t *)(world->companion = companion->bytes);
        return run_tokens(world, words + words[3] / 4, words[2] / 4);
    }
    IrShader lowered;
    Arena arena = {0};
    const char *error = lower_with_classes(world, &arena, &lowered).message;
    arena_free(&arena);
    if (error) return error;
    if (lowered.program.code.count && !(error = ir_validate(&lowered.program).message))
        interpret(world, &lowered.program);
    world->in_patch_program = true;
    if (!error && world->is_loose && lowered.patch_program.code.count) interpret(world, &lowered.patch_program);
    ir_free(&lowered.program);
    ir_free(&lowered.patch_program);
    return error;
}

static const char *run_dxbc(World *world, const void *bytes, size_t size, bool runs_companion) {
    DxbcShader shader;
    world->dxbc = &shader;
    *world->result = (RunResult){0};
    const char *error = dxbc_read(bytes, size, &shader).message;
    if (!error) error = dxbc_checksum_matches(bytes, size) ? dxbc_validate(&shader) : "the checksum is wrong";
    if (!error) error = dxbc_read_definitions(&shader.container, &shader.code.arena, &world->definitions).message;
    if (!error) error = run_lowered(world, runs_companion);
    dxbc_free(&shader);
    world->dxbc = NULL;
    return error;
}

static const char *run_either(World *world, const void *bytes, size_t size) {
    if (dxbc_is_container(bytes, size)) return run_dxbc(world, bytes, size, false);
    ConstantTable constants;
    Arena arena = {0};
    size_t comment_size = 0;
    const void *comment = sm1_find_comment(bytes, size / 4, CONSTANT_TABLE_TAG, &comment_size);
    const char *error = constant_table_read(comment, comment_size, &arena, &constants).message;
    world->constants = &constants;
    *world->result = (RunResult){0};
    if (!error) error = run_tokens(world, bytes, size / 4);
    arena_free(&arena);
    world->constants = NULL;
    return error;
}

const char *run_bytecode(const void *bytes, size_t size, uint32_t seed, RunResult *result) {
    return run_either(&(World){.seed = seed, .result = result}, bytes, size);
}

const char *run_loosely(const void *bytes, size_t size, uint32_t seed, uint32_t noise, RunResult *result) {
    return run_either(&(World){.seed = seed, .result = result, .is_loose = true, .noise = noise}, bytes, size);
}

const char *run_companion(const void *bytes, size_t size, uint32_t seed, RunResult *result) {
    return run_dxbc(&(World){.seed = seed, .result = result}, bytes, size, true);
}

bool run_results_match(const RunResult *expected, const RunResult *actual, float tolerance) {
    if (expected->discarded != actual->discarded || expected->trace != actual->trace) return false;
    for (uint32_t i = 0; i < expected->output_count && !expected->discarded; i++) {
        const RunOutput *wanted = &expected->outputs[i], *found = find_output(actual, wanted->key);
        float value = float_of_bits(wanted->bits);
        if (!found || (found->bits != wanted->bits &&
                       !(fabsf(float_of_bits(found->bits) - value) <= tolerance * MAX(fabsf(value), 1))))
            return false;
    }
    return true;
}

float run_input(uint32_t seed, const char *semantic, uint32_t index, uint32_t component) {
    return float_of_bits(world_float(&(World){.seed = seed}, semantic_key(semantic, index, component)));
}

float run_output(const RunResult *result, const char *semantic, uint32_t index, uint32_t component) {
    const RunOutput *output = find_output(result, semantic_key(semantic, index, component));
    return output ? float_of_bits(output->bits) : NAN;
}
