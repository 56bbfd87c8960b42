// What the DirectX SDK's <d3d11sdklayers.h> declares and mingw-w64's doesn't. That header includes this.
#pragma once

#define D3D11_SDK_LAYERS_VERSION 1
#define D3D11_REGKEY_PATH TEXT("Software\\Microsoft\\Direct3D")
#define D3D11_MUTE_DEBUG_OUTPUT TEXT("MuteDebugOutput")
#define D3D11_ENABLE_BREAK_ON_MESSAGE TEXT("EnableBreakOnMessage")
#define D3D11_INFOQUEUE_STORAGE_FILTER_OVERRIDE TEXT("InfoQueueStorageFilterOverride")
#define D3D11_MUTE_CATEGORY TEXT("Mute_CATEGORY_%s")
#define D3D11_MUTE_SEVERITY TEXT("Mute_SEVERITY_%s")
#define D3D11_MUTE_ID_STRING TEXT("Mute_ID_%s")
#define D3D11_MUTE_ID_DECIMAL TEXT("Mute_ID_%d")
#define D3D11_UNMUTE_SEVERITY_INFO TEXT("Unmute_SEVERITY_INFO")
#define D3D11_BREAKON_CATEGORY TEXT("BreakOn_CATEGORY_%s")
#define D3D11_BREAKON_SEVERITY TEXT("BreakOn_SEVERITY_%s")
#define D3D11_BREAKON_ID_STRING TEXT("BreakOn_ID_%s")
#define D3D11_BREAKON_ID_DECIMAL TEXT("BreakOn_ID_%d")
#define D3D11_APPSIZE_STRING TEXT("Size")
#define D3D11_APPNAME_STRING TEXT("Name")
