/* Scaling, resolving and making mips. They are draws, so that filtering and conversion exist once. */
#include "ir/builder.h"
#include "render/recording/record.h"
#include "render/resources/transfer.h"

enum { COORDINATE = IR_SEMANTIC(IR_FIRST_USAGE, 0), FLAT_SOURCE = 0 };

typedef struct {
    float position[4], coordinate[2];
} BlitVertex;

typedef struct {
    float low[2], high[2]; /* The centres of the outermost texels that may be read. */
    float first_slice, slice_step;
} BlitConstants;

static void build_vertex_shader(IrBuilder *builder) {
    static const uint32_t semantics[] = {IR_SEMANTIC(IR_POSITION, 0), COORDINATE};
    for (uint32_t slot = 0; slot < COUNT_OF(semantics); slot++) {
        builder->program.inputs[slot].semantic = builder->program.outputs[slot].semantic = semantics[slot];
        for (uint32_t i = 0; i < 4; i++) ir_output(builder, slot, i, ir_input(builder, slot, i));
    }
}

#define CONSTANT(builder, member) ir_uniform(builder, 0, offsetof(BlitConstants, member) / sizeof(float))

/* Averages so many slices, which may be an image's samples. */
static void build_pixel_shader(IrBuilder *builder, uint32_t slices) {
    builder->program.inputs[0].semantic = COORDINATE;
    builder->program.outputs[0].semantic = IR_SEMANTIC(IR_TARGET, 0);
    IrSample sample = {.mode = IR_SAMPLE_LEVEL, .dimension = slices == FLAT_SOURCE ? IR_TEXTURE_2D : IR_TEXTURE_3D};
    sample.coordinate[0] = IR(builder, MAX, ir_input(builder, 0, 0), CONSTANT(builder, low[0]));
    sample.coordinate[0] = IR(builder, MIN, sample.coordinate[0], CONSTANT(builder, high[0]));
    sample.coordinate[1] = IR(builder, MAX, ir_input(builder, 0, 1), CONSTANT(builder, low[1]));
    sample.coordinate[1] = IR(builder, MIN, sample.coordinate[1], CONSTANT(builder, high[1]));
    IrValue sums[4], color[4];
    for (uint32_t slice = 0; slice < MAX(slices, 1); slice++) {
        if (slices != FLAT_SOURCE)
            sample.coordinate[2] = slice ? IR(builder, ADD, sample.coordinate[2], CONSTANT(builder, slice_step))
                                         : CONSTANT(builder, first_slice);
        ir_sample(builder, &sample, color);
        for (uint32_t i = 0; i < 4; i++) sums[i] = slice ? IR(builder, ADD, sums[i], color[i]) : color[i];
    }
    IrValue share = ir_float(builder, 1.0f / (float)MAX(slices, 1));
    for (uint32_t i = 0; i < 4; i++) ir_output(builder, 0, i, IR(builder, MUL, sums[i], share));
}

static RenderShader *find_shader(Renderer *renderer, IrStage stage, uint32_t slices) {
    RenderShader **shader = &renderer->blit_shaders[stage == IR_VERTEX ? 0 : slices ? 2 + __builtin_ctz(slices) : 1];
    if (*shader) return *shader;
    IrBuilder builder;
    IrProgram program;
    ir_begin(&builder, stage);
    if (stage == IR_VERTEX)
        build_vertex_shader(&builder);
    else
        build_pixel_shader(&builder, slices);
    return *shader = status_failed(ir_finish(&builder, &program)) ? NULL : render_shader_create(renderer, &program);
}

/* One triangle that covers the target rectangle, so that there is no diagonal to shade twice. */
static void place_vertices(BlitVertex vertices[3], BlitConstants *constants, const RenderBlit *blit,
                           RenderPixels source) {
    const Rect *from = &blit->from_rect;
    float size[2] = {(float)source.width, (float)source.height};
    float low[2] = {(float)from->left, (float)from->top}, high[2] = {(float)from->right, (float)from->bottom};
    for (uint32_t axis = 0; axis < 2; axis++) {
        for (uint32_t i = 0; i < 3; i++) {
            float reach = i == axis + 1 ? 2 : 0;
            vertices[i].position[axis] = axis ? 1 - 2 * reach : 2 * reach - 1;
            vertices[i].position[2 + axis] = (float)axis;
            vertices[i].coordinate[axis] = (low[axis] + reach * (high[axis] - low[axis])) / size[axis];
        }
        constants->low[axis] = (low[axis] + 0.5f) / size[axis];
        constants->high[axis] = (high[axis] - 0.5f) / size[axis];
    }
}

