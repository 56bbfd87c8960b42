/* IDXGIDevice4, the device's DXGI interface. All resources live in system memory, so they are always resident. */
#include "d3d11/resources/resource.h"

enum { DEFAULT_LATENCY = 3, MAX_LATENCY = 16 };

static HRESULT WINAPI get_parent(D3d11Interface *secondary, REFIID iid, void **result) {
    return com_query(((D3d11Device *)secondary->owner)->adapter, iid, result);
}

static HRESULT WINAPI get_adapter(D3d11Interface *secondary, void **result) {
    return get_parent(secondary, &IID_IDXGIAdapter, result);
}

static HRESULT WINAPI create_surfaces(D3d11Interface *secondary, const DXGI_SURFACE_DESC *desc, UINT count,
                                      DXGI_USAGE usage, IGNORED const DXGI_SHARED_RESOURCE *shared, void **results) {
    NAME_CALL("CreateSurface");
    if (!desc) return INVALID_ARGUMENT("pDesc is null");
    if (!results) return INVALID_ARGUMENT("ppSurface is null");

    D3d11ResourceDesc common = d3d11_surface_desc(desc, usage);
    for (UINT i = 0; i < count; i++) {
        D3d11Resource *resource;
        HRESULT status = d3d11_create_resource(secondary->owner, common, NULL, &resource);
        if (FAILED(status)) {
            while (i--) com_release(results[i]);
            return status;
        }
        results[i] = &resource->dxgi_surface;
    }
    return S_OK;
}

static HRESULT WINAPI query_residency(IGNORED D3d11Interface *secondary, IGNORED IUnknown *const *resources,
                                      DXGI_RESIDENCY *results, UINT count) {
    if (!results) return INVALID_ARGUMENT("QueryResourceResidency: pResidencyStatus is null");
    for (UINT i = 0; i < count; i++) results[i] = DXGI_RESIDENCY_FULLY_RESIDENT;
    return S_OK;
}

static HRESULT WINAPI set_priority(D3d11Interface *secondary, INT priority) {
    if (priority < -7 || priority > 7) return INVALID_ARGUMENT("SetGPUThreadPriority takes -7 to 7");
    ((D3d11Device *)secondary->owner)->thread_priority = priority;
    return S_OK;
}

static HRESULT WINAPI get_priority(D3d11Interface *secondary, INT *priority) {
    if (!priority) return E_POINTER;
    *priority = ((D3d11Device *)secondary->owner)->thread_priority;
    return S_OK;
}

static HRESULT WINAPI set_latency(D3d11Interface *secondary, UINT frames) {
    if (frames > MAX_LATENCY) return INVALID_CALL("SetMaximumFrameLatency takes at most 16");
    ((D3d11Device *)secondary->owner)->frame_latency = frames;
    return S_OK;
}

static HRESULT WINAPI get_latency(D3d11Interface *secondary, UINT *frames) {
    const D3d11Device *device = secondary->owner;
    if (!frames) return INVALID_CALL("GetMaximumFrameLatency: there is nowhere to put it");
    *frames = device->frame_latency ? device->frame_latency : DEFAULT_LATENCY;
    return S_OK;
}

static HRESULT WINAPI offer(IGNORED D3d11Interface *secondary, IGNORED UINT count,
                            IGNORED IDXGIResource *const *resources, IGNORED DXGI_OFFER_RESOURCE_PRIORITY priority) {
    return S_OK;
}

static HRESULT WINAPI offer1(D3d11Interface *secondary, UINT count, IDXGIResource *const *resources,
                             DXGI_OFFER_RESOURCE_PRIORITY priority, IGNORED UINT flags) {
    return offer(secondary, count, resources, priority);
}

/* This serves ReclaimResources1 too, whose DXGI_RECLAIM_RESOURCE_RESULT_OK equals FALSE. */
static HRESULT WINAPI reclaim(IGNORED D3d11Interface *secondary, UINT count, IGNORED IDXGIResource *const *resources,
                              BOOL *discarded) {
    for (UINT i = 0; discarded && i < count; i++) discarded[i] = FALSE;
    return S_OK;
}

static void WINAPI finish(D3d11Interface *secondary) {
    D3d11Device *device = secondary->owner;
    LOCK_DEVICE(device);
    render_finish(device->renderer);
}

static HRESULT WINAPI enqueue_event(D3d11Interface *secondary, HANDLE event) {
    NAME_CALL("EnqueueSetEvent");
    return d3d11_finish_and_set_event(secondary->owner, event);
}

const IDXGIDevice4Vtbl d3d11_dxgi_device_vtable = {
    DXGI_SECONDARY_METHODS(IDXGIDevice4),
    METHOD(IDXGIDevice4, GetParent, get_parent),
    METHOD(IDXGIDevice4, GetAdapter, get_adapter),
    METHOD(IDXGIDevice4, CreateSurface, create_surfaces),
    METHOD(IDXGIDevice4, QueryResourceResidency, query_residency),
    METHOD(IDXGIDevice4, SetGPUThreadPriority, set_priority),
    METHOD(IDXGIDevice4, GetGPUThreadPriority, get_priority),
    METHOD(IDXGIDevice4, SetMaximumFrameLatency, set_latency),
    METHOD(IDXGIDevice4, GetMaximumFrameLatency, get_latency),
    METHOD(IDXGIDevice4, OfferResources, offer),
    METHOD(IDXGIDevice4, ReclaimResources, reclaim),
    METHOD(IDXGIDevice4, EnqueueSetEvent, enqueue_event),
    METHOD(IDXGIDevice4, Trim, finish),
    METHOD(IDXGIDevice4, OfferResources1, offer1),
    METHOD(IDXGIDevice4, ReclaimResources1, reclaim),
};
