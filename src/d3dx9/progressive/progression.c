/* Turns a simplifier's edge collapses into vertex splits, and applies the splits to get the faces of any level of
 * detail. */
#include "d3dx9/progressive/progressive.h"

static ApexSource apex_source(DWORD code, int side) { return code >> (SPLIT_APEX_SHIFT + 2 * side) & 3; }

static bool brings_own_s(DWORD code, int side) { return !(code & ((SPLIT_S_LEFT_SAME | SPLIT_T_LEFT_SAME) << side)); }

/* The corners around an edge that a vertex split is about to open into a new face. They are in the face that will move
 * to the new point t, and in the face that stays at the old point s. The apex is the edge's other end: l or r in the
 * diagram in progressive.h. */
typedef struct {
    DWORD moved_s, moved_apex, moved_edge;
    DWORD staying_s, staying_apex, staying_edge; /* UNUSED32 at a boundary. */
} Hinge;

static Hinge hinge_at(const DWORD *twins, DWORD corner, int side) {
    DWORD edge = side == LEFT ? previous_corner(corner) : corner, twin = twins[edge];
    DWORD twin_end = twin == UNUSED32 ? UNUSED32 : next_corner(twin);
    if (side == LEFT) return (Hinge){corner, edge, edge, twin, twin_end, twin};
    return (Hinge){corner, next_corner(edge), edge, twin_end, twin, twin};
}

/* Lists the corners that a vertex split moves to its new point, after the first `moved_total` entries of
 * replay->moved_corners. Returns their count, or 0 if the split does not fit the mesh. */
static DWORD list_moved_corners(SplitReplay *replay, Arena *arena, const VertexSplit *split) {
    if (replay->moved_total + MAX_VALENCE > replay->moved_capacity) {
        replay->moved_capacity = 2 * replay->moved_capacity + MAX_VALENCE;
        DWORD *larger = MESH_ARRAY(arena, DWORD, replay->moved_capacity);
        replay->moved_corners = memcpy(larger, replay->moved_corners, replay->moved_total * sizeof *larger);
    }

    DWORD *moved = replay->moved_corners + replay->moved_total, corner = split->corner;
    for (DWORD count = 1; count <= MAX_VALENCE; count++) {
        moved[count - 1] = corner;
        corner = corner_after(replay->twins, corner);
        if (corner == split->corner) return 0;
        if (count == split->moved_count) return count;
        if (corner == UNUSED32) return split->moved_count ? 0 : count;
    }
    return 0;
}

static DWORD add_vertex(SplitReplay *replay, SplitStep *step, int side, DWORD ancestor) {
    D3DXATTRIBUTERANGE *range = &replay->table[step->subsets[side]];
    DWORD vertex = range->VertexStart + range->VertexCount++;
    replay->ancestors[vertex] = ancestor;
    step->added_vertices[side]++;
    step->vertex_count++;
    return vertex;
}

/* Adds a vertex split's left or right face, and that face's new vertices. Returns the face's first corner, or UNUSED32
 * if the split's code is impossible. */
