/* Collapses a mesh's edges, the cheapest first.
 *
 * A point inside a region may move to any neighbour. One on a seam moves only along it, one on a boundary only back
 * along it, and one where seams meet stays. These are the collapses that Windows' files can describe. */
#include "d3dx9/progressive/progressive.h"

/* The extra cost of a collapse that turns a face over. It is far above any real error, so such a collapse is made only
 * when no other is left. */
static const float FOLDING_COST = 1e4f;

static void store_in_queue(Simplifier *simplifier, size_t slot, QueueEntry entry) {
    simplifier->queue[slot] = entry;
    simplifier->points[entry.point].queue_slot = slot;
}

/* Puts the entry in a slot of the queue's binary heap, and moves it up or down to where its cost belongs. */
static void settle_in_queue(Simplifier *simplifier, size_t slot, QueueEntry entry) {
    const QueueEntry *queue = simplifier->queue;
    for (; slot && entry.cost < queue[(slot - 1) / 2].cost; slot = (slot - 1) / 2)
        store_in_queue(simplifier, slot, queue[(slot - 1) / 2]);
    for (size_t child; (child = 2 * slot + 1) < simplifier->queue_size; slot = child) {
        child += child + 1 < simplifier->queue_size && queue[child + 1].cost < queue[child].cost;
        if (!(queue[child].cost < entry.cost)) break;
        store_in_queue(simplifier, slot, queue[child]);
    }
    store_in_queue(simplifier, slot, entry);
}

static void set_cost(Simplifier *simplifier, DWORD point, float cost) {
    DWORD slot = simplifier->points[point].queue_slot;
    settle_in_queue(simplifier, slot == UNUSED32 ? simplifier->queue_size++ : slot, (QueueEntry){cost, point});
}

static void drop_cheapest(Simplifier *simplifier) {
    simplifier->points[simplifier->queue[0].point].queue_slot = UNUSED32;
    if (--simplifier->queue_size) settle_in_queue(simplifier, 0, simplifier->queue[simplifier->queue_size]);
}

/* The corners around a point, and the neighbours between them: corner i lies between neighbours i and i + 1. */
typedef struct {
    DWORD count;
    bool is_closed;
    DWORD corners[MAX_VALENCE], neighbours[MAX_VALENCE + 1]; /* A neighbour is given by the vertex in face i. */
} CornerFan;

/* Lists the corners and the neighbours around a point. Returns false if the point is pinned or has more than
 * MAX_VALENCE faces, and so must stay. */
static bool read_fan(const Simplifier *simplifier, DWORD point, CornerFan *fan) {
    const DWORD *indices = simplifier->geometry.indices;
    DWORD start = simplifier->points[point].corner, corner = start, count = 0;
    if (simplifier->points[point].is_pinned) return false;
    do {
        if (count == MAX_VALENCE) return false;
        fan->neighbours[count] = indices[previous_corner(corner)];
        fan->corners[count++] = corner;
        corner = corner_after(simplifier->twins, corner);
    } while (corner != UNUSED32 && corner != start);

    fan->neighbours[count] = indices[next_corner(fan->corners[count - 1])];
    fan->count = count;
    fan->is_closed = corner == start;
    return true;
}

static DWORD before(const CornerFan *fan, DWORD i) { return (i ? i : fan->count) - 1; }
static DWORD after(const CornerFan *fan, DWORD i) { return i + 1 == fan->count ? 0 : i + 1; }

/* Fills in the cost of moving the fan's point onto each neighbour, which is infinite if seams forbid the move. Returns
 * how many costs it wrote. */
static DWORD compute_move_costs(const Simplifier *simplifier, const CornerFan *fan, float *costs) {
    const DWORD *indices = simplifier->geometry.indices;
    const Quadrics *quadrics = &simplifier->quadrics;
    DWORD seams = 0;
    for (DWORD i = !fan->is_closed; i < fan->count; i++)
        seams += indices[fan->corners[i]] != indices[fan->corners[before(fan, i)]];
    if (fan->is_closed ? seams > 2 || fan->count < 3 : seams || fan->count < 2) return 0;

    DWORD choices = fan->is_closed ? fan->count : 1;
    for (DWORD i = 0; i < choices; i++) {
        DWORD right = fan->corners[before(fan, i)], t_left = indices[fan->corners[i]], t_right = indices[right];
        DWORD s_left = fan->neighbours[i], s_right = fan->is_closed ? indices[next_corner(right)] : s_left;
        costs[i] = INFINITY;
        if (seams ? t_left == t_right || s_left == s_right : s_left != s_right) continue;

        float cost = quadric_error(quadric_at(quadrics, t_left), quadric_at(quadrics, s_left), quadrics->channels);
        if (seams)
            cost += quadric_error(quadric_at(quadrics, t_right), quadric_at(quadrics, s_right), quadrics->channels);
        costs[i] = cost < FOLDING_COST ? MAX(cost, 0) : FOLDING_COST;
    }
    return choices;
}

