/* Caches the glyphs and advances that typeface_shape has found for each word. */
#include "d3dx9/font/run_cache.h"

enum { BYTE_BUDGET = 2 << 20 };

void run_cache_free(RunCache *cache) {
    table_free(&cache->runs[false], NULL);
    table_free(&cache->runs[true], NULL);
    arena_free(&cache->arena);
    ARRAY_FREE(cache->shaped);
    cache->bytes = 0;
}

static ShapedRun *keep_shaped_glyphs(RunCache *cache, Atlas *atlas) {
    size_t count = cache->shaped.count, size = sizeof(ShapedRun) + count * sizeof(RunGlyph);
    ShapedRun *run = arena_zeroed(&cache->arena, 1, size);
    if (!run) return NULL;
    cache->bytes += size;

    run->count = count;
    for (size_t i = 0; i < count; i++) {
        const ShapedGlyph *shaped = &cache->shaped.items[i];
        Glyph *glyph = atlas_glyph(atlas, shaped->glyph);
        if (!glyph) return NULL;
        run->glyphs[i] = (RunGlyph){glyph, shaped->advance, shaped->x_offset, shaped->y_offset};
        run->width += shaped->advance;
    }
    return run;
}

HRESULT run_cache_find(RunCache *cache, Atlas *atlas, const uint32_t *characters, size_t count, bool right_to_left,
                       const ShapedRun **result) {
    Table *runs = &cache->runs[right_to_left];
    size_t key_size = count * sizeof *characters;
    *result = table_find(runs, characters, key_size);
    if (*result) return D3D_OK;

    if (cache->bytes > BYTE_BUDGET) run_cache_free(cache);
    HRESULT shaped = typeface_shape(atlas->typeface, characters, count, right_to_left, &cache->shaped);
    if (FAILED(shaped)) return shaped;

    ShapedRun *run = keep_shaped_glyphs(cache, atlas);
    if (!run || !table_set(runs, characters, key_size, run)) return E_OUTOFMEMORY;
    cache->bytes += key_size + 2 * sizeof(TableSlot);
    *result = run;
    return D3D_OK;
}
