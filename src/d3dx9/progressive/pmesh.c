/* ID3DXPMesh. Its buffers are those of an ordinary mesh of the finest level's size, whose attribute table covers only
 * the faces of the current level. Changing the level rewrites the moved corners' indices, and reads none. */
#include "d3dx9/progressive/progressive.h"

/* All the levels of detail of an ID3DXPMesh. `progression` holds no vertices: the vertex buffer has the only copy,
 * since a program may change it. */
typedef struct {
    Arena arena;
    Progression progression;
    const SplitStep *steps; /* Entry n leads to level n. */
    const DWORD *moved_corners;
} PMeshLevels;

/* The first three members match MeshWrapper. */
typedef struct {
    ID3DXPMesh iface;
    atomic_uint references;
    ID3DXMesh *mesh;
    PMeshLevels levels;
    uint32_t level; /* How many splits have been made. */
} PMesh;

#define PMESH ((PMesh *)self)
#define FINEST (PMESH->levels.progression.split_count)

static void release_contents(PMesh *pmesh) {
    RELEASE(pmesh->mesh);
    arena_free(&pmesh->levels.arena);
}

static void destroy(PMesh *pmesh) {
    release_contents(pmesh);
    memory_free(pmesh);
}

DEFINE_UNKNOWN(pmesh, ID3DXPMesh, PMesh, destroy, &IID_ID3DXBaseMesh, &IID_ID3DXPMesh, &mesh_wrapper_iid)
FORWARD_BUFFER_METHODS(ID3DXPMesh)
FORWARD_TO_MESH(ID3DXPMesh, HRESULT, DrawSubset, (, DWORD attribute), attribute)
FORWARD_TO_MESH(ID3DXPMesh, DWORD, GetFVF, ())
FORWARD_TO_MESH(ID3DXPMesh, DWORD, GetNumBytesPerVertex, ())
FORWARD_TO_MESH(ID3DXPMesh, DWORD, GetOptions, ())
FORWARD_TO_MESH(ID3DXPMesh, HRESULT, GetAttributeTable, (, D3DXATTRIBUTERANGE *table, DWORD *count), table, count)
FORWARD_TO_MESH(ID3DXPMesh, HRESULT, ConvertPointRepsToAdjacency, (, const DWORD *from, DWORD *to), from, to)
FORWARD_TO_MESH(ID3DXPMesh, HRESULT, ConvertAdjacencyToPointReps, (, const DWORD *from, DWORD *to), from, to)
FORWARD_TO_MESH(ID3DXPMesh, HRESULT, GenerateAdjacency, (, float epsilon, DWORD *adjacency), epsilon, adjacency)
FORWARD_TO_MESH(ID3DXPMesh, HRESULT, UpdateSemantics, (, D3DVERTEXELEMENT9 *elements), elements)

static DWORD WINAPI get_face_count(ID3DXPMesh *self) { return PMESH->levels.steps[PMESH->level].face_count; }
static DWORD WINAPI get_fewest_faces(ID3DXPMesh *self) { return PMESH->levels.steps[0].face_count; }
static DWORD WINAPI get_most_faces(ID3DXPMesh *self) { return PMESH->levels.steps[FINEST].face_count; }
static DWORD WINAPI get_vertex_count(ID3DXPMesh *self) { return PMESH->levels.steps[PMESH->level].vertex_count; }
static DWORD WINAPI get_fewest_vertices(ID3DXPMesh *self) { return PMESH->levels.steps[0].vertex_count; }
static DWORD WINAPI get_most_vertices(ID3DXPMesh *self) { return PMESH->levels.steps[FINEST].vertex_count; }

