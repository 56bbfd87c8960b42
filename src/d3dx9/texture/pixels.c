/* Chooses how to copy pixels: by format_convert, by halving in integers, or through floats. */
#include "d3dx9/texture/pixels.h"

/* Along any side, so that sizes in floats and taps stay small. */
enum { MAX_EXTENT = 1 << 20 };

Format pixels_layout(D3DFORMAT format) {
    if (is_indexed(format)) return format == D3DFMT_P8 ? FORMAT_R8_UNORM : FORMAT_R8G8_UNORM;
    if (format == D3DFMT_CxV8U8) return FORMAT_R8G8_SNORM;
    if (format == D3DFMT_D16_LOCKABLE) return FORMAT_L16_UNORM;
    Format layout = format_from_d3d9(format);
    return format_info(layout)->is_depth ? FORMAT_NONE : layout;
}

Pixels pixels_packed(D3DFORMAT format, const void *bytes, uint32_t width, uint32_t height, uint32_t depth) {
    Format layout = pixels_layout(format);
    size_t pitch = format_row_bytes(layout, width);
    return (Pixels){format, (uint8_t *)bytes, pitch, pitch * format_row_count(layout, height),
                    width,  height,           depth, .box = {.Right = width, .Bottom = height, .Back = depth}};
}

uint8_t *pixels_at(const Pixels *pixels, uint32_t x, uint32_t y, uint32_t z) {
    const FormatInfo *info = format_info(pixels_layout(pixels->format));
    /* A program may give a rectangle that starts before its pointer. */
    ptrdiff_t column = (int32_t)(pixels->box.Left + x) / info->block_width,
              row = (int32_t)(pixels->box.Top + y) / info->block_height;
    return pixels->bytes + (ptrdiff_t)(pixels->box.Front + z) * pixels->slice_pitch + row * pixels->pitch +
           column * info->bytes;
}

HRESULT pixels_select(Pixels *pixels, const D3DBOX *box) {
    if (!box) return D3D_OK;
    if (box->Left > box->Right || box->Right > pixels->width || box->Top > box->Bottom ||
        box->Bottom > pixels->height || box->Front > box->Back || box->Back > pixels->depth)
        return INVALID_CALL("a rectangle or box is inside out, or leaves its %u by %u image", pixels->width,
                            pixels->height);
    pixels->box = *box;
    return D3D_OK;
}

HRESULT pixels_check_filter(DWORD *filter) {
    if (*filter == D3DX_DEFAULT) *filter = DEFAULT_FILTER;
    DWORD kind = *filter & ~(D3DX_FILTER_MIRROR | D3DX_FILTER_DITHER | D3DX_FILTER_DITHER_DIFFUSION | D3DX_FILTER_SRGB);
    return kind >= D3DX_FILTER_NONE && kind <= D3DX_FILTER_BOX
               ? D3D_OK
               : INVALID_CALL("0x%x is no D3DX filter", (unsigned)*filter);
}

/* The box grown to whole blocks, but not past the edge. */
static D3DBOX whole_blocks(const Pixels *pixels) {
    const FormatInfo *info = format_info(pixels_layout(pixels->format));
    D3DBOX box = pixels->box;
    if (info->block_width == 1) return box;
    box.Left -= box.Left % info->block_width;
    box.Top -= box.Top % info->block_height;
    box.Right = MIN(ALIGN_UP(box.Right, info->block_width), pixels->width);
    box.Bottom = MIN(ALIGN_UP(box.Bottom, info->block_height), pixels->height);
    return box;
}

static bool fills_its_blocks(const Pixels *pixels) {
    D3DBOX box = whole_blocks(pixels);
    return !memcmp(&box, &pixels->box, sizeof box);
}

static void convert(const Pixels *to, const Pixels *from) {
    for (uint32_t z = 0; z < box_depth(to->box); z++) {
        /* format_convert takes no negative pitch. */
        uint32_t height = box_height(to->box),
                 step = from->pitch < 0 ? format_info(pixels_layout(to->format))->block_height : height;
        for (uint32_t y = 0; y < height; y += step)
            format_convert(pixels_layout(to->format), pixels_at(to, 0, y, z), to->pitch, pixels_layout(from->format),
                           pixels_at(from, 0, y, z), from->pitch < 0 ? 0 : from->pitch, box_width(to->box),
                           MIN(step, height - y), 1);
    }
}

