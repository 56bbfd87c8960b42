/* Reads a capture's records, checks them, and creates what they describe. */
#include "capture/chunks.h"
#include "capture/contents.h"
#include <stdio.h>

/* What the renderer keeps for a resource or a shader besides its contents, roughly. */
enum { RESOURCE_OVERHEAD = 2048 };

typedef struct {
    Codec codec;
    Capture *capture;
    Arena *arena;
    Blobs *blobs;
    const uint8_t *start;
    ShaderMaker *make_shader;
    uint64_t memory_limit, object_bytes;
    Status status; /* A failure that is not damage to the file. */

    Event next; /* The next event's frame, draw and parent. */
    bool has_frame;
    RenderState state;
    const CapturedState *loaded;
} Reader;

/* Counts memory that is not in the arena against the limit. Returns whether reading may go on. */
static bool spend(Reader *reader, uint64_t bytes) {
    reader->object_bytes += bytes;
    if (!reader->codec.fault && reader->object_bytes + reader->arena->size > reader->memory_limit)
        reader->status = status_refused("it needs more memory than the limit");
    return !reader->codec.fault && status_is_ok(reader->status);
}

static const uint8_t *take_bytes(Codec *codec, size_t size) {
    const uint8_t *bytes = codec->next;
    if (size > (size_t)(codec->end - bytes))
        codec_fail(codec, "a record is cut short");
    else
        codec->next += size;
    return bytes;
}

static void read_blob(Reader *reader) {
    Codec *codec = &reader->codec;
    uint32_t size = code_number(codec, 0, INT32_MAX);
    take_bytes(codec, (size_t)(reader->start - codec->next) % BLOB_ALIGNMENT);
    ARENA_PUSH(reader->arena, *reader->blobs, (Blob){take_bytes(codec, size), size});
    codec_check(codec, size, "a blob is empty");
}

/* Reads a list of patches, and returns how many it had. */
static uint32_t read_patches(Reader *reader, const CapturedResource *resource) {
    Codec *codec = &reader->codec;
    Resource whole = {resource->buffer, resource->image};
    for (uint32_t count = 0;; count++) {
        uint32_t size = code_number(codec, 0, INT32_MAX);
        if (!size) return count;

        uint32_t span = code_number(codec, 0, UINT32_MAX), offset = code_number(codec, 0, INT32_MAX);
        Patch patch = span < contents_span_count(whole) ? contents_span(whole, span) : (Patch){0};
        codec_check(codec, offset + size <= patch.size, "a patch lies outside its resource");
        patch = (Patch){patch.level, patch.layer, offset, size, take_bytes(codec, size)};
        if (!spend(reader, 0)) return count;
        ARENA_PUSH(reader->arena, reader->capture->patches, patch);
    }
}

static void read_resource(Reader *reader, bool is_image) {
    Codec *codec = &reader->codec;
    Capture *capture = reader->capture;
    ARENA_PUSH(reader->arena, capture->resources, (CapturedResource){.first_patch = (uint32_t)capture->patches.count});
    CapturedResource *resource = &ARRAY_LAST(capture->resources);
    code_string(codec, &resource->name);

    RenderImageDesc desc = {0};
    if (is_image) {
        code_image_desc(codec, &desc);
        CODE_WORD(codec, resource->api_format);
    }
    uint64_t size = is_image ? 0 : code_number(codec, 0, INT32_MAX);
    if (is_image && !codec->fault) size = contents_image_bytes(&desc);
    if (!spend(reader, size + RESOURCE_OVERHEAD)) return;

    if (is_image)
        resource->image = render_image_create(capture->renderer, &desc);
    else
        resource->buffer = render_buffer_create(capture->renderer, (size_t)size);
    if (!resource->image && !resource->buffer) {
        reader->status = status_refused("one of its resources cannot be created");
        return;
    }

    RenderNotes *notes = is_image ? render_image_notes(resource->image) : render_buffer_notes(resource->buffer);
    notes->number = (uint32_t)capture->resources.count;
    notes->api_format = resource->api_format;
    notes->name = memory_duplicate(resource->name, strlen(resource->name) + 1);
    resource->patch_count = read_patches(reader, resource);
    if (spend(reader, strlen(resource->name)))
        capture_apply_patches(capture, resource, resource->first_patch, resource->patch_count);
}

