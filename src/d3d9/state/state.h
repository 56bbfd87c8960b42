/* All the state that a program sets on a device. As on Windows, values are stored as given, without validation. */
#pragma once
#include "base/memory.h"
#include "d3d9/state/declaration.h"
#include "d3d9/resources/resource.h"

typedef struct D3d9Shader D3d9Shader; /* A vertex or pixel shader, which starts with a D3d9Object. */

enum {
    STATE_RENDER_STATES = 256,
    STATE_STAGES = 8,
    STATE_STAGE_STATES = D3DTSS_CONSTANT + 1,
    /* Samplers are indexed in this order: the pixel samplers, D3DDMAPSAMPLER, and the vertex samplers. */
    STATE_PIXEL_SAMPLERS = 16,
    STATE_FIRST_VERTEX_SAMPLER = 17,
    STATE_VERTEX_SAMPLERS = 4,
    STATE_SAMPLERS = STATE_FIRST_VERTEX_SAMPLER + STATE_VERTEX_SAMPLERS,
    STATE_SAMPLER_STATES = D3DSAMP_DMAPOFFSET + 1,
    STATE_TRANSFORMS = 512,
    STATE_ACTIVE_LIGHTS = 8,
    STATE_CLIP_PLANES = 8,
    STATE_STREAMS = 16,
    STATE_TARGETS = 4,
    /* Software vertex processing has more constants than hardware. */
    STATE_HARDWARE_FLOATS = 256,
    STATE_SOFTWARE_FLOATS = 8192,
    STATE_PIXEL_FLOATS = 224,
    STATE_INTEGERS = 16, /* The number of i# registers, and also of b# registers. */
    STATE_SOFTWARE_INTEGERS = 2048,
};

#define LEAST_DEPTH_RANGE 0.001f /* What SetViewport makes of a depth range that is empty. */

/* What has changed since the last draw. Setting a state to the value that it already has sets no bit. */
typedef enum {
    DIRTY_WORLD = 1 << 0, /* Any of the 256 world matrices. */
    DIRTY_VIEW = 1 << 1,
    DIRTY_PROJECTION = 1 << 2,
    DIRTY_TEXTURE_MATRICES = 1 << 3,
    DIRTY_MATERIAL = 1 << 4,
    DIRTY_LIGHTS = 1 << 5, /* Any change to `active_lights`. */
    DIRTY_CLIP_PLANES = 1 << 7,
    DIRTY_VIEWPORT = 1 << 8,
    DIRTY_SCISSOR = 1 << 9,
    DIRTY_TARGETS = 1 << 10, /* A render target or the depth buffer. */
    DIRTY_DECLARATION = 1 << 11,
    DIRTY_STREAMS = 1 << 12, /* A buffer, offset, stride or frequency. */
    DIRTY_VERTEX_SHADER = 1 << 13,
    DIRTY_PIXEL_SHADER = 1 << 14,
    DIRTY_VERTEX_FLOATS = 1 << 15,
    DIRTY_VERTEX_INTEGERS = 1 << 16,
    DIRTY_VERTEX_BOOLEANS = 1 << 17,
    DIRTY_PIXEL_FLOATS = 1 << 18,
    DIRTY_PIXEL_INTEGERS = 1 << 19,
    DIRTY_PIXEL_BOOLEANS = 1 << 20,
    DIRTY_TEXTURES = 1 << 21,      /* A sampler's texture or its LOD. `dirty_textures` says which samplers. */
    DIRTY_TEXTURE_KINDS = 1 << 22, /* A sampler gained or lost its texture, or has one of another type or format. */
    DIRTY_SAMPLERS = 1 << 23,      /* A sampler state. `dirty_samplers` says which samplers. */
    DIRTY_PROCESSING = 1 << 24,    /* Software vertex processing went on or off. */
} StateDirty;

/* The dirty bits from this one to 63 are for render states and texture stage states. draw/internal.h defines them. */
enum { DIRTY_FIRST_FREE_BIT = 25 };

/* The state that only Direct3D 8 has. It is kept here so that state blocks take it in. Draws never read it. */
typedef enum {
    STATE8_VERTEX_HANDLE,
    STATE8_PIXEL_HANDLE,
    STATE8_BASE_VERTEX,
    STATE8_LINE_PATTERN,
    STATE8_Z_VISIBLE,
    STATE8_EDGE_ANTIALIAS,
    STATE8_Z_BIAS,
    STATE8_SOFTWARE_PROCESSING,
    STATE8_PATCH_SEGMENTS,
    STATE8_COUNT
} D3d8State;