typedef uint16_t Shorts __attribute__((vector_size(16)));

/* Four pixels from two rows of eight. Even and odd bytes are summed apart, in 16 bits. */
ALWAYS_INLINE void halve_four(uint8_t *to, const uint8_t *top, const uint8_t *bottom) {
    Float4 in[4];
    memcpy(in, top, 32);
    memcpy(in + 2, bottom, 32);
    Shorts even = (Shorts){0} + 2, odd = even;
    for (int i = 0; i < 4; i += 2) {
        Shorts left = (Shorts)__builtin_shufflevector(in[i], in[i + 1], 0, 2, 4, 6);
        Shorts right = (Shorts)__builtin_shufflevector(in[i], in[i + 1], 1, 3, 5, 7);
        even += (left & 255) + (right & 255);
        odd += (left >> 8) + (right >> 8);
    }
    Shorts mean = even >> 2 | odd >> 2 << 8;
    memcpy(to, &mean, sizeof mean);
}

typedef uint32_t Words __attribute__((vector_size(16)));

/* Up to four 16-bit pixels, one channel after another. A word holds two neighbours; `next` is 0 if there is only one.
 */
ALWAYS_INLINE void halve_shorts(uint8_t *to, const uint8_t *top, const uint8_t *bottom, const uint32_t masks[4],
                                size_t count, size_t next) {
    Words above = {0}, below = {0}, mean = {0};
    memcpy(&above, top, count * (2 + next));
    memcpy(&below, bottom, count * (2 + next));
    for (int c = 0; c < 4; c++) {
        uint32_t mask = masks[c];
        Words sum = (above & mask) + (above >> 8 * (uint32_t)next & mask) + (below & mask) +
                    (below >> 8 * (uint32_t)next & mask);
        mean |= (sum + 2 * (mask & -mask)) >> 2 & mask;
    }
    Shorts packed = __builtin_shufflevector((Shorts)mean, (Shorts)mean, 0, 2, 4, 6, 0, 2, 4, 6);
    memcpy(to, &packed, count * 2);
}

static void halve(const Pixels *to, const Pixels *from, const FormatInfo *info) {
    size_t bytes = info->bytes;
    uint32_t masks[4];
    for (int c = 0; c < 4; c++) masks[c] = low_bits(info->channels[c].bits) << info->channels[c].offset;
    size_t width = box_width(to->box), next = box_width(from->box) > 1 ? bytes : 0;
    for (uint32_t y = 0; y < box_height(to->box); y++) {
        uint8_t *row = pixels_at(to, 0, y, 0);
        const uint8_t *top = pixels_at(from, 0, 2 * y, 0),
                      *bottom = box_height(from->box) > 1 ? top + from->pitch : top;
        size_t x = 0;
        for (; bytes == 4 && x + 4 <= width; x += 4) halve_four(row + 4 * x, top + 8 * x, bottom + 8 * x);
        for (; bytes == 2 && x + 4 <= width; x += 4)
            halve_shorts(row + 2 * x, top + 4 * x, bottom + 4 * x, masks, 4, 2);
        for (; bytes == 2 && x < width; x++) halve_shorts(row + 2 * x, top + 4 * x, bottom + 4 * x, masks, 1, next);
        for (; x < width; x++)
            for (size_t at = 2 * x * bytes, i = 0; i < bytes; i++, at++)
                row[x * bytes + i] = (top[at] + top[at + next] + bottom[at] + bottom[at + next] + 2) / 4;
    }
}

static bool can_halve(const Pixels *to, const Pixels *from, DWORD kind) {
    Format layout = pixels_layout(to->format);
    if (!d3dx_layout_has_bytes(layout) && format_info(layout)->bytes != 2) return false;
    uint32_t width = box_width(from->box), height = box_height(from->box);
    return (kind == D3DX_FILTER_BOX || kind == D3DX_FILTER_LINEAR) && to->format == from->format &&
           box_depth(from->box) == 1 && box_depth(to->box) == 1 && (width == 1 || width % 2 == 0) &&
           (height == 1 || height % 2 == 0) && box_width(to->box) == level_size(width, 1) &&
           box_height(to->box) == level_size(height, 1);
}

static bool same_size(D3DBOX a, D3DBOX b) {
    return box_width(a) == box_width(b) && box_height(a) == box_height(b) && box_depth(a) == box_depth(b);
}

