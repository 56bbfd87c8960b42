/* Super clusters. A draw has constants for only so many clusters, so they are put into groups with one draw each. A
 * face is drawn once for each group that has one of its vertices, so clusters that share faces should share a group. */
#include "d3dx9/mesh/mesh.h"
#include <stdlib.h>

enum { NONE = UINT32_MAX };

/* Two clusters, the lower first, and the count of edges between them. */
typedef struct {
    uint32_t clusters[2], edges;
} ClusterBorder;

static int compare_numbers(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

static int by_clusters(const void *left, const void *right) {
    const ClusterBorder *a = left, *b = right;
    int order = compare_numbers(a->clusters[0], b->clusters[0]);
    return order ? order : compare_numbers(a->clusters[1], b->clusters[1]);
}

static int longest_first(const void *left, const void *right) {
    int order = compare_numbers(((const ClusterBorder *)right)->edges, ((const ClusterBorder *)left)->edges);
    return order ? order : by_clusters(left, right);
}

/* Lists each pair of clusters that edges join, those with the most edges first, and returns the number of pairs.
 * `borders` must have room for one at each corner. */
static size_t find_borders(const Geometry *geometry, const UINT *cluster_ids, ClusterBorder *borders) {
    size_t edges = 0;
    for (size_t corner = 0; corner < geometry_corners(geometry); corner++) {
        uint32_t from = cluster_ids[geometry->indices[corner]],
                 to = cluster_ids[geometry->indices[next_corner(corner)]];
        if (from != to) borders[edges++] = (ClusterBorder){{MIN(from, to), MAX(from, to)}, 1};
    }
    qsort(borders, edges, sizeof *borders, by_clusters);

    size_t count = 0;
    for (size_t i = 0; i < edges; i++) {
        if (count && !by_clusters(&borders[count - 1], &borders[i]))
            borders[count - 1].edges++;
        else
            borders[count++] = borders[i];
    }
    qsort(borders, count, sizeof *borders, longest_first);
    return count;
}

/* One cluster's node in a disjoint-set forest. `size` is valid only in a root, where it counts the group's clusters. */
typedef struct {
    uint32_t parent, size;
} ClusterGroup;

static uint32_t root_of(ClusterGroup *groups, uint32_t cluster) {
    while (groups[cluster].parent != cluster) {
        groups[cluster].parent = groups[groups[cluster].parent].parent;
        cluster = groups[cluster].parent;
    }
    return cluster;
}

/* Merges the groups of two clusters, unless the result would have more than `most` clusters. Returns whether the two
 * are in one group afterwards. A group's root is its lowest cluster. */
static bool join(ClusterGroup *groups, uint32_t a, uint32_t b, uint32_t most) {
    a = root_of(groups, a);
    b = root_of(groups, b);
    if (a == b) return true;
    uint32_t size = groups[a].size + groups[b].size;
    if (size > most) return false;
    groups[MAX(a, b)].parent = MIN(a, b);
    groups[MIN(a, b)].size = size;
    return true;
}

static HRESULT check_ids(const UINT *ids, size_t count, UINT limit, const char *kind) {
    for (size_t i = 0; i < count; i++)
        if (ids[i] >= limit) return INVALID_CALL("%s %u is named, but there are only %u", kind, ids[i], limit);
    return D3D_OK;
}

static HRESULT group_clusters(Arena *arena, const UINT *cluster_ids, ID3DXMesh *mesh, UINT most, UINT clusters,
                              UINT *super_ids, UINT *super_count) {
    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, mesh);
    if (SUCCEEDED(result)) result = check_ids(cluster_ids, geometry.vertex_count, clusters, "cluster");
    if (FAILED(result)) return result;

    ClusterGroup *groups = ARENA_NEW(arena, ClusterGroup, clusters);
    for (uint32_t i = 0; i < clusters; i++) groups[i] = (ClusterGroup){i, 1};

    ClusterBorder *borders = ARENA_NEW(arena, ClusterBorder, geometry_corners(&geometry));
    size_t border_count = find_borders(&geometry, cluster_ids, borders);
    for (size_t i = 0; i < border_count; i++) join(groups, borders[i].clusters[0], borders[i].clusters[1], most);

    /* Joining two groups saves a draw even if they share no faces. */
    for (uint32_t i = 1, open = 0; i < clusters; i++)
        if (groups[i].parent == i && !join(groups, open, i, most) && groups[i].size < groups[open].size) open = i;

    *super_count = 0;
    for (uint32_t i = 0; i < clusters; i++)
        super_ids[i] = groups[i].parent == i ? (*super_count)++ : super_ids[root_of(groups, i)];
    return D3D_OK;
}

