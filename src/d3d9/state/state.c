/* Setters and getters of the state that is plain values. Bound objects are in bindings.c, and lights in lights.c. */
#include "base/system/cpu.h"
#include "d3d9/methods.h"
#include "d3d9/state/slot_store.h"

/* Windows ignores a render state number that does not exist, and programs rely on that. */
static HRESULT WINAPI set_render_state(IDirect3DDevice9Ex *self, D3DRENDERSTATETYPE type, DWORD value) {
    D3d9Device *device = (D3d9Device *)self;
    if (UNLIKELY((UINT)type >= STATE_RENDER_STATES)) return D3D_OK;
    if (UNLIKELY(value == POINT_SIZE_RESOLVE_DEPTH && type == D3DRS_POINTSIZE)) {
        LOCK_DEVICE(device);
        if (!device->recording) transfer_resolve_depth(device);
    }
    return slot_set(device, SLOT_RENDER, type, 1, &value);
}

static HRESULT WINAPI get_render_state(IDirect3DDevice9Ex *self, D3DRENDERSTATETYPE type, DWORD *value) {
    if ((UINT)type >= STATE_RENDER_STATES || (type && type < D3DRS_ZENABLE))
        return DECLINE("GetRenderState: %u is no D3DRENDERSTATETYPE", type);

    /* These two ranges can be read, but keep no value. */
    if (value && (!type || type > D3DRS_BLENDOPALPHA)) {
        *value = 0;
        return D3D_OK;
    }
    return slot_get("GetRenderState", (D3d9Device *)self, SLOT_RENDER, type, 1, value);
}

/* As on Windows, a stage or a state past the last means the last. */
static uint32_t stage_state_index(DWORD stage, D3DTEXTURESTAGESTATETYPE type) {
    return MIN(stage, STATE_STAGES - 1) * STATE_STAGE_STATES + MIN((UINT)type, STATE_STAGE_STATES - 1);
}

static HRESULT WINAPI set_stage_state(IDirect3DDevice9Ex *self, DWORD stage, D3DTEXTURESTAGESTATETYPE type,
                                      DWORD value) {
    return slot_set((D3d9Device *)self, SLOT_STAGE, stage_state_index(stage, type), 1, &value);
}

static HRESULT WINAPI get_stage_state(IDirect3DDevice9Ex *self, DWORD stage, D3DTEXTURESTAGESTATETYPE type,
                                      DWORD *value) {
    return slot_get("GetTextureStageState", (D3d9Device *)self, SLOT_STAGE, stage_state_index(stage, type), 1, value);
}

static HRESULT WINAPI set_sampler_state(IDirect3DDevice9Ex *self, DWORD sampler, D3DSAMPLERSTATETYPE type,
                                        DWORD value) {
    uint32_t number = sampler_number(sampler);
    if (UNLIKELY(number >= STATE_SAMPLERS || (UINT)type >= STATE_SAMPLER_STATES)) return D3D_OK;
    return slot_set((D3d9Device *)self, SLOT_SAMPLER, number * STATE_SAMPLER_STATES + type, 1, &value);
}

static HRESULT WINAPI get_sampler_state(IDirect3DDevice9Ex *self, DWORD sampler, D3DSAMPLERSTATETYPE type,
                                        DWORD *value) {
    uint32_t number = sampler_number(sampler);
    if (!value) return REFUSE("GetSamplerState: pValue is null");
    *value = 0;
    if (number >= STATE_SAMPLERS || (UINT)type >= STATE_SAMPLER_STATES) return D3D_OK;
    return slot_get("GetSamplerState", (D3d9Device *)self, SLOT_SAMPLER, number * STATE_SAMPLER_STATES + type, 1,
                    value);
}

static HRESULT refuse_transform(const char *method, D3DTRANSFORMSTATETYPE type) {
    return REFUSE("%s: %u is no D3DTRANSFORMSTATETYPE", method, type);
}

