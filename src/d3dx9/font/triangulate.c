/* Triangulates a glyph by clipping ears. Each hole is first joined to the contour around it by a pair of edges, so that
 * the two make one polygon. A polygon of n points gives n - 2 triangles even if it crosses itself, so the mesh is
 * closed. */
#include "d3dx9/font/contours.h"
#include <math.h>
#include <stdlib.h>

/* One point in a ring, which is a contour as a circular linked list. The lists run anticlockwise around ink, and so
 * clockwise around holes. */
typedef struct RingNode {
    struct RingNode *before, *after;
    double x, y;
    DWORD point;
} RingNode;

typedef struct ContourRing {
    const ContourPoint *points;
    Contour contour;
    double area; /* Positive if the contour runs anticlockwise. */
    float left, bottom, right, top;
    struct ContourRing *outer; /* For a hole, the contour around it. Otherwise null. */
    RingNode *rightmost;
} ContourRing;

/* Twice the signed area of the triangle, which is positive if the path from a through b to c turns left. */
static double turn(const RingNode *a, const RingNode *b, const RingNode *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static double turn_at(const RingNode *node) { return turn(node->before, node, node->after); }

static bool coincide(const RingNode *a, const RingNode *b) { return a->x == b->x && a->y == b->y; }

/* Whether the point is inside the anticlockwise triangle a, b, c, or on its edge. */
static bool in_triangle(const RingNode *a, const RingNode *b, const RingNode *c, const RingNode *point) {
    return turn(c, a, point) >= 0 && turn(a, b, point) >= 0 && turn(b, c, point) >= 0;
}

static void link_nodes(RingNode *before, RingNode *after) {
    before->after = after;
    after->before = before;
}

static ContourRing measure_ring(const Contours *contours, Contour contour) {
    ContourRing ring = {
        contours->points.items + contour.first, contour, 0, INFINITY, INFINITY, -INFINITY, -INFINITY, NULL, NULL};
    D3DXVECTOR2 from = ring.points[contour.count - 1].at;
    for (uint32_t i = 0; i < contour.count; i++) {
        D3DXVECTOR2 to = ring.points[i].at;
        ring.area += ((double)from.x * to.y - (double)to.x * from.y) / 2;
        ring.left = MIN(ring.left, to.x);
        ring.bottom = MIN(ring.bottom, to.y);
        ring.right = MAX(ring.right, to.x);
        ring.top = MAX(ring.top, to.y);
        from = to;
    }
    return ring;
}

static bool encloses(const ContourRing *outer, const ContourRing *inner) {
    if (inner->left < outer->left || inner->bottom < outer->bottom || inner->right > outer->right ||
        inner->top > outer->top)
        return false;

    /* The middle of an edge of `inner` is tested, since a hole's corner may touch the contour around it. */
    D3DXVECTOR2 start = inner->points[0].at, end = inner->points[1].at;
    D3DXVECTOR2 point = {(start.x + end.x) / 2, (start.y + end.y) / 2};
    D3DXVECTOR2 from = outer->points[outer->contour.count - 1].at;
    bool inside = false;
    for (uint32_t i = 0; i < outer->contour.count; i++) {
        D3DXVECTOR2 to = outer->points[i].at;
        if ((from.y > point.y) != (to.y > point.y))
            inside ^= point.x < from.x + (to.x - from.x) * (point.y - from.y) / (to.y - from.y);
        from = to;
    }
    return inside;
}

static int compare_larger_first(const void *left, const void *right) {
    const ContourRing *a = left, *b = right;
    if (fabs(a->area) != fabs(b->area)) return fabs(a->area) > fabs(b->area) ? -1 : 1;
    return a->contour.first < b->contour.first ? -1 : 1;
}

/* Sorts the contours by size, and sets `outer` in each that is a hole: one inside a filled contour that runs the other
 * way. Direction alone won't tell, since fonts mirror some glyphs. */
static void find_holes(ContourRing *rings, size_t count) {
    qsort(rings, count, sizeof *rings, compare_larger_first);
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j--;) {
            if ((rings[i].area > 0) == (rings[j].area > 0) || !encloses(&rings[j], &rings[i])) continue;
            if (!rings[j].outer) rings[i].outer = &rings[j];
            break;
        }
    }
}

static void make_nodes(ContourRing *ring, Arena *arena) {
    uint32_t count = ring->contour.count;
    bool reversed = (ring->area > 0) == (ring->outer != NULL);
    RingNode *nodes = ring->rightmost = ARENA_NEW(arena, RingNode, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = reversed ? count - 1 - i : i;
        nodes[i].x = ring->points[index].at.x;
        nodes[i].y = ring->points[index].at.y;
        nodes[i].point = ring->contour.first + index;
        link_nodes(&nodes[i ? i - 1 : count - 1], &nodes[i]);
        if (nodes[i].x > ring->rightmost->x) ring->rightmost = &nodes[i];
    }
}

