/* Shorthand for programs that use only the public Direct3D 9 API and build both natively and for Windows:
 * the benchmark and the tests in tests/portable. Nothing here calls libm, so inputs have the same bits everywhere. */
#pragma once

#include "kit_common.h"

#include <d3d9.h>
#include <d3dx9.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DEV(method, ...) CALL(device, method, ##__VA_ARGS__)
#define STATE(name, value) DEV(SetRenderState, D3DRS_##name, value)
#define STAGE(stage, name, value) DEV(SetTextureStageState, stage, D3DTSS_##name, value)
#define SAMPLER(sampler, name, value) DEV(SetSamplerState, sampler, D3DSAMP_##name, value)

typedef struct {
    float x, y, z, rhw;
    DWORD color;
    float u, v;
} ScreenVertex;
#define SCREEN_FVF (D3DFVF_XYZRHW | D3DFVF_DIFFUSE | D3DFVF_TEX1)

extern IDirect3DDevice9 *device;
extern IDirect3DSurface9 *target, *depth; /* A8R8G8B8 and D24S8. */

/* Makes a device that draws to `target` and `depth`, with the depth test on and lighting off. */
void open_device(int target_width, int target_height);
void close_device(void);
/* Copies `target` into width * height pixels. */
void read_target(DWORD *pixels);

void seed_random(UINT64 seed);
DWORD random_bits(void);
float uniform(float low, float high);
DWORD float_bits(float value);

/* Either may be null, for the fixed-function stage. */
typedef struct {
    IDirect3DVertexShader9 *vertex;
    IDirect3DPixelShader9 *pixel;
} Shaders;
Shaders make_shaders(const char *vertex_assembly, const char *pixel_assembly);
void set_shaders(Shaders shaders);
void set_filter(int sampler, D3DTEXTUREFILTERTYPE filter, D3DTEXTUREFILTERTYPE mip);
void set_blend(D3DBLEND source, D3DBLEND destination);

#ifdef __cplusplus
}
#endif
