/* ID3DXConstantTable, which describes a shader's constants and sets them on a device by name.
 *
 * All the Set methods go through one path. It walks the constant's elements and members, takes numbers for each from
 * the program's argument, lays them out as registers, and sends the registers in one call. */
#include "d3dx9/shader/registers.h"

typedef struct {
    ID3DXConstantTable iface;
    atomic_uint references;
    Arena arena;
    void *bytes;
    UINT size;
    bool takes_names; /* Whether a name may stand for a handle. D3DXCONSTTABLE_LARGEADDRESSAWARE forbids that. */
    ConstantTable table;
    NamedList parts;
    ID3DXBuffer *registers; /* A texture shader's constants go here instead of to a device. Otherwise null. */
} ConstantTableObject;

static void destroy(ConstantTableObject *constants) {
    RELEASE(constants->registers);
    arena_free(&constants->arena);
    memory_free(constants);
}

DEFINE_UNKNOWN(constants, ID3DXConstantTable, ConstantTableObject, destroy, &IID_ID3DXBuffer, &IID_ID3DXConstantTable)

static ConstantPart *resolve(ID3DXConstantTable *self, D3DXHANDLE handle) {
    ConstantTableObject *constants = (ConstantTableObject *)self;
    if (!handle || *handle == HANDLE_CONSTANT) return (ConstantPart *)handle;
    return constants->takes_names ? named_find(constants->parts, handle) : NULL;
}

static void *WINAPI get_pointer(ID3DXConstantTable *self) { return ((ConstantTableObject *)self)->bytes; }
static DWORD WINAPI get_size(ID3DXConstantTable *self) { return ((ConstantTableObject *)self)->size; }

static HRESULT WINAPI get_desc(ID3DXConstantTable *self, D3DXCONSTANTTABLE_DESC *desc) {
    if (!desc) return INVALID_CALL("ID3DXConstantTable::GetDesc: the pointer for the description is null");
    const ConstantTable *table = &((ConstantTableObject *)self)->table;
    *desc = (D3DXCONSTANTTABLE_DESC){table->creator, table->version, table->count};
    return D3D_OK;
}

static HRESULT WINAPI get_constant_desc(ID3DXConstantTable *self, D3DXHANDLE handle, D3DXCONSTANT_DESC *desc,
                                        UINT *count) {
    const ConstantPart *part = resolve(self, handle);
    if (!part) return handle_not_found("ID3DXConstantTable::GetConstantDesc", "constant", handle);

    /* Programs often leave the count unset, so only one description is ever written. */
    if (desc) *desc = part->desc;
    if (desc && part->stated_count) desc->RegisterCount = part->stated_count;
    if (count) *count = 1;
    return D3D_OK;
}

static UINT WINAPI get_sampler_index(ID3DXConstantTable *self, D3DXHANDLE handle) {
    const ConstantPart *part = resolve(self, handle);
    return part && part->desc.RegisterSet == D3DXRS_SAMPLER ? part->desc.RegisterIndex : UINT32_MAX;
}

static NamedList members_of(ID3DXConstantTable *self, D3DXHANDLE handle) {
    const ConstantPart *part = resolve(self, handle);
    if (!handle) return ((ConstantTableObject *)self)->parts;
    return part && !part->named.is_array ? part->named.children : (NamedList){0};
}

static D3DXHANDLE WINAPI get_constant(ID3DXConstantTable *self, D3DXHANDLE parent, UINT index) {
    return named_at(members_of(self, parent), index);
}
static D3DXHANDLE WINAPI get_by_name(ID3DXConstantTable *self, D3DXHANDLE parent, const char *name) {
    return named_find(members_of(self, parent), name);
}

static D3DXHANDLE WINAPI get_element(ID3DXConstantTable *self, D3DXHANDLE handle, UINT index) {
    ConstantPart *part = resolve(self, handle);
    if (!part || index >= part->desc.Elements) return NULL;
    return part->named.is_array ? named_at(part->named.children, index) : part;
}

static bool has_registers(ID3DXConstantTable *self, const IDirect3DDevice9 *device) {
    return device || ((ConstantTableObject *)self)->registers;
}

static HRESULT upload(ID3DXConstantTable *self, IDirect3DDevice9 *device, const D3DXCONSTANT_DESC *desc,
                      const void *words, uint32_t count) {
    if (!count || desc->RegisterSet == D3DXRS_SAMPLER) return D3D_OK;

    ID3DXBuffer *registers = ((ConstantTableObject *)self)->registers;
    if (registers) {
        memcpy((D3DXVECTOR4 *)CALL(registers, GetBufferPointer) + desc->RegisterIndex, words,
               count * sizeof(D3DXVECTOR4));
        return D3D_OK;
    }
    return SET_REGISTERS(device, is_pixel_version(((ConstantTableObject *)self)->table.version), desc->RegisterSet,
                         desc->RegisterIndex, words, count);
}

