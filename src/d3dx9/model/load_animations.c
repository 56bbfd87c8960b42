/* Loads the animation sets of a .x file into a controller. As on Windows, the sets, and the animations within each,
 * end up in the reverse of the file's order. */
#include "d3dx9/animation/set.h"
#include "d3dx9/model/model.h"

/* What the controller of a loaded file has room for. */
enum { TRACK_COUNT = 2, EVENT_COUNT = 30 };

typedef struct {
    ARRAY_OF(ID3DXAnimationSet *) sets;
    Table frame_names;
} SetLoader;

/* Splits a matrix into scale, rotation and translation. A mirror becomes a negative scale on the longest axis, and an
 * axis of no length takes its direction from the other two. */
static Pose decompose(const D3DXMATRIX *matrix) {
    Pose pose = {.translation = load_floats(matrix->m[3], 3)};
    Float4 axes[3];
    int longest = 0;
    for (int i = 0; i < 3; i++) {
        axes[i] = load_floats(matrix->m[i], 3);
        pose.scale[i] = sqrtf(dot(axes[i], axes[i]));
        axes[i] = normalise(axes[i]);
        if (pose.scale[i] > pose.scale[longest]) longest = i;
    }

    for (int i = 0; i < 3; i++) {
        if (pose.scale[i] != 0) continue;
        axes[i] = normalise(cross(axes[(i + 1) % 3], axes[(i + 2) % 3]));
        if (dot(axes[i], axes[i]) == 0) axes[i][i] = 1;
    }
    if (dot(cross(axes[0], axes[1]), axes[2]) < 0) {
        pose.scale[longest] = -pose.scale[longest];
        axes[longest] = -axes[longest];
    }

    D3DXMATRIX unscaled;
    D3DXQUATERNION rotation;
    D3DXQuaternionRotationMatrix(&rotation, store_rows(&unscaled, axes[0], axes[1], axes[2], (Float4){0, 0, 0, 1}));
    pose.rotation = LOAD(&rotation);
    return pose;
}

/* Reads an animation key's time and its first `count` values. Returns false if the key has too few. */
static bool take_key(XReader *data, float *time, void *values, uint32_t count) {
    *time = (float)take_word(data);
    uint32_t given = take_word(data);
    const uint8_t *bytes = take(data, given * 4ull);
    if (!bytes || given < count) return false;
    memcpy(values, bytes, count * sizeof(float));
    return true;
}

static bool read_matrix_keys(KeyLists *lists, Arena *arena, XReader *data, uint32_t count) {
    D3DXKEY_VECTOR3 *scales = ARENA_NEW(arena, D3DXKEY_VECTOR3, count),
                    *translations = ARENA_NEW(arena, D3DXKEY_VECTOR3, count);
    CurveKey *rotations = ARENA_NEW(arena, CurveKey, count);
    Float4 before = {0};
    for (uint32_t i = 0; i < count; i++) {
        D3DXMATRIX matrix;
        if (!take_key(data, &scales[i].Time, &matrix, 16)) return false;
        rotations[i].Time = translations[i].Time = scales[i].Time;

        /* The quaternions q and -q are the same rotation. The one nearer to the previous key turns the shorter way. */
        Pose pose = decompose(&matrix);
        Float4 rotation = conjugate(pose.rotation);
        before = dot(rotation, before) < 0 ? -rotation : rotation;
        STORE(&scales[i].Value, pose.scale);
        STORE(&rotations[i].Value, before);
        STORE(&translations[i].Value, pose.translation);
    }
    *lists = (KeyLists){{scales, rotations, translations}, {count, count, count}};
    return true;
}

static bool read_curve_keys(KeyLists *lists, CurveKind kind, Arena *arena, XReader *data, uint32_t count) {
    uint8_t *keys = arena_zeroed(arena, count, key_size(kind));
    for (size_t i = 0; i < count; i++) {
        float time, v[4];
        if (kind == CURVE_ROTATION ? !take_key(data, &time, v, 4) : !take_key(data, &time, v, 3)) return false;
        /* A file's quaternions have w first. */
        if (kind == CURVE_ROTATION)
            ((D3DXKEY_QUATERNION *)keys)[i] = (D3DXKEY_QUATERNION){time, {v[1], v[2], v[3], v[0]}};
        else
            ((D3DXKEY_VECTOR3 *)keys)[i] = (D3DXKEY_VECTOR3){time, {v[0], v[1], v[2]}};
    }
    lists->keys[kind] = keys;
    lists->counts[kind] = count;
    return true;
}

