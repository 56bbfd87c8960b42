/* Validates the descriptions of buffers and textures as Direct3D does. Each check_ function returns null, or a message
 * that says what is wrong. */
#include "d3d11/pipeline_objects.h"

enum {
    BUFFER_BINDS =
        D3D11_BIND_VERTEX_BUFFER | D3D11_BIND_INDEX_BUFFER | D3D11_BIND_CONSTANT_BUFFER | D3D11_BIND_STREAM_OUTPUT,
    VIEW_BINDS = D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_UNORDERED_ACCESS,
    BUFFER_FLAGS = D3D11_RESOURCE_MISC_DRAWINDIRECT_ARGS | D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS |
                   D3D11_RESOURCE_MISC_BUFFER_STRUCTURED,
    TEXTURE_FLAGS = D3D11_RESOURCE_MISC_GENERATE_MIPS | D3D11_RESOURCE_MISC_TEXTURECUBE |
                    D3D11_RESOURCE_MISC_RESOURCE_CLAMP | D3D11_RESOURCE_MISC_GDI_COMPATIBLE,
};

static bool has_all(UINT flags, UINT wanted) { return (flags & wanted) == wanted; }

static const char *check_usage(D3D_FEATURE_LEVEL level, const D3d11ResourceDesc *desc, bool has_data) {
    if (desc->bind & ~(UINT)(BUFFER_BINDS | VIEW_BINDS | OUTPUT_BINDS)) return "it has unknown BindFlags";
    if (desc->cpu_access & ~(UINT)(D3D11_CPU_ACCESS_READ | D3D11_CPU_ACCESS_WRITE))
        return "it has unknown CPUAccessFlags";
    if (desc->misc & (D3D11_RESOURCE_MISC_TILED | D3D11_RESOURCE_MISC_TILE_POOL)) return "there are no tiled resources";

    bool is_input = desc->bind && !(desc->bind & OUTPUT_BINDS);

    /* A D3D11_USAGE_DEFAULT buffer that is only for views can be mapped. Windows lets a texture with these bind flags
     * ask for CPU access too, though Map then always fails. */
    bool may_ask_for_access = desc->dimension == D3D11_RESOURCE_DIMENSION_BUFFER
                                  ? level >= D3D_FEATURE_LEVEL_11_0 && desc->bind && !(desc->bind & ~(UINT)VIEW_BINDS)
                                  : desc->bind & (VIEW_BINDS | D3D11_BIND_RENDER_TARGET);

    switch (desc->usage) {
    case D3D11_USAGE_DEFAULT:
        return desc->cpu_access && !may_ask_for_access
                   ? "D3D11_USAGE_DEFAULT allows no CPUAccessFlags with those BindFlags"
                   : NULL;
    case D3D11_USAGE_IMMUTABLE:
        return is_input && has_data && !desc->cpu_access
                   ? NULL
                   : "D3D11_USAGE_IMMUTABLE needs pInitialData, only input BindFlags and no CPUAccessFlags";
    case D3D11_USAGE_DYNAMIC:
        return is_input && desc->cpu_access == D3D11_CPU_ACCESS_WRITE
                   ? NULL
                   : "D3D11_USAGE_DYNAMIC needs only input BindFlags, and D3D11_CPU_ACCESS_WRITE alone";
    case D3D11_USAGE_STAGING:
        return desc->cpu_access && !desc->bind ? NULL : "D3D11_USAGE_STAGING needs CPUAccessFlags and no BindFlags";
    default: return "its Usage is unknown";
    }
}

static const char *check_sharing(D3D_FEATURE_LEVEL level, const D3d11ResourceDesc *desc) {
    if (!(desc->misc & SHARING_FLAGS))
        return desc->misc & D3D11_RESOURCE_MISC_SHARED_NTHANDLE ? "it has an NT handle, but is not shared" : NULL;
    if (has_all(desc->misc, SHARING_FLAGS)) return "it is shared in two ways";

    bool suits_level_9 = desc->dimension == D3D11_RESOURCE_DIMENSION_TEXTURE2D &&
                         has_all(desc->bind, D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_RENDER_TARGET);
    return level >= D3D_FEATURE_LEVEL_10_0 || suits_level_9
               ? NULL
               : "feature level 9 shares only 2D textures that are both shader resources and render targets";
}

