/* What each D3DFORMAT is, and what it can be used for. */
#pragma once
#include "d3d9/object.h"
#include "format/d3d9.h"

/* More codes that drivers added. */
#define FOURCC_NULL MAKEFOURCC('N', 'U', 'L', 'L')
#define FOURCC_RESZ MAKEFOURCC('R', 'E', 'S', 'Z')
#define FOURCC_ATOC MAKEFOURCC('A', 'T', 'O', 'C')
#define FOURCC_INST MAKEFOURCC('I', 'N', 'S', 'T')
#define FOURCC_YV12 MAKEFOURCC('Y', 'V', '1', '2')
#define FOURCC_NV12 MAKEFOURCC('N', 'V', '1', '2')

typedef enum {
    TRAIT_TEXTURE = 1 << 0, /* Also as a cube, unless it is depth. */
    TRAIT_VOLUME = 1 << 1,
    TRAIT_TARGET = 1 << 2,
    TRAIT_DEPTH = 1 << 3,
    TRAIT_STENCIL = 1 << 4,
    TRAIT_SHADOW = 1 << 5,   /* Sampling compares with a reference. Other depth formats give the depth itself. */
    TRAIT_SRGB = 1 << 6,     /* The sRGB states apply. Other formats ignore them. */
    TRAIT_BUMP = 1 << 7,     /* For bump mapping in the fixed-function pipeline. */
    TRAIT_LOCKABLE = 1 << 8, /* Can be locked in the default pool, whatever its usage. */
    TRAIT_DISPLAY = 1 << 9,  /* Of a display mode. */
    TRAIT_BACK = 1 << 10,    /* Of a back buffer. */
    TRAIT_PLAIN = 1 << 11,   /* Of an offscreen plain surface. */
    TRAIT_GDI = 1 << 12,     /* GetDC works. */
    TRAIT_STAGED = 1 << 13,  /* A lock shows another layout than the image has: see staging.c. */
    TRAIT_OPAQUE = 1 << 14,  /* Only stored and copied: `format` merely has the right size. */
    TRAIT_SIGNAL = 1 << 15,  /* No format at all: a program asks for it to learn of a driver's feature. */
} FormatTrait;

typedef struct {
    D3DFORMAT name;
    Format format; /* FORMAT_NONE for NULL. */
    uint32_t traits;
} D3d9FormatTraits;

/* Null for a format that rhw does not know. */
const D3d9FormatTraits *format_traits(D3DFORMAT name);

/* What CheckDeviceFormat says, for any display format. */
HRESULT format_check_use(const D3d9FormatTraits *format, D3DRESOURCETYPE type, DWORD usage);
/* How many samples a surface of this format has, or 0 if there can be none of this type and quality. */
uint32_t format_sample_count(const D3d9FormatTraits *format, D3DMULTISAMPLE_TYPE type, DWORD quality);

static inline bool format_has(const D3d9FormatTraits *format, uint32_t traits) {
    return format && format->traits & traits;
}

static inline void unpack_color(D3DCOLOR color, float rgba[4]) {
    for (uint32_t i = 0; i < 4; i++) rgba[i] = format_float_from_byte(color >> (i == 3 ? 24 : 16 - 8 * i));
}
