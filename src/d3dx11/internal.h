/* What the files of D3DX 11 share with each other, and with D3DX 10.
 *
 * Every function that loads or compiles is built from the API's own asynchronous parts. An ID3DX11DataLoader brings
 * the bytes, and an ID3DX11DataProcessor makes a texture, a description or a shader of them. The two together are a
 * work item, which runs at once, or in the background if the program passes an ID3DX11ThreadPump. */
#pragma once
#include "base/com.h"
#include "image/image.h"
#include <d3dx11.h>

/* Each of these expressions logs a message, and has the error code as its value. D3DX 11 reports most faults of a file
 * as E_FAIL. */
#define FAILURE(...) (log_warning(__VA_ARGS__), E_FAIL)
#define WRONG_ARGUMENT(...) (log_warning(__VA_ARGS__), E_INVALIDARG)

typedef struct {
    ID3DX11DataLoader *loader;
    ID3DX11DataProcessor *processor;
    HRESULT *result; /* Where the program wants the result, or null. */
    void **object;   /* Where the program wants the texture or the view. */
} WorkItem;

/* work_item.c */

/* Runs the item at once, or queues it if `pump` is not null. If `status`, the result of creating the item's loader and
 * processor, is a failure, this only returns it. In every case the loader and the processor are destroyed in the end.
 */
HRESULT work_item_start(HRESULT status, WorkItem item, ID3DX11ThreadPump *pump);
/* Decompresses and processes the loaded bytes. A pump does this on a processing thread. */
HRESULT work_item_process(const WorkItem *item);
/* Destroys the loader and the processor, and tells the program the result. */
void work_item_finish(const WorkItem *item, HRESULT result);

/* loader.c */

HRESULT d3dx11_create_memory_loader(const void *data, SIZE_T size, ID3DX11DataLoader **loader);
/* `not_found` is the error that Load gives if the file is missing. */
HRESULT d3dx11_create_file_loader(const void *path, bool wide, HRESULT not_found, ID3DX11DataLoader **loader);
HRESULT d3dx11_create_resource_loader(HMODULE module, const void *name, bool wide, ID3DX11DataLoader **loader);

/* load.c */

/* What a texture's processor makes. */
typedef struct {
    const IID *iid; /* The interface that the program gets, of Direct3D 10 or 11. */
    bool is_view;
    bool may_borrow; /* Whether the file's bytes last until the texture is created, and so need no copy. */
} TextureProduct;

HRESULT d3dx11_create_info_processor(UINT version, D3DX11_IMAGE_INFO *info, ID3DX11DataProcessor **processor);
HRESULT d3dx11_create_texture_processor(ID3D11Device *device, const D3DX11_IMAGE_LOAD_INFO *asked,
                                        TextureProduct product, ID3DX11DataProcessor **processor);

/* compile.c */

typedef struct {
    const char *name;
    const D3D_SHADER_MACRO *macros;
    ID3DInclude *include;
    bool only_preprocesses;
    const char *entry, *profile;
    UINT flags, effect_flags;
    ID3DBlob **output, **messages;
} ShaderRequest;

/* `name` is the source's file name, for messages and includes, and may be null. */
HRESULT d3dx11_create_shader_processor(ShaderRequest request, const void *name, bool wide,
                                       ID3DX11DataProcessor **processor);
/* Gives the item a processor for the request, and runs it or queues it in `pump`. `status` is the result of creating
 * the item's loader. */
HRESULT d3dx11_start_shader(HRESULT status, WorkItem item, const void *name, bool wide, ShaderRequest request,
                            ID3DX11ThreadPump *pump);

/* formats.c */

/* Whether the DXGI format is one that rhw knows, and is not typeless. */
bool d3dx11_is_typed(DXGI_FORMAT format);
PixelFormat d3dx11_pixel_format(DXGI_FORMAT format);
/* Changes the format of an image whose bytes mean something else to D3DX 11 than to D3DX 9. */
void d3dx11_reinterpret(Image *image);
/* The format that a texture gets from a file, unless the program asks for another. */
DXGI_FORMAT d3dx11_format_of_image(const Image *image);
/* Whether a DDS file can hold the format without a DX10 header. */
bool d3dx11_fits_legacy_dds(DXGI_FORMAT format);
/* Checks a program's filter and replaces D3DX11_DEFAULT. Adds the sRGB flags that the two formats call for. */
HRESULT d3dx11_resolve_filter(UINT *filter, DXGI_FORMAT to, DXGI_FORMAT from);

/* resource.c */

/* The description of a 1D, 2D or 3D texture. */
typedef struct {
    ImageShape shape;
    bool is_multisampled;
    D3D11_USAGE usage;
    UINT bind, cpu_access, misc;
} AnyTextureDesc;

HRESULT d3dx11_describe(ID3D11Resource *texture, AnyTextureDesc *desc);
HRESULT d3dx11_create_texture(ID3D11Device *device, const AnyTextureDesc *desc, const D3D11_SUBRESOURCE_DATA *data,
                              ID3D11Resource **texture);
/* Creates a view of all the texture's mip levels and layers. */
HRESULT d3dx11_create_view(ID3D11Device *device, ID3D11Resource *texture, ID3D11ShaderResourceView **view);

/* A texture whose pixels are read and written through a D3D11_USAGE_STAGING copy. */
typedef struct {
    ID3D11DeviceContext *context;
    ID3D11Resource *texture, *staging;
    ID3D11Resource *resolved; /* The single-sampled copy of a multisampled texture. */
    AnyTextureDesc desc;
} StagedTexture;

typedef struct {
    const StagedTexture *texture; /* The subresource's texture while it is mapped, and otherwise null. */
    UINT index;
    bool writes;
    Pixels pixels;
} MappedSubresource;

/* How a subresource is mapped. ACCESS_REPLACE is for writing every pixel, so it does not fetch the old ones. */
typedef enum { ACCESS_READ, ACCESS_MODIFY, ACCESS_REPLACE } SubresourceAccess;

/* Creates a staging copy through which the texture's subresources can be mapped. Call staged_close even if this fails.
 */
HRESULT staged_open(StagedTexture *staged, ID3D11DeviceContext *context, ID3D11Resource *texture, bool writes);
void staged_close(StagedTexture *staged);
HRESULT subresource_map(MappedSubresource *subresource, const StagedTexture *staged, uint32_t layer, uint32_t level,
                        SubresourceAccess access);
/* Unmaps the subresource if it is mapped, and if `result` is a success, copies what was written to the texture. Returns
 * `result`, for use in error paths. */
HRESULT subresource_unmap(MappedSubresource *subresource, HRESULT result);

/* prepare.c: the description and the initial data of a texture that is to be created from a file. */
typedef struct {
    AnyTextureDesc desc;
    D3D11_SUBRESOURCE_DATA *data;
    Image image;
    uint8_t *converted; /* Holds the mip levels that had to be copied, converted or generated. */
} PreparedTexture;

/* Calls image_open, refuses the files that D3DX 11 does not accept, and sets `info`. */
HRESULT d3dx11_image_open(Image *image, const void *bytes, size_t size, bool with_pixels, D3DX11_IMAGE_INFO *info);
/* Decodes an image file to the description and initial data of the texture that `asked` specifies. `prepared` must
 * start zeroed, and be freed even if this fails. It points into `bytes` only if `may_borrow` is set. */
HRESULT d3dx11_prepare(PreparedTexture *prepared, const void *bytes, size_t size, const D3DX11_IMAGE_LOAD_INFO *asked,
                       bool may_borrow);
void d3dx11_free_prepared(PreparedTexture *prepared);
