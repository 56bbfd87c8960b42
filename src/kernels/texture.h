/* A texture and its sampler, as the sampling stages read them. */
#pragma once
#include "format/format.h"
#include <stdatomic.h>

enum { TEXTURE_LEVELS = 16 };

/* By level. Offsets and pitches are in bytes. */
typedef struct {
    int32_t offset[TEXTURE_LEVELS], row_pitch[TEXTURE_LEVELS], slice_pitch[TEXTURE_LEVELS];
    int32_t size[3][TEXTURE_LEVELS];
    int32_t layer_pitch;
} TextureLayout;

typedef enum { ADDRESS_WRAP = 1, ADDRESS_MIRROR, ADDRESS_CLAMP, ADDRESS_BORDER, ADDRESS_MIRROR_ONCE } AddressMode;
typedef enum { MIP_NONE, MIP_POINT, MIP_LINEAR } MipFilter;

/* Which outcomes of a comparison pass it. */
enum { PASS_LESS = 1, PASS_EQUAL = 2, PASS_GREATER = 4 };

typedef struct {
    const uint8_t *texels; /* Null if nothing is bound. */
    const TextureLayout *layout;
    uint32_t first_level, level_count, layer_count;
    FormatChannel channels[4];
    uint8_t texel_bytes;
    bool has_byte_channels; /* Four bytes, each an unsigned fraction. Only the last is ever alpha. */
    bool srgb;
    float absent[4]; /* What the channels that are not stored read as. */

    bool linear_minify, linear_magnify;
    uint8_t mip_filter, anisotropy, address[3], passing;
    float lod_bias, min_lod, max_lod;
    float border[4];
    bool is_seamless;

    uint32_t slice_count;           /* The most that a view of a volume has. */
    uint32_t element_count, stride; /* Of a buffer, which has no layout. */
    atomic_uint *counter;
} TextureUnit;
