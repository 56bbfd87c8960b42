/* Builds the whole pixel program. The shader and what follows it are simplified first, so that only the varyings which
 * still matter get a place in the shaded vertex. */
#include "render/link/pipeline.h"

enum { FIRST_VARYING_WORD = sizeof(ScreenPosition) / 4 };

typedef struct {
    PipelineLinker *linker;
    Inliner inliner;
    uint8_t words[IR_MAX_SLOTS][4]; /* Where each input lies in the shaded vertex. */
    uint32_t word_count;
    uint32_t id_slot; /* A spare one, if the stage before gives the primitive's id as a varying. */
    IrValue inputs[IR_MAX_SLOTS][4], system_values[IR_SYSTEM_VALUE_COUNT][4];
} PixelLinker;

static const RenderShader *shader_of(const PixelLinker *pixel, IrStage stage) {
    return pixel->linker->key->state.shaders[stage];
}

static uint32_t find_id_slot(const PixelLinker *pixel) {
    const RenderShader *shader = shader_of(pixel, IR_PIXEL);
    if (!shader || !shader->reads_primitive_id ||
        shader_find_role(shader_of(pixel, IR_VERTEX), 0, IR_ROLE_PRIMITIVE_ID) < 0)
        return IR_MAX_SLOTS;
    uint32_t slot = 0;
    while (slot < IR_MAX_SLOTS && shader->program.inputs[slot].semantic) slot++;
    return slot;
}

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

/* The vertex shader's own value, if it is known. */
static IrValue value_of(const PixelLinker *pixel, Varying varying) {
    return varying.is_used ? shader_of(pixel, IR_VERTEX)->outputs[varying.slot][varying.component] : 0;
}

static bool is_unit(const PixelLinker *pixel, Varying varying) {
    return ir_at(&shader_of(pixel, IR_VERTEX)->program, value_of(pixel, varying))->range == IR_UNIT;
}

static IrValue simplify_input(const PixelLinker *pixel, uint32_t slot, uint32_t component) {
    IrBuilder *builder = pixel->inliner.builder;
    const PipelineKey *key = pixel->linker->key;
    if (key->kind == PRIMITIVE_POINT && (key->state.sprite_inputs >> slot & 1))
        return component < 2 ? ir_system(builder, IR_POINT_COORDINATE, component)
                             : ir_float(builder, (float)component - 2);
    Varying source = find_source(pixel, slot, component);
    uint32_t bits;
    if (!source.is_used) return ir_float(builder, shader_of(pixel, IR_PIXEL)->program.inputs[slot].fallback[component]);
    if (ir_is_constant(&shader_of(pixel, IR_VERTEX)->program, value_of(pixel, source), &bits))
        return ir_bits(builder, bits);
    IrValue input = ir_input(builder, slot, component);
    if (is_unit(pixel, source)) ir_assume(builder, input, IR_UNIT);
    return input;
}

static bool simplify(void *context, const IrInstruction *instruction, IrValue *value) {
    const PixelLinker *pixel = context;
    IrBuilder *builder = pixel->inliner.builder;
    const IrImmediates *imm = &instruction->imm;
    if (instruction->op == IR_INPUT || instruction->op == IR_INTERPOLATE) {
        *value = simplify_input(pixel, imm->io.slot, imm->io.component);
        return instruction->op == IR_INPUT || ir_at(&builder->program, *value)->op != IR_INPUT;
    }
    if (instruction->op == IR_SYSTEM && imm->system.value == IR_PRIMITIVE_ID && pixel->id_slot < IR_MAX_SLOTS) {
        *value = simplify_input(pixel, pixel->id_slot, 0);
        return true;
    }
    if (link_replace(&pixel->inliner, instruction, value)) return true;
    if (instruction->op != IR_EXTRACT || !ir_tuple(instruction)) return false;
    const IrInstruction *tuple = ir_at(&builder->program, ir_tuple(instruction));
    bool is_unit_texel = tuple->op == IR_SAMPLE && tuple->imm.sample.mode != IR_SAMPLE_QUERY_LOD &&
                         tuple->imm.sample.texture < 32 &&
                         (pixel->linker->key->unit_textures >> tuple->imm.sample.texture & 1);
    *value = ir_extract(builder, ir_tuple(instruction), instruction->imm.component);
    ir_assume(builder, *value, is_unit_texel ? IR_UNIT : instruction->range);
    return true;
}

static IrInterpolation interpolation_of(const PixelLinker *pixel, uint32_t slot) {
    if ((pixel->linker->key->state.flat_inputs >> slot & 1) || slot == pixel->id_slot) return IR_FLAT;
    return shader_of(pixel, IR_PIXEL)->program.inputs[slot].interpolation;
}

