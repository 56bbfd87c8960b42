/* ID3DXAnimationController: its outputs, sets and tracks. */
#include "d3dx9/animation/controller.h"

typedef ID3DXAnimationController Interface;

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

DEFINE_UNKNOWN(controller, Interface, Controller, destroy, &IID_ID3DXAnimationController)

static UINT WINAPI get_most_outputs(Interface *self) { return CONTROLLER->most_outputs; }
static UINT WINAPI get_most_sets(Interface *self) { return CONTROLLER->most_sets; }
static UINT WINAPI get_track_count(Interface *self) { return CONTROLLER->track_count; }
static UINT WINAPI get_most_events(Interface *self) { return CONTROLLER->most_events; }
static UINT WINAPI get_set_count(Interface *self) { return CONTROLLER->sets.count; }
static double WINAPI get_time(Interface *self) { return CONTROLLER->time; }
static float WINAPI get_priority_blend(Interface *self) { return CONTROLLER->priority_blend.value; }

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

/* Notes which of the set's animations moves the next output. The room for that has been reserved. */
static void bind_output(RegisteredSet *registered, const char *name) {
    UINT animation;
    if (FAILED(CALL(registered->set, GetAnimationIndexByName, name, &animation))) animation = NO_ANIMATION;
    registered->animations.items[registered->animations.count++] = animation;
}

static HRESULT add_output(Controller *controller, const char *name) {
    REQUIRE(controller->outputs.count < controller->most_outputs);
    size_t number = controller->outputs.count + 1, size = strlen(name) + 1;
    for (size_t i = 0; i < controller->sets.count; i++)
        if (!ARRAY_RESERVE(controller->sets.items[i]->animations, number)) return E_OUTOFMEMORY;

    if (!ARRAY_RESERVE(controller->outputs, number) ||
        !ARRAY_RESERVE(controller->names, controller->names.count + size))
        return E_OUTOFMEMORY;

    controller->outputs.items[controller->outputs.count++] = (Output){.name = controller->names.count};
    memcpy(controller->names.items + controller->names.count, name, size);
    controller->names.count += size;
    for (size_t i = 0; i < controller->sets.count; i++) bind_output(controller->sets.items[i], name);
    return D3D_OK;
}

/* An output of the same name is replaced. */
static HRESULT WINAPI register_output(Interface *self, const char *name, D3DXMATRIX *matrix, D3DXVECTOR3 *scale,
                                      D3DXQUATERNION *rotation, D3DXVECTOR3 *translation) {
    REQUIRE(name);
    if (!index_outputs(CONTROLLER)) return E_OUTOFMEMORY;
    size_t number = (size_t)table_find(&CONTROLLER->outputs_by_name, name, strlen(name));
    if (!number) {
        TRY(add_output(CONTROLLER, name));
        number = CONTROLLER->outputs.count;
    }

    Output *output = &CONTROLLER->outputs.items[number - 1];
    *output = (Output){output->name, matrix, scale, translation, rotation};
    return D3D_OK;
}

