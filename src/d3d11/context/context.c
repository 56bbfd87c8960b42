/* ID3D11DeviceContext4: creating contexts, running or recording their commands, and SwapDeviceContextState. */
#include "d3d11/context/context.h"
#include "base/settings.h"

void d3d11_run(D3d11Device *device, const D3d11Command *command) {
    D3d11Query *predicate = device->state->predicate.query;
    if (UNLIKELY(predicate) && command->is_predicated && ((D3d11Object *)predicate)->device == device &&
        d3d11_predicate_is(predicate, device->state->predicate.value))
        return;
    command->run(device, command);
}

void d3d11_submit(D3d11Context *context, const D3d11Command *command) {
    D3d11Device *device = context->object.device;
    for (uint32_t i = 0; i < COUNT_OF(command->objects); i++) {
        if (command->objects[i] && ((D3d11Object *)command->objects[i])->device != device) {
            log_warning("a context was given an object of another device");
            return;
        }
    }

    if (context->is_deferred) {
        d3d11_record(context, command);
        return;
    }

    LOCK_DEVICE(device);
    device->changed |= context->changed;
    context->changed = 0;
    d3d11_run(device, command);
}

void WINAPI d3d11_clear_context(D3d11Context *context) {
    GUARD(context);
    d3d11_clear_state(&context->state);
    context->changed = ALL_GROUPS;
}

static void WINAPI flush(D3d11Context *context) {
    if (context->is_deferred) return;
    LOCK_DEVICE(context->object.device);
    render_flush(context->object.device->renderer);
    d3d11_flush_shared(context->object.device);
}

static void WINAPI flush1(D3d11Context *context, IGNORED D3D11_CONTEXT_TYPE type, HANDLE event) {
    NAME_CALL("Flush1");
    flush(context);
    if (event && !context->is_deferred) d3d11_finish_and_set_event(context->object.device, event);
}

/* There is no protected content, so protection stays off. */
static void WINAPI set_protection(IGNORED D3d11Context *context, IGNORED BOOL is_on) {}
static void WINAPI get_protection(IGNORED D3d11Context *context, BOOL *is_on) {
    if (is_on) *is_on = FALSE;
}

static D3D11_DEVICE_CONTEXT_TYPE WINAPI get_type(D3d11Context *context) {
    return context->is_deferred ? D3D11_DEVICE_CONTEXT_DEFERRED : D3D11_DEVICE_CONTEXT_IMMEDIATE;
}

static UINT WINAPI get_flags(IGNORED D3d11Context *context) { return 0; }

/* Annotations go into a capture, if one is being made. They return what Windows does when no profiler is attached, but
 * for GetStatus, since programs make none unless that says they are wanted. */
static INT WINAPI begin_event(D3d11Interface *secondary, LPCWSTR name) {
    d3d11_submit_marker(secondary->owner, COMMAND_BEGIN_EVENT, name);
    return -1;
}

static INT WINAPI end_event(D3d11Interface *secondary) {
    d3d11_submit_marker(secondary->owner, COMMAND_END_EVENT, NULL);
    return -1;
}

static void WINAPI set_marker(D3d11Interface *secondary, LPCWSTR name) {
    d3d11_submit_marker(secondary->owner, COMMAND_MARKER, name);
}
static BOOL WINAPI get_status(IGNORED void *self) { return settings()->inspect.capture != NULL; }
static void WINAPI begin_annotation(D3d11Context *context, LPCWSTR label, IGNORED INT data) {
    d3d11_submit_marker(context, COMMAND_BEGIN_EVENT, label);
}
static void WINAPI end_annotation(D3d11Context *context) { d3d11_submit_marker(context, COMMAND_END_EVENT, NULL); }
static void WINAPI annotate(D3d11Context *context, LPCWSTR label, IGNORED INT data) {
    d3d11_submit_marker(context, COMMAND_MARKER, label);
}

static const ID3DUserDefinedAnnotationVtbl annotation_vtable = {
    SECONDARY_METHODS(ID3DUserDefinedAnnotation),
    METHOD(ID3DUserDefinedAnnotation, BeginEvent, begin_event),
    METHOD(ID3DUserDefinedAnnotation, EndEvent, end_event),
    METHOD(ID3DUserDefinedAnnotation, SetMarker, set_marker),
    METHOD(ID3DUserDefinedAnnotation, GetStatus, get_status),
};

/* ID3DDeviceContextState. While it is the active state, its bindings live in the context and `state` is empty. */
typedef struct {
    D3d11Object object;
    D3d11State state;
} D3d11ContextState;

static void clean_up_context_state(void *self) { d3d11_clear_state(&((D3d11ContextState *)self)->state); }

static D3d11ContextState *create_context_state(D3d11Device *device) {
    static const ID3DDeviceContextStateVtbl vtable = {CHILD_METHODS(ID3DDeviceContextState)};
    static const D3d11ObjectClass kind = {
        &vtable, {&IID_ID3D11DeviceChild, &IID_ID3DDeviceContextState}, clean_up_context_state, .find_interface = NULL};
    D3d11ContextState *context_state = d3d11_create(device, &kind, sizeof *context_state);
    if (context_state) d3d11_clear_state(&context_state->state);
    return context_state;
}

