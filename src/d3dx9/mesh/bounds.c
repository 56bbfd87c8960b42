/* Bounding boxes and spheres, and tests of a ray against them. */
#include "d3dx9/mesh/mesh.h"

static Float4 point_at(const D3DXVECTOR3 *first, DWORD stride, size_t index) {
    return load_floats((const char *)first + index * stride, 3);
}

HRESULT WINAPI D3DXComputeBoundingBox(const D3DXVECTOR3 *first, DWORD count, DWORD stride, D3DXVECTOR3 *lowest,
                                      D3DXVECTOR3 *highest) {
    if (!first || !lowest || !highest)
        return INVALID_CALL("D3DXComputeBoundingBox: the positions or a corner of the box is null");

    Float4 low = LOAD(first), high = low;
    for (DWORD i = 0; i < count; i++) {
        Float4 point = point_at(first, stride, i);
        low = lanes_select(point < low, point, low);
        high = lanes_select(point > high, point, high);
    }

    STORE(lowest, low);
    STORE(highest, high);
    return D3D_OK;
}

HRESULT WINAPI D3DXComputeBoundingSphere(const D3DXVECTOR3 *first, DWORD count, DWORD stride, D3DXVECTOR3 *centre,
                                         float *radius) {
    if (!first || !centre || !radius)
        return INVALID_CALL("D3DXComputeBoundingSphere: the positions, the centre or the radius is null");

    Float4 mean = {0};
    for (DWORD i = 0; i < count; i++) mean += point_at(first, stride, i);
    mean /= (float)MAX(count, 1);

    float farthest = 0;
    for (DWORD i = 0; i < count; i++) {
        Float4 offset = point_at(first, stride, i) - mean;
        farthest = MAX(dot(offset, offset), farthest);
    }

    STORE(centre, mean);
    *radius = sqrtf(farthest);
    return D3D_OK;
}

BOOL WINAPI D3DXBoxBoundProbe(const D3DXVECTOR3 *lowest, const D3DXVECTOR3 *highest, const D3DXVECTOR3 *origin,
                              const D3DXVECTOR3 *direction) {
    Float4 to_low = (LOAD(lowest) - LOAD(origin)) / LOAD(direction),
           to_high = (LOAD(highest) - LOAD(origin)) / LOAD(direction);

    /* The slab test: the ray hits if it enters all three pairs of planes before it leaves any. */
    float enters = 0, leaves = INFINITY;
    for (int c = 0; c < 3; c++) {
        if (isnan(to_low[c]) || isnan(to_high[c])) continue; /* The ray runs along a face. */
        enters = fmaxf(enters, fminf(to_low[c], to_high[c]));
        leaves = fminf(leaves, fmaxf(to_low[c], to_high[c]));
    }
    return enters <= leaves && enters < INFINITY;
}

BOOL WINAPI D3DXSphereBoundProbe(const D3DXVECTOR3 *centre, float radius, const D3DXVECTOR3 *origin,
                                 const D3DXVECTOR3 *direction) {
    Float4 offset = LOAD(origin) - LOAD(centre), along = LOAD(direction);
    float outside = dot(offset, offset) - radius * radius, away = dot(offset, along);
    return outside < 0 || (away <= 0 && dot(along, along) > 0 && away * away >= dot(along, along) * outside);
}
