/* Describes and creates 1D, 2D and 3D textures through one description, and maps their pixels through a staging
 * copy. */
#include "d3dx11/internal.h"

/* Initializes the members of an AnyTextureDesc that the 1D, 2D and 3D textures' descriptions all have. */
#define COMMON_FIELDS(from) \
    .shape.dxgi_format = (from).Format, .shape.width = (from).Width, .shape.levels = (from).MipLevels, \
    .usage = (from).Usage, .bind = (from).BindFlags, .cpu_access = (from).CPUAccessFlags, .misc = (from).MiscFlags

HRESULT d3dx11_describe(ID3D11Resource *texture, AnyTextureDesc *desc) {
    D3D11_RESOURCE_DIMENSION dimension;
    CALL(texture, GetType, &dimension);

    if (dimension == D3D11_RESOURCE_DIMENSION_TEXTURE1D) {
        D3D11_TEXTURE1D_DESC own;
        CALL((ID3D11Texture1D *)texture, GetDesc, &own);
        *desc =
            (AnyTextureDesc){COMMON_FIELDS(own), .shape.height = 1, .shape.depth = 1, .shape.layers = own.ArraySize};
    } else if (dimension == D3D11_RESOURCE_DIMENSION_TEXTURE2D) {
        D3D11_TEXTURE2D_DESC own;
        CALL((ID3D11Texture2D *)texture, GetDesc, &own);
        *desc = (AnyTextureDesc){COMMON_FIELDS(own), .shape.height = own.Height, .shape.depth = 1,
                                 .shape.layers = own.ArraySize, .is_multisampled = own.SampleDesc.Count > 1};
    } else if (dimension == D3D11_RESOURCE_DIMENSION_TEXTURE3D) {
        D3D11_TEXTURE3D_DESC own;
        CALL((ID3D11Texture3D *)texture, GetDesc, &own);
        *desc = (AnyTextureDesc){COMMON_FIELDS(own), .shape.height = own.Height, .shape.depth = own.Depth,
                                 .shape.layers = 1};
    } else {
        return INVALID_CALL("the resource is no texture");
    }

    desc->shape.dimensions = dimension - D3D11_RESOURCE_DIMENSION_BUFFER;
    desc->shape.format = d3dx11_pixel_format(desc->shape.dxgi_format);
    desc->shape.is_cube = desc->misc & D3D11_RESOURCE_MISC_TEXTURECUBE;
    return desc->shape.format ? S_OK : INVALID_CALL("D3DX cannot handle DXGI format %u", desc->shape.dxgi_format);
}

HRESULT d3dx11_create_texture(ID3D11Device *device, const AnyTextureDesc *desc, const D3D11_SUBRESOURCE_DATA *data,
                              ID3D11Resource **texture) {
#define USAGE desc->usage, desc->bind, desc->cpu_access, desc->misc
    const ImageShape *shape = &desc->shape;
    if (shape->dimensions == 1) {
        D3D11_TEXTURE1D_DESC own = {shape->width, shape->levels, shape->layers, shape->dxgi_format, USAGE};
        return CALL(device, CreateTexture1D, &own, data, (ID3D11Texture1D **)texture);
    }
    if (shape->dimensions == 2) {
        D3D11_TEXTURE2D_DESC own = {shape->width,       shape->height, shape->levels, shape->layers,
                                    shape->dxgi_format, {1, 0},        USAGE};
        return CALL(device, CreateTexture2D, &own, data, (ID3D11Texture2D **)texture);
    }
    D3D11_TEXTURE3D_DESC own = {shape->width, shape->height, shape->depth, shape->levels, shape->dxgi_format, USAGE};
    return CALL(device, CreateTexture3D, &own, data, (ID3D11Texture3D **)texture);
}

HRESULT d3dx11_create_view(ID3D11Device *device, ID3D11Resource *texture, ID3D11ShaderResourceView **view) {
    AnyTextureDesc desc;
    HRESULT result = d3dx11_describe(texture, &desc);
    if (FAILED(result)) return result;

    if (!desc.shape.is_cube) return CALL(device, CreateShaderResourceView, texture, NULL, view);

    /* Without a description, some devices would view a cube map as an array. */
    D3D11_SHADER_RESOURCE_VIEW_DESC cubes = {
        .Format = desc.shape.dxgi_format,
        .ViewDimension = desc.shape.layers > 6 ? D3D11_SRV_DIMENSION_TEXTURECUBEARRAY : D3D11_SRV_DIMENSION_TEXTURECUBE,
        .TextureCubeArray = {.MipLevels = desc.shape.levels, .NumCubes = desc.shape.layers / 6}};
    return CALL(device, CreateShaderResourceView, texture, &cubes, view);
}

