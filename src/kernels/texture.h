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
typedef enum { REDUCE_TO_AVERAGE, REDUCE_TO_MINIMUM, REDUCE_TO_MAXIMUM } Reduction;

/* A comparison function is the set of outcomes, of the reference against the texel, that pass. */
enum { PASS_LESS = 1, PASS_EQUAL = 2, PASS_GREATER = 4 };

/* What a texel's address counts along. The samples of a multisampled texture lie along AXIS_Z. */
typedef enum { AXIS_X, AXIS_Y, AXIS_Z, AXIS_LAYER, TEXEL_AXES } TexelAxis;

/* The sampler's limits on the LOD, narrowed to the mip levels that exist. They count from the view's first. */
typedef struct {
    float lowest, highest;
} LevelRange;

/* A view's first mip level, for lookups in machine code (see jit/speculation.h). */
typedef struct {
    const uint8_t *texels;
    uint32_t key; /* Equal for units that decode, address and filter alike, or 0 if only the kernels can read this. */
    int32_t size[TEXEL_AXES], pitch[TEXEL_AXES]; /* In texels, and in bytes. */
    LevelRange range;                            /* For lookups that name other levels. */
    bool is_only_level;                          /* Every LOD gives this level and the magnification filter. */
    bool is_at_lod_0;                            /* A LOD of 0 does. */
    bool is_large; /* The texels of any vector's pixels or threads, and their neighbours, can all lie inside. */
} FirstLevel;

typedef struct {
    const uint8_t *texels; /* Null if nothing is bound. */
    const TextureLayout *layout;
    uint32_t first_level, level_count, layer_count;
    uint32_t hidden_levels;    /* How many of the view's first mip levels the resource's MinLOD has clamped off. */
    FormatChannel channels[4]; /* These and `texel_bytes` describe a texel as it is read: decoded, if it has blocks. */
    uint8_t texel_bytes;
    bool has_byte_channels; /* The channels are UNORM and are filtered as bytes. */
    bool widens_to_bytes;   /* For that they must first be moved or widened, to the order red, green, blue, alpha. */
    bool srgb;
    bool has_slack;  /* Reads may pass a row's last texel. The application's own memory may have no room for that. */
    float absent[4]; /* The values of the channels that the format lacks. */

    /* For a format with blocks, which is read through the worker's BlockCache. */
    uint8_t block_format; /* The Format, or none for all other formats. */
    uint32_t version;     /* No other image, and no other contents of this one, have this number. It is never 0. */
    uint32_t first_byte;  /* The offset of `texels` within the image. */
    uint32_t last_block;  /* The offset from `texels` of the image's last block. */

    /* The sampler. */
    bool linear_minify, linear_magnify;
    uint8_t mip_filter; /* MipFilter */
    uint8_t anisotropy; /* The most taps that the anisotropic filter takes. */
    uint8_t address[3]; /* An AddressMode for each axis. */
    uint8_t passing;    /* The comparison function, as PASS_ bits. */
    uint8_t reduction;  /* Reduction */
    float lod_bias, min_lod, max_lod;
    float border[4];
    bool is_seamless; /* A cube is filtered across the edges of its faces. */

    uint32_t slice_count;           /* A view of a volume reaches no more slices than this. */
    uint32_t element_count, stride; /* For a buffer, whose `layout` is null. */
    atomic_uint *counter;           /* A UAV's hidden counter, or null. */
    FirstLevel first;
} TextureUnit;

/* Whether no LOD can change the mip level or the filter that a sampler uses. */
static inline bool texture_ignores_lod(const TextureUnit *unit) {
    bool has_no_mips = unit->level_count == 1 || (unit->mip_filter == MIP_NONE && unit->min_lod <= 0);
    return has_no_mips && unit->linear_minify == unit->linear_magnify && unit->anisotropy <= 1;
}

static inline LevelRange texture_level_range(const TextureUnit *unit) {
    float last = (float)(unit->level_count - 1);
    if (unit->mip_filter == MIP_NONE) last = CLAMP(unit->min_lod, 0, last);
    return (LevelRange){CLAMP(MIN(unit->min_lod, unit->max_lod), 0, last), CLAMP(unit->max_lod, 0, last)};
}

/* Makes every read give what one outside the texture gives: 0, apart from the channels that the format lacks. */
static inline void texture_hide_texels(TextureUnit *unit) {
    unit->has_byte_channels = false;
    for (uint32_t i = 0; i < 4; i++) {
        if (format_stores(&unit->channels[i])) unit->absent[i] = 0;
        unit->channels[i] = (FormatChannel){CHANNEL_ABSENT, 0, 0};
    }
}
