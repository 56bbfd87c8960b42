/* Fills in a program's texture units from the bound SRVs, samplers and UAVs. It decides which images are read through
 * their shadow copies (see resources/image.h), and marks each resource as in use. */
#include "kernels/jit/jit.h"
#include "render/recording/record.h"

enum { MOST_ANISOTROPY = 16 };

/* This leaves more versions (see image_version) than one draw can take. */
#define LAST_IMAGE_VERSION 0xffff0000u

/* How the sampler treats a format. */
typedef struct {
    bool is_unorm;        /* Every channel is UNORM, so whatever is sampled lies in [0, 1]. */
    bool is_integer;      /* Every channel is UINT, or every channel is SINT. */
    bool has_whole_bytes; /* Once decoded, every channel is an 8-bit UNORM. */
    bool widens_exactly;  /* Every channel has a number of bits that divides 8. */
    bool fits_bytes;      /* Every channel is a UNORM of at most 8 bits, in a texel of one or two bytes. */
} FormatTraits;

static FormatTraits format_traits[FORMAT_COUNT];

/* Whether every stored channel has the given type, and a width within the given limits. */
static bool has_only(const FormatInfo *info, ChannelType type, uint32_t fewest_bits, uint32_t most_bits) {
    bool has = true;
    for (const FormatChannel *channel = info->channels; channel < info->channels + 4; channel++)
        has &= !format_stores(channel) ||
               (channel->type == type && channel->bits >= fewest_bits && channel->bits <= most_bits);
    return has;
}

static void find_format_traits(void) {
    for (Format format = FORMAT_NONE + 1; format < FORMAT_COUNT; format++) {
        const FormatInfo *info = format_info(format);
        FormatTraits *traits = &format_traits[format];

        const FormatInfo *decoded = format_has_blocks(format) ? format_info(format_decoded(format)) : info;
        traits->has_whole_bytes = has_only(decoded, CHANNEL_UNORM, 8, 8);
        traits->fits_bytes = decoded->bytes <= 2 && has_only(decoded, CHANNEL_UNORM, 0, 8);
        traits->widens_exactly = true;
        for (uint32_t i = 0; i < 4; i++) traits->widens_exactly &= 8 % MAX(decoded->channels[i].bits, 1) == 0;
        traits->is_unorm = has_only(info, CHANNEL_UNORM, 0, 32);
        traits->is_integer = has_only(info, CHANNEL_UINT, 0, 32) || has_only(info, CHANNEL_SINT, 0, 32);
    }
}

void record_classify_formats(void) {
    static Once once;
    thread_once(&once, find_format_traits);
}

static Format format_of(const RenderView *view) {
    return view->format ? image_view_format(view->image, view->format) : view->image->desc.format;
}

uint32_t record_find_unorm_textures(const RenderState *state) {
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    uint32_t slots = 0;
    FOR_EACH_BIT (slot, shader ? shader->textures : 0) {
        const RenderView *view = &state->bindings[IR_PIXEL].textures[slot];
        slots |= (uint32_t)(!view->image || format_traits[format_of(view)].is_unorm) << slot;
    }
    return slots;
}

/* How one texture unit reads its image. */
typedef struct {
    const RenderView *view;
    ImageRange range;
    Format format;   /* The view's format. */
    uint32_t levels; /* A bit for each mip level that the unit can reach. */
    bool needs_shadow_copy;
} ImageUse;

/* Whether the draw renders to some part of the image that it also reads. */
static bool is_also_attached(const RenderState *state, const ImageUse *use) {
    const RenderImage *image = use->view->image;
    bool reads_fixed_depth =
        state->targets.depth_is_fixed && format_stores(&format_info(use->format)->channels[FORMAT_DEPTH_CHANNEL]);

    bool overlaps = false;
    for (uint32_t i = 0; i < (reads_fixed_depth ? MAX_TARGETS : ATTACHMENTS); i++) {
        RenderSurface surface = attachment_surface(&state->targets, i);
        if (surface.image != image || !(use->levels >> surface.level & 1)) continue;
        overlaps |= image->desc.depth > 1 || (surface.layer < use->range.first_layer + use->range.layer_count &&
                                              use->range.first_layer < surface.layer + MAX(state->targets.layers, 1));
    }
    return overlaps;
}

