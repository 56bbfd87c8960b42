/* Translates a texture lookup by its plan (see speculation.h): finds the texels, tests for a miss, and filters. The
 * arithmetic is that of simd/sampling/ for texels that lie inside the mip level. */
#include "kernels/jit/lookup.h"
#include "kernels/texel_formulas.h"

enum {
    LOOKUPS_AHEAD = 6, /* How many earlier lookups the search for an address may overtake. */
    ROWS_AHEAD = 8,    /* A tile's rows are too short for the processor's own prefetcher to learn what comes below. */
};

static Word operand_of(Translator *translator, const KernelStep *step, uint32_t operand) {
    return jit_read_register(translator, step->wide->operands[operand]);
}

static bool is_same(Word a, Word b) { return a.code == b.code && a.value == b.value; }

/* Gives a shared word with all the bits that some lane of `word` has in any copy. */
static Word any_bits(JitCode *code, Word word) {
    if (!word.code) return word;
    return JIT_MAKE(code, JIT_VECTOR, ANY, .arguments = {jit_vector(code, word)});
}

static Word first_lane(JitCode *code, Word word) {
    return JIT_MAKE(code, JIT_VECTOR, FIRST_LANE, .arguments = {jit_vector(code, word)});
}

void jit_prepare_lookup(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    LevelSource *source = &translator->levels[lookup_unit(step)];
    if (source->region_end == translator->region.end) return;

    JitValue units =
        jit_pointer_at(code, jit_pointer_at(code, 0, offsetof(Executor, bound)), offsetof(BoundProgram, units));
    size_t first = lookup_unit(step) * sizeof(TextureUnit) + offsetof(TextureUnit, first);
    *source = (LevelSource){.region_end = translator->region.end};
    source->key = jit_word_at(code, units, first + offsetof(FirstLevel, key));
    for (uint32_t axis = 0; axis < 2; axis++) {
        source->size[axis] = jit_word_at(code, units, first + offsetof(FirstLevel, size) + axis * sizeof(uint32_t));
        source->scale[axis] = w_to_float(w_shl(source->size[axis], w_bits(FRACTION_BITS)));
    }
    source->pitch = jit_word_at(code, units, first + offsetof(FirstLevel, pitch));
    jit_value(code, source->pitch.value)->stays_in_memory = true;
    source->texels = jit_pointer_at(code, units, first + offsetof(FirstLevel, texels));
}

/* Returns the coordinate in fixed-point texels, as a float. */
static Word scale_coordinate(const LookupWork *work, const AxisRequest *request) {
    const uint32_t axis = request->axis;
    Word u = request->coordinate;
    if (request->has_offset) u = texel_move(u, request->offset, work->source->size[axis]);
    if (work->plan->unit.address[axis] == ADDRESS_WRAP) u = w_sub(u, w_floor(u));
    return w_mul(u, work->source->scale[axis]);
}

/* Finds the rectangle of texels, which must lie inside the mip level. */
static void find_rectangle(const LookupWork *work, const AxisRequest *request, AxisTexels *texels) {
    JitCode *code = work->code;
    const uint32_t axis = request->axis, lanes = code->target->lanes;
    const bool is_aligned = request->method == LOOKUP_ALIGNED, is_read = work->step->op == IR_READ;
    Word position = is_read ? request->coordinate : w_round_to_int(scale_coordinate(work, request));

    /* Each lane takes off its place in the rectangle, after which all must be equal. That changes no weight. */
    uint32_t places[MAX_LANES];
    for (uint32_t lane = 0; lane < lanes; lane++)
        places[lane] = ((is_aligned ? lane_position(request->order, axis, lane) : 0) << (is_read ? 0 : FRACTION_BITS)) +
                       (request->is_linear ? FRACTION_ONE / 2 : 0);
    texels->fixed = w_isub(position, jit_constant(code, places));

    Word texel = w_ushr(texels->fixed, w_bits(is_read ? 0 : FRACTION_BITS));
    const uint32_t last_place = lane_position(request->order, axis, lanes - 1);
    texels->offset =
        w_umin(first_lane(code, texel), w_isub(work->source->size[axis], w_bits(last_place + 1 + request->has_weight)));
    Word place = w_isub(texel, texels->offset);
    texels->place = w_shl(place, w_bits(2 * axis));
    texels->wrong = w_and(any_bits(code, place), w_bits(is_aligned ? UINT32_MAX : ~last_place));
    if (request->is_linear && !request->has_weight)
        texels->wrong = w_or(texels->wrong, w_and(any_bits(code, texels->fixed), w_bits(FRACTION_ONE - 1)));
}

