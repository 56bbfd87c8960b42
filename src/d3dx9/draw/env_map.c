/* ID3DXRenderToEnvMap. The program always draws the faces of a cube. For a cube map they go straight to its surfaces.
 * For the flat maps they go to textures of this object's own, which End then lays onto the maps. */
#include "d3dx9/draw/env_projection.h"
#include "d3dx9/draw/scene.h"

enum { FACES = 6 };

typedef struct {
    ID3DXRenderToEnvMap iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    D3DXRTE_DESC desc;

    /* Between a Begin call and End, there is either the cube or at least one flat map. */
    IDirect3DCubeTexture9 *cube;
    IDirect3DTexture9 *maps[2]; /* As on Windows, the first shows the -z face in its middle, and the second +z. */
    Projection projection;
    uint32_t drawn_faces; /* A bit for each. */
    Scene scene;

    /* These last until the device is lost. */
    IDirect3DTexture9 *faces[FACES];
    IDirect3DStateBlock9 *saved;
} EnvMap;

#define ENV_MAP ((EnvMap *)self)

static bool has_begun(const EnvMap *map) { return map->cube || map->maps[0] || map->maps[1]; }

static void release_destinations(EnvMap *map) {
    RELEASE(map->cube);
    RELEASE(map->maps[0]);
    RELEASE(map->maps[1]);
    map->drawn_faces = 0;
}

static HRESULT WINAPI on_lost_device(ID3DXRenderToEnvMap *self) {
    EnvMap *map = ENV_MAP;
    scene_abandon(&map->scene);
    release_destinations(map);
    for (int i = 0; i < FACES; i++) RELEASE(map->faces[i]);
    RELEASE(map->saved);
    return D3D_OK;
}

static void destroy(EnvMap *map) {
    on_lost_device(&map->iface);
    RELEASE(map->device);
    memory_free(map);
}

DEFINE_UNKNOWN(map, ID3DXRenderToEnvMap, EnvMap, destroy, &IID_ID3DXRenderToEnvMap)
DEFINE_GET_DEVICE(map, ID3DXRenderToEnvMap, EnvMap)
DEFINE_NOTHING_TO_DO(on_reset_device, ID3DXRenderToEnvMap)

static HRESULT WINAPI get_desc(ID3DXRenderToEnvMap *self, D3DXRTE_DESC *desc) {
    REQUIRE(desc);
    *desc = ENV_MAP->desc;
    return D3D_OK;
}

static HRESULT check_destination(const EnvMap *map, const D3DSURFACE_DESC *level) {
    REQUIRE(level->Format == map->desc.Format && level->Width == map->desc.Size && level->Height == map->desc.Size);
    return D3D_OK;
}

static HRESULT WINAPI begin_cube(ID3DXRenderToEnvMap *self, IDirect3DCubeTexture9 *cube) {
    REQUIRE(cube && !has_begun(ENV_MAP));
    D3DSURFACE_DESC level;
    TRY(CALL(cube, GetLevelDesc, 0, &level));
    TRY(check_destination(ENV_MAP, &level));
    ENV_MAP->cube = cube;
    RETAIN(cube);
    return D3D_OK;
}

static HRESULT begin_flat(EnvMap *map, Projection projection, IDirect3DTexture9 *first, IDirect3DTexture9 *second) {
    REQUIRE((first || second) && !has_begun(map));
    IDirect3DTexture9 *textures[2] = {first, second};
    for (int i = 0; i < 2; i++) {
        if (!textures[i]) continue;
        D3DSURFACE_DESC level;
        TRY(CALL(textures[i], GetLevelDesc, 0, &level));
        TRY(check_destination(map, &level));
    }

    map->projection = projection;
    for (int i = 0; i < 2; i++) {
        map->maps[i] = textures[i];
        RETAIN(textures[i]);
    }
    return D3D_OK;
}

static HRESULT WINAPI begin_sphere(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *texture) {
    return begin_flat(ENV_MAP, PROJECTION_SPHERE, texture, NULL);
}

static HRESULT WINAPI begin_hemisphere(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *positive_z,
                                       IDirect3DTexture9 *negative_z) {
    return begin_flat(ENV_MAP, PROJECTION_HEMISPHERE, positive_z, negative_z);
}

static HRESULT WINAPI begin_parabolic(ID3DXRenderToEnvMap *self, IDirect3DTexture9 *positive_z,
                                      IDirect3DTexture9 *negative_z) {
    return begin_flat(ENV_MAP, PROJECTION_PARABOLIC, positive_z, negative_z);
}

/* Takes over the reference to the surface. */
static HRESULT begin_scene(EnvMap *map, IDirect3DSurface9 *surface, bool with_depth) {
    const D3DXRTE_DESC *own = &map->desc;
    D3DXRTS_DESC desc = {own->Size, own->Size, own->Format, own->DepthStencil && with_depth, own->DepthStencilFormat};
    HRESULT result = scene_begin(&map->scene, map->device, &desc, surface, NULL);
    RELEASE(surface);
    return result;
}

