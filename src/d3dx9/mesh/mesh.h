/* What D3DX's mesh functions share. Each of them copies the mesh into a Geometry, which is plain arrays with 32-bit
 * indices in a scratch arena, works on the copy, and writes the result back.
 *
 * A corner is an entry of the index list: corner c is corner c % 3 of face c / 3, and edge c runs from corner c to
 * the face's next corner. Adjacency gives the face beyond each edge, or UNUSED32. A point is a position on the
 * surface, which several vertices with different normals or texture coordinates may share. A subset is all the faces
 * that have one attribute. */
#pragma once
#include "d3dx9/math/lanes.h"
#include "d3dx9/mesh/scratch.h"
#include <assert.h>

/* A vertex declaration with a single stream. */
typedef struct {
    D3DVERTEXELEMENT9 elements[MAX_FVF_DECL_SIZE];
    uint32_t stride;
} MeshLayout;

typedef struct {
    MeshLayout layout;
    uint32_t vertex_count, face_count;
    uint8_t *vertices;
    DWORD *indices, *attributes;
} Geometry;

/* What comparing two Float4 gives: all ones in each lane where the comparison holds. */
typedef int32_t Mask4 __attribute__((vector_size(16)));
ALWAYS_INLINE Float4 lanes_abs(Float4 value) { return (Float4)((Mask4)value & INT32_MAX); }
ALWAYS_INLINE Float4 lanes_select(Mask4 mask, Float4 if_set, Float4 if_clear) {
    return (Float4)((mask & (Mask4)if_set) | (~mask & (Mask4)if_clear));
}

/* declaration.c */
HRESULT layout_from_elements(MeshLayout *layout, const D3DVERTEXELEMENT9 *elements);
HRESULT layout_to_elements(const MeshLayout *layout, D3DVERTEXELEMENT9 *elements);
/* Returns the layout's FVF code, or 0 if no FVF code describes it. */
DWORD layout_to_fvf(const MeshLayout *layout);
const D3DVERTEXELEMENT9 *layout_find(const MeshLayout *layout, DWORD usage, DWORD index);
/* Appends an element, unless the layout is full or already has this usage and index. */
void layout_add(MeshLayout *layout, D3DDECLTYPE type, D3DDECLUSAGE usage, uint32_t index);
#define EMPTY_LAYOUT ((MeshLayout){{D3DDECL_END()}, 0})
#define FOR_EACH_ELEMENT(element, elements) \
    for (const D3DVERTEXELEMENT9 *element = (elements); element->Stream != 0xff; element++)
/* Converts `count` vertices to another layout. An element that the source lacks is left as it is in the target. */
void layout_convert(const MeshLayout *to_layout, uint8_t *to, const MeshLayout *from_layout, const uint8_t *from,
                    uint32_t count);

/* element.c. Components that an element's type lacks read as (0, 0, 0, 1). */
/* Converts one element of each vertex, with D3DX's rounding. */
void element_convert(D3DDECLTYPE to_type, void *to, size_t to_stride, D3DDECLTYPE from_type, const void *from,
                     size_t from_stride, uint32_t count);
Float4 element_read(D3DDECLTYPE type, const void *from);
void element_write(D3DDECLTYPE type, void *to, Float4 value);
uint32_t element_components(D3DDECLTYPE type);
uint32_t element_size(D3DDECLTYPE type);

/* geometry.c */
/* Allocates an array from the arena, aligned for Float4 and not zeroed. */
void *mesh_allocate(Arena *arena, size_t count, size_t size);
#define MESH_ARRAY(arena, Type, count) ((Type *)mesh_allocate(arena, count, sizeof(Type)))
/* A new array filled with UNUSED32. */
DWORD *mesh_unused_numbers(Arena *arena, size_t count);
/* A new array that holds 0, 1, 2 and so on. */
DWORD *mesh_identity(Arena *arena, size_t count);
void geometry_allocate(Geometry *geometry, Arena *arena);
/* Returns a new array with the x, y and z of one element of every vertex, or null if the layout has no such element. */
Float4 *geometry_floats(const Geometry *geometry, Arena *arena, DWORD usage, DWORD index);
/* Converts the vertices to a declaration. If `elements` is null or equals their layout, geometry->vertices keeps its
 * address. */
HRESULT geometry_change_layout(Geometry *geometry, Arena *arena, const D3DVERTEXELEMENT9 *elements);
/* Keeps the vertices that `order` lists, in that order, and leaves the indices as they are. */
void geometry_pick_vertices(Geometry *geometry, Arena *arena, const DWORD *order, uint32_t count);
/* Renumbers items so that two with different labels never share a number. On entry all numbers are below `*limit`.
 * The first label that occurs with a number keeps that number. Every other pair of number and label gets a new
 * number, counting up from `*limit`, which is updated. */
