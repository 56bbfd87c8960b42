/* Saves textures. A DDS file gets all of one, and any other kind of file its first level. */
#include "d3dx11/internal.h"
#include "d3dcompiler/d3dcompiler.h"

static HRESULT write_dds(Text *file, const StagedTexture *staged) {
    ImageShape shape = staged->desc.shape;
    bool is_array = shape.layers > (shape.is_cube ? 6 : 1);
    if (d3dx11_has_plain_header(shape.dxgi_format) && !is_array && shape.dimensions > 1)
        shape.dxgi_format = DXGI_FORMAT_UNKNOWN;
    TRY(dds_write_header(file, &shape, NULL));

    for (uint32_t layer = 0; layer < shape.layers; layer++)
        for (uint32_t level = 0; level < shape.levels; level++) {
            Subresource source;
            TRY(subresource_map(&source, staged, layer, level, ACCESS_READ));
            TRY(subresource_unmap(&source, image_add_pixels(file, shape.format, &source.pixels)));
        }
    return S_OK;
}

/* sRGB pixels are saved as they are, since that is what these files hold. */
static HRESULT write_picture(Text *file, const StagedTexture *staged, ImageKind kind) {
    if (staged->desc.shape.dimensions != 2) return FAILURE("only a DDS file can hold a 1D or 3D texture");
    bool is_deep = pixels_info(staged->desc.shape.format)->channels[0].bits > 8;
    PixelFormat format = kind == IMAGE_BMP              ? FORMAT_B8G8R8_UNORM
                         : is_deep && kind != IMAGE_JPG ? FORMAT_R16G16B16A16_UNORM
                                                        : FORMAT_R8G8B8A8_UNORM;
    Subresource source;
    TRY(subresource_map(&source, staged, 0, 0, ACCESS_READ));

    Pixels converted;
    HRESULT result =
        subresource_unmap(&source, pixels_duplicate(&converted, format, &source.pixels, FILTER_DXGI_RULES));
    if (SUCCEEDED(result)) result = image_write(file, kind, &converted);
    memory_free(converted.bytes);
    return result;
}

static HRESULT write_texture(Text *file, ID3D11DeviceContext *context, ID3D11Resource *texture,
                             D3DX11_IMAGE_FILE_FORMAT kind) {
    if (!context || !texture) return WRONG_ARGUMENT("saving needs a context and a texture");
    if (kind == D3DX11_IFF_WMP) return NOT_IMPLEMENTED("saving as Windows Media Photo");
    if (kind != D3DX11_IFF_DDS && kind != D3DX11_IFF_BMP && kind != D3DX11_IFF_JPG && kind != D3DX11_IFF_PNG &&
        kind != D3DX11_IFF_TIFF)
        return WRONG_ARGUMENT("D3DX 11 cannot save as file format %u", (unsigned)kind);

    StagedTexture staged;
    HRESULT result = staged_open(&staged, context, texture, false);
    if (SUCCEEDED(result))
        result = kind == D3DX11_IFF_DDS ? write_dds(file, &staged) : write_picture(file, &staged, (ImageKind)kind);
    staged_close(&staged);
    return file->failed ? E_OUTOFMEMORY : result;
}

/* D3DX11_STF_USEINPUTBLOB asks that the program's blob be filled, rather than a new one made. */
static HRESULT fill_blob(ID3DBlob *blob, const Text *file) {
    if (!blob || CALL(blob, GetBufferSize) < file->length)
        return WRONG_ARGUMENT("the blob to save into needs %u bytes", (unsigned)file->length);
    memcpy(CALL(blob, GetBufferPointer), file->characters, file->length);
    return S_OK;
}

HRESULT WINAPI D3DX11SaveTextureToMemory(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                         D3DX11_IMAGE_FILE_FORMAT kind, ID3DBlob **blob, UINT flags) {
    if (!blob) return WRONG_ARGUMENT("there is no place for the saved file");
    Text file = {0};
    HRESULT result = write_texture(&file, context, texture, kind);
    if (SUCCEEDED(result))
        result = flags & D3DX11_STF_USEINPUTBLOB ? fill_blob(*blob, &file) : blob_from_text(&file, false, blob);
    text_free(&file);
    return result;
}

static HRESULT save(ID3D11DeviceContext *context, ID3D11Resource *texture, D3DX11_IMAGE_FILE_FORMAT kind,
                    const void *path, bool wide) {
    Text file = {0};
    HRESULT result = write_texture(&file, context, texture, kind);
    if (SUCCEEDED(result)) result = d3dx_write_file(path, wide, file.characters, file.length);
    text_free(&file);
    return result;
}

HRESULT WINAPI D3DX11SaveTextureToFileA(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                        D3DX11_IMAGE_FILE_FORMAT kind, LPCSTR path) {
    return save(context, texture, kind, path, false);
}

HRESULT WINAPI D3DX11SaveTextureToFileW(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                        D3DX11_IMAGE_FILE_FORMAT kind, LPCWSTR path) {
    return save(context, texture, kind, path, true);
}
