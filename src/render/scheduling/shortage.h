/* What the renderer does when memory runs out. Nothing is left out quietly:
 *
 * - The recording thread frees the caches and tries again. If that fails too, the call fails.
 * - A pass whose geometry finds no room is drawn again by one worker, a few pieces at a time, in memory kept for that.
 * - Any other failure on a worker, which has no caller to tell, loses the renderer. */
#pragma once
#include "base/arena.h"
#include "base/system/thread.h"
#include "render/render.h"

typedef struct {
    Mutex mutex;
    Arena arena;
} BinReserve;

/* Returns false when memory runs out. */
bool reserve_create(BinReserve *reserve);
struct RenderPass;
void draw_pass_in_parts(const struct RenderPass *pass, uint32_t worker);

/* If an allocation has failed since the last call, this finishes all work, frees all that can be made again, and
 * returns true. The current pass ends, and all pipelines go. */
bool renderer_make_room(Renderer *renderer);
/* Evaluates `attempt`, and once more if it gave false or null and room could be made. Gives whether it succeeded. */
#define TRY_WITH_MORE_ROOM(renderer, attempt) ((attempt) || (renderer_make_room(renderer) && (attempt)))

/* Reports that the call being recorded cannot be carried out, and returns false. */
bool renderer_leave_out(Renderer *renderer, const char *what);
/* Reports that a worker ran out of memory. */
void renderer_note_lost_work(Renderer *renderer);