static HRESULT WINAPI create_state(D3d11Device *device, IGNORED UINT flags, const D3D_FEATURE_LEVEL *levels, UINT count,
                                   IGNORED UINT sdk_version, REFIID emulated, D3D_FEATURE_LEVEL *chosen,
                                   D3d11ContextState **result) {
    if (chosen) *chosen = 0;
    BEGIN_CREATION("CreateDeviceContextState", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;

    D3D_FEATURE_LEVEL level = levels ? d3d11_choose_level(levels, count) : 0;
    if (!level) return LOG_FAILURE(LOG_INFO, E_INVALIDARG, "there is no level above D3D_FEATURE_LEVEL_11_1");
    if (chosen) *chosen = level;

    if (!result) return S_FALSE;
    device->has_d3d10 = true;
    if (emulated && IsEqualGUID(emulated, &IID_ID3D10Device1)) inspect_use_older_api(device->inspector);
    *result = create_context_state(device);
    return *result ? S_OK : out_of_memory("a context's state");
}

static void move_state(D3d11State *to, D3d11State *from) {
    *to = *from;
    memset(from, 0, sizeof *from);
}

static void WINAPI swap_state(D3d11Context *context, D3d11ContextState *next, D3d11ContextState **previous_result) {
    GUARD(context);
    if (previous_result) *previous_result = NULL;
    if (context->is_deferred || !next) {
        log_warning("SwapDeviceContextState needs the immediate context and a state");
        return;
    }

    D3d11ContextState *previous =
        context->context_state ? com_retain(context->context_state) : create_context_state(context->object.device);
    if (!previous) {
        log_warning("SwapDeviceContextState: out of memory for a context's state");
        return;
    }

    move_state(&previous->state, &context->state);
    move_state(&context->state, &next->state);
    context->changed = ALL_GROUPS;
    d3d11_bind(&context->context_state, next);

    if (previous_result) *previous_result = com_retain(previous);
    com_release(previous);
}

static void clean_up(void *self) {
    D3d11Context *context = self;
    d3d11_abandon_recording(context);
    d3d11_clear_state(&context->state);
    d3d11_drop(context->context_state);
}

static void *find_secondary_interface(void *self, REFIID iid) {
    D3d11Context *context = self;
    if (IsEqualGUID(iid, &IID_ID3DUserDefinedAnnotation)) return &context->annotation;
    return !context->is_deferred && IsEqualGUID(iid, &IID_ID3D11Multithread) ? &context->multithread : NULL;
}

static D3d11ContextMethods vtable = {
    CHILD_METHODS(ID3D11DeviceContext4),
    METHOD(ID3D11DeviceContext4, ClearState, d3d11_clear_context),
    METHOD(ID3D11DeviceContext4, Flush, flush),
    METHOD(ID3D11DeviceContext4, GetType, get_type),
    METHOD(ID3D11DeviceContext4, GetContextFlags, get_flags),
    METHOD(ID3D11DeviceContext4, SwapDeviceContextState, swap_state),
    METHOD(ID3D11DeviceContext4, IsAnnotationEnabled, get_status),
    METHOD(ID3D11DeviceContext4, SetMarkerInt, annotate),
    METHOD(ID3D11DeviceContext4, BeginEventInt, begin_annotation),
    METHOD(ID3D11DeviceContext4, EndEvent, end_annotation),
    METHOD(ID3D11DeviceContext4, Flush1, flush1),
    METHOD(ID3D11DeviceContext4, SetHardwareProtectionState, set_protection),
    METHOD(ID3D11DeviceContext4, GetHardwareProtectionState, get_protection),
};

static void complete_vtable(void) {
    d3d11_add_stage_methods(&vtable);
    d3d11_add_fixed_stage_methods(&vtable);
    d3d11_add_output_methods(&vtable);
    d3d11_add_draw_methods(&vtable);
    d3d11_add_clear_methods(&vtable);
    d3d11_add_copy_methods(&vtable);
    d3d11_add_map_methods(&vtable);
    d3d11_add_query_methods(&vtable);
    d3d11_add_list_methods(&vtable);
    d3d11_add_fence_methods(&vtable);
    d3d11_add_tile_methods(&vtable);
}

D3d11Context *d3d11_create_context(D3d11Device *device, bool is_deferred) {
    static const D3d11ObjectClass kind = {&vtable,
                                          {&IID_ID3D11DeviceChild, &IID_ID3D11DeviceContext, &IID_ID3D11DeviceContext1,
                                           &IID_ID3D11DeviceContext2, &IID_ID3D11DeviceContext3,
                                           &IID_ID3D11DeviceContext4},
                                          clean_up,
                                          .find_interface = find_secondary_interface};
    static Once once;
    thread_once(&once, complete_vtable);

    D3d11Context *context = d3d11_create(device, &kind, sizeof *context);
    if (!context) return NULL;

    context->is_deferred = is_deferred;
    context->annotation = (D3d11Interface){&annotation_vtable, context};
    context->multithread = (D3d11Interface){&d3d11_multithread_vtable, context};
    d3d11_clear_context(context);
    return context;
}

static HRESULT WINAPI create_deferred(D3d11Device *device, UINT flags, D3d11Context **result) {
    BEGIN_CREATION("CreateDeferredContext", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (device->flags & D3D11_CREATE_DEVICE_SINGLETHREADED)
        return INVALID_CALL("a device with D3D11_CREATE_DEVICE_SINGLETHREADED has no deferred contexts");
    if (flags) return INVALID_ARGUMENT("ContextFlags must be 0");

    if (!result) return S_FALSE;
    *result = d3d11_create_context(device, true);
    return *result ? S_OK : out_of_memory("a deferred context");
}

void d3d11_add_context_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateDeferredContext, create_deferred);
    SET_METHOD(methods, CreateDeferredContext1, create_deferred);
    SET_METHOD(methods, CreateDeferredContext2, create_deferred);
    SET_METHOD(methods, CreateDeferredContext3, create_deferred);
    SET_METHOD(methods, CreateDeviceContextState, create_state);
}
