/* Makes the shader model 2 companion of a level_9 shader. It describes the shader anew for the generator in
 * codegen/sm1, and writes the tables by which the runtime fills that code's registers.
 *
 * Each packed input or output register becomes a texture coordinate. Each register of a constant buffer that is read
 * becomes a float constant. Each pair of a texture and a sampler becomes one sampler. */
#include "bytecode/codegen/dxbc/level9.h"
#include "bytecode/codegen/sm1/generate.h"
#include "bytecode/chunk.h"

/* The resource ids in the companion. */
enum { CONSTANTS_ID, FIRST_SAMPLER_ID };
/* How the runtime converts a word of a constant buffer to a float. */
enum { FROM_FLOAT, FROM_BOOL, FROM_INT, FROM_UINT };

/* One entry of the Aon9 chunk's table of constants: `count` registers of `buffer`, from `first` on, go to the constants
 * from `target` on. */
typedef struct {
    uint16_t buffer, first, count, target;
    uint8_t conversions[4];
} ConstantMapping;

typedef struct {
    DxbcTarget *target;
    Codegen *codegen;
    IrBuilder builder;
    Shader shader;
    ShaderElement inputs[DXBC_MAX_REGISTERS + 1], outputs[DXBC_MAX_REGISTERS + 1];
    ShaderResource resources[FIRST_SAMPLER_ID + DXBC_MAX_SAMPLERS];
    ARRAY_OF(ShaderVariable) variables;
    ARRAY_OF(ConstantMapping) constants;
    uint32_t samplers[DXBC_MAX_SAMPLERS], sampler_count, constant_count;
    uint32_t position_slot, offset_register;
    IrValue position[4];
} Level9Translator;

static uint32_t element_stride(const ShaderType *type, uint32_t size) {
    return 16 * DIVIDE_UP(size, 16 * MAX(type->elements, 1));
}

/* Returns the FROM_* conversion for the word that lies `offset` bytes into a variable of this type and size. */
static uint8_t conversion_of(const ShaderType *type, uint32_t size, uint32_t offset) {
    offset %= element_stride(type, size);
    for (uint32_t i = type->member_count; i--;) {
        uint32_t start = type->members[i].offset,
                 end = i + 1 < type->member_count ? type->members[i + 1].offset : element_stride(type, size);
        if (offset >= start) return conversion_of(type->members[i].type, MAX(end - start, 1), offset - start);
    }

    switch (type->base) {
    case D3D_SVT_BOOL: return FROM_BOOL;
    case D3D_SVT_INT: return FROM_INT;
    case D3D_SVT_UINT: return FROM_UINT;
    default: return FROM_FLOAT;
    }
}

static uint32_t add_variable(Level9Translator *translator, uint32_t registers) {
    static const ShaderType type = {.type_class = D3D_SVC_VECTOR, .base = D3D_SVT_FLOAT, .rows = 1, .columns = 4};
    uint32_t first = translator->constant_count;
    if (registers > translator->shader.profile->constants - first)
        codegen_fail(translator->codegen, 0, ERROR_TOO_MANY_CONSTANTS, "%s has only %u constant registers",
                     translator->codegen->profile->name, translator->shader.profile->constants);

    ARENA_PUSH(&translator->codegen->arena, translator->variables,
               (ShaderVariable){.name = "",
                                .type = &type,
                                .offset = 16 * first,
                                .size = 16 * registers,
                                .float_register = {.given = true, .index = first}});
    translator->constant_count += registers;
    return first;
}

/* Adds the ConstantMapping of one register to the table, by extending the last entry if it can. */
static void add_mapping(Level9Translator *translator, uint32_t id, ConstantMapping mapping) {
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t word = 4 * mapping.first + i;
        const ShaderVariable *variable = codegen_variable(translator->codegen, id, word);
        mapping.conversions[i] =
            variable ? conversion_of(variable->type, variable->size, 4 * word - variable->offset) : FROM_FLOAT;
    }

    ConstantMapping *last =
        translator->constants.count ? &translator->constants.items[translator->constants.count - 1] : NULL;
    if (last && last->buffer == mapping.buffer && last->first + last->count == mapping.first &&
        last->target + last->count == mapping.target &&
        !memcmp(last->conversions, mapping.conversions, sizeof mapping.conversions))
        last->count++;
    else
        ARENA_PUSH(&translator->codegen->arena, translator->constants, mapping);
}

