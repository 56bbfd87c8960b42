/* Meshes. Whatever does more than draw one works on a Geometry: a plain copy of it with 32-bit indices. */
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
    Arena *arena = memory_zeroed(1, sizeof(Arena)); \
    jmp_buf escape; \
    if (!arena) return E_OUTOFMEMORY; \
    arena->escape = &escape; \
    if (setjmp(escape)) return mesh_end_work(arena, E_OUTOFMEMORY); \
    return mesh_end_work(arena, __VA_ARGS__)
HRESULT mesh_end_work(Arena *arena, HRESULT result);

/* declaration.c */
HRESULT layout_from_elements(Layout *layout, const D3DVERTEXELEMENT9 *elements);
const D3DVERTEXELEMENT9 *layout_find(const Layout *layout, DWORD usage, DWORD index);
/* Adds the element at the end, unless the layout has one of its usage or is full. */
void layout_add(Layout *layout, D3DDECLTYPE type, D3DDECLUSAGE usage, uint32_t index);
#define EMPTY_LAYOUT ((Layout){{D3DDECL_END()}, 0})
#define FOR_EACH_ELEMENT(element, elements) \
    for (const D3DVERTEXELEMENT9 *element = (elements); element->Stream != 0xff; element++)
/* Converts the elements that both have. */
void layout_convert(const Layout *to_layout, uint8_t *to, const Layout *from_layout, const uint8_t *from,
                    uint32_t count);
/* As format_convert, for one element of each vertex. */
void element_convert(D3DDECLTYPE to_type, void *to, size_t to_stride, D3DDECLTYPE from_type, const void *from,
                     size_t from_stride, uint32_t count);

/* mesh.c */
void geometry_allocate(Geometry *geometry, Arena *arena);
/* Refuses a mesh whose indices leave its vertices. */
HRESULT geometry_read(Geometry *geometry, Arena *arena, void *mesh);
/* Both give the mesh an attribute table if its faces are sorted and `with_table` is set. */
HRESULT geometry_create_mesh(const Geometry *geometry, DWORD options, bool with_table, IDirect3DDevice9 *device,
                             ID3DXMesh **mesh);
HRESULT geometry_replace_mesh(const Geometry *geometry, bool with_table, ID3DXMesh *mesh);
HRESULT geometry_write_vertices(const Geometry *geometry, void *mesh);

static inline uint8_t *geometry_vertex(const Geometry *geometry, size_t index) {
    return geometry->vertices + index * geometry->layout.stride;
}
static inline size_t geometry_corners(const Geometry *geometry) { return (size_t)geometry->face_count * 3; }
static inline size_t next_corner(size_t corner) { return corner % 3 == 2 ? corner - 2 : corner + 1; }

/* topology.c. A vertex's representative is the lowest one at the same place. */
/* One element of every vertex, or null if there is none. */
Float4 *geometry_floats(const Geometry *geometry, Arena *arena, DWORD usage, DWORD index);
DWORD *geometry_representatives_by_position(const Geometry *geometry, Arena *arena, float epsilon);
/* Without adjacency, each vertex stands for itself. Null if the adjacency is out of range. */
DWORD *geometry_representatives(const Geometry *geometry, Arena *arena, const DWORD *adjacency);
void geometry_adjacency(const Geometry *geometry, Arena *arena, const DWORD *representatives, DWORD *adjacency);
HRESULT geometry_adjacency_buffer(const Geometry *geometry, Arena *arena, ID3DXBuffer **buffer);

/* optimize.c */
typedef struct {
    const DWORD *adjacency;
    DWORD *new_adjacency, *face_remap;
    ID3DXBuffer **vertex_remap;
} Remaps;
HRESULT geometry_optimize(Geometry *geometry, Arena *arena, DWORD flags, Remaps remaps);
void geometry_sort_by_attribute(Geometry *geometry, Arena *arena);
/* One geometry of them all, each moved by its matrix, if any. Without a layout, it has the elements of all. */
HRESULT geometry_join(Geometry *joined, Arena *arena, const Geometry *parts, const D3DXMATRIX *matrices, uint32_t count,
                      const Layout *layout);