static DWORD cheapest_of(const float *costs, DWORD count) {
    DWORD best = 0;
    for (DWORD i = 1; i < count; i++) best = costs[i] < costs[best] ? i : best;
    return best;
}

static bool folds_a_face(const Simplifier *simplifier, const CornerFan *fan, DWORD target) {
    const Quadrics *quadrics = &simplifier->quadrics;
    Float4 t = quadric_at(quadrics, simplifier->geometry.indices[fan->corners[0]])->position,
           s = quadric_at(quadrics, fan->neighbours[target])->position;
    for (DWORD i = 0; i < fan->count; i++) {
        if (i == target || (fan->is_closed && i == before(fan, target))) continue;
        Float4 a = quadric_at(quadrics, fan->neighbours[i])->position,
               b = quadric_at(quadrics, fan->neighbours[i + 1])->position;
        Float4 old = cross(b - a, a - t), moved = cross(b - a, a - s);

        /* A face may turn by about 80 degrees in one collapse, and by 90 in all. A face of no area has no direction. */
        if (dot(moved, simplifier->face_normals[fan->corners[i] / 3]) < 0) return true;
        float agreement = dot(old, moved), old_square = dot(old, old);
        if (old_square > 1e-30f && (agreement <= 0 || agreement / old_square * agreement < 0.03f * dot(moved, moved)))
            return true;
    }
    return false;
}

/* Whether the two faces that become neighbours when the face between them is removed are neighbours already. */
static bool would_meet_twice(const DWORD *twins, DWORD edge, DWORD other_edge) {
    DWORD a = twins[edge], b = twins[other_edge];
    if (a == UNUSED32 || b == UNUSED32) return false;
    return a / 3 == b / 3 || twins[next_corner(a)] / 3 == b / 3 || twins[previous_corner(a)] / 3 == b / 3;
}

/* Whether moving the fan's point onto its neighbour `target` keeps the surface's topology, and leaves every subset a
 * face. Fills `target_fan` with that neighbour's fan. */
static bool may_collapse(Simplifier *simplifier, const CornerFan *fan, DWORD target, CornerFan *target_fan) {
    const DWORD *point_of = simplifier->vertex_points, *subsets = simplifier->face_subsets;
    DWORD s = point_of[fan->neighbours[target]], left = fan->corners[target], right = fan->corners[before(fan, target)];
    if (!read_fan(simplifier, s, target_fan) || fan->count + target_fan->count > MAX_VALENCE) return false;

    DWORD lost = 1 + (fan->is_closed && subsets[left / 3] == subsets[right / 3]);
    if (simplifier->subset_sizes[subsets[left / 3]] <= lost) return false;
    if (would_meet_twice(simplifier->twins, left, next_corner(left))) return false;
    if (fan->is_closed && (simplifier->subset_sizes[subsets[right / 3]] <= lost ||
                           would_meet_twice(simplifier->twins, next_corner(right), previous_corner(right))))
        return false;

    /* The link condition: the two points may share no neighbours but the far corners of the faces that go, and those
     * two corners must differ. */
    DWORD mark = ++simplifier->last_mark, shared = 0;
    simplifier->points[s].mark = mark;
    for (DWORD i = 0; i <= target_fan->count; i++) simplifier->points[point_of[target_fan->neighbours[i]]].mark = mark;
    for (DWORD i = 0; i < fan->count + !fan->is_closed; i++)
        shared += simplifier->points[point_of[fan->neighbours[i]]].mark == mark;
    return fan->is_closed
               ? shared == 3 && point_of[fan->neighbours[target + 1]] != point_of[fan->neighbours[before(fan, target)]]
               : shared == 2;
}

/* The corners of one of the two faces that a collapse removes, and the corners at the same points in the faces beside
 * it. progressive.h explains s and t. */
