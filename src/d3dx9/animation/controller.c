/* ID3DXAnimationController: its outputs, sets and tracks. */
#include "d3dx9/animation/controller.h"

static void free_registered_set(RegisteredSet *registered) {
    RELEASE(registered->set);
    ARRAY_FREE(registered->animations);
    memory_free(registered);
}

static void destroy(Controller *controller) {
    for (size_t i = 0; i < controller->sets.count; i++) free_registered_set(controller->sets.items[i]);
    ARRAY_FREE(controller->sets);
    ARRAY_FREE(controller->outputs);
    ARRAY_FREE(controller->names);
    table_free(&controller->outputs_by_name, NULL);
    memory_free(controller->tracks);
    memory_free(controller->layers);
    memory_free(controller->event_slots);
    memory_free(controller);
}

DEFINE_UNKNOWN(controller, ID3DXAnimationController, Controller, destroy, &IID_ID3DXAnimationController)

static UINT WINAPI get_most_outputs(ID3DXAnimationController *self) { return CONTROLLER->most_outputs; }
static UINT WINAPI get_most_sets(ID3DXAnimationController *self) { return CONTROLLER->most_sets; }
static UINT WINAPI get_track_count(ID3DXAnimationController *self) { return CONTROLLER->track_count; }
static UINT WINAPI get_most_events(ID3DXAnimationController *self) { return CONTROLLER->most_events; }
static UINT WINAPI get_set_count(ID3DXAnimationController *self) { return CONTROLLER->sets.count; }
static double WINAPI get_time(ID3DXAnimationController *self) { return CONTROLLER->time; }
static float WINAPI get_priority_blend(ID3DXAnimationController *self) { return CONTROLLER->priority_blend.value; }

static const char *output_name(const Controller *controller, size_t index) {
    return controller->names.items + controller->outputs.items[index].name;
}

static bool index_outputs(Controller *controller) {
    for (size_t i = controller->outputs_by_name.count; i < controller->outputs.count; i++) {
        const char *name = output_name(controller, i);
        if (!table_set(&controller->outputs_by_name, name, strlen(name), (void *)(i + 1))) return false;
    }
    return true;
}

/* Appends to registered->animations the index of the set's animation for the output called `name`, or NO_ANIMATION. The
 * caller has reserved the room. */
static void bind_output(RegisteredSet *registered, const char *name) {
    assert(registered->animations.count < registered->animations.capacity);
    UINT animation;
    if (FAILED(CALL(registered->set, GetAnimationIndexByName, name, &animation))) animation = NO_ANIMATION;
    registered->animations.items[registered->animations.count++] = animation;
}

static HRESULT add_output(Controller *controller, const char *name) {
    if (controller->outputs.count >= controller->most_outputs)
        return INVALID_CALL("the animation controller has room for only %u outputs", controller->most_outputs);

    size_t number = controller->outputs.count + 1, size = strlen(name) + 1;
    for (size_t i = 0; i < controller->sets.count; i++)
        if (!ARRAY_RESERVE(controller->sets.items[i]->animations, number)) return E_OUTOFMEMORY;

    if (!ARRAY_RESERVE(controller->outputs, number) ||
        !ARRAY_RESERVE(controller->names, controller->names.count + size))
        return E_OUTOFMEMORY;

    controller->outputs.items[controller->outputs.count++] = (AnimationOutput){.name = controller->names.count};
    memcpy(controller->names.items + controller->names.count, name, size);
    controller->names.count += size;
    for (size_t i = 0; i < controller->sets.count; i++) bind_output(controller->sets.items[i], name);
    return D3D_OK;
}

/* Adds an output, or replaces the one that already has this name. */
static HRESULT WINAPI register_output(ID3DXAnimationController *self, const char *name, D3DXMATRIX *matrix,
                                      D3DXVECTOR3 *scale, D3DXQUATERNION *rotation, D3DXVECTOR3 *translation) {
    NAME_CALL("RegisterAnimationOutput");
    if (!name) return INVALID_CALL("the name is null");
    if (!index_outputs(CONTROLLER)) return E_OUTOFMEMORY;
    size_t number = (size_t)table_find(&CONTROLLER->outputs_by_name, name, strlen(name));
    if (!number) {
        HRESULT result = add_output(CONTROLLER, name);
        if (FAILED(result)) return result;
        number = CONTROLLER->outputs.count;
    }

    AnimationOutput *output = &CONTROLLER->outputs.items[number - 1];
    *output = (AnimationOutput){output->name, matrix, scale, translation, rotation};
    return D3D_OK;
}

