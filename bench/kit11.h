/* The same shorthand as kit.h, for Direct3D 11. All that it makes is released by close_device11. */
#pragma once

#include "kit.h"

#include <d3d11.h>
#include <d3dcompiler.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DO(method, ...) context->lpVtbl->method(context, ##__VA_ARGS__)
/* The last argument is where the object goes. */
#define MAKE(Kind, result, ...) (CALL(device11, Create##Kind, __VA_ARGS__, result), keep(*(result)))

enum { READ_AND_DRAWN = D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_RENDER_TARGET };

/* A texture, with a view for each of its bind flags. */
typedef struct {
    ID3D11Resource *texture;
    ID3D11ShaderResourceView *view;
    ID3D11RenderTargetView *target;
    ID3D11DepthStencilView *depth;
    ID3D11UnorderedAccessView *unordered;
    UINT width, height;
} Image;

extern ID3D11Device *device11;
extern ID3D11DeviceContext *context;
extern Image screen, screen_depth; /* R8G8B8A8_UNORM and D24_UNORM_S8_UINT, of kit.h's width and height. */

/* Makes a device that draws lists of triangles to `screen`. */
void open_device11(int target_width, int target_height);
/* Replaces the device with one of Direct3D 10, which these functions then reach through its Direct3D 11 interfaces. */
void switch_to_device10(ID3D10Device *device10);
void close_device11(void);
void keep(void *object);

/* A typeless format is a depth buffer that is also read. With no pixels it has one level, and otherwise all. */
Image make_image(UINT columns, UINT rows, DXGI_FORMAT format, UINT bind, UINT samples, const DWORD *pixels);
/* Copies the first level to rows of `pixel_size` * width bytes. */
void read_image(const Image *image, UINT pixel_size, void *pixels);
/* As read_target does. */
void read_screen(DWORD *pixels);
/* Sets the viewport too. */
void set_targets(UINT count, const Image *colors, const Image *depth_buffer);

/* Without data it is dynamic. */
ID3D11Buffer *make_buffer(UINT bind, const void *data, UINT size);
void fill_buffer(ID3D11Buffer *buffer, const void *data, UINT size);
/* A dynamic constant buffer, bound to every stage. */
ID3D11Buffer *make_constants(UINT slot, UINT size);

/* The shaders of those functions named vs, hs, ds, gs, ps and cs that a source has. */
typedef struct {
    ID3D11InputLayout *layout;
    ID3D11VertexShader *vs;
    ID3D11HullShader *hs;
    ID3D11DomainShader *ds;
    ID3D11GeometryShader *gs;
    ID3D11PixelShader *ps;
    ID3D11ComputeShader *cs;
} Program;
ID3DBlob *compile_hlsl(const char *source, const char *function, const char *profile);
Program make_program(const char *source, const D3D11_INPUT_ELEMENT_DESC *elements, UINT element_count);
void set_program(const Program *program);

ID3D11SamplerState *make_sampler(D3D11_FILTER filter, D3D11_TEXTURE_ADDRESS_MODE address);
ID3D11BlendState *make_blend(D3D11_BLEND source, D3D11_BLEND destination);

#ifdef __cplusplus
}
#endif
