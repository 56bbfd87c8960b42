/* N-patches: the curved PN triangles of Vlachos and others (2001), which bend each face into a cubic Bézier triangle
 * that follows the normals at its corners.
 *
 * A patch of n segments is a triangular grid. Row r lies r steps from corner 0, and its r + 1 samples run from the edge
 * that leads to corner 1 across to the edge that leads to corner 2. As on Windows, normals are never normalised. */
#include "d3dx9/mesh/mesh.h"

/* The Bernstein weights of the control points at one sample. Each list starts with the three corners. */
typedef struct {
    float linear[3];
    float quadratic[6]; /* The corners, then the middle of each edge. */
    float cubic[10];    /* The corners, then two points along each edge, and last the centre. */
} BezierWeights;

typedef struct {
    const Geometry *patches;
    Geometry *result;
    NPatchOptions how;
    const D3DVERTEXELEMENT9 *position, *normal;
    const DWORD *twins;     /* Null if patches share no new vertices. */
    DWORD *edge_vertices;   /* For each edge, the vertices between its ends. */
    BezierWeights *weights; /* One for each sample of a patch's grid. */
    DWORD *vertices;        /* The vertex at each sample of the current patch. */
    DWORD *new_samples;     /* The samples of the current patch that add a vertex. */
} NPatchTessellator;

static size_t sample_at(size_t row, size_t column) { return row * (row + 1) / 2 + column; }

/* The index of the sample that lies `steps` steps along one of the patch's edges. */
static size_t sample_on_edge(DWORD segments, DWORD edge, DWORD steps) {
    if (edge == 0) return sample_at(steps, 0);
    return edge == 1 ? sample_at(segments, steps) : sample_at(segments - steps, segments - steps);
}

static BezierWeights weights_at(float a, float b, float c) {
    return (BezierWeights){{a, b, c},
                           {a * a, b * b, c * c, 2 * a * b, 2 * b * c, 2 * c * a},
                           {a * a * a, b * b * b, c * c * c, 3 * a * a * b, 3 * a * b * b, 3 * b * b * c, 3 * b * c * c,
                            3 * c * c * a, 3 * c * a * a, 6 * a * b * c}};
}

static void lay_out_grid(BezierWeights *weights, DWORD segments) {
    float n = (float)segments;
    for (DWORD row = 0; row <= segments; row++)
        for (DWORD column = 0; column <= row; column++)
            *weights++ = weights_at((float)(segments - row) / n, (float)(row - column) / n, (float)column / n);
}

/* Computes the sample weights for a patch whose edges have different numbers of segments, and returns the number for
 * its grid, which is that of the finest edge. Samples on a coarser edge snap to that edge's nearest step, so that no
 * crack opens towards the neighbouring patch. */
static DWORD lay_out_adaptive_grid(const NPatchTessellator *tessellator, const DWORD *corners) {
    DWORD counts[3];
    for (int i = 0; i < 3; i++) {
        float mean = (tessellator->how.by_vertex[corners[i]] + tessellator->how.by_vertex[corners[(i + 1) % 3]]) / 2;
        counts[i] = (DWORD)ceilf(fminf(fmaxf(mean, 1), tessellator->how.segments));
    }
    DWORD segments = MAX(MAX(counts[0], counts[1]), counts[2]);
    lay_out_grid(tessellator->weights, segments);

    for (DWORD edge = 0; edge < 3; edge++)
        for (DWORD step = 1; step < segments; step++) {
            DWORD nearest = (step * counts[edge] + segments / 2) / segments;
            float at[3] = {0};
            at[edge] = (float)(counts[edge] - nearest) / (float)counts[edge];
            at[(edge + 1) % 3] = (float)nearest / (float)counts[edge];
            tessellator->weights[sample_on_edge(segments, edge, step)] = weights_at(at[0], at[1], at[2]);
        }
    return segments;
}

/* Assigns a vertex to each sample, reusing the corners and any edge that an earlier patch made. Returns how many of
 * the vertices are new. */
static size_t number_samples(const NPatchTessellator *tessellator, DWORD patch, DWORD segments) {
    const DWORD *indices = tessellator->patches->indices, *twins = tessellator->twins;
    DWORD *vertices = tessellator->vertices, inner = segments - 1;
    size_t samples = sample_at(segments + 1, 0), new_count = 0;
    memset(vertices, 0xff, samples * sizeof *vertices);

    for (DWORD i = 0; i < 3; i++) {
        DWORD edge = patch * 3 + i, twin = twins ? twins[edge] : UNUSED32;
        vertices[sample_on_edge(segments, i, 0)] = indices[edge];
        if (twin > edge || !edge_is_seamless(indices, edge, twin)) continue;
        for (DWORD step = 1; step < segments; step++)
            vertices[sample_on_edge(segments, i, step)] = tessellator->edge_vertices[twin * inner + inner - step];
    }

    for (size_t sample = 0; sample < samples; sample++) {
        if (vertices[sample] != UNUSED32) continue;
        vertices[sample] = tessellator->result->vertex_count + new_count;
        tessellator->new_samples[new_count++] = sample;
    }

    for (DWORD i = 0; twins && i < 3; i++)
        for (DWORD step = 1; step < segments; step++)
            tessellator->edge_vertices[(patch * 3 + i) * inner + step - 1] =
                vertices[sample_on_edge(segments, i, step)];
    return new_count;
}

