/* Saves surfaces, volumes and textures. */
#include "d3dx9/source.h"
#include "d3dx9/texture/level.h"

/* Closes the level. A DDS file that is still empty gets its header, with the kind and count of levels in `whole`. */
static HRESULT add_level(Text *file, D3DXIMAGE_FILEFORMAT kind, Level level, const PALETTEENTRY *palette,
                         const D3DBOX *box, ImageShape whole) {
    HRESULT result = level_open(&level, palette, box, false);
    if (FAILED(result)) return level_close(&level, result);
    Pixels *pixels = &level.pixels;
    if (kind != D3DXIFF_DDS) {
        pixels->box.back = MIN(pixels->box.back, pixels->box.front + 1);
        return level_close(&level, kind <= D3DXIFF_PFM ? image_write(file, (ImageKind)kind, pixels)
                                                       : INVALID_CALL("%u is no D3DXIMAGE_FILEFORMAT", (unsigned)kind));
    }

    whole.width = box_width(pixels->box);
    whole.height = box_height(pixels->box);
    whole.depth = box_depth(pixels->box);
    whole.dimensions = whole.depth > 1 ? 3 : 2;
    whole.format = is_indexed(pixels->format) && !palette ? FORMAT_B8G8R8A8_UNORM : pixels->format;
    if (!file->length) result = dds_write_header(file, &whole, palette);
    return level_close(&level, SUCCEEDED(result) ? image_add_pixels(file, whole.format, pixels) : result);
}

static HRESULT finish(HRESULT result, Text *file, ID3DXBuffer **buffer) {
    if (SUCCEEDED(result))
        result = file->failed ? E_OUTOFMEMORY : d3dx_buffer_of(file->characters, file->length, buffer);
    text_free(file);
    return result;
}

HRESULT WINAPI D3DXSaveSurfaceToFileInMemory(ID3DXBuffer **buffer, D3DXIMAGE_FILEFORMAT kind,
                                             IDirect3DSurface9 *surface, const PALETTEENTRY *palette,
                                             const RECT *rect) {
    REQUIRE(buffer && surface);
    Text file = {0};
    return finish(add_level(&file, kind, level_of_surface(surface), palette, BOX_OF(rect), (ImageShape){0}), &file,
                  buffer);
}

HRESULT WINAPI D3DXSaveVolumeToFileInMemory(ID3DXBuffer **buffer, D3DXIMAGE_FILEFORMAT kind, IDirect3DVolume9 *volume,
                                            const PALETTEENTRY *palette, const D3DBOX *box) {
    REQUIRE(buffer && volume);
    Text file = {0};
    return finish(add_level(&file, kind, level_of_volume(volume), palette, box, (ImageShape){0}), &file, buffer);
}

HRESULT WINAPI D3DXSaveTextureToFileInMemory(ID3DXBuffer **buffer, D3DXIMAGE_FILEFORMAT kind,
                                             IDirect3DBaseTexture9 *texture, const PALETTEENTRY *palette) {
    REQUIRE(buffer && texture);
    D3DXIMAGE_INFO info;
    Text file = {0};
    TRY(d3dx_texture_describe(texture, &info));
    ImageShape shape = {.levels = info.MipLevels, .is_cube = info.ResourceType == D3DRTYPE_CUBETEXTURE};

    HRESULT result = D3D_OK;
    uint32_t count = kind == D3DXIFF_DDS ? face_count(info.ResourceType) * info.MipLevels : 1;
    for (uint32_t i = 0; SUCCEEDED(result) && i < count; i++) {
        Level level;
        result = level_of_texture(&level, texture, i / info.MipLevels, i % info.MipLevels);
        if (SUCCEEDED(result)) result = add_level(&file, kind, level, palette, NULL, shape);
    }
    return finish(result, &file, buffer);
}

#define DEFINE_SAVER(name, in_memory, Character, parameters, ...) \
    HRESULT WINAPI name(const Character *path, D3DXIMAGE_FILEFORMAT kind, UNPACK parameters) { \
        ID3DXBuffer *buffer = NULL; \
        HRESULT result = in_memory(&buffer, kind, __VA_ARGS__); \
        return d3dx_save_buffer(result, buffer, path, sizeof *path > 1); \
    }
#define DEFINE_SAVERS(name, ...) \
    DEFINE_SAVER(name##A, name##InMemory, char, __VA_ARGS__) DEFINE_SAVER(name##W, name##InMemory, WCHAR, __VA_ARGS__)

DEFINE_SAVERS(D3DXSaveSurfaceToFile, (IDirect3DSurface9 * surface, const PALETTEENTRY *palette, const RECT *rect),
              surface, palette, rect)
DEFINE_SAVERS(D3DXSaveVolumeToFile, (IDirect3DVolume9 * volume, const PALETTEENTRY *palette, const D3DBOX *box), volume,
              palette, box)
DEFINE_SAVERS(D3DXSaveTextureToFile, (IDirect3DBaseTexture9 * texture, const PALETTEENTRY *palette), texture, palette)
