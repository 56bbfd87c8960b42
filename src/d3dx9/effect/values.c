/* The methods that get and set parameters. */
#include "d3dx9/effect/effect.h"
#include "format/format.h"

/* Declares `parameter`, or leaves the method. */
#define FIND(condition) \
    Parameter *parameter = effect_parameter(EFFECT, handle); \
    if (UNLIKELY(!parameter || !(condition))) return refuse(parameter, handle, __func__)

static HRESULT refuse(const Parameter *parameter, D3DXHANDLE handle, const char *method) {
    if (parameter)
        return INVALID_CALL("an effect's %s does not suit the parameter %s", method,
                            parameter->named.name ? parameter->named.name : "");
    return INVALID_CALL("the effect has no parameter %s",
                        handle && handle_is_name(handle) ? handle : "with that handle");
}

static bool is_numbers(const Parameter *parameter) { return fx_is_number(parameter->type->type); }
static bool is_one(const Parameter *parameter, D3DXPARAMETER_CLASS kind) {
    return !parameter->named.is_array && parameter->type->type_class == kind;
}
static bool is_scalar(const Parameter *parameter) {
    return is_numbers(parameter) && !parameter->named.is_array && parameter->size == 4;
}
static bool is_vector(const Parameter *parameter) {
    return is_one(parameter, D3DXPC_VECTOR) || is_one(parameter, D3DXPC_SCALAR);
}
static bool is_matrix(const Parameter *parameter) {
    return is_numbers(parameter) && parameter->type->type_class >= D3DXPC_MATRIX_ROWS;
}
static bool has_elements(const Parameter *parameter, UINT count) {
    return parameter->named.is_array && count <= parameter->type->elements;
}

/* An int stands for a vector of three or four floats, as a colour, and the other way round. */
static bool is_float_colour(const Parameter *parameter) {
    const FxType *type = parameter->type;
    return type->type == D3DXPT_FLOAT && !parameter->named.is_array && parameter->size >= 12 &&
           (type->type_class == D3DXPC_VECTOR || type->columns == 1);
}
static bool is_int_colour(const Parameter *parameter) {
    return parameter->type->type == D3DXPT_INT && parameter->size == 4;
}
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
    if (to_type == from_type) memcpy(to, from, count * 4);
    for (size_t i = 0; to_type != from_type && i < count; i++) {
        uint32_t word;
        memcpy(&word, (const char *)from + 4 * i, 4);
        word = convert_number(to_type, from_type, word);
        memcpy((char *)to + 4 * i, &word, 4);
    }
}

static HRESULT set_numbers(ID3DXEffect *self, Parameter *parameter, const void *values, D3DXPARAMETER_TYPE type,
                           size_t count) {
    count = MIN(count, parameter->size / 4);
    void *place = effect_change(EFFECT, parameter, count * 4);
    if (place && count) convert_numbers(place, parameter->type->type, values, type, count);
    return place ? D3D_OK : E_OUTOFMEMORY;
}

static HRESULT get_numbers(const Parameter *parameter, void *values, D3DXPARAMETER_TYPE type, size_t count) {
    convert_numbers(values, type, parameter_bytes(parameter), parameter->type->type, MIN(count, parameter->size / 4));
    return D3D_OK;
}

/* Setting a scalar to what it already is counts as no change. */
static HRESULT set_scalar(ID3DXEffect *self, Parameter *parameter, uint32_t word, D3DXPARAMETER_TYPE type) {
    word = convert_number(parameter->type->type, type, word);
    if (!EFFECT->recording && !memcmp(parameter_bytes(parameter), &word, 4)) return D3D_OK;
    return set_numbers(self, parameter, &word, parameter->type->type, 1);
}

static HRESULT WINAPI set_value(ID3DXEffect *self, D3DXHANDLE handle, const void *data, UINT size) {
    FIND(!fx_is_sampler(parameter->type->type) && !fx_is_shader(parameter->type->type) && data &&
         size >= parameter->size);
    return is_numbers(parameter) ? set_numbers(self, parameter, data, parameter->type->type, size / 4)
                                 : effect_assign(EFFECT, parameter, data);
}

static HRESULT WINAPI get_value(ID3DXEffect *self, D3DXHANDLE handle, void *data, UINT size) {
    FIND(!fx_is_sampler(parameter->type->type) && data && size >= parameter->size);
    effect_value_retain(parameter, memcpy(data, parameter_bytes(parameter), parameter->size), false);
    return D3D_OK;
}