/* Inputs that are one value of the vertex shader share a word. */
static void place_input(PixelLinker *pixel, uint32_t first_word, uint32_t slot, uint32_t component) {
    PipelineLinker *linker = pixel->linker;
    Pipeline *pipeline = linker->pipeline;
    Varying source = find_source(pixel, slot, component);
    bool is_wrapped = linker->key->state.wrapped_components[slot] >> component & 1;
    IrValue value = value_of(pixel, source);
    uint32_t word = first_word;
    while (word < pixel->word_count &&
           !(value && value == value_of(pixel, linker->words[word]) && is_wrapped == pipeline->is_wrapped[word]))
        word++;
    pixel->word_count = MAX(pixel->word_count, word + 1);
    pixel->words[slot][component] = (uint8_t)word;
    linker->words[word] = source;
    pipeline->is_wrapped[word] = is_wrapped;
    if (is_wrapped) pipeline->layout.is_wrapped = pipeline->is_wrapped;
}

/* Returns the byte offset after them. */
static uint32_t place_inputs(PixelLinker *pixel, const uint8_t *used, IrInterpolation interpolation,
                             uint32_t first_word) {
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++)
        FOR_EACH_BIT (component, used[slot] && interpolation_of(pixel, slot) == interpolation ? used[slot] : 0)
            place_input(pixel, first_word, slot, component);
    pixel->word_count = ALIGN_UP(pixel->word_count, 4);
    return 4 * pixel->word_count;
}

static void lay_out_vertex(PixelLinker *pixel, const uint8_t *used) {
    PipelineLinker *linker = pixel->linker;
    ShadedVertexLayout *layout = &linker->pipeline->layout;
    pixel->word_count = FIRST_VARYING_WORD;
    layout->linear_offset = place_inputs(pixel, used, IR_PERSPECTIVE, pixel->word_count);
    layout->flat_offset = place_inputs(pixel, used, IR_SCREEN_LINEAR, pixel->word_count);
    int size = shader_find_output(shader_of(pixel, IR_VERTEX), IR_SEMANTIC(IR_POINT_SIZE, 0));
    if (size >= 0 && linker->key->kind == PRIMITIVE_POINT) {
        layout->point_size_offset = layout->flat_offset;
        linker->words[pixel->word_count++] = (Varying){true, (uint8_t)size, 0};
    }
    layout->stride = place_inputs(pixel, used, IR_FLAT, pixel->word_count);
}

/* A place in the pixel, from its centre. With no values it is the centre. */
typedef struct {
    IrValue offsets[2];
} Spot;

static IrValue weight(IrBuilder *builder, Spot spot, uint32_t which) {
    IrValue weights = spot.offsets[0] ? ir_emit(builder, IR_WEIGHTS_AT, spot.offsets, 2, NULL)
                                      : ir_emit(builder, IR_WEIGHTS, NULL, 0, NULL);
    return ir_extract(builder, weights, which);
}

static Spot spot_of_sample(const PixelLinker *pixel, IrValue index) {
    IrBuilder *builder = pixel->inliner.builder;
    IrValue samples = ir_bits(builder, pixel->inliner.samples);
    if (pixel->inliner.samples == 1) return (Spot){0};
    return (Spot){{link_sample_position(builder, samples, index, 0), link_sample_position(builder, samples, index, 1)}};
}

/* Shading by sample, a fragment has only its own, so the triangle's weights must tell which others it covers. */
static IrValue whole_coverage(const PixelLinker *pixel) {
    IrBuilder *builder = pixel->inliner.builder;
    const PipelineKey *key = pixel->linker->key;
    IrValue coverage = pixel->system_values[IR_INPUT_COVERAGE][0], zero = ir_float(builder, 0);
    for (uint32_t i = 0; key->state.shaded_sample && i < key->samples; i++) {
        uint32_t sample = key->state.first_sample + i;
        Spot spot = spot_of_sample(pixel, ir_bits(builder, sample));
        IrValue second = weight(builder, spot, EQUATION_BARYCENTRIC_1),
                third = weight(builder, spot, EQUATION_BARYCENTRIC_2);
        IrValue first = IR(builder, SUB, IR(builder, SUB, ir_float(builder, 1), second), third);
        IrValue is_inside = IR(builder, GE, IR(builder, MIN, first, IR(builder, MIN, second, third)), zero);
        if (key->kind != PRIMITIVE_TRIANGLE) is_inside = ir_bits(builder, UINT32_MAX);
        coverage = IR(builder, OR, coverage, IR(builder, AND, is_inside, ir_bits(builder, 1u << sample)));
    }
    return coverage;
}

