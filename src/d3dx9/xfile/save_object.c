/* ID3DXFileSaveObject and ID3DXFileSaveData. All the objects of a file live as long as any one of them. */
#include "d3dx9/xfile/write.h"
#include "base/system/wide_path.h"
#include "d3dx9/source.h"
#include <errno.h>

#define SAVER ((XSaver *)self)
#define NODE ((XNode *)self)

static void destroy(XSaver *saver) {
    RELEASE(saver->file);
    text_free(&saver->path);
    arena_free(&saver->arena);
    memory_free(saver);
}

DEFINE_UNKNOWN(saver, ID3DXFileSaveObject, XSaver, destroy, &IID_ID3DXFileSaveObject)

static ULONG WINAPI node_add_ref(ID3DXFileSaveData *self) { return saver_add_ref(&NODE->saver->iface); }
static ULONG WINAPI node_release(ID3DXFileSaveData *self) { return saver_release(&NODE->saver->iface); }

static HRESULT WINAPI node_query(ID3DXFileSaveData *self, REFIID iid, void **result) {
    return com_find_interface(self, (const IID *const[]){&IID_ID3DXFileSaveData, NULL}, iid, result);
}

static HRESULT WINAPI get_saver(ID3DXFileSaveData *self, ID3DXFileSaveObject **result) {
    if (result) node_add_ref(self);
    return GIVE(result, &NODE->saver->iface);
}

static HRESULT WINAPI get_name(ID3DXFileSaveData *self, char *name, SIZE_T *size) {
    return xfile_give_name(NODE->name, name, size);
}

static HRESULT WINAPI get_id(ID3DXFileSaveData *self, GUID *id) { return GIVE(id, NODE->id); }
static HRESULT WINAPI get_type(ID3DXFileSaveData *self, GUID *id) { return GIVE(id, NODE->type->id); }

HRESULT xnode_add(XNode *parent, const XTemplate *type, const char *name, const void *data, size_t size,
                  XNode **child) {
    if (parent->depth > X_MAX_NESTING) {
        log_warning("a .x file's objects may nest only %d deep", X_MAX_NESTING);
        return D3DXFERR_BADOBJECT;
    }
    XNode *node = ARENA_NEW(&parent->saver->arena, XNode, 1);
    if (!node) return E_OUTOFMEMORY;

    *node = (XNode){parent->iface, parent->saver, type, name, .data = data, .size = size, .depth = parent->depth + 1};
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
    parent->last_child = node;
    if (child) *child = node;
    return S_OK;
}

/* Adds a child that has its own copy of the program's name and data. */
static HRESULT add_copy(XNode *parent, const XTemplate *type, const char *name, const GUID *id, const void *data,
                        size_t size, XNode **child) {
    Arena *arena = &parent->saver->arena;
    const char *own_name = name ? arena_string(arena, name, strlen(name)) : "";
    const void *own_data = size ? arena_duplicate(arena, data, size) : "";
    if (!own_name || !own_data) return E_OUTOFMEMORY;

    HRESULT result = xnode_add(parent, type, own_name, own_data, size, child);
    if (FAILED(result)) return result;

    (*child)->has_id = id;
    if (id) (*child)->id = *id;
    return S_OK;
}

static HRESULT WINAPI add_object(ID3DXFileSaveData *self, REFGUID type_id, const char *name, const GUID *id,
                                 SIZE_T size, const void *data, ID3DXFileSaveData **result) {
    NAME_CALL("AddDataObject");
    if (!type_id || (size && !data)) return D3DXFERR_BADVALUE;
    const XTemplates *registered = &((XFile *)NODE->saver->file)->registered.templates;
    const XTemplate *type = table_find(&registered->by_id, type_id, sizeof *type_id);
    if (!type && NODE->saver->standard) type = table_find(&NODE->saver->standard->by_id, type_id, sizeof *type_id);
    if (!type) {
        log_warning("no template with the GUID {%08x-...} is registered", (unsigned)type_id->Data1);
        return D3DXFERR_BADTYPE;
    }
    if (size > X_MAX_SIZE || !xfile_data_fits(type, data, size)) {
        log_warning("%u bytes of data don't fit the template %s", (unsigned)size, type->name);
        return D3DXFERR_BADOBJECT;
    }

    XNode *child;
    HRESULT status = add_copy(NODE, type, name, id, data, size, &child);
    if (FAILED(status)) return status;

    if (result) {
        *result = &child->iface;
        RETAIN(*result);
    }
    return S_OK;
}

