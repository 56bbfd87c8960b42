/* Gathers one draw's fragments into batches. Blocks that are well filled stay whole, which makes interpolation and
 * stores cheap. The rest give up their empty quads, so that small primitives fill the lanes too. */
#include "kernels/simd/stage.h"

enum { BATCH_BLOCKS = BATCH / BLOCK_PIXELS, SORTED_AT_ONCE = 256, SLACK = 2 * BATCH_QUADS };

/* Coverage is split into the first two samples and the last two. A quad's has four bits for each sample: at bits 0 and
 * 16 for the first two, and at 4 and 20 for the others. */
typedef struct {
    Machine *machine;
    uint32_t samples;
    uint32_t whole_count, loose_count, quad_count;
    uint32_t whole[SORTED_AT_ONCE + SLACK]; /* Indices of fragments. */
    uint32_t loose_sites[SORTED_AT_ONCE + SLACK], loose_coverage[2][SORTED_AT_ONCE + SLACK];
    uint32_t quad_sites[4 * SORTED_AT_ONCE + 2 * SLACK], quad_coverage[4 * SORTED_AT_ONCE + 2 * SLACK];
} Queues;

static void shade_blocks(const Queues *queues, const uint32_t *fragments) {
    const Tile *tile = queues->machine->tile;
    PixelBatch *batch = &queues->machine->pixels;
    UNROLL for (uint32_t i = 0; i < BATCH_BLOCKS; i++) {
        uint32_t site = tile->sites[fragments[i]];
        quad_store(batch->sites + 4 * i, site + (Quad){0, 4, 8, 12});
        UNROLL for (uint32_t quad = 0; quad < 4; quad++) batch->primitives[4 * i + quad] =
            &tile->primitives[site >> PLACE_BITS];
        batch->coverage[0].blocks[i] = (uint16_t)tile->coverage[fragments[i]];
    }
    for (uint32_t sample = 1; sample < queues->samples; sample++)
        for (uint32_t i = 0; i < BATCH_BLOCKS; i++)
            batch->coverage[sample].blocks[i] = (uint16_t)(tile->coverage[fragments[i]] >> BLOCK_PIXELS * sample);
    batch->has_whole_blocks = true;
    PER_ISA(run_program)(queues->machine, BATCH);
}

/* A whole batch can be read from `first` on. */
static void shade_quads(const Queues *queues, uint32_t first, uint32_t count) {
    const Primitive *primitives = queues->machine->tile->primitives;
    PixelBatch *batch = &queues->machine->pixels;
    memcpy(batch->sites, queues->quad_sites + first, sizeof batch->sites);
    for (uint32_t i = 0; i < BATCH_QUADS; i++)
        batch->primitives[i] = &primitives[queues->quad_sites[first + i] >> PLACE_BITS];
    for (uint32_t sample = 0; sample < queues->samples; sample++) {
        VUint bits = (v_uint(1) << ((VUint)V_LANE_NUMBERS & 3)) << (sample % 2 * 16 + sample / 2 * 4);
        UNROLL for (uint32_t vector = 0; vector < VECTORS; vector++)
            lanes_set(&batch->coverage[sample], vector,
                      v_bits((v_expand(queues->quad_coverage + first + vector * QUADS) & bits) != 0));
    }
    batch->has_whole_blocks = false;
    PER_ISA(run_program)(queues->machine, 4 * count);
}

ALWAYS_INLINE void note_loose(Queues *queues, uint32_t at, uint32_t site, uint64_t coverage, bool has_many_samples) {
    queues->loose_sites[at] = site;
    queues->loose_coverage[0][at] = (uint32_t)coverage;
    if (has_many_samples) queues->loose_coverage[1][at] = (uint32_t)(coverage >> 32);
}

ALWAYS_INLINE void split_into_quads(Queues *queues, bool has_many_samples) {
    VUint firsts = ((VUint)V_LANE_NUMBERS & 3) * 4;
    uint32_t count = queues->quad_count, blocks = queues->loose_count;
    quad_store(queues->loose_coverage[0] + blocks, (Quad){0});
    quad_store(queues->loose_coverage[1] + blocks, (Quad){0});
    for (uint32_t i = 0; i < blocks; i += QUADS) {
        VUint coverage = v_expand(queues->loose_coverage[0] + i) >> firsts & 0x000f000f;
        if (has_many_samples) coverage |= (v_expand(queues->loose_coverage[1] + i) >> firsts & 0x000f000f) << 4;
        uint32_t filled = v_bits(coverage != 0);
        v_compress(queues->quad_sites + count, v_expand(queues->loose_sites + i) + firsts, filled);
        v_compress(queues->quad_coverage + count, coverage, filled);
        count += (uint32_t)__builtin_popcount(filled);
    }
    queues->quad_count = count;
    queues->loose_count = 0;
}

