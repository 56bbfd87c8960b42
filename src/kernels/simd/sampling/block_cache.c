/* Finds texels in a worker's BlockCache, which is direct-mapped, and fills it. Decoding a page pays only if several
 * lanes read it. Where reads are scattered, or two pages of one batch need the same slot, the texels are decoded singly
 * instead. Both ways give the same texels, so a picture does not depend on what the cache holds. */
#include "kernels/simd/sampling/block_cache.h"

/* A texture's pages are decoded while it has credit. A page costs PAGE_COST, and earns 1 for each lane that reads it at
 * once. Every call adds a little, which lets a small texture that is read at random come into the cache bit by bit. */
enum { PAGE_COST = 6, CREDIT_PER_CALL = 3, MOST_CREDIT = 16 * PAGE_COST };

/* Where the pages for one size of texel lie in the cache. */
typedef struct {
    uint32_t slot_bits, first_tag, first_byte;
    uint32_t texel_shift; /* The base-2 logarithm of a texel's bytes. */
} CacheRegion;

ALWAYS_INLINE CacheRegion region_of(const TextureUnit *unit) {
    if (unit->texel_bytes == 4) return (CacheRegion){NARROW_PAGE_BITS, 0, 0, 2};
    return (CacheRegion){WIDE_PAGE_BITS, 1 << NARROW_PAGE_BITS, 4 * PAGE_TEXELS << NARROW_PAGE_BITS, 3};
}

/* The state of each request in the list. */
typedef struct {
    VUint keys[MOST_REQUESTS];        /* The `offset` that the tag of each lane's page must have. */
    VUint tag_offsets[MOST_REQUESTS]; /* Where that tag lies, in bytes. */
    uint32_t missing[MOST_REQUESTS];  /* A bit for each lane whose page has yet to be decoded. */
    bool is_loose[MOST_REQUESTS];     /* Some lane's page has lost its slot to another. */
} PageSearch;

/* Sets the offsets as if every page were in the cache, and notes the lanes whose pages are not. Returns whether there
 * are any. */
ALWAYS_INLINE bool look_for_pages(PageSearch *search, const BlockCache *cache, const TextureUnit *unit,
                                  const TexelRequests *requests) {
    /* x and y are divided together, in 16 bits each. */
    const VShort steps = (VShort)v_uint((PAGE_COLUMNS - 1) | (PAGE_ROWS - 1) << 16);
    const VShort reciprocals =
        (VShort)v_uint(DIVIDE_UP(1 << 16, PAGE_COLUMNS - 1) | DIVIDE_UP(1 << 16, PAGE_ROWS - 1) << 16);
    const CacheRegion region = region_of(unit);
    const uint32_t block_shift = (uint32_t)__builtin_ctz(format_info(unit->block_format)->bytes);
    const uint32_t version = unit->version, first_byte = unit->first_byte, count = requests->count;
    const TexelRequest *texels = requests->texels;
    VUint *offsets = requests->offsets;

    for (uint32_t i = 0; i < count; i++) {
        const TexelRequest *request = &texels[requests->indices[i]];
        VUint block = (VUint)(v_multiply_high((VShort)request->position >> 2, reciprocals) * steps);
        VUint within = request->position - 4 * block;
        VUint key = first_byte + request->slice + (block >> 16) * request->pitch + ((block & 0xffff) << block_shift);

        /* Multiplying by the golden ratio spreads neighbouring pages, and the same pages of different images, evenly.
         */
        VUint slot = ((key >> block_shift) + version * 0x6a09e667) * 0x9e3779b1 >> (32 - region.slot_bits);
        VUint texel = slot * PAGE_TEXELS + (within >> 16) * PAGE_WIDTH + (within & 0xffff);
        search->keys[i] = key;
        search->tag_offsets[i] = (slot + region.first_tag) * (uint32_t)sizeof(PageTag);
        offsets[requests->indices[i]] = region.first_byte + (texel << region.texel_shift);
    }

    uint32_t any = 0;
    for (uint32_t i = 0; i < count; i++) {
        VUint keys, versions;
        v_gather_pairs_at((const uint8_t *)cache->tags, &search->tag_offsets[i], &keys, &versions);
        any |= search->missing[i] = v_bits((keys != search->keys[i]) | (versions != version));
    }
    return any;
}

