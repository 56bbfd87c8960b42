/* The other objects that a context binds. */
#pragma once
#include "bytecode/dxbc/dxbc.h"
#include "d3d11/resources/resource.h"

enum {
    CONSTANT_SLOTS = D3D11_COMMONSHADER_CONSTANT_BUFFER_API_SLOT_COUNT,
    MAX_CONSTANTS = D3D11_REQ_CONSTANT_BUFFER_ELEMENT_COUNT,
    CONSTANT_BYTES = 16,
};

typedef union {
    D3D11_BLEND_DESC1 blend;
    D3D11_DEPTH_STENCIL_DESC depth;
    D3D11_RASTERIZER_DESC1 rasterizer;
    D3D11_SAMPLER_DESC sampler;
} StateDesc;

/* A device has one object for each description. */
typedef struct {
    D3d11Object object;
    StateKind kind;
    StateDesc desc;
    RenderSampler sampler;
} StateObject;

/* What stands for a null state object. */
extern const StateDesc d3d11_default_states[STATE_KINDS];
RenderSampler d3d11_render_sampler(const D3D11_SAMPLER_DESC *desc);

typedef struct {
    D3d11Object object;
    RenderElement elements[IR_MAX_SLOTS];
    uint32_t element_count, stream_count;
    /* The renderer's streams have one rate each, so one slot may feed several. */
    struct {
        uint32_t slot, instance_step;
    } streams[RENDER_MAX_STREAMS];
} InputLayout;

typedef struct {
    D3d11Object object;
    IrStage stage;
    RenderShader *render; /* Null for a geometry shader that only streams out the stage before it. */
    uint32_t input_points;
    /* One bit for each slot that it declares. */
    uint32_t constant_slots, sampler_slots, resource_slots[RENDER_MAX_TEXTURES / 32];
    RenderConstants table; /* Its immediate constant buffer. */
    Text listing;          /* For a report, if one is asked for. */
    bool streams_out;
    RenderStreamOutput stream_output;
} ShaderObject;

typedef struct {
    const D3D11_SO_DECLARATION_ENTRY *entries;
    UINT entry_count;
    const UINT *strides;
    UINT stride_count, rasterized_stream;
} StreamOutputDesc;

/* The result's entries go to memory_free, also after a failure. */
HRESULT d3d11_plan_stream_output(D3D_FEATURE_LEVEL level, const DxbcShader *shader, const StreamOutputDesc *desc,
                                 RenderStreamOutput *result);
/* Null if the signature has no such element. */
const DxbcElement *d3d11_find_element(const DxbcSignature *signature, const char *semantic, UINT index, UINT stream);

/* Logs what is wrong, and gives the result that goes with it. */
HRESULT d3d11_refuse_bytecode(const char *what, Status status);

typedef struct D3d11Query D3d11Query;
/* Whether a predicate has ended, with this result. With the device locked. */
bool d3d11_predicate_is(D3d11Query *predicate, bool value);
