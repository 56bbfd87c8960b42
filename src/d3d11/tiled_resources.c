/* The methods for tiled resources, and for the mapped textures of D3D11_USAGE_DEFAULT that came with them.
 * CheckFeatureSupport offers neither, so no resource is a valid argument here. */
#include "d3d11/context/context.h"

static HRESULT refuse(const char *method) { return INVALID_ARGUMENT("%s: there are no tiled resources", method); }

/* These are Windows' answers for a resource that is not tiled. */
static void WINAPI get_tiling(IGNORED D3d11Device *device, IGNORED void *resource, UINT *tiles,
                              D3D11_PACKED_MIP_DESC *packed, D3D11_TILE_SHAPE *shape, UINT *tiling_count,
                              IGNORED UINT first, IGNORED void *tilings) {
    if (tiles) *tiles = 0;
    if (packed) *packed = (D3D11_PACKED_MIP_DESC){0};
    if (shape) *shape = (D3D11_TILE_SHAPE){0};
    if (tiling_count) *tiling_count = 0;
}

static void WINAPI write_subresource(IGNORED D3d11Device *device, IGNORED void *resource, IGNORED UINT subresource,
                                     IGNORED const D3D11_BOX *box, IGNORED const void *bytes, IGNORED UINT row_pitch,
                                     IGNORED UINT slice_pitch) {
    log_warning("WriteToSubresource: no texture with D3D11_USAGE_DEFAULT can be mapped");
}

static void WINAPI read_subresource(IGNORED D3d11Device *device, IGNORED void *bytes, IGNORED UINT row_pitch,
                                    IGNORED UINT slice_pitch, IGNORED void *resource, IGNORED UINT subresource,
                                    IGNORED const D3D11_BOX *box) {
    log_warning("ReadFromSubresource: no texture with D3D11_USAGE_DEFAULT can be mapped");
}

static HRESULT WINAPI update_mappings(IGNORED D3d11Context *context, IGNORED void *resource, IGNORED UINT region_count,
                                      IGNORED const void *starts, IGNORED const void *sizes, IGNORED void *pool,
                                      IGNORED UINT range_count, IGNORED const UINT *range_flags,
                                      IGNORED const UINT *offsets, IGNORED const UINT *counts, IGNORED UINT flags) {
    return refuse("UpdateTileMappings");
}

static HRESULT WINAPI copy_mappings(IGNORED D3d11Context *context, IGNORED void *to, IGNORED const void *to_start,
                                    IGNORED void *from, IGNORED const void *from_start, IGNORED const void *size,
                                    IGNORED UINT flags) {
    return refuse("CopyTileMappings");
}

static void WINAPI copy_tiles(IGNORED D3d11Context *context, IGNORED void *resource, IGNORED const void *start,
                              IGNORED const void *size, IGNORED void *buffer, IGNORED UINT64 offset,
                              IGNORED UINT flags) {
    refuse("CopyTiles");
}

static void WINAPI update_tiles(IGNORED D3d11Context *context, IGNORED void *resource, IGNORED const void *start,
                                IGNORED const void *size, IGNORED const void *bytes, IGNORED UINT flags) {
    refuse("UpdateTiles");
}

static HRESULT WINAPI resize_pool(IGNORED D3d11Context *context, IGNORED void *pool, IGNORED UINT64 size) {
    return refuse("ResizeTilePool");
}

/* Two nulls stand for all tiled resources, and so are valid. */
static void WINAPI barrier(IGNORED D3d11Context *context, void *before, void *after) {
    if (before || after) refuse("TiledResourceBarrier");
}

void d3d11_add_tiling_queries(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, GetResourceTiling, get_tiling);
    SET_METHOD(methods, WriteToSubresource, write_subresource);
    SET_METHOD(methods, ReadFromSubresource, read_subresource);
}

void d3d11_add_tile_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, UpdateTileMappings, update_mappings);
    SET_METHOD(methods, CopyTileMappings, copy_mappings);
    SET_METHOD(methods, CopyTiles, copy_tiles);
    SET_METHOD(methods, UpdateTiles, update_tiles);
    SET_METHOD(methods, ResizeTilePool, resize_pool);
    SET_METHOD(methods, TiledResourceBarrier, barrier);
}
