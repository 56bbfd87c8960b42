/* The device's methods that create resources, and those that copy between them. */
#include "d3d8/methods.h"
#include "d3d9/methods.h"

/* Starts a method that creates an image. Windows leaves the result alone if it refuses the format here. */
static HRESULT check_format(D3DFORMAT format) {
    if (format && d3d8_has_format(format)) return D3D_OK;
    return REFUSE("Direct3D 8 has no format %s", api_name_of_d3d9_format(format).text);
}

/* Calls a Direct3D 9 method whose last parameters are the result and a shared handle. */
#define CREATE(method, ...) d3d8_give_resource(CALL9(self, method, __VA_ARGS__, (void *)result, NULL), result)
#define CREATE_IMAGE(method, ...) (FAILED(check_format(format)) ? D3DERR_INVALIDCALL : CREATE(method, __VA_ARGS__))

/* The bit of D3DUSAGE_AUTOGENMIPMAP meant nothing yet. */
static DWORD texture_usage(DWORD usage) { return usage & ~D3DUSAGE_AUTOGENMIPMAP; }

static HRESULT WINAPI create_texture(IDirect3DDevice8 *self, UINT width, UINT height, UINT levels, DWORD usage,
                                     D3DFORMAT format, D3DPOOL pool, IDirect3DTexture8 **result) {
    NAME_CALL("CreateTexture");
    return CREATE_IMAGE(CreateTexture, width, height, levels, texture_usage(usage), format, pool);
}

static HRESULT WINAPI create_cube(IDirect3DDevice8 *self, UINT size, UINT levels, DWORD usage, D3DFORMAT format,
                                  D3DPOOL pool, IDirect3DCubeTexture8 **result) {
    NAME_CALL("CreateCubeTexture");
    return CREATE_IMAGE(CreateCubeTexture, size, levels, texture_usage(usage), format, pool);
}

static HRESULT WINAPI create_volume(IDirect3DDevice8 *self, UINT width, UINT height, UINT depth, UINT levels,
                                    DWORD usage, D3DFORMAT format, D3DPOOL pool, IDirect3DVolumeTexture8 **result) {
    NAME_CALL("CreateVolumeTexture");
    return CREATE_IMAGE(CreateVolumeTexture, width, height, depth, levels, texture_usage(usage), format, pool);
}

/* Direct3D 8 has an error of its own for a number of samples that no format has. */
static HRESULT check_samples(D3DMULTISAMPLE_TYPE samples, IDirect3DSurface8 **result) {
    if (samples != D3DMULTISAMPLE_NONMASKABLE &&
        d3d9_format_sample_count(d3d9_format_traits(D3DFMT_X8R8G8B8), samples, 0))
        return D3D_OK;
    if (result) *result = NULL;
    return LOG_FAILURE(LOG_WARNING, D3DERR_NOTAVAILABLE, "multisampling with %u samples is not supported", samples);
}

static HRESULT WINAPI create_render_target(IDirect3DDevice8 *self, UINT width, UINT height, D3DFORMAT format,
                                           D3DMULTISAMPLE_TYPE samples, BOOL lockable, IDirect3DSurface8 **result) {
    NAME_CALL("CreateRenderTarget");
    HRESULT status = check_samples(samples, result);
    return FAILED(status) ? status : CREATE_IMAGE(CreateRenderTarget, width, height, format, samples, 0, lockable);
}

static HRESULT WINAPI create_depth_stencil(IDirect3DDevice8 *self, UINT width, UINT height, D3DFORMAT format,
                                           D3DMULTISAMPLE_TYPE samples, IDirect3DSurface8 **result) {
    NAME_CALL("CreateDepthStencilSurface");
    HRESULT status = check_samples(samples, result);
    return FAILED(status) ? status : CREATE_IMAGE(CreateDepthStencilSurface, width, height, format, samples, 0, FALSE);
}

static HRESULT WINAPI create_image_surface(IDirect3DDevice8 *self, UINT width, UINT height, D3DFORMAT format,
                                           IDirect3DSurface8 **result) {
    NAME_CALL("CreateImageSurface");
    if (result) *result = NULL;

    /* The surface is in system memory, but it may have any format, as if it were in D3DPOOL_SCRATCH. */
    HRESULT status = CREATE_IMAGE(CreateOffscreenPlainSurface, width, height, format, D3DPOOL_SCRATCH);
    if (SUCCEEDED(status) && result) ((D3d9Resource *)as9(*result))->pool = D3DPOOL_SYSTEMMEM;
    return status;
}

static HRESULT WINAPI create_vertex_buffer(IDirect3DDevice8 *self, UINT size, DWORD usage, DWORD fvf, D3DPOOL pool,
                                           IDirect3DVertexBuffer8 **result) {
    return CREATE(CreateVertexBuffer, size, usage, fvf, pool);
}

static HRESULT WINAPI create_index_buffer(IDirect3DDevice8 *self, UINT size, DWORD usage, D3DFORMAT format,
                                          D3DPOOL pool, IDirect3DIndexBuffer8 **result) {
    return CREATE(CreateIndexBuffer, size, usage, format, pool);
}

/* Implements CopyRects, which copies between any pools. A rectangle with no point of its own keeps its position. */
static HRESULT WINAPI copy_rects(IDirect3DDevice8 *self, IDirect3DSurface8 *source, const RECT *rects, UINT count,
                                 IDirect3DSurface8 *destination, const POINT *points) {
    NAME_CALL("CopyRects");
    ENTER_DEVICE8(self);
    D3d9Surface *from = as9(source), *to = as9(destination);
    HRESULT status = transfer_check_pair(device, from, to);
    if (FAILED(status)) return status;
    if (from == to) return REFUSE("the source is the destination");
    if (from->format != to->format)
        return REFUSE("it cannot convert %s to %s", api_name_of_d3d9_format(from->format->name).text,
                      api_name_of_d3d9_format(to->format->name).text);
    if (from->format->traits & TRAIT_DEPTH) return REFUSE("it cannot copy depth");
    if (from->locked || to->locked) return REFUSE("a surface is locked");

    if (!rects) return transfer_copy_rect(to, (POINT){0, 0}, from, NULL);
    for (UINT i = 0; SUCCEEDED(status) && i < count; i++)
        status = transfer_copy_rect(to, points ? points[i] : (POINT){rects[i].left, rects[i].top}, from, &rects[i]);
    return status;
}

static HRESULT WINAPI update_texture(IDirect3DDevice8 *self, IDirect3DBaseTexture8 *source,
                                     IDirect3DBaseTexture8 *destination) {
    return CALL9(self, UpdateTexture, as9(source), as9(destination));
}

void d3d8_add_creation_methods(D3d8DeviceMethods *methods) {
    methods->CreateTexture = create_texture;
    methods->CreateCubeTexture = create_cube;
    methods->CreateVolumeTexture = create_volume;
    methods->CreateRenderTarget = create_render_target;
    methods->CreateDepthStencilSurface = create_depth_stencil;
    methods->CreateImageSurface = create_image_surface;
    methods->CreateVertexBuffer = create_vertex_buffer;
    methods->CreateIndexBuffer = create_index_buffer;
    methods->CopyRects = copy_rects;
    methods->UpdateTexture = update_texture;
}
