/* The packing rules: where the components of a type lie in a constant buffer, in constant registers or in a structured
 * buffer. This file also decides matrix packing (row_major or column_major), and describes types for reflection.
 * lower/constant_buffers.c applies the rules to the variables of a whole buffer, and handles packoffset.
 *
 * The constant buffer layout follows these rules, where a register is four words:
 * - A scalar or a vector moves to the next register if it would otherwise straddle two.
 * - An array, a struct, and a matrix of several vectors each start a new register.
 * - Values whose minimum precisions differ, such as min16float and float, never share a register.
 * - The stride of an array or a matrix is a whole number of registers. The last element is not padded, so what follows
 *   may share its register. */
#include "hlsl/type.h"

/* Tells whether a matrix is packed by rows. A row_major or column_major keyword decides first. Without one, the parser
 * has turned any #pragma pack_matrix into the same modifier (parser_apply_pack_matrix). Then comes the compile flag,
 * and the default is column_major. */
bool hlsl_is_row_major(const HlslCompiler *c, const HlslType *matrix) {
    if (matrix->modifiers & MODIFIERS_PACKING) return matrix->modifiers & MODIFIER_ROW_MAJOR;
    return c->flags & HLSL_ROW_MAJOR;
}

/* Tells whether a type is a matrix whose stored vectors are its columns, and not its rows. */
static bool is_stored_by_columns(const HlslCompiler *c, const HlslType *type) {
    return type->kind == TYPE_MATRIX && !hlsl_is_row_major(c, type);
}

/* Returns how many words one component takes. A double takes two, except in Direct3D 9's registers, where it is stored
 * as a float. */
static uint32_t component_words(const HlslType *type, LayoutRule rule) {
    return type->has_doubles && rule != LAYOUT_REGISTERS ? 2 : 1;
}

/* Returns the minimum precision in bits of one of a type's components, or 0 if that has full precision. */
static uint32_t minimum_precision(const HlslType *type, uint32_t component) {
    static const uint8_t bits[BASE_OBJECT + 1] = {[BASE_MIN12_INT] = 12,
                                                  [BASE_MIN_INT] = 16,
                                                  [BASE_MIN_UINT] = 16,
                                                  [BASE_MIN10_FLOAT] = 10,
                                                  [BASE_MIN_FLOAT] = 16};
    return bits[hlsl_leaf_type(type, component)->base];
}

uint32_t hlsl_align(HlslCompiler *c, const HlslType *previous, const HlslType *type, LayoutRule rule, uint32_t word) {
    word = ALIGN_UP(word, component_words(type, rule));
    /* An object takes no space. Nor does an array of objects, but like any array it ends the register. */
    if (rule == LAYOUT_TIGHT || type->kind == TYPE_OBJECT) return word;

    bool fits = rule != LAYOUT_REGISTERS && is_numeric(type) && word % 4 + hlsl_layout(c, type, rule)->size <= 4;
    if (fits && rule == LAYOUT_CONSTANT_BUFFER && previous && previous->has_numbers)
        fits = minimum_precision(previous, previous->components - 1) == minimum_precision(type, 0);
    return fits ? word : ALIGN_UP(word, 4);
}

static void lay_out_struct(HlslCompiler *c, const HlslType *type, LayoutRule rule, TypeLayout *layout) {
    layout->members = NEW(c, uint32_t, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        layout->members[i] =
            hlsl_align(c, i ? type->fields[i - 1].type : NULL, type->fields[i].type, rule, layout->size);
        layout->size = layout->members[i] + hlsl_layout(c, type->fields[i].type, rule)->size;
    }
    if (rule == LAYOUT_TIGHT) layout->size = ALIGN_UP(layout->size, component_words(type, rule));
}

/* Lays out any type but a struct, as a sequence: an array of its elements, and a matrix of its vectors. A scalar or a
 * vector is a sequence of one. */
static void lay_out_sequence(HlslCompiler *c, const HlslType *type, LayoutRule rule, TypeLayout *layout) {
    uint32_t count, item_size;
    if (type->kind == TYPE_ARRAY) {
        count = type->length;
        item_size = hlsl_layout(c, type->element, rule)->size;
    } else {
        count = is_stored_by_columns(c, type) ? type->columns : type->rows;
        item_size = type->components / count * component_words(type, rule);
    }

    layout->stride = rule == LAYOUT_TIGHT ? item_size : ALIGN_UP(item_size, 4);
    layout->size = (count - 1) * layout->stride + item_size;
}

const TypeLayout *hlsl_layout(HlslCompiler *c, const HlslType *type, LayoutRule rule) {
    if (type->cache->layouts[rule]) return type->cache->layouts[rule];

    TypeLayout *layout = type->cache->layouts[rule] = NEW(c, TypeLayout, 1);
    if (type->kind == TYPE_STRUCT)
        lay_out_struct(c, type, rule, layout);
    else if (type->has_numbers)
        lay_out_sequence(c, type, rule, layout);
    return layout;
}

/* Writes the offset of each component to `words`, and returns the end of what it wrote. Only one of the three loops
 * runs, since a type has either rows, or elements, or fields. */
static uint32_t *list_word_offsets(HlslCompiler *c, const HlslType *type, LayoutRule rule, uint32_t start,
                                   uint32_t *words) {
    const TypeLayout *layout = hlsl_layout(c, type, rule);
    bool by_columns = is_stored_by_columns(c, type);

    for (uint32_t row = 0; row < type->rows; row++)
        for (uint32_t column = 0; column < type->columns; column++)
            *words++ = start + (by_columns ? column : row) * layout->stride +
                       (by_columns ? row : column) * component_words(type, rule);
    for (uint32_t i = 0; type->kind == TYPE_ARRAY && i < type->length; i++)
        words = list_word_offsets(c, type->element, rule, start + i * layout->stride, words);
    for (uint32_t i = 0; i < type->field_count; i++)
        words = list_word_offsets(c, type->fields[i].type, rule, start + layout->members[i], words);
    return words;
}

