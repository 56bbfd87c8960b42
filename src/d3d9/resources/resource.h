/* Buffers, textures, their levels and plain surfaces. */
#pragma once
#include "d3d9/formats.h"
#include "render/render.h"

typedef struct D3d9SwapChain D3d9SwapChain;
typedef struct D3d9Texture D3d9Texture;
typedef struct PaletteExpansion PaletteExpansion;

typedef struct {
    D3d9Object object;
    D3DRESOURCETYPE type;
    D3DPOOL pool;
    DWORD usage, priority;
    uint64_t video_bytes;
    PrivateData *private_data;
} D3d9Resource;

/* A vertex buffer or an index buffer. */
typedef struct {
    D3d9Resource resource;
    RenderBuffer *storage; /* Draws may use it at any time, even while it is locked. */
    uint32_t size;
    uint32_t index_size; /* 2 or 4 bytes, or 0 for a vertex buffer. */
    DWORD fvf;
    uint32_t lock_count;
    uint8_t *pinned; /* The fixed address of a pinned buffer's bytes, or else null: see pinned.h. */
    /* For a pinned buffer: how many more bytes draws will copy from it before they read it in place again. */
    uint64_t copy_allowance;
    uint32_t waits; /* How often a lock has waited for draws. Each wait doubles the next copy_allowance. */
} D3d9Buffer;

/* A surface or a volume. It is a level of a texture, a back buffer, or a stand-alone surface. */
typedef struct {
    D3d9Resource resource;
    const D3d9FormatTraits *format;
    uint32_t width, height, depth;
    D3DMULTISAMPLE_TYPE multisample;
    DWORD quality;
    RenderSurface view; /* The renderer's image, level and layer. For FOURCC_NULL, the image is null. */
    D3d9Texture *texture;
    D3d9SwapChain *swap_chain;
    /* Set for a back buffer whose image doubles as the front buffer: see display/present.c. */
    bool is_on_display;
    bool lockable, locked, locked_to_write;
    D3DBOX locked_box; /* The part that the program may change during the lock. */
    /* The copy that a lock returns, for a format with TRAIT_STAGED. In a texture, the first surface owns one allocation
     * for all. */
    uint8_t *staging;
    HDC dc;
    HANDLE bitmap;
} D3d9Surface;

/* The parts of a texture's face that have changed, in the texels of level 0. */
typedef struct {
    uint32_t count;
    D3DBOX boxes[6];
} DirtyRegion;

/* A 2D, cube or volume texture, as `resource.type` says. */
struct D3d9Texture {
    D3d9Resource resource;
    const D3d9FormatTraits *format;
    /* The image that draws sample, which is up to date after device_begin_draw. It is null in D3DPOOL_SCRATCH and for
     * the NULL format. The surfaces use the same image, unless the texture has a shadow copy (see texture_update.c) or
     * is palettized. */
    RenderImage *image;
    PaletteExpansion *expansions; /* See palettized.h. */
    uint32_t lod;                 /* From SetLOD: the first level to sample. */
    uint32_t levels, faces;
    D3DTEXTUREFILTERTYPE mip_filter;
    /* Its generated mip levels, or a managed texture's image, are out of date. A palettized texture is always stale,
     * since the palette may have changed. */
    bool is_stale;
    bool has_dc;
    D3d9Texture *next_shadowed, **shadowed_link;
    DirtyRegion dirty[6];
    D3d9Surface surfaces[]; /* All the levels of face 0, then those of face 1, and so on. */
};

/* resource.c */

/* Allocates a zeroed resource of `size` bytes, with one reference, or returns null when memory runs out. In
 * D3DPOOL_DEFAULT, `bytes` is counted against the available video memory. */
void *resource_create(D3d9Device *device, const D3d9ObjectClass *kind, size_t size, D3DRESOURCETYPE type, D3DPOOL pool,
                      DWORD usage, uint64_t bytes);
void resource_clean_up(D3d9Resource *resource);

/* Validates the pool, usage and shared handle, which every resource's Create method takes. */
HRESULT resource_check_pool(const D3d9Device *device, D3DPOOL pool, DWORD usage, const HANDLE *shared);

HRESULT WINAPI resource_set_private_data(void *self, REFGUID tag, const void *bytes, DWORD size, DWORD flags);
HRESULT WINAPI resource_get_private_data(void *self, REFGUID tag, void *bytes, DWORD *size);
HRESULT WINAPI resource_free_private_data(void *self, REFGUID tag);
DWORD WINAPI resource_set_priority(void *self, DWORD priority);
DWORD WINAPI resource_get_priority(void *self);
void WINAPI resource_preload(void *self);
D3DRESOURCETYPE WINAPI resource_get_type(void *self);

#define PRIVATE_DATA_METHODS(Interface) \
    OBJECT_METHODS(Interface), METHOD(Interface, SetPrivateData, resource_set_private_data), \
        METHOD(Interface, GetPrivateData, resource_get_private_data), \
        METHOD(Interface, FreePrivateData, resource_free_private_data)
#define RESOURCE_METHODS(Interface) \
    PRIVATE_DATA_METHODS(Interface), METHOD(Interface, SetPriority, resource_set_priority), \
        METHOD(Interface, GetPriority, resource_get_priority), METHOD(Interface, PreLoad, resource_preload), \
        METHOD(Interface, GetType, resource_get_type)
