/* Codes commands, and the records that describe what they use. */
#include "capture/codec.h"

enum { MOST_OUTPUT_ENTRIES = 4 * 128, MOST_OUTPUT_STRIDE = 1 << 16, MOST_GROUPS = 65535, LAST_ENCODING = 3 };

void code_image_desc(Codec *codec, RenderImageDesc *desc) {
    CODE(codec, desc->format, FORMAT_COUNT - 1);
    CODE(codec, desc->width, RENDER_MAX_SIZE);
    CODE(codec, desc->height, RENDER_MAX_SIZE);
    CODE(codec, desc->depth, RENDER_MAX_SIZE);
    CODE(codec, desc->layers, RENDER_MAX_LAYERS);
    CODE(codec, desc->levels, RENDER_MAX_LEVELS);
    CODE(codec, desc->samples, RENDER_MAX_SAMPLES);
    code_buffer(codec, &desc->buffer);
    CODE_WORD(codec, desc->buffer_offset);

    bool has_size = desc->width && desc->height && desc->depth && desc->layers && desc->levels && desc->samples;
    bool has_shape = (desc->depth == 1 || desc->layers == 1) && __builtin_popcount(desc->samples) == 1 &&
                     (desc->samples == 1 || (desc->depth == 1 && desc->levels == 1));
    bool must_be_plain = desc->samples > 1 || desc->buffer;
    codec_check(codec, desc->format && has_size && has_shape && !(must_be_plain && format_has_blocks(desc->format)),
                "an image is impossible");
}

static void code_bytes(Codec *codec, const void **bytes, uint32_t *size) {
    Blob blob = code_blob(codec, (Blob){*bytes, *size});
    *bytes = blob.bytes;
    *size = blob.size;
}

void code_origin(Codec *codec, ShaderOrigin *origin) {
    CODE(codec, origin->stage, IR_COMPUTE);
    code_bytes(codec, &origin->bytecode, &origin->size);
    code_bytes(codec, &origin->variant, &origin->variant_size);
}

void code_finding(Codec *codec, CapturedFinding *finding) {
    code_string(codec, &finding->id);
    code_string(codec, &finding->seen);
    code_string(codec, &finding->fix);
    CODE_WORD(codec, finding->frame);
    CODE_WORD(codec, finding->draw);
}

void code_api_state(Codec *codec, ApiState *state) {
    for (size_t i = 0; i < COUNT_OF(state->target_formats); i++) CODE_WORD(codec, state->target_formats[i]);
    for (size_t i = 0; i < COUNT_OF(state->input_slots); i++) CODE(codec, state->input_slots[i], UINT8_MAX);
    code_string(codec, &state->alpha_test);
    code_string(codec, &state->lines);
}

void code_stream_output(Codec *codec, const RenderStreamOutput **stored, Arena *arena) {
    if (!code_number(codec, *stored != NULL, 1)) return;
    RenderStreamOutput output = codec->writer ? **stored : (RenderStreamOutput){0};
    CODE_WORD(codec, output.rasterized_stream);
    for (uint32_t i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++) {
        CODE(codec, output.strides[i], MOST_OUTPUT_STRIDE);
        CODE(codec, output.buffer_streams[i], IR_MAX_STREAMS - 1);
    }

    CODE(codec, output.entry_count, MOST_OUTPUT_ENTRIES);
    RenderOutputEntry *entries = codec->writer ? NULL : ARENA_NEW(arena, RenderOutputEntry, output.entry_count);
    for (uint32_t i = 0; i < output.entry_count; i++) {
        RenderOutputEntry entry = entries ? entries[i] : output.entries[i];
        CODE(codec, entry.stream, IR_MAX_STREAMS - 1);
        CODE(codec, entry.slot, IR_MAX_SLOTS - 1);
        CODE(codec, entry.first_component, 3);
        CODE(codec, entry.component_count, 4u - entry.first_component);
        CODE(codec, entry.buffer, RENDER_MAX_OUTPUT_BUFFERS - 1);
        CODE(codec, entry.offset, UINT16_MAX);
        if (entries) entries[i] = entry;
    }

    output.entries = entries;
    if (!codec->writer) *stored = arena_duplicate(arena, &output, sizeof output);
}

