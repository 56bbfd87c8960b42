/* ID3DXLine. A solid line one pixel wide is drawn as a line list. Any other is a screen-space quad for each segment.
 * Dashes and antialiased edges come from the alpha of a texture: u runs along the pattern, and v across the line. */
#include "d3dx9/draw/canvas.h"
#include "format/format.h"
#include <assert.h>

enum { PATTERN_BITS = 32, TEXTURE_SIDE = 64 };

/* The settings that the texture's contents depend on. */
typedef struct {
    DWORD pattern;
    float antialiased_width; /* The line's width, or 0 if the line is not antialiased. */
} LineTextureKey;

typedef struct {
    ID3DXLine iface;
    atomic_uint references;
    IDirect3DDevice9 *device;
    DWORD pattern;
    float pattern_scale, width;
    BOOL antialias, gl_lines;

    bool begun;
    IDirect3DStateBlock9 *saved;
    IDirect3DTexture9 *texture;
    LineTextureKey texture_key;
    ARRAY_OF(CanvasVertex) vertices;
} LineDrawer;

static HRESULT WINAPI on_device_change(ID3DXLine *self) {
    LineDrawer *line = (LineDrawer *)self;
    RELEASE(line->saved);
    line->begun = false;
    return D3D_OK;
}

static void destroy(LineDrawer *line) {
    RELEASE(line->saved);
    RELEASE(line->texture);
    ARRAY_FREE(line->vertices);
    RELEASE(line->device);
    memory_free(line);
}

DEFINE_UNKNOWN(line, ID3DXLine, LineDrawer, destroy, &IID_ID3DXLine)
DEFINE_GET_DEVICE(line, ID3DXLine, LineDrawer)

