/* Shader variants. A variant is the renderer's shader for one Direct3D 9 shader, or for the fixed-function pipeline,
 * specialized for the state in a key. Keys are compared as bytes, so state that has no effect is left 0 in them. */
#pragma once
#include "base/cache.h"
#include "base/table.h"
#include "d3d9/device.h"
#include "bytecode/sm1/lower.h"

typedef float Float4 __attribute__((vector_size(16), aligned(4)));

typedef struct {
    CacheEntry cached;
    RenderShader *shader;
    /* For each D3DDECLUSAGE, a bit for each usage index that the variant reads. */
    uint16_t usages[USAGE_COUNT];
    /* Masks of the input slots that hold colours and texture coordinates. These and the following members are used only
     * for pixel variants. */
    uint32_t color_inputs, coordinate_inputs;
    uint8_t coordinate_indices[IR_MAX_SLOTS]; /* The usage index of each input slot. */
    uint8_t targets;                          /* A bit for each render target that the variant writes. */
} D3d9Variant;

/* What a shader needs from the device. */
typedef struct {
    /* Masks of the s#, i# and b# registers below 16 that the shader reads from the device. */
    uint16_t samplers, integers, booleans;
    /* For each D3DDECLUSAGE, a bit for each usage index that the shader declares as an input. */
    uint16_t usages[USAGE_COUNT];
    /* If the shader indexes its constants: one past the highest register that it sets with `def`. Otherwise 0. */
    uint32_t defined_float_end;
    bool needs_software;
} D3d9ShaderUse;

D3d9ShaderUse draw_find_use(const Sm1Shader *code);

struct D3d9Shader {
    D3d9Object object;
    Sm1Shader code;
    uint32_t *tokens;
    Cache variants;
    D3d9ShaderUse use;
    bool was_refused;
};

HRESULT WINAPI draw_create_vertex_shader(IDirect3DDevice9Ex *self, const DWORD *tokens,
                                         IDirect3DVertexShader9 **result);
HRESULT WINAPI draw_create_pixel_shader(IDirect3DDevice9Ex *self, const DWORD *tokens, IDirect3DPixelShader9 **result);

/* A sampler's kind: the properties of its texture that change a variant's code. 0 means that no texture is bound. */
enum {
    SAMPLER_2D = 1,
    SAMPLER_VOLUME,
    SAMPLER_CUBE,
    SAMPLER_SHAPE = 3,             /* A mask for SAMPLER_2D, SAMPLER_VOLUME and SAMPLER_CUBE. */
    SAMPLER_SHADOW = 1 << 2,       /* Compares the third coordinate with the stored depth. */
    SAMPLER_DEPTH_IN_ALL = 1 << 3, /* Returns depth in all four channels, as INTZ does. */
    SAMPLER_DEPTH_IN_RED = 1 << 4, /* Returns depth in red alone, as DF16 and DF24 do. */
    SAMPLER_GATHERS_RED = 1 << 5,  /* Returns the red of four texels: AMD's Fetch4 extension. */
    SAMPLER_GATHERS_ALPHA = 1 << 6,
    SAMPLER_DERIVES_BLUE = 1 << 7, /* Returns the blue that makes the texel a unit vector, as CxV8U8 does. */
    SAMPLER_GATHERS = SAMPLER_GATHERS_RED | SAMPLER_GATHERS_ALPHA,
};

/* The values of the i# and b# registers. They are compiled into the variant, so static flow control costs nothing. */
typedef struct {
    uint16_t booleans;
    uint8_t integers[SM1_FIXED_REGISTERS][3];
} FlowKey;

/* A component of an i# register. The key stores the third, a loop's step, with a bias of 128. */
static inline int32_t draw_flow_integer(const FlowKey *key, uint32_t index, uint32_t component) {
    return component == 3 ? 0 : key->integers[index][component] + (component == 2 ? INT8_MIN : 0);
}

typedef struct {
    bool enabled;
    /* The number of active lights of each type. LightingConstants' `lights` is sorted by type, in this order. */
    uint8_t directional_count, point_count, spot_count;
    uint8_t diffuse_source, specular_source, ambient_source, emissive_source; /* D3DMCS_* */
    bool lights_specular, has_specular, has_local_ambient, has_falloff;
} LightingKey;

