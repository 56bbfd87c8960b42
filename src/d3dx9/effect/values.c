/* The methods of ID3DXBaseEffect that get and set parameters. A parameter stores its numbers in its own type, with no
 * padding and with matrices by rows, and these methods convert to and from the form that the program uses. */
#include "d3dx9/effect/effect.h"
#include "format/format.h"

/* Refuses a call whose parameter is missing, or is not what the method needs. */
__attribute__((cold, noinline)) static HRESULT refuse(const char *method, const EffectParameter *parameter,
                                                      D3DXHANDLE handle, const char *needed) {
    if (!parameter) return handle_not_found(method, "parameter", handle);
    return INVALID_CALL("%s: the parameter %s is not %s", method, parameter->named.name ? parameter->named.name : "",
                        needed);
}

__attribute__((cold, noinline)) static HRESULT refuse_null(const char *method) {
    return INVALID_CALL("%s: the pointer to the value is null", method);
}

/* The following tests of a parameter's type all return false for a null parameter. */

static bool is_numbers(const EffectParameter *parameter) { return parameter && fx_is_number(parameter->type->type); }

static bool is_scalar(const EffectParameter *parameter) {
    return is_numbers(parameter) && !parameter->named.is_array && parameter->size == 4;
}

static bool is_vector_or_scalar(const EffectParameter *parameter) {
    return parameter && !parameter->named.is_array &&
           (parameter->type->type_class == D3DXPC_VECTOR || parameter->type->type_class == D3DXPC_SCALAR);
}

/* Whether the parameter is a matrix or an array of matrices. */
static bool has_matrix_type(const EffectParameter *parameter) {
    return is_numbers(parameter) && parameter->type->type_class >= D3DXPC_MATRIX_ROWS;
}

static bool is_matrix(const EffectParameter *parameter) {
    return has_matrix_type(parameter) && !parameter->named.is_array;
}

static bool has_vector_type(const EffectParameter *parameter) {
    return parameter && parameter->type->type_class == D3DXPC_VECTOR;
}

static bool has_elements(const EffectParameter *parameter, UINT count) {
    return parameter && parameter->named.is_array && count <= parameter->type->elements;
}

static bool is_object(const EffectParameter *parameter, D3DXPARAMETER_TYPE type) {
    return parameter && parameter->object && parameter->type->type == type;
}

static bool is_texture(const EffectParameter *parameter) {
    return parameter && parameter->object && fx_is_texture(parameter->type->type);
}

/* Whether the parameter is a vector of three or four floats, which SetInt and GetInt treat as a D3DCOLOR. */
static bool is_float_colour(const EffectParameter *parameter) {
    return parameter && parameter->type->type == D3DXPT_FLOAT && !parameter->named.is_array && parameter->size >= 12 &&
           (parameter->type->type_class == D3DXPC_VECTOR || parameter->type->columns == 1);
}

/* Whether the parameter is a single int, which SetVector and GetVector treat as a D3DCOLOR. */
static bool is_int_colour(const EffectParameter *parameter) {
    return parameter && parameter->type->type == D3DXPT_INT && parameter->size == 4;
}

/* The positions of red, green, blue and alpha in a D3DCOLOR. */
static const uint32_t colour_shifts[] = {16, 8, 0, 24};

D3DCOLOR d3dx_colour_of_floats(const float *floats, uint32_t count, float rounding) {
    D3DCOLOR colour = 0;
    for (uint32_t i = 0; i < count; i++)
        colour |= (uint32_t)((floats[i] > 0 ? MIN(floats[i], 1) : 0) * 255 + rounding) << colour_shifts[i];
    return colour;
}

void d3dx_floats_of_colour(float floats[4], D3DCOLOR colour) {
    for (uint32_t i = 0; i < 4; i++) floats[i] = format_float_from_byte_by_reciprocal(colour >> colour_shifts[i]);
}