static HRESULT WINAPI set_transform(IDirect3DDevice9Ex *self, D3DTRANSFORMSTATETYPE type, const D3DMATRIX *matrix) {
    if (UNLIKELY((UINT)type >= STATE_TRANSFORMS)) return refuse_transform("SetTransform", type);
    if (!matrix) return REFUSE("SetTransform: pMatrix is null");
    return slot_set((D3d9Device *)self, SLOT_TRANSFORM, type, 1, matrix);
}

static HRESULT WINAPI get_transform(IDirect3DDevice9Ex *self, D3DTRANSFORMSTATETYPE type, D3DMATRIX *matrix) {
    if ((UINT)type >= STATE_TRANSFORMS) return refuse_transform("GetTransform", type);
    return slot_get("GetTransform", (D3d9Device *)self, SLOT_TRANSFORM, type, 1, matrix);
}

/* As on Windows, MultiplyTransform changes the device's state even while a state block is being recorded. */
static HRESULT WINAPI multiply_transform(IDirect3DDevice9Ex *self, D3DTRANSFORMSTATETYPE type,
                                         const D3DMATRIX *matrix) {
    ENTER_DEVICE(self);
    if ((UINT)type >= STATE_TRANSFORMS) return refuse_transform("MultiplyTransform", type);
    if (!matrix) return REFUSE("MultiplyTransform: pMatrix is null");

    D3DMATRIX product = {0};
    uint32_t float_mode = cpu_enter_float_mode();
    for (int row = 0; row < 4; row++)
        for (int i = 0; i < 4; i++)
            for (int column = 0; column < 4; column++)
                product.m[row][column] += matrix->m[row][i] * device->state.transforms[type].m[i][column];
    cpu_restore_float_mode(float_mode);

    slot_store(&device->state, SLOT_TRANSFORM, type, 1, &product);
    return D3D_OK;
}

#define SINGLE_VALUE(name, Name, slot, Type) \
    static HRESULT WINAPI set_##name(IDirect3DDevice9Ex *self, const Type *name) { \
        if (!name) return REFUSE("Set" #Name ": the pointer to the " #Type " is null"); \
        return slot_set((D3d9Device *)self, slot, 0, 1, name); \
    } \
    static HRESULT WINAPI get_##name(IDirect3DDevice9Ex *self, Type *name) { \
        return slot_get("Get" #Name, (D3d9Device *)self, slot, 0, 1, name); \
    }
SINGLE_VALUE(scissor, ScissorRect, SLOT_SCISSOR, RECT)
SINGLE_VALUE(material, Material, SLOT_MATERIAL, D3DMATERIAL9)

/* Windows widens a depth range that is empty or backwards, and GetViewport shows that it did. */
static HRESULT WINAPI set_viewport(IDirect3DDevice9Ex *self, const D3DVIEWPORT9 *given) {
    if (!given) return REFUSE("SetViewport: pViewport is null");
    D3DVIEWPORT9 viewport = *given;
    uint32_t float_mode = cpu_enter_float_mode();
    if (viewport.MaxZ <= viewport.MinZ) viewport.MaxZ = viewport.MinZ + LEAST_DEPTH_RANGE;
    cpu_restore_float_mode(float_mode);
    return slot_set((D3d9Device *)self, SLOT_VIEWPORT, 0, 1, &viewport);
}

static HRESULT WINAPI get_viewport(IDirect3DDevice9Ex *self, D3DVIEWPORT9 *viewport) {
    return slot_get("GetViewport", (D3d9Device *)self, SLOT_VIEWPORT, 0, 1, viewport);
}

/* As on Windows, an index past the last clip plane means the last one. */
static HRESULT WINAPI set_clip_plane(IDirect3DDevice9Ex *self, DWORD index, const float *plane) {
    if (!plane) return REFUSE("SetClipPlane: pPlane is null");
    return slot_set((D3d9Device *)self, SLOT_CLIP_PLANE, MIN(index, STATE_CLIP_PLANES - 1), 1, plane);
}

