/* Binds textures and views. Shaders read an image where it lies, with two exceptions, which they read from a stand-in:
 * formats that are faster once decoded, and an image that the draw also has as a target. */
#include "render/recording/record.h"
#include "render/resources/transfer.h"

static bool has_only(const FormatInfo *info, ChannelType type, uint32_t fewest_bits, uint32_t most_bits) {
    bool has = true;
    for (const FormatChannel *channel = info->channels; channel < info->channels + 4; channel++)
        has &= !format_stores(channel) ||
               (channel->type == type && channel->bits >= fewest_bits && channel->bits <= most_bits);
    return has;
}

typedef struct {
    uint8_t decoded; /* The format that it is read in, if that is not its own. */
    bool is_unit, is_integer, has_byte_channels;
} FormatTraits;

static FormatTraits format_traits[FORMAT_COUNT];

static void find_format_traits(void) {
    for (Format format = FORMAT_NONE + 1; format < FORMAT_COUNT; format++) {
        const FormatInfo *info = format_info(format);
        FormatTraits *traits = &format_traits[format];
        bool is_bytes = info->bytes == 4 && !format_has_blocks(format) && has_only(info, CHANNEL_UNORM, 8, 8);
        if (format_has_blocks(format) || (!is_bytes && has_only(info, CHANNEL_UNORM, 0, 8)))
            traits->decoded = (uint8_t)format_decoded(format);
        traits->is_unit = has_only(info, CHANNEL_UNORM, 0, 32);
        traits->is_integer = has_only(info, CHANNEL_UINT, 0, 32) || has_only(info, CHANNEL_SINT, 0, 32);
        traits->has_byte_channels = is_bytes || (traits->decoded && traits->is_unit);
    }
}

void record_start(void) {
    static Once once;
    thread_once(&once, find_format_traits);
}

static Format format_of(const RenderView *texture) {
    return texture->format ? image_view_format(texture->image, texture->format) : texture->image->desc.format;
}

uint32_t record_find_unit_textures(const RenderState *state) {
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    uint32_t units = 0;
    FOR_EACH_BIT (slot, shader ? shader->textures : 0) {
        const RenderView *texture = &state->bindings[IR_PIXEL].textures[slot];
        units |= (uint32_t)(!texture->image || format_traits[format_of(texture)].is_unit) << slot;
    }
    return units;
}

/* One use of an image by a program. */
typedef struct {
    const RenderView *texture;
    ImageRange range;
    Format format;
    uint32_t levels; /* A bit for each that it can reach. */
    bool needs_stand_in;
    Format decoded_as;
} ImageUse;

static bool is_also_target(const RenderState *state, const ImageUse *use) {
    const RenderImage *image = use->texture->image;
    bool is_target = false;
    bool is_fixed =
        state->targets.depth_is_fixed && format_stores(&format_info(use->format)->channels[FORMAT_DEPTH_CHANNEL]);
    for (uint32_t i = 0; i < (is_fixed ? MAX_TARGETS : ATTACHMENTS); i++) {
        RenderSurface surface = target_surface(&state->targets, i);
        if (surface.image != image || !(use->levels >> surface.level & 1)) continue;
        is_target |= image->desc.depth > 1 || (surface.layer < use->range.first_layer + use->range.layer_count &&
                                               use->range.first_layer < surface.layer + MAX(state->targets.layers, 1));
    }
    return is_target;
}

static ImageUse find_use(const RenderState *state, IrStage stage, UnitUse unit) {
    const RenderBindings *bindings = &state->bindings[stage];
    const RenderView *texture = &bindings->textures[unit.texture];
    const RenderSampler *sampler = unit.sampler < RENDER_MAX_SAMPLERS ? &bindings->samplers[unit.sampler] : NULL;
    ImageUse use = {.texture = texture, .range = image_view_range(texture, false), .format = format_of(texture)};
    bool has_one_level =
        sampler && sampler->mip_filter == RENDER_MIP_NONE && sampler->min_lod <= 0 && texture->min_lod <= 0;
    use.levels = low_bits(has_one_level ? 1 : use.range.level_count) << use.range.first_level;
    use.decoded_as = format_traits[use.format].decoded ? use.format : FORMAT_NONE;
    use.needs_stand_in = use.decoded_as || (stage != IR_COMPUTE && is_also_target(state, &use));
    return use;
}

