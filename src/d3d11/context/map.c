/* Map and Unmap. On a deferred context, Map returns memory that belongs to the command list, which copies it to the
 * resource when the list is executed. */
#include "d3d11/context/context.h"

static bool allows(const D3d11Resource *resource, D3D11_MAP type) {
    if (resource->desc.usage == D3D11_USAGE_DEFAULT && !d3d11_is_buffer(resource)) return false;
    if (resource->desc.usage == D3D11_USAGE_DYNAMIC)
        return type == D3D11_MAP_WRITE_DISCARD || (type == D3D11_MAP_WRITE_NO_OVERWRITE && d3d11_is_buffer(resource));
    UINT needed =
        (type & D3D11_MAP_READ ? D3D11_CPU_ACCESS_READ : 0) | (type & D3D11_MAP_WRITE ? D3D11_CPU_ACCESS_WRITE : 0);
    return type >= D3D11_MAP_READ && type <= D3D11_MAP_READ_WRITE && (resource->desc.cpu_access & needed) == needed;
}

static HRESULT map_immediate(D3d11Resource *resource, UINT subresource, D3D11_MAP type, RenderPixels *pixels) {
    static const RenderMapMode modes[] = {[D3D11_MAP_READ] = RENDER_MAP_READ,
                                          [D3D11_MAP_WRITE] = RENDER_MAP_WRITE,
                                          [D3D11_MAP_READ_WRITE] = RENDER_MAP_WRITE,
                                          [D3D11_MAP_WRITE_DISCARD] = RENDER_MAP_DISCARD,
                                          [D3D11_MAP_WRITE_NO_OVERWRITE] = RENDER_MAP_NO_OVERWRITE};
    D3d11Device *device = resource->object.device;
    LOCK_DEVICE(device);

    if (resource->mapped[subresource]) d3d11_unmap_storage(resource, subresource);
    *pixels = d3d11_map_storage(resource, subresource, modes[type]);

    resource->mapped[subresource] = !render_is_lost(device->renderer);
    if (resource->mapped[subresource]) return S_OK;
    d3d11_unmap_storage(resource, subresource);
    return DXGI_ERROR_DEVICE_REMOVED;
}

/* Maps on a deferred context. Only dynamic resources can be mapped there, and they have a single subresource. */
static HRESULT map_deferred(D3d11Context *context, D3d11Resource *resource, D3D11_MAP type, RenderPixels *pixels) {
    if (type == D3D11_MAP_WRITE_NO_OVERWRITE) {
        uint32_t size = resource->desc.width;
        *pixels = (RenderPixels){table_find(&context->discarded, &resource, sizeof resource), size, 1, 1, size, size};
        if (pixels->bytes) return S_OK;
        return LOG_FAILURE(LOG_WARNING, D3D11_ERROR_DEFERRED_CONTEXT_MAP_WITHOUT_INITIAL_DISCARD,
                           "Map: a deferred context needs D3D11_MAP_WRITE_DISCARD before D3D11_MAP_WRITE_NO_OVERWRITE");
    }

    if (type != D3D11_MAP_WRITE_DISCARD) return INVALID_ARGUMENT("Map: a deferred context maps only dynamic resources");
    *pixels = d3d11_record_write(context, resource, 0, d3d11_whole_box(resource, 0), false);
    return pixels->bytes && table_set(&context->discarded, &resource, sizeof resource, pixels->bytes)
               ? S_OK
               : out_of_memory("a map");
}

/* Implements Map, which waits even with D3D11_MAP_FLAG_DO_NOT_WAIT. The calling thread helps to render while it waits,
 * so that is the quickest way to the data. */
HRESULT WINAPI d3d11_map(D3d11Context *context, D3d11Resource *resource, UINT subresource, D3D11_MAP type, UINT flags,
                         D3D11_MAPPED_SUBRESOURCE *result) {
    if (!result) return INVALID_ARGUMENT("Map: pMappedResource is null");
    result->pData = NULL;
    if (!resource) return INVALID_ARGUMENT("Map: pResource is null");
    if (resource->object.device != context->object.device || subresource >= d3d11_subresource_count(resource))
        return INVALID_ARGUMENT("Map: the device has no such subresource");
    UINT allowed_flags = type <= D3D11_MAP_READ_WRITE ? D3D11_MAP_FLAG_DO_NOT_WAIT : 0;
    if (!allows(resource, type) || flags & ~allowed_flags)
        return INVALID_ARGUMENT("Map: a resource with %s and CPUAccessFlags %s does not allow %s with MapFlags %#x",
                                api_name_of_d3d11_usage(resource->desc.usage).text,
                                api_name_of_d3d11_cpu_access(resource->desc.cpu_access).text,
                                api_name_of_d3d11_map_type(type).text, flags);

    RenderPixels pixels;
    HRESULT hr = context->is_deferred ? map_deferred(context, resource, type, &pixels)
                                      : map_immediate(resource, subresource, type, &pixels);
    if (FAILED(hr)) return hr;

    *result = (D3D11_MAPPED_SUBRESOURCE){pixels.bytes, pixels.row_pitch, pixels.slice_pitch};
    return S_OK;
}

void WINAPI d3d11_unmap(D3d11Context *context, D3d11Resource *resource, UINT subresource) {
    if (context->is_deferred) return;
    if (!resource || !resource->mapped || subresource >= d3d11_subresource_count(resource)) {
        log_warning("Unmap: there is no such subresource to map");
        return;
    }
    LOCK_DEVICE(resource->object.device);
    if (!resource->mapped[subresource]) {
        log_warning("Unmap: the subresource is not mapped");
        return;
    }

    resource->mapped[subresource] = false;
    d3d11_unmap_storage(resource, subresource);
}

void d3d11_add_map_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, Map, d3d11_map);
    SET_METHOD(methods, Unmap, d3d11_unmap);
}