static ImageUse find_use(const RenderState *state, IrStage stage, UnitUse slots) {
    const RenderBindings *bindings = &state->bindings[stage];
    const RenderView *view = &bindings->textures[slots.texture];
    const RenderSampler *sampler = slots.sampler < RENDER_MAX_SAMPLERS ? &bindings->samplers[slots.sampler] : NULL;
    ImageUse use = {.view = view, .range = image_view_range(view, false), .format = format_of(view)};

    bool has_one_level =
        sampler && sampler->mip_filter == RENDER_MIP_NONE && sampler->min_lod <= 0 && view->min_lod <= 0;
    use.levels = low_bits(has_one_level ? 1 : use.range.level_count) << use.range.first_level;

    /* Texels of odd sizes are read in wider loads, which must not run past the end of the application's own memory. */
    uint32_t bytes = format_info(use.format)->bytes;
    bool may_overrun = view->image->storage->is_borrowed && (bytes < 4 || bytes == 12);
    use.needs_shadow_copy =
        !format_has_blocks(use.format) && (may_overrun || (stage != IR_COMPUTE && is_also_attached(state, &use)));
    return use;
}

bool record_prepare_textures(const RenderState *state, IrStage stage, const KernelProgram *program) {
    for (const UnitUse *slots = program->units; slots < program->units + program->unit_count; slots++) {
        if (slots->sampler == UNIT_UAV || !state->bindings[stage].textures[slots->texture].image) continue;
        ImageUse use = find_use(state, stage, *slots);
        RenderImage *image = use.view->image;
        if (UNLIKELY(image->storage->is_borrowed || image->storage->is_shared))
            FOR_EACH_BIT (level, use.levels) image_note_change(image, level, &image_whole_level);
        if (UNLIKELY((uint32_t)image->renderer->last_image_version > LAST_IMAGE_VERSION))
            image_renew_versions(image->renderer);
        if (use.needs_shadow_copy && !shadow_copy_refresh(image, use.levels)) return false;
    }
    return true;
}

/* Clamps a value to the range that one of a format's channels can hold. */
static float clamp_to_channel(float value, Format format, uint32_t index) {
    FormatChannel channel = format_info(format)->channels[index];
    if (channel.type == CHANNEL_UNORM) return value > 0 ? MIN(value, 1) : 0;
    if (channel.type == CHANNEL_SNORM) return CLAMP(value, -1, 1);
    bool is_unsigned = channel.type == CHANNEL_FLOAT && channel.bits < 16 && format != FORMAT_BC6H_SFLOAT;
    return is_unsigned ? MAX(value, 0) : value;
}

/* Applies the resource's MinLOD to the reads that don't go by a LOD. If it lies beyond the view's last level, nothing
 * is left to read. */
static void hide_levels(TextureUnit *unit, const ImageUse *use) {
    float view_limit = use->view->min_lod - (float)use->range.first_level;
    if (view_limit > (float)(unit->level_count - 1)) {
        texture_hide_texels(unit);
        unit->min_lod = unit->max_lod = 0;
    } else if (view_limit > 0) {
        unit->hidden_levels = (uint32_t)view_limit;
    }
}

/* Fills in a texture unit's filters, address modes, LOD limits and border. describe_range must have run first. */
static void describe_sampler(TextureUnit *unit, const RenderSampler *sampler, const ImageUse *use) {
    _Static_assert(RENDER_LESS - 1 == PASS_LESS && RENDER_EQUAL - 1 == PASS_EQUAL && RENDER_GREATER - 1 == PASS_GREATER,
                   "a comparison is one more than the outcomes that pass it");
    unit->linear_minify = sampler->linear_minify;
    unit->linear_magnify = sampler->linear_magnify;
    unit->mip_filter = sampler->mip_filter;
    unit->anisotropy = MIN(sampler->anisotropy, MOST_ANISOTROPY);
    for (uint32_t i = 0; i < 3; i++) unit->address[i] = sampler->address[i] ? sampler->address[i] : ADDRESS_WRAP;
    unit->passing = (uint8_t)(sampler->compare - 1);
    unit->reduction = sampler->reduction;
    if (sampler->reduction || (sampler->is_exact && !format_traits[use->format].widens_exactly))
        unit->has_byte_channels = false;

    /* The unit's LODs count from the view's first mip level, but the view's own limit counts from the image's. */
    float view_limit = MAX(use->view->min_lod - (float)use->range.first_level, 0);
    float lowest = MAX(sampler->min_lod, view_limit);
    float highest = sampler->has_max_lod ? sampler->max_lod : TEXTURE_LEVELS;
    unit->lod_bias = sampler->lod_bias;
    unit->min_lod = MIN(lowest, TEXTURE_LEVELS);
    unit->max_lod = CLAMP(highest, unit->min_lod, TEXTURE_LEVELS);

    unit->is_seamless =
        sampler->seamless && unit->layer_count >= 6 && unit->layout->size[0][0] == unit->layout->size[1][0];
    for (uint32_t i = 0; i < 4; i++) unit->border[i] = clamp_to_channel(sampler->border[i], use->format, i);
}

