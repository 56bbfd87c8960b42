/* What D3DX 9's texture functions share. A TextureLevel gives surfaces, volumes and the mip levels of all three kinds
 * of texture one interface, through which their pixels are locked as image/pixels.h's Pixels. */
#pragma once
#include "d3dx9/d3dx.h"
#include "image/image.h"

typedef struct {
    IDirect3DSurface9 *surface; /* One of `surface` and `volume` is set, and holds a reference. */
    IDirect3DVolume9 *volume;
    IDirect3DSurface9 *staging; /* A lockable copy of a surface that cannot be locked. */
    bool writes, locked;
    D3DFORMAT format;
    Pixels pixels;
} TextureLevel;

/* level_of_texture gets one mip level of a texture's face, and level_open locks a level and sets its `pixels`. Call
 * level_close even if they fail. */
HRESULT level_of_texture(TextureLevel *level, IDirect3DBaseTexture9 *texture, uint32_t face, uint32_t index);
HRESULT level_open(TextureLevel *level, const PALETTEENTRY *palette, const D3DBOX *box, bool writes);
/* Unlocks and releases the level. Returns `result`, or if that is a success, the result of uploading the staging
 * copy. */
HRESULT level_close(TextureLevel *level, HRESULT result);
/* Locks the level, filters `from` into the given box of it, and calls level_close. */
HRESULT level_load(TextureLevel level, const PALETTEENTRY *palette, const D3DBOX *box, const Pixels *from, DWORD filter,
                   D3DCOLOR key);

static inline TextureLevel level_of_surface(IDirect3DSurface9 *surface) {
    return (TextureLevel){.surface = com_retain(surface)};
}
static inline TextureLevel level_of_volume(IDirect3DVolume9 *volume) {
    return (TextureLevel){.volume = com_retain(volume)};
}

/* Converts a pointer to a RECT into a pointer to a temporary D3DBOX of one slice. Null stays null. */
#define BOX_OF(rect) ((rect) ? &(D3DBOX){(rect)->left, (rect)->top, (rect)->right, (rect)->bottom, 0, 1} : NULL)

/* Describes the texture's type, size, format and number of levels. */
HRESULT d3dx_texture_describe(IDirect3DBaseTexture9 *texture, D3DXIMAGE_INFO *info);
static inline uint32_t face_count(D3DRESOURCETYPE type) { return type == D3DRTYPE_CUBETEXTURE ? 6 : 1; }

static inline PixelBox box_from_d3d9(const D3DBOX *box) {
    return (PixelBox){box->Left, box->Top, box->Right, box->Bottom, box->Front, box->Back};
}

/* Selects a D3DBOX within the pixels, by calling pixels_select. A null box changes nothing. */
HRESULT d3dx_select_box(Pixels *pixels, const D3DBOX *box);
/* Replaces D3DX_DEFAULT by the default filter, and refuses an invalid filter. */
HRESULT d3dx_resolve_filter(DWORD *filter);
/* Refuses a format that D3DX cannot convert, such as any depth format but D16_LOCKABLE. */
HRESULT d3dx_check_format(D3DFORMAT format);

/* image_info.c: calls image_open, refuses the files that D3DX 9 does not accept, and sets `info`. */
HRESULT d3dx_image_open(Image *image, const void *bytes, size_t size, bool with_pixels, D3DXIMAGE_INFO *info);

/* fill.c: returns the direction, not normalised, of the point (s, t) on a cube's face. `s` and `t` run from -1 to 1. */
D3DXVECTOR3 d3dx_cube_direction(uint32_t face, float s, float t);

/* requirements.c: the arguments of a texture that is to be created. */
typedef struct {
    D3DRESOURCETYPE type;
    UINT width, height, depth, levels;
    DWORD usage;
    D3DFORMAT format;
    D3DPOOL pool;
    bool needs_alpha; /* A colour key needs a format with alpha, even if `format` has none. */
} TextureRequest;

/* Changes the request to the nearest one that the device supports. */
HRESULT d3dx_texture_fit(IDirect3DDevice9 *device, TextureRequest *request);
HRESULT d3dx_texture_create(IDirect3DDevice9 *device, const TextureRequest *request, IDirect3DBaseTexture9 **texture);
uint32_t d3dx_next_power_of_two(uint32_t size);