void mesh_split_numbers(Arena *arena, DWORD *numbers, const DWORD *labels, size_t count, uint32_t *limit);
/* Appends copies of vertices so that corners with different labels never share a vertex. Returns, for each vertex,
 * the original that it was copied from. */
DWORD *geometry_split_vertices(Geometry *geometry, Arena *arena, const DWORD *corner_labels);
/* As geometry_split_vertices, but changes only the indices. The caller must call geometry_pick_vertices next. */
DWORD *geometry_split_indices(Geometry *geometry, Arena *arena, const DWORD *corner_labels);
/* Returns the subset number of each face. Subsets are numbered from 0, in the order of their attributes. */
DWORD *geometry_subsets(const Geometry *geometry, Arena *arena, uint32_t *subset_count);
/* A stable counting sort: returns the items' indices in the order of their keys, which are below `key_count`. */
DWORD *mesh_order_by_key(Arena *arena, const DWORD *keys, size_t count, size_t key_count);
/* An attribute table has a range for each run of faces with one attribute. There must be at least one face. */
size_t geometry_count_ranges(const Geometry *geometry);
void geometry_fill_table(const Geometry *geometry, D3DXATTRIBUTERANGE *table);

static inline uint8_t *geometry_vertex(const Geometry *geometry, size_t index) {
    return geometry->vertices + index * geometry->layout.stride;
}
static inline size_t geometry_corners(const Geometry *geometry) { return (size_t)geometry->face_count * 3; }
static inline DWORD next_corner(DWORD corner) { return corner % 3 == 2 ? corner - 2 : corner + 1; }
static inline DWORD previous_corner(DWORD corner) { return corner % 3 == 0 ? corner + 2 : corner - 1; }

/* mesh.c. Where a mesh is a `void *`, it may be an ID3DXMesh or a MeshWrapper. */
/* Copies a mesh into `geometry`. Returns D3DXERR_INVALIDMESH if an index is out of range. */
HRESULT geometry_read(Geometry *geometry, Arena *arena, void *mesh);
/* geometry_create_mesh writes a geometry to a new mesh, and geometry_replace_mesh to one that exists. `with_table` also
 * builds the attribute table, for which the faces must be sorted by attribute. */
HRESULT geometry_create_mesh(const Geometry *geometry, DWORD options, bool with_table, IDirect3DDevice9 *device,
                             ID3DXMesh **mesh);
HRESULT geometry_replace_mesh(const Geometry *geometry, bool with_table, ID3DXMesh *mesh);
HRESULT geometry_write_vertices(const Geometry *geometry, void *mesh);
/* Creates a buffer for `count` indices, with the format, pool and usage that the D3DXMESH `options` ask for. */
HRESULT mesh_create_index_buffer(IDirect3DDevice9 *device, DWORD options, size_t count, IDirect3DIndexBuffer9 **buffer);
void mesh_store_indices(void *to, bool wide, const DWORD *indices, size_t count);

/* A mesh's own buffers, for work that is too brief to be worth copying them into a Geometry. */
typedef struct {
    IDirect3DDevice9 *device;
    DWORD options, face_count, vertex_count;
    MeshLayout layout;
    IDirect3DVertexBuffer9 *vertices;
    IDirect3DIndexBuffer9 *indices;
    DWORD *attributes;
    ARRAY_OF(D3DXATTRIBUTERANGE) table;
    bool has_gaps; /* Only the faces in the table's ranges exist, as in a progressive mesh. */
} MeshStorage;
/* Returns a mesh's buffers and counts, or null if the mesh is null or was not created by this library. */
MeshStorage *mesh_storage(void *mesh);
/* As geometry_read, but without the vertices. With an attribute, it takes only that subset's faces. */
HRESULT geometry_read_faces(Geometry *geometry, Arena *arena, const MeshStorage *mesh, const DWORD *attribute);

/* The first members of an ID3DXPMesh or an ID3DXPatchMesh, both of which keep their buffers in an ordinary
 * ID3DXMesh. QueryInterface for `mesh_wrapper_iid` tells whether an object is a wrapper. */
typedef struct {
    const void *methods;
    atomic_uint references;
    ID3DXMesh *mesh;
} MeshWrapper;
extern const IID mesh_wrapper_iid;

/* Defines a method of a MeshWrapper that calls the method of the same name on the wrapped mesh. `parameters` are those
 * after `self`. */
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

/* topology.c. A vertex's representative, or "point rep" in D3DX, is the lowest-numbered vertex at the same point. */
DWORD *geometry_representatives_by_position(const Geometry *geometry, Arena *arena, float epsilon);
/* Returns each vertex's point representative, as the adjacency implies, or null if the adjacency is out of range.
 * Without adjacency, each vertex represents itself. */
