/* A controller's events, which change a track or the priority blend at a given time. This file keys them, which is
 * D3DX's word for scheduling, and runs them as time passes. */
#include "d3dx9/animation/controller.h"

/* The track index of an event that changes the priority blend. */
#define NO_TRACK UINT32_MAX

/* The low 16 bits of an event's handle are its index in `event_slots`, plus one. */
enum { SLOT_MASK = 0xffff };

static UINT slot_count(const Controller *controller) { return MIN(controller->most_events, SLOT_MASK); }

bool events_create(Controller *controller) {
    controller->event_slots = memory_zeroed(slot_count(controller), sizeof(ControllerEvent));
    if (!controller->event_slots) return false;

    for (UINT i = 0; i < slot_count(controller); i++) {
        controller->event_slots[i] = (ControllerEvent){.handle = i + 1, .next = controller->free_events};
        controller->free_events = &controller->event_slots[i];
    }
    return true;
}

static ControllerEvent *find_event(const Controller *controller, D3DXEVENTHANDLE handle) {
    UINT slot = (handle & SLOT_MASK) - 1;
    if (slot >= slot_count(controller)) return NULL;
    ControllerEvent *event = &controller->event_slots[slot];
    return event->is_keyed && event->handle == handle ? event : NULL;
}

/* The value that an event changes gradually. Returns null for the types of event that act at once. */
static KeyedValue *keyed_value_of(Controller *controller, UINT track, D3DXEVENT_TYPE type) {
    switch (type) {
    case D3DXEVENT_TRACKSPEED: return &controller->tracks[track].speed;
    case D3DXEVENT_TRACKWEIGHT: return &controller->tracks[track].weight;
    case D3DXEVENT_PRIORITYBLEND: return &controller->priority_blend;
    default: return NULL;
    }
}

/* Frees the event that the link points to, and makes the link point to the next. */
static void remove_linked(Controller *controller, ControllerEvent **link) {
    ControllerEvent *event = *link;
    KeyedValue *keyed = keyed_value_of(controller, event->desc.Track, event->desc.Type);
    if (keyed && keyed->transition == event) keyed->transition = NULL;

    *link = event->next;
    *event = (ControllerEvent){.handle = event->handle + SLOT_MASK + 1, .next = controller->free_events};
    controller->free_events = event;
}

static void remove_event(Controller *controller, const ControllerEvent *event) {
    assert(event->is_keyed);
    ControllerEvent **link = &controller->events;
    while (*link != event) link = &(*link)->next;
    remove_linked(controller, link);
}

static ControllerEvent *take_slot(Controller *controller, const D3DXEVENT_DESC *desc) {
    ControllerEvent *event = controller->free_events;
    if (!event) {
        log_warning("the animation controller has room for only %u events", slot_count(controller));
        return NULL;
    }
    controller->free_events = event->next;
    *event = (ControllerEvent){.desc = *desc, .handle = event->handle, .is_keyed = true};
    return event;
}

static double end_of(const ControllerEvent *event) { return event->desc.StartTime + event->desc.Duration; }

/* Schedules an event, and returns its handle, or 0 on failure. As on Windows, it replaces any transition of the same
 * value that would be under way when it starts. */
static D3DXEVENTHANDLE add_event(Controller *controller, D3DXEVENT_DESC desc) {
    if (desc.Type != D3DXEVENT_PRIORITYBLEND && desc.Track >= controller->track_count) {
        log_warning("the animation controller has no track %u", desc.Track);
        return 0;
    }
    if (!isfinite(desc.StartTime)) {
        log_warning("an animation event needs a start time that is a number");
        return 0;
    }
    ControllerEvent *event = take_slot(controller, &desc);
    if (!event) return 0;

    ControllerEvent **link = &controller->events;
    while (*link && (*link)->desc.StartTime <= desc.StartTime) {
        const ControllerEvent *other = *link;
        if (other->desc.Track == desc.Track && other->desc.Type == desc.Type && desc.StartTime < end_of(other))
            remove_linked(controller, link);
        else
            link = &(*link)->next;
    }
    event->next = *link;
    *link = event;
    return event->handle;
}

HRESULT events_copy(Controller *to, const Controller *from) {
    ControllerEvent **link = &to->events;
    for (const ControllerEvent *event = from->events; event; event = event->next) {
        if (event->desc.Track != NO_TRACK && event->desc.Track >= to->track_count) continue;
        ControllerEvent *copy = take_slot(to, &event->desc);
        if (!copy) return D3DERR_INVALIDCALL;

        copy->has_started = event->has_started;
        copy->start_value = event->start_value;
        if (copy->has_started) keyed_value_of(to, copy->desc.Track, copy->desc.Type)->transition = copy;
        *link = copy;
        link = &copy->next;
    }
    return D3D_OK;
}

