/* Blits, multisample resolves and mip generation. Those that scale or filter are recorded as draws with built-in
 * shaders, so that they share the pipeline's sampler and its format conversion. The rest are transfers. */
#include "ir/builder.h"
#include "render/recording/record.h"
#include "render/resources/transfer.h"

enum { COORDINATE = IR_SEMANTIC(IR_FIRST_USAGE, 0) };

/* Given as the number of slices to average when the source is an ordinary 2D image. */
enum { NO_SLICES = 0 };

typedef struct {
    float position[4], coordinate[2];
} BlitVertex;

/* The pixel shader's constants, all in normalized texture coordinates. */
typedef struct {
    float low[2], high[2]; /* The centres of the outermost texels that may be read. */
    float first_slice, slice_step;
} BlitConstants;

/* How a blit interprets the texels of its source and destination. FORMAT_NONE means each image's own format. */
typedef struct {
    Format format;
    bool srgb;
} BlitFormat;

static void build_vertex_shader(IrBuilder *builder) {
    static const uint32_t semantics[] = {IR_SEMANTIC(IR_POSITION, 0), COORDINATE};
    for (uint32_t slot = 0; slot < COUNT_OF(semantics); slot++) {
        builder->program.inputs[slot].semantic = builder->program.outputs[slot].semantic = semantics[slot];
        for (uint32_t i = 0; i < 4; i++) ir_output(builder, slot, i, ir_input(builder, slot, i));
    }
}

#define CONSTANT(builder, member) ir_uniform(builder, 0, offsetof(BlitConstants, member) / sizeof(float))

/* Builds a blit's pixel shader, which averages `slices` slices of a volume. A multisampled image is read as a volume of
 * its samples. */
static void build_pixel_shader(IrBuilder *builder, uint32_t slices) {
    builder->program.inputs[0].semantic = COORDINATE;
    builder->program.outputs[0].semantic = IR_SEMANTIC(IR_TARGET, 0);

    /* Keep the bilinear filter from reaching outside the source rectangle. */
    IrSample sample = {.mode = IR_SAMPLE_LEVEL, .dimension = slices == NO_SLICES ? IR_TEXTURE_2D : IR_TEXTURE_3D};
    sample.coordinate[0] = IR(builder, MAX, ir_input(builder, 0, 0), CONSTANT(builder, low[0]));
    sample.coordinate[0] = IR(builder, MIN, sample.coordinate[0], CONSTANT(builder, high[0]));
    sample.coordinate[1] = IR(builder, MAX, ir_input(builder, 0, 1), CONSTANT(builder, low[1]));
    sample.coordinate[1] = IR(builder, MIN, sample.coordinate[1], CONSTANT(builder, high[1]));

    IrValue sums[4], color[4];
    for (uint32_t slice = 0; slice < MAX(slices, 1); slice++) {
        if (slices != NO_SLICES)
            sample.coordinate[2] = slice ? IR(builder, ADD, sample.coordinate[2], CONSTANT(builder, slice_step))
                                         : CONSTANT(builder, first_slice);
        ir_sample(builder, &sample, color);
        for (uint32_t i = 0; i < 4; i++) sums[i] = slice ? IR(builder, ADD, sums[i], color[i]) : color[i];
    }

    IrValue weight = ir_float(builder, 1.0f / (float)MAX(slices, 1));
    for (uint32_t i = 0; i < 4; i++) ir_output(builder, 0, i, IR(builder, MUL, sums[i], weight));
}

static RenderShader *create_shader(Renderer *renderer, IrStage stage, uint32_t slices) {
    IrBuilder builder;
    ir_begin(&builder, stage);
    if (stage == IR_VERTEX)
        build_vertex_shader(&builder);
    else
        build_pixel_shader(&builder, slices);

    IrProgram program;
    return status_failed(ir_finish(&builder, &program)) ? NULL : render_shader_create(renderer, &program);
}

/* Returns the blits' own RenderState with the right shaders set, or null when memory runs out. The state and each
 * shader are created at their first use. */
static RenderState *find_state(Renderer *renderer, uint32_t slices) {
    uint32_t index = slices == NO_SLICES ? 0 : 1 + (uint32_t)__builtin_ctz(slices);
    assert(index < BLIT_PIXEL_SHADERS);
    RenderShader **vertex = &renderer->blit_vertex_shader, **pixel = &renderer->blit_pixel_shaders[index];

    if (!renderer->blit_state) renderer->blit_state = memory_zeroed(1, sizeof(RenderState));
    if (!*vertex) *vertex = create_shader(renderer, IR_VERTEX, NO_SLICES);
    if (!*pixel) *pixel = create_shader(renderer, IR_PIXEL, slices);
    if (!renderer->blit_state || !*vertex || !*pixel) return NULL;

    renderer->blit_state->pipeline.shaders[IR_VERTEX] = *vertex;
    renderer->blit_state->pipeline.shaders[IR_PIXEL] = *pixel;
    return renderer->blit_state;
}

