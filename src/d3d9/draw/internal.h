/* The draw path's own data. A draw brings the RenderState up to date from what the dirty bits say has changed: the
 * state that shapes a program goes into a small key, which finds the program, and the rest into its constants. */
#pragma once
#include "d3d9/draw/draw.h"
#include "d3d9/draw/programs.h"

#define DRAW_DIRTY(n) (UINT64_C(1) << (DIRTY_FIRST_FREE_BIT + (n)))
#define DIRTY_VERTEX_KEY DRAW_DIRTY(0)
#define DIRTY_PIXEL_KEY DRAW_DIRTY(1)
#define DIRTY_RASTER DRAW_DIRTY(2)
#define DIRTY_BLEND DRAW_DIRTY(3)
#define DIRTY_INTERPOLATION DRAW_DIRTY(4)
#define DIRTY_AMBIENT DRAW_DIRTY(5)
#define DIRTY_VERTEX_VALUES DRAW_DIRTY(6) /* Fog, point scale and tweening. */
#define DIRTY_PIXEL_VALUES DRAW_DIRTY(7)  /* Fog, the alpha reference and the texture factor. */
#define DIRTY_STAGE_VALUES DRAW_DIRTY(8)
/* These follow from others, as a draw works through them. */
#define DIRTY_VERTEX_PROGRAM DRAW_DIRTY(9)
#define DIRTY_PIXEL_PROGRAM DRAW_DIRTY(10)

struct Draw {
    D3d9Device *device;
    const D3d9Program *programs[RENDER_STAGES];
    D3d9Shader *vertex_shader; /* The one in use: null for fixed function, even if one is set. */
    VertexKey vertex_key;
    PixelKey pixel_key;
    Table fixed_programs[RENDER_STAGES];
    uint8_t sampler_kinds[STATE_SAMPLERS];
    uint32_t instances;
    uint64_t missed_changes; /* Those that the fixed-function constants have yet to follow. */
    VertexConstants vertex_constants;
    PixelConstants pixel_constants;
    Sm1Bump bumps[STATE_STAGES];
    ARRAY_OF(float) defined_floats; /* For sm1_apply_definitions. */
    RenderState render;
};

/* Brings all of `render` up to date. After a failure, the next call tries again. */
HRESULT draw_prepare(Draw *draw, const char *method);

/* These expect cpu_enter_float_mode, and add to `dirty` what follows from their work. */
void draw_update_samplers(Draw *draw, uint64_t *dirty);
HRESULT draw_update_vertex_stage(Draw *draw, uint64_t *dirty);
HRESULT draw_update_pixel_stage(Draw *draw, uint64_t *dirty);
void draw_update_output(Draw *draw, uint64_t dirty);

void draw_make_lighting_key(const D3d9State *state, LightingKey *key);
void draw_update_lighting(const D3d9State *state, LightingConstants *constants);
bool draw_alpha_becomes_coverage(const D3d9State *state);

HRESULT WINAPI draw_process_vertices(IDirect3DDevice9Ex *self, UINT first, UINT destination_first, UINT count,
                                     IDirect3DVertexBuffer9 *destination, IDirect3DVertexDeclaration9 *described,
                                     DWORD flags);

static inline float render_state_float(const D3d9State *state, D3DRENDERSTATETYPE which) {
    return float_of_bits(state->render[which]);
}

/* A state's value if it is from 1 to `last`, since states are stored unchecked. */
static inline uint8_t valid_or(DWORD value, uint32_t last, uint8_t otherwise) {
    return value - 1 < last ? (uint8_t)value : otherwise;
}

static inline Float4 row_times(Float4 row, const Float4 matrix[4]) {
    return row[0] * matrix[0] + row[1] * matrix[1] + row[2] * matrix[2] + row[3] * matrix[3];
}

/* The debugger calls this for each draw. */
void draw_check(void *device, Inspector *inspector, const Subject *subject);