static void add_faces(const NPatchTessellator *tessellator, DWORD patch, DWORD segments) {
    Geometry *result = tessellator->result;
    DWORD *out = result->indices + geometry_corners(result), attribute = tessellator->patches->attributes[patch];
    for (DWORD row = 0; row < segments; row++) {
        const DWORD *upper = tessellator->vertices + sample_at(row, 0), *lower = upper + row + 1;
        for (DWORD i = 0; i <= row; i++) {
            out = (DWORD *)memcpy(out, (DWORD[]){upper[i], lower[i], lower[i + 1]}, 3 * sizeof *out) + 3;
            if (i < row)
                out = (DWORD *)memcpy(out, (DWORD[]){upper[i], lower[i + 1], upper[i + 1]}, 3 * sizeof *out) + 3;
        }
    }

    for (DWORD i = 0; i < segments * segments; i++) result->attributes[result->face_count + i] = attribute;
    result->face_count += segments * segments;
}

static void read_corners(const Geometry *patches, DWORD patch, const D3DVERTEXELEMENT9 *element, Float4 *values) {
    for (DWORD i = 0; i < 3; i++)
        values[i] =
            element_read(element->Type, geometry_vertex(patches, patches->indices[patch * 3 + i]) + element->Offset);
}

/* Given the three corners in each array, computes the other control points of the position and of the normal. */
static void find_control_points(Float4 positions[10], Float4 normals[6]) {
    const Float4 xyz = {1, 1, 1, 0};
    Float4 edge_sum = {0};
    for (int from = 0; from < 3; from++) {
        int to = (from + 1) % 3;
        Float4 edge = (positions[to] - positions[from]) * xyz, at_start = normals[from] * xyz,
               at_end = normals[to] * xyz;

        /* The points a third of the way along move into the plane of the nearer corner. */
        positions[3 + 2 * from] = positions[from] + (edge - at_start * dot(edge, at_start)) / 3;
        positions[4 + 2 * from] = positions[to] - (edge - at_end * dot(edge, at_end)) / 3;
        edge_sum += positions[3 + 2 * from] + positions[4 + 2 * from];

        /* The mean normal is mirrored in the plane that halves the edge. */
        Float4 mean = (normals[from] + normals[to]) / 2;
        float square = dot(edge, edge);
        normals[3 + from] = square > 0 ? mean - edge * (2 * dot(edge, mean) / square) : mean;
    }
    positions[9] = edge_sum / 4 - (positions[0] + positions[1] + positions[2]) / 6;
}

/* Sets one element of the new vertices from 3, 6 or 10 control points. */
ALWAYS_INLINE void interpolate(const NPatchTessellator *tessellator, const D3DVERTEXELEMENT9 *element,
                               const Float4 *controls, int control_count, size_t new_count) {
    const Geometry *result = tessellator->result;
    uint8_t *out = geometry_vertex(result, result->vertex_count) + element->Offset;
    size_t stride = result->layout.stride;
    D3DDECLTYPE type = element->Type;
    for (size_t i = 0; i < new_count; i++, out += stride) {
        const BezierWeights *all = &tessellator->weights[tessellator->new_samples[i]];
        const float *weights = control_count == 3 ? all->linear : control_count == 6 ? all->quadratic : all->cubic;
        Float4 value = controls[0] * weights[0];
        for (int k = 1; k < control_count; k++) value += controls[k] * weights[k];

        if (type == D3DDECLTYPE_FLOAT3)
            memcpy(out, &value, 3 * sizeof(float));
        else if (type == D3DDECLTYPE_FLOAT2)
            memcpy(out, &value, 2 * sizeof(float));
        else
            element_write(type, out, value);
    }
}

static void add_vertices(const NPatchTessellator *tessellator, DWORD patch, size_t new_count) {
    Float4 positions[10], normals[6], others[3];
    read_corners(tessellator->patches, patch, tessellator->position, positions);
    read_corners(tessellator->patches, patch, tessellator->normal, normals);
    find_control_points(positions, normals);

    FOR_EACH_ELEMENT(element, tessellator->patches->layout.elements) {
        if (element == tessellator->position) {
            interpolate(tessellator, element, positions, 10, new_count);
        } else if (element == tessellator->normal && tessellator->how.quadratic_normals) {
            interpolate(tessellator, element, normals, 6, new_count);
        } else {
            read_corners(tessellator->patches, patch, element, others);
            interpolate(tessellator, element, others, 3, new_count);
        }
    }
    tessellator->result->vertex_count += new_count;
}

