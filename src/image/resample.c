/* The filters. Each axis gets a list of taps for every pixel written, and source rows are kept as floats while they
 * are needed. Terms are summed in the order of the source's pixels, as D3DX sums them, so that ties round alike. */
#include "base/arena.h"
#include "image/rows.h"
#include <math.h>

typedef struct {
    uint32_t index;
    float weight;
} Tap;

typedef struct {
    Tap *taps; /* `width` for each pixel, by rising index. Those left over have no weight. */
    uint32_t width;
    uint32_t from, to; /* The sizes. */
    bool mirror;
    Tap *first, *next; /* Of the pixel that is being planned. */
} Axis;

static void add_tap(Axis *axis, int64_t index, float weight) {
    int64_t size = axis->from;
    if (weight <= 0 || axis->next == axis->first + axis->width) return;
    index = axis->mirror ? CLAMP(index, 0, size - 1) : (index + size) % size;
    Tap *place = axis->next++;
    for (; place > axis->first && place[-1].index > index; place--) *place = place[-1];
    *place = (Tap){index, weight};
}

/* The area, over one pixel written, of the tent that stands on a source pixel. In floats, as D3DX has it. */
static float tent_area(const Axis *axis, int64_t source, uint32_t pixel) {
    float scale = (float)axis->to / (float)axis->from, area = 0;
    for (int falling = 0; falling < 2; falling++) {
        float foot = (float)(source + falling) - 0.5f, start = foot * scale;
        float left = MAX(start, (float)pixel), right = MIN(start + scale, (float)pixel + 1);
        float height = (left + right) * (0.5f / scale) - foot;
        if (left < right) area += (right - left) * (falling ? 1 - height : height);
    }
    return area;
}

static void add_taps(Axis *axis, uint32_t kind, uint32_t pixel) {
    double scale = (double)axis->from / axis->to, start = pixel * scale - 0.5;
    if (kind == FILTER_NONE) {
        add_tap(axis, pixel, pixel < axis->from);
    } else if (kind == FILTER_POINT) { /* D3DX steps in 16.16 fixed point. */
        add_tap(axis, (int64_t)(((uint64_t)axis->from << 16) / axis->to * pixel >> 16), 1);
    } else if (kind == FILTER_BOX) { /* The last of an odd number of pixels is left out. */
        add_tap(axis, 2 * pixel, 0.5f);
        add_tap(axis, 2 * pixel + 1, 0.5f);
    } else if (kind == FILTER_LINEAR) {
        float after = ((float)pixel + 0.5f) * (float)scale + 0.5f, share = after - floorf(after);
        add_tap(axis, (int64_t)after - 1, 1 - share);
        add_tap(axis, (int64_t)after, share);
    } else { /* The mean, over the pixel, of the source joined up by straight lines. */
        for (int64_t i = (int64_t)floor(start); (double)i < start + scale + 1; i++)
            add_tap(axis, i, tent_area(axis, i, pixel));
    }
}

static bool plan_axis(Axis *axis, Arena *arena, uint32_t kind) {
    if (axis->from == axis->to) kind = FILTER_NONE;
    axis->width = kind == FILTER_TRIANGLE ? DIVIDE_UP(axis->from, axis->to) + 2 : kind >= FILTER_LINEAR ? 2 : 1;
    axis->taps = ARENA_NEW(arena, Tap, (size_t)axis->to * axis->width);
    for (uint32_t i = 0; axis->taps && i < axis->to; i++) {
        axis->first = axis->next = axis->taps + (size_t)i * axis->width;
        add_taps(axis, kind, i);
        /* The spare taps read the pixel's own source or the row's zero, so that they bring no NaN from afar. */
        for (Tap *tap = axis->next; tap < axis->first + axis->width; tap++)
            tap->index = axis->next > axis->first ? axis->first->index : axis->from;
    }
    return axis->taps;
}

typedef struct {
    RowCodec *from;
    Axis x, y, z;
    Float4 *sum, *slice_sum, *kept; /* A kept row has a zero after it. */
    uint64_t *kept_names;           /* Of the row in each slot, plus one. */
    uint32_t rows_kept, slices_kept;
} Sampler;

static const Float4 *source_row(Sampler *sampler, uint32_t y, uint32_t z) {
    size_t slot = z % sampler->slices_kept * sampler->rows_kept + y % sampler->rows_kept;
    uint64_t name = ((uint64_t)z << 32 | y) + 1;
    Float4 *row = sampler->kept + slot * (sampler->x.from + 1);
    if (sampler->kept_names[slot] != name) rows_read(sampler->from, y, z, row);
    sampler->kept_names[slot] = name;
    return row;
}

ALWAYS_INLINE void add_row(Float4 *sum, const Float4 *row, const Axis *x, float weight, uint32_t taps) {
    const Tap *tap = x->taps;
    for (Float4 *end = sum + x->to; sum < end; sum++, tap += taps) {
        Float4 total = *sum;
        for (uint32_t i = 0; i < taps; i++) total += row[tap[i].index] * (tap[i].weight * weight);
        *sum = total;
    }
}