/* What the texels on both sides are taken for. */
typedef struct {
    Format format;
    bool srgb;
} Reading;

/* No query counts it. */
static bool draw_unseen(Renderer *renderer, RenderState *state) {
    uint32_t open_queries = renderer->open_queries;
    renderer->open_queries = 0;
    bool succeeded = draw_with_pixel_stage(renderer, state, &(RenderDraw){.topology = RENDER_TRIANGLES, .count = 3},
                                           (DrawOrigin){0});
    renderer->open_queries = open_queries;
    return succeeded;
}

/* `slice` is where to read a volume, from 0 to 1. */
static bool draw_blit(Renderer *renderer, const RenderBlit *blit, float slice, Reading reading) {
    const RenderImageDesc *source = &blit->from.image->desc;
    uint32_t slices = source->samples > 1 ? source->samples : source->depth > 1;
    if (!renderer->blit_state) renderer->blit_state = memory_zeroed(1, sizeof(RenderState));
    RenderState *state = renderer->blit_state;
    RenderShader *vertex = find_shader(renderer, IR_VERTEX, 0), *pixel = find_shader(renderer, IR_PIXEL, slices);
    if (!state || !vertex || !pixel) return renderer_out_of_memory("a blit");

    uint32_t mode = cpu_enter_float_mode();
    BlitVertex vertices[3];
    BlitConstants constants = {.slice_step = 1.0f / (float)source->samples};
    constants.first_slice = source->samples > 1 ? constants.slice_step / 2 : slice;
    place_vertices(vertices, &constants, blit,
                   image_pixels(blit->from.image, blit->from.image->storage, blit->from.level, 0));
    cpu_restore_float_mode(mode);

    const Rect *to = &blit->to_rect;
    state->dirty = RENDER_DIRTY_ALL;
    state->targets.colors[0] = blit->to;
    state->pipeline.shaders[IR_VERTEX] = vertex;
    state->pipeline.shaders[IR_PIXEL] = pixel;
    state->pipeline.elements[0] = (RenderElement){IR_SEMANTIC(IR_POSITION, 0), FORMAT_R32G32B32A32_FLOAT, 0, 0};
    state->pipeline.elements[1] = (RenderElement){COORDINATE, FORMAT_R32G32_FLOAT, 0, offsetof(BlitVertex, coordinate)};
    state->pipeline.element_count = 2;
    state->targets.formats[0] = (uint8_t)reading.format;
    state->pipeline.blend[0] = (RenderBlend){.write_mask = 15, .srgb = reading.srgb};
    state->raster.viewport = (RenderViewport){
        (float)to->left, (float)to->top, (float)(to->right - to->left), (float)(to->bottom - to->top), 0, 1};
    state->streams[0] = (RenderStream){.memory = vertices, .memory_size = sizeof vertices, .stride = sizeof *vertices};
    RenderBindings *bindings = &state->bindings[IR_PIXEL];
    bindings->constants[0] = (RenderConstants){&constants, sizeof constants / sizeof(float)};
    bindings->textures[0] = (RenderView){.image = blit->from.image,
                                         .first_level = blit->from.level,
                                         .first_layer = blit->from.layer,
                                         .srgb = reading.srgb,
                                         .absent_is_one = blit->absent_is_one,
                                         .format = (uint8_t)reading.format,
                                         .layer_count = 1};
    bindings->samplers[0] = (RenderSampler){.linear_minify = blit->linear,
                                            .linear_magnify = blit->linear,
                                            .address = {RENDER_CLAMP, RENDER_CLAMP, RENDER_CLAMP}};
    return draw_unseen(renderer, state);
}

static TransferSide side_of(RenderSurface surface, Rect rect) {
    RenderImage *image = surface.image;
    return transfer_side(image->storage, image->desc.format,
                         image_pixels(image, image->storage, surface.level, surface.layer), (uint32_t)rect.left,
                         (uint32_t)rect.top, 0);
}

