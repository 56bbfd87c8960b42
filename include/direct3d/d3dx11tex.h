// D3DX 11: loading, filtering and saving textures.
#include "d3dx11.h" // NOLINT(misc-header-include-cycle): as in the SDK, a program may include either header first.

#ifndef __D3DX11TEX_H__
#define __D3DX11TEX_H__

// A filter is one of the first five, with any of the rest.
typedef enum D3DX11_FILTER_FLAG {
    D3DX11_FILTER_NONE = 1,
    D3DX11_FILTER_POINT = 2,
    D3DX11_FILTER_LINEAR = 3,
    D3DX11_FILTER_TRIANGLE = 4,
    D3DX11_FILTER_BOX = 5,
    D3DX11_FILTER_MIRROR_U = 0x10000,
    D3DX11_FILTER_MIRROR_V = 0x20000,
    D3DX11_FILTER_MIRROR_W = 0x40000,
    D3DX11_FILTER_MIRROR = 0x70000,
    D3DX11_FILTER_DITHER = 0x80000,
    D3DX11_FILTER_DITHER_DIFFUSION = 0x100000,
    D3DX11_FILTER_SRGB_IN = 0x200000,
    D3DX11_FILTER_SRGB_OUT = 0x400000,
    D3DX11_FILTER_SRGB = 0x600000
} D3DX11_FILTER_FLAG;

typedef enum D3DX11_NORMALMAP_FLAG {
    D3DX11_NORMALMAP_MIRROR_U = 0x10000,
    D3DX11_NORMALMAP_MIRROR_V = 0x20000,
    D3DX11_NORMALMAP_MIRROR = 0x30000,
    D3DX11_NORMALMAP_INVERTSIGN = 0x80000,
    D3DX11_NORMALMAP_COMPUTE_OCCLUSION = 0x100000
} D3DX11_NORMALMAP_FLAG;

typedef enum D3DX11_CHANNEL_FLAG {
    D3DX11_CHANNEL_RED = 1,
    D3DX11_CHANNEL_BLUE = 2,
    D3DX11_CHANNEL_GREEN = 4,
    D3DX11_CHANNEL_ALPHA = 8,
    D3DX11_CHANNEL_LUMINANCE = 16
} D3DX11_CHANNEL_FLAG;

typedef enum D3DX11_IMAGE_FILE_FORMAT {
    D3DX11_IFF_BMP = 0,
    D3DX11_IFF_JPG = 1,
    D3DX11_IFF_PNG = 3,
    D3DX11_IFF_DDS = 4,
    D3DX11_IFF_TIFF = 10,
    D3DX11_IFF_GIF = 11,
    D3DX11_IFF_WMP = 12,
    D3DX11_IFF_FORCE_DWORD = 0x7fffffff
} D3DX11_IMAGE_FILE_FORMAT;

typedef enum D3DX11_SAVE_TEXTURE_FLAG { D3DX11_STF_USEINPUTBLOB = 1 } D3DX11_SAVE_TEXTURE_FLAG;

// What a file holds. A cube counts as six elements of the array.
typedef struct D3DX11_IMAGE_INFO {
    UINT Width, Height, Depth, ArraySize, MipLevels, MiscFlags;
    DXGI_FORMAT Format;
    D3D11_RESOURCE_DIMENSION ResourceDimension;
    D3DX11_IMAGE_FILE_FORMAT ImageFileFormat;
} D3DX11_IMAGE_INFO;

// The texture to make of a file. Any number may be D3DX11_DEFAULT, as all are to begin with in C++.
typedef struct D3DX11_IMAGE_LOAD_INFO {
    UINT Width, Height, Depth, FirstMipLevel, MipLevels;
    D3D11_USAGE Usage;
    UINT BindFlags, CpuAccessFlags, MiscFlags;
    DXGI_FORMAT Format;
    UINT Filter, MipFilter;
    D3DX11_IMAGE_INFO *pSrcInfo;
#ifdef __cplusplus
    D3DX11_IMAGE_LOAD_INFO() {
        // These two enumerations cannot hold the defaults as C++ sees it, so the defaults go in as bytes.
        const UINT usage = D3DX11_DEFAULT, format = D3DX11_FROM_FILE;
        memcpy(&Usage, &usage, sizeof usage);
        memcpy(&Format, &format, sizeof format);
        Width = Height = Depth = FirstMipLevel = MipLevels = D3DX11_DEFAULT;
        BindFlags = CpuAccessFlags = MiscFlags = Filter = MipFilter = D3DX11_DEFAULT;
        pSrcInfo = NULL;
    }
#endif
} D3DX11_IMAGE_LOAD_INFO;

// The parts of two textures that D3DX11LoadTextureFromTexture reads and writes.
typedef struct _D3DX11_TEXTURE_LOAD_INFO {
    D3D11_BOX *pSrcBox, *pDstBox;
    UINT SrcFirstMip, DstFirstMip, NumMips;
    UINT SrcFirstElement, DstFirstElement, NumElements;
    UINT Filter, MipFilter;
#ifdef __cplusplus
    _D3DX11_TEXTURE_LOAD_INFO() {
        pSrcBox = pDstBox = NULL;
        SrcFirstMip = DstFirstMip = SrcFirstElement = DstFirstElement = 0;
        NumMips = NumElements = Filter = MipFilter = D3DX11_DEFAULT;
    }
#endif
} D3DX11_TEXTURE_LOAD_INFO;

