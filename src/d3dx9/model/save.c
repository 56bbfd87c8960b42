/* Saves a mesh, or a tree of frames with its animations, as a .x file. */
#include "d3dx9/model/model.h"

/* ID3DXSaveUserData. Its declaration leaves out each method's first parameter, so C cannot call it. */
typedef struct UserData {
    const struct {
        HRESULT(WINAPI *AddFrameChildData)(struct UserData *self, const D3DXFRAME *frame, ID3DXFileSaveObject *saver,
                                           ID3DXFileSaveData *data);
        HRESULT(WINAPI *AddMeshChildData)(struct UserData *self, const D3DXMESHCONTAINER *container,
                                          ID3DXFileSaveObject *saver, ID3DXFileSaveData *data);
        HRESULT(WINAPI *AddTopLevelDataObjectsPre)(struct UserData *self, ID3DXFileSaveObject *saver);
        HRESULT(WINAPI *AddTopLevelDataObjectsPost)(struct UserData *self, ID3DXFileSaveObject *saver);
        HRESULT(WINAPI *RegisterTemplates)(struct UserData *self, ID3DXFile *file);
        HRESULT(WINAPI *SaveTemplates)(struct UserData *self, ID3DXFileSaveObject *saver);
    } *lpVtbl;
} UserData;

/* Either one mesh, or frames and what goes with them. */
typedef struct {
    const D3DXMESHCONTAINER *mesh;
    const D3DXFRAME *root;
    ID3DXAnimationController *controller;
    UserData *user;
} Contents;

HRESULT model_add_object(XNode *parent, const char *template_name, const char *name, const void *data, size_t size,
                         XNode **child) {
    const XTemplate *type = xfile_find_template(parent->saver->standard, template_name, strlen(template_name));
    return xnode_add(parent, type, name ? name : "", data, size, child);
}

static HRESULT add_frames(Arena *arena, XNode *parent, const D3DXFRAME *frame, UserData *user) {
    ID3DXFileSaveObject *saver = &parent->saver->iface;
    for (; frame; frame = frame->pFrameSibling) {
        XNode *node;
        TRY(model_add_object(parent, "Frame", frame->Name, NULL, 0, &node));
        if (user) TRY(CALL(user, AddFrameChildData, frame, saver, &node->iface));
        TRY(model_add_object(node, "FrameTransformMatrix", NULL, &frame->TransformationMatrix, sizeof(D3DXMATRIX),
                             NULL));

        for (const D3DXMESHCONTAINER *container = frame->pMeshContainer; container;
             container = container->pNextMeshContainer) {
            XNode *mesh;
            TRY(model_add_mesh(arena, node, container, &mesh));
            if (user) TRY(CALL(user, AddMeshChildData, container, saver, &mesh->iface));
        }
        TRY(add_frames(arena, node, frame->pFrameFirstChild, user));
    }
    return D3D_OK;
}

/* The arena holds the objects' data until the file is written. */
static HRESULT fill_and_save_in(Arena *arena, XSaver *saver, Contents contents) {
    UserData *user = contents.user;
    saver->standard = xfile_standard_templates();
    if (!saver->standard) return E_OUTOFMEMORY;
    if (user) {
        TRY(CALL(user, RegisterTemplates, saver->file));
        TRY(CALL(user, SaveTemplates, &saver->iface));
        TRY(CALL(user, AddTopLevelDataObjectsPre, &saver->iface));
    }

    XNode *mesh;
    if (contents.mesh) TRY(model_add_mesh(arena, &saver->root, contents.mesh, &mesh));
    TRY(add_frames(arena, &saver->root, contents.root, user));
    if (contents.controller) TRY(model_add_animations(arena, &saver->root, contents.controller));
    if (user) TRY(CALL(user, AddTopLevelDataObjectsPost, &saver->iface));
    return CALL(&saver->iface, Save);
}

static HRESULT fill_and_save(XSaver *saver, Contents contents) {
    WITH_ARENA(arena, fill_and_save_in(arena, saver, contents));
}

static HRESULT save(const void *path, D3DXF_FILESAVEOPTIONS options, DWORD format, Contents contents) {
    REQUIRE(path && (contents.mesh || contents.root));
    ID3DXFile *file;
    TRY(D3DXFileCreate(&file));
    ID3DXFileSaveObject *saver = NULL;
    HRESULT result = CALL(file, CreateSaveObject, path, options, format, &saver);
    RELEASE(file);
    if (FAILED(result)) return result;

    result = fill_and_save((XSaver *)saver, contents);
    /* The objects' data is gone now, though the program might have kept the saver. */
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
    return save(path, options, format, (Contents){.mesh = &container});
}

HRESULT WINAPI D3DXSaveMeshToXA(const char *path, ID3DXMesh *mesh, const DWORD *adjacency,
                                const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD material_count,
                                DWORD format) {
    return save_mesh(path, D3DXF_FILESAVE_TOFILE, mesh, adjacency, materials, effects, material_count, format);
}

HRESULT WINAPI D3DXSaveMeshToXW(const WCHAR *path, ID3DXMesh *mesh, const DWORD *adjacency,
                                const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD material_count,
                                DWORD format) {
    return save_mesh(path, D3DXF_FILESAVE_TOWFILE, mesh, adjacency, materials, effects, material_count, format);
}

HRESULT WINAPI D3DXSaveMeshHierarchyToFileA(const char *path, DWORD format, const D3DXFRAME *root,
                                            ID3DXAnimationController *controller, ID3DXSaveUserData *user) {
    return save(path, D3DXF_FILESAVE_TOFILE, format, (Contents){NULL, root, controller, (UserData *)user});
}

HRESULT WINAPI D3DXSaveMeshHierarchyToFileW(const WCHAR *path, DWORD format, const D3DXFRAME *root,
                                            ID3DXAnimationController *controller, ID3DXSaveUserData *user) {
    return save(path, D3DXF_FILESAVE_TOWFILE, format, (Contents){NULL, root, controller, (UserData *)user});
}
