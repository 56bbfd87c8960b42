/* The calls that change a resource without drawing to it: copies, UpdateSubresource, resolves and GenerateMips. */
#include "d3d11/context/context.h"

/* A copy from one resource to another. command.objects[0] is the destination, and command.objects[1] the source. */
typedef struct {
    D3d11Command command;
    UINT to_subresource, x, y, z, from_subresource;
    RenderBox box;
} CopyCommand;

static void run_copy(D3d11Device *device, const void *command) {
    const CopyCommand *call = command;
    D3d11Resource *to = call->command.objects[0], *from = call->command.objects[1];
    if (to->image) {
        d3d11_render(device, &(Command){COMMAND_COPY, .copy = {d3d11_surface(to, call->to_subresource),
                                                               d3d11_surface(from, call->from_subresource), call->x,
                                                               call->y, call->z, call->box}});
    } else if (to->buffer && from->buffer) {
        d3d11_render(device, &(Command){COMMAND_COPY_BUFFER, .copy_buffer = {to->buffer, from->buffer, call->x,
                                                                             call->box.x, call->box.width}});
    } else {
        D3D11_SUBRESOURCE_DATA data = {.pSysMem = d3d11_map_storage(from, 0, RENDER_MAP_READ).bytes + call->box.x};
        d3d11_write(to, 0, (RenderBox){call->x, 0, 0, call->box.width, 1, 1}, &data);
        d3d11_unmap_storage(from, 0);
    }
}

static bool is_empty(const D3D11_BOX *box) {
    return box && (box->left >= box->right || box->top >= box->bottom || box->front >= box->back);
}

static RenderBox box_of(const D3d11Resource *resource, UINT subresource, const D3D11_BOX *box) {
    if (!box) return d3d11_whole_box(resource, subresource);
    return (RenderBox){
        box->left, box->top, box->front, box->right - box->left, box->bottom - box->top, box->back - box->front};
}

/* Checks one axis of a box: it must start on a block boundary, and end on one or at the level's edge. A mip level whose
 * size is not a multiple of the block's may be addressed up to the end of its last block. */
static bool fits_axis(UINT first, UINT size, UINT total, UINT block) {
    return d3d11_range_fits(first, size, ALIGN_UP(total, block)) && first % block == 0 &&
           (size % block == 0 || first + size == total);
}

static bool fits(const D3d11Resource *resource, UINT subresource, RenderBox box) {
    const FormatInfo *info = format_info(resource->format);
    RenderBox whole = d3d11_whole_box(resource, subresource);
    return subresource < d3d11_subresource_count(resource) &&
           fits_axis(box.x, box.width, whole.width, info->block_width) &&
           fits_axis(box.y, box.height, whole.height, info->block_height) &&
           fits_axis(box.z, box.depth, whole.depth, 1);
}

/* Whether one texel of `family` has the size of one of `packed`'s blocks. Direct3D allows copies between a compressed
 * or shared-exponent format and such an integer format. */
static bool matches_block_size(DXGI_FORMAT family, const D3d11Resource *packed) {
    uint32_t bytes = format_info(packed->format)->bytes;
    if (packed->format == FORMAT_R9G9B9E5) return family == DXGI_FORMAT_R32_TYPELESS;
    if (format_info(packed->format)->block_height == 1) return false;
    return bytes == 16 ? family == DXGI_FORMAT_R32G32B32A32_TYPELESS
                       : family == DXGI_FORMAT_R32G32_TYPELESS || family == DXGI_FORMAT_R16G16B16A16_TYPELESS;
}

static const char *check_pair(const D3d11Resource *to, const D3d11Resource *from) {
    if (!to || !from) return "a resource is null";
    if (to->desc.usage == D3D11_USAGE_IMMUTABLE) return "the destination is immutable";
    if (d3d11_is_buffer(to) != d3d11_is_buffer(from)) return "only one of the resources is a buffer";
    if (to->desc.samples.Count != from->desc.samples.Count) return "the counts of samples differ";
    if (to->desc.bind & D3D11_BIND_DEPTH_STENCIL && to->object.device->level < D3D_FEATURE_LEVEL_10_1)
        return "a depth buffer can be the destination only from feature level 10_1 on";

    DXGI_FORMAT to_family = format_from_dxgi(to->desc.format)->family,
                from_family = format_from_dxgi(from->desc.format)->family;
    if (to_family == from_family) return NULL;
    bool reinterprets = to->object.device->level >= D3D_FEATURE_LEVEL_10_1 &&
                        (matches_block_size(to_family, from) || matches_block_size(from_family, to));
    return reinterprets ? NULL : "the formats are of different families";
}

