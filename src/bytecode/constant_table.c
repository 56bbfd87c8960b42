/* Reads, writes and lists constant tables. */
#include "bytecode/constant_table.h"
#include "bytecode/chunk.h"
#include <stdlib.h>

/* The sizes in bytes of D3DXSHADER_CONSTANTTABLE, D3DXSHADER_CONSTANTINFO and D3DXSHADER_STRUCTMEMBERINFO. */
enum { HEADER = 28, CONSTANT = 20, MEMBER = 8 };
/* The flag, in a constant's reserved field, by which fxc notes a `register` annotation. */
enum { ANNOTATED = 2 };
enum { DEEPEST_TYPE = 64, MOST_TYPES = 1 << 16 };

typedef struct {
    ChunkReader chunk;
    Arena *arena;
    /* How many types have been read. It is limited, because a few bytes of types that share their members can describe
     * a huge tree. */
    uint32_t types;
    bool out_of_memory;
} ConstantTableReader;

static void *new_items(ConstantTableReader *reader, uint32_t count, size_t size) {
    void *items = reader->chunk.failed ? NULL : arena_zeroed(reader->arena, count + 1, size);
    if (!items && !reader->chunk.failed) reader->out_of_memory = reader->chunk.failed = true;
    return items;
}

static const ShaderType *read_type(ConstantTableReader *reader, uint64_t at, uint32_t depth) {
    ChunkReader *chunk = &reader->chunk;
    uint32_t kinds = chunk_word(chunk, at), shape = chunk_word(chunk, at + 4), counts = chunk_word(chunk, at + 8);
    uint32_t member_count = counts >> 16, elements = counts & 0xffff;
    uint64_t first = member_count ? chunk_word(chunk, at + 12) : 0;
    reader->types += 1 + member_count;
    if (depth == DEEPEST_TYPE || reader->types > 2 * MOST_TYPES) chunk->failed = true;

    ShaderType *type = new_items(reader, 0, sizeof *type);
    ShaderMember *members = new_items(reader, member_count, sizeof *members);
    if (chunk->failed) return NULL;

    *type = (ShaderType){.type_class = kinds & 0xffff,
                         .base = kinds >> 16,
                         .rows = shape & 0xffff,
                         .columns = shape >> 16,
                         .elements = elements > 1 ? elements : 0,
                         .member_count = member_count,
                         .members = members};

    for (uint32_t i = 0; i < member_count && !chunk->failed; i++, first += MEMBER) {
        members[i].name = chunk_string(chunk, first);
        members[i].type = read_type(reader, chunk_word(chunk, first + 4), depth + 1);
    }
    return type;
}

static void read_constant(ConstantTableReader *reader, uint64_t at, Constant *constant) {
    ChunkReader *chunk = &reader->chunk;
    uint32_t start = chunk_word(chunk, at + 4), extent = chunk_word(chunk, at + 8),
             initial = chunk_word(chunk, at + 16);
    *constant = (Constant){.name = chunk_string(chunk, at),
                           .set = (uint16_t)start,
                           .first = (uint16_t)(start >> 16),
                           .count = (uint16_t)extent,
                           .is_annotated = extent >> 16 & ANNOTATED,
                           .type = read_type(reader, chunk_word(chunk, at + 12), 0)};
    if (constant->set >= CONSTANT_SETS) chunk->failed = true;
    if (!initial || !chunk_holds(chunk, initial, constant->count, constant->set == CONSTANT_BOOLS ? 4 : 16)) return;

    constant->initial = chunk->bytes + initial;
    constant->initial_size = chunk->size - initial;
}

Status constant_table_read(const void *bytes, size_t size, Arena *arena, ConstantTable *table) {
    ConstantTableReader reader = {.chunk = {.bytes = bytes, .size = (uint32_t)MIN(size, UINT32_MAX)}, .arena = arena};
    ChunkReader *chunk = &reader.chunk;
    ChunkReader lenient = *chunk; /* Windows accepts a table whose creator or target string is cut short. */
    *table = (ConstantTable){.creator = chunk_string(&lenient, 4),
                             .version = chunk_word(chunk, 8),
                             .count = chunk_word(chunk, 12),
                             .flags = chunk_word(chunk, 20),
                             .target = chunk_string(&lenient, 24)};

    uint32_t first = chunk_word(chunk, 16);
    if (chunk_word(chunk, 0) != HEADER) chunk->failed = true;
    if (table->count && chunk_holds(chunk, first, table->count, CONSTANT))
        table->constants = new_items(&reader, table->count, sizeof(Constant));
    for (uint32_t i = 0; i < table->count && !chunk->failed; i++)
        read_constant(&reader, first + i * CONSTANT, &table->constants[i]);
    if (!chunk->failed) return status_ok();

    *table = (ConstantTable){0};
    return reader.out_of_memory ? status_out_of_memory() : status_refused("the constant table is damaged");
}

