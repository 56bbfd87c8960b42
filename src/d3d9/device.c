/* IDirect3DDevice9Ex: its creation and destruction, its vtable, and the small methods that belong to no other file. */
#include "d3d9/adapter.h"
#include "d3d9/draw/draw.h"
#include "d3d9/methods.h"
#include "d3d9/display/swap_chain.h"

enum { DEFAULT_FRAME_LATENCY = 3, MAX_FRAME_LATENCY = 30, MAX_THREAD_PRIORITY = 7 };

static void drop(void *object) { object_drop(object); }

static void destroy(D3d9Device *device) {
    transfer_warn_of_missed_readback(device);

    /* Releasing private data can call AddRef and Release on the device. A huge reference count keeps those calls from
     * destroying the device again. */
    atomic_store(&device->references, INT32_MAX);
    inspect_destroy(device->inspector);
    object_drop(device->direct3d8_handles);
    object_drop(device->recording);
    state_release(&device->state);
    object_drop(device->automatic_depth);
    object_drop(device->swap_chain);
    table_free(&device->fvf_declarations, drop);
    table_free(&device->palettes, memory_free);

    cursor_release(&device->cursor);
    if (device->draw) draw_destroy(device->draw);
    if (device->renderer) render_destroy(device->renderer);

    IDirect3D9Ex_Release(device->direct3d);
    memory_free_aligned(device);
}

ULONG WINAPI device_add_ref(void *self) { return atomic_fetch_add(&((D3d9Device *)self)->references, 1) + 1; }

ULONG WINAPI device_release(void *self) {
    ULONG references = atomic_fetch_sub(&((D3d9Device *)self)->references, 1) - 1;
    if (!references) destroy(self);
    return references;
}

static HRESULT WINAPI query_interface(IDirect3DDevice9Ex *self, REFIID iid, void **result) {
    const IID *const interfaces[] = {&IID_IDirect3DDevice9,
                                     ((D3d9Device *)self)->is_ex ? &IID_IDirect3DDevice9Ex : NULL, NULL};
    return com_find_interface(self, interfaces, iid, result);
}

static HRESULT WINAPI get_direct3d(IDirect3DDevice9Ex *self, IDirect3D9 **result) {
    if (!result) return REFUSE("GetDirect3D: ppD3D9 is null");
    *result = (IDirect3D9 *)((D3d9Device *)self)->direct3d;
    IDirect3D9_AddRef(*result);
    return D3D_OK;
}

static HRESULT WINAPI get_caps(IDirect3DDevice9Ex *self, D3DCAPS9 *caps) {
    const D3DDEVICE_CREATION_PARAMETERS *creation = &((D3d9Device *)self)->creation;
    if (!caps) return REFUSE("GetDeviceCaps: pCaps is null");
    adapter_get_caps(creation->DeviceType, creation->BehaviorFlags & D3DCREATE_SOFTWARE_VERTEXPROCESSING, caps);
    return D3D_OK;
}

static HRESULT WINAPI get_creation_parameters(IDirect3DDevice9Ex *self, D3DDEVICE_CREATION_PARAMETERS *result) {
    if (!result) return REFUSE("GetCreationParameters: pParameters is null");
    *result = ((D3d9Device *)self)->creation;
    return D3D_OK;
}

/* Implements GetAvailableTextureMem. The total is just under 2 GiB, since programs keep it in signed integers. Direct3D
 * 9Ex pages video memory, so there the amount never goes down. */
static UINT WINAPI get_available_memory(IDirect3DDevice9Ex *self) {
    enum { MEBIBYTE = 1 << 20, TOTAL = 2032 * MEBIBYTE };
    ENTER_DEVICE(self);
    return device->is_ex ? TOTAL : (UINT)(TOTAL - MIN(device->video_bytes, TOTAL)) / MEBIBYTE * MEBIBYTE;
}

static HRESULT WINAPI begin_scene(IDirect3DDevice9Ex *self) {
    ENTER_DEVICE(self);
    transfer_warn_of_missed_readback(device);
    if (device->in_scene) return REFUSE("BeginScene: a scene has already begun");
    device->in_scene = true;
    return D3D_OK;
}

