/* The device. Any thread may make and release its objects, so whoever touches the renderer locks the device. */
#pragma once
#include "base/table.h"
#include "base/system/thread.h"
#include "d3d11/object.h"
#include "render/render.h"
#include "inspect/inspect.h"

typedef struct D3d11Context D3d11Context;
typedef struct D3d11State D3d11State;

typedef enum { STATE_BLEND, STATE_DEPTH, STATE_RASTERIZER, STATE_SAMPLER, STATE_KINDS } StateKind;

struct D3d11Device {
    D3d11Object object;
    RecursiveMutex lock;
    atomic_bool is_protected; /* Whether every call of the immediate context locks too. */
    D3D_FEATURE_LEVEL level;
    UINT flags, exception_mode, frame_latency;
    INT thread_priority;
    IDXGIAdapter *adapter;
    D3d11Context *immediate;
    Facet dxgi, multithread, swap_chain_maker;
    Table state_objects[STATE_KINDS]; /* By their descriptions. They are not held. */

    Renderer *renderer;
    Inspector *inspector;    /* Null unless a setting asks for it. */
    const D3d11State *state; /* What commands run with: the immediate context's, or that of the list being executed. */
    uint64_t changed;        /* The groups of it that `render` does not reflect yet. */
    RenderState render;
};

HRESULT d3d11_create_device(IDXGIAdapter *adapter, D3D_FEATURE_LEVEL level, UINT flags, D3d11Device **result);
/* The first for its last reference, the second for its last hold. */
void d3d11_close_device(D3d11Device *device);
void d3d11_destroy_device(D3d11Device *device);
/* The first of the levels that rhw has, or 0. */
D3D_FEATURE_LEVEL d3d11_choose_level(const D3D_FEATURE_LEVEL *levels, UINT count);

/* Null unless a setting asks for the debugger. */
Inspector *d3d11_create_inspector(D3d11Device *device);
/* DXGI_ERROR_DEVICE_REMOVED after a shader ran without end. */
HRESULT d3d11_device_status(D3d11Device *device);
/* Opens a method that makes an object. With a null `result` it only checks its arguments, and that is a probe. */
#define BEGIN_CREATION(method, result) \
    NAME_CALL(method, .is_probe = !(result)); \
    if (result) *(result) = NULL

static inline D3d11Device *d3d11_lock(D3d11Device *device) {
    recursive_mutex_lock(&device->lock);
    return device;
}

static inline void d3d11_unlock(D3d11Device **locked) {
    if (*locked) recursive_mutex_unlock(&(*locked)->lock);
}

/* Until the end of the block. */
#define LOCK_DEVICE(device) \
    D3d11Device *locked_device __attribute__((cleanup(d3d11_unlock), unused)) = d3d11_lock(device)

/* D3D11_FORMAT_SUPPORT bits. */
UINT d3d11_format_support(D3D_FEATURE_LEVEL level, DXGI_FORMAT format);
/* Those of any format that a resource of this one can be viewed in. */
UINT d3d11_family_support(D3D_FEATURE_LEVEL level, DXGI_FORMAT format);
bool d3d11_can_multisample(D3D_FEATURE_LEVEL level, DXGI_FORMAT format, UINT samples);

/* Each file puts its own methods in the vtable. */
typedef ID3D11Device1Vtbl D3d11DeviceMethods;
void d3d11_add_feature_checks(D3d11DeviceMethods *methods);
void d3d11_add_resource_creation(D3d11DeviceMethods *methods);
void d3d11_add_view_creation(D3d11DeviceMethods *methods);
void d3d11_add_state_creation(D3d11DeviceMethods *methods);
void d3d11_add_layout_creation(D3d11DeviceMethods *methods);
void d3d11_add_shader_creation(D3d11DeviceMethods *methods);
void d3d11_add_query_creation(D3d11DeviceMethods *methods);
void d3d11_add_context_creation(D3d11DeviceMethods *methods);

extern const IDXGIDevice3Vtbl d3d11_dxgi_device_vtable;
extern const SwapChainMakerVtbl d3d11_swap_chain_maker_vtable;
extern const ID3D11MultithreadVtbl d3d11_multithread_vtable;
