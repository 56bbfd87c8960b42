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

static HRESULT WINAPI set_priority(D3d11Interface *secondary, UINT priority) {
    ((D3d11Resource *)secondary->owner)->eviction_priority = priority;
    return S_OK;
}

static HRESULT WINAPI get_priority(D3d11Interface *secondary, UINT *priority) {
    if (!priority) return INVALID_ARGUMENT("GetEvictionPriority: pEvictionPriority is null");
    *priority = ((D3d11Resource *)secondary->owner)->eviction_priority;
    return S_OK;
}

/* What CreateSubresourceSurface makes. Unlike a resource's own surface, it is a COM object of its own. */
typedef struct {
    DxgiObject object; /* Its parent is the resource. */
    UINT index;
} SubresourceSurface;

static const IDXGISurface2Vtbl subresource_vtable;

static HRESULT WINAPI create_surface(D3d11Interface *secondary, UINT index, void **result) {
    static const IID *const interfaces[] = {&IID_IDXGIObject,   &IID_IDXGIDeviceSubObject, &IID_IDXGISurface,
                                            &IID_IDXGISurface1, &IID_IDXGISurface2,        NULL};
    D3d11Resource *resource = secondary->owner;
    if (!result || index >= d3d11_subresource_count(resource) || resource->desc.depth > 1)
        return INVALID_ARGUMENT("CreateSubresourceSurface needs a result, and a subresource that is no volume");

    DxgiObject start = {.vtable = &subresource_vtable, .interfaces = interfaces, .parent = resource};
    HRESULT status = dxgi_create(&start, sizeof(SubresourceSurface), &IID_IDXGISurface2, result);
    if (SUCCEEDED(status)) ((SubresourceSurface *)*result)->index = index;
    return status;
}

static const IDXGIResource1Vtbl resource_vtable = {
    DXGI_SECONDARY_METHODS(IDXGIResource1),
    METHOD(IDXGIResource1, GetParent, d3d11_secondary_get_device),
    METHOD(IDXGIResource1, GetDevice, d3d11_secondary_get_device),
    METHOD(IDXGIResource1, GetSharedHandle, d3d11_get_shared_handle),
    METHOD(IDXGIResource1, GetUsage, get_usage),
    METHOD(IDXGIResource1, SetEvictionPriority, set_priority),
    METHOD(IDXGIResource1, GetEvictionPriority, get_priority),
    METHOD(IDXGIResource1, CreateSubresourceSurface, create_surface),
    METHOD(IDXGIResource1, CreateSharedHandle, d3d11_create_shared_handle),
};

typedef struct {
    D3d11Resource *resource;
    UINT index;
} Subresource;

/* Returns what a surface of either kind stands for. */
static Subresource subresource_of(IDXGISurface2 *surface) {
    if (surface->lpVtbl != &subresource_vtable) return (Subresource){((D3d11Interface *)surface)->owner, 0};
    const SubresourceSurface *own = (SubresourceSurface *)surface;
    return (Subresource){own->object.parent, own->index};
}

static HRESULT WINAPI get_surface_device(IDXGISurface2 *surface, REFIID iid, void **result) {
    return com_query(subresource_of(surface).resource->object.device, iid, result);
}

static HRESULT WINAPI get_desc(IDXGISurface2 *surface, DXGI_SURFACE_DESC *result) {
    if (!result) return INVALID_ARGUMENT("GetDesc: pDesc is null");
    Subresource part = subresource_of(surface);
    const D3d11ResourceDesc *desc = &part.resource->desc;
    UINT level = part.index % desc->levels;
    *result =
        (DXGI_SURFACE_DESC){MAX(desc->width >> level, 1), MAX(desc->height >> level, 1), desc->format, desc->samples};
    return S_OK;
}

static HRESULT WINAPI map(IDXGISurface2 *surface, DXGI_MAPPED_RECT *result, UINT flags) {
    if (!result) return INVALID_ARGUMENT("Map: pLockedRect is null");

    Subresource part = subresource_of(surface);
    D3D11_MAPPED_SUBRESOURCE mapped;
    D3D11_MAP type = flags & DXGI_MAP_DISCARD ? D3D11_MAP_WRITE_DISCARD : (D3D11_MAP)flags;
    HRESULT hr = d3d11_map(part.resource->object.device->immediate, part.resource, part.index, type, 0, &mapped);
    if (FAILED(hr)) return hr;
    *result = (DXGI_MAPPED_RECT){(INT)mapped.RowPitch, mapped.pData};
    return S_OK;
}

static HRESULT WINAPI unmap(IDXGISurface2 *surface) {
    Subresource part = subresource_of(surface);
    d3d11_unmap(part.resource->object.device->immediate, part.resource, part.index);
    return S_OK;
}

/* Implements IDXGISurface1::GetDC. The surface stays mapped until ReleaseDC, while GDI draws to it. */
static HRESULT WINAPI get_dc(IDXGISurface2 *surface, IGNORED BOOL discards, HDC *dc) {
    enum { D3DFMT_A8R8G8B8 = 21 };
    if (subresource_of(surface).index) return UNSUPPORTED("GetDC: GDI in any subresource but the first");
    D3d11Resource *resource = subresource_of(surface).resource;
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
    D3d11Resource *resource = subresource_of((IDXGISurface2 *)secondary).resource;
    LOCK_DEVICE(resource->object.device);
    if (!resource->dc.dc) return INVALID_CALL("ReleaseDC: the surface has no device context");
    window_close_dc(resource->dc);
    resource->dc = (WindowDc){0};
    d3d11_unmap_storage(resource, 0);
    return S_OK;
}

static HRESULT WINAPI get_resource(IDXGISurface2 *surface, REFIID iid, void **result, UINT *index) {
    if (!result) return E_POINTER;
    Subresource part = subresource_of(surface);
    HRESULT status = com_query(part.resource, iid, result);
    if (SUCCEEDED(status) && index) *index = part.index;
    return status;
}

#define SURFACE_METHODS \
    .GetDevice = get_surface_device, .GetDesc = get_desc, .Map = map, .Unmap = unmap, .GetDC = get_dc, \
    METHOD(IDXGISurface2, ReleaseDC, d3d11_release_dc), .GetResource = get_resource

static const IDXGISurface2Vtbl surface_vtable = {DXGI_SECONDARY_METHODS(IDXGISurface2), .GetParent = get_surface_device,
                                                 SURFACE_METHODS};
static const IDXGISurface2Vtbl subresource_vtable = {DXGI_OBJECT_METHODS(IDXGISurface2), SURFACE_METHODS};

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
    if (resource->keyed_mutex.vtable && IsEqualGUID(iid, &IID_IDXGIKeyedMutex)) return &resource->keyed_mutex;

    bool is_surface =
        d3d11_subresource_count(resource) == 1 && resource->desc.dimension != D3D11_RESOURCE_DIMENSION_TEXTURE3D;
    return is_surface && com_is_among(surfaces, iid) ? &resource->dxgi_surface : NULL;
}
