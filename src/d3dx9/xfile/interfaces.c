/* ID3DXFile, ID3DXFileEnumObject and ID3DXFileData. All the objects of a file live as long as any one of them. */
#include "d3dx9/source.h"
#include "d3dx9/xfile/xfile.h"

static void close_document(XDocument *document) {
    table_free(&document->templates.by_name, NULL);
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
#define GIVE(place, value) ((place) ? (*(place) = (value), S_OK) : E_POINTER)

static ULONG WINAPI data_add_ref(ID3DXFileData *self) { return document_add_ref(&OBJECT->document->iface); }
static ULONG WINAPI data_release(ID3DXFileData *self) { return document_release(&OBJECT->document->iface); }

static HRESULT WINAPI data_query(ID3DXFileData *self, REFIID iid, void **result) {
    return d3dx_query((IUnknown *)self, iid, result, (const IID *const[]){&IID_IUnknown, &IID_ID3DXFileData, NULL});
}

static HRESULT hand_out(XObject *object, ID3DXFileData **result, HRESULT if_missing) {
    if (!result) return E_POINTER;
    *result = (ID3DXFileData *)object;
    RETAIN(*result);
    return object ? S_OK : if_missing;
}

static HRESULT WINAPI get_enum(ID3DXFileData *self, ID3DXFileEnumObject **result) {
    if (result) data_add_ref(self);
    return GIVE(result, &OBJECT->document->iface);
}

static HRESULT WINAPI get_name(ID3DXFileData *self, char *name, SIZE_T *size) {
    size_t needed = strlen(OBJECT->name) + 1;
    if (size && !*size && needed == 1) name = NULL;
    if (!size || (name && *size < needed)) return D3DXFERR_BADVALUE;
    if (name) memcpy(name, OBJECT->name, needed);
    return GIVE(size, needed);
}

static HRESULT WINAPI lock(ID3DXFileData *self, SIZE_T *size, const void **data) {
    TRY(GIVE(size, OBJECT->size));
    return GIVE(data, OBJECT->data);
}

DEFINE_NOTHING_TO_DO(unlock, ID3DXFileData)
static HRESULT WINAPI get_id(ID3DXFileData *self, GUID *id) { return GIVE(id, OBJECT->id); }
static HRESULT WINAPI get_type(ID3DXFileData *self, GUID *id) { return GIVE(id, OBJECT->type->id); }
static BOOL WINAPI is_reference(ID3DXFileData *self) { return OBJECT->is_reference; }
static HRESULT WINAPI count_children(ID3DXFileData *self, SIZE_T *count) { return GIVE(count, OBJECT->child_count); }

static HRESULT WINAPI get_child(ID3DXFileData *self, SIZE_T index, ID3DXFileData **child) {
    return hand_out(index < OBJECT->child_count ? OBJECT->children[index] : NULL, child, D3DXFERR_BADVALUE);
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
    return hand_out(id ? table_find(&DOCUMENT->by_id, id, sizeof *id) : NULL, object, D3DXFERR_NOTFOUND);
}

static HRESULT WINAPI find_by_name(ID3DXFileEnumObject *self, const char *name, ID3DXFileData **object) {
    return hand_out(name ? table_find(&DOCUMENT->by_name, name, strlen(name)) : NULL, object, D3DXFERR_NOTFOUND);
}

static XDocument *new_document(void) {
    static const ID3DXFileEnumObjectVtbl methods = {
        UNKNOWN_METHODS(document),       .GetFile = get_file,
        .GetChildren = count_top,        .GetChild = get_top,
        .GetDataObjectById = find_by_id, .GetDataObjectByName = find_by_name,
    };
    return memory_duplicate(&(XDocument){.iface = {&methods}, .references = 1}, sizeof(XDocument));
}

/* The loader goes by names, so these need no GUIDs, and by layout, so their members are put more briefly. */
static const char model_templates[] =
    "xof 0303txt 0032 template Vector{float x;float y;float z;} template Coords2d{float u;float v;}"
    "template ColorRGB{Vector rgb;} template ColorRGBA{Vector rgb;float a;} template IndexedColor{dword i;ColorRGBA c;}"
    "template Matrix4x4{array float m[16];} template FrameTransformMatrix{Matrix4x4 m;} template Frame{}"
    "template MeshFace{dword n;array dword i[n];} template TextureFilename{string s;}"
    "template Mesh{dword n;array Vector v[n];dword m;array MeshFace f[m];} template MeshNormals{Mesh m;}"
    "template Material{ColorRGBA c;float p;ColorRGB s;ColorRGB e;} template MeshMaterialList{dword n;MeshFace f;}"
    "template MeshTextureCoords{dword n;array Coords2d c[n];} template MeshVertexColors{dword n;array IndexedColor "
    "c[n];}"
    "template DeclData{dword n;array dword e[n][4];MeshFace d;} template FVFData{dword f;MeshFace d;}"
    "template EffectInstance{string s;} template EffectParamFloats{string s;dword n;array float f[n];}"
    "template EffectParamString{string s;string v;} template EffectParamDWord{string s;dword v;}"
    "template Boolean{dword b;} template Boolean2d{Boolean u;Boolean v;} template FloatKeys{dword n;array float f[n];}"
    "template TimedFloatKeys{dword t;FloatKeys k;} template VertexElement{array dword e[4];}";

HRESULT xfile_open_model(const void *bytes, size_t size, XDocument **document) {
    if (!(*document = new_document())) return E_OUTOFMEMORY;
    TRY(xfile_parse(*document, model_templates, sizeof model_templates - 1, NULL, true));
    HRESULT result = xfile_parse(*document, bytes, size, NULL, true);
    return SUCCEEDED(result) || result == E_OUTOFMEMORY ? result : (HRESULT)D3DXERR_INVALIDDATA;
}

typedef struct {
    ID3DXFile iface;
    atomic_uint references;
    XDocument registered; /* Only its templates count. */
} File;

static void destroy_file(File *file) {
    close_document(&file->registered);
    memory_free(file);
}

DEFINE_UNKNOWN(file, ID3DXFile, File, destroy_file, &IID_ID3DXFile)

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
    if (!from || !result) return E_POINTER;
    XDocument *document = new_document();
    if (!document) return E_OUTOFMEMORY;
    document->file = self;
    RETAIN(self);
    Source source = {0};
    HRESULT status = open_source(&source, from, kind);
    if (SUCCEEDED(status))
        status = xfile_parse(document, source.bytes, source.size, &((File *)self)->registered.templates, false);
    d3dx_source_close(&source);
    *result = &document->iface;
    if (FAILED(status)) RELEASE(*result);
    return status;
}

