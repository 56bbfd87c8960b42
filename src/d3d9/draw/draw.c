/* DrawPrimitive and its three relatives. Each validates its arguments, calls draw_prepare to bring the renderer's state
 * up to date, and submits the draw. */
#include "base/system/cpu.h"
#include "d3d9/draw/internal.h"
#include "d3d9/resources/pinned.h"

enum { MAX_PRIMITIVES = 0xffffff, FREQUENCY_BITS = 0x3fffffff };

D3d9DrawPath *draw_create(D3d9Device *device) {
    D3d9DrawPath *draw = memory_zeroed(1, sizeof *draw);
    if (!draw) return NULL;
    draw->device = device;
    draw->render.pipeline.whole_centers = true;
    draw->render.dirty = RENDER_DIRTY_ALL;

    const D3d9State *state = &device->state;
    RenderConstants *vertex = draw->render.bindings[IR_VERTEX].constants,
                    *pixel = draw->render.bindings[IR_PIXEL].constants;
    vertex[SM1_INTEGER_BUFFER] = (RenderConstants){state->vertex_integers, sizeof state->vertex_integers / 4};
    vertex[SM1_BOOLEAN_BUFFER] = (RenderConstants){state->vertex_booleans, sizeof state->vertex_booleans / 4};
    vertex[OWN_BUFFER] = (RenderConstants){&draw->vertex_constants, sizeof draw->vertex_constants / 4};
    vertex[TEXTURE_MATRIX_BUFFER] = (RenderConstants){&state->transforms[D3DTS_TEXTURE0], 16 * STATE_STAGES};
    pixel[SM1_FLOAT_BUFFER] = (RenderConstants){state->pixel_floats, sizeof state->pixel_floats / 4};
    pixel[SM1_BUMP_BUFFER] = (RenderConstants){draw->bumps, sizeof draw->bumps / 4};
    pixel[OWN_BUFFER] = (RenderConstants){&draw->pixel_constants, sizeof draw->pixel_constants / 4};
    return draw;
}

void draw_destroy(D3d9DrawPath *draw) {
    if (!draw) return;
    for (uint32_t stage = 0; stage < RENDER_STAGES; stage++) draw_free_variants(&draw->fixed_variants[stage]);
    ARRAY_FREE(draw->defined_floats);
    memory_free(draw);
}

/* Translates the vertex streams in use, and sets the instance count. That is the frequency of stream 0 if some stream
 * in use has per-instance data, and otherwise 1. */
static void update_streams(D3d9DrawPath *draw) {
    const D3d9State *state = &draw->device->state;
    draw->instances = 1;
    FOR_EACH_BIT (index, state->declaration->streams) {
        D3d9Stream stream = state->streams[index];
        uint32_t step = 0;
        if (state->frequencies[index] & D3DSTREAMSOURCE_INSTANCEDATA) {
            step = state->frequencies[index] & FREQUENCY_BITS;
            if (!step) step = UINT32_MAX;
            draw->instances = state->frequencies[0] & FREQUENCY_BITS;
        }
        draw->render.streams[index] = (RenderStream){.buffer = stream.buffer ? stream.buffer->storage : NULL,
                                                     .offset = stream.offset,
                                                     .stride = stream.stride,
                                                     .instance_step = step};
    }
}

HRESULT draw_prepare(D3d9DrawPath *draw, const char *method) {
    D3d9State *state = &draw->device->state;
    if (UNLIKELY(!state->declaration)) return REFUSE("%s: neither an FVF nor a vertex declaration is set", method);

    device_begin_draw(draw->device);
    if (!state->dirty) return D3D_OK;

    uint32_t mode = cpu_enter_float_mode();
    if (state->dirty & (DIRTY_TEXTURES | DIRTY_TEXTURE_KINDS | DIRTY_SAMPLERS))
        draw_update_samplers(draw, &state->dirty);
    HRESULT result = draw_update_vertex_stage(draw, &state->dirty);
    if (SUCCEEDED(result)) result = draw_update_pixel_stage(draw, &state->dirty);
    if (SUCCEEDED(result)) {
        draw_update_output(draw, state->dirty);
        if (state->dirty & (DIRTY_STREAMS | DIRTY_DECLARATION)) update_streams(draw);
        state->dirty = 0;
    }
    cpu_restore_float_mode(mode);
    return result;
}

/* Validates a draw's type and count, fills in the topology and vertex count of `call`, and prepares the state. */
static HRESULT begin_draw(D3d9Device *device, const char *method, D3DPRIMITIVETYPE type, UINT primitives,
                          RenderDraw *call) {
    static const struct {
        uint8_t each, more;
    } vertices[] = {[D3DPT_POINTLIST] = {1, 0},    [D3DPT_LINELIST] = {2, 0},      [D3DPT_LINESTRIP] = {1, 1},
                    [D3DPT_TRIANGLELIST] = {3, 0}, [D3DPT_TRIANGLESTRIP] = {1, 2}, [D3DPT_TRIANGLEFAN] = {1, 2}};
    if (!valid_or(type, D3DPT_TRIANGLEFAN, 0)) return REFUSE("%s: %u is no D3DPRIMITIVETYPE", method, (unsigned)type);
    if (primitives > MAX_PRIMITIVES)
        return REFUSE("%s: a draw has at most %d primitives, not %u", method, MAX_PRIMITIVES, primitives);

    call->topology = (RenderTopology)type;
    call->count = primitives ? primitives * vertices[type].each + vertices[type].more : 0;
    return draw_prepare(device->draw, method);
}

