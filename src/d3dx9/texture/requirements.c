/* D3DXCheck*TextureRequirements and D3DXCreate*Texture: finds the size and the format nearest to a request that the
 * device supports, and creates a texture with them. */
#include "d3dx9/texture/level.h"
#include "format/api_names.h"

uint32_t d3dx_next_power_of_two(uint32_t size) { return size > 1 ? 1u << MIN(32 - __builtin_clz(size - 1), 31) : 1; }

/* A format's bits for each channel, and whether it is colour, grey, signed or float. These decide its best substitute.
 */
typedef struct {
    uint8_t bits[4];
    uint32_t family;
} ChannelSizes;

static ChannelSizes sizes_of(PixelFormat format) {
    enum { COLOUR, GREY, SIGNED, FLOATING };
    Format layout = pixels_layout(format);
    const FormatChannel *channels = format_info(layout)->channels;
    ChannelSizes sizes = {.family = channels[0].type == CHANNEL_SNORM   ? SIGNED
                                    : channels[0].type == CHANNEL_FLOAT ? FLOATING
                                    : format_is_luminance(layout)       ? GREY
                                                                        : COLOUR};
    for (uint32_t c = 0; c < 4; c++)
        sizes.bits[c] =
            is_indexed(format) || (format_has_blocks(layout) && format_stores(&channels[c])) ? 8 : channels[c].bits;
    if (format == PIXELS_UNIT_NORMAL) sizes.bits[2] = 8;
    return sizes;
}

/* How poor a substitute one format is for another. Losing a channel is worst, then changing between colour, grey,
 * signed and float, then losing bits. Spare bits cost only memory. */
static uint32_t cost_of(ChannelSizes offered, ChannelSizes wanted) {
    uint32_t cost = offered.family == wanted.family ? 0 : 512;
    for (uint32_t c = 0; c < 4; c++) {
        uint32_t has = offered.bits[c], needs = wanted.bits[c];
        cost += has >= needs ? has - needs + (has && !needs ? 32 : 0) : has ? (needs - has) * 24 : 2048;
    }
    return cost;
}

typedef struct {
    IDirect3D9 *d3d;
    D3DDEVICE_CREATION_PARAMETERS creation;
} DeviceAdapter;

/* Whether the adapter can create the requested texture in this format. It assumes an X8R8G8B8 display mode, which every
 * adapter has, since asking for the current mode takes longer than loading a small texture. */
static bool supports(const DeviceAdapter *adapter, const TextureRequest *request, D3DFORMAT format) {
    if (request->pool == D3DPOOL_SCRATCH) return pixels_format_from_d3d9(format);
    return format != D3DFMT_R8G8B8 &&
           SUCCEEDED(CALL(adapter->d3d, CheckDeviceFormat, adapter->creation.AdapterOrdinal,
                          adapter->creation.DeviceType, D3DFMT_X8R8G8B8, request->usage, request->type, format));
}

static D3DFORMAT nearest_format(const DeviceAdapter *adapter, const TextureRequest *request) {
    static const PixelFormat wide[] = {FORMAT_R16G16B16A16_UNORM, FORMAT_R16G16B16A16_SNORM, FORMAT_R16_FLOAT,
                                       FORMAT_R16G16_FLOAT,       FORMAT_R16G16B16A16_FLOAT, FORMAT_R32_FLOAT,
                                       FORMAT_R32G32_FLOAT,       FORMAT_R32G32B32A32_FLOAT, FORMAT_NONE};
    PixelFormat asked = pixels_format_from_d3d9(request->format);
    bool lacks_alpha = request->needs_alpha && !has_alpha(asked);
    if (!lacks_alpha && supports(adapter, request, request->format)) return request->format;
    if (!asked) return D3DFMT_UNKNOWN;

    ChannelSizes wanted = sizes_of(asked);
    if (lacks_alpha) wanted.bits[3] = 1;
    D3DFORMAT best = D3DFMT_UNKNOWN;
    uint32_t least = UINT32_MAX;
    for (int list = 0; list < 2; list++)
        for (const PixelFormat *format = list ? wide : pixels_masked_formats; *format; format++) {
            uint32_t cost = cost_of(sizes_of(*format), wanted);
            if (cost >= least || is_indexed(*format) || !supports(adapter, request, pixels_format_to_d3d9(*format)))
                continue;
            best = pixels_format_to_d3d9(*format);
            least = cost;
        }
    return best;
}

