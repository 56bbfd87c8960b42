/* The effects runtime is not implemented. */
#include "base/com.h"
#include <d3d10_1.h>

static HRESULT refuse(const char *function, void **result) {
    if (result) *result = NULL;
    return LOG_FAILURE(LOG_ERROR, E_NOTIMPL, "%s: Direct3D 10's effects are not implemented", function);
}

HRESULT WINAPI D3D10CreateEffectFromMemory(IGNORED void *code, IGNORED SIZE_T size, IGNORED UINT flags,
                                           IGNORED ID3D10Device *device, IGNORED ID3D10EffectPool *pool,
                                           ID3D10Effect **effect) {
    return refuse(__func__, (void **)effect);
}

HRESULT WINAPI D3D10CreateEffectPoolFromMemory(IGNORED void *code, IGNORED SIZE_T size, IGNORED UINT flags,
                                               IGNORED ID3D10Device *device, ID3D10EffectPool **pool) {
    return refuse(__func__, (void **)pool);
}

HRESULT WINAPI D3D10DisassembleEffect(IGNORED ID3D10Effect *effect, IGNORED BOOL has_colors, ID3D10Blob **listing) {
    return refuse(__func__, (void **)listing);
}
