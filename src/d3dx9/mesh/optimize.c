/* Reorders, welds and joins geometry. */
#include "d3dx9/mesh/mesh.h"
#include <stdlib.h>

/* Fans around one vertex after another, going on with one that was just used, so that vertices are met again soon. */
static void order_for_cache(const Geometry *geometry, Arena *arena, DWORD *order) {
    size_t corners = geometry_corners(geometry), placed = 0, stacked = 0;
    DWORD *first = ARENA_NEW(arena, DWORD, geometry->vertex_count), *next = ARENA_NEW(arena, DWORD, corners),
          *recent = ARENA_NEW(arena, DWORD, corners + 1);
    bool *done = ARENA_NEW(arena, bool, geometry->face_count);
    for (size_t corner = corners; corner--;)
        next[corner] = first[geometry->indices[corner]], first[geometry->indices[corner]] = corner + 1;
    for (size_t seed = 0; seed < corners;) {
        DWORD vertex = stacked ? recent[--stacked] : geometry->indices[seed++];
        for (; first[vertex]; first[vertex] = next[first[vertex] - 1]) {
            size_t face = (first[vertex] - 1) / 3;
            if (done[face]) continue;
            done[face] = true, order[placed++] = face;
            for (size_t i = 0; i < 3; i++) recent[stacked++] = geometry->indices[face * 3 + i];
        }
    }
}

static int compare_keys(const void *a, const void *b) { return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1; }

/* Gives the old number of each face. */
static DWORD *reorder_faces(Geometry *geometry, Arena *arena, bool for_cache, bool by_attribute) {
    size_t count = geometry->face_count;
    DWORD *order = ARENA_NEW(arena, DWORD, count);
    bool sorted = true;
    for (size_t i = 0; i < count; i++) order[i] = i;
    if (for_cache) order_for_cache(geometry, arena, order);
    for (size_t i = 1; by_attribute && i < count; i++)
        sorted &= geometry->attributes[order[i - 1]] <= geometry->attributes[order[i]];
    if (sorted && !for_cache) return order;
    if (!sorted) {
        uint64_t *keys = ARENA_NEW(arena, uint64_t, count);
        const DWORD *before = arena_duplicate(arena, order, count * sizeof *order);
        for (size_t i = 0; i < count; i++) keys[i] = (uint64_t)geometry->attributes[order[i]] << 32 | i;
        qsort(keys, count, sizeof *keys, compare_keys);
        for (size_t i = 0; i < count; i++) order[i] = before[(DWORD)keys[i]];
    }
    DWORD *indices = ARENA_NEW(arena, DWORD, count * 3), *attributes = ARENA_NEW(arena, DWORD, count);
    for (size_t i = 0; i < count; i++) {
        memcpy(indices + 3 * i, geometry->indices + 3 * (size_t)order[i], 3 * sizeof *indices);
        attributes[i] = geometry->attributes[order[i]];
    }
    geometry->indices = indices, geometry->attributes = attributes;
    return order;
}

void geometry_sort_by_attribute(Geometry *geometry, Arena *arena) { reorder_faces(geometry, arena, false, true); }

/* Drops unused vertices. Gives the old number of each that is left, and UNUSED32 for the rest. */
static DWORD *compact_vertices(Geometry *geometry, Arena *arena, bool by_first_use) {
    DWORD total = geometry->vertex_count, count = 0, *numbers = ARENA_NEW(arena, DWORD, total),
          *order = ARENA_NEW(arena, DWORD, total);
    memset(order, 0xff, total * sizeof *order);
    for (size_t i = 0; i < geometry_corners(geometry); i++)
        if (!numbers[geometry->indices[i]]) numbers[geometry->indices[i]] = ++count;
    for (DWORD v = 0, kept = 0; !by_first_use && v < total; v++)
        if (numbers[v]) numbers[v] = ++kept;
    Geometry old = *geometry;
    geometry->vertices = arena_zeroed(arena, count, geometry->layout.stride);
    geometry->vertex_count = count;
    for (DWORD v = 0; v < total; v++) {
        if (!numbers[v]) continue;
        order[numbers[v] - 1] = v;
        memcpy(geometry_vertex(geometry, numbers[v] - 1), geometry_vertex(&old, v), geometry->layout.stride);
    }
    for (size_t i = 0; i < geometry_corners(geometry); i++) geometry->indices[i] = numbers[geometry->indices[i]] - 1;
    return order;
}

