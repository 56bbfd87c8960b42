/* The four kinds of view: SRV, render target view, depth-stencil view and UAV.
 *
 * Every view description is an array of words: a format, a dimension, and up to four fields whose meaning depends on
 * the dimension. The table `dimensions` gives those meanings, so that one piece of code validates all four kinds. */
#include "d3d11/resources/resource.h"

typedef enum { END, FIRST_LEVEL, LEVELS, FIRST_LAYER, LAYERS, FIRST_ELEMENT, ELEMENTS, FLAGS, FIELD_COUNT } ViewField;
typedef enum { SINGLE, ARRAY, MULTISAMPLED, MULTISAMPLED_ARRAY, CUBE, CUBE_ARRAY } ViewShape;
enum { WORD_FORMAT, WORD_DIMENSION, WORD_FIELDS };

typedef struct {
    uint8_t resource, shape; /* A D3D11_RESOURCE_DIMENSION and a ViewShape. */
    uint8_t fields[4];       /* The ViewField that each remaining word of the description is. */
} ViewDimension;

#define OF(name) D3D11_RESOURCE_DIMENSION_##name
#define ALL_LEVELS FIRST_LEVEL, LEVELS
#define ALL_LAYERS FIRST_LAYER, LAYERS

/* The layout of each view description, indexed by ViewKind and then by D3D11_SRV_DIMENSION, D3D11_RTV_DIMENSION or the
 * like. */
static const ViewDimension dimensions[][D3D11_SRV_DIMENSION_BUFFEREX + 1] = {
    [VIEW_SRV] = {{0},
                  {OF(BUFFER), SINGLE, {FIRST_ELEMENT, ELEMENTS}},
                  {OF(TEXTURE1D), SINGLE, {ALL_LEVELS}},
                  {OF(TEXTURE1D), ARRAY, {ALL_LEVELS, ALL_LAYERS}},
                  {OF(TEXTURE2D), SINGLE, {ALL_LEVELS}},
                  {OF(TEXTURE2D), ARRAY, {ALL_LEVELS, ALL_LAYERS}},
                  {OF(TEXTURE2D), MULTISAMPLED, {END}},
                  {OF(TEXTURE2D), MULTISAMPLED_ARRAY, {ALL_LAYERS}},
                  {OF(TEXTURE3D), SINGLE, {ALL_LEVELS}},
                  {OF(TEXTURE2D), CUBE, {ALL_LEVELS}},
                  {OF(TEXTURE2D), CUBE_ARRAY, {ALL_LEVELS, ALL_LAYERS}},
                  {OF(BUFFER), SINGLE, {FIRST_ELEMENT, ELEMENTS, FLAGS}}},
    [VIEW_RTV] = {{0},
                  {OF(BUFFER), SINGLE, {FIRST_ELEMENT, ELEMENTS}},
                  {OF(TEXTURE1D), SINGLE, {FIRST_LEVEL}},
                  {OF(TEXTURE1D), ARRAY, {FIRST_LEVEL, ALL_LAYERS}},
                  {OF(TEXTURE2D), SINGLE, {FIRST_LEVEL}},
                  {OF(TEXTURE2D), ARRAY, {FIRST_LEVEL, ALL_LAYERS}},
                  {OF(TEXTURE2D), MULTISAMPLED, {END}},
                  {OF(TEXTURE2D), MULTISAMPLED_ARRAY, {ALL_LAYERS}},
                  {OF(TEXTURE3D), SINGLE, {FIRST_LEVEL, ALL_LAYERS}}},
    [VIEW_DSV] = {{0},
                  {OF(TEXTURE1D), SINGLE, {FLAGS, FIRST_LEVEL}},
                  {OF(TEXTURE1D), ARRAY, {FLAGS, FIRST_LEVEL, ALL_LAYERS}},
                  {OF(TEXTURE2D), SINGLE, {FLAGS, FIRST_LEVEL}},
                  {OF(TEXTURE2D), ARRAY, {FLAGS, FIRST_LEVEL, ALL_LAYERS}},
                  {OF(TEXTURE2D), MULTISAMPLED, {FLAGS}},
                  {OF(TEXTURE2D), MULTISAMPLED_ARRAY, {FLAGS, ALL_LAYERS}}},
    [VIEW_UAV] = {{0},
                  {OF(BUFFER), SINGLE, {FIRST_ELEMENT, ELEMENTS, FLAGS}},
                  {OF(TEXTURE1D), SINGLE, {FIRST_LEVEL}},
                  {OF(TEXTURE1D), ARRAY, {FIRST_LEVEL, ALL_LAYERS}},
                  {OF(TEXTURE2D), SINGLE, {FIRST_LEVEL}},
                  {OF(TEXTURE2D), ARRAY, {FIRST_LEVEL, ALL_LAYERS}},
                  [D3D11_UAV_DIMENSION_TEXTURE3D] = {OF(TEXTURE3D), SINGLE, {FIRST_LEVEL, ALL_LAYERS}}},
};

