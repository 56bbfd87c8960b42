/* ID3DXCompressedAnimationSet, and the compression that makes its data: dropping the keys that matter least.
 *
 * The data has the same layout as on Windows, since .x files hold it: a CompressedSetHeader; for each animation an
 * AnimationHeader and its scale, rotation and translation keys; and then all the names. */
#include "d3dx9/animation/set.h"
#include "d3dx9/mesh/mesh.h"

typedef struct {
    uint32_t animation_count, names_offset;
} CompressedSetHeader;

typedef struct {
    uint32_t name_offset; /* From the first name. */
    uint32_t key_counts[CURVE_KINDS];
} AnimationHeader;

enum { FEWEST_KEYS = 5 };

/* Keys wait to be dropped in buckets by their cost. A bucket is named by the cost's exponent and the first bit of its
 * mantissa, so the keys in one bucket matter about equally, and no sorting is needed. */
enum { COST_BUCKETS = 512, COST_SHIFT = 22 };

/* The first key is never dropped, so its index can mark the end of a bucket's list. */
enum { END_OF_BUCKET = 0 };

typedef struct {
    UINT before, after; /* The neighbours among the keys that remain. */
    UINT next_in_bucket;
    bool is_stale; /* A neighbour has been dropped since the key's cost was computed. */
} KeyLinks;

/* Returns the bucket for a key's cost, which is the square of the area between the curve with and without the key. */
ALWAYS_INLINE UINT bucket_of(const CurveKey *before, const CurveKey *own, const CurveKey *after) {
    Float4 area = (key_value(own) - key_value(before)) * (after->Time - before->Time) -
                  (key_value(after) - key_value(before)) * (own->Time - before->Time);
    return (bits_of_float(dot(area, area)) >> COST_SHIFT) % COST_BUCKETS;
}

/* Drops the keys that matter least, and leaves `kept` at the start of the array. The first and the last always stay. */
static void reduce_keys(Arena *arena, CurveKey *keys, UINT count, UINT kept) {
    assert(kept >= 2);
    KeyLinks *links = MESH_ARRAY(arena, KeyLinks, count);
    UINT *stale = MESH_ARRAY(arena, UINT, count), *buckets = MESH_ARRAY(arena, UINT, count), stale_count = 0;
    links[0].after = 1;
    for (UINT key = 1; key < count - 1; key++) {
        links[key] = (KeyLinks){.before = key - 1, .after = key + 1};
        stale[stale_count++] = key;
    }

    UINT first_in_bucket[COST_BUCKETS] = {END_OF_BUCKET}, lowest = COST_BUCKETS - 1;
    for (UINT left = count; left > kept;) {
        /* Computing all costs before any is used as an index lets the processor overlap them. */
        for (UINT i = 0; i < stale_count; i++) {
            const KeyLinks *own = &links[stale[i]];
            buckets[i] = bucket_of(&keys[own->before], &keys[stale[i]], &keys[own->after]);
        }
        for (UINT i = 0; i < stale_count; i++) {
            links[stale[i]].is_stale = false;
            links[stale[i]].next_in_bucket = first_in_bucket[buckets[i]];
            first_in_bucket[buckets[i]] = stale[i];
            lowest = MIN(lowest, buckets[i]);
        }

        /* Empty the cheapest bucket. Dropping a key nearly always raises its neighbours' costs, so those are computed
         * again only when their turn comes. */
        while (first_in_bucket[lowest] == END_OF_BUCKET) lowest++;
        stale_count = 0;
        for (UINT key = first_in_bucket[lowest]; key != END_OF_BUCKET && left > kept; key = links[key].next_in_bucket) {
            const KeyLinks *own = &links[key];
            if (own->is_stale) {
                stale[stale_count++] = key;
                continue;
            }
            links[own->before].after = own->after;
            links[own->after].before = own->before;
            links[own->before].is_stale = links[own->after].is_stale = true;
            left--;
        }
        first_in_bucket[lowest] = END_OF_BUCKET;
    }

    for (UINT i = 1, key = 0; i < kept; i++) {
        key = links[key].after;
        keys[i] = keys[key];
    }
}

/* A curve without keys gets one, with its default value. */
static UINT keys_to_keep(const Curve *curve, float lossiness) {
    UINT dropped = (UINT)((float)curve->count * lossiness);
    return MAX(curve->count - dropped, CLAMP(curve->count, 1, FEWEST_KEYS));
}

/* Many curves never change, and then it doesn't matter which of their inner keys stay. */
static bool is_constant(const Curve *curve) {
    for (UINT i = 1; i < curve->count; i++)
        if (memcmp(&curve->keys[i].Value, &curve->keys[0].Value, sizeof(D3DXQUATERNION)) != 0) return false;
    return true;
}

/* Returns the end of what it wrote. */
static uint8_t *write_curve(uint8_t *to, Arena *arena, const Curve *curve, CurveKind kind, UINT kept) {
    arena_reset(arena);
    CurveKey *keys =
        curve->count ? arena_duplicate(arena, curve->keys, curve->count * sizeof *keys) : ARENA_NEW(arena, CurveKey, 1);
    if (!curve->count) STORE(&keys->Value, curve_default(kind));

    /* Each rotation takes the sign that is nearer to the one before, so that the curve turns the shorter way. */
    for (UINT i = 1; kind == CURVE_ROTATION && i < curve->count; i++)
        if (dot(key_value(&keys[i - 1]), key_value(&keys[i])) < 0) STORE(&keys[i].Value, -key_value(&keys[i]));
    if (kept < curve->count && is_constant(curve))
        keys[kept - 1] = keys[curve->count - 1];
    else if (kept < curve->count)
        reduce_keys(arena, keys, curve->count, kept);

    keys_export(to, keys, kept, kind);
    return to + kept * key_size(kind);
}

