/* Tables of the names that Direct3D's headers give to formats and to other values that messages mention. */
#include "format/api_names.h"
#include "format/d3d9.h"
#include <d3d11.h>
#include <stdio.h>

typedef struct {
    uint32_t value;
    const char *name;
} NamedValue;

#define NAMED(constant) {(uint32_t)(constant), #constant}

static void append(ApiName *name, const char *words) {
    size_t length = strlen(name->text);
    snprintf(name->text + length, sizeof name->text - length, "%s%s", length ? " | " : "", words);
}

static void append_number(ApiName *name, uint32_t value) {
    char number[16];
    snprintf(number, sizeof number, "%#x", value);
    append(name, number);
}

static ApiName name_value(const NamedValue *names, size_t count, uint32_t value) {
    ApiName name = {0};
    size_t index = 0;
    while (index < count && names[index].value != value) index++;

    if (index < count)
        append(&name, names[index].name);
    else
        append_number(&name, value);
    return name;
}

static ApiName name_flags(const NamedValue *names, size_t count, uint32_t flags) {
    ApiName name = {0};
    for (size_t i = 0; i < count; i++) {
        if (flags & names[i].value) append(&name, names[i].name);
        flags &= ~names[i].value;
    }

    if (flags || !name.text[0]) append_number(&name, flags);
    return name;
}

