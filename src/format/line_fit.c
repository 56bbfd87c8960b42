/* Fits a line through the colours of a subset's pixels, for the BC6H and BC7 encoders. The line starts as the principal
 * axis of the colours. Each pixel then gets an index, and least squares move the endpoints to suit those indices. */
#include "format/partitioned.h"
#include <math.h>

/* Sums over some pixels, from which their mean and covariance follow. */
typedef struct {
    F32x4 sum, products[4];
    float count;
} PixelMoments;

/* Sums the colours of the pixels in `mask`, and their products. Colours are measured from the block's first pixel, so
 * that small differences are not lost beside large values. */
static PixelMoments moments_of(const F32x4 pixels[16], uint32_t mask) {
    PixelMoments moments = {0};
    FOR_EACH_BIT (i, mask) {
        F32x4 pixel = pixels[i] - pixels[0];
        moments.sum += pixel;
        for (uint32_t c = 0; c < 4; c++) moments.products[c] += pixel * pixel[c];
        moments.count++;
    }
    return moments;
}

ALWAYS_INLINE F32x4 transform(const F32x4 matrix[4], F32x4 vector) {
    return (matrix[0] * vector[0] + matrix[1] * vector[1]) + (matrix[2] * vector[2] + matrix[3] * vector[3]);
}

/* Finds the principal axis by power iteration. Returns the sum of the pixels' squared distances from it. */
ALWAYS_INLINE float find_axis(const PixelMoments *moments, uint32_t rounds, F32x4 *axis) {
    F32x4 mean = moments->sum / moments->count, covariance[4];
    float variance = 0;
    uint32_t widest = 0;
    for (uint32_t c = 0; c < 4; c++) {
        covariance[c] = moments->products[c] - mean * moments->sum[c];
        variance += covariance[c][c];
        if (covariance[c][c] > covariance[widest][widest]) widest = c;
    }
    *axis = (F32x4){0};
    if (variance < 0.01f) return 0;

    float shrink = 1 / variance; /* Keeps the iterated vector's length near 1. */
    F32x4 direction = covariance[widest] * shrink;
    for (uint32_t i = 0; i < rounds; i++) direction = transform(covariance, direction) * shrink;
    float length = sqrtf(dot(direction, direction));
    if (length > 0) *axis = direction / length;
    return variance - dot(*axis, transform(covariance, *axis));
}

uint32_t line_choose_partition(const F32x4 pixels[16], uint32_t count) {
    PixelMoments whole = moments_of(pixels, 0xffff);
    uint32_t best = 0;
    float least = INFINITY;

    for (uint32_t partition = 0; partition < count; partition++) {
        PixelMoments second = moments_of(pixels, bc_partitions[0][partition].second);
        PixelMoments first = {.sum = whole.sum - second.sum, .count = whole.count - second.count};
        for (uint32_t c = 0; c < 4; c++) first.products[c] = whole.products[c] - second.products[c];

        F32x4 axis;
        float error = find_axis(&first, 1, &axis);
        if (error < least) error += find_axis(&second, 1, &axis);
        if (error < least) {
            least = error;
            best = partition;
        }
    }
    return best;
}

static float weight_of_index(uint32_t index_bits, uint32_t index) {
    return (float)((index * BC_WEIGHT_SCALE(index_bits) + 128) >> 8) / 64;
}

float line_choose_indices(const F32x4 pixels[16], BcSubset subset, uint32_t index_bits, const F32x4 endpoints[2],
                          uint8_t indices[16]) {
    F32x4 span = endpoints[1] - endpoints[0];
    float last = (float)low_bits(index_bits), squared_length = dot(span, span), error = 0;
    F32x4 direction = span * (squared_length > 0 ? last / squared_length : 0);

    FOR_EACH_BIT (i, subset.mask) {
        float position = dot(pixels[i] - endpoints[0], direction), most = i == subset.anchor ? (last - 1) / 2 : last;
        indices[i] = (uint8_t)(int32_t)(CLAMP(position, 0, most) + 0.5f);
        F32x4 difference = endpoints[0] + span * weight_of_index(index_bits, indices[i]) - pixels[i];
        error += dot(difference, difference);
    }
    return error;
}

static void move_to_least_squares(const F32x4 pixels[16], uint32_t mask, uint32_t index_bits, F32x4 endpoints[2]) {
    enum { NO_ANCHOR = 16 };
    uint8_t indices[16];
    line_choose_indices(pixels, (BcSubset){mask, NO_ANCHOR}, index_bits, endpoints, indices);

    float first_squares = 0, second_squares = 0, products = 0;
    F32x4 first_sum = {0}, second_sum = {0}, origin = endpoints[0];
    FOR_EACH_BIT (i, mask) {
        float second = weight_of_index(index_bits, indices[i]), first = 1 - second;
        first_squares += first * first;
        second_squares += second * second;
        products += first * second;
        first_sum += (pixels[i] - origin) * first;
        second_sum += (pixels[i] - origin) * second;
    }

    float determinant = first_squares * second_squares - products * products;
    if (determinant < 0.001f) return; /* All the pixels have the same index. */
    endpoints[0] = origin + (first_sum * second_squares - second_sum * products) / determinant;
    endpoints[1] = origin + (second_sum * first_squares - first_sum * products) / determinant;
}

void line_fit(const F32x4 pixels[16], BcSubset subset, uint32_t index_bits, F32x4 endpoints[2]) {
    PixelMoments moments = moments_of(pixels, subset.mask);
    F32x4 mean = pixels[0] + moments.sum / moments.count, axis;
    find_axis(&moments, 4, &axis);

    float low = 0, high = 0;
    FOR_EACH_BIT (i, subset.mask) {
        float position = dot(pixels[i] - mean, axis);
        low = MIN(low, position);
        high = MAX(high, position);
    }
    bool is_reversed = dot(pixels[subset.anchor] - mean, axis) > (low + high) / 2;
    endpoints[is_reversed] = mean + axis * low;
    endpoints[!is_reversed] = mean + axis * high;
    move_to_least_squares(pixels, subset.mask, index_bits, endpoints);
}
