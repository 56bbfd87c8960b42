/* Reads and writes the RDEF chunk. A type that several variables have is stored once, and is read once. */
#include "bytecode/dxbc/definitions.h"
#include "base/table.h"
/* The sizes of records in bytes, for shader model 4 and with what 5.0 or 5.1 adds. */
enum { HEADER = 28, HEADER_5 = 60, BUFFER = 24, BINDING = 32, BINDING_5_1 = 40 };
enum { VARIABLE = 24, VARIABLE_5 = 40, TYPE = 16, TYPE_5 = 36, MEMBER = 12, DEEPEST_TYPE = 64 };

typedef struct {
    ChunkReader chunk;
    Arena *arena;
    bool is_5, out_of_memory;
    Table types; /* By offset: the types that have been read. */
    /* Overlapping records could make a small chunk describe a huge tree. So each record that is read is charged to this
     * budget, which starts as the chunk's size. */
    uint64_t budget;
} RdefReader;

/* Checks that `count` stored records at `at` lie in the chunk, and allocates room for them in their decoded form. */
static void *new_records(RdefReader *reader, uint32_t at, uint32_t count, uint32_t stored_size, size_t size) {
    uint64_t cost = (uint64_t)count * stored_size;
    if (cost > reader->budget) reader->chunk.failed = true;
    if (!count || !chunk_holds(&reader->chunk, at, count, stored_size)) return NULL;
    reader->budget -= cost;

    void *records = arena_zeroed(reader->arena, count, size);
    if (!records) reader->out_of_memory = reader->chunk.failed = true;
    return records;
}

static const ShaderType *read_type(RdefReader *reader, uint32_t at, uint32_t depth);

/* Reads what shader model 5 adds to a type: the types that it is related to as a class or an interface. */
static void read_relatives(RdefReader *reader, uint32_t at, uint32_t depth, ShaderType *type) {
    ChunkReader *chunk = &reader->chunk;
    uint32_t pointee = chunk_word(chunk, at), base_class = chunk_word(chunk, at + 4);
    uint32_t count = chunk_word(chunk, at + 8), first = chunk_word(chunk, at + 12);
    if (pointee) type->pointee = read_type(reader, pointee, depth + 1);
    if (base_class) type->base_class = read_type(reader, base_class, depth + 1);

    /* Classes may share a list of interfaces, so the budget is charged one byte for each entry, and not four. */
    const ShaderType **interfaces = (const ShaderType **)new_records(reader, first, count, 1, sizeof *interfaces);
    for (uint32_t i = 0; i < count && !chunk->failed; i++)
        interfaces[i] = read_type(reader, chunk_word(chunk, first + 4 * i), depth + 1);
    type->interfaces = interfaces;
    type->interface_count = count;
}

static const ShaderType *read_type(RdefReader *reader, uint32_t at, uint32_t depth) {
    ChunkReader *chunk = &reader->chunk;
    ShaderType *type = table_find(&reader->types, &at, sizeof at);
    if (type) return type;
    if (depth == DEEPEST_TYPE) chunk->failed = true;
    if (!(type = new_records(reader, at, 1, TYPE, sizeof *type))) return NULL;

    uint32_t kinds = chunk_word(chunk, at), shape = chunk_word(chunk, at + 4), counts = chunk_word(chunk, at + 8);
    uint32_t first = chunk_word(chunk, at + 12);
    /* A class is stored again as another's base, and the two share their members. So each is charged only one byte. */
    ShaderMember *members = new_records(reader, first, counts >> 16, 1, sizeof *members);
    *type = (ShaderType){.name = reader->is_5 && chunk_word(chunk, at + 32) ? chunk_string(chunk, at + 32) : NULL,
                         .type_class = kinds & 0xffff,
                         .base = kinds >> 16,
                         .rows = shape & 0xffff,
                         .columns = shape >> 16,
                         .elements = counts & 0xffff,
                         .member_count = counts >> 16,
                         .members = members};

    for (uint32_t i = 0; i < type->member_count && !chunk->failed; i++, first += MEMBER) {
        members[i].name = chunk_string(chunk, first);
        members[i].type = read_type(reader, chunk_word(chunk, first + 4), depth + 1);
        members[i].offset = chunk_word(chunk, first + 8);
    }
    if (reader->is_5) read_relatives(reader, at + TYPE, depth, type);
    if (!table_set(&reader->types, &at, sizeof at, type)) reader->out_of_memory = chunk->failed = true;
    return type;
}

