/* Tells image files apart, and reads those that have no file of their own. */
#include "d3dx9/source.h"
#include "d3dx9/texture/image.h"
#include <stdlib.h>

const D3DFORMAT image_masked_formats[] = {
    D3DFMT_A8R8G8B8,    D3DFMT_X8R8G8B8,    D3DFMT_A8B8G8R8, D3DFMT_X8B8G8R8, D3DFMT_R8G8B8,   D3DFMT_R5G6B5,
    D3DFMT_A1R5G5B5,    D3DFMT_X1R5G5B5,    D3DFMT_A4R4G4B4, D3DFMT_X4R4G4B4, D3DFMT_R3G3B2,   D3DFMT_A8R3G3B2,
    D3DFMT_A2R10G10B10, D3DFMT_A2B10G10R10, D3DFMT_G16R16,   D3DFMT_A8,       D3DFMT_L8,       D3DFMT_L16,
    D3DFMT_A8L8,        D3DFMT_A4L4,        D3DFMT_V8U8,     D3DFMT_V16U16,   D3DFMT_Q8W8V8U8, D3DFMT_A2W10V10U10,
    D3DFMT_L6V5U5,      D3DFMT_X8L8V8U8,    D3DFMT_P8,       D3DFMT_A8P8,     D3DFMT_UNKNOWN,
};

void image_masks(D3DFORMAT format, uint32_t masks[4]) {
    const FormatChannel *channels = format_info(pixels_layout(format))->channels;
    for (uint32_t c = 0; c < 4; c++)
        masks[c] = is_indexed(format) ? 0 : low_bits(channels[c].bits) << channels[c].offset % 32;
    if (format == D3DFMT_A8P8) masks[3] = 0xff00;
}

HRESULT image_set_shape(Image *image, D3DXIMAGE_FILEFORMAT kind, D3DFORMAT format, uint32_t width, uint32_t height) {
    uint64_t count = (uint64_t)width * height;
    if (!count || MAX(width, height) > IMAGE_MAX_SIDE || count > IMAGE_MAX_PIXELS ||
        count * format_info(pixels_layout(format))->bytes > D3DX_MAX_FILE_SIZE)
        return INVALID_DATA("an image of %u by %u pixels is empty or too large", width, height);
    image->info = (D3DXIMAGE_INFO){width, height, 1, 1, format, D3DRTYPE_TEXTURE, kind};
    image->first = pixels_packed(format, NULL, width, height, 1);
    return D3D_OK;
}

HRESULT image_allocate(Image *image) {
    image->first.bytes = image->owned = memory_zeroed(1, pixels_size(&image->first));
    return image->owned ? D3D_OK : E_OUTOFMEMORY;
}

static D3DFORMAT reported_format(ImageFile file, D3DXIMAGE_FILEFORMAT kind, int channels, bool is_deep) {
    enum { PNG_COLOUR_TYPE_AT = 25, PNG_INDEXED = 3 };
    if (kind == D3DXIFF_HDR) return D3DFMT_A32B32G32R32F;
    if (is_deep) return channels == 1 ? D3DFMT_L16 : D3DFMT_A16B16G16R16;
    if (kind == D3DXIFF_PNG && file.bytes[PNG_COLOUR_TYPE_AT] == PNG_INDEXED) return D3DFMT_P8;
    return channels == 1 ? D3DFMT_L8 : channels == 2 ? D3DFMT_A8L8 : channels == 3 ? D3DFMT_X8R8G8B8 : D3DFMT_A8R8G8B8;
}

static HRESULT read_with_stb(Image *image, ImageFile file, D3DXIMAGE_FILEFORMAT kind) {
    int width, height, channels;
    bool is_deep;
    TRY(stb_inspect(file, &width, &height, &channels, &is_deep));
    D3DFORMAT format = reported_format(file, kind, channels, is_deep);
    TRY(image_set_shape(image, kind, format, width, height));
    /* No format packs a pixel into less than this, so a small file cannot ask for much memory. */
    enum { MOST_PIXELS_PER_BYTE = 8 * 1032 };
    if ((uint64_t)width * height / MOST_PIXELS_PER_BYTE > file.size) return INVALID_DATA("the image is cut short");
    if (!file.with_pixels) return D3D_OK;

    bool is_rgba = format == D3DFMT_P8 || format == D3DFMT_X8R8G8B8 || format == D3DFMT_A8R8G8B8;
    return stb_decode(image, file, is_rgba ? D3DFMT_A8B8G8R8 : format);
}

