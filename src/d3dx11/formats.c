/* How D3DX 11 treats formats: which DXGI format an image file loads as, and which need a DX10 header when saved. */
#include "d3dx11/internal.h"
#include "format/dxgi.h"

bool d3dx11_is_typed(DXGI_FORMAT format) {
    return format_from_dxgi(format)->format && !format_from_dxgi(format)->is_typeless;
}

PixelFormat d3dx11_pixel_format(DXGI_FORMAT format) { return format_from_dxgi(format)->format; }

static PixelFormat reinterpret_legacy_dds(PixelFormat format) {
    switch (format) {
    case PIXELS_BC2_PREMULTIPLIED: return FORMAT_BC2;
    case PIXELS_BC3_PREMULTIPLIED: return FORMAT_BC3;
    /* Direct3D 9's R8G8_B8G8 has the layout of DXGI's G8R8_G8B8, and the reverse. D3DX 11 goes by the name alone. */
    case FORMAT_R8G8_B8G8: return FORMAT_G8R8_G8B8;
    case FORMAT_G8R8_G8B8: return FORMAT_R8G8_B8G8;
    default: return format;
    }
}

void d3dx11_reinterpret(Image *image) {
    if (image->is_alpha_guessed) image->shape.format = image->first.format = FORMAT_B8G8R8X8_UNORM;
    if (image->file_type == IMAGE_DDS && !image->shape.dxgi_format)
        image->shape.format = image->first.format = reinterpret_legacy_dds(image->shape.format);
}

/* The formats that are loaded unconverted from a DDS file without a DX10 header. */
static const DXGI_FORMAT legacy_dds_formats[] = {
    DXGI_FORMAT_R8G8B8A8_UNORM,     DXGI_FORMAT_BC1_UNORM,       DXGI_FORMAT_BC2_UNORM,
    DXGI_FORMAT_BC3_UNORM,          DXGI_FORMAT_BC4_UNORM,       DXGI_FORMAT_BC4_SNORM,
    DXGI_FORMAT_BC5_UNORM,          DXGI_FORMAT_BC5_SNORM,       DXGI_FORMAT_A8_UNORM,
    DXGI_FORMAT_R10G10B10A2_UNORM,  DXGI_FORMAT_R16G16_UNORM,    DXGI_FORMAT_R16G16B16A16_UNORM,
    DXGI_FORMAT_R16G16B16A16_SNORM, DXGI_FORMAT_R16_FLOAT,       DXGI_FORMAT_R16G16_FLOAT,
    DXGI_FORMAT_R16G16B16A16_FLOAT, DXGI_FORMAT_R32_FLOAT,       DXGI_FORMAT_R32G32_FLOAT,
    DXGI_FORMAT_R32G32B32A32_FLOAT, DXGI_FORMAT_R8G8_B8G8_UNORM, DXGI_FORMAT_G8R8_G8B8_UNORM,
};

bool d3dx11_fits_legacy_dds(DXGI_FORMAT format) {
    for (size_t i = 0; i < COUNT_OF(legacy_dds_formats); i++)
        if (legacy_dds_formats[i] == format)
            return reinterpret_legacy_dds(d3dx11_pixel_format(format)) == d3dx11_pixel_format(format);
    return false;
}

DXGI_FORMAT d3dx11_format_of_image(const Image *image) {
    Format layout = pixels_layout(image->shape.format);
    if (image->shape.dxgi_format) return image->shape.dxgi_format;
    if (image->file_type != IMAGE_DDS) return DXGI_FORMAT_R8G8B8A8_UNORM;

    for (size_t i = 0; i < COUNT_OF(legacy_dds_formats); i++)
        if (d3dx11_pixel_format(legacy_dds_formats[i]) == layout) return legacy_dds_formats[i];
    if (layout == FORMAT_L16_UNORM) return DXGI_FORMAT_R16G16B16A16_UNORM;
    if (layout == FORMAT_B10G10R10A2_UNORM) return DXGI_FORMAT_R10G10B10A2_UNORM;

    /* Windows refuses Direct3D 9's bump maps and video formats. */
    bool is_signed = format_info(layout)->channels[0].type == CHANNEL_SNORM;
    return is_signed || format_has_blocks(layout) ? DXGI_FORMAT_UNKNOWN : DXGI_FORMAT_R8G8B8A8_UNORM;
}

HRESULT d3dx11_resolve_filter(UINT *filter, DXGI_FORMAT to, DXGI_FORMAT from) {
    if (*filter == D3DX11_DEFAULT) *filter = FILTER_LINEAR;
    HRESULT result = pixels_check_filter(*filter);
    if (FAILED(result)) return result;

    *filter |= FILTER_DXGI_RULES;
    if (format_from_dxgi(from)->srgb) *filter |= FILTER_SRGB_IN;
    if (format_from_dxgi(to)->srgb) *filter |= FILTER_SRGB_OUT;
    return S_OK;
}