static HRESULT fit_format(IDirect3DDevice9 *device, TextureRequest *request) {
    if (request->format == D3DFMT_UNKNOWN || request->format == D3DX_DEFAULT) request->format = D3DFMT_A8R8G8B8;
    DeviceAdapter adapter;
    HRESULT result = CALL(device, GetCreationParameters, &adapter.creation);
    if (FAILED(result)) return result;

    result = CALL(device, GetDirect3D, &adapter.d3d);
    if (FAILED(result)) return result;

    D3DFORMAT format = nearest_format(&adapter, request);
    RELEASE(adapter.d3d);
    if (!format)
        return LOG_FAILURE(LOG_WARNING, D3DERR_NOTAVAILABLE, "the device supports no format like %s",
                           api_name_of_d3d9_format(request->format).text);
    request->format = format;
    return D3D_OK;
}

static void fit_size(const D3DCAPS9 *caps, TextureRequest *request) {
    bool cube = request->type == D3DRTYPE_CUBETEXTURE, volume = request->type == D3DRTYPE_VOLUMETEXTURE;
    DWORD texture_caps = request->pool == D3DPOOL_SCRATCH
                             ? D3DPTEXTURECAPS_MIPMAP | D3DPTEXTURECAPS_MIPCUBEMAP | D3DPTEXTURECAPS_MIPVOLUMEMAP
                             : caps->TextureCaps;

    if (request->width == D3DX_DEFAULT) request->width = request->height == D3DX_DEFAULT ? 256 : request->height;
    if (request->height == D3DX_DEFAULT) request->height = request->width;
    if (request->depth == D3DX_DEFAULT) request->depth = 1;
    if (cube || (!volume && texture_caps & D3DPTEXTURECAPS_SQUAREONLY))
        request->width = request->height = MAX(request->width, request->height);
    if (!(texture_caps & (cube     ? D3DPTEXTURECAPS_MIPCUBEMAP
                          : volume ? D3DPTEXTURECAPS_MIPVOLUMEMAP
                                   : D3DPTEXTURECAPS_MIPMAP)))
        request->levels = 1;

    const FormatInfo *info = format_info(format_from_d3d9(request->format));
    bool needs_powers_of_two = texture_caps & (cube     ? D3DPTEXTURECAPS_CUBEMAP_POW2
                                               : volume ? D3DPTEXTURECAPS_VOLUMEMAP_POW2
                                                        : D3DPTEXTURECAPS_POW2);
    if (!cube && !volume && texture_caps & D3DPTEXTURECAPS_NONPOW2CONDITIONAL && request->levels == 1 &&
        info->block_height == 1)
        needs_powers_of_two = false;

    UINT *sides[] = {&request->width, &request->height, &request->depth};
    uint32_t blocks[] = {info->block_width, info->block_height, 1},
             limits[] = {caps->MaxTextureWidth, caps->MaxTextureHeight, 1}, all_sides = 0;
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t side = CLAMP(*sides[i], 1, volume ? caps->MaxVolumeExtent : limits[i]);
        *sides[i] = ALIGN_UP(needs_powers_of_two ? d3dx_next_power_of_two(side) : side, blocks[i]);
        all_sides |= *sides[i];
    }

    uint32_t most_levels = 32 - __builtin_clz(all_sides | 1);
    if (request->usage & D3DUSAGE_AUTOGENMIPMAP)
        request->levels = request->levels == 1;
    else if (!request->levels || request->levels > most_levels)
        request->levels = most_levels;
}

HRESULT d3dx_texture_fit(IDirect3DDevice9 *device, TextureRequest *request) {
    if (request->usage == D3DX_DEFAULT) request->usage = 0;
    if (!device) return INVALID_CALL("the device is null");
    if ((uint32_t)request->pool > D3DPOOL_SCRATCH) return INVALID_CALL("%u is not a D3DPOOL", (unsigned)request->pool);
    if (request->usage &
        (D3DUSAGE_WRITEONLY | D3DUSAGE_DONOTCLIP | D3DUSAGE_POINTS | D3DUSAGE_RTPATCHES | D3DUSAGE_NPATCHES))
        return INVALID_CALL("the usage %s has flags that are only for vertex and index buffers",
                            api_name_of_d3d9_usage(request->usage).text);

    D3DCAPS9 caps;
    HRESULT result = CALL(device, GetDeviceCaps, &caps);
    if (FAILED(result)) return result;

    result = fit_format(device, request);
    if (FAILED(result)) return result;

    fit_size(&caps, request);
    return D3D_OK;
}

