/* An effect at run time: its parameters, techniques, passes and states.
 *
 * load.c builds these once from the parsed fx_2_0 file, an FxEffect. values.c gets and sets parameters, and each set
 * raises the version of the parameter's value. apply.c sets a pass's states on the device, and compares versions so
 * that CommitChanges sends only what has changed.
 *
 * Everything lives in the effect's arena, except for parameter blocks and the values that are shared through a pool. */
#pragma once
#include "d3dx9/shader/compile.h"
#include "d3dx9/shader/registers.h"
#include "base/table.h"
#include "bytecode/effect/expression.h"
#include "bytecode/effect/operations.h"

typedef struct EffectShader EffectShader;
typedef struct EffectState EffectState;

/* The value of a top-level parameter, laid out as GetValue gives it. The storage owns the strings in the value, and a
 * reference to each texture and shader. */
typedef struct {
    uint8_t *bytes;
    uint32_t version; /* Raised whenever the value is set. */
    uint32_t users;   /* How many effects share the value. */
    Text pool_key;    /* Empty unless the value is shared through a pool. */
} ValueStorage;

typedef struct {
    EffectState *items;
    uint32_t count;
} EffectStates;

/* A parameter or an annotation, or one element or member of either. */
typedef struct EffectParameter {
    NamedItem named;
    const FxType *type;    /* For an array's element, this is the whole array's FxType. */
    uint32_t offset, size; /* The bytes that this parameter takes in `storage`. */
    uint32_t flags;        /* D3DX_PARAMETER_* */
    ValueStorage *storage;
    struct EffectParameter *root; /* The top-level parameter, which may be this one. */
    const FxObject *object;       /* For a string, texture, sampler or shader: its data in the file. */
    EffectShader *shader;         /* Null unless the parameter is a shader with code. */
    EffectStates sampler_states;
    uint32_t last_search; /* The number of the last IsParameterUsed call that reached this parameter. */
} EffectParameter;

/* Copies one scalar, vector or matrix from a parameter's storage to a constant's registers. */
typedef struct {
    const D3DXCONSTANT_DESC *constant;
    uint32_t offset, columns; /* The value's offset in bytes in the parameter's storage, and its columns. */
    D3DXPARAMETER_TYPE type;
    /* If not 0, the copy is of this many consecutive column-major float4x4 or float4x3, which have a fast path. */
    uint32_t whole_matrices;
} RegisterCopy;

typedef struct {
    D3DXREGISTER_SET set;
    uint32_t first, count;
} RegisterRange;

typedef struct {
    RegisterRange *items;
    uint32_t count;
} RegisterRanges;

/* Ties a parameter to the registers in which a shader or an expression reads it. */
typedef struct {
    EffectParameter *parameter;
    uint32_t version; /* The version of the value that the registers hold. */
    RegisterRange range;
    RegisterCopy *copies;
    uint32_t copy_count;
} ParameterBinding;

typedef struct {
    ParameterBinding *items;
    uint32_t count;
} ParameterBindings;

/* Code that runs on the CPU: a shader's preshader, or the expression that gives a state its value or array index. It
 * runs again only when a parameter that it reads has changed. */
typedef struct {
    FxExpression code;
    ParameterBindings inputs;
    void *banks[FX_BANKS];
    bool has_run;
} EffectExpression;

/* The constant registers that a shader can have: D3DXRS_BOOL, D3DXRS_INT4 and D3DXRS_FLOAT4. */
enum { CONSTANT_REGISTER_SETS = D3DXRS_FLOAT4 + 1 };

/* The constants and samplers that must be set along with a vertex or pixel shader. */
struct EffectShader {
    bool is_pixel;
    ParameterBindings constants, samplers;
    EffectExpression *preshader;
    uint32_t *registers[CONSTANT_REGISTER_SETS]; /* Copies of what the device's registers should hold. */
    RegisterRanges all_ranges;                   /* The registers that BeginPass sends. */
    RegisterRanges preshader_ranges;             /* The registers that the preshader writes. */
};

