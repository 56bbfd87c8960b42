/* Meshes. Whatever does more than draw one works on a Geometry: a plain copy of it with 32-bit indices.
 *
 * Corner c is corner c % 3 of face c / 3, and edge c runs from it to the face's next corner. Adjacency gives the face
 * beyond each edge, or UNUSED32. A point is a place on the surface, where several vertices may stand with different
 * normals or texture coordinates. A subset is all the faces of one attribute. */
#pragma once
#include "d3dx9/math/lanes.h"
#include "base/arena.h"

typedef struct {
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    uint32_t stride;
} Layout;

typedef struct {
    Layout layout;
    uint32_t vertex_count, face_count;
    uint8_t *vertices;
    DWORD *indices, *attributes;
} Geometry;

/* Work on geometry allocates from an arena whose escape is set: it leaves the function when memory runs out. */
#define WITH_ARENA(arena, ...) \
    Arena *arena = mesh_begin_work(); \
    jmp_buf escape; \
    if (!arena) return E_OUTOFMEMORY; \
    arena->escape = &escape; \
    if (setjmp(escape)) return mesh_end_work(arena, E_OUTOFMEMORY); \
    return mesh_end_work(arena, __VA_ARGS__)
Arena *mesh_begin_work(void);
HRESULT mesh_end_work(Arena *arena, HRESULT result);

/* What comparing two Float4 gives: all ones in each lane where the comparison holds. */
typedef int32_t Mask4 __attribute__((vector_size(16)));
ALWAYS_INLINE Float4 lanes_abs(Float4 value) { return (Float4)((Mask4)value & INT32_MAX); }
ALWAYS_INLINE Float4 lanes_select(Mask4 mask, Float4 if_set, Float4 if_clear) {
    return (Float4)((mask & (Mask4)if_set) | (~mask & (Mask4)if_clear));
}

/* declaration.c */
HRESULT layout_from_elements(Layout *layout, const D3DVERTEXELEMENT9 *elements);
HRESULT layout_to_elements(const Layout *layout, D3DVERTEXELEMENT9 *elements);
const D3DVERTEXELEMENT9 *layout_find(const Layout *layout, DWORD usage, DWORD index);
/* Adds the element at the end, unless the layout has one of its usage or is full. */
void layout_add(Layout *layout, D3DDECLTYPE type, D3DDECLUSAGE usage, uint32_t index);
#define EMPTY_LAYOUT ((Layout){{D3DDECL_END()}, 0})
#define FOR_EACH_ELEMENT(element, elements) \
    for (const D3DVERTEXELEMENT9 *element = (elements); element->Stream != 0xff; element++)
/* Converts the elements that both have. */
void layout_convert(const Layout *to_layout, uint8_t *to, const Layout *from_layout, const uint8_t *from,
                    uint32_t count);

/* element.c. Absent components read as 0, 0, 0, 1. */
/* Converts one element of each vertex, with D3DX's rounding. */
void element_convert(D3DDECLTYPE to_type, void *to, size_t to_stride, D3DDECLTYPE from_type, const void *from,
                     size_t from_stride, uint32_t count);
Float4 element_read(D3DDECLTYPE type, const void *from);
void element_write(D3DDECLTYPE type, void *to, Float4 value);
uint32_t element_components(D3DDECLTYPE type);
uint32_t element_size(D3DDECLTYPE type);

/* geometry.c */
/* Not zeroed. */
void *mesh_allocate(Arena *arena, size_t count, size_t size);
#define MESH_ARRAY(arena, Type, count) ((Type *)mesh_allocate(arena, count, sizeof(Type)))
/* Every number is UNUSED32. */
DWORD *mesh_unused_numbers(Arena *arena, size_t count);
/* 0, 1, 2 and so on. */
DWORD *mesh_identity(Arena *arena, size_t count);
void geometry_allocate(Geometry *geometry, Arena *arena);
/* The first three components of one element of every vertex, or null if there is none. */
Float4 *geometry_floats(const Geometry *geometry, Arena *arena, DWORD usage, DWORD index);
/* Converts the vertices, unless `elements` is null or the layout that they have. */
HRESULT geometry_change_layout(Geometry *geometry, Arena *arena, const D3DVERTEXELEMENT9 *elements);
/* Keeps the vertices that `order` lists, in that order, and leaves the indices as they are. */
void geometry_pick_vertices(Geometry *geometry, Arena *arena, const DWORD *order, uint32_t count);
/* Parts a numbering by labels. Items keep their number, which is below `*limit`, if they have the same label as the
 * first item with that number. Each other pair of number and label gets the next number from `*limit`, which grows. */
