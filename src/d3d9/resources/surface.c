/* IDirect3DSurface9 and IDirect3DVolume9, and the calls that create surfaces. */
#include "d3d9/resources/surface.h"
#include "d3d9/methods.h"
#include "d3d9/resources/palettized.h"
#include "d3d9/display/swap_chain.h"

bool surface_contains(const D3d9Surface *surface, D3DBOX box) {
    return box.Left < box.Right && box.Right <= surface->width && box.Top < box.Bottom &&
           box.Bottom <= surface->height && box.Front < box.Back && box.Back <= surface->depth;
}

bool surface_is_covered(const D3d9Surface *surface, D3DBOX box) {
    D3DBOX whole = surface_box(surface);
    return !memcmp(&box, &whole, sizeof box);
}

bool surface_is_aligned(const D3d9Surface *surface, D3DBOX box) {
    const FormatInfo *info = format_info(surface->format->format);
    if (info->block_width <= 1) return true;
    return !(box.Left % info->block_width) && !(box.Top % info->block_height) &&
           (!(box.Right % info->block_width) || box.Right == surface->width) &&
           (!(box.Bottom % info->block_height) || box.Bottom == surface->height);
}

void surface_will_change(D3d9Surface *surface, bool whole) {
    if (surface->is_on_display) swap_chain_keep_front(surface->swap_chain, whole);
    if (surface->texture) palettized_invalidate(surface->texture);
    if (surface->texture && surface->resource.usage & D3DUSAGE_AUTOGENMIPMAP)
        texture_mark_dirty(surface->texture, surface->view.layer, 0, surface_box(surface));
}

void surface_clean_up(D3d9Surface *surface) {
    surface_end_lock(surface);
    if (!surface->view.level && !surface->view.layer) memory_free(surface->staging);
    resource_clean_up(&surface->resource);
}

static void destroy(D3d9Object *object) {
    D3d9Surface *surface = (D3d9Surface *)object;
    surface_clean_up(surface);
    if (surface->view.image) render_image_release(surface->view.image);
    memory_free(surface);
}

static HRESULT WINAPI get_container(void *self, REFIID iid, void **result) {
    D3d9Surface *surface = self;
    ENTER_DEVICE(surface->resource.object.device);
    if (!result) return REFUSE("GetContainer: ppContainer is null");
    if (surface->texture) return object_query_interface(surface->texture, iid, result);
    if (surface->swap_chain) return object_query_interface(surface->swap_chain, iid, result);
    return device->vtable->QueryInterface((IDirect3DDevice9Ex *)device, iid, result);
}

HRESULT WINAPI surface_get_desc(void *self, D3DSURFACE_DESC *desc) {
    const D3d9Surface *surface = self;
    if (!desc) return REFUSE("GetDesc: pDesc is null");
    *desc = (D3DSURFACE_DESC){surface->format->name, D3DRTYPE_SURFACE, surface->resource.usage, surface->resource.pool,
                              surface->multisample,  surface->quality, surface->width,          surface->height};
    return D3D_OK;
}

HRESULT WINAPI volume_get_desc(void *self, D3DVOLUME_DESC *desc) {
    const D3d9Surface *volume = self;
    if (!desc) return REFUSE("GetDesc: pDesc is null");
    *desc = (D3DVOLUME_DESC){volume->format->name, D3DRTYPE_VOLUME, volume->resource.usage, volume->resource.pool,
                             volume->width,        volume->height,  volume->depth};
    return D3D_OK;
}

