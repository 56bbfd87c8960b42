/* Watches where a hot program's lookups read. See speculation.h. */
#include "kernels/jit/speculator.h"
#include "kernels/jit/trace.h"
#include "kernels/texel_formulas.h"

enum { MOST_OBSERVATIONS = 128 }; /* Of one lookup in one round. */

static bool is_lookup(const KernelStep *step) {
    if (step->op == IR_SHARED_LOAD) return step->imm.renderer.shared.first_word <= UINT16_MAX;
    if (lookup_reads_words(step)) return true;
    if (step->op != IR_READ && (step->op != IR_SAMPLE || step->imm.sample.mode == IR_SAMPLE_QUERY_LOD)) return false;
    const IrDimension dimension = lookup_dimension(step);
    return dimension == IR_TEXTURE_2D || dimension == IR_TEXTURE_2D_ARRAY || dimension == IR_TEXTURE_3D ||
           (dimension == IR_TEXTURE_MULTISAMPLED && step->op == IR_READ);
}

static uint32_t operand_in_lane(const KernelStep *step, const Executor *executor, uint32_t operand, uint32_t lane) {
    return ((const uint32_t *)(executor->registers + step->wide->operands[operand]))[lane];
}

/* Returns a lane's coordinate in fixed-point texels. It need not be exact, since it only guides the plan. */
static int32_t fixed_coordinate(const KernelStep *step, const Executor *executor, uint32_t axis, uint32_t lane) {
    const TextureUnit *unit = &executor->bound->units[lookup_unit(step)];
    uint32_t word = operand_in_lane(step, executor, lookup_coordinate_operand(step, axis), lane);
    if (step->op == IR_READ) return (int32_t)(word << FRACTION_BITS);

    float u = float_of_bits(word);
    if (!(u > -256 && u < 256)) u = 0;
    if (axis == AXIS_LAYER) return (int32_t)(u + 0.5f) * FRACTION_ONE;
    float texels = u * (float)unit->first.size[axis];
    int32_t fixed = (int32_t)(texels * FRACTION_ONE + (texels < 0 ? -0.5f : 0.5f));
    return lookup_is_linear(step, unit) ? fixed - FRACTION_ONE / 2 : fixed;
}

static void observe_vector(WatchedLookup *lookup, const KernelStep *step, const Executor *executor, uint32_t first,
                           uint32_t lanes) {
    uint32_t orders = low_bits(LANE_ORDERS);
    bool is_same = true, is_near = true;
    const TexelAxis axes[3] = {AXIS_X, AXIS_Y, lookup_third_axis(step)};
    for (uint32_t i = 0; i < (axes[2] ? 3 : 2); i++) {
        int32_t origin = fixed_coordinate(step, executor, axes[i], first) >> FRACTION_BITS;
        for (uint32_t lane = 0; lane < lanes; lane++) {
            int32_t fixed = fixed_coordinate(step, executor, axes[i], first + lane);
            lookup->has_weight[i] |= fixed % FRACTION_ONE != 0;
            uint32_t place = (uint32_t)((fixed >> FRACTION_BITS) - origin);
            is_same &= !place;
            is_near &= place <= lane_position(IN_QUADS, i, lanes - 1);
            FOR_EACH_BIT (order, orders) orders ^= (uint32_t)(place != lane_position(order, i, lane)) << order;
        }
    }
    for (uint32_t lane = 0; lane < lanes && lookup_names_level(step, &lookup->plan.unit); lane++) {
        const uint32_t level = operand_in_lane(step, executor, lookup_level_operand(step), first + lane);
        const float lod = step->op == IR_SAMPLE ? float_of_bits(level) : 0;
        lookup->has_levels |= level != 0;
        if (lookup->plan.unit.mip_filter == MIP_LINEAR && lod > 0 && lod < TEXTURE_LEVELS && lod != (float)(int32_t)lod)
            lookup->best = LOOKUP_BY_KERNEL;
    }
    lookup->vectors++;
    lookup->same_vectors += is_same;
    lookup->near_vectors += is_near;
    FOR_EACH_BIT (order, orders) lookup->aligned_vectors[order]++;
}

