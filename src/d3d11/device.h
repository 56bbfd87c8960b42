/* The Direct3D 11 device. Any thread may create and release its objects, so all code that touches the renderer locks
 * the device first. */
#pragma once
#include "base/table.h"
#include "base/system/thread.h"
#include "d3d11/object.h"
#include "render/render.h"
#include "inspect/inspect.h"

typedef struct D3d11Context D3d11Context;
typedef struct D3d11State D3d11State;
typedef struct DebugLayer DebugLayer;

typedef enum { STATE_BLEND, STATE_DEPTH, STATE_RASTERIZER, STATE_SAMPLER, STATE_KINDS } StateKind;

/* An event that RegisterDeviceRemovedEvent has been given. */
typedef struct {
    HANDLE event;
    DWORD cookie;
} RemovalListener;

struct D3d11Device {
    D3d11Object object;
    RecursiveMutex lock;
    /* Whether every call of the immediate context locks the device, as ID3D11Multithread can request. */
    atomic_bool is_protected;
    D3D_FEATURE_LEVEL level;
    UINT flags, exception_mode, frame_latency;
    atomic_bool has_d3d10; /* As on Windows, the device answers to ID3D10Device once it has created a context state. */
    UINT text_filter_size[2];
    INT thread_priority;
    IDXGIAdapter *adapter;
    D3d11Context *immediate;
    D3d11Interface dxgi, multithread, swap_chain_maker;
    /* Maps each description to its state object, without keeping the object alive. */
    Table state_objects[STATE_KINDS];
    DebugLayer *debug_layer;    /* Null without D3D11_CREATE_DEVICE_DEBUG. */
    uint32_t flushed_resources; /* How many of its resources are shared without a keyed mutex. */
    ARRAY_OF(RemovalListener) removal_listeners;
    DWORD last_cookie;

    Renderer *renderer;
    Inspector *inspector; /* The debugger, or null unless a setting asks for it. */
    /* The bindings that commands run with: the immediate context's, or those of the command list being executed. */
    const D3d11State *state;
    uint64_t changed; /* A GROUP_BIT for each group of `state` not yet translated into `render`. */
    RenderState render;
};

HRESULT d3d11_create_device(IDXGIAdapter *adapter, D3D_FEATURE_LEVEL level, UINT flags, D3d11Device **result);

/* d3d11_close_device runs when the program releases the device. d3d11_destroy_device runs later, once none of the
 * device's objects is left. */
void d3d11_close_device(D3d11Device *device);
void d3d11_destroy_device(D3d11Device *device);

/* Returns the first feature level in the list that rhw supports, or 0. */
D3D_FEATURE_LEVEL d3d11_choose_level(const D3D_FEATURE_LEVEL *levels, UINT count);

/* Creates the debugger for this device. Returns null unless a setting asks for it. */
Inspector *d3d11_create_inspector(D3d11Device *device);

/* Returns DXGI_ERROR_DEVICE_REMOVED once the renderer is lost, and S_OK until then. */
HRESULT d3d11_device_status(D3d11Device *device);

/* Lets other devices see what this one has done to the resources that it shares without a keyed mutex, and the other
 * way round. The device must be locked. */
void d3d11_flush_shared(D3d11Device *device);
/* Finishes the device's work, and then sets the event. */
HRESULT d3d11_finish_and_set_event(D3d11Device *device, HANDLE event);

static inline UINT d3d11_uav_slots(const D3d11Device *device) {
    return device->level >= D3D_FEATURE_LEVEL_11_1 ? D3D11_1_UAV_SLOT_COUNT : D3D11_PS_CS_UAV_REGISTER_COUNT;
}

/* Starts a Create method: names the call for the log, and clears the result. A null `result` means that the program
 * only wants its arguments validated, so failures are then logged as information. */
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

/* Locks the device until the end of the enclosing block. */
#define LOCK_DEVICE(device) \
    D3d11Device *locked_device __attribute__((cleanup(d3d11_unlock), unused)) = d3d11_lock(device)

/* What the format can be used for at this feature level, as D3D11_FORMAT_SUPPORT bits. */
UINT d3d11_format_support(D3D_FEATURE_LEVEL level, DXGI_FORMAT format);

/* Returns the format's D3D11_FORMAT_SUPPORT bits. A typeless format also gets the bits of every format that its views
 * may have. */
UINT d3d11_family_support(D3D_FEATURE_LEVEL level, DXGI_FORMAT format);
bool d3d11_can_multisample(D3D_FEATURE_LEVEL level, DXGI_FORMAT format, UINT samples);

/* The device's methods are spread over several files. Each file adds its own to the one vtable. */
typedef ID3D11Device5Vtbl D3d11DeviceMethods;
void d3d11_add_feature_checks(D3d11DeviceMethods *methods);
void d3d11_add_resource_creation(D3d11DeviceMethods *methods);
void d3d11_add_view_creation(D3d11DeviceMethods *methods);
void d3d11_add_state_creation(D3d11DeviceMethods *methods);
void d3d11_add_layout_creation(D3d11DeviceMethods *methods);
void d3d11_add_shader_creation(D3d11DeviceMethods *methods);
void d3d11_add_query_creation(D3d11DeviceMethods *methods);
void d3d11_add_context_creation(D3d11DeviceMethods *methods);
void d3d11_add_resource_opening(D3d11DeviceMethods *methods);
void d3d11_add_fence_creation(D3d11DeviceMethods *methods);
void d3d11_add_tiling_queries(D3d11DeviceMethods *methods);

extern const IDXGIDevice4Vtbl d3d11_dxgi_device_vtable;
extern const SwapChainMakerVtbl d3d11_swap_chain_maker_vtable;
extern const ID3D11MultithreadVtbl d3d11_multithread_vtable;

/* Has the renderer run a command, through the debugger if there is one. */
static inline bool d3d11_render(D3d11Device *device, const Command *command) {
    return inspect_run(device->inspector, device->renderer, &device->render, command);
}