typedef struct {
    DWORD s, t, apex;
    DWORD moved_t, moved_apex;
    DWORD staying_s, staying_apex; /* UNUSED32 if there is a boundary between s and the apex. */
    DWORD moved_edge, staying_edge;
} Wing;

static Wing wing_at(const DWORD *twins, DWORD t, int side) {
    DWORD next = next_corner(t), previous = previous_corner(t);
    DWORD moved = twins[side == LEFT ? t : previous], staying = twins[next];
    DWORD moved_end = next_corner(moved), staying_end = staying == UNUSED32 ? UNUSED32 : next_corner(staying);
    if (side == LEFT) return (Wing){previous, t, next, moved_end, moved, staying, staying_end, moved, staying};
    return (Wing){next, t, previous, moved, moved_end, staying_end, staying, moved, staying};
}

/* Records in `split` how to restore one of the faces that a collapse removes, marks that face as gone, and lowers the
 * simplifier's counts. */
static void record_wing(Simplifier *simplifier, VertexSplit *split, const Wing *wing, int side) {
    const DWORD *indices = simplifier->geometry.indices;
    bool stays = wing->staying_edge != UNUSED32;
    bool s_same = stays && indices[wing->s] == indices[wing->staying_s],
         t_same = indices[wing->t] == indices[wing->moved_t];
    ApexSource apex = APEX_IS_NEW;
    if (indices[wing->apex] == indices[wing->moved_apex])
        apex = APEX_OF_MOVED_FACE;
    else if (stays && indices[wing->apex] == indices[wing->staying_apex])
        apex = APEX_OF_STAYING_FACE;

    DWORD subset = split->subsets[side] = simplifier->face_subsets[wing->t / 3];
    if (s_same) split->code |= SPLIT_S_LEFT_SAME << side;
    if (t_same) split->code |= SPLIT_T_LEFT_SAME << side;
    if (subset != simplifier->face_subsets[wing->moved_t / 3]) split->code |= SPLIT_LEFT_SUBSET_DIFFERS << side;
    split->code |= apex << (SPLIT_APEX_SHIFT + 2 * side);

    simplifier->vertex_count -= (!s_same && !t_same) + (apex == APEX_IS_NEW);
    simplifier->face_count--;
    simplifier->subset_sizes[subset]--;
    simplifier->face_is_gone[wing->t / 3] = true;
}

/* Makes the two faces beside a removed face into neighbours. A point whose fan started in the removed face gets another
 * first corner. */
static void close_wing(Simplifier *simplifier, const Wing *wing, int side) {
    const DWORD *indices = simplifier->geometry.indices;
    MeshPoint *s = &simplifier->points[simplifier->vertex_points[indices[wing->s]]],
              *apex = &simplifier->points[simplifier->vertex_points[indices[wing->apex]]];
    if (s->corner == wing->s) s->corner = side == LEFT || wing->staying_s == UNUSED32 ? wing->moved_t : wing->staying_s;
    if (apex->corner == wing->apex)
        apex->corner = side == RIGHT || wing->staying_apex == UNUSED32 ? wing->moved_apex : wing->staying_apex;
    join_edges(simplifier->twins, wing->moved_edge, wing->staying_edge);
}

static void collapse(Simplifier *simplifier, const CornerFan *fan, DWORD target, float error) {
    DWORD *indices = simplifier->geometry.indices, sides = fan->is_closed ? 2 : 1;
    Wing wings[2] = {wing_at(simplifier->twins, fan->corners[target], LEFT)};
    wings[RIGHT] = fan->is_closed ? wing_at(simplifier->twins, fan->corners[before(fan, target)], RIGHT) : wings[LEFT];
    DWORD s[2] = {indices[wings[LEFT].s], indices[wings[RIGHT].s]},
          t[2] = {indices[wings[LEFT].t], indices[wings[RIGHT].t]};

    /* On a boundary, Windows sets the split code's bits for the right face as if that face existed. */
    Collapse *record = &simplifier->collapses[simplifier->collapse_count++];
    *record = (Collapse){{wings[LEFT].t, fan->is_closed ? wings[RIGHT].t : UNUSED32},
                         {.corner = wings[LEFT].moved_t, .moved_count = fan->is_closed ? fan->count - 2 : 0},
                         error};
    if (!fan->is_closed)
        record->split.code = (SPLIT_S_LEFT_SAME | SPLIT_T_LEFT_SAME) << RIGHT;
    else if (t[LEFT] == t[RIGHT])
        record->split.code = SPLIT_S_SAME | SPLIT_T_SAME;
    for (DWORD side = 0; side < sides; side++) record_wing(simplifier, &record->split, &wings[side], side);
    for (DWORD side = 0; side < sides; side++) close_wing(simplifier, &wings[side], side);

    for (DWORD i = after(fan, target), moved = sides; moved < fan->count; i = after(fan, i), moved++)
        indices[fan->corners[i]] = s[indices[fan->corners[i]] == t[LEFT] ? LEFT : RIGHT];
    const Quadrics *quadrics = &simplifier->quadrics;
    for (int side = 0; side <= (t[LEFT] != t[RIGHT]); side++) {
        quadric_merge(quadric_at(quadrics, s[side]), quadric_at(quadrics, t[side]), quadrics->channels);
        simplifier->vertex_count--;
    }
    simplifier->points[simplifier->vertex_points[t[LEFT]]].corner = UNUSED32;
    simplifier->point_count--;
}

