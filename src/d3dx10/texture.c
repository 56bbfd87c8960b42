/* D3DX 10's functions for textures. Each finds the Direct3D 11 interfaces of its objects, and calls D3DX 11. */
#include "d3dx10/internal.h"

_Static_assert(sizeof(D3DX10_IMAGE_LOAD_INFO) == sizeof(D3DX11_IMAGE_LOAD_INFO), "the two versions have one layout");

/* Returns a new reference to the object's Direct3D 11 interface, or null if there is no object or it has none. */
static void *in_direct3d_11(void *object, REFIID iid) {
    void *result = NULL;
    if (object && FAILED(com_query(object, iid, &result)))
        log_error("D3DX 10 needs a Direct3D 10 whose objects also have the interfaces of Direct3D 11");
    return result;
}

static ID3D11DeviceContext *context_of(ID3D11Device *device) {
    ID3D11DeviceContext *context = NULL;
    if (device) CALL(device, GetImmediateContext, &context);
    return context;
}

HRESULT WINAPI D3DX10UnsetAllDeviceObjects(ID3D10Device *device) {
    ID3D11Device *newer = in_direct3d_11(device, &IID_ID3D11Device);
    ID3D11DeviceContext *context = context_of(newer);
    HRESULT result = D3DX11UnsetAllDeviceObjects(context);
    RELEASE(context);
    RELEASE(newer);
    if (FAILED(result)) return result;

    /* These are the values that Windows passes with the null objects. */
    CALL(device, IASetIndexBuffer, NULL, DXGI_FORMAT_R32_UINT, 0);
    CALL(device, OMSetBlendState, NULL, (float[4]){0}, 0);
    CALL(device, SOSetTargets, 4, (ID3D10Buffer *[4]){0}, (UINT[4]){~0u, ~0u, ~0u, ~0u});
    return S_OK;
}

static HRESULT d3dx10_create_texture_processor(ID3D10Device *device, const D3DX10_IMAGE_LOAD_INFO *load_info,
                                               TextureProduct product, ID3DX11DataProcessor **processor) {
    D3DX11_IMAGE_LOAD_INFO asked;
    if (load_info) {
        /* These two flags have other values in Direct3D 11. */
        const UINT moved = D3D10_RESOURCE_MISC_SHARED_KEYEDMUTEX | D3D10_RESOURCE_MISC_GDI_COMPATIBLE;
        memcpy(&asked, load_info, sizeof asked);
        if (asked.MiscFlags != D3DX10_DEFAULT)
            asked.MiscFlags = (asked.MiscFlags & ~moved) | (asked.MiscFlags & moved) << 4;
    }

    ID3D11Device *newer = in_direct3d_11(device, &IID_ID3D11Device);
    HRESULT result = d3dx11_create_texture_processor(newer, load_info ? &asked : NULL, product, processor);
    RELEASE(newer);
    return result;
}

DEFINE_IMAGE_FORMS(10)

/* What a call of D3DX 11 needs in place of one or two textures. Where those are null so is this, for D3DX 11 to refuse.
 */
typedef struct {
    ID3D11DeviceContext *context;
    void *texture, *second;
} Arguments;

static Arguments convert(void *texture, void *second) {
    Arguments in = {NULL, in_direct3d_11(texture, &IID_ID3D11Resource), in_direct3d_11(second, &IID_ID3D11Resource)};
    ID3D11Device *device = NULL;
    if (in.texture) CALL((ID3D11Resource *)in.texture, GetDevice, &device);
    in.context = context_of(device);
    RELEASE(device);
    return in;
}

/* Releases the arguments, and returns the call's result. */
static HRESULT finish(Arguments in, HRESULT result) {
    RELEASE(in.context);
    RELEASE(in.texture);
    RELEASE(in.second);
    return result;
}

HRESULT WINAPI D3DX10LoadTextureFromTexture(ID3D10Resource *source, D3DX10_TEXTURE_LOAD_INFO *load_info,
                                            ID3D10Resource *target) {
    NAME_CALL("D3DX10LoadTextureFromTexture");
    Arguments in = convert(source, target);
    return finish(in, D3DX11LoadTextureFromTexture(in.context, in.texture, (void *)load_info, in.second));
}

HRESULT WINAPI D3DX10FilterTexture(ID3D10Resource *texture, UINT first_level, UINT filter) {
    NAME_CALL("D3DX10FilterTexture");
    Arguments in = convert(texture, NULL);
    return finish(in, D3DX11FilterTexture(in.context, in.texture, first_level, filter));
}

HRESULT WINAPI D3DX10ComputeNormalMap(ID3D10Texture2D *heights, UINT flags, UINT channel, FLOAT amplitude,
                                      ID3D10Texture2D *normals) {
    NAME_CALL("D3DX10ComputeNormalMap");
    Arguments in = convert(heights, normals);
    return finish(in, D3DX11ComputeNormalMap(in.context, in.texture, flags, channel, amplitude, in.second));
}

HRESULT WINAPI D3DX10SHProjectCubeMap(UINT order, ID3D10Texture2D *cube, FLOAT *red, FLOAT *green, FLOAT *blue) {
    NAME_CALL("D3DX10SHProjectCubeMap");
    Arguments in = convert(cube, NULL);
    return finish(in, D3DX11SHProjectCubeMap(in.context, order, in.texture, red, green, blue));
}

HRESULT WINAPI D3DX10SaveTextureToFileA(ID3D10Resource *texture, D3DX10_IMAGE_FILE_FORMAT type, LPCSTR path) {
    NAME_CALL("D3DX10SaveTextureToFileA");
    Arguments in = convert(texture, NULL);
    return finish(in, D3DX11SaveTextureToFileA(in.context, in.texture, (D3DX11_IMAGE_FILE_FORMAT)type, path));
}

HRESULT WINAPI D3DX10SaveTextureToFileW(ID3D10Resource *texture, D3DX10_IMAGE_FILE_FORMAT type, LPCWSTR path) {
    NAME_CALL("D3DX10SaveTextureToFileW");
    Arguments in = convert(texture, NULL);
    return finish(in, D3DX11SaveTextureToFileW(in.context, in.texture, (D3DX11_IMAGE_FILE_FORMAT)type, path));
}

HRESULT WINAPI D3DX10SaveTextureToMemory(ID3D10Resource *texture, D3DX10_IMAGE_FILE_FORMAT type, ID3D10Blob **file,
                                         UINT flags) {
    NAME_CALL("D3DX10SaveTextureToMemory");
    Arguments in = convert(texture, NULL);
    return finish(in, D3DX11SaveTextureToMemory(in.context, in.texture, (D3DX11_IMAGE_FILE_FORMAT)type, file, flags));
}