/* Makes one triangle that covers the viewport. Two would have the quads along their diagonal shaded twice. */
static void make_triangle(BlitVertex vertices[3], BlitConstants *constants, const RenderBlit *blit) {
    static const float positions[3][4] = {{-1, 1, 0, 1}, {3, 1, 0, 1}, {-1, -3, 0, 1}};
    for (uint32_t i = 0; i < 3; i++) memcpy(vertices[i].position, positions[i], sizeof positions[i]);

    RenderPixels source = image_pixels(blit->from.image, blit->from.image->storage, blit->from.level, 0);
    const Rect *from = &blit->from_rect;
    float size[2] = {(float)source.width, (float)source.height};
    float low[2] = {(float)from->left, (float)from->top}, high[2] = {(float)from->right, (float)from->bottom};
    for (uint32_t axis = 0; axis < 2; axis++) {
        /* The second vertex lies two rectangles to the right of the first, and the third lies two below it. */
        for (uint32_t i = 0; i < 3; i++) {
            float reach = i == axis + 1 ? 2 : 0;
            vertices[i].coordinate[axis] = (low[axis] + reach * (high[axis] - low[axis])) / size[axis];
        }
        constants->low[axis] = (low[axis] + 0.5f) / size[axis];
        constants->high[axis] = (high[axis] - 0.5f) / size[axis];
    }
}

static void bind_destination(RenderState *state, const RenderBlit *blit, BlitFormat format) {
    const Rect *to = &blit->to_rect;
    state->targets.colors[0] = blit->to;
    state->targets.formats[0] = (uint8_t)format.format;
    state->pipeline.blend[0] = (RenderBlend){.write_mask = 15, .srgb = format.srgb};
    state->raster.viewport = (RenderViewport){
        (float)to->left, (float)to->top, (float)(to->right - to->left), (float)(to->bottom - to->top), 0, 1};
}

static void bind_source(RenderBindings *bindings, const RenderBlit *blit, BlitFormat format) {
    bindings->textures[0] = (RenderView){.image = blit->from.image,
                                         .first_level = blit->from.level,
                                         .first_layer = blit->from.layer,
                                         .srgb = format.srgb,
                                         .absent_is_one = blit->absent_is_one,
                                         .format = (uint8_t)format.format,
                                         .layer_count = 1};
    bindings->samplers[0] = (RenderSampler){.linear_minify = blit->linear,
                                            .linear_magnify = blit->linear,
                                            .address = {RENDER_CLAMP, RENDER_CLAMP, RENDER_CLAMP}};
}

/* Draws a blit's triangle in such a way that the application's queries don't count it. */
static bool draw_triangle(Renderer *renderer, RenderState *state, const BlitVertex vertices[3]) {
    state->pipeline.elements[0] = (RenderElement){IR_SEMANTIC(IR_POSITION, 0), FORMAT_R32G32B32A32_FLOAT, 0, 0};
    state->pipeline.elements[1] = (RenderElement){COORDINATE, FORMAT_R32G32_FLOAT, 0, offsetof(BlitVertex, coordinate)};
    state->pipeline.element_count = 2;
    state->streams[0] =
        (RenderStream){.memory = vertices, .memory_size = 3 * sizeof *vertices, .stride = sizeof *vertices};
    state->dirty = RENDER_DIRTY_ALL;

    uint32_t open_queries = renderer->open_queries;
    renderer->open_queries = 0;
    bool succeeded =
        draw_primitives(renderer, state, &(RenderDraw){.topology = RENDER_TRIANGLES, .count = 3}, (DrawOrigin){0});
    renderer->open_queries = open_queries;
    return succeeded;
}

/* Does a blit by drawing a textured triangle. If the source is a volume, `slice` is the depth at which to read it, from
 * 0 to 1. */
static bool draw_blit(Renderer *renderer, const RenderBlit *blit, float slice, BlitFormat format) {
    const RenderImageDesc *source = &blit->from.image->desc;
    bool has_slices = source->samples > 1 || source->depth > 1;
    RenderState *state;
    if (!TRY_WITH_MORE_ROOM(renderer, state = find_state(renderer, has_slices ? source->samples : NO_SLICES)))
        return renderer_leave_out(renderer, "a blit");

    uint32_t mode = cpu_enter_float_mode();
    BlitVertex vertices[3];
    BlitConstants constants = {.slice_step = 1.0f / (float)source->samples};
    constants.first_slice = source->samples > 1 ? constants.slice_step / 2 : slice;
    make_triangle(vertices, &constants, blit);
    cpu_restore_float_mode(mode);

    bind_destination(state, blit, format);
    bind_source(&state->bindings[IR_PIXEL], blit, format);
    state->bindings[IR_PIXEL].constants[0] = (RenderConstants){&constants, sizeof constants / sizeof(float)};
    return draw_triangle(renderer, state, vertices);
}

