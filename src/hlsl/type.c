/* Creates, names and compares types. The tables here list HLSL's built-in scalar and object types. */
#include "hlsl/type.h"
#include <strings.h>

/* The names of the base types. Where one has several names, messages use the first. */
static const struct {
    const char *name;
    BaseType base;
} base_names[] = {
    {"float", BASE_FLOAT},
    {"half", BASE_HALF},
    {"int", BASE_INT},
    {"uint", BASE_UINT},
    {"bool", BASE_BOOL},
    {"double", BASE_DOUBLE},
    {"dword", BASE_UINT},
    {"min16float", BASE_MIN_FLOAT},
    {"min10float", BASE_MIN10_FLOAT},
    {"min16int", BASE_MIN_INT},
    {"min12int", BASE_MIN12_INT},
    {"min16uint", BASE_MIN_UINT},
};

#define SAMPLER(name, reflected, dimension) {name, OBJECT_SAMPLER, D3D_SVT_##reflected, dimension, D3D_SIT_SAMPLER}
#define TEXTURE(name, reflected, dimension) {name, OBJECT_SRV, D3D_SVT_##reflected, dimension, D3D_SIT_TEXTURE}
#define TYPED_UAV(name, reflected, dimension) {name, OBJECT_UAV, D3D_SVT_##reflected, dimension, D3D_SIT_UAV_RWTYPED}
#define OTHER(name, kind, reflected) {name, OBJECT_##kind, D3D_SVT_##reflected, ANY_DIMENSION, 0}
#define ORDERED "RasterizerOrdered"
#define STREAM(name, topology) {name, OBJECT_STREAM, D3D_SVT_VOID, ANY_DIMENSION, D3D_PRIMITIVE_TOPOLOGY_##topology}