/* The centre if all samples are covered or none is, and otherwise the first that is. */
static Spot find_centroid(const PixelLinker *pixel) {
    IrBuilder *builder = pixel->inliner.builder;
    if (pixel->inliner.samples == 1) return (Spot){0};
    const PipelineKey *key = pixel->linker->key;
    pixel->linker->pipeline->reads_coverage = true;
    IrValue coverage = whole_coverage(pixel);
    IrValue is_full = IR(builder, IEQ, coverage, ir_bits(builder, low_bits(key->samples) << key->state.first_sample));
    return spot_of_sample(pixel, IR(builder, OR, IR(builder, TRAILINGZEROS, coverage), is_full));
}

static IrValue shaded_sample(const PixelLinker *pixel) {
    const RenderPipelineState *state = &pixel->linker->key->state;
    return ir_bits(pixel->inliner.builder, state->shaded_sample ? state->first_sample + state->shaded_sample - 1u : 0);
}

static Spot find_own_spot(const PixelLinker *pixel, uint32_t slot) {
    const RenderShader *shader = shader_of(pixel, IR_PIXEL);
    if (pixel->linker->key->state.shaded_sample && (shader->layout.per_sample_inputs >> slot & 1))
        return spot_of_sample(pixel, shaded_sample(pixel));
    return shader->program.inputs[slot].centroid ? find_centroid(pixel) : (Spot){0};
}

static Spot find_asked_spot(const PixelLinker *pixel, const IrInstruction *instruction) {
    IrBuilder *builder = pixel->inliner.builder;
    const IrValue *arguments = instruction->arguments;
    if (instruction->imm.io.interpolate_at == IR_AT_SAMPLE && instruction->argument_count >= 1)
        return spot_of_sample(pixel, arguments[IR_INTERPOLATE_SAMPLE]);
    if (instruction->imm.io.interpolate_at != IR_AT_OFFSET || instruction->argument_count < 2)
        return find_centroid(pixel);
    return (Spot){
        {link_sixteenths(builder, arguments[IR_INTERPOLATE_X]), link_sixteenths(builder, arguments[IR_INTERPOLATE_Y])}};
}

static IrValue corner_word(IrBuilder *builder, uint32_t corner, uint32_t word) {
    return ir_extract(builder,
                      ir_emit(builder, IR_CORNER, NULL, 0,
                              IR_RENDERER_IMM(.varyings = {.offset = word / 4 * VERTEX_STEP, .corner = corner})),
                      word % 4);
}

static IrValue interpolate(const PixelLinker *pixel, uint32_t word, Spot spot) {
    IrBuilder *builder = pixel->inliner.builder;
    const PipelineLinker *linker = pixel->linker;
    const ShadedVertexLayout *layout = &linker->pipeline->layout;
    if (4 * word >= layout->flat_offset) return corner_word(builder, 0, word);
    if (linker->key->kind == PRIMITIVE_POINT) return corner_word(builder, 1, word);
    IrValue weights[2];
    for (uint32_t i = 0; i < 2; i++) {
        weights[i] = weight(builder, spot, EQUATION_BARYCENTRIC_1 + i);
        if (4 * word < layout->linear_offset) continue;
        weights[i] = IR(builder, MUL, weights[i], weight(builder, spot, EQUATION_INVERSE_W));
        weights[i] = IR(builder, DIV, weights[i], corner_word(builder, 1 + i, offsetof(ScreenPosition, inverse_w) / 4));
    }
    /* Rounding, and samples just outside a primitive, must not take a value out of the range that was assumed for it.
     */
    uint32_t saturated = 0, first = word / 4 * 4;
    for (uint32_t i = 0; i < 4; i++) saturated |= (uint32_t)is_unit(pixel, linker->words[first + i]) << i;
    return ir_extract(builder,
                      ir_emit(builder, IR_VARYINGS, weights, 2,
                              IR_RENDERER_IMM(.varyings = {.offset = 4 * first, .saturated = saturated})),
                      word % 4);
}

/* An input with the position's semantic says where in the pixel it is taken. */
static IrValue find_position(const PixelLinker *pixel, uint32_t component) {
    IrBuilder *builder = pixel->inliner.builder;
    Spot spot = {0};
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++)
        if (shader_of(pixel, IR_PIXEL)->program.inputs[slot].semantic == IR_SEMANTIC(IR_POSITION, 0))
            spot = find_own_spot(pixel, slot);
    if (component >= 2) return weight(builder, spot, component == 2 ? EQUATION_DEPTH : EQUATION_INVERSE_W);
    IrValue center = ir_float(builder, pixel->linker->key->state.whole_centers ? 0 : 0.5f);
    if (spot.offsets[0]) center = IR(builder, ADD, center, spot.offsets[component]);
    return IR(builder, ADD, ir_system(builder, IR_PIXEL_POSITION, component), center);
}