HRESULT geometry_optimize(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps) {
    bool for_cache = flags & (D3DXMESHOPT_VERTEXCACHE | D3DXMESHOPT_STRIPREORDER),
         sorts = for_cache || flags & D3DXMESHOPT_ATTRSORT;
    size_t count = geometry->face_count, total = geometry->vertex_count;
    const DWORD *order = reorder_faces(geometry, arena, for_cache, sorts);
    if (remaps.face_remap) memcpy(remaps.face_remap, order, count * sizeof *order);
    if (remaps.new_adjacency && remaps.adjacency) {
        const DWORD *old = arena_duplicate(arena, remaps.adjacency, count * 3 * sizeof *old);
        DWORD *places = ARENA_NEW(arena, DWORD, count);
        for (size_t i = 0; i < count; i++) places[order[i]] = i;
        for (size_t i = 0; i < count * 3; i++) {
            DWORD neighbour = old[order[i / 3] * (size_t)3 + i % 3];
            remaps.new_adjacency[i] = neighbour < count ? places[neighbour] : UNUSED32;
        }
    } else if (remaps.new_adjacency) {
        geometry_adjacency(geometry, arena, geometry_representatives(geometry, arena, NULL), remaps.new_adjacency);
    }
    bool compacts = !(flags & D3DXMESHOPT_IGNOREVERTS) && (sorts || flags & D3DXMESHOPT_COMPACT);
    order = compacts ? compact_vertices(geometry, arena, sorts) : geometry_representatives(geometry, arena, NULL);
    return d3dx_buffer_of(order, total * sizeof *order, remaps.vertex_remap);
}

static HRESULT order_indices(Arena *arena, const void *indices, Geometry geometry, BOOL wide, DWORD *face_remap,
                             DWORD *vertex_remap) {
    REQUIRE(indices && geometry.face_count && geometry.vertex_count && (face_remap || vertex_remap) &&
            (wide || geometry.face_count < UNUSED16));
    geometry_allocate(&geometry, arena);
    for (size_t i = 0; i < geometry_corners(&geometry); i++) {
        geometry.indices[i] = wide ? ((const DWORD *)indices)[i] : ((const WORD *)indices)[i];
        REQUIRE(geometry.indices[i] < geometry.vertex_count);
    }
    size_t total = geometry.vertex_count;
    if (face_remap)
        order_for_cache(&geometry, arena, face_remap);
    else
        memcpy(vertex_remap, compact_vertices(&geometry, arena, true), total * sizeof *vertex_remap);
    return D3D_OK;
}

HRESULT WINAPI D3DXOptimizeFaces(const void *indices, UINT face_count, UINT vertex_count, BOOL wide, DWORD *remap) {
    WITH_ARENA(arena, order_indices(arena, indices, (Geometry){.vertex_count = vertex_count, .face_count = face_count},
                                    wide, remap, NULL));
}

HRESULT WINAPI D3DXOptimizeVertices(const void *indices, UINT face_count, UINT vertex_count, BOOL wide, DWORD *remap) {
    WITH_ARENA(arena, order_indices(arena, indices, (Geometry){.vertex_count = vertex_count, .face_count = face_count},
                                    wide, NULL, remap));
}

static float epsilon_for(const D3DXWELDEPSILONS *epsilons, const D3DVERTEXELEMENT9 *element) {
    if (!epsilons) return 1e-6f;
    switch (element->Usage) {
    case D3DDECLUSAGE_POSITION: return epsilons->Position;
    case D3DDECLUSAGE_BLENDWEIGHT: return epsilons->BlendWeights;
    case D3DDECLUSAGE_NORMAL: return epsilons->Normal;
    case D3DDECLUSAGE_PSIZE: return epsilons->PSize;
    case D3DDECLUSAGE_TEXCOORD: return epsilons->Texcoord[MIN(element->UsageIndex, 7)];
    case D3DDECLUSAGE_TANGENT: return epsilons->Tangent;
    case D3DDECLUSAGE_BINORMAL: return epsilons->Binormal;
    case D3DDECLUSAGE_TESSFACTOR: return epsilons->TessFactor;
    case D3DDECLUSAGE_COLOR:
        return element->UsageIndex == 0 ? epsilons->Diffuse : element->UsageIndex == 1 ? epsilons->Specular : 1e-6f;
    default: return 0;
    }
}

