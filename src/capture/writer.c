/* Makes a capture from the commands that a device runs. */
#include "capture/writer.h"
#include "base/system/file.h"
#include "base/table.h"
#include "capture/chunks.h"
#include "capture/contents.h"
#include "capture/used_slots.h"
#include <errno.h>

/* Contents are compared in blocks of this many bytes. */
enum { BLOCK_BYTES = 256 };
/* Most resources never change, so copies of those that have not changed yet are kept only up to this many bytes. */
enum { UNCHANGED_COPIES_BUDGET = (sizeof(void *) == 4 ? 64 : 1024) << 20 };

static const char no_memory[] = "there is not enough memory";

struct CaptureWriter {
    uint32_t version;
    ChunkWriter chunks;
    Table blobs; /* From a blob's bytes to its number. */
    /* By a resource's index: a copy of the contents that a replay has at this point, or null if they are not known. */
    ARRAY_OF(uint8_t *) copies;
    size_t copied_bytes;
    ARRAY_OF(UsedSlots) shaders;
    RenderState state; /* What the current command uses of its state. */
    const Command *command;
    bool has_drawn;
    Text room;
    const char *fault;
};

CaptureWriter *capture_writer_create(uint32_t version) {
    CaptureWriter *writer = memory_zeroed(1, sizeof *writer);
    if (writer) writer->version = version;
    return writer;
}

void capture_writer_free(CaptureWriter *writer) {
    if (!writer) return;
    for (size_t i = 0; i < writer->copies.count; i++) memory_free(writer->copies.items[i]);
    ARRAY_FREE(writer->copies);
    ARRAY_FREE(writer->shaders);
    chunks_free(&writer->chunks);
    table_free(&writer->blobs, NULL);
    text_free(&writer->room);
    memory_free(writer);
}

/* Notes a fault unless the condition holds, and returns whether the writer has none. */
static bool require(CaptureWriter *writer, bool condition, const char *fault) {
    if (!condition && !writer->fault) writer->fault = fault;
    return !writer->fault;
}

static Codec begin_record(CaptureWriter *writer, RecordKind kind) {
    Codec codec = {writer, .fault = NULL};
    code_number(&codec, kind, RECORD_KINDS - 1);
    return codec;
}

static void end_codec(Codec *codec) {
    require(codec->writer, !codec->fault, codec->fault);
    require(codec->writer, !codec->bytes.failed, no_memory);
    text_free(&codec->bytes);
}

/* Moves what a codec has written to the file. The blobs that it names are there already. */
static void flush(Codec *codec) {
    chunks_add(&codec->writer->chunks, codec->bytes.characters, codec->bytes.length);
    end_codec(codec);
}

uint32_t writer_find_blob(CaptureWriter *writer, Blob blob) {
    if (!blob.size) return 0;
    uintptr_t number = (uintptr_t)table_find(&writer->blobs, blob.bytes, blob.size);
    if (number) return (uint32_t)number;

    number = writer->blobs.count + 1;
    void *value = (void *)number; /* NOLINT: a number, as a table's value. */
    require(writer, table_set(&writer->blobs, blob.bytes, blob.size, value), no_memory);
    Codec codec = begin_record(writer, RECORD_BLOB);
    code_number(&codec, blob.size, INT32_MAX);
    flush(&codec);
    chunks_add(&writer->chunks, "\0\0\0", (size_t)(-writer->chunks.size % BLOB_ALIGNMENT));
    chunks_add(&writer->chunks, blob.bytes, blob.size);
    return (uint32_t)number;
}

static RenderNotes *notes_of(Resource resource) {
    return resource.buffer ? render_buffer_notes(resource.buffer) : render_image_notes(resource.image);
}

static bool is_exposed(Resource resource) {
    return resource.buffer ? render_buffer_is_exposed(resource.buffer) : render_image_is_exposed(resource.image);
}