ALWAYS_INLINE void convert_numbers(void *to, D3DXPARAMETER_TYPE to_type, const void *from, D3DXPARAMETER_TYPE from_type,
                                   size_t count) {
    if (to_type == from_type) {
        memcpy(to, from, count * 4);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, (const char *)from + 4 * i, 4);
        word = convert_number(to_type, from_type, word);
        memcpy((char *)to + 4 * i, &word, 4);
    }
}

/* Converts `count` numbers of `type` to the parameter's type, and stores them. Any beyond the parameter's size are
 * ignored. */
static HRESULT set_numbers(Effect *effect, EffectParameter *parameter, const void *values, D3DXPARAMETER_TYPE type,
                           size_t count) {
    count = MIN(count, parameter->size / 4);
    void *destination = effect_begin_write(effect, parameter, count * 4);
    if (!destination) return E_OUTOFMEMORY;

    if (count) convert_numbers(destination, parameter->type->type, values, type, count);
    return D3D_OK;
}

static HRESULT get_numbers(const EffectParameter *parameter, void *values, D3DXPARAMETER_TYPE type, size_t count) {
    convert_numbers(values, type, parameter_bytes(parameter), parameter->type->type, MIN(count, parameter->size / 4));
    return D3D_OK;
}

/* Sets a scalar parameter. Setting the value that it already has does not count as a change for CommitChanges. */
static HRESULT set_scalar(Effect *effect, EffectParameter *parameter, uint32_t word, D3DXPARAMETER_TYPE type) {
    word = convert_number(parameter->type->type, type, word);
    if (!effect->recording && !memcmp(parameter_bytes(parameter), &word, 4)) return D3D_OK;
    return set_numbers(effect, parameter, &word, parameter->type->type, 1);
}

static HRESULT refuse_small_buffer(const char *method, const EffectParameter *parameter, UINT size) {
    return INVALID_CALL("%s: the parameter %s has %u bytes, and the buffer only %u", method,
                        parameter->named.name ? parameter->named.name : "", parameter->size, size);
}

static HRESULT WINAPI set_value(Effect *effect, D3DXHANDLE handle, const void *data, UINT size) {
    const char *method = "ID3DXEffect::SetValue";
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!parameter || fx_is_sampler(parameter->type->type) || fx_is_shader(parameter->type->type))
        return refuse(method, parameter, handle, "one that a program can set: it is a sampler or a shader");
    if (!data) return refuse_null(method);
    if (size < parameter->size) return refuse_small_buffer(method, parameter, size);

    return is_numbers(parameter) ? set_numbers(effect, parameter, data, parameter->type->type, size / 4)
                                 : effect_assign(effect, parameter, data);
}

/* Copies a parameter's value to `data`. The program gets a reference to each object, but only borrows the strings. */
static HRESULT copy_value_out(const EffectParameter *parameter, void *data) {
    memcpy(data, parameter_bytes(parameter), parameter->size);
    effect_value_retain(parameter, data, false);
    return D3D_OK;
}

static HRESULT WINAPI get_value(Effect *effect, D3DXHANDLE handle, void *data, UINT size) {
    const char *method = "ID3DXEffect::GetValue";
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!parameter || fx_is_sampler(parameter->type->type))
        return refuse(method, parameter, handle, "one with a value: it is a sampler");
    if (!data) return refuse_null(method);
    if (size < parameter->size) return refuse_small_buffer(method, parameter, size);

    return copy_value_out(parameter, data);
}

static HRESULT WINAPI set_bool(Effect *effect, D3DXHANDLE handle, BOOL value) {
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_scalar(parameter)) return refuse("ID3DXEffect::SetBool", parameter, handle, "a scalar");
    return set_scalar(effect, parameter, value, D3DXPT_BOOL);
}

static HRESULT WINAPI set_float(Effect *effect, D3DXHANDLE handle, float value) {
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_scalar(parameter)) return refuse("ID3DXEffect::SetFloat", parameter, handle, "a scalar");
    return set_scalar(effect, parameter, bits_of_float(value), D3DXPT_FLOAT);
}

