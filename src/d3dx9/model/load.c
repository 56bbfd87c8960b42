/* Loads a .x file, or one object of it, as a single mesh. */
#include "d3dx9/model/model.h"
#include "d3dx9/source.h"

enum { MOST_OBJECTS = 1 << 18, MEMORY_FOR_ANY_FILE = 64 << 20, MEMORY_PER_BYTE = 512 };

void model_limit_memory(Arena *arena, const XDocument *document) {
    arena->limit = (size_t)MIN(MEMORY_FOR_ANY_FILE + (uint64_t)document->arena.size * MEMORY_PER_BYTE, SIZE_MAX / 2);
}

/* Counts the objects and the bytes of data that a loader would come across, with each reference followed. */
typedef struct {
    uint64_t objects_left, bytes_left;
} Budget;

static bool fits_budget(Budget *budget, const XObject *object, uint32_t depth) {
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
    Budget budget = {MOST_OBJECTS + size / sizeof(XObject), MEMORY_FOR_ANY_FILE + size * MEMORY_PER_BYTE};
    if (fits_budget(&budget, top, 0)) return D3D_OK;
    return INVALID_DATA("the .x file has too many frames and meshes, or nests them too deeply");
}

HRESULT model_create_mesh(const Model *model, DWORD options, bool is_sorted, IDirect3DDevice9 *device,
                          ID3DXMesh **mesh) {
    if (MAX(model->geometry.vertex_count, model->geometry.face_count) > UNUSED16) options |= D3DXMESH_32BIT;
    return geometry_create_mesh(&model->geometry, options, is_sorted, device, mesh);
}

bool model_read_matrix(const XObject *object, D3DXMATRIX *matrix) {
    if (!xfile_is(object, "FrameTransformMatrix") || object->size != sizeof *matrix) return false;
    memcpy(matrix, object->data, sizeof *matrix);
    return true;
}

/* The arguments that all the loading functions end with. */
typedef struct {
    DWORD options;
    IDirect3DDevice9 *device;
    ID3DXBuffer **adjacency, **materials, **effects;
    DWORD *material_count;
    ID3DXMesh **mesh;
} Wanted;

static void clear_results(Wanted wanted) {
    if (wanted.adjacency) *wanted.adjacency = NULL;
    if (wanted.materials) *wanted.materials = NULL;
    if (wanted.effects) *wanted.effects = NULL;
    *wanted.mesh = NULL;
}

static HRESULT deliver(const Model *model, bool is_sorted, Wanted wanted) {
    size_t adjacency_size = geometry_corners(&model->geometry) * sizeof(DWORD);
    HRESULT result = d3dx_buffer_of(model->adjacency, adjacency_size, wanted.adjacency);
    if (SUCCEEDED(result)) result = model_materials_buffer(model, wanted.materials);
    if (SUCCEEDED(result)) result = model_effects_buffer(model, wanted.effects);
    if (SUCCEEDED(result)) result = model_create_mesh(model, wanted.options, is_sorted, wanted.device, wanted.mesh);

    if (SUCCEEDED(result) && wanted.material_count) *wanted.material_count = model->material_count;
    if (FAILED(result) && wanted.adjacency) RELEASE(*wanted.adjacency);
    if (FAILED(result) && wanted.materials) RELEASE(*wanted.materials);
    if (FAILED(result) && wanted.effects) RELEASE(*wanted.effects);
    return result;
}

static HRESULT refuse_empty_mesh(void) {
    log_warning("the .x file has no faces");
    return D3DXERR_LOADEDMESHASNODATA;
}

/* As on Windows, normals are turned by the matrix itself and not by its inverse transpose, they are normalised even if
 * the mesh doesn't move, and tangents are left as they are. */
