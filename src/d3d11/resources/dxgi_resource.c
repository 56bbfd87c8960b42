/* IDXGIResource1 and IDXGISurface2, the DXGI interfaces of a buffer or texture. */
#include "d3d11/context/context.h"

static const struct {
    DXGI_USAGE usage;
    UINT bind;
} usages[] = {{DXGI_USAGE_SHADER_INPUT, D3D11_BIND_SHADER_RESOURCE},
              {DXGI_USAGE_RENDER_TARGET_OUTPUT, D3D11_BIND_RENDER_TARGET},
              {DXGI_USAGE_UNORDERED_ACCESS, D3D11_BIND_UNORDERED_ACCESS}};

D3d11ResourceDesc d3d11_surface_desc(const DXGI_SURFACE_DESC *surface, DXGI_USAGE usage) {
    UINT bind = 0;
    for (size_t i = 0; i < COUNT_OF(usages); i++) bind |= usage & usages[i].usage ? usages[i].bind : 0;
    return (D3d11ResourceDesc){.dimension = D3D11_RESOURCE_DIMENSION_TEXTURE2D,
                               .width = surface->Width,
                               .height = surface->Height,
                               .depth = 1,
                               .levels = 1,
                               .layers = 1,
                               .format = surface->Format,
                               .samples = surface->SampleDesc,
                               .usage = D3D11_USAGE_DEFAULT,
                               .bind = bind};
}

static HRESULT WINAPI get_usage(D3d11Interface *secondary, DXGI_USAGE *usage) {
    const D3d11Resource *resource = secondary->owner;
    if (!usage) return INVALID_ARGUMENT("GetUsage: pUsage is null");
    *usage = resource->swap_chain_usage;
    for (size_t i = 0; i < COUNT_OF(usages); i++) *usage |= resource->desc.bind & usages[i].bind ? usages[i].usage : 0;
    return S_OK;
}

static HRESULT WINAPI get_device(D3d11Interface *secondary, REFIID iid, void **result) {
    return com_query(((D3d11Object *)secondary->owner)->device, iid, result);
}

static HRESULT WINAPI set_priority(D3d11Interface *secondary, UINT priority) {
    ((D3d11Resource *)secondary->owner)->eviction_priority = priority;
    return S_OK;
}

static HRESULT WINAPI get_priority(D3d11Interface *secondary, UINT *priority) {
    if (!priority) return INVALID_ARGUMENT("GetEvictionPriority: pEvictionPriority is null");
    *priority = ((D3d11Resource *)secondary->owner)->eviction_priority;
    return S_OK;
}

static HRESULT WINAPI get_shared_handle(D3d11Interface *secondary, HANDLE *handle) {
    if (!handle) return INVALID_ARGUMENT("GetSharedHandle: pSharedHandle is null");
    *handle = NULL;
    return ((D3d11Resource *)secondary->owner)->desc.misc & D3D11_RESOURCE_MISC_SHARED
               ? UNSUPPORTED("GetSharedHandle: sharing resources")
               : S_OK;
}

static HRESULT WINAPI create_shared_handle(IGNORED D3d11Interface *secondary, IGNORED const void *attributes,
                                           IGNORED DWORD access, IGNORED const WCHAR *name, HANDLE *handle) {
    if (handle) *handle = NULL;
    return INVALID_ARGUMENT("CreateSharedHandle: the resource lacks D3D11_RESOURCE_MISC_SHARED_NTHANDLE");
}

static HRESULT WINAPI create_surface(IGNORED D3d11Interface *secondary, IGNORED UINT index, IGNORED void **result) {
    return UNSUPPORTED("CreateSubresourceSurface: a surface for one of several subresources");
}

static const IDXGIResource1Vtbl resource_vtable = {
    DXGI_SECONDARY_METHODS(IDXGIResource1),
    METHOD(IDXGIResource1, GetParent, get_device),
    METHOD(IDXGIResource1, GetDevice, get_device),
    METHOD(IDXGIResource1, GetSharedHandle, get_shared_handle),
    METHOD(IDXGIResource1, GetUsage, get_usage),
    METHOD(IDXGIResource1, SetEvictionPriority, set_priority),
    METHOD(IDXGIResource1, GetEvictionPriority, get_priority),
    METHOD(IDXGIResource1, CreateSubresourceSurface, create_surface),
    METHOD(IDXGIResource1, CreateSharedHandle, create_shared_handle),
};

static HRESULT WINAPI get_desc(D3d11Interface *secondary, DXGI_SURFACE_DESC *result) {
    const D3d11ResourceDesc *desc = &((D3d11Resource *)secondary->owner)->desc;
    if (!result) return INVALID_ARGUMENT("GetDesc: pDesc is null");
    *result = (DXGI_SURFACE_DESC){desc->width, desc->height, desc->format, desc->samples};
    return S_OK;
}

