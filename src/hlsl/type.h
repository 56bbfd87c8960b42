/* HLSL's types (type.c), and their layout in registers and buffers (layout.c).
 *
 * The compiler treats a value of any type as a flat list of components. Arrays and structs are listed in order, a
 * matrix row by row whatever its packing, and an object such as a texture counts as one component. Only the layout
 * knows about padding and about column_major. */
#pragma once
#include "bytecode/shader.h"
#include "hlsl/compiler.h"

typedef enum { TYPE_SCALAR, TYPE_VECTOR, TYPE_MATRIX, TYPE_ARRAY, TYPE_STRUCT, TYPE_OBJECT, TYPE_VOID } TypeKind;

/* The type of a component. The order is the rank of the usual arithmetic conversions: an operation on two types takes
 * the later one. */
typedef enum {
    BASE_BOOL,
    BASE_MIN12_INT,
    BASE_MIN_INT,
    BASE_MIN_UINT,
    BASE_INT,
    BASE_UINT,
    BASE_MIN10_FLOAT,
    BASE_MIN_FLOAT,
    BASE_HALF,
    BASE_FLOAT,
    BASE_DOUBLE,
    BASE_OBJECT, /* A component that is an object. Arrays, structs and void have this base type too. */
} BaseType;

typedef enum {
    MODIFIER_CONST = 1 << 0,
    MODIFIER_ROW_MAJOR = 1 << 1,
    MODIFIER_COLUMN_MAJOR = 1 << 2,
    MODIFIER_UNORM = 1 << 3,
    MODIFIER_SNORM = 1 << 4,
    MODIFIER_STATIC = 1 << 5,
    MODIFIER_UNIFORM = 1 << 6,
    MODIFIER_EXTERN = 1 << 7,
    MODIFIER_SHARED = 1 << 8,
    MODIFIER_GROUP_SHARED = 1 << 9,
    MODIFIER_VOLATILE = 1 << 10,
    MODIFIER_PRECISE = 1 << 11,
    MODIFIER_INLINE = 1 << 12,
    MODIFIER_IN = 1 << 13,
    MODIFIER_OUT = 1 << 14,
    MODIFIER_COHERENT = 1 << 15,
    MODIFIER_LINEAR = 1 << 16,
    MODIFIER_CENTROID = 1 << 17,
    MODIFIER_FLAT = 1 << 18,
    MODIFIER_NO_PERSPECTIVE = 1 << 19,
    MODIFIER_SAMPLE = 1 << 20,
    MODIFIER_POINT = 1 << 21,
    MODIFIER_LINE = 1 << 22,
    MODIFIER_TRIANGLE = 1 << 23,
    MODIFIER_LINE_ADJACENT = 1 << 24,
    MODIFIER_TRIANGLE_ADJACENT = 1 << 25,
    MODIFIER_EXPORT = 1 << 26,
    MODIFIER_OWN_BUFFER = 1 << 27, /* The type was written as ConstantBuffer<T>. */
    /* Masks of related modifiers. Subtracting two bits gives the run of bits from the lower up to the higher. */
    MODIFIERS_PACKING = MODIFIER_ROW_MAJOR | MODIFIER_COLUMN_MAJOR,
    MODIFIERS_TYPE = MODIFIER_CONST | MODIFIERS_PACKING | MODIFIER_UNORM | MODIFIER_SNORM,
    MODIFIERS_INTERPOLATION = MODIFIER_POINT - MODIFIER_LINEAR,
    MODIFIERS_PRIMITIVE = MODIFIER_EXPORT - MODIFIER_POINT,
} Modifier;

typedef enum {
    OBJECT_SAMPLER,
    OBJECT_SRV, /* A texture or a read-only buffer, bound to a t register. */
    OBJECT_UAV, /* A writable texture or buffer, bound to a u register. */
    OBJECT_STREAM,
    OBJECT_PATCH, /* InputPatch or OutputPatch. The type's kind is TYPE_ARRAY. */
    OBJECT_MIPS,  /* `texture.mips` or `texture.sample`, until it has had both of its subscripts. */
    OBJECT_STRING,
    OBJECT_SHADER,
    OBJECT_STATE,
    OBJECT_INTERFACE,
    OBJECT_NULL,
} ObjectKind;