/* Points a read of a constant buffer at the companion's constants. A variable that is indexed is mapped whole. Such
 * variables are mapped first, so that a later read of a single register finds it there. */
static void map_constant(Level9Translator *translator, IrInstruction *uniform, uint32_t *const *targets) {
    Codegen *codegen = translator->codegen;
    uint32_t id = uniform->imm.uniform.buffer, word = uniform->imm.uniform.word, first = word / 4, count = 1;
    if (codegen_resource(codegen, id)->kind != D3D_SIT_CBUFFER)
        codegen_fail(codegen, uniform->location, ERROR_NOT_IN_PROFILE, "%s has no texture buffers",
                     codegen->profile->name);

    const ShaderVariable *variable = codegen_variable(codegen, id, word);
    if (variable && uniform->op == IR_UNIFORM_AT) {
        first = variable->offset / 16;
        count = DIVIDE_UP(variable->offset + variable->size, 16) - first;
    }

    uint32_t slot = dxbc_resource_operand(translator->target, id).index[0], *known = targets[slot];
    if (variable && !known[first]) {
        uint32_t start = add_variable(translator, count);
        for (uint32_t i = 0; i < count; i++) {
            known[first + i] = start + i + 1;
            add_mapping(translator, id,
                        (ConstantMapping){(uint16_t)slot, (uint16_t)(first + i), 1, (uint16_t)(start + i), {0}});
        }
    }

    uniform->imm.uniform.buffer = CONSTANTS_ID;
    uniform->imm.uniform.word = variable ? 4 * (known[word / 4] - 1) + word % 4 : INT32_MAX;
}

/* Shader model 2 compares with a shadow map by a plain texld, whose third coordinate is the reference value. */
static void map_comparison(IrInstruction *sample) {
    IrValue *arguments = sample->arguments;
    if (!arguments[IR_SAMPLE_REFERENCE] || sample->imm.sample.dimension != IR_TEXTURE_2D) return;
    arguments[IR_SAMPLE_COORDINATE + 2] = arguments[IR_SAMPLE_REFERENCE];
    if (sample->imm.sample.mode != IR_SAMPLE_LEVEL) return;
    sample->imm.sample.mode = IR_SAMPLE_AUTO;
    arguments[IR_SAMPLE_LOD] = 0;
}

static void map_sampler(Level9Translator *translator, IrInstruction *sample) {
    uint32_t pair = dxbc_resource_operand(translator->target, sample->imm.sample.texture).index[0] |
                    dxbc_resource_operand(translator->target, sample->imm.sample.sampler).index[0] << 8;
    uint32_t slot = 0;
    while (slot < translator->sampler_count && (translator->samplers[slot] & 0xffff) != pair) slot++;
    if (slot == DXBC_MAX_SAMPLERS)
        codegen_fail(translator->codegen, sample->location, ERROR_TOO_MANY_RESOURCES,
                     "there are over 16 pairs of a texture and a sampler");

    translator->samplers[slot] = pair | slot << 16;
    translator->sampler_count = MAX(translator->sampler_count, slot + 1);
    sample->imm.sample.texture = sample->imm.sample.sampler = FIRST_SAMPLER_ID + slot;
    translator->resources[FIRST_SAMPLER_ID + slot] = (ShaderResource){.name = "",
                                                                      .kind = D3D_SIT_SAMPLER,
                                                                      .id = FIRST_SAMPLER_ID + slot,
                                                                      .count = 1,
                                                                      .slot = {.given = true, .index = slot}};
}

/* Points an INPUT or OUTPUT at the companion's element for its register. Elements are made in the order of their
 * first use, and texture coordinates are numbered as if the position had no register. */
