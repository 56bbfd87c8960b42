/* Textures that are computed, and what is computed from textures. */
#include "d3dx9/texture/level.h"

/* A level as floats: row after row, slice after slice. */
static HRESULT floats_like(const Pixels *pixels, Pixels *floats) {
    *floats = pixels_packed(D3DFMT_A32B32G32R32F, NULL, pixels->width, pixels->height, pixels->depth);
    floats->bytes = memory_zeroed((size_t)floats->height * floats->depth, floats->pitch);
    return floats->bytes ? D3D_OK : E_OUTOFMEMORY;
}

/* Free the floats whatever this gives. */
static HRESULT read_floats(void *texture, uint32_t face, uint32_t index, const PALETTEENTRY *palette, Pixels *floats) {
    Level level;
    floats->bytes = NULL;
    HRESULT result = level_of_texture(&level, texture, face, index);
    if (SUCCEEDED(result)) result = level_open(&level, palette, NULL, false);
    if (SUCCEEDED(result)) result = floats_like(&level.pixels, floats);
    return level_close(&level, SUCCEEDED(result) ? pixels_copy(floats, &level.pixels, D3DX_FILTER_NONE, 0) : result);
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

typedef struct {
    Pixels floats;
    DWORD flags, channel;
    float amplitude;
} Heights;

static float height_at(const Heights *heights, int x, int y) {
    int width = (int)heights->floats.width, height = (int)heights->floats.height;
    x = heights->flags & D3DX_NORMALMAP_MIRROR_U ? CLAMP(x, 0, width - 1) : (x + width) % width;
    y = heights->flags & D3DX_NORMALMAP_MIRROR_V ? CLAMP(y, 0, height - 1) : (y + height) % height;
    const float *colour = (const float *)pixels_at(&heights->floats, x, y, 0);
    switch (heights->channel) {
    case D3DX_CHANNEL_RED: return colour[0];
    case D3DX_CHANNEL_GREEN: return colour[1];
    case D3DX_CHANNEL_BLUE: return colour[2];
    case D3DX_CHANNEL_ALPHA: return colour[3];
    default: return d3dx_luminance(colour);
    }
}

static Float4 normal_at(const Heights *heights, int x, int y) {
    Float4 normal = {0, 0, 1};
    float above = 0, own = height_at(heights, x, y);
    for (int i = 0; i < 9; i++) {
        int right = i % 3 - 1, down = i / 3 - 1;
        float height = height_at(heights, x + right, y + down);
        normal -= (Float4){right, down} * (height * heights->amplitude / 6);
        above += MAX(height - own, 0) * heights->amplitude / 8;
    }
    normal = normalise(heights->flags & D3DX_NORMALMAP_INVERTSIGN ? -normal : normal);
    normal[3] = heights->flags & D3DX_NORMALMAP_COMPUTE_OCCLUSION ? 1 - above / sqrtf(1 + above * above) : 1;
    return normal;
}

static HRESULT write_normals(Level *level, const Heights *heights) {
    TRY(level_open(level, NULL, NULL, true));
    bool is_unsigned = format_info(pixels_layout(level->pixels.format))->channels[0].type == CHANNEL_UNORM;
    Pixels normals;
    TRY(floats_like(&heights->floats, &normals));
    for (uint32_t y = 0; y < normals.height; y++)
        for (uint32_t x = 0; x < normals.width; x++) {
            Float4 normal = normal_at(heights, (int)x, (int)y);
            store_floats(pixels_at(&normals, x, y, 0),
                         is_unsigned ? normal * (Float4){0.5f, 0.5f, 0.5f, 1} + (Float4){0.5f, 0.5f, 0.5f} : normal, 4);
        }
    HRESULT result = pixels_copy(&level->pixels, &normals, D3DX_FILTER_TRIANGLE, 0);
    memory_free(normals.bytes);
    return result;
}

HRESULT WINAPI D3DXComputeNormalMap(IDirect3DTexture9 *texture, IDirect3DTexture9 *source, const PALETTEENTRY *palette,
                                    DWORD flags, DWORD channel, float amplitude) {
    REQUIRE(texture && source);
    for (uint32_t index = 0; index < CALL(texture, GetLevelCount); index++) {
        Heights heights = {.flags = flags, .channel = channel, .amplitude = amplitude};
        Level level = {0};
        HRESULT result = read_floats(source, 0, MIN(index, CALL(source, GetLevelCount) - 1), palette, &heights.floats);
        if (SUCCEEDED(result)) result = level_of_texture(&level, (IDirect3DBaseTexture9 *)texture, 0, index);
        if (SUCCEEDED(result)) result = write_normals(&level, &heights);
        memory_free(heights.floats.bytes);
        TRY(level_close(&level, result));
    }
    return D3D_OK;
}

HRESULT WINAPI D3DXSHProjectCubeMap(UINT order, IDirect3DCubeTexture9 *texture, float *red, float *green, float *blue) {
    REQUIRE(texture && red && order >= D3DXSH_MINORDER && order <= D3DXSH_MAXORDER);
    double sums[3][D3DXSH_MAXORDER * D3DXSH_MAXORDER] = {0}, total = 0;
    for (uint32_t face = 0; face < 6; face++) {
        Pixels floats;
        HRESULT result = read_floats(texture, face, 0, NULL, &floats);
        for (size_t i = 0; SUCCEEDED(result) && i < (size_t)floats.width * floats.height; i++) {
            D3DXVECTOR3 at = centre_of(&floats, i), direction = d3dx_cube_direction(face, at.x * 2 - 1, at.y * 2 - 1);
            float basis[COUNT_OF(*sums)], length = D3DXVec3Length(&direction);
            double share = 1 / (length * length * length); /* Of the sphere. */
            D3DXSHEvalDirection(basis, order, D3DXVec3Normalize(&direction, &direction));
            for (uint32_t c = 0; c < 3; c++)
                for (uint32_t k = 0; k < order * order; k++)
                    sums[c][k] += share * basis[k] * ((float *)floats.bytes)[i * 4 + c];
            total += share;
        }
        memory_free(floats.bytes);
        TRY(result);
    }
    float *out[] = {red, green, blue};
    for (uint32_t c = 0; c < 3; c++)
        for (uint32_t k = 0; out[c] && k < order * order; k++) out[c][k] = (float)(sums[c][k] * 4 * D3DX_PI / total);
    return D3D_OK;
}
