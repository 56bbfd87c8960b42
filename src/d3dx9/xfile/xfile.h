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
    uint32_t size;    /* Of a number. */
    uint32_t keyword; /* The binary token that names its type, unless it is a record. */
    const XTemplate *record;
    uint32_t dimension_count;
    struct {
        uint32_t value;
        bool is_member; /* The value is the index of the member that holds the count. */
    } dimensions[X_MAX_DIMENSIONS];
} XMember;

/* A template whose objects may be children. */
typedef struct XAllowed {
    const char *name;
    GUID id;
    bool has_id;
    struct XAllowed *next;
} XAllowed;

struct XTemplate {
    const char *name;
    GUID id;
    XMember *members;
    uint32_t member_count, depth;
    uint32_t floats; /* How many it holds, if it holds nothing else. */
    /* Which children it says that it takes. These are kept for writing, and not enforced. */
    bool is_open;
    XAllowed *allowed;
    const XTemplate *previous; /* The one that was declared before it. */
};

typedef struct {
    Arena arena;
    Table by_name; /* In lower case. */
    Table by_id;
    const XTemplate *last;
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
    bool is_missing; /* A reference to an object that the file has not had yet. It has only a name. */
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

typedef struct {
    ID3DXFile iface;
    atomic_uint references;
    XDocument registered; /* Only its templates count. */
} XFile;

/* parse.c */
/* Adds the file's templates to the document's, and its objects to the root. `known` may hold more templates. If
 * `lenient`, objects of unknown templates are passed over, and references may be missing. */
HRESULT xfile_parse(XDocument *document, const void *bytes, size_t size, const XTemplates *known, bool lenient);
const XTemplate *xfile_find_template(const XTemplates *templates, const char *name, size_t length);
bool xfile_is(const XObject *object, const char *template_name);

/* standard.c. The templates that every model may use without declaring them. Null if memory ran out. */
const XTemplates *xfile_standard_templates(void);

/* interfaces.c */
XDocument *xfile_new_document(void);
/* The caller releases the document, if there is one, whatever this gives. It knows the standard templates. */
HRESULT xfile_open_model(const void *bytes, size_t size, XDocument **document);
/* Null unless the interface is ours. */
XObject *xfile_object_of(ID3DXFileData *data);
/* The GetName method of an object with this name. */
HRESULT xfile_give_name(const char *own, char *name, SIZE_T *size);
extern const ID3DXFileDataVtbl xfile_data_methods;

/* Stores a method's result, unless there is no place for it. */
#define GIVE(place, value) ((place) ? (*(place) = (value), S_OK) : E_POINTER)