/* End makes the levels of all faces, so the filter is not needed. */
static HRESULT WINAPI begin_face(ID3DXRenderToEnvMap *self, D3DCUBEMAP_FACES face, DWORD filter) {
    EnvMap *map = ENV_MAP;
    (void)filter;
    REQUIRE(has_begun(map) && (DWORD)face < FACES);
    if (map->scene.surface) TRY(scene_end(&map->scene));

    IDirect3DSurface9 *surface;
    if (map->cube) {
        TRY(CALL(map->cube, GetCubeMapSurface, face, 0, &surface));
    } else {
        if (!map->faces[face])
            TRY(CALL(map->device, CreateTexture, map->desc.Size, map->desc.Size, map->desc.MipLevels,
                     D3DUSAGE_RENDERTARGET, map->desc.Format, D3DPOOL_DEFAULT, &map->faces[face], NULL));
        TRY(CALL(map->faces[face], GetSurfaceLevel, 0, &surface));
    }
    TRY(begin_scene(map, surface, true));
    map->drawn_faces |= 1u << face;
    return D3D_OK;
}

static void set_states(void *context) {
    static const DeviceState states[] = {
        RENDER(ALPHABLENDENABLE, FALSE),    RENDER(ALPHATESTENABLE, FALSE),
        RENDER(SCISSORTESTENABLE, FALSE),   RENDER(ZENABLE, FALSE),
        SAMPLER(MAGFILTER, D3DTEXF_LINEAR), SAMPLER(MINFILTER, D3DTEXF_LINEAR),
        SAMPLER(MIPFILTER, D3DTEXF_LINEAR), END_OF_STATES,
    };
    const EnvMap *map = context;
    canvas_use_textured_quads(map->device);
    canvas_set_states(map->device, states);
    canvas_unbind(map->device);

    /* The shift of half a pixel puts -1 and 1 at the outer edges of the map's texels. */
    D3DXMATRIX shift;
    float half_pixel = 1 / (float)map->desc.Size;
    canvas_reset_world_and_view(map->device);
    CALL(map->device, SetTransform, D3DTS_PROJECTION, D3DXMatrixTranslation(&shift, -half_pixel, half_pixel, 0.5f));
}

static HRESULT draw_faces(EnvMap *map, float side) {
    /* Where no face was drawn, the map keeps what it had. */
    Scene *scene = &map->scene;
    if (scene->intermediate && map->drawn_faces != low_bits(FACES))
        TRY(D3DXLoadSurfaceFromSurface(scene->intermediate, NULL, NULL, scene->surface, NULL, NULL, D3DX_FILTER_NONE,
                                       0));

    CanvasVertex quads[MOST_FACE_QUADS][4];
    FOR_EACH_BIT (face, map->drawn_faces) {
        CALL(map->device, SetTexture, 0, (IDirect3DBaseTexture9 *)map->faces[face]);
        TRY(canvas_draw_quads(map->device, *quads, env_project_face(map->projection, side, face, quads)));
    }
    return D3D_OK;
}

static HRESULT fill_map(EnvMap *map, IDirect3DTexture9 *texture, float side, DWORD filter) {
    IDirect3DSurface9 *surface;
    TRY(CALL(texture, GetSurfaceLevel, 0, &surface));
    TRY(begin_scene(map, surface, false));
    HRESULT drawn = draw_faces(map, side);
    TRY(scene_end(&map->scene));
    return FAILED(drawn) ? drawn : scene_make_levels(texture, filter);
}

static HRESULT fill_flat_maps(EnvMap *map, DWORD filter) {
    FOR_EACH_BIT (face, map->drawn_faces) TRY(scene_make_levels(map->faces[face], D3DX_DEFAULT));
    TRY(canvas_save(map->device, &map->saved, set_states, map));
    set_states(map);

    HRESULT result = D3D_OK;
    for (int i = 0; i < 2 && SUCCEEDED(result); i++)
        if (map->maps[i]) result = fill_map(map, map->maps[i], i ? 1 : -1, filter);
    CALL(map->saved, Apply);
    return result;
}

static HRESULT WINAPI end(ID3DXRenderToEnvMap *self, DWORD filter) {
    EnvMap *map = ENV_MAP;
    REQUIRE(has_begun(map));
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
    REQUIRE(device && result);
    TRY(D3DXCheckTextureRequirements(device, &size, &size, &levels, D3DUSAGE_RENDERTARGET, &format, D3DPOOL_DEFAULT));
    EnvMap map = {.iface = {&methods},
                  .references = 1,
                  .device = device,
                  .desc = {size, levels, format, has_depth, depth_format}};
    *result = memory_duplicate(&map, sizeof map);
    if (!*result) return E_OUTOFMEMORY;
    RETAIN(device);
    return D3D_OK;
}
