/* ID3DXFile, ID3DXFileEnumObject and ID3DXFileData. All the objects of a file live as long as any one of them. */
#include "d3dx9/source.h"
#include "d3dx9/xfile/write.h"

static void close_document(XDocument *document) {
    table_free(&document->templates.by_name, NULL);
    table_free(&document->templates.by_id, NULL);
    table_free(&document->by_name, NULL);
    table_free(&document->by_id, NULL);
    arena_free(&document->templates.arena);
    arena_free(&document->arena);
}

static void destroy_document(XDocument *document) {
    close_document(document);
    RELEASE(document->file);
    memory_free(document);
}

DEFINE_UNKNOWN(document, ID3DXFileEnumObject, XDocument, destroy_document, &IID_ID3DXFileEnumObject)

#define OBJECT ((XObject *)self)
#define DOCUMENT ((XDocument *)self)

static ULONG WINAPI data_add_ref(ID3DXFileData *self) { return document_add_ref(&OBJECT->document->iface); }
static ULONG WINAPI data_release(ID3DXFileData *self) { return document_release(&OBJECT->document->iface); }

static HRESULT WINAPI data_query(ID3DXFileData *self, REFIID iid, void **result) {
    return com_find_interface(self, (const IID *const[]){&IID_ID3DXFileData, NULL}, iid, result);
}

static HRESULT return_object(XObject *object, ID3DXFileData **result, HRESULT if_missing) {
    if (!result) return E_POINTER;
    *result = (ID3DXFileData *)object;
    RETAIN(*result);
    return object ? S_OK : if_missing;
}

static HRESULT WINAPI get_enum(ID3DXFileData *self, ID3DXFileEnumObject **result) {
    if (result) data_add_ref(self);
    return GIVE(result, &OBJECT->document->iface);
}

HRESULT xfile_give_name(const char *own, char *name, SIZE_T *size) {
    size_t needed = strlen(own) + 1;
    /* As on Windows, an object without a name accepts a buffer of no size. */
    if (size && !*size && needed == 1) name = NULL;
    if (!size || (name && *size < needed)) return D3DXFERR_BADVALUE;
    if (name) memcpy(name, own, needed);
    return GIVE(size, needed);
}

static HRESULT WINAPI get_name(ID3DXFileData *self, char *name, SIZE_T *size) {
    return xfile_give_name(OBJECT->name, name, size);
}

static HRESULT WINAPI lock(ID3DXFileData *self, SIZE_T *size, const void **data) {
    if (!size || !data) return E_POINTER;
    *size = OBJECT->size;
    *data = OBJECT->data;
    return S_OK;
}

static HRESULT WINAPI unlock(ID3DXFileData *self IGNORED) { return S_OK; }
static HRESULT WINAPI get_id(ID3DXFileData *self, GUID *id) { return GIVE(id, OBJECT->id); }
static HRESULT WINAPI get_type(ID3DXFileData *self, GUID *id) { return GIVE(id, OBJECT->type->id); }
static BOOL WINAPI is_reference(ID3DXFileData *self) { return OBJECT->is_reference; }
static HRESULT WINAPI count_children(ID3DXFileData *self, SIZE_T *count) { return GIVE(count, OBJECT->child_count); }

static HRESULT WINAPI get_child(ID3DXFileData *self, SIZE_T index, ID3DXFileData **child) {
    return return_object(index < OBJECT->child_count ? OBJECT->children[index] : NULL, child, D3DXFERR_BADVALUE);
}

const ID3DXFileDataVtbl xfile_data_methods = {
    UNKNOWN_METHODS(data),
    .GetEnum = get_enum,
    .GetName = get_name,
    .GetId = get_id,
    .Lock = lock,
    .Unlock = unlock,
    .GetType = get_type,
    .IsReference = is_reference,
    .GetChildren = count_children,
    .GetChild = get_child,
};

XObject *xfile_object_of(ID3DXFileData *data) {
    return data && data->lpVtbl == &xfile_data_methods ? (XObject *)data : NULL;
}

static HRESULT WINAPI get_file(ID3DXFileEnumObject *self, ID3DXFile **file) {
    if (!DOCUMENT->file) return D3DXFERR_NOTFOUND;
    if (file) RETAIN(DOCUMENT->file);
    return GIVE(file, DOCUMENT->file);
}

static HRESULT WINAPI count_top(ID3DXFileEnumObject *self, SIZE_T *count) {
    return count_children(&DOCUMENT->root.iface, count);
}

static HRESULT WINAPI get_top(ID3DXFileEnumObject *self, SIZE_T index, ID3DXFileData **child) {
    return get_child(&DOCUMENT->root.iface, index, child);
}

static HRESULT WINAPI find_by_id(ID3DXFileEnumObject *self, REFGUID id, ID3DXFileData **object) {
    return return_object(id ? table_find(&DOCUMENT->by_id, id, sizeof *id) : NULL, object, D3DXFERR_NOTFOUND);
}

