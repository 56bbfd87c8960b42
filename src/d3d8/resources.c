/* The Direct3D 8 interfaces of buffers, textures, surfaces and volumes. */
#include "d3d8/object.h"
#include "d3d9/resources/surface.h"

static HRESULT WINAPI query_interface(void *self, REFIID iid, void **result) {
    static const IID *const interfaces[][4] = {
        [D3DRTYPE_SURFACE] = {&IID_IDirect3DSurface8},
        [D3DRTYPE_VOLUME] = {&IID_IDirect3DVolume8},
        [D3DRTYPE_TEXTURE] = {&IID_IDirect3DTexture8, &IID_IDirect3DBaseTexture8, &IID_IDirect3DResource8},
        [D3DRTYPE_VOLUMETEXTURE] = {&IID_IDirect3DVolumeTexture8, &IID_IDirect3DBaseTexture8, &IID_IDirect3DResource8},
        [D3DRTYPE_CUBETEXTURE] = {&IID_IDirect3DCubeTexture8, &IID_IDirect3DBaseTexture8, &IID_IDirect3DResource8},
        [D3DRTYPE_VERTEXBUFFER] = {&IID_IDirect3DVertexBuffer8, &IID_IDirect3DResource8},
        [D3DRTYPE_INDEXBUFFER] = {&IID_IDirect3DIndexBuffer8, &IID_IDirect3DResource8},
    };
    return com_find_interface(self, interfaces[resource_get_type(as9(self))], iid, result);
}

static HRESULT WINAPI get_device(void *self, IDirect3DDevice8 **result) {
    if (!result) return REFUSE("GetDevice: ppDevice is null");
    *result = d3d8_device(com_retain(((D3d9Object *)as9(self))->device));
    return D3D_OK;
}

static HRESULT WINAPI get_container(void *self, REFIID iid, void **result) {
    const D3d9Surface *surface = as9(self);
    if (!result) return REFUSE("GetContainer: ppContainer is null");

    /* Even a back buffer belongs to the device, and not to its swap chain. */
    return com_query(surface->texture ? d3d8_resource(surface->texture) : d3d8_device(surface->resource.object.device),
                     iid, result);
}

static UINT size_of(const D3d9Surface *surface) {
    Format format = surface->format->format;
    if (!format) return 0;
    size_t pitch = ALIGN_UP(format_row_bytes(format, surface->width), 4);
    return (UINT)(pitch * format_row_count(format, surface->height) * surface->depth);
}

static HRESULT WINAPI get_desc(void *self, void *desc) {
    const D3d9Surface *surface = as9(self);
    const D3d9Resource *resource = &surface->resource;
    if (!desc) return REFUSE("GetDesc: pDesc is null");
    if (resource->type == D3DRTYPE_VOLUME)
        *(D3DVOLUME_DESC8 *)desc =
            (D3DVOLUME_DESC8){surface->format->name, resource->type, resource->usage, resource->pool,
                              size_of(surface),      surface->width, surface->height, surface->depth};
    else
        *(D3DSURFACE_DESC8 *)desc =
            (D3DSURFACE_DESC8){surface->format->name, resource->type,       resource->usage, resource->pool,
                               size_of(surface),      surface->multisample, surface->width,  surface->height};
    return D3D_OK;
}

static HRESULT WINAPI get_level_desc(void *self, UINT level, void *desc) {
    D3d9Texture *texture = as9(self);
    if (level >= texture->levels) return DECLINE("GetLevelDesc: the texture has no level %u", level);
    return get_desc(d3d8_resource(&texture->surfaces[level]), desc);
}

/* GetSurfaceLevel and GetVolumeLevel are the same entry of their vtables. */
static HRESULT WINAPI get_level(void *self, UINT level, void **result) {
    return d3d8_give_resource(CALL((IDirect3DTexture9 *)as9(self), GetSurfaceLevel, level, (void *)result), result);
}

static HRESULT WINAPI get_face(void *self, D3DCUBEMAP_FACES face, UINT level, void **result) {
    return d3d8_give_resource(CALL((IDirect3DCubeTexture9 *)as9(self), GetCubeMapSurface, face, level, (void *)result),
                              result);
}

