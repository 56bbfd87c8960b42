/* Stores, atomic operations and counters, on UAVs and the scratch's buffers. */
#include "ir/arithmetic.h"
#include "kernels/channel.h"
#include "kernels/simd/compute/memory.h"

/* The operand that COMPARE_EXCHANGE compares the word with. */
enum { ATOMIC_EXPECTED = IR_MEMORY_VALUE + 1 };

/* Stores `size` bytes for each of the given lanes of one vector. */
MAY_RACE ALWAYS_INLINE void store_vector(uint8_t *bytes, const VUint *offsets, uint32_t lanes, const VUint words[4],
                                         uint32_t size) {
    const uint32_t *at = (const uint32_t *)offsets;
    /* If all lanes write to the same address, only the last one's value would stay. */
    if (at[0] == at[LANES - 1] && lanes == ALL_LANES && !v_any(*offsets != at[0])) lanes = 1u << (LANES - 1);

    if (size == 4 && lanes == ALL_LANES && fills_quads(*offsets)) {
        Quad quads[QUADS];
        v_split(words[0], quads);
        UNROLL for (uint32_t i = 0; i < QUADS; i++) quad_store(bytes + at[4 * i], quads[i]);
    } else if (size <= 4 && lanes == ALL_LANES) {
        V_SPILL(values, words[0]);
        UNROLL for (uint32_t lane = 0; lane < LANES; lane++)
            __builtin_memcpy(bytes + at[lane], &values.lanes[lane], size);
    } else if (size <= 4) {
        V_SPILL(values, words[0]);
        FOR_EACH_BIT (lane, lanes) __builtin_memcpy(bytes + at[lane], &values.lanes[lane], size);
    } else {
        Quad records[LANES];
        v_store_records(records, sizeof *records, words[0], words[1], words[2], words[3]);
        if (lanes == ALL_LANES) {
            UNROLL for (uint32_t lane = 0; lane < LANES; lane++) {
                __builtin_memcpy(bytes + at[lane], &records[lane], size);
            }
        } else {
            FOR_EACH_BIT (lane, lanes) __builtin_memcpy(bytes + at[lane], &records[lane], size);
        }
    }
}

typedef struct {
    uint8_t *bytes;
    BatchAddresses addresses;
    LaneSet writers;
    const VUint *values[4];
} MemoryStore;

MAY_RACE ALWAYS_INLINE void store_batch_of(const MemoryStore *store, uint32_t vectors, uint32_t size) {
    FOR_EACH_BIT (vector, vectors) {
        const VUint *offsets = &store->addresses.offsets[vector], room = store->addresses.room[vector];
        VUint words[4] = {0};
        UNROLL for (uint32_t i = 0; i < 4; i++) if (4 * i < size) words[i] = store->values[i][vector];
        uint32_t lanes = lanes_get(&store->writers, vector), whole = v_bits(room >= size);
        store_vector(store->bytes, offsets, lanes & whole, words, size);
        /* Where a store runs over the end of its element or buffer, the words before the end are still written. */
        for (uint32_t i = 0; UNLIKELY(lanes & ~whole) && 4 * i + 4 < size; i++)
            store_vector(store->bytes + 4 * i, offsets, lanes & ~whole & v_bits(room >= 4 * i + 4),
                         (const VUint[4]){store->values[i][vector]}, 4);
    }
}

MAY_RACE static void store_batch(const MemoryStore *store, uint32_t vectors, uint32_t size) {
    switch (size) {
    case 1: store_batch_of(store, vectors, 1); break;
    case 2: store_batch_of(store, vectors, 2); break;
    case 4: store_batch_of(store, vectors, 4); break;
    case 8: store_batch_of(store, vectors, 8); break;
    case 12: store_batch_of(store, vectors, 12); break;
    case 16: store_batch_of(store, vectors, 16); break;
    default: break;
    }
}