static IDirect3DSurface9Vtbl surface_methods = {
    RESOURCE_METHODS(IDirect3DSurface9),
    METHOD(IDirect3DSurface9, GetContainer, get_container),
    METHOD(IDirect3DSurface9, GetDesc, surface_get_desc),
    METHOD(IDirect3DSurface9, LockRect, surface_lock_rect),
    METHOD(IDirect3DSurface9, UnlockRect, surface_unlock),
    METHOD(IDirect3DSurface9, GetDC, surface_get_dc),
    METHOD(IDirect3DSurface9, ReleaseDC, surface_release_dc),
};
static IDirect3DVolume9Vtbl volume_methods = {
    PRIVATE_DATA_METHODS(IDirect3DVolume9),
    METHOD(IDirect3DVolume9, GetContainer, get_container),
    METHOD(IDirect3DVolume9, GetDesc, volume_get_desc),
    METHOD(IDirect3DVolume9, LockBox, volume_lock_box),
    METHOD(IDirect3DVolume9, UnlockBox, surface_unlock),
};
static const D3d9ObjectClass surface_class = {
    &surface_methods, {&IID_IDirect3DSurface9, &IID_IDirect3DResource9}, destroy};
static const D3d9ObjectClass volume_class = {&volume_methods, {&IID_IDirect3DVolume9}, NULL};

static void init(D3d9Surface *surface, const ImageRequest *request, const D3d9FormatTraits *format,
                 RenderSurface view) {
    surface->format = format;
    surface->width = MAX(request->width >> view.level, 1);
    surface->height = MAX(request->height >> view.level, 1);
    surface->depth = MAX(request->depth >> view.level, 1);
    surface->multisample = request->multisample;
    surface->quality = request->quality;
    surface->view = view;
    surface->lockable = request->lockable || request->pool != D3DPOOL_DEFAULT || request->usage & D3DUSAGE_DYNAMIC ||
                        format->traits & TRAIT_LOCKABLE;
}

void surface_init_level(D3d9Surface *surface, D3d9Texture *texture, const ImageRequest *request, RenderSurface view) {
    bool is_volume = request->type == D3DRTYPE_VOLUMETEXTURE;
    D3d9Object *object = &surface->resource.object;
    object->kind = is_volume ? &volume_class : &surface_class;
    object->vtable = object->kind->vtable;
    object->device = texture->resource.object.device;
    object->owner = &texture->resource.object;
    surface->resource.type = is_volume ? D3DRTYPE_VOLUME : D3DRTYPE_SURFACE;
    surface->resource.pool = request->pool;
    surface->resource.usage = request->usage;
    surface->texture = texture;
    init(surface, request, texture->format, view);
}

HRESULT surface_create(D3d9Device *device, const ImageRequest *wanted, D3d9Surface **result) {
    if (!result) return REFUSE("ppSurface is null");
    *result = NULL;

    ImageRequest request = *wanted;
    request.type = D3DRTYPE_SURFACE;
    request.depth = request.levels = 1;

    const D3d9FormatTraits *format;
    RenderImageDesc desc;
    RenderImage *image;
    HRESULT status = d3d9_image_describe(device, &request, &format, &desc);
    if (FAILED(status)) return status;
    if (request.pool == D3DPOOL_MANAGED) return REFUSE("a plain surface cannot be in D3DPOOL_MANAGED");
    if (FAILED(status = d3d9_image_create(device, &request, &desc, &image))) return status;

    D3d9Surface *surface = resource_create(device, &surface_class, sizeof *surface, request.type, request.pool,
                                           request.usage, d3d9_image_bytes(&desc));
    if (!surface) {
        if (image) render_image_release(image);
        return out_of_memory("a surface");
    }

    init(surface, &request, format, (RenderSurface){.image = image});
    *result = surface;
    return D3D_OK;
}

/* Creates a render target, a depth buffer or a plain surface. `extra` is the Usage argument of the Ex methods, or 0. */
static HRESULT create(IDirect3DDevice9Ex *self, ImageRequest request, DWORD extra, IDirect3DSurface9 **result) {
    ENTER_DEVICE(self);
    DWORD allowed = D3DUSAGE_RESTRICTED_CONTENT | D3DUSAGE_RESTRICT_SHARED_RESOURCE |
                    D3DUSAGE_RESTRICT_SHARED_RESOURCE_DRIVER | D3DUSAGE_NONSECURE;

    /* Windows checks for D3DFMT_UNKNOWN before the usage, and only the former failure sets the result to null. */
    if (request.format && extra & ~allowed)
        return REFUSE("a surface cannot be given usage %s", api_name_of_d3d9_usage(extra).text);
    request.usage |= extra;
    return surface_create(device, &request, (D3d9Surface **)result);
}

