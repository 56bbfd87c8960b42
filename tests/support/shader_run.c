/* A plain interpreter of the IR, and the names that each form of a shader gives to its slots and registers. */
#include "support/shader_run.h"
#include "base/system/cpu.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/definitions.h"
#include "bytecode/dxbc/classes.h"
#include "bytecode/dxbc/lower/lower.h"
#include "bytecode/sm1/lower.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    const Shader *shader; /* One of these three. */
    const DxbcShader *dxbc;
    const ConstantTable *constants;
    DxbcDefinitions definitions;
    float literals[256][4];   /* Those of `def`, which an index may reach. */
    const uint8_t *companion; /* The Aon9 chunk, if it is that half of the DXBC which runs. */
    const IrProgram *program;
    uint32_t seed;
    RunResult *result;
    /* The state of run_loosely. */
    bool is_loose, in_patch_program;
    uint32_t noise, vertex_count;
    RunResult vertex, hidden; /* The outputs that the next EMIT takes; group-shared memory and UAV counters. */
} World;

static uint32_t mix(uint32_t a, uint32_t b) {
    uint32_t x = (a ^ b * 0x9e3779b1u) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return (x ^ x >> 16) + 1;
}

static uint32_t hash_name(const char *name) {
    uint32_t hash = 0;
    while (*name) hash = mix(hash, (uint32_t)tolower(*name++));
    return hash;
}

static uint32_t semantic_key(const char *semantic, uint32_t index, uint32_t component) {
    const char *plain = !strcasecmp(semantic, "SV_Target") ? "COLOR"
                        : strncasecmp(semantic, "SV_", 3)  ? semantic
                                                           : semantic + 3;
    return mix(hash_name(plain), 4 * index + component);
}

/* Multiples of 1/64 from -2 to 2, so that equal values turn up too. */
static uint32_t some_float(const World *world, uint32_t key) {
    return bits_of_float((float)(mix(world->seed, key) % 257) / 64 - 2);
}

static uint32_t some_value(const World *world, uint32_t key, D3D_SHADER_VARIABLE_TYPE type, bool as_float) {
    if (type != D3D_SVT_BOOL && type != D3D_SVT_INT && type != D3D_SVT_UINT && type < D3D_SVT_MIN12INT)
        return some_float(world, key);
    uint32_t value = mix(world->seed, key) % (type == D3D_SVT_BOOL ? 2 : 4);
    return as_float ? bits_of_float((float)value) : value;
}

static uint32_t word_of(const uint32_t *words, uint32_t count, uint32_t word) { return word < count ? words[word] : 0; }

/* The constant table has no offsets, since each member starts a register there. */
static uint32_t member_word(const ShaderType *type, uint32_t member, uint32_t end_of_previous) {
    return type->members[member].offset ? type->members[member].offset / 4 : end_of_previous;
}

/* The words of one element of a type, rounded up to whole registers. */
static uint32_t element_words(const ShaderType *type) {
    if (!type->member_count) return 4 * (type->type_class == D3D_SVC_MATRIX_COLUMNS ? type->columns : type->rows);
    uint32_t end = 0;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const ShaderType *member = type->members[i].type;
        end = (member_word(type, i, end) & ~3u) + element_words(member) * MAX(member->elements, 1);
    }
    return end;
}

static D3D_SHADER_VARIABLE_TYPE base_type_at(const ShaderType *type, uint32_t word) {
    D3D_SHADER_VARIABLE_TYPE base = type->base;
    word %= MAX(element_words(type), 1);
    for (uint32_t i = 0, end = 0; i < type->member_count; i++) {
        const ShaderType *member = type->members[i].type;
        uint32_t start = member_word(type, i, end);
        if (start <= word) base = base_type_at(member, word - start);
        end = start + element_words(member) * MAX(member->elements, 1);
    }
    return base;
}

static uint32_t variable_word(const World *world, const char *name, const ShaderType *type, uint32_t word,
                              bool as_float) {
    return some_value(world, mix(hash_name(name), word), base_type_at(type, word), as_float);
}

static uint32_t shader_uniform(const World *world, uint32_t id, uint32_t word) {
    const Shader *shader = world->shader;
    if (id == SHADER_TABLE) return word_of(shader->table, shader->table_words, word);
    for (const ShaderResource *buffer = shader->resources; buffer < shader->resources + shader->resource_count;
         buffer++)
        for (const ShaderVariable *variable = buffer->variables;
             buffer->id == id && variable < buffer->variables + buffer->variable_count; variable++)
            if (word - variable->offset / 4 < variable->size / 4)
                return variable_word(world, variable->name, variable->type, word - variable->offset / 4,
                                     shader->profile->major < 4);
    return 0;
}

