/* ID3DXPatchMesh, for N-patches. The control vertices and the patches are those of an ordinary mesh inside it. */
#include "d3dx9/mesh/mesh.h"
#include "base/text.h"

typedef struct {
    IDirect3DBaseTexture9 *texture;
    D3DTEXTUREFILTERTYPE min_filter, mag_filter, mip_filter;
    D3DTEXTUREADDRESS wrap;
    DWORD lod_bias;
} Displacement;

/* The first three members match MeshWrapper. */
typedef struct {
    ID3DXPatchMesh iface;
    atomic_uint references;
    ID3DXMesh *mesh;
    DWORD *adjacency; /* Null until it is generated. */
    Displacement displacement;
} PatchMesh;

#define PATCHES ((PatchMesh *)self)

static void destroy(PatchMesh *patches) {
    RELEASE(patches->mesh);
    RELEASE(patches->displacement.texture);
    memory_free(patches->adjacency);
    memory_free(patches);
}

DEFINE_UNKNOWN(patches, ID3DXPatchMesh, PatchMesh, destroy, &IID_ID3DXPatchMesh, &mesh_wrapper_iid)
FORWARD_BUFFER_METHODS(ID3DXPatchMesh)
FORWARD_TO_MESH(ID3DXPatchMesh, DWORD, GetNumFaces, ())
FORWARD_TO_MESH(ID3DXPatchMesh, DWORD, GetNumVertices, ())
FORWARD_TO_MESH(ID3DXPatchMesh, DWORD, GetOptions, ())
FORWARD_TO_MESH(ID3DXPatchMesh, HRESULT, LockAttributeBuffer, (, DWORD flags, DWORD **data), flags, data)
FORWARD_TO_MESH(ID3DXPatchMesh, HRESULT, UnlockAttributeBuffer, ())

static HRESULT create(ID3DXMesh *mesh, DWORD options, const D3DVERTEXELEMENT9 *elements, const DWORD *adjacency,
                      ID3DXPatchMesh **result);

static DWORD WINAPI get_vertices_per_patch(ID3DXPatchMesh *self) {
    (void)self;
    return 3;
}

static HRESULT WINAPI get_info(ID3DXPatchMesh *self, D3DXPATCHINFO *info) {
    (void)self;
    if (!info) return INVALID_CALL("GetPatchInfo: the pointer for the D3DXPATCHINFO is null");
    *info = (D3DXPATCHINFO){D3DXPATCHMESH_NPATCH, D3DDEGREE_CUBIC, D3DBASIS_BEZIER};
    return D3D_OK;
}

static HRESULT WINAPI get_size(ID3DXPatchMesh *self, float level, DWORD adaptive, DWORD *faces, DWORD *vertices) {
    NAME_CALL("GetTessSize");
    (void)adaptive;
    if (!faces || !vertices) return INVALID_CALL("a pointer for a count is null");
    return npatch_size(forward_GetNumFaces(self), level, faces, vertices);
}

static HRESULT WINAPI generate_adjacency(ID3DXPatchMesh *self, float epsilon) {
    DWORD *adjacency = memory_zeroed(forward_GetNumFaces(self), 3 * sizeof(DWORD));
    HRESULT result = adjacency ? CALL(PATCHES->mesh, GenerateAdjacency, epsilon, adjacency) : E_OUTOFMEMORY;
    memory_free(SUCCEEDED(result) ? PATCHES->adjacency : adjacency);
    if (SUCCEEDED(result)) PATCHES->adjacency = adjacency;
    return result;
}

static HRESULT WINAPI clone(ID3DXPatchMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                            ID3DXPatchMesh **result) {
    NAME_CALL("CloneMesh");
    return create(PATCHES->mesh, options | (forward_GetOptions(self) & D3DXMESH_32BIT), elements, PATCHES->adjacency,
                  result);
}

/* Does nothing. Optimising would cache the control points, and computing them takes too little time for that to pay. */
static HRESULT WINAPI optimize(ID3DXPatchMesh *self, DWORD flags) {
    (void)self;
    (void)flags;
    return D3D_OK;
}

static HRESULT WINAPI set_displacement(ID3DXPatchMesh *self, IDirect3DBaseTexture9 *texture,
                                       D3DTEXTUREFILTERTYPE min_filter, D3DTEXTUREFILTERTYPE mag_filter,
                                       D3DTEXTUREFILTERTYPE mip_filter, D3DTEXTUREADDRESS wrap, DWORD lod_bias) {
    RETAIN(texture);
    RELEASE(PATCHES->displacement.texture);
    PATCHES->displacement = (Displacement){texture, min_filter, mag_filter, mip_filter, wrap, lod_bias};
    return D3D_OK;
}

