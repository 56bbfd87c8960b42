/* Loads a .x file, or one object of it, as a single mesh. */
#include "d3dx9/model/model.h"
#include "d3dx9/source.h"

enum { MOST_OBJECTS = 1 << 18, MEMORY_FOR_ANY_FILE = 64 << 20, MEMORY_PER_BYTE = 512 };

void model_limit_memory(Arena *arena, const XDocument *document) {
    arena->limit = (size_t)MIN(MEMORY_FOR_ANY_FILE + (uint64_t)document->arena.size * MEMORY_PER_BYTE, SIZE_MAX / 2);
}

/* How many more objects and bytes of data a file may make the loader visit. Each reference to an object counts again.
 */
typedef struct {
    uint64_t objects_left, bytes_left;
} LoadBudget;

static bool fits_budget(LoadBudget *budget, const XObject *object, uint32_t depth) {
    if (depth > X_MAX_NESTING || object->child_count > budget->objects_left || object->size > budget->bytes_left)
        return false;
    budget->objects_left -= object->child_count;
    budget->bytes_left -= object->size;
    for (uint32_t i = 0; i < object->child_count; i++)
        if (!fits_budget(budget, object->children[i], depth + 1)) return false;
    return true;
}

HRESULT model_check_size(const XObject *top) {
    uint64_t size = top->document->arena.size;
    LoadBudget budget = {MOST_OBJECTS + size / sizeof(XObject), MEMORY_FOR_ANY_FILE + size * MEMORY_PER_BYTE};
    if (fits_budget(&budget, top, 0)) return D3D_OK;
    return INVALID_DATA("the .x file has too many frames and meshes, or nests them too deeply");
}

HRESULT model_create_mesh(const Model *model, DWORD options, bool is_sorted, IDirect3DDevice9 *device,
                          ID3DXMesh **mesh) {
    if (MAX(model->geometry.vertex_count, model->geometry.face_count) > UNUSED16) options |= D3DXMESH_32BIT;
    return geometry_create_mesh(&model->geometry, options, is_sorted, device, mesh);
}

HRESULT model_read_matrix(const XObject *object, D3DXMATRIX *matrix) {
    if (object->size != sizeof *matrix) return INVALID_DATA("a FrameTransformMatrix does not consist of 16 floats");
    memcpy(matrix, object->data, sizeof *matrix);
    return D3D_OK;
}

/* The arguments that all the loading functions end with. */
typedef struct {
    DWORD options;
    IDirect3DDevice9 *device;
    ID3DXBuffer **adjacency, **materials, **effects;
    DWORD *material_count;
    ID3DXMesh **mesh;
} LoadRequest;

static void clear_results(LoadRequest request) {
    if (request.adjacency) *request.adjacency = NULL;
    if (request.materials) *request.materials = NULL;
    if (request.effects) *request.effects = NULL;
    *request.mesh = NULL;
}

static HRESULT return_model(const Model *model, bool is_sorted, LoadRequest request) {
    size_t adjacency_size = geometry_corners(&model->geometry) * sizeof(DWORD);
    HRESULT result = d3dx_buffer_of(model->adjacency, adjacency_size, request.adjacency);
    if (SUCCEEDED(result)) result = model_materials_buffer(model, request.materials);
    if (SUCCEEDED(result)) result = model_effects_buffer(model, request.effects);
    if (SUCCEEDED(result)) result = model_create_mesh(model, request.options, is_sorted, request.device, request.mesh);

    if (SUCCEEDED(result) && request.material_count) *request.material_count = model->material_count;
    if (FAILED(result) && request.adjacency) RELEASE(*request.adjacency);
    if (FAILED(result) && request.materials) RELEASE(*request.materials);
    if (FAILED(result) && request.effects) RELEASE(*request.effects);
    return result;
}

static HRESULT refuse_empty_mesh(void) {
    log_warning("the .x file has no faces");
    return D3DXERR_LOADEDMESHASNODATA;
}

/* Transforms a mesh's positions and normals. As on Windows, normals are transformed by the matrix itself and not by its
 * inverse transpose, they are normalised even if the matrix is the identity, and tangents are left as they are. */
static void transform_to_world(const Geometry *geometry, const D3DXMATRIX *world) {
    UINT stride = geometry->layout.stride;
    D3DXVECTOR3 *positions = (D3DXVECTOR3 *)geometry->vertices;
    if (!D3DXMatrixIsIdentity((D3DXMATRIX *)world))
        D3DXVec3TransformCoordArray(positions, stride, positions, stride, world, geometry->vertex_count);

    const D3DVERTEXELEMENT9 *element = layout_find(&geometry->layout, D3DDECLUSAGE_NORMAL, 0);
    if (!element || element->Type != D3DDECLTYPE_FLOAT3) return;
    MatrixRows rows = load_rows(world);
    for (size_t v = 0; v < geometry->vertex_count; v++) {
        D3DXVECTOR3 *normal = (D3DXVECTOR3 *)(geometry_vertex(geometry, v) + element->Offset);
        Float4 turned = times_matrix(LOAD(normal), &rows);
        turned[3] = 0;
        STORE(normal, normalise(turned));
    }
}

