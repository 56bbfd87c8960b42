/* Translates D3DX's pixel formats to and from D3DFORMAT, and to the bit masks that image files use. */
#include "image/formats.h"

bool layout_has_bytes(Format layout) {
    for (uint32_t c = 0; c < 4; c++) {
        FormatChannel channel = format_info(layout)->channels[c];
        if (format_stores(&channel) && (channel.bits != 8 || channel.type != CHANNEL_UNORM)) return false;
    }
    return true;
}

PixelFormat pixels_format_from_d3d9(D3DFORMAT name) {
    switch (name) {
    case D3DFMT_P8: return PIXELS_INDEXED;
    case D3DFMT_A8P8: return PIXELS_INDEXED_ALPHA;
    case D3DFMT_CxV8U8: return PIXELS_UNIT_NORMAL;
    case D3DFMT_DXT2: return PIXELS_BC2_PREMULTIPLIED;
    case D3DFMT_DXT4: return PIXELS_BC3_PREMULTIPLIED;
    case D3DFMT_D16_LOCKABLE: return FORMAT_L16_UNORM;
    default: return format_info(format_from_d3d9(name))->is_depth ? FORMAT_NONE : format_from_d3d9(name);
    }
}

D3DFORMAT pixels_format_to_d3d9(PixelFormat format) {
    static const D3DFORMAT four_cc_formats[] = {D3DFMT_DXT1, D3DFMT_DXT2,      D3DFMT_DXT3,
                                                D3DFMT_DXT4, D3DFMT_DXT5,      D3DFMT_UYVY,
                                                D3DFMT_YUY2, D3DFMT_R8G8_B8G8, D3DFMT_G8R8_G8B8};
    if (format == FORMAT_NONE) return D3DFMT_UNKNOWN;

    for (size_t i = 0; i < COUNT_OF(four_cc_formats); i++)
        if (pixels_format_from_d3d9(four_cc_formats[i]) == format) return four_cc_formats[i];
    for (D3DFORMAT name = D3DFMT_R8G8B8; name <= D3DFMT_CxV8U8; name++)
        if (name != D3DFMT_D16_LOCKABLE && pixels_format_from_d3d9(name) == format) return name;
    return D3DFMT_UNKNOWN;
}

const PixelFormat pixels_masked_formats[] = {
    FORMAT_B8G8R8A8_UNORM,
    FORMAT_B8G8R8X8_UNORM,
    FORMAT_R8G8B8A8_UNORM,
    FORMAT_R8G8B8X8_UNORM,
    FORMAT_B8G8R8_UNORM,
    FORMAT_B5G6R5_UNORM,
    FORMAT_B5G5R5A1_UNORM,
    FORMAT_B5G5R5X1_UNORM,
    FORMAT_B4G4R4A4_UNORM,
    FORMAT_B4G4R4X4_UNORM,
    FORMAT_B2G3R3_UNORM,
    FORMAT_B2G3R3A8_UNORM,
    FORMAT_B10G10R10A2_UNORM,
    FORMAT_R10G10B10A2_UNORM,
    FORMAT_R16G16_UNORM,
    FORMAT_A8_UNORM,
    FORMAT_L8_UNORM,
    FORMAT_L16_UNORM,
    FORMAT_L8A8_UNORM,
    FORMAT_L4A4_UNORM,
    FORMAT_R8G8_SNORM,
    FORMAT_R16G16_SNORM,
    FORMAT_R8G8B8A8_SNORM,
    FORMAT_U10V10W10A2,
    FORMAT_U5V5L6,
    FORMAT_U8V8L8X8,
    PIXELS_INDEXED,
    PIXELS_INDEXED_ALPHA,
    FORMAT_NONE,
};

void pixels_masks(PixelFormat format, uint32_t masks[4]) {
    const FormatChannel *channels = pixels_info(format)->channels;
    for (uint32_t c = 0; c < 4; c++)
        masks[c] = is_indexed(format) ? 0 : low_bits(channels[c].bits) << channels[c].offset % 32;
    if (format == PIXELS_INDEXED_ALPHA) masks[3] = 0xff00;
}
