/* ID3DXLine. A plain line one pixel wide is the device's own. Any other is a quad for each segment, in screen space.
 * Dashes and antialiased edges come from the alpha of a texture: u runs along the pattern, and v across the line. */
#include "d3dx9/draw/canvas.h"
#include "format/format.h"

enum { PATTERN_BITS = 32, TEXTURE_SIDE = 64 };

/* What the texture shows. */
typedef struct {
    DWORD pattern;
    float antialiased_width; /* 0 for hard edges. */
} Look;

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
    Look look;
    ARRAY_OF(CanvasVertex) vertices;
} Line;

#define LINE ((Line *)self)

static HRESULT WINAPI forget(ID3DXLine *self) {
    RELEASE(LINE->saved);
    LINE->begun = false;
    return D3D_OK;
}

static void destroy(Line *line) {
    RELEASE(line->saved);
    RELEASE(line->texture);
    ARRAY_FREE(line->vertices);
    RELEASE(line->device);
    memory_free(line);
}

DEFINE_UNKNOWN(line, ID3DXLine, Line, destroy, &IID_ID3DXLine)
DEFINE_GET_DEVICE(line, ID3DXLine, Line)

#define DEFINE_PROPERTY(field, Type, condition) \
    static Type WINAPI get_##field(ID3DXLine *self) { return LINE->field; } \
    static HRESULT WINAPI set_##field(ID3DXLine *self, Type value) { \
        REQUIRE(!LINE->begun && (condition)); \
        LINE->field = value; \
        return D3D_OK; \
    }
DEFINE_PROPERTY(pattern, DWORD, true)
DEFINE_PROPERTY(pattern_scale, float, value > 0)
DEFINE_PROPERTY(width, float, value > 0)
DEFINE_PROPERTY(antialias, BOOL, true)
DEFINE_PROPERTY(gl_lines, BOOL, true)

static bool is_textured(const Line *line) { return line->antialias || line->pattern != UINT32_MAX; }
static bool is_plain(const Line *line) { return !is_textured(line) && line->width == 1; }

/* An antialiased line fades over about a pixel at either edge. One that is thinner than a pixel is fainter instead. */
static DWORD alpha_across(float antialiased_width, int row) {
    if (antialiased_width == 0) return 255;
    float fading_rows = MAX(TEXTURE_SIDE / MAX(antialiased_width, 2) - 0.5f, 1);
    float coverage = (float)MIN(row + 1, TEXTURE_SIDE - row) / fading_rows;
    return format_byte_from_fraction(MIN(coverage, 1) * MIN(antialiased_width, 1));
}