ALWAYS_INLINE void pack_as(VUint *words, const VUint *values, uint32_t vectors, ChannelType type, uint32_t shift,
                           uint32_t bits) {
    FOR_EACH_BIT (vector, vectors) words[vector] |= channel_pack((VFloat)values[vector], type, shift, bits);
}

/* Encodes the store's values in the UAV's format, and points the store at the resulting words in `packed`. */
static void pack_texels(VUint packed[4][VECTORS], MemoryStore *store, const TextureUnit *unit, uint32_t vectors) {
    if (has_four_bytes(unit)) {
        const VFloat *by_byte[4] = {0};
        UNROLL for (uint32_t i = 0; i < 4; i++) {
            by_byte[unit->channels[i].offset / 8] = (const VFloat *)store->values[i];
        }
        FOR_EACH_BIT (vector, vectors) packed[0][vector] = channel_pack_bytes(by_byte, vector);
        store->values[0] = packed[0];
        return;
    }

    memset(packed, 0, DIVIDE_UP(unit->texel_bytes, 4u) * sizeof *packed);
    for (uint32_t i = 0; i < 4; i++) {
        FormatChannel channel = unit->channels[i];
        VUint *words = packed[channel.offset / 32];
        if (channel.type == CHANNEL_UNORM)
            pack_as(words, store->values[i], vectors, CHANNEL_UNORM, channel.offset % 32, channel.bits);
        else if (channel.type == CHANNEL_FLOAT && channel.bits == 16)
            pack_as(words, store->values[i], vectors, CHANNEL_FLOAT, channel.offset % 32, 16);
        else if (format_stores(&channel))
            pack_as(words, store->values[i], vectors, channel.type, channel.offset % 32, channel.bits);
        store->values[i] = packed[i];
    }
}

/* Stores four words for each lane, if all lanes write and their addresses in a structured buffer are evenly spaced and
 * inside it. That is how a stage writes its vertices, and how threads usually write their own elements. */
MAY_RACE static bool store_evenly(const MemoryStore *store, const KernelStep *step, const Executor *executor,
                                  const TextureUnit *unit) {
    const VUint *elements = words_at(executor, step->wide->operands[IR_MEMORY_ADDRESS]);
    const VUint *offsets = words_at(executor, step->wide->operands[IR_MEMORY_BYTE_OFFSET]);
    uint32_t vectors = (uint32_t)__builtin_popcount(executor->vectors);
    if (!vectors || executor->vectors != low_bits(vectors)) return false;

    uint32_t first = elements[0][0], spacing = elements[0][1] - first, offset = offsets[0][0], writers = ALL_LANES;
    VUint expected = first + spacing * (VUint)V_LANE_NUMBERS, differences = {0};
    for (uint32_t vector = 0; vector < vectors; vector++, expected += spacing * LANES) {
        differences |= (elements[vector] ^ expected) | (offsets[vector] ^ offset);
        writers &= lanes_get(&store->writers, vector);
    }
    bool is_inside = first + (uint64_t)spacing * (vectors * LANES - 1) < unit->element_count &&
                     (uint64_t)offset + sizeof(Quad) <= unit->stride;
    if (v_any(differences != 0) || writers != ALL_LANES || !spacing || offset % 4 || !is_inside) return false;

    size_t stride = (size_t)spacing * unit->stride;
    uint8_t *to = store->bytes + (size_t)first * unit->stride + offset;
    const VUint *x = store->values[0], *y = store->values[1], *z = store->values[2], *w = store->values[3];
    for (uint32_t i = 0; i < vectors; i++) v_store_records(to + i * LANES * stride, stride, x[i], y[i], z[i], w[i]);
    return true;
}