static HRESULT WINAPI register_templates(ID3DXFile *self, const void *bytes, SIZE_T size) {
    return bytes ? xfile_parse(&((File *)self)->registered, bytes, size, NULL, true) : D3DXFERR_BADVALUE;
}

static HRESULT WINAPI create_save(ID3DXFile *self, const void *to, D3DXF_FILESAVEOPTIONS kind, D3DXF_FILEFORMAT format,
                                  ID3DXFileSaveObject **result) {
    (void)self, (void)to, (void)kind, (void)format, (void)result;
    return NOT_IMPLEMENTED("ID3DXFile::CreateSaveObject");
}

static HRESULT WINAPI register_enum(ID3DXFile *self, ID3DXFileEnumObject *document) {
    (void)self, (void)document;
    return NOT_IMPLEMENTED("ID3DXFile::RegisterEnumTemplates");
}

HRESULT WINAPI D3DXFileCreate(ID3DXFile **file) {
    static const ID3DXFileVtbl methods = {
        UNKNOWN_METHODS(file),
        .CreateEnumObject = create_enum,
        .CreateSaveObject = create_save,
        .RegisterTemplates = register_templates,
        .RegisterEnumTemplates = register_enum,
    };
    if (!file) return E_POINTER;
    *file = memory_duplicate(&(File){.iface = {&methods}, .references = 1}, sizeof(File));
    return *file ? S_OK : E_OUTOFMEMORY;
}
