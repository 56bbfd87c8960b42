/* Checks the keys of Direct3D 9's shader variants. The emitters trust a key, since a device makes only valid ones.
 *
 * Every member of a key is a byte or a mask. So a key is in range if none of its bytes is greater than the same byte of
 * the greatest key. */
#include "replay/shader_code.h"

#define TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define TIMES_8(...) TIMES_4(__VA_ARGS__), TIMES_4(__VA_ARGS__)

static const FixedVertexKey greatest_fixed_vertex = {
    .pretransformed = true,
    .has_normal = true,
    .has_diffuse = true,
    .has_specular = true,
    .has_point_size = true,
    .normalizes = true,
    .local_viewer = true,
    .scales_points = true,
    .range_fog = true,
    .tweens = true,
    .indexed = true,
    .indices_are_color = true,
    .blended_matrices = D3DVBF_3WEIGHTS + 1,
    .fog_mode = D3DFOG_LINEAR,
    .lighting = {true, STATE_ACTIVE_LIGHTS, STATE_ACTIVE_LIGHTS, STATE_ACTIVE_LIGHTS, TIMES_4(D3DMCS_COLOR2),
                 TIMES_4(true)},
    .coordinates = {TIMES_8({.index = STATE_STAGES - 1,
                             .size = 4,
                             .generation = D3DTSS_TCI_SPHEREMAP >> 16,
                             .transformed = D3DTTFF_COUNT4,
                             .projected = true})},
};

enum { ANY_ARGUMENT = D3DTA_SELECTMASK | D3DTA_COMPLEMENT | D3DTA_ALPHAREPLICATE };
#define GREATEST_COMBINER \
    { \
        D3DTOP_LERP, { ANY_ARGUMENT, ANY_ARGUMENT, ANY_ARGUMENT } \
    }

static const PixelKey greatest_pixel = {
    .fog_mode = FOG_FROM_VERTEX,
    .fog_distance = FOG_BY_DEPTH,
    .adds_specular = true,
    .alpha_test = D3DCMP_ALWAYS,
    .tests_float_alpha = true,
    .samplers = {TIMES_8(UINT8_MAX), TIMES_8(UINT8_MAX)},
    .projections = {TIMES_8(3)},
    .stage_count = STATE_STAGES,
    .stages = {TIMES_8({GREATEST_COMBINER, GREATEST_COMBINER, true})},
};

static bool is_at_most(const void *key, const void *greatest, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((const uint8_t *)key)[i] > ((const uint8_t *)greatest)[i]) return false;
    return true;
}

static bool are_sampler_kinds(const uint8_t *kinds, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t shape = kinds[i] & SAMPLER_SHAPE;
        if (kinds[i] && (!shape || (kinds[i] & (SAMPLER_SHADOW | SAMPLER_GATHERS) && shape != SAMPLER_2D)))
            return false;
    }
    return true;
}

static bool has_color(const FixedVertexKey *key, uint8_t source) {
    return source == D3DMCS_MATERIAL || (source == D3DMCS_COLOR1 ? key->has_diffuse : key->has_specular);
}

static bool is_fixed_vertex_key(const VertexKey *whole) {
    const FixedVertexKey *key = &whole->fixed;
    const LightingKey *lighting = &key->lighting;
    if (!is_at_most(key, &greatest_fixed_vertex, offsetof(FixedVertexKey, coordinates) + sizeof key->coordinates))
        return false;

    bool needs_view_space = whole->clip_planes || key->scales_points || key->fog_mode || lighting->enabled;
    return !(key->pretransformed && needs_view_space) &&
           lighting->directional_count + lighting->point_count + lighting->spot_count <= STATE_ACTIVE_LIGHTS &&
           has_color(key, lighting->diffuse_source) && has_color(key, lighting->specular_source) &&
           has_color(key, lighting->ambient_source) && has_color(key, lighting->emissive_source);
}

bool variant_key_is_valid(const VariantKey *key, IrStage stage, bool has_shader) {
    /* Any bytes make a FlowKey. */
    if (stage == IR_VERTEX)
        return has_shader ? are_sampler_kinds(key->vertex.samplers, STATE_VERTEX_SAMPLERS)
                          : is_fixed_vertex_key(&key->vertex);

    size_t checked = has_shader ? offsetof(PixelKey, flow) : offsetof(PixelKey, stages) + sizeof key->pixel.stages;
    return is_at_most(&key->pixel, &greatest_pixel, checked) &&
           are_sampler_kinds(key->pixel.samplers, STATE_PIXEL_SAMPLERS);
}
