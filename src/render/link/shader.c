/* Creates shaders. The IR is optimized and checked against the renderer's limits here, once, so that linking can trust
 * it. Nothing is compiled until a draw needs a pipeline. */
#include "render/link/pipeline.h"

static bool resource_exists(IrStage stage, const IrInstruction *instruction) {
    uint32_t id = instruction->imm.resource.id;
    switch (instruction->imm.resource.space) {
    case IR_SRV: return id < RENDER_MAX_TEXTURES && !ir_has_trait(instruction, IR_EFFECT);
    case IR_UAV: return id < RENDER_MAX_UAVS;
    case IR_GROUP_SHARED: return id == 0 && stage == IR_COMPUTE;
    default:
        /* A pixel shader may ask about the rasterizer's samples, but not read or write them. */
        return stage == IR_PIXEL && (instruction->op == IR_SIZE || instruction->op == IR_SAMPLE_POSITION);
    }
}

/* Notes in `shader` what an instruction uses. Returns null, or the reason why the renderer cannot run the instruction.
 */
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
    case IR_SIZE:
    case IR_SAMPLE_POSITION:
    case IR_READ:
    case IR_MEMORY_LOAD:
    case IR_MEMORY_STORE:
    case IR_ATOMIC:
    case IR_COUNTER:
        shader->has_side_effects |= ir_has_trait(instruction, IR_EFFECT);
        if (imm->resource.space == IR_UAV) shader->uavs |= (uint64_t)1 << imm->resource.id % RENDER_MAX_UAVS;
        return resource_exists(shader->program.stage, instruction) && imm->resource.dimension < IR_DIMENSION_COUNT
                   ? NULL
                   : "a resource does not exist";
    case IR_SYSTEM: shader->reads_primitive_id |= imm->system.value == IR_PRIMITIVE_ID; return NULL;
    case IR_EMIT:
    case IR_CUT: return imm->stream < IR_MAX_STREAMS ? NULL : "a stream does not exist";
    default: return NULL;
    }
}

/* Optimizes and checks one of the shader's programs. `slot_count` becomes one more than the last slot it writes. */
static Status prepare_program(RenderShader *shader, IrProgram *program, uint32_t *slot_count) {
    Status status = ir_validate(program);
    if (status_failed(status)) return status;
    if (!ir_optimize(program) || !ir_unroll_loops(program)) return status_out_of_memory();

    for (IrValue value = 1, depth = 0; value < program->code.count; value++) {
        const IrInstruction *instruction = ir_at(program, value);
        status = status_of_check(check_instruction(shader, instruction));
        if (status_failed(status)) return status;

        IrOp op = instruction->op;
        if (op == IR_IF || op == IR_LOOP) depth++;
        if (op == IR_END_IF || op == IR_END_LOOP) depth--;
        if (op != IR_OUTPUT) continue;

        uint32_t slot = instruction->imm.io.slot, component = instruction->imm.io.component;
        *slot_count = MAX(*slot_count, slot + 1);
        if (program != &shader->program) continue;
        shader->written_components[slot] |= (uint8_t)(1 << component);
        shader->outputs[slot][component] = depth ? 0 : ir_stored_value(instruction);
    }
    return status_ok();
}

/* Works out RenderShader's extrapolated_inputs, by following each input forwards. All variables and arrays count as
 * one, so a second pass is enough for what loops carry around. */
static uint32_t find_extrapolated_inputs(const IrProgram *program) {
    uint32_t *sources = memory_zeroed(program->code.count, sizeof *sources), stored = 0, found = 0;
    if (!sources) return UINT32_MAX;

    for (uint32_t pass = 0; pass < 2; pass++) {
        for (IrValue value = 1; value < program->code.count; value++) {
            const IrInstruction *instruction = ir_at(program, value);
            IrOp op = instruction->op;
            for (uint32_t i = 0; i < instruction->argument_count; i++)
                sources[value] |= sources[instruction->arguments[i]];
            if (op == IR_INPUT || op == IR_INTERPOLATE) sources[value] |= 1u << instruction->imm.io.slot;
            if (op == IR_LOAD || op == IR_ARRAY_LOAD) sources[value] |= stored;
            if (op == IR_STORE || op == IR_ARRAY_STORE) stored |= sources[value];

            IrSampleMode mode = op == IR_SAMPLE ? instruction->imm.sample.mode : IR_SAMPLE_LEVEL;
            bool finds_lod = mode == IR_SAMPLE_AUTO || mode == IR_SAMPLE_BIAS || mode == IR_SAMPLE_QUERY_LOD;
            if (finds_lod || op == IR_DDX || op == IR_DDY || op == IR_INTERPOLATE) found |= sources[value];
        }
    }
    memory_free(sources);
    return found;
}