/* A node in the list of a file's meshes, which will be joined into a single mesh. */
typedef struct MeshPart {
    Model model;
    struct MeshPart *next;
} MeshPart;

typedef struct {
    Arena *arena;
    bool with_adjacency, has_mesh;
    MeshPart *first, **last_link;
    uint32_t count;
} PartList;

static HRESULT add_part(PartList *parts, const XObject *mesh, const D3DXMATRIX *world) {
    MeshPart *part = ARENA_NEW(parts->arena, MeshPart, 1);
    HRESULT result = model_read(&part->model, parts->arena, mesh, parts->with_adjacency);
    if (FAILED(result)) return result;
    parts->has_mesh = true;
    if (!part->model.geometry.face_count) return D3D_OK;

    transform_to_world(&part->model.geometry, world);
    *parts->last_link = part;
    parts->last_link = &part->next;
    parts->count++;
    return D3D_OK;
}

/* Adds every mesh in a frame and its descendants to `parts`, in world space. A FrameTransformMatrix moves only what
 * comes after it in its frame, on top of any matrices before it. */
static HRESULT gather_parts(PartList *parts, const XObject *frame, D3DXMATRIX world) {
    HRESULT result = model_check_references(frame);
    for (uint32_t i = 0; SUCCEEDED(result) && i < frame->child_count; i++) {
        const XObject *child = frame->children[i];
        if (xfile_is(child, "Mesh")) {
            result = add_part(parts, child, &world);
        } else if (xfile_is(child, "Frame")) {
            result = gather_parts(parts, child, world);
        } else if (xfile_is(child, "FrameTransformMatrix")) {
            D3DXMATRIX own;
            result = model_read_matrix(child, &own);
            if (SUCCEEDED(result)) D3DXMatrixMultiply(&world, &own, &world);
        } else if (model_is_patch_mesh(child)) {
            result = NOT_IMPLEMENTED("loading a patch mesh as part of an ID3DXMesh");
        }
    }
    return result;
}

/* Concatenates the parts' materials, and renumbers their faces' attributes to match. A part without materials adds
 * none, so its faces take the first material of the next part that has any. */
static void join_materials(Model *all, Arena *arena, const MeshPart *parts) {
    size_t total = 0;
    for (const MeshPart *part = parts; part; part = part->next) total += part->model.material_count;
    all->materials = ARENA_NEW(arena, D3DXMATERIAL, total);
    all->effects = ARENA_NEW(arena, D3DXEFFECTINSTANCE, total);

    for (const MeshPart *part = parts; part; part = part->next) {
        const Model *model = &part->model;
        for (uint32_t face = 0; face < model->geometry.face_count; face++)
            model->geometry.attributes[face] += all->material_count;
        for (uint32_t i = 0; i < model->material_count; i++) {
            all->materials[all->material_count] = model->materials[i];
            all->effects[all->material_count++] = model->effects[i];
        }
    }
}

/* Concatenates the parts' adjacency. Faces of different parts are never neighbours. */
static void join_adjacency(Model *all, Arena *arena, const MeshPart *parts) {
    DWORD *to = all->adjacency = ARENA_NEW(arena, DWORD, geometry_corners(&all->geometry));
    DWORD first_face = 0;
    for (const MeshPart *part = parts; part; part = part->next) {
        const Model *model = &part->model;
        for (size_t i = 0; i < geometry_corners(&model->geometry); i++)
            *to++ = model->adjacency[i] == UNUSED32 ? UNUSED32 : model->adjacency[i] + first_face;
        first_face += model->geometry.face_count;
    }
}

static HRESULT join_parts(Model *all, const PartList *parts) {
    join_materials(all, parts->arena, parts->first);

    Geometry *geometries = ARENA_NEW(parts->arena, Geometry, parts->count), *next = geometries;
    MeshLayout layout = EMPTY_LAYOUT;
    for (const MeshPart *part = parts->first; part; part = part->next) {
        *next++ = part->model.geometry;
        FOR_EACH_ELEMENT(element, part->model.geometry.layout.elements) {
            layout_add(&layout, element->Type, element->Usage, element->UsageIndex);
        }
    }
    model_use_fvf_order(&layout);
    HRESULT result = geometry_join(&all->geometry, parts->arena, geometries, NULL, parts->count, &layout);
    if (FAILED(result)) return result;

    if (parts->with_adjacency) join_adjacency(all, parts->arena, parts->first);
    return D3D_OK;
}

