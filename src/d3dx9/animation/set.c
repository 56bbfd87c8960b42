/* What keyframed and compressed animation sets share: their storage, their period and their callbacks. */
#include "d3dx9/animation/set.h"

#define SET ((AnimationSet *)self)

/* This many keys still have distinct times as floats. */
enum { MOST_KEYS = 1 << 24 };

HRESULT WINAPI set_query(void *self, REFIID iid, void **result) {
    const IID *own = SET->compressed ? &IID_ID3DXCompressedAnimationSet : &IID_ID3DXKeyframedAnimationSet;
    return com_find_interface(self, (const IID *const[]){&IID_ID3DXAnimationSet, own, NULL}, iid, result);
}

ULONG WINAPI set_add_ref(void *self) { return ++SET->references; }

ULONG WINAPI set_release(void *self) {
    AnimationSet *set = self;
    ULONG left = --set->references;
    if (left) return left;

    for (size_t i = 0; i < set->animations.count; i++) memory_free(set->animations.items[i].name);
    ARRAY_FREE(set->animations);
    table_free(&set->by_name, NULL);
    RELEASE(set->compressed);
    memory_free(set->callbacks);
    memory_free(set->name);
    memory_free(set);
    return 0;
}

const AnimationSet *set_from_interface(ID3DXAnimationSet *iface) {
    return (void *)iface->lpVtbl->GetSRT == (void *)set_get_srt ? (AnimationSet *)iface : NULL;
}

void curve_measure(Curve *curve) {
    if (!curve->count) return;
    curve->first_time = curve->keys[0].Time;
    curve->last_time = curve->keys[curve->count - 1].Time;
    float span = curve->last_time - curve->first_time;
    curve->keys_per_tick = span > 0 ? (float)(curve->count - 1) / span : 0;
}

static void include_tick(AnimationSet *set, float time) {
    set->length = fmax(set->length, time / set->ticks_per_second);
}

static void include_animation(AnimationSet *set, const Animation *animation) {
    for (CurveKind kind = 0; kind < CURVE_KINDS; kind++)
        if (animation->curves[kind].count) include_tick(set, animation->curves[kind].last_time);
}

void set_measure(AnimationSet *set) {
    set->length = 0;
    for (size_t i = 0; i < set->animations.count; i++) include_animation(set, &set->animations.items[i]);
    for (UINT i = 0; i < set->callback_count; i++) include_tick(set, set->callbacks[i].Time);
    if (set->length == 0) set->length = 1;
}

HRESULT set_create(const void *methods, const char *name, double ticks_per_second, D3DXPLAYBACK_TYPE playback,
                   UINT most_animations, UINT callback_count, const D3DXKEY_CALLBACK *callbacks,
                   AnimationSet **result) {
    if (!(ticks_per_second > 0)) return INVALID_CALL("the ticks per second must be above 0");
    if ((UINT)playback > D3DXPLAY_PINGPONG) return INVALID_CALL("the playback type is not a D3DXPLAYBACK_TYPE");
    if (!callbacks && callback_count) return INVALID_CALL("the callback keys are null");
    if (callback_count > MOST_KEYS) return INVALID_CALL("a set may have at most %d callback keys", MOST_KEYS);
    AnimationSet *set = memory_allocate(sizeof *set);
    if (!set) return E_OUTOFMEMORY;

    *set = (AnimationSet){
        .iface = {methods},
        .references = 1,
        .name = name ? memory_duplicate(name, strlen(name) + 1) : NULL,
        .playback = playback,
        .ticks_per_second = ticks_per_second,
        .most_animations = most_animations,
        .callbacks = callback_count ? memory_duplicate(callbacks, callback_count * sizeof *callbacks) : NULL,
        .callback_count = callback_count,
    };
    if ((name && !set->name) || (callback_count && !set->callbacks)) {
        set_release(set);
        return E_OUTOFMEMORY;
    }

    set_measure(set);
    *result = set;
    return D3D_OK;
}

void keys_export(void *list, const CurveKey *keys, UINT count, CurveKind kind) {
    if (kind == CURVE_ROTATION) {
        memcpy(list, keys, count * sizeof *keys);
        return;
    }
    for (size_t i = 0; i < count; i++) memcpy((D3DXKEY_VECTOR3 *)list + i, &keys[i], sizeof(D3DXKEY_VECTOR3));
}

static void keys_import(CurveKey *keys, const uint8_t *list, UINT count, CurveKind kind) {
    if (kind == CURVE_ROTATION) {
        if (count) memcpy(keys, list, count * sizeof *keys);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(&keys[i], list + i * sizeof(D3DXKEY_VECTOR3), sizeof(D3DXKEY_VECTOR3));
        keys[i].Value.w = 0;
    }
}

