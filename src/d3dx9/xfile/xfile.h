/* .x files, text, binary or compressed, as a tree of objects whose data is packed the way their templates say. */
#pragma once
#include "d3dx9/d3dx.h"
#include "base/arena.h"
#include "base/table.h"
#include "base/text.h"

enum { X_MAX_NESTING = 256, X_MAX_MEMBERS = 64, X_MAX_DIMENSIONS = 8, X_MAX_SIZE = 1 << 30 };

typedef enum { X_INTEGER, X_REAL, X_STRING, X_RECORD } XKind;
typedef struct XTemplate XTemplate;

typedef struct {
    const char *name;
    XKind kind;
    uint32_t size; /* Of a number. */
    const XTemplate *record;
    uint32_t dimension_count;
    struct {
        uint32_t value;
        bool is_member; /* The value is the index of the member that holds the count. */
    } dimensions[X_MAX_DIMENSIONS];
} XMember;

struct XTemplate {
    const char *name;
    GUID id;
    XMember *members;
    uint32_t member_count, depth;
    uint32_t floats; /* How many it holds, if it holds nothing else. */
};

/* Templates by their names in lower case. */
typedef struct {
    Arena arena;
    Table by_name;
} XTemplates;

typedef struct XDocument XDocument;

typedef struct XObject {
    ID3DXFileData iface;
    XDocument *document;
    const XTemplate *type;
    const char *name; /* Empty if it has none. */
    GUID id;
    const uint8_t *data; /* Without padding; a string stands in place, with its null. */
    size_t size;
    struct XObject **children;
    uint32_t child_count;
    bool is_reference;
} XObject;

struct XDocument {
    ID3DXFileEnumObject iface;
    atomic_uint references;
    ID3DXFile *file; /* Null inside the mesh loader. */
    XTemplates templates;
    Arena arena;
    Table by_name, by_id;
    XObject root;
};

/* Adds the file's templates to the document's, and its objects to the root. `known` may hold more templates. If
 * `lenient`, objects of unknown templates are passed over. */
HRESULT xfile_parse(XDocument *document, const void *bytes, size_t size, const XTemplates *known, bool lenient);
/* The caller releases the document whatever this gives. It knows the templates that meshes need. */
HRESULT xfile_open_model(const void *bytes, size_t size, XDocument **document);
/* Null unless the interface is ours. */
XObject *xfile_object_of(ID3DXFileData *data);
bool xfile_is(const XObject *object, const char *template_name);
extern const ID3DXFileDataVtbl xfile_data_methods;
