/* IDirect3DTexture9, IDirect3DCubeTexture9 and IDirect3DVolumeTexture9. */
#include "d3d9/methods.h"
#include "d3d9/resources/palettized.h"
#include "d3d9/resources/surface.h"

static void destroy(D3d9Object *object) {
    D3d9Texture *texture = (D3d9Texture *)object;

    /* Go backwards, since the first surface owns the staging memory that the others use. */
    for (uint32_t i = texture->levels * texture->faces; i--;) surface_clean_up(&texture->surfaces[i]);
    texture_remove_shadow_copy(texture);
    palettized_release(texture);
    if (texture->surfaces->view.image) render_image_release(texture->surfaces->view.image);
    resource_clean_up(&texture->resource);
    memory_free(texture);
}

static DWORD WINAPI set_lod(void *self, DWORD lod) {
    D3d9Texture *texture = self;
    ENTER_DEVICE(texture->resource.object.device);
    DWORD previous = texture->lod;
    if (texture->resource.pool == D3DPOOL_MANAGED) texture->lod = MIN(lod, texture->levels - 1);
    if (texture->lod != previous) state_note_texture_change(&device->state, texture);
    return previous;
}

static DWORD WINAPI get_lod(void *self) {
    const D3d9Texture *texture = self;
    LOCK_DEVICE(texture->resource.object.device);
    return texture->lod;
}

static DWORD WINAPI get_level_count(void *self) { return ((const D3d9Texture *)self)->levels; }

static HRESULT WINAPI set_mip_filter(void *self, D3DTEXTUREFILTERTYPE filter) {
    D3d9Texture *texture = self;
    LOCK_DEVICE(texture->resource.object.device);
    if (filter == D3DTEXF_NONE) return REFUSE("SetAutoGenFilterType: levels cannot be generated with D3DTEXF_NONE");
    if (filter != texture->mip_filter) surface_will_change(texture->surfaces, false);
    texture->mip_filter = filter;
    return D3D_OK;
}

static D3DTEXTUREFILTERTYPE WINAPI get_mip_filter(void *self) {
    const D3d9Texture *texture = self;
    LOCK_DEVICE(texture->resource.object.device);
    return texture->mip_filter;
}

static void WINAPI generate_levels(void *self) {
    D3d9Texture *texture = self;
    ENTER_DEVICE(texture->resource.object.device);
    if (texture->is_stale) texture_refresh(texture);

    /* If the texture is a bound render target, the next draw must mark its mip levels as stale again. */
    device->has_stale_textures = true;
}

static bool is_volume(const D3d9Texture *texture) { return texture->resource.type == D3DRTYPE_VOLUMETEXTURE; }

/* Returns the surface of one level and face. If there is none, it logs the reason and returns null. */
static D3d9Surface *find_level(void *self, UINT face, UINT level) {
    D3d9Texture *texture = self;
    if (face < texture->faces && level < texture->levels) return &texture->surfaces[face * texture->levels + level];

    /* Programs count levels by asking until a call fails, so one level too many is not worth a warning. */
    bool ends_levels = face < texture->faces && level == texture->levels;
    log_message(ends_levels ? LOG_INFO : LOG_WARNING, "the texture has no level %u of face %u (D3DERR_INVALIDCALL)",
                level, face);
    return NULL;
}

static HRESULT WINAPI get_level_desc(void *self, UINT level, void *desc) {
    NAME_CALL("GetLevelDesc");
    D3d9Surface *surface = find_level(self, 0, level);
    if (!surface) return D3DERR_INVALIDCALL;
    return surface->resource.type == D3DRTYPE_VOLUME ? volume_get_desc(surface, desc) : surface_get_desc(surface, desc);
}

static HRESULT WINAPI get_face(void *self, D3DCUBEMAP_FACES face, UINT level, void **result) {
    NAME_CALL("GetCubeMapSurface");
    if (!result) return REFUSE("the pointer for the level is null");
    *result = object_share(find_level(self, face, level));
    return *result ? D3D_OK : D3DERR_INVALIDCALL;
}

static HRESULT WINAPI get_level(void *self, UINT level, void **result) {
    NAME_CALL(is_volume(self) ? "GetVolumeLevel" : "GetSurfaceLevel");
    return get_face(self, 0, level, result);
}