static void observe_indices(WatchedLookup *lookup, const KernelStep *step, const Executor *executor, uint32_t lanes) {
    lookup->vectors = 1;
    if (step->op != IR_SHARED_LOAD) lookup->broken_increments |= 2;
    FOR_EACH_BIT (vector, lookup->broken_increments == 3 ? 0 : executor->vectors) {
        uint32_t first = operand_in_lane(step, executor, OPERAND_A, vector * lanes);
        for (uint32_t lane = 1; lane < lanes; lane++) {
            uint32_t distance = operand_in_lane(step, executor, OPERAND_A, vector * lanes + lane) - first;
            lookup->broken_increments |= (distance != 0) | (uint32_t)(distance != lane) << 1;
        }
    }
}

static void observe_batch(const Speculation *speculation, WatchedLookup *lookup, const KernelStep *step,
                          const Executor *executor) {
    const TextureUnit *unit = &executor->bound->units[lookup_unit(step)];
    if (!unit->first.key || (lookup->has_unit && unit->first.key != lookup->plan.unit.first.key))
        lookup->best = LOOKUP_BY_KERNEL;
    if (lookup->best == LOOKUP_BY_KERNEL || lookup->observations == MOST_OBSERVATIONS) return;
    lookup->plan.unit = *unit;
    lookup->has_unit = true;

    /* One vector in four is enough. */
    uint32_t lanes = speculation->target->lanes;
    FOR_EACH_BIT (vector, executor->vectors & 0x11111111u << lookup->observations++ % 4)
        observe_vector(lookup, step, executor, vector * lanes, lanes);
}

static KERNEL_ABI const KernelStep *observe(const KernelStep *step, Executor *executor) {
    const KernelProgram *program = executor->bound->program;
    Speculation *speculation = atomic_load(&program->tier->speculation);
    size_t index = (size_t)(step - speculation->observing_steps);
    if (executor->vectors && !atomic_exchange(&program->tier->is_claimed, true)) {
        WatchedLookup *lookup = &speculation->lookups[speculation->numbers[index]];
        if (lookup_reads_words(step))
            observe_indices(lookup, step, executor, speculation->target->lanes);
        else
            observe_batch(speculation, lookup, step, executor);
        atomic_store(&speculation->has_seen_lookup, true);
        atomic_store(&program->tier->is_claimed, false);
    }
    return program->steps[index].run(step, executor);
}

Speculation *speculation_create(const KernelProgram *program, const JitTarget *target) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < program->step_count; i++) count += is_lookup(&program->steps[i]);
    Speculation *speculation = count ? memory_zeroed(1, sizeof *speculation + count * sizeof(WatchedLookup)) : NULL;
    if (!speculation) return NULL;

    speculation->program = program;
    speculation->target = target;
    speculation->observing_steps = memory_zeroed(program->step_count, sizeof(KernelStep));
    speculation->plans = (const LookupPlan **)memory_zeroed(program->step_count, sizeof(LookupPlan *));
    speculation->numbers = memory_zeroed(program->step_count, sizeof(uint32_t));
    if (!speculation->observing_steps || !speculation->plans || !speculation->numbers) {
        speculation_free(speculation);
        return NULL;
    }

    for (uint32_t i = 0, loops = 0; i < program->step_count; i++) {
        speculation->observing_steps[i] = program->steps[i];
        loops += (uint32_t)((program->steps[i].op == IR_LOOP) - (program->steps[i].op == IR_END_LOOP));
        if (!is_lookup(&program->steps[i])) continue;
        uint32_t number = speculation->numbers[i] = speculation->lookup_count++;
        speculation->lookups[number] =
            (WatchedLookup){.step = i, .is_in_loop = loops, .plan.number = number, .best = LOOKUP_ALIGNED};
        speculation->observing_steps[i].run = observe;
    }
    return speculation;
}

void speculation_free(Speculation *speculation) {
    if (!speculation) return;
    memory_free(speculation->observing_steps);
    memory_free((void *)speculation->plans);
    memory_free(speculation->numbers);
    memory_free(speculation);
}

const KernelStep *speculation_observe(Speculation *speculation, uint32_t batches) {
    /* The batches that are watching may not have come to a lookup yet. */
    if (!atomic_load(&speculation->has_seen_lookup)) batches += MOST_OBSERVATIONS;
    bool is_done = atomic_load(&speculation->batches) >= batches;
    return is_done || atomic_fetch_add(&speculation->batches, 1) >= batches ? NULL : speculation->observing_steps;
}