KERNEL(store_memory) {
    const TextureUnit *unit = unit_of(step, executor);
    if (!unit->texels) return step + 1;
    MemoryStore store;
    store.bytes = (uint8_t *)unit->texels;
    store.writers = find_writers(executor);

    /* A store without a format writes as many words as it has operands. */
    uint32_t size = 0;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        uint32_t offset = step->wide->operands[IR_MEMORY_VALUE + i];
        store.values[i] = words_at(executor, offset);
        if (offset) size = 4 * i + 4;
    }
    if (size == sizeof(Quad) && step->imm.resource.dimension == IR_STRUCTURED_BUFFER &&
        store_evenly(&store, step, executor, unit))
        return step + 1;

    PER_ISA(find_addresses)(&store.addresses, step, executor, unit);
    VUint packed[4][VECTORS];
    if (has_format(step)) pack_texels(packed, &store, unit, executor->vectors);
    store_batch(&store, executor->vectors, has_format(step) ? unit->texel_bytes : size);
    return step + 1;
}

ALWAYS_INLINE uint32_t combine(IrAtomic operation, uint32_t old, uint32_t value, uint32_t expected) {
    switch (operation) {
    case IR_ATOMIC_ADD: return old + value;
    case IR_ATOMIC_AND: return old & value;
    case IR_ATOMIC_OR: return old | value;
    case IR_ATOMIC_XOR: return old ^ value;
    case IR_ATOMIC_IMIN: return (uint32_t)MIN((int32_t)old, (int32_t)value);
    case IR_ATOMIC_IMAX: return (uint32_t)MAX((int32_t)old, (int32_t)value);
    case IR_ATOMIC_UMIN: return MIN(old, value);
    case IR_ATOMIC_UMAX: return MAX(old, value);
    case IR_ATOMIC_EXCHANGE: return value;
    default: return old == expected ? value : old;
    }
}

/* One vector's atomic operations. The three arrays are indexed by lane. */
typedef struct {
    const uint32_t *values, *expected;
    uint32_t *results; /* Each lane's word as it was before its operation. */
    IrAtomic operation;
} Atomics;

/* Applies the lanes' operations to one word, in order, and returns its final value. */
ALWAYS_INLINE uint32_t apply_lanes(const Atomics *atomics, uint32_t lanes, uint32_t word) {
    FOR_EACH_BIT (lane, lanes) {
        atomics->results[lane] = word;
        word = combine(atomics->operation, word, atomics->values[lane], atomics->expected[lane]);
    }
    return word;
}

/* Applies one vector's atomic operations to a UAV. All lanes with the same address share one compare-and-swap, because
 * contention for the cache line is the main cost. */
ALWAYS_INLINE void apply_to_uav(const Atomics *atomics, uint8_t *bytes, const VUint *offsets, uint32_t lanes) {
    while (lanes) {
        uint32_t offset = ((const uint32_t *)offsets)[__builtin_ctz(lanes)], alike = lanes & v_bits(*offsets == offset);
        atomic_uint *word = (atomic_uint *)(bytes + offset);
        uint32_t old = atomic_load(word), next;
        do next = apply_lanes(atomics, alike, old);
        while (next != old && !atomic_compare_exchange_weak(word, &old, next));
        lanes &= ~alike;
    }
}

/* Returns a mask of the lanes whose atomic operation may change its word. When a shader builds a histogram or looks for
 * a minimum or a maximum, most lanes change nothing, and can be skipped if the old value is not used. */
ALWAYS_INLINE VInt may_change(IrAtomic operation, const uint8_t *bytes, const VUint *offsets, VUint values) {
    if (operation == IR_ATOMIC_ADD || operation == IR_ATOMIC_OR) return values != 0;
    if ((operation != IR_ATOMIC_UMIN && operation != IR_ATOMIC_UMAX) || v_any(*offsets != (*offsets)[0]))
        return v_int(-1);
    uint32_t old = atomic_load((const atomic_uint *)(bytes + (*offsets)[0]));
    return operation == IR_ATOMIC_UMIN ? values < old : values > old;
}

