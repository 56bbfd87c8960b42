/* The table of what each D3DFORMAT can be used for. */
#include "d3d9/formats.h"
#include "base/system/thread.h"

enum {
    SAMPLED = TRAIT_TEXTURE | TRAIT_VOLUME | TRAIT_PLAIN,
    DRAWN = SAMPLED | TRAIT_TARGET,
    SHADOW_MAP = TRAIT_TEXTURE | TRAIT_DEPTH | TRAIT_SHADOW,
    VENDOR_BLOCKS = TRAIT_TEXTURE | TRAIT_VOLUME | TRAIT_STAGED | TRAIT_LOCKABLE,
};

/* The D3DFORMATs that rhw knows. An entry without a Format gets the one that format_from_d3d9 gives. */
static D3d9FormatTraits table[] = {
    {D3DFMT_A8R8G8B8, .traits = DRAWN | TRAIT_SRGB | TRAIT_GDI | TRAIT_BACK_BUFFER},
    {D3DFMT_X8R8G8B8, .traits = DRAWN | TRAIT_SRGB | TRAIT_GDI | TRAIT_BACK_BUFFER | TRAIT_DISPLAY},
    {D3DFMT_R5G6B5, .traits = DRAWN | TRAIT_SRGB | TRAIT_GDI | TRAIT_BACK_BUFFER | TRAIT_DISPLAY},
    {D3DFMT_X1R5G5B5, .traits = DRAWN | TRAIT_SRGB | TRAIT_GDI | TRAIT_BACK_BUFFER},
    {D3DFMT_A1R5G5B5, .traits = DRAWN | TRAIT_SRGB | TRAIT_GDI | TRAIT_BACK_BUFFER},
    {D3DFMT_A2R10G10B10, .traits = DRAWN | TRAIT_BACK_BUFFER},
    {D3DFMT_A8B8G8R8, .traits = DRAWN | TRAIT_SRGB},
    {D3DFMT_X8B8G8R8, .traits = DRAWN | TRAIT_SRGB},
    {D3DFMT_A2B10G10R10, .traits = DRAWN},
    {D3DFMT_A4R4G4B4, .traits = DRAWN},
    {D3DFMT_X4R4G4B4, .traits = DRAWN},
    {D3DFMT_A8, .traits = DRAWN},
    {D3DFMT_L8, .traits = DRAWN | TRAIT_SRGB},
    {D3DFMT_L16, .traits = DRAWN},
    {D3DFMT_G16R16, .traits = DRAWN},
    {D3DFMT_A16B16G16R16, .traits = DRAWN},
    {D3DFMT_R16F, .traits = DRAWN},
    {D3DFMT_G16R16F, .traits = DRAWN},
    {D3DFMT_A16B16G16R16F, .traits = DRAWN},
    {D3DFMT_R32F, .traits = DRAWN},
    {D3DFMT_G32R32F, .traits = DRAWN},
    {D3DFMT_A32B32G32R32F, .traits = DRAWN},

    {D3DFMT_R8G8B8, .traits = SAMPLED | TRAIT_GDI},
    {D3DFMT_R3G3B2, .traits = SAMPLED},
    {D3DFMT_A8R3G3B2, .traits = SAMPLED},
    {D3DFMT_A8L8, .traits = SAMPLED | TRAIT_SRGB},
    {D3DFMT_A4L4, .traits = SAMPLED},
    {D3DFMT_V8U8, .traits = SAMPLED | TRAIT_BUMP},
    {D3DFMT_L6V5U5, .traits = SAMPLED | TRAIT_BUMP},
    {D3DFMT_X8L8V8U8, .traits = SAMPLED | TRAIT_BUMP},
    {D3DFMT_Q8W8V8U8, .traits = SAMPLED | TRAIT_BUMP},
    {D3DFMT_V16U16, .traits = SAMPLED | TRAIT_BUMP},
    {D3DFMT_A2W10V10U10, .traits = SAMPLED | TRAIT_BUMP},
    {D3DFMT_Q16W16V16U16, .traits = SAMPLED | TRAIT_BUMP},
    {D3DFMT_CxV8U8, FORMAT_R8G8_SNORM, .traits = SAMPLED | TRAIT_OPAQUE},
    {D3DFMT_P8, FORMAT_L8_UNORM, .traits = SAMPLED | TRAIT_OPAQUE | TRAIT_PALETTIZED},
    {D3DFMT_A8P8, FORMAT_L8A8_UNORM, .traits = SAMPLED | TRAIT_OPAQUE | TRAIT_PALETTIZED},
    {D3DFMT_DXT1, .traits = SAMPLED | TRAIT_SRGB},
    {D3DFMT_DXT2, .traits = SAMPLED | TRAIT_SRGB},
    {D3DFMT_DXT3, .traits = SAMPLED | TRAIT_SRGB},
    {D3DFMT_DXT4, .traits = SAMPLED | TRAIT_SRGB},
    {D3DFMT_DXT5, .traits = SAMPLED | TRAIT_SRGB},
    {D3DFMT_ATI1, .traits = VENDOR_BLOCKS},
    {D3DFMT_ATI2, .traits = VENDOR_BLOCKS},
    {D3DFMT_YUY2, .traits = SAMPLED},
    {D3DFMT_UYVY, .traits = SAMPLED},
    {D3DFMT_R8G8_B8G8, .traits = SAMPLED},
    {D3DFMT_G8R8_G8B8, .traits = SAMPLED},
    {FOURCC_YV12, FORMAT_YUY2, .traits = TRAIT_PLAIN | TRAIT_STAGED},
    {FOURCC_NV12, FORMAT_YUY2, .traits = TRAIT_PLAIN | TRAIT_STAGED},

    {D3DFMT_D16, .traits = SHADOW_MAP},
    {D3DFMT_D24X8, .traits = SHADOW_MAP},
    {D3DFMT_D32, .traits = SHADOW_MAP},
    {D3DFMT_D15S1, .traits = SHADOW_MAP, .max_stencil = 0x1},
    {D3DFMT_D24X4S4, .traits = SHADOW_MAP, .max_stencil = 0xf},
    {D3DFMT_D24S8, .traits = SHADOW_MAP, .max_stencil = 0xff},
    {D3DFMT_D24FS8, FORMAT_D32_FLOAT_S8X24_UINT, .traits = SHADOW_MAP, .max_stencil = 0xff},
    {D3DFMT_D16_LOCKABLE, .traits = SHADOW_MAP | TRAIT_LOCKABLE},
    {D3DFMT_D32F_LOCKABLE, .traits = SHADOW_MAP | TRAIT_LOCKABLE},
    {D3DFMT_DF16, .traits = TRAIT_TEXTURE | TRAIT_DEPTH},
    {D3DFMT_DF24, .traits = TRAIT_TEXTURE | TRAIT_DEPTH},
    {D3DFMT_INTZ, .traits = TRAIT_TEXTURE | TRAIT_DEPTH, .max_stencil = 0xff},
    {FOURCC_NULL, .traits = TRAIT_TEXTURE | TRAIT_TARGET | TRAIT_STAGED},

    {FOURCC_RESZ, .traits = TRAIT_EXTENSION_QUERY},
    {FOURCC_ATOC, .traits = TRAIT_EXTENSION_QUERY},
    {FOURCC_INST, .traits = TRAIT_EXTENSION_QUERY},
};

