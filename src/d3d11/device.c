/* ID3D11Device5: its creation and destruction, its simple getters, and ID3D11Multithread. */
#include "d3d11/context/context.h"
#include "d3d11/debug/debug_layer.h"
#include "d3d11/event.h"

static void drop_removal_listeners(D3d11Device *device, bool sets_events) {
    for (size_t i = 0; i < device->removal_listeners.count; i++) {
        if (sets_events) event_set(device->removal_listeners.items[i].event);
        event_release(device->removal_listeners.items[i].event);
    }
    ARRAY_FREE(device->removal_listeners);
}

HRESULT d3d11_device_status(D3d11Device *device) {
    LOCK_DEVICE(device);
    if (LIKELY(!render_is_lost(device->renderer))) return S_OK;
    drop_removal_listeners(device, true);
    return DXGI_ERROR_DEVICE_REMOVED;
}

HRESULT d3d11_finish_and_set_event(D3d11Device *device, HANDLE event) {
    HRESULT hr = event_retain(&event);
    if (FAILED(hr)) return hr;

    LOCK_DEVICE(device);
    render_finish(device->renderer);
    bool is_set = event_set(event);
    event_release(event);
    return is_set ? S_OK : INVALID_ARGUMENT("hEvent is no event");
}

static HRESULT WINAPI get_removed_reason(D3d11Device *device) {
    if (SUCCEEDED(d3d11_device_status(device))) return S_OK;
    return render_has_left_work_out(device->renderer) ? DXGI_ERROR_DRIVER_INTERNAL_ERROR : DXGI_ERROR_DEVICE_HUNG;
}

static D3D_FEATURE_LEVEL WINAPI get_feature_level(D3d11Device *device) { return device->level; }
static UINT WINAPI get_creation_flags(D3d11Device *device) { return device->flags; }
static UINT WINAPI get_exception_mode(D3d11Device *device) { return device->exception_mode; }

static HRESULT WINAPI set_exception_mode(D3d11Device *device, UINT flags) {
    if (flags > 1) return INVALID_ARGUMENT("SetExceptionMode: unknown flags %#x", flags);
    device->exception_mode = flags;
    return S_OK;
}

static void WINAPI get_immediate_context(D3d11Device *device, void **result) {
    if (result) *result = com_retain(device->immediate);
}

static HRESULT WINAPI add_removal_listener(D3d11Device *device, HANDLE event, DWORD *cookie) {
    NAME_CALL("RegisterDeviceRemovedEvent");
    if (!cookie) return INVALID_ARGUMENT("pdwCookie is null");
    HRESULT hr = event_retain(&event);
    if (FAILED(hr)) return hr;

    LOCK_DEVICE(device);
    *cookie = ++device->last_cookie;
    if (!ARRAY_PUSH(device->removal_listeners, (RemovalListener){event, *cookie})) {
        event_release(event);
        return out_of_memory("an event");
    }
    d3d11_device_status(device);
    return S_OK;
}

static void WINAPI drop_removal_listener(D3d11Device *device, DWORD cookie) {
    LOCK_DEVICE(device);
    RemovalListener *listeners = device->removal_listeners.items;
    for (size_t i = device->removal_listeners.count; i--;) {
        if (listeners[i].cookie != cookie) continue;
        event_release(listeners[i].event);
        listeners[i] = listeners[--device->removal_listeners.count];
    }
}

static void *find_secondary_interface(void *self, REFIID iid) {
    static const IID *const dxgi[] = {&IID_IDXGIObject,
                                      &IID_IDXGIDevice,
                                      &IID_IDXGIDevice1,
                                      &IID_IDXGIDevice2,
                                      &IID_IDXGIDevice3,
                                      &IID_IDXGIDevice4,
                                      NULL};
    D3d11Device *device = self;
    if (com_is_among(dxgi, iid)) return &device->dxgi;
    if (IsEqualGUID(iid, &IID_ID3D11Multithread)) return &device->multithread;
    if (IsEqualGUID(iid, &dxgi_swap_chain_maker_iid)) return &device->swap_chain_maker;
    return device->debug_layer ? debug_layer_find_interface(device->debug_layer, iid) : NULL;
}

static D3d11DeviceMethods vtable = {
    OBJECT_METHODS(ID3D11Device5),
    METHOD(ID3D11Device5, GetFeatureLevel, get_feature_level),
    METHOD(ID3D11Device5, GetCreationFlags, get_creation_flags),
    METHOD(ID3D11Device5, GetDeviceRemovedReason, get_removed_reason),
    METHOD(ID3D11Device5, GetImmediateContext, get_immediate_context),
    METHOD(ID3D11Device5, GetImmediateContext1, get_immediate_context),
    METHOD(ID3D11Device5, GetImmediateContext2, get_immediate_context),
    METHOD(ID3D11Device5, GetImmediateContext3, get_immediate_context),
    METHOD(ID3D11Device5, SetExceptionMode, set_exception_mode),
    METHOD(ID3D11Device5, GetExceptionMode, get_exception_mode),
    METHOD(ID3D11Device5, RegisterDeviceRemovedEvent, add_removal_listener),
    METHOD(ID3D11Device5, UnregisterDeviceRemoved, drop_removal_listener),
};

