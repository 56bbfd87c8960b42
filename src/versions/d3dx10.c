/* The functions in which d3dx10_33.dll to d3dx10_42.dll differ from d3dx10_43.dll. */
#include "versions/versions.h"
#include <d3dx10.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* Only the export lists refer to this file's functions. */

HRESULT WINAPI check_version(UINT d3d_version, UINT d3dx_version) {
    return d3dx_version == dll_version ? D3DX10CheckVersion(d3d_version, D3DX10_SDK_VERSION) : E_FAIL;
}
