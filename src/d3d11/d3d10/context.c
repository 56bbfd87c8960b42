/* The methods of ID3D10Device1 that Direct3D 11 has moved to the context: bindings, draws, clears and copies. */
#include "d3d11/d3d10/d3d10.h"

#define FORWARD(method, ...) CALL(context_of(self), method, ##__VA_ARGS__)

enum { MOST_SLOTS = D3D10_COMMONSHADER_INPUT_RESOURCE_SLOT_COUNT };

/* Converts an array of objects to Direct3D 11's interfaces. A count that does not fit in `room` is one that the context
 * will refuse without reading the array. */
static void *convert_all(void *room[MOST_SLOTS], void *const *objects, UINT count) {
    if (!objects) return NULL;
    for (UINT i = 0; i < MIN(count, MOST_SLOTS); i++) room[i] = d3d11_of(objects[i]);
    return (void *)room;
}

/* Converts the objects that a Get method has given, in place. In Direct3D 10 a binding does not keep its object alive,
 * so an object that the program has released reads as null. */
static void convert_results(void **results, UINT count) {
    for (UINT i = 0; results && i < count; i++) {
        D3d11Object *object = results[i];
        bool was_released = object && object->references == 1;
        results[i] = was_released ? NULL : d3d10_of(object);
        if (was_released) com_release(object);
    }
}

/* Defines the Set and the Get method for a range of one stage's slots. */
#define DEFINE_SLOTS(S, Slots) \
    static void WINAPI set_##S##Slots(D3d11Interface *self, UINT first, UINT count, void *const *objects) { \
        void *room[MOST_SLOTS]; \
        FORWARD(S##Set##Slots, first, count, convert_all(room, objects, count)); \
    } \
    static void WINAPI get_##S##Slots(D3d11Interface *self, UINT first, UINT count, void **results) { \
        FORWARD(S##Get##Slots, first, count, (void *)results); \
        convert_results(results, count); \
    }
#define DEFINE_STAGE(S) \
    DEFINE_SLOTS(S, ConstantBuffers) \
    DEFINE_SLOTS(S, ShaderResources) \
    DEFINE_SLOTS(S, Samplers) \
    static void WINAPI set_##S##Shader(D3d11Interface *self, void *shader) { \
        FORWARD(S##SetShader, d3d11_of(shader), NULL, 0); \
    } \
    static void WINAPI get_##S##Shader(D3d11Interface *self, void **result) { \
        FORWARD(S##GetShader, (void *)result, NULL, NULL); \
        convert_results(result, 1); \
    }
DEFINE_STAGE(VS)
DEFINE_STAGE(GS)
DEFINE_STAGE(PS)

/* The input assembler */

static void WINAPI set_layout(D3d11Interface *self, void *layout) { FORWARD(IASetInputLayout, d3d11_of(layout)); }

static void WINAPI get_layout(D3d11Interface *self, void **result) {
    FORWARD(IAGetInputLayout, (void *)result);
    convert_results(result, 1);
}

static void WINAPI set_vertices(D3d11Interface *self, UINT first, UINT count, void *const *buffers, const UINT *strides,
                                const UINT *offsets) {
    void *room[MOST_SLOTS];
    FORWARD(IASetVertexBuffers, first, count, convert_all(room, buffers, count), strides, offsets);
}

static void WINAPI get_vertices(D3d11Interface *self, UINT first, UINT count, void **results, UINT *strides,
                                UINT *offsets) {
    FORWARD(IAGetVertexBuffers, first, count, (void *)results, strides, offsets);
    convert_results(results, count);
}

static void WINAPI set_indices(D3d11Interface *self, void *buffer, DXGI_FORMAT format, UINT offset) {
    FORWARD(IASetIndexBuffer, d3d11_of(buffer), format, offset);
}

static void WINAPI get_indices(D3d11Interface *self, void **result, DXGI_FORMAT *format, UINT *offset) {
    FORWARD(IAGetIndexBuffer, (void *)result, format, offset);
    convert_results(result, 1);
}

static void WINAPI set_topology(D3d11Interface *self, D3D_PRIMITIVE_TOPOLOGY topology) {
    FORWARD(IASetPrimitiveTopology, topology);
}
static void WINAPI get_topology(D3d11Interface *self, D3D_PRIMITIVE_TOPOLOGY *topology) {
    FORWARD(IAGetPrimitiveTopology, topology);
}

/* Stream output and the rasterizer */

static void WINAPI set_stream_outputs(D3d11Interface *self, UINT count, void *const *buffers, const UINT *offsets) {
    void *room[MOST_SLOTS];
    FORWARD(SOSetTargets, count, convert_all(room, buffers, count), offsets);
}