static HRESULT WINAPI set_defaults(ID3DXConstantTable *self, IDirect3DDevice9 *device) {
    if (!has_registers(self, device)) return INVALID_CALL("ID3DXConstantTable::SetDefaults: the device is null");

    NamedList parts = ((ConstantTableObject *)self)->parts;
    for (uint32_t i = 0; i < parts.count; i++) {
        const ConstantPart *part = named_at(parts, i);
        if (part->desc.DefaultValue) upload(self, device, &part->desc, part->desc.DefaultValue, part->stated_count);
    }
    return D3D_OK;
}

/* What a Set method's argument is an array of. OWN_TYPES is for SetValue, whose numbers have the constant's own types
 * and no padding. */
typedef enum { OWN_TYPES, SCALARS, VECTORS, MATRICES } ArgumentForm;

/* The numbers that the program passed to a Set method, which are read in order. */
typedef struct {
    const void *data;
    size_t count, used; /* How many 32-bit numbers there are, and how many have been used. */
    ArgumentForm form;
    D3DXPARAMETER_TYPE type;
    bool is_transposed;
    bool has_pointers; /* `data` holds addresses of matrices. */
    bool as_floats;    /* The vectors or matrices are read as a plain run of floats. */
    uint32_t flat[16]; /* With `as_floats`: the floats for one scalar, vector or matrix. */
} ConstantArgument;

static bool take_floats(ConstantArgument *argument, const D3DXCONSTANT_DESC *desc, StridedNumbers *numbers) {
    uint32_t count = desc->Rows * desc->Columns;
    if (argument->used + count > argument->count) return false;

    for (uint32_t i = 0; i < count; i++, argument->used++) {
        size_t matrix = argument->used / 16, word = argument->used % 16;
        const char *start = argument->has_pointers ? ((const char *const *)argument->data)[matrix]
                                                   : (const char *)argument->data + 64 * matrix;
        memcpy(&argument->flat[i], start + 4 * (argument->is_transposed ? word % 4 * 4 + word / 4 : word), 4);
    }
    *numbers = (StridedNumbers){argument->flat, D3DXPT_FLOAT, desc->Columns, 1};
    return true;
}

/* Points `numbers` to the argument's next scalar, vector or matrix. Returns false if too few numbers are left, since a
 * vector or a matrix is never set in part. */
static bool take_numbers(ConstantArgument *argument, const D3DXCONSTANT_DESC *desc, StridedNumbers *numbers) {
    if (argument->as_floats) return take_floats(argument, desc, numbers);

    /* From an array of matrices, a matrix constant takes the next whole matrix, and a vector the next row. */
    size_t at = argument->used, row = 0;
    if (argument->form == MATRICES) {
        bool is_matrix = desc->Class >= D3DXPC_MATRIX_ROWS;
        if (is_matrix) at = ALIGN_UP(at, 16);
        argument->used = at + (is_matrix ? 16 : 4);
        row = at % 16 / 4;
        at -= at % 16;
    } else {
        argument->used += desc->Rows * (argument->form == VECTORS ? 4 : desc->Columns);
    }
    if (argument->used > argument->count) return false;

    const char *start =
        argument->has_pointers ? ((const char *const *)argument->data)[at / 16] : (const char *)argument->data + 4 * at;
    uint32_t row_length = argument->form == VECTORS || argument->form == MATRICES ? 4 : desc->Columns;
    *numbers = (StridedNumbers){.type = argument->form == OWN_TYPES ? desc->Type : argument->type,
                                .row_step = argument->is_transposed ? 1 : row_length,
                                .column_step = argument->is_transposed ? 4 : 1};
    numbers->words = start + 4 * row * numbers->row_step;
    return true;
}

/* Lays out as much of the constant as the argument has numbers for, and gives how many registers that filled. */
static uint32_t fill_registers(const ConstantPart *part, ConstantArgument *argument, uint32_t *registers) {
    StridedNumbers numbers;
    if (!part->named.children.count) {
        if (part->desc.Class == D3DXPC_OBJECT || !take_numbers(argument, &part->desc, &numbers)) return 0;
        registers_fill(&part->desc, registers, &numbers);
        return part->desc.RegisterCount;
    }

    /* An array may be set in part, but a struct is set only if the argument has numbers for all its members. */
    if (!part->named.is_array && argument->used + part->desc.Bytes / 4 > argument->count) return 0;

    uint32_t filled = 0;
    const ConstantPart *children = part->named.children.items;
    for (const ConstantPart *child = children; child < children + part->named.children.count; child++) {
        bool follows_without_gap = child->desc.RegisterIndex == part->desc.RegisterIndex + filled;
        if (!child->desc.RegisterCount || !follows_without_gap) break;
        filled += fill_registers(child, argument, registers + filled * register_words(part->desc.RegisterSet));
    }
    return filled;
}