static HRESULT WINAPI set_int(Effect *effect, D3DXHANDLE handle, INT value) {
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (is_scalar(parameter)) return set_scalar(effect, parameter, value, D3DXPT_INT);
    if (!is_float_colour(parameter)) return refuse("ID3DXEffect::SetInt", parameter, handle, "a scalar or a colour");

    float colour[4];
    d3dx_floats_of_colour(colour, value);
    return set_numbers(effect, parameter, colour, D3DXPT_FLOAT, 4);
}

static HRESULT get_scalar(const char *method, Effect *effect, D3DXHANDLE handle, void *value, D3DXPARAMETER_TYPE type) {
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_scalar(parameter)) return refuse(method, parameter, handle, "a scalar");
    return value ? get_numbers(parameter, value, type, 1) : refuse_null(method);
}

static HRESULT WINAPI get_bool(Effect *effect, D3DXHANDLE handle, BOOL *value) {
    return get_scalar("ID3DXEffect::GetBool", effect, handle, value, D3DXPT_BOOL);
}

static HRESULT WINAPI get_float(Effect *effect, D3DXHANDLE handle, float *value) {
    return get_scalar("ID3DXEffect::GetFloat", effect, handle, value, D3DXPT_FLOAT);
}

static HRESULT WINAPI get_int(Effect *effect, D3DXHANDLE handle, INT *value) {
    const char *method = "ID3DXEffect::GetInt";
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_scalar(parameter) && !is_float_colour(parameter))
        return refuse(method, parameter, handle, "a scalar or a colour");
    if (!value) return refuse_null(method);

    if (is_scalar(parameter)) return get_numbers(parameter, value, D3DXPT_INT, 1);
    *value = (INT)d3dx_colour_of_floats((const float *)parameter_bytes(parameter), parameter->size / 4, 0);
    return D3D_OK;
}