/* Applies one vertex split to the indices and the attribute table, or with a `direction` of -1, undoes it. */
ALWAYS_INLINE void take_step(const PMeshLevels *levels, const SplitStep *step, int direction, void *indices, bool wide,
                             D3DXATTRIBUTERANGE *table) {
    const DWORD *corners = levels->moved_corners + step->first_moved;
    for (int side = 0; side < step->side_count; side++) {
        DWORD vertex = direction > 0 ? step->t_vertices[side] : step->s_vertices[side];
        for (const DWORD *end = corners + step->moved_counts[side]; corners < end; corners++)
            if (wide)
                ((DWORD *)indices)[*corners] = vertex;
            else
                ((WORD *)indices)[*corners] = vertex;
        table[step->subsets[side]].FaceCount += direction;
        table[step->subsets[side]].VertexCount += direction * step->added_vertices[side];
    }
}

ALWAYS_INLINE void take_steps(const PMeshLevels *levels, uint32_t from, uint32_t to, void *indices, bool wide,
                              D3DXATTRIBUTERANGE *table) {
    for (; from < to; from++) take_step(levels, &levels->steps[from + 1], 1, indices, wide, table);
    for (; from > to; from--) take_step(levels, &levels->steps[from], -1, indices, wide, table);
}

static HRESULT set_level(PMesh *pmesh, uint32_t level) {
    assert(level <= pmesh->levels.progression.split_count);
    if (level == pmesh->level) return D3D_OK;
    const MeshStorage *storage = mesh_storage(pmesh->mesh);
    void *indices;
    HRESULT result = CALL(storage->indices, Lock, 0, 0, &indices, 0);
    if (FAILED(result)) return result;

    if (storage->options & D3DXMESH_32BIT)
        take_steps(&pmesh->levels, pmesh->level, level, indices, true, storage->table.items);
    else
        take_steps(&pmesh->levels, pmesh->level, level, indices, false, storage->table.items);
    pmesh->level = level;
    return CALL(storage->indices, Unlock);
}

typedef enum { BY_FACES, BY_VERTICES } CountKind;