static void read_variable(RdefReader *reader, uint32_t at, DxbcVariable *variable) {
    ChunkReader *chunk = &reader->chunk;
    variable->name = chunk_string(chunk, at);
    variable->offset = chunk_word(chunk, at + 4);
    variable->size = chunk_word(chunk, at + 8);
    variable->flags = chunk_word(chunk, at + 12);
    variable->type = read_type(reader, chunk_word(chunk, at + 16), 0);

    uint32_t initial = chunk_word(chunk, at + 20);
    if (initial && chunk_holds(chunk, initial, variable->size, 1)) variable->initial = chunk->bytes + initial;
    static const uint32_t no_objects[4] = {UINT32_MAX, 0, UINT32_MAX, 0};
    for (uint32_t i = 0; i < 4; i++)
        variable->objects[i] = reader->is_5 ? chunk_word(chunk, at + VARIABLE + 4 * i) : no_objects[i];
}

static void read_buffer(RdefReader *reader, uint32_t at, DxbcBuffer *buffer) {
    ChunkReader *chunk = &reader->chunk;
    uint32_t first = chunk_word(chunk, at + 8), size = reader->is_5 ? VARIABLE_5 : VARIABLE;
    buffer->name = chunk_string(chunk, at);
    buffer->variable_count = chunk_word(chunk, at + 4);
    buffer->size = chunk_word(chunk, at + 12);
    buffer->flags = chunk_word(chunk, at + 16);
    buffer->kind = chunk_word(chunk, at + 20);
    buffer->variables = new_records(reader, first, buffer->variable_count, size, sizeof(DxbcVariable));
    for (uint32_t i = 0; i < buffer->variable_count && !chunk->failed; i++)
        read_variable(reader, first + i * size, &buffer->variables[i]);
}

static void read_binding(ChunkReader *chunk, uint32_t at, uint32_t size, DxbcBinding *binding) {
    binding->name = chunk_string(chunk, at);
    binding->kind = chunk_word(chunk, at + 4);
    binding->return_type = chunk_word(chunk, at + 8);
    binding->dimension = chunk_word(chunk, at + 12);
    binding->samples = chunk_word(chunk, at + 16);
    binding->slot = chunk_word(chunk, at + 20);
    binding->count = chunk_word(chunk, at + 24);
    binding->flags = chunk_word(chunk, at + 28);

    /* Register spaces and ids came with shader model 5.1. */
    binding->space = size == BINDING_5_1 ? chunk_word(chunk, at + 32) : 0;
    binding->id = size == BINDING_5_1 ? chunk_word(chunk, at + 36) : binding->slot;
}

Status dxbc_read_definitions(const DxbcContainer *container, Arena *arena, DxbcDefinitions *definitions) {
    *definitions = (DxbcDefinitions){0};
    const DxbcChunk *found = dxbc_find_chunk(container, DXBC_DEFINITIONS_TAG);
    if (!found) return status_ok();

    RdefReader reader = {.chunk = dxbc_chunk_reader(found), .arena = arena};
    ChunkReader *chunk = &reader.chunk;
    uint32_t buffers = chunk_word(chunk, 4), bindings = chunk_word(chunk, 12), version = chunk_word(chunk, 16) & 0xffff;
    uint32_t binding_size = version > 0x500 ? BINDING_5_1 : BINDING;
    reader.is_5 = version >= 0x500;
    reader.budget = chunk->size;

    DxbcDefinitions read = {.major = (uint8_t)(version >> 8),
                            .minor = (uint8_t)version,
                            .flags = chunk_word(chunk, 20),
                            .creator = chunk_string(chunk, 24),
                            .buffer_count = chunk_word(chunk, 0),
                            .binding_count = chunk_word(chunk, 8)};

    read.buffers = new_records(&reader, buffers, read.buffer_count, BUFFER, sizeof(DxbcBuffer));
    read.bindings = new_records(&reader, bindings, read.binding_count, binding_size, sizeof(DxbcBinding));
    for (uint32_t i = 0; i < read.buffer_count && !chunk->failed; i++)
        read_buffer(&reader, buffers + i * BUFFER, &read.buffers[i]);

    for (uint32_t i = 0; i < read.binding_count && !chunk->failed; i++)
        read_binding(chunk, bindings + i * binding_size, binding_size, &read.bindings[i]);
    table_free(&reader.types, NULL);
    if (chunk->failed)
        return reader.out_of_memory ? status_out_of_memory() : status_refused("the resource definitions are damaged");

    *definitions = read;
    return status_ok();
}

typedef struct {
    Text *out;
    bool is_5;
    Table types; /* Maps the contents of each type's record to its offset, so that equal types are written once. */
} RdefWriter;

