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

/* The newer descriptions of textures add only a layout, and rhw has only the undefined one. */
static void WINAPI describe_2d1(D3d11Resource *resource, D3D11_TEXTURE2D_DESC1 *result) {
    describe_2d(resource, (D3D11_TEXTURE2D_DESC *)result);
    if (result) result->TextureLayout = D3D11_TEXTURE_LAYOUT_UNDEFINED;
}

static void WINAPI describe_3d1(D3d11Resource *resource, D3D11_TEXTURE3D_DESC1 *result) {
    describe_3d(resource, (D3D11_TEXTURE3D_DESC *)result);
    if (result) result->TextureLayout = D3D11_TEXTURE_LAYOUT_UNDEFINED;
}

static void clean_up(void *self) {
    D3d11Resource *resource = self;
    if (resource->dc.dc) d3d11_release_dc(&resource->dxgi_surface, NULL);
    if (resource->shared) d3d11_stop_sharing(resource);
    render_image_release(resource->image);
    render_buffer_release(resource->buffer);
    memory_free_aligned(resource->constants);
    memory_free(resource->mapped);
}

#define RESOURCE_METHODS(Interface, describe) \
    CHILD_METHODS(Interface), METHOD(Interface, GetType, get_type), \
        METHOD(Interface, SetEvictionPriority, set_eviction_priority), \
        METHOD(Interface, GetEvictionPriority, get_eviction_priority), METHOD(Interface, GetDesc, describe)

static const ID3D11BufferVtbl buffer_vtable = {RESOURCE_METHODS(ID3D11Buffer, describe_buffer)};
static const ID3D11Texture1DVtbl vtable_1d = {RESOURCE_METHODS(ID3D11Texture1D, describe_1d)};
static const ID3D11Texture2D1Vtbl vtable_2d = {RESOURCE_METHODS(ID3D11Texture2D1, describe_2d),
                                               METHOD(ID3D11Texture2D1, GetDesc1, describe_2d1)};
static const ID3D11Texture3D1Vtbl vtable_3d = {RESOURCE_METHODS(ID3D11Texture3D1, describe_3d),
                                               METHOD(ID3D11Texture3D1, GetDesc1, describe_3d1)};

static RenderNotes *find_notes(void *self) {
    const D3d11Resource *resource = self;
    return resource->image    ? render_image_notes(resource->image)
           : resource->buffer ? render_buffer_notes(resource->buffer)
                              : NULL;
}

#define RESOURCE_CLASS(vtable, ...) \
    {&vtable, \
     {&IID_ID3D11DeviceChild, &IID_ID3D11Resource, __VA_ARGS__}, \
     clean_up, \
     d3d11_find_dxgi_interface, \
     find_notes}

static const D3d11ObjectClass classes[] = {
    [D3D11_RESOURCE_DIMENSION_BUFFER] = RESOURCE_CLASS(buffer_vtable, &IID_ID3D11Buffer),
    [D3D11_RESOURCE_DIMENSION_TEXTURE1D] = RESOURCE_CLASS(vtable_1d, &IID_ID3D11Texture1D),
    [D3D11_RESOURCE_DIMENSION_TEXTURE2D] = RESOURCE_CLASS(vtable_2d, &IID_ID3D11Texture2D, &IID_ID3D11Texture2D1),
    [D3D11_RESOURCE_DIMENSION_TEXTURE3D] = RESOURCE_CLASS(vtable_3d, &IID_ID3D11Texture3D, &IID_ID3D11Texture3D1),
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
    if (resource->image) render_image_notes(resource->image)->api_format = desc->format;
    return resource->image != NULL;
}

static HRESULT create(D3d11Device *device, D3d11ResourceDesc desc, const D3D11_SUBRESOURCE_DATA *data,
                      SharedResource *shared, D3d11Resource **result) {
    if (!result) return S_FALSE;

    D3d11Resource *resource = d3d11_create(device, &classes[desc.dimension], sizeof *resource);
    if (!resource) return out_of_memory("a resource");
    resource->desc = desc;
    resource->format = stored_format(&desc);
    resource->eviction_priority = DXGI_RESOURCE_PRIORITY_NORMAL;
    d3d11_add_dxgi_interfaces(resource);

    LOCK_DEVICE(device);
    if (!allocate(resource) || (desc.misc & SHARING_FLAGS && !d3d11_share(resource, shared))) {
        com_release(resource);
        return out_of_memory("a resource");
    }

    for (UINT i = 0; data && i < d3d11_subresource_count(resource); i++)
        d3d11_write(resource, i, d3d11_whole_box(resource, i), &data[i]);
    *result = resource;
    return S_OK;
}

HRESULT d3d11_create_resource(D3d11Device *device, D3d11ResourceDesc desc, const D3D11_SUBRESOURCE_DATA *data,
                              D3d11Resource **result) {
    HRESULT status = d3d11_check_resource(device, &desc, data);
    return FAILED(status) ? status : create(device, desc, data, NULL, result);
}

HRESULT d3d11_open_resource(D3d11Device *device, D3d11ResourceDesc desc, SharedResource *shared,
                            D3d11Resource **result) {
    /* The resource must suit this device's feature level too. An immutable one already has its data. */
    D3d11ResourceDesc checked = desc;
    if (desc.usage == D3D11_USAGE_IMMUTABLE) checked.usage = D3D11_USAGE_DEFAULT;
    HRESULT status = d3d11_check_resource(device, &checked, NULL);
    return FAILED(status) ? status : create(device, desc, NULL, shared, result);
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

static HRESULT WINAPI create_2d1(D3d11Device *device, const D3D11_TEXTURE2D_DESC1 *desc,
                                 const D3D11_SUBRESOURCE_DATA *data, D3d11Resource **result) {
    BEGIN_CREATION("CreateTexture2D1", result);
    if (desc && desc->TextureLayout) return INVALID_ARGUMENT("only D3D11_TEXTURE_LAYOUT_UNDEFINED is offered");
    return create_2d(device, (const D3D11_TEXTURE2D_DESC *)desc, data, result);
}

static HRESULT WINAPI create_3d1(D3d11Device *device, const D3D11_TEXTURE3D_DESC1 *desc,
                                 const D3D11_SUBRESOURCE_DATA *data, D3d11Resource **result) {
    BEGIN_CREATION("CreateTexture3D1", result);
    if (desc && desc->TextureLayout) return INVALID_ARGUMENT("only D3D11_TEXTURE_LAYOUT_UNDEFINED is offered");
    return create_3d(device, (const D3D11_TEXTURE3D_DESC *)desc, data, result);
}

void d3d11_add_resource_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateBuffer, create_buffer);
    SET_METHOD(methods, CreateTexture1D, create_1d);
    SET_METHOD(methods, CreateTexture2D, create_2d);
    SET_METHOD(methods, CreateTexture3D, create_3d);
    SET_METHOD(methods, CreateTexture2D1, create_2d1);
    SET_METHOD(methods, CreateTexture3D1, create_3d1);
}