static size_t size_of(Resource resource) {
    return resource.buffer ? render_buffer_size(resource.buffer)
                           : (size_t)contents_image_bytes(render_image_desc(resource.image));
}

/* What a replay has in a resource before some patches. */
typedef enum { REPLAY_HAS_ZEROS, REPLAY_HAS_COPY, REPLAY_HAS_UNKNOWN } ReplayContents;

/* A list of patches that is being written. Its record's start waits in `head` for the first patch. */
typedef struct {
    Codec head;
    ReplayContents before;
    bool has_patches;
} PatchList;

static bool block_differs(const PatchList *list, const Patch *span, const uint8_t *copy, uint32_t at) {
    static const uint8_t zeros[BLOCK_BYTES];
    return list->before == REPLAY_HAS_UNKNOWN ||
           memcmp(span->bytes + at, list->before == REPLAY_HAS_COPY ? copy + at : zeros,
                  MIN(span->size - at, BLOCK_BYTES)) != 0;
}

/* Adds a patch for each run of blocks that differ, and brings `copy`, which may be null, up to date. */
static void add_span(PatchList *list, uint32_t index, const Patch *span, uint8_t *copy) {
    for (uint32_t start = 0, end; start < span->size; start = end + BLOCK_BYTES) {
        for (end = start; end < span->size && block_differs(list, span, copy, end);) end += BLOCK_BYTES;
        uint32_t size = MIN(end, span->size) - start;
        if (!size) continue;

        code_number(&list->head, size, INT32_MAX);
        code_number(&list->head, index, UINT32_MAX);
        code_number(&list->head, start, INT32_MAX);
        flush(&list->head);
        chunks_add(&list->head.writer->chunks, span->bytes + start, size);
        if (copy) memcpy(copy + start, span->bytes + start, size);
        list->has_patches = true;
    }
}

static void add_patches(PatchList *list, Resource resource, uint8_t *copy) {
    CaptureWriter *writer = list->head.writer;
    size_t offset = 0;
    for (uint32_t i = 0; i < contents_span_count(resource); i++) {
        Patch span = contents_span(resource, i);
        span.bytes = contents_read(resource, &span, &writer->room);
        if (!require(writer, span.bytes, no_memory)) return;
        add_span(list, i, &span, copy ? copy + offset : NULL);
        offset += span.size;
    }
}

/* Whether the command sets every byte of the image, so that its earlier contents don't matter. */
static bool clears_whole_image(const Command *command, const RenderImage *image) {
    const RenderImageDesc *desc = render_image_desc(image);
    if (command->kind != COMMAND_CLEAR || desc->levels * desc->layers * desc->depth > 1) return false;

    const RenderClear *clear = &command->clear.values;
    const RenderTargets *targets = command->clear.targets;
    bool has_stencil = format_stores(&format_info(desc->format)->channels[FORMAT_STENCIL_CHANNEL]);
    bool is_cleared = targets->depth.image == image && format_info(desc->format)->is_depth && clear->clears_depth &&
                      (clear->clears_stencil || !has_stencil);
    FOR_EACH_BIT (i, clear->color_mask) is_cleared |= targets->colors[i].image == image;
    return is_cleared && clear->rect.left <= 0 && clear->rect.top <= 0 && clear->rect.right >= (int32_t)desc->width &&
           clear->rect.bottom >= (int32_t)desc->height;
}

static void add_resource(CaptureWriter *writer, Resource resource) {
    RenderNotes *notes = notes_of(resource);
    if (!require(writer, ARRAY_PUSH(writer->copies, NULL), no_memory)) return;
    notes->number = (uint32_t)writer->copies.count;

    PatchList list = {begin_record(writer, resource.buffer ? RECORD_BUFFER : RECORD_IMAGE), .before = REPLAY_HAS_ZEROS};
    code_string(&list.head, &(const char *){notes->name});
    size_t size = size_of(resource);
    if (resource.buffer) {
        code_number(&list.head, (uint32_t)size, INT32_MAX);
    } else {
        RenderImageDesc desc = *render_image_desc(resource.image);
        code_image_desc(&list.head, &desc);
        code_number(&list.head, notes->api_format, UINT32_MAX);
    }

    if (!resource.image || !clears_whole_image(writer->command, resource.image)) {
        if (size <= UNCHANGED_COPIES_BUDGET - writer->copied_bytes) {
            ARRAY_LAST(writer->copies) = memory_zeroed(size, 1);
            writer->copied_bytes += size;
        }
        add_patches(&list, resource, ARRAY_LAST(writer->copies));
    }
    code_number(&list.head, 0, 0);
    flush(&list.head);
}

