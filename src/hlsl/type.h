/* HLSL's types, and where their components lie in memory. A value of any type is a flat list of components: matrices
 * by rows whatever their packing, arrays and structs in order, and each object as one. */
#pragma once
#include "bytecode/shader.h"
#include "hlsl/compiler.h"

typedef enum { TYPE_SCALAR, TYPE_VECTOR, TYPE_MATRIX, TYPE_ARRAY, TYPE_STRUCT, TYPE_OBJECT, TYPE_VOID } TypeKind;

/* In order of rank: an operation on two takes the later. */
typedef enum {
    BASE_BOOL,
    BASE_MIN_INT,
    BASE_MIN_UINT,
    BASE_INT,
    BASE_UINT,
    BASE_MIN_FLOAT,
    BASE_HALF,
    BASE_FLOAT,
    BASE_DOUBLE,
    BASE_OBJECT,
} Base;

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
    MODIFIERS_PACKING = MODIFIER_ROW_MAJOR | MODIFIER_COLUMN_MAJOR,
    MODIFIERS_TYPE = MODIFIER_CONST | MODIFIERS_PACKING | MODIFIER_UNORM | MODIFIER_SNORM,
    MODIFIERS_INTERPOLATION = MODIFIER_POINT - MODIFIER_LINEAR,
    MODIFIERS_PRIMITIVE = MODIFIER_EXPORT - MODIFIER_POINT,
} Modifier;

typedef enum {
    OBJECT_SAMPLER,
    OBJECT_TEXTURE, /* Whatever is bound to a t register. */
    OBJECT_VIEW,    /* Whatever is bound to a u register. */
    OBJECT_STREAM,
    OBJECT_PATCH, /* Its type is an array. */
    OBJECT_MIPS,  /* texture.mips and texture.sample, before and after their first subscript. */
    OBJECT_STRING,
    OBJECT_SHADER,
    OBJECT_STATE,
    OBJECT_NULL,
} ObjectKind;

/* Of `sampler` and `texture`, which take theirs from their use. */
#define ANY_DIMENSION IR_DIMENSION_COUNT

typedef struct {
    const char *name;
    ObjectKind kind;
    D3D_SHADER_VARIABLE_TYPE reflected;
    IrDimension dimension;
    unsigned detail; /* A resource's D3D_SHADER_INPUT_TYPE, or a stream's D3D_PRIMITIVE_TOPOLOGY. */
} ObjectClass;

typedef enum {
    LAYOUT_REGISTERS, /* Each vector has a register of its own: below shader model 4, and in indexed arrays. */
    LAYOUT_BUFFER,    /* A constant buffer's. */
    LAYOUT_TIGHT,     /* A structured buffer's, and that of shared memory. */
    LAYOUT_RULES
} LayoutRule;

typedef struct {
    uint32_t size;     /* In words, without the padding of the last register. */
    uint32_t *members; /* The word of each field of a struct. */
    uint32_t stride;   /* Of an array. */
    uint32_t *words;   /* The word of each component, once hlsl_words has been asked. */
} Layout;

typedef struct Type Type;

typedef struct {
    Name *name, *semantic;
    const Type *type;
    uint32_t modifiers;
    uint32_t offset; /* Its first component. */
    Place place;
} Field;

struct Type {
    TypeKind kind;
    Base base;
    uint32_t rows, columns;
    uint32_t modifiers; /* Those of MODIFIERS_TYPE. */
    uint32_t components;
    uint32_t weight, depth; /* How long and how deep a walk over it is. */
    bool has_numbers, has_objects, has_doubles;
    const Type *element; /* Of an array, or of an object that holds data. */
    uint32_t length;     /* Of an array: 0 until its initializer gives it. Of a multisampled texture: its samples. */
    const ObjectClass *object;
    const Name *name;  /* Of a struct, if it has one. */
    const Name *alias; /* From a typedef, for reflection. */
    const Field *fields;
    uint32_t field_count;
    const Type *parent;
    struct TypeCache *cache;
};

struct TypeCache {
    const uint8_t *bases;
    Layout *layouts[LAYOUT_RULES];
    const ShaderType *reflected[LAYOUT_RULES];
};

static inline bool is_numeric(const Type *type) { return type->kind <= TYPE_MATRIX; }
static inline bool is_single(const Type *type) { return is_numeric(type) && type->components == 1; }
static inline bool is_real(Base base) { return base >= BASE_MIN_FLOAT && base <= BASE_DOUBLE; }
static inline bool is_unsigned(Base base) { return base == BASE_UINT || base == BASE_MIN_UINT; }
static inline bool is_object(const Type *type, ObjectKind kind) { return type->object && type->object->kind == kind; }
static inline bool is_comparison_sampler(const Type *type) {
    return type->object && !strcmp(type->object->name, "SamplerComparisonState");
}
static inline bool is_multisampled(IrDimension dimension) {
    return dimension == IR_TEXTURE_MULTISAMPLED || dimension == IR_TEXTURE_MULTISAMPLED_ARRAY;
}
static inline bool is_cube(IrDimension dimension) {
    return dimension == IR_TEXTURE_CUBE || dimension == IR_TEXTURE_CUBE_ARRAY;
}

const Type *hlsl_void(Compiler *c);
const Type *hlsl_numeric(Compiler *c, TypeKind kind, Base base, uint32_t rows, uint32_t columns);
const Type *hlsl_scalar(Compiler *c, Base base);
/* A scalar if `count` is 1. */
const Type *hlsl_vector(Compiler *c, Base base, uint32_t count);
const Type *hlsl_with_base(Compiler *c, const Type *shape, Base base);
Type *hlsl_array(Compiler *c, const Type *element, uint32_t length, Place place);
/* Sets the fields' offsets. */
Type *hlsl_struct(Compiler *c, const Name *name, Field *fields, uint32_t count, Place place);
Type *hlsl_object(Compiler *c, const ObjectClass *object, const Type *element);
const Type *hlsl_object_named(Compiler *c, const char *name);
/* Of an array, its innermost elements get them. */
const Type *hlsl_with_modifiers(Compiler *c, const Type *type, uint32_t modifiers);
const Type *hlsl_with_alias(Compiler *c, const Type *type, const Name *alias);
/* Null if the name is of no built-in type. */
const Type *hlsl_built_in_type(Compiler *c, const char *name);

const Type *hlsl_innermost(const Type *type);
/* The scalar, vector, matrix or object that holds a component. */
const Type *hlsl_leaf(const Type *type, uint32_t component);
bool hlsl_is_ordered_view(const Type *type);
bool hlsl_same_type(const Type *a, const Type *b);
const char *hlsl_type_name(Compiler *c, const Type *type);
/* The Base of each component. */
const uint8_t *hlsl_bases(Compiler *c, const Type *type);
/* How many coordinates name a place in a resource, without and with an array's layer. */
uint32_t hlsl_axes(IrDimension dimension);
uint32_t hlsl_coordinates(IrDimension dimension);

bool hlsl_is_row_major(const Compiler *c, const Type *matrix);
const Layout *hlsl_layout(Compiler *c, const Type *type, LayoutRule rule);
const uint32_t *hlsl_words(Compiler *c, const Type *type, LayoutRule rule);
/* The first word at or after `word` where a value of the type may start. */
uint32_t hlsl_align(Compiler *c, const Type *type, LayoutRule rule, uint32_t word);
const ShaderType *hlsl_reflect(Compiler *c, const Type *type, LayoutRule rule);