static HRESULT WINAPI set_bool(ID3DXEffect *self, D3DXHANDLE handle, BOOL value) {
    FIND(is_scalar(parameter));
    return set_scalar(self, parameter, value, D3DXPT_BOOL);
}

static HRESULT WINAPI set_float(ID3DXEffect *self, D3DXHANDLE handle, float value) {
    FIND(is_scalar(parameter));
    return set_scalar(self, parameter, bits_of_float(value), D3DXPT_FLOAT);
}

static HRESULT WINAPI set_int(ID3DXEffect *self, D3DXHANDLE handle, INT value) {
    FIND(is_scalar(parameter) || is_float_colour(parameter));
    if (is_scalar(parameter)) return set_scalar(self, parameter, value, D3DXPT_INT);
    float colour[4];
    d3dx_floats_of_colour(colour, value);
    return set_numbers(self, parameter, colour, D3DXPT_FLOAT, 4);
}

static HRESULT WINAPI get_bool(ID3DXEffect *self, D3DXHANDLE handle, BOOL *value) {
    FIND(value && is_scalar(parameter));
    return get_numbers(parameter, value, D3DXPT_BOOL, 1);
}

static HRESULT WINAPI get_float(ID3DXEffect *self, D3DXHANDLE handle, float *value) {
    FIND(value && is_scalar(parameter));
    return get_numbers(parameter, value, D3DXPT_FLOAT, 1);
}

static HRESULT WINAPI get_int(ID3DXEffect *self, D3DXHANDLE handle, INT *value) {
    FIND(value && (is_scalar(parameter) || is_float_colour(parameter)));
    if (is_scalar(parameter)) return get_numbers(parameter, value, D3DXPT_INT, 1);
    *value = (INT)d3dx_colour_of_floats((const float *)parameter_bytes(parameter), parameter->size / 4, 0);
    return D3D_OK;
}

/* `given` is the type that a program's values are taken for. */
#define DEFINE_ARRAYS(name, Type, kind, given) \
    static HRESULT WINAPI set_##name(ID3DXEffect *self, D3DXHANDLE handle, const Type *values, UINT count) { \
        FIND(is_numbers(parameter) && (values || !count)); \
        return set_numbers(self, parameter, values, given, count); \
    } \
    static HRESULT WINAPI get_##name(ID3DXEffect *self, D3DXHANDLE handle, Type *values, UINT count) { \
        FIND(is_numbers(parameter) && values); \
        return get_numbers(parameter, values, kind, count); \
    }
DEFINE_ARRAYS(bools, BOOL, D3DXPT_BOOL, D3DXPT_INT)
DEFINE_ARRAYS(ints, INT, D3DXPT_INT, D3DXPT_INT)
DEFINE_ARRAYS(floats, float, D3DXPT_FLOAT, D3DXPT_FLOAT)

/* A program's vectors or matrices, which have four columns whatever the parameter has. */
typedef struct {
    const void *data;
    UINT count, rows;
    bool transposed, pointers;
} Grids;

static float *grid_at(Grids grids, size_t index) {
    return grids.pointers ? ((float *const *)grids.data)[index] : (float *)grids.data + index * grids.rows * 4;
}

/* Each row but the last is copied with its fourth float, which the next row then covers. */
static void copy_bones(uint8_t *to, const D3DXMATRIX *from, size_t count) {
    for (const D3DXMATRIX *end = from + count; from < end; from++, to += 48) {
        for (size_t row = 0; row < 3; row++) memcpy(to + 12 * row, from->m[row], 16);
        memcpy(to + 36, from->m[3], 12);
    }
}

static HRESULT set_grids(ID3DXEffect *self, Parameter *parameter, Grids grids) {
    uint32_t rows = parameter->type->rows, columns = parameter->type->columns, size = rows * columns * 4;
    D3DXPARAMETER_TYPE type = parameter->type->type;
    uint8_t *place = effect_change(EFFECT, parameter, grids.count * size);
    if (!place) return E_OUTOFMEMORY;

    if (type == D3DXPT_FLOAT && !grids.transposed && !grids.pointers && grids.count) {
        if (rows == grids.rows && columns == 4) {
            memcpy(place, grids.data, (size_t)grids.count * size);
            return D3D_OK;
        }
        if (rows == 4 && columns == 3) {
            copy_bones(place, grids.data, grids.count);
            return D3D_OK;
        }
    }

    for (size_t i = 0; i < grids.count; i++, place += size) {
        D3DXMATRIX turned;
        const float *grid = grid_at(grids, i);
        if (grids.transposed) grid = D3DXMatrixTranspose(&turned, (const D3DXMATRIX *)grid)->m[0];
        if (type == D3DXPT_FLOAT && size == sizeof turned)
            memcpy(place, grid, sizeof turned);
        else if (type == D3DXPT_FLOAT && rows == 4 && columns == 3)
            copy_bones(place, (const D3DXMATRIX *)grid, 1);
        else
            for (uint32_t k = 0, r = 0; r < rows; r++)
                for (uint32_t c = 0; c < columns; c++)
                    convert_numbers(place + 4 * k++, type, (const char *)grid + 16 * r + 4 * c, D3DXPT_FLOAT, 1);
    }
    return D3D_OK;
}