/* "PF" or "Pf", the size, a scale whose sign tells the byte order, and floats from the bottom row up. */
static HRESULT read_pfm(Image *image, ImageFile file) {
    char header[64] = "", *at = header + 2;
    memcpy(header, file.bytes, MIN(file.size, sizeof header - 1));
    unsigned long width = strtoul(at, &at, 10), height = strtoul(at, &at, 10);
    at += strspn(at, " \r\n");
    bool swapped = *at != '-';
    size_t start = (size_t)(at - header) + strcspn(at, "\n") + 1, channels = header[1] == 'F' ? 3 : 1;
    TRY(image_set_shape(image, D3DXIFF_PFM, D3DFMT_A32B32G32R32F, MIN(width, UINT32_MAX), MIN(height, UINT32_MAX)));
    if (start + (uint64_t)width * height * channels * 4 > file.size) return INVALID_DATA("the PFM file is cut short");
    if (!file.with_pixels) return D3D_OK;
    TRY(image_allocate(image));
    for (size_t i = 0; i < width * height * 4; i++) {
        size_t pixel = (height - 1 - i / 4 / width) * width + i / 4 % width;
        uint32_t bits;
        memcpy(&bits, file.bytes + start + (pixel * channels + i % 4 % channels) * 4, 4);
        ((float *)image->owned)[i] = i % 4 == 3 ? 1 : float_of_bits(swapped ? __builtin_bswap32(bits) : bits);
    }
    return D3D_OK;
}

HRESULT image_open(Image *image, const void *bytes, size_t size, bool with_pixels) {
    ImageFile file = {bytes, MIN(size, D3DX_MAX_FILE_SIZE), with_pixels};
    image->owned = NULL;
    memset(image->palette, 255, sizeof image->palette);
#define STARTS_WITH(magic) (size >= sizeof(magic) - 1 && !memcmp(bytes, magic, sizeof(magic) - 1))
    if (STARTS_WITH("DDS ")) return dds_read(image, file);
    if (STARTS_WITH("\x89PNG")) return read_with_stb(image, file, D3DXIFF_PNG);
    if (STARTS_WITH("\xff\xd8")) return read_with_stb(image, file, D3DXIFF_JPG);
    if (STARTS_WITH("BM")) return bmp_read(image, file, true);
    if (STARTS_WITH("#?")) return read_with_stb(image, file, D3DXIFF_HDR);
    if (STARTS_WITH("P5") || STARTS_WITH("P6")) return read_with_stb(image, file, D3DXIFF_PPM);
    if (STARTS_WITH("PF") || STARTS_WITH("Pf")) return read_pfm(image, file);
    if (STARTS_WITH("\x28\0\0\0") || STARTS_WITH("\x0c\0\0\0") || STARTS_WITH("\x6c\0\0\0") ||
        STARTS_WITH("\x7c\0\0\0"))
        return bmp_read(image, file, false);
    if (tga_recognises(file)) return tga_read(image, file);
    return INVALID_DATA("the file is no DDS, PNG, JPEG, BMP, TGA, HDR, PPM or PFM image");
}

void image_close(Image *image) { memory_free(image->owned); }

HRESULT WINAPI D3DXGetImageInfoFromFileInMemory(const void *bytes, UINT size, D3DXIMAGE_INFO *info) {
    REQUIRE(bytes && size);
    if (!info) return D3D_OK;
    Image image;
    HRESULT result = image_open(&image, bytes, size, false);
    if (SUCCEEDED(result)) *info = image.info;
    image_close(&image);
    return result;
}

DEFINE_SOURCE_FORMS(D3DXGetImageInfo, , (), (D3DXIMAGE_INFO * info), NULL,
                    D3DXGetImageInfoFromFileInMemory(source.bytes, source.size, info))
