/* ID3D10StateBlock, and the functions on its masks. A state block saves and restores the bindings that its mask names,
 * through the device's public methods. */
#include "base/com.h"
#include "base/memory.h"
#include <d3d10_1.h>

enum {
    SAMPLERS = D3D10_COMMONSHADER_SAMPLER_SLOT_COUNT,
    RESOURCES = D3D10_COMMONSHADER_INPUT_RESOURCE_SLOT_COUNT,
    CONSTANT_BUFFERS = D3D10_COMMONSHADER_CONSTANT_BUFFER_API_SLOT_COUNT,
    VERTEX_BUFFERS = D3D10_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT,
    TARGETS = D3D10_SIMULTANEOUS_RENDER_TARGET_COUNT,
    STREAM_OUTPUTS = D3D10_SO_BUFFER_SLOT_COUNT,
    VIEWPORTS = D3D10_VIEWPORT_AND_SCISSORRECT_OBJECT_COUNT_PER_PIPELINE,
    STATE_TYPES = D3D10_DST_PREDICATION + 1,
};

/* For each D3D10_DEVICE_STATE_TYPES: where its bits lie in a mask, how many there are, and how many objects a state
 * block saves for each. */
#define STATE(TYPE, field, bits, objects) [D3D10_DST_##TYPE] = {offsetof(D3D10_STATE_BLOCK_MASK, field), bits, objects}
#define STAGE(S) \
    STATE(S, S, 1, 1), STATE(S##_SAMPLERS, S##Samplers, SAMPLERS, 1), \
        STATE(S##_SHADER_RESOURCES, S##ShaderResources, RESOURCES, 1), \
        STATE(S##_CONSTANT_BUFFERS, S##ConstantBuffers, CONSTANT_BUFFERS, 1)
static const struct {
    uint8_t offset, bits, objects;
} states[STATE_TYPES] = {
    STATE(SO_BUFFERS, SOBuffers, 1, STREAM_OUTPUTS),
    STATE(OM_RENDER_TARGETS, OMRenderTargets, 1, TARGETS + 1),
    STATE(OM_DEPTH_STENCIL_STATE, OMDepthStencilState, 1, 1),
    STATE(OM_BLEND_STATE, OMBlendState, 1, 1),
    STAGE(VS),
    STAGE(GS),
    STAGE(PS),
    STATE(IA_VERTEX_BUFFERS, IAVertexBuffers, VERTEX_BUFFERS, 1),
    STATE(IA_INDEX_BUFFER, IAIndexBuffer, 1, 1),
    STATE(IA_INPUT_LAYOUT, IAInputLayout, 1, 1),
    STATE(IA_PRIMITIVE_TOPOLOGY, IAPrimitiveTopology, 1, 0),
    STATE(RS_VIEWPORTS, RSViewports, 1, 0),
    STATE(RS_SCISSOR_RECTS, RSScissorRects, 1, 0),
    STATE(RS_RASTERIZER_STATE, RSRasterizerState, 1, 1),
    STATE(PREDICATION, Predication, 1, 1),
};

/* Masks */

static HRESULT refuse_null(const char *function) {
    return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "%s: a pointer is null", function);
}

#define DEFINE_COMBINATION(name, OPERATOR) \
    HRESULT WINAPI name(D3D10_STATE_BLOCK_MASK *a, D3D10_STATE_BLOCK_MASK *b, D3D10_STATE_BLOCK_MASK *result) { \
        if (!a || !b || !result) return refuse_null(__func__); \
        for (size_t i = 0; i < sizeof *result; i++) ((BYTE *)result)[i] = ((BYTE *)a)[i] OPERATOR((BYTE *)b)[i]; \
        return S_OK; \
    }
DEFINE_COMBINATION(D3D10StateBlockMaskDifference, ^)
DEFINE_COMBINATION(D3D10StateBlockMaskIntersect, &)
DEFINE_COMBINATION(D3D10StateBlockMaskUnion, |)

static HRESULT fill(const char *function, D3D10_STATE_BLOCK_MASK *mask, BYTE byte) {
    if (!mask) return refuse_null(function);
    memset(mask, byte, sizeof *mask);
    return S_OK;
}

HRESULT WINAPI D3D10StateBlockMaskDisableAll(D3D10_STATE_BLOCK_MASK *mask) { return fill(__func__, mask, 0); }
HRESULT WINAPI D3D10StateBlockMaskEnableAll(D3D10_STATE_BLOCK_MASK *mask) { return fill(__func__, mask, 0xff); }

static bool has_range(D3D10_DEVICE_STATE_TYPES type, UINT first, UINT count) {
    return (UINT)type < STATE_TYPES && first < states[type].bits && count <= states[type].bits - first;
}

static HRESULT set_bits(const char *function, D3D10_STATE_BLOCK_MASK *mask, D3D10_DEVICE_STATE_TYPES type, UINT first,
                        UINT count, bool value) {
    if (!mask) return refuse_null(function);
    if (!has_range(type, first, count))
        return LOG_FAILURE(LOG_WARNING, E_INVALIDARG, "%s: state %u has no %u slots from %u on", function, type, count,
                           first);

    BYTE *bytes = (BYTE *)mask + states[type].offset;
    for (UINT i = first; i < first + count; i++) bytes[i / 8] = (BYTE)((bytes[i / 8] & ~(1 << i % 8)) | value << i % 8);
    return S_OK;
}

HRESULT WINAPI D3D10StateBlockMaskDisableCapture(D3D10_STATE_BLOCK_MASK *mask, D3D10_DEVICE_STATE_TYPES type,
                                                 UINT first, UINT count) {
    return set_bits(__func__, mask, type, first, count, false);
}

HRESULT WINAPI D3D10StateBlockMaskEnableCapture(D3D10_STATE_BLOCK_MASK *mask, D3D10_DEVICE_STATE_TYPES type, UINT first,
                                                UINT count) {
    return set_bits(__func__, mask, type, first, count, true);
}

/* As on Windows, the result is the bit in its place within its byte, rather than TRUE. */
BOOL WINAPI D3D10StateBlockMaskGetSetting(D3D10_STATE_BLOCK_MASK *mask, D3D10_DEVICE_STATE_TYPES type, UINT index) {
    return mask && has_range(type, index, 1) ? ((BYTE *)mask)[states[type].offset + index / 8] & 1 << index % 8 : FALSE;
}

/* State blocks */

typedef struct {
    ID3D10StateBlock iface;
    atomic_uint references;
    ID3D10Device *device;
    D3D10_STATE_BLOCK_MASK mask;

    UINT stream_offsets[STREAM_OUTPUTS], vertex_strides[VERTEX_BUFFERS], vertex_offsets[VERTEX_BUFFERS];
    UINT stencil_reference, sample_mask, index_offset, viewport_count, scissor_count;
    float blend_factor[4];
    DXGI_FORMAT index_format;
    D3D10_PRIMITIVE_TOPOLOGY topology;
    BOOL predicate_value;
    D3D10_VIEWPORT viewports[VIEWPORTS];
    D3D10_RECT scissors[VIEWPORTS];

    size_t object_count;
    void *objects[]; /* The saved objects of all states, in the order of `states`. The block has a reference on each. */
} StateBlock;

/* Calls a state's Get method if `saves`, and otherwise its Set method. Each has its arguments in brackets. */
#define EXPAND(...) __VA_ARGS__
#define TRANSFER(prefix, name, got, set) \
    (saves ? CALL(device, prefix##Get##name, EXPAND got) : CALL(device, prefix##Set##name, EXPAND set))
#define TRANSFER_SLOTS(prefix, name) TRANSFER(prefix, name, (first, count, objects), (first, count, objects))
#define STAGE_CASES(S) \
    case D3D10_DST_##S: TRANSFER(S, Shader, (objects), (object)); break; \
    case D3D10_DST_##S##_SAMPLERS: TRANSFER_SLOTS(S, Samplers); break; \
    case D3D10_DST_##S##_SHADER_RESOURCES: TRANSFER_SLOTS(S, ShaderResources); break; \
    case D3D10_DST_##S##_CONSTANT_BUFFERS: TRANSFER_SLOTS(S, ConstantBuffers); break

/* Saves or restores one state, or a range of its slots, whose objects the block keeps at `saved`. */
static void transfer(StateBlock *block, D3D10_DEVICE_STATE_TYPES type, UINT first, UINT count, void **saved,
                     bool saves) {
    ID3D10Device *device = block->device;
    void *objects = (void *)saved, *object = states[type].objects ? *saved : NULL;
    switch (type) {
        STAGE_CASES(VS);
        STAGE_CASES(GS);
        STAGE_CASES(PS);
    case D3D10_DST_SO_BUFFERS:
        TRANSFER(SO, Targets, (STREAM_OUTPUTS, objects, block->stream_offsets),
                 (STREAM_OUTPUTS, objects, block->stream_offsets));
        break;
    case D3D10_DST_OM_RENDER_TARGETS:
        TRANSFER(OM, RenderTargets, (TARGETS, objects, (void *)&saved[TARGETS]), (TARGETS, objects, saved[TARGETS]));
        break;
    case D3D10_DST_OM_DEPTH_STENCIL_STATE:
        TRANSFER(OM, DepthStencilState, (objects, &block->stencil_reference), (object, block->stencil_reference));
        break;
    case D3D10_DST_OM_BLEND_STATE:
        TRANSFER(OM, BlendState, (objects, block->blend_factor, &block->sample_mask),
                 (object, block->blend_factor, block->sample_mask));
        break;
    case D3D10_DST_IA_VERTEX_BUFFERS: {
        UINT *strides = block->vertex_strides + first, *offsets = block->vertex_offsets + first;
        TRANSFER(IA, VertexBuffers, (first, count, objects, strides, offsets),
                 (first, count, objects, strides, offsets));
        break;
    }
    case D3D10_DST_IA_INDEX_BUFFER:
        TRANSFER(IA, IndexBuffer, (objects, &block->index_format, &block->index_offset),
                 (object, block->index_format, block->index_offset));
        break;
    case D3D10_DST_IA_INPUT_LAYOUT: TRANSFER(IA, InputLayout, (objects), (object)); break;
    case D3D10_DST_IA_PRIMITIVE_TOPOLOGY: TRANSFER(IA, PrimitiveTopology, (&block->topology), (block->topology)); break;
    case D3D10_DST_RS_VIEWPORTS:
        if (saves) block->viewport_count = VIEWPORTS;
        TRANSFER(RS, Viewports, (&block->viewport_count, block->viewports), (block->viewport_count, block->viewports));
        break;
    case D3D10_DST_RS_SCISSOR_RECTS:
        if (saves) block->scissor_count = VIEWPORTS;
        TRANSFER(RS, ScissorRects, (&block->scissor_count, block->scissors), (block->scissor_count, block->scissors));
        break;
    case D3D10_DST_RS_RASTERIZER_STATE: TRANSFER(RS, State, (objects), (object)); break;
    case D3D10_DST_PREDICATION:
        TRANSFER(, Predication, (objects, &block->predicate_value), (object, block->predicate_value));
        break;
    }
}

/* Transfers each run of slots that the mask names. The outputs come first, since a resource that is still an output
 * cannot be bound as an input. */
static void transfer_all(StateBlock *block, bool saves) {
    void **saved = block->objects;
    for (D3D10_DEVICE_STATE_TYPES type = D3D10_DST_SO_BUFFERS; (UINT)type < STATE_TYPES; type++) {
        for (UINT first = 0, end; first < states[type].bits; first = end + 1) {
            for (end = first; D3D10StateBlockMaskGetSetting(&block->mask, type, end);) end++;
            if (end > first) transfer(block, type, first, end - first, saved + first, saves);
        }
        saved += (size_t)states[type].bits * states[type].objects;
    }
}

static HRESULT WINAPI release_objects(ID3D10StateBlock *self) {
    StateBlock *block = (StateBlock *)self;
    for (size_t i = 0; i < block->object_count; i++) {
        com_release(block->objects[i]);
        block->objects[i] = NULL;
    }
    return S_OK;
}

static HRESULT WINAPI capture(ID3D10StateBlock *self) {
    release_objects(self);
    transfer_all((StateBlock *)self, true);
    return S_OK;
}

static HRESULT WINAPI apply(ID3D10StateBlock *self) {
    transfer_all((StateBlock *)self, false);
    return S_OK;
}

static HRESULT WINAPI get_device(ID3D10StateBlock *self, ID3D10Device **result) {
    if (!result) return refuse_null("GetDevice");
    *result = com_retain(((StateBlock *)self)->device);
    return S_OK;
}

static void destroy(StateBlock *block) {
    release_objects(&block->iface);
    com_release(block->device);
    memory_free(block);
}

DEFINE_UNKNOWN(block, ID3D10StateBlock, StateBlock, destroy, &IID_ID3D10StateBlock)

HRESULT WINAPI D3D10CreateStateBlock(ID3D10Device *device, D3D10_STATE_BLOCK_MASK *mask, ID3D10StateBlock **result) {
    static const ID3D10StateBlockVtbl vtable = {UNKNOWN_METHODS(block), .Capture = capture, .Apply = apply,
                                                .ReleaseAllDeviceObjects = release_objects, .GetDevice = get_device};
    if (result) *result = NULL;
    if (!device || !mask || !result) return refuse_null(__func__);

    size_t count = 0;
    for (size_t type = 0; type < STATE_TYPES; type++) count += (size_t)states[type].bits * states[type].objects;
    StateBlock *block = memory_zeroed(1, sizeof *block + count * sizeof(void *));
    if (!block) return out_of_memory("a state block");

    *block = (StateBlock){{&vtable},
                          1,
                          com_retain(device),
                          *mask,
                          .sample_mask = D3D10_DEFAULT_SAMPLE_MASK,
                          .blend_factor = {1, 1, 1, 1},
                          .object_count = count};
    *result = &block->iface;
    return S_OK;
}