/* Direct3D 8 checks the rectangle and clears the result, except for a level of a 2D texture. */
static HRESULT WINAPI lock_surface(void *self, D3DLOCKED_RECT *locked, const RECT *rect, DWORD flags) {
    D3d9Surface *surface = as9(self);
    if (locked && (!surface->texture || surface->texture->resource.type != D3DRTYPE_TEXTURE)) {
        *locked = (D3DLOCKED_RECT){0};
        if (!surface_contains(surface, surface_box_of_rect(surface, rect)))
            return REFUSE("LockRect: the rectangle is empty or reaches outside the surface");
    }
    return surface_lock_rect(surface, locked, rect, flags);
}

static D3d9Surface *find_face(void *self, UINT face, UINT level) {
    D3d9Texture *cube = as9(self);
    return face < cube->faces && level < cube->levels ? &cube->surfaces[face * cube->levels + level] : NULL;
}

static HRESULT WINAPI lock_face(void *self, D3DCUBEMAP_FACES face, UINT level, D3DLOCKED_RECT *locked, const RECT *rect,
                                DWORD flags) {
    D3d9Surface *surface = find_face(self, face, level);
    if (!surface) return REFUSE("LockRect: the texture has no level %u of face %u", level, face);
    return lock_surface(d3d8_resource(surface), locked, rect, flags);
}

static HRESULT WINAPI unlock_face(void *self, D3DCUBEMAP_FACES face, UINT level) {
    D3d9Surface *surface = find_face(self, face, level);
    return surface ? surface_unlock(surface)
                   : REFUSE("UnlockRect: the texture has no level %u of face %u", level, face);
}

/* Locks a vertex or index buffer. Drivers kept the contents of a buffer that can be read, and games discard those and
 * rewrite only a part. */
static HRESULT WINAPI lock_buffer(void *self, UINT offset, UINT size, BYTE **result, DWORD flags) {
    D3d9Buffer *buffer = as9(self);
    if (!(buffer->resource.usage & D3DUSAGE_WRITEONLY)) flags &= ~D3DLOCK_DISCARD;
    return CALL((IDirect3DVertexBuffer9 *)buffer, Lock, offset, size, (void **)result, flags);
}

/* Where a method has the same entry in several Direct3D 9 vtables, one function forwards it for all. */
FORWARD(IDirect3DResource9, HRESULT, SetPrivateData, REFGUID, const void *, DWORD, DWORD)
FORWARD(IDirect3DResource9, HRESULT, GetPrivateData, REFGUID, void *, DWORD *)
FORWARD(IDirect3DResource9, HRESULT, FreePrivateData, REFGUID)
FORWARD(IDirect3DResource9, DWORD, SetPriority, DWORD)
FORWARD(IDirect3DResource9, DWORD, GetPriority)
FORWARD(IDirect3DResource9, void, PreLoad)
FORWARD(IDirect3DResource9, D3DRESOURCETYPE, GetType)
FORWARD(IDirect3DBaseTexture9, DWORD, SetLOD, DWORD)
FORWARD(IDirect3DBaseTexture9, DWORD, GetLOD)
FORWARD(IDirect3DBaseTexture9, DWORD, GetLevelCount)
FORWARD(IDirect3DTexture9, HRESULT, LockRect, UINT, D3DLOCKED_RECT *, const RECT *, DWORD)
FORWARD(IDirect3DTexture9, HRESULT, UnlockRect, UINT)
FORWARD(IDirect3DTexture9, HRESULT, AddDirtyRect, const RECT *)
FORWARD(IDirect3DCubeTexture9, HRESULT, AddDirtyRect, D3DCUBEMAP_FACES, const RECT *)
FORWARD(IDirect3DVolumeTexture9, HRESULT, LockBox, UINT, D3DLOCKED_BOX *, const D3DBOX *, DWORD)
FORWARD(IDirect3DVolumeTexture9, HRESULT, UnlockBox, UINT)
FORWARD(IDirect3DVolumeTexture9, HRESULT, AddDirtyBox, const D3DBOX *)
FORWARD(IDirect3DSurface9, HRESULT, UnlockRect)
FORWARD(IDirect3DVolume9, HRESULT, LockBox, D3DLOCKED_BOX *, const D3DBOX *, DWORD)
FORWARD(IDirect3DVolume9, HRESULT, UnlockBox)
FORWARD(IDirect3DVertexBuffer9, HRESULT, Unlock)
FORWARD(IDirect3DVertexBuffer9, HRESULT, GetDesc, D3DVERTEXBUFFER_DESC *)
FORWARD(IDirect3DIndexBuffer9, HRESULT, GetDesc, D3DINDEXBUFFER_DESC *)