static UINT total_keys(const KeyLists *lists) {
    return lists->counts[CURVE_SCALE] + lists->counts[CURVE_ROTATION] + lists->counts[CURVE_TRANSLATION];
}

static HRESULT read_keys(KeyLists *lists, Arena *arena, const XObject *object) {
    static const CurveKind kinds[] = {
        [KEYS_ROTATION] = CURVE_ROTATION, [KEYS_SCALE] = CURVE_SCALE, [KEYS_TRANSLATION] = CURVE_TRANSLATION};
    XReader data = data_of(object);
    uint32_t type = take_word(&data), count = take_word(&data);
    if (type > KEYS_MATRIX) return INVALID_DATA("an animation has keys of the unknown type %u", type);
    if (data.failed || count > object->size) return INVALID_DATA("an animation's keys have too little data");
    if (!count) return D3D_OK;

    bool are_matrices = type >= KEYS_OLD_MATRIX;
    if (are_matrices ? total_keys(lists) : lists->counts[kinds[type]])
        return INVALID_DATA("an animation has two lists of keys for the same part of a transform");
    bool is_whole = are_matrices ? read_matrix_keys(lists, arena, &data, count)
                                 : read_curve_keys(lists, kinds[type], arena, &data, count);
    return is_whole ? D3D_OK : INVALID_DATA("an animation's keys have too few values");
}

/* Adds a file's Animation object to the set. One without keys or without a frame has no effect, and is left out. */
static HRESULT add_animation(const SetLoader *loader, Arena *arena, AnimationSet *set, const XObject *animation) {
    KeyLists lists = {0};
    const char *frame_name = "";
    for (uint32_t i = 0; i < animation->child_count; i++) {
        const XObject *child = animation->children[i];
        HRESULT result = xfile_is(child, "AnimationKey") ? read_keys(&lists, arena, child) : D3D_OK;
        if (FAILED(result)) return result;

        if (xfile_is(child, "Frame") || child->is_missing) frame_name = child->name;
        if (child->is_missing && !table_find(&loader->frame_names, child->name, strlen(child->name)))
            return INVALID_DATA("an animation moves the frame %s, which the .x file doesn't have", child->name);
    }
    if (!*frame_name || !total_keys(&lists)) return D3D_OK;

    HRESULT result = set_add_animation(set, frame_name, &lists);
    return result == D3DERR_INVALIDCALL ? (HRESULT)D3DXERR_INVALIDDATA : result;
}

static HRESULT keep_set(SetLoader *loader, void *made) {
    ID3DXAnimationSet *set = made;
    if (ARRAY_PUSH(loader->sets, set)) return D3D_OK;
    RELEASE(set);
    return E_OUTOFMEMORY;
}

static HRESULT load_keyframed_set(SetLoader *loader, Arena *arena, const XObject *object, double ticks_per_second) {
    HRESULT result = model_check_references(object);
    if (FAILED(result)) return result;
    if (!object->child_count) return D3D_OK;
    ID3DXKeyframedAnimationSet *set;
    result = D3DXCreateKeyframedAnimationSet(object->name, ticks_per_second, D3DXPLAY_LOOP, object->child_count, 0,
                                             NULL, &set);
    if (SUCCEEDED(result)) result = keep_set(loader, set);
    if (FAILED(result)) return result;

    for (uint32_t i = object->child_count; i--;) {
        arena_reset(arena);
        if (!xfile_is(object->children[i], "Animation")) continue;
        result = add_animation(loader, arena, (AnimationSet *)set, object->children[i]);
        if (FAILED(result)) return result;
    }

    if (!CALL(set, GetNumAnimations)) {
        loader->sets.count--;
        RELEASE(set);
    }
    return D3D_OK;
}

