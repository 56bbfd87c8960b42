/* ID3DXCompressedAnimationSet, and the compression that makes its data: dropping the keys that matter least.
 *
 * The data has the same layout as on Windows, since .x files hold it: a Header; for each animation an AnimationHeader
 * and its scale, rotation and translation keys; and then all the names. */
#include "d3dx9/animation/set.h"
#include "d3dx9/mesh/mesh.h"

typedef struct {
    uint32_t animation_count, names_offset;
} Header;

typedef struct {
    uint32_t name_offset; /* From the first name. */
    uint32_t key_counts[CURVE_KINDS];
} AnimationHeader;

enum { FEWEST_KEYS = 5 };

/* A key that may be dropped. Those that are left form a list, and the inner ones a heap with the cheapest on top. */
typedef struct {
    UINT before, after, heap_place;
    float cost;
} Candidate;

typedef struct {
    const Key *keys;
    Candidate *candidates;
    UINT *heap;
    UINT heap_size;
} Thinner;

static void put_in_heap(Thinner *thinner, UINT place, UINT key) {
    thinner->heap[place] = key;
    thinner->candidates[key].heap_place = place;
}

static float cost_at(const Thinner *thinner, UINT place) { return thinner->candidates[thinner->heap[place]].cost; }

/* Moves a key from this place in the heap to where its cost belongs. */
static void settle_in_heap(Thinner *thinner, UINT place, UINT key) {
    float cost = thinner->candidates[key].cost;
    for (; place && cost < cost_at(thinner, (place - 1) / 2); place = (place - 1) / 2)
        put_in_heap(thinner, place, thinner->heap[(place - 1) / 2]);

    for (UINT child = 2 * place + 1; child < thinner->heap_size; child = 2 * place + 1) {
        child += child + 1 < thinner->heap_size && cost_at(thinner, child + 1) < cost_at(thinner, child);
        if (!(cost_at(thinner, child) < cost)) break;
        put_in_heap(thinner, place, thinner->heap[child]);
        place = child;
    }
    put_in_heap(thinner, place, key);
}

/* A key's cost is the square of the area between the curve with it and the curve without it. */
static void update_cost(Thinner *thinner, UINT key) {
    Candidate *candidate = &thinner->candidates[key];
    const Key *own = &thinner->keys[key], *before = &thinner->keys[candidate->before],
              *after = &thinner->keys[candidate->after];
    Float4 area = (key_value(own) - key_value(before)) * (after->Time - before->Time) -
                  (key_value(after) - key_value(before)) * (own->Time - before->Time);
    candidate->cost = dot(area, area);
    settle_in_heap(thinner, candidate->heap_place, key);
}

/* Leaves `kept` of the keys at the start of the array. The first and the last always stay. */
static void thin_keys(Arena *arena, Key *keys, UINT count, UINT kept) {
    Thinner thinner = {keys, ARENA_NEW(arena, Candidate, count), ARENA_NEW(arena, UINT, count), 0};
    Candidate *candidates = thinner.candidates;
    candidates[0].after = 1;
    for (UINT key = 1; key < count - 1; key++) {
        candidates[key] = (Candidate){.before = key - 1, .after = key + 1, .heap_place = thinner.heap_size++};
        update_cost(&thinner, key);
    }

    while (thinner.heap_size + 2 > kept) {
        Candidate dropped = candidates[thinner.heap[0]];
        thinner.heap_size--;
        settle_in_heap(&thinner, 0, thinner.heap[thinner.heap_size]);
        candidates[dropped.before].after = dropped.after;
        candidates[dropped.after].before = dropped.before;
        if (dropped.before != 0) update_cost(&thinner, dropped.before);
        if (dropped.after != count - 1) update_cost(&thinner, dropped.after);
    }

    for (UINT i = 0, key = 0; i < kept; i++, key = candidates[key].after) keys[i] = keys[key];
}

/* A curve without keys gets one, with its default value. */
static UINT keys_to_keep(const Curve *curve, float lossiness) {
    UINT dropped = (UINT)((float)curve->count * lossiness);
    return MAX(curve->count - dropped, CLAMP(curve->count, 1, FEWEST_KEYS));
}

