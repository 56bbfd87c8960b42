/* Shares an indexed blended mesh's faces out among bone palettes, so that it takes few draws. A palette is filled
 * greedily: it takes next whichever faces need the fewest bones that it doesn't have yet. */
#include "d3dx9/animation/conversion.h"
#include <stdlib.h>

#define NO_PALETTE UINT32_MAX

/* A node in the list of all the FaceNeeds (sets of bones that faces need) that include one bone. */
typedef struct BoneUser {
    DWORD need;
    struct BoneUser *next;
} BoneUser;

typedef struct {
    BoneUser *users;
    DWORD last_palette; /* The latest palette that has this bone, plus one. */
} BoneState;

typedef struct {
    DWORD last_palette; /* The latest palette that has any bone of one FaceNeeds, plus one. */
    DWORD missing;      /* How many of the FaceNeeds' bones that palette lacks. */
} NeedState;

typedef struct {
    DWORD *needs;
    DWORD count;
} NeedStack;

typedef struct {
    FaceNeeds *needs;
    NeedState *need_states;
    BoneState *bone_states;
    NeedStack by_missing[MOST_FACE_BONES]; /* The FaceNeeds that share a bone with the latest palette. */
    Palette *palettes;
    DWORD palette_count, palette_size;
} PaletteChooser;

static void add_bone(PaletteChooser *chooser, Palette *palette, DWORD bone) {
    BoneState *state = &chooser->bone_states[bone];
    if (state->last_palette == chooser->palette_count) return;
    state->last_palette = chooser->palette_count;
    assert(palette->bone_count < chooser->palette_size);
    palette->bones[palette->bone_count++] = bone;

    for (BoneUser **link = &state->users; *link;) {
        DWORD need = (*link)->need;
        if (chooser->needs[need].palette != NO_PALETTE) {
            *link = (*link)->next;
            continue;
        }
        NeedState *own = &chooser->need_states[need];
        if (own->last_palette != chooser->palette_count)
            *own = (NeedState){chooser->palette_count, chooser->needs[need].bone_count};
        NeedStack *stack = &chooser->by_missing[--own->missing];
        stack->needs[stack->count++] = need;
        link = &(*link)->next;
    }
}

static void add_need(PaletteChooser *chooser, Palette *palette, FaceNeeds *need) {
    need->palette = chooser->palette_count - 1;
    for (DWORD i = 0; i < need->bone_count; i++) add_bone(chooser, palette, need->bones[i]);
}

/* Returns the FaceNeeds without a palette that would add the fewest bones to the palette being filled. Returns null if
 * none both shares a bone with that palette and adds at most `room`. */
static FaceNeeds *take_nearest(PaletteChooser *chooser, DWORD room) {
    for (DWORD missing = 0; missing <= room && missing < MOST_FACE_BONES; missing++) {
        NeedStack *stack = &chooser->by_missing[missing];
        while (stack->count) {
            FaceNeeds *need = &chooser->needs[stack->needs[--stack->count]];
            if (need->palette == NO_PALETTE) return need;
        }
    }
    return NULL;
}

static int compare_bones(const void *a, const void *b) { return *(const DWORD *)a < *(const DWORD *)b ? -1 : 1; }

/* Makes the palettes for all the FaceNeeds of one attribute, which are sorted with the most bones first. */
static void choose_for_attribute(PaletteChooser *chooser, Arena *arena, FaceNeeds **needs, DWORD count) {
    for (DWORD i = count; i--;) {
        for (DWORD k = 0; k < needs[i]->bone_count; k++) {
            BoneState *state = &chooser->bone_states[needs[i]->bones[k]];
            state->users =
                arena_duplicate(arena, &(BoneUser){needs[i] - chooser->needs, state->users}, sizeof(BoneUser));
        }
    }

    for (DWORD largest = 0; largest < count; largest++) {
        if (needs[largest]->palette != NO_PALETTE) continue;
        Palette *palette = &chooser->palettes[chooser->palette_count++];
        *palette = (Palette){needs[largest]->attribute, 0, ARENA_NEW(arena, DWORD, chooser->palette_size)};
        for (int i = 0; i < MOST_FACE_BONES; i++) chooser->by_missing[i].count = 0;

        for (FaceNeeds *need = needs[largest]; need;) {
            add_need(chooser, palette, need);
            DWORD room = chooser->palette_size - palette->bone_count;
            need = take_nearest(chooser, room);

            /* Room that is left in the palette goes to unrelated faces, those with the fewest bones first. */
            while (count > largest && needs[count - 1]->palette != NO_PALETTE) count--;
            if (!need && count > largest && needs[count - 1]->bone_count <= room) need = needs[count - 1];
        }
        qsort(palette->bones, palette->bone_count, sizeof(DWORD), compare_bones);
    }
}

static int compare_needs(const void *left, const void *right) {
    const FaceNeeds *a = *(FaceNeeds *const *)left, *b = *(FaceNeeds *const *)right;
    if (a->attribute != b->attribute) return a->attribute < b->attribute ? -1 : 1;
    if (a->bone_count != b->bone_count) return a->bone_count > b->bone_count ? -1 : 1;
    return a < b ? -1 : 1;
}

DWORD palettes_choose_indexed(Arena *arena, FaceNeeds *needs, DWORD need_count, DWORD bone_count, DWORD palette_size,
                              Palette **palettes) {
    PaletteChooser chooser = {
        .needs = needs,
        .need_states = ARENA_NEW(arena, NeedState, need_count),
        .bone_states = ARENA_NEW(arena, BoneState, bone_count),
        .palettes = ARENA_NEW(arena, Palette, need_count),
        .palette_size = palette_size,
    };
    for (int i = 0; i < MOST_FACE_BONES; i++) chooser.by_missing[i].needs = ARENA_NEW(arena, DWORD, need_count);

    FaceNeeds **sorted = ARENA_NEW(arena, FaceNeeds *, need_count);
    for (DWORD i = 0; i < need_count; i++) {
        needs[i].palette = NO_PALETTE;
        sorted[i] = &needs[i];
    }
    qsort((void *)sorted, need_count, sizeof *sorted, compare_needs);

    for (DWORD first = 0, end = 0; first < need_count; first = end) {
        while (end < need_count && sorted[end]->attribute == sorted[first]->attribute) end++;
        choose_for_attribute(&chooser, arena, sorted + first, end - first);
    }
    *palettes = chooser.palettes;
    return chooser.palette_count;
}
