/* Reads an effect's header and techniques, and has the checked reads that the rest of the reader uses. */
#include "d3d10/effect/reader.h"
#include <stdarg.h>
#include <stdio.h>

enum { MOST_MEMORY = 128 << 20, FREE_BUDGET = 16 << 20, BUDGET_PER_BYTE = 64 };

void reader_fail(EffectReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->reason, sizeof reader->reason, format, arguments);
    va_end(arguments);
    fx4_fail(&reader->binary, reader->reason);
}

uint32_t reader_count(EffectReader *reader, uint32_t count) {
    if (!chunk_holds(&reader->binary.parts, reader->binary.next, count, sizeof(uint32_t)))
        reader_fail(reader, "it is cut short");
    return count;
}

/* The copy of the binary ends with a null, so every string does. */
const char *reader_string(EffectReader *reader, uint32_t offset) {
    const char *string = (const char *)fx4_bytes(&reader->binary, offset, 1);
    fx4_spend(&reader->binary, strlen(string));
    return string;
}

const char *reader_name(EffectReader *reader, uint32_t offset) {
    const char *name = offset ? reader_string(reader, offset) : NULL;
    if (name && strlen(name) > EFFECT_LONGEST_NAME) reader_fail(reader, "a name is too long");
    return name;
}

const uint8_t *reader_block(EffectReader *reader, uint32_t offset, uint32_t *size) {
    *size = fx4_word(&reader->binary, offset);
    const uint8_t *bytes = fx4_bytes(&reader->binary, (uint64_t)offset + sizeof *size, *size);
    fx4_spend(&reader->binary, *size);
    return bytes;
}

void reader_add_name(EffectReader *reader, const void *list, EffectKey key, const char *name, void *item) {
    if (!effect_add_name(reader->effect, list, key, name, item)) longjmp(reader->binary.escape, 1);
}

EffectVariable *reader_variable(EffectReader *reader, const char *name) {
    EffectVariable *variable = effect_find_variable(reader->effect, BY_NAME, name);
    if (!variable) reader_fail(reader, "neither it nor its pool has the variable '%s'", name ? name : "");
    return variable;
}

static void read_header(EffectReader *reader, const void *bytes, size_t size) {
    enum { HEADER_SIZE = offsetof(Fx4Header, groups) };
    Effect *effect = reader->effect;
    DxbcContainer container;
    const char *problem = dxbc_read_container(bytes, size, &container);
    const DxbcChunk *chunk = problem ? NULL : dxbc_find_chunk(&container, FX4_TAG);
    if (chunk && chunk->size >= HEADER_SIZE) memcpy(&reader->header, chunk->bytes, HEADER_SIZE);
    effect->version = reader->header.version;
    if (!chunk || (effect->version != FX_4_0 && effect->version != FX_4_1))
        reader_fail(reader, "%s", problem ? problem : "it was not compiled as fx_4_0 or fx_4_1");

    uint32_t data_size = reader->header.data_size;
    if (data_size > chunk->size - HEADER_SIZE) reader_fail(reader, "it is cut short");
    effect->file = memory_zeroed((size_t)chunk->size + 1, 1);
    if (!effect->file) longjmp(reader->binary.escape, 1);
    effect->file_size = chunk->size;
    memcpy(effect->file, chunk->bytes, chunk->size);

    reader->binary.data = (ChunkReader){.bytes = effect->file + HEADER_SIZE, .size = data_size};
    reader->binary.parts = dxbc_chunk_reader(chunk);
    reader->binary.next = HEADER_SIZE + data_size;
    reader->binary.budget = FREE_BUDGET + (uint64_t)BUDGET_PER_BYTE * chunk->size;
}

static void reserve_objects(EffectReader *reader) {
    Effect *effect = reader->effect;
    const Fx4Header *header = &reader->header;
    effect->shaders.capacity = reader_count(reader, header->shaders);
    effect->shaders.items = READER_NEW(reader, EffectShader, header->shaders);

    const uint32_t counts[] = {header->blend_states, header->depth_stencil_states, header->rasterizer_states,
                               header->samplers};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        effect->states[i].capacity = reader_count(reader, counts[i]);
        effect->states[i].items = READER_NEW(reader, EffectState, counts[i]);
    }
}

static void read_technique(EffectReader *reader) {
    Effect *effect = reader->effect;
    EffectTechnique *technique = READER_NEW(reader, EffectTechnique, 1);
    *technique =
        (EffectTechnique){{&effect_technique_methods}, effect, .name = reader_name(reader, fx4_next(&reader->binary))};
    technique->pass_count = reader_count(reader, fx4_next(&reader->binary));
    technique->annotations = reader_read_annotations(reader);
    technique->passes = READER_NEW(reader, EffectPass, technique->pass_count);
    READER_PUSH(reader, effect->techniques, technique);
    reader_add_name(reader, &effect->techniques, BY_NAME, technique->name, technique);

    for (EffectPass *pass = technique->passes; pass < technique->passes + technique->pass_count; pass++) {
        *pass = (EffectPass){{&effect_pass_methods}, effect, .name = reader_name(reader, fx4_next(&reader->binary))};
        reader_add_name(reader, &technique->passes, BY_NAME, pass->name, pass);
        reader_read_pass(reader, pass);
    }
}

static HRESULT read_all(EffectReader *reader, const void *bytes, size_t size) {
    if (setjmp(reader->binary.escape)) {
        if (!reader->binary.problem) return out_of_memory("an effect");
        log_warning("the effect cannot be loaded: %s (E_FAIL)", reader->binary.problem);
        return E_FAIL;
    }

    read_header(reader, bytes, size);
    reserve_objects(reader);
    reader_read_variables(reader);
    for (uint32_t i = 0; i < reader->header.techniques; i++) read_technique(reader);

    /* A shader may read a variable that is declared after it. */
    Effect *effect = reader->effect;
    for (size_t i = 0; i < effect->shaders.count; i++) reader_bind_shader(reader, &effect->shaders.items[i]);

    /* A variable's index reaches as far as the header's counts say, so they must be exact. */
    bool is_exact = effect->shaders.count == effect->shaders.capacity;
    for (size_t i = 0; i < COUNT_OF(effect->states); i++)
        is_exact &= effect->states[i].count == effect->states[i].capacity;
    if (!is_exact) reader_fail(reader, "it has fewer objects than its header says");
    return S_OK;
}

HRESULT effect_read(Effect *effect, const void *bytes, size_t size) {
    EffectReader reader = {.effect = effect, .scratch.limit = MOST_MEMORY};
    effect->arena = (Arena){.limit = MOST_MEMORY, .escape = &reader.binary.escape};
    HRESULT result = read_all(&reader, bytes, size);
    effect->arena.escape = NULL;
    arena_free(&reader.scratch);
    table_free(&reader.types, NULL);
    return result;
}