/* Returns the finest level of detail that has at most `count` faces or vertices, or 0 if none has so few. */
static uint32_t level_for(const PMeshLevels *levels, CountKind measure, DWORD count) {
    uint32_t low = 0, high = levels->progression.split_count;
    while (low < high) {
        uint32_t middle = (low + high + 1) / 2;
        const SplitStep *step = &levels->steps[middle];
        if ((measure == BY_FACES ? step->face_count : step->vertex_count) <= count)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static HRESULT WINAPI set_face_count(ID3DXPMesh *self, DWORD count) {
    return set_level(PMESH, level_for(&PMESH->levels, BY_FACES, count));
}

static HRESULT WINAPI set_vertex_count(ID3DXPMesh *self, DWORD count) {
    return set_level(PMESH, level_for(&PMESH->levels, BY_VERTICES, count));
}

/* Copies the progression and its steps from the scratch arena into levels->arena. Returns false if memory runs out. */
static bool keep_levels(PMeshLevels *levels, const Progression *progression, const SplitReplay *replay) {
    Arena *arena = &levels->arena;
    Progression *kept = &levels->progression;
    size_t face_bytes = progression->geometry.face_count * sizeof(DWORD);
    *kept = *progression;
    kept->geometry.vertices = NULL;
    kept->geometry.indices = arena_duplicate(arena, replay->first_indices, 3 * face_bytes);
    kept->geometry.attributes = arena_duplicate(arena, progression->geometry.attributes, face_bytes);
    kept->twins = arena_duplicate(arena, progression->twins, 3 * face_bytes);
    kept->subsets = arena_duplicate(arena, progression->subsets, kept->subset_count * sizeof(PMeshSubset));
    kept->splits = arena_duplicate(arena, progression->splits, kept->split_count * sizeof(VertexSplit));
    levels->steps = arena_duplicate(arena, replay->steps, (kept->split_count + 1) * sizeof(SplitStep));
    levels->moved_corners = arena_duplicate(arena, replay->moved_corners, replay->moved_total * sizeof(DWORD));
    return kept->geometry.indices && kept->geometry.attributes && kept->twins && kept->subsets && kept->splits &&
           levels->steps && levels->moved_corners;
}

/* Fills an empty PMesh, or on failure leaves it empty. With D3DXMESH_VB_SHARE, it uses the vertex buffer of `model`. */
static HRESULT fill(PMesh *pmesh, Arena *arena, const Progression *progression, uint32_t level, DWORD options,
                    IDirect3DDevice9 *device, ID3DXMesh *model) {
    SplitReplay replay, base;
    HRESULT result = progression_replay(&base, arena, progression, 0);
    if (SUCCEEDED(result)) result = progression_replay(&replay, arena, progression, progression->split_count);
    if (FAILED(result)) return result;

    Geometry geometry = progression->geometry;
    const SplitStep *finest = &replay.steps[progression->split_count];
    if (finest->face_count != geometry.face_count || finest->vertex_count != geometry.vertex_count)
        return INVALID_DATA("the progressive mesh's splits do not add up to its finest level");

    geometry.indices = replay.first_indices;
    result = geometry_create_mesh(&geometry, options & ~D3DXMESH_VB_SHARE, false, device, &pmesh->mesh);
    if (FAILED(result)) return result;

    MeshStorage *storage = mesh_storage(pmesh->mesh);
    storage->has_gaps = true;
    if (options & D3DXMESH_VB_SHARE) {
        RELEASE(storage->vertices);
        CALL(model, GetVertexBuffer, &storage->vertices);
    }

    result = CALL(pmesh->mesh, SetAttributeTable, base.table, progression->subset_count);
    if (SUCCEEDED(result)) result = keep_levels(&pmesh->levels, progression, &replay) ? D3D_OK : E_OUTOFMEMORY;
    if (SUCCEEDED(result)) result = set_level(pmesh, level);
    if (FAILED(result)) release_contents(pmesh);
    return result;
}

static const ID3DXPMeshVtbl methods;

static HRESULT create(Arena *arena, const Progression *progression, uint32_t level, DWORD options,
                      IDirect3DDevice9 *device, ID3DXMesh *model, ID3DXPMesh **result) {
    if (!result) return INVALID_CALL("the pointer for the mesh is null");
    if (!model && (options & D3DXMESH_VB_SHARE))
        return INVALID_CALL("D3DXMESH_VB_SHARE is only for cloning an ID3DXPMesh");

    PMesh filled = {.iface = {&methods}, .references = 1};
    HRESULT status = fill(&filled, arena, progression, level, options, device, model);
    if (FAILED(status)) return status;

    PMesh *pmesh = memory_duplicate(&filled, sizeof filled);
    if (!pmesh) {
        release_contents(&filled);
        return E_OUTOFMEMORY;
    }
    *result = &pmesh->iface;
    return D3D_OK;
}

HRESULT pmesh_create(Arena *arena, const Progression *progression, DWORD options, IDirect3DDevice9 *device,
                     ID3DXPMesh **mesh) {
    return create(arena, progression, 0, options, device, NULL, mesh);
}

/* The mesh's progression, with the vertices that its buffer has now. */
static HRESULT read_progression(Progression *progression, Arena *arena, const PMesh *pmesh) {
    Geometry current;
    HRESULT result = geometry_read(&current, arena, pmesh->mesh);
    if (FAILED(result)) return result;

    *progression = pmesh->levels.progression;
    progression->geometry.layout = current.layout;
    progression->geometry.vertices = current.vertices;
    return D3D_OK;
}

/* Rebuilds the mesh from another Progression, or on failure leaves the mesh as it is. The vertex buffer is kept if the
 * number of vertices is unchanged. */
static HRESULT replace_levels(PMesh *pmesh, Arena *arena, const Progression *progression, uint32_t level) {
    const MeshStorage *storage = mesh_storage(pmesh->mesh);
    DWORD sharing = progression->geometry.vertex_count == storage->vertex_count ? D3DXMESH_VB_SHARE : 0;
    PMesh filled = {0};
    HRESULT result = fill(&filled, arena, progression, level, storage->options | sharing, storage->device, pmesh->mesh);
    if (FAILED(result)) return result;

    release_contents(pmesh);
    pmesh->mesh = filled.mesh;
    pmesh->levels = filled.levels;
    pmesh->level = level;
    return D3D_OK;
}

static HRESULT clone_levels(Arena *arena, const PMesh *pmesh, DWORD options, const D3DVERTEXELEMENT9 *elements,
                            IDirect3DDevice9 *device, ID3DXPMesh **clone) {
    Progression progression;
    HRESULT result = read_progression(&progression, arena, pmesh);
    if (FAILED(result)) return result;

    const uint8_t *own_vertices = progression.geometry.vertices;
    result = geometry_change_layout(&progression.geometry, arena, elements);
    if (FAILED(result)) return result;
    if ((options & D3DXMESH_VB_SHARE) &&
        (progression.geometry.vertices != own_vertices || device != mesh_storage(pmesh->mesh)->device))
        return INVALID_CALL("D3DXMESH_VB_SHARE needs the same declaration and device as the original has");
    return create(arena, &progression, pmesh->level, options, device, pmesh->mesh, clone);
}

static HRESULT WINAPI clone_pmesh(ID3DXPMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                                  IDirect3DDevice9 *device, ID3DXPMesh **clone) {
    NAME_CALL("ClonePMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, clone_levels(&scratch->arena, PMESH, options, elements, device, clone));
}

static HRESULT WINAPI clone_pmesh_with_fvf(ID3DXPMesh *self, DWORD options, DWORD fvf, IDirect3DDevice9 *device,
                                           ID3DXPMesh **clone) {
    NAME_CALL("ClonePMeshFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT result = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(result)) return result;
    return clone_pmesh(self, options, elements, device, clone);
}

static HRESULT clone_level(Arena *arena, ID3DXPMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                           IDirect3DDevice9 *device, ID3DXMesh **clone) {
    if (!clone) return INVALID_CALL("the pointer for the clone is null");

    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, self);
    if (SUCCEEDED(result)) result = geometry_optimize(&geometry, arena, D3DXMESHOPT_COMPACT, (Remaps){0});
    if (SUCCEEDED(result)) result = geometry_change_layout(&geometry, arena, elements);
    if (FAILED(result)) return result;
    return geometry_create_mesh(&geometry, options, true, device, clone);
}

static HRESULT WINAPI clone_mesh(ID3DXPMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                                 IDirect3DDevice9 *device, ID3DXMesh **clone) {
    NAME_CALL("CloneMesh");
    if (options & D3DXMESH_VB_SHARE) return CALL(PMESH->mesh, CloneMesh, options, elements, device, clone);

    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, clone_level(&scratch->arena, self, options, elements, device, clone));
}

static HRESULT WINAPI clone_mesh_with_fvf(ID3DXPMesh *self, DWORD options, DWORD fvf, IDirect3DDevice9 *device,
                                          ID3DXMesh **clone) {
    NAME_CALL("CloneMeshFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT result = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(result)) return result;
    return clone_mesh(self, options, elements, device, clone);
}

static HRESULT find_adjacency(Arena *arena, const PMesh *pmesh, DWORD *adjacency) {
    if (!adjacency) return INVALID_CALL("the array for the adjacency is null");

    SplitReplay replay;
    HRESULT result = progression_replay(&replay, arena, &pmesh->levels.progression, pmesh->level);
    if (FAILED(result)) return result;

    for (size_t edge = 0; edge < geometry_corners(&pmesh->levels.progression.geometry); edge++)
        adjacency[edge] = replay.twins[edge] == UNUSED32 ? UNUSED32 : replay.twins[edge] / 3;
    return D3D_OK;
}

static HRESULT WINAPI get_adjacency(ID3DXPMesh *self, DWORD *adjacency) {
    NAME_CALL("GetAdjacency");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, find_adjacency(&scratch->arena, PMESH, adjacency));
}

static HRESULT find_ancestors(Arena *arena, const Progression *progression, DWORD *ancestors) {
    if (!ancestors) return INVALID_CALL("the array for the history is null");

    SplitReplay replay;
    HRESULT result = progression_replay(&replay, arena, progression, progression->split_count);
    if (FAILED(result)) return result;
    memcpy(ancestors, replay.ancestors, progression->geometry.vertex_count * sizeof *ancestors);
    return D3D_OK;
}

static HRESULT WINAPI get_history(ID3DXPMesh *self, DWORD *ancestors) {
    NAME_CALL("GenerateVertexHistory");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, find_ancestors(&scratch->arena, &PMESH->levels.progression, ancestors));
}

static HRESULT optimize_level(Arena *arena, const PMesh *pmesh, DWORD flags, Remaps remaps, ID3DXMesh **result) {
    if (!result) return INVALID_CALL("the pointer for the optimised mesh is null");

    Progression progression;
    Geometry geometry;
    const DWORD *faces;
    HRESULT status = read_progression(&progression, arena, pmesh);
    if (SUCCEEDED(status))
        status = progression_level(&geometry, arena, &progression, pmesh->level, &remaps.adjacency, &faces);
    if (FAILED(status)) return status;

    status = geometry_optimize_into(&geometry, arena, flags | D3DXMESHOPT_ATTRSORT, remaps, pmesh->mesh, result);
    if (FAILED(status)) return status;

    for (size_t i = 0; remaps.face_remap && i < geometry.face_count; i++)
        remaps.face_remap[i] = faces[remaps.face_remap[i]];
    return D3D_OK;
}

static HRESULT WINAPI optimize(ID3DXPMesh *self, DWORD flags, DWORD *adjacency, DWORD *face_remap,
                               ID3DXBuffer **vertex_remap, ID3DXMesh **result) {
    NAME_CALL("Optimize");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, optimize_level(&scratch->arena, PMESH, flags,
                                               (Remaps){NULL, adjacency, face_remap, vertex_remap}, result));
}

