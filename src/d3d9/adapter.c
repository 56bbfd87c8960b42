/* IDirect3D9Ex: the adapter, its display modes, what formats it takes, and the creation of devices. */
#include "d3d9/adapter.h"
#include "base/settings.h"
#include "d3d9/display/swap_chain.h"
#include <stdio.h>

typedef struct {
    const IDirect3D9ExVtbl *vtable;
    D3d8Vtable vtable8;
    atomic_uint references;
    D3d9Version version;
    /* The modes are listed once and kept, since programs enumerate them one call at a time and listing is slow. */
    uint32_t mode_count;
    WindowMode modes[WINDOW_MAX_MODES];
} D3d9Factory;

/* Returns whether a device of this type can be created. The reference devices use the HAL device's renderer.
 * D3DDEVTYPE_SW is missing, as no software device can be registered. */
static bool has_device_type(D3DDEVTYPE type) {
    return type == D3DDEVTYPE_HAL || type == D3DDEVTYPE_REF || type == D3DDEVTYPE_NULLREF;
}

/* Validates the two arguments that the capability queries start with. */
static HRESULT check_adapter_and_type(const char *method, UINT adapter, D3DDEVTYPE type) {
    if (adapter) return DECLINE("%s: there is only adapter 0", method);
    if (has_device_type(type)) return D3D_OK;
    return type == D3DDEVTYPE_SW ? D3DERR_NOTAVAILABLE : DECLINE("%s: %u is no D3DDEVTYPE", method, type);
}

/* Most of IDirect3D9Ex's methods don't use `self`. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static HRESULT WINAPI query_interface(IDirect3D9Ex *self, REFIID iid, void **result) {
    const IID *const interfaces[] = {&IID_IDirect3D9,
                                     ((D3d9Factory *)self)->version == VERSION_9_EX ? &IID_IDirect3D9Ex : NULL, NULL};
    return com_find_interface(self, interfaces, iid, result);
}

static ULONG WINAPI add_ref(IDirect3D9Ex *self) { return atomic_fetch_add(&((D3d9Factory *)self)->references, 1) + 1; }

static ULONG WINAPI release(IDirect3D9Ex *self) {
    ULONG references = atomic_fetch_sub(&((D3d9Factory *)self)->references, 1) - 1;
    if (!references) memory_free(self);
    return references;
}

static HRESULT WINAPI register_software_device(IDirect3D9Ex *self, void *initialize) {
    log_error("RegisterSoftwareDevice is not supported");
    return D3DERR_NOTAVAILABLE;
}

static UINT WINAPI count_adapters(IDirect3D9Ex *self) { return 1; }
static HMONITOR WINAPI get_monitor(IDirect3D9Ex *self, UINT adapter) { return adapter ? NULL : window_monitor(); }

static HRESULT WINAPI get_identifier(IDirect3D9Ex *self, UINT adapter, DWORD flags, D3DADAPTER_IDENTIFIER9 *result) {
    if (adapter) return DECLINE("GetAdapterIdentifier: there is only adapter 0");
    if (!result) return REFUSE("GetAdapterIdentifier: pIdentifier is null");

    const Settings *chosen = settings();
    *result = (D3DADAPTER_IDENTIFIER9){
        .Driver = "rhw.dll",
        .DeviceName = "\\\\.\\DISPLAY1",
        .DriverVersion.QuadPart = ADAPTER_DRIVER_VERSION,
        .VendorId = chosen->vendor_id,
        .DeviceId = chosen->device_id,
        .DeviceIdentifier = {0x39776872, (WORD)chosen->vendor_id, (WORD)chosen->device_id, "software"},
        .WHQLLevel = flags & D3DENUM_WHQL_LEVEL ? 1 : 0,
    };
    snprintf(result->Description, sizeof result->Description, "%s", chosen->adapter);
    return D3D_OK;
}

static HRESULT WINAPI get_luid(IDirect3D9Ex *self, UINT adapter, LUID *luid) {
    if (adapter) return DECLINE("GetAdapterLUID: there is only adapter 0");
    if (!luid) return REFUSE("GetAdapterLUID: pLUID is null");
    *luid = (LUID){ADAPTER_LUID, 0};
    return D3D_OK;
}

static HRESULT WINAPI get_caps(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, D3DCAPS9 *caps) {
    HRESULT status = check_adapter_and_type("GetDeviceCaps", adapter, type);
    if (FAILED(status)) return status;
    if (!caps) return REFUSE("GetDeviceCaps: pCaps is null");
    adapter_get_caps(type, false, caps);
    return D3D_OK;
}

static bool is_display_format(D3DFORMAT format) { return d3d9_format_has(d3d9_format_traits(format), TRAIT_DISPLAY); }

D3DFORMAT adapter_display_format(D3DFORMAT back_buffer) {
    if (back_buffer == D3DFMT_A1R5G5B5) return D3DFMT_X1R5G5B5;
    return back_buffer == D3DFMT_A8R8G8B8 ? D3DFMT_X8R8G8B8 : back_buffer;
}

/* The mode that a full-screen device has set. It is what programs are told, even if the real display could not
 * switch. */
