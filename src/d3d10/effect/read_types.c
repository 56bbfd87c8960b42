/* Reads an effect's types, and the initial values that are laid out by them. Sizes are checked against each other here,
 * so that whatever lies in a variable's type also lies in its memory. */
#include "d3d10/effect/reader.h"

enum { DEEPEST_STRUCT = 64, MOST_ELEMENTS = 1 << 20, REGISTER_SIZE = 16 };

/* A type in the binary. What its class needs follows it. */
typedef struct {
    uint32_t name, type_class, elements, size, stride, packed_size;
} StoredType;

D3D_SHADER_VARIABLE_TYPE reader_scalar_type(EffectReader *reader, uint32_t scalar) {
    static const D3D_SHADER_VARIABLE_TYPE types[] = {
        [FX4_FLOAT] = D3D_SVT_FLOAT, [FX4_INT] = D3D_SVT_INT, [FX4_UINT] = D3D_SVT_UINT, [FX4_BOOL] = D3D_SVT_BOOL};
    if (!scalar || scalar >= COUNT_OF(types)) reader_fail(reader, "%u is no type of number", scalar);
    return types[scalar];
}

static EffectKind kind_of_object(D3D_SHADER_VARIABLE_TYPE base) {
    switch (base) {
    case D3D_SVT_VOID: return KIND_PLAIN;
    case D3D_SVT_CBUFFER:
    case D3D_SVT_TBUFFER: return KIND_BUFFER;
    case D3D_SVT_STRING: return KIND_STRING;
    case D3D_SVT_RENDERTARGETVIEW: return KIND_RENDER_TARGET;
    case D3D_SVT_DEPTHSTENCILVIEW: return KIND_DEPTH_STENCIL_VIEW;
    case D3D_SVT_VERTEXSHADER:
    case D3D_SVT_GEOMETRYSHADER:
    case D3D_SVT_PIXELSHADER: return KIND_SHADER;
    case D3D_SVT_BLEND: return KIND_BLEND;
    case D3D_SVT_DEPTHSTENCIL: return KIND_DEPTH_STENCIL;
    case D3D_SVT_RASTERIZER: return KIND_RASTERIZER;
    case D3D_SVT_SAMPLER: return KIND_SAMPLER;
    default: return KIND_RESOURCE;
    }
}

EffectType *reader_object_type(EffectReader *reader, const char *name, D3D_SHADER_VARIABLE_TYPE base) {
    EffectType *type = READER_NEW(reader, EffectType, 1);
    *type = (EffectType){.iface = {&effect_type_methods},
                         .effect = reader->effect,
                         .desc = {.TypeName = name, .Class = D3D_SVC_OBJECT, .Type = base},
                         .kind = kind_of_object(base),
                         .element = type};
    return type;
}

void reader_add_member(EffectReader *reader, EffectType *type, EffectMember member) {
    const D3D10_EFFECT_TYPE_DESC *desc = &member.type->desc;
    if (!effect_has_numbers(member.type) || member.offset % sizeof(uint32_t) ||
        (uint64_t)member.offset + desc->UnpackedSize > type->desc.UnpackedSize)
        reader_fail(reader, "'%s' does not fit in its struct or buffer", member.name ? member.name : "");

    EffectMember *added = &type->members[type->desc.Members++];
    *added = member;
    type->desc.PackedSize += desc->PackedSize;
    type->depth = MAX(type->depth, member.type->depth + 1);
    reader_add_name(reader, type->members, BY_NAME, member.name, added);
    reader_add_name(reader, type->members, BY_SEMANTIC, member.semantic, added);
}

/* Decodes the word that fx4_numeric_type makes. */
static void read_numeric(EffectReader *reader, EffectType *type, uint32_t word) {
    D3D10_EFFECT_TYPE_DESC *desc = &type->desc;
    uint32_t shape = word & 7;
    bool is_matrix = shape == 3, is_column_major = is_matrix && word >> 14 & 1;
    desc->Type = reader_scalar_type(reader, word >> 3 & 31);
    desc->Rows = word >> 8 & 7;
    desc->Columns = word >> 11 & 7;
    if (shape - 1 >= 3 || desc->Rows - 1 >= (is_matrix ? 4u : 1u) || desc->Columns - 1 >= (shape > 1 ? 4u : 1u))
        reader_fail(reader, "a numeric type has an impossible shape");

    type->kind = KIND_SCALAR + shape - 1;
    desc->Class = is_column_major ? D3D_SVC_MATRIX_COLUMNS : D3D_SVC_SCALAR + shape - 1;
    desc->PackedSize = desc->Rows * desc->Columns * sizeof(uint32_t);
    desc->UnpackedSize = ((is_column_major ? desc->Columns : desc->Rows) - 1) * REGISTER_SIZE +
                         (is_column_major ? desc->Rows : desc->Columns) * sizeof(uint32_t);
}

