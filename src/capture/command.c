/* Runs commands, and finds the resources that they use. */
#include "capture/command.h"
#include "render/probe.h"

bool command_run(Renderer *renderer, RenderState *state, const Command *command) {
    const IndirectArguments *indirect = &command->indirect;
    switch (command->kind) {
    case COMMAND_DRAW:
        return indirect->buffer
                   ? render_draw_indirect(renderer, state, &command->draw, indirect->buffer, indirect->offset)
                   : render_draw(renderer, state, &command->draw);
    case COMMAND_DISPATCH:
        return indirect->buffer ? render_dispatch_indirect(renderer, state, indirect->buffer, indirect->offset)
                                : render_dispatch(renderer, state, command->groups);
    case COMMAND_CLEAR: return render_clear(renderer, command->clear.targets, &command->clear.values);
    case COMMAND_CLEAR_UAV:
        return render_clear_uav(renderer, &command->clear_uav.view, command->clear_uav.words,
                                command->clear_uav.are_floats);
    case COMMAND_COPY:
        render_copy(renderer, command->copy.to, command->copy.x, command->copy.y, command->copy.z, command->copy.from,
                    command->copy.box);
        return true;
    case COMMAND_COPY_BUFFER:
        render_copy_buffer(renderer, command->copy_buffer.to, command->copy_buffer.to_offset, command->copy_buffer.from,
                           command->copy_buffer.from_offset, command->copy_buffer.size);
        return true;
    case COMMAND_BLIT: return render_blit(renderer, &command->blit);
    case COMMAND_RESOLVE:
        return render_resolve(renderer, command->resolve.to, command->resolve.from, command->resolve.format,
                              command->resolve.srgb);
    case COMMAND_GENERATE_MIPS: return render_generate_view_mips(renderer, &command->mips.view, command->mips.linear);
    default: return true;
    }
}

RenderDraw command_read_draw(const Command *command) {
    RenderDraw draw = command->draw;
    if (command->indirect.buffer && !render_read_indirect(&draw, command->indirect.buffer, command->indirect.offset))
        draw.count = 0;
    return draw;
}

RenderShader **command_shader_slot(RenderState *state, IrStage stage) {
    RenderShader **slots[RENDER_ALL_STAGES] = {&state->pipeline.shaders[IR_VERTEX],
                                               &state->pipeline.shaders[IR_PIXEL],
                                               &state->stages.geometry,
                                               &state->stages.hull,
                                               &state->stages.domain,
                                               &state->stages.compute};
    return slots[stage];
}

typedef struct {
    UseVisitor *visit;
    void *context;
} UseWalk;

static void use_surface(const UseWalk *walk, RenderSurface surface, UseKind kind) {
    if (surface.image) walk->visit(walk->context, &(ResourceUse){.surface = surface, .kind = kind});
}

static void use_buffer(const UseWalk *walk, RenderBuffer *buffer, UseKind kind) {
    if (buffer) walk->visit(walk->context, &(ResourceUse){.buffer = buffer, .kind = kind});
}

static void use_view(const UseWalk *walk, const RenderView *view, UseKind kind) {
    use_surface(walk, (RenderSurface){view->image, view->first_level, view->first_layer}, kind);
    use_buffer(walk, view->buffer, kind);
    use_buffer(walk, view->counter, kind);
}

/* `written` has a bit for each render target that the command writes, and then one for the depth buffer. */
static void use_targets(const UseWalk *walk, const RenderTargets *targets, uint32_t written) {
    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++)
        use_surface(walk, i < RENDER_MAX_TARGETS ? targets->colors[i] : targets->depth,
                    written >> i & 1 ? USED_AS_OUTPUT : USED_AS_INPUT);
}

static void use_stage(const UseWalk *walk, const RenderState *state, IrStage stage) {
    const RenderBindings *bindings = &state->bindings[stage];
    if (!*command_shader_slot((RenderState *)state, stage)) return;
    for (uint32_t slot = 0; slot < RENDER_MAX_TEXTURES; slot++)
        use_view(walk, &bindings->textures[slot],
                 stage == IR_PIXEL || stage == IR_COMPUTE ? USED_AS_INPUT : USED_FOR_GEOMETRY);
    for (uint32_t slot = 0; slot < RENDER_MAX_UAVS; slot++) use_view(walk, &bindings->uavs[slot], USED_AS_OUTPUT);
}

static void use_draw(const UseWalk *walk, const RenderState *state, const RenderDraw *draw) {
    use_targets(walk, &state->targets, UINT32_MAX);
    for (IrStage stage = IR_VERTEX; stage < IR_COMPUTE; stage++) use_stage(walk, state, stage);
    for (uint32_t i = 0; i < RENDER_MAX_OUTPUT_BUFFERS; i++)
        use_buffer(walk, state->stages.output_buffers[i], USED_AS_OUTPUT);
    for (uint32_t i = 0; i < RENDER_MAX_STREAMS; i++) use_buffer(walk, state->streams[i].buffer, USED_FOR_GEOMETRY);
    use_buffer(walk, draw->indices, USED_FOR_GEOMETRY);
}

static void use_pair(const UseWalk *walk, RenderSurface to, RenderSurface from) {
    use_surface(walk, to, USED_AS_OUTPUT);
    use_surface(walk, from, USED_AS_INPUT);
}

void command_visit_uses(const Command *command, const RenderState *state, UseVisitor *visit, void *context) {
    const UseWalk walk = {visit, context};
    use_buffer(&walk, command->indirect.buffer, USED_FOR_GEOMETRY);
    switch (command->kind) {
    case COMMAND_DRAW: use_draw(&walk, state, &command->draw); break;
    case COMMAND_DISPATCH: use_stage(&walk, state, IR_COMPUTE); break;
    case COMMAND_CLEAR: {
        const RenderClear *clear = &command->clear.values;
        bool clears_depth_buffer = clear->clears_depth || clear->clears_stencil;
        use_targets(&walk, command->clear.targets,
                    clear->color_mask | (uint32_t)clears_depth_buffer << RENDER_MAX_TARGETS);
        break;
    }
    case COMMAND_CLEAR_UAV: use_view(&walk, &command->clear_uav.view, USED_AS_OUTPUT); break;
    case COMMAND_COPY: use_pair(&walk, command->copy.to, command->copy.from); break;
    case COMMAND_COPY_BUFFER:
        use_buffer(&walk, command->copy_buffer.to, USED_AS_OUTPUT);
        use_buffer(&walk, command->copy_buffer.from, USED_AS_INPUT);
        break;
    case COMMAND_BLIT: use_pair(&walk, command->blit.to, command->blit.from); break;
    case COMMAND_RESOLVE: use_pair(&walk, command->resolve.to, command->resolve.from); break;
    case COMMAND_GENERATE_MIPS: use_view(&walk, &command->mips.view, USED_AS_OUTPUT); break;
    case COMMAND_PRESENT: use_surface(&walk, (RenderSurface){.image = command->present.image}, USED_AS_INPUT); break;
    default: break;
    }
}