/* Decodes the page that one lane of request `which` lacks. Returns how many lanes read that page. */
static int32_t fill_slot(PageSearch *search, BlockCache *cache, const TextureUnit *unit, const TexelRequests *requests,
                         uint32_t which) {
    const CacheRegion region = region_of(unit);
    uint32_t lane = (uint32_t)__builtin_ctz(search->missing[which]), key = ((uint32_t *)&search->keys[which])[lane];
    uint32_t tag_offset = ((uint32_t *)&search->tag_offsets[which])[lane], tag = tag_offset / sizeof(PageTag);
    uint32_t pitch = ((const uint32_t *)&requests->texels[requests->indices[which]].pitch)[lane];

    /* The pages to the right and below are likely to be wanted next. */
    uintptr_t first = (uintptr_t)unit->texels + (key - unit->first_byte);
    size_t row_bytes = PAGE_COLUMNS * (size_t)format_info(unit->block_format)->bytes;
    UNROLL for (size_t row = 0; row < PAGE_ROWS; row++) {
        __builtin_prefetch((const void *)(first + row * pitch + row_bytes + row_bytes / 2));
        __builtin_prefetch((const void *)(first + (row + PAGE_ROWS) * pitch + row_bytes / 2));
    }

    cache->tags[tag] = (PageTag){key, unit->version};
    uint8_t *page =
        cache->texels + region.first_byte + ((size_t)(tag - region.first_tag) * PAGE_TEXELS << region.texel_shift);
    PER_ISA(decode_page)(page, unit, key - unit->first_byte, pitch);

    int32_t readers = 0;
    for (uint32_t i = 0; i < requests->count; i++) {
        uint32_t in_slot = v_bits(search->tag_offsets[i] == tag_offset), in_page = v_bits(search->keys[i] == key);
        search->missing[i] &= ~in_slot;
        search->is_loose[i] |= in_slot != in_page;
        readers += __builtin_popcount(in_page);
    }
    return readers;
}

/* Decodes the texels of request `which` singly, to a place of their own beyond the pages. */
static void decode_loose(BlockCache *cache, const TextureUnit *unit, const TexelRequests *requests, uint32_t which) {
    const uint32_t bytes = unit->texel_bytes, pitch = cache_pitch(unit), column = which * 2 * LANES;
    uint32_t start = CACHE_PAGE_BYTES + column / PAGE_WIDTH * 2 * pitch + column % PAGE_WIDTH * bytes;
    const TexelRequest *request = &requests->texels[requests->indices[which]];
    bool is_square = which < requests->square_count;

    /* Each lane's left and right texel are stored side by side. Shuffles stay within quads, so the lanes' order in
     * memory is that of the vectors that come out of them. */
    for (uint32_t row = 0; row <= is_square; row++) {
        VUint words[4] = {0};
        PER_ISA(decode_texels)(words, unit, request, row << 16);
        if (is_square) PER_ISA(decode_texels)(words + 2, unit, request, row << 16 | 1);

        uint8_t *to = cache->texels + start + row * pitch;
        if (bytes == 4) {
            v_store(to, V_SHUFFLE(words[0], words[2], 0, 4, 1, 5));
            v_store(to + sizeof(VUint), V_SHUFFLE(words[0], words[2], 2, 6, 3, 7));
        } else {
            v_transpose(words);
            memcpy(to, words, sizeof words);
        }
    }

    VUint quad = (VUint)V_LANE_NUMBERS >> 2, lane = (VUint)V_LANE_NUMBERS & 3;
    VUint place = bytes == 4 ? (lane >> 1) * (uint32_t)sizeof(VUint) + (lane & 1) * 8 : lane * (uint32_t)sizeof(VUint);
    requests->offsets[requests->indices[which]] = start + place + quad * (uint32_t)sizeof(Quad);
}

bool PER_ISA(locate_texels)(BlockCache *cache, const TextureUnit *unit, const TexelRequests *requests) {
    const uint32_t count = requests->count;
    if (!format_is_compressed(unit->block_format)) {
        for (uint32_t i = 0; i < count; i++) decode_loose(cache, unit, requests, i);
        return false;
    }

    int32_t *account = &cache->credits[unit->version % COUNT_OF(cache->credits)];
    int32_t credit = *account = MIN(*account + CREDIT_PER_CALL, MOST_CREDIT);
    PageSearch search;
    if (!look_for_pages(&search, cache, unit, requests)) return true;

    memset(search.is_loose, 0, sizeof search.is_loose);
    for (uint32_t i = 0; i < count; i++)
        while (search.missing[i] && (credit > 0 || requests->wants_pages))
            credit += fill_slot(&search, cache, unit, requests, i) - (requests->wants_pages ? 0 : PAGE_COST);
    *account = credit;

    /* Scattered blocks are seldom in the processor's caches, so all are asked for before the first is decoded. */
    for (uint32_t i = 0; i < count; i++)
        if (search.missing[i]) PER_ISA(prefetch_blocks)(unit, &requests->texels[requests->indices[i]]);

    bool are_in_pages = true;
    for (uint32_t i = 0; i < count; i++) {
        if (!search.missing[i] && !search.is_loose[i]) continue;
        decode_loose(cache, unit, requests, i);
        are_in_pages = false;
    }
    return are_in_pages;
}
