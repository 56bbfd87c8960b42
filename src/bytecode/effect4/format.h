/* The binary format of fx_4_0, fx_4_1 and fx_5_0, the effects of Direct3D 10 and 11.
 *
 * An effect is a header, a block of data, and a list of words that describes its parts in order: constant buffers with
 * their variables, objects, a child effect's shared buffers and objects, interfaces, and techniques. Names, types,
 * values and shaders lie in the data, and are given by their offset there. Offset 0 holds a zero word, and means
 * "none". Before fx_5_0, all this is the FX10 chunk of a DXBC container. */
#pragma once
#include "bytecode/effect/operations.h"
#include <d3dcommon.h>

/* The header's first word. */
#define FX_4_0 0xfeff1001u
#define FX_4_1 0xfeff1011u
#define FX_5_0 0xfeff2001u

#define FX4_TAG 0x30315846u /* "FX10" */
#define FX4_NO_INDEX UINT32_MAX

typedef struct {
    uint32_t buffers, numbers, objects;
} Fx4VariableCounts;

/* From `strings` on, each element of an array counts, and shared variables don't. */
typedef struct {
    uint32_t version;
    Fx4VariableCounts own, shared;
    uint32_t techniques, data_size;
    uint32_t strings, shader_resources, depth_stencil_states, blend_states, rasterizer_states, samplers;
    uint32_t render_target_views, depth_stencil_views, shaders, inline_shaders;
    /* Only fx_5_0 has the rest. */
    uint32_t groups, unordered_access_views, interfaces, interface_elements, class_instances;
} Fx4Header;

enum { FX4_TEXTURE_BUFFER = 1, FX4_SINGLE_BUFFER = 2 }; /* A buffer's flags. */
enum { FX4_EXPLICIT_OFFSET = 4 };                       /* A variable's. */

typedef enum { FX4_NUMERIC = 1, FX4_OBJECT, FX4_STRUCT, FX4_INTERFACE } Fx4TypeClass;
typedef enum { FX4_FLOAT = 1, FX4_INT, FX4_UINT, FX4_BOOL } Fx4Scalar;

/* The word that describes a numeric type. `shape` is 1 for a scalar, 2 for a vector and 3 for a matrix. */
static inline uint32_t fx4_numeric_type(uint32_t shape, Fx4Scalar scalar, uint32_t rows, uint32_t columns,
                                        bool is_column_major) {
    return shape | scalar << 3 | rows << 8 | columns << 11 | (uint32_t)is_column_major << 14;
}

static inline Fx4Scalar fx4_scalar_of(uint32_t numeric_type) { return numeric_type >> 3 & 0x1f; }

/* The kinds of object that say how a shader is stored. The others are in fx4_object_kind. */
enum {
    FX4_GEOMETRY_SHADER_WITH_OUTPUT = 8, /* The code, and one stream's declaration. */
    /* These have the code, four streams' declarations and their count, the rasterized stream, and the count and the
     * list of the class instances that are bound. */
    FX4_PIXEL_SHADER_5 = 25,
    FX4_VERTEX_SHADER_5,
    FX4_GEOMETRY_SHADER_5,
};

/* A shader as it is stored, of which some kinds have only the first words. All but the counts are offsets. */
typedef struct {
    uint32_t code, streams[4], stream_count, rasterized_stream, instance_count, instances;
} Fx4Shader;

/* How many words of an Fx4Shader a kind of object has. It is 0 for the kinds that are no shader. */
uint32_t fx4_shader_words(uint32_t kind);

/* Returns the number by which an effect knows a type of object, or 0 if it can hold none. */
uint32_t fx4_object_kind(D3D_SHADER_VARIABLE_TYPE type);
/* The reverse, for the kinds that fx_4_1 has. Returns D3D_SVT_VOID for any other. */
D3D_SHADER_VARIABLE_TYPE fx4_object_type(uint32_t kind);

/* Where a state gets its value, and what lies at the assignment's offset. */
typedef enum {
    FX4_CONSTANT = 1,     /* A count, then an Fx4Scalar and a value for each component. */
    FX4_VARIABLE,         /* Its name. */
    FX4_CONSTANT_INDEX,   /* An array's name, and the index. Into numbers, it counts 32-bit words. */
    FX4_VARIABLE_INDEX,   /* An array's name, and that of the index. */
    FX4_EXPRESSION_INDEX, /* An array's name, and an expression. */
    FX4_EXPRESSION,       /* Its size, and an expression as in bytecode/effect4/expression.h. */
    FX4_INLINE_SHADER,    /* As FX4_GEOMETRY_SHADER_WITH_OUTPUT. */
    FX4_INLINE_SHADER_5,  /* As FX4_PIXEL_SHADER_5. */
} Fx4Source;

/* The numbers that a pass sets, under the names of their states. */
typedef struct {
    uint32_t DS_StencilRef, AB_SampleMask;
    float AB_BlendFactor[4];
} Fx4PassNumbers;

/* A state, which an effect names by its index in fx4_states. */
typedef struct {
    const char *name;
    D3D_SHADER_VARIABLE_TYPE block; /* The type of state object that has it, or D3D_SVT_VOID for a pass. */
    D3D_SHADER_VARIABLE_TYPE type;
    const FxWord *words;
    /* Where a number lies in Direct3D 11's description of the state object, or in Fx4PassNumbers. With an index, this
     * is its place for the first render target. */
    uint8_t offset;
    uint8_t columns;       /* 0 counts as 1. */
    uint8_t indices;       /* How many there are of it, if more than one. */
    bool is_single_in_4_0; /* Without an index it sets them all, and fx_4_0 has only the first. */
    bool is_new_in_5_0;
} Fx4State;

/* The first states, by which a pass sets objects. */
enum {
    FX4_RASTERIZER_STATE,
    FX4_DEPTH_STENCIL_STATE,
    FX4_BLEND_STATE,
    FX4_RENDER_TARGET_VIEW,
    FX4_DEPTH_STENCIL_VIEW,
    FX4_VERTEX_SHADER = 6,
    FX4_PIXEL_SHADER,
    FX4_GEOMETRY_SHADER,
    FX4_PASS_OBJECTS
};

enum { FX4_STATE_COUNT = 59 };
extern const Fx4State fx4_states[FX4_STATE_COUNT];