static HRESULT WINAPI create_render_target_ex(IDirect3DDevice9Ex *self, UINT width, UINT height, D3DFORMAT format,
                                              D3DMULTISAMPLE_TYPE multisample, DWORD quality, BOOL lockable,
                                              IDirect3DSurface9 **result, HANDLE *shared, DWORD usage) {
    NAME_CALL("CreateRenderTargetEx");
    ImageRequest request = {.width = width,
                            .height = height,
                            .usage = D3DUSAGE_RENDERTARGET,
                            .format = format,
                            .multisample = multisample,
                            .quality = quality,
                            .lockable = lockable,
                            .shared = shared};
    return create(self, request, usage, result);
}

static HRESULT WINAPI create_depth_stencil_ex(IDirect3DDevice9Ex *self, UINT width, UINT height, D3DFORMAT format,
                                              D3DMULTISAMPLE_TYPE multisample, DWORD quality, BOOL discard,
                                              IDirect3DSurface9 **result, HANDLE *shared, DWORD usage) {
    NAME_CALL("CreateDepthStencilSurfaceEx");
    (void)discard; /* Discard allows the contents to be lost, but keeping them costs nothing. */
    ImageRequest request = {.width = width,
                            .height = height,
                            .usage = D3DUSAGE_DEPTHSTENCIL,
                            .format = format,
                            .multisample = multisample,
                            .quality = quality,
                            .shared = shared};
    return create(self, request, usage, result);
}

static HRESULT WINAPI create_plain_ex(IDirect3DDevice9Ex *self, UINT width, UINT height, D3DFORMAT format, D3DPOOL pool,
                                      IDirect3DSurface9 **result, HANDLE *shared, DWORD usage) {
    NAME_CALL("CreateOffscreenPlainSurfaceEx");
    ImageRequest request = {
        .width = width, .height = height, .format = format, .pool = pool, .lockable = true, .shared = shared};
    return create(self, request, usage, result);
}

static HRESULT WINAPI create_render_target(IDirect3DDevice9Ex *self, UINT width, UINT height, D3DFORMAT format,
                                           D3DMULTISAMPLE_TYPE multisample, DWORD quality, BOOL lockable,
                                           IDirect3DSurface9 **result, HANDLE *shared) {
    NAME_CALL("CreateRenderTarget");
    return create_render_target_ex(self, width, height, format, multisample, quality, lockable, result, shared, 0);
}

static HRESULT WINAPI create_depth_stencil(IDirect3DDevice9Ex *self, UINT width, UINT height, D3DFORMAT format,
                                           D3DMULTISAMPLE_TYPE multisample, DWORD quality, BOOL discard,
                                           IDirect3DSurface9 **result, HANDLE *shared) {
    NAME_CALL("CreateDepthStencilSurface");
    return create_depth_stencil_ex(self, width, height, format, multisample, quality, discard, result, shared, 0);
}

static HRESULT WINAPI create_plain(IDirect3DDevice9Ex *self, UINT width, UINT height, D3DFORMAT format, D3DPOOL pool,
                                   IDirect3DSurface9 **result, HANDLE *shared) {
    NAME_CALL("CreateOffscreenPlainSurface");
    return create_plain_ex(self, width, height, format, pool, result, shared, 0);
}

void surface_add_methods(D3d9DeviceMethods *methods) {
    methods->CreateRenderTarget = create_render_target;
    methods->CreateRenderTargetEx = create_render_target_ex;
    methods->CreateDepthStencilSurface = create_depth_stencil;
    methods->CreateDepthStencilSurfaceEx = create_depth_stencil_ex;
    methods->CreateOffscreenPlainSurface = create_plain;
    methods->CreateOffscreenPlainSurfaceEx = create_plain_ex;
}