/* Adds an animation set to the controller. The caller fills in which of its animations moves each output. */
static HRESULT add_set(Controller *controller, ID3DXAnimationSet *set, RegisteredSet **result) {
    if (!set) return INVALID_CALL("the animation set is null");
    if (controller->sets.count >= controller->most_sets)
        return INVALID_CALL("the animation controller has room for only %u sets", controller->most_sets);

    RegisteredSet *registered = memory_zeroed(1, sizeof *registered);
    if (!registered) return E_OUTOFMEMORY;
    if (!ARRAY_RESERVE(registered->animations, controller->outputs.count) ||
        !ARRAY_PUSH(controller->sets, registered)) {
        free_registered_set(registered);
        return E_OUTOFMEMORY;
    }

    registered->set = set;
    RETAIN(set);
    *result = registered;
    return D3D_OK;
}

static HRESULT WINAPI register_set(ID3DXAnimationController *self, ID3DXAnimationSet *set) {
    NAME_CALL("RegisterAnimationSet");
    RegisteredSet *registered;
    HRESULT result = add_set(CONTROLLER, set, &registered);
    if (FAILED(result)) return result;
    for (size_t i = 0; i < CONTROLLER->outputs.count; i++) bind_output(registered, output_name(CONTROLLER, i));
    return D3D_OK;
}

/* Returns the set's entry in controller->sets, or null if the set is not registered. */
static RegisteredSet **find_set(const Controller *controller, const ID3DXAnimationSet *set) {
    for (size_t i = 0; i < controller->sets.count; i++)
        if (controller->sets.items[i]->set == set) return &controller->sets.items[i];
    return NULL;
}

static void play(Track *track, RegisteredSet *registered) {
    track->playing = registered;
    track->callback.state = CALLBACK_UNKNOWN;
}

/* As on Windows, the last set takes over the index of the set that is removed. */
static HRESULT WINAPI unregister_set(ID3DXAnimationController *self, ID3DXAnimationSet *set) {
    Controller *controller = CONTROLLER;
    if (!set) return INVALID_CALL("UnregisterAnimationSet: the animation set is null");
    RegisteredSet **entry = find_set(controller, set);
    if (!entry) return D3DERR_NOTFOUND;

    RegisteredSet *registered = *entry;
    *entry = controller->sets.items[--controller->sets.count];
    for (UINT i = 0; i < controller->track_count; i++)
        if (controller->tracks[i].playing == registered) play(&controller->tracks[i], NULL);
    free_registered_set(registered);
    return D3D_OK;
}

static HRESULT return_set(const RegisteredSet *registered, ID3DXAnimationSet **set) {
    if (!set) return INVALID_CALL("the pointer for the animation set is null");

    *set = registered ? registered->set : NULL;
    RETAIN(*set);
    return D3D_OK;
}

static HRESULT WINAPI get_set(ID3DXAnimationController *self, UINT index, ID3DXAnimationSet **set) {
    NAME_CALL("GetAnimationSet");
    if (index >= CONTROLLER->sets.count) return INVALID_CALL("the animation controller has no set %u", index);
    return return_set(CONTROLLER->sets.items[index], set);
}

static HRESULT WINAPI get_set_by_name(ID3DXAnimationController *self, const char *name, ID3DXAnimationSet **set) {
    NAME_CALL("GetAnimationSetByName");
    if (!name) return INVALID_CALL("the name is null");

    for (size_t i = 0; i < CONTROLLER->sets.count; i++) {
        const char *own = CALL(CONTROLLER->sets.items[i]->set, GetName);
        if (own && !strcmp(own, name)) return return_set(CONTROLLER->sets.items[i], set);
    }
    return D3DERR_NOTFOUND;
}

/* Returns the track with this index. If there is none, logs a warning and returns null. */
static Track *find_track(ID3DXAnimationController *self, UINT index) {
    if (index < CONTROLLER->track_count) return &CONTROLLER->tracks[index];
    log_warning("the animation controller has no track %u", index);
    return NULL;
}

static HRESULT WINAPI set_track_set(ID3DXAnimationController *self, UINT index, ID3DXAnimationSet *set) {
    NAME_CALL("SetTrackAnimationSet");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;

    RegisteredSet **entry = find_set(CONTROLLER, set);
    if (!entry) return INVALID_CALL("a track can play only an animation set that is registered with its controller");
    if (track->playing != *entry) play(track, *entry);
    return D3D_OK;
}

static HRESULT WINAPI get_track_set(ID3DXAnimationController *self, UINT index, ID3DXAnimationSet **set) {
    NAME_CALL("GetTrackAnimationSet");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;
    return return_set(track->playing, set);
}

