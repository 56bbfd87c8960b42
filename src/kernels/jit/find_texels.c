/* Writes the code that finds a lookup's texels and weights, and that tests for a miss. The results are those of
 * simd/sampling/footprint.c. Whatever a coordinate holds, the offsets stay inside the mip level. */
#include "kernels/jit/lookup.h"
#include "kernels/texel_formulas.h"

static bool is_same(Word a, Word b) { return a.code == b.code && a.value == b.value; }

static Word scale_of(Word size) { return w_to_float(w_shl(size, w_bits(FRACTION_BITS))); }

void jit_prepare_lookup(Translator *translator, const KernelStep *step) {
    JitCode *code = translator->code;
    LevelSource *source = &translator->levels[lookup_unit(step)];
    if (source->region_end == translator->region.end) return;

    JitValue units =
        jit_pointer_at(code, jit_pointer_at(code, 0, offsetof(Executor, bound)), offsetof(BoundProgram, units));
    size_t first = lookup_unit(step) * sizeof(TextureUnit) + offsetof(TextureUnit, first);
    *source = (LevelSource){.region_end = translator->region.end, .units = units};
    for (uint32_t axis = 0; axis < TEXEL_AXES; axis++) {
        source->size[axis] = jit_word_at(code, units, first + offsetof(FirstLevel, size) + axis * sizeof(uint32_t));
        source->scale[axis] = scale_of(source->size[axis]);
        source->pitch[axis] = jit_word_at(code, units, first + offsetof(FirstLevel, pitch) + axis * sizeof(uint32_t));
        jit_value(code, source->pitch[axis].value)->stays_in_memory = true;
    }
    source->texels = jit_pointer_at(code, units, first + offsetof(FirstLevel, texels));
}

static Word last_texel(const LookupWork *work, TexelAxis axis) { return w_isub(work->source.size[axis], w_bits(1)); }

/* Returns the coordinate in fixed-point texels, as a float. */
static Word scale_coordinate(const LookupWork *work, const AxisRequest *request) {
    const TexelAxis axis = request->axis;
    Word u = request->coordinate;
    if (request->has_offset) u = texel_move(u, request->offset, work->source.size[axis]);
    if (work->plan->unit.address[axis] == ADDRESS_WRAP) u = w_sub(u, w_floor(u));
    return w_mul(u, work->source.scale[axis]);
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
        w_umin(jit_first_lane(texel), w_isub(work->source.size[axis], w_bits(last_place + 1 + request->has_weight)));
    Word place = w_isub(texel, texels->offset);
    texels->place = w_shl(place, w_bits(2 * axis));
    texels->wrong = w_and(jit_any_bits(place), w_bits(is_aligned ? UINT32_MAX : ~last_place));
}

/* Whether the second texel along an axis can be the first of the mip level. Along x it must follow the first in memory.
 */
static bool wraps_second(const LookupWork *work, const AxisRequest *request) {
    return request->has_weight && request->axis != AXIS_X && work->plan->unit.address[request->axis] == ADDRESS_WRAP;
}

/* Finds each lane's own texel of a SAMPLE. Shaders reach past the edge on purpose, so that is mostly no miss. */
static void find_sampled(const LookupWork *work, const AxisRequest *request, AxisTexels *texels) {
    const TexelAxis axis = request->axis;
    const float half = request->is_linear ? FRACTION_ONE / 2.0f : 0;
    Word scaled = scale_coordinate(work, request);

    /* Past an edge, clamping gives the last texel all the weight, so its neighbour may hold anything. */
    const bool clamps = work->plan->unit.address[axis] == ADDRESS_CLAMP && !request->gathers;
    if (clamps) scaled = w_min(w_max(scaled, w_float(half)), w_sub(work->source.scale[axis], w_float(MAX(half, 1))));
    if (wraps_second(work, request)) scaled = w_max(scaled, w_float(0));
    texels->fixed = w_isub(w_round_to_int(scaled), w_bits((uint32_t)half));

    /* Read as unsigned, a texel of -1 is huge, so the minimum wraps it to the last. */
    Word texel = w_ushr(texels->fixed, w_bits(FRACTION_BITS));
    texels->offset = clamps ? texel : w_umin(texel, last_texel(work, axis));
    if (clamps || wraps_second(work, request)) return;
    texels->wrong = jit_any_bits(w_igt(texel, w_isub(last_texel(work, axis), w_bits(request->has_weight))));
}

