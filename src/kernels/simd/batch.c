/* Gathers one draw's fragments into batches. Blocks that are well filled stay whole, which makes interpolation and
 * stores cheap. The rest give up their empty quads, so that small primitives fill the lanes too. */
#include "kernels/simd/stage.h"

enum { BATCH_BLOCKS = BATCH / BLOCK_PIXELS };
#define EVERY_SAMPLE 0x0001000100010001u

typedef struct {
    Machine *machine;
    uint32_t samples;
    uint32_t block_count, quad_count;
    uint32_t block_sites[BATCH_BLOCKS], quad_sites[BATCH_QUADS + 4];
    uint64_t block_coverage[BATCH_BLOCKS], quad_coverage[BATCH_QUADS + 4];
    /* By block: what is queued. A batch reads its targets before it writes them, so no sample may be in two lanes. */
    uint64_t *queued;
} Queues;

static void shade_blocks(Queues *queues) {
    PixelBatch *batch = &queues->machine->pixels;
    for (uint32_t i = 0; i < BATCH_BLOCKS; i++) {
        quad_store(batch->sites + 4 * i, queues->block_sites[i] + (Quad){0, 4, 8, 12});
        if (queues->queued) queues->queued[site_block(queues->block_sites[i])] &= ~queues->block_coverage[i];
    }
    for (uint32_t sample = 0; sample < queues->samples; sample++)
        for (uint32_t i = 0; i < BATCH_BLOCKS; i++)
            batch->coverage[sample].blocks[i] = (uint16_t)(queues->block_coverage[i] >> BLOCK_PIXELS * sample);
    batch->has_whole_blocks = true;
    queues->block_count = 0;
    PER_ISA(run_program)(queues->machine, BATCH);
}

static void shade_quads(Queues *queues) {
    PixelBatch *batch = &queues->machine->pixels;
    uint32_t count = MIN(queues->quad_count, BATCH_QUADS);
    for (uint32_t i = 0; queues->queued && i < count; i++)
        queues->queued[site_block(queues->quad_sites[i])] &=
            ~(queues->quad_coverage[i] << queues->quad_sites[i] % BLOCK_PIXELS);
    /* A vector that is not full repeats a quad, with nothing covered. */
    for (uint32_t i = count; i % 4; i++) queues->quad_sites[i] = queues->quad_sites[0], queues->quad_coverage[i] = 0;
    memcpy(batch->sites, queues->quad_sites, sizeof batch->sites);
    for (uint32_t sample = 0; sample < queues->samples; sample++) {
        batch->coverage[sample] = (LaneSet){0};
        for (uint32_t i = 0; i < count; i += 4) {
            const uint64_t *quads = queues->quad_coverage + i;
            uint64_t joined = quads[0] | quads[1] << 4 | quads[2] << 8 | quads[3] << 12;
            batch->coverage[sample].blocks[i / 4] = (uint16_t)(joined >> BLOCK_PIXELS * sample);
        }
    }
    batch->has_whole_blocks = false;
    queues->quad_count -= count;
    memcpy(queues->quad_sites, queues->quad_sites + BATCH_QUADS, 4 * sizeof *queues->quad_sites);
    memcpy(queues->quad_coverage, queues->quad_coverage + BATCH_QUADS, 4 * sizeof *queues->quad_coverage);
    PER_ISA(run_program)(queues->machine, 4 * count);
}

ALWAYS_INLINE void add_quads(Queues *queues, uint32_t site, uint64_t coverage) {
    uint32_t count = queues->quad_count;
    UNROLL for (uint32_t first = 0; first < BLOCK_PIXELS; first += 4) {
        uint64_t quad = coverage >> first & 15 * EVERY_SAMPLE;
        queues->quad_sites[count] = site + first;
        queues->quad_coverage[count] = quad;
        count += quad != 0;
    }
    queues->quad_count = count;
    if (UNLIKELY(count >= BATCH_QUADS)) shade_quads(queues);
}

static void shade_all(Queues *queues) {
    for (uint32_t i = 0; i < queues->block_count; i++)
        add_quads(queues, queues->block_sites[i], queues->block_coverage[i]);
    queues->block_count = 0;
    if (queues->quad_count) shade_quads(queues);
}

ALWAYS_INLINE bool touches_every_quad(uint64_t coverage) {
    uint32_t pixels = (uint32_t)(coverage | coverage >> 32);
    pixels |= pixels >> 16;
    return !((pixels - 0x1111) & ~pixels & 0x8888);
}

void PER_ISA(shade_fragments)(Machine *machine, uint32_t first, uint32_t end) {
    Tile *tile = machine->tile;
    const Setup *setup = machine->draw->setup;
    Queues queues;
    queues.machine = machine;
    queues.samples = setup->samples;
    queues.block_count = queues.quad_count = 0;
    /* Fragments that occlude have already been taken off each other. */
    uint64_t *queued = queues.queued = setup->occludes ? NULL : tile->queued;
    machine_bind(machine, &machine->draw->pixel);
    for (uint32_t i = first; i < end; i++) {
        uint32_t site = tile->sites[i];
        uint64_t coverage = tile->coverage[i];
        if (queued) {
            if (UNLIKELY(queued[site_block(site)] & coverage)) shade_all(&queues);
            queued[site_block(site)] |= coverage;
        }
        if (touches_every_quad(coverage)) {
            queues.block_sites[queues.block_count] = site;
            queues.block_coverage[queues.block_count] = coverage;
            if (++queues.block_count == BATCH_BLOCKS) shade_blocks(&queues);
        } else {
            add_quads(&queues, site, coverage);
        }
    }
    shade_all(&queues);
}