static HRESULT WINAPI set_priority(ID3DXAnimationController *self, UINT index, D3DXPRIORITY_TYPE priority) {
    NAME_CALL("SetTrackPriority");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;
    if (priority != D3DXPRIORITY_LOW && priority != D3DXPRIORITY_HIGH)
        return INVALID_CALL("the priority must be D3DXPRIORITY_LOW or D3DXPRIORITY_HIGH");
    track->priority = priority;
    return D3D_OK;
}

static HRESULT WINAPI set_speed(ID3DXAnimationController *self, UINT index, float speed) {
    NAME_CALL("SetTrackSpeed");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;
    events_set_value(CONTROLLER, &track->speed, speed);
    return D3D_OK;
}

static HRESULT WINAPI set_weight(ID3DXAnimationController *self, UINT index, float weight) {
    NAME_CALL("SetTrackWeight");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;
    events_set_value(CONTROLLER, &track->weight, weight);
    return D3D_OK;
}

static HRESULT WINAPI set_position(ID3DXAnimationController *self, UINT index, double position) {
    NAME_CALL("SetTrackPosition");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;

    if (track->position != position) track->callback.state = CALLBACK_UNKNOWN;
    track->position = track->previous_position = position;
    return D3D_OK;
}

static HRESULT WINAPI set_enable(ID3DXAnimationController *self, UINT index, BOOL enable) {
    NAME_CALL("SetTrackEnable");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;
    track->enabled = enable;
    return D3D_OK;
}

static HRESULT WINAPI set_desc(ID3DXAnimationController *self, UINT index, D3DXTRACK_DESC *desc) {
    NAME_CALL("SetTrackDesc");
    if (!desc) return INVALID_CALL("the description is null");

    HRESULT result = set_priority(self, index, desc->Priority);
    if (FAILED(result)) return result;

    set_weight(self, index, desc->Weight);
    set_speed(self, index, desc->Speed);
    set_position(self, index, desc->Position);
    return set_enable(self, index, desc->Enable);
}

static HRESULT WINAPI get_desc(ID3DXAnimationController *self, UINT index, D3DXTRACK_DESC *desc) {
    NAME_CALL("GetTrackDesc");
    Track *track = find_track(self, index);
    if (!track) return D3DERR_INVALIDCALL;
    if (!desc) return INVALID_CALL("the pointer for the description is null");
    *desc = (D3DXTRACK_DESC){track->priority, track->weight.value, track->speed.value, track->position, track->enabled};
    return D3D_OK;
}

static HRESULT WINAPI set_priority_blend(ID3DXAnimationController *self, float weight) {
    if (!(weight >= 0 && weight <= 1)) return INVALID_CALL("SetPriorityBlend: the weight must be from 0 to 1");
    events_set_value(CONTROLLER, &CONTROLLER->priority_blend, weight);
    return D3D_OK;
}

/* Sets the controller's time to 0 without disturbing playback: tracks keep their position within the period, and events
 * their distance from now. */
static HRESULT WINAPI reset_time(ID3DXAnimationController *self) {
    Controller *controller = CONTROLLER;
    for (ControllerEvent *event = controller->events; event; event = event->next)
        event->desc.StartTime -= controller->time;
    controller->time = 0;

    for (Track *track = controller->tracks; track < controller->tracks + controller->track_count; track++) {
        track->time = 0;
        if (!track->playing) continue;
        double position = CALL(track->playing->set, GetPeriodicPosition, track->position);
        if (position != track->position) track->callback.state = CALLBACK_UNKNOWN;
        track->position = track->previous_position = position;
    }
    return D3D_OK;
}

/* Copies a controller into its new clone, with as many of the outputs, sets and tracks as the clone has room for. As on
 * Windows, the clone's priority blend starts at 0. */
static HRESULT copy_contents(Controller *to, const Controller *from) {
    size_t output_count = MIN(from->outputs.count, to->most_outputs);
    if (output_count) {
        if (!ARRAY_RESERVE(to->outputs, output_count) || !ARRAY_RESERVE(to->names, from->names.count))
            return E_OUTOFMEMORY;
        to->outputs.count = output_count;
        to->names.count = from->names.count;
        memcpy(to->outputs.items, from->outputs.items, output_count * sizeof(AnimationOutput));
        memcpy(to->names.items, from->names.items, from->names.count);
    }

    UINT track_count = MIN(from->track_count, to->track_count);
    for (UINT i = 0; i < to->track_count; i++) {
        Track *track = &to->tracks[i];
        if (i < track_count) *track = from->tracks[i];
        track->time = from->time;
        track->speed.transition = track->weight.transition = NULL;
        play(track, NULL);
    }

    for (size_t i = 0; i < MIN(from->sets.count, to->most_sets); i++) {
        RegisteredSet *original = from->sets.items[i], *copy;
        HRESULT result = add_set(to, original->set, &copy);
        if (FAILED(result)) return result;

        copy->animations.count = to->outputs.count;
        for (size_t k = 0; k < to->outputs.count; k++) copy->animations.items[k] = original->animations.items[k];
        for (UINT k = 0; k < track_count; k++)
            if (from->tracks[k].playing == original) play(&to->tracks[k], copy);
    }

    to->time = from->time;
    return events_copy(to, from);
}