static void requeue_stuck_neighbours(Simplifier *simplifier, const CornerFan *fan) {
    for (DWORD i = 0; i <= fan->count; i++) {
        DWORD number = simplifier->vertex_points[fan->neighbours[i]];
        MeshPoint *point = &simplifier->points[number];
        if (LIKELY(!point->is_stuck) || point->corner == UNUSED32) continue;
        point->is_stuck = false;
        set_cost(simplifier, number, 0);
    }
}

/* Collapses the point at the top of the queue if it is really the cheapest, and otherwise corrects its cost. */
static void try_cheapest(Simplifier *simplifier) {
    QueueEntry top = simplifier->queue[0];
    MeshPoint *point = &simplifier->points[top.point];
    float rival = INFINITY, costs[MAX_VALENCE];
    for (size_t slot = 1; slot < MIN(simplifier->queue_size, 3); slot++)
        rival = MIN(rival, simplifier->queue[slot].cost);

    CornerFan fan, target_fan;
    bool is_checked[MAX_VALENCE];
    DWORD choices = read_fan(simplifier, top.point, &fan) ? compute_move_costs(simplifier, &fan, costs) : 0;
    memset(is_checked, 0, choices);
    for (DWORD best; choices && costs[best = cheapest_of(costs, choices)] < INFINITY;) {
        if (costs[best] > rival) {
            set_cost(simplifier, top.point, costs[best]);
            return;
        }
        if (!is_checked[best] && folds_a_face(simplifier, &fan, best)) {
            is_checked[best] = point->is_stuck = true;
            costs[best] += FOLDING_COST;
        } else if (!may_collapse(simplifier, &fan, best, &target_fan)) {
            point->is_stuck = true;
            costs[best] = INFINITY;
        } else {
            drop_cheapest(simplifier);
            collapse(simplifier, &fan, best, costs[best]);
            requeue_stuck_neighbours(simplifier, &fan);
            requeue_stuck_neighbours(simplifier, &target_fan);
            return;
        }
    }
    point->is_stuck = true;
    drop_cheapest(simplifier);
}

void simplifier_reduce(Simplifier *simplifier, DWORD face_count, DWORD vertex_count) {
    while (simplifier->queue_size && (simplifier->face_count > face_count || simplifier->vertex_count > vertex_count))
        try_cheapest(simplifier);
}

/* Splits vertices so that each belongs to one subset, and to one unbroken run of corners around its point. Returns the
 * original of each vertex. */
static const DWORD *split_into_runs(Geometry *geometry, Arena *arena, const DWORD *twins) {
    size_t corners = geometry_corners(geometry);
    DWORD *links = MESH_ARRAY(arena, DWORD, corners);
    for (DWORD edge = 0; edge < corners; edge++) {
        DWORD twin = twins[edge];
        bool goes_on = twin != UNUSED32 && geometry->indices[twin] == geometry->indices[next_corner(edge)] &&
                       geometry->attributes[twin / 3] == geometry->attributes[edge / 3];
        links[edge] = goes_on ? twin : UNUSED32;
    }
    return geometry_split_vertices(geometry, arena, mesh_fans(arena, links, corners));
}

