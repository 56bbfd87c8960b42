/* The device. Its methods are spread over files by concern, and each file adds its own to the one vtable. */
#pragma once
#include "base/table.h"
#include "base/system/thread.h"
#include "d3d9/state/state.h"
#include "render/render.h"
#include "inspect/inspect.h"

typedef struct Draw Draw;
typedef struct StateBlock StateBlock;
typedef struct IDirect3DDevice9ExVtbl D3d9DeviceMethods;

typedef enum {
    DEVICE_READY,
    DEVICE_LOST,      /* It is full-screen, and its program is in the background. */
    DEVICE_NOT_RESET, /* Only Reset makes it ready again. */
} DeviceStatus;

typedef struct {
    void *handle;
    bool has_picture, is_shown;
} D3d9Cursor;

struct D3d9Device {
    const D3d9DeviceMethods *vtable;
    atomic_uint references;
    bool is_ex, is_multithreaded, in_scene;
    bool has_stale_textures; /* Something must be brought up to date before the next draw. */
    D3DDEVICE_CREATION_PARAMETERS creation;
    Renderer *renderer;
    Inspector *inspector;    /* Null unless a setting asks for it. */
    Draw *draw;              /* The draw path's own data. */
    StateBlock *recording;   /* If set, changes of state go to it instead. */
    uint32_t copied_buffers; /* How many have a copy allowance. */
    RecursiveMutex lock;

    IDirect3D9Ex *direct3d;
    D3d9SwapChain *swap_chain;
    Surface *automatic_depth;
    atomic_int status; /* DeviceStatus. The thread of the focus window writes it too. */
    uint32_t reset_blockers;
    bool awaits_readback; /* See transfer_warn_of_missed_readback. */
    uint64_t video_bytes; /* Taken by the default pool. */
    Texture *shadowed_textures;
    Table fvf_declarations, palettes;
    Declaration *recent_fvf_declarations[16];
    D3d9Cursor cursor;
    D3DCLIPSTATUS9 clip_status;
    UINT palette, frame_latency;
    INT thread_priority;
    float patch_segments;
    D3d9State state;
};

HRESULT device_create(IDirect3D9Ex *direct3d, bool is_ex, const D3DDEVICE_CREATION_PARAMETERS *creation,
                      D3DPRESENT_PARAMETERS *parameters, const D3DDISPLAYMODEEX *mode, D3d9Device **result);
ULONG WINAPI device_add_ref(void *self);
ULONG WINAPI device_release(void *self);

/* Whether vertex processing is in software, or may be. */
static inline bool device_allows_software(const D3d9Device *device) {
    return device->creation.BehaviorFlags & (D3DCREATE_SOFTWARE_VERTEXPROCESSING | D3DCREATE_MIXED_VERTEXPROCESSING);
}

static inline D3d9Device *device_enter(D3d9Device *device) {
    if (LIKELY(!device->is_multithreaded)) return NULL;
    recursive_mutex_lock(&device->lock);
    return device;
}

static inline void device_leave(D3d9Device **locked) {
    if (UNLIKELY(*locked)) recursive_mutex_unlock(&(*locked)->lock);
}

/* Locks a multithreaded device until the end of the block. */
#define LOCK_DEVICE(device) \
    D3d9Device *locked_device __attribute__((cleanup(device_leave), unused)) = device_enter(device)
/* Opens a method of the device: declares `device`, and locks it. */
#define ENTER_DEVICE(self) \
    D3d9Device *device = (D3d9Device *)(self); \
    LOCK_DEVICE(device)

void device_refresh_textures(D3d9Device *device);

/* Every draw calls this first. It changes no state. */
static inline void device_begin_draw(D3d9Device *device) {
    if (UNLIKELY(device->has_stale_textures)) device_refresh_textures(device);
}
