/* The same landscape under each kind of texture, filter and address mode. */
#include "scene.h"

static void prepare_textured(IDirect3DBaseTexture9 *texture, D3DTEXTUREFILTERTYPE filter, D3DTEXTUREFILTERTYPE mip) {
    prepare_landscape();
    set_light();
    DEV(SetTexture, 0, texture);
    set_filter(0, filter, mip);
}

static void prepare_format(D3DFORMAT format) {
    prepare_textured(make_texture(1024, format), D3DTEXF_LINEAR, D3DTEXF_LINEAR);
}

static void prepare_dxt1(void) { prepare_format(D3DFMT_DXT1); }
static void prepare_dxt5(void) { prepare_format(D3DFMT_DXT5); }
static void prepare_half(void) { prepare_format(D3DFMT_A16B16G16R16F); }

static void prepare_retro(void) {
    prepare_textured(make_texture(128, D3DFMT_A4R4G4B4), D3DTEXF_POINT, D3DTEXF_POINT);
    STATE(SHADEMODE, D3DSHADE_FLAT);
}

static void scale_coordinates(int stage, float scale, D3DTEXTURETRANSFORMFLAGS count) {
    D3DXMATRIX matrix;
    DEV(SetTransform, D3DTS_TEXTURE0 + stage, D3DXMatrixScaling(&matrix, scale, scale, scale));
    STAGE(stage, TEXTURETRANSFORMFLAGS, count);
}

static void add_stage(IDirect3DBaseTexture9 *texture, D3DTEXTUREOP operation, DWORD coordinates) {
    DEV(SetTexture, 1, texture);
    set_filter(1, D3DTEXF_LINEAR, D3DTEXF_NONE);
    STAGE(1, COLOROP, operation);
    STAGE(1, TEXCOORDINDEX, coordinates);
}

static void prepare_lightmap(void) {
    prepare_textured(make_texture(256, D3DFMT_R5G6B5), D3DTEXF_LINEAR, D3DTEXF_POINT);
    add_stage(make_texture(128, D3DFMT_L8), D3DTOP_MODULATE2X, 0);
    scale_coordinates(1, 1 / 8.f, D3DTTFF_COUNT2);
    STATE(LIGHTING, FALSE);
    STATE(FOGENABLE, TRUE);
    STATE(FOGCOLOR, 0x203040);
    STATE(FOGTABLEMODE, D3DFOG_EXP2);
    STATE(FOGDENSITY, float_bits(.03f));
}

static void prepare_anisotropic(void) {
    prepare_textured(make_texture(512, D3DFMT_A8R8G8B8), D3DTEXF_ANISOTROPIC, D3DTEXF_LINEAR);
    SAMPLER(0, MAXANISOTROPY, 8);
}

static void prepare_address(void) {
    prepare_textured(make_texture(256, D3DFMT_A8R8G8B8), D3DTEXF_LINEAR, D3DTEXF_POINT);
    add_stage(make_texture(256, D3DFMT_A8R8G8B8), D3DTOP_MODULATE2X, 0);
    set_address(0, D3DTADDRESS_MIRROR);
    set_address(1, D3DTADDRESS_BORDER);
    SAMPLER(1, BORDERCOLOR, 0xff808080);
}

static void prepare_srgb(void) {
    prepare_format(D3DFMT_A8R8G8B8);
    SAMPLER(0, SRGBTEXTURE, TRUE);
    STATE(SRGBWRITEENABLE, TRUE);
}

static void prepare_cube(void) {
    prepare_format(D3DFMT_DXT1);
    add_stage(make_cube_texture(256), D3DTOP_BLENDFACTORALPHA, D3DTSS_TCI_CAMERASPACEREFLECTIONVECTOR);
    set_address(1, D3DTADDRESS_CLAMP);
    STATE(TEXTUREFACTOR, 0x60000000);
}

static void prepare_volume(void) {
    prepare_textured(make_volume_texture(64), D3DTEXF_LINEAR, D3DTEXF_NONE);
    STAGE(0, TEXCOORDINDEX, D3DTSS_TCI_CAMERASPACEPOSITION);
    scale_coordinates(0, .1f, D3DTTFF_COUNT3);
}

enum { PLANTS = 6000 };
static IDirect3DVertexBuffer9 *plants;

static void prepare_foliage(void) {
    static MeshVertex vertices[PLANTS][6];
    for (int i = 0; i < PLANTS; i++) {
        ScreenVertex quad[6];
        float x = uniform(-25, 25), z = uniform(-7, 40), angle = uniform(0, D3DX_PI);
        make_quad(quad, 0, 0, 1, 1, 0);
        for (int corner = 0; corner < 6; corner++) {
            float u = quad[corner].u, v = quad[corner].v, side = 1.5f * (u - .5f);
            vertices[i][corner] =
                (MeshVertex){{x + side * cosf(angle), -2 * v, z + side * sinf(angle)}, {0, 1, 0}, u, v};
        }
    }
    plants = make_vertices(vertices, sizeof vertices);
    prepare_textured(make_texture(256, D3DFMT_DXT5), D3DTEXF_LINEAR, D3DTEXF_LINEAR);
    STATE(CULLMODE, D3DCULL_NONE);
    STATE(ALPHATESTENABLE, TRUE);
    STATE(ALPHAFUNC, D3DCMP_GREATER);
    STATE(ALPHAREF, 128);
}

static void draw_foliage(float seconds) {
    clear();
    set_camera(seconds, 3, -10);
    DEV(SetFVF, MESH_FVF);
    DEV(SetStreamSource, 0, plants, 0, sizeof(MeshVertex));
    DEV(DrawPrimitive, D3DPT_TRIANGLELIST, 0, 2 * PLANTS);
}

const Scene texture_scenes[] = {
    {"dxt1", "Trilinear DXT1", prepare_dxt1, draw_landscape},
    {"dxt5", "Trilinear DXT5", prepare_dxt5, draw_landscape},
    {"half", "Trilinear A16B16G16R16F", prepare_half, draw_landscape},
    {"retro", "Point-sampled A4R4G4B4, flat shading", prepare_retro, draw_landscape},
    {"lightmap", "Bilinear R5G6B5, an L8 light map and pixel fog", prepare_lightmap, draw_landscape},
    {"aniso", "Eightfold anisotropic filtering", prepare_anisotropic, draw_landscape},
    {"address", "Mirror and border addressing", prepare_address, draw_landscape},
    {"srgb", "sRGB reads and writes", prepare_srgb, draw_landscape},
    {"cube", "A reflected cube map over DXT1", prepare_cube, draw_landscape},
    {"volume", "A volume texture", prepare_volume, draw_landscape},
    {"foliage", "6,000 unsorted, alpha-tested DXT5 quads", prepare_foliage, draw_foliage},
    {0},
};