typedef struct {
    /* Which TEXCOORD element of the vertex is read, and its number of components: 0 if there is none. */
    uint8_t index, size;
    uint8_t generation;  /* The D3DTSS_TCI_ value, shifted right by 16. */
    uint8_t transformed; /* How many components the texture matrix produces, or 0 for no matrix. */
    bool projected;
} CoordinateKey;

typedef struct {
    bool pretransformed, has_normal, has_diffuse, has_specular, has_point_size;
    bool normalizes, local_viewer, scales_points, range_fog, tweens, indexed, indices_are_color;
    uint8_t blended_matrices;
    uint8_t fog_mode; /* D3DFOG_* */
    LightingKey lighting;
    CoordinateKey coordinates[STATE_STAGES];
    /* The elements of pre-transformed vertices that are passed straight to a ps_3_0 shader: a mask of usage indices for
     * each D3DDECLUSAGE. */
    uint16_t passed[USAGE_COUNT];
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

/* The arguments of a texture stage's operation, which D3DTSS_COLORARGn and D3DTSS_ALPHAARGn set. */
enum { STAGE_ARG0, STAGE_ARG1, STAGE_ARG2, STAGE_ARG_COUNT };

typedef struct {
    uint8_t op;                         /* A D3DTOP_ value, or 0 to leave the channels unchanged. */
    uint8_t arguments[STAGE_ARG_COUNT]; /* The D3DTA_ value of each argument. */
} CombinerKey;

/* A mask of the arguments that a D3DTOP_ operation reads: bit n stands for ARGn. */
uint32_t draw_arguments_of(uint32_t op);

typedef struct {
    CombinerKey color, alpha;
    bool writes_temporary;
} StageKey;

enum { FOG_FROM_VERTEX = D3DFOG_LINEAR + 1 };

/* The varying that carries fog to the pixel stage: x is the vertex fog factor, and y is clip-space z for table fog. */
#define FOG_SEMANTIC SM1_SEMANTIC(D3DDECLUSAGE_FOG, 0)
typedef enum { FOG_BY_Z, FOG_BY_W, FOG_BY_DEPTH } FogDistance;

typedef struct {
    uint8_t fog_mode;     /* D3DFOG_*, or FOG_FROM_VERTEX. */
    uint8_t fog_distance; /* A FogDistance. */
    bool adds_specular;
    uint8_t alpha_test; /* A D3DCMP_ value, or 0 for no alpha test. */
    bool tests_float_alpha;
    uint8_t samplers[STATE_PIXEL_SAMPLERS];
    /* For each stage, the component that texture coordinates are divided by, or 0. */
    uint8_t projections[STATE_STAGES];
    union {
        struct {
            uint8_t stage_count;
            StageKey stages[STATE_STAGES];
        };
        FlowKey flow;
    };
} PixelKey;

/* The group of an ApiState's lines that is there only if some input would be flat, wrapped or a sprite's coordinates.
 */
#define STATE_INTERPOLATION_GROUP "Interpolation"

/* The constant buffers that variants use in addition to those of a shader's registers. OWN_BUFFER holds VertexConstants
 * or PixelConstants. */
enum { OWN_BUFFER = SM1_FIRST_FREE_BUFFER, WORLD_BUFFER, TEXTURE_MATRIX_BUFFER };

typedef struct {
    float end, scale, density; /* `density` is pre-scaled, so that the shader can use exp2. */
} FogConstants;

/* One light, in view space. */
typedef struct {
    Float4 position, toward; /* `toward` is the unit vector opposite to the light's direction. */
    D3DCOLORVALUE diffuse, specular, ambient;
    float range, attenuation[3];
    float falloff, outer_cosine, cone_scale;
} LightConstants;

typedef struct {
    D3DMATERIAL9 material;
    Float4 ambient; /* D3DRS_AMBIENT plus the directional lights' ambient colours. */
    Float4 unlit;   /* `ambient` times the material's ambient colour, plus its emissive colour. */
    LightConstants lights[STATE_ACTIVE_LIGHTS];
} LightingConstants;

/* The constants that rhw supplies to a vertex variant. Matrices are stored by rows, for a vector on their left. They
 * transform from object space, or from world space when vertex blending is on. */
typedef struct {
    Float4 to_clip[4], to_view[4], normal_to_view[3];
    /* The user clip planes: in the space that `to_clip` transforms from, or in clip space when there is a vertex
     * shader. */
    Float4 clip_planes[STATE_CLIP_PLANES];
    FogConstants fog;
    float point_size, point_scale[3], viewport_height, tween;
    float half_texels[STATE_VERTEX_SAMPLERS][2];
    LightingConstants lighting;
} VertexConstants;

typedef struct {
    float texture_factor[4], fog_color[4], stage_colors[STATE_STAGES][4];
    FogConstants fog;
    float alpha_low, alpha_high; /* An alpha between these two counts as equal to D3DRS_ALPHAREF. */
    float half_texels[STATE_PIXEL_SAMPLERS][2];
} PixelConstants;

/* Captures store the keys and the constants as they lie in memory, which is the same for 32 and 64 bits. So a member
 * may be added only at the end, where 0 must mean what it did before, and replay/variant_keys.c must learn its range.
 */
_Static_assert(sizeof(VertexKey) == 96 && sizeof(PixelKey) == 104, "captures store the keys");
_Static_assert(sizeof(VertexConstants) == 1336 && sizeof(PixelConstants) == 308 && sizeof(Sm1Bump) == 24,
               "captures store the constants");

#define WORD_OF(Constants, member) ((uint32_t)offsetof(Constants, member) / 4)
static inline IrValue own_constant(IrBuilder *builder, uint32_t word) { return ir_uniform(builder, OWN_BUFFER, word); }

/* Emits the whole variant for the builder's stage. `shader` is null for fixed function. */
void draw_emit_variant(IrBuilder *builder, const Sm1Shader *shader, const void *key);

typedef void VariantEmitter(IrBuilder *builder, const Sm1Shader *shader, const void *key, Sm1Outputs *outputs);
VariantEmitter draw_emit_vertex_variant, draw_emit_pixel_variant;

/* Returns the variant for a key from the cache, compiling it if needed. `shader` is null for fixed function. A full
 * cache evicts other variants. On failure the reason is logged and the result is null. */
const D3d9Variant *draw_find_variant(D3d9Device *device, Cache *cache, IrStage stage, const D3d9Shader *shader,
                                     const void *key, size_t key_size);
void draw_free_variants(Cache *cache);

void draw_make_flow_key(const D3d9ShaderUse *use, const int32_t (*integers)[4], const BOOL *booleans, FlowKey *key);
void draw_update_fog(const D3d9State *state, D3DFOGMODE mode, FogConstants *constants);

/* Emits the fog factor: 1 for no fog, down to 0 for full fog. `word` is the FogConstants' offset in OWN_BUFFER. */
IrValue draw_emit_fog_factor(IrBuilder *builder, D3DFOGMODE mode, uint32_t word, IrValue distance);

typedef struct {
    const uint8_t *kinds;
    uint32_t half_texel_word;
} SamplerKinds;

/* Emits a texture sample to suit the bound texture's kind. `samplers` points to a SamplerKinds, and `sample` must have
 * three coordinates. */
void draw_emit_sample(const void *samplers, IrBuilder *builder, const IrSample *sample, IrValue result[4]);

/* Lowers a shader's bytecode to IR. `projections` is PixelKey's, or null for a vertex shader. */
void draw_emit_shader(IrBuilder *builder, const Sm1Shader *shader, const FlowKey *flow, const SamplerKinds *samplers,
                      const uint8_t *projections, Sm1Outputs *outputs);

/* A vertex in view space, as lighting and texture coordinate generation need it. */
typedef struct {
    IrValue position[3], normal[3], from_viewer[3];
    IrValue colors[2][4]; /* Diffuse and specular. */
} ViewVertex;

void draw_emit_normalize(IrBuilder *builder, IrValue vector[3]);

/* Emits fixed-function lighting, and replaces the vertex's colours with the lit ones. */
void draw_emit_lighting(IrBuilder *builder, const LightingKey *key, ViewVertex *vertex);
