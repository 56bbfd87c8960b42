/* The fast path for the usual mip level, in which each pixel is the mean of 2 x 2. It works on the stored pixels,
 * without rows of floats. */
#include "image/rows.h"

/* Makes four 32-bit pixels from two rows of eight. Even and odd bytes are summed separately, in 16-bit lanes. */
ALWAYS_INLINE void halve_four(uint8_t *to, const uint8_t *top, const uint8_t *bottom) {
    F32x4 in[4];
    memcpy(in, top, 32);
    memcpy(in + 2, bottom, 32);
    U16x8 even = (U16x8){0} + 2, odd = even;
    for (int i = 0; i < 4; i += 2) {
        U16x8 left = (U16x8)__builtin_shufflevector(in[i], in[i + 1], 0, 2, 4, 6);
        U16x8 right = (U16x8)__builtin_shufflevector(in[i], in[i + 1], 1, 3, 5, 7);
        even += (left & 255) + (right & 255);
        odd += (left >> 8) + (right >> 8);
    }

    U16x8 mean = even >> 2 | odd >> 2 << 8;
    memcpy(to, &mean, sizeof mean);
}

/* Makes up to four 16-bit pixels, one channel after another. Each 32-bit lane holds two neighbouring pixels. `next` is
 * the offset of the right-hand neighbour: 2, or 0 if the source is one pixel wide. */
ALWAYS_INLINE void halve_shorts(uint8_t *to, const uint8_t *top, const uint8_t *bottom, const uint32_t masks[4],
                                size_t count, size_t next) {
    U32x4 above = {0}, below = {0}, mean = {0};
    memcpy(&above, top, count * (2 + next));
    memcpy(&below, bottom, count * (2 + next));
    for (int c = 0; c < 4; c++) {
        uint32_t mask = masks[c];
        U32x4 sum = (above & mask) + (above >> 8 * (uint32_t)next & mask) + (below & mask) +
                    (below >> 8 * (uint32_t)next & mask);
        mean |= (sum + 2 * (mask & -mask)) >> 2 & mask;
    }

    U16x8 packed = __builtin_shufflevector((U16x8)mean, (U16x8)mean, 0, 2, 4, 6, 0, 2, 4, 6);
    memcpy(to, &packed, count * 2);
}

static void halve(const Pixels *to, const Pixels *from, const FormatInfo *info) {
    size_t bytes = info->bytes;
    uint32_t masks[4];
    for (int c = 0; c < 4; c++) masks[c] = low_bits(info->channels[c].bits) << info->channels[c].offset;

    size_t width = box_width(to->box), next = box_width(from->box) > 1 ? bytes : 0;
    for (uint32_t y = 0; y < box_height(to->box); y++) {
        uint8_t *row = pixels_at(to, 0, y, 0);
        const uint8_t *top = pixels_at(from, 0, 2 * y, 0),
                      *bottom = box_height(from->box) > 1 ? top + from->pitch : top;
        size_t x = 0;

        for (; bytes == 4 && x + 4 <= width; x += 4) halve_four(row + 4 * x, top + 8 * x, bottom + 8 * x);
        for (; bytes == 2 && x + 4 <= width; x += 4)
            halve_shorts(row + 2 * x, top + 4 * x, bottom + 4 * x, masks, 4, 2);
        for (; bytes == 2 && x < width; x++) halve_shorts(row + 2 * x, top + 4 * x, bottom + 4 * x, masks, 1, next);
        for (; x < width; x++)
            for (size_t at = 2 * x * bytes, i = 0; i < bytes; i++, at++)
                row[x * bytes + i] = (top[at] + top[at + next] + bottom[at] + bottom[at + next] + 2) / 4;
    }
}

/* Takes the 8-bit channel at bit `shift` from eight pixels, and returns the sums of neighbours as floats. */
ALWAYS_INLINE F32x4 sum_pairs(const uint8_t *pixels, uint32_t shift) {
    F32x4 in[2];
    memcpy(in, pixels, sizeof in);
    U32x4 left = (U32x4)__builtin_shufflevector(in[0], in[1], 0, 2, 4, 6);
    U32x4 right = (U32x4)__builtin_shufflevector(in[0], in[1], 1, 3, 5, 7);
    return __builtin_convertvector((I32x4)(left >> shift & 255), F32x4) * (1.f / 255) +
           __builtin_convertvector((I32x4)(right >> shift & 255), F32x4) * (1.f / 255);
}

/* Makes four 32-bit pixels from two rows of eight, averaging in floats. D3DX 11's linear filter works in floats, and
 * their rounding errors decide which way a tie goes. */
ALWAYS_INLINE void interpolate_four(uint8_t *to, const uint8_t *top, const uint8_t *bottom) {
    U32x4 mean = {0};
#pragma GCC unroll 4
    for (uint32_t shift = 0; shift < 32; shift += 8)
        mean |= (U32x4)((sum_pairs(top, shift) + sum_pairs(bottom, shift)) * (255.f / 4) + ROUND_TO_EVEN) << 24 >>
                (24 - shift);
    memcpy(to, &mean, sizeof mean);
}

/* Halves an image of 32-bit pixels with interpolate_four. */
static void interpolate(const Pixels *to, const Pixels *from) {
    size_t width = box_width(to->box), from_width = box_width(from->box);
    for (uint32_t y = 0; y < box_height(to->box); y++) {
        uint8_t *row = pixels_at(to, 0, y, 0);
        const uint8_t *top = pixels_at(from, 0, 2 * y, 0),
                      *bottom = box_height(from->box) > 1 ? top + from->pitch : top;
        size_t x = 0;
        for (; x + 4 <= width; x += 4) interpolate_four(row + 4 * x, top + 8 * x, bottom + 8 * x);
        if (x == width) continue;

        /* The row's last pixels go through a buffer that is padded to a whole vector. */
        uint8_t rest[2][32], mean[16];
        for (size_t i = 0; i < 8; i++) {
            memcpy(rest[0] + 4 * i, top + 4 * MIN(2 * x + i, from_width - 1), 4);
            memcpy(rest[1] + 4 * i, bottom + 4 * MIN(2 * x + i, from_width - 1), 4);
        }
        interpolate_four(mean, rest[0], rest[1]);
        memcpy(row + 4 * x, mean, 4 * (width - x));
    }
}

bool halve_pixels(const Pixels *to, const Pixels *from, uint32_t filter) {
    uint32_t kind = filter & FILTER_KIND;
    if ((kind != FILTER_BOX && kind != FILTER_LINEAR) || to->format != from->format) return false;

    const FormatInfo *info = pixels_info(to->format);
    if (!layout_has_bytes(pixels_layout(to->format)) && info->bytes != 2) return false;
    if (box_depth(from->box) > 1 || box_depth(to->box) > 1 ||
        !box_filter_fits(box_width(to->box), box_width(from->box), filter) ||
        !box_filter_fits(box_height(to->box), box_height(from->box), filter))
        return false;

    if (kind == FILTER_BOX || !(filter & FILTER_DXGI_RULES))
        halve(to, from, info);
    else if (info->bytes == 4)
        interpolate(to, from);
    else
        return false;
    return true;
}