/* Converts the size of a box from the source's texels to the destination's, where their block sizes differ. */
static RenderBox box_in(const D3d11Resource *to, const D3d11Resource *from, RenderBox box) {
    const FormatInfo *to_info = format_info(to->format), *from_info = format_info(from->format);
    box.width = DIVIDE_UP(box.width, from_info->block_width) * to_info->block_width;
    box.height = DIVIDE_UP(box.height, from_info->block_height) * to_info->block_height;
    return box;
}

static bool is_copied_only_whole(const D3d11Resource *resource) {
    return resource->desc.bind & D3D11_BIND_DEPTH_STENCIL || resource->desc.samples.Count > 1;
}

static bool is_whole(const D3d11Resource *resource, UINT subresource, RenderBox box) {
    RenderBox whole = d3d11_whole_box(resource, subresource);
    return box.width == whole.width && box.height == whole.height;
}

static void WINAPI copy_region(D3d11Context *context, D3d11Resource *to, UINT to_subresource, UINT x, UINT y, UINT z,
                               D3d11Resource *from, UINT from_subresource, const D3D11_BOX *box) {
    const char *error = check_pair(to, from);
    if (error) {
        log_warning("CopySubresourceRegion: %s", error);
        return;
    }
    if (is_empty(box)) return;

    RenderBox source = box_of(from, from_subresource, box), size = box_in(to, from, source);
    if (!fits(from, from_subresource, source) ||
        !fits(to, to_subresource, (RenderBox){x, y, z, size.width, size.height, size.depth})) {
        log_warning("CopySubresourceRegion: the box is not whole blocks inside both subresources");
        return;
    }
    if ((is_copied_only_whole(to) || is_copied_only_whole(from)) &&
        !(is_whole(from, from_subresource, source) && is_whole(to, to_subresource, size))) {
        log_warning("CopySubresourceRegion: depth buffers and multisampled textures are copied only whole");
        return;
    }

    CopyCommand call = {COMMAND(run_copy, CopyCommand, .is_predicated = true, .objects = {to, from}),
                        .to_subresource = to_subresource,
                        .x = x,
                        .y = y,
                        .z = z,
                        .from_subresource = from_subresource,
                        .box = source};
    d3d11_submit(context, &call.command);
}

static void WINAPI copy_region1(D3d11Context *context, D3d11Resource *to, UINT to_subresource, UINT x, UINT y, UINT z,
                                D3d11Resource *from, UINT from_subresource, const D3D11_BOX *box, IGNORED UINT flags) {
    copy_region(context, to, to_subresource, x, y, z, from, from_subresource, box);
}

static void WINAPI copy_resource(D3d11Context *context, D3d11Resource *to, D3d11Resource *from) {
    const char *error = check_pair(to, from);
    if (error) {
        log_warning("CopyResource: %s", error);
        return;
    }

    RenderBox size = box_in(to, from, d3d11_whole_box(from, 0));
    const D3d11ResourceDesc *desc = &to->desc;
    if (to == from || desc->dimension != from->desc.dimension || size.width != desc->width ||
        size.height != desc->height || size.depth != desc->depth || desc->levels != from->desc.levels ||
        desc->layers != from->desc.layers) {
        log_warning("CopyResource needs two resources of one shape");
        return;
    }

    for (UINT i = 0; i < d3d11_subresource_count(to); i++) copy_region(context, to, i, 0, 0, 0, from, i, NULL);
}

typedef struct {
    D3d11Command command;
    UINT subresource;
    RenderBox box;
    D3D11_SUBRESOURCE_DATA data;
} WriteCommand;

static void run_write(IGNORED D3d11Device *device, const void *command) {
    const WriteCommand *call = command;
    d3d11_write(call->command.objects[0], call->subresource, call->box, &call->data);
}