/* Whether every element is near enough. With `copies`, each that is takes the other's value. */
static bool match_vertex(const Geometry *geometry, DWORD vertex, DWORD other, const D3DXWELDEPSILONS *epsilons,
                         bool copies) {
    bool all = true;
    FOR_EACH_ELEMENT(element, geometry->layout.elements) {
        uint8_t *own = geometry_vertex(geometry, vertex) + element->Offset,
                *others = geometry_vertex(geometry, other) + element->Offset;
        Float4 a = {0}, b = {0};
        element_convert(D3DDECLTYPE_FLOAT4, &a, 0, element->Type, own, 0, 1);
        element_convert(D3DDECLTYPE_FLOAT4, &b, 0, element->Type, others, 0, 1);
        bool close = true;
        for (int c = 0; c < 4; c++) close &= fabsf(a[c] - b[c]) <= epsilon_for(epsilons, element);
        if (close && copies) element_convert(element->Type, own, 0, element->Type, others, 0, 1);
        all &= close;
    }
    return all;
}

static HRESULT weld(Arena *arena, ID3DXMesh *mesh, DWORD flags, const D3DXWELDEPSILONS *epsilons, Remaps remaps) {
    enum { MOST_TRIES = 64 };
    Geometry geometry;
    TRY(geometry_read(&geometry, arena, mesh));
    const DWORD *representatives =
        remaps.adjacency
            ? geometry_representatives(&geometry, arena, remaps.adjacency)
            : geometry_representatives_by_position(&geometry, arena, epsilons ? epsilons->Position : 1e-6f);
    REQUIRE(representatives);
    if (!remaps.adjacency && remaps.new_adjacency)
        geometry_adjacency(&geometry, arena, representatives, remaps.new_adjacency),
            remaps.adjacency = remaps.new_adjacency;
    /* The vertices that stay at one place are chained from its representative. */
    DWORD *targets = geometry_representatives(&geometry, arena, NULL),
          *chain = ARENA_NEW(arena, DWORD, geometry.vertex_count);
    for (DWORD v = 0; v < geometry.vertex_count; v++)
        for (DWORD other = representatives[v], tries = 0; other != v && tries < MOST_TRIES;
             other = chain[other], tries++) {
            if (flags & D3DXWELDEPSILONS_WELDALL ||
                match_vertex(&geometry, v, other, epsilons, flags & D3DXWELDEPSILONS_WELDPARTIALMATCHES)) {
                targets[v] = other;
                break;
            }
            if (!chain[other]) chain[other] = v;
        }
    bool removes = !(flags & D3DXWELDEPSILONS_DONOTREMOVEVERTICES);
    for (size_t i = 0; removes && i < geometry_corners(&geometry); i++)
        geometry.indices[i] = targets[geometry.indices[i]];
    TRY(geometry_optimize(&geometry, arena, removes ? D3DXMESHOPT_COMPACT : 0, remaps));
    return geometry_replace_mesh(&geometry, false, mesh);
}

HRESULT WINAPI D3DXWeldVertices(ID3DXMesh *mesh, DWORD flags, const D3DXWELDEPSILONS *epsilons, const DWORD *adjacency,
                                DWORD *new_adjacency, DWORD *face_remap, ID3DXBuffer **vertex_remap) {
    WITH_ARENA(arena, weld(arena, mesh, flags ? flags : D3DXWELDEPSILONS_WELDPARTIALMATCHES, epsilons,
                           (Remaps){adjacency, new_adjacency, face_remap, vertex_remap}));
}

static void move_vertices(const Geometry *part, const D3DXMATRIX *matrix) {
    D3DXMATRIX for_normals = *matrix;
    if (D3DXMatrixInverse(&for_normals, NULL, matrix)) D3DXMatrixTranspose(&for_normals, &for_normals);
    UINT stride = part->layout.stride;
    FOR_EACH_ELEMENT(element, part->layout.elements) {
        D3DXVECTOR3 *first = (D3DXVECTOR3 *)(part->vertices + element->Offset);
        BYTE usage = element->Type == D3DDECLTYPE_FLOAT3 ? element->Usage : D3DDECLUSAGE_SAMPLE;
        if (usage == D3DDECLUSAGE_POSITION)
            D3DXVec3TransformCoordArray(first, stride, first, stride, matrix, part->vertex_count);
        if (usage != D3DDECLUSAGE_NORMAL && usage != D3DDECLUSAGE_TANGENT && usage != D3DDECLUSAGE_BINORMAL) continue;
        D3DXVec3TransformNormalArray(first, stride, first, stride, usage == D3DDECLUSAGE_NORMAL ? &for_normals : matrix,
                                     part->vertex_count);
        for (size_t v = 0; v < part->vertex_count; v++)
            D3DXVec3Normalize((void *)((char *)first + v * stride), (void *)((char *)first + v * stride));
    }
}

