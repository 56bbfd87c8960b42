/* ID3DXMesh. */
#include "d3dx9/mesh/mesh.h"

typedef struct {
    ID3DXMesh iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    DWORD options, face_count, vertex_count;
    Layout layout;
    IDirect3DVertexDeclaration9 *declaration;
    IDirect3DVertexBuffer9 *vertices;
    IDirect3DIndexBuffer9 *indices;
    DWORD *attributes;
    int attribute_locks;
    ARRAY_OF(D3DXATTRIBUTERANGE) table;
} Mesh;

#define MESH ((Mesh *)self)

static void destroy(Mesh *mesh) {
    RELEASE(mesh->declaration);
    RELEASE(mesh->vertices);
    RELEASE(mesh->indices);
    RELEASE(mesh->device);
    memory_free(mesh->attributes);
    ARRAY_FREE(mesh->table);
    memory_free(mesh);
}

DEFINE_UNKNOWN(mesh, ID3DXMesh, Mesh, destroy, &IID_ID3DXBaseMesh, &IID_ID3DXMesh)
DEFINE_GET_DEVICE(mesh, ID3DXMesh, Mesh)

static HRESULT WINAPI draw_subset(ID3DXMesh *self, DWORD attribute) {
    const Mesh *mesh = MESH;
    IDirect3DDevice9 *device = mesh->device;
    if (!mesh->declaration) return log_warning("the device refused the mesh's declaration"), E_FAIL;
    TRY(CALL(device, SetVertexDeclaration, mesh->declaration));
    TRY(CALL(device, SetStreamSource, 0, mesh->vertices, 0, mesh->layout.stride));
    TRY(CALL(device, SetIndices, mesh->indices));
    for (size_t i = 0; i < mesh->table.count; i++) {
        D3DXATTRIBUTERANGE range = mesh->table.items[i];
        if (range.AttribId == attribute && range.FaceCount)
            TRY(CALL(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, range.VertexStart, range.VertexCount,
                     range.FaceStart * 3, range.FaceCount));
    }
    for (DWORD face = 0; !mesh->table.count && face < mesh->face_count; face++) {
        DWORD first = face;
        while (face < mesh->face_count && mesh->attributes[face] == attribute) face++;
        if (face > first)
            TRY(CALL(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, mesh->vertex_count, first * 3,
                     face - first));
    }
    return D3D_OK;
}

static DWORD WINAPI get_face_count(ID3DXMesh *self) { return MESH->face_count; }
static DWORD WINAPI get_vertex_count(ID3DXMesh *self) { return MESH->vertex_count; }
static DWORD WINAPI get_stride(ID3DXMesh *self) { return MESH->layout.stride; }
static DWORD WINAPI get_options(ID3DXMesh *self) { return MESH->options; }

static DWORD WINAPI get_fvf(ID3DXMesh *self) {
    DWORD fvf;
    D3DXFVFFromDeclarator(MESH->layout.elements, &fvf);
    return fvf;
}

static HRESULT WINAPI get_declaration(ID3DXMesh *self, D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE]) {
    REQUIRE(elements);
    memcpy(elements, MESH->layout.elements, (D3DXGetDeclLength(MESH->layout.elements) + 1) * sizeof *elements);
    return D3D_OK;
}

static HRESULT WINAPI update_semantics(ID3DXMesh *self, D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE]) {
    Layout layout;
    TRY(layout_from_elements(&layout, elements));
    REQUIRE(layout.stride == MESH->layout.stride);
    MESH->layout = layout;
    RELEASE(MESH->declaration);
    CALL(MESH->device, CreateVertexDeclaration, elements, &MESH->declaration); /* If it fails, so will drawing. */
    return D3D_OK;
}

#define DEFINE_BUFFER_METHODS(field, Interface) \
    static HRESULT WINAPI get_##field(ID3DXMesh *self, Interface **buffer) { \
        REQUIRE(buffer); \
        *buffer = MESH->field; \
        RETAIN(*buffer); \
        return D3D_OK; \
    } \
    static HRESULT WINAPI lock_##field(ID3DXMesh *self, DWORD flags, void **data) { \
        return CALL(MESH->field, Lock, 0, 0, data, flags); \
    } \
    static HRESULT WINAPI unlock_##field(ID3DXMesh *self) { return CALL(MESH->field, Unlock); }
DEFINE_BUFFER_METHODS(vertices, IDirect3DVertexBuffer9)
DEFINE_BUFFER_METHODS(indices, IDirect3DIndexBuffer9)

static HRESULT WINAPI lock_attributes(ID3DXMesh *self, DWORD flags, DWORD **data) {
    REQUIRE(data);
    if (!(flags & D3DLOCK_READONLY)) MESH->table.count = 0;
    MESH->attribute_locks++;
    *data = MESH->attributes;
    return D3D_OK;
}

