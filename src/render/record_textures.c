/* Binds textures. Samplers read an image where it lies, with two exceptions, which they read from a stand-in: formats
 * that are faster once decoded to four bytes, and an image that the draw also has as a target. */
#include "render/record.h"
#include "render/transfer.h"

#define DECODED_FORMAT FORMAT_B8G8R8A8_UNORM

static bool has_only(const FormatInfo *info, ChannelType type, uint32_t fewest_bits, uint32_t most_bits) {
    bool has = true;
    for (const FormatChannel *channel = info->channels; channel < info->channels + 4; channel++)
        has &= !format_stores(channel) ||
               (channel->type == type && channel->bits >= fewest_bits && channel->bits <= most_bits);
    return has;
}

typedef struct {
    bool is_decoded, is_unit, has_byte_channels;
} FormatTraits;

static FormatTraits format_traits[FORMAT_COUNT];

static void find_format_traits(void) {
    for (Format format = FORMAT_NONE + 1; format < FORMAT_COUNT; format++) {
        const FormatInfo *info = format_info(format);
        FormatTraits *traits = &format_traits[format];
        bool is_bytes = info->bytes == 4 && !format_has_blocks(format) && has_only(info, CHANNEL_UNORM, 8, 8);
        traits->is_decoded = format_has_blocks(format) || (!is_bytes && has_only(info, CHANNEL_UNORM, 0, 8));
        traits->is_unit = has_only(info, CHANNEL_UNORM, 0, 32);
        traits->has_byte_channels = is_bytes || traits->is_decoded;
    }
}

static const FormatTraits *traits_of(const RenderImage *image) { return &format_traits[image->desc.format]; }

void record_start(void) {
    static Once once;
    thread_once(&once, find_format_traits);
}

uint32_t record_find_unit_textures(const RenderState *state) {
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    uint32_t units = 0;
    FOR_EACH_BIT (slot, shader ? shader->textures : 0) {
        const RenderImage *image = state->bindings[IR_PIXEL].textures[slot].image;
        units |= (uint32_t)(!image || traits_of(image)->is_unit) << slot;
    }
    return units;
}

/* A bit for each level that the sampler can reach. */
static uint32_t sampled_levels(const RenderTexture *texture, const RenderSampler *sampler) {
    uint32_t levels = low_bits(texture->image->desc.levels),
             first = MIN(texture->first_level, texture->image->desc.levels - 1);
    return sampler->mip_filter == RENDER_MIP_NONE && sampler->min_lod <= 0 ? 1u << first : levels & ~low_bits(first);
}

static bool is_also_target(const RenderState *state, const RenderImage *image, uint32_t levels) {
    bool is_target = false;
    for (uint32_t i = 0; i < ATTACHMENTS; i++) {
        RenderSurface surface = target_surface(&state->targets, i);
        is_target |= surface.image == image && (levels >> surface.level & 1);
    }
    return is_target;
}

static bool refresh_stand_in(Renderer *renderer, RenderImage *image, uint32_t levels) {
    const RenderImageDesc *desc = &image->desc;
    Format format = traits_of(image)->is_decoded ? DECODED_FORMAT : desc->format;
    if (!image->stand_in) {
        RenderImageDesc own = *desc;
        own.memory = NULL;
        if (!(image->stand_in = image_create_storage(&own, format))) return false;
    }
    /* Small levels first: they are done at once unless a job already waits to write the stand-in. */
    for (uint32_t level = desc->levels; level--;) {
        if (!((levels & image->stale_levels) >> level & 1)) continue;
        for (uint32_t layer = 0; layer < desc->layers; layer++) {
            RenderPixels to = image_pixels(image, image->stand_in, level, layer),
                         from = image_pixels(image, image->storage, level, layer);
            Transfer transfer = {transfer_side(image->stand_in, format, to, 0, 0, 0),
                                 transfer_side(image->storage, desc->format, from, 0, 0, 0),
                                 to.width,
                                 to.height,
                                 to.depth,
                                 false};
            if (!transfer_record(renderer, &transfer)) return false;
        }
        image->stale_levels &= ~(1u << level);
    }
    return true;
}

static bool needs_stand_in(const RenderState *state, const RenderTexture *texture, const RenderSampler *sampler) {
    return traits_of(texture->image)->is_decoded ||
           is_also_target(state, texture->image, sampled_levels(texture, sampler));
}

