/* ID3DXRenderToEnvMap. The program always draws the faces of a cube. For a cube map they go straight to its surfaces.
 * For a sphere, hemisphere or parabolic map they go to temporary textures, which End then warps onto the map. */
#include "d3dx9/draw/env_projection.h"
#include "d3dx9/draw/scene.h"

enum { FACES = 6 };

typedef struct {
    ID3DXRenderToEnvMap iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    D3DXRTE_DESC desc;

    /* Between a Begin call and End, either `cube` or at least one of `maps` is set. */
    IDirect3DCubeTexture9 *cube;
    IDirect3DTexture9 *maps[2]; /* As on Windows, maps[0] has the -z face in its middle, and maps[1] has +z. */
    EnvMapProjection projection;
    uint32_t drawn_faces; /* One bit for each face that has been drawn since the Begin call. */
    OffscreenScene scene;

    /* `faces` and `saved` are created when first needed, and kept until the device is lost. */
    IDirect3DTexture9 *faces[FACES];
    IDirect3DStateBlock9 *saved;
} RenderToEnvMap;

static bool has_begun(const RenderToEnvMap *map) { return map->cube || map->maps[0] || map->maps[1]; }

static void release_destinations(RenderToEnvMap *map) {
    RELEASE(map->cube);
    RELEASE(map->maps[0]);
    RELEASE(map->maps[1]);
    map->drawn_faces = 0;
}

static HRESULT WINAPI on_lost_device(ID3DXRenderToEnvMap *self) {
    RenderToEnvMap *map = (RenderToEnvMap *)self;
    scene_abandon(&map->scene);
    release_destinations(map);
    for (int i = 0; i < FACES; i++) RELEASE(map->faces[i]);
    RELEASE(map->saved);
    return D3D_OK;
}

static void destroy(RenderToEnvMap *map) {
    on_lost_device(&map->iface);
    RELEASE(map->device);
    memory_free(map);
}

DEFINE_UNKNOWN(map, ID3DXRenderToEnvMap, RenderToEnvMap, destroy, &IID_ID3DXRenderToEnvMap)
DEFINE_GET_DEVICE(map, ID3DXRenderToEnvMap, RenderToEnvMap)
DEFINE_NOTHING_TO_DO(on_reset_device, ID3DXRenderToEnvMap)

static HRESULT WINAPI get_desc(ID3DXRenderToEnvMap *self, D3DXRTE_DESC *desc) {
    if (!desc) return INVALID_CALL("ID3DXRenderToEnvMap::GetDesc: the pointer for the description is null");
    *desc = ((RenderToEnvMap *)self)->desc;
    return D3D_OK;
}

static HRESULT check_destination(const RenderToEnvMap *map, const D3DSURFACE_DESC *level) {
    const D3DXRTE_DESC *desc = &map->desc;
    if (has_begun(map)) return INVALID_CALL("the previous map has had no End");
    if (level->Format != desc->Format || level->Width != desc->Size || level->Height != desc->Size)
        return INVALID_CALL("the texture must be %u x %u in format %d, as GetDesc says", desc->Size, desc->Size,
                            desc->Format);
    return D3D_OK;
}

static HRESULT WINAPI begin_cube(ID3DXRenderToEnvMap *self, IDirect3DCubeTexture9 *cube) {
    NAME_CALL("ID3DXRenderToEnvMap::BeginCube");
    RenderToEnvMap *map = (RenderToEnvMap *)self;
    if (!cube) return INVALID_CALL("the texture is null");

    D3DSURFACE_DESC level;
    HRESULT result = CALL(cube, GetLevelDesc, 0, &level);
    if (SUCCEEDED(result)) result = check_destination(map, &level);
    if (SUCCEEDED(result)) map->cube = com_retain(cube);
    return result;
}

static HRESULT begin_flat(RenderToEnvMap *map, EnvMapProjection projection, IDirect3DTexture9 *first,
                          IDirect3DTexture9 *second) {
    if (!first && !second) return INVALID_CALL("no texture is given");

    IDirect3DTexture9 *textures[2] = {first, second};
    for (int i = 0; i < 2; i++) {
        if (!textures[i]) continue;
        D3DSURFACE_DESC level;
        HRESULT result = CALL(textures[i], GetLevelDesc, 0, &level);
        if (SUCCEEDED(result)) result = check_destination(map, &level);
        if (FAILED(result)) return result;
    }

    map->projection = projection;
    for (int i = 0; i < 2; i++) map->maps[i] = com_retain(textures[i]);
    return D3D_OK;
}

