/* Writes and reads the debug information of /Zi, and puts it into either kind of bytecode. */
#include "bytecode/debug_info.h"
#include "bytecode/dxbc/container.h"

#define DEBUG_TAG DXBC_TAG('R', 'D', 'B', 'G')

/* The words of the header, and the sizes in words of the records that follow it. */
enum {
    VERSION,
    ENTRY,
    FILES,
    INSTRUCTIONS,
    VALUES,
    HEADER_WORDS_IN_1,
    SOURCE = HEADER_WORDS_IN_1,
    PROFILE,
    FLAGS,
    HEADER_WORDS
};
enum { FILE_WORDS = 3, POSITION_WORDS = 3, VALUE_WORDS = 7, THIS_VERSION = 2 };
/* A comment token of shader models 1 to 3 has its length in words in its high half. */
enum { COMMENT = 0xfffe, LONGEST_COMMENT = 0x7fff };

static void write_info(const DebugInfo *info, Text *out) {
    PUT_WORDS(out, THIS_VERSION, 0, info->file_count, info->instruction_count, info->value_count, 0, 0, info->flags);
    uint32_t files = put_zeros(out, info->file_count * FILE_WORDS);
    put_bytes(out, info->positions, info->instruction_count * sizeof *info->positions);
    uint32_t values = put_zeros(out, info->value_count * VALUE_WORDS), entry = put_string(out, info->entry);
    uint32_t source = put_string(out, info->source), profile = put_string(out, info->profile);
    SET_WORDS(out, 4 * ENTRY, entry);
    SET_WORDS(out, 4 * SOURCE, source, profile);

    for (uint32_t i = 0; i < info->value_count; i++) {
        const DebugValue *value = &info->values[i];
        uint32_t name = put_string(out, value->name);
        SET_WORDS(out, values + 4 * i * VALUE_WORDS, value->instruction, name, value->position.file,
                  value->position.line, value->position.column,
                  value->type | (uint32_t)value->register_type << 8 | (uint32_t)value->component << 16, value->index);
    }
    for (uint32_t i = 0; i < info->file_count; i++) {
        const DebugFile *file = &info->files[i];
        uint32_t name = put_string(out, file->name), text = source;
        /* A source without includes or macros starts with its one file, whose text is then stored once. */
        if (strncmp(info->source, file->text, file->size) != 0 || memchr(file->text, 0, file->size))
            text = put_bytes(out, file->text, file->size);
        put_bytes(out, "\0\0\0", -out->length & 3);
        SET_WORDS(out, files + 4 * i * FILE_WORDS, name, text, file->size);
    }
}

/* Walks the comments that follow a version token, and appends the contents of those that have the debug tag to `found`,
 * unless that is null. Returns the offset of the first instruction. */
static uint32_t walk_comments(const void *bytecode, size_t size, Text *found) {
    ChunkReader reader = {.bytes = bytecode, .size = (uint32_t)size};
    for (uint32_t at = 4;;) {
        uint32_t token = chunk_word(&reader, at), words = token >> 16 & LONGEST_COMMENT;
        if ((token & 0xffff) != COMMENT || !chunk_holds(&reader, at + 4, words, 4)) return at;
        if (found && words && chunk_word(&reader, at + 4) == DEBUG_TAG)
            put_bytes(found, reader.bytes + at + 8, 4 * (words - 1));
        at += 4 + 4 * words;
    }
}

void debug_info_attach(const DebugInfo *info, const void *bytecode, size_t size, Text *out) {
    Text written = {0};
    DxbcContainer container;
    write_info(info, &written);
    out->failed |= written.failed;

    if (!dxbc_read_container(bytecode, size, &container)) {
        container.chunks[container.count++] =
            (DxbcChunk){DEBUG_TAG, (uint32_t)written.length, (const uint8_t *)written.characters};
        dxbc_write_container(&container, out);
    } else {
        uint32_t start = walk_comments(bytecode, size, NULL);
        put_bytes(out, bytecode, start);
        for (size_t at = 0, words; at < written.length && !written.failed; at += 4 * words) {
            words = MIN((written.length - at) / 4, LONGEST_COMMENT - 1);
            PUT_WORDS(out, COMMENT | (uint32_t)(words + 1) << 16, DEBUG_TAG);
            put_bytes(out, written.characters + at, 4 * words);
        }
        put_bytes(out, (const uint8_t *)bytecode + start, size - start);
    }
    text_free(&written);
}

static DebugPosition read_position(ChunkReader *reader, uint32_t at, const DebugInfo *info) {
    DebugPosition position = {chunk_word(reader, at), chunk_word(reader, at + 4), chunk_word(reader, at + 8)};
    reader->failed |= position.line && position.file >= info->file_count;
    return position;
}

