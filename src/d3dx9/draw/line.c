/* ID3DXLine. Each dash is a quad in screen space, with a fading quad on either side if it is antialiased. */
#include "d3dx9/draw/canvas.h"

typedef struct {
    ID3DXLine iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    Canvas canvas;
    DWORD pattern;
    float pattern_scale, width;
    BOOL antialias, gl_lines;
} Line;

#define LINE ((Line *)self)

static HRESULT WINAPI forget(ID3DXLine *self) {
    canvas_forget(&LINE->canvas);
    return D3D_OK;
}

static void destroy(Line *line) {
    canvas_forget(&line->canvas);
    RELEASE(line->device);
    memory_free(line);
}

DEFINE_UNKNOWN(line, ID3DXLine, Line, destroy, &IID_ID3DXLine)
DEFINE_GET_DEVICE(line, ID3DXLine, Line)

#define DEFINE_PROPERTY(field, Type, condition) \
    static Type WINAPI get_##field(ID3DXLine *self) { return LINE->field; } \
    static HRESULT WINAPI set_##field(ID3DXLine *self, Type value) { \
        REQUIRE(condition); \
        LINE->field = value; \
        return D3D_OK; \
    }
DEFINE_PROPERTY(pattern, DWORD, true)
DEFINE_PROPERTY(pattern_scale, float, value > 0)
DEFINE_PROPERTY(width, float, value > 0)
DEFINE_PROPERTY(antialias, BOOL, true)
DEFINE_PROPERTY(gl_lines, BOOL, true)

static HRESULT WINAPI begin(ID3DXLine *self) {
    return canvas_begin(&LINE->canvas, LINE->device, CANVAS_BLENDS | CANVAS_UNTEXTURED);
}

static HRESULT WINAPI end(ID3DXLine *self) {
    REQUIRE(LINE->canvas.begun);
    canvas_end(&LINE->canvas);
    return D3D_OK;
}

typedef struct {
    Line *line;
    D3DCOLOR colour;
    float travelled; /* In steps of the pattern. */
    uint32_t count;
    CanvasVertex quads[CANVAS_MOST_QUADS][4];
} Pen;

static void add_band(Pen *pen, Float4 from, Float4 to, Float4 first_side, Float4 second_side, bool fades) {
    if (pen->count == CANVAS_MOST_QUADS) canvas_draw_quads(pen->line->device, *pen->quads, pen->count), pen->count = 0;
    Float4 corners[] = {from + first_side, to + first_side, to + second_side, from + second_side};
    for (int i = 0; i < 4; i++)
        pen->quads[pen->count][i] = (CanvasVertex){{corners[i][0], corners[i][1], corners[i][2]},
                                                   fades && i >= 2 ? pen->colour & 0xffffff : pen->colour,
                                                   0,
                                                   0};
    pen->count++;
}

static void add_dash(Pen *pen, Float4 from, Float4 to, Float4 side) {
    float reach = pen->line->antialias ? MAX(pen->line->width - 1, 0) / 2 : pen->line->width / 2;
    add_band(pen, from, to, side * -reach, side * reach, false);
    for (int sign = -1; pen->line->antialias && sign <= 1; sign += 2)
        add_band(pen, from, to, side * ((float)sign * reach), side * ((float)sign * (reach + 1)), true);
}

static void add_segment(Pen *pen, Float4 from, Float4 to) {
    enum { MOST_STEPS = 1 << 16 };
    const Line *line = pen->line;
    Float4 along = to - from, side = normalise((Float4){-along[1], along[0]});
    if (line->gl_lines) side = fabsf(along[0]) >= fabsf(along[1]) ? (Float4){0, 1} : (Float4){1, 0};
    float start = pen->travelled, steps = hypotf(along[0], along[1]) / line->pattern_scale;
    if (!(steps > 0 && steps < INFINITY)) return;
    pen->travelled = fmodf(start + steps, 32);
    if (line->pattern == UINT32_MAX || steps > MOST_STEPS) {
        add_dash(pen, from, to, side);
        return;
    }
    for (uint32_t step = (uint32_t)start; (float)step < start + steps; step++) {
        uint32_t first = step;
        while (line->pattern >> step % 32 & 1) step++;
        float begins = MAX((float)first - start, 0) / steps, ends = MIN((float)step - start, steps) / steps;
        if (begins < ends) add_dash(pen, from + along * begins, from + along * ends, side);
    }
}

