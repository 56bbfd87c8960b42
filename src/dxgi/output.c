/* IDXGIOutput1: the display and its modes. */
#include "dxgi/object.h"
#include "window/window.h"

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

static HRESULT WINAPI take_ownership(IGNORED DxgiObject *output, IGNORED IUnknown *device, IGNORED BOOL exclusive) {
    return UNSUPPORTED("TakeOwnership: owning an output");
}

static void WINAPI release_ownership(IGNORED DxgiObject *output) {}

static HRESULT WINAPI need_ownership(IGNORED DxgiObject *output, IGNORED void *argument) {
    return LOG_FAILURE(LOG_INFO, DXGI_ERROR_INVALID_CALL,
                       "an output's gamma, surface and statistics are only for its owner, and it has none");
}

static HRESULT WINAPI duplicate(IGNORED DxgiObject *output, IGNORED IUnknown *device, IGNORED void **result) {
    return UNSUPPORTED("DuplicateOutput: duplicating the desktop");
}

static const IDXGIOutput1Vtbl vtable = {
    DXGI_OBJECT_METHODS(IDXGIOutput1),
    METHOD(IDXGIOutput1, GetDesc, get_desc),
    METHOD(IDXGIOutput1, GetDisplayModeList, get_modes),
    METHOD(IDXGIOutput1, FindClosestMatchingMode, find_closest),
    METHOD(IDXGIOutput1, WaitForVBlank, wait_for_blank),
    METHOD(IDXGIOutput1, TakeOwnership, take_ownership),
    METHOD(IDXGIOutput1, ReleaseOwnership, release_ownership),
    METHOD(IDXGIOutput1, GetGammaControlCapabilities, need_ownership),
    METHOD(IDXGIOutput1, SetGammaControl, need_ownership),
    METHOD(IDXGIOutput1, GetGammaControl, need_ownership),
    METHOD(IDXGIOutput1, SetDisplaySurface, need_ownership),
    METHOD(IDXGIOutput1, GetDisplaySurfaceData, need_ownership),
    METHOD(IDXGIOutput1, GetFrameStatistics, need_ownership),
    METHOD(IDXGIOutput1, GetDisplayModeList1, get_modes1),
    METHOD(IDXGIOutput1, FindClosestMatchingMode1, find_closest1),
    METHOD(IDXGIOutput1, GetDisplaySurfaceData1, need_ownership),
    METHOD(IDXGIOutput1, DuplicateOutput, duplicate),
};

HRESULT dxgi_create_output(void *adapter, IDXGIOutput **result) {
    static const IID *const interfaces[] = {&IID_IDXGIObject, &IID_IDXGIOutput, &IID_IDXGIOutput1, NULL};
    DxgiObject start = {.vtable = &vtable, .interfaces = interfaces, .parent = adapter};
    return dxgi_create(&start, sizeof start, &IID_IDXGIOutput, (void **)result);
}