/* Unlike a name, the source may have any length. */
static const char *read_source(ChunkReader *reader) {
    uint32_t start = chunk_word(reader, 4 * SOURCE);
    if (chunk_holds(reader, start, 1, 1) && memchr(reader->bytes + start, 0, reader->size - start))
        return (const char *)reader->bytes + start;
    reader->failed = true;
    return "";
}

static Status read_info(ChunkReader *reader, Arena *arena, DebugInfo *result) {
    const Status damaged = status_refused("the debug information is damaged");
    DebugInfo info = {.entry = chunk_string(reader, 4 * ENTRY),
                      .file_count = chunk_word(reader, 4 * FILES),
                      .instruction_count = chunk_word(reader, 4 * INSTRUCTIONS),
                      .value_count = chunk_word(reader, 4 * VALUES)};
    uint64_t words = (uint64_t)info.file_count * FILE_WORDS + (uint64_t)info.instruction_count * POSITION_WORDS +
                     (uint64_t)info.value_count * VALUE_WORDS;
    uint32_t version = chunk_word(reader, 4 * VERSION), at = 4 * (version == 1 ? HEADER_WORDS_IN_1 : HEADER_WORDS);
    if (!version || version > THIS_VERSION || !chunk_holds(reader, at, words, 4)) return damaged;
    if (version > 1) {
        info.source = read_source(reader);
        info.profile = chunk_string(reader, 4 * PROFILE);
        info.flags = chunk_word(reader, 4 * FLAGS);
    }

    info.files = ARENA_NEW(arena, DebugFile, info.file_count + 1);
    info.positions = ARENA_NEW(arena, DebugPosition, info.instruction_count + 1);
    info.values = ARENA_NEW(arena, DebugValue, info.value_count + 1);
    if (!info.files || !info.positions || !info.values) return status_out_of_memory();

    for (uint32_t i = 0; i < info.file_count; i++, at += 4 * FILE_WORDS) {
        uint32_t text = chunk_word(reader, at + 4), size = chunk_word(reader, at + 8);
        if (!chunk_holds(reader, text, size, 1)) return damaged;
        info.files[i] = (DebugFile){chunk_string(reader, at), (const char *)reader->bytes + text, size};
    }
    for (uint32_t i = 0; i < info.instruction_count; i++, at += 4 * POSITION_WORDS)
        info.positions[i] = read_position(reader, at, &info);
    for (uint32_t i = 0; i < info.value_count; i++, at += 4 * VALUE_WORDS) {
        uint32_t kinds = chunk_word(reader, at + 20);
        info.values[i] = (DebugValue){.instruction = chunk_word(reader, at),
                                      .name = chunk_string(reader, at + 4),
                                      .position = read_position(reader, at + 8, &info),
                                      .type = (uint8_t)kinds,
                                      .register_type = (uint8_t)(kinds >> 8),
                                      .component = kinds >> 16 & 3,
                                      .index = chunk_word(reader, at + 24)};
    }

    if (reader->failed) return damaged;
    *result = info;
    return status_ok();
}

Status debug_info_read(const void *bytecode, size_t size, Arena *arena, DebugInfo *info) {
    Text found = {0};
    DxbcContainer container;
    *info = (DebugInfo){0};
    if (dxbc_read_container(bytecode, size, &container)) {
        walk_comments(bytecode, size, &found);
    } else {
        const DxbcChunk *chunk = dxbc_find_chunk(&container, DEBUG_TAG);
        if (chunk) put_bytes(&found, chunk->bytes, chunk->size);
    }

    ChunkReader reader = {.size = (uint32_t)found.length};
    if (found.length) reader.bytes = arena_duplicate(arena, found.characters, found.length);
    bool lacks_memory = found.failed || (found.length && !reader.bytes);
    text_free(&found);
    if (lacks_memory) return status_out_of_memory();
    return reader.size ? read_info(&reader, arena, info) : status_ok();
}

const DebugPosition *debug_info_position(const DebugInfo *info, size_t instruction) {
    return instruction < info->instruction_count && info->positions[instruction].line ? &info->positions[instruction]
                                                                                      : NULL;
}

const char *debug_info_line(const DebugInfo *info, const DebugPosition *position, size_t *length) {
    const DebugFile *file = &info->files[position->file];
    const char *at = file->text, *end = at + file->size;
    for (uint32_t line = 1; at < end && line < position->line; at++)
        line += *at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n'));

    for (*length = 0; at + *length < end && at[*length] != '\n' && at[*length] != '\r';) ++*length;
    return at;
}

void debug_info_list_line(const DebugInfo *info, size_t instruction, const DebugPosition **previous, Text *text) {
    const DebugPosition *position = debug_info_position(info, instruction);
    if (!position) return;
    if (!*previous || (*previous)->file != position->file)
        text_print(text, "#line %u \"%s\"\n", position->line, info->files[position->file].name);
    else if ((*previous)->line != position->line)
        text_print(text, "#line %u\n", position->line);
    *previous = position;
}
