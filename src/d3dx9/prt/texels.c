/* Moves the first level of a texture of any format to floats and back. */
#include "d3dx9/prt/prt.h"

HRESULT texels_allocate(FloatTexels *texels, IDirect3DTexture9 *texture) {
    *texels = (FloatTexels){0};
    if (!texture) return INVALID_CALL("the texture is null");
    D3DSURFACE_DESC desc;
    HRESULT result = CALL(texture, GetLevelDesc, 0, &desc);
    if (FAILED(result)) return result;

    *texels = (FloatTexels){desc.Width, desc.Height, memory_zeroed(desc.Height, desc.Width * sizeof *texels->colours)};
    return texels->colours ? D3D_OK : E_OUTOFMEMORY;
}

/* Reads a texture's level into `texels` by way of `floats`, a surface of the same size in D3DFMT_A32B32G32R32F. Loading
 * that surface does the conversion. */
static HRESULT copy_through(IDirect3DSurface9 *floats, IDirect3DSurface9 *level, FloatTexels *texels) {
    D3DLOCKED_RECT locked;
    HRESULT result = D3DXLoadSurfaceFromSurface(floats, NULL, NULL, level, NULL, NULL, D3DX_FILTER_NONE, 0);
    if (SUCCEEDED(result)) result = CALL(floats, LockRect, &locked, NULL, D3DLOCK_READONLY);
    if (FAILED(result)) return result;

    for (size_t y = 0; y < texels->height; y++)
        memcpy(texels->colours + y * texels->width, (const char *)locked.pBits + y * locked.Pitch,
               texels->width * sizeof *texels->colours);
    return CALL(floats, UnlockRect);
}

HRESULT texels_read(FloatTexels *texels, IDirect3DTexture9 *texture) {
    IDirect3DDevice9 *device = NULL;
    IDirect3DSurface9 *level = NULL, *floats = NULL;

    HRESULT result = texels_allocate(texels, texture);
    if (SUCCEEDED(result)) result = CALL(texture, GetDevice, &device);
    if (SUCCEEDED(result)) result = CALL(texture, GetSurfaceLevel, 0, &level);
    if (SUCCEEDED(result))
        result = CALL(device, CreateOffscreenPlainSurface, texels->width, texels->height, D3DFMT_A32B32G32R32F,
                      D3DPOOL_SCRATCH, &floats, NULL);
    if (SUCCEEDED(result)) result = copy_through(floats, level, texels);

    RELEASE(floats);
    RELEASE(level);
    RELEASE(device);
    return result;
}

HRESULT texels_write(const FloatTexels *texels, IDirect3DTexture9 *texture) {
    IDirect3DSurface9 *level;
    HRESULT result = CALL(texture, GetSurfaceLevel, 0, &level);
    if (FAILED(result)) return result;

    RECT whole = {0, 0, (LONG)texels->width, (LONG)texels->height};
    result = D3DXLoadSurfaceFromMemory(level, NULL, NULL, texels->colours, D3DFMT_A32B32G32R32F,
                                       texels->width * sizeof *texels->colours, NULL, &whole, D3DX_FILTER_NONE, 0);
    RELEASE(level);
    return result;
}
