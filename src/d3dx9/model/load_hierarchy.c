/* Loads a .x file as a tree of frames, which the program's allocator makes. */
#include "d3dx9/model/model.h"
#include "d3dx9/source.h"

/* A stand-in for ID3DXLoadUserData, whose declaration leaves out each method's first parameter, so that C cannot call
 * it. */
typedef struct LoadUserData {
    const struct {
        HRESULT(WINAPI *LoadTopLevelData)(struct LoadUserData *self, ID3DXFileData *data);
        HRESULT(WINAPI *LoadFrameChildData)(struct LoadUserData *self, D3DXFRAME *frame, ID3DXFileData *data);
        HRESULT(WINAPI *LoadMeshChildData)(struct LoadUserData *self, D3DXMESHCONTAINER *container,
                                           ID3DXFileData *data);
    } *lpVtbl;
} LoadUserData;

typedef struct {
    DWORD options;
    IDirect3DDevice9 *device;
    ID3DXAllocateHierarchy *allocator;
    LoadUserData *user;
} HierarchyBuilder;

static bool is_any_of(const XObject *object, const char *const *template_names) {
    for (; *template_names; template_names++)
        if (xfile_is(object, *template_names)) return true;
    return false;
}

/* Passes the children that the mesh loader does not use to the program's ID3DXLoadUserData. */
static HRESULT offer_mesh_children(const HierarchyBuilder *builder, const XObject *mesh, D3DXMESHCONTAINER *container) {
    static const char *const used[] = {
        "MeshNormals", "MeshTextureCoords", "MeshVertexColors",         "MeshMaterialList", "DeclData",
        "FVFData",     "XSkinMeshHeader",   "VertexDuplicationIndices", "FaceAdjacency",    NULL};
    bool is_skinned = model_child(mesh, "XSkinMeshHeader");
    for (uint32_t i = 0; builder->user && i < mesh->child_count; i++) {
        XObject *child = mesh->children[i];
        if (is_any_of(child, used) || (is_skinned && xfile_is(child, "SkinWeights"))) continue;
        HRESULT result = CALL(builder->user, LoadMeshChildData, container, &child->iface);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

static void *contents_of(ID3DXBuffer *buffer) { return buffer ? CALL(buffer, GetBufferPointer) : NULL; }

/* Loads a Mesh object, and has the program's allocator create its container. A mesh without faces gets none. */
static HRESULT read_container(Arena *arena, const HierarchyBuilder *builder, const XObject *object,
                              D3DXMESHCONTAINER **container) {

    Model model;
    model_limit_memory(arena, object->document);
    HRESULT result = model_read(&model, arena, object, true);
    if (FAILED(result)) return result;
    if (!model.geometry.face_count) return D3D_OK;

    ID3DXSkinInfo *skin = NULL;
    bool is_skinned = model_child(object, "XSkinMeshHeader") && model_child(object, "SkinWeights");
    if (is_skinned) result = model_read_skin(&model, arena, object, &skin);
    if (FAILED(result)) return result;

    ID3DXBuffer *materials = NULL, *effects = NULL;
    D3DXMESHDATA data = {.Type = D3DXMESHTYPE_MESH};
    result = model_materials_buffer(&model, &materials);
    if (SUCCEEDED(result)) result = model_effects_buffer(&model, &effects);
    if (SUCCEEDED(result)) result = model_create_mesh(&model, builder->options, true, builder->device, &data.pMesh);

    D3DXMESHCONTAINER *made = NULL;
    if (SUCCEEDED(result)) {
        /* Programs load textures in CreateMeshContainer. What those calls log must carry their own names, and not the
         * loader's. */
        LogCall loading = log_current_call();
        log_leave_call(&(bool){true});
        result = CALL(builder->allocator, CreateMeshContainer, object->name, &data, contents_of(materials),
                      contents_of(effects), model.material_count, model.adjacency, skin, &made);
        log_enter_call(loading);
    }
    RELEASE(data.pMesh);
    RELEASE(skin);
    RELEASE(materials);
    RELEASE(effects);
    if (FAILED(result) || !made) return result;

    made->pNextMeshContainer = NULL;
    *container = made;
    return offer_mesh_children(builder, object, made);
}

static HRESULT build_container(const HierarchyBuilder *builder, const XObject *object, D3DXMESHCONTAINER **container) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, read_container(&scratch->arena, builder, object, container));
}

