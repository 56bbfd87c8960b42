/* D3DXFill*TextureTX: runs a texture shader for each texel of each level. A level is computed as floats and converted
 * to its format one band of rows at a time, so that the floats stay in the cache. */
#include "d3dx9/shader/texture_shader.h"
#include "base/system/cpu.h"
#include "bytecode/effect/batch.h"
#include "d3dx9/mesh/mesh.h"
#include "d3dx9/texture/level.h"

/* A level is filled in bands of about BAND_TEXELS texels. A band has a multiple of BLOCK_HEIGHT rows, which suits both
 * DXT blocks and the pattern of dithering. */
enum { BAND_TEXELS = 16384, BLOCK_HEIGHT = 4, DITHERED_COPY = D3DX_FILTER_NONE | D3DX_FILTER_DITHER };

typedef struct {
    IDirect3DBaseTexture9 *texture;
    D3DRESOURCETYPE type;
    FxBatch batch;
    D3DXVECTOR4 *colours; /* The shader's results for one band of rows. */

    /* The level or the cube's face that is being filled. */
    uint32_t level, face;
    uint32_t width, height, depth;
} TextureShaderRun;

/* Within one slice or cube face, the shader's position for texel (x, y) is origin + x * across + y * down. */
typedef struct {
    double origin[3], across[3], down[3];
} TexelGrid;

static TexelGrid grid_of_slice(const TextureShaderRun *job, uint32_t slice) {
    TexelGrid grid = {
        {0, 0, job->type == D3DRTYPE_VOLUMETEXTURE ? (slice + 0.5) / job->depth : 0}, {1, 0, 0}, {0, 1, 0}};
    if (job->type == D3DRTYPE_CUBETEXTURE) {
        D3DXVECTOR3 corner = d3dx_cube_direction(job->face, -1, -1);
        D3DXVECTOR3 right = d3dx_cube_direction(job->face, 1, -1), below = d3dx_cube_direction(job->face, -1, 1);
        grid = (TexelGrid){{corner.x, corner.y, corner.z},
                           {right.x - corner.x, right.y - corner.y, right.z - corner.z},
                           {below.x - corner.x, below.y - corner.y, below.z - corner.z}};
    }

    for (int axis = 0; axis < 3; axis++) {
        grid.across[axis] /= job->width;
        grid.down[axis] /= job->height;
        grid.origin[axis] += (grid.across[axis] + grid.down[axis]) / 2;
    }
    return grid;
}

static void set_texel_size(const TextureShaderRun *job, const TexelGrid *grid) {
    FxRow *size = job->batch.banks[FX_INPUTS] + FX_INPUT_SIZE;
    for (int axis = 0; axis < 3; axis++) fx_row_fill(size[axis], (float)fabs(grid->across[axis] + grid->down[axis]));
    if (job->type == D3DRTYPE_VOLUMETEXTURE) fx_row_fill(size[2], 1 / (float)job->depth);
}

/* Runs the shader on `rows` rows from `top`, and writes the results to the job's `colours`. It takes FX_LANES texels at
 * a time, across the ends of rows, so it may write past the last row. `colours` has room for that. */
static void compute_band(const TextureShaderRun *job, const TexelGrid *grid, uint32_t top, uint32_t rows) {
    FxRow *position = job->batch.banks[FX_INPUTS] + FX_INPUT_POSITION, *colour = job->batch.banks[FX_FLOATS];
    int32_t x = 0, y = (int32_t)top;
    for (size_t first = 0; first < (size_t)rows * job->width; first += FX_LANES) {
        for (int32_t lane = 0; lane < FX_LANES;) {
            int32_t run = MIN(FX_LANES - lane, (int32_t)job->width - x);
            for (int axis = 0; axis < 3; axis++) {
                double start = grid->origin[axis] + y * grid->down[axis], step = grid->across[axis];
                for (int32_t i = 0; i < run; i++) position[axis][lane + i] = (float)(start + (x + i) * step);
            }
            lane += run;
            x = (x + run) % (int32_t)job->width;
            y += !x;
        }

        fx_batch_run(&job->batch);
        for (size_t lane = 0; lane < FX_LANES; lane++)
            job->colours[first + lane] = (D3DXVECTOR4){(float)colour[0][lane], (float)colour[1][lane],
                                                       (float)colour[2][lane], (float)colour[3][lane]};
    }
}