static void place_in_world(const Geometry *geometry, const D3DXMATRIX *world) {
    UINT stride = geometry->layout.stride;
    D3DXVECTOR3 *positions = (D3DXVECTOR3 *)geometry->vertices;
    if (!D3DXMatrixIsIdentity((D3DXMATRIX *)world))
        D3DXVec3TransformCoordArray(positions, stride, positions, stride, world, geometry->vertex_count);

    const D3DVERTEXELEMENT9 *element = layout_find(&geometry->layout, D3DDECLUSAGE_NORMAL, 0);
    if (!element || element->Type != D3DDECLTYPE_FLOAT3) return;
    Rows rows = load_rows(world);
    for (size_t v = 0; v < geometry->vertex_count; v++) {
        D3DXVECTOR3 *normal = (D3DXVECTOR3 *)(geometry_vertex(geometry, v) + element->Offset);
        Float4 turned = times_matrix(LOAD(normal), &rows);
        turned[3] = 0;
        STORE(normal, normalise(turned));
    }
}

/* One of the meshes that are to become one. */
typedef struct Part {
    Model model;
    struct Part *next;
} Part;

typedef struct {
    Arena *arena;
    bool with_adjacency, has_mesh;
    Part *first, **last_link;
    uint32_t count;
} Scene;

static HRESULT add_part(Scene *scene, const XObject *mesh, const D3DXMATRIX *world) {
    Part *part = ARENA_NEW(scene->arena, Part, 1);
    TRY(model_read(&part->model, scene->arena, mesh, scene->with_adjacency));
    scene->has_mesh = true;
    if (!part->model.geometry.face_count) return D3D_OK;

    place_in_world(&part->model.geometry, world);
    *scene->last_link = part;
    scene->last_link = &part->next;
    scene->count++;
    return D3D_OK;
}

/* A matrix moves only what comes after it in its frame, on top of any matrices before it. */
static HRESULT gather_parts(Scene *scene, const XObject *frame, D3DXMATRIX world) {
    TRY(model_check_references(frame));
    for (uint32_t i = 0; i < frame->child_count; i++) {
        const XObject *child = frame->children[i];
        D3DXMATRIX own;
        if (xfile_is(child, "Mesh"))
            TRY(add_part(scene, child, &world));
        else if (xfile_is(child, "Frame"))
            TRY(gather_parts(scene, child, world));
        else if (model_read_matrix(child, &own))
            D3DXMatrixMultiply(&world, &own, &world);
    }
    return D3D_OK;
}

/* A part without materials adds none, and so its faces take the first material of the next part that has any. */
static void join_materials(Model *all, Arena *arena, const Part *parts) {
    size_t total = 0;
    for (const Part *part = parts; part; part = part->next) total += part->model.material_count;
    all->materials = ARENA_NEW(arena, D3DXMATERIAL, total);
    all->effects = ARENA_NEW(arena, D3DXEFFECTINSTANCE, total);

    for (const Part *part = parts; part; part = part->next) {
        const Model *model = &part->model;
        for (uint32_t face = 0; face < model->geometry.face_count; face++)
            model->geometry.attributes[face] += all->material_count;
        for (uint32_t i = 0; i < model->material_count; i++) {
            all->materials[all->material_count] = model->materials[i];
            all->effects[all->material_count++] = model->effects[i];
        }
    }
}

/* Faces of different parts are never neighbours. */
static void join_adjacency(Model *all, Arena *arena, const Part *parts) {
    DWORD *to = all->adjacency = ARENA_NEW(arena, DWORD, geometry_corners(&all->geometry));
    DWORD first_face = 0;
    for (const Part *part = parts; part; part = part->next) {
        const Model *model = &part->model;
        for (size_t i = 0; i < geometry_corners(&model->geometry); i++)
            *to++ = model->adjacency[i] == UNUSED32 ? UNUSED32 : model->adjacency[i] + first_face;
        first_face += model->geometry.face_count;
    }
}

static HRESULT join_parts(Model *all, const Scene *scene) {
    join_materials(all, scene->arena, scene->first);

    Geometry *geometries = ARENA_NEW(scene->arena, Geometry, scene->count), *next = geometries;
    Layout layout = EMPTY_LAYOUT;
    for (const Part *part = scene->first; part; part = part->next) {
        *next++ = part->model.geometry;
        FOR_EACH_ELEMENT(element, part->model.geometry.layout.elements) {
            layout_add(&layout, element->Type, element->Usage, element->UsageIndex);
        }
    }
    model_use_fvf_order(&layout);
    TRY(geometry_join(&all->geometry, scene->arena, geometries, NULL, scene->count, &layout));

    if (scene->with_adjacency) join_adjacency(all, scene->arena, scene->first);
    return D3D_OK;
}

