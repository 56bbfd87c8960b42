/* Normals and tangents. No vertex is split for them. */
#include "d3dx9/mesh/mesh.h"

typedef struct {
    DWORD usage, index; /* The usage is D3DX_DEFAULT for none. */
} Channel;

typedef struct {
    Channel coordinates, along_u, along_v, normal;
    DWORD flags;
    const DWORD *adjacency;
} Request;

static float weight_of(Float4 a, Float4 b, DWORD flags) {
    if (flags & D3DXTANGENT_WEIGHT_EQUAL) return 1;
    Float4 area = cross(a, b);
    return flags & D3DXTANGENT_WEIGHT_BY_AREA ? sqrtf(dot(area, area)) : atan2f(sqrtf(dot(area, area)), dot(a, b));
}

static Float4 *zeroed_vectors(Arena *arena, size_t count) {
    return memset(arena_allocate_raw(arena, count * sizeof(Float4), sizeof(Float4)), 0, count * sizeof(Float4));
}

static Float4 *compute_normals(const Geometry *geometry, Arena *arena, const Float4 *places,
                               const DWORD *representatives, DWORD flags) {
    Float4 *normals = zeroed_vectors(arena, geometry->vertex_count);
    const DWORD *indices = geometry->indices;
    for (size_t i = 0; i < geometry_corners(geometry); i++) {
        Float4 a = places[indices[next_corner(i)]] - places[indices[i]],
               b = places[indices[next_corner(next_corner(i))]] - places[indices[i]];
        normals[representatives[indices[i]]] +=
            normalise(flags & D3DXTANGENT_WIND_CW ? cross(b, a) : cross(a, b)) * weight_of(a, b, flags);
    }
    for (DWORD v = 0; v < geometry->vertex_count; v++)
        normals[v] = representatives[v] == v ? normalise(normals[v]) : normals[representatives[v]];
    return normals;
}

static Float4 texture_step(Float4 step, DWORD flags) {
    if (flags & D3DXTANGENT_WRAP_U) step[0] -= rintf(step[0]);
    if (flags & D3DXTANGENT_WRAP_V) step[1] -= rintf(step[1]);
    return step;
}

static void sum_partials(const Geometry *geometry, const Float4 *places, const Float4 *coordinates, DWORD flags,
                         Float4 *along_u, Float4 *along_v) {
    for (size_t i = 0; i < geometry_corners(geometry); i++) {
        DWORD own = geometry->indices[i], next = geometry->indices[next_corner(i)],
              last = geometry->indices[next_corner(next_corner(i))];
        Float4 a = places[next] - places[own], b = places[last] - places[own];
        Float4 s = texture_step(coordinates[next] - coordinates[own], flags),
               t = texture_step(coordinates[last] - coordinates[own], flags);
        float area = s[0] * t[1] - t[0] * s[1], weight = weight_of(a, b, flags);
        if (area == 0) continue;
        Float4 u = (a * t[1] - b * s[1]) / area, v = (b * s[0] - a * t[0]) / area;
        bool raw = flags & D3DXTANGENT_DONT_NORMALIZE_PARTIALS;
        along_u[own] += (raw ? u : normalise(u)) * weight + (Float4){0, 0, 0, weight};
        along_v[own] += (raw ? v : normalise(v)) * weight;
    }
}

static void finish_partials(Float4 *u, Float4 *v, const Float4 *normal, DWORD flags) {
    float weight = (*u)[3] > 0 ? (*u)[3] : 1;
    (*u)[3] = 0;
    *u /= weight, *v /= weight;
    if (!(flags & D3DXTANGENT_DONT_ORTHOGONALIZE)) {
        Float4 *first = flags & D3DXTANGENT_ORTHOGONALIZE_FROM_V ? v : u, *second = first == u ? v : u;
        if (normal) *u -= *normal * dot(*normal, *u), *v -= *normal * dot(*normal, *v);
        *second -= normalise(*first) * dot(normalise(*first), *second);
    }
    if (!(flags & D3DXTANGENT_DONT_NORMALIZE_PARTIALS)) *u = normalise(*u), *v = normalise(*v);
}

static HRESULT store_channel(const Geometry *geometry, Channel channel, Float4 *vectors) {
    if (channel.usage == D3DX_DEFAULT) return D3D_OK;
    const D3DVERTEXELEMENT9 *element = layout_find(&geometry->layout, channel.usage, channel.index);
    if (!element || element->Type == D3DDECLTYPE_FLOAT1 || element->Type == D3DDECLTYPE_FLOAT2)
        return INVALID_CALL("the mesh's vertices have no place for usage %u", (unsigned)channel.usage);
    element_convert(element->Type, geometry->vertices + element->Offset, geometry->layout.stride, D3DDECLTYPE_FLOAT3,
                    vectors, sizeof *vectors, geometry->vertex_count);
    return D3D_OK;
}

