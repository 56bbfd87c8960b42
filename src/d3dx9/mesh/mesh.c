/* ID3DXMesh: its buffers, and the copying between them and a Geometry. */
#include "d3dx9/mesh/mesh.h"

typedef struct {
    ID3DXMesh iface;
    atomic_uint references;
    MeshStorage storage;
    IDirect3DVertexDeclaration9 *declaration;
    DWORD vertex_capacity, face_capacity;
    int attribute_locks;
} TriangleMesh;

#define MESH ((TriangleMesh *)self)
#define STORAGE (&MESH->storage)

const IID mesh_wrapper_iid = {0x5d1c7a42, 0x93be, 0x4e07, {0xa6, 0x1f, 0x2c, 0x88, 0x0b, 0x74, 0xd9, 0x35}};

static void release_buffers(MeshStorage *storage) {
    RELEASE(storage->vertices);
    RELEASE(storage->indices);
    memory_free(storage->attributes);
}

static void destroy(TriangleMesh *mesh) {
    RELEASE(mesh->declaration);
    release_buffers(&mesh->storage);
    RELEASE(mesh->storage.device);
    ARRAY_FREE(mesh->storage.table);
    memory_free(mesh);
}

DEFINE_UNKNOWN(mesh, ID3DXMesh, TriangleMesh, destroy, &IID_ID3DXBaseMesh, &IID_ID3DXMesh)

static HRESULT WINAPI get_device(ID3DXMesh *self, IDirect3DDevice9 **device) {
    if (!device) return INVALID_CALL("GetDevice: the pointer for the device is null");

    *device = STORAGE->device;
    RETAIN(*device);
    return D3D_OK;
}

static HRESULT draw_table_ranges(const MeshStorage *mesh, DWORD attribute) {
    HRESULT result = D3D_OK;
    for (size_t i = 0; SUCCEEDED(result) && i < mesh->table.count; i++) {
        D3DXATTRIBUTERANGE range = mesh->table.items[i];
        if (range.AttribId == attribute && range.FaceCount)
            result = CALL(mesh->device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, range.VertexStart,
                          range.VertexCount, range.FaceStart * 3, range.FaceCount);
    }
    return result;
}

/* Draws a subset of a mesh that has no attribute table, with one draw for each run of faces that have the attribute. */
static HRESULT draw_attribute_runs(const MeshStorage *mesh, DWORD attribute) {
    HRESULT result = D3D_OK;
    for (DWORD face = 0; SUCCEEDED(result) && face < mesh->face_count; face++) {
        DWORD first = face;
        while (face < mesh->face_count && mesh->attributes[face] == attribute) face++;
        if (face > first)
            result = CALL(mesh->device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, mesh->vertex_count, first * 3,
                          face - first);
    }
    return result;
}

static HRESULT WINAPI draw_subset(ID3DXMesh *self, DWORD attribute) {
    const MeshStorage *mesh = STORAGE;
    IDirect3DDevice9 *device = mesh->device;
    if (!MESH->declaration) {
        log_warning("DrawSubset: the device refused the mesh's vertex declaration");
        return E_FAIL;
    }

    HRESULT result = CALL(device, SetVertexDeclaration, MESH->declaration);
    if (SUCCEEDED(result)) result = CALL(device, SetStreamSource, 0, mesh->vertices, 0, mesh->layout.stride);
    if (SUCCEEDED(result)) result = CALL(device, SetIndices, mesh->indices);
    if (FAILED(result)) return result;
    return mesh->table.count ? draw_table_ranges(mesh, attribute) : draw_attribute_runs(mesh, attribute);
}

static DWORD WINAPI get_face_count(ID3DXMesh *self) { return STORAGE->face_count; }
static DWORD WINAPI get_vertex_count(ID3DXMesh *self) { return STORAGE->vertex_count; }
static DWORD WINAPI get_stride(ID3DXMesh *self) { return STORAGE->layout.stride; }
static DWORD WINAPI get_options(ID3DXMesh *self) { return STORAGE->options; }

