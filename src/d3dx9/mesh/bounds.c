/* Bounding volumes, and rays that meet them or a mesh. */
#include "d3dx9/mesh/mesh.h"

static Float4 point_at(const D3DXVECTOR3 *first, DWORD stride, size_t index) {
    return load_floats((const char *)first + index * stride, 3);
}

HRESULT WINAPI D3DXComputeBoundingBox(const D3DXVECTOR3 *first, DWORD count, DWORD stride, D3DXVECTOR3 *lowest,
                                      D3DXVECTOR3 *highest) {
    REQUIRE(first && lowest && highest);
    Float4 low = LOAD(first), high = low;
    for (DWORD i = 0; i < count; i++) {
        Float4 point = point_at(first, stride, i);
        for (int c = 0; c < 3; c++) low[c] = MIN(point[c], low[c]), high[c] = MAX(point[c], high[c]);
    }
    STORE(lowest, low);
    STORE(highest, high);
    return D3D_OK;
}

HRESULT WINAPI D3DXComputeBoundingSphere(const D3DXVECTOR3 *first, DWORD count, DWORD stride, D3DXVECTOR3 *centre,
                                         float *radius) {
    REQUIRE(first && centre && radius);
    Float4 mean = {0};
    float farthest = 0;
    for (DWORD i = 0; i < count; i++) mean += point_at(first, stride, i);
    mean /= (float)MAX(count, 1);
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

static bool meet_triangle(Float4 a, Float4 b, Float4 c, Float4 origin, Float4 direction, D3DXINTERSECTINFO *hit) {
    Float4 across = cross(direction, c - a), up = cross(origin - a, b - a);
    float volume = dot(b - a, across);
    hit->U = dot(origin - a, across) / volume, hit->V = dot(direction, up) / volume,
    hit->Dist = dot(c - a, up) / volume;
    return volume != 0 && hit->U >= 0 && hit->V >= 0 && hit->U + hit->V <= 1 && hit->Dist >= 0;
}

static void tell_hit(const D3DXINTERSECTINFO *hit, DWORD *face, float *u, float *v, float *distance) {
    if (face) *face = hit->FaceIndex;
    if (u) *u = hit->U;
    if (v) *v = hit->V;
    if (distance) *distance = hit->Dist;
}

BOOL WINAPI D3DXIntersectTri(const D3DXVECTOR3 *a, const D3DXVECTOR3 *b, const D3DXVECTOR3 *c,
                             const D3DXVECTOR3 *origin, const D3DXVECTOR3 *direction, float *u, float *v,
                             float *distance) {
    D3DXINTERSECTINFO hit;
    if (!meet_triangle(LOAD(a), LOAD(b), LOAD(c), LOAD(origin), LOAD(direction), &hit)) return FALSE;
    tell_hit(&hit, NULL, u, v, distance);
    return TRUE;
}

#define RAY_AND_ANSWERS \
    const D3DXVECTOR3 *origin, const D3DXVECTOR3 *direction, BOOL *is_hit, DWORD *face, float *u, float *v, \
        float *distance, ID3DXBuffer **all, DWORD *count

static HRESULT meet_mesh(Arena *arena, void *mesh, const DWORD *attribute, RAY_AND_ANSWERS) {
    Geometry geometry;
    TRY(geometry_read(&geometry, arena, mesh));
    const Float4 *places = geometry_floats(&geometry, arena, D3DDECLUSAGE_POSITION, 0);
    REQUIRE(places && origin && direction);
    D3DXINTERSECTINFO *hits = arena_allocate_raw(arena, geometry.face_count * sizeof *hits, 4), *nearest = hits;
    DWORD found = 0;
    for (DWORD i = 0; i < geometry.face_count; i++) {
        const DWORD *corners = geometry.indices + i * (size_t)3;
        if (attribute && geometry.attributes[i] != *attribute) continue;
        if (!meet_triangle(places[corners[0]], places[corners[1]], places[corners[2]], LOAD(origin), LOAD(direction),
                           &hits[found]))
            continue;
        if (hits[found].Dist < nearest->Dist) nearest = &hits[found];
        hits[found++].FaceIndex = i;
    }
    if (is_hit) *is_hit = found > 0;
    if (count) *count = found;
    if (all) *all = NULL;
    if (!found) return D3D_OK;
    tell_hit(nearest, face, u, v, distance);
    return d3dx_buffer_of(hits, found * sizeof *hits, all);
}

HRESULT WINAPI D3DXIntersect(ID3DXBaseMesh *mesh, RAY_AND_ANSWERS) {
    WITH_ARENA(arena, meet_mesh(arena, mesh, NULL, origin, direction, is_hit, face, u, v, distance, all, count));
}

HRESULT WINAPI D3DXIntersectSubset(ID3DXBaseMesh *mesh, DWORD attribute, RAY_AND_ANSWERS) {
    WITH_ARENA(arena, meet_mesh(arena, mesh, &attribute, origin, direction, is_hit, face, u, v, distance, all, count));
}