static HRESULT WINAPI end_scene(IDirect3DDevice9Ex *self) {
    ENTER_DEVICE(self);
    if (!device->in_scene) return REFUSE("EndScene: no scene has begun");
    device->in_scene = false;
    return D3D_OK;
}

/* Frames are drawn through the window system, so dialog boxes are visible in any mode and there is nothing to do. */
static HRESULT WINAPI set_dialog_box_mode(IDirect3DDevice9Ex *self, BOOL enabled) {
    (void)self, (void)enabled;
    return D3D_OK;
}

#define GETTER(name, method, Type, member) \
    static HRESULT WINAPI name(IDirect3DDevice9Ex *self, Type *result) { \
        ENTER_DEVICE(self); \
        if (!result) return REFUSE(method ": the pointer for the result is null"); \
        *result = device->member; \
        return D3D_OK; \
    }
GETTER(get_clip_status, "GetClipStatus", D3DCLIPSTATUS9, clip_status)
GETTER(get_frame_latency, "GetMaximumFrameLatency", UINT, frame_latency)
GETTER(get_thread_priority, "GetGPUThreadPriority", INT, thread_priority)

static HRESULT WINAPI set_clip_status(IDirect3DDevice9Ex *self, const D3DCLIPSTATUS9 *status) {
    ENTER_DEVICE(self);
    if (!status) return REFUSE("SetClipStatus: pClipStatus is null");
    device->clip_status = *status;
    return D3D_OK;
}

static HRESULT WINAPI set_frame_latency(IDirect3DDevice9Ex *self, UINT frames) {
    ENTER_DEVICE(self);
    if (frames > MAX_FRAME_LATENCY)
        return REFUSE("SetMaximumFrameLatency: the frame latency can be at most %d", MAX_FRAME_LATENCY);
    device->frame_latency = frames ? frames : DEFAULT_FRAME_LATENCY;
    return D3D_OK;
}

static HRESULT WINAPI set_thread_priority(IDirect3DDevice9Ex *self, INT priority) {
    ENTER_DEVICE(self);
    if (priority < -MAX_THREAD_PRIORITY || priority > MAX_THREAD_PRIORITY)
        return REFUSE("SetGPUThreadPriority: there is no priority %d", priority);
    device->thread_priority = priority;
    return D3D_OK;
}

/* Every resource is always resident, since rhw has no video memory to page it out of. */
static HRESULT WINAPI check_residency(IDirect3DDevice9Ex *self, IDirect3DResource9 **resources, UINT32 count) {
    (void)self;
    if (!resources && count) return REFUSE("CheckResourceResidency: pResourceArray is null");
    return D3D_OK;
}

