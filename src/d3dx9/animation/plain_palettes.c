/* Chooses the bone palettes of a blended mesh without indices, by the rule that Windows' results follow: each set of
 * bones that a face needs becomes a palette, unless another face needs all of those bones and more.
 *
 * Packing would give fewer draws, but programs see the result. They send palettes that are too large for the device to
 * software vertex processing, and place their cameras by a mean that counts the copied vertices. */
#include "d3dx9/animation/conversion.h"
#include <stdlib.h>

#define UNRANKED UINT32_MAX

/* A set of bones that some face needs, and that may become a palette. Faces that fit in several palettes go to the one
 * with the lowest `rank`. */
typedef struct {
    const FaceNeeds *need;
    DWORD rank;
    bool is_within_another;
} PaletteCandidate;

/* Lists the set's FaceNeeds that have `need`'s attribute and only bones that it has, `need` included. Returns their
 * number. */
static DWORD find_subsets(const NeedSet *set, const FaceNeeds *need, DWORD subsets[1 << MOST_VERTEX_BONES]) {
    assert(need->bone_count <= MOST_VERTEX_BONES);
    DWORD count = 0;
    for (uint32_t chosen = 0; chosen < 1u << need->bone_count; chosen++) {
        FaceNeeds subset = {.attribute = need->attribute};
        FOR_EACH_BIT (slot, chosen) subset.bones[subset.bone_count++] = need->bones[slot];
        DWORD index = conversion_find_need(set, &subset);
        if (index != UNUSED32) subsets[count++] = index;
    }
    return count;
}

/* Makes a PaletteCandidate of each FaceNeeds, and ranks them in the order of their first faces. One whose bones are not
 * all in an earlier one takes over the lowest rank among those that it contains, or else ranks last. */
static void rank_candidates(const NeedSet *set, PaletteCandidate *candidates) {
    for (DWORD i = 0; i < set->list.count; i++)
        candidates[i] = (PaletteCandidate){&set->list.items[i], UNRANKED, false};

    for (DWORD i = 0; i < set->list.count; i++) {
        if (candidates[i].is_within_another) continue;
        candidates[i].rank = i;

        PaletteCandidate *replaced = &candidates[i];
        DWORD subsets[1 << MOST_VERTEX_BONES], count = find_subsets(set, candidates[i].need, subsets);
        for (DWORD k = 0; k < count; k++) {
            PaletteCandidate *subset = &candidates[subsets[k]];
            subset->is_within_another = subsets[k] != i;
            if (subset->rank < replaced->rank) replaced = subset;
        }

        DWORD rank = replaced->rank;
        replaced->rank = UNRANKED;
        candidates[i].rank = rank;
    }
}

static int compare_for_table(const void *left, const void *right) {
    const PaletteCandidate *a = left, *b = right;
    if (a->need->attribute != b->need->attribute) return a->need->attribute < b->need->attribute ? -1 : 1;
    if (a->need->bone_count != b->need->bone_count) return a->need->bone_count < b->need->bone_count ? -1 : 1;
    return a->rank < b->rank ? -1 : 1;
}

DWORD palettes_choose_plain(Arena *arena, NeedSet *set, Palette **palettes) {
    PaletteCandidate *candidates = ARENA_NEW(arena, PaletteCandidate, set->list.count);
    rank_candidates(set, candidates);

    DWORD palette_count = 0;
    for (DWORD i = 0; i < set->list.count; i++) {
        set->list.items[i].palette = UNUSED32;
        if (!candidates[i].is_within_another) candidates[palette_count++] = candidates[i];
    }
    qsort(candidates, palette_count, sizeof *candidates, compare_for_table);

    *palettes = ARENA_NEW(arena, Palette, palette_count);
    for (DWORD i = 0; i < palette_count; i++) {
        const FaceNeeds *need = candidates[i].need;
        (*palettes)[i] = (Palette){need->attribute, need->bone_count, (DWORD *)need->bones};

        DWORD subsets[1 << MOST_VERTEX_BONES], count = find_subsets(set, need, subsets);
        for (DWORD k = 0; k < count; k++) {
            DWORD *palette = &set->list.items[subsets[k]].palette;
            if (*palette == UNUSED32 || candidates[i].rank < candidates[*palette].rank) *palette = i;
        }
    }
    return palette_count;
}
