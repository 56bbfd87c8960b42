/* The services that all phases share: the exit by longjmp, interned names, source locations, and errors and
 * warnings. */
#include "hlsl/compiler.h"
#include "base/system/cpu.h"
#include "base/memory.h"

enum { ERROR_LIMIT = 3079, MAX_ERRORS = 50, MAX_WARNINGS = 200, QUOTED_WIDTH = 160, FIRST_NAME_CAPACITY = 512 };

/* Calls `phases`. Returns false if a fatal error or a failed allocation jumped back here. The setjmp has a function of
 * its own because hlsl_run's local variables change after it, and must still be valid after the jump. */
static bool run_phases(HlslCompiler *c, void (*phases)(HlslCompiler *, void *), void *context) {
    if (setjmp(c->escape)) return false;

    phases(c, context);
    if (c->warning_count && c->flags & HLSL_WARNINGS_ARE_ERRORS)
        hlsl_fatal(c, 0, 3129, "warnings are treated as errors");
    return true;
}

StatusCode hlsl_run(const HlslSource *source, uint32_t flags, Text *messages, void (*phases)(HlslCompiler *, void *),
                    void *context) {
    HlslCompiler c = {.source = source, .flags = flags, .messages = messages};
    c.arena = (Arena){.limit = HLSL_MAX_MEMORY, .escape = &c.escape};

    /* Constant folding must give the same bits whatever floating-point mode the caller has set. */
    uint32_t mode = cpu_enter_float_mode();
    StatusCode status = run_phases(&c, phases, context) ? STATUS_OK : c.refused ? STATUS_REFUSED : STATUS_OUT_OF_MEMORY;
    cpu_restore_float_mode(mode);
    if (status == STATUS_OUT_OF_MEMORY)
        text_print(messages, "error X3079: out of memory (one compilation may use %d MB)\n", HLSL_MAX_MEMORY >> 20);

    for (uint32_t i = 0; i < c.files.count; i++)
        if (c.files.items[i]->from_includer) source->includer.close(source->includer.context, c.files.items[i]->text);
    if (c.clean_up) c.clean_up(c.owned);
    text_free(&c.object_code);
    text_free(&c.scratch);
    arena_free(&c.arena);
    return status;
}

_Noreturn void hlsl_fatal_out_of_memory(HlslCompiler *c) { longjmp(c->escape, 1); }

static void grow_names(HlslCompiler *c) {
    uint32_t capacity = MAX(FIRST_NAME_CAPACITY, c->name_capacity * 4);
    Name **names = NEW(c, Name *, capacity);
    for (uint32_t i = 0; i < c->name_capacity; i++) {
        for (Name *name = c->names[i], *next; name; name = next) {
            next = name->next;
            name->next = names[name->hash & (capacity - 1)];
            names[name->hash & (capacity - 1)] = name;
        }
    }

    c->names = names;
    c->name_capacity = capacity;
}

Name *hlsl_intern(HlslCompiler *c, const char *text, size_t length) {
    if (c->name_count == c->name_capacity) grow_names(c);

    /* The hash is FNV-1a. */
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)text[i]) * 16777619u;
    Name **bucket = &c->names[hash & (c->name_capacity - 1)];
    for (Name *name = *bucket; name; name = name->next)
        if (name->hash == hash && name->length == length && !memcmp(name->text, text, length)) return name;

    Name *name = arena_zeroed(&c->arena, 1, sizeof *name + length + 1);
    memcpy(name->text, text, length);
    name->length = (uint32_t)length;
    name->hash = hash;
    name->next = *bucket;
    c->name_count++;
    return *bucket = name;
}

char *hlsl_take_scratch(HlslCompiler *c) {
    if (c->scratch.failed) hlsl_fatal_out_of_memory(c);
    char *string = arena_string(&c->arena, text_string(&c->scratch), c->scratch.length);
    c->scratch.length = 0;
    return string;
}

char *hlsl_format(HlslCompiler *c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_print_list(&c->scratch, format, arguments);
    va_end(arguments);
    return hlsl_take_scratch(c);
}

SourceFile *hlsl_add_file(HlslCompiler *c, const char *name, const char *text, size_t size) {
    SourceFile *file = NEW(c, SourceFile, 1);
    SourceLocation start = c->files.count ? ARRAY_LAST(c->files)->start + ARRAY_LAST(c->files)->size + 1 : 1;
    if (size > HLSL_MAX_FILE_SIZE || start + size > HLSL_MAX_MEMORY)
        hlsl_fatal(c, 0, 1507, "'%s' is too large: a file may have %d MB, and all together %d MB", name,
                   HLSL_MAX_FILE_SIZE >> 20, HLSL_MAX_MEMORY >> 20);

    *file = (SourceFile){.name = name, .text = text, .size = (uint32_t)size, .start = start, .line = 1};
    ARENA_PUSH(&c->arena, c->files, file);
    return file;
}

