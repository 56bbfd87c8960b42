/* IDXGIAdapter, up to version 4. There is one adapter, and it has one output. */
#include "base/settings.h"
#include "dxgi/object.h"
#include <d3d10_1.h>

/* Each kind of memory is reported as just under 2 GiB, since programs keep memory sizes in signed 32-bit integers. */
enum { MEMORY = 2047 << 20, SEGMENT_GROUPS = DXGI_MEMORY_SEGMENT_GROUP_NON_LOCAL + 1 };

typedef struct {
    DxgiObject object;
    UINT64 reservations[SEGMENT_GROUPS];
} DxgiAdapter;

static HRESULT WINAPI enum_outputs(DxgiObject *adapter, UINT index, IDXGIOutput **result) {
    if (!result) return INVALID_ARGUMENT("EnumOutputs: ppOutput is null");
    *result = NULL;
    return index ? DXGI_ERROR_NOT_FOUND : dxgi_create_output(adapter, result);
}

/* Writes the first `size` bytes of the adapter's DXGI_ADAPTER_DESC2. That serves every GetDesc, since each version of
 * the struct extends the one before. */
static HRESULT describe(void *result, size_t size) {
    if (!result) return INVALID_ARGUMENT("GetDesc: pDesc is null");

    const Settings *chosen = settings();
    DXGI_ADAPTER_DESC2 desc = {.VendorId = chosen->vendor_id,
                               .DeviceId = chosen->device_id,
                               .DedicatedVideoMemory = MEMORY,
                               .SharedSystemMemory = MEMORY,
                               .AdapterLuid = {ADAPTER_LUID, 0}};

    for (size_t i = 0; chosen->adapter[i] && i + 1 < COUNT_OF(desc.Description); i++)
        desc.Description[i] = (unsigned char)chosen->adapter[i];
    memcpy(result, &desc, size);
    return S_OK;
}

static HRESULT WINAPI get_desc(IGNORED DxgiObject *self, DXGI_ADAPTER_DESC *desc) {
    return describe(desc, sizeof *desc);
}
static HRESULT WINAPI get_desc1(IGNORED DxgiObject *self, DXGI_ADAPTER_DESC1 *desc) {
    return describe(desc, sizeof *desc);
}
static HRESULT WINAPI get_desc2(IGNORED DxgiObject *self, DXGI_ADAPTER_DESC2 *desc) {
    return describe(desc, sizeof *desc);
}
static HRESULT WINAPI get_desc3(IGNORED DxgiObject *self, DXGI_ADAPTER_DESC3 *desc) {
    _Static_assert(sizeof *desc == sizeof(DXGI_ADAPTER_DESC2), "version 3 only gives the flags another type");
    return describe(desc, sizeof *desc);
}

/* Implements QueryVideoMemoryInfo. Resources lie in the process's own memory, so none of the budget counts as used. */
static HRESULT WINAPI query_memory(DxgiAdapter *adapter, UINT node, DXGI_MEMORY_SEGMENT_GROUP group,
                                   DXGI_QUERY_VIDEO_MEMORY_INFO *info) {
    if (node || (UINT)group >= SEGMENT_GROUPS || !info)
        return INVALID_ARGUMENT("QueryVideoMemoryInfo needs node 0, a segment group and a result");
    *info = (DXGI_QUERY_VIDEO_MEMORY_INFO){
        .Budget = MEMORY, .AvailableForReservation = MEMORY / 2, .CurrentReservation = adapter->reservations[group]};
    return S_OK;
}

static HRESULT WINAPI reserve_memory(DxgiAdapter *adapter, UINT node, DXGI_MEMORY_SEGMENT_GROUP group, UINT64 bytes) {
    if (node || (UINT)group >= SEGMENT_GROUPS)
        return INVALID_ARGUMENT("SetVideoMemoryReservation needs node 0 and a segment group");
    if (bytes > MEMORY / 2) return INVALID_CALL("SetVideoMemoryReservation: that is more than AvailableForReservation");
    adapter->reservations[group] = bytes;
    return S_OK;
}

/* Registers for the end of content protection, which never begins. */
static HRESULT WINAPI register_event(IGNORED DxgiObject *adapter, HANDLE event, DWORD *cookie) {
    if (!event || !cookie) return INVALID_CALL("a notice needs an event and a cookie");
    *cookie = 1;
    return S_OK;
}

/* The event is set once at the start, as on Windows. The budget never changes after that. */
static HRESULT WINAPI register_for_budget(DxgiObject *adapter, HANDLE event, DWORD *cookie) {
    HRESULT status = register_event(adapter, event, cookie);
#ifdef _WIN32
    if (SUCCEEDED(status)) SetEvent(event);
#endif
    return status;
}

static void WINAPI unregister(IGNORED DxgiObject *adapter, IGNORED DWORD cookie) {}

/* Implements CheckInterfaceSupport, which programs call with the IID of a DXGI or Direct3D 10 device to learn the
 * driver's version. */
static HRESULT WINAPI check_interface(IGNORED DxgiObject *adapter, REFGUID iid, LARGE_INTEGER *version) {
    static const IID *const known[] = {&IID_IDXGIDevice, &IID_ID3D10Device, &IID_ID3D10Device1, NULL};
    if (!com_is_among(known, iid)) return DXGI_ERROR_UNSUPPORTED;
    if (version) version->QuadPart = ADAPTER_DRIVER_VERSION;
    return S_OK;
}

static const IDXGIAdapter4Vtbl vtable = {
    DXGI_OBJECT_METHODS(IDXGIAdapter4),
    METHOD(IDXGIAdapter4, EnumOutputs, enum_outputs),
    METHOD(IDXGIAdapter4, GetDesc, get_desc),
    METHOD(IDXGIAdapter4, CheckInterfaceSupport, check_interface),
    METHOD(IDXGIAdapter4, GetDesc1, get_desc1),
    METHOD(IDXGIAdapter4, GetDesc2, get_desc2),
    METHOD(IDXGIAdapter4, RegisterHardwareContentProtectionTeardownStatusEvent, register_event),
    METHOD(IDXGIAdapter4, UnregisterHardwareContentProtectionTeardownStatus, unregister),
    METHOD(IDXGIAdapter4, QueryVideoMemoryInfo, query_memory),
    METHOD(IDXGIAdapter4, SetVideoMemoryReservation, reserve_memory),
    METHOD(IDXGIAdapter4, RegisterVideoMemoryBudgetChangeNotificationEvent, register_for_budget),
    METHOD(IDXGIAdapter4, UnregisterVideoMemoryBudgetChangeNotification, unregister),
    METHOD(IDXGIAdapter4, GetDesc3, get_desc3),
};

HRESULT dxgi_create_adapter(void *factory, REFIID iid, void **result) {
    static const IID *const interfaces[] = {&IID_IDXGIObject,
                                            &IID_IDXGIAdapter,
                                            &IID_IDXGIAdapter1,
                                            &IID_IDXGIAdapter2,
                                            &IID_IDXGIAdapter3,
                                            &IID_IDXGIAdapter4,
                                            NULL};
    DxgiObject start = {.vtable = &vtable, .interfaces = interfaces, .parent = factory};
    return dxgi_create(&start, sizeof(DxgiAdapter), iid, result);
}
