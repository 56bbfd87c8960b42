/* Random textures and fixed-function state. */
#include "random.h"

static const struct {
    D3DFORMAT format;
    int block; /* The side of the square of texels that is stored together. */
    int bytes;
    DWORD keep; /* The random bits that are kept, so that floats are finite and below 2. */
} formats[] = {
    {D3DFMT_A8R8G8B8, 1, 4, ~0u},
    {D3DFMT_A8R8G8B8, 1, 4, ~0u},
    {D3DFMT_X8R8G8B8, 1, 4, ~0u},
    {D3DFMT_R5G6B5, 1, 2, ~0u},
    {D3DFMT_A1R5G5B5, 1, 2, ~0u},
    {D3DFMT_A4R4G4B4, 1, 2, ~0u},
    {D3DFMT_L8, 1, 1, ~0u},
    {D3DFMT_A8L8, 1, 2, ~0u},
    {D3DFMT_V8U8, 1, 2, ~0u},
    {D3DFMT_A2B10G10R10, 1, 4, ~0u},
    {D3DFMT_A16B16G16R16, 1, 8, ~0u},
    {D3DFMT_A16B16G16R16F, 1, 8, 0x3fff3fff},
    {D3DFMT_A32B32G32R32F, 1, 16, 0x3fffffff},
    {D3DFMT_DXT1, 4, 8, ~0u},
    {D3DFMT_DXT3, 4, 16, ~0u},
    {D3DFMT_DXT5, 4, 16, ~0u},
};

static void fill(void *bits, int pitch, int kind, int columns, int rows) {
    int block = formats[kind].block, row_bytes = (columns + block - 1) / block * formats[kind].bytes;
    for (int y = 0; y * block < rows; y++) {
        for (int x = 0; x < row_bytes; x += 4) {
            DWORD word = random_bits() & formats[kind].keep;
            memcpy((char *)bits + y * pitch + x, &word, row_bytes - x < 4 ? row_bytes - x : 4);
        }
    }
}

static IDirect3DBaseTexture9 *make_flat(int kind) {
    static const UINT sizes[] = {4, 16, 32, 64, 128, 12, 100};
    IDirect3DTexture9 *texture;
    UINT columns = PICK(sizes), rows = PICK(sizes);
    DEV(CreateTexture, columns, rows, one_in(4), 0, formats[kind].format, D3DPOOL_MANAGED, &texture, NULL);
    for (UINT level = 0; level < IDirect3DTexture9_GetLevelCount(texture); level++) {
        D3DSURFACE_DESC size;
        D3DLOCKED_RECT lock;
        CALL(texture, GetLevelDesc, level, &size);
        CALL(texture, LockRect, level, &lock, NULL, 0);
        fill(lock.pBits, lock.Pitch, kind, size.Width, size.Height);
        CALL(texture, UnlockRect, level);
    }
    return (IDirect3DBaseTexture9 *)texture;
}

static IDirect3DBaseTexture9 *make_cube(int kind) {
    IDirect3DCubeTexture9 *texture;
    DEV(CreateCubeTexture, 16, 3, 0, formats[kind].format, D3DPOOL_MANAGED, &texture, NULL);
    for (int i = 0; i < 6 * 3; i++) {
        D3DLOCKED_RECT lock;
        CALL(texture, LockRect, i / 3, i % 3, &lock, NULL, 0);
        fill(lock.pBits, lock.Pitch, kind, 16 >> i % 3, 16 >> i % 3);
        CALL(texture, UnlockRect, i / 3, i % 3);
    }
    return (IDirect3DBaseTexture9 *)texture;
}

static IDirect3DBaseTexture9 *make_volume(int kind) {
    IDirect3DVolumeTexture9 *texture;
    DEV(CreateVolumeTexture, 16, 16, 8, 2, 0, formats[kind].format, D3DPOOL_MANAGED, &texture, NULL);
    for (int level = 0; level < 2; level++) {
        D3DLOCKED_BOX lock;
        CALL(texture, LockBox, level, &lock, NULL, 0);
        for (int z = 0; z < 8 >> level; z++)
            fill((char *)lock.pBits + z * lock.SlicePitch, lock.RowPitch, kind, 16 >> level, 16 >> level);
        CALL(texture, UnlockBox, level);
    }
    return (IDirect3DBaseTexture9 *)texture;
}