static DWORD WINAPI get_fvf(ID3DXMesh *self) { return layout_to_fvf(&STORAGE->layout); }

static HRESULT WINAPI get_declaration(ID3DXMesh *self, D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE]) {
    NAME_CALL("GetDeclaration");
    return layout_to_elements(&STORAGE->layout, elements);
}

static HRESULT WINAPI update_semantics(ID3DXMesh *self, D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE]) {
    NAME_CALL("UpdateSemantics");
    MeshLayout layout;
    HRESULT result = layout_from_elements(&layout, elements);
    if (FAILED(result)) return result;
    if (layout.stride != STORAGE->layout.stride)
        return INVALID_CALL("the new declaration must have the same vertex size as the old one");

    STORAGE->layout = layout;
    RELEASE(MESH->declaration);
    CALL(STORAGE->device, CreateVertexDeclaration, elements, &MESH->declaration); /* If it fails, so will drawing. */
    return D3D_OK;
}

static HRESULT WINAPI get_vertices(ID3DXMesh *self, IDirect3DVertexBuffer9 **buffer) {
    if (!buffer) return INVALID_CALL("GetVertexBuffer: the pointer for the buffer is null");
    *buffer = com_retain(STORAGE->vertices);
    return D3D_OK;
}

static HRESULT WINAPI get_indices(ID3DXMesh *self, IDirect3DIndexBuffer9 **buffer) {
    if (!buffer) return INVALID_CALL("GetIndexBuffer: the pointer for the buffer is null");
    *buffer = com_retain(STORAGE->indices);
    return D3D_OK;
}

static HRESULT WINAPI lock_vertices(ID3DXMesh *self, DWORD flags, void **data) {
    return CALL(STORAGE->vertices, Lock, 0, 0, data, flags);
}

static HRESULT WINAPI lock_indices(ID3DXMesh *self, DWORD flags, void **data) {
    return CALL(STORAGE->indices, Lock, 0, 0, data, flags);
}

static HRESULT WINAPI unlock_vertices(ID3DXMesh *self) { return CALL(STORAGE->vertices, Unlock); }
static HRESULT WINAPI unlock_indices(ID3DXMesh *self) { return CALL(STORAGE->indices, Unlock); }

static HRESULT WINAPI lock_attributes(ID3DXMesh *self, DWORD flags, DWORD **data) {
    if (!data) return INVALID_CALL("LockAttributeBuffer: the pointer for the data is null");

    if (!(flags & D3DLOCK_READONLY)) STORAGE->table.count = 0;
    MESH->attribute_locks++;
    *data = STORAGE->attributes;
    return D3D_OK;
}

static HRESULT WINAPI unlock_attributes(ID3DXMesh *self) {
    if (!MESH->attribute_locks) return INVALID_CALL("UnlockAttributeBuffer: the attribute buffer is not locked");
    MESH->attribute_locks--;
    return D3D_OK;
}

static HRESULT WINAPI get_table(ID3DXMesh *self, D3DXATTRIBUTERANGE *table, DWORD *count) {
    if (count) *count = STORAGE->table.count;
    if (table && STORAGE->table.count) memcpy(table, STORAGE->table.items, STORAGE->table.count * sizeof *table);
    return D3D_OK;
}

static HRESULT WINAPI set_table(ID3DXMesh *self, const D3DXATTRIBUTERANGE *table, DWORD count) {
    if (!table && count) return INVALID_CALL("SetAttributeTable: the table is null");
    if (!ARRAY_RESERVE(STORAGE->table, count)) return E_OUTOFMEMORY;
    if (count) memcpy(STORAGE->table.items, table, count * sizeof *table);
    STORAGE->table.count = count;
    return D3D_OK;
}

