/* D3DXSave*ToFile*. A DDS file gets the whole surface, volume or texture, and any other type of file only one slice. */
#include "d3dx9/source.h"
#include "d3dx9/texture/level.h"

/* Appends a level's pixels to the file, and closes the level. A DDS file that is still empty first gets its header, for
 * which `whole` says how many levels there are and whether they form a cube map. */
static HRESULT add_level(Text *file, D3DXIMAGE_FILEFORMAT file_type, TextureLevel level, const PALETTEENTRY *palette,
                         const D3DBOX *box, ImageShape whole) {
    HRESULT result = level_open(&level, palette, box, false);
    if (FAILED(result)) return level_close(&level, result);

    Pixels *pixels = &level.pixels;
    if (file_type != D3DXIFF_DDS) {
        pixels->box.back = MIN(pixels->box.back, pixels->box.front + 1);
        return level_close(&level, file_type <= D3DXIFF_PFM
                                       ? image_write(file, (ImageFileType)file_type, pixels)
                                       : INVALID_CALL("%u is no D3DXIMAGE_FILEFORMAT", (unsigned)file_type));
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

HRESULT WINAPI D3DXSaveSurfaceToFileInMemory(ID3DXBuffer **buffer, D3DXIMAGE_FILEFORMAT file_type,
                                             IDirect3DSurface9 *surface, const PALETTEENTRY *palette,
                                             const RECT *rect) {
    NAME_CALL("D3DXSaveSurfaceToFileInMemory");
    if (!buffer || !surface) return INVALID_CALL("the surface, or the pointer to receive the buffer, is null");

    Text file = {0};
    return finish(add_level(&file, file_type, level_of_surface(surface), palette, BOX_OF(rect), (ImageShape){0}), &file,
                  buffer);
}

HRESULT WINAPI D3DXSaveVolumeToFileInMemory(ID3DXBuffer **buffer, D3DXIMAGE_FILEFORMAT file_type,
                                            IDirect3DVolume9 *volume, const PALETTEENTRY *palette, const D3DBOX *box) {
    NAME_CALL("D3DXSaveVolumeToFileInMemory");
    if (!buffer || !volume) return INVALID_CALL("the volume, or the pointer to receive the buffer, is null");

    Text file = {0};
    return finish(add_level(&file, file_type, level_of_volume(volume), palette, box, (ImageShape){0}), &file, buffer);
}

HRESULT WINAPI D3DXSaveTextureToFileInMemory(ID3DXBuffer **buffer, D3DXIMAGE_FILEFORMAT file_type,
                                             IDirect3DBaseTexture9 *texture, const PALETTEENTRY *palette) {
    NAME_CALL("D3DXSaveTextureToFileInMemory");
    if (!buffer || !texture) return INVALID_CALL("the texture, or the pointer to receive the buffer, is null");

    D3DXIMAGE_INFO info;
    Text file = {0};
    HRESULT result = d3dx_texture_describe(texture, &info);
    if (FAILED(result)) return result;

    ImageShape shape = {.levels = info.MipLevels, .is_cube = info.ResourceType == D3DRTYPE_CUBETEXTURE};

    result = D3D_OK;
    uint32_t count = file_type == D3DXIFF_DDS ? face_count(info.ResourceType) * info.MipLevels : 1;
    for (uint32_t i = 0; SUCCEEDED(result) && i < count; i++) {
        TextureLevel level;
        result = level_of_texture(&level, texture, i / info.MipLevels, i % info.MipLevels);
        if (SUCCEEDED(result)) result = add_level(&file, file_type, level, palette, NULL, shape);
    }
    return finish(result, &file, buffer);
}

#define DEFINE_SAVER(name, in_memory, Character, parameters, ...) \
    HRESULT WINAPI name(const Character *path, D3DXIMAGE_FILEFORMAT file_type, UNPACK parameters) { \
        NAME_CALL(#name); \
        ID3DXBuffer *buffer = NULL; \
        HRESULT result = in_memory(&buffer, file_type, __VA_ARGS__); \
        return d3dx_save_buffer(result, buffer, path, sizeof *path > 1); \
    }
#define DEFINE_SAVERS(name, ...) \
    DEFINE_SAVER(name##A, name##InMemory, char, __VA_ARGS__) DEFINE_SAVER(name##W, name##InMemory, WCHAR, __VA_ARGS__)

DEFINE_SAVERS(D3DXSaveSurfaceToFile, (IDirect3DSurface9 * surface, const PALETTEENTRY *palette, const RECT *rect),
              surface, palette, rect)
DEFINE_SAVERS(D3DXSaveVolumeToFile, (IDirect3DVolume9 * volume, const PALETTEENTRY *palette, const D3DBOX *box), volume,
              palette, box)
DEFINE_SAVERS(D3DXSaveTextureToFile, (IDirect3DBaseTexture9 * texture, const PALETTEENTRY *palette), texture, palette)
