/* Computes normals and tangent frames.
 *
 * Each corner adds its face's vectors, with a weight, to a group of corners that share one result. A group starts as
 * all the corners at one point. It is cut along the edges where the faces' vectors differ by more than a threshold,
 * and a vertex whose corners end up in several groups is split. Normals and partials are grouped separately.
 *
 * A partial is what D3DX calls the derivative of the position by u or by v: a tangent or a binormal. As on Windows,
 * it points along the gradient of that coordinate, and its length is the distance over which the coordinate grows by
 * 1. */
#include "d3dx9/mesh/mesh.h"

typedef struct {
    DWORD usage, index; /* The usage is D3DX_DEFAULT for none. */
} Semantic;

typedef struct {
    Semantic coordinates, along_u, along_v, normal;
    DWORD flags;
    const DWORD *adjacency;
    float partial_threshold, singular_threshold, normal_threshold;
} TangentRequest;

/* A tangent and a binormal: the partial derivatives of the position by u and by v. In each, xyz is a direction of unit
 * length or zero, and the fourth lane is the real length. */
typedef struct {
    Float4 u, v;
} Partials;

typedef struct {
    DWORD *of_corner;
    uint32_t count;
    bool is_cut; /* If no group is cut, each corner's group is its point's representative. */
} CornerGroups;

typedef struct {
    TangentRequest request;
    Arena *arena;
    Geometry geometry;
    const Float4 *positions;
    const DWORD *representatives, *twins;
    DWORD *points;        /* The point representative of each corner. */
    Float4 *face_normals; /* Unit vectors, or zero for a face of no area. */
    Float4 *weights;      /* For each face, the weights of its three corners. */
    Partials *face_partials;
    CornerGroups normal_groups, partial_groups;
    Float4 *normals;    /* One for each group if they are computed, or for each vertex if they are the mesh's own. */
    Partials *partials; /* One for each of partial_groups. */
} TangentFrames;

static const Float4 XYZ = {1, 1, 1, 0};

/* atan2(y, x) in four lanes, for y above 0, by formula 4.4.49 of Abramowitz and Stegun. */
ALWAYS_INLINE Float4 angles_of(Float4 x, Float4 y) {
    static const float terms[] = {0.0028662257f,  -0.0161657367f, 0.0429096138f,
                                  -0.0752896400f, 0.1065626393f,  -0.1420889944f,
                                  0.1999355085f,  -0.3333314528f, 1};
    Float4 width = lanes_abs(x);
    Mask4 steep = y > width;
    Float4 ratio = lanes_select(steep, width, y) / lanes_select(steep, y, width), square = ratio * ratio, sum = {0};
    for (size_t i = 0; i < COUNT_OF(terms); i++) sum = sum * square + terms[i];

    Float4 angle = lanes_select(steep, D3DX_PI / 2 - sum * ratio, sum * ratio);
    return lanes_select(x < 0, D3DX_PI - angle, angle);
}

static void measure_faces(TangentFrames *frames) {
    size_t count = frames->geometry.face_count;
    DWORD flags = frames->request.flags;
    const Float4 *positions = frames->positions;
    Float4 *normals = frames->face_normals = MESH_ARRAY(frames->arena, Float4, count);
    Float4 *weights = frames->weights = MESH_ARRAY(frames->arena, Float4, count);

    for (size_t face = 0; face < count; face++) {
        const DWORD *corners = frames->geometry.indices + face * 3;
        Float4 a = positions[corners[1]] - positions[corners[0]], b = positions[corners[2]] - positions[corners[0]];
        Float4 normal = cross(a, b);
        float area = sqrtf(dot(normal, normal));
        if (!(area > 0)) {
            normals[face] = weights[face] = (Float4){0};
            continue;
        }

        normals[face] = normal / (flags & D3DXTANGENT_WIND_CW ? -area : area);
        weights[face] = (Float4){0} + (flags & D3DXTANGENT_WEIGHT_EQUAL ? 1 : area);
        if (!(flags & (D3DXTANGENT_WEIGHT_EQUAL | D3DXTANGENT_WEIGHT_BY_AREA)))
            weights[face] = angles_of((Float4){dot(a, b), dot(a, a - b), dot(b, b - a)}, weights[face]);
    }
}

/* Groups the corners around each point. A group ends at every edge where `cosine_between` the edge's two faces is at
 * most the threshold. */