MeshStorage *mesh_storage(void *self) {
    if (!self) return NULL;
    if (MESH->iface.lpVtbl->QueryInterface == mesh_query) return STORAGE;

    IUnknown *wrapper;
    if (FAILED(CALL((IUnknown *)self, QueryInterface, &mesh_wrapper_iid, (void **)&wrapper))) return NULL;
    RELEASE(wrapper);
    return mesh_storage(((MeshWrapper *)self)->mesh);
}

/* Appends `count` of the mesh's faces to the geometry, and returns the highest vertex index that they use. */
static DWORD append_faces(Geometry *geometry, const MeshStorage *mesh, const void *indices, size_t first,
                          size_t count) {
    DWORD *to = geometry->indices + geometry_corners(geometry), highest = 0;
    if (mesh->options & D3DXMESH_32BIT)
        memcpy(to, (const DWORD *)indices + first * 3, count * 3 * sizeof *to);
    else
        for (size_t i = 0; i < count * 3; i++) to[i] = ((const WORD *)indices)[first * 3 + i];
    for (size_t i = 0; i < count * 3; i++) highest = MAX(highest, to[i]);

    memcpy(geometry->attributes + geometry->face_count, mesh->attributes + first, count * sizeof(DWORD));
    geometry->face_count += count;
    return highest;
}

/* Appends the mesh's faces from `first` up to `end` to the geometry. Unless `attribute` is null, it takes only those
 * with that attribute. Returns the highest vertex index that they use. */
static DWORD append_range(Geometry *geometry, const MeshStorage *mesh, const void *indices, size_t first, size_t end,
                          const DWORD *attribute) {
    if (!attribute) return append_faces(geometry, mesh, indices, first, end - first);
    DWORD highest = 0;
    for (size_t face = first; face < end; face++) {
        size_t start = face;
        while (face < end && mesh->attributes[face] == *attribute) face++;
        DWORD own = face > start ? append_faces(geometry, mesh, indices, start, face - start) : 0;
        highest = MAX(highest, own);
    }
    return highest;
}

HRESULT geometry_read_faces(Geometry *geometry, Arena *arena, const MeshStorage *mesh, const DWORD *attribute) {
    if (!mesh) return INVALID_CALL("the mesh is null, or was not created by D3DX");

    *geometry = (Geometry){.layout = mesh->layout,
                           .vertex_count = mesh->vertex_count,
                           .indices = mesh_allocate(arena, mesh->face_count, 3 * sizeof(DWORD)),
                           .attributes = MESH_ARRAY(arena, DWORD, mesh->face_count)};

    void *data;
    HRESULT result = CALL(mesh->indices, Lock, 0, 0, &data, D3DLOCK_READONLY);
    if (FAILED(result)) return result;

    DWORD highest = mesh->has_gaps ? 0 : append_range(geometry, mesh, data, 0, mesh->face_count, attribute);
    for (size_t i = 0; mesh->has_gaps && i < mesh->table.count; i++) {
        D3DXATTRIBUTERANGE range = mesh->table.items[i];
        DWORD own = append_range(geometry, mesh, data, range.FaceStart, range.FaceStart + range.FaceCount, attribute);
        highest = MAX(highest, own);
    }
    CALL(mesh->indices, Unlock);

    if (highest < geometry->vertex_count) return D3D_OK;
    log_warning("the mesh has the index %u, but only %u vertices", (unsigned)highest, geometry->vertex_count);
    return D3DXERR_INVALIDMESH;
}

HRESULT geometry_read(Geometry *geometry, Arena *arena, void *object) {
    const MeshStorage *mesh = mesh_storage(object);
    HRESULT result = geometry_read_faces(geometry, arena, mesh, NULL);
    if (FAILED(result)) return result;
    geometry->vertices = mesh_allocate(arena, mesh->vertex_count, mesh->layout.stride);

    void *data;
    result = CALL(mesh->vertices, Lock, 0, 0, &data, D3DLOCK_READONLY);
    if (FAILED(result)) return result;
    memcpy(geometry->vertices, data, (size_t)geometry->vertex_count * geometry->layout.stride);
    return CALL(mesh->vertices, Unlock);
}

