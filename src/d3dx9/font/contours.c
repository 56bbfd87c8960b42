/* Flattens an outline's curves to polygons.
 *
 * A curve is halved until its control point is near enough to it, and the control points are what is kept. Where two
 * runs of lines or curves meet in a straight line, the point between them is dropped. */
#include "d3dx9/font/contours.h"
#include <math.h>

/* MOST_POINTS limits a glyph's points, since no mesh has room for more. MOST_HALVINGS limits a curve's subdivision. */
enum { MOST_POINTS = 1 << 14, MOST_HALVINGS = 12 };

#define COSINE_OF_HALF_A_DEGREE 0.99996192f
#define COSINE_OF_45_DEGREES 0.70710678f

D3DXVECTOR2 direction_between(D3DXVECTOR2 from, D3DXVECTOR2 to) {
    float x = to.x - from.x, y = to.y - from.y, length = sqrtf(x * x + y * y);
    return length > 0 ? (D3DXVECTOR2){x / length, y / length} : (D3DXVECTOR2){0};
}

static float cosine_of_turn(D3DXVECTOR2 before, D3DXVECTOR2 at, D3DXVECTOR2 after) {
    D3DXVECTOR2 in = direction_between(before, at), out = direction_between(at, after);
    return in.x * out.x + in.y * out.y;
}

static D3DXVECTOR2 midpoint(D3DXVECTOR2 a, D3DXVECTOR2 b) { return (D3DXVECTOR2){(a.x + b.x) / 2, (a.y + b.y) / 2}; }

/* The state of turning an outline into polygons. The current contour is `contours->points` from index `first` on. */
typedef struct {
    Contours *contours;
    size_t first;
    float deviation;
} ContourTracer;

static size_t traced_count(const ContourTracer *tracer) { return tracer->contours->points.count - tracer->first; }
static ContourPoint *traced_points(const ContourTracer *tracer) {
    return tracer->contours->points.items + tracer->first;
}

static HRESULT add_point(ContourTracer *tracer, D3DXVECTOR2 at, Joint joint) {
    if (tracer->contours->points.count == MOST_POINTS) return INVALID_CALL("a glyph has too many points for a mesh");
    return ARRAY_PUSH(tracer->contours->points, (ContourPoint){at, joint}) ? D3D_OK : E_OUTOFMEMORY;
}

/* Adds the points that approximate a quadratic curve, except for its two ends. */
static HRESULT add_curve(ContourTracer *tracer, D3DXVECTOR2 start, D3DXVECTOR2 control, D3DXVECTOR2 end, int halvings) {
    D3DXVECTOR2 early = midpoint(start, control), late = midpoint(control, end), middle = midpoint(early, late);
    float x = middle.x - control.x, y = middle.y - control.y;
    if (sqrtf(x * x + y * y) < tracer->deviation || halvings == MOST_HALVINGS)
        return add_point(tracer, control, ON_CURVE | INSIDE_CURVE);

    HRESULT result = add_curve(tracer, start, early, middle, halvings + 1);
    return FAILED(result) ? result : add_curve(tracer, middle, late, end, halvings + 1);
}

/* Returns whether `point` can be dropped, because the contour goes straight on through it. If so, `before` takes over
 * the point's mark as the end of a curve, or, if `before` ends one itself, as the start of the next. */
static bool absorb(ContourPoint *before, const ContourPoint *point, D3DXVECTOR2 after) {
    if (!(cosine_of_turn(before->at, point->at, after) > COSINE_OF_HALF_A_DEGREE)) return false;
    if (point->joint == ENDS_CURVE)
        before->joint = ENDS_CURVE;
    else if (before->joint == ENDS_CURVE)
        before->joint |= point->joint & STARTS_CURVE;
    return true;
}

/* Starts a run of lines or curves from the contour's last point, heading for `towards`. That point is dropped if the
 * contour goes straight on through it. */
static void start_run(ContourTracer *tracer, D3DXVECTOR2 towards, bool is_curved) {
    size_t count = traced_count(tracer);
    ContourPoint *last = traced_points(tracer) + count - 1;
    if (is_curved) last->joint |= STARTS_CURVE;
    if (count >= 2 && absorb(last - 1, last, towards)) tracer->contours->points.count--;
}

static void join_ends(ContourTracer *tracer) {
    ContourPoint *first = traced_points(tracer), *last = first + traced_count(tracer) - 1;
    if (first->at.x == last->at.x && first->at.y == last->at.y) {
        first->joint |= last->joint & ENDS_CURVE;
        tracer->contours->points.count--;
    } else {
        start_run(tracer, first->at, false);
    }

    last = first + traced_count(tracer) - 1;
    if (absorb(last, first, first[1].at)) {
        *first = *last;
        tracer->contours->points.count--;
    }
}

/* Marks a point as a sharp corner where a curve meets a line at 45 degrees or more, or another curve at 90 or more. */
static void find_corners(ContourPoint *points, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ContourPoint *point = &points[i];
        if (point->joint & INSIDE_CURVE) {
            point->joint = ON_CURVE;
            continue;
        }
        float cosine = cosine_of_turn(points[(i + count - 1) % count].at, point->at, points[(i + 1) % count].at);
        if (!(cosine > (point->joint == ON_CURVE ? 0 : COSINE_OF_45_DEGREES))) point->joint = CORNER;
    }
}

static HRESULT close_contour(ContourTracer *tracer) {
    Contours *contours = tracer->contours;
    if (traced_count(tracer) >= 3) join_ends(tracer);

    size_t count = traced_count(tracer);
    if (count < 3) {
        contours->points.count = tracer->first;
        return D3D_OK;
    }
    find_corners(traced_points(tracer), count);
    if (!ARRAY_PUSH(contours->contours, (Contour){(uint32_t)tracer->first, (uint32_t)count})) return E_OUTOFMEMORY;
    tracer->first += count;
    return D3D_OK;
}

static OutlineStep scaled(OutlineStep step, float em) {
    return (OutlineStep){step.kind, {step.control.x / em, step.control.y / em}, {step.end.x / em, step.end.y / em}};
}

static HRESULT trace(ContourTracer *tracer, OutlineStep previous, OutlineStep step) {
    if (step.kind == STEP_MOVE) {
        HRESULT result = close_contour(tracer);
        return FAILED(result) ? result : add_point(tracer, step.end, CORNER);
    }
    if (step.kind == STEP_LINE) {
        if (previous.kind != STEP_LINE) start_run(tracer, step.end, false);
        return add_point(tracer, step.end, CORNER);
    }

    if (previous.kind != STEP_INNER_CURVE) start_run(tracer, step.control, true);
    HRESULT result = add_curve(tracer, previous.end, step.control, step.end, 0);
    return SUCCEEDED(result) && step.kind == STEP_CURVE ? add_point(tracer, step.end, ENDS_CURVE) : result;
}

HRESULT contours_from_outline(Contours *contours, const Outline *outline, float em, float deviation) {
    ContourTracer tracer = {.contours = contours, .deviation = deviation};
    contours->points.count = contours->contours.count = 0;

    OutlineStep previous = {0};
    for (size_t i = 0; i < outline->steps.count; i++) {
        OutlineStep step = scaled(outline->steps.items[i], em);
        HRESULT result = trace(&tracer, previous, step);
        if (FAILED(result)) return result;
        previous = step;
    }
    return close_contour(&tracer);
}
