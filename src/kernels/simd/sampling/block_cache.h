/* The way to the texels of a format with blocks. A caller lists the texels that it wants, and gets their offsets in the
 * worker's BlockCache. There it reads them as it would read an uncompressed texture. */
#pragma once
#include "kernels/block_cache.h"
#include "kernels/simd/kernel.h"

enum { MOST_REQUESTS = 4 * VECTORS };

/* One texel for each lane of a vector. */
typedef struct {
    VUint position; /* x in the low 16 bits, and y in the high. */
    VUint slice;    /* The offset in bytes of the mip level, layer and slice, from the unit's `texels`. */
    VUint pitch;    /* The bytes from one row of blocks to the next. */
} TexelRequest;

typedef struct {
    const TexelRequest *texels;
    VUint *offsets;                 /* Receives the answer to each of `texels`. */
    uint8_t indices[MOST_REQUESTS]; /* Which of `texels` are wanted. */
    uint32_t count;
    /* For this many of the first indices, the texels to the right and below are wanted too. They must exist. They will
     * follow in the cache as in an image with the pitch that cache_pitch gives. */
    uint32_t square_count;
    bool wants_pages; /* Each lane stands for many, so its page is always worth decoding. */
} TexelRequests;

ALWAYS_INLINE void requests_start(TexelRequests *requests, const TexelRequest *texels, VUint *offsets) {
    requests->texels = texels;
    requests->offsets = offsets;
    requests->count = requests->square_count = 0;
    requests->wants_pages = false;
}

ALWAYS_INLINE uint32_t cache_pitch(const TextureUnit *unit) { return PAGE_WIDTH * unit->texel_bytes; }

/* Adds `first` + i to the list for each bit i of `vectors`. */
ALWAYS_INLINE void request_vectors(TexelRequests *requests, uint32_t first, uint32_t vectors) {
    uint32_t count = requests->count;
    FOR_EACH_BIT (vector, vectors) requests->indices[count++] = (uint8_t)(first + vector);
    requests->count = count;
}

/* Decodes what the cache lacks, and sets the offsets. They hold until the next call. Returns whether they all lie in
 * pages. */
KERNEL_ABI bool PER_ISA(locate_texels)(BlockCache *cache, const TextureUnit *unit, const TexelRequests *requests);

/* decode_blocks.c */

/* Decodes the page whose first block lies at `offset` from the unit's `texels`. */
KERNEL_ABI void PER_ISA(decode_page)(uint8_t *page, const TextureUnit *unit, uint32_t offset, uint32_t pitch);
/* Decodes just the texels that are asked for, moved by `step`, which is added to their positions. */
KERNEL_ABI void PER_ISA(decode_texels)(VUint words[2], const TextureUnit *unit, const TexelRequest *request,
                                       uint32_t step);
KERNEL_ABI void PER_ISA(prefetch_blocks)(const TextureUnit *unit, const TexelRequest *request);