/* Finds each lane's own texel. Shaders reach past the edge on purpose, so clamping is no miss. */
static void find_scattered(const LookupWork *work, const AxisRequest *request, AxisTexels *texels) {
    Word texel = request->coordinate;
    if (work->step->op == IR_SAMPLE) {
        Word scaled = scale_coordinate(work, request);
        bool clamps = work->plan->unit.address[request->axis] == ADDRESS_CLAMP;
        if (clamps) scaled = w_min(w_max(scaled, w_float(0)), w_sub(work->source->scale[request->axis], w_float(1)));
        texels->offset = texel = w_ushr(w_round_to_int(scaled), w_bits(FRACTION_BITS));
        if (clamps) return;
    }
    texels->offset = w_umin(texel, w_isub(work->source->size[request->axis], w_bits(1)));
    texels->wrong = any_bits(work->code, w_xor(texel, texels->offset));
}

static bool is_same_request(const AxisRequest *a, const AxisRequest *b) {
    return a->unit == b->unit && a->axis == b->axis && is_same(a->coordinate, b->coordinate) &&
           is_same(a->offset, b->offset) && a->has_offset == b->has_offset && a->method == b->method &&
           a->order == b->order && a->is_linear == b->is_linear && a->has_weight == b->has_weight && a->key == b->key;
}

/* The taps of a filter mostly share their x or their y with another, and then share this work. */
static AxisTexels find_axis(Translator *translator, const LookupWork *work, uint32_t axis) {
    const KernelStep *step = work->step;
    const LookupPlan *plan = work->plan;
    const bool is_sample = step->op == IR_SAMPLE;
    const AxisRequest request = {.unit = lookup_unit(step),
                                 .key = plan->unit.first.key,
                                 .axis = axis,
                                 .coordinate = operand_of(translator, step, axis),
                                 .offset =
                                     is_sample ? operand_of(translator, step, IR_SAMPLE_OFFSET + axis) : w_bits(0),
                                 .method = plan->method,
                                 .order = plan->order,
                                 .has_offset = is_sample && step->wide->operands[IR_SAMPLE_OFFSET + axis],
                                 .is_linear = plan->is_linear,
                                 .has_weight = plan->has_weight[axis]};
    for (uint32_t i = 0; i < MIN(translator->known_axis_count, KNOWN_AXES); i++)
        if (is_same_request(&translator->known_axes[i].request, &request)) return translator->known_axes[i].texels;

    AxisTexels texels = {0};
    (plan->method == LOOKUP_SCATTERED ? find_scattered : find_rectangle)(work, &request, &texels);
    if (!axis) texels.wrong = w_or(texels.wrong, w_xor(work->source->key, w_bits(request.key)));
    texels.offset = axis ? w_imul(texels.offset, work->source->pitch)
                         : w_shl(texels.offset, w_bits((uint32_t)__builtin_ctz(plan->unit.texel_bytes)));

    if (!jit_is_variable(translator, step->wide->operands[axis]) &&
        !(request.has_offset && jit_is_variable(translator, step->wide->operands[IR_SAMPLE_OFFSET + axis])))
        translator->known_axes[translator->known_axis_count++ % KNOWN_AXES] = (KnownAxis){request, texels};
    return texels;
}

/* Blends along the one axis that has weights. */
static void filter_bytes(const LookupWork *work, FootprintWords texels, const AxisTexels axes[2], Word results[4]) {
    const bool *has_weight = work->plan->has_weight;
    FixedTexels blended = blend_words(texels[0][0], texels[has_weight[0] ? 1 : 2][0], axes[!has_weight[0]].fixed);
    FOR_EACH_BIT (i, work->channels)
        results[i] = fraction_of_fixed(w_to_float(fixed_channel(blended, work->plan->unit.channels[i].offset / 8u)));
}

static Word lerp(Word a, Word b, Word weight) { return formula_IR_LERP(false, (const Word[]){a, b, weight}); }

static bool has_texel(const LookupPlan *plan, uint32_t texel) {
    return (plan->has_weight[0] || !(texel & 1)) && (plan->has_weight[1] || !(texel & 2));
}

