/* Programs: what a shader, or the fixed-function pipeline, becomes under the state in its key. Keys are compared as
 * bytes, so state that has no effect is left 0. */
#pragma once
#include "base/table.h"
#include "d3d9/device.h"
#include "bytecode/sm1/lower.h"

typedef float Float4 __attribute__((vector_size(16), aligned(4)));

typedef struct {
    RenderShader *shader;
    uint16_t usages[USAGE_COUNT]; /* Of its inputs, as in a Declaration. */
    /* For pixels. The first two are masks of input slots. */
    uint32_t color_inputs, coordinate_inputs;
    uint8_t coordinate_indices[IR_MAX_SLOTS];
    uint8_t targets;
} D3d9Program;

struct D3d9Shader {
    D3d9Object object;
    Sm1Shader code;
    uint32_t *tokens;
    Table programs;
    uint16_t samplers, integers, booleans; /* A bit for each that it reads, of the first sixteen. */
    uint16_t usages[USAGE_COUNT];          /* Of its declared inputs. */
    uint32_t hidden_floats;                /* With relative addressing: one past the last register that it defines. */
    bool needs_software, was_refused;
};

HRESULT WINAPI draw_create_vertex_shader(IDirect3DDevice9Ex *self, const DWORD *tokens,
                                         IDirect3DVertexShader9 **result);
HRESULT WINAPI draw_create_pixel_shader(IDirect3DDevice9Ex *self, const DWORD *tokens, IDirect3DPixelShader9 **result);

/* What a sampler's texture means to a program. 0 is no texture. */
enum {
    SAMPLER_2D = 1,
    SAMPLER_VOLUME,
    SAMPLER_CUBE,
    SAMPLER_SHAPE = 3,
    SAMPLER_SHADOW = 1 << 2,       /* It compares the third coordinate with the depth. */
    SAMPLER_DEPTH_IN_ALL = 1 << 3, /* INTZ */
    SAMPLER_DEPTH_IN_RED = 1 << 4, /* DF16 and DF24 */
    SAMPLER_GATHERS_RED = 1 << 5,  /* Fetch4 */
    SAMPLER_GATHERS_ALPHA = 1 << 6,
    SAMPLER_GATHERS = SAMPLER_GATHERS_RED | SAMPLER_GATHERS_ALPHA,
};

/* Flow control by constants is decided when a program is made, and the shader runs without it. */
typedef struct {
    uint16_t booleans;
    uint8_t integers[SM1_FIXED_REGISTERS][3];
} FlowKey;

typedef struct {
    bool enabled;
    uint8_t directional_count, point_count, spot_count; /* The constants hold the lights in this order. */
    uint8_t diffuse_source, specular_source, ambient_source, emissive_source; /* D3DMCS_* */
    bool lights_specular, has_specular, has_local_ambient, has_falloff;
} LightingKey;

typedef struct {
    uint8_t index, size; /* Of the vertex's coordinates; the size is 0 if there are none. */
    uint8_t generation;  /* D3DTSS_TCI_*, shifted down. */
    uint8_t transformed; /* How many components the matrix gives, or 0. */
    bool projected;
} CoordinateKey;

typedef struct {
    bool pretransformed, has_normal, has_diffuse, has_specular, has_point_size;
    bool normalizes, local_viewer, scales_points, range_fog, tweens, indexed, indices_are_color;
    uint8_t blended_matrices;
    uint8_t fog_mode; /* D3DFOG_* */
    LightingKey lighting;
    CoordinateKey coordinates[STATE_STAGES];
    uint16_t passed[USAGE_COUNT]; /* What else pre-transformed vertices hand to a ps_3_0 shader. */
} FixedVertexKey;

typedef struct {
    uint8_t clip_planes;
    union {
        FixedVertexKey fixed;
        struct {
            uint8_t samplers[STATE_VERTEX_SAMPLERS];
            FlowKey flow;
        };
    };
} VertexKey;

typedef struct {
    uint8_t op;           /* D3DTOP_*, or 0 to leave the channels as they are. */
    uint8_t arguments[3]; /* D3DTA_*, by their number. */
} CombinerKey;

typedef struct {
    CombinerKey color, alpha;
    bool writes_temporary;
} StageKey;

enum { FOG_FROM_VERTEX = D3DFOG_LINEAR + 1 };
/* The vertex stage gives its fog factor in x, and for table fog its z, in y. */
#define FOG_SEMANTIC SM1_SEMANTIC(D3DDECLUSAGE_FOG, 0)
typedef enum { FOG_BY_Z, FOG_BY_W, FOG_BY_DEPTH } FogDistance;