HRESULT geometry_write_vertices(const Geometry *geometry, void *mesh) {
    IDirect3DVertexBuffer9 *buffer = mesh_storage(mesh)->vertices;
    void *data;
    HRESULT result = CALL(buffer, Lock, 0, 0, &data, 0);
    if (FAILED(result)) return result;
    memcpy(data, geometry->vertices, (size_t)geometry->vertex_count * geometry->layout.stride);
    return CALL(buffer, Unlock);
}

void mesh_store_indices(void *to, bool wide, const DWORD *indices, size_t count) {
    if (wide)
        memcpy(to, indices, count * sizeof *indices);
    else
        for (size_t i = 0; i < count; i++) ((WORD *)to)[i] = indices[i];
}

/* Returns the pool that D3DXMESH options choose for a buffer. `own` is D3DXMESH_VB_SYSTEMMEM for the vertex buffer, or
 * D3DXMESH_IB_SYSTEMMEM for the index buffer. The three bits above either are MANAGED, WRITEONLY and DYNAMIC. */
static D3DPOOL pool_for(DWORD options, DWORD own) {
    return options & own ? D3DPOOL_SYSTEMMEM : options & own << 1 ? D3DPOOL_MANAGED : D3DPOOL_DEFAULT;
}

static DWORD usage_for(DWORD options, DWORD own, DWORD software) {
    const DWORD usages[][2] = {
        {own << 2, D3DUSAGE_WRITEONLY},          {own << 3, D3DUSAGE_DYNAMIC},
        {software, D3DUSAGE_SOFTWAREPROCESSING}, {D3DXMESH_DONOTCLIP, D3DUSAGE_DONOTCLIP},
        {D3DXMESH_POINTS, D3DUSAGE_POINTS},      {D3DXMESH_RTPATCHES, D3DUSAGE_RTPATCHES},
        {D3DXMESH_NPATCHES, D3DUSAGE_NPATCHES},
    };
    DWORD usage = 0;
    for (size_t i = 0; i < COUNT_OF(usages); i++) usage |= options & usages[i][0] ? usages[i][1] : 0;
    return usage;
}

HRESULT mesh_create_index_buffer(IDirect3DDevice9 *device, DWORD options, size_t count,
                                 IDirect3DIndexBuffer9 **buffer) {
    bool wide = options & D3DXMESH_32BIT;
    if (count > INT32_MAX / sizeof(DWORD)) return E_OUTOFMEMORY;
    return CALL(device, CreateIndexBuffer, count * (wide ? 4 : 2),
                usage_for(options, D3DXMESH_IB_SYSTEMMEM, D3DXMESH_IB_SOFTWAREPROCESSING),
                wide ? D3DFMT_INDEX32 : D3DFMT_INDEX16, pool_for(options, D3DXMESH_IB_SYSTEMMEM), buffer, NULL);
}