/* Adds a COMMAND_WRITE if the program has changed the resource. */
static void add_changes(CaptureWriter *writer, Resource resource) {
    Command command = {COMMAND_WRITE, .write.resource = notes_of(resource)->number - 1};
    uint8_t **copy = &writer->copies.items[command.write.resource];
    PatchList list = {begin_record(writer, RECORD_COMMAND), .before = *copy ? REPLAY_HAS_COPY : REPLAY_HAS_UNKNOWN};
    code_number(&list.head, command.kind, COMMAND_KINDS - 1);
    code_command(&list.head, &command, NULL);

    if (!*copy) *copy = memory_allocate(size_of(resource));
    add_patches(&list, resource, *copy);
    code_number(&list.head, 0, 0);
    (list.has_patches ? flush : end_codec)(&list.head);
}

/* Makes the capture hold the resource's present contents. */
static void bring_up_to_date(CaptureWriter *writer, Resource resource) {
    RenderBuffer *holder = resource.image ? render_image_desc(resource.image)->buffer : NULL;
    if (holder) bring_up_to_date(writer, (Resource){.buffer = holder});
    if (writer->fault) return;

    RenderNotes *notes = notes_of(resource);
    if (!notes->number)
        add_resource(writer, resource);
    else if (notes->was_changed || is_exposed(resource))
        add_changes(writer, resource);
    /* A map that is open now may be written to and closed before the next command. */
    notes->was_changed = is_exposed(resource);
}

static void before_use(void *writer, const ResourceUse *use) {
    bring_up_to_date(writer, (Resource){use->buffer, use->surface.image});
}

/* Notes that a replay has the resource's new contents without being told. */
static void after_use(void *context, const ResourceUse *use) {
    CaptureWriter *writer = context;
    if (use->kind != USED_AS_OUTPUT) return;
    RenderBuffer *holder = use->buffer ? use->buffer : render_image_desc(use->surface.image)->buffer;
    Resource resource = {holder, holder ? NULL : use->surface.image};
    RenderNotes *notes = notes_of(resource);
    uint8_t **copy = &writer->copies.items[notes->number - 1];

    notes->was_changed = is_exposed(resource);
    if (!notes->was_changed) {
        memory_free(*copy);
        *copy = NULL;
        return;
    }

    /* An exposed resource is compared before every command, and without a copy it would be stored whole each time. */
    if (!*copy) *copy = memory_allocate(size_of(resource));
    size_t offset = 0;
    for (uint32_t i = 0; *copy && i < contents_span_count(resource); i++) {
        Patch span = contents_span(resource, i);
        span.bytes = contents_read(resource, &span, &writer->room);
        if (require(writer, span.bytes, no_memory)) memcpy(*copy + offset, span.bytes, span.size);
        offset += span.size;
    }
}

static void add_shader(CaptureWriter *writer, const RenderShader *shader) {
    RenderNotes *notes = render_shader_notes(shader);
    if (notes->number ||
        !require(writer, notes->origin && ARRAY_PUSH(writer->shaders, used_slots_of_shader(shader)), no_memory))
        return;
    notes->number = (uint32_t)writer->shaders.count;

    ShaderOrigin origin = *(const ShaderOrigin *)notes->origin;

    /* Direct3D 9's float registers are kept even if only dead code reads them, so that the debugger can show them. */
    if (writer->version <= 9 && origin.size) ARRAY_LAST(writer->shaders).constants |= 1;

    Codec codec = begin_record(writer, RECORD_SHADER);
    code_string(&codec, &(const char *){notes->name});
    code_origin(&codec, &origin);
    flush(&codec);
}

