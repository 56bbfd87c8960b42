/* Intersects a ray with a triangle or a mesh.
 *
 * For a mesh, two planes are chosen that cross along the ray. Each vertex gets an outcode, as in clipping, which
 * says on which side of each plane it clearly lies. A face whose three vertices share a side cannot be hit, and that
 * leaves very few faces to test in full. */
#include "d3dx9/mesh/mesh.h"

/* Whether a ray hits the triangle abc, by the Möller-Trumbore test. Sets the hit's U, V and Dist. */
static bool intersect_triangle(Float4 a, Float4 b, Float4 c, Float4 origin, Float4 direction, D3DXINTERSECTINFO *hit) {
    Float4 across = cross(direction, c - a), up = cross(origin - a, b - a);
    float volume = dot(b - a, across);
    hit->U = dot(origin - a, across) / volume;
    hit->V = dot(direction, up) / volume;
    hit->Dist = dot(c - a, up) / volume;
    return volume != 0 && hit->U >= 0 && hit->V >= 0 && hit->U + hit->V <= 1 && hit->Dist >= 0;
}

static void store_hit(const D3DXINTERSECTINFO *hit, DWORD *face, float *u, float *v, float *distance) {
    if (face) *face = hit->FaceIndex;
    if (u) *u = hit->U;
    if (v) *v = hit->V;
    if (distance) *distance = hit->Dist;
}

BOOL WINAPI D3DXIntersectTri(const D3DXVECTOR3 *a, const D3DXVECTOR3 *b, const D3DXVECTOR3 *c,
                             const D3DXVECTOR3 *origin, const D3DXVECTOR3 *direction, float *u, float *v,
                             float *distance) {
    D3DXINTERSECTINFO hit;
    if (!intersect_triangle(LOAD(a), LOAD(b), LOAD(c), LOAD(origin), LOAD(direction), &hit)) return FALSE;
    store_hit(&hit, NULL, u, v, distance);
    return TRUE;
}

typedef struct {
    const MeshStorage *mesh;
    const D3DVERTEXELEMENT9 *position;
    const uint8_t *vertices;
    const void *indices;
    const DWORD *attribute; /* Null for all subsets. */
    Float4 origin, direction;
    uint8_t *outcodes;
    DWORD outcode_count; /* A power of two, so that one comparison checks three indices. */
    RayHits *hits;
} RaySearch;

static Float4 position_of(const RaySearch *search, size_t vertex) {
    const uint8_t *bytes = search->vertices + vertex * search->mesh->layout.stride + search->position->Offset;
    return element_read(search->position->Type, bytes) * (Float4){1, 1, 1, 0};
}

/* Sets the outcodes of the vertices from `first` up to `end`. An outcode says on which sides of two planes through the
 * ray a vertex lies. The last few vertices, and positions that are not FLOAT3 or FLOAT4, keep the outcode 0, which
 * rules nothing out. */
