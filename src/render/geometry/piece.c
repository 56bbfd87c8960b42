/* The geometry work of an ordinary draw, on a worker: primitive assembly, vertex shading, and then culling, clipping
 * and binning. This file provides the memory, and the kernels in kernels/simd/geometry/ do the work. */
#include "render/geometry/piece.h"
#include "render/renderer.h"

bool piece_shade(Renderer *renderer, Worker *worker, const Piece *piece, Arena *arena) {
    const RecordedDraw *draw = piece->draw;
    PieceGeometry *geometry = &worker->geometry;
    renderer->kernels->assemble(geometry, piece);

    /* The vertex shader stores whole vectors of vertices. */
    size_t size = (size_t)ALIGN_UP(MAX(geometry->vertex_count, 1), MAX_LANES) * draw->setup->layout.stride;
    geometry->vertices = arena_allocate_raw(arena, size, CACHE_LINE);
    if (!geometry->vertices || !worker_reserve_registers(worker, draw->vertex.program->register_count)) return false;

    worker->executor.draw = draw;
    renderer->kernels->shade_vertices(&worker->executor);
    worker_check_for_endless_shader(renderer, worker);
    return true;
}

/* Returns a worker's binner for one layer of the pass, or null when memory runs out. */
static Binner *find_binner(WorkerBins *bins, const RenderPass *pass, uint32_t layer) {
    const Framebuffer *framebuffer = &pass->framebuffer;
    assert(layer < framebuffer->layers);

    if (bins->pass_number != pass->number) {
        bins->binners = ARENA_NEW(&bins->arena, Binner, framebuffer->layers);
        if (!bins->binners) return NULL;
        bins->pass_number = pass->number;
    }

    Binner *binner = &bins->binners[layer];
    return binner->bins || bins_start(binner, &bins->arena, framebuffer->width, framebuffer->height) ? binner : NULL;
}

bool piece_bin(const RenderPass *pass, uint32_t index, Worker *worker, WorkerBins *bins) {
    const Piece *piece = &pass->pieces[index];
    Renderer *renderer = pass->renderer;
    if (!piece->draw || render_is_lost(renderer)) return true;

    Piece shortened;
    const uint32_t *count = CONTAINER_OF(piece->draw, PassDraw, draw)->final_primitives;
    if (count) {
        if (*count <= piece->first_primitive) return true;
        shortened = *piece;
        shortened.primitive_count = MIN(piece->primitive_count, *count - piece->first_primitive);
        piece = &shortened;
    }

    Binner *binner = find_binner(bins, pass, piece->draw->origin.layer);
    if (!binner || !piece_shade(renderer, worker, piece, &bins->arena)) return false;
    if (render_is_lost(renderer)) return true;

    binner->clipper_surplus = 0;
    renderer->kernels->bin(&worker->geometry, piece->draw, binner, index << TAG_PIECE_SHIFT);
    if (piece->draw->setup->counts_clipping)
        atomic_fetch_add_explicit(&piece->draw->counters->clipper_surplus, (uint64_t)binner->clipper_surplus,
                                  memory_order_relaxed);
    return !binner->failed;
}

void piece_shade_and_bin(void *context, uint32_t index, uint32_t worker_index) {
    RenderPass *pass = context;
    Worker *worker = pass->renderer->workers[worker_index];
    if (atomic_load_explicit(&pass->is_short_of_memory, memory_order_relaxed)) return;
    if (!piece_bin(pass, index, worker, worker_switch_bins(pass->renderer, worker, pass->number)))
        atomic_store(&pass->is_short_of_memory, true);
}