const uint32_t *hlsl_word_offsets(HlslCompiler *c, const HlslType *type, LayoutRule rule) {
    hlsl_layout(c, type, rule);
    TypeLayout *layout = type->cache->layouts[rule];
    if (!layout->words) {
        layout->words = NEW(c, uint32_t, type->components);
        list_word_offsets(c, type, rule, 0, layout->words);
    }
    return layout->words;
}

static D3D_SHADER_VARIABLE_TYPE reflect_base(BaseType base, LayoutRule rule) {
    static const D3D_SHADER_VARIABLE_TYPE types[] = {[BASE_BOOL] = D3D_SVT_BOOL,
                                                     [BASE_MIN12_INT] = D3D_SVT_MIN12INT,
                                                     [BASE_MIN_INT] = D3D_SVT_MIN16INT,
                                                     [BASE_MIN_UINT] = D3D_SVT_MIN16UINT,
                                                     [BASE_INT] = D3D_SVT_INT,
                                                     [BASE_UINT] = D3D_SVT_UINT,
                                                     [BASE_MIN10_FLOAT] = D3D_SVT_MIN10FLOAT,
                                                     [BASE_MIN_FLOAT] = D3D_SVT_MIN16FLOAT,
                                                     [BASE_HALF] = D3D_SVT_FLOAT,
                                                     [BASE_FLOAT] = D3D_SVT_FLOAT,
                                                     [BASE_DOUBLE] = D3D_SVT_DOUBLE};
    /* Direct3D 9 knows three types. */
    if (rule == LAYOUT_REGISTERS && base != BASE_BOOL) return is_floating(base) ? D3D_SVT_FLOAT : D3D_SVT_INT;
    return types[base];
}

/* Describes a struct's members for reflection, which leaves out those that are objects, and lists the base class as one
 * member. Reflection gives a struct one row, and a column for each component. */
static void reflect_members(HlslCompiler *c, const HlslType *type, LayoutRule rule, ShaderType *reflected) {
    ShaderMember *members = NEW(c, ShaderMember, type->field_count + 1);
    *reflected = (ShaderType){.name = reflected->name,
                              .type_class = D3D_SVC_STRUCT,
                              .rows = 1,
                              .columns = type->components,
                              .members = members};
    if (type->parent && type->parent->has_numbers)
        members[reflected->member_count++] = (ShaderMember){"$super", hlsl_reflect(c, type->parent, rule), 0};

    for (uint32_t i = type->parent ? type->parent->field_count : 0; i < type->field_count; i++)
        if (type->fields[i].type->has_numbers)
            members[reflected->member_count++] =
                (ShaderMember){type->fields[i].name->text, hlsl_reflect(c, type->fields[i].type, rule),
                               4 * hlsl_layout(c, type, rule)->members[i]};
}

static void reflect_relatives(HlslCompiler *c, const HlslType *type, LayoutRule rule, ShaderType *reflected) {
    const ShaderType **interfaces = NEW(c, const ShaderType *, type->interface_count);
    for (uint32_t i = 0; i < type->interface_count; i++)
        interfaces[i] = hlsl_reflect(c, type->interfaces[i], rule)->pointee;
    reflected->interfaces = interfaces;
    reflected->interface_count = type->interface_count;
    if (type->parent) reflected->base_class = hlsl_reflect(c, type->parent, rule);
}

static const char *reflected_name(HlslCompiler *c, const HlslType *type) {
    if (type->alias) return type->alias->text;
    return type->kind == TYPE_SCALAR && type->base == BASE_UINT ? "dword" : hlsl_type_name(c, type);
}

const ShaderType *hlsl_reflect(HlslCompiler *c, const HlslType *type, LayoutRule rule) {
    if (type->cache->reflected[rule]) return type->cache->reflected[rule];

    ShaderType *reflected = NEW(c, ShaderType, 1);
    if (type->kind == TYPE_ARRAY) {
        *reflected = *hlsl_reflect(c, type->element, rule);
        reflected->elements = MAX(reflected->elements, 1) * type->length;
        return type->cache->reflected[rule] = reflected;
    }

    *reflected = (ShaderType){.name = reflected_name(c, type), .rows = type->rows, .columns = type->columns};
    if (type->kind == TYPE_STRUCT) {
        reflect_members(c, type, rule, reflected);
        reflect_relatives(c, type, rule, reflected);
    } else if (is_object(type, OBJECT_INTERFACE)) {
        ShaderType pointee = {.name = type->name->text, .type_class = D3D_SVC_INTERFACE_CLASS, .rows = 1};
        reflected->type_class = D3D_SVC_INTERFACE_POINTER;
        reflected->base = type->object->reflected;
        reflected->columns = 4;
        reflected->pointee = arena_duplicate(&c->arena, &pointee, sizeof pointee);
    } else if (type->kind == TYPE_OBJECT) {
        reflected->type_class = D3D_SVC_OBJECT;
        reflected->base = type->object->reflected;
    } else {
        reflected->base = reflect_base(type->base, rule);
        reflected->type_class = type->kind == TYPE_SCALAR       ? D3D_SVC_SCALAR
                                : type->kind == TYPE_VECTOR     ? D3D_SVC_VECTOR
                                : is_stored_by_columns(c, type) ? D3D_SVC_MATRIX_COLUMNS
                                                                : D3D_SVC_MATRIX_ROWS;
    }
    return type->cache->reflected[rule] = reflected;
}