static uint32_t write_type(RdefWriter *writer, const ShaderType *type) {
    Text *out = writer->out;
    struct {
        uint32_t kinds, shape, counts, padding;
        uint64_t name;
        uint64_t members;
    } key = {type->type_class | (uint32_t)type->base << 16,
             type->rows | type->columns << 16,
             (type->elements & 0xffff) | type->member_count << 16,
             0,
             type->name ? hash_bytes(type->name, strlen(type->name)) : 0,
             type->member_count ? (uintptr_t)type->members : 0};
    uint32_t at = (uint32_t)(uintptr_t)table_find(&writer->types, &key, sizeof key);
    if (at) return at;

    uint32_t members = type->member_count ? put_zeros(out, type->member_count * MEMBER / 4) : 0;
    for (uint32_t i = 0; i < type->member_count; i++) {
        const ShaderMember *member = &type->members[i];
        uint32_t name = put_string(out, member->name), member_type = write_type(writer, member->type);
        SET_WORDS(out, members + i * MEMBER, name, member_type, member->offset);
    }

    uint32_t pointee = type->pointee ? write_type(writer, type->pointee) : 0,
             base_class = type->base_class ? write_type(writer, type->base_class) : 0;
    uint32_t interfaces = writer->is_5 && type->interface_count ? put_zeros(out, type->interface_count) : 0;
    for (uint32_t i = 0; interfaces && i < type->interface_count; i++) {
        uint32_t written = write_type(writer, type->interfaces[i]);
        SET_WORDS(out, interfaces + 4 * i, written);
    }

    uint32_t name = writer->is_5 && type->name ? put_string(out, type->name) : 0;
    at = PUT_WORDS(out, key.kinds, key.shape, key.counts, members);
    if (writer->is_5) PUT_WORDS(out, pointee, base_class, type->interface_count, interfaces, name);
    if (!table_set(&writer->types, &key, sizeof key, (void *)(uintptr_t)at)) out->failed = true;
    return at;
}

static void write_buffer(RdefWriter *writer, uint32_t at, const DxbcBuffer *buffer) {
    Text *out = writer->out;
    uint32_t size = writer->is_5 ? VARIABLE_5 : VARIABLE, name = put_string(out, buffer->name);
    uint32_t first = put_zeros(out, buffer->variable_count * size / 4);
    SET_WORDS(out, at, name, buffer->variable_count, first, buffer->size, buffer->flags, buffer->kind);

    for (uint32_t i = 0; i < buffer->variable_count; i++, first += size) {
        const DxbcVariable *variable = &buffer->variables[i];
        name = put_string(out, variable->name);
        uint32_t type = write_type(writer, variable->type);
        uint32_t initial = variable->initial ? put_bytes(out, variable->initial, variable->size) : 0;
        SET_WORDS(out, first, name, variable->offset, variable->size, variable->flags, type, initial);
        if (writer->is_5) set_bytes(out, first + VARIABLE, variable->objects, sizeof variable->objects);
    }
}

void dxbc_write_definitions(const DxbcDefinitions *definitions, Text *chunk) {
    static const uint16_t stage_codes[] = {[IR_VERTEX] = 0xfffe, [IR_PIXEL] = 0xffff,  [IR_GEOMETRY] = 0x4753,
                                           [IR_HULL] = 0x4853,   [IR_DOMAIN] = 0x4453, [IR_COMPUTE] = 0x4353};
    RdefWriter writer = {.out = chunk, .is_5 = definitions->major >= 5};
    put_zeros(chunk, HEADER / 4);
    bool has_spaces = writer.is_5 && definitions->minor;
    uint32_t binding_size = has_spaces ? BINDING_5_1 : BINDING;
    if (writer.is_5)
        PUT_WORDS(chunk, has_spaces ? DXBC_TAG(0x13, 0x13, 'D', '%') : DXBC_TAG('R', 'D', '1', '1'), HEADER_5, BUFFER,
                  binding_size, VARIABLE_5, TYPE_5, MEMBER, definitions->interface_slots);
    uint32_t bindings = put_zeros(chunk, definitions->binding_count * binding_size / 4);

    for (uint32_t i = 0; i < definitions->binding_count; i++) {
        const DxbcBinding *binding = &definitions->bindings[i];
        uint32_t name = put_string(chunk, binding->name);
        SET_WORDS(chunk, bindings + i * binding_size, name, binding->kind, binding->return_type, binding->dimension,
                  binding->samples, binding->slot, binding->count, binding->flags);
        if (has_spaces) SET_WORDS(chunk, bindings + i * binding_size + BINDING, binding->space, binding->id);
    }

    uint32_t buffers = definitions->buffer_count ? put_zeros(chunk, definitions->buffer_count * BUFFER / 4) : 0;
    for (uint32_t i = 0; i < definitions->buffer_count; i++)
        write_buffer(&writer, buffers + i * BUFFER, &definitions->buffers[i]);

    uint32_t creator = put_string(chunk, definitions->creator);
    uint32_t version = (uint32_t)stage_codes[definitions->stage] << 16 | definitions->major << 8u | definitions->minor;
    SET_WORDS(chunk, 0, definitions->buffer_count, buffers, definitions->binding_count, bindings, version,
              definitions->flags, creator);
    table_free(&writer.types, NULL);
}