/* Finds the last file that starts at or before the location. */
static SourceFile *file_at(const HlslCompiler *c, SourceLocation location) {
    assert(c->files.count && location);
    uint32_t low = 0, high = c->files.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (c->files.items[middle]->start <= location)
            low = middle;
        else
            high = middle;
    }
    return c->files.items[low];
}

static bool ends_line(const SourceFile *file, uint32_t offset) {
    const char *at = file->text + offset;
    return *at == '\n' || (*at == '\r' && (offset + 1 == file->size || at[1] != '\n'));
}

/* Moves the file's line count to the offset. It counts on from the previous request, since the next location is usually
 * close to it. */
static void count_lines(SourceFile *file, uint32_t offset) {
    if (offset < file->line_start) {
        while (file->counted > offset) file->line -= ends_line(file, --file->counted);
        for (file->line_start = offset; file->line_start && !ends_line(file, file->line_start - 1);) file->line_start--;
    }

    while (file->counted < offset) {
        if (!ends_line(file, file->counted++)) continue;
        file->line++;
        file->line_start = file->counted;
    }
}

SourcePosition hlsl_locate(HlslCompiler *c, SourceLocation location) {
    SourceFile *file = file_at(c, location);
    count_lines(file, location - file->start);
    SourcePosition position = {file->name, file->line, location - file->start - file->line_start + 1};

    /* The last #line directive before the location applies. */
    uint32_t low = 0, high = file->marks.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (file->marks.items[middle].start <= location)
            low = middle + 1;
        else
            high = middle;
    }

    if (low) {
        position.file = file->marks.items[low - 1].name;
        position.line = (uint32_t)(position.line + file->marks.items[low - 1].shift);
    }
    return position;
}

/* Prints the source line with a caret under the location. Of a long line, only the part around the location is
 * printed. */
static void quote_line(HlslCompiler *c, SourceLocation location) {
    const SourceFile *file = file_at(c, location);
    uint32_t at = location - file->start, start = MAX(file->line_start, at - MIN(at, QUOTED_WIDTH));
    for (uint32_t i = start; i < file->size && i < at + QUOTED_WIDTH && file->text[i] != '\n'; i++) {
        if (file->text[i] == '\r') break;
        text_add_bytes(c->messages, (uint8_t)file->text[i] < ' ' && file->text[i] != '\t' ? " " : file->text + i, 1);
    }
    text_add(c->messages, "\n");

    /* The continuation bytes of a UTF-8 character take no column. */
    for (uint32_t i = start; i < at; i++)
        if ((file->text[i] & 0xc0) != 0x80) text_add(c->messages, file->text[i] == '\t' ? "\t" : " ");
    text_add(c->messages, "^\n");
}

PRINTF_LIKE(5, 0)
static void report(HlslCompiler *c, SourceLocation location, const char *level, unsigned code, const char *format,
                   va_list arguments) {
    if (location) {
        SourcePosition position = hlsl_locate(c, location);
        text_print(c->messages, "%s(%u,%u): ", position.file, position.line, position.column);
    }

    text_print(c->messages, "%s X%u: ", level, code);
    text_print_list(c->messages, format, arguments);
    text_add(c->messages, "\n");
    if (location) quote_line(c, location);
}

_Noreturn void hlsl_fatal(HlslCompiler *c, SourceLocation location, unsigned code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    c->last_error = c->messages->length;
    report(c, location, "error", code, format, arguments);
    va_end(arguments);

    /* A source that has met a limit would only meet it again. */
    if (c->recovery && code != ERROR_LIMIT && ++c->error_count < MAX_ERRORS) longjmp(*c->recovery, 1);
    hlsl_fatal_message(c, "");
}

_Noreturn void hlsl_fatal_message(HlslCompiler *c, const char *message) {
    text_print(c->messages, "%s%s", message, *message && message[strlen(message) - 1] != '\n' ? "\n" : "");
    c->refused = true;
    longjmp(c->escape, 1);
}

void hlsl_warning(HlslCompiler *c, SourceLocation location, unsigned code, const char *format, ...) {
    if (c->warning_count == MAX_WARNINGS) return;
    for (uint32_t i = 0; i < c->silenced.count; i++)
        if (c->silenced.items[i] == code) return;
    for (uint32_t i = 0; i < c->warned.count; i++)
        if (c->warned.items[i] == location) return;

    ARENA_PUSH(&c->arena, c->warned, location);
    c->warning_count++;
    va_list arguments;
    va_start(arguments, format);
    report(c, location, c->flags & HLSL_WARNINGS_ARE_ERRORS ? "error" : "warning", code, format, arguments);
    va_end(arguments);
}

void hlsl_preprocessor_error(HlslCompiler *c, SourceLocation location, unsigned code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(c, location, "error", code, format, arguments);
    va_end(arguments);
    if (!c->source->outlives_errors || ++c->warning_count >= MAX_WARNINGS) hlsl_fatal_message(c, "");
}

void hlsl_enter_nesting(HlslCompiler *c, SourceLocation location) {
    if (++c->nesting > HLSL_MAX_NESTING) hlsl_fatal(c, location, 3079, "nested more than %d deep", HLSL_MAX_NESTING);
}
