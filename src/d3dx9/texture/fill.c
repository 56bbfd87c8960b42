/* D3DXFill*Texture, which ask the program's callback for each texel, D3DXComputeNormalMap and D3DXSHProjectCubeMap. */
#include "d3dx9/texture/level.h"
#include "image/computed.h"
#include <math.h>

/* Allocates packed RGBA floats of the same size as `pixels`. */
static HRESULT allocate_floats(const Pixels *pixels, Pixels *floats) {
    *floats = pixels_packed(FORMAT_R32G32B32A32_FLOAT, NULL, pixels->width, pixels->height, pixels->depth);
    floats->bytes = memory_zeroed((size_t)floats->height * floats->depth, floats->pitch);
    return floats->bytes ? D3D_OK : E_OUTOFMEMORY;
}

D3DXVECTOR3 d3dx_cube_direction(uint32_t face, float s, float t) {
    F32x4 direction = cube_direction(face, s, t);
    return (D3DXVECTOR3){direction[0], direction[1], direction[2]};
}

/* The texture coordinates of the centre of a texel, given its index among packed pixels. */
static D3DXVECTOR3 centre_of(const Pixels *pixels, size_t index) {
    size_t x = index % pixels->width, y = index / pixels->width % pixels->height,
           z = index / pixels->width / pixels->height;
    return (D3DXVECTOR3){((float)x + 0.5f) / (float)pixels->width, ((float)y + 0.5f) / (float)pixels->height,
                         ((float)z + 0.5f) / (float)pixels->depth};
}

typedef struct {
    LPD3DXFILL2D for_2d;
    LPD3DXFILL3D for_3d;
    void *data;
} FillCallback;

static void compute_level(const Pixels *floats, const FillCallback *callback, bool cube, uint32_t face) {
    D3DXVECTOR3 size = {1 / (float)floats->width, 1 / (float)floats->height, 1 / (float)floats->depth};
    if (cube) {
        D3DXVECTOR3 corner = d3dx_cube_direction(face, 2 * size.x, 2 * size.x),
                    middle = d3dx_cube_direction(face, 0, 0);
        size = (D3DXVECTOR3){fabsf(corner.x - middle.x), fabsf(corner.y - middle.y), fabsf(corner.z - middle.z)};
    }

    D3DXVECTOR4 *colours = (D3DXVECTOR4 *)floats->bytes;
    for (size_t i = 0; i < pixels_size(floats) / sizeof *colours; i++) {
        D3DXVECTOR3 at = centre_of(floats, i);
        if (cube) at = d3dx_cube_direction(face, at.x * 2 - 1, at.y * 2 - 1);
        if (callback->for_2d)
            callback->for_2d(&colours[i], &(D3DXVECTOR2){at.x, at.y}, &(D3DXVECTOR2){size.x, size.y}, callback->data);
        else
            callback->for_3d(&colours[i], &at, &size, callback->data);
    }
}

static HRESULT fill(IDirect3DBaseTexture9 *texture, FillCallback callback) {
    if (!texture || (!callback.for_2d && !callback.for_3d)) return INVALID_CALL("the texture or the callback is null");

    uint32_t faces = face_count(CALL(texture, GetType)), levels = CALL(texture, GetLevelCount);
    for (uint32_t i = 0; i < faces * levels; i++) {
        TextureLevel level;
        Pixels floats = {0};
        HRESULT result = level_of_texture(&level, texture, i % faces, i / faces);
        if (SUCCEEDED(result)) result = level_open(&level, NULL, NULL, true);
        if (SUCCEEDED(result)) result = allocate_floats(&level.pixels, &floats);
        if (SUCCEEDED(result)) {
            compute_level(&floats, &callback, faces > 1, i % faces);
            result = pixels_copy(&level.pixels, &floats, D3DX_FILTER_NONE, 0);
        }
        memory_free(floats.bytes);
        result = level_close(&level, result);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXFillTexture(IDirect3DTexture9 *texture, LPD3DXFILL2D function, void *data) {
    NAME_CALL("D3DXFillTexture");
    return fill((IDirect3DBaseTexture9 *)texture, (FillCallback){function, NULL, data});
}

HRESULT WINAPI D3DXFillCubeTexture(IDirect3DCubeTexture9 *texture, LPD3DXFILL3D function, void *data) {
    NAME_CALL("D3DXFillCubeTexture");
    return fill((IDirect3DBaseTexture9 *)texture, (FillCallback){NULL, function, data});
}

HRESULT WINAPI D3DXFillVolumeTexture(IDirect3DVolumeTexture9 *texture, LPD3DXFILL3D function, void *data) {
    NAME_CALL("D3DXFillVolumeTexture");
    return fill((IDirect3DBaseTexture9 *)texture, (FillCallback){NULL, function, data});
}

/* Copies one mip level of a texture's face into new memory. Free `copy->bytes` even if this fails. */
static HRESULT read_level(void *texture, uint32_t face, uint32_t index, const PALETTEENTRY *palette, Pixels *copy) {
    TextureLevel level;
    copy->bytes = NULL;
    HRESULT result = level_of_texture(&level, texture, face, index);
    if (SUCCEEDED(result)) result = level_open(&level, palette, NULL, false);
    if (SUCCEEDED(result)) result = pixels_duplicate(copy, level.pixels.format, &level.pixels, 0);
    return level_close(&level, result);
}

HRESULT WINAPI D3DXComputeNormalMap(IDirect3DTexture9 *texture, IDirect3DTexture9 *source, const PALETTEENTRY *palette,
                                    DWORD flags, DWORD channel, float amplitude) {
    NAME_CALL("D3DXComputeNormalMap");
    if (!texture || !source) return INVALID_CALL("the texture or the height map is null");
    flags &= ~(DWORD)FILTER_DXGI_RULES;

    for (uint32_t index = 0; index < CALL(texture, GetLevelCount); index++) {
        Pixels heights;
        TextureLevel level = {0};
        HRESULT result = read_level(source, 0, MIN(index, CALL(source, GetLevelCount) - 1), palette, &heights);
        if (SUCCEEDED(result)) result = level_of_texture(&level, (IDirect3DBaseTexture9 *)texture, 0, index);
        if (SUCCEEDED(result)) result = level_open(&level, NULL, NULL, true);
        if (SUCCEEDED(result)) result = pixels_compute_normals(&level.pixels, &heights, flags, channel, amplitude);
        memory_free(heights.bytes);
        result = level_close(&level, result);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXSHProjectCubeMap(UINT order, IDirect3DCubeTexture9 *texture, float *red, float *green, float *blue) {
    NAME_CALL("D3DXSHProjectCubeMap");
    if (!texture || !red) return INVALID_CALL("the texture or the array for the red coefficients is null");
    if (order < D3DXSH_MINORDER || order > D3DXSH_MAXORDER)
        return INVALID_CALL("the order is %u, and must be from 2 to 6", order);

    Harmonics harmonics = {.order = order};

    for (uint32_t face = 0; face < 6; face++) {
        Pixels pixels;
        HRESULT result = read_level(texture, face, 0, NULL, &pixels);
        if (SUCCEEDED(result)) result = harmonics_add_face(&harmonics, face, &pixels, 0);
        memory_free(pixels.bytes);

        if (FAILED(result)) return result;
    }
    harmonics_finish(&harmonics, red, green, blue);
    return D3D_OK;
}
