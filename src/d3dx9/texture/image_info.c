/* D3DXGetImageInfo*, and the rules for which image files D3DX 9 accepts. */
#include "d3dx9/source.h"
#include "d3dx9/texture/level.h"

HRESULT d3dx_image_open(Image *image, const void *bytes, size_t size, bool with_pixels, D3DXIMAGE_INFO *info) {
    /* D3DX 9 checks that all of a DDS file's pixels are present, even when only describing it. Opening the file with
     * its pixels makes that check, and decodes nothing. */
    HRESULT result = image_open(image, bytes, size, with_pixels || image_file_type(bytes, size) == IMAGE_DDS);
    if (FAILED(result)) return result;

    const ImageShape *shape = &image->shape;
    D3DFORMAT format = pixels_format_to_d3d9(shape->format);
    if (image->file_type > IMAGE_PFM) return INVALID_DATA("D3DX 9 reads no GIF or TIFF file");
    if (shape->dxgi_format)
        return INVALID_DATA("the DDS file has a DX10 header, which Direct3D 9 programs cannot load");
    if (!format) return INVALID_DATA("the DDS file has a pixel format that Direct3D 9 programs cannot load");

    D3DRESOURCETYPE type = shape->is_cube           ? D3DRTYPE_CUBETEXTURE
                           : shape->dimensions == 3 ? D3DRTYPE_VOLUMETEXTURE
                                                    : D3DRTYPE_TEXTURE;
    *info = (D3DXIMAGE_INFO){
        shape->width, shape->height, shape->depth, shape->levels, format, type, (D3DXIMAGE_FILEFORMAT)image->file_type};
    return D3D_OK;
}

HRESULT WINAPI D3DXGetImageInfoFromFileInMemory(const void *bytes, UINT size, D3DXIMAGE_INFO *info) {
    NAME_CALL("D3DXGetImageInfoFromFileInMemory");
    if (!bytes || !size) return INVALID_CALL("the file's data is null or empty");
    if (!info) return D3D_OK;

    Image image;
    HRESULT result = d3dx_image_open(&image, bytes, size, false, info);
    image_close(&image);
    return result;
}

DEFINE_SOURCE_FORMS(D3DXGetImageInfo, , (), (D3DXIMAGE_INFO * info), NULL,
                    D3DXGetImageInfoFromFileInMemory(source.bytes, source.size, info))