/* The size of the comment's tag. The table's offsets count from the byte after it. */
enum { TAG = 4 };

/* Writes a type with its members, and returns its offset from the start of the CTAB comment. */
static uint32_t write_type(const ShaderType *type, Text *out) {
    uint32_t members = put_zeros(out, type->member_count * MEMBER / 4);
    for (uint32_t i = 0; i < type->member_count && !out->failed; i++) {
        uint32_t name = put_string(out, type->members[i].name), member_type = write_type(type->members[i].type, out);
        SET_WORDS(out, members + i * MEMBER, name - TAG, member_type - TAG);
    }

    uint32_t base = type->base == D3D_SVT_UINT     ? D3D_SVT_INT
                    : type->base == D3D_SVT_DOUBLE ? D3D_SVT_FLOAT
                                                   : type->base;
    return PUT_WORDS(out, type->type_class | base << 16, type->rows | type->columns << 16,
                     MAX(type->elements, 1) | type->member_count << 16, type->member_count ? members - TAG : 0);
}

void constant_table_write(const ConstantTable *table, Text *comment) {
    PUT_WORDS(comment, CONSTANT_TABLE_TAG);
    put_zeros(comment, (HEADER + table->count * CONSTANT) / 4);

    for (uint32_t i = 0; i < table->count; i++) {
        const Constant *constant = &table->constants[i];
        uint32_t name = put_string(comment, constant->name), type = write_type(constant->type, comment);
        uint32_t initial = constant->initial ? put_bytes(comment, constant->initial, constant->initial_size) : TAG;
        uint32_t reserved = constant->is_annotated ? (ANNOTATED | constant->first << 2u) & 0xffff : 0;
        SET_WORDS(comment, TAG + HEADER + i * CONSTANT, name - TAG, constant->set | (uint32_t)constant->first << 16,
                  constant->count | reserved << 16, type - TAG, initial - TAG);
    }

    uint32_t target = put_string(comment, table->target), creator = put_string(comment, table->creator);
    SET_WORDS(comment, TAG, HEADER, creator - TAG, table->version, table->count, table->count ? HEADER : 0,
              table->flags, target - TAG);
}

static void list_parameter(const char *name, const ShaderType *type, int indent, Text *text) {
    if (type->type_class == D3D_SVC_STRUCT) {
        text_print(text, "//\n//%*sstruct\n//%*s{\n", indent, "", indent, "");
        for (uint32_t i = 0; i < type->member_count; i++)
            list_parameter(type->members[i].name, type->members[i].type, indent + 4, text);
        text_add(text, "//\n");
    }

    text_print(text, "//%*s", indent, "");
    shader_list_declarator(name, type, text);
    text_add(text, "\n");
}

static int compare_registers(const void *left, const void *right) {
    const Constant *a = left, *b = right;
    return a->set != b->set ? a->set - b->set : a->first - b->first;
}

static void list_registers(const ConstantTable *table, int width, Text *text) {
    Constant *sorted = memory_duplicate(table->constants, table->count * sizeof *sorted);
    text->failed |= !sorted;
    if (!sorted) return;
    qsort(sorted, table->count, sizeof *sorted, compare_registers);

    for (const Constant *constant = sorted; constant < sorted + table->count; constant++)
        text_print(text, "//   %-*s %c%-4u %4u\n", width, constant->name, constant_set_letter(constant->set),
                   constant->first, constant->count);
    memory_free(sorted);
}

void constant_table_list(const ConstantTable *table, Text *text) {
    text_print(text, "//\n// Generated by %s\n", table->creator);
    if (!table->count) return;

    int width = 12;
    text_add(text, "//\n// Parameters:\n//\n");

    for (uint32_t i = 0; i < table->count; i++) {
        const Constant *constant = &table->constants[i];
        width = MAX(width, (int)strlen(constant->name));
        if (!i || strcmp(constant->name, constant[-1].name) != 0)
            list_parameter(constant->name, constant->type, 3, text);
    }

    text_print(text, "//\n//\n// Registers:\n//\n//   %-*s Reg   Size\n//   ", width, "Name");
    for (int i = 0; i < width; i++) text_add(text, "-");
    text_add(text, " ----- ----\n");
    list_registers(table, width, text);
    text_add(text, "//\n\n");
}