MAY_RACE ALWAYS_INLINE void run_atomics(const KernelStep *step, const Executor *executor, IrAtomic operation) {
    const TextureUnit *unit = unit_of(step, executor);
    const uint32_t *operands = step->wide->operands;
    uint8_t *bytes = (uint8_t *)unit->texels;
    LaneSet writers = find_writers(executor);
    BatchAddresses addresses;
    PER_ISA(find_addresses)(&addresses, step, executor, unit);
    FOR_EACH_BIT (vector, executor->vectors) {
        const VUint *offsets = &addresses.offsets[vector];
        VUint unwanted, *results = step->result ? words_at(executor, step->result) + vector : &unwanted;
        Atomics atomics = {(const uint32_t *)(words_at(executor, operands[IR_MEMORY_VALUE]) + vector),
                           (const uint32_t *)(words_at(executor, operands[ATOMIC_EXPECTED]) + vector),
                           (uint32_t *)results, operation};

        uint32_t lanes = lanes_get(&writers, vector) & v_bits((addresses.room[vector] >= 4) & ((*offsets & 3) == 0));
        *results = v_uint(0);
        if (lanes && !step->result) lanes &= v_bits(may_change(operation, bytes, offsets, v_load(atomics.values)));
        if (step->imm.resource.space != IR_GROUP_SHARED && !executor->has_turn) {
            apply_to_uav(&atomics, bytes, offsets, lanes);
            continue;
        }

        /* Only this worker sees group-shared memory, or has the turn, so plain loads and stores will do. */
        FOR_EACH_BIT (lane, lanes) {
            uint32_t *word = (uint32_t *)(bytes + ((const uint32_t *)offsets)[lane]);
            *word = apply_lanes(&atomics, 1u << lane, *word);
        }
    }
}

MAY_RACE KERNEL(atomic) {
    switch (step->imm.resource.atomic) {
    case IR_ATOMIC_ADD: run_atomics(step, executor, IR_ATOMIC_ADD); break;
    case IR_ATOMIC_EXCHANGE: run_atomics(step, executor, IR_ATOMIC_EXCHANGE); break;
    case IR_ATOMIC_UMIN: run_atomics(step, executor, IR_ATOMIC_UMIN); break;
    case IR_ATOMIC_UMAX: run_atomics(step, executor, IR_ATOMIC_UMAX); break;
    default: run_atomics(step, executor, step->imm.resource.atomic);
    }
    return step + 1;
}

/* Does IncrementCounter and DecrementCounter. One atomic addition reserves the counts of the whole batch. An increment
 * returns the count before it, and a decrement the count after it. */
KERNEL(counter) {
    atomic_uint *count = unit_of(step, executor)->counter;
    LaneSet writers = count ? find_writers(executor) : (LaneSet){0};
    uint32_t increment = (uint32_t)step->imm.resource.increment, total = 0;
    VUint *results = words_at(executor, step->result);
    for (size_t i = 0; i < COUNT_OF(writers.words); i++) total += (uint32_t)__builtin_popcountll(writers.words[i]);

    uint32_t next = total ? atomic_fetch_add(count, total * increment) - (increment != 1) : 0;
    FOR_EACH_BIT (vector, executor->vectors) {
        /* Each lane's count follows from how many lanes before it write. */
        uint32_t lanes = lanes_get(&writers, vector);
        VUint lower_lanes = lanes & ((v_uint(1) << (VUint)V_LANE_NUMBERS) - 1);
        VUint before = formula_count_bits(lower_lanes);
        results[vector] = (next + before * increment) & (VUint)v_mask(lanes);
        next += (uint32_t)__builtin_popcount(lanes) * increment;
    }
    return step + 1;
}

const KernelVariant PER_ISA(write_variants)[] = {
    VARIANT(IR_MEMORY_STORE, store_memory), VARIANT(IR_ATOMIC, atomic), VARIANT(IR_COUNTER, counter), {0}};
