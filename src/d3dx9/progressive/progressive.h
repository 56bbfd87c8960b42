/* Simplified and progressive meshes, after Hoppe's "Efficient implementation of progressive meshes" (1998).
 *
 * A collapse moves the point t along an edge onto its neighbour s, and a split undoes that. The faces on either side of
 * the edge go and come with it: the left face (s, t, l), and unless the edge is on a boundary, the right face (s, r,
 * t). The other faces around t are the moved faces. No vertex ever changes, so one vertex buffer serves every level.
 *
 *            l                    l
 *           / \                   |
 *          s---t   collapse ->    s
 *           \ /                   |
 *            r                    r
 *
 * Each vertex belongs to one subset, and to one unbroken run of corners around its point. */
#pragma once
#include "d3dx9/progressive/quadric.h"

enum { LEFT, RIGHT };
enum { MAX_VALENCE = 200 };

/* A split's code says which vertices the new faces share with the faces beside them. The bits are those of Windows'
 * files. A bit with LEFT in its name, shifted left by one, means the same for the right face. */
enum {
    SPLIT_S_LEFT_SAME = 1 << 4,          /* The left face has the s of the face beyond its edge from l to s. */
    SPLIT_S_SAME = 1 << 6,               /* The two faces have the same s. */
    SPLIT_T_LEFT_SAME = 1 << 7,          /* The left face has the t of the moved face beside it. */
    SPLIT_T_SAME = 1 << 9,               /* The two faces have the same t. */
    SPLIT_APEX_SHIFT = 10,               /* Two bits for l and two for r, each an ApexSource. */
    SPLIT_LEFT_SUBSET_DIFFERS = 1 << 14, /* The left face is not in the subset of the moved face beside it. */
};
typedef enum { APEX_OF_MOVED_FACE, APEX_OF_STAYING_FACE, APEX_IS_NEW } ApexSource;

typedef struct {
    DWORD corner;      /* The corner at s, before the split, of the moved face beside the left face. */
    DWORD moved_count; /* 0 if the moved faces reach a boundary, so that there is no right face. */
    DWORD code;
    DWORD subsets[2]; /* The subsets of the new faces, where the code says that they differ. */
} VertexSplit;

/* The range of a subset's faces or vertices. The base mesh has the first `fewest`, and splits add the rest in order. */
typedef struct {
    DWORD first, fewest, most;
} SubsetSpan;

typedef struct {
    DWORD attribute;
    SubsetSpan faces, vertices;
} PMeshSubset;

/* All the levels of detail of a mesh: the coarsest, called the base, and the vertex splits that refine it. The geometry
 * has room for the finest level, but only the base's faces have indices and twins. */
typedef struct {
    Geometry geometry;
    DWORD *twins;
    PMeshSubset *subsets;
    VertexSplit *splits;
    uint32_t subset_count, split_count, base_point_count;
} Progression;

/* simplifier.c */
typedef struct {
    DWORD t_corners[2]; /* The corners at t in the left and right faces. The right is UNUSED32 on a boundary. */
    VertexSplit split;
    float error;
} Collapse;

typedef struct {
    float cost;
    DWORD point;
} QueueEntry;

typedef struct {
    DWORD corner;     /* The first corner of the point's fan, or UNUSED32 once the point is gone. */
    DWORD queue_slot; /* UNUSED32 if the point is not in the queue. */
    DWORD mark;
    bool is_stuck;  /* The point's cheapest collapse was ruled out, so it is tried again when a neighbour changes. */
    bool is_pinned; /* One face has two corners here, so the point takes part in no collapse. */
} MeshPoint;

typedef struct {
    Geometry geometry; /* A face that is gone keeps the indices that it had last. */
    DWORD *twins, *face_subsets, *subset_sizes, *vertex_points;
    const DWORD *originals; /* For each vertex, the vertex of the caller's mesh that it is a copy of. */
    Float4 *face_normals;   /* Each face's normal before any collapse. */
    bool *face_is_gone;
    Quadrics quadrics;
    MeshPoint *points;
    QueueEntry *queue; /* A binary heap. A cost may be out of date, and is checked when it reaches the top. */
    Collapse *collapses;
    uint32_t subset_count, queue_size, collapse_count, last_mark;
    uint32_t face_count, vertex_count, point_count; /* What is left after the collapses so far. */
} Simplifier;