static HRESULT get_grids(const Parameter *parameter, Grids grids) {
    uint32_t rows = parameter->type->rows, columns = parameter->type->columns;
    for (size_t i = 0; i < grids.count; i++) {
        float *grid = memset(grid_at(grids, i), 0, grids.rows * 16);
        for (size_t r = 0; r < rows; r++)
            convert_numbers(grid + 4 * r, D3DXPT_FLOAT, parameter_bytes(parameter) + (i * rows + r) * columns * 4,
                            parameter->type->type, columns);
        if (grids.transposed) D3DXMatrixTranspose((D3DXMATRIX *)grid, (D3DXMATRIX *)grid);
    }
    return D3D_OK;
}

static HRESULT WINAPI set_vector(ID3DXEffect *self, D3DXHANDLE handle, const D3DXVECTOR4 *vector) {
    FIND(is_vector(parameter) && vector);
    if (is_int_colour(parameter))
        return set_numbers(self, parameter, &(D3DCOLOR){d3dx_colour_of_floats((const float *)vector, 4, 0)}, D3DXPT_INT,
                           1);
    return set_numbers(self, parameter, vector, D3DXPT_FLOAT, parameter->type->columns);
}

static HRESULT WINAPI get_vector(ID3DXEffect *self, D3DXHANDLE handle, D3DXVECTOR4 *vector) {
    FIND(is_vector(parameter) && vector);
    if (!is_int_colour(parameter)) return get_grids(parameter, (Grids){vector, 1, 1, false, false});
    d3dx_floats_of_colour((float *)vector, *(const D3DCOLOR *)parameter_bytes(parameter));
    return D3D_OK;
}

#define DEFINE_GRID_ARRAYS(name, Type, suits, ...) \
    static HRESULT WINAPI set_##name(ID3DXEffect *self, D3DXHANDLE handle, const Type *values, UINT count) { \
        FIND((suits) && (has_elements(parameter, count) || (!count && is_matrix(parameter))) && (values || !count)); \
        return set_grids(self, parameter, (Grids){values, count, __VA_ARGS__}); \
    } \
    static HRESULT WINAPI get_##name(ID3DXEffect *self, D3DXHANDLE handle, Type *values, UINT count) { \
        if (!count) return D3D_OK; \
        FIND((suits) && has_elements(parameter, count) && values); \
        return get_grids(parameter, (Grids){values, count, __VA_ARGS__}); \
    }
DEFINE_GRID_ARRAYS(vectors, D3DXVECTOR4, parameter->type->type_class == D3DXPC_VECTOR, 1, false, false)
DEFINE_GRID_ARRAYS(matrices, D3DXMATRIX, is_matrix(parameter), 4, false, false)
DEFINE_GRID_ARRAYS(transposed_matrices, D3DXMATRIX, is_matrix(parameter), 4, true, false)
DEFINE_GRID_ARRAYS(matrix_pointers, D3DXMATRIX *, is_matrix(parameter), 4, false, true)
DEFINE_GRID_ARRAYS(transposed_pointers, D3DXMATRIX *, is_matrix(parameter), 4, true, true)

#define DEFINE_MATRIX(name, transposed) \
    static HRESULT WINAPI set_##name(ID3DXEffect *self, D3DXHANDLE handle, const D3DXMATRIX *matrix) { \
        FIND(is_matrix(parameter) && !parameter->named.is_array && matrix); \
        return set_grids(self, parameter, (Grids){matrix, 1, 4, transposed, false}); \
    } \
    static HRESULT WINAPI get_##name(ID3DXEffect *self, D3DXHANDLE handle, D3DXMATRIX *matrix) { \
        FIND((is_matrix(parameter) || ((transposed) && is_vector(parameter))) && !parameter->named.is_array && \
             matrix); \
        return get_grids(parameter, (Grids){matrix, 1, 4, (transposed) && is_matrix(parameter), false}); \
    }
