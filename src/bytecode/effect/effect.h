/* A compiled effect of the profile fx_2_0 as a tree of structs, with its reader and its writer. The HLSL compiler
 * builds such a tree and writes it, and D3DX reads it back. layout.h describes the bytes. */
#pragma once
#include "base/arena.h"
#include "base/text.h"
#include <d3dx9.h>

#define FX_VERSION_TOKEN 0xfeff0901u
/* The reader refuses types that nest deeper, and effects that have more parameters, elements and members in all. */
enum { FX_MAX_NESTING = 64, FX_MAX_PARTS = 1 << 20 };

typedef struct FxType {
    const char *name, *semantic;    /* Either may be null. */
    D3DXPARAMETER_CLASS type_class; /* fxc calls every matrix D3DXPC_MATRIX_ROWS, whatever its packing. */
    D3DXPARAMETER_TYPE type;        /* D3DXPT_VOID for a struct. */
    uint32_t rows, columns;         /* 0 for structs and objects. */
    uint32_t elements;              /* 0 if the type is not an array. */
    uint32_t member_count;
    struct FxType *members;
} FxType;

typedef struct FxState FxState;

/* The value of an object: a string with its null, a shader's tokens, or a sampler's states. A texture and a null shader
 * have no contents. */
typedef struct {
    const void *data;
    uint32_t size;
    FxState *states;
    uint32_t state_count;
} FxObject;

/* A value with its type. Its numbers are in `words` and its objects in `objects`, both in the order of elements and
 * members. A matrix is stored row by row, without padding. */
typedef struct {
    FxType type;
    uint32_t *words;
    FxObject *objects;
} FxValue;

/* Where a state gets its value from. */
typedef enum {
    FX_CONSTANT,   /* The value itself: `ZEnable = true`, `PixelShader = compile ...`. */
    FX_PARAMETER,  /* The parameter `name`, which may be a path like "a[2].b": `Texture = <diffuse>`. */
    FX_ELEMENT,    /* The element of array `name` that `code` computes: `VertexShader = (shaders[i])`. */
    FX_EXPRESSION, /* What `code` computes: `FogStart = (range * 2)`. */
} FxSource;

/* One assignment in a pass or a sampler. A matrix here is stored column by column, unlike one in a parameter. An
 * expression leaves each column, or each vector, in a register of its own. Microsoft's D3DX accepts FX_PARAMETER only
 * for objects. */
struct FxState {
    uint32_t operation; /* An index into fx_operations. */
    uint32_t index;     /* The index after the state's name, as in `Texture[1]`, or 0. */
    FxValue value;      /* It has the state's type. It is zeros or an empty object unless the source is FX_CONSTANT. */
    FxSource source;
    const char *name;
    const void *code; /* See expression.h. */
    uint32_t code_size;
};

typedef struct {
    FxValue *items;
    uint32_t count;
} FxAnnotations;

typedef struct {
    FxValue value;
    uint32_t flags; /* D3DX_PARAMETER_SHARED and D3DX_PARAMETER_LITERAL. */
    FxAnnotations annotations;
} FxParameter;

typedef struct {
    const char *name;
    FxAnnotations annotations;
    FxState *states;
    uint32_t state_count;
} FxPass;

typedef struct {
    const char *name;
    FxAnnotations annotations;
    FxPass *passes;
    uint32_t pass_count;
} FxTechnique;

typedef struct {
    FxParameter *parameters;
    FxTechnique *techniques;
    uint32_t parameter_count, technique_count;
} FxEffect;

static inline bool fx_is_number(D3DXPARAMETER_TYPE type) { return type >= D3DXPT_BOOL && type <= D3DXPT_FLOAT; }
static inline bool fx_is_texture(D3DXPARAMETER_TYPE type) {
    return type >= D3DXPT_TEXTURE && type <= D3DXPT_TEXTURECUBE;
}
static inline bool fx_is_sampler(D3DXPARAMETER_TYPE type) {
    return type >= D3DXPT_SAMPLER && type <= D3DXPT_SAMPLERCUBE;
}
static inline bool fx_is_shader(D3DXPARAMETER_TYPE type) {
    return type == D3DXPT_PIXELSHADER || type == D3DXPT_VERTEXSHADER;
}

/* Reads a compiled effect. Returns null, or a message that says why the bytes are not an effect. The result points into
 * the bytes, which must be aligned to four, and into the arena, which must have its escape set. */
const char *fx_read(const void *bytes, size_t size, Arena *arena, FxEffect *effect);
/* Adds the effect to `bytes`, which has `failed` set if memory ran out. */
void fx_write(const FxEffect *effect, Text *bytes);