static HRESULT submit(D3d9Device *device, const RenderDraw *call) {
    return !call->count || inspect_draw(device->inspector, device->renderer, &device->draw->render, call)
               ? D3D_OK
               : E_OUTOFMEMORY;
}

static HRESULT submit_buffers(D3d9Device *device, const RenderDraw *call) {
    if (LIKELY(!device->copied_buffers) || !call->count) return submit(device, call);
    return pinned_draw(device, &device->draw->render, *call) ? D3D_OK : E_OUTOFMEMORY;
}

static HRESULT WINAPI draw_primitive(IDirect3DDevice9Ex *self, D3DPRIMITIVETYPE type, UINT first, UINT primitives) {
    ENTER_DEVICE(self);
    RenderDraw call = {.first = first};
    HRESULT result = begin_draw(device, "DrawPrimitive", type, primitives, &call);
    return FAILED(result) ? result : submit_buffers(device, &call);
}

/* Implements DrawIndexedPrimitive. MinVertexIndex and NumVertices are only hints, and programs get them wrong. But
 * Windows skips a draw of no vertices before it looks at the primitive count, which hides counts that have wrapped. */
static HRESULT WINAPI draw_indexed(IDirect3DDevice9Ex *self, D3DPRIMITIVETYPE type, INT base_vertex, UINT first_vertex,
                                   UINT vertex_count, UINT first, UINT primitives) {
    (void)first_vertex;
    ENTER_DEVICE(self);
    RenderDraw call = {.first = first, .base_vertex = base_vertex};
    HRESULT result = begin_draw(device, "DrawIndexedPrimitive", type, vertex_count ? primitives : 0, &call);
    if (FAILED(result) || !call.count) return result;

    const D3d9Buffer *indices = device->state.indices;
    if (!indices) {
        log_warning("DrawIndexedPrimitive draws nothing without an index buffer");
        return D3D_OK;
    }

    call.indices = indices->storage;
    call.index_size = indices->index_size;
    call.instances = device->draw->instances;
    return submit_buffers(device, &call);
}

/* Draws for DrawPrimitiveUP and DrawIndexedPrimitiveUP. As on Windows, stream 0 is left without a buffer, even if the
 * call fails. */
static HRESULT draw_from_memory(D3d9Device *device, D3DPRIMITIVETYPE type, UINT primitives, RenderDraw *call,
                                const void *vertices, UINT vertex_count, UINT stride) {
    D3d9State *state = &device->state;
    const char *method = call->index_size ? "DrawIndexedPrimitiveUP" : "DrawPrimitiveUP";
    HRESULT result = stride && (vertices || !primitives)
                         ? begin_draw(device, method, type, primitives, call)
                         : REFUSE("%s: the vertices' address and stride must not be 0", method);

    D3d9Stream stream = state->streams[0];
    if (stream.buffer || stream.stride || stream.offset)
        state_bind_stream(state, 0, (D3d9Stream){.stride = FAILED(result) ? stream.stride : 0});
    if (FAILED(result)) return result;

    if (!call->index_size) vertex_count = call->count;

    /* The caller's memory may end right after the last vertex's last element, short of a full stride. */
    uint64_t size =
        vertex_count ? (uint64_t)(vertex_count - 1) * stride + MIN(stride, state->declaration->vertex_sizes[0]) : 0;
    if (size > INT32_MAX) return REFUSE("%s: the vertices take more than 2 GiB", method);

    RenderStream *source = &device->draw->render.streams[0];
    *source = (RenderStream){.memory = vertices, .memory_size = (size_t)size, .stride = stride};
    result = submit(device, call);
    *source = (RenderStream){0};
    return result;
}

static HRESULT WINAPI draw_primitive_up(IDirect3DDevice9Ex *self, D3DPRIMITIVETYPE type, UINT primitives,
                                        const void *vertices, UINT stride) {
    ENTER_DEVICE(self);
    return draw_from_memory(device, type, primitives, &(RenderDraw){0}, vertices, 0, stride);
}

static HRESULT WINAPI draw_indexed_up(IDirect3DDevice9Ex *self, D3DPRIMITIVETYPE type, UINT first_vertex,
                                      UINT vertex_count, UINT primitives, const void *indices, D3DFORMAT format,
                                      const void *vertices, UINT stride) {
    ENTER_DEVICE(self);
    if (device->state.indices) state_bind_indices(&device->state, NULL);
    if (!vertex_count) primitives = 0;
    if (primitives && (!indices || (format != D3DFMT_INDEX16 && format != D3DFMT_INDEX32)))
        return REFUSE("DrawIndexedPrimitiveUP: the indices need an address, and D3DFMT_INDEX16 or D3DFMT_INDEX32");
    if ((uint64_t)first_vertex * stride > INT32_MAX)
        return REFUSE("DrawIndexedPrimitiveUP: the first vertex lies more than 2 GiB on");

    RenderDraw call = {
        .index_memory = indices, .index_size = format == D3DFMT_INDEX16 ? 2 : 4, .base_vertex = (int32_t)-first_vertex};
    return draw_from_memory(device, type, primitives, &call,
                            vertices ? (const char *)vertices + (size_t)first_vertex * stride : NULL, vertex_count,
                            stride);
}

void draw_add_methods(D3d9DeviceMethods *methods) {
    methods->CreateVertexShader = draw_create_vertex_shader;
    methods->CreatePixelShader = draw_create_pixel_shader;
    methods->DrawPrimitive = draw_primitive;
    methods->DrawIndexedPrimitive = draw_indexed;
    methods->DrawPrimitiveUP = draw_primitive_up;
    methods->DrawIndexedPrimitiveUP = draw_indexed_up;
    methods->ProcessVertices = draw_process_vertices;
}
