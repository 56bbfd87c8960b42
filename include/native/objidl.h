// IStream, which progressive meshes are saved to and loaded from. A native program implements it itself, and D3DX
// calls only its Read and Write.
#pragma once

#include "unknwn.h"

typedef union _ULARGE_INTEGER {
    __extension__ struct {
        DWORD LowPart, HighPart;
    };
    struct {
        DWORD LowPart, HighPart;
    } u;
    uint64_t QuadPart;
} ULARGE_INTEGER;

typedef struct _FILETIME {
    DWORD dwLowDateTime, dwHighDateTime;
} FILETIME;

typedef struct tagSTATSTG {
    WCHAR *pwcsName;
    DWORD type;
    ULARGE_INTEGER cbSize;
    FILETIME mtime, ctime, atime;
    DWORD grfMode, grfLocksSupported;
    CLSID clsid;
    DWORD grfStateBits, reserved;
} STATSTG;

typedef enum tagSTREAM_SEEK { STREAM_SEEK_SET, STREAM_SEEK_CUR, STREAM_SEEK_END } STREAM_SEEK;

#define STG_E_INVALIDFUNCTION ((HRESULT)0x80030001)
#define STG_E_MEDIUMFULL ((HRESULT)0x80030070)

#define INTERFACE ISequentialStream
DECLARE_INTERFACE_(ISequentialStream, IUnknown) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;
    STDMETHOD(Read)(THIS_ void *bytes, ULONG size, ULONG *done) PURE;
    STDMETHOD(Write)(THIS_ const void *bytes, ULONG size, ULONG *done) PURE;
};
#undef INTERFACE

#define INTERFACE IStream
DECLARE_INTERFACE_(IStream, ISequentialStream) {
    STDMETHOD(QueryInterface)(THIS_ REFIID iid, void **result) PURE;
    STDMETHOD_(ULONG, AddRef)(THIS) PURE;
    STDMETHOD_(ULONG, Release)(THIS) PURE;
    STDMETHOD(Read)(THIS_ void *bytes, ULONG size, ULONG *done) PURE;
    STDMETHOD(Write)(THIS_ const void *bytes, ULONG size, ULONG *done) PURE;
    STDMETHOD(Seek)(THIS_ LARGE_INTEGER move, DWORD origin, ULARGE_INTEGER * position) PURE;
    STDMETHOD(SetSize)(THIS_ ULARGE_INTEGER size) PURE;
    STDMETHOD(CopyTo)(THIS_ IStream * to, ULARGE_INTEGER size, ULARGE_INTEGER * read, ULARGE_INTEGER * written) PURE;
    STDMETHOD(Commit)(THIS_ DWORD flags) PURE;
    STDMETHOD(Revert)(THIS) PURE;
    STDMETHOD(LockRegion)(THIS_ ULARGE_INTEGER offset, ULARGE_INTEGER size, DWORD type) PURE;
    STDMETHOD(UnlockRegion)(THIS_ ULARGE_INTEGER offset, ULARGE_INTEGER size, DWORD type) PURE;
    STDMETHOD(Stat)(THIS_ STATSTG * facts, DWORD flags) PURE;
    STDMETHOD(Clone)(THIS_ IStream * *copy) PURE;
};
#undef INTERFACE
typedef IStream *LPSTREAM;

DEFINE_GUID(IID_ISequentialStream, 0x0c733a30, 0x2a1c, 0x11ce, 0xad, 0xe5, 0, 0xaa, 0, 0x44, 0x77, 0x3d);
DEFINE_GUID(IID_IStream, 0x0000000c, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0x46);
__CRT_UUID_DECL(ISequentialStream, 0x0c733a30, 0x2a1c, 0x11ce, 0xad, 0xe5, 0, 0xaa, 0, 0x44, 0x77, 0x3d)
__CRT_UUID_DECL(IStream, 0x0000000c, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0x46)
