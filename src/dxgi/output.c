/* IDXGIOutput, up to version 6: the display, its modes, its owner and its gamma ramp. */
#include "dxgi/shared_state.h"

const IID dxgi_own_output_iid = {0x31776872, 0x5c03, 0x4d11, {'d', 'i', 's', 'p', 'l', 'a', 'y', ' '}};

enum { GAMMA_POINTS = 256 };

static HRESULT WINAPI get_desc(IGNORED DxgiObject *output, DXGI_OUTPUT_DESC *desc) {
    if (!desc) return INVALID_ARGUMENT("GetDesc: pDesc is null");
    WindowMode mode = window_current_mode();
    *desc = (DXGI_OUTPUT_DESC){L"\\\\.\\DISPLAY1",
                               {0, 0, (LONG)mode.width, (LONG)mode.height},
                               TRUE,
                               DXGI_MODE_ROTATION_IDENTITY,
                               window_monitor()};
    return S_OK;
}

/* Describes a display of eight bits a channel, with the primaries and the white of sRGB. */
static HRESULT WINAPI get_desc1(DxgiObject *output, DXGI_OUTPUT_DESC1 *desc) {
    if (!desc) return INVALID_ARGUMENT("GetDesc1: pDesc is null");
    *desc = (DXGI_OUTPUT_DESC1){.BitsPerColor = 8,
                                .ColorSpace = DXGI_COLOR_SPACE_RGB_FULL_G22_NONE_P709,
                                .RedPrimary = {0.64f, 0.33f},
                                .GreenPrimary = {0.3f, 0.6f},
                                .BluePrimary = {0.15f, 0.06f},
                                .WhitePoint = {0.3127f, 0.329f},
                                .MinLuminance = 0.5f,
                                .MaxLuminance = 270,
                                .MaxFullFrameLuminance = 270};
    DXGI_OUTPUT_DESC older;
    HRESULT status = get_desc(output, &older);
    memcpy(desc, &older, sizeof older);
    return status;
}

static DXGI_MODE_DESC1 describe_mode(WindowMode mode, DXGI_FORMAT format) {
    return (DXGI_MODE_DESC1){.Width = mode.width,
                             .Height = mode.height,
                             .RefreshRate = {mode.refresh_rate, 1},
                             .Format = format,
                             .ScanlineOrdering = DXGI_MODE_SCANLINE_ORDER_PROGRESSIVE};
}

/* Implements both versions of GetDisplayModeList. `size` is that of DXGI_MODE_DESC or of DXGI_MODE_DESC1, which extends
 * it. */
static HRESULT list_modes(DXGI_FORMAT format, UINT *count, void *descs, size_t size) {
    if (!count) return INVALID_CALL("GetDisplayModeList: there is nowhere to put the count");

    WindowMode modes[WINDOW_MAX_MODES];
    uint32_t total = format == DXGI_FORMAT_UNKNOWN ? 0 : window_list_modes(modes);
    for (uint32_t i = 0; descs && i < MIN(total, *count); i++) {
        DXGI_MODE_DESC1 desc = describe_mode(modes[i], format);
        memcpy((char *)descs + i * size, &desc, size);
    }

    if (descs && *count < total) return DXGI_ERROR_MORE_DATA;
    *count = total;
    return S_OK;
}

static HRESULT WINAPI get_modes(IGNORED DxgiObject *output, DXGI_FORMAT format, IGNORED UINT flags, UINT *count,
                                DXGI_MODE_DESC *descs) {
    return list_modes(format, count, descs, sizeof *descs);
}

static HRESULT WINAPI get_modes1(IGNORED DxgiObject *output, DXGI_FORMAT format, IGNORED UINT flags, UINT *count,
                                 DXGI_MODE_DESC1 *descs) {
    return list_modes(format, count, descs, sizeof *descs);
}

static uint64_t gap(uint32_t a, uint32_t b) { return a > b ? a - b : b - a; }

static HRESULT find_mode(const DXGI_MODE_DESC *wanted, void *found, size_t size, const IUnknown *device) {
    if (!wanted || !found || !wanted->Width != !wanted->Height || (!wanted->Format && !device))
        return INVALID_CALL("FindClosestMatchingMode needs both sides or neither, and a format or a device");

    WindowMode modes[WINDOW_MAX_MODES], goal = window_current_mode(), best = goal;
    if (wanted->Width) {
        goal.width = wanted->Width;
        goal.height = wanted->Height;
    }
    if (wanted->RefreshRate.Denominator)
        goal.refresh_rate = wanted->RefreshRate.Numerator / wanted->RefreshRate.Denominator;

    /* The closest mode is the closest in size. The refresh rate only breaks ties. */
    uint64_t least = UINT64_MAX;
    for (uint32_t i = window_list_modes(modes); i--;) {
        uint64_t distance = ((gap(modes[i].width, goal.width) + gap(modes[i].height, goal.height)) << 16) +
                            gap(modes[i].refresh_rate, goal.refresh_rate);
        if (distance < least) {
            least = distance;
            best = modes[i];
        }
    }

    DXGI_MODE_DESC1 desc = describe_mode(best, wanted->Format ? wanted->Format : DXGI_FORMAT_R8G8B8A8_UNORM);
    memcpy(found, &desc, size);
    return S_OK;
}

