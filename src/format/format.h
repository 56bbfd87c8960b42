/* The pixel and vertex formats of both APIs, their layouts, and conversion between them. A format's name lists its
 * channels from the lowest bit up, as DXGI's names do. */
#pragma once
#include "base/macros.h"

/* Captures store these numbers, so a new format goes at the end. */
typedef enum {
    FORMAT_NONE,
    FORMAT_B8G8R8A8_UNORM,
    FORMAT_B8G8R8X8_UNORM,
    FORMAT_R8G8B8A8_UNORM,
    FORMAT_R8G8B8X8_UNORM,
    FORMAT_R8G8B8A8_SNORM,
    FORMAT_R8G8B8A8_USCALED,
    FORMAT_B8G8R8_UNORM,
    FORMAT_B5G6R5_UNORM,
    FORMAT_B5G5R5A1_UNORM,
    FORMAT_B5G5R5X1_UNORM,
    FORMAT_B4G4R4A4_UNORM,
    FORMAT_B4G4R4X4_UNORM,
    FORMAT_B2G3R3_UNORM,
    FORMAT_B2G3R3A8_UNORM,
    FORMAT_R10G10B10A2_UNORM,
    FORMAT_B10G10R10A2_UNORM,
    FORMAT_R10G10B10X2_USCALED,
    FORMAT_R10G10B10X2_SNORM,
    FORMAT_A8_UNORM,
    FORMAT_R8_UNORM,
    FORMAT_R8G8_UNORM,
    FORMAT_R8G8_SNORM,
    FORMAT_L8_UNORM,
    FORMAT_L8A8_UNORM,
    FORMAT_L4A4_UNORM,
    FORMAT_L16_UNORM,
    FORMAT_U5V5L6,
    FORMAT_U8V8L8X8,
    FORMAT_U10V10W10A2,
    FORMAT_R16G16_UNORM,
    FORMAT_R16G16_SNORM,
    FORMAT_R16G16_SSCALED,
    FORMAT_R16G16B16A16_UNORM,
    FORMAT_R16G16B16A16_SNORM,
    FORMAT_R16G16B16A16_SSCALED,
    FORMAT_R16_FLOAT,
    FORMAT_R16G16_FLOAT,
    FORMAT_R16G16B16A16_FLOAT,
    FORMAT_R32_FLOAT,
    FORMAT_R32G32_FLOAT,
    FORMAT_R32G32B32_FLOAT,
    FORMAT_R32G32B32A32_FLOAT,
    FORMAT_D16_UNORM,
    FORMAT_D24_UNORM_X8,
    FORMAT_D24_UNORM_S8_UINT,
    FORMAT_D32_FLOAT,
    FORMAT_BC1,
    FORMAT_BC2,
    FORMAT_BC3,
    FORMAT_BC4_UNORM,
    FORMAT_BC5_UNORM,
    FORMAT_ATI2, /* BC5 with its two halves swapped. */
    FORMAT_YUY2,
    FORMAT_UYVY,
    FORMAT_R8G8_B8G8, /* Two pixels share their red and blue. */
    FORMAT_G8R8_G8B8,
    FORMAT_R8_SNORM,
    FORMAT_R8_UINT,
    FORMAT_R8_SINT,
    FORMAT_R8G8_UINT,
    FORMAT_R8G8_SINT,
    FORMAT_R8G8B8A8_UINT,
    FORMAT_R8G8B8A8_SINT,
    FORMAT_R16_UNORM,
    FORMAT_R16_SNORM,
    FORMAT_R16_UINT,
    FORMAT_R16_SINT,
    FORMAT_R16G16_UINT,
    FORMAT_R16G16_SINT,
    FORMAT_R16G16B16A16_UINT,
    FORMAT_R16G16B16A16_SINT,
    FORMAT_R32_UINT,
    FORMAT_R32_SINT,
    FORMAT_R32G32_UINT,
    FORMAT_R32G32_SINT,
    FORMAT_R32G32B32_UINT,
    FORMAT_R32G32B32_SINT,
    FORMAT_R32G32B32A32_UINT,
    FORMAT_R32G32B32A32_SINT,
    FORMAT_R10G10B10A2_UINT,
    FORMAT_R11G11B10_FLOAT,
    FORMAT_X24_G8_UINT, /* The stencil of a depth format, read as green. */
    FORMAT_X32_G8X24_UINT,
    FORMAT_D32_FLOAT_S8X24_UINT,
    FORMAT_D32_FLOAT_X32,
    FORMAT_BC4_SNORM,
    FORMAT_BC5_SNORM,
    FORMAT_BC6H_UFLOAT,
    FORMAT_BC6H_SFLOAT,
    FORMAT_BC7,
    FORMAT_R9G9B9E5, /* Three mantissas share an exponent, so it counts as a block of one pixel. */
    FORMAT_COUNT
} Format;

typedef enum {
    CHANNEL_ABSENT, /* Reads as 1 for alpha. For a colour it reads as 0, but as 1 from a Direct3D 9 texture. */
    CHANNEL_ZERO,   /* Not stored, and reads as 0 everywhere. */
    CHANNEL_UNORM,
    CHANNEL_SNORM,
    CHANNEL_USCALED, /* A whole number that reads as a float. */
    CHANNEL_SSCALED,
    CHANNEL_UINT,
    CHANNEL_SINT,
    CHANNEL_FLOAT, /* A float of 16 or 32 bits, or an unsigned one of 10 or 11. */
} ChannelType;

