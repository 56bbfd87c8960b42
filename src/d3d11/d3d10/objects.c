/* The Direct3D 10 interfaces of resources, views, states, shaders and queries, and which object has which. */
#include "d3d11/d3d10/d3d10.h"

/* A device that was created for Direct3D 11 has no Direct3D 10 interface, though its children do. */
static void WINAPI get_device(D3d11Interface *self, void **result) {
    if (result) com_query(device_of(self), &IID_ID3D10Device, result);
}

#define CHILD_METHODS_10(Interface) DXGI_SECONDARY_METHODS(Interface), METHOD(Interface, GetDevice, get_device)

/* Resources */

static const UINT misc_flags[][2] = {
    {D3D10_RESOURCE_MISC_GENERATE_MIPS, D3D11_RESOURCE_MISC_GENERATE_MIPS},
    {D3D10_RESOURCE_MISC_SHARED, D3D11_RESOURCE_MISC_SHARED},
    {D3D10_RESOURCE_MISC_TEXTURECUBE, D3D11_RESOURCE_MISC_TEXTURECUBE},
    {D3D10_RESOURCE_MISC_SHARED_KEYEDMUTEX, D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX},
    {D3D10_RESOURCE_MISC_GDI_COMPATIBLE, D3D11_RESOURCE_MISC_GDI_COMPATIBLE},
};

static UINT translate_misc_flags(UINT flags, bool to_d3d11) {
    UINT result = 0;
    for (size_t i = 0; i < COUNT_OF(misc_flags); i++)
        if (flags & misc_flags[i][!to_d3d11]) result |= misc_flags[i][to_d3d11];
    return result;
}

UINT d3d10_misc_flags(UINT d3d11_flags) { return translate_misc_flags(d3d11_flags, false); }
UINT d3d11_misc_flags(UINT d3d10_flags) { return translate_misc_flags(d3d10_flags, true); }

static void WINAPI get_type(D3d11Interface *self, D3D11_RESOURCE_DIMENSION *dimension) {
    CALL((ID3D11Resource *)self->owner, GetType, dimension);
}

static void WINAPI set_priority(D3d11Interface *self, UINT priority) {
    CALL((ID3D11Resource *)self->owner, SetEvictionPriority, priority);
}

static UINT WINAPI get_priority(D3d11Interface *self) {
    return CALL((ID3D11Resource *)self->owner, GetEvictionPriority);
}

