/* The Direct3D 9 device. Its methods are spread over files by topic, and each file adds its own to the one vtable. */
#pragma once
#include "base/table.h"
#include "base/system/thread.h"
#include "d3d9/state/state.h"
#include "render/render.h"
#include "inspect/inspect.h"

typedef struct D3d9DrawPath D3d9DrawPath;
typedef struct D3d9StateBlock D3d9StateBlock;
typedef struct IDirect3DDevice9ExVtbl D3d9DeviceMethods;

typedef enum {
    DEVICE_READY,
    DEVICE_LOST,      /* The device is full-screen, and its program is in the background. */
    DEVICE_NOT_RESET, /* The device is unusable until the program calls Reset. */
} DeviceStatus;

typedef struct {
    void *handle;
    bool has_picture, is_shown;
} D3d9Cursor;

struct D3d9Device {
    const D3d9DeviceMethods *vtable;
    D3d8Vtable vtable8;
    atomic_uint references;
    bool is_ex, is_direct3d8, is_multithreaded, in_scene;
    bool has_stale_textures; /* device_refresh_textures must run before the next draw. */
    D3DDEVICE_CREATION_PARAMETERS creation;
    Renderer *renderer;
    Inspector *inspector;      /* The debugger. Null unless a setting asks for it. */
    D3d9DrawPath *draw;        /* The renderer's state, which draws derive from `state`. */
    D3d9StateBlock *recording; /* After BeginStateBlock: the block that setters write to instead of `state`. */
    uint32_t copied_buffers;   /* How many buffers draws copy from, rather than read in place: see pinned.h. */
    RecursiveMutex lock;

    IDirect3D9Ex *direct3d;
    D3d9SwapChain *swap_chain;
    D3d9Surface *automatic_depth;
    atomic_int status;              /* A DeviceStatus. It is atomic because the focus window's thread writes it too. */
    uint32_t reset_blockers;        /* How many objects must be released before Reset can succeed. */
    bool awaits_readback;           /* StretchRect refused a readback, and GetRenderTargetData has not followed. */
    uint64_t video_bytes;           /* The total size of the resources in D3DPOOL_DEFAULT. */
    D3d9Texture *shadowed_textures; /* A linked list of the textures that have a shadow copy: see texture_update.c. */
    Table fvf_declarations, palettes;
    D3d9Declaration *recent_fvf_declarations[16];
    D3d9Object *direct3d8_handles; /* What Direct3D 8 keeps of its own, or null. */
    D3d9Cursor cursor;
    D3DCLIPSTATUS9 clip_status;
    UINT frame_latency;
    INT thread_priority;
    D3d9State state;
};

typedef enum { VERSION_8, VERSION_9, VERSION_9_EX } D3d9Version;

HRESULT device_create(IDirect3D9Ex *direct3d, D3d9Version version, const D3DDEVICE_CREATION_PARAMETERS *creation,
                      D3DPRESENT_PARAMETERS *parameters, const D3DDISPLAYMODEEX *mode, D3d9Device **result);
ULONG WINAPI device_add_ref(void *self);
ULONG WINAPI device_release(void *self);

/* Whether the device was created with software or mixed vertex processing. */
static inline bool device_allows_software(const D3d9Device *device) {
    return device->creation.BehaviorFlags & (D3DCREATE_SOFTWARE_VERTEXPROCESSING | D3DCREATE_MIXED_VERTEXPROCESSING);
}

static inline D3d9Device *d3d9_lock(D3d9Device *device) {
    if (LIKELY(!device->is_multithreaded)) return NULL;
    recursive_mutex_lock(&device->lock);
    return device;
}

static inline void d3d9_unlock(D3d9Device **locked) {
    if (UNLIKELY(*locked)) recursive_mutex_unlock(&(*locked)->lock);
}

/* Locks the device until the end of the enclosing block, if it was created with D3DCREATE_MULTITHREADED. */
#define LOCK_DEVICE(device) D3d9Device *locked_device __attribute__((cleanup(d3d9_unlock), unused)) = d3d9_lock(device)
/* Starts a method: declares the variable `device` from a COM pointer, and locks the device as LOCK_DEVICE does. */
#define ENTER_DEVICE(self) \
    D3d9Device *device = (D3d9Device *)(self); \
    LOCK_DEVICE(device)

/* Marks the bound render targets as about to change, and brings the bound textures' images and mip levels up to
 * date. */
void device_refresh_textures(D3d9Device *device);

/* Brings the bound textures up to date, if any are stale. Every draw calls this first. It changes no state that the
 * program can see. */
static inline void device_begin_draw(D3d9Device *device) {
    if (UNLIKELY(device->has_stale_textures)) device_refresh_textures(device);
}

/* Has the renderer run a command that needs no state, through the debugger if there is one. */
static inline bool d3d9_run(const D3d9Device *device, const Command *command) {
    return inspect_run(device->inspector, device->renderer, NULL, command);
}