static CornerGroups find_groups(TangentFrames *frames, float threshold,
                                float (*cosine_between)(const TangentFrames *frames, DWORD a, DWORD b)) {
    Arena *arena = frames->arena;
    size_t corners = geometry_corners(&frames->geometry);
    CornerGroups groups = {frames->points, frames->geometry.vertex_count, false};
    if (!(threshold >= -1)) return groups;

    if (!frames->twins) frames->twins = geometry_twins(&frames->geometry, arena, frames->request.adjacency);
    DWORD *links = arena_duplicate(arena, frames->twins, corners * sizeof *links);
    bool *point_is_cut = ARENA_NEW(arena, bool, groups.count);
    for (DWORD edge = 0; edge < corners; edge++) {
        DWORD twin = links[edge];
        if (twin > edge || cosine_between(frames, edge / 3, twin / 3) > threshold) continue;
        groups.is_cut = point_is_cut[frames->points[edge]] = point_is_cut[frames->points[twin]] = true;
        links[edge] = links[twin] = UNUSED32;
    }
    if (!groups.is_cut) return groups;

    DWORD *fans = mesh_fans(arena, links, corners);
    for (size_t corner = 0; corner < corners; corner++)
        if (!point_is_cut[frames->points[corner]]) fans[corner] = 0;
    groups.of_corner = arena_duplicate(arena, frames->points, corners * sizeof(DWORD));
    mesh_split_numbers(arena, groups.of_corner, fans, corners, &groups.count);
    return groups;
}

static float cosine_of_normals(const TangentFrames *frames, DWORD a, DWORD b) {
    return dot(frames->face_normals[a], frames->face_normals[b]);
}

static void compute_normals(TangentFrames *frames) {
    CornerGroups groups = find_groups(frames, frames->request.normal_threshold, cosine_of_normals);
    Float4 *normals = ARENA_NEW(frames->arena, Float4, groups.count);
    for (size_t face = 0; face < frames->geometry.face_count; face++) {
        Float4 normal = frames->face_normals[face], weights = frames->weights[face];
        for (int i = 0; i < 3; i++) normals[groups.of_corner[face * 3 + i]] += normal * weights[i];
    }
    for (size_t i = 0; i < groups.count; i++) normals[i] = normalise(normals[i]);
    frames->normal_groups = groups;
    frames->normals = normals;
}

static Float4 with_length(Float4 direction, float length) {
    direction[3] = length;
    return direction;
}

/* Returns the tangent, in the form of a member of Partials, for a texture coordinate that grows by `on_a` and `on_b`
 * along a face's edges a and b. */
ALWAYS_INLINE Float4 partial_of(Float4 a, Float4 b, Float4 normal, float on_a, float on_b) {
    Float4 gradient = cross(b * on_a - a * on_b, normal);
    float square = dot(gradient, gradient), area = dot(cross(a, b), normal);
    if (!(square > 0)) return (Float4){0};

    /* The gradient still has to be divided by the area, whose sign is that of the winding. */
    float inverse_size = 1 / sqrtf(square);
    return with_length(gradient * copysignf(inverse_size, area), fabsf(area) * inverse_size);
}

static Float4 texture_step(Float4 step, DWORD flags) {
    if (flags & D3DXTANGENT_WRAP_U) step[0] -= rintf(step[0]);
    if (flags & D3DXTANGENT_WRAP_V) step[1] -= rintf(step[1]);
    return step;
}

/* Projects a member of Partials onto the plane perpendicular to a normal, and keeps the length in its fourth lane. */
ALWAYS_INLINE Float4 project_onto_plane(Float4 partial, Float4 normal) {
    Float4 direction = partial * XYZ - normal * dot(partial, normal);
    float square = dot(direction, direction);
    return square > 1e-12f ? with_length(direction / sqrtf(square), partial[3]) : (Float4){0};
}

static Float4 normal_at(const TangentFrames *frames, size_t corner) {
    const DWORD *numbers = frames->normal_groups.of_corner;
    return frames->normals[numbers ? numbers[corner] : frames->geometry.indices[corner]];
}

