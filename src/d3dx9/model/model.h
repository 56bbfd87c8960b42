/* Loading and saving meshes, frame hierarchies and animations, on top of the .x parser and writer in xfile/. A Model
 * is one Mesh object of a file, with its materials. */
#pragma once
#include "d3dx9/animation/skin.h"
#include "d3dx9/xfile/write.h"

typedef struct {
    Geometry geometry;
    DWORD *adjacency; /* Null unless model_read was given `with_adjacency`. */
    D3DXMATERIAL *materials;
    D3DXEFFECTINSTANCE *effects;
    uint32_t material_count;
    const DWORD *file_vertices; /* For each vertex, the one in the file that it is a copy of. */
    uint32_t file_vertex_count;
} Model;

/* Reads an object's data. A file may redeclare a standard template in any way, so every read is checked: one past
 * the end sets `failed`, and gives null or 0. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} XReader;

static inline XReader data_of(const XObject *object) {
    return (XReader){object->data, object->data + object->size, false};
}

static inline const uint8_t *take(XReader *data, uint64_t size) {
    data->failed |= size > (size_t)(data->end - data->at);
    if (data->failed) return NULL;
    data->at += size;
    return data->at - size;
}

static inline uint32_t take_word(XReader *data) {
    uint32_t word = 0;
    const uint8_t *bytes = take(data, 4);
    if (bytes) memcpy(&word, bytes, 4);
    return word;
}

static inline char *take_string(XReader *data) {
    return (char *)take(data, strnlen((const char *)data->at, (size_t)(data->end - data->at)) + 1);
}

/* mesh_object.c */
/* Returns the object's last child that has the named template, or null. */
const XObject *model_child(const XObject *object, const char *template_name);
/* Fails if one of the object's children is a reference that could not be resolved. */
HRESULT model_check_references(const XObject *object);
/* Sorts the elements into the order of an FVF, unless one of them is an element that no FVF has. */
void model_use_fvf_order(MeshLayout *layout);
/* Reads a Mesh object and its materials into `model`, with the faces sorted by material. */
HRESULT model_read(Model *model, Arena *arena, const XObject *object, bool with_adjacency);
/* Creates the skin of the Mesh object that `model` was read from. Without SkinWeights, the skin has no bones. */
HRESULT model_read_skin(const Model *model, Arena *arena, const XObject *object, ID3DXSkinInfo **skin);

/* materials.c */
HRESULT model_read_materials(Model *model, Arena *arena, const XObject *list);
void model_use_default_material(Model *model, Arena *arena);
/* The next two functions pack the model's materials or effect instances into a new buffer. They do nothing if `buffer`
 * is null or the model has no materials. */
HRESULT model_materials_buffer(const Model *model, ID3DXBuffer **buffer);
HRESULT model_effects_buffer(const Model *model, ID3DXBuffer **buffer);

/* load.c */
/* The next two functions limit the memory and the work of loading in proportion to the file's size, since references
 * let a small file name one object any number of times. */
void model_limit_memory(Arena *arena, const XDocument *document);
HRESULT model_check_size(const XObject *top);
HRESULT model_create_mesh(const Model *model, DWORD options, bool is_sorted, IDirect3DDevice9 *device,
                          ID3DXMesh **mesh);
/* Reads a FrameTransformMatrix. */
HRESULT model_read_matrix(const XObject *object, D3DXMATRIX *matrix);

static inline bool model_is_patch_mesh(const XObject *object) {
    return xfile_is(object, "PatchMesh") || xfile_is(object, "PatchMesh9");
}

/* load_animations.c. Loads a file's animation sets into a new controller, which is null if the file has none. */
HRESULT model_load_animations(const XObject *top, D3DXFRAME *root, ID3DXAnimationController **controller);

/* The types of an AnimationKey. The format's documents give both 3 and 4 for matrices. */
enum { KEYS_ROTATION, KEYS_SCALE, KEYS_TRANSLATION, KEYS_OLD_MATRIX, KEYS_MATRIX };

enum { DEFAULT_TICKS_PER_SECOND = 4800 };

/* Microsoft's 64-bit D3DX ignores a file's AnimTicksPerSecond, and 64-bit Windows programs are timed to suit that. */
#ifdef _WIN64
enum { READS_TICKS_PER_SECOND = false };
#else
enum { READS_TICKS_PER_SECOND = true };
#endif

/* save.c */
/* Adds an object of a standard template, which keeps the name and the data without copying them. */
HRESULT model_add_object(XNode *parent, const char *template_name, const char *name, const void *data, size_t size,
                         XNode **child);

/* save_mesh.c and save_animations.c. The next two functions add a mesh, or a controller's animation sets, to a file
 * that is being built. The new objects' data is allocated from the arena. */
HRESULT model_add_mesh(Arena *arena, XNode *parent, const D3DXMESHCONTAINER *container, XNode **node);
HRESULT model_add_animations(Arena *arena, XNode *top, ID3DXAnimationController *controller);

/* Builds an object's data. Writes are not checked: packed_for must be given enough room. */
typedef struct {
    uint8_t *start, *at;
} XPacker;

static inline XPacker packed_for(Arena *arena, uint64_t size) {
    uint8_t *start = arena_allocate_raw(arena, MIN(size, SIZE_MAX), 4);
    return (XPacker){start, start};
}

static inline void put(XPacker *packed, const void *bytes, size_t size) {
    if (size) memcpy(packed->at, bytes, size);
    packed->at += size;
}

static inline void put_word(XPacker *packed, uint32_t word) { put(packed, &word, sizeof word); }

static inline HRESULT add_packed(XNode *parent, const char *template_name, XPacker packed, XNode **child) {
    return model_add_object(parent, template_name, "", packed.start, packed.at - packed.start, child);
}
