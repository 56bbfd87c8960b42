/* Builds a pipeline's pixel program, in two passes. The first joins the pixel shader to the output merger, and folds in
 * the inputs that are constant. The second lays out the shaded vertex for just the varyings that are still read after
 * that, and emits their interpolation. */
#include "render/link/linker.h"

typedef struct {
    PipelineLinker *linker;
    Inliner inliner;
    uint8_t words[IR_MAX_SLOTS][4]; /* For each input component, its word in the shaded vertex. */
    uint32_t word_count;
    /* The unused input slot that carries the previous stage's SV_PrimitiveID as a flat input, or IR_MAX_SLOTS if that
     * is not needed. */
    uint32_t id_slot;
    bool clamps_varyings; /* Those that lie in [0, 1] at all vertices may be clamped to that, which saves later clamps.
                           */
    IrValue inputs[IR_MAX_SLOTS][4], system_values[IR_SYSTEM_VALUE_COUNT][4];
} PixelLinker;

static const RenderShader *shader_of(const PixelLinker *pixel, IrStage stage) {
    return pixel->linker->key->state.shaders[stage];
}

static uint32_t find_primitive_id_slot(const PixelLinker *pixel) {
    const RenderShader *shader = shader_of(pixel, IR_PIXEL);
    if (!shader || !shader->reads_primitive_id ||
        shader_find_role(shader_of(pixel, IR_VERTEX), 0, IR_ROLE_PRIMITIVE_ID) < 0)
        return IR_MAX_SLOTS;

    uint32_t slot = 0;
    while (slot < IR_MAX_SLOTS && shader->program.inputs[slot].semantic) slot++;
    return slot;
}

/* Returns the vertex shader's output that feeds one component of a pixel shader input. */
static Varying find_source(const PixelLinker *pixel, uint32_t slot, uint32_t component) {
    const RenderShader *vertex = shader_of(pixel, IR_VERTEX);
    if (slot == pixel->id_slot) {
        int word = shader_find_role(vertex, 0, IR_ROLE_PRIMITIVE_ID);
        return (Varying){true, (uint8_t)(word / 4), (uint8_t)(word % 4)};
    }

    int source = shader_find_output(vertex, shader_of(pixel, IR_PIXEL)->program.inputs[slot].semantic);
    return (Varying){source >= 0 && (vertex->written_components[source] >> component & 1), (uint8_t)source,
                     (uint8_t)component};
}

/* Returns the value in the vertex shader's IR that a varying always has, or 0 if that is not known. */
static IrValue vertex_value(const PixelLinker *pixel, Varying varying) {
    return varying.is_used ? shader_of(pixel, IR_VERTEX)->outputs[varying.slot][varying.component] : 0;
}

static bool is_in_unit_range(const PixelLinker *pixel, Varying varying) {
    return pixel->clamps_varyings &&
           ir_at(&shader_of(pixel, IR_VERTEX)->program, vertex_value(pixel, varying))->range == IR_UNIT;
}

/* Sets clamps_varyings, unless a clamp could show in a value that the shader reads outside its primitive. */
static void decide_on_clamping(PixelLinker *pixel) {
    const RenderShader *shader = shader_of(pixel, IR_PIXEL);
    pixel->clamps_varyings = true;
    if (!shader || !pixel->linker->key->state.extrapolates) return;

    bool could_show = pixel->inliner.samples > 1;
    FOR_EACH_BIT (slot, shader->extrapolated_inputs)
        for (uint32_t i = 0; i < 4; i++) could_show |= is_in_unit_range(pixel, find_source(pixel, slot, i));
    pixel->clamps_varyings = !could_show;
}

/* Returns what an input can be replaced with, or else a plain INPUT with what is known about its range. */
static IrValue simplify_input(const PixelLinker *pixel, uint32_t slot, uint32_t component) {
    IrBuilder *builder = pixel->inliner.builder;
    const PipelineKey *key = pixel->linker->key;

    /* A point sprite's coordinates are (u, v, 0, 1). */
    if (key->kind == PRIMITIVE_POINT && (key->state.sprite_inputs >> slot & 1))
        return component < 2 ? ir_system(builder, IR_POINT_COORDINATE, component) : ir_float(builder, component == 3);

    Varying source = find_source(pixel, slot, component);
    uint32_t bits;
    if (!source.is_used) return ir_float(builder, shader_of(pixel, IR_PIXEL)->program.inputs[slot].fallback[component]);
    if (ir_is_constant(&shader_of(pixel, IR_VERTEX)->program, vertex_value(pixel, source), &bits))
        return ir_bits(builder, bits);

    IrValue input = ir_input(builder, slot, component);
    if (is_in_unit_range(pixel, source)) ir_assume(builder, input, IR_UNIT);
    return input;
}