static TransferSide side_of(RenderSurface surface, Rect rect) {
    RenderImage *image = surface.image;
    RenderPixels pixels = image_pixels(image, image->storage, surface.level, surface.layer);
    return transfer_side(image->storage, image->desc.format, pixels, (uint32_t)rect.left, (uint32_t)rect.top, 0);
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

/* Whether a transfer can do the resolve, by averaging each byte on its own. */
static bool can_average_bytes(const RenderImageDesc *to, const RenderImageDesc *from) {
    const FormatChannel *red = &format_info(from->format)->channels[0];
    return from->samples <= 4 && to->samples == 1 && to->format == from->format && red->type == CHANNEL_UNORM &&
           red->bits == 8;
}

bool render_blit(Renderer *renderer, const RenderBlit *blit) {
    if (!is_inside(blit->to, blit->to_rect) || !is_inside(blit->from, blit->from_rect)) return true;

    const RenderImageDesc *to = &blit->to.image->desc, *from = &blit->from.image->desc;
    int32_t width = blit->to_rect.right - blit->to_rect.left, height = blit->to_rect.bottom - blit->to_rect.top;
    bool is_scaled =
        width != blit->from_rect.right - blit->from_rect.left || height != blit->from_rect.bottom - blit->from_rect.top;
    /* Depth is not averaged. Its first sample is taken instead. */
    bool is_averaged = from->samples > 1 && from->samples != to->samples && !format_info(from->format)->is_depth;

    if (is_scaled || (is_averaged && !can_average_bytes(to, from)) || !starts_on_block(blit->from, blit->from_rect)) {
        RenderBlit drawn = *blit;
        drawn.linear &= is_scaled;
        float slice = ((float)blit->from.layer + 0.5f) / (float)MAX(from->depth >> blit->from.level, 1);
        return draw_blit(renderer, &drawn, slice, (BlitFormat){0});
    }

    Transfer transfer = {.to = side_of(blit->to, blit->to_rect),
                         .from = side_of(blit->from, blit->from_rect),
                         .width = (uint32_t)width,
                         .height = (uint32_t)height,
                         .slices = to->samples,
                         .absent_is_one = blit->absent_is_one,
                         .averaged_slices = is_averaged ? from->samples : 0};
    /* With a pitch of 0, every sample of the destination gets the source's first. */
    if (from->samples != to->samples && !is_averaged) transfer.from.slice_pitch = 0;
    render_image_note_change(blit->to, blit->to_rect);
    if (starts_on_block(blit->to, blit->to_rect)) transfer_record(renderer, &transfer);
    return true;
}

static Rect level_rect(const RenderImageDesc *desc, uint32_t level) {
    return (Rect){0, 0, (int32_t)MAX(desc->width >> level, 1), (int32_t)MAX(desc->height >> level, 1)};
}

bool render_resolve(Renderer *renderer, RenderSurface to, RenderSurface from, Format format, bool srgb) {
    Rect rect = rect_intersection(level_rect(&to.image->desc, to.level), level_rect(&from.image->desc, from.level));
    RenderBlit blit = {.to = to, .from = from, .to_rect = rect, .from_rect = rect};
    if (!srgb && to.image->desc.format == format && from.image->desc.format == format)
        return render_blit(renderer, &blit);
    return draw_blit(renderer, &blit, 0, (BlitFormat){format, srgb});
}

bool render_generate_view_mips(Renderer *renderer, const RenderView *view, bool linear) {
    RenderImage *image = view->image;
    const RenderImageDesc *desc = &image->desc;
    ImageRange range = image_view_range(view, false);
    for (uint32_t level = range.first_level + 1; level < range.first_level + range.level_count; level++) {
        /* An array has a surface for each layer, and a volume has one for each slice. */
        uint32_t surfaces = range.layer_count * MAX(desc->depth >> level, 1);
        for (uint32_t i = 0; i < surfaces; i++) {
            RenderBlit blit = {.to = {image, level, range.first_layer + i},
                               .from = {image, level - 1, range.first_layer + i},
                               .to_rect = level_rect(desc, level),
                               .from_rect = level_rect(desc, level - 1),
                               .linear = linear};
            float slice = ((float)i + 0.5f) / (float)surfaces;
            if (!draw_blit(renderer, &blit, slice, (BlitFormat){view->format, view->srgb})) return false;
        }
    }
    return true;
}