static const DxbcBinding *find_binding(const World *world, char letter, uint32_t slot) {
    for (uint32_t i = 0; i < world->definitions.binding_count; i++) {
        const DxbcBinding *binding = &world->definitions.bindings[i];
        if ("bttsututuuuu"[binding->kind] == letter && slot - binding->slot < binding->count) return binding;
    }
    return NULL;
}

static uint32_t dxbc_uniform(const World *world, uint32_t slot, uint32_t word) {
    if (slot == DXBC_TABLE_BUFFER) return word_of(world->dxbc->table, world->dxbc->table_words, word);
    const DxbcBinding *binding = find_binding(world, 'b', slot);
    for (uint32_t i = 0; i < world->definitions.buffer_count && binding; i++) {
        const DxbcBuffer *buffer = &world->definitions.buffers[i];
        for (const DxbcVariable *variable = buffer->variables;
             !strcmp(buffer->name, binding->name) && variable < buffer->variables + buffer->variable_count; variable++)
            if (word - variable->offset / 4 < variable->size / 4)
                return variable_word(world, variable->name, variable->type, word - variable->offset / 4, false);
    }
    return 0;
}

/* The entries of one of the companion's tables. */
static const uint16_t *companion_table(const World *world, uint32_t table, uint32_t *count) {
    const uint16_t *header = (const uint16_t *)world->companion + 8 + 2 * table;
    *count = header[0];
    return (const uint16_t *)(world->companion + header[1]);
}

static uint32_t companion_uniform(const World *world, uint32_t buffer, uint32_t word) {
    uint32_t count;
    for (const uint16_t *entry = companion_table(world, 0, &count); count-- && buffer == SM1_FLOAT_BUFFER; entry += 6) {
        if (word / 4 - entry[3] >= entry[2]) continue;
        uint32_t bits = dxbc_uniform(world, entry[0], word + 4 * (entry[1] - entry[3]));
        return ((const uint8_t *)&entry[4])[word % 4] ? bits_of_float((float)bits) : bits;
    }
    return word / 4 < COUNT_OF(world->literals) ? bits_of_float(world->literals[word / 4][word % 4]) : 0;
}

/* The DXBC register of one of the companion's slots. */
static uint32_t companion_register(const World *world, DxbcSignatureKind kind, uint32_t slot) {
    uint32_t semantic = (kind == DXBC_INPUTS ? world->program->inputs : world->program->outputs)[slot].semantic,
             index = semantic & 0xff;
    const DxbcSignature *signature = &world->dxbc->signatures[kind];
    for (const DxbcElement *element = signature->items; element < signature->items + signature->count; element++) {
        if (element->system_value != D3D_NAME_POSITION) continue;
        if (semantic == SM1_SEMANTIC(D3DDECLUSAGE_POSITION, 0)) return element->register_index;
        index += index >= element->register_index;
    }
    return index;
}

static const Constant *find_constant(const World *world, ConstantSet set, uint32_t index) {
    for (uint32_t i = 0; i < world->constants->count; i++) {
        const Constant *constant = &world->constants->constants[i];
        if (constant->set == set && index - constant->first < constant->count) return constant;
    }
    return NULL;
}

static uint32_t sm1_uniform(const World *world, uint32_t buffer, uint32_t word) {
    ConstantSet set = buffer == SM1_FLOAT_BUFFER     ? CONSTANT_FLOATS
                      : buffer == SM1_INTEGER_BUFFER ? CONSTANT_INTS
                                                     : CONSTANT_BOOLS;
    if (set == CONSTANT_BOOLS) word *= 4;
    const Constant *constant = find_constant(world, set, word / 4);
    if (!constant) return word / 4 < COUNT_OF(world->literals) ? bits_of_float(world->literals[word / 4][word % 4]) : 0;

    word -= 4 * constant->first;
    uint32_t columns = constant->type->columns;
    if (set == CONSTANT_BOOLS && constant->type->type_class == D3D_SVC_VECTOR)
        word = word / 4 / columns * 4 + word / 4 % columns;
    /* D3DX makes a scalar in an i register a loop that starts at 0 and has a step of 1. */
    if (set == CONSTANT_INTS && columns == 1 && word % 4) return word % 4 == 2;
    return variable_word(world, constant->name, constant->type, word, set == CONSTANT_FLOATS);
}