static const char *check_buffer(D3D_FEATURE_LEVEL level, D3d11ResourceDesc *desc) {
    bool is_raw = desc->misc & D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS;
    if (!desc->width) return "it is empty";
    if (desc->bind & D3D11_BIND_DEPTH_STENCIL || desc->misc & TEXTURE_FLAGS) return "it has a texture's flags";
    if (level < D3D_FEATURE_LEVEL_10_0 && desc->bind & (VIEW_BINDS | OUTPUT_BINDS))
        return "feature level 9 has no views of buffers and no stream output";
    if (desc->bind & D3D11_BIND_CONSTANT_BUFFER &&
        (desc->bind != D3D11_BIND_CONSTANT_BUFFER || desc->width % CONSTANT_BYTES))
        return "a constant buffer has no other BindFlags, and a size that is a multiple of 16";
    if (is_raw && !(desc->bind & VIEW_BINDS))
        return "D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS needs a bind flag for views";

    if (!(desc->misc & D3D11_RESOURCE_MISC_BUFFER_STRUCTURED)) {
        desc->stride = 0;
        return NULL;
    }

    if (is_raw || desc->bind & ~(UINT)VIEW_BINDS) return "a structured buffer is only for structured views";
    if (!desc->stride || desc->stride % 4 || desc->stride > D3D11_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES ||
        desc->width % desc->stride)
        return "StructureByteStride is a multiple of 4, up to 2048, that divides ByteWidth";
    return NULL;
}

static UINT largest_side(D3D_FEATURE_LEVEL level, D3D11_RESOURCE_DIMENSION dimension) {
    if (dimension == D3D11_RESOURCE_DIMENSION_TEXTURE3D) return level >= D3D_FEATURE_LEVEL_10_0 ? 2048 : 256;
    return level >= D3D_FEATURE_LEVEL_11_0   ? 16384
           : level >= D3D_FEATURE_LEVEL_10_0 ? 8192
           : level == D3D_FEATURE_LEVEL_9_3  ? 4096
                                             : 2048;
}

static const char *check_shape(D3D_FEATURE_LEVEL level, D3d11ResourceDesc *desc) {
    UINT side = MAX(MAX(desc->width, desc->height), desc->depth);
    if (!desc->width || !desc->height || !desc->depth || !desc->layers) return "it is empty";
    if (side > largest_side(level, desc->dimension) || desc->layers > RENDER_MAX_LAYERS)
        return "it is too large for the feature level";

    UINT all_levels = 32 - (UINT)__builtin_clz(side);
    if (!desc->levels) desc->levels = all_levels;
    if (desc->levels > all_levels) return "it has too many MipLevels";

    const FormatInfo *info = format_info(format_from_dxgi(desc->format)->format);
    if (desc->width % info->block_width || desc->height % info->block_height) return "its sides are not whole blocks";
    if (desc->usage == D3D11_USAGE_DYNAMIC && desc->levels * desc->layers > 1)
        return "with D3D11_USAGE_DYNAMIC, MipLevels and ArraySize are 1";

    if (desc->misc & D3D11_RESOURCE_MISC_TEXTURECUBE &&
        (desc->dimension != D3D11_RESOURCE_DIMENSION_TEXTURE2D || desc->width != desc->height || desc->layers < 6 ||
         (desc->layers > 6 && level < D3D_FEATURE_LEVEL_10_1)))
        return "a cube has six square faces, or more from feature level 10_1 on";
    return NULL;
}

static const char *check_format(D3D_FEATURE_LEVEL level, const D3d11ResourceDesc *desc) {
    UINT support = d3d11_family_support(level, desc->format);
    UINT needed = (UINT)D3D11_FORMAT_SUPPORT_TEXTURE1D << (desc->dimension - D3D11_RESOURCE_DIMENSION_TEXTURE1D);
    if (desc->bind & D3D11_BIND_RENDER_TARGET) needed |= D3D11_FORMAT_SUPPORT_RENDER_TARGET;
    if (desc->bind & D3D11_BIND_DEPTH_STENCIL) needed |= D3D11_FORMAT_SUPPORT_DEPTH_STENCIL;
    if (desc->bind & D3D11_BIND_UNORDERED_ACCESS) needed |= D3D11_FORMAT_SUPPORT_TYPED_UNORDERED_ACCESS_VIEW;

    /* Windows accepts D3D11_BIND_UNORDERED_ACCESS for an sRGB texture, although no UAV of it can be created. */
    const DxgiFormat *entry = format_from_dxgi(desc->format);
    if (entry->srgb)
        support |= d3d11_family_support(level, entry->family) & D3D11_FORMAT_SUPPORT_TYPED_UNORDERED_ACCESS_VIEW;

    bool is_readable = support & (D3D11_FORMAT_SUPPORT_SHADER_LOAD | D3D11_FORMAT_SUPPORT_SHADER_SAMPLE);
    if (!has_all(support, needed) || (desc->bind & D3D11_BIND_SHADER_RESOURCE && !is_readable))
        return "its format does not allow its dimension or its BindFlags";
    return NULL;
}