static HRESULT compute_frames(Arena *arena, void *mesh, Request request) {
    Geometry geometry;
    TRY(geometry_read(&geometry, arena, mesh));
    const Float4 *places = geometry_floats(&geometry, arena, D3DDECLUSAGE_POSITION, 0);
    const DWORD *representatives = geometry_representatives(&geometry, arena, request.adjacency);
    REQUIRE(places && representatives);
    bool makes_normals = request.flags & D3DXTANGENT_CALCULATE_NORMALS;
    Float4 *normals = makes_normals ? compute_normals(&geometry, arena, places, representatives, request.flags)
                                    : geometry_floats(&geometry, arena, D3DDECLUSAGE_NORMAL, 0);
    bool makes_partials = request.along_u.usage != D3DX_DEFAULT || request.along_v.usage != D3DX_DEFAULT;
    REQUIRE(makes_partials || (makes_normals && request.normal.usage != D3DX_DEFAULT));
    if (makes_normals) TRY(store_channel(&geometry, request.normal, normals));
    if (makes_partials) {
        const Float4 *coordinates =
            geometry_floats(&geometry, arena, request.coordinates.usage, request.coordinates.index);
        REQUIRE(coordinates);
        Float4 *along_u = zeroed_vectors(arena, geometry.vertex_count),
               *along_v = zeroed_vectors(arena, geometry.vertex_count);
        sum_partials(&geometry, places, coordinates, request.flags, along_u, along_v);
        for (DWORD v = 0; v < geometry.vertex_count; v++)
            finish_partials(&along_u[v], &along_v[v], normals ? &normals[v] : NULL, request.flags);
        TRY(store_channel(&geometry, request.along_u, along_u));
        TRY(store_channel(&geometry, request.along_v, along_v));
    }
    return geometry_write_vertices(&geometry, mesh);
}

static HRESULT compute_in_place(void *mesh, Request request) {
    WITH_ARENA(arena, compute_frames(arena, mesh, request));
}

static HRESULT identity_map(ID3DXMesh *mesh, ID3DXBuffer **map) {
    TRY(D3DXCreateBuffer(CALL(mesh, GetNumVertices) * sizeof(DWORD), map));
    for (DWORD v = 0; v < CALL(mesh, GetNumVertices); v++) ((DWORD *)CALL(*map, GetBufferPointer))[v] = v;
    return D3D_OK;
}

HRESULT WINAPI D3DXComputeTangentFrameEx(ID3DXMesh *mesh, DWORD coordinates, DWORD coordinates_index, DWORD u,
                                         DWORD u_index, DWORD v, DWORD v_index, DWORD normal, DWORD normal_index,
                                         DWORD flags, const DWORD *adjacency, float partial_threshold,
                                         float singular_threshold, float normal_threshold, ID3DXMesh **copy,
                                         ID3DXBuffer **map) {
    (void)partial_threshold, (void)singular_threshold, (void)normal_threshold;
    const DWORD weights = D3DXTANGENT_WEIGHT_BY_AREA | D3DXTANGENT_WEIGHT_EQUAL;
    bool in_place = flags & D3DXTANGENT_GENERATE_IN_PLACE;
    REQUIRE(mesh && (flags & weights) != weights && (in_place || copy));
    if (!in_place) {
        IDirect3DDevice9 *device;
        TRY(CALL(mesh, GetDevice, &device));
        DWORD options = CALL(mesh, GetOptions);
        HRESULT cloned = CALL(mesh, CloneMesh, options, NULL, device, copy);
        RELEASE(device);
        TRY(cloned);
    }
    HRESULT result = compute_in_place(
        in_place ? mesh : *copy,
        (Request){
            {coordinates, coordinates_index}, {u, u_index}, {v, v_index}, {normal, normal_index}, flags, adjacency});
    if (SUCCEEDED(result) && map) result = identity_map(mesh, map);
    if (FAILED(result) && !in_place) RELEASE(*copy);
    return result;
}

HRESULT WINAPI D3DXComputeNormals(ID3DXBaseMesh *mesh, const DWORD *adjacency) {
    Channel none = {D3DX_DEFAULT, 0};
    return compute_in_place(
        mesh, (Request){none, none, none, {D3DDECLUSAGE_NORMAL, 0}, D3DXTANGENT_CALCULATE_NORMALS, adjacency});
}

HRESULT WINAPI D3DXComputeTangent(ID3DXMesh *mesh, DWORD stage, DWORD tangent, DWORD binormal, DWORD wraps,
                                  const DWORD *adjacency) {
    Channel along_u = {tangent == D3DX_DEFAULT ? D3DX_DEFAULT : D3DDECLUSAGE_TANGENT, tangent},
            along_v = {binormal == D3DX_DEFAULT ? D3DX_DEFAULT : D3DDECLUSAGE_BINORMAL, binormal};
    return compute_in_place(mesh, (Request){{D3DDECLUSAGE_TEXCOORD, stage},
                                            along_u,
                                            along_v,
                                            {D3DX_DEFAULT, 0},
                                            wraps ? D3DXTANGENT_WRAP_UV : 0,
                                            adjacency});
}

HRESULT WINAPI D3DXComputeTangentFrame(ID3DXMesh *mesh, DWORD flags) {
    return compute_in_place(mesh, (Request){{D3DDECLUSAGE_TEXCOORD, 0},
                                            {D3DDECLUSAGE_TANGENT, 0},
                                            {D3DDECLUSAGE_BINORMAL, 0},
                                            {D3DDECLUSAGE_NORMAL, 0},
                                            flags,
                                            NULL});
}
