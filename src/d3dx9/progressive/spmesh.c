/* ID3DXSPMesh, which is a simplifier that a program drives step by step, and D3DXSimplifyMesh and D3DXGeneratePMesh,
 * which simplify in one call. */
#include "d3dx9/progressive/progressive.h"
#include <float.h>

typedef struct {
    ID3DXSPMesh iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    DWORD options, most_vertices, given_vertex_count;
    D3DXATTRIBUTEWEIGHTS weights;
    const float *vertex_weights; /* Null if all are 1. */
    Simplifier simplifier;
    Arena arena;
} SpMesh;

#define SPMESH ((SpMesh *)self)
#define SIMPLIFIER (&SPMESH->simplifier)

static void destroy(SpMesh *mesh) {
    RELEASE(mesh->device);
    arena_free(&mesh->arena);
    memory_free(mesh);
}

DEFINE_UNKNOWN(spmesh, ID3DXSPMesh, SpMesh, destroy, &IID_ID3DXSPMesh)
DEFINE_GET_DEVICE(spmesh, ID3DXSPMesh, SpMesh)

static DWORD WINAPI get_face_count(ID3DXSPMesh *self) { return SIMPLIFIER->face_count; }
static DWORD WINAPI get_vertex_count(ID3DXSPMesh *self) { return SIMPLIFIER->vertex_count; }
static DWORD WINAPI get_most_faces(ID3DXSPMesh *self) { return SIMPLIFIER->geometry.face_count; }
static DWORD WINAPI get_most_vertices(ID3DXSPMesh *self) { return SPMESH->most_vertices; }
static DWORD WINAPI get_options(ID3DXSPMesh *self) { return SPMESH->options; }

static DWORD WINAPI get_fvf(ID3DXSPMesh *self) { return layout_to_fvf(&SIMPLIFIER->geometry.layout); }

static HRESULT WINAPI get_declaration(ID3DXSPMesh *self, D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE]) {
    NAME_CALL("GetDeclaration");
    return layout_to_elements(&SIMPLIFIER->geometry.layout, elements);
}

static HRESULT WINAPI get_attribute_weights(ID3DXSPMesh *self, D3DXATTRIBUTEWEIGHTS *weights) {
    if (!weights) return INVALID_CALL("GetVertexAttributeWeights: the pointer for the weights is null");
    *weights = SPMESH->weights;
    return D3D_OK;
}

static HRESULT WINAPI get_vertex_weights(ID3DXSPMesh *self, float *weights) {
    if (!weights) return INVALID_CALL("GetVertexWeights: the array for the weights is null");

    for (size_t v = 0; v < SPMESH->given_vertex_count; v++)
        weights[v] = SPMESH->vertex_weights ? SPMESH->vertex_weights[v] : 1;
    return D3D_OK;
}

static HRESULT WINAPI reduce_faces(ID3DXSPMesh *self, DWORD count) {
    simplifier_reduce(SIMPLIFIER, count, UINT32_MAX);
    return D3D_OK;
}

static HRESULT WINAPI reduce_vertices(ID3DXSPMesh *self, DWORD count) {
    simplifier_reduce(SIMPLIFIER, UINT32_MAX, count);
    return D3D_OK;
}

/* Returns a Geometry of the faces that no collapse has removed, with all of the simplifier's vertices. Fills in
 * `adjacency` unless it is null. */
static Geometry faces_left(const Simplifier *simplifier, Arena *arena, DWORD *adjacency) {
    const Geometry *all = &simplifier->geometry;
    Geometry left = *all;
    left.indices = mesh_allocate(arena, simplifier->face_count, 3 * sizeof(DWORD));
    left.attributes = MESH_ARRAY(arena, DWORD, simplifier->face_count);
    left.face_count = 0;

    DWORD *numbers = MESH_ARRAY(arena, DWORD, all->face_count);
    for (size_t face = 0; face < all->face_count; face++) {
        if (simplifier->face_is_gone[face]) continue;
        memcpy(left.indices + geometry_corners(&left), all->indices + face * 3, 3 * sizeof(DWORD));
        left.attributes[left.face_count] = all->attributes[face];
        numbers[face] = left.face_count++;
    }
    for (size_t edge = 0; adjacency && edge < geometry_corners(all); edge++) {
        DWORD twin = simplifier->twins[edge];
        if (!simplifier->face_is_gone[edge / 3]) *adjacency++ = twin == UNUSED32 ? UNUSED32 : numbers[twin / 3];
    }
    return left;
}