ApiName api_name_of_d3d9_format(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3DFMT_UNKNOWN),
                                       NAMED(D3DFMT_R8G8B8),
                                       NAMED(D3DFMT_A8R8G8B8),
                                       NAMED(D3DFMT_X8R8G8B8),
                                       NAMED(D3DFMT_R5G6B5),
                                       NAMED(D3DFMT_X1R5G5B5),
                                       NAMED(D3DFMT_A1R5G5B5),
                                       NAMED(D3DFMT_A4R4G4B4),
                                       NAMED(D3DFMT_R3G3B2),
                                       NAMED(D3DFMT_A8),
                                       NAMED(D3DFMT_A8R3G3B2),
                                       NAMED(D3DFMT_X4R4G4B4),
                                       NAMED(D3DFMT_A2B10G10R10),
                                       NAMED(D3DFMT_A8B8G8R8),
                                       NAMED(D3DFMT_X8B8G8R8),
                                       NAMED(D3DFMT_G16R16),
                                       NAMED(D3DFMT_A2R10G10B10),
                                       NAMED(D3DFMT_A16B16G16R16),
                                       NAMED(D3DFMT_A8P8),
                                       NAMED(D3DFMT_P8),
                                       NAMED(D3DFMT_L8),
                                       NAMED(D3DFMT_A8L8),
                                       NAMED(D3DFMT_A4L4),
                                       NAMED(D3DFMT_V8U8),
                                       NAMED(D3DFMT_L6V5U5),
                                       NAMED(D3DFMT_X8L8V8U8),
                                       NAMED(D3DFMT_Q8W8V8U8),
                                       NAMED(D3DFMT_V16U16),
                                       NAMED(D3DFMT_A2W10V10U10),
                                       NAMED(D3DFMT_UYVY),
                                       NAMED(D3DFMT_YUY2),
                                       NAMED(D3DFMT_DXT1),
                                       NAMED(D3DFMT_DXT2),
                                       NAMED(D3DFMT_DXT3),
                                       NAMED(D3DFMT_DXT4),
                                       NAMED(D3DFMT_DXT5),
                                       NAMED(D3DFMT_MULTI2_ARGB8),
                                       NAMED(D3DFMT_G8R8_G8B8),
                                       NAMED(D3DFMT_R8G8_B8G8),
                                       NAMED(D3DFMT_D16_LOCKABLE),
                                       NAMED(D3DFMT_D32),
                                       NAMED(D3DFMT_D15S1),
                                       NAMED(D3DFMT_D24S8),
                                       NAMED(D3DFMT_D24X8),
                                       NAMED(D3DFMT_D24X4S4),
                                       NAMED(D3DFMT_D16),
                                       NAMED(D3DFMT_L16),
                                       NAMED(D3DFMT_D32F_LOCKABLE),
                                       NAMED(D3DFMT_D24FS8),
                                       NAMED(D3DFMT_D32_LOCKABLE),
                                       NAMED(D3DFMT_S8_LOCKABLE),
                                       NAMED(D3DFMT_VERTEXDATA),
                                       NAMED(D3DFMT_INDEX16),
                                       NAMED(D3DFMT_INDEX32),
                                       NAMED(D3DFMT_Q16W16V16U16),
                                       NAMED(D3DFMT_R16F),
                                       NAMED(D3DFMT_G16R16F),
                                       NAMED(D3DFMT_A16B16G16R16F),
                                       NAMED(D3DFMT_R32F),
                                       NAMED(D3DFMT_G32R32F),
                                       NAMED(D3DFMT_A32B32G32R32F),
                                       NAMED(D3DFMT_CxV8U8),
                                       NAMED(D3DFMT_A1),
                                       NAMED(D3DFMT_A2B10G10R10_XR_BIAS),
                                       NAMED(D3DFMT_BINARYBUFFER),
                                       NAMED(D3DFMT_ATI1),
                                       NAMED(D3DFMT_ATI2),
                                       NAMED(D3DFMT_INTZ),
                                       NAMED(D3DFMT_DF16),
                                       NAMED(D3DFMT_DF24)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_pool(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3DPOOL_DEFAULT), NAMED(D3DPOOL_MANAGED), NAMED(D3DPOOL_SYSTEMMEM),
                                       NAMED(D3DPOOL_SCRATCH)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_resource_type(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3DRTYPE_SURFACE),     NAMED(D3DRTYPE_VOLUME),
                                       NAMED(D3DRTYPE_TEXTURE),     NAMED(D3DRTYPE_VOLUMETEXTURE),
                                       NAMED(D3DRTYPE_CUBETEXTURE), NAMED(D3DRTYPE_VERTEXBUFFER),
                                       NAMED(D3DRTYPE_INDEXBUFFER)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_usage(uint32_t value) {
    static const NamedValue names[] = {
        NAMED(D3DUSAGE_RENDERTARGET),       NAMED(D3DUSAGE_DEPTHSTENCIL), NAMED(D3DUSAGE_WRITEONLY),
        NAMED(D3DUSAGE_SOFTWAREPROCESSING), NAMED(D3DUSAGE_DONOTCLIP),    NAMED(D3DUSAGE_POINTS),
        NAMED(D3DUSAGE_RTPATCHES),          NAMED(D3DUSAGE_NPATCHES),     NAMED(D3DUSAGE_DYNAMIC),
        NAMED(D3DUSAGE_AUTOGENMIPMAP),      NAMED(D3DUSAGE_DMAP)};
    return name_flags(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_multisample_type(uint32_t value) {
    static const NamedValue names[] = {
        NAMED(D3DMULTISAMPLE_NONE),       NAMED(D3DMULTISAMPLE_NONMASKABLE), NAMED(D3DMULTISAMPLE_2_SAMPLES),
        NAMED(D3DMULTISAMPLE_3_SAMPLES),  NAMED(D3DMULTISAMPLE_4_SAMPLES),   NAMED(D3DMULTISAMPLE_5_SAMPLES),
        NAMED(D3DMULTISAMPLE_6_SAMPLES),  NAMED(D3DMULTISAMPLE_7_SAMPLES),   NAMED(D3DMULTISAMPLE_8_SAMPLES),
        NAMED(D3DMULTISAMPLE_9_SAMPLES),  NAMED(D3DMULTISAMPLE_10_SAMPLES),  NAMED(D3DMULTISAMPLE_11_SAMPLES),
        NAMED(D3DMULTISAMPLE_12_SAMPLES), NAMED(D3DMULTISAMPLE_13_SAMPLES),  NAMED(D3DMULTISAMPLE_14_SAMPLES),
        NAMED(D3DMULTISAMPLE_15_SAMPLES), NAMED(D3DMULTISAMPLE_16_SAMPLES)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_swap_effect(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3DSWAPEFFECT_DISCARD), NAMED(D3DSWAPEFFECT_FLIP),
                                       NAMED(D3DSWAPEFFECT_COPY), NAMED(D3DSWAPEFFECT_OVERLAY),
                                       NAMED(D3DSWAPEFFECT_FLIPEX)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_comparison(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3DCMP_NEVER),        NAMED(D3DCMP_LESS),    NAMED(D3DCMP_EQUAL),
                                       NAMED(D3DCMP_LESSEQUAL),    NAMED(D3DCMP_GREATER), NAMED(D3DCMP_NOTEQUAL),
                                       NAMED(D3DCMP_GREATEREQUAL), NAMED(D3DCMP_ALWAYS)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_texture_op(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3DTOP_DISABLE),
                                       NAMED(D3DTOP_SELECTARG1),
                                       NAMED(D3DTOP_SELECTARG2),
                                       NAMED(D3DTOP_MODULATE),
                                       NAMED(D3DTOP_MODULATE2X),
                                       NAMED(D3DTOP_MODULATE4X),
                                       NAMED(D3DTOP_ADD),
                                       NAMED(D3DTOP_ADDSIGNED),
                                       NAMED(D3DTOP_ADDSIGNED2X),
                                       NAMED(D3DTOP_SUBTRACT),
                                       NAMED(D3DTOP_ADDSMOOTH),
                                       NAMED(D3DTOP_BLENDDIFFUSEALPHA),
                                       NAMED(D3DTOP_BLENDTEXTUREALPHA),
                                       NAMED(D3DTOP_BLENDFACTORALPHA),
                                       NAMED(D3DTOP_BLENDTEXTUREALPHAPM),
                                       NAMED(D3DTOP_BLENDCURRENTALPHA),
                                       NAMED(D3DTOP_PREMODULATE),
                                       NAMED(D3DTOP_MODULATEALPHA_ADDCOLOR),
                                       NAMED(D3DTOP_MODULATECOLOR_ADDALPHA),
                                       NAMED(D3DTOP_MODULATEINVALPHA_ADDCOLOR),
                                       NAMED(D3DTOP_MODULATEINVCOLOR_ADDALPHA),
                                       NAMED(D3DTOP_BUMPENVMAP),
                                       NAMED(D3DTOP_BUMPENVMAPLUMINANCE),
                                       NAMED(D3DTOP_DOTPRODUCT3),
                                       NAMED(D3DTOP_MULTIPLYADD),
                                       NAMED(D3DTOP_LERP)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d9_texture_argument(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3DTA_DIFFUSE), NAMED(D3DTA_CURRENT),  NAMED(D3DTA_TEXTURE),
                                       NAMED(D3DTA_TFACTOR), NAMED(D3DTA_SPECULAR), NAMED(D3DTA_TEMP),
                                       NAMED(D3DTA_CONSTANT)};
    ApiName name = name_value(names, COUNT_OF(names), value & D3DTA_SELECTMASK);
    if (value & D3DTA_COMPLEMENT) append(&name, "D3DTA_COMPLEMENT");
    if (value & D3DTA_ALPHAREPLICATE) append(&name, "D3DTA_ALPHAREPLICATE");
    return name;
}

ApiName api_name_of_d3d9_declaration_type(uint32_t value) {
    static const NamedValue names[] = {
        NAMED(D3DDECLTYPE_FLOAT1),    NAMED(D3DDECLTYPE_FLOAT2),   NAMED(D3DDECLTYPE_FLOAT3),
        NAMED(D3DDECLTYPE_FLOAT4),    NAMED(D3DDECLTYPE_D3DCOLOR), NAMED(D3DDECLTYPE_UBYTE4),
        NAMED(D3DDECLTYPE_SHORT2),    NAMED(D3DDECLTYPE_SHORT4),   NAMED(D3DDECLTYPE_UBYTE4N),
        NAMED(D3DDECLTYPE_SHORT2N),   NAMED(D3DDECLTYPE_SHORT4N),  NAMED(D3DDECLTYPE_USHORT2N),
        NAMED(D3DDECLTYPE_USHORT4N),  NAMED(D3DDECLTYPE_UDEC3),    NAMED(D3DDECLTYPE_DEC3N),
        NAMED(D3DDECLTYPE_FLOAT16_2), NAMED(D3DDECLTYPE_FLOAT16_4)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_dxgi_format(uint32_t value) {
    static const NamedValue names[] = {NAMED(DXGI_FORMAT_UNKNOWN),
                                       NAMED(DXGI_FORMAT_R32G32B32A32_TYPELESS),
                                       NAMED(DXGI_FORMAT_R32G32B32A32_FLOAT),
                                       NAMED(DXGI_FORMAT_R32G32B32A32_UINT),
                                       NAMED(DXGI_FORMAT_R32G32B32A32_SINT),
                                       NAMED(DXGI_FORMAT_R32G32B32_TYPELESS),
                                       NAMED(DXGI_FORMAT_R32G32B32_FLOAT),
                                       NAMED(DXGI_FORMAT_R32G32B32_UINT),
                                       NAMED(DXGI_FORMAT_R32G32B32_SINT),
                                       NAMED(DXGI_FORMAT_R16G16B16A16_TYPELESS),
                                       NAMED(DXGI_FORMAT_R16G16B16A16_FLOAT),
                                       NAMED(DXGI_FORMAT_R16G16B16A16_UNORM),
                                       NAMED(DXGI_FORMAT_R16G16B16A16_UINT),
                                       NAMED(DXGI_FORMAT_R16G16B16A16_SNORM),
                                       NAMED(DXGI_FORMAT_R16G16B16A16_SINT),
                                       NAMED(DXGI_FORMAT_R32G32_TYPELESS),
                                       NAMED(DXGI_FORMAT_R32G32_FLOAT),
                                       NAMED(DXGI_FORMAT_R32G32_UINT),
                                       NAMED(DXGI_FORMAT_R32G32_SINT),
                                       NAMED(DXGI_FORMAT_R32G8X24_TYPELESS),
                                       NAMED(DXGI_FORMAT_D32_FLOAT_S8X24_UINT),
                                       NAMED(DXGI_FORMAT_R32_FLOAT_X8X24_TYPELESS),
                                       NAMED(DXGI_FORMAT_X32_TYPELESS_G8X24_UINT),
                                       NAMED(DXGI_FORMAT_R10G10B10A2_TYPELESS),
                                       NAMED(DXGI_FORMAT_R10G10B10A2_UNORM),
                                       NAMED(DXGI_FORMAT_R10G10B10A2_UINT),
                                       NAMED(DXGI_FORMAT_R11G11B10_FLOAT),
                                       NAMED(DXGI_FORMAT_R8G8B8A8_TYPELESS),
                                       NAMED(DXGI_FORMAT_R8G8B8A8_UNORM),
                                       NAMED(DXGI_FORMAT_R8G8B8A8_UNORM_SRGB),
                                       NAMED(DXGI_FORMAT_R8G8B8A8_UINT),
                                       NAMED(DXGI_FORMAT_R8G8B8A8_SNORM),
                                       NAMED(DXGI_FORMAT_R8G8B8A8_SINT),
                                       NAMED(DXGI_FORMAT_R16G16_TYPELESS),
                                       NAMED(DXGI_FORMAT_R16G16_FLOAT),
                                       NAMED(DXGI_FORMAT_R16G16_UNORM),
                                       NAMED(DXGI_FORMAT_R16G16_UINT),
                                       NAMED(DXGI_FORMAT_R16G16_SNORM),
                                       NAMED(DXGI_FORMAT_R16G16_SINT),
                                       NAMED(DXGI_FORMAT_R32_TYPELESS),
                                       NAMED(DXGI_FORMAT_D32_FLOAT),
                                       NAMED(DXGI_FORMAT_R32_FLOAT),
                                       NAMED(DXGI_FORMAT_R32_UINT),
                                       NAMED(DXGI_FORMAT_R32_SINT),
                                       NAMED(DXGI_FORMAT_R24G8_TYPELESS),
                                       NAMED(DXGI_FORMAT_D24_UNORM_S8_UINT),
                                       NAMED(DXGI_FORMAT_R24_UNORM_X8_TYPELESS),
                                       NAMED(DXGI_FORMAT_X24_TYPELESS_G8_UINT),
                                       NAMED(DXGI_FORMAT_R8G8_TYPELESS),
                                       NAMED(DXGI_FORMAT_R8G8_UNORM),
                                       NAMED(DXGI_FORMAT_R8G8_UINT),
                                       NAMED(DXGI_FORMAT_R8G8_SNORM),
                                       NAMED(DXGI_FORMAT_R8G8_SINT),
                                       NAMED(DXGI_FORMAT_R16_TYPELESS),
                                       NAMED(DXGI_FORMAT_R16_FLOAT),
                                       NAMED(DXGI_FORMAT_D16_UNORM),
                                       NAMED(DXGI_FORMAT_R16_UNORM),
                                       NAMED(DXGI_FORMAT_R16_UINT),
                                       NAMED(DXGI_FORMAT_R16_SNORM),
                                       NAMED(DXGI_FORMAT_R16_SINT),
                                       NAMED(DXGI_FORMAT_R8_TYPELESS),
                                       NAMED(DXGI_FORMAT_R8_UNORM),
                                       NAMED(DXGI_FORMAT_R8_UINT),
                                       NAMED(DXGI_FORMAT_R8_SNORM),
                                       NAMED(DXGI_FORMAT_R8_SINT),
                                       NAMED(DXGI_FORMAT_A8_UNORM),
                                       NAMED(DXGI_FORMAT_R1_UNORM),
                                       NAMED(DXGI_FORMAT_R9G9B9E5_SHAREDEXP),
                                       NAMED(DXGI_FORMAT_R8G8_B8G8_UNORM),
                                       NAMED(DXGI_FORMAT_G8R8_G8B8_UNORM),
                                       NAMED(DXGI_FORMAT_BC1_TYPELESS),
                                       NAMED(DXGI_FORMAT_BC1_UNORM),
                                       NAMED(DXGI_FORMAT_BC1_UNORM_SRGB),
                                       NAMED(DXGI_FORMAT_BC2_TYPELESS),
                                       NAMED(DXGI_FORMAT_BC2_UNORM),
                                       NAMED(DXGI_FORMAT_BC2_UNORM_SRGB),
                                       NAMED(DXGI_FORMAT_BC3_TYPELESS),
                                       NAMED(DXGI_FORMAT_BC3_UNORM),
                                       NAMED(DXGI_FORMAT_BC3_UNORM_SRGB),
                                       NAMED(DXGI_FORMAT_BC4_TYPELESS),
                                       NAMED(DXGI_FORMAT_BC4_UNORM),
                                       NAMED(DXGI_FORMAT_BC4_SNORM),
                                       NAMED(DXGI_FORMAT_BC5_TYPELESS),
                                       NAMED(DXGI_FORMAT_BC5_UNORM),
                                       NAMED(DXGI_FORMAT_BC5_SNORM),
                                       NAMED(DXGI_FORMAT_B5G6R5_UNORM),
                                       NAMED(DXGI_FORMAT_B5G5R5A1_UNORM),
                                       NAMED(DXGI_FORMAT_B8G8R8A8_UNORM),
                                       NAMED(DXGI_FORMAT_B8G8R8X8_UNORM),
                                       NAMED(DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM),
                                       NAMED(DXGI_FORMAT_B8G8R8A8_TYPELESS),
                                       NAMED(DXGI_FORMAT_B8G8R8A8_UNORM_SRGB),
                                       NAMED(DXGI_FORMAT_B8G8R8X8_TYPELESS),
                                       NAMED(DXGI_FORMAT_B8G8R8X8_UNORM_SRGB),
                                       NAMED(DXGI_FORMAT_BC6H_TYPELESS),
                                       NAMED(DXGI_FORMAT_BC6H_UF16),
                                       NAMED(DXGI_FORMAT_BC6H_SF16),
                                       NAMED(DXGI_FORMAT_BC7_TYPELESS),
                                       NAMED(DXGI_FORMAT_BC7_UNORM),
                                       NAMED(DXGI_FORMAT_BC7_UNORM_SRGB),
                                       NAMED(DXGI_FORMAT_AYUV),
                                       NAMED(DXGI_FORMAT_Y410),
                                       NAMED(DXGI_FORMAT_Y416),
                                       NAMED(DXGI_FORMAT_NV12),
                                       NAMED(DXGI_FORMAT_P010),
                                       NAMED(DXGI_FORMAT_P016),
                                       NAMED(DXGI_FORMAT_420_OPAQUE),
                                       NAMED(DXGI_FORMAT_YUY2),
                                       NAMED(DXGI_FORMAT_Y210),
                                       NAMED(DXGI_FORMAT_Y216),
                                       NAMED(DXGI_FORMAT_NV11),
                                       NAMED(DXGI_FORMAT_AI44),
                                       NAMED(DXGI_FORMAT_IA44),
                                       NAMED(DXGI_FORMAT_P8),
                                       NAMED(DXGI_FORMAT_A8P8),
                                       NAMED(DXGI_FORMAT_B4G4R4A4_UNORM),
                                       NAMED(DXGI_FORMAT_P208),
                                       NAMED(DXGI_FORMAT_V208),
                                       NAMED(DXGI_FORMAT_V408)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d11_bind_flags(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3D11_BIND_VERTEX_BUFFER),   NAMED(D3D11_BIND_INDEX_BUFFER),
                                       NAMED(D3D11_BIND_CONSTANT_BUFFER), NAMED(D3D11_BIND_SHADER_RESOURCE),
                                       NAMED(D3D11_BIND_STREAM_OUTPUT),   NAMED(D3D11_BIND_RENDER_TARGET),
                                       NAMED(D3D11_BIND_DEPTH_STENCIL),   NAMED(D3D11_BIND_UNORDERED_ACCESS)};
    return name_flags(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d11_usage(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3D11_USAGE_DEFAULT), NAMED(D3D11_USAGE_IMMUTABLE),
                                       NAMED(D3D11_USAGE_DYNAMIC), NAMED(D3D11_USAGE_STAGING)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d11_cpu_access(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3D11_CPU_ACCESS_WRITE), NAMED(D3D11_CPU_ACCESS_READ)};
    return name_flags(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d11_map_type(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3D11_MAP_READ), NAMED(D3D11_MAP_WRITE), NAMED(D3D11_MAP_READ_WRITE),
                                       NAMED(D3D11_MAP_WRITE_DISCARD), NAMED(D3D11_MAP_WRITE_NO_OVERWRITE)};
    return name_value(names, COUNT_OF(names), value);
}

ApiName api_name_of_d3d11_query(uint32_t value) {
    static const NamedValue names[] = {NAMED(D3D11_QUERY_EVENT),
                                       NAMED(D3D11_QUERY_OCCLUSION),
                                       NAMED(D3D11_QUERY_TIMESTAMP),
                                       NAMED(D3D11_QUERY_TIMESTAMP_DISJOINT),
                                       NAMED(D3D11_QUERY_PIPELINE_STATISTICS),
                                       NAMED(D3D11_QUERY_OCCLUSION_PREDICATE),
                                       NAMED(D3D11_QUERY_SO_STATISTICS),
                                       NAMED(D3D11_QUERY_SO_OVERFLOW_PREDICATE),
                                       NAMED(D3D11_QUERY_SO_STATISTICS_STREAM0),
                                       NAMED(D3D11_QUERY_SO_OVERFLOW_PREDICATE_STREAM0),
                                       NAMED(D3D11_QUERY_SO_STATISTICS_STREAM1),
                                       NAMED(D3D11_QUERY_SO_OVERFLOW_PREDICATE_STREAM1),
                                       NAMED(D3D11_QUERY_SO_STATISTICS_STREAM2),
                                       NAMED(D3D11_QUERY_SO_OVERFLOW_PREDICATE_STREAM2),
                                       NAMED(D3D11_QUERY_SO_STATISTICS_STREAM3),
                                       NAMED(D3D11_QUERY_SO_OVERFLOW_PREDICATE_STREAM3)};
    return name_value(names, COUNT_OF(names), value);
}
