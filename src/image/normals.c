/* Makes a normal map from a height map. A pixel's slope is the mean over the 3 x 3 pixels around it. */
#include "image/computed.h"
#include <math.h>

typedef struct {
    float *values;
    int width, height;
    uint32_t flags;
    float amplitude;
} HeightMap;

static float channel_of(const float *colour, uint32_t channel) {
    switch (channel) {
    case HEIGHT_IN_RED: return colour[0];
    case HEIGHT_IN_GREEN: return colour[1];
    case HEIGHT_IN_BLUE: return colour[2];
    case HEIGHT_IN_ALPHA: return colour[3];
    default: return d3dx_luminance(colour);
    }
}

/* Brings an index into the range from 0 to size - 1, by clamping if `mirrors` is set and otherwise by wrapping. The
 * index may be at most one step outside. */
static int wrap_or_clamp(int index, int size, bool mirrors) {
    if (mirrors) return CLAMP(index, 0, size - 1);
    return index < 0 ? size - 1 : index == size ? 0 : index;
}

static F32x4 normal_at(const HeightMap *heights, int x, int y) {
    float own = heights->values[(size_t)y * heights->width + x], x_slope = 0, y_slope = 0, rise = 0;
    for (int down = -1; down <= 1; down++) {
        const float *row =
            heights->values +
            (size_t)wrap_or_clamp(y + down, heights->height, heights->flags & FILTER_MIRROR_V) * heights->width;
        for (int right = -1; right <= 1; right++) {
            float height = row[wrap_or_clamp(x + right, heights->width, heights->flags & FILTER_MIRROR_U)];
            x_slope += (float)right * height;
            y_slope += (float)down * height;
            rise += MAX(height - own, 0);
        }
    }

    x_slope *= heights->amplitude / 6;
    y_slope *= heights->amplitude / 6;
    rise *= heights->amplitude / 8;

    F32x4 normal = (F32x4){-x_slope, -y_slope, 1} / sqrtf(x_slope * x_slope + y_slope * y_slope + 1);
    if (heights->flags & NORMALS_INVERT) normal = -normal;
    normal[3] = heights->flags & NORMALS_WITH_OCCLUSION ? 1 - rise / sqrtf(1 + rise * rise) : 1;
    return normal;
}

/* Reads a height from one channel of each pixel of `floats`, and overwrites the pixels with the normals. */
static HRESULT replace_with_normals(const Pixels *floats, HeightMap heights, uint32_t channel, bool is_unsigned) {
    size_t count = (size_t)floats->width * floats->height;
    heights.values = memory_allocate(count * sizeof(float));
    if (!heights.values) return E_OUTOFMEMORY;

    for (size_t i = 0; i < count; i++) heights.values[i] = channel_of((float *)floats->bytes + 4 * i, channel);

    uint8_t *to = floats->bytes;
    for (int y = 0; y < heights.height; y++)
        for (int x = 0; x < heights.width; x++, to += sizeof(F32x4)) {
            F32x4 normal = normal_at(&heights, x, y);
            if (is_unsigned) normal = normal * (F32x4){0.5f, 0.5f, 0.5f, 1} + (F32x4){0.5f, 0.5f, 0.5f};
            memcpy(to, &normal, sizeof normal);
        }
    memory_free(heights.values);
    return S_OK;
}

HRESULT pixels_compute_normals(const Pixels *normals, const Pixels *heights, uint32_t flags, uint32_t channel,
                               float amplitude) {
    uint32_t rules = flags & FILTER_DXGI_RULES;
    Pixels floats;
    HRESULT result = pixels_duplicate(&floats, FORMAT_R32G32B32A32_FLOAT, heights, rules);
    if (SUCCEEDED(result))
        result = replace_with_normals(&floats, (HeightMap){NULL, floats.width, floats.height, flags, amplitude},
                                      channel, pixels_info(normals->format)->channels[0].type == CHANNEL_UNORM);
    if (SUCCEEDED(result)) result = pixels_copy(normals, &floats, FILTER_TRIANGLE | rules, 0);
    memory_free(floats.bytes);
    return result;
}
