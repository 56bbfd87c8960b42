/* Triangulation by clipping ears. Each hole is first joined to the contour around it by a pair of edges, so that the
 * two make one ring. Every ring gives its full number of triangles even if it crosses itself, so the mesh is closed. */
#include "d3dx9/font/contours.h"
#include <math.h>
#include <stdlib.h>

/* Rings run anticlockwise around ink, and so clockwise around holes. */
typedef struct Node {
    struct Node *before, *after;
    double x, y;
    DWORD point;
} Node;

typedef struct Ring {
    const ContourPoint *points;
    Contour contour;
    double area; /* Positive if the contour runs anticlockwise. */
    float left, bottom, right, top;
    struct Ring *outer; /* For a hole, the ring that it is in. */
    Node *rightmost;
} Ring;

/* Positive for a left turn. */
static double turn(const Node *a, const Node *b, const Node *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static double turn_at(const Node *node) { return turn(node->before, node, node->after); }

static bool same_place(const Node *a, const Node *b) { return a->x == b->x && a->y == b->y; }

/* The triangle is anticlockwise, and includes its edges. */
static bool in_triangle(const Node *a, const Node *b, const Node *c, const Node *point) {
    return turn(c, a, point) >= 0 && turn(a, b, point) >= 0 && turn(b, c, point) >= 0;
}

static void link_nodes(Node *before, Node *after) {
    before->after = after;
    after->before = before;
}

static Ring measure_ring(const Contours *contours, Contour contour) {
    Ring ring = {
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

static bool encloses(const Ring *outer, const Ring *inner) {
    if (inner->left < outer->left || inner->bottom < outer->bottom || inner->right > outer->right ||
        inner->top > outer->top)
        return false;

    /* The test is of an edge's middle, since a hole's corner may touch the contour around it. */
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
    const Ring *a = left, *b = right;
    if (fabs(a->area) != fabs(b->area)) return fabs(a->area) > fabs(b->area) ? -1 : 1;
    return a->contour.first < b->contour.first ? -1 : 1;
}

/* A hole lies in a ring of ink that runs the other way. Direction alone won't tell, since fonts mirror some glyphs. */
static void find_holes(Ring *rings, size_t count) {
    qsort(rings, count, sizeof *rings, compare_larger_first);
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j--;) {
            if ((rings[i].area > 0) == (rings[j].area > 0) || !encloses(&rings[j], &rings[i])) continue;
            if (!rings[j].outer) rings[i].outer = &rings[j];
            break;
        }
    }
}

static void make_nodes(Ring *ring, Arena *arena) {
    uint32_t count = ring->contour.count;
    bool reversed = (ring->area > 0) == (ring->outer != NULL);
    Node *nodes = ring->rightmost = ARENA_NEW(arena, Node, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = reversed ? count - 1 - i : i;
        nodes[i].x = ring->points[index].at.x;
        nodes[i].y = ring->points[index].at.y;
        nodes[i].point = ring->contour.first + index;
        link_nodes(&nodes[i ? i - 1 : count - 1], &nodes[i]);
        if (nodes[i].x > ring->rightmost->x) ring->rightmost = &nodes[i];
    }
}

/* Whether a line from the node to the point starts into the ink. */
static bool faces(const Node *node, const Node *point) {
    bool left_of_incoming = turn(node->before, node, point) >= 0,
         left_of_outgoing = turn(node, node->after, point) >= 0;
    return turn_at(node) > 0 ? left_of_incoming && left_of_outgoing : left_of_incoming || left_of_outgoing;
}

/* Finds a node of the ring that a hole's rightmost node can see. This is David Eberly's method. */
static Node *find_visible(Node *ring, const Node *from) {
    /* A ray to the right meets an edge, and that edge's right end is the first guess. */
    Node hit = {.x = INFINITY, .y = from->y}, *best = ring, *node = ring;
    do {
        Node *next = node->after;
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

    /* Nodes between the ray and the guess hide it. Of those, the one nearest to the ray's direction is in view. */
    const Node guess = *best;
    double least_slope = INFINITY;
    do {
        bool between =
            guess.y > from->y ? in_triangle(from, &hit, &guess, node) : in_triangle(from, &guess, &hit, node);
        if (between && node->x > from->x && node->x <= guess.x && faces(node, from)) {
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

static void join_hole(const Ring *hole, Arena *arena) {
    Node *inner = hole->rightmost, *outer = find_visible(hole->outer->rightmost, inner);
    Node *inner_again = arena_duplicate(arena, inner, sizeof *inner);
    Node *outer_again = arena_duplicate(arena, outer, sizeof *outer);
    link_nodes(outer_again, outer->after);
    link_nodes(inner->before, inner_again);
    link_nodes(inner_again, outer_again);
    link_nodes(outer, inner);
}

static bool is_ear(const Node *tip) {
    const Node *a = tip->before, *c = tip->after;
    if (turn_at(tip) <= 0) return false;
    for (const Node *node = c->after; node != a; node = node->after)
        if (in_triangle(a, tip, c, node) && turn_at(node) <= 0 && !same_place(node, a) && !same_place(node, tip) &&
            !same_place(node, c))
            return false;
    return true;
}

/* Only a ring that touches or crosses itself has no ear. Then the triangle of least area does least harm. */
static Node *find_ear(Node *start) {
    Node *node = start, *least = start;
    do {
        if (is_ear(node)) return node;
        if (fabs(turn_at(node)) < fabs(turn_at(least))) least = node;
        node = node->after;
    } while (node != start);
    return least;
}

/* Gives the place after the last corner. */
static DWORD *clip_ears(Node *node, DWORD *corners) {
    while (node->after != node->before) {
        Node *tip = find_ear(node);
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
    const Ring *a = *(const Ring *const *)left, *b = *(const Ring *const *)right;
    if (a->right != b->right) return a->right > b->right ? -1 : 1;
    return a < b ? -1 : 1;
}

uint32_t contours_triangulate(const Contours *contours, Arena *arena, DWORD **corners) {
    size_t count = contours->contours.count, hole_count = 0;
    Ring *rings = ARENA_NEW(arena, Ring, count);
    const Ring **holes = ARENA_NEW(arena, const Ring *, count);
    for (size_t i = 0; i < count; i++) rings[i] = measure_ring(contours, contours->contours.items[i]);
    find_holes(rings, count);

    for (size_t i = 0; i < count; i++) {
        make_nodes(&rings[i], arena);
        if (rings[i].outer) holes[hole_count++] = &rings[i];
    }
    qsort((void *)holes, hole_count, sizeof(const Ring *), compare_rightmost_first);
    for (size_t i = 0; i < hole_count; i++) join_hole(holes[i], arena);

    DWORD *end = *corners = ARENA_NEW(arena, DWORD, 3 * (contours->points.count + 2 * hole_count));
    for (size_t i = 0; i < count; i++)
        if (!rings[i].outer) end = clip_ears(rings[i].rightmost, end);
    return (uint32_t)(end - *corners) / 3;
}