/* The dimension of the plain `sampler` and `texture` types, which get a real one from how they are used. */
#define ANY_DIMENSION IR_DIMENSION_COUNT

/* A built-in object type, such as Texture2D, without its template arguments. */
typedef struct {
    const char *name;
    ObjectKind kind;
    D3D_SHADER_VARIABLE_TYPE reflected;
    IrDimension dimension;
    unsigned detail; /* A resource's D3D_SHADER_INPUT_TYPE, or a stream's D3D_PRIMITIVE_TOPOLOGY. */
} ObjectClass;

typedef enum {
    /* Each vector starts a register. For constants below shader model 4, and for indexed local arrays. */
    LAYOUT_REGISTERS,
    LAYOUT_CONSTANT_BUFFER, /* Vectors share a 16-byte register where they fit. For constant buffers. */
    LAYOUT_PACKOFFSET,      /* The same, but whatever their precisions. For a variable that is given its offset. */
    LAYOUT_TIGHT,           /* No padding, except to align doubles. For structured buffers and groupshared memory. */
    LAYOUT_RULE_COUNT
} LayoutRule;

/* A type's layout under one rule. All sizes and offsets are in 32-bit words. */
typedef struct {
    uint32_t size;     /* Without the padding that would fill the last register. */
    uint32_t *members; /* For a struct, the offset of each field. */
    uint32_t stride;   /* The distance between an array's elements, or between a matrix's stored vectors. */
    uint32_t *words;   /* The offset of each component. It is null until hlsl_word_offsets is called. */
} TypeLayout;

typedef struct HlslType HlslType;

typedef struct {
    Name *name, *semantic;
    const HlslType *type;
    uint32_t modifiers;
    uint32_t offset; /* The index of the field's first component in its struct. */
    SourceLocation location;
} StructField;

struct HlslType {
    TypeKind kind;
    BaseType base;
    uint32_t rows, columns;
    uint32_t modifiers; /* Only the bits of MODIFIERS_TYPE. */
    uint32_t components;
    uint32_t walk_cost, depth; /* The steps and the recursion depth of a walk over the type. Both are limited. */
    bool has_numbers, has_objects, has_doubles;
    const HlslType *element; /* An array's element type, or the T of an object such as Texture2D<T>. */
    /* An array's length, which is 0 until an initializer gives it. For Texture2DMS, the sample count. */
    uint32_t length;
    const ObjectClass *object;
    const Name *name;  /* A struct's name, or null. */
    const Name *alias; /* The typedef name that reflection reports, or null. */
    const StructField *fields;
    uint32_t field_count;
    const HlslType *parent;            /* The base class of a struct. */
    const HlslType *const *interfaces; /* Those that a struct names itself. */
    uint32_t interface_count;
    bool is_unbounded; /* An array of resources that was declared without a length. Its `length` is 1. */
    struct TypeCache *cache;
};

/* What is computed from a type on first use. It is a separate object so that types can be const. */
struct TypeCache {
    const uint8_t *bases;
    TypeLayout *layouts[LAYOUT_RULE_COUNT];
    const ShaderType *reflected[LAYOUT_RULE_COUNT];
};