/* Defines a pair of methods for arrays of numbers. The getter converts to `got_as`, and the setter from `set_as`. */
#define DEFINE_NUMBER_ARRAYS(name, Method, Type, got_as, set_as) \
    static HRESULT WINAPI set_##name(Effect *effect, D3DXHANDLE handle, const Type *values, UINT count) { \
        EffectParameter *parameter = effect_parameter(effect, handle); \
        if (!is_numbers(parameter)) return refuse("ID3DXEffect::Set" #Method, parameter, handle, "numeric"); \
        if (!values && count) return refuse_null("ID3DXEffect::Set" #Method); \
        return set_numbers(effect, parameter, values, set_as, count); \
    } \
    static HRESULT WINAPI get_##name(Effect *effect, D3DXHANDLE handle, Type *values, UINT count) { \
        const EffectParameter *parameter = effect_parameter(effect, handle); \
        if (!is_numbers(parameter)) return refuse("ID3DXEffect::Get" #Method, parameter, handle, "numeric"); \
        if (!values) return refuse_null("ID3DXEffect::Get" #Method); \
        return get_numbers(parameter, values, got_as, count); \
    }

/* As on Windows, SetBoolArray takes its values as ints, so that a BOOL of 2 becomes the float 2. */
DEFINE_NUMBER_ARRAYS(bools, BoolArray, BOOL, D3DXPT_BOOL, D3DXPT_INT)
DEFINE_NUMBER_ARRAYS(ints, IntArray, INT, D3DXPT_INT, D3DXPT_INT)
DEFINE_NUMBER_ARRAYS(floats, FloatArray, float, D3DXPT_FLOAT, D3DXPT_FLOAT)

/* The program's array of D3DXMATRIX, or of D3DXVECTOR4, which count as matrices of one row. A row has four floats,
 * however many columns the parameter has. */
typedef struct {
    const void *data;
    UINT count, rows;
    bool is_transposed;
    bool has_pointers; /* `data` holds pointers to the matrices. */
} MatrixArgument;

static float *matrix_at(MatrixArgument matrices, size_t index) {
    if (matrices.has_pointers) return ((float *const *)matrices.data)[index];
    return (float *)matrices.data + index * matrices.rows * 4;
}

/* Packs matrices as float4x3, the usual type for bones. A copy of 16 bytes is faster than one of 12, so each row but
 * the last is copied with its fourth float, which the next row then overwrites. */
static void pack_float4x3(uint8_t *to, const D3DXMATRIX *from, size_t count) {
    for (const D3DXMATRIX *end = from + count; from < end; from++, to += 48) {
        for (size_t row = 0; row < 3; row++) memcpy(to + 12 * row, from->m[row], 16);
        memcpy(to + 36, from->m[3], 12);
    }
}

static HRESULT write_matrices(Effect *effect, EffectParameter *parameter, MatrixArgument matrices) {
    uint32_t rows = parameter->type->rows, columns = parameter->type->columns, size = rows * columns * 4;
    D3DXPARAMETER_TYPE type = parameter->type->type;
    uint8_t *to = effect_begin_write(effect, parameter, matrices.count * size);
    if (!to) return E_OUTOFMEMORY;

    /* Plain arrays of floats have fast paths, if the parameter has four columns or is a float4x3. */
    if (type == D3DXPT_FLOAT && !matrices.is_transposed && !matrices.has_pointers && matrices.count) {
        if (rows == matrices.rows && columns == 4) {
            memcpy(to, matrices.data, (size_t)matrices.count * size);
            return D3D_OK;
        }
        if (rows == 4 && columns == 3) {
            pack_float4x3(to, matrices.data, matrices.count);
            return D3D_OK;
        }
    }

    for (size_t i = 0; i < matrices.count; i++, to += size) {
        D3DXMATRIX transposed;
        const float *from = matrix_at(matrices, i);
        if (matrices.is_transposed) from = D3DXMatrixTranspose(&transposed, (const D3DXMATRIX *)from)->m[0];

        if (type == D3DXPT_FLOAT && size == sizeof(D3DXMATRIX))
            memcpy(to, from, sizeof(D3DXMATRIX));
        else if (type == D3DXPT_FLOAT && rows == 4 && columns == 3)
            pack_float4x3(to, (const D3DXMATRIX *)from, 1);
        else
            for (uint32_t k = 0, r = 0; r < rows; r++)
                for (uint32_t c = 0; c < columns; c++)
                    convert_numbers(to + 4 * k++, type, (const char *)from + 16 * r + 4 * c, D3DXPT_FLOAT, 1);
    }
    return D3D_OK;
}

/* Copies a parameter to the program's matrices or vectors, with zeros for the rows and columns that the parameter
 * lacks. */
static HRESULT read_matrices(const EffectParameter *parameter, MatrixArgument matrices) {
    uint32_t rows = parameter->type->rows, columns = parameter->type->columns;
    for (size_t i = 0; i < matrices.count; i++) {
        float *to = memset(matrix_at(matrices, i), 0, matrices.rows * 16);
        for (size_t r = 0; r < rows; r++)
            convert_numbers(to + 4 * r, D3DXPT_FLOAT, parameter_bytes(parameter) + (i * rows + r) * columns * 4,
                            parameter->type->type, columns);
        if (matrices.is_transposed) D3DXMatrixTranspose((D3DXMATRIX *)to, (D3DXMATRIX *)to);
    }
    return D3D_OK;
}

static HRESULT WINAPI set_vector(Effect *effect, D3DXHANDLE handle, const D3DXVECTOR4 *vector) {
    const char *method = "ID3DXEffect::SetVector";
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_vector_or_scalar(parameter)) return refuse(method, parameter, handle, "a vector or a scalar");
    if (!vector) return refuse_null(method);

    if (!is_int_colour(parameter))
        return set_numbers(effect, parameter, vector, D3DXPT_FLOAT, parameter->type->columns);
    D3DCOLOR colour = d3dx_colour_of_floats((const float *)vector, 4, 0);
    return set_numbers(effect, parameter, &colour, D3DXPT_INT, 1);
}

static HRESULT WINAPI get_vector(Effect *effect, D3DXHANDLE handle, D3DXVECTOR4 *vector) {
    const char *method = "ID3DXEffect::GetVector";
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_vector_or_scalar(parameter)) return refuse(method, parameter, handle, "a vector or a scalar");
    if (!vector) return refuse_null(method);

    if (!is_int_colour(parameter)) return read_matrices(parameter, (MatrixArgument){vector, .count = 1, .rows = 1});
    d3dx_floats_of_colour((float *)vector, *(const D3DCOLOR *)parameter_bytes(parameter));
    return D3D_OK;
}