static const ObjectClass objects[] = {
    /* hlsl_same_type relies on `sampler` and `SamplerState` being first. */
    SAMPLER("sampler", SAMPLER, ANY_DIMENSION),
    SAMPLER("SamplerState", SAMPLER, ANY_DIMENSION),
    SAMPLER("SamplerComparisonState", SAMPLER, ANY_DIMENSION),
    SAMPLER("sampler1D", SAMPLER1D, IR_TEXTURE_1D),
    SAMPLER("sampler2D", SAMPLER2D, IR_TEXTURE_2D),
    SAMPLER("sampler3D", SAMPLER3D, IR_TEXTURE_3D),
    SAMPLER("samplerCUBE", SAMPLERCUBE, IR_TEXTURE_CUBE),
    TEXTURE("texture", TEXTURE, ANY_DIMENSION),
    TEXTURE("Texture1D", TEXTURE1D, IR_TEXTURE_1D),
    TEXTURE("Texture2D", TEXTURE2D, IR_TEXTURE_2D),
    TEXTURE("Texture3D", TEXTURE3D, IR_TEXTURE_3D),
    TEXTURE("TextureCube", TEXTURECUBE, IR_TEXTURE_CUBE),
    TEXTURE("Texture1DArray", TEXTURE1DARRAY, IR_TEXTURE_1D_ARRAY),
    TEXTURE("Texture2DArray", TEXTURE2DARRAY, IR_TEXTURE_2D_ARRAY),
    TEXTURE("TextureCubeArray", TEXTURECUBEARRAY, IR_TEXTURE_CUBE_ARRAY),
    TEXTURE("Texture2DMS", TEXTURE2DMS, IR_TEXTURE_MULTISAMPLED),
    TEXTURE("Texture2DMSArray", TEXTURE2DMSARRAY, IR_TEXTURE_MULTISAMPLED_ARRAY),
    TEXTURE("Buffer", BUFFER, IR_TYPED_BUFFER),
    {"ByteAddressBuffer", OBJECT_SRV, D3D_SVT_BYTEADDRESS_BUFFER, IR_RAW_BUFFER, D3D_SIT_BYTEADDRESS},
    {"StructuredBuffer", OBJECT_SRV, D3D_SVT_STRUCTURED_BUFFER, IR_STRUCTURED_BUFFER, D3D_SIT_STRUCTURED},
    TYPED_UAV("RWTexture1D", RWTEXTURE1D, IR_TEXTURE_1D),
    TYPED_UAV("RWTexture2D", RWTEXTURE2D, IR_TEXTURE_2D),
    TYPED_UAV("RWTexture3D", RWTEXTURE3D, IR_TEXTURE_3D),
    TYPED_UAV("RWTexture1DArray", RWTEXTURE1DARRAY, IR_TEXTURE_1D_ARRAY),
    TYPED_UAV("RWTexture2DArray", RWTEXTURE2DARRAY, IR_TEXTURE_2D_ARRAY),
    TYPED_UAV("RWBuffer", RWBUFFER, IR_TYPED_BUFFER),
    {"RWByteAddressBuffer", OBJECT_UAV, D3D_SVT_RWBYTEADDRESS_BUFFER, IR_RAW_BUFFER, D3D_SIT_UAV_RWBYTEADDRESS},
    {"RWStructuredBuffer", OBJECT_UAV, D3D_SVT_RWSTRUCTURED_BUFFER, IR_STRUCTURED_BUFFER, D3D_SIT_UAV_RWSTRUCTURED},
    TYPED_UAV(ORDERED "Texture1D", RWTEXTURE1D, IR_TEXTURE_1D),
    TYPED_UAV(ORDERED "Texture2D", RWTEXTURE2D, IR_TEXTURE_2D),
    TYPED_UAV(ORDERED "Texture3D", RWTEXTURE3D, IR_TEXTURE_3D),
    TYPED_UAV(ORDERED "Texture1DArray", RWTEXTURE1DARRAY, IR_TEXTURE_1D_ARRAY),
    TYPED_UAV(ORDERED "Texture2DArray", RWTEXTURE2DARRAY, IR_TEXTURE_2D_ARRAY),
    TYPED_UAV(ORDERED "Buffer", RWBUFFER, IR_TYPED_BUFFER),
    {ORDERED "ByteAddressBuffer", OBJECT_UAV, D3D_SVT_RWBYTEADDRESS_BUFFER, IR_RAW_BUFFER, D3D_SIT_UAV_RWBYTEADDRESS},
    {ORDERED "StructuredBuffer", OBJECT_UAV, D3D_SVT_RWSTRUCTURED_BUFFER, IR_STRUCTURED_BUFFER,
     D3D_SIT_UAV_RWSTRUCTURED},
    {"AppendStructuredBuffer", OBJECT_UAV, D3D_SVT_APPEND_STRUCTURED_BUFFER, IR_STRUCTURED_BUFFER,
     D3D_SIT_UAV_APPEND_STRUCTURED},
    {"ConsumeStructuredBuffer", OBJECT_UAV, D3D_SVT_CONSUME_STRUCTURED_BUFFER, IR_STRUCTURED_BUFFER,
     D3D_SIT_UAV_CONSUME_STRUCTURED},
    STREAM("PointStream", POINTLIST),
    STREAM("LineStream", LINESTRIP),
    STREAM("TriangleStream", TRIANGLESTRIP),
    OTHER("InputPatch", PATCH, VOID),
    OTHER("OutputPatch", PATCH, VOID),
    OTHER("string", STRING, STRING),
    OTHER("VertexShader", SHADER, VERTEXSHADER),
    OTHER("PixelShader", SHADER, PIXELSHADER),
    OTHER("GeometryShader", SHADER, GEOMETRYSHADER),
    OTHER("HullShader", SHADER, HULLSHADER),
    OTHER("DomainShader", SHADER, DOMAINSHADER),
    OTHER("ComputeShader", SHADER, COMPUTESHADER),
    OTHER("BlendState", STATE, BLEND),
    OTHER("DepthStencilState", STATE, DEPTHSTENCIL),
    OTHER("RasterizerState", STATE, RASTERIZER),
    OTHER("DepthStencilView", STATE, DEPTHSTENCILVIEW),
    OTHER("RenderTargetView", STATE, RENDERTARGETVIEW),
    /* These types are the compiler's own: their names cannot be written in a source. */
    OTHER("<mips>", MIPS, VOID),
    OTHER("<shader>", SHADER, VOID),
    OTHER("<interface>", INTERFACE, INTERFACE_POINTER),
    OTHER("<null>", NULL, VOID),
};

