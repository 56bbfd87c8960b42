/* Builds the animation sets of a .x file. The loader reverses the order of sets and of animations, so they are written
 * last first, and come back with the indices that they had. */
#include "d3dx9/animation/set.h"
#include "d3dx9/model/model.h"

/* Whether the set's rate and all its key times are whole numbers, as a file's must be. */
static bool has_whole_ticks(const AnimationSet *set) {
    if (set->ticks_per_second != floor(set->ticks_per_second) || set->ticks_per_second > UINT32_MAX) return false;
    for (size_t i = 0; i < set->animations.count; i++) {
        for (CurveKind kind = 0; kind < CURVE_KINDS; kind++) {
            const Curve *curve = &set->animations.items[i].curves[kind];
            for (UINT k = 0; k < curve->count; k++)
                if (curve->keys[k].Time != floorf(curve->keys[k].Time)) return false;
        }
    }
    return true;
}

static HRESULT add_curve(Arena *arena, XNode *animation, const Curve *curve, CurveKind kind, double time_scale) {
    static const uint32_t types[] = {
        [CURVE_SCALE] = KEYS_SCALE, [CURVE_ROTATION] = KEYS_ROTATION, [CURVE_TRANSLATION] = KEYS_TRANSLATION};
    XPacker packed = packed_for(arena, 8 + curve->count * 24ull);
    put_word(&packed, types[kind]);
    put_word(&packed, curve->count);

    for (const CurveKey *key = curve->keys; key < curve->keys + curve->count; key++) {
        double time = key->Time * time_scale + 0.5;
        if (!(time >= 0 && time <= UINT32_MAX))
            return INVALID_CALL("a .x file cannot hold an animation key at tick %g", key->Time);

        put_word(&packed, (uint32_t)time);
        put_word(&packed, kind == CURVE_ROTATION ? 4 : 3);
        if (kind == CURVE_ROTATION) put(&packed, &key->Value.w, sizeof(float));
        put(&packed, &key->Value, 3 * sizeof(float));
    }
    return add_packed(animation, "AnimationKey", packed, NULL);
}

static HRESULT add_animation(Arena *arena, XNode *set, const Animation *animation, double time_scale) {
    XNode *node;
    HRESULT result = model_add_object(set, "Animation", NULL, NULL, 0, &node);
    if (SUCCEEDED(result) && *animation->name) result = xnode_add(node, NULL, animation->name, NULL, 0, NULL);
    for (CurveKind kind = 0; SUCCEEDED(result) && kind < CURVE_KINDS; kind++)
        if (animation->curves[kind].count) result = add_curve(arena, node, &animation->curves[kind], kind, time_scale);
    return result;
}

/* Adds an AnimationSet object, with an AnimTicksPerSecond before it if the rate changes. `*file_rate` is the ticks per
 * second that the file has stated last, or 0. */
static HRESULT add_keyframed_set(Arena *arena, XNode *top, const AnimationSet *set, uint32_t *file_rate) {
    bool keeps_rate = READS_TICKS_PER_SECOND && has_whole_ticks(set);
    uint32_t rate = keeps_rate ? (uint32_t)set->ticks_per_second : DEFAULT_TICKS_PER_SECOND;
    HRESULT result = D3D_OK;
    if (rate != *file_rate)
        result = model_add_object(top, "AnimTicksPerSecond", NULL, arena_duplicate(arena, &rate, 4), 4, NULL);
    *file_rate = rate;

    XNode *node = NULL;
    if (SUCCEEDED(result)) result = model_add_object(top, "AnimationSet", set->name, NULL, 0, &node);
    for (size_t i = set->animations.count; SUCCEEDED(result) && i--;)
        result = add_animation(arena, node, &set->animations.items[i], rate / set->ticks_per_second);
    return result;
}

static HRESULT add_compressed_set(Arena *arena, XNode *top, const AnimationSet *set) {
    enum { HEADER_SIZE = 16 };
    DWORD size = CALL(set->compressed, GetBufferSize), word_count = DIVIDE_UP(size, 4);
    XPacker packed = packed_for(arena, HEADER_SIZE + word_count * 4ull);
    put_word(&packed, size);
    put_word(&packed, bits_of_float((float)set->ticks_per_second));
    put_word(&packed, set->playback);
    put_word(&packed, word_count);
    put(&packed, CALL(set->compressed, GetBufferPointer), size);
    put(&packed, "\0\0", word_count * 4 - size);
    return model_add_object(top, "CompressedAnimationSet", set->name, packed.start, packed.at - packed.start, NULL);
}

HRESULT model_add_animations(Arena *arena, XNode *top, ID3DXAnimationController *controller) {
    uint32_t file_rate = 0;
    for (UINT i = CALL(controller, GetNumAnimationSets); i--;) {
        ID3DXAnimationSet *iface;
        HRESULT result = CALL(controller, GetAnimationSet, i, &iface);
        if (FAILED(result)) return result;
        const AnimationSet *set = set_from_interface(iface);
        RELEASE(iface); /* The controller keeps the set alive. */

        if (!set) return INVALID_CALL("an animation set that the program implements itself cannot be saved");
        result = set->compressed ? add_compressed_set(arena, top, set) : add_keyframed_set(arena, top, set, &file_rate);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}
