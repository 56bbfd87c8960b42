/* Translates a texture lookup by its plan (see speculation.h): has its texels found and fetched, filters them as
 * simd/sampling/ does, and adds the path for a miss. */
#include "kernels/jit/lookup.h"
#include "kernels/texel_formulas.h"

enum {
    LOOKUPS_AHEAD = 12, /* How many earlier lookups the search for an address may overtake. */
    ROWS_AHEAD = 8,     /* A tile's rows are too short for the processor's own prefetcher to learn what comes below. */
};

/* Filters the bytes of one slice. An axis without weights is left out, which changes no bit. */
static FixedTexels filter_slice_of_bytes(const LookupWork *work, uint32_t slice) {
    const bool *has_weight = work->plan->has_weight;
    FootprintWords texels = {0};
    jit_fetch_footprint(work, slice, texels);
    if (!has_weight[AXIS_X])
        return blend_words(texels[0][0], texels[2][0], has_weight[AXIS_Y] ? work->axes[AXIS_Y].fixed : w_bits(0));

    FixedTexels rows[2];
    for (uint32_t row = 0; row <= has_weight[AXIS_Y]; row++)
        rows[row] = blend_words(texels[2 * row][0], w_ushr(texels[2 * row + 1][0], w_bits(right_shift(work->plan))),
                                work->axes[AXIS_X].fixed);
    return has_weight[AXIS_Y] ? blend_fixed(rows[0], rows[1], work->axes[AXIS_Y].fixed) : rows[0];
}

static void filter_bytes(const LookupWork *work, Word results[4]) {
    FixedTexels blended = filter_slice_of_bytes(work, 0);
    if (work->plan->has_weight[AXIS_Z])
        blended = blend_fixed(blended, filter_slice_of_bytes(work, 1), work->axes[AXIS_Z].fixed);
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
                                 stored.offset % 32 + i % 2 * right_shift(work->plan), stored.bits);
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

static void filter_floats(LookupWork *work, Word results[4]) {
    const LookupPlan *plan = work->plan;
    Word weights[3] = {0}, sum = {0};
    for (uint32_t axis = 0; axis < 3; axis++)
        if (plan->has_weight[axis]) weights[axis] = texel_weight(work->axes[axis].fixed);

    for (uint32_t slice = 0; slice <= plan->has_weight[AXIS_Z]; slice++) {
        FootprintWords texels = {0};
        jit_fetch_footprint(work, slice, texels);
        FOR_EACH_BIT (i, work->channels) {
            Word value = filter_channel(work, texels, plan->unit.channels[i], weights);
            results[i] = slice ? lerp(results[i], value, weights[AXIS_Z]) : value;
        }
    }

    /* Only the kernel blends infinities rightly. */
    FOR_EACH_BIT (i, lookup_blended_axes(plan) && !work->compares ? work->channels : 0)
        if (plan->unit.channels[i].type == CHANNEL_FLOAT) sum = sum.code ? w_add(sum, results[i]) : results[i];
    if (!sum.code) return;
    Word has_nan = JIT_MAKE(work->code, jit_mask_kind(work->code), ANY_NAN, .arguments = {w_sub(sum, sum).value});
    work->misses = w_or(work->misses, has_nan);
}

static void gather(const LookupWork *work, Word results[4]) {
    static const uint8_t counterclockwise[4] = {2, 3, 1, 0};
    FormatChannel stored = work->plan->unit.channels[__builtin_ctz(work->channels)];
    FootprintWords texels = {0};
    Word values[4] = {0};
    jit_fetch_footprint(work, 0, texels);
    unpack_texels(work, texels, stored, work->compares && stored.type == CHANNEL_UNORM, values);
    for (uint32_t i = 0; i < 4; i++) results[i] = values[counterclockwise[i]];
}

/* Returns a bit for each stored channel that the lookup needs. */
static uint32_t channels_of(const KernelStep *step, const TextureUnit *unit, bool compares) {
    if (compares) return 1;
    if (lookup_gathers(step)) return 1u << (step->imm.sample.mode - IR_SAMPLE_GATHER);
    return lookup_stored_results(step, unit);
}

static void read_and_filter(LookupWork *work, Word results[4]) {
    if (lookup_gathers(work->step)) {
        gather(work, results);
        return;
    }

    if (work->plan->unit.has_byte_channels && lookup_blended_axes(work->plan) && !work->compares)
        filter_bytes(work, results);
    else
        filter_floats(work, results);
    for (uint32_t i = 1; i < 4 && work->compares; i++) results[i] = results[0];
}

