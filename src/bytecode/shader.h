/* A whole shader, apart from any encoding: its IR, signatures and resources, and the description of its constants. The
 * HLSL front end fills in a Shader, and shader_generate turns that into bytecode. Registers and slots are assigned
 * there, since only what the optimised program still uses gets one.
 *
 * The IR that is handed over follows these conventions:
 * - The slot of an INPUT, VERTEX_INPUT, INTERPOLATE or OUTPUT is an index into a list of ShaderElements, and its
 *   component counts from the element's first. The domain stage's INPUT and the patch program's OUTPUT index
 *   `patch_constants`, which also holds SV_DomainLocation and SV_PrimitiveID. Everything else indexes `inputs` or
 *   `outputs`.
 * - System values are elements like any other, so SYSTEM and IrSlot are not used.
 * - A constant buffer, texture, sampler, UAV or groupshared variable is named by the `id` of its ShaderResource, plus
 *   its index if the resource is an array.
 * - If an element of an array of resources is chosen at run time, the access has an INDEXED as its first argument. That
 *   has the value of its own first argument, and its second is added to the resource's id. Its immediate `array` has a
 *   ShaderIndexed as the id, and as the component whether the index may differ between threads.
 * - The cases of a switch are IFs that follow one another, with the hint IR_PREFER_CASE. So are the methods that a call
 *   through an interface may reach, but with IR_PREFER_BRANCH, and they test a word of SHADER_CLASSES.
 * - A MESSAGE's immediate `array` has an index into `messages` as the id, and a ShaderMessageKind as the component.
 * - An OUTPUT may stand inside an IF or a loop.
 * - Loops that the profile cannot run have been unrolled. Branches that it cannot run are flattened by the generator.
 *
 * Below shader model 4 there are more conventions, since those models have no integers:
 * - The IR holds integers as floats. An index is the FTOI of a whole float, perhaps with an IADD or IMUL applied to it.
 * - A boolean is still all ones or 0, and comes from comparisons, AND, OR and NOT. A bool uniform is read as
 *   NE(UNIFORM, 0).
 * - All numeric uniforms are variables of one constant buffer, in which each vector, array element and member has a
 *   register of its own.
 * - A SAMPLE's texture and sampler are both the id of the sampler. If its coordinates are all divided by one value, it
 *   becomes a projective sample. */
#pragma once
#include "bytecode/profile.h"
#include "ir/flatten.h"
#include <windows.h>
#include <d3dcommon.h>

typedef struct ShaderType ShaderType;

typedef struct {
    const char *name;
    const ShaderType *type;
    uint32_t offset; /* In bytes from the start of the struct. */
} ShaderMember;

struct ShaderType {
    const char *name; /* Such as "float4", or the name of a struct. */
    D3D_SHADER_VARIABLE_CLASS type_class;
    D3D_SHADER_VARIABLE_TYPE base;
    uint32_t rows, columns; /* For a struct, 1 and the count of all its components. */
    uint32_t elements;      /* The product of an array's dimensions, or 0 if the type is not an array. */
    uint32_t member_count;
    const ShaderMember *members;
    const ShaderType *pointee;           /* For an interface variable, which is a pointer: the interface. */
    const ShaderType *base_class;        /* It is also the first member, $super. */
    const ShaderType *const *interfaces; /* Those that a class names itself, without those of its base class. */
    uint32_t interface_count;
};

/* The register that an annotation such as `register(c3)` asks for. */
typedef struct {
    bool given;
    uint32_t index;
    uint32_t space;
    bool is_missing; /* It is not given, although the variable is annotated with a register of another kind. */
} ShaderRegister;

typedef struct {
    const char *name;
    const ShaderType *type;
    uint32_t offset, size; /* In bytes. */
    const void *initial;   /* Null, or `size` bytes as they stand in the buffer. */
    uint32_t order;        /* Its index in reflection's list of the buffer's variables. */
    bool used;             /* Set by shader_generate. */
    /* Below shader model 4, the variable's annotations for the c, i and b registers. */
    ShaderRegister float_register, int_register, bool_register;
    uint32_t spare_registers; /* If it has a b or an i register, it also gets at least this many c registers. */
    /* The results of a preshader. The constant table leaves such a variable out, and shader_generate sets its first c
     * register here. */
    bool is_computed;
    uint32_t first_register;
} ShaderVariable;