/* Whether the parameter and the program's `array` are both arrays of vectors or both of matrices, and the parameter is
 * at least as long. */
ALWAYS_INLINE bool fits_array(const EffectParameter *parameter, MatrixArgument array) {
    return (array.rows == 1 ? has_vector_type(parameter) : has_matrix_type(parameter)) &&
           has_elements(parameter, array.count);
}

static const char *needed_array(UINT rows) {
    return rows == 1 ? "an array of that many vectors" : "an array of that many matrices";
}

ALWAYS_INLINE HRESULT set_array(const char *method, Effect *effect, D3DXHANDLE handle, MatrixArgument array) {
    EffectParameter *parameter = effect_parameter(effect, handle);

    /* As on Windows, a count of 0 matrices is also accepted for a matrix parameter that is not an array. */
    bool is_empty_for_matrix = !array.count && array.rows == 4 && has_matrix_type(parameter);
    if (!fits_array(parameter, array) && !is_empty_for_matrix)
        return refuse(method, parameter, handle, needed_array(array.rows));
    return array.data || !array.count ? write_matrices(effect, parameter, array) : refuse_null(method);
}

static HRESULT get_array(const char *method, Effect *effect, D3DXHANDLE handle, MatrixArgument array) {
    if (!array.count) return D3D_OK;
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!fits_array(parameter, array)) return refuse(method, parameter, handle, needed_array(array.rows));
    return array.data ? read_matrices(parameter, array) : refuse_null(method);
}

/* Defines a pair of methods for arrays of vectors or matrices. The last arguments are members of MatrixArgument. */
#define DEFINE_MATRIX_ARRAYS(name, Method, Type, ...) \
    static HRESULT WINAPI set_##name(Effect *effect, D3DXHANDLE handle, const Type *values, UINT count) { \
        return set_array("ID3DXEffect::Set" #Method, effect, handle, (MatrixArgument){values, count, __VA_ARGS__}); \
    } \
    static HRESULT WINAPI get_##name(Effect *effect, D3DXHANDLE handle, Type *values, UINT count) { \
        return get_array("ID3DXEffect::Get" #Method, effect, handle, (MatrixArgument){values, count, __VA_ARGS__}); \
    }
DEFINE_MATRIX_ARRAYS(vectors, VectorArray, D3DXVECTOR4, .rows = 1)
DEFINE_MATRIX_ARRAYS(matrices, MatrixArray, D3DXMATRIX, .rows = 4)
DEFINE_MATRIX_ARRAYS(transposed_matrices, MatrixTransposeArray, D3DXMATRIX, .rows = 4, .is_transposed = true)
DEFINE_MATRIX_ARRAYS(matrix_pointers, MatrixPointerArray, D3DXMATRIX *, .rows = 4, .has_pointers = true)
DEFINE_MATRIX_ARRAYS(transposed_pointers, MatrixTransposePointerArray, D3DXMATRIX *, .rows = 4, .is_transposed = true,
                     .has_pointers = true)

ALWAYS_INLINE HRESULT set_one_matrix(const char *method, Effect *effect, D3DXHANDLE handle, const D3DXMATRIX *matrix,
                                     bool is_transposed) {
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_matrix(parameter)) return refuse(method, parameter, handle, "a single matrix");
    if (!matrix) return refuse_null(method);
    return write_matrices(effect, parameter, (MatrixArgument){matrix, 1, 4, .is_transposed = is_transposed});
}

static HRESULT WINAPI set_matrix(Effect *effect, D3DXHANDLE handle, const D3DXMATRIX *matrix) {
    return set_one_matrix("ID3DXEffect::SetMatrix", effect, handle, matrix, false);
}