static bool refresh_part(Renderer *renderer, const ImageUse *use, Format format, uint32_t level, ImagePart part) {
    const RenderImage *image = use->texture->image;
    const FormatInfo *info = format_info(use->format);
    for (uint32_t layer = part.first_layer; layer <= part.last_layer; layer++) {
        RenderPixels to = image_pixels(image, image->stand_in, level, layer),
                     from = image_pixels(image, image->storage, level, layer);
        Rect rect = rect_intersection(part.rect, (Rect){0, 0, (int32_t)to.width, (int32_t)to.height});
        if (rect_is_empty(rect)) break;
        uint32_t x = (uint32_t)rect.left / info->block_width * info->block_width,
                 y = (uint32_t)rect.top / info->block_height * info->block_height;
        Transfer transfer = {transfer_side(image->stand_in, format, to, x, y, 0),
                             transfer_side(image->storage, use->format, from, x, y, 0),
                             MIN(ALIGN_UP((uint32_t)rect.right, 4), to.width) - x,
                             MIN(ALIGN_UP((uint32_t)rect.bottom, 4), to.height) - y,
                             to.depth,
                             .absent_is_one = false};
        if (!transfer_record(renderer, &transfer)) return false;
    }
    return true;
}

static bool refresh_stand_in(Renderer *renderer, const ImageUse *use) {
    RenderImage *image = use->texture->image;
    const RenderImageDesc *desc = &image->desc;
    Format format = use->decoded_as ? format_traits[use->format].decoded : use->format;
    if (!image->stand_in || image->decoded_as != use->decoded_as) {
        RenderImageDesc own = *desc;
        own.memory = NULL;
        image_set_shadow_copy(image, image_create_storage(&own, format));
        image->decoded_as = use->decoded_as;
        if (!image->stand_in) return false;
    }
    /* Small levels first: they are done at once unless a job already waits to write the stand-in. */
    for (uint32_t stale; (stale = use->levels & (image->stale_levels | image->partly_stale_levels));) {
        uint32_t level = 31 - (uint32_t)__builtin_clz(stale);
        ImagePart whole = {{0, 0, RENDER_MAX_SIZE, RENDER_MAX_SIZE}, 0, desc->layers - 1};
        if (!refresh_part(renderer, use, format, level,
                          image->stale_levels >> level & 1 ? whole : image->stale_parts[level]))
            return false;
        image->stale_levels &= ~(1u << level);
        image->partly_stale_levels &= ~(1u << level);
    }
    return true;
}

bool record_prepare_textures(Renderer *renderer, const RenderState *state, IrStage stage,
                             const KernelProgram *program) {
    for (const UnitUse *unit = program->units; unit < program->units + program->unit_count; unit++) {
        if (unit->sampler == UNIT_UAV || !state->bindings[stage].textures[unit->texture].image) continue;
        ImageUse use = find_use(state, stage, *unit);
        if (use.needs_stand_in && !refresh_stand_in(renderer, &use)) return false;
    }
    return true;
}

static void describe_sampler(TextureUnit *unit, const RenderSampler *sampler, const ImageUse *use) {
    _Static_assert(RENDER_LESS - 1 == PASS_LESS && RENDER_EQUAL - 1 == PASS_EQUAL && RENDER_GREATER - 1 == PASS_GREATER,
                   "a comparison is one more than the outcomes that pass it");
    unit->linear_minify = sampler->linear_minify;
    unit->linear_magnify = sampler->linear_magnify;
    unit->mip_filter = sampler->mip_filter;
    unit->anisotropy = MIN(sampler->anisotropy, 16);
    for (uint32_t i = 0; i < 3; i++) unit->address[i] = sampler->address[i] ? sampler->address[i] : ADDRESS_WRAP;
    unit->passing = (uint8_t)(sampler->compare - 1);
    unit->lod_bias = sampler->lod_bias;
    float finest = MAX(use->texture->min_lod - (float)use->range.first_level, 0);
    float lowest = MAX(sampler->min_lod, finest), highest = sampler->has_max_lod ? sampler->max_lod : TEXTURE_LEVELS;
    unit->min_lod = MIN(lowest, TEXTURE_LEVELS);
    unit->max_lod = CLAMP(highest, unit->min_lod, TEXTURE_LEVELS);
    unit->is_seamless =
        sampler->seamless && unit->layer_count >= 6 && unit->layout->size[0][0] == unit->layout->size[1][0];
    bool is_unit = format_traits[use->format].is_unit;
    for (uint32_t i = 0; i < 4; i++) unit->border[i] = is_unit ? CLAMP(sampler->border[i], 0, 1) : sampler->border[i];
}