static struct {
    Mutex mutex;
    const void *owner;
    D3DDISPLAYMODE mode;
} claimed_display;

void adapter_take_display(const void *owner, D3DDISPLAYMODE mode) {
    mutex_lock(&claimed_display.mutex);
    claimed_display.owner = owner;
    claimed_display.mode = mode;
    mutex_unlock(&claimed_display.mutex);
}

void adapter_give_back_display(const void *owner) {
    mutex_lock(&claimed_display.mutex);
    if (claimed_display.owner == owner) claimed_display.owner = NULL;
    mutex_unlock(&claimed_display.mutex);
}

D3DDISPLAYMODE adapter_display_mode(void) {
    WindowMode real = window_current_mode();
    mutex_lock(&claimed_display.mutex);
    D3DDISPLAYMODE mode =
        claimed_display.owner ? claimed_display.mode : (D3DDISPLAYMODE){real.width, real.height, 0, DESKTOP_FORMAT};
    mutex_unlock(&claimed_display.mutex);
    if (!mode.RefreshRate) mode.RefreshRate = real.refresh_rate;
    return mode;
}

bool adapter_has_mode(UINT width, UINT height) {
    WindowMode modes[WINDOW_MAX_MODES];
    for (uint32_t i = window_list_modes(modes); i--;)
        if (modes[i].width == width && modes[i].height == height) return true;
    return false;
}

HRESULT adapter_extend_mode(D3DDISPLAYMODE mode, D3DDISPLAYMODEEX *extended, D3DDISPLAYROTATION *rotation) {
    if (extended && extended->Size != sizeof *extended) return REFUSE("a D3DDISPLAYMODEEX must have its Size set");
    if (extended)
        *extended = (D3DDISPLAYMODEEX){sizeof *extended, mode.Width,  mode.Height,
                                       mode.RefreshRate, mode.Format, D3DSCANLINEORDERING_PROGRESSIVE};
    if (rotation) *rotation = system_rotation();
    return D3D_OK;
}

static UINT WINAPI count_modes(IDirect3D9Ex *self, UINT adapter, D3DFORMAT format) {
    return !adapter && is_display_format(format) ? ((D3d9Factory *)self)->mode_count : 0;
}

static HRESULT WINAPI get_mode(IDirect3D9Ex *self, UINT adapter, D3DFORMAT format, UINT index, D3DDISPLAYMODE *result) {
    if (!result) return REFUSE("EnumAdapterModes: pMode is null");
    if (index >= count_modes(self, adapter, format)) return D3DERR_INVALIDCALL;
    WindowMode mode = ((D3d9Factory *)self)->modes[index];
    *result = (D3DDISPLAYMODE){mode.width, mode.height, mode.refresh_rate, format};
    return D3D_OK;
}

static UINT WINAPI count_modes_ex(IDirect3D9Ex *self, UINT adapter, const D3DDISPLAYMODEFILTER *filter) {
    if (!filter || filter->ScanLineOrdering == D3DSCANLINEORDERING_INTERLACED) return 0;
    return count_modes(self, adapter, filter->Format);
}

static HRESULT WINAPI get_mode_ex(IDirect3D9Ex *self, UINT adapter, const D3DDISPLAYMODEFILTER *filter, UINT index,
                                  D3DDISPLAYMODEEX *result) {
    NAME_CALL("EnumAdapterModesEx");
    if (!result) return REFUSE("pMode is null");
    D3DDISPLAYMODE mode;
    if (index >= count_modes_ex(self, adapter, filter) || FAILED(get_mode(self, adapter, filter->Format, index, &mode)))
        return D3DERR_INVALIDCALL;
    result->Size = sizeof *result;
    return adapter_extend_mode(mode, result, NULL);
}

