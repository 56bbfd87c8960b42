/* A bound resource with its sampler state, in the form that the kernels read. The renderer fills one TextureUnit for
 * each SRV and sampler that a program uses together, and for each UAV. */
#pragma once
#include "format/format.h"
#include <stdatomic.h>

enum { TEXTURE_LEVELS = 16 };

/* Where a texture's texels lie. The arrays are indexed by mip level, and offsets and pitches are in bytes. The samples
 * of a multisampled texture are stored like the slices of a volume. */
typedef struct {
    int32_t offset[TEXTURE_LEVELS], row_pitch[TEXTURE_LEVELS], slice_pitch[TEXTURE_LEVELS];
    int32_t size[3][TEXTURE_LEVELS]; /* Width, height and depth, in texels. */
    int32_t layer_pitch;
} TextureLayout;

typedef enum { ADDRESS_WRAP = 1, ADDRESS_MIRROR, ADDRESS_CLAMP, ADDRESS_BORDER, ADDRESS_MIRROR_ONCE } AddressMode;
typedef enum { MIP_NONE, MIP_POINT, MIP_LINEAR } MipFilter;

/* A comparison function is the set of outcomes, of the reference against the texel, that pass. */
enum { PASS_LESS = 1, PASS_EQUAL = 2, PASS_GREATER = 4 };

typedef struct {
    const uint8_t *texels; /* Null if nothing is bound. */
    const TextureLayout *layout;
    uint32_t first_level, level_count, layer_count;
    FormatChannel channels[4];
    uint8_t texel_bytes;
    bool has_byte_channels; /* A texel is four 8-bit UNORM values, and only the last can be alpha. */
    bool srgb;
    float absent[4]; /* The values of the channels that the format lacks. */

    /* The sampler. */
    bool linear_minify, linear_magnify;
    uint8_t mip_filter; /* MipFilter */
    uint8_t anisotropy; /* The most taps that the anisotropic filter takes. */
    uint8_t address[3]; /* An AddressMode for each axis. */
    uint8_t passing;    /* The comparison function, as PASS_ bits. */
    float lod_bias, min_lod, max_lod;
    float border[4];
    bool is_seamless; /* A cube is filtered across the edges of its faces. */

    uint32_t slice_count;           /* A view of a volume reaches no more slices than this. */
    uint32_t element_count, stride; /* For a buffer, whose `layout` is null. */
    atomic_uint *counter;           /* A UAV's hidden counter, or null. */
} TextureUnit;