static HRESULT WINAPI lock_face(void *self, D3DCUBEMAP_FACES face, UINT level, D3DLOCKED_RECT *locked, const RECT *rect,
                                DWORD flags) {
    NAME_TRIED_CALL("LockRect");
    D3d9Surface *surface = find_level(self, face, level);
    return surface ? surface_lock_rect(surface, locked, rect, flags) : D3DERR_INVALIDCALL;
}

static HRESULT WINAPI lock_rect(void *self, UINT level, D3DLOCKED_RECT *locked, const RECT *rect, DWORD flags) {
    NAME_TRIED_CALL("LockRect");
    return lock_face(self, 0, level, locked, rect, flags);
}

static HRESULT WINAPI lock_box(void *self, UINT level, D3DLOCKED_BOX *locked, const D3DBOX *box, DWORD flags) {
    NAME_TRIED_CALL("LockBox");
    D3d9Surface *volume = find_level(self, 0, level);
    return volume ? volume_lock_box(volume, locked, box, flags) : D3DERR_INVALIDCALL;
}

static HRESULT WINAPI unlock_face(void *self, D3DCUBEMAP_FACES face, UINT level) {
    NAME_CALL("UnlockRect");
    D3d9Surface *surface = find_level(self, face, level);
    if (!surface) return D3DERR_INVALIDCALL;
    LOCK_DEVICE(surface->resource.object.device);
    return surface->lockable && !surface->locked ? D3D_OK : surface_unlock(surface);
}

static HRESULT WINAPI unlock_level(void *self, UINT level) {
    NAME_CALL(is_volume(self) ? "UnlockBox" : "UnlockRect");
    D3d9Surface *surface = find_level(self, 0, level);
    return surface ? surface_unlock(surface) : D3DERR_INVALIDCALL;
}

static HRESULT add_dirty(D3d9Texture *texture, UINT face, D3DBOX box) {
    LOCK_DEVICE(texture->resource.object.device);
    if (face >= texture->faces || !surface_contains(texture->surfaces, box))
        return REFUSE("the dirty area is empty or reaches outside the texture");
    texture_mark_dirty(texture, face, 0, box);
    if (texture->image) render_image_note_change((RenderSurface){texture->image, 0, face}, d3d9_rect_of_box(box));
    return D3D_OK;
}

static HRESULT WINAPI add_dirty_face_rect(void *self, D3DCUBEMAP_FACES face, const RECT *rect) {
    NAME_CALL("AddDirtyRect");
    return add_dirty(self, face, surface_box_of_rect(((D3d9Texture *)self)->surfaces, rect));
}

static HRESULT WINAPI add_dirty_rect(void *self, const RECT *rect) { return add_dirty_face_rect(self, 0, rect); }

static HRESULT WINAPI add_dirty_box(void *self, const D3DBOX *box) {
    NAME_CALL("AddDirtyBox");
    return add_dirty(self, 0, box ? *box : surface_box(((D3d9Texture *)self)->surfaces));
}

#define TEXTURE_METHODS(Interface) \
    RESOURCE_METHODS(Interface), METHOD(Interface, SetLOD, set_lod), METHOD(Interface, GetLOD, get_lod), \
        METHOD(Interface, GetLevelCount, get_level_count), METHOD(Interface, SetAutoGenFilterType, set_mip_filter), \
        METHOD(Interface, GetAutoGenFilterType, get_mip_filter), \
        METHOD(Interface, GenerateMipSubLevels, generate_levels), METHOD(Interface, GetLevelDesc, get_level_desc)

static IDirect3DTexture9Vtbl texture_2d_methods = {
    TEXTURE_METHODS(IDirect3DTexture9),
    METHOD(IDirect3DTexture9, GetSurfaceLevel, get_level),
    METHOD(IDirect3DTexture9, LockRect, lock_rect),
    METHOD(IDirect3DTexture9, UnlockRect, unlock_level),
    METHOD(IDirect3DTexture9, AddDirtyRect, add_dirty_rect),
};
static IDirect3DCubeTexture9Vtbl cube_methods = {
    TEXTURE_METHODS(IDirect3DCubeTexture9),
    METHOD(IDirect3DCubeTexture9, GetCubeMapSurface, get_face),
    METHOD(IDirect3DCubeTexture9, LockRect, lock_face),
    METHOD(IDirect3DCubeTexture9, UnlockRect, unlock_face),
    METHOD(IDirect3DCubeTexture9, AddDirtyRect, add_dirty_face_rect),
};
static IDirect3DVolumeTexture9Vtbl volume_methods = {
    TEXTURE_METHODS(IDirect3DVolumeTexture9),
    METHOD(IDirect3DVolumeTexture9, GetVolumeLevel, get_level),
    METHOD(IDirect3DVolumeTexture9, LockBox, lock_box),
    METHOD(IDirect3DVolumeTexture9, UnlockBox, unlock_level),
    METHOD(IDirect3DVolumeTexture9, AddDirtyBox, add_dirty_box),
};

