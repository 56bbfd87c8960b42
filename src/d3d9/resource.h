/* Buffers, textures, their levels and plain surfaces. */
#pragma once
#include "d3d9/formats.h"
#include "render/resource.h"

typedef struct PrivateData PrivateData;
typedef struct Texture Texture;

typedef struct {
    Object object;
    D3DRESOURCETYPE type;
    D3DPOOL pool;
    DWORD usage, priority;
    bool blocks_reset; /* Counted in the device's `reset_blockers`. */
    PrivateData *private_data;
} Resource;

/* Of vertices or of indices. */
typedef struct {
    Resource resource;
    RenderBuffer *storage; /* Always ready to draw from. */
    uint32_t size;
    uint32_t index_size; /* 2 or 4, or 0 for vertices. */
    DWORD fvf;
    uint32_t lock_count;
} Buffer;

/* A surface or a volume: a level of a texture, a back buffer, or one that stands alone. */
typedef struct {
    Resource resource;
    const FormatTraits *format;
    uint32_t width, height, depth;
    D3DMULTISAMPLE_TYPE multisample;
    DWORD quality;
    RenderSurface view; /* The NULL format has no image. */
    Texture *texture;
    Object *swap_chain;
    bool lockable, locked;
    HDC dc;
    HANDLE bitmap;
} Surface;

/* Flat, cube or volume, as `resource.type` says. */
struct Texture {
    Resource resource;
    const FormatTraits *format;
    RenderImage *image; /* Ready to sample after device_begin_draw. Null in the scratch pool and for NULL. */
    uint32_t lod;       /* From SetLOD: the first level to sample. */
    uint32_t levels, faces;
    D3DTEXTUREFILTERTYPE mip_filter;
    bool is_stale; /* Its generated levels are out of date. */
    Surface surfaces[];
};