/* Returns the end of what it wrote. */
static uint8_t *write_curve(uint8_t *to, Arena *arena, const Curve *curve, CurveKind kind, UINT kept) {
    arena_reset(arena);
    Key *keys =
        curve->count ? arena_duplicate(arena, curve->keys, curve->count * sizeof *keys) : ARENA_NEW(arena, Key, 1);
    if (!curve->count) STORE(&keys->Value, curve_default(kind));

    /* Each rotation takes the sign that is nearer to the one before, so that the curve turns the shorter way. */
    for (UINT i = 1; kind == CURVE_ROTATION && i < curve->count; i++)
        if (dot(key_value(&keys[i - 1]), key_value(&keys[i])) < 0) STORE(&keys[i].Value, -key_value(&keys[i]));
    if (kept < curve->count) thin_keys(arena, keys, curve->count, kept);

    for (UINT i = 0; i < kept; i++, to += key_size(kind)) memcpy(to, &keys[i], key_size(kind));
    return to;
}

static HRESULT write_animations(Arena *arena, const Set *set, float lossiness, uint8_t *bytes, Header header) {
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

static HRESULT write_data(const Set *set, float lossiness, uint8_t *bytes, Header header) {
    WITH_ARENA(arena, write_animations(arena, set, lossiness, bytes, header));
}

HRESULT set_compress(const Set *set, float lossiness, ID3DXBuffer **result) {
    uint64_t names_offset = sizeof(Header), names_size = 0;
    for (size_t i = 0; i < set->animations.count; i++) {
        const Animation *animation = &set->animations.items[i];
        names_size += strlen(animation->name) + 1;
        names_offset += sizeof(AnimationHeader);
        for (CurveKind kind = 0; kind < CURVE_KINDS; kind++)
            names_offset += keys_to_keep(&animation->curves[kind], lossiness) * key_size(kind);
    }
    if (names_offset + names_size > INT32_MAX) return E_OUTOFMEMORY;

    ID3DXBuffer *buffer;
    TRY(D3DXCreateBuffer(names_offset + names_size, &buffer));
    HRESULT status =
        write_data(set, lossiness, CALL(buffer, GetBufferPointer), (Header){set->animations.count, names_offset});
    if (FAILED(status)) RELEASE(buffer);
    *result = buffer;
    return status;
}

static HRESULT read_animations(Set *set, const uint8_t *bytes, size_t size) {
    Header header = {0};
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
        TRY(set_add_animation(set, names + own.name_offset, &lists));
    }
    return D3D_OK;
}

static HRESULT WINAPI get_data(ID3DXCompressedAnimationSet *self, ID3DXBuffer **result) {
    REQUIRE(result);
    ID3DXBuffer *own = ((Set *)self)->compressed;
    return d3dx_buffer_of(CALL(own, GetBufferPointer), CALL(own, GetBufferSize), result);
}

HRESULT WINAPI D3DXCreateCompressedAnimationSet(const char *name, double ticks_per_second, D3DXPLAYBACK_TYPE playback,
                                                ID3DXBuffer *data, UINT callback_count,
                                                const D3DXKEY_CALLBACK *callbacks,
                                                ID3DXCompressedAnimationSet **result) {
    static const ID3DXCompressedAnimationSetVtbl methods = {SET_METHODS, .GetCompressedData = get_data};
    REQUIRE(data && result);
    Set *set;
    TRY(set_create(&methods, name, ticks_per_second, playback, UINT32_MAX, callback_count, callbacks, &set));

    const uint8_t *bytes = CALL(data, GetBufferPointer);
    size_t size = CALL(data, GetBufferSize);
    HRESULT status = read_animations(set, bytes, size);
    if (SUCCEEDED(status)) status = d3dx_buffer_of(bytes, size, &set->compressed);
    if (FAILED(status)) {
        set_release(set);
        return status;
    }
    *result = (ID3DXCompressedAnimationSet *)set;
    return D3D_OK;
}
