/* Turning a skin and its mesh into a mesh that the device can skin.
 *
 * The new mesh has a subset for each palette, which is the list of bones that one draw can use, and a table of bone
 * combinations gives each subset's material and palette. In a blended mesh, a vertex has a weight for every bone of its
 * palette. In an indexed one, it has up to four weights and says which of the palette's bones they are for. Either way
 * the last weight is left out, since they sum to 1. */
#pragma once
#include "base/table.h"
#include "d3dx9/animation/skin.h"

/* Direct3D blends at most four matrices for a vertex. */
enum { MOST_VERTEX_BONES = 4, MOST_FACE_BONES = 3 * MOST_VERTEX_BONES };

/* The bones and the attribute that a face needs from its draw. Faces with the same needs share one of these. */
typedef struct {
    DWORD attribute, bone_count;
    DWORD bones[MOST_FACE_BONES];
    DWORD palette; /* The palette that these faces get, once the palettes are chosen. */
} FaceNeeds;

typedef struct {
    DWORD attribute, bone_count;
    DWORD *bones; /* In ascending order. */
} Palette;

/* A vertex's blend indices are bytes, so a palette uses at most 256 bones, however large a one the program asks for. */
enum { MOST_PALETTE_BONES = 256, LARGEST_PALETTE = 1 << 16 };

/* The influences on a vertex, strongest first. */
typedef struct {
    DWORD count;
    Influence influences[MOST_VERTEX_BONES];
} VertexBones;

/* The distinct FaceNeeds (an attribute and a set of bones) among a mesh's faces. */
typedef struct {
    ARRAY_OF(FaceNeeds) list;
    Table indices; /* From a FaceNeeds to its index in the list, plus one. */
    DWORD most_bones;
} NeedSet;

typedef struct {
    /* What the program gave, and where it wants the results. */
    ID3DXMesh *mesh;
    DWORD options;
    bool indexed;
    DWORD palette_size;
    const DWORD *adjacency;
    DWORD *new_adjacency, *face_remap, *most_influences, *combination_count;
    ID3DXBuffer **vertex_remap, **combinations;
    ID3DXMesh **result;

    Arena *arena;
    Geometry from, to;
    VertexBones *vertices;
    DWORD weight_count; /* The weights of a vertex, including the last, which is not stored. */
    NeedSet needs;
    Palette *palettes;
    DWORD palette_count;
    DWORD *old_faces, *old_vertices;
    D3DXBONECOMBINATION *table;
} SkinConversion;

/* face_bones.c */
HRESULT conversion_find_vertex_bones(SkinConversion *job, const Skin *skin);
/* Chooses the bone palettes, and replaces each face's attribute in job->from with the index of its palette. */
HRESULT conversion_choose_palettes(SkinConversion *job, DWORD bone_count);
void conversion_free_needs(NeedSet *set);
/* Returns the index in the set of the FaceNeeds with the same attribute and bones, or UNUSED32. */
DWORD conversion_find_need(const NeedSet *set, const FaceNeeds *needs);

/* The next two functions choose bone palettes, set the `palette` of every FaceNeeds to one that has all its bones, and
 * return the number of palettes. The palettes of one attribute are adjacent. No FaceNeeds may have more bones than a
 * palette holds, which for palettes_choose_plain is MOST_VERTEX_BONES. */
DWORD palettes_choose_plain(Arena *arena, NeedSet *set, Palette **palettes);
DWORD palettes_choose_indexed(Arena *arena, FaceNeeds *needs, DWORD need_count, DWORD bone_count, DWORD palette_size,
                              Palette **palettes);

static inline bool is_for_blending(const D3DVERTEXELEMENT9 *element) {
    return (element->Usage == D3DDECLUSAGE_BLENDWEIGHT || element->Usage == D3DDECLUSAGE_BLENDINDICES) &&
           element->UsageIndex == 0;
}

/* Adds the other layout's elements, but not its weights and indices. */
static inline void add_plain_elements(MeshLayout *layout, const MeshLayout *other) {
    FOR_EACH_ELEMENT(element, other->elements) {
        if (!is_for_blending(element)) layout_add(layout, element->Type, element->Usage, element->UsageIndex);
    }
}
