/* D3DXCreatePRTCompBuffer: clustered principal component analysis, after Sloan, Hall, Hart and Snyder (2003).
 *
 * The k-means method sorts the samples by their nearest mean, and each cluster then gets its principal components. High
 * quality goes on from there: each sample moves to the cluster whose components give it back best, the components are
 * fitted again, and so on. The same input always gives the same output. */
#include "d3dx9/mesh/mesh.h"
#include "d3dx9/prt/algebra.h"
#include "d3dx9/prt/prt.h"

enum {
    MAX_DIMENSIONS = 1024,
    BATCH = 64,         /* The samples that are worked on at once, so that they stay in the first cache. */
    MEAN_ROUNDS = 12,   /* The most rounds of k-means. */
    REFIT_ROUNDS = 15,  /* The most further rounds, for high quality. */
    GROWING_ROUNDS = 8, /* How many of the further rounds add principal components. */
    SEED_CHOICES = 256, /* For each cluster, the samples among which the first means are picked. */
};

typedef struct {
    PrtCompressed *result;
    const float *samples;
    size_t count, dimensions, clusters, components;
    size_t width, weight_width, cluster_width; /* Dimensions, components and clusters, padded to ALGEBRA_TILE. */
    float scale;                               /* Brings the largest value near 1, so that no square overflows. */

    LPD3DXSHPRTSIMCB callback;
    void *context;
    bool is_high_quality;

    float *means;              /* By cluster, then dimension. */
    float *axes;               /* The principal components: by cluster, then dimension, then component. */
    float *errors;             /* Each sample's squared distance from its approximation. */
    uint32_t *members, *first; /* The samples in the order of their clusters, and where each cluster starts. */

    float *batch, *product, *transposed_means, *mean_squares;
    double *sums;
    Eigensystem covariance;
} PrtCompressor;

static float *mean_of(const PrtCompressor *c, size_t cluster) { return c->means + cluster * c->width; }
static float *axes_of(const PrtCompressor *c, size_t cluster) { return c->axes + cluster * c->width * c->weight_width; }

/* Returns a vector's squared length. `count` must be a multiple of ALGEBRA_TILE. */
static float squared_length(const float *vector, size_t count) {
    Float4 sums[2] = {0};
    for (size_t i = 0; i < count; i += ALGEBRA_TILE) {
        Float4 values[2];
        memcpy(values, vector + i, sizeof values);
        sums[0] += values[0] * values[0];
        sums[1] += values[1] * values[1];
    }
    return dot(sums[0] + sums[1], (Float4){1, 1, 1, 1});
}

/* Stores a scaled sample minus `origin` in a row of c->batch, and returns that row. */
static float *load_row(const PrtCompressor *c, size_t row, size_t sample, const float *origin) {
    float *restrict to = c->batch + row * c->width;
    const float *from = c->samples + sample * c->dimensions;
    float scale = c->scale;
    for (size_t d = 0; d < c->dimensions; d++) to[d] = from[d] * scale - origin[d];
    return to;
}

static void multiply_batch(const PrtCompressor *c, size_t rows, const float *right, size_t columns) {
    StridedMatrix batch = {c->batch, c->width, 1};
    algebra_multiply(c->product, batch, right, ALIGN_UP(rows, ALGEBRA_TILE), c->dimensions, columns);
}

/* The most rounds that there can be, for reporting progress. Writing the result counts as one more round. */
static uint32_t count_rounds(const PrtCompressor *c) {
    return MEAN_ROUNDS + (c->is_high_quality ? REFIT_ROUNDS : 0) + 1;
}

static HRESULT report_progress(const PrtCompressor *c, uint32_t rounds_done) {
    HRESULT answer = c->callback ? c->callback((float)rounds_done / (float)count_rounds(c), c->context) : S_OK;
    return answer == S_OK || FAILED(answer) ? answer : E_ABORT;
}

static void set_mean_to_sample(const PrtCompressor *c, size_t cluster, size_t sample) {
    for (size_t d = 0; d < c->dimensions; d++)
        mean_of(c, cluster)[d] = c->samples[sample * c->dimensions + d] * c->scale;
}

/* Picks the clusters' first means as k-means++ does: each is a sample, drawn with a chance that grows with its distance
 * from the means before it. */