static void fill_in_formats(void) {
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (!table[i].format) table[i].format = format_from_d3d9(table[i].name);
}

const D3d9FormatTraits *d3d9_format_traits(D3DFORMAT name) {
    static Once once;
    thread_once(&once, fill_in_formats);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].name == name) return &table[i];
    return NULL;
}

static uint32_t traits_needed(D3DRESOURCETYPE type, DWORD usage) {
    uint32_t traits = 0;
    if (usage & (D3DUSAGE_RENDERTARGET | D3DUSAGE_QUERY_POSTPIXELSHADER_BLENDING)) traits |= TRAIT_TARGET;
    if (usage & D3DUSAGE_DEPTHSTENCIL) traits |= TRAIT_DEPTH;
    if (type == D3DRTYPE_SURFACE && !traits) traits |= TRAIT_PLAIN;
    if (type == D3DRTYPE_TEXTURE || type == D3DRTYPE_CUBETEXTURE) traits |= TRAIT_TEXTURE;
    if (type == D3DRTYPE_VOLUMETEXTURE || type == D3DRTYPE_VOLUME) traits |= TRAIT_VOLUME;

    if (usage & D3DUSAGE_QUERY_SRGBREAD) traits |= TRAIT_SRGB;
    if (usage & D3DUSAGE_QUERY_SRGBWRITE) traits |= TRAIT_SRGB | TRAIT_TARGET;
    if (usage & D3DUSAGE_QUERY_LEGACYBUMPMAP) traits |= TRAIT_BUMP;
    return traits;
}

