/* Caches the glyphs and advances that typeface_shape has found for each word. */
#include "d3dx9/font/run_cache.h"

enum { BYTE_BUDGET = 2 << 20 };

void run_cache_free(RunCache *cache) {
    cache_free(&cache->runs[false], memory_free);
    cache_free(&cache->runs[true], memory_free);
    ARRAY_FREE(cache->shaped);
}

static bool fill_run(ShapedRun *run, const RunCache *cache, Atlas *atlas) {
    run->count = cache->shaped.count;
    for (size_t i = 0; i < run->count; i++) {
        const ShapedGlyph *shaped = &cache->shaped.items[i];
        Glyph *glyph = atlas_glyph(atlas, shaped->glyph);
        if (!glyph) return false;
        run->glyphs[i] = (RunGlyph){glyph, shaped->advance, shaped->x_offset, shaped->y_offset};
        run->width += shaped->advance;
    }
    return true;
}

HRESULT run_cache_find(RunCache *cache, Atlas *atlas, const uint32_t *characters, size_t count, bool right_to_left,
                       const ShapedRun **result) {
    Cache *runs = &cache->runs[right_to_left];
    size_t key_size = count * sizeof *characters;
    *result = cache_find(runs, characters, key_size);
    if (*result) return D3D_OK;

    HRESULT shaped = typeface_shape(atlas->typeface, characters, count, right_to_left, &cache->shaped);
    if (FAILED(shaped)) return shaped;

    size_t size = sizeof(ShapedRun) + cache->shaped.count * sizeof(RunGlyph);
    ShapedRun *run = memory_zeroed(1, size);
    if (!run || !fill_run(run, cache, atlas) ||
        !cache_add(runs, characters, key_size, run, size, BYTE_BUDGET, memory_free)) {
        memory_free(run);
        return E_OUTOFMEMORY;
    }
    *result = run;
    return D3D_OK;
}