static const char *check_samples(D3D_FEATURE_LEVEL level, const D3d11ResourceDesc *desc, bool has_data) {
    UINT quality = desc->samples.Quality;
    if (!d3d11_can_multisample(level, desc->format, desc->samples.Count) ||
        (quality && quality != (UINT)D3D11_STANDARD_MULTISAMPLE_PATTERN &&
         quality != (UINT)D3D11_CENTER_MULTISAMPLE_PATTERN))
        return "it has a count or a quality of samples that CheckMultisampleQualityLevels does not offer";
    if (desc->samples.Count > 1 && (desc->levels > 1 || desc->usage != D3D11_USAGE_DEFAULT || has_data ||
                                    desc->bind & D3D11_BIND_UNORDERED_ACCESS || desc->misc & TEXTURE_FLAGS))
        return "a multisampled texture has one level, D3D11_USAGE_DEFAULT, no data and no unordered access";
    return NULL;
}

static const char *check_texture(D3D_FEATURE_LEVEL level, D3d11ResourceDesc *desc, bool has_data) {
    if (desc->bind & BUFFER_BINDS || desc->misc & BUFFER_FLAGS) return "it has a buffer's flags";
    if (desc->bind & D3D11_BIND_DEPTH_STENCIL && ((desc->bind & OUTPUT_BINDS) != D3D11_BIND_DEPTH_STENCIL ||
                                                  desc->dimension == D3D11_RESOURCE_DIMENSION_TEXTURE3D))
        return "a depth buffer is no other output, and no volume";
    if (desc->misc & D3D11_RESOURCE_MISC_GENERATE_MIPS &&
        !has_all(desc->bind, D3D11_BIND_RENDER_TARGET | D3D11_BIND_SHADER_RESOURCE))
        return "D3D11_RESOURCE_MISC_GENERATE_MIPS needs D3D11_BIND_RENDER_TARGET and D3D11_BIND_SHADER_RESOURCE";
    if (desc->misc & D3D11_RESOURCE_MISC_GDI_COMPATIBLE &&
        (desc->usage != D3D11_USAGE_DEFAULT || format_from_dxgi(desc->format)->format != FORMAT_B8G8R8A8_UNORM))
        return "GDI needs DXGI_FORMAT_B8G8R8A8_UNORM or one of its family, and D3D11_USAGE_DEFAULT";
    const char *error = check_format(level, desc);
    if (!error) error = check_shape(level, desc);
    return error ? error : check_samples(level, desc, has_data);
}

HRESULT d3d11_check_resource(const D3d11Device *device, D3d11ResourceDesc *desc, const D3D11_SUBRESOURCE_DATA *data) {
    bool is_buffer = desc->dimension == D3D11_RESOURCE_DIMENSION_BUFFER;
    const char *error = check_usage(device->level, desc, data);
    if (!error) error = check_sharing(device->level, desc);
    if (!error) error = is_buffer ? check_buffer(device->level, desc) : check_texture(device->level, desc, data);
    for (UINT i = 0; !error && data && i < desc->levels * desc->layers; i++)
        if (!data[i].pSysMem) error = "pSysMem is null";

    if (!error) return S_OK;

    ApiName binds = api_name_of_d3d11_bind_flags(desc->bind);
    if (is_buffer)
        return INVALID_ARGUMENT("a buffer of %u bytes with BindFlags %s is refused: %s", desc->width, binds.text,
                                error);
    return INVALID_ARGUMENT("a texture of %u by %u in %s with BindFlags %s is refused: %s", desc->width, desc->height,
                            api_name_of_dxgi_format(desc->format).text, binds.text, error);
}
