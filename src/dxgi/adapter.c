/* IDXGIAdapter, up to version 2. There is one adapter, and it has one output. */
#include "base/settings.h"
#include "dxgi/object.h"
#include <d3d10_1.h>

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

    /* Report just under 2 GiB, since programs keep memory sizes in signed 32-bit integers. */
    enum { MEMORY = 2047 << 20 };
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

/* Implements CheckInterfaceSupport, which programs call with the IID of a DXGI or Direct3D 10 device to learn the
 * driver's version. */
static HRESULT WINAPI check_interface(IGNORED DxgiObject *adapter, REFGUID iid, LARGE_INTEGER *version) {
    static const IID *const known[] = {&IID_IDXGIDevice, &IID_ID3D10Device, &IID_ID3D10Device1, NULL};
    if (!com_is_among(known, iid)) return DXGI_ERROR_UNSUPPORTED;
    if (version) version->QuadPart = ADAPTER_DRIVER_VERSION;
    return S_OK;
}

static const IDXGIAdapter2Vtbl vtable = {
    DXGI_OBJECT_METHODS(IDXGIAdapter2),         METHOD(IDXGIAdapter2, EnumOutputs, enum_outputs),
    METHOD(IDXGIAdapter2, GetDesc, get_desc),   METHOD(IDXGIAdapter2, CheckInterfaceSupport, check_interface),
    METHOD(IDXGIAdapter2, GetDesc1, get_desc1), METHOD(IDXGIAdapter2, GetDesc2, get_desc2),
};

HRESULT dxgi_create_adapter(void *factory, REFIID iid, void **result) {
    static const IID *const interfaces[] = {&IID_IDXGIObject, &IID_IDXGIAdapter, &IID_IDXGIAdapter1, &IID_IDXGIAdapter2,
                                            NULL};
    DxgiObject start = {.vtable = &vtable, .interfaces = interfaces, .parent = factory};
    return dxgi_create(&start, sizeof start, iid, result);
}