/* Fills in how a texture unit decodes texels of the view's format. */
static void describe_format(TextureUnit *unit, const RenderView *view, Format format) {
    const FormatTraits *traits = &format_traits[format];
    const FormatInfo *viewed = format_info(format);
    const FormatInfo *decoded = format_has_blocks(format) ? format_info(format_decoded(format)) : viewed;
    unit->texel_bytes = decoded->bytes;
    unit->srgb = view->srgb && traits->is_unorm;
    unit->has_byte_channels = traits->has_whole_bytes || traits->fits_bytes;
    /* The filter takes every byte but the fourth for an sRGB colour. */
    unit->widens_to_bytes = traits->fits_bytes && (!traits->has_whole_bytes || unit->srgb);

    uint32_t one = traits->is_integer ? 1 : bits_of_float(1);
    for (uint32_t i = 0; i < 4; i++) {
        bool exists = format_stores(&viewed->channels[i]) && !(viewed->is_depth && i != FORMAT_DEPTH_CHANNEL);
        bool reads_as_one = viewed->channels[i].type != CHANNEL_ZERO && (i == 3 || view->absent_is_one);
        unit->channels[i] = exists ? decoded->channels[i] : (FormatChannel){CHANNEL_ABSENT, 0, 0};
        unit->absent[i] = float_of_bits(reads_as_one ? one : 0);
    }
}

static void describe_range(TextureUnit *unit, const RenderImage *image, const ResourceStorage *storage,
                           ImageRange range) {
    const TextureLayout *layout = &storage->layout;
    bool is_volume = image->desc.depth > 1;
    size_t layer_pitch = (size_t)(is_volume ? layout->slice_pitch[range.first_level] : layout->layer_pitch);

    unit->layout = layout;
    unit->texels = storage->bytes + range.first_layer * layer_pitch;
    unit->layer_count = is_volume ? 1 : range.layer_count;
    unit->slice_count = UINT32_MAX;
    unit->first_level = range.first_level;
    unit->level_count = range.level_count;
}

/* Fills in a unit's FirstLevel, from the rest of it. */
static void describe_first_level(TextureUnit *unit, const ImageUse *use) {
    const TextureLayout *layout = unit->layout;
    const uint32_t level = unit->first_level;
    if (unit->reduction || use->view->min_lod > 0) return;

    FirstLevel *first = &unit->first;
    *first = (FirstLevel){
        .texels = unit->texels + layout->offset[level],
        .size = {layout->size[0][level], layout->size[1][level], layout->size[2][level], (int32_t)unit->layer_count},
        .pitch = {unit->texel_bytes, layout->row_pitch[level], layout->slice_pitch[level], layout->layer_pitch},
        .range = texture_level_range(unit),
        .is_only_level = texture_ignores_lod(unit),
        .is_large = layout->size[0][level] >= 2 * MAX_LANES && layout->size[1][level] >= MAX_LANES / 2};
    first->is_at_lod_0 = first->is_only_level || (unit->lod_bias <= 0 && unit->min_lod <= 0);

    _Static_assert(FORMAT_COUNT <= 1 << 8, "the key has a byte for the format");
    const bool flags[] = {unit->srgb,          unit->has_byte_channels, use->view->absent_is_one,
                          unit->linear_minify, unit->linear_magnify,    first->is_only_level,
                          first->is_at_lod_0,  first->is_large,         unit->mip_filter == MIP_LINEAR};
    uint32_t key = use->format << 3 | unit->passing % 8;
    for (uint32_t axis = 0; axis < 3; axis++) key = key << 3 | unit->address[axis];
    for (size_t i = 0; i < COUNT_OF(flags); i++) key = key << 1 | flags[i];
    first->key = key;
}

