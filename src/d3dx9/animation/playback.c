/* AdvanceTime: moves a controller's tracks on, reports their callbacks, and blends them into the outputs. */
#include "d3dx9/animation/controller.h"

static void find_next_callback(Track *track, double from, DWORD flags) {
    NextCallback *next = &track->callback;
    next->backwards = track->speed.value < 0;
    if (next->backwards) flags |= D3DXCALLBACK_SEARCH_BEHIND_INITIAL_POSITION;
    HRESULT result = CALL(track->playing->set, GetCallback, from, flags, &next->position, &next->data);
    next->state = SUCCEEDED(result) ? CALLBACK_AHEAD : CALLBACK_NONE;
}

/* Calls the handler if a track has passed a callback key. As on Windows, a key is reported by the first AdvanceTime
 * that begins at or after it, which reports at most one for each track. The handler may change the controller in any
 * way. */
static void report_callback(Controller *controller, UINT index, ID3DXAnimationCallbackHandler *handler) {
    Track *track = &controller->tracks[index];
    NextCallback *next = &track->callback;
    if (!track->enabled || !track->playing || track->speed.value == 0) return;
    if (next->state == CALLBACK_UNKNOWN || next->backwards != (track->speed.value < 0))
        find_next_callback(track, track->previous_position, 0);

    double passed_by = (track->previous_position - next->position) * (next->backwards ? -1 : 1);
    if (next->state != CALLBACK_AHEAD || !(passed_by >= 0)) return;
    CALL(handler, HandleCallback, index, next->data);
    if (next->state == CALLBACK_AHEAD)
        find_next_callback(track, next->position, D3DXCALLBACK_SEARCH_EXCLUDING_INITIAL_POSITION);
}

/* Fills in a TrackLayer for each enabled track that has an animation set and a weight, and returns their number. */
static UINT gather_layers(Controller *controller) {
    UINT count = 0;
    for (const Track *track = controller->tracks; track < controller->tracks + controller->track_count; track++) {
        if (!track->enabled || !track->playing || track->weight.value == 0) continue;
        TrackLayer *layer = &controller->layers[count++];
        *layer = (TrackLayer){
            .playing = track->playing,
            .own_set = set_from_interface(track->playing->set),
            .position = CALL(track->playing->set, GetPeriodicPosition, track->position),
            .weight = track->weight.value,
            .priority = track->priority,
        };
        if (layer->own_set) layer->tick = set_tick_at(layer->own_set, layer->position);
    }
    return count;
}

static __attribute__((noinline)) bool sample_programs_set(const TrackLayer *layer, UINT animation, Pose *pose) {
    D3DXVECTOR3 scale, translation;
    D3DXQUATERNION rotation;
    if (FAILED(CALL(layer->playing->set, GetSRT, layer->position, animation, &scale, &rotation, &translation)))
        return false;
    *pose = (Pose){LOAD(&scale), LOAD(&rotation), LOAD(&translation)};
    return true;
}

/* Samples the pose that one track gives an output. Returns false if the track doesn't move that output. */
ALWAYS_INLINE bool sample_layer(const TrackLayer *layer, size_t output, Pose *pose) {
    UINT animation = layer->playing->animations.items[output];
    if (!layer->own_set) return animation != NO_ANIMATION && sample_programs_set(layer, animation, pose);
    if (animation >= layer->own_set->animations.count) return false;
    *pose = animation_sample(&layer->own_set->animations.items[animation], layer->tick);
    return true;
}

/* A weighted sum of poses. */
typedef struct {
    Pose sum;
    float weight;
} PoseBlend;

ALWAYS_INLINE void blend_add(PoseBlend *blend, Pose pose, float weight) {
    blend->sum.scale += pose.scale * weight;
    blend->sum.rotation += pose.rotation * (dot(blend->sum.rotation, pose.rotation) < 0 ? -weight : weight);
    blend->sum.translation += pose.translation * weight;
    blend->weight += weight;
}

ALWAYS_INLINE Pose blend_mean(const PoseBlend *blend) {
    return (Pose){blend->sum.scale / blend->weight, normalise(blend->sum.rotation),
                  blend->sum.translation / blend->weight};
}