static uint32_t sm1_semantic_key(uint32_t semantic, uint32_t component) {
    static const char *const names[] = {
        "POSITION",   "BLENDWEIGHT", "BLENDINDICES", "NORMAL", "PSIZE", "TEXCOORD", "TANGENT", "BINORMAL",
        "TESSFACTOR", "POSITIONT",   "COLOR",        "FOG",    "DEPTH", "SAMPLE",   "",        ""};
    uint32_t usage = semantic >> 8;
    return semantic_key(usage == IR_TARGET  ? "COLOR"
                        : usage == IR_DEPTH ? "DEPTH"
                                            : names[(usage - IR_FIRST_USAGE) % 16],
                        semantic & 0xff, component);
}

static uint32_t port_key(const World *world, DxbcSignatureKind kind, uint32_t slot, uint32_t component,
                         bool *is_integer) {
    if (world->constants)
        return sm1_semantic_key((kind == DXBC_INPUTS ? world->program->inputs : world->program->outputs)[slot].semantic,
                                component);
    if (world->shader) {
        const ShaderElement *element =
            &(kind == DXBC_INPUTS ? world->shader->inputs : world->shader->outputs).items[slot];
        *is_integer = element->type != D3D_REGISTER_COMPONENT_FLOAT32;
        return semantic_key(element->semantic, element->semantic_index, component);
    }
    const DxbcSignature *signature = &world->dxbc->signatures[kind];
    if (world->companion) slot = companion_register(world, kind, slot);
    for (uint32_t i = 0; i < signature->count; i++) {
        const DxbcElement *element = &signature->items[i];
        if (element->register_index != slot || !(element->mask >> component & 1)) continue;
        *is_integer = element->type != D3D_REGISTER_COMPONENT_FLOAT32;
        return semantic_key(element->semantic, element->semantic_index,
                            component - (uint32_t)__builtin_ctz(element->mask));
    }
    return semantic_key("DEPTH", 0, 0);
}

/* An element of an array is the same resource whether reflection lists the array or "name[2]". */
static uint32_t element_key(const char *name, uint32_t element) {
    uint32_t hash = 0;
    const char *subscript = name[0] && name[strlen(name) - 1] == ']' ? strrchr(name, '[') : NULL;
    for (; *name && name != subscript; name++) hash = mix(hash, (uint32_t)tolower(*name));
    return mix(hash, element + (subscript ? (uint32_t)strtoul(subscript + 1, NULL, 10) : 0));
}

static uint32_t resource_key(const World *world, char letter, uint32_t id) {
    if (world->constants) {
        const Constant *sampler = find_constant(world, CONSTANT_SAMPLERS, id);
        return sampler ? element_key(sampler->name, id - sampler->first) : 0;
    }
    uint32_t count;
    if (world->companion) id = ((const uint8_t *)companion_table(world, 3, &count))[4 * id + (letter == 's')];
    const DxbcBinding *binding = world->dxbc ? find_binding(world, letter, id) : NULL;
    for (uint32_t i = 0; world->shader && i < world->shader->resource_count && letter != 'g'; i++) {
        const ShaderResource *resource = &world->shader->resources[i];
        if (id - resource->id < resource->count) return element_key(resource->name, id - resource->id);
    }
    return binding ? element_key(binding->name, id - binding->slot) : 0;
}

/* Smooth in each argument, so that a rounding in one makes no leap. */
static void sample(const World *world, const IrInstruction *instruction, const uint32_t *arguments,
                   uint32_t results[4]) {
    uint32_t key = mix(resource_key(world, 't', instruction->imm.sample.texture),
                       resource_key(world, 's', instruction->imm.sample.sampler) + instruction->imm.sample.mode);
    for (uint32_t component = 0; component < 4; component++) {
        float phase = float_of_bits(some_float(world, mix(key, arguments[IR_SAMPLE_REFERENCE] ? 0 : component)));
        for (uint32_t i = 0; i < instruction->argument_count; i++) {
            float value = i < IR_SAMPLE_OFFSET ? float_of_bits(arguments[i]) : (float)(int32_t)arguments[i];
            phase += value * (float)(mix(component, i) % 8 + 1) / 8;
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
    uint32_t key = mix(resource_key(world, "tugr"[instruction->imm.resource.space], instruction -> imm.resource.id),
                       instruction->imm.resource.detail);
    for (uint32_t i = 0; i < IR_MEMORY_ARGUMENTS; i++) key = mix(key, without_zero_sign(arguments[i]));
    if (!ir_has_trait(instruction, IR_REPEATABLE)) key = mix(key, world->result->trace);
    if (ir_has_trait(instruction, IR_EFFECT)) world->result->trace = key;
    for (uint32_t i = 0; i < 4; i++) results[i] = some_float(world, mix(key, i));
}

static void emit_vertex(RunResult *result) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < result->output_count; i++)
        sum += mix(result->outputs[i].key, without_zero_sign(result->outputs[i].bits));
    result->trace = mix(result->trace, sum);
    result->output_count = 0;
}

