/* The state that Direct3D 8 sets differently from Direct3D 9: render and stage states, bindings, and state blocks. */
#include "d3d8/handles.h"
#include "d3d8/methods.h"
#include "d3d9/state/slot_store.h"

/* Returns where a render state that Direct3D 9 dropped is kept, or STATE8_COUNT for any other state. */
static D3d8State dropped_state(D3DRENDERSTATETYPE type) {
    switch ((DWORD)type) {
    case D3DRS_LINEPATTERN: return STATE8_LINE_PATTERN;
    case D3DRS_ZVISIBLE: return STATE8_Z_VISIBLE;
    case D3DRS_EDGEANTIALIAS: return STATE8_EDGE_ANTIALIAS;
    case D3DRS_ZBIAS: return STATE8_Z_BIAS;
    case D3DRS_SOFTWAREVERTEXPROCESSING: return STATE8_SOFTWARE_PROCESSING;
    case D3DRS_PATCHSEGMENTS: return STATE8_PATCH_SEGMENTS;
    default: return STATE8_COUNT;
    }
}

/* Makes a device with mixed vertex processing follow D3DRS_SOFTWAREVERTEXPROCESSING. Other devices only store it. */
static HRESULT update_processing(IDirect3DDevice8 *self) {
    const D3d9Device *device = as9(self);
    if (!(device->creation.BehaviorFlags & D3DCREATE_MIXED_VERTEXPROCESSING)) return D3D_OK;
    return CALL9(self, SetSoftwareVertexProcessing, device->state.direct3d8[STATE8_SOFTWARE_PROCESSING] != 0);
}

static HRESULT set_dropped_state(IDirect3DDevice8 *self, D3d8State state, DWORD value) {
    enum { MAX_Z_BIAS = 16 };
    ENTER_DEVICE8(self);
    HRESULT status = slot_set(device, SLOT_DIRECT3D8, state, 1, &value);
    if (FAILED(status)) return status;
    if (state == STATE8_SOFTWARE_PROCESSING) return update_processing(self);
    if (state != STATE8_Z_BIAS) return D3D_OK;

    /* Each unit of bias moves towards the viewer by one step of a 16-bit depth buffer, the kind that games were tuned
     * on. The product is exact, so the caller's rounding mode doesn't matter. */
    float bias = (float)-CLAMP((INT)value, 0, MAX_Z_BIAS) * 0x1p-16f;
    return CALL9(self, SetRenderState, D3DRS_DEPTHBIAS, bits_of_float(bias));
}

static HRESULT WINAPI set_render_state(IDirect3DDevice8 *self, D3DRENDERSTATETYPE type, DWORD value) {
    D3d8State state = dropped_state(type);
    if (UNLIKELY(state != STATE8_COUNT)) return set_dropped_state(self, state, value);

    /* Games that count through all the numbers must not turn on what only Direct3D 9 has. */
    return (UINT)type < D3DRS_SCISSORTESTENABLE ? CALL9(self, SetRenderState, type, value) : D3D_OK;
}

static HRESULT WINAPI get_render_state(IDirect3DDevice8 *self, D3DRENDERSTATETYPE type, DWORD *value) {
    D3d8State state = dropped_state(type);
    if (state != STATE8_COUNT) return slot_get("GetRenderState", as9(self), SLOT_DIRECT3D8, state, 1, value);
    return CALL9(self, GetRenderState, type, value);
}

/* Returns the sampler state that a texture stage state became, or 0 if it stayed a texture stage state. */
static D3DSAMPLERSTATETYPE sampler_state(D3DTEXTURESTAGESTATETYPE type) {
    static const uint8_t states[] = {
        [D3DTSS_ADDRESSU] = D3DSAMP_ADDRESSU,       [D3DTSS_ADDRESSV] = D3DSAMP_ADDRESSV,
        [D3DTSS_ADDRESSW] = D3DSAMP_ADDRESSW,       [D3DTSS_BORDERCOLOR] = D3DSAMP_BORDERCOLOR,
        [D3DTSS_MAGFILTER] = D3DSAMP_MAGFILTER,     [D3DTSS_MINFILTER] = D3DSAMP_MINFILTER,
        [D3DTSS_MIPFILTER] = D3DSAMP_MIPFILTER,     [D3DTSS_MIPMAPLODBIAS] = D3DSAMP_MIPMAPLODBIAS,
        [D3DTSS_MAXMIPLEVEL] = D3DSAMP_MAXMIPLEVEL, [D3DTSS_MAXANISOTROPY] = D3DSAMP_MAXANISOTROPY,
    };
    return (UINT)type < COUNT_OF(states) ? states[type] : 0;
}