static HRESULT refuse_missing_feature(const char *feature) {
    return LOG_FAILURE(LOG_ERROR, D3DERR_INVALIDCALL, "%s are not supported, as D3DCAPS9 says", feature);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static HRESULT WINAPI draw_patch(void *self, UINT handle, const float *segments, const void *info) {
    NAME_CALL("DrawRectPatch or DrawTriPatch");
    return refuse_missing_feature("patches");
}
static HRESULT WINAPI delete_patch(IDirect3DDevice9Ex *self, UINT handle) {
    NAME_CALL("DeletePatch");
    return refuse_missing_feature("patches");
}

static HRESULT WINAPI set_mono_kernel(IDirect3DDevice9Ex *self, UINT width, UINT height, float *rows, float *columns) {
    NAME_CALL("SetConvolutionMonoKernel");
    return refuse_missing_feature("D3DFMT_A1 surfaces");
}

static HRESULT WINAPI compose_rects(IDirect3DDevice9Ex *self, IDirect3DSurface9 *source, IDirect3DSurface9 *destination,
                                    IDirect3DVertexBuffer9 *source_rects, UINT count,
                                    IDirect3DVertexBuffer9 *destination_rects, D3DCOMPOSERECTSOP operation, INT x,
                                    INT y) {
    NAME_CALL("ComposeRects");
    return refuse_missing_feature("D3DFMT_A1 surfaces");
}
#pragma GCC diagnostic pop

/* The vtable that all devices share. It must be writable: overlays create a device of their own and patch its vtable,
 * in order to hook the game's device. */
static D3d9DeviceMethods methods = {
    .QueryInterface = query_interface,
    METHOD(IDirect3DDevice9Ex, AddRef, device_add_ref),
    METHOD(IDirect3DDevice9Ex, Release, device_release),
    .GetDirect3D = get_direct3d,
    .GetDeviceCaps = get_caps,
    .GetCreationParameters = get_creation_parameters,
    .GetAvailableTextureMem = get_available_memory,
    .BeginScene = begin_scene,
    .EndScene = end_scene,
    .SetDialogBoxMode = set_dialog_box_mode,
    .SetClipStatus = set_clip_status,
    .GetClipStatus = get_clip_status,
    .SetMaximumFrameLatency = set_frame_latency,
    .GetMaximumFrameLatency = get_frame_latency,
    .SetGPUThreadPriority = set_thread_priority,
    .GetGPUThreadPriority = get_thread_priority,
    .CheckResourceResidency = check_residency,
    METHOD(IDirect3DDevice9Ex, DrawRectPatch, draw_patch),
    METHOD(IDirect3DDevice9Ex, DrawTriPatch, draw_patch),
    .DeletePatch = delete_patch,
    .SetConvolutionMonoKernel = set_mono_kernel,
    .ComposeRects = compose_rects,
};

#ifdef __i386__
/* Mods of 32-bit games find the device's vtable by searching d3d9.dll for the machine code with which Microsoft's DLL
 * stores its address. So the address is kept between the same bytes here, and `volatile` stops them being optimized
 * away. */
static const volatile struct __attribute__((packed)) {
    uint8_t before[2];
    const D3d9DeviceMethods *methods;
    uint8_t after[8];
} vtable_signature = {{0xc7, 0x06}, &methods, {0x89, 0x86, 0, 0, 0, 0, 0x89, 0x86}};
#define VTABLE vtable_signature.methods
#else
#define VTABLE (&methods)
#endif

static void add_all_methods(void) {
    static void (*const parts[])(D3d9DeviceMethods *) = {
        binding_add_methods,    buffer_add_methods, cursor_add_methods,      declaration_add_methods,
        draw_add_methods,       light_add_methods,  palette_add_methods,     query_add_methods,
        reset_add_methods,      state_add_methods,  state_block_add_methods, surface_add_methods,
        swap_chain_add_methods, target_add_methods, texture_add_methods,     texture_update_add_methods,
        transfer_add_methods,
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) parts[i](&methods);
}

static HRESULT create_parts(D3d9Device *device, D3DPRESENT_PARAMETERS *parameters, const D3DDISPLAYMODEEX *mode) {
    if (!(device->renderer = render_create()) || !(device->draw = draw_create(device)) ||
        !(device->swap_chain = swap_chain_create(device)))
        return out_of_memory("a device");

    object_adopt(&device->swap_chain->object);
    device->inspector = draw_create_inspector(device);
    return device_reset(device, parameters, mode);
}

HRESULT device_create(IDirect3D9Ex *direct3d, D3d9Version version, const D3DDEVICE_CREATION_PARAMETERS *creation,
                      D3DPRESENT_PARAMETERS *parameters, const D3DDISPLAYMODEEX *mode, D3d9Device **result) {
    static Once once;
    thread_once(&once, add_all_methods);

    D3d9Device *device = memory_zeroed_aligned(sizeof *device);
    if (!device) return out_of_memory("a device");

    device->vtable = VTABLE;
    atomic_init(&device->references, 1);
    device->is_ex = version == VERSION_9_EX;
    device->is_direct3d8 = version == VERSION_8;
    device->is_multithreaded = creation->BehaviorFlags & D3DCREATE_MULTITHREADED;
    device->creation = *creation;
    device->direct3d = direct3d;
    IDirect3D9Ex_AddRef(direct3d);
    device->frame_latency = DEFAULT_FRAME_LATENCY;
    device->clip_status.ClipIntersection = UINT32_MAX;

    HRESULT status = create_parts(device, parameters, mode);
    if (FAILED(status)) {
        destroy(device);
        return status;
    }

    if (!(creation->BehaviorFlags & D3DCREATE_FPU_PRESERVE)) system_use_single_precision();
    *result = device;
    return D3D_OK;
}