/* The ir_append callback of the first pass. It replaces constant inputs, and notes which values lie in [0, 1]. */
static bool simplify_instruction(void *context, const IrInstruction *instruction, IrValue *value) {
    const PixelLinker *pixel = context;
    IrBuilder *builder = pixel->inliner.builder;
    const IrImmediates *imm = &instruction->imm;
    if (instruction->op == IR_INPUT || instruction->op == IR_INTERPOLATE) {
        /* An INTERPOLATE stays as it is, unless its input has turned out not to vary. */
        *value = simplify_input(pixel, imm->io.slot, imm->io.component);
        return instruction->op == IR_INPUT || ir_at(&builder->program, *value)->op != IR_INPUT;
    }
    if (instruction->op == IR_SYSTEM && imm->system.value == IR_PRIMITIVE_ID && pixel->id_slot < IR_MAX_SLOTS) {
        *value = simplify_input(pixel, pixel->id_slot, 0);
        return true;
    }
    if (link_replace(&pixel->inliner, instruction, value)) return true;

    /* Tell the builder which sampled values lie in [0, 1]. */
    if (instruction->op != IR_EXTRACT || !ir_tuple(instruction)) return false;
    const IrInstruction *tuple = ir_at(&builder->program, ir_tuple(instruction));
    bool is_unit_texel = tuple->op == IR_SAMPLE && tuple->imm.sample.mode != IR_SAMPLE_QUERY_LOD &&
                         tuple->imm.sample.texture < 32 &&
                         (pixel->linker->key->unorm_textures >> tuple->imm.sample.texture & 1);
    *value = ir_extract(builder, ir_tuple(instruction), instruction->imm.component);
    ir_assume(builder, *value, is_unit_texel ? IR_UNIT : instruction->range);
    return true;
}

static IrInterpolation interpolation_of(const PixelLinker *pixel, uint32_t slot) {
    if ((pixel->linker->key->state.flat_inputs >> slot & 1) || slot == pixel->id_slot) return IR_FLAT;
    return shader_of(pixel, IR_PIXEL)->program.inputs[slot].interpolation;
}

/* Gives one component of an input its word in the shaded vertex. If the vertex shader computes the same value for an
 * earlier word from `first_word` on, the two share that word. */
static void assign_word(PixelLinker *pixel, uint32_t first_word, uint32_t slot, uint32_t component) {
    PipelineLinker *linker = pixel->linker;
    Pipeline *pipeline = linker->pipeline;
    Varying source = find_source(pixel, slot, component);
    bool is_wrapped = linker->key->state.wrapped_components[slot] >> component & 1;
    IrValue value = vertex_value(pixel, source);

    uint32_t word = first_word;
    while (word < pixel->word_count &&
           !(value && value == vertex_value(pixel, linker->words[word]) && is_wrapped == pipeline->is_wrapped[word]))
        word++;
    assert(word < MOST_VERTEX_WORDS);

    pixel->word_count = MAX(pixel->word_count, word + 1);
    pixel->words[slot][component] = (uint8_t)word;
    linker->words[word] = source;
    pipeline->is_wrapped[word] = is_wrapped;
    if (is_wrapped) pipeline->layout.is_wrapped = pipeline->is_wrapped;
}

/* Assigns words to all used inputs with one kind of interpolation, and pads them to a multiple of four. Returns the
 * byte offset of their end. */
static uint32_t assign_words(PixelLinker *pixel, const uint8_t *used, IrInterpolation interpolation,
                             uint32_t first_word) {
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++)
        FOR_EACH_BIT (component, used[slot] && interpolation_of(pixel, slot) == interpolation ? used[slot] : 0)
            assign_word(pixel, first_word, slot, component);
    pixel->word_count = ALIGN_UP(pixel->word_count, 4);
    return 4 * pixel->word_count;
}

/* Lays out the shaded vertex: its position, and then the perspective, screen-linear and flat varyings. `used` has a
 * mask of the components that are read from each input slot. */