static void seed_means(const PrtCompressor *c) {
    size_t step = MAX(c->count / c->clusters / SEED_CHOICES, 1), chosen = c->count / 2;
    for (size_t i = 0; i < c->count; i++) c->errors[i] = INFINITY;

    for (size_t cluster = 0; cluster < c->clusters; cluster++) {
        set_mean_to_sample(c, cluster, chosen);
        double total = 0;
        for (size_t i = 0; i < c->count; i += step) {
            float distance = squared_length(load_row(c, 0, i, mean_of(c, cluster)), c->width);
            c->errors[i] = MIN(c->errors[i], distance);
            total += c->errors[i];
        }

        /* Multiples of the golden ratio are spread as well as random numbers. */
        double left = total * fmod((double)(cluster + 1) * 0.6180339887498949, 1);
        for (chosen = 0; chosen + step < c->count && left >= c->errors[chosen]; chosen += step)
            left -= c->errors[chosen];
    }
}

/* Moves each sample to the cluster with the nearest mean, and returns the sum of the squared distances. |x - m|² is
 * |x|² - 2 x·m + |m|², and one matrix product gives all the middle terms. Measuring from the first mean keeps the terms
 * small. */
static double assign_to_means(const PrtCompressor *c) {
    const float *origin = c->means;
    for (size_t cluster = 0; cluster < c->clusters; cluster++) {
        for (size_t d = 0; d < c->dimensions; d++) {
            c->batch[d] = mean_of(c, cluster)[d] - origin[d];
            c->transposed_means[d * c->cluster_width + cluster] = -2 * c->batch[d];
        }
        c->mean_squares[cluster] = squared_length(c->batch, c->width);
    }

    double total = 0;
    for (size_t start = 0; start < c->count; start += BATCH) {
        size_t rows = MIN(c->count - start, BATCH);
        for (size_t row = 0; row < rows; row++) load_row(c, row, start + row, origin);
        multiply_batch(c, rows, c->transposed_means, c->cluster_width);

        for (size_t row = 0; row < rows; row++) {
            const float *middle_terms = c->product + row * c->cluster_width;
            float least = INFINITY;
            uint32_t nearest = 0;
            for (uint32_t cluster = 0; cluster < c->clusters; cluster++) {
                float distance = middle_terms[cluster] + c->mean_squares[cluster];
                if (distance < least) nearest = cluster;
                least = MIN(distance, least);
            }
            c->result->cluster_ids[start + row] = nearest;
            c->errors[start + row] = least + squared_length(c->batch + row * c->width, c->width);
            total += c->errors[start + row];
        }
    }
    return total;
}

/* Moves each sample to the cluster whose principal components approximate it best, and returns the sum of the squared
 * errors. Such an error is the squared distance from the cluster's mean, less the squares of the components' weights.
 */
static double assign_to_subspaces(const PrtCompressor *c) {
    double total = 0;
    for (size_t start = 0; start < c->count; start += BATCH) {
        size_t rows = MIN(c->count - start, BATCH);
        for (uint32_t cluster = 0; cluster < c->clusters; cluster++) {
            for (size_t row = 0; row < rows; row++) load_row(c, row, start + row, mean_of(c, cluster));
            multiply_batch(c, rows, axes_of(c, cluster), c->weight_width);

            for (size_t row = 0; row < rows; row++) {
                float error = squared_length(c->batch + row * c->width, c->width) -
                              squared_length(c->product + row * c->weight_width, c->weight_width);
                if (cluster && error >= c->errors[start + row]) continue;
                c->errors[start + row] = error;
                c->result->cluster_ids[start + row] = cluster;
            }
        }
        for (size_t row = 0; row < rows; row++) total += c->errors[start + row];
    }
    return total;
}

/* Sorts the samples by cluster into `members`, with a counting sort. */
static void list_members(const PrtCompressor *c) {
    const uint32_t *ids = c->result->cluster_ids;
    memset(c->first, 0, (c->clusters + 1) * sizeof *c->first);
    for (size_t i = 0; i < c->count; i++) c->first[ids[i]]++;
    for (size_t cluster = 0; cluster < c->clusters; cluster++) c->first[cluster + 1] += c->first[cluster];
    for (size_t i = c->count; i--;) c->members[--c->first[ids[i]]] = (uint32_t)i;
}

/* Moves the mean of a cluster that has lost all of its samples to the sample with the largest error. */
static void restart_cluster(const PrtCompressor *c, size_t cluster) {
    size_t worst = 0;
    for (size_t i = 1; i < c->count; i++)
        if (c->errors[i] > c->errors[worst]) worst = i;
    set_mean_to_sample(c, cluster, worst);
    c->errors[worst] = 0;
}