/* As on Windows, a bound buffer's offset reads as "append". */
static void WINAPI get_stream_outputs(D3d11Interface *self, UINT count, void **results, UINT *offsets) {
    void *buffers[D3D10_SO_BUFFER_SLOT_COUNT];
    FORWARD(SOGetTargets, COUNT_OF(buffers), (void *)buffers);
    convert_results(buffers, COUNT_OF(buffers));
    for (UINT i = 0; i < count; i++) {
        void *buffer = i < COUNT_OF(buffers) ? buffers[i] : NULL;
        if (results) results[i] = com_retain(buffer);
        if (offsets) offsets[i] = buffer ? UINT32_MAX : 0;
    }
    for (size_t i = 0; i < COUNT_OF(buffers); i++) com_release(buffers[i]);
}

static void WINAPI set_rasterizer(D3d11Interface *self, void *state) { FORWARD(RSSetState, d3d11_of(state)); }

/* Windows makes an exception of a rasterizer state, which reads back even after its release. */
static void WINAPI get_rasterizer(D3d11Interface *self, void **result) {
    FORWARD(RSGetState, (void *)result);
    if (result) *result = d3d10_of(*result);
}

static void WINAPI set_viewports(D3d11Interface *self, UINT count, const D3D10_VIEWPORT *given) {
    D3D11_VIEWPORT viewports[RENDER_MAX_VIEWPORTS];
    for (UINT i = 0; given && i < MIN(count, RENDER_MAX_VIEWPORTS); i++)
        viewports[i] = (D3D11_VIEWPORT){(float)given[i].TopLeftX, (float)given[i].TopLeftY, (float)given[i].Width,
                                        (float)given[i].Height,   given[i].MinDepth,        given[i].MaxDepth};
    FORWARD(RSSetViewports, count, given ? viewports : NULL);
}

static void WINAPI get_viewports(D3d11Interface *self, UINT *count, D3D10_VIEWPORT *results) {
    if (!count) return;
    D3D11_VIEWPORT bound[RENDER_MAX_VIEWPORTS];
    UINT bound_count = RENDER_MAX_VIEWPORTS;
    FORWARD(RSGetViewports, &bound_count, bound);

    if (results) memset(results, 0, *count * sizeof *results);
    *count = results ? MIN(*count, bound_count) : bound_count;
    for (UINT i = 0; results && i < *count; i++)
        results[i] = (D3D10_VIEWPORT){(INT)bound[i].TopLeftX, (INT)bound[i].TopLeftY, (UINT)bound[i].Width,
                                      (UINT)bound[i].Height,  bound[i].MinDepth,      bound[i].MaxDepth};
}

static void WINAPI set_scissors(D3d11Interface *self, UINT count, const RECT *rects) {
    FORWARD(RSSetScissorRects, count, rects);
}
static void WINAPI get_scissors(D3d11Interface *self, UINT *count, RECT *rects) {
    FORWARD(RSGetScissorRects, count, rects);
}

/* The output merger and predication */

static void WINAPI set_targets(D3d11Interface *self, UINT count, void *const *colors, void *depth) {
    void *room[MOST_SLOTS];
    FORWARD(OMSetRenderTargets, count, convert_all(room, colors, count), d3d11_of(depth));
}

static void WINAPI get_targets(D3d11Interface *self, UINT count, void **colors, void **depth) {
    FORWARD(OMGetRenderTargets, count, (void *)colors, (void *)depth);
    convert_results(colors, count);
    convert_results(depth, 1);
}

static void WINAPI set_blend(D3d11Interface *self, void *state, const float *factor, UINT sample_mask) {
    FORWARD(OMSetBlendState, d3d11_of(state), factor, sample_mask);
}

static void WINAPI get_blend(D3d11Interface *self, void **result, float *factor, UINT *sample_mask) {
    FORWARD(OMGetBlendState, (void *)result, factor, sample_mask);
    convert_results(result, 1);
}

static void WINAPI set_depth(D3d11Interface *self, void *state, UINT reference) {
    FORWARD(OMSetDepthStencilState, d3d11_of(state), reference);
}

static void WINAPI get_depth(D3d11Interface *self, void **result, UINT *reference) {
    FORWARD(OMGetDepthStencilState, (void *)result, reference);
    convert_results(result, 1);
}

static void WINAPI set_predication(D3d11Interface *self, void *predicate, BOOL value) {
    FORWARD(SetPredication, d3d11_of(predicate), value);
}

static void WINAPI get_predication(D3d11Interface *self, void **result, BOOL *value) {
    FORWARD(GetPredication, (void *)result, value);
    convert_results(result, 1);
}

/* Commands */

static void WINAPI draw(D3d11Interface *self, UINT count, UINT first) { FORWARD(Draw, count, first); }
static void WINAPI draw_indexed(D3d11Interface *self, UINT count, UINT first, INT base) {
    FORWARD(DrawIndexed, count, first, base);
}
static void WINAPI draw_auto(D3d11Interface *self) { FORWARD(DrawAuto); }