HRESULT WINAPI D3DXSHPRTCompSuperCluster(UINT *cluster_ids, ID3DXMesh *mesh, UINT most, UINT clusters, UINT *super_ids,
                                         UINT *super_count) {
    NAME_CALL("D3DXSHPRTCompSuperCluster");
    if (!cluster_ids || !mesh || !super_ids || !super_count) return INVALID_CALL("the mesh or another pointer is null");
    if (!most || !clusters)
        return INVALID_CALL("the numbers of clusters, in all and in a super cluster, must not be 0");

    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch,
                       group_clusters(&scratch->arena, cluster_ids, mesh, most, clusters, super_ids, super_count));
}

/* The work of splitting a mesh into one part for each super cluster. */
typedef struct {
    const UINT *cluster_ids, *super_ids;
    uint32_t vertex_count, face_count, cluster_count, super_count;
    const void *old_indices;
    bool old_are_wide, new_are_wide;

    D3DXSHPRTSPLITMESHCLUSTERDATA *parts;
    UINT *cluster_list;
    UINT *index_in_part; /* For each cluster, its index among the clusters of its part. */
    UINT *faces, *indices;
    D3DXSHPRTSPLITMESHVERTDATA *vertices;
    uint32_t new_face_count, new_vertex_count;
} SuperClusterSplit;

static uint32_t old_vertex(const SuperClusterSplit *split, size_t corner) {
    return split->old_are_wide ? ((const DWORD *)split->old_indices)[corner]
                               : ((const WORD *)split->old_indices)[corner];
}

static uint32_t part_of_vertex(const SuperClusterSplit *split, uint32_t vertex) {
    return split->super_ids[split->cluster_ids[vertex]];
}

/* Lists the clusters of each super cluster in `cluster_list`. As on Windows, a cluster without vertices is left out. */
static void list_clusters(SuperClusterSplit *split, Arena *arena) {
    bool *has_vertices = ARENA_NEW(arena, bool, split->cluster_count);
    for (size_t i = 0; i < split->vertex_count; i++) has_vertices[split->cluster_ids[i]] = true;
    for (uint32_t i = 0; i < split->cluster_count; i++)
        if (has_vertices[i]) split->index_in_part[i] = split->parts[split->super_ids[i]].uClusterLength++;

    for (uint32_t i = 1; i < split->super_count; i++)
        split->parts[i].uClusterStart = split->parts[i - 1].uClusterStart + split->parts[i - 1].uClusterLength;
    for (uint32_t i = 0; i < split->cluster_count; i++)
        if (has_vertices[i])
            split->cluster_list[split->parts[split->super_ids[i]].uClusterStart + split->index_in_part[i]] = i;
}

/* Counts each super cluster's faces, and lists them too once `faces` is allocated. A face goes to the super cluster of
 * each of its vertices. */
static void assign_faces(SuperClusterSplit *split) {
    for (uint32_t face = 0; face < split->face_count; face++) {
        uint32_t first = NONE, previous = NONE;
        for (size_t corner = 0; corner < 3; corner++) {
            uint32_t id = part_of_vertex(split, old_vertex(split, (size_t)face * 3 + corner));
            if (id == first || id == previous) continue;
            if (!corner) first = id;
            previous = id;

            D3DXSHPRTSPLITMESHCLUSTERDATA *part = &split->parts[id];
            if (split->faces) split->faces[part->uFaceStart + part->uFaceLength] = face;
            part->uFaceLength++;
        }
    }
}

static void list_faces(SuperClusterSplit *split, Arena *arena) {
    assign_faces(split);
    for (uint32_t i = 0; i < split->super_count; i++) {
        split->parts[i].uFaceStart = split->new_face_count;
        split->new_face_count += split->parts[i].uFaceLength;
        split->parts[i].uFaceLength = 0;
    }
    split->faces = ARENA_NEW(arena, UINT, split->new_face_count);
    assign_faces(split);
}

/* Copies the vertices that super cluster `id` uses, and writes its indices, which count from its own first vertex. For
 * each old vertex, `copies` has 1 + the index of its latest copy, or 0. */
static void list_vertices(SuperClusterSplit *split, uint32_t id, uint32_t *copies) {
    D3DXSHPRTSPLITMESHCLUSTERDATA *part = &split->parts[id];
    part->uVertStart = split->new_vertex_count;
    for (size_t i = (size_t)part->uFaceStart * 3; i < ((size_t)part->uFaceStart + part->uFaceLength) * 3; i++) {
        uint32_t vertex = old_vertex(split, (size_t)split->faces[i / 3] * 3 + i % 3);
        if (copies[vertex] <= part->uVertStart) {
            D3DXSHPRTSPLITMESHVERTDATA *copy = &split->vertices[split->new_vertex_count++];
            copy->uVertRemap = vertex;
            copy->ucVertStatus = part_of_vertex(split, vertex) == id;
            copy->uSubCluster = copy->ucVertStatus ? split->index_in_part[split->cluster_ids[vertex]] : 0;
            copies[vertex] = split->new_vertex_count;
        }
        split->indices[i] = copies[vertex] - 1 - part->uVertStart;
    }
    part->uVertLength = split->new_vertex_count - part->uVertStart;
}