static void map_io_register(Level9Translator *translator, IrInstruction *instruction) {
    bool is_output = instruction->op == IR_OUTPUT;
    DxbcSignatureKind kind = is_output ? DXBC_OUTPUTS : DXBC_INPUTS;
    const DxbcSignature *signature = &translator->target->signatures[kind];
    const ShaderElement *source = &shader_elements(translator->codegen->shader, kind)->items[instruction->imm.io.slot];
    const DxbcIoRegister *io = &translator->target->io_registers[kind][instruction->imm.io.slot];
    bool is_system = !io->element || io->element->system_value;
    if (is_system && !is_output)
        codegen_fail(translator->codegen, source->location, ERROR_SEMANTIC, "%s cannot read '%s'",
                     translator->codegen->profile->name, source->semantic);

    ShaderElement element = {is_system ? io->element->semantic : "TEXCOORD",
                             is_system ? source->semantic_index : io->index,
                             D3D_REGISTER_COMPONENT_FLOAT32,
                             io->type == DXBC_DEPTH ? 1 : 4,
                             .centroid = source->centroid,
                             .location = source->location};
    for (uint32_t i = 0; i < signature->count && !is_system; i++)
        element.semantic_index -=
            signature->items[i].system_value == D3D_NAME_POSITION && signature->items[i].register_index < io->index;

    ShaderElement *elements = is_output ? translator->outputs : translator->inputs;
    uint32_t *count = is_output ? &translator->shader.outputs.count : &translator->shader.inputs.count, slot = 0;
    while (slot < *count && (strcmp(elements[slot].semantic, element.semantic) != 0 ||
                             elements[slot].semantic_index != element.semantic_index))
        slot++;
    if (slot == COUNT_OF(translator->outputs))
        codegen_fail(translator->codegen, source->location, ERROR_TOO_MANY_INPUTS, "there are too many outputs");

    elements[slot] = element;
    *count = MAX(*count, slot + 1);
    if (is_system && io->element->system_value == D3D_NAME_POSITION) translator->position_slot = slot;
    instruction->imm.io.slot = slot;
    instruction->imm.io.component += io->first;
}

static void map_program(Level9Translator *translator, IrProgram *program) {
    /* By buffer slot and register: one more than the constant that it is mapped to, or 0. */
    uint32_t *targets[DXBC_MAX_BUFFERS];
    for (uint32_t slot = 0; slot < DXBC_MAX_BUFFERS; slot++)
        targets[slot] = CODEGEN_NEW(translator->codegen, uint32_t, DXBC_MAX_BUFFER_SIZE);

    for (IrValue value = 1; value < program->code.count; value++) {
        IrInstruction *instruction = ir_at(program, value);
        if (instruction->op == IR_UNIFORM_AT && instruction->imm.uniform.buffer != SHADER_TABLE)
            map_constant(translator, instruction, targets);
        if (instruction->op == IR_SAMPLE) map_comparison(instruction);
        if (instruction->op == IR_SAMPLE) map_sampler(translator, instruction);
        if (instruction->op == IR_INPUT || instruction->op == IR_OUTPUT) map_io_register(translator, instruction);
    }

    for (IrValue value = 1; value < program->code.count; value++)
        if (ir_at(program, value)->op == IR_UNIFORM && ir_at(program, value)->imm.uniform.buffer != SHADER_TABLE)
            map_constant(translator, ir_at(program, value), targets);
    if (program->stage == IR_VERTEX) translator->offset_register = add_variable(translator, 1);
}

/* Holds back the position until all four components are known, and then adds an offset that the runtime supplies.
 * That moves each vertex by half a pixel, to where Direct3D 9 has its pixel centres. */
static void write_position(Level9Translator *translator, uint32_t component, IrValue value) {
    IrBuilder *builder = &translator->builder;
    IrValue *position = translator->position;
    position[component] = value;
    if (!position[0] || !position[1] || !position[2] || !position[3]) return;

    for (uint32_t i = 0; i < 2; i++)
        position[i] = IR(builder, MAD, position[3],
                         ir_uniform(builder, CONSTANTS_ID, 4 * translator->offset_register + i), position[i]);
    for (uint32_t i = 0; i < 4; i++) ir_output(builder, translator->position_slot, i, position[i]);
    memset(translator->position, 0, sizeof translator->position);
}

