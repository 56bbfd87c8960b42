/* The Set and Get methods of the fixed-function stages: input assembler, rasterizer, and the output merger's state
 * objects. Render targets are in output_bindings.c. */
#include "d3d11/context/context.h"

static void WINAPI set_layout(D3d11Context *context, D3d11InputLayout *layout) {
    GUARD(context);
    d3d11_set_object(context, GROUP_LAYOUT, &context->state.layout, layout);
}

static void WINAPI get_layout(D3d11Context *context, void **layout) {
    GUARD(context);
    if (layout) *layout = com_retain(context->state.layout);
}

/* Returns the buffer, or null if it lacks the bind flag or is bound as an output. */
static D3d11Resource *readable(const D3d11Context *context, D3d11Resource *buffer, UINT bind) {
    buffer = d3d11_bindable(buffer, bind);
    if (!buffer || !(buffer->desc.bind & OUTPUT_BINDS) || !d3d11_is_written(&context->state, buffer, NULL))
        return buffer;
    log_warning("%s: a slot gets null, since its buffer is still bound as an output",
                bind == D3D11_BIND_INDEX_BUFFER ? "IASetIndexBuffer" : "IASetVertexBuffers");
    return NULL;
}

static void WINAPI set_vertices(D3d11Context *context, UINT first, UINT count, D3d11Resource *const *buffers,
                                const UINT *strides, const UINT *offsets) {
    GUARD(context);
    if (!d3d11_range_fits(first, count, RENDER_MAX_STREAMS)) {
        log_warning("IASetVertexBuffers: there are 32 slots");
        return;
    }

    D3d11State *state = &context->state;
    for (UINT i = 0; i < count; i++) {
        d3d11_bind(&state->vertices.buffers[first + i],
                   readable(context, buffers ? buffers[i] : NULL, D3D11_BIND_VERTEX_BUFFER));
        state->vertices.strides[first + i] = strides ? strides[i] : 0;
        state->vertices.offsets[first + i] = offsets ? offsets[i] : 0;
    }

    context->changed |= GROUP_BIT(GROUP_VERTICES);
}

static void WINAPI get_vertices(D3d11Context *context, UINT first, UINT count, void **buffers, UINT *strides,
                                UINT *offsets) {
    GUARD(context);
    d3d11_get_objects(context->state.vertices.buffers, RENDER_MAX_STREAMS, first, count, buffers);
    d3d11_get_numbers(context->state.vertices.strides, RENDER_MAX_STREAMS, first, count, strides);
    d3d11_get_numbers(context->state.vertices.offsets, RENDER_MAX_STREAMS, first, count, offsets);
}

static void WINAPI set_indices(D3d11Context *context, D3d11Resource *buffer, DXGI_FORMAT format, UINT offset) {
    GUARD(context);
    if (buffer && format != DXGI_FORMAT_R16_UINT && format != DXGI_FORMAT_R32_UINT) {
        log_warning("IASetIndexBuffer: indices are DXGI_FORMAT_R16_UINT or DXGI_FORMAT_R32_UINT, not %s",
                    api_name_of_dxgi_format(format).text);
        return;
    }

    d3d11_bind(&context->state.indices.buffer, readable(context, buffer, D3D11_BIND_INDEX_BUFFER));
    context->state.indices.format = format;
    context->state.indices.offset = offset;
    context->changed |= GROUP_BIT(GROUP_INDICES);
}

static void WINAPI get_indices(D3d11Context *context, void **buffer, DXGI_FORMAT *format, UINT *offset) {
    GUARD(context);
    if (buffer) *buffer = com_retain(context->state.indices.buffer);
    if (format) *format = context->state.indices.format;
    if (offset) *offset = context->state.indices.offset;
}

static void WINAPI set_topology(D3d11Context *context, D3D11_PRIMITIVE_TOPOLOGY topology) {
    GUARD(context);
    context->state.indices.topology = topology;
    context->changed |= GROUP_BIT(GROUP_INDICES);
}

static void WINAPI get_topology(D3d11Context *context, D3D11_PRIMITIVE_TOPOLOGY *topology) {
    GUARD(context);
    if (topology) *topology = context->state.indices.topology;
}

static void WINAPI set_rasterizer(D3d11Context *context, D3d11StateObject *object) {
    GUARD(context);
    d3d11_set_object(context, GROUP_RASTERIZER, &context->state.rasterizer, object);
}

static void WINAPI get_rasterizer(D3d11Context *context, void **object) {
    GUARD(context);
    if (object) *object = com_retain(context->state.rasterizer);
}

/* Stores viewports or scissor rectangles, of `size` bytes each. Slots beyond `count` are zeroed. */
static void set_areas(D3d11Context *context, void *slots, UINT *slot_count, size_t size, const void *areas,
                      UINT count) {
    GUARD(context);
    if (count > RENDER_MAX_VIEWPORTS || (count && !areas)) {
        log_warning("%s takes an array of up to 16",
                    slots == context->state.area.viewports ? "RSSetViewports" : "RSSetScissorRects");
        return;
    }
    if (count == *slot_count && (!count || memcmp(slots, areas, count * size) == 0)) return;

    memset(slots, 0, *slot_count * size);
    if (count) memcpy(slots, areas, count * size);
    *slot_count = count;
    context->changed |= GROUP_BIT(GROUP_VIEWPORTS);
}

