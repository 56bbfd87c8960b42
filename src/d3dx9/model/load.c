/* Loads a .x file as one mesh, or as a tree of frames. */
#include "d3dx9/model/model.h"
#include "d3dx9/source.h"
#include "d3dx9/xfile/xfile.h"

/* References let a small file name one frame or mesh any number of times, so the work has limits of its own. */
enum { MOST_OBJECTS = 1 << 18, MEMORY_FOR_ANY_FILE = 64 << 20, MEMORY_PER_BYTE = 512 };

static void limit_memory(Arena *arena, const XDocument *document) {
    arena->limit = (size_t)MIN(MEMORY_FOR_ANY_FILE + (uint64_t)document->arena.size * MEMORY_PER_BYTE, SIZE_MAX / 2);
}

/* A buffer of structs followed by all that they point to. It is laid out twice: first without memory, for its size. */
typedef struct {
    char *bytes;
    uint64_t size;
} Packer;

static void *pack(Packer *packer, const void *bytes, size_t size) {
    char *place = packer->bytes && bytes ? memcpy(packer->bytes + packer->size, bytes, size) : NULL;
    packer->size += bytes ? ALIGN_UP(size, sizeof(void *)) : 0;
    return place;
}

static char *pack_string(Packer *packer, const char *string) {
    return pack(packer, string, string && packer->size <= INT32_MAX ? strlen(string) + 1 : 0);
}

static void pack_materials(Packer *packer, const Model *model) {
    D3DXMATERIAL *materials = pack(packer, model->materials, model->material_count * sizeof *materials);
    for (uint32_t i = 0; i < model->material_count; i++) {
        char *name = pack_string(packer, model->materials[i].pTextureFilename);
        if (materials) materials[i].pTextureFilename = name;
    }
}

static void pack_effects(Packer *packer, const Model *model) {
    D3DXEFFECTINSTANCE *effects = pack(packer, model->effects, model->material_count * sizeof *effects);
    for (uint32_t i = 0; i < model->material_count; i++) {
        D3DXEFFECTINSTANCE from = model->effects[i], to = {.NumDefaults = from.NumDefaults};
        to.pDefaults = pack(packer, from.pDefaults, from.NumDefaults * sizeof *from.pDefaults);
        to.pEffectFilename = pack_string(packer, from.pEffectFilename);
        for (DWORD k = 0; k < from.NumDefaults; k++) {
            D3DXEFFECTDEFAULT value = from.pDefaults[k];
            value.pParamName = pack_string(packer, value.pParamName);
            value.pValue = pack(packer, value.pValue, value.NumBytes);
            if (effects) to.pDefaults[k] = value;
        }
        if (effects) effects[i] = to;
    }
}

static HRESULT packed_buffer(void (*lay_out)(Packer *, const Model *), const Model *model, ID3DXBuffer **buffer) {
    if (!buffer || !model->material_count) return D3D_OK;
    Packer packer = {0};
    lay_out(&packer, model);
    TRY(D3DXCreateBuffer(MIN(packer.size, UINT32_MAX), buffer));
    lay_out(&(Packer){CALL(*buffer, GetBufferPointer), 0}, model);
    return D3D_OK;
}

typedef struct {
    DWORD options;
    IDirect3DDevice9 *device;
    ID3DXBuffer **adjacency, **materials, **effects;
    DWORD *material_count;
    ID3DXMesh **mesh;
} Wanted;

static HRESULT deliver(Arena *arena, Model *model, Wanted wanted) {
    ID3DXBuffer **buffers[] = {wanted.adjacency, wanted.materials, wanted.effects};
    for (int i = 0; i < 3; i++)
        if (buffers[i]) *buffers[i] = NULL;
    Geometry *geometry = &model->geometry;
    if (!geometry->face_count) return log_warning("the .x file has no faces"), D3DXERR_LOADEDMESHASNODATA;
    geometry_sort_by_attribute(geometry, arena);
    HRESULT result = geometry_adjacency_buffer(geometry, arena, wanted.adjacency);
    if (SUCCEEDED(result)) result = packed_buffer(pack_materials, model, wanted.materials);
    if (SUCCEEDED(result)) result = packed_buffer(pack_effects, model, wanted.effects);
    DWORD options = wanted.options | (geometry->vertex_count > UNUSED16 ? D3DXMESH_32BIT : 0);
    if (SUCCEEDED(result)) result = geometry_create_mesh(geometry, options, true, wanted.device, wanted.mesh);
    if (SUCCEEDED(result) && wanted.material_count) *wanted.material_count = model->material_count;
    for (int i = 0; FAILED(result) && i < 3; i++)
        if (buffers[i]) RELEASE(*buffers[i]);
    return result;
}