static DWORD add_wing(SplitReplay *replay, SplitStep *step, const VertexSplit *split, const Hinge *hinge, int side) {
    DWORD code = split->code, *indices = replay->indices;
    bool has_own_t = side == LEFT || !(code & SPLIT_T_SAME), has_own_s = brings_own_s(code, side);
    bool s_is_moved = code & SPLIT_T_LEFT_SAME << side;
    ApexSource source = apex_source(code, side);
    bool needs_staying_face = (!has_own_s && !s_is_moved) || source == APEX_OF_STAYING_FACE;
    if (source > APEX_IS_NEW || (needs_staying_face && hinge->staying_edge == UNUSED32)) return UNUSED32;

    DWORD subset = step->subsets[side] =
        code & SPLIT_LEFT_SUBSET_DIFFERS << side ? split->subsets[side] : replay->face_subsets[hinge->moved_s / 3];
    if (subset >= replay->progression->subset_count) return UNUSED32;
    const PMeshSubset *limits = &replay->progression->subsets[subset];
    D3DXATTRIBUTERANGE *range = &replay->table[subset];
    if (range->FaceCount == limits->faces.most ||
        range->VertexCount + has_own_t + has_own_s + (source == APEX_IS_NEW) > limits->vertices.most)
        return UNUSED32;

    /* New vertices are numbered in the order t, s, apex. progression_of_collapses relies on that. */
    DWORD s = step->s_vertices[side] = indices[hinge->moved_s], apex = indices[hinge->moved_apex];
    if (!has_own_s && !s_is_moved) s = indices[hinge->staying_s];
    DWORD t = step->t_vertices[side] = has_own_t ? add_vertex(replay, step, side, s) : step->t_vertices[LEFT];
    if (has_own_s) s = add_vertex(replay, step, side, s);
    if (source == APEX_OF_STAYING_FACE) apex = indices[hinge->staying_apex];
    if (source == APEX_IS_NEW) apex = add_vertex(replay, step, side, apex);

    DWORD face = range->FaceStart + range->FaceCount++;
    const DWORD corners[3] = {s, side == LEFT ? t : apex, side == LEFT ? apex : t};
    memcpy(indices + face * 3, corners, sizeof corners);
    memcpy(replay->first_indices + face * 3, corners, sizeof corners);
    replay->face_subsets[face] = subset;
    step->face_count++;
    step->side_count++;
    return face * 3;
}

/* Changes the index of each corner that a split moves from the old point's vertex, s, to the new point's, t. Returns
 * false if a corner had neither side's s. */
static bool move_corners(SplitReplay *replay, SplitStep *step, DWORD code, DWORD count) {
    const DWORD *moved = replay->moved_corners + replay->moved_total;
    DWORD *indices = replay->indices, left_count = 0;
    if (code & SPLIT_T_LEFT_SAME)
        while (left_count < count && indices[moved[left_count]] == step->s_vertices[LEFT]) left_count++;
    for (DWORD i = 0; i < count; i++) {
        if (i >= left_count && (step->side_count < 2 || indices[moved[i]] != step->s_vertices[RIGHT])) return false;
        indices[moved[i]] = step->t_vertices[i < left_count ? LEFT : RIGHT];
    }

    step->first_moved = replay->moved_total;
    step->moved_counts[LEFT] = left_count;
    step->moved_counts[RIGHT] = count - left_count;
    replay->moved_total += count;
    return true;
}

static bool apply_split(SplitReplay *replay, Arena *arena, const VertexSplit *split, SplitStep *step) {
    if (split->corner >= geometry_corners(&replay->progression->geometry) ||
        replay->face_subsets[split->corner / 3] == UNUSED32)
        return false;
    DWORD count = list_moved_corners(replay, arena, split), *twins = replay->twins;
    if (!count) return false;

    Hinge left = hinge_at(twins, split->corner, LEFT),
          right = hinge_at(twins, replay->moved_corners[replay->moved_total + count - 1], RIGHT);
    DWORD left_face = add_wing(replay, step, split, &left, LEFT);
    if (left_face == UNUSED32) return false;
    join_edges(twins, left_face + 1, left.moved_edge);
    join_edges(twins, left_face + 2, left.staying_edge);

    if (split->moved_count) {
        /* Only a mesh in which a face has two corners at one point could open the same edge twice. */
        if (right.moved_edge == left.moved_edge || right.moved_edge == left.staying_edge) return false;
        DWORD right_face = add_wing(replay, step, split, &right, RIGHT);
        if (right_face == UNUSED32) return false;
        join_edges(twins, right_face, right.staying_edge);
        join_edges(twins, right_face + 1, right.moved_edge);
        join_edges(twins, right_face + 2, left_face);
    }
    return move_corners(replay, step, split->code, count);
}