static void get_areas(const void *slots, UINT slot_count, size_t size, void *areas, UINT *count) {
    if (!count) return;
    if (areas) memset(areas, 0, *count * size);
    *count = areas ? MIN(*count, slot_count) : slot_count;
    if (areas) memcpy(areas, slots, *count * size);
}

static bool is_valid_viewport(const D3D11_VIEWPORT *viewport) {
    enum { BOUND = 32768 };
    return viewport->TopLeftX >= -BOUND && viewport->TopLeftY >= -BOUND && viewport->Width >= 0 &&
           viewport->Height >= 0 && viewport->TopLeftX + viewport->Width <= BOUND &&
           viewport->TopLeftY + viewport->Height <= BOUND;
}

static void WINAPI set_viewports(D3d11Context *context, UINT count, const D3D11_VIEWPORT *viewports) {
    for (UINT i = 0; viewports && i < MIN(count, RENDER_MAX_VIEWPORTS); i++) {
        if (!is_valid_viewport(&viewports[i])) {
            log_warning("RSSetViewports: viewport %u has a negative size, or reaches beyond 32768", i);
            return;
        }
    }

    set_areas(context, context->state.area.viewports, &context->state.area.viewport_count, sizeof *viewports, viewports,
              count);
}

static void WINAPI get_viewports(D3d11Context *context, UINT *count, D3D11_VIEWPORT *viewports) {
    GUARD(context);
    get_areas(context->state.area.viewports, context->state.area.viewport_count, sizeof *viewports, viewports, count);
}

static void WINAPI set_scissors(D3d11Context *context, UINT count, const D3D11_RECT *rects) {
    set_areas(context, context->state.area.scissors, &context->state.area.scissor_count, sizeof *rects, rects, count);
}

static void WINAPI get_scissors(D3d11Context *context, UINT *count, D3D11_RECT *rects) {
    GUARD(context);
    get_areas(context->state.area.scissors, context->state.area.scissor_count, sizeof *rects, rects, count);
}

static void WINAPI set_blend(D3d11Context *context, D3d11StateObject *object, const float *factor, UINT sample_mask) {
    GUARD(context);
    static const float ones[4] = {1, 1, 1, 1};
    D3d11State *state = &context->state;
    if (!factor) factor = ones;

    if (!d3d11_bind(&state->blend.object, object) && sample_mask == state->blend.sample_mask &&
        memcmp(factor, state->blend.factor, sizeof ones) == 0)
        return;

    memcpy(state->blend.factor, factor, sizeof ones);
    state->blend.sample_mask = sample_mask;
    context->changed |= GROUP_BIT(GROUP_BLEND);
}

static void WINAPI get_blend(D3d11Context *context, void **object, float *factor, UINT *sample_mask) {
    GUARD(context);
    if (object) *object = com_retain(context->state.blend.object);
    if (factor) memcpy(factor, context->state.blend.factor, sizeof context->state.blend.factor);
    if (sample_mask) *sample_mask = context->state.blend.sample_mask;
}

static void WINAPI set_depth(D3d11Context *context, D3d11StateObject *object, UINT reference) {
    GUARD(context);
    if (!d3d11_bind(&context->state.depth.object, object) && reference == context->state.depth.reference) return;
    context->state.depth.reference = reference;
    context->changed |= GROUP_BIT(GROUP_DEPTH);
}

static void WINAPI get_depth(D3d11Context *context, void **object, UINT *reference) {
    GUARD(context);
    if (object) *object = com_retain(context->state.depth.object);
    if (reference) *reference = context->state.depth.reference;
}

void d3d11_add_fixed_stage_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, IASetInputLayout, set_layout);
    SET_METHOD(methods, IAGetInputLayout, get_layout);
    SET_METHOD(methods, IASetVertexBuffers, set_vertices);
    SET_METHOD(methods, IAGetVertexBuffers, get_vertices);
    SET_METHOD(methods, IASetIndexBuffer, set_indices);
    SET_METHOD(methods, IAGetIndexBuffer, get_indices);
    SET_METHOD(methods, IASetPrimitiveTopology, set_topology);
    SET_METHOD(methods, IAGetPrimitiveTopology, get_topology);
    SET_METHOD(methods, RSSetState, set_rasterizer);
    SET_METHOD(methods, RSGetState, get_rasterizer);
    SET_METHOD(methods, RSSetViewports, set_viewports);
    SET_METHOD(methods, RSGetViewports, get_viewports);
    SET_METHOD(methods, RSSetScissorRects, set_scissors);
    SET_METHOD(methods, RSGetScissorRects, get_scissors);
    SET_METHOD(methods, OMSetBlendState, set_blend);
    SET_METHOD(methods, OMGetBlendState, get_blend);
    SET_METHOD(methods, OMSetDepthStencilState, set_depth);
    SET_METHOD(methods, OMGetDepthStencilState, get_depth);
}