void jit_finish_lookup(Translator *translator, const KernelStep *step, uint32_t miss_label, const Word values[4],
                       const uint32_t bounds[4]) {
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
        JitValueInfo *info = jit_value(code, results[i].value);
        info->is_variable = info->keeps_bound = true;
        info->headroom = ~bounds[i];
    }

    code->is_cold = true;
    JIT_DO(code, LABEL, .label = miss_label);
    for (uint32_t i = 0; i < IR_MAX_ARGUMENTS; i++)
        if (wide->operands[i])
            JIT_DO(code, STORE, .arguments = {jit_vector(code, lookup_operand(translator, step, i))},
                   .place = {JIT_IN_REGISTERS, wide->operands[i]});
    JIT_DO(code, CALL_MISS, .number = speculation_name_miss(translator->speculation, jit_plan_of(translator, step)));
    for (uint32_t i = 0; i < 4; i++)
        if (results[i].code) jit_assign(results[i], jit_load(code, JIT_IN_REGISTERS, wide->results[i]), false);
    jit_end_rare(code, jit_new_label(code));

    for (uint32_t i = 0; i < 4; i++)
        if (results[i].code) jit_write_result(translator, step, i, results[i]);
}

/* Finds the lookup's addresses and its miss before earlier lookups do their filtering. */
static void start_lookup(Translator *translator, const LookupWork *work) {
    JitCode *code = translator->code;
    JitValue roots[5] = {work->misses.code ? work->misses.value : 0};
    for (uint32_t i = 0; i < 4; i++) roots[1 + i] = work->offsets[i / 2][i % 2].value;

    size_t starts[LOOKUPS_AHEAD], count = 0;
    for (size_t i = code->instructions.count; i-- > translator->block_start && count < LOOKUPS_AHEAD;)
        if (code->instructions.items[i].op == JIT_COUNT_TRY) starts[count++] = i;
    while (count && !jit_hoist(code, starts[count - 1], roots, COUNT_OF(roots))) count--;
}

/* Returns a bound that holds for one of the lookup's results with any texture of the planned kind. */
static uint32_t bound_of_result(const LookupWork *work, uint32_t component) {
    const uint32_t channel = lookup_gathers(work->step) ? (uint32_t)__builtin_ctz(work->channels) : component;
    return work->compares || work->plan->unit.channels[channel].type == CHANNEL_UNORM ? bits_of_float(2) : UINT32_MAX;
}

void jit_translate_lookup(Translator *translator, const KernelStep *step, const LookupPlan *plan) {
    JitCode *code = translator->code;
    LevelSource *source = &translator->levels[lookup_unit(step)];
    LookupWork work = {code, step, plan, *source,
                       .compares = step->op == IR_SAMPLE && step->wide->operands[IR_SAMPLE_REFERENCE]};
    work.channels = channels_of(step, &plan->unit, work.compares);
    if (work.compares) work.reference = lookup_operand(translator, step, IR_SAMPLE_REFERENCE);
    jit_find_texels(translator, &work);
    start_lookup(translator, &work);

    JIT_DO(code, COUNT_TRY, .number = speculation_tally_offset(translator->speculation, plan));
    if (lookup_has_rectangle(plan->method) && !source->is_prefetched)
        JIT_DO(code, PREFETCH, .arguments = {source->texels, work.offsets[0][0].value, source->pitch[AXIS_Y].value},
               .number = plan->order == IN_QUADS ? ROWS_AHEAD : 0);
    source->is_prefetched |= lookup_has_rectangle(plan->method);

    Word values[4];
    uint32_t bounds[4];
    for (uint32_t i = 0; i < 4; i++) {
        values[i] = w_float(plan->unit.absent[i]);
        bounds[i] = bound_of_result(&work, i);
    }
    if (work.channels) read_and_filter(&work, values);

    /* The loads are safe whatever the coordinates, so the test for a miss can come last. That leaves all before it free
     * to be merged and reordered. */
    if (work.misses.code || work.misses.value) {
        const uint32_t miss_label = jit_new_label(code);
        jit_jump(code, JIT_JUMP_IF_ANY, work.misses, miss_label);
        jit_finish_lookup(translator, step, miss_label, values, bounds);
        return;
    }
    for (uint32_t i = 0; i < 4; i++) {
        jit_set_bound(values[i], bounds[i]);
        if (step->wide->results[i]) jit_write_result(translator, step, i, values[i]);
    }
}
