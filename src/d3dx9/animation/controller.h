/* ID3DXAnimationController. Its tracks each play one of its registered animation sets. Events change the tracks at
 * given times, at once or by a transition. AdvanceTime blends the tracks into the outputs, which are the program's
 * matrices, each known by the name of the animations that move it. */
#pragma once
#include "d3dx9/animation/set.h"

typedef struct {
    size_t name; /* The offset of the name in the controller's `names`. */
    D3DXMATRIX *matrix;
    D3DXVECTOR3 *scale, *translation;
    D3DXQUATERNION *rotation;
} AnimationOutput;

#define NO_ANIMATION UINT32_MAX

typedef struct {
    ID3DXAnimationSet *set;
    ARRAY_OF(UINT) animations; /* The index in the set of each output's animation, or NO_ANIMATION. */
} RegisteredSet;

typedef struct ControllerEvent {
    D3DXEVENT_DESC desc;
    D3DXEVENTHANDLE handle; /* The low half is the slot's index plus one, and the high half counts the slot's uses. */
    bool is_keyed, has_started;
    float start_value;
    struct ControllerEvent *next; /* In the list of keyed events, or in that of free slots. */
} ControllerEvent;

/* A value that an event can change gradually: a track's speed or weight, or the priority blend. */
typedef struct {
    float value;
    ControllerEvent *transition; /* The event that is changing it now, if any. */
} KeyedValue;

/* The next callback that a track will pass. */
typedef struct {
    enum { CALLBACK_UNKNOWN, CALLBACK_AHEAD, CALLBACK_NONE } state;
    bool backwards;
    double position;
    void *data;
} NextCallback;

typedef struct {
    RegisteredSet *playing;
    D3DXPRIORITY_TYPE priority;
    BOOL enabled;
    KeyedValue speed, weight;
    double position;
    double time;              /* The controller's time up to which the position has been advanced. */
    double previous_position; /* The position before the last AdvanceTime. */
    NextCallback callback;
} Track;

/* What one track contributes to the pose that is being computed. */
typedef struct {
    const RegisteredSet *playing;
    const AnimationSet
        *own_set; /* Null if the program implements the set, which is then sampled through its interface. */
    double position;
    float tick, weight;
    D3DXPRIORITY_TYPE priority;
} TrackLayer;

typedef struct {
    ID3DXAnimationController iface;
    atomic_uint references;
    UINT most_outputs, most_sets, track_count, most_events;

    ARRAY_OF(AnimationOutput) outputs;
    ARRAY_OF(char) names;
    Table outputs_by_name; /* Each output's index, plus one. It is brought up to date when it is needed. */
    ARRAY_OF(RegisteredSet *) sets;
    Track *tracks;
    TrackLayer *layers; /* Room for a TrackLayer for each track. */
    KeyedValue priority_blend;
    double time;

    ControllerEvent *event_slots;
    ControllerEvent *events; /* In the order of their start times. */
    ControllerEvent *free_events;
} Controller;

#define CONTROLLER ((Controller *)self)

/* events.c */
bool events_create(Controller *controller);
HRESULT events_copy(Controller *to, const Controller *from);
/* Sets a value at once, and ends the transition that was changing it. */
void events_set_value(Controller *controller, KeyedValue *keyed, float value);
/* Brings the tracks and the priority blend to the controller's time. */
void events_run(Controller *controller);

D3DXEVENTHANDLE WINAPI events_key_speed(ID3DXAnimationController *self, UINT track, float speed, double start,
                                        double duration, D3DXTRANSITION_TYPE transition);
D3DXEVENTHANDLE WINAPI events_key_weight(ID3DXAnimationController *self, UINT track, float weight, double start,
                                         double duration, D3DXTRANSITION_TYPE transition);
D3DXEVENTHANDLE WINAPI events_key_position(ID3DXAnimationController *self, UINT track, double position, double start);
D3DXEVENTHANDLE WINAPI events_key_enable(ID3DXAnimationController *self, UINT track, BOOL enable, double start);
D3DXEVENTHANDLE WINAPI events_key_blend(ID3DXAnimationController *self, float weight, double start, double duration,
                                        D3DXTRANSITION_TYPE transition);
HRESULT WINAPI events_unkey(ID3DXAnimationController *self, D3DXEVENTHANDLE handle);
HRESULT WINAPI events_unkey_track(ID3DXAnimationController *self, UINT track);
HRESULT WINAPI events_unkey_blends(ID3DXAnimationController *self);
D3DXEVENTHANDLE WINAPI events_current(ID3DXAnimationController *self, UINT track, D3DXEVENT_TYPE type);
D3DXEVENTHANDLE WINAPI events_current_blend(ID3DXAnimationController *self);
D3DXEVENTHANDLE WINAPI events_upcoming(ID3DXAnimationController *self, UINT track, D3DXEVENTHANDLE after);
D3DXEVENTHANDLE WINAPI events_upcoming_blend(ID3DXAnimationController *self, D3DXEVENTHANDLE after);
HRESULT WINAPI events_validate(ID3DXAnimationController *self, D3DXEVENTHANDLE handle);
HRESULT WINAPI events_describe(ID3DXAnimationController *self, D3DXEVENTHANDLE handle, D3DXEVENT_DESC *desc);

/* playback.c */
HRESULT WINAPI playback_advance(ID3DXAnimationController *self, double step, ID3DXAnimationCallbackHandler *handler);
