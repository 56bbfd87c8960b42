/* ID3DXBuffer, and D3DX 9's calls for its version, its debug output and the driver's level. */
#include "d3dx9/d3dx.h"

typedef struct {
    ID3DXBuffer iface;
    atomic_uint references;
    DWORD size;
    max_align_t bytes[];
} D3dxBuffer;

DEFINE_UNKNOWN(buffer, ID3DXBuffer, D3dxBuffer, memory_free, &IID_ID3DXBuffer)
static void *WINAPI buffer_pointer(ID3DXBuffer *self) { return ((D3dxBuffer *)self)->bytes; }
static DWORD WINAPI buffer_size(ID3DXBuffer *self) { return ((D3dxBuffer *)self)->size; }

HRESULT WINAPI D3DXCreateBuffer(DWORD size, ID3DXBuffer **result) {
    static const ID3DXBufferVtbl methods = {UNKNOWN_METHODS(buffer), .GetBufferPointer = buffer_pointer,
                                            .GetBufferSize = buffer_size};
    if (!result) return INVALID_CALL("D3DXCreateBuffer: the pointer for the buffer is null");

    D3dxBuffer *buffer = size <= INT32_MAX ? memory_zeroed(1, sizeof *buffer + size) : NULL;
    *result = (ID3DXBuffer *)buffer;
    if (!buffer) return E_OUTOFMEMORY;

    buffer->iface.lpVtbl = &methods;
    buffer->references = 1;
    buffer->size = size;
    return D3D_OK;
}

HRESULT d3dx_buffer_of(const void *bytes, size_t size, ID3DXBuffer **buffer) {
    if (!buffer) return D3D_OK;
    HRESULT result = D3DXCreateBuffer(MIN(size, UINT32_MAX), buffer);
    if (SUCCEEDED(result) && size) memcpy(CALL(*buffer, GetBufferPointer), bytes, size);
    return result;
}

/* Microsoft's last SDK defines D3DX_SDK_VERSION as 43. Other headers in use, such as mingw-w64's, may differ. */
BOOL WINAPI D3DXCheckVersion(UINT d3d_version, UINT d3dx_version) {
    return d3d_version == D3D_SDK_VERSION && (d3dx_version == 43 || d3dx_version == D3DX_SDK_VERSION);
}

/* Does nothing, since only Microsoft's debug build of D3DX has output to mute. */
BOOL WINAPI D3DXDebugMute(IGNORED BOOL mute) { return FALSE; }

/* Returns 900, which stands for a driver with the Direct3D 9 interface, or 0 if the device is null. */
UINT WINAPI D3DXGetDriverLevel(IDirect3DDevice9 *device) { return device ? 900 : 0; }
