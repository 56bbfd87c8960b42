/* Draws a mesh in texture space, to find the face that is nearest to each texel. */
#include "d3dx9/prt/gutter.h"
#include "d3dx9/mesh/mesh.h"

/* Windows takes a texel that is this near to a face, in texels, as inside it. */
#define INSIDE_DISTANCE 0.0425f
enum { NO_FACE = INT32_MAX };

/* One face of the mesh in texture space, measured in texels. */
typedef struct {
    D3DXVECTOR2 corners[3], edges[3]; /* An edge runs from its corner to the next. */
    float inverse_squares[3];         /* 1 over the square of each edge's length. */
    float inverse_area;               /* 1 over twice the signed area, or 0 if there is no area. */
    uint32_t face;
} TexelTriangle;

static float cross_2d(D3DXVECTOR2 a, D3DXVECTOR2 b) { return a.x * b.y - a.y * b.x; }
static float dot_2d(D3DXVECTOR2 a, D3DXVECTOR2 b) { return a.x * b.x + a.y * b.y; }
static D3DXVECTOR2 between(D3DXVECTOR2 from, D3DXVECTOR2 to) { return (D3DXVECTOR2){to.x - from.x, to.y - from.y}; }
static float inverse_or_zero(float value) { return fabsf(value) > 1e-20f ? 1 / value : 0; }

static TexelTriangle set_up_triangle(const GutterMap *map, const Float4 *coordinates, const DWORD *indices,
                                     uint32_t face) {
    TexelTriangle triangle = {.face = face};
    for (size_t i = 0; i < 3; i++) {
        Float4 uv = coordinates[indices[i]];
        triangle.corners[i] = (D3DXVECTOR2){uv[0] * (float)map->width - 0.5f, uv[1] * (float)map->height - 0.5f};
    }
    for (size_t i = 0; i < 3; i++) {
        triangle.edges[i] = between(triangle.corners[i], triangle.corners[next_corner(i)]);
        triangle.inverse_squares[i] = inverse_or_zero(dot_2d(triangle.edges[i], triangle.edges[i]));
    }
    triangle.inverse_area = inverse_or_zero(cross_2d(triangle.edges[0], triangle.edges[1]));
    return triangle;
}

/* For each of four texels, the triangle's point that is nearest to it. */
typedef struct {
    Float4 distances;  /* The squares of the distances from the texels to those points. */
    Float4 weights[3]; /* The points' barycentric coordinates. */
} NearestPoints;

static NearestPoints find_nearest(const TexelTriangle *triangle, Float4 x, float y) {
    const Float4 zero = {0}, one = zero + 1;
    NearestPoints nearest = {.distances = zero + INFINITY};
    Float4 inner_weights[3];
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        D3DXVECTOR2 edge = triangle->edges[i];
        Float4 right = x - triangle->corners[i].x, down = zero + (y - triangle->corners[i].y);
        inner_weights[(i + 2) % 3] = (edge.x * down - edge.y * right) * triangle->inverse_area;

        Float4 along = (right * edge.x + down * edge.y) * triangle->inverse_squares[i];
        along = lanes_select(along < one, lanes_select(along > zero, along, zero), one);
        Float4 gap_x = right - along * edge.x, gap_y = down - along * edge.y, distances = gap_x * gap_x + gap_y * gap_y;

        Mask4 is_nearer = distances < nearest.distances;
        nearest.distances = lanes_select(is_nearer, distances, nearest.distances);
        nearest.weights[i] = lanes_select(is_nearer, one - along, nearest.weights[i]);
        nearest.weights[(i + 1) % 3] = lanes_select(is_nearer, along, nearest.weights[(i + 1) % 3]);
        nearest.weights[(i + 2) % 3] = lanes_select(is_nearer, zero, nearest.weights[(i + 2) % 3]);
    }
    if (triangle->inverse_area == 0) return nearest;

    Mask4 is_inside = (inner_weights[0] >= zero) & (inner_weights[1] >= zero) & (inner_weights[2] >= zero);
    nearest.distances = lanes_select(is_inside, zero, nearest.distances);
    for (size_t i = 0; i < 3; i++) nearest.weights[i] = lanes_select(is_inside, inner_weights[i], nearest.weights[i]);
    return nearest;
}

typedef struct {
    float low, high;
} Interval;

static void widen(Interval *span, float value) { *span = (Interval){MIN(span->low, value), MAX(span->high, value)}; }

/* The range of x that the triangle covers between two heights. Scanning only that range keeps a long, thin, diagonal
 * face from costing as much as its bounding box. */
