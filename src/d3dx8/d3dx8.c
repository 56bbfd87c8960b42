/* D3DX 8's calls that take interfaces. Each passes the Direct3D 9 objects behind them to the D3DX 9 call of the same
 * name. The math calls need no such step. The exports start with D3DX8, and <d3dx8.h> gives them their usual names. */
#include "base/com.h"
#include <d3dx9.h>

#include "d3d8/object.h"

#define EXPAND(...) __VA_ARGS__
#define DEFINE(Name, parameters, ...) \
    HRESULT WINAPI D3DX8##Name parameters; \
    HRESULT WINAPI D3DX8##Name parameters { return __VA_ARGS__; }

/* These define a call whose first parameter is an interface, and one that also returns a texture through its last. */
#define TAKES(Name, parameters, ...) DEFINE(Name, (void *first, EXPAND parameters), D3DX##Name(as9(first), __VA_ARGS__))
#define CREATES(Name, parameters, ...) \
    DEFINE(Name, (void *device, EXPAND parameters, void *result), \
           d3d8_give_resource(D3DX##Name(as9(device), __VA_ARGS__, result), result))

/* The calls for the three kinds of texture differ in how many sides they take. SIDES applies a macro to each side. */
#define SIDES_2D(F) F(width), F(height)
#define SIDES_CUBE(F) F(side)
#define SIDES_VOLUME(F) F(width), F(height), F(depth)
#define NUMBER(name) UINT name
#define POINTER(name) UINT *name
#define NAME(name) name

#define LOADS_TEXTURE(Name, NameEx, SIDES, source, ...) \
    CREATES(Name, source, __VA_ARGS__) \
    CREATES(NameEx, \
            (EXPAND source, SIDES(NUMBER), UINT levels, DWORD usage, D3DFORMAT format, D3DPOOL pool, DWORD filter, \
             DWORD mip_filter, D3DCOLOR key, D3DXIMAGE_INFO * info, PALETTEENTRY * palette), \
            __VA_ARGS__, SIDES(NAME), levels, usage, format, pool, filter, mip_filter, key, info, palette)

#define TEXTURE_CALLS(Kind, SIDES, Filler) \
    TAKES(Check##Kind##Requirements, (SIDES(POINTER), UINT * levels, DWORD usage, D3DFORMAT * format, D3DPOOL pool), \
          SIDES(NAME), levels, usage, format, pool) \
    CREATES(Create##Kind, (SIDES(NUMBER), UINT levels, DWORD usage, D3DFORMAT format, D3DPOOL pool), SIDES(NAME), \
            levels, usage, format, pool) \
    LOADS_TEXTURE(Create##Kind##FromFileA, Create##Kind##FromFileExA, SIDES, (const char *path), path) \
    LOADS_TEXTURE(Create##Kind##FromFileW, Create##Kind##FromFileExW, SIDES, (const WCHAR *path), path) \
    LOADS_TEXTURE(Create##Kind##FromFileInMemory, Create##Kind##FromFileInMemoryEx, SIDES, \
                  (const void *bytes, UINT size), bytes, size) \
    TAKES(Fill##Kind, (Filler function, void *context), function, context)

TEXTURE_CALLS(Texture, SIDES_2D, LPD3DXFILL2D)
TEXTURE_CALLS(CubeTexture, SIDES_CUBE, LPD3DXFILL3D)
TEXTURE_CALLS(VolumeTexture, SIDES_VOLUME, LPD3DXFILL3D)

/* A call that fills part of a surface or a volume. `rest` and `rest_names` are the parameters after the colour key. */
#define LOADS(Name, Area, source, source_names, rest, rest_names) \
    TAKES(Name, \
          (const PALETTEENTRY *palette, const Area *area, EXPAND source, const Area *source_area, DWORD filter, \
           D3DCOLOR key EXPAND rest), \
          palette, area, EXPAND source_names, source_area, filter, key EXPAND rest_names)
#define LOADS_FILE(Name, Area, source, ...) \
    LOADS(Name, Area, source, (__VA_ARGS__), (, D3DXIMAGE_INFO * info), (, info))

#define SAVES(Name, Character, Area) \
    DEFINE(Name, \
           (const Character *path, D3DXIMAGE_FILEFORMAT kind, void *source, const PALETTEENTRY *palette, \
            const Area *area), \
           D3DX##Name(path, kind, as9(source), palette, area))

#define LEVEL_CALLS(Kind, Area, PITCHES) \
    LOADS_FILE(Load##Kind##FromFileA, Area, (const char *path), path) \
    LOADS_FILE(Load##Kind##FromFileW, Area, (const WCHAR *path), path) \
    LOADS_FILE(Load##Kind##FromFileInMemory, Area, (const void *bytes, UINT size), bytes, size) \
    LOADS(Load##Kind##From##Kind, Area, (void *source, const PALETTEENTRY *colors), (as9(source), colors), (), ()) \
    LOADS(Load##Kind##FromMemory, Area, \
          (const void *bytes, D3DFORMAT format, PITCHES(NUMBER), const PALETTEENTRY *colors), \
          (bytes, format, PITCHES(NAME), colors), (), ()) \
    SAVES(Save##Kind##ToFileA, char, Area) \
    SAVES(Save##Kind##ToFileW, WCHAR, Area)

#define SURFACE_PITCHES(F) F(row_pitch)
#define VOLUME_PITCHES(F) F(row_pitch), F(slice_pitch)
LEVEL_CALLS(Surface, RECT, SURFACE_PITCHES)
LEVEL_CALLS(Volume, D3DBOX, VOLUME_PITCHES)

#define SAVES_TEXTURE(Name, Character) \
    DEFINE(Name, (const Character *path, D3DXIMAGE_FILEFORMAT kind, void *texture, const PALETTEENTRY *palette), \
           D3DX##Name(path, kind, as9(texture), palette))
SAVES_TEXTURE(SaveTextureToFileA, char)
SAVES_TEXTURE(SaveTextureToFileW, WCHAR)

TAKES(FilterTexture, (const PALETTEENTRY *palette, UINT level, DWORD filter), palette, level, filter)
TAKES(ComputeNormalMap, (void *heights, const PALETTEENTRY *palette, DWORD flags, DWORD channel, float amplitude),
      as9(heights), palette, flags, channel, amplitude)

/* D3DX 8 turns a vertex shader's `def` instructions into a piece of declaration. Here the shader keeps them, and rhw's
 * device runs them, so that piece is empty. */
static HRESULT give_no_constants(HRESULT status, ID3DXBuffer **constants, ID3DXBuffer **shader) {
    if (constants) *constants = NULL;
    if (FAILED(status) || !constants || SUCCEEDED(status = D3DXCreateBuffer(0, constants))) return status;
    if (shader) com_release(*shader);
    if (shader) *shader = NULL;
    return status;
}

#define ASSEMBLES(Name, source, ...) \
    DEFINE( \
        Name, \
        (EXPAND source, IGNORED DWORD flags, ID3DXBuffer * *constants, ID3DXBuffer * *shader, ID3DXBuffer * *errors), \
        give_no_constants(D3DX##Name(__VA_ARGS__, NULL, NULL, D3DXSHADER_SKIPVALIDATION, shader, errors), constants, \
                          shader))
ASSEMBLES(AssembleShader, (const void *text, UINT size), text, size)
ASSEMBLES(AssembleShaderFromFileA, (const char *path), path)
ASSEMBLES(AssembleShaderFromFileW, (const WCHAR *path), path)
