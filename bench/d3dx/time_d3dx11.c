/* Times D3DX 11: loading textures with and without mip levels and conversion, filtering them and saving them. */
#include "kit11.h"
#include "measure.h"
#include <d3dx11.h>
#include <stdio.h>
#include <stdlib.h>

#define RGBA DXGI_FORMAT_R8G8B8A8_UNORM
#define AS_IN_FILE DXGI_FORMAT_FROM_FILE
enum { ONE_LEVEL = 1, ALL_LEVELS = 0 };

static const struct {
    const char *name, *extension;
    D3DX11_IMAGE_FILE_FORMAT kind;
    DXGI_FORMAT saved, loaded;
    UINT levels;
} rows[] = {
    {"load DDS", "rgba.dds", D3DX11_IFF_DDS, RGBA, AS_IN_FILE, ONE_LEVEL},
    {"load DDS, mips", "rgba.dds", D3DX11_IFF_DDS, RGBA, AS_IN_FILE, ALL_LEVELS},
    {"load sRGB DDS, mips", "srgb.dds", D3DX11_IFF_DDS, DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, AS_IN_FILE, ALL_LEVELS},
    {"load half DDS, mips", "half.dds", D3DX11_IFF_DDS, DXGI_FORMAT_R16G16B16A16_FLOAT, AS_IN_FILE, ALL_LEVELS},
    {"load DDS as halves", "rgba.dds", D3DX11_IFF_DDS, RGBA, DXGI_FORMAT_R16G16B16A16_FLOAT, ONE_LEVEL},
    {"load DDS as BC1", "rgba.dds", D3DX11_IFF_DDS, RGBA, DXGI_FORMAT_BC1_UNORM, ONE_LEVEL},
    {"load DDS as BC3, mips", "rgba.dds", D3DX11_IFF_DDS, RGBA, DXGI_FORMAT_BC3_UNORM, ALL_LEVELS},
    {"load DDS as BC5", "rgba.dds", D3DX11_IFF_DDS, RGBA, DXGI_FORMAT_BC5_UNORM, ONE_LEVEL},
    {"load BC1", "bc1.dds", D3DX11_IFF_DDS, DXGI_FORMAT_BC1_UNORM, AS_IN_FILE, ONE_LEVEL},
    {"load BC1, mips", "bc1.dds", D3DX11_IFF_DDS, DXGI_FORMAT_BC1_UNORM, AS_IN_FILE, ALL_LEVELS},
    {"load BC3 as RGBA", "bc3.dds", D3DX11_IFF_DDS, DXGI_FORMAT_BC3_UNORM, RGBA, ONE_LEVEL},
    {"load BC7 as RGBA", "bc7.dds", D3DX11_IFF_DDS, DXGI_FORMAT_BC7_UNORM, RGBA, ONE_LEVEL},
    {"load PNG", "11.png", D3DX11_IFF_PNG, RGBA, AS_IN_FILE, ONE_LEVEL},
    {"load PNG, mips", "11.png", D3DX11_IFF_PNG, RGBA, AS_IN_FILE, ALL_LEVELS},
    {"load JPEG", "11.jpg", D3DX11_IFF_JPG, RGBA, AS_IN_FILE, ONE_LEVEL},
    {"load JPEG, mips", "11.jpg", D3DX11_IFF_JPG, RGBA, AS_IN_FILE, ALL_LEVELS},
    {"load BMP", "11.bmp", D3DX11_IFF_BMP, RGBA, AS_IN_FILE, ONE_LEVEL},
    {"load BMP, mips", "11.bmp", D3DX11_IFF_BMP, RGBA, AS_IN_FILE, ALL_LEVELS},
};

static size_t row;
static UINT side;
static Input input;
static ID3D11Resource *texture;

static ID3D11Resource *create_texture(DXGI_FORMAT format, UINT levels, const DWORD *pixels) {
    D3D11_TEXTURE2D_DESC desc = {side, side, levels, 1, format, {1, 0}, .BindFlags = D3D11_BIND_SHADER_RESOURCE};
    D3D11_SUBRESOURCE_DATA data = {.pSysMem = pixels, .SysMemPitch = side * sizeof *pixels};
    ID3D11Resource *created;
    CALL(device11, CreateTexture2D, &desc, pixels ? &data : NULL, (ID3D11Texture2D **)&created);
    return created;
}

/* Gradients, stripes and a little noise. */
static ID3D11Resource *paint_texture(DXGI_FORMAT format, UINT levels) {
    DWORD *pixels = allocate((size_t)side * side, sizeof *pixels);
    for (UINT y = 0; y < side; y++)
        for (UINT x = 0; x < side; x++)
            pixels[y * side + x] = (x * 240 / side + random_bits() % 8) | (y * 240 / side + random_bits() % 4) << 8 |
                                   (x * 20 / side % 2 * 200) << 16 | (255 - (x + y) * 60 / side) << 24;

    ID3D11Resource *painted = create_texture(RGBA, 1, pixels), *converted = create_texture(format, levels, NULL);
    check(D3DX11LoadTextureFromTexture(context, painted, NULL, converted), "convert");
    RELEASE(painted);
    free(pixels);
    return converted;
}

static void save_input(const char *path) {
    ID3D11Resource *painted = paint_texture(rows[row].saved, 1);
    check(D3DX11SaveTextureToFileA(context, painted, rows[row].kind, path), path);
    RELEASE(painted);
}

static void load(void) {
    D3DX11_IMAGE_LOAD_INFO info = {.MipLevels = rows[row].levels,
                                   .BindFlags = D3D11_BIND_SHADER_RESOURCE,
                                   .Format = rows[row].loaded,
                                   .Filter = D3DX11_DEFAULT,
                                   .MipFilter = D3DX11_DEFAULT};
    check(D3DX11CreateTextureFromMemory(device11, input.bytes, input.size, &info, NULL, &texture, NULL),
          rows[row].name);
    RELEASE(texture);
}

static void filter(void) { check(D3DX11FilterTexture(context, texture, 0, D3DX11_DEFAULT), "filter"); }

static void save(void) {
    ID3DBlob *file;
    check(D3DX11SaveTextureToMemory(context, texture, D3DX11_IFF_DDS, &file, 0), "save");
    RELEASE(file);
}

int main(void) {
    static const UINT sides[] = {512, 1620}; /* The second has ten times the pixels. */
    open_device11(64, 64);

    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        side = sides[i];
        for (row = 0; row < sizeof rows / sizeof *rows; row++) {
            read_input(&input, rows[row].extension, side, save_input);
            measure(rows[row].name, side, load);
        }

        texture = paint_texture(RGBA, ALL_LEVELS);
        measure("FilterTexture", side, filter);
        measure("save DDS", side, save);
        RELEASE(texture);
    }
    close_device11();
    return 0;
}