static HRESULT WINAPI get_displacement(ID3DXPatchMesh *self, IDirect3DBaseTexture9 **texture,
                                       D3DTEXTUREFILTERTYPE *min_filter, D3DTEXTUREFILTERTYPE *mag_filter,
                                       D3DTEXTUREFILTERTYPE *mip_filter, D3DTEXTUREADDRESS *wrap, DWORD *lod_bias) {
    const Displacement *own = &PATCHES->displacement;
    if (!texture || !min_filter || !mag_filter || !mip_filter || !wrap || !lod_bias)
        return INVALID_CALL("GetDisplaceParam: a pointer for a parameter is null");
    if (!own->texture) return E_FAIL;

    RETAIN(own->texture);
    *texture = own->texture;
    *min_filter = own->min_filter;
    *mag_filter = own->mag_filter;
    *mip_filter = own->mip_filter;
    *wrap = own->wrap;
    *lod_bias = own->lod_bias;
    return D3D_OK;
}

/* Returns each vertex's tessellation level: the dot product of `plane` and its position, but no lower than `lowest`. */
static const float *levels_of_vertices(const Geometry *patches, Arena *arena, const D3DXVECTOR4 *plane, float lowest) {
    const Float4 *positions = geometry_floats(patches, arena, D3DDECLUSAGE_POSITION, 0);
    float *levels = ARENA_NEW(arena, float, patches->vertex_count);
    for (size_t v = 0; positions && v < patches->vertex_count; v++)
        levels[v] = fmaxf(dot(positions[v], LOAD(plane)) + plane->w, lowest);
    return levels;
}

static HRESULT tessellate_into(Arena *arena, const PatchMesh *patch_mesh, float level, const D3DXVECTOR4 *plane,
                               float lowest, ID3DXMesh *mesh) {
    const MeshStorage *target = mesh_storage(mesh);
    if (!target) return INVALID_CALL("the target mesh is null, or was not created by D3DX");

    Geometry patches, tessellated;
    HRESULT result = geometry_read(&patches, arena, patch_mesh->mesh);
    if (FAILED(result)) return result;

    FOR_EACH_ELEMENT(element, patches.layout.elements) {
        if (element->Method != D3DDECLMETHOD_DEFAULT)
            return NOT_IMPLEMENTED("Tessellating an element whose method is not D3DDECLMETHOD_DEFAULT");
    }

    NPatchOptions how = {.segments = level, .adjacency = patch_mesh->adjacency};
    if (plane) how.by_vertex = levels_of_vertices(&patches, arena, plane, lowest);
    result = npatch_tessellate(&tessellated, arena, &patches, how);
    if (SUCCEEDED(result)) result = geometry_change_layout(&tessellated, arena, target->layout.elements);
    if (FAILED(result)) return result;
    return geometry_replace_mesh(&tessellated, true, mesh);
}

static HRESULT WINAPI tessellate(ID3DXPatchMesh *self, float level, ID3DXMesh *mesh) {
    NAME_CALL("Tessellate");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, tessellate_into(&scratch->arena, PATCHES, level, NULL, 0, mesh));
}

static HRESULT WINAPI tessellate_adaptively(ID3DXPatchMesh *self, const D3DXVECTOR4 *plane, DWORD highest, DWORD lowest,
                                            ID3DXMesh *mesh) {
    NAME_CALL("TessellateAdaptive");
    if (!plane) return INVALID_CALL("the vector that gives the levels is null");
    if (lowest > highest) return INVALID_CALL("the minimum level is above the maximum");

    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, tessellate_into(&scratch->arena, PATCHES, (float)highest, plane, (float)lowest, mesh));
}

static const ID3DXPatchMeshVtbl methods = {
    UNKNOWN_METHODS(patches),
    FORWARDED_BUFFER_METHODS,
    FORWARDED(GetNumVertices),
    FORWARDED(GetOptions),
    FORWARDED(LockAttributeBuffer),
    FORWARDED(UnlockAttributeBuffer),
    .GetNumPatches = forward_GetNumFaces,
    .GetControlVerticesPerPatch = get_vertices_per_patch,
    .GetPatchInfo = get_info,
    .GetTessSize = get_size,
    .GenerateAdjacency = generate_adjacency,
    .CloneMesh = clone,
    .Optimize = optimize,
    .SetDisplaceParam = set_displacement,
    .GetDisplaceParam = get_displacement,
    .Tessellate = tessellate,
    .TessellateAdaptive = tessellate_adaptively,
};