bool record_prepare_textures(Renderer *renderer, const RenderState *state, IrStage stage, const Program *program) {
    const RenderBindings *bindings = &state->bindings[stage];
    for (const UnitUse *use = program->units; use < program->units + program->unit_count; use++) {
        const RenderTexture *texture = &bindings->textures[use->texture];
        const RenderSampler *sampler = &bindings->samplers[use->sampler];
        if (!texture->image || !needs_stand_in(state, texture, sampler)) continue;
        uint32_t levels = sampled_levels(texture, sampler);
        if ((levels & texture->image->stale_levels) && !refresh_stand_in(renderer, texture->image, levels))
            return false;
    }
    return true;
}

static void describe_sampler(TextureUnit *unit, const RenderSampler *sampler, bool is_unit) {
    _Static_assert(RENDER_LESS - 1 == PASS_LESS && RENDER_EQUAL - 1 == PASS_EQUAL && RENDER_GREATER - 1 == PASS_GREATER,
                   "a comparison is one more than the outcomes that pass it");
    unit->linear_minify = sampler->linear_minify;
    unit->linear_magnify = sampler->linear_magnify;
    unit->mip_filter = sampler->mip_filter;
    unit->anisotropy = MIN(sampler->anisotropy, 16);
    for (uint32_t i = 0; i < 3; i++) unit->address[i] = sampler->address[i] ? sampler->address[i] : ADDRESS_WRAP;
    unit->passing = (uint8_t)(sampler->compare - 1);
    unit->lod_bias = sampler->lod_bias;
    unit->min_lod = sampler->min_lod > 0 ? MIN(sampler->min_lod, TEXTURE_LEVELS) : 0;
    unit->max_lod = TEXTURE_LEVELS;
    for (uint32_t i = 0; i < 4; i++) unit->border[i] = is_unit ? CLAMP(sampler->border[i], 0, 1) : sampler->border[i];
}

static void describe_texture(TextureUnit *unit, const RenderTexture *texture, const Storage *storage) {
    const RenderImageDesc *desc = &texture->image->desc;
    const FormatTraits *traits = traits_of(texture->image);
    const FormatInfo *own = format_info(desc->format), *read = traits->is_decoded ? format_info(DECODED_FORMAT) : own;
    uint32_t first_layer = MIN(texture->first_layer, desc->layers - 1);
    unit->layout = &storage->layout;
    unit->texels = storage->bytes + (size_t)first_layer * (size_t)storage->layout.layer_pitch;
    unit->layer_count = desc->layers - first_layer;
    unit->first_level = MIN(texture->first_level, desc->levels - 1);
    unit->level_count = desc->levels - unit->first_level;
    unit->texel_bytes = read->bytes;
    unit->srgb = texture->srgb && traits->is_unit;
    unit->has_byte_channels = traits->has_byte_channels && !unit->srgb;
    for (uint32_t i = 0; i < 4; i++) {
        bool is_stored = format_stores(&own->channels[i]) && !(own->is_depth && i != FORMAT_DEPTH_CHANNEL);
        unit->channels[i] = is_stored ? read->channels[i] : (FormatChannel){CHANNEL_ABSENT, 0, 0};
        unit->absent[i] = own->channels[i].type != CHANNEL_ZERO && (i == 3 || texture->absent_is_one);
    }
}

bool record_textures(Renderer *renderer, const RenderState *state, IrStage stage, BoundProgram *bound) {
    const Program *program = bound->program;
    const RenderBindings *bindings = &state->bindings[stage];
    if (!program->unit_count) return true;
    TextureUnit *unit =
        arena_allocate_raw(&renderer->pass->arena, program->unit_count * sizeof *unit, _Alignof(TextureUnit));
    if (!(bound->units = unit)) return false;
    for (const UnitUse *use = program->units; use < program->units + program->unit_count; use++, unit++) {
        const RenderTexture *texture = &bindings->textures[use->texture];
        const RenderSampler *sampler = &bindings->samplers[use->sampler];
        RenderImage *image = texture->image;
        if (!image) {
            *unit = (TextureUnit){.absent[3] = texture->absent_is_one};
            continue;
        }
        Storage *storage = needs_stand_in(state, texture, sampler) ? image->stand_in : image->storage;
        record_use(renderer, storage);
        renderer->recorded.must_finish |= storage->is_borrowed;
        /* If the draw changes what it reads, the next must look again. */
        if (storage == image->stand_in && image->storage->last_target == renderer->pass->number)
            renderer->stale |= RENDER_DIRTY_RASTER | (uint32_t)RENDER_DIRTY_TEXTURES << stage;
        describe_texture(unit, texture, storage);
        describe_sampler(unit, sampler, traits_of(image)->is_unit);
    }
    return true;
}