static void find_face_partials(TangentFrames *frames, const Float4 *coordinates) {
    frames->face_partials = MESH_ARRAY(frames->arena, Partials, frames->geometry.face_count);
    for (size_t face = 0; face < frames->geometry.face_count; face++) {
        const DWORD *corners = frames->geometry.indices + face * 3;
        Float4 origin = frames->positions[corners[0]], normal = frames->face_normals[face];
        Float4 a = frames->positions[corners[1]] - origin, b = frames->positions[corners[2]] - origin;
        Float4 on_a = texture_step(coordinates[corners[1]] - coordinates[corners[0]], frames->request.flags),
               on_b = texture_step(coordinates[corners[2]] - coordinates[corners[0]], frames->request.flags);
        frames->face_partials[face] =
            (Partials){partial_of(a, b, normal, on_a[0], on_b[0]), partial_of(a, b, normal, on_a[1], on_b[1])};
    }
}

/* Returns the lesser of the cosines between two faces' tangents and between their binormals. The vectors are first
 * projected onto the plane midway between the faces, unless the normals are split at their edge. */
static float cosine_of_partials(const TangentFrames *frames, DWORD a, DWORD b) {
    bool is_hard = cosine_of_normals(frames, a, b) <= frames->request.normal_threshold;
    Float4 normal = is_hard ? (Float4){0} : normalise(frames->face_normals[a] + frames->face_normals[b]);
    Partials first = frames->face_partials[a], second = frames->face_partials[b];
    float u = dot(project_onto_plane(first.u, normal) * XYZ, project_onto_plane(second.u, normal)),
          v = dot(project_onto_plane(first.v, normal) * XYZ, project_onto_plane(second.v, normal));
    return MIN(u, v);
}

/* Returns the weighted mean tangent and binormal of each group of corners. A mean direction is short where the corners'
 * directions cancel. */
static Partials *mean_partials(const TangentFrames *frames, CornerGroups groups) {
    Partials *means = ARENA_NEW(frames->arena, Partials, groups.count);
    float *totals = ARENA_NEW(frames->arena, float, groups.count);
    for (size_t face = 0; face < frames->geometry.face_count; face++)
        for (size_t i = 0; i < 3; i++) {
            DWORD group = groups.of_corner[face * 3 + i];
            float weight = frames->weights[face][i];
            Float4 normal = normal_at(frames, face * 3 + i);
            means[group].u += project_onto_plane(frames->face_partials[face].u, normal) * weight;
            means[group].v += project_onto_plane(frames->face_partials[face].v, normal) * weight;
            totals[group] += weight;
        }
    for (size_t i = 0; i < groups.count; i++)
        if (totals[i] > 0) means[i] = (Partials){means[i].u / totals[i], means[i].v / totals[i]};
    return means;
}

/* Gives each corner a group of its own where a group's tangents or binormals nearly cancel, as at a sphere's pole.
 * Returns whether any group was split. */
static bool split_singular_groups(const TangentFrames *frames, CornerGroups *groups, const Partials *means) {
    float threshold = frames->request.singular_threshold;
    if (!(threshold > 0)) return false;
    bool *is_singular = MESH_ARRAY(frames->arena, bool, groups->count);
    for (size_t i = 0; i < groups->count; i++) {
        float u = dot(means[i].u * XYZ, means[i].u), v = dot(means[i].v * XYZ, means[i].v);
        is_singular[i] = MIN(u, v) < threshold * threshold;
    }

    size_t corners = geometry_corners(&frames->geometry);
    uint32_t old_count = groups->count;
    DWORD *labels = MESH_ARRAY(frames->arena, DWORD, corners);
    for (DWORD corner = 0; corner < corners; corner++) labels[corner] = is_singular[groups->of_corner[corner]] * corner;
    groups->of_corner = arena_duplicate(frames->arena, groups->of_corner, corners * sizeof(DWORD));
    mesh_split_numbers(frames->arena, groups->of_corner, labels, corners, &groups->count);
    groups->is_cut |= groups->count > old_count;
    return groups->count > old_count;
}

static void compute_partials(TangentFrames *frames, const Float4 *coordinates) {
    find_face_partials(frames, coordinates);
    CornerGroups groups = find_groups(frames, frames->request.partial_threshold, cosine_of_partials);
    frames->partials = mean_partials(frames, groups);
    if (split_singular_groups(frames, &groups, frames->partials)) frames->partials = mean_partials(frames, groups);
    frames->partial_groups = groups;
}