static HRESULT set(const char *method, ID3DXConstantTable *self, IDirect3DDevice9 *device, D3DXHANDLE handle,
                   ConstantArgument argument) {
    const ConstantPart *part = resolve(self, handle);
    if (!part) return handle_not_found(method, "constant", handle);
    if (!has_registers(self, device) || !argument.data)
        return INVALID_CALL("%s: the device or the pointer to the value is null", method);

    /* A scalar array or a struct uses every float of the vectors or matrices that it is given. A vector or a matrix
     * skips the columns that it lacks. */
    argument.as_floats = (argument.form == VECTORS || argument.form == MATRICES) &&
                         (part->desc.Class == D3DXPC_SCALAR || part->desc.Class == D3DXPC_STRUCT);

    for (; part; part = part->other_set) {
        uint32_t on_stack[256 * 4], count = part->desc.RegisterCount;
        uint32_t *registers = count * 4 <= COUNT_OF(on_stack) ? on_stack : memory_allocate(count * 16);
        if (!registers) return E_OUTOFMEMORY;

        argument.used = 0;
        upload(self, device, &part->desc, registers, fill_registers(part, &argument, registers));
        if (registers != on_stack) memory_free(registers);
    }
    return D3D_OK;
}

/* Defines one Set method. `parameters` are those after the handle, and the rest initializes the ConstantArgument. */
#define DEFINE_SET(name, Method, parameters, ...) \
    static HRESULT WINAPI name(ID3DXConstantTable *self, IDirect3DDevice9 *device, D3DXHANDLE handle, \
                               UNPACK parameters) { \
        return set("ID3DXConstantTable::" #Method, self, device, handle, (ConstantArgument){__VA_ARGS__}); \
    }

/* DEFINE_SCALAR_SETS and DEFINE_FLOAT_SETS each define two Set methods: one for a single value, and one for an array.
 */
#define DEFINE_SCALAR_SETS(name, Method, Type, kind) \
    DEFINE_SET(name, Method, (Type value), &value, 1, .form = SCALARS, .type = kind) \
    DEFINE_SET(name##s, Method##Array, (const Type *values, UINT count), values, count, .form = SCALARS, .type = kind)
#define DEFINE_FLOAT_SETS(one, many, Method, Type, ...) \
    DEFINE_SET(one, Method, (const Type *value), value, sizeof(Type) / 4, .type = D3DXPT_FLOAT, __VA_ARGS__) \
    DEFINE_SET(many, Method##Array, (const Type *values, UINT count), values, count * (sizeof(Type) / 4), \
               .type = D3DXPT_FLOAT, __VA_ARGS__)

#define DEFINE_POINTER_SET(name, Method, transposes) \
    DEFINE_SET(name, Method, (const D3DXMATRIX **values, UINT count), values, (size_t)16 * count, .form = MATRICES, \
               .type = D3DXPT_FLOAT, .is_transposed = transposes, .has_pointers = true)

DEFINE_SET(set_value, SetValue, (const void *data, UINT size), data, size / 4, .form = OWN_TYPES)
DEFINE_SCALAR_SETS(set_bool, SetBool, BOOL, D3DXPT_BOOL)
DEFINE_SCALAR_SETS(set_int, SetInt, INT, D3DXPT_INT)
DEFINE_SCALAR_SETS(set_float, SetFloat, float, D3DXPT_FLOAT)
DEFINE_FLOAT_SETS(set_vector, set_vectors, SetVector, D3DXVECTOR4, .form = VECTORS)
DEFINE_FLOAT_SETS(set_matrix, set_matrices, SetMatrix, D3DXMATRIX, .form = MATRICES)
DEFINE_FLOAT_SETS(set_transposed, set_transposed_array, SetMatrixTranspose, D3DXMATRIX, .form = MATRICES,
                  .is_transposed = true)
DEFINE_POINTER_SET(set_matrix_pointers, SetMatrixPointerArray, false)
DEFINE_POINTER_SET(set_transposed_pointers, SetMatrixTransposePointerArray, true)

static const ID3DXConstantTableVtbl methods = {
    UNKNOWN_METHODS(constants),
    .GetBufferPointer = get_pointer,
    .GetBufferSize = get_size,
    .GetDesc = get_desc,
    .GetConstantDesc = get_constant_desc,
    .GetSamplerIndex = get_sampler_index,
    .GetConstant = get_constant,
    .GetConstantByName = get_by_name,
    .GetConstantElement = get_element,
    .SetDefaults = set_defaults,
    .SetValue = set_value,
    .SetBool = set_bool,
    .SetBoolArray = set_bools,
    .SetInt = set_int,
    .SetIntArray = set_ints,
    .SetFloat = set_float,
    .SetFloatArray = set_floats,
    .SetVector = set_vector,
    .SetVectorArray = set_vectors,
    .SetMatrix = set_matrix,
    .SetMatrixArray = set_matrices,
    .SetMatrixPointerArray = set_matrix_pointers,
    .SetMatrixTranspose = set_transposed,
    .SetMatrixTransposeArray = set_transposed_array,
    .SetMatrixTransposePointerArray = set_transposed_pointers,
};

static HRESULT read_table(ConstantTableObject *constants, const void *bytes) {
    jmp_buf escape;
    constants->arena.escape = &escape;
    if (setjmp(escape)) return E_OUTOFMEMORY;

    constants->bytes = arena_duplicate(&constants->arena, bytes, constants->size);
    const char *problem =
        constant_parts_read(constants->bytes, constants->size, &constants->arena, &constants->table, &constants->parts);
    return problem ? INVALID_DATA("%s", problem) : D3D_OK;
}

static HRESULT create(const DWORD *code, DWORD flags, ID3DXConstantTable **result) {
    const void *bytes;
    UINT size;
    /* A missing table is logged only as information: assembled shaders have none, and programs ask for one anyway. */
    if (D3DXFindShaderComment(code, CONSTANT_TABLE_TAG, &bytes, &size) != D3D_OK)
        return LOG_FAILURE(LOG_INFO, D3DXERR_INVALIDDATA, "the shader has no constant table");

    bool takes_names = !(flags & D3DXCONSTTABLE_LARGEADDRESSAWARE);
    ConstantTableObject blank = {.iface = {&methods}, .references = 1, .size = size, .takes_names = takes_names};
    ConstantTableObject *constants = memory_duplicate(&blank, sizeof blank);
    if (!constants) return E_OUTOFMEMORY;

    HRESULT status = read_table(constants, bytes);
    if (FAILED(status))
        destroy(constants);
    else
        *result = &constants->iface;
    return status;
}

static HRESULT add_registers(ConstantTableObject *constants) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < constants->table.count; i++) {
        const Constant *constant = &constants->table.constants[i];
        if (constant->set != CONSTANT_FLOATS) return INVALID_DATA("a texture shader has only float registers");
        count = MAX(count, (uint32_t)constant->first + constant->count);
    }
    return D3DXCreateBuffer(count * sizeof(D3DXVECTOR4), &constants->registers);
}