static HRESULT reorder_base(Arena *arena, PMesh *pmesh, DWORD flags, DWORD *face_remap) {
    if (!(flags & MESH_REORDERING) || (flags & MESH_REORDERING) == MESH_REORDERING)
        return INVALID_CALL("the flags must have either D3DXMESHOPT_VERTEXCACHE or D3DXMESHOPT_STRIPREORDER");

    Progression progression;
    Geometry base;
    const DWORD *adjacency, *faces;
    HRESULT result = read_progression(&progression, arena, pmesh);
    if (SUCCEEDED(result)) result = progression_level(&base, arena, &progression, 0, &adjacency, &faces);
    if (FAILED(result)) return result;

    DWORD *base_order = mesh_identity(arena, base.face_count);
    geometry_order_faces(&base, arena, geometry_twins(&base, arena, adjacency), flags & D3DXMESHOPT_STRIPREORDER,
                         base_order);

    /* The faces that splits add stay where they are. */
    uint32_t count = progression.geometry.face_count;
    DWORD *order = mesh_identity(arena, count);
    for (size_t i = 0; i < base.face_count; i++) order[faces[i]] = faces[base_order[i]];
    progression_pick_faces(&progression, arena, order, count);
    result = replace_levels(pmesh, arena, &progression, pmesh->level);
    if (FAILED(result)) return result;
    if (face_remap) memcpy(face_remap, order, count * sizeof *order);
    return D3D_OK;
}

