/* Animation sets. A set holds animations, each of which moves one named frame by three curves: its scale, its
 * rotation and its translation. A curve is a list of keys, whose times are in ticks. Keyframed and compressed sets
 * differ only in their interface, so both are an AnimationSet. */
#pragma once
#include "base/table.h"
#include "d3dx9/math/lanes.h"
#include <assert.h>

typedef enum { CURVE_SCALE, CURVE_ROTATION, CURVE_TRANSLATION, CURVE_KINDS } CurveKind;

/* Every curve has keys of this layout. The last float of a scale or a translation is 0. */
typedef D3DXKEY_QUATERNION CurveKey;

typedef struct {
    CurveKey *keys;
    UINT count;
    float first_time, last_time, keys_per_tick;
} Curve;

typedef struct {
    char *name; /* The same block of memory holds the keys. */
    Curve curves[CURVE_KINDS];
} Animation;

typedef struct {
    ID3DXAnimationSet iface;
    atomic_uint references;
    char *name;
    D3DXPLAYBACK_TYPE playback;
    double ticks_per_second;
    double length; /* In seconds, up to the last key, or 1 if that is at 0. A ping-pong set's period is twice this. */
    ARRAY_OF(Animation) animations;
    UINT most_animations;
    Table by_name; /* Each animation's index, plus one. */
    D3DXKEY_CALLBACK *callbacks;
    UINT callback_count;
    ID3DXBuffer *compressed; /* Null in a keyframed set. */
} AnimationSet;

typedef struct {
    Float4 scale, rotation, translation;
} Pose;

/* Keys as the API passes them: D3DXKEY_QUATERNION for a rotation, and otherwise D3DXKEY_VECTOR3. */
typedef struct {
    const void *keys[CURVE_KINDS];
    UINT counts[CURVE_KINDS];
} KeyLists;

static inline size_t key_size(CurveKind kind) {
    return kind == CURVE_ROTATION ? sizeof(D3DXKEY_QUATERNION) : sizeof(D3DXKEY_VECTOR3);
}

/* set.c */
HRESULT set_create(const void *methods, const char *name, double ticks_per_second, D3DXPLAYBACK_TYPE playback,
                   UINT most_animations, UINT callback_count, const D3DXKEY_CALLBACK *callbacks, AnimationSet **result);
HRESULT set_add_animation(AnimationSet *set, const char *name, const KeyLists *lists);
/* Copies keys into an array of D3DXKEY_QUATERNION for a rotation, or otherwise of D3DXKEY_VECTOR3. */
void keys_export(void *list, const CurveKey *keys, UINT count, CurveKind kind);
/* Recomputes a curve's first_time, last_time and keys_per_tick. Call it after the curve's keys have changed. */
void curve_measure(Curve *curve);
/* Recomputes a set's length. Call it after the last key of a curve or a callback key has changed. */
void set_measure(AnimationSet *set);
/* Returns the AnimationSet behind an interface, or null if the program implements the set itself. */
const AnimationSet *set_from_interface(ID3DXAnimationSet *iface);

/* The methods that keyframed and compressed sets share. `self` may be either's interface, or an ID3DXAnimationSet. */
HRESULT WINAPI set_query(void *self, REFIID iid, void **result);
ULONG WINAPI set_add_ref(void *self);
ULONG WINAPI set_release(void *self);
const char *WINAPI set_get_name(void *self);
double WINAPI set_get_period(void *self);
double WINAPI set_get_periodic_position(void *self, double position);
UINT WINAPI set_count_animations(void *self);
HRESULT WINAPI set_get_animation_name(void *self, UINT index, const char **name);
HRESULT WINAPI set_find_animation(void *self, const char *name, UINT *index);
HRESULT WINAPI set_get_srt(void *self, double position, UINT index, D3DXVECTOR3 *scale, D3DXQUATERNION *rotation,
                           D3DXVECTOR3 *translation);
HRESULT WINAPI set_find_callback(void *self, double position, DWORD flags, double *found, void **data);
D3DXPLAYBACK_TYPE WINAPI set_get_playback(void *self);
double WINAPI set_get_ticks_per_second(void *self);
UINT WINAPI set_count_callbacks(void *self);
HRESULT WINAPI set_get_callbacks(void *self, D3DXKEY_CALLBACK *keys);

