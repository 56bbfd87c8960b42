/* D3DX 9's textures from the files that rhw's own readers decode: DDS, BMP, TGA, PPM and PFM. */
#include "quiet_device.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    open_quiet_device();
    D3DXIMAGE_INFO info;
    if (FAILED(D3DXGetImageInfoFromFileInMemory(bytes, size, &info)) || (uint64_t)info.Width * info.Height > 1 << 16)
        return 0;
    D3DXIMAGE_FILEFORMAT kind = info.ImageFileFormat;
    if (kind == D3DXIFF_PNG || kind == D3DXIFF_JPG || kind == D3DXIFF_HDR) return -1; /* These are stb's. */
    IDirect3DBaseTexture9 *texture;
    UINT side = size % 2 ? 5 : 0;
    D3DCOLOR key = size % 4 == 1 ? 0xff000000 : 0;
#define OPTIONS 0, 0, D3DFMT_UNKNOWN, D3DPOOL_SCRATCH, D3DX_DEFAULT, D3DX_DEFAULT, key, NULL, NULL, (void *)&texture
    HRESULT result = info.ResourceType == D3DRTYPE_CUBETEXTURE
                         ? D3DXCreateCubeTextureFromFileInMemoryEx(device, bytes, size, 8, OPTIONS)
                     : info.ResourceType == D3DRTYPE_TEXTURE
                         ? D3DXCreateTextureFromFileInMemoryEx(device, bytes, size, side, side, OPTIONS)
                         : D3DXCreateVolumeTextureFromFileInMemoryEx(device, bytes, size, side, side, side, OPTIONS);
    if (SUCCEEDED(result)) RELEASE(texture);
    return 0;
}