/* Defines the Get and Set methods for one of ID3DXLine's settings, such as its width. */
#define DEFINE_PROPERTY(field, Name, Type, must_be_positive) \
    static Type WINAPI get_##field(ID3DXLine *self) { return ((LineDrawer *)self)->field; } \
    static HRESULT WINAPI set_##field(ID3DXLine *self, Type value) { \
        LineDrawer *line = (LineDrawer *)self; \
        if (line->begun) return INVALID_CALL("ID3DXLine::Set" #Name ": it cannot be called between Begin and End"); \
        if ((must_be_positive) && !(value > 0)) \
            return INVALID_CALL("ID3DXLine::Set" #Name ": the value must be above 0"); \
        line->field = value; \
        return D3D_OK; \
    }
DEFINE_PROPERTY(pattern, Pattern, DWORD, false)
DEFINE_PROPERTY(pattern_scale, PatternScale, float, true)
DEFINE_PROPERTY(width, Width, float, true)
DEFINE_PROPERTY(antialias, Antialias, BOOL, false)
DEFINE_PROPERTY(gl_lines, GLLines, BOOL, false)

static bool is_textured(const LineDrawer *line) { return line->antialias || line->pattern != UINT32_MAX; }
static bool is_plain(const LineDrawer *line) { return !is_textured(line) && line->width == 1; }

/* Returns the alpha of one row of the line's texture. An antialiased line fades over about a pixel at either edge, and
 * a line that is thinner than a pixel is also fainter. */
static DWORD alpha_across(float antialiased_width, int row) {
    if (antialiased_width == 0) return 255;
    float fading_rows = MAX(TEXTURE_SIDE / MAX(antialiased_width, 2) - 0.5f, 1);
    float coverage = (float)MIN(row + 1, TEXTURE_SIDE - row) / fading_rows;
    return format_byte_from_fraction(MIN(coverage, 1) * MIN(antialiased_width, 1));
}

static HRESULT update_texture(LineDrawer *line) {
    LineTextureKey texture_key = {line->pattern, line->antialias ? line->width : 0};
    if (line->texture && texture_key.pattern == line->texture_key.pattern &&
        texture_key.antialiased_width == line->texture_key.antialiased_width)
        return D3D_OK;

    D3DLOCKED_RECT locked;
    HRESULT result = line->texture ? D3D_OK : canvas_create_texture(line->device, TEXTURE_SIDE, 1, &line->texture);
    if (SUCCEEDED(result)) result = CALL(line->texture, LockRect, 0, &locked, NULL, 0);
    if (FAILED(result)) return result;

    for (int y = 0; y < TEXTURE_SIDE; y++) {
        D3DCOLOR *row = (D3DCOLOR *)((uint8_t *)locked.pBits + (size_t)y * locked.Pitch);
        D3DCOLOR ink = alpha_across(texture_key.antialiased_width, y) << 24;
        for (int x = 0; x < TEXTURE_SIDE; x++) {
            bool is_dash = (texture_key.pattern >> (x * PATTERN_BITS / TEXTURE_SIDE)) & 1;
            row[x] = is_dash ? ink : 0;
        }
    }
    line->texture_key = texture_key;
    return CALL(line->texture, UnlockRect, 0);
}

static void set_common_states(IDirect3DDevice9 *device) {
    static const DeviceState states[] = {
        RENDER(ALPHABLENDENABLE, TRUE),          RENDER(SRCBLEND, D3DBLEND_SRCALPHA),
        RENDER(DESTBLEND, D3DBLEND_INVSRCALPHA), RENDER(BLENDOP, D3DBLENDOP_ADD),
        RENDER(ALPHATESTENABLE, FALSE),          RENDER(COLORVERTEX, TRUE),
        RENDER(CULLMODE, D3DCULL_CCW),           RENDER(SHADEMODE, D3DSHADE_FLAT),
        RENDER(TWOSIDEDSTENCILMODE, FALSE),      STAGE(0, COLOROP, D3DTOP_SELECTARG1),
        STAGE(0, COLORARG1, D3DTA_DIFFUSE),      STAGE(0, ALPHAOP, D3DTOP_SELECTARG1),
        STAGE(0, ALPHAARG1, D3DTA_DIFFUSE),      END_OF_STATES,
    };
    canvas_use_fixed_function(device);
    canvas_set_states(device, states);

    D3DVIEWPORT9 viewport;
    CALL(device, GetViewport, &viewport);
    canvas_reset_world_and_view(device);
    canvas_project_pixels(device, &viewport, 0, 0);
}

static void set_texture_states(IDirect3DDevice9 *device, DWORD filter) {
    const DeviceState states[] = {
        STAGE(0, ALPHAOP, D3DTOP_MODULATE),  STAGE(0, ALPHAARG2, D3DTA_TEXTURE),
        STAGE(0, TEXCOORDINDEX, 0),          STAGE(0, TEXTURETRANSFORMFLAGS, D3DTTFF_DISABLE),
        SAMPLER(ADDRESSU, D3DTADDRESS_WRAP), SAMPLER(ADDRESSV, D3DTADDRESS_CLAMP),
        SAMPLER(MAGFILTER, filter),          SAMPLER(MINFILTER, filter),
        SAMPLER(MIPFILTER, D3DTEXF_NONE),    END_OF_STATES,
    };
    canvas_set_states(device, states);
}

/* Sets every state that End must restore. As on Windows, that includes the alpha test's function and reference. */
static void set_saved_states(void *device) {
    static const DeviceState others[] = {RENDER(ANTIALIASEDLINEENABLE, FALSE), RENDER(ALPHAFUNC, D3DCMP_ALWAYS),
                                         RENDER(ALPHAREF, 0), END_OF_STATES};
    set_common_states(device);
    set_texture_states(device, D3DTEXF_POINT);
    canvas_set_states(device, others);
    canvas_unbind(device);
}

static HRESULT WINAPI begin(ID3DXLine *self) {
    LineDrawer *line = (LineDrawer *)self;
    IDirect3DDevice9 *device = line->device;
    if (line->begun) return INVALID_CALL("ID3DXLine::Begin: the previous Begin has had no End");

    HRESULT result = is_textured(line) ? update_texture(line) : D3D_OK;
    if (SUCCEEDED(result)) result = canvas_save(device, &line->saved, set_saved_states, device);
    if (FAILED(result)) return result;

    set_common_states(device);
    if (is_plain(line)) CALL(device, SetRenderState, D3DRS_ANTIALIASEDLINEENABLE, FALSE);
    if (is_textured(line)) set_texture_states(device, line->antialias ? D3DTEXF_LINEAR : D3DTEXF_POINT);
    CALL(device, SetTexture, 0, is_textured(line) ? (IDirect3DBaseTexture9 *)line->texture : NULL);
    line->begun = true;
    return D3D_OK;
}

static HRESULT WINAPI end(ID3DXLine *self) {
    LineDrawer *line = (LineDrawer *)self;
    if (!line->begun) return INVALID_CALL("ID3DXLine::End: Begin has not been called");
    line->begun = false;
    return CALL(line->saved, Apply);
}

typedef struct {
    LineDrawer *line;
    D3DCOLOR colour;
    float u; /* How far into the pattern the next segment starts. */
} LinePen;

/* Appends vertices, and returns the first of them. draw_strip has reserved the room. */
static CanvasVertex *add_vertices(LineDrawer *line, size_t count) {
    assert(line->vertices.count + count <= line->vertices.capacity);
    line->vertices.count += count;
    return line->vertices.items + line->vertices.count - count;
}

ALWAYS_INLINE void add_quad(LinePen *pen, Float4 from, Float4 to) {
    LineDrawer *line = pen->line;
    Float4 along = {to[0] - from[0], to[1] - from[1]};
    float length = sqrtf(along[0] * along[0] + along[1] * along[1]);
    if (!(length > 0 && length < INFINITY)) return;
    bool runs_across = fabsf(along[0]) >= fabsf(along[1]);
    float longer = runs_across ? along[0] : along[1];

    /* OpenGL measures a line's pattern along the axis on which the line is longer, and its width along the other. */
    if (line->gl_lines && !line->antialias) {
        along *= runs_across ? (Float4){1, 0} : (Float4){0, 1};
        length = fabsf(longer);
    }
    Float4 side = (Float4){-along[1], along[0]} / length * ((line->width + (line->antialias ? 1.0f : 0)) / 2);
    float end_u = pen->u + length / (PATTERN_BITS * line->pattern_scale);

    /* The texture faces one way, whichever end the line starts from. The small offsets keep the edges of its texels off
     * the centres of pixels. */
    const float u_offset = 1.0f / TEXTURE_SIDE, v_offset = 0.5f / TEXTURE_SIDE;
    float near_v = (longer < 0 ? 1.0f : 0) + v_offset, far_v = (longer < 0 ? 0 : 1.0f) + v_offset;
    CanvasVertex *corners = add_vertices(line, 4);
    canvas_set_vertex(&corners[0], from - side, pen->colour, pen->u + u_offset, near_v);
    canvas_set_vertex(&corners[1], to - side, pen->colour, end_u + u_offset, near_v);
    canvas_set_vertex(&corners[2], from + side, pen->colour, pen->u + u_offset, far_v);
    canvas_set_vertex(&corners[3], to + side, pen->colour, end_u + u_offset, far_v);

    /* The pattern repeats, so only the fraction of u is kept. A float of 2^24 or more has no fraction. */
    pen->u = end_u < 1 << 24 ? end_u - (float)(int32_t)end_u : 0;
}

ALWAYS_INLINE void add_segment(LinePen *pen, Float4 from, Float4 to) {
    if (is_plain(pen->line)) {
        CanvasVertex *ends = add_vertices(pen->line, 2);
        canvas_set_vertex(&ends[0], from, pen->colour, 0, 0);
        canvas_set_vertex(&ends[1], to, pen->colour, 0, 0);
    } else {
        add_quad(pen, from, to);
    }
}

static HRESULT draw_vertices(LineDrawer *line) {
    const CanvasVertex *vertices = line->vertices.items;
    UINT count = (UINT)line->vertices.count;
    line->vertices.count = 0;
    if (!count) return D3D_OK;
    return is_plain(line) ? CALL(line->device, DrawPrimitiveUP, D3DPT_LINELIST, count / 2, vertices, sizeof *vertices)
                          : canvas_draw_quads(line->device, vertices, count / 4);
}

/* Clips a segment to the near plane, and maps it to the viewport. Gives false if all of it is behind that plane. */
static bool project(Float4 ends[2], const D3DXMATRIX *transform, const D3DVIEWPORT9 *view) {
    MatrixRows rows = load_rows(transform);
    for (int i = 0; i < 2; i++) ends[i] = times_matrix(ends[i] + (Float4){0, 0, 0, 1}, &rows);
    if (ends[0][2] < 0 && ends[1][2] < 0) return false;
    for (int i = 0; i < 2; i++)
        if (ends[i][2] < 0) ends[i] += (ends[!i] - ends[i]) * (ends[i][2] / (ends[i][2] - ends[!i][2]));

    Float4 size = {(float)view->Width, (float)view->Height, view->MaxZ - view->MinZ};
    Float4 origin = {(float)view->X, (float)view->Y, view->MinZ};
    for (int i = 0; i < 2; i++)
        ends[i] = (ends[i] / ends[i][3] * (Float4){0.5f, -0.5f, 1} + (Float4){0.5f, 0.5f}) * size + origin;
    return true;
}

/* Draws a line through `count` points of `size` floats each. If `transform` is null, the points are in screen space. */
static HRESULT draw_strip(const char *method, ID3DXLine *self, const float *points, size_t size, DWORD count,
                          const D3DXMATRIX *transform, D3DCOLOR colour) {
    enum { VERTICES_IN_A_BATCH = 4096 };
    LineDrawer *line = (LineDrawer *)self;
    if (!points || count < 2) return INVALID_CALL("%s: a line needs at least two points", method);
    if (!ARRAY_RESERVE(line->vertices, MIN((uint64_t)count * 4, VERTICES_IN_A_BATCH))) return E_OUTOFMEMORY;

    bool was_begun = line->begun;
    HRESULT result = was_begun ? D3D_OK : begin(self);
    if (FAILED(result)) return result;

    D3DVIEWPORT9 view;
    CALL(line->device, GetViewport, &view);
    LinePen pen = {.line = line, .colour = colour};
    for (size_t i = 1; i < count && SUCCEEDED(result); i++) {
        Float4 from = load_floats(points + (i - 1) * size, size), to = load_floats(points + i * size, size);
        Float4 ends[] = {from, to};
        if (!transform)
            add_segment(&pen, from, to);
        else if (project(ends, transform, &view))
            add_segment(&pen, ends[0], ends[1]);

        if (i + 1 == count || line->vertices.count == VERTICES_IN_A_BATCH) result = draw_vertices(line);
    }

    if (!was_begun) end(self);
    return result;
}

static HRESULT WINAPI draw(ID3DXLine *self, const D3DXVECTOR2 *points, DWORD count, D3DCOLOR colour) {
    return draw_strip("ID3DXLine::Draw", self, (const float *)points, 2, count, NULL, colour);
}

static HRESULT WINAPI draw_transformed(ID3DXLine *self, const D3DXVECTOR3 *points, DWORD count,
                                       const D3DXMATRIX *transform, D3DCOLOR colour) {
    if (!transform) return INVALID_CALL("ID3DXLine::DrawTransform: the matrix is null");
    return draw_strip("ID3DXLine::DrawTransform", self, (const float *)points, 3, count, transform, colour);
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
    .OnLostDevice = on_device_change,
    .OnResetDevice = on_device_change,
};

HRESULT WINAPI D3DXCreateLine(IDirect3DDevice9 *device, ID3DXLine **result) {
    if (!device || !result) return INVALID_CALL("D3DXCreateLine: the device or the pointer for the result is null");

    LineDrawer line = {
        .iface = {&methods}, .references = 1, .device = device, .pattern = UINT32_MAX, .pattern_scale = 1, .width = 1};
    *result = memory_duplicate(&line, sizeof line);
    if (!*result) return E_OUTOFMEMORY;
    RETAIN(device);
    return D3D_OK;
}
