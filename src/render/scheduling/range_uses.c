/* Keeps track of which bytes of a buffer recorded geometry uses. range_uses.h describes the scheme. */
#include "render/scheduling/range_uses.h"
#include "render/renderer.h"

enum {
    LEAST_SEGMENT_SHIFT = 10,
    MOST_SEGMENTS = 4096,
    WIDE_SEGMENTS = 256, /* A use of more segments is noted once, not in each. */
    SCANS_FOR_EACH_UPDATE = 1 << 18,
};

/* Whether a use is over for good. A pass that is short of memory runs all its geometry again, so of a pass that has
 * ended all the geometry must be done. The current pass can still be told that its inputs are stale. */
static bool is_over(Renderer *renderer, const RangeUse *use) {
    for (const RenderPass *pass = renderer->first_running; pass && pass->number <= use->pass; pass = pass->next)
        if (!pool_has_done(&renderer->pool, pass->geometry_jobs) || atomic_load(&pass->is_short_of_memory))
            return false;
    return use->pass < renderer->pass->number || pass_has_binned(renderer, use->pieces);
}

static void add_use(Renderer *renderer, RangeUse *kept, RangeUse use) {
    if (kept->pass == use.pass || !is_over(renderer, kept)) {
        use.first = MIN(use.first, kept->first);
        use.end = MAX(use.end, kept->end);
    }
    if (kept->pass == use.pass) use.pieces = MAX(use.pieces, kept->pieces);
    *kept = use;
}

static void note_use(Renderer *renderer, RangeUses *uses, uint32_t first, uint32_t end, uint32_t pieces) {
    const uint32_t shift = uses->segment_shift, last = (end - 1) >> shift;
    const uint64_t pass = renderer->pass->number;
    if (last - (first >> shift) >= WIDE_SEGMENTS) {
        add_use(renderer, &uses->wide, (RangeUse){pass, pieces, first, end});
        return;
    }
    for (uint32_t i = first >> shift; i <= last; i++)
        add_use(renderer, &uses->segments[i],
                (RangeUse){pass, pieces, MAX(first, i << shift), MIN(end, (i + 1) << shift)});
}

void range_uses_note_read(Renderer *renderer, ResourceStorage *storage, uint64_t first, uint64_t end) {
    end = MIN(end, storage->size);
    if (first < end)
        note_use(renderer, storage->range_uses, (uint32_t)first, (uint32_t)end, renderer->pass->piece_count);
}

void range_uses_note_write(Renderer *renderer, ResourceStorage *storage, uint32_t first, uint32_t end, JobSet job) {
    /* The write counts as part of the next piece's geometry. */
    job_set_add(&renderer->pass->geometry_jobs, job);
    note_use(renderer, storage->range_uses, first, end, renderer->pass->piece_count + 1);
}

static void start_noting(ResourceStorage *storage) {
    uint32_t shift = LEAST_SEGMENT_SHIFT;
    while (storage->size >> shift > MOST_SEGMENTS) shift++;
    storage->range_uses = memory_zeroed(1, sizeof(RangeUses) + ((storage->size >> shift) + 1) * sizeof(RangeUse));
    if (storage->range_uses) storage->range_uses->segment_shift = shift;
    storage->last_whole_use = storage->last_use;
}

static bool is_in_the_way(Renderer *renderer, const RangeUse *use, uint32_t first, uint32_t end) {
    return use->first < end && first < use->end && !is_over(renderer, use);
}

bool range_uses_allow_write(Renderer *renderer, ResourceStorage *storage, uint32_t first, uint32_t end) {
    if (!storage->range_uses) start_noting(storage);
    RangeUses *uses = storage->range_uses;
    if (!uses) return false;

    uses->scans_left = SCANS_FOR_EACH_UPDATE;
    if (!pass_is_done(renderer, storage->last_whole_use) || is_in_the_way(renderer, &uses->wide, first, end))
        return false;
    for (uint32_t i = first >> uses->segment_shift; i <= (end - 1) >> uses->segment_shift; i++)
        if (is_in_the_way(renderer, &uses->segments[i], first, end)) return false;

    renderer->pass->has_stale_inputs |= storage->uses != 0;
    return true;
}