static bool is_topology(uint32_t topology) {
    return (topology >= RENDER_POINTS && topology <= RENDER_TRIANGLE_FAN) ||
           (topology >= RENDER_LINES_ADJACENT && topology <= RENDER_TRIANGLE_STRIP_ADJACENT) ||
           topology > RENDER_PATCHES;
}

static void code_draw(Codec *codec, RenderDraw *draw, bool is_indirect) {
    /* Of indices in the program's memory, only those that are drawn are stored. */
    Blob indices = {0};
    if (codec->writer && draw->index_memory) {
        indices = (Blob){(const uint8_t *)draw->index_memory + (size_t)draw->first * draw->index_size,
                         draw->count * draw->index_size};
        draw->first = 0;
    }

    CODE(codec, draw->topology, RENDER_PATCHES + IR_MAX_PATCH_POINTS);
    CODE_WORD(codec, draw->first);
    CODE_WORD(codec, draw->count);
    CODE_WORD(codec, draw->instances);
    CODE_WORD(codec, draw->first_instance);
    CODE_WORD(codec, draw->base_vertex);
    CODE(codec, draw->index_size, 4);
    CODE_WORD(codec, draw->index_offset);
    CODE_FLAG(codec, draw->restarts);
    CODE_FLAG(codec, draw->reads_zeros);
    code_buffer(codec, &draw->indices);
    indices = code_blob(codec, indices);
    draw->index_memory = indices.bytes;

    bool fits_memory = !indices.size || (!is_indirect && !draw->indices && !draw->first &&
                                         (uint64_t)draw->count * draw->index_size == indices.size);
    codec_check(codec, is_topology(draw->topology) && draw->index_size % 2 == 0 && fits_memory, "a draw is impossible");
}

static void code_clear(Codec *codec, Command *command, Arena *arena) {
    RenderClear *clear = &command->clear.values;
    RenderTargets targets = codec->writer ? *command->clear.targets : (RenderTargets){0};
    code_targets(codec, &targets);
    if (!codec->writer) command->clear.targets = arena_duplicate(arena, &targets, sizeof targets);

    code_rect(codec, &clear->rect);
    CODE(codec, clear->color_mask, UINT8_MAX);
    CODE_FLAG(codec, clear->clears_depth);
    CODE_FLAG(codec, clear->clears_stencil);
    CODE_FLAG(codec, clear->srgb);
    code_floats(codec, clear->color, 4);
    code_floats(codec, &clear->depth, 1);
    CODE(codec, clear->stencil, UINT8_MAX);
}

/* Codes a surface that a copy cannot do without, and returns its image's description. */
static const RenderImageDesc *code_side(Codec *codec, RenderSurface *surface) {
    static const RenderImageDesc none;
    code_surface(codec, surface);
    const RenderImageDesc *desc = surface->image ? render_image_desc(surface->image) : &none;
    codec_check(codec, surface->image && !desc->buffer, "a copy lacks an image");
    return desc;
}

static void code_copy(Codec *codec, Command *command) {
    uint32_t samples = code_side(codec, &command->copy.to)->samples;
    codec_check(codec, code_side(codec, &command->copy.from)->samples == samples, "a copy changes the sample count");

    RenderBox *box = &command->copy.box;
    uint32_t *numbers[] = {&command->copy.x, &command->copy.y, &command->copy.z, &box->x,    &box->y,
                           &box->z,          &box->width,      &box->height,     &box->depth};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) CODE_WORD(codec, *numbers[i]);
}