typedef struct {
    D3d9Buffer *buffer;
    uint32_t offset, stride;
} D3d9Stream;

typedef struct {
    DWORD index;
    bool enabled;
    D3DLIGHT9 light;
} D3d9Light;

typedef struct {
    uint64_t dirty;                          /* Setters add bits, and the draw path clears them. */
    uint32_t dirty_textures, dirty_samplers; /* A bit for each sampler whose texture, or state, has changed. */

    DWORD render[STATE_RENDER_STATES];
    DWORD stages[STATE_STAGES][STATE_STAGE_STATES];
    DWORD samplers[STATE_SAMPLERS][STATE_SAMPLER_STATES];
    D3d9Texture *textures[STATE_SAMPLERS];
    bool alpha_to_coverage; /* Set by AMD's extension, through a special value of D3DRS_POINTSIZE. */
    bool software_processing;
    float patch_segments; /* From SetNPatchMode. It has no effect on draws. */
    UINT palette;
    DWORD direct3d8[STATE8_COUNT];

    D3d9Declaration *declaration;
    D3d9Stream streams[STATE_STREAMS];
    UINT frequencies[STATE_STREAMS]; /* As given to SetStreamSourceFreq. */
    D3d9Buffer *indices;
    D3d9Shader *vertex_shader, *pixel_shader;

    D3d9Surface *colors[STATE_TARGETS], *depth;
    RenderTargets targets; /* `colors` and `depth` in the renderer's form. */
    /* A bit for each render target that is smaller than another attachment, or unlike the depth buffer in its samples.
     * Draws leave such a target out unless they write to it. */
    uint8_t odd_targets;
    D3DVIEWPORT9 viewport;
    RECT scissor;

    D3DMATERIAL9 material;
    D3DLIGHT9 active_lights[STATE_ACTIVE_LIGHTS];
    uint32_t active_light_count;
    DWORD active_light_indices[STATE_ACTIVE_LIGHTS];
    ARRAY_OF(D3d9Light) lights; /* Every light that was ever set, sorted by index. */
    float clip_planes[STATE_CLIP_PLANES][4];
    D3DMATRIX transforms[STATE_TRANSFORMS]; /* By D3DTRANSFORMSTATETYPE. */

    float pixel_floats[STATE_PIXEL_FLOATS][4];
    int32_t pixel_integers[STATE_INTEGERS][4];
    BOOL pixel_booleans[STATE_INTEGERS]; /* Any value but 0 is true. */
    /* The vertex floats from this register on are all 0, so draws need not copy them. */
    uint32_t vertex_float_count;
    float vertex_floats[STATE_SOFTWARE_FLOATS][4];
    int32_t vertex_integers[STATE_SOFTWARE_INTEGERS][4];
    BOOL vertex_booleans[STATE_SOFTWARE_INTEGERS];
} D3d9State;

/* state_bind_stream and state_bind_indices change the device's state even while a state block is being recorded. */
void state_bind_stream(D3d9State *state, uint32_t index, D3d9Stream stream);
void state_bind_indices(D3d9State *state, D3d9Buffer *buffer);

/* Makes the next draw bind the texture afresh in every sampler that has it. */
void state_note_texture_change(D3d9State *state, const D3d9Texture *texture);

/* Drops the state's hold on every bound object, and leaves the state zeroed. */
void state_release(D3d9State *state);

/* Gives a zeroed state the values that a new device has, apart from its targets. */
void state_set_defaults(D3d9State *state, bool has_depth);

/* Returns the light with this index, adding it as a white directional light if it is new. Null means that memory ran
 * out. */
D3d9Light *state_make_light(D3d9State *state, DWORD index);

/* Returns the light with this index, or null if it was never set or enabled. */
D3d9Light *state_find_light(D3d9State *state, DWORD index);

/* state_set_light and state_enable_light do the work of SetLight and LightEnable. Both return false when memory runs
 * out. */
bool state_set_light(D3d9State *state, DWORD index, const D3DLIGHT9 *value);
bool state_enable_light(D3d9State *state, DWORD index, bool enabled);