static HRESULT WINAPI optimize_base(ID3DXPMesh *self, DWORD flags, DWORD *face_remap) {
    NAME_CALL("OptimizeBaseLOD");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, reorder_base(&scratch->arena, PMESH, flags, face_remap));
}

static HRESULT trim(Arena *arena, PMesh *pmesh, CountKind measure, DWORD fewest, DWORD most, DWORD *face_remap,
                    DWORD *vertex_remap) {
    if (fewest > most) return INVALID_CALL("the minimum count is above the maximum");

    Progression progression;
    HRESULT result = read_progression(&progression, arena, pmesh);
    if (FAILED(result)) return result;

    uint32_t lowest = level_for(&pmesh->levels, measure, fewest), highest = level_for(&pmesh->levels, measure, most);
    size_t face_count = progression.geometry.face_count, vertex_count = progression.geometry.vertex_count;
    DWORD *faces = mesh_unused_numbers(arena, face_count), *vertices = mesh_unused_numbers(arena, vertex_count);

    result = progression_trim(&progression, arena, lowest, highest, faces, vertices);
    if (SUCCEEDED(result))
        result = replace_levels(pmesh, arena, &progression, CLAMP(pmesh->level, lowest, highest) - lowest);
    if (FAILED(result)) return result;

    if (face_remap) memcpy(face_remap, faces, face_count * sizeof *faces);
    if (vertex_remap) memcpy(vertex_remap, vertices, vertex_count * sizeof *vertices);
    return D3D_OK;
}