/* Unpacks one channel of a footprint's texels, and compares them if the lookup does. */
static void unpack_texels(const LookupWork *work, FootprintWords texels, FormatChannel stored, bool stays_whole,
                          Word values[4]) {
    Word reference = work->reference;
    if (work->compares && stored.type == CHANNEL_UNORM) reference = texel_round_reference(reference, stored.bits);
    for (uint32_t i = 0; i < 4; i++) {
        if (!has_texel(work->plan, i)) continue;
        values[i] = texel_unpack(texels[i][stored.offset / 32], stays_whole ? CHANNEL_USCALED : stored.type,
                                 stored.offset % 32, stored.bits);
        if (work->compares) values[i] = texel_compare(work->plan->unit.passing, reference, values[i]);
    }
}

/* Filters one channel as simd/sampling/filter_floats.c does. */
static Word filter_channel(const LookupWork *work, FootprintWords texels, FormatChannel stored, const Word weights[2]) {
    const LookupPlan *plan = work->plan;
    const bool blends = plan->has_weight[0] || plan->has_weight[1];
    Word values[4] = {0};
    unpack_texels(work, texels, stored, stored.type == CHANNEL_UNORM && (blends || work->compares), values);
    for (uint32_t column = 0; plan->has_weight[1] && column <= plan->has_weight[0]; column++)
        values[column] = lerp(values[column], values[2 + column], weights[1]);
    if (plan->has_weight[0]) values[0] = lerp(values[0], values[1], weights[0]);

    if (work->compares) return values[0];
    if (stored.type == CHANNEL_UNORM && blends) return texel_normalize(values[0], stored.bits);
    bool may_blend = work->step->op == IR_SAMPLE && (plan->unit.linear_minify || plan->unit.linear_magnify);
    return stored.type == CHANNEL_FLOAT && may_blend ? w_add(values[0], w_float(0)) : values[0];
}

static void filter_floats(const LookupWork *work, FootprintWords texels, const AxisTexels axes[2], uint32_t miss_label,
                          Word results[4]) {
    const LookupPlan *plan = work->plan;
    Word weights[2] = {0}, sum = {0};
    for (uint32_t axis = 0; axis < 2; axis++)
        if (plan->has_weight[axis]) weights[axis] = texel_weight(axes[axis].fixed);

    FOR_EACH_BIT (i, work->channels) {
        FormatChannel stored = plan->unit.channels[i];
        results[i] = filter_channel(work, texels, stored, weights);
        if (stored.type == CHANNEL_FLOAT && !work->compares && (plan->has_weight[0] || plan->has_weight[1]))
            sum = sum.code ? w_add(sum, results[i]) : results[i];
    }

    /* Only the kernel blends infinities rightly. */
    if (!sum.code) return;
    Word has_nan = JIT_MAKE(work->code, jit_mask_kind(work->code), ANY_NAN, .arguments = {w_sub(sum, sum).value});
    jit_jump(work->code, JIT_JUMP_IF_ANY, has_nan, miss_label);
}

static void gather(const LookupWork *work, FootprintWords texels, Word results[4]) {
    static const uint8_t counterclockwise[4] = {2, 3, 1, 0};
    FormatChannel stored = work->plan->unit.channels[__builtin_ctz(work->channels)];
    Word values[4] = {0};
    unpack_texels(work, texels, stored, work->compares && stored.type == CHANNEL_UNORM, values);
    for (uint32_t i = 0; i < 4; i++) results[i] = values[counterclockwise[i]];
}

/* Returns a bit for each stored channel that the lookup needs. */
static uint32_t channels_of(const KernelStep *step, const TextureUnit *unit, bool compares) {
    if (compares) return 1;
    if (lookup_gathers(step)) return 1u << (step->imm.sample.mode - IR_SAMPLE_GATHER);
    uint32_t channels = 0;
    for (uint32_t i = 0; i < 4; i++)
        channels |= (uint32_t)(step->wide->results[i] && format_stores(&unit->channels[i])) << i;
    return channels;
}

static void read_and_filter(const LookupWork *work, const AxisTexels axes[2], uint32_t miss_label, Word results[4]) {
    const LookupPlan *plan = work->plan;
    FootprintWords texels = {0};
    jit_fetch_footprint(work, w_iadd(axes[0].place, axes[1].place), texels);
    if (lookup_gathers(work->step)) {
        gather(work, texels, results);
        return;
    }

    if (plan->unit.has_byte_channels && (plan->has_weight[0] || plan->has_weight[1]) && !work->compares)
        filter_bytes(work, texels, axes, results);
    else
        filter_floats(work, texels, axes, miss_label, results);
    for (uint32_t i = 1; i < 4 && work->compares; i++) results[i] = results[0];
}