static bool is_inside(RenderSurface surface, Rect rect) {
    RenderPixels pixels = image_pixels(surface.image, surface.image->storage, surface.level, surface.layer);
    return !rect_is_empty(rect) && rect.left >= 0 && rect.top >= 0 && rect.right <= (int32_t)pixels.width &&
           rect.bottom <= (int32_t)pixels.height;
}

static bool starts_on_block(RenderSurface surface, Rect rect) {
    const FormatInfo *info = format_info(surface.image->desc.format);
    return rect.left % info->block_width == 0 && rect.top % info->block_height == 0;
}

bool render_blit(Renderer *renderer, const RenderBlit *blit) {
    if (!is_inside(blit->to, blit->to_rect) || !is_inside(blit->from, blit->from_rect)) return true;
    const RenderImageDesc *to = &blit->to.image->desc, *from = &blit->from.image->desc;
    int32_t width = blit->to_rect.right - blit->to_rect.left, height = blit->to_rect.bottom - blit->to_rect.top;
    bool is_scaled =
        width != blit->from_rect.right - blit->from_rect.left || height != blit->from_rect.bottom - blit->from_rect.top;
    /* Depth is not averaged: its first sample stands for all. */
    bool is_averaged = from->samples > 1 && from->samples != to->samples && !format_info(from->format)->is_depth;
    const FormatChannel *red = format_info(from->format)->channels;
    bool averages_bytes = is_averaged && from->samples <= MAX_SAMPLES && to->format == from->format &&
                          to->samples == 1 && red->type == CHANNEL_UNORM && red->bits == 8;
    if (is_scaled || (is_averaged && !averages_bytes) || !starts_on_block(blit->from, blit->from_rect)) {
        RenderBlit drawn = *blit;
        drawn.linear &= is_scaled;
        return draw_blit(renderer, &drawn,
                         ((float)blit->from.layer + 0.5f) / (float)MAX(from->depth >> blit->from.level, 1),
                         (Reading){0});
    }
    Transfer transfer = {side_of(blit->to, blit->to_rect),
                         side_of(blit->from, blit->from_rect),
                         (uint32_t)width,
                         (uint32_t)height,
                         to->samples,
                         blit->absent_is_one,
                         averages_bytes ? from->samples : 0};
    if (from->samples != to->samples && !averages_bytes) transfer.from.slice_pitch = 0;
    render_image_note_change(blit->to, blit->to_rect);
    return !starts_on_block(blit->to, blit->to_rect) || transfer_record(renderer, &transfer);
}

static Rect whole_level(const RenderImageDesc *desc, uint32_t level) {
    return (Rect){0, 0, (int32_t)MAX(desc->width >> level, 1), (int32_t)MAX(desc->height >> level, 1)};
}

bool render_resolve(Renderer *renderer, RenderSurface to, RenderSurface from, Format format, bool srgb) {
    Rect rect = rect_intersection(whole_level(&to.image->desc, to.level), whole_level(&from.image->desc, from.level));
    RenderBlit blit = {to, from, rect, rect, false, false};
    if (!srgb && to.image->desc.format == format && from.image->desc.format == format)
        return render_blit(renderer, &blit);
    return draw_blit(renderer, &blit, 0, (Reading){format, srgb});
}

bool render_generate_view_mips(Renderer *renderer, const RenderView *view, bool linear) {
    RenderImage *image = view->image;
    const RenderImageDesc *desc = &image->desc;
    ImageRange range = image_view_range(view, false);
    for (uint32_t level = range.first_level + 1; level < range.first_level + range.level_count; level++) {
        uint32_t count = range.layer_count * MAX(desc->depth >> level, 1);
        for (uint32_t i = 0; i < count; i++) {
            RenderBlit blit = {{image, level, range.first_layer + i},
                               {image, level - 1, range.first_layer + i},
                               whole_level(desc, level),
                               whole_level(desc, level - 1),
                               linear,
                               false};
            if (!draw_blit(renderer, &blit, ((float)i + 0.5f) / (float)count, (Reading){view->format, view->srgb}))
                return false;
        }
    }
    return true;
}

bool render_generate_mips(Renderer *renderer, RenderImage *image, bool linear) {
    return render_generate_view_mips(renderer, &(RenderView){.image = image}, linear);
}
