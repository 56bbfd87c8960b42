/* The small steps that most work on a Geometry is made of: allocating, picking, splitting and sorting. */
#include "d3dx9/mesh/mesh.h"
#include <stdlib.h>

void *mesh_allocate(Arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) total = SIZE_MAX;
    return arena_allocate_raw(arena, total, sizeof(Float4));
}

DWORD *mesh_unused_numbers(Arena *arena, size_t count) {
    return memset(MESH_ARRAY(arena, DWORD, count), 0xff, count * sizeof(DWORD));
}

DWORD *mesh_identity(Arena *arena, size_t count) {
    DWORD *numbers = MESH_ARRAY(arena, DWORD, count);
    for (DWORD i = 0; i < count; i++) numbers[i] = i;
    return numbers;
}

void geometry_allocate(Geometry *geometry, Arena *arena) {
    geometry->vertices = arena_zeroed(arena, geometry->vertex_count, geometry->layout.stride);
    geometry->indices = arena_zeroed(arena, geometry->face_count, 3 * sizeof(DWORD));
    geometry->attributes = ARENA_NEW(arena, DWORD, geometry->face_count);
}

Float4 *geometry_floats(const Geometry *geometry, Arena *arena, DWORD usage, DWORD index) {
    const D3DVERTEXELEMENT9 *element = layout_find(&geometry->layout, usage, index);
    if (!element) return NULL;

    Float4 *floats = ARENA_NEW(arena, Float4, geometry->vertex_count);
    element_convert(element->Type == D3DDECLTYPE_FLOAT2 ? D3DDECLTYPE_FLOAT2 : D3DDECLTYPE_FLOAT3, floats,
                    sizeof *floats, element->Type, geometry->vertices + element->Offset, geometry->layout.stride,
                    geometry->vertex_count);
    return floats;
}

HRESULT geometry_change_layout(Geometry *geometry, Arena *arena, const D3DVERTEXELEMENT9 *elements) {
    if (!elements) return D3D_OK;
    MeshLayout layout;
    HRESULT result = layout_from_elements(&layout, elements);
    if (FAILED(result)) return result;

    UINT length = D3DXGetDeclLength(elements);
    if (length == D3DXGetDeclLength(geometry->layout.elements) &&
        !memcmp(elements, geometry->layout.elements, length * sizeof *elements))
        return D3D_OK;

    uint8_t *vertices = arena_zeroed(arena, geometry->vertex_count, layout.stride);
    layout_convert(&layout, vertices, &geometry->layout, geometry->vertices, geometry->vertex_count);
    geometry->layout = layout;
    geometry->vertices = vertices;
    return D3D_OK;
}

void geometry_pick_vertices(Geometry *geometry, Arena *arena, const DWORD *order, uint32_t count) {
    size_t stride = geometry->layout.stride;
    uint8_t *picked = mesh_allocate(arena, count, stride);

    /* Consecutive vertices are copied with one memcpy. */
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && order[end] == order[end - 1] + 1) end++;
        memcpy(picked + first * stride, geometry_vertex(geometry, order[first]), (end - first) * stride);
    }
    geometry->vertices = picked;
    geometry->vertex_count = count;
}

void mesh_split_numbers(Arena *arena, DWORD *numbers, const DWORD *labels, size_t count, uint32_t *limit) {
    DWORD *first_labels = MESH_ARRAY(arena, DWORD, *limit);
    size_t others = 0;
    for (size_t i = count; i--;) first_labels[numbers[i]] = labels[i];
    for (size_t i = 0; i < count; i++) others += labels[i] != first_labels[numbers[i]];
    if (!others) return;

    /* The pairs of number and label that need a new number go in a hash table with linear probing. A new number is
     * never 0, so 0 marks a free slot. */
    typedef struct {
        DWORD number, label, given;
    } NumberAndLabel;
    size_t size = 16;
    while (size < others + others / 2) size *= 2;
    NumberAndLabel *pairs = ARENA_NEW(arena, NumberAndLabel, size);

    for (size_t i = 0; i < count; i++) {
        DWORD number = numbers[i], label = labels[i];
        if (label == first_labels[number]) continue;

        size_t at = (number * 0x9e3779b97f4a7c15u + label * 0xc2b2ae3d27d4eb4fu) >> 32 & (size - 1);
        while (pairs[at].given && (pairs[at].number != number || pairs[at].label != label)) at = (at + 1) & (size - 1);
        if (!pairs[at].given) pairs[at] = (NumberAndLabel){number, label, (*limit)++};
        numbers[i] = pairs[at].given;
    }
}

