/* What each D3DFORMAT is, and what it can be used for. */
#pragma once
#include "d3d9/object.h"
#include "format/d3d9.h"

/* FOURCC codes of drivers' extensions, beyond those in format/d3d9.h. */
#define FOURCC_NULL MAKEFOURCC('N', 'U', 'L', 'L')
#define FOURCC_RESZ MAKEFOURCC('R', 'E', 'S', 'Z')
#define FOURCC_ATOC MAKEFOURCC('A', 'T', 'O', 'C')
#define FOURCC_INST MAKEFOURCC('I', 'N', 'S', 'T')
#define FOURCC_YV12 MAKEFOURCC('Y', 'V', '1', '2')
#define FOURCC_NV12 MAKEFOURCC('N', 'V', '1', '2')

typedef enum {
    TRAIT_TEXTURE = 1 << 0, /* Can be a 2D or cube texture. */
    TRAIT_VOLUME = 1 << 1,
    TRAIT_TARGET = 1 << 2,
    TRAIT_DEPTH = 1 << 3,
    TRAIT_PALETTIZED = 1 << 4, /* Its texels are indices into the current palette: see palettized.c. */
    /* A depth format whose samples are compared with a reference value. Other depth formats return the depth itself. */
    TRAIT_SHADOW = 1 << 5,
    TRAIT_SRGB = 1 << 6,         /* The sRGB read and write states apply. Other formats ignore them. */
    TRAIT_BUMP = 1 << 7,         /* For bump mapping in the fixed-function pipeline. */
    TRAIT_LOCKABLE = 1 << 8,     /* Can be locked in the default pool, whatever its usage. */
    TRAIT_DISPLAY = 1 << 9,      /* Can be the format of a display mode. */
    TRAIT_BACK_BUFFER = 1 << 10, /* Can be the format of a back buffer. */
    TRAIT_PLAIN = 1 << 11,       /* Can be the format of an offscreen plain surface. */
    TRAIT_GDI = 1 << 12,         /* GetDC works. */
    TRAIT_STAGED = 1 << 13,      /* A lock returns a copy, in a layout that differs from the image's: see staging.c. */
    /* The renderer keeps it in an unrelated Format of the same size, so it can be copied but not converted. */
    TRAIT_OPAQUE = 1 << 14,
    TRAIT_EXTENSION_QUERY = 1 << 15, /* Not a real format: programs query it to detect a driver extension. */
} FormatTrait;

typedef struct {
    D3DFORMAT name;
    Format format; /* The renderer's format for it, or FORMAT_NONE for FOURCC_NULL. */
    uint32_t traits;
    uint8_t max_stencil; /* The largest stencil value, or 0 if the format has no stencil. */
} D3d9FormatTraits;

/* Looks up a D3DFORMAT. Returns null for a format that rhw does not know. */
const D3d9FormatTraits *d3d9_format_traits(D3DFORMAT name);

/* CheckDeviceFormat's answer for a resource type and usage. It is the same for every display format. */
HRESULT d3d9_format_check_use(const D3d9FormatTraits *format, D3DRESOURCETYPE type, DWORD usage);

/* The sample count for a multisample type and quality, or 0 if the format does not support them. */
uint32_t d3d9_format_sample_count(const D3d9FormatTraits *format, D3DMULTISAMPLE_TYPE type, DWORD quality);

static inline bool d3d9_format_has(const D3d9FormatTraits *format, uint32_t traits) {
    return format && format->traits & traits;
}

static inline void unpack_color(D3DCOLOR color, float rgba[4]) {
    const uint32_t shifts[4] = {16, 8, 0, 24};
    for (uint32_t i = 0; i < 4; i++) rgba[i] = format_float_from_byte(color >> shifts[i]);
}
