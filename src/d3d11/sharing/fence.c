/* ID3D11Fence, and the context's Signal and Wait. A fence's value lies in a shared object even if only one device has
 * it, since the worker that sets the value may come after the fence's last Release. */
#include "d3d11/context/context.h"
#include "d3d11/event.h"
#include "d3d11/sharing/handles.h"

/* How long Wait waits for a value that no device has been asked to signal. */
enum { PATIENCE_MILLISECONDS = 2000 };

typedef struct {
    UINT64 value;
    HANDLE event;
} AwaitedValue;

typedef struct {
    SharedObject object;
    Mutex mutex; /* Guards the members below. */
    Condition changed;
    UINT64 value;
    uint32_t pending_signals;
    ARRAY_OF(AwaitedValue) awaited;
} FenceValue;

typedef struct {
    D3d11Object object;
    FenceValue *shared;
    bool may_share;
} D3d11Fence;

typedef struct {
    RenderNotice notice;
    FenceValue *shared;
    UINT64 value;
} PendingSignal;

static void complete_signal(RenderNotice *notice) {
    PendingSignal *signal = CONTAINER_OF(notice, PendingSignal, notice);
    FenceValue *shared = signal->shared;
    mutex_lock(&shared->mutex);
    shared->value = signal->value;
    shared->pending_signals--;
    for (size_t i = shared->awaited.count; i--;) {
        if (shared->awaited.items[i].value > shared->value) continue;
        event_set(shared->awaited.items[i].event);
        event_release(shared->awaited.items[i].event);
        shared->awaited.items[i] = shared->awaited.items[--shared->awaited.count];
    }
    condition_wake_all(&shared->changed);
    mutex_unlock(&shared->mutex);

    shared_release(&shared->object);
    memory_free(signal);
}

static HRESULT check_use(const D3d11Context *context, const D3d11Fence *fence) {
    if (context->is_deferred) return INVALID_CALL("fences are only for the immediate context");
    if (!fence || fence->object.device != context->object.device)
        return INVALID_ARGUMENT("pFence is null, or another device's");
    return S_OK;
}

static HRESULT WINAPI signal_fence(D3d11Context *context, D3d11Fence *fence, UINT64 value) {
    NAME_CALL("Signal");
    HRESULT hr = check_use(context, fence);
    if (FAILED(hr)) return hr;

    FenceValue *shared = fence->shared;
    PendingSignal *signal = memory_duplicate(&(PendingSignal){{complete_signal}, shared, value}, sizeof *signal);
    if (!signal) return out_of_memory("a signal");
    shared_retain(&shared->object);
    mutex_lock(&shared->mutex);
    shared->pending_signals++;
    mutex_unlock(&shared->mutex);

    LOCK_DEVICE(context->object.device);
    render_notify_when_done(context->object.device->renderer, &signal->notice);
    return d3d11_device_status(context->object.device);
}

/* Waits until the fence has the value. Returns false once the time has passed with no signal under way. */
static bool wait_for_value(FenceValue *shared, UINT64 value, uint32_t milliseconds) {
    mutex_lock(&shared->mutex);
    for (uint64_t start = clock_nanoseconds(); shared->value < value;) {
        uint64_t waited = milliseconds == INFINITE ? 0 : (clock_nanoseconds() - start) / 1000000;
        if (shared->pending_signals)
            condition_wait(&shared->changed, &shared->mutex);
        else if (waited < milliseconds)
            condition_wait_for(&shared->changed, &shared->mutex, milliseconds - (uint32_t)waited);
        else
            break;
    }
    bool has_value = shared->value >= value;
    mutex_unlock(&shared->mutex);
    return has_value;
}

/* The calling thread does some of a context's work itself, so it is that thread which waits. */
static HRESULT WINAPI wait_for_fence(D3d11Context *context, D3d11Fence *fence, UINT64 value) {
    NAME_CALL("Wait");
    HRESULT hr = check_use(context, fence);
    if (FAILED(hr)) return hr;
    if (!wait_for_value(fence->shared, value, PATIENCE_MILLISECONDS))
        log_error("nothing has signalled the value in two seconds, so the context goes on without it");

    LOCK_DEVICE(context->object.device);
    context->object.device->render.dirty = RENDER_DIRTY_ALL;
    return d3d11_device_status(context->object.device);
}