#define TEXTURE_CLASS(methods, iid) {&(methods), {&(iid), &IID_IDirect3DBaseTexture9, &IID_IDirect3DResource9}, destroy}
static const D3d9ObjectClass classes[] = {
    [D3DRTYPE_TEXTURE] = TEXTURE_CLASS(texture_2d_methods, IID_IDirect3DTexture9),
    [D3DRTYPE_CUBETEXTURE] = TEXTURE_CLASS(cube_methods, IID_IDirect3DCubeTexture9),
    [D3DRTYPE_VOLUMETEXTURE] = TEXTURE_CLASS(volume_methods, IID_IDirect3DVolumeTexture9),
};

static HRESULT create(IDirect3DDevice9Ex *self, ImageRequest request, void **result) {
    ENTER_DEVICE(self);
    if (!result) return REFUSE("the pointer for the texture is null");
    *result = NULL;

    const D3d9FormatTraits *format;
    RenderImageDesc desc;
    RenderImage *image;
    HRESULT status = d3d9_image_describe(device, &request, &format, &desc);
    if (FAILED(status) || FAILED(status = d3d9_image_create(device, &request, &desc, &image))) return status;

    uint32_t levels = request.usage & D3DUSAGE_AUTOGENMIPMAP ? 1 : desc.levels;
    size_t size = sizeof(D3d9Texture) + sizeof(D3d9Surface) * levels * desc.layers;
    D3d9Texture *texture = resource_create(device, &classes[request.type], size, request.type, request.pool,
                                           request.usage, d3d9_image_bytes(&desc));
    if (!texture) {
        if (image) render_image_release(image);
        return out_of_memory("a texture");
    }

    texture->format = format;
    texture->image = request.pool == D3DPOOL_SCRATCH ? NULL : image;
    texture->levels = levels;
    texture->faces = desc.layers;
    texture->mip_filter = D3DTEXF_LINEAR;
    texture->is_stale = format->traits & TRAIT_PALETTIZED;

    for (uint32_t face = 0; face < texture->faces; face++) {
        D3d9Surface *surfaces = &texture->surfaces[face * levels];
        for (uint32_t level = 0; level < levels; level++)
            surface_init_level(&surfaces[level], texture, &request, (RenderSurface){image, level, face});
        texture_mark_dirty(texture, face, 0, surface_box(surfaces));
    }
    *result = texture;
    return D3D_OK;
}

static HRESULT WINAPI create_texture(IDirect3DDevice9Ex *self, UINT width, UINT height, UINT levels, DWORD usage,
                                     D3DFORMAT format, D3DPOOL pool, IDirect3DTexture9 **result, HANDLE *shared) {
    NAME_CALL("CreateTexture");
    ImageRequest request = {D3DRTYPE_TEXTURE, width, height, 1, levels, usage, format, pool, .shared = shared};
    return create(self, request, (void **)result);
}

static HRESULT WINAPI create_cube(IDirect3DDevice9Ex *self, UINT size, UINT levels, DWORD usage, D3DFORMAT format,
                                  D3DPOOL pool, IDirect3DCubeTexture9 **result, HANDLE *shared) {
    NAME_CALL("CreateCubeTexture");
    ImageRequest request = {D3DRTYPE_CUBETEXTURE, size, size, 1, levels, usage, format, pool, .shared = shared};
    return create(self, request, (void **)result);
}

static HRESULT WINAPI create_volume(IDirect3DDevice9Ex *self, UINT width, UINT height, UINT depth, UINT levels,
                                    DWORD usage, D3DFORMAT format, D3DPOOL pool, IDirect3DVolumeTexture9 **result,
                                    HANDLE *shared) {
    NAME_CALL("CreateVolumeTexture");
    ImageRequest request = {D3DRTYPE_VOLUMETEXTURE, width, height, depth, levels, usage, format, pool,
                            .shared = shared};
    return create(self, request, (void **)result);
}

void texture_add_methods(D3d9DeviceMethods *methods) {
    methods->CreateTexture = create_texture;
    methods->CreateCubeTexture = create_cube;
    methods->CreateVolumeTexture = create_volume;
}