/* Elements go in the order that an FVF has, where there is one. */
static Layout layout_of_all(const Geometry *parts, uint32_t count) {
    static const uint8_t order[] = {D3DDECLUSAGE_POSITION, D3DDECLUSAGE_BLENDWEIGHT, D3DDECLUSAGE_BLENDINDICES,
                                    D3DDECLUSAGE_NORMAL,   D3DDECLUSAGE_PSIZE,       D3DDECLUSAGE_COLOR,
                                    D3DDECLUSAGE_TEXCOORD};
    Layout layout = EMPTY_LAYOUT;
    for (size_t rank = 0; rank <= COUNT_OF(order); rank++)
        for (uint32_t i = 0; i < count; i++) FOR_EACH_ELEMENT(element, parts[i].layout.elements)
    if (rank == COUNT_OF(order) || element->Usage == order[rank])
        layout_add(&layout, element->Type, element->Usage, element->UsageIndex);
    return layout;
}

HRESULT geometry_join(Geometry *joined, Arena *arena, const Geometry *parts, const D3DXMATRIX *matrices, uint32_t count,
                      const Layout *layout) {
    uint64_t vertices = 0, faces = 0;
    for (uint32_t i = 0; i < count; i++) vertices += parts[i].vertex_count, faces += parts[i].face_count;
    *joined = (Geometry){
        .layout = layout ? *layout : layout_of_all(parts, count), .vertex_count = vertices, .face_count = faces};
    if (vertices * joined->layout.stride > INT32_MAX || faces * 12 > INT32_MAX) return E_OUTOFMEMORY;
    geometry_allocate(joined, arena);
    vertices = faces = 0;
    for (uint32_t i = 0; i < count; i++) {
        Geometry placed = {.layout = joined->layout,
                           .vertex_count = parts[i].vertex_count,
                           .vertices = geometry_vertex(joined, vertices)};
        layout_convert(&placed.layout, placed.vertices, &parts[i].layout, parts[i].vertices, placed.vertex_count);
        if (matrices && !D3DXMatrixIsIdentity((D3DXMATRIX *)&matrices[i])) move_vertices(&placed, &matrices[i]);
        for (size_t k = 0; k < geometry_corners(&parts[i]); k++)
            joined->indices[faces * 3 + k] = parts[i].indices[k] + vertices;
        memcpy(joined->attributes + faces, parts[i].attributes, parts[i].face_count * sizeof(DWORD));
        vertices += parts[i].vertex_count, faces += parts[i].face_count;
    }
    return D3D_OK;
}

static HRESULT concatenate(Arena *arena, ID3DXMesh **meshes, UINT count, DWORD options, const D3DXMATRIX *matrices,
                           const D3DXMATRIX *texture_matrices, const D3DVERTEXELEMENT9 *elements,
                           IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    REQUIRE(meshes && count);
    if (texture_matrices) return NOT_IMPLEMENTED("D3DXConcatenateMeshes with texture transforms");
    Geometry *parts = ARENA_NEW(arena, Geometry, count), joined;
    Layout layout;
    if (elements) TRY(layout_from_elements(&layout, elements));
    for (DWORD i = 0, first = 0, next = 0; i < count; i++, first = next) {
        TRY(geometry_read(&parts[i], arena, meshes[i]));
        for (DWORD *attribute = parts[i].attributes; attribute < parts[i].attributes + parts[i].face_count; attribute++)
            *attribute += first, next = MAX(next, *attribute + 1);
    }
    TRY(geometry_join(&joined, arena, parts, matrices, count, elements ? &layout : NULL));
    return geometry_create_mesh(&joined, options, false, device, mesh);
}

HRESULT WINAPI D3DXConcatenateMeshes(ID3DXMesh **meshes, UINT count, DWORD options, const D3DXMATRIX *matrices,
                                     const D3DXMATRIX *texture_matrices, const D3DVERTEXELEMENT9 *elements,
                                     IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    WITH_ARENA(arena, concatenate(arena, meshes, count, options, matrices, texture_matrices, elements, device, mesh));
}