DEFINE_MATRIX(matrix, false)
DEFINE_MATRIX(transposed_matrix, true)

static HRESULT WINAPI set_string(ID3DXEffect *self, D3DXHANDLE handle, const char *string) {
    FIND(parameter->object && parameter->type->type == D3DXPT_STRING);
    return effect_assign(EFFECT, parameter, &string);
}

static HRESULT WINAPI set_texture(ID3DXEffect *self, D3DXHANDLE handle, IDirect3DBaseTexture9 *texture) {
    FIND(parameter->object && fx_is_texture(parameter->type->type));
    if (!EFFECT->recording && pointer_in(parameter_bytes(parameter)) == texture) return D3D_OK;
    return effect_assign(EFFECT, parameter, &texture);
}

#define DEFINE_GET_OBJECT(name, Type, suits) \
    static HRESULT WINAPI name(ID3DXEffect *self, D3DXHANDLE handle, Type **object) { \
        FIND(parameter->object && (suits)); \
        return get_value(self, (D3DXHANDLE)parameter, (void *)object, sizeof *object); \
    }
DEFINE_GET_OBJECT(get_string, const char, parameter->type->type == D3DXPT_STRING)
DEFINE_GET_OBJECT(get_texture, IDirect3DBaseTexture9, fx_is_texture(parameter->type->type))
DEFINE_GET_OBJECT(get_pixel_shader, IDirect3DPixelShader9, parameter->type->type == D3DXPT_PIXELSHADER)
DEFINE_GET_OBJECT(get_vertex_shader, IDirect3DVertexShader9, parameter->type->type == D3DXPT_VERTEXSHADER)

/* Only a hint that the rest of the array need not be sent. */
static HRESULT WINAPI set_array_range(ID3DXEffect *self, D3DXHANDLE handle, UINT first, UINT last) {
    FIND(parameter->named.is_array && first <= last);
    return D3D_OK;
}

typedef struct {
    const uint8_t *data;
    uint64_t start, end, at; /* In bytes of registers. */
} Raw;

static HRESULT take_raw(Effect *effect, Parameter *part, Raw *raw) {
    for (uint32_t i = 0; i < part->named.children.count && raw->at < raw->end; i++)
        TRY(take_raw(effect, named_at(part->named.children, i), raw));
    if (part->named.children.count || !is_numbers(part)) return D3D_OK;
    uint32_t words[16], columns = part->type->columns;
    uint64_t first = raw->at;
    raw->at += is_matrix(part) ? 64 : 16;
    if (raw->at <= raw->start) return D3D_OK;
    memcpy(words, parameter_bytes(part), part->size);
    for (uint32_t i = 0; i < part->size / 4; i++) {
        uint64_t at = first + (is_matrix(part) ? i % columns * 16 + i / columns * 4 : i * 4);
        if (at >= raw->start && at + 4 <= raw->end) memcpy(&words[i], raw->data + (at - raw->start), 4);
    }
    return set_numbers(&effect->iface, part, words, part->type->type == D3DXPT_BOOL ? D3DXPT_INT : part->type->type,
                       16);
}

/* The data is laid out as registers, with each matrix by columns in four, and may run on into the parameters that
 * follow. */
static HRESULT WINAPI set_raw_value(ID3DXEffect *self, D3DXHANDLE handle, const void *data, UINT offset, UINT size) {
    FIND(parameter->type->type_class != D3DXPC_OBJECT && (data || !size));
    Raw raw = {data, offset, (uint64_t)offset + size, 0};
    TRY(take_raw(EFFECT, parameter, &raw));
    size_t index = ((uintptr_t)parameter - (uintptr_t)EFFECT->parameters.items) / sizeof *parameter;
    for (; index < (size_t)MAX(EFFECT->parameters.count, 1) - 1 && raw.at < raw.end; index++)
        TRY(take_raw(EFFECT, named_at(EFFECT->parameters, index + 1), &raw));
    return D3D_OK;
}

#define ADD_PAIR(Method, name) methods->Set##Method = set_##name, methods->Get##Method = get_##name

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
    methods->GetPixelShader = get_pixel_shader;
    methods->GetVertexShader = get_vertex_shader;
    methods->SetArrayRange = set_array_range;
    methods->SetRawValue = set_raw_value;
}
