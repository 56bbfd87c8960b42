/* D3DX's five filters. For each axis, a table lists the taps of every destination pixel: which source pixels it reads,
 * and with what weights. A small cache holds the source rows that have been decoded to floats. Taps are summed in the
 * order of the source's pixels, as D3DX sums them, so that ties round alike. */
#include "base/arena.h"
#include "image/rows.h"
#include <math.h>

typedef struct {
    uint32_t index;
    float weight;
} FilterTap;

typedef struct {
    FilterTap *taps; /* `width` taps for each destination pixel, sorted by index. Unused ones have weight 0. */
    uint32_t width;
    uint32_t from, to; /* The size of the source and of the destination. */
    bool mirror;
    FilterTap *first, *next; /* While `taps` is being filled: the current pixel's first tap, and its next free one. */
} FilterAxis;

static void add_tap(FilterAxis *axis, int64_t index, float weight) {
    int64_t size = axis->from;
    if (weight <= 0 || axis->next == axis->first + axis->width) return;

    index = axis->mirror ? CLAMP(index, 0, size - 1) : (index + size) % size;
    FilterTap *slot = axis->next++;
    for (; slot > axis->first && slot[-1].index > index; slot--) *slot = slot[-1];
    *slot = (FilterTap){index, weight};
}

/* The triangle filter's weight: the integral, over one destination pixel, of the tent function that is centred on a
 * source pixel. It is computed in floats because D3DX's is. */
static float tent_area(const FilterAxis *axis, int64_t source, uint32_t pixel) {
    float scale = (float)axis->to / (float)axis->from, area = 0;
    for (int falling = 0; falling < 2; falling++) {
        float foot = (float)(source + falling) - 0.5f, start = foot * scale;
        float left = MAX(start, (float)pixel), right = MIN(start + scale, (float)pixel + 1);
        float height = (left + right) * (0.5f / scale) - foot;
        if (left < right) area += (right - left) * (falling ? 1 - height : height);
    }
    return area;
}

static void add_taps(FilterAxis *axis, uint32_t kind, uint32_t pixel) {
    double scale = (double)axis->from / axis->to, start = pixel * scale - 0.5;
    if (kind == FILTER_NONE) {
        add_tap(axis, pixel, pixel < axis->from);
    } else if (kind == FILTER_POINT) { /* D3DX steps in 16.16 fixed point. */
        add_tap(axis, (int64_t)(((uint64_t)axis->from << 16) / axis->to * pixel >> 16), 1);
    } else if (kind == FILTER_BOX) { /* The last of an odd number of pixels is left out. */
        add_tap(axis, 2 * pixel, 0.5f);
        add_tap(axis, 2 * pixel + 1, 0.5f);
    } else if (kind == FILTER_LINEAR) {
        float after = ((float)pixel + 0.5f) * (float)scale + 0.5f, fraction = after - floorf(after);
        add_tap(axis, (int64_t)after - 1, 1 - fraction);
        add_tap(axis, (int64_t)after, fraction);
    } else { /* The triangle filter: the mean, over the pixel, of the linearly interpolated source. */
        for (int64_t i = (int64_t)floor(start); (double)i < start + scale + 1; i++)
            add_tap(axis, i, tent_area(axis, i, pixel));
    }
}

static bool plan_axis(FilterAxis *axis, Arena *arena, uint32_t kind) {
    if (axis->from == axis->to) kind = FILTER_NONE;
    axis->width = kind == FILTER_TRIANGLE ? DIVIDE_UP(axis->from, axis->to) + 2 : kind >= FILTER_LINEAR ? 2 : 1;
    axis->taps = ARENA_NEW(arena, FilterTap, (size_t)axis->to * axis->width);
    for (uint32_t i = 0; axis->taps && i < axis->to; i++) {
        axis->first = axis->next = axis->taps + (size_t)i * axis->width;
        add_taps(axis, kind, i);
        /* A weight of 0 does not cancel a NaN. So unused taps point to a source pixel that is read anyway, or to the
         * pixel of zeros after each cached row. */
        for (FilterTap *tap = axis->next; tap < axis->first + axis->width; tap++)
            tap->index = axis->next > axis->first ? axis->first->index : axis->from;
    }
    return axis->taps;
}

typedef struct {
    RowCodec *from;
    FilterAxis x, y, z;
    F32x4 *sum, *slice_sum, *cached_rows; /* Each cached row is followed by one pixel of zeros. */
    uint64_t *cache_tags;                 /* The z and y of each cached row, plus one so that 0 means empty. */
    uint32_t cache_height, cache_depth;
} Resampler;

static const F32x4 *source_row(Resampler *resampler, uint32_t y, uint32_t z) {
    size_t slot = z % resampler->cache_depth * resampler->cache_height + y % resampler->cache_height;
    uint64_t tag = ((uint64_t)z << 32 | y) + 1;
    F32x4 *row = resampler->cached_rows + slot * (resampler->x.from + 1);
    if (resampler->cache_tags[slot] != tag) rows_read(resampler->from, y, z, row);
    resampler->cache_tags[slot] = tag;
    return row;
}

ALWAYS_INLINE void add_row(F32x4 *sum, const F32x4 *row, const FilterAxis *x, float weight, uint32_t taps) {
    const FilterTap *tap = x->taps;
    for (F32x4 *end = sum + x->to; sum < end; sum++, tap += taps) {
        F32x4 total = *sum;
        for (uint32_t i = 0; i < taps; i++) total += row[tap[i].index] * (tap[i].weight * weight);
        *sum = total;
    }
}