static StorageUse use_in(IrStage stage) {
    return stage == IR_PIXEL || stage == IR_COMPUTE ? USE_IN_TILES : USE_IN_GEOMETRY;
}

static void bind_image(Renderer *renderer, const RenderState *state, IrStage stage, UnitUse slots, TextureUnit *unit) {
    ImageUse use = find_use(state, stage, slots);
    RenderImage *image = use.view->image;
    ResourceStorage *storage = image->storage;
    if (use.needs_shadow_copy) {
        storage = image->shadow_copy.storage;
        assert(storage);

        /* If this draw renders to the image, the next draw must refresh the copy, and then note its own writes. */
        if (image->storage->last_target == renderer->pass->number)
            renderer->stale |= RENDER_DIRTY_RASTER | (uint32_t)RENDER_DIRTY_TEXTURES << stage;
    }
    record_use(renderer, storage, use_in(stage));
    renderer->cache.must_finish |= storage->is_borrowed;

    describe_range(unit, image, storage, use.range);
    describe_format(unit, use.view, use.format);
    if (format_has_blocks(use.format)) {
        unit->block_format = (uint8_t)use.format;
        unit->version = image_version(image, use.format);
        unit->first_byte = (uint32_t)(unit->texels - storage->bytes);
        unit->last_block = (uint32_t)storage->size - unit->first_byte - format_info(use.format)->bytes;
    }
    if (slots.sampler != UNIT_UNSAMPLED) describe_sampler(unit, &state->bindings[stage].samplers[slots.sampler], &use);
    hide_levels(unit, &use);
    unit->has_slack = !unit->block_format && !storage->is_borrowed;
    if (unit->has_slack) describe_first_level(unit, &use);
}

static void bind_buffer(Renderer *renderer, const RenderView *view, StorageUse use, TextureUnit *unit) {
    record_use(renderer, view->buffer->storage, use);
    view->buffer->is_viewed = true;

    BufferRange range = buffer_view_range(view);
    unit->texels = range.bytes;
    unit->element_count = range.count;
    unit->stride = range.stride;
    if (view->format) describe_format(unit, view, view->format);
}

static void bind_uav(Renderer *renderer, const RenderView *view, TextureUnit *unit) {
    RenderImage *image = view->image;
    if (image && !format_has_blocks(format_of(view))) {
        ImageRange range = image_view_range(view, true);
        describe_range(unit, image, image->storage, range);
        describe_format(unit, view, format_of(view));
        if (image->desc.depth > 1) unit->slice_count = range.layer_count;
        record_use(renderer, image->storage, USE_WRITTEN);
        image_note_change(image, range.first_level, &image_whole_level);
    } else if (view->buffer) {
        bind_buffer(renderer, view, USE_WRITTEN, unit);
    }

    if (!view->counter || view->counter->storage->size < sizeof *unit->counter) return;
    unit->counter = (atomic_uint *)view->counter->storage->bytes;
    view->counter->is_viewed = true;
    record_use(renderer, view->counter->storage, USE_WRITTEN);
}

bool record_textures(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound) {
    const KernelProgram *program = bound->program;
    const RenderBindings *bindings = &state->bindings[stage];
    if (!program->unit_count) return true;

    TextureUnit *unit =
        arena_allocate_raw(&renderer->pass->arena, program->unit_count * sizeof *unit, _Alignof(TextureUnit));
    if (!unit) return false;
    bound->units = unit;

    uintptr_t sources = 0;
    for (const UnitUse *slots = program->units; slots < program->units + program->unit_count; slots++, unit++) {
        const RenderView *view = &(slots->sampler == UNIT_UAV ? bindings->uavs : bindings->textures)[slots->texture];
        *unit = (TextureUnit){.absent[3] = view->absent_is_one};
        if (slots->sampler == UNIT_UAV)
            bind_uav(renderer, view, unit);
        else if (view->image)
            bind_image(renderer, state, stage, *slots, unit);
        else if (view->buffer && slots->sampler == UNIT_UNSAMPLED)
            bind_buffer(renderer, view, use_in(stage), unit);
        if (unit->first.key && view->image->storage->was_drawn) sources = sources * 31 + (uintptr_t)view->image;
    }
    bound->program = jit_version_for(program, sources);
    return true;
}