HRESULT d3dx_texture_create(IDirect3DDevice9 *device, const TextureRequest *request, IDirect3DBaseTexture9 **texture) {
    if (request->type == D3DRTYPE_CUBETEXTURE)
        return CALL(device, CreateCubeTexture, request->width, request->levels, request->usage, request->format,
                    request->pool, (void *)texture, NULL);
    if (request->type == D3DRTYPE_TEXTURE)
        return CALL(device, CreateTexture, request->width, request->height, request->levels, request->usage,
                    request->format, request->pool, (void *)texture, NULL);
    return CALL(device, CreateVolumeTexture, request->width, request->height, request->depth, request->levels,
                request->usage, request->format, request->pool, (void *)texture, NULL);
}

/* Implements D3DXCheck*TextureRequirements. `given` points to the program's width, height, depth and number of levels,
 * which are adjusted in place. Each of the four pointers may be null. */
static HRESULT check(IDirect3DDevice9 *device, D3DRESOURCETYPE type, UINT *const given[4], DWORD usage,
                     D3DFORMAT *format, D3DPOOL pool) {
    TextureRequest request = {.type = type, .usage = usage, .format = format ? *format : D3DFMT_UNKNOWN, .pool = pool};
    UINT *fields[] = {&request.width, &request.height, &request.depth, &request.levels};
    for (int i = 0; i < 4; i++) *fields[i] = given[i] ? *given[i] : D3DX_DEFAULT;
    HRESULT result = d3dx_texture_fit(device, &request);
    if (FAILED(result)) return result;

    for (int i = 0; i < 4; i++)
        if (given[i]) *given[i] = *fields[i];
    if (format) *format = request.format;
    return D3D_OK;
}

HRESULT WINAPI D3DXCheckTextureRequirements(IDirect3DDevice9 *device, UINT *width, UINT *height, UINT *levels,
                                            DWORD usage, D3DFORMAT *format, D3DPOOL pool) {
    NAME_CALL("D3DXCheckTextureRequirements");
    return check(device, D3DRTYPE_TEXTURE, (UINT *[]){width, height, NULL, levels}, usage, format, pool);
}

HRESULT WINAPI D3DXCheckCubeTextureRequirements(IDirect3DDevice9 *device, UINT *size, UINT *levels, DWORD usage,
                                                D3DFORMAT *format, D3DPOOL pool) {
    NAME_CALL("D3DXCheckCubeTextureRequirements");
    return check(device, D3DRTYPE_CUBETEXTURE, (UINT *[]){size, NULL, NULL, levels}, usage, format, pool);
}

HRESULT WINAPI D3DXCheckVolumeTextureRequirements(IDirect3DDevice9 *device, UINT *width, UINT *height, UINT *depth,
                                                  UINT *levels, DWORD usage, D3DFORMAT *format, D3DPOOL pool) {
    NAME_CALL("D3DXCheckVolumeTextureRequirements");
    return check(device, D3DRTYPE_VOLUMETEXTURE, (UINT *[]){width, height, depth, levels}, usage, format, pool);
}

static HRESULT fit_and_create(IDirect3DDevice9 *device, TextureRequest request, void *texture) {
    if (!texture) return INVALID_CALL("there is no pointer to receive the texture");

    HRESULT result = d3dx_texture_fit(device, &request);
    if (FAILED(result)) return result;
    return d3dx_texture_create(device, &request, texture);
}

HRESULT WINAPI D3DXCreateTexture(IDirect3DDevice9 *device, UINT width, UINT height, UINT levels, DWORD usage,
                                 D3DFORMAT format, D3DPOOL pool, IDirect3DTexture9 **texture) {
    NAME_CALL("D3DXCreateTexture");
    return fit_and_create(
        device, (TextureRequest){D3DRTYPE_TEXTURE, width, height, 1, levels, usage, format, pool, false}, texture);
}

HRESULT WINAPI D3DXCreateCubeTexture(IDirect3DDevice9 *device, UINT size, UINT levels, DWORD usage, D3DFORMAT format,
                                     D3DPOOL pool, IDirect3DCubeTexture9 **texture) {
    NAME_CALL("D3DXCreateCubeTexture");
    return fit_and_create(
        device, (TextureRequest){D3DRTYPE_CUBETEXTURE, size, size, 1, levels, usage, format, pool, false}, texture);
}

HRESULT WINAPI D3DXCreateVolumeTexture(IDirect3DDevice9 *device, UINT width, UINT height, UINT depth, UINT levels,
                                       DWORD usage, D3DFORMAT format, D3DPOOL pool, IDirect3DVolumeTexture9 **texture) {
    NAME_CALL("D3DXCreateVolumeTexture");
    return fit_and_create(
        device, (TextureRequest){D3DRTYPE_VOLUMETEXTURE, width, height, depth, levels, usage, format, pool, false},
        texture);
}