static HRESULT WINAPI get_clip_plane(IDirect3DDevice9Ex *self, DWORD index, float *plane) {
    return slot_get("GetClipPlane", (D3d9Device *)self, SLOT_CLIP_PLANE, MIN(index, STATE_CLIP_PLANES - 1), 1, plane);
}

static HRESULT WINAPI set_patch_segments(IDirect3DDevice9Ex *self, float segments) {
    if (segments > 1) log_error("SetNPatchMode: N-patches are not supported, as D3DCAPS9 says");
    return slot_set((D3d9Device *)self, SLOT_PATCH_SEGMENTS, 0, 1, &segments);
}

static float WINAPI get_patch_segments(IDirect3DDevice9Ex *self) {
    ENTER_DEVICE(self);
    return device->state.patch_segments;
}

ALWAYS_INLINE HRESULT check_constants(const char *method, const D3d9Device *device, D3d9Slot slot, UINT first,
                                      UINT count, const void *values) {
    uint32_t limit = slot_constant_count(device, slot);
    if (UNLIKELY(!values && count)) return REFUSE("%s: pConstantData is null", method);
    if (LIKELY(first <= limit && count <= limit - first)) return D3D_OK;
    return REFUSE("%s: %u constants from register %u do not fit in %u", method, count, first, limit);
}

