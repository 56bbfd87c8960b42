/* An effect as it runs. It is built once from an FxEffect, and all of it but shared values lives in its arena. */
#pragma once
#include "d3dx9/shader/compile.h"
#include "d3dx9/shader/registers.h"
#include "base/table.h"
#include "bytecode/effect/expression.h"
#include "bytecode/effect/operations.h"

typedef struct Program Program;
typedef struct State State;

/* The value of a top-level parameter, laid out as GetValue gives it. It owns its strings and a reference to each
 * object. */
typedef struct {
    uint8_t *bytes;
    uint32_t version; /* Changes with the value. */
    uint32_t users;   /* The effects that share it. */
    Text key;         /* In the pool. */
} Store;

typedef struct {
    State *items;
    uint32_t count;
} States;

typedef struct Parameter {
    Named named;
    const FxType *type; /* An element has its array's. */
    uint32_t offset, size, flags;
    Store *store;
    struct Parameter *root;
    const FxObject *object; /* What the file gives for a shader or a sampler. */
    Program *program;       /* A shader's. */
    States states;          /* A sampler's. */
    uint32_t visit;         /* Of the last search that came here. */
} Parameter;

/* Numbers that go from a parameter into registers. */
typedef struct {
    const D3DXCONSTANT_DESC *constant;
    uint32_t offset, columns;
    D3DXPARAMETER_TYPE type;
    /* If not 0, it is this many float4x4 or float4x3 in a row that go by columns, as most do. */
    uint32_t whole_matrices;
} Move;

typedef struct {
    D3DXREGISTER_SET set;
    uint32_t first, count;
} Range;

typedef struct {
    Parameter *parameter;
    uint32_t version; /* Of the value that the registers hold. */
    Range range;
    Move *moves;
    uint32_t move_count;
} Binding;

typedef struct {
    Binding *items;
    uint32_t count;
} Bindings;

typedef struct {
    Range *items;
    uint32_t count;
} Ranges;

/* An expression that is run again whenever a parameter that it reads has changed. */
typedef struct {
    FxExpression code;
    Bindings inputs;
    void *banks[FX_BANKS];
    bool has_run;
} Formula;

/* A shader with all that must be set for it. */
struct Program {
    bool pixel;
    Bindings constants, samplers;
    Formula *preshader;
    uint32_t *registers[3]; /* By D3DXREGISTER_SET. */
    Ranges all, computed;
};

struct State {
    const FxOperation *operation;
    uint32_t index;
    FxSource source;
    Parameter own;    /* The constant, or where the formula's result goes. */
    Parameter *named; /* For FX_PARAMETER and FX_ELEMENT. */
    Formula *formula;
    bool is_fixed_word; /* It is a render, stage or sampler state that is always set to `word`, as most are. */
    DWORD word;
    bool out_of_range;
    uint32_t element;         /* The last index that was in range. */
    const Parameter *applied; /* What was last set from, and its version then. */
    uint32_t version, changed_in;
};

typedef struct {
    Named named;
    States states;
} Pass;

typedef struct {
    Named named;
    IDirect3DStateBlock9 *saved;
    DWORD saved_flags;
} Technique;

typedef struct {
    Parameter *parameter;
    uint32_t size;
    uint8_t *bytes;
} Change;

/* Changes to parameters that are recorded, and made later. */
typedef struct {
    ARRAY_OF(Change) changes;
} Block;

typedef struct {
    ID3DXEffectPool iface;
    atomic_uint references;
    Table stores;
} Pool;

enum { EFFECT_LIGHTS = 8, EFFECT_MAX_MEMORY = 1 << 30 };

