/* The fixture that all of the renderer's tests draw on. */
#include "canvas.h"
#include "base/settings.h"
#include <stdlib.h>

Canvas canvas;
static uint64_t seed;

uint32_t canvas_random(uint32_t limit) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((seed >> 32) * limit >> 32);
}

float canvas_uniform(float low, float high) { return low + (high - low) * (float)canvas_random(1 << 24) / (1 << 24); }

static void finish_shader(IrBuilder *builder) {
    RenderShader **shader = &canvas.state.pipeline.shaders[builder->program.stage];
    IrProgram program;
    assert_null(ir_finish(builder, &program).message);
    render_shader_release(*shader);
    assert_non_null(*shader = render_shader_create(canvas.renderer, &program));
}

static void use_vertex_shader(void) {
    IrBuilder builder;
    ir_begin(&builder, IR_VERTEX);
    const uint32_t semantics[] = {IR_SEMANTIC(IR_POSITION, 0), CANVAS_VALUE};
    for (uint32_t slot = 0; slot < 2; slot++) {
        builder.program.inputs[slot].semantic = builder.program.outputs[slot].semantic = semantics[slot];
        canvas.state.pipeline.elements[slot] =
            (RenderElement){semantics[slot], FORMAT_R32G32B32A32_FLOAT, 0, 16 * slot};
        for (uint32_t i = 0; i < 4; i++) ir_output(&builder, slot, i, ir_input(&builder, slot, i));
    }
    canvas.state.pipeline.element_count = 2;
    builder.program.outputs[2].semantic = IR_SEMANTIC(IR_CLIP_DISTANCE, 0);
    ir_output(&builder, 2, 0, ir_input(&builder, 1, 3));
    finish_shader(&builder);
}

void canvas_begin_shader(IrBuilder *builder) {
    ir_begin(builder, IR_PIXEL);
    builder->program.inputs[0].semantic = CANVAS_VALUE;
    builder->program.outputs[0].semantic = IR_SEMANTIC(IR_TARGET, 0);
}

void canvas_use_shader(IrBuilder *builder) { finish_shader(builder); }

void canvas_clear(void) {
    RenderClear clear = {
        {0, 0, CANVAS_WIDTH, CANVAS_HEIGHT}, 1, .clears_depth = true, .clears_stencil = true, .depth = 1};
    assert_true(render_clear(canvas.renderer, &canvas.state.targets, &clear));
}

void canvas_use_target(Format format, uint32_t samples) {
    RenderImageDesc desc = {format, CANVAS_WIDTH, CANVAS_HEIGHT, .samples = samples};
    render_image_release(canvas.color);
    render_image_release(canvas.depth);
    assert_non_null(canvas.state.targets.colors[0].image = canvas.color = render_image_create(canvas.renderer, &desc));
    desc.format = FORMAT_D24_UNORM_S8_UINT;
    assert_non_null(canvas.state.targets.depth.image = canvas.depth = render_image_create(canvas.renderer, &desc));
    canvas_clear();
}

int canvas_set_up(void **state) {
    (void)state;
    seed = 1;
    canvas = (Canvas){.renderer = render_create()};
    canvas.state.pipeline.pretransformed = canvas.state.pipeline.whole_centers = true;
    canvas.state.pipeline.blend[0].write_mask = 15;
    canvas.state.raster.viewport = (RenderViewport){0, 0, CANVAS_WIDTH, CANVAS_HEIGHT, 0, 1};
    canvas_use_target(FORMAT_R32G32B32A32_FLOAT, 1);
    use_vertex_shader();
    IrBuilder builder;
    canvas_begin_shader(&builder);
    for (uint32_t i = 0; i < 4; i++) ir_output(&builder, 0, i, ir_input(&builder, 0, i));
    canvas_use_shader(&builder);
    return 0;
}

int canvas_tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(canvas.state.pipeline.shaders); i++)
        render_shader_release(canvas.state.pipeline.shaders[i]);
    render_image_release(canvas.color);
    render_image_release(canvas.depth);
    render_destroy(canvas.renderer);
    return 0;
}

int canvas_run_tests(const struct CMUnitTest *tests, size_t count) {
    int failures = 0;
    setenv("RHW_THREADS", "3", 1);
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!cpu_supports(isa)) continue;
        setenv("RHW_ISA", cpu_isa_name(isa), 1);
        settings_reload();
        failures += _cmocka_run_group_tests(cpu_isa_name(isa), tests, count, NULL, NULL);
    }
    return failures;
}

void canvas_blend(RenderBlendFactor source, RenderBlendFactor target) {
    RenderBlend *blend = &canvas.state.pipeline.blend[0];
    blend->color = blend->alpha = (RenderEquation){(uint8_t)source, (uint8_t)target, RENDER_ADD};
}

void canvas_draw(RenderTopology topology, const CanvasVertex *vertices, uint32_t count) {
    canvas.state.dirty = RENDER_DIRTY_ALL;
    canvas.state.streams[0] =
        (RenderStream){.memory = vertices, .memory_size = count * sizeof *vertices, .stride = sizeof *vertices};
    assert_true(render_draw(canvas.renderer, &canvas.state, &(RenderDraw){.topology = topology, .count = count}));
}

void canvas_fill(float depth, const float low[4], const float high[4]) {
    CanvasVertex corners[4];
    for (uint32_t i = 0; i < 4; i++) {
        bool is_right = i % 2, is_lower = i / 2;
        corners[i] = (CanvasVertex){{is_right ? CANVAS_WIDTH : 0, is_lower ? CANVAS_HEIGHT : 0, depth, 1},
                                    {(is_right ? high : low)[0], (is_lower ? high : low)[1], low[2], low[3]}};
    }
    canvas_draw(RENDER_TRIANGLE_STRIP, corners, 4);
}

CanvasPicture *canvas_read(void) {
    static CanvasPicture picture;
    RenderPixels pixels = render_image_map((RenderSurface){canvas.color, 0, 0}, RENDER_MAP_READ);
    format_convert(FORMAT_R32G32B32A32_FLOAT, picture, sizeof *picture, render_image_desc(canvas.color)->format,
                   pixels.bytes, pixels.row_pitch, CANVAS_WIDTH, CANVAS_HEIGHT, 0);
    render_image_unmap((RenderSurface){canvas.color, 0, 0});
    return &picture;
}
