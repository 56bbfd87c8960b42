/* Saves a mesh, or a tree of frames with its animations, as a .x file. */
#include "d3dx9/model/model.h"

/* A stand-in for ID3DXSaveUserData, whose declaration leaves out each method's first parameter, so that C cannot call
 * it. */
typedef struct SaveUserData {
    const struct {
        HRESULT(WINAPI *AddFrameChildData)(struct SaveUserData *self, const D3DXFRAME *frame,
                                           ID3DXFileSaveObject *saver, ID3DXFileSaveData *data);
        HRESULT(WINAPI *AddMeshChildData)(struct SaveUserData *self, const D3DXMESHCONTAINER *container,
                                          ID3DXFileSaveObject *saver, ID3DXFileSaveData *data);
        HRESULT(WINAPI *AddTopLevelDataObjectsPre)(struct SaveUserData *self, ID3DXFileSaveObject *saver);
        HRESULT(WINAPI *AddTopLevelDataObjectsPost)(struct SaveUserData *self, ID3DXFileSaveObject *saver);
        HRESULT(WINAPI *RegisterTemplates)(struct SaveUserData *self, ID3DXFile *file);
        HRESULT(WINAPI *SaveTemplates)(struct SaveUserData *self, ID3DXFileSaveObject *saver);
    } *lpVtbl;
} SaveUserData;

/* What to save: either one mesh, or a tree of frames with its animations and the program's own data. */
typedef struct {
    const D3DXMESHCONTAINER *mesh;
    const D3DXFRAME *root;
    ID3DXAnimationController *controller;
    SaveUserData *user;
} SaveContents;

HRESULT model_add_object(XNode *parent, const char *template_name, const char *name, const void *data, size_t size,
                         XNode **child) {
    const XTemplate *type = xfile_find_template(parent->saver->standard, template_name, strlen(template_name));
    assert(type);
    return xnode_add(parent, type, name ? name : "", data, size, child);
}