HRESULT constant_table_in_memory(const DWORD *code, ID3DXConstantTable **table, ID3DXBuffer **registers) {
    HRESULT result = create(code, 0, table);
    if (FAILED(result)) return result;

    result = add_registers((ConstantTableObject *)*table);
    *registers = ((ConstantTableObject *)*table)->registers;
    if (FAILED(result)) RELEASE(*table);
    return result;
}

HRESULT WINAPI D3DXGetShaderConstantTableEx(const DWORD *code, DWORD flags, ID3DXConstantTable **result) {
    NAME_CALL("D3DXGetShaderConstantTableEx");
    if (result) *result = NULL;
    if (!code || !result) return INVALID_CALL("the shader or the pointer for the table is null");

    /* As on Windows, tokens that are neither a vertex nor a pixel shader give success and no table. */
    return is_vertex_or_pixel_version(*code) ? create(code, flags, result) : D3D_OK;
}

HRESULT WINAPI D3DXGetShaderConstantTable(const DWORD *code, ID3DXConstantTable **result) {
    NAME_CALL("D3DXGetShaderConstantTable");
    return D3DXGetShaderConstantTableEx(code, 0, result);
}

HRESULT WINAPI D3DXGetShaderSamplers(const DWORD *code, const char **names, UINT *count) {
    NAME_CALL("D3DXGetShaderSamplers");
    const void *bytes;
    UINT size, found = 0;
    Arena arena = {0};
    ConstantTable table = {0};
    if (D3DXFindShaderComment(code, CONSTANT_TABLE_TAG, &bytes, &size) == D3D_OK)
        constant_table_read(bytes, size, &arena, &table);

    for (uint32_t i = 0; i < table.count; i++) {
        if (table.constants[i].set != CONSTANT_SAMPLERS) continue;
        if (names) names[found] = table.constants[i].name;
        found++;
    }
    if (count) *count = found;
    arena_free(&arena);
    return D3D_OK;
}
