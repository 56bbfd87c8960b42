/* Where the components of a type lie in registers and buffers, and the type as reflection describes it. */
#include "hlsl/type.h"

bool hlsl_is_row_major(const Compiler *c, const Type *matrix) {
    if (matrix->modifiers & MODIFIERS_PACKING) return matrix->modifiers & MODIFIER_ROW_MAJOR;
    return c->flags & HLSL_ROW_MAJOR;
}

/* A matrix is stored as a run of vectors: its rows or its columns. */
static bool is_stored_by_columns(const Compiler *c, const Type *type) {
    return type->kind == TYPE_MATRIX && !hlsl_is_row_major(c, type);
}

/* Direct3D 9 took doubles as floats. */
static uint32_t widest_component(const Type *type, LayoutRule rule) {
    return type->has_doubles && rule != LAYOUT_REGISTERS ? 2 : 1;
}

uint32_t hlsl_align(Compiler *c, const Type *type, LayoutRule rule, uint32_t word) {
    word = ALIGN_UP(word, widest_component(type, rule));
    if (rule == LAYOUT_TIGHT || (!type->has_numbers && (type->kind == TYPE_OBJECT || !type->has_objects))) return word;
    bool fits = rule == LAYOUT_BUFFER && is_numeric(type) && word % 4 + hlsl_layout(c, type, rule)->size <= 4;
    return fits ? word : ALIGN_UP(word, 4);
}

const Layout *hlsl_layout(Compiler *c, const Type *type, LayoutRule rule) {
    if (type->cache->layouts[rule]) return type->cache->layouts[rule];
    Layout *layout = type->cache->layouts[rule] = NEW(c, Layout, 1);
    if (type->kind == TYPE_STRUCT) {
        layout->members = NEW(c, uint32_t, type->field_count);
        for (uint32_t i = 0; i < type->field_count; i++) {
            layout->members[i] = hlsl_align(c, type->fields[i].type, rule, layout->size);
            layout->size = layout->members[i] + hlsl_layout(c, type->fields[i].type, rule)->size;
        }
        if (rule == LAYOUT_TIGHT) layout->size = ALIGN_UP(layout->size, widest_component(type, rule));
    } else if (type->has_numbers) {
        bool is_array = type->kind == TYPE_ARRAY, by_columns = is_stored_by_columns(c, type);
        uint32_t count = is_array ? type->length : by_columns ? type->columns : type->rows;
        uint32_t each = is_array ? hlsl_layout(c, type->element, rule)->size
                                 : type->components / count * widest_component(type, rule);
        layout->stride = rule == LAYOUT_TIGHT ? each : ALIGN_UP(each, 4);
        layout->size = (count - 1) * layout->stride + each;
    }
    return layout;
}

static uint32_t *list_words(Compiler *c, const Type *type, LayoutRule rule, uint32_t start, uint32_t *words) {
    const Layout *layout = hlsl_layout(c, type, rule);
    bool by_columns = is_stored_by_columns(c, type);
    for (uint32_t row = 0; row < type->rows; row++)
        for (uint32_t column = 0; column < type->columns; column++)
            *words++ = start + (by_columns ? column : row) * layout->stride +
                       (by_columns ? row : column) * widest_component(type, rule);
    for (uint32_t i = 0; type->kind == TYPE_ARRAY && i < type->length; i++)
        words = list_words(c, type->element, rule, start + i * layout->stride, words);
    for (uint32_t i = 0; i < type->field_count; i++)
        words = list_words(c, type->fields[i].type, rule, start + layout->members[i], words);
    return words;
}

const uint32_t *hlsl_words(Compiler *c, const Type *type, LayoutRule rule) {
    hlsl_layout(c, type, rule);
    Layout *layout = type->cache->layouts[rule];
    if (!layout->words) list_words(c, type, rule, 0, layout->words = NEW(c, uint32_t, type->components));
    return layout->words;
}

static D3D_SHADER_VARIABLE_TYPE reflect_base(Base base) {
    if (base == BASE_BOOL) return D3D_SVT_BOOL;
    if (base == BASE_DOUBLE) return D3D_SVT_DOUBLE;
    return is_real(base) ? D3D_SVT_FLOAT : is_unsigned(base) ? D3D_SVT_UINT : D3D_SVT_INT;
}

static void reflect_members(Compiler *c, const Type *type, LayoutRule rule, ShaderType *reflected) {
    ShaderMember *members = NEW(c, ShaderMember, type->field_count);
    *reflected = (ShaderType){.name = reflected->name, .type_class = D3D_SVC_STRUCT, .rows = 1, .members = members};
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!type->fields[i].type->has_numbers) continue;
        const ShaderType *member = hlsl_reflect(c, type->fields[i].type, rule);
        members[reflected->member_count++] =
            (ShaderMember){type->fields[i].name->text, member, 4 * hlsl_layout(c, type, rule)->members[i]};
        reflected->columns += member->rows * member->columns * MAX(member->elements, 1);
    }
}

const ShaderType *hlsl_reflect(Compiler *c, const Type *type, LayoutRule rule) {
    if (type->cache->reflected[rule]) return type->cache->reflected[rule];
    ShaderType *reflected = NEW(c, ShaderType, 1);
    if (type->kind == TYPE_ARRAY) {
        *reflected = *hlsl_reflect(c, type->element, rule);
        reflected->elements = MAX(reflected->elements, 1) * type->length;
        return type->cache->reflected[rule] = reflected;
    }
    *reflected = (ShaderType){.name = type->alias ? type->alias->text : hlsl_type_name(c, type),
                              .rows = type->rows,
                              .columns = type->columns};
    if (type->kind == TYPE_STRUCT) {
        reflect_members(c, type, rule, reflected);
    } else if (type->kind == TYPE_OBJECT) {
        reflected->type_class = D3D_SVC_OBJECT;
        reflected->base = type->object->reflected;
    } else {
        reflected->base = reflect_base(type->has_doubles && rule == LAYOUT_REGISTERS ? BASE_FLOAT : type->base);
        reflected->type_class = type->kind == TYPE_SCALAR       ? D3D_SVC_SCALAR
                                : type->kind == TYPE_VECTOR     ? D3D_SVC_VECTOR
                                : is_stored_by_columns(c, type) ? D3D_SVC_MATRIX_COLUMNS
                                                                : D3D_SVC_MATRIX_ROWS;
    }
    return type->cache->reflected[rule] = reflected;
}