/* Adds a set to which no output is bound yet. */
static HRESULT add_set(Controller *controller, ID3DXAnimationSet *set, RegisteredSet **result) {
    REQUIRE(set && controller->sets.count < controller->most_sets);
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

static HRESULT WINAPI register_set(Interface *self, ID3DXAnimationSet *set) {
    RegisteredSet *registered;
    TRY(add_set(CONTROLLER, set, &registered));
    for (size_t i = 0; i < CONTROLLER->outputs.count; i++) bind_output(registered, output_name(CONTROLLER, i));
    return D3D_OK;
}

/* Null if the set is not registered. */
static RegisteredSet **find_set(const Controller *controller, const ID3DXAnimationSet *set) {
    for (size_t i = 0; i < controller->sets.count; i++)
        if (controller->sets.items[i]->set == set) return &controller->sets.items[i];
    return NULL;
}

static void play(Track *track, RegisteredSet *registered) {
    track->playing = registered;
    track->callback.state = CALLBACK_UNKNOWN;
}

/* As on Windows, the last set takes over the index of the one that goes. */
static HRESULT WINAPI unregister_set(Interface *self, ID3DXAnimationSet *set) {
    Controller *controller = CONTROLLER;
    REQUIRE(set);
    RegisteredSet **place = find_set(controller, set);
    if (!place) return D3DERR_NOTFOUND;

    RegisteredSet *registered = *place;
    *place = controller->sets.items[--controller->sets.count];
    for (UINT i = 0; i < controller->track_count; i++)
        if (controller->tracks[i].playing == registered) play(&controller->tracks[i], NULL);
    free_registered_set(registered);
    return D3D_OK;
}

static HRESULT hand_out_set(const RegisteredSet *registered, ID3DXAnimationSet **set) {
    REQUIRE(set);
    *set = registered ? registered->set : NULL;
    RETAIN(*set);
    return D3D_OK;
}

static HRESULT WINAPI get_set(Interface *self, UINT index, ID3DXAnimationSet **set) {
    REQUIRE(index < CONTROLLER->sets.count);
    return hand_out_set(CONTROLLER->sets.items[index], set);
}

static HRESULT WINAPI get_set_by_name(Interface *self, const char *name, ID3DXAnimationSet **set) {
    REQUIRE(name);
    for (size_t i = 0; i < CONTROLLER->sets.count; i++) {
        const char *own = CALL(CONTROLLER->sets.items[i]->set, GetName);
        if (own && !strcmp(own, name)) return hand_out_set(CONTROLLER->sets.items[i], set);
    }
    return D3DERR_NOTFOUND;
}

/* Declares `track`, or leaves the function if there is none with this index. */
#define FIND_TRACK(index) \
    REQUIRE((index) < CONTROLLER->track_count); \
    Track *track = &CONTROLLER->tracks[index]

static HRESULT WINAPI set_track_set(Interface *self, UINT index, ID3DXAnimationSet *set) {
    FIND_TRACK(index);
    RegisteredSet **place = find_set(CONTROLLER, set);
    if (!place) return INVALID_CALL("a track can play only an animation set that is registered with its controller");
    if (track->playing != *place) play(track, *place);
    return D3D_OK;
}

static HRESULT WINAPI get_track_set(Interface *self, UINT index, ID3DXAnimationSet **set) {
    FIND_TRACK(index);
    return hand_out_set(track->playing, set);
}

static HRESULT WINAPI set_priority(Interface *self, UINT index, D3DXPRIORITY_TYPE priority) {
    FIND_TRACK(index);
    REQUIRE(priority == D3DXPRIORITY_LOW || priority == D3DXPRIORITY_HIGH);
    track->priority = priority;
    return D3D_OK;
}

static HRESULT WINAPI set_speed(Interface *self, UINT index, float speed) {
    FIND_TRACK(index);
    events_set_level(CONTROLLER, &track->speed, speed);
    return D3D_OK;
}

static HRESULT WINAPI set_weight(Interface *self, UINT index, float weight) {
    FIND_TRACK(index);
    events_set_level(CONTROLLER, &track->weight, weight);
    return D3D_OK;
}

static HRESULT WINAPI set_position(Interface *self, UINT index, double position) {
    FIND_TRACK(index);
    if (track->position != position) track->callback.state = CALLBACK_UNKNOWN;
    track->position = track->previous_position = position;
    return D3D_OK;
}

static HRESULT WINAPI set_enable(Interface *self, UINT index, BOOL enable) {
    FIND_TRACK(index);
    track->enabled = enable;
    return D3D_OK;
}

static HRESULT WINAPI set_desc(Interface *self, UINT index, D3DXTRACK_DESC *desc) {
    REQUIRE(desc);
    TRY(set_priority(self, index, desc->Priority));
    set_weight(self, index, desc->Weight);
    set_speed(self, index, desc->Speed);
    set_position(self, index, desc->Position);
    return set_enable(self, index, desc->Enable);
}

static HRESULT WINAPI get_desc(Interface *self, UINT index, D3DXTRACK_DESC *desc) {
    FIND_TRACK(index);
    REQUIRE(desc);
    *desc = (D3DXTRACK_DESC){track->priority, track->weight.value, track->speed.value, track->position, track->enabled};
    return D3D_OK;
}

static HRESULT WINAPI set_priority_blend(Interface *self, float weight) {
    REQUIRE(weight >= 0 && weight <= 1);
    events_set_level(CONTROLLER, &CONTROLLER->priority_blend, weight);
    return D3D_OK;
}

/* Playing goes on as before: tracks keep their place in the period, and events their distance from now. */
static HRESULT WINAPI reset_time(Interface *self) {
    Controller *controller = CONTROLLER;
    for (Event *event = controller->events; event; event = event->next) event->desc.StartTime -= controller->time;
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

/* The clone gets as many of the outputs, sets and tracks as it has room for. As on Windows, its priority blend
 * starts at 0. */
static HRESULT copy_contents(Controller *to, const Controller *from) {
    size_t output_count = MIN(from->outputs.count, to->most_outputs);
    if (output_count) {
        if (!ARRAY_RESERVE(to->outputs, output_count) || !ARRAY_RESERVE(to->names, from->names.count))
            return E_OUTOFMEMORY;
        to->outputs.count = output_count;
        to->names.count = from->names.count;
        memcpy(to->outputs.items, from->outputs.items, output_count * sizeof(Output));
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
        TRY(add_set(to, original->set, &copy));
        copy->animations.count = to->outputs.count;
        for (size_t k = 0; k < to->outputs.count; k++) copy->animations.items[k] = original->animations.items[k];
        for (UINT k = 0; k < track_count; k++)
            if (from->tracks[k].playing == original) play(&to->tracks[k], copy);
    }

    to->time = from->time;
    return events_copy(to, from);
}

static HRESULT WINAPI clone_controller(Interface *self, UINT most_outputs, UINT most_sets, UINT track_count,
                                       UINT most_events, Interface **result) {
    REQUIRE(most_outputs && most_sets && track_count && most_events && result);
    Interface *clone;
    TRY(D3DXCreateAnimationController(most_outputs, most_sets, track_count, most_events, &clone));
    HRESULT status = copy_contents((Controller *)clone, CONTROLLER);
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
                                             Interface **result) {
    if (!most_outputs || !most_sets || !track_count || !most_events || !result) {
        /* Windows makes no controller here either, and yet reports success. */
        log_warning("an animation controller needs room for at least one output, set, track and event");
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
        .layers = memory_zeroed(track_count, sizeof(Layer)),
    };
    if (!controller->tracks || !controller->layers || !events_create(controller)) {
        destroy(controller);
        return E_OUTOFMEMORY;
    }
    *result = &controller->iface;
    return D3D_OK;
}