/* One assignment in a pass or a sampler, such as `ZEnable = true` or `VertexShader = (shaders[i])`. */
struct EffectState {
    const FxOperation *operation;
    uint32_t index; /* The stage, sampler, light or register in the state's brackets. */
    FxSource source;
    EffectParameter own_value;   /* The constant for FX_CONSTANT, and the expression's result for FX_EXPRESSION. */
    EffectParameter *referenced; /* The parameter for FX_PARAMETER, and the array for FX_ELEMENT. */
    EffectExpression *expression;

    /* Most states set a render, stage or sampler state to a constant. That constant is converted once, to `word`. */
    bool is_fixed_word;
    DWORD word;

    bool out_of_range; /* For FX_ELEMENT: the index has changed to one that the array lacks. */
    uint32_t element;  /* For FX_ELEMENT: the last index that was in range. */

    const EffectParameter *applied; /* The parameter that the state was last set from. */
    uint32_t applied_version;
    uint32_t changed_in; /* The value of Effect.applications when the state was last seen to change. */
};

typedef struct {
    NamedItem named;
    EffectStates states;
} EffectPass;

typedef struct {
    NamedItem named;             /* The technique's children are its passes. */
    IDirect3DStateBlock9 *saved; /* The states that the technique can set. Begin records this block on first use. */
    DWORD saved_flags;           /* The flags of Begin with which `saved` was recorded. */
} EffectTechnique;

/* New contents for the first `size` bytes of a parameter. */
typedef struct {
    EffectParameter *parameter;
    uint32_t size;
    uint8_t *bytes;
} RecordedValue;

/* The values that were set between BeginParameterBlock and EndParameterBlock. */
typedef struct {
    ARRAY_OF(RecordedValue) values;
} ParameterBlock;

typedef struct {
    ID3DXEffectPool iface;
    atomic_uint references;
    Table shared_values; /* Maps a string of a parameter's name and type to its ValueStorage. */
} EffectPool;

enum { EFFECT_LIGHTS = 8, EFFECT_MAX_MEMORY = 1 << 30 };

/* Serves as ID3DXEffect, and as the start of an ID3DXEffectCompiler. */
typedef struct {
    union {
        ID3DXEffect iface;
        ID3DXEffectCompiler compiler_iface;
    };
    atomic_uint references;
    Arena arena;
    const void *binary;
    size_t binary_size;
    const char *skipped;      /* D3DXCreateEffectEx's list of the constants that the program sets itself. */
    DWORD flags;              /* The flags that the effect was created with. */
    IDirect3DDevice9 *device; /* The device, or null in an ID3DXEffectCompiler. */
    ID3DXEffectStateManager *manager;
    EffectPool *pool;

    FxEffect file;
    NamedList parameters, techniques, functions;
    Table parameters_by_name;
    ARRAY_OF(EffectParameter *) roots; /* The top-level parameters, the annotations and the states' own values. */
    uint32_t searches;                 /* Counts the calls of IsParameterUsed. */
    uint32_t applications;             /* Counts the times that a pass has been applied. */

    EffectTechnique *technique;
    EffectPass *pass; /* The pass between BeginPass and EndPass, or else null. */
    bool has_begun;
    EffectTechnique *to_restore; /* The technique whose saved states End puts back. */

    /* A state sets one member of a light or of the material, so the whole structures are gathered here. */
    D3DLIGHT9 lights[EFFECT_LIGHTS];
    D3DMATERIAL9 material;
    uint32_t changed_lights; /* One bit for each light that must be sent to the device. */
    bool changed_material;

    ParameterBlock *recording; /* The block that BeginParameterBlock has started, or else null. */
    ARRAY_OF(ParameterBlock *) blocks;
} Effect;

/* load.c */

/* Fills in an effect whose binary, device, pool and flags are set. Call effect_unload even if this fails. */
HRESULT effect_load(Effect *effect);
void effect_unload(Effect *effect);
/* Logs a fault in the effect's file, and jumps back to effect_load, which then fails. Call this only while loading. */
_Noreturn void effect_abort_loading(Effect *effect, const char *problem, const char *name);
/* Whether the program told D3DXCreateEffectEx to skip this constant, because it sets the constant itself. */
bool effect_skips_constant(const Effect *effect, const char *name);

