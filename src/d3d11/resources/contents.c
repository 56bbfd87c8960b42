/* Reads and writes a resource's bytes, whether it is stored as an image, a renderer's buffer or plain memory. */
#include "d3d11/resources/resource.h"
#include <assert.h>

RenderPixels d3d11_map_storage(D3d11Resource *resource, UINT subresource, RenderMapMode mode) {
    if (resource->image) return render_image_map(d3d11_surface(resource, subresource), mode);
    uint32_t size = resource->desc.width;
    uint8_t *bytes = resource->buffer ? render_buffer_map(resource->buffer, mode) : resource->constants;
    return (RenderPixels){bytes, size, 1, 1, size, size};
}

void d3d11_unmap_storage(D3d11Resource *resource, UINT subresource) {
    if (resource->image)
        render_image_unmap(d3d11_surface(resource, subresource));
    else if (resource->buffer)
        render_buffer_unmap(resource->buffer);
    else
        resource->object.device->render.dirty |= resource->constant_dirty;
}

void d3d11_copy_rows(Format format, RenderPixels to, const D3D11_SUBRESOURCE_DATA *from) {
    for (size_t z = 0; z < to.depth; z++)
        format_convert(format, to.bytes + z * to.slice_pitch, to.row_pitch, format,
                       (const char *)from->pSysMem + z * from->SysMemSlicePitch, from->SysMemPitch, to.width, to.height,
                       0);
}

void d3d11_write(D3d11Resource *resource, UINT subresource, RenderBox box, const D3D11_SUBRESOURCE_DATA *data) {
    assert(subresource < d3d11_subresource_count(resource));
    if (resource->buffer) {
        render_buffer_write(resource->buffer, box.x, data->pSysMem, box.width);
        return;
    }

    const D3d11ResourceDesc *desc = &resource->desc;
    bool replaces_all = box.width >= desc->width && box.height >= desc->height && box.depth >= desc->depth &&
                        d3d11_subresource_count(resource) == 1;
    RenderPixels to = d3d11_map_storage(resource, subresource, replaces_all ? RENDER_MAP_DISCARD : RENDER_MAP_WRITE);
    if (resource->image) {
        to.bytes += (size_t)box.z * to.slice_pitch + (size_t)format_row_count(resource->format, box.y) * to.row_pitch +
                    format_row_bytes(resource->format, box.x);
        to.width = box.width;
        to.height = box.height;
        to.depth = box.depth;
        d3d11_copy_rows(resource->format, to, data);
        render_image_unmap_part(
            d3d11_surface(resource, subresource),
            (Rect){(int32_t)box.x, (int32_t)box.y, (int32_t)(box.x + box.width), (int32_t)(box.y + box.height)});
    } else {
        memmove(to.bytes + box.x, data->pSysMem, box.width);
        d3d11_unmap_storage(resource, subresource);
    }
}