static HRESULT WINAPI clone_controller(ID3DXAnimationController *self, UINT most_outputs, UINT most_sets,
                                       UINT track_count, UINT most_events, ID3DXAnimationController **result) {
    NAME_CALL("CloneAnimationController");
    if (!most_outputs || !most_sets || !track_count || !most_events)
        return INVALID_CALL("the clone needs room for at least one output, set, track and event");
    if (!result) return INVALID_CALL("the pointer for the clone is null");

    ID3DXAnimationController *clone;
    HRESULT status = D3DXCreateAnimationController(most_outputs, most_sets, track_count, most_events, &clone);
    if (FAILED(status)) return status;

    status = copy_contents((Controller *)clone, CONTROLLER);
    if (FAILED(status)) RELEASE(clone);
    *result = clone;
    return status;
}

static const ID3DXAnimationControllerVtbl methods = {
    UNKNOWN_METHODS(controller),
    .GetMaxNumAnimationOutputs = get_most_outputs,
    .GetMaxNumAnimationSets = get_most_sets,
    .GetMaxNumTracks = get_track_count,
    .GetMaxNumEvents = get_most_events,
    .RegisterAnimationOutput = register_output,
    .RegisterAnimationSet = register_set,
    .UnregisterAnimationSet = unregister_set,
    .GetNumAnimationSets = get_set_count,
    .GetAnimationSet = get_set,
    .GetAnimationSetByName = get_set_by_name,
    .AdvanceTime = playback_advance,
    .ResetTime = reset_time,
    .GetTime = get_time,
    .SetTrackAnimationSet = set_track_set,
    .GetTrackAnimationSet = get_track_set,
    .SetTrackPriority = set_priority,
    .SetTrackSpeed = set_speed,
    .SetTrackWeight = set_weight,
    .SetTrackPosition = set_position,
    .SetTrackEnable = set_enable,
    .SetTrackDesc = set_desc,
    .GetTrackDesc = get_desc,
    .SetPriorityBlend = set_priority_blend,
    .GetPriorityBlend = get_priority_blend,
    .KeyTrackSpeed = events_key_speed,
    .KeyTrackWeight = events_key_weight,
    .KeyTrackPosition = events_key_position,
    .KeyTrackEnable = events_key_enable,
    .KeyPriorityBlend = events_key_blend,
    .UnkeyEvent = events_unkey,
    .UnkeyAllTrackEvents = events_unkey_track,
    .UnkeyAllPriorityBlends = events_unkey_blends,
    .GetCurrentTrackEvent = events_current,
    .GetCurrentPriorityBlend = events_current_blend,
    .GetUpcomingTrackEvent = events_upcoming,
    .GetUpcomingPriorityBlend = events_upcoming_blend,
    .ValidateEvent = events_validate,
    .GetEventDesc = events_describe,
    .CloneAnimationController = clone_controller,
};

HRESULT WINAPI D3DXCreateAnimationController(UINT most_outputs, UINT most_sets, UINT track_count, UINT most_events,
                                             ID3DXAnimationController **result) {
    if (!most_outputs || !most_sets || !track_count || !most_events || !result) {
        /* Windows makes no controller here either, and yet reports success. */
        log_warning("D3DXCreateAnimationController: an animation controller needs room for at least one output, set, "
                    "track and event");
        return D3D_OK;
    }

    Controller *controller = memory_allocate(sizeof *controller);
    if (!controller) return E_OUTOFMEMORY;
    *controller = (Controller){
        .iface = {&methods},
        .references = 1,
        .most_outputs = most_outputs,
        .most_sets = most_sets,
        .track_count = track_count,
        .most_events = most_events,
        .tracks = memory_zeroed(track_count, sizeof(Track)),
        .layers = memory_zeroed(track_count, sizeof(TrackLayer)),
    };
    if (!controller->tracks || !controller->layers || !events_create(controller)) {
        destroy(controller);
        return E_OUTOFMEMORY;
    }
    *result = &controller->iface;
    return D3D_OK;
}