void jit_finish_lookup(Translator *translator, const KernelStep *step, uint32_t miss_label, const Word values[4]) {
    JitCode *code = translator->code;
    const WideOperands *wide = step->wide;

    /* The miss sets the results too, even one that is constant on the planned path. */
    Word results[4] = {0};
    for (uint32_t i = 0; i < 4; i++) {
        if (!wide->results[i]) continue;
        results[i] = (Word){code, jit_vector(code, values[i])};
        if (!values[i].code || jit_value(code, values[i].value)->is_variable ||
            jit_value(code, values[i].value)->is_shared)
            results[i] = jit_variable(code, results[i], false);
        jit_value(code, results[i].value)->is_variable = true;
    }

    code->is_cold = true;
    JIT_DO(code, LABEL, .label = miss_label);
    for (uint32_t i = 0; i < IR_MAX_ARGUMENTS; i++)
        if (wide->operands[i])
            JIT_DO(code, STORE, .arguments = {jit_vector(code, operand_of(translator, step, i))},
                   .place = {JIT_IN_REGISTERS, wide->operands[i]});
    JIT_DO(code, CALL_MISS, .number = speculation_name_miss(translator->speculation, jit_plan_of(translator, step)));
    for (uint32_t i = 0; i < 4; i++)
        if (results[i].code) jit_assign(results[i], jit_load(code, JIT_IN_REGISTERS, wide->results[i]), false);
    jit_end_rare(code, jit_new_label(code));

    for (uint32_t i = 0; i < 4; i++)
        if (results[i].code) jit_write_result(translator, step, i, results[i]);
}

/* Finds the lookup's address and its miss before earlier lookups do their filtering. */
static void start_lookup(Translator *translator, const JitValue roots[2]) {
    JitCode *code = translator->code;
    size_t starts[LOOKUPS_AHEAD], count = 0;
    for (size_t i = code->instructions.count; i-- > translator->block_start && count < LOOKUPS_AHEAD;)
        if (code->instructions.items[i].op == JIT_COUNT_TRY) starts[count++] = i;
    while (count && !jit_hoist(code, starts[count - 1], roots, 2)) count--;
}

void jit_translate_lookup(Translator *translator, const KernelStep *step, const LookupPlan *plan) {
    JitCode *code = translator->code;
    LookupWork work = {code, step, plan, &translator->levels[lookup_unit(step)],
                       .compares = step->op == IR_SAMPLE && step->wide->operands[IR_SAMPLE_REFERENCE]};
    work.channels = channels_of(step, &plan->unit, work.compares);
    if (work.compares) work.reference = operand_of(translator, step, IR_SAMPLE_REFERENCE);

    /* Nothing is read before it is known that the texture is of the planned kind. */
    AxisTexels axes[2];
    Word wrong = w_bits(0);
    if (lookup_names_level(step, &plan->unit))
        wrong = w_or(wrong, any_bits(code, operand_of(translator, step, lookup_level_operand(step))));
    for (uint32_t axis = 0; axis < 2; axis++) {
        axes[axis] = find_axis(translator, &work, axis);
        wrong = w_or(wrong, axes[axis].wrong);
    }
    Word misses = w_not(w_ieq(wrong, w_bits(0)));
    work.offset = w_iadd(axes[0].offset, axes[1].offset);
    jit_value(code, work.offset.value)->stays_in_memory = true;
    start_lookup(translator, (const JitValue[]){misses.value, work.offset.value});

    uint32_t miss_label = jit_new_label(code);
    JIT_DO(code, COUNT_TRY, .number = speculation_tally_offset(translator->speculation, plan));
    jit_jump(code, JIT_JUMP_IF_ANY, misses, miss_label);

    if (plan->method != LOOKUP_SCATTERED && !translator->levels[lookup_unit(step)].is_prefetched)
        JIT_DO(code, PREFETCH, .arguments = {work.source->texels, work.offset.value, work.source->pitch.value},
               .number = plan->order == IN_QUADS ? ROWS_AHEAD : 0);
    translator->levels[lookup_unit(step)].is_prefetched |= plan->method != LOOKUP_SCATTERED;

    Word values[4];
    for (uint32_t i = 0; i < 4; i++) values[i] = w_float(plan->unit.absent[i]);
    if (work.channels) read_and_filter(&work, axes, miss_label, values);
    jit_finish_lookup(translator, step, miss_label, values);
}
