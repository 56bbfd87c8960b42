/* What is computed from a texture: a normal map, and a cube map's spherical harmonics. */
#include "d3dx11/internal.h"
#include "image/computed.h"

static HRESULT compute_normals(const StagedTexture *normals, const StagedTexture *heights, UINT flags, UINT channel,
                               float amplitude) {
    const ImageShape *to = &normals->desc.shape, *from = &heights->desc.shape;
    if (to->width != from->width || to->height != from->height || to->levels != from->levels ||
        to->layers != from->layers)
        return INVALID_CALL("a normal map needs the size, levels and elements of its heights");

    for (uint32_t layer = 0; layer < to->layers; layer++)
        for (uint32_t level = 0; level < to->levels; level++) {
            Subresource source = {0}, target = {0};
            HRESULT result = subresource_map(&source, heights, layer, level, ACCESS_READ);
            if (SUCCEEDED(result)) result = subresource_map(&target, normals, layer, level, ACCESS_REPLACE);
            if (SUCCEEDED(result))
                result = pixels_compute_normals(&target.pixels, &source.pixels, flags | FILTER_DXGI_RULES, channel,
                                                amplitude);
            TRY(subresource_unmap(&target, subresource_unmap(&source, result)));
        }
    return S_OK;
}

HRESULT WINAPI D3DX11ComputeNormalMap(ID3D11DeviceContext *context, ID3D11Texture2D *heights, UINT flags, UINT channel,
                                      FLOAT amplitude, ID3D11Texture2D *normals) {
    if (flags & ~(UINT)(D3DX11_NORMALMAP_MIRROR | D3DX11_NORMALMAP_INVERTSIGN | D3DX11_NORMALMAP_COMPUTE_OCCLUSION))
        return INVALID_CALL("0x%x is no set of D3DX11_NORMALMAP flags", flags);
    if (__builtin_popcount(channel) != 1 || channel > D3DX11_CHANNEL_LUMINANCE)
        return INVALID_CALL("%u is not one D3DX11_CHANNEL", channel);

    StagedTexture from, to = {0};
    HRESULT result = staged_open(&from, context, (ID3D11Resource *)heights, false);
    if (SUCCEEDED(result)) result = staged_open(&to, context, (ID3D11Resource *)normals, true);
    if (SUCCEEDED(result)) result = compute_normals(&to, &from, flags, channel, amplitude);
    staged_close(&from);
    staged_close(&to);
    return result;
}

static HRESULT project_faces(Harmonics *harmonics, const StagedTexture *cube) {
    const ImageShape *shape = &cube->desc.shape;
    if (shape->layers != 6 || shape->width != shape->height) return INVALID_CALL("the texture is not one cube");

    for (uint32_t face = 0; face < 6; face++) {
        Subresource source;
        TRY(subresource_map(&source, cube, face, 0, ACCESS_READ));
        TRY(subresource_unmap(&source, harmonics_add_face(harmonics, face, &source.pixels, FILTER_DXGI_RULES)));
    }
    return S_OK;
}

HRESULT WINAPI D3DX11SHProjectCubeMap(ID3D11DeviceContext *context, UINT order, ID3D11Texture2D *cube, FLOAT *red,
                                      FLOAT *green, FLOAT *blue) {
    REQUIRE(red && order >= HARMONICS_MIN_ORDER && order <= HARMONICS_MAX_ORDER);
    Harmonics harmonics = {.order = order};
    StagedTexture staged;
    HRESULT result = staged_open(&staged, context, (ID3D11Resource *)cube, false);
    if (SUCCEEDED(result)) result = project_faces(&harmonics, &staged);
    if (SUCCEEDED(result)) harmonics_finish(&harmonics, red, green, blue);
    staged_close(&staged);
    return result;
}