static HRESULT create_copies(StagedTexture *staged, ID3D11Device *device) {
    const ImageShape *shape = &staged->desc.shape;
    AnyTextureDesc staging = {*shape, .usage = D3D11_USAGE_STAGING,
                              .cpu_access = D3D11_CPU_ACCESS_READ | D3D11_CPU_ACCESS_WRITE};
    HRESULT result = d3dx11_create_texture(device, &staging, NULL, &staged->staging);
    if (FAILED(result)) return result;

    if (!staged->desc.is_multisampled) return S_OK;

    if (!d3dx11_is_typed(shape->dxgi_format) || pixels_info(shape->format)->is_depth ||
        format_is_integer(shape->format))
        return WRONG_ARGUMENT("a multisampled texture of DXGI format %u cannot be resolved", shape->dxgi_format);
    result = d3dx11_create_texture(device, &(AnyTextureDesc){.shape = *shape}, NULL, &staged->resolved);
    if (FAILED(result)) return result;

    for (UINT layer = 0; layer < shape->layers; layer++)
        CALL(staged->context, ResolveSubresource, staged->resolved, layer, staged->texture, layer, shape->dxgi_format);
    staged->texture = staged->resolved;
    return S_OK;
}

HRESULT staged_open(StagedTexture *staged, ID3D11DeviceContext *context, ID3D11Resource *texture, bool writes) {
    *staged = (StagedTexture){.context = context, .texture = texture};
    if (!context || !texture) return INVALID_CALL("a texture or its context is null");

    HRESULT result = d3dx11_describe(texture, &staged->desc);
    if (FAILED(result)) return result;

    if (writes && (staged->desc.usage == D3D11_USAGE_IMMUTABLE || staged->desc.is_multisampled))
        return INVALID_CALL("D3DX cannot write to an immutable or multisampled texture");
    if (CALL(context, GetType) != D3D11_DEVICE_CONTEXT_IMMEDIATE)
        return INVALID_CALL("D3DX reaches pixels only through the immediate context");

    ID3D11Device *device;
    CALL(texture, GetDevice, &device);
    result = create_copies(staged, device);
    RELEASE(device);
    return result;
}

void staged_close(StagedTexture *staged) {
    RELEASE(staged->staging);
    RELEASE(staged->resolved);
}

HRESULT subresource_map(MappedSubresource *subresource, const StagedTexture *staged, uint32_t layer, uint32_t level,
                        SubresourceAccess access) {
    UINT index = layer * staged->desc.shape.levels + level;
    *subresource =
        (MappedSubresource){NULL, index, access != ACCESS_READ, image_shape_level(&staged->desc.shape, level)};
    if (access != ACCESS_REPLACE)
        CALL(staged->context, CopySubresourceRegion, staged->staging, index, 0, 0, 0, staged->texture, index, NULL);

    D3D11_MAPPED_SUBRESOURCE mapped;
    HRESULT result = CALL(staged->context, Map, staged->staging, index,
                          access == ACCESS_READ ? D3D11_MAP_READ : D3D11_MAP_READ_WRITE, 0, &mapped);
    if (FAILED(result)) return result;

    subresource->texture = staged;
    subresource->pixels.bytes = mapped.pData;
    subresource->pixels.pitch = mapped.RowPitch;
    subresource->pixels.slice_pitch = mapped.DepthPitch;
    return S_OK;
}

HRESULT subresource_unmap(MappedSubresource *subresource, HRESULT result) {
    const StagedTexture *staged = subresource->texture;
    if (!staged) return result;

    UINT index = subresource->index;
    subresource->texture = NULL;
    CALL(staged->context, Unmap, staged->staging, index);
    if (SUCCEEDED(result) && subresource->writes)
        CALL(staged->context, CopySubresourceRegion, staged->texture, index, 0, 0, 0, staged->staging, index, NULL);
    return result;
}