static HRESULT create(ID3DXMesh *mesh, DWORD options, const D3DVERTEXELEMENT9 *elements, const DWORD *adjacency,
                      ID3DXPatchMesh **result) {
    if (!result) return INVALID_CALL("the pointer for the patch mesh is null");

    const MeshStorage *storage = mesh_storage(mesh);
    PatchMesh *patches = memory_duplicate(&(PatchMesh){.iface = {&methods}, .references = 1}, sizeof *patches);
    if (!patches) return E_OUTOFMEMORY;

    HRESULT status = CALL(mesh, CloneMesh, options, elements, storage->device, &patches->mesh);
    if (SUCCEEDED(status) && adjacency) {
        patches->adjacency = memory_duplicate(adjacency, storage->face_count * 3 * sizeof *adjacency);
        if (!patches->adjacency) status = E_OUTOFMEMORY;
    }
    if (FAILED(status))
        destroy(patches);
    else
        *result = &patches->iface;
    return status;
}

HRESULT WINAPI D3DXCreateNPatchMesh(ID3DXMesh *mesh, ID3DXPatchMesh **result) {
    NAME_CALL("D3DXCreateNPatchMesh");
    const MeshStorage *storage = mesh_storage(mesh);
    if (!storage) return INVALID_CALL("the mesh is null, or was not created by D3DX");
    if (!layout_find(&storage->layout, D3DDECLUSAGE_POSITION, 0) ||
        !layout_find(&storage->layout, D3DDECLUSAGE_NORMAL, 0))
        return INVALID_CALL("N-patches need positions and normals");
    return create(mesh, storage->options, NULL, NULL, result);
}

/* Counts the degenerate vertices, which coincide with the next corner of their patch, and the degenerate patches, which
 * have no area. */
static HRESULT count_degenerates(Arena *arena, ID3DXPatchMesh *mesh, DWORD *vertex_count, DWORD *patch_count,
                                 ID3DXBuffer **errors) {
    if (errors) *errors = NULL;
    Geometry patches;
    HRESULT result = geometry_read(&patches, arena, mesh);
    if (FAILED(result)) return result;
    const Float4 *positions = geometry_floats(&patches, arena, D3DDECLUSAGE_POSITION, 0);
    if (!positions) return INVALID_CALL("the mesh's vertices have no position");

    unsigned vertices = 0, flat = 0;
    for (const DWORD *patch = patches.indices; patch < patches.indices + geometry_corners(&patches); patch += 3) {
        Float4 edges[3];
        for (int i = 0; i < 3; i++) {
            edges[i] = positions[patch[(i + 1) % 3]] - positions[patch[i]];
            vertices += dot(edges[i], edges[i]) == 0;
        }
        Float4 normal = cross(edges[0], edges[1]);
        flat += dot(normal, normal) == 0;
    }
    if (vertex_count) *vertex_count = vertices;
    if (patch_count) *patch_count = flat;
    if (!flat) return D3D_OK;

    Text text = {0};
    text_print(&text, "Degenerate patches: %u. Degenerate vertices: %u.\n", flat, vertices);
    result = text.failed ? E_OUTOFMEMORY : d3dx_buffer_of(text.characters, text.length + 1, errors);
    text_free(&text);
    return result;
}

HRESULT WINAPI D3DXValidPatchMesh(ID3DXPatchMesh *mesh, DWORD *degenerate_vertices, DWORD *degenerate_patches,
                                  ID3DXBuffer **errors) {
    NAME_CALL("D3DXValidPatchMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch,
                       count_degenerates(&scratch->arena, mesh, degenerate_vertices, degenerate_patches, errors));
}

static D3DDECLTYPE output_type(const D3DVERTEXELEMENT9 *element) {
    switch (element->Method) {
    case D3DDECLMETHOD_PARTIALU:
    case D3DDECLMETHOD_PARTIALV:
    case D3DDECLMETHOD_CROSSUV: return D3DDECLTYPE_FLOAT3;
    case D3DDECLMETHOD_UV: return D3DDECLTYPE_FLOAT2;
    case D3DDECLMETHOD_LOOKUP:
    case D3DDECLMETHOD_LOOKUPPRESAMPLED: return D3DDECLTYPE_FLOAT1;
    default: return element->Type;
    }
}

HRESULT WINAPI D3DXGenerateOutputDecl(D3DVERTEXELEMENT9 *output, const D3DVERTEXELEMENT9 *input) {
    NAME_CALL("D3DXGenerateOutputDecl");
    if (!output || !input) return INVALID_CALL("a vertex declaration is null");
    if (D3DXGetDeclLength(input) > MAXD3DDECLLENGTH)
        return INVALID_CALL("the vertex declaration has more than %d elements", MAXD3DDECLLENGTH);

    MeshLayout layout = EMPTY_LAYOUT;
    FOR_EACH_ELEMENT(element, input) layout_add(&layout, output_type(element), element->Usage, element->UsageIndex);
    return layout_to_elements(&layout, output);
}
