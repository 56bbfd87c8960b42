/* A whole shader apart from its encoding: IR, signatures, resources and the description of its constants. The HLSL
 * front end fills one in, and shader_generate turns it into bytecode. Registers are chosen there, since only what the
 * optimised program uses gets one.
 *
 * In the IR that is handed over:
 * - The slot of an INPUT, VERTEX_INPUT, INTERPOLATE or OUTPUT is an index into a list of elements, and the component
 *   counts from the element's first. System values are elements like any other; SYSTEM and IrSlot are not used.
 *   The domain stage's INPUT and the patch program's OUTPUT index `patch_constants`, where SV_DomainLocation and
 *   SV_PrimitiveID stand too; everything else indexes `inputs` or `outputs`.
 * - A buffer, texture, sampler, view or shared variable is named by its resource's `id`, plus its place in an array.
 * - OUTPUT may stand anywhere. Loops that the profile cannot run are already unrolled; branches are flattened here.
 *
 * Below shader model 4 there are no integers. There the IR holds them as floats, and an index is FTOI of a whole one,
 * with IADD and IMUL on top if need be. Truth is still all ones, from comparisons, AND, OR and NOT; a bool constant is
 * read as NE(UNIFORM, 0). All numeric constants are variables of one constant buffer, with each vector, array element
 * and member in a register of its own. A SAMPLE's texture and sampler are both the sampler; dividing its coordinates by
 * one value makes it projective. */
#pragma once
#include "bytecode/profile.h"
#include <windows.h>
#include <d3dcommon.h>

typedef struct ShaderType ShaderType;

typedef struct {
    const char *name;
    const ShaderType *type;
    uint32_t offset; /* In bytes from the start of the struct. */
} ShaderMember;

struct ShaderType {
    const char *name; /* "float4", or a struct's own. */
    D3D_SHADER_VARIABLE_CLASS type_class;
    D3D_SHADER_VARIABLE_TYPE base;
    uint32_t rows, columns; /* For a struct, 1 and the count of all its components. */
    uint32_t elements;      /* Of all dimensions together; 0 if it is no array. */
    uint32_t member_count;
    const ShaderMember *members;
};

/* What `register(x3)` asks for. */
typedef struct {
    bool given;
    uint32_t index;
} ShaderRegister;

typedef struct {
    const char *name;
    const ShaderType *type;
    uint32_t offset, size; /* In bytes. */
    const void *initial;   /* Null, or `size` bytes as they stand in the buffer. */
    bool used;             /* Set by shader_generate. */
    /* Below shader model 4: c#, i# and b#. */
    ShaderRegister float_register, int_register, bool_register;
} ShaderVariable;

/* Shared variables are resources of this kind, whose dimension is IR_RAW_BUFFER or IR_STRUCTURED_BUFFER. */
#define SHADER_GROUP_SHARED ((D3D_SHADER_INPUT_TYPE)31)

typedef struct {
    const char *name;
    D3D_SHADER_INPUT_TYPE kind;
    uint32_t id, count; /* It owns the ids from `id` to `id + count - 1`; count is 1 if it is no array. */
    ShaderRegister slot;
    const void *owner;      /* Null, or what the objects of one struct have in common. */
    uint32_t slot_in_owner; /* Counted among those of its kind. */
    uint32_t flags;         /* D3D_SIF_COMPARISON_SAMPLER; D3D_SIF_USERPACKED for a buffer with packoffset. */
    bool globally_coherent;
    bool is_ordered; /* A view that overlapping pixels reach in the order of their primitives. */
    IrDimension dimension;
    D3D_RESOURCE_RETURN_TYPE return_type; /* Of a texture or a typed buffer, with 1 to 4 components. */
    uint32_t components, samples;
    uint32_t stride;        /* Of a structured buffer. */
    uint32_t size;          /* In bytes: of a constant or texture buffer, both read by UNIFORM, or a shared variable. */
    const ShaderType *type; /* A structured buffer's element; below shader model 4, the sampler's own type. */
    ShaderVariable *variables; /* Of a constant or texture buffer, by rising offset. */
    uint32_t variable_count;
} ShaderResource;

/* The variable of a buffer that holds a word, or null. */
ShaderVariable *shader_variable_at(const ShaderResource *buffer, uint32_t word);

/* The buffer number under which UNIFORM and UNIFORM_AT read the shader's `table`. No resource may have this id. */
enum { SHADER_TABLE = 15 << 16 };

/* One register's worth of a signature: an array or a matrix is a run of elements with rising semantic indices. */
typedef struct {
    const char *semantic; /* As written, without its number. */
    uint32_t semantic_index;
    D3D_REGISTER_COMPONENT_TYPE type;
    uint8_t components;
    uint8_t interpolation; /* IrInterpolation */
    bool centroid, per_sample;
    bool in_array; /* It belongs to such a run. */
    uint8_t stream;
    uint32_t location;
} ShaderElement;

typedef struct {
    const ShaderElement *items;
    uint32_t count;
} ShaderElements;

/* What a stage declares beside its code. Whatever does not apply is 0. */
typedef struct {
    bool early_depth_stencil;
    D3D_PRIMITIVE input_primitive;
    D3D_PRIMITIVE_TOPOLOGY output_topologies[4]; /* By stream. */
    uint32_t max_vertices, instances;
    uint32_t input_points, output_points; /* Of a patch. The domain stage has only the first. */
    D3D_TESSELLATOR_DOMAIN domain;
    D3D_TESSELLATOR_PARTITIONING partitioning;
    D3D_TESSELLATOR_OUTPUT_PRIMITIVE output_primitive;
    float max_tessellation;
    uint32_t threads[3];
} ShaderLayout;

typedef struct {
    const Profile *profile;
    uint32_t flags; /* D3DCOMPILE_* */
    IrProgram program;
    IrProgram patch_program; /* The hull stage's patch constant function. */
    ShaderElements inputs, outputs, patch_constants;
    ShaderResource *resources; /* In the order of their declarations, used or not, with $Globals and $Params first. */
    uint32_t resource_count;
    const uint32_t *table; /* Constant arrays that are indexed at run time, four words to an element. */
    uint32_t table_words;
    ShaderLayout layout;

} Shader;

/* fxc's numbers for the errors. */
enum {
    ERROR_LOOP = 3511,
    ERROR_REGISTER_TAKEN = 4500,
    ERROR_SEMANTIC = 4502,
    ERROR_TOO_MANY_TEMPORARIES = 4505,
    ERROR_TOO_MANY_INPUTS = 4506,
    ERROR_TOO_MANY_CONSTANTS = 4507,
    ERROR_TOO_MANY_RESOURCES = 4510,
    ERROR_NOT_IN_PROFILE = 4532,
    ERROR_DEPENDENT_READS = 5426,
    ERROR_TOO_MANY_INSTRUCTIONS = 5608,
};

typedef struct {
    uint32_t location; /* That of an instruction or an element, or 0. */
    uint32_t code;     /* 4505 for fxc's X4505. It is 0 when memory ran out. */
    char message[200];
} ShaderError;

/* Optimises the programs in place, and adds the bytecode to `bytecode`. The caller still frees the programs. */
bool shader_generate(Shader *shader, Text *bytecode, ShaderError *error);