static void find_outcodes(const RaySearch *search, size_t first, size_t end) {
    if (search->position->Type != D3DDECLTYPE_FLOAT3 && search->position->Type != D3DDECLTYPE_FLOAT4) return;
    Float4 direction = search->direction, origin = search->origin;
    Float4 helper = fabsf(direction[0]) < fabsf(direction[1]) ? (Float4){1, 0, 0} : (Float4){0, 1, 0};
    Float4 a = normalise(cross(direction, helper)), b = normalise(cross(direction, a));

    const uint8_t *positions = search->vertices + search->position->Offset;
    uint8_t *outcodes = search->outcodes;
    size_t stride = search->mesh->layout.stride;

    /* Four vertices are done at once. Each load reads 4 bytes past the position, so the last vertex is left out. */
    for (size_t v = first; v + 4 < end; v += 4) {
        Float4 p[4];
        for (size_t i = 0; i < 4; i++) memcpy(&p[i], positions + (v + i) * stride, sizeof p[i]);
        D3DXMATRIX columns;
        MatrixRows rows = load_rows(store_columns(&columns, p[0], p[1], p[2], p[3]));
        Float4 x = rows.row[0] - origin[0], y = rows.row[1] - origin[1], z = rows.row[2] - origin[2];
        Float4 along_a = x * a[0] + y * a[1] + z * a[2], along_b = x * b[0] + y * b[1] + z * b[2];

        /* The margin is far above the rounding errors, both here and in intersect_triangle. */
        Float4 margin = (lanes_abs(x) + lanes_abs(y) + lanes_abs(z)) * 1e-4f;
        Mask4 codes =
            ((along_a > margin) & 1) | ((along_a < -margin) & 2) | ((along_b > margin) & 4) | ((along_b < -margin) & 8);
        typedef uint8_t Byte4 __attribute__((vector_size(4)));
        Byte4 packed = __builtin_convertvector(codes, Byte4);
        memcpy(outcodes + v, &packed, sizeof packed);
    }
}

static HRESULT test_face(RaySearch *search, DWORD face, DWORD a, DWORD b, DWORD c) {
    if (MAX(MAX(a, b), c) >= search->mesh->vertex_count) {
        log_warning("face %u has an index beyond the mesh's vertices", (unsigned)face);
        return D3DXERR_INVALIDMESH;
    }
    const DWORD *attributes = search->mesh->attributes;
    if (search->attribute && attributes && attributes[face] != *search->attribute) return D3D_OK;

    D3DXINTERSECTINFO hit = {.FaceIndex = face};
    if (!intersect_triangle(position_of(search, a), position_of(search, b), position_of(search, c), search->origin,
                            search->direction, &hit))
        return D3D_OK;
    return ARRAY_PUSH(*search->hits, hit) ? D3D_OK : E_OUTOFMEMORY;
}

