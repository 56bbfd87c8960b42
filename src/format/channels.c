/* Converts between any two formats that have no blocks. It takes a run of pixels, and converts one channel of the whole
 * run at a time. Normalised channels are rescaled in integers, so they round exactly. */
#include "format/internal.h"
#include <assert.h>

enum { LANES = 4, VECTORS = FORMAT_RUN / LANES };

/* One 32-bit value for each of up to FORMAT_RUN pixels: a word of the packed pixel, or one channel. */
typedef union {
    uint32_t word[FORMAT_RUN];
    U32x4 words[VECTORS];
    I32x4 integers[VECTORS];
    F32x4 floats[VECTORS];
} ChannelRun;

ALWAYS_INLINE U32x4 select_words(I32x4 mask, U32x4 yes, U32x4 no) {
    return (U32x4)select_integers(mask, (I32x4)yes, (I32x4)no);
}

/* Converts four halves to the bits of floats. 112 is the difference between the two exponent biases. Infinity and NaN
 * get it twice, which makes their exponent 255. Denormal halves are converted as integers and then scaled. */
ALWAYS_INLINE U32x4 widen_halves(U32x4 half) {
    U32x4 magnitude = half & 0x7fff;
    I32x4 size = (I32x4)magnitude;
    U32x4 small = (U32x4)(__builtin_convertvector(size, F32x4) * 0x1p-24f);
    U32x4 normal = (magnitude << 13) + (112u << 23);
    normal += (U32x4)(size >= 0x7c00) & (112u << 23);
    return select_words(size < 0x400, small, normal) | (half & 0x8000) << 16;
}

float format_float_from_half(uint16_t half) { return float_of_bits(widen_halves((U32x4){half})[0]); }

/* Converts the bits of four floats to halves. It rounds to nearest, and to even on a tie, whatever the processor's
 * rounding mode is. */
ALWAYS_INLINE U32x4 narrow_to_halves(U32x4 bits) {
    enum { SMALLEST_NORMAL = 113 << 23, TOO_LARGE = 143 << 23, FLOAT_INFINITY = 255 << 23 };
    I32x4 magnitude = (I32x4)(bits & 0x7fffffff), is_denormal = magnitude < SMALLEST_NORMAL;
    U32x4 normal = ((U32x4)magnitude - (112u << 23) + 0xfff + ((U32x4)magnitude >> 13 & 1)) >> 13;

    /* A denormal half counts steps of 2^-24. A comparison gives -1 where it holds. */
    F32x4 steps = (F32x4)(magnitude & is_denormal) * 0x1p24f;
    I32x4 whole = __builtin_convertvector(steps, I32x4);
    F32x4 fraction = steps - __builtin_convertvector(whole, F32x4);
    I32x4 denormal = whole - (fraction > 0.5f) + ((fraction == 0.5f) & whole & 1);

    I32x4 infinity_or_nan = 0x7c00 | ((magnitude > FLOAT_INFINITY) & 0x200);
    I32x4 finite = select_integers(is_denormal, denormal, (I32x4)normal);
    return (U32x4)select_integers(magnitude >= TOO_LARGE, infinity_or_nan, finite) | (bits >> 16 & 0x8000);
}

uint16_t format_half_from_float(float value) { return narrow_to_halves((U32x4){bits_of_float(value)})[0]; }

void format_widen_rgba_halves(uint8_t *to, const uint8_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        U16x4 halves;
        memcpy(&halves, from + i * sizeof halves, sizeof halves);
        U32x4 floats = widen_halves(__builtin_convertvector(halves, U32x4));
        memcpy(to + i * sizeof floats, &floats, sizeof floats);
    }
}

void format_narrow_to_rgba_halves(uint8_t *to, const uint8_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        U32x4 floats;
        memcpy(&floats, from + i * sizeof floats, sizeof floats);
        U16x4 halves = __builtin_convertvector(narrow_to_halves(floats), U16x4);
        memcpy(to + i * sizeof halves, &halves, sizeof halves);
    }
}

static bool is_signed(FormatChannel channel) {
    return channel.type == CHANNEL_SNORM || channel.type == CHANNEL_SSCALED || channel.type == CHANNEL_SINT;
}