static HRESULT WINAPI map(D3d11Interface *secondary, DXGI_MAPPED_RECT *result, UINT flags) {
    D3d11Resource *resource = secondary->owner;
    if (!result) return INVALID_ARGUMENT("Map: pLockedRect is null");

    D3D11_MAPPED_SUBRESOURCE mapped;
    D3D11_MAP type = flags & DXGI_MAP_DISCARD ? D3D11_MAP_WRITE_DISCARD : (D3D11_MAP)flags;
    HRESULT hr = d3d11_map(resource->object.device->immediate, resource, 0, type, 0, &mapped);
    if (FAILED(hr)) return hr;
    *result = (DXGI_MAPPED_RECT){(INT)mapped.RowPitch, mapped.pData};
    return S_OK;
}

static HRESULT WINAPI unmap(D3d11Interface *secondary) {
    D3d11Resource *resource = secondary->owner;
    d3d11_unmap(resource->object.device->immediate, resource, 0);
    return S_OK;
}

/* Implements IDXGISurface1::GetDC. The surface stays mapped until ReleaseDC, while GDI draws to it. */
static HRESULT WINAPI get_dc(D3d11Interface *secondary, IGNORED BOOL discards, HDC *dc) {
    enum { D3DFMT_A8R8G8B8 = 21 };
    D3d11Resource *resource = secondary->owner;
    LOCK_DEVICE(resource->object.device);
    if (!dc) return INVALID_ARGUMENT("GetDC: phdc is null");
    if (!(resource->desc.misc & D3D11_RESOURCE_MISC_GDI_COMPATIBLE) || resource->dc.dc)
        return INVALID_CALL("GetDC needs a GDI-compatible surface that has no device context yet");

    RenderPixels pixels = d3d11_map_storage(resource, 0, RENDER_MAP_WRITE);
    resource->dc = window_open_dc(pixels.bytes, D3DFMT_A8R8G8B8, pixels.width, pixels.height, pixels.row_pitch);
    *dc = resource->dc.dc;
    if (!*dc) d3d11_unmap_storage(resource, 0);
    return *dc ? S_OK : DXGI_ERROR_UNSUPPORTED;
}

HRESULT WINAPI d3d11_release_dc(D3d11Interface *secondary, IGNORED RECT *dirty) {
    D3d11Resource *resource = secondary->owner;
    LOCK_DEVICE(resource->object.device);
    if (!resource->dc.dc) return INVALID_CALL("ReleaseDC: the surface has no device context");
    window_close_dc(resource->dc);
    resource->dc = (WindowDc){0};
    d3d11_unmap_storage(resource, 0);
    return S_OK;
}

static HRESULT WINAPI get_resource(D3d11Interface *secondary, REFIID iid, void **result, UINT *subresource) {
    if (subresource) *subresource = 0;
    return com_query(secondary->owner, iid, result);
}

static const IDXGISurface2Vtbl surface_vtable = {
    DXGI_SECONDARY_METHODS(IDXGISurface2),
    METHOD(IDXGISurface2, GetParent, get_device),
    METHOD(IDXGISurface2, GetDevice, get_device),
    METHOD(IDXGISurface2, GetDesc, get_desc),
    METHOD(IDXGISurface2, Map, map),
    METHOD(IDXGISurface2, Unmap, unmap),
    METHOD(IDXGISurface2, GetDC, get_dc),
    METHOD(IDXGISurface2, ReleaseDC, d3d11_release_dc),
    METHOD(IDXGISurface2, GetResource, get_resource),
};

void d3d11_add_dxgi_interfaces(D3d11Resource *resource) {
    resource->dxgi_resource = (D3d11Interface){&resource_vtable, resource};
    resource->dxgi_surface = (D3d11Interface){&surface_vtable, resource};
}

void *d3d11_find_dxgi_interface(void *self, REFIID iid) {
    static const IID *const resources[] = {&IID_IDXGIObject, &IID_IDXGIDeviceSubObject, &IID_IDXGIResource,
                                           &IID_IDXGIResource1, NULL};
    static const IID *const surfaces[] = {&IID_IDXGISurface, &IID_IDXGISurface1, &IID_IDXGISurface2, NULL};
    D3d11Resource *resource = self;
    if (com_is_among(resources, iid)) return &resource->dxgi_resource;

    bool is_surface =
        d3d11_subresource_count(resource) == 1 && resource->desc.dimension != D3D11_RESOURCE_DIMENSION_TEXTURE3D;
    return is_surface && com_is_among(surfaces, iid) ? &resource->dxgi_surface : NULL;
}
