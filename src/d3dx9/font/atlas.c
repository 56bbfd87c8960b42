/* Packs glyphs' images into textures, and makes their mip levels.
 *
 * The textures are laid out as D3DX lays them out, since programs see them through GetGlyphData: white, with the ink
 * in alpha, and each glyph in the middle of a cell whose side is a power of two. So no mip level mixes two glyphs. */
#include "d3dx9/font/atlas.h"
#include "base/system/thread.h"
#include <math.h>

enum {
    USUAL_PAGE_SIDE = 256,
    MOST_CELLS_ACROSS = 16,
    TEXEL_BUDGET = 8 << 20, /* The most texels in an Atlas's `pages`, without mip levels: 32 MiB. */
    CLEAR_WHITE = 0x00ffffff,
};

/* Alpha is averaged as light is, with a gamma of 2.2, so that thin strokes do not fade in the smaller levels. */
#define GAMMA 2.2f
static float linear_of_alpha[256];
static float least_linear_of_alpha[256];

static void make_gamma_tables(void) {
    for (int alpha = 1; alpha < 256; alpha++) {
        linear_of_alpha[alpha] = powf((float)alpha / 255, GAMMA);
        least_linear_of_alpha[alpha] = powf(((float)alpha - 0.5f) / 255, GAMMA);
    }
}

/* Returns the alpha byte for a linear coverage. It searches least_linear_of_alpha, which is faster than calling powf.
 */
static uint32_t alpha_of_linear(float linear) {
    uint32_t alpha = 0;
    for (uint32_t bit = 128; bit; bit /= 2) alpha |= least_linear_of_alpha[alpha | bit] <= linear ? bit : 0;
    return alpha;
}

void atlas_open(Atlas *atlas, void *device, const AtlasTextures *textures, Typeface *typeface, uint32_t line_height,
                uint32_t most_levels) {
    atlas->device = device;
    atlas->textures = textures;
    atlas->typeface = typeface;
    atlas->line_height = line_height;
    atlas->most_levels = most_levels ? most_levels : UINT32_MAX;
}

static void free_pages(AtlasPages *pages) {
    for (size_t i = 0; i < pages->count; i++) RELEASE(pages->items[i].texture);
    ARRAY_FREE(*pages);
}

void atlas_close(Atlas *atlas) {
    free_pages(&atlas->pages);
    free_pages(&atlas->retired_pages);
    table_free(&atlas->by_id, NULL);
    arena_free(&atlas->glyphs);
    ARRAY_FREE(atlas->upload);
    ARRAY_FREE(atlas->coverage);
}

Glyph *atlas_glyph(Atlas *atlas, GlyphId id) {
    Glyph *glyph = table_find(&atlas->by_id, &id, sizeof id);
    if (glyph) return glyph;

    glyph = ARENA_NEW(&atlas->glyphs, Glyph, 1);
    if (!glyph || !table_set(&atlas->by_id, &id, sizeof id, glyph)) return NULL;
    glyph->id = id;
    return glyph;
}

static size_t texels_of(const AtlasPage *page) { return (size_t)page->side * page->side; }

static AtlasPage remove_page(AtlasPages *pages, size_t index) {
    AtlasPage page = pages->items[index];
    memmove(pages->items + index, pages->items + index + 1, (--pages->count - index) * sizeof page);
    return page;
}

/* Returns how many times over all the pages could have been replaced since the page was last drawn from. */
static size_t coldness(const Atlas *atlas, const AtlasPage *page) {
    uint32_t idle = UINT32_MAX;
    for (const Glyph *glyph = page->first_glyph; glyph; glyph = glyph->next_in_page)
        idle = MIN(idle, atlas->evictions - glyph->last_use);
    return idle / atlas->pages.count;
}

/* Retires the coldest page, and of equally cold ones the newest. Text with slightly too many glyphs then keeps most of
 * them from frame to frame. Returns false when memory runs out. */
static bool evict_page(Atlas *atlas) {
    if (!ARRAY_RESERVE(atlas->retired_pages, atlas->retired_pages.count + 1)) return false;
    while (atlas->retired_texels >= TEXEL_BUDGET) {
        AtlasPage oldest = remove_page(&atlas->retired_pages, 0);
        atlas->retired_texels -= texels_of(&oldest);
        RELEASE(oldest.texture);
    }

    size_t victim = 0, coldest = 0;
    for (size_t i = 0; i < atlas->pages.count; i++) {
        size_t own = coldness(atlas, &atlas->pages.items[i]);
        if (own < coldest) continue;
        victim = i;
        coldest = own;
    }

    AtlasPage page = remove_page(&atlas->pages, victim);
    for (Glyph *glyph = page.first_glyph; glyph; glyph = glyph->next_in_page) glyph->is_loaded = false;
    atlas->retired_pages.items[atlas->retired_pages.count++] = page;
    atlas->texels -= texels_of(&page);
    atlas->retired_texels += texels_of(&page);
    atlas->evictions++;
    return true;
}