static HRESULT make_mesh(Arena *arena, const Simplifier *simplifier, DWORD options, const D3DVERTEXELEMENT9 *elements,
                         IDirect3DDevice9 *device, DWORD *adjacency, DWORD *vertex_remap, ID3DXMesh **mesh) {
    if (!mesh) return INVALID_CALL("the pointer for the mesh is null");

    Geometry geometry = faces_left(simplifier, arena, adjacency);
    ID3DXBuffer *order = NULL;
    HRESULT result = geometry_optimize(&geometry, arena, D3DXMESHOPT_ATTRSORT | D3DXMESHOPT_DONOTSPLIT,
                                       (Remaps){adjacency, adjacency, NULL, vertex_remap ? &order : NULL});
    if (FAILED(result)) return result;

    for (size_t v = 0; order && v < geometry.vertex_count; v++)
        vertex_remap[v] = simplifier->originals[((DWORD *)CALL(order, GetBufferPointer))[v]];
    RELEASE(order);

    result = geometry_change_layout(&geometry, arena, elements);
    if (FAILED(result)) return result;
    return geometry_create_mesh(&geometry, options, true, device, mesh);
}

static HRESULT WINAPI clone_mesh(ID3DXSPMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                                 IDirect3DDevice9 *device, DWORD *adjacency, DWORD *vertex_remap, ID3DXMesh **mesh) {
    NAME_CALL("CloneMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(
        scratch, make_mesh(&scratch->arena, SIMPLIFIER, options, elements, device, adjacency, vertex_remap, mesh));
}