HRESULT set_add_animation(AnimationSet *set, const char *name, const KeyLists *lists) {
    if (!name) return INVALID_CALL("the animation's name is null");
    if (set->animations.count >= set->most_animations)
        return INVALID_CALL("the set has room for only %u animations", set->most_animations);

    size_t name_length = strlen(name), key_count = 0;
    if (table_find(&set->by_name, name, name_length))
        return INVALID_CALL("the animation set already has an animation of %s", name);

    for (CurveKind kind = 0; kind < CURVE_KINDS; kind++) {
        if (!lists->keys[kind] && lists->counts[kind])
            return INVALID_CALL("a list of keys is null, but its count is not 0");
        if (lists->counts[kind] > MOST_KEYS) return INVALID_CALL("a list may have at most %d keys", MOST_KEYS);
        key_count += lists->counts[kind];
    }

    size_t name_room = ALIGN_UP(name_length + 1, sizeof(float)), number = set->animations.count + 1;
    Animation animation = {.name = memory_allocate(name_room + key_count * sizeof(CurveKey))};
    if (!animation.name || !ARRAY_RESERVE(set->animations, number) ||
        !table_set(&set->by_name, name, name_length, (void *)number)) {
        memory_free(animation.name);
        return E_OUTOFMEMORY;
    }

    memcpy(animation.name, name, name_length + 1);
    CurveKey *keys = (CurveKey *)(animation.name + name_room);
    for (CurveKind kind = 0; kind < CURVE_KINDS; kind++) {
        animation.curves[kind] = (Curve){.keys = keys, .count = lists->counts[kind]};
        keys_import(keys, lists->keys[kind], lists->counts[kind], kind);
        curve_measure(&animation.curves[kind]);
        keys += lists->counts[kind];
    }
    set->animations.items[set->animations.count++] = animation;

    /* As on Windows, a first animation whose keys are all at time 0 makes the set last at least a second. */
    if (number == 1)
        set_measure(set);
    else
        include_animation(set, &animation);
    return D3D_OK;
}

const char *WINAPI set_get_name(void *self) { return SET->name; }
D3DXPLAYBACK_TYPE WINAPI set_get_playback(void *self) { return SET->playback; }
double WINAPI set_get_ticks_per_second(void *self) { return SET->ticks_per_second; }
UINT WINAPI set_count_animations(void *self) { return SET->animations.count; }
UINT WINAPI set_count_callbacks(void *self) { return SET->callback_count; }

double WINAPI set_get_period(void *self) { return SET->length * (SET->playback == D3DXPLAY_PINGPONG ? 2 : 1); }

double WINAPI set_get_periodic_position(void *self, double position) {
    double period = set_get_period(self);
    if (position >= 0 && position < period) return position;
    if (SET->playback == D3DXPLAY_ONCE) return position < 0 ? 0 : period;

    double rest = fmod(position, period);
    return rest < 0 ? rest + period : rest;
}

HRESULT WINAPI set_get_animation_name(void *self, UINT index, const char **name) {
    if (!name) return INVALID_CALL("GetAnimationNameByIndex: the pointer for the name is null");
    if (index >= SET->animations.count) return E_FAIL;
    *name = SET->animations.items[index].name;
    return D3D_OK;
}

HRESULT WINAPI set_find_animation(void *self, const char *name, UINT *index) {
    if (!name || !index) return INVALID_CALL("GetAnimationIndexByName: the name or the pointer for the index is null");

    size_t number = (size_t)table_find(&SET->by_name, name, strlen(name));
    if (!number) return D3DERR_NOTFOUND;
    *index = number - 1;
    return D3D_OK;
}

HRESULT WINAPI set_get_srt(void *self, double position, UINT index, D3DXVECTOR3 *scale, D3DXQUATERNION *rotation,
                           D3DXVECTOR3 *translation) {
    if (index >= SET->animations.count) return INVALID_CALL("GetSRT: the set has no animation %u", index);

    Pose pose = animation_sample(&SET->animations.items[index], set_tick_at(self, position));
    if (scale) STORE(scale, pose.scale);
    if (rotation) STORE(rotation, pose.rotation);
    if (translation) STORE(translation, pose.translation);
    return D3D_OK;
}

HRESULT WINAPI set_get_callbacks(void *self, D3DXKEY_CALLBACK *keys) {
    if (!keys) return INVALID_CALL("GetCallbackKeys: the array for the keys is null");
    if (SET->callback_count) memcpy(keys, SET->callbacks, SET->callback_count * sizeof *keys);
    return D3D_OK;
}

/* A search for the nearest callback in one direction. */
typedef struct {
    double from, direction;
    bool excludes_start;
    const D3DXKEY_CALLBACK *best;
    double best_position;
} CallbackSearch;

static void consider_callback(CallbackSearch *search, const D3DXKEY_CALLBACK *key, double position) {
    double distance = (position - search->from) * search->direction;
    if (!(distance > 0 || (distance == 0 && !search->excludes_start))) return;
    if (search->best && (position - search->best_position) * search->direction >= 0) return;
    search->best = key;
    search->best_position = position;
}

HRESULT WINAPI set_find_callback(void *self, double position, DWORD flags, double *found, void **data) {
    const AnimationSet *set = self;
    bool backwards = flags & D3DXCALLBACK_SEARCH_BEHIND_INITIAL_POSITION;
    CallbackSearch search = {.from = position,
                             .direction = backwards ? -1 : 1,
                             .excludes_start = flags & D3DXCALLBACK_SEARCH_EXCLUDING_INITIAL_POSITION};

    /* The nearest callback is in this period or the next. The one after is searched too, since the division may round
     * the wrong way at a period's edge. */
    double period = set_get_period(self);
    bool repeats = set->playback != D3DXPLAY_ONCE;
    for (int step = 0; step < (repeats ? 3 : 1); step++) {
        double cycle = repeats ? floor(position / period) + step * search.direction : 0;
        double start = cycle * period, end = (cycle + 1) * period;
        for (UINT i = 0; i < set->callback_count; i++) {
            const D3DXKEY_CALLBACK *key = &set->callbacks[backwards ? set->callback_count - 1 - i : i];
            double offset = key->Time / set->ticks_per_second;
            /* A key at the very end coincides with the next period's start, and must not differ from it by rounding. */
            consider_callback(&search, key, offset == period ? end : start + offset);
            if (set->playback == D3DXPLAY_PINGPONG && offset < set->length)
                consider_callback(&search, key, end - offset);
        }
    }

    if (!search.best) return D3DERR_NOTFOUND;
    if (found) *found = search.best_position;
    if (data) *data = search.best->pCallbackData;
    return D3D_OK;
}