static IrValue find_system_value(const PixelLinker *pixel, IrSystemValue which, uint32_t component) {
    IrBuilder *builder = pixel->inliner.builder;
    if (which == IR_FRONT_FACING) return ir_system(builder, which, 0);
    if (which == IR_INPUT_COVERAGE)
        return IR(builder, SHL, ir_system(builder, which, 0), ir_bits(builder, pixel->linker->key->state.first_sample));
    if (which == IR_POINT_COORDINATE) return weight(builder, (Spot){0}, EQUATION_BARYCENTRIC_1 + component % 2);
    if (which == IR_PRIMITIVE_ID) return ir_emit(builder, IR_PRIMITIVE_NUMBER, NULL, 0, NULL);
    if (which == IR_SAMPLE_INDEX) return shaded_sample(pixel);
    return which == IR_PIXEL_POSITION ? find_position(pixel, component)
                                      : ir_fail(builder, "a pixel has no such system value");
}

/* Interpolation stands at the top, outside all brackets, so that derivatives have whole quads. */
static void read_inputs(PixelLinker *pixel, const IrProgram *simplified) {
    uint8_t used[IR_MAX_SLOTS] = {0};
    for (IrValue value = 1; value < simplified->code.count; value++) {
        const IrInstruction *instruction = ir_at(simplified, value);
        if (instruction->op == IR_INPUT || instruction->op == IR_INTERPOLATE)
            used[instruction->imm.io.slot] |= (uint8_t)(1 << instruction->imm.io.component);
        pixel->linker->pipeline->may_discard |= instruction->op == IR_DISCARD;
        pixel->linker->pipeline->reads_coverage |=
            instruction->op == IR_SYSTEM && instruction->imm.system.value == IR_INPUT_COVERAGE;
        pixel->linker->pipeline->reads_blend_color |=
            instruction->op == IR_UNIFORM && instruction->imm.uniform.buffer == RENDERER_CONSTANTS;
    }
    lay_out_vertex(pixel, used);
    pixel->system_values[IR_INPUT_COVERAGE][0] = find_system_value(pixel, IR_INPUT_COVERAGE, 0);
    for (IrValue value = 1; value < simplified->code.count; value++) {
        const IrInstruction *instruction = ir_at(simplified, value);
        if (instruction->op == IR_SYSTEM) {
            uint32_t which = instruction->imm.system.value, component = instruction->imm.system.component % 4;
            pixel->system_values[which % IR_SYSTEM_VALUE_COUNT][component] = find_system_value(pixel, which, component);
        }
        if (instruction->op != IR_INPUT) continue;
        uint32_t which = instruction->imm.io.slot, component = instruction->imm.io.component % 4;
        pixel->inputs[which][component] =
            interpolate(pixel, pixel->words[which][component], find_own_spot(pixel, which));
        ir_assume(pixel->inliner.builder, pixel->inputs[which][component], instruction->range);
    }
}

static bool connect(void *context, const IrInstruction *instruction, IrValue *value) {
    const PixelLinker *pixel = context;
    const Pipeline *pipeline = pixel->linker->pipeline;
    const IrImmediates *imm = &instruction->imm;
    *value = 0;
    if (instruction->op == IR_INPUT) *value = pixel->inputs[imm->io.slot][imm->io.component];
    if (instruction->op == IR_INTERPOLATE)
        *value = interpolate(pixel, pixel->words[imm->io.slot][imm->io.component], find_asked_spot(pixel, instruction));
    if (instruction->op == IR_SYSTEM)
        *value = pixel->system_values[imm->system.value % IR_SYSTEM_VALUE_COUNT][imm->system.component % 4];
    return *value || (instruction->op == IR_LATE_TEST && !pipeline->may_discard && !pipeline->gives_depth &&
                      !pipeline->has_side_effects);
}

Status link_pixel_program(PipelineLinker *linker, IrProgram *program) {
    IrBuilder builder;
    IrProgram simplified;
    ir_begin(&builder, IR_PIXEL);
    PixelLinker pixel = {.linker = linker, .inliner = link_begin_inlining(&builder, linker->key->pixel_samples)};
    pixel.id_slot = find_id_slot(&pixel);
    if (shader_of(&pixel, IR_PIXEL)) ir_append(&builder, &shader_of(&pixel, IR_PIXEL)->program, simplify, &pixel);
    link_output_merger(linker, &pixel.inliner);
    Status status = ir_finish(&builder, &simplified);
    if (status_failed(status)) return status;

    ir_begin(&builder, IR_PIXEL);
    if (ir_remove_dead_code(&simplified)) {
        read_inputs(&pixel, &simplified);
        ir_append(&builder, &simplified, connect, &pixel);
    } else {
        ir_out_of_memory(&builder);
    }
    ir_free(&simplified);
    return ir_finish(&builder, program);
}