static void lay_out_vertex(PixelLinker *pixel, const uint8_t *used) {
    PipelineLinker *linker = pixel->linker;
    ShadedVertexLayout *layout = &linker->pipeline->layout;
    pixel->word_count = FIRST_VARYING_WORD + (layout->has_line_segment ? sizeof(LineSegment) / 4 : 0);
    layout->linear_offset = assign_words(pixel, used, IR_PERSPECTIVE, pixel->word_count);
    layout->flat_offset = assign_words(pixel, used, IR_SCREEN_LINEAR, pixel->word_count);

    /* The point size is the first of the flat varyings. */
    int size = shader_find_output(shader_of(pixel, IR_VERTEX), IR_SEMANTIC(IR_POINT_SIZE, 0));
    if (size >= 0 && linker->key->kind == PRIMITIVE_POINT) {
        layout->point_size_offset = layout->flat_offset;
        linker->words[pixel->word_count++] = (Varying){true, (uint8_t)size, 0};
    }
    layout->stride = assign_words(pixel, used, IR_FLAT, pixel->word_count);
}

/* A position within a pixel, as its distance from the centre. Null IrValues stand for the centre itself. */
typedef struct {
    IrValue xy[2];
} PixelOffset;

/* Evaluates one of the primitive's plane equations at an offset: a barycentric, 1/w or the depth. */
static IrValue equation_at(IrBuilder *builder, PixelOffset offset, uint32_t which) {
    IrValue barycentrics = offset.xy[0] ? ir_emit(builder, IR_WEIGHTS_AT, offset.xy, 2, NULL)
                                        : ir_emit(builder, IR_WEIGHTS, NULL, 0, NULL);
    return ir_extract(builder, barycentrics, which);
}

static PixelOffset sample_offset(const PixelLinker *pixel, IrValue index) {
    IrBuilder *builder = pixel->inliner.builder;
    IrValue samples = ir_bits(builder, pixel->inliner.samples);
    if (pixel->inliner.samples == 1 || pixel->inliner.centers_samples) return (PixelOffset){0};
    return (PixelOffset){
        {link_sample_position(builder, samples, index, 0), link_sample_position(builder, samples, index, 1)}};
}

/* Returns the centroid: the pixel's centre if all samples are covered, and otherwise the first covered sample. */
static PixelOffset centroid_offset(const PixelLinker *pixel) {
    IrBuilder *builder = pixel->inliner.builder;
    if (pixel->inliner.samples == 1) return (PixelOffset){0};

    /* For a full mask, the index below is out of range, which sample_offset turns into the centre. */
    IrValue samples = pixel->system_values[IR_INPUT_COVERAGE][IR_CENTROID_SAMPLES];
    IrValue is_full = IR(builder, IEQ, samples, ir_bits(builder, low_bits(pixel->inliner.samples)));
    return sample_offset(pixel, IR(builder, OR, IR(builder, TRAILINGZEROS, samples), is_full));
}

/* Returns the value of SV_SampleIndex. */
static IrValue shaded_sample(const PixelLinker *pixel) {
    return ir_bits(pixel->inliner.builder, MAX(pixel->linker->key->state.shaded_sample, 1u) - 1);
}

/* Returns where an input's declaration has it interpolated: at the sample, the centroid or the centre. */
static PixelOffset declared_offset(const PixelLinker *pixel, uint32_t slot) {
    const RenderShader *shader = shader_of(pixel, IR_PIXEL);
    if (pixel->linker->key->state.shaded_sample && (shader->layout.per_sample_inputs >> slot & 1))
        return sample_offset(pixel, shaded_sample(pixel));
    return shader->program.inputs[slot].centroid ? centroid_offset(pixel) : (PixelOffset){0};
}

/* Returns where an INTERPOLATE instruction, one of HLSL's EvaluateAttribute functions, asks for its input. */
static PixelOffset evaluation_offset(const PixelLinker *pixel, const IrInstruction *instruction) {
    IrBuilder *builder = pixel->inliner.builder;
    const IrValue *arguments = instruction->arguments;
    if (instruction->imm.io.interpolate_at == IR_AT_SAMPLE && instruction->argument_count >= 1)
        return sample_offset(pixel, arguments[IR_INTERPOLATE_SAMPLE]);
    if (instruction->imm.io.interpolate_at != IR_AT_OFFSET || instruction->argument_count < 2)
        return centroid_offset(pixel);
    return (PixelOffset){
        {link_sixteenths(builder, arguments[IR_INTERPOLATE_X]), link_sixteenths(builder, arguments[IR_INTERPOLATE_Y])}};
}