HRESULT progression_replay(SplitReplay *replay, Arena *arena, const Progression *progression, uint32_t level) {
    const Geometry *geometry = &progression->geometry;
    size_t corner_bytes = geometry_corners(geometry) * sizeof(DWORD);
    *replay = (SplitReplay){.progression = progression,
                            .indices = arena_duplicate(arena, geometry->indices, corner_bytes),
                            .first_indices = arena_duplicate(arena, geometry->indices, corner_bytes),
                            .twins = mesh_unused_numbers(arena, geometry_corners(geometry)),
                            .face_subsets = mesh_unused_numbers(arena, geometry->face_count),
                            .ancestors = mesh_identity(arena, geometry->vertex_count),
                            .table = MESH_ARRAY(arena, D3DXATTRIBUTERANGE, progression->subset_count),
                            .steps = ARENA_NEW(arena, SplitStep, level + (size_t)1),
                            .moved_capacity = level * (size_t)5};
    replay->moved_corners = MESH_ARRAY(arena, DWORD, replay->moved_capacity);

    for (DWORD i = 0; i < progression->subset_count; i++) {
        PMeshSubset subset = progression->subsets[i];
        replay->table[i] = (D3DXATTRIBUTERANGE){subset.attribute, subset.faces.first, subset.faces.fewest,
                                                subset.vertices.first, subset.vertices.fewest};
        replay->steps->face_count += subset.faces.fewest;
        replay->steps->vertex_count += subset.vertices.fewest;
        for (size_t k = 0; k < subset.faces.fewest; k++) replay->face_subsets[subset.faces.first + k] = i;
        memcpy(replay->twins + subset.faces.first * 3, progression->twins + subset.faces.first * 3,
               subset.faces.fewest * 3 * sizeof(DWORD));
    }

    for (DWORD i = 0; i < level; i++) {
        SplitStep *step = &replay->steps[i + 1];
        step->face_count = step[-1].face_count;
        step->vertex_count = step[-1].vertex_count;
        if (!apply_split(replay, arena, &progression->splits[i], step))
            return INVALID_DATA("vertex split %u does not fit the progressive mesh", (unsigned)i);
    }
    return D3D_OK;
}

/* Keeps the listed faces in the listed order, and rotates each so that its listed corner comes first. */
static void pick_rotated_faces(Progression *progression, Arena *arena, const DWORD *first_corners, uint32_t count) {
    Geometry *geometry = &progression->geometry;
    DWORD *new_corners = mesh_unused_numbers(arena, geometry_corners(geometry));
    DWORD *indices = MESH_ARRAY(arena, DWORD, count * (size_t)3), *twins = MESH_ARRAY(arena, DWORD, count * (size_t)3),
          *attributes = MESH_ARRAY(arena, DWORD, count);
    for (DWORD face = 0; face < count; face++) {
        attributes[face] = geometry->attributes[first_corners[face] / 3];
        for (DWORD i = face * 3, corner = first_corners[face]; i < face * 3 + 3; i++, corner = next_corner(corner)) {
            new_corners[corner] = i;
            indices[i] = geometry->indices[corner];
            twins[i] = progression->twins[corner];
        }
    }
    for (size_t edge = 0; edge < count * (size_t)3; edge++)
        if (twins[edge] != UNUSED32) twins[edge] = new_corners[twins[edge]];

    progression->splits = arena_duplicate(arena, progression->splits, progression->split_count * sizeof(VertexSplit));
    for (size_t i = 0; i < progression->split_count; i++)
        progression->splits[i].corner = new_corners[progression->splits[i].corner];
    progression->twins = twins;
    geometry->indices = indices;
    geometry->attributes = attributes;
    geometry->face_count = count;
}

static void pick_vertices(Geometry *geometry, Arena *arena, const DWORD *order, uint32_t count) {
    DWORD *numbers = ARENA_NEW(arena, DWORD, geometry->vertex_count);
    for (DWORD v = 0; v < count; v++) numbers[order[v]] = v;
    for (size_t i = 0; i < geometry_corners(geometry); i++) geometry->indices[i] = numbers[geometry->indices[i]];
    geometry_pick_vertices(geometry, arena, order, count);
}