static HRESULT add_page(Atlas *atlas, uint32_t cell_side) {
    AtlasPage page = {.side = MAX(MIN(cell_side * MOST_CELLS_ACROSS, USUAL_PAGE_SIDE), cell_side),
                      .cell_side = cell_side,
                      .levels = MIN((uint32_t)__builtin_ctz(cell_side) + 1, atlas->most_levels)};
    size_t texels = (size_t)page.side * page.side;
    while (atlas->texels && atlas->texels + texels > TEXEL_BUDGET)
        if (!evict_page(atlas)) return E_OUTOFMEMORY;

    HRESULT result = atlas->textures->create(atlas->device, page.side, page.levels, &page.texture);
    if (FAILED(result)) return result;
    if (!ARRAY_PUSH(atlas->pages, page)) {
        RELEASE(page.texture);
        return E_OUTOFMEMORY;
    }
    atlas->texels += texels;
    return D3D_OK;
}

/* Finds or adds a page that has a free cell of this size. Only the newest page of each cell size can have one. */
static HRESULT find_page_with_room(Atlas *atlas, uint32_t cell_side, AtlasPage **page) {
    for (size_t i = atlas->pages.count; i--;) {
        *page = &atlas->pages.items[i];
        if ((*page)->cell_side != cell_side) continue;
        uint32_t across = (*page)->side / cell_side;
        if ((*page)->used_cells < across * across) return D3D_OK;
        break;
    }

    HRESULT result = add_page(atlas, cell_side);
    if (SUCCEEDED(result)) *page = &atlas->pages.items[atlas->pages.count - 1];
    return result;
}

/* Returns the bounds of a glyph's texels that are not transparent. The bounds are empty if the image is blank. */
static Rect find_ink(const GlyphImage *image) {
    Rect ink = {image->width, image->height, 0, 0};
    for (int32_t y = 0; y < image->height; y++) {
        const uint8_t *row = image->alpha + (size_t)y * image->width;
        uint8_t any = 0;
        for (int32_t x = 0; x < image->width; x++) any |= row[x];
        if (!any) continue;

        int32_t left = 0, right = image->width;
        while (left < ink.left && !row[left]) left++;
        while (right > ink.right && !row[right - 1]) right--;
        ink = (Rect){left, MIN(ink.top, y), right, y + 1};
    }
    return ink;
}

/* Returns where to put an area's texels before calling `upload`, or null if memory runs out. */
static uint32_t *room_for(Atlas *atlas, Rect area) {
    size_t count = (size_t)(area.right - area.left) * (size_t)(area.bottom - area.top);
    return ARRAY_RESERVE(atlas->upload, count) ? atlas->upload.items : NULL;
}

static HRESULT upload(const Atlas *atlas, const AtlasPage *page, uint32_t level, Rect area) {
    return atlas->textures->write(atlas->device, page->texture, level, area, atlas->upload.items);
}

/* Clears the row of cells that the next glyph goes in, and the row below, into which filtering reaches. A page is
 * cleared only as needed, since most fonts use just its top. */
static HRESULT clear_for_next_cell(Atlas *atlas, AtlasPage *page) {
    uint32_t across = page->side / page->cell_side, rows = MIN(page->used_cells / across + 2, across);
    if (rows <= page->cleared_rows) return D3D_OK;

    enum { STRIP_HEIGHT = 32 };
    uint32_t *strip = room_for(atlas, (Rect){0, 0, (int32_t)page->side, STRIP_HEIGHT});
    if (!strip) return E_OUTOFMEMORY;
    for (size_t i = 0; i < (size_t)page->side * STRIP_HEIGHT; i++) strip[i] = CLEAR_WHITE;

    for (uint32_t level = 0; level < page->levels; level++) {
        int32_t width = (int32_t)(page->side >> level), cell_side = (int32_t)(page->cell_side >> level);
        int32_t bottom = (int32_t)rows * cell_side;
        for (int32_t top = (int32_t)page->cleared_rows * cell_side; top < bottom; top += STRIP_HEIGHT) {
            HRESULT result = upload(atlas, page, level, (Rect){0, top, width, MIN(top + STRIP_HEIGHT, bottom)});
            if (FAILED(result)) return result;
        }
    }
    page->cleared_rows = rows;
    return D3D_OK;
}

/* Writes a glyph's alpha values, `ink`, to an area of the page's top mip level. */
static HRESULT write_top_level(Atlas *atlas, const AtlasPage *page, Rect area, const uint8_t *ink, size_t ink_pitch) {
    uint32_t *texel = room_for(atlas, area);
    if (!texel) return E_OUTOFMEMORY;

    for (int32_t y = 0; y < area.bottom - area.top; y++, ink += ink_pitch)
        for (int32_t x = 0; x < area.right - area.left; x++) *texel++ = (uint32_t)ink[x] << 24 | CLEAR_WHITE;
    return upload(atlas, page, 0, area);
}

static Rect grow_to_even(Rect area) {
    return (Rect){area.left & ~1, area.top & ~1, ALIGN_UP(area.right, 2), ALIGN_UP(area.bottom, 2)};
}

