/* The objects that a context binds besides resources and views: state objects, input layouts, shaders and queries. */
#pragma once
#include "bytecode/dxbc/lower/lower.h"
#include "d3d11/resources/resource.h"

enum {
    CONSTANT_SLOTS = D3D11_COMMONSHADER_CONSTANT_BUFFER_API_SLOT_COUNT,
    MAX_CONSTANTS = D3D11_REQ_CONSTANT_BUFFER_ELEMENT_COUNT,
    CONSTANT_BYTES = 16,
};

typedef union {
    D3D11_BLEND_DESC1 blend;
    D3D11_DEPTH_STENCIL_DESC depth;
    D3D11_RASTERIZER_DESC2 rasterizer;
    D3D11_SAMPLER_DESC sampler;
} StateDesc;

/* Copies the blend factors and operations between any two of the descriptions that have them. */
#define COPY_EQUATIONS(to, from) \
    ((to)->SrcBlend = (from)->SrcBlend, (to)->DestBlend = (from)->DestBlend, (to)->BlendOp = (from)->BlendOp, \
     (to)->SrcBlendAlpha = (from)->SrcBlendAlpha, (to)->DestBlendAlpha = (from)->DestBlendAlpha, \
     (to)->BlendOpAlpha = (from)->BlendOpAlpha)

/* A blend, depth-stencil, rasterizer or sampler state. Equal descriptions share one object. */
typedef struct {
    D3d11Object object;
    StateKind kind;
    StateDesc desc;
    RenderSampler sampler;
} D3d11StateObject;

/* The descriptions that apply when a null state object is bound. */
extern const StateDesc d3d11_default_states[STATE_KINDS];
RenderSampler d3d11_render_sampler(const D3D11_SAMPLER_DESC *desc);

typedef struct {
    D3d11Object object;
    RenderElement elements[IR_MAX_SLOTS];
    uint32_t element_count, stream_count;
    /* The renderer's vertex streams. Each has one instance step rate, so an input slot whose elements differ in rate
     * becomes several streams. */
    struct {
        uint32_t slot, instance_step;
    } streams[RENDER_MAX_STREAMS];
} D3d11InputLayout;

typedef struct {
    D3d11Object object;
    IrStage stage;
    /* The renderer's shader. It is null for a stream-output geometry shader that was created from a vertex or domain
     * shader's bytecode. */
    RenderShader *render;
    uint32_t input_points; /* Vertices in a geometry shader's primitive, or in a hull shader's patch. */
    /* Bit masks of the constant buffer, sampler, SRV and UAV slots that the shader declares. */
    uint32_t constant_slots, sampler_slots, resource_slots[RENDER_MAX_TEXTURES / 32], uav_slots[RENDER_MAX_UAVS / 32];
    RenderConstants table; /* The shader's immediate constant buffer. */
    bool streams_out;
    RenderStreamOutput stream_output;

    /* A shader that has interfaces has no `render`. It is linked anew for each set of classes that it is bound with,
     * and what is drawn with is that linked shader. */
    struct ShaderInterfaces *interfaces; /* Null unless the shader has interfaces. */
    struct LinkedClasses *classes;       /* Null unless this is a linked shader. */
} D3d11Shader;

/* shader.c: makes the shader that `source` becomes with these classes, by slot. The result is null after a failure, and
 * otherwise has one internal reference. */
D3d11Shader *d3d11_compile_linked(const D3d11Shader *source, const DxbcShader *dxbc, const DxbcBoundClass *classes);

/* class_linkage.c */
HRESULT WINAPI d3d11_create_linkage(D3d11Device *device, void **result);
/* Keeps what a shader that has interfaces needs in order to be linked. */
HRESULT d3d11_keep_interfaces(D3d11Shader *shader, D3d11Object *linkage, const void *bytecode, size_t size);
void d3d11_free_linkage(D3d11Shader *shader);
/* Returns the shader linked with these class instances, with an internal reference for the caller, or logs why it
 * cannot be and returns null. */
D3d11Shader *d3d11_link(D3d11Shader *shader, void *const *instances, UINT count);
/* Serves the GetShader methods. On entry `count` is the length of `instances`. */
void d3d11_get_instances(const D3d11Shader *linked, void **instances, UINT *count);

typedef struct {
    const D3D11_SO_DECLARATION_ENTRY *entries;
    UINT entry_count;
    const UINT *strides;
    UINT stride_count, rasterized_stream;
} StreamOutputDesc;

/* Validates a stream-output declaration and translates it for the renderer. The caller frees `result->entries` with
 * memory_free, even after a failure. */
HRESULT d3d11_plan_stream_output(D3D_FEATURE_LEVEL level, const DxbcShader *shader, const StreamOutputDesc *desc,
                                 RenderStreamOutput *result);

/* Finds a signature's element by its semantic, ignoring case. Returns null if there is none. */
const DxbcElement *d3d11_find_element(const DxbcSignature *signature, const char *semantic, UINT index, UINT stream);

/* Logs why bytecode was refused, and returns E_OUTOFMEMORY or E_INVALIDARG to match the status. */
HRESULT d3d11_refuse_bytecode(const char *what, Status status);

typedef struct D3d11Query D3d11Query;

/* Whether the predicate query has ended and its result equals `value`. The device must be locked. */
bool d3d11_predicate_is(D3d11Query *predicate, bool value);