static D3DXMATRIX matrix_of(const XObject *frame) {
    D3DXMATRIX matrix;
    D3DXMatrixIdentity(&matrix);
    for (uint32_t i = 0; i < frame->child_count; i++)
        if (xfile_is(frame->children[i], "FrameTransformMatrix") && frame->children[i]->size == sizeof matrix)
            memcpy(&matrix, frame->children[i]->data, sizeof matrix);
    return matrix;
}

/* The meshes of a file with their places in the world. With no lists, they are only counted. */
typedef struct {
    const XObject **meshes;
    D3DXMATRIX *matrices;
    uint32_t count;
    uint64_t visited;
} Scene;

static bool gather(Scene *scene, const XObject *object, const D3DXMATRIX *world, uint32_t depth) {
    if (object->type && xfile_is(object, "Mesh")) {
        if (scene->meshes) scene->meshes[scene->count] = object, scene->matrices[scene->count] = *world;
        return ++scene->count < MOST_OBJECTS;
    }
    if (object->type && !xfile_is(object, "Frame")) return true;
    D3DXMATRIX own = matrix_of(object);
    D3DXMatrixMultiply(&own, &own, world);
    bool fits = depth <= X_MAX_NESTING && (scene->visited += object->child_count) < MOST_OBJECTS;
    for (uint32_t i = 0; fits && i < object->child_count; i++)
        fits = gather(scene, object->children[i], &own, depth + 1);
    return fits;
}

static HRESULT count_meshes(Scene *scene, const XObject *top) {
    *scene = (Scene){0};
    return gather(scene, top, &(D3DXMATRIX){0}, 0)
               ? D3D_OK
               : INVALID_DATA("the .x file has too many frames, or nests them too deeply");
}

static void join_materials(Model *all, Arena *arena, Model *parts, uint32_t count) {
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) total += MAX(parts[i].material_count, 1);
    all->materials = ARENA_NEW(arena, D3DXMATERIAL, total), all->effects = ARENA_NEW(arena, D3DXEFFECTINSTANCE, total);
    for (Model *part = parts; part < parts + count; part++) {
        if (!part->material_count)
            part->materials[part->material_count++].MatD3D =
                (D3DMATERIAL9){.Diffuse = {0.5f, 0.5f, 0.5f, 0}, .Specular = {0.5f, 0.5f, 0.5f, 0}};
        for (uint32_t face = 0; face < part->geometry.face_count; face++)
            part->geometry.attributes[face] += all->material_count;
        memcpy(all->materials + all->material_count, part->materials, part->material_count * sizeof *all->materials);
        memcpy(all->effects + all->material_count, part->effects, part->material_count * sizeof *all->effects);
        all->material_count += part->material_count;
    }
}

static HRESULT load_collapsed(Arena *arena, const XDocument *document, const XObject *top, Wanted wanted) {
    Scene scene;
    D3DXMATRIX identity;
    limit_memory(arena, document);
    TRY(count_meshes(&scene, top));
    if (!scene.count) return log_warning("the .x file has no mesh"), E_FAIL;
    scene = (Scene){ARENA_NEW(arena, const XObject *, scene.count), ARENA_NEW(arena, D3DXMATRIX, scene.count), 0, 0};
    gather(&scene, top, D3DXMatrixIdentity(&identity), 0);
    Model *parts = ARENA_NEW(arena, Model, scene.count), all = {0};
    Geometry *geometries = ARENA_NEW(arena, Geometry, scene.count);
    for (uint32_t i = 0; i < scene.count; i++) {
        TRY(model_read(&parts[i], arena, scene.meshes[i]));
        geometries[i] = parts[i].geometry;
    }
    join_materials(&all, arena, parts, scene.count);
    all.geometry = *geometries;
    if (scene.count > 1 || !D3DXMatrixIsIdentity(scene.matrices))
        TRY(geometry_join(&all.geometry, arena, geometries, scene.matrices, scene.count, NULL));
    return deliver(arena, &all, wanted);
}