/* Writes a glyph to the page's smaller mip levels, only within `area`. Each level is made from the unrounded floats of
 * the level above. Those are stored from an even x and y, so that they can be read in whole blocks of 2 × 2. */
static HRESULT write_lower_levels(Atlas *atlas, const AtlasPage *page, Rect area, const uint8_t *ink,
                                  size_t ink_pitch) {
    static Once once;
    thread_once(&once, make_gamma_tables);
    size_t pitch = area.right - area.left + 4, size = pitch * (area.bottom - area.top + 4);
    if (!ARRAY_RESERVE(atlas->coverage, size * 2)) return E_OUTOFMEMORY;
    float *above = atlas->coverage.items, *below = above + size;

    memset(above, 0, size * sizeof *above);
    for (int32_t y = 0; y < area.bottom - area.top; y++, ink += ink_pitch) {
        float *row = above + (y + area.top % 2) * pitch + area.left % 2;
        for (int32_t x = 0; x < area.right - area.left; x++) row[x] = linear_of_alpha[ink[x]];
    }

    for (uint32_t level = 1; level < page->levels; level++) {
        area = grow_to_even(area);
        area = (Rect){area.left / 2, area.top / 2, area.right / 2, area.bottom / 2};
        uint32_t *texel = room_for(atlas, area);
        if (!texel) return E_OUTOFMEMORY;
        memset(below, 0, pitch * (area.bottom - area.top + 2) * sizeof *below);

        for (int32_t y = 0; y < area.bottom - area.top; y++) {
            const float *from = above + (size_t)y * 2 * pitch;
            float *to = below + (y + area.top % 2) * pitch + area.left % 2;
            for (int32_t x = 0; x < area.right - area.left; x++, from += 2) {
                to[x] = (from[0] + from[1] + from[pitch] + from[pitch + 1]) / 4;
                *texel++ = alpha_of_linear(to[x]) << 24 | CLEAR_WHITE;
            }
        }
        HRESULT result = upload(atlas, page, level, area);
        if (FAILED(result)) return result;

        float *written = below;
        below = above;
        above = written;
    }
    return D3D_OK;
}

static Rect moved(Rect rect, int32_t x, int32_t y) {
    return (Rect){rect.left + x, rect.top + y, rect.right + x, rect.bottom + y};
}

static HRESULT add_to_page(Atlas *atlas, Glyph *glyph, const GlyphImage *image, Rect ink) {
    int32_t side = 1;
    while (side < ink.right - ink.left || side < ink.bottom - ink.top || side < (int32_t)atlas->line_height) side *= 2;

    AtlasPage *page = NULL;
    HRESULT result = find_page_with_room(atlas, side, &page);
    if (SUCCEEDED(result)) result = clear_for_next_cell(atlas, page);
    if (FAILED(result)) return result;
    int32_t across = (int32_t)page->side / side, index = (int32_t)page->used_cells++;
    Rect cell = moved((Rect){0, 0, side, side}, index % across * side, index / across * side);

    /* (x, y) is the image's offset in the page. Horizontally the glyph is centred in its cell. Vertically the line of
     * text is centred instead, so that glyphs share a baseline in the smaller mip levels too. */
    Rect black = rect_is_empty(image->black_box) ? ink : image->black_box;
    int32_t x = (side - (black.right - black.left)) / 2 - black.left;
    int32_t y = (side - (int32_t)atlas->line_height) / 2 + image->top;
    x = cell.left + CLAMP(x, -ink.left, side - ink.right);
    y = cell.top + CLAMP(y, -ink.top, side - ink.bottom);

    const uint8_t *first = image->alpha + (size_t)ink.top * image->width + ink.left;
    Rect area = moved(ink, x, y);
    result = write_top_level(atlas, page, area, first, image->width);
    if (SUCCEEDED(result) && page->levels > 1) result = write_lower_levels(atlas, page, area, first, image->width);
    if (FAILED(result)) return result;

    Rect box = rect_union((Rect){black.left - 1, black.top - 1, black.right + 1, black.bottom + 1}, ink);
    box = rect_intersection(moved(box, x, y), cell);
    glyph->next_in_page = page->first_glyph;
    page->first_glyph = glyph;
    glyph->texture = page->texture;
    glyph->texture_side = page->side;
    glyph->box = (RECT){box.left, box.top, box.right, box.bottom};
    glyph->offset = (POINT){image->left + box.left - x, image->top + box.top - y};
    return D3D_OK;
}

HRESULT atlas_load(Atlas *atlas, Glyph *glyph) {
    glyph->last_use = atlas->evictions;
    if (glyph->is_loaded) return D3D_OK;
    GlyphImage image;
    HRESULT result = typeface_render(atlas->typeface, glyph->id, &image);
    if (FAILED(result)) return result;

    *glyph = (Glyph){.id = glyph->id, .last_use = atlas->evictions};
    Rect ink = find_ink(&image);
    if (!rect_is_empty(ink)) result = add_to_page(atlas, glyph, &image, ink);
    glyph->is_loaded = SUCCEEDED(result);
    return result;
}