static HRESULT WINAPI begin_sphere(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *texture) {
    NAME_CALL("ID3DXRenderToEnvMap::BeginSphere");
    return begin_flat((RenderToEnvMap *)self, PROJECTION_SPHERE, texture, NULL);
}

static HRESULT WINAPI begin_hemisphere(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *positive_z,
                                       IDirect3DTexture9 *negative_z) {
    NAME_CALL("ID3DXRenderToEnvMap::BeginHemisphere");
    return begin_flat((RenderToEnvMap *)self, PROJECTION_HEMISPHERE, positive_z, negative_z);
}

static HRESULT WINAPI begin_parabolic(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *positive_z,
                                      IDirect3DTexture9 *negative_z) {
    NAME_CALL("ID3DXRenderToEnvMap::BeginParabolic");
    return begin_flat((RenderToEnvMap *)self, PROJECTION_PARABOLIC, positive_z, negative_z);
}

/* Begins a scene that draws to `surface`, and releases the caller's reference to the surface, even on failure. */
static HRESULT begin_scene(RenderToEnvMap *map, IDirect3DSurface9 *surface, bool with_depth) {
    const D3DXRTE_DESC *own = &map->desc;
    D3DXRTS_DESC desc = {own->Size, own->Size, own->Format, own->DepthStencil && with_depth, own->DepthStencilFormat};
    HRESULT result = scene_begin(&map->scene, map->device, &desc, surface, NULL);
    RELEASE(surface);
    return result;
}

static HRESULT get_face_surface(RenderToEnvMap *map, D3DCUBEMAP_FACES face, IDirect3DSurface9 **surface) {
    if (map->cube) return CALL(map->cube, GetCubeMapSurface, face, 0, surface);

    HRESULT result = D3D_OK;
    if (!map->faces[face])
        result = CALL(map->device, CreateTexture, map->desc.Size, map->desc.Size, map->desc.MipLevels,
                      D3DUSAGE_RENDERTARGET, map->desc.Format, D3DPOOL_DEFAULT, &map->faces[face], NULL);
    return FAILED(result) ? result : CALL(map->faces[face], GetSurfaceLevel, 0, surface);
}

/* Implements Face: ends the previous face's scene, and begins the next. The filter is ignored, since End generates the
 * mip levels of all faces. */
static HRESULT WINAPI begin_face(ID3DXRenderToEnvMap *self, D3DCUBEMAP_FACES face, IGNORED DWORD filter) {
    NAME_CALL("ID3DXRenderToEnvMap::Face");
    RenderToEnvMap *map = (RenderToEnvMap *)self;
    if (!has_begun(map)) return INVALID_CALL("no map has begun");
    if ((DWORD)face >= FACES) return INVALID_CALL("a cube has no face %u", (unsigned)face);

    IDirect3DSurface9 *surface = NULL;
    HRESULT result = map->scene.surface ? scene_end(&map->scene) : D3D_OK;
    if (SUCCEEDED(result)) result = get_face_surface(map, face, &surface);
    if (SUCCEEDED(result)) result = begin_scene(map, surface, true);
    if (SUCCEEDED(result)) map->drawn_faces |= 1u << face;
    return result;
}

static void set_states(void *context) {
    static const DeviceState states[] = {
        RENDER(ALPHABLENDENABLE, FALSE),    RENDER(ALPHATESTENABLE, FALSE),
        RENDER(SCISSORTESTENABLE, FALSE),   RENDER(ZENABLE, FALSE),
        SAMPLER(MAGFILTER, D3DTEXF_LINEAR), SAMPLER(MINFILTER, D3DTEXF_LINEAR),
        SAMPLER(MIPFILTER, D3DTEXF_LINEAR), END_OF_STATES,
    };
    const RenderToEnvMap *map = context;
    canvas_use_textured_quads(map->device);
    canvas_set_states(map->device, states);
    canvas_unbind(map->device);

    /* The shift of half a pixel puts -1 and 1 at the outer edges of the map's texels. */
    D3DXMATRIX shift;
    float half_pixel = 1 / (float)map->desc.Size;
    canvas_reset_world_and_view(map->device);
    CALL(map->device, SetTransform, D3DTS_PROJECTION, D3DXMatrixTranslation(&shift, -half_pixel, half_pixel, 0.5f));
}