ALWAYS_INLINE HRESULT search_faces(RaySearch *search, size_t first, size_t end, bool wide) {
    const uint8_t *outcodes = search->outcodes;
    const DWORD *longs = search->indices, outcode_count = search->outcode_count;
    const WORD *shorts = search->indices;
    for (size_t i = first * 3; i < end * 3; i += 3) {
        DWORD a = wide ? longs[i] : shorts[i], b = wide ? longs[i + 1] : shorts[i + 1],
              c = wide ? longs[i + 2] : shorts[i + 2];
        if (LIKELY((a | b | c) < outcode_count) && LIKELY(outcodes[a] & outcodes[b] & outcodes[c])) continue;
        HRESULT result = test_face(search, i / 3, a, b, c);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

static HRESULT search_ranges(RaySearch *search) {
    const MeshStorage *mesh = search->mesh;
    D3DXATTRIBUTERANGE whole = {search->attribute ? *search->attribute : 0, 0, mesh->face_count, 0, mesh->vertex_count};
    bool by_table = mesh->has_gaps || (search->attribute && mesh->table.count);
    const D3DXATTRIBUTERANGE *ranges = by_table ? mesh->table.items : &whole;

    /* A program may have set the attribute table itself, so the ranges are clamped to the mesh. */
    for (const D3DXATTRIBUTERANGE *range = ranges; range < ranges + (by_table ? mesh->table.count : 1); range++) {
        if (search->attribute && range->AttribId != *search->attribute) continue;
        if (range->VertexCount / 4 <= range->FaceCount)
            find_outcodes(search, MIN(range->VertexStart, mesh->vertex_count),
                          MIN((uint64_t)range->VertexStart + range->VertexCount, mesh->vertex_count));
        size_t first = MIN(range->FaceStart, mesh->face_count),
               end = MIN((uint64_t)range->FaceStart + range->FaceCount, mesh->face_count);
        HRESULT result = mesh->options & D3DXMESH_32BIT ? search_faces(search, first, end, true)
                                                        : search_faces(search, first, end, false);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

HRESULT mesh_find_hits(const MeshStorage *mesh, const void *vertices, const void *indices, const DWORD *attribute,
                       const D3DXVECTOR3 *origin, const D3DXVECTOR3 *direction, RayHits *hits) {
    RaySearch search = {mesh,
                        layout_find(&mesh->layout, D3DDECLUSAGE_POSITION, 0),
                        vertices,
                        indices,
                        attribute,
                        LOAD(origin),
                        LOAD(direction),
                        .hits = hits};
    search.outcode_count = 2u << (31 - __builtin_clz(mesh->vertex_count));
    search.outcodes = memory_zeroed(search.outcode_count, 1);
    HRESULT result = search.outcodes ? search_ranges(&search) : E_OUTOFMEMORY;
    memory_free(search.outcodes);
    return result;
}

void mesh_report_nearest(const RayHits *hits, DWORD *face, float *u, float *v, float *distance) {
    if (!hits->count) return;
    const D3DXINTERSECTINFO *nearest = hits->items;
    for (size_t i = 1; i < hits->count; i++)
        if (hits->items[i].Dist < nearest->Dist) nearest = &hits->items[i];
    store_hit(nearest, face, u, v, distance);
}

static HRESULT search_buffers(const MeshStorage *mesh, const DWORD *attribute, const D3DXVECTOR3 *origin,
                              const D3DXVECTOR3 *direction, RayHits *hits) {
    void *vertices, *indices;
    HRESULT result = CALL(mesh->vertices, Lock, 0, 0, &vertices, D3DLOCK_READONLY);
    if (FAILED(result)) return result;

    result = CALL(mesh->indices, Lock, 0, 0, &indices, D3DLOCK_READONLY);
    if (SUCCEEDED(result)) {
        result = mesh_find_hits(mesh, vertices, indices, attribute, origin, direction, hits);
        CALL(mesh->indices, Unlock);
    }
    CALL(mesh->vertices, Unlock);
    return result;
}

#define RAY_AND_ANSWERS \
    const D3DXVECTOR3 *origin, const D3DXVECTOR3 *direction, BOOL *is_hit, DWORD *face, float *u, float *v, \
        float *distance, ID3DXBuffer **all, DWORD *count

static HRESULT intersect_mesh(const MeshStorage *mesh, const DWORD *attribute, RAY_AND_ANSWERS) {
    if (!mesh) return INVALID_CALL("the mesh is null, or was not created by D3DX");
    if (!origin || !direction) return INVALID_CALL("the ray's position or direction is null");
    if (!layout_find(&mesh->layout, D3DDECLUSAGE_POSITION, 0))
        return INVALID_CALL("the mesh's vertices have no position");

    RayHits hits = {0};
    HRESULT result = search_buffers(mesh, attribute, origin, direction, &hits);
    if (FAILED(result)) hits.count = 0;

    if (is_hit) *is_hit = hits.count > 0;
    if (count) *count = hits.count;
    if (all) *all = NULL;
    mesh_report_nearest(&hits, face, u, v, distance);
    if (hits.count) result = d3dx_buffer_of(hits.items, hits.count * sizeof *hits.items, all);
    ARRAY_FREE(hits);
    return result;
}

HRESULT WINAPI D3DXIntersect(ID3DXBaseMesh *mesh, RAY_AND_ANSWERS) {
    NAME_CALL("D3DXIntersect");
    return intersect_mesh(mesh_storage(mesh), NULL, origin, direction, is_hit, face, u, v, distance, all, count);
}

HRESULT WINAPI D3DXIntersectSubset(ID3DXBaseMesh *mesh, DWORD attribute, RAY_AND_ANSWERS) {
    NAME_CALL("D3DXIntersectSubset");
    return intersect_mesh(mesh_storage(mesh), &attribute, origin, direction, is_hit, face, u, v, distance, all, count);
}
