/* Conversion between any two formats without blocks, one channel of a run of pixels at a time. Normalised channels
 * are rescaled in integers, so they round exactly. */
#include "format/internal.h"

typedef double Doubles __attribute__((vector_size(32)));
enum { LANES = 4, VECTORS = FORMAT_RUN / LANES };

typedef union {
    uint32_t word[FORMAT_RUN];
    Words words[VECTORS];
    Integers integers[VECTORS];
    Floats floats[VECTORS];
} Plane;

ALWAYS_INLINE Words pick(Integers mask, Words yes, Words no) { return ((Words)mask & yes) | (~(Words)mask & no); }

ALWAYS_INLINE Words widen_halves(Words half) {
    Words magnitude = half & 0x7fff;
    Integers size = (Integers)magnitude;
    Words small = (Words)(__builtin_convertvector(size, Floats) * 0x1p-24f);
    Words normal = (magnitude << 13) + (112u << 23);
    normal += (Words)(size >= 0x7c00) & (112u << 23);
    return pick(size < 0x400, small, normal) | (half & 0x8000) << 16;
}

float format_float_from_half(uint16_t half) { return float_of_bits(widen_halves((Words){half})[0]); }

uint16_t format_half_from_float(float value) {
    uint32_t bits = bits_of_float(value), sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
    if (magnitude > 0x7f800000) return sign | 0x7e00;
    if (magnitude >= 0x47800000) return sign | 0x7c00;
    if (magnitude < 0x33000000) return sign;
    uint32_t exponent = magnitude >> 23, shift = exponent < 113 ? 126 - exponent : 13;
    uint32_t exact = exponent < 113 ? (magnitude & 0x7fffff) | 0x800000 : magnitude - (112u << 23);
    return sign | (exact + low_bits(shift - 1) + (exact >> shift & 1)) >> shift;
}

static bool is_signed(FormatChannel channel) {
    return channel.type == CHANNEL_SNORM || channel.type == CHANNEL_SSCALED || channel.type == CHANNEL_SINT;
}

static bool is_normalised(FormatChannel channel) {
    return channel.type == CHANNEL_UNORM || channel.type == CHANNEL_SNORM;
}

static uint32_t largest(FormatChannel channel) { return low_bits(channel.bits - is_signed(channel)); }

ALWAYS_INLINE void load_words(Plane *words, const uint8_t *from, uint32_t count, uint32_t bytes) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = 0; at < bytes; at += 4) {
            uint32_t word = 0;
            memcpy(&word, from + i * bytes + at, MIN(bytes, 4));
            words[at / 4].word[i] = word;
        }
}

ALWAYS_INLINE void store_words(uint8_t *to, const Plane *words, uint32_t count, uint32_t bytes) {
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = 0; at < bytes; at += 4) memcpy(to + i * bytes + at, &words[at / 4].word[i], MIN(bytes, 4));
}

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

static void extract(Plane *values, const Plane *words, FormatChannel channel, uint32_t vectors) {
    const Plane *source = &words[channel.offset / 32];
    uint32_t down = 32 - channel.bits, up = down - channel.offset % 32;
    if (is_signed(channel))
        for (uint32_t i = 0; i < vectors; i++) values->integers[i] = (Integers)(source->words[i] << up) >> (int)down;
    else
        for (uint32_t i = 0; i < vectors; i++) values->words[i] = source->words[i] << up >> down;
}

/* Rounds value * to / from. Since `from` is 2^n - 1, dividing by it takes two shifts, and there are no ties. */
static void rescale(Plane *values, FormatChannel to, FormatChannel from, uint32_t vectors) {
    uint32_t range = largest(from), bits = from.bits - is_signed(from);
    uint32_t whole = largest(to) / range, rest = largest(to) % range, keep_negative = is_signed(to) ? ~0u : 0;
    for (uint32_t i = 0; i < vectors; i++) {
        Words negative = (Words)(values->integers[i] < 0), size = (values->words[i] ^ negative) - negative;
        size += (Words)((Integers)size > (int32_t)range);
        Words part = size * rest + range / 2;
        size = size * whole + ((part + 1 + (part >> bits)) >> bits);
        values->words[i] = ((size ^ negative) - negative) & (~negative | keep_negative);
    }
}