#ifdef __cplusplus
extern "C" {
#endif

// With a pump, these return at once. The object and `result` are written when the pump has done the work.
HRESULT WINAPI D3DX11GetImageInfoFromFileA(LPCSTR path, ID3DX11ThreadPump *pump, D3DX11_IMAGE_INFO *info,
                                           HRESULT *result);
HRESULT WINAPI D3DX11GetImageInfoFromFileW(LPCWSTR path, ID3DX11ThreadPump *pump, D3DX11_IMAGE_INFO *info,
                                           HRESULT *result);
HRESULT WINAPI D3DX11GetImageInfoFromResourceA(HMODULE module, LPCSTR resource, ID3DX11ThreadPump *pump,
                                               D3DX11_IMAGE_INFO *info, HRESULT *result);
HRESULT WINAPI D3DX11GetImageInfoFromResourceW(HMODULE module, LPCWSTR resource, ID3DX11ThreadPump *pump,
                                               D3DX11_IMAGE_INFO *info, HRESULT *result);
HRESULT WINAPI D3DX11GetImageInfoFromMemory(const void *data, SIZE_T size, ID3DX11ThreadPump *pump,
                                            D3DX11_IMAGE_INFO *info, HRESULT *result);
#define D3DX11GetImageInfoFromFile D3DX11_NAME_AW(D3DX11GetImageInfoFromFile)
#define D3DX11GetImageInfoFromResource D3DX11_NAME_AW(D3DX11GetImageInfoFromResource)

HRESULT WINAPI D3DX11CreateTextureFromFileA(ID3D11Device *device, LPCSTR path, D3DX11_IMAGE_LOAD_INFO *load_info,
                                            ID3DX11ThreadPump *pump, ID3D11Resource **texture, HRESULT *result);
HRESULT WINAPI D3DX11CreateTextureFromFileW(ID3D11Device *device, LPCWSTR path, D3DX11_IMAGE_LOAD_INFO *load_info,
                                            ID3DX11ThreadPump *pump, ID3D11Resource **texture, HRESULT *result);
HRESULT WINAPI D3DX11CreateTextureFromResourceA(ID3D11Device *device, HMODULE module, LPCSTR resource,
                                                D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                                ID3D11Resource **texture, HRESULT *result);
HRESULT WINAPI D3DX11CreateTextureFromResourceW(ID3D11Device *device, HMODULE module, LPCWSTR resource,
                                                D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                                ID3D11Resource **texture, HRESULT *result);
HRESULT WINAPI D3DX11CreateTextureFromMemory(ID3D11Device *device, const void *data, SIZE_T size,
                                             D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                             ID3D11Resource **texture, HRESULT *result);
#define D3DX11CreateTextureFromFile D3DX11_NAME_AW(D3DX11CreateTextureFromFile)
#define D3DX11CreateTextureFromResource D3DX11_NAME_AW(D3DX11CreateTextureFromResource)

HRESULT WINAPI D3DX11CreateShaderResourceViewFromFileA(ID3D11Device *device, LPCSTR path,
                                                       D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                                       ID3D11ShaderResourceView **view, HRESULT *result);
HRESULT WINAPI D3DX11CreateShaderResourceViewFromFileW(ID3D11Device *device, LPCWSTR path,
                                                       D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                                       ID3D11ShaderResourceView **view, HRESULT *result);
HRESULT WINAPI D3DX11CreateShaderResourceViewFromResourceA(ID3D11Device *device, HMODULE module, LPCSTR resource,
                                                           D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                                           ID3D11ShaderResourceView **view, HRESULT *result);
HRESULT WINAPI D3DX11CreateShaderResourceViewFromResourceW(ID3D11Device *device, HMODULE module, LPCWSTR resource,
                                                           D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                                           ID3D11ShaderResourceView **view, HRESULT *result);
HRESULT WINAPI D3DX11CreateShaderResourceViewFromMemory(ID3D11Device *device, const void *data, SIZE_T size,
                                                        D3DX11_IMAGE_LOAD_INFO *load_info, ID3DX11ThreadPump *pump,
                                                        ID3D11ShaderResourceView **view, HRESULT *result);
#define D3DX11CreateShaderResourceViewFromFile D3DX11_NAME_AW(D3DX11CreateShaderResourceViewFromFile)
#define D3DX11CreateShaderResourceViewFromResource D3DX11_NAME_AW(D3DX11CreateShaderResourceViewFromResource)

HRESULT WINAPI D3DX11LoadTextureFromTexture(ID3D11DeviceContext *context, ID3D11Resource *from,
                                            D3DX11_TEXTURE_LOAD_INFO *load_info, ID3D11Resource *to);
// Makes each level below `first_level` from the one above it.
HRESULT WINAPI D3DX11FilterTexture(ID3D11DeviceContext *context, ID3D11Resource *texture, UINT first_level,
                                   UINT filter);

HRESULT WINAPI D3DX11SaveTextureToFileA(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                        D3DX11_IMAGE_FILE_FORMAT kind, LPCSTR path);
HRESULT WINAPI D3DX11SaveTextureToFileW(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                        D3DX11_IMAGE_FILE_FORMAT kind, LPCWSTR path);
HRESULT WINAPI D3DX11SaveTextureToMemory(ID3D11DeviceContext *context, ID3D11Resource *texture,
                                         D3DX11_IMAGE_FILE_FORMAT kind, ID3D10Blob **file, UINT flags);
#define D3DX11SaveTextureToFile D3DX11_NAME_AW(D3DX11SaveTextureToFile)

HRESULT WINAPI D3DX11ComputeNormalMap(ID3D11DeviceContext *context, ID3D11Texture2D *heights, UINT flags, UINT channel,
                                      FLOAT amplitude, ID3D11Texture2D *normals);
// Each array gets order * order coefficients. `green` and `blue` may be null.
HRESULT WINAPI D3DX11SHProjectCubeMap(ID3D11DeviceContext *context, UINT order, ID3D11Texture2D *cube, FLOAT *red,
                                      FLOAT *green, FLOAT *blue);

#ifdef __cplusplus
}
#endif

#endif