/* One channel's type, and its offset and size in bits within a pixel. A channel never crosses a 32-bit boundary. */
typedef struct {
    uint8_t type; /* ChannelType */
    uint8_t offset, bits;
} FormatChannel;

enum { FORMAT_DEPTH_CHANNEL = 0, FORMAT_STENCIL_CHANNEL = 1 };

typedef struct {
    const char *name;
    uint8_t bytes;                     /* The size of one block, or of one pixel. */
    uint8_t block_width, block_height; /* 1 by 1 unless compressed or subsampled. */
    bool is_depth;
    /* Red, green, blue and alpha, or depth and stencil. In a luminance format, red, green and blue all name the same
     * bits. In a compressed or subsampled format only the types are set, to say which channels it has. */
    FormatChannel channels[4];
} FormatInfo;

extern const FormatInfo format_table[FORMAT_COUNT];

static inline const FormatInfo *format_info(Format format) { return &format_table[format]; }
static inline bool format_has_blocks(Format format) {
    return format_table[format].block_width > 1 || format == FORMAT_R9G9B9E5;
}

/* Whether the format has blocks of 4 by 4 pixels. This and the next two need no table, so they fold to constants. */
static inline bool format_is_compressed(Format format) {
    return (format >= FORMAT_BC1 && format <= FORMAT_ATI2) || (format >= FORMAT_BC4_SNORM && format <= FORMAT_BC7);
}

/* Returns the uncompressed format that a format with blocks decodes to. */
static inline Format format_decoded(Format format) {
    switch (format) {
    case FORMAT_BC4_UNORM:
    case FORMAT_BC4_SNORM: return FORMAT_R32_FLOAT;
    case FORMAT_BC5_UNORM:
    case FORMAT_ATI2: return FORMAT_R16G16_UNORM;
    case FORMAT_BC5_SNORM: return FORMAT_R32G32_FLOAT; /* An SNORM of 16 bits could not hold the endpoints exactly. */
    case FORMAT_BC6H_UFLOAT:
    case FORMAT_BC6H_SFLOAT:
    case FORMAT_R9G9B9E5: return FORMAT_R16G16B16A16_FLOAT;
    default: return FORMAT_B8G8R8A8_UNORM;
    }
}

static inline uint32_t format_decoded_bytes(Format format) {
    Format decoded = format_decoded(format);
    return decoded == FORMAT_R32G32_FLOAT || decoded == FORMAT_R16G16B16A16_FLOAT ? 8 : 4;
}

/* Converts a rectangle of pixels, which starts on a block boundary, from one format to another. A pitch is the bytes
 * from one row of blocks to the next. Colour channels that the source lacks read as `absent`. Bits that belong to no
 * channel are written as 0. */
void format_convert(Format to_format, void *to, size_t to_pitch, Format from_format, const void *from,
                    size_t from_pitch, uint32_t width, uint32_t height, float absent);

/* These two convert between one row of blocks and rows of RGBA floats, which are `pitch` bytes apart. Decompressing
 * writes whole blocks, and keeps the fractions that format_convert would round to bytes. Only BC1 to BC3 dither. */
void format_decompress(Format format, float *pixels, size_t pitch, const uint8_t *blocks, uint32_t width, float absent);
void format_compress(Format format, uint8_t *blocks, const float *pixels, size_t pitch, uint32_t width, uint32_t height,
                     bool dithers);

static inline size_t format_row_bytes(Format format, uint32_t width) {
    return (size_t)DIVIDE_UP((uint64_t)width, format_table[format].block_width) * format_table[format].bytes;
}

static inline uint32_t format_row_count(Format format, uint32_t height) {
    return (uint32_t)DIVIDE_UP((uint64_t)height, format_table[format].block_height);
}

static inline bool format_stores(const FormatChannel *channel) { return channel->type > CHANNEL_ZERO; }

static inline bool format_is_integer(Format format) {
    return format_table[format].channels[0].type == CHANNEL_UINT ||
           format_table[format].channels[0].type == CHANNEL_SINT;
}

/* Whether red, green and blue share their bits, as in L8. Writing such a format takes the luminance from red. */
static inline bool format_is_luminance(Format format) {
    const FormatChannel *channels = format_table[format].channels;
    return channels[0].bits && channels[1].bits && channels[0].offset == channels[1].offset;
}

/* Conversions of one channel. Code outside the pipeline uses these; the pipeline has vector forms in
 * kernels/channel.h. */

/* Rounds a value from 0 to 1 to an 8-bit UNORM. */
static inline uint8_t format_byte_from_fraction(float fraction) { return (uint8_t)(int32_t)(fraction * 255 + 0.5f); }
/* Clamps a float to the range from 0 to 1, and rounds it to an 8-bit UNORM. NaN gives 0. */
static inline uint8_t format_byte_from_float(float value) {
    return format_byte_from_fraction(value > 0 ? MIN(value, 1) : 0);
}

static inline float format_float_from_byte(uint8_t byte) { return (float)byte / 255; }
/* Converts an 8-bit UNORM to a float as D3DX does. The result can differ from byte / 255 in its last bit. */
static inline float format_float_from_byte_by_reciprocal(uint8_t byte) { return (float)byte * (1.f / 255); }

/* These two convert between floats and IEEE halves. Narrowing rounds to nearest, and to even on a tie. */
float format_float_from_half(uint16_t half);
uint16_t format_half_from_float(float value);