RenderPixels d3d11_record_write(D3d11Context *context, D3d11Resource *resource, UINT subresource, RenderBox box,
                                bool is_predicated) {
    uint32_t row = (uint32_t)format_row_bytes(resource->format, box.width),
             slice = row * format_row_count(resource->format, box.height);
    RenderPixels pixels = {
        d3d11_recording_memory(context, (size_t)slice * box.depth), box.width, box.height, box.depth, row, slice};
    WriteCommand call = {COMMAND(run_write, WriteCommand, .is_predicated = is_predicated, .objects = {resource}),
                         subresource,
                         box,
                         {pixels.bytes, row, slice}};
    if (pixels.bytes) d3d11_submit(context, &call.command);
    return pixels;
}

static void WINAPI update(D3d11Context *context, D3d11Resource *resource, UINT subresource, const D3D11_BOX *given,
                          const void *bytes, UINT row_pitch, UINT slice_pitch) {
    if (!resource || !bytes) {
        log_warning("UpdateSubresource needs a resource and data");
        return;
    }
    if (resource->desc.usage != D3D11_USAGE_DEFAULT &&
        (resource->desc.usage != D3D11_USAGE_STAGING || !resource->image)) {
        log_warning("UpdateSubresource is not for dynamic or immutable resources, nor for staging buffers");
        return;
    }
    if (resource->desc.samples.Count > 1) {
        log_warning("UpdateSubresource is not for multisampled textures");
        return;
    }

    if (is_empty(given)) return;
    RenderBox box = box_of(resource, subresource, given);
    if (!fits(resource, subresource, box)) {
        log_warning("UpdateSubresource: the box is not whole blocks inside the subresource");
        return;
    }

    WriteCommand call = {COMMAND(run_write, WriteCommand, .is_predicated = true, .objects = {resource}),
                         subresource,
                         box,
                         {bytes, row_pitch, slice_pitch}};
    if (!context->is_deferred) {
        d3d11_submit(context, &call.command);
        return;
    }

    RenderPixels kept = d3d11_record_write(context, resource, subresource, box, true);
    if (kept.bytes) d3d11_copy_rows(resource->format, kept, &call.data);
}

static void WINAPI update1(D3d11Context *context, D3d11Resource *resource, UINT subresource, const D3D11_BOX *box,
                           const void *bytes, UINT row_pitch, UINT slice_pitch, IGNORED UINT flags) {
    update(context, resource, subresource, box, bytes, row_pitch, slice_pitch);
}

static void run_copy_count(D3d11Device *device, const void *command) {
    const CopyCommand *call = command;
    D3d11Resource *to = call->command.objects[0];
    RenderBuffer *counter = ((D3d11View *)call->command.objects[1])->texture.counter;
    if (to->buffer) {
        d3d11_render(device, &(Command){COMMAND_COPY_BUFFER, .copy_buffer = {to->buffer, counter, call->x, 0, 4}});
        return;
    }

    D3D11_SUBRESOURCE_DATA data = {.pSysMem = render_buffer_map(counter, RENDER_MAP_READ)};
    d3d11_write(to, 0, (RenderBox){call->x, 0, 0, 4, 1, 1}, &data);
    render_buffer_unmap(counter);
}

static void WINAPI copy_count(D3d11Context *context, D3d11Resource *to, UINT offset, D3d11View *view) {
    if (!view || !view->texture.counter) {
        log_warning("CopyStructureCount needs a view with a counter");
        return;
    }
    if (!to || !d3d11_is_buffer(to) || offset % 4 || !d3d11_range_fits(offset, 4, to->desc.width)) {
        log_warning("CopyStructureCount needs four aligned bytes inside a buffer");
        return;
    }

    CopyCommand call = {COMMAND(run_copy_count, CopyCommand, .is_predicated = true, .objects = {to, view}),
                        .x = offset};
    d3d11_submit(context, &call.command);
}

typedef struct {
    D3d11Command command;
    UINT to_subresource, from_subresource;
    const DxgiFormat *format;
} ResolveCommand;

static void run_resolve(D3d11Device *device, const void *command) {
    const ResolveCommand *call = command;
    RenderSurface to = d3d11_surface(call->command.objects[0], call->to_subresource),
                  from = d3d11_surface(call->command.objects[1], call->from_subresource);
    d3d11_render(device, &(Command){COMMAND_RESOLVE, .resolve = {to, from, call->format->format, call->format->srgb}});
}

