/* D3DX11CheckVersion and D3DX11UnsetAllDeviceObjects. */
#include "d3dx11/internal.h"

HRESULT WINAPI D3DX11CheckVersion(UINT d3d_version, UINT d3dx_version) {
    NAME_CALL("D3DX11CheckVersion");
    if (d3d_version == D3D11_SDK_VERSION && d3dx_version == D3DX11_SDK_VERSION) return S_OK;
    return FAILURE("the program was built for Direct3D 11 version %u and D3DX 11 version %u", d3d_version,
                   d3dx_version);
}

/* Unbinds every object from the context. Unlike ClearState, it keeps the viewports, scissor rectangles and topology. */
HRESULT WINAPI D3DX11UnsetAllDeviceObjects(ID3D11DeviceContext *context) {
    if (!context) return WRONG_ARGUMENT("UnsetAllDeviceObjects: the device or context is null");

    D3D11_VIEWPORT viewports[D3D11_VIEWPORT_AND_SCISSORRECT_OBJECT_COUNT_PER_PIPELINE];
    D3D11_RECT scissors[COUNT_OF(viewports)];
    UINT viewport_count = 0, scissor_count = 0;
    D3D11_PRIMITIVE_TOPOLOGY topology;
    CALL(context, RSGetViewports, &viewport_count, NULL);
    CALL(context, RSGetViewports, &viewport_count, viewports);
    CALL(context, RSGetScissorRects, &scissor_count, NULL);
    CALL(context, RSGetScissorRects, &scissor_count, scissors);
    CALL(context, IAGetPrimitiveTopology, &topology);

    CALL(context, ClearState);
    CALL(context, RSSetViewports, viewport_count, viewports);
    CALL(context, RSSetScissorRects, scissor_count, scissors);
    CALL(context, IASetPrimitiveTopology, topology);
    return S_OK;
}
