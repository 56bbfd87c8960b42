/* ID3DXPatchMesh, for N-patches. The control vertices and the patches are those of an ordinary mesh inside it. */
#include "d3dx9/mesh/mesh.h"
#include "base/text.h"

typedef struct {
    IDirect3DBaseTexture9 *texture;
    D3DTEXTUREFILTERTYPE min_filter, mag_filter, mip_filter;
    D3DTEXTUREADDRESS wrap;
    DWORD lod_bias;
} Displacement;

/* It starts as a MeshWrapper does. */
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
    REQUIRE(self && info);
    *info = (D3DXPATCHINFO){D3DXPATCHMESH_NPATCH, D3DDEGREE_CUBIC, D3DBASIS_BEZIER};
    return D3D_OK;
}

static HRESULT WINAPI get_size(ID3DXPatchMesh *self, float level, DWORD adaptive, DWORD *faces, DWORD *vertices) {
    (void)adaptive;
    REQUIRE(faces && vertices);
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
    return create(PATCHES->mesh, options | (forward_GetOptions(self) & D3DXMESH_32BIT), elements, PATCHES->adjacency,
                  result);
}

/* Control points take too little time to be worth keeping between tessellations. */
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
    REQUIRE(texture && min_filter && mag_filter && mip_filter && wrap && lod_bias);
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

/* A vertex's level is the dot product of `plane` and its position, but no lower than `lowest`. */
static const float *levels_of_vertices(const Geometry *patches, Arena *arena, const D3DXVECTOR4 *plane, float lowest) {
    const Float4 *places = geometry_floats(patches, arena, D3DDECLUSAGE_POSITION, 0);
    float *levels = ARENA_NEW(arena, float, patches->vertex_count);
    for (size_t v = 0; places && v < patches->vertex_count; v++)
        levels[v] = fmaxf(dot(places[v], LOAD(plane)) + plane->w, lowest);
    return levels;
}

static HRESULT tessellate_into(Arena *arena, const PatchMesh *patch_mesh, float level, const D3DXVECTOR4 *plane,
                               float lowest, ID3DXMesh *mesh) {
    const MeshStorage *target = mesh_storage(mesh);
    REQUIRE(target);
    Geometry patches, result;
    TRY(geometry_read(&patches, arena, patch_mesh->mesh));
    FOR_EACH_ELEMENT(element, patches.layout.elements) {
        if (element->Method != D3DDECLMETHOD_DEFAULT)
            return NOT_IMPLEMENTED("Tessellating an element whose method is not D3DDECLMETHOD_DEFAULT");
    }

    Tessellation how = {.segments = level, .adjacency = patch_mesh->adjacency};
    if (plane) how.by_vertex = levels_of_vertices(&patches, arena, plane, lowest);
    TRY(npatch_tessellate(&result, arena, &patches, how));
    TRY(geometry_change_layout(&result, arena, target->layout.elements));
    return geometry_replace_mesh(&result, true, mesh);
}

static HRESULT WINAPI tessellate(ID3DXPatchMesh *self, float level, ID3DXMesh *mesh) {
    WITH_ARENA(arena, tessellate_into(arena, PATCHES, level, NULL, 0, mesh));
}

static HRESULT WINAPI tessellate_adaptively(ID3DXPatchMesh *self, const D3DXVECTOR4 *plane, DWORD highest, DWORD lowest,
                                            ID3DXMesh *mesh) {
    REQUIRE(plane && lowest <= highest);
    WITH_ARENA(arena, tessellate_into(arena, PATCHES, (float)highest, plane, (float)lowest, mesh));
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
    REQUIRE(result);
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
    const MeshStorage *storage = mesh_storage(mesh);
    REQUIRE(storage && layout_find(&storage->layout, D3DDECLUSAGE_POSITION, 0) &&
            layout_find(&storage->layout, D3DDECLUSAGE_NORMAL, 0));
    return create(mesh, storage->options, NULL, NULL, result);
}

/* A vertex is degenerate where it stands on the next corner of its patch, and a patch where it has no area. */
static HRESULT count_degenerates(Arena *arena, ID3DXPatchMesh *mesh, DWORD *vertex_count, DWORD *patch_count,
                                 ID3DXBuffer **errors) {
    if (errors) *errors = NULL;
    Geometry patches;
    TRY(geometry_read(&patches, arena, mesh));
    const Float4 *places = geometry_floats(&patches, arena, D3DDECLUSAGE_POSITION, 0);
    REQUIRE(places);

    unsigned vertices = 0, flat = 0;
    for (const DWORD *patch = patches.indices; patch < patches.indices + geometry_corners(&patches); patch += 3) {
        Float4 edges[3];
        for (int i = 0; i < 3; i++) {
            edges[i] = places[patch[(i + 1) % 3]] - places[patch[i]];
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
    HRESULT result = text.failed ? E_OUTOFMEMORY : d3dx_buffer_of(text.characters, text.length + 1, errors);
    text_free(&text);
    return result;
}

HRESULT WINAPI D3DXValidPatchMesh(ID3DXPatchMesh *mesh, DWORD *degenerate_vertices, DWORD *degenerate_patches,
                                  ID3DXBuffer **errors) {
    WITH_ARENA(arena, count_degenerates(arena, mesh, degenerate_vertices, degenerate_patches, errors));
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
    REQUIRE(output && input && D3DXGetDeclLength(input) <= MAXD3DDECLLENGTH);
    Layout layout = EMPTY_LAYOUT;
    FOR_EACH_ELEMENT(element, input) layout_add(&layout, output_type(element), element->Usage, element->UsageIndex);
    return layout_to_elements(&layout, output);
}