/* A groupshared variable is a resource of this kind. Its dimension is IR_RAW_BUFFER or IR_STRUCTURED_BUFFER. */
#define SHADER_GROUP_SHARED ((D3D_SHADER_INPUT_TYPE)31)

typedef struct {
    const char *name;
    D3D_SHADER_INPUT_TYPE kind;
    uint32_t id, count; /* The resource owns the ids from `id` to `id + count - 1`. Only an array has more than one. */
    ShaderRegister slot;
    /* For a member of a struct, or in shader model 5.0 an element of an array: a pointer that is equal for all parts of
     * the variable. Otherwise null. */
    const void *owner;
    uint32_t slot_in_owner, owner_slots; /* Its index among the variable's registers of this kind, and their count. */
    uint32_t flags;                      /* D3D_SIF_COMPARISON_SAMPLER */
    bool is_unbounded;                   /* An array without a length. Its `count` is 1. */
    /* A texture or a sampler of whichever instance of a class is bound. It is `slot_in_owner` after the instance's
     * first.
     */
    bool is_class_member;
    bool globally_coherent;
    bool is_ordered; /* A rasterizer-ordered view, which overlapping pixels access in primitive order. */
    IrDimension dimension;
    D3D_RESOURCE_RETURN_TYPE return_type; /* Of a texture or a typed buffer, with 1 to 4 components. */
    uint32_t components, samples;
    uint32_t stride; /* Of a structured buffer. */
    /* The size in bytes of a cbuffer, a tbuffer or a groupshared variable. UNIFORM reads both cbuffers and tbuffers. */
    uint32_t size;
    /* The type of a structured buffer's element or, below shader model 4, of the sampler itself. */
    const ShaderType *type;
    ShaderVariable *variables; /* Of a constant or texture buffer, by rising offset. */
    uint32_t variable_count;
} ShaderResource;

/* The variable that holds the given word of a constant buffer, or null if the word is padding. */
ShaderVariable *shader_variable_at(const ShaderResource *buffer, uint32_t word);

/* Adds a declaration to a listing, as in "float4 name[2];". For a struct, it adds the closing brace and what follows.
 */
void shader_list_declarator(const char *name, const ShaderType *type, Text *text);
/* D3D_DISASM_PRINT_HEX_LITERALS, which mingw-w64's headers lack. */
enum { LIST_HEX_LITERALS = 0x80 };
/* For listings: an entry of an array of names, or "undefined" if the value has none. */
#define NAME_IN_LIST(names, value) ((value) < COUNT_OF(names) && (names)[value] ? (names)[value] : "undefined")

/* The buffer numbers under which UNIFORM and UNIFORM_AT read other things than a buffer. No resource has these ids. */
enum {
    SHADER_TABLE = 15 << 16, /* The shader's `table`. */
    /* A register for each interface slot, whose first word is the bound class's index in the interface's `classes`. */
    SHADER_CLASSES,
    SHADER_THIS,    /* Likewise, DXBC's `this`: the buffer, the offset, the first texture and the first sampler. */
    SHADER_MEMBERS, /* The constant buffer in the slot that an INDEXED names. */
};
typedef enum { SHADER_INDEXED_RESOURCE, SHADER_INDEXED_SAMPLER } ShaderIndexed;

/* A class that implements an interface, and what one instance of it takes. */
typedef struct {
    const char *name;
    uint32_t registers, textures, samplers;
} ShaderClass;

/* A uniform variable of an interface, or an array of them, to which a program binds classes. */
typedef struct {
    const char *name;
    const ShaderType *type;
    bool is_parameter;
    uint32_t first_slot, slot_count; /* The generator numbers the slots again, without those that are not used. */
    const uint32_t *classes;         /* The classes that implement it, as indices into the shader's. */
    uint32_t class_count;
} ShaderInterface;