static HRESULT collapse_in(Arena *arena, const XObject *top, Wanted wanted) {
    model_limit_memory(arena, top->document);
    TRY(model_check_size(top));
    Scene scene = {.arena = arena, .with_adjacency = wanted.adjacency, .last_link = &scene.first};
    D3DXMATRIX identity;
    TRY(gather_parts(&scene, top, *D3DXMatrixIdentity(&identity)));
    if (!scene.has_mesh) {
        log_warning("the .x file has no mesh");
        return E_FAIL;
    }
    if (!scene.count) return refuse_empty_mesh();

    Model all = {0};
    if (scene.count == 1)
        all = scene.first->model;
    else
        TRY(join_parts(&all, &scene));
    if (!all.material_count) model_use_default_material(&all, arena);
    return deliver(&all, scene.count == 1, wanted);
}

/* Makes one mesh of all those in the object's frames, each where its frames put it. */
static HRESULT collapse(const XObject *top, Wanted wanted) { WITH_ARENA(arena, collapse_in(arena, top, wanted)); }

static HRESULT load_mesh_in(Arena *arena, const XObject *object, Wanted wanted, ID3DXSkinInfo **skin) {
    model_limit_memory(arena, object->document);
    TRY(model_check_size(object));
    Model model;
    TRY(model_read(&model, arena, object, wanted.adjacency));
    if (!model.geometry.face_count) return refuse_empty_mesh();

    if (skin) TRY(model_read_skin(&model, arena, object, skin));
    HRESULT result = deliver(&model, true, wanted);
    if (FAILED(result) && skin) RELEASE(*skin);
    return result;
}

static HRESULT load_mesh(const XObject *object, Wanted wanted, ID3DXSkinInfo **skin) {
    WITH_ARENA(arena, load_mesh_in(arena, object, wanted, skin));
}

#define OPTIONS \
    DWORD options, IDirect3DDevice9 *device, ID3DXBuffer **adjacency, ID3DXBuffer **materials, ID3DXBuffer **effects, \
        DWORD *material_count, ID3DXMesh **mesh
#define PASSED_ON options, device, adjacency, materials, effects, material_count, mesh

HRESULT WINAPI D3DXLoadSkinMeshFromXof(ID3DXFileData *data, DWORD options, IDirect3DDevice9 *device,
                                       ID3DXBuffer **adjacency, ID3DXBuffer **materials, ID3DXBuffer **effects,
                                       DWORD *material_count, ID3DXSkinInfo **skin, ID3DXMesh **mesh) {
    const XObject *object = xfile_object_of(data);
    REQUIRE(object && xfile_is(object, "Mesh") && device && mesh);
    clear_results((Wanted){PASSED_ON});
    return load_mesh(object, (Wanted){PASSED_ON}, skin);
}

HRESULT WINAPI D3DXLoadMeshFromXof(ID3DXFileData *data, OPTIONS) {
    const XObject *object = xfile_object_of(data);
    REQUIRE(object && device && mesh);
    clear_results((Wanted){PASSED_ON});
    if (xfile_is(object, "Mesh")) return load_mesh(object, (Wanted){PASSED_ON}, NULL);
    return collapse(object, (Wanted){PASSED_ON});
}

HRESULT WINAPI D3DXLoadMeshFromXInMemory(const void *bytes, DWORD size, OPTIONS) {
    REQUIRE(bytes && size && device && mesh);
    clear_results((Wanted){PASSED_ON});
    XDocument *document;
    HRESULT result = xfile_open_model(bytes, size, &document);
    if (SUCCEEDED(result)) result = collapse(&document->root, (Wanted){PASSED_ON});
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
