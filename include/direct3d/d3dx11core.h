// D3DX 11: its version, and the thread pump, which loads in the background.
#include "d3dx11.h" // NOLINT(misc-header-include-cycle): as in the SDK, a program may include either header first.

#ifndef __D3DX11CORE_H__
#define __D3DX11CORE_H__

// With CONST_VTABLE, mingw-w64's DECLARE_INTERFACE draws a warning anywhere but in a system header.
#ifdef __GNUC__
#pragma GCC system_header
#endif

#ifndef D3DX11_SDK_VERSION
#define D3DX11_SDK_VERSION 43
#endif
#define D3DX11_DLL_A "d3dx11_43.dll"
#define D3DX11_DLL_W L"d3dx11_43.dll"
#define D3DX11_DLL D3DX11_NAME_AW(D3DX11_DLL_)

// These are spelled as in d3d9.h, so that a program may include both.
#ifndef MAKE_D3DHRESULT
#define _FACD3D 0x876
#define MAKE_D3DHRESULT(code) MAKE_HRESULT(1, _FACD3D, code)
#define MAKE_D3DSTATUS(code) MAKE_HRESULT(0, _FACD3D, code)
#endif
#ifndef D3DERR_INVALIDCALL
#define D3DERR_INVALIDCALL MAKE_D3DHRESULT(2156)
#define D3DERR_WASSTILLDRAWING MAKE_D3DHRESULT(540)
#endif

DEFINE_GUID(IID_ID3DX11ThreadPump, 0xc93fecfa, 0x6967, 0x478a, 0xab, 0xbc, 0x40, 0x2d, 0x90, 0x62, 0x1f, 0xcb);

// Brings bytes into memory. A pump calls Load on an I/O thread and Decompress on a processing thread.
#undef INTERFACE
#define INTERFACE ID3DX11DataLoader
DECLARE_INTERFACE(ID3DX11DataLoader) {
    STDMETHOD(Load)(THIS) PURE;
    STDMETHOD(Decompress)(THIS_ void **data, SIZE_T *size) PURE;
    STDMETHOD(Destroy)(THIS) PURE;
};

// Makes an object of a loader's bytes. A pump calls Process on a processing thread, and CreateDeviceObject on the
// thread that calls ProcessDeviceWorkItems or WaitForAllItems.
#undef INTERFACE
#define INTERFACE ID3DX11DataProcessor
DECLARE_INTERFACE(ID3DX11DataProcessor) {
    STDMETHOD(Process)(THIS_ void *data, SIZE_T size) PURE;
    STDMETHOD(CreateDeviceObject)(THIS_ void **object) PURE;
    STDMETHOD(Destroy)(THIS) PURE;
};

#undef INTERFACE
#define INTERFACE ID3DX11ThreadPump
DECLARE_INTERFACE_(ID3DX11ThreadPump, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;

    // The pump destroys the loader and the processor when it has finished with them.
    STDMETHOD(AddWorkItem)
    (THIS_ ID3DX11DataLoader * loader, ID3DX11DataProcessor * processor, HRESULT * result, void **object) PURE;
    STDMETHOD_(UINT, GetWorkItemCount)(THIS) PURE;
    STDMETHOD(WaitForAllItems)(THIS) PURE;
    STDMETHOD(ProcessDeviceWorkItems)(THIS_ UINT most) PURE;
    STDMETHOD(PurgeAllItems)(THIS) PURE;
    STDMETHOD(GetQueueStatus)(THIS_ UINT * to_load, UINT * to_process, UINT * to_create) PURE;
};
#undef INTERFACE

#ifdef __cplusplus
extern "C" {
#endif

HRESULT WINAPI D3DX11CheckVersion(UINT d3d_version, UINT d3dx_version);
// A count of 0 lets D3DX choose.
HRESULT WINAPI D3DX11CreateThreadPump(UINT io_threads, UINT processing_threads, ID3DX11ThreadPump **pump);
HRESULT WINAPI D3DX11UnsetAllDeviceObjects(ID3D11DeviceContext *context);

#ifdef __cplusplus
}
#endif

#endif