void events_set_value(Controller *controller, KeyedValue *keyed, float value) {
    if (keyed->transition) remove_event(controller, keyed->transition);
    keyed->value = value;
}

/* How much of a transition's duration has passed, from 0 to 1. */
static double progress_at(const ControllerEvent *event, double time) {
    if (!(event->desc.Duration > 0)) return time >= event->desc.StartTime;
    return CLAMP((time - event->desc.StartTime) / event->desc.Duration, 0, 1);
}

static void update_keyed_value(KeyedValue *keyed, double time) {
    const ControllerEvent *event = keyed->transition;
    if (!event) return;
    double u = progress_at(event, time);
    double share = event->desc.Transition == D3DXTRANSITION_EASEINEASEOUT ? u * u * (3 - 2 * u) : u;
    keyed->value = (float)(event->start_value * (1 - share) + event->desc.Weight * share);
}

/* The distance that a track covers between the start of a transition of its speed and the given time. */
static double distance_at(const ControllerEvent *event, double time) {
    double u = progress_at(event, time), duration = fmax(event->desc.Duration, 0);
    double share_integral =
        event->desc.Transition == D3DXTRANSITION_EASEINEASEOUT ? u * u * u * (1 - u / 2) : u * u / 2;
    double elapsed = time - event->desc.StartTime;
    double change = (double)event->desc.Speed - event->start_value;
    return event->start_value * elapsed + change * (duration * share_integral + fmax(elapsed - duration, 0));
}

/* Advances a track to a time, which may be in its past: that is how an event that was keyed late still acts from its
 * start time. */
static void move_track(Track *track, double time) {
    const ControllerEvent *transition = track->speed.transition;
    if (track->enabled)
        track->position += transition ? distance_at(transition, time) - distance_at(transition, track->time)
                                      : track->speed.value * (time - track->time);
    track->time = time;
}

static void start_event(Controller *controller, ControllerEvent *event) {
    const D3DXEVENT_DESC *desc = &event->desc;
    if (desc->Type != D3DXEVENT_PRIORITYBLEND && desc->Type != D3DXEVENT_TRACKWEIGHT) {
        Track *track = &controller->tracks[desc->Track];
        move_track(track, desc->StartTime);
        if (desc->Type == D3DXEVENT_TRACKENABLE) track->enabled = desc->Enable;
        if (desc->Type == D3DXEVENT_TRACKPOSITION) {
            track->position = track->previous_position = desc->Position;
            track->callback.state = CALLBACK_UNKNOWN;
        }
    }

    KeyedValue *keyed = keyed_value_of(controller, desc->Track, desc->Type);
    if (keyed) {
        update_keyed_value(keyed, desc->StartTime);
        event->start_value = keyed->value;
        keyed->transition = event;
    }
    event->has_started = true;
}

void events_run(Controller *controller) {
    double time = controller->time;
    for (ControllerEvent *event = controller->events; event && event->desc.StartTime <= time; event = event->next)
        if (!event->has_started) start_event(controller, event);

    for (Track *track = controller->tracks; track < controller->tracks + controller->track_count; track++) {
        move_track(track, time);
        update_keyed_value(&track->speed, time);
        update_keyed_value(&track->weight, time);
    }
    update_keyed_value(&controller->priority_blend, time);

    /* Of the events that have started, only the transitions that are still under way stay. */
    for (ControllerEvent **link = &controller->events; *link;) {
        ControllerEvent *event = *link;
        const KeyedValue *keyed = keyed_value_of(controller, event->desc.Track, event->desc.Type);
        if (event->has_started && !(keyed && keyed->transition == event && time < end_of(event)))
            remove_linked(controller, link);
        else
            link = &event->next;
    }
}

D3DXEVENTHANDLE WINAPI events_key_speed(ID3DXAnimationController *self, UINT track, float speed, double start,
                                        double duration, D3DXTRANSITION_TYPE transition) {
    NAME_CALL("KeyTrackSpeed");
    return add_event(CONTROLLER,
                     (D3DXEVENT_DESC){D3DXEVENT_TRACKSPEED, track, start, duration, transition, {.Speed = speed}});
}

D3DXEVENTHANDLE WINAPI events_key_weight(ID3DXAnimationController *self, UINT track, float weight, double start,
                                         double duration, D3DXTRANSITION_TYPE transition) {
    NAME_CALL("KeyTrackWeight");
    return add_event(CONTROLLER,
                     (D3DXEVENT_DESC){D3DXEVENT_TRACKWEIGHT, track, start, duration, transition, {.Weight = weight}});
}

