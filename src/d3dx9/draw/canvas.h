/* What sprites, lines and environment maps share: they set the device up for flat drawing, draw quads, and put the
 * device's state back afterwards. */
#pragma once
#include "d3dx9/math/lanes.h"

typedef struct {
    D3DXVECTOR3 position;
    D3DCOLOR colour;
    float u, v;
} CanvasVertex;
#define CANVAS_FVF (D3DFVF_XYZ | D3DFVF_DIFFUSE | D3DFVF_TEX1)

ALWAYS_INLINE void canvas_set_vertex(CanvasVertex *vertex, Float4 position, D3DCOLOR colour, float u, float v) {
    /* One 16-byte store writes the position, and the colour then overwrites the fourth float. */
    memcpy(vertex, &position, sizeof position);
    vertex->colour = colour;
    vertex->u = u;
    vertex->v = v;
}

/* A render, texture stage or sampler state, and its value. A list of DeviceState ends with END_OF_STATES. */
typedef struct {
    enum { NO_STATE, RENDER_STATE, STAGE_STATE, SAMPLER_STATE } kind;
    DWORD stage, name, value;
} DeviceState;
#define RENDER(name, value) {RENDER_STATE, 0, D3DRS_##name, value}
#define STAGE(stage, name, value) {STAGE_STATE, stage, D3DTSS_##name, value}
#define SAMPLER(name, value) {SAMPLER_STATE, 0, D3DSAMP_##name, value}
#define END_OF_STATES {NO_STATE, 0, 0, 0}

void canvas_set_states(IDirect3DDevice9 *device, const DeviceState *states);

/* Turns off shaders, lighting, fog and the like, and sets the FVF of CanvasVertex. */
void canvas_use_fixed_function(IDirect3DDevice9 *device);
/* Calls canvas_use_fixed_function, modulates the texture by the vertices' colour, and turns off culling and stencil. */
void canvas_use_textured_quads(IDirect3DDevice9 *device);

/* Sets the world and view matrices to the identity. */
void canvas_reset_world_and_view(IDirect3DDevice9 *device);
/* Sets a projection in which positions are in pixels, and the viewport's top left pixel is at (`left`, `top`). */
void canvas_project_pixels(IDirect3DDevice9 *device, const D3DVIEWPORT9 *viewport, float left, float top);
/* Sets the texture, the vertex stream and the indices to null. Drawing changes those three, so call this while
 * recording a state block that is to save them. */
void canvas_unbind(IDirect3DDevice9 *device);

/* Captures the device's states in `*block`, whose Apply will put them back. If `*block` is null, it is first recorded
 * from the states that `set_all` sets. Recording changes nothing on the device. */
HRESULT canvas_save(IDirect3DDevice9 *device, IDirect3DStateBlock9 **block, void (*set_all)(void *context),
                    void *context);

/* Creates a square A8R8G8B8 texture that can be locked, and that outlives a lost device. */
HRESULT canvas_create_texture(IDirect3DDevice9 *device, UINT side, UINT levels, IDirect3DTexture9 **texture);

/* Draws quads with the device's current states. Each quad is four vertices, in the order of a triangle strip. */
HRESULT canvas_draw_quads(IDirect3DDevice9 *device, const CanvasVertex *vertices, size_t quads);