static void find_scattered(const LookupWork *work, const AxisRequest *request, AxisTexels *texels) {
    Word last = last_texel(work, request->axis);
    if (work->step->op == IR_READ) {
        texels->offset = w_umin(request->coordinate, last);
        texels->wrong = jit_any_bits(w_xor(request->coordinate, texels->offset));
    } else if (request->axis == AXIS_LAYER) {
        texels->offset = w_round_to_int(w_min(w_max(request->coordinate, w_float(0)), w_to_float(last)));
    } else {
        find_sampled(work, request, texels);
    }
}

/* Turns the axis's texels into bytes. */
static void find_offsets(const LookupWork *work, const AxisRequest *request, AxisTexels *texels) {
    const TexelAxis axis = request->axis;
    if (axis == AXIS_X) {
        texels->offset = w_shl(texels->offset, w_bits((uint32_t)__builtin_ctz(work->plan->unit.texel_bytes)));
        return;
    }

    const Word pitch = work->source.pitch[axis];
    texels->offset = w_imul(texels->offset, pitch);
    if (!request->has_weight || (axis == AXIS_Y && lookup_has_rectangle(request->method))) return;
    Word next = w_iadd(texels->offset, pitch);
    texels->next = w_umin(next, wraps_second(work, request) ? w_isub(next, w_imul(work->source.size[axis], pitch))
                                                            : w_imul(last_texel(work, axis), pitch));
}

static AxisTexels find_anew(const LookupWork *work, const AxisRequest *request) {
    const bool has_rectangle = lookup_has_rectangle(request->method);
    AxisTexels texels = {0};
    (has_rectangle && request->axis <= AXIS_Y ? find_rectangle : find_scattered)(work, request, &texels);

    /* All lanes of a rectangle lie in one slice. */
    if (request->method == LOOKUP_SAME || (has_rectangle && request->axis > AXIS_Y))
        texels.wrong = w_or(texels.wrong, jit_any_bits(w_xor(texels.offset, jit_first_lane(texels.offset))));
    if (request->is_linear && !request->has_weight)
        texels.wrong = w_or(texels.wrong, w_and(jit_any_bits(texels.fixed), w_bits(FRACTION_ONE - 1)));
    find_offsets(work, request, &texels);
    return texels;
}

static bool is_same_request(const AxisRequest *a, const AxisRequest *b) {
    return a->unit == b->unit && a->axis == b->axis && is_same(a->coordinate, b->coordinate) &&
           is_same(a->offset, b->offset) && is_same(a->level, b->level) && a->has_offset == b->has_offset &&
           a->method == b->method && a->order == b->order && a->is_linear == b->is_linear &&
           a->has_weight == b->has_weight && a->gathers == b->gathers;
}

/* The taps of a filter mostly share their x or their y with another, and then share this work. */
static AxisTexels find_axis(Translator *translator, const LookupWork *work, TexelAxis axis) {
    const KernelStep *step = work->step;
    const LookupPlan *plan = work->plan;
    const bool is_filtered = step->op == IR_SAMPLE && axis != AXIS_LAYER;
    const uint32_t coordinate = step->wide->operands[lookup_coordinate_operand(step, axis)];
    const uint32_t offset = is_filtered ? step->wide->operands[IR_SAMPLE_OFFSET + axis] : 0;
    const AxisRequest request = {.unit = lookup_unit(step),
                                 .axis = axis,
                                 .coordinate = jit_read_register(translator, coordinate),
                                 .offset = jit_read_register(translator, offset),
                                 .level = work->level,
                                 .method = plan->method,
                                 .order = plan->order,
                                 .has_offset = offset,
                                 .is_linear = is_filtered && plan->is_linear,
                                 .has_weight = is_filtered && plan->has_weight[axis],
                                 .gathers = lookup_gathers(step)};
    for (uint32_t i = 0; i < MIN(translator->known_axis_count, KNOWN_AXES); i++)
        if (is_same_request(&translator->known_axes[i].request, &request)) return translator->known_axes[i].texels;

    const AxisTexels texels = find_anew(work, &request);
    if (!jit_is_variable(translator, coordinate) && !jit_is_variable(translator, offset))
        translator->known_axes[translator->known_axis_count++ % KNOWN_AXES] = (KnownAxis){request, texels};
    return texels;
}