static HRESULT WINAPI set_transposed_matrix(Effect *effect, D3DXHANDLE handle, const D3DXMATRIX *matrix) {
    return set_one_matrix("ID3DXEffect::SetMatrixTranspose", effect, handle, matrix, true);
}

static HRESULT WINAPI get_matrix(Effect *effect, D3DXHANDLE handle, D3DXMATRIX *matrix) {
    const char *method = "ID3DXEffect::GetMatrix";
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_matrix(parameter)) return refuse(method, parameter, handle, "a single matrix");
    return matrix ? read_matrices(parameter, (MatrixArgument){matrix, .count = 1, .rows = 4}) : refuse_null(method);
}

/* Implements GetMatrixTranspose. As on Windows, it also reads a vector or a scalar, which it does not transpose. */
static HRESULT WINAPI get_transposed_matrix(Effect *effect, D3DXHANDLE handle, D3DXMATRIX *matrix) {
    const char *method = "ID3DXEffect::GetMatrixTranspose";
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_matrix(parameter) && !is_vector_or_scalar(parameter))
        return refuse(method, parameter, handle, "a single matrix, vector or scalar");
    if (!matrix) return refuse_null(method);
    return read_matrices(parameter, (MatrixArgument){matrix, 1, 4, .is_transposed = is_matrix(parameter)});
}

static HRESULT WINAPI set_string(Effect *effect, D3DXHANDLE handle, const char *string) {
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_object(parameter, D3DXPT_STRING)) return refuse("ID3DXEffect::SetString", parameter, handle, "a string");
    return effect_assign(effect, parameter, &string);
}

static HRESULT WINAPI set_texture(Effect *effect, D3DXHANDLE handle, IDirect3DBaseTexture9 *texture) {
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!is_texture(parameter)) return refuse("ID3DXEffect::SetTexture", parameter, handle, "a texture");

    if (!effect->recording && parameter_pointer(parameter) == texture) return D3D_OK;
    return effect_assign(effect, parameter, &texture);
}

/* Defines a method that gets a string, a texture or a shader. `has_type` is an expression that tests `parameter`, and
 * `needed` names the type in the error message. */