static Partials make_orthogonal(Partials partials, Float4 normal, DWORD flags) {
    Float4 u = partials.u * XYZ, v = partials.v * XYZ;
    bool from_either = flags & (D3DXTANGENT_ORTHOGONALIZE_FROM_U | D3DXTANGENT_ORTHOGONALIZE_FROM_V);
    if (from_either ? flags & D3DXTANGENT_ORTHOGONALIZE_FROM_U : dot(v, v) == 0)
        return (Partials){partials.u, with_length(cross(normal, u), partials.u[3])};
    if (from_either || dot(u, u) == 0) return (Partials){with_length(cross(v, normal), partials.v[3]), partials.v};

    /* The tangent and the binormal are turned by equal angles, and a mirrored pair stays mirrored. */
    if (dot(cross(u, v), normal) < 0) normal = -normal;
    u = normalise(u + cross(v, normal));
    return (Partials){with_length(u, partials.u[3]), with_length(cross(normal, u), partials.v[3])};
}

static Partials finish_partials(Partials mean, Float4 normal, DWORD flags) {
    Partials result = {project_onto_plane(mean.u, normal), project_onto_plane(mean.v, normal)};
    if (!(flags & D3DXTANGENT_DONT_ORTHOGONALIZE)) result = make_orthogonal(result, normal, flags);
    if (flags & D3DXTANGENT_DONT_NORMALIZE_PARTIALS)
        result = (Partials){result.u * result.u[3], result.v * result.v[3]};
    return result;
}

static void store_semantic(const Geometry *geometry, Semantic semantic, const Float4 *first, size_t stride) {
    const D3DVERTEXELEMENT9 *element = layout_find(&geometry->layout, semantic.usage, semantic.index);
    if (element)
        element_convert(element->Type, geometry->vertices + element->Offset, geometry->layout.stride,
                        D3DDECLTYPE_FLOAT3, first, stride, geometry->vertex_count);
}

/* Splits each vertex whose corners are to get different normals or tangents. Returns the original of each vertex. */
static const DWORD *split_between_groups(TangentFrames *frames) {
    CornerGroups by_normal = frames->normal_groups, by_partial = frames->partial_groups;
    size_t corners = geometry_corners(&frames->geometry);
    if (!by_normal.is_cut && !by_partial.is_cut) return mesh_identity(frames->arena, frames->geometry.vertex_count);

    DWORD *labels = by_normal.is_cut ? by_normal.of_corner : by_partial.of_corner;
    if (by_normal.is_cut && by_partial.is_cut) {
        labels = arena_duplicate(frames->arena, labels, corners * sizeof *labels);
        mesh_split_numbers(frames->arena, labels, by_partial.of_corner, corners, &by_normal.count);
    }
    return geometry_split_vertices(&frames->geometry, frames->arena, labels);
}

/* Returns which of the CornerGroups each vertex is in. A vertex that no face uses gets the group of its point
 * representative. */
static const DWORD *groups_of_vertices(const TangentFrames *frames, CornerGroups groups, const DWORD *originals) {
    DWORD *of_vertex = MESH_ARRAY(frames->arena, DWORD, frames->geometry.vertex_count);
    for (size_t v = 0; v < frames->geometry.vertex_count; v++) of_vertex[v] = frames->representatives[originals[v]];
    for (size_t corner = 0; groups.is_cut && corner < geometry_corners(&frames->geometry); corner++)
        of_vertex[frames->geometry.indices[corner]] = groups.of_corner[corner];
    return of_vertex;
}

static void store_frames(const TangentFrames *frames, const DWORD *originals) {
    const Geometry *geometry = &frames->geometry;
    const TangentRequest *request = &frames->request;
    bool has_own_normals = !frames->normal_groups.of_corner;
    const DWORD *sources = has_own_normals ? originals : groups_of_vertices(frames, frames->normal_groups, originals);
    Float4 *normals = MESH_ARRAY(frames->arena, Float4, geometry->vertex_count);
    for (size_t v = 0; v < geometry->vertex_count; v++) normals[v] = frames->normals[sources[v]];
    if (!has_own_normals) store_semantic(geometry, request->normal, normals, sizeof *normals);
    if (!frames->partials) return;

    sources = groups_of_vertices(frames, frames->partial_groups, originals);
    Partials *partials = MESH_ARRAY(frames->arena, Partials, geometry->vertex_count);
    for (size_t v = 0; v < geometry->vertex_count; v++)
        partials[v] = finish_partials(frames->partials[sources[v]], normals[v], request->flags);
    store_semantic(geometry, request->along_u, &partials->u, sizeof *partials);
    store_semantic(geometry, request->along_v, &partials->v, sizeof *partials);
}

static bool is_wanted(Semantic semantic) { return semantic.usage != D3DX_DEFAULT; }