static IrValue interpolate(const PixelLinker *pixel, uint32_t word, PixelOffset offset) {
    IrBuilder *builder = pixel->inliner.builder;
    const PipelineLinker *linker = pixel->linker;
    const ShadedVertexLayout *layout = &linker->pipeline->layout;

    /* A flat varying comes from the provoking vertex, and a point has only one vertex. */
    if (4 * word >= layout->flat_offset) return link_corner_word(builder, 0, word);
    if (linker->key->kind == PRIMITIVE_POINT) return link_corner_word(builder, 1, word);

    /* The barycentrics are perspective-correct. For a screen-linear varying, that correction is undone. */
    IrValue barycentrics[2];
    for (uint32_t i = 0; i < 2; i++) {
        barycentrics[i] = equation_at(builder, offset, EQUATION_BARYCENTRIC_1 + i);
        if (4 * word < layout->linear_offset) continue;
        barycentrics[i] = IR(builder, MUL, barycentrics[i], equation_at(builder, offset, EQUATION_INVERSE_W));
        barycentrics[i] = IR(builder, DIV, barycentrics[i],
                             link_corner_word(builder, 1 + i, offsetof(ScreenPosition, inverse_w) / 4));
    }

    /* Rounding, or a pixel centre just outside the primitive, could take a varying out of [0, 1]. Those that the first
     * pass assumed to lie in that range are therefore clamped. */
    uint32_t saturated = 0, first = word / 4 * 4;
    for (uint32_t i = 0; i < 4; i++) saturated |= (uint32_t)is_in_unit_range(pixel, linker->words[first + i]) << i;
    return ir_extract(builder,
                      ir_emit(builder, IR_VARYINGS, barycentrics, 2,
                              IR_RENDERER_IMM(.varyings = {.offset = 4 * first, .saturated = saturated})),
                      word % 4);
}

/* Emits one component of SV_Position or VPOS, at the place in the pixel that the shader declares for that input. */
static IrValue find_position(const PixelLinker *pixel, uint32_t component) {
    IrBuilder *builder = pixel->inliner.builder;
    PixelOffset offset = {0};
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++)
        if (shader_of(pixel, IR_PIXEL)->program.inputs[slot].semantic == IR_SEMANTIC(IR_POSITION, 0))
            offset = declared_offset(pixel, slot);
    if (component >= 2) return equation_at(builder, offset, component == 2 ? EQUATION_DEPTH : EQUATION_INVERSE_W);

    IrValue center = ir_float(builder, pixel->linker->key->state.whole_centers ? 0 : 0.5f);
    if (offset.xy[0]) center = IR(builder, ADD, center, offset.xy[component]);
    return IR(builder, ADD, ir_system(builder, IR_PIXEL_POSITION, component), center);
}

static IrValue find_system_value(const PixelLinker *pixel, IrSystemValue which, uint32_t component) {
    IrBuilder *builder = pixel->inliner.builder;
    switch (which) {
    case IR_FRONT_FACING:
    case IR_INPUT_COVERAGE: return ir_system(builder, which, 0);
    case IR_POINT_COORDINATE: return equation_at(builder, (PixelOffset){0}, EQUATION_BARYCENTRIC_1 + component % 2);
    case IR_PRIMITIVE_ID: return ir_emit(builder, IR_PRIMITIVE_NUMBER, NULL, 0, NULL);
    case IR_SAMPLE_INDEX: return shaded_sample(pixel);
    case IR_PIXEL_POSITION: return find_position(pixel, component);
    default: return ir_fail(builder, "a pixel has no such system value");
    }
}

/* Notes in the pipeline what the simplified program does, such as discarding. `used` gets a mask of the components that
 * it reads from each input slot. */
static void survey_program(Pipeline *pipeline, const IrProgram *simplified, uint8_t used[IR_MAX_SLOTS]) {
    for (IrValue value = 1; value < simplified->code.count; value++) {
        IrOp op = ir_at(simplified, value)->op;
        const IrImmediates *imm = &ir_at(simplified, value)->imm;
        if (op == IR_INPUT || op == IR_INTERPOLATE) used[imm->io.slot] |= (uint8_t)(1 << imm->io.component);
        pipeline->may_discard |= op == IR_DISCARD;
        pipeline->reads_blend_color |= op == IR_UNIFORM && imm->uniform.buffer == BLEND_COLOR_BUFFER;
    }
}

