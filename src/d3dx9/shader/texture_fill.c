/* D3DXFill*TextureTX: runs a texture shader for each texel of each level. A level is computed as floats and converted
 * to its format one band of rows at a time, so that the floats stay in the cache. */
#include "d3dx9/shader/texture_shader.h"
#include "base/system/cpu.h"
#include "bytecode/effect/batch.h"
#include "d3dx9/mesh/mesh.h"
#include "d3dx9/texture/level.h"

/* A band has a multiple of BLOCK_HEIGHT rows, which suits both DXT blocks and the pattern of dithering. */
enum { BAND_TEXELS = 16384, BLOCK_HEIGHT = 4, DITHERED_COPY = D3DX_FILTER_NONE | D3DX_FILTER_DITHER };

typedef struct {
    IDirect3DBaseTexture9 *texture;
    D3DRESOURCETYPE type;
    FxBatch batch;
    D3DXVECTOR4 *colours; /* Of one band. */

    /* The level or the cube's face that is being filled. */
    uint32_t level, face;
    uint32_t width, height, depth;
} Filler;

/* A texel's position is origin + x * across + y * down, within one slice. */
typedef struct {
    double origin[3], across[3], down[3];
} Plane;

static Plane plane_of(const Filler *filler, uint32_t slice) {
    Plane plane = {
        {0, 0, filler->type == D3DRTYPE_VOLUMETEXTURE ? (slice + 0.5) / filler->depth : 0}, {1, 0, 0}, {0, 1, 0}};
    if (filler->type == D3DRTYPE_CUBETEXTURE) {
        D3DXVECTOR3 corner = d3dx_cube_direction(filler->face, -1, -1);
        D3DXVECTOR3 right = d3dx_cube_direction(filler->face, 1, -1), below = d3dx_cube_direction(filler->face, -1, 1);
        plane = (Plane){{corner.x, corner.y, corner.z},
                        {right.x - corner.x, right.y - corner.y, right.z - corner.z},
                        {below.x - corner.x, below.y - corner.y, below.z - corner.z}};
    }

    for (int axis = 0; axis < 3; axis++) {
        plane.across[axis] /= filler->width;
        plane.down[axis] /= filler->height;
        plane.origin[axis] += (plane.across[axis] + plane.down[axis]) / 2;
    }
    return plane;
}

static void set_texel_size(const Filler *filler, const Plane *plane) {
    FxRow *size = filler->batch.banks[FX_INPUTS] + FX_INPUT_SIZE;
    for (int axis = 0; axis < 3; axis++) fx_row_fill(size[axis], (float)fabs(plane->across[axis] + plane->down[axis]));
    if (filler->type == D3DRTYPE_VOLUMETEXTURE) fx_row_fill(size[2], 1 / (float)filler->depth);
}

/* A batch runs on from one row into the next, and the last one past the band's end. */
static void compute_band(const Filler *filler, const Plane *plane, uint32_t top, uint32_t rows) {
    FxRow *position = filler->batch.banks[FX_INPUTS] + FX_INPUT_POSITION, *colour = filler->batch.banks[FX_FLOATS];
    int32_t x = 0, y = (int32_t)top;
    for (size_t first = 0; first < (size_t)rows * filler->width; first += FX_LANES) {
        for (int32_t lane = 0; lane < FX_LANES;) {
            int32_t run = MIN(FX_LANES - lane, (int32_t)filler->width - x);
            for (int axis = 0; axis < 3; axis++) {
                double start = plane->origin[axis] + y * plane->down[axis], step = plane->across[axis];
                for (int32_t i = 0; i < run; i++) position[axis][lane + i] = (float)(start + (x + i) * step);
            }
            lane += run;
            x = (x + run) % (int32_t)filler->width;
            y += !x;
        }

        fx_batch_run(&filler->batch);
        for (size_t lane = 0; lane < FX_LANES; lane++)
            filler->colours[first + lane] = (D3DXVECTOR4){(float)colour[0][lane], (float)colour[1][lane],
                                                          (float)colour[2][lane], (float)colour[3][lane]};
    }
}