static void read_shader(Reader *reader) {
    Capture *capture = reader->capture;
    ARENA_PUSH(reader->arena, capture->shaders, (CapturedShader){0});
    CapturedShader *shader = &ARRAY_LAST(capture->shaders);
    code_string(&reader->codec, &shader->name);
    code_origin(&reader->codec, &shader->origin);
    if (!spend(reader, RESOURCE_OVERHEAD)) return;

    size_t failures = memory_failures();
    Status status = reader->make_shader(capture->renderer, capture->version, &shader->origin, &shader->shader);
    if (status_failed(status) && memory_failures() != failures) status = status_out_of_memory();
    if (status.code == STATUS_REFUSED) codec_fail(&reader->codec, status.message);
    if (status.code == STATUS_OUT_OF_MEMORY) reader->status = status;
    if (status_failed(status)) return;

    RenderNotes *notes = render_shader_notes(shader->shader);
    notes->number = (uint32_t)capture->shaders.count;
    if (!notes->origin) notes->origin = memory_duplicate(&shader->origin, sizeof shader->origin);
    if (!notes->origin) reader->status = status_out_of_memory();
    spend(reader, render_shader_bytes(shader->shader));
}

static void read_state(Reader *reader, Event *event) {
    Codec *codec = &reader->codec;
    CapturedState *state = ARENA_NEW(reader->arena, CapturedState, 1);
    *state = (CapturedState){reader->capture, reader->blobs, .stream_output = NULL};
    for (uint32_t part = 0; part < PART_COUNT; part++) state->parts[part] = code_blob(codec, (Blob){0});

    ApiState *api_state = ARENA_NEW(reader->arena, ApiState, 1);
    Blob blob = code_blob(codec, (Blob){0});
    Codec part = {.next = blob.bytes, blob.size ? blob.bytes + blob.size : NULL, reader->capture, reader->blobs};
    code_api_state(&part, api_state);
    codec_check(codec, !part.fault, part.fault);

    code_stream_output(codec, &state->stream_output, reader->arena);
    for (uint32_t i = 0; state->stream_output && i < RENDER_MAX_OUTPUT_BUFFERS; i++) CODE_WORD(codec, state->filled[i]);
    if (codec->fault) return;

    const char *fault = state_load(&reader->state, reader->loaded, state);
    codec_check(codec, !fault, fault);
    IrStage needed = event->command.kind == COMMAND_DRAW ? IR_VERTEX : IR_COMPUTE;
    codec_check(codec, *command_shader_slot(&reader->state, needed), "a draw or a dispatch has no shader");
    reader->loaded = event->state = state;
    event->api_state = api_state;
}

static void note_output(void *context, const ResourceUse *use) {
    const Capture *capture = context;
    if (use->kind != USED_AS_OUTPUT) return;
    const RenderBuffer *holder = use->buffer ? use->buffer : render_image_desc(use->surface.image)->buffer;
    const RenderNotes *notes = holder ? render_buffer_notes(holder) : render_image_notes(use->surface.image);
    CapturedResource *resource = &capture->resources.items[notes->number - 1];
    resource->is_changed = resource->is_drawn = true;
}

static void read_write(Reader *reader, Command *command) {
    Capture *capture = reader->capture;
    codec_check(&reader->codec, command->write.resource < capture->resources.count, "a write has no resource");
    if (reader->codec.fault) return;

    CapturedResource *resource = &capture->resources.items[command->write.resource];
    resource->is_changed = true;
    command->write.first_patch = (uint32_t)capture->patches.count;
    command->write.patch_count = read_patches(reader, resource);
}

