/* IDirect3DDevice8: its vtable, the methods that Direct3D 9 has unchanged, and those that belong to no other file. */
#include "d3d8/methods.h"

/* X(result, method, parameter types...) */
#define UNCHANGED_METHODS(X) \
    X(HRESULT, TestCooperativeLevel) \
    X(UINT, GetAvailableTextureMem) \
    X(HRESULT, GetCreationParameters, D3DDEVICE_CREATION_PARAMETERS *) \
    X(void, SetCursorPosition, UINT, UINT, DWORD) \
    X(BOOL, ShowCursor, BOOL) \
    X(HRESULT, Present, const RECT *, const RECT *, HWND, const RGNDATA *) \
    X(HRESULT, BeginScene) \
    X(HRESULT, EndScene) \
    X(HRESULT, Clear, DWORD, const D3DRECT *, DWORD, D3DCOLOR, float, DWORD) \
    X(HRESULT, SetTransform, D3DTRANSFORMSTATETYPE, const D3DMATRIX *) \
    X(HRESULT, GetTransform, D3DTRANSFORMSTATETYPE, D3DMATRIX *) \
    X(HRESULT, MultiplyTransform, D3DTRANSFORMSTATETYPE, const D3DMATRIX *) \
    X(HRESULT, GetViewport, D3DVIEWPORT8 *) \
    X(HRESULT, SetMaterial, const D3DMATERIAL8 *) \
    X(HRESULT, GetMaterial, D3DMATERIAL8 *) \
    X(HRESULT, SetLight, DWORD, const D3DLIGHT8 *) \
    X(HRESULT, GetLight, DWORD, D3DLIGHT8 *) \
    X(HRESULT, LightEnable, DWORD, BOOL) \
    X(HRESULT, GetLightEnable, DWORD, BOOL *) \
    X(HRESULT, SetClipPlane, DWORD, const float *) \
    X(HRESULT, GetClipPlane, DWORD, float *) \
    X(HRESULT, BeginStateBlock) \
    X(HRESULT, SetClipStatus, const D3DCLIPSTATUS8 *) \
    X(HRESULT, GetClipStatus, D3DCLIPSTATUS8 *) \
    X(HRESULT, SetPaletteEntries, UINT, const PALETTEENTRY *) \
    X(HRESULT, GetPaletteEntries, UINT, PALETTEENTRY *) \
    X(HRESULT, SetCurrentTexturePalette, UINT) \
    X(HRESULT, GetCurrentTexturePalette, UINT *) \
    X(HRESULT, DrawPrimitive, D3DPRIMITIVETYPE, UINT, UINT) \
    X(HRESULT, DrawPrimitiveUP, D3DPRIMITIVETYPE, UINT, const void *, UINT) \
    X(HRESULT, DrawRectPatch, UINT, const float *, const D3DRECTPATCH_INFO *) \
    X(HRESULT, DrawTriPatch, UINT, const float *, const D3DTRIPATCH_INFO *) \
    X(HRESULT, DeletePatch, UINT)

#define DEFINE(...) FORWARD(IDirect3DDevice9, __VA_ARGS__)
#define LIST(Result, Method, ...) METHOD(IDirect3DDevice8, Method, FORWARDED(IDirect3DDevice9, Method)),
UNCHANGED_METHODS(DEFINE)

static HRESULT WINAPI query_interface(IDirect3DDevice8 *self, REFIID iid, void **result) {
    return com_find_interface(self, (const IID *const[]){&IID_IDirect3DDevice8, NULL}, iid, result);
}

static HRESULT WINAPI get_direct3d(IDirect3DDevice8 *self, IDirect3D8 **result) {
    const D3d9Device *device = as9(self);
    if (!result) return REFUSE("GetDirect3D: ppD3D8 is null");
    *result = d3d8_factory(com_retain(device->direct3d));
    return D3D_OK;
}

static HRESULT WINAPI get_caps(IDirect3DDevice8 *self, D3DCAPS8 *caps) {
    ENTER_DEVICE8(self);
    if (!caps) return REFUSE("GetDeviceCaps: pCaps is null");
    d3d8_get_caps(device->creation.DeviceType, device->state.software_processing, caps);
    return D3D_OK;
}

static HRESULT WINAPI discard_bytes(IDirect3DDevice8 *self, IGNORED DWORD bytes) {
    return CALL9(self, EvictManagedResources);
}

/* GetInfo asks the driver for statistics. S_FALSE says that it keeps none, and the first four IDs are reserved. */
static HRESULT WINAPI get_info(IGNORED IDirect3DDevice8 *self, DWORD id, IGNORED void *info, IGNORED DWORD size) {
    return id < 4 ? E_FAIL : S_FALSE;
}

/* Direct3D 8 finds fault with no state, and anything can be drawn in one pass. */
static HRESULT WINAPI validate_device(IGNORED IDirect3DDevice8 *self, DWORD *passes) {
    if (!passes) return REFUSE("ValidateDevice: pNumPasses is null");
    *passes = 1;
    return D3D_OK;
}

static HRESULT WINAPI draw_indexed(IDirect3DDevice8 *self, D3DPRIMITIVETYPE type, UINT first_vertex, UINT vertex_count,
                                   UINT first, UINT primitives) {
    ENTER_DEVICE8(self);
    INT base_vertex = (INT)device->state.direct3d8[STATE8_BASE_VERTEX];
    return CALL9(self, DrawIndexedPrimitive, type, base_vertex, first_vertex, vertex_count, first, primitives);
}

/* The draw unbinds the index buffer, and the base vertex goes with it. */
static HRESULT WINAPI draw_indexed_up(IDirect3DDevice8 *self, D3DPRIMITIVETYPE type, UINT first_vertex,
                                      UINT vertex_count, UINT primitives, const void *indices, D3DFORMAT format,
                                      const void *vertices, UINT stride) {
    ENTER_DEVICE8(self);
    device->state.direct3d8[STATE8_BASE_VERTEX] = 0;
    return CALL9(self, DrawIndexedPrimitiveUP, type, first_vertex, vertex_count, primitives, indices, format, vertices,
                 stride);
}

static HRESULT WINAPI process_vertices(IDirect3DDevice8 *self, UINT first, UINT destination_first, UINT count,
                                       IDirect3DVertexBuffer8 *destination, DWORD flags) {
    return CALL9(self, ProcessVertices, first, destination_first, count, as9(destination), NULL, flags);
}

/* The vtable is writable, since overlays patch it. */
static D3d8DeviceMethods methods = {
    UNCHANGED_METHODS(LIST) UNKNOWN8_METHODS(IDirect3DDevice8, query_interface),
    .GetDirect3D = get_direct3d,
    .GetDeviceCaps = get_caps,
    .ResourceManagerDiscardBytes = discard_bytes,
    .GetInfo = get_info,
    .ValidateDevice = validate_device,
    .DrawIndexedPrimitive = draw_indexed,
    .DrawIndexedPrimitiveUP = draw_indexed_up,
    .ProcessVertices = process_vertices,
};

static void add_all_methods(void) {
    d3d8_add_creation_methods(&methods);
    d3d8_add_display_methods(&methods);
    d3d8_add_shader_methods(&methods);
    d3d8_add_state_methods(&methods);
}

void *d3d8_device(D3d9Device *device) {
    static Once once;
    thread_once(&once, add_all_methods);
    return as8(device, &methods);
}