static HRESULT WINAPI get_display_mode(IDirect3D9Ex *self, UINT adapter, D3DDISPLAYMODE *mode) {
    if (adapter) return DECLINE("GetAdapterDisplayMode: there is only adapter 0");
    if (!mode) return REFUSE("GetAdapterDisplayMode: pMode is null");
    *mode = adapter_display_mode();
    return D3D_OK;
}

static HRESULT WINAPI get_display_mode_ex(IDirect3D9Ex *self, UINT adapter, D3DDISPLAYMODEEX *mode,
                                          D3DDISPLAYROTATION *rotation) {
    if (adapter) return DECLINE("GetAdapterDisplayModeEx: there is only adapter 0");
    NAME_CALL("GetAdapterDisplayModeEx");
    return adapter_extend_mode(adapter_display_mode(), mode, rotation);
}

static HRESULT available_if(bool condition) { return condition ? D3D_OK : D3DERR_NOTAVAILABLE; }

static HRESULT WINAPI check_format(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT display, DWORD usage,
                                   D3DRESOURCETYPE resource, D3DFORMAT format) {
    if (!adapter && !display) return DECLINE("CheckDeviceFormat: AdapterFormat is D3DFMT_UNKNOWN");
    HRESULT status = check_adapter_and_type("CheckDeviceFormat", adapter, type);
    if (FAILED(status)) return status;

    return is_display_format(display) ? d3d9_format_check_use(d3d9_format_traits(format), resource, usage)
                                      : D3DERR_NOTAVAILABLE;
}

/* Implements CheckDeviceFormatConversion. StretchRect and Present convert from any colour format to any render target
 * format that has red, green and blue. */
static HRESULT WINAPI check_conversion(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT source,
                                       D3DFORMAT destination) {
    HRESULT status = check_adapter_and_type("CheckDeviceFormatConversion", adapter, type);
    if (FAILED(status)) return status;
    if (source == destination) return D3D_OK;

    const D3d9FormatTraits *from = d3d9_format_traits(source), *to = d3d9_format_traits(destination);
    return available_if(d3d9_format_has(from, TRAIT_PLAIN) && !d3d9_format_has(from, TRAIT_OPAQUE) &&
                        d3d9_format_has(to, TRAIT_TARGET) && format_stores(&format_info(to->format)->channels[2]) &&
                        !format_is_luminance(to->format));
}

static HRESULT WINAPI check_type(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT display,
                                 D3DFORMAT back_buffer, BOOL windowed) {
    HRESULT status = check_adapter_and_type("CheckDeviceType", adapter, type);
    if (FAILED(status)) return status;

    if (windowed && !back_buffer) back_buffer = display;
    return available_if(is_display_format(display) &&
                        d3d9_format_has(d3d9_format_traits(back_buffer), TRAIT_BACK_BUFFER) &&
                        (windowed || adapter_display_format(back_buffer) == display));
}

static HRESULT WINAPI check_multisample(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT name,
                                        BOOL windowed, D3DMULTISAMPLE_TYPE multisample, DWORD *qualities) {
    HRESULT status = check_adapter_and_type("CheckDeviceMultiSampleType", adapter, type);
    if (FAILED(status)) return status;
    if (!name || (UINT)multisample > D3DMULTISAMPLE_16_SAMPLES)
        return DECLINE("CheckDeviceMultiSampleType: the format is D3DFMT_UNKNOWN, or %u is no D3DMULTISAMPLE_TYPE",
                       multisample);

    const D3d9FormatTraits *format = d3d9_format_traits(name);
    if (qualities) *qualities = multisample && d3d9_format_sample_count(format, multisample, 1) ? 2 : 1;
    return available_if(d3d9_format_sample_count(format, multisample, 0));
}

static HRESULT WINAPI check_depth_match(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, D3DFORMAT display,
                                        D3DFORMAT target, D3DFORMAT depth) {
    HRESULT status = check_adapter_and_type("CheckDepthStencilMatch", adapter, type);
    if (FAILED(status)) return status;

    /* D32 works with any target. But it matches none on Windows, so games that look for the deepest match would choose
     * a format that they were never tested with, and lose their stencil buffer. */
    return available_if(d3d9_format_has(d3d9_format_traits(target), TRAIT_TARGET) &&
                        d3d9_format_has(d3d9_format_traits(depth), TRAIT_DEPTH) && depth != D3DFMT_D32);
}

