/* ID3DXKeyframedAnimationSet: a set whose keys a program may read and change. */
#include "d3dx9/animation/set.h"

#define SET ((AnimationSet *)self)

static Curve *find_curve(AnimationSet *set, UINT animation, CurveKind kind) {
    return animation < set->animations.count ? &set->animations.items[animation].curves[kind] : NULL;
}

/* get_keys and the functions after it implement the methods for scale, rotation and translation keys alike. `method` is
 * the name to log. */

static HRESULT get_keys(const char *method, const Curve *curve, CurveKind kind, void *keys) {
    if (!curve || !keys) return INVALID_CALL("%s: the set has no such animation, or the array is null", method);
    keys_export(keys, curve->keys, curve->count, kind);
    return D3D_OK;
}

static bool has_key(const char *method, const Curve *curve, UINT index) {
    if (curve && index < curve->count) return true;
    log_warning("%s: the set has no such %s", method, curve ? "key" : "animation");
    return false;
}

static HRESULT get_key(const char *method, const Curve *curve, CurveKind kind, UINT index, void *key) {
    if (!has_key(method, curve, index)) return D3DERR_INVALIDCALL;
    if (!key) return INVALID_CALL("%s: the pointer for the key is null", method);
    memcpy(key, &curve->keys[index], key_size(kind));
    return D3D_OK;
}

static HRESULT put_key(const char *method, AnimationSet *set, Curve *curve, CurveKind kind, UINT index,
                       const void *key) {
    if (!has_key(method, curve, index)) return D3DERR_INVALIDCALL;
    if (!key) return INVALID_CALL("%s: the key is null", method);

    memcpy(&curve->keys[index], key, key_size(kind));
    curve_measure(curve);
    if (index == curve->count - 1) set_measure(set);
    return D3D_OK;
}

static HRESULT remove_key(const char *method, AnimationSet *set, Curve *curve, UINT index) {
    if (!has_key(method, curve, index)) return D3DERR_INVALIDCALL;

    curve->count--;
    memmove(&curve->keys[index], &curve->keys[index + 1], (curve->count - index) * sizeof(CurveKey));
    curve_measure(curve);
    if (index == curve->count) set_measure(set);
    return D3D_OK;
}

