/* Locks the pixels of surfaces and volumes. A surface that cannot be locked is reached through a staging copy. */
#include "d3dx9/texture/level.h"

HRESULT d3dx_select_box(Pixels *pixels, const D3DBOX *box) {
    if (!box) return D3D_OK;
    PixelBox selected = box_from_d3d9(box);
    return pixels_select(pixels, &selected);
}

HRESULT d3dx_resolve_filter(DWORD *filter) {
    if (*filter == D3DX_DEFAULT) *filter = D3DX_FILTER_TRIANGLE | D3DX_FILTER_DITHER;
    return pixels_check_filter(*filter);
}

HRESULT d3dx_check_format(D3DFORMAT format) {
    if (pixels_format_from_d3d9(format)) return D3D_OK;
    if (format_info(format_from_d3d9(format))->is_depth) return INVALID_CALL("D3DX cannot convert depth formats");
    log_error("D3DX cannot convert format 0x%x", (unsigned)format);
    return E_NOTIMPL;
}

HRESULT level_of_texture(TextureLevel *level, IDirect3DBaseTexture9 *texture, uint32_t face, uint32_t index) {
    *level = (TextureLevel){0};
    switch (CALL(texture, GetType)) {
    case D3DRTYPE_TEXTURE: return CALL((IDirect3DTexture9 *)texture, GetSurfaceLevel, index, &level->surface);
    case D3DRTYPE_CUBETEXTURE:
        return CALL((IDirect3DCubeTexture9 *)texture, GetCubeMapSurface, face, index, &level->surface);
    case D3DRTYPE_VOLUMETEXTURE: return CALL((IDirect3DVolumeTexture9 *)texture, GetVolumeLevel, index, &level->volume);
    default: return INVALID_CALL("the resource is no texture");
    }
}

/* Returns the level's size and format, without bytes, and sets level->format. */
static Pixels describe(TextureLevel *level) {
    D3DVOLUME_DESC volume = {0};
    D3DSURFACE_DESC surface = {0};
    if (level->volume) {
        CALL(level->volume, GetDesc, &volume);
        level->format = volume.Format;
        return pixels_packed(pixels_format_from_d3d9(volume.Format), NULL, volume.Width, volume.Height, volume.Depth);
    }
    CALL(level->surface, GetDesc, &surface);
    level->format = surface.Format;
    return pixels_packed(pixels_format_from_d3d9(surface.Format), NULL, surface.Width, surface.Height, 1);
}

HRESULT d3dx_texture_describe(IDirect3DBaseTexture9 *texture, D3DXIMAGE_INFO *info) {
    TextureLevel level;
    HRESULT result = level_of_texture(&level, texture, 0, 0);
    if (FAILED(result)) return result;

    Pixels first = describe(&level);
    *info = (D3DXIMAGE_INFO){first.width,  first.height,           first.depth, CALL(texture, GetLevelCount),
                             level.format, CALL(texture, GetType), D3DXIFF_DDS};
    return level_close(&level, D3D_OK);
}

static IDirect3DDevice9 *device_of(IDirect3DSurface9 *surface) {
    IDirect3DDevice9 *device = NULL;
    CALL(surface, GetDevice, &device);
    CALL(device, Release); /* The surface keeps the device alive. */
    return device;
}

/* Whether the surface may not be lockable, and so is reached through a copy. Trying to lock it would tell too, but a
 * device logs each lock that it refuses. */
static bool needs_staging(IDirect3DSurface9 *surface, const D3DSURFACE_DESC *desc) {
    if (desc->Pool != D3DPOOL_DEFAULT || desc->Usage & (D3DUSAGE_DYNAMIC | D3DUSAGE_DEPTHSTENCIL)) return false;

    IUnknown *texture = NULL;
    bool needs = desc->Usage & D3DUSAGE_RENDERTARGET ||
                 SUCCEEDED(CALL(surface, GetContainer, &IID_IDirect3DBaseTexture9, (void **)&texture));
    RELEASE(texture);
    return needs;
}

