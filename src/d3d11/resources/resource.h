/* Buffers, textures and their views. */
#pragma once
#include "d3d11/device.h"
#include "format/dxgi.h"
#include "window/gdi.h"

/* One description for buffers and for 1D, 2D and 3D textures. Sizes and counts that do not apply are 1. A buffer's
 * width is in bytes. */
typedef struct {
    D3D11_RESOURCE_DIMENSION dimension;
    UINT width, height, depth, levels, layers;
    DXGI_FORMAT format;
    DXGI_SAMPLE_DESC samples;
    D3D11_USAGE usage;
    UINT bind, cpu_access, misc, stride;
} D3d11ResourceDesc;

typedef struct SharedResource SharedResource;

typedef struct {
    D3d11Object object;
    D3d11ResourceDesc desc;
    Format format;
    /* The storage: exactly one of these three is set. A constant buffer is plain memory, since each draw copies the
     * constants that it uses. */
    RenderImage *image;
    RenderBuffer *buffer;
    uint8_t *constants;
    uint32_t constant_dirty; /* The RenderState dirty bits to set when this constant buffer changes. */
    bool *mapped;            /* Whether each subresource is mapped. Null if the resource has no CPU access. */
    float min_lod;
    UINT eviction_priority;
    DXGI_USAGE swap_chain_usage; /* The DXGI_USAGE bits of a swap chain's buffer, or 0 for any other resource. */
    WindowDc dc;                 /* The GDI device context, which exists from GetDC until ReleaseDC. */
    SharedResource *shared;      /* Null unless other devices can open the resource. */
    D3d11Interface dxgi_resource, dxgi_surface, keyed_mutex; /* The last has a null vtable if there is no mutex. */
} D3d11Resource;

typedef enum { VIEW_SRV, VIEW_RTV, VIEW_DSV, VIEW_UAV } ViewKind;

/* The parts of a texel that a view can cover. ASPECT_MAIN is colour or depth. */
enum { ASPECT_MAIN = 1, ASPECT_STENCIL = 2, ASPECT_ALL = 3 };

typedef struct {
    D3d11Object object;
    D3d11Resource *resource; /* The view holds its resource. */
    ViewKind kind;
    uint32_t aspects; /* The ASPECT_* bits that an SRV reads, or that another kind of view writes. */
    /* The view as the renderer takes it. d3d11_view_texture fills in `image`, since Present may change that. The level
     * and layer counts are never 0. */
    RenderView texture;
    /* For a render target view of a buffer: the buffer's elements as an image of one row. */
    RenderImage *row;
    UINT desc[6]; /* The D3D11_..._VIEW_DESC of the view's kind, as words. */
} D3d11View;

enum {
    OUTPUT_BINDS =
        D3D11_BIND_RENDER_TARGET | D3D11_BIND_DEPTH_STENCIL | D3D11_BIND_UNORDERED_ACCESS | D3D11_BIND_STREAM_OUTPUT,
    SHARING_FLAGS = D3D11_RESOURCE_MISC_SHARED | D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX,
};

/* Validates a description, and fills in what it leaves open, such as a MipLevels of 0. */
HRESULT d3d11_check_resource(const D3d11Device *device, D3d11ResourceDesc *desc, const D3D11_SUBRESOURCE_DATA *data);
HRESULT d3d11_create_resource(D3d11Device *device, D3d11ResourceDesc desc, const D3D11_SUBRESOURCE_DATA *data,
                              D3d11Resource **result);
/* Creates a resource in the memory of another device's. */
HRESULT d3d11_open_resource(D3d11Device *device, D3d11ResourceDesc desc, SharedResource *shared,
                            D3d11Resource **result);
HRESULT WINAPI d3d11_release_dc(D3d11Interface *surface, RECT *dirty);
void d3d11_add_dxgi_interfaces(D3d11Resource *resource);
void *d3d11_find_dxgi_interface(void *resource, REFIID iid);
D3d11ResourceDesc d3d11_surface_desc(const DXGI_SURFACE_DESC *surface, DXGI_USAGE usage);

/* sharing/shared_resource.c */

/* Moves a new resource into the memory of `shared`, or into new shared memory if that is null. Returns false when
 * memory runs out. Both functions need the device locked. */
bool d3d11_share(D3d11Resource *resource, SharedResource *shared);
void d3d11_stop_sharing(D3d11Resource *resource);
HRESULT WINAPI d3d11_get_shared_handle(D3d11Interface *secondary, HANDLE *handle);
HRESULT WINAPI d3d11_create_shared_handle(D3d11Interface *secondary, const void *attributes, DWORD access,
                                          const WCHAR *name, HANDLE *handle);

static inline bool d3d11_is_buffer(const D3d11Resource *resource) { return !resource->image; }
static inline UINT d3d11_subresource_count(const D3d11Resource *resource) {
    return resource->desc.levels * resource->desc.layers;
}

/* Returns the buffer if it has the bind flag. Otherwise it logs a warning and returns null. */
static inline D3d11Resource *d3d11_bindable(D3d11Resource *buffer, UINT bind) {
    if (LIKELY(!buffer || buffer->desc.bind & bind)) return buffer;
    log_warning("a buffer without %s is bound as null", api_name_of_d3d11_bind_flags(bind).text);
    return NULL;
}

static inline RenderSurface d3d11_surface(const D3d11Resource *resource, UINT subresource) {
    return (RenderSurface){resource->image, subresource % resource->desc.levels, subresource / resource->desc.levels};
}

static inline RenderBox d3d11_whole_box(const D3d11Resource *resource, UINT subresource) {
    const D3d11ResourceDesc *desc = &resource->desc;
    UINT level = subresource % desc->levels;
    return (RenderBox){
        0, 0, 0, MAX(desc->width >> level, 1), MAX(desc->height >> level, 1), MAX(desc->depth >> level, 1)};
}

static inline RenderView d3d11_view_texture(const D3d11View *view) {
    RenderView texture = view->texture;
    texture.image = view->resource->image;
    texture.min_lod = view->resource->min_lod;
    return texture;
}

static inline RenderSurface d3d11_view_surface(const D3d11View *view) {
    RenderImage *image = view->row ? view->row : view->resource->image;
    return (RenderSurface){image, view->texture.first_level, view->texture.first_layer};
}

/* d3d11_map_storage gives the CPU a subresource's bytes until d3d11_unmap_storage. A buffer counts as one row. The
 * device must be locked. */
RenderPixels d3d11_map_storage(D3d11Resource *resource, UINT subresource, RenderMapMode mode);
void d3d11_unmap_storage(D3d11Resource *resource, UINT subresource);
void d3d11_copy_rows(Format format, RenderPixels to, const D3D11_SUBRESOURCE_DATA *from);

/* Writes `data` to a box, which must lie inside the subresource. The device must be locked. */
void d3d11_write(D3d11Resource *resource, UINT subresource, RenderBox box, const D3D11_SUBRESOURCE_DATA *data);
