/* Validates the arguments for creating a texture or surface, and creates the renderer's image for it. */
#include "d3d9/device.h"
#include "d3d9/resources/surface.h"

static HRESULT check_size(const ImageRequest *request, const D3d9FormatTraits *format) {
    UINT limit = request->type == D3DRTYPE_VOLUMETEXTURE ? MAX_VOLUME_SIZE : RENDER_MAX_SIZE;
    UINT width = request->width, height = request->height;
    if (!width || !height || !request->depth || MAX(MAX(width, height), request->depth) > limit)
        return REFUSE("a size of %u by %u by %u is not between 1 and %u", width, height, request->depth, limit);

    /* Windows demands whole blocks only for the DXT formats. It does not know that ATI1 and ATI2 have blocks. */
    const FormatInfo *info = format_info(format->format);
    if (info->block_height > 1 && !(format->traits & TRAIT_STAGED) && (width % 4 || height % 4))
        return REFUSE("the sides of a %s image are multiples of 4, not %u by %u",
                      api_name_of_d3d9_format(request->format).text, width, height);
    return D3D_OK;
}

static HRESULT check_usage(const ImageRequest *request, const D3d9FormatTraits *format) {
    DWORD usage = request->usage, attached = usage & (D3DUSAGE_RENDERTARGET | D3DUSAGE_DEPTHSTENCIL);
    if ((attached || format->traits & TRAIT_DEPTH) && request->pool != D3DPOOL_DEFAULT)
        return REFUSE("render targets and depth buffers must be in D3DPOOL_DEFAULT, not %s",
                      api_name_of_d3d9_pool(request->pool).text);
    if (attached && usage & D3DUSAGE_DYNAMIC)
        return REFUSE("render targets and depth buffers cannot have D3DUSAGE_DYNAMIC");
    if (usage & D3DUSAGE_WRITEONLY) return REFUSE("only buffers can have D3DUSAGE_WRITEONLY");
    if (usage & D3DUSAGE_AUTOGENMIPMAP && (request->pool == D3DPOOL_SYSTEMMEM || request->levels > 1))
        return REFUSE("D3DUSAGE_AUTOGENMIPMAP needs 0 or 1 levels, and another pool than D3DPOOL_SYSTEMMEM");

    /* D3DPOOL_SCRATCH accepts any format, since the device never uses such a resource. */
    if (request->pool == D3DPOOL_SCRATCH && format->format) return D3D_OK;
    if (FAILED(d3d9_format_check_use(format, request->type, usage)))
        return REFUSE("%s is not supported for %s with usage %s", api_name_of_d3d9_format(request->format).text,
                      api_name_of_d3d9_resource_type(request->type).text, api_name_of_d3d9_usage(usage).text);
    return D3D_OK;
}

static HRESULT describe_user_memory(const ImageRequest *request, const D3d9FormatTraits *format,
                                    RenderImageDesc *desc) {
    bool is_2d = request->type == D3DRTYPE_SURFACE || request->type == D3DRTYPE_TEXTURE;
    if (request->pool != D3DPOOL_SYSTEMMEM || !is_2d || request->levels != 1 || format->traits & TRAIT_STAGED)
        return REFUSE("the program's own memory can back only one flat level in D3DPOOL_SYSTEMMEM");
    desc->memory = *request->shared;
    desc->memory_pitch = (uint32_t)format_row_bytes(desc->format, desc->width);
    return D3D_OK;
}

static uint32_t count_levels(const ImageRequest *request, const D3d9FormatTraits *format) {
    uint32_t most = 32 - (uint32_t)__builtin_clz(request->width | request->height | request->depth);
    if (request->usage & D3DUSAGE_AUTOGENMIPMAP)
        return d3d9_format_check_use(format, request->type, D3DUSAGE_AUTOGENMIPMAP) == D3D_OK ? most : 1;
    return request->levels ? MIN(request->levels, most) : most;
}

HRESULT d3d9_image_describe(const D3d9Device *device, const ImageRequest *request, const D3d9FormatTraits **traits,
                            RenderImageDesc *desc) {
    const D3d9FormatTraits *format = *traits = d3d9_format_traits(request->format);
    if (!format || format->traits & TRAIT_EXTENSION_QUERY)
        return REFUSE("the format %s is not supported", api_name_of_d3d9_format(request->format).text);
    HRESULT result = resource_check_pool(device, request->pool, request->usage, request->shared);
    if (FAILED(result) || FAILED(result = check_size(request, format)) || FAILED(result = check_usage(request, format)))
        return result;

    *desc = (RenderImageDesc){
        .format = format->format,
        .width = request->width,
        .height = request->height,
        .depth = request->depth,
        .layers = request->type == D3DRTYPE_CUBETEXTURE ? 6 : 1,
        .levels = count_levels(request, format),
        .samples = d3d9_format_sample_count(format, request->multisample, request->quality),
    };

    if (!desc->samples)
        return REFUSE("%s at quality %u is not supported for %s",
                      api_name_of_d3d9_multisample_type(request->multisample).text, (unsigned)request->quality,
                      api_name_of_d3d9_format(request->format).text);
    if (desc->samples > 1 && request->lockable) return REFUSE("a multisampled surface cannot be lockable");
    return request->shared ? describe_user_memory(request, format, desc) : D3D_OK;
}

uint64_t d3d9_image_bytes(const RenderImageDesc *desc) {
    uint64_t bytes = 0;
    for (uint32_t level = 0; desc->format && level < desc->levels; level++)
        bytes += (uint64_t)format_row_bytes(desc->format, MAX(desc->width >> level, 1)) *
                 format_row_count(desc->format, MAX(desc->height >> level, 1)) * MAX(desc->depth >> level, 1);
    return bytes * desc->layers * desc->samples;
}

HRESULT d3d9_image_create(D3d9Device *device, const ImageRequest *request, const RenderImageDesc *desc,
                          RenderImage **image) {
    *image = desc->format ? render_image_create(device->renderer, desc) : NULL;
    if (*image) render_image_notes(*image)->api_format = request->format;
    if (*image || !desc->format) return D3D_OK;
    HRESULT result = out_of_memory("an image");
    return request->pool == D3DPOOL_DEFAULT && !device->is_ex ? D3DERR_OUTOFVIDEOMEMORY : result;
}