/* Direct3D 9's compiler accepted these type names in any letter case. */
static const char *const caseless_names[] = {"float",     "dword",     "string",      "texture",      "Texture1D",
                                             "Texture2D", "Texture3D", "TextureCube", "VertexShader", "PixelShader"};

static HlslType *new_type(HlslCompiler *c, HlslType model) {
    model.cache = NEW(c, struct TypeCache, 1);
    return arena_duplicate(&c->arena, &model, sizeof model);
}

const HlslType *hlsl_void_type(HlslCompiler *c) {
    const HlslType **slot = &c->numeric_types[NUMERIC_TYPE_SLOTS - 1];
    return *slot ? *slot : (*slot = new_type(c, (HlslType){.kind = TYPE_VOID, .base = BASE_OBJECT}));
}

const HlslType *hlsl_numeric_type(HlslCompiler *c, TypeKind kind, BaseType base, uint32_t rows, uint32_t columns) {
    enum { SHAPES = 1 + 4 + 16 }; /* For each base type: the scalar, the vectors and the matrices. */
    _Static_assert(BASE_OBJECT * SHAPES < NUMERIC_TYPE_SLOTS, "The last slot is for void");
    assert(kind <= TYPE_MATRIX && rows >= 1 && rows <= 4 && columns >= 1 && columns <= 4);
    uint32_t shape = kind == TYPE_MATRIX ? rows * 4 + columns : kind == TYPE_VECTOR ? columns : 0;
    const HlslType **slot = &c->numeric_types[base * SHAPES + shape];
    if (*slot) return *slot;

    return *slot = new_type(c, (HlslType){.kind = kind,
                                          .base = base,
                                          .rows = rows,
                                          .columns = columns,
                                          .components = rows * columns,
                                          .has_numbers = true,
                                          .has_doubles = base == BASE_DOUBLE});
}

const HlslType *hlsl_scalar_type(HlslCompiler *c, BaseType base) { return hlsl_vector_type(c, base, 1); }

const HlslType *hlsl_vector_type(HlslCompiler *c, BaseType base, uint32_t count) {
    return hlsl_numeric_type(c, count == 1 ? TYPE_SCALAR : TYPE_VECTOR, base, 1, count);
}

const HlslType *hlsl_with_base(HlslCompiler *c, const HlslType *shape, BaseType base) {
    return hlsl_numeric_type(c, shape->kind, base, shape->rows, shape->columns);
}

/* Adds `count` elements or fields of the type `part` to the totals of an array or a struct. */
static void add_part(HlslCompiler *c, HlslType *whole, const HlslType *part, uint32_t count, SourceLocation location) {
    /* An empty struct costs one step, since walking an array of empty structs still takes time. */
    uint64_t walk_cost = whole->walk_cost + (uint64_t)MAX(MAX(part->walk_cost, part->components), 1) * count;
    if (walk_cost > HLSL_MAX_COMPONENTS)
        hlsl_fatal(c, location, 3059, "a type may have %d components", HLSL_MAX_COMPONENTS);
    if (part->depth >= HLSL_MAX_NESTING)
        hlsl_fatal(c, location, 3079, "types nest more than %d deep", HLSL_MAX_NESTING);

    whole->walk_cost = (uint32_t)walk_cost;
    whole->components += part->components * count;
    whole->depth = MAX(whole->depth, part->depth + 1);
    whole->has_numbers |= part->has_numbers;
    whole->has_objects |= part->has_objects;
    whole->has_doubles |= part->has_doubles;
}