static void read_command(Reader *reader) {
    Codec *codec = &reader->codec;
    Capture *capture = reader->capture;
    Event event = reader->next;
    CommandKind kind = CODE(codec, event.command.kind, COMMAND_KINDS - 1);
    codec_check(codec, reader->has_frame, "a command belongs to no frame");
    code_command(codec, &event.command, reader->arena);
    if (kind <= COMMAND_DISPATCH) read_state(reader, &event);
    if (kind == COMMAND_WRITE) read_write(reader, &event.command);
    if (!spend(reader, 0)) return;

    command_visit_uses(&event.command, &reader->state, note_output, capture);
    reader->next.draw += kind == COMMAND_DRAW;
    reader->has_frame = kind != COMMAND_PRESENT;
    if (kind == COMMAND_PRESENT) event.parent = NO_EVENT;
    if (kind == COMMAND_BEGIN_EVENT) reader->next.parent = (uint32_t)capture->events.count;
    if (kind == COMMAND_END_EVENT && event.parent != NO_EVENT)
        reader->next.parent = capture->events.items[event.parent].parent;
    ARENA_PUSH(reader->arena, capture->events, event);
}

static void read_frame(Reader *reader) {
    uint32_t frame = code_number(&reader->codec, 0, INT32_MAX);
    codec_check(&reader->codec, frame >= reader->next.frame, "the frames are out of order");

    /* A Present that shows nothing is not counted, so its frame goes on. */
    reader->next =
        (Event){.frame = frame, .draw = frame == reader->next.frame ? reader->next.draw : 0, .parent = NO_EVENT};
    reader->has_frame = true;
}

static void read_record(Reader *reader) {
    RecordKind kind = (RecordKind)code_number(&reader->codec, 0, RECORD_KINDS - 1);
    switch (kind) {
    case RECORD_BLOB: read_blob(reader); break;
    case RECORD_BUFFER:
    case RECORD_IMAGE: read_resource(reader, kind == RECORD_IMAGE); break;
    case RECORD_SHADER: read_shader(reader); break;
    case RECORD_FRAME: read_frame(reader); break;
    case RECORD_COMMAND: read_command(reader); break;
    default:
        ARENA_PUSH(reader->arena, reader->capture->findings, (CapturedFinding){0});
        code_finding(&reader->codec, &ARRAY_LAST(reader->capture->findings));
    }
}

static Status read_file(Capture *capture, const uint8_t *bytes, size_t size, ShaderMaker *make_shader, uint64_t limit) {
    CaptureHeader header;
    const uint8_t *records;
    Status status = chunks_read(bytes, size, limit, &capture->arena, &header, &records);
    if (status_failed(status)) return status;
    capture->version = header.version;
    capture->word_size = header.word_size;

    Reader *reader = ARENA_NEW(&capture->arena, Reader, 1);
    reader->capture = capture;
    reader->arena = &capture->arena;
    reader->blobs = ARENA_NEW(&capture->arena, Blobs, 1);
    reader->start = records;
    reader->make_shader = make_shader;
    reader->memory_limit = limit;
    reader->codec = (Codec){.next = records, records + header.size, capture, reader->blobs};
    while (reader->codec.next != reader->codec.end && spend(reader, 0)) read_record(reader);

    codec_check(&reader->codec, capture->events.count, "it has no events");
    if (status_failed(reader->status) || !reader->codec.fault) return reader->status;

    /* The message must outlive the capture. */
    static _Thread_local char message[256];
    snprintf(message, sizeof message, "it is damaged: %s", reader->codec.fault);
    return status_refused(message);
}

Status capture_read(Capture *capture, Renderer *renderer, const void *bytes, size_t size, ShaderMaker *make_shader,
                    uint64_t memory_limit) {
    jmp_buf escape;
    *capture = (Capture){renderer, .arena.escape = &escape};
    if (setjmp(escape)) return status_out_of_memory();

    Status status = read_file(capture, bytes, size, make_shader, memory_limit);
    capture->arena.escape = NULL;
    return status;
}

void capture_free(Capture *capture) {
    for (size_t i = 0; i < capture->shaders.count; i++) render_shader_release(capture->shaders.items[i].shader);

    /* An image that lies in a buffer comes after it, and must be released first. */
    for (size_t i = capture->resources.count; i--;) {
        render_image_release(capture->resources.items[i].image);
        render_buffer_release(capture->resources.items[i].buffer);
    }
    arena_free(&capture->arena);
}
