/* The interfaces of scalar, vector and matrix variables. */
#include "d3d10/effect/variable.h"

enum { WORD_SIZE = sizeof(uint32_t), REGISTER_SIZE = 4 * WORD_SIZE, MATRIX_SIZE = 4 * REGISTER_SIZE };

uint32_t effect_convert(uint32_t bits, D3D_SHADER_VARIABLE_TYPE from, D3D_SHADER_VARIABLE_TYPE to) {
    if (from == to) return bits;
    if (from == D3D_SVT_BOOL || to == D3D_SVT_BOOL) {
        bool is_true = from == D3D_SVT_FLOAT ? float_of_bits(bits) != 0 : bits != 0;
        return !is_true ? 0 : to == D3D_SVT_FLOAT ? bits_of_float(-1) : UINT32_MAX;
    }
    if (to == D3D_SVT_FLOAT) return bits_of_float((float)(int32_t)bits);
    return from == D3D_SVT_FLOAT ? fx4_integer_of_float(float_of_bits(bits)) : bits;
}

/* Returns how many of `count` elements from `first` on lie inside the variable's buffer. As on Windows, those past the
 * array's end are whatever follows it there. */
ALWAYS_INLINE UINT fitting_count(const EffectVariable *self, UINT first, UINT count) {
    const D3D10_EFFECT_TYPE_DESC *desc = &self->type->desc;
    if (LIKELY((uint64_t)first + count <= effect_element_count(self->type))) return count;

    UINT all = (self->room - self->type->element->desc.UnpackedSize) / desc->Stride + 1;
    log_info("%u elements from %u on reach past the end of an effect's variable", count, first);
    return first < all ? MIN(count, all - first) : 0;
}

/* The program's values need not be aligned, and have any type. */
ALWAYS_INLINE void copy_word(uint8_t *to, const uint8_t *from) { memcpy(to, from, WORD_SIZE); }

ALWAYS_INLINE void convert_words(uint8_t *to, D3D_SHADER_VARIABLE_TYPE to_type, const uint8_t *from,
                                 D3D_SHADER_VARIABLE_TYPE from_type, uint32_t count) {
    if (to_type == from_type && count == 4) {
        memcpy(to, from, REGISTER_SIZE);
        return;
    }
    for (uint32_t i = 0; i < count; i++, to += WORD_SIZE, from += WORD_SIZE) {
        uint32_t bits;
        memcpy(&bits, from, sizeof bits);
        if (to_type != from_type) bits = effect_convert(bits, from_type, to_type);
        memcpy(to, &bits, sizeof bits);
    }
}

/* The program's scalars and vectors lie one after another, while each in the buffer starts a register. */
ALWAYS_INLINE HRESULT set_vectors(EffectVariable *self, const uint8_t *values, D3D_SHADER_VARIABLE_TYPE type,
                                  UINT first, UINT count) {
    HRESULT result = effect_begin_setting(self, values);
    if (FAILED(result)) return result;

    const D3D10_EFFECT_TYPE_DESC desc = self->type->desc;
    for (size_t i = 0, end = fitting_count(self, first, count); i < end; i++)
        convert_words(self->numbers + (first + i) * REGISTER_SIZE, desc.Type, values + i * desc.Columns * WORD_SIZE,
                      type, desc.Columns);
    return S_OK;
}

static HRESULT get_vectors(EffectVariable *self, uint8_t *values, D3D_SHADER_VARIABLE_TYPE type, UINT first,
                           UINT count) {
    RETURN_IF_INVALID(effect_of(self), values);
    const D3D10_EFFECT_TYPE_DESC desc = self->type->desc;
    for (size_t i = 0, end = fitting_count(self, first, count); i < end; i++)
        convert_words(values + i * desc.Columns * WORD_SIZE, type, self->numbers + (first + i) * REGISTER_SIZE,
                      desc.Type, desc.Columns);
    return S_OK;
}

/* Defines the methods for one of the program's types. As on Windows, those for arrays of scalars ignore their offset.
 */
#define DEFINE_ACCESS(Name, Value, base) \
    static HRESULT WINAPI set_##Name##s(EffectVariable *self, void *values, UINT first, UINT count) { \
        return set_vectors(self, values, base, first, count); \
    } \
    static HRESULT WINAPI get_##Name##s(EffectVariable *self, void *values, UINT first, UINT count) { \
        return get_vectors(self, values, base, first, count); \
    } \
    static HRESULT WINAPI set_##Name(EffectVariable *self, void *values) { \
        return set_vectors(self, values, base, 0, 1); \
    } \
    static HRESULT WINAPI get_##Name(EffectVariable *self, void *values) { \
        return get_vectors(self, values, base, 0, 1); \
    } \
    static HRESULT WINAPI set_##Name##_scalar(EffectVariable *self, Value value) { \
        HRESULT result = effect_begin_setting(self, &value); \
        if (SUCCEEDED(result)) convert_words(self->numbers, self->type->desc.Type, (uint8_t *)&value, base, 1); \
        return result; \
    } \
    static HRESULT WINAPI set_##Name##_scalars(EffectVariable *self, void *values, IGNORED UINT first, UINT count) { \
        return set_##Name##s(self, values, 0, count); \
    } \
    static HRESULT WINAPI get_##Name##_scalars(EffectVariable *self, void *values, IGNORED UINT first, UINT count) { \
        return get_##Name##s(self, values, 0, count); \
    }