static HRESULT WINAPI unlock_attributes(ID3DXMesh *self) {
    REQUIRE(MESH->attribute_locks);
    MESH->attribute_locks--;
    return D3D_OK;
}

static HRESULT WINAPI get_table(ID3DXMesh *self, D3DXATTRIBUTERANGE *table, DWORD *count) {
    if (count) *count = MESH->table.count;
    if (table && MESH->table.count) memcpy(table, MESH->table.items, MESH->table.count * sizeof *table);
    return D3D_OK;
}

static HRESULT WINAPI set_table(ID3DXMesh *self, const D3DXATTRIBUTERANGE *table, DWORD count) {
    REQUIRE(table || !count);
    if (!ARRAY_RESERVE(MESH->table, count)) return E_OUTOFMEMORY;
    if (count) memcpy(MESH->table.items, table, count * sizeof *table);
    MESH->table.count = count;
    return D3D_OK;
}

HRESULT mesh_end_work(Arena *arena, HRESULT result) {
    arena_free(arena);
    memory_free(arena);
    return result;
}

void geometry_allocate(Geometry *geometry, Arena *arena) {
    geometry->vertices = arena_zeroed(arena, geometry->vertex_count, geometry->layout.stride);
    geometry->indices = arena_zeroed(arena, geometry->face_count, 3 * sizeof(DWORD));
    geometry->attributes = ARENA_NEW(arena, DWORD, geometry->face_count);
}

HRESULT geometry_read(Geometry *geometry, Arena *arena, void *self) {
    REQUIRE(self && MESH->iface.lpVtbl->DrawSubset == draw_subset);
    *geometry = (Geometry){.layout = MESH->layout, .vertex_count = MESH->vertex_count, .face_count = MESH->face_count};
    geometry_allocate(geometry, arena);
    memcpy(geometry->attributes, MESH->attributes, geometry->face_count * sizeof(DWORD));
    void *data;
    TRY(lock_vertices(self, D3DLOCK_READONLY, &data));
    memcpy(geometry->vertices, data, (size_t)geometry->vertex_count * geometry->layout.stride);
    unlock_vertices(self);
    TRY(lock_indices(self, D3DLOCK_READONLY, &data));
    DWORD highest = 0;
    for (size_t i = 0; i < geometry_corners(geometry); i++) {
        geometry->indices[i] = MESH->options & D3DXMESH_32BIT ? ((DWORD *)data)[i] : ((WORD *)data)[i];
        highest = MAX(highest, geometry->indices[i]);
    }
    unlock_indices(self);
    return highest < geometry->vertex_count ? D3D_OK
                                            : (log_warning("the mesh has the index %u, but only %u vertices",
                                                           (unsigned)highest, geometry->vertex_count),
                                               D3DXERR_INVALIDMESH);
}

HRESULT geometry_write_vertices(const Geometry *geometry, void *self) {
    void *data;
    TRY(lock_vertices(self, 0, &data));
    memcpy(data, geometry->vertices, (size_t)geometry->vertex_count * geometry->layout.stride);
    return unlock_vertices(self);
}

static HRESULT make_table(Mesh *mesh, const Geometry *geometry) {
    for (DWORD face = 0; face < geometry->face_count;) {
        DWORD first = face, lowest = UINT32_MAX, highest = 0;
        for (; face < geometry->face_count && geometry->attributes[face] == geometry->attributes[first]; face++)
            for (size_t i = 0; i < 3; i++)
                lowest = MIN(lowest, geometry->indices[face * (size_t)3 + i]),
                highest = MAX(highest, geometry->indices[face * (size_t)3 + i]);
        D3DXATTRIBUTERANGE range = {geometry->attributes[first], first, face - first, lowest, highest - lowest + 1};
        if (!ARRAY_RESERVE(mesh->table, mesh->table.count + 1)) return E_OUTOFMEMORY;
        mesh->table.items[mesh->table.count++] = range;
    }
    return D3D_OK;
}

/* The geometry is no larger than the mesh, whose buffers stay as they are. */
HRESULT geometry_replace_mesh(const Geometry *geometry, bool with_table, ID3DXMesh *self) {
    void *data;
    TRY(geometry_write_vertices(geometry, self));
    TRY(lock_indices(self, 0, &data));
    if (MESH->options & D3DXMESH_32BIT) memcpy(data, geometry->indices, geometry_corners(geometry) * sizeof(DWORD));
    for (size_t i = 0; !(MESH->options & D3DXMESH_32BIT) && i < geometry_corners(geometry); i++)
        ((WORD *)data)[i] = geometry->indices[i];
    unlock_indices(self);
    memcpy(MESH->attributes, geometry->attributes, geometry->face_count * sizeof(DWORD));
    MESH->vertex_count = geometry->vertex_count, MESH->face_count = geometry->face_count, MESH->table.count = 0;
    return with_table ? make_table(MESH, geometry) : D3D_OK;
}

