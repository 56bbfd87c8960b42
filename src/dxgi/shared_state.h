/* The state of DXGI's factories and of the display that swap chains need too. On Windows those live in another DLL, so
 * they reach it by asking an object for a private IID, and use nothing but the structs here. */
#pragma once
#include "base/system/thread.h"
#include "dxgi/object.h"
#include "window/window.h"

/* A window for which MakeWindowAssociation has switched something off. */
typedef struct {
    HWND window;
    UINT flags;
} DxgiAssociation;

/* A request to hear when a swap chain's window is minimized or restored: by a message to `window`, or by `event`. */
typedef struct {
    DWORD cookie;
    HWND window;
    UINT message;
    HANDLE event;
} DxgiOcclusionListener;

typedef struct {
    DxgiObject object;
    UINT flags;
    Mutex mutex; /* Guards the members below. */
    ARRAY_OF(DxgiAssociation) associations;
    ARRAY_OF(DxgiOcclusionListener) listeners;
    DWORD last_cookie;
} DxgiFactory;
extern const IID dxgi_own_factory_iid;

/* Returns the DXGI_MWA_ flags that apply to a window. */
UINT dxgi_association_flags(DxgiFactory *factory, HWND window);
void dxgi_announce_occlusion(DxgiFactory *factory);

/* What all of a process's output objects share, since they stand for the same display. */
typedef struct {
    Mutex mutex;
    const void *owner; /* The swap chain in full screen, the device that called TakeOwnership, or null. */
    bool has_gamma;
    WindowGamma gamma;
    DXGI_FRAME_STATISTICS statistics; /* Those of the owner's last frame. */
} DxgiDisplay;

typedef struct {
    DxgiObject object;
    DxgiDisplay *display;
} DxgiOutput;
extern const IID dxgi_own_output_iid;

/* Gives the display a new owner, or none, and takes its gamma ramp and statistics away. */
void dxgi_set_display_owner(DxgiDisplay *display, const void *owner);
