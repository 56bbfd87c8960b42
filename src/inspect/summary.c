/* Describes a command in one line, and a resource in a few words. */
#include "inspect/inspector.h"

Format inspect_target_format(const RenderTargets *targets, uint32_t attachment) {
    const RenderImage *image = inspect_target(targets, attachment).image;
    return !image                         ? FORMAT_NONE
           : targets->formats[attachment] ? targets->formats[attachment]
                                          : render_image_desc(image)->format;
}

static ApiName name_api_format(const Inspector *inspector, uint32_t format) {
    return inspector->front_end.api == INSPECT_D3D9 ? api_name_of_d3d9_format(format) : api_name_of_dxgi_format(format);
}

void summary_add_format(const Inspector *inspector, const RenderImage *image, Text *text) {
    /* The images that rhw makes for itself, such as a palettized texture's colours, have no format of the API's. */
    uint32_t format = render_image_notes(image)->api_format;
    text_add(text,
             format ? name_api_format(inspector, format).text : format_info(render_image_desc(image)->format)->name);
}

static void add_name(const RenderNotes *notes, Text *text) {
    if (notes->name && *notes->name) text_print(text, "\"%s\", ", notes->name);
}

static void add_size(RenderSurface surface, Text *text) {
    Rect whole = inspect_surface_rect(surface);
    add_name(render_image_notes(surface.image), text);
    text_print(text, "%dx%d", whole.right, whole.bottom);
}

void summary_add_surface(const Inspector *inspector, RenderSurface surface, Text *text) {
    add_size(surface, text);
    text_add(text, " ");
    summary_add_format(inspector, surface.image, text);
}

void summary_add_buffer(const RenderBuffer *buffer, Text *text) {
    add_name(render_buffer_notes(buffer), text);
    text_print(text, "a buffer of %lu bytes", (unsigned long)render_buffer_size(buffer));
}

void summary_add_draw(const Inspector *inspector, const RenderState *state, const RenderDraw *call, Text *text) {
    bool is_counted = call->topology <= RENDER_TRIANGLE_FAN;
    uint32_t count = is_counted ? subject_count_primitives(call) : call->count;
    text_print(text, "%u %s%s", count, subject_name_primitive(is_counted ? call->topology : RENDER_POINTS),
               count == 1 ? "" : "s");
    if (!is_counted) text_add(text, call->topology >= RENDER_PATCHES ? " in patches" : " with adjacency");
    if (call->instances > 1) text_print(text, ", %u instances", call->instances);

    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++) {
        RenderSurface surface = inspect_target(&state->targets, i);
        if (!surface.image) continue;
        text_add(text, " to ");
        add_size(surface, text);
        uint32_t format = inspector->front_end.find_target_format(inspector->front_end.device, i);
        text_print(text, " %s", name_api_format(inspector, format).text);
        break;
    }
}

static void add_clear(const RenderTargets *targets, const RenderClear *clear, Text *text) {
    const float *color = clear->color;
    RenderSurface surface =
        inspect_target(targets, (uint32_t)__builtin_ctz(clear->color_mask | 1u << RENDER_MAX_TARGETS));
    text_add(text, surface.image ? "clear of " : "clear of nothing");
    if (surface.image) add_size(surface, text);
    text_add(text, ":");
    if (clear->color_mask) text_print(text, " colour (%.4g, %.4g, %.4g, %.4g)", color[0], color[1], color[2], color[3]);
    if (clear->clears_depth) text_print(text, " depth %.7g", clear->depth);
    if (clear->clears_stencil) text_print(text, " stencil %u", clear->stencil);
}

static void add_view(const Inspector *inspector, const char *words, const RenderView *view, Text *text) {
    text_add(text, words);
    if (view->image) summary_add_surface(inspector, (RenderSurface){view->image, view->first_level, 0}, text);
    if (view->buffer) summary_add_buffer(view->buffer, text);
}

static void add_pair(const Inspector *inspector, const char *verb, RenderSurface to, RenderSurface from, Text *text) {
    text_print(text, "%s from ", verb);
    summary_add_surface(inspector, from, text);
    text_add(text, " to ");
    summary_add_surface(inspector, to, text);
}

void summary_add_command(const Inspector *inspector, const RenderState *state, const Command *command, uint32_t draw,
                         Text *text) {
    const char *indirect = command->indirect.buffer ? "indirect " : "";
    switch (command->kind) {
    case COMMAND_DRAW: {
        RenderDraw call = command_read_draw(command);
        text_print(text, "%sdraw %u: ", indirect, draw);
        summary_add_draw(inspector, state, &call, text);
        break;
    }
    case COMMAND_DISPATCH:
        text_print(text, "%sdispatch", indirect);
        if (!*indirect)
            text_print(text, " of %ux%ux%u groups", command->groups[0], command->groups[1], command->groups[2]);
        break;
    case COMMAND_CLEAR: add_clear(command->clear.targets, &command->clear.values, text); break;
    case COMMAND_CLEAR_UAV: add_view(inspector, "clear of ", &command->clear_uav.view, text); break;
    case COMMAND_COPY: add_pair(inspector, "copy", command->copy.to, command->copy.from, text); break;
    case COMMAND_COPY_BUFFER:
        text_print(text, "copy of %u bytes to ", command->copy_buffer.size);
        summary_add_buffer(command->copy_buffer.to, text);
        break;
    case COMMAND_BLIT: add_pair(inspector, "copy", command->blit.to, command->blit.from, text); break;
    case COMMAND_RESOLVE: add_pair(inspector, "resolve", command->resolve.to, command->resolve.from, text); break;
    case COMMAND_GENERATE_MIPS: add_view(inspector, "mip levels of ", &command->mips.view, text); break;
    case COMMAND_BEGIN_EVENT:
    case COMMAND_MARKER: text_add(text, command->label); break;
    case COMMAND_PRESENT:
        text_add(text, "present of ");
        summary_add_surface(inspector, (RenderSurface){.image = command->present.image}, text);
        break;
    default: break;
    }
}
