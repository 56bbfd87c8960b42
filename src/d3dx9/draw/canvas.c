/* Sets the fixed-function states for two-dimensional drawing, and draws lists of quads. */
#include "d3dx9/draw/canvas.h"
#include "base/system/thread.h"

void canvas_set_states(IDirect3DDevice9 *device, const DeviceState *states) {
    for (const DeviceState *state = states; state->kind != NO_STATE; state++) {
        if (state->kind == RENDER_STATE)
            CALL(device, SetRenderState, state->name, state->value);
        else if (state->kind == STAGE_STATE)
            CALL(device, SetTextureStageState, state->stage, state->name, state->value);
        else
            CALL(device, SetSamplerState, state->stage, state->name, state->value);
    }
}

void canvas_use_fixed_function(IDirect3DDevice9 *device) {
    static const DeviceState states[] = {
        RENDER(CLIPPING, TRUE),
        RENDER(CLIPPLANEENABLE, 0),
        RENDER(DIFFUSEMATERIALSOURCE, D3DMCS_COLOR1),
        RENDER(FILLMODE, D3DFILL_SOLID),
        RENDER(FOGENABLE, FALSE),
        RENDER(INDEXEDVERTEXBLENDENABLE, FALSE),
        RENDER(LIGHTING, FALSE),
        RENDER(RANGEFOGENABLE, FALSE),
        RENDER(SPECULARENABLE, FALSE),
        RENDER(VERTEXBLEND, D3DVBF_DISABLE),
        RENDER(WRAP0, 0),
        STAGE(1, COLOROP, D3DTOP_DISABLE),
        STAGE(1, ALPHAOP, D3DTOP_DISABLE),
        END_OF_STATES,
    };
    canvas_set_states(device, states);
    CALL(device, SetFVF, CANVAS_FVF);
    CALL(device, SetVertexShader, NULL);
    CALL(device, SetPixelShader, NULL);
    CALL(device, SetNPatchMode, 0);
}

void canvas_use_textured_quads(IDirect3DDevice9 *device) {
    static const DeviceState states[] = {
        RENDER(COLORWRITEENABLE, 15),
        RENDER(CULLMODE, D3DCULL_NONE),
        RENDER(ENABLEADAPTIVETESSELLATION, FALSE),
        RENDER(SHADEMODE, D3DSHADE_GOURAUD),
        RENDER(SRGBWRITEENABLE, FALSE),
        RENDER(STENCILENABLE, FALSE),
        STAGE(0, COLOROP, D3DTOP_MODULATE),
        STAGE(0, COLORARG1, D3DTA_TEXTURE),
        STAGE(0, COLORARG2, D3DTA_DIFFUSE),
        STAGE(0, ALPHAOP, D3DTOP_MODULATE),
        STAGE(0, ALPHAARG1, D3DTA_TEXTURE),
        STAGE(0, ALPHAARG2, D3DTA_DIFFUSE),
        STAGE(0, TEXCOORDINDEX, 0),
        STAGE(0, TEXTURETRANSFORMFLAGS, D3DTTFF_DISABLE),
        SAMPLER(ADDRESSU, D3DTADDRESS_CLAMP),
        SAMPLER(ADDRESSV, D3DTADDRESS_CLAMP),
        SAMPLER(MAXMIPLEVEL, 0),
        SAMPLER(MIPMAPLODBIAS, 0),
        SAMPLER(SRGBTEXTURE, FALSE),
        END_OF_STATES,
    };
    canvas_use_fixed_function(device);
    canvas_set_states(device, states);
}

void canvas_reset_world_and_view(IDirect3DDevice9 *device) {
    D3DXMATRIX identity;
    D3DXMatrixIdentity(&identity);
    CALL(device, SetTransform, D3DTS_WORLD, &identity);
    CALL(device, SetTransform, D3DTS_VIEW, &identity);
}

void canvas_project_pixels(IDirect3DDevice9 *device, const D3DVIEWPORT9 *viewport, float left, float top) {
    D3DXMATRIX matrix;
    D3DXMatrixOrthoOffCenterLH(&matrix, left, left + (float)viewport->Width, top + (float)viewport->Height, top, 0, 1);
    CALL(device, SetTransform, D3DTS_PROJECTION, &matrix);
}

void canvas_unbind(IDirect3DDevice9 *device) {
    CALL(device, SetTexture, 0, NULL);
    CALL(device, SetStreamSource, 0, NULL, 0, 0);
    CALL(device, SetIndices, NULL);
}

HRESULT canvas_save(IDirect3DDevice9 *device, IDirect3DStateBlock9 **block, void (*set_all)(void *context),
                    void *context) {
    if (*block) return CALL(*block, Capture);

    HRESULT result = CALL(device, BeginStateBlock);
    if (FAILED(result)) return result;
    set_all(context);
    result = CALL(device, EndStateBlock, block);
    return FAILED(result) ? result : CALL(*block, Capture);
}

HRESULT canvas_create_texture(IDirect3DDevice9 *device, UINT side, UINT levels, IDirect3DTexture9 **texture) {
    /* A Direct3D 9Ex device has no managed pool, but never loses the textures in its default pool. */
    IDirect3DDevice9Ex *extended = NULL;
    bool is_extended = SUCCEEDED(CALL(device, QueryInterface, &IID_IDirect3DDevice9Ex, (void **)&extended));
    RELEASE(extended);

    return CALL(device, CreateTexture, side, side, levels, is_extended ? D3DUSAGE_DYNAMIC : 0, D3DFMT_A8R8G8B8,
                is_extended ? D3DPOOL_DEFAULT : D3DPOOL_MANAGED, texture, NULL);
}

enum { QUADS_IN_A_DRAW = 1024 };
static uint16_t quad_indices[QUADS_IN_A_DRAW][6];

static void make_quad_indices(void) {
    static const uint16_t corners[6] = {0, 1, 2, 2, 1, 3};
    for (int quad = 0; quad < QUADS_IN_A_DRAW; quad++)
        for (int i = 0; i < 6; i++) quad_indices[quad][i] = (uint16_t)(quad * 4 + corners[i]);
}

HRESULT canvas_draw_quads(IDirect3DDevice9 *device, const CanvasVertex *vertices, size_t quads) {
    static Once once;
    thread_once(&once, make_quad_indices);

    HRESULT result = D3D_OK;
    for (size_t first = 0; SUCCEEDED(result) && first < quads; first += QUADS_IN_A_DRAW) {
        UINT count = (UINT)MIN(quads - first, QUADS_IN_A_DRAW);
        result = CALL(device, DrawIndexedPrimitiveUP, D3DPT_TRIANGLELIST, 0, count * 4, count * 2, quad_indices,
                      D3DFMT_INDEX16, vertices + first * 4, sizeof *vertices);
    }
    return result;
}