void set_random_textures(BOOL flat) {
    for (int sampler = 0; sampler < RANDOM_SAMPLERS; sampler++) {
        int kind = random_int(0, ARRAYSIZE(formats) - 1), shape = flat ? 2 : random_int(0, 7);
        IDirect3DBaseTexture9 *texture = shape == 0   ? make_cube(kind)
                                         : shape == 1 ? make_volume(kind % 6)
                                                      : make_flat(kind);
        DEV(SetTexture, sampler, texture);
        RELEASE(texture);
        SAMPLER(sampler, MINFILTER, random_int(D3DTEXF_POINT, D3DTEXF_ANISOTROPIC));
        SAMPLER(sampler, MAGFILTER, random_int(D3DTEXF_POINT, D3DTEXF_LINEAR));
        SAMPLER(sampler, MIPFILTER, random_int(D3DTEXF_NONE, D3DTEXF_LINEAR));
        if (one_in(2)) continue;
        for (int axis = 0; axis < 3; axis++)
            SAMPLER(sampler, ADDRESSU + axis, random_int(D3DTADDRESS_WRAP, D3DTADDRESS_MIRRORONCE));
        SAMPLER(sampler, BORDERCOLOR, random_bits());
        SAMPLER(sampler, MAXANISOTROPY, random_int(1, 8));
        SAMPLER(sampler, MIPMAPLODBIAS, float_bits(random_float(-1, 1)));
        SAMPLER(sampler, SRGBTEXTURE, one_in(4));
    }
}

static DWORD random_argument(void) {
    static const DWORD sources[] = {D3DTA_DIFFUSE, D3DTA_CURRENT, D3DTA_CURRENT,
                                    D3DTA_TEXTURE, D3DTA_TFACTOR, D3DTA_SPECULAR};
    static const DWORD modifiers[] = {0, 0, 0, D3DTA_COMPLEMENT, D3DTA_ALPHAREPLICATE};
    DWORD source = PICK(sources);
    return source | PICK(modifiers);
}

void set_random_stages(void) {
    STATE(TEXTUREFACTOR, random_bits());
    for (int stage = 0, count = random_int(1, RANDOM_SAMPLERS); stage < count; stage++) {
        STAGE(stage, COLOROP, one_in(3) ? D3DTOP_MODULATE : random_int(D3DTOP_SELECTARG1, D3DTOP_LERP));
        STAGE(stage, ALPHAOP, random_int(D3DTOP_SELECTARG1, D3DTOP_BLENDCURRENTALPHA));
        STAGE(stage, COLORARG0, random_argument());
        STAGE(stage, COLORARG2, random_argument());
        STAGE(stage, ALPHAARG2, random_argument());
        STAGE(stage, TEXCOORDINDEX, one_in(3) ? random_int(1, 4) << 16 : 0);
        STAGE(stage, TEXTURETRANSFORMFLAGS,
              !one_in(3)  ? 0
              : one_in(2) ? D3DTTFF_COUNT3
                          : D3DTTFF_COUNT3 | D3DTTFF_PROJECTED);
        for (int i = 0; i < 4; i++) STAGE(stage, BUMPENVMAT00 + i, float_bits(random_float(-1, 1) / 4));
    }
}

/* Near the identity, so that the scene stays in view. */
static void set_random_matrix(D3DTRANSFORMSTATETYPE which) {
    D3DXMATRIX matrix;
    D3DXMatrixIdentity(&matrix);
    for (int i = 0; i < 12; i++) matrix.m[i / 3][i % 3] += random_float(-1, 1) / 4;
    DEV(SetTransform, which, &matrix);
}

void set_random_transforms(void) {
    static const D3DMATRIX projection = {.m = {{1.5f, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 1.125f, 1}, {0, 0, 1.5f, 2}}};
    DEV(SetTransform, D3DTS_PROJECTION, &projection);
    set_random_matrix(D3DTS_VIEW);
    for (int i = 0; i < 2; i++) set_random_matrix(D3DTS_WORLDMATRIX(i));
    for (int i = 0; i < RANDOM_SAMPLERS; i++) set_random_matrix(D3DTS_TEXTURE0 + i);
    STATE(VERTEXBLEND, one_in(4) ? D3DVBF_1WEIGHTS : D3DVBF_DISABLE);
    float plane[4] = {0, 0, 0, .75f};
    random_floats(plane, sizeof(float[3]), -1, 1);
    DEV(SetClipPlane, 0, plane);
    STATE(CLIPPLANEENABLE, one_in(4));
}