static HRESULT write_volume_band(const Filler *filler, D3DBOX box) {
    IDirect3DVolume9 *volume;
    TRY(CALL((IDirect3DVolumeTexture9 *)filler->texture, GetVolumeLevel, filler->level, &volume));
    D3DBOX band = {0, 0, filler->width, box.Bottom - box.Top, 0, 1};
    UINT pitch = filler->width * sizeof *filler->colours;
    HRESULT result = D3DXLoadVolumeFromMemory(volume, NULL, &box, filler->colours, D3DFMT_A32B32G32R32F, pitch,
                                              pitch * band.Bottom, NULL, &band, DITHERED_COPY, 0);
    RELEASE(volume);
    return result;
}

static HRESULT write_surface_band(const Filler *filler, D3DBOX box) {
    IDirect3DSurface9 *surface;
    if (filler->type == D3DRTYPE_CUBETEXTURE)
        TRY(CALL((IDirect3DCubeTexture9 *)filler->texture, GetCubeMapSurface, filler->face, filler->level, &surface));
    else
        TRY(CALL((IDirect3DTexture9 *)filler->texture, GetSurfaceLevel, filler->level, &surface));

    RECT rect = {0, (LONG)box.Top, (LONG)box.Right, (LONG)box.Bottom},
         band = {0, 0, rect.right, rect.bottom - rect.top};
    HRESULT result = D3DXLoadSurfaceFromMemory(surface, NULL, &rect, filler->colours, D3DFMT_A32B32G32R32F,
                                               filler->width * sizeof *filler->colours, NULL, &band, DITHERED_COPY, 0);
    RELEASE(surface);
    return result;
}

static HRESULT fill_slice(const Filler *filler, uint32_t slice) {
    Plane plane = plane_of(filler, slice);
    set_texel_size(filler, &plane);

    uint32_t band_rows = MAX(BAND_TEXELS / filler->width / BLOCK_HEIGHT, 1) * BLOCK_HEIGHT;
    for (uint32_t top = 0; top < filler->height; top += band_rows) {
        uint32_t rows = MIN(band_rows, filler->height - top), mode = cpu_enter_double_mode();
        compute_band(filler, &plane, top, rows);
        cpu_restore_float_mode(mode);

        D3DBOX box = {0, top, filler->width, top + rows, slice, slice + 1};
        TRY(filler->type == D3DRTYPE_VOLUMETEXTURE ? write_volume_band(filler, box) : write_surface_band(filler, box));
    }
    return D3D_OK;
}

static HRESULT fill_levels(Arena *arena, IDirect3DBaseTexture9 *texture, const TextureShader *shader) {
    D3DXIMAGE_INFO info;
    TRY(d3dx_texture_describe(texture, &info));
    size_t band_texels = MIN(MAX(BAND_TEXELS, (size_t)info.Width * BLOCK_HEIGHT), (uint64_t)info.Width * info.Height);
    Filler filler = {texture, info.ResourceType,
                     fx_batch_create(&shader->expression, CALL(shader->registers, GetBufferPointer),
                                     CALL(shader->registers, GetBufferSize) / sizeof(float), arena),
                     .colours = ARENA_NEW(arena, D3DXVECTOR4, band_texels + FX_LANES)};

    for (; filler.level < info.MipLevels; filler.level++) {
        filler.width = MAX(info.Width >> filler.level, 1);
        filler.height = MAX(info.Height >> filler.level, 1);
        filler.depth = MAX(info.Depth >> filler.level, 1);
        for (filler.face = 0; filler.face < (filler.type == D3DRTYPE_CUBETEXTURE ? 6u : 1u); filler.face++)
            for (uint32_t slice = 0; slice < filler.depth; slice++) TRY(fill_slice(&filler, slice));
    }
    return D3D_OK;
}

static HRESULT fill(void *texture, ID3DXTextureShader *shader) {
    REQUIRE(texture && shader);
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, fill_levels(&scratch->arena, texture, (const TextureShader *)shader));
}

HRESULT WINAPI D3DXFillTextureTX(IDirect3DTexture9 *texture, ID3DXTextureShader *shader) {
    return fill(texture, shader);
}

HRESULT WINAPI D3DXFillCubeTextureTX(IDirect3DCubeTexture9 *texture, ID3DXTextureShader *shader) {
    return fill(texture, shader);
}

HRESULT WINAPI D3DXFillVolumeTextureTX(IDirect3DVolumeTexture9 *texture, ID3DXTextureShader *shader) {
    return fill(texture, shader);
}