static bool replace(void *context, const IrInstruction *instruction, IrValue *value) {
    Level9Translator *translator = context;
    IrBuilder *builder = &translator->builder;
    if (instruction->op == IR_UNIFORM_AT)
        *value = ir_emit(builder, IR_UNIFORM_AT, (const IrValue[]){IR(builder, FTOI, ir_index(instruction))}, 1,
                         &instruction->imm);
    else if (instruction->op == IR_OUTPUT && instruction->imm.io.slot == translator->position_slot)
        write_position(translator, instruction->imm.io.component, ir_stored_value(instruction));
    else
        return level9_replace_integers(builder, instruction, value);
    return true;
}

static const uint32_t *table_in_floats(Codegen *codegen) {
    uint32_t *table = CODEGEN_NEW(codegen, uint32_t, codegen->shader->table_words);
    for (uint32_t i = 0; i < codegen->shader->table_words; i++) table[i] = level9_float_bits(codegen->shader->table[i]);
    return table;
}

static void write_chunk(const Level9Translator *translator, const Text *code, Text *out) {
    enum { HEADER = 36, POSITION_OFFSET = 0 };
    uint32_t constants = (uint32_t)translator->constants.count, samplers = translator->sampler_count,
             offsets = translator->shader.profile->stage == IR_VERTEX;
    uint32_t constants_at = HEADER + 4 * samplers, offsets_at = constants_at + constants * sizeof(ConstantMapping),
             code_at = offsets_at + 4 * offsets, version;
    memcpy(&version, code->characters, sizeof version);

    /* Each table has a count and an offset: of constants, loop counts, bools, samplers, and what the runtime makes. */
    PUT_WORDS(out, code_at + (uint32_t)code->length, version, (uint32_t)code->length, code_at,
              constants | constants_at << 16, offsets_at << 16, offsets_at << 16, samplers | HEADER << 16,
              offsets | offsets_at << 16);
    put_bytes(out, translator->samplers, 4 * samplers);
    if (constants) put_bytes(out, translator->constants.items, constants * sizeof(ConstantMapping));
    if (offsets) PUT_WORDS(out, POSITION_OFFSET | translator->offset_register << 16);
    put_bytes(out, code->characters, code->length);
}

void level9_generate(DxbcTarget *target, Text *chunk) {
    Codegen *codegen = target->codegen;
    Shader *original = codegen->shader;
    Level9Translator *translator = CODEGEN_NEW(codegen, Level9Translator, 0);
    Shader *shader = &translator->shader;

    *translator = (Level9Translator){.target = target, .codegen = codegen, .position_slot = UINT32_MAX};
    *shader = (Shader){.profile = profile_find(codegen->profile->companion),
                       .flags = original->flags,
                       .inputs.items = translator->inputs,
                       .outputs.items = translator->outputs,
                       .resources = translator->resources,
                       .table = table_in_floats(codegen),
                       .table_words = original->table_words};
    level9_mark_booleans(codegen, &original->program);
    map_program(translator, &original->program);
    shader->resource_count = FIRST_SAMPLER_ID + translator->sampler_count;
    translator->resources[CONSTANTS_ID] = (ShaderResource){.name = "",
                                                           .kind = D3D_SIT_CBUFFER,
                                                           .count = 1,
                                                           .size = 16 * translator->constant_count,
                                                           .variables = translator->variables.items,
                                                           .variable_count = (uint32_t)translator->variables.count};
    codegen_require(codegen, ir_rebuild(&original->program, &translator->builder, replace, translator));

    Text code = {0};
    shader->program = original->program;
    bool generated = codegen_run(shader, generate_bare_sm1, &code, codegen->error);
    original->program = shader->program;
    if (generated) write_chunk(translator, &code, chunk);
    text_free(&code);
    if (!generated) longjmp(codegen->escape, 1);
}