void mesh_part_numbers(Arena *arena, DWORD *numbers, const DWORD *labels, size_t count, uint32_t *limit);
/* Copies vertices, to the end, so that corners with different labels share none. Gives the original of each vertex. */
DWORD *geometry_split_vertices(Geometry *geometry, Arena *arena, const DWORD *corner_labels);
/* The same, but it leaves the copying to the caller, who must pick the vertices next. */
DWORD *geometry_split_indices(Geometry *geometry, Arena *arena, const DWORD *corner_labels);
/* The subset of each face. Subsets are numbered from 0, in the order of their attributes. */
DWORD *geometry_subsets(const Geometry *geometry, Arena *arena, uint32_t *subset_count);
/* The items in the order of their keys, which are below `key_count`. Items with equal keys keep their order. */
DWORD *mesh_order_by_key(Arena *arena, const DWORD *keys, size_t count, size_t key_count);

static inline uint8_t *geometry_vertex(const Geometry *geometry, size_t index) {
    return geometry->vertices + index * geometry->layout.stride;
}
static inline size_t geometry_corners(const Geometry *geometry) { return (size_t)geometry->face_count * 3; }
static inline DWORD next_corner(DWORD corner) { return corner % 3 == 2 ? corner - 2 : corner + 1; }
static inline DWORD previous_corner(DWORD corner) { return corner % 3 == 0 ? corner + 2 : corner - 1; }

/* mesh.c. Where a mesh is a `void *`, it may be an ID3DXMesh or a MeshWrapper. */
/* Refuses a mesh whose indices leave its vertices. */
HRESULT geometry_read(Geometry *geometry, Arena *arena, void *mesh);
/* Both give the mesh an attribute table if its faces are sorted and `with_table` is set. */
HRESULT geometry_create_mesh(const Geometry *geometry, DWORD options, bool with_table, IDirect3DDevice9 *device,
                             ID3DXMesh **mesh);
HRESULT geometry_replace_mesh(const Geometry *geometry, bool with_table, ID3DXMesh *mesh);
HRESULT geometry_write_vertices(const Geometry *geometry, void *mesh);
/* `options` are those of D3DXCreateMesh. */
HRESULT mesh_create_index_buffer(IDirect3DDevice9 *device, DWORD options, size_t count, IDirect3DIndexBuffer9 **buffer);
void mesh_store_indices(void *to, bool wide, const DWORD *indices, size_t count);

/* A mesh's own storage, for work that is too brief to be worth a copy. */
typedef struct {
    IDirect3DDevice9 *device;
    DWORD options, face_count, vertex_count;
    Layout layout;
    IDirect3DVertexBuffer9 *vertices;
    IDirect3DIndexBuffer9 *indices;
    DWORD *attributes;
    ARRAY_OF(D3DXATTRIBUTERANGE) table;
    bool has_gaps; /* Only the faces in the table's ranges exist, as in a progressive mesh. */
} MeshStorage;
/* Null unless the mesh is ours. */
MeshStorage *mesh_storage(void *mesh);
/* As geometry_read, but without the vertices. With an attribute, it takes only that subset's faces. */
HRESULT geometry_read_faces(Geometry *geometry, Arena *arena, const MeshStorage *mesh, const DWORD *attribute);

/* The start of another kind of mesh that keeps its buffers in an ID3DXMesh. It answers to `mesh_wrapper_iid`. */
typedef struct {
    const void *methods;
    atomic_uint references;
    ID3DXMesh *mesh;
} MeshWrapper;
extern const IID mesh_wrapper_iid;

/* Defines a wrapper's method, with the given parameters after `self`, as the same method of its mesh. */
#define FORWARD_TO_MESH(Interface, Result, Method, parameters, ...) \
    static Result WINAPI forward_##Method(Interface *self UNPACK parameters) { \
        return CALL(((MeshWrapper *)self)->mesh, Method, ##__VA_ARGS__); \
    }
#define FORWARD_BUFFER_METHODS(Interface) \
    FORWARD_TO_MESH(Interface, HRESULT, GetDevice, (, IDirect3DDevice9 * *device), device) \
    FORWARD_TO_MESH(Interface, HRESULT, GetDeclaration, (, D3DVERTEXELEMENT9 * elements), elements) \
    FORWARD_TO_MESH(Interface, HRESULT, GetVertexBuffer, (, IDirect3DVertexBuffer9 * *buffer), buffer) \
    FORWARD_TO_MESH(Interface, HRESULT, GetIndexBuffer, (, IDirect3DIndexBuffer9 * *buffer), buffer) \
    FORWARD_TO_MESH(Interface, HRESULT, LockVertexBuffer, (, DWORD flags, void **data), flags, data) \
    FORWARD_TO_MESH(Interface, HRESULT, LockIndexBuffer, (, DWORD flags, void **data), flags, data) \
    FORWARD_TO_MESH(Interface, HRESULT, UnlockVertexBuffer, ()) \
    FORWARD_TO_MESH(Interface, HRESULT, UnlockIndexBuffer, ())