static Word unit_word(const LookupWork *work, size_t member) {
    return jit_word_at(work->code, work->source.units, lookup_unit(work->step) * sizeof(TextureUnit) + member);
}

/* Sets the level that each lane names, counted from the view's first. Returns a word that has bits set where the
 * lookup wants another, or a blend of two. */
static Word find_level(Translator *translator, LookupWork *work) {
    Word level = lookup_operand(translator, work->step, lookup_level_operand(work->step)), fraction = w_bits(0);
    if (!work->plan->has_levels) return level;

    if (work->step->op == IR_SAMPLE) {
        level = texel_fixed_level(w_add(level, unit_word(work, offsetof(TextureUnit, lod_bias))),
                                  unit_word(work, offsetof(TextureUnit, first.range.lowest)),
                                  unit_word(work, offsetof(TextureUnit, first.range.highest)));
        if (work->plan->unit.mip_filter == MIP_LINEAR) fraction = w_and(level, w_bits(FRACTION_ONE - 1));
        level = w_ushr(w_iadd(level, w_bits(FRACTION_ONE / 2)), w_bits(FRACTION_BITS));
    }

    /* A level's pitch and offset are picked from one vector of them. */
    Word count = w_umin(unit_word(work, offsetof(TextureUnit, level_count)), w_bits(work->code->target->lanes));
    work->level = w_umin(level, w_isub(count, w_bits(1)));
    return w_or(fraction, w_xor(level, work->level));
}

/* Makes the source that of each lane's level. Returns the level's offset from the source's texels. */
static Word move_to_level(LookupWork *work) {
    JitCode *code = work->code;
    LevelSource *source = &work->source;
    const size_t unit = lookup_unit(work->step) * sizeof(TextureUnit);
    const JitValue layout = jit_address(code, jit_pointer_at(code, source->units, unit + offsetof(TextureUnit, layout)),
                                        w_shl(unit_word(work, offsetof(TextureUnit, first_level)), w_bits(2)));
    for (TexelAxis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        source->size[axis] = w_umax(w_ushr(source->size[axis], work->level), w_bits(1));
        source->scale[axis] = scale_of(source->size[axis]);
    }
    source->texels = jit_pointer_at(code, source->units, unit + offsetof(TextureUnit, texels));
    source->pitch[AXIS_Y] = JIT_MAKE(code, JIT_VECTOR, PERMUTE_AT, .arguments = {layout, work->level.value},
                                     .number = offsetof(TextureLayout, row_pitch));
    return JIT_MAKE(code, JIT_VECTOR, PERMUTE_AT, .arguments = {layout, work->level.value},
                    .number = offsetof(TextureLayout, offset));
}

void jit_find_texels(Translator *translator, LookupWork *work) {
    const LookupPlan *plan = work->plan;
    const TexelAxis axes[3] = {AXIS_X, AXIS_Y, lookup_third_axis(work->step)};
    AxisTexels *found = work->axes;
    Word wrong = lookup_names_level(work->step, &plan->unit) ? jit_any_bits(find_level(translator, work)) : w_bits(0);
    const Word level_offset = work->level.code ? move_to_level(work) : w_bits(0);
    for (uint32_t i = 0; i < (axes[2] ? 3 : 2); i++) {
        found[i] = find_axis(translator, work, axes[i]);
        wrong = w_or(wrong, found[i].wrong);
    }
    work->misses = w_not(w_ieq(wrong, w_bits(0)));

    for (uint32_t slice = 0; slice <= plan->has_weight[AXIS_Z]; slice++)
        for (uint32_t row = 0; row <= (plan->has_weight[AXIS_Y] && !lookup_has_rectangle(plan->method)); row++) {
            Word start = w_iadd(w_iadd(found[0].offset, level_offset), slice ? found[2].next : found[2].offset);
            work->offsets[slice][row] = w_iadd(start, row ? found[1].next : found[1].offset);
            jit_value(work->code, work->offsets[slice][row].value)->stays_in_memory = true;
        }
}