DEFINE_ACCESS(Float, float, D3D_SVT_FLOAT)
DEFINE_ACCESS(Int, int, D3D_SVT_INT)
DEFINE_ACCESS(Bool, BOOL, D3D_SVT_BOOL)

#define SCALAR_METHODS(Name) \
    METHOD(ID3D10EffectScalarVariable, Set##Name, set_##Name##_scalar), \
        METHOD(ID3D10EffectScalarVariable, Get##Name, get_##Name), \
        METHOD(ID3D10EffectScalarVariable, Set##Name##Array, set_##Name##_scalars), \
        METHOD(ID3D10EffectScalarVariable, Get##Name##Array, get_##Name##_scalars)
const ID3D10EffectScalarVariableVtbl effect_Scalar_methods = {
    VARIABLE_METHODS(ID3D10EffectScalarVariable), SCALAR_METHODS(Float), SCALAR_METHODS(Int), SCALAR_METHODS(Bool)};

#define VECTOR_METHODS(Name) \
    METHOD(ID3D10EffectVectorVariable, Set##Name##Vector, set_##Name), \
        METHOD(ID3D10EffectVectorVariable, Get##Name##Vector, get_##Name), \
        METHOD(ID3D10EffectVectorVariable, Set##Name##VectorArray, set_##Name##s), \
        METHOD(ID3D10EffectVectorVariable, Get##Name##VectorArray, get_##Name##s)
const ID3D10EffectVectorVariableVtbl effect_Vector_methods = {
    VARIABLE_METHODS(ID3D10EffectVectorVariable), VECTOR_METHODS(Float), VECTOR_METHODS(Int), VECTOR_METHODS(Bool)};

/* Copies the first `length` words of each of `count` registers, or the transpose of those. */
ALWAYS_INLINE void copy_registers(uint8_t *restrict to, const uint8_t *restrict from, size_t count, size_t length,
                                  bool transposes) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < length; j++)
            copy_word(to + WORD_SIZE * (transposes ? 4 * j + i : 4 * i + j), from + WORD_SIZE * (4 * i + j));
}

/* The program's matrices are 4 × 4 whatever the variable's size, and their bits are not converted. */
ALWAYS_INLINE HRESULT copy_matrices(EffectVariable *self, uint8_t *values, UINT first, UINT count, bool sets,
                                    bool is_transposed) {
    HRESULT result = sets ? effect_begin_setting(self, values) : effect_check(effect_of(self), values);
    if (FAILED(result)) return result;

    const D3D10_EFFECT_TYPE_DESC desc = self->type->desc;
    bool is_column_major = desc.Class == D3D_SVC_MATRIX_COLUMNS, transposes = is_column_major != is_transposed;
    bool reads_columns = sets ? is_transposed : is_column_major;
    for (size_t i = 0, end = fitting_count(self, first, count); i < end; i++, values += MATRIX_SIZE) {
        uint8_t *stored = self->numbers + (first + i) * desc.Stride;
        uint8_t *to = sets ? stored : values, *from = sets ? values : stored;
        if (desc.Rows != 4 || desc.Columns != 4)
            copy_registers(to, from, reads_columns ? desc.Columns : desc.Rows, reads_columns ? desc.Rows : desc.Columns,
                           transposes);
        else if (transposes)
            copy_registers(to, from, 4, 4, true);
        else
            memcpy(to, from, MATRIX_SIZE);
    }
    return S_OK;
}

#define DEFINE_MATRIX_ACCESS(name, sets, is_transposed) \
    static HRESULT WINAPI name(EffectVariable *self, void *values) { \
        return copy_matrices(self, values, 0, 1, sets, is_transposed); \
    } \
    static HRESULT WINAPI name##_array(EffectVariable *self, void *values, UINT first, UINT count) { \
        return copy_matrices(self, values, first, count, sets, is_transposed); \
    }
DEFINE_MATRIX_ACCESS(set_matrix, true, false)
DEFINE_MATRIX_ACCESS(get_matrix, false, false)
DEFINE_MATRIX_ACCESS(set_transpose, true, true)
DEFINE_MATRIX_ACCESS(get_transpose, false, true)

#define MATRIX_METHODS(Name, name) \
    METHOD(ID3D10EffectMatrixVariable, Name, name), METHOD(ID3D10EffectMatrixVariable, Name##Array, name##_array)
const ID3D10EffectMatrixVariableVtbl effect_Matrix_methods = {
    VARIABLE_METHODS(ID3D10EffectMatrixVariable),
    MATRIX_METHODS(SetMatrix, set_matrix),
    MATRIX_METHODS(GetMatrix, get_matrix),
    MATRIX_METHODS(SetMatrixTranspose, set_transpose),
    MATRIX_METHODS(GetMatrixTranspose, get_transpose),
};