/* Gives the mesh new buffers with undefined contents. On failure the mesh is unchanged. */
static HRESULT create_buffers(ID3DXMesh *self, DWORD face_count, DWORD vertex_count) {
    DWORD options = STORAGE->options;
    uint64_t vertex_bytes = (uint64_t)vertex_count * STORAGE->layout.stride;
    if (!(options & D3DXMESH_32BIT) && vertex_count > UNUSED16)
        return INVALID_CALL("a mesh of %u vertices needs D3DXMESH_32BIT", (unsigned)vertex_count);
    if (vertex_bytes > INT32_MAX || face_count > INT32_MAX / 12) return E_OUTOFMEMORY;

    MeshStorage fresh = {.attributes = memory_zeroed(face_count, sizeof(DWORD))};
    HRESULT result = fresh.attributes ? D3D_OK : E_OUTOFMEMORY;
    if (SUCCEEDED(result))
        result = CALL(STORAGE->device, CreateVertexBuffer, vertex_bytes,
                      usage_for(options, D3DXMESH_VB_SYSTEMMEM, D3DXMESH_VB_SOFTWAREPROCESSING), get_fvf(self),
                      pool_for(options, D3DXMESH_VB_SYSTEMMEM), &fresh.vertices, NULL);
    if (SUCCEEDED(result)) result = mesh_create_index_buffer(STORAGE->device, options, face_count * 3, &fresh.indices);
    if (FAILED(result)) {
        release_buffers(&fresh);
        return result;
    }

    release_buffers(STORAGE);
    STORAGE->vertices = fresh.vertices;
    STORAGE->indices = fresh.indices;
    STORAGE->attributes = fresh.attributes;
    MESH->face_capacity = face_count;
    MESH->vertex_capacity = vertex_count;
    return D3D_OK;
}

HRESULT geometry_replace_mesh(const Geometry *geometry, bool with_table, ID3DXMesh *self) {
    size_t ranges = with_table ? geometry_count_ranges(geometry) : 0;
    if (!ARRAY_RESERVE(STORAGE->table, ranges)) return E_OUTOFMEMORY;
    bool outgrows = geometry->face_count > MESH->face_capacity || geometry->vertex_count > MESH->vertex_capacity;
    HRESULT result = outgrows ? create_buffers(self, geometry->face_count, geometry->vertex_count) : D3D_OK;
    if (FAILED(result)) return result;

    void *data;
    result = lock_indices(self, 0, &data);
    if (FAILED(result)) return result;

    result = geometry_write_vertices(geometry, self);
    if (SUCCEEDED(result))
        mesh_store_indices(data, STORAGE->options & D3DXMESH_32BIT, geometry->indices, geometry_corners(geometry));
    unlock_indices(self);
    if (FAILED(result)) return result;

    memcpy(STORAGE->attributes, geometry->attributes, geometry->face_count * sizeof(DWORD));
    STORAGE->vertex_count = geometry->vertex_count;
    STORAGE->face_count = geometry->face_count;
    STORAGE->table.count = ranges;
    if (with_table) geometry_fill_table(geometry, STORAGE->table.items);
    return D3D_OK;
}

HRESULT geometry_create_mesh(const Geometry *geometry, DWORD options, bool with_table, IDirect3DDevice9 *device,
                             ID3DXMesh **mesh) {
    HRESULT result =
        D3DXCreateMesh(geometry->face_count, geometry->vertex_count, options, geometry->layout.elements, device, mesh);
    if (FAILED(result)) return result;

    result = geometry_replace_mesh(geometry, with_table, *mesh);
    if (FAILED(result)) RELEASE(*mesh);
    return result;
}

static HRESULT clone_geometry(Arena *arena, ID3DXMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                              IDirect3DDevice9 *device, ID3DXMesh **clone) {
    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, self);
    if (FAILED(result)) return result;

    const uint8_t *own_vertices = geometry.vertices;
    result = geometry_change_layout(&geometry, arena, elements);
    if (FAILED(result)) return result;
    if ((options & D3DXMESH_VB_SHARE) && (geometry.vertices != own_vertices || device != STORAGE->device))
        return INVALID_CALL("D3DXMESH_VB_SHARE needs the same declaration and device as the original has");

    result = geometry_create_mesh(&geometry, options & ~D3DXMESH_VB_SHARE, STORAGE->has_gaps, device, clone);
    if (FAILED(result)) return result;

    if (options & D3DXMESH_VB_SHARE) {
        RELEASE(mesh_storage(*clone)->vertices);
        get_vertices(self, &mesh_storage(*clone)->vertices);
    }
    result = STORAGE->has_gaps ? D3D_OK : set_table(*clone, STORAGE->table.items, STORAGE->table.count);
    if (FAILED(result)) RELEASE(*clone);
    return result;
}