DWORD *geometry_split_indices(Geometry *geometry, Arena *arena, const DWORD *corner_labels) {
    size_t corners = geometry_corners(geometry);
    uint32_t count = geometry->vertex_count;
    DWORD *indices = arena_duplicate(arena, geometry->indices, corners * sizeof *indices);
    mesh_split_numbers(arena, indices, corner_labels, corners, &count);

    DWORD *originals = mesh_identity(arena, count);
    if (count == geometry->vertex_count) return originals;
    for (size_t corner = 0; corner < corners; corner++) originals[indices[corner]] = geometry->indices[corner];
    geometry->indices = indices;
    geometry->vertex_count = count;
    return originals;
}

DWORD *geometry_split_vertices(Geometry *geometry, Arena *arena, const DWORD *corner_labels) {
    uint32_t old_count = geometry->vertex_count;
    DWORD *originals = geometry_split_indices(geometry, arena, corner_labels);
    if (geometry->vertex_count > old_count) geometry_pick_vertices(geometry, arena, originals, geometry->vertex_count);
    return originals;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const DWORD *)a > *(const DWORD *)b) - (*(const DWORD *)a < *(const DWORD *)b);
}

DWORD *geometry_subsets(const Geometry *geometry, Arena *arena, uint32_t *subset_count) {
    const DWORD *attributes = geometry->attributes;
    size_t count = geometry->face_count, listed = 0, distinct = 0;

    /* List the distinct attributes. A small cache keeps nearly all repeats off the list, even where attributes
     * alternate from face to face. Each cache entry starts with a value that belongs in another entry, and so
     * matches nothing. */
    enum { CACHE_SIZE = 64 };
    DWORD recent[CACHE_SIZE], *list = MESH_ARRAY(arena, DWORD, count), *subsets = MESH_ARRAY(arena, DWORD, count);
    for (DWORD i = 0; i < CACHE_SIZE; i++) recent[i] = i + 1;
    for (size_t face = 0; face < count; face++) {
        if (recent[attributes[face] % CACHE_SIZE] == attributes[face]) continue;
        recent[attributes[face] % CACHE_SIZE] = list[listed++] = attributes[face];
    }

    qsort(list, listed, sizeof *list, compare_numbers);
    for (size_t i = 0; i < listed; i++)
        if (!distinct || list[i] != list[distinct - 1]) list[distinct++] = list[i];

    for (size_t face = 0, subset = 0; face < count; face++) {
        if (list[subset] != attributes[face])
            subset = (DWORD *)bsearch(&attributes[face], list, distinct, sizeof *list, compare_numbers) - list;
        subsets[face] = subset;
    }
    *subset_count = distinct;
    return subsets;
}

DWORD *mesh_order_by_key(Arena *arena, const DWORD *keys, size_t count, size_t key_count) {
    if (key_count == 1) return mesh_identity(arena, count);
    DWORD *starts = ARENA_NEW(arena, DWORD, key_count + 1), *order = MESH_ARRAY(arena, DWORD, count);
    for (size_t i = 0; i < count; i++) {
        assert(keys[i] < key_count);
        starts[keys[i] + 1]++;
    }
    for (size_t key = 1; key < key_count; key++) starts[key] += starts[key - 1];
    for (size_t i = 0; i < count; i++) order[starts[keys[i]]++] = i;
    return order;
}

size_t geometry_count_ranges(const Geometry *geometry) {
    size_t runs = 1;
    for (size_t face = 1; face < geometry->face_count; face++)
        runs += geometry->attributes[face] != geometry->attributes[face - 1];
    return runs;
}

void geometry_fill_table(const Geometry *geometry, D3DXATTRIBUTERANGE *table) {
    for (size_t first = 0, end = 0; first < geometry->face_count; first = end) {
        while (end < geometry->face_count && geometry->attributes[end] == geometry->attributes[first]) end++;

        DWORD lowest = UINT32_MAX, highest = 0;
        for (size_t i = first * 3; i < end * 3; i++) {
            lowest = MIN(lowest, geometry->indices[i]);
            highest = MAX(highest, geometry->indices[i]);
        }
        *table++ = (D3DXATTRIBUTERANGE){geometry->attributes[first], first, end - first, lowest, highest - lowest + 1};
    }
}