/* Prepares to simplify a mesh. Everything that simplifier_reduce will need is allocated here, from the arena. */
HRESULT simplifier_start(Simplifier *simplifier, Arena *arena, ID3DXMesh *mesh, const DWORD *adjacency,
                         const D3DXATTRIBUTEWEIGHTS *weights, const float *vertex_weights);
/* Collapses edges until at most `face_count` faces and `vertex_count` vertices are left, or no more edges can go. */
void simplifier_reduce(Simplifier *simplifier, DWORD face_count, DWORD vertex_count);

/* progression.c */
/* The changes that one split makes to the index buffer and to the attribute table. */
typedef struct {
    DWORD first_moved;       /* An index into SplitReplay.moved_corners. */
    uint8_t moved_counts[2]; /* How many moved corners take the left face's t, and then how many the right's. */
    uint8_t side_count, added_vertices[2];
    DWORD s_vertices[2], t_vertices[2], subsets[2];
    DWORD face_count, vertex_count; /* The whole mesh's counts after the split. */
} SplitStep;

/* The state of a Progression's mesh after some of its vertex splits have been applied. */
typedef struct {
    const Progression *progression;
    DWORD *indices, *twins, *face_subsets;
    DWORD *first_indices; /* The indices that each face had when it was added. */
    DWORD *ancestors;     /* For each vertex, the vertex that it was split from, or itself if it is in the base. */
    D3DXATTRIBUTERANGE *table;
    SplitStep *steps; /* The first holds only the base's counts. */
    DWORD *moved_corners;
    size_t moved_total, moved_capacity;
} SplitReplay;

/* Applies the first `level` splits. Returns D3DXERR_INVALIDDATA if one is impossible, as in a damaged file. */
HRESULT progression_replay(SplitReplay *replay, Arena *arena, const Progression *progression, uint32_t level);
/* Extracts one level: its faces, without gaps, and all the vertices. `faces` gets each face's index in the
 * progression. */
HRESULT progression_level(Geometry *geometry, Arena *arena, const Progression *progression, uint32_t level,
                          const DWORD **adjacency, const DWORD **faces);
/* Builds a progression by reversing the simplifier's collapses. Returns, for each of the progression's vertices, its
 * index in the simplifier. */
const DWORD *progression_of_collapses(Progression *progression, Arena *arena, const Simplifier *simplifier);
/* progression_trim and progression_pick_faces change no array that the progression had before, so a copy of the struct
 * still has the old levels. */
/* Makes the level `lowest` the base, and drops the levels above `highest`. `face_order` and `vertex_order` get each
 * face's and each vertex's old index. */
HRESULT progression_trim(Progression *progression, Arena *arena, uint32_t lowest, uint32_t highest, DWORD *face_order,
                         DWORD *vertex_order);
/* Keeps the faces that `order` lists, in that order. */
void progression_pick_faces(Progression *progression, Arena *arena, const DWORD *order, uint32_t count);

/* pmesh.c */
HRESULT pmesh_create(Arena *arena, const Progression *progression, DWORD options, IDirect3DDevice9 *device,
                     ID3DXPMesh **mesh);

/* stream.c */
HRESULT progression_save(const Progression *progression, IDirect3DDevice9 *device, IStream *stream,
                         const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD material_count);

static inline DWORD corner_after(const DWORD *twins, DWORD corner) {
    return twins[corner] == UNUSED32 ? UNUSED32 : next_corner(twins[corner]);
}
static inline void join_edges(DWORD *twins, DWORD a, DWORD b) {
    if (a != UNUSED32) twins[a] = b;
    if (b != UNUSED32) twins[b] = a;
}