/* Adds the command's shaders, and copies what it uses of the state. */
static void take_state(CaptureWriter *writer, CommandKind kind, const RenderState *state) {
    const RenderShader *shaders[RENDER_ALL_STAGES] = {0};
    for (IrStage stage = IR_VERTEX; stage <= IR_COMPUTE; stage++) {
        if ((stage == IR_COMPUTE) == (kind == COMMAND_DISPATCH))
            shaders[stage] = *command_shader_slot((RenderState *)state, stage);
        if (shaders[stage]) add_shader(writer, shaders[stage]);
    }
    if (writer->fault) return;

    const UsedSlots *slots[RENDER_ALL_STAGES] = {0};
    for (IrStage stage = IR_VERTEX; stage <= IR_COMPUTE; stage++)
        if (shaders[stage]) slots[stage] = &writer->shaders.items[render_shader_notes(shaders[stage])->number - 1];
    used_slots_copy(&writer->state, state, slots);
}

static void code_as_blob(Codec *record, Codec *part) {
    code_blob(record, (Blob){(const uint8_t *)part->bytes.characters, (uint32_t)part->bytes.length});
    end_codec(part);
}

static void add_state(Codec *record, RenderState *state, ApiState api_state) {
    Codec part = {record->writer, .fault = NULL};
    for (uint32_t i = 0; i < PART_COUNT; i++) {
        code_part(&part, i, state);
        code_as_blob(record, &part);
    }
    code_api_state(&part, &api_state);
    code_as_blob(record, &part);

    code_stream_output(record, &state->stages.stream_output, NULL);
    for (uint32_t i = 0; state->stages.stream_output && i < RENDER_MAX_OUTPUT_BUFFERS; i++) {
        const RenderBuffer *buffer = state->stages.output_buffers[i];
        code_number(record, buffer ? render_buffer_filled(buffer) : 0, UINT32_MAX);
    }
}

void capture_before_command(CaptureWriter *writer, const Command *command, const RenderState *state,
                            const ApiState *api_state) {
    bool has_state = command->kind <= COMMAND_DISPATCH;
    writer->command = command;
    writer->has_drawn |= command->kind <= COMMAND_CLEAR;
    if (has_state) take_state(writer, command->kind, state);
    if (!writer->fault) command_visit_uses(command, &writer->state, before_use, writer);
    if (writer->fault) return;

    Command copy = *command;
    Codec codec = begin_record(writer, RECORD_COMMAND);
    code_number(&codec, copy.kind, COMMAND_KINDS - 1);
    code_command(&codec, &copy, NULL);
    if (has_state) add_state(&codec, &writer->state, *api_state);
    flush(&codec);
}

void capture_after_command(CaptureWriter *writer, const Command *command) {
    if (!writer->fault) command_visit_uses(command, &writer->state, after_use, writer);
}

void capture_begin_frame(CaptureWriter *writer, uint32_t frame) {
    Codec codec = begin_record(writer, RECORD_FRAME);
    code_number(&codec, frame, INT32_MAX);
    flush(&codec);
}

void capture_add_finding(CaptureWriter *writer, CapturedFinding finding) {
    Codec codec = begin_record(writer, RECORD_FINDING);
    code_finding(&codec, &finding);
    flush(&codec);
}

bool capture_writer_has_drawn(const CaptureWriter *writer) { return writer->has_drawn; }

const char *capture_writer_save(CaptureWriter *writer, const char *path) {
    if (writer->fault) return writer->fault;
    if (!chunks_finish(&writer->chunks, writer->version)) return no_memory;
    const Text *file = &writer->chunks.file;
    return file_write(path, file->characters, file->length) ? NULL : strerror(errno);
}