/* Floats of 10 and 11 bits are halves without the sign and the last digits. */
static uint32_t digits_short_of_half(FormatChannel channel) { return channel.bits < 16 ? 15u - channel.bits : 0; }

static void to_floats(Plane *values, FormatChannel from, uint32_t vectors) {
    if (from.type == CHANNEL_FLOAT) {
        for (uint32_t i = 0; from.bits < 32 && i < vectors; i++)
            values->words[i] = widen_halves(values->words[i] << digits_short_of_half(from));
        return;
    }
    if (from.type == CHANNEL_UINT) {
        for (uint32_t i = 0; i < vectors; i++) values->floats[i] = __builtin_convertvector(values->words[i], Floats);
        return;
    }
    int32_t range = is_normalised(from) ? (int32_t)largest(from) : 1;
    int32_t lowest = from.type == CHANNEL_SNORM ? -range : INT32_MIN;
    for (uint32_t i = 0; i < vectors; i++) {
        Integers value = values->integers[i] - (values->integers[i] < lowest);
        values->floats[i] = __builtin_convertvector(value, Floats) / (float)range;
    }
}

static void from_floats(Plane *values, FormatChannel to, uint32_t vectors) {
    if (to.type == CHANNEL_FLOAT) {
        for (uint32_t i = 0; to.bits < 32 && i < vectors * LANES; i++) {
            float value = float_of_bits(values->word[i]);
            values->word[i] = format_half_from_float(to.bits < 16 && value < 0 ? 0 : value) >> digits_short_of_half(to);
        }
        return;
    }
    if (to.bits == 32) { /* These do not fit the lanes below. */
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
        Floats value = values->floats[i];
        Words clamped = pick(value >= low, (Words)value, (Words)(value < low) & bits_of_float(low)); /* NaN is 0. */
        clamped = pick(value > high, (Words){0} + bits_of_float(high), clamped);
        /* In doubles the product is exact. */
        Doubles size = __builtin_convertvector((Floats)(clamped & 0x7fffffff), Doubles) * scale + 0.5;
        Integers negative = (Integers)clamped >> 31;
        values->integers[i] = (__builtin_convertvector(size, Integers) ^ negative) - negative;
    }
}

static void convert_channel(Plane *values, FormatChannel to, FormatChannel from, uint32_t vectors) {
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
    Plane input[4], output[4], values;
    uint32_t vectors = DIVIDE_UP(count, LANES);
    for (uint32_t w = 0; w < 4; w++) input[w].words[vectors - 1] = (Words){0};
    WITH_CONSTANT_SIZE(load_words, from_info->bytes, input, from, count)
    for (uint32_t w = 0; w * 4 < to_info->bytes; w++)
        for (uint32_t i = 0; i < vectors; i++) output[w].words[i] = (Words){0};

    for (uint32_t c = 0; c < 4; c++) {
        FormatChannel target = to_info->channels[c], source = from_info->channels[c];
        bool repeats_red = c > 0 && to_info->channels[0].bits && target.offset == to_info->channels[0].offset;
        if (!format_stores(&target) || repeats_red) continue;
        if (format_stores(&source)) {
            extract(&values, input, source, vectors);
            convert_channel(&values, target, source, vectors);
        } else {
            values.floats[0] = (Floats){0} + (c == 3 ? 1 : source.type == CHANNEL_ZERO ? 0 : absent);
            from_floats(&values, target, 1);
            for (uint32_t i = 1; i < vectors; i++) values.words[i] = values.words[0];
        }
        Plane *words = &output[target.offset / 32];
        uint32_t mask = low_bits(target.bits), shift = target.offset % 32;
        for (uint32_t i = 0; i < vectors; i++) words->words[i] |= (values.words[i] & mask) << shift;
    }
    WITH_CONSTANT_SIZE(store_words, to_info->bytes, to, output, count)
}
