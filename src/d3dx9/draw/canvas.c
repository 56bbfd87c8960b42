#include "d3dx9/draw/canvas.h"

static const DWORD render_states[][2] = {
    {D3DRS_ALPHAFUNC, D3DCMP_GREATER},
    {D3DRS_ALPHAREF, 0},
    {D3DRS_BLENDOP, D3DBLENDOP_ADD},
    {D3DRS_CLIPPING, TRUE},
    {D3DRS_CLIPPLANEENABLE, 0},
    {D3DRS_COLORWRITEENABLE, 15},
    {D3DRS_CULLMODE, D3DCULL_NONE},
    {D3DRS_DESTBLEND, D3DBLEND_INVSRCALPHA},
    {D3DRS_DIFFUSEMATERIALSOURCE, D3DMCS_COLOR1},
    {D3DRS_FILLMODE, D3DFILL_SOLID},
    {D3DRS_FOGENABLE, FALSE},
    {D3DRS_INDEXEDVERTEXBLENDENABLE, FALSE},
    {D3DRS_LIGHTING, FALSE},
    {D3DRS_RANGEFOGENABLE, FALSE},
    {D3DRS_SEPARATEALPHABLENDENABLE, FALSE},
    {D3DRS_SHADEMODE, D3DSHADE_GOURAUD},
    {D3DRS_SPECULARENABLE, FALSE},
    {D3DRS_SRCBLEND, D3DBLEND_SRCALPHA},
    {D3DRS_SRGBWRITEENABLE, FALSE},
    {D3DRS_STENCILENABLE, FALSE},
    {D3DRS_VERTEXBLEND, D3DVBF_DISABLE},
    {D3DRS_WRAP0, 0},
};

static const DWORD stage_states[][3] = {
    {0, D3DTSS_COLORARG1, D3DTA_TEXTURE}, {0, D3DTSS_COLORARG2, D3DTA_DIFFUSE},
    {0, D3DTSS_ALPHAARG1, D3DTA_TEXTURE}, {0, D3DTSS_ALPHAARG2, D3DTA_DIFFUSE},
    {0, D3DTSS_TEXCOORDINDEX, 0},         {0, D3DTSS_TEXTURETRANSFORMFLAGS, D3DTTFF_DISABLE},
    {1, D3DTSS_COLOROP, D3DTOP_DISABLE},  {1, D3DTSS_ALPHAOP, D3DTOP_DISABLE},
};

static const DWORD sampler_states[][2] = {
    {D3DSAMP_ADDRESSU, D3DTADDRESS_CLAMP},
    {D3DSAMP_ADDRESSV, D3DTADDRESS_CLAMP},
    {D3DSAMP_MAGFILTER, D3DTEXF_LINEAR},
    {D3DSAMP_MINFILTER, D3DTEXF_LINEAR},
    {D3DSAMP_MIPFILTER, D3DTEXF_LINEAR},
    {D3DSAMP_MAXMIPLEVEL, 0},
    {D3DSAMP_MIPMAPLODBIAS, 0},
    {D3DSAMP_SRGBTEXTURE, FALSE},
};

static void set_states(IDirect3DDevice9 *device, uint32_t flags) {
    for (size_t i = 0; i < COUNT_OF(render_states); i++)
        CALL(device, SetRenderState, render_states[i][0], render_states[i][1]);
    for (size_t i = 0; i < COUNT_OF(stage_states); i++)
        CALL(device, SetTextureStageState, stage_states[i][0], stage_states[i][1], stage_states[i][2]);
    for (size_t i = 0; i < COUNT_OF(sampler_states); i++)
        CALL(device, SetSamplerState, 0, sampler_states[i][0], sampler_states[i][1]);
    DWORD operation = flags & CANVAS_UNTEXTURED ? D3DTOP_SELECTARG2 : D3DTOP_MODULATE,
          blends = (flags & CANVAS_BLENDS) != 0;
    CALL(device, SetTextureStageState, 0, D3DTSS_COLOROP, operation);
    CALL(device, SetTextureStageState, 0, D3DTSS_ALPHAOP, operation);
    CALL(device, SetRenderState, D3DRS_ALPHABLENDENABLE, blends);
    CALL(device, SetRenderState, D3DRS_ALPHATESTENABLE, blends);
    CALL(device, SetVertexShader, NULL);
    CALL(device, SetPixelShader, NULL);
}

static void set_up(IDirect3DDevice9 *device, uint32_t flags) {
    if (!(flags & CANVAS_KEEPS_STATES)) set_states(device, flags);
    if (flags & CANVAS_KEEPS_TRANSFORMS) return;
    D3DXMATRIX matrix;
    D3DVIEWPORT9 view;
    CALL(device, GetViewport, &view);
    CALL(device, SetTransform, D3DTS_WORLD, D3DXMatrixIdentity(&matrix));
    CALL(device, SetTransform, D3DTS_VIEW, &matrix);
    float left = flags & CANVAS_SHIFTS ? (float)view.X + 0.5f : 0,
          top = flags & CANVAS_SHIFTS ? (float)view.Y + 0.5f : 0;
    CALL(device, SetTransform, D3DTS_PROJECTION,
         D3DXMatrixOrthoOffCenterLH(&matrix, left, left + (float)view.Width, top + (float)view.Height, top, 0, 1));
}

#define CANVAS_FVF (D3DFVF_XYZ | D3DFVF_DIFFUSE | D3DFVF_TEX1)

static HRESULT save(Canvas *canvas, IDirect3DDevice9 *device, uint32_t flags) {
    if (canvas->saved_flags != flags) RELEASE(canvas->saved);
    if (!canvas->saved) {
        TRY(CALL(device, BeginStateBlock));
        set_up(device, flags);
        CALL(device, SetFVF, CANVAS_FVF);
        CALL(device, SetTexture, 0, NULL);
        CALL(device, SetStreamSource, 0, NULL, 0, 0);
        CALL(device, SetIndices, NULL);
        TRY(CALL(device, EndStateBlock, &canvas->saved));
        canvas->saved_flags = flags;
    }
    return CALL(canvas->saved, Capture);
}

HRESULT canvas_begin(Canvas *canvas, IDirect3DDevice9 *device, uint32_t flags) {
    REQUIRE(!canvas->begun);
    if (!(flags & CANVAS_DOES_NOT_SAVE)) TRY(save(canvas, device, flags));
    set_up(device, flags);
    canvas->flags = flags;
    canvas->begun = true;
    return D3D_OK;
}

void canvas_end(Canvas *canvas) {
    if (canvas->begun && !(canvas->flags & CANVAS_DOES_NOT_SAVE)) CALL(canvas->saved, Apply);
    canvas->begun = false;
}

void canvas_forget(Canvas *canvas) {
    RELEASE(canvas->saved);
    canvas->begun = false;
}

HRESULT canvas_draw_quads(IDirect3DDevice9 *device, const CanvasVertex *vertices, uint32_t quads) {
    if (!quads) return D3D_OK;
    uint16_t indices[CANVAS_MOST_QUADS][6];
    for (uint32_t i = 0, at = 0; i < quads; i++, at += 4)
        memcpy(indices[i], (uint16_t[]){at, at + 1, at + 2, at, at + 2, at + 3}, sizeof *indices);
    CALL(device, SetFVF, CANVAS_FVF);
    return CALL(device, DrawIndexedPrimitiveUP, D3DPT_TRIANGLELIST, 0, quads * 4, quads * 2, indices, D3DFMT_INDEX16,
                vertices, sizeof *vertices);
}