/* Shades the full batches and keeps the rest, or else shades everything. */
ALWAYS_INLINE void drain(Queues *queues, bool everything, bool has_many_samples) {
    const Tile *tile = queues->machine->tile;
    uint32_t done = 0;
    for (; done + BATCH_BLOCKS <= queues->whole_count; done += BATCH_BLOCKS) shade_blocks(queues, queues->whole + done);
    for (; everything && done < queues->whole_count; done++)
        note_loose(queues, queues->loose_count++, tile->sites[queues->whole[done]], tile->coverage[queues->whole[done]],
                   has_many_samples);
    memmove(queues->whole, queues->whole + done, BATCH_BLOCKS * sizeof *queues->whole);
    queues->whole_count -= done;

    split_into_quads(queues, has_many_samples);
    uint32_t count = queues->quad_count;
    if (!count) return;
    /* A batch that is not full repeats its last quad, with nothing covered. */
    VUint last_site = v_uint(queues->quad_sites[count - 1]);
    UNROLL for (uint32_t i = 0; i < BATCH_QUADS; i += LANES) {
        v_store(queues->quad_sites + count + i, last_site);
        v_store(queues->quad_coverage + count + i, v_uint(0));
    }
    for (done = 0; done + (everything ? 1 : BATCH_QUADS) <= count; done += BATCH_QUADS)
        shade_quads(queues, done, MIN(count - done, BATCH_QUADS));
    queues->quad_count = everything ? 0 : count - done;
    if (everything) return;
    memmove(queues->quad_sites, queues->quad_sites + done, BATCH_QUADS * sizeof *queues->quad_sites);
    memmove(queues->quad_coverage, queues->quad_coverage + done, BATCH_QUADS * sizeof *queues->quad_coverage);
}

ALWAYS_INLINE bool touches_every_quad(uint64_t coverage, bool has_many_samples) {
    uint32_t pixels = (uint32_t)(has_many_samples ? coverage | coverage >> 32 : coverage);
    pixels |= pixels >> 16;
    return !((pixels - 0x1111) & ~pixels & 0x8888);
}

/* Sorts without a branch on the kind. A batch reads its targets before it writes them, so it stops at a fragment that
 * overlaps one in the queues. Returns where it stopped. */
ALWAYS_INLINE uint32_t sort(Queues *restrict queues, uint32_t next, uint32_t end, bool may_overlap,
                            bool has_many_samples) {
    Tile *tile = queues->machine->tile;
    uint32_t whole_count = queues->whole_count, loose_count = 0;
    for (; next < end; next++) {
        uint32_t site = tile->sites[next];
        uint64_t coverage = tile->coverage[next];
        if (may_overlap) {
            if (UNLIKELY(tile->queued[site_block(site)] & coverage)) break;
            tile->queued[site_block(site)] |= coverage;
        }
        bool is_whole = touches_every_quad(coverage, has_many_samples);
        queues->whole[whole_count] = next;
        note_loose(queues, loose_count, site, coverage, has_many_samples);
        whole_count += is_whole;
        loose_count += !is_whole;
    }
    queues->whole_count = whole_count;
    queues->loose_count = loose_count;
    return next;
}

ALWAYS_INLINE void shade_run(Queues *queues, uint32_t next, uint32_t end, bool may_overlap, bool has_many_samples) {
    Tile *tile = queues->machine->tile;
    while (next < end) {
        uint32_t limit = MIN(next + SORTED_AT_ONCE, end);
        next = may_overlap ? sort(queues, next, limit, true, has_many_samples)
                           : sort(queues, next, limit, false, has_many_samples);
        bool everything = next < limit || next == end;
        drain(queues, everything, has_many_samples);
        if (!may_overlap || !everything) continue;
        UNROLL for (uint32_t i = 0; i < 2 * TILE_BLOCKS; i += LANES)
            v_store((uint8_t *)tile->queued + 4 * i, v_uint(0));
    }
}

void PER_ISA(shade_fragments)(Machine *machine, uint32_t first, uint32_t end) {
    const Setup *setup = machine->draw->setup;
    Queues queues;
    queues.machine = machine;
    queues.samples = setup->samples;
    queues.whole_count = queues.quad_count = 0;
    machine_bind(machine, &machine->draw->pixel);
    /* Fragments that occlude have already been taken off each other, unless they stay whole. */
    bool may_overlap = !setup->occludes || setup->reads_coverage;
    if (setup->samples > 2)
        shade_run(&queues, first, end, may_overlap, true);
    else
        shade_run(&queues, first, end, may_overlap, false);
}