static HRESULT WINAPI clone_mesh(ID3DXMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                                 IDirect3DDevice9 *device, ID3DXMesh **clone) {
    NAME_CALL("CloneMesh");
    if (!clone) return INVALID_CALL("the pointer for the clone is null");

    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, clone_geometry(&scratch->arena, self, options, elements, device, clone));
}

static HRESULT WINAPI clone_with_fvf(ID3DXMesh *self, DWORD options, DWORD fvf, IDirect3DDevice9 *device,
                                     ID3DXMesh **clone) {
    NAME_CALL("CloneMeshFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT result = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(result)) return result;
    return clone_mesh(self, options, elements, device, clone);
}

static HRESULT find_adjacency(Arena *arena, ID3DXMesh *self, const DWORD *representatives, float epsilon,
                              DWORD *adjacency) {
    Geometry geometry;
    if (!adjacency) return INVALID_CALL("the array for the adjacency is null");
    HRESULT result = geometry_read(&geometry, arena, self);
    if (FAILED(result)) return result;

    for (DWORD v = 0; representatives && v < geometry.vertex_count; v++)
        if (representatives[v] >= geometry.vertex_count)
            return INVALID_CALL("vertex %u has a point representative that is no vertex", (unsigned)v);
    if (!representatives) representatives = geometry_representatives_by_position(&geometry, arena, epsilon);
    geometry_adjacency(&geometry, arena, representatives, adjacency);
    return D3D_OK;
}

static HRESULT WINAPI generate_adjacency(ID3DXMesh *self, float epsilon, DWORD *adjacency) {
    NAME_CALL("GenerateAdjacency");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, find_adjacency(&scratch->arena, self, NULL, epsilon, adjacency));
}

static HRESULT WINAPI to_adjacency(ID3DXMesh *self, const DWORD *representatives, DWORD *adjacency) {
    NAME_CALL("ConvertPointRepsToAdjacency");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, find_adjacency(&scratch->arena, self, representatives, -1, adjacency));
}

static HRESULT find_representatives(Arena *arena, ID3DXMesh *self, const DWORD *adjacency, DWORD *representatives) {
    Geometry geometry;
    if (!adjacency || !representatives)
        return INVALID_CALL("the adjacency or the array for the point representatives is null");

    HRESULT result = geometry_read(&geometry, arena, self);
    if (FAILED(result)) return result;

    const DWORD *found = geometry_representatives(&geometry, arena, adjacency);
    if (!found) return mesh_refuse_adjacency();
    memcpy(representatives, found, geometry.vertex_count * sizeof *found);
    return D3D_OK;
}

static HRESULT WINAPI to_representatives(ID3DXMesh *self, const DWORD *adjacency, DWORD *representatives) {
    NAME_CALL("ConvertAdjacencyToPointReps");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, find_representatives(&scratch->arena, self, adjacency, representatives));
}

static HRESULT optimize_geometry(Arena *arena, ID3DXMesh *self, DWORD flags, Remaps remaps, ID3DXMesh **copy) {
    if (!flags) return INVALID_CALL("no D3DXMESHOPT flag is given");
    if (!remaps.adjacency && (flags & MESH_REORDERING))
        return INVALID_CALL("D3DXMESHOPT_VERTEXCACHE and D3DXMESHOPT_STRIPREORDER need the adjacency");

    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, self);
    if (FAILED(result)) return result;
    return geometry_optimize_into(&geometry, arena, flags, remaps, self, copy);
}

static HRESULT WINAPI optimize(ID3DXMesh *self, DWORD flags, const DWORD *adjacency, DWORD *new_adjacency,
                               DWORD *face_remap, ID3DXBuffer **vertex_remap, ID3DXMesh **copy) {
    NAME_CALL("Optimize");
    if (!copy) return INVALID_CALL("the pointer for the optimised mesh is null");

    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, optimize_geometry(&scratch->arena, self, flags,
                                                  (Remaps){adjacency, new_adjacency, face_remap, vertex_remap}, copy));
}