static void complete_vtable(void) {
    d3d11_add_feature_checks(&vtable);
    d3d11_add_resource_creation(&vtable);
    d3d11_add_view_creation(&vtable);
    d3d11_add_state_creation(&vtable);
    d3d11_add_layout_creation(&vtable);
    d3d11_add_shader_creation(&vtable);
    d3d11_add_query_creation(&vtable);
    d3d11_add_context_creation(&vtable);
    d3d11_add_resource_opening(&vtable);
    d3d11_add_fence_creation(&vtable);
    d3d11_add_tiling_queries(&vtable);
}

HRESULT d3d11_create_device(IDXGIAdapter *adapter, D3D_FEATURE_LEVEL level, UINT flags, D3d11Device **result) {
    static const D3d11ObjectClass kind = {&vtable,
                                          {&IID_ID3D11Device, &IID_ID3D11Device1, &IID_ID3D11Device2,
                                           &IID_ID3D11Device3, &IID_ID3D11Device4, &IID_ID3D11Device5},
                                          NULL,
                                          .find_interface = find_secondary_interface};
    static Once once;
    thread_once(&once, complete_vtable);

    D3d11Device *device = memory_zeroed(1, sizeof *device);
    if (!device) return out_of_memory("a device");
    device->object = (D3d11Object){&vtable, &kind, device, 1, 1, NULL, {d3d10_device_vtable(), device}};

    device->level = level;
    device->flags = flags;
    device->adapter = com_retain(adapter);
    device->dxgi = (D3d11Interface){&d3d11_dxgi_device_vtable, device};
    device->multithread = (D3d11Interface){&d3d11_multithread_vtable, device};
    device->swap_chain_maker = (D3d11Interface){&d3d11_swap_chain_maker_vtable, device};

    if (flags & D3D11_CREATE_DEVICE_DEBUG) device->debug_layer = debug_layer_create(device);
    if (device->debug_layer || !(flags & D3D11_CREATE_DEVICE_DEBUG)) device->renderer = render_create();
    if (device->renderer) render_lose_on_failure(device->renderer);
    device->immediate = device->renderer ? d3d11_create_context(device, false) : NULL;
    if (!device->immediate) {
        com_release(device);
        return out_of_memory("a device");
    }

    d3d11_adopt(device->immediate);
    device->state = &device->immediate->state;
    device->inspector = d3d11_create_inspector(device);

    *result = device;
    return S_OK;
}

void d3d11_close_device(D3d11Device *device) {
    /* Releasing private data can call AddRef and Release on the device. A huge reference count keeps those calls from
     * closing the device again. */
    device->object.references = INT32_MAX;
    com_free_private_data(&device->object.private_data);
    d3d11_drop(device->immediate);
    d3d11_drop(device);
}

void d3d11_destroy_device(D3d11Device *device) {
    for (StateKind kind = 0; kind < STATE_KINDS; kind++) table_free(&device->state_objects[kind], NULL);
    inspect_destroy(device->inspector);
    if (device->renderer) render_destroy(device->renderer);
    debug_layer_destroy(device->debug_layer);
    drop_removal_listeners(device, false);
    com_release(device->adapter);
    memory_free(device);
}

static D3d11Device *device_of(const D3d11Interface *secondary) { return ((D3d11Object *)secondary->owner)->device; }
static void WINAPI enter(D3d11Interface *secondary) { recursive_mutex_lock(&device_of(secondary)->lock); }
static void WINAPI leave(D3d11Interface *secondary) { recursive_mutex_unlock(&device_of(secondary)->lock); }
static BOOL WINAPI get_protected(D3d11Interface *secondary) { return device_of(secondary)->is_protected; }

static BOOL WINAPI set_protected(D3d11Interface *secondary, BOOL protect) {
    return atomic_exchange(&device_of(secondary)->is_protected, protect != FALSE);
}

const ID3D11MultithreadVtbl d3d11_multithread_vtable = {
    SECONDARY_METHODS(ID3D11Multithread),
    METHOD(ID3D11Multithread, Enter, enter),
    METHOD(ID3D11Multithread, Leave, leave),
    METHOD(ID3D11Multithread, SetMultithreadProtected, set_protected),
    METHOD(ID3D11Multithread, GetMultithreadProtected, get_protected),
};