/* A uniform variable of a class, or an array of them, which a program can bind by name. */
typedef struct {
    const char *name;
    uint32_t class_index, count;
    uint32_t buffer, word;               /* The id of its constant buffer, or 0, and its offset there. */
    uint32_t first_object, object_count; /* The ids of its textures and samplers. */
} ShaderInstance;

/* SHADER_ASSIGNMENT tells a debugger that a variable's scalar takes the value of the MESSAGE's argument. */
typedef enum { SHADER_ASSIGNMENT = IR_DEBUGGER_MESSAGE, SHADER_PRINTF, SHADER_ERRORF, SHADER_ABORT } ShaderMessageKind;

typedef struct {
    const char *text;  /* A format, or the name of a variable's scalar. */
    uint32_t location; /* For a variable, that of its declaration. */
    D3D_SHADER_VARIABLE_TYPE type;
} ShaderMessage;

/* Where a SHADER_ASSIGNMENT has ended up: see DebugValue in debug_info.h. */
typedef struct {
    uint32_t instruction, message, register_type, index, component;
} ShaderAssignment;

/* One element of a signature, which fits in one register. An array or a matrix is a run of elements with rising
 * semantic indices. */
typedef struct {
    const char *semantic; /* As written, without its number. */
    uint32_t semantic_index;
    D3D_REGISTER_COMPONENT_TYPE type;
    uint8_t components;
    uint8_t interpolation; /* IrInterpolation */
    bool centroid, per_sample;
    bool in_array; /* The element is part of an array or a matrix. */
    bool is_matrix_row;
    uint8_t stream;
    uint32_t location;
} ShaderElement;

typedef struct {
    const ShaderElement *items;
    uint32_t count;
} ShaderElements;

/* What a stage declares besides its code. Fields that do not apply to the stage are 0. */
typedef struct {
    bool early_depth_stencil;
    D3D_PRIMITIVE input_primitive;
    D3D_PRIMITIVE_TOPOLOGY output_topologies[4]; /* By stream. */
    uint32_t max_vertices, instances;
    uint32_t input_points, output_points; /* A patch's control points. The domain stage has only input points. */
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
    /* The literal arrays that are indexed at run time, at four words to an element. In DXBC they become the immediate
     * constant buffer. */
    const uint32_t *table;
    uint32_t table_words;
    ShaderLayout layout;

    ARRAY_OF(ShaderClass) classes;
    ARRAY_OF(ShaderInterface) interfaces;
    ARRAY_OF(ShaderInstance) instances;
    ARRAY_OF(ShaderMessage) messages;
    /* With `has_debug_info`, shader_generate appends to these a source location of 32 bits for each instruction, and
     * the ShaderAssignments. */
    bool has_debug_info;
    Text locations, assignments;
} Shader;

/* fxc's numbers for the errors. */
enum {
    ERROR_LOOP = 3511,
    ERROR_REGISTER_TAKEN = 4500,
    ERROR_SEMANTIC = 4502,
    ERROR_TOO_MANY_TEMPORARIES = 4505,
    ERROR_TOO_MANY_INPUTS = 4506,
    ERROR_TOO_MANY_CONSTANTS = 4507,
    ERROR_REGISTER_KIND = 4509,
    ERROR_TOO_MANY_RESOURCES = 4510,
    ERROR_NOT_IN_PROFILE = 4532,
    ERROR_DEPENDENT_READS = 5426,
    ERROR_TOO_MANY_INSTRUCTIONS = 5608,
    ERROR_INVALID_BYTECODE = 8000,
};

typedef struct {
    uint32_t location; /* The source location of the instruction or element at fault, or 0. */
    uint32_t code;     /* 4505 for fxc's X4505. It is 0 when memory ran out. */
    char message[200];
} ShaderError;

/* The code generator. It appends the shader's bytecode to `bytecode`, or returns false and fills in `error`. It
 * rewrites the shader's IR programs, which the caller must still free. */
bool shader_generate(Shader *shader, Text *bytecode, ShaderError *error);
