/* Compiles the decoders of format/block_lanes.h for each format, to serve block_cache.c. */
#include "format/block_lanes.h"
#include "kernels/simd/sampling/block_cache.h"

/* A page may overhang its mip level, and then takes in blocks that no lookup will read and that may be changing. */
#define MAY_OVERHANG __attribute__((no_sanitize("thread")))

MAY_OVERHANG ALWAYS_INLINE void decode_page_as(Format format, uint8_t *page, const TextureUnit *unit, uint32_t offset,
                                               uint32_t pitch) {
    const size_t texel_bytes = format_decoded_bytes(format), page_pitch = PAGE_WIDTH * texel_bytes;
    const uint32_t block_bytes = format_info(format)->bytes;
    NO_UNROLL for (uint32_t first = 0; first < PAGE_COLUMNS * PAGE_ROWS; first += LANES) {
        VUint number = BLOCK_OF_LANE + first;
        V_SPILL(offsets, v_umin(offset + number / PAGE_COLUMNS * pitch + number % PAGE_COLUMNS * block_bytes,
                                v_uint(unit->last_block)));
        BlockLanes block;
        block_lanes_open(&block, format, unit->texels, &offsets.vector);
        block_lanes_store(&block, format,
                          page + first / PAGE_COLUMNS * 4 * page_pitch + first % PAGE_COLUMNS * 4 * texel_bytes,
                          page_pitch, PAGE_COLUMNS);
    }
}

MAY_OVERHANG void PER_ISA(decode_page)(uint8_t *page, const TextureUnit *unit, uint32_t offset, uint32_t pitch) {
    switch (unit->block_format) {
#define DECODE_PAGE(name) \
    case name: \
        if (format_is_compressed(name)) decode_page_as(name, page, unit, offset, pitch); \
        break;
        EACH_BLOCK_FORMAT(DECODE_PAGE)
    default: break;
    }
}

ALWAYS_INLINE VUint offsets_of_blocks(const TextureUnit *unit, const TexelRequest *request, VUint position) {
    const FormatInfo *info = format_info(unit->block_format);
    return request->slice + (position >> (16 + info->block_height / 2)) * request->pitch +
           ((position & 0xffff) >> info->block_width / 2) * info->bytes;
}

void PER_ISA(prefetch_blocks)(const TextureUnit *unit, const TexelRequest *request) {
    V_SPILL(offsets, offsets_of_blocks(unit, request, request->position));
    UNROLL for (uint32_t lane = 0; lane < LANES; lane++) __builtin_prefetch(unit->texels + offsets.lanes[lane]);
}

void PER_ISA(decode_texels)(VUint words[2], const TextureUnit *unit, const TexelRequest *request, uint32_t step) {
    VUint position = request->position + step, texel = (position >> 14 & 12) + (position & 3);
    V_SPILL(offsets, offsets_of_blocks(unit, request, position));
    BlockLanes block;
    switch (unit->block_format) {
#define DECODE_TEXELS(name) \
    case name: \
        block_lanes_open(&block, name, unit->texels, &offsets.vector); \
        block_lanes_texel(&block, name, texel, words); \
        break;
        EACH_BLOCK_FORMAT(DECODE_TEXELS)
    default: break;
    }
}