/* Each Direct3D 10 description is the start of Direct3D 11's, apart from the values of its flags. */
#define DEFINE_GET_DESC(name, Kind, KIND) \
    static void WINAPI name(D3d11Interface *self, D3D10_##KIND##_DESC *result) { \
        D3D11_##KIND##_DESC desc; \
        CALL((ID3D11##Kind *)self->owner, GetDesc, &desc); \
        desc.MiscFlags = d3d10_misc_flags(desc.MiscFlags); \
        if (result) memcpy(result, &desc, sizeof *result); \
    }
DEFINE_GET_DESC(describe_buffer, Buffer, BUFFER)
DEFINE_GET_DESC(describe_1d, Texture1D, TEXTURE1D)
DEFINE_GET_DESC(describe_2d, Texture2D, TEXTURE2D)
DEFINE_GET_DESC(describe_3d, Texture3D, TEXTURE3D)

/* What each kind of resource's Map gives is the first `size` bytes of a D3D11_MAPPED_SUBRESOURCE. */
static HRESULT map(D3d11Interface *self, UINT subresource, D3D10_MAP type, UINT flags, void *result, size_t size) {
    D3D11_MAPPED_SUBRESOURCE mapped = {0};
    HRESULT status =
        CALL(context_of(self), Map, self->owner, subresource, (D3D11_MAP)type, flags, result ? &mapped : NULL);
    if (result) memcpy(result, &mapped, size);
    return status;
}

static HRESULT WINAPI map_buffer(D3d11Interface *self, D3D10_MAP type, UINT flags, void **result) {
    return map(self, 0, type, flags, (void *)result, sizeof *result);
}

static HRESULT WINAPI map_1d(D3d11Interface *self, UINT subresource, D3D10_MAP type, UINT flags, void **result) {
    return map(self, subresource, type, flags, (void *)result, sizeof *result);
}

static HRESULT WINAPI map_2d(D3d11Interface *self, UINT subresource, D3D10_MAP type, UINT flags,
                             D3D10_MAPPED_TEXTURE2D *result) {
    return map(self, subresource, type, flags, result, sizeof *result);
}

static HRESULT WINAPI map_3d(D3d11Interface *self, UINT subresource, D3D10_MAP type, UINT flags,
                             D3D10_MAPPED_TEXTURE3D *result) {
    return map(self, subresource, type, flags, result, sizeof *result);
}

static void WINAPI unmap(D3d11Interface *self, UINT subresource) {
    CALL(context_of(self), Unmap, self->owner, subresource);
}
static void WINAPI unmap_buffer(D3d11Interface *self) { unmap(self, 0); }

#define RESOURCE_VTABLE(Interface, map, unmap, describe) \
    {CHILD_METHODS_10(Interface), \
     METHOD(Interface, GetType, get_type), \
     METHOD(Interface, SetEvictionPriority, set_priority), \
     METHOD(Interface, GetEvictionPriority, get_priority), \
     METHOD(Interface, Map, map), \
     METHOD(Interface, Unmap, unmap), \
     METHOD(Interface, GetDesc, describe)}
static const ID3D10BufferVtbl buffer_vtable = RESOURCE_VTABLE(ID3D10Buffer, map_buffer, unmap_buffer, describe_buffer);
static const ID3D10Texture1DVtbl texture_1d_vtable = RESOURCE_VTABLE(ID3D10Texture1D, map_1d, unmap, describe_1d);
static const ID3D10Texture2DVtbl texture_2d_vtable = RESOURCE_VTABLE(ID3D10Texture2D, map_2d, unmap, describe_2d);
static const ID3D10Texture3DVtbl texture_3d_vtable = RESOURCE_VTABLE(ID3D10Texture3D, map_3d, unmap, describe_3d);

/* Views and states */

/* Defines the GetDesc of an object whose description is the same in both APIs. */
#define DEFINE_SAME_DESC(name, Kind, Desc10, Desc11) \
    _Static_assert(sizeof(Desc10) == sizeof(Desc11), "the descriptions have one layout"); \
    static void WINAPI name(D3d11Interface *self, Desc11 *result) { \
        CALL((ID3D11##Kind *)self->owner, GetDesc, result); \
    }
DEFINE_SAME_DESC(describe_srv, ShaderResourceView, D3D10_SHADER_RESOURCE_VIEW_DESC1, D3D11_SHADER_RESOURCE_VIEW_DESC)
DEFINE_SAME_DESC(describe_rtv, RenderTargetView, D3D10_RENDER_TARGET_VIEW_DESC, D3D11_RENDER_TARGET_VIEW_DESC)
DEFINE_SAME_DESC(describe_blend1, BlendState, D3D10_BLEND_DESC1, D3D11_BLEND_DESC)
DEFINE_SAME_DESC(describe_depth, DepthStencilState, D3D10_DEPTH_STENCIL_DESC, D3D11_DEPTH_STENCIL_DESC)
DEFINE_SAME_DESC(describe_rasterizer, RasterizerState, D3D10_RASTERIZER_DESC, D3D11_RASTERIZER_DESC)
DEFINE_SAME_DESC(describe_sampler, SamplerState, D3D10_SAMPLER_DESC, D3D11_SAMPLER_DESC)
DEFINE_SAME_DESC(describe_query, Query, D3D10_QUERY_DESC, D3D11_QUERY_DESC)

static void WINAPI describe_dsv(D3d11Interface *self, D3D10_DEPTH_STENCIL_VIEW_DESC *result) {
    if (!result) return;
    D3D11_DEPTH_STENCIL_VIEW_DESC desc;
    CALL((ID3D11DepthStencilView *)self->owner, GetDesc, &desc);
    *result = (D3D10_DEPTH_STENCIL_VIEW_DESC){.Format = desc.Format,
                                              .ViewDimension = (D3D10_DSV_DIMENSION)desc.ViewDimension};
    memcpy(&result->Texture2DArray, &desc.Texture2DArray, sizeof desc.Texture2DArray);
}

/* Direct3D 10.0 has one pair of equations for all targets. They are those of the first target that blends. */
static void WINAPI describe_blend(D3d11Interface *self, D3D10_BLEND_DESC *result) {
    if (!result) return;
    D3D10_BLEND_DESC1 desc;
    describe_blend1(self, (D3D11_BLEND_DESC *)&desc);
    const D3D10_RENDER_TARGET_BLEND_DESC1 *first = desc.RenderTarget;
    for (size_t i = COUNT_OF(desc.RenderTarget); i--;) {
        result->BlendEnable[i] = desc.RenderTarget[i].BlendEnable;
        result->RenderTargetWriteMask[i] = desc.RenderTarget[i].RenderTargetWriteMask;
        if (result->BlendEnable[i]) first = &desc.RenderTarget[i];
    }

    result->AlphaToCoverageEnable = desc.AlphaToCoverageEnable;
    COPY_EQUATIONS(result, first);
}

static void WINAPI get_resource(D3d11Interface *self, void **result) {
    if (result) *result = d3d10_of(com_retain(((D3d11View *)self->owner)->resource));
}

#define WITH_DESC(Interface, describe) CHILD_METHODS_10(Interface), METHOD(Interface, GetDesc, describe)
#define VIEW_METHODS(Interface, describe) WITH_DESC(Interface, describe), METHOD(Interface, GetResource, get_resource)
static const ID3D10ShaderResourceView1Vtbl srv_vtable = {VIEW_METHODS(ID3D10ShaderResourceView1, describe_srv),
                                                         METHOD(ID3D10ShaderResourceView1, GetDesc1, describe_srv)};
static const ID3D10RenderTargetViewVtbl rtv_vtable = {VIEW_METHODS(ID3D10RenderTargetView, describe_rtv)};
static const ID3D10DepthStencilViewVtbl dsv_vtable = {VIEW_METHODS(ID3D10DepthStencilView, describe_dsv)};
static const ID3D10BlendState1Vtbl blend_vtable = {WITH_DESC(ID3D10BlendState1, describe_blend),
                                                   METHOD(ID3D10BlendState1, GetDesc1, describe_blend1)};
static const ID3D10DepthStencilStateVtbl depth_vtable = {WITH_DESC(ID3D10DepthStencilState, describe_depth)};
static const ID3D10RasterizerStateVtbl rasterizer_vtable = {WITH_DESC(ID3D10RasterizerState, describe_rasterizer)};
static const ID3D10SamplerStateVtbl sampler_vtable = {WITH_DESC(ID3D10SamplerState, describe_sampler)};
static const ID3D10DeviceChildVtbl child_vtable = {CHILD_METHODS_10(ID3D10DeviceChild)};

/* Queries */

static void WINAPI begin(D3d11Interface *self) { CALL(context_of(self), Begin, self->owner); }
static void WINAPI end(D3d11Interface *self) { CALL(context_of(self), End, self->owner); }

/* Direct3D 10's pipeline statistics are the start of Direct3D 11's. Every other result is the same. */
static UINT WINAPI get_data_size(D3d11Interface *self) {
    return MIN(CALL((ID3D11Query *)self->owner, GetDataSize), (UINT)sizeof(D3D10_QUERY_DATA_PIPELINE_STATISTICS));
}

static HRESULT WINAPI get_data(D3d11Interface *self, void *data, UINT size, UINT flags) {
    if (size && (!data || size != get_data_size(self)))
        return INVALID_ARGUMENT("GetData: pData must point to the query's %u bytes", get_data_size(self));

    D3D11_QUERY_DATA_PIPELINE_STATISTICS largest;
    UINT whole_size = size ? CALL((ID3D11Query *)self->owner, GetDataSize) : 0;
    HRESULT status = CALL(context_of(self), GetData, self->owner, &largest, whole_size, flags);
    if (status == S_OK && size) memcpy(data, &largest, size);
    return status;
}

static const ID3D10QueryVtbl query_vtable = {WITH_DESC(ID3D10Query, describe_query), METHOD(ID3D10Query, Begin, begin),
                                             METHOD(ID3D10Query, End, end), METHOD(ID3D10Query, GetData, get_data),
                                             METHOD(ID3D10Query, GetDataSize, get_data_size)};

/* An object that has the Direct3D 11 interface of a row also has its Direct3D 10 interface. */
#define PAIR(name, vtable) {&IID_ID3D11##name, &IID_ID3D10##name, vtable}
static const struct {
    const IID *d3d11, *d3d10;
    const void *vtable; /* Null for an interface that another row's vtable serves. */
} pairs[] = {
    PAIR(Buffer, &buffer_vtable),
    PAIR(Texture1D, &texture_1d_vtable),
    PAIR(Texture2D, &texture_2d_vtable),
    PAIR(Texture3D, &texture_3d_vtable),
    PAIR(ShaderResourceView, &srv_vtable),
    PAIR(RenderTargetView, &rtv_vtable),
    PAIR(DepthStencilView, &dsv_vtable),
    PAIR(BlendState, &blend_vtable),
    PAIR(DepthStencilState, &depth_vtable),
    PAIR(RasterizerState, &rasterizer_vtable),
    PAIR(SamplerState, &sampler_vtable),
    PAIR(InputLayout, &child_vtable),
    PAIR(VertexShader, &child_vtable),
    PAIR(GeometryShader, &child_vtable),
    PAIR(PixelShader, &child_vtable),
    PAIR(Query, &query_vtable),
    PAIR(DeviceChild, NULL),
    PAIR(Resource, NULL),
    PAIR(View, NULL),
    PAIR(Asynchronous, NULL),
    PAIR(Predicate, NULL),
    {&IID_ID3D11ShaderResourceView, &IID_ID3D10ShaderResourceView1, NULL},
    {&IID_ID3D11BlendState, &IID_ID3D10BlendState1, NULL},
};

const void *d3d10_vtable_of(const D3d11ObjectClass *kind) {
    for (size_t i = 0; pairs[i].vtable; i++)
        if (com_is_among(kind->interfaces, pairs[i].d3d11)) return pairs[i].vtable;
    return NULL;
}

/* Windows hides the Direct3D 10 interfaces of a resource that needs Direct3D 11. */
static bool needs_d3d11(const D3d11Object *object) {
    if (!com_is_among(object->kind->interfaces, &IID_ID3D11Resource)) return false;
    const D3d11ResourceDesc *desc = &((const D3d11Resource *)object)->desc;
    return desc->misc & (D3D11_RESOURCE_MISC_BUFFER_STRUCTURED | D3D11_RESOURCE_MISC_RESOURCE_CLAMP);
}

HRESULT d3d10_query_interface(D3d11Object *object, REFIID iid, void **result) {
    if (!object->d3d10.vtable || needs_d3d11(object)) return E_NOINTERFACE;
    if (object == &object->device->object) {
        bool is_known = IsEqualGUID(iid, &IID_ID3D10Device) || IsEqualGUID(iid, &IID_ID3D10Device1);
        *result = is_known && object->device->has_d3d10 ? d3d10_of(com_retain(object)) : NULL;
        return *result ? S_OK : E_NOINTERFACE;
    }

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (!IsEqualGUID(iid, pairs[i].d3d10)) continue;
        HRESULT status = com_query(object, pairs[i].d3d11, result);
        *result = d3d10_of(*result);
        return status;
    }
    return E_NOINTERFACE;
}