static HRESULT WINAPI set_stage_state(IDirect3DDevice8 *self, DWORD stage, D3DTEXTURESTAGESTATETYPE type, DWORD value) {
    if (sampler_state(type)) return CALL9(self, SetSamplerState, stage, sampler_state(type), value);
    return CALL9(self, SetTextureStageState, stage, type, value);
}

static HRESULT WINAPI get_stage_state(IDirect3DDevice8 *self, DWORD stage, D3DTEXTURESTAGESTATETYPE type,
                                      DWORD *value) {
    if (sampler_state(type)) return CALL9(self, GetSamplerState, stage, sampler_state(type), value);
    return CALL9(self, GetTextureStageState, stage, type, value);
}

static HRESULT WINAPI set_texture(IDirect3DDevice8 *self, DWORD stage, IDirect3DBaseTexture8 *texture) {
    return CALL9(self, SetTexture, stage, as9(texture));
}

static HRESULT WINAPI get_texture(IDirect3DDevice8 *self, DWORD stage, IDirect3DBaseTexture8 **result) {
    return d3d8_give_resource(CALL9(self, GetTexture, stage, (void *)result), result);
}

static HRESULT WINAPI set_stream(IDirect3DDevice8 *self, UINT index, IDirect3DVertexBuffer8 *buffer, UINT stride) {
    return CALL9(self, SetStreamSource, index, as9(buffer), 0, stride);
}

static HRESULT WINAPI get_stream(IDirect3DDevice8 *self, UINT index, IDirect3DVertexBuffer8 **result, UINT *stride) {
    return d3d8_give_resource(CALL9(self, GetStreamSource, index, (void *)result, NULL, stride), result);
}

static HRESULT WINAPI set_indices(IDirect3DDevice8 *self, IDirect3DIndexBuffer8 *buffer, UINT base_vertex) {
    ENTER_DEVICE8(self);
    HRESULT status = CALL9(self, SetIndices, as9(buffer));
    return FAILED(status) ? status : slot_set(device, SLOT_DIRECT3D8, STATE8_BASE_VERTEX, 1, &base_vertex);
}

static HRESULT WINAPI get_indices(IDirect3DDevice8 *self, IDirect3DIndexBuffer8 **result, UINT *base_vertex) {
    ENTER_DEVICE8(self);
    if (base_vertex) *base_vertex = device->state.direct3d8[STATE8_BASE_VERTEX];
    return d3d8_give_resource(CALL9(self, GetIndices, (void *)result), result);
}

/* Unlike Direct3D 9, this refuses a viewport that reaches outside the render target, and games count on keeping the one
 * that they had. */
static HRESULT WINAPI set_viewport(IDirect3DDevice8 *self, const D3DVIEWPORT8 *viewport) {
    ENTER_DEVICE8(self);
    const D3d9Surface *target = device->state.colors[0];
    if (viewport && ((uint64_t)viewport->X + viewport->Width > target->width ||
                     (uint64_t)viewport->Y + viewport->Height > target->height))
        return REFUSE("SetViewport: the viewport reaches outside the render target of %u by %u", target->width,
                      target->height);
    return CALL9(self, SetViewport, viewport);
}

/* Sets the render target, unless that is null, and the depth buffer. A failure changes neither. */
static HRESULT WINAPI set_render_target(IDirect3DDevice8 *self, IDirect3DSurface8 *new_target,
                                        IDirect3DSurface8 *new_depth) {
    NAME_CALL("SetRenderTarget");
    ENTER_DEVICE8(self);
    const D3d9Surface *target = new_target ? as9(new_target) : device->state.colors[0], *depth = as9(new_depth);
    if (object_is_foreign(device, depth) || (depth && !(depth->resource.usage & D3DUSAGE_DEPTHSTENCIL)))
        return REFUSE("pNewZStencil is not one of the device's depth buffers");
    if (depth &&
        (depth->width < target->width || depth->height < target->height || depth->multisample != target->multisample))
        return REFUSE("the depth buffer is smaller than the render target, or differs in multisampling");

    HRESULT status = new_target ? CALL9(self, SetRenderTarget, 0, as9(new_target)) : D3D_OK;
    return FAILED(status) ? status : CALL9(self, SetDepthStencilSurface, as9(new_depth));
}

