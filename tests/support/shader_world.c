#include "support/shader_world.h"
#include "bytecode/sm1/lower.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

uint32_t mix_keys(uint32_t a, uint32_t b) {
    uint32_t x = (a ^ b * 0x9e3779b1u) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return (x ^ x >> 16) + 1;
}

static uint32_t hash_name(const char *name) {
    uint32_t hash = 0;
    while (*name) hash = mix_keys(hash, (uint32_t)tolower(*name++));
    return hash;
}

uint32_t semantic_key(const char *semantic, uint32_t index, uint32_t component) {
    const char *plain = !strcasecmp(semantic, "SV_Target") ? "COLOR"
                        : strncasecmp(semantic, "SV_", 3)  ? semantic
                                                           : semantic + 3;
    return mix_keys(hash_name(plain), 4 * index + component);
}

/* Multiples of 1/64 from -2 to 2, so that equal values turn up too. */
uint32_t world_float(const World *world, uint32_t key) {
    return bits_of_float((float)(mix_keys(world->seed, key) % 257) / 64 - 2);
}

uint32_t world_value(const World *world, uint32_t key, D3D_SHADER_VARIABLE_TYPE type, bool as_float) {
    if (type != D3D_SVT_BOOL && type != D3D_SVT_INT && type != D3D_SVT_UINT && type < D3D_SVT_MIN12INT)
        return world_float(world, key);
    uint32_t value = mix_keys(world->seed, key) % (type == D3D_SVT_BOOL ? 2 : 4);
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
    return world_value(world, mix_keys(hash_name(name), word), base_type_at(type, word), as_float);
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

/* The word of a variable that its b or i register of this number stands for. */
static uint32_t word_of_component(const ShaderType *type, uint32_t number) {
    uint32_t components = MAX(type->rows * type->columns, 1), word = number / components * element_words(type);
    number %= components;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const ShaderMember *member = &type->members[i];
        uint32_t elements = MAX(member->type->elements, 1),
                 count = elements * member->type->rows * member->type->columns;
        if (number < count) return word + word_of_component(member->type, number);
        number -= count;
        word += elements * element_words(member->type);
    }
    return word + number;
}

static uint32_t sm1_uniform(const World *world, uint32_t buffer, uint32_t word) {
    ConstantSet set = buffer == SM1_FLOAT_BUFFER     ? CONSTANT_FLOATS
                      : buffer == SM1_INTEGER_BUFFER ? CONSTANT_INTS
                                                     : CONSTANT_BOOLS;
    if (set == CONSTANT_BOOLS) word *= 4;
    const Constant *constant = find_constant(world, set, word / 4);
    if (!constant) return word / 4 < COUNT_OF(world->literals) ? bits_of_float(world->literals[word / 4][word % 4]) : 0;

    word -= 4 * constant->first;
    /* An i register is a loop that starts at 0 and has a step of 1. */
    if (set == CONSTANT_INTS && word % 4) return word % 4 == 2;
    if (set != CONSTANT_FLOATS) word = word_of_component(constant->type, word / 4);
    return variable_word(world, constant->name, constant->type, word, set == CONSTANT_FLOATS);
}

uint32_t world_uniform(const World *world, uint32_t buffer, uint32_t word) {
    if (world->shader) return shader_uniform(world, buffer, word);
    return (world->companion ? companion_uniform : world->dxbc ? dxbc_uniform : sm1_uniform)(world, buffer, word);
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

uint32_t port_key(const World *world, DxbcSignatureKind kind, uint32_t slot, uint32_t component, bool *is_integer) {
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
    for (; *name && name != subscript; name++) hash = mix_keys(hash, (uint32_t)tolower(*name));
    return mix_keys(hash, element + (subscript ? (uint32_t)strtoul(subscript + 1, NULL, 10) : 0));
}

uint32_t resource_key(const World *world, char letter, uint32_t id) {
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
