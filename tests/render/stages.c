/* The fixture for tests of Direct3D 11's stages, on top of the canvas. */
#include "stages.h"
#include "bytecode/dxbc/lower/lower.h"
#include "hlsl/hlsl.h"

static struct {
    RenderBuffer *buffers[32];
    RenderImage *images[16];
    uint32_t buffer_count, image_count;
    uint32_t tables[RENDER_ALL_STAGES][256];
    RenderOutputEntry entry;
    RenderStreamOutput output;
} owned;

static RenderShader **shader_of(IrStage stage) {
    RenderState *state = &canvas.state;
    RenderShader **shaders[] = {&state->pipeline.shaders[IR_VERTEX],
                                &state->pipeline.shaders[IR_PIXEL],
                                &state->stages.geometry,
                                &state->stages.hull,
                                &state->stages.domain,
                                &state->stages.compute};
    return shaders[stage];
}

void stages_use(IrStage stage, const char *source) {
    static const char *const profiles[] = {"vs_5_0", "ps_5_0", "gs_5_0", "hs_5_0", "ds_5_0", "cs_5_0"};
    render_shader_release(*shader_of(stage));
    *shader_of(stage) = NULL;
    if (!source) return;
    Text whole = {0}, code = {0}, messages = {0};
    text_print(&whole, "struct Vertex { float4 position : SV_Position; float4 value : VALUE; };\n%s", source);
    if (hlsl_compile(&(HlslSource){.text = whole.characters, .size = whole.length}, "main", profiles[stage], 0, &code,
                     &messages))
        fail_msg("%s", text_string(&messages));
    DxbcShader shader;
    IrShader lowered;
    assert_null(dxbc_read(code.characters, code.length, &shader).message);
    assert_null(dxbc_lower(&shader, &lowered).message);
    assert_non_null(*shader_of(stage) = render_shader_create_with_layout(canvas.renderer, &lowered));
    assert_true(shader.table_words <= COUNT_OF(owned.tables[stage]));
    if (shader.table_words) memcpy(owned.tables[stage], shader.table, shader.table_words * sizeof(uint32_t));
    canvas.state.bindings[stage].constants[DXBC_TABLE_BUFFER] =
        (RenderConstants){owned.tables[stage], shader.table_words};
    dxbc_free(&shader);
    text_free(&whole);
    text_free(&code);
    text_free(&messages);
}

void stages_use_plain_shaders(void) {
    stages_use(IR_VERTEX,
               "Vertex main(float4 at : POSITION, float4 value : VALUE) { Vertex v = {at, value}; return v; }");
    stages_use(IR_PIXEL, "float4 main(Vertex v) : SV_Target { return v.value; }");
}

int stages_set_up(void **state) {
    canvas_set_up(state);
    memset(&owned, 0, sizeof owned);
    for (IrStage stage = IR_VERTEX; stage <= IR_PIXEL; stage++) stages_use(stage, NULL);
    RenderPipelineState *pipeline = &canvas.state.pipeline;
    RenderRasterState *raster = &canvas.state.raster;
    pipeline->pretransformed = pipeline->whole_centers = false;
    for (uint32_t i = 0; i < 2; i++) pipeline->elements[i].semantic = DXBC_SEMANTIC(i);
    raster->multisample = raster->clips_depth = raster->biases_only_triangles = raster->masks_single_sample = true;
    return 0;
}

int stages_tear_down(void **state) {
    for (IrStage stage = IR_VERTEX; stage <= IR_COMPUTE; stage++) stages_use(stage, NULL);
    for (uint32_t i = 0; i < owned.image_count; i++) render_image_release(owned.images[i]);
    for (uint32_t i = 0; i < owned.buffer_count; i++) render_buffer_release(owned.buffers[i]);
    return canvas_tear_down(state);
}

void stages_cover(void) {
    static const CanvasVertex corners[] = {
        {{-1, -1, 0.5f, 1}, {-1, -1, 0, 1}}, {{-1, 3, 0.5f, 1}, {-1, 3, 0, 1}}, {{3, -1, 0.5f, 1}, {3, -1, 0, 1}}};
    canvas_draw(RENDER_TRIANGLES, corners, 3);
}

void stages_draw(RenderDraw draw) {
    canvas.state.dirty = RENDER_DIRTY_ALL;
    assert_true(render_draw(canvas.renderer, &canvas.state, &draw));
}

void stages_dispatch(uint32_t x, uint32_t y, uint32_t z) {
    assert_true(render_dispatch(canvas.renderer, &canvas.state, (const uint32_t[]){x, y, z}));
}

RenderBuffer *stages_buffer(size_t size, const void *bytes) {
    assert_true(owned.buffer_count < COUNT_OF(owned.buffers));
    RenderBuffer *buffer = owned.buffers[owned.buffer_count++] = render_buffer_create(canvas.renderer, size);
    assert_non_null(buffer);
    if (bytes) memcpy(stages_words(buffer), bytes, size);
    return buffer;
}

RenderImage *stages_image(RenderImageDesc desc) {
    assert_true(owned.image_count < COUNT_OF(owned.images));
    RenderImage *image = owned.images[owned.image_count++] = render_image_create(canvas.renderer, &desc);
    assert_non_null(image);
    return image;
}

uint32_t *stages_words(RenderBuffer *buffer) {
    uint32_t *words = render_buffer_map(buffer, RENDER_MAP_WRITE);
    render_buffer_unmap(buffer);
    return words;
}

RenderPixels stages_pixels(RenderSurface surface, RenderMapMode mode) {
    RenderPixels pixels = render_image_map(surface, mode);
    render_image_unmap(surface);
    return pixels;
}

RenderBuffer *stages_bind_results(IrStage stage, uint32_t slot, uint32_t count, uint32_t stride) {
    RenderBuffer *buffer = stages_buffer((size_t)count * stride, NULL);
    canvas.state.bindings[stage].uavs[slot] = (RenderView){.buffer = buffer, .element_count = count, .stride = stride};
    return buffer;
}

RenderBuffer *stages_capture(uint32_t slot, uint32_t vertices) {
    owned.entry = (RenderOutputEntry){.slot = (uint8_t)slot, .component_count = 4};
    owned.output = (RenderStreamOutput){&owned.entry, 1, {16}, .rasterized_stream = IR_MAX_STREAMS};
    canvas.state.stages.stream_output = &owned.output;
    return canvas.state.stages.output_buffers[0] = stages_buffer((size_t)16 * vertices, NULL);
}

RenderQuery *stages_begin_query(void) {
    RenderQuery *query = render_query_create(canvas.renderer);
    assert_non_null(query);
    render_query_gather_statistics(query);
    assert_true(render_query_begin(query));
    return query;
}

RenderStatistics stages_end_query(RenderQuery *query) {
    assert_true(render_query_end(query));
    RenderStatistics statistics = render_query_statistics(query);
    render_query_release(query);
    return statistics;
}
