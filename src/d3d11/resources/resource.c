/* ID3D11Buffer and the three kinds of texture. */
#include "d3d11/resources/resource.h"

static void WINAPI get_type(D3d11Resource *resource, D3D11_RESOURCE_DIMENSION *dimension) {
    if (dimension) *dimension = resource->desc.dimension;
}

static void WINAPI set_eviction_priority(D3d11Resource *resource, UINT priority) {
    resource->eviction_priority = priority;
}
static UINT WINAPI get_eviction_priority(D3d11Resource *resource) { return resource->eviction_priority; }

/* The four fields that every kind of resource description has, in their order there. */
#define USAGE_OF(desc) (desc)->usage, (desc)->bind, (desc)->cpu_access, (desc)->misc
#define USAGE_FROM(desc) \
    .usage = (desc)->Usage, .bind = (desc)->BindFlags, .cpu_access = (desc)->CPUAccessFlags, .misc = (desc)->MiscFlags

static void WINAPI describe_buffer(D3d11Resource *resource, D3D11_BUFFER_DESC *result) {
    const D3d11ResourceDesc *desc = &resource->desc;
    if (result) *result = (D3D11_BUFFER_DESC){desc->width, USAGE_OF(desc), desc->stride};
}

static void WINAPI describe_1d(D3d11Resource *resource, D3D11_TEXTURE1D_DESC *result) {
    const D3d11ResourceDesc *desc = &resource->desc;
    if (result) *result = (D3D11_TEXTURE1D_DESC){desc->width, desc->levels, desc->layers, desc->format, USAGE_OF(desc)};
}

static void WINAPI describe_2d(D3d11Resource *resource, D3D11_TEXTURE2D_DESC *result) {
    const D3d11ResourceDesc *desc = &resource->desc;
    if (result)
        *result = (D3D11_TEXTURE2D_DESC){desc->width,  desc->height,  desc->levels,  desc->layers,
                                         desc->format, desc->samples, USAGE_OF(desc)};
}

static void WINAPI describe_3d(D3d11Resource *resource, D3D11_TEXTURE3D_DESC *result) {
    const D3d11ResourceDesc *desc = &resource->desc;
    if (result)
        *result =
            (D3D11_TEXTURE3D_DESC){desc->width, desc->height, desc->depth, desc->levels, desc->format, USAGE_OF(desc)};
}

static void clean_up(void *self) {
    D3d11Resource *resource = self;
    if (resource->dc.dc) d3d11_release_dc(&resource->dxgi_surface, NULL);
    render_image_release(resource->image);
    render_buffer_release(resource->buffer);
    memory_free_aligned(resource->constants);
    memory_free(resource->mapped);
}