static void WINAPI draw_instanced(D3d11Interface *self, UINT count, UINT instances, UINT first, UINT first_instance) {
    FORWARD(DrawInstanced, count, instances, first, first_instance);
}

static void WINAPI draw_indexed_instanced(D3d11Interface *self, UINT count, UINT instances, UINT first, INT base,
                                          UINT first_instance) {
    FORWARD(DrawIndexedInstanced, count, instances, first, base, first_instance);
}

static void WINAPI copy_region(D3d11Interface *self, void *to, UINT to_subresource, UINT x, UINT y, UINT z, void *from,
                               UINT from_subresource, const D3D11_BOX *box) {
    FORWARD(CopySubresourceRegion, d3d11_of(to), to_subresource, x, y, z, d3d11_of(from), from_subresource, box);
}

static void WINAPI copy(D3d11Interface *self, void *to, void *from) {
    FORWARD(CopyResource, d3d11_of(to), d3d11_of(from));
}

static void WINAPI update(D3d11Interface *self, void *to, UINT subresource, const D3D11_BOX *box, const void *data,
                          UINT row_pitch, UINT slice_pitch) {
    FORWARD(UpdateSubresource, d3d11_of(to), subresource, box, data, row_pitch, slice_pitch);
}

static void WINAPI resolve(D3d11Interface *self, void *to, UINT to_subresource, void *from, UINT from_subresource,
                           DXGI_FORMAT format) {
    FORWARD(ResolveSubresource, d3d11_of(to), to_subresource, d3d11_of(from), from_subresource, format);
}

static void WINAPI clear_target(D3d11Interface *self, void *view, const float *color) {
    FORWARD(ClearRenderTargetView, d3d11_of(view), color);
}

static void WINAPI clear_depth(D3d11Interface *self, void *view, UINT flags, float depth, UINT8 stencil) {
    FORWARD(ClearDepthStencilView, d3d11_of(view), flags, depth, stencil);
}

static void WINAPI generate_mips(D3d11Interface *self, void *view) { FORWARD(GenerateMips, d3d11_of(view)); }
static void WINAPI clear_state(D3d11Interface *self) { FORWARD(ClearState); }
static void WINAPI flush(D3d11Interface *self) { FORWARD(Flush); }

/* Fills the slots of a Set method and of its Get method. */
#define ADD_PAIR(prefix, name, function) \
    SET_METHOD(methods, prefix##Set##name, set_##function); \
    SET_METHOD(methods, prefix##Get##name, get_##function)
#define ADD_STAGE(S) \
    ADD_PAIR(S, ConstantBuffers, S##ConstantBuffers); \
    ADD_PAIR(S, ShaderResources, S##ShaderResources); \
    ADD_PAIR(S, Samplers, S##Samplers); \
    ADD_PAIR(S, Shader, S##Shader)

void d3d10_add_context_methods(ID3D10Device1Vtbl *methods) {
    ADD_STAGE(VS);
    ADD_STAGE(GS);
    ADD_STAGE(PS);
    ADD_PAIR(IA, InputLayout, layout);
    ADD_PAIR(IA, VertexBuffers, vertices);
    ADD_PAIR(IA, IndexBuffer, indices);
    ADD_PAIR(IA, PrimitiveTopology, topology);
    ADD_PAIR(SO, Targets, stream_outputs);
    ADD_PAIR(RS, State, rasterizer);
    ADD_PAIR(RS, Viewports, viewports);
    ADD_PAIR(RS, ScissorRects, scissors);
    ADD_PAIR(OM, RenderTargets, targets);
    ADD_PAIR(OM, BlendState, blend);
    ADD_PAIR(OM, DepthStencilState, depth);
    ADD_PAIR(, Predication, predication);

    SET_METHOD(methods, Draw, draw);
    SET_METHOD(methods, DrawIndexed, draw_indexed);
    SET_METHOD(methods, DrawInstanced, draw_instanced);
    SET_METHOD(methods, DrawIndexedInstanced, draw_indexed_instanced);
    SET_METHOD(methods, DrawAuto, draw_auto);
    SET_METHOD(methods, CopySubresourceRegion, copy_region);
    SET_METHOD(methods, CopyResource, copy);
    SET_METHOD(methods, UpdateSubresource, update);
    SET_METHOD(methods, ResolveSubresource, resolve);
    SET_METHOD(methods, ClearRenderTargetView, clear_target);
    SET_METHOD(methods, ClearDepthStencilView, clear_depth);
    SET_METHOD(methods, GenerateMips, generate_mips);
    SET_METHOD(methods, ClearState, clear_state);
    SET_METHOD(methods, Flush, flush);
}