static EffectType *read_type(EffectReader *reader, uint32_t offset, uint32_t depth);

static void read_members(EffectReader *reader, EffectType *type, uint64_t at, uint32_t depth) {
    enum { MEMBER_SIZE = 16 };
    uint32_t count = fx4_word(&reader->binary, at);
    fx4_word(&reader->binary, at + (uint64_t)count * MEMBER_SIZE);
    fx4_spend(&reader->binary, (uint64_t)count * MEMBER_SIZE);
    type->desc.Class = D3D_SVC_STRUCT;
    type->members = READER_NEW(reader, EffectMember, MAX(count, 1));
    for (at += sizeof count; count--; at += MEMBER_SIZE) {
        EffectMember member = {
            reader_name(reader, fx4_word(&reader->binary, at)), reader_name(reader, fx4_word(&reader->binary, at + 4)),
            fx4_word(&reader->binary, at + 8), read_type(reader, fx4_word(&reader->binary, at + 12), depth + 1)};
        reader_add_member(reader, type, member);
    }
}

/* Reads a type without its array. */
static EffectType *read_element_type(EffectReader *reader, const StoredType *stored, uint64_t details, uint32_t depth) {
    uint32_t word = fx4_word(&reader->binary, details);
    D3D_SHADER_VARIABLE_TYPE base = stored->type_class == FX4_OBJECT ? fx4_object_type(word) : D3D_SVT_VOID;
    EffectType *type = reader_object_type(reader, reader_name(reader, stored->name), base);
    if (base != D3D_SVT_VOID) {
        type->has_stream_output = word == FX4_GEOMETRY_SHADER_WITH_OUTPUT;
    } else if (stored->type_class == FX4_NUMERIC) {
        read_numeric(reader, type, word);
    } else if (stored->type_class == FX4_STRUCT) {
        type->desc.UnpackedSize = stored->size - stored->stride * (MAX(stored->elements, 1) - 1);
        read_members(reader, type, details, depth);
    } else {
        reader_fail(reader, "a type is of an unknown kind");
    }
    type->desc.Stride = ALIGN_UP(type->desc.UnpackedSize, REGISTER_SIZE);
    return type;
}

static EffectType *read_type(EffectReader *reader, uint32_t offset, uint32_t depth) {
    EffectType *type = table_find(&reader->types, &offset, sizeof offset);
    if (depth + (type ? type->depth : 0) > DEEPEST_STRUCT) reader_fail(reader, "its structs are nested too deeply");
    if (type) return type;

    StoredType stored;
    fx4_word(&reader->binary, (uint64_t)offset + sizeof stored);
    memcpy(&stored, reader->binary.data.bytes + offset, sizeof stored);
    EffectType *element = type = read_element_type(reader, &stored, offset + sizeof stored, depth);

    uint64_t size = (uint64_t)element->desc.Stride * (MAX(stored.elements, 1) - 1) + element->desc.UnpackedSize;
    if (size > INT32_MAX || stored.elements > MOST_ELEMENTS || element->desc.UnpackedSize % sizeof(uint32_t))
        reader_fail(reader, "a type has an impossible size");
    if (stored.elements) {
        type = arena_duplicate(&reader->effect->arena, element, sizeof *element);
        type->desc.Elements = stored.elements;
        type->desc.UnpackedSize = (UINT)size;
        type->desc.PackedSize *= stored.elements;
    }

    if (!table_set(&reader->types, &offset, sizeof offset, type)) longjmp(reader->binary.escape, 1);
    return type;
}

EffectType *reader_type(EffectReader *reader, uint32_t offset) { return read_type(reader, offset, 0); }

/* Returns the offset after the value. A matrix is stored row by row, whatever its order in a buffer. */
static uint64_t unpack(EffectReader *reader, const EffectType *type, uint64_t at, uint8_t *numbers) {
    const D3D10_EFFECT_TYPE_DESC *desc = &type->desc;
    bool is_column_major = desc->Class == D3D_SVC_MATRIX_COLUMNS;
    for (size_t i = 0; i < effect_element_count(type); i++) {
        uint8_t *element = numbers + i * desc->Stride;
        fx4_spend(&reader->binary, sizeof(uint32_t));
        for (uint32_t m = 0; m < desc->Members; m++)
            at = unpack(reader, type->members[m].type, at, element + type->members[m].offset);

        for (uint32_t row = 0; row < desc->Rows; row++)
            for (uint32_t column = 0; column < desc->Columns; column++, at += sizeof(uint32_t))
                ((uint32_t *)element)[is_column_major ? 4 * column + row : 4 * row + column] =
                    fx4_word(&reader->binary, at);
    }
    return at;
}

void reader_unpack(EffectReader *reader, const EffectType *type, uint32_t offset, uint8_t *numbers) {
    if (offset) unpack(reader, type, offset, numbers);
}
