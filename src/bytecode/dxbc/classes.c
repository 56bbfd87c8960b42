/* Reads and writes the IFCE chunk. */
#include "bytecode/dxbc/classes.h"

/* The words of the header, and the sizes of the records in bytes. */
enum { INSTANCES, TYPES, RANGES, SLOTS, FIRST_INSTANCE, FIRST_TYPE, FIRST_RANGE, HEADER_WORDS = FIRST_RANGE + 3 };
enum { TYPE_SIZE = 12, INSTANCE_SIZE = 16, RANGE_SIZE = 16 };

/* Copies the numbers of 16 bits that follow a record's name, and returns the name. */
static const char *read_record(ChunkReader *reader, uint32_t at, uint32_t size, uint16_t *numbers) {
    memcpy(numbers, reader->bytes + at + 4, size - 4);
    return chunk_string(reader, at);
}

static bool read_range(ChunkReader *reader, uint32_t at, Arena *arena, uint64_t *budget, DxbcSlotRange *range) {
    uint32_t count = chunk_word(reader, at + 4), types = chunk_word(reader, at + 8),
             tables = chunk_word(reader, at + 12);
    /* Ranges could share one long list, so together they may have no more entries than the chunk has bytes. */
    reader->failed |= count > *budget;
    if (!chunk_holds(reader, types, count, 2) || !chunk_holds(reader, tables, count, 4)) return true;
    *budget -= count;

    *range = (DxbcSlotRange){chunk_word(reader, at), count, ARENA_NEW(arena, uint16_t, count + 1),
                             ARENA_NEW(arena, uint32_t, count + 1)};
    if (!range->types || !range->tables) return false;
    memcpy(range->types, reader->bytes + types, count * sizeof *range->types);
    memcpy(range->tables, reader->bytes + tables, count * sizeof *range->tables);
    return true;
}

Status dxbc_read_classes(const DxbcContainer *container, Arena *arena, DxbcClasses *classes) {
    const Status damaged = status_refused("the table of classes is damaged");
    const DxbcChunk *chunk = dxbc_find_chunk(container, DXBC_CLASSES_TAG);
    *classes = (DxbcClasses){0};
    if (!chunk) return status_ok();

    ChunkReader reader = dxbc_chunk_reader(chunk);
    uint32_t header[FIRST_RANGE + 1];
    for (uint32_t i = 0; i < COUNT_OF(header); i++) header[i] = chunk_word(&reader, 4 * i);
    if (!chunk_holds(&reader, header[FIRST_TYPE], header[TYPES], TYPE_SIZE) ||
        !chunk_holds(&reader, header[FIRST_INSTANCE], header[INSTANCES], INSTANCE_SIZE) ||
        !chunk_holds(&reader, header[FIRST_RANGE], header[RANGES], RANGE_SIZE))
        return damaged;

    DxbcClasses read = {ARENA_NEW(arena, DxbcClassType, header[TYPES] + 1),
                        ARENA_NEW(arena, DxbcClassInstance, header[INSTANCES] + 1),
                        ARENA_NEW(arena, DxbcSlotRange, header[RANGES] + 1),
                        header[TYPES],
                        header[INSTANCES],
                        header[RANGES],
                        header[SLOTS]};
    if (!read.types || !read.instances || !read.ranges) return status_out_of_memory();

    uint16_t n[INSTANCE_SIZE / 2];
    for (uint32_t i = 0; i < read.type_count; i++) {
        const char *name = read_record(&reader, header[FIRST_TYPE] + i * TYPE_SIZE, TYPE_SIZE, n);
        read.types[i] = (DxbcClassType){name, n[0], n[1], n[2], n[3]};
    }
    for (uint32_t i = 0; i < read.instance_count; i++) {
        const char *name = read_record(&reader, header[FIRST_INSTANCE] + i * INSTANCE_SIZE, INSTANCE_SIZE, n);
        read.instances[i] = (DxbcClassInstance){name, n[0], n[1], n[2], n[3], n[4], n[5]};
    }

    uint64_t budget = chunk->size;
    for (uint32_t i = 0; i < read.range_count; i++)
        if (!read_range(&reader, header[FIRST_RANGE] + i * RANGE_SIZE, arena, &budget, &read.ranges[i]))
            return status_out_of_memory();
    if (reader.failed) return damaged;
    *classes = read;
    return status_ok();
}

static uint32_t pair(uint32_t low, uint32_t high) { return low | high << 16; }

void dxbc_write_classes(const DxbcClasses *classes, Text *chunk) {
    put_zeros(chunk, HEADER_WORDS);
    uint32_t ranges = put_zeros(chunk, classes->range_count * RANGE_SIZE / 4),
             types = put_zeros(chunk, classes->type_count * TYPE_SIZE / 4),
             instances = put_zeros(chunk, classes->instance_count * INSTANCE_SIZE / 4);
    SET_WORDS(chunk, 0, classes->instance_count, classes->type_count, classes->range_count, classes->slot_count,
              instances, types, ranges);

    for (uint32_t i = 0; i < classes->range_count; i++) {
        const DxbcSlotRange *range = &classes->ranges[i];
        uint32_t ids = put_bytes(chunk, range->types, range->class_count * sizeof *range->types);
        put_bytes(chunk, "\xab\xab", chunk->length & 2);
        uint32_t tables = put_bytes(chunk, range->tables, range->class_count * sizeof *range->tables);
        SET_WORDS(chunk, ranges + i * RANGE_SIZE, range->slot_count, range->class_count, ids, tables);
    }
    for (uint32_t i = 0; i < classes->instance_count; i++) {
        const DxbcClassInstance *instance = &classes->instances[i];
        uint32_t name = put_string(chunk, instance->name);
        SET_WORDS(chunk, instances + i * INSTANCE_SIZE, name, pair(instance->type, instance->count),
                  pair(instance->buffer, instance->offset), pair(instance->texture, instance->sampler));
    }
    for (uint32_t i = 0; i < classes->type_count; i++) {
        const DxbcClassType *type = &classes->types[i];
        uint32_t name = put_string(chunk, type->name);
        SET_WORDS(chunk, types + i * TYPE_SIZE, name, pair(type->id, type->registers),
                  pair(type->textures, type->samplers));
    }
}