static bool same_palette(const Pixels *a, const Pixels *b) {
    return !is_indexed(a->format) || !a->palette || !b->palette ||
           !memcmp(a->palette, b->palette, 256 * sizeof *a->palette);
}

/* Copies without floats, if that gives the same. */
static bool copy_directly(const RowCodec *target, const RowCodec *source) {
    const Pixels *to = target->pixels, *from = source->pixels;
    if (source->key || source->filter & D3DX_FILTER_SRGB) return false;
    bool same = target->meaning == source->meaning && same_palette(to, from),
         plain = rows_are_plain(target->meaning, source->meaning);
    const FormatInfo *info = format_info(pixels_layout(to->format));
    bool dithers =
        source->filter & (D3DX_FILTER_DITHER | D3DX_FILTER_DITHER_DIFFUSION) && info->channels[0].bits - 1u < 7;
    bool flips_blocks = from->pitch < 0 && info->block_height > 1;
    if (same_size(to->box, from->box) && (same || (plain && !dithers)) && fills_its_blocks(to) &&
        fills_its_blocks(from) && !flips_blocks)
        convert(to, from);
    else if (plain && !dithers && can_halve(to, from, source->filter & FILTER_KIND))
        halve(to, from, info);
    else
        return false;
    return true;
}

/* Pixels without blocks that stand in for those with. */
typedef struct {
    Pixels blocks, whole, part;
} Unpacked;

static bool unpack(RowCodec *codec, Unpacked *unpacked, bool reads) {
    const Pixels *pixels = codec->pixels;
    if (!format_has_blocks(pixels_layout(pixels->format))) return true;
    D3DBOX box = whole_blocks(pixels), part = pixels->box;
    unpacked->blocks = *pixels;
    unpacked->blocks.box = box;
    unpacked->whole = pixels_packed(D3DFMT_A8R8G8B8, NULL, box_width(box), box_height(box), box_depth(box));
    unpacked->whole.bytes = memory_zeroed((size_t)box_height(box) * box_depth(box), unpacked->whole.pitch);
    if (!unpacked->whole.bytes) return false;
    if (reads || !fills_its_blocks(pixels)) convert(&unpacked->whole, &unpacked->blocks);
    unpacked->part = unpacked->whole;
    unpacked->part.box = (D3DBOX){
        part.Left - box.Left, part.Top - box.Top, part.Right - box.Left, part.Bottom - box.Top, 0, box_depth(box)};
    codec->pixels = &unpacked->part;
    return true;
}

static HRESULT check_copyable(const Pixels *pixels) {
    REQUIRE(!format_info(format_from_d3d9(pixels->format))->is_depth || pixels_layout(pixels->format));
    if (!pixels_layout(pixels->format))
        return log_error("D3DX cannot convert format 0x%x", (unsigned)pixels->format), E_NOTIMPL;
    REQUIRE((box_width(pixels->box) | box_height(pixels->box) | box_depth(pixels->box)) < MAX_EXTENT);
    return D3D_OK;
}

HRESULT pixels_copy(const Pixels *to, const Pixels *from, DWORD filter, D3DCOLOR key) {
    TRY(check_copyable(to));
    TRY(check_copyable(from));
    if (box_is_empty(to->box) || box_is_empty(from->box)) return D3D_OK;
    DWORD kind = filter & FILTER_KIND;
    bool mixes = kind > D3DX_FILTER_POINT && !same_size(to->box, from->box);
    if (!mixes && (filter & D3DX_FILTER_SRGB) == D3DX_FILTER_SRGB) filter &= ~D3DX_FILTER_SRGB;
    RowCodec target = {.pixels = to, .meaning = to->format, .filter = filter};
    RowCodec source = {.pixels = from, .meaning = from->format, .filter = filter, .key = key};
    if (copy_directly(&target, &source)) return D3D_OK;

    Unpacked written = {0}, read = {0};
    HRESULT result = unpack(&target, &written, false) && unpack(&source, &read, true) ? D3D_OK : E_OUTOFMEMORY;
    rows_match_ranges(&source, to->format);
    if (SUCCEEDED(result) && !copy_directly(&target, &source)) result = d3dx_resample(&target, &source);
    if (SUCCEEDED(result) && written.whole.bytes) convert(&written.blocks, &written.whole);
    memory_free(written.whole.bytes);
    memory_free(read.whole.bytes);
    return result;
}