static HRESULT add_frame_meshes(Arena *arena, XNode *node, const D3DXMESHCONTAINER *container, SaveUserData *user) {
    for (; container; container = container->pNextMeshContainer) {
        XNode *mesh;
        HRESULT result = model_add_mesh(arena, node, container, &mesh);
        if (SUCCEEDED(result) && user)
            result = CALL(user, AddMeshChildData, container, &node->saver->iface, &mesh->iface);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

static HRESULT add_frames(Arena *arena, XNode *parent, const D3DXFRAME *frame, SaveUserData *user) {
    for (; frame; frame = frame->pFrameSibling) {
        XNode *node;
        HRESULT result = model_add_object(parent, "Frame", frame->Name, NULL, 0, &node);
        if (SUCCEEDED(result) && user)
            result = CALL(user, AddFrameChildData, frame, &parent->saver->iface, &node->iface);
        if (SUCCEEDED(result))
            result = model_add_object(node, "FrameTransformMatrix", NULL, &frame->TransformationMatrix,
                                      sizeof(D3DXMATRIX), NULL);
        if (SUCCEEDED(result)) result = add_frame_meshes(arena, node, frame->pMeshContainer, user);
        if (SUCCEEDED(result)) result = add_frames(arena, node, frame->pFrameFirstChild, user);
        if (FAILED(result)) return result;
    }
    return D3D_OK;
}

/* Adds the contents to the saver as .x objects, and writes the file. The arena holds the objects' data until then. */
static HRESULT add_contents_and_save(Arena *arena, XSaver *saver, SaveContents contents) {
    SaveUserData *user = contents.user;
    saver->standard = xfile_standard_templates();
    if (!saver->standard) return E_OUTOFMEMORY;
    if (user) {
        HRESULT result = CALL(user, RegisterTemplates, saver->file);
        if (SUCCEEDED(result)) result = CALL(user, SaveTemplates, &saver->iface);
        if (SUCCEEDED(result)) result = CALL(user, AddTopLevelDataObjectsPre, &saver->iface);
        if (FAILED(result)) return result;
    }

    XNode *mesh;
    HRESULT result = contents.mesh ? model_add_mesh(arena, &saver->root, contents.mesh, &mesh) : D3D_OK;
    if (SUCCEEDED(result)) result = add_frames(arena, &saver->root, contents.root, user);
    if (SUCCEEDED(result) && contents.controller)
        result = model_add_animations(arena, &saver->root, contents.controller);
    if (SUCCEEDED(result) && user) result = CALL(user, AddTopLevelDataObjectsPost, &saver->iface);
    if (FAILED(result)) return result;
    return CALL(&saver->iface, Save);
}

static HRESULT fill_and_save(XSaver *saver, SaveContents contents) {
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, add_contents_and_save(&scratch->arena, saver, contents));
}

static HRESULT save(const void *path, D3DXF_FILESAVEOPTIONS options, DWORD format, SaveContents contents) {
    if (!path) return INVALID_CALL("the file name is null");
    if (!contents.mesh && !contents.root) return INVALID_CALL("the root frame is null");

    ID3DXFile *file;
    HRESULT result = D3DXFileCreate(&file);
    if (FAILED(result)) return result;

    ID3DXFileSaveObject *saver = NULL;
    result = CALL(file, CreateSaveObject, path, options, format, &saver);
    RELEASE(file);
    if (FAILED(result)) return result;

    result = fill_and_save((XSaver *)saver, contents);
    /* The nodes' data was in the scratch arena. The program may have kept the saver, so the saver must forget them. */
    ((XSaver *)saver)->root.first_child = ((XSaver *)saver)->root.last_child = NULL;
    RELEASE(saver);
    return result;
}

static HRESULT save_mesh(const void *path, D3DXF_FILESAVEOPTIONS options, ID3DXMesh *mesh, const DWORD *adjacency,
                         const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD material_count,
                         DWORD format) {
    D3DXMESHCONTAINER container = {
        .MeshData = {.Type = D3DXMESHTYPE_MESH, .pMesh = mesh},
        .pMaterials = (D3DXMATERIAL *)materials,
        .pEffects = (D3DXEFFECTINSTANCE *)effects,
        .NumMaterials = material_count,
        .pAdjacency = (DWORD *)adjacency,
    };
    return save(path, options, format, (SaveContents){.mesh = &container});
}

HRESULT WINAPI D3DXSaveMeshToXA(const char *path, ID3DXMesh *mesh, const DWORD *adjacency,
                                const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD material_count,
                                DWORD format) {
    NAME_CALL("D3DXSaveMeshToXA");
    return save_mesh(path, D3DXF_FILESAVE_TOFILE, mesh, adjacency, materials, effects, material_count, format);
}

HRESULT WINAPI D3DXSaveMeshToXW(const WCHAR *path, ID3DXMesh *mesh, const DWORD *adjacency,
                                const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD material_count,
                                DWORD format) {
    NAME_CALL("D3DXSaveMeshToXW");
    return save_mesh(path, D3DXF_FILESAVE_TOWFILE, mesh, adjacency, materials, effects, material_count, format);
}

HRESULT WINAPI D3DXSaveMeshHierarchyToFileA(const char *path, DWORD format, const D3DXFRAME *root,
                                            ID3DXAnimationController *controller, ID3DXSaveUserData *user) {
    NAME_CALL("D3DXSaveMeshHierarchyToFileA");
    return save(path, D3DXF_FILESAVE_TOFILE, format, (SaveContents){NULL, root, controller, (SaveUserData *)user});
}

HRESULT WINAPI D3DXSaveMeshHierarchyToFileW(const WCHAR *path, DWORD format, const D3DXFRAME *root,
                                            ID3DXAnimationController *controller, ID3DXSaveUserData *user) {
    NAME_CALL("D3DXSaveMeshHierarchyToFileW");
    return save(path, D3DXF_FILESAVE_TOWFILE, format, (SaveContents){NULL, root, controller, (SaveUserData *)user});
}