/* Cuts a segment at the near plane, and takes it to the screen. False if none of it is in front. */
static bool project(Float4 ends[2], const D3DXMATRIX *transform, const D3DVIEWPORT9 *view) {
    Rows rows = load_rows(transform);
    for (int i = 0; i < 2; i++) ends[i] = times_matrix(ends[i] + (Float4){0, 0, 0, 1}, &rows);
    if (ends[0][2] < 0 && ends[1][2] < 0) return false;
    for (int i = 0; i < 2; i++)
        if (ends[i][2] < 0) ends[i] += (ends[!i] - ends[i]) * (ends[i][2] / (ends[i][2] - ends[!i][2]));
    for (int i = 0; i < 2; i++)
        ends[i] = (ends[i] / ends[i][3] * (Float4){0.5f, -0.5f, 1} + (Float4){0.5f, 0.5f}) *
                  (Float4){view->Width, view->Height, 1};
    return true;
}

static HRESULT draw_strip(ID3DXLine *self, const float *points, size_t size, DWORD count, const D3DXMATRIX *transform,
                          D3DCOLOR colour) {
    REQUIRE(points && count >= 2);
    bool was_begun = LINE->canvas.begun;
    if (!was_begun) TRY(begin(self));
    D3DVIEWPORT9 view;
    CALL(LINE->device, GetViewport, &view);
    Pen pen = {.line = LINE, .colour = colour};
    for (size_t i = 0; i + 1 < count; i++) {
        Float4 ends[] = {load_floats(points + i * size, size), load_floats(points + (i + 1) * size, size)};
        if (!transform || project(ends, transform, &view)) add_segment(&pen, ends[0], ends[1]);
    }
    HRESULT result = canvas_draw_quads(LINE->device, *pen.quads, pen.count);
    if (!was_begun) end(self);
    return result;
}

static HRESULT WINAPI draw(ID3DXLine *self, const D3DXVECTOR2 *points, DWORD count, D3DCOLOR colour) {
    return draw_strip(self, (const float *)points, 2, count, NULL, colour);
}

static HRESULT WINAPI draw_transformed(ID3DXLine *self, const D3DXVECTOR3 *points, DWORD count,
                                       const D3DXMATRIX *transform, D3DCOLOR colour) {
    REQUIRE(transform);
    return draw_strip(self, (const float *)points, 3, count, transform, colour);
}

static const ID3DXLineVtbl methods = {
    UNKNOWN_METHODS(line),
    .GetDevice = line_get_device,
    .Begin = begin,
    .Draw = draw,
    .DrawTransform = draw_transformed,
    .SetPattern = set_pattern,
    .GetPattern = get_pattern,
    .SetPatternScale = set_pattern_scale,
    .GetPatternScale = get_pattern_scale,
    .SetWidth = set_width,
    .GetWidth = get_width,
    .SetAntialias = set_antialias,
    .GetAntialias = get_antialias,
    .SetGLLines = set_gl_lines,
    .GetGLLines = get_gl_lines,
    .End = end,
    .OnLostDevice = forget,
    .OnResetDevice = forget,
};

HRESULT WINAPI D3DXCreateLine(IDirect3DDevice9 *device, ID3DXLine **result) {
    REQUIRE(device && result);
    Line line = {
        .iface = {&methods}, .references = 1, .device = device, .pattern = UINT32_MAX, .pattern_scale = 1, .width = 1};
    *result = memory_duplicate(&line, sizeof line);
    if (!*result) return E_OUTOFMEMORY;
    RETAIN(device);
    return D3D_OK;
}
