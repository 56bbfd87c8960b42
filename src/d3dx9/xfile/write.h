/* Writing .x files. A file is first built as a tree of nodes, and then written in one go. */
#pragma once
#include "d3dx9/xfile/xfile.h"

typedef struct XSaver XSaver;

/* An object, or a reference to one. */
typedef struct XNode {
    ID3DXFileSaveData iface;
    XSaver *saver;
    const XTemplate *type; /* Null in a reference. */
    const char *name;      /* Empty if the node has no name. */
    GUID id;
    bool has_id;
    const uint8_t *data; /* Packed as in an XObject. */
    size_t size;
    uint32_t depth;
    struct XNode *first_child, *last_child, *next;
} XNode;

struct XSaver {
    ID3DXFileSaveObject iface;
    atomic_uint references;
    ID3DXFile *file;
    const XTemplates *standard; /* If this is set, the standard templates need not be registered. */
    Text path;
    D3DXF_FILEFORMAT format;
    Arena arena;
    XNode root;
};

/* save_object.c */
HRESULT WINAPI xfile_create_save_object(ID3DXFile *file, const void *path, D3DXF_FILESAVEOPTIONS options,
                                        D3DXF_FILEFORMAT format, ID3DXFileSaveObject **result);
/* Appends a child. The name and the data are neither copied nor checked, and
 * must outlive the node. */
HRESULT xnode_add(XNode *parent, const XTemplate *type, const char *name, const void *data, size_t size, XNode **child);

/* write.c */
/* Writes a whole .x file: `last_template` and the templates declared before it, and then the children of `root` with
 * the templates that they use. `last_template` and `root` may be null. */
HRESULT xfile_write(Text *file, D3DXF_FILEFORMAT format, const XTemplate *last_template, const XNode *root);
/* Whether the data is exactly one object of this template. */
bool xfile_data_fits(const XTemplate *type, const void *data, size_t size);
/* Returns the nearest name that the text form allows, or null if memory ran out. Such a name has only letters, digits,
 * _ and -, does not begin with a digit or -, and is no keyword. */
const char *xfile_name_for_text(Arena *arena, const char *name);

/* compress.c. Compresses `bytes`, which are all of a file after its header, and appends the result to `file`. */
void xfile_compress(Text *file, const void *bytes, size_t size);

/* numbers.c. These write a number as text at `to`, and return its end. */
enum { LONGEST_NUMBER = 48 };
char *xfile_print_integer(char *to, uint64_t value);
/* Writes a float so that it reads back as the same float. The text always has a decimal point, which Windows needs. */
char *xfile_print_float(char *to, float value);
char *xfile_print_double(char *to, double value);