static HRESULT WINAPI clone_mesh_with_fvf(ID3DXSPMesh *self, DWORD options, DWORD fvf, IDirect3DDevice9 *device,
                                          DWORD *adjacency, DWORD *vertex_remap, ID3DXMesh **mesh) {
    NAME_CALL("CloneMeshFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT result = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(result)) return result;
    return clone_mesh(self, options, elements, device, adjacency, vertex_remap, mesh);
}

/* Sets errors[n] to the error of the collapse that took the count of faces from n + 1 to n, or to FLT_MAX if none has.
 */
static void list_errors(const Simplifier *simplifier, float *errors) {
    size_t count = simplifier->geometry.face_count;
    for (size_t i = 0; i < simplifier->collapse_count; i++) {
        const Collapse *collapse = &simplifier->collapses[i];
        errors[--count] = collapse->error;
        if (collapse->t_corners[RIGHT] != UNUSED32) errors[--count] = collapse->error;
    }
    while (count) errors[--count] = FLT_MAX;
}

static HRESULT make_pmesh(Arena *arena, const Simplifier *simplifier, DWORD options, const D3DVERTEXELEMENT9 *elements,
                          IDirect3DDevice9 *device, DWORD *vertex_remap, float *errors, ID3DXPMesh **mesh) {
    Progression progression;
    const DWORD *order = progression_of_collapses(&progression, arena, simplifier);
    for (size_t v = 0; vertex_remap && v < progression.geometry.vertex_count; v++)
        vertex_remap[v] = simplifier->originals[order[v]];
    if (errors) list_errors(simplifier, errors);

    HRESULT result = geometry_change_layout(&progression.geometry, arena, elements);
    if (FAILED(result)) return result;
    return pmesh_create(arena, &progression, options, device, mesh);
}

static HRESULT WINAPI clone_pmesh(ID3DXSPMesh *self, DWORD options, const D3DVERTEXELEMENT9 *elements,
                                  IDirect3DDevice9 *device, DWORD *vertex_remap, float *errors, ID3DXPMesh **mesh) {
    NAME_CALL("ClonePMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch,
                       make_pmesh(&scratch->arena, SIMPLIFIER, options, elements, device, vertex_remap, errors, mesh));
}

static HRESULT WINAPI clone_pmesh_with_fvf(ID3DXSPMesh *self, DWORD options, DWORD fvf, IDirect3DDevice9 *device,
                                           DWORD *vertex_remap, float *errors, ID3DXPMesh **mesh) {
    NAME_CALL("ClonePMeshFVF");
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    HRESULT result = D3DXDeclaratorFromFVF(fvf, elements);
    if (FAILED(result)) return result;
    return clone_pmesh(self, options, elements, device, vertex_remap, errors, mesh);
}

static const ID3DXSPMeshVtbl methods = {
    UNKNOWN_METHODS(spmesh),
    .GetNumFaces = get_face_count,
    .GetNumVertices = get_vertex_count,
    .GetFVF = get_fvf,
    .GetDeclaration = get_declaration,
    .GetOptions = get_options,
    .GetDevice = spmesh_get_device,
    .CloneMeshFVF = clone_mesh_with_fvf,
    .CloneMesh = clone_mesh,
    .ClonePMeshFVF = clone_pmesh_with_fvf,
    .ClonePMesh = clone_pmesh,
    .ReduceFaces = reduce_faces,
    .ReduceVertices = reduce_vertices,
    .GetMaxFaces = get_most_faces,
    .GetMaxVertices = get_most_vertices,
    .GetVertexAttributeWeights = get_attribute_weights,
    .GetVertexWeights = get_vertex_weights,
};

#define MESH_AND_WEIGHTS \
    ID3DXMesh *mesh, const DWORD *adjacency, const D3DXATTRIBUTEWEIGHTS *weights, const float *vertex_weights

static const D3DXATTRIBUTEWEIGHTS *or_default(const D3DXATTRIBUTEWEIGHTS *weights) {
    static const D3DXATTRIBUTEWEIGHTS usual = {.Position = 1, .Boundary = 1, .Normal = 1};
    return weights ? weights : &usual;
}

static HRESULT create(Arena *arena, MESH_AND_WEIGHTS, ID3DXSPMesh **result) {
    if (!result) return INVALID_CALL("the pointer for the mesh is null");

    SpMesh model = {.iface = {&methods}, .references = 1, .weights = *or_default(weights)};
    HRESULT status = simplifier_start(&model.simplifier, arena, mesh, adjacency, &model.weights, vertex_weights);
    if (FAILED(status)) return status;

    const MeshStorage *storage = mesh_storage(mesh);
    model.device = storage->device;
    model.options = storage->options;
    model.most_vertices = model.simplifier.vertex_count;
    model.given_vertex_count = storage->vertex_count;
    if (vertex_weights)
        model.vertex_weights = arena_duplicate(arena, vertex_weights, storage->vertex_count * sizeof(float));

    SpMesh *spmesh = memory_duplicate(&model, sizeof model);
    if (!spmesh) return E_OUTOFMEMORY;
    RETAIN(spmesh->device);

    /* The simplifier's arrays are in the scratch arena, so the object takes that arena's memory over. */
    spmesh->arena = *arena;
    spmesh->arena.escape = NULL;
    *arena = (Arena){0};
    *result = &spmesh->iface;
    return D3D_OK;
}

HRESULT WINAPI D3DXCreateSPMesh(MESH_AND_WEIGHTS, ID3DXSPMesh **result) {
    NAME_CALL("D3DXCreateSPMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, create(&scratch->arena, mesh, adjacency, weights, vertex_weights, result));
}

/* Simplifies a mesh to `target` faces or vertices. The result is an ordinary mesh if `simplified` is given, and
 * otherwise a progressive mesh. */
static HRESULT simplify(Arena *arena, MESH_AND_WEIGHTS, DWORD target, DWORD kind, ID3DXMesh **simplified,
                        ID3DXPMesh **progressive) {
    if (!simplified && !progressive) return INVALID_CALL("the pointer for the mesh is null");
    if (kind != D3DXMESHSIMP_VERTEX && kind != D3DXMESHSIMP_FACE)
        return INVALID_CALL("the option must be D3DXMESHSIMP_VERTEX or D3DXMESHSIMP_FACE");

    Simplifier simplifier;
    HRESULT result = simplifier_start(&simplifier, arena, mesh, adjacency, or_default(weights), vertex_weights);
    if (FAILED(result)) return result;
    simplifier_reduce(&simplifier, kind == D3DXMESHSIMP_FACE ? target : UINT32_MAX,
                      kind == D3DXMESHSIMP_VERTEX ? target : UINT32_MAX);

    const MeshStorage *storage = mesh_storage(mesh);
    DWORD options = storage->options;
    return simplified ? make_mesh(arena, &simplifier, options, NULL, storage->device, NULL, NULL, simplified)
                      : make_pmesh(arena, &simplifier, options, NULL, storage->device, NULL, NULL, progressive);
}

HRESULT WINAPI D3DXSimplifyMesh(MESH_AND_WEIGHTS, DWORD target, DWORD kind, ID3DXMesh **result) {
    NAME_CALL("D3DXSimplifyMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch,
                       simplify(&scratch->arena, mesh, adjacency, weights, vertex_weights, target, kind, result, NULL));
}

HRESULT WINAPI D3DXGeneratePMesh(MESH_AND_WEIGHTS, DWORD target, DWORD kind, ID3DXPMesh **result) {
    NAME_CALL("D3DXGeneratePMesh");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch,
                       simplify(&scratch->arena, mesh, adjacency, weights, vertex_weights, target, kind, NULL, result));
}
