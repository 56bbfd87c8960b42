/* The device. Its methods are spread over files by concern, and each file adds its own to the one vtable. */
#pragma once
#include "base/thread.h"
#include "d3d9/state.h"
#include "render/render.h"

typedef struct Draw Draw;
typedef struct IDirect3DDevice9ExVtbl DeviceMethods;

/* One thread may take it several times over. */
typedef struct {
    Mutex mutex;
    atomic_uintptr_t holder;
    uint32_t depth;
} DeviceLock;

struct Device {
    const DeviceMethods *vtable;
    atomic_uint references;
    bool is_ex, is_multithreaded, in_scene;
    bool has_stale_textures; /* Something must be brought up to date before the next draw. */
    D3DDEVICE_CREATION_PARAMETERS creation;
    Renderer *renderer;
    Draw *draw; /* The draw path's own data. */
    DeviceLock lock;
    State state;
};

void device_acquire(Device *device);
void device_yield(Device *device);

static inline Device *device_enter(Device *device) {
    if (LIKELY(!device->is_multithreaded)) return NULL;
    device_acquire(device);
    return device;
}

static inline void device_leave(Device **locked) {
    if (UNLIKELY(*locked)) device_yield(*locked);
}

/* Locks a multithreaded device until the end of the block. */
#define LOCK_DEVICE(device) Device *locked_device __attribute__((cleanup(device_leave), unused)) = device_enter(device)
/* Opens a method of the device: declares `device`, and locks it. */
#define ENTER_DEVICE(self) \
    Device *device = (Device *)(self); \
    LOCK_DEVICE(device)

void device_refresh_textures(Device *device);

/* Every draw calls this first. It changes no state. */
static inline void device_begin_draw(Device *device) {
    if (UNLIKELY(device->has_stale_textures)) device_refresh_textures(device);
}
