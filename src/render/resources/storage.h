/* The memory behind a buffer or an image. Recorded work points straight into this memory, without a reference count.
 * Instead, a storage notes the last pass that uses it, and is kept until that pass is done.
 *
 * If the application maps a resource that recorded work still reads, the resource gets another storage, so that the
 * application need not wait. GPU drivers call this renaming. */
#pragma once
#include "kernels/texture.h"
#include "render/render.h"
#include "render/scheduling/job_set.h"

typedef struct ResourceStorage {
    struct ResourceStorage *next; /* In the StorageQueue. */
    size_t size;

    uint64_t last_use;    /* The number of the last pass that uses the storage in any way, or 0. */
    uint64_t last_target; /* The same for the last pass that has it as an attachment. */

    /* See scheduling/dependencies.h. */
    JobSet writer, readers;
    struct ResourceStorage *next_used; /* In the current pass's list, if `uses` is not 0. */
    uint8_t uses;                      /* The StorageUses of the current pass. */

    /* See scheduling/range_uses.h. */
    struct RangeUses *range_uses;
    uint64_t last_whole_use; /* The last pass with a use that `range_uses` lacks. */

    bool was_written; /* Some recorded work has written it. */
    bool was_drawn;   /* A draw or a dispatch has. */
    bool is_reusable; /* Renaming took this storage from its resource, and a later renaming may reuse it. */
    bool is_borrowed; /* `bytes` is the application's own memory. */
    bool is_shared;   /* Other renderers use `bytes` too, so they may change between two passes. */
    uint8_t *bytes;
    TextureLayout layout; /* Only for an image. */
} ResourceStorage;

/* The storages that no resource owns any more, oldest first. Each waits for a pass to finish, or to be reused. */
typedef struct {
    ResourceStorage *first, *last;
    size_t size; /* The total size of the queued storages, in bytes. */
} StorageQueue;

/* Allocates `size` bytes of zeros, unless `borrowed` points at the application's own memory. Returns null when
 * memory runs out. */
ResourceStorage *storage_create(size_t size, void *borrowed);
/* Replaces an unused storage with one whose bytes are `*memory`, as render_buffer_share describes. */
bool storage_share(ResourceStorage **storage, void **memory);
/* Frees the storage as soon as no pass uses it. */
void storage_release(Renderer *renderer, ResourceStorage *storage);
/* Makes `*storage` safe for the application to access, by waiting or by renaming. `must_stay` forbids renaming. */
void storage_map(Renderer *renderer, ResourceStorage **storage, RenderMapMode mode, bool must_stay);
/* Whether it is cheaper to rename the storage with its contents than to order a change after the work that uses it. */
bool storage_is_worth_copying(const ResourceStorage *storage);
/* Frees the queued storages that no pass uses and that are unlikely to be reused, or all of them if `everything`. */
void storage_collect(Renderer *renderer, bool everything);