static HRESULT WINAPI find_by_name(ID3DXFileEnumObject *self, const char *name, ID3DXFileData **object) {
    XObject *found = name ? table_find(&DOCUMENT->by_name, name, strlen(name)) : NULL;
    return return_object(found && found->type ? found : NULL, object, D3DXFERR_NOTFOUND);
}

XDocument *xfile_new_document(void) {
    static const ID3DXFileEnumObjectVtbl methods = {
        UNKNOWN_METHODS(document),       .GetFile = get_file,
        .GetChildren = count_top,        .GetChild = get_top,
        .GetDataObjectById = find_by_id, .GetDataObjectByName = find_by_name,
    };
    XDocument *document = memory_duplicate(&(XDocument){.iface = {&methods}, .references = 1}, sizeof(XDocument));
    if (document) document->root.document = document;
    return document;
}

HRESULT xfile_open_model(const void *bytes, size_t size, XDocument **document) {
    const XTemplates *standard = xfile_standard_templates();
    *document = xfile_new_document();
    if (!standard || !*document) return E_OUTOFMEMORY;
    HRESULT result = xfile_parse(*document, bytes, size, standard, true);
    return SUCCEEDED(result) || result == E_OUTOFMEMORY ? result : (HRESULT)D3DXERR_INVALIDDATA;
}

static void destroy_file(XFile *file) {
    close_document(&file->registered);
    memory_free(file);
}

DEFINE_UNKNOWN(file, ID3DXFile, XFile, destroy_file, &IID_ID3DXFile)

static HRESULT open_source(Source *source, const void *from, D3DXF_FILELOADOPTIONS kind) {
    const D3DXF_FILELOADRESOURCE *resource = from;
    const D3DXF_FILELOADMEMORY *memory = from;
    switch (kind) {
    case D3DXF_FILELOAD_FROMFILE:
        return FAILED(d3dx_source_open_file(source, from, NULL)) ? D3DXFERR_FILENOTFOUND : S_OK;
    case D3DXF_FILELOAD_FROMWFILE:
        return FAILED(d3dx_source_open_wide_file(source, from, NULL)) ? D3DXFERR_FILENOTFOUND : S_OK;
    case D3DXF_FILELOAD_FROMRESOURCE:
        return FAILED(d3dx_source_open_resource(source, resource->hModule, resource->lpName, resource->lpType, false))
                   ? D3DXFERR_RESOURCENOTFOUND
                   : S_OK;
    case D3DXF_FILELOAD_FROMMEMORY:
        *source = (Source){.bytes = memory->lpMemory, .size = MIN(memory->dSize, D3DX_MAX_FILE_SIZE)};
        return source->bytes ? S_OK : D3DXFERR_BADVALUE;
    default: return D3DXFERR_BADVALUE;
    }
}

static HRESULT WINAPI create_enum(ID3DXFile *self, const void *from, D3DXF_FILELOADOPTIONS kind,
                                  ID3DXFileEnumObject **result) {
    NAME_CALL("CreateEnumObject");
    if (!from || !result) return E_POINTER;
    XDocument *document = xfile_new_document();
    if (!document) return E_OUTOFMEMORY;
    document->file = self;
    RETAIN(self);

    Source source = {0};
    HRESULT status = open_source(&source, from, kind);
    if (SUCCEEDED(status))
        status = xfile_parse(document, source.bytes, source.size, &((XFile *)self)->registered.templates, false);
    d3dx_source_close(&source);

    *result = &document->iface;
    if (FAILED(status)) RELEASE(*result);
    return status;
}

static HRESULT WINAPI register_templates(ID3DXFile *self, const void *bytes, SIZE_T size) {
    NAME_CALL("RegisterTemplates");
    return bytes ? xfile_parse(&((XFile *)self)->registered, bytes, size, NULL, true) : D3DXFERR_BADVALUE;
}

/* Registers a document's templates. They are written out and parsed again, so that the copies outlive the document. */
static HRESULT WINAPI register_enum(ID3DXFile *self, ID3DXFileEnumObject *document) {
    NAME_CALL("RegisterEnumTemplates");
    if (!document || document->lpVtbl->GetFile != get_file) return D3DXFERR_BADVALUE;
    Text file = {0};
    HRESULT result = xfile_write(&file, D3DXF_FILEFORMAT_BINARY, ((XDocument *)document)->templates.last, NULL);
    if (SUCCEEDED(result)) result = register_templates(self, file.characters, file.length);
    text_free(&file);
    return result;
}

HRESULT WINAPI D3DXFileCreate(ID3DXFile **file) {
    static const ID3DXFileVtbl methods = {
        UNKNOWN_METHODS(file),
        .CreateEnumObject = create_enum,
        .CreateSaveObject = xfile_create_save_object,
        .RegisterTemplates = register_templates,
        .RegisterEnumTemplates = register_enum,
    };
    if (!file) return E_POINTER;
    *file = memory_duplicate(&(XFile){.iface = {&methods}, .references = 1}, sizeof(XFile));
    return *file ? S_OK : E_OUTOFMEMORY;
}