static void fit_means(const PrtCompressor *c) {
    list_members(c);
    for (size_t cluster = 0; cluster < c->clusters; cluster++) {
        uint32_t first = c->first[cluster], end = c->first[cluster + 1];
        if (first == end) {
            restart_cluster(c, cluster);
            continue;
        }

        memset(c->sums, 0, c->dimensions * sizeof *c->sums);
        for (size_t i = first; i < end; i++) {
            const float *sample = c->samples + c->members[i] * c->dimensions;
            for (size_t d = 0; d < c->dimensions; d++) c->sums[d] += sample[d];
        }
        for (size_t d = 0; d < c->dimensions; d++)
            mean_of(c, cluster)[d] = (float)(c->sums[d] * c->scale / (end - first));
    }
}

/* Loads up to BATCH of a cluster's samples, minus its mean, into c->batch, from c->members[start] on. Returns how many.
 */
static size_t load_members(const PrtCompressor *c, size_t cluster, size_t start) {
    size_t rows = MIN(c->first[cluster + 1] - start, BATCH);
    for (size_t row = 0; row < rows; row++) load_row(c, row, c->members[start + row], mean_of(c, cluster));
    return rows;
}

static void sum_covariance(const PrtCompressor *c, size_t cluster) {
    double *matrix = c->covariance.matrix;
    memset(matrix, 0, c->dimensions * c->dimensions * sizeof *matrix);
    for (size_t start = c->first[cluster]; start < c->first[cluster + 1]; start += BATCH) {
        size_t rows = load_members(c, cluster, start);
        algebra_multiply(c->product, (StridedMatrix){c->batch, 1, c->width}, c->batch, c->width, rows, c->width);
        for (size_t row = 0; row < c->dimensions; row++)
            for (size_t d = 0; d < c->dimensions; d++)
                matrix[row * c->dimensions + d] += c->product[row * c->width + d];
    }
}

static void fit_axes(PrtCompressor *c, size_t components) {
    for (size_t cluster = 0; components && cluster < c->clusters; cluster++) {
        /* N samples span N - 1 dimensions at most. Any further components stay zero. */
        size_t members = c->first[cluster + 1] - c->first[cluster];
        float *axes = memset(axes_of(c, cluster), 0, c->width * c->weight_width * sizeof *axes);
        if (members < 2) continue;

        sum_covariance(c, cluster);
        eigensystem_solve(&c->covariance);
        for (size_t i = 0; i < MIN(components, members - 1); i++)
            for (size_t d = 0; d < c->dimensions; d++)
                axes[d * c->weight_width + i] = (float)c->covariance.vectors[i][d];
    }
}

static void write_cluster(const PrtCompressor *c, size_t cluster) {
    float *basis = prt_basis(c->result, cluster);
    const float *axes = axes_of(c, cluster);
    for (size_t d = 0; d < c->dimensions; d++) {
        basis[d] = mean_of(c, cluster)[d] / c->scale;
        for (size_t i = 0; i < c->components; i++) basis[(i + 1) * c->dimensions + d] = axes[d * c->weight_width + i];
    }

    for (size_t start = c->first[cluster]; start < c->first[cluster + 1]; start += BATCH) {
        size_t rows = load_members(c, cluster, start);
        multiply_batch(c, rows, axes, c->weight_width);
        for (size_t row = 0; row < rows; row++) {
            float *weights = c->result->weights + (size_t)c->members[start + row] * c->result->components;
            for (size_t i = 0; i < c->components; i++) weights[i] = c->product[row * c->weight_width + i] / c->scale;
        }
    }
}

static HRESULT choose_scale(PrtCompressor *c) {
    /* Without their signs, floats are in the order of their bits, with infinity and NaNs last. */
    int32_t largest = 0;
    for (size_t i = 0, count = c->count * c->dimensions; i < count; i++)
        largest = MAX(largest, (int32_t)(bits_of_float(c->samples[i]) & INT32_MAX));
    if (!isfinite(float_of_bits(largest)))
        return INVALID_DATA("the PRT buffer holds an infinity or a NaN, so it cannot be compressed");

    int exponent;
    frexpf(float_of_bits(largest), &exponent);
    c->scale = ldexpf(1, CLAMP(-exponent, -120, 120));
    return D3D_OK;
}

