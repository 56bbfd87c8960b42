/* ID3DXKeyframedAnimationSet: a set whose keys a program may read and change. */
#include "d3dx9/animation/set.h"

#define SET ((Set *)self)

typedef ID3DXKeyframedAnimationSet Keyframed;

static Curve *find_curve(Set *set, UINT animation, CurveKind kind) {
    return animation < set->animations.count ? &set->animations.items[animation].curves[kind] : NULL;
}

static HRESULT get_keys(const Curve *curve, CurveKind kind, void *keys) {
    REQUIRE(curve && keys);
    keys_export(keys, curve->keys, curve->count, kind);
    return D3D_OK;
}

static HRESULT get_key(const Curve *curve, CurveKind kind, UINT index, void *key) {
    REQUIRE(curve && index < curve->count && key);
    memcpy(key, &curve->keys[index], key_size(kind));
    return D3D_OK;
}

static HRESULT put_key(Set *set, Curve *curve, CurveKind kind, UINT index, const void *key) {
    REQUIRE(curve && index < curve->count && key);
    memcpy(&curve->keys[index], key, key_size(kind));
    curve_measure(curve);
    if (index == curve->count - 1) set_measure(set);
    return D3D_OK;
}

static HRESULT remove_key(Set *set, Curve *curve, UINT index) {
    REQUIRE(curve && index < curve->count);
    curve->count--;
    memmove(&curve->keys[index], &curve->keys[index + 1], (curve->count - index) * sizeof(Key));
    curve_measure(curve);
    if (index == curve->count) set_measure(set);
    return D3D_OK;
}

#define DEFINE_CURVE_METHODS(name, kind, KeyType) \
    static UINT WINAPI count_##name##_keys(Keyframed *self, UINT animation) { \
        const Curve *curve = find_curve(SET, animation, kind); \
        return curve ? curve->count : 0; \
    } \
    static HRESULT WINAPI get_##name##_keys(Keyframed *self, UINT animation, KeyType *keys) { \
        return get_keys(find_curve(SET, animation, kind), kind, keys); \
    } \
    static HRESULT WINAPI get_##name##_key(Keyframed *self, UINT animation, UINT index, KeyType *key) { \
        return get_key(find_curve(SET, animation, kind), kind, index, key); \
    } \
    static HRESULT WINAPI put_##name##_key(Keyframed *self, UINT animation, UINT index, KeyType *key) { \
        return put_key(SET, find_curve(SET, animation, kind), kind, index, key); \
    } \
    static HRESULT WINAPI remove_##name##_key(Keyframed *self, UINT animation, UINT index) { \
        return remove_key(SET, find_curve(SET, animation, kind), index); \
    }
DEFINE_CURVE_METHODS(scale, CURVE_SCALE, D3DXKEY_VECTOR3)
DEFINE_CURVE_METHODS(rotation, CURVE_ROTATION, D3DXKEY_QUATERNION)
DEFINE_CURVE_METHODS(translation, CURVE_TRANSLATION, D3DXKEY_VECTOR3)

#define CURVE_METHODS(Name, name) \
    .GetNum##Name##Keys = count_##name##_keys, .Get##Name##Keys = get_##name##_keys, \
    .Get##Name##Key = get_##name##_key, .Set##Name##Key = put_##name##_key, \
    .Unregister##Name##Key = remove_##name##_key

static HRESULT WINAPI get_callback_key(Keyframed *self, UINT index, D3DXKEY_CALLBACK *key) {
    REQUIRE(index < SET->callback_count && key);
    *key = SET->callbacks[index];
    return D3D_OK;
}

static HRESULT WINAPI put_callback_key(Keyframed *self, UINT index, D3DXKEY_CALLBACK *key) {
    REQUIRE(index < SET->callback_count && key);
    SET->callbacks[index] = *key;
    set_measure(SET);
    return D3D_OK;
}

static HRESULT WINAPI register_animation(Keyframed *self, const char *name, UINT scale_count, UINT rotation_count,
                                         UINT translation_count, const D3DXKEY_VECTOR3 *scales,
                                         const D3DXKEY_QUATERNION *rotations, const D3DXKEY_VECTOR3 *translations,
                                         DWORD *index) {
    KeyLists lists = {{scales, rotations, translations}, {scale_count, rotation_count, translation_count}};
    TRY(set_add_animation(SET, name, &lists));
    if (index) *index = SET->animations.count - 1;
    return D3D_OK;
}

static HRESULT WINAPI unregister_animation(Keyframed *self, UINT index) {
    Set *set = SET;
    REQUIRE(index < set->animations.count);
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

static HRESULT WINAPI compress(Keyframed *self, DWORD flags, float lossiness, D3DXFRAME *hierarchy,
                               ID3DXBuffer **result) {
    (void)hierarchy;
    REQUIRE(flags == D3DXCOMPRESS_DEFAULT && lossiness >= 0 && lossiness <= 1 && result);
    return set_compress(SET, lossiness, result);
}

HRESULT WINAPI D3DXCreateKeyframedAnimationSet(const char *name, double ticks_per_second, D3DXPLAYBACK_TYPE playback,
                                               UINT animation_count, UINT callback_count,
                                               const D3DXKEY_CALLBACK *callbacks, Keyframed **result) {
    static const ID3DXKeyframedAnimationSetVtbl methods = {
        SET_METHODS,
        CURVE_METHODS(Scale, scale),
        CURVE_METHODS(Rotation, rotation),
        CURVE_METHODS(Translation, translation),
        .GetCallbackKey = get_callback_key,
        .SetCallbackKey = put_callback_key,
        .RegisterAnimationSRTKeys = register_animation,
        .Compress = compress,
        .UnregisterAnimation = unregister_animation,
    };
    REQUIRE(animation_count && result);
    Set *set;
    TRY(set_create(&methods, name, ticks_per_second, playback, animation_count, callback_count, callbacks, &set));
    *result = (Keyframed *)set;
    return D3D_OK;
}
