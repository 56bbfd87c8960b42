/* D3DX11GetImageInfo*, D3DX11CreateTexture* and D3DX11CreateShaderResourceView*, and their ID3DX11DataProcessors. */
#include "d3dx11/forms.h"

typedef struct {
    ID3DX11DataProcessor iface;
    D3DX11_IMAGE_INFO *info;
    UINT version; /* Of D3DX: 10 or 11. */
} InfoProcessor;

/* Whether a DDS file uses a feature that is newer than Microsoft's D3DX, which refuses it. Programs call
 * D3DX11GetImageInfo to choose between D3DX and a loader of their own, so rhw's refuses such a file too, although rhw
 * can load it. */
static bool is_newer_than_d3dx(const Image *image) {
    return image->has_alpha_mode || image->shape.dxgi_format == DXGI_FORMAT_B5G6R5_UNORM ||
           image->shape.dxgi_format == DXGI_FORMAT_B5G5R5A1_UNORM ||
           image->shape.dxgi_format == DXGI_FORMAT_B4G4R4A4_UNORM;
}

static HRESULT WINAPI process_info(InfoProcessor *processor, void *bytes, SIZE_T size) {
    if (!bytes) return FAILURE("there is no image file to describe");

    Image image;
    D3DX11_IMAGE_INFO info;
    HRESULT result = d3dx11_image_open(&image, bytes, size, false, &info);
    if (SUCCEEDED(result) && is_newer_than_d3dx(&image))
        result = FAILURE("as on Windows, D3DX describes no DX10 header that has an alpha mode or 16-bit BGR pixels");
    if (SUCCEEDED(result) && processor->version == 10 && info.Format >= DXGI_FORMAT_BC6H_TYPELESS)
        result = FAILURE("Direct3D 10 has no BC6H or BC7");
    if (SUCCEEDED(result) && processor->info) *processor->info = info;
    image_close(&image);
    return result;
}

static HRESULT WINAPI create_nothing(InfoProcessor *processor IGNORED, void **object IGNORED) { return S_OK; }

static HRESULT WINAPI destroy_info(InfoProcessor *processor) {
    memory_free(processor);
    return S_OK;
}

HRESULT d3dx11_create_info_processor(UINT version, D3DX11_IMAGE_INFO *info, ID3DX11DataProcessor **processor) {
    static const ID3DX11DataProcessorVtbl methods = {
        METHOD(ID3DX11DataProcessor, Process, process_info),
        METHOD(ID3DX11DataProcessor, CreateDeviceObject, create_nothing),
        METHOD(ID3DX11DataProcessor, Destroy, destroy_info),
    };
    if (!processor) return WRONG_ARGUMENT("there is no pointer to receive the image's processor");
    *processor = memory_duplicate(&(InfoProcessor){{&methods}, info, version}, sizeof(InfoProcessor));
    return *processor ? S_OK : E_OUTOFMEMORY;
}

typedef struct {
    ID3DX11DataProcessor iface;
    ID3D11Device *device;
    D3DX11_IMAGE_LOAD_INFO asked;
    TextureProduct product;
    bool is_prepared;
    PreparedTexture prepared;
} TextureProcessor;

static HRESULT WINAPI process_texture(TextureProcessor *processor, void *bytes, SIZE_T size) {
    if (!bytes) return FAILURE("there is no image file to load");

    d3dx11_free_prepared(&processor->prepared);
    HRESULT result =
        d3dx11_prepare(&processor->prepared, bytes, size, &processor->asked, processor->product.may_borrow);
    processor->is_prepared = SUCCEEDED(result);
    return result;
}

static HRESULT WINAPI create_texture(TextureProcessor *processor, void **object) {
    if (!processor->is_prepared) return FAILURE("no image file has been processed");
    if (!object) return WRONG_ARGUMENT("there is no pointer to receive the texture");

    ID3D11Resource *texture;
    HRESULT result =
        d3dx11_create_texture(processor->device, &processor->prepared.desc, processor->prepared.data, &texture);
    if (FAILED(result)) return result;

    ID3D11ShaderResourceView *view = NULL;
    if (processor->product.is_view) result = d3dx11_create_view(processor->device, texture, &view);
    if (SUCCEEDED(result)) result = com_query(view ? (void *)view : texture, processor->product.iid, object);
    RELEASE(view);
    RELEASE(texture);
    return result;
}

static HRESULT WINAPI destroy_texture(TextureProcessor *processor) {
    d3dx11_free_prepared(&processor->prepared);
    RELEASE(processor->device);
    memory_free(processor);
    return S_OK;
}

HRESULT d3dx11_create_texture_processor(ID3D11Device *device, const D3DX11_IMAGE_LOAD_INFO *asked,
                                        TextureProduct product, ID3DX11DataProcessor **result) {
    static const ID3DX11DataProcessorVtbl methods = {
        METHOD(ID3DX11DataProcessor, Process, process_texture),
        METHOD(ID3DX11DataProcessor, CreateDeviceObject, create_texture),
        METHOD(ID3DX11DataProcessor, Destroy, destroy_texture),
    };
    if (!device || !result)
        return WRONG_ARGUMENT("loading a texture needs a device, and a pointer to receive the result");

    TextureProcessor *processor = memory_zeroed(1, sizeof *processor);
    *result = (ID3DX11DataProcessor *)processor;
    if (!processor) return E_OUTOFMEMORY;

    processor->iface.lpVtbl = &methods;
    processor->device = com_retain(device);
    processor->product = product;
    if (asked)
        processor->asked = *asked;
    else /* D3DX11_DEFAULT has all its bits set. */
        memset(&processor->asked, 0xff, offsetof(D3DX11_IMAGE_LOAD_INFO, pSrcInfo));
    return S_OK;
}

DEFINE_IMAGE_FORMS(11)
