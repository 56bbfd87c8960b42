/* Buffers, textures and their views. */
#pragma once
#include "d3d11/device.h"
#include "format/dxgi.h"
#include "window/gdi.h"

/* One description for all four kinds. Sizes and counts that do not apply are 1; a buffer's width is in bytes. */
typedef struct {
    D3D11_RESOURCE_DIMENSION dimension;
    UINT width, height, depth, levels, layers;
    DXGI_FORMAT format;
    DXGI_SAMPLE_DESC samples;
    D3D11_USAGE usage;
    UINT bind, cpu_access, misc, stride;
} ResourceDesc;

typedef struct {
    D3d11Object object;
    ResourceDesc desc;
    Format format;
    /* One of these three. A constant buffer is plain memory, since a draw copies what it needs of it. */
    RenderImage *image;
    RenderBuffer *buffer;
    uint8_t *constants;
    uint32_t constant_dirty; /* The RenderDirty bits of the stages that have read it. */
    bool *mapped;            /* By subresource, if it can be mapped. */
    float min_lod;
    UINT eviction_priority;
    DXGI_USAGE swap_chain_usage; /* Not 0 for a back buffer. */
    WindowDc dc;                 /* Between GetDC and ReleaseDC. */
    Facet dxgi_resource, dxgi_surface;
} D3d11Resource;

typedef enum { VIEW_SHADER, VIEW_TARGET, VIEW_DEPTH, VIEW_UNORDERED } ViewKind;
enum { ASPECT_MAIN = 1, ASPECT_STENCIL = 2, ASPECT_ALL = 3 };

typedef struct {
    D3d11Object object;
    D3d11Resource *resource; /* Held. */
    ViewKind kind;
    uint32_t aspects;   /* Those that it reads or, for an output, writes. */
    RenderView texture; /* Without the image, which a swap chain may change. Its counts are never 0. */
    RenderImage *row;   /* For a buffer's target view: its elements as an image. */
    UINT desc[6];       /* The words of its kind's description. */
} View;

enum {
    OUTPUT_BINDS =
        D3D11_BIND_RENDER_TARGET | D3D11_BIND_DEPTH_STENCIL | D3D11_BIND_UNORDERED_ACCESS | D3D11_BIND_STREAM_OUTPUT
};

/* Fills in what the description leaves open. */
HRESULT d3d11_check_resource(const D3d11Device *device, ResourceDesc *desc, const D3D11_SUBRESOURCE_DATA *data);
HRESULT d3d11_create_resource(D3d11Device *device, ResourceDesc desc, const D3D11_SUBRESOURCE_DATA *data,
                              D3d11Resource **result);
HRESULT WINAPI d3d11_release_dc(Facet *surface, RECT *dirty);
void d3d11_add_dxgi_facets(D3d11Resource *resource);
void *d3d11_find_dxgi_facet(void *resource, REFIID iid);
ResourceDesc d3d11_surface_desc(const DXGI_SURFACE_DESC *surface, DXGI_USAGE usage);

static inline bool d3d11_is_buffer(const D3d11Resource *resource) { return !resource->image; }
static inline UINT d3d11_subresource_count(const D3d11Resource *resource) {
    return resource->desc.levels * resource->desc.layers;
}

/* Null for a buffer that lacks the bind flag. */
static inline D3d11Resource *d3d11_bindable(D3d11Resource *buffer, UINT bind) {
    if (LIKELY(!buffer || buffer->desc.bind & bind)) return buffer;
    log_warning("a buffer without %s is bound as null", api_name_of_d3d11_bind_flags(bind).text);
    return NULL;
}

static inline RenderSurface d3d11_surface(const D3d11Resource *resource, UINT subresource) {
    return (RenderSurface){resource->image, subresource % resource->desc.levels, subresource / resource->desc.levels};
}

static inline RenderBox d3d11_whole_box(const D3d11Resource *resource, UINT subresource) {
    const ResourceDesc *desc = &resource->desc;
    UINT level = subresource % desc->levels;
    return (RenderBox){
        0, 0, 0, MAX(desc->width >> level, 1), MAX(desc->height >> level, 1), MAX(desc->depth >> level, 1)};
}

static inline RenderView d3d11_view_texture(const View *view) {
    RenderView texture = view->texture;
    texture.image = view->resource->image;
    texture.min_lod = view->resource->min_lod;
    return texture;
}

static inline RenderSurface d3d11_view_surface(const View *view) {
    RenderImage *image = view->row ? view->row : view->resource->image;
    return (RenderSurface){image, view->texture.first_level, view->texture.first_layer};
}

/* With the device locked. A buffer is one row. */
RenderPixels d3d11_open(D3d11Resource *resource, UINT subresource, RenderMapMode mode);
void d3d11_close(D3d11Resource *resource, UINT subresource);
void d3d11_copy_rows(Format format, RenderPixels to, const D3D11_SUBRESOURCE_DATA *from);
/* With the device locked: fills a box that lies inside the subresource. */
void d3d11_write(D3d11Resource *resource, UINT subresource, RenderBox box, const D3D11_SUBRESOURCE_DATA *data);