static bool is_within(uint64_t value, uint32_t least, uint32_t most) { return value >= least && value <= most; }

static bool has_possible_layout(IrStage stage, const IrLayout *layout) {
    bool has_primitive = is_within(layout->output_primitive, IR_GIVES_POINTS, IR_GIVES_COUNTERCLOCKWISE);
    switch (stage) {
    case IR_GEOMETRY:
        return (has_primitive || !layout->output_points) && layout->output_points <= IR_MAX_EMITTED &&
               layout->instances <= IR_MAX_PATCH_POINTS;
    case IR_HULL: {
        bool suits_domain = layout->output_primitive == IR_GIVES_POINTS ||
                            (layout->output_primitive == IR_GIVES_LINES) == (layout->domain == IR_DOMAIN_LINES);
        return has_primitive && suits_domain && layout->output_points <= IR_MAX_PATCH_POINTS &&
               is_within(layout->domain, IR_DOMAIN_LINES, IR_DOMAIN_QUAD);
    }
    case IR_COMPUTE:
        for (uint32_t i = 0; i < 3; i++)
            if (layout->threads[i] > IR_MAX_GROUP_THREADS) return false;
        return is_within(layout_threads(layout), 1, IR_MAX_GROUP_THREADS) &&
               layout->shared_bytes <= IR_MAX_SHARED_BYTES;
    default: return true;
    }
}

/* Only the programs of pixel and compute shaders take turns. Of the other stages' order, all that counts is whether
 * there is one. Returns false when memory runs out. */
static bool find_order(RenderShader *shader) {
    const IrProgram *programs[] = {&shader->program, &shader->patch_program};
    for (uint32_t i = 0; i < COUNT_OF(programs) && !shader->order.strands; i++)
        if (programs[i]->code.count && !access_order_find(&shader->order, programs[i], &shader->layout)) return false;
    return true;
}

static Status prepare_shader(RenderShader *shader) {
    /* Either of a hull shader's two programs may be empty. */
    bool is_hull = shader->patch_program.code.count || shader->program.stage == IR_HULL;
    if (is_hull) shader->program.stage = IR_HULL;
    if (!has_possible_layout(shader->program.stage, &shader->layout))
        return status_refused("its declarations are beyond the limits");

    Status status = status_ok();
    if (!is_hull || shader->program.code.count) status = prepare_program(shader, &shader->program, &shader->slot_count);
    if (status_is_ok(status) && shader->patch_program.code.count)
        status = prepare_program(shader, &shader->patch_program, &shader->patch_slot_count);
    if (status_is_ok(status) && shader->has_side_effects && !find_order(shader)) status = status_out_of_memory();

    if (status_is_ok(status) && shader->program.stage == IR_PIXEL)
        shader->extrapolated_inputs = find_extrapolated_inputs(&shader->program);
    shader->chooses_destination =
        shader_find_role(shader, 0, IR_ROLE_LAYER) >= 0 || shader_find_role(shader, 0, IR_ROLE_VIEWPORT) >= 0;
    shader->needs_geometry_pipeline = shader->chooses_destination || shader->uavs;

    /* A domain shader gets one more output, which tells the pixel shader the patch's SV_PrimitiveID. */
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
        status = prepare_shader(shader);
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

size_t render_shader_bytes(const RenderShader *shader) {
    return sizeof *shader +
           (shader->program.code.capacity + shader->patch_program.code.capacity) * sizeof(IrInstruction);
}

void shader_drop_reference(RenderShader *shader) {
    if (!shader) return;
    assert(shader->references);
    if (!--shader->references) memory_free(shader);
}

/* Frees a shader's IR, but keeps its struct allocated while any pipeline refers to it. Pipelines are looked up by their
 * shaders' addresses, so a new shader must not get the same one. */
void render_shader_release(RenderShader *shader) {
    if (!shader) return;
    assert(!shader->is_released);

    for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++)
        render_shader_release(shader->pass_through_shaders[stream]);
    ir_free(&shader->program);
    ir_free(&shader->patch_program);
    memory_free(shader->notes.name);
    memory_free(shader->notes.origin);
    shader->is_released = true;

    Renderer *renderer = shader->renderer;
    bool has_pipelines = shader->references > 1;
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
