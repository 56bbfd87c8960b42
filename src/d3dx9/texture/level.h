/* A surface, a volume or one level of any texture, opened to reach its pixels. */
#pragma once
#include "d3dx9/d3dx.h"
#include "image/image.h"

typedef struct {
    IDirect3DSurface9 *surface;
    IDirect3DVolume9 *volume;
    IDirect3DSurface9 *stand_in; /* For a surface that cannot be locked. */
    bool writes, locked;
    D3DFORMAT format;
    Pixels pixels;
} Level;

/* A level starts as a surface or a volume that it holds a reference to. Close it whatever these give. */
HRESULT level_of_texture(Level *level, IDirect3DBaseTexture9 *texture, uint32_t face, uint32_t index);
HRESULT level_open(Level *level, const PALETTEENTRY *palette, const D3DBOX *box, bool writes);
/* Gives `result`, or if that is a success, how the writing went. */
HRESULT level_close(Level *level, HRESULT result);
/* Opens the level, copies into it and closes it. */
HRESULT level_load(Level level, const PALETTEENTRY *palette, const D3DBOX *box, const Pixels *from, DWORD filter,
                   D3DCOLOR key);

static inline Level level_of_surface(IDirect3DSurface9 *surface) {
    return RETAIN(surface), (Level){.surface = surface};
}
static inline Level level_of_volume(IDirect3DVolume9 *volume) { return RETAIN(volume), (Level){.volume = volume}; }
#define BOX_OF(rect) ((rect) ? &(D3DBOX){(rect)->left, (rect)->top, (rect)->right, (rect)->bottom, 0, 1} : NULL)

/* The texture's kind, first level and count of levels. */
HRESULT d3dx_texture_describe(IDirect3DBaseTexture9 *texture, D3DXIMAGE_INFO *info);
static inline uint32_t face_count(D3DRESOURCETYPE type) { return type == D3DRTYPE_CUBETEXTURE ? 6 : 1; }

static inline PixelBox box_from_d3d9(const D3DBOX *box) {
    return (PixelBox){box->Left, box->Top, box->Right, box->Bottom, box->Front, box->Back};
}

/* pixels_select, for Direct3D 9's kind of box. */
HRESULT d3dx_select_box(Pixels *pixels, const D3DBOX *box);
/* Replaces D3DX_DEFAULT, and refuses what is no filter. */
HRESULT d3dx_resolve_filter(DWORD *filter);
/* D3DX takes no depth format but D16_LOCKABLE. */
HRESULT d3dx_check_format(D3DFORMAT format);

/* image_info.c: image_open, for the files that D3DX 9 takes. `info` is set if this succeeds. */
HRESULT d3dx_image_open(Image *image, const void *bytes, size_t size, bool with_pixels, D3DXIMAGE_INFO *info);

/* fill.c: the direction of the point s, t on a cube's face. Both run from -1 to 1. */
D3DXVECTOR3 d3dx_cube_direction(uint32_t face, float s, float t);

/* requirements.c */
typedef struct {
    D3DRESOURCETYPE type;
    UINT width, height, depth, levels;
    DWORD usage;
    D3DFORMAT format;
    D3DPOOL pool;
    bool needs_alpha;
} TextureRequest;

/* Changes the request to the nearest that the device can do. */
HRESULT d3dx_texture_fit(IDirect3DDevice9 *device, TextureRequest *request);
HRESULT d3dx_texture_create(IDirect3DDevice9 *device, const TextureRequest *request, IDirect3DBaseTexture9 **texture);
uint32_t d3dx_next_power_of_two(uint32_t size);
