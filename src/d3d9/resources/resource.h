/* Buffers, textures, their levels and plain surfaces. */
#pragma once
#include "d3d9/formats.h"
#include "render/render.h"

typedef struct D3d9SwapChain D3d9SwapChain;
typedef struct Texture Texture;

typedef struct {
    D3d9Object object;
    D3DRESOURCETYPE type;
    D3DPOOL pool;
    DWORD usage, priority;
    uint64_t video_bytes;
    PrivateData *private_data;
} D3d9Resource;

/* Of vertices or of indices. */
typedef struct {
    D3d9Resource resource;
    RenderBuffer *storage; /* Always ready to draw from. */
    uint32_t size;
    uint32_t index_size; /* 2 or 4, or 0 for vertices. */
    DWORD fvf;
    uint32_t lock_count;
    uint8_t *pinned;         /* Its bytes, if it is not in video memory: see pinned.h. */
    uint64_t copy_allowance; /* How many more bytes draws copy from it, before they refer to it again. */
    uint32_t waits;
} D3d9Buffer;

/* A surface or a volume: a level of a texture, a back buffer, or one that stands alone. */
typedef struct {
    D3d9Resource resource;
    const D3d9FormatTraits *format;
    uint32_t width, height, depth;
    D3DMULTISAMPLE_TYPE multisample;
    DWORD quality;
    RenderSurface view; /* The NULL format has no image. */
    Texture *texture;
    D3d9SwapChain *swap_chain;
    bool is_on_display; /* A back buffer whose image is the front buffer too, until it next changes. */
    bool lockable, locked, locked_to_write;
    D3DBOX locked_box; /* All that the program may change. */
    uint8_t *staging;  /* For TRAIT_STAGED. A texture's first surface owns that of all. */
    HDC dc;
    HANDLE bitmap;
} Surface;

/* The parts of a face that changed, in the first level's pixels. */
typedef struct {
    uint32_t count;
    D3DBOX boxes[6];
} DirtyRegion;

/* Flat, cube or volume, as `resource.type` says. */
struct Texture {
    D3d9Resource resource;
    const D3d9FormatTraits *format;
    /* Ready to sample after device_begin_draw. Null in the scratch pool and for NULL. The surfaces view it too, unless
     * the texture is shadowed: managed, and with a second image for its locks. */
    RenderImage *image;
    uint32_t lod; /* From SetLOD: the first level to sample. */
    uint32_t levels, faces;
    D3DTEXTUREFILTERTYPE mip_filter;
    bool is_stale; /* Its generated levels, or the image of a managed one, are out of date. */
    bool has_dc;
    Texture *next_shadowed, **shadowed_link;
    DirtyRegion dirty[6];
    Surface surfaces[]; /* Each face's levels in turn. */
};

/* resource.c */

/* As object_create. `bytes` is what it takes of video memory, if it is in the default pool. */
void *resource_create(D3d9Device *device, const D3d9ObjectClass *kind, size_t size, D3DRESOURCETYPE type, D3DPOOL pool,
                      DWORD usage, uint64_t bytes);
void resource_clean_up(D3d9Resource *resource);
/* Checks what all creation calls have in common. */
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