static bool is_normalised(FormatChannel channel) {
    return channel.type == CHANNEL_UNORM || channel.type == CHANNEL_SNORM;
}

static uint32_t largest(FormatChannel channel) { return low_bits(channel.bits - is_signed(channel)); }

ALWAYS_INLINE void load_words(ChannelRun *words, const uint8_t *from, uint32_t count, uint32_t bytes) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = 0; at < bytes; at += 4) {
            uint32_t word = 0;
            memcpy(&word, from + i * bytes + at, MIN(bytes, 4));
            words[at / 4].word[i] = word;
        }
}

ALWAYS_INLINE void store_words(uint8_t *to, const ChannelRun *words, uint32_t count, uint32_t bytes) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = 0; at < bytes; at += 4) memcpy(to + i * bytes + at, &words[at / 4].word[i], MIN(bytes, 4));
}

/* Calls the function with the pixel's size as a constant last argument, so that its memcpy calls are inlined. */
#define WITH_CONSTANT_SIZE(function, bytes, ...) \
    switch (bytes) { \
    case 1: function(__VA_ARGS__, 1); break; \
    case 2: function(__VA_ARGS__, 2); break; \
    case 3: function(__VA_ARGS__, 3); break; \
    case 4: function(__VA_ARGS__, 4); break; \
    case 8: function(__VA_ARGS__, 8); break; \
    case 12: function(__VA_ARGS__, 12); break; \
    default: function(__VA_ARGS__, 16); \
    }

/* Takes one channel out of the packed words, and extends its sign if it has one. */
static void extract(ChannelRun *values, const ChannelRun *words, FormatChannel channel, uint32_t vectors) {
    const ChannelRun *source = &words[channel.offset / 32];
    uint32_t down = 32 - channel.bits, up = down - channel.offset % 32;
    if (is_signed(channel))
        for (uint32_t i = 0; i < vectors; i++) values->integers[i] = (I32x4)(source->words[i] << up) >> (int)down;
    else
        for (uint32_t i = 0; i < vectors; i++) values->words[i] = source->words[i] << up >> down;
}

/* Converts normalised values to another number of bits: value * largest(to) / largest(from), rounded to nearest. The
 * divisor is 2^n - 1, so the division takes only two shifts, and there are no ties. */
static void rescale(ChannelRun *values, FormatChannel to, FormatChannel from, uint32_t vectors) {
    uint32_t range = largest(from), bits = from.bits - is_signed(from);
    uint32_t whole = largest(to) / range, rest = largest(to) % range, keep_negative = is_signed(to) ? ~0u : 0;
    for (uint32_t i = 0; i < vectors; i++) {
        U32x4 negative = (U32x4)(values->integers[i] < 0), size = (values->words[i] ^ negative) - negative;
        size += (U32x4)((I32x4)size > (int32_t)range);
        U32x4 part = size * rest + range / 2;
        size = size * whole + ((part + 1 + (part >> bits)) >> bits);
        values->words[i] = ((size ^ negative) - negative) & (~negative | keep_negative);
    }
}

/* Returns how many fewer bits of mantissa a float channel has than a half. Floats of 10 and 11 bits are halves without
 * the sign and those last bits. */
static uint32_t digits_short_of_half(FormatChannel channel) { return channel.bits < 16 ? 15u - channel.bits : 0; }

static void to_floats(ChannelRun *values, FormatChannel from, uint32_t vectors) {
    if (from.type == CHANNEL_FLOAT) {
        for (uint32_t i = 0; from.bits < 32 && i < vectors; i++)
            values->words[i] = widen_halves(values->words[i] << digits_short_of_half(from));
        return;
    }

    if (from.type == CHANNEL_UINT) {
        for (uint32_t i = 0; i < vectors; i++) values->floats[i] = __builtin_convertvector(values->words[i], F32x4);
        return;
    }

    int32_t range = is_normalised(from) ? (int32_t)largest(from) : 1;
    int32_t lowest = from.type == CHANNEL_SNORM ? -range : INT32_MIN;
    for (uint32_t i = 0; i < vectors; i++) {
        I32x4 value = values->integers[i] - (values->integers[i] < lowest);
        values->floats[i] = __builtin_convertvector(value, F32x4) / (float)range;
    }
}

