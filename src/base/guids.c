// Defines every GUID that Direct3D's headers declare.
#ifdef _WIN32
#include <windows.h> // Before INITGUID takes effect, or the GUIDs of all Windows would be defined here.
#endif
#include <initguid.h>

#include <d3d9.h>
#include <d3dx9.h>
#include <rmxfguid.h>
#include <d3d11_4.h>
#include <dxgi1_6.h>
#include <d3dcompiler.h>
#include <d3dx10.h>
#include <d3dx11.h>