static void find_points(Simplifier *simplifier, Arena *arena) {
    const Geometry *geometry = &simplifier->geometry;
    const DWORD *indices = geometry->indices, *fans = mesh_fans(arena, simplifier->twins, geometry_corners(geometry));
    DWORD *point_of = simplifier->vertex_points = mesh_unused_numbers(arena, geometry->vertex_count);
    simplifier->points = MESH_ARRAY(arena, MeshPoint, geometry->vertex_count);

    /* A point has the number of the vertex where its fan starts. */
    for (DWORD corner = 0; corner < geometry_corners(geometry); corner++) {
        simplifier->vertex_count += point_of[indices[corner]] == UNUSED32;
        point_of[indices[corner]] = indices[fans[corner]];
        if (fans[corner] != corner) continue;
        simplifier->points[indices[corner]] = (MeshPoint){.corner = corner, .queue_slot = UNUSED32};
        simplifier->point_count++;
    }

    /* An open fan is walked from the corner that has a boundary before it. */
    for (DWORD corner = 0; corner < geometry_corners(geometry); corner++) {
        MeshPoint *point = &simplifier->points[point_of[indices[corner]]];
        if (simplifier->twins[previous_corner(corner)] == UNUSED32) point->corner = corner;
        if (fans[corner] == fans[next_corner(corner)]) point->is_pinned = true;
    }
}

static void find_face_normals(Simplifier *simplifier, Arena *arena) {
    const DWORD *corners = simplifier->geometry.indices;
    const Quadrics *quadrics = &simplifier->quadrics;
    simplifier->face_normals = MESH_ARRAY(arena, Float4, simplifier->geometry.face_count);
    for (size_t face = 0; face < simplifier->geometry.face_count; face++, corners += 3) {
        Float4 origin = quadric_at(quadrics, corners[0])->position;
        simplifier->face_normals[face] = cross(quadric_at(quadrics, corners[1])->position - origin,
                                               quadric_at(quadrics, corners[2])->position - origin);
    }
}

HRESULT simplifier_start(Simplifier *simplifier, Arena *arena, ID3DXMesh *mesh, const DWORD *adjacency,
                         const D3DXATTRIBUTEWEIGHTS *weights, const float *vertex_weights) {
    *simplifier = (Simplifier){0};
    Geometry *geometry = &simplifier->geometry;
    HRESULT result = geometry_read(geometry, arena, mesh);
    if (FAILED(result)) return result;
    if (!adjacency) return INVALID_CALL("the adjacency is null");
    if (!layout_find(&geometry->layout, D3DDECLUSAGE_POSITION, 0))
        return INVALID_CALL("the mesh's vertices have no position");

    if (FAILED(geometry_check_faces(geometry, adjacency, NULL))) {
        log_warning("the mesh cannot be simplified: D3DXValidMesh says why");
        return D3DXERR_INVALIDMESH;
    }

    simplifier->twins = geometry_twins(geometry, arena, adjacency);
    const DWORD *originals = split_into_runs(geometry, arena, simplifier->twins);
    float *own_weights = vertex_weights ? MESH_ARRAY(arena, float, geometry->vertex_count) : NULL;
    for (size_t v = 0; own_weights && v < geometry->vertex_count; v++) own_weights[v] = vertex_weights[originals[v]];
    simplifier->originals = originals;
    simplifier->quadrics = quadrics_of(geometry, arena, simplifier->twins, weights, own_weights);
    find_points(simplifier, arena);
    find_face_normals(simplifier, arena);

    simplifier->face_count = geometry->face_count;
    simplifier->face_is_gone = ARENA_NEW(arena, bool, geometry->face_count);
    simplifier->face_subsets = geometry_subsets(geometry, arena, &simplifier->subset_count);
    simplifier->subset_sizes = ARENA_NEW(arena, DWORD, simplifier->subset_count);
    for (size_t face = 0; face < geometry->face_count; face++)
        simplifier->subset_sizes[simplifier->face_subsets[face]]++;

    simplifier->collapses = MESH_ARRAY(arena, Collapse, simplifier->point_count);
    simplifier->queue = MESH_ARRAY(arena, QueueEntry, simplifier->point_count);
    for (DWORD v = 0; v < geometry->vertex_count; v++) {
        if (simplifier->vertex_points[v] != v) continue;
        CornerFan fan;
        float costs[MAX_VALENCE];
        DWORD choices = read_fan(simplifier, v, &fan) ? compute_move_costs(simplifier, &fan, costs) : 0;
        simplifier->points[v].is_stuck = !choices;
        if (choices) set_cost(simplifier, v, costs[cheapest_of(costs, choices)]);
    }
    return D3D_OK;
}