DWORD *geometry_representatives(const Geometry *geometry, Arena *arena, const DWORD *adjacency);
/* Fills in the adjacency from the point representatives. If they are null, faces are neighbours only where they share
 * vertices. */
void geometry_adjacency(const Geometry *geometry, Arena *arena, const DWORD *representatives, DWORD *adjacency);
HRESULT geometry_adjacency_buffer(const Geometry *geometry, Arena *arena, ID3DXBuffer **buffer);
/* Returns each edge's twin, or null if the adjacency is out of range. The twin is the neighbour's edge that runs the
 * other way, or UNUSED32 unless the two faces name each other exactly once. Without adjacency, faces meet where they
 * share vertices. */
DWORD *geometry_twins(const Geometry *geometry, Arena *arena, const DWORD *adjacency);
/* Logs that the adjacency names a face that the mesh does not have, and returns D3DERR_INVALIDCALL. */
HRESULT mesh_refuse_adjacency(void);
/* Whether an edge and its twin have the same two vertices, so that no seam runs between them. */
static inline bool edge_is_seamless(const DWORD *indices, DWORD edge, DWORD twin) {
    return indices[edge] == indices[next_corner(twin)] && indices[next_corner(edge)] == indices[twin];
}
/* Returns for each corner a label for its fan, which is a run of corners that follow one another around a point. The
 * label is one of the fan's corners. `links` holds each edge's entry from geometry_twins, or UNUSED32 where a fan is to
 * end at that edge. */
DWORD *mesh_fans(Arena *arena, const DWORD *links, size_t corner_count);

/* face_order.c. Reorders the faces in `order` for strips or for the vertex cache, within each subset. Each subset's
 * faces must already be together. */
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
/* Reorders faces and vertices as the D3DXMESHOPT flags ask. Sorting by attribute may add vertices, unless
 * D3DXMESHOPT_DONOTSPLIT or D3DXMESHOPT_IGNOREVERTS is among the flags. */
HRESULT geometry_optimize(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps);
/* As geometry_optimize, and then writes the result to a new mesh in `*copy`, or to `mesh` itself if `copy` is null. */
HRESULT geometry_optimize_into(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps, ID3DXMesh *mesh,
                               ID3DXMesh **copy);
/* Rewrites adjacency for reordered faces. `order` gives each face's old index. `old` and `adjacency` may be one array.
 */
void mesh_renumber_adjacency(Arena *arena, const DWORD *order, size_t count, const DWORD *old, DWORD *adjacency);

/* intersect.c */
typedef ARRAY_OF(D3DXINTERSECTINFO) RayHits;
/* Appends a ray's hits on a mesh, or on one subset unless `attribute` is null. The mesh must have a position. Its
 * device and its buffers are not used, since `vertices` and `indices` are their contents. Its
 * attributes may be null, and then only its table tells the subsets apart. */
HRESULT mesh_find_hits(const MeshStorage *mesh, const void *vertices, const void *indices, const DWORD *attribute,
                       const D3DXVECTOR3 *origin, const D3DXVECTOR3 *direction, RayHits *hits);
/* Reports the nearest of the hits, if there are any. Each of the four pointers may be null. */
void mesh_report_nearest(const RayHits *hits, DWORD *face, float *u, float *v, float *distance);

/* join.c */
/* Concatenates geometries, converted to one layout and each transformed by its matrix. `matrices` may be null. */
HRESULT geometry_join(Geometry *joined, Arena *arena, const Geometry *parts, const D3DXMATRIX *matrices, uint32_t count,
                      const MeshLayout *layout);

/* clean.c */
/* Returns D3DXERR_INVALIDMESH, with a message in `errors`, if a face uses a vertex twice or has impossible neighbours.
 */
HRESULT geometry_check_faces(const Geometry *geometry, const DWORD *adjacency, ID3DXBuffer **errors);

/* npatch.c */
enum { NPATCH_MAX_SEGMENTS = 4096 };
typedef struct {
    float segments; /* Along an edge. It is rounded up. */
    /* Null, or a number of segments for each vertex. An edge then gets the mean of its two vertices' numbers, but no
     * more than `segments`. */
    const float *by_vertex;
    bool quadratic_normals;
    const DWORD *adjacency;
} NPatchOptions;
/* Computes the most faces and vertices that tessellating `patch_count` N-patches can produce. */
HRESULT npatch_size(uint32_t patch_count, float segments, DWORD *face_count, DWORD *vertex_count);
HRESULT npatch_tessellate(Geometry *result, Arena *arena, const Geometry *patches, NPatchOptions how);