static void from_floats(ChannelRun *values, FormatChannel to, uint32_t vectors) {
    if (to.type == CHANNEL_FLOAT) {
        for (uint32_t i = 0; to.bits < 32 && i < vectors; i++) {
            U32x4 bits = values->words[i];
            if (to.bits < 16) bits &= ~(U32x4)(values->floats[i] < 0);
            values->words[i] = narrow_to_halves(bits) >> digits_short_of_half(to);
        }
        return;
    }

    if (to.bits == 32) { /* This uses doubles, since floats cannot hold a 32-bit integer's limits. */
        double low = is_signed(to) ? INT32_MIN : 0, high = largest(to);
        for (uint32_t i = 0; i < vectors * LANES; i++) {
            double value = float_of_bits(values->word[i]);
            values->word[i] = __builtin_isnan(value) ? 0 : (uint32_t)(int64_t)CLAMP(value, low, high);
        }
        return;
    }

    double scale = is_normalised(to) ? largest(to) : 1;
    float high = is_normalised(to) ? 1 : (float)largest(to);
    float low = !is_signed(to) ? 0 : is_normalised(to) ? -1 : -high - 1;
    for (uint32_t i = 0; i < vectors; i++) {
        F32x4 value = values->floats[i];
        U32x4 clamped =
            select_words(value >= low, (U32x4)value, (U32x4)(value < low) & bits_of_float(low)); /* NaN is 0. */
        clamped = select_words(value > high, (U32x4){0} + bits_of_float(high), clamped);
        /* The value is scaled in doubles, where the product is exact. */
        F64x4 size = __builtin_convertvector((F32x4)(clamped & 0x7fffffff), F64x4) * scale + 0.5;
        I32x4 negative = (I32x4)clamped >> 31;
        values->integers[i] = (__builtin_convertvector(size, I32x4) ^ negative) - negative;
    }
}

static void convert_channel(ChannelRun *values, FormatChannel to, FormatChannel from, uint32_t vectors) {
    if (to.type == from.type && to.bits == from.bits) return;
    if (is_normalised(to) && is_normalised(from) && from.bits <= 16) {
        rescale(values, to, from, vectors);
        return;
    }
    to_floats(values, from, vectors);
    from_floats(values, to, vectors);
}

void format_convert_run(const FormatInfo *to_info, uint8_t *to, const FormatInfo *from_info, const uint8_t *from,
                        uint32_t count, float absent) {
    assert(count >= 1 && count <= FORMAT_RUN);
    ChannelRun input[4], output[4], values;
    uint32_t vectors = DIVIDE_UP(count, LANES);
    for (uint32_t w = 0; w < 4; w++) input[w].words[vectors - 1] = (U32x4){0};
    WITH_CONSTANT_SIZE(load_words, from_info->bytes, input, from, count)
    for (uint32_t w = 0; w * 4 < to_info->bytes; w++)
        for (uint32_t i = 0; i < vectors; i++) output[w].words[i] = (U32x4){0};

    for (uint32_t c = 0; c < 4; c++) {
        FormatChannel target = to_info->channels[c], source = from_info->channels[c];
        bool repeats_red = c > 0 && to_info->channels[0].bits && target.offset == to_info->channels[0].offset;
        if (!format_stores(&target) || repeats_red) continue;
        if (format_stores(&source)) {
            extract(&values, input, source, vectors);
            convert_channel(&values, target, source, vectors);
        } else {
            values.floats[0] = (F32x4){0} + (c == 3 ? 1 : source.type == CHANNEL_ZERO ? 0 : absent);
            from_floats(&values, target, 1);
            for (uint32_t i = 1; i < vectors; i++) values.words[i] = values.words[0];
        }

        ChannelRun *words = &output[target.offset / 32];
        uint32_t mask = low_bits(target.bits), shift = target.offset % 32;
        for (uint32_t i = 0; i < vectors; i++) words->words[i] |= (values.words[i] & mask) << shift;
    }

    WITH_CONSTANT_SIZE(store_words, to_info->bytes, to, output, count)
}
