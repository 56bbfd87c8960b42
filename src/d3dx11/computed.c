/* D3DX11ComputeNormalMap and D3DX11SHProjectCubeMap. This file maps the textures, and leaves the arithmetic to the
 * functions of image/computed.h. */
#include "d3dx11/internal.h"
#include "image/computed.h"

static HRESULT compute_normals(const StagedTexture *normals, const StagedTexture *heights, UINT flags, UINT channel,
                               float amplitude) {
    const ImageShape *to = &normals->desc.shape, *from = &heights->desc.shape;
    if (to->width != from->width || to->height != from->height || to->levels != from->levels ||
        to->layers != from->layers)
        return INVALID_CALL("the normal map must have the size, mip levels and array size of the height map");

    for (uint32_t layer = 0; layer < to->layers; layer++)
        for (uint32_t level = 0; level < to->levels; level++) {
            MappedSubresource source = {0}, target = {0};
            HRESULT result = subresource_map(&source, heights, layer, level, ACCESS_READ);
            if (SUCCEEDED(result)) result = subresource_map(&target, normals, layer, level, ACCESS_REPLACE);
            if (SUCCEEDED(result))
                result = pixels_compute_normals(&target.pixels, &source.pixels, flags | FILTER_DXGI_RULES, channel,
                                                amplitude);
            result = subresource_unmap(&target, subresource_unmap(&source, result));
            if (FAILED(result)) return result;
        }
    return S_OK;
}

HRESULT WINAPI D3DX11ComputeNormalMap(ID3D11DeviceContext *context, ID3D11Texture2D *heights, UINT flags, UINT channel,
                                      FLOAT amplitude, ID3D11Texture2D *normals) {
    NAME_CALL("D3DX11ComputeNormalMap");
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
        MappedSubresource source;
        HRESULT result = subresource_map(&source, cube, face, 0, ACCESS_READ);
        if (FAILED(result)) return result;

        result = subresource_unmap(&source, harmonics_add_face(harmonics, face, &source.pixels, FILTER_DXGI_RULES));
        if (FAILED(result)) return result;
    }
    return S_OK;
}

HRESULT WINAPI D3DX11SHProjectCubeMap(ID3D11DeviceContext *context, UINT order, ID3D11Texture2D *cube, FLOAT *red,
                                      FLOAT *green, FLOAT *blue) {
    NAME_CALL("D3DX11SHProjectCubeMap");
    if (!red) return INVALID_CALL("there is no array to receive the red coefficients");
    if (order < HARMONICS_MIN_ORDER || order > HARMONICS_MAX_ORDER)
        return INVALID_CALL("the order is %u, and must be from 2 to 6", order);

    Harmonics harmonics = {.order = order};
    StagedTexture staged;
    HRESULT result = staged_open(&staged, context, (ID3D11Resource *)cube, false);
    if (SUCCEEDED(result)) result = project_faces(&harmonics, &staged);
    if (SUCCEEDED(result)) harmonics_finish(&harmonics, red, green, blue);
    staged_close(&staged);
    return result;
}