static HRESULT load_object(const XDocument *document, const XObject *top, Wanted wanted) {
    WITH_ARENA(arena, load_collapsed(arena, document, top, wanted));
}

#define OPTIONS \
    DWORD options, IDirect3DDevice9 *device, ID3DXBuffer **adjacency, ID3DXBuffer **materials, ID3DXBuffer **effects, \
        DWORD *material_count, ID3DXMesh **mesh
#define PASSED_ON options, device, adjacency, materials, effects, material_count, mesh

HRESULT WINAPI D3DXLoadMeshFromXof(ID3DXFileData *data, OPTIONS) {
    const XObject *object = xfile_object_of(data);
    REQUIRE(object && device && mesh);
    return load_object(object->document, object, (Wanted){PASSED_ON});
}

HRESULT WINAPI D3DXLoadMeshFromXInMemory(const void *bytes, DWORD size, OPTIONS) {
    REQUIRE(bytes && size && device && mesh);
    XDocument *document;
    HRESULT result = xfile_open_model(bytes, size, &document);
    if (SUCCEEDED(result)) result = load_object(document, &document->root, (Wanted){PASSED_ON});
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

/* ID3DXLoadUserData. The package's header leaves out each method's first parameter. */
typedef struct UserData {
    const struct {
        HRESULT(WINAPI *LoadTopLevelData)(struct UserData *self, ID3DXFileData *data);
        HRESULT(WINAPI *LoadFrameChildData)(struct UserData *self, D3DXFRAME *frame, ID3DXFileData *data);
        HRESULT(WINAPI *LoadMeshChildData)(struct UserData *self, D3DXMESHCONTAINER *container, ID3DXFileData *data);
    } *lpVtbl;
} UserData;

typedef struct {
    DWORD options;
    IDirect3DDevice9 *device;
    ID3DXAllocateHierarchy *allocator;
    UserData *user;
} Builder;

static bool is_standard(const XObject *object) {
    static const char *const names[] = {"Frame",
                                        "FrameTransformMatrix",
                                        "Mesh",
                                        "MeshNormals",
                                        "MeshTextureCoords",
                                        "MeshVertexColors",
                                        "MeshMaterialList",
                                        "Material",
                                        "DeclData",
                                        "FVFData",
                                        "Header",
                                        "AnimationSet",
                                        "AnimTicksPerSecond",
                                        "XSkinMeshHeader",
                                        "SkinWeights",
                                        "VertexDuplicationIndices"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (xfile_is(object, names[i])) return true;
    return false;
}

static void *contents_of(ID3DXBuffer *buffer) { return buffer ? CALL(buffer, GetBufferPointer) : NULL; }

static HRESULT build_container_in(Arena *arena, const Builder *builder, const XObject *object,
                                  D3DXMESHCONTAINER **container) {
    Model model;
    limit_memory(arena, object->document);
    TRY(model_read(&model, arena, object));
    if (!model.geometry.face_count) return D3D_OK;
    ID3DXBuffer *adjacency, *materials, *effects;
    D3DXMESHDATA data = {.Type = D3DXMESHTYPE_MESH};
    TRY(deliver(arena, &model,
                (Wanted){builder->options, builder->device, &adjacency, &materials, &effects, NULL, &data.pMesh}));
    HRESULT result = CALL(builder->allocator, CreateMeshContainer, object->name, &data, contents_of(materials),
                          contents_of(effects), model.material_count, contents_of(adjacency), NULL, container);
    RELEASE(data.pMesh), RELEASE(adjacency), RELEASE(materials), RELEASE(effects);
    for (uint32_t i = 0; SUCCEEDED(result) && builder->user && i < object->child_count; i++)
        if (!is_standard(object->children[i]))
            result = CALL(builder->user, LoadMeshChildData, *container, &object->children[i]->iface);
    return result;
}

static HRESULT build_container(const Builder *builder, const XObject *object, D3DXMESHCONTAINER **container) {
    WITH_ARENA(arena, build_container_in(arena, builder, object, container));
}

/* A mesh outside any frame gets one without a name. */
static HRESULT build_frame(const Builder *builder, const XObject *object, D3DXFRAME **place) {
    bool is_mesh = xfile_is(object, "Mesh");
    TRY(CALL(builder->allocator, CreateFrame, is_mesh ? NULL : object->name, place));
    D3DXFRAME *frame = *place, **child = &frame->pFrameFirstChild;
    D3DXMESHCONTAINER **container = &frame->pMeshContainer;
    frame->TransformationMatrix = matrix_of(object);
    if (is_mesh) return build_container(builder, object, container);
    for (uint32_t i = 0; i < object->child_count; i++) {
        XObject *inner = object->children[i];
        if (xfile_is(inner, "Frame"))
            TRY(build_frame(builder, inner, child));
        else if (xfile_is(inner, "Mesh"))
            TRY(build_container(builder, inner, container));
        else if (builder->user && !is_standard(inner))
            TRY(CALL(builder->user, LoadFrameChildData, frame, &inner->iface));
        if (*child) child = &(*child)->pFrameSibling;
        if (*container) container = &(*container)->pNextMeshContainer;
    }
    return D3D_OK;
}

static HRESULT build_tree(const Builder *builder, const XObject *top, D3DXFRAME **root) {
    Scene scene;
    TRY(count_meshes(&scene, top));
    D3DXFRAME **place = root, *above;
    for (uint32_t i = 0; i < top->child_count; i++) {
        XObject *object = top->children[i];
        if (xfile_is(object, "Frame") || xfile_is(object, "Mesh"))
            TRY(build_frame(builder, object, place));
        else if (builder->user && !is_standard(object))
            TRY(CALL(builder->user, LoadTopLevelData, &object->iface));
        if (*place) place = &(*place)->pFrameSibling;
    }
    if (!*root) return log_warning("the .x file has no frame and no mesh"), E_FAIL;
    if (!(*root)->pFrameSibling) return D3D_OK;
    TRY(CALL(builder->allocator, CreateFrame, NULL, &above));
    D3DXMatrixIdentity(&above->TransformationMatrix);
    above->pFrameFirstChild = *root;
    *root = above;
    return D3D_OK;
}

#define TREE_OPTIONS \
    DWORD options, IDirect3DDevice9 *device, ID3DXAllocateHierarchy *allocator, ID3DXLoadUserData *user, \
        D3DXFRAME **root, ID3DXAnimationController **animation

HRESULT WINAPI D3DXLoadMeshHierarchyFromXInMemory(const void *bytes, DWORD size, TREE_OPTIONS) {
    REQUIRE(bytes && size && device && allocator && root);
    *root = NULL;
    if (animation) *animation = NULL, log_info("animations and skin weights in .x files are not loaded");
    XDocument *document;
    HRESULT result = xfile_open_model(bytes, size, &document);
    if (SUCCEEDED(result))
        result = build_tree(&(Builder){options, device, allocator, (UserData *)user}, &document->root, root);
    if (FAILED(result) && *root) D3DXFrameDestroy(*root, allocator), *root = NULL;
    if (document) CALL(&document->iface, Release);
    return result;
}

#define LOAD_TREE \
    D3DXLoadMeshHierarchyFromXInMemory(source.bytes, source.size, options, device, allocator, user, root, animation)
DEFINE_WITH_SOURCE(D3DXLoadMeshHierarchyFromXA, (const char *path, TREE_OPTIONS),
                   d3dx_source_open_file(&source, path, NULL), LOAD_TREE)
DEFINE_WITH_SOURCE(D3DXLoadMeshHierarchyFromXW, (const WCHAR *path, TREE_OPTIONS),
                   d3dx_source_open_wide_file(&source, path, NULL), LOAD_TREE)