/* The key of one of the four words that an access names, which is the same however the accesses are grouped. */
static uint32_t word_key(const World *world, const IrInstruction *instruction, const uint32_t *arguments,
                         uint32_t word) {
    IrDimension dimension = instruction->imm.resource.dimension;
    uint32_t key = resource_key(world, "tugr"[instruction->imm.resource.space], instruction -> imm.resource.id);
    if (dimension == IR_RAW_BUFFER) return mix(key, arguments[0] + 4 * word);
    if (dimension == IR_STRUCTURED_BUFFER) return mix(mix(key, arguments[0]), arguments[1] + 4 * word);
    for (uint32_t i = 0; i < IR_MEMORY_VALUE; i++) key = mix(key, arguments[i]);
    return mix(key, word);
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
        results[i] = op == IR_SIZE      ? 1 + mix(world->seed, key) % 8
                     : stored           ? stored->bits
                     : op == IR_COUNTER ? 100
                                        : some_float(world, is_shared ? 0 : key);
        if (op == IR_COUNTER) set_output(memory, key, results[i] + (uint32_t)instruction->imm.resource.increment);
        if (op == IR_ATOMIC) set_output(memory, key, results[i] + mix(value, instruction->imm.resource.atomic) % 256);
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
            set_output(world->result, mix(world->vertex.outputs[i].key, world->vertex_count),
                       world->vertex.outputs[i].bits);
        return true;
    case IR_CUT: set_output(world->result, mix(IR_CUT, world->vertex_count), imm->stream); return true;
    case IR_BARRIER: return true;
    case IR_INTERPOLATE:
        results[0] = some_float(world, mix(mix(imm->io.component, arguments[0]), arguments[1]));
        return true;
    case IR_SIZE ... IR_COUNTER: access_loosely(world, instruction, arguments, results); return true;
    default: return false;
    }
}

/* Moves a float by up to 64 units in the last place, unless its short mantissa suggests that it is exact. */
static uint32_t with_noise(World *world, uint32_t bits) {
    if (!world->noise || !(bits & 0x3f) || !isnormal(float_of_bits(bits))) return bits;
    world->noise = mix(world->noise, bits) | 1;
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
        results[0] = (world->shader      ? shader_uniform
                      : world->companion ? companion_uniform
                      : world->dxbc      ? dxbc_uniform
                                    : sm1_uniform)(world, imm->uniform.buffer, imm->uniform.word + 4 * arguments[0]);
        break;
    case IR_INPUT:
    case IR_VERTEX_INPUT:
        key = port_key(world, DXBC_INPUTS, imm->io.slot, imm->io.component, &is_integer) + arguments[0];
        results[0] = some_value(world, key, is_integer ? D3D_SVT_UINT : D3D_SVT_FLOAT, false);
        break;
    case IR_SYSTEM:
        key = mix(imm->system.value, imm->system.component);
        results[0] = imm->system.value == IR_PIXEL_POSITION ? some_float(world, key)
                     : imm->system.value == IR_FRONT_FACING ? -(mix(world->seed, key) & 1)
                                                            : some_value(world, key, D3D_SVT_UINT, false);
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
            mix(world->result->trace, instruction->op + (instruction->op == IR_CUT ? imm->stream : imm->barrier));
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
    return float_of_bits(some_float(&(World){.seed = seed}, semantic_key(semantic, index, component)));
}

float run_output(const RunResult *result, const char *semantic, uint32_t index, uint32_t component) {
    const RunOutput *output = find_output(result, semantic_key(semantic, index, component));
    return output ? float_of_bits(output->bits) : NAN;
}