static HRESULT WINAPI optimize_in_place(ID3DXMesh *self, DWORD flags, const DWORD *adjacency, DWORD *new_adjacency,
                                        DWORD *face_remap, ID3DXBuffer **vertex_remap) {
    NAME_CALL("OptimizeInplace");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, optimize_geometry(&scratch->arena, self, flags,
                                                  (Remaps){adjacency, new_adjacency, face_remap, vertex_remap}, NULL));
}

static const ID3DXMeshVtbl methods = {
    UNKNOWN_METHODS(mesh),
    .DrawSubset = draw_subset,
    .GetNumFaces = get_face_count,
    .GetNumVertices = get_vertex_count,
    .GetFVF = get_fvf,
    .GetDeclaration = get_declaration,
    .GetNumBytesPerVertex = get_stride,
    .GetOptions = get_options,
    .GetDevice = get_device,
    .CloneMeshFVF = clone_with_fvf,
    .CloneMesh = clone_mesh,
    .GetVertexBuffer = get_vertices,
    .GetIndexBuffer = get_indices,
    .LockVertexBuffer = lock_vertices,
    .UnlockVertexBuffer = unlock_vertices,
    .LockIndexBuffer = lock_indices,
    .UnlockIndexBuffer = unlock_indices,
    .GetAttributeTable = get_table,
    .ConvertPointRepsToAdjacency = to_adjacency,
    .ConvertAdjacencyToPointReps = to_representatives,
    .GenerateAdjacency = generate_adjacency,
    .UpdateSemantics = update_semantics,
    .LockAttributeBuffer = lock_attributes,
    .UnlockAttributeBuffer = unlock_attributes,
    .Optimize = optimize,
    .OptimizeInplace = optimize_in_place,
    .SetAttributeTable = set_table,
};

HRESULT WINAPI D3DXCreateMesh(DWORD face_count, DWORD vertex_count, DWORD options, const D3DVERTEXELEMENT9 *elements,
                              IDirect3DDevice9 *device, ID3DXMesh **result) {
    NAME_CALL("D3DXCreateMesh");
    if (!face_count || !vertex_count) return INVALID_CALL("a mesh needs at least one face and one vertex");
    if (!device || !result) return INVALID_CALL("the device or the pointer for the mesh is null");
    if (options >= D3DXMESH_IB_SOFTWAREPROCESSING * 2 || (options & (D3DXMESH_VB_SHARE | D3DXMESH_USEHWONLY)))
        return INVALID_CALL("0x%x has options that a new mesh cannot have", (unsigned)options);

    TriangleMesh initial = {
        .iface = {&methods},
        .references = 1,
        .storage = {.device = device, .options = options, .face_count = face_count, .vertex_count = vertex_count}};
    HRESULT status = layout_from_elements(&initial.storage.layout, elements);
    if (FAILED(status)) return status;

    TriangleMesh *mesh = memory_duplicate(&initial, sizeof initial);
    if (!mesh) return E_OUTOFMEMORY;
    RETAIN(device);

    status = CALL(device, CreateVertexDeclaration, elements, &mesh->declaration);
    if (SUCCEEDED(status)) status = create_buffers(&mesh->iface, face_count, vertex_count);
    if (FAILED(status))
        destroy(mesh);
    else
        *result = &mesh->iface;
    return status;
}

HRESULT WINAPI D3DXCreateMeshFVF(DWORD face_count, DWORD vertex_count, DWORD options, DWORD fvf,
                                 IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    NAME_CALL("D3DXCreateMeshFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT result = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(result)) return result;
    return D3DXCreateMesh(face_count, vertex_count, options, elements, device, mesh);
}
