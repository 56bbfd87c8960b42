/* Textures for the scenes. */
#include "scene.h"

DWORD random_color(void) { return random_bits() | 0x80404040; }

DWORD wave_texel(float u, float v, float phase) {
    DWORD texel = 0;
    for (int c = 0; c < 4; c++) {
        float wave = sinf(2 * D3DX_PI * u * (c + 2) + phase) * cosf(2 * D3DX_PI * v * (5 - c) + phase * c);
        texel |= (DWORD)(140 + 110 * wave) << 8 * c;
    }
    return texel;
}

static WORD to_565(DWORD c) { return (c >> 8 & 0xf800) | (c >> 5 & 0x07e0) | (c >> 3 & 0x001f); }
static WORD to_4444(DWORD c) { return (c >> 16 & 0xf000) | (c >> 12 & 0x0f00) | (c >> 8 & 0x00f0) | (c >> 4 & 0xf); }

static UINT64 color_block(DWORD c) {
    return to_565(c) | (UINT64)to_565(c - 0x101010) << 16 | (UINT64)random_bits() << 32;
}
static UINT64 alpha_block(DWORD c) { return c >> 24 | ((c >> 24) - 16) << 8 | (UINT64)random_bits() << 24; }

void store_cell(void *row, UINT x, D3DFORMAT format, DWORD color) {
    switch (format) {
    case D3DFMT_A8R8G8B8: ((DWORD *)row)[x] = color; break;
    case D3DFMT_R5G6B5: ((WORD *)row)[x] = to_565(color); break;
    case D3DFMT_A4R4G4B4: ((WORD *)row)[x] = to_4444(color); break;
    case D3DFMT_L8:
    case D3DFMT_A8: ((BYTE *)row)[x] = color; break;
    case D3DFMT_DXT1: ((UINT64 *)row)[x] = color_block(color); break;
    case D3DFMT_DXT5:
        ((UINT64 *)row)[2 * x] = alpha_block(color);
        ((UINT64 *)row)[2 * x + 1] = color_block(color);
        break;
    case D3DFMT_A16B16G16R16F:
        for (int c = 0; c < 4; c++)
            D3DXFloat32To16Array((D3DXFLOAT16 *)row + 4 * x + c, &(float){(BYTE)(color >> 8 * c) / 255.f}, 1);
        break;
    default: check(E_NOTIMPL, "Making a texture of this format");
    }
}

static void fill_level(void *bits, int pitch, UINT size, D3DFORMAT format, float phase) {
    UINT cells = format == D3DFMT_DXT1 || format == D3DFMT_DXT5 ? (size + 3) / 4 : size;
    for (UINT y = 0; y < cells; y++)
        for (UINT x = 0; x < cells; x++)
            store_cell((char *)bits + y * pitch, x, format, wave_texel((x + .5f) / cells, (y + .5f) / cells, phase));
}

IDirect3DBaseTexture9 *make_texture(UINT size, D3DFORMAT format) {
    IDirect3DTexture9 *texture;
    float phase = uniform(0, 6);
    DEV(CreateTexture, size, size, 0, 0, format, D3DPOOL_MANAGED, &texture, NULL);
    for (UINT level = 0; size >> level; level++) {
        D3DLOCKED_RECT lock;
        CALL(texture, LockRect, level, &lock, NULL, 0);
        fill_level(lock.pBits, lock.Pitch, size >> level, format, phase);
        CALL(texture, UnlockRect, level);
    }
    return (IDirect3DBaseTexture9 *)texture;
}

IDirect3DBaseTexture9 *make_cube_texture(UINT size) {
    IDirect3DCubeTexture9 *texture;
    DEV(CreateCubeTexture, size, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    for (int face = 0; face < 6; face++) {
        D3DLOCKED_RECT lock;
        CALL(texture, LockRect, face, 0, &lock, NULL, 0);
        fill_level(lock.pBits, lock.Pitch, size, D3DFMT_A8R8G8B8, face);
        CALL(texture, UnlockRect, face, 0);
    }
    return (IDirect3DBaseTexture9 *)texture;
}

IDirect3DBaseTexture9 *make_volume_texture(UINT size) {
    IDirect3DVolumeTexture9 *texture;
    D3DLOCKED_BOX lock;
    DEV(CreateVolumeTexture, size, size, size, 1, 0, D3DFMT_A8R8G8B8, D3DPOOL_MANAGED, &texture, NULL);
    CALL(texture, LockBox, 0, &lock, NULL, 0);
    for (UINT z = 0; z < size; z++)
        fill_level((char *)lock.pBits + z * lock.SlicePitch, lock.RowPitch, size, D3DFMT_A8R8G8B8,
                   2 * D3DX_PI * z / size);
    CALL(texture, UnlockBox, 0);
    return (IDirect3DBaseTexture9 *)texture;
}

RenderTexture make_render_texture(UINT texture_width, UINT texture_height, D3DFORMAT format) {
    IDirect3DTexture9 *texture;
    IDirect3DSurface9 *surface;
    DWORD usage = format == D3DFMT_D24X8 ? D3DUSAGE_DEPTHSTENCIL : D3DUSAGE_RENDERTARGET;
    DEV(CreateTexture, texture_width, texture_height, 1, usage, format, D3DPOOL_DEFAULT, &texture, NULL);
    CALL(texture, GetSurfaceLevel, 0, &surface);
    return (RenderTexture){(IDirect3DBaseTexture9 *)texture, surface};
}

void set_address(int sampler, D3DTEXTUREADDRESS mode) {
    SAMPLER(sampler, ADDRESSU, mode);
    SAMPLER(sampler, ADDRESSV, mode);
}