HlslType *hlsl_array_type(HlslCompiler *c, const HlslType *element, uint32_t length, SourceLocation location) {
    HlslType *type =
        new_type(c, (HlslType){.kind = TYPE_ARRAY, .base = BASE_OBJECT, .element = element, .length = length});
    add_part(c, type, element, length, location);
    return type;
}

HlslType *hlsl_struct_type(HlslCompiler *c, const Name *name, StructField *fields, uint32_t count,
                           SourceLocation location) {
    HlslType *type = new_type(
        c, (HlslType){.kind = TYPE_STRUCT, .base = BASE_OBJECT, .name = name, .fields = fields, .field_count = count});
    for (uint32_t i = 0; i < count; i++) {
        fields[i].offset = type->components;
        add_part(c, type, fields[i].type, 1, location);
    }
    return type;
}

HlslType *hlsl_object_type(HlslCompiler *c, const ObjectClass *object, const HlslType *element) {
    return new_type(c, (HlslType){.kind = TYPE_OBJECT,
                                  .base = BASE_OBJECT,
                                  .rows = 1,
                                  .columns = 1,
                                  .components = 1,
                                  .has_objects = true,
                                  .element = element,
                                  .object = object});
}

const HlslType *hlsl_object_named(HlslCompiler *c, const char *name) {
    for (const ObjectClass *object = objects; object < objects + COUNT_OF(objects); object++) {
        if (*object->name != *name || strcmp(object->name, name) != 0) continue;
        /* Without a template argument, a texture or a typed buffer holds float4. */
        bool typed = object->kind != OBJECT_SAMPLER && object->dimension <= IR_TYPED_BUFFER;
        return hlsl_object_type(c, object, typed ? hlsl_vector_type(c, BASE_FLOAT, 4) : NULL);
    }
    return NULL;
}

bool hlsl_is_rasterizer_ordered(const HlslType *type) { return !strncmp(type->object->name, ORDERED, strlen(ORDERED)); }

const HlslType *hlsl_with_modifiers(HlslCompiler *c, const HlslType *type, uint32_t modifiers) {
    if (!(modifiers & ~hlsl_innermost(type)->modifiers)) return type;

    HlslType *copy = new_type(c, *type);
    if (type->kind == TYPE_ARRAY)
        copy->element = hlsl_with_modifiers(c, type->element, modifiers);
    else
        copy->modifiers |= modifiers;
    return copy;
}

const HlslType *hlsl_with_alias(HlslCompiler *c, const HlslType *type, const Name *alias) {
    HlslType *copy = new_type(c, *type);
    copy->alias = alias;
    return copy;
}

static bool is_size(char character) { return character >= '1' && character <= '4'; }

const HlslType *hlsl_built_in_type(HlslCompiler *c, const char *name) {
    /* A numeric type is a base type's name with an optional shape: float, float3 or float4x3. */
    for (size_t i = 0; i < COUNT_OF(base_names); i++) {
        if (*name != *base_names[i].name || strncmp(name, base_names[i].name, strlen(base_names[i].name)) != 0)
            continue;
        const char *shape = name + strlen(base_names[i].name);
        BaseType base = base_names[i].base;
        if (!*shape) return hlsl_scalar_type(c, base);
        if (is_size(shape[0]) && !shape[1]) return hlsl_numeric_type(c, TYPE_VECTOR, base, 1, shape[0] - '0');
        if (is_size(shape[0]) && shape[1] == 'x' && is_size(shape[2]) && !shape[3])
            return hlsl_numeric_type(c, TYPE_MATRIX, base, shape[0] - '0', shape[2] - '0');
    }

    if (!strcasecmp(name, "vector")) return hlsl_vector_type(c, BASE_FLOAT, 4);
    if (!strcasecmp(name, "matrix")) return hlsl_numeric_type(c, TYPE_MATRIX, BASE_FLOAT, 4, 4);
    for (size_t i = 0; i < COUNT_OF(caseless_names); i++) {
        const char *proper = caseless_names[i];
        if ((*name | 32) == (*proper | 32) && !strcasecmp(name, proper) && strcmp(name, proper) != 0)
            return hlsl_built_in_type(c, proper);
    }
    return hlsl_object_named(c, name);
}