/* bindings.c */

EffectExpression *effect_expression_load(Effect *effect, const void *code, size_t size);
EffectShader *effect_shader_load(Effect *effect, const FxObject *object);
/* Runs the expression if any of its inputs has changed, and returns whether it ran. */
bool effect_expression_update(EffectExpression *expression);
/* Copies the parameter to its registers if the parameter has changed, and returns whether it had. */
bool effect_binding_update(ParameterBinding *binding, uint32_t *registers);

/* lookup.c. These three return a parameter or a technique, or null if the effect has no such thing. */

EffectParameter *effect_find_parameter(const Effect *effect, const char *path);
EffectTechnique *effect_technique(const Effect *effect, D3DXHANDLE handle);

static inline EffectParameter *effect_parameter(const Effect *effect, D3DXHANDLE handle) {
    if (!handle || *handle == HANDLE_PARAMETER) return (EffectParameter *)handle;
    return effect->flags & D3DXFX_LARGEADDRESSAWARE ? NULL : effect_find_parameter(effect, handle);
}

void effect_add_lookup_methods(struct ID3DXEffectVtbl *methods);

/* storage.c */

static inline uint8_t *parameter_bytes(const EffectParameter *parameter) {
    return parameter->storage->bytes + parameter->offset;
}

/* Reads a pointer from a parameter's value. The pointer may be misaligned, since values are packed in units of 4 bytes.
 */
static inline void *read_pointer(const uint8_t *bytes) {
    void *pointer;
    memcpy(&pointer, bytes, sizeof pointer);
    return pointer;
}

/* Returns the string, texture or shader that the parameter holds. The parameter must have one of those types. */
static inline void *parameter_pointer(const EffectParameter *parameter) {
    return read_pointer(parameter_bytes(parameter));
}

/* Adds a reference to each object in `bytes`, which is a copy of the parameter's value. If `copy_strings` is set, it
 * also replaces each string by a duplicate. Returns false if memory ran out. */
bool effect_value_retain(const EffectParameter *parameter, uint8_t *bytes, bool copy_strings);
/* Releases the objects and frees the strings in `bytes`, which holds a value of the parameter's type. */
void effect_value_release(const EffectParameter *parameter, uint8_t *bytes);
/* Returns where the caller must write the first `size` bytes of the parameter's new value: the parameter's storage, or
 * the parameter block that is being recorded. It returns null if memory ran out. */
void *effect_begin_write(Effect *effect, EffectParameter *parameter, uint32_t size);
/* Replaces the parameter's whole value, which may hold strings and objects. */
HRESULT effect_assign(Effect *effect, EffectParameter *parameter, const void *bytes);
void effect_block_free(ParameterBlock *block);
void effect_add_block_methods(struct ID3DXEffectVtbl *methods);

/* values.c */

void effect_add_value_methods(struct ID3DXEffectVtbl *methods);
/* Packs three or four floats into a D3DCOLOR. `rounding` is 0.5 to round to the nearest, or 0 to round down. */
D3DCOLOR d3dx_colour_of_floats(const float *floats, uint32_t count, float rounding);
void d3dx_floats_of_colour(float floats[4], D3DCOLOR colour);

/* apply.c */

/* Returns the parameter that holds the state's current value, or null if the state's array index has just gone out of
 * range. */
EffectParameter *effect_state_value(EffectState *state);
/* Converts a constant render, stage or sampler state's value to its DWORD in advance. Call this once the state is
 * loaded. */
void effect_state_prepare(EffectState *state);
HRESULT effect_pass_apply(Effect *effect, EffectPass *pass, bool only_changes);
/* Sets every state that the pass could set, so that a state block records them. `flags` are those of Begin. */
void effect_pass_record(Effect *effect, EffectPass *pass, DWORD flags);

/* passes.c */

void effect_add_pass_methods(struct ID3DXEffectVtbl *methods);

/* create.c */

/* Frees and releases all that the effect holds, but not the Effect itself. */
void effect_close(Effect *effect);
HRESULT effect_compile(const HlslSource *source, DWORD flags, Text *binary, ID3DXBuffer **errors);
