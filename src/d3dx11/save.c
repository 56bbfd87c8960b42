/* D3DX11SaveTextureTo*. A DDS file gets the whole texture, and any other type of file only its first subresource. */
#include "d3dx11/internal.h"
#include <d3dcompiler.h>

/* Makes a blob that starts with the text, and has `room` more bytes after it. */
static HRESULT create_blob(ID3DBlob **blob, const Text *text, uint64_t room) {
    if (text->failed || text->length + room > D3DX_MAX_FILE_SIZE) return out_of_memory("the saved file");

    HRESULT result = D3DCreateBlob(text->length + room, blob);
    if (SUCCEEDED(result)) memcpy(CALL(*blob, GetBufferPointer), text->characters, text->length);
    return result;
}

static HRESULT copy_subresources(uint8_t *to, const StagedTexture *staged) {
    const ImageShape *shape = &staged->desc.shape;
    for (uint32_t layer = 0; layer < shape->layers; layer++)
        for (uint32_t level = 0; level < shape->levels; level++) {
            Pixels packed = image_shape_level(shape, level);
            packed.bytes = to;
            to += pixels_size(&packed);

            MappedSubresource source;
            HRESULT result = subresource_map(&source, staged, layer, level, ACCESS_READ);
            if (SUCCEEDED(result)) result = pixels_copy(&packed, &source.pixels, FILTER_NONE, 0);
            result = subresource_unmap(&source, result);
            if (FAILED(result)) return result;
        }
    return S_OK;
}

static HRESULT write_dds(ID3DBlob **file, const StagedTexture *staged) {
    ImageShape shape = staged->desc.shape;
    bool is_array = shape.layers > (shape.is_cube ? 6 : 1);
    if (d3dx11_fits_legacy_dds(shape.dxgi_format) && !is_array && shape.dimensions > 1)
        shape.dxgi_format = DXGI_FORMAT_UNKNOWN;

    Text header = {0};
    HRESULT result = dds_write_header(&header, &shape, NULL);
    if (SUCCEEDED(result)) result = create_blob(file, &header, image_levels_size(&shape, shape.levels) * shape.layers);
    if (SUCCEEDED(result)) result = copy_subresources((uint8_t *)CALL(*file, GetBufferPointer) + header.length, staged);
    text_free(&header);
    return result;
}

/* Encodes a texture's first subresource as a BMP, JPEG, PNG or TIFF file. sRGB pixels are saved unchanged, because sRGB
 * is what these files hold. */
static HRESULT write_picture(ID3DBlob **file, const StagedTexture *staged, ImageFileType file_type) {
    if (staged->desc.shape.dimensions != 2) return FAILURE("only a DDS file can hold a 1D or 3D texture");
    bool is_16_bit = pixels_info(staged->desc.shape.format)->channels[0].bits > 8;
    PixelFormat format = file_type == IMAGE_BMP                ? FORMAT_B8G8R8_UNORM
                         : is_16_bit && file_type != IMAGE_JPG ? FORMAT_R16G16B16A16_UNORM
                                                               : FORMAT_R8G8B8A8_UNORM;
    MappedSubresource source;
    HRESULT result = subresource_map(&source, staged, 0, 0, ACCESS_READ);
    if (FAILED(result)) return result;

    Pixels converted;
    Text encoded = {0};
    result = subresource_unmap(&source, pixels_duplicate(&converted, format, &source.pixels, FILTER_DXGI_RULES));
    if (SUCCEEDED(result)) result = image_write(&encoded, file_type, &converted);
    if (SUCCEEDED(result)) result = create_blob(file, &encoded, 0);
    text_free(&encoded);
    memory_free(converted.bytes);
    return result;
}

/* Encodes the texture as a file in a new blob. The caller releases `*file`, if it was set, even if this fails. */
static HRESULT write_texture(ID3DBlob **file, ID3D11DeviceContext *context, ID3D11Resource *texture,
                             D3DX11_IMAGE_FILE_FORMAT file_type) {
    if (!context || !texture) return WRONG_ARGUMENT("the texture to save, or its context, is null");
    if (file_type == D3DX11_IFF_WMP) return NOT_IMPLEMENTED("saving as Windows Media Photo");
    if (file_type != D3DX11_IFF_DDS && file_type != D3DX11_IFF_BMP && file_type != D3DX11_IFF_JPG &&
        file_type != D3DX11_IFF_PNG && file_type != D3DX11_IFF_TIFF)
        return WRONG_ARGUMENT("D3DX cannot save as file format %u", (unsigned)file_type);

    StagedTexture staged;
    HRESULT result = staged_open(&staged, context, texture, false);
    if (SUCCEEDED(result))
        result = file_type == D3DX11_IFF_DDS ? write_dds(file, &staged)
                                             : write_picture(file, &staged, (ImageFileType)file_type);
    staged_close(&staged);
    return result;
}

/* Copies the saved file into the program's own blob, as D3DX11_STF_USEINPUTBLOB asks. */
static HRESULT fill_blob(ID3DBlob *blob, ID3DBlob *file) {
    size_t size = CALL(file, GetBufferSize);
    if (!blob || CALL(blob, GetBufferSize) < size)
        return WRONG_ARGUMENT("the blob to save into needs %u bytes", (unsigned)size);

    memcpy(CALL(blob, GetBufferPointer), CALL(file, GetBufferPointer), size);
    return S_OK;
}

HRESULT WINAPI D3DX11SaveTextureToMemory(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                         D3DX11_IMAGE_FILE_FORMAT file_type, ID3DBlob **blob, UINT flags) {
    NAME_CALL("D3DX11SaveTextureToMemory");
    if (!blob) return WRONG_ARGUMENT("there is no pointer to receive the saved file");
    ID3DBlob *file = NULL;
    HRESULT result = write_texture(&file, context, texture, file_type);
    if (SUCCEEDED(result) && flags & D3DX11_STF_USEINPUTBLOB)
        result = fill_blob(*blob, file);
    else if (SUCCEEDED(result))
        *blob = com_retain(file);
    RELEASE(file);
    return result;
}

static HRESULT save(ID3D11DeviceContext *context, ID3D11Resource *texture, D3DX11_IMAGE_FILE_FORMAT file_type,
                    const void *path, bool wide) {
    ID3DBlob *file = NULL;
    HRESULT result = write_texture(&file, context, texture, file_type);
    if (SUCCEEDED(result))
        result = d3dx_write_file(path, wide, CALL(file, GetBufferPointer), CALL(file, GetBufferSize));
    RELEASE(file);
    return result;
}

HRESULT WINAPI D3DX11SaveTextureToFileA(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                        D3DX11_IMAGE_FILE_FORMAT file_type, LPCSTR path) {
    NAME_CALL("D3DX11SaveTextureToFileA");
    return save(context, texture, file_type, path, false);
}

HRESULT WINAPI D3DX11SaveTextureToFileW(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                        D3DX11_IMAGE_FILE_FORMAT file_type, LPCWSTR path) {
    NAME_CALL("D3DX11SaveTextureToFileW");
    return save(context, texture, file_type, path, true);
}