void set_random_lights(void) {
    D3DMATERIAL9 material;
    random_floats(&material, sizeof material, 0, 1);
    material.Power = random_float(0, 40);
    DEV(SetMaterial, &material);
    for (int i = 0; i < 8; i++) {
        D3DLIGHT9 light;
        random_floats(&light, sizeof light, 0, 1);
        random_floats(&light.Position, 2 * sizeof(D3DVECTOR), -2, 2);
        light.Type = random_int(D3DLIGHT_POINT, D3DLIGHT_DIRECTIONAL);
        light.Ambient = (D3DCOLORVALUE){0, 0, .0625f, 0};
        light.Range += 3;
        light.Attenuation0 += .5f;
        light.Phi += 1.5f;
        DEV(SetLight, i, &light);
        DEV(LightEnable, i, one_in(3));
    }
    STATE(LIGHTING, !one_in(4));
    STATE(AMBIENT, random_bits() & 0x3f3f3f);
    STATE(SPECULARENABLE, one_in(2));
    STATE(LOCALVIEWER, one_in(2));
    STATE(NORMALIZENORMALS, one_in(2));
    STATE(COLORVERTEX, one_in(2));
}

void set_random_fog(void) {
    STATE(FOGENABLE, one_in(3));
    STATE(FOGCOLOR, random_bits());
    STATE(FOGVERTEXMODE, random_int(D3DFOG_NONE, D3DFOG_LINEAR));
    STATE(FOGTABLEMODE, one_in(2) ? D3DFOG_NONE : random_int(D3DFOG_EXP, D3DFOG_LINEAR));
    STATE(FOGEND, float_bits(random_float(2, 6)));
    STATE(FOGDENSITY, float_bits(random_float(0, 1) / 2));
    STATE(RANGEFOGENABLE, one_in(2));
}

void set_random_rasterizer(void) {
    STATE(CULLMODE, random_int(D3DCULL_NONE, D3DCULL_CCW));
    STATE(FILLMODE, one_in(8) ? random_int(D3DFILL_POINT, D3DFILL_WIREFRAME) : D3DFILL_SOLID);
    STATE(SHADEMODE, one_in(6) ? D3DSHADE_FLAT : D3DSHADE_GOURAUD);
    STATE(LASTPIXEL, one_in(2));
    STATE(POINTSIZE, float_bits(one_in(2) ? 1 : random_float(1, 12)));
    STATE(POINTSPRITEENABLE, one_in(2));
    STATE(SLOPESCALEDEPTHBIAS, one_in(6) ? float_bits(random_float(-2, 2)) : 0);
    STATE(WRAP0, one_in(10) ? D3DWRAP_U : 0);
    DEV(SetScissorRect, &(RECT){13, 7, width - 21, height - 10});
    STATE(SCISSORTESTENABLE, one_in(5));
}

void set_random_output(void) {
    static const DWORD mostly_passing[] = {D3DCMP_LESS, D3DCMP_LESSEQUAL, D3DCMP_GREATER, D3DCMP_NOTEQUAL,
                                           D3DCMP_ALWAYS};
    STATE(ZENABLE, !one_in(4));
    STATE(ZFUNC, PICK(mostly_passing));
    STATE(ZWRITEENABLE, !one_in(4));
    STATE(ALPHATESTENABLE, one_in(5));
    STATE(ALPHAFUNC, PICK(mostly_passing));
    STATE(ALPHAREF, random_int(64, 192));
    STATE(STENCILENABLE, one_in(4));
    STATE(STENCILFUNC, PICK(mostly_passing));
    STATE(STENCILREF, random_int(0, 3));
    for (int i = 0; i < 3; i++) STATE(STENCILFAIL + i, random_int(D3DSTENCILOP_KEEP, D3DSTENCILOP_DECR));
    STATE(TWOSIDEDSTENCILMODE, one_in(2));
    STATE(COLORWRITEENABLE, one_in(8) ? random_int(1, 15) : 15);
    STATE(SRGBWRITEENABLE, one_in(8));
    STATE(ALPHABLENDENABLE, one_in(2));
    STATE(SRCBLEND, one_in(2) ? D3DBLEND_SRCALPHA : random_int(D3DBLEND_ONE, D3DBLEND_SRCALPHASAT));
    STATE(DESTBLEND, one_in(2) ? D3DBLEND_INVSRCALPHA : random_int(D3DBLEND_ZERO, D3DBLEND_INVDESTCOLOR));
    STATE(BLENDOP, one_in(4) ? random_int(D3DBLENDOP_ADD, D3DBLENDOP_MAX) : D3DBLENDOP_ADD);
    STATE(SEPARATEALPHABLENDENABLE, one_in(4));
}
