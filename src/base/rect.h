/* Rectangles of pixels. */
#pragma once
#include "base/macros.h"

/* As in Win32's RECT, the column `right` and the row `bottom` are not part of the rectangle. */
typedef struct {
    int32_t left, top, right, bottom;
} Rect;

static inline Rect rect_intersection(Rect a, Rect b) {
    return (Rect){MAX(a.left, b.left), MAX(a.top, b.top), MIN(a.right, b.right), MIN(a.bottom, b.bottom)};
}
static inline bool rect_is_empty(Rect rect) { return rect.left >= rect.right || rect.top >= rect.bottom; }
static inline Rect rect_union(Rect a, Rect b) {
    return (Rect){MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right), MAX(a.bottom, b.bottom)};
}
