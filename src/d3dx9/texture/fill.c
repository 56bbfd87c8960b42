/* Textures that are computed, and what is computed from textures. */
#include "d3dx9/texture/level.h"
#include "image/computed.h"
#include <math.h>

/* A level as floats: row after row, slice after slice. */
static HRESULT floats_like(const Pixels *pixels, Pixels *floats) {
    *floats = pixels_packed(FORMAT_R32G32B32A32_FLOAT, NULL, pixels->width, pixels->height, pixels->depth);
    floats->bytes = memory_zeroed((size_t)floats->height * floats->depth, floats->pitch);
    return floats->bytes ? D3D_OK : E_OUTOFMEMORY;
}

D3DXVECTOR3 d3dx_cube_direction(uint32_t face, float s, float t) {
    Float4 direction = cube_direction(face, s, t);
    return (D3DXVECTOR3){direction[0], direction[1], direction[2]};
}

static D3DXVECTOR3 centre_of(const Pixels *pixels, size_t index) {
    size_t x = index % pixels->width, y = index / pixels->width % pixels->height,
           z = index / pixels->width / pixels->height;
    return (D3DXVECTOR3){((float)x + 0.5f) / (float)pixels->width, ((float)y + 0.5f) / (float)pixels->height,
                         ((float)z + 0.5f) / (float)pixels->depth};
}

typedef struct {
    LPD3DXFILL2D flat;
    LPD3DXFILL3D solid;
    void *data;
} Filler;

static void compute_level(const Pixels *floats, const Filler *filler, bool cube, uint32_t face) {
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
        if (filler->flat)
            filler->flat(&colours[i], &(D3DXVECTOR2){at.x, at.y}, &(D3DXVECTOR2){size.x, size.y}, filler->data);
        else
            filler->solid(&colours[i], &at, &size, filler->data);
    }
}

static HRESULT fill(IDirect3DBaseTexture9 *texture, Filler filler) {
    REQUIRE(texture && (filler.flat || filler.solid));
    uint32_t faces = face_count(CALL(texture, GetType)), levels = CALL(texture, GetLevelCount);
    for (uint32_t i = 0; i < faces * levels; i++) {
        Level level;
        Pixels floats = {0};
        HRESULT result = level_of_texture(&level, texture, i % faces, i / faces);
        if (SUCCEEDED(result)) result = level_open(&level, NULL, NULL, true);
        if (SUCCEEDED(result)) result = floats_like(&level.pixels, &floats);
        if (SUCCEEDED(result)) {
            compute_level(&floats, &filler, faces > 1, i % faces);
            result = pixels_copy(&level.pixels, &floats, D3DX_FILTER_NONE, 0);
        }
        memory_free(floats.bytes);
        TRY(level_close(&level, result));
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXFillTexture(IDirect3DTexture9 *texture, LPD3DXFILL2D function, void *data) {
    return fill((IDirect3DBaseTexture9 *)texture, (Filler){function, NULL, data});
}

HRESULT WINAPI D3DXFillCubeTexture(IDirect3DCubeTexture9 *texture, LPD3DXFILL3D function, void *data) {
    return fill((IDirect3DBaseTexture9 *)texture, (Filler){NULL, function, data});
}

HRESULT WINAPI D3DXFillVolumeTexture(IDirect3DVolumeTexture9 *texture, LPD3DXFILL3D function, void *data) {
    return fill((IDirect3DBaseTexture9 *)texture, (Filler){NULL, function, data});
}

/* Gives a copy of the level, whose bytes must be freed whatever this gives. */
static HRESULT read_level(void *texture, uint32_t face, uint32_t index, const PALETTEENTRY *palette, Pixels *copy) {
    Level level;
    copy->bytes = NULL;
    HRESULT result = level_of_texture(&level, texture, face, index);
    if (SUCCEEDED(result)) result = level_open(&level, palette, NULL, false);
    if (SUCCEEDED(result)) result = pixels_duplicate(copy, level.pixels.format, &level.pixels, 0);
    return level_close(&level, result);
}

HRESULT WINAPI D3DXComputeNormalMap(IDirect3DTexture9 *texture, IDirect3DTexture9 *source, const PALETTEENTRY *palette,
                                    DWORD flags, DWORD channel, float amplitude) {
    REQUIRE(texture && source);
    flags &= ~(DWORD)FILTER_DXGI_RULES;

    for (uint32_t index = 0; index < CALL(texture, GetLevelCount); index++) {
        Pixels heights;
        Level level = {0};
        HRESULT result = read_level(source, 0, MIN(index, CALL(source, GetLevelCount) - 1), palette, &heights);
        if (SUCCEEDED(result)) result = level_of_texture(&level, (IDirect3DBaseTexture9 *)texture, 0, index);
        if (SUCCEEDED(result)) result = level_open(&level, NULL, NULL, true);
        if (SUCCEEDED(result)) result = pixels_compute_normals(&level.pixels, &heights, flags, channel, amplitude);
        memory_free(heights.bytes);
        TRY(level_close(&level, result));
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXSHProjectCubeMap(UINT order, IDirect3DCubeTexture9 *texture, float *red, float *green, float *blue) {
    REQUIRE(texture && red && order >= D3DXSH_MINORDER && order <= D3DXSH_MAXORDER);
    Harmonics harmonics = {.order = order};

    for (uint32_t face = 0; face < 6; face++) {
        Pixels pixels;
        HRESULT result = read_level(texture, face, 0, NULL, &pixels);
        if (SUCCEEDED(result)) result = harmonics_add_face(&harmonics, face, &pixels, 0);
        memory_free(pixels.bytes);
        TRY(result);
    }
    harmonics_finish(&harmonics, red, green, blue);
    return D3D_OK;
}