#define RESOURCE_CLASS(Interface, describe) \
    {&(const Interface##Vtbl){CHILD_METHODS(Interface), METHOD(Interface, GetType, get_type), \
                              METHOD(Interface, SetEvictionPriority, set_eviction_priority), \
                              METHOD(Interface, GetEvictionPriority, get_eviction_priority), \
                              METHOD(Interface, GetDesc, describe)}, \
     {&IID_ID3D11DeviceChild, &IID_ID3D11Resource, &IID_##Interface}, \
     clean_up, \
     d3d11_find_dxgi_interface}

static const D3d11ObjectClass classes[] = {
    [D3D11_RESOURCE_DIMENSION_BUFFER] = RESOURCE_CLASS(ID3D11Buffer, describe_buffer),
    [D3D11_RESOURCE_DIMENSION_TEXTURE1D] = RESOURCE_CLASS(ID3D11Texture1D, describe_1d),
    [D3D11_RESOURCE_DIMENSION_TEXTURE2D] = RESOURCE_CLASS(ID3D11Texture2D, describe_2d),
    [D3D11_RESOURCE_DIMENSION_TEXTURE3D] = RESOURCE_CLASS(ID3D11Texture3D, describe_3d),
};

/* The format that the renderer stores. A typeless depth buffer needs a depth format, even if shaders read it as
 * colour. */
static Format stored_format(const D3d11ResourceDesc *desc) {
    bool is_depth = desc->bind & D3D11_BIND_DEPTH_STENCIL;
    if (is_depth && desc->format == DXGI_FORMAT_R32_TYPELESS) return FORMAT_D32_FLOAT;
    if (is_depth && desc->format == DXGI_FORMAT_R16_TYPELESS) return FORMAT_D16_UNORM;
    return desc->format ? format_from_dxgi(desc->format)->format : FORMAT_R8_UINT;
}

static bool allocate(D3d11Resource *resource) {
    const D3d11ResourceDesc *desc = &resource->desc;
    Renderer *renderer = resource->object.device->renderer;
    if (desc->cpu_access) {
        resource->mapped = memory_zeroed(d3d11_subresource_count(resource), sizeof(bool));
        if (!resource->mapped) return false;
    }

    if (desc->bind & D3D11_BIND_CONSTANT_BUFFER) {
        resource->constants = memory_zeroed_aligned(desc->width);
        return resource->constants != NULL;
    }
    if (desc->dimension == D3D11_RESOURCE_DIMENSION_BUFFER) {
        resource->buffer = render_buffer_create(renderer, desc->width);
        return resource->buffer != NULL;
    }

    RenderImageDesc image = {.format = resource->format,
                             .width = desc->width,
                             .height = desc->height,
                             .depth = desc->depth,
                             .layers = desc->layers,
                             .levels = desc->levels,
                             .samples = desc->samples.Count};
    resource->image = render_image_create(renderer, &image);
    return resource->image != NULL;
}

HRESULT d3d11_create_resource(D3d11Device *device, D3d11ResourceDesc desc, const D3D11_SUBRESOURCE_DATA *data,
                              D3d11Resource **result) {
    HRESULT hr = d3d11_check_resource(device, &desc, data);
    if (FAILED(hr)) return hr;
    if (!result) return S_FALSE;

    D3d11Resource *resource = d3d11_create(device, &classes[desc.dimension], sizeof *resource);
    if (!resource) return out_of_memory("a resource");
    resource->desc = desc;
    resource->format = stored_format(&desc);
    resource->eviction_priority = DXGI_RESOURCE_PRIORITY_NORMAL;
    d3d11_add_dxgi_interfaces(resource);

    LOCK_DEVICE(device);
    if (!allocate(resource)) {
        com_release(resource);
        return out_of_memory("a resource");
    }

    for (UINT i = 0; data && i < d3d11_subresource_count(resource); i++)
        d3d11_write(resource, i, d3d11_whole_box(resource, i), &data[i]);
    *result = resource;
    return S_OK;
}

static HRESULT WINAPI create_buffer(D3d11Device *device, const D3D11_BUFFER_DESC *desc,
                                    const D3D11_SUBRESOURCE_DATA *data, D3d11Resource **result) {
    BEGIN_CREATION("CreateBuffer", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pDesc is null");

    D3d11ResourceDesc common = {.dimension = D3D11_RESOURCE_DIMENSION_BUFFER,
                                .width = desc->ByteWidth,
                                .height = 1,
                                .depth = 1,
                                .levels = 1,
                                .layers = 1,
                                .format = DXGI_FORMAT_UNKNOWN,
                                .samples = {1, 0},
                                .stride = desc->StructureByteStride,
                                USAGE_FROM(desc)};
    return d3d11_create_resource(device, common, data, result);
}

static HRESULT WINAPI create_1d(D3d11Device *device, const D3D11_TEXTURE1D_DESC *desc,
                                const D3D11_SUBRESOURCE_DATA *data, D3d11Resource **result) {
    BEGIN_CREATION("CreateTexture1D", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pDesc is null");

    D3d11ResourceDesc common = {.dimension = D3D11_RESOURCE_DIMENSION_TEXTURE1D,
                                .width = desc->Width,
                                .height = 1,
                                .depth = 1,
                                .levels = desc->MipLevels,
                                .layers = desc->ArraySize,
                                .format = desc->Format,
                                .samples = {1, 0},
                                USAGE_FROM(desc)};
    return d3d11_create_resource(device, common, data, result);
}

static HRESULT WINAPI create_2d(D3d11Device *device, const D3D11_TEXTURE2D_DESC *desc,
                                const D3D11_SUBRESOURCE_DATA *data, D3d11Resource **result) {
    BEGIN_CREATION("CreateTexture2D", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;

    if (!desc) return INVALID_ARGUMENT("pDesc is null");
    D3d11ResourceDesc common = {.dimension = D3D11_RESOURCE_DIMENSION_TEXTURE2D,
                                .width = desc->Width,
                                .height = desc->Height,
                                .depth = 1,
                                .levels = desc->MipLevels,
                                .layers = desc->ArraySize,
                                .format = desc->Format,
                                .samples = desc->SampleDesc,
                                USAGE_FROM(desc)};
    return d3d11_create_resource(device, common, data, result);
}

static HRESULT WINAPI create_3d(D3d11Device *device, const D3D11_TEXTURE3D_DESC *desc,
                                const D3D11_SUBRESOURCE_DATA *data, D3d11Resource **result) {
    BEGIN_CREATION("CreateTexture3D", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pDesc is null");

    D3d11ResourceDesc common = {.dimension = D3D11_RESOURCE_DIMENSION_TEXTURE3D,
                                .width = desc->Width,
                                .height = desc->Height,
                                .depth = desc->Depth,
                                .levels = desc->MipLevels,
                                .layers = 1,
                                .format = desc->Format,
                                .samples = {1, 0},
                                USAGE_FROM(desc)};
    return d3d11_create_resource(device, common, data, result);
}

void d3d11_add_resource_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateBuffer, create_buffer);
    SET_METHOD(methods, CreateTexture1D, create_1d);
    SET_METHOD(methods, CreateTexture2D, create_2d);
    SET_METHOD(methods, CreateTexture3D, create_3d);
}