static HRESULT WINAPI add_reference(ID3DXFileSaveData *self, const char *name, const GUID *id) {
    NAME_CALL("AddDataReference");
    if (!id && !(name && *name)) return D3DXFERR_BADVALUE;
    XNode *child;
    return add_copy(NODE, NULL, name, id, NULL, 0, &child);
}

static HRESULT WINAPI get_file(ID3DXFileSaveObject *self, ID3DXFile **file) {
    if (file) RETAIN(SAVER->file);
    return GIVE(file, SAVER->file);
}

static HRESULT WINAPI add_top_object(ID3DXFileSaveObject *self, REFGUID type_id, const char *name, const GUID *id,
                                     SIZE_T size, const void *data, ID3DXFileSaveData **result) {
    NAME_CALL("AddDataObject");
    return add_object(&SAVER->root.iface, type_id, name, id, size, data, result);
}

/* Writes the file. Nothing is written before this call, and an existing file stays whole if saving fails. */
static HRESULT WINAPI save(ID3DXFileSaveObject *self) {
    NAME_CALL("Save");
    Text file = {0};
    ID3DXBuffer *buffer = NULL;
    HRESULT result = xfile_write(&file, SAVER->format, NULL, &SAVER->root);
    if (SUCCEEDED(result)) result = d3dx_buffer_of(file.characters, file.length, &buffer);
    text_free(&file);

    errno = 0;
    result = d3dx_save_buffer(result, buffer, text_string(&SAVER->path), false);
    if (result != D3DERR_INVALIDCALL) return result;
    return errno == ENOMEM ? E_OUTOFMEMORY : D3DXFERR_BADFILE;
}

HRESULT WINAPI xfile_create_save_object(ID3DXFile *file, const void *path, D3DXF_FILESAVEOPTIONS options,
                                        D3DXF_FILEFORMAT format, ID3DXFileSaveObject **result) {
    static const ID3DXFileSaveObjectVtbl saver_methods = {UNKNOWN_METHODS(saver), .GetFile = get_file,
                                                          .AddDataObject = add_top_object, .Save = save};
    static const ID3DXFileSaveDataVtbl node_methods = {
        UNKNOWN_METHODS(node),
        .GetSave = get_saver,
        .GetName = get_name,
        .GetId = get_id,
        .GetType = get_type,
        .AddDataObject = add_object,
        .AddDataReference = add_reference,
    };
    if (!path || !result || options > D3DXF_FILESAVE_TOWFILE ||
        format > (D3DXF_FILEFORMAT_TEXT | D3DXF_FILEFORMAT_COMPRESSED)) {
        log_warning("CreateSaveObject: saving a .x file needs a path, and a format and options that exist");
        return D3DXFERR_BADVALUE;
    }

    XSaver *saver = memory_allocate(sizeof *saver);
    if (!saver) return E_OUTOFMEMORY;
    *saver = (XSaver){{&saver_methods}, 1, file, .format = format, .root = {{&node_methods}, saver, .name = ""}};
    RETAIN(file);

    if (options == D3DXF_FILESAVE_TOWFILE)
        path_from_wide(&saver->path, path);
    else
        text_add(&saver->path, path);
    if (saver->path.failed) {
        destroy(saver);
        return E_OUTOFMEMORY;
    }
    *result = &saver->iface;
    return S_OK;
}