D3DXEVENTHANDLE WINAPI events_key_position(ID3DXAnimationController *self, UINT track, double position, double start) {
    NAME_CALL("KeyTrackPosition");
    return add_event(CONTROLLER, (D3DXEVENT_DESC){D3DXEVENT_TRACKPOSITION, track, start, .Position = position});
}

D3DXEVENTHANDLE WINAPI events_key_enable(ID3DXAnimationController *self, UINT track, BOOL enable, double start) {
    NAME_CALL("KeyTrackEnable");
    return add_event(CONTROLLER, (D3DXEVENT_DESC){D3DXEVENT_TRACKENABLE, track, start, .Enable = enable});
}

D3DXEVENTHANDLE WINAPI events_key_blend(ID3DXAnimationController *self, float weight, double start, double duration,
                                        D3DXTRANSITION_TYPE transition) {
    NAME_CALL("KeyPriorityBlend");
    return add_event(
        CONTROLLER,
        (D3DXEVENT_DESC){D3DXEVENT_PRIORITYBLEND, NO_TRACK, start, duration, transition, {.Weight = weight}});
}

HRESULT WINAPI events_unkey(ID3DXAnimationController *self, D3DXEVENTHANDLE handle) {
    const ControllerEvent *event = find_event(CONTROLLER, handle);
    if (!event) return INVALID_CALL("UnkeyEvent: the handle is not that of a keyed event");
    remove_event(CONTROLLER, event);
    return D3D_OK;
}

static void remove_all(Controller *controller, UINT track) {
    for (ControllerEvent **link = &controller->events; *link;) {
        if ((*link)->desc.Track == track)
            remove_linked(controller, link);
        else
            link = &(*link)->next;
    }
}

HRESULT WINAPI events_unkey_track(ID3DXAnimationController *self, UINT track) {
    if (track >= CONTROLLER->track_count)
        return INVALID_CALL("UnkeyAllTrackEvents: the animation controller has no track %u", track);
    remove_all(CONTROLLER, track);
    return D3D_OK;
}

HRESULT WINAPI events_unkey_blends(ID3DXAnimationController *self) {
    remove_all(CONTROLLER, NO_TRACK);
    return D3D_OK;
}

static D3DXEVENTHANDLE transition_of(const KeyedValue *keyed) {
    return keyed && keyed->transition ? keyed->transition->handle : 0;
}

D3DXEVENTHANDLE WINAPI events_current(ID3DXAnimationController *self, UINT track, D3DXEVENT_TYPE type) {
    if (track >= CONTROLLER->track_count || type == D3DXEVENT_PRIORITYBLEND) return 0;
    return transition_of(keyed_value_of(CONTROLLER, track, type));
}

D3DXEVENTHANDLE WINAPI events_current_blend(ID3DXAnimationController *self) {
    return transition_of(&CONTROLLER->priority_blend);
}

static D3DXEVENTHANDLE find_upcoming(const Controller *controller, UINT track, D3DXEVENTHANDLE after) {
    const ControllerEvent *before = find_event(controller, after);
    if (after && !before) return 0;
    for (const ControllerEvent *event = before ? before->next : controller->events; event; event = event->next)
        if (event->desc.Track == track && !event->has_started) return event->handle;
    return 0;
}

D3DXEVENTHANDLE WINAPI events_upcoming(ID3DXAnimationController *self, UINT track, D3DXEVENTHANDLE after) {
    return track < CONTROLLER->track_count ? find_upcoming(CONTROLLER, track, after) : 0;
}

D3DXEVENTHANDLE WINAPI events_upcoming_blend(ID3DXAnimationController *self, D3DXEVENTHANDLE after) {
    return find_upcoming(CONTROLLER, NO_TRACK, after);
}

HRESULT WINAPI events_validate(ID3DXAnimationController *self, D3DXEVENTHANDLE handle) {
    return find_event(CONTROLLER, handle) ? D3D_OK : E_FAIL;
}

HRESULT WINAPI events_describe(ID3DXAnimationController *self, D3DXEVENTHANDLE handle, D3DXEVENT_DESC *desc) {
    const ControllerEvent *event = find_event(CONTROLLER, handle);
    if (!event) return INVALID_CALL("GetEventDesc: the handle is not that of a keyed event");
    if (!desc) return INVALID_CALL("GetEventDesc: the pointer for the description is null");
    *desc = event->desc;
    return D3D_OK;
}