void progression_pick_faces(Progression *progression, Arena *arena, const DWORD *order, uint32_t count) {
    DWORD *first_corners = MESH_ARRAY(arena, DWORD, count);
    for (size_t face = 0; face < count; face++) first_corners[face] = order[face] * 3;
    pick_rotated_faces(progression, arena, first_corners, count);
}

/* Faces or vertices in the order in which the base and then the splits add them, each with its subset. */
typedef struct {
    DWORD *items, *subsets;
    uint32_t count;
} AddedItems;

static AddedItems allocate_added_items(Arena *arena, size_t most) {
    return (AddedItems){MESH_ARRAY(arena, DWORD, most), MESH_ARRAY(arena, DWORD, most), 0};
}

static void add_item(AddedItems *added, DWORD item, DWORD subset, SubsetSpan *span) {
    added->items[added->count] = item;
    added->subsets[added->count++] = subset;
    span->most++;
}

static DWORD *items_by_subset(const AddedItems *added, Arena *arena, uint32_t subset_count) {
    DWORD *order = mesh_order_by_key(arena, added->subsets, added->count, subset_count);
    for (size_t i = 0; i < added->count; i++) order[i] = added->items[order[i]];
    return order;
}

static void lay_out_spans(PMeshSubset *subsets, uint32_t count) {
    for (DWORD i = 0, faces = 0, vertices = 0; i < count; i++) {
        subsets[i].faces.first = faces;
        subsets[i].vertices.first = vertices;
        faces += subsets[i].faces.most;
        vertices += subsets[i].vertices.most;
    }
}

static void list_base(const Simplifier *simplifier, Arena *arena, PMeshSubset *subsets, AddedItems *faces,
                      AddedItems *vertices) {
    const Geometry *geometry = &simplifier->geometry;
    bool *is_listed = ARENA_NEW(arena, bool, geometry->vertex_count);
    for (DWORD corner = 0; corner < geometry_corners(geometry); corner++) {
        if (simplifier->face_is_gone[corner / 3]) continue;
        DWORD subset = simplifier->face_subsets[corner / 3], vertex = geometry->indices[corner];
        subsets[subset].attribute = geometry->attributes[corner / 3];
        if (corner % 3 == 0) add_item(faces, corner, subset, &subsets[subset].faces);
        if (!is_listed[vertex]) add_item(vertices, vertex, subset, &subsets[subset].vertices);
        is_listed[vertex] = true;
    }
    for (size_t i = 0; i < simplifier->subset_count; i++) {
        subsets[i].faces.fewest = subsets[i].faces.most;
        subsets[i].vertices.fewest = subsets[i].vertices.most;
    }
}