static Interval columns_between(const TexelTriangle *triangle, float top, float bottom) {
    Interval span = {INFINITY, -INFINITY};
    for (size_t i = 0; i < 3; i++) {
        D3DXVECTOR2 from = triangle->corners[i], to = triangle->corners[next_corner(i)], edge = triangle->edges[i];
        if (from.y >= top && from.y <= bottom) widen(&span, from.x);
        if ((from.y < top) != (to.y < top)) widen(&span, from.x + edge.x * ((top - from.y) / edge.y));
        if ((from.y < bottom) != (to.y < bottom)) widen(&span, from.x + edge.x * ((bottom - from.y) / edge.y));
    }
    return span;
}

static uint32_t texel_within(float position, uint32_t size) { return (uint32_t)CLAMP(position, 0, (float)size); }

/* Looks at up to four texels in a row, and gives each to this face if no earlier face was as near to the texel. */
static void draw_texels(const GutterMap *map, float *distances, const TexelTriangle *triangle, uint32_t x, uint32_t y,
                        uint32_t count) {
    NearestPoints nearest = find_nearest(triangle, (float)x + (Float4){0, 1, 2, 3}, (float)y);
    const Float4 *weights = nearest.weights;
    const D3DXVECTOR2 *corners = triangle->corners;
    Float4 columns = weights[0] * corners[0].x + weights[1] * corners[1].x + weights[2] * corners[2].x;
    Float4 rows = weights[0] * corners[0].y + weights[1] * corners[1].y + weights[2] * corners[2].y;

    for (size_t lane = 0, texel = (size_t)y * map->width + x; lane < count; lane++, texel++) {
        float distance = nearest.distances[lane];
        if (distance >= distances[texel]) continue;
        distances[texel] = distance;
        map->classes[texel] = distance < INSIDE_DISTANCE * INSIDE_DISTANCE ? TEXEL_INSIDE : TEXEL_GUTTER;
        map->faces[texel] = triangle->face;
        map->barycentrics[texel] = (D3DXVECTOR2){weights[0][lane], weights[1][lane]};
        map->positions[texel] = (D3DXVECTOR2){columns[lane], rows[lane]};
    }
}

/* Gives the face every texel within `reach` of it that is no nearer to an earlier face. `distances` has the square of
 * each texel's distance from the nearest face so far. */
static void draw_face(const GutterMap *map, float *distances, const TexelTriangle *triangle, float reach) {
    Interval rows = {INFINITY, -INFINITY};
    for (size_t i = 0; i < 3; i++) widen(&rows, triangle->corners[i].y);

    uint32_t end_y = texel_within(rows.high + reach + 1, map->height);
    for (uint32_t y = texel_within(rows.low - reach + 1, map->height); y < end_y; y++) {
        Interval columns = columns_between(triangle, (float)y - reach, (float)y + reach);
        uint32_t end_x = texel_within(columns.high + reach + 1, map->width);
        for (uint32_t x = texel_within(columns.low - reach + 1, map->width); x < end_x; x += 4)
            draw_texels(map, distances, triangle, x, y, MIN(end_x - x, 4));
    }
}

static HRESULT draw_mesh(Arena *arena, GutterMap *map, ID3DXMesh *mesh, float gutter_size) {
    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, mesh);
    if (FAILED(result)) return result;

    const Float4 *coordinates = geometry_floats(&geometry, arena, D3DDECLUSAGE_TEXCOORD, 0);
    if (!coordinates) return INVALID_CALL("a gutter helper's mesh needs texture coordinates");
    for (size_t corner = 0; corner < geometry_corners(&geometry); corner++) {
        Float4 uv = coordinates[geometry.indices[corner]];
        bool is_within = uv[0] >= 0 && uv[0] <= 1 && uv[1] >= 0 && uv[1] <= 1;
        if (!is_within) return INVALID_CALL("a gutter helper's mesh needs texture coordinates from 0 to 1");
    }

    /* A diagonal step counts as one texel of the gutter's size, so the gutter reaches √2 times as far. */
    float reach = MAX(MIN(gutter_size, (float)MAX(map->width, map->height)) * sqrtf(2), 1e-3f);
    float *distances = ARENA_NEW(arena, float, gutter_map_texels(map));
    for (size_t i = 0; i < gutter_map_texels(map); i++) {
        distances[i] = reach * reach;
        map->faces[i] = NO_FACE;
    }

    for (uint32_t face = 0; face < geometry.face_count; face++) {
        TexelTriangle triangle = set_up_triangle(map, coordinates, geometry.indices + (size_t)face * 3, face);
        draw_face(map, distances, &triangle, reach);
    }
    return D3D_OK;
}

HRESULT gutter_map_draw(GutterMap *map, ID3DXMesh *mesh, float gutter_size) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, draw_mesh(&scratch->arena, map, mesh, gutter_size));
}
