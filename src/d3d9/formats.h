/* What each D3DFORMAT is, and what it can be used for. */
#pragma once
#include "d3d9/object.h"
#include "format/format.h"

/* The codes that drivers added. */
#define FOURCC_ATI1 MAKEFOURCC('A', 'T', 'I', '1')
#define FOURCC_ATI2 MAKEFOURCC('A', 'T', 'I', '2')
#define FOURCC_INTZ MAKEFOURCC('I', 'N', 'T', 'Z')
#define FOURCC_DF16 MAKEFOURCC('D', 'F', '1', '6')
#define FOURCC_DF24 MAKEFOURCC('D', 'F', '2', '4')
#define FOURCC_NULL MAKEFOURCC('N', 'U', 'L', 'L')
#define FOURCC_RESZ MAKEFOURCC('R', 'E', 'S', 'Z')
#define FOURCC_ATOC MAKEFOURCC('A', 'T', 'O', 'C')
#define FOURCC_INST MAKEFOURCC('I', 'N', 'S', 'T')

typedef enum {
    TRAIT_TEXTURE = 1 << 0, /* Also as a cube. */
    TRAIT_VOLUME = 1 << 1,
    TRAIT_TARGET = 1 << 2,
    TRAIT_DEPTH = 1 << 3,
    TRAIT_STENCIL = 1 << 4,
    TRAIT_SHADOW = 1 << 5,      /* Sampling compares with a reference. Other depth formats give the depth itself. */
    TRAIT_SRGB = 1 << 6,        /* The sRGB states apply. Other formats ignore them. */
    TRAIT_BUMP = 1 << 7,        /* For bump mapping in the fixed-function pipeline. */
    TRAIT_LOCKABLE = 1 << 8,    /* A depth format that can be locked. */
    TRAIT_DISPLAY = 1 << 9,     /* Of a display mode. */
    TRAIT_BACK = 1 << 10,       /* Of a back buffer. */
    TRAIT_BYTE_PITCH = 1 << 11, /* A lock describes it as having one byte a pixel, though it has blocks. */
    TRAIT_SCRATCH = 1 << 12,    /* Only stored: `format` merely has the right size. */
} FormatTrait;

typedef struct {
    D3DFORMAT name;
    Format format; /* FORMAT_NONE for NULL. */
    uint32_t traits;
} FormatTraits;

/* Null for a format that rhw does not know. */
const FormatTraits *format_traits(D3DFORMAT name);
