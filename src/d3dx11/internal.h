/* What the parts of D3DX 11 share. Every call that loads is a job: a loader brings the bytes, and a processor makes
 * something of them. A job runs at once, or in the background if the program gives a thread pump. */
#pragma once
#include "base/com.h"
#include "image/image.h"
#include <d3dx11.h>

/* These log the cause, and give the error. D3DX 11 says E_FAIL of most things that are wrong with a file. */
#define FAILURE(...) (log_warning(__VA_ARGS__), E_FAIL)
#define WRONG_ARGUMENT(...) (log_warning(__VA_ARGS__), E_INVALIDARG)

typedef struct {
    ID3DX11DataLoader *loader;
    ID3DX11DataProcessor *processor;
    HRESULT *result;
    void **object;
} Job;

/* job.c */
/* `status` says how making the loader and the processor went. Whatever it is, they are destroyed in the end. */
HRESULT job_start(HRESULT status, Job job, ID3DX11ThreadPump *pump);
/* The step that a pump does on a processing thread. */
HRESULT job_process(const Job *job);
/* Destroys the loader and the processor, and tells the program the result. */
void job_finish(const Job *job, HRESULT result);

/* formats.c */
/* Gives false for a format that D3DX cannot convert, such as a typeless one. */
bool d3dx11_has_meaning(DXGI_FORMAT format);
PixelFormat d3dx11_pixel_format(DXGI_FORMAT format);
/* Changes the format of an image whose bytes mean something else to D3DX 11 than to D3DX 9. */
void d3dx11_reinterpret(Image *image);
/* The format that a texture gets from a file, unless the program asks for another. */
DXGI_FORMAT d3dx11_format_of_image(const Image *image);
/* Whether a DDS file can say it without a DX10 header. */
bool d3dx11_has_plain_header(DXGI_FORMAT format);
/* Checks a program's filter, which may be the default, and adds the flags for going between two formats. */
HRESULT d3dx11_resolve_filter(UINT *filter, DXGI_FORMAT to, DXGI_FORMAT from);

/* resource.c */
typedef struct {
    ImageShape shape;
    bool is_multisampled;
    D3D11_USAGE usage;
    UINT bind, cpu_access, misc;
} TextureDesc;

HRESULT d3dx11_describe(ID3D11Resource *texture, TextureDesc *desc);
HRESULT d3dx11_create_texture(ID3D11Device *device, const TextureDesc *desc, const D3D11_SUBRESOURCE_DATA *data,
                              ID3D11Resource **texture);
/* The view has all the levels and layers. */
HRESULT d3dx11_create_view(ID3D11Device *device, ID3D11Resource *texture, ID3D11ShaderResourceView **view);

/* A texture whose pixels are reached through a staging copy. Close it whatever opening it gives. */
typedef struct {
    ID3D11DeviceContext *context;
    ID3D11Resource *texture, *staging;
    ID3D11Resource *resolved; /* Stands in for a multisampled texture. */
    TextureDesc desc;
} StagedTexture;

typedef struct {
    const StagedTexture *texture; /* Null unless it is mapped. */
    UINT index;
    bool writes;
    Pixels pixels;
} Subresource;

typedef enum { ACCESS_READ, ACCESS_MODIFY, ACCESS_REPLACE } Access;

HRESULT staged_open(StagedTexture *staged, ID3D11DeviceContext *context, ID3D11Resource *texture, bool writes);
void staged_close(StagedTexture *staged);
HRESULT subresource_map(Subresource *subresource, const StagedTexture *staged, uint32_t layer, uint32_t level,
                        Access access);
/* Gives `result` back. If that is a success, what was written goes to the texture. */
HRESULT subresource_unmap(Subresource *subresource, HRESULT result);

/* prepare.c: all that is needed to create a texture from a file. */
typedef struct {
    TextureDesc desc;
    D3D11_SUBRESOURCE_DATA *data;
    Image image;
    uint8_t *converted; /* The levels that are not as the image has them. */
} PreparedTexture;

/* image_open, for the files that D3DX 11 takes. `info` is set if this succeeds. */
HRESULT d3dx11_image_open(Image *image, const void *bytes, size_t size, bool with_pixels, D3DX11_IMAGE_INFO *info);
/* `prepared` starts zeroed, and must be freed whatever this gives. It points into `bytes` only if it may borrow. */
HRESULT d3dx11_prepare(PreparedTexture *prepared, const void *bytes, size_t size, const D3DX11_IMAGE_LOAD_INFO *asked,
                       bool may_borrow);
void d3dx11_free_prepared(PreparedTexture *prepared);
