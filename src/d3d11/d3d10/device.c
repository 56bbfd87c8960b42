/* ID3D10Device1: creating objects, and what the device says about itself. Its other methods are in context.c. */
#include "d3d11/d3d10/d3d10.h"

/* Ends a Create method, by turning the Direct3D 11 object at `result`, if any, into its Direct3D 10 interface. */
static HRESULT created(HRESULT status, void **result) {
    if (result) *result = d3d10_of(*result);
    return status;
}

#define CREATE(Kind, ...) created(CALL(device_of(self), Create##Kind, __VA_ARGS__, (void *)result), result)

/* The bind flags that Direct3D 10 has. Their values are the same in Direct3D 11. */
enum { D3D10_BINDS = 2 * D3D10_BIND_DEPTH_STENCIL - 1 };

/* Each Direct3D 10 description is the start of Direct3D 11's, apart from the values of its flags. */
#define DEFINE_CREATE_RESOURCE(name, Kind, KIND) \
    static HRESULT WINAPI name(D3d11Interface *self, const D3D10_##KIND##_DESC *given, \
                               const D3D11_SUBRESOURCE_DATA *data, void **result) { \
        BEGIN_CREATION("Create" #Kind, result); \
        D3D11_##KIND##_DESC desc = {0}; \
        if (given) memcpy(&desc, given, sizeof *given); \
        desc.MiscFlags = d3d11_misc_flags(desc.MiscFlags); \
        if (given && (desc.BindFlags & ~(UINT)D3D10_BINDS || d3d10_misc_flags(desc.MiscFlags) != given->MiscFlags)) \
            return INVALID_ARGUMENT("Direct3D 10 has no such BindFlags or MiscFlags"); \
        return CREATE(Kind, given ? &desc : NULL, data); \
    }
DEFINE_CREATE_RESOURCE(create_buffer, Buffer, BUFFER)
DEFINE_CREATE_RESOURCE(create_1d, Texture1D, TEXTURE1D)
DEFINE_CREATE_RESOURCE(create_2d, Texture2D, TEXTURE2D)
DEFINE_CREATE_RESOURCE(create_3d, Texture3D, TEXTURE3D)

static HRESULT WINAPI create_srv(D3d11Interface *self, void *resource, const D3D11_SHADER_RESOURCE_VIEW_DESC *desc,
                                 void **result) {
    BEGIN_CREATION("CreateShaderResourceView", result);
    if (desc && desc->ViewDimension > D3D11_SRV_DIMENSION_TEXTURECUBEARRAY)
        return INVALID_ARGUMENT("Direct3D 10 has no ViewDimension %u", desc->ViewDimension);
    return CREATE(ShaderResourceView, d3d11_of(resource), desc);
}

static HRESULT WINAPI create_rtv(D3d11Interface *self, void *resource, const D3D11_RENDER_TARGET_VIEW_DESC *desc,
                                 void **result) {
    return CREATE(RenderTargetView, d3d11_of(resource), desc);
}

static HRESULT WINAPI create_dsv(D3d11Interface *self, void *resource, const D3D10_DEPTH_STENCIL_VIEW_DESC *given,
                                 void **result) {
    if (!given) return CREATE(DepthStencilView, d3d11_of(resource), NULL);
    D3D11_DEPTH_STENCIL_VIEW_DESC desc = {.Format = given->Format,
                                          .ViewDimension = (D3D11_DSV_DIMENSION)given->ViewDimension};
    memcpy(&desc.Texture2DArray, &given->Texture2DArray, sizeof desc.Texture2DArray);
    return CREATE(DepthStencilView, d3d11_of(resource), &desc);
}

static HRESULT WINAPI create_layout(D3d11Interface *self, const D3D11_INPUT_ELEMENT_DESC *elements, UINT count,
                                    const void *code, SIZE_T size, void **result) {
    return CREATE(InputLayout, elements, count, code, size);
}

#define DEFINE_CREATE_SHADER(name, Kind) \
    static HRESULT WINAPI name(D3d11Interface *self, const void *code, SIZE_T size, void **result) { \
        return CREATE(Kind, code, size, NULL); \
    }
DEFINE_CREATE_SHADER(create_vertex_shader, VertexShader)
DEFINE_CREATE_SHADER(create_geometry_shader, GeometryShader)
DEFINE_CREATE_SHADER(create_pixel_shader, PixelShader)

/* Direct3D 10 has two forms of stream output: all entries go to slot 0, which has a stride, or each goes to a slot of
 * its own, and the stride is 0. */
static HRESULT WINAPI create_streaming_shader(D3d11Interface *self, const void *code, SIZE_T size,
                                              const D3D10_SO_DECLARATION_ENTRY *given, UINT count, UINT stride,
                                              void **result) {
    BEGIN_CREATION("CreateGeometryShaderWithStreamOutput", result);
    D3D11_SO_DECLARATION_ENTRY entries[D3D10_SO_SINGLE_BUFFER_COMPONENT_LIMIT];
    if (count > COUNT_OF(entries) || !given != !count)
        return INVALID_ARGUMENT("stream output cannot have %u entries", count);

    bool has_only_slot_0 = count;
    for (UINT i = 0; i < count; i++) {
        entries[i] = (D3D11_SO_DECLARATION_ENTRY){0,
                                                  given[i].SemanticName,
                                                  given[i].SemanticIndex,
                                                  given[i].StartComponent,
                                                  given[i].ComponentCount,
                                                  given[i].OutputSlot};
        has_only_slot_0 &= !given[i].OutputSlot;
    }
    if (has_only_slot_0 != (stride != 0))
        return INVALID_ARGUMENT(
            "OutputStreamStride must be given if all entries are for slot 0, and must be 0 otherwise");
    return CREATE(GeometryShaderWithStreamOutput, code, size, count ? entries : NULL, count, &stride, stride != 0, 0,
                  NULL);
}

/* Defines the Create method of an object whose description is the same in both APIs. */
#define DEFINE_CREATE_SAME(name, Kind, Desc) \
    static HRESULT WINAPI name(D3d11Interface *self, const Desc *desc, void **result) { return CREATE(Kind, desc); }
DEFINE_CREATE_SAME(create_blend1, BlendState, D3D11_BLEND_DESC)
DEFINE_CREATE_SAME(create_depth, DepthStencilState, D3D11_DEPTH_STENCIL_DESC)
DEFINE_CREATE_SAME(create_rasterizer, RasterizerState, D3D11_RASTERIZER_DESC)
DEFINE_CREATE_SAME(create_sampler, SamplerState, D3D11_SAMPLER_DESC)
DEFINE_CREATE_SAME(create_predicate, Predicate, D3D11_QUERY_DESC)
DEFINE_CREATE_SAME(create_counter, Counter, D3D11_COUNTER_DESC)

static HRESULT WINAPI create_blend(D3d11Interface *self, const D3D10_BLEND_DESC *given, void **result) {
    if (!given) return create_blend1(self, NULL, result);
    D3D10_BLEND_DESC1 desc = {.AlphaToCoverageEnable = given->AlphaToCoverageEnable};
    for (size_t i = 0; i < COUNT_OF(desc.RenderTarget); i++) {
        D3D10_RENDER_TARGET_BLEND_DESC1 *target = &desc.RenderTarget[i];
        target->BlendEnable = given->BlendEnable[i];
        target->RenderTargetWriteMask = given->RenderTargetWriteMask[i];
        COPY_EQUATIONS(target, given);
        desc.IndependentBlendEnable |= !target->BlendEnable != !given->BlendEnable[0] ||
                                       target->RenderTargetWriteMask != given->RenderTargetWriteMask[0];
    }
    return create_blend1(self, (const D3D11_BLEND_DESC *)&desc, result);
}

static HRESULT WINAPI create_query(D3d11Interface *self, const D3D11_QUERY_DESC *desc, void **result) {
    BEGIN_CREATION("CreateQuery", result);
    if (desc && (UINT)desc->Query > D3D10_QUERY_SO_OVERFLOW_PREDICATE)
        return DECLINE("%u is no D3D10_QUERY", desc->Query);
    return CREATE(Query, desc);
}

static HRESULT WINAPI check_format(D3d11Interface *self, DXGI_FORMAT format, UINT *support) {
    enum { D3D10_SUPPORT_BITS = 2 * D3D11_FORMAT_SUPPORT_BACK_BUFFER_CAST - 1 };
    HRESULT status = CALL(device_of(self), CheckFormatSupport, format, support);
    if (support) *support &= D3D10_SUPPORT_BITS;
    return status;
}

static HRESULT WINAPI check_multisampling(D3d11Interface *self, DXGI_FORMAT format, UINT samples, UINT *qualities) {
    return CALL(device_of(self), CheckMultisampleQualityLevels, format, samples, qualities);
}

static void WINAPI check_counter_info(D3d11Interface *self, D3D11_COUNTER_INFO *info) {
    CALL(device_of(self), CheckCounterInfo, info);
}

static HRESULT WINAPI check_counter(D3d11Interface *self, const D3D11_COUNTER_DESC *desc, D3D11_COUNTER_TYPE *type,
                                    UINT *active, char *name, UINT *name_length, char *units, UINT *units_length,
                                    char *text, UINT *text_length) {
    return CALL(device_of(self), CheckCounter, desc, type, active, name, name_length, units, units_length, text,
                text_length);
}

static HRESULT WINAPI open_shared(D3d11Interface *self, HANDLE handle, REFIID iid, void **result) {
    return CALL(device_of(self), OpenSharedResource, handle, iid, result);
}

static HRESULT WINAPI get_removed_reason(D3d11Interface *self) { return CALL(device_of(self), GetDeviceRemovedReason); }
static UINT WINAPI get_creation_flags(D3d11Interface *self) { return CALL(device_of(self), GetCreationFlags); }
static UINT WINAPI get_exception_mode(D3d11Interface *self) { return CALL(device_of(self), GetExceptionMode); }
static HRESULT WINAPI set_exception_mode(D3d11Interface *self, UINT flags) {
    return CALL(device_of(self), SetExceptionMode, flags);
}

static D3D10_FEATURE_LEVEL1 WINAPI get_feature_level(D3d11Interface *self) {
    return (D3D10_FEATURE_LEVEL1)MIN(CALL(device_of(self), GetFeatureLevel), D3D_FEATURE_LEVEL_10_1);
}

/* The size of the text filter is only kept, because there are no samplers with D3D10_FILTER_TEXT_1BIT to use it. */
static void WINAPI set_text_filter(D3d11Interface *self, UINT width, UINT height) {
    UINT *size = ((D3d11Device *)self->owner)->text_filter_size;
    size[0] = width;
    size[1] = height;
}

static void WINAPI get_text_filter(D3d11Interface *self, UINT *width, UINT *height) {
    const UINT *size = ((D3d11Device *)self->owner)->text_filter_size;
    if (width) *width = MAX(size[0], 1);
    if (height) *height = MAX(size[1], 1);
}

static ID3D10Device1Vtbl vtable = {
    DXGI_SECONDARY_METHODS(ID3D10Device1),
    METHOD(ID3D10Device1, CreateBuffer, create_buffer),
    METHOD(ID3D10Device1, CreateTexture1D, create_1d),
    METHOD(ID3D10Device1, CreateTexture2D, create_2d),
    METHOD(ID3D10Device1, CreateTexture3D, create_3d),
    METHOD(ID3D10Device1, CreateShaderResourceView, create_srv),
    METHOD(ID3D10Device1, CreateShaderResourceView1, create_srv),
    METHOD(ID3D10Device1, CreateRenderTargetView, create_rtv),
    METHOD(ID3D10Device1, CreateDepthStencilView, create_dsv),
    METHOD(ID3D10Device1, CreateInputLayout, create_layout),
    METHOD(ID3D10Device1, CreateVertexShader, create_vertex_shader),
    METHOD(ID3D10Device1, CreateGeometryShader, create_geometry_shader),
    METHOD(ID3D10Device1, CreateGeometryShaderWithStreamOutput, create_streaming_shader),
    METHOD(ID3D10Device1, CreatePixelShader, create_pixel_shader),
    METHOD(ID3D10Device1, CreateBlendState, create_blend),
    METHOD(ID3D10Device1, CreateBlendState1, create_blend1),
    METHOD(ID3D10Device1, CreateDepthStencilState, create_depth),
    METHOD(ID3D10Device1, CreateRasterizerState, create_rasterizer),
    METHOD(ID3D10Device1, CreateSamplerState, create_sampler),
    METHOD(ID3D10Device1, CreateQuery, create_query),
    METHOD(ID3D10Device1, CreatePredicate, create_predicate),
    METHOD(ID3D10Device1, CreateCounter, create_counter),
    METHOD(ID3D10Device1, CheckFormatSupport, check_format),
    METHOD(ID3D10Device1, CheckMultisampleQualityLevels, check_multisampling),
    METHOD(ID3D10Device1, CheckCounterInfo, check_counter_info),
    METHOD(ID3D10Device1, CheckCounter, check_counter),
    METHOD(ID3D10Device1, OpenSharedResource, open_shared),
    METHOD(ID3D10Device1, GetDeviceRemovedReason, get_removed_reason),
    METHOD(ID3D10Device1, GetCreationFlags, get_creation_flags),
    METHOD(ID3D10Device1, GetExceptionMode, get_exception_mode),
    METHOD(ID3D10Device1, SetExceptionMode, set_exception_mode),
    METHOD(ID3D10Device1, GetFeatureLevel, get_feature_level),
    METHOD(ID3D10Device1, SetTextFilterSize, set_text_filter),
    METHOD(ID3D10Device1, GetTextFilterSize, get_text_filter),
};

static void complete_vtable(void) { d3d10_add_context_methods(&vtable); }

const void *d3d10_device_vtable(void) {
    static Once once;
    thread_once(&once, complete_vtable);
    return &vtable;
}