static HRESULT WINAPI get_render_target(IDirect3DDevice8 *self, IDirect3DSurface8 **result) {
    return d3d8_give_resource(CALL9(self, GetRenderTarget, 0, (void *)result), result);
}

static HRESULT WINAPI get_depth_stencil(IDirect3DDevice8 *self, IDirect3DSurface8 **result) {
    return d3d8_give_resource(CALL9(self, GetDepthStencilSurface, (void *)result), result);
}

static HRESULT WINAPI create_state_block(IDirect3DDevice8 *self, D3DSTATEBLOCKTYPE type, DWORD *handle) {
    ENTER_DEVICE8(self);
    if (!handle) return REFUSE("CreateStateBlock: pToken is null");
    IDirect3DStateBlock9 *block;
    HRESULT status = CALL9(self, CreateStateBlock, type, &block);
    return FAILED(status) ? status : d3d8_add_handle(device, HANDLE_STATE_BLOCK, block, handle);
}

static HRESULT WINAPI end_state_block(IDirect3DDevice8 *self, DWORD *handle) {
    ENTER_DEVICE8(self);
    if (!handle) return REFUSE("EndStateBlock: pToken is null");
    IDirect3DStateBlock9 *block;
    HRESULT status = CALL9(self, EndStateBlock, &block);
    return FAILED(status) ? status : d3d8_add_handle(device, HANDLE_STATE_BLOCK, block, handle);
}

/* Games apply and delete blocks that they never made, or have deleted, and Windows reports success. */
static HRESULT ignore_block(const char *method, DWORD handle) {
    if (handle) log_warning("%s: there is no state block %#x", method, (unsigned)handle);
    return D3D_OK;
}

static HRESULT WINAPI apply_state_block(IDirect3DDevice8 *self, DWORD handle) {
    ENTER_DEVICE8(self);
    IDirect3DStateBlock9 *block = d3d8_find_handle(device, HANDLE_STATE_BLOCK, handle);
    HRESULT status = block ? CALL(block, Apply) : ignore_block("ApplyStateBlock", handle);
    return FAILED(status) ? status : update_processing(self);
}

static HRESULT WINAPI capture_state_block(IDirect3DDevice8 *self, DWORD handle) {
    ENTER_DEVICE8(self);
    IDirect3DStateBlock9 *block = d3d8_find_handle(device, HANDLE_STATE_BLOCK, handle);
    return block ? CALL(block, Capture) : ignore_block("CaptureStateBlock", handle);
}

static HRESULT WINAPI delete_state_block(IDirect3DDevice8 *self, DWORD handle) {
    ENTER_DEVICE8(self);
    if (device->recording) return REFUSE("DeleteStateBlock: a state block is being recorded");
    return d3d8_remove_handle(device, HANDLE_STATE_BLOCK, handle) ? D3D_OK : ignore_block("DeleteStateBlock", handle);
}

void d3d8_add_state_methods(D3d8DeviceMethods *methods) {
    methods->SetRenderState = set_render_state;
    methods->GetRenderState = get_render_state;
    methods->SetTextureStageState = set_stage_state;
    methods->GetTextureStageState = get_stage_state;
    methods->SetTexture = set_texture;
    methods->GetTexture = get_texture;
    methods->SetStreamSource = set_stream;
    methods->GetStreamSource = get_stream;
    methods->SetIndices = set_indices;
    methods->GetIndices = get_indices;
    methods->SetViewport = set_viewport;
    methods->SetRenderTarget = set_render_target;
    methods->GetRenderTarget = get_render_target;
    methods->GetDepthStencilSurface = get_depth_stencil;
    methods->CreateStateBlock = create_state_block;
    methods->EndStateBlock = end_state_block;
    methods->ApplyStateBlock = apply_state_block;
    methods->CaptureStateBlock = capture_state_block;
    methods->DeleteStateBlock = delete_state_block;
}