/* Emits the inputs and system values at the start of the program. There all four pixels of each quad are active, which
 * derivatives need. */
static void read_inputs(PixelLinker *pixel, const IrProgram *simplified) {
    pixel->system_values[IR_INPUT_COVERAGE][IR_CENTROID_SAMPLES] =
        ir_system(pixel->inliner.builder, IR_INPUT_COVERAGE, IR_CENTROID_SAMPLES);
    for (IrValue value = 1; value < simplified->code.count; value++) {
        const IrInstruction *instruction = ir_at(simplified, value);
        if (instruction->op == IR_SYSTEM) {
            uint32_t which = instruction->imm.system.value, component = instruction->imm.system.component % 4;
            pixel->system_values[which % IR_SYSTEM_VALUE_COUNT][component] = find_system_value(pixel, which, component);
        } else if (instruction->op == IR_INPUT) {
            uint32_t slot = instruction->imm.io.slot, component = instruction->imm.io.component;
            IrValue input = interpolate(pixel, pixel->words[slot][component], declared_offset(pixel, slot));
            ir_assume(pixel->inliner.builder, input, instruction->range);
            pixel->inputs[slot][component] = input;
        }
    }
}

/* The ir_append callback of the second pass. It replaces inputs and system values with the code that computes them. */
static bool connect_instruction(void *context, const IrInstruction *instruction, IrValue *value) {
    const PixelLinker *pixel = context;
    const Pipeline *pipeline = pixel->linker->pipeline;
    const IrImmediates *imm = &instruction->imm;
    *value = 0;
    switch (instruction->op) {
    case IR_INPUT: *value = pixel->inputs[imm->io.slot][imm->io.component]; break;
    case IR_INTERPOLATE:
        *value =
            interpolate(pixel, pixel->words[imm->io.slot][imm->io.component], evaluation_offset(pixel, instruction));
        break;
    case IR_SYSTEM:
        *value = pixel->system_values[imm->system.value % IR_SYSTEM_VALUE_COUNT][imm->system.component % 4];
        break;
    case IR_LATE_TEST:
        /* The late tests are dropped if every draw with this pipeline can test early. */
        return !pipeline->may_discard && !pipeline->writes_depth && !pipeline->writes_stencil &&
               !pipeline->has_side_effects;
    default: break;
    }
    return *value;
}

Status link_pixel_program(PipelineLinker *linker, IrProgram *program) {
    IrBuilder builder;
    ir_begin(&builder, IR_PIXEL);
    const PipelineKey *key = linker->key;
    PixelLinker pixel = {.linker = linker,
                         .inliner = link_begin_inlining(&builder, pipeline_pattern_samples(&key->state, key->samples))};
    pixel.inliner.centers_samples = key->state.centers_samples;
    pixel.id_slot = find_primitive_id_slot(&pixel);
    decide_on_clamping(&pixel);

    const RenderShader *shader = shader_of(&pixel, IR_PIXEL);
    pixel.inliner.order = shader ? &shader->order : NULL;
    if (shader) ir_append(&builder, &shader->program, simplify_instruction, &pixel);
    linker->pipeline->layout.has_line_segment = key->kind == PRIMITIVE_LINE && key->state.antialiases_lines;
    if (linker->pipeline->layout.has_line_segment) link_line_coverage(key, &pixel.inliner);
    link_output_merger(linker, &pixel.inliner);
    IrProgram simplified;
    Status status = ir_finish(&builder, &simplified);
    if (status_failed(status)) return status;

    ir_begin(&builder, IR_PIXEL);
    if (ir_remove_dead_code(&simplified)) {
        uint8_t used[IR_MAX_SLOTS] = {0};
        survey_program(linker->pipeline, &simplified, used);
        lay_out_vertex(&pixel, used);
        read_inputs(&pixel, &simplified);
        ir_append(&builder, &simplified, connect_instruction, &pixel);
    } else {
        ir_out_of_memory(&builder);
    }
    ir_free(&simplified);
    return ir_finish(&builder, program);
}