static HRESULT collapse_frames(Arena *arena, const XObject *top, LoadRequest request) {
    model_limit_memory(arena, top->document);
    HRESULT result = model_check_size(top);
    if (FAILED(result)) return result;

    PartList parts = {.arena = arena, .with_adjacency = request.adjacency, .last_link = &parts.first};
    D3DXMATRIX identity;
    result = gather_parts(&parts, top, *D3DXMatrixIdentity(&identity));
    if (FAILED(result)) return result;

    if (!parts.has_mesh) {
        log_warning("the .x file has no mesh");
        return E_FAIL;
    }
    if (!parts.count) return refuse_empty_mesh();

    Model all = parts.count == 1 ? parts.first->model : (Model){0};
    if (parts.count > 1) result = join_parts(&all, &parts);
    if (FAILED(result)) return result;
    if (!all.material_count) model_use_default_material(&all, arena);
    return return_model(&all, parts.count == 1, request);
}

/* Joins all the meshes below an object into one, each transformed by the frames that it is in. */
static HRESULT collapse(const XObject *top, LoadRequest request) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, collapse_frames(&scratch->arena, top, request));
}

static HRESULT load_mesh_object(Arena *arena, const XObject *object, LoadRequest request, ID3DXSkinInfo **skin) {
    model_limit_memory(arena, object->document);
    HRESULT result = model_check_size(object);
    if (FAILED(result)) return result;

    Model model;
    result = model_read(&model, arena, object, request.adjacency);
    if (FAILED(result)) return result;
    if (!model.geometry.face_count) return refuse_empty_mesh();

    if (skin) result = model_read_skin(&model, arena, object, skin);
    if (FAILED(result)) return result;

    result = return_model(&model, true, request);
    if (FAILED(result) && skin) RELEASE(*skin);
    return result;
}

static HRESULT load_mesh(const XObject *object, LoadRequest request, ID3DXSkinInfo **skin) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, load_mesh_object(&scratch->arena, object, request, skin));
}

#define OPTIONS \
    DWORD options, IDirect3DDevice9 *device, ID3DXBuffer **adjacency, ID3DXBuffer **materials, ID3DXBuffer **effects, \
        DWORD *material_count, ID3DXMesh **mesh
#define PASSED_ON options, device, adjacency, materials, effects, material_count, mesh

HRESULT WINAPI D3DXLoadSkinMeshFromXof(ID3DXFileData *data, DWORD options, IDirect3DDevice9 *device,
                                       ID3DXBuffer **adjacency, ID3DXBuffer **materials, ID3DXBuffer **effects,
                                       DWORD *material_count, ID3DXSkinInfo **skin, ID3DXMesh **mesh) {
    NAME_CALL("D3DXLoadSkinMeshFromXof");
    const XObject *object = xfile_object_of(data);
    if (!object || !xfile_is(object, "Mesh"))
        return INVALID_CALL("the data is not a Mesh object from an ID3DXFileEnumObject");
    if (!device || !mesh) return INVALID_CALL("the device or the pointer for the mesh is null");
    clear_results((LoadRequest){PASSED_ON});
    return load_mesh(object, (LoadRequest){PASSED_ON}, skin);
}

HRESULT WINAPI D3DXLoadMeshFromXof(ID3DXFileData *data, OPTIONS) {
    NAME_CALL("D3DXLoadMeshFromXof");
    const XObject *object = xfile_object_of(data);
    if (!object) return INVALID_CALL("the data is not an object from an ID3DXFileEnumObject");
    if (!device || !mesh) return INVALID_CALL("the device or the pointer for the mesh is null");

    clear_results((LoadRequest){PASSED_ON});
    if (xfile_is(object, "Mesh")) return load_mesh(object, (LoadRequest){PASSED_ON}, NULL);
    return collapse(object, (LoadRequest){PASSED_ON});
}

HRESULT WINAPI D3DXLoadMeshFromXInMemory(const void *bytes, DWORD size, OPTIONS) {
    NAME_CALL("D3DXLoadMeshFromXInMemory");
    if (!bytes || !size) return INVALID_CALL("the file's data is null or empty");
    if (!device || !mesh) return INVALID_CALL("the device or the pointer for the mesh is null");

    clear_results((LoadRequest){PASSED_ON});
    XDocument *document;
    HRESULT result = xfile_open_model(bytes, size, &document);
    if (SUCCEEDED(result)) result = collapse(&document->root, (LoadRequest){PASSED_ON});
    if (document) CALL(&document->iface, Release);
    return result;
}

#define LOAD_SOURCE D3DXLoadMeshFromXInMemory(source.bytes, source.size, PASSED_ON)
DEFINE_WITH_SOURCE(D3DXLoadMeshFromXA, (const char *path, OPTIONS), d3dx_source_open_file(&source, path, NULL),
                   LOAD_SOURCE)
DEFINE_WITH_SOURCE(D3DXLoadMeshFromXW, (const WCHAR *path, OPTIONS), d3dx_source_open_wide_file(&source, path, NULL),
                   LOAD_SOURCE)
DEFINE_WITH_SOURCE(D3DXLoadMeshFromXResource, (HMODULE module, const char *name, const char *type, OPTIONS),
                   d3dx_source_open_resource(&source, module, name, type, false), LOAD_SOURCE)