#define CONSTANTS(name, Name, slot, Type) \
    static HRESULT WINAPI set_##name(IDirect3DDevice9Ex *self, UINT first, const Type *values, UINT count) { \
        HRESULT status = check_constants("Set" #Name, (D3d9Device *)self, slot, first, count, values); \
        return FAILED(status) || !count ? status : slot_set((D3d9Device *)self, slot, first, count, values); \
    } \
    static HRESULT WINAPI get_##name(IDirect3DDevice9Ex *self, UINT first, Type *values, UINT count) { \
        HRESULT status = check_constants("Get" #Name, (D3d9Device *)self, slot, first, count, values); \
        return FAILED(status) || !count ? status \
                                        : slot_get("Get" #Name, (D3d9Device *)self, slot, first, count, values); \
    }
CONSTANTS(vertex_floats, VertexShaderConstantF, SLOT_VERTEX_FLOAT, float)
CONSTANTS(vertex_integers, VertexShaderConstantI, SLOT_VERTEX_INTEGER, int)
CONSTANTS(vertex_booleans, VertexShaderConstantB, SLOT_VERTEX_BOOLEAN, BOOL)
CONSTANTS(pixel_floats, PixelShaderConstantF, SLOT_PIXEL_FLOAT, float)
CONSTANTS(pixel_integers, PixelShaderConstantI, SLOT_PIXEL_INTEGER, int)
CONSTANTS(pixel_booleans, PixelShaderConstantB, SLOT_PIXEL_BOOLEAN, BOOL)

static HRESULT WINAPI set_software_processing(IDirect3DDevice9Ex *self, BOOL software) {
    ENTER_DEVICE(self);
    if (device->state.software_processing == !!software) return D3D_OK;
    if (!(device->creation.BehaviorFlags & D3DCREATE_MIXED_VERTEXPROCESSING))
        return REFUSE("SetSoftwareVertexProcessing: only a device with D3DCREATE_MIXED_VERTEXPROCESSING can switch");

    device->state.software_processing = software;
    device->state.dirty |= DIRTY_PROCESSING;
    return D3D_OK;
}

static BOOL WINAPI get_software_processing(IDirect3DDevice9Ex *self) {
    ENTER_DEVICE(self);
    return device->state.software_processing;
}

static HRESULT WINAPI validate_device(IDirect3DDevice9Ex *self, DWORD *passes) {
    ENTER_DEVICE(self);
    if (!passes) return REFUSE("ValidateDevice: pNumPasses is null");

    const D3d9State *state = &device->state;
    for (uint32_t i = 0; i < STATE_SAMPLERS; i++)
        if (!state->samplers[i][D3DSAMP_MINFILTER] || !state->samplers[i][D3DSAMP_MAGFILTER])
            return D3DERR_UNSUPPORTEDTEXTUREFILTER;

    const D3d9Surface *color = state->colors[0], *depth = state->depth;
    bool uses_depth = depth && (state->render[D3DRS_ZENABLE] || state->render[D3DRS_STENCILENABLE]);
    if (uses_depth && color->view.image && (depth->width < color->width || depth->height < color->height))
        return D3DERR_CONFLICTINGRENDERSTATE;
    *passes = 1;
    return D3D_OK;
}

bool slot_write(D3d9Device *device, D3d9Slot slot, uint32_t index, uint32_t count, const void *values) {
    D3d9State *state = &device->state;
    switch (slot) {
    case SLOT_LIGHT: return state_set_light(state, index, values);
    case SLOT_LIGHT_ENABLED: return state_enable_light(state, index, *(const BOOL *)values);

    /* Most of a state block's entries are render, texture stage and sampler states. A constant slot lets the compiler
     * specialize slot_store for each. */
    case SLOT_RENDER: slot_store(state, SLOT_RENDER, index, 1, values); break;
    case SLOT_STAGE: slot_store(state, SLOT_STAGE, index, 1, values); break;
    case SLOT_SAMPLER: slot_store(state, SLOT_SAMPLER, index, 1, values); break;
    case SLOT_PALETTE: device->has_stale_textures = true; __attribute__((fallthrough));
    default: slot_store(state, slot, index, count, values);
    }
    return true;
}

void state_release(D3d9State *state) {
    for (uint32_t i = 0; i < STATE_SAMPLERS; i++) object_drop(state->textures[i]);
    for (uint32_t i = 0; i < STATE_STREAMS; i++) object_drop(state->streams[i].buffer);
    for (uint32_t i = 0; i < STATE_TARGETS; i++) object_drop(state->colors[i]);
    object_drop(state->depth);
    object_drop(state->declaration);
    object_drop(state->indices);
    object_drop(state->vertex_shader);
    object_drop(state->pixel_shader);
    ARRAY_FREE(state->lights);
    memset(state, 0, sizeof *state);
}

void state_add_methods(D3d9DeviceMethods *methods) {
    methods->SetRenderState = set_render_state;
    methods->GetRenderState = get_render_state;
    methods->SetTextureStageState = set_stage_state;
    methods->GetTextureStageState = get_stage_state;
    methods->SetSamplerState = set_sampler_state;
    methods->GetSamplerState = get_sampler_state;
    methods->SetTransform = set_transform;
    methods->GetTransform = get_transform;
    methods->MultiplyTransform = multiply_transform;
    methods->SetViewport = set_viewport;
    methods->GetViewport = get_viewport;
    methods->SetScissorRect = set_scissor;
    methods->GetScissorRect = get_scissor;
    methods->SetMaterial = set_material;
    methods->GetMaterial = get_material;
    methods->SetClipPlane = set_clip_plane;
    methods->GetClipPlane = get_clip_plane;
    methods->SetNPatchMode = set_patch_segments;
    methods->GetNPatchMode = get_patch_segments;
    methods->SetVertexShaderConstantF = set_vertex_floats;
    methods->GetVertexShaderConstantF = get_vertex_floats;
    methods->SetVertexShaderConstantI = set_vertex_integers;
    methods->GetVertexShaderConstantI = get_vertex_integers;
    methods->SetVertexShaderConstantB = set_vertex_booleans;
    methods->GetVertexShaderConstantB = get_vertex_booleans;
    methods->SetPixelShaderConstantF = set_pixel_floats;
    methods->GetPixelShaderConstantF = get_pixel_floats;
    methods->SetPixelShaderConstantI = set_pixel_integers;
    methods->GetPixelShaderConstantI = get_pixel_integers;
    methods->SetPixelShaderConstantB = set_pixel_booleans;
    methods->GetPixelShaderConstantB = get_pixel_booleans;
    methods->SetSoftwareVertexProcessing = set_software_processing;
    methods->GetSoftwareVertexProcessing = get_software_processing;
    methods->ValidateDevice = validate_device;
}