static void WINAPI get_resource(D3d11View *view, void **result) {
    if (result) *result = com_retain(view->resource);
}

static void WINAPI get_desc(D3d11View *view, void *result);
static void WINAPI get_desc1(D3d11View *view, void *result);

static void clean_up(void *self) {
    D3d11View *view = self;
    render_buffer_release(view->texture.counter);
    render_image_release(view->row);
    d3d11_drop(view->resource);
}

#define VIEW_METHODS(Interface) \
    CHILD_METHODS(Interface), METHOD(Interface, GetResource, get_resource), METHOD(Interface, GetDesc, get_desc)
#define VIEW_CLASS(Interface) \
    {&(const Interface##Vtbl){VIEW_METHODS(Interface)}, \
     {&IID_ID3D11DeviceChild, &IID_ID3D11View, &IID_##Interface}, \
     clean_up, \
     .find_interface = NULL}
#define VIEW_CLASS_WITH_PLANES(Interface) \
    {&(const Interface##1Vtbl){VIEW_METHODS(Interface##1), METHOD(Interface##1, GetDesc1, get_desc1)}, \
     {&IID_ID3D11DeviceChild, &IID_ID3D11View, &IID_##Interface, &IID_##Interface##1}, \
     clean_up, \
     .find_interface = NULL}

static const struct {
    size_t desc_size;
    UINT bind, support; /* The view's format needs at least one of the `support` bits. */
    D3d11ObjectClass class;
} kinds[] = {
    [VIEW_SRV] = {sizeof(D3D11_SHADER_RESOURCE_VIEW_DESC), D3D11_BIND_SHADER_RESOURCE,
                  D3D11_FORMAT_SUPPORT_SHADER_LOAD | D3D11_FORMAT_SUPPORT_SHADER_SAMPLE,
                  VIEW_CLASS_WITH_PLANES(ID3D11ShaderResourceView)},
    [VIEW_RTV] = {sizeof(D3D11_RENDER_TARGET_VIEW_DESC), D3D11_BIND_RENDER_TARGET, D3D11_FORMAT_SUPPORT_RENDER_TARGET,
                  VIEW_CLASS_WITH_PLANES(ID3D11RenderTargetView)},
    [VIEW_DSV] = {sizeof(D3D11_DEPTH_STENCIL_VIEW_DESC), D3D11_BIND_DEPTH_STENCIL, D3D11_FORMAT_SUPPORT_DEPTH_STENCIL,
                  VIEW_CLASS(ID3D11DepthStencilView)},
    [VIEW_UAV] = {sizeof(D3D11_UNORDERED_ACCESS_VIEW_DESC), D3D11_BIND_UNORDERED_ACCESS,
                  D3D11_FORMAT_SUPPORT_TYPED_UNORDERED_ACCESS_VIEW, VIEW_CLASS_WITH_PLANES(ID3D11UnorderedAccessView)},
};

static void WINAPI get_desc(D3d11View *view, void *result) {
    if (result) memcpy(result, view->desc, kinds[view->kind].desc_size);
}

/* The newer descriptions are one word longer, for the PlaneSlice that follows the fields of a 2D texture's view. No
 * format has a second plane. */
static void WINAPI get_desc1(D3d11View *view, void *result) {
    get_desc(view, result);
    if (result) memset((char *)result + kinds[view->kind].desc_size, 0, sizeof(UINT));
}

static UINT plane_slice(ViewKind kind, const UINT *desc1) {
    UINT value = desc1[WORD_DIMENSION];
    const ViewDimension *dimension = &dimensions[kind][value < COUNT_OF(*dimensions) ? value : 0];
    if (dimension->resource != OF(TEXTURE2D) || dimension->shape > ARRAY) return 0;
    return desc1[WORD_FIELDS + strnlen((const char *)dimension->fields, sizeof dimension->fields)];
}

static bool has_field(const ViewDimension *dimension, ViewField field) {
    return memchr(dimension->fields, field, sizeof dimension->fields);
}

/* Returns whether `count` items, each of `step` levels or layers, fit between `first` and `total`. A count of -1 is
 * replaced by as many as fit. */
static bool resolve_range(UINT first, UINT *count, UINT total, UINT step) {
    if (first >= total) return false;
    if (*count == UINT32_MAX) *count = (total - first) / step;
    return *count && *count <= (total - first) / step;
}

/* Writes the description that a null pDesc stands for: the whole resource, in its own format. */
static void describe_whole(D3d11View *view) {
    const D3d11ResourceDesc *desc = &view->resource->desc;
    ViewShape shape = desc->layers > 1 ? ARRAY : SINGLE;
    if (desc->samples.Count > 1) shape = desc->layers > 1 ? MULTISAMPLED_ARRAY : MULTISAMPLED;
    if (view->kind == VIEW_SRV && desc->misc & D3D11_RESOURCE_MISC_TEXTURECUBE)
        shape = desc->layers >= 12 ? CUBE_ARRAY : CUBE;

    for (UINT value = COUNT_OF(*dimensions); value--;) {
        const ViewDimension *dimension = &dimensions[view->kind][value];
        if (dimension->resource == desc->dimension && dimension->shape == shape) view->desc[WORD_DIMENSION] = value;
    }

    for (uint32_t i = 0; i < 4; i++) {
        ViewField field = dimensions[view->kind][view->desc[WORD_DIMENSION]].fields[i];
        view->desc[WORD_FIELDS + i] = field == LEVELS || field == LAYERS  ? UINT32_MAX
                                      : field == ELEMENTS && desc->stride ? desc->width / desc->stride
                                                                          : 0;
    }
}

static const char *resolve_format(D3d11View *view, UINT support) {
    const D3d11Resource *resource = view->resource;
    DXGI_FORMAT own = resource->desc.format, format = view->desc[WORD_FORMAT] ? view->desc[WORD_FORMAT] : own;
    const DxgiFormat *entry = format_from_dxgi(format);
    bool may_cast = resource->swap_chain_usage && entry->family == format_from_dxgi(own)->family;
    if (own && format != own && entry->family != own && !may_cast)
        return "only a typeless resource has views in other formats, and only in those of its family";

    UINT has = d3d11_format_support(resource->object.device->level, format);
    if (!(has & kinds[view->kind].support) || (has & support) != support)
        return "its format does not allow such a view";

    view->desc[WORD_FORMAT] = format;
    view->texture.format = entry->format;
    view->texture.srgb = entry->srgb;
    return NULL;
}

static const char *resolve_buffer_view(D3d11View *view, const UINT fields[FIELD_COUNT]) {
    const D3d11ResourceDesc *desc = &view->resource->desc;
    UINT element_size = desc->stride, format = view->desc[WORD_FORMAT];
    UINT counted = view->kind == VIEW_UAV ? D3D11_BUFFER_UAV_FLAG_APPEND | D3D11_BUFFER_UAV_FLAG_COUNTER : 0;
    if (desc->stride) {
        if (format || fields[FLAGS] & ~counted) return "a structured buffer's view has no format, and is not raw";
    } else if (fields[FLAGS]) {
        if (fields[FLAGS] != D3D11_BUFFER_UAV_FLAG_RAW || format != DXGI_FORMAT_R32_TYPELESS ||
            !(desc->misc & D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS))
            return "a raw view is DXGI_FORMAT_R32_TYPELESS, has no counter, and needs a buffer that allows it";
        element_size = 4;
    } else {
        const char *error = resolve_format(view, D3D11_FORMAT_SUPPORT_BUFFER);
        if (error) return error;
        element_size = format_info(view->texture.format)->bytes;
    }

    if (!fields[ELEMENTS] || (uint64_t)fields[FIRST_ELEMENT] + fields[ELEMENTS] > desc->width / element_size)
        return "its elements do not lie in the buffer";

    view->texture.buffer = view->resource->buffer;
    view->texture.first_element = fields[FIRST_ELEMENT];
    view->texture.element_count = fields[ELEMENTS];
    view->texture.stride = desc->stride;
    return NULL;
}

static const char *resolve_texture_view(D3d11View *view, const ViewDimension *dimension, UINT fields[FIELD_COUNT]) {
    const D3d11ResourceDesc *desc = &view->resource->desc;
    UINT faces = dimension->shape >= CUBE ? 6 : 1;
    if (faces > 1 && !(desc->misc & D3D11_RESOURCE_MISC_TEXTURECUBE))
        return "the texture lacks D3D11_RESOURCE_MISC_TEXTURECUBE";
    if (view->kind == VIEW_SRV && desc->samples.Count > 1 && dimension->shape != MULTISAMPLED &&
        dimension->shape != MULTISAMPLED_ARRAY)
        return "a multisampled texture needs a multisampled dimension";

    if (!resolve_range(fields[FIRST_LEVEL], &fields[LEVELS], desc->levels, 1))
        return "its levels do not lie in the texture";
    UINT layers = desc->layers * d3d11_whole_box(view->resource, fields[FIRST_LEVEL]).depth;
    if (!resolve_range(fields[FIRST_LAYER], &fields[LAYERS], layers, faces))
        return "its layers do not lie in the texture";

    view->texture.first_level = fields[FIRST_LEVEL];
    view->texture.level_count = fields[LEVELS];
    view->texture.first_layer = fields[FIRST_LAYER];
    view->texture.layer_count = fields[LAYERS] * faces;
    return resolve_format(view, 0);
}

static uint32_t find_aspects(const D3d11View *view, UINT flags) {
    /* D3D11_DSV_READ_ONLY_DEPTH and D3D11_DSV_READ_ONLY_STENCIL equal ASPECT_MAIN and ASPECT_STENCIL. */
    const FormatInfo *info = format_info(view->texture.format);
    if (view->kind == VIEW_DSV) return ASPECT_ALL & ~flags;
    if (view->kind != VIEW_SRV) return ASPECT_ALL;
    return info->channels[0].type == CHANNEL_ZERO && info->channels[1].type == CHANNEL_UINT ? ASPECT_STENCIL
                                                                                            : ASPECT_MAIN;
}

/* Validates the view's description, resolves its defaults, and fills in `fields` and the rest of the view. Returns
 * null, or a message that says what is wrong. */
static const char *resolve_desc(D3d11View *view, UINT fields[FIELD_COUNT]) {
    const D3d11ResourceDesc *desc = &view->resource->desc;
    if (!(desc->bind & kinds[view->kind].bind)) return "the resource lacks the bind flag";
    if (view->kind != VIEW_SRV && view->resource->swap_chain_usage & DXGI_USAGE_READ_ONLY)
        return "only the first buffer of a swap chain is written";

    UINT value = view->desc[WORD_DIMENSION];
    const ViewDimension *dimension = &dimensions[view->kind][value < COUNT_OF(*dimensions) ? value : 0];
    if (dimension->resource != desc->dimension) return "its dimension is not the resource's";

    for (uint32_t i = 0; i < 4; i++) fields[dimension->fields[i]] = view->desc[WORD_FIELDS + i];
    if (!has_field(dimension, LEVELS)) fields[LEVELS] = 1;
    if (!has_field(dimension, LAYERS)) fields[LAYERS] = 1;

    const char *error = d3d11_is_buffer(view->resource) ? resolve_buffer_view(view, fields)
                                                        : resolve_texture_view(view, dimension, fields);

    fields[END] = 0;
    for (uint32_t i = 0; i < 4; i++) view->desc[WORD_FIELDS + i] = fields[dimension->fields[i]];
    view->aspects = find_aspects(view, fields[FLAGS]);
    return error;
}

/* Creates what some views of buffers need: a render target's image, or a UAV's hidden counter. */
static bool allocate_extras(D3d11View *view, UINT flags) {
    D3d11Device *device = view->object.device;
    if (!d3d11_is_buffer(view->resource)) return true;

    LOCK_DEVICE(device);
    if (view->kind == VIEW_RTV) {
        RenderImageDesc desc = {.format = view->texture.format,
                                .width = view->texture.element_count,
                                .height = 1,
                                .buffer = view->texture.buffer,
                                .buffer_offset =
                                    view->texture.first_element * format_info(view->texture.format)->bytes};
        view->row = render_image_create(device->renderer, &desc);
        return view->row != NULL;
    }

    /* The only flags that a structured buffer's view can have are APPEND and COUNTER. */
    if (!view->texture.stride || !flags) return true;
    view->texture.counter = render_buffer_create(device->renderer, sizeof(uint32_t));
    return view->texture.counter != NULL;
}

static HRESULT create_view(const char *method, D3d11Device *device, ViewKind kind, D3d11Resource *resource,
                           const void *desc, D3d11View **result) {
    BEGIN_CREATION(method, result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!resource) return INVALID_ARGUMENT("pResource is null");

    D3d11View plan = {.resource = resource, .kind = kind, .texture = {.level_count = 1, .layer_count = 1}};
    if (desc)
        memcpy(plan.desc, desc, kinds[kind].desc_size);
    else
        describe_whole(&plan);

    UINT fields[FIELD_COUNT] = {0};
    const char *error =
        resource->object.device == device ? resolve_desc(&plan, fields) : "the resource is another device's";
    if (error)
        return INVALID_ARGUMENT("a view of a resource with %s and BindFlags %s is refused: %s",
                                api_name_of_dxgi_format(resource->desc.format).text,
                                api_name_of_d3d11_bind_flags(resource->desc.bind).text, error);
    if (!result) return S_FALSE;

    D3d11View *view = d3d11_create(device, &kinds[kind].class, sizeof *view);
    if (!view) return out_of_memory("a view");

    /* Copy all of `plan`, the validated view, except its D3d11Object header. */
    memcpy(&view->resource, &plan.resource, sizeof plan - offsetof(D3d11View, resource));
    d3d11_hold(resource);

    if (!allocate_extras(view, fields[FLAGS])) {
        com_release(view);
        return out_of_memory("a view");
    }
    *result = view;
    return S_OK;
}

#define CREATOR(name, method, kind) \
    static HRESULT WINAPI name(D3d11Device *device, D3d11Resource *resource, const void *desc, D3d11View **result) { \
        return create_view(method, device, kind, resource, desc, result); \
    }
CREATOR(create_shader_view, "CreateShaderResourceView", VIEW_SRV)
CREATOR(create_target_view, "CreateRenderTargetView", VIEW_RTV)
CREATOR(create_depth_view, "CreateDepthStencilView", VIEW_DSV)
CREATOR(create_unordered_view, "CreateUnorderedAccessView", VIEW_UAV)

#define CREATOR_WITH_PLANES(name, method, kind) \
    static HRESULT WINAPI name(D3d11Device *device, D3d11Resource *resource, const void *desc, D3d11View **result) { \
        BEGIN_CREATION(method, result); \
        if (desc && plane_slice(kind, desc)) return INVALID_ARGUMENT("the format has only the PlaneSlice 0"); \
        return create_view(method, device, kind, resource, desc, result); \
    }
CREATOR_WITH_PLANES(create_shader_view1, "CreateShaderResourceView1", VIEW_SRV)
CREATOR_WITH_PLANES(create_target_view1, "CreateRenderTargetView1", VIEW_RTV)
CREATOR_WITH_PLANES(create_unordered_view1, "CreateUnorderedAccessView1", VIEW_UAV)

void d3d11_add_view_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateShaderResourceView, create_shader_view);
    SET_METHOD(methods, CreateRenderTargetView, create_target_view);
    SET_METHOD(methods, CreateDepthStencilView, create_depth_view);
    SET_METHOD(methods, CreateUnorderedAccessView, create_unordered_view);
    SET_METHOD(methods, CreateShaderResourceView1, create_shader_view1);
    SET_METHOD(methods, CreateRenderTargetView1, create_target_view1);
    SET_METHOD(methods, CreateUnorderedAccessView1, create_unordered_view1);
}