HRESULT npatch_size(uint32_t patch_count, float segments, DWORD *face_count, DWORD *vertex_count) {
    if (!(segments > 0 && segments <= NPATCH_MAX_SEGMENTS))
        return INVALID_CALL("the number of segments must be above 0 and at most %d", NPATCH_MAX_SEGMENTS);

    uint64_t n = (uint64_t)ceilf(segments);
    if (patch_count * n * n > INT32_MAX / 12) return E_OUTOFMEMORY;
    *face_count = patch_count * n * n;
    *vertex_count = patch_count * sample_at(n + 1, 0);
    return D3D_OK;
}

HRESULT npatch_tessellate(Geometry *result, Arena *arena, const Geometry *patches, NPatchOptions how) {
    NPatchTessellator tessellator = {.patches = patches, .result = result, .how = how};
    tessellator.position = layout_find(&patches->layout, D3DDECLUSAGE_POSITION, 0);
    tessellator.normal = layout_find(&patches->layout, D3DDECLUSAGE_NORMAL, 0);
    if (!tessellator.position || !tessellator.normal) return INVALID_CALL("N-patches need positions and normals");

    DWORD most_faces, most_vertices;
    HRESULT status = npatch_size(patches->face_count, how.segments, &most_faces, &most_vertices);
    if (FAILED(status)) return status;
    if (((uint64_t)most_vertices + patches->vertex_count) * patches->layout.stride > INT32_MAX) return E_OUTOFMEMORY;

    DWORD segments = (DWORD)ceilf(how.segments);
    size_t samples = sample_at(segments + 1, 0);
    if (how.adjacency && !how.by_vertex) {
        tessellator.twins = geometry_twins(patches, arena, how.adjacency);
        if (!tessellator.twins) return mesh_refuse_adjacency();
        tessellator.edge_vertices = MESH_ARRAY(arena, DWORD, geometry_corners(patches) * (segments - 1));
    }
    tessellator.weights = MESH_ARRAY(arena, BezierWeights, samples);
    tessellator.vertices = MESH_ARRAY(arena, DWORD, samples);
    tessellator.new_samples = MESH_ARRAY(arena, DWORD, samples);
    lay_out_grid(tessellator.weights, segments);

    /* The patches' own vertices come first. */
    *result =
        (Geometry){.layout = patches->layout,
                   .vertex_count = patches->vertex_count,
                   .vertices = mesh_allocate(arena, patches->vertex_count + most_vertices, patches->layout.stride),
                   .indices = mesh_allocate(arena, most_faces, 3 * sizeof(DWORD)),
                   .attributes = MESH_ARRAY(arena, DWORD, most_faces)};
    memcpy(result->vertices, patches->vertices, (size_t)patches->vertex_count * patches->layout.stride);
    for (DWORD patch = 0; patch < patches->face_count; patch++) {
        if (how.by_vertex) segments = lay_out_adaptive_grid(&tessellator, patches->indices + patch * 3);
        add_vertices(&tessellator, patch, number_samples(&tessellator, patch, segments));
        add_faces(&tessellator, patch, segments);
    }
    return D3D_OK;
}

static HRESULT tessellate_mesh(Arena *arena, ID3DXMesh *mesh, NPatchOptions how, ID3DXMesh **result,
                               ID3DXBuffer **new_adjacency) {
    if (!result) return INVALID_CALL("the pointer for the new mesh is null");

    Geometry patches, tessellated;
    HRESULT status = geometry_read(&patches, arena, mesh);
    if (SUCCEEDED(status)) status = npatch_tessellate(&tessellated, arena, &patches, how);
    if (FAILED(status)) return status;

    if (new_adjacency) {
        DWORD *adjacency = MESH_ARRAY(arena, DWORD, geometry_corners(&tessellated));
        geometry_adjacency(&tessellated, arena, NULL, adjacency);
        status = d3dx_buffer_of(adjacency, geometry_corners(&tessellated) * sizeof *adjacency, new_adjacency);
        if (FAILED(status)) return status;
    }

    const MeshStorage *storage = mesh_storage(mesh);
    status = geometry_create_mesh(&tessellated, storage->options, false, storage->device, result);
    if (FAILED(status) && new_adjacency) RELEASE(*new_adjacency);
    return status;
}

HRESULT WINAPI D3DXTessellateNPatches(ID3DXMesh *mesh, const DWORD *adjacency, float segments, BOOL quadratic_normals,
                                      ID3DXMesh **result, ID3DXBuffer **new_adjacency) {
    NAME_CALL("D3DXTessellateNPatches");
    NPatchOptions how = {.segments = segments, .quadratic_normals = quadratic_normals, .adjacency = adjacency};
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, tessellate_mesh(&scratch->arena, mesh, how, result, new_adjacency));
}