typedef struct {
    union {
        ID3DXEffect iface;
        ID3DXEffectCompiler compiler_iface;
    };
    atomic_uint references;
    Arena arena;
    const void *binary;
    size_t binary_size;
    const char *skipped; /* The names of constants that the program sets itself. */
    DWORD flags;
    IDirect3DDevice9 *device; /* Null in a compiler. */
    ID3DXEffectStateManager *manager;
    Pool *pool;

    FxEffect file;
    NamedList parameters, techniques, functions;
    Table by_name;
    ARRAY_OF(Parameter *) roots; /* Everything with a Store: parameters, annotations and states' own values. */
    uint32_t visit, round;       /* Count searches, and the times that a pass has been applied. */

    Technique *technique;
    Pass *pass;
    bool begun;
    Technique *restored; /* Whose saved state End puts back. */
    D3DLIGHT9 lights[EFFECT_LIGHTS];
    D3DMATERIAL9 material;
    uint32_t changed_lights;
    bool changed_material;

    Block *recording;
    ARRAY_OF(Block *) blocks;
} Effect;

/* In a method. */
#define EFFECT ((Effect *)self)

/* load.c: fills in an effect that has its binary, device, pool and flags. Call effect_unload in either case. */
HRESULT effect_load(Effect *effect);
void effect_unload(Effect *effect);
/* While loading: the arena's escape is also how a fault in the file ends it. */
_Noreturn void effect_refuse(Effect *effect, const char *problem, const char *name);
bool effect_skips(const Effect *effect, const char *name);

/* program.c */
Formula *formula_load(Effect *effect, const void *code, size_t size);
Program *effect_program_load(Effect *effect, const FxObject *shader);
/* Gives whether it had to run. */
bool formula_update(Formula *formula);
/* Copies the parameter to its registers if it has changed, and gives whether it had. */
bool effect_binding_update(Binding *binding, uint32_t *registers);

/* lookup.c */
Parameter *effect_find(const Effect *effect, const char *path);
Technique *effect_technique(const Effect *effect, D3DXHANDLE handle);
void effect_add_lookup_methods(struct ID3DXEffectVtbl *methods);

static inline Parameter *effect_parameter(const Effect *effect, D3DXHANDLE handle) {
    if (!handle || *handle == KIND_PARAMETER) return (Parameter *)handle;
    return effect->flags & D3DXFX_LARGEADDRESSAWARE ? NULL : effect_find(effect, handle);
}

/* store.c */
static inline uint8_t *parameter_bytes(const Parameter *parameter) {
    return parameter->store->bytes + parameter->offset;
}
static inline void *pointer_in(const uint8_t *bytes) {
    void *pointer;
    memcpy(&pointer, bytes, sizeof pointer);
    return pointer;
}
/* Both work on a copy of the parameter's value. A string is retained by copying it, if `strings` is set. */
bool effect_value_retain(const Parameter *parameter, uint8_t *bytes, bool strings);
void effect_value_release(const Parameter *parameter, uint8_t *bytes);
/* Where to write the first `size` bytes of a parameter that is made of numbers. Null if memory ran out. */
void *effect_change(Effect *effect, Parameter *parameter, uint32_t size);
/* Replaces a whole value, which may hold objects. */
HRESULT effect_assign(Effect *effect, Parameter *parameter, const void *bytes);
void effect_block_free(Block *block);
void effect_add_block_methods(struct ID3DXEffectVtbl *methods);

/* values.c */
void effect_add_value_methods(struct ID3DXEffectVtbl *methods);
/* A vector of three or four floats as a D3DCOLOR. `rounding` is 0.5 for the nearest, or 0 to round down. */
D3DCOLOR d3dx_colour_of_floats(const float *floats, uint32_t count, float rounding);
void d3dx_floats_of_colour(float floats[4], D3DCOLOR colour);

/* apply.c: what a state sets now. Null if an index is out of range. */
Parameter *effect_state_value(State *state);
/* Once the state is loaded. */
void effect_state_prepare(State *state);
HRESULT effect_pass_apply(Effect *effect, Pass *pass, bool only_changes);
/* Sets everything that the pass could set, for a state block to record. */
void effect_pass_record(Effect *effect, Pass *pass, DWORD flags);

/* passes.c */
void effect_add_pass_methods(struct ID3DXEffectVtbl *methods);

/* create.c */
/* Undoes effect_load and all that methods did, but does not free the effect itself. */
void effect_close(Effect *effect);
HRESULT effect_compile(const HlslSource *source, DWORD flags, Text *binary, ID3DXBuffer **errors);