static HRESULT update_texture(Line *line) {
    Look look = {line->pattern, line->antialias ? line->width : 0};
    if (line->texture && look.pattern == line->look.pattern && look.antialiased_width == line->look.antialiased_width)
        return D3D_OK;
    if (!line->texture) TRY(canvas_create_texture(line->device, TEXTURE_SIDE, 1, &line->texture));

    D3DLOCKED_RECT locked;
    TRY(CALL(line->texture, LockRect, 0, &locked, NULL, 0));
    for (int y = 0; y < TEXTURE_SIDE; y++) {
        D3DCOLOR *row = (D3DCOLOR *)((uint8_t *)locked.pBits + (size_t)y * locked.Pitch);
        D3DCOLOR ink = alpha_across(look.antialiased_width, y) << 24;
        for (int x = 0; x < TEXTURE_SIDE; x++) row[x] = look.pattern >> x * PATTERN_BITS / TEXTURE_SIDE & 1 ? ink : 0;
    }
    line->look = look;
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

/* End also puts back the alpha test's function and reference, as it does on Windows. */
static void set_saved_states(void *device) {
    static const DeviceState others[] = {RENDER(ANTIALIASEDLINEENABLE, FALSE), RENDER(ALPHAFUNC, D3DCMP_ALWAYS),
                                         RENDER(ALPHAREF, 0), END_OF_STATES};
    set_common_states(device);
    set_texture_states(device, D3DTEXF_POINT);
    canvas_set_states(device, others);
    canvas_unbind(device);
}

static HRESULT WINAPI begin(ID3DXLine *self) {
    Line *line = LINE;
    IDirect3DDevice9 *device = line->device;
    REQUIRE(!line->begun);
    if (is_textured(line)) TRY(update_texture(line));
    TRY(canvas_save(device, &line->saved, set_saved_states, device));

    set_common_states(device);
    if (is_plain(line)) CALL(device, SetRenderState, D3DRS_ANTIALIASEDLINEENABLE, FALSE);
    if (is_textured(line)) set_texture_states(device, line->antialias ? D3DTEXF_LINEAR : D3DTEXF_POINT);
    CALL(device, SetTexture, 0, is_textured(line) ? (IDirect3DBaseTexture9 *)line->texture : NULL);
    line->begun = true;
    return D3D_OK;
}

static HRESULT WINAPI end(ID3DXLine *self) {
    REQUIRE(LINE->begun);
    LINE->begun = false;
    return CALL(LINE->saved, Apply);
}

typedef struct {
    Line *line;
    D3DCOLOR colour;
    float u; /* How far into the pattern the next segment starts. */
} Pen;

/* Gives the first of some more vertices. There is always room. */
static CanvasVertex *add_vertices(Line *line, size_t count) {
    line->vertices.count += count;
    return line->vertices.items + line->vertices.count - count;
}

ALWAYS_INLINE void add_quad(Pen *pen, Float4 from, Float4 to) {
    Line *line = pen->line;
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

    /* The texture faces the same way whichever end the line starts from. The small offsets keep its edges off the
     * centres of pixels. */
    const float u_offset = 1.0f / TEXTURE_SIDE, v_offset = 0.5f / TEXTURE_SIDE;
    float near_v = (longer < 0 ? 1.0f : 0) + v_offset, far_v = (longer < 0 ? 0 : 1.0f) + v_offset;
    CanvasVertex *corners = add_vertices(line, 4);
    canvas_set_vertex(&corners[0], from - side, pen->colour, pen->u + u_offset, near_v);
    canvas_set_vertex(&corners[1], to - side, pen->colour, end_u + u_offset, near_v);
    canvas_set_vertex(&corners[2], from + side, pen->colour, pen->u + u_offset, far_v);
    canvas_set_vertex(&corners[3], to + side, pen->colour, end_u + u_offset, far_v);

    /* Only the fraction matters, and a float as large as this has none. */
    pen->u = end_u < 1 << 24 ? end_u - (float)(int32_t)end_u : 0;
}

ALWAYS_INLINE void add_segment(Pen *pen, Float4 from, Float4 to) {
    if (is_plain(pen->line)) {
        CanvasVertex *ends = add_vertices(pen->line, 2);
        canvas_set_vertex(&ends[0], from, pen->colour, 0, 0);
        canvas_set_vertex(&ends[1], to, pen->colour, 0, 0);
    } else {
        add_quad(pen, from, to);
    }
}

static HRESULT draw_vertices(Line *line) {
    const CanvasVertex *vertices = line->vertices.items;
    UINT count = (UINT)line->vertices.count;
    line->vertices.count = 0;
    if (!count) return D3D_OK;
    return is_plain(line) ? CALL(line->device, DrawPrimitiveUP, D3DPT_LINELIST, count / 2, vertices, sizeof *vertices)
                          : canvas_draw_quads(line->device, vertices, count / 4);
}

/* Cuts a segment at the near plane, and takes it to the screen. False if none of it is in front. */
static bool project(Float4 ends[2], const D3DXMATRIX *transform, const D3DVIEWPORT9 *view) {
    Rows rows = load_rows(transform);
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

/* Each point is `size` floats. */
static HRESULT draw_strip(ID3DXLine *self, const float *points, size_t size, DWORD count, const D3DXMATRIX *transform,
                          D3DCOLOR colour) {
    enum { VERTICES_IN_A_BATCH = 4096 };
    Line *line = LINE;
    REQUIRE(points && count >= 2);
    if (!ARRAY_RESERVE(line->vertices, MIN((uint64_t)count * 4, VERTICES_IN_A_BATCH))) return E_OUTOFMEMORY;
    bool was_begun = line->begun;
    if (!was_begun) TRY(begin(self));

    D3DVIEWPORT9 view;
    CALL(line->device, GetViewport, &view);
    Pen pen = {.line = line, .colour = colour};
    HRESULT result = D3D_OK;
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