/* Whether a line from `node` to `point` starts on the filled side of the node's contour. */
static bool sees_through_ink(const RingNode *node, const RingNode *point) {
    bool left_of_incoming = turn(node->before, node, point) >= 0,
         left_of_outgoing = turn(node, node->after, point) >= 0;
    return turn_at(node) > 0 ? left_of_incoming && left_of_outgoing : left_of_incoming || left_of_outgoing;
}

/* Finds a node of the outer contour that `from`, a hole's rightmost node, can be joined to without crossing an edge.
 * This is David Eberly's method. */
static RingNode *find_visible(RingNode *ring, const RingNode *from) {
    /* Cast a ray rightwards from `from`. The first guess is the right end of the nearest edge that the ray meets. */
    RingNode hit = {.x = INFINITY, .y = from->y}, *best = ring, *node = ring;
    do {
        RingNode *next = node->after;
        if (node->y <= from->y && from->y <= next->y && node->y < next->y) {
            double x = node->x + (next->x - node->x) * (from->y - node->y) / (next->y - node->y);
            if (x >= from->x && x < hit.x) {
                hit.x = x;
                best = node->x > next->x ? node : next;
            }
        }
        node = next;
    } while (node != ring);
    if (hit.x == INFINITY) return best;

    /* Nodes between the ray and the guess may hide the guess. Of such nodes, the one at the least angle to the ray is
     * always visible. */
    const RingNode guess = *best;
    double least_slope = INFINITY;
    do {
        bool between =
            guess.y > from->y ? in_triangle(from, &hit, &guess, node) : in_triangle(from, &guess, &hit, node);
        if (between && node->x > from->x && node->x <= guess.x && sees_through_ink(node, from)) {
            double slope = fabs(node->y - from->y) / (node->x - from->x);
            if (slope < least_slope || (slope == least_slope && node->x < best->x)) {
                least_slope = slope;
                best = node;
            }
        }
        node = node->after;
    } while (node != ring);
    return best;
}

static void join_hole(const ContourRing *hole, Arena *arena) {
    RingNode *inner = hole->rightmost, *outer = find_visible(hole->outer->rightmost, inner);
    RingNode *inner_again = arena_duplicate(arena, inner, sizeof *inner);
    RingNode *outer_again = arena_duplicate(arena, outer, sizeof *outer);
    link_nodes(outer_again, outer->after);
    link_nodes(inner->before, inner_again);
    link_nodes(inner_again, outer_again);
    link_nodes(outer, inner);
}

static bool is_ear(const RingNode *tip) {
    const RingNode *a = tip->before, *c = tip->after;
    if (turn_at(tip) <= 0) return false;
    for (const RingNode *node = c->after; node != a; node = node->after)
        if (in_triangle(a, tip, c, node) && turn_at(node) <= 0 && !coincide(node, a) && !coincide(node, tip) &&
            !coincide(node, c))
            return false;
    return true;
}

/* Returns an ear: a node whose triangle with its two neighbours lies inside the polygon. A polygon that touches or
 * crosses itself may have none, and then this returns the node with the smallest triangle. */
static RingNode *find_ear(RingNode *start) {
    RingNode *node = start, *least = start;
    do {
        if (is_ear(node)) return node;
        if (fabs(turn_at(node)) < fabs(turn_at(least))) least = node;
        node = node->after;
    } while (node != start);
    return least;
}

/* Triangulates the polygon that `node` is in, writes the indices to `corners`, and returns the end of what it wrote. */
static DWORD *clip_ears(RingNode *node, DWORD *corners) {
    while (node->after != node->before) {
        RingNode *tip = find_ear(node);
        *corners++ = tip->before->point;
        *corners++ = tip->point;
        *corners++ = tip->after->point;
        link_nodes(tip->before, tip->after);

        /* Skipping a node avoids a fan of slivers. */
        node = tip->after->after;
    }
    return corners;
}

static int compare_rightmost_first(const void *left, const void *right) {
    const ContourRing *a = *(const ContourRing *const *)left, *b = *(const ContourRing *const *)right;
    if (a->right != b->right) return a->right > b->right ? -1 : 1;
    return a < b ? -1 : 1;
}

uint32_t contours_triangulate(const Contours *contours, Arena *arena, DWORD **corners) {
    size_t count = contours->contours.count, hole_count = 0;
    ContourRing *rings = ARENA_NEW(arena, ContourRing, count);
    const ContourRing **holes = ARENA_NEW(arena, const ContourRing *, count);
    for (size_t i = 0; i < count; i++) rings[i] = measure_ring(contours, contours->contours.items[i]);
    find_holes(rings, count);

    for (size_t i = 0; i < count; i++) {
        make_nodes(&rings[i], arena);
        if (rings[i].outer) holes[hole_count++] = &rings[i];
    }
    qsort((void *)holes, hole_count, sizeof(const ContourRing *), compare_rightmost_first);
    for (size_t i = 0; i < hole_count; i++) join_hole(holes[i], arena);

    DWORD *end = *corners = ARENA_NEW(arena, DWORD, 3 * (contours->points.count + 2 * hole_count));
    for (size_t i = 0; i < count; i++)
        if (!rings[i].outer) end = clip_ears(rings[i].rightmost, end);
    return (uint32_t)(end - *corners) / 3;
}