static HRESULT write_animations(Arena *arena, const AnimationSet *set, float lossiness, uint8_t *bytes,
                                CompressedSetHeader header) {
    memcpy(bytes, &header, sizeof header);
    uint8_t *to = bytes + sizeof header;
    uint32_t name_offset = 0;
    for (size_t i = 0; i < set->animations.count; i++) {
        const Animation *animation = &set->animations.items[i];
        AnimationHeader *own = (AnimationHeader *)to;
        to += sizeof *own;
        for (CurveKind kind = 0; kind < CURVE_KINDS; kind++) {
            own->key_counts[kind] = keys_to_keep(&animation->curves[kind], lossiness);
            to = write_curve(to, arena, &animation->curves[kind], kind, own->key_counts[kind]);
        }

        own->name_offset = name_offset;
        size_t name_size = strlen(animation->name) + 1;
        memcpy(bytes + header.names_offset + name_offset, animation->name, name_size);
        name_offset += name_size;
    }
    return D3D_OK;
}

static HRESULT write_data(const AnimationSet *set, float lossiness, uint8_t *bytes, CompressedSetHeader header) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, write_animations(&scratch->arena, set, lossiness, bytes, header));
}

HRESULT set_compress(const AnimationSet *set, float lossiness, ID3DXBuffer **result) {
    uint64_t names_offset = sizeof(CompressedSetHeader), names_size = 0;
    for (size_t i = 0; i < set->animations.count; i++) {
        const Animation *animation = &set->animations.items[i];
        names_size += strlen(animation->name) + 1;
        names_offset += sizeof(AnimationHeader);
        for (CurveKind kind = 0; kind < CURVE_KINDS; kind++)
            names_offset += keys_to_keep(&animation->curves[kind], lossiness) * key_size(kind);
    }
    if (names_offset + names_size > INT32_MAX) return E_OUTOFMEMORY;

    ID3DXBuffer *buffer;
    HRESULT status = D3DXCreateBuffer(names_offset + names_size, &buffer);
    if (FAILED(status)) return status;

    status = write_data(set, lossiness, CALL(buffer, GetBufferPointer),
                        (CompressedSetHeader){set->animations.count, names_offset});
    if (FAILED(status)) RELEASE(buffer);
    *result = buffer;
    return status;
}

static HRESULT read_animations(AnimationSet *set, const uint8_t *bytes, size_t size) {
    CompressedSetHeader header = {0};
    if (size >= sizeof header) memcpy(&header, bytes, sizeof header);
    if (header.names_offset < sizeof header || header.names_offset > size)
        return INVALID_CALL("the compressed animation data has no header");

    const char *names = (const char *)bytes + header.names_offset;
    size_t names_left = size - header.names_offset, names_size = names_left;
    uint64_t at = sizeof header;
    for (uint32_t i = 0; i < header.animation_count; i++) {
        AnimationHeader own;
        if (at + sizeof own > header.names_offset) return INVALID_CALL("the compressed animation data is cut short");
        memcpy(&own, bytes + at, sizeof own);
        at += sizeof own;

        KeyLists lists;
        for (CurveKind kind = 0; kind < CURVE_KINDS; kind++) {
            lists.keys[kind] = bytes + at;
            lists.counts[kind] = own.key_counts[kind];
            at += (uint64_t)own.key_counts[kind] * key_size(kind);
            if (at > header.names_offset) return INVALID_CALL("the compressed animation data is cut short");
        }

        size_t room = own.name_offset < names_size ? MIN(names_size - own.name_offset, names_left) : 0;
        size_t length = room ? strnlen(names + own.name_offset, room) : 0;
        if (length == room) return INVALID_CALL("an animation in the compressed data has no name");

        names_left -= length + 1;
        HRESULT result = set_add_animation(set, names + own.name_offset, &lists);
        if (FAILED(result)) return result;
    }
    set_measure(set);
    return D3D_OK;
}

static HRESULT WINAPI get_data(ID3DXCompressedAnimationSet *self, ID3DXBuffer **result) {
    if (!result) return INVALID_CALL("GetCompressedData: the pointer for the buffer is null");
    ID3DXBuffer *own = ((AnimationSet *)self)->compressed;
    return d3dx_buffer_of(CALL(own, GetBufferPointer), CALL(own, GetBufferSize), result);
}

HRESULT WINAPI D3DXCreateCompressedAnimationSet(const char *name, double ticks_per_second, D3DXPLAYBACK_TYPE playback,
                                                ID3DXBuffer *data, UINT callback_count,
                                                const D3DXKEY_CALLBACK *callbacks,
                                                ID3DXCompressedAnimationSet **result) {
    NAME_CALL("D3DXCreateCompressedAnimationSet");
    static const ID3DXCompressedAnimationSetVtbl methods = {ANIMATION_SET_METHODS(ID3DXCompressedAnimationSet),
                                                            .GetCompressedData = get_data};
    if (!data || !result) return INVALID_CALL("the compressed data or the pointer for the set is null");

    AnimationSet *set;
    HRESULT status =
        set_create(&methods, name, ticks_per_second, playback, UINT32_MAX, callback_count, callbacks, &set);
    if (FAILED(status)) return status;

    const uint8_t *bytes = CALL(data, GetBufferPointer);
    size_t size = CALL(data, GetBufferSize);
    status = read_animations(set, bytes, size);
    if (SUCCEEDED(status)) status = d3dx_buffer_of(bytes, size, &set->compressed);
    if (FAILED(status)) {
        set_release(set);
        return status;
    }
    *result = (ID3DXCompressedAnimationSet *)set;
    return D3D_OK;
}
