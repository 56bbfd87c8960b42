/* Sorts a sprite's quads. */
#include "d3dx9/draw/sprite_order.h"
#include <stdlib.h>

static int compare_by_texture(const void *left, const void *right) {
    const SpriteQuad *a = left, *b = right;
    return a->group != b->group ? (a->group < b->group ? -1 : 1) : a->order < b->order ? -1 : 1;
}

static int compare_by_depth(const void *left, const void *right) {
    const SpriteQuad *a = left, *b = right;
    return a->depth != b->depth ? (a->depth < b->depth ? -1 : 1) : compare_by_texture(a, b);
}

static bool has_several_textures(const SpriteQuad *quads, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (quads[i].texture != quads[0].texture) return true;
    return false;
}

bool sprite_sort(SpriteQuad *quads, size_t count, bool by_texture, bool by_depth) {
    by_texture = by_texture && has_several_textures(quads, count);
    if (!by_texture && !by_depth) return false;

    if (by_texture) {
        /* Textures are sorted by their first use, not by their addresses, which differ from run to run. */
        for (size_t i = 0; i < count; i++) quads[i].group = (uintptr_t)quads[i].texture;
        qsort(quads, count, sizeof *quads, compare_by_texture);
        for (size_t i = 0; i < count; i++)
            quads[i].group = i && quads[i].texture == quads[i - 1].texture ? quads[i - 1].group : quads[i].order;
    }
    qsort(quads, count, sizeof *quads, compare_by_depth);
    return true;
}