/* These take the middle of the interfaces' names. */
#define OWN(Kind, Method, function) METHOD(IDirect3D##Kind##8, Method, function)
#define SAME(Kind, Base, Method) OWN(Kind, Method, FORWARDED(IDirect3D##Base##9, Method))
#define COMMON(Kind) \
    UNKNOWN8_METHODS(IDirect3D##Kind##8, query_interface), OWN(Kind, GetDevice, get_device), \
        SAME(Kind, Resource, SetPrivateData), SAME(Kind, Resource, GetPrivateData), \
        SAME(Kind, Resource, FreePrivateData)
#define RESOURCE(Kind) \
    COMMON(Kind), SAME(Kind, Resource, SetPriority), SAME(Kind, Resource, GetPriority), SAME(Kind, Resource, PreLoad), \
        SAME(Kind, Resource, GetType)
#define TEXTURE(Kind) \
    RESOURCE(Kind), SAME(Kind, BaseTexture, SetLOD), SAME(Kind, BaseTexture, GetLOD), \
        SAME(Kind, BaseTexture, GetLevelCount), OWN(Kind, GetLevelDesc, get_level_desc)
#define LEVEL(Kind) COMMON(Kind), OWN(Kind, GetContainer, get_container), OWN(Kind, GetDesc, get_desc)
#define BUFFER(Kind) \
    RESOURCE(Kind), OWN(Kind, Lock, lock_buffer), SAME(Kind, VertexBuffer, Unlock), SAME(Kind, Kind, GetDesc)

static IDirect3DSurface8Vtbl surface_methods = {LEVEL(Surface), OWN(Surface, LockRect, lock_surface),
                                                SAME(Surface, Surface, UnlockRect)};
static IDirect3DVolume8Vtbl volume_methods = {LEVEL(Volume), SAME(Volume, Volume, LockBox),
                                              SAME(Volume, Volume, UnlockBox)};
static IDirect3DVertexBuffer8Vtbl vertex_methods = {BUFFER(VertexBuffer)};
static IDirect3DIndexBuffer8Vtbl index_methods = {BUFFER(IndexBuffer)};
static IDirect3DTexture8Vtbl texture_methods = {
    TEXTURE(Texture),
    OWN(Texture, GetSurfaceLevel, get_level),
    SAME(Texture, Texture, LockRect),
    SAME(Texture, Texture, UnlockRect),
    SAME(Texture, Texture, AddDirtyRect),
};
static IDirect3DCubeTexture8Vtbl cube_methods = {
    TEXTURE(CubeTexture),
    OWN(CubeTexture, GetCubeMapSurface, get_face),
    OWN(CubeTexture, LockRect, lock_face),
    OWN(CubeTexture, UnlockRect, unlock_face),
    SAME(CubeTexture, CubeTexture, AddDirtyRect),
};
static IDirect3DVolumeTexture8Vtbl volume_texture_methods = {
    TEXTURE(VolumeTexture),
    OWN(VolumeTexture, GetVolumeLevel, get_level),
    SAME(VolumeTexture, VolumeTexture, LockBox),
    SAME(VolumeTexture, VolumeTexture, UnlockBox),
    SAME(VolumeTexture, VolumeTexture, AddDirtyBox),
};

void *d3d8_resource(void *resource) {
    static const void *const vtables[] = {
        [D3DRTYPE_SURFACE] = &surface_methods,   [D3DRTYPE_VOLUME] = &volume_methods,
        [D3DRTYPE_TEXTURE] = &texture_methods,   [D3DRTYPE_VOLUMETEXTURE] = &volume_texture_methods,
        [D3DRTYPE_CUBETEXTURE] = &cube_methods,  [D3DRTYPE_VERTEXBUFFER] = &vertex_methods,
        [D3DRTYPE_INDEXBUFFER] = &index_methods,
    };
    return resource ? as8(resource, vtables[resource_get_type(resource)]) : NULL;
}
