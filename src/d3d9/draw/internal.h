/* The draw path's private data.
 *
 * Before each draw, the dirty bits say which parts of the RenderState need updating. State that changes a shader's
 * code, such as the fog mode, goes into a small key that selects a shader variant (variants.h). State that is only
 * numbers, such as the fog colour, goes into the variant's constants. */
#pragma once
#include "d3d9/draw/draw.h"
#include "d3d9/draw/variants.h"

#define DRAW_DIRTY(n) (UINT64_C(1) << (DIRTY_FIRST_FREE_BIT + (n)))
#define DIRTY_VERTEX_KEY DRAW_DIRTY(0)
#define DIRTY_PIXEL_KEY DRAW_DIRTY(1)
#define DIRTY_RASTER DRAW_DIRTY(2)
#define DIRTY_BLEND DRAW_DIRTY(3)
#define DIRTY_INTERPOLATION DRAW_DIRTY(4)
#define DIRTY_AMBIENT DRAW_DIRTY(5)
#define DIRTY_VERTEX_VALUES DRAW_DIRTY(6) /* The constants for fog, point scale and tweening. */
#define DIRTY_PIXEL_VALUES DRAW_DIRTY(7)  /* The constants for fog, alpha test and texture factor. */
#define DIRTY_STAGE_VALUES DRAW_DIRTY(8)
/* The draw path, never a setter, sets these two bits when it has switched to another shader variant. */
#define DIRTY_VERTEX_VARIANT DRAW_DIRTY(9)
#define DIRTY_PIXEL_VARIANT DRAW_DIRTY(10)

struct D3d9DrawPath {
    D3d9Device *device;
    const D3d9Variant *variants[RENDER_STAGES];
    /* The vertex shader in use. It is null when fixed function runs, even if a shader is bound. */
    D3d9Shader *vertex_shader;
    VertexKey vertex_key;
    PixelKey pixel_key;
    Cache fixed_variants[RENDER_STAGES];
    uint8_t sampler_kinds[STATE_SAMPLERS];
    uint32_t instances;
    /* Dirty bits that the fixed-function constants have not caught up with, since they are not updated while a vertex
     * shader is in use. */
    uint64_t pending_fixed_changes;
    VertexConstants vertex_constants;
    PixelConstants pixel_constants;
    Sm1Bump bumps[STATE_STAGES];
    /* A copy of the vertex shader's float constants with its `def` values applied, for relative addressing. */
    ARRAY_OF(float) defined_floats;
    RenderState render;
};

/* Brings the RenderState up to date with the device's state. After a failure, the next call tries again. */
HRESULT draw_prepare(D3d9DrawPath *draw, const char *method);

/* The steps of draw_prepare. They must run inside cpu_enter_float_mode, and may add bits to `dirty` for later steps. */
void draw_update_samplers(D3d9DrawPath *draw, uint64_t *dirty);
HRESULT draw_update_vertex_stage(D3d9DrawPath *draw, uint64_t *dirty);
HRESULT draw_update_pixel_stage(D3d9DrawPath *draw, uint64_t *dirty);
void draw_update_output(D3d9DrawPath *draw, uint64_t dirty);

void draw_make_lighting_key(const D3d9State *state, LightingKey *key);
void draw_update_lighting(const D3d9State *state, LightingConstants *constants);
bool draw_alpha_becomes_coverage(const D3d9State *state);

HRESULT WINAPI draw_process_vertices(IDirect3DDevice9Ex *self, UINT first, UINT destination_first, UINT count,
                                     IDirect3DVertexBuffer9 *destination, IDirect3DVertexDeclaration9 *described,
                                     DWORD flags);

static inline float render_state_float(const D3d9State *state, D3DRENDERSTATETYPE which) {
    return float_of_bits(state->render[which]);
}

/* Returns `value` if it is from 1 to `last`, and else `otherwise`. States are stored unchecked, so any value may
 * occur. */
static inline uint8_t valid_or(DWORD value, uint32_t last, uint8_t otherwise) {
    return value - 1 < last ? (uint8_t)value : otherwise;
}

static inline Float4 row_times(Float4 row, const Float4 matrix[4]) {
    return row[0] * matrix[0] + row[1] * matrix[1] + row[2] * matrix[2] + row[3] * matrix[3];
}

/* Appends the `lines` of an ApiState for the current draw. */
void draw_describe_state(void *device, Text *lines);

/* The debugger's checks that are specific to Direct3D 9. The debugger calls this for each draw. */
void draw_check(void *device, Inspector *inspector, const InspectedDraw *subject);
