/* The .x file format. A file declares templates, which are like C structs, and then holds a tree of objects, each an
 * instance of a template. It may be text or binary, and either may be compressed. Parsing gives an XDocument, in
 * which each object's data is packed as its template says, whatever form the file had. */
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
    uint32_t size;    /* In bytes, if the member is a number. */
    uint32_t keyword; /* The binary token that names its type, unless it is a record. */
    const XTemplate *record;
    uint32_t dimension_count;
    struct {
        uint32_t value;
        bool is_member; /* The value is the index of the member that holds the count. */
    } dimensions[X_MAX_DIMENSIONS];
} XMember;

/* An entry in a template's list of the templates that its objects' children may have. */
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
    uint32_t floats; /* The number of floats in an object, or 0 unless it consists of floats alone. */
    /* The restrictions on an object's children. They are kept for writing, and not enforced. */
    bool is_open;
    XAllowed *allowed;
    const XTemplate *previous; /* The template that was declared before this one. */
};

typedef struct {
    Arena arena;
    Table by_name; /* The keys are in lower case. */
    Table by_id;
    const XTemplate *last;
} XTemplates;

typedef struct XDocument XDocument;

typedef struct XObject {
    ID3DXFileData iface;
    XDocument *document;
    const XTemplate *type;
    const char *name; /* Empty if the object has no name. */
    GUID id;
    const uint8_t *data; /* The members without padding. A string is stored inline, with its null. */
    size_t size;
    struct XObject **children;
    uint32_t child_count;
    bool is_reference;
    bool is_missing; /* A reference to an object that does not come earlier in the file. It has only a name. */
} XObject;

struct XDocument {
    ID3DXFileEnumObject iface;
    atomic_uint references;
    ID3DXFile *file; /* Null in a document from xfile_open_model. */
    XTemplates templates;
    Arena arena;
    Table by_name, by_id;
    XObject root;
};

typedef struct {
    ID3DXFile iface;
    atomic_uint references;
    XDocument registered; /* Holds the registered templates. Its objects are not used. */
} XFile;

/* parse.c */
/* Adds the file's templates to the document's, and its objects to the root. `known` may hold more templates. If
 * `lenient`, objects of unknown templates are passed over, and references may be missing. */
HRESULT xfile_parse(XDocument *document, const void *bytes, size_t size, const XTemplates *known, bool lenient);
const XTemplate *xfile_find_template(const XTemplates *templates, const char *name, size_t length);
bool xfile_is(const XObject *object, const char *template_name);

/* standard.c. Returns the templates that every model may use without declaring them, or null if memory ran out. */
const XTemplates *xfile_standard_templates(void);

/* interfaces.c */
XDocument *xfile_new_document(void);
/* Parses a file with the standard templates known, and with xfile_parse's `lenient` set. The caller releases the
 * document, unless it is null, even on failure. */
HRESULT xfile_open_model(const void *bytes, size_t size, XDocument **document);
/* Returns the XObject behind an interface, or null unless this library created it. */
XObject *xfile_object_of(ID3DXFileData *data);
/* Implements GetName for an object whose name is `own`. */
HRESULT xfile_give_name(const char *own, char *name, SIZE_T *size);
extern const ID3DXFileDataVtbl xfile_data_methods;

/* Stores a method's output and gives S_OK, or gives E_POINTER if the pointer is null. */
#define GIVE(pointer, value) ((pointer) ? (*(pointer) = (value), S_OK) : E_POINTER)