static inline bool is_numeric(const HlslType *type) { return type->kind <= TYPE_MATRIX; }
static inline bool is_one_number(const HlslType *type) { return is_numeric(type) && type->components == 1; }
static inline bool is_floating(BaseType base) { return base >= BASE_MIN10_FLOAT && base <= BASE_DOUBLE; }
static inline bool is_unsigned(BaseType base) { return base == BASE_UINT || base == BASE_MIN_UINT; }
static inline bool is_object(const HlslType *type, ObjectKind kind) {
    return type->object && type->object->kind == kind;
}
static inline bool is_comparison_sampler(const HlslType *type) {
    return type->object && !strcmp(type->object->name, "SamplerComparisonState");
}
static inline bool is_multisampled(IrDimension dimension) {
    return dimension == IR_TEXTURE_MULTISAMPLED || dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
}
static inline bool is_cube(IrDimension dimension) {
    return dimension == IR_TEXTURE_CUBE || dimension == IR_TEXTURE_CUBE_ARRAY;
}

const HlslType *hlsl_void_type(HlslCompiler *c);
const HlslType *hlsl_numeric_type(HlslCompiler *c, TypeKind kind, BaseType base, uint32_t rows, uint32_t columns);
const HlslType *hlsl_scalar_type(HlslCompiler *c, BaseType base);
/* Returns the vector type of `count` components, or the scalar type if `count` is 1. */
const HlslType *hlsl_vector_type(HlslCompiler *c, BaseType base, uint32_t count);
const HlslType *hlsl_with_base(HlslCompiler *c, const HlslType *shape, BaseType base);
HlslType *hlsl_array_type(HlslCompiler *c, const HlslType *element, uint32_t length, SourceLocation location);
/* Makes a struct's type, and sets the `offset` of each field. */
HlslType *hlsl_struct_type(HlslCompiler *c, const Name *name, StructField *fields, uint32_t count,
                           SourceLocation location);
HlslType *hlsl_object_type(HlslCompiler *c, const ObjectClass *object, const HlslType *element);
const HlslType *hlsl_object_named(HlslCompiler *c, const char *name);
/* Returns the type with the modifiers added. For an array, they go to its innermost element type. */
const HlslType *hlsl_with_modifiers(HlslCompiler *c, const HlslType *type, uint32_t modifiers);
const HlslType *hlsl_with_alias(HlslCompiler *c, const HlslType *type, const Name *alias);
/* Returns the built-in type that has this name, or null if there is none. */
const HlslType *hlsl_built_in_type(HlslCompiler *c, const char *name);

/* Strips all array dimensions from a type. */
const HlslType *hlsl_innermost(const HlslType *type);
/* Returns the scalar, vector, matrix or object type that holds the component with that index. */
const HlslType *hlsl_leaf_type(const HlslType *type, uint32_t component);
bool hlsl_is_rasterizer_ordered(const HlslType *type);
/* Tells whether a struct, or one of its base classes, names the interface. */
bool hlsl_implements(const HlslType *type, const HlslType *contract);
bool hlsl_same_type(const HlslType *a, const HlslType *b);
const char *hlsl_type_name(HlslCompiler *c, const HlslType *type);
/* Returns an array with the BaseType of each component. */
const uint8_t *hlsl_base_types(HlslCompiler *c, const HlslType *type);
/* Returns how many coordinates address a texel, without the array layer. hlsl_coordinate_count counts the layer too. */
uint32_t hlsl_axis_count(IrDimension dimension);
uint32_t hlsl_coordinate_count(IrDimension dimension);

/* Decides a matrix's packing: true for row_major, and false for column_major. */
bool hlsl_is_row_major(const HlslCompiler *c, const HlslType *matrix);
const TypeLayout *hlsl_layout(HlslCompiler *c, const HlslType *type, LayoutRule rule);
/* Returns an array with each component's offset in words. */
const uint32_t *hlsl_word_offsets(HlslCompiler *c, const HlslType *type, LayoutRule rule);
/* Returns the first offset, at or after `word`, at which the packing rules let a value of the type start.
 * `previous` is the type of the value before it, or null. */
uint32_t hlsl_align(HlslCompiler *c, const HlslType *previous, const HlslType *type, LayoutRule rule, uint32_t word);
/* Describes the type for the constant table or the reflection chunk. */
const ShaderType *hlsl_reflect(HlslCompiler *c, const HlslType *type, LayoutRule rule);