HRESULT geometry_create_mesh(const Geometry *geometry, DWORD options, bool with_table, IDirect3DDevice9 *device,
                             ID3DXMesh **mesh) {
    TRY(D3DXCreateMesh(geometry->face_count, geometry->vertex_count, options, geometry->layout.elements, device, mesh));
    HRESULT result = geometry_replace_mesh(geometry, with_table, *mesh);
    if (FAILED(result)) RELEASE(*mesh);
    return result;
}

static HRESULT clone_in(Arena *arena, ID3DXMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                        IDirect3DDevice9 *device, ID3DXMesh **clone) {
    Geometry from, to;
    TRY(geometry_read(&from, arena, self));
    to = from;
    if (elements) TRY(layout_from_elements(&to.layout, elements));
    bool same = !memcmp(to.layout.elements, from.layout.elements,
                        (D3DXGetDeclLength(from.layout.elements) + 1) * sizeof *elements);
    REQUIRE(!(options & D3DXMESH_VB_SHARE) || (same && device == MESH->device));
    if (!same) {
        to.vertices = arena_zeroed(arena, to.vertex_count, to.layout.stride);
        layout_convert(&to.layout, to.vertices, &from.layout, from.vertices, to.vertex_count);
    }
    TRY(geometry_create_mesh(&to, options & ~D3DXMESH_VB_SHARE, false, device, clone));
    if (options & D3DXMESH_VB_SHARE) {
        RELEASE(((Mesh *)*clone)->vertices);
        get_vertices(self, &((Mesh *)*clone)->vertices);
    }
    HRESULT result = set_table(*clone, MESH->table.items, MESH->table.count);
    if (FAILED(result)) RELEASE(*clone);
    return result;
}

static HRESULT WINAPI clone_mesh(ID3DXMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                                 IDirect3DDevice9 *device, ID3DXMesh **clone) {
    REQUIRE(clone);
    WITH_ARENA(arena, clone_in(arena, self, options, elements, device, clone));
}

static HRESULT WINAPI clone_with_fvf(ID3DXMesh *self, DWORD options, DWORD fvf, IDirect3DDevice9 *device,
                                     ID3DXMesh **clone) {
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    TRY(D3DXDeclaratorFromFVF(fvf, elements));
    return clone_mesh(self, options, elements, device, clone);
}

static HRESULT find_adjacency(Arena *arena, ID3DXMesh *self, const DWORD *representatives, float epsilon,
                              DWORD *adjacency) {
    Geometry geometry;
    REQUIRE(adjacency);
    TRY(geometry_read(&geometry, arena, self));
    geometry_adjacency(
        &geometry, arena,
        representatives ? representatives : geometry_representatives_by_position(&geometry, arena, epsilon), adjacency);
    return D3D_OK;
}

static HRESULT WINAPI generate_adjacency(ID3DXMesh *self, float epsilon, DWORD *adjacency) {
    WITH_ARENA(arena, find_adjacency(arena, self, NULL, epsilon, adjacency));
}
static HRESULT WINAPI to_adjacency(ID3DXMesh *self, const DWORD *representatives, DWORD *adjacency) {
    WITH_ARENA(arena, find_adjacency(arena, self, representatives, -1, adjacency));
}

static HRESULT find_representatives(Arena *arena, ID3DXMesh *self, const DWORD *adjacency, DWORD *representatives) {
    Geometry geometry;
    REQUIRE(adjacency && representatives);
    TRY(geometry_read(&geometry, arena, self));
    const DWORD *found = geometry_representatives(&geometry, arena, adjacency);
    REQUIRE(found);
    memcpy(representatives, found, geometry.vertex_count * sizeof *found);
    return D3D_OK;
}

static HRESULT WINAPI to_representatives(ID3DXMesh *self, const DWORD *adjacency, DWORD *representatives) {
    WITH_ARENA(arena, find_representatives(arena, self, adjacency, representatives));
}