#define DEFINE_CURVE_METHODS(Name, name, kind, KeyType) \
    static UINT WINAPI count_##name##_keys(ID3DXKeyframedAnimationSet *self, UINT animation) { \
        const Curve *curve = find_curve(SET, animation, kind); \
        return curve ? curve->count : 0; \
    } \
    static HRESULT WINAPI get_##name##_keys(ID3DXKeyframedAnimationSet *self, UINT animation, KeyType *keys) { \
        return get_keys("Get" #Name "Keys", find_curve(SET, animation, kind), kind, keys); \
    } \
    static HRESULT WINAPI get_##name##_key(ID3DXKeyframedAnimationSet *self, UINT animation, UINT index, \
                                           KeyType *key) { \
        return get_key("Get" #Name "Key", find_curve(SET, animation, kind), kind, index, key); \
    } \
    static HRESULT WINAPI put_##name##_key(ID3DXKeyframedAnimationSet *self, UINT animation, UINT index, \
                                           KeyType *key) { \
        return put_key("Set" #Name "Key", SET, find_curve(SET, animation, kind), kind, index, key); \
    } \
    static HRESULT WINAPI remove_##name##_key(ID3DXKeyframedAnimationSet *self, UINT animation, UINT index) { \
        return remove_key("Unregister" #Name "Key", SET, find_curve(SET, animation, kind), index); \
    }
DEFINE_CURVE_METHODS(Scale, scale, CURVE_SCALE, D3DXKEY_VECTOR3)
DEFINE_CURVE_METHODS(Rotation, rotation, CURVE_ROTATION, D3DXKEY_QUATERNION)
DEFINE_CURVE_METHODS(Translation, translation, CURVE_TRANSLATION, D3DXKEY_VECTOR3)

#define CURVE_METHODS(Name, name) \
    .GetNum##Name##Keys = count_##name##_keys, .Get##Name##Keys = get_##name##_keys, \
    .Get##Name##Key = get_##name##_key, .Set##Name##Key = put_##name##_key, \
    .Unregister##Name##Key = remove_##name##_key

static HRESULT WINAPI get_callback_key(ID3DXKeyframedAnimationSet *self, UINT index, D3DXKEY_CALLBACK *key) {
    if (index >= SET->callback_count) return INVALID_CALL("GetCallbackKey: the set has no callback key %u", index);
    if (!key) return INVALID_CALL("GetCallbackKey: the pointer for the key is null");
    *key = SET->callbacks[index];
    return D3D_OK;
}

static HRESULT WINAPI put_callback_key(ID3DXKeyframedAnimationSet *self, UINT index, D3DXKEY_CALLBACK *key) {
    if (index >= SET->callback_count) return INVALID_CALL("SetCallbackKey: the set has no callback key %u", index);
    if (!key) return INVALID_CALL("SetCallbackKey: the key is null");

    SET->callbacks[index] = *key;
    set_measure(SET);
    return D3D_OK;
}

static HRESULT WINAPI register_animation(ID3DXKeyframedAnimationSet *self, const char *name, UINT scale_count,
                                         UINT rotation_count, UINT translation_count, const D3DXKEY_VECTOR3 *scales,
                                         const D3DXKEY_QUATERNION *rotations, const D3DXKEY_VECTOR3 *translations,
                                         DWORD *index) {
    NAME_CALL("RegisterAnimationSRTKeys");
    KeyLists lists = {{scales, rotations, translations}, {scale_count, rotation_count, translation_count}};
    HRESULT result = set_add_animation(SET, name, &lists);
    if (FAILED(result)) return result;
    if (index) *index = SET->animations.count - 1;
    return D3D_OK;
}

static HRESULT WINAPI unregister_animation(ID3DXKeyframedAnimationSet *self, UINT index) {
    AnimationSet *set = SET;
    if (index >= set->animations.count) return INVALID_CALL("UnregisterAnimation: the set has no animation %u", index);

    Animation *animations = set->animations.items;
    table_remove(&set->by_name, animations[index].name, strlen(animations[index].name));
    memory_free(animations[index].name);

    set->animations.count--;
    memmove(animations + index, animations + index + 1, (set->animations.count - index) * sizeof *animations);
    for (size_t i = 0; i < set->by_name.capacity; i++) {
        TableSlot *slot = &set->by_name.slots[i];
        if ((size_t)slot->value > index + 1) slot->value = (void *)((size_t)slot->value - 1);
    }
    set_measure(set);
    return D3D_OK;
}

static HRESULT WINAPI compress(ID3DXKeyframedAnimationSet *self, DWORD flags, float lossiness, D3DXFRAME *hierarchy,
                               ID3DXBuffer **result) {
    (void)hierarchy;
    if (flags != D3DXCOMPRESS_DEFAULT) return INVALID_CALL("Compress: the flags must be D3DXCOMPRESS_DEFAULT");
    if (!(lossiness >= 0 && lossiness <= 1)) return INVALID_CALL("Compress: the lossiness must be from 0 to 1");
    if (!result) return INVALID_CALL("Compress: the pointer for the buffer is null");
    return set_compress(SET, lossiness, result);
}

HRESULT WINAPI D3DXCreateKeyframedAnimationSet(const char *name, double ticks_per_second, D3DXPLAYBACK_TYPE playback,
                                               UINT animation_count, UINT callback_count,
                                               const D3DXKEY_CALLBACK *callbacks, ID3DXKeyframedAnimationSet **result) {
    NAME_CALL("D3DXCreateKeyframedAnimationSet");
    static const ID3DXKeyframedAnimationSetVtbl methods = {
        ANIMATION_SET_METHODS(ID3DXKeyframedAnimationSet),
        CURVE_METHODS(Scale, scale),
        CURVE_METHODS(Rotation, rotation),
        CURVE_METHODS(Translation, translation),
        .GetCallbackKey = get_callback_key,
        .SetCallbackKey = put_callback_key,
        .RegisterAnimationSRTKeys = register_animation,
        .Compress = compress,
        .UnregisterAnimation = unregister_animation,
    };
    if (!animation_count) return INVALID_CALL("the set needs room for at least one animation");
    if (!result) return INVALID_CALL("the pointer for the set is null");

    AnimationSet *set;
    HRESULT status =
        set_create(&methods, name, ticks_per_second, playback, animation_count, callback_count, callbacks, &set);
    if (FAILED(status)) return status;
    *result = (ID3DXKeyframedAnimationSet *)set;
    return D3D_OK;
}