static UINT64 WINAPI get_value(D3d11Fence *fence) {
    if (render_is_lost(fence->object.device->renderer)) return UINT64_MAX;
    mutex_lock(&fence->shared->mutex);
    UINT64 value = fence->shared->value;
    mutex_unlock(&fence->shared->mutex);
    return value;
}

static HRESULT WINAPI set_event_on_completion(D3d11Fence *fence, UINT64 value, HANDLE event) {
    NAME_CALL("SetEventOnCompletion");
    FenceValue *shared = fence->shared;
    if (!event) {
        if (get_value(fence) < value) wait_for_value(shared, value, INFINITE);
        return S_OK;
    }

    HRESULT hr = event_retain(&event);
    if (FAILED(hr)) return hr;
    mutex_lock(&shared->mutex);
    bool is_reached = shared->value >= value || render_is_lost(fence->object.device->renderer);
    bool is_listed = !is_reached && ARRAY_PUSH(shared->awaited, (AwaitedValue){value, event});
    mutex_unlock(&shared->mutex);

    if (is_reached) event_set(event);
    if (!is_listed) event_release(event);
    return is_reached || is_listed ? S_OK : out_of_memory("an event");
}

static HRESULT WINAPI create_handle(D3d11Fence *fence, IGNORED const void *attributes, IGNORED DWORD access,
                                    const WCHAR *name, HANDLE *handle) {
    NAME_CALL("CreateSharedHandle");
    if (!handle) return INVALID_ARGUMENT("pHandle is null");
    *handle = NULL;
    if (!fence->may_share) return INVALID_ARGUMENT("the fence lacks D3D11_FENCE_FLAG_SHARED");
    return shared_create_nt_handle(&fence->shared->object, name, handle);
}

static void clean_up(void *self) { shared_release(&((D3d11Fence *)self)->shared->object); }

/* Makes a fence that takes over the caller's reference to `shared`. */
static HRESULT wrap(D3d11Device *device, FenceValue *shared, bool may_share, REFIID iid, void **result) {
    static const ID3D11FenceVtbl vtable = {
        CHILD_METHODS(ID3D11Fence),
        METHOD(ID3D11Fence, CreateSharedHandle, create_handle),
        METHOD(ID3D11Fence, GetCompletedValue, get_value),
        METHOD(ID3D11Fence, SetEventOnCompletion, set_event_on_completion),
    };
    static const D3d11ObjectClass kind = {
        &vtable, {&IID_ID3D11DeviceChild, &IID_ID3D11Fence}, clean_up, .find_interface = NULL};
    D3d11Fence *fence = shared ? d3d11_create(device, &kind, sizeof *fence) : NULL;
    if (!fence) {
        shared_release((SharedObject *)shared);
        return out_of_memory("a fence");
    }

    fence->shared = shared;
    fence->may_share = may_share;
    HRESULT status = result ? com_query(fence, iid, result) : S_FALSE;
    com_release(fence);
    return status;
}

static void forget_events(SharedObject *object) {
    FenceValue *shared = (FenceValue *)object;
    for (size_t i = 0; i < shared->awaited.count; i++) event_release(shared->awaited.items[i].event);
    ARRAY_FREE(shared->awaited);
}

static HRESULT WINAPI create_fence(D3d11Device *device, UINT64 value, D3D11_FENCE_FLAG flags, REFIID iid,
                                   void **result) {
    BEGIN_CREATION("CreateFence", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;

    /* D3D11_FENCE_FLAG_NONE is 1 in older headers, and 0 in newer ones. */
    if ((UINT)flags >= 2 * D3D11_FENCE_FLAG_NON_MONITORED) return INVALID_ARGUMENT("unknown Flags %#x", flags);
    FenceValue *shared = shared_create(SHARED_FENCE, sizeof *shared, forget_events);
    if (shared) shared->value = value;
    return wrap(device, shared, flags & D3D11_FENCE_FLAG_SHARED, iid, result);
}

static HRESULT WINAPI open_fence(D3d11Device *device, HANDLE handle, REFIID iid, void **result) {
    BEGIN_CREATION("OpenSharedFence", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    FenceValue *shared = shared_open_nt_handle(handle, SHARED_FENCE);
    return shared ? wrap(device, shared, true, iid, result)
                  : INVALID_ARGUMENT("no fence of this process has the handle");
}

void d3d11_add_fence_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateFence, create_fence);
    SET_METHOD(methods, OpenSharedFence, open_fence);
}

void d3d11_add_fence_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, Signal, signal_fence);
    SET_METHOD(methods, Wait, wait_for_fence);
}