static void allocate_work(PrtCompressor *c, Arena *arena) {
    c->width = ALIGN_UP(c->dimensions, ALGEBRA_TILE);
    c->weight_width = ALIGN_UP(c->components, ALGEBRA_TILE);
    c->cluster_width = ALIGN_UP(c->clusters, ALGEBRA_TILE);

    c->means = arena_zeroed(arena, c->clusters, c->width * sizeof(float));
    c->axes = arena_zeroed(arena, c->clusters, c->width * c->weight_width * sizeof(float));
    c->errors = ARENA_NEW(arena, float, c->count);
    c->members = ARENA_NEW(arena, uint32_t, c->count);
    c->first = ARENA_NEW(arena, uint32_t, c->clusters + 1);

    c->batch = arena_zeroed(arena, BATCH, c->width * sizeof(float));
    c->product = arena_zeroed(arena, MAX(c->width, c->cluster_width), MAX(c->width, BATCH) * sizeof(float));
    c->transposed_means = arena_zeroed(arena, c->cluster_width, c->width * sizeof(float));
    c->mean_squares = ARENA_NEW(arena, float, c->clusters);
    c->sums = ARENA_NEW(arena, double, c->dimensions);
    c->covariance = eigensystem_allocate(arena, c->dimensions);
}

/* Whether a round of clustering cut the error by over half a percent, and left some. Stores the new error in `*error`.
 */
static bool has_improved(double *error, double new_error) {
    bool improved = new_error < *error * 0.995;
    *error = new_error;
    return improved && new_error > 0;
}

static HRESULT cluster_by_means(PrtCompressor *c) {
    seed_means(c);
    double error = INFINITY;
    bool improving = true;
    for (uint32_t round = 1; improving && round <= MEAN_ROUNDS; round++) {
        improving = has_improved(&error, assign_to_means(c));
        fit_means(c);

        HRESULT result = report_progress(c, round);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

/* Refines the clusters for high quality, by fitting principal components and reassigning samples in turn. With all
 * components from the start, few samples would ever move, so their number grows over the first rounds. */
static HRESULT cluster_by_subspaces(PrtCompressor *c) {
    double error = INFINITY;
    bool improving = true;
    for (uint32_t round = 1; improving && round <= REFIT_ROUNDS; round++) {
        fit_axes(c, DIVIDE_UP(c->components * MIN(round, GROWING_ROUNDS), GROWING_ROUNDS));
        improving = has_improved(&error, assign_to_subspaces(c)) || round < GROWING_ROUNDS;
        fit_means(c);

        HRESULT result = report_progress(c, MEAN_ROUNDS + round);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

static HRESULT compress(PrtCompressor *c, Arena *arena) {
    HRESULT result = choose_scale(c);
    if (FAILED(result)) return result;

    allocate_work(c, arena);
    if (c->clusters == 1) {
        fit_means(c);
    } else {
        result = cluster_by_means(c);
        if (SUCCEEDED(result) && c->is_high_quality) result = cluster_by_subspaces(c);
        if (FAILED(result)) return result;
    }

    fit_axes(c, c->components);
    for (size_t cluster = 0; cluster < c->clusters; cluster++) write_cluster(c, cluster);
    return report_progress(c, count_rounds(c));
}

static HRESULT compress_in_arena(PrtCompressor *c) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, compress(c, &scratch->arena));
}

HRESULT WINAPI D3DXCreatePRTCompBuffer(D3DXSHCOMPRESSQUALITYTYPE quality, UINT clusters, UINT components,
                                       LPD3DXSHPRTSIMCB callback, void *context, ID3DXPRTBuffer *buffer,
                                       ID3DXPRTCompBuffer **compressed) {
    NAME_CALL("D3DXCreatePRTCompBuffer");
    const PrtBuffer *input = (const PrtBuffer *)buffer;
    if (!input || !compressed) return INVALID_CALL("the buffer or the pointer for the result is null");
    *compressed = NULL;

    size_t dimensions = prt_dimensions(&input->shape);
    if (!clusters || clusters > input->shape.samples)
        return INVALID_CALL("the number of clusters must be from 1 to the number of samples, %u", input->shape.samples);
    if (dimensions > MAX_DIMENSIONS)
        return INVALID_CALL("a sample may have at most %d coefficients in all its channels", MAX_DIMENSIONS);

    PrtCompressor c = {.samples = input->values,
                       .count = input->shape.samples,
                       .dimensions = dimensions,
                       .clusters = clusters,
                       .components = MIN(components, dimensions),
                       .callback = callback,
                       .context = context,
                       .is_high_quality = quality == D3DXSHCQUAL_SLOWHIGHQUALITY};
    HRESULT result = prt_compressed_create(input->shape, clusters, components, &c.result);
    if (FAILED(result)) return result;

    result = compress_in_arena(&c);
    *compressed = &c.result->iface;
    if (FAILED(result)) RELEASE(*compressed);
    return result;
}