const HlslType *hlsl_innermost(const HlslType *type) {
    while (type->kind == TYPE_ARRAY) type = type->element;
    return type;
}

const HlslType *hlsl_leaf_type(const HlslType *type, uint32_t component) {
    assert(component < type->components);
    while (type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT) {
        if (type->kind == TYPE_ARRAY) {
            type = type->element;
            component %= type->components;
            continue;
        }
        const StructField *field = type->fields;
        while (component >= field->offset + field->type->components) field++;
        component -= field->offset;
        type = field->type;
    }
    return type;
}

bool hlsl_same_type(const HlslType *a, const HlslType *b) {
    if (a == b) return true;
    if (a->kind != b->kind || a->base != b->base || a->rows != b->rows || a->columns != b->columns) return false;
    if (a->length != b->length || a->fields != b->fields || a->name != b->name || !a->object != !b->object)
        return false;
    /* `sampler` and `SamplerState`, the first two classes in the table, are the same type. */
    if (a->object && a->object != b->object && (a->object > &objects[1] || b->object > &objects[1])) return false;
    return a->element && b->element ? hlsl_same_type(a->element, b->element) : a->element == b->element;
}

bool hlsl_implements(const HlslType *type, const HlslType *contract) {
    for (; type; type = type->parent)
        for (uint32_t i = 0; i < type->interface_count; i++)
            if (hlsl_same_type(type->interfaces[i], contract)) return true;
    return false;
}

const char *hlsl_type_name(HlslCompiler *c, const HlslType *type) {
    if (type->kind == TYPE_VOID) return "void";
    if (type->kind == TYPE_STRUCT || type->name) return type->name ? type->name->text : "<unnamed>";
    if (type->object && !type->element) return type->object->name;
    if (type->object) return hlsl_format(c, "%s<%s>", type->object->name, hlsl_type_name(c, type->element));
    if (type->kind == TYPE_ARRAY) return hlsl_format(c, "%s[%u]", hlsl_type_name(c, type->element), type->length);

    size_t i = 0;
    while (base_names[i].base != type->base) i++;
    if (type->kind == TYPE_SCALAR) return base_names[i].name;
    return type->kind == TYPE_VECTOR ? hlsl_format(c, "%s%u", base_names[i].name, type->columns)
                                     : hlsl_format(c, "%s%ux%u", base_names[i].name, type->rows, type->columns);
}

static uint8_t *list_bases(const HlslType *type, uint8_t *bases) {
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_STRUCT)
        return (uint8_t *)memset(bases, type->base, type->components) + type->components;
    for (uint32_t i = 0; i < type->length; i++) bases = list_bases(type->element, bases);
    for (uint32_t i = 0; i < type->field_count; i++) bases = list_bases(type->fields[i].type, bases);
    return bases;
}

const uint8_t *hlsl_base_types(HlslCompiler *c, const HlslType *type) {
    if (type->cache->bases) return type->cache->bases;

    uint8_t *bases = NEW(c, uint8_t, type->components + 1);
    list_bases(type, bases);
    return type->cache->bases = bases;
}

uint32_t hlsl_axis_count(IrDimension dimension) {
    if (dimension == IR_TEXTURE_3D || dimension == IR_TEXTURE_CUBE || dimension == IR_TEXTURE_CUBE_ARRAY) return 3;
    return dimension == IR_TEXTURE_1D || dimension == IR_TEXTURE_1D_ARRAY || dimension >= IR_TYPED_BUFFER ? 1 : 2;
}

uint32_t hlsl_coordinate_count(IrDimension dimension) {
    return hlsl_axis_count(dimension) + (dimension == IR_TEXTURE_1D_ARRAY || dimension == IR_TEXTURE_2D_ARRAY ||
                                         dimension == IR_TEXTURE_CUBE_ARRAY ||
                                         dimension == IR_TEXTURE_MULTISAMPLED_ARRAY);
}