static HRESULT WINAPI find_closest(IGNORED DxgiObject *output, const DXGI_MODE_DESC *wanted, DXGI_MODE_DESC *found,
                                   IUnknown *device) {
    return find_mode(wanted, found, sizeof *found, device);
}

static HRESULT WINAPI find_closest1(IGNORED DxgiObject *output, const DXGI_MODE_DESC *wanted, DXGI_MODE_DESC1 *found,
                                    IUnknown *device) {
    return find_mode(wanted, found, sizeof *found, device);
}

static HRESULT WINAPI wait_for_blank(IGNORED DxgiObject *output) {
    window_wait_for_vertical_blank(window_current_mode().refresh_rate);
    return S_OK;
}

void dxgi_set_display_owner(DxgiDisplay *display, const void *owner) {
    mutex_lock(&display->mutex);
    display->owner = owner;
    display->has_gamma = false;
    display->statistics = (DXGI_FRAME_STATISTICS){0};
    mutex_unlock(&display->mutex);
}

static void unlock_display(DxgiDisplay **display) { mutex_unlock(&(*display)->mutex); }

/* Declares `display`, which stays locked until the end of the block. */
#define LOCK_DISPLAY(output) \
    DxgiDisplay *display __attribute__((cleanup(unlock_display))) = (output)->display; \
    mutex_lock(&display->mutex)

#define NOT_OWNED(method) LOG_FAILURE(LOG_INFO, DXGI_ERROR_INVALID_CALL, method " needs full screen or TakeOwnership")

static HRESULT WINAPI take_ownership(DxgiOutput *output, IUnknown *device, BOOL exclusive) {
    if (!device) return INVALID_CALL("TakeOwnership: pDevice is null");
    LOCK_DISPLAY(output);
    if (!exclusive)
        return LOG_FAILURE(LOG_INFO, display->owner ? E_INVALIDARG : DXGI_ERROR_NOT_CURRENTLY_AVAILABLE,
                           "TakeOwnership: an output cannot be shared");
    if (!display->owner) display->owner = device;
    return S_OK;
}

/* A swap chain that loses the display so leaves full screen at its next frame. */
static void WINAPI release_ownership(DxgiOutput *output) { dxgi_set_display_owner(output->display, NULL); }

static HRESULT WINAPI get_gamma_capabilities(DxgiOutput *output, DXGI_GAMMA_CONTROL_CAPABILITIES *capabilities) {
    if (!capabilities) return INVALID_CALL("GetGammaControlCapabilities: pGammaCaps is null");
    LOCK_DISPLAY(output);
    if (!display->owner) return NOT_OWNED("GetGammaControlCapabilities");

    *capabilities = (DXGI_GAMMA_CONTROL_CAPABILITIES){.MaxConvertedValue = 1, .NumGammaControlPoints = GAMMA_POINTS};
    for (uint32_t i = 0; i < GAMMA_POINTS; i++) capabilities->ControlPointPositions[i] = (float)i / (GAMMA_POINTS - 1);
    return S_OK;
}

static uint16_t gamma_level(float value) {
    return value > 0 ? (uint16_t)(((uint32_t)(MIN(value, 1) * 2.0 * UINT16_MAX) + 1) / 2) : 0;
}

static HRESULT WINAPI set_gamma(DxgiOutput *output, const DXGI_GAMMA_CONTROL *gamma) {
    if (!gamma) return INVALID_CALL("SetGammaControl: pArray is null");
    LOCK_DISPLAY(output);
    if (!display->owner) return NOT_OWNED("SetGammaControl");

    for (uint32_t i = 0; i < GAMMA_POINTS; i++) {
        display->gamma.red[i] = gamma_level(gamma->GammaCurve[i].Red);
        display->gamma.green[i] = gamma_level(gamma->GammaCurve[i].Green);
        display->gamma.blue[i] = gamma_level(gamma->GammaCurve[i].Blue);
    }
    display->has_gamma = true;
    return S_OK;
}

static HRESULT WINAPI get_gamma(DxgiOutput *output, DXGI_GAMMA_CONTROL *gamma) {
    if (!gamma) return INVALID_CALL("GetGammaControl: pArray is null");
    LOCK_DISPLAY(output);
    if (!display->has_gamma)
        return LOG_FAILURE(LOG_INFO, DXGI_ERROR_INVALID_CALL, "GetGammaControl: none has been set");

    const WindowGamma *ramp = &display->gamma;
    *gamma = (DXGI_GAMMA_CONTROL){.Scale = {1, 1, 1}};
    for (uint32_t i = 0; i < GAMMA_POINTS; i++)
        gamma->GammaCurve[i] = (DXGI_RGB){(float)ramp->red[i] / UINT16_MAX, (float)ramp->green[i] / UINT16_MAX,
                                          (float)ramp->blue[i] / UINT16_MAX};
    return S_OK;
}