static bool can_resolve(const D3d11Resource *resource, UINT subresource, const DxgiFormat *format) {
    return resource && resource->desc.dimension == D3D11_RESOURCE_DIMENSION_TEXTURE2D &&
           subresource < d3d11_subresource_count(resource) &&
           format_from_dxgi(resource->desc.format)->family == format->family;
}

static void WINAPI resolve(D3d11Context *context, D3d11Resource *to, UINT to_subresource, D3d11Resource *from,
                           UINT from_subresource, DXGI_FORMAT name) {
    const DxgiFormat *format = format_from_dxgi(name);
    if (!(d3d11_format_support(context->object.device->level, name) & D3D11_FORMAT_SUPPORT_MULTISAMPLE_RESOLVE) ||
        !can_resolve(to, to_subresource, format) || !can_resolve(from, from_subresource, format)) {
        log_warning("ResolveSubresource needs two 2D textures, and a format of their family that can be resolved");
        return;
    }

    RenderBox a = d3d11_whole_box(to, to_subresource), b = d3d11_whole_box(from, from_subresource);
    if (to == from || a.width != b.width || a.height != b.height || to->desc.samples.Count > 1) {
        log_warning("ResolveSubresource needs another texture of the same size, with one sample");
        return;
    }

    ResolveCommand call = {COMMAND(run_resolve, ResolveCommand, .is_predicated = true, .objects = {to, from}),
                           to_subresource, from_subresource, format};
    d3d11_submit(context, &call.command);
}

static void run_generate_mips(D3d11Device *device, const void *command) {
    RenderView texture = d3d11_view_texture(((const D3d11Command *)command)->objects[0]);
    texture.min_lod = 0;
    d3d11_render(device, &(Command){COMMAND_GENERATE_MIPS, .mips = {texture, true}});
}

static void WINAPI generate_mips(D3d11Context *context, D3d11View *view) {
    if (!view || !(view->resource->desc.misc & D3D11_RESOURCE_MISC_GENERATE_MIPS) ||
        format_is_integer(view->texture.format)) {
        log_warning(
            "GenerateMips needs a view that can be filtered, of a texture with D3D11_RESOURCE_MISC_GENERATE_MIPS");
        return;
    }

    d3d11_submit(context,
                 &(D3d11Command)COMMAND(run_generate_mips, D3d11Command, .is_predicated = true, .objects = {view}));
}

typedef struct {
    D3d11Command command;
    float min_lod;
} ClampCommand;

static void run_clamp(D3d11Device *device, const void *command) {
    const ClampCommand *call = command;
    ((D3d11Resource *)call->command.objects[0])->min_lod = call->min_lod;

    /* The minimum LOD is part of each SRV's RenderView, so mark every stage's SRVs as changed. */
    device->changed |= GROUP_BIT(GROUP_LAYOUT) - GROUP_BIT(GROUP_RESOURCES);
}

static void WINAPI set_min_lod(D3d11Context *context, D3d11Resource *resource, float min_lod) {
    if (!resource || !(resource->desc.misc & D3D11_RESOURCE_MISC_RESOURCE_CLAMP) || !(min_lod >= 0)) {
        log_warning("SetResourceMinLOD needs a texture with D3D11_RESOURCE_MISC_RESOURCE_CLAMP, and a level that is "
                    "not negative");
        return;
    }

    ClampCommand call = {COMMAND(run_clamp, ClampCommand, .objects = {resource}), min_lod};
    d3d11_submit(context, &call.command);
}

static float WINAPI get_min_lod(D3d11Context *context, D3d11Resource *resource) {
    LOCK_DEVICE(context->object.device);
    return resource ? resource->min_lod : 0;
}

void d3d11_add_copy_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, CopySubresourceRegion, copy_region);
    SET_METHOD(methods, CopySubresourceRegion1, copy_region1);
    SET_METHOD(methods, CopyResource, copy_resource);
    SET_METHOD(methods, UpdateSubresource, update);
    SET_METHOD(methods, UpdateSubresource1, update1);
    SET_METHOD(methods, CopyStructureCount, copy_count);
    SET_METHOD(methods, ResolveSubresource, resolve);
    SET_METHOD(methods, GenerateMips, generate_mips);
    SET_METHOD(methods, SetResourceMinLOD, set_min_lod);
    SET_METHOD(methods, GetResourceMinLOD, get_min_lod);
}
