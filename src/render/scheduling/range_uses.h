/* Lets the application update one part of a vertex or index buffer while recorded draws have yet to read another.
 *
 * Once a buffer has been updated in part while it was in use, each draw notes which of its bytes it reads. An update of
 * other bytes is then a plain copy on the recording thread, which no job waits for. */
#pragma once
#include "render/resources/storage.h"

/* Some bytes of a buffer, and the last geometry that uses any of them. */
typedef struct {
    uint64_t pass;   /* The pass's number, or 0 for none. */
    uint32_t pieces; /* How many of the pass's pieces must be done. */
    uint32_t first, end;
} RangeUse;

/* The buffer is cut into equal segments, each of which sums up its uses as one. */
typedef struct RangeUses {
    uint32_t segment_shift;
    /* How many more indices may be scanned before the next update. A buffer that no longer changes soon costs nothing.
     */
    uint32_t scans_left;
    RangeUse wide; /* The uses that span many segments. */
    RangeUse segments[];
} RangeUses;

/* Notes that the pieces recorded so far may read a range of a storage that has `range_uses`. */
void range_uses_note_read(Renderer *renderer, ResourceStorage *storage, uint64_t first, uint64_t end);
/* Notes that `job`, which has just been submitted, writes a range. */
void range_uses_note_write(Renderer *renderer, ResourceStorage *storage, uint32_t first, uint32_t end, JobSet job);
/* Whether the caller may write a range at once, although the storage has users. It must have been read only as vertices
 * or indices, or by copies. The first call starts the noting of ranges. */
bool range_uses_allow_write(Renderer *renderer, ResourceStorage *storage, uint32_t first, uint32_t end);