static HRESULT split_mesh(SuperClusterSplit *split, Arena *arena) {
    HRESULT result = check_ids(split->cluster_ids, split->vertex_count, split->cluster_count, "cluster");
    if (SUCCEEDED(result))
        result = check_ids(split->super_ids, split->cluster_count, split->super_count, "super cluster");
    if (FAILED(result)) return result;
    for (size_t corner = 0; corner < (size_t)split->face_count * 3; corner++)
        if (old_vertex(split, corner) >= split->vertex_count) return INVALID_CALL("an index names no vertex");

    split->parts = ARENA_NEW(arena, D3DXSHPRTSPLITMESHCLUSTERDATA, split->super_count);
    split->cluster_list = ARENA_NEW(arena, UINT, split->cluster_count);
    split->index_in_part = ARENA_NEW(arena, UINT, split->cluster_count);
    list_clusters(split, arena);
    list_faces(split, arena);

    /* A face brings at most two vertices that belong to other super clusters. */
    split->indices = ARENA_NEW(arena, UINT, (size_t)split->new_face_count * 3);
    split->vertices =
        ARENA_NEW(arena, D3DXSHPRTSPLITMESHVERTDATA, split->vertex_count + (size_t)split->new_face_count * 2);
    uint32_t *copies = ARENA_NEW(arena, uint32_t, split->vertex_count);
    for (uint32_t i = 0; i < split->super_count; i++) {
        list_vertices(split, i, copies);
        if (!split->new_are_wide && split->parts[i].uVertLength > UINT16_MAX + 1)
            return INVALID_CALL("super cluster %u has too many vertices for 16-bit indices", i);
    }
    return D3D_OK;
}

typedef struct {
    ID3DXBuffer **indices, **faces, **vertices;
    UINT *index_count, *vertex_count, *cluster_list;
    D3DXSHPRTSPLITMESHCLUSTERDATA *parts;
} SuperClusterOutputs;

static HRESULT split_into(SuperClusterSplit *split, Arena *arena, SuperClusterOutputs results) {
    HRESULT result = split_mesh(split, arena);
    if (FAILED(result)) return result;

    size_t index_count = (size_t)split->new_face_count * 3;
    WORD *narrow = split->new_are_wide ? NULL : ARENA_NEW(arena, WORD, index_count);
    for (size_t i = 0; narrow && i < index_count; i++) narrow[i] = (WORD)split->indices[i];

    ID3DXBuffer *indices = NULL, *vertices = NULL;
    result = narrow ? d3dx_buffer_of(narrow, index_count * sizeof *narrow, &indices)
                    : d3dx_buffer_of(split->indices, index_count * sizeof *split->indices, &indices);
    if (SUCCEEDED(result))
        result = d3dx_buffer_of(split->vertices, split->new_vertex_count * sizeof *split->vertices, &vertices);
    if (SUCCEEDED(result)) result = d3dx_buffer_of(split->faces, split->new_face_count * sizeof(UINT), results.faces);
    if (FAILED(result)) {
        RELEASE(indices);
        RELEASE(vertices);
        return result;
    }

    *results.indices = indices;
    *results.vertices = vertices;
    *results.index_count = (UINT)index_count;
    *results.vertex_count = split->new_vertex_count;
    memcpy(results.cluster_list, split->cluster_list, split->cluster_count * sizeof(UINT));
    memcpy(results.parts, split->parts, split->super_count * sizeof *split->parts);
    return D3D_OK;
}

HRESULT WINAPI D3DXSHPRTCompSplitMeshSC(UINT *cluster_ids, UINT vertex_count, UINT cluster_count, UINT *super_ids,
                                        UINT super_count, void *indices, BOOL indices_are_wide, UINT face_count,
                                        ID3DXBuffer **new_indices, UINT *new_index_count, BOOL new_indices_are_wide,
                                        ID3DXBuffer **face_remap, ID3DXBuffer **vertices, UINT *new_vertex_count,
                                        UINT *cluster_list, D3DXSHPRTSPLITMESHCLUSTERDATA *parts) {
    enum { MAX_FACES = 1 << 25 };
    NAME_CALL("D3DXSHPRTCompSplitMeshSC");
    if (!cluster_ids || !super_ids || !indices) return INVALID_CALL("an input array is null");
    if (!face_count || face_count > MAX_FACES) return INVALID_CALL("the mesh must have from 1 to %d faces", MAX_FACES);
    if (!new_indices || !new_index_count || !vertices || !new_vertex_count || !cluster_list || !parts)
        return INVALID_CALL("a pointer for a result is null, and only the face remap is optional");

    SuperClusterSplit split = {cluster_ids,
                               super_ids,
                               vertex_count,
                               face_count,
                               cluster_count,
                               super_count,
                               indices,
                               .old_are_wide = indices_are_wide,
                               .new_are_wide = new_indices_are_wide};
    SuperClusterOutputs results = {new_indices,      face_remap,   vertices, new_index_count,
                                   new_vertex_count, cluster_list, parts};
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, split_into(&split, &scratch->arena, results));
}
