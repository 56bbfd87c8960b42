/* Loads a .x file as a tree of frames, which the program's allocator makes. */
#include "d3dx9/model/model.h"
#include "d3dx9/source.h"

/* ID3DXLoadUserData. Its declaration leaves out each method's first parameter, so C cannot call it. */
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

static bool is_any_of(const XObject *object, const char *const *template_names) {
    for (; *template_names; template_names++)
        if (xfile_is(object, *template_names)) return true;
    return false;
}

/* The program's loader gets each object that this one has no use for. */
static HRESULT offer_mesh_children(const Builder *builder, const XObject *mesh, D3DXMESHCONTAINER *container) {
    static const char *const used[] = {
        "MeshNormals", "MeshTextureCoords", "MeshVertexColors",         "MeshMaterialList", "DeclData",
        "FVFData",     "XSkinMeshHeader",   "VertexDuplicationIndices", "FaceAdjacency",    NULL};
    bool is_skinned = model_child(mesh, "XSkinMeshHeader");
    for (uint32_t i = 0; builder->user && i < mesh->child_count; i++) {
        XObject *child = mesh->children[i];
        if (!is_any_of(child, used) && !(is_skinned && xfile_is(child, "SkinWeights")))
            TRY(CALL(builder->user, LoadMeshChildData, container, &child->iface));
    }
    return D3D_OK;
}

static void *contents_of(ID3DXBuffer *buffer) { return buffer ? CALL(buffer, GetBufferPointer) : NULL; }

/* A mesh without faces gets no container. */
static HRESULT build_container_in(Arena *arena, const Builder *builder, const XObject *object,
                                  D3DXMESHCONTAINER **container) {
    Model model;
    model_limit_memory(arena, object->document);
    TRY(model_read(&model, arena, object, true));
    if (!model.geometry.face_count) return D3D_OK;

    ID3DXSkinInfo *skin = NULL;
    if (model_child(object, "XSkinMeshHeader") && model_child(object, "SkinWeights"))
        TRY(model_read_skin(&model, arena, object, &skin));
    ID3DXBuffer *materials = NULL, *effects = NULL;
    D3DXMESHDATA data = {.Type = D3DXMESHTYPE_MESH};
    HRESULT result = model_materials_buffer(&model, &materials);
    if (SUCCEEDED(result)) result = model_effects_buffer(&model, &effects);
    if (SUCCEEDED(result)) result = model_create_mesh(&model, builder->options, true, builder->device, &data.pMesh);

    D3DXMESHCONTAINER *made = NULL;
    if (SUCCEEDED(result))
        result = CALL(builder->allocator, CreateMeshContainer, object->name, &data, contents_of(materials),
                      contents_of(effects), model.material_count, model.adjacency, skin, &made);
    RELEASE(data.pMesh);
    RELEASE(skin);
    RELEASE(materials);
    RELEASE(effects);
    if (FAILED(result) || !made) return result;

    made->pNextMeshContainer = NULL;
    *container = made;
    return offer_mesh_children(builder, object, made);
}

static HRESULT build_container(const Builder *builder, const XObject *object, D3DXMESHCONTAINER **container) {
    WITH_ARENA(arena, build_container_in(arena, builder, object, container));
}

static HRESULT create_frame(const Builder *builder, const char *name, D3DXFRAME **place) {
    D3DXFRAME *frame = NULL;
    TRY(CALL(builder->allocator, CreateFrame, name, &frame));
    if (!frame) return INVALID_CALL("the program's CreateFrame gave no frame");

    D3DXMatrixIdentity(&frame->TransformationMatrix);
    frame->pMeshContainer = NULL;
    frame->pFrameSibling = frame->pFrameFirstChild = NULL;
    *place = frame;
    return D3D_OK;
}

static HRESULT build_frame(const Builder *builder, const XObject *object, D3DXFRAME **place) {
    TRY(model_check_references(object));
    TRY(create_frame(builder, object->name, place));
    D3DXFRAME *frame = *place, **child = &frame->pFrameFirstChild;
    D3DXMESHCONTAINER **container = &frame->pMeshContainer;

    for (uint32_t i = 0; i < object->child_count; i++) {
        XObject *inner = object->children[i];
        if (xfile_is(inner, "Frame"))
            TRY(build_frame(builder, inner, child));
        else if (xfile_is(inner, "Mesh"))
            TRY(build_container(builder, inner, container));
        else if (xfile_is(inner, "PatchMesh") || xfile_is(inner, "PatchMesh9"))
            return NOT_IMPLEMENTED("loading a frame's patch mesh");
        else if (!model_read_matrix(inner, &frame->TransformationMatrix) && builder->user)
            TRY(CALL(builder->user, LoadFrameChildData, frame, &inner->iface));

        while (*child) child = &(*child)->pFrameSibling;
        while (*container) container = &(*container)->pNextMeshContainer;
    }
    return D3D_OK;
}

/* A mesh outside any frame gets a frame without a name, and so do several frames at the top of the file. */
static HRESULT build_tree(const Builder *builder, const XObject *top, D3DXFRAME **root) {
    static const char *const for_animation[] = {"AnimationSet", "CompressedAnimationSet", "AnimTicksPerSecond", NULL};
    TRY(model_check_size(top));
    TRY(model_check_references(top));
    D3DXFRAME **place = root;
    for (uint32_t i = 0; i < top->child_count; i++) {
        XObject *object = top->children[i];
        if (xfile_is(object, "Frame")) {
            TRY(build_frame(builder, object, place));
        } else if (xfile_is(object, "Mesh")) {
            TRY(create_frame(builder, NULL, place));
            TRY(build_container(builder, object, &(*place)->pMeshContainer));
        } else if (builder->user && !is_any_of(object, for_animation)) {
            TRY(CALL(builder->user, LoadTopLevelData, &object->iface));
        }
        while (*place) place = &(*place)->pFrameSibling;
    }

    if (!*root) {
        log_warning("the .x file has no frame and no mesh");
        return E_FAIL;
    }
    if (!(*root)->pFrameSibling) return D3D_OK;
    D3DXFRAME *above;
    TRY(create_frame(builder, NULL, &above));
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
    if (animation) *animation = NULL;

    XDocument *document;
    HRESULT result = xfile_open_model(bytes, size, &document);
    if (SUCCEEDED(result))
        result = build_tree(&(Builder){options, device, allocator, (UserData *)user}, &document->root, root);
    if (SUCCEEDED(result) && animation) result = model_load_animations(&document->root, *root, animation);

    if (FAILED(result) && *root) {
        D3DXFrameDestroy(*root, allocator);
        *root = NULL;
    }
    if (document) CALL(&document->iface, Release);
    return result;
}

#define LOAD_TREE \
    D3DXLoadMeshHierarchyFromXInMemory(source.bytes, source.size, options, device, allocator, user, root, animation)
DEFINE_WITH_SOURCE(D3DXLoadMeshHierarchyFromXA, (const char *path, TREE_OPTIONS),
                   d3dx_source_open_file(&source, path, NULL), LOAD_TREE)
DEFINE_WITH_SOURCE(D3DXLoadMeshHierarchyFromXW, (const WCHAR *path, TREE_OPTIONS),
                   d3dx_source_open_wide_file(&source, path, NULL), LOAD_TREE)