#define DEFINE_GET_OBJECT(name, Method, Type, needed, has_type) \
    static HRESULT WINAPI name(Effect *effect, D3DXHANDLE handle, Type **object) { \
        const EffectParameter *parameter = effect_parameter(effect, handle); \
        if (!(has_type)) return refuse("ID3DXEffect::" #Method, parameter, handle, needed); \
        return object ? copy_value_out(parameter, object) : refuse_null("ID3DXEffect::" #Method); \
    }
DEFINE_GET_OBJECT(get_string, GetString, const char, "a string", is_object(parameter, D3DXPT_STRING))
DEFINE_GET_OBJECT(get_texture, GetTexture, IDirect3DBaseTexture9, "a texture", is_texture(parameter))
DEFINE_GET_OBJECT(get_pixel_shader, GetPixelShader, IDirect3DPixelShader9, "a pixel shader",
                  is_object(parameter, D3DXPT_PIXELSHADER))
DEFINE_GET_OBJECT(get_vertex_shader, GetVertexShader, IDirect3DVertexShader9, "a vertex shader",
                  is_object(parameter, D3DXPT_VERTEXSHADER))

/* Checks SetArrayRange's arguments, and does no more. The range is only a hint that the rest of the array need not be
 * sent to the device. */
static HRESULT WINAPI set_array_range(Effect *effect, D3DXHANDLE handle, UINT first, UINT last) {
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!has_elements(parameter, 0)) return refuse("ID3DXEffect::SetArrayRange", parameter, handle, "an array");
    if (first > last) return INVALID_CALL("ID3DXEffect::SetArrayRange: the range ends before it starts");
    return D3D_OK;
}

/* SetRawValue's data is laid out as registers: a scalar or a vector takes one, and a matrix takes four, by columns. All
 * offsets count bytes of that layout, from the start of the parameter that the program named. */
typedef struct {
    const uint8_t *data;
    uint64_t start, end; /* The span that `data` covers. */
    uint64_t next;       /* The offset of the next scalar, vector or matrix. */
} RawValueReader;

/* Sets one scalar, vector or matrix from SetRawValue's data. Numbers that the data does not cover keep their values. */
static HRESULT read_raw_numbers(Effect *effect, EffectParameter *part, RawValueReader *reader) {
    uint64_t first = reader->next;
    reader->next += has_matrix_type(part) ? 64 : 16;
    if (reader->next <= reader->start) return D3D_OK;

    uint32_t words[16], columns = part->type->columns;
    memcpy(words, parameter_bytes(part), part->size);
    for (uint32_t i = 0; i < part->size / 4; i++) {
        uint64_t at = first + (has_matrix_type(part) ? i % columns * 16 + i / columns * 4 : i * 4);
        if (at >= reader->start && at + 4 <= reader->end) memcpy(&words[i], reader->data + (at - reader->start), 4);
    }

    /* Converting from ints makes each bool 0 or 1. */
    D3DXPARAMETER_TYPE type = part->type->type == D3DXPT_BOOL ? D3DXPT_INT : part->type->type;
    return set_numbers(effect, part, words, type, COUNT_OF(words));
}

static HRESULT read_raw_value(Effect *effect, EffectParameter *part, RawValueReader *reader) {
    NamedList children = part->named.children;
    if (!children.count) return is_numbers(part) ? read_raw_numbers(effect, part, reader) : D3D_OK;

    HRESULT result = D3D_OK;
    for (uint32_t i = 0; SUCCEEDED(result) && i < children.count && reader->next < reader->end; i++)
        result = read_raw_value(effect, named_at(children, i), reader);
    return result;
}

static HRESULT WINAPI set_raw_value(Effect *effect, D3DXHANDLE handle, const void *data, UINT offset, UINT size) {
    const char *method = "ID3DXEffect::SetRawValue";
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!parameter || parameter->type->type_class == D3DXPC_OBJECT)
        return refuse(method, parameter, handle, "numeric or a struct");
    if (!data && size) return refuse_null(method);

    RawValueReader reader = {.data = data, .start = offset, .end = (uint64_t)offset + size};
    HRESULT result = read_raw_value(effect, parameter, &reader);

    /* Data that runs past the end of a top-level parameter goes on into the parameters that are declared after it. */
    size_t index = ((uintptr_t)parameter - (uintptr_t)effect->parameters.items) / sizeof *parameter;
    while (SUCCEEDED(result) && index + 1 < effect->parameters.count && reader.next < reader.end)
        result = read_raw_value(effect, named_at(effect->parameters, ++index), &reader);
    return result;
}

#define ADD_PAIR(Method, name) \
    (SET_METHOD(methods, Set##Method, set_##name), SET_METHOD(methods, Get##Method, get_##name))

void effect_add_value_methods(struct ID3DXEffectVtbl *methods) {
    ADD_PAIR(Value, value);
    ADD_PAIR(Bool, bool);
    ADD_PAIR(Int, int);
    ADD_PAIR(Float, float);
    ADD_PAIR(BoolArray, bools);
    ADD_PAIR(IntArray, ints);
    ADD_PAIR(FloatArray, floats);
    ADD_PAIR(Vector, vector);
    ADD_PAIR(VectorArray, vectors);
    ADD_PAIR(Matrix, matrix);
    ADD_PAIR(MatrixArray, matrices);
    ADD_PAIR(MatrixPointerArray, matrix_pointers);
    ADD_PAIR(MatrixTranspose, transposed_matrix);
    ADD_PAIR(MatrixTransposeArray, transposed_matrices);
    ADD_PAIR(MatrixTransposePointerArray, transposed_pointers);
    ADD_PAIR(String, string);
    ADD_PAIR(Texture, texture);

    SET_METHOD(methods, GetPixelShader, get_pixel_shader);
    SET_METHOD(methods, GetVertexShader, get_vertex_shader);
    SET_METHOD(methods, SetArrayRange, set_array_range);
    SET_METHOD(methods, SetRawValue, set_raw_value);
}