/* Blends the poses that the tracks give an output, or returns false if none moves it. The tracks of each priority are
 * averaged by their weights. If both priorities move the output, the priority blend is the share of the high one. */
ALWAYS_INLINE bool blend_layers(const Controller *controller, UINT layer_count, size_t output, Pose *result) {
    PoseBlend low = {0}, high = {0};
    for (const TrackLayer *layer = controller->layers; layer < controller->layers + layer_count; layer++) {
        Pose pose;
        if (!sample_layer(layer, output, &pose)) continue;
        if (layer->priority == D3DXPRIORITY_LOW)
            blend_add(&low, pose, layer->weight);
        else
            blend_add(&high, pose, layer->weight);
    }
    if (low.weight == 0 && high.weight == 0) return false;

    PoseBlend all = low.weight == 0 ? high : low;
    if (low.weight != 0 && high.weight != 0) {
        all = (PoseBlend){0};
        blend_add(&all, blend_mean(&high), controller->priority_blend.value);
        blend_add(&all, blend_mean(&low), 1 - controller->priority_blend.value);
    }
    *result = blend_mean(&all);
    return true;
}

/* Stores a pose as the matrix that scales, then rotates, then translates. */
ALWAYS_INLINE void store_matrix(D3DXMATRIX *matrix, Pose pose) {
    Float4 q = pose.rotation, twice = q + q;
    Float4 squares = q * twice;
    Float4 diagonal = 1 - __builtin_shufflevector(squares, squares, 1, 0, 0, 3) -
                      __builtin_shufflevector(squares, squares, 2, 2, 1, 3);

    /* `plus` and `minus` hold 2xy, 2yz and 2zx, with 2zw, 2xw and 2yw added or taken away. */
    Float4 products = q * __builtin_shufflevector(twice, twice, 1, 2, 0, 3);
    Float4 turns = __builtin_shufflevector(twice, twice, 2, 0, 1, 3) * q[3];
    Float4 plus = products + turns, minus = products - turns;

    store_rows(matrix, (Float4){diagonal[0], plus[0], minus[2], 0} * pose.scale[0],
               (Float4){minus[0], diagonal[1], plus[1], 0} * pose.scale[1],
               (Float4){plus[2], minus[1], diagonal[2], 0} * pose.scale[2], pose.translation + (Float4){0, 0, 0, 1});
}

ALWAYS_INLINE void store_pose(const AnimationOutput *output, Pose pose) {
    if (output->matrix) store_matrix(output->matrix, pose);
    if (output->scale) STORE(output->scale, pose.scale);
    if (output->rotation) STORE(output->rotation, pose.rotation);
    if (output->translation) STORE(output->translation, pose.translation);
}

static void update_outputs(Controller *controller) {
    UINT layer_count = gather_layers(controller);
    Pose pose;
    if (layer_count == 1) {
        for (size_t i = 0; i < controller->outputs.count; i++) {
            if (!sample_layer(controller->layers, i, &pose)) continue;
            pose.rotation = normalise(pose.rotation);
            store_pose(&controller->outputs.items[i], pose);
        }
    } else if (layer_count > 1) {
        for (size_t i = 0; i < controller->outputs.count; i++)
            if (blend_layers(controller, layer_count, i, &pose)) store_pose(&controller->outputs.items[i], pose);
    }
}

HRESULT WINAPI playback_advance(ID3DXAnimationController *self, double step, ID3DXAnimationCallbackHandler *handler) {
    Controller *controller = CONTROLLER;
    if (!(step >= 0)) return INVALID_CALL("AdvanceTime: the time step is negative, or is not a number");

    for (Track *track = controller->tracks; track < controller->tracks + controller->track_count; track++) {
        track->previous_position = track->position;
        if (!handler) track->callback.state = CALLBACK_UNKNOWN;
    }
    controller->time += step;
    events_run(controller);

    /* The handler might release the program's last reference. */
    if (handler) RETAIN(self);
    for (UINT i = 0; handler && i < controller->track_count; i++) report_callback(controller, i, handler);
    update_outputs(controller);
    if (handler) CALL(self, Release);
    return D3D_OK;
}