#define FORWARDED(Method) .Method = forward_##Method
#define FORWARDED_BUFFER_METHODS \
    FORWARDED(GetDevice), FORWARDED(GetDeclaration), FORWARDED(GetVertexBuffer), FORWARDED(GetIndexBuffer), \
        FORWARDED(LockVertexBuffer), FORWARDED(LockIndexBuffer), FORWARDED(UnlockVertexBuffer), \
        FORWARDED(UnlockIndexBuffer)

/* topology.c. A vertex's representative is the lowest one at the same point. */
DWORD *geometry_representatives_by_position(const Geometry *geometry, Arena *arena, float epsilon);
/* Without adjacency, each vertex stands for itself. Null if the adjacency is out of range. */
DWORD *geometry_representatives(const Geometry *geometry, Arena *arena, const DWORD *adjacency);
/* Without representatives, each vertex stands for itself. */
void geometry_adjacency(const Geometry *geometry, Arena *arena, const DWORD *representatives, DWORD *adjacency);
HRESULT geometry_adjacency_buffer(const Geometry *geometry, Arena *arena, ID3DXBuffer **buffer);
/* An edge's twin is the neighbour's edge that runs the other way, or UNUSED32 unless the two faces name each other
 * exactly once. Without adjacency, faces meet where they share vertices. Null if the adjacency is out of range. */
DWORD *geometry_twins(const Geometry *geometry, Arena *arena, const DWORD *adjacency);
/* Whether an edge and its twin have the same two vertices, so that no seam runs between them. */
static inline bool edge_is_seamless(const DWORD *indices, DWORD edge, DWORD twin) {
    return indices[edge] == indices[next_corner(twin)] && indices[next_corner(edge)] == indices[twin];
}
/* A fan is the corners that follow one another around a point. `links` gives for each edge the twin through which the
 * fan at the edge's end goes on, or UNUSED32. The result labels each corner with one corner of its fan. */
DWORD *mesh_fans(Arena *arena, const DWORD *links, size_t corner_count);

/* face_order.c. `order` lists the faces with each subset's together, and is reordered within each subset. */
void geometry_order_faces(const Geometry *geometry, Arena *arena, const DWORD *twins, bool for_strips, DWORD *order);

/* optimize.c */
typedef struct {
    const DWORD *adjacency;
    DWORD *new_adjacency, *face_remap;
    ID3DXBuffer **vertex_remap;
} Remaps;
enum {
    MESH_REORDERING = D3DXMESHOPT_VERTEXCACHE | D3DXMESHOPT_STRIPREORDER,
    MESH_SORTING = MESH_REORDERING | D3DXMESHOPT_ATTRSORT,
};
/* Sorting may add vertices, unless D3DXMESHOPT_DONOTSPLIT or D3DXMESHOPT_IGNOREVERTS is among the flags. */
HRESULT geometry_optimize(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps);
/* As geometry_optimize, and then puts the result in a new mesh like `mesh`, or without `copy`, in `mesh` itself. */
HRESULT geometry_optimize_into(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps, ID3DXMesh *mesh,
                               ID3DXMesh **copy);
void geometry_sort_by_attribute(Geometry *geometry, Arena *arena);

/* join.c */
/* One geometry of them all, each moved by its matrix, if any. Without a layout, it has the elements of all. */
HRESULT geometry_join(Geometry *joined, Arena *arena, const Geometry *parts, const D3DXMATRIX *matrices, uint32_t count,
                      const Layout *layout);

/* clean.c */
/* Gives D3DXERR_INVALIDMESH, and says why, for a face that uses a vertex twice or has impossible neighbours. */
HRESULT geometry_check_faces(const Geometry *geometry, const DWORD *adjacency, ID3DXBuffer **errors);

/* npatch.c */
enum { NPATCH_MAX_SEGMENTS = 4096 };
typedef struct {
    float segments; /* Along an edge. It is rounded up. */
    const float
        *by_vertex; /* If set, an edge has the mean of these at its ends instead, but no more than `segments`. */
    bool quadratic_normals;
    const DWORD *adjacency;
} Tessellation;
/* The most faces and vertices that patches can become. */
HRESULT npatch_size(uint32_t patch_count, float segments, DWORD *face_count, DWORD *vertex_count);
HRESULT npatch_tessellate(Geometry *result, Arena *arena, const Geometry *patches, Tessellation how);
