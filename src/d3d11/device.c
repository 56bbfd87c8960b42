/* ID3D11Device1: its creation and destruction, its simple getters, and ID3D11Multithread. */
#include "d3d11/context/context.h"

HRESULT d3d11_device_status(D3d11Device *device) {
    LOCK_DEVICE(device);
    return render_is_lost(device->renderer) ? DXGI_ERROR_DEVICE_REMOVED : S_OK;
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

static HRESULT WINAPI open_shared(IGNORED D3d11Device *device, IGNORED HANDLE handle, IGNORED REFIID iid,
                                  void **result) {
    if (result) *result = NULL;
    log_error("OpenSharedResource: sharing resources between devices is not supported");
    return E_INVALIDARG;
}

static HRESULT WINAPI open_shared_by_name(D3d11Device *device, IGNORED LPCWSTR name, IGNORED DWORD access, REFIID iid,
                                          void **result) {
    return open_shared(device, NULL, iid, result);
}

static void *find_secondary_interface(void *self, REFIID iid) {
    static const IID *const dxgi[] = {&IID_IDXGIObject,  &IID_IDXGIDevice,  &IID_IDXGIDevice1,
                                      &IID_IDXGIDevice2, &IID_IDXGIDevice3, NULL};
    D3d11Device *device = self;
    if (com_is_among(dxgi, iid)) return &device->dxgi;
    if (IsEqualGUID(iid, &IID_ID3D11Multithread)) return &device->multithread;
    return IsEqualGUID(iid, &dxgi_swap_chain_maker_iid) ? &device->swap_chain_maker : NULL;
}

static D3d11DeviceMethods vtable = {
    OBJECT_METHODS(ID3D11Device1),
    METHOD(ID3D11Device1, GetFeatureLevel, get_feature_level),
    METHOD(ID3D11Device1, GetCreationFlags, get_creation_flags),
    METHOD(ID3D11Device1, GetDeviceRemovedReason, get_removed_reason),
    METHOD(ID3D11Device1, GetImmediateContext, get_immediate_context),
    METHOD(ID3D11Device1, GetImmediateContext1, get_immediate_context),
    METHOD(ID3D11Device1, SetExceptionMode, set_exception_mode),
    METHOD(ID3D11Device1, GetExceptionMode, get_exception_mode),
    METHOD(ID3D11Device1, OpenSharedResource, open_shared),
    METHOD(ID3D11Device1, OpenSharedResource1, open_shared),
    METHOD(ID3D11Device1, OpenSharedResourceByName, open_shared_by_name),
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
}

HRESULT d3d11_create_device(IDXGIAdapter *adapter, D3D_FEATURE_LEVEL level, UINT flags, D3d11Device **result) {
    static const D3d11ObjectClass kind = {
        &vtable, {&IID_ID3D11Device, &IID_ID3D11Device1}, NULL, find_secondary_interface};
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

    device->renderer = render_create();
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
