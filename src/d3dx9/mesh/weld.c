/* D3DXWeldVertices: merges vertices that are at the same point and whose elements differ by no more than the epsilons.
 */
#include "d3dx9/mesh/mesh.h"

/* A vertex is compared with at most this many others at its point. */
enum { MOST_TRIES = 256 };

static float epsilon_for(const D3DXWELDEPSILONS *epsilons, const D3DVERTEXELEMENT9 *element) {
    if (!epsilons) return 1e-6f;
    switch (element->Usage) {
    case D3DDECLUSAGE_POSITION: return epsilons->Position;
    case D3DDECLUSAGE_BLENDWEIGHT: return epsilons->BlendWeights;
    case D3DDECLUSAGE_NORMAL: return epsilons->Normal;
    case D3DDECLUSAGE_PSIZE: return epsilons->PSize;
    case D3DDECLUSAGE_TEXCOORD: return epsilons->Texcoord[MIN(element->UsageIndex, 7)];
    case D3DDECLUSAGE_TANGENT: return epsilons->Tangent;
    case D3DDECLUSAGE_BINORMAL: return epsilons->Binormal;
    case D3DDECLUSAGE_TESSFACTOR: return epsilons->TessFactor;
    case D3DDECLUSAGE_COLOR:
        return element->UsageIndex == 0 ? epsilons->Diffuse : element->UsageIndex == 1 ? epsilons->Specular : 1e-6f;
    default: return 0;
    }
}

typedef struct {
    D3DDECLTYPE type;
    uint32_t offset, size;
    float epsilon;
} ElementComparison;

typedef struct {
    ElementComparison items[MAXD3DDECLLENGTH];
    uint32_t count;
} ElementComparisons;

/* Whether all elements of two vertices are within their epsilons. Each element that is within its epsilon is copied
 * from `other` to `vertex`, even if the vertices do not match as a whole. */
static bool match_vertex(const ElementComparisons *comparisons, uint8_t *vertex, const uint8_t *other, size_t stride) {
    if (!memcmp(vertex, other, stride)) return true;
    bool all = true;
    for (const ElementComparison *item = comparisons->items; item < comparisons->items + comparisons->count; item++) {
        Float4 gap = element_read(item->type, vertex + item->offset) - element_read(item->type, other + item->offset);
        Mask4 near_enough = lanes_abs(gap) <= item->epsilon;
        bool close = near_enough[0] & near_enough[1] & near_enough[2] & near_enough[3];
        if (close) memcpy(vertex + item->offset, other + item->offset, item->size);
        all &= close;
    }
    return all;
}

/* Returns for each vertex the vertex that replaces it, which may be itself. */
static DWORD *find_welds(const Geometry *geometry, Arena *arena, const DWORD *representatives, DWORD flags,
                         const D3DXWELDEPSILONS *epsilons) {
    ElementComparisons comparisons = {0};
    FOR_EACH_ELEMENT(element, geometry->layout.elements) {
        comparisons.items[comparisons.count++] = (ElementComparison){
            element->Type, element->Offset, element_size(element->Type), epsilon_for(epsilons, element)};
    }

    /* The vertices that are kept at a point form a list from its representative. As on Windows, the highest vertex
     * is tried first. */
    DWORD *targets = mesh_identity(arena, geometry->vertex_count),
          *next_kept = mesh_unused_numbers(arena, geometry->vertex_count);
    for (DWORD v = geometry->vertex_count; v--;)
        for (DWORD other = representatives[v], tries = 0; other != v && tries < MOST_TRIES; tries++) {
            if (flags & D3DXWELDEPSILONS_WELDALL ||
                match_vertex(&comparisons, geometry_vertex(geometry, v), geometry_vertex(geometry, other),
                             geometry->layout.stride)) {
                targets[v] = other;
                break;
            }
            if (next_kept[other] == UNUSED32) next_kept[other] = v;
            other = next_kept[other];
        }
    return targets;
}

static HRESULT weld(Arena *arena, ID3DXMesh *mesh, DWORD flags, const D3DXWELDEPSILONS *epsilons, Remaps remaps) {
    Geometry geometry;
    HRESULT result = geometry_read(&geometry, arena, mesh);
    if (FAILED(result)) return result;

    const DWORD *representatives = remaps.adjacency ? geometry_representatives(&geometry, arena, remaps.adjacency)
                                                    : geometry_representatives_by_position(&geometry, arena, 1e-6f);
    if (!representatives) return mesh_refuse_adjacency();

    if (!remaps.adjacency && remaps.new_adjacency) {
        geometry_adjacency(&geometry, arena, representatives, remaps.new_adjacency);
        remaps.adjacency = remaps.new_adjacency;
    }

    const DWORD *targets = find_welds(&geometry, arena, representatives, flags, epsilons);
    if (!(flags & D3DXWELDEPSILONS_DONOTREMOVEVERTICES))
        for (size_t i = 0; i < geometry_corners(&geometry); i++) geometry.indices[i] = targets[geometry.indices[i]];

    DWORD sorting = D3DXMESHOPT_ATTRSORT | (flags & D3DXWELDEPSILONS_DONOTSPLIT ? D3DXMESHOPT_DONOTSPLIT : 0);
    return geometry_optimize_into(&geometry, arena, sorting, remaps, mesh, NULL);
}

HRESULT WINAPI D3DXWeldVertices(ID3DXMesh *mesh, DWORD flags, const D3DXWELDEPSILONS *epsilons, const DWORD *adjacency,
                                DWORD *new_adjacency, DWORD *face_remap, ID3DXBuffer **vertex_remap) {
    NAME_CALL("D3DXWeldVertices");
    ScratchArena *scratch = scratch_begin();
    if (!scratch) return E_OUTOFMEMORY;
    if (setjmp(scratch->out_of_memory)) return scratch_end(scratch, E_OUTOFMEMORY);
    return scratch_end(scratch, weld(&scratch->arena, mesh, flags, epsilons,
                                     (Remaps){adjacency, new_adjacency, face_remap, vertex_remap}));
}
