/* The one function in which d3dx11_42.dll differs from d3dx11_43.dll. */
#include "versions/versions.h"
#include <d3d11.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* Only the export list names this function. */

HRESULT WINAPI check_version(UINT d3d_version, UINT d3dx_version) {
    return d3d_version == D3D11_SDK_VERSION && d3dx_version == dll_version ? S_OK : E_FAIL;
}