static HRESULT WINAPI trim_by_faces(ID3DXPMesh *self, DWORD fewest, DWORD most, DWORD *faces, DWORD *vertices) {
    NAME_CALL("TrimByFaces");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, trim(&scratch->arena, PMESH, BY_FACES, fewest, most, faces, vertices));
}

static HRESULT WINAPI trim_by_vertices(ID3DXPMesh *self, DWORD fewest, DWORD most, DWORD *faces, DWORD *vertices) {
    NAME_CALL("TrimByVertices");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, trim(&scratch->arena, PMESH, BY_VERTICES, fewest, most, faces, vertices));
}

static HRESULT save_levels(Arena *arena, const PMesh *pmesh, IStream *stream, const D3DXMATERIAL *materials,
                           const D3DXEFFECTINSTANCE *effects, DWORD material_count) {
    Progression progression;
    HRESULT result = read_progression(&progression, arena, pmesh);
    if (FAILED(result)) return result;
    return progression_save(&progression, mesh_storage(pmesh->mesh)->device, stream, materials, effects,
                            material_count);
}

static HRESULT WINAPI save(ID3DXPMesh *self, IStream *stream, const D3DXMATERIAL *materials,
                           const D3DXEFFECTINSTANCE *effects, DWORD material_count) {
    NAME_CALL("Save");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, save_levels(&scratch->arena, PMESH, stream, materials, effects, material_count));
}

static const ID3DXPMeshVtbl methods = {
    UNKNOWN_METHODS(pmesh),
    FORWARDED_BUFFER_METHODS,
    FORWARDED(DrawSubset),
    FORWARDED(GetFVF),
    FORWARDED(GetNumBytesPerVertex),
    FORWARDED(GetOptions),
    FORWARDED(GetAttributeTable),
    FORWARDED(ConvertPointRepsToAdjacency),
    FORWARDED(ConvertAdjacencyToPointReps),
    FORWARDED(GenerateAdjacency),
    FORWARDED(UpdateSemantics),
    .GetNumFaces = get_face_count,
    .GetNumVertices = get_vertex_count,
    .CloneMeshFVF = clone_mesh_with_fvf,
    .CloneMesh = clone_mesh,
    .ClonePMeshFVF = clone_pmesh_with_fvf,
    .ClonePMesh = clone_pmesh,
    .SetNumFaces = set_face_count,
    .SetNumVertices = set_vertex_count,
    .GetMaxFaces = get_most_faces,
    .GetMinFaces = get_fewest_faces,
    .GetMaxVertices = get_most_vertices,
    .GetMinVertices = get_fewest_vertices,
    .Save = save,
    .Optimize = optimize,
    .OptimizeBaseLOD = optimize_base,
    .TrimByFaces = trim_by_faces,
    .TrimByVertices = trim_by_vertices,
    .GetAdjacency = get_adjacency,
    .GenerateVertexHistory = get_history,
};