static HRESULT WINAPI get_statistics(DxgiOutput *output, DXGI_FRAME_STATISTICS *statistics) {
    if (!statistics) return INVALID_CALL("GetFrameStatistics: pStats is null");
    LOCK_DISPLAY(output);
    if (!display->owner) return NOT_OWNED("GetFrameStatistics");
    *statistics = display->statistics;
    return statistics->PresentCount ? S_OK : DXGI_ERROR_FRAME_STATISTICS_DISJOINT;
}

static HRESULT WINAPI use_display_surface(IGNORED DxgiObject *output, IGNORED void *surface) {
    return UNSUPPORTED("SetDisplaySurface or GetDisplaySurfaceData: the display's own surface");
}

/* The next four say that there are no overlays, and that no hardware composes the desktop. */
static BOOL WINAPI supports_overlays(IGNORED DxgiObject *output) { return FALSE; }

static HRESULT WINAPI check_composition(IGNORED DxgiObject *output, UINT *flags) {
    if (!flags) return INVALID_ARGUMENT("an output's Check method: pFlags is null");
    *flags = 0;
    return S_OK;
}

static HRESULT WINAPI check_overlay(DxgiObject *output, IGNORED DXGI_FORMAT format, IGNORED IUnknown *device,
                                    UINT *flags) {
    return check_composition(output, flags);
}

static HRESULT WINAPI check_overlay_space(DxgiObject *output, IGNORED DXGI_FORMAT format,
                                          IGNORED DXGI_COLOR_SPACE_TYPE space, IGNORED IUnknown *device, UINT *flags) {
    return check_composition(output, flags);
}

static HRESULT WINAPI duplicate(IGNORED DxgiObject *output, IGNORED IUnknown *device, IGNORED void **result) {
    return UNSUPPORTED("DuplicateOutput: duplicating the desktop");
}

static HRESULT WINAPI duplicate1(DxgiObject *output, IUnknown *device, IGNORED UINT flags, IGNORED UINT count,
                                 IGNORED const DXGI_FORMAT *formats, void **result) {
    return duplicate(output, device, result);
}

static const IDXGIOutput6Vtbl vtable = {
    DXGI_OBJECT_METHODS(IDXGIOutput6),
    METHOD(IDXGIOutput6, GetDesc, get_desc),
    METHOD(IDXGIOutput6, GetDisplayModeList, get_modes),
    METHOD(IDXGIOutput6, FindClosestMatchingMode, find_closest),
    METHOD(IDXGIOutput6, WaitForVBlank, wait_for_blank),
    METHOD(IDXGIOutput6, TakeOwnership, take_ownership),
    METHOD(IDXGIOutput6, ReleaseOwnership, release_ownership),
    METHOD(IDXGIOutput6, GetGammaControlCapabilities, get_gamma_capabilities),
    METHOD(IDXGIOutput6, SetGammaControl, set_gamma),
    METHOD(IDXGIOutput6, GetGammaControl, get_gamma),
    METHOD(IDXGIOutput6, SetDisplaySurface, use_display_surface),
    METHOD(IDXGIOutput6, GetDisplaySurfaceData, use_display_surface),
    METHOD(IDXGIOutput6, GetFrameStatistics, get_statistics),
    METHOD(IDXGIOutput6, GetDisplayModeList1, get_modes1),
    METHOD(IDXGIOutput6, FindClosestMatchingMode1, find_closest1),
    METHOD(IDXGIOutput6, GetDisplaySurfaceData1, use_display_surface),
    METHOD(IDXGIOutput6, DuplicateOutput, duplicate),
    METHOD(IDXGIOutput6, SupportsOverlays, supports_overlays),
    METHOD(IDXGIOutput6, CheckOverlaySupport, check_overlay),
    METHOD(IDXGIOutput6, CheckOverlayColorSpaceSupport, check_overlay_space),
    METHOD(IDXGIOutput6, DuplicateOutput1, duplicate1),
    METHOD(IDXGIOutput6, GetDesc1, get_desc1),
    METHOD(IDXGIOutput6, CheckHardwareCompositionSupport, check_composition),
};

HRESULT dxgi_create_output(void *adapter, IDXGIOutput **result) {
    static const IID *const interfaces[] = {
        &IID_IDXGIObject,  &IID_IDXGIOutput,  &IID_IDXGIOutput1, &IID_IDXGIOutput2,    &IID_IDXGIOutput3,
        &IID_IDXGIOutput4, &IID_IDXGIOutput5, &IID_IDXGIOutput6, &dxgi_own_output_iid, NULL};
    DxgiObject start = {.vtable = &vtable, .interfaces = interfaces, .parent = adapter};
    static DxgiDisplay display;
    HRESULT status = dxgi_create(&start, sizeof(DxgiOutput), &IID_IDXGIOutput, (void **)result);
    if (SUCCEEDED(status)) ((DxgiOutput *)*result)->display = &display;
    return status;
}