static void sum_rows(Resampler *resampler, uint32_t y, uint32_t z) {
    const FilterAxis *x = &resampler->x;
    memset(resampler->sum, 0, x->to * sizeof(F32x4));
    for (const FilterTap *k = resampler->z.taps + z * resampler->z.width, *k_end = k + resampler->z.width;
         k < k_end && k->weight > 0; k++)
        for (const FilterTap *j = resampler->y.taps + y * resampler->y.width, *j_end = j + resampler->y.width;
             j < j_end && j->weight > 0; j++) {
            const F32x4 *row = source_row(resampler, j->index, k->index);
            float weight = j->weight * k->weight;
            /* A constant number of taps lets the compiler unroll the inner loop. */
            switch (x->width) {
            case 1: add_row(resampler->sum, row, x, weight, 1); break;
            case 2: add_row(resampler->sum, row, x, weight, 2); break;
            case 3: add_row(resampler->sum, row, x, weight, 3); break;
            case 4: add_row(resampler->sum, row, x, weight, 4); break;
            default: add_row(resampler->sum, row, x, weight, x->width);
            }
        }
}

/* Computes one destination row with D3DX 11's linear filter. That interpolates along x, then y, then z, which rounds
 * differently from the single weighted sum in sum_rows. */
static void interpolate_rows(Resampler *resampler, uint32_t y, uint32_t z) {
    const FilterAxis *x = &resampler->x;
    memset(resampler->sum, 0, x->to * sizeof(F32x4));
    const FilterTap *slices = resampler->z.taps + z * resampler->z.width,
                    *rows = resampler->y.taps + y * resampler->y.width;

    for (const FilterTap *slice = slices; slice < slices + resampler->z.width && slice->weight > 0; slice++) {
        memset(resampler->slice_sum, 0, x->to * sizeof(F32x4));
        for (const FilterTap *line = rows; line < rows + resampler->y.width && line->weight > 0; line++) {
            const F32x4 *row = source_row(resampler, line->index, slice->index);
            const FilterTap *tap = x->taps;
            for (uint32_t i = 0; i < x->to; i++, tap += x->width) {
                F32x4 mixed = row[tap[0].index] * tap[0].weight;
                if (x->width > 1) mixed += row[tap[1].index] * tap[1].weight;
                resampler->slice_sum[i] += mixed * line->weight;
            }
        }
        for (uint32_t i = 0; i < x->to; i++) resampler->sum[i] += resampler->slice_sum[i] * slice->weight;
    }
}

static bool fits_box_filter(const FilterAxis *axis, uint32_t filter) {
    return box_filter_fits(axis->to, axis->from, filter);
}

static bool prepare(Resampler *resampler, Arena *arena, uint32_t filter) {
    enum { MOST_CACHED = 8 };
    uint32_t kind = filter & FILTER_KIND;

    if (kind == FILTER_BOX && !(fits_box_filter(&resampler->x, filter) && fits_box_filter(&resampler->y, filter) &&
                                fits_box_filter(&resampler->z, filter)))
        kind = FILTER_TRIANGLE;
    if (!plan_axis(&resampler->x, arena, kind) || !plan_axis(&resampler->y, arena, kind) ||
        !plan_axis(&resampler->z, arena, kind))
        return false;

    resampler->cache_height = MIN(resampler->y.width, MOST_CACHED);
    resampler->cache_depth = MIN(resampler->z.width, MOST_CACHED);
    size_t slots = resampler->cache_height * resampler->cache_depth;
    resampler->cache_tags = ARENA_NEW(arena, uint64_t, slots);
    resampler->sum = arena_allocate_raw(arena, (2 * resampler->x.to + slots * (resampler->x.from + 1)) * sizeof(F32x4),
                                        sizeof(F32x4));
    if (!resampler->cache_tags || !resampler->sum) return false;

    resampler->slice_sum = resampler->sum + resampler->x.to;
    resampler->cached_rows = resampler->slice_sum + resampler->x.to;
    for (size_t slot = 1; slot <= slots; slot++)
        resampler->cached_rows[slot * (resampler->x.from + 1) - 1] = (F32x4){0};
    return true;
}

HRESULT resample_rows(RowCodec *to, RowCodec *from) {
    PixelBox source = from->pixels->box, target = to->pixels->box;
    Resampler resampler = {
        .from = from,
        .x = {.from = box_width(source), .to = box_width(target), .mirror = from->filter & FILTER_MIRROR_U},
        .y = {.from = box_height(source), .to = box_height(target), .mirror = from->filter & FILTER_MIRROR_V},
        .z = {.from = box_depth(source), .to = box_depth(target), .mirror = from->filter & FILTER_MIRROR_W},
    };

    Arena arena = {0};
    bool ready = prepare(&resampler, &arena, from->filter);
    for (uint32_t z = 0; ready && z < resampler.z.to; z++)
        for (uint32_t y = 0; y < resampler.y.to; y++) {
            if (box_same_size(source, target))
                rows_read(from, y, z, resampler.sum);
            else if ((from->filter & (FILTER_KIND | FILTER_DXGI_RULES)) == (FILTER_LINEAR | FILTER_DXGI_RULES))
                interpolate_rows(&resampler, y, z);
            else
                sum_rows(&resampler, y, z);
            rows_write(to, y, z, resampler.sum);
        }

    arena_free(&arena);
    return ready ? S_OK : E_OUTOFMEMORY;
}