static HRESULT check_request(const TangentRequest *request, const MeshLayout *layout) {
    const DWORD weights = D3DXTANGENT_WEIGHT_BY_AREA | D3DXTANGENT_WEIGHT_EQUAL,
                ways = D3DXTANGENT_DONT_ORTHOGONALIZE | D3DXTANGENT_ORTHOGONALIZE_FROM_U |
                       D3DXTANGENT_ORTHOGONALIZE_FROM_V;
    if ((request->flags & weights) == weights)
        return INVALID_CALL("D3DXTANGENT_WEIGHT_BY_AREA and D3DXTANGENT_WEIGHT_EQUAL exclude each other");
    if (__builtin_popcount(request->flags & ways) > 1)
        return INVALID_CALL("only one of the ORTHOGONALIZE options may be given");
    if (!is_wanted(request->along_u) && !is_wanted(request->along_v) &&
        (!is_wanted(request->normal) || !(request->flags & D3DXTANGENT_CALCULATE_NORMALS)))
        return INVALID_CALL("neither tangents, binormals nor normals are asked for");

    const Semantic semantics[] = {request->along_u, request->along_v, request->normal};
    for (size_t i = 0; i < COUNT_OF(semantics); i++) {
        if (!is_wanted(semantics[i])) continue;
        const D3DVERTEXELEMENT9 *element = layout_find(layout, semantics[i].usage, semantics[i].index);
        if (!element || element_components(element->Type) < 3)
            return INVALID_CALL("the mesh's vertices have no element of 3 or 4 components with usage %u",
                                (unsigned)semantics[i].usage);
        if (!memcmp(&semantics[i], &semantics[(i + 1) % 3], sizeof(Semantic)))
            return INVALID_CALL("two results are to go to usage %u", (unsigned)semantics[i].usage);
    }
    return D3D_OK;
}

static HRESULT compute_vectors(TangentFrames *frames) {
    const Geometry *geometry = &frames->geometry;
    const TangentRequest *request = &frames->request;
    frames->positions = geometry_floats(geometry, frames->arena, D3DDECLUSAGE_POSITION, 0);
    frames->representatives = geometry_representatives(geometry, frames->arena, request->adjacency);
    if (!frames->positions) return INVALID_CALL("the mesh's vertices have no position");
    if (!frames->representatives) return mesh_refuse_adjacency();

    frames->points =
        request->adjacency ? MESH_ARRAY(frames->arena, DWORD, geometry_corners(geometry)) : geometry->indices;
    for (size_t corner = 0; request->adjacency && corner < geometry_corners(geometry); corner++)
        frames->points[corner] = frames->representatives[geometry->indices[corner]];
    measure_faces(frames);

    /* A mesh without normals still gets tangents, which are perpendicular to the normals that it would have. */
    Semantic own = is_wanted(request->normal) ? request->normal : (Semantic){D3DDECLUSAGE_NORMAL, 0};
    if (!(request->flags & D3DXTANGENT_CALCULATE_NORMALS))
        frames->normals = geometry_floats(geometry, frames->arena, own.usage, own.index);
    if (frames->normals)
        for (size_t v = 0; v < geometry->vertex_count; v++) frames->normals[v] = normalise(frames->normals[v]);
    else
        compute_normals(frames);

    if (!is_wanted(request->along_u) && !is_wanted(request->along_v)) return D3D_OK;
    const Float4 *coordinates =
        geometry_floats(geometry, frames->arena, request->coordinates.usage, request->coordinates.index);
    if (!coordinates) return INVALID_CALL("tangents need texture coordinates");
    compute_partials(frames, coordinates);
    return D3D_OK;
}

static HRESULT compute_frames(Arena *arena, void *mesh, TangentRequest request, ID3DXMesh **copy, ID3DXBuffer **map) {
    const MeshStorage *storage = mesh_storage(mesh);
    bool in_place = request.flags & D3DXTANGENT_GENERATE_IN_PLACE;
    if (!storage || storage->has_gaps)
        return INVALID_CALL("the mesh is null, or is not an ID3DXMesh that D3DX created");
    if (!in_place && !copy)
        return INVALID_CALL("without D3DXTANGENT_GENERATE_IN_PLACE there must be a pointer for the new mesh");
    HRESULT result = check_request(&request, &storage->layout);
    if (FAILED(result)) return result;

    TangentFrames frames = {.request = request, .arena = arena};
    result = geometry_read(&frames.geometry, arena, mesh);
    if (SUCCEEDED(result)) result = compute_vectors(&frames);
    if (FAILED(result)) return result;

    const DWORD *originals = split_between_groups(&frames);
    if (in_place && frames.geometry.vertex_count > storage->vertex_count)
        return INVALID_DATA("these tangent frames need vertices to be split, which cannot be done in place");
    store_frames(&frames, originals);

    result = d3dx_buffer_of(originals, frames.geometry.vertex_count * sizeof *originals, map);
    if (FAILED(result)) return result;

    result = in_place ? geometry_write_vertices(&frames.geometry, mesh)
                      : geometry_create_mesh(&frames.geometry, storage->options, false, storage->device, copy);
    if (FAILED(result) && map) RELEASE(*map);
    return result;
}