/* `stored` is the format in memory, which is the view's own unless that has been decoded. */
static void describe_format(TextureUnit *unit, const RenderView *texture, Format format, Format stored) {
    const FormatTraits *traits = &format_traits[format];
    const FormatInfo *own = format_info(format), *read = format_info(stored);
    unit->texel_bytes = read->bytes;
    unit->srgb = texture->srgb && traits->is_unit;
    unit->has_byte_channels = traits->has_byte_channels;
    for (uint32_t i = 0; i < 4; i++) {
        bool is_stored = format_stores(&own->channels[i]) && !(own->is_depth && i != FORMAT_DEPTH_CHANNEL);
        bool is_one = own->channels[i].type != CHANNEL_ZERO && (i == 3 || texture->absent_is_one);
        unit->channels[i] = is_stored ? read->channels[i] : (FormatChannel){CHANNEL_ABSENT, 0, 0};
        unit->absent[i] = float_of_bits(!is_one ? 0 : traits->is_integer ? 1 : bits_of_float(1));
    }
}

static void describe_range(TextureUnit *unit, const RenderImage *image, const ResourceStorage *storage,
                           ImageRange range) {
    const TextureLayout *layout = unit->layout = &storage->layout;
    bool is_volume = image->desc.depth > 1;
    unit->texels =
        storage->bytes +
        (size_t)range.first_layer * (size_t)(is_volume ? layout->slice_pitch[range.first_level] : layout->layer_pitch);
    unit->layer_count = is_volume ? 1 : range.layer_count;
    unit->slice_count = UINT32_MAX;
    unit->first_level = range.first_level;
    unit->level_count = range.level_count;
}

static void bind_image(Renderer *renderer, const RenderState *state, IrStage stage, UnitUse which, TextureUnit *unit) {
    ImageUse use = find_use(state, stage, which);
    const RenderImage *image = use.texture->image;
    if (use.needs_stand_in && image->decoded_as != use.decoded_as) {
        log_error("a shader cannot read one image in two formats that both need a copy");
        return;
    }
    ResourceStorage *storage = use.needs_stand_in ? image->stand_in : image->storage;
    record_use(renderer, storage);
    renderer->recorded.must_finish |= storage->is_borrowed;
    /* If the draw changes what it reads, the next must look again. */
    if (use.needs_stand_in && image->storage->last_target == renderer->pass->number)
        renderer->stale |= RENDER_DIRTY_RASTER | (uint32_t)RENDER_DIRTY_TEXTURES << stage;
    describe_range(unit, image, storage, use.range);
    describe_format(unit, use.texture, use.format, use.decoded_as ? format_traits[use.format].decoded : use.format);
    if (which.sampler != UNIT_UNSAMPLED) describe_sampler(unit, &state->bindings[stage].samplers[which.sampler], &use);
}

static void bind_buffer(Renderer *renderer, const RenderView *view, TextureUnit *unit) {
    BufferRange range = buffer_view_range(view);
    record_use(renderer, view->buffer->storage);
    view->buffer->is_viewed = true;
    unit->texels = range.bytes;
    unit->element_count = range.count;
    unit->stride = range.stride;
    if (view->format) describe_format(unit, view, view->format, view->format);
}

static void note_write(const Renderer *renderer, ResourceStorage *storage) {
    record_use(renderer, storage);
    storage->last_write = renderer->pass->number;
}

static void bind_writable(Renderer *renderer, const RenderView *view, TextureUnit *unit) {
    RenderImage *image = view->image;
    if (image && !format_has_blocks(format_of(view))) {
        ImageRange range = image_view_range(view, true);
        describe_range(unit, image, image->storage, range);
        describe_format(unit, view, format_of(view), format_of(view));
        if (image->desc.depth > 1) unit->slice_count = range.layer_count;
        note_write(renderer, image->storage);
        image_note_write(image, range.first_level);
    } else if (view->buffer) {
        bind_buffer(renderer, view, unit);
        note_write(renderer, view->buffer->storage);
    }
    if (!view->counter || view->counter->storage->size < sizeof *unit->counter) return;
    unit->counter = (atomic_uint *)view->counter->storage->bytes;
    view->counter->is_viewed = true;
    note_write(renderer, view->counter->storage);
}

bool record_textures(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound) {
    const KernelProgram *program = bound->program;
    const RenderBindings *bindings = &state->bindings[stage];
    if (!program->unit_count) return true;
    TextureUnit *unit =
        arena_allocate_raw(&renderer->pass->arena, program->unit_count * sizeof *unit, _Alignof(TextureUnit));
    if (!(bound->units = unit)) return false;
    for (const UnitUse *use = program->units; use < program->units + program->unit_count; use++, unit++) {
        const RenderView *texture = &(use->sampler == UNIT_UAV ? bindings->uavs : bindings->textures)[use->texture];
        *unit = (TextureUnit){.absent[3] = texture->absent_is_one};
        if (use->sampler == UNIT_UAV)
            bind_writable(renderer, texture, unit);
        else if (texture->image)
            bind_image(renderer, state, stage, *use, unit);
        else if (texture->buffer && use->sampler == UNIT_UNSAMPLED)
            bind_buffer(renderer, texture, unit);
    }
    return true;
}
