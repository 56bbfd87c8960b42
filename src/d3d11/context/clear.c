/* Clearing and discarding views. */
#include "d3d11/context/context.h"

static const RenderRect everything = {0, 0, INT32_MAX, INT32_MAX};

typedef struct {
    D3d11Command command;
    RenderClear clear;
} ClearCommand;

static bool have_same_size(const D3d11View *a, const D3d11View *b) {
    RenderBox first = d3d11_whole_box(a->resource, a->texture.first_level);
    RenderBox second = d3d11_whole_box(b->resource, b->texture.first_level);
    return first.width == second.width && first.height == second.height && !a->row && !b->row &&
           a->texture.layer_count == b->texture.layer_count;
}

/* Returns the output slot in which the view is bound, if all bound targets have the view's size. Otherwise returns -1,
 * since a clear of the bound targets covers only the area that they share. */
static int shared_slot(const OutputMergerBindings *bound, const D3d11View *view) {
    int slot = -1;
    for (int i = 0; i <= DEPTH_SLOT; i++) {
        if (bound->all[i] && !have_same_size(bound->all[i], view)) return -1;
        if (bound->all[i] == view) slot = i;
    }
    return slot;
}

/* Carries out a ClearCommand. A view that is bound is cleared with all the bound targets attached, so that the renderer
 * can put the clear and the following draws in one pass. */
static void run_clear(D3d11Device *device, const void *command) {
    const ClearCommand *call = command;
    D3d11View *view = call->command.objects[0];
    const OutputMergerBindings *outputs = &device->state->outputs;
    OutputMergerBindings alone = {0};
    int slot = shared_slot(outputs, view);
    if (slot < 0) {
        slot = view->kind == VIEW_DSV ? DEPTH_SLOT : 0;
        alone.all[slot] = view;
        outputs = &alone;
    }

    RenderTargets targets;
    d3d11_describe_targets(device, outputs, &targets);

    RenderClear clear = call->clear;
    clear.color_mask = (uint8_t)(1u << slot);
    clear.srgb = view->texture.srgb;
    d3d11_render(device, &(Command){COMMAND_CLEAR, .clear = {&targets, clear}});
}

static void submit_clear(D3d11Context *context, D3d11View *view, RenderClear clear) {
    ClearCommand call = {COMMAND(run_clear, ClearCommand, .is_predicated = true, .objects = {view}), clear};
    d3d11_submit(context, &call.command);
}

static void WINAPI clear_target(D3d11Context *context, D3d11View *view, const float *color) {
    if (!view || !color) {
        log_warning("ClearRenderTargetView needs a view and a colour");
        return;
    }
    submit_clear(context, view, (RenderClear){.rect = everything, .color = {color[0], color[1], color[2], color[3]}});
}

static void WINAPI clear_depth(D3d11Context *context, D3d11View *view, UINT flags, float depth, UINT8 stencil) {
    if (!view) {
        log_warning("ClearDepthStencilView needs a view");
        return;
    }
    submit_clear(context, view,
                 (RenderClear){.rect = everything,
                               .clears_depth = flags & D3D11_CLEAR_DEPTH,
                               .clears_stencil = flags & D3D11_CLEAR_STENCIL,
                               .depth = depth,
                               .stencil = stencil});
}

typedef struct {
    D3d11Command command;
    uint32_t words[4];
    bool are_floats;
    RenderRect rect; /* For a view of a buffer: the range of elements, from `left` to `right`. */
} FillCommand;

static void run_fill(D3d11Device *device, const void *command) {
    const FillCommand *call = command;
    RenderView texture = d3d11_view_texture(call->command.objects[0]);
    if (texture.buffer) {
        RenderRect rect = rect_intersection(call->rect, (RenderRect){0, 0, (int32_t)texture.element_count, 1});
        if (rect_is_empty(rect)) return;
        texture.first_element += (uint32_t)rect.left;
        texture.element_count = (uint32_t)(rect.right - rect.left);
    }

    Command clear = {COMMAND_CLEAR_UAV, .clear_uav = {texture, .are_floats = call->are_floats}};
    memcpy(clear.clear_uav.words, call->words, sizeof call->words);
    d3d11_render(device, &clear);
}

static void fill(D3d11Context *context, D3d11View *view, const void *values, bool are_floats, RenderRect rect) {
    if (!view || !values) {
        log_warning("ClearUnorderedAccessView needs a view and values");
        return;
    }
    FillCommand call = {
        COMMAND(run_fill, FillCommand, .is_predicated = true, .objects = {view}), {0}, are_floats, rect};
    memcpy(call.words, values, sizeof call.words);
    d3d11_submit(context, &call.command);
}

static void WINAPI fill_integers(D3d11Context *context, D3d11View *view, const UINT *values) {
    fill(context, view, values, false, everything);
}

static void WINAPI fill_floats(D3d11Context *context, D3d11View *view, const float *values) {
    if (view && (!view->texture.format || format_is_integer(view->texture.format))) {
        log_warning("ClearUnorderedAccessViewFloat needs a view of a float or normalised format");
        return;
    }
    fill(context, view, values, true, everything);
}

static void WINAPI clear_view(D3d11Context *context, D3d11View *view, const float *color, const D3D11_RECT *rects,
                              UINT count) {
    if (!view || !color || view->kind == VIEW_SRV || !view->texture.format) {
        log_warning("ClearView needs a colour, and a typed view that is written");
        return;
    }

    for (UINT i = 0; i < (rects && count ? count : 1); i++) {
        RenderRect rect =
            rects && count ? (RenderRect){rects[i].left, rects[i].top, rects[i].right, rects[i].bottom} : everything;
        if (view->kind == VIEW_UAV && view->texture.buffer)
            fill(context, view, color, true, rect);
        else
            submit_clear(context, view,
                         (RenderClear){.rect = rect,
                                       .clears_depth = view->kind == VIEW_DSV,
                                       .color = {color[0], color[1], color[2], color[3]},
                                       .depth = color[0]});
    }
}

/* The Discard methods allow a resource's contents to be lost. Keeping them is also correct, and costs nothing. */
static void WINAPI discard(IGNORED D3d11Context *context, IGNORED D3d11Object *object) {}
static void WINAPI discard_rects(IGNORED D3d11Context *context, IGNORED D3d11View *view,
                                 IGNORED const D3D11_RECT *rects, IGNORED UINT count) {}

void d3d11_add_clear_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, ClearRenderTargetView, clear_target);
    SET_METHOD(methods, ClearDepthStencilView, clear_depth);
    SET_METHOD(methods, ClearUnorderedAccessViewUint, fill_integers);
    SET_METHOD(methods, ClearUnorderedAccessViewFloat, fill_floats);
    SET_METHOD(methods, ClearView, clear_view);
    SET_METHOD(methods, DiscardResource, discard);
    SET_METHOD(methods, DiscardView, discard);
    SET_METHOD(methods, DiscardView1, discard_rects);
}