static HRESULT draw_faces(RenderToEnvMap *map, float side) {
    /* Where no face was drawn the map must keep its old texels, so the map is first copied to any intermediate target.
     */
    OffscreenScene *scene = &map->scene;
    HRESULT result = D3D_OK;
    if (scene->intermediate && map->drawn_faces != low_bits(FACES))
        result = D3DXLoadSurfaceFromSurface(scene->intermediate, NULL, NULL, scene->surface, NULL, NULL,
                                            D3DX_FILTER_NONE, 0);

    CanvasVertex quads[MOST_FACE_QUADS][4];
    FOR_EACH_BIT (face, map->drawn_faces) {
        if (FAILED(result)) break;
        CALL(map->device, SetTexture, 0, (IDirect3DBaseTexture9 *)map->faces[face]);
        result = canvas_draw_quads(map->device, *quads, env_project_face(map->projection, side, face, quads));
    }
    return result;
}

static HRESULT fill_map(RenderToEnvMap *map, IDirect3DTexture9 *texture, float side, DWORD filter) {
    IDirect3DSurface9 *surface;
    HRESULT result = CALL(texture, GetSurfaceLevel, 0, &surface);
    if (SUCCEEDED(result)) result = begin_scene(map, surface, false);
    if (FAILED(result)) return result;

    HRESULT drawn = draw_faces(map, side);
    result = scene_end(&map->scene);
    if (FAILED(result)) return result;
    return FAILED(drawn) ? drawn : scene_make_levels(texture, filter);
}

static HRESULT fill_flat_maps(RenderToEnvMap *map, DWORD filter) {
    HRESULT result = D3D_OK;
    FOR_EACH_BIT (face, map->drawn_faces)
        if (SUCCEEDED(result)) result = scene_make_levels(map->faces[face], D3DX_DEFAULT);
    if (SUCCEEDED(result)) result = canvas_save(map->device, &map->saved, set_states, map);
    if (FAILED(result)) return result;

    set_states(map);
    for (int i = 0; i < 2 && SUCCEEDED(result); i++)
        if (map->maps[i]) result = fill_map(map, map->maps[i], i ? 1 : -1, filter);
    CALL(map->saved, Apply);
    return result;
}

static HRESULT WINAPI end(ID3DXRenderToEnvMap *self, DWORD filter) {
    NAME_CALL("ID3DXRenderToEnvMap::End");
    RenderToEnvMap *map = (RenderToEnvMap *)self;
    if (!has_begun(map)) return INVALID_CALL("no map has begun");

    HRESULT result = map->scene.surface ? scene_end(&map->scene) : D3D_OK;
    if (SUCCEEDED(result)) result = map->cube ? scene_make_levels(map->cube, filter) : fill_flat_maps(map, filter);
    release_destinations(map);
    return result;
}

static const ID3DXRenderToEnvMapVtbl methods = {
    UNKNOWN_METHODS(map),
    .GetDevice = map_get_device,
    .GetDesc = get_desc,
    .BeginCube = begin_cube,
    .BeginSphere = begin_sphere,
    .BeginHemisphere = begin_hemisphere,
    .BeginParabolic = begin_parabolic,
    .Face = begin_face,
    .End = end,
    .OnLostDevice = on_lost_device,
    .OnResetDevice = on_reset_device,
};

HRESULT WINAPI D3DXCreateRenderToEnvMap(IDirect3DDevice9 *device, UINT size, UINT levels, D3DFORMAT format,
                                        BOOL has_depth, D3DFORMAT depth_format, ID3DXRenderToEnvMap **result) {
    NAME_CALL("D3DXCreateRenderToEnvMap");
    if (!device || !result) return INVALID_CALL("the device or the pointer for the result is null");
    HRESULT checked =
        D3DXCheckTextureRequirements(device, &size, &size, &levels, D3DUSAGE_RENDERTARGET, &format, D3DPOOL_DEFAULT);
    if (FAILED(checked)) return checked;

    RenderToEnvMap map = {.iface = {&methods},
                          .references = 1,
                          .device = device,
                          .desc = {size, levels, format, has_depth, depth_format}};
    *result = memory_duplicate(&map, sizeof map);
    if (!*result) return E_OUTOFMEMORY;
    RETAIN(device);
    return D3D_OK;
}