static HRESULT create_frame(const HierarchyBuilder *builder, const char *name, D3DXFRAME **link) {
    D3DXFRAME *frame = NULL;
    HRESULT result = CALL(builder->allocator, CreateFrame, name, &frame);
    if (FAILED(result)) return result;
    if (!frame) return INVALID_CALL("the program's CreateFrame gave no frame");

    D3DXMatrixIdentity(&frame->TransformationMatrix);
    frame->pMeshContainer = NULL;
    frame->pFrameSibling = frame->pFrameFirstChild = NULL;
    *link = frame;
    return D3D_OK;
}

static HRESULT build_frame(const HierarchyBuilder *builder, const XObject *object, D3DXFRAME **link) {
    HRESULT result = model_check_references(object);
    if (SUCCEEDED(result)) result = create_frame(builder, object->name, link);
    if (FAILED(result)) return result;
    D3DXFRAME *frame = *link, **child = &frame->pFrameFirstChild;
    D3DXMESHCONTAINER **container = &frame->pMeshContainer;

    for (uint32_t i = 0; SUCCEEDED(result) && i < object->child_count; i++) {
        XObject *inner = object->children[i];
        if (xfile_is(inner, "Frame"))
            result = build_frame(builder, inner, child);
        else if (xfile_is(inner, "Mesh"))
            result = build_container(builder, inner, container);
        else if (model_is_patch_mesh(inner))
            result = NOT_IMPLEMENTED("loading a patch mesh");
        else if (xfile_is(inner, "FrameTransformMatrix"))
            result = model_read_matrix(inner, &frame->TransformationMatrix);
        else if (builder->user)
            result = CALL(builder->user, LoadFrameChildData, frame, &inner->iface);

        while (*child) child = &(*child)->pFrameSibling;
        while (*container) container = &(*container)->pNextMeshContainer;
    }
    return FAILED(result) ? result : D3D_OK;
}

/* Builds the whole file's tree of frames in `*root`. A mesh outside any frame gets a frame without a name, and several
 * frames at the top of the file get a nameless parent. */
static HRESULT build_tree(const HierarchyBuilder *builder, const XObject *top, D3DXFRAME **root) {
    static const char *const for_animation[] = {"AnimationSet", "CompressedAnimationSet", "AnimTicksPerSecond", NULL};
    HRESULT result = model_check_size(top);
    if (SUCCEEDED(result)) result = model_check_references(top);
    if (FAILED(result)) return result;

    D3DXFRAME **link = root;
    for (uint32_t i = 0; i < top->child_count; i++) {
        XObject *object = top->children[i];
        if (xfile_is(object, "Frame")) {
            result = build_frame(builder, object, link);
        } else if (xfile_is(object, "Mesh")) {
            result = create_frame(builder, NULL, link);
            if (SUCCEEDED(result)) result = build_container(builder, object, &(*link)->pMeshContainer);
        } else if (builder->user && !is_any_of(object, for_animation)) {
            result = CALL(builder->user, LoadTopLevelData, &object->iface);
        } else if (model_is_patch_mesh(object)) {
            result = NOT_IMPLEMENTED("loading a patch mesh");
        }
        if (FAILED(result)) return result;
        while (*link) link = &(*link)->pFrameSibling;
    }

    if (!*root) {
        log_warning("the .x file has no frame and no mesh");
        return E_FAIL;
    }
    if (!(*root)->pFrameSibling) return D3D_OK;
    D3DXFRAME *above;
    result = create_frame(builder, NULL, &above);
    if (FAILED(result)) return result;

    above->pFrameFirstChild = *root;
    *root = above;
    return D3D_OK;
}

#define TREE_OPTIONS \
    DWORD options, IDirect3DDevice9 *device, ID3DXAllocateHierarchy *allocator, ID3DXLoadUserData *user, \
        D3DXFRAME **root, ID3DXAnimationController **animation

HRESULT WINAPI D3DXLoadMeshHierarchyFromXInMemory(const void *bytes, DWORD size, TREE_OPTIONS) {
    NAME_CALL("D3DXLoadMeshHierarchyFromXInMemory");
    if (!bytes || !size) return INVALID_CALL("the file's data is null or empty");
    if (!device || !allocator || !root)
        return INVALID_CALL("the device, the allocator or the pointer for the hierarchy is null");
    *root = NULL;
    if (animation) *animation = NULL;

    XDocument *document;
    HRESULT result = xfile_open_model(bytes, size, &document);
    if (SUCCEEDED(result))
        result =
            build_tree(&(HierarchyBuilder){options, device, allocator, (LoadUserData *)user}, &document->root, root);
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