static HRESULT create_staging(TextureLevel *level, const D3DSURFACE_DESC *desc) {
    IDirect3DDevice9 *device = device_of(level->surface);
    const Pixels *pixels = &level->pixels;
    if (level->writes || (desc->Usage & D3DUSAGE_RENDERTARGET && !desc->MultiSampleType)) {
        const FormatInfo *info = pixels_info(pixels->format);
        HRESULT result =
            CALL(device, CreateOffscreenPlainSurface, ALIGN_UP(pixels->width, info->block_width),
                 ALIGN_UP(pixels->height, info->block_height), desc->Format, D3DPOOL_SYSTEMMEM, &level->staging, NULL);
        if (FAILED(result)) return result;
        return level->writes ? D3D_OK : CALL(device, GetRenderTargetData, level->surface, level->staging);
    }
    HRESULT result = CALL(device, CreateRenderTarget, pixels->width, pixels->height, desc->Format, D3DMULTISAMPLE_NONE,
                          0, TRUE, &level->staging, NULL);
    if (FAILED(result)) return result;
    return CALL(device, StretchRect, level->surface, NULL, level->staging, NULL, D3DTEXF_NONE);
}

HRESULT level_open(TextureLevel *level, const PALETTEENTRY *palette, const D3DBOX *box, bool writes) {
    level->writes = writes;
    level->pixels = describe(level);
    level->pixels.palette = palette;
    HRESULT result = d3dx_select_box(&level->pixels, box);
    if (FAILED(result)) return result;

    result = d3dx_check_format(level->format);
    if (FAILED(result)) return result;

    DWORD flags = writes ? 0 : D3DLOCK_READONLY;
    D3DLOCKED_BOX locked;
    D3DLOCKED_RECT rect;
    if (level->volume) {
        result = CALL(level->volume, LockBox, &locked, NULL, flags);
        if (FAILED(result)) return result;
    } else {
        D3DSURFACE_DESC desc;
        CALL(level->surface, GetDesc, &desc);
        if (needs_staging(level->surface, &desc)) {
            result = create_staging(level, &desc);
            if (FAILED(result)) return result;
        }
        result = CALL(level->staging ? level->staging : level->surface, LockRect, &rect, NULL, flags);
        if (FAILED(result)) return result;

        locked = (D3DLOCKED_BOX){rect.Pitch, 0, rect.pBits};
    }

    level->locked = true;
    level->pixels.bytes = locked.pBits;
    level->pixels.pitch = locked.RowPitch;
    level->pixels.slice_pitch = locked.SlicePitch;
    /* Drivers report the pitch of ATI1 and ATI2 as if they had one byte for each pixel. */
    if (level->format == D3DFMT_ATI1 || level->format == D3DFMT_ATI2) level->pixels.pitch = describe(level).pitch;
    return D3D_OK;
}

static HRESULT upload(const TextureLevel *level) {
    D3DSURFACE_DESC desc;
    CALL(level->surface, GetDesc, &desc);
    PixelBox box = level->pixels.box;
    if (box_is_empty(box)) return D3D_OK;
    if (desc.MultiSampleType) {
        log_warning("as on Windows, pixels from memory do not reach a multisampled surface");
        return D3D_OK;
    }

    return CALL(device_of(level->surface), UpdateSurface, level->staging,
                &(RECT){box.left, box.top, box.right, box.bottom}, level->surface, &(POINT){box.left, box.top});
}

HRESULT level_close(TextureLevel *level, HRESULT result) {
    if (level->locked && level->volume) CALL(level->volume, UnlockBox);
    if (level->locked && level->surface) CALL(level->staging ? level->staging : level->surface, UnlockRect);
    if (SUCCEEDED(result) && level->writes && level->staging) result = upload(level);

    RELEASE(level->staging);
    RELEASE(level->surface);
    RELEASE(level->volume);
    level->locked = false;
    return result;
}

HRESULT level_load(TextureLevel level, const PALETTEENTRY *palette, const D3DBOX *box, const Pixels *from, DWORD filter,
                   D3DCOLOR key) {
    HRESULT result = d3dx_resolve_filter(&filter);
    if (SUCCEEDED(result)) result = level_open(&level, palette, box, true);
    if (SUCCEEDED(result)) result = pixels_copy(&level.pixels, from, filter, key);
    return level_close(&level, result);
}