static void sum_rows(Sampler *sampler, uint32_t y, uint32_t z) {
    const Axis *x = &sampler->x;
    memset(sampler->sum, 0, x->to * sizeof(Float4));
    for (const Tap *k = sampler->z.taps + z * sampler->z.width, *k_end = k + sampler->z.width;
         k < k_end && k->weight > 0; k++)
        for (const Tap *j = sampler->y.taps + y * sampler->y.width, *j_end = j + sampler->y.width;
             j < j_end && j->weight > 0; j++) {
            const Float4 *row = source_row(sampler, j->index, k->index);
            float weight = j->weight * k->weight;
            switch (x->width) {
            case 1: add_row(sampler->sum, row, x, weight, 1); break;
            case 2: add_row(sampler->sum, row, x, weight, 2); break;
            case 3: add_row(sampler->sum, row, x, weight, 3); break;
            case 4: add_row(sampler->sum, row, x, weight, 4); break;
            default: add_row(sampler->sum, row, x, weight, x->width);
            }
        }
}

/* The linear filter of D3DX 10 and 11 mixes along x, then y, then z. That rounds differently from one long sum. */
static void interpolate_rows(Sampler *sampler, uint32_t y, uint32_t z) {
    const Axis *x = &sampler->x;
    memset(sampler->sum, 0, x->to * sizeof(Float4));
    const Tap *slices = sampler->z.taps + z * sampler->z.width, *rows = sampler->y.taps + y * sampler->y.width;

    for (const Tap *slice = slices; slice < slices + sampler->z.width && slice->weight > 0; slice++) {
        memset(sampler->slice_sum, 0, x->to * sizeof(Float4));
        for (const Tap *line = rows; line < rows + sampler->y.width && line->weight > 0; line++) {
            const Float4 *row = source_row(sampler, line->index, slice->index);
            const Tap *tap = x->taps;
            for (uint32_t i = 0; i < x->to; i++, tap += x->width) {
                Float4 mixed = row[tap[0].index] * tap[0].weight;
                if (x->width > 1) mixed += row[tap[1].index] * tap[1].weight;
                sampler->slice_sum[i] += mixed * line->weight;
            }
        }
        for (uint32_t i = 0; i < x->to; i++) sampler->sum[i] += sampler->slice_sum[i] * slice->weight;
    }
}

static bool halves(const Axis *axis, uint32_t filter) { return box_filter_fits(axis->to, axis->from, filter); }

static bool prepare(Sampler *sampler, Arena *arena, uint32_t filter) {
    enum { MOST_KEPT = 8 };
    uint32_t kind = filter & FILTER_KIND;

    if (kind == FILTER_BOX &&
        !(halves(&sampler->x, filter) && halves(&sampler->y, filter) && halves(&sampler->z, filter)))
        kind = FILTER_TRIANGLE;
    if (!plan_axis(&sampler->x, arena, kind) || !plan_axis(&sampler->y, arena, kind) ||
        !plan_axis(&sampler->z, arena, kind))
        return false;
    sampler->rows_kept = MIN(sampler->y.width, MOST_KEPT);
    sampler->slices_kept = MIN(sampler->z.width, MOST_KEPT);
    size_t slots = sampler->rows_kept * sampler->slices_kept;
    sampler->kept_names = ARENA_NEW(arena, uint64_t, slots);
    sampler->sum =
        arena_allocate_raw(arena, (2 * sampler->x.to + slots * (sampler->x.from + 1)) * sizeof(Float4), sizeof(Float4));
    if (!sampler->kept_names || !sampler->sum) return false;
    sampler->slice_sum = sampler->sum + sampler->x.to;
    sampler->kept = sampler->slice_sum + sampler->x.to;
    for (size_t slot = 1; slot <= slots; slot++) sampler->kept[slot * (sampler->x.from + 1) - 1] = (Float4){0};
    return true;
}

HRESULT resample_rows(RowCodec *to, RowCodec *from) {
    PixelBox source = from->pixels->box, target = to->pixels->box;
    Sampler sampler = {
        .from = from,
        .x = {.from = box_width(source), .to = box_width(target), .mirror = from->filter & FILTER_MIRROR_U},
        .y = {.from = box_height(source), .to = box_height(target), .mirror = from->filter & FILTER_MIRROR_V},
        .z = {.from = box_depth(source), .to = box_depth(target), .mirror = from->filter & FILTER_MIRROR_W},
    };
    Arena arena = {0};
    bool ready = prepare(&sampler, &arena, from->filter);
    for (uint32_t z = 0; ready && z < sampler.z.to; z++)
        for (uint32_t y = 0; y < sampler.y.to; y++) {
            if (box_same_size(source, target))
                rows_read(from, y, z, sampler.sum);
            else if ((from->filter & (FILTER_KIND | FILTER_DXGI_RULES)) == (FILTER_LINEAR | FILTER_DXGI_RULES))
                interpolate_rows(&sampler, y, z);
            else
                sum_rows(&sampler, y, z);
            rows_write(to, y, z, sampler.sum);
        }
    arena_free(&arena);
    return ready ? S_OK : E_OUTOFMEMORY;
}