HRESULT WINAPI D3DXComputeTangentFrameEx(ID3DXMesh *mesh, DWORD coordinates, DWORD coordinates_index, DWORD u,
                                         DWORD u_index, DWORD v, DWORD v_index, DWORD normal, DWORD normal_index,
                                         DWORD flags, const DWORD *adjacency, float partial_threshold,
                                         float singular_threshold, float normal_threshold, ID3DXMesh **copy,
                                         ID3DXBuffer **map) {
    NAME_CALL("D3DXComputeTangentFrameEx");
    TangentRequest request = {.coordinates = {coordinates, coordinates_index},
                              .along_u = {u, u_index},
                              .along_v = {v, v_index},
                              .normal = {normal, normal_index},
                              .flags = flags,
                              .adjacency = adjacency,
                              .partial_threshold = partial_threshold,
                              .singular_threshold = singular_threshold,
                              .normal_threshold = normal_threshold};
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, compute_frames(&scratch->arena, mesh, request, copy, map));
}

/* Values for D3DXComputeTangentFrameEx's three thresholds with which it never splits a vertex. */
#define NO_SPLITS -1.01f, -0.01f, -1.01f

HRESULT WINAPI D3DXComputeNormals(ID3DXBaseMesh *mesh, const DWORD *adjacency) {
    NAME_CALL("D3DXComputeNormals");
    return D3DXComputeTangentFrameEx(
        (ID3DXMesh *)mesh, D3DX_DEFAULT, 0, D3DX_DEFAULT, 0, D3DX_DEFAULT, 0, D3DDECLUSAGE_NORMAL, 0,
        D3DXTANGENT_GENERATE_IN_PLACE | D3DXTANGENT_CALCULATE_NORMALS, adjacency, NO_SPLITS, NULL, NULL);
}

HRESULT WINAPI D3DXComputeTangent(ID3DXMesh *mesh, DWORD stage, DWORD tangent, DWORD binormal, DWORD wraps,
                                  const DWORD *adjacency) {
    NAME_CALL("D3DXComputeTangent");
    const MeshStorage *storage = mesh_storage(mesh);
    if (!storage) return INVALID_CALL("the mesh is null, or was not created by D3DX");

    /* In this function, Windows puts the derivative by u in the binormal, and the derivative by v in the tangent. */
    DWORD u = layout_find(&storage->layout, D3DDECLUSAGE_BINORMAL, binormal) ? D3DDECLUSAGE_BINORMAL : D3DX_DEFAULT,
          v = layout_find(&storage->layout, D3DDECLUSAGE_TANGENT, tangent) ? D3DDECLUSAGE_TANGENT : D3DX_DEFAULT;
    DWORD flags = D3DXTANGENT_GENERATE_IN_PLACE | D3DXTANGENT_ORTHOGONALIZE_FROM_U | (wraps ? D3DXTANGENT_WRAP_UV : 0);
    return D3DXComputeTangentFrameEx(mesh, D3DDECLUSAGE_TEXCOORD, stage, u, binormal, v, tangent, D3DX_DEFAULT, 0,
                                     flags, adjacency, NO_SPLITS, NULL, NULL);
}

HRESULT WINAPI D3DXComputeTangentFrame(ID3DXMesh *mesh, DWORD flags) {
    NAME_CALL("D3DXComputeTangentFrame");
    return D3DXComputeTangentFrameEx(mesh, D3DDECLUSAGE_TEXCOORD, 0, D3DDECLUSAGE_TANGENT, 0, D3DDECLUSAGE_BINORMAL, 0,
                                     D3DDECLUSAGE_NORMAL, 0, flags | D3DXTANGENT_GENERATE_IN_PLACE, NULL, 0.01f, 0.25f,
                                     0.01f, NULL, NULL);
}