#define ANIMATION_SET_METHODS(Interface) \
    METHOD(Interface, QueryInterface, set_query), METHOD(Interface, AddRef, set_add_ref), \
        METHOD(Interface, Release, set_release), METHOD(Interface, GetName, set_get_name), \
        METHOD(Interface, GetPeriod, set_get_period), \
        METHOD(Interface, GetPeriodicPosition, set_get_periodic_position), \
        METHOD(Interface, GetNumAnimations, set_count_animations), \
        METHOD(Interface, GetAnimationNameByIndex, set_get_animation_name), \
        METHOD(Interface, GetAnimationIndexByName, set_find_animation), METHOD(Interface, GetSRT, set_get_srt), \
        METHOD(Interface, GetCallback, set_find_callback), METHOD(Interface, GetPlaybackType, set_get_playback), \
        METHOD(Interface, GetSourceTicksPerSecond, set_get_ticks_per_second), \
        METHOD(Interface, GetNumCallbackKeys, set_count_callbacks), \
        METHOD(Interface, GetCallbackKeys, set_get_callbacks)

/* compressed_set.c */
HRESULT set_compress(const AnimationSet *set, float lossiness, ID3DXBuffer **result);

/* The rest of this file samples curves. It is inline because a controller does that for every bone of every frame. */

static inline Float4 key_value(const CurveKey *key) {
    Float4 value;
    memcpy(&value, &key->Value, sizeof value);
    return value;
}

/* The value of a curve that has no keys. */
static inline Float4 curve_default(CurveKind kind) {
    return kind == CURVE_SCALE ? (Float4){1, 1, 1, 0} : (Float4){0, 0, 0, kind == CURVE_ROTATION};
}

/* The time in ticks at a position within the period. */
static inline float set_tick_at(const AnimationSet *set, double position) {
    if (set->playback == D3DXPLAY_PINGPONG && position > set->length) position = 2 * set->length - position;
    return (float)(position * set->ticks_per_second);
}

/* Returns the last key at or before `time`, which must lie strictly inside the curve. Most curves have evenly spaced
 * keys, so a guess from the spacing is tried before a binary search. */
ALWAYS_INLINE const CurveKey *curve_find_key(const Curve *curve, float time) {
    const CurveKey *keys = curve->keys;
    float guess = (time - curve->first_time) * curve->keys_per_tick;
    if (guess < (float)(curve->count - 1)) {
        const CurveKey *key = keys + (int32_t)guess;
        if (key[0].Time <= time && time < key[1].Time) return key;
    }

    for (UINT spans = curve->count - 1; spans > 1; spans -= spans / 2)
        keys += keys[spans / 2].Time <= time ? spans / 2 : 0;
    return keys;
}

/* Returns a curve's value at a time in ticks. As on Windows, rotations are mixed linearly and normalised, and neither
 * key is negated to take the shorter way. */
ALWAYS_INLINE Float4 curve_sample(const Curve *curve, CurveKind kind, float time) {
    if (!curve->count) return curve_default(kind);
    if (!(time > curve->first_time)) return key_value(curve->keys);
    if (!(time < curve->last_time)) return key_value(curve->keys + curve->count - 1);

    const CurveKey *key = curve_find_key(curve, time);
    float fraction = (time - key[0].Time) / (key[1].Time - key[0].Time);
    Float4 value = key_value(key) + (key_value(key + 1) - key_value(key)) * fraction;
    return kind == CURVE_ROTATION ? normalise(value) : value;
}

/* As in .x files, a rotation key holds the conjugate of its quaternion. */
static inline Float4 conjugate(Float4 rotation) { return rotation * (Float4){-1, -1, -1, 1}; }

ALWAYS_INLINE Pose animation_sample(const Animation *animation, float time) {
    return (Pose){
        .scale = curve_sample(&animation->curves[CURVE_SCALE], CURVE_SCALE, time),
        .rotation = conjugate(curve_sample(&animation->curves[CURVE_ROTATION], CURVE_ROTATION, time)),
        .translation = curve_sample(&animation->curves[CURVE_TRANSLATION], CURVE_TRANSLATION, time),
    };
}
