/* What each format can be used for, at each feature level. Most of it follows from the format's channels. */
#include "d3d11/resources/resource.h"

#define CAN(what) D3D11_FORMAT_SUPPORT_##what

static UINT texture_support(const DxgiFormat *entry) {
    const FormatInfo *info = format_info(entry->format);
    bool has_stencil = entry->family == DXGI_FORMAT_R24G8_TYPELESS || entry->family == DXGI_FORMAT_R32G8X24_TYPELESS;
    UINT support = CAN(TEXTURE2D) | CAN(TEXTURECUBE) | CAN(MIP) | CAN(CPU_LOCKABLE);
    if (info->block_height == 1) support |= CAN(TEXTURE1D);
    if (!info->is_depth && !has_stencil) support |= CAN(TEXTURE3D);
    return support | (format_from_dxgi(entry->family)->is_typeless ? CAN(CAST_WITHIN_BIT_LAYOUT) : 0);
}

/* Returns the D3D11_FORMAT_SUPPORT bits for the uses of an uncompressed colour format. It is not called for depth
 * formats, or for the formats that read them. */
static UINT color_support(const DxgiFormat *entry) {
    const FormatInfo *info = format_info(entry->format);
    UINT support = CAN(SHADER_LOAD) | CAN(SHADER_GATHER) | (format_is_integer(entry->format) ? 0 : CAN(SHADER_SAMPLE));
    bool is_rgb_order = info->channels[0].offset == 0;
    if (!entry->srgb) support |= CAN(BUFFER) | (entry->format == FORMAT_A8_UNORM ? 0 : CAN(IA_VERTEX_BUFFER));

    if (info->channels[0].bits == 32) support |= CAN(SO_BUFFER);
    if (info->bytes == 12) return support; /* The R32G32B32 formats can only be read. */

    support |= CAN(RENDER_TARGET) | CAN(MULTISAMPLE_RENDERTARGET) | CAN(MULTISAMPLE_LOAD);
    if (!format_is_integer(entry->format)) support |= CAN(BLENDABLE) | CAN(MIP_AUTOGEN) | CAN(MULTISAMPLE_RESOLVE);

    if (!entry->srgb && (is_rgb_order || info->bytes == 4)) support |= CAN(TYPED_UNORDERED_ACCESS_VIEW);
    return support;
}

static UINT use_support(DXGI_FORMAT format, const DxgiFormat *entry) {
    enum {
        READ = CAN(SHADER_LOAD) | CAN(SHADER_SAMPLE) | CAN(SHADER_GATHER),
        COMPARE = CAN(SHADER_SAMPLE_COMPARISON) | CAN(SHADER_GATHER_COMPARISON),
        DISPLAY = CAN(DISPLAY) | CAN(BACK_BUFFER_CAST),
    };
    switch (format) {
    case DXGI_FORMAT_D16_UNORM:
    case DXGI_FORMAT_D24_UNORM_S8_UINT:
    case DXGI_FORMAT_D32_FLOAT:
    case DXGI_FORMAT_D32_FLOAT_S8X24_UINT: return CAN(DEPTH_STENCIL) | CAN(MULTISAMPLE_RENDERTARGET);
    case DXGI_FORMAT_R24_UNORM_X8_TYPELESS:
    case DXGI_FORMAT_R32_FLOAT_X8X24_TYPELESS: return READ | COMPARE | CAN(MULTISAMPLE_LOAD);
    case DXGI_FORMAT_X24_TYPELESS_G8_UINT:
    case DXGI_FORMAT_X32_TYPELESS_G8X24_UINT: return CAN(SHADER_LOAD) | CAN(MULTISAMPLE_LOAD);
    case DXGI_FORMAT_R16_UNORM:
    case DXGI_FORMAT_R32_FLOAT: return color_support(entry) | COMPARE;
    case DXGI_FORMAT_R16_UINT:
    case DXGI_FORMAT_R32_UINT: return color_support(entry) | CAN(IA_INDEX_BUFFER);
    case DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM: return DISPLAY;
    case DXGI_FORMAT_R8G8B8A8_UNORM:
    case DXGI_FORMAT_R8G8B8A8_UNORM_SRGB:
    case DXGI_FORMAT_B8G8R8A8_UNORM:
    case DXGI_FORMAT_B8G8R8A8_UNORM_SRGB:
    case DXGI_FORMAT_R10G10B10A2_UNORM:
    case DXGI_FORMAT_R16G16B16A16_FLOAT: return color_support(entry) | DISPLAY;
    default: return entry->is_typeless ? 0 : format_has_blocks(entry->format) ? READ : color_support(entry);
    }
}

/* The D3D11_FORMAT_SUPPORT bits that a format loses at feature levels below 11_0. */
static UINT support_lost_at(D3D_FEATURE_LEVEL level, const DxgiFormat *entry) {
    const FormatInfo *info = format_info(entry->format);
    UINT lost = 0;
    if (level >= D3D_FEATURE_LEVEL_11_0) return 0;
    if (entry->family == DXGI_FORMAT_BC6H_TYPELESS || entry->family == DXGI_FORMAT_BC7_TYPELESS) return UINT32_MAX;
    lost |= CAN(TYPED_UNORDERED_ACCESS_VIEW) | CAN(SHADER_GATHER_COMPARISON);

    if (level >= D3D_FEATURE_LEVEL_10_1) return lost;
    lost |= CAN(SHADER_GATHER) | (info->channels[0].type == CHANNEL_SNORM ? CAN(BLENDABLE) : 0);

    if (level >= D3D_FEATURE_LEVEL_10_0) return lost;
    lost |= CAN(BUFFER) | CAN(SO_BUFFER) | CAN(TEXTURE1D) | CAN(SHADER_LOAD) | CAN(SHADER_SAMPLE_COMPARISON) |
            CAN(MULTISAMPLE_LOAD);
    if (info->bytes < 4 || info->channels[0].bits == 11) lost |= CAN(IA_VERTEX_BUFFER);
    if (info->channels[0].bits > 8) lost |= CAN(DISPLAY) | CAN(BACK_BUFFER_CAST) | CAN(BLENDABLE);
    if (level == D3D_FEATURE_LEVEL_9_3 && entry->format == FORMAT_R16G16B16A16_FLOAT) lost &= ~CAN(BLENDABLE);
    if (level == D3D_FEATURE_LEVEL_9_1 && info->bytes == 4) lost |= CAN(IA_INDEX_BUFFER);
    return lost;
}

UINT d3d11_format_support(D3D_FEATURE_LEVEL level, DXGI_FORMAT format) {
    const DxgiFormat *entry = format_from_dxgi(format);
    return entry->format ? (texture_support(entry) | use_support(format, entry)) & ~support_lost_at(level, entry) : 0;
}

UINT d3d11_family_support(D3D_FEATURE_LEVEL level, DXGI_FORMAT format) {
    UINT support = d3d11_format_support(level, format);
    if (!format_from_dxgi(format)->is_typeless) return support;
    for (DXGI_FORMAT member = 0; member <= DXGI_FORMAT_B4G4R4A4_UNORM; member++)
        if (format_from_dxgi(member)->family == format) support |= d3d11_format_support(level, member);
    return support;
}

bool d3d11_can_multisample(D3D_FEATURE_LEVEL level, DXGI_FORMAT format, UINT samples) {
    UINT support = d3d11_family_support(level, format);
    if (samples == 1) return support != 0;
    return samples && samples <= RENDER_MAX_SAMPLES && !(samples & (samples - 1)) &&
           support & CAN(MULTISAMPLE_RENDERTARGET);
}