static void code_copy_buffer(Codec *codec, Command *command) {
    code_buffer(codec, &command->copy_buffer.to);
    code_buffer(codec, &command->copy_buffer.from);
    CODE_WORD(codec, command->copy_buffer.to_offset);
    CODE_WORD(codec, command->copy_buffer.from_offset);
    CODE_WORD(codec, command->copy_buffer.size);
    codec_check(codec, command->copy_buffer.to && command->copy_buffer.from, "a copy lacks a buffer");
}

static void code_blit(Codec *codec, RenderBlit *blit) {
    code_side(codec, &blit->to);
    code_side(codec, &blit->from);
    code_rect(codec, &blit->to_rect);
    code_rect(codec, &blit->from_rect);
    CODE_FLAG(codec, blit->linear);
    CODE_FLAG(codec, blit->absent_is_one);
}

static void code_present(Codec *codec, Command *command) {
    RenderSurface surface = {.image = command->present.image};
    const RenderImageDesc *desc = code_side(codec, &surface);
    command->present.image = surface.image;
    CODE(codec, command->present.number, INT32_MAX);
    uint32_t encoding = CODE(codec, command->present.encoding, LAST_ENCODING);
    CODE_FLAG(codec, command->present.resolves_first);
    if (CODE_FLAG(codec, command->present.has_source)) code_rect(codec, &command->present.source);

    const uint32_t gamma_size = GAMMA_ENTRIES * sizeof(uint16_t);
    Blob gamma =
        code_blob(codec, (Blob){(const uint8_t *)command->present.gamma, command->present.gamma ? gamma_size : 0});
    command->present.gamma = (const uint16_t *)gamma.bytes;

    static const Format needed_formats[LAST_ENCODING + 1] = {0, 0, FORMAT_R16G16B16A16_FLOAT, FORMAT_R10G10B10A2_UNORM};
    bool suits_encoding = (!encoding || command->present.resolves_first) &&
                          (!needed_formats[encoding] || desc->format == needed_formats[encoding]);
    codec_check(codec, suits_encoding && (!gamma.size || gamma.size == gamma_size), "a Present is impossible");
}

void code_command(Codec *codec, Command *command, Arena *arena) {
    if (command->kind <= COMMAND_DISPATCH) {
        code_buffer(codec, &command->indirect.buffer);
        CODE_WORD(codec, command->indirect.offset);
    }

    switch (command->kind) {
    case COMMAND_DRAW: code_draw(codec, &command->draw, command->indirect.buffer); break;
    case COMMAND_DISPATCH:
        for (uint32_t axis = 0; axis < 3; axis++) CODE(codec, command->groups[axis], MOST_GROUPS);
        break;
    case COMMAND_CLEAR: code_clear(codec, command, arena); break;
    case COMMAND_CLEAR_UAV:
        code_view(codec, &command->clear_uav.view);
        for (uint32_t i = 0; i < 4; i++) CODE_WORD(codec, command->clear_uav.words[i]);
        CODE_FLAG(codec, command->clear_uav.are_floats);
        break;
    case COMMAND_COPY: code_copy(codec, command); break;
    case COMMAND_COPY_BUFFER: code_copy_buffer(codec, command); break;
    case COMMAND_BLIT: code_blit(codec, &command->blit); break;
    case COMMAND_RESOLVE:
        code_side(codec, &command->resolve.to);
        code_side(codec, &command->resolve.from);
        CODE(codec, command->resolve.format, FORMAT_COUNT - 1);
        CODE_FLAG(codec, command->resolve.srgb);
        break;
    case COMMAND_GENERATE_MIPS:
        code_view(codec, &command->mips.view);
        CODE_FLAG(codec, command->mips.linear);
        codec_check(codec, command->mips.view.image, "mip levels are generated for no image");
        break;
    case COMMAND_WRITE: CODE_WORD(codec, command->write.resource); break;
    case COMMAND_BEGIN_EVENT:
    case COMMAND_MARKER: code_string(codec, &command->label); break;
    case COMMAND_PRESENT: code_present(codec, command); break;
    default: break;
    }
}