static HRESULT WINAPI create_device_ex(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, HWND focus, DWORD flags,
                                       D3DPRESENT_PARAMETERS *parameters, D3DDISPLAYMODEEX *mode,
                                       IDirect3DDevice9Ex **result) {
    NAME_CALL("CreateDeviceEx");
    if (!result) return REFUSE("ppReturnedDeviceInterface is null");
    *result = NULL;

    if (adapter) return REFUSE("there is only adapter 0");
    if (type == D3DDEVTYPE_SW) return D3DERR_NOTAVAILABLE;
    if (!has_device_type(type)) return REFUSE("%u is no D3DDEVTYPE", type);
    if (!parameters) return REFUSE("pPresentationParameters is null");
    DWORD processing = flags & (D3DCREATE_SOFTWARE_VERTEXPROCESSING | D3DCREATE_HARDWARE_VERTEXPROCESSING |
                                D3DCREATE_MIXED_VERTEXPROCESSING);
    if (__builtin_popcount(processing) != 1)
        return REFUSE("BehaviorFlags needs just one of D3DCREATE_SOFTWARE_VERTEXPROCESSING, "
                      "D3DCREATE_HARDWARE_VERTEXPROCESSING and D3DCREATE_MIXED_VERTEXPROCESSING");
    if (flags & D3DCREATE_PUREDEVICE && processing != D3DCREATE_HARDWARE_VERTEXPROCESSING)
        return REFUSE("D3DCREATE_PUREDEVICE needs D3DCREATE_HARDWARE_VERTEXPROCESSING");

    D3DDEVICE_CREATION_PARAMETERS creation = {adapter, type, focus, flags};
    return device_create(self, ((D3d9Factory *)self)->version, &creation, parameters,
                         parameters->Windowed ? NULL : mode, (D3d9Device **)result);
}

static HRESULT WINAPI create_device(IDirect3D9Ex *self, UINT adapter, D3DDEVTYPE type, HWND focus, DWORD flags,
                                    D3DPRESENT_PARAMETERS *parameters, IDirect3DDevice9 **result) {
    NAME_CALL("CreateDevice");
    return create_device_ex(self, adapter, type, focus, flags, parameters, NULL, (IDirect3DDevice9Ex **)result);
}

static IDirect3D9ExVtbl methods = {
    .QueryInterface = query_interface,
    .AddRef = add_ref,
    .Release = release,
    .RegisterSoftwareDevice = register_software_device,
    .GetAdapterCount = count_adapters,
    .GetAdapterIdentifier = get_identifier,
    .GetAdapterModeCount = count_modes,
    .EnumAdapterModes = get_mode,
    .GetAdapterDisplayMode = get_display_mode,
    .CheckDeviceType = check_type,
    .CheckDeviceFormat = check_format,
    .CheckDeviceMultiSampleType = check_multisample,
    .CheckDepthStencilMatch = check_depth_match,
    .CheckDeviceFormatConversion = check_conversion,
    .GetDeviceCaps = get_caps,
    .GetAdapterMonitor = get_monitor,
    .CreateDevice = create_device,
    .GetAdapterModeCountEx = count_modes_ex,
    .EnumAdapterModesEx = get_mode_ex,
    .GetAdapterDisplayModeEx = get_display_mode_ex,
    .CreateDeviceEx = create_device_ex,
    .GetAdapterLUID = get_luid,
};

IDirect3D9Ex *adapter_create_factory(D3d9Version version) {
    D3d9Factory *direct3d = memory_zeroed(1, sizeof *direct3d);
    if (!direct3d) return NULL;

    direct3d->vtable = &methods;
    atomic_init(&direct3d->references, 1);
    direct3d->version = version;
    direct3d->mode_count = window_list_modes(direct3d->modes);
    return (IDirect3D9Ex *)direct3d;
}

IDirect3D9 *WINAPI Direct3DCreate9(UINT sdk_version) { return (IDirect3D9 *)adapter_create_factory(VERSION_9); }

HRESULT WINAPI Direct3DCreate9Ex(UINT sdk_version, IDirect3D9Ex **result) {
    if (!result) return REFUSE("Direct3DCreate9Ex: ppD3D is null");
    *result = adapter_create_factory(VERSION_9_EX);
    return *result ? D3D_OK : out_of_memory("Direct3D");
}