typedef struct {
    uint8_t fog_mode;     /* D3DFOG_*, or FOG_FROM_VERTEX. */
    uint8_t fog_distance; /* FogDistance */
    bool adds_specular;
    uint8_t alpha_test; /* D3DCMP_*, or 0. */
    bool tests_float_alpha;
    uint8_t samplers[STATE_PIXEL_SAMPLERS];
    uint8_t projections[STATE_STAGES]; /* As in Sm1Environment. */
    union {
        struct {
            uint8_t stage_count;
            StageKey stages[STATE_STAGES];
        };
        FlowKey flow;
    };
} PixelKey;

/* The constant buffers beside those of a shader. */
enum { OWN_BUFFER = SM1_FIRST_FREE_BUFFER, WORLD_BUFFER, TEXTURE_MATRIX_BUFFER };

typedef struct {
    float end, scale, density; /* The density is multiplied out, for a power of 2. */
} FogConstants;

/* In view space. */
typedef struct {
    Float4 position, toward; /* The second points against the light's direction, and has length 1. */
    D3DCOLORVALUE diffuse, specular, ambient;
    float range, attenuation[3];
    float falloff, outer_cosine, cone_scale;
} LightConstants;

typedef struct {
    D3DMATERIAL9 material;
    Float4 ambient; /* The scene's, with that of the directional lights. */
    Float4 unlit;   /* What the material makes of that, with its own glow. */
    LightConstants lights[STATE_ACTIVE_LIGHTS];
} LightingConstants;

/* Matrices are in rows, for a vector on their left. With vertex blending they start from world space. */
typedef struct {
    Float4 to_clip[4], to_view[4], normal_to_view[3];
    Float4 clip_planes[STATE_CLIP_PLANES]; /* In the space where the matrices start, or for a shader in clip space. */
    FogConstants fog;
    float point_size, point_scale[3], viewport_height, tween;
    float half_texels[STATE_VERTEX_SAMPLERS][2];
    LightingConstants lighting;
} VertexConstants;

typedef struct {
    float texture_factor[4], fog_color[4], stage_colors[STATE_STAGES][4];
    FogConstants fog;
    float alpha_low, alpha_high; /* What lies between them equals the reference. */
    float half_texels[STATE_PIXEL_SAMPLERS][2];
} PixelConstants;

#define WORD_OF(Constants, member) ((uint32_t)offsetof(Constants, member) / 4)
static inline IrValue own_constant(IrBuilder *builder, uint32_t word) { return ir_uniform(builder, OWN_BUFFER, word); }

typedef void ProgramWriter(IrBuilder *builder, const D3d9Shader *shader, const void *key, Sm1Outputs *outputs);
ProgramWriter draw_write_vertex_program, draw_write_pixel_program;

/* Finds or makes the program for a key; `shader` is null for fixed function. It may release the cache's other programs.
 * Null on failure, which is logged. */
const D3d9Program *draw_find_program(Renderer *renderer, Table *cache, IrStage stage, const D3d9Shader *shader,
                                     const void *key, size_t key_size);
void draw_free_programs(Table *cache);

void draw_make_flow_key(const D3d9Shader *shader, const int32_t (*integers)[4], const BOOL *booleans, FlowKey *key);
void draw_update_fog(const D3d9State *state, D3DFOGMODE mode, FogConstants *constants);
/* From 1 for none to 0. `word` is where the FogConstants stand. */
IrValue draw_write_fog_factor(IrBuilder *builder, D3DFOGMODE mode, uint32_t word, IrValue distance);

typedef struct {
    const uint8_t *kinds;
    uint32_t half_texel_word;
} Samplers;

/* `samplers` points to a Samplers. The sample has three coordinates. */
void draw_write_sample(const void *samplers, IrBuilder *builder, const IrSample *sample, IrValue result[4]);
/* `projections` may be null. */
void draw_write_shader(IrBuilder *builder, const D3d9Shader *shader, const FlowKey *flow, const Samplers *samplers,
                       const uint8_t *projections, Sm1Outputs *outputs);

/* A vertex in view space, as lighting and texture coordinate generation need it. */
typedef struct {
    IrValue position[3], normal[3], from_viewer[3];
    IrValue colors[2][4]; /* Diffuse and specular. */
} ViewVertex;

void draw_write_normalize(IrBuilder *builder, IrValue vector[3]);
/* Replaces the vertex's colours. */
void draw_write_lighting(IrBuilder *builder, const LightingKey *key, ViewVertex *vertex);