const DWORD *progression_of_collapses(Progression *progression, Arena *arena, const Simplifier *simplifier) {
    const DWORD *indices = simplifier->geometry.indices;
    PMeshSubset *subsets = ARENA_NEW(arena, PMeshSubset, simplifier->subset_count);
    *progression = (Progression){.geometry = simplifier->geometry,
                                 .twins = simplifier->twins,
                                 .subsets = subsets,
                                 .splits = MESH_ARRAY(arena, VertexSplit, simplifier->collapse_count),
                                 .subset_count = simplifier->subset_count,
                                 .base_point_count = simplifier->point_count};
    AddedItems faces = allocate_added_items(arena, simplifier->geometry.face_count),
               vertices = allocate_added_items(arena, simplifier->geometry.vertex_count);
    list_base(simplifier, arena, subsets, &faces, &vertices);

    /* Undo the collapses, last first, and list faces and vertices in the order in which add_wing will add them. A
     * restored face's first corner is the one at s, the point that is split. */
    for (size_t i = simplifier->collapse_count; i--;) {
        const Collapse *collapse = &simplifier->collapses[i];
        DWORD code = collapse->split.code;
        progression->splits[progression->split_count++] = collapse->split;
        for (int side = LEFT; side <= RIGHT && collapse->t_corners[side] != UNUSED32; side++) {
            DWORD t = collapse->t_corners[side], subset = collapse->split.subsets[side];
            DWORD s = side == LEFT ? previous_corner(t) : next_corner(t),
                  apex = side == LEFT ? next_corner(t) : previous_corner(t);
            SubsetSpan *span = &subsets[subset].vertices;
            add_item(&faces, s, subset, &subsets[subset].faces);
            if (side == LEFT || !(code & SPLIT_T_SAME)) add_item(&vertices, indices[t], subset, span);
            if (brings_own_s(code, side)) add_item(&vertices, indices[s], subset, span);
            if (apex_source(code, side) == APEX_IS_NEW) add_item(&vertices, indices[apex], subset, span);
        }
    }

    lay_out_spans(subsets, progression->subset_count);
    const DWORD *vertex_order = items_by_subset(&vertices, arena, progression->subset_count);
    pick_rotated_faces(progression, arena, items_by_subset(&faces, arena, progression->subset_count), faces.count);
    pick_vertices(&progression->geometry, arena, vertex_order, vertices.count);
    return vertex_order;
}

HRESULT progression_trim(Progression *progression, Arena *arena, uint32_t lowest, uint32_t highest, DWORD *face_order,
                         DWORD *vertex_order) {
    SplitReplay base, top;
    HRESULT result = progression_replay(&base, arena, progression, lowest);
    if (SUCCEEDED(result)) result = progression_replay(&top, arena, progression, highest);
    if (FAILED(result)) return result;

    PMeshSubset *subsets = arena_duplicate(arena, progression->subsets, progression->subset_count * sizeof *subsets);
    uint32_t face_count = 0, vertex_count = 0;
    for (size_t i = 0; i < progression->subset_count; i++) {
        D3DXATTRIBUTERANGE kept = top.table[i];
        subsets[i].faces = (SubsetSpan){face_count, base.table[i].FaceCount, kept.FaceCount};
        subsets[i].vertices = (SubsetSpan){vertex_count, base.table[i].VertexCount, kept.VertexCount};
        for (DWORD k = 0; k < kept.FaceCount; k++) face_order[face_count++] = kept.FaceStart + k;
        for (DWORD k = 0; k < kept.VertexCount; k++) vertex_order[vertex_count++] = kept.VertexStart + k;
    }

    progression->subsets = subsets;
    progression->geometry.indices = base.indices;
    progression->twins = base.twins;
    progression->splits += lowest;
    progression->split_count = highest - lowest;
    progression->base_point_count += lowest;
    progression_pick_faces(progression, arena, face_order, face_count);
    pick_vertices(&progression->geometry, arena, vertex_order, vertex_count);
    return D3D_OK;
}

HRESULT progression_level(Geometry *geometry, Arena *arena, const Progression *progression, uint32_t level,
                          const DWORD **adjacency, const DWORD **faces) {
    SplitReplay replay;
    HRESULT result = progression_replay(&replay, arena, progression, level);
    if (FAILED(result)) return result;

    DWORD *order = MESH_ARRAY(arena, DWORD, replay.steps[level].face_count), count = 0;
    for (DWORD face = 0; face < progression->geometry.face_count; face++)
        if (replay.face_subsets[face] != UNUSED32) order[count++] = face;

    Progression alone = {.geometry = progression->geometry, .twins = replay.twins};
    alone.geometry.indices = replay.indices;
    progression_pick_faces(&alone, arena, order, count);
    for (size_t edge = 0; edge < count * (size_t)3; edge++)
        if (alone.twins[edge] != UNUSED32) alone.twins[edge] /= 3;
    *geometry = alone.geometry;
    *adjacency = alone.twins;
    *faces = order;
    return D3D_OK;
}