static DWORD impossible_usage(D3DRESOURCETYPE type, DWORD usage) {
    DWORD always = D3DUSAGE_DMAP | D3DUSAGE_NPATCHES | D3DUSAGE_RTPATCHES | D3DUSAGE_WRITEONLY;
    switch (type) {
    case D3DRTYPE_SURFACE:
        return always | D3DUSAGE_AUTOGENMIPMAP | (usage & D3DUSAGE_RENDERTARGET ? 0 : D3DUSAGE_QUERY_SRGBWRITE);
    case D3DRTYPE_VOLUME:
    case D3DRTYPE_VOLUMETEXTURE: return always | D3DUSAGE_AUTOGENMIPMAP | D3DUSAGE_RENDERTARGET | D3DUSAGE_DEPTHSTENCIL;
    default: return always;
    }
}

HRESULT d3d9_format_check_use(const D3d9FormatTraits *format, D3DRESOURCETYPE type, DWORD usage) {
    if (type < D3DRTYPE_SURFACE || type > D3DRTYPE_CUBETEXTURE) return D3DERR_INVALIDCALL;
    if (!format || usage & impossible_usage(type, usage)) return D3DERR_NOTAVAILABLE;
    if (format->traits & TRAIT_EXTENSION_QUERY) return type == D3DRTYPE_SURFACE ? D3D_OK : D3DERR_NOTAVAILABLE;
    if (traits_needed(type, usage) & ~format->traits) return D3DERR_NOTAVAILABLE;

    /* One bit of alpha cannot hold an average, and cards commonly generate no levels for it. */
    bool can_generate = format->traits & TRAIT_TARGET && format->format && format->name != D3DFMT_A1R5G5B5;
    return usage & D3DUSAGE_AUTOGENMIPMAP && !can_generate ? D3DOK_NOAUTOGEN : D3D_OK;
}

uint32_t d3d9_format_sample_count(const D3d9FormatTraits *format, D3DMULTISAMPLE_TYPE type, DWORD quality) {
    if (type == D3DMULTISAMPLE_NONE) return 1;
    if (!d3d9_format_has(format, TRAIT_TARGET | TRAIT_DEPTH) || format->traits & TRAIT_LOCKABLE) return 0;

    /* No driver multisamples INTZ. A game that is told otherwise skips its resolve, and samples the wrong buffer. */
    if (format->name == D3DFMT_INTZ) return 0;
    if (type == D3DMULTISAMPLE_NONMASKABLE) return quality < 2 ? 2u << quality : 0;
    return (type == D3DMULTISAMPLE_2_SAMPLES || type == D3DMULTISAMPLE_4_SAMPLES) && !quality ? type : 0;
}