static HRESULT load_compressed_set(SetLoader *loader, const XObject *object) {
    XReader data = data_of(object);
    take_word(&data); /* The size of this header and the data, in bytes. */
    float ticks_per_second = float_of_bits(take_word(&data));
    uint32_t playback = take_word(&data);
    uint64_t size = take_word(&data) * 4ull;
    const uint8_t *bytes = take(&data, size);
    if (!bytes || !size) return INVALID_DATA("the compressed animation set %s has too little data", object->name);

    ID3DXBuffer *buffer;
    ID3DXCompressedAnimationSet *set;
    HRESULT result = d3dx_buffer_of(bytes, size, &buffer);
    if (FAILED(result)) return result;

    result = D3DXCreateCompressedAnimationSet(object->name, ticks_per_second, playback, buffer, 0, NULL, &set);
    RELEASE(buffer);
    if (FAILED(result)) return result == E_OUTOFMEMORY ? result : (HRESULT)D3DXERR_INVALIDDATA;
    return keep_set(loader, set);
}

static HRESULT read_sets(Arena *arena, SetLoader *loader, const XObject *top) {
    uint32_t ticks_per_second = DEFAULT_TICKS_PER_SECOND;
    for (uint32_t i = 0; i < top->child_count; i++) {
        const XObject *object = top->children[i];
        HRESULT result = D3D_OK;
        if (xfile_is(object, "AnimationSet")) result = load_keyframed_set(loader, arena, object, ticks_per_second);
        if (xfile_is(object, "CompressedAnimationSet")) result = load_compressed_set(loader, object);
        if (FAILED(result)) return result;

        if (READS_TICKS_PER_SECOND && xfile_is(object, "AnimTicksPerSecond")) {
            XReader data = data_of(object);
            ticks_per_second = take_word(&data);
            if (!ticks_per_second) return INVALID_DATA("the .x file's animations have 0 ticks per second");
        }
    }
    return D3D_OK;
}

static HRESULT load_sets(SetLoader *loader, const XObject *top) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, read_sets(&scratch->arena, loader, top));
}

static HRESULT collect_frame_names(Table *names, const D3DXFRAME *frame) {
    for (; frame; frame = frame->pFrameSibling) {
        if (frame->Name && !table_set(names, frame->Name, strlen(frame->Name), names)) return E_OUTOFMEMORY;
        HRESULT result = collect_frame_names(names, frame->pFrameFirstChild);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

/* Creates a controller for the loaded animation sets and the named frames. Its track 0 plays its set 0, which is the
 * file's last. */
static HRESULT create_controller(const SetLoader *loader, D3DXFRAME *root, ID3DXAnimationController **controller) {
    size_t count = loader->sets.count;
    UINT output_count = D3DXFrameNumNamedMatrices(root);
    HRESULT result = D3DXCreateAnimationController(MAX(output_count, 1), count, TRACK_COUNT, EVENT_COUNT, controller);
    if (SUCCEEDED(result)) result = D3DXFrameRegisterNamedMatrices(root, *controller);
    for (size_t i = count; SUCCEEDED(result) && i--;)
        result = CALL(*controller, RegisterAnimationSet, loader->sets.items[i]);
    if (SUCCEEDED(result)) result = CALL(*controller, SetTrackAnimationSet, 0, loader->sets.items[count - 1]);
    if (FAILED(result)) return result;
    return CALL(*controller, SetTrackDesc, 0, &(D3DXTRACK_DESC){.Weight = 1, .Speed = 1, .Enable = TRUE});
}

HRESULT model_load_animations(const XObject *top, D3DXFRAME *root, ID3DXAnimationController **controller) {
    *controller = NULL;
    SetLoader loader = {0};
    HRESULT result = model_child(top, "AnimationSet") ? collect_frame_names(&loader.frame_names, root) : D3D_OK;
    if (SUCCEEDED(result)) result = load_sets(&loader, top);
    if (SUCCEEDED(result) && loader.sets.count) result = create_controller(&loader, root, controller);

    if (FAILED(result)) RELEASE(*controller);
    for (size_t i = 0; i < loader.sets.count; i++) RELEASE(loader.sets.items[i]);
    ARRAY_FREE(loader.sets);
    table_free(&loader.frame_names, NULL);
    return result;
}
