/* Declares Direct3D 8 beside Direct3D 9. The two sets of headers cannot be included together, since they give most
 * things the same names. Nearly all of those things are the same too. So this header stands in for <d3d8types.h>: it
 * declares only what differs, and gives a name that ends in 8 to each struct whose layout changed. */
#pragma once
#include "base/com.h"
#include <d3d9.h>

#define D3DRS_LINEPATTERN ((D3DRENDERSTATETYPE)10)
#define D3DRS_ZVISIBLE ((D3DRENDERSTATETYPE)30)
#define D3DRS_EDGEANTIALIAS ((D3DRENDERSTATETYPE)40)
#define D3DRS_ZBIAS ((D3DRENDERSTATETYPE)47)
#define D3DRS_SOFTWAREVERTEXPROCESSING ((D3DRENDERSTATETYPE)153)
#define D3DRS_PATCHSEGMENTS ((D3DRENDERSTATETYPE)164)
#define D3DSWAPEFFECT_COPY_VSYNC ((D3DSWAPEFFECT)4)
#define D3DPRESENT_RATE_UNLIMITED 0x7fffffff

/* The texture stage states that became sampler states. */
enum {
    D3DTSS_ADDRESSU = 13,
    D3DTSS_ADDRESSV,
    D3DTSS_BORDERCOLOR,
    D3DTSS_MAGFILTER,
    D3DTSS_MINFILTER,
    D3DTSS_MIPFILTER,
    D3DTSS_MIPMAPLODBIAS,
    D3DTSS_MAXMIPLEVEL,
    D3DTSS_MAXANISOTROPY,
    D3DTSS_ADDRESSW = 25,
};

typedef D3DCLIPSTATUS9 D3DCLIPSTATUS8;
typedef D3DLIGHT9 D3DLIGHT8;
typedef D3DMATERIAL9 D3DMATERIAL8;
typedef D3DVIEWPORT9 D3DVIEWPORT8;

#ifdef __i386__
#pragma pack(push, 4)
#endif
typedef struct {
    char Driver[MAX_DEVICE_IDENTIFIER_STRING], Description[MAX_DEVICE_IDENTIFIER_STRING];
    LARGE_INTEGER DriverVersion;
    DWORD VendorId, DeviceId, SubSysId, Revision;
    GUID DeviceIdentifier;
    DWORD WHQLLevel;
} D3DADAPTER_IDENTIFIER8;
#ifdef __i386__
#pragma pack(pop)
#endif

typedef struct {
    UINT BackBufferWidth, BackBufferHeight;
    D3DFORMAT BackBufferFormat;
    UINT BackBufferCount;
    D3DMULTISAMPLE_TYPE MultiSampleType;
    D3DSWAPEFFECT SwapEffect;
    HWND hDeviceWindow;
    BOOL Windowed, EnableAutoDepthStencil;
    D3DFORMAT AutoDepthStencilFormat;
    DWORD Flags;
    UINT FullScreen_RefreshRateInHz, FullScreen_PresentationInterval;
} D3DPRESENT_PARAMETERS8;

typedef struct {
    D3DFORMAT Format;
    D3DRESOURCETYPE Type;
    DWORD Usage;
    D3DPOOL Pool;
    UINT Size;
    D3DMULTISAMPLE_TYPE MultiSampleType;
    UINT Width, Height;
} D3DSURFACE_DESC8;

typedef struct {
    D3DFORMAT Format;
    D3DRESOURCETYPE Type;
    DWORD Usage;
    D3DPOOL Pool;
    UINT Size, Width, Height, Depth;
} D3DVOLUME_DESC8;

#define __WINE_D3D8TYPES_H // NOLINT(bugprone-reserved-identifier): it is that header's include guard.
#define D3DPRESENT_PARAMETERS D3DPRESENT_PARAMETERS8
#define D3DSURFACE_DESC D3DSURFACE_DESC8
#define D3DVOLUME_DESC D3DVOLUME_DESC8
#include <d3d8.h>
#undef D3DPRESENT_PARAMETERS
#undef D3DSURFACE_DESC
#undef D3DVOLUME_DESC