static HRESULT optimize_in(Arena *arena, ID3DXMesh *self, DWORD flags, Remaps remaps, ID3DXMesh **copy) {
    const DWORD reordering = D3DXMESHOPT_VERTEXCACHE | D3DXMESHOPT_STRIPREORDER,
                all_options = D3DXMESHOPT_DEVICEINDEPENDENT - 1;
    REQUIRE(flags && (flags & reordering) != reordering && (remaps.adjacency || !(flags & reordering)));
    Geometry geometry;
    TRY(geometry_read(&geometry, arena, self));
    TRY(geometry_optimize(&geometry, arena, flags, remaps));
    bool sorted = flags & (reordering | D3DXMESHOPT_ATTRSORT);
    DWORD options = flags & all_options ? flags & all_options & ~D3DXMESH_VB_SHARE : MESH->options;
    HRESULT result =
        copy ? geometry_create_mesh(&geometry, options | (MESH->options & D3DXMESH_32BIT), sorted, MESH->device, copy)
             : geometry_replace_mesh(&geometry, sorted, self);
    if (FAILED(result) && remaps.vertex_remap) RELEASE(*remaps.vertex_remap);
    return result;
}

static HRESULT WINAPI optimize(ID3DXMesh *self, DWORD flags, const DWORD *adjacency, DWORD *new_adjacency,
                               DWORD *face_remap, ID3DXBuffer **vertex_remap, ID3DXMesh **copy) {
    REQUIRE(copy);
    WITH_ARENA(arena,
               optimize_in(arena, self, flags, (Remaps){adjacency, new_adjacency, face_remap, vertex_remap}, copy));
}

static HRESULT WINAPI optimize_in_place(ID3DXMesh *self, DWORD flags, const DWORD *adjacency, DWORD *new_adjacency,
                                        DWORD *face_remap, ID3DXBuffer **vertex_remap) {
    WITH_ARENA(arena,
               optimize_in(arena, self, flags, (Remaps){adjacency, new_adjacency, face_remap, vertex_remap}, NULL));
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
    .GetDevice = mesh_get_device,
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

/* `own` is D3DXMESH_VB_SYSTEMMEM or D3DXMESH_IB_SYSTEMMEM: the buffer's other options are the bits above it. */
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

static HRESULT create_buffers(Mesh *mesh) {
    DWORD options = mesh->options, index_size = options & D3DXMESH_32BIT ? 4 : 2;
    uint64_t vertex_bytes = (uint64_t)mesh->vertex_count * mesh->layout.stride,
             index_bytes = (uint64_t)mesh->face_count * 3 * index_size;
    if (MAX(vertex_bytes, index_bytes) > INT32_MAX ||
        !(mesh->attributes = memory_zeroed(mesh->face_count, sizeof(DWORD))))
        return E_OUTOFMEMORY;
    TRY(CALL(mesh->device, CreateVertexDeclaration, mesh->layout.elements, &mesh->declaration));
    TRY(CALL(mesh->device, CreateVertexBuffer, vertex_bytes,
             usage_for(options, D3DXMESH_VB_SYSTEMMEM, D3DXMESH_VB_SOFTWAREPROCESSING), get_fvf(&mesh->iface),
             pool_for(options, D3DXMESH_VB_SYSTEMMEM), &mesh->vertices, NULL));
    return CALL(mesh->device, CreateIndexBuffer, index_bytes,
                usage_for(options, D3DXMESH_IB_SYSTEMMEM, D3DXMESH_IB_SOFTWAREPROCESSING),
                index_size == 4 ? D3DFMT_INDEX32 : D3DFMT_INDEX16, pool_for(options, D3DXMESH_IB_SYSTEMMEM),
                &mesh->indices, NULL);
}

HRESULT WINAPI D3DXCreateMesh(DWORD face_count, DWORD vertex_count, DWORD options, const D3DVERTEXELEMENT9 *elements,
                              IDirect3DDevice9 *device, ID3DXMesh **result) {
    REQUIRE(face_count && vertex_count && device && result && options < D3DXMESH_IB_SOFTWAREPROCESSING * 2 &&
            !(options & (D3DXMESH_VB_SHARE | D3DXMESH_USEHWONLY)));
    REQUIRE(options & D3DXMESH_32BIT || vertex_count <= UNUSED16);
    Mesh model = {.iface = {&methods},
                  .references = 1,
                  .device = device,
                  .options = options,
                  .face_count = face_count,
                  .vertex_count = vertex_count};
    TRY(layout_from_elements(&model.layout, elements));
    Mesh *mesh = memory_duplicate(&model, sizeof model);
    if (!mesh) return E_OUTOFMEMORY;
    RETAIN(device);
    HRESULT status = create_buffers(mesh);
    if (FAILED(status))
        destroy(mesh);
    else
        *result = &mesh->iface;
    return status;
}

HRESULT WINAPI D3DXCreateMeshFVF(DWORD face_count, DWORD vertex_count, DWORD options, DWORD fvf,
                                 IDirect3DDevice9 *device, ID3DXMesh **mesh) {
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    TRY(D3DXDeclaratorFromFVF(fvf, elements));
    return D3DXCreateMesh(face_count, vertex_count, options, elements, device, mesh);
}
