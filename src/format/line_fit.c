/* Fits a line to the pixels of a subset, for the encoders of BC6H and BC7. It starts as the principal axis of their
 * colours, and least squares then move its ends to suit the steps that the pixels take. */
#include "format/partitioned.h"
#include <math.h>

/* Sums over some pixels, from which their mean and covariance follow. */
typedef struct {
    Floats sum, products[4];
    float count;
} Moments;

/* Colours are measured from the block's first pixel, so that small differences are not lost beside large values. */
static Moments moments_of(const Floats pixels[16], uint32_t mask) {
    Moments moments = {0};
    FOR_EACH_BIT (i, mask) {
        Floats pixel = pixels[i] - pixels[0];
        moments.sum += pixel;
        for (uint32_t c = 0; c < 4; c++) moments.products[c] += pixel * pixel[c];
        moments.count++;
    }
    return moments;
}

ALWAYS_INLINE Floats transform(const Floats matrix[4], Floats vector) {
    return (matrix[0] * vector[0] + matrix[1] * vector[1]) + (matrix[2] * vector[2] + matrix[3] * vector[3]);
}

/* Finds the axis by power iteration, and gives the sum of the pixels' squared distances from it. */
ALWAYS_INLINE float find_axis(const Moments *moments, uint32_t rounds, Floats *axis) {
    Floats mean = moments->sum / moments->count, covariance[4];
    float variance = 0;
    uint32_t widest = 0;
    for (uint32_t c = 0; c < 4; c++) {
        covariance[c] = moments->products[c] - mean * moments->sum[c];
        variance += covariance[c][c];
        if (covariance[c][c] > covariance[widest][widest]) widest = c;
    }
    *axis = (Floats){0};
    if (variance < 0.01f) return 0;

    float shrink = 1 / variance; /* Keeps the numbers near 1. */
    Floats direction = covariance[widest] * shrink;
    for (uint32_t i = 0; i < rounds; i++) direction = transform(covariance, direction) * shrink;
    float length = sqrtf(dot(direction, direction));
    if (length > 0) *axis = direction / length;
    return variance - dot(*axis, transform(covariance, *axis));
}

uint32_t line_choose_partition(const Floats pixels[16], uint32_t count) {
    Moments whole = moments_of(pixels, 0xffff);
    uint32_t best = 0;
    float least = INFINITY;

    for (uint32_t partition = 0; partition < count; partition++) {
        Moments second = moments_of(pixels, bc_two_subsets[partition]);
        Moments first = {.sum = whole.sum - second.sum, .count = whole.count - second.count};
        for (uint32_t c = 0; c < 4; c++) first.products[c] = whole.products[c] - second.products[c];

        Floats axis;
        float error = find_axis(&first, 1, &axis);
        if (error < least) error += find_axis(&second, 1, &axis);
        if (error < least) {
            least = error;
            best = partition;
        }
    }
    return best;
}

static float share_of_second(uint32_t index_bits, uint32_t index) {
    return (float)bc_weight_table[index_bits - 2][index] / 64;
}

float line_pick_indices(const Floats pixels[16], Subset subset, uint32_t index_bits, const Floats ends[2],
                        uint8_t indices[16]) {
    Floats span = ends[1] - ends[0];
    float last = (float)low_bits(index_bits), squared_length = dot(span, span), error = 0;
    Floats direction = span * (squared_length > 0 ? last / squared_length : 0);

    FOR_EACH_BIT (i, subset.mask) {
        float place = dot(pixels[i] - ends[0], direction), most = i == subset.anchor ? (last - 1) / 2 : last;
        indices[i] = (uint8_t)(int32_t)(CLAMP(place, 0, most) + 0.5f);
        Floats miss = ends[0] + span * share_of_second(index_bits, indices[i]) - pixels[i];
        error += dot(miss, miss);
    }
    return error;
}

static void move_to_least_squares(const Floats pixels[16], uint32_t mask, uint32_t index_bits, Floats ends[2]) {
    enum { NO_ANCHOR = 16 };
    uint8_t indices[16];
    line_pick_indices(pixels, (Subset){mask, NO_ANCHOR}, index_bits, ends, indices);

    float first_squares = 0, second_squares = 0, products = 0;
    Floats first_sum = {0}, second_sum = {0}, origin = ends[0];
    FOR_EACH_BIT (i, mask) {
        float second = share_of_second(index_bits, indices[i]), first = 1 - second;
        first_squares += first * first;
        second_squares += second * second;
        products += first * second;
        first_sum += (pixels[i] - origin) * first;
        second_sum += (pixels[i] - origin) * second;
    }

    float determinant = first_squares * second_squares - products * products;
    if (determinant < 0.001f) return; /* All the pixels took one step. */
    ends[0] = origin + (first_sum * second_squares - second_sum * products) / determinant;
    ends[1] = origin + (second_sum * first_squares - first_sum * products) / determinant;
}

void line_fit(const Floats pixels[16], Subset subset, uint32_t index_bits, Floats ends[2]) {
    Moments moments = moments_of(pixels, subset.mask);
    Floats mean = pixels[0] + moments.sum / moments.count, axis;
    find_axis(&moments, 4, &axis);

    float low = 0, high = 0;
    FOR_EACH_BIT (i, subset.mask) {
        float place = dot(pixels[i] - mean, axis);
        low = MIN(low, place);
        high = MAX(high, place);
    }
    bool is_reversed = dot(pixels[subset.anchor] - mean, axis) > (low + high) / 2;
    ends[is_reversed] = mean + axis * low;
    ends[!is_reversed] = mean + axis * high;
    move_to_least_squares(pixels, subset.mask, index_bits, ends);
}