static HRESULT write_volume_band(const TextureShaderRun *job, D3DBOX box) {
    IDirect3DVolume9 *volume;
    HRESULT result = CALL((IDirect3DVolumeTexture9 *)job->texture, GetVolumeLevel, job->level, &volume);
    if (FAILED(result)) return result;

    D3DBOX band = {0, 0, job->width, box.Bottom - box.Top, 0, 1};
    UINT pitch = job->width * sizeof *job->colours;
    result = D3DXLoadVolumeFromMemory(volume, NULL, &box, job->colours, D3DFMT_A32B32G32R32F, pitch,
                                      pitch * band.Bottom, NULL, &band, DITHERED_COPY, 0);
    RELEASE(volume);
    return result;
}

static HRESULT write_surface_band(const TextureShaderRun *job, D3DBOX box) {
    IDirect3DSurface9 *surface;
    HRESULT result =
        job->type == D3DRTYPE_CUBETEXTURE
            ? CALL((IDirect3DCubeTexture9 *)job->texture, GetCubeMapSurface, job->face, job->level, &surface)
            : CALL((IDirect3DTexture9 *)job->texture, GetSurfaceLevel, job->level, &surface);
    if (FAILED(result)) return result;

    RECT rect = {0, (LONG)box.Top, (LONG)box.Right, (LONG)box.Bottom},
         band = {0, 0, rect.right, rect.bottom - rect.top};
    result = D3DXLoadSurfaceFromMemory(surface, NULL, &rect, job->colours, D3DFMT_A32B32G32R32F,
                                       job->width * sizeof *job->colours, NULL, &band, DITHERED_COPY, 0);
    RELEASE(surface);
    return result;
}

static HRESULT fill_slice(const TextureShaderRun *job, uint32_t slice) {
    TexelGrid grid = grid_of_slice(job, slice);
    set_texel_size(job, &grid);

    uint32_t band_rows = MAX(BAND_TEXELS / job->width / BLOCK_HEIGHT, 1) * BLOCK_HEIGHT;
    for (uint32_t top = 0; top < job->height; top += band_rows) {
        uint32_t rows = MIN(band_rows, job->height - top), mode = cpu_enter_double_mode();
        compute_band(job, &grid, top, rows);
        cpu_restore_float_mode(mode);

        D3DBOX box = {0, top, job->width, top + rows, slice, slice + 1};
        HRESULT result =
            job->type == D3DRTYPE_VOLUMETEXTURE ? write_volume_band(job, box) : write_surface_band(job, box);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

static HRESULT fill_level(TextureShaderRun *job) {
    HRESULT result = D3D_OK;
    uint32_t faces = job->type == D3DRTYPE_CUBETEXTURE ? 6 : 1;
    for (job->face = 0; job->face < faces; job->face++)
        for (uint32_t slice = 0; SUCCEEDED(result) && slice < job->depth; slice++) result = fill_slice(job, slice);
    return result;
}

static HRESULT fill_levels(Arena *arena, IDirect3DBaseTexture9 *texture, const TextureShader *shader) {
    D3DXIMAGE_INFO info;
    HRESULT result = d3dx_texture_describe(texture, &info);
    if (FAILED(result)) return result;

    size_t band_texels = MIN(MAX(BAND_TEXELS, (size_t)info.Width * BLOCK_HEIGHT), (uint64_t)info.Width * info.Height);
    TextureShaderRun job = {texture, info.ResourceType,
                            fx_batch_create(&shader->expression, CALL(shader->registers, GetBufferPointer),
                                            CALL(shader->registers, GetBufferSize) / sizeof(float), arena),
                            .colours = ARENA_NEW(arena, D3DXVECTOR4, band_texels + FX_LANES)};

    for (; SUCCEEDED(result) && job.level < info.MipLevels; job.level++) {
        job.width = MAX(info.Width >> job.level, 1);
        job.height = MAX(info.Height >> job.level, 1);
        job.depth = MAX(info.Depth >> job.level, 1);
        result = fill_level(&job);
    }
    return result;
}

static HRESULT fill(void *texture, ID3DXTextureShader *shader) {
    if (!texture || !shader) return INVALID_CALL("the texture or the shader is null");

    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, fill_levels(&scratch->arena, texture, (const TextureShader *)shader));
}

HRESULT WINAPI D3DXFillTextureTX(IDirect3DTexture9 *texture, ID3DXTextureShader *shader) {
    NAME_CALL("D3DXFillTextureTX");
    return fill(texture, shader);
}

HRESULT WINAPI D3DXFillCubeTextureTX(IDirect3DCubeTexture9 *texture, ID3DXTextureShader *shader) {
    NAME_CALL("D3DXFillCubeTextureTX");
    return fill(texture, shader);
}

HRESULT WINAPI D3DXFillVolumeTextureTX(IDirect3DVolumeTexture9 *texture, ID3DXTextureShader *shader) {
    NAME_CALL("D3DXFillVolumeTextureTX");
    return fill(texture, shader);
}
