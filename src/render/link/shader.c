#include "render/link/pipeline.h"

static const char *check_resource(RenderShader *shader, const IrInstruction *instruction) {
    IrStage stage = shader->program.stage;
    uint32_t name = instruction->imm.resource.id, space = instruction->imm.resource.space;
    bool writes = ir_has_trait(instruction, IR_EFFECT), asks = instruction->op <= IR_SAMPLE_POSITION;
    shader->has_side_effects |= writes;
    bool exists = space == IR_SRV            ? name < RENDER_MAX_TEXTURES && !writes
                  : space == IR_UAV          ? name < RENDER_MAX_UAVS && (stage == IR_PIXEL || stage == IR_COMPUTE)
                  : space == IR_GROUP_SHARED ? name == 0 && stage == IR_COMPUTE
                                             : asks && stage == IR_PIXEL;
    return exists && instruction->imm.resource.dimension < IR_DIMENSION_COUNT ? NULL : "a resource does not exist";
}

static const char *check_instruction(RenderShader *shader, const IrInstruction *instruction) {
    const IrImmediates *imm = &instruction->imm;
    switch (instruction->op) {
    case IR_INPUT:
    case IR_OUTPUT:
    case IR_VERTEX_INPUT:
    case IR_INTERPOLATE:
        return imm->io.slot < IR_MAX_SLOTS && imm->io.component < 4 ? NULL : "it has more than 32 inputs or outputs";
    case IR_SAMPLE:
        if (imm->sample.texture < 32) shader->textures |= 1u << imm->sample.texture;
        return imm->sample.texture < RENDER_MAX_TEXTURES && imm->sample.sampler < RENDER_MAX_SAMPLERS
                   ? NULL
                   : "a texture or sampler does not exist";
    case IR_SYSTEM: shader->reads_primitive_id |= imm->system.value == IR_PRIMITIVE_ID; return NULL;
    case IR_EMIT:
    case IR_CUT: return imm->stream < IR_MAX_STREAMS ? NULL : "a stream does not exist";
    default:
        return instruction->op >= IR_SIZE && instruction->op <= IR_COUNTER ? check_resource(shader, instruction) : NULL;
    }
}

/* `slot_count` becomes one more than the highest slot that the program writes. */
static Status survey(RenderShader *shader, IrProgram *program, uint32_t *slot_count) {
    Status status = ir_validate(program);
    if (status_is_ok(status) && !(ir_optimize(program) && ir_unroll_loops(program))) status = status_out_of_memory();
    for (IrValue value = 1, depth = 0; status_is_ok(status) && value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        IrOp op = instruction->op;
        const IrImmediates *imm = &instruction->imm;
        depth += (op == IR_IF || op == IR_LOOP) - (op == IR_END_IF || op == IR_END_LOOP);
        status = status_of_check(check_instruction(shader, instruction));
        if (status_failed(status) || op != IR_OUTPUT) continue;
        *slot_count = MAX(*slot_count, imm->io.slot + 1);
        if (program != &shader->program) continue;
        shader->written_components[imm->io.slot] |= (uint8_t)(1 << imm->io.component);
        shader->outputs[imm->io.slot][imm->io.component] = depth ? 0 : ir_stored_value(instruction);
    }
    return status;
}

static bool is_within(uint64_t value, uint32_t least, uint32_t most) { return value >= least && value <= most; }

static bool has_possible_layout(IrStage stage, const IrLayout *layout) {
    bool gives_primitives = is_within(layout->output_primitive, IR_GIVES_POINTS, IR_GIVES_COUNTERCLOCKWISE);
    bool fits = true;
    switch (stage) {
    case IR_GEOMETRY:
        return (gives_primitives || !layout->output_points) && layout->output_points <= IR_MAX_EMITTED &&
               layout->instances <= IR_MAX_PATCH_POINTS;
    case IR_HULL:
        fits = layout->output_primitive == IR_GIVES_POINTS ||
               (layout->output_primitive == IR_GIVES_LINES) == (layout->domain == IR_DOMAIN_LINES);
        return fits && gives_primitives && layout->output_points <= IR_MAX_PATCH_POINTS &&
               is_within(layout->domain, IR_DOMAIN_LINES, IR_DOMAIN_QUAD);
    case IR_COMPUTE:
        for (uint32_t i = 0; i < 3; i++) fits &= layout->threads[i] <= IR_MAX_GROUP_THREADS;
        return fits && is_within(layout_threads(layout), 1, IR_MAX_GROUP_THREADS) &&
               layout->shared_bytes <= IR_MAX_SHARED_BYTES;
    default: return true;
    }
}

static Status examine(RenderShader *shader) {
    bool is_hull = shader->patch_program.code.count || shader->program.stage == IR_HULL;
    if (is_hull) shader->program.stage = IR_HULL;
    if (!has_possible_layout(shader->program.stage, &shader->layout))
        return status_refused("its declarations are beyond the limits");
    Status status = status_ok();
    if (!is_hull || shader->program.code.count) status = survey(shader, &shader->program, &shader->slot_count);
    if (status_is_ok(status) && shader->patch_program.code.count)
        status = survey(shader, &shader->patch_program, &shader->patch_slot_count);
    /* A domain shader's vertices also tell the pixel stage which patch they are from. */
    if (shader->program.stage == IR_DOMAIN && shader->slot_count < IR_MAX_SLOTS) {
        shader->layout.roles[0][shader->slot_count][0] = IR_ROLE_PRIMITIVE_ID;
        shader->written_components[shader->slot_count++] = 1;
    }
    return status;
}

RenderShader *render_shader_create_with_layout(Renderer *renderer, IrShader *source) {
    RenderShader *shader = memory_zeroed(1, sizeof *shader);
    Status status = status_out_of_memory();
    if (shader) {
        shader->renderer = renderer;
        shader->program = source->program;
        shader->patch_program = source->patch_program;
        shader->layout = source->layout;
        shader->references = 1;
        status = examine(shader);
    } else {
        ir_free(&source->program);
        ir_free(&source->patch_program);
    }
    source->program = source->patch_program = (IrProgram){0};
    if (status_is_ok(status)) return shader;
    log_error("a shader cannot be used: %s", status.message);
    render_shader_release(shader);
    return NULL;
}

RenderShader *render_shader_create(Renderer *renderer, IrProgram *program) {
    IrShader source = {.program = *program};
    *program = (IrProgram){0};
    return render_shader_create_with_layout(renderer, &source);
}

void shader_drop_reference(RenderShader *shader) {
    if (shader && !--shader->references) memory_free(shader);
}

/* The empty shell stays while pipelines name it, so that no new shader gets its address. */
void render_shader_release(RenderShader *shader) {
    if (!shader) return;
    Renderer *renderer = shader->renderer;
    bool has_pipelines = shader->references > 1;
    for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++) render_shader_release(shader->relays[stream]);
    ir_free(&shader->program);
    ir_free(&shader->patch_program);
    shader->is_released = true;
    shader_drop_reference(shader);
    if (has_pipelines) pipeline_note_released_shader(renderer);
}

int shader_find_output(const RenderShader *shader, uint32_t semantic) {
    for (int slot = 0; shader && slot < IR_MAX_SLOTS; slot++)
        if (shader->program.outputs[slot].semantic == semantic && shader->written_components[slot]) return slot;
    return -1;
}

int shader_find_role(const RenderShader *shader, uint32_t stream, IrRole role) {
    const uint8_t *roles = (const uint8_t *)shader->layout.roles[stream];
    const uint8_t *found = memchr(roles, role, sizeof shader->layout.roles[stream]);
    return found ? (int)(found - roles) : -1;
}
